//! The ops that move elements by a fixed rule.

use std::ops::Range;

use terrace_dialects::mixed::{Mixed, MixedList};
use terrace_dialects::shaping::{Reassociation, Window};
use terrace_dialects::{arith, linalg, tensor};
use terrace_ir::{AffineMap, Builder, DYNAMIC, Result, Type, Value, Values, bail, ensure, shapes_compatible, smallvec};
use terrace_rewrite::Rewritten;

use super::Cx;
use super::arrays::*;
use crate::ops::{self, Concat, Identity, Pad, Reshape, Slice, Tile, Transpose};
use crate::types::element;

pub fn identity(op: Identity, new: Identity, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let ty = result_type(cx, op.id)?;
    replace_as(cx, op, new.input, ty)
}

pub fn transpose(op: Transpose, new: Transpose, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let (ty, sizes) = (result_type(cx, op.id)?, sizes(cx, new.input));
    let permuted: MixedList = op.perms.iter().map(|&dim| sizes[dim as usize]).collect();
    let output = empty(cx, &permuted, ty.element_or_self());
    let output_type = cx.ty(output);
    let moved = linalg::transpose(cx, new.input, output, op.perms, &[output_type]);
    cx.fill(moved.body, &[ty.element_or_self(); 2], |b, elements| linalg::yield_(b, &elements[..1]));
    replace_as(cx, op, moved.results[0], ty)
}

/// Gives each dimension another before it, along which the input repeats, and then merges the two.
pub fn tile(op: Tile, new: Tile, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let (ty, input) = (result_type(cx, op.id)?, shape_of(cx, new.input));
    let mut sizes = MixedList::new();
    for (position, multiple) in constant_sizes(cx, op.multiples)?.into_iter().enumerate() {
        let (size, total) = (input[position], shape(ty)[position]);
        sizes.push(match multiple {
            -1 if size != DYNAMIC && total != DYNAMIC => Mixed::Static(total / size),
            // Upstream takes the size itself for a multiple that nothing tells.
            -1 if cx.converter.is_upstream => Mixed::Dynamic(dim(cx, new.input, position)),
            -1 => bail!("a multiple is not known"),
            _ => Mixed::Static(multiple),
        });
        sizes.push(if size == DYNAMIC { Mixed::Dynamic(dim(cx, new.input, position)) } else { Mixed::Static(size) });
    }
    let (output, rank) = (empty(cx, &sizes, ty.element_or_self()), sizes.len());
    let repeated = compute(cx, &[(new.input, AffineMap::projection(rank, (1..rank).step_by(2)))], output, |_, x| x[0]);
    if cx.converter.is_upstream && ty.dynamic_dims() < 2 {
        let sizes = ops::shape_constant(cx, &shape(ty).iter().map(|&size| size.max(-1)).collect::<Vec<_>>());
        let merged = ops::reshape(cx, repeated, sizes, ty);
        return Ok(cx.replace(op, merged));
    }
    let merged = collapse(cx, repeated, &(0..rank / 2).map(|dim| 2 * dim..2 * dim + 2).collect::<Vec<_>>());
    replace_as(cx, op, merged, ty)
}

pub fn collapse(b: &mut Builder<'_>, source: Value, groups: &[Range<usize>]) -> Value {
    let groups = Reassociation::new(groups.iter().cloned());
    let ty = Type::tensor(&groups.collapse(shape_of(b, source)), element(b, source));
    tensor::collapse_shape(b, source, groups, ty)
}

/// The longest shape that both shapes, which have as many elements, collapse to.
fn common_shape(a: &[i64], b: &[i64]) -> Vec<i64> {
    if a.is_empty() || b.is_empty() {
        return Vec::new();
    }
    if a.contains(&DYNAMIC) || b.contains(&DYNAMIC) {
        return vec![DYNAMIC];
    }
    let (mut a, mut b, mut common) = (a.iter().copied(), b.iter().copied(), Vec::new());
    while let Some((mut left, mut right)) = a.next().zip(b.next()) {
        while left != right {
            let (product, rest) = if left < right { (&mut left, &mut a) } else { (&mut right, &mut b) };
            let Some(size) = rest.next() else { return common };
            *product = product.saturating_mul(size);
        }
        common.push(left);
    }
    common
}

/// The dimensions of `fine` that make up each of `coarse`. Those of size 1 join the group before them where they can.
fn groups(fine: &[i64], coarse: &[i64]) -> Vec<Range<usize>> {
    let (mut groups, mut end) = (Vec::new(), 0);
    for (index, &size) in coarse.iter().enumerate() {
        let (start, mut product) = (end, fine[end]);
        end += 1;
        let takes_ones = coarse.get(index + 1) != Some(&1);
        let spare = fine.len() - (coarse.len() - index - 1);
        while end < spare && (index + 1 == coarse.len() || product < size || (takes_ones && fine[end] == 1)) {
            product = product.saturating_mul(fine[end]);
            end += 1;
        }
        groups.push(start..end);
    }
    groups
}

/// A cast, a collapse, an expansion and a cast, each of which folds away if it does nothing.
pub fn reshape(op: Reshape, new: Reshape, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let (ty, mut wanted) = (result_type(cx, op.id)?, constant_sizes(cx, op.shape)?);
    let (element, mut source) = (ty.element_or_self(), cx.ty(new.input));
    if wanted.is_empty() {
        source = Type::tensor(&vec![1; shape(source).len()], element);
    }
    let known = wanted.iter().filter(|&&size| size >= 0).fold(1_i64, |product, &size| product.saturating_mul(size));
    for size in wanted.iter_mut().filter(|size| **size < 0) {
        *size = source.element_count().map_or(DYNAMIC, |count| count.checked_div(known).unwrap_or(0));
    }
    if !source.has_static_shape() && !wanted.contains(&DYNAMIC) {
        wanted[0] = DYNAMIC;
    }
    let expanded = Type::tensor(&wanted, element);
    let fits =
        source.element_count() == expanded.element_count() && shapes_compatible(shape(source), shape_of(cx, new.input));
    ensure!(fits && (!source.has_static_shape() || source.element_count().is_some()), "the numbers of elements differ");
    let common = common_shape(shape(source), &wanted);
    let mut value = cast(cx, new.input, source);
    value = collapse(cx, value, &groups(shape(source), &common));
    value = cx.folded(value);
    value = expand(cx, value, &groups(&wanted, &common), expanded);
    value = cx.folded(value);
    ensure!(shapes_compatible(&wanted, shape(ty)), "its result must be a '{expanded}'");
    value = cast(cx, value, ty);
    Ok(cx.replace(op, value))
}

pub fn slice(op: Slice, new: Slice, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let (ty, start) = (result_type(cx, op.id)?, constant_sizes(cx, op.start)?);
    let mut window =
        Window { offsets: smallvec![], sizes: smallvec![], strides: smallvec![Mixed::Static(1); start.len()] };
    for (position, size) in constant_sizes(cx, op.size)?.into_iter().enumerate() {
        window.offsets.push(Mixed::Static(start[position]));
        window.sizes.push(if size == -1 {
            let (whole, offset) = (dim(cx, new.input, position), arith::index(cx, start[position]));
            Mixed::Dynamic(arith::subi(cx, whole, offset))
        } else {
            Mixed::Static(size)
        });
    }
    window.verify_signs()?;
    window.verify_bounds(shape_of(cx, new.input))?;
    let sliced = Type::tensor(&window.statics()[1], ty.element_or_self());
    let sliced = tensor::ExtractSlice::with_window(cx, new.input, &window, sliced).result;
    let done = replace_as(cx, op.id, sliced, ty)?;
    for shape in [op.start, op.size] {
        if let Some(constant) = cx.def_op(shape).filter(|_| cx.has_one_use(shape)) {
            cx.erase(constant);
        }
    }
    Ok(done)
}

pub fn pad(op: Pad, new: Pad, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let (ty, padding) = (result_type(cx, op.id)?, constant_sizes(cx, op.padding)?);
    ensure!(cx.converter.is_upstream || !padding.contains(&-1), "its padding is not known");
    let filler = only_element(cx, new.filler);
    let (low, high): (Values, Values) =
        padding.chunks(2).map(|it| (arith::index(cx, it[0]), arith::index(cx, it[1]))).unzip();
    let dynamic = vec![DYNAMIC; low.len()];
    let pad = tensor::Pad::build(cx, new.input, &low, &high, &dynamic, &dynamic, false, ty);
    let padded = yield_filler(cx, pad, filler);
    Ok(cx.replace(op, padded))
}

pub fn concat(op: Concat, new: Concat, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let (ty, axis) = (result_type(cx, op.id)?, op.axis as usize);
    let axis_value = arith::index(cx, op.axis);
    let mut total = sizes(cx, new.inputs[0]);
    let mut offsets = vec![Mixed::ZERO];
    for &input in &new.inputs[1..] {
        offsets.push(total[axis]);
        let size = tensor::dim(cx, input, axis_value);
        let (size, offset) = (cx.folded(size), total[axis].to_value(cx));
        let sum = arith::addi(cx, offset, size);
        total[axis] = Mixed::Dynamic(cx.folded(sum)).folded(cx);
    }
    let dynamic = dynamic_sizes(cx, ty, |b, dim| total[dim].to_value(b));
    let mut result = tensor::empty(cx, &dynamic, ty);
    for (&input, offset) in new.inputs.iter().zip(offsets) {
        let (sizes, strides) = (sizes(cx, input), smallvec![Mixed::Static(1); total.len()]);
        let offsets = (0..total.len()).map(|dim| if dim == axis { offset } else { Mixed::ZERO }).collect();
        let inserted = tensor::InsertSlice::with_window(cx, input, result, &Window { offsets, sizes, strides }).result;
        result = cx.folded(inserted);
    }
    Ok(cx.replace(op, result))
}
