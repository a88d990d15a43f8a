//! Positions in a shape, and their places in row-major order.

use super::Numbers;

/// The place in row-major order of the first element at `position`, which may be shorter than `shape`.
pub fn linearize(shape: &[i64], position: &[i64]) -> i64 {
    let padded = position.iter().chain(std::iter::repeat(&0));
    shape.iter().zip(padded).fold(0_i64, |place, (&size, &index)| place.wrapping_mul(size).wrapping_add(index))
}

/// The inverse of [`linearize`].
pub fn delinearize(shape: &[i64], mut place: i64) -> Numbers {
    let mut position = Numbers::from_slice(shape);
    for index in position.iter_mut().rev() {
        (*index, place) = (place % *index, place / *index);
    }
    position
}

/// Every position in `shape`, in row-major order.
pub fn positions(shape: &[i64]) -> impl Iterator<Item = Numbers> {
    (0..shape.iter().fold(1_i64, |count, &size| count.saturating_mul(size))).map(|place| delinearize(shape, place))
}
