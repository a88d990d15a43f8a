//! The bounds, length, elements and address of an entity.

use terrace_dialects::arith;
use terrace_dialects::build::Arithmetic;
use terrace_dialects::mixed::{Mixed, MixedList};
use terrace_fir::attrs::{VariableAttrs, VariableFlags};
use terrace_fir::ops::{self as fir, Bounds};
use terrace_fir::types::{self as fir_types, CharType};
use terrace_ir::{AttrClass, Body, Builder, DYNAMIC, Type, Value, Values};

use crate::ops::{self as hlfir, Apply, AsExpr, Associate, Declare, Designate, Elemental, EvaluateInMemory};
use crate::types::{self, ExprType};

/// An integer of any type, as an index.
pub fn number(b: &mut Builder<'_>, value: Value) -> Mixed {
    match fir::constant_through_conversions(b, value) {
        Some(known) => Mixed::Static(known),
        None => Mixed::Dynamic(fir::cast(b, value, Type::INDEX)),
    }
}

pub fn numbers(b: &mut Builder<'_>, values: &[Value]) -> MixedList {
    values.iter().map(|&value| number(b, value)).collect()
}

pub fn values(b: &mut Builder<'_>, numbers: &[Mixed]) -> Values {
    numbers.iter().map(|number| number.to_value(b)).collect()
}

/// `number` as an integer of type `ty`.
pub fn integer(b: &mut Builder<'_>, number: Mixed, ty: Type) -> Value {
    match number {
        Mixed::Static(known) if ty.is_signless_int_or_index() => arith::number(b, ty, known),
        _ => {
            let index = number.to_value(b);
            fir::cast(b, index, ty)
        }
    }
}

/// What the op that made a variable says of it.
pub struct Declared {
    pub shape: Option<Value>,
    pub length: Option<Value>,
}

pub fn declared(ir: &Body, variable: Value) -> Option<Declared> {
    let op = ir.def_op(variable).filter(|_| types::stored_box(ir.ty(variable)).is_none())?;
    let (shape, lengths) = if let Some(op) = ir.view::<Designate>(op) {
        (op.shape, op.typeparams)
    } else if let Some(op) = ir.view::<Declare>(op) {
        (op.shape, op.typeparams)
    } else {
        ir.view::<Associate>(op).map(|op| (op.shape, op.typeparams))?
    };
    Some(Declared { shape, length: lengths.first().copied() })
}

/// The lower bounds that the op that made `variable` gives it: none if all are 1. `None` if only a descriptor has them.
pub fn declared_origins(ir: &Body, variable: Value) -> Option<Values> {
    match declared(ir, variable) {
        Some(declared) => Bounds::of(ir, declared.shape, None)
            .ok()
            .map(|bounds| bounds.origins)
            .or_else(|| declared.shape.filter(|&shape| ir.ty(shape).is(&fir_types::SHAPE)).map(|_| Values::new())),
        None => (!fir_types::is_box(ir.ty(variable))).then(Values::new),
    }
}

/// What a POINTER or an ALLOCATABLE leads to now, and any other entity itself.
pub fn dereference(b: &mut Builder<'_>, entity: Value) -> Value {
    if types::stored_box(b.ty(entity)).is_some() { fir::load(b, entity) } else { entity }
}

pub fn rank(ir: &Body, entity: Value) -> usize {
    types::shape(ir.ty(entity)).len()
}

pub fn dimension(b: &mut Builder<'_>, descriptor: Value, dim: usize) -> fir::BoxDims {
    let dim = arith::index(b, dim as i64);
    fir::box_dims(b, descriptor, dim)
}

/// The extents in a `!fir.shape` or a `!fir.shapeshift`.
pub fn extents_in(b: &mut Builder<'_>, shape: Value) -> MixedList {
    if let Ok(bounds) = Bounds::of(b, Some(shape), None) {
        return numbers(b, &bounds.extents);
    }
    let rank = fir_types::bounds_rank(b.ty(shape)).unwrap_or(0);
    (0..rank as i64).map(|dim| Mixed::Dynamic(hlfir::get_extent(b, shape, dim))).collect()
}

pub fn extents(b: &mut Builder<'_>, entity: Value) -> MixedList {
    let known = types::shape(b.ty(entity));
    if !known.contains(&DYNAMIC) {
        return known.iter().map(|&extent| Mixed::Static(extent)).collect();
    }
    let entity = dereference(b, entity);
    let shape = if b.ty(entity).is(&types::EXPR) {
        let own = b.producer::<Elemental>(entity).map(|op| op.shape);
        let own = own.or_else(|| b.producer::<EvaluateInMemory>(entity)?.shape);
        Some(own.unwrap_or_else(|| hlfir::shape_of(b, entity, shape_type(known.len()))))
    } else {
        declared(b, entity).and_then(|it| it.shape).filter(|&shape| !b.ty(shape).is(&fir_types::SHIFT))
    };
    let found = match shape {
        Some(shape) => extents_in(b, shape),
        None => (0..known.len()).map(|dim| Mixed::Dynamic(dimension(b, entity, dim).extent)).collect(),
    };
    known.iter().zip(found).map(|(&known, found)| if known == DYNAMIC { found } else { Mixed::Static(known) }).collect()
}

/// Of two lists of extents that are the same at run time, the static ones, and otherwise the first.
pub fn better_known(first: &[Mixed], second: &[Mixed]) -> MixedList {
    first
        .iter()
        .zip(second)
        .map(|(&x, &y)| if x.as_static().is_none() && y.as_static().is_some() { y } else { x })
        .collect()
}

pub fn lower_bounds(b: &mut Builder<'_>, entity: Value) -> MixedList {
    let entity = dereference(b, entity);
    let dims = 0..rank(b, entity);
    match declared_origins(b, entity) {
        Some(origins) if origins.is_empty() => dims.map(|_| Mixed::ONE).collect(),
        Some(origins) => numbers(b, &origins),
        None => dims.map(|dim| Mixed::Dynamic(dimension(b, entity, dim).lower_bound)).collect(),
    }
}

pub fn are_ones(bounds: &[Mixed]) -> bool {
    bounds.iter().all(|&bound| bound == Mixed::ONE)
}

pub fn char_type(ir: &Body, entity: Value) -> Option<CharType> {
    fir_types::as_char(types::element(ir.ty(entity)))
}

/// The length of a string, or of each in an array.
pub fn length(b: &mut Builder<'_>, entity: Value) -> Option<Mixed> {
    let CharType { kind, len } = char_type(b, entity)?;
    if let Some(len) = len {
        return Some(Mixed::Static(len));
    }
    let entity = dereference(b, entity);
    let given = declared(b, entity).and_then(|it| it.length);
    let given = given.or_else(|| b.producer::<Elemental>(entity)?.typeparams.first().copied());
    let ty = b.ty(entity);
    Some(if let Some(given) = given {
        number(b, given)
    } else if ty.is(&types::EXPR) {
        Mixed::Dynamic(hlfir::get_length(b, entity))
    } else if ty.is(&fir_types::BOX_CHAR) {
        Mixed::Dynamic(unbox(b, entity).len)
    } else {
        (Mixed::Dynamic(fir::box_elesize(b, entity, Type::INDEX)) / kind).build(b)
    })
}

/// The length of `entity` as an operand, if `ty` leaves one open.
pub fn open_length(b: &mut Builder<'_>, entity: Value, ty: Type) -> Option<Value> {
    fir_types::as_char(types::element(ty)).filter(|char| char.len.is_none())?;
    Some(length(b, entity)?.to_value(b))
}

fn unbox(b: &mut Builder<'_>, string: Value) -> fir::UnboxChar {
    let address = fir_types::reference(types::data(b.ty(string)));
    fir::unboxchar(b, string, address, Type::INDEX)
}

pub fn shape_type(rank: usize) -> Type {
    fir_types::with_number(&fir_types::SHAPE, rank as i64)
}

/// A `!fir.shape`, unless there are no `extents`.
pub fn shape(b: &mut Builder<'_>, extents: &[Mixed]) -> Option<Value> {
    let extents = values(b, extents);
    (!extents.is_empty()).then(|| fir::shape(b, &extents, shape_type(extents.len())))
}

/// As [`shape`], with lower bounds.
pub fn shifted_shape(b: &mut Builder<'_>, lower: &[Mixed], extents: &[Mixed]) -> Option<Value> {
    if are_ones(lower) {
        return shape(b, extents);
    }
    let pairs: MixedList = lower.iter().zip(extents).flat_map(|(&lower, &extent)| [lower, extent]).collect();
    let pairs = values(b, &pairs);
    Some(fir::shape_shift(b, &pairs, fir_types::with_number(&fir_types::SHAPE_SHIFT, extents.len() as i64)))
}

/// A `!fir.shift`, unless all of `lower` are 1.
pub fn shift(b: &mut Builder<'_>, lower: &[Mixed]) -> Option<Value> {
    if are_ones(lower) {
        return None;
    }
    let origins = values(b, lower);
    Some(fir::shift(b, &origins, fir_types::with_number(&fir_types::SHIFT, lower.len() as i64)))
}

/// The type of the address of a `data` that is as volatile as `model`.
pub fn reference_like(model: Type, data: Type) -> Type {
    fir_types::wrap_volatile(&fir_types::REFERENCE, data, fir_types::is_volatile(model))
}

/// The address of the first element of a variable.
pub fn address(b: &mut Builder<'_>, variable: Value) -> Value {
    let variable = dereference(b, variable);
    let variable = b.producer::<Declare>(variable).map_or(variable, |declare| declare.base);
    let ty = b.ty(variable);
    if ty.is(&fir_types::BOX_CHAR) {
        unbox(b, variable).address
    } else if fir_types::is_box(ty) {
        fir::box_addr(b, variable, reference_like(ty, types::data(ty)))
    } else {
        variable
    }
}

/// A descriptor for a variable. A number or a logical is put in memory first.
pub fn descriptor(b: &mut Builder<'_>, entity: Value) -> Value {
    let entity =
        if types::is_trivial(b.ty(entity)) { super::temporary::spill(b, entity) } else { dereference(b, entity) };
    let ty = b.ty(entity);
    if fir_types::is_box(ty) {
        return entity;
    }
    let (lower, extents) = (lower_bounds(b, entity), extents(b, entity));
    let (address, shape, length) = (address(b, entity), shifted_shape(b, &lower, &extents), open_length(b, entity, ty));
    let ty = fir_types::wrap_volatile(&fir_types::BOX, types::data(ty), fir_types::is_volatile(ty));
    fir::embox(b, address, shape, None, length.as_slice(), None, ty)
}

/// `variable` in the form that `ty` has: an address, a descriptor or a `!fir.boxchar`.
pub fn in_form(b: &mut Builder<'_>, variable: Value, ty: Type) -> Value {
    if b.ty(variable) == ty {
        return variable;
    }
    if fir_types::is_box(ty) {
        let own = descriptor(b, variable);
        let is_same = types::is_polymorphic(b.ty(own)) == types::is_polymorphic(ty);
        return if is_same { fir::cast(b, own, ty) } else { fir::rebox(b, own, None, None, ty) };
    }
    let first = address(b, variable);
    if !ty.is(&fir_types::BOX_CHAR) {
        return fir::cast(b, first, ty);
    }
    let (first, length) = (fir::cast(b, first, fir_types::reference(types::data(ty))), length(b, variable));
    let length = length.unwrap_or(Mixed::ZERO).to_value(b);
    fir::emboxchar(b, first, length, ty)
}

/// An element of an array, where `indices` count from 1. It is a variable if the array is. A scalar is its own element.
pub fn element(b: &mut Builder<'_>, array: Value, indices: &[Mixed]) -> Value {
    let array = dereference(b, array);
    let ty = b.ty(array);
    if !types::is_array(ty) {
        return array;
    }
    let (scalar, is_polymorphic) = (types::element(ty), types::is_polymorphic(ty));
    let length = length(b, array).map(|length| length.to_value(b));
    if ty.is(&types::EXPR) {
        let own = if types::has_trivial_elements(ty) {
            scalar
        } else {
            ExprType { shape: &[], element: scalar, is_polymorphic }.to_type()
        };
        let indices = values(b, indices);
        return Apply::build(b, array, &indices, length.as_slice(), own).result;
    }
    let lower = lower_bounds(b, array);
    let subscripts: Values =
        indices.iter().zip(lower).map(|(&index, lower)| (index + (lower - 1)).to_value(b)).collect();
    let own = if is_polymorphic {
        fir_types::with_contents(ty, scalar)
    } else {
        types::variable_type(reference_like(ty, scalar), false)
    };
    hlfir::designate(b, array, None, &subscripts, &vec![0; subscripts.len()], &[], None, length.as_slice(), own)
}

/// The value of a scalar variable that is a number or a logical. Any other entity stays as it is.
pub fn load(b: &mut Builder<'_>, entity: Value) -> Value {
    let ty = b.ty(entity);
    if !types::is_variable(ty) || types::is_array(ty) || !types::has_trivial_elements(ty) {
        return entity;
    }
    let address = address(b, entity);
    fir::load(b, address)
}

pub fn load_element(b: &mut Builder<'_>, array: Value, indices: &[Mixed]) -> Value {
    let element = element(b, array, indices);
    load(b, element)
}

/// Stores a number or a logical in a scalar variable.
pub fn store(b: &mut Builder<'_>, value: Value, variable: Value) {
    let ty = types::element(b.ty(variable));
    let (value, address) = (fir::cast(b, value, ty), address(b, variable));
    fir::store(b, value, address);
}

pub fn store_element(b: &mut Builder<'_>, value: Value, array: Value, indices: &[Mixed]) {
    let element = element(b, array, indices);
    store(b, value, element);
}

/// A scalar logical as an `i1`.
pub fn truth(b: &mut Builder<'_>, logical: Value) -> Value {
    let value = load(b, logical);
    let origin = b.producer::<fir::Convert>(value).map(|op| op.value).filter(|&origin| b.ty(origin) == Type::I1);
    origin.unwrap_or_else(|| fir::cast(b, value, Type::I1))
}

/// The value that `variable` has now, as an expression.
pub fn as_expr(b: &mut Builder<'_>, variable: Value) -> Value {
    let variable = dereference(b, variable);
    let ty = types::expr_like(b.ty(variable));
    AsExpr::build(b, variable, None, ty).result
}

/// An elemental of type `ty` with no side effect, whose elements `body` builds.
pub fn elemental(
    b: &mut Builder<'_>,
    ty: Type,
    extents: &[Mixed],
    body: impl FnOnce(&mut Builder<'_>, &[Mixed]) -> Value,
) -> Elemental {
    let shape = shape(b, extents).expect("an elemental is an array");
    let op = Elemental::build(b, shape, None, &[], true, ty);
    b.fill(op.body, &vec![Type::INDEX; extents.len()], |b, indices| {
        let indices: MixedList = indices.iter().copied().map(Mixed::Dynamic).collect();
        let value = body(b, &indices);
        let value = fir::cast(b, value, types::element(ty));
        hlfir::yield_element(b, value);
    });
    op
}

/// Whether `entity` may be an OPTIONAL argument that was left out.
pub fn may_be_absent(ir: &Body, entity: Value) -> bool {
    if let Some(declare) = ir.producer::<Declare>(entity) {
        return declare.fortran_attrs.unwrap_or_default().contains(VariableFlags::OPTIONAL);
    }
    let is_made = |op| ir.is::<Designate>(op) || ir.is::<fir::Load>(op) || ir.is::<Associate>(op);
    fir_types::is_box(ir.ty(entity)) && !ir.def_op(entity).is_some_and(is_made)
}

/// Whether the elements of `array` are known to lie side by side, as those of an expression or an ALLOCATABLE do.
pub fn is_contiguous(ir: &Body, array: Value) -> bool {
    let ty = ir.producer::<Declare>(array).map_or(ir.ty(array), |declare| ir.ty(declare.memref));
    let holder = ir.producer::<fir::Load>(array).map_or(array, |load| load.address);
    let flags = ir.def_op(holder).and_then(|op| ir.attr(op, "fortran_attrs")).and_then(VariableAttrs::read);
    flags.unwrap_or_default().contains(VariableFlags::CONTIGUOUS)
        || fir_types::box_contents(types::stored_box(ty).unwrap_or(ty)).is_none_or(|it| it.is(&fir_types::HEAP))
}
