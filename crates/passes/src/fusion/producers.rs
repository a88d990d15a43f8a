//! Computing a producer's elements where its consumer needs them.

use terrace_dialects::affine;
use terrace_dialects::linalg::{self, Generic, Index, IteratorType, Structured};
use terrace_ir::{AffineMap, Body, Builder, Definition, Mapping, Op, Values};
use terrace_rewrite::{Rewriter, Rewritten};

use super::{Port, build, copy_body, gives_all_sizes, on_tensors, ports};

pub fn fuse(op: Generic, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let consumer = Structured::of(rw, op.id)?;
    (0..consumer.inputs.len()).find_map(|position| fuse_input(&consumer, position, rw))
}

/// The `linalg.index` ops that belong to `op`.
fn indices_in(ir: &Body, op: &Structured) -> Vec<Index> {
    let owner = |inner: Op| ir.ancestors(inner).find(|&outer| outer != inner && Structured::is(ir, outer));
    ir.walk(op.id).filter_map(|inner| ir.view::<Index>(inner)).filter(|index| owner(index.id) == Some(op.id)).collect()
}

/// Maps each index of `producer` to its value in the consumer, whose loops `to_producer` takes.
fn map_indices(b: &mut Builder<'_>, indices: &[Index], to_producer: AffineMap, mapping: &mut Mapping) {
    if indices.is_empty() {
        return;
    }
    let own: Values = (0..to_producer.dims()).map(|dim| linalg::index(b, dim as i64)).collect();
    for index in indices {
        let map = to_producer.with_results(&[to_producer.results()[index.dim as usize]]);
        mapping.map(index.result, affine::apply(b, map, &own));
    }
}

fn fuse_input(consumer: &Structured, position: usize, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let Definition::Result(source, result) = rw.definition(consumer.inputs[position]) else { return None };
    let producer = on_tensors(rw, source).filter(|_| rw.is::<Generic>(source))?;
    let has_one_use = rw.results(source).iter().flat_map(|&value| rw.uses(value)).nth(1).is_none();
    // The body may run more often than it did, or later.
    let is_parallel = producer.iterators.iter().all(|&iterator| iterator == IteratorType::Parallel);
    let (own_inputs, own_outputs) = ports(rw, &producer);
    own_outputs[result].map.as_permutation().filter(|_| has_one_use && is_parallel && rw.is_effect_free(source))?;
    let indices = indices_in(rw, &producer);
    indices.iter().all(|index| rw.parent(index.id) == Some(source)).then_some(())?;

    let to_producer = own_outputs[result].map.inverse()?.compose(consumer.maps[position]);
    let moved = |port: &Port| Port { map: port.map.compose(to_producer), ..*port };
    let (mut inputs, mut outputs) = ports(rw, consumer);
    let fused = inputs.splice(position..=position, own_inputs.iter().map(moved)).next()?;
    // An output that the producer reads is only an input now, since no one uses what is written to it.
    let end = position + own_inputs.len();
    inputs.splice(end..end, own_outputs.iter().filter(|port| rw.is_used(port.argument)).map(moved));
    let has_sizes =
        |outputs: &[Port]| gives_all_sizes(inputs.iter().chain(outputs).map(|port| port.map), consumer.iterators.len());
    // The producer's output stays if only it gives a loop its size.
    let keeps_output = !has_sizes(&outputs)
        && !consumer.iterators.contains(&IteratorType::Reduction)
        && !rw.is_used(own_outputs[result].argument);
    outputs.splice(0..0, keeps_output.then(|| moved(&own_outputs[result])));
    has_sizes(&outputs).then_some(())?;

    let new = build(rw, consumer, &inputs, &outputs, |b, mapping| {
        map_indices(b, &indices, to_producer, mapping);
        let elements = copy_body(b, &producer, mapping, |ir, op| ir.is::<Index>(op));
        mapping.map(fused.argument, elements[result]);
        keeps_output
            .then_some(elements[result])
            .into_iter()
            .chain(copy_body(b, consumer, mapping, |_, _| false))
            .collect()
    });
    Some(rw.replace(consumer.id, &new.results[usize::from(keeps_output)..]))
}
