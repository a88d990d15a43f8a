//! The greatest and the mean of each window of an image.

use terrace_dialects::linalg::{self, Generic};
use terrace_dialects::{arith, math, tensor};
use terrace_ir::{AffineExpr, AffineMap, Attr, Builder, Float, Result, Type, Value, Values, ensure, smallvec};
use terrace_rewrite::Rewritten;

use super::Cx;
use super::arrays::*;
use super::casts::{resize, saturate};
use super::convolution::{steps, window_count};
use super::reduction::extreme;
use crate::attrs::{NanMode, RoundingMode};
use crate::ops::{AvgPool2d, MaxPool2d, apply_scale};
use crate::types::element;

/// How a window slides.
#[derive(Clone, Copy)]
struct Sliding {
    kernel: &'static [i64],
    stride: &'static [i64],
    pad: &'static [i64],
}

impl Sliding {
    fn result_sizes(self, b: &mut Builder<'_>, input: Value, ty: Type) -> Values {
        dynamic_sizes(b, ty, |b, position| {
            let size = dim(b, input, position);
            let Some(index) = position.checked_sub(1).filter(|&index| index < 2) else { return size };
            let kernel = arith::index(b, self.kernel[index]);
            window_count(b, size, kernel, &self.pad[2 * index..][..2], self.stride[index], 1)
        })
    }

    /// A tensor that only gives its shape to the window.
    fn window(self, b: &mut Builder<'_>, element: Type) -> Value {
        tensor::empty(b, &[], Type::tensor(self.kernel, element))
    }

    fn pool(self, b: &mut Builder<'_>, name: &str, input: Value, start: Value) -> Result<Value> {
        let window = self.window(b, element(b, start));
        linalg::build_named(b, name, &[input, window], start, &steps(Type::vector, self.stride, &[1, 1]))
    }

    /// How many rows or columns of the window at the current position are not padding. `last` is the last position.
    fn coverage(self, b: &mut Builder<'_>, index: usize, last: Value, [zero, one]: [Value; 2]) -> Value {
        let (stride, mut covered) = (arith::index(b, self.stride[index]), arith::index(b, self.kernel[index]));
        let position = linalg::index(b, index as i64 + 1);
        let distances = [position, arith::subi(b, last, position)].map(|steps| arith::muli(b, steps, stride));
        for (distance, &margin) in distances.into_iter().zip(&self.pad[2 * index..]).filter(|side| *side.1 != 0) {
            let margin = arith::index(b, margin);
            let inside = arith::subi(b, distance, margin);
            let lost = arith::minsi(b, inside, zero);
            covered = arith::addi(b, covered, lost);
        }
        arith::maxsi(b, one, covered)
    }
}

pub fn max_pool(op: MaxPool2d, new: MaxPool2d, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let (ty, old) = (result_type(cx, op.id)?, element(cx, op.input));
    let sliding = Sliding { kernel: op.kernel, stride: op.stride, pad: op.pad };
    let skips_nan = old.as_float().filter(|_| op.nan_mode == NanMode::Ignore);
    let least = match skips_nan {
        Some(kind) => Attr::from_float(Float::nan(kind)),
        None => extreme(old, true)?,
    };
    let dynamic = sliding.result_sizes(cx, new.input, ty);
    let input = pad_image(cx, new.input, op.pad, |b| arith::constant(b, least));
    let start = filled_later(cx, &dynamic, ty, least);
    if skips_nan.is_none() {
        let name = if old.is_unsigned() { "linalg.pooling_nhwc_max_unsigned" } else { "linalg.pooling_nhwc_max" };
        let result = sliding.pool(cx, name, input, start)?;
        return Ok(cx.replace(op, result));
    }
    let (window, d) = (sliding.window(cx, old), AffineExpr::dim);
    let read = AffineMap::new(6, 0, &[d(0), d(1) * op.stride[0] + d(4), d(2) * op.stride[1] + d(5), d(3)]);
    let maps = [read, AffineMap::projection(6, 4..6), AffineMap::projection(6, 0..4)];
    let generic = Generic::with_maps(cx, &[input, window], &[start], &maps, &iterators(6, 4..6));
    generic.fill_body(cx, |b, x| smallvec![arith::maxnumf(b, x[2], x[0])]);
    Ok(cx.replace(op, generic.results))
}

/// `sum / count`, as TOSA defines it: by a reciprocal in fixed point.
fn divide(b: &mut Builder<'_>, sum: Value, count: Value) -> Value {
    let (one, width) = (arith::number(b, Type::I32, 1), arith::number(b, Type::I32, 32));
    let below = arith::subi(b, count, one);
    let zeros = math::ctlz(b, below);
    let bits = arith::subi(b, width, zeros);
    let (wide_bits, unit) = (arith::extui(b, bits, Type::I64), arith::number(b, Type::I64, (1 << 30) + 1));
    let (numerator, count) = (arith::shli(b, unit, wide_bits), arith::extui(b, count, Type::I64));
    let multiplier = arith::divui(b, numerator, count);
    let multiplier = arith::trunci(b, multiplier, Type::I32);
    let (bits, thirty) = (arith::trunci(b, bits, Type::I8), arith::number(b, Type::I8, 30));
    let shift = arith::addi(b, bits, thirty);
    apply_scale(b, sum, multiplier, shift, RoundingMode::Single, Type::I32)
}

pub fn average_pool(op: AvgPool2d, new: AvgPool2d, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let (ty, accumulator, old) = (result_type(cx, op.id)?, op.acc_type, element(cx, op.input));
    let own = element(cx, op.result);
    let are_integers = [old, own].iter().all(|ty| ty.is_signless_int() && ty.int_width() <= Some(32));
    ensure!(
        are_integers || [old, own, accumulator].iter().all(|ty| ty.is_float()),
        "it cannot make '{own}' of '{old}'"
    );
    let points =
        [(op.input_zp, new.input_zp), (op.output_zp, new.output_zp)].map(|it| ZeroPoint::of(cx, it.0, it.1, false));
    let sliding = Sliding { kernel: op.kernel, stride: op.stride, pad: op.pad };
    let dynamic = sliding.result_sizes(cx, new.input, ty);
    let input = pad_image(cx, new.input, op.pad, |b| arith::number(b, old, 0));
    let start = filled_later(cx, &dynamic, ty.with_element(accumulator), Attr::number(accumulator, 0));
    let sums = sliding.pool(cx, "linalg.pooling_nhwc_sum", input, start)?;
    let (sizes, one) = ([1, 2].map(|position| dim(cx, sums, position)), arith::index(cx, 1));
    let last = sizes.map(|size| arith::subi(cx, size, one));
    let (output, sums) = (tensor::empty(cx, &dynamic, ty), whole(cx, sums));
    let result = compute(cx, &[sums], output, |b, x| {
        let zero = arith::index(b, 0);
        let [rows, columns] = [0, 1].map(|index| sliding.coverage(b, index, last[index], [zero, one]));
        let count = arith::muli(b, rows, columns);
        let (count, mut value) = (arith::index_cast(b, count, Type::I32), x[0]);
        if !are_integers {
            let count = arith::sitofp(b, count, accumulator);
            let mean = arith::divf(b, value, count);
            return resize(b, mean, own, false);
        }
        if points[0] != ZeroPoint::ZERO {
            let point = points[0].to_value(b, accumulator);
            let excess = arith::muli(b, count, point);
            value = arith::subi(b, value, excess);
        }
        value = divide(b, value, count);
        if points[1] != ZeroPoint::ZERO {
            let point = points[1].to_value(b, accumulator);
            value = arith::addi(b, value, point);
        }
        saturate(b, value, own, false)
    });
    Ok(cx.replace(op, result))
}
