//! Arithmetic on integers of any width. Up to 128 bits it is done in the next wider type, and beyond by a call.

use terrace_dialects::llvm::{self, IntPredicate};
use terrace_ir::{Int, OpKind, Result, Type, Value, Values, View};

use super::shapes::container;
use super::{Legalizer, Scalar};
use crate::support::arithmetic;

pub(super) fn width(scalar: &Scalar) -> u32 {
    scalar.ty.bit_width().unwrap_or(64)
}

impl Legalizer<'_> {
    /// `number` in the type of `like`.
    pub(super) fn number_like(&mut self, like: &Scalar, number: i64) -> Result<Scalar> {
        self.integer(&Int::new(width(like), number))
    }

    /// An integer of up to 128 bits, extended to the type in which it is computed with.
    fn widen(&mut self, scalar: &Scalar, signed: bool) -> Value {
        let (bits, ty) = (width(scalar), container(width(scalar)));
        match ty.int_width().unwrap_or(bits) - bits {
            _ if bits == 1 => self.resize(scalar.value(), ty, signed),
            spare if signed => {
                let raised = self.shift(llvm::Shl::KIND, scalar.value(), spare);
                self.shift(llvm::AShr::KIND, raised, spare)
            }
            _ => scalar.value(),
        }
    }

    /// The low bits of `value`, as a `ty` of up to 128 bits.
    pub(super) fn narrow(&mut self, value: Value, ty: Type, signed: bool) -> Scalar {
        let bits = ty.int_width().unwrap_or(64);
        let resized = self.resize(value, if bits == 1 { ty } else { container(bits) }, signed);
        Scalar::new(ty, self.keep_low_bits(resized, bits))
    }

    /// `llvm.sext`, `llvm.zext` or `llvm.trunc`.
    pub(super) fn convert_integer(&mut self, scalar: &Scalar, ty: Type, signed: bool) -> Result<Scalar> {
        let bits = ty.int_width().unwrap_or(64);
        if !signed || bits <= width(scalar) {
            return Ok(Scalar { ty, parts: self.reinterpret(scalar.ty, &scalar.parts, ty)? });
        } else if bits > 128 {
            return self.compute("sext", &[scalar], ty);
        }
        let wide = self.widen(scalar, true);
        Ok(self.narrow(wide, ty, true))
    }

    /// An op such as `llvm.add`.
    pub(super) fn binary(&mut self, kind: OpKind, a: &Scalar, b: &Scalar) -> Result<Scalar> {
        if [llvm::And::KIND, llvm::Or::KIND, llvm::XOr::KIND].contains(&kind) {
            let pairs = a.parts.iter().zip(&b.parts);
            return Ok(Scalar {
                ty: a.ty,
                parts: pairs.map(|(&a, &b)| self.emit(kind, &[a, b], self.ty(a))).collect(),
            });
        }
        let signed = [llvm::SDiv::KIND, llvm::SRem::KIND].contains(&kind);
        let divides = signed || [llvm::UDiv::KIND, llvm::URem::KIND].contains(&kind);
        if width(a) > if divides { 64 } else { 128 } {
            return self.compute(&kind.name["llvm.".len()..], &[a, b], a.ty);
        }
        let operands = [self.widen(a, signed || kind == llvm::AShr::KIND), self.widen(b, signed)];
        let result = self.emit(kind, &operands, container(width(a)));
        Ok(self.narrow(result, a.ty, false))
    }

    /// As [`Legalizer::binary`], with a constant on the right.
    pub(super) fn with_number(&mut self, kind: OpKind, a: &Scalar, number: i64) -> Result<Scalar> {
        let number = self.number_like(a, number)?;
        self.binary(kind, a, &number)
    }

    pub(super) fn compare(&mut self, predicate: IntPredicate, a: &Scalar, b: &Scalar) -> Result<Value> {
        use IntPredicate::*;
        let signed = matches!(predicate, Slt | Sle | Sgt | Sge);
        let [a, b] = if llvm::is_pointer(a.ty) {
            [a.value(), b.value()]
        } else if width(a) > 128 {
            // The order is 0, 1 or 2.
            let order = self.compute(if signed { "scmp" } else { "ucmp" }, &[a, b], Type::I8)?;
            [order.value(), self.number(Type::I8, 1)]
        } else {
            [self.widen(a, signed), self.widen(b, signed)]
        };
        Ok(llvm::icmp(self, predicate, a, b))
    }

    pub(super) fn choose_parts(&mut self, condition: Value, a: &[Value], b: &[Value]) -> Values {
        a.iter().zip(b).map(|(&a, &b)| if a == b { a } else { llvm::select(self, condition, a, b) }).collect()
    }

    pub(super) fn choose(&mut self, condition: Value, a: &Scalar, b: &Scalar) -> Scalar {
        Scalar { ty: a.ty, parts: self.choose_parts(condition, &a.parts, &b.parts) }
    }

    /// `a` if it stands in this relation to `b`, and otherwise `b`.
    pub(super) fn extreme(&mut self, predicate: IntPredicate, a: &Scalar, b: &Scalar) -> Result<Scalar> {
        let holds = self.compare(predicate, a, b)?;
        Ok(self.choose(holds, a, b))
    }

    /// `ctpop`, `ctlz`, `cttz`, `bswap` or `bitreverse`.
    pub(super) fn on_bits(&mut self, kind: OpKind, a: &Scalar) -> Result<Scalar> {
        let bits = width(a);
        if bits > 128 {
            return self.compute(&kind.name["llvm.intr.".len()..], &[a], a.ty);
        }
        let (value, ty) = (self.widen(a, false), container(bits));
        let spare = ty.int_width().unwrap_or(bits) - bits;
        let result = if kind == llvm::CtPop::KIND {
            self.emit(kind, &[value], ty)
        } else if kind == llvm::Ctlz::KIND {
            let (count, spare) = (llvm::intr_ctlz(self, value, false), self.number(ty, spare.into()));
            llvm::sub(self, count, spare)
        } else if kind == llvm::Cttz::KIND {
            let stop = self.number(ty, 1u128.checked_shl(bits).filter(|_| spare > 0).unwrap_or(0));
            let stopped = llvm::or(self, value, stop);
            llvm::intr_cttz(self, stopped, false)
        } else {
            let reversed = self.emit(kind, &[value], ty);
            self.shift(llvm::LShr::KIND, reversed, spare)
        };
        Ok(self.narrow(result, a.ty, false))
    }

    /// The result of `kind` on `a` and `b`, taken at a width at which it cannot overflow.
    pub(super) fn exactly(&mut self, kind: OpKind, a: &Scalar, b: &Scalar, signed: bool) -> Result<Scalar> {
        let ty = Type::int(if kind == llvm::Mul::KIND { 2 * width(a) } else { width(a) + 2 });
        let (a, b) = (self.convert_integer(a, ty, signed)?, self.convert_integer(b, ty, signed)?);
        self.binary(kind, &a, &b)
    }

    /// Has [`arithmetic`] do the operation `name`, on values that go through memory.
    pub(super) fn compute(&mut self, name: &str, operands: &[&Scalar], ty: Type) -> Result<Scalar> {
        let size = self.shapes.size_of(ty)?.max(self.shapes.size_of(operands[0].ty)?);
        let slot = self.scratch(2 * size);
        for (position, operand) in (0..).zip(operands) {
            let address = self.offset(slot, position * size as i64);
            self.store(operand.ty, &operand.parts, address)?;
        }
        let numbers =
            [arithmetic::operation(name), arithmetic::format(operands[0].ty), arithmetic::format(ty), size as i64];
        let arguments: Values =
            [slot].into_iter().chain(numbers.map(|number| llvm::int(self, Type::I64, number))).collect();
        self.call_support("terrace.compute", &arguments, llvm::void());
        Ok(Scalar { ty, parts: self.load(ty, slot)? })
    }
}
