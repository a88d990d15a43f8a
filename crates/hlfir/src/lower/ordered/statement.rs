//! One assignment, for all iterations and elements. All its reads come before any of its writes, or seem to.

use terrace_dialects::build::{Arithmetic, Flag};
use terrace_dialects::mixed::{Mixed, MixedList};
use terrace_fir::ops as fir;
use terrace_fir::types as fir_types;
use terrace_ir::{Body, Builder, Mapping, Type, Value};

use super::nest::{Level, Nest};
use super::tape::Tape;
use super::tree::Statement;
use crate::lower::analysis::{Analysis, Overlap, Place, has_impure_call};
use crate::lower::build::control::{self, Range};
use crate::lower::build::entity;
use crate::lower::build::temporary::{Layout, Temporary};
use crate::lower::{Function, fusion};
use crate::ops::{self as hlfir, Assign};
use crate::types;

/// How the reads of a statement meet its writes.
struct Conflicts {
    /// A write may change the value that a later one is to store.
    in_values: bool,
    /// A write may change where a later one goes, or whether it is done.
    in_places: bool,
    /// The right side is a variable that the writes of its own iteration may change.
    in_variable: bool,
}

impl Statement {
    /// Whether it is `=>`, in a `FORALL`.
    fn is_pointer_assignment(&self, ir: &Body) -> bool {
        let held = fir_types::pointee(ir.ty(self.lhs.entity)).filter(|_| self.defined.is_none());
        held.is_some_and(|held| {
            held.is(&fir_types::BOX_PROC) || fir_types::box_contents(held).is_some_and(|it| it.is(&fir_types::POINTER))
        })
    }

    /// Whether it can be done for one element after another.
    fn is_elemental(&self, ir: &Body) -> bool {
        let takes_scalar = self.defined.is_none_or(|region| !types::is_array(ir.ty(ir.entry_args(region)[1])));
        self.lhs.rank(ir) > 0 && takes_scalar && !self.is_pointer_assignment(ir)
    }

    /// Assigns an entity to a variable: the two sides, or an element of each.
    pub fn assign(&self, b: &mut Builder<'_>, mapping: &mut Mapping, from: Value, to: Value) {
        if self.is_pointer_assignment(b) {
            let ty = fir_types::referent(b.ty(to));
            let target = fir::cast(b, from, ty);
            fir::store(b, target, to);
            return;
        }
        let Some(region) = self.defined else {
            let from = entity::load(b, from);
            Assign::build(b, from, to, false, false, false);
            return;
        };
        let [wanted, wanted_lhs] = [0, 1].map(|position| b.ty(b.entry_args(region)[position]));
        let (ty, to) = (b.ty(from), entity::in_form(b, to, wanted_lhs));
        let mut association = None;
        let from = match (types::is_variable(ty), types::is_variable(wanted)) {
            (true, true) => entity::in_form(b, from, wanted),
            (true, false) if wanted.is(&types::EXPR) => entity::as_expr(b, from),
            (true, false) => entity::load(b, from),
            (false, true) => {
                let variable = association.insert(associate(b, from, wanted)).variable;
                entity::in_form(b, variable, wanted)
            }
            (false, false) if types::is_trivial(wanted) => fir::cast(b, from, wanted),
            (false, false) => from,
        };
        fusion::inline_body(b, region, &[from, to], mapping);
        if let Some(association) = association {
            hlfir::end_associate(b, association.variable, association.must_free);
        }
    }

    fn conflicts(&self, ir: &Body, function: &Function<'_>, nest: &Nest, is_elementwise: bool) -> Conflicts {
        let (mut analysis, indices) = (Analysis::within(ir, function.rules, nest.construct), nest.indices(ir));
        let controls = nest.levels.iter().flat_map(Level::controls).filter(|control| control.tape.is_none());
        let controls: Vec<_> = controls.map(|control| control.leaf).collect();
        let (outer, all) = (indices.len(), indices.len() + if is_elementwise { self.lhs.rank(ir) } else { 0 });
        analysis.add_indices(&indices, 0);
        for leaf in controls.iter().chain([&self.lhs, &self.rhs]) {
            leaf.add_indices(ir, &mut analysis, outer);
        }
        let is_pointer = self.is_pointer_assignment(ir);
        let written = if is_pointer { analysis.place(self.lhs.entity) } else { self.lhs.place(ir, &analysis, outer) };
        let escapes =
            |reads: &[Place], loops| reads.iter().any(|read| !analysis.overlap(&written, read).stays_within(loops));
        let conflict = |[once, each]: [Vec<Place>; 2]| escapes(&once, outer) || escapes(&each, all);
        // A procedure may write its left side before it has read its right side.
        let is_exposed = |read: &Place| {
            let calls_impure =
                self.defined.is_some_and(|region| ir.walk_region(region).any(|op| has_impure_call(ir, op)));
            self.defined.is_some()
                && (!matches!(analysis.overlap(&written, read), Overlap::None)
                    || calls_impure && analysis.may_overlap(read, &Place::outside()))
        };
        let in_places = conflict(self.lhs.address_reads(ir, &analysis))
            || controls.iter().any(|leaf| conflict(leaf.reads(ir, &analysis, outer)));
        let (mut reads, mut in_variable) = (self.rhs.address_reads(ir, &analysis), false);
        let is_variable = types::is_variable(ir.ty(self.rhs.entity)) && !is_pointer;
        if is_variable && self.rhs.elements.is_none() {
            let read = [self.rhs.place(ir, &analysis, outer)];
            in_variable = is_exposed(&read[0]) || self.rhs.is_lazy(ir) && escapes(&read, all);
            reads[0].extend(read);
        }
        let is_element_exposed = is_variable && self.rhs.elements.is_some() && reads[1].iter().any(is_exposed);
        Conflicts { in_values: conflict(reads) || is_element_exposed, in_places, in_variable }
    }

    /// Builds the nest, in which `sink` gets the right side and the left, or their elements.
    fn visit(
        &self,
        b: &mut Builder<'_>,
        nest: &mut Nest,
        [is_elementwise, copies_rhs]: [bool; 2],
        mut sink: impl FnMut(&mut Builder<'_>, &mut Mapping, Value, Value),
    ) {
        nest.each_iteration(b, |b, nest| {
            let masks = nest.enter_masks(b);
            let keeps_variable = self.is_pointer_assignment(b) || self.defined.is_some() && !copies_rhs;
            let mut rhs = if keeps_variable {
                self.rhs.enter(b, &mut nest.mapping)
            } else {
                self.rhs.evaluate(b, &mut nest.mapping)
            };
            let is_copied = copies_rhs && types::is_variable(b.ty(rhs.value));
            if is_copied {
                rhs.value = entity::as_expr(b, rhs.value);
            }
            let lhs = self.lhs.enter(b, &mut nest.mapping);
            if is_elementwise {
                nest.each_element(b, &masks, [&lhs, &rhs], |b, mapping, indices| {
                    rhs.with_element(b, mapping, indices, |b, mapping, from| {
                        lhs.with_element(b, mapping, indices, |b, mapping, to| sink(b, mapping, from, to));
                    });
                });
            } else {
                if self.defined.is_none() && !self.is_pointer_assignment(b) {
                    super::nest::conforming(b, &nest.mapping, &lhs, [&rhs].into_iter());
                }
                sink(b, &mut nest.mapping, rhs.value, lhs.value);
            }
            if is_copied {
                hlfir::destroy(b, rhs.value);
            }
            self.rhs.leave(b, &mut nest.mapping);
            self.lhs.leave(b, &mut nest.mapping);
        });
    }

    /// Notes each value with its place, and then does the assignments.
    fn defer(&self, b: &mut Builder<'_>, nest: &mut Nest) {
        let (values, places, mut kept) = (Tape::new(b), Tape::new(b), None);
        let (is_pointer, is_elementwise) = (self.is_pointer_assignment(b), self.is_elemental(b));
        self.visit(b, nest, [is_elementwise, false], |b, _, from, to| {
            let mut value = if is_pointer { from } else { entity::load(b, from) };
            let is_copied = !is_pointer && !types::is_trivial(b.ty(value));
            if is_copied {
                value = copy_to_heap(b, value);
            }
            let place = if fir_types::pointee(b.ty(to)).is_some() { to } else { entity::descriptor(b, to) };
            values.push(b, value);
            places.push(b, place);
            kept = Some((b.ty(value), b.ty(place), is_copied));
        });
        if let Some((value_type, place_type, is_copied)) = kept {
            let (count, _) = (values.rewind(b), places.rewind(b));
            control::each(b, Range::between(Mixed::ONE, count), |b, _| {
                let (from, to) = (values.next(b, value_type), places.next(b, place_type));
                self.assign(b, &mut nest.mapping, from, to);
                if is_copied {
                    Temporary { variable: from, is_on_heap: Flag::TRUE }.release(b);
                }
            });
        }
        values.free(b);
        places.free(b);
    }

    /// Computes all values into an array with a dimension for each of `ranges`, and then stores them.
    fn assign_through_array(&self, b: &mut Builder<'_>, nest: &mut Nest, ranges: &[[Value; 2]]) {
        // The array's dimensions are in the order of the left side's.
        let (own, subscripts) = (nest.indices(b), b.producer::<hlfir::Designate>(self.lhs.entity).map(|op| op.indices));
        let mut order: Vec<usize> = (0..own.len()).collect();
        order.sort_by_key(|&id| subscripts.iter().flatten().position(|&subscript| follows(b, subscript, own[id], 0)));
        let (own, ranges): (Vec<Value>, Vec<[Value; 2]>) = order.into_iter().map(|id| (own[id], ranges[id])).unzip();
        let ranges: Vec<[Mixed; 2]> = ranges.iter().map(|range| range.map(|bound| entity::number(b, bound))).collect();
        let extents: MixedList = ranges.iter().map(|&[first, last]| (last - first + 1).max(0).build(b)).collect();
        let element = types::element(b.ty(self.lhs.entity));
        let array = Layout::plain(element, &extents).allocate(b);
        for (leaf, is_read) in [(self.rhs, true), (self.lhs, false)] {
            nest.each_iteration(b, |b, nest| {
                let indices: Vec<Value> = own.iter().map(|&index| nest.mapping.value(index)).collect();
                let place: MixedList = indices
                    .iter()
                    .zip(&ranges)
                    .map(|(&index, range)| (entity::number(b, index) - range[0] + 1).build(b))
                    .collect();
                let (own, saved) = (leaf.enter(b, &mut nest.mapping).value, entity::element(b, array.variable, &place));
                let [from, to] = if is_read { [own, saved] } else { [saved, own] };
                self.assign(b, &mut nest.mapping, from, to);
                leaf.leave(b, &mut nest.mapping);
            });
        }
        array.free(b);
    }
}

/// Whether `subscript` is computed from `index`, in a few steps.
fn follows(ir: &Body, subscript: Value, index: Value, depth: usize) -> bool {
    let operands = ir.def_op(subscript).filter(|_| depth < 6).map_or(&[][..], |op| ir.operands(op));
    subscript == index || operands.iter().any(|&operand| follows(ir, operand, index, depth + 1))
}

/// The first and the last index of each loop, if all go in steps of 1 between bounds from outside the construct.
fn rectangle(ir: &Body, nest: &Nest) -> Option<Vec<[Value; 2]>> {
    let range = |level: &Level| match level {
        Level::Forall { bounds, .. } if bounds.len() == 2 => {
            let range = [0, 1].map(|end| bounds[end].leaf.entity);
            range.iter().all(|&bound| ir.is_defined_outside(bound, nest.construct)).then_some(range)
        }
        _ => None,
    };
    nest.levels.iter().map(range).collect()
}

/// A variable that holds `value`, for an argument of type `wanted`.
fn associate(b: &mut Builder<'_>, value: Value, wanted: Type) -> hlfir::Associate {
    let ty = b.ty(value);
    let data =
        if types::is_trivial(ty) && !types::is_polymorphic(wanted) { types::data(wanted) } else { types::data(ty) };
    let base =
        if types::is_polymorphic(ty) { fir_types::wrap(&fir_types::CLASS, data) } else { fir_types::reference(data) };
    let (extents, length) = (entity::extents(b, value), entity::length(b, value).map(|length| length.to_value(b)));
    let shape = entity::shape(b, &extents);
    hlfir::associate(b, value, shape, length.as_slice(), types::variable_type(base, false), base)
}

/// The descriptor of a copy of `entity` on the heap.
fn copy_to_heap(b: &mut Builder<'_>, entity: Value) -> Value {
    let ty = b.ty(entity);
    let association = ty.is(&types::EXPR).then(|| associate(b, entity, ty));
    let variable = association.as_ref().map_or(entity, |association| association.variable);
    let copy = Layout::of(b, variable).allocate_on_heap(b).initialize(b, variable);
    if let Some(association) = association {
        hlfir::end_associate(b, association.variable, association.must_free);
    }
    entity::descriptor(b, copy.variable)
}

pub fn lower(b: &mut Builder<'_>, function: &Function<'_>, nest: &mut Nest, statement: &Statement) {
    b.loc = b.loc(statement.op);
    let needs_loops = nest.is_masked() || statement.lhs.elements.is_some() || statement.defined.is_some();
    let is_elementwise = needs_loops && statement.is_elemental(b);
    let conflicts = statement.conflicts(b, function, nest, is_elementwise);
    if !conflicts.in_values && !conflicts.in_places {
        let copies_rhs = conflicts.in_variable && needs_loops;
        return statement.visit(b, nest, [is_elementwise, copies_rhs], |b, mapping, from, to| {
            statement.assign(b, mapping, from, to)
        });
    }
    let ty = b.ty(statement.lhs.entity);
    let is_number =
        !needs_loops && !types::is_array(ty) && types::has_trivial_elements(ty) && !statement.is_pointer_assignment(b);
    match rectangle(b, nest).filter(|_| is_number && !conflicts.in_places) {
        Some(ranges) => statement.assign_through_array(b, nest, &ranges),
        None => statement.defer(b, nest),
    }
}
