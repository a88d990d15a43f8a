//! From the ops of a segment to nodes. Every op becomes nodes of its own, views included, and fusion removes most.

use foldhash::HashMap;
use terrace_dialects::arith;
use terrace_dialects::linalg::{Index, Structured};
use terrace_dialects::tensor::{self, Concat, ExtractSlice, shape_of};
use terrace_ir::{Body, Context, Op, Type, Value};

use super::arrays::{Access, Array};
use super::digits::{Digits, Splits, weights};
use super::formula::{Formula, Operator, Scalar, ScalarId};
use super::linear::Linear;
use super::nodes::{Accumulator, Graph, Node};
use super::segments::{Padding, Repeated, Segment, index_rows, slice_rows};
use crate::constants::Elements;

/// A tensor, as the axes of an array.
#[derive(Clone)]
struct View {
    array: usize,
    dims: Vec<Digits>,
}

struct Reader<'a> {
    ir: &'a Body,
    context: &'a Context,
    graph: Graph,
    views: HashMap<Value, View>,
    /// The array with the very shape of each tensor that comes from outside or escapes.
    wholes: HashMap<Value, usize>,
    /// The op being read.
    op: Op,
}

pub fn read(ir: &Body, context: &Context, segment: &Segment) -> Graph {
    let (views, wholes) = Default::default();
    let mut reader = Reader { ir, context, graph: Graph::default(), views, wholes, op: ir.root() };
    for &op in &segment.ops {
        reader.op = op;
        reader.read_op();
        for &result in ir.results(op) {
            if segment.replaces(op) && segment.escapes(ir, result) {
                reader.export(result);
            }
        }
    }
    reader.graph
}

fn identity(rank: usize) -> Vec<Linear> {
    (0..rank).map(Linear::of_loop).collect()
}

impl Reader<'_> {
    fn read_op(&mut self) {
        let (ir, op) = (self.ir, self.op);
        if let Some(nest) = Structured::of(ir, op) {
            self.structured(&nest);
        } else if let Some(slice) = ir.view(op) {
            self.slice(&slice);
        } else if let Some(concat) = ir.view(op) {
            self.concat(&concat);
        } else if let Some(padding) = Padding::of(ir, op) {
            self.pad(&padding);
        } else {
            self.reshape(ir.operands(op)[0], ir.result(op));
        }
    }

    fn node(&self, extents: Vec<i64>) -> Node {
        Node::empty(extents, self.op, self.op)
    }

    /// Adds a node that stores one scalar.
    fn push_store(&mut self, extents: Vec<i64>, target: Access, scalar: Scalar) {
        let mut node = self.node(extents);
        let id = node.formula.push(scalar, self.ir.loc(self.op));
        node.stores.push((target, id));
        self.graph.push(node);
    }

    fn outer(&self, value: Value) -> Scalar {
        match self.ir.producer::<arith::Constant>(value) {
            Some(constant) => Scalar::Constant(constant.value),
            None => Scalar::Outer(value),
        }
    }

    fn repeated(&self, repeated: Repeated) -> Scalar {
        match repeated {
            Repeated::Constant(attr) => Scalar::Constant(attr),
            Repeated::Value(value) => self.outer(value),
        }
    }

    /// A new array with an axis for each dimension of `tensor`.
    fn plain_view(&mut self, tensor: Value) -> View {
        let shape = shape_of(self.ir, tensor);
        let array = self.graph.add_array(Array::temporary(shape, self.ir.ty(tensor).element_or_self()));
        View { array, dims: shape.iter().enumerate().map(|(axis, &length)| vec![(axis, length)]).collect() }
    }

    /// A new array with an axis for each new loop of `loops`, a dimension for each of `dims`, and the access to it.
    fn split_view(&mut self, loops: &Splits, dims: &[Option<usize>], element: Type) -> (View, Access) {
        let (mut shape, mut indices) = (Vec::new(), Vec::new());
        let mut digits = |position: &Option<usize>| {
            let mut digits = Digits::new();
            for (new, _, extent) in position.map(|position| loops.parts(position)).unwrap_or_default() {
                digits.push((shape.len(), extent));
                shape.push(extent);
                indices.push(Linear::of_loop(new));
            }
            digits
        };
        let dims = dims.iter().map(&mut digits).collect();
        let array = self.graph.add_array(Array::temporary(&shape, element));
        (View { array, dims }, Access { array, indices })
    }

    /// The array that is `tensor` itself, which comes from outside or was exported.
    fn whole(&mut self, tensor: Value) -> usize {
        if let Some(&array) = self.wholes.get(&tensor) {
            return array;
        }
        let array = self.plain_view(tensor).array;
        let constant = self.ir.producer::<arith::Constant>(tensor);
        self.graph.arrays[array].input = Some(tensor);
        self.graph.arrays[array].elements = constant.and_then(|constant| Elements::of(self.context, constant.value));
        self.wholes.insert(tensor, array);
        array
    }

    fn view(&mut self, tensor: Value) -> View {
        if let Some(view) = self.views.get(&tensor) {
            return view.clone();
        }
        let shape = shape_of(self.ir, tensor);
        let view = if let Some(repeated) = Repeated::of(self.ir, tensor) {
            let (loops, dims) = (Splits::new(shape), (0..shape.len()).map(Some).collect::<Vec<_>>());
            let (view, target) = self.split_view(&loops, &dims, self.ir.ty(tensor).element_or_self());
            self.push_store(loops.new_extents(), target, self.repeated(repeated));
            view
        } else {
            let dims = shape.iter().enumerate().map(|(axis, &length)| vec![(axis, length)]).collect();
            View { array: self.whole(tensor), dims }
        };
        self.views.insert(tensor, view.clone());
        view
    }

    /// The view through which `rows` can index `tensor`, with `loops` split to suit it.
    fn follow(&mut self, loops: &mut Splits, tensor: Value, rows: &[Linear]) -> View {
        let (view, mut split) = (self.view(tensor), loops.clone());
        if rows.iter().zip(&view.dims).all(|(index, digits)| split.follow(index, digits)) {
            *loops = split;
            return view;
        }
        let merged = self.plain_view(tensor);
        self.copy_into(tensor, merged.array, &vec![0; rows.len()]);
        merged
    }

    fn access(&self, loops: &Splits, view: &View, rows: &[Linear]) -> Access {
        let mut indices = vec![Linear::default(); self.graph.arrays[view.array].shape.len()];
        for (index, digits) in rows.iter().zip(&view.dims) {
            for (&(axis, _), digit) in digits.iter().zip(loops.digit_indices(index, digits)) {
                indices[axis] = digit;
            }
        }
        Access { array: view.array, indices }
    }

    /// Copies `tensor` to `offsets` of an array that has an axis for each of its dimensions.
    fn copy_into(&mut self, tensor: Value, array: usize, offsets: &[i64]) {
        let (mut loops, rows) = (Splits::new(shape_of(self.ir, tensor)), identity(offsets.len()));
        let view = self.follow(&mut loops, tensor, &rows);
        let indices = loops.old_loops().into_iter().zip(offsets).map(|(index, &offset)| index + offset).collect();
        let source = self.access(&loops, &view, &rows);
        self.push_store(loops.new_extents(), Access { array, indices }, Scalar::Load(source));
    }

    fn export(&mut self, tensor: Value) {
        let array = self.plain_view(tensor).array;
        self.graph.arrays[array].output = Some(tensor);
        self.wholes.insert(tensor, array);
        self.copy_into(tensor, array, &vec![0; shape_of(self.ir, tensor).len()]);
    }

    fn slice(&mut self, op: &ExtractSlice) {
        let (sizes, rows) = slice_rows(&op.window(), shape_of(self.ir, op.source)).expect("the segment has the op");
        let mut loops = Splits::new(&sizes);
        let view = self.follow(&mut loops, op.source, &rows);
        let source = self.access(&loops, &view, &rows);
        let mut long = (0..sizes.len()).filter(|&dim| sizes[dim] > 1);
        let dims: Vec<_> =
            shape_of(self.ir, op.result).iter().map(|&size| if size > 1 { long.next() } else { None }).collect();
        let (result, target) = self.split_view(&loops, &dims, self.ir.ty(op.result).element_or_self());
        self.push_store(loops.new_extents(), target, Scalar::Load(source));
        self.views.insert(op.result, result);
    }

    /// One loop runs over all the elements, and has the digits of both shapes.
    fn reshape(&mut self, source: Value, result: Value) {
        let (view, shape) = (self.view(source), shape_of(self.ir, result));
        let (count, element) = (shape.iter().product(), self.ir.ty(result).element_or_self());
        let (row, new_weights) = ([Linear::of_loop(0)], weights(shape.iter().copied()));
        let mut flat = View { array: view.array, dims: vec![view.dims.concat()] };
        let mut old = Splits::new(&[count]);
        old.follow(&row[0], &flat.dims[0]);
        let mut loops = old.clone();
        if !new_weights.iter().all(|&weight| loops.cut(0, weight)) {
            // Shapes such as 6x4 and 4x6 have no digits in common, so the elements go through one axis.
            let array = self.graph.add_array(Array::temporary(&[count], element));
            let source = self.access(&old, &flat, &row);
            self.push_store(old.new_extents(), Access { array, indices: old.old_loops() }, Scalar::Load(source));
            (flat, loops) = (View { array, dims: vec![vec![(0, count)]] }, Splits::new(&[count]));
            for &weight in &new_weights {
                loops.cut(0, weight);
            }
        }
        let (whole, target) = self.split_view(&loops, &[Some(0)], element);
        let source = self.access(&loops, &flat, &row);
        self.push_store(loops.new_extents(), target, Scalar::Load(source));
        let digits = |(&length, &weight): (&i64, &i64)| {
            let parts = loops.parts(0).into_iter().zip(&whole.dims[0]);
            parts.filter(|(part, _)| (weight..weight * length).contains(&part.1)).map(|(_, &digit)| digit).collect()
        };
        let dims = shape.iter().zip(&new_weights).map(digits).collect();
        self.views.insert(result, View { array: whole.array, dims });
    }

    fn concat(&mut self, op: &Concat) {
        let (view, dim) = (self.plain_view(op.result), op.dim as usize);
        let mut offsets = vec![0; view.dims.len()];
        for &input in op.inputs.iter() {
            self.copy_into(input, view.array, &offsets);
            offsets[dim] += shape_of(self.ir, input)[dim];
        }
        self.views.insert(op.result, view);
    }

    /// The border is written as slabs: in each dimension, the two ends of what the earlier dimensions left.
    fn pad(&mut self, padding: &Padding) {
        let result = self.ir.result(self.op);
        let (view, inner, outer) =
            (self.plain_view(result), shape_of(self.ir, padding.source), shape_of(self.ir, result));
        self.copy_into(padding.source, view.array, &padding.low);
        let rank = inner.len();
        for dim in 0..rank {
            let (low, end) = (padding.low[dim], padding.low[dim] + inner[dim]);
            let high = outer[dim] - end;
            // Ends of one width share a nest, with a last loop that chooses between them.
            let slabs = if low == high { vec![(0, low, 2)] } else { vec![(0, low, 1), (end, high, 1)] };
            for (start, width, ends) in slabs.into_iter().filter(|slab| slab.1 > 0) {
                let loops = Splits::new(&[&inner[..dim], &[width], &outer[dim + 1..], &[ends]].concat());
                let mut indices = loops.old_loops();
                let side = indices.pop().expect("the last loop chooses the end");
                for (index, &low) in indices.iter_mut().zip(&padding.low[..dim]) {
                    index.constant = low;
                }
                indices[dim] = indices[dim].clone() + side * end + start;
                self.push_store(
                    loops.new_extents(),
                    Access { array: view.array, indices },
                    self.repeated(padding.border),
                );
            }
        }
        self.views.insert(result, view);
    }

    fn structured(&mut self, op: &Structured) {
        let (ir, loc) = (self.ir, self.ir.loc(op.id));
        let (extents, rows) = (op.static_extents(ir), index_rows(ir, op).expect("the segment has the op"));
        let written = &rows[op.inputs.len()];
        let is_reduced = |position: usize| extents[position] > 1 && written.iter().all(|row| row.factor(position) == 0);
        let is_reduction = (0..extents.len()).any(is_reduced);

        let mut loops = Splits::new(&extents);
        let mut views = Vec::new();
        for (position, operand) in op.operands().enumerate() {
            let is_read = op.reads(ir, position) || is_reduction && position >= op.inputs.len();
            views.push(
                (is_read && ir.ty(operand).is_tensor()).then(|| self.follow(&mut loops, operand, &rows[position])),
            );
        }
        let mut node = self.node(loops.new_extents());
        node.reduces =
            (0..extents.len()).flat_map(|old| loops.parts(old).into_iter().map(move |_| is_reduced(old))).collect();

        let (mut ids, mut initials) = (HashMap::default(), Vec::new());
        for (position, (operand, &argument)) in op.operands().zip(ir.entry_args(op.body)).enumerate() {
            let scalar = match &views[position] {
                Some(view) => Scalar::Load(self.access(&loops, view, &rows[position])),
                None if ir.ty(operand).is_tensor() => continue,
                None => self.outer(operand),
            };
            let mut id = node.formula.push(scalar, loc);
            if is_reduction && position >= op.inputs.len() {
                initials.push(id);
                id = node.formula.push(Scalar::Partial(initials.len() - 1), loc);
            }
            ids.insert(argument, id);
        }
        let yielded = self.body(op, &loops.old_loops(), ids, &mut node);

        for (index, (&result, mut id)) in ir.results(op.id).iter().zip(yielded).enumerate() {
            let element = ir.ty(result).element_or_self();
            if is_reduction {
                node.accumulators.push(Accumulator { element, initial: initials[index], next: id });
                id = node.formula.push(Scalar::Total(index), loc);
            }
            let dims: Vec<_> = rows[op.inputs.len() + index].iter().map(Linear::as_loop).collect();
            let (view, target) = self.split_view(&loops, &dims, element);
            node.stores.push((target, id));
            self.views.insert(result, view);
        }
        self.graph.push(node);
    }

    /// Adds the body of `op` to `node`, given the `ids` of its arguments. Returns what it yields.
    fn body(
        &mut self,
        op: &Structured,
        loops: &[Linear],
        mut ids: HashMap<Value, ScalarId>,
        node: &mut Node,
    ) -> Vec<ScalarId> {
        let ir = self.ir;
        for inner in ir.ops(op.block(ir)) {
            let loc = ir.loc(inner);
            let gather = ir.view::<tensor::Extract>(inner).map(|gather| self.whole(gather.tensor));
            let id_of = |formula: &mut Formula, value| match ids.get(value) {
                Some(&id) => id,
                None => formula.push(self.outer(*value), loc),
            };
            let operands = ir.operands(inner)[usize::from(gather.is_some())..].iter();
            let operands = operands.map(|value| id_of(&mut node.formula, value)).collect();
            let result = ir.results(inner).first().copied();
            let scalar = if let Some(array) = gather {
                Scalar::Gather(array, operands)
            } else if let Some(index) = ir.view::<Index>(inner) {
                Scalar::Index(loops[index.dim as usize].clone())
            } else if let Some(constant) = ir.view::<arith::Constant>(inner) {
                Scalar::Constant(constant.value)
            } else if ir.next_op(inner).is_none() {
                return operands.to_vec();
            } else {
                let result = result.map(|result| ir.ty(result));
                Scalar::Apply(Operator { kind: ir.kind(inner), props: ir.props(inner).into(), result }, operands)
            };
            let id = node.formula.push(scalar, loc);
            match result {
                Some(result) => _ = ids.insert(result, id),
                None => node.checks.push(id),
            }
        }
        unreachable!("a body ends with a yield")
    }
}
