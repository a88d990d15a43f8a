//! Reductions and scans, from shuffles where the device has no builtin.

use terrace_dialects::llvm::{self, IntPredicate};
use terrace_ir::{Attr, Op, Result, Traits, Type, Value, Values, ensure};
use terrace_lower::llvm::{Cx, repeat};

use super::{Device, Operand, Route, SubGroup, device_of, words};
use crate::SUB_GROUP_SIZE;
use crate::sycl::ops::Combiner;

/// Whose values a work-item gets combined. The numbers are SPIR-V's.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Span {
    All = 0,
    Inclusive = 1,
    Exclusive = 2,
}

pub(super) type Builtin = fn(&mut Cx<'_>, Span, Combiner, Operand) -> Value;

pub(super) fn identity(cx: &mut Cx<'_>, combiner: Combiner, ty: Type) -> Value {
    let Some(width) = ty.int_width() else {
        let value = match combiner {
            Combiner::Mul => 1.0,
            Combiner::MinNumF => f64::INFINITY,
            Combiner::MaxNumF => f64::NEG_INFINITY,
            _ => 0.0,
        };
        return llvm::constant(cx, Attr::float(ty, value));
    };
    let value = match combiner {
        Combiner::Mul => 1,
        Combiner::And | Combiner::MinUI => -1,
        Combiner::MinSI => i64::MAX >> (64 - width),
        Combiner::MaxSI => i64::MIN >> (64 - width),
        _ => 0,
    };
    llvm::int(cx, ty, value)
}

pub(super) fn combine(cx: &mut Cx<'_>, combiner: Combiner, a: Value, b: Value) -> Value {
    match combiner {
        Combiner::Add if cx.ty(a).is_float() => llvm::fadd(cx, a, b),
        Combiner::Mul if cx.ty(a).is_float() => llvm::fmul(cx, a, b),
        Combiner::Add => llvm::add(cx, a, b),
        Combiner::Mul => llvm::mul(cx, a, b),
        Combiner::MinSI => llvm::intr_smin(cx, a, b),
        Combiner::MinUI => llvm::intr_umin(cx, a, b),
        Combiner::MinNumF => llvm::intr_minnum(cx, a, b),
        Combiner::MaxSI => llvm::intr_smax(cx, a, b),
        Combiner::MaxUI => llvm::intr_umax(cx, a, b),
        Combiner::MaxNumF => llvm::intr_maxnum(cx, a, b),
        Combiner::And => llvm::and(cx, a, b),
        Combiner::Or => llvm::or(cx, a, b),
        Combiner::Xor => llvm::xor(cx, a, b),
    }
}

/// Applies `change` to a scalar, or to each element of a vector.
fn elementwise(cx: &mut Cx<'_>, value: Value, mut change: impl FnMut(&mut Cx<'_>, Value) -> Value) -> Value {
    if cx.ty(value).as_vector().is_some() { words::map_members(cx, value, change) } else { change(cx, value) }
}

pub(super) fn lower(cx: &mut Cx<'_>, op: Op, span: Span, combiner: Combiner, x: Operand) -> Result<Value> {
    let device = device_of(cx, op);
    if let Some(builtin) = device.collective(combiner, cx.ty(x.value).element_or_self()) {
        return Ok(elementwise(cx, x.value, |cx, value| builtin(cx, span, combiner, Operand { value, ..x })));
    }
    let lane = device.sub_group(cx, SubGroup::Lane);
    let scanned = Operand { value: inclusive_scan(cx, op, device, combiner, x, lane)?, ..x };
    if span == Span::Inclusive {
        return Ok(scanned.value);
    }
    let one = llvm::int(cx, Type::I32, 1);
    if span == Span::All {
        let count = device.sub_group(cx, SubGroup::LaneCount);
        let last = llvm::sub(cx, count, one);
        return Ok(device.shuffle(cx, Route::Select, scanned, last));
    }
    let (before, is_first) =
        (device.shuffle(cx, Route::Right, scanned, one), llvm::icmp(cx, IntPredicate::Ult, lane, one));
    Ok(elementwise(cx, before, |cx, before| {
        let ty = cx.ty(before);
        let identity = identity(cx, combiner, ty);
        llvm::select(cx, is_first, identity, before)
    }))
}

/// Each step doubles how many lanes a work-item has combined. It reads only lanes below its own, so a short
/// sub-group needs no care.
fn inclusive_scan(
    cx: &mut Cx<'_>,
    op: Op,
    device: &dyn Device,
    combiner: Combiner,
    x: Operand,
    lane: Value,
) -> Result<Value> {
    let step = |cx: &mut Cx<'_>, value: Value, distance: Value| {
        let lower = device.shuffle(cx, Route::Right, Operand { value, ..x }, distance);
        let (combined, has_lower) =
            (combine(cx, combiner, lower, value), llvm::icmp(cx, IntPredicate::Uge, lane, distance));
        llvm::select(cx, has_lower, combined, value)
    };
    let required = || cx.scope.ancestors(cx, op).find_map(|outer| outer.attr(SUB_GROUP_SIZE)?.as_i64());
    if let Some(size) = device.fixed_size().or_else(required) {
        return Ok((0..size.trailing_zeros()).fold(x.value, |value, doubling| {
            let distance = llvm::int(cx, Type::I32, 1 << doubling);
            step(cx, value, distance)
        }));
    }
    let may_branch = cx.parent(op).is_some_and(|parent| cx.kind(parent).has(Traits::Function));
    ensure!(may_branch, "it needs a loop, so the op around it must be converted to branches first");
    let (size, [one, width]) =
        (device.sub_group(cx, SubGroup::MaxLaneCount), [1, 32].map(|it| llvm::int(cx, Type::I32, it)));
    let last = llvm::sub(cx, size, one);
    let unused_bits = llvm::intr_ctlz(cx, last, false);
    let steps = llvm::sub(cx, width, unused_bits);
    let results = repeat(cx, steps, &[x.value], |cx, doubling, values| {
        let distance = llvm::shl(cx, one, doubling);
        Ok(Values::from_slice(&[step(cx, values[0], distance)]))
    })?;
    Ok(results[0])
}
