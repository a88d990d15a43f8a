//! The loops and the masks around one statement.

use terrace_dialects::build::Flag;
use terrace_dialects::mixed::{Mixed, MixedList};
use terrace_fir::ops as fir;
use terrace_ir::{Body, Builder, Mapping, Op, Type, Value};

use super::tape::Tape;
use super::tree::{Leaf, Operand};
use crate::lower::build::control::{self, Range};
use crate::lower::build::{entity, temporary};
use crate::lower::checks;
use crate::ops::{Forall, ForallIndex};

/// A bound or a mask. With a tape it was evaluated before, and each nest reads that.
#[derive(Clone, Copy)]
pub struct Control {
    pub leaf: Leaf,
    pub tape: Option<Tape>,
}

#[derive(Clone)]
pub enum Level {
    Forall {
        op: Forall,
        bounds: Vec<Control>,
    },
    Mask(Control),
    /// The elements for which the mask is `holds`.
    Where {
        mask: Control,
        holds: bool,
    },
}

pub struct Nest {
    pub construct: Op,
    /// From the outermost on. Those of `WHERE` come last.
    pub levels: Vec<Level>,
    /// The latest copy of each value of the construct.
    pub mapping: Mapping,
}

type Visitor<'a> = &'a mut dyn FnMut(&mut Builder<'_>, &mut Nest);

impl Level {
    pub fn controls(&self) -> &[Control] {
        match self {
            Level::Forall { bounds, .. } => bounds,
            Level::Mask(mask) | Level::Where { mask, .. } => std::slice::from_ref(mask),
        }
    }
}

impl Control {
    fn scalar(&self, b: &mut Builder<'_>, mapping: &mut Mapping) -> Value {
        if let Some(tape) = self.tape {
            let ty = b.ty(self.leaf.entity);
            return tape.next(b, ty);
        }
        let value = self.leaf.evaluate(b, mapping).value;
        self.leaf.leave(b, mapping);
        value
    }
}

impl Nest {
    /// The index of each `FORALL`, from the outermost on.
    pub fn indices(&self, ir: &Body) -> Vec<Value> {
        let index =
            |level: &Level| if let Level::Forall { op, .. } = level { Some(ir.entry_args(op.body)[0]) } else { None };
        self.levels.iter().filter_map(index).collect()
    }

    pub fn is_masked(&self) -> bool {
        matches!(self.levels.last(), Some(Level::Where { .. }))
    }

    /// Builds the loops and masks of `FORALL`, and `visitor` within them.
    pub fn each_iteration(&mut self, b: &mut Builder<'_>, mut visitor: impl FnMut(&mut Builder<'_>, &mut Nest)) {
        for tape in self.levels.iter().flat_map(Level::controls).filter_map(|control| control.tape) {
            tape.rewind(b);
        }
        self.descend(b, 0, &mut visitor);
    }

    fn descend(&mut self, b: &mut Builder<'_>, depth: usize, visitor: Visitor<'_>) {
        match self.levels.get(depth).cloned() {
            Some(Level::Forall { op, bounds }) => {
                let values: Vec<Value> = bounds.iter().map(|bound| bound.scalar(b, &mut self.mapping)).collect();
                let bounds = entity::numbers(b, &values);
                let range =
                    Range { first: bounds[0], last: bounds[1], step: bounds.get(2).copied().unwrap_or(Mixed::ONE) };
                control::each(b, range, |b, index| {
                    self.set_index(b, &op, index);
                    self.descend(b, depth + 1, visitor);
                });
            }
            Some(Level::Mask(mask)) => {
                let holds = mask.scalar(b, &mut self.mapping);
                control::when(b, Flag::Dynamic(holds), |b| self.descend(b, depth + 1, visitor));
            }
            _ => visitor(b, self),
        }
    }

    fn set_index(&mut self, b: &mut Builder<'_>, op: &Forall, index: Mixed) {
        let argument = b.entry_args(op.body)[0];
        let ty = b.ty(argument);
        let index = entity::integer(b, index, ty);
        self.mapping.map(argument, index);
        for variable in b.users(argument).filter_map(|user| b.view::<ForallIndex>(user)).collect::<Vec<_>>() {
            if b.is_used(variable.result) {
                let ty = crate::types::data(b.ty(variable.result));
                let value = fir::cast(b, index, ty);
                self.mapping.map(variable.result, temporary::spill(b, value));
            }
        }
    }

    /// Evaluates the masks of `WHERE` that have no tape, as far as their elements.
    pub fn enter_masks(&mut self, b: &mut Builder<'_>) -> Vec<Option<Operand>> {
        let mask = |level: &Level| if let Level::Where { mask, .. } = level { Some(*mask) } else { None };
        self.levels
            .iter()
            .filter_map(mask)
            .map(|mask| mask.tape.is_none().then(|| mask.leaf.evaluate(b, &mut self.mapping)))
            .collect()
    }

    /// Builds loops over the elements of `shaped`, and `visitor` for those that the `masks` select. Then leaves those.
    pub fn each_element(
        &mut self,
        b: &mut Builder<'_>,
        masks: &[Option<Operand>],
        [shaped, other]: [&Operand; 2],
        mut visitor: impl FnMut(&mut Builder<'_>, &mut Mapping, &[Mixed]),
    ) {
        let extents = conforming(b, &self.mapping, shaped, masks.iter().flatten().chain([other]));
        let levels = &self.levels[self.levels.len() - masks.len()..];
        control::each_index(b, &extents, |b, indices| {
            under_masks(b, &mut self.mapping, levels, masks, indices, &mut visitor)
        });
        for mask in masks.iter().flatten() {
            mask.leaf.leave(b, &mut self.mapping);
        }
    }

    /// Evaluates a bound or a mask for all iterations and elements.
    pub fn record(&mut self, b: &mut Builder<'_>, leaf: &Leaf) -> Tape {
        let tape = Tape::new(b);
        self.each_iteration(b, |b, nest| {
            let (masks, operand) = (nest.enter_masks(b), leaf.evaluate(b, &mut nest.mapping));
            if leaf.rank(b) == 0 {
                tape.push(b, operand.value);
            } else {
                nest.each_element(b, &masks, [&operand; 2], |b, mapping, indices| {
                    let holds = operand.truth(b, mapping, indices);
                    tape.push(b, holds);
                });
            }
            leaf.leave(b, &mut nest.mapping);
        });
        tape
    }
}

/// The extents of `shaped`, which each array among `others` must have too.
pub fn conforming<'a>(
    b: &mut Builder<'_>,
    mapping: &Mapping,
    shaped: &Operand,
    others: impl Iterator<Item = &'a Operand>,
) -> MixedList {
    let mut extents = shaped.extents(b, mapping);
    for other in others {
        let own = other.extents(b, mapping);
        if own.len() == extents.len() {
            checks::require_same_shape(b, ("an operand", &own), ("the left side", &extents));
            extents = entity::better_known(&extents, &own);
        }
    }
    extents
}

fn under_masks(
    b: &mut Builder<'_>,
    mapping: &mut Mapping,
    levels: &[Level],
    masks: &[Option<Operand>],
    indices: &[Mixed],
    visitor: &mut dyn FnMut(&mut Builder<'_>, &mut Mapping, &[Mixed]),
) {
    let Some(Level::Where { mask, holds }) = levels.first() else { return visitor(b, mapping, indices) };
    let truth = match mask.tape {
        Some(tape) => tape.next(b, Type::I1),
        None => masks[0].expect("a mask with no tape was entered").truth(b, mapping, indices),
    };
    let is_selected = if *holds { Flag::Dynamic(truth) } else { Flag::Dynamic(truth).negated(b) };
    control::when(b, is_selected, |b| under_masks(b, mapping, &levels[1..], &masks[1..], indices, visitor));
}
