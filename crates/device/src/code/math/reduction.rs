//! Exact remainders: of a quotient, and of a huge angle by π/2.

use std::f64::consts::FRAC_PI_2;

use terrace_dialects::arith::{self, FloatPredicate};
use terrace_dialects::{math, scf};
use terrace_ir::{Builder, Op, Type, Value, Values};
use terrace_lower::arith::formula::{Term, evaluate};

/// A word of zeros, and then the bits of 2/π after the point.
const TWO_OVER_PI: [u64; 20] = [
    0,
    0xA2F9_836E_4E44_1529,
    0xFC27_57D1_F534_DDC0,
    0xDB62_9599_3C43_9041,
    0xFE51_63AB_DEBB_C561,
    0xB724_6E3A_424D_D2E0,
    0x0649_2EEA_09D1_921C,
    0xFE1D_EB1C_B129_A73E,
    0xE882_35F5_2EBB_4484,
    0xE99C_7026_B45F_7E41,
    0x3991_D639_8353_39F4,
    0x9C84_5F8B_BDF9_283B,
    0x1FF8_97FF_DE05_980F,
    0xEF2F_118B_5A0A_6D1F,
    0x6D36_7ECF_27CB_09B7,
    0x4F46_3F66_9E5F_EA2D,
    0x7527_BAC7_EBE5_F17B,
    0x3D07_39F7_8A52_92EA,
    0x6BFB_5FB1_1F8D_5D08,
    0x5603_3046_FC7B_6BAB,
];

/// An `scf.while` that applies `step` to its values for as long as `goes_on` holds for them.
fn repeat_while(
    b: &mut Builder<'_>,
    initial: &[Value],
    goes_on: impl FnOnce(&mut Builder<'_>, &[Value]) -> Value,
    step: impl FnOnce(&mut Builder<'_>, &[Value]) -> Values,
) -> Values {
    let types = b.types(initial);
    let op = scf::while_(b, initial, &types);
    b.fill(op.before, &types, |b, values| {
        let condition = goes_on(b, values);
        scf::condition(b, condition, values);
    });
    b.fill(op.after, &types, |b, values| {
        let next = step(b, values);
        scf::yield_(b, &next);
    });
    Values::from_slice(&op.results)
}

/// C's `fmod`, by long division. Each subtraction is exact, since its operands are within a factor of two.
pub(super) fn remainder(b: &mut Builder<'_>, x: Value, y: Value) -> Value {
    let divides = evaluate(b, [x, y], |[x, y]| x.is_finite() & y.abs().above(0.0) & !y.abs().above(x.abs()));
    let size = evaluate(b, [divides, x], |[divides, x]| divides.select(x.abs(), x.number(0.0)));
    let divisor = evaluate(b, [divides, y], |[divides, y]| divides.select(y.abs(), y.number(1.0)));
    let scaled = |b: &mut Builder<'_>, value, factor: f64| evaluate(b, [value], |[value]| value * factor);
    let largest = repeat_while(
        b,
        &[divisor],
        |b, multiple| evaluate(b, [multiple[0], size], |[multiple, size]| !(multiple * 2.0).above(size)),
        |b, multiple| Values::from_slice(&[scaled(b, multiple[0], 2.0)]),
    );
    let last = repeat_while(
        b,
        &[largest[0], size],
        |b, state| arith::cmpf(b, FloatPredicate::Oge, state[1], divisor),
        |b, state| {
            let rest = evaluate(b, [state[0], state[1]], |[multiple, rest]| {
                rest.below(multiple).select(rest, rest - multiple)
            });
            Values::from_slice(&[scaled(b, state[0], 0.5), rest])
        },
    );
    evaluate(b, [divides, x, y, last[1]], |[divides, x, y, rest]| {
        divides.select(rest.with_sign_of(x), y.abs().above(x.abs()).select(x, x.number(f64::NAN)))
    })
}

/// The formula of `expand-math` for the sine or cosine `op`, and the op that it keeps for huge arguments.
fn near_formula(b: &mut Builder<'_>, op: Op) -> (Value, Op) {
    let mark = b.ops_made();
    let result = terrace_optimize::expand_math_op(b, op).expect("sines have a formula")[0];
    let kept = b.ops_made_since(mark).find(|&new| b.kind(new) == b.kind(op));
    (result, kept.expect("the formula has a branch for huge arguments"))
}

/// What `build` makes of an `angle` that is known to be small, where it builds a sine or a cosine.
fn of_small(b: &mut Builder<'_>, angle: Value, build: fn(&mut Builder<'_>, Value) -> Value) -> Value {
    let plain = build(b, angle);
    let op = b.def_op(plain).expect("the op was just built");
    let (result, kept) = near_formula(b, op);
    b.replace_op(kept, &[angle]);
    b.erase_op(op);
    result
}

/// Builds the result of `op`, which is `math.sin` or `math.cos`.
pub(super) fn sine(b: &mut Builder<'_>, op: Op) -> Value {
    let (x, is_cosine) = (b.operands(op)[0], b.is::<math::Cos>(op));
    let (result, kept) = near_formula(b, op);
    let far = b.at(terrace_ir::Point::Before(kept), |b| {
        let product = evaluate(b, [x], |[x]| quarter_turns(x.to_float(Type::F64).abs()));
        let angle = evaluate(b, [product], |[product]| nearest_angle(product));
        let (sine, cosine) = (of_small(b, angle, math::sin), of_small(b, angle, math::cos));
        evaluate(b, [x, product, sine, cosine], |[x, product, sine, cosine]| {
            let quadrant = (((product >> 189).to_width(64) + 1) >> 1) + i64::from(is_cosine);
            let size = (quadrant & 1).equals(0).select(sine, cosine);
            let of_positive = (quadrant & 2).equals(0).select(size, -size).to_float(x.ty);
            let signed = if is_cosine { of_positive } else { x.below(0.0).select(-of_positive, of_positive) };
            x.is_finite().select(signed, x.number(f64::NAN))
        })
    });
    b.replace_op(kept, &[far]);
    result
}

/// `size * 2/π` modulo 4, with 190 bits after the point, by Payne and Hanek's method. `size` is at least 2¹⁷.
fn quarter_turns(size: Term<'_>) -> Term<'_> {
    let significand = (size.bits() & ((1 << 52) - 1)) | (1 << 52);
    // Earlier bits of 2/π only add whole turns.
    let first_bit = size.biased_exponent() - 1013;
    let (first_word, shift) = (first_bit >> 6, first_bit & 63);
    let words = [0, 1, 2, 3].map(|later| {
        let candidates = (0..).zip(&TWO_OVER_PI[later..later + 17]);
        candidates
            .fold(shift.number(0), |word, (index, bits)| first_word.equals(index).select(bits.cast_signed(), word))
    });
    let mut window = shift.number(0).to_width(192);
    for pair in words.windows(2) {
        window = (window << 64) | ((pair[0] << shift) | ((pair[1] >> 1) >> (shift.number(63) - shift))).to_width(192);
    }
    window * significand.to_width(192)
}

/// The angle from the nearest multiple of π/2 to what [`quarter_turns`] gave.
fn nearest_angle(product: Term<'_>) -> Term<'_> {
    let fraction = product << 2;
    let is_negative = fraction.below(0);
    let size = is_negative.select(-fraction, fraction);
    let [low, middle, high] = [0, 64, 128].map(|shift| {
        let word = (size >> shift).to_width(64);
        word.build(|b| arith::uitofp(b, word.value, Type::F64)) * 2_f64.powi(shift as i32 - 192)
    });
    let angle = (low + middle + high) * FRAC_PI_2;
    is_negative.select(-angle, angle)
}
