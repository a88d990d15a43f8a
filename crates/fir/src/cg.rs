//! The `fircg` dialect: FIR's array ops with their shapes and slices spelt out as integers.

use terrace_ir::class::{I32Attr, StringAttr};
use terrace_ir::{Dialect, ops};
use terrace_lower::llvm::ToLlvm;

use crate::attrs::{U32Attr, U64Attr};
use crate::codegen;
use crate::types::{Address, Coordinate, Descriptor, Integer, Reference, ScopeMark, Variable};

pub static DIALECT: Dialect =
    Dialect { ops: &[OPS], interfaces: &[&ToLlvm(codegen::CG_TO_LLVM)], ..Dialect::named("fircg") };

ops! {
    /// As `fir.embox`.
    ///
    ///     %b = fircg.ext_embox %p(%n) origin %lower
    ///         : (!fir.ref<!fir.array<?xf32>>, index, index) -> !fir.box<!fir.array<?xf32>>
    #[op("fircg.ext_embox")]
    #[format(
        "$memref (`(` $extents^ `)`)? (`origin` $origins^)? (`[` $triples^ `]`)? (`path` $path^)?",
        "(`substr` $substring^)? (`typeparams` $typeparams^)? (`source_box` $source_box^)?",
        "attr-dict `:` functional-type(operands, results)"
    )]
    struct Embox {
        memref: Operand<Address>,
        extents: Vec<Operand<Integer>>,
        origins: Vec<Operand<Integer>>,
        triples: Vec<Operand<Integer>>,
        path: Vec<Operand<Coordinate>>,
        substring: Vec<Operand<Integer>>,
        typeparams: Vec<Operand<Integer>>,
        source_box: Option<Operand<Descriptor>>,
        #[build]
        allocator_idx: Option<Prop<I32Attr>>,
        result: Def<Descriptor>,
    }

    /// As `fir.rebox`.
    ///
    ///     %c = fircg.ext_rebox %b[%first, %last, %step]
    ///         : (!fir.box<!fir.array<?xf32>>, index, index, index) -> !fir.box<!fir.array<?xf32>>
    #[op("fircg.ext_rebox")]
    #[format(
        "$source (`(` $extents^ `)`)? (`origin` $origins^)? (`[` $triples^ `]`)? (`path` $path^)?",
        "(`substr` $substring^)? attr-dict `:` functional-type(operands, results)"
    )]
    struct Rebox {
        source: Operand<Descriptor>,
        extents: Vec<Operand<Integer>>,
        origins: Vec<Operand<Integer>>,
        triples: Vec<Operand<Integer>>,
        path: Vec<Operand<Coordinate>>,
        substring: Vec<Operand<Integer>>,
        result: Def<Descriptor>,
    }

    /// As `fir.array_coor`.
    ///
    ///     %q = fircg.ext_array_coor %p(%n)<%i> : (!fir.ref<!fir.array<?xf32>>, index, index) -> !fir.ref<f32>
    #[op("fircg.ext_array_coor")]
    #[format(
        "$memref (`(` $extents^ `)`)? (`origin` $origins^)? (`[` $triples^ `]`)? (`path` $path^)? `<` $indices `>`",
        "(`typeparams` $typeparams^)? attr-dict `:` functional-type(operands, results)"
    )]
    struct ArrayCoor {
        memref: Operand<Variable>,
        extents: Vec<Operand<Integer>>,
        origins: Vec<Operand<Integer>>,
        triples: Vec<Operand<Integer>>,
        path: Vec<Operand<Coordinate>>,
        indices: Vec<Operand<Coordinate>>,
        typeparams: Vec<Operand<Integer>>,
        result: Def<Reference>,
    }

    /// As `fir.declare`.
    ///
    ///     %x = fircg.ext_declare %p(%n) {uniq_name = "_QFEx"}
    ///         : (!fir.ref<!fir.array<?xf32>>, index) -> !fir.ref<!fir.array<?xf32>>
    #[op("fircg.ext_declare")]
    #[format(
        "$memref (`(` $extents^ `)`)? (`origin` $origins^)? (`typeparams` $typeparams^)?",
        "(`dummy_scope` $dummy_scope^ (`arg` $dummy_arg_no^)?)? (`storage` `(` $storage^ `[` $storage_offset `]` `)`)?",
        "attr-dict `:` functional-type(operands, results)"
    )]
    struct Declare {
        memref: Operand<Variable>,
        extents: Vec<Operand<Integer>>,
        origins: Vec<Operand<Integer>>,
        typeparams: Vec<Operand<Integer>>,
        dummy_scope: Option<Operand<ScopeMark>>,
        storage: Option<Operand<Address>>,
        #[default(0)]
        storage_offset: Prop<U64Attr>,
        uniq_name: Prop<StringAttr>,
        dummy_arg_no: Option<Prop<U32Attr>>,
        result: Def<Variable>,
    }
}
