//! Building blocks on tensors.

use std::ops::Range;

use terrace_dialects::linalg::{self, Fill, Generic, IteratorType};
use terrace_dialects::mixed::{Mixed, MixedList};
use terrace_dialects::shaping::Reassociation;
use terrace_dialects::{arith, tensor};
use terrace_ir::{
    AffineExpr, AffineMap, Attr, Body, Builder, DYNAMIC, Op, Result, Type, Value, Values, bail, ensure,
    shapes_compatible, smallvec,
};
use terrace_rewrite::Rewritten;

use super::Cx;
use crate::ops::{scalar_of, sizes_of};
use crate::types::{SHAPE, element};

/// The converted type of the op's first result, once all its tensors are known to have ranks.
pub fn result_type(cx: &mut Cx<'_>, op: Op) -> Result<Type> {
    let has_rank = |&value: &Value| cx.ty(value).rank().is_some() || cx.ty(value).is(&SHAPE);
    ensure!(cx.operands(op).iter().chain(cx.results(op)).all(has_rank), "a tensor has no rank");
    cx.converted_type(cx.results(op)[0])
}

/// Has `value`, cast to `ty` if it differs in what is static, stand for the result of `op`.
pub fn replace_as(cx: &mut Cx<'_>, op: impl Into<Op>, value: Value, ty: Type) -> Result<Rewritten> {
    let found = cx.ty(value);
    let fits = shapes_compatible(shape(found), shape(ty)) && found.element() == ty.element();
    ensure!(fits, "its result must be a '{found}'");
    let value = tensor::cast_if_needed(cx, value, ty);
    Ok(cx.replace(op, value))
}

pub fn shape(ty: Type) -> &'static [i64] {
    ty.shape().unwrap_or_default()
}

pub fn shape_of(ir: &Body, value: Value) -> &'static [i64] {
    shape(ir.ty(value))
}

pub fn constant_sizes(ir: &Body, shape: Value) -> Result<Vec<i64>> {
    let Some(sizes) = sizes_of(ir, shape) else { bail!("a shape is not a 'tosa.const_shape'") };
    Ok(sizes)
}

/// A `tensor.dim`, even where the size is static.
pub fn dim(b: &mut Builder<'_>, array: Value, dim: usize) -> Value {
    let index = arith::index(b, dim as i64);
    tensor::dim(b, array, index)
}

pub fn folded_dim(b: &mut Builder<'_>, array: Value, position: usize) -> Value {
    let size = dim(b, array, position);
    b.folded(size)
}

pub fn sizes(b: &mut Builder<'_>, array: Value) -> MixedList {
    (0..shape_of(b, array).len()).map(|dim| linalg::size_of(b, array, dim)).collect()
}

/// For each dynamic dimension of `ty`, what `size` builds for it.
pub fn dynamic_sizes(b: &mut Builder<'_>, ty: Type, mut size: impl FnMut(&mut Builder<'_>, usize) -> Value) -> Values {
    (0..shape(ty).len()).filter(|&dim| shape(ty)[dim] == DYNAMIC).map(|dim| size(b, dim)).collect()
}

/// An empty tensor of `ty`, whose dynamic sizes are those of `like`.
pub fn empty_like(b: &mut Builder<'_>, like: Value, ty: Type) -> Value {
    let sizes = dynamic_sizes(b, ty, |b, position| dim(b, like, position));
    tensor::empty(b, &sizes, ty)
}

pub fn empty(b: &mut Builder<'_>, sizes: &[Mixed], element: Type) -> Value {
    let (shape, dynamic) = terrace_dialects::mixed::split(sizes);
    tensor::empty(b, &dynamic, Type::tensor(&shape, element))
}

pub fn filled(b: &mut Builder<'_>, dynamic: &[Value], ty: Type, scalar: Attr) -> Value {
    let empty = tensor::empty(b, dynamic, ty);
    let scalar = arith::constant(b, scalar);
    Fill::of(b, scalar, empty)
}

/// As [`filled`], with the constant before the tensor. Upstream has both orders.
pub fn filled_later(b: &mut Builder<'_>, dynamic: &[Value], ty: Type, scalar: Attr) -> Value {
    let scalar = arith::constant(b, scalar);
    let empty = tensor::empty(b, dynamic, ty);
    Fill::of(b, scalar, empty)
}

pub fn cast(b: &mut Builder<'_>, value: Value, ty: Type) -> Value {
    let cast = tensor::cast(b, value, ty);
    b.folded(cast)
}

/// The map from `rank` loops to an operand, which stays at 0 in the dimensions that are `None`.
pub fn map(rank: usize, dims: impl IntoIterator<Item = Option<usize>>) -> AffineMap {
    let results: Vec<_> = dims.into_iter().map(|dim| dim.map_or(AffineExpr::constant(0), AffineExpr::dim)).collect();
    AffineMap::new(rank, 0, &results)
}

/// `output`, with each element computed from those of `inputs`.
pub fn compute(
    b: &mut Builder<'_>,
    inputs: &[(Value, AffineMap)],
    output: Value,
    body: impl FnOnce(&mut Builder<'_>, &[Value]) -> Value,
) -> Value {
    let rank = shape_of(b, output).len();
    let (inputs, mut maps): (Vec<Value>, Vec<AffineMap>) = inputs.iter().copied().unzip();
    maps.push(AffineMap::identity(rank));
    let generic = Generic::with_maps(b, &inputs, &[output], &maps, &vec![IteratorType::Parallel; rank]);
    generic.fill_body(b, |b, elements| smallvec![body(b, elements)]);
    generic.results[0]
}

/// `value` as an input of [`compute`] that has the output's shape.
pub fn whole(ir: &Body, value: Value) -> (Value, AffineMap) {
    (value, AffineMap::identity(shape_of(ir, value).len()))
}

pub fn iterators(rank: usize, reductions: Range<usize>) -> Vec<IteratorType> {
    (0..rank)
        .map(|dim| if reductions.contains(&dim) { IteratorType::Reduction } else { IteratorType::Parallel })
        .collect()
}

/// Splits each dimension of `source` into a group of those of `ty`, of which at most one is dynamic.
pub fn expand(b: &mut Builder<'_>, source: Value, groups: &[Range<usize>], ty: Type) -> Value {
    let (outer, mut inner) =
        (sizes(b, source), shape(ty).iter().map(|&size| Mixed::Static(size)).collect::<MixedList>());
    for (group, size) in groups.iter().zip(outer) {
        let Some(dynamic) = group.clone().find(|&dim| shape(ty)[dim] == DYNAMIC) else { continue };
        let rest =
            shape(ty)[group.clone()].iter().filter(|&&size| size != DYNAMIC).fold(1_i64, |a, &b| a.saturating_mul(b));
        let (size, rest) = (size.to_value(b), arith::index(b, rest));
        let quotient = arith::divsi(b, size, rest);
        inner[dynamic] = Mixed::Dynamic(b.folded(quotient));
    }
    tensor::ExpandShape::with_sizes(b, source, Reassociation::new(groups.iter().cloned()), &inner, ty)
}

/// Pads `input` with what `filler` builds. `margins` has two numbers for each dimension between the first and last.
pub fn pad_image(
    b: &mut Builder<'_>,
    input: Value,
    margins: &[i64],
    filler: impl FnOnce(&mut Builder<'_>) -> Value,
) -> Value {
    if margins.iter().all(|&margin| margin == 0) {
        return input;
    }
    let margins = [&[0, 0], margins, &[0, 0]].concat();
    let (low, high): (Vec<i64>, Vec<i64>) = margins.chunks(2).map(|pair| (pair[0], pair[1])).unzip();
    let grown =
        |(&size, pair): (&i64, &[i64])| terrace_ir::dynamic_add(terrace_ir::dynamic_add(size, pair[0]), pair[1]);
    let padded: Vec<i64> = shape_of(b, input).iter().zip(margins.chunks(2)).map(grown).collect();
    let (ty, filler) = (Type::tensor(&padded, element(b, input)), filler(b));
    let pad = tensor::Pad::build(b, input, &[], &[], &low, &high, false, ty);
    yield_filler(b, pad, filler)
}

pub fn yield_filler(b: &mut Builder<'_>, pad: tensor::Pad, filler: Value) -> Value {
    let indices = vec![Type::INDEX; shape_of(b, pad.result).len()];
    b.fill(pad.body, &indices, |b, _| tensor::yield_(b, filler));
    pad.result
}

/// The one element of a tensor.
pub fn only_element(b: &mut Builder<'_>, array: Value) -> Value {
    let indices: Values = shape_of(b, array).iter().map(|_| arith::index(b, 0)).collect();
    let element = tensor::extract(b, array, &indices);
    b.folded(element)
}

/// A zero point, which is known or else is the element of a tensor.
#[derive(Clone, Copy, PartialEq)]
pub enum ZeroPoint {
    Known(i64),
    Held { tensor: Value, is_unsigned: bool },
}

impl ZeroPoint {
    pub const ZERO: ZeroPoint = ZeroPoint::Known(0);

    /// That of floats is always zero.
    pub fn of(ir: &Body, old: Value, new: Value, is_unsigned: bool) -> ZeroPoint {
        let ty = element(ir, old);
        let Some(width) = ty.int_width() else { return ZeroPoint::ZERO };
        let is_unsigned = is_unsigned || ty.is_unsigned();
        match scalar_of(ir, old) {
            Some(value) if is_unsigned && width < 64 => ZeroPoint::Known(value & ((1 << width) - 1)),
            Some(value) => ZeroPoint::Known(value),
            None => ZeroPoint::Held { tensor: new, is_unsigned },
        }
    }

    pub fn to_value(self, b: &mut Builder<'_>, ty: Type) -> Value {
        match self {
            ZeroPoint::Known(value) => arith::number(b, ty, value),
            ZeroPoint::Held { tensor, is_unsigned } => {
                let point = only_element(b, tensor);
                super::casts::resize(b, point, ty, is_unsigned)
            }
        }
    }
}
