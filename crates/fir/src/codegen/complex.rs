//! Arithmetic on complex numbers, by the plain formulas that Fortran allows.

use terrace_dialects::arith::FloatPredicate;
use terrace_dialects::llvm::{self, FAdd, FDiv, FMul, FSub, FastMath};
use terrace_ir::{Builder, NewOp, Result, Value, View, bail};
use terrace_lower::llvm::{Cx, fast_math};
use terrace_rewrite::Rewritten;

use crate::ops::{self as fir, ComplexBinary};

pub type Parts = [Value; 2];

pub fn split(b: &mut Builder<'_>, whole: Value) -> Parts {
    [0, 1].map(|part| llvm::extractvalue(b, whole, &[part]))
}

pub fn join(b: &mut Builder<'_>, [re, im]: Parts) -> Value {
    let ty = llvm::struct_type(&[b.ty(re); 2]);
    let empty = llvm::mlir_undef(b, ty);
    let half = llvm::insertvalue(b, empty, re, &[0]);
    llvm::insertvalue(b, half, im, &[1])
}

struct Formula<'a, 'b> {
    b: &'a mut Builder<'b>,
    flags: FastMath,
}

impl Formula<'_, '_> {
    fn apply<Scalar: View>(&mut self, lhs: Value, rhs: Value) -> Value {
        let (result_types, props) = (&[self.b.ty(lhs)], &[Some(self.flags.to_attr())]);
        let op = self.b.create(&NewOp { operands: &[lhs, rhs], result_types, props, ..NewOp::of(Scalar::KIND) });
        self.b.result(op)
    }

    /// `a * b` and `c * d`, added or subtracted.
    fn products<Scalar: View>(&mut self, [a, b]: Parts, [c, d]: Parts) -> Value {
        let (first, second) = (self.apply::<FMul>(a, b), self.apply::<FMul>(c, d));
        self.apply::<Scalar>(first, second)
    }
}

fn binary(
    new: ComplexBinary,
    cx: &mut Cx<'_>,
    formula: fn(&mut Formula<'_, '_>, Parts, Parts) -> Parts,
) -> Result<Rewritten> {
    let (lhs, rhs) = (split(cx, new.lhs), split(cx, new.rhs));
    let parts = formula(&mut Formula { b: cx, flags: fast_math(new.fastmath) }, lhs, rhs);
    let whole = join(cx, parts);
    Ok(cx.replace(new.id, whole))
}

pub fn lower_add(_: fir::AddC, new: fir::AddC, cx: &mut Cx<'_>) -> Result<Rewritten> {
    binary(new.0, cx, |f, [a, b], [c, d]| [f.apply::<FAdd>(a, c), f.apply::<FAdd>(b, d)])
}

pub fn lower_subtract(_: fir::SubC, new: fir::SubC, cx: &mut Cx<'_>) -> Result<Rewritten> {
    binary(new.0, cx, |f, [a, b], [c, d]| [f.apply::<FSub>(a, c), f.apply::<FSub>(b, d)])
}

pub fn lower_multiply(_: fir::MulC, new: fir::MulC, cx: &mut Cx<'_>) -> Result<Rewritten> {
    binary(new.0, cx, |f, [a, b], [c, d]| [f.products::<FSub>([a, c], [b, d]), f.products::<FAdd>([a, d], [b, c])])
}

pub fn lower_divide(_: fir::DivC, new: fir::DivC, cx: &mut Cx<'_>) -> Result<Rewritten> {
    binary(new.0, cx, |f, [a, b], [c, d]| {
        let norm = f.products::<FAdd>([c, c], [d, d]);
        [f.products::<FAdd>([a, c], [b, d]), f.products::<FSub>([b, c], [a, d])].map(|part| f.apply::<FDiv>(part, norm))
    })
}

pub fn lower_negate(op: fir::NegC, new: fir::NegC, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let parts = split(cx, new.operand).map(|part| llvm::fneg(cx, part));
    let whole = join(cx, parts);
    Ok(cx.replace(op, whole))
}

pub fn lower_compare(op: fir::CmpC, new: fir::CmpC, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let predicate = op.predicate(cx);
    let Some(same) = predicate.and_then(|predicate| llvm::FloatPredicate::from_value(predicate.value())) else {
        bail!("it has no predicate")
    };
    let (lhs, rhs, flags) = (split(cx, new.lhs), split(cx, new.rhs), fast_math(op.fastmath));
    let [re, im] = [0, 1].map(|part| llvm::FCmp::build(cx, same, lhs[part], rhs[part], flags).result);
    let holds = match predicate {
        Some(FloatPredicate::Oeq) => llvm::and(cx, re, im),
        Some(FloatPredicate::Une) => llvm::or(cx, re, im),
        _ => re,
    };
    let ty = cx.converted_type(op.result)?;
    let result = terrace_lower::llvm::resize(cx, holds, ty, false);
    Ok(cx.replace(op, result))
}
