//! Constants, which LLVM IR writes as operands.

use terrace_ir::class::AnyAttr;
use terrace_ir::{Attr, AttrDef, Builder, Int, Params, Result, Signedness, Type, Value, Verifier, bail, ensure, ops};

use super::{
    AnyLlvm, BLOCK_ADDRESS, DIALECT, DSO_LOCAL_EQUIVALENT, Token, array_type, as_array, as_sequence, as_struct,
    blockaddress, dso_local_equivalent, is_compatible, is_pointer, leaves, mlir_addressof, target_name,
};

pub static UNDEF: AttrDef = AttrDef::new("llvm", "undef", |_| Ok(plain(&UNDEF)));
pub static POISON: AttrDef = AttrDef::new("llvm", "poison", |_| Ok(plain(&POISON)));
pub static ZERO: AttrDef = AttrDef::new("llvm", "zero", |_| Ok(plain(&ZERO)));

fn plain(def: &'static AttrDef) -> Attr {
    Attr::dialect(def, Params::NONE)
}

ops! {
    /// A number, a string, or the elements of a vector, array or struct. An integer's attribute may have another type.
    ///
    ///     %a = llvm.mlir.constant(1 : index) : i64
    ///     %b = llvm.mlir.constant(dense<[1.0, 2.0]> : vector<2xf32>) : vector<2xf32>
    #[op("llvm.mlir.constant", traits(Pure), constant = |op, _| op.value, verify = |op, v| check_value(op.value, v.ty(op.result)))]
    #[format("`(` $value `)` attr-dict `:` type($result)")]
    struct Constant {
        value: Prop<AnyAttr>,
        result: Def<AnyLlvm>,
    }

    #[op(traits(Pure))]
    #[format("attr-dict `:` type($result)")]
    struct Filler {
        result: Def<AnyLlvm>,
    }

    /// Any bits, which may differ at each use.
    ///
    ///     %r = llvm.mlir.undef : !llvm.struct<(i32, f32)>
    #[op("llvm.mlir.undef", constant = |_, _| plain(&UNDEF))]
    struct Undef(Filler);

    /// A value that makes whatever depends on it poison too.
    ///
    ///     %r = llvm.mlir.poison : i32
    #[op("llvm.mlir.poison", constant = |_, _| plain(&POISON))]
    struct Poison(Filler);

    /// Zero in every member, or a null pointer.
    ///
    ///     %r = llvm.mlir.zero : !llvm.ptr
    #[op("llvm.mlir.zero", constant = |_, _| plain(&ZERO), verify = verify_zero)]
    struct Zero(Filler);

    /// The empty token.
    ///
    ///     %r = llvm.mlir.none : !llvm.token
    #[op("llvm.mlir.none", traits(Pure))]
    #[format("attr-dict `:` type($result)")]
    struct NoneToken {
        result: Def<Token>,
    }
}

/// `llvm.mlir.constant(value : ty) : ty`, in every element if `ty` is a vector. It may also hold floats.
pub fn int(b: &mut Builder<'_>, ty: Type, value: i64) -> Value {
    mlir_constant(b, Attr::number(ty, value), ty)
}

/// `llvm.mlir.constant(value : index) : ty`, as upstream's lowerings write sizes and offsets.
pub fn index(b: &mut Builder<'_>, ty: Type, value: i64) -> Value {
    mlir_constant(b, Attr::index(value), ty)
}

/// `llvm.mlir.constant` with the type of `value`, which is a number or dense elements.
pub fn constant(b: &mut Builder<'_>, value: Attr) -> Value {
    mlir_constant(b, value, value.ty().expect("the attribute has a type"))
}

/// What the integer `attr` means in a constant of `width` bits.
pub fn int_bits(attr: Attr, width: u32) -> Option<Int> {
    let int = attr.as_int()?;
    let is_unsigned = attr.ty()?.signedness() == Some(Signedness::Unsigned) || attr.ty() == Some(Type::I1);
    Some(int.resize(width, !is_unsigned))
}

fn verify_zero(op: Zero, v: &Verifier<'_>) -> Result {
    let ty = v.ty(op.result);
    let has_zero = |name: &str| name.starts_with("spirv.") || name == "aarch64.svcount";
    ensure!(target_name(ty).is_none_or(has_zero), "'{ty}' has no zero");
    Ok(())
}

/// Whether numbers of type `own` can be those of a constant of type `ty`. A float that LLVM lacks is held as its bits.
fn check_number(own: Type, ty: Type) -> Result {
    let fits = if own.is_float() { own == ty || ty.int_width() == own.bit_width() } else { ty.is_int() };
    ensure!(fits, "a value of type '{own}' cannot be a constant of type '{ty}'");
    Ok(())
}

fn check_value(value: Attr, ty: Type) -> Result {
    if let Some(own) = value.ty().filter(|&own| own.is_scalar() && ty.is_scalar() && value.as_string().is_none()) {
        return check_number(own, ty);
    }
    if let Some(len) = value.as_string().map(|text| text.read().len() as u64) {
        ensure!(
            ty == array_type(len, Type::I8),
            "holds a string of {len} bytes, so its type must be an array of that many i8"
        );
    } else if as_struct(ty).is_some() || value.as_array().is_some() {
        ensure!(value.as_array().is_some(), "a struct needs an array of attributes");
        check_members(value, ty)?;
    } else if let Some(own) = value.ty().filter(|_| value.is_elements()) {
        let (leaf, count) = leaves(ty);
        let is_scalable = std::iter::successors(Some(ty), |&ty| Some(as_sequence(ty)?.1))
            .any(|ty| ty.as_vector().is_some_and(|ty| ty.is_scalable()));
        ensure!(leaf != ty, "elements need a vector or an array type, but got '{ty}'");
        if is_scalable {
            ensure!(value.as_splat().is_some(), "a scalable vector can only be a splat");
        } else {
            ensure!(
                own.element_count() == i64::try_from(count).ok(),
                "'{own}' does not have the {count} elements of '{ty}'"
            );
        }
        own.element().filter(|element| element.is_scalar()).map_or(Ok(()), |element| check_number(element, leaf))?;
    } else if let Some(own) = value.ty().filter(|own| own.is_scalar()) {
        check_number(own, ty)?;
    } else {
        bail!("its value must be a number, a string, elements or an array, but got {value}");
    }
    Ok(())
}

/// Checks nested arrays of attributes against arrays of structs of numbers.
fn check_members(value: Attr, ty: Type) -> Result {
    if value.is(&ZERO) || value.is(&UNDEF) {
        return Ok(());
    }
    let Some(items) = value.as_array() else {
        bail!("expected an array, #llvm.zero or #llvm.undef for '{ty}', but got {value}")
    };
    if let Some(array) = as_array(ty) {
        ensure!(
            items.len() as u64 == array.len,
            "has {} attributes for the {} elements of '{ty}'",
            items.len(),
            array.len
        );
        return items.iter().try_for_each(|&item| check_members(item, array.element));
    }
    let Some(parts) = as_struct(ty) else {
        bail!("an array of attributes must stand for a struct, or for arrays of structs")
    };
    ensure!(
        items.len() == parts.fields.len(),
        "has {} attributes for the {} fields of '{ty}'",
        items.len(),
        parts.fields.len()
    );
    for (index, (item, &field)) in items.iter().zip(parts.fields).enumerate() {
        let is_filler = item.is(&ZERO) || item.is(&UNDEF) || (is_pointer(field) && item.as_flat_symbol().is_some());
        ensure!(
            is_filler || (field.is_scalar() && item.ty() == Some(field)),
            "field {index} must be a number of the type '{field}', but got {item}"
        );
    }
    Ok(())
}

pub(super) fn materialize(b: &mut Builder<'_>, attr: Attr, ty: Type) -> Option<Value> {
    match attr.def() {
        Some(def) if def == &UNDEF => Some(mlir_undef(b, ty)),
        Some(def) if def == &POISON => Some(mlir_poison(b, ty)),
        Some(def) if def == &ZERO => Some(mlir_zero(b, ty)),
        Some(def) if def == &BLOCK_ADDRESS => Some(blockaddress(b, attr, ty)),
        Some(def) if def == &DSO_LOCAL_EQUIVALENT => {
            Some(dso_local_equivalent(b, attr.params(def)?.attrs[0]?.as_flat_symbol()?, ty))
        }
        _ if is_pointer(ty) => attr.as_flat_symbol().map(|name| mlir_addressof(b, name, ty)),
        _ => (attr.ty() == Some(ty) && attr.as_string().is_none() && is_compatible(ty)).then(|| constant(b, attr)),
    }
}
