//! The rules for the regions of recipes.

use terrace_ir::{Body, Op, Region, Result, Type, Verifier, ensure};

use super::pointee;
use crate::Sharing;
use crate::ops::{DeclareReduction, Private, Yield};

/// The type that the regions of the `omp.private` op take, if it has any.
pub fn argument_type(ir: &Body, op: Op) -> Option<Type> {
    ir.regions(op).iter().find_map(|&region| ir.entry_args(region).first()).map(|&first| ir.ty(first))
}

fn exits<'a>(ir: &'a Body, region: Region) -> impl Iterator<Item = Op> + use<'a> {
    ir.blocks(region).filter(|&block| ir.block_successors(block).is_empty()).filter_map(|block| ir.last_op(block))
}

pub fn private(op: Private, v: &Verifier<'_>) -> Result {
    let ty = argument_type(v, op.id);
    let takes_same = |&region: &Region| v.entry_args(region).iter().all(|&argument| Some(v.ty(argument)) == ty);
    ensure!(v.regions(op.id).iter().all(takes_same), "its regions must all take the same type");
    for (name, region, count) in [("init", op.init, 2), ("copy", op.copy, 2), ("dealloc", op.dealloc, 1)] {
        if name == "copy" {
            let is_needed = op.data_sharing_type == Sharing::FirstPrivate;
            ensure!(
                v.entry(region).is_some() == is_needed,
                "needs a 'copy' region for 'firstprivate', and for nothing else"
            );
        }
        if v.entry(region).is_none() {
            continue;
        }
        let taken = v.types(v.entry_args(region));
        ensure!(taken.len() == count, "its '{name}' region must take {count} arguments, not {}", taken.len());
        for exit in exits(v, region) {
            if !v.is::<Yield>(exit) {
                return Err(v.error_at(exit, "cannot end a region of a recipe; 'omp.yield' must"));
            }
            if v.operand_types(exit)[..] != taken[1..] {
                return Err(v.error_at(exit, format!("must give {:?}", &taken[1..])));
            }
        }
    }
    Ok(())
}

pub fn declare_reduction(op: DeclareReduction, v: &Verifier<'_>) -> Result {
    let is_given = |region| v.entry(region).is_some();
    ensure!(is_given(op.init) && is_given(op.combiner), "needs an 'init' and a 'combiner' region");
    let counts = [
        ("init", op.init, 1 + usize::from(is_given(op.alloc))),
        ("combiner", op.combiner, 2),
        ("cleanup", op.cleanup, 1),
    ];
    for (name, region, count) in counts {
        let is_right = v.types(v.entry_args(region))[..] == [op.ty; 2][..count];
        ensure!(is_right || !is_given(region), "its '{name}' region must take {count} of '{}'", op.ty);
    }
    for (name, region) in [("alloc", op.alloc), ("init", op.init), ("combiner", op.combiner)] {
        let is_right = |exit| !v.is::<Yield>(exit) || v.operand_types(exit)[..] == [op.ty];
        ensure!(exits(v, region).all(is_right), "its '{name}' region must yield a '{}'", op.ty);
    }
    if is_given(op.atomic) {
        let is_address = |ty| {
            (<crate::PointerLike as terrace_ir::TypeClass>::SPEC.accepts)(ty)
                && pointee(ty).is_none_or(|it| it == op.ty)
        };
        let is_right = matches!(v.types(v.entry_args(op.atomic))[..], [a, b] if a == b && is_address(a));
        ensure!(is_right, "its 'atomic' region must take two pointers to '{}'", op.ty);
    }
    Ok(())
}
