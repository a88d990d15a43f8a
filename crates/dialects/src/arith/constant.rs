use terrace_ir::class::{AnyType, TypedAttr};
use terrace_ir::{Attr, Body, Builder, Namer, Result, Type, Value, Verifier, ensure, ops};

use super::DIALECT;
use crate::bufferization::Bufferize;
use crate::ub;

ops! {
    /// An integer, a float, or the elements of a vector, tensor or memref.
    ///
    ///     %a = arith.constant 42 : i32
    ///     %b = arith.constant dense<[1.0, 2.0]> : vector<2xf32>
    #[op("arith.constant", traits(Pure), constant = |op, _| op.value, verify = verify_constant, names = name_constant)]
    #[op(implements(Bufferize::DEFAULT))]
    #[format("attr-dict $value")]
    struct Constant {
        value: Prop<TypedAttr>,
        #[ty(Attr::ty(value))]
        result: Def<AnyType>,
    }
}

/// `value` in every element of `ty`, which holds integers or floats.
pub fn number(b: &mut Builder<'_>, ty: Type, value: i64) -> Value {
    constant(b, Attr::number(ty, value))
}

pub fn index(b: &mut Builder<'_>, value: i64) -> Value {
    constant(b, Attr::index(value))
}

/// Builds `arith.constant`, or `ub.poison`, if one of them can hold `attr` as a `ty`.
pub fn materialize(b: &mut Builder<'_>, attr: Attr, ty: Type) -> Option<Value> {
    ub::materialize(b, attr, ty)
        .or_else(|| (attr.ty() == Some(ty) && check_value(attr, ty).is_ok()).then(|| constant(b, attr)))
}

fn check_value(value: Attr, ty: Type) -> Result {
    ensure!(!ty.is_int() || ty.is_signless_int(), "integer return type must be signless");
    ensure!(
        value.as_i64().is_some() || value.as_float().is_some() || value.as_int().is_some() || value.is_elements(),
        "value must be an integer, float, or elements attribute"
    );
    let is_scalable = ty.as_vector().is_some_and(|vector| vector.is_scalable());
    ensure!(!is_scalable || value.as_splat().is_some(), "a scalable vector can only be initialised with a splat");
    Ok(())
}

fn verify_constant(op: Constant, v: &Verifier<'_>) -> Result {
    check_value(op.value, v.ty(op.result))
}

fn name_constant(op: Constant, namer: &mut Namer<'_>) {
    let (result, ty) = (op.result, namer.ir.ty(op.result));
    match (op.value.as_i64(), ty.int_width()) {
        (Some(value), Some(1)) => namer.set(result, value != 0),
        (Some(value), width) => namer.set_integer(result, value, width),
        (None, _) => match op.value.as_int() {
            Some(wide) => namer.set(result, format_args!("c{}_{ty}", wide.to_decimal(true))),
            None => namer.set_text(result, "cst"),
        },
    }
}

/// Whether `value` is the integer `number`, or a splat of it.
pub fn is_int(ir: &Body, value: Value, number: i64) -> bool {
    ir.constant_int(value).is_some_and(|int| int == terrace_ir::Int::new(int.width(), number))
}

/// `number` in the type of `value`, unless that has no static shape.
pub fn number_like(ir: &Body, value: Value, number: i64) -> Option<Attr> {
    let ty = ir.ty(value);
    (!ty.is_shaped() || ty.has_static_shape()).then(|| Attr::number(ty, number))
}
