//! Sets of types, by which an op declares what an operand or result may be.

use crate::{Type, TypeDef, TypeKind};

/// A set of types. Declare one with [`type_classes!`](crate::type_classes).
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a type class",
    note = "an Operand or a Def takes a type class such as `AnyFloat`, a type variable, or one type in braces"
)]
pub trait TypeClass {
    #[doc(hidden)]
    const SPEC: &'static TypeSpec;
}

pub struct TypeSpec {
    /// Completes "operand #0 must be ...".
    pub summary: &'static str,
    pub accepts: fn(Type) -> bool,
    /// If the class has one definition, formats leave out its `!dialect.mnemonic`.
    pub def: Option<&'static TypeDef>,
}

/// Declares type classes, each as `pub Name("what it is") = |ty| test;`.
///
/// `Name("what it is", DEF)` marks a class whose types all come from one [`TypeDef`].
#[macro_export]
macro_rules! type_classes {
    ($($(#[$doc:meta])* $vis:vis $name:ident($summary:literal $(, $def:path)?) = $accepts:expr;)*) => {$(
        #[doc = concat!("Accepts ", $summary, ".")]
        $(#[$doc])*
        $vis struct $name;

        impl $crate::TypeClass for $name {
            const SPEC: &'static $crate::TypeSpec = &$crate::TypeSpec {
                summary: $summary,
                accepts: $accepts,
                def: [$(Some(&$def),)? None][0],
            };
        }
    )*};
}

/// The scalar in `ty`, seen through a vector or tensor but not through a memref.
#[inline]
pub fn scalar_of(ty: Type) -> Type {
    match *ty.kind() {
        TypeKind::Vector(vector) => vector.element,
        TypeKind::Tensor { element, .. } | TypeKind::UnrankedTensor(element) => element,
        _ => ty,
    }
}

/// `i1` in the shape of `ty`: the type of comparing two of them.
pub fn bool_like(ty: Type) -> Option<Type> {
    Some(ty.with_element(Type::I1))
}

type_classes! {
    pub AnyType("any type") = |_| true;
    pub AnyInt("an integer") = Type::is_int;
    pub SignlessInt("a signless integer") = Type::is_signless_int;
    pub IntOrIndex("a signless integer or index") = Type::is_signless_int_or_index;
    pub AnyFloat("a float") = Type::is_float;
    pub AnyComplex("a complex number") = |ty| ty.as_complex().is_some();
    pub AnyFunction("a function type") = |ty| ty.as_function().is_some();
    pub BoolLike("bool-like") = |ty| scalar_of(ty) == Type::I1;
    pub IntLike("signless-integer-like") = |ty| scalar_of(ty).is_signless_int_or_index();
    pub FixedWidthIntLike("signless-fixed-width-integer-like") = |ty| scalar_of(ty).is_signless_int();
    pub FloatLike("floating-point-like") = |ty| scalar_of(ty).is_float();
    pub AnyShaped("a vector, tensor or memref") = Type::is_shaped;
    pub AnyVector("a vector") = Type::is_vector;
    pub AnyTensor("a tensor") = Type::is_tensor;
    pub RankedTensor("a ranked tensor") = |ty| matches!(ty.kind(), TypeKind::Tensor { .. });
    pub AnyMemRef("a ranked or unranked memref") = Type::is_memref;
    pub RankedMemRef("a ranked memref") = |ty| ty.as_memref().is_some();
    pub StridedMemRef("a strided memref") = |ty| ty.as_memref().is_some_and(|ty| ty.strided().is_some());
}
