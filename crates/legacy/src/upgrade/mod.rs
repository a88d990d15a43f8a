//! From an old edition to today's.
//!
//! Ops that changed are rewritten in place. Types change as the result is printed, and today's parser then
//! reads that text with its locations. So named types get their new bodies, and nothing old can slip through.

mod comments;
mod fir;
mod linalg;
mod llvm;
mod runtime;
mod views;

use terrace_dialects::mixed::Mixed;
use terrace_dialects::{arith, memref, tensor, vector};
use terrace_ir::{
    Body, Builder, Context, DYNAMIC, Diagnostic, Loc, LocKind, Notation, Op, Point, PrintOptions, Printer, Result,
    Scope, Source, Type, Value, bail, print_to_string,
};

use crate::ops::linalg::{RANGE, RangeOp};
use crate::ops::standard::{Dim, ExtractElement, InsertElement, Splat};
use crate::read::detach;
use crate::{Old, nest, ops};

pub use comments::print_with_comments;

/// Prints old types as their successors.
struct Successors {
    len_params: fir::LenParams,
}

/// What a `!linalg.range` becomes.
fn range_vector() -> Type {
    Type::vector(&[3], Type::INDEX)
}

impl Notation for Successors {
    fn print_type(&self, ty: Type, p: &mut Printer<'_>) -> bool {
        let opaque = terrace_dialects::llvm::pointee(ty)
            .and(terrace_dialects::llvm::address_space(ty))
            .map(terrace_dialects::llvm::ptr_type);
        let successor = opaque.or_else(|| ty.is(&RANGE).then(range_vector));
        successor.map(|ty| p.put(ty)).is_some() || self.len_params.print_record(ty, p)
    }
}

impl Old {
    /// The same program in today's edition, verified, for `context`. That can show the error if it has loaded the source.
    pub fn upgrade(self, context: &Context) -> Result<Body> {
        let Old { edition, context: mut old, mut ir } = self;
        let len_params = fir::LenParams::of(&ir);
        runtime::rename(edition, &mut ir, Scope::new(&old))
            .and_then(|()| ir.edit_each_body(Scope::new(&old), &|ir, scope| rewrite_body(ir, scope, &len_params)))
            .map_err(|mut error| {
                detach(&old, &mut error);
                error
            })?;
        old.notation = Some(Box::new(Successors { len_params }));
        let text = print_to_string(&old, &ir, PrintOptions { debug_info: true, local_scope: true, generic: false });
        let upgraded = terrace_ir::parse(context, &Source::new("<upgraded>", text));
        upgraded.and_then(|ir| terrace_ir::verify(context, &ir).map(|()| ir)).map_err(|mut error| {
            error.message = format!("this has no equivalent in edition 22: {}", error.message);
            error
        })
    }
}

/// `loc` without the names of values that the parser put around it.
fn unnamed(loc: Loc) -> Loc {
    match loc.kind() {
        LocKind::Named { name, child } if name.as_str().starts_with('%') => unnamed(child),
        _ => loc,
    }
}

fn rewrite_body(ir: &mut Body, scope: Scope<'_>, len_params: &fir::LenParams) -> Result {
    let start = Point::Before(ir.root());
    let b = &mut Builder::new(ir, scope, start, Loc::UNKNOWN);
    let mut provisional = Vec::new();
    for op in b.pre_order(b.root()) {
        if b.is_erased(op) {
            continue;
        }
        let (loc, attrs, mark) = (b.loc(op), b.attrs(op), b.ops_made());
        (b.point, b.loc) = (Point::Before(op), unnamed(loc));
        let no_equivalent = |error: terrace_ir::Error| {
            Diagnostic::error(loc, format!("this has no equivalent in edition 22: {}", error.message))
        };
        len_params.renumber(b, op).map_err(no_equivalent)?;
        if *b.kind(op).dialect() != ops::DIALECT {
            continue;
        }
        let Some(value) = rewrite(b, op).map_err(no_equivalent)? else {
            b.erase_op(op);
            continue;
        };
        // The op that now gives the value takes over its name.
        if let Some(made) = b.def_op(value).filter(|&made| b.ops_made_since(mark).any(|new| new == made)) {
            b.set_loc(made, loc);
            b.set_attrs(made, attrs);
            provisional.push(made);
        }
        views::replace(b, op, value);
    }
    for op in provisional {
        if llvm::is_idle_cast(b, op) {
            let operand = b.operands(op)[0];
            b.replace_op(op, &[operand]);
        } else if b.is::<vector::FromElements>(op) && b.is_unused(op) {
            b.erase_op(op);
        }
    }
    Ok(())
}

/// Builds what stands for the old op, and returns its result if it has one.
fn rewrite(b: &mut Builder<'_>, op: Op) -> Result<Option<Value>> {
    if nest::is_structured(b, op) {
        return linalg::rewrite(b, op).map(|()| None);
    }
    if b.kind(op).name.starts_with("llvm.") {
        return llvm::rewrite(b, op);
    }
    let Some(&ty) = b.result_types(op).first() else { bail!("it is outside the op that it ends") };
    Ok(Some(if let Some(op) = b.view::<Dim>(op) {
        let index = arith::index(b, op.index);
        if b.ty(op.source).is_tensor() { tensor::dim(b, op.source, index) } else { memref::dim(b, op.source, index) }
    } else if let Some(op) = b.view::<Splat>(op) {
        if ty.is_tensor() { tensor::splat(b, op.element, &[], ty) } else { vector::broadcast(b, op.element, ty) }
    } else if let Some(op) = b.view::<ExtractElement>(op) {
        let position = as_index(b, op.position);
        vector::extract(b, op.vector, &[position], &[DYNAMIC], ty)
    } else if let Some(op) = b.view::<InsertElement>(op) {
        let position = as_index(b, op.position);
        vector::insert(b, op.element, op.vector, &[position], &[DYNAMIC])
    } else if let Some(op) = b.view::<RangeOp>(op) {
        vector::from_elements(b, &[op.min, op.max, op.step], range_vector())
    } else {
        views::rewrite(b, op)?
    }))
}

fn as_index(b: &mut Builder<'_>, number: Value) -> Value {
    match Mixed::Dynamic(number).constant(b) {
        _ if b.ty(number) == Type::INDEX => number,
        Some(constant) => arith::index(b, constant),
        None => arith::index_cast(b, number, Type::INDEX),
    }
}
