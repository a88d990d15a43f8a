//! Loads, stores, atomics and hints about addresses.

use terrace_dialects::arith::AtomicKind;
use terrace_dialects::llvm::{self, AtomicBinOp, AtomicOrdering, GepFlags};
use terrace_dialects::memref::{
    self, AssumeAlignment, AtomicRmw, AtomicYield, DistinctObjects, GenericAtomicRmw, Load, Prefetch, Store,
};
use terrace_ir::{Attr, Op, Point, Result, Type, Value, Values, bail, ensure};
use terrace_rewrite::{Legality, Rewritten};

use super::support::index;
use crate::llvm::{Cx, Descriptor, legality};

/// A load or store must be in bounds, so its address arithmetic cannot wrap.
pub fn in_bounds() -> GepFlags {
    GepFlags::INBOUNDS | GepFlags::NUW
}

/// The address of an element of the memref `old`, whose descriptor is `new`.
pub fn address(cx: &mut Cx<'_>, [old, new]: [Value; 2], indices: &[Value], flags: GepFlags) -> Result<Value> {
    let ty = cx.ty(old);
    Descriptor::new(new).element_address(cx, ty, indices, flags)
}

pub fn lower_load(op: Load, new: Load, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let ty = cx.converted_type(op.result)?;
    let address = address(cx, [op.memref, new.memref], &new.indices, in_bounds())?;
    let (value, alignment) = (llvm::load(cx, address, ty), op.alignment.or_else(|| lane_alignment(cx, ty)));
    if let Some(load) = cx.def_op(value) {
        set_hints(cx, load, alignment, op.nontemporal);
    }
    Ok(cx.replace(op, value))
}

pub fn lower_store(op: Store, new: Store, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let address = address(cx, [op.memref, new.memref], &new.indices, in_bounds())?;
    let store = llvm::store(cx, new.value, address);
    let alignment = op.alignment.or_else(|| lane_alignment(cx, cx.ty(new.value)));
    set_hints(cx, store.id, alignment, op.nontemporal);
    Ok(cx.erase(op))
}

/// The alignment of one lane, if the converted element type `ty` holds vectors. A memref of vectors may be a
/// `vector.type_cast` or a `memref.view` of memory that is aligned no further, but LLVM assumes a whole vector's.
pub fn lane_alignment(cx: &Cx<'_>, ty: Type) -> Option<i64> {
    if cx.scope.options.follows_upstream || !(ty.is_vector() || llvm::as_array(ty).is_some()) {
        return None;
    }
    let bytes = llvm::leaves(ty).0.element_or_self().bit_width()?.div_ceil(8);
    Some(1 << bytes.max(1).trailing_zeros().min(3))
}

fn set_hints(cx: &mut Cx<'_>, access: Op, alignment: Option<i64>, nontemporal: bool) {
    if let Some(alignment) = alignment {
        cx.set_attr(access, "alignment", Some(Attr::int(Type::I64, alignment)));
    }
    if nontemporal {
        cx.set_attr(access, "nontemporal", Some(Attr::unit()));
    }
}

pub fn lower_prefetch(op: Prefetch, new: Prefetch, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let address = address(cx, [op.memref, new.memref], &new.indices, GepFlags::NONE)?;
    llvm::intr_prefetch(cx, address, op.is_write.into(), op.locality, op.is_data.into());
    Ok(cx.erase(op))
}

fn assume(cx: &mut Cx<'_>, truth: Value, tag: &str, operands: &[Value]) {
    llvm::Assume::build(cx, truth, operands, &[operands.len() as i64], Some(&[Attr::string(tag)]));
}

pub fn lower_assume_alignment(op: AssumeAlignment, new: AssumeAlignment, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let first = address(cx, [op.memref, new.memref], &[], GepFlags::NONE)?;
    let truth = llvm::constant(cx, Attr::bool(true));
    let alignment = index(cx, op.alignment);
    assume(cx, truth, "align", &[first, alignment]);
    Ok(cx.replace(op, new.memref))
}

pub fn lower_distinct_objects(op: DistinctObjects, new: DistinctObjects, cx: &mut Cx<'_>) -> Result<Rewritten> {
    if op.memrefs.len() > 1 {
        let first = |(&old, &new)| address(cx, [old, new], &[], GepFlags::NONE);
        let buffers = op.memrefs.iter().zip(&new.memrefs).map(first).collect::<Result<Values>>()?;
        let truth = llvm::constant(cx, Attr::bool(true));
        for (position, &one) in buffers.iter().enumerate() {
            for &other in &buffers[position + 1..] {
                assume(cx, truth, "separate_storage", &[one, other]);
            }
        }
    }
    Ok(cx.replace(op, new.memrefs))
}

pub fn lower_atomic_rmw(op: AtomicRmw, new: AtomicRmw, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let instruction = match op.kind {
        AtomicKind::AddF => AtomicBinOp::FAdd,
        AtomicKind::AddI => AtomicBinOp::Add,
        AtomicKind::AndI => AtomicBinOp::And,
        AtomicKind::Assign => AtomicBinOp::Xchg,
        AtomicKind::MaximumF => AtomicBinOp::FMaximum,
        AtomicKind::MaxNumF => AtomicBinOp::FMax,
        AtomicKind::MaxS => AtomicBinOp::Max,
        AtomicKind::MaxU => AtomicBinOp::UMax,
        AtomicKind::MinimumF => AtomicBinOp::FMinimum,
        AtomicKind::MinNumF => AtomicBinOp::FMin,
        AtomicKind::MinS => AtomicBinOp::Min,
        AtomicKind::MinU => AtomicBinOp::UMin,
        AtomicKind::OrI => AtomicBinOp::Or,
        AtomicKind::XOrI => AtomicBinOp::Xor,
        AtomicKind::MulF | AtomicKind::MulI => bail!("LLVM has no atomic multiplication"),
    };
    let address = address(cx, [op.memref, new.memref], &new.indices, GepFlags::NONE)?;
    let old = llvm::atomicrmw(cx, instruction, address, new.value, AtomicOrdering::AcqRel);
    Ok(cx.replace(op, old))
}

fn bitcast(cx: &mut Cx<'_>, value: Value, ty: Type) -> Value {
    if cx.ty(value) == ty { value } else { llvm::bitcast(cx, value, ty) }
}

/// Replaces `op` with a loop that tries to swap the element at `address` for `update` of it, until no other thread interferes.
fn retry_exchange(
    op: Op,
    address: Value,
    cx: &mut Cx<'_>,
    update: impl FnOnce(&mut Cx<'_>, Value) -> Value,
) -> Result<Rewritten> {
    let ty = cx.result_types(op)[0];
    ensure!(cx.convert_type(ty)? == ty, "LLVM has no type '{ty}'");
    // `cmpxchg` takes no floats. Upstream gives it them, and so makes invalid IR.
    let bits = ty.bit_width().map_or(ty, Type::int);
    let initial = llvm::load(cx, address, bits);
    let (before, after) = (cx.block(), cx.split_block(Point::Before(op)));
    let attempt = cx.block_before(after, &[bits]);
    cx.at(Point::End(before), |cx| llvm::br(cx, attempt, &[initial]));
    cx.point = Point::End(attempt);
    let expected = cx.args(attempt)[0];
    let current = bitcast(cx, expected, ty);
    let updated = update(cx, current);
    let updated = bitcast(cx, updated, bits);
    let outcome = llvm::cmpxchg(cx, address, expected, updated, AtomicOrdering::AcqRel, AtomicOrdering::Monotonic);
    let found = llvm::extractvalue(cx, outcome, &[0]);
    let succeeded = llvm::extractvalue(cx, outcome, &[1]);
    let old = bitcast(cx, found, ty);
    llvm::cond_br(cx, succeeded, after, &[], attempt, &[found]);
    Ok(cx.replace(op, old))
}

pub fn lower_generic_atomic(op: GenericAtomicRmw, new: GenericAtomicRmw, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let body = cx.entry(op.body).and_then(|block| Some((block, cx.view::<AtomicYield>(cx.last_op(block)?)?.id)));
    let Some((block, terminator)) = body else { bail!("the body does not yield") };
    let address = address(cx, [op.memref, new.memref], &new.indices, GepFlags::NONE)?;
    retry_exchange(op.id, address, cx, |cx, current| {
        let point = cx.point;
        cx.inline_block(block, point, &[current]);
        let updated = cx.operands(terminator)[0];
        cx.erase_op(terminator);
        updated
    })
}

/// Upstream leaves the op if its pass cannot lower the ops inside too.
pub fn lower_generic_atomic_if_body_is_lowered(
    op: GenericAtomicRmw,
    new: GenericAtomicRmw,
    cx: &mut Cx<'_>,
) -> Result<Rewritten> {
    let is_lowered = |inner| legality(cx, inner) == Legality::Legal || *cx.kind(inner).dialect() == memref::DIALECT;
    ensure!(cx.walk_region(op.body).all(is_lowered), "the body has ops of other dialects");
    lower_generic_atomic(op, new, cx)
}

pub fn lower_atomic_product(op: AtomicRmw, new: AtomicRmw, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let multiply = match op.kind {
        AtomicKind::MulF => llvm::fmul,
        AtomicKind::MulI => llvm::mul,
        _ => bail!("the update is not a multiplication"),
    };
    let address = address(cx, [op.memref, new.memref], &new.indices, GepFlags::NONE)?;
    retry_exchange(op.id, address, cx, |cx, current| multiply(cx, current, new.value))
}
