//! The verifiers of the ops, and of the attributes that mark kernels.

use terrace_dialects::{func, llvm};
use terrace_ir::{Attr, Name, Op, Result, Traits, Type, Verifier, bail, ensure};

use crate::sycl::ops::{Collective, Combiner, Launch, Shuffle};
use crate::{EXTERNAL, KERNEL, OWN, SUB_GROUP_SIZE};

/// A shuffle becomes code for each part of its value.
const MAX_PARTS: u64 = 4096;

const GLOBAL_MEMORY: i64 = 1;

fn is_number(ty: Type) -> bool {
    [Type::INDEX, Type::F16, Type::BF16, Type::F32, Type::F64].contains(&ty)
        || ty.int_width().is_some_and(|width| (1..=64).contains(&width))
}

/// The length and the element of a vector of one dimension, and otherwise 1 and `ty`.
fn lanes(ty: Type) -> (u64, Type) {
    match ty.as_vector() {
        Some(vector) if vector.scalable == [false] => (vector.shape[0] as u64, vector.element),
        _ => (1, ty),
    }
}

pub(crate) fn shuffle(op: Shuffle, v: &Verifier<'_>) -> Result {
    let (mut pending, mut parts) = (vec![(1u64, v.ty(op.value))], 0u64);
    while let Some((count, ty)) = pending.pop() {
        parts = parts.saturating_add(count.max(1));
        ensure!(parts <= MAX_PARTS, "cannot move a value of more than {MAX_PARTS} parts");
        if let Some(array) = llvm::as_array(ty) {
            pending.push((count.saturating_mul(array.len), array.element));
        } else if let Some(found) = llvm::as_struct(ty).filter(|found| !found.opaque) {
            pending.extend(found.fields.iter().map(|&field| (count, field)));
        } else if let Some((len, element)) =
            ty.as_complex().map(|part| (2, part)).or(Some(lanes(ty)).filter(|it| it.1 != ty))
        {
            pending.push((count.saturating_mul(len), element));
        } else {
            ensure!(is_number(ty) || llvm::is_pointer(ty), "cannot move a value of type '{ty}' between work-items");
        }
    }
    Ok(())
}

pub(crate) fn collective(op: Collective, v: &Verifier<'_>) -> Result {
    let (ty, (len, element)) = (v.ty(op.value), lanes(v.ty(op.value)));
    ensure!(is_number(element) && len <= MAX_PARTS, "combines numbers or short vectors of them, not '{ty}'");
    match op.combiner {
        Combiner::Add | Combiner::Mul => {}
        Combiner::MinNumF | Combiner::MaxNumF => {
            ensure!(element.is_float(), "needs floats for this combiner, not '{ty}'");
        }
        _ => {
            ensure!(!element.is_float(), "needs integers for this combiner, not '{ty}'");
        }
    }
    Ok(())
}

pub(crate) fn ranges(op: Launch, _: &Verifier<'_>) -> Result {
    let (global, local) = (op.global.len(), op.local.len());
    ensure!((1..=3).contains(&global), "needs a global range of one to three dimensions, not {global}");
    ensure!(local == 0 || local == global, "has a global range of {global} dimensions, but a local one of {local}");
    Ok(())
}

/// Whether a kernel's parameter of type `wanted` takes the host's `given`.
fn accepts(wanted: Type, given: Type) -> bool {
    match (wanted.as_memref(), given.as_memref()) {
        (Some(wanted), Some(given)) => {
            (wanted.shape, wanted.element) == (given.shape, given.element)
                && wanted.strided().is_some_and(|layout| Some(layout) == given.strided())
        }
        _ => wanted == given,
    }
}

pub(crate) fn launch(op: Launch, v: &Verifier<'_>) -> Result {
    let callee = v.scope.lookup(v, op.id, op.kernel).filter(|callee| callee.attr(KERNEL).is_some());
    let Some(callee) = callee else { bail!("launches '@{}', which is not a function marked '{KERNEL}'", op.kernel) };
    // Once the kernel is lowered, its buffers are in parts.
    let Some(kernel) = callee.view::<func::Func>() else { return Ok(()) };
    let (wanted, given) = (kernel.function_type.inputs, v.types(&op.arguments));
    ensure!(wanted.len() == given.len(), "has {} arguments, but the kernel takes {}", given.len(), wanted.len());
    for (index, (&wanted, given)) in wanted.iter().zip(given).enumerate() {
        ensure!(accepts(wanted, given), "has '{given}' for argument {index}, but the kernel takes '{wanted}'");
        let is_plain = is_number(given) && given.int_width().is_none_or(|width| [8, 16, 32, 64].contains(&width));
        ensure!(is_plain || given.is_memref(), "cannot pass '{given}' to a device");
    }
    Ok(())
}

fn kernel(function: func::Func) -> Result {
    ensure!(function.function_type.results.is_empty(), "is a kernel, and so cannot have results");
    for &ty in function.function_type.inputs.iter().filter(|ty| ty.is_memref()) {
        let is_global = ty.as_memref().is_some() && ty.memory_space().and_then(Attr::as_i64) == Some(GLOBAL_MEMORY);
        ensure!(
            is_global,
            "is a kernel, so its buffers must be ranked and in memory space {GLOBAL_MEMORY}, unlike '{ty}'"
        );
    }
    Ok(())
}

pub(crate) fn attribute(op: Op, name: Name, value: Attr, v: &Verifier<'_>) -> Result {
    match name.as_str() {
        KERNEL | EXTERNAL => {
            ensure!(v.kind(op).has(Traits::Function), "cannot have '{name}', which is for functions");
            ensure!(value == Attr::unit(), "has a value for '{name}', which takes none");
            v.view::<func::Func>(op).filter(|_| name == KERNEL).map_or(Ok(()), kernel)
        }
        SUB_GROUP_SIZE => {
            ensure!(v.attr(op, KERNEL).is_some(), "cannot have '{name}' without '{KERNEL}'");
            let is_valid = value.as_i64().is_some_and(|size| (1..=1024).contains(&size) && size.count_ones() == 1);
            ensure!(is_valid, "needs a power of two up to 1024 for '{name}'");
            Ok(())
        }
        OWN => Ok(()),
        _ => bail!("has the attribute '{name}', which the sycl dialect does not know"),
    }
}
