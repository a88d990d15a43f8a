//! A construct as a tree, and the regions at its leaves.

use terrace_dialects::mixed::{Mixed, MixedList};
use terrace_fir::ops as fir;
use terrace_ir::{Body, Builder, Mapping, Op, Point, Read, Region, Traits, Value};

use crate::lower::analysis::{Analysis, Place, has_impure_call};
use crate::lower::build::entity;
use crate::lower::fusion;
use crate::ops::{self as hlfir, *};
use crate::types;

pub enum Node {
    Assign(Statement),
    /// The bounds are the first index, the last, and any step.
    Forall {
        op: Forall,
        bounds: Vec<Leaf>,
        body: Vec<Node>,
    },
    Mask {
        mask: Leaf,
        body: Vec<Node>,
    },
    Where {
        mask: Leaf,
        body: Vec<Node>,
        otherwise: Vec<Node>,
    },
}

pub struct Statement {
    pub op: Op,
    pub rhs: Leaf,
    pub lhs: Leaf,
    /// The region of a defined assignment.
    pub defined: Option<Region>,
}

/// A region that computes an entity.
#[derive(Clone, Copy)]
pub struct Leaf {
    region: Region,
    /// What it yields, or with `elements` what that does.
    pub entity: Value,
    /// The op that computes each element where it is needed: a masked elemental, or an `hlfir.elemental_addr`.
    pub elements: Option<Op>,
}

/// A leaf whose region has been copied.
#[derive(Clone, Copy)]
pub struct Operand {
    pub leaf: Leaf,
    /// It means nothing if the leaf has `elements`.
    pub value: Value,
}

impl Node {
    pub fn statements(&self) -> Vec<&Statement> {
        match self {
            Node::Assign(statement) => vec![statement],
            Node::Forall { body, .. } | Node::Mask { body, .. } => body.iter().flat_map(Node::statements).collect(),
            Node::Where { body, otherwise, .. } => body.iter().chain(otherwise).flat_map(Node::statements).collect(),
        }
    }
}

fn ops_in(ir: &Body, region: Region) -> Vec<Op> {
    ir.entry(region).map_or(Vec::new(), |block| ir.ops(block).collect())
}

/// Reads the tree at `op`, and simplifies its leaves.
pub fn read(b: &mut Builder<'_>, op: Op, is_masked: bool) -> Node {
    if let Some(op) = b.view::<RegionAssign>(op) {
        let (rhs, lhs) = (Leaf::read(b, op.rhs, is_masked), Leaf::read(b, op.lhs, false));
        return Node::Assign(Statement { op: op.id, rhs, lhs, defined: b.entry(op.defined).map(|_| op.defined) });
    }
    if let Some(op) = b.view::<Forall>(op) {
        for index in ops_in(b, op.body).into_iter().filter_map(|inner| b.view::<ForallIndex>(inner)).collect::<Vec<_>>()
        {
            forward_index(b, &index);
        }
        let regions: Vec<Region> =
            [op.first, op.last, op.step].into_iter().filter(|&it| b.entry(it).is_some()).collect();
        let bounds = regions.into_iter().map(|bound| Leaf::read(b, bound, false)).collect();
        return Node::Forall { op, bounds, body: read_body(b, op.body, false) };
    }
    let (mask, body) = (b.regions(op)[0], b.regions(op)[1]);
    if b.is::<ForallMask>(op) {
        return Node::Mask { mask: Leaf::read(b, mask, false), body: read_body(b, body, false) };
    }
    let otherwise = match end_of(b, body).and_then(|end| b.view::<ElseWhere>(end)) {
        Some(rest) if b.entry(rest.mask).is_some() => vec![read(b, rest.id, true)],
        Some(rest) => read_body(b, rest.body, true),
        None => Vec::new(),
    };
    Node::Where { mask: Leaf::read(b, mask, true), body: read_body(b, body, true), otherwise }
}

fn read_body(b: &mut Builder<'_>, body: Region, is_masked: bool) -> Vec<Node> {
    let mut ops = ops_in(b, body);
    ops.retain(|&op| !b.kind(op).has(Traits::Terminator) && !b.is::<ForallIndex>(op));
    ops.into_iter().map(|op| read(b, op, is_masked)).collect()
}

/// Has the loads of the variable `op` give the index itself.
fn forward_index(b: &mut Builder<'_>, op: &ForallIndex) {
    for load in b.users(op.result).filter(|&user| b.is::<fir::Load>(user)).collect::<Vec<_>>() {
        b.go_before(load);
        let ty = b.result_types(load)[0];
        let index = fir::cast(b, op.index, ty);
        b.replace_op(load, &[index]);
    }
}

/// The region of the op that ends `region`, in which its entity is cleaned up.
fn cleanup_of(ir: &Body, region: Region) -> Option<Region> {
    ir.regions(end_of(ir, region)?).last().copied()
}

/// Puts the ops of `op` in its place. Their cleanup comes after that of the leaf, or else at the end of their block.
fn flatten(b: &mut Builder<'_>, op: &ExactlyOnce, leaf: Region) {
    let Some(end) = end_of(b, op.body).and_then(|end| b.view::<Yield>(end)) else { return };
    let mut cleanup = ops_in(b, end.cleanup);
    cleanup.pop();
    let target = cleanup_of(b, leaf).filter(|_| b.region_of(op.id) == Some(leaf));
    if let Some(target) = target.filter(|&target| b.entry(target).is_none()) {
        b.fill(target, &[], |b, _| fir::End::build(b));
    }
    let last = target.or(b.region_of(op.id)).and_then(|region| end_of(b, region)).expect("a block has a terminator");
    for inner in cleanup {
        b.insert(inner, Point::Before(last));
    }
    for inner in ops_in(b, op.body).into_iter().filter(|&inner| inner != end.id) {
        b.insert(inner, Point::Before(op.id));
    }
    b.replace_op(op.id, &[end.entity]);
}

impl Leaf {
    /// Under a mask, elemental operations must not be done for the other elements, so all of them are fused.
    fn read(b: &mut Builder<'_>, region: Region, is_masked: bool) -> Leaf {
        let end = end_of(b, region).expect("a leaf has a terminator");
        let (mut elements, mut elementals) = (b.is::<ElementalAddress>(end).then_some(end), ops_in(b, region));
        elementals.retain(|&op| is_masked && b.is::<Elemental>(op));
        for op in elementals {
            let op = Elemental::read(b, op);
            fusion::resolve_inquiries(b, &op);
            let is_operand =
                |apply: &Apply| fusion::beside(b, op.id, apply.id).is_some_and(|user| b.is::<Elemental>(user));
            if fusion::readers(b, op.result) == [end] {
                elements = Some(op.id);
            } else if let Some(applies) = fusion::applies_of(b, &op).filter(|applies| applies.iter().all(is_operand)) {
                fusion::inline_everywhere(b, &op, &applies);
            }
        }
        for op in b.walk_region(region).filter(|&op| b.is::<ExactlyOnce>(op)).collect::<Vec<_>>().into_iter().rev() {
            let op = ExactlyOnce::read(b, op);
            flatten(b, &op, region);
        }
        let last = elements.and_then(|op| end_of(b, b.regions(op)[0])).unwrap_or(end);
        Leaf { region, entity: b.operands(last)[0], elements }
    }

    pub fn rank(&self, ir: &Body) -> usize {
        self.elements.map_or_else(|| entity::rank(ir, self.entity), |op| ir.entry_args(ir.regions(op)[0]).len())
    }

    pub fn is_impure(&self, ir: &Body) -> bool {
        ops_in(ir, self.region).into_iter().any(|op| has_impure_call(ir, op))
    }

    /// Has `analysis` take the indices of the elements for those of the loops from `first` on.
    pub fn add_indices(&self, ir: &Body, analysis: &mut Analysis<'_>, first: usize) {
        if let Some(op) = self.elements {
            analysis.add_indices(ir.entry_args(ir.regions(op)[0]), first);
        }
    }

    /// The place of the entity, or of the element that the loops from `first` on are at.
    pub fn place(&self, ir: &Body, analysis: &Analysis<'_>, first: usize) -> Place {
        analysis.place(self.entity).at_loops(first, entity::rank(ir, self.entity))
    }

    /// What is read to find the entity: once, and then for each element.
    pub fn address_reads(&self, ir: &Body, analysis: &Analysis<'_>) -> [Vec<Place>; 2] {
        let mut reads = [Vec::new(), Vec::new()];
        for op in ops_in(ir, self.region).into_iter().filter(|&op| !ir.is::<Yield>(op)) {
            reads[usize::from(Some(op) == self.elements)].extend(analysis.reads(op).into_iter().map(|read| read.place));
        }
        reads
    }

    /// Whether the entity is a variable that is read only where it is used.
    pub fn is_lazy(&self, ir: &Body) -> bool {
        let ty = ir.ty(self.entity);
        self.elements.is_none() && types::is_variable(ty) && (types::is_array(ty) || !types::has_trivial_elements(ty))
    }

    /// As [`Leaf::address_reads`], with the read of the entity itself.
    pub fn reads(&self, ir: &Body, analysis: &Analysis<'_>, first: usize) -> [Vec<Place>; 2] {
        let mut reads = self.address_reads(ir, analysis);
        if self.elements.is_none() && types::is_variable(ir.ty(self.entity)) {
            reads[usize::from(self.is_lazy(ir))].push(self.place(ir, analysis, first));
        }
        reads
    }

    /// Builds all that comes before the elements.
    pub fn enter(&self, b: &mut Builder<'_>, mapping: &mut Mapping) -> Operand {
        for op in ops_in(b, self.region) {
            if Some(op) != self.elements && !b.kind(op).has(Traits::Terminator) {
                b.copy(op, mapping);
            }
        }
        Operand { leaf: *self, value: mapping.value(self.entity) }
    }

    /// As [`Leaf::enter`], for an entity that is read. A scalar number is loaded at once.
    pub fn evaluate(&self, b: &mut Builder<'_>, mapping: &mut Mapping) -> Operand {
        let operand = self.enter(b, mapping);
        if self.elements.is_some() { operand } else { Operand { value: entity::load(b, operand.value), ..operand } }
    }

    /// Builds what follows the last use of the entity.
    pub fn leave(&self, b: &mut Builder<'_>, mapping: &mut Mapping) {
        let is_masked = |b: &Body, op| {
            b.view::<Destroy>(op).is_some_and(|end| self.elements.is_some() && b.def_op(end.expr) == self.elements)
        };
        for op in cleanup_of(b, self.region).map_or(Vec::new(), |cleanup| ops_in(b, cleanup)) {
            if !b.kind(op).has(Traits::Terminator) && !is_masked(b, op) {
                b.copy(op, mapping);
            }
        }
    }
}

impl Operand {
    pub fn extents(&self, b: &mut Builder<'_>, mapping: &Mapping) -> MixedList {
        match self.leaf.elements {
            Some(op) => {
                let shape = mapping.value(b.operands(op)[0]);
                entity::extents_in(b, shape)
            }
            None => entity::extents(b, self.value),
        }
    }

    /// Has `user` build what needs the element at `indices`.
    pub fn with_element<T>(
        &self,
        b: &mut Builder<'_>,
        mapping: &mut Mapping,
        indices: &[Mixed],
        user: impl FnOnce(&mut Builder<'_>, &mut Mapping, Value) -> T,
    ) -> T {
        let Some(op) = self.leaf.elements else {
            let element = entity::element(b, self.value, indices);
            return user(b, mapping, element);
        };
        let (body, indices) = (b.regions(op)[0], entity::values(b, indices));
        fusion::inline_body(b, body, &indices, mapping);
        let element = mapping.value(self.leaf.entity);
        let outcome = user(b, mapping, element);
        if b.view::<Elemental>(op).is_some_and(|op| fusion::owns_elements(b, &op)) {
            hlfir::destroy(b, element);
        } else if let Some(cleanup) = cleanup_of(b, body) {
            fusion::inline_body(b, cleanup, &[], mapping);
        }
        outcome
    }

    /// The element of a mask, as an `i1`.
    pub fn truth(&self, b: &mut Builder<'_>, mapping: &mut Mapping, indices: &[Mixed]) -> Value {
        self.with_element(b, mapping, indices, |b, _, element| entity::truth(b, element))
    }
}
