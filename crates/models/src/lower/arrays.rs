//! Building linalg ops, loops and views on tensors.

use std::ops::Range;

use terrace_dialects::linalg::{self, Fill, Generic, IteratorType};
use terrace_dialects::mixed::{self, Mixed};
use terrace_dialects::shaping::{Reassociation, Window};
use terrace_dialects::tensor::{self, ExpandShape, ExtractSlice, FromElements, shape_of};
use terrace_dialects::{arith, scf};
use terrace_ir::{AffineExpr, AffineMap, Body, Builder, Mapping, Region, Type, Value, Values};

use super::number::{compute_as, constant};
use super::standard;

/// A tensor, and its indices in terms of the loops.
pub type Access = (Value, Vec<AffineExpr>);

pub fn element(ir: &Body, tensor: Value) -> Type {
    ir.ty(tensor).element_or_self()
}

pub fn dims(loops: Range<usize>) -> Vec<AffineExpr> {
    loops.map(AffineExpr::dim).collect()
}

pub fn index(b: &mut Builder<'_>, dim: usize) -> Value {
    linalg::index(b, dim as i64)
}

pub fn indices(b: &mut Builder<'_>, rank: usize) -> Values {
    (0..rank).map(|dim| index(b, dim)).collect()
}

pub fn fixed(shape: &[i64]) -> Vec<Mixed> {
    shape.iter().copied().map(Mixed::Static).collect()
}

pub fn sizes(b: &mut Builder<'_>, tensor: Value) -> Vec<Mixed> {
    (0..shape_of(b, tensor).len()).map(|dim| linalg::size_of(b, tensor, dim)).collect()
}

pub fn empty(b: &mut Builder<'_>, sizes: &[Mixed], element: Type) -> Value {
    let (shape, values) = mixed::split(sizes);
    tensor::empty(b, &values, Type::tensor(&shape, standard(element)))
}

pub fn filled(b: &mut Builder<'_>, sizes: &[Mixed], scalar: Value) -> Value {
    if sizes.is_empty() {
        return wrap(b, scalar);
    }
    let output = empty(b, sizes, b.ty(scalar));
    Fill::of(b, scalar, output)
}

pub fn zeros(b: &mut Builder<'_>, sizes: &[Mixed], element: Type) -> Value {
    let zero = constant(b, element, 0.0);
    filled(b, sizes, zero)
}

/// A tensor of rank 0.
pub fn wrap(b: &mut Builder<'_>, scalar: Value) -> Value {
    let ty = Type::tensor(&[], b.ty(scalar));
    tensor::from_elements(b, &[scalar], ty)
}

/// The element at `position`, in row-major order, if no tensor needs to be read for it.
pub fn known_element(b: &mut Builder<'_>, tensor: Value, position: usize) -> Option<Value> {
    if let Some(op) = b.producer::<FromElements>(tensor) {
        return op.elements.get(position).copied();
    }
    if let Some(fill) = b.producer::<Fill>(tensor) {
        return fill.inputs.first().copied().filter(|&scalar| b.ty(scalar) == element(b, tensor));
    }
    let dense = b.producer::<arith::Constant>(tensor)?.value.as_dense()?;
    (element(b, tensor).is_scalar() && position < dense.len()).then(|| arith::constant(b, dense.get(position)))
}

/// The one element of a tensor of rank 0.
pub fn unwrap(b: &mut Builder<'_>, tensor: Value) -> Value {
    known_element(b, tensor, 0).unwrap_or_else(|| tensor::extract(b, tensor, &[]))
}

/// The element that all of `tensor` is known to be.
pub fn repeated(b: &mut Builder<'_>, tensor: Value) -> Option<Value> {
    if shape_of(b, tensor).is_empty() {
        return Some(unwrap(b, tensor));
    }
    let is_uniform = b.ty(tensor).element_count() == Some(1) || b.producer::<Fill>(tensor).is_some();
    if is_uniform { known_element(b, tensor, 0) } else { None }
}

/// A `linalg.generic` whose first loops run over `outputs`, and whose other `reduced` loops are reductions.
pub fn nest(
    b: &mut Builder<'_>,
    inputs: &[Access],
    outputs: &[Value],
    reduced: usize,
    body: impl FnOnce(&mut Builder<'_>, &[Value]) -> Values,
) -> Values {
    let (rank, tensors) = (shape_of(b, outputs[0]).len(), inputs.iter().map(|input| input.0).collect::<Values>());
    let whole = dims(0..rank);
    let rows = inputs.iter().map(|input| &input.1).chain(outputs.iter().map(|_| &whole));
    let maps: Vec<AffineMap> = rows.map(|row| AffineMap::new(rank + reduced, 0, row)).collect();
    let iterators = [vec![IteratorType::Parallel; rank], vec![IteratorType::Reduction; reduced]].concat();
    let op = Generic::with_maps(b, &tensors, outputs, &maps, &iterators);
    op.fill_body(b, body);
    Values::from_slice(&op.results)
}

/// As [`nest`], for one output.
pub fn fold(
    b: &mut Builder<'_>,
    inputs: &[Access],
    output: Value,
    reduced: usize,
    body: impl FnOnce(&mut Builder<'_>, &[Value]) -> Value,
) -> Value {
    nest(b, inputs, &[output], reduced, |b, scalars| Values::from_slice(&[body(b, scalars)]))[0]
}

/// A new tensor, each element of which `body` computes from one of each input.
pub fn tabulate(
    b: &mut Builder<'_>,
    shape: &[i64],
    element: Type,
    inputs: &[Access],
    body: impl FnOnce(&mut Builder<'_>, &[Value]) -> Value,
) -> Value {
    let output = empty(b, &fixed(shape), element);
    fold(b, inputs, output, 0, |b, scalars| body(b, &scalars[..inputs.len()]))
}

/// A tensor of `shape` with the elements of `source`.
pub fn rearranged(b: &mut Builder<'_>, source: Access, shape: &[i64]) -> Value {
    match repeated(b, source.0) {
        Some(scalar) => filled(b, &fixed(shape), scalar),
        None => tabulate(b, shape, element(b, source.0), &[source], |_, scalars| scalars[0]),
    }
}

/// Applies `body` to the elements of `operands`, each of which has the shape of `ty` or rank 0.
pub fn map(
    b: &mut Builder<'_>,
    operands: &[Value],
    ty: Type,
    body: impl FnOnce(&mut Builder<'_>, &[Value]) -> Value,
) -> Value {
    let shape = ty.shape().expect("the tensor is ranked");
    let known: Vec<Option<Value>> = operands.iter().map(|&operand| repeated(b, operand)).collect();
    if let Some(scalars) = known.iter().copied().collect::<Option<Values>>() {
        let scalar = body(b, &scalars);
        return filled(b, &fixed(shape), scalar);
    }
    let varying = operands.iter().zip(&known).filter(|(_, known)| known.is_none());
    let inputs: Vec<Access> = varying.map(|(&operand, _)| (operand, dims(0..shape.len()))).collect();
    tabulate(b, shape, ty.element_or_self(), &inputs, |b, read| {
        let mut read = read.iter().copied();
        let scalars: Values = known.iter().filter_map(|known| known.or_else(|| read.next())).collect();
        body(b, &scalars)
    })
}

/// `tensor`, whose elements are of `from`, with elements of `to`.
pub fn converted(b: &mut Builder<'_>, tensor: Value, from: Type, to: Type) -> Value {
    if standard(from) == standard(to) {
        return tensor;
    }
    map(b, &[tensor], b.ty(tensor).with_element(to), |b, x| compute_as(b, x, &[from], |x| x[0].convert(to).value))
}

pub fn reshaped(b: &mut Builder<'_>, mut tensor: Value, shape: &[i64]) -> Value {
    let (old, element, count) = (shape_of(b, tensor), element(b, tensor), shape.iter().product());
    if old == shape {
        return tensor;
    }
    if count == 0 {
        return empty(b, &fixed(shape), element);
    }
    if let Some(scalar) = repeated(b, tensor) {
        return filled(b, &fixed(shape), scalar);
    }
    let flat: &[i64] = if count == 1 { &[] } else { &[count] };
    let group = |rank: usize| Reassociation::new(flat.iter().map(|_| 0..rank));
    if old != flat {
        tensor = tensor::collapse_shape(b, tensor, group(old.len()), Type::tensor(flat, element));
    }
    if shape != flat {
        tensor = ExpandShape::with_sizes(b, tensor, group(shape.len()), &fixed(shape), Type::tensor(shape, element));
    }
    tensor
}

pub fn window(offsets: &[Mixed], sizes: &[Mixed]) -> Window {
    Window { offsets: offsets.into(), sizes: sizes.into(), strides: sizes.iter().map(|_| Mixed::Static(1)).collect() }
}

/// The `window` of `tensor`, as a tensor of `shape`, which may lack dimensions of size 1.
pub fn sliced(b: &mut Builder<'_>, tensor: Value, window: &Window, shape: &[i64]) -> Value {
    if shape_of(b, tensor).is_empty() {
        return tensor;
    }
    let ty = Type::tensor(shape, element(b, tensor));
    ExtractSlice::with_window(b, tensor, window, ty).result
}

/// The part of `tensor` that starts at its first element.
pub fn corner(b: &mut Builder<'_>, tensor: Value, shape: &[i64]) -> Value {
    sliced(b, tensor, &window(&fixed(&vec![0; shape.len()]), &fixed(shape)), shape)
}

/// A nest of loops from 0 to `sizes`, which carries values.
pub fn loops(
    b: &mut Builder<'_>,
    sizes: &[Mixed],
    initial: &[Value],
    body: impl FnOnce(&mut Builder<'_>, &[Value], &[Value]) -> Values,
) -> Values {
    let [zero, one] = [0, 1].map(|number| arith::index(b, number));
    let bounds: Vec<scf::Bounds> = sizes.iter().map(|size| [zero, size.to_value(b), one]).collect();
    scf::build_loop_nest(b, &bounds, initial, body)
}

pub fn read_all(b: &mut Builder<'_>, tensors: &[Value], indices: &[Value]) -> Values {
    tensors.iter().map(|&tensor| tensor::extract(b, tensor, indices)).collect()
}

pub fn write_all(b: &mut Builder<'_>, scalars: &[Value], tensors: &[Value], indices: &[Value]) -> Values {
    scalars.iter().zip(tensors).map(|(&scalar, &tensor)| tensor::insert(b, scalar, tensor, indices)).collect()
}

/// Copies the lowered `region` here, and returns what it gives. A scalar stands for a tensor of rank 0, in and out.
pub fn apply(b: &mut Builder<'_>, region: Region, arguments: &[Value]) -> Values {
    let (block, mut mapping) = (b.entry(region).expect("the region has a block"), Mapping::default());
    for (parameter, &argument) in Values::from_slice(b.args(block)).into_iter().zip(arguments) {
        mapping.map(parameter, if b.ty(parameter) == b.ty(argument) { argument } else { wrap(b, argument) });
    }
    let mut ops: Vec<_> = b.ops(block).collect();
    let last = ops.pop().expect("the region has a terminator");
    for op in ops {
        b.copy(op, &mut mapping);
    }
    let given: Values = b.operands(last).iter().map(|&value| mapping.value(value)).collect();
    given.into_iter().map(|value| lighten(b, value)).collect()
}

/// `value`, or its element if it is a tensor of rank 0.
pub fn lighten(b: &mut Builder<'_>, value: Value) -> Value {
    if is_wrapper(b.ty(value)) { unwrap(b, value) } else { value }
}

pub fn is_wrapper(ty: Type) -> bool {
    ty.is_tensor() && ty.rank() == Some(0) && ty.encoding().is_none()
}
