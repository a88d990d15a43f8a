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

/// Takes a memref from the front of `parts`, and an index for each of its dimensions.
fn take_place<'a>(ir: &Body, parts: &mut &'a [Value], what: &str) -> Result<&'a [Value]> {
    let Some(ty) = parts.first().and_then(|&memref| ir.ty(memref).as_memref()) else {
        bail!("needs a ranked memref as its {what}")
    };
    let Some(place) = parts.split_off(..1 + ty.rank()) else { bail!("has too few operands after its {what}") };
    ensure!(are_indices(ir, &place[1..]), "needs operands of type 'index' after its {what}");
    Ok(place)
}

fn are_indices(ir: &Body, values: &[Value]) -> bool {
    values.iter().all(|&value| ir.ty(value) == Type::INDEX)
}

/// The operands of a `memref.dma_start` by role. The source, target and tag are each a memref and its indices.
pub struct Transfer<'a> {
    pub source: &'a [Value],
    pub target: &'a [Value],
    pub count: Value,
    pub tag: &'a [Value],
    /// Empty, or the stride and the number of elements at each step.
    pub stride: &'a [Value],
}

impl DmaStart {
    /// Fails only for an op that does not verify.
    pub fn transfer(&self, ir: &Body) -> Result<Transfer<'_>> {
        let mut rest = &self.parts[..];
        let source = take_place(ir, &mut rest, "source")?;
        let target = take_place(ir, &mut rest, "target")?;
        let Some(&count) = rest.split_off_first().filter(|&&count| are_indices(ir, &[count])) else {
            bail!("needs the number of elements, as an 'index', after its target")
        };
        let tag = take_place(ir, &mut rest, "tag")?;
        ensure!(matches!(rest.len(), 0 | 2) && are_indices(ir, rest), "needs two indices for a stride, or none");
        Ok(Transfer { source, target, count, tag, stride: rest })
    }
}

fn verify_start(op: DmaStart, v: &Verifier<'_>) -> Result {
    op.transfer(v).map(drop)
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
    let Ok(Transfer { source, target, count, tag, stride }) = op.transfer(p.ir) else { return };
    emit!(p, " ", source[0], "[", source[1..], "], ", target[0], "[", target[1..], "], ", count);
    emit!(p, ", ", tag[0], "[", tag[1..], "]");
    stride.iter().for_each(|value| emit!(p, ", ", value));
    p.attr_dict(op.id, &[]);
    p.put(" : ");
    p.types_of(&[source[0], target[0], tag[0]]);
}
