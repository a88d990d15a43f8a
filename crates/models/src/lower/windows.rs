//! Reductions, over dimensions and over windows.

use terrace_dialects::tensor::{self, shape_of};
use terrace_dialects::{arith, scf};
use terrace_ir::{AffineExpr, Builder, Op, Region, Result, Type, Value, Values};

use super::arrays::{Access, apply, dims, empty, filled, fixed, loops, nest, unwrap};
use super::movement::padded;
use super::number::compute;
use super::ordering::scan;
use crate::stablehlo::geometry::{Padding, Slide, others};
use crate::stablehlo::{Reduce, ReduceWindow, SelectAndScatter};

/// Combines the first value of each result of `op` with its input. Any further input only gives loops their extents.
fn accumulate(b: &mut Builder<'_>, op: Op, body: Region, inputs: &[Access], reduced: usize) -> Values {
    let (count, shape) = (b.results(op).len(), shape_of(b, b.results(op)[0]));
    let mut outputs = Values::from_slice(&b.operands(op)[count..]);
    for output in &mut outputs {
        let first = unwrap(b, *output);
        *output = filled(b, &fixed(shape), first);
    }
    if b.ty(inputs[0].0).element_count() == Some(0) {
        return outputs;
    }
    nest(b, inputs, &outputs, reduced, |b, scalars| {
        apply(b, body, &[&scalars[inputs.len()..], &scalars[..count]].concat())
    })
}

pub fn reduce(b: &mut Builder<'_>, op: Reduce) -> Values {
    let mut rows = dims(0..shape_of(b, op.operands[0]).len());
    let kept = others(rows.len(), &[op.dimensions]);
    for (position, &dim) in kept.iter().chain(&others(rows.len(), &[&kept])).enumerate() {
        rows[dim as usize] = AffineExpr::dim(position);
    }
    let inputs: Vec<Access> = op.operands[..op.results.len()].iter().map(|&input| (input, rows.clone())).collect();
    accumulate(b, op.id, op.body, &inputs, op.dimensions.len())
}

/// JAX writes a cumulative sum as windows that each reach one end. This finds their dimension, and whether that is the
/// far end.
fn as_scan(slides: &[Slide], shape: &[i64]) -> Option<(usize, bool)> {
    let dim = slides.iter().position(|slide| slide.size > 1)?;
    let (size, is_reversed) = (slides[dim].size, slides[dim].padding.high > 0);
    let (low, high) = if is_reversed { (0, size - 1) } else { (size - 1, 0) };
    let is_part = |(position, slide): (usize, &Slide)| {
        let wanted =
            if position == dim { (shape[dim], Padding { low, high, interior: 0 }) } else { (1, Padding::default()) };
        (slide.size, slide.padding) == wanted && slide.stride == 1 && slide.dilation == 1
    };
    slides.iter().enumerate().all(is_part).then_some((dim, is_reversed))
}

pub fn reduce_window(b: &mut Builder<'_>, op: ReduceWindow) -> Result<Values> {
    let (slides, (tensors, firsts)) = (op.slides(b)?, op.operands.split_at(op.results.len()));
    if let Some((dim, is_reversed)) = as_scan(&slides, shape_of(b, tensors[0])) {
        let inputs: Vec<Access> = tensors.iter().map(|&tensor| (tensor, dims(0..slides.len()))).collect();
        let terms = accumulate(b, op.id, op.body, &inputs, 0);
        return Ok(scan(b, &terms, dim, is_reversed, op.body));
    }
    let (mut rows, mut taps) = (Vec::new(), Vec::new());
    for (dim, slide) in slides.iter().enumerate() {
        rows.push(AffineExpr::dim(dim) * slide.stride);
        if slide.size > 1 {
            rows[dim] = rows[dim] + AffineExpr::dim(slides.len() + taps.len()) * slide.dilation;
            taps.push(slide.size);
        }
    }
    let (mut inputs, paddings) = (Vec::new(), slides.iter().map(|slide| slide.padding).collect::<Vec<_>>());
    for (&tensor, &first) in tensors.iter().zip(firsts) {
        let border = unwrap(b, first);
        inputs.push((padded(b, tensor, &paddings, border), rows.clone()));
    }
    inputs.push((empty(b, &fixed(&taps), Type::F32), dims(slides.len()..slides.len() + taps.len())));
    Ok(accumulate(b, op.id, op.body, &inputs, taps.len()))
}

pub fn select_and_scatter(b: &mut Builder<'_>, op: SelectAndScatter) -> Result<Value> {
    let (slides, shape) = (op.slides(b)?, shape_of(b, op.operand));
    let first = unwrap(b, op.init_value);
    let result = filled(b, &fixed(shape), first);
    let taps: Vec<i64> = slides.iter().map(|slide| slide.size).collect();
    let results = loops(b, &fixed(shape_of(b, op.source)), &[result], |b, place, result| {
        // What is carried: whether an element was found, which it is, and its indices.
        let (no, zero) = (arith::number(b, Type::I1, 0), arith::index(b, 0));
        let nothing = [vec![no, first], vec![zero; shape.len()]].concat();
        let choice = loops(b, &fixed(&taps), &nothing, |b, tap, choice| {
            let (mut is_inside, mut indices) = (arith::number(b, Type::I1, 1), Values::new());
            for (dim, slide) in slides.iter().enumerate() {
                let index =
                    compute(b, [place[dim], tap[dim]], |[place, tap]| place * slide.stride + tap - slide.padding.low);
                is_inside = compute(b, [is_inside, index], |[all, index]| all & index.ge(0) & index.lt(shape[dim]));
                indices.push(compute(b, [index], |[index]| index.max(0).min(shape[dim] - 1)));
            }
            let candidate = tensor::extract(b, op.operand, &indices);
            let stays = apply(b, op.select, &[choice[1], candidate])[0];
            let wins =
                compute(b, [is_inside, choice[0], stays], |[is_inside, found, stays]| is_inside & !(found & stays));
            let rival = [is_inside, candidate].into_iter().chain(indices);
            rival.zip(choice).map(|(new, &old)| arith::select(b, wins, new, old)).collect()
        });
        let update = |b: &mut Builder<'_>| {
            let (old, source) = (tensor::extract(b, result[0], &choice[2..]), tensor::extract(b, op.source, place));
            let new = apply(b, op.scatter, &[old, source])[0];
            tensor::insert(b, new, result[0], &choice[2..])
        };
        let ty = b.ty(result[0]);
        Values::from_slice(&scf::build_if_else(b, choice[0], &[ty], update, |_| result[0]).results)
    });
    Ok(results[0])
}
