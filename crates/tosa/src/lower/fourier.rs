//! Fourier transforms, as plain sums.

use terrace_dialects::linalg::{self, Generic};
use terrace_dialects::mixed::{self, Mixed};
use terrace_dialects::{arith, index, math};
use terrace_ir::{AffineMap, Attr, Builder, Op, Result, Type, Value, Values, ensure, shapes_compatible, smallvec};
use terrace_rewrite::Rewritten;

use super::Cx;
use super::arrays::*;
use crate::ops::{Fft2d, Rfft2d};
use crate::types::element;

fn to_float(b: &mut Builder<'_>, index: Value, ty: Type) -> Value {
    let number = arith::index_castui(b, index, if ty.bit_width() > Some(32) { Type::I64 } else { Type::I32 });
    arith::uitofp(b, number, ty)
}

/// Replaces `op` with sums over each matrix of `inputs`. `add_term` gets their elements, the two sums so far, and the angle.
fn transform(
    cx: &mut Cx<'_>,
    op: Op,
    inputs: &[Value],
    sizes: &[Mixed],
    add_term: impl FnOnce(&mut Builder<'_>, &[Value], Value) -> Values,
) -> Result<Rewritten> {
    let (ty, (statics, dynamic)) = (element(cx, inputs[0]), mixed::split(sizes));
    let outputs = [(); 2].map(|()| filled(cx, &dynamic, Type::tensor(&statics, ty), Attr::number(ty, 0)));
    let lengths = [1, 2].map(|dim| folded_dim(cx, inputs[0], dim));
    let full_turn = arith::constant(cx, Attr::float(ty, std::f64::consts::TAU));
    let periods = lengths.map(|length| to_float(cx, length, ty));
    let maps =
        [vec![AffineMap::projection(5, [0, 3, 4]); inputs.len()], vec![AffineMap::projection(5, 0..3); 2]].concat();
    let generic = Generic::with_maps(cx, inputs, &outputs, &maps, &iterators(5, 3..5));
    generic.fill_body(cx, |b, x| {
        let at = [1, 2, 3, 4].map(|dim| linalg::index(b, dim));
        let steps = [0, 1].map(|axis| index::mul(b, at[axis + 2], at[axis]));
        let steps = [0, 1].map(|axis| index::remu(b, steps[axis], lengths[axis]));
        let steps = steps.map(|steps| to_float(b, steps, ty));
        let turns = [0, 1].map(|axis| arith::divf(b, steps[axis], periods[axis]));
        let turns = arith::addf(b, turns[0], turns[1]);
        let angle = arith::mulf(b, full_turn, turns);
        add_term(b, x, angle)
    });
    let types = cx.converted_types(&Values::from_slice(cx.results(op)))?;
    ensure!(types.iter().all(|&ty| shapes_compatible(shape(ty), &statics)), "its results have the wrong shape");
    let results: Values = generic.results.iter().zip(types).map(|(&value, ty)| cast(cx, value, ty)).collect();
    Ok(cx.replace(op, results))
}

pub fn rfft2d(op: Rfft2d, new: Rfft2d, cx: &mut Cx<'_>) -> Result<Rewritten> {
    result_type(cx, op.id)?;
    let mut sizes = sizes(cx, new.input);
    let (one, two, width) = (arith::index(cx, 1), arith::index(cx, 2), sizes[2].to_value(cx));
    let half = arith::divui(cx, width, two);
    let half = cx.folded(half);
    let kept = arith::addi(cx, half, one);
    sizes[2] = Mixed::Dynamic(cx.folded(kept)).folded(cx);
    transform(cx, op.id, &[new.input], &sizes, |b, x, angle| {
        let terms = [math::cos(b, angle), math::sin(b, angle)].map(|factor| arith::mulf(b, x[0], factor));
        smallvec![arith::addf(b, x[1], terms[0]), arith::subf(b, x[2], terms[1])]
    })
}

pub fn fft2d(op: Fft2d, new: Fft2d, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let (ty, sizes) = (result_type(cx, op.id)?.element_or_self(), sizes(cx, new.input_real));
    transform(cx, op.id, &[new.input_real, new.input_imag], &sizes, |b, x, mut angle| {
        if op.inverse {
            let minus_one = arith::number(b, ty, -1);
            angle = arith::mulf(b, angle, minus_one);
        }
        let (cos, sin) = (math::cos(b, angle), math::sin(b, angle));
        let parts = [arith::mulf(b, x[0], cos), arith::mulf(b, x[1], sin)];
        let real = arith::addf(b, parts[0], parts[1]);
        let parts = [arith::mulf(b, x[1], cos), arith::mulf(b, x[0], sin)];
        let imaginary = arith::subf(b, parts[0], parts[1]);
        smallvec![arith::addf(b, x[2], real), arith::addf(b, x[3], imaginary)]
    })
}
