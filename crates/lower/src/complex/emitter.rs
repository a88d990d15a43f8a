//! Short words for the scalar ops that formulas are made of, in `arith` and `math` or in `llvm`.

use terrace_dialects::arith::{self, FastMath, FloatPredicate};
use terrace_dialects::{complex, llvm, math};
use terrace_ir::{Attr, Builder, NewOp, Op, OpKind, Result, Type, Value, View};
use terrace_rewrite::{KeepTypes, Lowering, Rewritten, TypeConverter};

use crate::llvm::{LlvmTypes, fast_math, float_predicate};

/// The real and the imaginary part.
pub type Parts = (Value, Value);

/// The ops that a conversion builds with.
pub trait Target: TypeConverter + 'static {
    const ADD: OpKind;
    const SUB: OpKind;
    const MUL: OpKind;
    const DIV: OpKind;
    const ABS: OpKind;
    const COPY_SIGN: OpKind;
    const AND: OpKind;
    const OR: OpKind;
    const SELECT: OpKind;

    fn flags(flags: FastMath) -> Attr;
    fn constant(b: &mut Builder<'_>, value: Attr) -> Value;
    fn compare(b: &mut Builder<'_>, predicate: FloatPredicate, lhs: Value, rhs: Value, flags: FastMath) -> Value;
    fn split(b: &mut Builder<'_>, whole: Value) -> Parts;
}

impl Target for KeepTypes {
    const ADD: OpKind = arith::AddF::KIND;
    const SUB: OpKind = arith::SubF::KIND;
    const MUL: OpKind = arith::MulF::KIND;
    const DIV: OpKind = arith::DivF::KIND;
    const ABS: OpKind = math::AbsF::KIND;
    const COPY_SIGN: OpKind = math::CopySign::KIND;
    const AND: OpKind = arith::AndI::KIND;
    const OR: OpKind = arith::OrI::KIND;
    const SELECT: OpKind = arith::Select::KIND;

    fn flags(flags: FastMath) -> Attr {
        flags.to_attr()
    }

    fn constant(b: &mut Builder<'_>, value: Attr) -> Value {
        arith::constant(b, value)
    }

    fn compare(b: &mut Builder<'_>, predicate: FloatPredicate, lhs: Value, rhs: Value, flags: FastMath) -> Value {
        arith::CmpF::build(b, predicate, lhs, rhs, flags).result
    }

    fn split(b: &mut Builder<'_>, whole: Value) -> Parts {
        (complex::re(b, whole), complex::im(b, whole))
    }
}

impl Target for LlvmTypes {
    const ADD: OpKind = llvm::FAdd::KIND;
    const SUB: OpKind = llvm::FSub::KIND;
    const MUL: OpKind = llvm::FMul::KIND;
    const DIV: OpKind = llvm::FDiv::KIND;
    const ABS: OpKind = llvm::FAbs::KIND;
    const COPY_SIGN: OpKind = llvm::CopySign::KIND;
    const AND: OpKind = llvm::And::KIND;
    const OR: OpKind = llvm::Or::KIND;
    const SELECT: OpKind = llvm::Select::KIND;

    fn flags(flags: FastMath) -> Attr {
        fast_math(flags).to_attr()
    }

    fn constant(b: &mut Builder<'_>, value: Attr) -> Value {
        llvm::constant(b, value)
    }

    fn compare(b: &mut Builder<'_>, predicate: FloatPredicate, lhs: Value, rhs: Value, flags: FastMath) -> Value {
        llvm::FCmp::build(b, float_predicate(predicate), lhs, rhs, fast_math(flags)).result
    }

    fn split(b: &mut Builder<'_>, whole: Value) -> Parts {
        (llvm::extractvalue(b, whole, &[0]), llvm::extractvalue(b, whole, &[1]))
    }
}

/// Builds what replaces one op, with that op's fast-math flags.
pub struct Emitter<'a, 'b, T: Target = KeepTypes> {
    pub cx: &'a mut Lowering<'b, T>,
    /// The type of each part.
    pub float: Type,
    op: Op,
    flags: FastMath,
}

impl<'a, 'b, T: Target> Emitter<'a, 'b, T> {
    /// The first operand of `op` is a complex number.
    pub fn new(cx: &'a mut Lowering<'b, T>, op: Op) -> Self {
        let float = cx.ty(cx.operands(op)[0]).as_complex().expect("the op is verified");
        let flags = cx.attr(op, "fastmath").and_then(FastMath::from_attr).unwrap_or(FastMath::NONE);
        Emitter { cx, float, op, flags }
    }

    /// Builds without flags.
    pub fn strict(&mut self) -> Emitter<'_, 'b, T> {
        Emitter { cx: self.cx, flags: FastMath::NONE, ..*self }
    }

    /// Builds steps that may give NaN or an infinity even where the operands and the result are finite.
    pub fn unbounded(&mut self) -> Emitter<'_, 'b, T> {
        let flags = FastMath::from_value(self.flags.value() & !(FastMath::NNAN | FastMath::NINF).value());
        Emitter { cx: self.cx, flags: flags.expect("any subset of the flags is valid"), ..*self }
    }

    /// Whether the flags rule out NaN and the infinities.
    pub fn assumes_finite(&self) -> bool {
        self.flags.contains(FastMath::NNAN | FastMath::NINF)
    }

    /// An op whose result has the type of its last operand. Its only property, if it has one, is its flags.
    fn build(&mut self, kind: OpKind, operands: &[Value], flags: FastMath) -> Value {
        let result_types = &[self.cx.ty(operands[operands.len() - 1])];
        let flags = (flags != FastMath::NONE).then(|| [Some(T::flags(flags))]);
        let props = flags.as_ref().map_or(&[][..], |flags| flags);
        let op = self.cx.create(&NewOp { operands, result_types, props, ..NewOp::of(kind) });
        self.cx.result(op)
    }

    /// `Function`, whose operands and result have one type.
    pub fn apply<Function: View>(&mut self, operands: &[Value]) -> Value {
        self.build(Function::KIND, operands, self.flags)
    }

    pub fn number(&mut self, value: f64) -> Value {
        T::constant(self.cx, Attr::float(self.float, value))
    }

    pub fn split(&mut self, whole: Value) -> Parts {
        T::split(self.cx, whole)
    }

    pub fn add(&mut self, lhs: Value, rhs: Value) -> Value {
        self.build(T::ADD, &[lhs, rhs], self.flags)
    }

    pub fn sub(&mut self, lhs: Value, rhs: Value) -> Value {
        self.build(T::SUB, &[lhs, rhs], self.flags)
    }

    pub fn mul(&mut self, lhs: Value, rhs: Value) -> Value {
        self.build(T::MUL, &[lhs, rhs], self.flags)
    }

    pub fn div(&mut self, lhs: Value, rhs: Value) -> Value {
        self.build(T::DIV, &[lhs, rhs], self.flags)
    }

    /// `a * b + c * d`.
    pub fn sum_of_products(&mut self, [a, b]: [Value; 2], [c, d]: [Value; 2]) -> Value {
        let (first, second) = (self.mul(a, b), self.mul(c, d));
        self.add(first, second)
    }

    /// `a * b - c * d`.
    pub fn difference_of_products(&mut self, [a, b]: [Value; 2], [c, d]: [Value; 2]) -> Value {
        let (first, second) = (self.mul(a, b), self.mul(c, d));
        self.sub(first, second)
    }

    pub fn scale(&mut self, factor: Value, (re, im): Parts) -> Parts {
        (self.mul(factor, re), self.mul(factor, im))
    }

    pub fn abs(&mut self, value: Value) -> Value {
        self.build(T::ABS, &[value], self.flags)
    }

    pub fn copy_sign(&mut self, magnitude: Value, sign: Value) -> Value {
        self.build(T::COPY_SIGN, &[magnitude, sign], self.flags)
    }

    pub fn compare(&mut self, predicate: FloatPredicate, lhs: Value, rhs: Value) -> Value {
        T::compare(self.cx, predicate, lhs, rhs, self.flags)
    }

    pub fn equal(&mut self, lhs: Value, rhs: Value) -> Value {
        self.compare(FloatPredicate::Oeq, lhs, rhs)
    }

    pub fn test_nan(&mut self, value: Value) -> Value {
        self.compare(FloatPredicate::Uno, value, value)
    }

    pub fn and(&mut self, lhs: Value, rhs: Value) -> Value {
        self.build(T::AND, &[lhs, rhs], FastMath::NONE)
    }

    pub fn or(&mut self, lhs: Value, rhs: Value) -> Value {
        self.build(T::OR, &[lhs, rhs], FastMath::NONE)
    }

    pub fn select(&mut self, condition: Value, on_true: Value, on_false: Value) -> Value {
        self.build(T::SELECT, &[condition, on_true, on_false], FastMath::NONE)
    }

    pub fn select_parts(&mut self, condition: Value, on_true: Parts, on_false: Parts) -> Parts {
        (self.select(condition, on_true.0, on_false.0), self.select(condition, on_true.1, on_false.1))
    }

    /// Replaces the op.
    pub fn finish(self, result: Value) -> Result<Rewritten> {
        Ok(self.cx.replace(self.op, result))
    }
}

impl Emitter<'_, '_> {
    pub fn join(&mut self, (re, im): Parts) -> Value {
        complex::create(self.cx, re, im, Type::complex(self.float))
    }

    /// A `complex.abs`, which is converted in its turn.
    pub fn modulus(&mut self, whole: Value) -> Value {
        complex::Abs::build(self.cx, whole, self.flags).result
    }

    pub fn finish_parts(mut self, parts: Parts) -> Result<Rewritten> {
        let whole = self.join(parts);
        self.finish(whole)
    }
}
