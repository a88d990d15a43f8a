//! Removing the values that pass needlessly into, round and out of an op's regions.

use foldhash::HashMap;
use terrace_ir::{Block, Body, Definition, Op, SmallVec, Value, Values, smallvec};
use terrace_rewrite::{Pattern, Rewriter, Rewritten, patterns};

use super::{editing, rebuild, without};
use crate::scf::{ExecuteRegion, For, If, IndexSwitch, While, block, terminator, yields_of};

pub(super) const PATTERNS: &[Pattern] = patterns![
    forward_invariant_values => [ExecuteRegion, For, If, IndexSwitch, While],
    merge_duplicate_values => [ExecuteRegion, For, If, IndexSwitch, While],
    remove_unused_values => [ExecuteRegion, For, If, IndexSwitch, While]
];

/// Lists of equal length, where each sender's values may become each receiver's. One position in all
/// of them is a *lane*.
struct Channel {
    /// Ops whose last `width` operands are sent.
    senders: SmallVec<[Op; 2]>,
    /// A block whose last `width` arguments receive them.
    block: Option<Block>,
    /// An op whose results receive them.
    results: Option<Op>,
    width: usize,
}

impl Channel {
    fn all(ir: &Body, op: Op) -> SmallVec<[Channel; 2]> {
        let (results, width) = (Some(op), ir.results(op).len());
        let end = |region| terminator(ir, region);
        let entry = |region| Some(block(ir, region));
        match *ir.regions(op) {
            [body] if ir.is::<For>(op) => {
                smallvec![Channel { senders: smallvec![op, end(body)], block: entry(body), results, width }]
            }
            [before, after] if ir.is::<While>(op) => {
                let carried = ir.operands(op).len();
                smallvec![
                    Channel { senders: smallvec![op, end(after)], block: entry(before), results: None, width: carried },
                    Channel { senders: smallvec![end(before)], block: entry(after), results, width },
                ]
            }
            _ => smallvec![Channel { senders: yields_of(ir, op).collect(), block: None, results, width }],
        }
    }

    /// Divides a list into what is not in the channel, and what is.
    fn split<'a>(&self, values: &'a [Value]) -> (&'a [Value], &'a [Value]) {
        values.split_at(values.len() - self.width)
    }

    fn sent(&self, ir: &Body, lane: usize) -> impl Iterator<Item = Value> {
        self.senders.iter().map(move |&sender| self.split(ir.operands(sender)).1[lane])
    }

    fn received(&self, ir: &Body, lane: usize) -> impl Iterator<Item = Value> + use<> {
        let argument = self.block.map(|block| self.split(ir.args(block)).1[lane]);
        argument.into_iter().chain(self.results.map(|op| ir.results(op)[lane]))
    }

    fn lane_of(&self, ir: &Body, value: Value) -> Option<usize> {
        match ir.definition(value) {
            Definition::Argument(block, index) if Some(block) == self.block => {
                index.checked_sub(ir.args(block).len() - self.width)
            }
            _ => None,
        }
    }
}

/// The one value that can reach a lane, through any number of other lanes.
fn sole_origin(ir: &Body, channels: &[Channel], start: (usize, usize)) -> Option<Value> {
    let (mut lanes, mut visited, mut origin): (SmallVec<[_; 4]>, _, _) = (smallvec![start], 0, None);
    while let Some(&(channel, lane)) = lanes.get(visited) {
        visited += 1;
        for value in channels[channel].sent(ir, lane) {
            match channels.iter().enumerate().find_map(|(index, channel)| Some((index, channel.lane_of(ir, value)?))) {
                Some(source) if lanes.contains(&source) => {}
                Some(source) => lanes.push(source),
                None if *origin.get_or_insert(value) != value => return None,
                None => {}
            }
        }
    }
    origin
}

/// An argument or result that can only be one value from outside the op is that value.
fn forward_invariant_values(op: Op, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let channels = Channel::all(rw, op);
    editing(rw, |rw| {
        for (index, channel) in channels.iter().enumerate() {
            for lane in 0..channel.width {
                if let Some(origin) = sole_origin(rw, &channels, (index, lane))
                    && rw.is_defined_outside(origin, op)
                {
                    channel.received(rw, lane).for_each(|value| rw.replace_all_uses(value, origin));
                }
            }
        }
    })
}

/// Of the lanes that are always sent the same values, only the first is used.
fn merge_duplicate_values(op: Op, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    editing(rw, |rw| {
        for channel in Channel::all(rw, op).iter().filter(|channel| channel.width > 1 && !channel.senders.is_empty()) {
            let mut first_lanes = HashMap::<Values, usize>::default();
            for lane in 0..channel.width {
                let first = *first_lanes.entry(channel.sent(rw, lane).collect()).or_insert(lane);
                for (duplicate, original) in channel.received(rw, lane).zip(channel.received(rw, first)) {
                    rw.replace_all_uses(duplicate, original);
                }
            }
        }
    })
}

/// A lane goes if none of its receivers is used.
fn remove_unused_values(op: Op, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let is_unused = |channel: &Channel, lane| !channel.received(rw, lane).any(|value| rw.is_used(value));
    let with_unused_lanes = |channel: Channel| {
        let unused: SmallVec<[bool; 8]> = (0..channel.width).map(|lane| is_unused(&channel, lane)).collect();
        (unused.contains(&true) && !channel.senders.is_empty()).then_some((channel, unused))
    };
    let narrowed: Vec<_> = Channel::all(rw, op).into_iter().filter_map(with_unused_lanes).collect();
    editing(rw, |rw| {
        for (channel, unused) in narrowed {
            let narrow = |values: &[Value]| {
                let (others, lanes) = channel.split(values);
                [others, &without(lanes, &unused)].concat()
            };
            for &sender in &channel.senders {
                let operands = narrow(rw.operands(sender));
                rw.set_operands(sender, &operands);
            }
            if let Some(block) = channel.block {
                let arguments = narrow(rw.args(block));
                rw.set_args(block, &arguments);
            }
            if channel.results.is_some() {
                let kept = narrow(rw.results(op));
                let rebuilt = rebuild(op, &rw.types(&kept), rw.attrs(op), rw);
                for (old, new) in kept.into_iter().zip(Values::from_slice(rw.results(rebuilt))) {
                    rw.replace_all_uses(old, new);
                }
                rw.erase_op(op);
            }
        }
    })
}
