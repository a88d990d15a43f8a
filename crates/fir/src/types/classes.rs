//! The sets of types by which ops declare their operands and results.

use terrace_ir::class::scalar_of;
use terrace_ir::{Type, type_classes};

use super::*;

fn is_reference_or_box(ty: Type) -> bool {
    is_box(ty) || (pointee(ty).is_some() && !ty.is(&LLVM_POINTER))
}

fn is_any_box(ty: Type) -> bool {
    is_box(ty) || ty.is(&BOX_CHAR) || ty.is(&BOX_PROC)
}

fn is_component(ty: Type) -> bool {
    ty.is_signless_int_or_index() || ty.is(&INTEGER) || ty.is(&FIELD)
}

fn is_aggregate(ty: Type) -> bool {
    ty.is(&RECORD) || ty.is(&ARRAY) || ty.is(&CHARACTER)
}

type_classes! {
    pub Integer("an integer") = |ty| is_integer(scalar_of(ty));
    pub Logical("i1 or a logical") = |ty| scalar_of(ty) == Type::I1 || ty.is(&LOGICAL);
    pub Complex("a complex number of floats") = is_complex;
    pub Character("a !fir.char") = |ty| ty.is(&CHARACTER);
    pub Array("a !fir.array") = |ty| ty.is(&ARRAY);
    pub Composite("a derived type, array, tuple, vector, string or complex number") =
        |ty| is_aggregate(ty) || is_complex(ty) || ty.is(&VECTOR) || as_tuple(ty).is_some();
    pub AbstractResult("an array, a descriptor or a derived type") = |ty| ty.is(&ARRAY) || is_box(ty) || ty.is(&RECORD);

    pub Address("an address") = |ty| pointee(ty).is_some();
    pub Reference("a !fir.ref") = |ty| ty.is(&REFERENCE);
    pub Heap("a !fir.heap") = |ty| ty.is(&HEAP);
    pub MemberAddress("a !fir.ref or !fir.llvm_ptr") = |ty| ty.is(&REFERENCE) || ty.is(&LLVM_POINTER);
    pub SymbolAddress("a !fir.ref or a function") = |ty| ty.is(&REFERENCE) || ty.as_function().is_some();
    pub AddressOrFunction("an address or a function") = |ty| pointee(ty).is_some() || ty.as_function().is_some();
    pub FixedAggregateAddress("the address of an array, string or derived type of constant size") =
        |ty| pointee(ty).is_some_and(|inner| is_aggregate(inner) && !has_dynamic_size(inner));
    pub Variable("an address or a descriptor") = is_reference_or_box;
    pub Dummy("an address, a function or a box") =
        |ty| pointee(ty).is_some() || is_any_box(ty) || ty.as_function().is_some();

    pub Descriptor("a !fir.box or !fir.class") = is_box;
    pub DescriptorOrAddress("a descriptor or the address of one") = |ty| is_box(pointee(ty).unwrap_or(ty));
    pub ArrayDescriptor("the descriptor of an array") = |ty| is_box(ty) && rank(ty) != Some(0);
    pub PlainDescriptor("a !fir.box") = |ty| ty.is(&BOX);
    pub Class("a !fir.class") = |ty| ty.is(&CLASS);
    pub AnyBox("a box") = is_any_box;
    pub BoxChar("a !fir.boxchar") = |ty| ty.is(&BOX_CHAR);
    pub BoxProc("a !fir.boxproc") = |ty| ty.is(&BOX_PROC);
    pub TypeDescription("a !fir.tdesc") = |ty| ty.is(&TYPE_DESC);
    pub ScopeMark("a !fir.dscope") = |ty| ty.is(&DUMMY_SCOPE);

    pub Extents("a !fir.shape") = |ty| ty.is(&SHAPE);
    pub Origins("a !fir.shift") = |ty| ty.is(&SHIFT);
    pub OriginsAndExtents("a !fir.shapeshift") = |ty| ty.is(&SHAPE_SHIFT);
    pub AnyShape("a !fir.shape or !fir.shapeshift") = |ty| ty.is(&SHAPE) || ty.is(&SHAPE_SHIFT);
    pub AnyBounds("a !fir.shape, !fir.shapeshift or !fir.shift") = |ty| bounds_rank(ty).is_some() && !ty.is(&SLICE);
    pub Section("a !fir.slice") = |ty| ty.is(&SLICE);
    pub Component("an integer or a !fir.field") = is_component;
    pub Coordinate("an integer, a !fir.field or a !fir.len") = |ty| is_component(ty) || ty.is(&LEN);
}

pub fn field_type() -> Type {
    plain(&FIELD)
}

pub fn len_type() -> Type {
    plain(&LEN)
}
