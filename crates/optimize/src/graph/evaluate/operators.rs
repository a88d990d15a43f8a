//! Scalar ops on runs of words. A word holds the bits of a number, with zeros above them.

use half::{bf16, f16};
use terrace_dialects::arith::{self, FloatPredicate, IntPredicate};
use terrace_dialects::{cf, math};
use terrace_ir::{OpKind, Type, View};

use crate::graph::formula::Operator;

#[derive(Clone, Copy)]
pub struct Lanes<'a> {
    pub ty: Type,
    pub words: &'a [u64],
}

fn width(ty: Type) -> u32 {
    ty.storage_width().unwrap_or(64).clamp(1, 64)
}

/// The bits of a word that a number of type `ty` uses.
pub fn mask(ty: Type) -> u64 {
    u64::MAX >> (64 - width(ty))
}

fn signed(word: u64, ty: Type) -> i64 {
    let spare = 64 - width(ty);
    (word << spare) as i64 >> spare
}

/// The entry of `table` for the op `kind`.
fn lookup<T: Copy>(table: &[(OpKind, T)], kind: OpKind) -> Option<T> {
    table.iter().find(|entry| entry.0 == kind).map(|entry| entry.1)
}

/// Stores what `compute` makes of each lane's number, unless that is undefined for one.
fn each(results: &mut [u64], compute: impl Fn(usize) -> Option<u64>) -> Option<()> {
    for (lane, result) in results.iter_mut().enumerate() {
        *result = compute(lane)?;
    }
    Some(())
}

/// `None` if the op is not known, if a result is undefined, or if an assertion fails. A flag that would make a result
/// poison is ignored, since any value refines poison.
pub fn apply(operator: &Operator, operands: &[Lanes<'_>], is_exact: bool, results: &mut [u64]) -> Option<()> {
    let (kind, first) = (operator.kind, *operands.first()?);
    let Some(ty) = operator.result else {
        return (kind == cf::Assert::KIND && first.words.iter().all(|&holds| holds == 1)).then_some(());
    };
    if kind == arith::Select::KIND {
        each(results, |lane| Some(operands[if first.words[lane] == 1 { 1 } else { 2 }].words[lane]))
    } else if kind == arith::Bitcast::KIND {
        each(results, |lane| Some(first.words[lane]))
    } else if first.ty.is_float() {
        on_floats(operator, operands, ty, is_exact, results)
    } else {
        on_integers(operator, operands, ty, results)
    }
}

fn on_integers(operator: &Operator, operands: &[Lanes<'_>], ty: Type, results: &mut [u64]) -> Option<()> {
    type Binary<T> = fn(T, T) -> Option<T>;
    const UNSIGNED: &[(OpKind, Binary<u64>)] = &[
        (arith::AddI::KIND, |x, y| Some(x.wrapping_add(y))),
        (arith::SubI::KIND, |x, y| Some(x.wrapping_sub(y))),
        (arith::MulI::KIND, |x, y| Some(x.wrapping_mul(y))),
        (arith::AndI::KIND, |x, y| Some(x & y)),
        (arith::OrI::KIND, |x, y| Some(x | y)),
        (arith::XOrI::KIND, |x, y| Some(x ^ y)),
        (arith::DivUI::KIND, u64::checked_div),
        (arith::RemUI::KIND, u64::checked_rem),
        (arith::MinUI::KIND, |x, y| Some(x.min(y))),
        (arith::MaxUI::KIND, |x, y| Some(x.max(y))),
        (arith::ShLI::KIND, |x, y| x.checked_shl(y.try_into().ok()?)),
        (arith::ShRUI::KIND, |x, y| x.checked_shr(y.try_into().ok()?)),
    ];
    const SIGNED: &[(OpKind, Binary<i64>)] = &[
        (arith::DivSI::KIND, i64::checked_div),
        (arith::RemSI::KIND, i64::checked_rem),
        (arith::MinSI::KIND, |x, y| Some(x.min(y))),
        (arith::MaxSI::KIND, |x, y| Some(x.max(y))),
        (arith::ShRSI::KIND, |x, y| x.checked_shr(y.try_into().ok()?)),
    ];
    let (kind, Lanes { ty: from, words: x }, y) = (operator.kind, operands[0], operands[operands.len() - 1].words);
    let (mask, is) = (mask(ty), |kinds: &[OpKind]| kinds.contains(&kind));
    if let Some(compute) = lookup(UNSIGNED, kind) {
        each(results, |lane| Some(compute(x[lane], y[lane])? & mask))
    } else if let Some(compute) = lookup(SIGNED, kind) {
        each(results, |lane| Some(compute(signed(x[lane], from), signed(y[lane], from))? as u64 & mask))
    } else if kind == arith::CmpI::KIND {
        let predicate = operator.props.iter().flatten().find_map(|&prop| IntPredicate::from_attr(prop))?;
        let number = |word| terrace_ir::Int::from_u128(width(from), u128::from(word));
        each(results, |lane| Some(predicate.holds(&number(x[lane]), &number(y[lane])).into()))
    } else if is(&[arith::ExtSI::KIND, arith::IndexCast::KIND]) {
        each(results, |lane| Some(signed(x[lane], from) as u64 & mask))
    } else if is(&[arith::ExtUI::KIND, arith::TruncI::KIND, arith::IndexCastUI::KIND]) {
        each(results, |lane| Some(x[lane] & mask))
    } else if is(&[arith::SIToFP::KIND, arith::UIToFP::KIND]) {
        let number = |word| if kind == arith::SIToFP::KIND { i128::from(signed(word, from)) } else { i128::from(word) };
        each(results, |lane| match ty {
            Type::F32 => Some((number(x[lane]) as f32).to_bits().into()),
            Type::F64 => Some((number(x[lane]) as f64).to_bits()),
            _ => None,
        })
    } else {
        None
    }
}

/// The number in `word`, which `f64` holds exactly.
#[inline]
fn widened(word: u64, ty: Type) -> Option<f64> {
    match ty {
        Type::F32 => Some(f32::from_bits(word as u32).into()),
        Type::F64 => Some(f64::from_bits(word)),
        Type::F16 => Some(f16::from_bits(word as u16).to_f64()),
        Type::BF16 => Some(bf16::from_bits(word as u16).to_f64()),
        _ => None,
    }
}

/// `f64` has more than twice the precision of `f32`, so rounding a basic operation to both is rounding it once.
#[inline]
fn rounded(number: f64, ty: Type) -> Option<u64> {
    match ty {
        Type::F32 => Some((number as f32).to_bits().into()),
        Type::F64 => Some(number.to_bits()),
        _ => None,
    }
}

/// IEEE 754's `maximum`: a NaN wins, and 0 is above -0.
fn maximum(x: f64, y: f64) -> f64 {
    if x.is_nan() || y.is_nan() { x + y } else { std::cmp::max_by(x, y, f64::total_cmp) }
}

fn on_floats(operator: &Operator, operands: &[Lanes<'_>], ty: Type, is_exact: bool, results: &mut [u64]) -> Option<()> {
    /// A unary op gets its operand twice.
    type Function = fn(f64, f64) -> f64;
    const EXACT: &[(OpKind, Function)] = &[
        (arith::AddF::KIND, |x, y| x + y),
        (arith::SubF::KIND, |x, y| x - y),
        (arith::MulF::KIND, |x, y| x * y),
        (arith::DivF::KIND, |x, y| x / y),
        (arith::NegF::KIND, |x, _| -x),
        (arith::MaximumF::KIND, maximum),
        (arith::MinimumF::KIND, |x, y| -maximum(-x, -y)),
        (arith::ExtF::KIND, |x, _| x),
        (math::AbsF::KIND, |x, _| x.abs()),
        (math::CopySign::KIND, f64::copysign),
        (math::Sqrt::KIND, |x, _| x.sqrt()),
        (math::Floor::KIND, |x, _| x.floor()),
        (math::Ceil::KIND, |x, _| x.ceil()),
        (math::Trunc::KIND, |x, _| x.trunc()),
        (math::Round::KIND, |x, _| x.round()),
        (math::RoundEven::KIND, |x, _| x.round_ties_even()),
    ];
    const APPROXIMATE: &[(OpKind, Function)] = &[
        (math::Rsqrt::KIND, |x, _| 1.0 / x.sqrt()),
        (math::Exp::KIND, |x, _| libm::exp(x)),
        (math::ExpM1::KIND, |x, _| libm::expm1(x)),
        (math::Log::KIND, |x, _| libm::log(x)),
        (math::Log1p::KIND, |x, _| libm::log1p(x)),
        (math::Sin::KIND, |x, _| libm::sin(x)),
        (math::Cos::KIND, |x, _| libm::cos(x)),
        (math::Tanh::KIND, |x, _| libm::tanh(x)),
        (math::Erf::KIND, |x, _| libm::erf(x)),
        (math::PowF::KIND, libm::pow),
    ];
    let (kind, Lanes { ty: from, words: x }, y) = (operator.kind, operands[0], operands[operands.len() - 1].words);
    let pair = |lane: usize| widened(x[lane], from).zip(widened(y[lane], from));
    if let Some(compute) = lookup(EXACT, kind).or(lookup(APPROXIMATE, kind).filter(|_| !is_exact)) {
        each(results, |lane| pair(lane).and_then(|(x, y)| rounded(compute(x, y), ty)))
    } else if kind == arith::TruncF::KIND {
        let has_mode = operator.props.iter().flatten().any(|&prop| arith::RoundingMode::from_attr(prop).is_some());
        each(results, |lane| rounded(widened(x[lane], from).filter(|_| !has_mode)?, ty))
    } else if kind == arith::CmpF::KIND {
        let predicate = operator.props.iter().flatten().find_map(|&prop| FloatPredicate::from_attr(prop))?;
        each(results, |lane| pair(lane).map(|(x, y)| predicate.holds(x.partial_cmp(&y)).into()))
    } else if kind == arith::FPToSI::KIND {
        each(results, |lane| {
            let whole = widened(x[lane], from)?.trunc();
            let word = whole as i64 as u64 & mask(ty);
            (signed(word, ty) as f64 == whole).then_some(word)
        })
    } else {
        None
    }
}
