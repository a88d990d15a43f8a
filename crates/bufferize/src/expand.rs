//! Rewrites the ops that have no counterpart on memrefs in terms of those that do.

use terrace_dialects::bufferization::ToTensor;
use terrace_dialects::mixed::{self, Mixed, MixedList};
use terrace_dialects::shaping::Window;
use terrace_dialects::tensor::{self, Bitcast, Gather, Pad, Scatter, shape_of};
use terrace_dialects::{arith, scf, ub};
use terrace_ir::{Body, Builder, DYNAMIC, Op, Type, Value, Values};

use super::copies::{copy_of, dynamic_sizes, size_in};
use super::settings::Settings;

pub fn expand(b: &mut Builder<'_>, settings: &Settings<'_>) {
    for op in b.post_order(b.root()) {
        b.go_before(op);
        if let Some(gather) = b.view(op)
            && settings.handles(b, op)
        {
            let result = expand_gather(b, &gather);
            b.replace_op(op, &[result]);
        } else if let Some(scatter) = b.view(op)
            && settings.handles(b, op)
        {
            let result = expand_scatter(b, &scatter);
            b.replace_op(op, &[result]);
        } else if settings.is_self_contained() {
            expand_to_run(b, op);
        }
    }
}

/// Rewrites the ops that `--one-shot-bufferize` rejects, and that `terrace lower` must still run.
fn expand_to_run(b: &mut Builder<'_>, op: Op) {
    if let Some(cast) = b.view::<Bitcast>(op).filter(|cast| b.ty(cast.source).rank().is_some()) {
        let result = expand_bitcast(b, &cast);
        b.replace_op(op, &[result]);
    } else if let Some(pad) = b.view(op) {
        crop(b, &pad);
    } else if let Some(made) = b.view::<ToTensor>(op).filter(|made| !made.restrict) {
        // The memref may change while the tensor is in use.
        b.point = b.after(op);
        let snapshot = copy_of(b, made.result);
        b.replace_uses_if(made.result, snapshot, |ir, user| Some(user.op) != ir.def_op(snapshot));
    } else if b.is::<ub::Poison>(op) && b.result_types(op)[0].is_tensor() {
        let ty = b.result_types(op)[0];
        let sizes: Values = (0..ty.dynamic_dims()).map(|_| arith::index(b, 0)).collect();
        let empty = tensor::empty(b, &sizes, tensor::with_shape(ty, ty.shape().unwrap_or_default()));
        let result = tensor::cast_if_needed(b, empty, ty);
        b.replace_op(op, &[result]);
    } else if let Some(parallel) = b.view::<scf::Parallel>(op).filter(|parallel| reduces_arrays(b, parallel)) {
        let results = parallel.build_in_sequence(b);
        b.replace_op(op, &results);
    }
}

fn reduces_arrays(ir: &Body, op: &scf::Parallel) -> bool {
    let is_array = |&value: &Value| ir.ty(value).is_tensor() || ir.ty(value).is_memref();
    ir.walk(scf::terminator(ir, op.body)).flat_map(|inner| ir.operands(inner)).any(is_array)
}

fn generate(
    b: &mut Builder<'_>,
    sizes: &[Value],
    ty: Type,
    element: impl FnOnce(&mut Builder<'_>, &[Value]) -> Value,
) -> Value {
    let op = tensor::Generate::build(b, sizes, ty);
    b.fill(op.body, &vec![Type::INDEX; ty.rank().unwrap_or(0)], |b, position| {
        let value = element(b, position);
        tensor::yield_(b, value);
    });
    op.result
}

fn expand_bitcast(b: &mut Builder<'_>, op: &Bitcast) -> Value {
    let (source, result) = (b.ty(op.source), b.ty(op.result));
    let (sizes, element) = (dynamic_sizes(b, op.source), result.element_or_self());
    let bits = generate(b, &sizes, source.with_element(element), |b, position| {
        let old = tensor::extract(b, op.source, position);
        arith::bitcast(b, old, element)
    });
    tensor::cast_if_needed(b, bits, result)
}

/// The position in `whole` that a gather or a scatter pairs with `position` in its slices.
fn position_in_whole(b: &mut Builder<'_>, whole: Value, indices: Value, dims: &[i64], position: &[Value]) -> Values {
    let (row, within) = position.split_at(shape_of(b, indices).len() - 1);
    let rank = shape_of(b, whole).len();
    let (keeps_indexed, mut within) = (within.len() == rank, within.iter().copied());
    let coordinate = |dim: i64| {
        let Ok(column) = dims.binary_search(&dim) else { return within.next() };
        if keeps_indexed {
            within.next();
        }
        let column = arith::index(b, column as i64);
        let found = tensor::extract(b, indices, &[row, &[column]].concat());
        Some(if b.ty(found) == Type::INDEX { found } else { arith::index_cast(b, found, Type::INDEX) })
    };
    (0..rank as i64).filter_map(coordinate).collect()
}

fn expand_gather(b: &mut Builder<'_>, op: &Gather) -> Value {
    let (rows, whole) = (shape_of(b, op.indices), shape_of(b, op.source));
    let row_dims = (0..).zip(&rows[..rows.len() - 1]).map(|(dim, &size)| (op.indices, dim, size));
    let slice_dims =
        (0..).zip(whole).filter(|(dim, _)| !op.dims.contains(dim)).map(|(dim, &size)| (op.source, dim, size));
    let dynamic = row_dims.chain(slice_dims).filter(|&(_, _, size)| size == DYNAMIC);
    let (sizes, ty): (Values, _) = (dynamic.map(|(tensor, dim, _)| size_in(b, tensor, dim)).collect(), b.ty(op.result));
    generate(b, &sizes, ty, |b, position| {
        let from = position_in_whole(b, op.source, op.indices, op.dims, position);
        tensor::extract(b, op.source, &from)
    })
}

fn expand_scatter(b: &mut Builder<'_>, op: &Scatter) -> Value {
    let (zero, one) = (arith::index(b, 0), arith::index(b, 1));
    let bounds: Vec<_> =
        (0..shape_of(b, op.source).len() as i64).map(|dim| [zero, size_in(b, op.source, dim), one]).collect();
    let updated = scf::build_loop_nest(b, &bounds, &[op.dest], |b, position, carried| {
        let to = position_in_whole(b, op.dest, op.indices, op.dims, position);
        let element = tensor::extract(b, op.source, position);
        tensor::insert(b, element, carried[0], &to)
    });
    let ty = b.ty(op.result);
    tensor::cast_if_needed(b, updated[0], ty)
}

/// Turns the negative margins of a `tensor.pad` into a slice of its source.
fn crop(b: &mut Builder<'_>, op: &Pad) {
    let [low, high] = op.margins().map(|margins| margins.iter().map(|margin| margin.folded(b)).collect::<MixedList>());
    let cut = |margin: Mixed| if let Mixed::Static(margin @ ..0) = margin { margin.saturating_neg() } else { 0 };
    if low.iter().chain(&high).all(|&margin| cut(margin) == 0) {
        return;
    }
    let shape = shape_of(b, op.source);
    let size = |(dim, &size): (usize, &i64)| {
        let lost = cut(low[dim]).saturating_add(cut(high[dim]));
        if size != DYNAMIC {
            return Mixed::Static((size - lost).max(0));
        }
        let (size, lost) = (size_in(b, op.source, dim as i64), arith::index(b, lost));
        arith::subi(b, size, lost).into()
    };
    let window = Window {
        sizes: shape.iter().enumerate().map(size).collect(),
        offsets: low.iter().map(|&margin| cut(margin).into()).collect(),
        strides: low.iter().map(|_| 1.into()).collect(),
    };
    let ty = tensor::with_shape(b.ty(op.source), &window.statics()[1]);
    let kept = tensor::ExtractSlice::with_window(b, op.source, &window, ty).result;
    b.set_operand(op.id, 0, kept);
    for (margins, values, statics) in [(low, Pad::LOW, Pad::STATIC_LOW), (high, Pad::HIGH, Pad::STATIC_HIGH)] {
        let added: MixedList =
            margins.into_iter().map(|margin| if cut(margin) > 0 { 0.into() } else { margin }).collect();
        let (numbers, operands) = mixed::split(&added);
        b.set_field(op.id, values, &operands);
        b.set(op.id, statics, &numbers[..]);
    }
}
