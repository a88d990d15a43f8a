//! The globals of `ml_program`, as those of `memref`.

use terrace_dialects::bufferization::{self, AllocTensor, MaterializeInDestination, ToTensor};
use terrace_dialects::memref;
use terrace_ir::{Attr, Builder, Name, Result, Type, Value, Values, ensure};

use super::movement::elements_as;
use crate::ml_program::{Global, GlobalLoad, GlobalLoadConst, GlobalStore};

/// The memref that holds a value of `ty`.
fn storage(ty: Type) -> Result<Type> {
    let element = ty.element_or_self();
    let is_number = element.is_scalar() || element.as_complex().is_some();
    let is_plain = ty == element || ty.is_tensor() && ty.has_static_shape() && ty.encoding().is_none();
    ensure!(is_number && is_plain, "cannot be lowered: '{ty}' is neither a number nor a tensor of static shape");
    Ok(Type::memref(ty.shape().unwrap_or(&[]), element))
}

pub fn define(
    b: &mut Builder<'_>,
    name: Name,
    visibility: Option<Name>,
    ty: Type,
    value: Option<Attr>,
    is_constant: bool,
) {
    let global = memref::global(b, name, ty);
    b.set_attr(global.id, "sym_visibility", visibility.map(Attr::string));
    b.set_attr(global.id, "initial_value", value);
    b.set_attr(global.id, "constant", is_constant.then(Attr::unit));
}

pub fn global(b: &mut Builder<'_>, op: Global) -> Result<Values> {
    let cell = storage(op.ty)?;
    let contents = Type::tensor(cell.shape().unwrap_or(&[]), cell.element_or_self());
    let value = match op.value {
        None => Attr::unit(),
        Some(value) => {
            ensure!(value.def().is_none(), "cannot be lowered: its value is defined elsewhere");
            let is_suited = value.ty().is_some_and(|ty| super::standard(ty) == super::standard(op.ty));
            ensure!(is_suited, "cannot be lowered: its value is not of its type");
            match value.as_bit_pattern().filter(|_| !op.ty.is_tensor()) {
                Some(bits) => Attr::dense_from_bit_patterns(contents, [bits]),
                None => elements_as(value, contents)?,
            }
        }
    };
    define(b, op.sym_name, op.sym_visibility, cell, Some(value), !op.is_mutable);
    Ok(Values::new())
}

fn read(b: &mut Builder<'_>, name: Name, ty: Type) -> Result<Value> {
    let cell = memref::get_global(b, name, storage(ty)?);
    if !ty.is_tensor() {
        return Ok(memref::load(b, cell, &[]));
    }
    let tensor = bufferization::to_tensor(b, cell, ty);
    let op = b.def_op(tensor).expect("the op was just built");
    b.set(op, ToTensor::RESTRICT, ());
    Ok(tensor)
}

pub fn load_const(b: &mut Builder<'_>, op: GlobalLoadConst) -> Result<Value> {
    read(b, op.global, b.ty(op.result))
}

/// The value is a copy, which a later store leaves as it is.
pub fn load(b: &mut Builder<'_>, op: GlobalLoad) -> Result<Value> {
    let ty = b.ty(op.result);
    let value = read(b, op.global, ty)?;
    Ok(if ty.is_tensor() { AllocTensor::build(b, &[], Some(value), None, None, ty).result } else { value })
}

pub fn store(b: &mut Builder<'_>, op: GlobalStore) -> Result<Values> {
    let ty = b.ty(op.value);
    let cell = memref::get_global(b, op.global, storage(ty)?);
    if ty.is_tensor() {
        MaterializeInDestination::build(b, op.value, cell, false, true, None);
    } else {
        memref::store(b, op.value, cell, &[]);
    }
    Ok(Values::new())
}
