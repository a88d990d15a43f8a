//! The dialect's types, and what ops ask about them.

mod classes;
mod syntax;

use terrace_ir::{Attr, DYNAMIC, Name, Params, Type, TypeDef, TypeKind};

pub use classes::*;
pub use syntax::*;

/// The most dimensions that a Fortran array has.
pub const MAX_RANK: usize = 15;

fn plain(def: &'static TypeDef) -> Type {
    Type::dialect(def, Params::NONE)
}

/// A type whose one parameter is a kind or a rank.
pub fn with_number(def: &'static TypeDef, number: i64) -> Type {
    Type::dialect(def, Params { ints: &[number], ..Params::NONE })
}

/// The kind of a `!fir.int`, `!fir.logical` and the like, or the rank of a `!fir.shape` and the like.
pub fn number_in(ty: Type, def: &TypeDef) -> Option<i64> {
    Some(ty.params(def)?.ints[0])
}

/// A type that holds one other, such as `!fir.heap<inner>`.
pub fn wrap(def: &'static TypeDef, inner: Type) -> Type {
    wrap_volatile(def, inner, false)
}

/// As [`wrap`], for a type that can be `volatile`.
pub fn wrap_volatile(def: &'static TypeDef, inner: Type, volatile: bool) -> Type {
    Type::dialect(def, Params { types: &[inner], attrs: &[], ints: &[1][..usize::from(volatile)] })
}

/// The address or the descriptor `ty`, with `inner` in place of what it holds.
pub fn with_contents(ty: Type, inner: Type) -> Type {
    ty.def().map_or(inner, |def| wrap_volatile(def, inner, is_volatile(ty)))
}

fn inner_of(ty: Type, defs: &[&TypeDef]) -> Option<Type> {
    match *ty.kind() {
        TypeKind::Dialect(def, params) if defs.contains(&def) => Some(params.types[0]),
        _ => None,
    }
}

/// The type of the address of a `ty`. FIR has no reference to a reference, and uses `!fir.llvm_ptr` for that.
pub fn reference(ty: Type) -> Type {
    wrap(if ty.is(&REFERENCE) || ty.is(&TYPE_DESC) { &LLVM_POINTER } else { &REFERENCE }, ty)
}

/// What an address of any sort points to.
pub fn pointee(ty: Type) -> Option<Type> {
    inner_of(ty, &[&REFERENCE, &HEAP, &POINTER, &LLVM_POINTER])
}

/// The `T` in `!fir.box<T>` or `!fir.class<T>`.
pub fn box_contents(ty: Type) -> Option<Type> {
    inner_of(ty, &[&BOX, &CLASS])
}

pub fn is_box(ty: Type) -> bool {
    box_contents(ty).is_some()
}

pub fn is_volatile(ty: Type) -> bool {
    [&REFERENCE, &BOX, &CLASS].into_iter().any(|def| ty.params(def).is_some_and(|params| !params.ints.is_empty()))
}

/// `ty` with no `volatile` on it, or on any address or descriptor that it leads to.
pub fn without_volatility(ty: Type) -> Type {
    ty.def().zip(pointee(ty).or(box_contents(ty))).map_or(ty, |(def, inner)| wrap(def, without_volatility(inner)))
}

/// What an address or a descriptor leads to: `T` for `!fir.ref<T>` and for `!fir.box<!fir.heap<T>>`.
pub fn referent(ty: Type) -> Type {
    let ty = box_contents(ty).unwrap_or(ty);
    pointee(ty).unwrap_or(ty)
}

#[derive(Clone, Copy)]
pub struct ArrayType {
    /// The extent that varies fastest comes first. Empty if the rank is unknown.
    pub shape: &'static [i64],
    pub element: Type,
}

pub fn array(shape: &[i64], element: Type) -> Type {
    Type::dialect(&ARRAY, Params { types: &[element], attrs: &[None], ints: shape })
}

pub fn as_array(ty: Type) -> Option<ArrayType> {
    ty.params(&ARRAY).map(|params| ArrayType { shape: params.ints, element: params.types[0] })
}

/// The element of an array, or else `ty` itself.
pub fn scalar(ty: Type) -> Type {
    as_array(ty).map_or(ty, |array| array.element)
}

/// The type of one element of what an address or a descriptor leads to.
pub fn element_behind(ty: Type) -> Type {
    scalar(referent(ty))
}

/// The rank of what an address or a descriptor leads to; `None` for assumed rank.
pub fn rank(ty: Type) -> Option<usize> {
    as_array(referent(ty)).map_or(Some(0), |array| Some(array.shape.len()).filter(|&rank| rank > 0))
}

/// The rank in a `!fir.shape`, `!fir.shapeshift`, `!fir.shift` or `!fir.slice`.
pub fn bounds_rank(ty: Type) -> Option<usize> {
    [&SHAPE, &SHAPE_SHIFT, &SHIFT, &SLICE].into_iter().find_map(|def| number_in(ty, def)).map(|rank| rank as usize)
}

/// Whether the dynamic type of a descriptor's data may differ from the declared one: `CLASS` or `TYPE(*)`.
pub fn is_polymorphic(ty: Type) -> bool {
    ty.is(&CLASS) || box_contents(ty).is_some_and(|contents| scalar(contents) == Type::NONE)
}

/// Whether a descriptor ends with the address of a derived type's description.
pub fn has_addendum(ty: Type) -> bool {
    let element = element_behind(ty);
    element.is(&RECORD) || (element == Type::NONE && is_polymorphic(ty))
}

#[derive(Clone, Copy)]
pub struct CharType {
    /// The bytes in one character.
    pub kind: i64,
    pub len: Option<i64>,
}

pub fn character(CharType { kind, len }: CharType) -> Type {
    Type::dialect(&CHARACTER, Params { ints: &[kind, len.unwrap_or(DYNAMIC)], ..Params::NONE })
}

pub fn as_char(ty: Type) -> Option<CharType> {
    let ints = ty.params(&CHARACTER)?.ints;
    Some(CharType { kind: ints[0], len: Some(ints[1]).filter(|&len| len != DYNAMIC) })
}

/// A derived type. One whose body was never given has no members.
#[derive(Clone, Copy)]
pub struct RecordType {
    pub name: Name,
    pub len_params: Members,
    pub fields: Members,
    pub packed: bool,
}

#[derive(Clone, Copy)]
pub struct Members {
    names: &'static [Option<Attr>],
    pub types: &'static [Type],
}

impl Members {
    pub fn name(self, index: usize) -> Option<Name> {
        self.names.get(index).copied()??.as_string()
    }

    pub fn position(self, name: Name) -> Option<usize> {
        let name = Some(Attr::string(name));
        self.names.iter().position(|&own| own == name)
    }
}

pub fn as_record(ty: Type) -> Option<RecordType> {
    let name = ty.params(&RECORD)?.attrs[0]?.as_string()?;
    let body = ty.definition().unwrap_or(Params { ints: &[0, 0], ..Params::NONE });
    let (names, types) = (body.attrs.split_at(body.ints[0] as usize), body.types.split_at(body.ints[0] as usize));
    Some(RecordType {
        name,
        len_params: Members { names: names.0, types: types.0 },
        fields: Members { names: names.1, types: types.1 },
        packed: body.ints[1] != 0,
    })
}

/// How many LEN parameters a derived type has; none for any other type.
pub fn len_param_count(ty: Type) -> usize {
    as_record(ty).map_or(0, |record| record.len_params.types.len())
}

pub fn vector(len: i64, element: Type) -> Type {
    Type::dialect(&VECTOR, Params { types: &[element], attrs: &[], ints: &[len] })
}

pub fn tuple(members: &[Type]) -> Type {
    Type::new(TypeKind::Tuple(members))
}

pub fn as_tuple(ty: Type) -> Option<&'static [Type]> {
    if let TypeKind::Tuple(members) = *ty.kind() { Some(members) } else { None }
}

/// The members of a derived type or a tuple.
pub fn members(ty: Type) -> Option<&'static [Type]> {
    as_record(ty).map(|record| record.fields.types).or_else(|| as_tuple(ty))
}

/// Whether `ty` is `C_PTR` or `C_FUNPTR`, which C passes as a pointer rather than as a struct.
pub fn is_c_pointer(ty: Type) -> bool {
    as_record(ty).is_some_and(|record| {
        let name = record.name.as_str();
        record.fields.types == [Type::I64]
            && (name.ends_with("T__builtin_c_ptr") || name.ends_with("T__builtin_c_funptr"))
    })
}

/// Whether the size of a `ty` is known only at run time.
pub fn has_dynamic_size(ty: Type) -> bool {
    let element = scalar(ty);
    as_array(ty).is_some_and(|array| array.shape.is_empty() || array.shape.contains(&DYNAMIC))
        || as_char(element).is_some_and(|char| char.len.is_none())
        || len_param_count(element) > 0
}

pub fn is_integer(ty: Type) -> bool {
    ty.is_int_or_index() || ty.is(&INTEGER) || ty.is(&UNSIGNED)
}

pub fn is_unsigned(ty: Type) -> bool {
    ty.is_unsigned() || ty.is(&UNSIGNED)
}

pub fn is_complex(ty: Type) -> bool {
    ty.as_complex().is_some_and(Type::is_float)
}
