//! Descriptors of whole arrays, sections, components and substrings.

use terrace_dialects::llvm::{self, IntPredicate};
use terrace_dialects::mixed::Mixed::{self, Static};
use terrace_dialects::mixed::MixedList;
use terrace_ir::{DYNAMIC, Result, Type, Value, ensure};
use terrace_lower::llvm::Cx;
use terrace_rewrite::Rewritten;

use super::address::{Path, nth_or_one};
use super::call::call_runtime;
use super::descriptor::{
    Bound, Descriptor, Dimension, Dimensions, Element, Field, NewDescriptor, attribute_of, stack_slot,
};
use super::global::type_description;
use super::layout::{descriptor_type, has_open_length, size_of, stored, type_code};
use super::number::Number;
use crate::types::{self, MAX_RANK};
use crate::{cg, ops as fir};

/// The size of a `ty`. `length` counts only for a string whose type has none.
fn element_size(cx: &mut Cx<'_>, ty: Type, length: Option<Mixed>) -> Result<Mixed> {
    let size = Static(size_of(ty)?);
    Ok(if has_open_length(ty) { size.times(cx, length.unwrap_or(Mixed::ZERO)) } else { size })
}

/// Elements whose type is known, in a descriptor of type `descriptor`.
pub fn static_element(cx: &mut Cx<'_>, ty: Type, size: Mixed, descriptor: Type) -> Element {
    let description = (ty.is(&types::RECORD) && types::has_addendum(descriptor)).then(|| type_description(cx, ty));
    Element { size, code: Static(type_code(ty)), description }
}

/// What an op selects from an array. Each list holds operands as they were, and then converted.
struct Selection<'a> {
    origins: &'a [Value],
    triples: [&'a [Value]; 2],
    path: [&'a [Value]; 2],
    substring: &'a [Value],
}

impl Selection<'_> {
    fn takes_part_of_element(&self) -> bool {
        !self.path[0].is_empty() || !self.substring.is_empty()
    }

    /// The address and the type of the component or substring of the `element` at `address`, and any new length.
    fn part(&self, cx: &mut Cx<'_>, address: Value, element: Type) -> Result<(Value, Type, Option<Mixed>)> {
        let (address, part) = Path::of_values(self.path[0], self.path[1]).follow(cx, address, element)?;
        let &[offset, length] = self.substring else { return Ok((address, part, None)) };
        let Some(char) = types::as_char(part) else { return Err(cx.unsupported("a substring of what is no string")) };
        let open = types::character(types::CharType { len: None, ..char });
        let address = Mixed::of(cx, offset).past(cx, address, stored(open)?);
        Ok((address, open, Some(Mixed::of(cx, length))))
    }

    /// Applies the triples, or else the origins, to the `whole` array. Returns the bytes to the first element.
    fn section(&self, cx: &mut Cx<'_>, whole: &mut Dimensions) -> Result<Mixed> {
        let origins = Mixed::all(cx, self.origins);
        if self.triples[0].is_empty() {
            // A section of components starts at one, like any other.
            for (dimension, &origin) in whole.iter_mut().zip(&origins).filter(|_| !self.takes_part_of_element()) {
                dimension.lower = lower_bound(cx, origin, dimension.extent);
            }
            return Ok(Mixed::ZERO);
        }
        ensure!(self.triples[0].len() == 3 * whole.len(), "its slice and its array differ in rank");
        let mut offset = Mixed::ZERO;
        for (index, dimension) in std::mem::take(whole).into_iter().enumerate() {
            let triple = &self.triples[1][3 * index..];
            let first = Mixed::of(cx, triple[0]);
            let skipped = first.minus(cx, nth_or_one(&origins, index)).wrapping_times(cx, dimension.stride);
            offset = offset.wrapping_plus(cx, skipped);
            if !fir::is_single_index(cx, self.triples[0][3 * index + 1]) {
                let (last, step) = (Mixed::of(cx, triple[1]), Mixed::of(cx, triple[2]));
                let extent = Mixed::count(cx, [first, last, step]);
                whole.push(Dimension { lower: Mixed::ONE, extent, stride: dimension.stride.wrapping_times(cx, step) });
            }
        }
        Ok(offset)
    }
}

/// The lower bound of an empty dimension is one.
fn lower_bound(cx: &mut Cx<'_>, origin: Mixed, extent: Mixed) -> Mixed {
    match (origin, extent) {
        (Static(1), _) | (_, Static(0)) => Mixed::ONE,
        (_, Static(_)) => origin,
        _ => {
            let is_empty = extent.compare(cx, IntPredicate::Eq, Mixed::ZERO);
            Mixed::select(cx, is_empty, Mixed::ONE, origin)
        }
    }
}

/// The dimensions of an array whose columns follow one another, and whose elements are `stride` apart.
fn column_major(cx: &mut Cx<'_>, extents: &[Mixed], mut stride: Mixed) -> Dimensions {
    let dimension = |index: usize| {
        if index > 0 {
            stride = stride.wrapping_times(cx, extents[index - 1]);
        }
        Dimension { lower: Mixed::ONE, extent: extents[index], stride }
    };
    (0..extents.len()).map(dimension).collect()
}

pub fn lower_embox(op: cg::Embox, new: cg::Embox, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let (ty, input) = (cx.ty(op.result), types::element_behind(cx.ty(op.memref)));
    let (triples, path) = ([&op.triples[..], &new.triples], [&op.path[..], &new.path]);
    let selection = Selection { origins: &new.origins, triples, path, substring: &new.substring };
    let lengths = Mixed::all(cx, &new.typeparams);
    let (address, part, part_length) = selection.part(cx, new.memref, input)?;

    let source = op.source_box.zip(new.source_box).filter(|_| !selection.takes_part_of_element());
    let element = match source {
        Some((old, new)) => Descriptor::of(cx, old, new).dynamic_element(cx)?,
        None => {
            let declared = types::element_behind(ty);
            let is_known = !(types::is_polymorphic(ty) && part != Type::NONE);
            let actual = if is_known { declared } else { part };
            let own_length = types::as_char(part).and_then(|char| char.len).map(Static);
            let size = element_size(cx, actual, part_length.or(lengths.first().copied()).or(own_length))?;
            static_element(cx, actual, size, ty)
        }
    };
    let stride = match selection.takes_part_of_element() {
        true => element_size(cx, input, lengths.first().copied())?,
        false => element.size,
    };

    let mut extents = Mixed::all(cx, &new.extents);
    if let Some(array) = types::as_array(types::referent(ty)).filter(|_| extents.is_empty() && triples[0].is_empty()) {
        extents.extend(array.shape.iter().map(|&extent| Static(if extent == DYNAMIC { 0 } else { extent })));
    } else if let Some(array) = types::as_array(types::referent(cx.ty(op.memref))).filter(|_| extents.is_empty()) {
        extents.extend(array.shape.iter().take_while(|_| !triples[0].is_empty()).map(|&extent| Static(extent.max(0))));
    }
    let mut dimensions = column_major(cx, &extents, stride);
    let base = selection.section(cx, &mut dimensions)?.past(cx, address, Type::I8);
    let allocator = op.allocator_idx.unwrap_or(0);
    let descriptor = NewDescriptor { ty, base, element, dimensions, lengths, allocator }.build(cx);
    Ok(cx.replace(op, descriptor))
}

pub fn lower_rebox(op: cg::Rebox, new: cg::Rebox, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let (ty, source) = (cx.ty(op.result), Descriptor::of(cx, op.source, new.source));
    let (triples, path) = ([&op.triples[..], &new.triples], [&op.path[..], &new.path]);
    let selection = Selection { origins: &new.origins, triples, path, substring: &new.substring };
    let Some(rank) = types::rank(source.ty) else { return Err(cx.unsupported("a descriptor of unknown rank")) };
    let (address, input) = (source.base(cx)?, types::element_behind(source.ty));
    let (address, part, part_length) = selection.part(cx, address, input)?;

    let element = if types::is_polymorphic(ty) && !selection.takes_part_of_element() {
        source.dynamic_element(cx)?
    } else {
        let actual = if types::is_polymorphic(ty) { part } else { types::element_behind(ty) };
        let size = match part_length.or(types::as_char(part).and_then(|char| char.len).map(Static)) {
            None if has_open_length(actual) => source.field(cx, Field::ElementSize)?,
            length => element_size(cx, actual, length)?,
        };
        static_element(cx, actual, size, ty)
    };

    let mut dimensions = Dimensions::new();
    if new.extents.is_empty() {
        for index in (0..rank as i64).map(Static) {
            let extent = if triples[0].is_empty() { source.bound(cx, index, Bound::Extent)? } else { Mixed::ZERO };
            dimensions.push(Dimension { lower: Mixed::ONE, extent, stride: source.bound(cx, index, Bound::Stride)? });
        }
    } else {
        // Only an array whose elements are evenly spaced can take another shape.
        let stride = if rank > 0 { source.bound(cx, Mixed::ZERO, Bound::Stride)? } else { element.size };
        let extents = Mixed::all(cx, &new.extents);
        dimensions = column_major(cx, &extents, stride);
    }
    let base = selection.section(cx, &mut dimensions)?.past(cx, address, Type::I8);

    let mut lengths = MixedList::new();
    for index in (1..=types::len_param_count(input) as i64).filter(|_| input == types::element_behind(ty)) {
        let address = source.addendum_word(cx, index)?;
        lengths.push(Mixed::Dynamic(llvm::load(cx, address, Type::I64)));
    }
    let descriptor = NewDescriptor { ty, base, element, dimensions, lengths, allocator: 0 }.build(cx);
    Ok(cx.replace(op, descriptor))
}

pub fn lower_rebox_assumed_rank(
    op: fir::ReboxAssumedRank,
    new: fir::ReboxAssumedRank,
    cx: &mut Cx<'_>,
) -> Result<Rewritten> {
    let (ty, source) = (cx.ty(op.result), Descriptor::of(cx, op.source, new.source));
    let element = types::element_behind(ty);
    let changes_type = element.is(&types::RECORD)
        && !types::is_polymorphic(ty)
        && (element != types::element_behind(source.ty) || types::is_polymorphic(source.ty));
    let description = if changes_type { type_description(cx, element) } else { llvm::mlir_zero(cx, llvm::ptr()) };
    let copy = stack_slot(cx, descriptor_type(MAX_RANK, types::len_param_count(element).max(1)));
    let (attribute, bounds) =
        (llvm::int(cx, Type::I8, attribute_of(ty)), llvm::int(cx, Type::I32, op.lbs_modifier.value()));
    let arguments = [copy, source.value, description, attribute, bounds];
    call_runtime(cx, "_FortranACopyAndUpdateDescriptor", &arguments, llvm::void());
    Ok(cx.replace(op, copy))
}
