//! Ops that must round once, and that LLVM rounds twice, in the wrong direction, or not at all.
//!
//! Most go through a wider format with *rounding to odd*: an inexact result becomes whichever of its two neighbours
//! has an odd last bit. With two bits to spare, that is never a tie for the narrow format, so the second rounding gives
//! what a single one would.

use terrace_dialects::arith::{self, RoundingMode};
use terrace_dialects::{llvm, math, vector};
use terrace_ir::{Body, FloatKind, Op, Result, Type, Values, bail};
use terrace_rewrite::{Conversion, KeepTypes, Rewritten, conversions};

use super::expand::Cx;
use super::formula::{Exponent, Term, evaluate};

pub(super) const CONVERSIONS: &[Conversion<KeepTypes>] = conversions![
    expand => [
        math::Fma, vector::Fma, llvm::Fma, llvm::FMulAdd, arith::SIToFP, arith::UIToFP, llvm::SIToFP, llvm::UIToFP,
        arith::TruncF, llvm::FPTrunc, arith::ExtF, llvm::FPExt, math::Rsqrt, math::FPowI,
    ],
];

/// The widest integer that LLVM converts to a float correctly whatever its value.
const WIDEST_CONVERTED: u32 = 128;

enum Expansion {
    Fma,
    /// A square root and a division, each of which would be rounded to 16 bits.
    Rsqrt,
    /// Several multiplications, each of which would be rounded to 16 bits.
    Power,
    FromInteger {
        is_signed: bool,
    },
    /// An extension from `bf16` to more than 64 bits, for which LLVM 22 stops halfway.
    Extension,
    Truncation,
    DirectedTruncation(RoundingMode),
}

/// Whether an op with an operand or a result of this type may need an expansion.
#[inline]
pub(super) fn concerns(ty: Type) -> bool {
    matches!(ty.element_or_self(), Type::F16 | Type::BF16) || ty.element_or_self().int_width() > Some(WIDEST_CONVERTED)
}

/// Whether `op` is an `arith.truncf` that names a rounding mode. LLVM takes the mode as a promise, not as an order.
#[inline]
pub(super) fn is_directed(ir: &Body, op: Op) -> bool {
    ir.view::<arith::TruncF>(op).is_some_and(|op| op.rounding.is_some())
}

pub(super) fn must_be_expanded(ir: &Body, op: Op) -> bool {
    expansion(ir, op).is_some()
}

fn expansion(ir: &Body, op: Op) -> Option<Expansion> {
    if !CONVERSIONS.iter().any(|conversion| conversion.kind == ir.kind(op)) {
        return None;
    }
    // The initializer of a global is folded, which rounds once, and it must stay foldable.
    if ir.parent(op).is_some_and(|parent| ir.is::<llvm::Global>(parent)) {
        return None;
    }
    let [from, to] = [ir.ty(ir.operands(op)[0]), ir.result_types(op)[0]].map(Type::element_or_self);
    let (is_half, is_minifloat) = (matches!(to, Type::F16 | Type::BF16), to.bit_width() <= Some(8));
    if is_minifloat || !llvm::is_float(to) {
        return None;
    }
    if let Some(width) = from.int_width() {
        let is_signed = ir.is::<arith::SIToFP>(op) || ir.is::<llvm::SIToFP>(op);
        let is_wrong = width > WIDEST_CONVERTED || (to == Type::BF16 && width > FloatKind::F32.precision());
        return is_wrong.then_some(Expansion::FromInteger { is_signed });
    }
    if ir.is::<math::Rsqrt>(op) {
        return is_half.then_some(Expansion::Rsqrt);
    }
    if ir.is::<math::FPowI>(op) {
        return is_half.then_some(Expansion::Power);
    }
    if from == to {
        return is_half.then_some(Expansion::Fma);
    }
    if from == Type::BF16 && to.bit_width() > Some(64) {
        return Some(Expansion::Extension);
    }
    match ir.view::<arith::TruncF>(op).and_then(|op| op.rounding) {
        Some(mode) => Some(Expansion::DirectedTruncation(mode)),
        None => (is_half && from.bit_width() > Some(32)).then_some(Expansion::Truncation),
    }
}

fn expand(op: Op, operands: Values, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let Some(expansion) = expansion(cx, op) else { bail!("LLVM rounds it correctly") };
    let (to, input) = (cx.result_types(op)[0].element_or_self(), [operands[0]]);
    let result = match expansion {
        Expansion::Fma => evaluate(cx, [operands[0], operands[1], operands[2]], fma),
        Expansion::Rsqrt => evaluate(cx, input, |[x]| x.to_float(Type::F32).apply::<math::Rsqrt>(&[]).to_float(to)),
        Expansion::Power => evaluate(cx, [operands[0], operands[1]], |[base, exponent]| {
            base.to_float(Type::F32).apply::<math::FPowI>(&[exponent]).to_float(to)
        }),
        Expansion::FromInteger { is_signed } => evaluate(cx, input, |[x]| from_integer(x, is_signed, to)),
        Expansion::Extension => {
            evaluate(cx, input, |[x]| (x.bits().to_width(32) << 16).bitcast(Type::F32).to_float(to))
        }
        Expansion::Truncation => evaluate(cx, input, |[x]| truncate_to_odd(x, Type::F32).to_float(to)),
        Expansion::DirectedTruncation(mode) => evaluate(cx, input, |[x]| truncate_in_mode(x, to, mode)),
    };
    Ok(cx.replace(op, result))
}

/// Turns `nearest` into the value rounded to odd, given whether it is inexact and whether it is too far from zero.
fn to_odd<'a>(nearest: Term<'a>, is_inexact: Term<'a>, overshoots: Term<'a>) -> Term<'a> {
    let truncated = nearest.bits() - overshoots.to_width(nearest.width());
    (truncated | is_inexact.to_width(nearest.width())).bitcast(nearest.ty.element_or_self())
}

/// `x` as an `f32` or an `f64`, from which it can be rounded to a narrower format.
pub(super) fn truncate_to_odd(x: Term<'_>, to: Type) -> Term<'_> {
    let nearest = x.to_float(to);
    if Some(x.width()) <= to.bit_width() {
        return nearest;
    }
    let back = nearest.to_float(x.ty.element_or_self());
    to_odd(nearest, back.differs_from(x), back.abs().above(x.abs()))
}

/// `a * b + c` for floats of 16 bits or fewer.
pub fn fma(operands: [Term<'_>; 3]) -> Term<'_> {
    // The product must be exact, and `f32` lacks the range for that of two `bf16`.
    let narrow = operands[0].ty.element_or_self();
    let wide = if Exponent::of(operands[0].kind()).bias < 32 { Type::F32 } else { Type::F64 };
    let [a, b, c] = operands.map(|operand| operand.to_float(wide));
    let (sum, error) = (a * b).two_sum(c);
    let overshoots = (error * sum.number(1.0).with_sign_of(sum)).below(0.0);
    truncate_to_odd(to_odd(sum, error.differs_from(0.0), overshoots), Type::F32).to_float(narrow)
}

/// Converts the leading bits of `x`, rounded to odd, and scales the result.
fn from_integer(x: Term<'_>, is_signed: bool, to: Type) -> Term<'_> {
    let wide = if to.bit_width() < Some(32) { Type::F32 } else { to };
    let [kept, largest_shift] = [to, wide].map(|ty| ty.as_float().expect("the result is a float"));
    let (kept, largest_shift) = (kept.precision() + 2, Exponent::of(largest_shift).bias);
    let is_negative = if is_signed { Some(x.below(0)) } else { None };
    let size = is_negative.map_or(x, |is_negative| is_negative.select(-x, x));
    let shift = (x.number(i64::from(x.width() - kept)) - size.apply::<math::Ctlz>(&[])).at_least(0);
    let leading = size >> shift;
    let is_inexact = (leading << shift).differs_from(size);
    let width = kept.next_power_of_two().max(32);
    let odd = leading.to_width(width) | is_inexact.to_width(width);
    let float = odd.build(|b| arith::uitofp(b, odd.value, odd.ty.with_element(wide)));
    let scaled = float * float.power_of_two(shift.to_width(32).at_most(largest_shift));
    is_negative.map_or(scaled, |is_negative| is_negative.select(-scaled, scaled)).to_float(to)
}

/// Rounds to the nearest, and steps to the other neighbour where `mode` asks for that one.
fn truncate_in_mode(x: Term<'_>, to: Type, mode: RoundingMode) -> Term<'_> {
    let (nearest, from) = (x.to_float(to), x.ty.element_or_self());
    let (size, nearest_size) = (x.abs(), nearest.to_float(from).abs());
    let (overshoots, undershoots) = (nearest_size.above(size), nearest_size.below(size));
    let [inner, outer] = [-1, 1].map(|step| neighbour(nearest, step));
    let (toward_zero, away) = (overshoots.select(inner, nearest), undershoots.select(outer, nearest));
    match mode {
        RoundingMode::ToNearestEven => nearest,
        RoundingMode::TowardZero => toward_zero,
        RoundingMode::Upward => x.below(0.0).select(toward_zero, away),
        RoundingMode::Downward => x.below(0.0).select(away, toward_zero),
        RoundingMode::ToNearestAway => {
            (size - nearest_size).equals(outer.to_float(from).abs() - size).select(away, nearest)
        }
    }
}

/// The float that is one `step` further from zero than `x`.
fn neighbour(x: Term<'_>, step: i64) -> Term<'_> {
    let (bits, element) = (x.bits(), x.ty.element_or_self());
    if element != Type::F80 {
        return (bits + step).bitcast(element);
    }
    // The leading bit of the significand is stored, and a carry must skip it.
    let packed = ((bits >> 64) << 63 | (bits & i64::MAX)) + step;
    let has_leading_bit = ((packed >> 63) & 0x7FFF).differs_from(0).to_width(80);
    ((packed >> 63) << 64 | has_leading_bit << 63 | (packed & i64::MAX)).bitcast(element)
}
