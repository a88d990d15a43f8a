//! Constants, and the ops that move elements to places that are known beforehand.

use terrace_dialects::arith;
use terrace_dialects::shaping::Window;
use terrace_dialects::tensor::{self, InsertSlice, shape_of};
use terrace_ir::{AffineExpr, Attr, AttrKind, Builder, Result, Type, Value, Values, bail};

use super::arrays::{
    self, dims, element, filled, fixed, known_element, rearranged, repeated, sliced, tabulate, unwrap,
};
use super::number::compute;
use super::standard;
use crate::stablehlo::geometry::Padding;
use crate::stablehlo::{BroadcastInDim, Concatenate, Constant, Iota, Pad, Reshape, Reverse, Slice, Transpose};

/// The elements `value`, as those of `ty`, which differs at most in its signedness.
pub fn elements_as(value: Attr, ty: Type) -> Result<Attr> {
    Ok(match (value.kind(), value.as_dense()) {
        _ if value.ty() == Some(ty) && value.is_elements() => value,
        (&AttrKind::DenseResource { key, .. }, _) => Attr::new(AttrKind::DenseResource { ty, key }),
        (_, Some(dense)) => Attr::dense_from_bytes(ty, dense.bytes()),
        _ => bail!("must have dense elements to be lowered"),
    })
}

pub fn constant(b: &mut Builder<'_>, op: Constant) -> Result<Value> {
    let value = elements_as(op.value, standard(b.ty(op.result)))?;
    Ok(match value.as_splat().filter(|_| element(b, op.result).is_scalar()) {
        Some(scalar) => {
            let scalar = arith::constant(b, scalar);
            filled(b, &fixed(shape_of(b, op.result)), scalar)
        }
        None => arith::constant(b, value),
    })
}

pub fn iota(b: &mut Builder<'_>, op: Iota, elements: &[Type]) -> Value {
    tabulate(b, shape_of(b, op.result), elements[0], &[], |b, _| {
        let index = arrays::index(b, op.iota_dimension as usize);
        compute(b, [index], |[index]| index.convert(elements[0]))
    })
}

pub fn broadcast_in_dim(b: &mut Builder<'_>, op: BroadcastInDim) -> Value {
    let row = |(&size, &dim): (&i64, &i64)| if size == 1 { 0.into() } else { AffineExpr::dim(dim as usize) };
    let rows = shape_of(b, op.operand).iter().zip(op.broadcast_dimensions).map(row).collect();
    rearranged(b, (op.operand, rows), shape_of(b, op.result))
}

pub fn reshape(b: &mut Builder<'_>, op: Reshape) -> Value {
    arrays::reshaped(b, op.operand, shape_of(b, op.result))
}

pub fn transpose(b: &mut Builder<'_>, op: Transpose) -> Value {
    let mut rows = dims(0..op.permutation.len());
    for (new, &old) in op.permutation.iter().enumerate() {
        rows[old as usize] = AffineExpr::dim(new);
    }
    rearranged(b, (op.operand, rows), shape_of(b, op.result))
}

pub fn reversed(b: &mut Builder<'_>, tensor: Value, flipped: &[i64]) -> Value {
    let shape = shape_of(b, tensor);
    let mut rows = dims(0..shape.len());
    for dim in flipped.iter().map(|&dim| dim as usize) {
        rows[dim] = -rows[dim] + (shape[dim] - 1);
    }
    if flipped.is_empty() { tensor } else { rearranged(b, (tensor, rows), shape) }
}

pub fn reverse(b: &mut Builder<'_>, op: Reverse) -> Value {
    reversed(b, op.operand, op.dimensions)
}

fn strided(offsets: &[i64], sizes: &[i64], strides: &[i64]) -> Window {
    // A stride that is never taken may be of any size.
    let strides: Vec<i64> =
        strides.iter().zip(sizes).map(|(&stride, &size)| if size > 1 { stride } else { 1 }).collect();
    Window { offsets: fixed(offsets).into(), sizes: fixed(sizes).into(), strides: fixed(&strides).into() }
}

pub fn slice(b: &mut Builder<'_>, op: Slice) -> Value {
    let shape = shape_of(b, op.result);
    sliced(b, op.operand, &strided(op.start_indices, shape, op.strides), shape)
}

/// JAX joins the components of an index so. They stay visible to a scatter if there are no more than this.
const MOST_COMPONENTS: usize = 8;

pub fn concatenate(b: &mut Builder<'_>, op: Concatenate) -> Value {
    let ty = b.ty(op.result);
    let inputs: Values = op.inputs.iter().copied().filter(|&input| b.ty(input).element_count() != Some(0)).collect();
    if ty.element_count() == Some(inputs.len() as i64)
        && inputs.len() <= MOST_COMPONENTS
        && let Some(scalars) = inputs.iter().map(|&input| known_element(b, input, 0)).collect::<Option<Values>>()
    {
        return tensor::from_elements(b, &scalars, ty);
    }
    if let [only] = inputs[..] { only } else { tensor::concat(b, op.dimension, &inputs, ty) }
}

/// The elements that fall outside are cut off first, so no tensor is larger than the result.
pub fn padded(b: &mut Builder<'_>, mut tensor: Value, paddings: &[Padding], border: Value) -> Value {
    if paddings.iter().all(|&padding| padding == Padding::default()) {
        return tensor;
    }
    let shape = shape_of(b, tensor);
    let [mut outer, mut firsts, mut kept, mut offsets, mut strides] = [const { Vec::new() }; 5];
    for (&size, padding) in shape.iter().zip(paddings) {
        let stride = padding.interior + 1;
        let [before, after] = [padding.low, padding.high].map(|length| ((-length).max(0) + stride - 1) / stride);
        outer.push(padding.padded(size).max(0));
        firsts.push(before);
        kept.push(size - before - after);
        offsets.push(padding.low + before * stride);
        strides.push(stride);
    }
    let whole = filled(b, &fixed(&outer), border);
    if kept.iter().any(|&count| count <= 0) || repeated(b, tensor) == Some(border) {
        return whole;
    }
    if kept != shape {
        tensor = sliced(b, tensor, &arrays::window(&fixed(&firsts), &fixed(&kept)), &kept);
    }
    if kept == outer {
        tensor
    } else {
        InsertSlice::with_window(b, tensor, whole, &strided(&offsets, &kept, &strides)).result
    }
}

pub fn pad(b: &mut Builder<'_>, op: Pad) -> Value {
    let border = unwrap(b, op.padding_value);
    padded(b, op.operand, &op.paddings(), border)
}
