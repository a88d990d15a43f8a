//! Regions for a device, and the data that goes with them.

use terrace_ir::class::{
    AnyInt, AnyType, BoolAttr, DenseBoolArray, DenseI64Array, FlatSymbol, StringAttr, SymbolName, TypeAttr,
};
use terrace_ir::{Type, ops};
use terrace_lower::stack::OwnStack;

use crate::attrs::*;
use crate::syntax::*;
use crate::{DIALECT, verify};

ops! {
    #[op(parse = parse_construct, print = print_construct, verify = verify::data_motion)]
    struct DataMotion {
        depend_kinds: Option<Prop<Dependences>>,
        depend_vars: Vec<Operand<PointerLike>>,
        device: Option<Operand<AnyInt>>,
        if_expr: Option<Operand<{ Type::I1 }>>,
        maps: Vec<Operand<PointerLike>>,
        nowait: Flag,
    }

    /// The range of one dimension of a mapped array.
    ///
    ///     %bounds = omp.map.bounds lower_bound(%first : i64) upper_bound(%last : i64)
    #[op("omp.map.bounds", traits(NoEffect), parse = parse_construct, print = print_construct, verify = verify::map_bounds)]
    struct MapBounds {
        lower_bound: Option<Operand<IntLike>>,
        upper_bound: Option<Operand<IntLike>>,
        extent: Option<Operand<IntLike>>,
        stride: Option<Operand<IntLike>>,
        #[default(false)]
        stride_in_bytes: Prop<BoolAttr>,
        start_idx: Option<Operand<IntLike>>,
        result: Def<{ bounds_type() }>,
    }

    /// Says how a variable goes to and from a device.
    ///
    ///     %map = omp.map.info var_ptr(%x : !llvm.ptr, i32) map_clauses(tofrom) capture(ByRef) -> !llvm.ptr
    #[op("omp.map.info", parse = parse_map_info, print = print_map_info, verify_symbols = verify::map_info)]
    struct MapInfo {
        var_ptr: Operand<PointerLike>,
        var_type: Prop<TypeAttr>,
        map_type: Prop<MapFlags>,
        map_capture_type: Prop<CaptureAttr>,
        var_ptr_ptr: Option<Operand<PointerLike>>,
        members: Vec<Operand<PointerLike>>,
        members_index: Option<Prop<IndexLists>>,
        bounds: Vec<Operand<{ bounds_type() }>>,
        mapper_id: Option<Prop<FlatSymbol>>,
        name: Option<Prop<StringAttr>>,
        #[default(false)]
        partial_map: Prop<BoolAttr>,
        result: Def<PointerLike>,
    }

    /// Runs its region on a device, or on the host if there is none.
    ///
    ///     %map = omp.map.info var_ptr(%x : !llvm.ptr, i32) map_clauses(tofrom) capture(ByRef) -> !llvm.ptr
    ///     omp.target map_entries(%map -> %mapped : !llvm.ptr) {
    ///       omp.terminator
    ///     }
    #[op("omp.target", traits(IsolatedFromAbove), implements(OwnStack))]
    #[op(verify = verify::data_motion, verify_regions = verify::target)]
    #[op(parse = parse_construct, print = print_construct, verify_symbols = verify::symbols)]
    struct Target {
        allocate_vars: Vec<Operand<AnyType>>,
        allocator_vars: Vec<Operand<AnyType>>,
        bare: Flag,
        depend_kinds: Option<Prop<Dependences>>,
        depend_vars: Vec<Operand<PointerLike>>,
        device: Option<Operand<AnyInt>>,
        has_device_addr_vars: Vec<Operand<PointerLike>>,
        host_eval_vars: Vec<Operand<AnyType>>,
        if_expr: Option<Operand<{ Type::I1 }>>,
        in_reduction_vars: Vec<Operand<PointerLike>>,
        in_reduction_byref: Option<Prop<DenseBoolArray>>,
        in_reduction_syms: Option<Prop<Symbols>>,
        is_device_ptr_vars: Vec<Operand<PointerLike>>,
        map_vars: Vec<Operand<PointerLike>>,
        nowait: Flag,
        private_vars: Vec<Operand<AnyType>>,
        private_syms: Option<Prop<Symbols>>,
        private_needs_barrier: Flag,
        thread_limit: Option<Operand<AnyInt>>,
        private_maps: Option<Prop<DenseI64Array>>,
        body: Region,
    }

    /// Keeps data on a device while its region runs on the host.
    ///
    ///     %map = omp.map.info var_ptr(%x : !llvm.ptr, i32) map_clauses(to) capture(ByRef) -> !llvm.ptr
    ///     omp.target_data map_entries(%map : !llvm.ptr) {
    ///       omp.terminator
    ///     }
    #[op("omp.target_data", implements(OwnStack), parse = parse_construct, print = print_construct)]
    #[op(verify = verify::data_motion)]
    struct TargetData {
        device: Option<Operand<AnyInt>>,
        if_expr: Option<Operand<{ Type::I1 }>>,
        maps: Vec<Operand<PointerLike>>,
        use_device_addr_vars: Vec<Operand<PointerLike>>,
        use_device_ptr_vars: Vec<Operand<PointerLike>>,
        body: Region,
    }

    /// Puts data on a device.
    ///
    ///     %map = omp.map.info var_ptr(%x : !llvm.ptr, i32) map_clauses(to) capture(ByRef) -> !llvm.ptr
    ///     omp.target_enter_data map_entries(%map : !llvm.ptr)
    #[op("omp.target_enter_data")]
    struct TargetEnterData(DataMotion);

    /// Takes data off a device.
    ///
    ///     %map = omp.map.info var_ptr(%x : !llvm.ptr, i32) map_clauses(from) capture(ByRef) -> !llvm.ptr
    ///     omp.target_exit_data map_entries(%map : !llvm.ptr)
    #[op("omp.target_exit_data")]
    struct TargetExitData(DataMotion);

    /// Copies data that is on a device, in one direction.
    ///
    ///     %map = omp.map.info var_ptr(%x : !llvm.ptr, i32) map_clauses(from) capture(ByRef) -> !llvm.ptr
    ///     omp.target_update map_entries(%map : !llvm.ptr)
    #[op("omp.target_update")]
    struct TargetUpdate(DataMotion);

    /// Allocates memory on a device, and gives its address as an integer.
    ///
    ///     %address = omp.target_allocmem %device : i32, f64
    #[op("omp.target_allocmem", parse = parse_target_allocmem, print = print_target_allocmem)]
    struct TargetAllocMem {
        device: Operand<AnyInt>,
        in_type: Prop<TypeAttr>,
        uniq_name: Option<Prop<StringAttr>>,
        bindc_name: Option<Prop<StringAttr>>,
        typeparams: Vec<Operand<IntLike>>,
        shape: Vec<Operand<IntLike>>,
        #[allocate]
        result: Def<{ Type::I64 }>,
    }

    /// Frees memory on a device.
    ///
    ///     omp.target_freemem %device, %address : i32, i64
    #[op("omp.target_freemem")]
    #[format("$device `,` $address attr-dict `:` type($device) `,` type($address)")]
    struct TargetFreeMem {
        device: Operand<AnyInt>,
        #[free]
        address: Operand<{ Type::I64 }>,
    }

    /// Says how to map each variable of a type.
    ///
    ///     omp.declare_mapper @whole : i32 {
    ///     ^bb0(%x: !llvm.ptr):
    ///       omp.declare_mapper.info
    ///     }
    #[op("omp.declare_mapper", traits(IsolatedFromAbove, SingleBlock, Symbol), implements(OwnStack))]
    #[op(verify_regions = verify::declare_mapper)]
    #[format("$sym_name `:` $ty $body attr-dict")]
    struct DeclareMapper {
        sym_name: Prop<SymbolName>,
        #[name("type")]
        ty: Prop<TypeAttr>,
        body: Region,
    }

    /// Ends a mapper with its maps.
    ///
    ///     omp.declare_mapper @whole : i32 {
    ///     ^bb0(%x: !llvm.ptr):
    ///       %map = omp.map.info var_ptr(%x : !llvm.ptr, i32) map_clauses(to) capture(ByRef) -> !llvm.ptr
    ///       omp.declare_mapper.info map_entries(%map : !llvm.ptr)
    ///     }
    #[op("omp.declare_mapper.info", traits(Terminator), parent(DeclareMapper))]
    #[op(parse = parse_construct, print = print_construct)]
    struct DeclareMapperInfo {
        maps: Vec<Operand<PointerLike>>,
    }
}
