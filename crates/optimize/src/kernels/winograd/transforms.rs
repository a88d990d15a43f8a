//! The three transforms of Winograd's `F(m, 3)`, from interpolation at 0, ±1 and infinity for `m` = 2, and at ±2 as well
//! for `m` = 4. Each is applied along one dimension of a tile and then along the other.

use terrace_dialects::{arith, vector};
use terrace_ir::{Attr, Builder, Value};

/// `factor · x + y`.
fn scaled(b: &mut Builder<'_>, factor: f64, x: Value, y: Value) -> Value {
    let ty = b.ty(x);
    let factor = arith::constant(b, Attr::splat(ty, Attr::float(ty.element_or_self(), factor)));
    vector::fma(b, factor, x, y)
}

/// The transform of `m + 2` inputs.
pub fn input(b: &mut Builder<'_>, d: &[Value]) -> Vec<Value> {
    if let [d0, d1, d2, d3] = *d {
        return vec![arith::subf(b, d0, d2), arith::addf(b, d1, d2), arith::subf(b, d2, d1), arith::subf(b, d1, d3)];
    }
    let (even_at_1, odd_at_1) = (scaled(b, -4.0, d[2], d[4]), scaled(b, -4.0, d[1], d[3]));
    let (even_at_2, odd_at_2) = (arith::subf(b, d[4], d[2]), arith::subf(b, d[3], d[1]));
    let (first, last) = (scaled(b, -5.0, d[2], d[4]), scaled(b, -5.0, d[3], d[5]));
    vec![
        scaled(b, 4.0, d[0], first),
        arith::addf(b, even_at_1, odd_at_1),
        arith::subf(b, even_at_1, odd_at_1),
        scaled(b, 2.0, odd_at_2, even_at_2),
        scaled(b, -2.0, odd_at_2, even_at_2),
        scaled(b, 4.0, d[1], last),
    ]
}

/// The `m` outputs, from `m + 2` products.
pub fn output(b: &mut Builder<'_>, p: &[Value]) -> Vec<Value> {
    let (even_at_1, odd_at_1) = (arith::addf(b, p[1], p[2]), arith::subf(b, p[1], p[2]));
    let first = arith::addf(b, p[0], even_at_1);
    if p.len() == 4 {
        return vec![first, arith::subf(b, odd_at_1, p[3])];
    }
    let (even_at_2, odd_at_2) = (arith::addf(b, p[3], p[4]), arith::subf(b, p[3], p[4]));
    let last = arith::addf(b, odd_at_1, p[5]);
    vec![
        arith::addf(b, first, even_at_2),
        scaled(b, 2.0, odd_at_2, odd_at_1),
        scaled(b, 4.0, even_at_2, even_at_1),
        scaled(b, 8.0, odd_at_2, last),
    ]
}

/// The transform of three weights, for outputs in tiles of `side`. Only the first `side + 2` count.
pub fn filter(side: i64, [g0, g1, g2]: [f64; 3]) -> [f64; 6] {
    let at = |x: f64| g0 + g1 * x + g2 * x * x;
    if side == 2 {
        [g0, at(1.0) / 2.0, at(-1.0) / 2.0, g2, 0.0, 0.0]
    } else {
        [g0 / 4.0, at(1.0) / -6.0, at(-1.0) / -6.0, at(2.0) / 24.0, at(-2.0) / 24.0, g2]
    }
}
