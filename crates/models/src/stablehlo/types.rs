//! The token, and the classes of tensor that ops take.

use terrace_ir::{Params, Type, TypeDef, type_classes};

pub static TOKEN: TypeDef = TypeDef::new("stablehlo", "token", |_| Ok(Type::dialect(&TOKEN, Params::NONE)));

/// No size, and no product of a tensor's sizes, is greater, so sums of a few cannot overflow.
pub(crate) const MOST_ELEMENTS: i64 = 1 << 48;

/// The element of `ty`, if that is a tensor of numbers with a static shape.
fn element(ty: Type) -> Option<Type> {
    let shape = ty.shape().filter(|_| ty.is_tensor() && ty.has_static_shape() && ty.encoding().is_none())?;
    let count = shape.iter().try_fold(1_i64, |count, &size| count.checked_mul(size.max(1)))?;
    let element = ty.element()?;
    let is_number = match element.as_complex() {
        Some(part) => part == Type::F32 || part == Type::F64,
        None => element != Type::INDEX && element.bit_width().is_some_and(|width| (1..=64).contains(&width)),
    };
    (is_number && count <= MOST_ELEMENTS).then_some(element)
}

type_classes! {
    pub Array("a tensor of numbers with a static shape") = |ty| element(ty).is_some();
    pub IntArray("a tensor of integers with a static shape") = |ty| element(ty).is_some_and(Type::is_int);
    pub BoolArray("a tensor of i1 with a static shape") = |ty| element(ty) == Some(Type::I1);
    pub FloatArray("a tensor of floats with a static shape") = |ty| element(ty).is_some_and(Type::is_float);
    pub ComplexArray("a tensor of complex numbers with a static shape") =
        |ty| element(ty).and_then(Type::as_complex).is_some();
    pub InexactArray("a tensor of floats or complex numbers with a static shape") =
        |ty| element(ty).is_some_and(|element| !element.is_int());
    pub Index("a tensor of integers of rank 0") = |ty| ty.rank() == Some(0) && element(ty).is_some_and(Type::is_int);
    pub Token("a token") = |ty| ty.is(&TOKEN);
}

/// `ty`, with real numbers for complex ones.
pub(crate) fn part_like(ty: Type) -> Option<Type> {
    let element = element(ty)?;
    Some(ty.with_element(element.as_complex().unwrap_or(element)))
}

pub(crate) fn bool_like(ty: Type) -> Option<Type> {
    element(ty).map(|_| ty.with_element(Type::I1))
}
