//! `expand-math`: elementary functions as arithmetic, which runs on whole vectors and needs no library.
//!
//! `docs/vector-math.md` states the bounds on the errors.

mod arithmetic;
#[rustfmt::skip]
mod coefficients;
mod error_function;
mod exponential;
mod logarithm;
mod power;
mod trigonometric;

use terrace_dialects::{arith, math, vector};
use terrace_ir::{Architecture, Attr, Body, Builder, Op, Point, Scope, Target, Type, Value, Values, View};
use terrace_lower::arith::formula::{Term, evaluate};
use terrace_rewrite::{Stage, Step, on_each_body};

use crate::outlining::KERNEL;
use arithmetic::Arithmetic;

pub const STEP: Step = Step {
    when: |options| options.level == 3 && !options.target.is_device(),
    only_if: &["math"],
    ..Step::new(
        Stage::Loops,
        &Step::pass(
            "expand-math",
            "Rewrite elementary functions as arithmetic, on vectors and in kernels",
            &[Step::TARGET, Step::CPU],
        ),
        |options, _| {
            let arithmetic = Arithmetic { has_fma: has_fma(options.target) };
            on_each_body(move |ir, scope| {
                expand_all(ir, scope, arithmetic);
                Ok(())
            })
        },
    )
};

/// Whether the processor fuses products with sums. Tuning for another one can forgo that, but not grant it.
fn has_fma(target: Target) -> bool {
    let baseline = Target::HOST.with_triple_of(target);
    let untuned = target.cpu().and_then(|cpu| baseline.with_cpu(cpu).ok()).unwrap_or(baseline);
    match target.architecture() {
        Architecture::X86_64 => untuned.machine().vector_bytes > 16 && target.machine().vector_bytes > 16,
        architecture => architecture == Architecture::AArch64,
    }
}

type Unary = for<'a> fn(Arithmetic, Term<'a>) -> Term<'a>;

#[derive(Clone, Copy)]
enum Formula {
    /// A function of the first operand.
    Unary(Unary),
    Power,
}

/// The formula for each result of `op`.
fn formulas(ir: &Body, op: Op) -> Option<Vec<Formula>> {
    let unary: [(_, &[Unary]); 13] = [
        (math::Exp::KIND, &[exponential::exp]),
        (math::Exp2::KIND, &[exponential::exp2]),
        (math::ExpM1::KIND, &[exponential::expm1]),
        (math::Tanh::KIND, &[exponential::tanh]),
        (math::Log::KIND, &[logarithm::log]),
        (math::Log2::KIND, &[logarithm::log2]),
        (math::Log10::KIND, &[logarithm::log10]),
        (math::Log1p::KIND, &[logarithm::log1p]),
        (math::Erf::KIND, &[error_function::erf]),
        (math::Erfc::KIND, &[error_function::erfc]),
        (math::Sin::KIND, &[trigonometric::sin]),
        (math::Cos::KIND, &[trigonometric::cos]),
        (math::SinCos::KIND, &[trigonometric::sin, trigonometric::cos]),
    ];
    if ir.is::<math::PowF>(op) {
        let exponent = ir.operands(op)[1];
        let exponent = ir.producer::<vector::Broadcast>(exponent).map_or(exponent, |broadcast| broadcast.source);
        let short = ir.constant_float(exponent).and_then(|exponent| power::with_exponent(exponent.to_f64()));
        return Some(vec![short.map_or(Formula::Power, Formula::Unary)]);
    }
    let (_, functions) = unary.into_iter().find(|(kind, _)| *kind == ir.kind(op))?;
    Some(functions.iter().copied().map(Formula::Unary).collect())
}

/// Builds the results of `op` as fused arithmetic, if it has a formula. That of `sin` or `cos` keeps such an op, in a
/// branch for huge arguments.
pub fn expand_math_op(b: &mut Builder<'_>, op: Op) -> Option<Values> {
    let (formulas, operands) = (formulas(b, op)?, Values::from_slice(b.operands(op)));
    Some(formulas.into_iter().map(|formula| expand(b, formula, &operands, Arithmetic { has_fma: true })).collect())
}

fn expand_all(ir: &mut Body, scope: Scope<'_>, arithmetic: Arithmetic) {
    // A kernel's scalars are expanded too, so that the tail of a row agrees with its body.
    let is_kernel = ir.attr(ir.root(), KERNEL).is_some();
    let is_expanded = |ty: Type| {
        let has_suitable_shape = ty.as_vector().map_or(is_kernel && !ty.is_shaped(), |vector| !vector.is_scalable());
        has_suitable_shape && matches!(ty.element_or_self(), Type::F16 | Type::BF16 | Type::F32 | Type::F64)
    };
    let candidates = ir.walk(ir.root()).filter(|&op| ir.result_types(op).first().is_some_and(|&ty| is_expanded(ty)));
    let found: Vec<_> = candidates.filter_map(|op| Some((op, formulas(ir, op)?))).collect();
    for (op, formulas) in found {
        let (loc, operands) = (ir.loc(op), Values::from_slice(ir.operands(op)));
        let b = &mut Builder::new(ir, scope, Point::Before(op), loc);
        let results: Values = formulas.into_iter().map(|formula| expand(b, formula, &operands, arithmetic)).collect();
        b.replace_op(op, &results);
    }
}

fn expand(b: &mut Builder<'_>, formula: Formula, operands: &[Value], arithmetic: Arithmetic) -> Value {
    let ty = b.ty(operands[0]);
    if ty.is_vector() && ty.rank() != Some(1) {
        return expand_rows(b, formula, operands, arithmetic);
    }
    let element = ty.element_or_self();
    let computed = if element == Type::F64 { element } else { Type::F32 };
    match formula {
        Formula::Unary(function) => {
            evaluate(b, [operands[0]], |[x]| function(arithmetic, x.to_float(computed)).to_float(element))
        }
        Formula::Power => evaluate(b, [operands[0], operands[1]], |[x, y]| {
            power::pow(arithmetic, x.to_float(computed), y.to_float(computed)).to_float(element)
        }),
    }
}

/// Expands each row of a vector of several dimensions, or the one element of a vector of none.
fn expand_rows(b: &mut Builder<'_>, formula: Formula, operands: &[Value], arithmetic: Arithmetic) -> Value {
    let ty = b.ty(operands[0]);
    let positions = match ty.shape().and_then(|shape| shape.first()) {
        Some(&rows) => (0..rows).map(|row| vec![row]).collect(),
        None => vec![vec![]],
    };
    let mut result = arith::constant(b, Attr::number(ty, 0));
    for position in positions {
        let rows: Values = operands.iter().map(|&operand| vector::extract_at(b, operand, &position)).collect();
        let row = expand(b, formula, &rows, arithmetic);
        result = vector::insert_at(b, row, result, &position);
    }
    result
}
