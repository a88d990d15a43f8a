//! The optimiser for ops on tensors of static size.
//!
//! 1. [`segments`] finds the runs of such ops, and [`read`] makes a graph of each. In it every op is a loop nest, or
//!    [node](nodes), with linear indices. [`digits`] splits loops to follow reshapes.
//! 2. [`fusion`] folds views into the indices of their readers, and merges nodes. [`evaluate`] runs those that depend
//!    only on constants, and [`scaling`] folds batch norms into weights.
//! 3. [`layout`] orders the axes of what is left, and [`write`] makes linalg ops of it again.

mod arrays;
mod digits;
mod evaluate;
mod formula;
mod fusion;
mod layout;
mod linear;
mod nodes;
mod read;
mod scaling;
mod segments;
mod write;

use foldhash::HashMap;
use terrace_dialects::linalg::Structured;
use terrace_ir::{Block, Body, Builder, Op, Point, Scope, Traits};
use terrace_rewrite::erase_unreachable_blocks;

use crate::Settings;
use nodes::Graph;
use segments::Segment;

#[derive(Clone, Copy)]
enum Fate {
    Fused(Op),
    Evaluated,
}

/// What became of each op that has no node of its own any more.
#[derive(Default)]
struct Fates(HashMap<Op, Fate>);

impl Fates {
    fn note(&mut self, op: Op, fate: Fate) {
        if !matches!(fate, Fate::Fused(host) if host == op) {
            self.0.insert(op, fate);
        }
    }
}

pub fn optimize(ir: &mut Body, scope: Scope<'_>, settings: &Settings) {
    let root = ir.root();
    if !ir.kind(root).has(Traits::Function) || !ir.may_have_type(|ty| ty.is_tensor()) {
        return;
    }
    erase_unreachable_blocks(ir, root);
    let hosts = ir.walk(root).filter(|&op| !Structured::is(ir, op));
    let blocks: Vec<Block> = hosts.flat_map(|op| ir.regions(op)).flat_map(|&region| ir.blocks(region)).collect();
    let segments: Vec<Segment> = blocks.into_iter().flat_map(|block| segments::of_block(ir, block)).collect();
    let loc = ir.loc(root);
    let b = &mut Builder::new(ir, scope, Point::Before(root), loc);
    for segment in &segments {
        if b.is_erased(segment.ops[0]) {
            continue;
        }
        let (mut graph, mut fates) = (read::read(b, scope.context, segment), Fates::default());
        simplify(&mut graph, settings, &mut fates);
        if settings.remarks {
            report(b, segment, &graph, &fates, settings);
        }
        write::write(b, segment, &graph);
        for &op in segment.ops.iter().rev().filter(|&&op| segment.replaces(op)) {
            b.erase_op(op);
        }
    }
    if !segments.is_empty() {
        for op in b.post_order(root).into_iter().rev().skip(1) {
            if !b.is_erased(op) && b.is_dead(op) {
                b.erase_op(op);
            }
        }
    }
}

fn simplify(graph: &mut Graph, settings: &Settings, fates: &mut Fates) {
    graph.remove_dead_code();
    for position in graph.positions() {
        let Some(node) = graph.get(position) else { continue };
        if let Some(known) = evaluate::with_known_loads(graph, node) {
            graph.set(position, known);
        }
        if fusion::is_view(graph.node(position)) {
            fusion::inline(graph, position, fates);
        }
        if graph.get(position).is_some()
            && !evaluate::fold(graph, position, !settings.reorders, fates)
            && !fusion::absorb_reduction(graph, position, fates)
        {
            fusion::inline(graph, position, fates);
        }
    }
    for position in graph.positions() {
        fusion::place_in_target(graph, position);
        if settings.reorders {
            scaling::fold_into_weights(graph, position);
        }
    }
    graph.remove_dead_code();
    layout::choose(graph);
}

fn report(b: &Builder<'_>, segment: &Segment, graph: &Graph, fates: &Fates, settings: &Settings) {
    let survivors: foldhash::HashSet<Op> = graph.nodes().map(|node| node.origin).collect();
    // An op that was fused into a later one shares that one's fate.
    let mut ends: HashMap<Op, Fate> = HashMap::default();
    for &op in segment.ops.iter().filter(|op| !survivors.contains(op)) {
        let mut chain = vec![op];
        let end = loop {
            let last = chain[chain.len() - 1];
            match ends.get(&last).or(fates.0.get(&last)) {
                Some(&Fate::Fused(host)) if !survivors.contains(&host) && chain.len() <= segment.ops.len() => {
                    chain.push(host)
                }
                end => break end.copied(),
            }
        };
        let Some(end) = end else { continue };
        ends.extend(chain.into_iter().map(|link| (link, end)));
        if Structured::is(b, op) {
            settings.remark(b, op, || match end {
                Fate::Fused(host) => format!("is fused into '{}'", b.kind(host)),
                Fate::Evaluated => "is evaluated at compile time".to_owned(),
            });
        }
    }
}
