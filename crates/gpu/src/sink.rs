//! `--gpu-launch-sink-index-computations`: a launch computes cheap values itself, and so takes fewer arguments.

use foldhash::HashSet;
use terrace_dialects::{arith, memref};
use terrace_ir::{Body, Mapping, Op, Point, Value};
use terrace_rewrite::{PassInfo, on_each_body};

use crate::ops::Launch;
use crate::outline::captured;

/// The longest chain of ops that is copied for one value.
const MOST_DEPTH: usize = 256;

pub(crate) static PASS: PassInfo = PassInfo::new(
    "gpu-launch-sink-index-computations",
    "Copy constants, sizes, comparisons and selections into the launches that use them",
    |_, _| {
        Ok(on_each_body(|ir, _| {
            for launch in ir.post_order(ir.root()).into_iter().filter_map(|op| ir.view(op)).collect::<Vec<Launch>>() {
                sink_operands(ir, &launch, is_cheap);
            }
            Ok(())
        }))
    },
);

fn is_cheap(ir: &Body, op: Op) -> bool {
    let is_constant = matches!(ir.results(op), &[result] if ir.constant(result).is_some());
    is_constant || ir.is::<memref::Dim>(op) || ir.is::<arith::Select>(op) || ir.is::<arith::CmpI>(op)
}

struct Sinking {
    is_cheap: fn(&Body, Op) -> bool,
    captured: HashSet<Value>,
    seen: HashSet<Op>,
    /// The results of `order`.
    available: HashSet<Value>,
    /// The ops to copy, each after those that it uses.
    order: Vec<Op>,
}

impl Sinking {
    /// Adds `op` if it can be computed from what the launch captures anyway. Returns whether it is added.
    fn add(&mut self, ir: &Body, op: Op, depth: usize) -> bool {
        if !self.seen.insert(op) {
            return ir.results(op).iter().all(|result| self.available.contains(result));
        }
        if depth > MOST_DEPTH || !(self.is_cheap)(ir, op) {
            return false;
        }
        for &operand in ir.operands(op) {
            let is_sunk = ir.def_op(operand).is_some_and(|source| self.add(ir, source, depth + 1));
            if !is_sunk && !self.captured.contains(&operand) {
                return false;
            }
        }
        self.order.push(op);
        self.available.extend(ir.results(op));
        true
    }
}

/// Copies into `launch` the ops that it uses and for which `is_cheap` holds.
pub fn sink_operands(ir: &mut Body, launch: &Launch, is_cheap: fn(&Body, Op) -> bool) {
    let (used, Some(entry)) = (captured(ir, launch.body), ir.entry(launch.body)) else { return };
    let captured = used.iter().copied().collect();
    let mut sinking =
        Sinking { is_cheap, captured, seen: HashSet::default(), available: HashSet::default(), order: Vec::new() };
    for op in used.into_iter().filter_map(|value| ir.def_op(value)) {
        sinking.add(ir, op, 0);
    }
    let (start, mut mapping): (Point, _) = (ir.start_of(entry), Mapping::default());
    for op in sinking.order {
        let copy = ir.clone_op(op, start, &mut mapping);
        for index in 0..ir.results(op).len() {
            let (old, new) = (ir.results(op)[index], ir.results(copy)[index]);
            ir.replace_uses_if(old, new, |ir, used| used.op != launch.id && ir.contains(launch.id, used.op));
        }
    }
}
