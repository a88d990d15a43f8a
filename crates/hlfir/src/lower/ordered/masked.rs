//! A whole `WHERE` construct as one loop over its elements.

use terrace_dialects::build::Flag;
use terrace_dialects::mixed::Mixed;
use terrace_dialects::{arith, math};
use terrace_fir::attrs::VariableFlags;
use terrace_fir::ops as fir;
use terrace_fir::types as fir_types;
use terrace_ir::{Body, Builder, Mapping, Op, Type, Value};

use super::nest::conforming;
use super::tree::{Leaf, Node, Operand};
use crate::lower::analysis::{Analysis, Memory, Overlap, Root};
use crate::lower::build::{control, entity};
use crate::lower::{Function, has, workshare};
use crate::ops::{Apply, Declare, Designate, YieldElement};
use crate::types;

/// Adds the leaves of `node` in the order of the source, each with whether it is written.
fn gather(node: &Node, leaves: &mut Vec<(Leaf, bool)>) -> Option<()> {
    match node {
        Node::Assign(statement) if statement.defined.is_none() && statement.lhs.elements.is_none() => {
            leaves.extend([(statement.rhs, false), (statement.lhs, true)]);
            Some(())
        }
        Node::Where { mask, body, otherwise } => {
            leaves.push((*mask, false));
            body.iter().chain(otherwise).try_for_each(|inner| gather(inner, leaves))
        }
        _ => None,
    }
}

/// Whether the statements meet only within each element, and leave alone what later ones read before their elements.
fn can_fuse(ir: &Body, function: &Function<'_>, construct: Op, leaves: &[(Leaf, bool)]) -> bool {
    let (mut analysis, rank) = (Analysis::within(ir, function.rules, construct), leaves[0].0.rank(ir));
    for (leaf, _) in leaves {
        leaf.add_indices(ir, &mut analysis, 0);
    }
    let written =
        leaves.iter().enumerate().filter(|it| it.1.1).map(|(position, it)| (position, it.0.place(ir, &analysis, 0)));
    let written: Vec<_> = written.collect();
    leaves.iter().enumerate().all(|(position, (leaf, _))| {
        let [once, each] = leaf.reads(ir, &analysis, 0);
        !leaf.is_impure(ir)
            && written.iter().all(|(writer, written)| {
                let is_untouched = *writer >= position
                    || once.iter().all(|read| matches!(analysis.overlap(written, read), Overlap::None));
                is_untouched && each.iter().all(|read| analysis.overlap(written, read).stays_within(rank))
            })
    })
}

/// Whether an element of `leaf` is a number that costs little and does no harm where the mask is false.
fn can_speculate(ir: &Builder<'_>, leaf: &Leaf, is_written: bool) -> bool {
    let ty = ir.ty(leaf.entity);
    let is_plain = |entity| {
        let ty = ir.ty(entity);
        types::has_trivial_elements(ty) && !fir_types::is_volatile(ty) && !entity::may_be_absent(ir, entity)
    };
    let Some(elements) = leaf.elements else {
        return is_plain(leaf.entity)
            && (!is_written || types::element(ty).is_float() || types::element(ty).is_signless_int());
    };
    let is_harmless = |op: Op| {
        if let Some(designate) = ir.view::<Designate>(op) {
            let is_own = |&index: &Value| {
                ir.def_op(index).is_none_or(|op| ir.is::<arith::AddI>(op)) && ir.ty(index) == Type::INDEX
            };
            return is_plain(designate.memref) && designate.only_subscripts() && designate.indices.iter().all(is_own);
        }
        if let Some(load) = ir.view::<fir::Load>(op) {
            return ir.producer::<Designate>(load.address).is_some();
        }
        let traps = [
            ir.is::<arith::DivSI>(op),
            ir.is::<arith::DivUI>(op),
            ir.is::<arith::RemSI>(op),
            ir.is::<arith::RemUI>(op),
        ];
        let is_arithmetic =
            *ir.kind(op).dialect() == arith::DIALECT && !traps.contains(&true) && !ir.is::<arith::RemF>(op);
        let is_instruction = ir.is::<math::AbsF>(op) || ir.is::<math::Sqrt>(op) || ir.is::<math::FPowI>(op);
        // From `-O3` on, a kernel computes functions on vectors.
        let is_function = *ir.kind(op).dialect() == math::DIALECT && ir.result_types(op)[0].is_float();
        let is_instruction = is_instruction || is_function && ir.scope.options.level == 3;
        let is_passive = ir.is::<fir::Convert>(op) || ir.is::<fir::NoReassoc>(op) || ir.is::<fir::BoxDims>(op);
        is_arithmetic || is_instruction || is_passive || ir.is::<Apply>(op) || ir.is::<YieldElement>(op)
    };
    ir.walk(elements).skip(1).all(is_harmless)
}

/// Whether `node` assigns to `array` whatever the masks say.
fn always_writes(node: &Node, array: Value) -> bool {
    match node {
        Node::Assign(statement) => statement.lhs.entity == array,
        Node::Where { body, otherwise, .. } => {
            [body, otherwise].into_iter().all(|arm| arm.iter().any(|inner| always_writes(inner, array)))
        }
        _ => false,
    }
}

/// Whether the old value of an element of `array` may be stored back. Otherwise another thread or a pending receive
/// could be writing that element, or its memory could be read-only.
fn is_exclusive(ir: &Body, function: &Function<'_>, array: Value) -> bool {
    let Root::Variable(variable) = Analysis::new(ir, function.rules).place(array).root else { return false };
    let declaration = variable.declaration.and_then(|op| ir.view::<Declare>(op));
    let is_definable = |it: Declare| has(&it, VariableFlags::INTENT_INOUT) || has(&it, VariableFlags::INTENT_OUT);
    let is_own = match variable.memory {
        Memory::Local(_) => true,
        Memory::Dummy(_) => declaration.is_some_and(is_definable),
        Memory::Global(_) | Memory::Host(_) => false,
    };
    is_own && !variable.is_target && !function.module.has_threads && !function.module.calls_mpi
}

/// Builds the construct as one loop, if it is a `WHERE` that allows that.
pub fn lower(b: &mut Builder<'_>, function: &Function<'_>, construct: Op, tree: &Node) -> bool {
    let mut leaves = Vec::new();
    if !matches!(tree, Node::Where { .. })
        || gather(tree, &mut leaves).is_none()
        || !can_fuse(b, function, construct, &leaves)
    {
        return false;
    }
    // A selection stores each element, even the old one. Its arithmetic on the others may signal an exception.
    let may_store_all =
        |array| always_writes(tree, array) || workshare::is_inside(b, construct) || is_exclusive(b, function, array);
    let selects = b.scope.options.level >= 2
        && !function.module.watches_exceptions
        && leaves.iter().all(|(leaf, is_written)| can_speculate(b, leaf, *is_written))
        && leaves.iter().filter(|(_, is_written)| *is_written).all(|(leaf, _)| may_store_all(leaf.entity));
    let mut mapping = Mapping::default();
    let operands: Vec<Operand> = leaves
        .iter()
        .map(
            |(leaf, is_written)| if *is_written { leaf.enter(b, &mut mapping) } else { leaf.evaluate(b, &mut mapping) },
        )
        .collect();
    let shaped = leaves.iter().position(|leaf| leaf.1).unwrap_or(0);
    let extents = conforming(b, &mapping, &operands[shaped], operands.iter());
    control::each_index(b, &extents, |b, indices| {
        let mut element = Element { operands: operands.iter(), mapping: &mut mapping, indices, pending: None };
        if selects {
            element.select(b, tree, &mut Vec::new());
            element.flush(b);
        } else {
            element.branch(b, tree);
        }
    });
    workshare::offer_last_loop(b);
    for (leaf, _) in &leaves {
        leaf.leave(b, &mut mapping);
    }
    true
}

/// The masks around a statement, each with the value that it must have.
type Path = Vec<(Value, bool)>;

/// A store that is put off, so that the other arms of its construct can add to it.
struct Pending {
    array: Value,
    value: Value,
    paths: Vec<Path>,
}

/// Builds the construct for one element.
struct Element<'a> {
    /// Those of the leaves that are still to come.
    operands: std::slice::Iter<'a, Operand>,
    mapping: &'a mut Mapping,
    indices: &'a [Mixed],
    pending: Option<Pending>,
}

impl Element<'_> {
    fn next(&mut self) -> Operand {
        *self.operands.next().expect("each leaf has an operand")
    }

    fn branch(&mut self, b: &mut Builder<'_>, node: &Node) {
        match node {
            Node::Assign(statement) => {
                let (rhs, lhs, indices) = (self.next(), self.next(), self.indices);
                b.loc = b.loc(statement.op);
                rhs.with_element(b, self.mapping, indices, |b, mapping, from| {
                    let to = entity::element(b, lhs.value, indices);
                    statement.assign(b, mapping, from, to);
                });
            }
            Node::Where { body, otherwise, .. } => {
                let holds = self.next().truth(b, self.mapping, self.indices);
                control::either(b, Flag::Dynamic(holds), None, |b, holds| {
                    for inner in if holds { body } else { otherwise } {
                        self.branch(b, inner);
                    }
                    None
                });
            }
            _ => {}
        }
    }

    fn flush(&mut self, b: &mut Builder<'_>) {
        if let Some(Pending { array, value, .. }) = self.pending.take() {
            entity::store_element(b, value, array, self.indices);
        }
    }

    /// As [`Element::branch`], with no branch.
    fn select(&mut self, b: &mut Builder<'_>, node: &Node, path: &mut Path) {
        let excludes = |other: &Path| other.iter().any(|&(mask, holds)| path.contains(&(mask, !holds)));
        if self.pending.as_ref().is_some_and(|pending| !pending.paths.iter().all(excludes)) {
            self.flush(b);
        }
        match node {
            Node::Assign(_) => {
                let (rhs, array) = (self.next(), self.next().value);
                if self.pending.as_ref().is_some_and(|pending| pending.array != array) {
                    self.flush(b);
                }
                let (new, ty) =
                    (rhs.with_element(b, self.mapping, self.indices, |b, _, from| entity::load(b, from)), b.ty(array));
                let mut pending = self.pending.take().unwrap_or_else(|| Pending {
                    array,
                    value: entity::load_element(b, array, self.indices),
                    paths: Vec::new(),
                });
                let mut value = fir::cast(b, new, types::element(ty));
                for &(mask, holds) in path.iter().rev() {
                    let [yes, no] = if holds { [value, pending.value] } else { [pending.value, value] };
                    value = arith::select(b, mask, yes, no);
                }
                pending.paths.push(path.clone());
                self.pending = Some(Pending { value, ..pending });
            }
            Node::Where { body, otherwise, .. } => {
                let mask = self.next().truth(b, self.mapping, self.indices);
                for (nodes, holds) in [(body, true), (otherwise, false)] {
                    path.push((mask, holds));
                    for inner in nodes {
                        self.select(b, inner, path);
                    }
                    path.pop();
                }
            }
            _ => {}
        }
    }
}
