//! `FORALL`, `WHERE`, vector subscripts and defined assignment, as loops around plain assignments.
//!
//! A construct is read into a [`tree`]. A `WHERE` whose statements meet only within each element becomes [one
//! loop](masked). Otherwise each [`statement`] gets a [`nest`] of its own, and what a later write could change is kept
//! on a [`tape`].

mod masked;
mod nest;
mod statement;
mod tape;
mod tree;

use terrace_ir::{Body, Builder, Mapping, Op};

use super::Function;
use super::analysis::{Analysis, Place};
use crate::ops::{Forall, RegionAssign, Where};
use nest::{Control, Level, Nest};
use tree::{Leaf, Node};

fn is_construct(ir: &Body, op: Op) -> bool {
    ir.is::<Forall>(op) || ir.is::<Where>(op) || ir.is::<RegionAssign>(op)
}

pub fn lower_all(b: &mut Builder<'_>, function: &Function<'_>) {
    for op in b.pre_order(b.root()) {
        if b.is_erased(op) || !is_construct(b, op) {
            continue;
        }
        let tree = tree::read(b, op, false);
        b.go_before(op);
        if !masked::lower(b, function, op, &tree) {
            let analysis = Analysis::new(b, function.rules);
            let written = tree.statements().iter().map(|statement| analysis.place(statement.lhs.entity)).collect();
            let nest = Nest { construct: op, levels: Vec::new(), mapping: Mapping::default() };
            Scheduler { function, written, nest }.lower(b, &tree);
        }
        b.erase_op(op);
    }
}

struct Scheduler<'a> {
    function: &'a Function<'a>,
    /// All that the construct assigns to.
    written: Vec<Place>,
    nest: Nest,
}

impl Scheduler<'_> {
    /// The bound or the mask `leaf` of `node`. It is recorded now if evaluating it for each statement would be wrong.
    fn control(&mut self, b: &mut Builder<'_>, leaf: &Leaf, node: &Node) -> Control {
        let analysis = Analysis::new(b, self.function.rules);
        let mut reads = leaf.reads(b, &analysis, 0).into_iter().flatten();
        let is_overwritten = reads.any(|read| self.written.iter().any(|written| analysis.may_overlap(written, &read)));
        let must_record = leaf.is_impure(b) || is_overwritten && node.statements().len() > 1;
        Control { leaf: *leaf, tape: must_record.then(|| self.nest.record(b, leaf)) }
    }

    fn lower_within(&mut self, b: &mut Builder<'_>, level: Level, nodes: &[Node]) {
        self.nest.levels.push(level);
        for node in nodes {
            self.lower(b, node);
        }
        self.nest.levels.pop();
    }

    fn lower(&mut self, b: &mut Builder<'_>, node: &Node) {
        let mut controls = Vec::new();
        match node {
            Node::Assign(statement) => statement::lower(b, self.function, &mut self.nest, statement),
            Node::Forall { op, bounds, body } => {
                controls.extend(bounds.iter().map(|bound| self.control(b, bound, node)));
                self.lower_within(b, Level::Forall { op: *op, bounds: controls.clone() }, body);
            }
            Node::Mask { mask, body } => {
                controls.push(self.control(b, mask, node));
                self.lower_within(b, Level::Mask(controls[0]), body);
            }
            Node::Where { mask, body, otherwise } => {
                controls.push(self.control(b, mask, node));
                self.lower_within(b, Level::Where { mask: controls[0], holds: true }, body);
                self.lower_within(b, Level::Where { mask: controls[0], holds: false }, otherwise);
            }
        }
        for tape in controls.into_iter().filter_map(|control| control.tape) {
            tape.free(b);
        }
    }
}
