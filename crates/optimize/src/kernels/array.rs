//! An operand as the loops see it: a line of memory, and how far each counter moves along it.

use terrace_dialects::build::{Arithmetic, Flag, Formula};
use terrace_dialects::memref::{self, ExtractStridedMetadata};
use terrace_dialects::mixed::Mixed;
use terrace_dialects::vector;
use terrace_ir::{Builder, DYNAMIC, MemRefType, Strided, Type, Value, Values, smallvec};

use super::group::{Access, Group, Stage};
use super::suitability::{bytes_of, coefficients};

/// Stands for a dynamic size where loops are compared.
pub const LIKELY_SIZE: i64 = 1024;

/// How the elements that one loop visits lie in memory.
#[derive(Clone, Copy, PartialEq)]
pub enum Pace {
    /// They are all the same one.
    Still,
    /// Side by side, or so the type suggests: [`Array::is_dense`] makes sure.
    Dense,
    Strided,
}

pub struct Array {
    pub access: Access,
    pub element: Type,
    pub bytes: i64,
    /// A memref of one dimension, from the lowest element that is used to the highest.
    line: Value,
    /// Where `line` starts, counted from the memref's aligned pointer.
    pub offset: Mixed,
    pub length: Mixed,
    /// The position in `line` at which all counters are 0.
    origin: Mixed,
    /// For each loop, how many elements one turn moves on.
    pub steps: Vec<Mixed>,
    /// The same, if the dynamic strides are those of a large row-major array.
    pub likely_steps: Vec<i64>,
    pub is_written: bool,
    pub is_temporary: bool,
}

fn likely_strides(shape: &[i64], strides: &[i64]) -> Vec<i64> {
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
    /// For an op that [`super::suitability::can_reorder`] accepts.
    pub fn read(b: &mut Builder<'_>, group: &Group, access: Access, extents: &[Mixed]) -> Array {
        let is_written = group.stages().flat_map(Stage::outputs).any(|output| output == access);
        let is_temporary = is_written && group.is_temporary(b, access.memref);
        let ty = memref::ranked_type(b, access.memref);
        let (layout, rows) = (ty.strided().expect("it is strided"), coefficients(access.map).expect("it is linear"));
        let metadata = ExtractStridedMetadata::of(b, access.memref);
        let strides =
            layout.strides.iter().zip(metadata.strides()).map(|(&known, &value)| Mixed::static_or(known, value));
        let moved = |column: usize| Formula::sum(strides.clone().zip(&rows).map(|(stride, row)| stride * row[column]));
        let steps: Vec<Mixed> = (0..extents.len()).map(|column| moved(column).build(b)).collect();

        let likely = likely_strides(ty.shape, &layout.strides);
        let likely_step = |column: usize| {
            let terms = likely.iter().zip(&rows).map(|(stride, row)| stride.saturating_mul(row[column]));
            terms.fold(0, i64::saturating_add)
        };
        let is_forward = (ty.layout.is_none() || layout.strides.iter().all(|&stride| stride >= 0))
            && rows.iter().all(|row| row[..extents.len()].iter().all(|&factor| factor >= 0));

        let reaches = || steps.iter().zip(extents).map(|(&step, &extent)| step * (extent - 1));
        let below = if is_forward { Mixed::ZERO } else { Formula::sum(reaches().map(|reach| reach.min(0))).build(b) };
        let offset = (Mixed::static_or(layout.offset, metadata.offset) + moved(extents.len()) + below).build(b);
        let length = (Formula::sum(reaches()) - below * 2 + 1).build(b);
        let line_layout = Strided { offset: DYNAMIC, strides: smallvec![1] }.to_attr();
        let line_type = MemRefType { shape: &[DYNAMIC], layout: Some(line_layout), ..ty }.to_type();
        let [start, size] = [offset, length].map(|number| [number.to_value(b)]);
        Array {
            access,
            element: ty.element,
            bytes: bytes_of(ty.element).expect("its elements have a size"),
            line: memref::reinterpret_cast(
                b,
                access.memref,
                &start,
                &size,
                &[],
                &[DYNAMIC],
                &[DYNAMIC],
                &[1],
                line_type,
            ),
            offset,
            length,
            origin: (Mixed::ZERO - below).build(b),
            steps,
            likely_steps: (0..extents.len()).map(likely_step).collect(),
            is_written,
            is_temporary,
        }
    }

    pub fn pace(&self, along: usize) -> Pace {
        match (self.steps[along], self.likely_steps[along]) {
            (Mixed::ZERO, _) => Pace::Still,
            (_, 1) => Pace::Dense,
            _ => Pace::Strided,
        }
    }

    pub fn is_dense(&self, b: &mut Builder<'_>, along: usize) -> Flag {
        Flag::equal(b, self.steps[along], 1)
    }

    fn position(&self, counters: &[Mixed]) -> Formula {
        self.origin + Formula::sum(counters.iter().zip(&self.steps).map(|(&counter, &step)| counter * step))
    }

    /// `count` elements that lie side by side; a scalar for 1.
    pub fn load(&self, b: &mut Builder<'_>, counters: &[Mixed], count: i64) -> Value {
        load(b, self.line, self.position(counters), count)
    }

    /// Stores a scalar, or a vector's elements side by side.
    pub fn store(&self, b: &mut Builder<'_>, counters: &[Mixed], value: Value) {
        store(b, self.line, self.position(counters), value);
    }

    /// The elements for `count` turns of the loop `along`, one by one.
    pub fn gather(&self, b: &mut Builder<'_>, counters: &[Mixed], along: usize, count: i64) -> Value {
        let first = self.position(counters).build(b);
        let elements: Values = (0..count).map(|lane| load(b, self.line, first + self.steps[along] * lane, 1)).collect();
        vector::from_elements(b, &elements, Type::vector(&[count], self.element))
    }

    pub fn scatter(&self, b: &mut Builder<'_>, counters: &[Mixed], along: usize, count: i64, value: Value) {
        let first = self.position(counters).build(b);
        for lane in 0..count {
            let element = vector::extract_at(b, value, &[lane]);
            store(b, self.line, first + self.steps[along] * lane, element);
        }
    }

    /// Asks for an element to be brought into the first cache.
    pub fn prefetch(&self, b: &mut Builder<'_>, counters: &[Mixed]) {
        prefetch(b, self.line, self.position(counters), Cache::First);
    }
}

/// Each has the number by which `memref.prefetch` knows it.
#[derive(Clone, Copy)]
pub enum Cache {
    First = 3,
    Second = 2,
}

/// The element need not exist.
pub fn prefetch(b: &mut Builder<'_>, line: Value, position: Formula, cache: Cache) {
    let position = position.to_value(b);
    memref::prefetch(b, line, &[position], false, cache as _, true);
}

/// The type of `count` elements: a scalar for 1.
pub fn lanes_of(element: Type, count: i64) -> Type {
    if count == 1 { element } else { Type::vector(&[count], element) }
}

pub fn load(b: &mut Builder<'_>, line: Value, position: impl Into<Formula>, count: i64) -> Value {
    let (position, ty) = (position.into().to_value(b), lanes_of(b.ty(line).element_or_self(), count));
    if count == 1 { memref::load(b, line, &[position]) } else { vector::load(b, line, &[position], ty) }
}

pub fn store(b: &mut Builder<'_>, line: Value, position: impl Into<Formula>, value: Value) {
    let position = position.into().to_value(b);
    if b.ty(value).is_vector() {
        vector::store(b, value, line, &[position]);
    } else {
        memref::store(b, value, line, &[position]);
    }
}
