//! The arena that holds one function or module: its ops, values, blocks and regions.

mod clone;
mod compact;
mod edit;
mod fields;
mod ids;
mod layout;
mod nested;
mod preload;
mod query;
mod requests;
mod uses;
mod walk;

use std::sync::OnceLock;

use smallvec::SmallVec;

use crate::decl::dialect_bit;
use crate::intern::CONTEXTUAL;
use crate::symbols::SymbolIndex;
use crate::{Attr, Dictionary, Loc, OpKind, Type};
use ids::{Arena, Label};
use uses::{Head, Span, UsePool};

pub use clone::Mapping;
pub use edit::NewOp;
pub use ids::{Block, IdMap, Op, Region, Value};
pub use layout::Point;
pub use requests::Placement;

/// A list of values, which needs no allocation while it is short.
pub type Values = SmallVec<[Value; 4]>;

/// One op, its [root](Body::root), with all that is inside it.
///
/// An op that is isolated from above and has no operands or results, such as a function, has a body of
/// its own. In the body around it, it is a *stub*: an op with the same kind and attributes, but
/// empty regions. That is what lets functions be handled in parallel.
pub struct Body {
    ops: Arena<Op, OpData>,
    values: Arena<Value, ValueData>,
    blocks: Arena<Block, BlockData>,
    regions: Arena<Region, RegionData>,
    labels: Arena<Label, Block>,
    /// Entry `i` is value `i`, so that an op's results can be lent as a slice. Empty while [`ids::FIRST_VALUES`] will do.
    value_ids: Vec<Value>,
    value_types: Vec<Type>,
    arguments: Vec<ArgumentData>,
    operands: UsePool<Value>,
    successors: UsePool<Block>,
    props: Vec<Option<Attr>>,
    region_lists: Vec<Region>,
    rare: Vec<RareData>,
    /// Holds the root, and any siblings that a pass gave it.
    top: Block,
    requests: Vec<requests::Request>,
    journal: Option<Vec<Op>>,
    changes: u64,
    /// The value of `changes` at the last [`Body::mark_settled`], and the level given.
    settled: Option<(u64, u8)>,
    live_ops: usize,
    /// Whether any op here has ever had attributes that are not properties.
    has_attrs: bool,
    /// The [`dialect_bit`] of every op that was ever made here.
    dialects: u64,
    /// In a box, since with no cell of its own a `&Body` is known to stay as it is, and reads of it are hoisted.
    pub(crate) symbols: Box<OnceLock<SymbolIndex>>,
}

struct OpData {
    kind: OpKind,
    /// Rises along the block, with gaps.
    order: u64,
    label: Option<Label>,
    prev: Option<Op>,
    next: Option<Op>,
    loc: Loc,
    operands: Span,
    results: Span,
    props: u32,
    attrs: Dictionary,
    /// An index into `Body::rare`, or past its end.
    rare: u32,
    erased: bool,
}

/// What most ops lack.
#[derive(Default)]
struct RareData {
    regions: Span,
    successors: Span,
    stub: Option<Box<nested::Stub>>,
}

struct ValueData {
    /// The op, for a result.
    op: Option<Op>,
    /// For a block argument, an index into `Body::arguments`.
    argument: u32,
    uses: Head,
}

struct ArgumentData {
    block: Block,
    index: u32,
    loc: Loc,
}

struct BlockData {
    label: Label,
    first: Option<Op>,
    last: Option<Op>,
    region: Option<Region>,
    prev: Option<Block>,
    next: Option<Block>,
    arguments: Values,
    uses: Head,
}

#[derive(Default)]
struct RegionData {
    op: Option<Op>,
    first: Option<Block>,
    last: Option<Block>,
}

/// Where a value comes from.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Definition {
    /// The result of the op at this position.
    Result(Op, usize),
    /// The argument of the block at this position.
    Argument(Block, usize),
}

/// An operand or a successor of an op, by position.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Use {
    /// The op that has the use.
    pub op: Op,
    /// The position among its operands.
    pub index: usize,
}

#[doc(hidden)]
impl Default for Body {
    /// A body with no root yet: build one at the end of [`Body::top`].
    fn default() -> Body {
        let blocks = Arena::new();
        let mut body = Body {
            top: blocks.id_at(0),
            blocks,
            ops: Arena::new(),
            values: Arena::new(),
            regions: Arena::new(),
            labels: Arena::new(),
            value_ids: Vec::new(),
            value_types: Vec::new(),
            arguments: Vec::new(),
            operands: UsePool::new(),
            successors: UsePool::new(),
            props: Vec::new(),
            region_lists: Vec::new(),
            rare: Vec::new(),
            requests: Vec::new(),
            journal: None,
            changes: 0,
            settled: None,
            live_ops: 0,
            has_attrs: false,
            dialects: 0,
            symbols: Box::default(),
        };
        body.create_block();
        body
    }
}

impl Body {
    pub(crate) fn with_room_for(ops: usize) -> Body {
        let mut body = Body::default();
        body.reserve(ops);
        body
    }

    /// Makes room for about `ops` more ops.
    #[doc(hidden)]
    pub fn reserve(&mut self, ops: usize) {
        self.ops.reserve(ops);
        self.values.reserve(ops);
        self.value_types.reserve(ops);
        self.operands.reserve(2 * ops);
        self.props.reserve(ops);
    }

    /// The block, in no region, that holds the root.
    #[doc(hidden)]
    pub fn top(&self) -> Block {
        self.top
    }

    /// The function or module that this body holds.
    #[inline]
    pub fn root(&self) -> Op {
        self.first_op(self.top).expect("a body has a root")
    }

    /// Goes up with every edit, here or in a nested body.
    #[doc(hidden)]
    #[inline]
    pub fn changes(&self) -> u64 {
        self.changes
    }

    /// Notes that no op here folds or is dead, and that control flow is simplified to `level`.
    #[doc(hidden)]
    pub fn mark_settled(&mut self, level: u8) {
        self.settled = Some((self.changes, level));
    }

    /// Whether nothing has changed since [`Body::mark_settled`] was given at least `level`.
    #[doc(hidden)]
    pub fn is_settled(&self, level: u8) -> bool {
        self.settled.is_some_and(|(changes, reached)| changes == self.changes && reached >= level)
    }

    /// False only if no op here has a name that starts with `dialect.`. It takes constant time.
    #[doc(hidden)]
    #[inline]
    pub fn may_use(&self, dialect: &str) -> bool {
        self.dialects & dialect_bit(dialect) != 0
    }

    /// How many ops were ever made here. [`Body::ops_made_since`] takes it.
    #[doc(hidden)]
    #[inline]
    pub fn ops_made(&self) -> usize {
        self.ops.items().len()
    }

    /// The op that was made when [`Body::ops_made`] was `index`.
    #[doc(hidden)]
    #[inline]
    pub fn nth_made(&self, index: usize) -> Op {
        self.ops.id_at(index)
    }

    /// The ops made after [`Body::ops_made`] gave `mark`, oldest first, erased ones included.
    #[doc(hidden)]
    pub fn ops_made_since(&self, mark: usize) -> impl DoubleEndedIterator<Item = Op> {
        (mark..self.ops_made()).map(|index| self.ops.id_at(index))
    }

    /// Starts or stops recording the ops that edits give a reason to look at again.
    #[doc(hidden)]
    pub fn keep_journal(&mut self, keep: bool) {
        self.journal = keep.then(Vec::new);
    }

    /// Moves the recorded ops to `out`. They may repeat, or be erased.
    #[doc(hidden)]
    pub fn drain_journal(&mut self, out: &mut Vec<Op>) {
        out.extend(self.journal.iter_mut().flat_map(|journal| journal.drain(..)));
    }

    #[inline]
    fn touch(&mut self, op: Op) {
        self.changes += 1;
        if let Some(journal) = &mut self.journal {
            journal.push(op);
        }
    }

    /// Whether any type or attribute here may print in a way that depends on the module.
    pub(crate) fn has_contextual_text(&self) -> bool {
        let has_attrs = |op| !self.attrs(op).is_empty() && self.attrs(op).to_attr().is_contextual();
        let has_props = |op| self.props(op).iter().flatten().any(|attr| attr.is_contextual());
        // Erased ops leave their properties behind, so one that is found must be traced to its op.
        let any_props = self.props.iter().fold(0, |ids, prop| ids | prop.map_or(0, Attr::id)) & CONTEXTUAL != 0;
        self.value_types.iter().fold(0, |ids, ty| ids | ty.id()) & CONTEXTUAL != 0
            || ((self.has_attrs || any_props) && self.unordered_ops().any(|op| has_attrs(op) || has_props(op)))
    }

    /// Whether `op` has no such type or attribute, and holds no other op or block.
    pub(crate) fn has_plain_text(&self, op: Op) -> bool {
        self.rare(op).is_none()
            && self.attrs(op).is_empty()
            && !self.props(op).iter().flatten().any(|attr| attr.is_contextual())
            && !self.operands(op).iter().chain(self.results(op)).any(|&value| self.ty(value).is_contextual())
    }

    fn shrink_to_fit(&mut self) {
        self.ops.shrink_to_fit();
        self.values.shrink_to_fit();
        self.blocks.shrink_to_fit();
        self.value_ids.shrink_to_fit();
        self.value_types.shrink_to_fit();
        self.operands.shrink_to_fit();
        self.props.shrink_to_fit();
        self.rare.shrink_to_fit();
    }
}
