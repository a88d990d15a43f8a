//! `fir.convert`.

use std::cmp::Ordering;

use terrace_dialects::llvm::{self, IntPredicate};
use terrace_ir::{Attr, Builder, Name, Result, Type, Value, bail};
use terrace_lower::llvm::{Cx, resize};
use terrace_rewrite::Rewritten;

use super::global::in_initializer;
use super::{complex, memref};
use crate::{ops as fir, types};

pub fn lower_convert(op: fir::Convert, new: fir::Convert, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let (from, to) = (cx.ty(op.value), cx.ty(op.result));
    let result = match () {
        () if to.is_memref() => memref::view(cx, op.value, new.value, to)?,
        () if from.is_memref() => memref::unview(cx, from, new.value, to)?,
        () => converted(cx, new.value, from, to)?,
    };
    Ok(cx.replace(op, result))
}

/// `value`, which stands for a `from`, as what stands for a `to`.
pub fn converted(cx: &mut Cx<'_>, mut value: Value, from: Type, to: Type) -> Result<Value> {
    if let Some(small) =
        [from, to].into_iter().map(|ty| ty.as_complex().unwrap_or(ty)).find(|&ty| ty.is_float() && !llvm::is_float(ty))
    {
        return Err(cx.unsupported(format_args!("'{small}'")));
    }
    let target = cx.convert_type(to)?;
    if llvm::is_pointer(cx.ty(value)) && target.is_int() {
        value = llvm::ptrtoint(cx, value, Type::I64);
    }
    let source = cx.ty(value);
    if source.is_int() && target.is_int() {
        let is_truth = from.is(&types::LOGICAL) || to.is(&types::LOGICAL);
        return Ok(between_integers(cx, value, target, is_truth, source != Type::I1 && !types::is_unsigned(from)));
    }
    Ok(match () {
        () if source == target => value,
        () if source.is_float() && target.is_float() => between_floats(cx, value, target),
        () if source.is_float() && target.is_int() => truncated(cx, value, target, types::is_unsigned(to)),
        () if source.is_int() && target.is_float() && types::is_unsigned(from) => llvm::uitofp(cx, value, target),
        () if source.is_int() && target.is_float() => llvm::sitofp(cx, value, target),
        () if source.is_int() && llvm::is_pointer(target) => llvm::inttoptr(cx, value, target),
        () if llvm::is_pointer(source) && llvm::is_pointer(target) => llvm::addrspacecast(cx, value, target),
        () if source.is_vector() && target.is_vector() => llvm::bitcast(cx, value, target),
        () if let Some(part) = to.as_complex().filter(|_| types::is_complex(from)) => {
            let parts = complex::split(cx, value).map(|value| between_floats(cx, value, part));
            complex::join(cx, parts)
        }
        () if let Some(fields) = types::members(to).filter(|_| from.is(&types::RECORD)) => {
            let empty = llvm::mlir_undef(cx, target);
            (0..fields.len() as i64).fold(empty, |whole, index| {
                let field = llvm::extractvalue(cx, value, &[index]);
                llvm::insertvalue(cx, whole, field, &[index])
            })
        }
        () => bail!("no conversion is known from '{from}' to '{to}'"),
    })
}

/// To or from a logical, every value but zero becomes one.
fn between_integers(b: &mut Builder<'_>, mut value: Value, ty: Type, is_truth: bool, is_signed: bool) -> Value {
    let (source, width) = (b.ty(value), ty.int_width().unwrap_or_default());
    if let Some(known) = b.constant(value).and_then(Attr::as_int).filter(|it| Some(it.width()) == source.int_width()) {
        let known = if is_truth { terrace_ir::Int::from_bool(!known.is_zero()) } else { known };
        return llvm::constant(b, Attr::from_int(ty, &known.resize(width, is_signed && !is_truth)));
    }
    if is_truth && source != Type::I1 {
        let zero = llvm::int(b, source, 0);
        value = llvm::icmp(b, IntPredicate::Ne, value, zero);
    }
    resize(b, value, ty, is_signed && !is_truth)
}

fn between_floats(b: &mut Builder<'_>, value: Value, ty: Type) -> Value {
    match b.ty(value).bit_width().cmp(&ty.bit_width()) {
        Ordering::Less => llvm::fpext(b, value, ty),
        Ordering::Greater => llvm::fptrunc(b, value, ty),
        Ordering::Equal if b.ty(value) == ty => value,
        Ordering::Equal => {
            let wide = llvm::fpext(b, value, Type::F32);
            llvm::fptrunc(b, wide, ty)
        }
    }
}

/// As in Flang, a number that does not fit gives the nearest integer that does.
fn truncated(cx: &mut Cx<'_>, value: Value, ty: Type, is_unsigned: bool) -> Value {
    if in_initializer(cx) {
        return if is_unsigned { llvm::fptoui(cx, value, ty) } else { llvm::fptosi(cx, value, ty) };
    }
    let name = Name::new(format!("llvm.fpto{}i.sat.{ty}.{}", if is_unsigned { 'u' } else { 's' }, cx.ty(value)));
    llvm::call_intrinsic(cx, name, &[value], &[], &[], Some(ty)).result.expect("the call has a result")
}
