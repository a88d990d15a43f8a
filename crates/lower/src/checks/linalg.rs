//! Checks that the operands of a structured op agree in size.

use terrace_dialects::affine::Application;
use terrace_dialects::build::IndexOps;
use terrace_dialects::linalg::Structured;
use terrace_dialects::mixed::Mixed;
use terrace_ir::{AffineExpr, AffineMap, Builder, Op, Result, Values};

use super::{Claim, Indices, require, require_unless, size_of};
use crate::affine::expand;

pub(super) fn check(b: &mut Builder<'_>, op: Op) -> Result {
    let Some(op) = Structured::of(b, op).filter(|op| op.is_on_memrefs(b)) else { return Ok(()) };
    let sources: Vec<_> = (0..op.iterators.len()).filter_map(|loop_dim| op.extent_source(loop_dim)).collect();
    let extents: Vec<Mixed> = sources.iter().map(|&(operand, dim)| size_of(b, operand, dim)).collect();
    let name = b.kind(op.id);
    for (number, (operand, map)) in op.operands().zip(&op.maps).enumerate() {
        for (dim, &index) in map.results().iter().enumerate() {
            let loop_dim = index.as_dim();
            if loop_dim.is_some_and(|loop_dim| sources[loop_dim] == (operand, dim)) {
                continue;
            }
            let size = size_of(b, operand, dim);
            let found = format!("dimension {dim} of operand #{number} of '{name}' has size {{}}");
            if let Some(loop_dim) = loop_dim {
                let (source, source_dim) = sources[loop_dim];
                let other = op.operands().position(|other| other == source).unwrap_or(0);
                let message = format!("{found}, but dimension {source_dim} of operand #{other} has size {{}}");
                require(b, Claim::Equal(size, extents[loop_dim]), &message, &[size, extents[loop_dim]]);
            } else {
                let (least, most) = (extreme(b, index, &extents, false)?, extreme(b, index, &extents, true)?);
                let is_empty: Vec<Claim> = extents.iter().map(|&extent| Claim::Equal(extent, 0.into())).collect();
                let message = format!("{found}, but is indexed from {{}} to {{}}");
                let claims = [Claim::Below(least, size), Claim::Below(most, size)];
                require_unless(b, &is_empty, &claims, &message, &[size, least, most]);
            }
        }
    }
    Ok(())
}

/// The least or the greatest value of `index` over the corners of the loops, which is over all iterations
/// unless it has a `mod`.
fn extreme(b: &mut Builder<'_>, index: AffineExpr, extents: &[Mixed], is_greatest: bool) -> Result<Mixed> {
    const FAR: i64 = 1 << 20;
    let along = |loop_dim, distance| {
        let point: Vec<_> =
            (0..extents.len()).map(|other| Some(if other == loop_dim { distance } else { 0 })).collect();
        index.evaluate(&point, &[])
    };
    let end = |loop_dim: usize| {
        let rises = along(loop_dim, FAR) >= along(loop_dim, 0);
        if rises == is_greatest { Indices.add(b, extents[loop_dim], (-1).into()) } else { 0.into() }
    };
    let corner: Vec<Mixed> = (0..extents.len()).map(end).collect();
    if let Some(known) = index.evaluate(&corner.iter().map(|end| end.constant(b)).collect::<Vec<_>>(), &[]) {
        return Ok(known.into());
    }
    let corner: Values = corner.into_iter().map(|end| end.to_value(b)).collect();
    Ok(expand(b, &Application::new(AffineMap::new(extents.len(), 0, &[index]), &corner))?[0].into())
}
