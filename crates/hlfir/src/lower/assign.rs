//! Intrinsic assignment. Arrays of numbers are assigned in place, unless the sides may overlap in a way that matters.

use terrace_dialects::build::{Arithmetic, Flag};
use terrace_dialects::mixed::{Mixed, MixedList};
use terrace_fir::ops as fir;
use terrace_fir::types as fir_types;
use terrace_ir::{Body, Builder, Op, Type, Value, Values};

use super::analysis::{Access, Analysis, Overlap};
use super::build::runtime::{self, Argument, described};
use super::build::temporary::{self, Layout};
use super::build::{control, entity};
use super::elements::{self, Order};
use super::{Function, buffers, fusion, strings};
use crate::ops::{Assign, Designate, Elemental};
use crate::types;

/// Whether the elements that `op` assigns are stored by loops, and not by the library.
pub fn is_inline(b: &Builder<'_>, op: &Assign) -> bool {
    let (lhs, rhs) = (b.ty(op.lhs), b.ty(op.rhs));
    [lhs, rhs].iter().all(|&side| types::has_trivial_elements(side) && !types::has_assumed_rank(side))
        && (!op.realloc || b.scope.options.level > 0 || !types::is_array(rhs) && types::is_array(lhs))
}

/// The assignment that is the only reader of the expression that `op` gives, if `op` may be done there instead.
pub fn only_assignment(b: &mut Builder<'_>, function: &Function<'_>, op: Op) -> Option<Assign> {
    let [reader] = fusion::readers(b, b.result(op))[..] else { return None };
    let assign =
        b.view::<Assign>(reader).filter(|assign| is_inline(b, assign) && b.block_of(reader) == b.block_of(op))?;
    fusion::make_way(b, function.rules, op, Some(reader), reader).then_some(assign)
}

pub fn lower(b: &mut Builder<'_>, function: &Function<'_>, op: &Assign) {
    let (lhs, rhs) = (b.ty(op.lhs), b.ty(op.rhs));
    let is_scalar = !types::is_array(lhs) && !op.realloc && !types::is_polymorphic(lhs) && !types::is_polymorphic(rhs);
    if is_inline(b, op) {
        assign_trivial(b, function, op);
    } else if is_scalar && types::is_string(lhs) {
        strings::assign(b, op.lhs, op.rhs);
    } else if is_scalar && is_plain_record(function, op, types::element(lhs)) {
        let (to, from) = (entity::address(b, op.lhs), entity::address(b, op.rhs));
        let ty = entity::reference_like(b.ty(from), types::element(lhs));
        let from = fir::cast(b, from, ty);
        fir::copy(b, from, to);
    } else {
        call_library(b, op);
    }
    b.erase_op(op.id);
}

/// Whether assigning a `record` only copies its bytes. A component of derived type may have a defined assignment.
fn is_plain_record(function: &Function<'_>, op: &Assign, record: Type) -> bool {
    let Some(own) = fir_types::as_record(record).filter(|_| !fir_types::has_dynamic_size(record)) else { return false };
    let is_nested = |&field: &Type| fir_types::scalar(field).is(&fir_types::RECORD) && !fir_types::is_c_pointer(field);
    !types::may_have_allocatable_component(record)
        && (op.temporary_lhs
            || function.module.unfinalized.contains(&record) && !own.fields.types.iter().any(is_nested))
}

fn call_library(b: &mut Builder<'_>, op: &Assign) {
    let name = match () {
        () if op.keeps_length => "AssignExplicitLengthCharacter",
        () if op.temporary_lhs => "AssignTemporary",
        () if op.realloc && types::is_polymorphic(b.ty(op.lhs)) => "AssignPolymorphic",
        () => "Assign",
    };
    let (mut from, element) = (op.rhs, types::element(b.ty(op.lhs)));
    if types::is_trivial(b.ty(from)) && types::is_trivial(element) {
        from = fir::cast(b, from, element);
    }
    let to = if op.realloc { op.lhs } else { runtime::changeable(b, op.lhs) };
    runtime::call(b, name, &[Argument::Plain(to), described(from), Argument::Source]);
}

fn assign_trivial(b: &mut Builder<'_>, function: &Function<'_>, op: &Assign) {
    if types::is_array(b.ty(op.rhs)) {
        let source = entity::dereference(b, op.rhs);
        let (lower, extents) = (entity::lower_bounds(b, source), entity::extents(b, source));
        let ty = types::expr_like(b.ty(source));
        let copy = entity::elemental(b, ty, &extents, |b, indices| entity::load_element(b, source, indices));
        assign_elements(b, function, op, &copy, &lower);
        b.erase_op(copy.id);
        return;
    }
    let value = entity::load(b, op.rhs);
    let is_array = types::is_array(b.ty(op.lhs));
    let lhs = if op.realloc && !is_array { reallocate(b, op.lhs, &[], &[]) } else { entity::dereference(b, op.lhs) };
    let extents = entity::extents(b, lhs);
    control::each_index(b, &extents, |b, indices| entity::store_element(b, value, lhs, indices));
    if is_array {
        super::workshare::offer_last_loop(b);
    }
}

/// Makes the ALLOCATABLE at `holder` have `extents`, with the bounds `lower` if it must be allocated. Returns its data.
pub fn reallocate(b: &mut Builder<'_>, holder: Value, lower: &[Mixed], extents: &[Mixed]) -> Value {
    let old = entity::dereference(b, holder);
    let (address, own) = (entity::address(b, old), entity::extents(b, old));
    let number = entity::number(b, address);
    let is_null = Flag::equal(b, number, 0);
    let fits =
        Flag::all(b, own.iter().zip(extents), |b, (&own, &wanted)| Flag::equal(b, own, wanted)).and_not(b, is_null);
    let must_allocate = fits.negated(b);
    control::when(b, must_allocate, |b| {
        temporary::free(b, address);
        let (ty, sizes) = (b.ty(old), entity::values(b, extents));
        let (memory, shape) =
            (fir::allocmem(b, types::data(ty), &[], &sizes), entity::shifted_shape(b, lower, extents));
        let new = fir::embox(b, memory, shape, None, &[], None, ty);
        fir::store(b, new, holder);
    });
    entity::dereference(b, holder)
}

/// How the elements of an elemental can go straight to the left side.
struct Plan {
    order: Order,
    /// The elemental reads the whole left side, which thus has the right shape.
    conforms: bool,
    /// The reads that may meet the writes in any order.
    conflicts: Vec<Access>,
}

fn plan(ir: &Body, function: &Function<'_>, op: &Assign, lhs: Value, source: &Elemental) -> Plan {
    let mut plan = Plan { order: Order::Any, conforms: false, conflicts: Vec::new() };
    if op.temporary_lhs && !op.realloc {
        return plan;
    }
    let mut analysis = Analysis::within(ir, function.rules, source.id);
    let rank = entity::rank(ir, lhs);
    analysis.add_indices(ir.entry_args(source.body), 0);
    let written = analysis.place(lhs).at_loops(0, rank);
    for read in analysis.reads(source.id) {
        let Overlap::At(distances) = analysis.overlap(&written, &read.place) else { continue };
        // The outermost loop in which the two differ decides.
        let distance = (0..rank).rev().map(|id| distances.get(id).copied().flatten()).find(|&it| it != Some(0));
        let needed = match distance {
            None if !op.realloc || read.place.is_in_whole_array() => {
                plan.conforms = true;
                continue;
            }
            Some(Some(distance)) if !op.realloc => Some(if distance > 0 { Order::Forward } else { Order::Backward }),
            _ => None,
        };
        match needed.filter(|&needed| [Order::Any, needed].contains(&plan.order)) {
            Some(needed) => plan.order = needed,
            None => plan.conflicts.push(read),
        }
    }
    plan
}

/// The array that is defined outside `source`, and of which `read` loads a part.
fn array_behind(ir: &Body, source: &Elemental, read: &Access) -> Option<Value> {
    let array = ir.producer::<Designate>(ir.view::<fir::Load>(read.op)?.address)?.memref;
    (ir.is_defined_outside(array, source.id)
        && types::is_array(ir.ty(array))
        && !entity::may_be_absent(ir, array)
        && is_bounded(ir, array))
    .then_some(array)
}

/// Whether the last extent of `array` is a real one, and not that of an array of assumed size.
fn is_bounded(ir: &Body, array: Value) -> bool {
    ir.producer::<Designate>(array).is_some_and(|op| op.has_triplet()) || ir.producer::<fir::Load>(array).is_some()
}

/// The addresses from which and up to which `array` lies.
fn footprint(b: &mut Builder<'_>, array: Value) -> [Mixed; 2] {
    let descriptor = entity::descriptor(b, array);
    let (address, size) = (entity::address(b, descriptor), fir::box_elesize(b, descriptor, Type::INDEX));
    let mut start = entity::number(b, address);
    let mut end = (start + Mixed::Dynamic(size)).build(b);
    for dim in 0..entity::rank(b, array) {
        let dims = entity::dimension(b, descriptor, dim);
        let reach = ((Mixed::Dynamic(dims.extent) - 1) * Mixed::Dynamic(dims.stride)).build(b);
        (start, end) = ((start + reach.min(0)).build(b), (end + reach.max(0)).build(b));
    }
    [start, end]
}

/// Whether the addresses show that none of `conflicts` is real.
fn are_apart(b: &mut Builder<'_>, lhs: Value, source: &Elemental, conflicts: &[Access]) -> Flag {
    let arrays: Option<Values> = conflicts.iter().map(|read| array_behind(b, source, read)).collect();
    let Some(arrays) = arrays.filter(|_| b.scope.options.level >= 2) else { return Flag::FALSE };
    let [start, end] = footprint(b, lhs);
    Flag::all(b, arrays, |b, array| {
        let [own_start, own_end] = footprint(b, array);
        let is_below = Flag::at_most(b, own_end, start);
        Flag::at_most(b, end, own_start).or(b, is_below)
    })
}

/// Does `op` with the elements of `source` for its right side. A new allocation gets the bounds `lower`.
pub fn assign_elements(b: &mut Builder<'_>, function: &Function<'_>, op: &Assign, source: &Elemental, lower: &[Mixed]) {
    let (lhs, own) = (entity::dereference(b, op.lhs), entity::extents(b, source.result));
    let Plan { order, conforms, conflicts } = plan(b, function, op, lhs, source);
    let destination = |b: &mut Builder<'_>| -> (Value, MixedList) {
        if op.realloc && !conforms {
            return (reallocate(b, op.lhs, lower, &own), own.clone());
        }
        let extents = entity::extents(b, lhs);
        (lhs, entity::better_known(&extents, &own))
    };
    let is_direct = match () {
        () if conflicts.is_empty() => Flag::TRUE,
        () if op.realloc => Flag::FALSE,
        () => are_apart(b, lhs, source, &conflicts),
    };
    control::either(b, is_direct, None, |b, is_direct| {
        if is_direct {
            let (lhs, extents) = destination(b);
            elements::for_each(b, source, &extents, order, |b, indices, element| {
                let value = entity::load(b, element);
                entity::store_element(b, value, lhs, indices);
            });
        } else {
            let copy = buffers::materialize(b, source, Layout::plain(types::element(b.ty(source.result)), &own));
            let (lhs, extents) = destination(b);
            control::each_index(b, &extents, |b, indices| {
                let value = entity::load_element(b, copy.variable, indices);
                entity::store_element(b, value, lhs, indices);
            });
            copy.free(b);
        }
        None
    });
}
