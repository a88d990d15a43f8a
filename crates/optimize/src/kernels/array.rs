//! An operand as the loops see it: a flat range of memory, and a stride for each loop.

use terrace_dialects::build::{Arithmetic, Flag, Formula};
use terrace_dialects::memref::{self, ExtractStridedMetadata};
use terrace_dialects::mixed::Mixed;
use terrace_dialects::vector;
use terrace_ir::{Builder, DYNAMIC, MemRefType, Strided, Type, Value, Values, smallvec};

use super::group::{Access, Group, Stage};
use super::suitability::Addressing;
use super::weights::Constant;

/// The bytes of a cache line.
pub const CACHE_LINE: i64 = 64;

/// The size that is assumed for a dynamic one, where loops are compared.
pub const LIKELY_SIZE: i64 = 1024;

/// How the elements that one loop visits lie in memory.
#[derive(Clone, Copy, PartialEq)]
pub enum AccessPattern {
    /// Every iteration uses the same element.
    Invariant,
    /// The stride is 1, or is dynamic and likely to be 1. [`Array::has_unit_stride`] tests it.
    Contiguous,
    Strided,
}

/// An operand of a nest.
pub struct Array {
    pub access: Access,
    pub element: Type,
    /// The size of an element.
    pub bytes: i64,
    /// A memref of one dimension, from the lowest element that is used to the highest.
    flat: Value,
    /// Where `flat` starts, counted from the memref's aligned pointer.
    pub offset: Mixed,
    /// The number of elements of `flat`.
    pub length: Mixed,
    /// The position in `flat` at which all induction variables are 0.
    origin: Mixed,
    /// The stride of each loop, in elements.
    pub strides: Vec<Mixed>,
    /// The stride of each loop, if the memref's dynamic strides are those of a large row-major array.
    pub likely_strides: Vec<i64>,
    pub is_written: bool,
    /// Whether the array only carries values between fused ops, so that they need not be stored.
    pub is_temporary: bool,
    pub constant: Option<Constant>,
}

/// `strides`, with each dynamic one taken from a large row-major array.
fn guess_strides(shape: &[i64], strides: &[i64]) -> Vec<i64> {
    let (mut likely, mut next) = (strides.to_vec(), if strides.contains(&1) { LIKELY_SIZE } else { 1 });
    for (stride, &size) in likely.iter_mut().zip(shape).rev() {
        if *stride == DYNAMIC {
            *stride = next;
        }
        next = stride.saturating_mul(if size == DYNAMIC { LIKELY_SIZE } else { size });
    }
    likely
}

impl Array {
    /// Builds the flat view of `access`, for loops of `extents`. The error says why a kernel cannot address it.
    pub fn read(b: &mut Builder<'_>, group: &Group, access: Access, extents: &[Mixed]) -> Result<Array, String> {
        let is_written = group.stages().flat_map(Stage::outputs).any(|output| output == access);
        let is_temporary = is_written && group.is_temporary(b, access.memref);
        let ty = memref::ranked_type(b, access.memref);
        let Addressing { layout, element_bytes, coefficients: rows } = Addressing::of(ty, access.map)?;
        let metadata = ExtractStridedMetadata::of(b, access.memref);
        let dim_strides =
            layout.strides.iter().zip(metadata.strides()).map(|(&known, &value)| Mixed::static_or(known, value));
        let displacement =
            |column: usize| Formula::sum(dim_strides.clone().zip(&rows).map(|(stride, row)| stride * row[column]));
        let strides: Vec<Mixed> = (0..extents.len()).map(|column| displacement(column).build(b)).collect();

        let likely = guess_strides(ty.shape, &layout.strides);
        let likely_stride = |column: usize| {
            let terms = likely.iter().zip(&rows).map(|(stride, row)| stride.saturating_mul(row[column]));
            terms.fold(0, i64::saturating_add)
        };
        let is_forward = (ty.layout.is_none() || layout.strides.iter().all(|&stride| stride >= 0))
            && rows.iter().all(|row| row[..extents.len()].iter().all(|&factor| factor >= 0));

        let reaches = || strides.iter().zip(extents).map(|(&stride, &extent)| stride * (extent - 1));
        let below = if is_forward { Mixed::ZERO } else { Formula::sum(reaches().map(|reach| reach.min(0))).build(b) };
        let offset = (Mixed::static_or(layout.offset, metadata.offset) + displacement(extents.len()) + below).build(b);
        let length = (Formula::sum(reaches()) - below * 2 + 1).build(b);
        let flat_layout = Strided { offset: DYNAMIC, strides: smallvec![1] }.to_attr();
        let flat_type = MemRefType { shape: &[DYNAMIC], layout: Some(flat_layout), ..ty }.to_type();
        let [start, size] = [offset, length].map(|number| [number.to_value(b)]);
        let mut array = Array {
            access,
            element: ty.element,
            bytes: element_bytes,
            flat: memref::reinterpret_cast(
                b,
                access.memref,
                &start,
                &size,
                &[],
                &[DYNAMIC],
                &[DYNAMIC],
                &[1],
                flat_type,
            ),
            offset,
            length,
            origin: (Mixed::ZERO - below).build(b),
            strides,
            likely_strides: (0..extents.len()).map(likely_stride).collect(),
            is_written,
            is_temporary,
            constant: None,
        };
        array.constant = Constant::of(b, &array, array.origin);
        Ok(array)
    }

    /// How the loop `along` goes through the array.
    pub fn pattern(&self, along: usize) -> AccessPattern {
        match (self.strides[along], self.likely_strides[along]) {
            (Mixed::ZERO, _) => AccessPattern::Invariant,
            (_, 1) => AccessPattern::Contiguous,
            _ => AccessPattern::Strided,
        }
    }

    /// Whether the loop `along` has a stride of 1.
    pub fn has_unit_stride(&self, b: &mut Builder<'_>, along: usize) -> Flag {
        Flag::equal(b, self.strides[along], 1)
    }

    /// The position of the element at `ivs`, for [`Array::load_at`].
    pub fn position(&self, ivs: &[Mixed]) -> Formula {
        self.origin + Formula::sum(ivs.iter().zip(&self.strides).map(|(&iv, &stride)| iv * stride))
    }

    /// Loads `count` contiguous elements as a vector, or one as a scalar.
    pub fn load(&self, b: &mut Builder<'_>, ivs: &[Mixed], count: i64) -> Value {
        load(b, self.flat, self.position(ivs), count)
    }

    pub fn load_at(&self, b: &mut Builder<'_>, position: Formula, count: i64) -> Value {
        load(b, self.flat, position, count)
    }

    /// Stores a scalar, or a vector's elements contiguously.
    pub fn store(&self, b: &mut Builder<'_>, ivs: &[Mixed], value: Value) {
        store(b, self.flat, self.position(ivs), value);
    }

    /// Loads the elements for `count` iterations of the loop `along` one by one, into a vector.
    pub fn gather(&self, b: &mut Builder<'_>, ivs: &[Mixed], along: usize, count: i64) -> Value {
        let first = self.position(ivs).build(b);
        let elements: Values =
            (0..count).map(|lane| load(b, self.flat, first + self.strides[along] * lane, 1)).collect();
        vector::from_elements(b, &elements, Type::vector(&[count], self.element))
    }

    /// Stores the lanes of `value` one by one, for `count` iterations of the loop `along`.
    pub fn scatter(&self, b: &mut Builder<'_>, ivs: &[Mixed], along: usize, count: i64, value: Value) {
        let first = self.position(ivs).build(b);
        for lane in 0..count {
            let element = vector::extract_at(b, value, &[lane]);
            store(b, self.flat, first + self.strides[along] * lane, element);
        }
    }

    /// Prefetches an element into the L1 cache.
    pub fn prefetch(&self, b: &mut Builder<'_>, ivs: &[Mixed]) {
        prefetch(b, self.flat, self.position(ivs), Cache::L1);
    }
}

/// A level of cache, numbered as the locality hint of `memref.prefetch`.
#[derive(Clone, Copy)]
pub enum Cache {
    L1 = 3,
    L2 = 2,
}

/// Prefetches the element of `flat` at `position`, which may be out of bounds.
pub fn prefetch(b: &mut Builder<'_>, flat: Value, position: Formula, cache: Cache) {
    let position = position.to_value(b);
    memref::prefetch(b, flat, &[position], false, cache as _, true);
}

/// The type of `count` elements: a scalar for 1.
pub fn lanes_of(element: Type, count: i64) -> Type {
    if count == 1 { element } else { Type::vector(&[count], element) }
}

/// Loads `count` elements of `flat` from `position` on, as a vector, or one as a scalar.
pub fn load(b: &mut Builder<'_>, flat: Value, position: impl Into<Formula>, count: i64) -> Value {
    let (position, ty) = (position.into().to_value(b), lanes_of(b.ty(flat).element_or_self(), count));
    if count == 1 { memref::load(b, flat, &[position]) } else { vector::load(b, flat, &[position], ty) }
}

/// Stores a scalar or a vector in `flat`, from `position` on.
pub fn store(b: &mut Builder<'_>, flat: Value, position: impl Into<Formula>, value: Value) {
    let position = position.into().to_value(b);
    if b.ty(value).is_vector() {
        vector::store(b, value, flat, &[position]);
    } else {
        memref::store(b, value, flat, &[position]);
    }
}
