use terrace_ir::{Body, FloatKind, Op, Result, Type, Value, Verifier, ensure};

use super::{axis_in, common_size, expect_rank, expect_size, same_elements, same_ranks, same_shapes, size, zero_point};
use crate::attrs::BlockSize;
use crate::ops::*;
use crate::types::element;

fn at_least(name: &str, values: &[i64], count: usize, least: i64) -> Result {
    ensure!(values.len() == count, "needs {count} numbers in '{name}', but has {}", values.len());
    ensure!(values.iter().all(|&value| value >= least), "needs numbers of {least} or more in '{name}'");
    Ok(())
}

/// Checks the size of spatial dimension `index` of the result, for a window that spans `span` elements.
fn window(ir: &Body, op: Op, index: usize, span: Option<i128>, pad: &[i64], stride: &[i64]) -> Result {
    let Some((input, span)) = size(ir, ir.operands(op)[0], index + 1).zip(span) else { return Ok(()) };
    let room = i128::from(input) + i128::from(pad[2 * index]) + i128::from(pad[2 * index + 1]) - span;
    let stride = i128::from(stride[index]);
    ensure!(room % stride == 0, "has a stride of {stride}, which does not divide the {room} steps of its window");
    expect_size(ir, ir.result(op), index + 1, Some(room / stride + 1))
}

/// The rules on element types that all convolutions share.
fn convolution_types(ir: &Body, op: Op, accumulator: Type) -> Result {
    let &[input, weight, bias, input_zp, weight_zp] = ir.operands(op) else { return Ok(()) };
    let (ty, weight_ty, result) = (element(ir, input), element(ir, weight), ir.result(op));
    ensure!(ty.is_float() == weight_ty.is_float(), "cannot mix the elements '{ty}' and '{weight_ty}'");
    if element(ir, bias).is_float() && element(ir, result).is_float() {
        same_elements(ir, &[bias, result])?;
    }
    let is_f8 = |ty: Type| matches!(ty.as_float(), Some(FloatKind::F8E5M2 | FloatKind::F8E4M3FN));
    if is_f8(ty) || is_f8(weight_ty) {
        same_elements(ir, &[input, weight])?;
    }
    zero_point(ir, input, input_zp)?;
    zero_point(ir, weight, weight_zp)?;
    let is_right = match ty {
        _ if ty.int_width() == Some(8) => accumulator == Type::I32,
        _ if ty.int_width() == Some(16) => accumulator == Type::int(48),
        _ if is_f8(ty) => accumulator == Type::F16,
        Type::F16 => accumulator.is_float(),
        Type::BF16 | Type::F32 => accumulator == Type::F32,
        _ => true,
    };
    ensure!(is_right, "cannot accumulate '{ty}' in '{accumulator}'");
    let fits = size(ir, bias, 0).zip(ir.ty(result).rank().and_then(|rank| size(ir, result, rank - 1)));
    ensure!(
        fits.is_none_or(|(bias, channels)| bias == 1 || bias == channels),
        "needs one bias, or one for each channel"
    );
    Ok(())
}

pub fn convolution(op: Convolution, v: &Verifier<'_>) -> Result {
    let dims = if v.is::<Conv3d>(op.id) { 3 } else { 2 };
    expect_rank(v, &[op.input, op.weight, op.result], dims + 2)?;
    convolution_types(v, op.id, op.acc_type)?;
    at_least("pad", op.pad, 2 * dims, 0)?;
    at_least("stride", op.stride, dims, 1)?;
    at_least("dilation", op.dilation, dims, 1)?;
    let first = usize::from(!v.is::<DepthwiseConv2d>(op.id));
    for index in 0..dims {
        let span = size(v, op.weight, first + index).map(|it| i128::from(it - 1) * i128::from(op.dilation[index]) + 1);
        window(v, op.id, index, span, op.pad, op.stride)?;
    }
    Ok(())
}

pub fn transpose_conv2d(op: TransposeConv2d, v: &Verifier<'_>) -> Result {
    convolution_types(v, op.id, op.acc_type)?;
    at_least("out_pad", op.out_pad, 4, i64::MIN)?;
    at_least("stride", op.stride, 2, 1)?;
    for index in 0..2 {
        let (Some(kernel), pad) = (size(v, op.weight, index + 1), &op.out_pad[2 * index..][..2]) else { continue };
        at_least("out_pad", pad, 2, 1 - kernel)?;
        let margin = i128::from(pad[0]) + i128::from(pad[1]) + i128::from(kernel);
        let expected =
            size(v, op.input, index + 1).map(|it| i128::from(it - 1) * i128::from(op.stride[index]) + margin);
        expect_size(v, op.result, index + 1, expected)?;
    }
    Ok(())
}

fn pool(ir: &Body, op: Op, kernel: &[i64], stride: &[i64], pad: &[i64]) -> Result {
    at_least("kernel", kernel, 2, 1)?;
    at_least("stride", stride, 2, 1)?;
    at_least("pad", pad, 4, 0)?;
    ensure!((0..4).all(|side| pad[side] < kernel[side / 2]), "needs padding that is less than the kernel");
    (0..2).try_for_each(|index| window(ir, op, index, Some(kernel[index].into()), pad, stride))
}

pub fn avg_pool2d(op: AvgPool2d, v: &Verifier<'_>) -> Result {
    pool(v, op.id, op.kernel, op.stride, op.pad)?;
    let ty = element(v, op.input);
    let is_right = match ty {
        _ if ty.is_int() => op.acc_type == Type::I32,
        Type::F16 => op.acc_type.is_float(),
        Type::BF16 | Type::F32 => op.acc_type == Type::F32,
        _ => true,
    };
    ensure!(is_right, "cannot accumulate '{ty}' in '{}'", op.acc_type);
    zero_point(v, op.input, op.input_zp)?;
    zero_point(v, op.result, op.output_zp)
}

pub fn max_pool2d(op: MaxPool2d, v: &Verifier<'_>) -> Result {
    same_elements(v, &[op.input, op.result])?;
    pool(v, op.id, op.kernel, op.stride, op.pad)
}

pub fn matmul(op: Matmul, v: &Verifier<'_>) -> Result {
    zero_point(v, op.lhs, op.lhs_zp)?;
    zero_point(v, op.rhs, op.rhs_zp)
}

/// `scale` has the shape of `data`, but for one element in place of each block of the last dimension.
fn blocks(ir: &Body, data: Value, scale: Value, block: BlockSize) -> Result {
    let Some(last) = same_ranks(ir, &[data, scale])?.map(|rank| rank - 1) else { return Ok(()) };
    for dim in 0..last {
        common_size(ir, "a dimension of the data and its scales", &[(data, dim), (scale, dim)])?;
    }
    let (length, block) = (size(ir, data, last), block as i64);
    ensure!(length.is_none_or(|length| length % block == 0), "needs a last dimension that is a multiple of {block}");
    expect_size(ir, scale, last, length.map(|length| (length / block).into()))
}

pub fn scaled_matmul(op: MatmulTBlockScaled, v: &Verifier<'_>) -> Result {
    expect_rank(v, v.operands(op.id), 3)?;
    same_elements(v, &[op.lhs, op.rhs])?;
    blocks(v, op.lhs, op.lhs_scale, op.block_size)?;
    blocks(v, op.rhs, op.rhs_scale, op.block_size)?;
    let batch = common_size(v, "the batch", &[(op.lhs, 0), (op.result, 0)])?;
    let fits = batch.zip(size(v, op.rhs, 0)).is_none_or(|(batch, other)| other == 1 || other == batch);
    ensure!(fits, "needs one matrix on the right, or one for each on the left");
    common_size(v, "the rows", &[(op.lhs, 1), (op.result, 1)])?;
    common_size(v, "the columns", &[(op.rhs, 1), (op.result, 2)])?;
    common_size(v, "the inner dimension", &[(op.lhs, 2), (op.rhs, 2)]).map(drop)
}

pub fn from_scaled(op: CastFromBlockScaled, v: &Verifier<'_>) -> Result {
    same_shapes(v, op.data, op.result)?;
    blocks(v, op.data, op.scale, op.block_size)
}

pub fn to_scaled(op: CastToBlockScaled, v: &Verifier<'_>) -> Result {
    same_shapes(v, op.input, op.data)?;
    blocks(v, op.input, op.scale, op.block_size)
}

fn transform(ir: &Body, op: Op) -> Result {
    let (inputs, results) = (ir.operands(op), ir.results(op));
    same_elements(ir, &[inputs, results].concat())?;
    ensure!(element(ir, results[0]).is_float(), "needs tensors of floats");
    for length in inputs.iter().flat_map(|&input| [size(ir, input, 1), size(ir, input, 2)]).flatten() {
        ensure!(length.count_ones() == 1, "needs sizes that are powers of 2, but has {length}");
    }
    same_shapes(ir, results[0], results[1])
}

pub fn fft2d(op: Fft2d, v: &Verifier<'_>) -> Result {
    transform(v, op.id)
}

pub fn rfft2d(op: Rfft2d, v: &Verifier<'_>) -> Result {
    transform(v, op.id)?;
    common_size(v, "the batch", &[(op.input, 0), (op.real, 0)])?;
    common_size(v, "the height", &[(op.input, 1), (op.real, 1)])?;
    expect_size(v, op.real, 2, size(v, op.input, 2).map(|width| (width / 2 + 1).into()))
}

pub fn argmax(op: ArgMax, v: &Verifier<'_>) -> Result {
    ensure!(element(v, op.result).is_int(), "needs a result of integers");
    let (axis, Some(rank)) = (axis_in(v, &[op.input], op.axis)?, v.ty(op.input).rank()) else { return Ok(()) };
    expect_rank(v, &[op.result], rank - 1)?;
    let kept = (0..rank).filter(|&dim| dim != axis);
    kept.enumerate().try_for_each(|(at, dim)| expect_size(v, op.result, at, size(v, op.input, dim).map(i128::from)))
}

pub fn reduction(op: Op, v: &Verifier<'_>) -> Result {
    let (input, result) = (v.operands(op)[0], v.result(op));
    let axis = axis_in(v, &[input, result], axis_of(v, op))?;
    if v.ty(input).rank().is_some() {
        same_elements(v, &[input, result])?;
    }
    for dim in 0..same_ranks(v, &[input, result])?.unwrap_or(0) {
        expect_size(v, result, dim, if dim == axis { Some(1) } else { size(v, input, dim).map(i128::from) })?;
    }
    Ok(())
}
