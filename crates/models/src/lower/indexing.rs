//! The ops that read and write at computed places.

use terrace_dialects::mixed::Mixed;
use terrace_dialects::tensor::{self, InsertSlice, shape_of};
use terrace_dialects::{arith, scf};
use terrace_ir::{AffineExpr, Builder, Result, Type, Value, Values};

use super::arrays::{
    self, Access, apply, dims, fixed, known_element, loops, nest, read_all, sliced, tabulate, unwrap, window,
    write_all, zeros,
};
use super::number::{Number, compute, compute_as};
use crate::stablehlo::geometry::{Indexing, pick};
use crate::stablehlo::{DynamicSlice, DynamicUpdateSlice, Gather, Return, Scatter};

/// `number` as an index. One that is too large for that is beyond every tensor anyway.
fn as_index(number: Number<'_>) -> Number<'_> {
    let fitting = if number.is_unsigned() && number.width() == 64 { number.min(i64::MAX) } else { number };
    fitting.convert(Type::INDEX)
}

/// The index from 0 to `last` that is nearest to `start`, which is of `ty`.
fn clamped(b: &mut Builder<'_>, start: Value, ty: Type, last: i64) -> Value {
    if last == 0 {
        return arith::index(b, 0);
    }
    compute_as(b, &[start], &[ty], |start| as_index(start[0]).max(0).min(last).value)
}

fn offsets(b: &mut Builder<'_>, starts: &[Value], types: &[Type], shape: &[i64], sizes: &[i64]) -> Vec<Mixed> {
    let offset = |dim: usize| {
        let start = unwrap(b, starts[dim]);
        Mixed::from(clamped(b, start, types[dim], shape[dim] - sizes[dim])).folded(b)
    };
    (0..shape.len()).map(offset).collect()
}

pub fn dynamic_slice(b: &mut Builder<'_>, op: DynamicSlice, elements: &[Type]) -> Value {
    let offsets = offsets(b, &op.start_indices, &elements[1..], shape_of(b, op.operand), op.slice_sizes);
    sliced(b, op.operand, &window(&offsets, &fixed(op.slice_sizes)), op.slice_sizes)
}

pub fn dynamic_update_slice(b: &mut Builder<'_>, op: DynamicUpdateSlice, elements: &[Type]) -> Value {
    let (shape, sizes) = (shape_of(b, op.operand), shape_of(b, op.update));
    if sizes == shape {
        return op.update;
    }
    if sizes.contains(&0) {
        return op.operand;
    }
    let offsets = offsets(b, &op.start_indices, &elements[2..], shape, sizes);
    InsertSlice::with_window(b, op.update, op.operand, &window(&offsets, &fixed(sizes))).result
}

pub fn gather(b: &mut Builder<'_>, op: Gather, elements: &[Type]) -> Result<Value> {
    let (shape, slices) = (shape_of(b, op.operand), shape_of(b, op.result));
    let indexing = Indexing::new(op.dimension_numbers, shape, shape_of(b, op.start_indices), slices)?;
    if shape.contains(&0) {
        return Ok(zeros(b, &fixed(slices), elements[0]));
    }
    let component = |component: usize| {
        let mut rows = pick(&dims(0..slices.len()), &indexing.batch);
        if let Some(dim) = indexing.vector_dim {
            rows.insert(dim, AffineExpr::constant(component as i64));
        }
        (op.start_indices, rows)
    };
    let components: Vec<Access> = (0..indexing.indexed.len()).map(component).collect();
    let sizes = indexing.slice_sizes(slices, shape.len());
    Ok(tabulate(b, slices, elements[0], &components, |b, starts| {
        let mut indices = vec![arith::index(b, 0); shape.len()];
        for (&start, dim) in starts.iter().zip(indexing.indexed.iter().map(|&dim| dim as usize)) {
            indices[dim] = clamped(b, start, elements[1], shape[dim] - sizes[dim]);
        }
        for &(dim, position) in &indexing.paired {
            indices[dim] = arrays::index(b, indexing.batch[position] as usize);
        }
        for (&dim, &own) in indexing.operand_window.iter().zip(indexing.window) {
            let within = arrays::index(b, own as usize);
            indices[dim as usize] = compute(b, [indices[dim as usize], within], |[start, within]| start + within);
        }
        tensor::extract(b, op.operand, &indices)
    }))
}

/// A loop over the indices, which updates a window in place in each iteration.
pub fn scatter(b: &mut Builder<'_>, op: Scatter, elements: &[Type]) -> Result<Values> {
    let count = op.results.len();
    let (inputs, indices, updates) = (&op.operands[..count], op.operands[count], &op.operands[count + 1..]);
    let (shape, slices) = (shape_of(b, inputs[0]), shape_of(b, updates[0]));
    let indexing = Indexing::new(op.scatter_dimension_numbers, shape, shape_of(b, indices), slices)?;
    if slices.contains(&0) || shape.contains(&0) {
        return Ok(inputs.into());
    }
    let sizes = indexing.slice_sizes(slices, shape.len());
    Ok(loops(b, &fixed(&pick(slices, &indexing.batch)), inputs, |b, place, tensors| {
        let (mut starts, mut fits) = (vec![arith::index(b, 0); shape.len()], arith::number(b, Type::I1, 1));
        for (component, dim) in indexing.indexed.iter().map(|&dim| dim as usize).enumerate() {
            let known = if place.is_empty() { known_element(b, indices, component) } else { None };
            let start = known.unwrap_or_else(|| {
                let mut place = place.to_vec();
                if let Some(dim) = indexing.vector_dim {
                    place.insert(dim, arith::index(b, component as i64));
                }
                tensor::extract(b, indices, &place)
            });
            starts[dim] = compute_as(b, &[start], &elements[count..], |start| as_index(start[0]).value);
            fits = compute(b, [fits, starts[dim]], |[fits, at]| fits & at.ge(0) & at.le(shape[dim] - sizes[dim]));
        }
        for &(dim, position) in &indexing.paired {
            starts[dim] = place[position];
        }
        let mut source = vec![arith::index(b, 0); slices.len()];
        for (&dim, &index) in indexing.batch.iter().zip(place) {
            source[dim as usize] = index;
        }
        let update = |b: &mut Builder<'_>| update_window(b, &op, &indexing, tensors, [&starts, &source]);
        match b.producer::<arith::Constant>(fits).and_then(|fits| fits.value.as_bool()) {
            Some(true) => update(b),
            Some(false) => tensors.into(),
            None => {
                let types = b.types(tensors);
                scf::build_if_else(b, fits, &types, update, |_| Values::from_slice(tensors)).results[..].into()
            }
        }
    }))
}

/// Combines the window of the updates at `source` with that of `tensors` at `target`.
fn update_window(
    b: &mut Builder<'_>,
    op: &Scatter,
    indexing: &Indexing,
    tensors: &[Value],
    [target, source]: [&[Value]; 2],
) -> Values {
    let (count, updates) = (tensors.len(), &op.operands[tensors.len() + 1..]);
    let slices = shape_of(b, updates[0]);
    let shape = pick(slices, indexing.window);
    if shape.iter().all(|&size| size == 1) {
        let operands = [read_all(b, tensors, target), read_all(b, updates, source)].concat();
        let combined = apply(b, op.body, &operands);
        return write_all(b, &combined, tensors, target);
    }
    let source_sizes: Vec<i64> =
        (0..).zip(slices).map(|(dim, &size)| if indexing.window.contains(&dim) { size } else { 1 }).collect();
    let [target, source] =
        [(target, indexing.slice_sizes(slices, target.len())), (source, source_sizes)].map(|(at, sizes)| {
            window(&at.iter().map(|&index| Mixed::from(index).folded(b)).collect::<Vec<_>>(), &fixed(&sizes))
        });
    let part = |update: &Value| if slices == shape { *update } else { sliced(b, *update, &source, &shape) };
    let mut parts: Values = updates.iter().map(part).collect();
    let last = b.entry(op.body).and_then(|block| b.last_op(block)).and_then(|last| b.view::<Return>(last));
    if last.is_none_or(|last| last.values[..] != b.entry_args(op.body)[count..]) {
        let inputs: Vec<Access> = parts.iter().map(|&part| (part, dims(0..shape.len()))).collect();
        let olds: Values = tensors.iter().map(|&tensor| sliced(b, tensor, &target, &shape)).collect();
        parts = nest(b, &inputs, &olds, 0, |b, x| apply(b, op.body, &[&x[count..], &x[..count]].concat()));
    }
    parts
        .iter()
        .zip(tensors)
        .map(|(&part, &tensor)| InsertSlice::with_window(b, part, tensor, &target).result)
        .collect()
}
