//! What each op does to the buffers of its tensor operands, if it works in place.

use terrace_dialects::bufferization::{
    ACCESS, ACCESSES, AllocTensor, DeallocTensor, MaterializeInDestination, ToBuffer, ToTensor, WRITABLE,
};
use terrace_dialects::func::{Call, CallIndirect, Func};
use terrace_dialects::linalg::{IteratorType, Softmax, Structured};
use terrace_dialects::shaping::DestinationStyle;
use terrace_dialects::{affine, arith, scf, tensor, vector};
use terrace_ir::function::{ARG_ATTRS, attrs_at};
use terrace_ir::{Attr, Body, Builder, Definition, Op, SmallVec, Use, Value, Values};

use super::flow::{self, Structure};
use super::settings::{Boundaries, Settings};
use terrace_dialects::linalg::needs_old_elements;

/// How the buffer of an alias relates to that of the operand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Relation {
    Same,
    /// All the same elements, under another shape.
    Reshaped,
    /// Some of the same elements, or possibly another buffer.
    Overlapping,
}

#[derive(Clone)]
pub struct Access {
    pub site: Use,
    pub value: Value,
    pub reads: bool,
    pub writes: bool,
    /// The results or block arguments that share the operand's buffer.
    pub aliases: Values,
    pub relation: Relation,
    /// The op finishes with each element before it goes to the next, in step with its other such operands.
    pub is_elementwise: bool,
    /// There is no way to give the operand a copy.
    pub is_pinned: bool,
}

/// What a function was found to do with the buffers that it takes and gives.
#[derive(Clone, Default)]
pub struct Summary {
    pub arguments: Vec<ArgumentUse>,
    /// For each result, whether it may be a constant, or share a buffer with another result.
    pub read_only: Vec<bool>,
}

#[derive(Clone, Default)]
pub struct ArgumentUse {
    pub reads: bool,
    pub writes: bool,
    /// The results that may share its buffer.
    pub results: SmallVec<[usize; 2]>,
    /// Whether they are just that buffer.
    pub is_returned: bool,
}

/// Whether a function with `arg_attrs` reads and whether it writes an argument, if it says so.
pub fn declared_access(arg_attrs: Option<Attr>, index: usize) -> Option<(bool, bool)> {
    let declared = attrs_at(arg_attrs, index).get(ACCESS)?.as_string()?;
    let position = ACCESSES.as_flattened().iter().position(|&access| access == declared.as_str())?;
    Some((position & 1 != 0, position & 2 != 0))
}

/// Whether a function with `arg_attrs` may write to an argument.
fn may_write_argument(arg_attrs: Option<Attr>, index: usize, settings: &Settings<'_>) -> bool {
    let writable = attrs_at(arg_attrs, index).get(WRITABLE).and_then(Attr::as_bool);
    let is_written = || declared_access(arg_attrs, index).is_some_and(|(_, writes)| writes);
    writable.unwrap_or_else(|| !settings.is_self_contained() || is_written())
}

fn summary<'a>(ir: &Body, op: Op, settings: &Settings<'a>) -> Option<&'a Summary> {
    let Boundaries::Analyzed { summaries, .. } = settings.boundaries else { return None };
    summaries.get(&ir.view::<Call>(op)?.callee)
}

/// Whether the buffer that `value` starts in may be overwritten.
pub fn is_writable(ir: &Body, value: Value, settings: &Settings<'_>) -> bool {
    match ir.definition(value) {
        Definition::Result(op, index) => {
            settings.handles(ir, op)
                && !ir.is::<arith::Constant>(op)
                && ir.view::<ToTensor>(op).is_none_or(|op| op.writable)
                && summary(ir, op, settings).is_none_or(|summary| !summary.read_only[index])
        }
        Definition::Argument(block, index) => ir.block_owner(block).is_some_and(|owner| {
            let is_parameter = ir.is::<Func>(owner) && ir.is_entry(block);
            settings.handles(ir, owner)
                && (!is_parameter || may_write_argument(ir.attr(owner, ARG_ATTRS), index, settings))
        }),
    }
}

/// Whether `op` gives a tensor whose elements are undefined.
pub fn is_blank(ir: &Body, op: Op) -> bool {
    ir.is::<tensor::Empty>(op) || ir.view::<AllocTensor>(op).is_some_and(|op| op.copy.is_none())
}

/// Whether a counting loop is known to run its body.
pub fn runs_at_least_once(ir: &Body, op: Op) -> bool {
    let counts = |op: scf::For| {
        let bounds = ir.constant_int(op.lower).zip(ir.constant_int(op.upper));
        bounds.is_some_and(|(lower, upper)| lower.compare(&upper, !op.is_unsigned).is_lt())
    };
    ir.view(op).is_some_and(counts) || ir.view::<affine::For>(op).is_some_and(|op| op.trip_count() > Some(0))
}

/// An access for each tensor operand of `op`.
pub fn accesses(b: &Builder<'_>, op: Op, settings: &Settings<'_>) -> SmallVec<[Access; 3]> {
    let operands = b.operands(op).iter().enumerate().filter(|&(_, &value)| b.ty(value).is_tensor());
    let read = |(index, &value)| Access {
        site: Use { op, index },
        value,
        reads: true,
        writes: false,
        aliases: Values::new(),
        relation: Relation::Overlapping,
        is_elementwise: false,
        is_pinned: false,
    };
    let mut all: SmallVec<[Access; 3]> = operands.map(read).collect();
    if all.is_empty() {
    } else if !settings.handles(b, op) {
        all.iter_mut().for_each(|access| access.assume_the_worst(b));
    } else if let Some(structured) = Structured::of(b, op) {
        all.iter_mut().for_each(|access| access.describe_structured(b, &structured));
    } else if b.is::<Call>(op) || b.is::<CallIndirect>(op) {
        all.iter_mut().for_each(|access| access.describe_argument(b, settings));
    } else {
        all.iter_mut().for_each(|access| access.describe(b));
    }
    all
}

impl Access {
    fn assume_the_worst(&mut self, ir: &Body) {
        self.writes = true;
        self.aliases = ir.results(self.site.op).iter().copied().filter(|&result| ir.ty(result).is_tensor()).collect();
    }

    fn update(&mut self, result: Value, keeps_some: bool) {
        (self.reads, self.writes, self.relation) = (keeps_some, true, Relation::Same);
        self.aliases.push(result);
    }

    fn view(&mut self, result: Value, relation: Relation) {
        (self.reads, self.relation) = (false, relation);
        self.aliases.push(result);
    }

    fn describe_structured(&mut self, ir: &Body, op: &Structured) {
        let map = op.maps[self.site.index];
        self.reads = op.reads(ir, self.site.index);
        self.is_elementwise = map.is_identity() && op.iterators.iter().all(|&kind| kind == IteratorType::Parallel);
        if let Some(result) = DestinationStyle::tied_result(ir, op.id, self.site.index) {
            self.update(result, needs_old_elements(ir, op, self.site.index));
        }
    }

    fn describe_argument(&mut self, b: &Builder<'_>, settings: &Settings<'_>) {
        let Use { op, index } = self.site;
        if let Some(summary) = summary(b, op, settings) {
            let argument = &summary.arguments[index];
            (self.reads, self.writes) = (argument.reads, argument.writes);
            self.aliases = argument.results.iter().map(|&result| b.results(op)[result]).collect();
            self.relation = if argument.is_returned { Relation::Same } else { Relation::Overlapping };
        } else if settings.is_self_contained() {
            let callee = b.view::<Call>(op).and_then(|call| b.scope.lookup(b, op, call.callee));
            self.writes = callee.is_none_or(|callee| may_write_argument(callee.attr(ARG_ATTRS), index, settings));
        } else {
            self.assume_the_worst(b);
        }
    }

    fn describe(&mut self, ir: &Body) {
        let Use { op, index } = self.site;
        let destinations = flow::destinations(ir, self.site);
        if !destinations.is_empty() {
            self.describe_flow(ir, &destinations);
        } else if let Some(insert) = ir.view::<tensor::InsertSlice>(op).filter(|_| index == 1) {
            self.update(insert.result, !insert.window().is_whole(ir, tensor::shape_of(ir, insert.dest)));
        } else if let Some(write) = ir.view::<vector::TransferWrite>(op) {
            self.update(ir.result(op), !overwrites_all(ir, &write));
        } else if ir.is::<tensor::Insert>(op) || ir.is::<vector::Scatter>(op) {
            self.update(ir.result(op), true);
        } else if ir.is::<tensor::ParallelInsertSlice>(op) {
            (self.writes, self.is_pinned) = (index == 1, index == 1);
        } else if ir.is::<MaterializeInDestination>(op) {
            self.is_elementwise = true;
            if index == 1 {
                self.update(ir.result(op), false);
            }
        } else if ir.is::<Softmax>(op) && index == 1 {
            self.update(ir.result(op), false);
        } else if let Some(exposed) = ir.view::<ToBuffer>(op) {
            self.writes = !exposed.read_only;
        } else if ir.is::<tensor::Cast>(op) {
            self.view(ir.result(op), Relation::Same);
        } else if ir.is::<tensor::ExtractSlice>(op) || ir.is::<arith::Select>(op) {
            self.view(ir.result(op), Relation::Overlapping);
        } else if ir.is::<tensor::ExpandShape>(op) {
            self.view(ir.result(op), Relation::Reshaped);
        } else if ir.is::<tensor::CollapseShape>(op) || (ir.is::<tensor::Reshape>(op) && index == 0) {
            // Some layouts need a copy.
            self.view(ir.result(op), Relation::Reshaped);
            self.reads = true;
        } else if ir.is::<tensor::Dim>(op) || ir.is::<tensor::Rank>(op) || ir.is::<DeallocTensor>(op) {
            self.reads = false;
        }
    }

    /// Inside a loop, what it carries counts as a buffer of its own, which the loop as a whole writes.
    fn describe_flow(&mut self, ir: &Body, destinations: &[Value]) {
        let Use { op, index } = self.site;
        match (flow::yields_to(ir, op), flow::structure(ir, op)) {
            (Some((_, structure)), _) => {
                self.is_pinned = true;
                self.aliases.extend(destinations.iter().copied().filter(|_| structure == Structure::Choice));
            }
            (None, Some(structure)) => {
                let result =
                    if structure == Structure::While { ir.results(op).get(index) } else { destinations.last() };
                self.aliases.extend(result.copied().filter(|&result| ir.ty(result).is_tensor()));
                self.writes = true;
            }
            (None, None) => self.aliases.extend_from_slice(destinations),
        }
    }
}

fn overwrites_all(ir: &Body, op: &vector::TransferWrite) -> bool {
    let (shape, Some(vector)) = (tensor::shape_of(ir, op.base), ir.ty(op.value).shape()) else { return false };
    let covers = |(&dim, &written): (&usize, &i64)| (0..=written).contains(&shape[dim]);
    op.mask.is_none()
        && vector::masking_op(ir, op.id).is_none()
        && op.indices.iter().all(|&index| ir.constant_i64(index) == Some(0))
        && op.permutation_map.as_permutation().is_some_and(|dims| dims.iter().zip(vector).all(covers))
}
