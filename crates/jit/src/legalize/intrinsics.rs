//! What each elementwise op and intrinsic does to one lane.

use terrace_dialects::llvm::{self, IntPredicate};
use terrace_ir::{Attr, Int, Op, OpKind, Result, SmallVec, Type, View, bail, smallvec};

use super::integers::width;
use super::{Legalizer, Scalar};
use crate::opcode::Opcode;

impl Legalizer<'_> {
    /// One lane of `op`: a `ty`, or for some intrinsics two values.
    pub(super) fn lane_results(
        &mut self,
        op: Op,
        opcode: &Opcode,
        operands: &[Scalar],
        ty: Type,
    ) -> Result<SmallVec<[Scalar; 2]>> {
        let (kind, signed) = match opcode {
            Opcode::SinCos => return ["sin", "cos"].into_iter().map(|name| self.libm(name, operands, ty)).collect(),
            Opcode::SAddWithOverflow => (llvm::Add::KIND, true),
            Opcode::UAddWithOverflow => (llvm::Add::KIND, false),
            Opcode::SSubWithOverflow => (llvm::Sub::KIND, true),
            Opcode::USubWithOverflow => (llvm::Sub::KIND, false),
            Opcode::SMulWithOverflow => (llvm::Mul::KIND, true),
            Opcode::UMulWithOverflow => (llvm::Mul::KIND, false),
            _ => return Ok(smallvec![self.lane_result(op, opcode, operands, ty)?]),
        };
        let exact = self.exactly(kind, &operands[0], &operands[1], signed)?;
        let wrapped = self.convert_integer(&exact, ty, signed)?;
        let back = self.convert_integer(&wrapped, exact.ty, signed)?;
        Ok(smallvec![wrapped, Scalar::new(Type::I1, self.compare(IntPredicate::Ne, &exact, &back)?)])
    }

    fn lane_result(&mut self, op: Op, opcode: &Opcode, operands: &[Scalar], ty: Type) -> Result<Scalar> {
        let (old, truth) = (self.old, |value| Scalar::new(Type::I1, value));
        let (kind, Some(a)) = (old.kind(op), operands.first()) else { bail!("it has no such op") };
        match opcode {
            Opcode::ICmp(comparison) => self.compare(comparison.predicate, a, &operands[1]).map(truth),
            Opcode::FCmp(comparison) => self.compare_floats(comparison.predicate, a, &operands[1]).map(truth),
            Opcode::Select => Ok(self.choose(a.value(), &operands[1], &operands[2])),
            Opcode::Gep(gep) => Ok(Scalar::new(ty, self.element_address(gep, operands)?)),
            Opcode::Trunc | Opcode::ZExt | Opcode::PtrToInt | Opcode::IntToPtr => self.convert_integer(a, ty, false),
            Opcode::SExt => self.convert_integer(a, ty, true),
            Opcode::FPExt | Opcode::FPTrunc => self.convert_float(a, ty),
            Opcode::FPToSI | Opcode::FPToUI => self.float_to_integer(kind, a, ty),
            Opcode::SIToFP | Opcode::UIToFP => self.integer_to_float(kind, a, ty),
            Opcode::ConstrainedFPTrunc => match old.attr(op, "roundingmode").and_then(llvm::RoundingMode::from_attr) {
                None | Some(llvm::RoundingMode::Dynamic) => self.convert_float(a, ty),
                Some(mode) => self.compute(mode.keyword(), &[a], ty),
            },
            Opcode::IsFpClass => {
                self.is_in_classes(a, old.attr(op, "bit").and_then(Attr::as_i64).unwrap_or(0)).map(truth)
            }
            Opcode::FNeg | Opcode::FAbs | Opcode::CopySign => self.on_sign(kind, operands),
            Opcode::Sqrt | Opcode::Ceil | Opcode::Floor | Opcode::FTrunc | Opcode::RoundEven | Opcode::Fma => {
                self.float_op(kind, operands)
            }
            Opcode::Rint | Opcode::NearbyInt => self.float_op(llvm::RoundEven::KIND, operands),
            // LLVM fuses it wherever the machine can.
            Opcode::FMulAdd => self.float_op(llvm::Fma::KIND, operands),
            Opcode::FRem if ty == Type::F128 => self.float_op(kind, operands),
            Opcode::FRem => self.libm("fmod", operands, ty),
            Opcode::PowI => self.libm("terrace.powi", operands, ty),
            // libm has these under the same names.
            Opcode::ACos
            | Opcode::ASin
            | Opcode::ATan
            | Opcode::ATan2
            | Opcode::Cos
            | Opcode::Cosh
            | Opcode::Exp
            | Opcode::Exp10
            | Opcode::Exp2
            | Opcode::LdExp
            | Opcode::LLRint
            | Opcode::LLRound
            | Opcode::Log
            | Opcode::Log10
            | Opcode::Log2
            | Opcode::LRint
            | Opcode::LRound
            | Opcode::Pow
            | Opcode::Round
            | Opcode::Sin
            | Opcode::Sinh
            | Opcode::Tan
            | Opcode::Tanh => self.libm(&kind.name["llvm.intr.".len()..], operands, ty),
            Opcode::CtPop | Opcode::Ctlz | Opcode::Cttz | Opcode::ByteSwap | Opcode::BitReverse => {
                self.on_bits(kind, a)
            }
            Opcode::Abs => {
                let zero = self.number_like(a, 0)?;
                let negated = self.binary(llvm::Sub::KIND, &zero, a)?;
                self.extreme(IntPredicate::Sgt, a, &negated)
            }
            Opcode::FShl => self.funnel_shift(true, operands),
            Opcode::FShr => self.funnel_shift(false, operands),
            Opcode::SAddSat => self.saturating(llvm::Add::KIND, true, a, &operands[1]),
            Opcode::SSubSat => self.saturating(llvm::Sub::KIND, true, a, &operands[1]),
            Opcode::UAddSat => self.saturating(llvm::Add::KIND, false, a, &operands[1]),
            Opcode::USubSat => self.saturating(llvm::Sub::KIND, false, a, &operands[1]),
            Opcode::SCmp | Opcode::UCmp => {
                let predicates = if matches!(opcode, Opcode::SCmp) {
                    [IntPredicate::Sgt, IntPredicate::Slt]
                } else {
                    [IntPredicate::Ugt, IntPredicate::Ult]
                };
                let [above, below] = predicates.map(|predicate| {
                    let holds = truth(self.compare(predicate, a, &operands[1])?);
                    self.convert_integer(&holds, ty, false)
                });
                self.binary(llvm::Sub::KIND, &above?, &below?)
            }
            Opcode::Sub
            | Opcode::SDiv
            | Opcode::UDiv
            | Opcode::SRem
            | Opcode::URem
            | Opcode::Shl
            | Opcode::LShr
            | Opcode::AShr => self.binary(kind, a, &operands[1]),
            Opcode::FSub | Opcode::FDiv => self.float_op(kind, operands),
            _ => self.combine(opcode, a, operands.get(1).unwrap_or(a)),
        }
    }

    /// The operations with which a vector can be reduced.
    pub(super) fn combine(&mut self, opcode: &Opcode, a: &Scalar, b: &Scalar) -> Result<Scalar> {
        let pair = || [a.clone(), b.clone()];
        match opcode {
            Opcode::Add => self.binary(llvm::Add::KIND, a, b),
            Opcode::Mul => self.binary(llvm::Mul::KIND, a, b),
            Opcode::And => self.binary(llvm::And::KIND, a, b),
            Opcode::Or => self.binary(llvm::Or::KIND, a, b),
            Opcode::XOr => self.binary(llvm::XOr::KIND, a, b),
            Opcode::SMax => self.extreme(IntPredicate::Sgt, a, b),
            Opcode::SMin => self.extreme(IntPredicate::Slt, a, b),
            Opcode::UMax => self.extreme(IntPredicate::Ugt, a, b),
            Opcode::UMin => self.extreme(IntPredicate::Ult, a, b),
            Opcode::FAdd => self.float_op(llvm::FAdd::KIND, &pair()),
            Opcode::FMul => self.float_op(llvm::FMul::KIND, &pair()),
            Opcode::Maximum => self.float_op(llvm::Maximum::KIND, &pair()),
            Opcode::Minimum => self.float_op(llvm::Minimum::KIND, &pair()),
            Opcode::MaxNum => self.ignoring_nan(llvm::Maximum::KIND, a, b),
            Opcode::MinNum => self.ignoring_nan(llvm::Minimum::KIND, a, b),
            _ => bail!("it has no such op"),
        }
    }

    fn saturating(&mut self, kind: OpKind, signed: bool, a: &Scalar, b: &Scalar) -> Result<Scalar> {
        let bits = width(a);
        let mut result = self.exactly(kind, a, b, signed)?;
        let ends = if signed {
            [Int::signed_min(bits), Int::signed_max(bits)]
        } else {
            [0, -1].map(|end| Int::new(bits, end))
        };
        for (end, predicate) in ends.iter().zip([IntPredicate::Sgt, IntPredicate::Slt]) {
            let end = self.integer(&end.resize(width(&result), signed))?;
            result = self.extreme(predicate, &result, &end)?;
        }
        self.convert_integer(&result, a.ty, false)
    }

    /// Shifts the first two operands, side by side, and keeps one half.
    fn funnel_shift(&mut self, is_left: bool, operands: &[Scalar]) -> Result<Scalar> {
        let bits = width(&operands[0]);
        let wide = |operand| self.convert_integer(operand, Type::int(2 * bits), false);
        let wide = operands.iter().map(wide).collect::<Result<Vec<_>>>()?;
        let high = self.with_number(llvm::Shl::KIND, &wide[0], bits.into())?;
        let both = self.binary(llvm::Or::KIND, &high, &wide[1])?;
        let distance = self.with_number(llvm::URem::KIND, &wide[2], bits.into())?;
        let shifted = self.binary(if is_left { llvm::Shl::KIND } else { llvm::LShr::KIND }, &both, &distance)?;
        let kept = self.with_number(llvm::LShr::KIND, &shifted, if is_left { bits.into() } else { 0 })?;
        self.convert_integer(&kept, operands[0].ty, false)
    }
}
