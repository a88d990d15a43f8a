//! Winograd's transforms, each as one contraction with two constant matrices.

use terrace_dialects::arith;
use terrace_dialects::linalg::{
    Fill, Generic, IteratorType, WinogradFilterTransform, WinogradFmr, WinogradInputTransform, WinogradTransform,
};
use terrace_dialects::tensor::shape_of;
use terrace_ir::{AffineExpr, AffineMap, Attr, Builder, Result, Type, Value, Values, ensure, smallvec};

/// Rows of numerators, over one denominator. The scaling is upstream's, so that the transforms mix with its.
struct Matrix(&'static [&'static [i8]], u8);

/// G, Bᵀ and Aᵀ.
#[rustfmt::skip]
fn matrices(fmr: WinogradFmr) -> [Matrix; 3] {
    match fmr {
        WinogradFmr::F2x3 => [
            Matrix(&[&[-2, 0, 0], &[1, -1, 1], &[1, 1, 1], &[0, 0, 2]], 2),
            Matrix(&[&[-1, 0, 1, 0], &[0, -1, 1, 0], &[0, 1, 1, 0], &[0, -1, 0, 1]], 1),
            Matrix(&[&[1, 1, 1, 0], &[0, -1, 1, 1]], 1),
        ],
        WinogradFmr::F4x3 => [
            Matrix(&[&[12, 0, 0], &[-4, 4, -4], &[-4, -4, -4], &[1, -2, 4], &[1, 2, 4], &[0, 0, 12]], 12),
            Matrix(&[&[4, 0, -5, 0, 1, 0], &[0, 4, -4, -1, 1, 0], &[0, -4, -4, 1, 1, 0],
                     &[0, 4, -2, -4, 2, 0], &[0, -4, -2, 4, 2, 0], &[0, 4, 0, -5, 0, 1]], 16),
            Matrix(&[&[4, 8, 8, 4, 4, 0], &[0, -8, 8, -8, 8, 0], &[0, 8, 8, 16, 16, 0], &[0, -8, 8, -32, 32, 16]], 1),
        ],
        WinogradFmr::F2x5 => [
            Matrix(&[&[60, 0, 0, 0, 0], &[10, -10, 10, -10, 10], &[-10, -10, -10, -10, -10],
                     &[-16, 8, -4, 2, -1], &[1, 2, 4, 8, 16], &[0, 0, 0, 0, 60]], 60),
            Matrix(&[&[2, 3, -4, -3, 2, 0], &[0, 2, 1, -5, 2, 0], &[0, -2, -5, -1, 2, 0],
                     &[0, 4, -2, -4, 2, 0], &[0, -2, -4, 2, 4, 0], &[0, 2, 3, -4, -3, 2]], 16),
            Matrix(&[&[8, 16, 16, 32, 16, 0], &[0, -16, 16, -16, 32, 8]], 1),
        ],
    }
}

impl Matrix {
    /// The matrix of an axis that is not transformed.
    const IDENTITY: Matrix = Matrix(&[&[1]], 1);

    fn build(&self, b: &mut Builder<'_>, element: Type) -> Value {
        let entry = |&numerator: &i8| Attr::float(element, f64::from(numerator) / f64::from(self.1));
        let entries: Vec<Attr> = self.0.iter().copied().flatten().map(entry).collect();
        arith::constant(b, Attr::dense(Type::tensor(&[self.0.len() as i64, self.0[0].len() as i64], element), &entries))
    }
}

/// Element `(y, x)` of each new tile is the sum of `left[y, i] * tile[i, j] * right[x, j]`.
pub(super) fn decompose(b: &mut Builder<'_>, op: WinogradTransform) -> Result<Values> {
    let (element, [filter, input, output]) = (b.ty(op.input).element_or_self(), matrices(op.fmr));
    ensure!(element.is_float(), "its elements must be floats");
    let (is_filter, is_input) = (b.is::<WinogradFilterTransform>(op.id), b.is::<WinogradInputTransform>(op.id));
    let tile = shape_of(b, if is_filter || is_input { op.output } else { op.input });
    let step = |axis: usize| if tile[axis] == 1 { 1 } else { op.fmr.m_and_r().0 };
    let [y, x, p, q, i, j, row, column] = std::array::from_fn(AffineExpr::dim);
    let (top, left) = (row * step(0), column * step(1));
    let (matrix, loops, from, to) = if is_filter {
        (filter, 6, vec![q, i, j, p], vec![y, x, p, q])
    } else if is_input {
        (input, 8, vec![p, top + i, left + j, q], vec![y, x, row, column, p, q])
    } else {
        (output, 8, vec![i, j, row, column, p, q], vec![p, top + y, left + x, q])
    };
    let [rows, columns] =
        [0, 1].map(|axis| if tile[axis] == 1 { &Matrix::IDENTITY } else { &matrix }.build(b, element));
    let mut sums = op.output;
    if is_filter || is_input {
        let zero = arith::number(b, element, 0);
        sums = Fill::of(b, zero, sums);
    }
    let maps = [&[y, i][..], &from, &[x, j], &to].map(|results| AffineMap::new(loops, 0, results));
    let mut iterators = vec![IteratorType::Parallel; loops];
    iterators[4..6].fill(IteratorType::Reduction);
    let generic = Generic::with_maps(b, &[rows, op.input, columns], &[sums], &maps, &iterators);
    generic.fill_body(b, |b, elements| {
        let half = arith::mulf(b, elements[0], elements[1]);
        let term = arith::mulf(b, half, elements[2]);
        smallvec![arith::addf(b, elements[3], term)]
    });
    Ok(Values::from_slice(&generic.results))
}
