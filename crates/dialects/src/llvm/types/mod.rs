//! The dialect's types, and which builtin types LLVM shares.

mod syntax;

use std::sync::LazyLock;

use terrace_ir::function::SignatureType;
use terrace_ir::{Attr, Context, FunctionType, Name, Params, Type, TypeDef, attr_classes, type_classes};

pub(super) use syntax::DEFS;

pub static POINTER: TypeDef =
    TypeDef { print: syntax::print_pointer, is_element: true, ..TypeDef::new("llvm", "ptr", syntax::parse_pointer) };
pub static STRUCT: TypeDef =
    TypeDef { print: syntax::print_struct, ..TypeDef::new("llvm", "struct", syntax::parse_struct) };
pub static ARRAY: TypeDef =
    TypeDef { print: syntax::print_array, ..TypeDef::new("llvm", "array", syntax::parse_array) };
pub static FUNCTION: TypeDef = TypeDef {
    print: syntax::print_function,
    interfaces: &[&SignatureType(|ty| as_func(ty).expect("it is offered by this type").signature())],
    ..TypeDef::new("llvm", "func", syntax::parse_function)
};
/// The first attribute parameter is the name.
pub static TARGET: TypeDef =
    TypeDef { print: syntax::print_target, ..TypeDef::new("llvm", "target", syntax::parse_target) };
pub static VOID: TypeDef = TypeDef::new("llvm", "void", |_| Ok(void()));
pub static TOKEN: TypeDef = TypeDef::new("llvm", "token", |_| Ok(token()));
pub static LABEL: TypeDef = TypeDef::new("llvm", "label", |_| Ok(plain(&LABEL)));
pub static METADATA: TypeDef = TypeDef::new("llvm", "metadata", |_| Ok(plain(&METADATA)));
pub static X86_AMX: TypeDef = TypeDef::new("llvm", "x86_amx", |_| Ok(plain(&X86_AMX)));
pub static PPC_FP128: TypeDef =
    TypeDef { is_element: true, ..TypeDef::new("llvm", "ppc_fp128", |_| Ok(plain(&PPC_FP128))) };

fn plain(def: &'static TypeDef) -> Type {
    Type::dialect(def, Params::NONE)
}

/// `!llvm.void`.
#[inline]
pub fn void() -> Type {
    static CACHED: LazyLock<Type> = LazyLock::new(|| plain(&VOID));
    *CACHED
}

/// `!llvm.token`.
pub fn token() -> Type {
    plain(&TOKEN)
}

/// `!llvm.ptr`, in the default address space.
#[inline]
pub fn ptr() -> Type {
    static CACHED: LazyLock<Type> = LazyLock::new(|| Type::dialect(&POINTER, Params { ints: &[0], ..Params::NONE }));
    *CACHED
}

/// `!llvm.ptr<space>`.
pub fn ptr_type(space: u32) -> Type {
    if space == 0 { ptr() } else { Type::dialect(&POINTER, Params { ints: &[space.into()], ..Params::NONE }) }
}

/// `!llvm.ptr<pointee, space>`, which only a [`Notation`](terrace_ir::Notation) reads.
pub fn typed_pointer(pointee: Type, space: u32) -> Type {
    Type::dialect(&POINTER, Params { types: &[pointee], attrs: &[], ints: &[space.into()] })
}

/// What a [`typed_pointer`] points to.
pub fn pointee(ty: Type) -> Option<Type> {
    ty.params(&POINTER)?.types.first().copied()
}

/// The address space of a pointer type.
#[inline]
pub fn address_space(ty: Type) -> Option<u32> {
    Some(ty.params(&POINTER)?.ints[0] as u32)
}

#[inline]
pub fn is_pointer(ty: Type) -> bool {
    ty.is(&POINTER)
}

#[derive(Clone, Copy)]
pub struct ArrayType {
    pub len: u64,
    pub element: Type,
}

/// `!llvm.array<len x element>`.
pub fn array_type(len: u64, element: Type) -> Type {
    Type::dialect(&ARRAY, Params { types: &[element], attrs: &[], ints: &[len as i64] })
}

#[inline]
pub fn as_array(ty: Type) -> Option<ArrayType> {
    ty.params(&ARRAY).map(|params| ArrayType { len: params.ints[0] as u64, element: params.types[0] })
}

#[derive(Clone, Copy)]
pub struct StructType {
    /// `None` for a literal struct.
    pub name: Option<Name>,
    pub fields: &'static [Type],
    pub packed: bool,
    pub opaque: bool,
}

/// `!llvm.struct<(fields)>`.
pub fn struct_type(fields: &[Type]) -> Type {
    literal_struct(fields, false)
}

pub fn literal_struct(fields: &[Type], packed: bool) -> Type {
    Type::dialect(&STRUCT, Params { types: fields, attrs: &[], ints: &[packed.into()] })
}

/// `!llvm.struct<"name", (fields)>`. `None` if the name already has another body.
pub fn named_struct(context: &Context, name: impl Into<Name>, fields: &[Type], packed: bool) -> Option<Type> {
    let ty = Type::named(context, &STRUCT, name.into());
    ty.define(Params { types: fields, attrs: &[], ints: &[packed.into()] }).then_some(ty)
}

/// `!llvm.struct<"name", opaque>`, unless the name already has a body, which it keeps.
pub fn opaque_struct(context: &Context, name: impl Into<Name>) -> Type {
    let ty = Type::named(context, &STRUCT, name.into());
    ty.define(Params::NONE);
    ty
}

pub fn as_struct(ty: Type) -> Option<StructType> {
    let params = ty.params(&STRUCT)?;
    let name = params.attrs.first().and_then(|&name| name?.as_string());
    let body = if name.is_some() { ty.definition().unwrap_or_default() } else { params };
    Some(StructType { name, fields: body.types, packed: body.ints == [1], opaque: body.ints.is_empty() })
}

#[derive(Clone, Copy)]
pub struct FuncType {
    /// [`void`] if there is none.
    pub result: Type,
    pub params: &'static [Type],
    pub variadic: bool,
    results: &'static [Type],
}

impl FuncType {
    /// The result, unless it is void.
    pub fn returned(self) -> Option<Type> {
        self.results.first().copied()
    }

    pub fn signature(self) -> FunctionType<'static> {
        FunctionType { inputs: self.params, results: self.results }
    }

    pub fn to_type(self) -> Type {
        func_type(self.result, self.params, self.variadic)
    }
}

/// `!llvm.func<result (params)>`. Pass [`void`] for no result.
pub fn func_type(result: Type, params: &[Type], variadic: bool) -> Type {
    let types = terrace_ir::decl::joined(&[&[result], params]);
    Type::dialect(&FUNCTION, Params { types: &types, attrs: &[], ints: &[variadic.into()] })
}

pub fn as_func(ty: Type) -> Option<FuncType> {
    let Params { types, ints, .. } = ty.params(&FUNCTION)?;
    let results = &types[..usize::from(types[0] != void())];
    Some(FuncType { result: types[0], params: &types[1..], variadic: ints[0] != 0, results })
}

/// The type of member `index` of a struct or array.
pub fn member_type(aggregate: Type, index: i64) -> Option<Type> {
    let index = u64::try_from(index).ok()?;
    match as_array(aggregate) {
        Some(array) => (index < array.len).then_some(array.element),
        None => as_struct(aggregate)?.fields.get(index as usize).copied(),
    }
}

/// The type that `position` reaches within nested structs and arrays.
pub fn type_at(aggregate: Type, position: &[i64]) -> Option<Type> {
    position.iter().try_fold(aggregate, |ty, &index| member_type(ty, index))
}

/// The length and element of an array or a vector. That of a scalable vector is its least.
pub fn as_sequence(ty: Type) -> Option<(u64, Type)> {
    match as_array(ty) {
        Some(array) => Some((array.len, array.element)),
        None => Some((ty.element_count()? as u64, ty.as_vector()?.element)),
    }
}

/// What nested arrays and vectors hold, and how many of them.
pub fn leaves(mut ty: Type) -> (Type, u64) {
    let mut count = 1u64;
    while let Some((len, element)) = as_sequence(ty) {
        (ty, count) = (element, count.saturating_mul(len));
    }
    (ty, count)
}

pub fn is_aggregate(ty: Type) -> bool {
    ty.is(&STRUCT) || ty.is(&ARRAY)
}

/// Whether `ty` is one of LLVM's float types.
#[inline]
pub fn is_float(ty: Type) -> bool {
    matches!(ty, Type::F32 | Type::F64 | Type::F16 | Type::BF16 | Type::F80 | Type::F128) || ty.is(&PPC_FP128)
}

/// The element of a vector that LLVM has: one of rank 1 that holds integers, floats or pointers.
#[inline]
pub fn vector_element(ty: Type) -> Option<Type> {
    let element = ty.as_vector().filter(|vector| vector.rank() == 1)?.element;
    (element.is_signless_int() || is_float(element) || is_pointer(element)).then_some(element)
}

#[inline]
fn scalar_or_element(ty: Type) -> Type {
    vector_element(ty).unwrap_or(ty)
}

/// Whether LLVM has types of this sort, whatever is inside.
#[inline]
pub(super) fn is_outwardly_compatible(ty: Type) -> bool {
    match ty.def() {
        Some(def) => def.dialect == "llvm",
        None => ty.is_signless_int() || is_float(ty) || ty.as_vector().is_some_and(|vector| vector.rank() == 1),
    }
}

/// Whether LLVM has `ty` and every type inside it.
pub fn is_compatible(ty: Type) -> bool {
    if ty.def().is_none_or(|def| def == &POINTER) {
        return is_outwardly_compatible(ty) && is_outwardly_compatible(ty.element_or_self());
    }
    // Named structs may be recursive, and shared many times over.
    let (mut pending, mut seen) = (terrace_ir::SmallVec::<[Type; 16]>::from_slice(&[ty]), foldhash::HashSet::default());
    while let Some(ty) = pending.pop() {
        match *ty.kind() {
            _ if !is_outwardly_compatible(ty) => return false,
            terrace_ir::TypeKind::Vector(vector) => pending.push(vector.element),
            terrace_ir::TypeKind::Dialect(_, params) => {
                let inner = ty.definition().unwrap_or(params).types;
                if inner.iter().all(|&inner| !is_aggregate(inner)) || seen.insert(ty) {
                    pending.extend_from_slice(inner);
                }
            }
            _ => {}
        }
    }
    true
}

/// Whether a value of this type can be in memory. Of target types, only SPIR-V's and Arm's counter can.
pub(super) fn is_loadable(ty: Type) -> bool {
    match target_name(ty) {
        Some(name) => name.starts_with("spirv.") || name == "aarch64.svcount",
        None => is_primitive(ty) && !as_struct(ty).is_some_and(|ty| ty.opaque),
    }
}

/// The name in `!llvm.target<"name">`.
pub fn target_name(ty: Type) -> Option<&'static str> {
    Some(ty.params(&TARGET)?.attrs[0]?.as_string()?.as_str())
}

fn is_primitive(ty: Type) -> bool {
    is_outwardly_compatible(ty) && !ty.is(&VOID) && !ty.is(&FUNCTION)
}

type_classes! {
    pub AnyLlvm("an LLVM dialect-compatible type") = is_outwardly_compatible;
    pub Primitive("an LLVM type other than void or a function") = is_primitive;
    pub Loadable("an LLVM type with a size") = is_loadable;
    pub Aggregate("an LLVM struct or array") = is_aggregate;
    pub NonAggregate("an LLVM type other than a struct or array") = |ty| is_outwardly_compatible(ty) && !is_aggregate(ty);
    pub Pointer("an LLVM pointer") = is_pointer;
    pub Token("an LLVM token") = |ty| ty.is(&TOKEN);
    pub Vector("an LLVM vector") = |ty| vector_element(ty).is_some();
    pub IntVector("a vector of signless integers") = |ty| vector_element(ty).is_some_and(Type::is_signless_int);
    pub FloatVector("a vector of floats") = |ty| vector_element(ty).is_some_and(is_float);
    pub PointerVector("a vector of LLVM pointers") = |ty| vector_element(ty).is_some_and(is_pointer);
    pub Mask("a vector of i1") = |ty| vector_element(ty) == Some(Type::I1);
    pub Bools("i1 or a vector of it") = |ty| scalar_or_element(ty) == Type::I1;
    pub Ints("a signless integer or a vector of them") = |ty| scalar_or_element(ty).is_signless_int();
    pub Floats("an LLVM float or a vector of them") = |ty| is_float(scalar_or_element(ty));
    pub Pointers("an LLVM pointer or a vector of them") = |ty| is_pointer(scalar_or_element(ty));
    pub IntsOrPointers("a signless integer, an LLVM pointer or a vector of either") =
        |ty| scalar_or_element(ty).is_signless_int() || is_pointer(scalar_or_element(ty));
}

attr_classes! {
    pub FuncTypeAttr("an LLVM function type") -> Type {
        read: |attr| attr.as_type().filter(|ty| ty.is(&FUNCTION)),
        make: Attr::of_type,
    }
}
