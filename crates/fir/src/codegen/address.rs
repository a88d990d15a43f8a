//! The addresses of elements and components.

use terrace_dialects::llvm::{self, GepIndex};
use terrace_dialects::mixed::Mixed::{self, Static};
use terrace_ir::{DYNAMIC, Name, Result, SmallVec, Type, Value, bail, ensure};
use terrace_lower::llvm::Cx;
use terrace_rewrite::Rewritten;

use super::call::call_symbol;
use super::descriptor::{Bound, Descriptor};
use super::layout::{has_open_length, stored};
use super::number::Number;
use crate::ops::{self as fir, Step};
use crate::{cg, types};

/// The steps into a variable, each as it was and then converted.
pub struct Path(SmallVec<[(Step, Step); 4]>);

/// A `getelementptr` that is being put together.
struct Pending {
    base: Value,
    /// The FIR type at `base`.
    root: Type,
    indices: SmallVec<[GepIndex; 4]>,
}

impl Pending {
    fn at(base: Value, root: Type) -> Pending {
        Pending { base, root, indices: SmallVec::from_slice(&[0.into()]) }
    }

    fn address(&self, cx: &mut Cx<'_>) -> Result<Value> {
        let moves = self.indices.iter().any(|&index| index != 0.into());
        Ok(if moves { llvm::gep(cx, stored(self.root)?, self.base, &self.indices) } else { self.base })
    }

    /// Goes on from the address that is `count` values of type `unit` further.
    fn skip(&mut self, cx: &mut Cx<'_>, count: Mixed, unit: Type, reached: Type) -> Result {
        let address = self.address(cx)?;
        *self = Pending::at(count.past(cx, address, stored(unit)?), reached);
        Ok(())
    }
}

fn number(cx: &mut Cx<'_>, (_, new): (Step, Step)) -> Mixed {
    match new {
        Step::Field(index) => Static(index),
        Step::Value(value) => Mixed::of(cx, value),
    }
}

/// Whether the offset of field `index` depends on LEN parameters.
fn has_moving_offset(record: Type, index: usize) -> bool {
    types::members(record).is_some_and(|members| members[..index].iter().any(|&before| types::has_dynamic_size(before)))
}

impl Path {
    pub fn of_values(old: &[Value], new: &[Value]) -> Path {
        Path(old.iter().zip(new).map(|(&old, &new)| (Step::Value(old), Step::Value(new))).collect())
    }

    /// The address and the type of the part that the path reaches in the `ty` at `base`.
    pub fn follow(&self, cx: &mut Cx<'_>, base: Value, mut ty: Type) -> Result<(Value, Type)> {
        let (mut pending, mut steps) = (Pending::at(base, ty), &self.0[..]);
        while let Some(&step) = steps.first() {
            let mut taken = 1;
            if let Some(array) = types::as_array(ty) {
                ensure!(!types::has_dynamic_size(array.element), "an element of dynamic size needs a descriptor");
                let Some((&last, leading)) = array.shape.split_last().filter(|it| !it.1.contains(&DYNAMIC)) else {
                    bail!("only the last extent of an array with no descriptor may be unknown")
                };
                if last == DYNAMIC {
                    pending = Pending { indices: SmallVec::new(), ..Pending::at(pending.address(cx)?, ty) };
                }
                // Too few indices pick a whole column or plane.
                taken = steps.len().min(array.shape.len());
                pending.indices.extend(steps[..taken].iter().rev().map(|&step| number(cx, step).to_gep_index(cx)));
                let rest = &leading[..array.shape.len() - taken];
                ty = if rest.is_empty() { array.element } else { types::array(rest, array.element) };
            } else if let Some(members) = types::members(ty) {
                let Some(index) = step.0.member(cx, ty) else {
                    bail!("a member of '{ty}' must be chosen by a constant")
                };
                if has_moving_offset(ty, index) {
                    let is_offset = matches!(step.0, Step::Value(old) if cx.producer::<fir::FieldIndex>(old).is_some());
                    ensure!(is_offset, "a field after one of dynamic size needs a 'fir.field_index'");
                    let offset = number(cx, step);
                    pending.skip(cx, offset, Type::I8, members[index])?;
                } else {
                    pending.indices.push((index as i32).into());
                }
                ty = members[index];
            } else {
                let unit = types::as_char(ty).map(|char| types::character(types::CharType { len: Some(1), ..char }));
                let Some(part) = ty.as_complex().or(unit) else { bail!("'{ty}' has no parts") };
                let count = number(cx, step);
                pending.skip(cx, count, part, part)?;
                ty = part;
            }
            steps = &steps[taken..];
        }
        Ok((pending.address(cx)?, ty))
    }
}

pub fn lower_coordinate(op: fir::CoordinateOf, new: fir::CoordinateOf, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let mut path = Path(op.steps().into_iter().zip(new.steps()).collect());
    let (mut base, mut ty) = (new.base, types::referent(cx.ty(op.base)));
    if types::is_box(cx.ty(op.base)) {
        let descriptor = Descriptor::of(cx, op.base, new.base);
        if let [only] = op.coordinates[..]
            && cx.ty(only).is(&types::LEN)
        {
            ensure!(types::has_addendum(descriptor.ty), "'{ty}' has no LEN parameters");
            let first = descriptor.addendum_word(cx, 1)?;
            let address = Mixed::of(cx, new.coordinates[0]).past(cx, first, Type::I64);
            return Ok(cx.replace(op, address));
        }
        let rank = types::rank(descriptor.ty).unwrap_or(usize::MAX).min(path.0.len());
        let mut offset = Mixed::ZERO;
        for (dimension, step) in (0..).zip(path.0.drain(..rank)) {
            let stride = descriptor.bound(cx, Static(dimension), Bound::Stride)?;
            let distance = number(cx, step).times(cx, stride);
            offset = offset.plus(cx, distance);
        }
        let start = descriptor.base(cx)?;
        (base, ty) = (offset.past(cx, start, Type::I8), types::scalar(ty));
    }
    let (address, _) = path.follow(cx, base, ty)?;
    Ok(cx.replace(op, address))
}

/// Lower bounds that are not given are one.
pub fn nth_or_one(origins: &[Mixed], index: usize) -> Mixed {
    origins.get(index).copied().unwrap_or(Mixed::ONE)
}

pub fn lower_array_coor(op: cg::ArrayCoor, new: cg::ArrayCoor, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let (ty, rank) = (cx.ty(op.memref), op.indices.len());
    let Some(array) = types::as_array(types::referent(ty)) else { bail!("'{ty}' is not an array") };
    ensure!(op.triples.is_empty() || op.triples.len() == 3 * rank, "its slice and its indices differ in rank");
    let descriptor = types::is_box(ty).then(|| Descriptor::of(cx, op.memref, new.memref));
    let origins = Mixed::all(cx, &new.origins);

    // In bytes with a descriptor, and otherwise in elements.
    let (mut offset, mut stride) = (Mixed::ZERO, Mixed::ONE);
    for dimension in 0..rank {
        let origin = nth_or_one(&origins, dimension);
        let mut position = Mixed::of(cx, new.indices[dimension]).minus(cx, origin);
        if op.triples.get(3 * dimension + 1).is_some_and(|&last| !fir::is_single_index(cx, last)) {
            let [first, step] = [0, 2].map(|part| Mixed::of(cx, new.triples[3 * dimension + part]));
            let skipped = first.minus(cx, origin);
            position = position.times(cx, step).plus(cx, skipped);
        }
        if let Some(descriptor) = descriptor {
            stride = descriptor.bound(cx, Static(dimension as i64), Bound::Stride)?;
        } else if let Some(previous) = dimension.checked_sub(1) {
            let declared = array.shape.get(previous).filter(|&&extent| extent != DYNAMIC).map(|&extent| Static(extent));
            let Some(extent) = new.extents.get(previous).map(|&extent| Mixed::of(cx, extent)).or(declared) else {
                bail!("the extents of '{ty}' are not given")
            };
            stride = stride.times(cx, extent);
        }
        let distance = position.times(cx, stride);
        offset = offset.plus(cx, distance);
    }

    let element = if let Some(descriptor) = descriptor {
        let base = descriptor.base(cx)?;
        offset.past(cx, base, Type::I8)
    } else {
        if has_open_length(array.element) {
            let Some(&length) = new.typeparams.first() else { bail!("the length of '{}' is not given", array.element) };
            let length = Mixed::of(cx, length);
            offset = offset.times(cx, length);
        }
        offset.past(cx, new.memref, stored(array.element)?)
    };
    let (address, _) = Path::of_values(&op.path, &new.path).follow(cx, element, array.element)?;
    Ok(cx.replace(op, address))
}

/// The number of the field or, where LEN parameters move it, its offset in bytes from a function that the module has.
pub fn lower_field_index(op: fir::FieldIndex, new: fir::FieldIndex, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let found = types::as_record(op.on_type).and_then(|record| Some((record, record.fields.position(op.field_id)?)));
    let Some((record, index)) = found else { bail!("'{}' has no field '{}'", op.on_type, op.field_id) };
    let result = if has_moving_offset(op.on_type, index) {
        let name = Name::new(format!("{}P.{}.offset", record.name, op.field_id));
        call_symbol(cx, name, &new.typeparams, Type::I32).result
    } else {
        Some(llvm::int(cx, Type::I32, index as i64))
    };
    Ok(cx.replace(op.0.id, result))
}

/// The position of the parameter in the addendum. Early FIR lists LEN parameters as fields.
pub fn lower_len_param_index(op: fir::LenParamIndex, _: fir::LenParamIndex, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let members =
        types::as_record(op.on_type).map(|it| if it.len_params.types.is_empty() { it.fields } else { it.len_params });
    let Some(index) = members.and_then(|members| members.position(op.field_id)) else {
        bail!("'{}' has no LEN parameter '{}'", op.on_type, op.field_id)
    };
    let index = llvm::int(cx, Type::I32, index as i64);
    Ok(cx.replace(op.0.id, index))
}
