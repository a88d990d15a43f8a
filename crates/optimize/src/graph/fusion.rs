//! Fusing nodes along the flow of data.
//!
//! An elementwise node is computed where it is read, if that adds little work, or else becomes the epilogue of the
//! reduction that feeds it. Nodes only ever move later, to a reader, so every value that they use is still defined.

use terrace_dialects::{arith, math};
use terrace_ir::{Op, View};

use super::arrays::Access;
use super::formula::Scalar;
use super::linear::Linear;
use super::nodes::{Graph, Node};
use super::{Fate, Fates};

/// Bounds on a fused node, which keep its values in registers and its code small.
const MOST_SCALARS: usize = 192;
const MOST_LOADS: usize = 16;

/// Up to this many simple ops cost less to repeat than a store and a load.
const MOST_REPEATED_OPS: usize = 4;

/// Whether the node computes nothing: it is a view, or it repeats one value.
pub fn is_view(node: &Node) -> bool {
    let is_plain = |scalar| matches!(scalar, &Scalar::Load(_) | &Scalar::Constant(_) | &Scalar::Outer(_));
    !node.is_reduction() && matches!(&node.formula.scalars[..], [only] if is_plain(only))
}

/// The only store of `node`, if that is all that writes a temporary array, with one loop for each axis.
fn sole_store<'a>(graph: &Graph, node: &'a Node) -> Option<&'a Access> {
    let [(store, _)] = &node.stores[..] else { return None };
    let array = &graph.arrays[store.array];
    let is_sole = array.is_temporary() && array.writers.len() == 1 && node.checks.is_empty();
    (is_sole && store.is_permutation(&array.shape, &node.extents)).then_some(store)
}

fn fits(nodes: [&Node; 2], copies: usize) -> bool {
    let total = |count: fn(&Node) -> usize| count(nodes[0]) * copies + count(nodes[1]) - copies;
    total(|node| node.formula.scalars.len()) <= MOST_SCALARS && total(|node| node.formula.loads().count()) <= MOST_LOADS
}

/// Whether computing `node` at each of its uses costs less than storing it.
fn is_cheap(graph: &Graph, node: &Node) -> bool {
    let (mut ops, mut varies) = (0, Vec::new());
    for scalar in &node.formula.scalars {
        varies.push(match scalar {
            Scalar::Constant(_) | Scalar::Outer(_) => false,
            Scalar::Gather(..) => return false,
            Scalar::Apply(_, operands) if !operands.iter().any(|&id| varies[id]) => false,
            Scalar::Apply(operator, _) => {
                let divides = [arith::DivF::KIND, arith::RemF::KIND, arith::DivSI::KIND, arith::DivUI::KIND];
                if *operator.kind.dialect() == math::DIALECT || divides.contains(&operator.kind) {
                    return false;
                }
                ops += 1;
                true
            }
            _ => true,
        });
    }
    let streams = node.formula.loads().filter(|&(id, access)| !graph.repeats(node, id, access));
    ops <= MOST_REPEATED_OPS && streams.count() <= 1
}

/// Computes the elementwise node at `position` in those of its readers that gain by it. Removes it if none is left.
pub fn inline(graph: &mut Graph, position: usize, fates: &mut Fates) {
    let producer = graph.node(position).clone();
    let Some(store) = sole_store(graph, &producer).filter(|_| !producer.is_reduction()) else { return };
    let mut readers = graph.arrays[store.array].readers.clone();
    let uses = |reader: usize| graph.node(reader).formula.loads().filter(|(_, access)| access.array == store.array);
    let repeats = |reader: usize| uses(reader).any(|(id, access)| graph.repeats(graph.node(reader), id, access));
    if is_view(&producer) {
        // A product needs its factors in memory, even one that repeats a few values.
        let is_broadcast = producer.as_copy().is_none_or(|source| graph.repeats(&producer, 0, source));
        let is_factor = |reader: usize| {
            let node = graph.node(reader);
            node.is_reduction()
                && uses(reader).any(|(id, access)| node.innermost()[id] && graph.repeats(node, id, access))
        };
        readers.retain(|&reader| !(is_broadcast && is_factor(reader)));
    } else {
        let count: usize = readers.iter().map(|&reader| uses(reader).count()).sum();
        // A copy among several readers goes away when the array is placed in its target.
        let is_copied = || readers.iter().any(|&reader| graph.node(reader).as_copy().is_some());
        let suits = |&reader: &usize| !repeats(reader) && fits([&producer, graph.node(reader)], uses(reader).count());
        if !readers.iter().all(suits) || count > 1 && (!is_cheap(graph, &producer) || is_copied()) {
            return;
        }
    }
    for &reader in &readers {
        let shape = &graph.arrays[store.array].shape;
        let (node, value) = (graph.node(reader), producer.stores[0].1);
        let mut fused = node.rebuilt(&node.identity(), |formula, scalar| match scalar {
            Scalar::Load(load) if load.array == store.array => {
                let loops = store.loops_at(&load.indices, shape, &producer.extents)?;
                Some(formula.copy_from(&producer.formula, [value], &loops, |_, _| None)[value])
            }
            _ => None,
        });
        if node.as_copy().is_some() && !is_view(&producer) {
            fused.origin = producer.origin;
        }
        fates.note(producer.origin, Fate::Fused(fused.origin));
        graph.set(reader, fused);
    }
    if graph.arrays[store.array].readers.is_empty() {
        graph.remove(position);
    }
}

/// Makes the elementwise node at `position` the epilogue of a reduction that only it reads. Returns whether it did.
pub fn absorb_reduction(graph: &mut Graph, position: usize, fates: &mut Fates) -> bool {
    let consumer = graph.node(position);
    if consumer.is_reduction() || !consumer.checks.is_empty() {
        return false;
    }
    let candidates = consumer.formula.loads().filter_map(|(_, load)| {
        let array = &graph.arrays[load.array];
        let (&[writer], [_]) = (&array.writers[..], &array.readers[..]) else { return None };
        let reduction = graph.node(writer);
        let is_read_once = load.covers_once(&array.shape, &consumer.extents)
            && array.len() == consumer.iterations(true)
            && consumer.formula.loads().filter(|(_, other)| other.array == load.array).count() == 1;
        let suits =
            reduction.is_reduction() && sole_store(graph, reduction).is_some() && fits([reduction, consumer], 1);
        (is_read_once && suits).then_some((writer, load))
    });
    // The latest one moves the least.
    let Some((writer, load)) = candidates.max_by_key(|candidate| candidate.0) else { return false };
    let fused = with_epilogue(graph, graph.node(writer), consumer, load);
    let origins: [Op; 2] = [consumer.origin, fused.origin];
    fates.note(origins[0], Fate::Fused(origins[1]));
    graph.remove(writer);
    graph.set(position, fused);
    true
}

/// `reduction` over the loops of `consumer`, which reads its result through `load`.
fn with_epilogue(graph: &Graph, reduction: &Node, consumer: &Node, load: &Access) -> Node {
    let shape = &graph.arrays[load.array].shape;
    let mut loops =
        reduction.stores[0].0.loops_at(&load.indices, shape, &reduction.extents).expect("the store is sole");
    let (mut extents, mut reduces) = (consumer.extents.clone(), consumer.reduces.clone());
    for position in reduction.loops(true) {
        loops[position] = Linear::of_loop(extents.len());
        extents.push(reduction.extents[position]);
        reduces.push(true);
    }
    let mut fused = Node { extents, reduces, place: consumer.place, ..reduction.rebuilt(&loops, |_, _| None) };
    let result = fused.stores[0].1;
    let ids = fused.formula.copy_from(&consumer.formula, consumer.roots(), &consumer.identity(), |_, scalar| {
        (scalar.array() == Some(load.array)).then_some(result)
    });
    fused.stores = consumer.stores.iter().map(|(access, id)| (access.clone(), ids[*id])).collect();
    fused
}

/// If the node at `position` copies a whole temporary array, has that array live in the copy's target instead.
pub fn place_in_target(graph: &mut Graph, position: usize) {
    let Some(copy) = graph.get(position) else { return };
    let Some(source) = copy.as_copy().cloned() else { return };
    let (target, extents) = (copy.stores[0].0.clone(), copy.extents.clone());
    let (from, to) = (&graph.arrays[source.array], &graph.arrays[target.array]);
    let is_whole = source.is_permutation(&from.shape, &extents) && from.len() == copy.iterations(true);
    // A node that read and wrote one tensor would be given a copy of it.
    let meets = |some: &[usize], others: &[usize]| {
        some.iter().any(|node| *node != position && others.binary_search(node).is_ok())
    };
    let is_apart =
        !meets(&from.readers, &to.writers) && !meets(&from.writers, &to.readers) && !meets(&from.writers, &to.writers);
    if !from.is_temporary() || !is_whole || !is_apart {
        return;
    }
    let (shape, mut users) = (from.shape.clone(), [&from.readers[..], &from.writers].concat());
    users.retain(|&user| user != position);
    graph.remove(position);
    let moved = |access: &Access| {
        let loops = source.loops_at(&access.indices, &shape, &extents).filter(|_| access.array == source.array)?;
        Some(target.substitute(&loops))
    };
    for user in users {
        let node = graph.node(user);
        let mut node = node.rebuilt(&node.identity(), |formula, scalar| {
            let Scalar::Load(load) = scalar else { return None };
            Some(formula.push(Scalar::Load(moved(load)?), terrace_ir::Loc::UNKNOWN))
        });
        for (store, _) in &mut node.stores {
            if let Some(access) = moved(store) {
                *store = access;
            }
        }
        graph.set(user, node);
    }
}
