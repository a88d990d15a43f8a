//! `fold-memref-alias-ops`: an access through a view becomes one of the memref that it views.

use terrace_dialects::affine::{self, DelinearizeIndex, LinearizeIndex};
use terrace_dialects::memref::{self, CollapseShape, ExpandShape, ExtractStridedMetadata, SubView};
use terrace_dialects::mixed::{Mixed, MixedList};
use terrace_dialects::shaping::Window;
use terrace_dialects::vector::{self, TransferRead, TransferWrite};
use terrace_ir::{AffineExpr, AffineMap, Attr, Body, Builder, DYNAMIC, Field, Mapping, Op, Value, Values};
use terrace_rewrite::{Greedy, PassInfo, Pattern, PatternSet, Rewriter, Rewritten, on_each_body, patterns};

pub static PASS: PassInfo =
    PassInfo::new("fold-memref-alias-ops", "Fold views into the loads and stores that use them", |_, context| {
        let mut patterns = PatternSet::new(&[PATTERNS]);
        for kind in MATRIX_ACCESSES.into_iter().filter_map(|name| context.op(name)) {
            patterns.add_closure("through_view", kind, |op, rw| {
                let access = Access::of(rw, op)?;
                through_subview(&access, &rw.producer(access.view)?, rw)
            });
        }
        Ok(on_each_body(move |ir, scope| {
            Greedy::AS_UPSTREAM.apply(ir, scope, &patterns);
            Ok(())
        }))
    });

/// These take the address of one element, and state their own stride. Their dialect is in a crate above.
const MATRIX_ACCESSES: [&str; 2] = ["gpu.subgroup_mma_load_matrix", "gpu.subgroup_mma_store_matrix"];

const PATTERNS: &[Pattern] = patterns![
    through_view => [
        memref::Load, memref::Store, vector::Load, vector::Store, vector::MaskedLoad, vector::MaskedStore, TransferRead,
        TransferWrite,
    ],
    subview_of_subview,
];

/// An op that reads or writes a memref at some indices.
struct Access {
    op: Op,
    /// The position of the memref among the operands. The indices follow it.
    position: usize,
    view: Value,
    indices: Values,
    /// How many of the last dimensions a vector spans; `None` for one element.
    span: Option<usize>,
    /// The permutation of a transfer.
    map: Option<AffineMap>,
}

impl Access {
    fn of(ir: &Body, op: Op) -> Option<Access> {
        let operands = ir.operands(op);
        // A store of one element may store a memref, before its own.
        let position = operands.iter().rposition(|&operand| ir.ty(operand).as_memref().is_some())?;
        let (view, map) = (operands[position], ir.attr(op, "permutation_map").and_then(Attr::as_affine_map));
        let indices = Values::from_slice(&operands[position + 1..][..ir.ty(view).rank()?]);
        let vectors = ir.results(op).iter().chain(operands).filter_map(|&value| ir.ty(value).as_vector());
        let is_element = ir.kind(op).dialect() == &memref::DIALECT || ir.ty(view).element()?.is_vector();
        let span = vectors.map(|ty| ty.rank()).max().filter(|_| !is_element);
        Some(Access { op, position, view, indices, span, map })
    }

    fn stays_in_bounds(&self, ir: &Body) -> bool {
        let flags = ir.attr(self.op, "in_bounds").and_then(Attr::as_array).unwrap_or_default();
        flags.iter().all(|flag| flag.as_bool() == Some(true))
    }

    /// Replaces the op with one on `source`, in which dimension `i` of the view is `dims[i]`.
    fn redirect(&self, rw: &mut Rewriter<'_>, source: Value, indices: &[Value], dims: &[usize]) -> Rewritten {
        let new = rw.copy(self.op, &mut Mapping::default());
        rw.set_field(new, Field::Operand(self.position as u8 + 1), indices);
        rw.set_operand(new, self.position, source);
        if let Some(map) = self.map {
            let map = map.compose(AffineMap::projection(indices.len(), dims.iter().copied()));
            rw.set_attr(new, "permutation_map", Some(Attr::affine_map(map)));
        }
        let results = Values::from_slice(rw.results(new));
        rw.replace(self.op, results)
    }
}

fn through_view(op: Op, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let access = Access::of(rw, op).filter(|access| access.stays_in_bounds(rw))?;
    let view = rw.def_op(access.view)?;
    if let Some(subview) = rw.view::<SubView>(view) {
        return through_subview(&access, &subview, rw);
    }
    // A vector of several dimensions would span other ones of the source.
    access.span.is_none_or(|span| span <= 1).then_some(())?;
    match rw.view::<ExpandShape>(view) {
        Some(expand) => through_expansion(&access, &expand, rw),
        None => through_collapse(&access, &rw.view(view)?, rw),
    }
}

/// Where `indices` of a subview are in its source.
fn in_source(b: &mut Builder<'_>, window: &Window, kept: &[usize], indices: &[Mixed]) -> MixedList {
    let [offset, index, stride] = [0, 1, 2].map(AffineExpr::symbol);
    let place = |dim: usize| {
        let at = kept.iter().position(|&kept| kept == dim).map_or(Mixed::ZERO, |position| indices[position]);
        affine::composed_expr(b, offset + index * stride, &[window.offsets[dim], at, window.strides[dim]])
    };
    (0..window.offsets.len()).map(place).collect()
}

fn through_subview(access: &Access, subview: &SubView, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let (window, kept) = (subview.window(), subview.kept_dims(rw));
    let (rank, is_unit) = (window.strides.len(), |stride: &Mixed| stride.constant(rw) == Some(1));
    let is_right = match (access.map, access.span) {
        (Some(_), _) => window.strides.iter().all(is_unit),
        // The vector must span the same dimensions of the source, with no gaps.
        (None, Some(span)) => {
            let first = rank - span.min(kept.len());
            kept.iter().copied().skip_while(|&dim| dim < first).eq(first..rank)
                && window.strides[first..].iter().all(is_unit)
        }
        (None, None) => true,
    };
    // The ops on vectors need a last stride of 1.
    let has_rows =
        rw.ty(subview.source).as_memref()?.strided().is_some_and(|it| it.strides.last().is_none_or(|&it| it == 1));
    if !is_right || (access.span.is_some() && access.map.is_none() && !has_rows) {
        return None;
    }
    let indices: MixedList = access.indices.iter().map(|&index| Mixed::Dynamic(index).folded(rw)).collect();
    let indices: Values = in_source(rw, &window, &kept, &indices).into_iter().map(|index| index.to_value(rw)).collect();
    Some(access.redirect(rw, subview.source, &indices, &kept))
}

fn through_expansion(access: &Access, expand: &ExpandShape, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let (sizes, groups) = (expand.output_shape(), expand.reassociation.groups());
    let last = sizes.len().checked_sub(1);
    let runs_along_rows = |map: AffineMap| map.results().iter().all(|result| result.as_dim() == last);
    if (access.span.is_some() && groups.is_empty()) || !access.map.is_none_or(runs_along_rows) {
        return None;
    }
    let (mut indices, mut dims) = (Values::new(), Vec::new());
    for (dim, group) in groups.into_iter().enumerate() {
        dims.resize(group.end, dim);
        let sizes: Vec<_> = sizes[group.clone()].iter().copied().map(Some).collect();
        indices.push(match access.indices[group] {
            [only] => only,
            ref parts => LinearizeIndex::with_sizes(rw, parts, &sizes, access.span.is_none() || access.map.is_some()),
        });
    }
    Some(access.redirect(rw, expand.source, &indices, &dims))
}

fn through_collapse(access: &Access, collapse: &CollapseShape, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let (ty, groups) = (rw.ty(collapse.source).as_memref()?, collapse.reassociation.groups());
    let has_rows = ty.strided().is_some_and(|it| it.strides.last() == Some(&1));
    if access.map.is_some() || (access.span.is_some() && !has_rows) {
        return None;
    }
    let metadata = ty.shape.contains(&DYNAMIC).then(|| ExtractStridedMetadata::of(rw, collapse.source));
    let size = |dim: usize| match &metadata {
        Some(metadata) if ty.shape[dim] == DYNAMIC => Mixed::Dynamic(metadata.sizes()[dim]),
        _ => Mixed::Static(ty.shape[dim]),
    };
    let mut indices = Values::new();
    for (group, &index) in groups.iter().zip(&access.indices) {
        if group.len() == 1 {
            indices.push(index);
            continue;
        }
        let sizes: Vec<_> = group.clone().map(|dim| Some(size(dim))).collect();
        indices.extend(DelinearizeIndex::with_sizes(rw, index, &sizes));
    }
    while indices.len() < ty.rank() {
        indices.push(Mixed::ZERO.to_value(rw));
    }
    Some(access.redirect(rw, collapse.source, &indices, &[]))
}

fn subview_of_subview(op: SubView, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let inner = rw.producer::<SubView>(op.source)?;
    let (outer, mut window, kept) = (op.window(), inner.window(), inner.kept_dims(rw));
    outer.strides.iter().chain(&window.strides).all(|stride| stride.constant(rw) == Some(1)).then_some(())?;
    window.offsets = in_source(rw, &window, &kept, &outer.offsets);
    for (&dim, &size) in kept.iter().zip(&outer.sizes) {
        window.sizes[dim] = size;
    }
    // Offsets that have folded may make the type more precise than it was.
    let (ty, source) = (rw.ty(op.result), rw.ty(inner.source).as_memref()?);
    let dims: Vec<usize> = op.kept_dims(rw).iter().map(|&dim| kept[dim]).collect();
    let precise = memref::select_dims(SubView::full_type(source, &window), &dims);
    let agrees =
        precise.as_memref()?.strided().map(|it| it.to_attr()) == ty.as_memref()?.strided().map(|it| it.to_attr());
    let view = SubView::with_window(rw, inner.source, &window, if agrees { ty } else { precise });
    let view = memref::cast_if_needed(rw, view, ty);
    Some(rw.replace(op, view))
}
