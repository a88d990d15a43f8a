use terrace_ir::{Mapping, Type};
use terrace_rewrite::{Pattern, Rewriter, Rewritten, patterns};

use crate::shaping::DestinationStyle;
use crate::tensor::{self, Cast, Dim, Empty, Extract, Generate, Reshape, yielded};
use crate::{arith, scf};

pub(super) const PATTERNS: &[Pattern] = patterns![
    dim_of_cast,
    dim_of_update,
    dim_of_reshape,
    dim_of_empty,
    extract_of_cast,
    extract_of_index_cast,
    extract_of_generate,
];

fn dim_of_cast(op: Dim, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let source = rw.producer::<Cast>(op.source)?.source;
    if source == op.source || rw.ty(source).rank() == Some(0) {
        return None;
    }
    let size = tensor::dim(rw, source, op.index);
    Some(rw.replace(op, size))
}

/// An updated copy of a tensor has the sizes of the original.
fn dim_of_update(op: Dim, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let shared_output = |forall: scf::Forall| {
        forall.results.iter().position(|&result| result == op.source).map(|index| forall.outputs[index])
    };
    let original = DestinationStyle::tied_init(rw, op.source)
        .or_else(|| shared_output(rw.producer(op.source)?))
        .filter(|&original| original != op.source)?;
    rw.set_operand(op.id, 0, original);
    Some(rw.edited())
}

/// A size of a reshaped tensor is read from the shape.
fn dim_of_reshape(op: Dim, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let shape = rw.producer::<Reshape>(op.source)?.shape;
    let size = tensor::extract(rw, shape, &[op.index]);
    let size = if rw.ty(size) == Type::INDEX { size } else { arith::index_cast(rw, size, Type::INDEX) };
    Some(rw.replace(op, size))
}

fn dim_of_empty(op: Dim, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let size = op.pick(rw, &rw.producer::<Empty>(op.source)?.sizes).filter(|&size| size != op.result)?;
    Some(rw.replace(op, size))
}

fn extract_of_cast(op: Extract, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let source = rw.producer::<Cast>(op.tensor)?.source;
    if source == op.tensor || rw.ty(source).rank().is_none() {
        return None;
    }
    let element = tensor::extract(rw, source, &op.indices);
    Some(rw.replace(op, element))
}

/// Only the element that is read is converted.
fn extract_of_index_cast(op: Extract, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let conversion = rw.def_op(op.tensor).filter(|&conversion| rw.is::<arith::IndexCast>(conversion))?;
    let source = Some(rw.operands(conversion)[0]).filter(|&source| rw.ty(source).rank() == Some(op.indices.len()))?;
    let ty = rw.ty(op.result);
    let element = tensor::extract(rw, source, &op.indices);
    let converted = arith::index_cast(rw, element, ty);
    Some(rw.replace(op, converted))
}

/// The element that is read is computed on the spot, if that has no effects.
fn extract_of_generate(op: Extract, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    // Upstream also moves a body that reads memory, past whatever writes lie between.
    let generate = rw.producer::<Generate>(op.tensor).filter(|generate| rw.is_effect_free(generate.id))?;
    let (block, element) = (rw.entry(generate.body)?, yielded(rw, generate.body)?);
    if rw.contains(generate.id, op.id) {
        return None;
    }
    let mut mapping = Mapping::default();
    mapping.map_all(rw.args(block), &op.indices);
    for inner in rw.ops(block).filter(|&inner| rw.next_op(inner).is_some()).collect::<Vec<_>>() {
        rw.copy(inner, &mut mapping);
    }
    Some(rw.replace(op, mapping.value(element)))
}
