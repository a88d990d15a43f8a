//! Choosing the order in memory of the axes of each temporary array.
//!
//! A product or a convolution puts innermost the axes that only its weights have, along which its vectors run. Other
//! nodes follow what they read. So a network whose first layer is a convolution has its channels last throughout.

use std::cmp::Reverse;

use super::arrays::{Access, is_window};
use super::evaluate;
use super::formula::Scalar;
use super::nodes::{Factors, Graph, Node};

/// An axis shorter than this cannot fill a vector.
const LEAST_VECTOR: i64 = 8;

pub fn choose(graph: &mut Graph) {
    let mut is_chosen: Vec<bool> = graph.arrays.iter().map(|array| !array.is_temporary()).collect();
    for position in graph.positions() {
        let Some(node) = graph.get(position).filter(|node| node.formula.loads().next().is_some()) else { continue };
        let mut layouts = Vec::new();
        for (store, _) in &node.stores {
            if !std::mem::replace(&mut is_chosen[store.array], true) {
                layouts.push((store.array, layout_for(graph, node, store)));
            }
        }
        for (array, layout) in layouts {
            graph.arrays[array].layout = layout;
        }
        transpose_constants(graph, position);
    }
}

/// Gives the node at `position` a transposed copy of each constant whose elements its vectors would have to gather, such
/// as the filters of a depthwise convolution. A product's kernel packs its own.
fn transpose_constants(graph: &mut Graph, position: usize) {
    let node = graph.node(position).clone();
    let store = &node.stores[0].0;
    let written = graph.arrays[store.array].position(&store.indices);
    let Some(innermost) = node.loops(false).find(|&own| written.factor(own) == 1) else { return };
    let is_contiguous = |load: &Access| graph.arrays[load.array].position(&load.indices).factor(innermost) == 1;
    let is_known = |load: &Access| graph.arrays[load.array].elements.is_some();
    let in_terms = node.innermost();
    if !node.formula.loads().any(|(id, load)| in_terms[id] && !is_known(load) && is_contiguous(load)) {
        return;
    }
    let is_gathered = |load: &Access| {
        is_known(load) && load.uses(innermost) && !is_contiguous(load) && !load.has_window(&node.reduces)
    };
    let gathered: Vec<usize> = node.formula.loads().filter(|(_, load)| is_gathered(load)).map(|load| load.0).collect();
    let mut changed = node.clone();
    for id in gathered {
        let Scalar::Load(load) = &node.formula.scalars[id] else { continue };
        let mut loops: Vec<usize> = (0..node.extents.len()).filter(|&own| own != innermost && load.uses(own)).collect();
        loops.push(innermost);
        let count = loops.iter().fold(1_i64, |count, &own| count.saturating_mul(node.extents[own]));
        if count <= graph.arrays[load.array].len()
            && let Some(copy) = evaluate::tabulate(graph, &node, &loops, id, graph.arrays[load.array].element)
        {
            changed.formula.scalars[id] = Scalar::Load(copy);
        }
    }
    graph.set(position, changed.rebuilt(&changed.identity(), |_, _| None));
}

fn layout_for(graph: &Graph, node: &Node, store: &Access) -> Vec<usize> {
    let weights = node.factors().and_then(|factors| weights_of(graph, node, &factors, store));
    let (leader, loops) = weights.clone().or_else(|| main_input(graph, node)).unzip();
    let position = leader.map(|leader| graph.arrays[leader.array].position(&leader.indices)).unwrap_or_default();
    let stride = |axis: &usize| {
        let leading =
            store.indices[*axis].terms().iter().filter(|term| loops.iter().flatten().any(|&own| own == term.0));
        leading.map(|term| position.factor(term.0).abs()).min().unwrap_or(i64::MAX)
    };
    let mut layout: Vec<usize> = (0..store.indices.len()).collect();
    layout.sort_by_key(|axis| Reverse(stride(axis)));
    let is_packed = weights.is_some_and(|(weights, _)| graph.arrays[weights.array].elements.is_some());
    if let Some(channels) = channels_wanted(graph, store.array).filter(|_| !is_packed) {
        layout.retain(|&axis| axis != channels);
        layout.push(channels);
    }
    layout
}

/// The factor that a kernel would load as vectors, with the loops that only it has.
fn weights_of<'a>(
    graph: &Graph,
    node: &Node,
    factors: &Factors<'a>,
    store: &Access,
) -> Option<(&'a Access, Vec<usize>)> {
    let [first, second] = factors.accesses;
    let sides = [(first, node.own_loops(first, second)), (second, node.own_loops(second, first))];
    let suits = |(access, loops): &(&Access, Vec<usize>)| {
        let length: i64 = loops.iter().map(|&own| node.extents[own]).product();
        !access.has_window(&node.reduces) && length >= LEAST_VECTOR
    };
    sides.into_iter().filter(suits).max_by_key(|(access, loops)| {
        let last_axis = store.indices.iter().rposition(|index| loops.iter().any(|&own| index.factor(own) != 0));
        (graph.arrays[access.array].elements.is_some(), last_axis)
    })
}

/// The first of the largest arrays that every parallel loop moves through, with those loops.
fn main_input<'a>(graph: &Graph, node: &'a Node) -> Option<(&'a Access, Vec<usize>)> {
    let loads = node.formula.loads().map(|load| load.1).filter(|load| node.loops(false).all(|own| load.uses(own)));
    let main = loads.min_by_key(|load| {
        let array = &graph.arrays[load.array];
        (!array.is_temporary(), Reverse(array.len().min(node.iterations(true))))
    })?;
    Some((main, node.loops(false).collect()))
}

/// The axis of `array` that a convolution sums over with no window, which that convolution wants innermost.
fn channels_wanted(graph: &Graph, array: usize) -> Option<usize> {
    graph.arrays[array].readers.iter().find_map(|&reader| {
        let node = graph.node(reader);
        let image =
            node.factors()?.accesses.into_iter().find(|load| load.array == array && load.has_window(&node.reduces))?;
        image.indices.iter().rposition(|index| {
            let sums = |&(position, _): &(usize, i64)| node.reduces[position] && node.extents[position] >= LEAST_VECTOR;
            !is_window(index, &node.reduces) && index.terms().iter().any(sums)
        })
    })
}
