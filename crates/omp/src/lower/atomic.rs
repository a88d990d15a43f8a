//! Atomic accesses. A scalar of at most 64 bits takes the processor's instructions, and anything else libomp's lock.

use terrace_dialects::llvm::{self, AtomicBinOp, AtomicOrdering};
use terrace_dialects::memref::descriptor::Field;
use terrace_ir::{Op, Point, Region, Result, Type, Value, bail};

use super::emit::{Emitter, Stack};
use crate::MemoryOrder;
use crate::fields::prop;
use crate::ops::{AtomicRead, AtomicUpdate, AtomicWrite};

enum Change {
    None,
    Write(Value),
    Update(Region),
}

/// The type in which the processor accesses a `ty` atomically, if it can.
fn machine_type(ty: Type) -> Option<Type> {
    if ty == llvm::ptr() {
        return Some(ty);
    }
    ty.bit_width().filter(|width| ty.is_scalar() && [8, 16, 32, 64].contains(width)).map(Type::int)
}

fn alignment(ty: Type) -> i64 {
    i64::from(ty.int_width().unwrap_or(64) / 8)
}

/// The strongest order that an access which only reads, or only writes, can have within `order`.
fn one_way(order: AtomicOrdering, own: AtomicOrdering) -> AtomicOrdering {
    match order {
        AtomicOrdering::SeqCst => order,
        _ if order == own || order == AtomicOrdering::AcqRel => own,
        _ => AtomicOrdering::Monotonic,
    }
}

impl Emitter<'_> {
    /// The address that a pointer is, or that of the first `element` of a memref.
    pub fn address_in(&mut self, variable: Value, element: Type) -> Result<Value> {
        if llvm::is_pointer(self.ty(variable)) {
            return Ok(variable);
        }
        let [start, offset] = [Field::Aligned, Field::Offset].map(|field| i64::from(field.position()));
        let fields = llvm::as_struct(self.ty(variable)).map_or(&[][..], |ty| ty.fields);
        if fields.len() <= offset as usize {
            bail!("a variable must be a pointer or a ranked memref");
        }
        let (start, offset) =
            (llvm::extractvalue(self, variable, &[start]), llvm::extractvalue(self, variable, &[offset]));
        Ok(llvm::gep(self, element, start, &[offset.into()]))
    }

    fn as_type(&mut self, value: Value, ty: Type) -> Value {
        if self.ty(value) == ty { value } else { llvm::bitcast(self, value, ty) }
    }

    /// For a read, a write, an update, or a capture of two of those.
    pub fn atomic(&mut self, op: Op) -> Result {
        let order = match prop(self, op, "memory_order").and_then(MemoryOrder::from_attr) {
            Some(MemoryOrder::SeqCst) => AtomicOrdering::SeqCst,
            Some(MemoryOrder::AcqRel) => AtomicOrdering::AcqRel,
            Some(MemoryOrder::Acquire) => AtomicOrdering::Acquire,
            Some(MemoryOrder::Release) => AtomicOrdering::Release,
            Some(MemoryOrder::Relaxed) | None => AtomicOrdering::Monotonic,
        };
        let (mut place, mut change, mut read) = (None, Change::None, None);
        for part in self.pre_order(op) {
            if let Some(part) = self.view::<AtomicRead>(part) {
                place = place.or(Some((part.x, part.element_type)));
                read = Some((part, matches!(change, Change::None)));
            } else if let Some(part) = self.view::<AtomicWrite>(part) {
                (place, change) = (Some((part.x, self.ty(part.value))), Change::Write(part.value));
            } else if let Some(part) = self.view::<AtomicUpdate>(part) {
                (place, change) = (Some((part.x, self.ty(self.entry_args(part.body)[0]))), Change::Update(part.body));
            }
        }
        let (variable, ty) = place.expect("an atomic op accesses something");
        let address = self.address_in(variable, ty)?;
        let [old, new] = match machine_type(ty) {
            Some(bits) => self.access(address, ty, bits, &change, order)?,
            None => self.access_under_lock(address, ty, &change)?,
        };
        if let Some((read, is_first)) = read {
            let destination = self.address_in(read.v, ty)?;
            llvm::store(self, if is_first { old } else { new }, destination);
        }
        Ok(())
    }

    fn changed(&mut self, old: Value, change: &Change) -> Result<Value> {
        Ok(match *change {
            Change::None => old,
            Change::Write(value) => value,
            Change::Update(region) => self.inline(region, &[old], Stack::Release)?.first().copied().unwrap_or(old),
        })
    }

    /// Returns the values before and after the change.
    fn access_under_lock(&mut self, address: Value, ty: Type, change: &Change) -> Result<[Value; 2]> {
        self.call("__kmpc_atomic_start", &[], llvm::void());
        let old = llvm::load(self, address, ty);
        let new = self.changed(old, change)?;
        if new != old {
            llvm::store(self, new, address);
        }
        self.call("__kmpc_atomic_end", &[], llvm::void());
        Ok([old, new])
    }

    /// The one instruction that makes the change, and its operand.
    fn instruction_for(&self, change: &Change) -> Option<(AtomicBinOp, Value)> {
        let region = match *change {
            Change::None => return None,
            Change::Write(value) => return Some((AtomicBinOp::Xchg, value)),
            Change::Update(region) => region,
        };
        let [op, end] = self.walk_region(region).collect::<Vec<_>>()[..] else { return None };
        let (old, &[x, y]) = (self.entry_args(region)[0], self.operands(op)) else { return None };
        let instruction = match self.kind(op).name() {
            "llvm.add" => AtomicBinOp::Add,
            "llvm.sub" if x == old => AtomicBinOp::Sub,
            "llvm.and" => AtomicBinOp::And,
            "llvm.or" => AtomicBinOp::Or,
            "llvm.xor" => AtomicBinOp::Xor,
            _ => return None,
        };
        let is_whole = self.operands(end) == self.results(op) && (x == old) != (y == old);
        is_whole.then_some((instruction, if x == old { y } else { x }))
    }

    /// Returns the values before and after the change. `bits` is the [`machine_type`] of `ty`.
    fn access(
        &mut self,
        address: Value,
        ty: Type,
        bits: Type,
        change: &Change,
        order: AtomicOrdering,
    ) -> Result<[Value; 2]> {
        if let Some((instruction, operand)) = self.instruction_for(change) {
            let operand = self.as_type(operand, bits);
            let old = llvm::atomicrmw(self, instruction, address, operand, order);
            let old = self.as_type(old, ty);
            return Ok([old, self.changed(old, change)?]);
        }
        let (first, reading) = (llvm::load(self, address, bits), one_way(order, AtomicOrdering::Acquire));
        let load = self.def_op(first).expect("it is a result");
        self.set(load, llvm::Load::ORDERING, reading);
        self.set(load, llvm::Load::ALIGNMENT, alignment(bits));
        if matches!(change, Change::None) {
            return Ok([self.as_type(first, ty); 2]);
        }
        let attempt = self.new_block(&[bits]);
        llvm::br(self, attempt, &[first]);
        self.point = Point::End(attempt);
        let expected = self.args(attempt)[0];
        let old = self.as_type(expected, ty);
        let new = self.changed(old, change)?;
        let wanted = self.as_type(new, bits);
        let outcome = llvm::cmpxchg(self, address, expected, wanted, order, reading);
        let (found, is_done) = (llvm::extractvalue(self, outcome, &[0]), llvm::extractvalue(self, outcome, &[1]));
        let done = self.new_block(&[]);
        llvm::cond_br(self, is_done, done, &[], attempt, &[found]);
        self.point = Point::End(done);
        Ok([old, new])
    }
}
