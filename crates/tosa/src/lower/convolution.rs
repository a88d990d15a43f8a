//! Convolutions and products of matrices.

use terrace_dialects::build::{Arithmetic, Formula};
use terrace_dialects::linalg::{self, Fill};
use terrace_dialects::mixed::{Mixed, MixedList};
use terrace_dialects::shaping::Window;
use terrace_dialects::{arith, tensor};
use terrace_ir::{AffineMap, Attr, Builder, DYNAMIC, Result, Type, Value, Values, ensure, smallvec};
use terrace_rewrite::Rewritten;

use super::Cx;
use super::arrays::*;
use super::broadcast::broadcast_first;
use super::casts::resize;
use super::movement::collapse;
use crate::ops::{self, Conv2d, Convolution, Matmul, TransposeConv2d};
use crate::types::element;

/// How many windows of `kernel` elements fit in `input` and its two margins.
pub fn window_count(
    b: &mut Builder<'_>,
    input: Value,
    kernel: Value,
    margins: &[i64],
    stride: i64,
    dilation: i64,
) -> Value {
    let (one, mut padded) = (arith::index(b, 1), input);
    for &margin in margins {
        let margin = arith::index(b, margin);
        padded = arith::addi(b, padded, margin);
    }
    let (gaps, dilation) = (arith::subi(b, kernel, one), arith::index(b, dilation));
    let reach = arith::muli(b, dilation, gaps);
    let span = arith::addi(b, reach, one);
    let (room, stride) = (arith::subi(b, padded, span), arith::index(b, stride));
    let steps = arith::divui(b, room, stride);
    arith::addi(b, steps, one)
}

/// The dynamic sizes of the result, apart from its channels. The weight's spatial dimensions start at `first`.
fn result_sizes(b: &mut Builder<'_>, op: &Convolution, ty: Type, first: usize) -> Values {
    let mut sizes = Values::new();
    for index in (0..op.stride.len()).filter(|index| shape(ty)[index + 1] == DYNAMIC) {
        let (input, kernel) = (dim(b, op.input, index + 1), dim(b, op.weight, first + index));
        sizes.push(window_count(b, input, kernel, &op.pad[2 * index..][..2], op.stride[index], op.dilation[index]));
    }
    if shape(ty)[0] == DYNAMIC {
        sizes.insert(0, dim(b, op.input, 0));
    }
    sizes
}

/// The attributes of a named op that slides a window, held in vectors or in tensors.
pub fn steps(container: fn(&[i64], Type) -> Type, stride: &[i64], dilation: &[i64]) -> [(&'static str, Attr); 2] {
    let list = |numbers: &[i64]| {
        let numbers: Vec<Attr> = numbers.iter().map(|&number| Attr::int(Type::I64, number)).collect();
        Attr::dense(container(&[numbers.len() as i64], Type::I64), &numbers)
    };
    [("strides", list(stride)), ("dilations", list(dilation))]
}

/// The zero points of two factors, which must be signed integers or floats.
fn zero_points(cx: &Cx<'_>, old: [Value; 2], new: [Value; 2]) -> Result<[ZeroPoint; 2]> {
    let is_supported = |ty: Type| ty.is_float() || ty.is_signless_int();
    ensure!(old.iter().all(|&point| is_supported(element(cx, point))), "its integers must be signed");
    Ok([0, 1].map(|index| ZeroPoint::of(cx, old[index], new[index], false)))
}

/// Accumulates products onto `output` with the named op `plain`, or with `quantized` if a zero point is not zero.
fn multiply(
    b: &mut Builder<'_>,
    [plain, quantized]: [&str; 2],
    factors: [Value; 2],
    points: [ZeroPoint; 2],
    output: Value,
    attrs: &[(&str, Attr)],
) -> Result<Value> {
    if points == [ZeroPoint::ZERO; 2] {
        return linalg::build_named(b, plain, &factors, output, attrs);
    }
    let points = points.map(|point| point.to_value(b, Type::I32));
    linalg::build_named(b, quantized, &[factors, points].concat(), output, attrs)
}

/// `bias` as an input beside `output`.
fn bias_input(b: &mut Builder<'_>, bias: Value, output: Value) -> Result<(Value, AffineMap)> {
    let ty = b.ty(output);
    ensure!(element(b, bias).is_float() == ty.element_or_self().is_float(), "its bias has the wrong kind of elements");
    let last = shape(ty).len() - 1;
    let bias = broadcast_first(b, bias, output, last);
    Ok((bias, map(last + 1, [Some(last).filter(|_| shape_of(b, bias)[0] != 1 || shape(ty)[last] == 1)])))
}

/// `value`, converted to the elements of `ty` if it has others.
fn narrowed(b: &mut Builder<'_>, value: Value, element: Type) -> Value {
    let ty = b.ty(value).with_element(element);
    if b.ty(value) == ty { value } else { ops::cast(b, value, ty) }
}

pub fn convolution(op: Convolution, new: Convolution, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let (ty, points) =
        (result_type(cx, op.id)?, zero_points(cx, [op.input_zp, op.weight_zp], [new.input_zp, new.weight_zp])?);
    let (rank, input_element) = (shape(ty).len(), element(cx, new.input));
    let mut dynamic = result_sizes(cx, &new, ty, 1);
    if shape(ty)[rank - 1] == DYNAMIC {
        dynamic.push(dim(cx, new.weight, 0));
    }
    let input = pad_image(cx, new.input, op.pad, |b| points[0].to_value(b, input_element));
    let (names, filters_go_last) = match cx.is::<Conv2d>(op.id) {
        true if cx.converter.prefers_hwcf => (["linalg.conv_2d_nhwc_hwcf", "linalg.conv_2d_nhwc_hwcf_q"], true),
        true => (["linalg.conv_2d_nhwc_fhwc", "linalg.conv_2d_nhwc_fhwc_q"], false),
        false => (["linalg.conv_3d_ndhwc_dhwcf", "linalg.conv_3d_ndhwc_dhwcf_q"], true),
    };
    let mut weight = new.weight;
    if filters_go_last {
        let perms: Vec<i64> = (1..rank as i64).chain([0]).collect();
        let moved: Vec<i64> = perms.iter().map(|&dim| shape_of(cx, weight)[dim as usize]).collect();
        let moved = Type::tensor(&moved, element(cx, weight));
        weight = ops::transpose(cx, weight, &perms, moved);
    }
    let output = tensor::empty(cx, &dynamic, ty.with_element(op.acc_type));
    let bias = bias_input(cx, new.bias, output)?;
    let start = compute(cx, &[bias], output, |b, x| resize(b, x[0], op.acc_type, false));
    let sums = multiply(cx, names, [input, weight], points, start, &steps(Type::tensor, op.stride, op.dilation))?;
    let result = narrowed(cx, sums, ty.element_or_self());
    Ok(cx.replace(op, result))
}

pub fn depthwise(op: Convolution, new: Convolution, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let (ty, points) =
        (result_type(cx, op.id)?, zero_points(cx, [op.input_zp, op.weight_zp], [new.input_zp, new.weight_zp])?);
    let (own, input_element, weight) = (ty.element_or_self(), element(cx, new.input), shape_of(cx, new.weight));
    let mut dynamic = result_sizes(cx, &new, ty, 0);
    let input = pad_image(cx, new.input, op.pad, |b| points[0].to_value(b, input_element));
    let (sums, mut sum_sizes) = (Type::tensor(&[&shape(ty)[..3], &weight[2..]].concat(), op.acc_type), dynamic.clone());
    sum_sizes
        .extend((2..4).filter(|&position| weight[position] == DYNAMIC).map(|position| dim(cx, new.weight, position)));
    if shape(ty)[3] == DYNAMIC {
        let channels = [2, 3].map(|dim| linalg::size_of(cx, new.weight, dim));
        dynamic.push(Formula::product(channels).to_value(cx));
    }
    let start = filled(cx, &sum_sizes, sums, Attr::number(op.acc_type, 0));
    let output = tensor::empty(cx, &dynamic, ty);
    let bias = bias_input(cx, new.bias, output)?;
    let names = ["linalg.depthwise_conv_2d_nhwc_hwcm", "linalg.depthwise_conv_2d_nhwc_hwcm_q"];
    let mut sums =
        multiply(cx, names, [input, new.weight], points, start, &steps(Type::tensor, op.stride, op.dilation))?;
    // Upstream rounds the sums before it adds the bias.
    if cx.converter.is_upstream {
        sums = narrowed(cx, sums, own);
    }
    let (sum_element, merged) = (element(cx, sums), collapse(cx, sums, &[0..1, 1..2, 2..3, 3..5]));
    let merged = whole(cx, merged);
    let result = compute(cx, &[bias, merged], output, |b, x| {
        let bias = resize(b, x[0], sum_element, false);
        let sum = if own.is_float() { arith::addf(b, bias, x[1]) } else { arith::addi(b, bias, x[1]) };
        resize(b, sum, own, false)
    });
    Ok(cx.replace(op, result))
}

/// A plain convolution, with the weights reversed, of the input spread out by the stride.
pub fn transposed(op: TransposeConv2d, new: TransposeConv2d, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let (ty, points) =
        (result_type(cx, op.id)?, zero_points(cx, [op.input_zp, op.weight_zp], [new.input_zp, new.weight_zp])?);
    let (weight_type, input_element) = (cx.ty(new.weight), element(cx, new.input));
    let [sizes, kernel] = [new.input, new.weight].map(|array| sizes(cx, array));
    let (mut spread, mut offsets): (MixedList, MixedList) = (sizes.clone(), smallvec![Mixed::ZERO; 4]);
    for (index, margins) in op.out_pad.chunks(2).enumerate() {
        let (size, kernel) = (Formula::from(sizes[index + 1]), Formula::from(kernel[index + 1]));
        offsets[index + 1] = (kernel.clone() + (margins[0] - 1)).build(cx);
        spread[index + 1] = ((size - 1) * op.stride[index] + offsets[index + 1] + kernel + margins[1]).build(cx);
    }
    let (canvas, filler) = (empty(cx, &spread, input_element), points[0].to_value(cx, input_element));
    let canvas = Fill::of(cx, filler, canvas);
    let strides = [1, op.stride[0], op.stride[1], 1].into_iter().map(Mixed::Static).collect();
    let input = tensor::InsertSlice::with_window(cx, new.input, canvas, &Window { offsets, sizes, strides }).result;
    let weight = [1, 2].into_iter().fold(new.weight, |weight, axis| ops::reverse(cx, weight, axis, weight_type));
    let result =
        ops::conv2d(cx, input, weight, new.bias, op.input_zp, op.weight_zp, &[0; 4], &[1; 2], &[1; 2], op.acc_type, ty);
    Ok(cx.replace(op, result))
}

pub fn matmul(op: Matmul, new: Matmul, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let (ty, points) = (result_type(cx, op.id)?, zero_points(cx, [op.lhs_zp, op.rhs_zp], [new.lhs_zp, new.rhs_zp])?);
    let dynamic = dynamic_sizes(cx, ty, |b, position| dim(b, if position == 2 { new.rhs } else { new.lhs }, position));
    let start = filled_later(cx, &dynamic, ty, Attr::number(ty.element_or_self(), 0));
    let names = ["linalg.batch_matmul", "linalg.quantized_batch_matmul"];
    let product = multiply(cx, names, [new.lhs, new.rhs], points, start, &[])?;
    Ok(cx.replace(op, product))
}
