//! The offset, sizes and strides of each kind of view, in terms of those of its source.

use std::ops::Range;

use terrace_dialects::affine::composed_expr;
use terrace_dialects::memref::{CollapseShape, ExpandShape, ExtractStridedMetadata, SubView, ranked_type};
use terrace_dialects::mixed::{Mixed, MixedList};
use terrace_dialects::shaping::Window;
use terrace_ir::{AffineExpr, Builder, DYNAMIC, Op, Value, smallvec};

/// A buffer, and a window on it that has one offset.
pub(super) struct Metadata {
    pub base: Value,
    pub window: Window,
}

impl Metadata {
    /// The metadata of `source`, with a number wherever its type has one.
    fn extract(b: &mut Builder<'_>, source: Value) -> Metadata {
        let op = ExtractStridedMetadata::of(b, source);
        let known = |(value, number): (Value, i64)| if number == DYNAMIC { value.into() } else { number.into() };
        let numbers: MixedList = op.numbers(b).into_iter().map(known).collect();
        let (offset, rest) = numbers.split_at(1);
        let (sizes, strides) = rest.split_at(rest.len() / 2);
        Metadata {
            base: op.base,
            window: Window { offsets: offset.into(), sizes: sizes.into(), strides: strides.into() },
        }
    }
}

/// The metadata of the result of `op`, if that is a view. What it builds has the location of `op`.
pub(super) fn resolve_view(op: Op, b: &mut Builder<'_>) -> Option<Metadata> {
    if !(b.is::<SubView>(op) || b.is::<ExpandShape>(op) || b.is::<CollapseShape>(op)) {
        return None;
    }
    let (source, point) = (Some(b.operands(op)[0]).filter(|&source| source != b.result(op))?, b.point);
    b.at(point, |b| {
        b.loc = b.loc(op);
        let Metadata { base, window } = Metadata::extract(b, source);
        let window = None
            .or_else(|| Some(subview_window(&b.view(op)?, &window, b)))
            .or_else(|| Some(expanded_window(&b.view(op)?, &window, b)))
            .or_else(|| Some(collapsed_window(&b.view(op)?, &window, b)))?;
        Some(Metadata { base, window })
    })
}

fn product(b: &mut Builder<'_>, factors: &[Mixed]) -> Mixed {
    let expr = (0..factors.len()).fold(AffineExpr::constant(1), |product, at| product * AffineExpr::symbol(at));
    composed_expr(b, expr, factors)
}

/// The window of a row-major buffer with no gaps.
pub(super) fn dense_window(b: &mut Builder<'_>, sizes: MixedList) -> Window {
    let mut strides: MixedList = (0..sizes.len()).rev().map(|dim| product(b, &sizes[dim + 1..])).collect();
    strides.reverse();
    Window { offsets: smallvec![0.into()], sizes, strides }
}

fn subview_window(op: &SubView, source: &Window, b: &mut Builder<'_>) -> Window {
    let own = op.window();
    let (mut offset, mut symbols, mut strides) = (AffineExpr::symbol(0), source.offsets.clone(), MixedList::new());
    for (dim, &stride) in source.strides.iter().enumerate() {
        strides.push(product(b, &[own.strides[dim], stride]));
        offset = offset + AffineExpr::symbol(symbols.len()) * AffineExpr::symbol(symbols.len() + 1);
        symbols.extend([own.offsets[dim], stride]);
    }
    let (offset, kept) = (composed_expr(b, offset, &symbols), op.kept_dims(b));
    let pick = |all: &[Mixed]| kept.iter().map(|&dim| all[dim]).collect();
    Window { offsets: smallvec![offset], sizes: pick(&own.sizes), strides: pick(&strides) }
}

fn expanded_window(op: &ExpandShape, source: &Window, b: &mut Builder<'_>) -> Window {
    let (shape, given) = (ranked_type(b, op.result).shape, op.output_shape());
    if source.sizes.is_empty() {
        return Window {
            sizes: smallvec![1.into(); shape.len()],
            strides: smallvec![1.into(); shape.len()],
            ..source.clone()
        };
    }
    let mut window = Window { offsets: source.offsets.clone(), sizes: smallvec![], strides: smallvec![] };
    for (dim, group) in op.reassociation.groups().into_iter().enumerate() {
        let (size, stride, shape) = (source.sizes[dim], source.strides[dim], &shape[group.clone()]);
        let (sizes, strides) = split_by_shape(b, size, stride, shape).unwrap_or_else(|| {
            let sizes: MixedList = given[group].into();
            let strides = (1..=sizes.len()).map(|inner| product(b, &[&sizes[inner..], &[stride]].concat())).collect();
            (sizes, strides)
        });
        window.sizes.extend(sizes);
        window.strides.extend(strides);
    }
    window
}

/// The sizes and strides that one dimension splits into, if `shape` leaves at most one size to work out.
fn split_by_shape(b: &mut Builder<'_>, size: Mixed, stride: Mixed, shape: &[i64]) -> Option<(MixedList, MixedList)> {
    let known =
        |sizes: &[i64]| sizes.iter().filter(|&&size| size != DYNAMIC).try_fold(1, |n, size| size.checked_mul(n));
    let inner: Vec<i64> = (1..=shape.len()).map(|inner| known(&shape[inner..])).collect::<Option<_>>()?;
    let (whole, unknown) = (known(shape)?, shape.iter().position(|&size| size == DYNAMIC));
    if unknown.is_some_and(|dim| whole == 0 || shape[dim + 1..].contains(&DYNAMIC)) {
        return None;
    }
    let [s0, s1] = [0, 1].map(AffineExpr::symbol);
    let part = |&part: &i64| if part == DYNAMIC { composed_expr(b, s0.floor_div(whole), &[size]) } else { part.into() };
    let sizes = shape.iter().map(part).collect();
    let strides = inner.into_iter().enumerate().map(|(dim, inner)| match unknown {
        Some(unknown) if dim < unknown => composed_expr(b, (s0 * inner).floor_div(whole) * s1, &[size, stride]),
        _ => composed_expr(b, s0 * inner, &[stride]),
    });
    Some((sizes, strides.collect()))
}

fn collapsed_window(op: &CollapseShape, source: &Window, b: &mut Builder<'_>) -> Window {
    let result = ranked_type(b, op.result);
    let typed_strides = result.strided().map(|layout| layout.strides).unwrap_or_default();
    let mut window = Window { offsets: source.offsets.clone(), sizes: smallvec![], strides: smallvec![] };
    for ((group, &size), stride) in op.reassociation.groups().into_iter().zip(result.shape).zip(typed_strides) {
        window.sizes.push(if size == DYNAMIC { product(b, &source.sizes[group.clone()]) } else { size.into() });
        window.strides.push(if stride == DYNAMIC { merged_stride(source, group) } else { stride.into() });
    }
    window
}

/// The stride of the innermost dimension whose size is not 1. Where there is none, any will do.
fn merged_stride(source: &Window, group: Range<usize>) -> Mixed {
    let is_dynamic = |&dim: &usize| matches!(source.strides[dim], Mixed::Dynamic(_));
    let dim = group.clone().rfind(|&dim| source.sizes[dim] != 1.into()).or_else(|| group.clone().find(is_dynamic));
    source.strides[dim.unwrap_or(group.start)]
}
