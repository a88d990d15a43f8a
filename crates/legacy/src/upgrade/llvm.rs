//! Ops of the llvm dialect.

use terrace_dialects::llvm::{self, GepIndex};
use terrace_dialects::mixed::{self, Mixed};
use terrace_ir::{Builder, Op, Result, Value, bail};

use crate::ops::llvm::{Bitcast, Gep, Memcpy, Prefetch};

pub fn rewrite(b: &mut Builder<'_>, op: Op) -> Result<Option<Value>> {
    if let Some(op) = b.view(op) {
        return gep(b, &op).map(Some);
    }
    if let Some(op) = b.view::<Bitcast>(op) {
        let to = b.ty(op.result);
        // Later ops find the pointee in the type of their operand, so even an idle cast stays until all are rewritten.
        return Ok(Some(llvm::bitcast(b, op.operand, to)));
    }
    if let Some(op) = b.view::<Prefetch>(op) {
        let (rw, hint, cache) = (setting(b, op.rw)?, setting(b, op.hint)?, setting(b, op.cache)?);
        llvm::intr_prefetch(b, op.address, rw as _, hint as _, cache as _);
    } else if let Some(op) = b.view::<Memcpy>(op) {
        let volatile = setting(b, op.volatile)? != 0;
        llvm::intr_memcpy(b, op.destination, op.source, op.len, volatile);
    }
    Ok(None)
}

fn setting(b: &Builder<'_>, value: Value) -> Result<i64> {
    let Some(number) = b.producer::<llvm::Constant>(value).and_then(|constant| constant.value.as_i64()) else {
        bail!("its settings must be constants")
    };
    Ok(number)
}

fn gep(b: &mut Builder<'_>, op: &Gep) -> Result<Value> {
    let mut element = llvm::pointee(b.ty(op.base)).expect("the op is verified");
    let index = |index: Mixed| match index {
        Mixed::Dynamic(value) => Some(GepIndex::Value(value)),
        Mixed::Static(number) => i32::try_from(number).ok().map(GepIndex::Constant),
    };
    let Some(indices) = mixed::join(op.indices, &op.values).into_iter().map(index).collect::<Option<Vec<_>>>() else {
        bail!("a constant index must fit in 32 bits")
    };
    // A struct of like fields, such as a complex number, can be indexed by a value as an array.
    if let (Some(&GepIndex::Value(field)), Some(parts)) = (indices.get(1), llvm::as_struct(element))
        && let [first, rest @ ..] = parts.fields
        && rest.iter().all(|other| other == first)
        && setting(b, field).is_err()
    {
        element = llvm::array_type(parts.fields.len() as u64, *first);
    }
    let (address, ty) = (llvm::gep(b, element, op.base, &indices), b.ty(op.result));
    b.set_type(address, ty);
    Ok(address)
}

/// Whether `op` is a cast that changes nothing once pointers have no pointee.
pub fn is_idle_cast(b: &Builder<'_>, op: Op) -> bool {
    b.view::<llvm::Bitcast>(op).is_some_and(|cast| {
        let (from, to) = (b.ty(cast.operand), b.ty(cast.result));
        from == to || (llvm::is_pointer(from) && llvm::address_space(from) == llvm::address_space(to))
    })
}
