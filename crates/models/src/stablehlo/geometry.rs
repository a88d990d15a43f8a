//! What the attributes of windows, gathers and scatters say, for the verifier and the lowering alike.

use terrace_ir::{Attr, Result, ensure};

use super::attrs::lists;
use super::types::MOST_ELEMENTS;
use super::verify::check_dims;

/// The first of the dense integers in `attr`: more than any window has.
pub fn numbers(attr: Attr) -> Vec<i64> {
    let elements = attr.as_dense().into_iter().flat_map(|dense| dense.iter()).take(1 << 16);
    elements.map(|element| element.as_i64().unwrap_or(i64::MAX)).collect()
}

/// The dimensions below `rank` that are in none of `lists`.
pub fn others(rank: usize, lists: &[&[i64]]) -> Vec<i64> {
    (0..rank as i64).filter(|dim| lists.iter().all(|list| !list.contains(dim))).collect()
}

pub fn pick<T: Copy>(items: &[T], dims: &[i64]) -> Vec<T> {
    dims.iter().map(|&dim| items[dim as usize]).collect()
}

/// What is put around and between the elements of one dimension.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Padding {
    pub low: i64,
    pub high: i64,
    pub interior: i64,
}

impl Padding {
    pub fn check(self, size: i64) -> Result {
        let is_modest = |length: i64| (-MOST_ELEMENTS..=MOST_ELEMENTS).contains(&length);
        let is_spaced = self.interior >= 0 && self.interior.checked_mul(size.max(1)).is_some_and(is_modest);
        ensure!(is_spaced && is_modest(self.low) && is_modest(self.high), "has a padding that is out of range");
        Ok(())
    }

    pub fn padded(self, size: i64) -> i64 {
        self.low + size + (size - 1).max(0) * self.interior + self.high
    }
}

/// How a window moves along one dimension.
#[derive(Clone, Copy)]
pub struct Slide {
    pub size: i64,
    pub stride: i64,
    pub dilation: i64,
    pub padding: Padding,
    /// The number of places that it takes.
    pub count: i64,
}

/// How a window of `sizes` moves over `shape`. `steps` are the strides, and the input's and the window's dilations.
pub fn slides(shape: &[i64], sizes: &[i64], steps: [Option<&[i64]>; 3], padding: Option<Attr>) -> Result<Vec<Slide>> {
    let rank = shape.len();
    let is_whole = sizes.len() == rank && steps.iter().flatten().all(|list| list.len() == rank);
    ensure!(is_whole, "must have {rank} numbers in each list that describes its window");
    let has_pairs = |padding: Attr| padding.ty().and_then(|ty| ty.shape()) == Some(&[rank as i64, 2]);
    let lengths = padding.map_or(vec![0; 2 * rank], numbers);
    ensure!(padding.is_none_or(has_pairs) && lengths.len() == 2 * rank, "must have a padding of shape {rank}x2");
    let (mut slides, mut total) = (Vec::new(), 1_i64);
    for (dim, (&length, &size)) in shape.iter().zip(sizes).enumerate() {
        let [stride, spacing, dilation] = steps.map(|list| list.map_or(1, |list| list[dim]));
        let is_step = |step: &i64| (1..=i64::from(i32::MAX)).contains(step);
        ensure!([stride, spacing, dilation].iter().all(is_step), "must have strides and dilations from 1 to 2^31 - 1");
        ensure!(size == 0 || is_step(&size), "has a window of size {size}");
        let padding = Padding { low: lengths[2 * dim], high: lengths[2 * dim + 1], interior: spacing - 1 };
        padding.check(length)?;
        let (padded, span) = (padding.padded(length), if size == 0 { 0 } else { (size - 1) * dilation + 1 });
        total = total.saturating_mul(padded.max(1));
        ensure!(total <= MOST_ELEMENTS, "has a padding that is out of range");
        let count = if padded <= 0 || padded < span { 0 } else { (padded - span) / stride + 1 };
        slides.push(Slide { size, stride, dilation, padding, count });
    }
    Ok(slides)
}

/// How a gather or a scatter relates its operand, its indices and its slices, which are the result or the updates.
pub struct Indexing {
    /// The dimensions of the slices that run over a window, and those of the operand that they stand for.
    pub window: &'static [i64],
    pub operand_window: Vec<i64>,
    /// The other dimensions of the slices, which stand for those of the indices.
    pub batch: Vec<i64>,
    /// Dimensions of the operand, each with the position in `batch` of the dimension that indexes it.
    pub paired: Vec<(usize, usize)>,
    /// The dimension of the operand that each component of an index is for.
    pub indexed: &'static [i64],
    /// The dimension of the indices that holds the components, unless there is just one.
    pub vector_dim: Option<usize>,
}

impl Indexing {
    pub fn new(attr: Attr, operand: &[i64], indices: &[i64], slices: &[i64]) -> Result<Indexing> {
        let [window, dropped, operand_paired, index_paired, indexed, vector_dim] = lists(attr);
        let vector_dim = vector_dim.first().copied().unwrap_or(0);
        check_dims("index_vector_dim", &[vector_dim], indices.len() + 1)?;
        check_dims("window dimensions", window, slices.len())?;
        check_dims("dropped and batching dimensions", &[dropped, operand_paired].concat(), operand.len())?;
        check_dims("indexed and batching dimensions", &[indexed, operand_paired].concat(), operand.len())?;
        check_dims("batching dimensions of the indices", index_paired, indices.len())?;
        ensure!(window.is_sorted(), "must list its window dimensions in order");
        let components = indices.get(vector_dim as usize).copied().unwrap_or(1);
        ensure!(indexed.len() as i64 == components, "must name a dimension for each of {components} components");
        let operand_window = others(operand.len(), &[dropped, operand_paired]);
        ensure!(operand_window.len() == window.len(), "must have {} window dimensions", operand_window.len());
        let (batch, index_batch) = (others(slices.len(), &[window]), others(indices.len(), &[&[vector_dim]]));
        ensure!(pick(slices, &batch) == pick(indices, &index_batch), "must have a slice for each index");
        let is_paired = pick(operand, operand_paired) == pick(indices, index_paired);
        ensure!(is_paired && !index_paired.contains(&vector_dim), "has batching dimensions that do not match");
        let position = |dim: i64| (dim - i64::from(dim > vector_dim)) as usize;
        let paired =
            operand_paired.iter().zip(index_paired).map(|(&own, &dim)| (own as usize, position(dim))).collect();
        let vector_dim = Some(vector_dim as usize).filter(|&dim| dim < indices.len());
        Ok(Indexing { window, operand_window, batch, paired, indexed, vector_dim })
    }

    /// The size of one slice in each dimension of the operand.
    pub fn slice_sizes(&self, slices: &[i64], rank: usize) -> Vec<i64> {
        let mut sizes = vec![1; rank];
        for (&own, &dim) in self.operand_window.iter().zip(self.window) {
            sizes[own as usize] = slices[dim as usize];
        }
        sizes
    }
}
