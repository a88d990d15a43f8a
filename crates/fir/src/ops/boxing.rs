//! Making descriptors, and the boxes of strings and procedures.

use terrace_ir::class::{AffineMapAttr, AnyFunction, I32Attr};
use terrace_ir::{Attr, Directive, Result, Type, Value, Verifier, bail, ensure, ops};
use terrace_rewrite::ViewLike;

use super::{DIALECT, Slice, is_single_index};
use crate::attrs::{LowerBounds, PackHeuristics, SafeCopies, U64Attr};
use crate::types::{
    self, Address, AnyBounds, AnyShape, ArrayDescriptor, BoxChar, BoxProc, Descriptor, Integer, Reference, Section,
    Variable,
};

ops! {
    /// The descriptor of the data at an address, or of a section of it.
    ///
    ///     %b = fir.embox %p(%shape) : (!fir.ref<!fir.array<?xf32>>, !fir.shape<1>) -> !fir.box<!fir.array<?xf32>>
    #[op("fir.embox", traits(NoEffect), verify = verify_embox)]
    #[op(implements(ViewLike::FIRST))]
    #[format(
        "$memref (`(` $shape^ `)`)? (`[` $slice^ `]`)? (`typeparams` $typeparams^)? (`source_box` $source_box^)?",
        "(`map` $access_map^)? attr-dict `:` functional-type(operands, results)"
    )]
    struct Embox {
        memref: Operand<Address>,
        shape: Option<Operand<AnyShape>>,
        slice: Option<Operand<Section>>,
        typeparams: Vec<Operand<Integer>>,
        /// It gives the dynamic type.
        source_box: Option<Operand<Descriptor>>,
        #[name("accessMap")]
        access_map: Option<Prop<AffineMapAttr>>,
        allocator_idx: Option<Prop<I32Attr>>,
        result: Def<Descriptor>,
    }

    /// A descriptor for the same data with other bounds, or for a section of it.
    ///
    ///     %c = fir.rebox %b [%slice] : (!fir.box<!fir.array<?xf32>>, !fir.slice<1>) -> !fir.box<!fir.array<?xf32>>
    #[op("fir.rebox", traits(NoEffect), verify = verify_rebox)]
    #[op(implements(ViewLike::FIRST))]
    #[format("$source (`(` $shape^ `)`)? (`[` $slice^ `]`)? attr-dict `:` functional-type(operands, results)")]
    struct Rebox {
        source: Operand<Descriptor>,
        shape: Option<Operand<AnyBounds>>,
        slice: Option<Operand<Section>>,
        result: Def<Descriptor>,
    }

    /// A copy of a descriptor of any rank, with the type and the attribute that the result's type says.
    ///
    ///     %c = fir.rebox_assumed_rank %b lbs ones : (!fir.box<!fir.array<*:f32>>) -> !fir.box<!fir.array<*:f32>>
    #[op("fir.rebox_assumed_rank", verify = verify_rebox_assumed_rank)]
    #[format("$source `lbs` $lbs_modifier attr-dict `:` functional-type(operands, results)")]
    struct ReboxAssumedRank {
        #[read]
        source: Operand<Variable>,
        lbs_modifier: Prop<LowerBounds>,
        result: Def<Descriptor>,
    }

    /// The array itself if it is contiguous, and otherwise a contiguous copy.
    ///
    ///     %c = fir.pack_array %b heap whole : (!fir.box<!fir.array<?xf32>>) -> !fir.box<!fir.array<?xf32>>
    #[op("fir.pack_array", verify = verify_pack)]
    #[format(
        "$array (`stack` $stack^):(`heap`)? (`innermost` $innermost^):(`whole`)? (`no_copy` $no_copy^)?",
        "(`constraints` custom<Constraints>($max_size, $max_element_size, $min_stride)^)? (`heuristics` $heuristics^)?",
        "(`typeparams` $typeparams^)? (`is_safe` $is_safe^)? attr-dict `:` functional-type(operands, results)"
    )]
    struct PackArray<T: ArrayDescriptor> {
        array: Operand<T>,
        stack: Flag,
        /// Only the first dimension need be contiguous.
        innermost: Flag,
        no_copy: Flag,
        max_size: Option<Prop<U64Attr>>,
        max_element_size: Option<Prop<U64Attr>>,
        min_stride: Option<Prop<U64Attr>>,
        #[default(PackHeuristics::NONE)]
        heuristics: Prop<PackHeuristics>,
        typeparams: Vec<Operand<Integer>>,
        is_safe: Option<Prop<SafeCopies>>,
        result: Def<T>,
    }

    /// If `fir.pack_array` made a copy, writes that back and frees it.
    ///
    ///     fir.unpack_array %c to %b heap : !fir.box<!fir.array<?xf32>>
    #[op("fir.unpack_array", verify = verify_unpack)]
    #[format(
        "$temp `to` $original (`stack` $stack^):(`heap`)? (`no_copy` $no_copy^)? (`is_safe` $is_safe^)?",
        "attr-dict `:` type($original)"
    )]
    struct UnpackArray<T: ArrayDescriptor> {
        temp: Operand<T>,
        original: Operand<T>,
        stack: Flag,
        no_copy: Flag,
        is_safe: Option<Prop<SafeCopies>>,
    }

    /// Pairs the address of a string with its length.
    ///
    ///     %b = fir.emboxchar %p, %len : (!fir.ref<!fir.char<1,?>>, index) -> !fir.boxchar<1>
    #[op("fir.emboxchar", traits(NoEffect), verify = verify_emboxchar)]
    #[op(implements(ViewLike::FIRST))]
    #[format("$memref `,` $len attr-dict `:` functional-type(operands, results)")]
    struct EmboxChar {
        memref: Operand<Address>,
        len: Operand<Integer>,
        result: Def<BoxChar>,
    }

    /// The address and the length of a string.
    ///
    ///     %p, %len = fir.unboxchar %b : (!fir.boxchar<1>) -> (!fir.ref<!fir.char<1,?>>, index)
    #[op("fir.unboxchar", traits(NoEffect))]
    #[op(implements(ViewLike::FIRST))]
    #[format("$boxchar attr-dict `:` functional-type(operands, results)")]
    struct UnboxChar {
        boxchar: Operand<BoxChar>,
        address: Def<Reference>,
        len: Def<Integer>,
    }

    /// A procedure as a value. An internal one comes with the variables of its host.
    ///
    ///     %b = fir.emboxproc %f, %host : (() -> (), !fir.ref<tuple<i32>>) -> !fir.boxproc<() -> ()>
    #[op("fir.emboxproc", traits(NoEffect), verify = |op, v| check_host(op.host, v))]
    #[format("$function (`,` $host^)? attr-dict `:` functional-type(operands, results)")]
    struct EmboxProc {
        function: Operand<AnyFunction>,
        host: Option<Operand<Reference>>,
        result: Def<BoxProc>,
    }

    /// The function and the host's variables in a boxed procedure.
    ///
    ///     %f, %host = fir.unboxproc %b : (!fir.boxproc<() -> ()>) -> (() -> (), !fir.ref<tuple<i32>>)
    #[op("fir.unboxproc", traits(NoEffect), verify = |op, v| check_host(Some(op.host), v))]
    #[format("$boxproc attr-dict `:` functional-type(operands, results)")]
    struct UnboxProc {
        boxproc: Operand<BoxProc>,
        function: Def<AnyFunction>,
        #[ssa("refTuple")]
        host: Def<Reference>,
    }
}

const CONSTRAINT_NAMES: [&str; 3] = ["max_size", "max_element_size", "min_stride"];

const CONSTRAINTS: Directive = Directive {
    parse: |p, draft, _| {
        for &(name, value) in p.optional_dictionary()?.entries() {
            ensure!(CONSTRAINT_NAMES.contains(&name.as_str()), "has no constraint called '{name}'");
            draft.set_attr(name.as_str(), value);
        }
        Ok(())
    },
    print: |op, p, _| {
        let given: Vec<(&str, Attr)> =
            CONSTRAINT_NAMES.into_iter().filter_map(|name| Some((name, p.ir.attr(op, name)?))).collect();
        p.put(" {");
        p.separated(given, |p, (name, value)| terrace_ir::emit!(p, name, " = ", value));
        p.put("}");
    },
};

/// Checks that `count` length parameters, which may be left out, suit an `element`.
pub(super) fn check_lengths(element: Type, count: usize) -> Result {
    let wanted = types::as_char(element).map_or(types::len_param_count(element), |char| char.len.is_none().into());
    ensure!(count == 0 || count == wanted, "has {count} length parameters, but '{element}' takes {wanted}");
    Ok(())
}

fn verify_embox(op: Embox, v: &Verifier<'_>) -> Result {
    let data = types::referent(v.ty(op.memref));
    check_lengths(types::scalar(data), op.typeparams.len())?;
    ensure!(op.shape.or(op.slice).is_none() || data.is(&types::ARRAY), "cannot give a shape or a slice to a scalar");
    ensure!(op.source_box.is_none() || v.ty(op.result).is(&types::CLASS), "has a source box, so must give a class");
    Ok(())
}

fn verify_rebox(op: Rebox, v: &Verifier<'_>) -> Result {
    let (from, to) = (v.ty(op.source), v.ty(op.result));
    let (Some(rank), Some(new_rank)) = (types::rank(from), types::rank(to)) else {
        bail!("cannot take or give a descriptor of unknown rank")
    };
    let shape = op.shape.map(|shape| v.ty(shape));
    let shape_rank = shape.and_then(types::bounds_rank);
    if shape.is_some_and(|shape| shape.is(&types::SHIFT)) {
        ensure!(shape_rank == Some(rank), "needs a lower bound for each of its {rank} dimensions");
    }
    let implied_rank = match op.slice {
        Some(slice) => {
            ensure!(types::bounds_rank(v.ty(slice)) == Some(rank), "has a slice of another rank than its array");
            ensure!(shape.is_none_or(|shape| shape.is(&types::SHIFT)), "cannot both slice and reshape");
            let ranges = |slice: Slice| slice.triples.chunks_exact(3).filter(|it| !is_single_index(v, it[1])).count();
            v.producer::<Slice>(slice).map_or(new_rank, ranges)
        }
        None => shape_rank.unwrap_or(rank),
    };
    ensure!(new_rank == implied_rank, "gives an array of rank {implied_rank}, not {new_rank}");

    let (old, new) = (types::element_behind(from), types::element_behind(to));
    let is_same_string = types::as_char(old)
        .zip(types::as_char(new))
        .is_some_and(|(old, new)| old.kind == new.kind && old.len.zip(new.len).is_none_or(|(old, new)| old == new));
    let is_part = op.slice.is_some() && (old.is(&types::CHARACTER) || (types::is_complex(old) && new.is_float()));
    let is_dynamic = old.is(&types::RECORD) || new == Type::NONE || (old == Type::NONE && new.is(&types::RECORD));
    ensure!(old == new || is_same_string || is_part || is_dynamic, "cannot change elements of '{old}' to '{new}'");
    Ok(())
}

fn verify_rebox_assumed_rank(op: ReboxAssumedRank, v: &Verifier<'_>) -> Result {
    let from = types::pointee(v.ty(op.source)).unwrap_or(v.ty(op.source));
    ensure!(types::is_box(from), "takes a descriptor or the address of one");
    let (old, new) = (types::element_behind(from), types::element_behind(v.ty(op.result)));
    let fits = old == new
        || [old, new].contains(&Type::NONE)
        || (old.is(&types::RECORD) && new.is(&types::RECORD))
        || types::as_char(old).zip(types::as_char(new)).is_some_and(|(old, new)| old.kind == new.kind);
    ensure!(fits, "cannot change elements of '{old}' to '{new}'");
    Ok(())
}

fn verify_pack(op: PackArray, v: &Verifier<'_>) -> Result {
    let (ty, element) = (v.ty(op.array), types::element_behind(v.ty(op.array)));
    let most = if element.is(&types::CHARACTER) { 1 } else { types::len_param_count(element) };
    ensure!([0, most].contains(&op.typeparams.len()), "has length parameters that '{element}' does not take");
    ensure!(!op.innermost || types::rank(ty) != Some(1), "says 'innermost' of one dimension; write 'whole'");
    Ok(())
}

fn verify_unpack(op: UnpackArray, v: &Verifier<'_>) -> Result {
    let agrees = v.producer::<PackArray>(op.temp).is_none_or(|pack| pack.stack == op.stack);
    ensure!(agrees, "disagrees with its 'fir.pack_array' on whether the copy is on the stack");
    Ok(())
}

fn verify_emboxchar(op: EmboxChar, v: &Verifier<'_>) -> Result {
    ensure!(types::referent(v.ty(op.memref)).is(&types::CHARACTER), "takes the address of a string");
    Ok(())
}

fn check_host(host: Option<Value>, v: &Verifier<'_>) -> Result {
    let is_tuple = |host| types::as_tuple(types::referent(v.ty(host))).is_some();
    ensure!(host.is_none_or(is_tuple), "the variables of a host must be in a tuple");
    Ok(())
}
