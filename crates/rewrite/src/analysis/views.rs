//! Which memory a value points into, and whether two values may point into the same.

use std::iter::successors;

use terrace_ir::{Body, Effects, IdMap, Name, Value, Values};

use crate::{GlobalAddress, ViewLike};

/// The value that `value` is a view or a cast of.
pub fn viewed(ir: &Body, value: Value) -> Option<Value> {
    let op = ir.def_op(value)?;
    if ir.results(op)[0] == value { ViewLike::source_of(ir, op) } else { None }
}

/// `value`, the value that it is a view of, and so on. In a graph region or dead code views may form a cycle, and
/// then the walk still ends.
pub fn chain(ir: &Body, value: Value) -> impl Iterator<Item = Value> {
    successors(Some(value), |&view| viewed(ir, view)).take(ir.ops_made() + 1)
}

/// The value behind all the views and casts that give `value`.
pub fn base(ir: &Body, value: Value) -> Value {
    chain(ir, value).last().unwrap_or(value)
}

/// A cache of [`base`], with which a long chain of views is followed only once.
#[derive(Default)]
pub struct Bases(IdMap<Value, Option<Value>>);

impl Bases {
    pub fn of(&mut self, ir: &Body, value: Value) -> Value {
        let (mut unknown, mut base) = (Values::new(), value);
        for view in chain(ir, value) {
            if let Some(known) = self.0.get(view) {
                base = known;
                break;
            }
            unknown.push(view);
            base = view;
        }
        for view in unknown {
            self.0.set(view, Some(base));
        }
        base
    }
}

/// Whether `value` is new memory, from an op that does nothing but allocate it.
pub fn is_allocation(ir: &Body, value: Value) -> bool {
    ir.def_op(value).is_some_and(|op| {
        ir.own_effects(op) == Effects::ALLOCATE && ir.effects_on(op).any(|(allocated, _)| allocated == value)
    })
}

/// Where the memory of a base comes from.
enum Origin {
    Allocation,
    /// An argument of the function.
    Argument,
    Global(Name),
    Unknown,
}

fn origin(ir: &Body, base: Value) -> Origin {
    if is_allocation(ir, base) {
        return Origin::Allocation;
    }
    if let Some(op) = ir.def_op(base) {
        return ir.kind(op).interface::<GlobalAddress>().map_or(Origin::Unknown, |name| Origin::Global(name.0(ir, op)));
    }
    let entry = ir.regions(ir.root()).first().and_then(|&body| ir.entry(body));
    if ir.def_block(base) == entry { Origin::Argument } else { Origin::Unknown }
}

/// Whether `a` and `b` may point into one allocation. They do not if their definitions show them to be apart.
pub fn may_alias(ir: &Body, a: Value, b: Value) -> bool {
    let (a, b) = (base(ir, a), base(ir, b));
    if a == b {
        return true;
    }
    match (origin(ir, a), origin(ir, b)) {
        (Origin::Unknown, _) | (_, Origin::Unknown) => true,
        (Origin::Allocation, _) | (_, Origin::Allocation) => false,
        (Origin::Global(a), Origin::Global(b)) => a == b,
        (Origin::Argument, _) | (_, Origin::Argument) => true,
    }
}
