//! The values that are tried as arguments and as constants.

use crate::model::float::Format;
use crate::model::int::mask;
use crate::model::{Ty, complex};

/// All values of a small type, and those at the boundaries of a wide one.
pub fn of(ty: Ty) -> Vec<u128> {
    let mut values: Vec<u128> = match ty {
        Ty::Int(width @ ..=4) => (0..1 << width).collect(),
        Ty::Int(width) => {
            let (half, top) = (1 << (width / 2), 1 << (width - 1));
            // The last is just above a tie of `f32`, and on one of `bf16` once it has been rounded to that.
            let above_tie = top >> 1 | top >> 9 | 1;
            let magnitudes = [0, 1, 2, 7, (width / 2).into(), width.into(), half / 2, half, top - 1, top, above_tie];
            magnitudes.into_iter().flat_map(|it: u128| [it, it.wrapping_neg()]).map(|it| it & mask(width)).collect()
        }
        Ty::Float(format) => floats(format),
        Ty::Complex(format) => {
            let parts = [0.0, -0.0, 1.0, -3.5, 1e30, f64::INFINITY, f64::NAN].map(|part| format.encode(part));
            parts.iter().flat_map(|&real| parts.map(|imaginary| complex::join([real, imaginary]))).collect()
        }
    };
    values.sort_unstable();
    values.dedup();
    values
}

fn floats(format: Format) -> Vec<u128> {
    let whole = 2_f64.powi(format.fraction as i32 + 1);
    let ordinary = [0.0, 0.5, 1.0, 2.5, 7.0, 128.0, whole, 2_f64.powi(31), 2_f64.powi(63)].map(|it| format.encode(it));
    let edges = [1, format.encode(1.0) + 1, format.infinity() - 1, format.infinity()];
    let signed = ordinary.into_iter().chain(edges).flat_map(|bits| [bits, bits | format.sign_bit()]);
    signed.chain([format.nan()]).collect()
}
