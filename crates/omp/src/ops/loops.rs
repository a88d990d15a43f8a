//! Loops. A wrapper says how the iterations of the one loop nest inside it are shared.

use terrace_ir::class::{AnyInt, AnyType, ArrayAttr, DenseBoolArray, DenseI64Array, I64Array, I64Attr};
use terrace_ir::{Body, Op, Type, Value, ops};
use terrace_lower::stack::OwnStack;

use crate::attrs::*;
use crate::syntax::*;
use crate::{DIALECT, verify};

/// Offered by an op that holds nothing but a loop nest, or another such op.
pub struct Wrapper;

pub fn is_wrapper(ir: &Body, op: Op) -> bool {
    ir.kind(op).interface::<Wrapper>().is_some()
}

ops! {
    /// A nest of loops with the same type of induction variable, whose bounds do not depend on one another.
    ///
    ///     omp.wsloop {
    ///       omp.loop_nest (%i, %j) : i32 = (%one, %one) to (%m, %n) inclusive step (%one, %one) collapse(2) {
    ///         omp.yield
    ///       }
    ///     }
    #[op("omp.loop_nest", traits(RecursiveEffects), implements(OwnStack))]
    #[op(parse = parse_loop_nest, print = print_loop_nest, verify = verify::loop_nest)]
    struct LoopNest {
        #[default(1)]
        collapse_num_loops: Option<Prop<I64Attr>>,
        ranges: Vec<Operand<IntLike>>,
        loop_inclusive: Flag,
        tile_sizes: Option<Prop<DenseI64Array>>,
        body: Region,
    }

    /// Shares the iterations among the threads of the team.
    ///
    ///     omp.wsloop nowait schedule(dynamic = %chunk : i32) {
    ///       omp.loop_nest (%i) : i32 = (%first) to (%end) step (%step) {
    ///         omp.yield
    ///       }
    ///     }
    #[op("omp.wsloop", traits(NoTerminator, RecursiveEffects, SingleBlock), implements(Wrapper))]
    #[op(verify = verify::clauses, verify_regions = verify::wrapper)]
    #[op(parse = parse_construct, print = print_construct, verify_symbols = verify::symbols)]
    struct Wsloop {
        allocate_vars: Vec<Operand<AnyType>>,
        allocator_vars: Vec<Operand<AnyType>>,
        linear_vars: Vec<Operand<AnyType>>,
        linear_step_vars: Vec<Operand<{ Type::I32 }>>,
        linear_var_types: Option<Prop<ArrayAttr>>,
        nowait: Flag,
        order: Option<Prop<Order>>,
        order_mod: Option<Prop<OrderModifier>>,
        ordered: Option<Prop<I64Attr>>,
        private_vars: Vec<Operand<AnyType>>,
        private_syms: Option<Prop<Symbols>>,
        private_needs_barrier: Flag,
        reduction_mod: Option<Prop<ReductionModifierAttr>>,
        reduction_vars: Vec<Operand<PointerLike>>,
        reduction_byref: Option<Prop<DenseBoolArray>>,
        reduction_syms: Option<Prop<Symbols>>,
        schedule_kind: Option<Prop<Schedule>>,
        schedule_chunk: Option<Operand<AnyType>>,
        schedule_mod: Option<Prop<ScheduleModifier>>,
        schedule_simd: Flag,
        body: Region,
    }

    /// Lets several iterations run at once, in the lanes of vectors.
    ///
    ///     omp.simd simdlen(4) {
    ///       omp.loop_nest (%i) : i32 = (%first) to (%end) step (%step) {
    ///         omp.yield
    ///       }
    ///     }
    #[op("omp.simd", traits(NoTerminator, RecursiveEffects, SingleBlock), implements(Wrapper))]
    #[op(verify = verify::simd, verify_regions = verify::wrapper)]
    #[op(parse = parse_construct, print = print_construct, verify_symbols = verify::symbols)]
    struct Simd {
        aligned_vars: Vec<Operand<PointerLike>>,
        alignments: Option<Prop<I64Array>>,
        if_expr: Option<Operand<{ Type::I1 }>>,
        linear_vars: Vec<Operand<AnyType>>,
        linear_step_vars: Vec<Operand<{ Type::I32 }>>,
        linear_var_types: Option<Prop<ArrayAttr>>,
        nontemporal_vars: Vec<Operand<PointerLike>>,
        order: Option<Prop<Order>>,
        order_mod: Option<Prop<OrderModifier>>,
        private_vars: Vec<Operand<AnyType>>,
        private_syms: Option<Prop<Symbols>>,
        private_needs_barrier: Flag,
        reduction_mod: Option<Prop<ReductionModifierAttr>>,
        reduction_vars: Vec<Operand<PointerLike>>,
        reduction_byref: Option<Prop<DenseBoolArray>>,
        reduction_syms: Option<Prop<Symbols>>,
        safelen: Option<Prop<I64Attr>>,
        simdlen: Option<Prop<I64Attr>>,
        body: Region,
    }

    /// Shares the iterations among the teams of the league.
    ///
    ///     omp.distribute dist_schedule_static {
    ///       omp.loop_nest (%i) : i32 = (%first) to (%end) step (%step) {
    ///         omp.yield
    ///       }
    ///     }
    #[op("omp.distribute", traits(NoTerminator, RecursiveEffects, SingleBlock), implements(Wrapper))]
    #[op(verify = verify::distribute, verify_regions = verify::wrapper)]
    #[op(parse = parse_construct, print = print_construct, verify_symbols = verify::symbols)]
    struct Distribute {
        allocate_vars: Vec<Operand<AnyType>>,
        allocator_vars: Vec<Operand<AnyType>>,
        dist_schedule_static: Flag,
        dist_schedule_chunk_size: Option<Operand<IntLike>>,
        order: Option<Prop<Order>>,
        order_mod: Option<Prop<OrderModifier>>,
        private_vars: Vec<Operand<AnyType>>,
        private_syms: Option<Prop<Symbols>>,
        private_needs_barrier: Flag,
        body: Region,
    }

    /// Shares the iterations among new tasks.
    ///
    ///     omp.taskloop grainsize(%size: i32) {
    ///       omp.loop_nest (%i) : i32 = (%first) to (%end) step (%step) {
    ///         omp.yield
    ///       }
    ///     }
    #[op("omp.taskloop", traits(NoTerminator, RecursiveEffects, SingleBlock, AllocationScope), implements(Wrapper))]
    #[op(verify = verify::taskloop, verify_regions = verify::wrapper)]
    #[op(parse = parse_construct, print = print_construct, verify_symbols = verify::symbols)]
    struct Taskloop {
        allocate_vars: Vec<Operand<AnyType>>,
        allocator_vars: Vec<Operand<AnyType>>,
        final_expr: Option<Operand<{ Type::I1 }>>,
        grainsize_mod: Option<Prop<GrainsizeModifier>>,
        grainsize: Option<Operand<IntLike>>,
        if_expr: Option<Operand<{ Type::I1 }>>,
        in_reduction_vars: Vec<Operand<PointerLike>>,
        in_reduction_byref: Option<Prop<DenseBoolArray>>,
        in_reduction_syms: Option<Prop<Symbols>>,
        mergeable: Flag,
        nogroup: Flag,
        num_tasks_mod: Option<Prop<NumTasksModifier>>,
        num_tasks: Option<Operand<IntLike>>,
        priority: Option<Operand<AnyInt>>,
        private_vars: Vec<Operand<AnyType>>,
        private_syms: Option<Prop<Symbols>>,
        private_needs_barrier: Flag,
        reduction_mod: Option<Prop<ReductionModifierAttr>>,
        reduction_vars: Vec<Operand<PointerLike>>,
        reduction_byref: Option<Prop<DenseBoolArray>>,
        reduction_syms: Option<Prop<Symbols>>,
        untied: Flag,
        body: Region,
    }

    /// Lets the iterations run in any order. Flang rewrites it as another wrapper.
    ///
    ///     omp.loop bind(thread) {
    ///       omp.loop_nest (%i) : i32 = (%first) to (%end) step (%step) {
    ///         omp.yield
    ///       }
    ///     }
    #[op("omp.loop", traits(NoTerminator, SingleBlock), implements(Wrapper))]
    #[op(verify = verify::clauses, verify_regions = verify::wrapper)]
    #[op(parse = parse_construct, print = print_construct, verify_symbols = verify::symbols)]
    struct Loop {
        bind_kind: Option<Prop<Binding>>,
        private_vars: Vec<Operand<AnyType>>,
        private_syms: Option<Prop<Symbols>>,
        private_needs_barrier: Flag,
        order: Option<Prop<Order>>,
        order_mod: Option<Prop<OrderModifier>>,
        reduction_mod: Option<Prop<ReductionModifierAttr>>,
        reduction_vars: Vec<Operand<PointerLike>>,
        reduction_byref: Option<Prop<DenseBoolArray>>,
        reduction_syms: Option<Prop<Symbols>>,
        body: Region,
    }

    /// Marks a loop that the `omp.workshare` around it may share.
    ///
    ///     omp.workshare {
    ///       omp.workshare.loop_wrapper {
    ///         omp.loop_nest (%i) : i32 = (%first) to (%end) step (%step) {
    ///           omp.yield
    ///         }
    ///       }
    ///       omp.terminator
    ///     }
    #[op("omp.workshare.loop_wrapper", traits(NoTerminator, RecursiveEffects, SingleBlock), implements(Wrapper))]
    #[op(verify = verify::workshare_loop, verify_regions = verify::wrapper)]
    #[format("$body attr-dict")]
    struct WorkshareLoop {
        body: Region,
    }

    /// Runs its region in the order of the iterations.
    ///
    ///     omp.ordered.region {
    ///       omp.terminator
    ///     }
    #[op("omp.ordered.region", implements(OwnStack), parse = parse_construct, print = print_construct)]
    #[op(verify = verify::ordered_region)]
    struct OrderedRegion {
        par_level_simd: Flag,
        body: Region,
    }

    /// Waits for an earlier iteration, or lets later ones go on.
    ///
    ///     omp.wsloop ordered(1) {
    ///       omp.loop_nest (%i) : i64 = (%first) to (%end) step (%step) {
    ///         omp.ordered depend_type(dependsource) depend_vec(%i : i64) {doacross_num_loops = 1 : i64}
    ///         omp.yield
    ///       }
    ///     }
    #[op("omp.ordered", verify = verify::ordered)]
    #[format("(`depend_type` `` $doacross_depend_type^)? (`depend_vec` `(` $iteration^ `:` type($iteration) `)`)? attr-dict")]
    struct Ordered {
        doacross_depend_type: Option<Prop<DoacrossAttr>>,
        doacross_num_loops: Option<Prop<I64Attr>>,
        iteration: Vec<Operand<AnyType>>,
    }

    /// Divides the body of a loop into the part that adds to a prefix sum and the part that uses it.
    ///
    ///     omp.declare_reduction @first : i32 init {
    ///     ^bb0(%original: i32):
    ///       omp.yield(%original : i32)
    ///     } combiner {
    ///     ^bb0(%a: i32, %b: i32):
    ///       omp.yield(%a : i32)
    ///     }
    ///     func.func @prefixes(%x: !llvm.ptr, %n: i32) {
    ///       omp.wsloop reduction(mod: inscan, @first %x -> %own : !llvm.ptr) {
    ///         omp.loop_nest (%i) : i32 = (%n) to (%n) step (%n) {
    ///           omp.scan inclusive(%own : !llvm.ptr)
    ///           omp.yield
    ///         }
    ///       }
    ///       return
    ///     }
    #[op("omp.scan", parse = parse_construct, print = print_construct, verify = verify::scan)]
    struct Scan {
        inclusive_vars: Vec<Operand<AnyType>>,
        exclusive_vars: Vec<Operand<AnyType>>,
    }

    /// A handle for a canonical loop.
    ///
    ///     %handle = omp.new_cli
    #[op("omp.new_cli", names = name_loop_handle, verify = verify::new_cli)]
    #[format("attr-dict")]
    struct NewCli {
        result: Def<{ loop_handle() }>,
    }

    /// A loop that counts from 0.
    ///
    ///     omp.canonical_loop %i : i32 in range(%count) {
    ///       omp.terminator
    ///     }
    #[op("omp.canonical_loop", implements(OwnStack), names = name_induction_variable, verify = verify::canonical_loop)]
    #[op(parse = parse_canonical_loop, print = print_canonical_loop)]
    struct CanonicalLoop {
        trip_count: Operand<IntLike>,
        handle: Option<Operand<{ loop_handle() }>>,
        body: Region,
    }

    /// Asks that a canonical loop be unrolled as the compiler sees fit.
    ///
    ///     %handle = omp.new_cli
    ///     omp.canonical_loop(%handle) %i : i32 in range(%count) {
    ///       omp.terminator
    ///     }
    ///     omp.unroll_heuristic(%handle)
    #[op("omp.unroll_heuristic", parse = parse_unroll, print = print_unroll)]
    struct UnrollHeuristic {
        handle: Operand<{ loop_handle() }>,
    }

    /// Tiles a nest of canonical loops.
    ///
    ///     %handle = omp.new_cli
    ///     omp.canonical_loop(%handle) %i : i32 in range(%count) {
    ///       omp.terminator
    ///     }
    ///     omp.tile <- (%handle) sizes(%size : i32)
    #[op("omp.tile", parse = parse_tile, print = print_tile, verify = verify::tile)]
    struct Tile {
        generated: Vec<Operand<{ loop_handle() }>>,
        transformed: Vec<Operand<{ loop_handle() }>>,
        sizes: Vec<Operand<IntLike>>,
    }
}

impl LoopNest {
    /// The lower bounds, the upper bounds and the steps.
    pub fn parts(&self) -> [&[Value]; 3] {
        let rank = self.ranges.len() / 3;
        [0, 1, 2].map(|part| &self.ranges[part * rank..][..rank])
    }
}
