//! `fir.coordinate_of`, the one FIR op that edition 14 lowers, and the indices that it takes.

use terrace_dialects::{arith, llvm};
use terrace_fir::ops::{CoordinateOf, FieldIndex, LenParamIndex, MemberIndex};
use terrace_fir::types as fir;
use terrace_ir::{Body, Diagnostic, Op, Result, Type, Value, Values, bail, ensure};

use super::types::pointer;
use super::{Cx, one};
use crate::ops::llvm::bitcast;

/// The fields of a descriptor, and of each of its dimensions.
const BASE_ADDRESS: i64 = 0;
const DIMENSIONS: i64 = 7;
const BYTE_STRIDE: i64 = 2;

/// The sizes in bytes of what comes before the LEN parameters, and of each of those.
const HEADER: usize = 24;
const DIMENSION: usize = 24;
const TYPE_POINTER: usize = 8;
const FLAGS: usize = 8;
const LEN_PARAMETER: usize = 8;

pub fn lower(cx: &mut Cx<'_>, op: Op) -> Result<Option<Values>> {
    let value = if let Some(op) = cx.view(op) {
        coordinate(cx, &op)?
    } else if let Some(FieldIndex(op)) = cx.view(op) {
        let position = field_position(&op)?;
        llvm::int(cx, Type::I32, position as i64)
    } else if let Some(LenParamIndex(op)) = cx.view(op) {
        len_offset(cx, &op)?
    } else {
        return Ok(None);
    };
    Ok(Some(one(value)))
}

fn field_position(op: &MemberIndex) -> Result<usize> {
    let Some(position) = fir::as_record(op.on_type).and_then(|record| record.fields.position(op.field_id)) else {
        bail!("'{}' has no member '{}'", op.on_type, op.field_id)
    };
    Ok(position)
}

/// The field that a coordinate into a derived type or a tuple stands for.
pub fn member_position(ir: &Body, coordinate: Value) -> Option<usize> {
    let number = ir
        .producer::<arith::Constant>(coordinate)
        .map(|it| it.value)
        .or_else(|| Some(ir.producer::<llvm::Constant>(coordinate)?.value));
    match number {
        Some(number) => usize::try_from(number.as_i64()?).ok(),
        None => field_position(&ir.producer::<FieldIndex>(coordinate)?.0).ok(),
    }
}

/// Where a LEN parameter lies in a descriptor. A component that is named as one counts after the declared ones.
fn len_offset(cx: &mut Cx<'_>, op: &MemberIndex) -> Result<Value> {
    let declared = fir::as_record(op.on_type).and_then(|record| record.len_params.position(op.field_id));
    let position =
        declared.map_or_else(|| field_position(op).map(|field| fir::len_param_count(op.on_type) + field), Ok)?;
    let boxes = cx.users(op.result).filter_map(|user| cx.view::<CoordinateOf>(user));
    let rank = boxes.filter_map(|coordinate| fir::rank(coordinate.base_type)).max().unwrap_or(0);
    let offset = HEADER + rank * DIMENSION + TYPE_POINTER + FLAGS + position * LEN_PARAMETER;
    Ok(llvm::int(cx, Type::I64, offset as i64))
}

fn coordinate(cx: &mut Cx<'_>, op: &CoordinateOf) -> Result<Value> {
    ensure!(op.field_indices.is_none(), "it names a field");
    let (object, ty) = (fir::referent(op.base_type), cx.ty(op.result));
    if let [offset] = op.coordinates[..]
        && cx.old(offset) == fir::len_type()
    {
        let bytes = bitcast(cx, op.base, pointer(Type::I8));
        let address = cx.gep(bytes, &[offset], ty);
        return Ok(bitcast(cx, address, ty));
    }
    if fir::has_dynamic_size(fir::scalar(object)) && (object.is(&fir::ARRAY) || fir::is_box(op.base_type)) {
        return Err(Diagnostic::error(cx.loc, "`fir.coordinate_of` with a dynamic element size is unsupported"));
    }
    // As it was then, a complex number in a descriptor is indexed as if the descriptor were the number.
    if fir::is_box(op.base_type) && !fir::is_complex(object) {
        return in_descriptor(cx, op, object, ty);
    }
    let (mut indices, mut rest) = (Values::new(), &op.coordinates[..]);
    let mut inside = object;
    if !fir::has_dynamic_size(object) {
        indices.push(llvm::int(cx, Type::I64, 0));
    } else if let Some(array) = fir::as_array(object) {
        ensure!(
            !array.shape.iter().rev().skip(1).any(|&extent| extent == terrace_ir::DYNAMIC),
            "an inner extent is unknown"
        );
    }
    while !rest.is_empty() {
        inside = step(cx, inside, &mut rest, &mut indices)?;
    }
    Ok(cx.gep(op.base, &indices, ty))
}

/// Takes the coordinates for one level of `ty`, adds their indices, and returns the type that they reach.
fn step(cx: &Cx<'_>, ty: Type, coordinates: &mut &[Value], indices: &mut Values) -> Result<Type> {
    let array = fir::as_array(ty);
    let count = array.map_or(1, |array| array.shape.len());
    let Some(taken) = coordinates.split_off(..count).filter(|_| count > 0) else {
        bail!("it has too few coordinates for '{ty}'")
    };
    // The first subscript varies fastest.
    indices.extend(taken.iter().rev().copied());
    let inner = match fir::members(ty) {
        Some(members) => member_position(cx, taken[0]).and_then(|position| members.get(position).copied()),
        None => {
            let unit = || fir::as_char(ty).map(|char| fir::character(fir::CharType { len: Some(1), ..char }));
            array.map(|array| array.element).or_else(|| ty.as_complex()).or_else(unit)
        }
    };
    let Some(inner) = inner else { bail!("its coordinate is no constant that names a part of '{ty}'") };
    Ok(inner)
}

fn in_descriptor(cx: &mut Cx<'_>, op: &CoordinateOf, mut inside: Type, ty: Type) -> Result<Value> {
    let (bytes, mut rest) = (pointer(Type::I8), &op.coordinates[..]);
    let base_type = llvm::pointee(cx.ty(op.base))
        .and_then(|fields| llvm::member_type(fields, BASE_ADDRESS))
        .expect("it is a descriptor");
    let path = [0, BASE_ADDRESS].map(|index| llvm::int(cx, Type::I32, index));
    let field = cx.gep(op.base, &path, pointer(base_type));
    let mut address = cx.load(field);
    if let Some(array) = fir::as_array(inside) {
        let Some(subscripts) = rest.split_off(..array.shape.len()) else {
            bail!("it has too few coordinates for '{inside}'")
        };
        let mut offset = llvm::int(cx, Type::I64, 0);
        for (dim, &subscript) in (0..).zip(subscripts) {
            let path = [(Type::I32, 0), (Type::I32, DIMENSIONS), (Type::I64, dim), (Type::I32, BYTE_STRIDE)];
            let path = path.map(|(ty, index)| llvm::int(cx, ty, index));
            let field = cx.gep(op.base, &path, pointer(Type::I64));
            let stride = cx.load(field);
            let subscript = match cx.ty(subscript).int_width() {
                Some(..64) => llvm::sext(cx, subscript, Type::I64),
                Some(width) if width > 64 => llvm::trunc(cx, subscript, Type::I64),
                _ => subscript,
            };
            let distance = llvm::mul(cx, subscript, stride);
            offset = llvm::add(cx, distance, offset);
        }
        let start = bitcast(cx, address, bytes);
        (address, inside) = (cx.gep(start, &[offset], bytes), array.element);
    }
    while !rest.is_empty() {
        let (mut indices, whole) = (one(llvm::int(cx, Type::I64, 0)), cx.convert(inside)?);
        let object = bitcast(cx, address, pointer(whole));
        inside = step(cx, inside, &mut rest, &mut indices)?;
        let part = cx.convert(inside)?;
        let part = cx.gep(object, &indices, pointer(part));
        address = bitcast(cx, part, bytes);
    }
    Ok(bitcast(cx, address, ty))
}
