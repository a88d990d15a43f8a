//! What FIR's types become, and how large they are.

use std::sync::{LazyLock, OnceLock};

use terrace_dialects::llvm::{self, DataLayout, TypeLayout};
use terrace_ir::{DYNAMIC, Diagnostic, Params, Result, Type, TypeKind, Types, limits};
use terrace_lower::llvm::{LlvmTypes, MemberToLlvm, TypeToLlvm};
use terrace_rewrite::TypeConverter;

use crate::types::{self, MAX_RANK};

pub static TYPE_TO_LLVM: TypeToLlvm = TypeToLlvm(value_type);
pub static MEMBER_TO_LLVM: MemberToLlvm = MemberToLlvm(|ty| nested(ty, 0));

/// The 64-bit machines that Flang supports agree on these.
static LAYOUT: LazyLock<DataLayout> =
    LazyLock::new(|| DataLayout::parse(terrace_ir::Target::USUAL_LAYOUT).expect("the layout is valid"));

fn value_type(ty: Type, _: &LlvmTypes) -> Option<Type> {
    if types::is_box(ty) { Some(llvm::ptr()) } else { nested(ty, 0) }
}

/// The type that a `ty` has in memory. That of an array or a string of dynamic size is its largest constant part.
pub fn stored(ty: Type) -> Result<Type> {
    nested(ty, 0).ok_or_else(|| Diagnostic::unplaced(format!("the type '{ty}' is not supported")))
}

fn integer_of_kind(kind: i64) -> Option<Type> {
    (1..=16).contains(&kind).then(|| Type::int(8 * kind as u32))
}

/// `depth` stops a derived type that holds itself.
fn nested(ty: Type, depth: u32) -> Option<Type> {
    let inner = |ty: &Type| (depth < limits::NESTING).then(|| nested(*ty, depth + 1))?;
    let params = match *ty.kind() {
        TypeKind::Dialect(def, params) if def.dialect == "fir" => params,
        TypeKind::Tuple(members) => {
            return Some(llvm::struct_type(&members.iter().map(inner).collect::<Option<Types>>()?));
        }
        TypeKind::None => return Some(llvm::struct_type(&[])),
        _ => return LlvmTypes::default().convert(ty),
    };
    if types::pointee(ty).is_some() || ty.is(&types::BOX_PROC) || ty.is(&types::TYPE_DESC) {
        Some(llvm::ptr())
    } else if types::is_box(ty) {
        Some(descriptor_type(types::rank(ty).unwrap_or(MAX_RANK), addendum_lengths(ty)))
    } else if let Some(record) = types::as_record(ty) {
        let named = ty.namesake(&llvm::STRUCT)?;
        let define = || {
            let fields = record.fields.types.iter().map(inner).collect::<Option<Vec<_>>>()?;
            Some(named.define(Params { types: &fields, attrs: &[], ints: &[record.packed.into()] }))
        };
        let is_known = named.definition().is_some_and(|body| body.types.len() == record.fields.types.len());
        (is_known || define()?).then_some(named)
    } else if let Some(array) = types::as_array(ty) {
        let rows = array.shape.iter().take_while(|&&extent| extent != DYNAMIC && !has_open_length(array.element));
        Some(rows.fold(inner(&array.element)?, |row, &extent| llvm::array_type(extent as u64, row)))
    } else if let Some(char) = types::as_char(ty) {
        let unit = integer_of_kind(char.kind)?;
        Some(char.len.map_or(unit, |len| llvm::array_type(len.max(0) as u64, unit)))
    } else if [&types::LOGICAL, &types::INTEGER, &types::UNSIGNED].into_iter().any(|def| ty.is(def)) {
        integer_of_kind(params.ints[0])
    } else if ty.is(&types::BOX_CHAR) {
        Some(llvm::struct_type(&[llvm::ptr(), Type::I64]))
    } else if ty.is(&types::VECTOR) {
        let element = inner(&params.types[0]).filter(|element| element.is_scalar() && params.ints[0] > 0)?;
        Some(Type::vector(params.ints, element))
    } else if ty.is(&types::DUMMY_SCOPE) {
        Some(Type::I1)
    } else {
        (ty.is(&types::FIELD) || ty.is(&types::LEN)).then_some(Type::I32)
    }
}

pub fn has_open_length(ty: Type) -> bool {
    types::as_char(ty).is_some_and(|char| char.len.is_none())
}

/// How many LEN parameters the addendum of a descriptor has room for; zero if it has no addendum.
pub fn addendum_lengths(descriptor: Type) -> usize {
    if types::has_addendum(descriptor) { types::len_param_count(types::element_behind(descriptor)).max(1) } else { 0 }
}

/// `CFI_cdesc_t` with `rank` dimensions, and then any addendum.
pub fn descriptor_type(rank: usize, lengths: usize) -> Type {
    static USUAL: [[OnceLock<Type>; 2]; MAX_RANK + 1] = [const { [const { OnceLock::new() }; 2] }; MAX_RANK + 1];
    let make = || {
        let mut fields = vec![llvm::ptr(), Type::I64, Type::I32, Type::I8, Type::I8, Type::I8, Type::I8];
        if rank > 0 {
            fields.push(llvm::array_type(rank as u64, llvm::array_type(3, Type::I64)));
        }
        if lengths > 0 {
            fields.extend([llvm::ptr(), llvm::array_type(lengths as u64, Type::I64)]);
        }
        llvm::struct_type(&fields)
    };
    USUAL.get(rank).and_then(|known| known.get(lengths)).map_or_else(make, |known| *known.get_or_init(make))
}

/// How a `ty` lies in memory.
pub fn layout_of(ty: Type) -> Result<TypeLayout> {
    LAYOUT.of(stored(ty)?).ok_or_else(|| Diagnostic::unplaced(format!("the type '{ty}' has no size that fits")))
}

pub fn size_of(ty: Type) -> Result<i64> {
    Ok(layout_of(ty)?.size() as i64)
}

/// Where each component of the derived type `ty` starts.
pub fn field_offsets(ty: Type) -> Result<Vec<i64>> {
    let stored = stored(ty)?;
    Ok((0..).map_while(|index| LAYOUT.offset_of(stored, index)).collect())
}

/// The offset and the llvm type of each number or pointer in a `ty`, which must be small.
pub fn scalars_in(ty: Type) -> Result<Vec<(u64, Type)>> {
    let (mut scalars, mut pending) = (Vec::new(), vec![(0, stored(ty)?)]);
    while let Some((offset, ty)) = pending.pop() {
        if !llvm::is_aggregate(ty) {
            scalars.push((offset, ty));
        } else if LAYOUT.of(ty).is_some_and(|layout| layout.store_size > 0) {
            let member = |index| Some((llvm::member_type(ty, index)?, LAYOUT.offset_of(ty, index)? as u64));
            pending.extend((0..).map_while(member).map(|(member, start)| (offset + start, member)));
        }
    }
    scalars.reverse();
    Ok(scalars)
}

/// The number by which `ISO_Fortran_binding.h` knows elements of type `ty`.
pub fn type_code(ty: Type) -> i64 {
    const OTHER: i64 = -1;
    const C_POINTER: i64 = 41;
    const STRUCT: i64 = 42;
    let by_width = |codes: &[i64], ty: Type| {
        let width = nested(ty, 0).and_then(Type::int_width).unwrap_or(0).div_ceil(8).next_power_of_two();
        codes.get(width.ilog2() as usize).copied().unwrap_or(OTHER)
    };
    let by_format = |codes: [i64; 6], ty: Type| {
        let formats = [Type::F16, Type::BF16, Type::F32, Type::F64, Type::F80, Type::F128];
        formats.iter().position(|&format| format == ty).map_or(OTHER, |index| codes[index])
    };
    match types::as_char(ty) {
        Some(char) => by_width(&[40, 43, 44], integer_of_kind(char.kind).unwrap_or(Type::I128)),
        None if ty.is(&types::LOGICAL) || ty == Type::I1 => by_width(&[39, 13, 14, 15], ty),
        None if types::is_unsigned(ty) => by_width(&[45, 46, 47, 48, 49], ty),
        None if types::is_integer(ty) => by_width(&[7, 8, 9, 10, 11], ty),
        None if ty.is_float() => by_format([25, 26, 27, 28, 29, 31], ty),
        None if types::is_complex(ty) => by_format([32, 33, 34, 35, 36, 38], ty.as_complex().unwrap_or(ty)),
        None if types::pointee(ty).is_some() => C_POINTER,
        None if ty.is(&types::RECORD) => STRUCT,
        None => OTHER,
    }
}
