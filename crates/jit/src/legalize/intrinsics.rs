//! What each elementwise op and intrinsic does to one lane.

use terrace_dialects::llvm::{self, IntPredicate};
use terrace_ir::{Attr, Int, Op, OpKind, Result, SmallVec, Type, View, bail, smallvec};

use super::integers::width;
use super::{Legalizer, Scalar};

/// The intrinsics that are a function of libm under the same name.
const LIBM: [&str; 23] = [
    "acos", "asin", "atan", "atan2", "cos", "cosh", "exp", "exp10", "exp2", "ldexp", "llrint", "llround", "log",
    "log10", "log2", "lrint", "lround", "pow", "round", "sin", "sinh", "tan", "tanh",
];

impl Legalizer<'_> {
    /// One lane of `op`, which is `llvm.NAME`: a `ty`, or for some intrinsics two values.
    pub(super) fn lane_results(
        &mut self,
        op: Op,
        name: &str,
        operands: &[Scalar],
        ty: Type,
    ) -> Result<SmallVec<[Scalar; 2]>> {
        if name == "intr.sincos" {
            return ["sin", "cos"].into_iter().map(|name| self.libm(name, operands, ty)).collect();
        }
        let Some(stem) = name.strip_suffix(".with.overflow") else {
            return Ok(smallvec![self.lane_result(op, name, operands, ty)?]);
        };
        let (kind, signed) = signed_arithmetic(stem)?;
        let exact = self.exactly(kind, &operands[0], &operands[1], signed)?;
        let wrapped = self.convert_integer(&exact, ty, signed)?;
        let back = self.convert_integer(&wrapped, exact.ty, signed)?;
        Ok(smallvec![wrapped, Scalar::new(Type::I1, self.compare(IntPredicate::Ne, &exact, &back)?)])
    }

    fn lane_result(&mut self, op: Op, name: &str, operands: &[Scalar], ty: Type) -> Result<Scalar> {
        let (old, truth) = (self.old, |value| Scalar::new(Type::I1, value));
        let (kind, Some(a)) = (old.kind(op), operands.first()) else { bail!("it has no such op") };
        match name.strip_prefix("intr.").unwrap_or(name) {
            "icmp" => {
                self.compare(old.view::<llvm::ICmp>(op).expect("it is one").predicate, a, &operands[1]).map(truth)
            }
            "fcmp" => self
                .compare_floats(old.view::<llvm::FCmp>(op).expect("it is one").predicate, a, &operands[1])
                .map(truth),
            "select" => Ok(self.choose(a.value(), &operands[1], &operands[2])),
            "getelementptr" => Ok(Scalar::new(ty, self.element_address(old.view(op).expect("it is one"), operands)?)),
            "trunc" if ty.is_int() => self.convert_integer(a, ty, false),
            "zext" | "ptrtoint" | "inttoptr" => self.convert_integer(a, ty, false),
            "sext" => self.convert_integer(a, ty, true),
            "fpext" | "fptrunc" => self.convert_float(a, ty),
            "fptosi" | "fptoui" => self.float_to_integer(kind, a, ty),
            "sitofp" | "uitofp" => self.integer_to_float(kind, a, ty),
            "experimental.constrained.fptrunc" => {
                match old.attr(op, "roundingmode").and_then(llvm::RoundingMode::from_attr) {
                    None | Some(llvm::RoundingMode::Dynamic) => self.convert_float(a, ty),
                    Some(mode) => self.compute(mode.keyword(), &[a], ty),
                }
            }
            "is.fpclass" => self.is_in_classes(a, old.attr(op, "bit").and_then(Attr::as_i64).unwrap_or(0)).map(truth),
            "fneg" | "fabs" | "copysign" => self.on_sign(kind, operands),
            "sqrt" | "ceil" | "floor" | "trunc" | "roundeven" | "fma" => self.float_op(kind, operands),
            "rint" | "nearbyint" => self.float_op(llvm::RoundEven::KIND, operands),
            // LLVM fuses it wherever the machine can.
            "fmuladd" => self.float_op(llvm::Fma::KIND, operands),
            "frem" if ty == Type::F128 => self.float_op(kind, operands),
            "frem" => self.libm("fmod", operands, ty),
            "powi" => self.libm("terrace.powi", operands, ty),
            function if LIBM.contains(&function) => self.libm(function, operands, ty),
            "ctpop" | "ctlz" | "cttz" | "bswap" | "bitreverse" => self.on_bits(kind, a),
            "abs" => {
                let zero = self.number_like(a, 0)?;
                let negated = self.binary(llvm::Sub::KIND, &zero, a)?;
                self.extreme(IntPredicate::Sgt, a, &negated)
            }
            shift @ ("fshl" | "fshr") => self.funnel_shift(shift == "fshl", operands),
            "sadd.sat" | "ssub.sat" | "uadd.sat" | "usub.sat" => {
                self.saturating(&name[..name.len() - 4], a, &operands[1])
            }
            order @ ("scmp" | "ucmp") => {
                let predicates = if order == "scmp" {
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
            "sub" | "sdiv" | "udiv" | "srem" | "urem" | "shl" | "lshr" | "ashr" => self.binary(kind, a, &operands[1]),
            "fsub" | "fdiv" => self.float_op(kind, operands),
            other => self.combine(other, a, operands.get(1).unwrap_or(a)),
        }
    }

    /// The operations with which a vector can be reduced, under the names of both the op and the reduction.
    pub(super) fn combine(&mut self, name: &str, a: &Scalar, b: &Scalar) -> Result<Scalar> {
        let pair = || [a.clone(), b.clone()];
        match name {
            "add" => self.binary(llvm::Add::KIND, a, b),
            "mul" => self.binary(llvm::Mul::KIND, a, b),
            "and" => self.binary(llvm::And::KIND, a, b),
            "or" => self.binary(llvm::Or::KIND, a, b),
            "xor" => self.binary(llvm::XOr::KIND, a, b),
            "smax" => self.extreme(IntPredicate::Sgt, a, b),
            "smin" => self.extreme(IntPredicate::Slt, a, b),
            "umax" => self.extreme(IntPredicate::Ugt, a, b),
            "umin" => self.extreme(IntPredicate::Ult, a, b),
            "fadd" => self.float_op(llvm::FAdd::KIND, &pair()),
            "fmul" => self.float_op(llvm::FMul::KIND, &pair()),
            "maximum" | "fmaximum" => self.float_op(llvm::Maximum::KIND, &pair()),
            "minimum" | "fminimum" => self.float_op(llvm::Minimum::KIND, &pair()),
            "maxnum" | "fmax" => self.ignoring_nan(llvm::Maximum::KIND, a, b),
            "minnum" | "fmin" => self.ignoring_nan(llvm::Minimum::KIND, a, b),
            _ => bail!("it has no such op"),
        }
    }

    fn saturating(&mut self, stem: &str, a: &Scalar, b: &Scalar) -> Result<Scalar> {
        let ((kind, signed), bits) = (signed_arithmetic(stem)?, width(a));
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

/// The op and the signedness in a name such as `intr.sadd`.
fn signed_arithmetic(stem: &str) -> Result<(OpKind, bool)> {
    let kind =
        [llvm::Add::KIND, llvm::Sub::KIND, llvm::Mul::KIND].into_iter().find(|kind| stem.ends_with(&kind.name[5..]));
    let Some(kind) = kind else { bail!("it has no such op") };
    Ok((kind, stem.starts_with("intr.s")))
}
