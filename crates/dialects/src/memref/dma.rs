//! Transfers that run in the background.

use terrace_ir::class::{AnyType, RankedMemRef};
use terrace_ir::{Body, Draft, Field, Parser, Printer, Result, Type, Value, Verifier, bail, emit, ensure, ops};

use super::{DIALECT, check_indices, fold_operand_casts, parse_element};

ops! {
    /// Starts copying a number of elements from a source to a target. The third memref holds the
    /// tag to wait on. A stride, and the number of elements to take at each step, may follow.
    ///
    ///     memref.dma_start %a[%i], %b[%j], %n, %tag[%k] : memref<40xf32>, memref<8xf32, 1>, memref<1xi32>
    #[op("memref.dma_start", parse = parse_start, print = print_start, verify = verify_start, fold = fold_operand_casts)]
    struct DmaStart {
        parts: Vec<Operand<AnyType>>,
    }

    /// Waits for the transfer that has this tag.
    ///
    ///     memref.dma_wait %tag[%k], %n : memref<1xi32>
    #[op("memref.dma_wait", verify = |op, v| check_indices(v, op.tag, &op.indices), fold = fold_operand_casts)]
    #[format("$tag `[` $indices `]` `,` $count attr-dict `:` type($tag)")]
    struct DmaWait {
        tag: Operand<RankedMemRef>,
        indices: Vec<Operand<{ Type::INDEX }>>,
        count: Operand<{ Type::INDEX }>,
    }
}

/// Takes a memref from the front of `parts`, and an index for each of its dimensions and `extra` more.
fn take_place<'a>(ir: &Body, parts: &mut &'a [Value], what: &str, extra: usize) -> Result<&'a [Value]> {
    let Some(ty) = parts.first().and_then(|&memref| ir.ty(memref).as_memref()) else {
        bail!("needs a ranked memref as its {what}")
    };
    let Some(place) = parts.split_off(..1 + ty.rank() + extra) else { bail!("has too few operands after its {what}") };
    ensure!(are_indices(ir, &place[1..]), "needs operands of type 'index' after its {what}");
    Ok(place)
}

fn are_indices(ir: &Body, values: &[Value]) -> bool {
    values.iter().all(|&value| ir.ty(value) == Type::INDEX)
}

/// The source with its indices; the target with its indices and the count; the tag with its indices; the stride pair.
fn divide<'a>(ir: &Body, mut parts: &'a [Value]) -> Result<[&'a [Value]; 4]> {
    let source = take_place(ir, &mut parts, "source", 0)?;
    let target = take_place(ir, &mut parts, "target", 1)?;
    let tag = take_place(ir, &mut parts, "tag", 0)?;
    ensure!(matches!(parts.len(), 0 | 2) && are_indices(ir, parts), "needs two indices for a stride, or none");
    Ok([source, target, tag, parts])
}

fn verify_start(op: DmaStart, v: &Verifier<'_>) -> Result {
    divide(v, &op.parts).map(drop)
}

fn parse_start(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    const PARTS: Field = DmaStart::PARTS;
    let after_source = parse_element(p, draft, PARTS, PARTS)?;
    p.expect(",")?;
    let after_target = parse_element(p, draft, PARTS, PARTS)? + 1;
    p.expect(",")?;
    draft.add_operand(PARTS, p.operand()?);
    p.expect(",")?;
    let mut after_tag = parse_element(p, draft, PARTS, PARTS)?;
    while p.eat(",") {
        draft.add_operand(PARTS, p.operand()?);
        after_tag += 1;
    }
    p.attr_dict(draft)?;
    p.expect(":")?;
    let types = p.types()?;
    ensure!(types.len() == 3, "needs the types of a source, a target and a tag");
    for (ty, indices) in types.into_iter().zip([after_source, after_target, after_tag]) {
        draft.add_type(PARTS, ty);
        draft.add_types(PARTS, &vec![Type::INDEX; indices]);
    }
    Ok(())
}

fn print_start(op: DmaStart, p: &mut Printer<'_>) {
    let Ok([[source, from @ ..], [target, to @ .., count], [tag, at @ ..], stride]) = divide(p.ir, &op.parts) else {
        return;
    };
    emit!(p, " ", source, "[", from, "], ", target, "[", to, "], ", count, ", ", tag, "[", at, "]");
    stride.iter().for_each(|value| emit!(p, ", ", value));
    p.attr_dict(op.id, &[]);
    p.put(" : ");
    p.types_of(&[*source, *target, *tag]);
}
