//! The microscaling formats, in which each block of the last dimension shares a power of 2. They are computed in `f32`.

use terrace_dialects::arith::{self, IntPredicate};
use terrace_dialects::linalg::{self, Generic};
use terrace_dialects::{math, tensor};
use terrace_ir::{AffineMap, Attr, Builder, Float, Result, Type, Value, Values, ensure, smallvec};
use terrace_rewrite::Rewritten;

use super::Cx;
use super::arrays::*;
use super::broadcast::broadcast_first;
use super::casts::{self, clamp_float, resize};
use crate::attrs::BlockSize;
use crate::ops::{CastFromBlockScaled, CastToBlockScaled, MatmulTBlockScaled};
use crate::types::element;

/// What 1 stands for in `!tosa.mxint8`, which is `i8` by now.
const INTEGER_UNIT: f64 = 1.0 / 64.0;

fn number(b: &mut Builder<'_>, value: f64) -> Value {
    arith::constant(b, Attr::float(Type::F32, value))
}

/// In the body of a loop over the data: the scale of the current element.
fn current_scale(b: &mut Builder<'_>, scales: Value, block: BlockSize) -> Value {
    let mut indices: Values = (0..shape_of(b, scales).len()).map(|dim| linalg::index(b, dim as i64)).collect();
    let (last, block) = (indices.len() - 1, arith::index(b, block as i64));
    indices[last] = arith::divui(b, indices[last], block);
    let scale = tensor::extract(b, scales, &indices);
    arith::extf(b, scale, Type::F32)
}

fn decoded(b: &mut Builder<'_>, data: Value, scales: Value, block: BlockSize, element: Type) -> Value {
    let (output, data) = (empty_like(b, data, b.ty(data).with_element(element)), whole(b, data));
    compute(b, &[data], output, |b, x| {
        let mut value = casts::cast(b, x[0], b.ty(x[0]), Type::F32);
        if b.ty(x[0]).is_int() {
            let unit = number(b, INTEGER_UNIT);
            value = arith::mulf(b, value, unit);
        }
        let scale = current_scale(b, scales, block);
        let value = arith::mulf(b, value, scale);
        resize(b, value, element, false)
    })
}

pub fn from_scaled(op: CastFromBlockScaled, new: CastFromBlockScaled, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let ty = result_type(cx, op.id)?;
    ensure!(ty.element_or_self().is_float(), "its result must have floats");
    let result = decoded(cx, new.data, new.scale, op.block_size, ty.element_or_self());
    replace_as(cx, op, result, ty)
}

pub fn matmul(op: MatmulTBlockScaled, new: MatmulTBlockScaled, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let ty = result_type(cx, op.id)?;
    ensure!(ty.element_or_self() == Type::F32, "its result must have 'f32'");
    let mut factors = [(new.lhs, new.lhs_scale), (new.rhs, new.rhs_scale)]
        .map(|it| decoded(cx, it.0, it.1, op.block_size, Type::F32));
    factors[1] = broadcast_first(cx, factors[1], factors[0], 0);
    let dynamic = dynamic_sizes(cx, ty, |b, position| dim(b, factors[position / 2], position.min(1)));
    let start = filled(cx, &dynamic, ty, Attr::number(Type::F32, 0));
    let batch = Some(0).filter(|_| shape_of(cx, factors[1])[0] != 1);
    let maps = [AffineMap::projection(4, [0, 1, 3]), map(4, [batch, Some(2), Some(3)]), AffineMap::projection(4, 0..3)];
    let generic = Generic::with_maps(cx, &factors, &[start], &maps, &iterators(4, 3..4));
    generic.fill_body(cx, |b, x| {
        let product = arith::mulf(b, x[0], x[1]);
        smallvec![arith::addf(b, x[2], product)]
    });
    Ok(cx.replace(op, generic.results))
}

/// The scale that gives the greatest magnitude of a block the greatest exponent of the data, which is `top`.
fn shared_scale(b: &mut Builder<'_>, greatest: Value, top: i64, ty: Type) -> Value {
    let [zero, fraction_bits, top, not_finite] = [0, 23, top, 0xFF].map(|it| arith::number(b, Type::I32, it));
    let bits = arith::bitcast(b, greatest, Type::I32);
    let exponent = arith::shrui(b, bits, fraction_bits);
    let exponent = arith::andi(b, exponent, not_finite);
    let lowered = arith::subi(b, exponent, top);
    let lowered = arith::maxsi(b, lowered, zero);
    let is_not_finite = arith::cmpi(b, IntPredicate::Eq, exponent, not_finite);
    let exponent = arith::select(b, is_not_finite, not_finite, lowered);
    let byte = arith::trunci(b, exponent, Type::I8);
    arith::bitcast(b, byte, ty)
}

pub fn to_scaled(op: CastToBlockScaled, new: CastToBlockScaled, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let (data_type, scale_type, block) = (result_type(cx, op.id)?, cx.ty(op.scale), op.block_size as i64);
    let (own, last) = (data_type.element_or_self(), shape(data_type).len() - 1);
    ensure!(element(cx, new.input).is_float(), "its input must have floats");
    let largest = own.as_float().map_or(127.0 * INTEGER_UNIT, |kind| Float::largest(kind, false).to_f64());
    let mut split = shape_of(cx, new.input).to_vec();
    split[last] = if split[last] < 0 { split[last] } else { split[last] / block };
    let maxima_type = Type::tensor(&split, Type::F32);
    split.push(block);
    let groups: Vec<_> = (0..=last).map(|dim| dim..dim + 1 + usize::from(dim == last)).collect();
    let split = Type::tensor(&split, element(cx, new.input));
    let blocks = expand(cx, new.input, &groups, split);
    let dynamic = dynamic_sizes(cx, maxima_type, |b, position| dim(b, blocks, position));
    let start = filled(cx, &dynamic, maxima_type, Attr::number(Type::F32, 0));
    let maps = [AffineMap::identity(last + 2), AffineMap::projection(last + 2, 0..=last)];
    let maxima = Generic::with_maps(cx, &[blocks], &[start], &maps, &iterators(last + 2, last + 1..last + 2));
    maxima.fill_body(cx, |b, x| {
        let value = resize(b, x[0], Type::F32, false);
        let magnitude = math::absf(b, value);
        smallvec![arith::maximumf(b, x[1], magnitude)]
    });
    let (output, maxima) = (empty_like(cx, blocks, scale_type), whole(cx, maxima.results[0]));
    let top = largest.log2().floor() as i64;
    let scales = compute(cx, &[maxima], output, |b, x| shared_scale(b, x[0], top, scale_type.element_or_self()));
    let (output, input) = (empty_like(cx, new.input, data_type), whole(cx, new.input));
    let data = compute(cx, &[input], output, |b, x| {
        let (value, scale) = (resize(b, x[0], Type::F32, false), current_scale(b, scales, op.block_size));
        let value = arith::divf(b, value, scale);
        let value = if own.is_int() {
            let unit = number(b, INTEGER_UNIT);
            arith::divf(b, value, unit)
        } else {
            let (min, max) = (number(b, -largest), number(b, largest));
            clamp_float(b, value, min, max)
        };
        casts::cast(b, value, Type::F32, own)
    });
    Ok(cx.replace(op, [data, scales]))
}
