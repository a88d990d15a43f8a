//! What the lowering needs of ops beyond what their verifiers ask, which are as lenient as upstream's.

use terrace_fir::types as fir_types;
use terrace_ir::{Body, Diagnostic, Op, Region, Result, Type, Value, ensure};

use super::intrinsics::Reduction;
use crate::ops::*;
use crate::types;

pub fn check_all(ir: &Body) -> Result {
    for op in ir.walk(ir.root()).filter(|&op| *ir.kind(op).dialect() == DIALECT) {
        check(ir, op).map_err(|error| Diagnostic::error(ir.loc(op), format!("'{}' {}", ir.kind(op), error.message)))?;
    }
    Ok(())
}

fn rank(ir: &Body, entity: Value) -> usize {
    types::shape(ir.ty(entity)).len()
}

/// The rank of the entity that a leaf gives.
fn rank_of_leaf(ir: &Body, leaf: Region) -> usize {
    let address = end_of(ir, leaf).and_then(|end| ir.view::<ElementalAddress>(end));
    address.map_or_else(|| yielded(ir, leaf).map_or(0, |entity| rank(ir, entity)), |op| ir.entry_args(op.body).len())
}

/// Whether an entity of type `from` can be assigned to one of type `to`.
fn are_compatible(from: Type, to: Type) -> bool {
    let class =
        |ty| (types::is_trivial(types::element(ty)), types::is_string(ty), fir_types::is_complex(types::element(ty)));
    types::is_polymorphic(to) || class(from) == class(to)
}

fn check(ir: &Body, op: Op) -> Result {
    let takes_any_variable =
        ir.is::<Declare>(op) || ir.is::<CopyIn>(op) || ir.is::<CopyOut>(op) || ir.is::<EndAssociate>(op);
    for ty in ir.operands(op).iter().map(|&operand| ir.ty(operand)) {
        ensure!(takes_any_variable || !types::has_assumed_rank(ty), "cannot take an array of assumed rank");
        ensure!(
            takes_any_variable || !types::is_array(ty) || types::is_variable(ty) || ty.is(&types::EXPR),
            "needs the extents of its '{ty}'"
        );
        ensure!(
            takes_any_variable || fir_types::len_param_count(types::element(ty)) == 0,
            "cannot take a derived type with LEN parameters"
        );
    }
    let has_length = |expr: Value, lengths: &[Value]| {
        !fir_types::has_dynamic_size(types::element(ir.ty(expr))) || !lengths.is_empty()
    };
    if let Some(op) = ir.view::<Elemental>(op) {
        let (own, indices) = (rank(ir, op.result), ir.types(ir.entry_args(op.body)));
        ensure!(
            own > 0 && fir_types::bounds_rank(ir.ty(op.shape)) == Some(own),
            "needs a shape of the rank of its result"
        );
        ensure!(indices[..] == vec![Type::INDEX; own], "must take an index for each dimension");
        ensure!(has_length(op.result, &op.typeparams), "needs the length of its elements");
        let element = ir.ty(op.end(ir).value);
        ensure!(
            !types::is_array(element) && are_compatible(element, ir.ty(op.result)),
            "cannot have a '{element}' for an element"
        );
    } else if let Some(op) = ir.view::<Apply>(op) {
        ensure!(op.indices.len() == rank(ir, op.expr), "needs an index for each dimension");
        ensure!(are_compatible(ir.ty(op.expr), ir.ty(op.result)), "must give an element of its expression");
    } else if let Some(op) = ir.view::<Assign>(op) {
        ensure!([0, rank(ir, op.lhs)].contains(&rank(ir, op.rhs)), "cannot assign an array to one of another rank");
        ensure!(
            are_compatible(ir.ty(op.rhs), ir.ty(op.lhs)),
            "cannot assign a '{}' to a '{}'",
            ir.ty(op.rhs),
            ir.ty(op.lhs)
        );
        ensure!(
            !op.realloc || types::stored_box(ir.ty(op.lhs)).is_some(),
            "needs the address of the descriptor to reallocate"
        );
    } else if let Some(op) = ir.view::<Associate>(op) {
        let own = op.shape.and_then(|shape| fir_types::bounds_rank(ir.ty(shape))).unwrap_or(rank(ir, op.source));
        ensure!(
            [op.source, op.variable].iter().all(|&entity| rank(ir, entity) == own),
            "needs a shape of the rank of its value"
        );
        ensure!(
            types::is_polymorphic(ir.ty(op.variable)) || has_length(op.variable, &op.typeparams),
            "needs the length of its value"
        );
    } else if let Some(op) = ir.view::<AsExpr>(op) {
        ensure!(rank(ir, op.var) == rank(ir, op.result), "cannot change the rank");
    } else if let Some(op) = ir.view::<EvaluateInMemory>(op) {
        ensure!(
            matches!(*ir.entry_args(op.body), [memory] if fir_types::pointee(ir.ty(memory)).is_some()),
            "must take one address"
        );
    } else if let Some(factors) = ir.view::<Matmul>(op).map(|op| op.0).or(ir.view::<MatmulTranspose>(op).map(|op| op.0))
    {
        ensure!(
            rank(ir, factors.result) + 2 == rank(ir, factors.lhs) + rank(ir, factors.rhs),
            "gives an array of the wrong rank"
        );
    } else if let Some(reduction) = Reduction::of(ir, op) {
        ensure!(
            reduction.mask.is_none_or(|mask| [0, rank(ir, reduction.array)].contains(&rank(ir, mask))),
            "has a mask of another rank"
        );
    } else if let Some(op) = ir.view::<RegionAssign>(op) {
        let (own, is_whole) =
            (rank_of_leaf(ir, op.lhs), ir.entry_args(op.defined).get(1).is_some_and(|&to| rank(ir, to) > 0));
        let is_elemental = !is_whole && own > 0;
        ensure!(yielded(ir, op.lhs).is_none_or(|lhs| types::is_variable(ir.ty(lhs))), "must assign to a variable");
        ensure!(
            !is_elemental || [0, own].contains(&rank_of_leaf(ir, op.rhs)),
            "cannot assign an array to one of another rank"
        );
        for mask in ir.ancestors(op.id).filter(|&outer| ir.is::<Where>(outer) || ir.is::<ElseWhere>(outer)) {
            let mask = ir.regions(mask)[0];
            ensure!(
                is_elemental && (ir.entry(mask).is_none() || rank_of_leaf(ir, mask) == own),
                "must have the rank of its mask"
            );
        }
    } else if let Some(op) = ir.view::<ElseWhere>(op) {
        let follows_mask = ir.parent(op.id).is_some_and(|parent| ir.entry(ir.regions(parent)[0]).is_some());
        ensure!(follows_mask, "cannot follow an 'hlfir.elsewhere' that has no mask");
    }
    Ok(())
}
