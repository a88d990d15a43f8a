//! Reductions, with and without a mask.

use terrace_dialects::arith;
use terrace_dialects::llvm::{self, FastMath, IntPredicate};
use terrace_dialects::vector::{self, CombiningKind, Mask, Reduction, masking_op, vector_type};
use terrace_ir::{Attr, Builder, Float, Int, Result, Type, Value, bail, ensure};
use terrace_rewrite::Rewritten;

use crate::llvm::{Cx, fast_math};

/// Converts a reduction that has no mask. With `REASSOCIATE`, floats may be combined in any order.
pub fn lower_reduction<const REASSOCIATE: bool>(op: Reduction, new: Reduction, cx: &mut Cx<'_>) -> Result<Rewritten> {
    ensure!(masking_op(cx, op).is_none(), "it is masked");
    let result = if check_element(cx, op)?.is_float() {
        let flags = fast_math(op.fastmath) | if REASSOCIATE { FastMath::REASSOC } else { FastMath::NONE };
        reduce_floats(cx, op.combiner, new.source, new.acc, flags)
    } else {
        reduce_ints(cx, op.combiner, new.source, new.acc)
    };
    Ok(cx.replace(op, result))
}

/// The converted element type, unless it is a float that LLVM has no arithmetic on.
fn check_element(cx: &mut Cx<'_>, op: Reduction) -> Result<Type> {
    let (old, new) = (cx.ty(op.result), cx.converted_type(op.result)?);
    if old.is_float() == new.is_float() { Ok(new) } else { Err(cx.unsupported(format_args!("reducing '{old}'"))) }
}

fn reduce_ints(b: &mut Builder<'_>, kind: CombiningKind, source: Value, acc: Option<Value>) -> Value {
    type Reduce = fn(&mut Builder<'_>, Value) -> Value;
    type Combine = fn(&mut Builder<'_>, Value, Value) -> Value;
    fn pick(b: &mut Builder<'_>, predicate: IntPredicate, acc: Value, total: Value) -> Value {
        let keeps = llvm::icmp(b, predicate, acc, total);
        llvm::select(b, keeps, acc, total)
    }
    let (reduce, combine): (Reduce, Combine) = match kind {
        CombiningKind::Add => (llvm::intr_vector_reduce_add, llvm::add),
        CombiningKind::Mul => (llvm::intr_vector_reduce_mul, llvm::mul),
        CombiningKind::And => (llvm::intr_vector_reduce_and, llvm::and),
        CombiningKind::Or => (llvm::intr_vector_reduce_or, llvm::or),
        CombiningKind::Xor => (llvm::intr_vector_reduce_xor, llvm::xor),
        CombiningKind::MinUI => (llvm::intr_vector_reduce_umin, |b, x, y| pick(b, IntPredicate::Ule, x, y)),
        CombiningKind::MinSI => (llvm::intr_vector_reduce_smin, |b, x, y| pick(b, IntPredicate::Sle, x, y)),
        CombiningKind::MaxUI => (llvm::intr_vector_reduce_umax, |b, x, y| pick(b, IntPredicate::Uge, x, y)),
        CombiningKind::MaxSI => (llvm::intr_vector_reduce_smax, |b, x, y| pick(b, IntPredicate::Sge, x, y)),
        _ => unreachable!("the verifier allows the other kinds only for floats"),
    };
    let total = reduce(b, source);
    acc.map_or(total, |acc| combine(b, acc, total))
}

fn reduce_floats(cx: &mut Cx<'_>, kind: CombiningKind, source: Value, acc: Option<Value>, flags: FastMath) -> Value {
    let ty = vector_type(cx, source).element;
    let (total, combine): (_, fn(&mut Builder<'_>, Value, Value) -> Value) = match kind {
        CombiningKind::Add | CombiningKind::Mul => {
            let start = acc.unwrap_or_else(|| start_value(cx, kind, ty, None));
            return match kind {
                CombiningKind::Add => llvm::ReduceFAdd::build(cx, start, source, flags).result,
                _ => llvm::ReduceFMul::build(cx, start, source, flags).result,
            };
        }
        CombiningKind::MinimumF => (llvm::ReduceFMinimum::build(cx, source, flags).result, llvm::intr_minimum),
        CombiningKind::MaximumF => (llvm::ReduceFMaximum::build(cx, source, flags).result, llvm::intr_maximum),
        CombiningKind::MinNumF => (llvm::ReduceFMin::build(cx, source, flags).result, llvm::intr_minnum),
        CombiningKind::MaxNumF => (llvm::ReduceFMax::build(cx, source, flags).result, llvm::intr_maxnum),
        _ => unreachable!("the verifier allows the other kinds only for integers"),
    };
    acc.map_or(total, |acc| combine(cx, total, acc))
}

/// The value that changes nothing when it is combined with another.
fn neutral(kind: CombiningKind, ty: Type) -> Attr {
    use CombiningKind::*;
    let width = ty.bit_width().unwrap_or(0);
    match (kind, ty.as_float()) {
        (MinNumF | MaxNumF, Some(format)) => Attr::from_float(Float::nan(format).with_sign(kind == MinNumF)),
        // Upstream takes finite numbers here, and so gives a wrong maximum of negative elements.
        (MinimumF | MaximumF, Some(format)) => Attr::from_float(Float::infinity(format, kind == MaximumF)),
        (Add, Some(_)) => Attr::float(ty, -0.0),
        (MinSI, _) => Attr::from_int(ty, &Int::signed_max(width)),
        (MaxSI, _) => Attr::from_int(ty, &Int::signed_min(width)),
        (MinUI | And, _) => Attr::number(ty, -1),
        (Mul, _) => Attr::number(ty, 1),
        _ => Attr::number(ty, 0),
    }
}

/// The value that a reduction with no accumulator starts from.
fn start_value(cx: &mut Cx<'_>, kind: CombiningKind, ty: Type, mask: Option<Value>) -> Value {
    let is_float_sum = kind == CombiningKind::Add && ty.is_float();
    if is_float_sum && cx.scope.options.follows_upstream {
        // Upstream starts from +0, which loses a sum of -0.
        return llvm::constant(cx, Attr::number(ty, 0));
    }
    let start = llvm::constant(cx, neutral(kind, ty));
    match mask {
        // The sum of no lanes is +0, as upstream has it.
        Some(mask) if is_float_sum => {
            let has_lanes = llvm::intr_vector_reduce_or(cx, mask);
            let zero = llvm::constant(cx, Attr::number(ty, 0));
            llvm::select(cx, has_lanes, start, zero)
        }
        _ => start,
    }
}

/// How many elements the mask has, as an `i32`.
fn length_of(b: &mut Builder<'_>, mask: Value) -> Value {
    let ty = vector_type(b, mask);
    let length = llvm::int(b, Type::I32, ty.shape[0]);
    if !ty.is_scalable() {
        return length;
    }
    let scale = vector::vscale(b);
    let scale = arith::index_cast(b, scale, Type::I32);
    arith::muli(b, length, scale)
}

pub fn lower_masked_reduction(masking: Mask, new: Mask, cx: &mut Cx<'_>) -> Result<Rewritten> {
    use CombiningKind::*;
    let Some(op) = masking.masked_op(cx).and_then(|op| cx.view::<Reduction>(op)) else {
        bail!("only a masked reduction converts directly")
    };
    let (ty, source) = (check_element(cx, op)?, cx.converted(op.source)?);
    let acc = op.acc.map(|acc| cx.converted(acc)).transpose()?;
    let reduce: fn(&mut Builder<'_>, Value, Value, Value, Value, Type) -> Value = match op.combiner {
        Add if ty.is_float() => llvm::intr_vp_reduce_fadd,
        Mul if ty.is_float() => llvm::intr_vp_reduce_fmul,
        Add => llvm::intr_vp_reduce_add,
        Mul => llvm::intr_vp_reduce_mul,
        And => llvm::intr_vp_reduce_and,
        Or => llvm::intr_vp_reduce_or,
        Xor => llvm::intr_vp_reduce_xor,
        MinUI => llvm::intr_vp_reduce_umin,
        MinSI => llvm::intr_vp_reduce_smin,
        MaxUI => llvm::intr_vp_reduce_umax,
        MaxSI => llvm::intr_vp_reduce_smax,
        MinNumF => llvm::intr_vp_reduce_fmin,
        MaxNumF => llvm::intr_vp_reduce_fmax,
        MinimumF | MaximumF => {
            let filler = Attr::splat(cx.ty(source), neutral(op.combiner, ty));
            let filler = llvm::constant(cx, filler);
            let selected = llvm::select(cx, new.mask, source, filler);
            let result = reduce_floats(cx, op.combiner, selected, acc, fast_math(op.fastmath));
            return Ok(cx.replace(masking, result));
        }
    };
    let start = acc.unwrap_or_else(|| start_value(cx, op.combiner, ty, Some(new.mask)));
    let length = length_of(cx, new.mask);
    let result = reduce(cx, start, source, new.mask, length, ty);
    Ok(cx.replace(masking, result))
}
