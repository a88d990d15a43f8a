//! Fourier transforms of any length, in `n log n` steps.
//!
//! Stockham's method makes one `linalg.generic` for each factor of the length. Bluestein's turns a length with a large
//! prime factor into a convolution, whose length is a power of 2.

use std::f64::consts::TAU;

use terrace_dialects::tensor::{self, shape_of};
use terrace_ir::{AffineExpr, Builder, Type, Value};

use super::arrays::{converted, corner, dims, element, fixed, index, indices, map, reshaped, tabulate, zeros};
use super::movement::padded;
use super::number::{Number, compute, constant};
use super::products::add_products;
use crate::stablehlo::Fft;
use crate::stablehlo::attrs::text;
use crate::stablehlo::geometry::Padding;

/// A stage of this radix costs about as much as Bluestein's three transforms.
const LARGEST_RADIX: i64 = 127;

pub fn fft(b: &mut Builder<'_>, op: Fft) -> Value {
    let (kind, shape, result) = (text(op.fft_type), shape_of(b, op.result), b.ty(op.result));
    let (given, last) = (element(b, op.operand), shape.len() - 1);
    let leading = shape.len() - op.fft_length.len()..last;
    if !kind.starts_with('I') {
        let signal = converted(b, op.operand, given, result.element_or_self());
        let spectrum = transform(b, signal, last, -1.0);
        let kept = corner(b, spectrum, shape);
        return leading.fold(kept, |tensor, dim| transform(b, tensor, dim, -1.0));
    }
    let mut spectrum = leading.fold(op.operand, |tensor, dim| transform(b, tensor, dim, 1.0));
    if kind == "IRFFT" {
        spectrum = mirrored(b, spectrum, shape);
    }
    let (signal, count) = (transform(b, spectrum, last, 1.0), op.fft_length.iter().product::<i64>());
    map(b, &[signal], result, |b, x| compute(b, [x[0]], |[x]| divided(x, count).convert(result.element_or_self())))
}

fn divided(x: Number<'_>, count: i64) -> Number<'_> {
    let [real, imaginary] = x.parts();
    (real / count).plus_i(imaginary / count)
}

/// The whole spectrum of a real signal, from its first `half`.
fn mirrored(b: &mut Builder<'_>, half: Value, shape: &[i64]) -> Value {
    let (last, length) = (shape.len() - 1, shape[shape.len() - 1]);
    tabulate(b, shape, element(b, half), &[], |b, _| {
        let mut place = indices(b, shape.len());
        let frequency = place[last];
        place[last] = compute(b, [frequency], |[k]| k.min(-k + length));
        let stored = tensor::extract(b, half, &place);
        compute(b, [frequency, stored], |[k, x]| k.gt(length / 2).select(x.conj(), x))
    })
}

/// `exp(sign * 2 pi i * turns / period)`, as a `ty`.
fn root(turns: Number<'_>, period: i64, sign: f64, ty: Type) -> Number<'_> {
    let angle = (turns.convert(Type::I64) % period).convert(Type::F64) * (sign * TAU / period as f64);
    angle.cos().plus_i(angle.sin()).convert(ty)
}

/// The radices whose product is `length`, unless one would be too large.
fn radices(mut length: i64) -> Option<Vec<i64>> {
    let mut radices = Vec::new();
    for radix in [4].into_iter().chain(2..=LARGEST_RADIX) {
        while length % radix == 0 {
            radices.push(radix);
            length /= radix;
        }
    }
    (length == 1).then_some(radices)
}

/// The unscaled transform along `dim`. `sign` is that of the exponent.
fn transform(b: &mut Builder<'_>, mut tensor: Value, dim: usize, sign: f64) -> Value {
    let (shape, ty) = (shape_of(b, tensor), element(b, tensor));
    let (lines, length, inner) = (shape[..dim].iter().product(), shape[dim], shape[dim + 1..].iter().product::<i64>());
    let Some(radices) = radices(length) else {
        let lined_up = reshaped(b, tensor, &[lines, length, inner]);
        let spectrum = bluestein(b, lined_up, sign);
        return reshaped(b, spectrum, shape);
    };
    // The tensor holds the transforms, of length `done`, of `length / done` interleaved subsequences.
    let mut done = 1;
    for radix in radices {
        let rest = length / (done * radix) * inner;
        let twiddles = tabulate(b, &[radix, done, radix], ty, &[], |b, _| {
            let place = [0, 1, 2].map(|dim| index(b, dim));
            compute(b, place, |[high, low, term]| root((high * done + low) * term, done * radix, sign, ty))
        });
        let [line, high, low, offset, term] = std::array::from_fn(AffineExpr::dim);
        let terms = reshaped(b, tensor, &[lines, done, radix, rest]);
        let sums = zeros(b, &fixed(&[lines, radix, done, rest]), ty);
        let factors = [(terms, vec![line, low, term, offset]), (twiddles, vec![high, low, term])];
        tensor = add_products(b, &factors, [ty; 3], sums, 1);
        done *= radix;
    }
    reshaped(b, tensor, shape)
}

/// Multiplies each line of `tensor`, along the second of its three dimensions, by `factors`.
fn weighted(b: &mut Builder<'_>, tensor: Value, factors: Value) -> Value {
    tabulate(b, shape_of(b, tensor), element(b, tensor), &[(tensor, dims(0..3)), (factors, dims(1..2))], |b, x| {
        compute(b, [x[0], x[1]], |[x, factor]| x * factor)
    })
}

fn bluestein(b: &mut Builder<'_>, tensor: Value, sign: f64) -> Value {
    let (shape, ty) = (shape_of(b, tensor), element(b, tensor));
    let (length, period) = (shape[1], (2 * shape[1] as u64).next_power_of_two() as i64);
    let chirp = tabulate(b, &[length], ty, &[], |b, _| {
        let k = index(b, 0);
        compute(b, [k], |[k]| root(k * k, 2 * length, sign, ty))
    });
    let filter = tabulate(b, &[period], ty, &[], |b, _| {
        let k = index(b, 0);
        compute(b, [k], |[k]| {
            let lag = k.min(-k + period);
            divided(root(lag * lag, 2 * length, -sign, ty), period)
        })
    });
    let (modulated, zero) = (weighted(b, tensor, chirp), constant(b, ty, 0.0));
    let none = Padding::default();
    let extended = padded(b, modulated, &[none, Padding { high: period - length, ..none }, none], zero);
    let (spectrum, response) = (transform(b, extended, 1, -1.0), transform(b, filter, 0, -1.0));
    let product = weighted(b, spectrum, response);
    let convolved = transform(b, product, 1, 1.0);
    let kept = corner(b, convolved, shape);
    weighted(b, kept, chirp)
}
