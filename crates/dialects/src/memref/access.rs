//! Reading and writing elements.

use terrace_ir::class::{AnyMemRef, AnyType, BoolAttr, I32Attr, RankedMemRef};
use terrace_ir::{
    Draft, Field, Folded, Folder, Parser, Printer, RegionStyle, Result, Type, Verifier, attr_classes, emit, ensure,
    ops, shapes_compatible, type_classes,
};

use super::{
    Alignment, DIALECT, check_indices, check_same_element, fold_operand_casts, fold_target_cast, source_of_lossy_cast,
};
use crate::arith::AtomicKind;

fn is_atomic(ty: Type) -> bool {
    ty.is_signless_int() || ty.is_float()
}

type_classes! {
    pub AtomicValue("a signless integer or a float") = is_atomic;
    pub AtomicMemRef("a memref of signless integers or floats") = |ty| ty.as_memref().is_some_and(|ty| is_atomic(ty.element));
}

attr_classes! {
    pub Locality("a 32-bit integer from 0 to 3") -> i64 {
        read: |attr| I32Attr::read(attr).filter(|hint| (0..=3).contains(hint)),
        make: I32Attr::make,
    }
}

ops! {
    /// Reads an element.
    ///
    ///     %x = memref.load %m[%i, %j] : memref<8x?xf32>
    #[op("memref.load", verify = |op, v| check_indices(v, op.memref, &op.indices), fold = fold_operand_casts)]
    #[format("$memref `[` $indices `]` attr-dict `:` type($memref)")]
    struct Load {
        #[read]
        memref: Operand<RankedMemRef>,
        indices: Vec<Operand<{ Type::INDEX }>>,
        #[default(false)]
        nontemporal: Option<Prop<BoolAttr>>,
        alignment: Option<Prop<Alignment>>,
        #[ty(Type::element(memref))]
        result: Def<AnyType>,
    }

    /// Writes an element.
    ///
    ///     memref.store %x, %m[%i, %j] : memref<8x?xf32>
    #[op("memref.store", verify = |op, v| check_indices(v, op.memref, &op.indices), fold = fold_target_cast)]
    #[format("$value `,` $memref `[` $indices `]` attr-dict `:` type($memref)")]
    struct Store {
        #[ty(Type::element(memref))]
        value: Operand<AnyType>,
        #[write]
        memref: Operand<RankedMemRef>,
        indices: Vec<Operand<{ Type::INDEX }>>,
        #[default(false)]
        nontemporal: Option<Prop<BoolAttr>>,
        alignment: Option<Prop<Alignment>>,
    }

    /// Copies every element to a memref of the same shape. The layouts may differ.
    ///
    ///     memref.copy %a, %b : memref<?xf32> to memref<8xf32, strided<[2]>>
    #[op("memref.copy", verify = verify_copy, fold = fold_copy)]
    #[format("$source `,` $target attr-dict `:` type($source) `to` type($target)")]
    struct CopyOp {
        #[read]
        source: Operand<AnyMemRef>,
        #[write]
        target: Operand<AnyMemRef>,
    }

    /// Asks for an element to be cached. The locality runs from 0, used once, to 3, used often.
    ///
    ///     memref.prefetch %m[%i], read, locality<3>, data : memref<400xi32>
    #[op("memref.prefetch", parse = parse_prefetch, print = print_prefetch, fold = fold_operand_casts)]
    #[op(verify = |op, v| check_indices(v, op.memref, &op.indices))]
    struct Prefetch {
        #[write]
        memref: Operand<RankedMemRef>,
        indices: Vec<Operand<{ Type::INDEX }>>,
        #[name("isWrite")]
        is_write: Prop<BoolAttr>,
        #[name("localityHint")]
        locality: Prop<Locality>,
        #[name("isDataCache")]
        is_data: Prop<BoolAttr>,
    }

    /// Combines an element with `value` in one atomic step, and gives the element as it was.
    ///
    ///     %old = memref.atomic_rmw addf %x, %m[%i] : (f32, memref<10xf32>) -> f32
    #[op("memref.atomic_rmw", verify = verify_atomic, fold = fold_target_cast)]
    #[format("$kind $value `,` $memref `[` $indices `]` attr-dict `:` `(` type($value) `,` type($memref) `)` `->` type($result)")]
    struct AtomicRmw<T: AtomicValue> {
        kind: Prop<AtomicKind>,
        #[ty(Type::element(memref))]
        value: Operand<T>,
        #[read]
        #[write]
        memref: Operand<AtomicMemRef>,
        indices: Vec<Operand<{ Type::INDEX }>>,
        result: Def<T>,
    }

    /// Atomically replaces an element with what the body makes of it. The body may run more than once.
    ///
    ///     %r = memref.generic_atomic_rmw %m[%i] : memref<10xf32> {
    ///     ^bb0(%old: f32):
    ///       %new = arith.mulf %old, %old : f32
    ///       memref.atomic_yield %new : f32
    ///     }
    #[op("memref.generic_atomic_rmw", terminator = AtomicYield, verify = verify_generic_atomic)]
    #[op(parse = parse_generic_atomic, print = print_generic_atomic)]
    struct GenericAtomicRmw {
        #[read]
        #[write]
        memref: Operand<AtomicMemRef>,
        indices: Vec<Operand<{ Type::INDEX }>>,
        #[ty(Type::element(memref))]
        result: Def<AtomicValue>,
        body: Region,
    }

    /// Gives the new element of a `memref.generic_atomic_rmw`.
    ///
    ///     %r = memref.generic_atomic_rmw %m[] : memref<i32> {
    ///     ^bb0(%old: i32):
    ///       memref.atomic_yield %new : i32
    ///     }
    #[op("memref.atomic_yield", traits(Pure, Terminator, ReturnLike), parent(GenericAtomicRmw), verify = verify_yield)]
    #[format("$value attr-dict `:` type($value)")]
    struct AtomicYield {
        value: Operand<AnyType>,
    }
}

fn verify_copy(op: CopyOp, v: &Verifier<'_>) -> Result {
    let (source, target) = (v.ty(op.source), v.ty(op.target));
    let agree = source.shape().zip(target.shape()).is_none_or(|(a, b)| shapes_compatible(a, b));
    ensure!(agree, "has different shapes in '{source}' and '{target}'");
    check_same_element(source, target)
}

fn fold_copy(op: CopyOp, f: &mut Folder) -> Option<Folded> {
    let mut operands = [op.source, op.target].into_iter().enumerate();
    let (index, source) = operands.find_map(|(index, operand)| Some((index, source_of_lossy_cast(f, operand)?)))?;
    // A copy between shapes that differ fails as it runs, but must stay valid until then.
    let other = f.ty([op.target, op.source][index]);
    if f.ty(source).shape().zip(other.shape()).is_some_and(|(a, b)| !shapes_compatible(a, b)) {
        return None;
    }
    f.set_operand(op.id, index, source);
    Some(Folded::InPlace)
}

fn verify_atomic(op: AtomicRmw, v: &Verifier<'_>) -> Result {
    use AtomicKind::*;
    check_indices(v, op.memref, &op.indices)?;
    let ty = v.ty(op.value);
    let fits = match op.kind {
        AddF | MaximumF | MinimumF | MulF => ty.is_float(),
        AddI | AndI | MaxS | MaxU | MinS | MinU | MulI | OrI | XOrI => ty.is_int(),
        // Upstream lets the two float kinds here take integers.
        Assign | MaxNumF | MinNumF => true,
    };
    ensure!(fits, "is of a kind that does not apply to '{ty}'");
    Ok(())
}

fn verify_generic_atomic(op: GenericAtomicRmw, v: &Verifier<'_>) -> Result {
    check_indices(v, op.memref, &op.indices)?;
    let ty = v.ty(op.result);
    ensure!(v.types(v.entry_args(op.body))[..] == [ty], "needs a body with one argument, of type '{ty}'");
    match v.walk_region(op.body).find(|&inner| !v.is_effect_free(inner)) {
        Some(inner) => Err(v.error_at(inner, "has side effects, so cannot be part of an atomic update")),
        None => Ok(()),
    }
}

fn verify_yield(op: AtomicYield, v: &Verifier<'_>) -> Result {
    let Some(parent) = v.parent(op.id) else { return Ok(()) };
    let (found, expected) = (v.ty(op.value), v.ty(v.result(parent)));
    ensure!(found == expected, "yields '{found}', but the element is '{expected}'");
    Ok(())
}

/// `%memref[%i, %j]`.
pub(super) fn parse_element(p: &mut Parser<'_>, draft: &mut Draft, memref: Field, indices: Field) -> Result<usize> {
    draft.add_operand(memref, p.operand()?);
    let operands = p.between("[", "]", Parser::operands)?;
    draft.add_operands(indices, operands.iter().copied());
    Ok(operands.len())
}

fn parse_generic_atomic(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    parse_element(p, draft, GenericAtomicRmw::MEMREF, GenericAtomicRmw::INDICES)?;
    draft.add_type(GenericAtomicRmw::MEMREF, p.colon_type()?);
    draft.add_region(GenericAtomicRmw::BODY, p.region(&[])?);
    p.attr_dict(draft)
}

fn print_generic_atomic(op: GenericAtomicRmw, p: &mut Printer<'_>) {
    emit!(p, " ", op.memref, "[", op.indices, "] : ", p.ir.ty(op.memref), " ");
    p.region(op.body, RegionStyle::WHOLE);
    p.attr_dict(op.id, &[]);
}

/// The keywords for false and true.
pub(crate) const ACCESSES: [&str; 2] = ["read", "write"];
pub(crate) const CACHES: [&str; 2] = ["instr", "data"];

/// Reads a comma, then one of two keywords.
pub(crate) fn parse_choice(p: &mut Parser<'_>, [no, yes]: [&str; 2]) -> Result<bool> {
    p.expect(",")?;
    match p.eat(yes) {
        false if !p.eat(no) => Err(p.expected(&format!("'{no}' or '{yes}'"))),
        chosen => Ok(chosen),
    }
}

fn parse_prefetch(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    parse_element(p, draft, Prefetch::MEMREF, Prefetch::INDICES)?;
    draft.set(Prefetch::IS_WRITE, parse_choice(p, ACCESSES)?);
    p.expect_all(&[",", "locality"])?;
    draft.set_prop(Prefetch::LOCALITY, p.angled(|p| p.attr_of_type(Type::I32))?);
    draft.set(Prefetch::IS_DATA, parse_choice(p, CACHES)?);
    p.attr_dict(draft)?;
    draft.add_type(Prefetch::MEMREF, p.colon_type()?);
    Ok(())
}

fn print_prefetch(op: Prefetch, p: &mut Printer<'_>) {
    let (access, cache) = (ACCESSES[usize::from(op.is_write)], CACHES[usize::from(op.is_data)]);
    emit!(p, " ", op.memref, "[", op.indices, "], ", access, ", locality<", op.locality, ">, ", cache);
    p.attr_dict(op.id, &[Prefetch::IS_WRITE.into(), Prefetch::LOCALITY.into(), Prefetch::IS_DATA.into()]);
    emit!(p, " : ", p.ir.ty(op.memref));
}
