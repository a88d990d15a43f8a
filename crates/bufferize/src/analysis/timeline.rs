//! Numbers the ops of a function, so that the live range of a tensor is a few intervals.

use std::iter::successors;
use std::ops::RangeInclusive;

use foldhash::HashMap;
use terrace_dialects::scf::InParallel;
use terrace_ir::{Block, Body, Definition, IdMap, Op, Region, SmallVec, Value};
use terrace_rewrite::Structure;
use terrace_rewrite::analysis::flow;

pub type Time = u32;
pub type Intervals = SmallVec<[RangeInclusive<Time>; 2]>;

/// The time of an op or a block, and of the last thing inside it.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Span {
    pub start: Time,
    pub end: Time,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Loop,
    ParallelLoop,
    /// A region that excludes the earlier ones of its op, of which the first starts at this time.
    Alternative(Time),
}

/// A loop, or one region of a conditional: a part of the function that does not simply run once.
struct Construct {
    span: Span,
    kind: Kind,
    /// The construct around this one.
    outer: Option<usize>,
}

#[derive(Default)]
pub struct Timeline {
    /// The ops, in the order of their times.
    pub ops: Vec<Op>,
    spans: IdMap<Op, Span>,
    blocks: IdMap<Block, Span>,
    /// The innermost construct around each op.
    innermost: IdMap<Op, Option<usize>>,
    constructs: Vec<Construct>,
    current: Option<usize>,
    now: Time,
}

/// The times at which a write would change what a read sees.
pub struct LiveRange {
    pub intervals: Intervals,
    /// From this time on, a write may come between two runs of the read.
    pub repeats_from: Time,
}

impl Timeline {
    pub fn of(ir: &Body) -> Timeline {
        let mut timeline = Timeline::default();
        for &region in ir.regions(ir.root()) {
            timeline.add_region(ir, region);
        }
        timeline.spans.set(ir.root(), Span { start: 0, end: timeline.now });
        timeline
    }

    fn open(&mut self, kind: Kind) {
        let start = self.now + 1;
        self.constructs.push(Construct { span: Span { start, end: start }, kind, outer: self.current });
        self.current = Some(self.constructs.len() - 1);
    }

    fn close(&mut self) {
        let construct = &mut self.constructs[self.current.expect("a construct is open")];
        (construct.span.end, self.current) = (self.now, construct.outer);
    }

    fn add_op(&mut self, ir: &Body, op: Op) {
        self.now += 1;
        let start = self.now;
        self.ops.push(op);
        self.innermost.set(op, self.current);
        match (ir.regions(op), flow::structure(ir, op)) {
            ([], _) => {}
            (regions, Some(Structure::Choice)) => {
                for &region in regions {
                    self.open(Kind::Alternative(start + 1));
                    self.add_region(ir, region);
                    self.close();
                }
            }
            (&[updates], _) if ir.is::<InParallel>(op) => self.add_region(ir, updates),
            (regions, structure) => {
                let is_sequential = matches!(structure, Some(Structure::For | Structure::While));
                self.open(if is_sequential { Kind::Loop } else { Kind::ParallelLoop });
                for &region in regions {
                    self.add_region(ir, region);
                }
                self.close();
            }
        }
        self.spans.set(op, Span { start, end: self.now });
    }

    /// A branch that goes back makes a loop of all the blocks in between. Loops that overlap are made to nest.
    fn add_region(&mut self, ir: &Body, region: Region) {
        let blocks = flow::ordered_blocks(ir, region);
        let positions: HashMap<Block, usize> =
            if blocks.len() > 1 { blocks.iter().copied().zip(0..).collect() } else { Default::default() };
        let mut last_blocks = Vec::new();
        for (position, &block) in blocks.iter().enumerate() {
            let latch = ir.predecessors(block).filter_map(|from| positions.get(&from).copied()).max();
            if let Some(latch) = latch.filter(|&latch| latch >= position) {
                self.open(Kind::Loop);
                last_blocks.push(latch);
            }
            self.now += 1;
            let start = self.now;
            for op in ir.ops(block) {
                self.add_op(ir, op);
            }
            self.blocks.set(block, Span { start, end: self.now });
            while last_blocks.pop_if(|last| *last <= position).is_some() {
                self.close();
            }
        }
    }

    pub fn span(&self, op: Op) -> Span {
        self.spans.get(op)
    }

    pub fn start_of(&self, block: Block) -> Time {
        self.blocks.get(block).start
    }

    /// The time during which `value` is being defined.
    pub fn definition(&self, ir: &Body, value: Value) -> Span {
        match ir.definition(value) {
            Definition::Result(op, _) => self.span(op),
            Definition::Argument(block, _) => Span { start: self.start_of(block), end: self.start_of(block) },
        }
    }

    /// The constructs around `op` that begin after `time`, innermost first.
    fn entered_since(&self, op: Op, time: Time) -> impl Iterator<Item = &Construct> {
        let around = successors(self.innermost.get(op), |&construct| self.constructs[construct].outer);
        around.map(|construct| &self.constructs[construct]).take_while(move |construct| construct.span.start > time)
    }

    /// Whether several threads run `op` on what was made at `time`.
    pub fn is_shared(&self, op: Op, time: Time) -> bool {
        self.entered_since(op, time).any(|construct| construct.kind == Kind::ParallelLoop)
    }

    /// The live range of elements that are written during `definition`, and read by `reader`.
    pub fn live_range(&self, definition: Span, reader: Op) -> LiveRange {
        let (mut intervals, mut end, mut repeats_from) = (Intervals::new(), self.span(reader).start, Time::MAX);
        for construct in self.entered_since(reader, definition.start) {
            if let Kind::Alternative(first) = construct.kind {
                if first < construct.span.start {
                    intervals.push(construct.span.start..=end);
                    end = first - 1;
                }
            } else {
                intervals.clear();
                (end, repeats_from) = (construct.span.end, construct.span.start);
            }
        }
        // What happens inside the op that defines the elements is that op's concern.
        if definition.start < definition.end {
            intervals.push(definition.start..=definition.start);
        }
        intervals.push(definition.end + Time::from(definition.start < definition.end)..=end);
        intervals.retain(|interval| !interval.is_empty());
        LiveRange { intervals, repeats_from }
    }
}
