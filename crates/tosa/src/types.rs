//! The two types, and the classes of operands.

use terrace_ir::{Body, FloatKind, Params, Signedness, Type, TypeDef, Value, emit, ensure, type_classes};

/// `!tosa.shape<N>`: a list of `N` sizes.
pub static SHAPE: TypeDef = TypeDef {
    print: |ty, p| emit!(p, "<", length_of(ty) as i64, ">"),
    ..TypeDef::new("tosa", "shape", |p| {
        let length: i32 = p.angled(|p| p.integer())?;
        ensure!(length >= 0, "a shape cannot have the rank {length}");
        Ok(shape_type(length as usize))
    })
};

/// `!tosa.mxint8`: a signed byte that counts sixty-fourths.
pub static MXINT8: TypeDef = TypeDef::new("tosa", "mxint8", |_| Ok(Type::dialect(&MXINT8, Params::NONE)));

pub fn shape_type(length: usize) -> Type {
    Type::dialect(&SHAPE, Params { ints: &[length as i64], ..Params::NONE })
}

/// How many sizes a shape of this type has.
pub fn length_of(shape: Type) -> usize {
    shape.params(&SHAPE).map_or(0, |params| params.ints[0] as usize)
}

pub(crate) fn element(ir: &Body, value: Value) -> Type {
    ir.ty(value).element_or_self()
}

fn is_int(ty: Type) -> bool {
    ty.signedness().is_some_and(|signedness| signedness != Signedness::Signed)
}

fn is_number(ty: Type) -> bool {
    is_int(ty) || ty.is_float() || ty.is(&MXINT8)
}

fn is_scaled(ty: Type) -> bool {
    use FloatKind::*;
    matches!(ty.as_float(), Some(F8E4M3FN | F8E5M2 | F4E2M1FN | F6E2M3FN | F6E3M2FN)) || ty.is(&MXINT8)
}

/// Whether `ty` is a tensor of such elements, and has no rank or such a shape. No size may be zero.
fn is_tensor(ty: Type, element: impl Fn(Type) -> bool, shape: impl Fn(&[i64]) -> bool) -> bool {
    ty.is_tensor()
        && element(ty.element_or_self())
        && ty.shape().is_none_or(|sizes| !sizes.contains(&0) && shape(sizes))
}

fn is_like(ty: Type, element: fn(Type) -> bool) -> bool {
    element(ty)
        || is_tensor(ty, element, |_| true)
        || ty.as_vector().is_some_and(|it| it.rank() > 0 && element(it.element))
}

type_classes! {
    pub Tensor("a tensor of numbers with no empty dimension") = |ty| is_tensor(ty, is_number, |_| true);
    pub Array("a tensor of rank 1 or more with no empty dimension") = |ty| is_tensor(ty, is_number, |it| !it.is_empty());
    pub Tensor1("a tensor of rank 1 that is not empty") = |ty| is_tensor(ty, is_number, |it| it.len() == 1);
    pub Tensor3("a tensor of rank 3 with no empty dimension") = |ty| is_tensor(ty, is_number, |it| it.len() == 3);
    pub Tensor4("a tensor of rank 4 with no empty dimension") = |ty| is_tensor(ty, is_number, |it| it.len() == 4);
    pub BoolTensor("a tensor of i1") = |ty| is_tensor(ty, |it| it == Type::I1, |_| true);
    pub FloatTensor("a tensor of floats") = |ty| is_tensor(ty, Type::is_float, |_| true);
    pub IndexTensor("a tensor of i32 or i64") = |ty| is_tensor(ty, |it| matches!(it, Type::I32 | Type::I64), |_| true);
    pub Scalar("a tensor of rank 1 with one number") = |ty| is_tensor(ty, is_number, |it| it == [1]);
    pub ScalarI8("a tensor of rank 1 with one i8") = |ty| is_tensor(ty, |it| it == Type::I8, |it| it == [1]);
    pub ScalarI32("a tensor of rank 1 with one i32") = |ty| is_tensor(ty, |it| it == Type::I32, |it| it == [1]);
    pub Multipliers("a tensor of i16 or i32 of rank 1") =
        |ty| ty.rank() == Some(1) && is_tensor(ty, |it| matches!(it, Type::I16 | Type::I32), |_| true);
    pub Shifts("a tensor of i8 of rank 1") = |ty| ty.rank() == Some(1) && is_tensor(ty, |it| it == Type::I8, |_| true);
    pub ScaledData("a tensor of a microscaling format") = |ty| is_tensor(ty, is_scaled, |it| !it.is_empty());
    pub Scales("a tensor of f8E8M0FNU") =
        |ty| is_tensor(ty, |it| it.as_float() == Some(FloatKind::F8E8M0FNU), |it| !it.is_empty());
    pub Integers("integer-like") = |ty| is_like(ty, is_int);
    pub Bytes("like i8") = |ty| is_like(ty, |it| it == Type::I8);
    pub Shape("a shape") = |ty| ty.is(&SHAPE);
}
