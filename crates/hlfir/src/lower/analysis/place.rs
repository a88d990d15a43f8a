//! Where an address leads.

use terrace_fir::attrs::VariableFlags;
use terrace_fir::ops as fir;
use terrace_fir::types as fir_types;
use terrace_ir::{Attr, Body, Name, Op, SmallVec, Type, Value};
use terrace_lower::stack::own_copy;
use terrace_rewrite::ViewLike;
use terrace_rewrite::analysis::views;

use super::Analysis;
use super::linear::{Atom, Linear};
use crate::ops::{AsExpr, Associate, CopyIn, Declare, Designate, EvaluateInMemory, ForallIndex, Subscript};
use crate::types;

/// How many views are followed from one address.
const MOST_DEPTH: usize = 48;

/// Where the memory of a variable comes from.
#[derive(Clone, Copy, PartialEq)]
pub enum Memory {
    Local(Value),
    Global(Attr),
    Dummy(Value),
    Host(Name),
}

#[derive(Clone, Copy)]
pub struct Variable {
    pub memory: Memory,
    /// `None` for a global that is reached without its declaration.
    pub declaration: Option<Op>,
    pub is_target: bool,
    /// Whether an internal procedure sees it.
    pub is_captured: bool,
}

#[derive(Clone, Copy)]
pub enum Root {
    /// An expression, or memory that the compiler made.
    Object(Value),
    Variable(Variable),
    /// What the POINTER in this descriptor points to.
    Pointee(Value),
    /// All that a procedure can reach other than through its arguments.
    Outside,
    Unknown,
}

/// What is picked in one dimension, in elements from the lower bound.
#[derive(Clone)]
pub struct Position {
    /// Sections with a step that is not constant, by their starts and steps. `at` counts within the last.
    pub frames: SmallVec<[(Linear, Value); 1]>,
    pub at: Linear,
    /// The step of a section from `at` on, of which no element is picked yet.
    pub step: Option<i64>,
    /// The least and the greatest position in the first section.
    pub range: Option<[Linear; 2]>,
}

#[derive(Clone)]
pub enum Step {
    /// A component of a derived type.
    Field(Type, Name),
    Subscripts(Vec<Position>),
    /// From the descriptor of an ALLOCATABLE to what it holds.
    Allocation,
    /// The same memory, perhaps with another shape or type.
    View(Value),
    /// Only the bytes here, and nothing that they lead to.
    Bytes,
}

#[derive(Clone)]
pub struct Place {
    pub root: Root,
    pub(super) steps: Vec<Step>,
}

impl From<Root> for Place {
    fn from(root: Root) -> Place {
        Place { root, steps: Vec::new() }
    }
}

impl Place {
    pub fn outside() -> Place {
        Root::Outside.into()
    }

    pub(super) fn then(mut self, step: Step) -> Place {
        self.steps.push(step);
        self
    }

    /// Whether the program, and not the compiler, writes this place.
    pub(super) fn is_in_variable(&self) -> bool {
        matches!(self.root, Root::Variable(_) | Root::Pointee(_))
    }

    /// Whether this is an element of an array that is taken whole, and not through a section.
    pub fn is_in_whole_array(&self) -> bool {
        let last = self.steps.iter().rev().find(|step| !matches!(step, Step::Bytes));
        matches!(last, Some(Step::Subscripts(all)) if all.iter().all(|it| it.range.is_none() && it.frames.is_empty()))
    }

    /// The whole array in place of an element, which may be the first of a sequence.
    pub(super) fn widened(mut self) -> Place {
        if let Some(Step::Subscripts(_)) = self.steps.last() {
            self.steps.pop();
        }
        self
    }

    /// The dimensions of the array, of rank `rank`, that is at this place.
    fn open_dimensions(&mut self, rank: usize) -> impl Iterator<Item = &mut Position> {
        let count = |step: &Step| {
            if let Step::Subscripts(all) = step { all.iter().filter(|it| it.step.is_some()).count() } else { 0 }
        };
        let mut candidates =
            self.steps.iter().enumerate().rev().take_while(|it| !matches!(it.1, Step::View(_) | Step::Allocation));
        let index = candidates.find(|it| count(it.1) > 0).map_or(self.steps.len(), |it| it.0);
        if index == self.steps.len() {
            let whole = Position { frames: SmallVec::new(), at: 0.into(), step: Some(1), range: None };
            self.steps.push(Step::Subscripts(vec![whole; rank]));
        }
        let Step::Subscripts(all) = &mut self.steps[index] else { unreachable!("the step was just found or made") };
        all.iter_mut().filter(|it| it.step.is_some())
    }

    /// The element of the array here, of rank `rank`, that the loops from number `first` on are at. They count from 1.
    pub fn at_loops(mut self, first: usize, rank: usize) -> Place {
        if rank > 0 {
            for (position, id) in self.open_dimensions(rank).zip(first..) {
                position.pick(&Linear::from(-1).plus(1, &Atom::Loop(id).into()));
            }
        }
        self
    }
}

impl Position {
    fn pick(&mut self, offset: &Linear) {
        self.at = std::mem::take(&mut self.at).plus(self.step.take().unwrap_or(1), offset);
    }

    /// Takes a section, from the offset `first` to `last`.
    fn narrow(&mut self, ir: &Body, [first, last]: [Linear; 2], step: Value) {
        let (outer, is_first) = (self.step.unwrap_or(1), self.range.is_none() && self.frames.is_empty());
        self.pick(&first);
        match fir::constant_through_conversions(ir, step) {
            Some(step) => {
                self.step = Some(outer.wrapping_mul(step));
                if is_first {
                    self.range = Some(if step > 0 { [first, last] } else { [last, first] });
                }
            }
            None => {
                self.frames.push((std::mem::take(&mut self.at), step));
                self.step = Some(outer);
            }
        }
    }
}

impl Analysis<'_> {
    /// The place of a variable, an address or an expression.
    pub fn place(&self, value: Value) -> Place {
        self.place_at(value, 0)
    }

    fn place_at(&self, value: Value, depth: usize) -> Place {
        let (ir, ty) = (self.ir, self.ir.ty(value));
        let below = |source| if depth < MOST_DEPTH { self.place_at(source, depth + 1) } else { Root::Unknown.into() };
        if ty.is(&types::EXPR) {
            let moved = ir.producer::<AsExpr>(value).filter(|op| op.must_free.is_some());
            return moved.map_or(Root::Object(value).into(), |op| below(op.var).then(Step::View(value)));
        }
        let Some(op) = ir.def_op(value) else {
            let owner = ir.def_block(value).and_then(|block| ir.block_owner(block));
            let is_new = owner.is_some_and(|owner| ir.is::<EvaluateInMemory>(owner)) || own_copy(ir, value).is_some();
            return if is_new { Root::Object(value) } else { Root::Unknown }.into();
        };
        if let Some(op) = ir.view::<Designate>(op) {
            return self.designated(below(op.memref), &op);
        }
        if let Some(op) = ir.view::<Declare>(op) {
            return self.declared(below(op.memref), &op);
        }
        if let Some(load) = ir.view::<fir::Load>(op) {
            return self.behind(below(load.address), value);
        }
        if let Some(global) = ir.view::<fir::AddressOf>(op) {
            let memory = Memory::Global(global.symbol);
            return Root::Variable(Variable { memory, declaration: None, is_target: true, is_captured: false }).into();
        }
        let is_new = ir.is::<fir::Alloca>(op) || ir.is::<fir::AllocMem>(op) || ir.is::<Associate>(op);
        if is_new || ir.is::<ForallIndex>(op) || ir.is::<fir::Absent>(op) || ir.is::<fir::ZeroBits>(op) {
            return Root::Object(ir.results(op)[0]).into();
        }
        let is_view = ir.is::<CopyIn>(op) || ir.kind(op).name() == "omp.threadprivate";
        let Some(source) = ViewLike::source_of(ir, op).or_else(|| is_view.then(|| ir.operands(op)[0])) else {
            return Root::Unknown.into();
        };
        let (from, place) = (ir.ty(source), below(source));
        if types::data(from) == types::data(ty) && (ir.is::<fir::Convert>(op) || !types::is_array(ty)) {
            return place;
        }
        let is_sequence = !types::is_array(from) && (types::is_array(ty) || types::is_string(ty));
        if is_sequence { place.widened() } else { place }.then(Step::View(value))
    }

    /// The data of `descriptor`, which was loaded from `holder`.
    fn behind(&self, holder: Place, descriptor: Value) -> Place {
        let Some(contents) = fir_types::box_contents(self.ir.ty(descriptor)) else { return Root::Unknown.into() };
        let is_private = |memory| matches!(memory, Memory::Local(copy) if own_copy(self.ir, copy).is_some());
        match holder.root {
            _ if contents.is(&fir_types::HEAP) => holder.then(Step::Allocation),
            Root::Variable(_) | Root::Pointee(_) if contents.is(&fir_types::POINTER) => {
                Root::Pointee(descriptor).into()
            }
            Root::Variable(variable) if is_private(variable.memory) => holder.then(Step::Allocation),
            _ => Root::Unknown.into(),
        }
    }

    /// The place that `op` names, whose operand is at `below`.
    fn declared(&self, mut below: Place, op: &Declare) -> Place {
        let (ir, flags) = (self.ir, op.fortran_attrs.unwrap_or_default());
        let is_target = flags & (VariableFlags::TARGET | VariableFlags::VOLATILE | VariableFlags::ASYNCHRONOUS)
            != VariableFlags::NONE;
        let is_named = op.uniq_name.as_str().starts_with("_Q");
        let memory = match below.root {
            _ if op.dummy_scope.is_some() => Memory::Dummy(views::base(ir, op.memref)),
            _ if flags.contains(VariableFlags::HOST_ASSOC) && self.rules.hosts_overlay => return Root::Unknown.into(),
            _ if flags.contains(VariableFlags::HOST_ASSOC) => Memory::Host(op.uniq_name),
            Root::Variable(Variable { memory, declaration: None, .. }) => memory,
            Root::Object(memory) if is_named && memory == views::base(ir, op.memref) => Memory::Local(memory),
            _ => {
                if let Root::Variable(variable) = &mut below.root {
                    variable.is_target |= is_target;
                }
                return below.then(Step::View(op.variable));
            }
        };
        // What EQUIVALENCE lays over it may be a target, or be seen by an internal procedure.
        let is_overlaid = ir.ty(op.memref).is(&fir_types::POINTER);
        let is_captured = is_overlaid || flags.contains(VariableFlags::INTERNAL_ASSOC);
        Root::Variable(Variable { memory, declaration: Some(op.id), is_target: is_target || is_overlaid, is_captured })
            .into()
    }

    /// The place that `op` picks from `place`.
    fn designated(&self, mut place: Place, op: &Designate) -> Place {
        let (ir, ty) = (self.ir, self.ir.ty(op.memref));
        if types::stored_box(ty).is_some() {
            return Root::Unknown.into();
        }
        let subscripts = op.subscripts();
        let mut lower: Vec<Linear> = Vec::new();
        if let Some(name) = op.component {
            if types::is_array(ty) {
                _ = place.open_dimensions(types::shape(ty).len());
            }
            place.steps.push(Step::Field(types::element(ty), name));
            // An element of the component of each element is no narrower place than the whole component.
            let bounds = fir::Bounds::of(ir, op.component_shape, None).ok().filter(|_| !types::is_array(ty));
            let Some(bounds) = bounds else { return place };
            lower.extend(
                (0..subscripts.len()).map(|dim| bounds.origins.get(dim).map_or(1.into(), |&it| self.linear(it))),
            );
        } else {
            lower.extend((0..subscripts.len()).map(|dim| self.lower_bound(op.memref, dim)));
        }
        if !subscripts.is_empty() {
            for ((position, subscript), lower) in place.open_dimensions(subscripts.len()).zip(subscripts).zip(&lower) {
                let offset = |index| self.linear(index).plus(-1, lower);
                match subscript {
                    Subscript::Index(index) => position.pick(&offset(index)),
                    Subscript::Triplet([first, last, step]) => position.narrow(ir, [offset(first), offset(last)], step),
                }
            }
        }
        place
    }
}
