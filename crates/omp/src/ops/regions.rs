//! The constructs that run a region, and the directives that synchronise threads.

use terrace_ir::class::{AnyInt, AnyType, DenseBoolArray, FlatSymbol, I64Attr, SymbolName};
use terrace_ir::{Type, ops};
use terrace_lower::stack::OwnStack;

use crate::attrs::*;
use crate::syntax::*;
use crate::{DIALECT, verify};

ops! {
    /// Runs its region on each thread of a new team.
    ///
    ///     omp.parallel num_threads(%n : i32) {
    ///       omp.terminator
    ///     }
    #[op("omp.parallel", traits(AllocationScope, RecursiveEffects), implements(OwnStack))]
    #[op(verify = verify::clauses, verify_regions = verify::parallel)]
    #[op(parse = parse_construct, print = print_construct, verify_symbols = verify::symbols)]
    struct Parallel {
        allocate_vars: Vec<Operand<AnyType>>,
        allocator_vars: Vec<Operand<AnyType>>,
        if_expr: Option<Operand<{ Type::I1 }>>,
        num_threads: Option<Operand<IntLike>>,
        private_vars: Vec<Operand<AnyType>>,
        private_syms: Option<Prop<Symbols>>,
        private_needs_barrier: Flag,
        proc_bind_kind: Option<Prop<ProcBind>>,
        reduction_mod: Option<Prop<ReductionModifierAttr>>,
        reduction_vars: Vec<Operand<PointerLike>>,
        reduction_byref: Option<Prop<DenseBoolArray>>,
        reduction_syms: Option<Prop<Symbols>>,
        body: Region,
    }

    /// Runs its region on the first thread of each team of a new league.
    ///
    ///     omp.teams num_teams(to %n : i32) {
    ///       omp.terminator
    ///     }
    #[op("omp.teams", traits(AllocationScope, RecursiveEffects), implements(OwnStack), verify = verify::teams)]
    #[op(parse = parse_construct, print = print_construct, verify_symbols = verify::symbols)]
    struct Teams {
        allocate_vars: Vec<Operand<AnyType>>,
        allocator_vars: Vec<Operand<AnyType>>,
        if_expr: Option<Operand<{ Type::I1 }>>,
        num_teams_lower: Option<Operand<AnyInt>>,
        num_teams_upper: Option<Operand<AnyInt>>,
        private_vars: Vec<Operand<AnyType>>,
        private_syms: Option<Prop<Symbols>>,
        private_needs_barrier: Flag,
        reduction_mod: Option<Prop<ReductionModifierAttr>>,
        reduction_vars: Vec<Operand<PointerLike>>,
        reduction_byref: Option<Prop<DenseBoolArray>>,
        reduction_syms: Option<Prop<Symbols>>,
        thread_limit: Option<Operand<AnyInt>>,
        body: Region,
    }

    /// Ends the region of a construct.
    ///
    ///     omp.parallel {
    ///       omp.terminator
    ///     }
    #[op("omp.terminator", traits(Pure, Terminator))]
    #[format("attr-dict")]
    struct Terminator {}

    /// Shares the sections that it holds among the team.
    ///
    ///     omp.sections nowait {
    ///       omp.section {
    ///         omp.terminator
    ///       }
    ///       omp.terminator
    ///     }
    #[op("omp.sections", verify = verify::clauses, verify_regions = verify::sections)]
    #[op(parse = parse_construct, print = print_construct, verify_symbols = verify::symbols)]
    struct Sections {
        allocate_vars: Vec<Operand<AnyType>>,
        allocator_vars: Vec<Operand<AnyType>>,
        nowait: Flag,
        private_vars: Vec<Operand<AnyType>>,
        private_syms: Option<Prop<Symbols>>,
        private_needs_barrier: Flag,
        reduction_mod: Option<Prop<ReductionModifierAttr>>,
        reduction_vars: Vec<Operand<PointerLike>>,
        reduction_byref: Option<Prop<DenseBoolArray>>,
        reduction_syms: Option<Prop<Symbols>>,
        #[blocks(1)]
        body: Region,
    }

    /// One of the sections. Its region takes the same arguments as that of its parent.
    ///
    ///     omp.sections {
    ///       omp.section {
    ///         omp.terminator
    ///       }
    ///       omp.terminator
    ///     }
    #[op("omp.section", parent(Sections), implements(OwnStack), verify = verify::section)]
    #[format("$body attr-dict")]
    struct Section {
        body: Region,
    }

    /// Runs its region on one thread of the team.
    ///
    ///     omp.single nowait {
    ///       omp.terminator
    ///     }
    #[op("omp.single", implements(OwnStack), verify = verify::single)]
    #[op(parse = parse_construct, print = print_construct, verify_symbols = verify::symbols)]
    struct Single {
        allocate_vars: Vec<Operand<AnyType>>,
        allocator_vars: Vec<Operand<AnyType>>,
        copyprivate_vars: Vec<Operand<PointerLike>>,
        copyprivate_syms: Option<Prop<Symbols>>,
        nowait: Flag,
        private_vars: Vec<Operand<AnyType>>,
        private_syms: Option<Prop<Symbols>>,
        private_needs_barrier: Flag,
        body: Region,
    }

    /// Runs its region on thread 0.
    ///
    ///     omp.master {
    ///       omp.terminator
    ///     }
    #[op("omp.master", implements(OwnStack))]
    #[format("$body attr-dict")]
    struct Master {
        body: Region,
    }

    /// Runs its region on the thread with the given number, or on thread 0.
    ///
    ///     omp.masked filter(%thread : i32) {
    ///       omp.terminator
    ///     }
    #[op("omp.masked", implements(OwnStack), parse = parse_construct, print = print_construct)]
    struct Masked {
        filtered_thread_id: Option<Operand<IntLike>>,
        body: Region,
    }

    /// Shares the array statements of its region among the team. Flang rewrites it as loops and `omp.single`.
    ///
    ///     omp.workshare nowait {
    ///       omp.terminator
    ///     }
    #[op("omp.workshare", traits(RecursiveEffects), parse = parse_construct, print = print_construct)]
    struct Workshare {
        nowait: Flag,
        body: Region,
    }

    /// Shares the array statements of its region among the teams.
    ///
    ///     omp.teams {
    ///       omp.workdistribute {
    ///         omp.terminator
    ///       }
    ///       omp.terminator
    ///     }
    #[op("omp.workdistribute", verify = verify::workdistribute)]
    #[format("$body attr-dict")]
    struct Workdistribute {
        body: Region,
    }

    /// Names a critical section.
    ///
    ///     omp.critical.declare @queue hint(contended)
    #[op("omp.critical.declare", traits(Symbol), verify = verify::clauses)]
    #[op(parse = parse_critical_declare, print = print_critical_declare)]
    struct CriticalDeclare {
        sym_name: Prop<SymbolName>,
        #[default(0)]
        hint: Option<Prop<I64Attr>>,
    }

    /// Runs its region while no other thread is in one of the same name.
    ///
    ///     omp.critical {
    ///       omp.terminator
    ///     }
    #[op("omp.critical", implements(OwnStack), verify_symbols = verify::critical)]
    #[format("(`(` $name^ `)`)? $body attr-dict")]
    struct Critical {
        name: Option<Prop<FlatSymbol>>,
        body: Region,
    }

    /// Waits for all the threads and tasks of the team.
    ///
    ///     omp.barrier
    #[op("omp.barrier")]
    #[format("attr-dict")]
    struct Barrier {}

    /// Makes the thread's view of memory agree with that of the others.
    ///
    ///     omp.flush(%x : !llvm.ptr)
    #[op("omp.flush")]
    #[format("(`(` $variables^ `:` type($variables) `)`)? attr-dict")]
    struct Flush {
        variables: Vec<Operand<AnyType>>,
    }

    /// Cancels the innermost construct of a kind, and leaves it.
    ///
    ///     omp.parallel {
    ///       omp.cancel cancellation_construct_type(parallel) if(%found)
    ///       omp.terminator
    ///     }
    #[op("omp.cancel", parse = parse_construct, print = print_construct, verify = verify::cancellation)]
    struct Cancel {
        cancel_directive: Prop<Cancelled>,
        if_expr: Option<Operand<{ Type::I1 }>>,
    }

    /// Leaves the innermost construct of a kind, if it has been cancelled.
    ///
    ///     omp.parallel {
    ///       omp.cancellation_point cancellation_construct_type(parallel)
    ///       omp.terminator
    ///     }
    #[op("omp.cancellation_point", parse = parse_construct, print = print_construct, verify = verify::cancellation)]
    struct CancellationPoint {
        cancel_directive: Prop<Cancelled>,
    }

    /// The address of this thread's copy of a global.
    ///
    ///     %own = omp.threadprivate %global : !llvm.ptr -> !llvm.ptr
    #[op("omp.threadprivate")]
    #[format("$global `:` type($global) `->` type($result) attr-dict")]
    struct Threadprivate<T: PointerLike> {
        global: Operand<T>,
        result: Def<T>,
    }

    /// Says how variables are to be allocated.
    ///
    ///     omp.allocate_dir(%x : !llvm.ptr) align(64)
    #[op("omp.allocate_dir", parse = parse_allocate_dir, print = print_allocate_dir, verify = verify::allocate_dir)]
    struct AllocateDir {
        variables: Vec<Operand<AnyType>>,
        align: Option<Prop<I64Attr>>,
        allocator: Option<Operand<{ Type::I64 }>>,
    }
}
