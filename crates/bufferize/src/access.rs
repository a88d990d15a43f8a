//! What each op does to the buffers of its tensor operands, if it works in place.

use terrace_dialects::bufferization::{
    ACCESS, ACCESSES, AllocTensor, Bufferize, Relation, TensorAccess, ToTensor, WRITABLE,
};
use terrace_dialects::func::{Call, CallIndirect, Func};
use terrace_dialects::{arith, tensor};
use terrace_ir::function::{ARG_ATTRS, attrs_at};
use terrace_ir::{Attr, Body, Builder, Definition, Op, SmallVec, Use, Value, Values};
use terrace_rewrite::analysis::flow;
use terrace_rewrite::{LoopLike, Structure};

use super::settings::{Boundaries, Settings};

/// What an op does to the buffer of one tensor operand.
#[derive(Clone)]
pub struct Access {
    pub site: Use,
    pub value: Value,
    pub reads: bool,
    pub writes: bool,
    /// The results or block arguments that share the operand's buffer.
    pub aliases: Values,
    pub relation: Relation,
    /// Whether the op finishes with each element before it goes to the next, in step with its other such operands.
    pub is_elementwise: bool,
    /// Whether the operand must keep its buffer, because there is no way to give it a copy.
    pub is_pinned: bool,
}

/// What a function was found to do with the buffers that it takes and gives.
#[derive(Clone, Default)]
pub struct Summary {
    pub arguments: Vec<ArgumentUse>,
    /// For each result, whether it may be a constant, or share a buffer with another result.
    pub read_only: Vec<bool>,
}

/// What a function does with the buffer of one argument.
#[derive(Clone, Default)]
pub struct ArgumentUse {
    pub reads: bool,
    pub writes: bool,
    /// The results that may share the argument's buffer.
    pub results: SmallVec<[usize; 2]>,
    /// Whether those results are exactly that buffer.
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
pub fn is_uninitialized(ir: &Body, op: Op) -> bool {
    ir.is::<tensor::Empty>(op) || ir.view::<AllocTensor>(op).is_some_and(|op| op.copy.is_none())
}

/// Whether a counting loop is known to run its body.
pub fn runs_at_least_once(ir: &Body, op: Op) -> bool {
    match LoopLike::bounds_of(ir, op, 0) {
        Some(bounds) => bounds.is_known_nonempty(ir),
        None => LoopLike::of(ir, op).is_some_and(|looping| (looping.is_entered)(ir, op)),
    }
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
        return all;
    }
    if !settings.handles(b, op) {
        for access in &mut all {
            access.assume_the_worst(b);
        }
    } else if let Some(bufferize) = Bufferize::of(b, op) {
        for (access, described) in all.iter_mut().zip(bufferize.accesses(b, op)) {
            access.adopt(described);
        }
    } else if b.is::<Call>(op) || b.is::<CallIndirect>(op) {
        for access in &mut all {
            access.describe_argument(b, settings);
        }
    } else {
        for access in &mut all {
            access.describe_flow(b);
        }
    }
    all
}

impl Access {
    fn assume_the_worst(&mut self, ir: &Body) {
        self.writes = true;
        self.aliases = ir.results(self.site.op).iter().copied().filter(|&result| ir.ty(result).is_tensor()).collect();
    }

    fn adopt(&mut self, described: TensorAccess) {
        (self.reads, self.writes) = (described.reads, described.writes);
        (self.is_elementwise, self.is_pinned) = (described.is_elementwise, described.is_pinned);
        if let Some((result, relation)) = described.alias {
            self.aliases.push(result);
            self.relation = relation;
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

    /// Describes an operand that control flow passes on. Inside a loop, a carried value counts as a buffer of its own,
    /// which the loop as a whole writes.
    fn describe_flow(&mut self, ir: &Body) {
        let Use { op, index } = self.site;
        if ir.is::<arith::Select>(op) {
            self.reads = false;
            self.aliases.push(ir.result(op));
            return;
        }
        let destinations = flow::destinations(ir, self.site);
        if destinations.is_empty() {
            return;
        }
        if let Some((_, structure)) = flow::yields_to(ir, op) {
            self.is_pinned = true;
            if structure == Structure::Choice {
                self.aliases.extend(destinations);
            }
        } else if let Some(structure) = flow::structure(ir, op) {
            let result = if structure == Structure::While { ir.results(op).get(index) } else { destinations.last() };
            self.aliases.extend(result.copied().filter(|&result| ir.ty(result).is_tensor()));
            self.writes = true;
        } else {
            self.aliases.extend(destinations);
        }
    }
}
