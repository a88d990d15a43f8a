//! Constants, which LLVM IR writes as operands.

use terrace_ir::class::AnyAttr;
use terrace_ir::{Attr, AttrDef, Builder, Int, Params, Signedness, Type, Value, ops};

use super::{AnyLlvm, DIALECT, Token, is_compatible, is_pointer, mlir_addressof};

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
    #[op("llvm.mlir.constant", traits(Pure), constant = |op, _| op.value)]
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
    #[op("llvm.mlir.zero", constant = |_, _| plain(&ZERO))]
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

pub(super) fn materialize(b: &mut Builder<'_>, attr: Attr, ty: Type) -> Option<Value> {
    match attr.def() {
        Some(def) if def == &UNDEF => Some(mlir_undef(b, ty)),
        Some(def) if def == &POISON => Some(mlir_poison(b, ty)),
        Some(def) if def == &ZERO => Some(mlir_zero(b, ty)),
        _ if is_pointer(ty) => attr.as_flat_symbol().map(|name| mlir_addressof(b, name, ty)),
        _ => (attr.ty() == Some(ty) && attr.as_string().is_none() && is_compatible(ty)).then(|| constant(b, attr)),
    }
}
