//! From nodes back to linalg ops on tensors.
//!
//! A reduction becomes up to three neighbouring ops, which start its accumulators, reduce and finish. The kernel
//! generator makes one loop nest of those again.

use std::cmp::Reverse;

use terrace_dialects::bufferization::ToTensor;
use terrace_dialects::linalg::{self, Fill, Generic, IteratorType, Structured};
use terrace_dialects::mixed::Mixed;
use terrace_dialects::shaping::{DestinationStyle, Window};
use terrace_dialects::tensor::{self, ExtractSlice, InsertSlice};
use terrace_dialects::{arith, build};
use terrace_ir::{AffineMap, Attr, Builder, NewOp, Point, Type, Value, Values};

use super::arrays::Access;
use super::formula::{Scalar, ScalarId};
use super::linear::Linear;
use super::nodes::{Graph, Node};
use super::segments::Segment;
use crate::settings::ORIGIN;
use build::Arithmetic;

/// Builds the nodes, and gives the ops outside the graph their new tensors.
pub fn write(b: &mut Builder<'_>, segment: &Segment, graph: &Graph) {
    let mut writer = Writer { segment, graph, tensors: graph.arrays.iter().map(|array| array.input).collect() };
    for node in graph.nodes() {
        (b.point, b.loc) = (Point::Before(node.place), b.loc(node.origin));
        writer.node(b, &in_memory_order(graph, node));
    }
    for (position, array) in graph.arrays.iter().enumerate() {
        if let Some(old) = array.output {
            let new = writer.tensor(b, position);
            b.replace_all_uses(old, new);
        }
    }
}

/// `node` with its parallel loops first, in the order of its first store.
fn in_memory_order(graph: &Graph, node: &Node) -> Node {
    let store = &node.stores[0].0;
    let position = graph.arrays[store.array].position(&store.indices);
    let mut order: Vec<usize> = node.loops(false).collect();
    order.sort_by_key(|&old| Reverse(position.factor(old).abs()));
    order.extend(node.loops(true));
    let mut loops = node.identity();
    for (new, &old) in order.iter().enumerate() {
        loops[old] = Linear::of_loop(new);
    }
    let (extents, reduces) = order.iter().map(|&old| (node.extents[old], node.reduces[old])).unzip();
    Node { extents, reduces, ..node.rebuilt(&loops, |_, _| None) }
}

/// A tensor, and its element in each iteration.
#[derive(Clone)]
struct Operand {
    tensor: Value,
    indices: Vec<Linear>,
}

/// One linalg op for a part of a node.
struct Nest<'a> {
    node: &'a Node,
    /// How many of the node's loops it has.
    loops: usize,
    /// Each output, and what is stored in it.
    outputs: Vec<(Operand, ScalarId)>,
    checks: &'a [ScalarId],
    /// The results of the reduction, for an op that runs after it.
    totals: &'a [Operand],
}

struct Writer<'a> {
    segment: &'a Segment,
    graph: &'a Graph,
    /// The latest tensor of each array.
    tensors: Vec<Option<Value>>,
}

impl Writer<'_> {
    fn tensor(&mut self, b: &mut Builder<'_>, position: usize) -> Value {
        if let Some(tensor) = self.tensors[position] {
            return tensor;
        }
        let array = &self.graph.arrays[position];
        let ty = Type::tensor(&array.layout.iter().map(|&axis| array.shape[axis]).collect::<Vec<_>>(), array.element);
        let tensor = match (&array.elements, array.output.and_then(|old| b.def_op(old))) {
            (Some(elements), Some(old)) => b.at(Point::Before(old), |b| arith::constant(b, elements.to_attr(ty))),
            (Some(elements), None) => arith::constant(b, elements.to_attr(ty)),
            (None, _) => self.destination(b, position).unwrap_or_else(|| tensor::empty(b, &[], ty)),
        };
        self.tensors[position] = Some(tensor);
        tensor
    }

    /// The tensor from outside that an output is an update of, so that it still can be updated in place.
    fn destination(&self, b: &Builder<'_>, position: usize) -> Option<Value> {
        let old =
            self.graph.arrays[position].output.filter(|&old| b.def_op(old).map(Point::Before) == Some(b.point))?;
        let updated = |&tensor: &Value| {
            b.def_op(tensor).filter(|&op| self.segment.replaces(op) && Structured::is(b, op))?;
            DestinationStyle::tied_init(b, tensor)
        };
        let first = std::iter::successors(Some(old), updated).last()?;
        // An argument, a memref, or a slice at a computed offset, such as a loop's tile.
        let is_memory =
            |op| b.is::<ToTensor>(op) || b.view::<ExtractSlice>(op).is_some_and(|slice| !slice.offsets.is_empty());
        b.def_op(first).is_none_or(is_memory).then_some(first)
    }

    fn operand(&mut self, b: &mut Builder<'_>, access: &Access) -> Operand {
        let layout = &self.graph.arrays[access.array].layout;
        Operand {
            tensor: self.tensor(b, access.array),
            indices: layout.iter().map(|&axis| access.indices[axis].clone()).collect(),
        }
    }

    fn node(&mut self, b: &mut Builder<'_>, node: &Node) {
        let parallel = node.loops(false).count();
        let nest = |outputs, loops| Nest { node, loops, outputs, checks: &[], totals: &[] };
        let mut totals = Vec::new();
        if node.is_reduction() {
            // An accumulator that is stored as it is needs no tensor of its own.
            let is_stored = |(index, (access, id)): (usize, &(Access, ScalarId))| {
                let shape = &self.graph.arrays[access.array].shape;
                node.formula.scalars[*id] == Scalar::Total(index) && access.is_permutation(shape, &node.extents)
            };
            let is_direct =
                node.stores.len() == node.accumulators.len() && node.stores.iter().enumerate().all(is_stored);
            let mut outputs = Vec::new();
            for (index, accumulator) in node.accumulators.iter().enumerate() {
                let mut output = if is_direct {
                    self.operand(b, &node.stores[index].0)
                } else {
                    let tensor = tensor::empty(b, &[], Type::tensor(&node.extents[..parallel], accumulator.element));
                    Operand { tensor, indices: node.identity()[..parallel].to_vec() }
                };
                output.tensor = match self.input_like(b, &node.formula.scalars[accumulator.initial], &output) {
                    Some(input) => input,
                    None => self.nest(b, &nest(vec![(output.clone(), accumulator.initial)], parallel))[0],
                };
                outputs.push((output, accumulator.next));
            }
            totals = outputs.iter().map(|output| output.0.clone()).collect();
            let results = self.nest(b, &Nest { checks: &node.checks, ..nest(outputs, node.extents.len()) });
            if is_direct {
                return self.store(node, &results);
            }
            for (total, result) in totals.iter_mut().zip(results) {
                total.tensor = result;
            }
        }
        let outputs = node.stores.iter().map(|(access, id)| (self.operand(b, access), *id)).collect();
        let checks = if node.is_reduction() { &[] } else { &node.checks[..] };
        let results = self.nest(b, &Nest { checks, totals: &totals, ..nest(outputs, parallel) });
        self.store(node, &results);
    }

    fn store(&mut self, node: &Node, results: &[Value]) {
        for ((access, _), &result) in node.stores.iter().zip(results) {
            self.tensors[access.array] = Some(result);
        }
    }

    /// The tensor from outside that `initial` loads, if a reduction can update it in the place of `output`.
    fn input_like(&self, b: &Builder<'_>, initial: &Scalar, output: &Operand) -> Option<Value> {
        let Scalar::Load(access) = initial else { return None };
        let array = &self.graph.arrays[access.array];
        let input = array.input.filter(|_| array.elements.is_none() && array.readers.len() == 1)?;
        (b.ty(input) == b.ty(output.tensor) && access.indices == output.indices).then_some(input)
    }

    /// Builds the op, and returns the new tensor of each output.
    fn nest(&mut self, b: &mut Builder<'_>, nest: &Nest<'_>) -> Values {
        let (node, extents) = (nest.node, &nest.node.extents[..nest.loops]);
        if let Some(filled) = fill(b, nest) {
            return Values::from_slice(&[filled]);
        }
        let is_needed = node.formula.needed_by(nest.outputs.iter().map(|output| output.1).chain(nest.checks.to_vec()));
        let needed = || node.formula.scalars.iter().enumerate().filter(|&(id, _)| is_needed[id]);
        let (mut operands, mut argument_of) = (Vec::new(), vec![0; is_needed.len()]);
        for (id, scalar) in needed() {
            argument_of[id] = operands.len();
            match scalar {
                Scalar::Load(access) => operands.push(self.operand(b, access)),
                &Scalar::Total(index) => operands.push(nest.totals[index].clone()),
                &Scalar::Gather(array, _) => _ = self.tensor(b, array),
                _ => {}
            }
        }
        let outputs: Vec<Operand> = nest.outputs.iter().map(|output| output.0.clone()).collect();
        let has_extent = |&position: &usize| {
            operands
                .iter()
                .chain(&outputs)
                .flat_map(|each| &each.indices)
                .any(|index| index.as_loop() == Some(position))
        };
        // A loop takes its extent from an operand that it indexes alone, so the others get one that is never read.
        let unsized_loops: Vec<usize> = (0..nest.loops).filter(|position| !has_extent(position)).collect();
        if !unsized_loops.is_empty() {
            let shape: Vec<i64> = unsized_loops.iter().map(|&position| extents[position]).collect();
            let tensor = tensor::empty(b, &[], Type::tensor(&shape, Type::I8));
            operands.push(Operand { tensor, indices: unsized_loops.into_iter().map(Linear::of_loop).collect() });
        }
        let inputs = operands.len();
        operands.extend(outputs);

        let windows: Vec<Option<Window>> = operands.iter().map(|operand| window(b, operand, extents)).collect();
        let (mut tensors, mut maps) = (Values::new(), Vec::new());
        for (operand, window) in operands.iter().zip(&windows) {
            tensors.push(window.as_ref().map_or(operand.tensor, |window| {
                let ty = tensor::with_shape(b.ty(operand.tensor), &window.statics()[1]);
                ExtractSlice::with_window(b, operand.tensor, window, ty).result
            }));
            maps.push(AffineMap::new(
                nest.loops,
                0,
                &operand.indices.iter().map(Linear::to_affine).collect::<Vec<_>>(),
            ));
        }
        let iterator = |&reduces| if reduces { IteratorType::Reduction } else { IteratorType::Parallel };
        let iterators: Vec<IteratorType> = node.reduces[..nest.loops].iter().map(iterator).collect();
        let generic = Generic::with_maps(b, &tensors[..inputs], &tensors[inputs..], &maps, &iterators);
        if b.kind(node.origin) != b.kind(generic.id) {
            let origin = Attr::string(b.kind(node.origin).name);
            b.set_attr(generic.id, ORIGIN, Some(origin));
        }
        generic.fill_body(b, |b, arguments| {
            let mut values: Vec<Option<Value>> = vec![None; is_needed.len()];
            for (id, scalar) in needed() {
                let operands: Values = scalar.operands().iter().filter_map(|&operand| values[operand]).collect();
                values[id] = match *scalar {
                    Scalar::Load(_) | Scalar::Total(_) => Some(arguments[argument_of[id]]),
                    Scalar::Partial(index) => Some(arguments[inputs + index]),
                    _ => {
                        b.loc = node.formula.locs[id];
                        self.scalar(b, scalar, &operands)
                    }
                };
            }
            nest.outputs.iter().filter_map(|output| values[output.1]).collect()
        });
        let mut results = Values::from_slice(&generic.results);
        for ((result, operand), window) in results.iter_mut().zip(&operands[inputs..]).zip(&windows[inputs..]) {
            if let Some(window) = window {
                *result = InsertSlice::with_window(b, *result, operand.tensor, window).result;
            }
        }
        results
    }

    /// Builds a scalar that is no argument of the body. An assertion gives no value.
    fn scalar(&mut self, b: &mut Builder<'_>, scalar: &Scalar, operands: &[Value]) -> Option<Value> {
        Some(match scalar {
            &Scalar::Constant(attr) => arith::constant(b, attr),
            &Scalar::Outer(value) => value,
            Scalar::Index(index) => {
                let term =
                    |&(position, factor): &(usize, i64)| Mixed::Dynamic(linalg::index(b, position as i64)) * factor;
                let terms: Vec<build::Formula> = index.terms().iter().map(term).collect();
                (build::Formula::sum(terms) + index.constant).to_value(b)
            }
            &Scalar::Gather(array, _) => {
                let source = self.tensor(b, array);
                tensor::extract(b, source, operands)
            }
            Scalar::Apply(operator, _) => {
                let result_types = operator.result.as_slice();
                let op =
                    b.create(&NewOp { operands, result_types, props: &operator.props, ..NewOp::of(operator.kind) });
                return b.results(op).first().copied();
            }
            Scalar::Load(_) | Scalar::Partial(_) | Scalar::Total(_) => unreachable!("these are arguments"),
        })
    }
}

/// Builds `nest` as a `linalg.fill`, if it is one.
fn fill(b: &mut Builder<'_>, nest: &Nest<'_>) -> Option<Value> {
    let ([(output, id)], []) = (&nest.outputs[..], nest.checks) else { return None };
    let count: i64 = nest.node.extents[..nest.loops].iter().product();
    if b.ty(output.tensor).element_count() != Some(count) || nest.node.reduces[..nest.loops].contains(&true) {
        return None;
    }
    let value = match nest.node.formula.scalars[*id] {
        Scalar::Constant(attr) => arith::constant(b, attr),
        Scalar::Outer(value) => value,
        _ => return None,
    };
    Some(Fill::of(b, value, output.tensor))
}

/// The corner of `operand` that a linalg op needs, if a loop indexes only the start of a dimension.
fn window(b: &Builder<'_>, operand: &Operand, extents: &[i64]) -> Option<Window> {
    let shape = tensor::shape_of(b, operand.tensor);
    let size = |(index, &length): (&Linear, &i64)| index.as_loop().map_or(length, |position| extents[position]);
    let sizes: Vec<i64> = operand.indices.iter().zip(shape).map(size).collect();
    (sizes != shape).then(|| Window {
        offsets: sizes.iter().map(|_| Mixed::ZERO).collect(),
        strides: sizes.iter().map(|_| Mixed::ONE).collect(),
        sizes: sizes.into_iter().map(Mixed::Static).collect(),
    })
}
