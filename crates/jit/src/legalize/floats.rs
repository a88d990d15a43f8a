//! Arithmetic on floats. `f16` and `bf16` are held as their bits and computed as `f32`; `f128` is computed by calls.

use terrace_dialects::llvm::{self, FloatPredicate};
use terrace_ir::{Int, OpKind, Result, Type, Value, Values, View, ensure};

use super::integers::width;
use super::{Legalizer, Scalar};

fn is_native(ty: Type) -> bool {
    ty == Type::F32 || ty == Type::F64
}

impl Legalizer<'_> {
    /// The same number as an `f32` or an `f64`.
    pub(super) fn native(&mut self, scalar: &Scalar) -> Result<Value> {
        ensure!(scalar.ty != Type::F128, "it has only the basic arithmetic on 'f128'");
        if is_native(scalar.ty) {
            return Ok(scalar.value());
        }
        let bits = self.resize(scalar.value(), Type::I32, false);
        if scalar.ty == Type::F16 {
            return Ok(self.value_from_support("terrace.from_f16", &[bits], Type::F32));
        }
        let upper = self.shift(llvm::Shl::KIND, bits, 16);
        Ok(llvm::bitcast(self, upper, Type::F32))
    }

    /// `value`, which was computed for a `ty`, as one.
    pub(super) fn rounded(&mut self, value: Value, ty: Type) -> Scalar {
        if is_native(ty) {
            return Scalar::new(ty, value);
        }
        let name = if ty == Type::F16 { "terrace.to_f16" } else { "terrace.to_bf16" };
        let bits = self.value_from_support(name, &[value], Type::I32);
        Scalar::new(ty, self.resize(bits, Type::I16, false))
    }

    /// An op such as `llvm.fadd`, for which there is an instruction.
    pub(super) fn float_op(&mut self, kind: OpKind, operands: &[Scalar]) -> Result<Scalar> {
        let (name, ty) = (&kind.name["llvm.".len()..], operands[0].ty);
        if ty == Type::F128 && !name.starts_with("intr.") {
            return self.compute(name, &[&operands[0], &operands[1]], ty);
        }
        let operands = operands.iter().map(|operand| self.native(operand)).collect::<Result<Values>>()?;
        let result = self.emit(kind, &operands, self.ty(operands[0]));
        Ok(self.rounded(result, ty))
    }

    /// Calls the function of libm that is `name` for `double`. Integers are passed as `int`, and returned as `long`.
    pub(super) fn libm(&mut self, name: &str, operands: &[Scalar], ty: Type) -> Result<Scalar> {
        let pass = |operand: &Scalar| match operand.ty.is_int() {
            true => Ok(self.convert_integer(operand, Type::I32, true)?.value()),
            false => self.native(operand),
        };
        let arguments = operands.iter().map(pass).collect::<Result<Values>>()?;
        let computed = self.ty(arguments[0]);
        let name = format!("{name}{}", if computed == Type::F32 { "f" } else { "" });
        let result = self.value_from_support(&name, &arguments, if ty.is_int() { Type::I64 } else { computed });
        if ty.is_int() {
            self.convert_integer(&Scalar::new(Type::I64, result), ty, true)
        } else {
            Ok(self.rounded(result, ty))
        }
    }

    pub(super) fn compare_floats(&mut self, predicate: FloatPredicate, a: &Scalar, b: &Scalar) -> Result<Value> {
        use FloatPredicate::*;
        if a.ty != Type::F128 && !matches!(predicate, True | False) {
            let (a, b) = (self.native(a)?, self.native(b)?);
            return Ok(llvm::fcmp(self, predicate, a, b));
        }
        // A predicate's place in this list has a bit for each of less, equal, greater and unordered.
        let by_outcomes = [False, Olt, Oeq, Ole, Ogt, One, Oge, Ord, Uno, Ult, Ueq, Ule, Ugt, Une, Uge, True];
        let accepted = by_outcomes.iter().position(|&other| other == predicate).unwrap_or(0);
        let (accepted, outcome) = (self.number(Type::I8, accepted as u128), self.compute("fcmp", &[a, b], Type::I8)?);
        let shifted = llvm::lshr(self, accepted, outcome.value());
        Ok(llvm::trunc(self, shifted, Type::I1))
    }

    pub(super) fn as_bits(&mut self, scalar: &Scalar) -> Result<Scalar> {
        let ty = Type::int(width(scalar));
        Ok(Scalar { ty, parts: self.reinterpret(scalar.ty, &scalar.parts, ty)? })
    }

    /// `fneg`, `fabs` or `copysign`, which leave the other bits even of a NaN alone.
    pub(super) fn on_sign(&mut self, kind: OpKind, operands: &[Scalar]) -> Result<Scalar> {
        let (ty, bits) = (operands[0].ty, width(&operands[0]));
        if is_native(ty) {
            return self.float_op(kind, operands);
        }
        let (own, sign) = (self.as_bits(&operands[0])?, self.integer(&Int::signed_min(bits))?);
        if kind == llvm::FNeg::KIND {
            return Ok(Scalar { ty, ..self.binary(llvm::XOr::KIND, &own, &sign)? });
        }
        let rest = self.integer(&Int::signed_max(bits))?;
        let mut result = self.binary(llvm::And::KIND, &own, &rest)?;
        if let Some(source) = operands.get(1) {
            let source = self.as_bits(source)?;
            let sign = self.binary(llvm::And::KIND, &source, &sign)?;
            result = self.binary(llvm::Or::KIND, &result, &sign)?;
        }
        Ok(Scalar { ty, ..result })
    }

    /// `maxnum` or `minnum`, from the `kind` that passes on a NaN.
    pub(super) fn ignoring_nan(&mut self, kind: OpKind, a: &Scalar, b: &Scalar) -> Result<Scalar> {
        let mut result = self.float_op(kind, &[a.clone(), b.clone()])?;
        for (tested, other) in [(a, b), (b, a)] {
            let is_nan = self.compare_floats(FloatPredicate::Uno, tested, tested)?;
            result = self.choose(is_nan, other, &result);
        }
        Ok(result)
    }

    /// `llvm.fpext` or `llvm.fptrunc`.
    pub(super) fn convert_float(&mut self, scalar: &Scalar, ty: Type) -> Result<Scalar> {
        // By way of an `f32`, an `f64` would be rounded twice.
        if scalar.ty == Type::F128 || ty == Type::F128 || (scalar.ty == Type::F64 && !is_native(ty)) {
            return self.compute("tonearest", &[scalar], ty);
        }
        let value = self.native(scalar)?;
        Ok(match (self.ty(value), ty) {
            (Type::F32, Type::F64) => Scalar::new(ty, llvm::fpext(self, value, ty)),
            (Type::F64, Type::F32) => Scalar::new(ty, llvm::fptrunc(self, value, ty)),
            _ => self.rounded(value, ty),
        })
    }

    pub(super) fn float_to_integer(&mut self, kind: OpKind, scalar: &Scalar, ty: Type) -> Result<Scalar> {
        if scalar.ty == Type::F128 || ty.int_width() > Some(64) {
            return self.compute(&kind.name["llvm.".len()..], &[scalar], ty);
        }
        let value = self.native(scalar)?;
        let wide = self.emit(kind, &[value], Type::I64);
        Ok(self.narrow(wide, ty, false))
    }

    pub(super) fn integer_to_float(&mut self, kind: OpKind, scalar: &Scalar, ty: Type) -> Result<Scalar> {
        let rounds_twice = ty == Type::BF16 && width(scalar) > f32::MANTISSA_DIGITS;
        if ty == Type::F128 || width(scalar) > 64 || rounds_twice {
            return self.compute(&kind.name["llvm.".len()..], &[scalar], ty);
        }
        let wide = self.convert_integer(scalar, Type::I64, kind == llvm::SIToFP::KIND)?;
        // The signed instruction is the short one.
        let kind = if width(scalar) < 64 { llvm::SIToFP::KIND } else { kind };
        let value = self.emit(kind, &[wide.value()], if ty == Type::F64 { ty } else { Type::F32 });
        Ok(self.rounded(value, ty))
    }

    /// `llvm.intr.is.fpclass`. Each class is a range of the bits less the sign.
    pub(super) fn is_in_classes(&mut self, scalar: &Scalar, classes: i64) -> Result<Value> {
        use llvm::IntPredicate::{Slt, Ule};
        let (kind, bits) = (scalar.ty.as_float().expect("it is a float"), width(scalar));
        let infinity = terrace_ir::Float::infinity(kind, false).bits();
        let (normal, top) = (1 << infinity.trailing_zeros(), (1 << (bits - 1)) - 1);
        let quiet = infinity + normal / 2;
        // The first and the last of a range, and its bits in `classes` when positive and when negative.
        let ranges: [(u128, u128, [u32; 2]); 6] = [
            (0, 0, [6, 5]),
            (1, normal - 1, [7, 4]),
            (normal, infinity - 1, [8, 3]),
            (infinity, infinity, [9, 2]),
            (infinity + 1, quiet - 1, [0, 0]),
            (quiet, top, [1, 1]),
        ];
        let own = self.as_bits(scalar)?;
        let (zero, ty) = (self.number_like(&own, 0)?, self.ty(own.value()));
        let (is_negative, magnitude) = (self.compare(Slt, &own, &zero)?, self.keep_low_bits(own.value(), bits - 1));
        let mut found = self.number(Type::I1, 0);
        for (first, last, places) in
            ranges.into_iter().filter(|range| range.2.iter().any(|place| classes >> place & 1 == 1))
        {
            let [positive, negative] = places.map(|place| self.number(Type::I1, (classes >> place & 1) as u128));
            let (first, length) = (self.number(ty, first), self.number(ty, last - first));
            let (distance, is_wanted) =
                (llvm::sub(self, magnitude, first), llvm::select(self, is_negative, negative, positive));
            let is_inside = llvm::icmp(self, Ule, distance, length);
            let holds = llvm::and(self, is_inside, is_wanted);
            found = llvm::or(self, found, holds);
        }
        Ok(found)
    }
}
