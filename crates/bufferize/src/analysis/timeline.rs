//! Numbers the ops of a function, so that the time for which a tensor must last is a few intervals.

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

/// A stretch of the function that does not simply run once.
struct Stretch {
    span: Span,
    kind: Kind,
    outer: Option<usize>,
}

#[derive(Default)]
pub struct Timeline {
    /// In order.
    pub ops: Vec<Op>,
    spans: IdMap<Op, Span>,
    blocks: IdMap<Block, Span>,
    innermost: IdMap<Op, Option<usize>>,
    stretches: Vec<Stretch>,
    current: Option<usize>,
    now: Time,
}

/// When a write would change what a read sees.
pub struct Lifetime {
    pub intervals: Intervals,
    /// From this time on, a write may come between two runs of the read.
    pub repeats_from: Time,
}

impl Timeline {
    pub fn of(ir: &Body) -> Timeline {
        let mut timeline = Timeline::default();
        ir.regions(ir.root()).iter().for_each(|&region| timeline.add_region(ir, region));
        timeline.spans.set(ir.root(), Span { start: 0, end: timeline.now });
        timeline
    }

    fn open(&mut self, kind: Kind) {
        let start = self.now + 1;
        self.stretches.push(Stretch { span: Span { start, end: start }, kind, outer: self.current });
        self.current = Some(self.stretches.len() - 1);
    }

    fn close(&mut self) {
        let stretch = &mut self.stretches[self.current.expect("a stretch is open")];
        (stretch.span.end, self.current) = (self.now, stretch.outer);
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
                regions.iter().for_each(|&region| self.add_region(ir, region));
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
            ir.ops(block).for_each(|op| self.add_op(ir, op));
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

    /// When `value` is being made.
    pub fn definition(&self, ir: &Body, value: Value) -> Span {
        match ir.definition(value) {
            Definition::Result(op, _) => self.span(op),
            Definition::Argument(block, _) => Span { start: self.start_of(block), end: self.start_of(block) },
        }
    }

    /// The stretches around `op` that begin after `time`, innermost first.
    fn entered_since(&self, op: Op, time: Time) -> impl Iterator<Item = &Stretch> {
        let around = successors(self.innermost.get(op), |&stretch| self.stretches[stretch].outer);
        around.map(|stretch| &self.stretches[stretch]).take_while(move |stretch| stretch.span.start > time)
    }

    /// Whether several threads run `op` on what was made at `time`.
    pub fn is_shared(&self, op: Op, time: Time) -> bool {
        self.entered_since(op, time).any(|stretch| stretch.kind == Kind::ParallelLoop)
    }

    /// For elements that are written during `birth`, and read by `reader`.
    pub fn lifetime(&self, birth: Span, reader: Op) -> Lifetime {
        let (mut intervals, mut end, mut repeats_from) = (Intervals::new(), self.span(reader).start, Time::MAX);
        for stretch in self.entered_since(reader, birth.start) {
            if let Kind::Alternative(first) = stretch.kind {
                if first < stretch.span.start {
                    intervals.push(stretch.span.start..=end);
                    end = first - 1;
                }
            } else {
                intervals.clear();
                (end, repeats_from) = (stretch.span.end, stretch.span.start);
            }
        }
        // What happens inside the op that makes them is that op's concern.
        if birth.start < birth.end {
            intervals.push(birth.start..=birth.start);
        }
        intervals.push(birth.end + Time::from(birth.start < birth.end)..=end);
        intervals.retain(|interval| !interval.is_empty());
        Lifetime { intervals, repeats_from }
    }
}
