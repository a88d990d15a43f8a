//! A thread for each element of the output. Neighbouring threads have neighbouring elements, so their accesses coalesce.

use terrace_dialects::build::{Arithmetic, Flag, Span, for_carrying};
use terrace_dialects::mixed::Mixed;
use terrace_dialects::{memref, scf};
use terrace_ir::{Builder, DYNAMIC, Type, Value, Values};

use super::nest::Nest;
use super::{Launcher, THREADS};

/// The elements of each thread in a large elementwise op. Their loads all start before the first is needed, which it takes
/// to use a GPU's bandwidth.
const UNROLL: i64 = 4;
const LEAST_UNROLLED: i64 = 1 << 14;

pub(super) fn launch(b: &mut Builder<'_>, launcher: &Launcher, nest: &Nest) -> String {
    let count = nest.count(b, &nest.parallel);
    let unroll = if nest.reduced.is_empty() && count.as_static().is_none_or(|count| count >= LEAST_UNROLLED) {
        UNROLL
    } else {
        1
    };
    launcher.launch(b, count.ceil_div(THREADS * unroll), THREADS, &nest.overwritten(), |b, thread| {
        let flat = flat_operands(b, nest, count);
        let first = (thread.block * (THREADS * unroll) + thread.position).build(b);
        let mut fetched = Vec::new();
        for step in 0..unroll {
            let linear = (first + step * THREADS).build(b);
            // A thread past the end loads the last element, and does nothing with it.
            let clamped = Arithmetic::min(linear, count - 1).build(b);
            let point = nest.moved(b, &nest.origin(), &nest.parallel, clamped);
            let elements = match &flat {
                Some(operands) => operands.iter().map(|&operand| load_flat(b, operand, clamped)).collect(),
                None if nest.reduced.is_empty() => nest.load_all(b, 0..nest.op.maps.len(), &point),
                None => nest.load_all(b, nest.outputs(), &point),
            };
            fetched.push((linear, point, elements));
        }
        for (linear, point, elements) in fetched {
            let is_inside = Flag::less(b, linear, count).to_value(b);
            scf::build_if(b, is_inside, |b| {
                let results = match nest.reduced[..] {
                    [] => nest.run(b, &elements, &point),
                    ref reduced => run_in_order(b, nest, reduced, &point, &elements),
                };
                let Some(operands) = &flat else { return nest.store_outputs(b, &results, &point) };
                let index = linear.to_value(b);
                for (&result, &output) in results.iter().zip(&operands[nest.outputs()]) {
                    memref::store(b, result, output, &[index]);
                }
            });
        }
    });
    match (nest.reduced.is_empty(), unroll) {
        (true, 1) => "with a thread for each element".to_owned(),
        (true, _) => format!("with {unroll} elements for each thread"),
        (false, _) => "with a thread for each result, which it reduces in order".to_owned(),
    }
}

/// Each operand with one dimension, if all are dense and indexed alike. That saves dividing the position.
fn flat_operands(b: &mut Builder<'_>, nest: &Nest, count: Mixed) -> Option<Values> {
    let output = nest.op.maps[nest.inputs().end];
    let is_flat = |(operand, map): (Value, &terrace_ir::AffineMap)| {
        b.ty(operand).as_memref().is_none_or(|ty| ty.layout.is_none() && *map == output)
    };
    if output.as_permutation().is_none() || nest.reads_indices(b) || !nest.op.operands().zip(&nest.op.maps).all(is_flat)
    {
        return None;
    }
    let size = count.to_value(b);
    let flatten = |operand| match b.ty(operand).as_memref() {
        Some(ty) => memref::reinterpret_cast(
            b,
            operand,
            &[],
            &[size],
            &[],
            &[0],
            &[DYNAMIC],
            &[1],
            Type::memref(&[DYNAMIC], ty.element),
        ),
        None => operand,
    };
    Some(nest.op.operands().map(flatten).collect())
}

fn load_flat(b: &mut Builder<'_>, operand: Value, index: Mixed) -> Value {
    if !b.ty(operand).is_memref() {
        return operand;
    }
    let index = index.to_value(b);
    memref::load(b, operand, &[index])
}

/// Runs the `loops` around `point`, with the outputs' elements in `totals`.
fn run_in_order(b: &mut Builder<'_>, nest: &Nest, loops: &[usize], point: &[Mixed], totals: &[Value]) -> Values {
    let [along, inner @ ..] = loops else {
        let mut elements = nest.load_all(b, nest.inputs(), point);
        elements.extend_from_slice(totals);
        return nest.run(b, &elements, point);
    };
    for_carrying(b, Span::up_to(nest.extents[*along]), 1, totals, |b, position, totals| {
        let mut point = point.to_vec();
        point[*along] = position;
        run_in_order(b, nest, inner, &point, totals)
    })
}
