//! Classes of vector types, and taking vector types apart by dimension.

use terrace_ir::{Body, Result, SmallVec, Type, Value, VectorType, ensure, type_classes};

fn is_vector_with(ty: Type, test: impl FnOnce(VectorType<'_>) -> bool) -> bool {
    ty.as_vector().is_some_and(test)
}

type_classes! {
    pub RankedVector("a vector of rank 1 or more") = |ty| is_vector_with(ty, |ty| ty.rank() > 0);
    pub FixedVector("a vector of fixed length") = |ty| is_vector_with(ty, |ty| !ty.is_scalable());
    pub FlatVector("a vector of rank 1") = |ty| is_vector_with(ty, |ty| ty.rank() == 1);
    pub ScalableVector("a scalable vector of rank 1") = |ty| is_vector_with(ty, |ty| ty.scalable == [true]);
    pub FloatVector("a vector of floats") = |ty| is_vector_with(ty, |ty| ty.element.is_float());
    pub IndexVector("a vector of integers or indices, of rank 1 or more") =
        |ty| is_vector_with(ty, |ty| ty.rank() > 0 && ty.element.is_int_or_index());
    pub AnyMask("a vector of i1") = |ty| is_vector_with(ty, |ty| ty.element == Type::I1);
    pub RankedMask("a vector of i1, of rank 1 or more") = |ty| is_vector_with(ty, |ty| ty.rank() > 0 && ty.element == Type::I1);
    pub FixedMask("a fixed-length vector of i1, of rank 1 or more") =
        |ty| is_vector_with(ty, |ty| ty.rank() > 0 && !ty.is_scalable() && ty.element == Type::I1);
}

/// One dimension of a vector.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Dim {
    pub size: i64,
    pub scalable: bool,
}

pub type Dims = SmallVec<[Dim; 4]>;

impl Dim {
    /// Exactly one element, which `[1]` need not be.
    pub const UNIT: Dim = Dim::fixed(1);

    pub const fn fixed(size: i64) -> Dim {
        Dim { size, scalable: false }
    }
}

/// The dimensions of a vector; none for any other type.
pub fn dims(ty: Type) -> Dims {
    let of = |ty: VectorType<'_>| {
        ty.shape.iter().zip(ty.scalable).map(|(&size, &scalable)| Dim { size, scalable }).collect()
    };
    ty.as_vector().map(of).unwrap_or_default()
}

pub fn vector_of(dims: &[Dim], element: Type) -> Type {
    let (shape, scalable): (SmallVec<[i64; 4]>, SmallVec<[bool; 4]>) =
        dims.iter().map(|dim| (dim.size, dim.scalable)).unzip();
    VectorType { shape: &shape, scalable: &scalable, element }.to_type()
}

/// As [`vector_of`], but the element itself for no dimensions.
pub fn vector_or_scalar(dims: &[Dim], element: Type) -> Type {
    if dims.is_empty() { element } else { vector_of(dims, element) }
}

/// The type of a value that its op declares to be a vector.
#[inline]
pub fn vector_type(ir: &Body, value: Value) -> VectorType<'static> {
    ir.ty(value).as_vector().expect("the value is a vector")
}

/// Checks that two values have one element type; a scalar is its own.
pub(super) fn check_same_element(ir: &Body, a: Value, b: Value) -> Result {
    let (a, b) = (ir.ty(a), ir.ty(b));
    ensure!(a.element_or_self() == b.element_or_self(), "has different element types in '{a}' and '{b}'");
    Ok(())
}

pub(super) fn check_type(ir: &Body, what: &str, value: Value, expected: Type) -> Result {
    ensure!(ir.ty(value) == expected, "needs {what} of type '{expected}', but has '{}'", ir.ty(value));
    Ok(())
}
