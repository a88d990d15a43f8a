//! From linalg and affine ops to loops, and from loops to branches.

use terrace_dialects::arith::{self, IntPredicate, MaxSI, MinSI};
use terrace_dialects::{affine, memref, scf};
use terrace_ir::{AffineExpr, AffineMap, Body, Builder, Loc, Op, Point, Result, Scope, Value, Values};
use terrace_rewrite::{ConversionSet, KeepTypes, Legality, convert};

use crate::nest::{Nest, is_structured};
use crate::ops::standard;

pub fn loops_to_branches(ir: &mut Body, scope: Scope<'_>) -> Result {
    convert(ir, scope, &KeepTypes, &ConversionSet::new([terrace_lower::scf::TO_CF]), &terrace_lower::scf::legality)
}

/// Today's lowering, less the flags and the ops that were not there yet.
pub fn lower_affine(ir: &mut Body, scope: Scope<'_>) -> Result {
    let legality =
        |ir: &Body, op| if *ir.kind(op).dialect() == affine::DIALECT { Legality::Illegal } else { Legality::Legal };
    let mark = ir.ops_made();
    convert(ir, scope, &KeepTypes, &ConversionSet::new([terrace_lower::affine::TO_STANDARD]), &legality)?;
    let made: Vec<Op> = ir.ops_made_since(mark).filter(|&op| !ir.is_erased(op)).collect();
    let start = Point::Before(ir.root());
    let b = &mut Builder::new(ir, scope, start, Loc::UNKNOWN);
    for op in made {
        if b.kind(op).prop_named("overflowFlags").is_some() {
            b.set_attr(op, "overflowFlags", Some(arith::Overflow::NONE.to_attr()));
        } else if b.is::<MinSI>(op) || b.is::<MaxSI>(op) {
            let (lhs, rhs) = (b.operands(op)[0], b.operands(op)[1]);
            let predicate = if b.is::<MinSI>(op) { IntPredicate::Slt } else { IntPredicate::Sgt };
            b.go_before(op);
            let is_first = arith::cmpi(b, predicate, lhs, rhs);
            let chosen = arith::select(b, is_first, lhs, rhs);
            b.replace_op(op, &[chosen]);
        }
    }
    Ok(())
}

pub fn linalg_to_loops(ir: &mut Body, scope: Scope<'_>) -> Result {
    let start = Point::Before(ir.root());
    let b = &mut Builder::new(ir, scope, start, Loc::UNKNOWN);
    for op in b.post_order(b.root()) {
        if !b.is_erased(op) && is_structured(b, op) {
            let nest = Nest::of(b, op)?;
            b.go_before(op);
            build_loops(b, &nest);
            b.erase_op(op);
        }
    }
    Ok(())
}

fn build_loops(b: &mut Builder<'_>, nest: &Nest) {
    // The sizes are read in the order of the operands.
    let mut extents = vec![None; nest.iterators.len()];
    for (&view, map) in nest.views.iter().zip(&nest.maps) {
        for (position, dim) in (0..).zip(map.results()).filter_map(|(position, expr)| Some((position, expr.as_dim()?)))
        {
            extents[dim].get_or_insert_with(|| standard::dim(b, view, position));
        }
    }
    let mut counters = Values::new();
    if !extents.is_empty() {
        let (zero, one) = (arith::index(b, 0), arith::index(b, 1));
        for extent in extents.into_iter().flatten() {
            let body = scf::build_for(b, [zero, extent, one], &[], |_, _, _| []).body;
            counters.push(b.entry_args(body)[0]);
            b.point = Point::Before(scf::terminator(b, body));
        }
    }
    let indices: Vec<Values> =
        nest.maps.iter().map(|map| map.results().iter().map(|&expr| evaluate(b, expr, &counters)).collect()).collect();
    let elements: Values = nest
        .views
        .iter()
        .zip(&indices)
        .take(nest.reads())
        .map(|(&view, indices)| memref::load(b, view, indices))
        .collect();
    for (value, output) in nest.compute(b, &counters, &elements).into_iter().zip(nest.inputs..) {
        memref::store(b, value, nest.views[output], &indices[output]);
    }
}

/// `expr` of the counters. Those that it does not use are left out of its map.
fn evaluate(b: &mut Builder<'_>, expr: AffineExpr, counters: &[Value]) -> Value {
    if let Some(dim) = expr.as_dim() {
        return counters[dim];
    }
    let (mut operands, mut dims) = (Values::new(), Vec::new());
    for (&counter, is_used) in counters.iter().zip(AffineMap::new(counters.len(), 0, &[expr]).used_inputs()) {
        dims.push(AffineExpr::dim(operands.len()));
        operands.extend(is_used.then_some(counter));
    }
    affine::apply(b, AffineMap::new(operands.len(), 0, &[expr.substitute(&dims, &[])]), &operands)
}
