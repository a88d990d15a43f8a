//! Complex numbers by the textbook's formulas, with each step rounded. The real part is the low 64 bits.

use super::float::{Format, any_zero, is_excluded};
use super::{Flags, Scalar, strict};

pub fn parts(bits: u128) -> [u128; 2] {
    [bits & u128::from(u64::MAX), bits >> 64]
}

pub fn join([real, imaginary]: [u128; 2]) -> u128 {
    real | imaginary << 64
}

pub fn meaning(name: &'static str, format: Format, flags: Flags) -> Scalar {
    let r = move |number: f64| format.decode(format.encode(number));
    strict(move |operands, run| {
        let [[a, b], [c, d]] = operands.map(|bits| parts(bits).map(|part| format.decode(part)));
        let result = match name {
            "create" => return Some(join(operands)),
            "re" => return Some(parts(operands[0])[0]),
            "im" => return Some(parts(operands[0])[1]),
            "eq" => return Some((a == c && b == d).into()),
            "neq" => return Some((a != c || b != d).into()),
            "add" => [a + c, b + d],
            "sub" => [a - c, b - d],
            "neg" => [-a, -b],
            "conj" => [a, -b],
            "mul" if is_excluded(flags, &[a * c, b * d, a * d, b * c].map(r)) => return None,
            "mul" => [r(a * c) - r(b * d), r(a * d) + r(b * c)],
            "div" => [r(a * c) + r(b * d), r(b * c) - r(a * d)].map(|part| r(part) / r(r(c * c) + r(d * d))),
            "exp" => [a.exp() * b.cos(), a.exp() * b.sin()],
            "log" => [a.hypot(b).ln(), b.atan2(a)],
            _ => panic!("the model lacks complex.{name}"),
        };
        let [real, imaginary] = result.map(|part| any_zero(flags, r(part), run));
        (!is_excluded(flags, &[a, b, c, d, real, imaginary]))
            .then(|| join([real, imaginary].map(|it| format.encode(it))))
    })
}
