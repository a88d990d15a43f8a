//! The checks of `--checks=on`: subscripts, substrings, shapes, and that an array has memory.

use terrace_dialects::arith;
use terrace_dialects::build::{Arithmetic, Flag, Formula};
use terrace_dialects::mixed::{Mixed, MixedList};
use terrace_fir::attrs::VariableFlags;
use terrace_fir::ops as fir;
use terrace_fir::types as fir_types;
use terrace_ir::{Attr, Body, Builder, DYNAMIC, Name, Op, Value};
use terrace_lower::support;
use terrace_rewrite::ViewLike;

use super::build::entity;
use super::intrinsics::Reduction;
use crate::ops::{self as hlfir, *};
use crate::types;

/// How many ops are followed from a variable to its declaration.
const MOST_DEPTH: usize = 32;

fn require(b: &mut Builder<'_>, holds: Flag, message: impl FnOnce(&Body) -> String, shown: &[Mixed]) {
    if holds != Flag::TRUE {
        let (holds, shown, message) = (holds.to_value(b), entity::values(b, shown), Name::new(message(b)));
        support::require(b, holds, message, &shown);
    }
}

/// If checks are on, requires two arrays to have the same extents. Each comes with the words for it.
pub fn require_same_shape(b: &mut Builder<'_>, (own, extents): (&str, &[Mixed]), (other, wanted): (&str, &[Mixed])) {
    if !b.scope.options.checks {
        return;
    }
    for (dim, (&extent, &wanted)) in (1..).zip(extents.iter().zip(wanted)) {
        let holds = Flag::equal(b, extent, wanted);
        require(
            b,
            holds,
            |_| format!("{own} has extent {{}} in dimension {dim}, but {other} has {{}}"),
            &[extent, wanted],
        );
    }
}

/// The declaration of the variable that `entity` is a part of, and the components on the way from it.
fn trace(ir: &Body, mut entity: Value) -> Option<(Declare, String)> {
    let mut components = String::new();
    for _ in 0..MOST_DEPTH {
        let op = ir.def_op(entity)?;
        if let Some(declare) = ir.view::<Declare>(op) {
            return Some((declare, components));
        }
        if let Some(name) = ir.view::<Designate>(op).and_then(|op| op.component) {
            components.insert_str(0, &format!("%{}", name.as_str().rsplit('.').next().unwrap_or_default()));
        }
        let is_passed_on = ir.is::<Designate>(op) || ir.is::<fir::Load>(op) || ViewLike::source_of(ir, op).is_some();
        entity = *ir.operands(op).first().filter(|_| is_passed_on)?;
    }
    None
}

/// The name of `entity` in quotes, with any `component` of it.
fn name_of(ir: &Body, entity: Value, component: Option<Name>) -> String {
    let traced = trace(ir, entity).and_then(|(declare, components)| {
        let (_, own) = declare.uniq_name.as_str().strip_prefix("_Q")?.rsplit_once('E')?;
        Some(format!("{}{components}", own.strip_prefix('C').unwrap_or(own)))
    });
    match (traced, component) {
        (Some(name), Some(component)) => format!("'{name}%{}'", component.as_str()),
        (Some(name), None) => format!("'{name}'"),
        (None, _) => "an expression".to_owned(),
    }
}

fn is_cray_pointee(ir: &Body, entity: Value) -> bool {
    trace(ir, entity)
        .is_some_and(|(declare, _)| declare.fortran_attrs.unwrap_or_default().contains(VariableFlags::CRAY_POINTEE))
}

/// Requires `entity` to have memory, if it is what a POINTER or an ALLOCATABLE leads to.
fn require_memory(b: &mut Builder<'_>, entity: Value) {
    let descriptor = b.producer::<fir::BoxAddr>(entity).map_or(entity, |address| address.source);
    let contents = fir_types::box_contents(b.ty(descriptor)).filter(|_| b.producer::<fir::Load>(descriptor).is_some());
    let Some(contents) = contents.filter(|&contents| fir_types::pointee(contents).is_some()) else { return };
    if trace(b, entity).is_none_or(|(declare, _)| !declare.uniq_name.as_str().starts_with("_Q"))
        || is_cray_pointee(b, entity)
    {
        return;
    }
    let address = entity::address(b, descriptor);
    let number = entity::number(b, address);
    let holds = Flag::equal(b, number, 0).negated(b);
    let state = if contents.is(&fir_types::HEAP) { "allocated" } else { "associated" };
    require(b, holds, |ir| format!("{} is not {state}", name_of(ir, entity, None)), &[]);
}

/// Whether the last extent of `array` says nothing: it is `*`, or it is 1 as old programs write for that.
fn is_open_ended(ir: &Body, array: Value) -> bool {
    let Some(declare) = ir.producer::<Declare>(array) else { return false };
    let is_hosts = declare.fortran_attrs.unwrap_or_default().contains(VariableFlags::HOST_ASSOC);
    let is_shared = declare.dummy_scope.is_some() || is_hosts || declare.storage.is_some();
    let last = fir::Bounds::of(ir, declare.shape, None).ok().and_then(|bounds| bounds.extents.last().copied());
    is_shared && types::shape(ir.ty(array)).last() == Some(&1)
        || last.is_some_and(|last| ir.producer::<fir::AssumedSizeExtent>(last).is_some())
}

/// What of an element is needed. One that starts a sequence may be just past the end, for a sequence that is empty.
#[derive(PartialEq)]
enum Need {
    Value,
    Address,
    Sequence,
}

fn need_of(ir: &Body, element: Value) -> Need {
    let is_sequence = |user| ir.view::<fir::Convert>(user).is_some_and(|op| types::is_array(ir.ty(op.result)));
    let takes_address = |user| ir.is::<fir::Call>(user) || ir.is::<fir::Convert>(user) || ir.is::<fir::Embox>(user);
    match () {
        () if ir.users(element).all(is_sequence) => Need::Sequence,
        () if ir.users(element).all(takes_address) => Need::Address,
        () => Need::Value,
    }
}

fn check_subscripts(b: &mut Builder<'_>, op: &Designate) {
    let (lower, extents): (MixedList, MixedList) = match op.component_shape.filter(|_| op.component.is_some()) {
        Some(shape) => {
            let (origins, extents) =
                (fir::Bounds::of(b, Some(shape), None).unwrap_or_default().origins, entity::extents_in(b, shape));
            (
                if origins.is_empty() {
                    extents.iter().map(|_| Mixed::ONE).collect()
                } else {
                    entity::numbers(b, &origins)
                },
                extents,
            )
        }
        None => (entity::lower_bounds(b, op.memref), entity::extents(b, op.memref)),
    };
    // The indices of each dimension that are picked, and whether any are.
    let mut picked = Vec::new();
    let mut is_used = Flag::TRUE;
    for subscript in op.subscripts() {
        let first = entity::number(b, subscript.first());
        let Subscript::Triplet([_, last, step]) = subscript else {
            picked.push(vec![first]);
            continue;
        };
        let (last, step) = (entity::number(b, last), entity::number(b, step));
        let count = ((last - first + step) / step).build(b);
        is_used = Flag::less(b, 0, count).and(b, is_used);
        picked.push(vec![first, (first + (count - 1) * step).build(b)]);
    }
    let (rank, need) = (picked.len(), need_of(b, op.result));
    for (dim, ((indices, lower), extent)) in picked.into_iter().zip(lower).zip(extents).enumerate() {
        let (upper, is_last) = ((extent + (lower - 1)).build(b), dim + 1 == rank && op.component.is_none());
        let is_open = is_last && is_open_ended(b, op.memref);
        for index in indices {
            let mut is_within = if is_open { Flag::TRUE } else { Flag::at_most(b, index, upper) };
            if !is_open
                && is_last
                && b.producer::<Declare>(op.memref).is_some()
                && types::shape(b.ty(op.memref))[dim] == DYNAMIC
            {
                // An internal procedure learns only from the extent that an array of its host has assumed size.
                is_within = Flag::equal(b, extent, -1).or(b, is_within);
            }
            if !is_open && need != Need::Value && !op.has_triplet() {
                let end: Formula = if need == Need::Sequence { upper + 1 } else { lower.into() };
                is_within = Flag::equal(b, index, end).or(b, is_within);
            }
            let is_within = Flag::at_most(b, lower, index).and(b, is_within);
            let holds = is_used.negated(b).or(b, is_within);
            let message = |ir: &Body| {
                let (name, bounds) = (name_of(ir, op.memref, op.component), if is_open { "{}:*" } else { "{}:{}" });
                format!("subscript {{}} is outside the bounds {bounds} in dimension {} of {name}", dim + 1)
            };
            require(b, holds, message, &[index, lower, upper]);
        }
    }
}

fn check_substring(b: &mut Builder<'_>, op: &Designate, [first, last]: [Value; 2]) {
    let length = match op.field(b.ty(op.memref)) {
        Some((_, field)) => fir_types::as_char(fir_types::scalar(field)).and_then(|char| char.len).map(Mixed::Static),
        None => entity::length(b, op.memref),
    };
    let Some(length) = length else { return };
    let (first, last) = (entity::number(b, first), entity::number(b, last));
    let fits = Flag::at_most(b, last, length);
    let is_within = Flag::at_most(b, 1, first).and(b, fits);
    let holds = Flag::less(b, last, first).or(b, is_within);
    let message = |ir: &Body| {
        format!("substring {{}}:{{}} is outside the bounds 1:{{}} of {}", name_of(ir, op.memref, op.component))
    };
    require(b, holds, message, &[first, last, length]);
}

/// The array of which `op` takes the element that the elemental around it is at.
fn operand_of_elemental(ir: &Body, op: Op) -> Option<(Elemental, Value)> {
    let elemental = ir.view::<Elemental>(ir.parent(op)?)?;
    let (array, indices) = match ir.view::<Designate>(op) {
        Some(op) => op.only_subscripts().then_some((op.memref, op.indices))?,
        None => ir.view::<Apply>(op).map(|op| (op.expr, op.indices))?,
    };
    // Flang adds a lower bound less 1 to each index.
    let is_at = |(&index, &own): (&Value, &Value)| {
        index == own || ir.producer::<arith::AddI>(index).is_some_and(|sum| sum.lhs == own)
    };
    let own = ir.entry_args(elemental.body);
    let is_operand =
        own.len() == indices.len() && indices.iter().zip(own).all(is_at) && ir.is_defined_outside(array, elemental.id);
    is_operand.then_some((elemental, array))
}

fn check_same_shape(b: &mut Builder<'_>, array: Value, (other, wanted): (&str, &[Mixed])) {
    let (name, extents) = (name_of(b, array, None), entity::extents(b, array));
    require_same_shape(b, (&name, &extents), (other, wanted));
}

fn check_intrinsic(b: &mut Builder<'_>, op: Op) {
    if let Some(Reduction { array, mask: Some(mask), .. }) =
        Reduction::of(b, op).filter(|it| it.mask.is_some_and(|mask| !entity::may_be_absent(b, mask)))
    {
        let (name, extents) = (name_of(b, array, None), entity::extents(b, array));
        check_same_shape(b, mask, (&name, &extents));
    }
    if let Some(factors) = b.view::<Matmul>(op).map(|op| op.0).or(b.view::<DotProduct>(op).map(|op| op.0)) {
        let (lhs, rhs) = (entity::extents(b, factors.lhs), entity::extents(b, factors.rhs));
        let sizes = [lhs[lhs.len() - 1], rhs[0]];
        let holds = Flag::equal(b, sizes[0], sizes[1]);
        let message = |ir: &Body| {
            let [lhs, rhs] = [factors.lhs, factors.rhs].map(|factor| name_of(ir, factor, None));
            format!("cannot multiply {{}} elements of {lhs} with {{}} of {rhs}")
        };
        require(b, holds, message, &sizes);
    }
}

fn check(b: &mut Builder<'_>, op: Op) {
    if let Some((elemental, array)) = operand_of_elemental(b, op) {
        b.point = terrace_ir::Point::Before(elemental.id);
        require_memory(b, array);
        let extents = entity::extents_in(b, elemental.shape);
        return check_same_shape(b, array, ("another operand", &extents));
    }
    if let Some(op) = b.view::<Designate>(op) {
        require_memory(b, op.memref);
        let is_temporary = trace(b, op.memref).is_some_and(|(declare, _)| declare.uniq_name.as_str().starts_with('.'));
        if !op.indices.is_empty() && !is_temporary && !is_cray_pointee(b, op.memref) {
            check_subscripts(b, &op);
        }
        if let [first, last] = op.substring[..] {
            check_substring(b, &op, [first, last]);
        }
    } else if let Some(op) = b.view::<Assign>(op) {
        require_memory(b, op.rhs);
        let is_array = types::is_array(b.ty(op.rhs));
        if !op.realloc || !is_array && types::is_array(b.ty(op.lhs)) {
            let lhs = entity::dereference(b, op.lhs);
            require_memory(b, lhs);
            if is_array {
                let (name, extents) = (name_of(b, lhs, None), entity::extents(b, lhs));
                check_same_shape(b, op.rhs, (&name, &extents));
            }
        }
    } else if let Some(load) = b.view::<fir::Load>(op) {
        require_memory(b, load.address);
    } else if let Some(call) = b.view::<fir::Call>(op) {
        let transfers =
            call.callee.and_then(Attr::as_flat_symbol).is_some_and(|name| name.as_str().ends_with("putDescriptor"));
        if let Some(item) =
            call.arguments().get(1).and_then(|&item| b.producer::<fir::Convert>(item)).filter(|_| transfers)
        {
            require_memory(b, item.value);
        }
    } else if let Some(&first) = b.operands(op).first().filter(|_| *b.kind(op).dialect() == hlfir::DIALECT) {
        // These take what may be absent.
        let is_exempt = b.is::<Declare>(op) || b.is::<CopyIn>(op) || b.is::<CopyOut>(op) || b.is::<EndAssociate>(op);
        let is_pointer_target = b.is::<Yield>(op) && b.ancestors(op).any(|outer| b.is::<Forall>(outer));
        if !is_exempt && !is_pointer_target {
            require_memory(b, first);
        }
        if b.is::<Matmul>(op) || b.is::<DotProduct>(op) {
            let second = b.operands(op)[1];
            require_memory(b, second);
        }
        check_intrinsic(b, op);
    }
}

/// Inserts the checks of a function, before any of its ops is lowered.
pub fn insert_all(b: &mut Builder<'_>) {
    for op in b.pre_order(b.root()).into_iter().skip(1) {
        if !b.parent(op).is_some_and(|parent| b.kind(parent).name().starts_with("omp.atomic")) {
            b.go_before(op);
            check(b, op);
        }
    }
}
