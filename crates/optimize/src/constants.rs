//! The elements of constants, and walking them with strides.

use std::ops::Deref;
use std::sync::Arc;

use terrace_ir::{Attr, AttrKind, Context, Dense, Type};

/// All the elements of a constant, in row-major order, as `dense<...>` stores them.
#[derive(Clone)]
pub enum Elements {
    Dense(Dense),
    Shared(Arc<terrace_ir::Blob>),
}

impl Elements {
    /// `None` for a splat, and for a resource whose data is missing or has the wrong size.
    pub fn of(context: &Context, attr: Attr) -> Option<Elements> {
        let (ty, elements) = match *attr.kind() {
            AttrKind::DenseResource { ty, key } => (ty, Elements::Shared(context.resource_data(key)?)),
            _ => attr.as_dense().map(|dense| (dense.ty(), Elements::Dense(dense)))?,
        };
        let size = Dense::element_size(ty)?.checked_mul(ty.element_count()?.try_into().ok()?)?;
        (elements.len() == size).then_some(elements)
    }

    pub fn to_attr(&self, ty: Type) -> Attr {
        match self {
            Elements::Dense(dense) => dense.reshaped(ty),
            Elements::Shared(bytes) => Attr::dense_from_shared(ty, bytes),
        }
    }
}

impl From<Vec<u8>> for Elements {
    fn from(bytes: Vec<u8>) -> Elements {
        Elements::Shared(Arc::new(bytes.into()))
    }
}

impl Deref for Elements {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Elements::Dense(dense) => dense.bytes(),
            Elements::Shared(bytes) => bytes,
        }
    }
}

/// The bytes that a constant takes for each `element`.
pub fn element_size(element: Type) -> Option<usize> {
    Dense::element_size(Type::tensor(&[], element))
}

/// A loop of [`for_each_run`]: its extent, and how far an iteration moves each cursor.
#[derive(Clone)]
pub struct Loop {
    pub extent: i64,
    pub steps: Vec<i64>,
}

/// Walks nested `loops` in order, in runs of at most `longest` iterations of the innermost. `visit` gets the position of
/// each cursor at the start of a run, the steps within it, and its length. The walk stops when that gives `None`.
pub fn for_each_run(
    loops: &[Loop],
    starts: &[i64],
    longest: i64,
    mut visit: impl FnMut(&[i64], &[i64], usize) -> Option<()>,
) -> Option<()> {
    // Neighbours that move every cursor as one longer loop would are merged, so that runs are long.
    let mut merged: Vec<Loop> = Vec::new();
    for inner in loops.iter().filter(|each| each.extent != 1) {
        match merged.last_mut() {
            Some(outer)
                if outer.steps.iter().zip(&inner.steps).all(|(&far, &near)| far == near.wrapping_mul(inner.extent)) =>
            {
                *outer = Loop { extent: outer.extent * inner.extent, steps: inner.steps.clone() };
            }
            _ => merged.push(inner.clone()),
        }
    }
    let innermost = merged.pop().unwrap_or(Loop { extent: 1, steps: vec![0; starts.len()] });
    let (mut cursors, mut iterations) = (starts.to_vec(), vec![0; merged.len()]);
    let advance = |cursors: &mut [i64], steps: &[i64], count: i64| {
        for (cursor, step) in cursors.iter_mut().zip(steps) {
            *cursor = cursor.wrapping_add(step.wrapping_mul(count));
        }
    };
    loop {
        for first in (0..innermost.extent).step_by(longest as usize) {
            let length = longest.min(innermost.extent - first);
            visit(&cursors, &innermost.steps, length as usize)?;
            advance(&mut cursors, &innermost.steps, length);
        }
        advance(&mut cursors, &innermost.steps, -innermost.extent);
        let Some(level) = (0..merged.len()).rfind(|&level| iterations[level] + 1 < merged[level].extent) else {
            return Some(());
        };
        for inner in level + 1..merged.len() {
            advance(&mut cursors, &merged[inner].steps, -std::mem::take(&mut iterations[inner]));
        }
        iterations[level] += 1;
        advance(&mut cursors, &merged[level].steps, 1);
    }
}

/// Reads elements of `size` bytes, from the one at `start` on, `step` apart.
pub fn read_words(bytes: &[u8], size: usize, start: i64, step: i64, words: &mut [u64]) {
    fn read<const SIZE: usize>(bytes: &[u8], start: i64, step: i64, words: &mut [u64]) {
        let elements = bytes.as_chunks::<SIZE>().0;
        for (lane, word) in (0..).zip(words) {
            let mut wide = [0; 8];
            wide[..SIZE].copy_from_slice(&elements[(start + lane * step) as usize]);
            *word = u64::from_le_bytes(wide);
        }
    }
    [read::<1>, read::<2>, read::<4>, read::<8>][size.ilog2() as usize](bytes, start, step, words);
}

/// The inverse of [`read_words`].
pub fn write_words(bytes: &mut [u8], size: usize, start: i64, step: i64, words: &[u64]) {
    fn write<const SIZE: usize>(bytes: &mut [u8], start: i64, step: i64, words: &[u64]) {
        let elements = bytes.as_chunks_mut::<SIZE>().0;
        for (lane, word) in (0..).zip(words) {
            elements[(start + lane * step) as usize].copy_from_slice(&word.to_le_bytes()[..SIZE]);
        }
    }
    [write::<1>, write::<2>, write::<4>, write::<8>][size.ilog2() as usize](bytes, start, step, words);
}
