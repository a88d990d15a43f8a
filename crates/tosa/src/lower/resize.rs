//! Sampling images at another scale.

use terrace_dialects::arith::{self, IntPredicate};
use terrace_dialects::build::{Arithmetic, Formula};
use terrace_dialects::mixed::Mixed;
use terrace_dialects::{linalg, tensor};
use terrace_ir::{Builder, Result, Type, Value, ensure};
use terrace_rewrite::Rewritten;

use super::Cx;
use super::arrays::*;
use super::casts::{self, clamp_int};
use crate::attrs::ResizeMode;
use crate::ops::Resize;
use crate::types::element;

/// Output position `i` along the height or the width samples the input at `(i * denominator + offset) / numerator`.
#[derive(Clone, Copy)]
struct Axis {
    dim: usize,
    numerator: i64,
    denominator: i64,
    offset: i64,
    /// The last position in the input.
    last: Value,
}

/// The positions on both sides of a sample, and its distance from the first, in parts of which `whole` make one.
struct Sample {
    positions: [Value; 2],
    distance: Value,
    whole: Value,
}

impl Axis {
    fn sample(self, b: &mut Builder<'_>) -> Sample {
        let position = linalg::index(b, self.dim as i64);
        let [zero, one, whole, step, offset] =
            [0, 1, self.numerator, self.denominator, self.offset].map(|it| arith::index(b, it));
        let scaled = arith::muli(b, position, step);
        let place = arith::addi(b, scaled, offset);
        let before = arith::floordivsi(b, place, whole);
        let (start, after) = (arith::muli(b, before, whole), arith::addi(b, before, one));
        let distance = arith::subi(b, place, start);
        Sample { positions: [before, after].map(|it| clamp_int(b, it, zero, self.last, false)), distance, whole }
    }
}

impl Sample {
    fn nearest(&self, b: &mut Builder<'_>) -> Value {
        let twice = arith::addi(b, self.distance, self.distance);
        let is_past_half = arith::cmpi(b, IntPredicate::Sge, twice, self.whole);
        arith::select(b, is_past_half, self.positions[1], self.positions[0])
    }

    /// The weighted sum of the elements at the two positions. For integers, it is `whole` times too large.
    fn blend(&self, b: &mut Builder<'_>, [first, second]: [Value; 2]) -> Value {
        let ty = b.ty(first);
        if ty.is_int() {
            let [distance, whole] = [self.distance, self.whole].map(|it| arith::index_cast(b, it, ty));
            let rest = arith::subi(b, whole, distance);
            let terms = [arith::muli(b, first, rest), arith::muli(b, second, distance)];
            return arith::addi(b, terms[0], terms[1]);
        }
        let [distance, whole] = [self.distance, self.whole].map(|it| {
            let number = arith::index_cast(b, it, Type::I32);
            arith::sitofp(b, number, ty)
        });
        let (fraction, one) = (arith::divf(b, distance, whole), arith::number(b, ty, 1));
        let rest = arith::subf(b, one, fraction);
        let terms = [arith::mulf(b, first, rest), arith::mulf(b, second, fraction)];
        arith::addf(b, terms[0], terms[1])
    }
}

pub fn resize(op: Resize, new: Resize, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let (ty, from) = (result_type(cx, op.id)?, element(cx, op.input));
    let to = ty.element_or_self();
    ensure!(from.is_float() == to.is_float(), "it cannot make '{to}' of '{from}'");
    let (scale, offset) = (constant_sizes(cx, op.scale)?, constant_sizes(cx, op.offset)?);
    let (border, sizes) = (constant_sizes(cx, op.border)?, sizes(cx, new.input));
    let axes = [0, 1].map(|index| {
        let last = (Formula::from(sizes[index + 1]) - 1).to_value(cx);
        Axis {
            dim: index + 1,
            numerator: scale[2 * index],
            denominator: scale[2 * index + 1],
            offset: offset[index],
            last,
        }
    });
    let dynamic = dynamic_sizes(cx, ty, |b, dim| match axes.iter().find(|axis| axis.dim == dim) {
        Some(axis) => {
            let span =
                Formula::from(Mixed::Dynamic(axis.last)) * axis.numerator + border[dim - 1].wrapping_sub(axis.offset);
            (span / axis.denominator + 1).to_value(b)
        }
        None => sizes[dim].to_value(b),
    });
    let output = tensor::empty(cx, &dynamic, ty);
    let result = compute(cx, &[], output, |b, _| {
        let (batch, channel) = (linalg::index(b, 0), linalg::index(b, 3));
        let [row, column] = axes.map(|axis| axis.sample(b));
        let read = |b: &mut Builder<'_>, y, x| {
            let value = tensor::extract(b, new.input, &[batch, y, x, channel]);
            casts::resize(b, value, to, from.is_unsigned())
        };
        if op.mode == ResizeMode::Nearest {
            let (y, x) = (row.nearest(b), column.nearest(b));
            return read(b, y, x);
        }
        let rows = row.positions.map(|y| {
            let pair = column.positions.map(|x| read(b, y, x));
            column.blend(b, pair)
        });
        row.blend(b, rows)
    });
    Ok(cx.replace(op, result))
}
