//! The ops of `tm_tensor`. Their sizes may be dynamic.

use terrace_dialects::mixed::Mixed;
use terrace_dialects::tensor::{self, shape_of};
use terrace_dialects::{arith, cf};
use terrace_ir::{AffineExpr, Builder, Name, Type, Value, Values};

use super::arrays::{apply, dims, element, empty, filled, fold, index, indices, loops, sizes, sliced, window, zeros};
use super::number::{compute, compute_as, constant};
use super::ordering::{self, interleaved, sorted};
use super::products::{accumulator, add_products};
use crate::tm_tensor::{Attention, Scan, Scatter, Sort, TopK};

pub fn scan(b: &mut Builder<'_>, op: Scan) -> Values {
    let (input, dim, [output, total]) = (op.inputs[0], op.dimension as usize, [op.outputs[0], op.outputs[1]]);
    let rank = shape_of(b, input).len();
    let terms = if op.inclusive {
        fold(b, &[(input, dims(0..rank))], output, 0, |_, x| x[0])
    } else {
        fold(b, &[(total, [dims(0..dim), dims(dim + 1..rank)].concat())], output, 0, |b, x| {
            let mut place = indices(b, rank);
            let step = place[dim];
            place[dim] = compute(b, [step], |[step]| step.max(1) - 1);
            let previous = tensor::extract(b, input, &place);
            compute(b, [step, x[0], previous], |[step, first, previous]| step.eq(0).select(first, previous))
        })
    };
    let totals = ordering::scan(b, &[terms], dim, false, op.body)[0];
    if !b.is_used(op.results[1]) {
        return Values::from_slice(&[totals, total]);
    }
    // The loop over `dim` takes just its last step, if it has one.
    let mut extents = sizes(b, totals);
    let length = extents[dim].to_value(b);
    extents[dim] = compute(b, [length], |[length]| length.min(1)).into();
    let total = loops(b, &extents, &[total], |b, place, total| {
        let mut place = place.to_vec();
        place[dim] = compute(b, [length], |[length]| length - 1);
        let last = tensor::extract(b, totals, &place);
        place.remove(dim);
        Values::from_slice(&[tensor::insert(b, last, total[0], &place)])
    });
    Values::from_slice(&[totals, total[0]])
}

/// As in PyTorch, a negative index counts from the end, and one that is out of range is an error.
pub fn scatter(b: &mut Builder<'_>, op: Scatter) -> Values {
    let (updates, indices) = (op.inputs[0], op.inputs[1]);
    let (extents, bounds) = (sizes(b, updates), sizes(b, op.outputs[0]));
    loops(b, &extents, &op.outputs, |b, place, output| {
        let mut target = vec![arith::index(b, 0); bounds.len() + 1 - place.len()];
        target.extend(&place[1..]);
        for (component, dim) in (0..).zip(op.dimension_map.iter().map(|&dim| dim as usize)) {
            let (component, bound) = (arith::index(b, component), bounds[dim].to_value(b));
            let start = tensor::extract(b, indices, &[place[0], component]);
            target[dim] = compute(b, [start, bound, target[dim]], |[start, bound, within]| {
                let start = start.convert(Type::INDEX);
                start.unless(start.lt(0), start + bound) + within
            });
            let is_inside = compute(b, [target[dim], bound], |[index, bound]| index.ge(0) & index.lt(bound));
            cf::assert(b, is_inside, Name::new("an index of a scatter is out of range"));
        }
        let operands = [tensor::extract(b, updates, place), tensor::extract(b, output[0], &target)];
        let new = apply(b, op.body, &operands)[0];
        Values::from_slice(&[tensor::insert(b, new, output[0], &target)])
    })
}

pub fn sort(b: &mut Builder<'_>, op: Sort) -> Values {
    sorted(b, &op.outputs, op.dimension as usize, &|b, earlier, later| {
        let is_in_order = apply(b, op.body, &interleaved(earlier, later))[0];
        compute(b, [is_in_order], |[is_in_order]| !is_in_order)
    })
}

pub fn topk(b: &mut Builder<'_>, op: TopK) -> Values {
    let (dim, ty) = (op.dimension as usize, element(b, op.outputs[1]));
    let places = op.inputs.get(1).copied().unwrap_or_else(|| {
        let extents = sizes(b, op.inputs[0]);
        let output = empty(b, &extents, ty);
        fold(b, &[], output, 0, |b, _| {
            let place = index(b, dim);
            arith::index_cast(b, place, ty)
        })
    });
    let candidates = [[op.inputs[0], op.outputs[0]], [places, op.outputs[1]]].map(|parts| {
        let [first, second] = parts.map(|part| shape_of(b, part));
        let mut shape: Vec<i64> = first.iter().zip(second).map(|(&first, &second)| first.max(second)).collect();
        shape[dim] = terrace_ir::dynamic_add(first[dim], second[dim]);
        let ty = Type::tensor(&shape, element(b, parts[0]));
        tensor::concat(b, op.dimension, &parts, ty)
    });
    let all = sorted(b, &candidates, dim, &|b, earlier, later| apply(b, op.body, &[later[0], earlier[0]])[0]);
    let best = |(tensor, &output): (Value, &Value)| {
        let extents = sizes(b, output);
        sliced(b, tensor, &window(&vec![Mixed::Static(0); extents.len()], &extents), shape_of(b, output))
    };
    all.into_iter().zip(&op.outputs).map(best).collect()
}

/// A row whose keys are all masked gives zeros, as in PyTorch.
pub fn attention(b: &mut Builder<'_>, op: Attention) -> Value {
    let [query, key, value] = [0, 1, 2].map(|position| op.inputs[position]);
    let (output, mut extents) = (op.outputs[0], sizes(b, query));
    let (ty, rank) = (accumulator(element(b, output)), extents.len());
    let [row, column, summed] = [rank - 2, rank - 1, rank].map(AffineExpr::dim);
    let batched = |last: &[AffineExpr]| [&dims(0..rank - 2), last].concat();
    let (whole, rows) = (dims(0..rank), dims(0..rank - 1));

    let depth = extents[rank - 1].to_value(b);
    let scale = compute(b, [depth], |[depth]| depth.convert(ty).sqrt().recip());
    extents[rank - 1] = sizes(b, key)[rank - 2];
    let sums = zeros(b, &extents, ty);
    let factors = [(query, batched(&[row, summed])), (key, batched(&[column, summed]))];
    let mut inputs =
        vec![(add_products(b, &factors, [element(b, query), element(b, key), ty], sums, 1), whole.clone())];
    if let Some(&mask) = op.inputs.get(3) {
        let row = |(&size, &dim): (&i64, &AffineExpr)| if size == 1 { 0.into() } else { dim };
        inputs.push((mask, shape_of(b, mask).iter().zip(&whole).map(row).collect()));
    }
    let scores = empty(b, &extents, ty);
    let scores = fold(b, &inputs, scores, 0, |b, x| {
        let values = [&[scale], &x[..inputs.len()]].concat();
        let types = b.types(&values);
        compute_as(b, &values, &types, |x| match x.get(2) {
            Some(&mask) if mask.is_int() => mask.select(x[1] * x[0], f64::NEG_INFINITY).value,
            Some(&mask) => (x[1] * x[0] + mask.convert(ty)).value,
            None => (x[1] * x[0]).value,
        })
    });

    // A finite start keeps the difference from being NaN in a row that is all masked.
    let lowest = constant(b, ty, if ty == Type::F32 { f32::MIN.into() } else { f64::MIN });
    let peaks = filled(b, &extents[..rank - 1], lowest);
    let peaks = fold(b, &[(scores, whole.clone())], peaks, 1, |b, x| arith::maximumf(b, x[1], x[0]));
    let weights = empty(b, &extents, ty);
    let weights = fold(b, &[(scores, whole.clone()), (peaks, rows.clone())], weights, 0, |b, x| {
        compute(b, [x[0], x[1]], |[score, peak]| (score - peak).exp())
    });
    let totals = zeros(b, &extents[..rank - 1], ty);
    let totals = fold(b, &[(weights, whole.clone())], totals, 1, |b, x| arith::addf(b, x[1], x[0]));

    extents[rank - 1] = sizes(b, value)[rank - 1];
    let sums = zeros(b, &extents, ty);
    let factors = [(weights, batched(&[row, summed])), (value, batched(&[summed, column]))];
    let sums = add_products(b, &factors, [ty, element(b, value), ty], sums, 1);
    fold(b, &[(sums, whole), (totals, rows)], output, 0, |b, x| {
        compute(b, [x[0], x[1], x[2]], |[sum, total, old]| (sum / total.unless(total.eq(0), 1)).convert(old.ty))
    })
}
