//! The `fircg` dialect: FIR's array ops with their shapes and slices spelt out as integers.

use terrace_ir::class::{I32Attr, StringAttr};
use terrace_ir::{Dialect, Result, Value, Verifier, ensure, ops};
use terrace_lower::llvm::ToLlvm;

use crate::attrs::{U32Attr, U64Attr};
use crate::codegen;
use crate::types::{self, Address, Coordinate, Descriptor, Integer, Reference, ScopeMark, Variable};

pub static DIALECT: Dialect =
    Dialect { ops: &[OPS], interfaces: &[&ToLlvm(codegen::CG_TO_LLVM)], ..Dialect::named("fircg") };

ops! {
    /// As `fir.embox`.
    ///
    ///     %b = fircg.ext_embox %p(%n) origin %lower
    ///         : (!fir.ref<!fir.array<?xf32>>, index, index) -> !fir.box<!fir.array<?xf32>>
    #[op("fircg.ext_embox", verify = verify_embox)]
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
    #[op("fircg.ext_rebox", verify = verify_rebox)]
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
    #[op("fircg.ext_array_coor", verify = verify_array_coor)]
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
    #[op("fircg.ext_declare", verify = |op, v| check_shape(types::rank(v.ty(op.memref)), &op.extents, &op.origins))]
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

/// Checks that a list is left out, or has `each` entries for every dimension. An assumed `rank` allows any.
fn check_list(what: &str, list: &[Value], each: usize, rank: Option<usize>) -> Result {
    let Some(rank) = rank.filter(|_| !list.is_empty()) else { return Ok(()) };
    ensure!(list.len() == each * rank, "has {} {what}, but an array of rank {rank} takes {}", list.len(), each * rank);
    Ok(())
}

fn check_shape(rank: Option<usize>, extents: &[Value], origins: &[Value]) -> Result {
    check_list("extents", extents, 1, rank)?;
    check_list("origins", origins, 1, rank)
}

fn verify_embox(op: Embox, v: &Verifier<'_>) -> Result {
    // The address of one element may stand for an array, whose rank then only the lists tell.
    let rank =
        types::rank(v.ty(op.memref)).filter(|&rank| rank > 0).or(Some(op.extents.len()).filter(|&rank| rank > 0));
    check_shape(rank, &op.extents, &op.origins)?;
    check_list("bounds of a slice", &op.triples, 3, rank)
}

fn verify_rebox(op: Rebox, v: &Verifier<'_>) -> Result {
    let (from, to) = (types::rank(v.ty(op.source)), types::rank(v.ty(op.result)));
    check_shape(if op.triples.is_empty() { to } else { from }, &op.extents, &op.origins)?;
    check_list("bounds of a slice", &op.triples, 3, from)
}

fn verify_array_coor(op: ArrayCoor, v: &Verifier<'_>) -> Result {
    let rank = types::rank(v.ty(op.memref));
    check_shape(rank, &op.extents, &op.origins)?;
    check_list("bounds of a slice", &op.triples, 3, rank)?;
    check_list("indices", &op.indices, 1, rank)
}
