//! Addresses, loads, stores and the stack. All offsets become bytes.

use terrace_dialects::llvm::{self, AtomicBinOp, AtomicOrdering, GepIndex};
use terrace_ir::{Attr, NewOp, Op, Result, Type, Value, Values, bail, ensure};

use super::{Legalizer, Scalar};
use crate::opcode::Opcode;

/// The alignment of a frame, and so the most that a slot in it can have.
const FRAME_ALIGNMENT: u64 = 16;

/// A larger slot goes on the side stack, which keeps offsets in the frame short.
const LARGEST_SLOT: u64 = 1 << 16;

impl Legalizer<'_> {
    pub(super) fn memory(&mut self, op: Op, opcode: &Opcode, ty: Type) -> Result<Values> {
        let (old, operands) = (self.old, self.old.operands(op));
        let one = |this: &Self, index: usize| this.scalar(operands[index]).value();
        // An access that is aligned, and no wider than a register, is atomic already. The fences order it.
        let is_atomic = |op| {
            old.attr(op, "ordering")
                .and_then(AtomicOrdering::from_attr)
                .is_some_and(|order| order != AtomicOrdering::NotAtomic)
        };
        let fence = |this: &mut Self| _ = is_atomic(op).then(|| llvm::fence(this, AtomicOrdering::SeqCst));
        let is_observed = is_atomic(op) || old.attr(op, "volatile_").is_some();
        let result = match opcode {
            Opcode::Load(_) => {
                ensure!(
                    !is_atomic(op) || self.shapes.accesses(ty)?.len() == 1 && ty != Type::I128,
                    "it has no atomic load of '{ty}'"
                );
                return self.load_as(ty, one(self, 0), is_observed).inspect(|_| fence(self));
            }
            Opcode::Store(_) => {
                let ty = old.ty(operands[0]);
                ensure!(
                    !is_atomic(op) || self.shapes.accesses(ty)?.len() == 1 && ty != Type::I128,
                    "it has no atomic store of '{ty}'"
                );
                fence(self);
                self.store_as(ty, &self.parts(operands[0]), one(self, 1), is_observed)?;
                fence(self);
                None
            }
            Opcode::Fence => {
                fence(self);
                None
            }
            Opcode::Alloca(slot) => Some(self.allocate(*slot)?),
            Opcode::AtomicRmw(_) | Opcode::CmpXchg => return self.atomic(op, ty),
            Opcode::StackSave => self.call_support("terrace.stack_top", &[], llvm::ptr()),
            Opcode::StackRestore => self.call_support("terrace.stack_restore", &[one(self, 0)], llvm::void()),
            _ => {
                let function = match opcode {
                    Opcode::Memset | Opcode::MemsetInline => "memset",
                    Opcode::Memmove => "memmove",
                    _ => "memcpy",
                };
                let len = match operands.get(2) {
                    Some(&len) => self.convert_integer(&self.scalar(len), Type::I64, false)?.value(),
                    None => llvm::int(self, Type::I64, old.attr(op, "len").and_then(|len| len.as_i64()).unwrap_or(0)),
                };
                let source =
                    if function == "memset" { self.resize(one(self, 1), Type::I32, false) } else { one(self, 1) };
                self.call_support(function, &[one(self, 0), source, len], llvm::ptr());
                None
            }
        };
        Ok(result.into_iter().collect())
    }

    pub(super) fn offset(&mut self, address: Value, bytes: i64) -> Value {
        if bytes == 0 {
            return address;
        }
        let bytes = llvm::int(self, Type::I64, bytes);
        llvm::gep(self, Type::I8, address, &[bytes.into()])
    }

    pub(super) fn load(&mut self, ty: Type, address: Value) -> Result<Values> {
        self.load_as(ty, address, false)
    }

    fn load_as(&mut self, ty: Type, address: Value, is_volatile: bool) -> Result<Values> {
        let (accesses, parts) = (self.shapes.accesses(ty)?, self.shapes.of(ty)?);
        let mut loaded = Values::new();
        for access in &accesses {
            let address = self.offset(address, (access.start / 8) as i64);
            let value = llvm::load(self, address, access.ty);
            if let Some(load) = self.def_op(value).filter(|_| is_volatile) {
                self.set_prop(load, llvm::Load::VOLATILE, Some(Attr::unit()));
            }
            loaded.push(value);
        }
        Ok(self.redivide(&accesses, &loaded, &parts))
    }

    pub(super) fn store(&mut self, ty: Type, values: &[Value], address: Value) -> Result {
        self.store_as(ty, values, address, false)
    }

    fn store_as(&mut self, ty: Type, values: &[Value], address: Value, is_volatile: bool) -> Result {
        let (accesses, parts) = (self.shapes.accesses(ty)?, self.shapes.of(ty)?);
        for (access, value) in accesses.iter().zip(self.redivide(&parts, values, &accesses)) {
            let address = self.offset(address, (access.start / 8) as i64);
            let store = llvm::store(self, value, address);
            if is_volatile {
                self.set_prop(store.id, llvm::Store::VOLATILE, Some(Attr::unit()));
            }
        }
        Ok(())
    }

    /// One lane of `op`, given its base and its dynamic indices.
    pub(super) fn element_address(&mut self, op: &llvm::Gep, operands: &[Scalar]) -> Result<Value> {
        let (mut address, mut fixed, mut given) = (operands[0].value(), 0i64, operands[1..].iter());
        let mut outer = llvm::array_type(0, op.elem_type);
        for index in op.indices() {
            let layout = self.shapes.layout;
            let distance = |index| match layout.offset_of(outer, index) {
                Some(distance) => Result::<i64>::Ok(distance),
                None => bail!("'{outer}' has no size"),
            };
            let number = match index {
                GepIndex::Constant(number) => {
                    fixed = fixed.wrapping_add(distance(number.into())?);
                    number.into()
                }
                GepIndex::Value(_) => {
                    let index = self.convert_integer(given.next().expect("each has an operand"), Type::I64, true)?;
                    let step = llvm::int(self, Type::I64, distance(1)?);
                    let bytes = llvm::mul(self, index.value(), step);
                    address = llvm::gep(self, Type::I8, address, &[bytes.into()]);
                    0
                }
            };
            outer = llvm::as_sequence(outer)
                .map(|(_, element)| element)
                .or(llvm::member_type(outer, number))
                .unwrap_or(outer);
        }
        Ok(self.offset(address, fixed))
    }

    /// A slot of its own in the frame.
    pub(super) fn slot(&mut self, bytes: u64) -> Value {
        let start = self.start_of(self.entry.expect("the function has a body"));
        self.at(start, |b| {
            let count = llvm::int(b, Type::I64, bytes as i64);
            llvm::alloca(b, count, Type::I8, llvm::ptr())
        })
    }

    /// A slot that any other op may use too.
    pub(super) fn scratch(&mut self, bytes: u64) -> Value {
        let slot = self.scratch.get(&bytes).copied().unwrap_or_else(|| self.slot(bytes));
        *self.scratch.entry(bytes).or_insert(slot)
    }

    /// The size of `op` if it can be a slot in the frame. Cranelift's frames cannot grow.
    pub(super) fn slot_size(&self, op: llvm::Alloca) -> Option<u64> {
        let (count, layout) = (self.old.constant_i64(op.count)?, self.shapes.layout.of(op.elem_type)?);
        let is_aligned = op.alignment.map_or(layout.align, i64::unsigned_abs) <= FRAME_ALIGNMENT;
        let runs_once = self.old.block_of(op.id).is_some_and(|block| self.old.is_entry(block));
        layout
            .size()
            .checked_mul(count.try_into().ok()?)
            .filter(|&size| is_aligned && runs_once && size <= LARGEST_SLOT)
    }

    fn allocate(&mut self, op: llvm::Alloca) -> Result<Value> {
        if let Some(size) = self.slot_size(op) {
            return Ok(self.slot(size));
        }
        let (count, size) =
            (self.convert_integer(&self.scalar(op.count), Type::I64, false)?, self.shapes.size_of(op.elem_type)?);
        let natural = self.shapes.layout.of(op.elem_type).map_or(1, |layout| layout.align);
        let alignment = op.alignment.map_or(natural, i64::unsigned_abs).max(FRAME_ALIGNMENT);
        let [size, alignment] = [size, alignment].map(|number| self.number(Type::I64, number.into()));
        Ok(self.value_from_support("terrace.stack_allocate", &[count.value(), size, alignment], llvm::ptr()))
    }

    fn atomic(&mut self, op: Op, ty: Type) -> Result<Values> {
        let (old, operands) = (self.old, self.all_parts(self.old.operands(op)));
        let held = old.ty(old.operands(op)[1]);
        let is_whole = self.ty(operands[1]) == held || llvm::is_pointer(held);
        ensure!(is_whole && !held.is_vector() && held != Type::I128, "it has no atomic operation on '{held}'");
        let change = old.view::<llvm::AtomicRmw>(op).map(|op| op.bin_op);
        if let Some(change) = change.filter(|_| held.is_float()) {
            let change = self.number(Type::I32, change as u128);
            let name = if held == Type::F32 { "terrace.updatef" } else { "terrace.update" };
            return Ok(Values::from_slice(&[self.value_from_support(name, &[operands[0], operands[1], change], held)]));
        }
        ensure!(change.is_none_or(|change| change as u8 <= AtomicBinOp::UMin as u8), "it has no such atomic operation");
        let new = self.create(&NewOp {
            operands: &operands,
            result_types: &[ty],
            props: old.props(op),
            ..NewOp::of(old.kind(op))
        });
        let result = self.result(new);
        if change.is_some() {
            return Ok(Values::from_slice(&[result]));
        }
        let found = llvm::extractvalue(self, result, &[0]);
        Ok(Values::from_slice(&[found, llvm::icmp(self, llvm::IntPredicate::Eq, found, operands[1])]))
    }
}
