//! From the ops that name variables and their parts to FIR's addresses and descriptors.

use terrace_dialects::arith;
use terrace_dialects::build::{Arithmetic, Flag};
use terrace_dialects::mixed::{Mixed, MixedList};
use terrace_fir::attrs::{LowerBounds, VariableFlags};
use terrace_fir::ops::{self as fir, Bounds};
use terrace_fir::types as fir_types;
use terrace_ir::{Builder, Diagnostic, Result, Type, Value, Values};

use super::build::{control, entity};
use super::strings;
use crate::ops::{DIALECT, Declare, Designate, GetExtent, Null, ParentComponent, Subscript};
use crate::types;

/// Lowers the ops that are left. Users go first, so that each still sees what made its operand.
pub fn lower_all(b: &mut Builder<'_>) -> Result {
    let ops = b.pre_order(b.root());
    for &op in &ops {
        if let Some(op) = b.view::<GetExtent>(op) {
            let bounds =
                Bounds::of(b, Some(op.shape), None).map_err(|error| Diagnostic::error(b.loc(op.id), error.message))?;
            b.go_before(op.id);
            let extent = fir::cast(b, bounds.extents[op.dim as usize], Type::INDEX);
            b.replace_op(op.id, &[extent]);
        }
    }
    for op in ops.into_iter().rev() {
        if b.is_erased(op) || *b.kind(op).dialect() != DIALECT {
            continue;
        }
        b.go_before(op);
        if let Some(op) = b.view::<Declare>(op) {
            declare(b, &op);
            continue;
        }
        let value = if let Some(op) = b.view::<Designate>(op) {
            b.is_used(op.result).then(|| designate(b, &op))
        } else if let Some(op) = b.view::<ParentComponent>(op) {
            Some(parent(b, &op))
        } else if let Some(op) = b.view::<Null>(op) {
            let ty = b.ty(op.result);
            Some(fir::zero_bits(b, ty))
        } else {
            return Err(Diagnostic::error(b.loc(op), format!("'{}' cannot be lowered in this place", b.kind(op))));
        };
        match value {
            Some(value) => b.replace_op(op, &[value]),
            None => b.erase_op(op),
        }
    }
    match b.unordered_ops().find(|&op| *b.kind(op).dialect() == DIALECT) {
        Some(left) => Err(Diagnostic::error(b.loc(left), "a shape must come straight from the op that makes one")),
        None => Ok(()),
    }
}

fn declare(b: &mut Builder<'_>, op: &Declare) {
    let (ty, memory_type) = (b.ty(op.variable), b.ty(op.memref));
    let mut base = op.memref;
    // A temporary has no name for a debugger, and its declaration would keep loops from being optimised.
    if !op.uniq_name.as_str().starts_with('.') {
        let Declare {
            shape,
            dummy_scope,
            storage,
            storage_offset,
            uniq_name,
            fortran_attrs,
            data_attr,
            dummy_arg_no,
            ..
        } = *op;
        let lengths = &op.typeparams;
        let new = fir::Declare::build(
            b,
            base,
            shape,
            lengths,
            dummy_scope,
            storage,
            storage_offset,
            uniq_name,
            fortran_attrs,
            data_attr,
            dummy_arg_no,
            memory_type,
        );
        let attrs = b.attrs(op.id);
        b.set_attrs(new.id, attrs);
        base = new.result;
    }
    let is_reboxed = b.ty(op.base) != memory_type;
    let is_right = ty == memory_type && (!fir_types::is_box(ty) || !types::is_array(ty) || op.skip_rebox);
    let mut variable = base;
    if !is_right && (b.is_used(op.variable) || is_reboxed) {
        let is_optional =
            op.fortran_attrs.unwrap_or_default().contains(VariableFlags::OPTIONAL) && fir_types::is_box(ty);
        let is_present = if is_optional { Flag::Dynamic(fir::is_present(b, base, Type::I1)) } else { Flag::TRUE };
        variable =
            control::choose(
                b,
                is_present,
                ty,
                |b, is_present| if is_present { describe(b, op, base) } else { fir::absent(b, ty) },
            );
    }
    b.replace_op(op.id, &[variable, if is_reboxed { variable } else { base }]);
}

/// The first result of `op`, for the memory at `base`.
fn describe(b: &mut Builder<'_>, op: &Declare, base: Value) -> Value {
    let ty = b.ty(op.variable);
    if fir_types::is_box(b.ty(base)) {
        return match types::has_assumed_rank(ty) {
            true => fir::rebox_assumed_rank(b, base, LowerBounds::Ones, ty),
            false => fir::rebox(b, base, op.shape.filter(|_| types::is_array(ty)), None, ty),
        };
    }
    if ty.is(&fir_types::BOX_CHAR) {
        let address = fir::cast(b, base, fir_types::reference(types::data(ty)));
        return fir::emboxchar(b, address, op.typeparams[0], ty);
    }
    if !fir_types::is_box(ty) {
        return fir::cast(b, base, ty);
    }
    let lengths = if fir_types::has_dynamic_size(types::element(ty)) { &op.typeparams[..] } else { &[] };
    fir::embox(b, base, op.shape.filter(|_| types::is_array(ty)), None, lengths, None, ty)
}

fn parent(b: &mut Builder<'_>, op: &ParentComponent) -> Value {
    let ty = b.ty(op.result);
    if fir_types::is_box(ty) {
        let whole = entity::descriptor(b, op.memref);
        return fir::rebox(b, whole, None, None, ty);
    }
    let address = entity::address(b, op.memref);
    fir::cast(b, address, ty)
}

/// A variable as FIR's ops take it.
struct Base {
    /// An address or a descriptor.
    memory: Value,
    lower: MixedList,
    /// The shape for an address, or the shift for a descriptor.
    bounds: Option<Value>,
    /// The length of the strings at an address, if their type has none.
    length: Option<Value>,
}

impl Base {
    fn of(b: &mut Builder<'_>, variable: Value) -> Base {
        let (lower, declare) = (entity::lower_bounds(b, variable), b.producer::<Declare>(variable));
        // A descriptor that is declared with extents of its own does not have them.
        let keeps_shape = |op: &Declare| {
            !fir_types::is_box(b.ty(op.base)) || op.shape.is_none_or(|it| b.ty(it).is(&fir_types::SHIFT))
        };
        let memory = declare.filter(keeps_shape).map_or(variable, |declare| declare.base);
        let ty = b.ty(memory);
        // Strides that follow from the extents are better known to LLVM than those in a descriptor.
        let has_strides = !types::is_array(ty) || types::is_polymorphic(ty) || !entity::is_contiguous(b, variable);
        if fir_types::is_box(ty) && has_strides {
            return Base { memory, bounds: entity::shift(b, &lower), lower, length: None };
        }
        let declared = entity::declared(b, variable).and_then(|it| it.shape).filter(|_| types::is_array(ty));
        let bounds = declared.filter(|&shape| !b.ty(shape).is(&fir_types::SHIFT)).or_else(|| {
            let extents = entity::extents(b, variable);
            entity::shifted_shape(b, &lower, &extents)
        });
        Base { memory: entity::address(b, memory), lower, bounds, length: entity::open_length(b, variable, ty) }
    }

    /// The component of the scalar `record` that `op` names.
    fn component(b: &mut Builder<'_>, op: &Designate, record: Value) -> Base {
        let memory = field_address(b, op, record);
        let bounds = op.component_shape.or(op.shape).filter(|_| types::is_array(b.ty(memory)));
        let mut lower = origins(b, bounds);
        lower.resize(entity::rank(b, memory), Mixed::ONE);
        Base { memory, lower, bounds, length: None }
    }

    fn element(&self, b: &mut Builder<'_>, indices: &[Mixed]) -> Value {
        let (indices, ty) = (entity::values(b, indices), b.ty(self.memory));
        fir::array_coor(
            b,
            self.memory,
            self.bounds,
            None,
            &indices,
            self.length.as_slice(),
            entity::reference_like(ty, types::element(ty)),
        )
    }
}

fn origins(b: &mut Builder<'_>, shape: Option<Value>) -> MixedList {
    let bounds = Bounds::of(b, shape, None).unwrap_or_default();
    entity::numbers(b, &bounds.origins)
}

fn field_address(b: &mut Builder<'_>, op: &Designate, record: Value) -> Value {
    let (position, field) = op.field(b.ty(record)).expect("the verifier found the component");
    let address = entity::address(b, record);
    let ty = b.ty(address);
    let is_volatile = fir_types::is_volatile(ty) || fir_types::is_volatile(b.ty(op.result));
    fir::coordinate_of(
        b,
        address,
        &[],
        ty,
        Some(&[position as i64]),
        fir_types::wrap_volatile(&fir_types::REFERENCE, field, is_volatile),
    )
}

/// The subscripts of the component that `op` names, from zero.
fn component_offsets(b: &mut Builder<'_>, op: &Designate) -> Values {
    let lower = origins(b, op.component_shape);
    let offset = |(dim, &index): (usize, &Value)| {
        (entity::number(b, index) - lower.get(dim).copied().unwrap_or(Mixed::ONE)).to_value(b)
    };
    op.indices.iter().enumerate().map(offset).collect()
}

/// The array behind the sections that `array` is taken from, and the subscripts in it for `indices`. The loop
/// optimiser then sees that two sections are of one array.
fn through_sections(b: &mut Builder<'_>, mut array: Value, mut indices: MixedList) -> (Value, MixedList) {
    while let Some(section) = b.producer::<Designate>(array).filter(Designate::only_subscripts) {
        let has_constant_step = |subscript: &Subscript| match *subscript {
            Subscript::Triplet([_, _, step]) => fir::constant_through_conversions(b, step).is_some(),
            Subscript::Index(_) => true,
        };
        let is_plain = section.subscripts().iter().all(has_constant_step)
            && types::element(b.ty(array)) == types::element(b.ty(section.memref));
        if !is_plain || entity::declared_origins(b, array).is_none_or(|origins| !origins.is_empty()) {
            break;
        }
        let mut own = indices.into_iter();
        indices = MixedList::new();
        for subscript in section.subscripts() {
            let mut index = entity::number(b, subscript.first());
            if let Subscript::Triplet([_, _, step]) = subscript {
                index = (index + (own.next().unwrap_or(Mixed::ONE) - 1) * entity::number(b, step)).build(b);
            }
            indices.push(index);
        }
        array = entity::dereference(b, section.memref);
    }
    (array, indices)
}

fn designate(b: &mut Builder<'_>, op: &Designate) -> Value {
    let (variable, ty) = (entity::dereference(b, op.memref), b.ty(op.result));
    let is_of_array = types::is_array(b.ty(variable));
    // The subscripts of the component of an array belong to the path that follows each element.
    let has_path = op.component.is_some() && is_of_array;
    if types::stored_box(ty).is_some() {
        let address = field_address(b, op, variable);
        return fir::cast(b, address, ty);
    }
    if fir_types::is_box(ty) && types::is_array(ty) {
        let base = if op.component.is_some() && !is_of_array {
            Base::component(b, op, variable)
        } else {
            Base::of(b, variable)
        };
        return section(b, op, &base, has_path);
    }

    let firsts: MixedList =
        op.subscripts().iter().filter(|_| !has_path).map(|subscript| entity::number(b, subscript.first())).collect();
    let mut address = match (op.component, is_of_array) {
        (Some(_), false) if firsts.is_empty() => field_address(b, op, variable),
        (Some(_), false) => Base::component(b, op, variable).element(b, &firsts),
        _ if firsts.is_empty() => entity::address(b, variable),
        _ => {
            let (array, indices) = through_sections(b, variable, firsts);
            Base::of(b, array).element(b, &indices)
        }
    };
    if has_path {
        let record = entity::reference_like(b.ty(address), types::element(b.ty(address)));
        let first = fir::cast(b, address, record);
        address = field_address(b, op, first);
        if !op.indices.is_empty() {
            let (offsets, element) = (component_offsets(b, op), types::element(b.ty(address)));
            address = fir::address_of_part(b, address, &offsets, element);
        }
    }
    if let (&[first, _], Some(char)) = (&op.substring[..], entity::char_type(b, address)) {
        let offset = (entity::number(b, first) - 1).build(b);
        address = strings::character_at(b, address, char.kind, offset);
    }
    if let Some(is_imaginary) = op.complex_part {
        let (complex, part) =
            (fir_types::reference(types::element(b.ty(address))), arith::number(b, Type::I32, is_imaginary.into()));
        let number = fir::cast(b, address, complex);
        address = fir::address_of_part(b, number, &[part], types::element(ty));
    }
    if fir_types::pointee(ty).is_some() {
        return fir::cast(b, address, ty);
    }
    let address = fir::cast(b, address, entity::reference_like(ty, types::data(ty)));
    if ty.is(&fir_types::BOX_CHAR) {
        return fir::emboxchar(b, address, op.typeparams[0], ty);
    }
    let lengths = if fir_types::has_dynamic_size(types::element(ty)) { &op.typeparams[..] } else { &[] };
    let has_dynamic_type = ty.is(&fir_types::CLASS) && op.component.is_none() && fir_types::is_box(b.ty(variable));
    fir::embox(b, address, None, None, lengths, has_dynamic_type.then_some(variable), ty)
}

/// The descriptor of the array that `op` picks from `base`.
fn section(b: &mut Builder<'_>, op: &Designate, base: &Base, has_path: bool) -> Value {
    let (ty, mut path, mut triples, mut substring) = (b.ty(op.result), Values::new(), Values::new(), Values::new());
    if let Some(name) = op.component.filter(|_| has_path) {
        let record = types::element(b.ty(base.memory));
        path.push(fir::field_index(b, name, record, &[], fir_types::field_type()));
        path.extend(component_offsets(b, op));
    }
    path.extend(op.complex_part.map(|is_imaginary| arith::index(b, is_imaginary.into())));
    if let &[first, _] = &op.substring[..] {
        substring.push((entity::number(b, first) - 1).to_value(b));
        substring.push(entity::number(b, op.typeparams[0]).to_value(b));
    }
    for subscript in op.subscripts().into_iter().filter(|_| !has_path) {
        match subscript {
            Subscript::Triplet(triplet) => triples.extend(triplet.map(|part| fir::cast(b, part, Type::INDEX))),
            Subscript::Index(index) => {
                let (index, none) = (fir::cast(b, index, Type::INDEX), fir::undefined(b, Type::INDEX));
                triples.extend([index, none, none]);
            }
        }
    }
    if triples.is_empty() && !(path.is_empty() && substring.is_empty()) {
        let extents = op.shape.map(|shape| entity::extents_in(b, shape)).unwrap_or_default();
        for (&lower, extent) in base.lower.iter().zip(extents) {
            triples.extend([lower.to_value(b), (extent + (lower - 1)).to_value(b), Mixed::ONE.to_value(b)]);
        }
    }
    let slice_type = fir_types::with_number(&fir_types::SLICE, triples.len() as i64 / 3);
    let slice = (!triples.is_empty()).then(|| fir::slice(b, &triples, &path, &substring, slice_type));
    if fir_types::is_box(b.ty(base.memory)) {
        fir::rebox(b, base.memory, base.bounds, slice, ty)
    } else {
        fir::embox(b, base.memory, base.bounds, slice, base.length.as_slice(), None, ty)
    }
}
