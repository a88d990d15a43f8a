//! The intrinsics that only move elements, as elementals.

use terrace_dialects::build::{Arithmetic, Flag, Formula};
use terrace_dialects::mixed::{Mixed, MixedList};
use terrace_fir::ops as fir;
use terrace_fir::types as fir_types;
use terrace_ir::{Attr, Body, Builder, Type, Value};

use super::constant_dim;
use crate::lower::build::temporary::{Layout, Temporary};
use crate::lower::build::{control, entity};
use crate::lower::elements::is_interior;
use crate::ops::{CShift, EOShift, Reshape};
use crate::types;

/// Marks an elemental whose rows are contiguous in memory, and not its columns.
const TRANSPOSITION: &str = "hlfir.transposition";

pub fn transpose(b: &mut Builder<'_>, array: Value, ty: Type) -> Value {
    let array = entity::dereference(b, array);
    let extents = entity::extents(b, array);
    let op =
        entity::elemental(b, ty, &[extents[1], extents[0]], |b, at| entity::load_element(b, array, &[at[1], at[0]]));
    b.set_attr(op.id, TRANSPOSITION, Some(Attr::unit()));
    op.result
}

pub fn is_transposition(ir: &Body, array: Value) -> bool {
    ir.def_op(array).is_some_and(|op| ir.attr(op, TRANSPOSITION).is_some())
}

fn with_index(indices: &[Mixed], dim: usize, index: Mixed) -> MixedList {
    let mut indices = MixedList::from_slice(indices);
    indices[dim] = index;
    indices
}

/// An array that is shifted by one count in all its rows.
struct Shift {
    array: Value,
    extents: MixedList,
    dim: usize,
    count: Mixed,
}

impl Shift {
    fn of(b: &mut Builder<'_>, array: Value, count: Value, dim: Option<Value>) -> Option<Shift> {
        let dim = dim.map_or(Some(0), |dim| constant_dim(b, array, dim)).filter(|_| !types::is_array(b.ty(count)))?;
        let (array, count) = (entity::dereference(b, array), entity::load(b, count));
        Some(Shift { array, extents: entity::extents(b, array), dim, count: entity::number(b, count) })
    }

    /// The least and the greatest index whose shifted one is in the array, unless all are on that side.
    fn interior(&self, b: &mut Builder<'_>) -> [Option<Value>; 2] {
        let known = self.count.as_static();
        let low = known.is_none_or(|count| count < 0).then(|| (Mixed::ONE - self.count).to_value(b));
        [low, known.is_none_or(|count| count > 0).then(|| (self.extents[self.dim] - self.count).to_value(b))]
    }
}

pub fn cshift(b: &mut Builder<'_>, op: &CShift) -> Option<Value> {
    let mut shift = Shift::of(b, op.array, op.shift, op.dim)?;
    let (dim, ty) = (shift.dim, b.ty(op.result));
    let period = shift.extents[dim].max(1).build(b);
    let forward = ((shift.count % period + period) % period).build(b);
    if shift.count.as_static().is_none() || forward.as_static().is_some() {
        // The shorter way round leaves the larger interior.
        shift.count = Flag::at_most(b, forward * 2, period).choose(b, forward, forward - period);
    }
    let [low, high] = shift.interior(b);
    let element = |b: &mut Builder<'_>, indices: &[Mixed]| {
        let ahead = (indices[dim] + forward).build(b);
        let wrapped = Flag::at_most(b, ahead, period).choose(b, ahead, ahead - period);
        let index = is_interior(b, indices[dim], low, high).choose(b, indices[dim] + shift.count, wrapped);
        entity::load_element(b, shift.array, &with_index(indices, dim, index))
    };
    Some(entity::elemental(b, ty, &shift.extents, element).result)
}

pub fn eoshift(b: &mut Builder<'_>, op: &EOShift) -> Option<Value> {
    if op.boundary.is_some_and(|boundary| types::is_array(b.ty(boundary)) || entity::may_be_absent(b, boundary)) {
        return None;
    }
    let (mut shift, ty) = (Shift::of(b, op.array, op.shift, op.dim)?, b.ty(op.result));
    let (dim, scalar) = (shift.dim, types::element(ty));
    if shift.count.as_static().is_none_or(|count| i32::try_from(count).is_err()) {
        shift.count = shift.count.min(shift.extents[dim]).max(Mixed::ZERO - shift.extents[dim]).build(b);
    }
    let boundary = match op.boundary {
        Some(boundary) => entity::load(b, boundary),
        None => fir::zero_bits(b, scalar),
    };
    let [low, high] = shift.interior(b);
    let element = |b: &mut Builder<'_>, indices: &[Mixed]| {
        let is_inside = is_interior(b, indices[dim], low, high);
        control::choose(b, is_inside, scalar, |b, is_inside| {
            if !is_inside {
                return boundary;
            }
            let index = (indices[dim] + shift.count).build(b);
            entity::load_element(b, shift.array, &with_index(indices, dim, index))
        })
    };
    Some(entity::elemental(b, ty, &shift.extents, element).result)
}

/// With checks on, the library finds a source that is too short.
pub fn reshape(b: &mut Builder<'_>, op: &Reshape) -> Option<Value> {
    if op.pad.or(op.order).is_some() || b.scope.options.checks {
        return None;
    }
    let (source, ty) = (b.ty(op.array), b.ty(op.result));
    let (mut array, list) = (entity::dereference(b, op.array), entity::dereference(b, op.shape));
    let mut extents = MixedList::new();
    for (position, &known) in (1..).zip(types::shape(ty)) {
        let given = entity::load_element(b, list, &[Mixed::Static(position)]);
        extents.push(if known < 0 { entity::number(b, given).max(0).build(b) } else { Mixed::Static(known) });
    }
    if entity::rank(b, array) > 1 {
        let (element, own) = (types::element(source), entity::extents(b, array));
        if source.is(&types::EXPR) || fir_types::is_volatile(source) || !entity::is_contiguous(b, array) {
            let copy = Layout::plain(element, &own).allocate(b).initialize(b, array);
            let address = entity::address(b, copy.variable);
            let variable = Layout::plain(element, &extents).view(b, address);
            return Some(Temporary { variable, ..copy }.into_expr(b, ty));
        }
        let (size, address) = (Formula::product(own).build(b), entity::address(b, array));
        array = Layout::plain(element, &[size]).view(b, address);
    }
    let element = |b: &mut Builder<'_>, indices: &[Mixed]| {
        let offset = indices
            .iter()
            .zip(&extents)
            .rev()
            .fold(Formula::from(0), |outer, (&index, &extent)| outer * extent + (index - 1));
        let index = (offset + 1).build(b);
        entity::load_element(b, array, &[index])
    };
    Some(entity::elemental(b, ty, &extents, element).result)
}
