//! Bringing lowered code within the part of LLVM IR that llc turns into valid SPIR-V, and that OpenCL's compilers take.
//!
//! SPIR-V has vectors of only a few lengths, integers of only four widths, no arithmetic on `i1`, and strict types for
//! aggregates. So [`scalars`] takes every vector and aggregate apart, and [`operations`] mends the ops that are left.

mod layout;
mod locals;
mod operations;
mod scalars;
mod vectors;

use terrace_dialects::llvm;
use terrace_ir::{Body, Builder, Op, Result, Scope, Type};

use super::{DYNAMIC_SHARED, refusal};

/// Legalises the function that `b` is in.
pub(super) fn legalize(b: &mut Builder<'_>) -> Result {
    let root = b.root();
    terrace_rewrite::erase_unreachable_blocks(b, root);
    scalars::scalarize(b)?;
    erase_dead_ops(b);
    operations::legalize(b)?;
    erase_dead_ops(b);
    let signature = b.types(b.entry_args(b.regions(root)[0]));
    for op in b.walk(root).skip(1) {
        check_types(b, op, b.operand_types(op).iter().chain(b.result_types(op)))?;
    }
    check_types(b, root, &signature)
}

fn erase_dead_ops(ir: &mut Body) {
    for op in ir.pre_order(ir.root()).into_iter().skip(1).rev() {
        if ir.is_dead(op) {
            ir.erase_op(op);
        }
    }
}

/// The part of `ty` that SPIR-V lacks, if there is one.
fn unknown_part(ty: Type) -> Option<Type> {
    if let Some(vector) = ty.as_vector() {
        let is_known = [2, 3, 4, 8, 16].contains(&vector.shape[0]) && !llvm::is_pointer(vector.element);
        return if is_known { unknown_part(vector.element) } else { Some(ty) };
    }
    if let Some(array) = llvm::as_array(ty) {
        return unknown_part(array.element);
    }
    if let Some(record) = llvm::as_struct(ty) {
        return record.fields.iter().copied().find_map(unknown_part);
    }
    ty.int_width().filter(|width| ![1, 8, 16, 32, 64].contains(width)).map(|_| ty)
}

fn check_types<'a>(ir: &Body, op: Op, types: impl IntoIterator<Item = &'a Type>) -> Result {
    match types.into_iter().copied().find_map(unknown_part) {
        Some(ty) => Err(refusal(ir, op, format_args!("SPIR-V has no type '{ty}'"))),
        None => Ok(()),
    }
}

pub(super) fn legalize_globals(ir: &mut Body, scope: Scope<'_>) -> Result {
    for global in ir.items().filter_map(|op| ir.view(op)).collect::<Vec<llvm::Global>>() {
        if global.sym_name == DYNAMIC_SHARED {
            ir.erase_op(global.id);
            continue;
        }
        let is_bool = llvm::leaves(global.global_type).0.element_or_self() == Type::I1;
        if is_bool {
            return Err(refusal(ir, global.id, "SPIR-V has no memory of 'i1'"));
        }
        check_types(ir, global.id, &[global.global_type])?;
    }
    locals::name_after_kernels(ir, scope)
}
