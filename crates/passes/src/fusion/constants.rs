//! Inputs whose elements are known.

use terrace_dialects::arith;
use terrace_dialects::linalg::{Fill, Generic, IteratorType};
use terrace_ir::{Attr, Op, row_major_strides};
use terrace_rewrite::{Rewriter, Rewritten};

use super::{build, copy_body, gives_all_sizes, on_tensors, ports};

pub fn fill_as_scalar(op: Generic, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let (inputs, _) = ports(rw, &on_tensors(rw, op.id)?);
    let filled = inputs.iter().filter(|port| rw.is_used(port.argument));
    let scalars: Vec<_> =
        filled.filter_map(|port| Some((port.argument, rw.producer::<Fill>(port.value)?.inputs[0]))).collect();
    scalars.iter().for_each(|&(argument, scalar)| rw.replace_all_uses(argument, scalar));
    (!scalars.is_empty()).then(|| rw.edited())
}

pub fn splat_as_scalar(op: Generic, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let old = on_tensors(rw, op.id)?;
    let (all, outputs) = ports(rw, &old);
    for position in 0..all.len() {
        let scalar = rw.constant(all[position].value).map(|constant| constant.as_splat().unwrap_or(constant));
        let Some(scalar) =
            scalar.filter(|it| it.as_bit_pattern().is_some() && it.ty() == Some(rw.ty(all[position].argument)))
        else {
            continue;
        };
        let mut inputs = all.clone();
        let dropped = inputs.remove(position);
        let is_buildable = scalar.ty().is_some_and(|ty| ty.is_float() || ty.is_signless_int_or_index());
        if !is_buildable || !gives_all_sizes(inputs.iter().chain(&outputs).map(|port| port.map), old.iterators.len()) {
            continue;
        }
        let scalar = arith::constant(rw, scalar);
        let new = build(rw, &old, &inputs, &outputs, |b, mapping| {
            mapping.map(dropped.argument, scalar);
            copy_body(b, &old, mapping, |_, _| false)
        });
        return Some(rw.replace(op.id, new.results));
    }
    None
}

/// An op that only permutes a constant with no other use becomes a constant.
pub fn transpose_constant(op: Op, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let op = on_tensors(rw, op)?;
    let (inputs, outputs) = ports(rw, &op);
    let (&[input], &[output]) = (&inputs[..], &outputs[..]) else { return None };
    let only_yields = op.yielded(rw) == [input.argument] && rw.ops(op.block(rw)).count() == 1;
    let is_plain = only_yields && rw.has_one_use(input.value) && !op.iterators.contains(&IteratorType::Reduction);
    let (dense, ty) = (rw.constant(input.value).filter(|_| is_plain)?.as_dense()?, rw.ty(output.value));
    let (from, to, shape) = (input.map.as_permutation()?, output.map.as_permutation()?, ty.shape()?);
    ty.element_count().filter(|&count| count as usize == dense.len() && ty.element_or_self().is_scalar())?;
    let strides = row_major_strides(dense.ty().shape()?);
    let steps: Vec<i64> =
        to.iter().map(|dim| Some(strides[from.iter().position(|it| it == dim)?])).collect::<Option<_>>()?;
    let mut bytes = Vec::with_capacity(dense.bytes().len());
    for index in 0..if dense.is_splat() { 1 } else { dense.len() as i64 } {
        let (mut rest, mut source) = (index, 0);
        for (&size, &step) in shape.iter().zip(&steps).rev().filter(|_| index > 0) {
            (rest, source) = (rest / size, source + rest % size * step);
        }
        bytes.extend_from_slice(dense.element_bytes(source as usize));
    }
    let constant = arith::constant(rw, Attr::dense_from_bytes(ty, &bytes));
    Some(rw.replace(op.id, constant))
}
