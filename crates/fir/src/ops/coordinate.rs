//! The addresses of elements and components.

use terrace_ir::class::{AnyType, DenseI32Array, StringAttr, TypeAttr};
use terrace_ir::{
    Body, Builder, Draft, Name, Parser, Printer, Result, SmallVec, Type, Value, Verifier, bail, emit, ensure, ops,
};
use terrace_rewrite::ViewLike;

use super::{DIALECT, Slice};
use crate::types::{self, AnyBounds, Coordinate, Integer, MemberAddress, Reference, Section, Variable};

ops! {
    /// The address of a part of a variable. Indices count from zero, and fields go by name or by number.
    ///
    ///     %q = fir.coordinate_of %p, xs, %i : (!fir.ref<!fir.type<row{xs:!fir.array<4xf32>}>>, index) -> !fir.ref<f32>
    #[op("fir.coordinate_of", traits(NoEffect), parse = parse_coordinate, print = print_coordinate)]
    #[op(verify = verify_coordinate)]
    #[op(implements(ViewLike::FIRST))]
    struct CoordinateOf {
        base: Operand<Variable>,
        coordinates: Vec<Operand<Coordinate>>,
        #[name("baseType")]
        base_type: Prop<TypeAttr>,
        /// Read these through [`CoordinateOf::steps`].
        #[build]
        field_indices: Option<Prop<DenseI32Array>>,
        result: Def<MemberAddress>,
    }

    /// The address of an element of an array or a section. Indices count from the lower bounds.
    ///
    ///     %q = fir.array_coor %p(%shape) %i : (!fir.ref<!fir.array<?xf32>>, !fir.shape<1>, index) -> !fir.ref<f32>
    #[op("fir.array_coor", traits(NoEffect), verify = verify_array_coor)]
    #[op(implements(ViewLike::FIRST))]
    #[format(
        "$memref (`(` $shape^ `)`)? (`[` $slice^ `]`)? $indices (`typeparams` $typeparams^)? attr-dict",
        "`:` functional-type(operands, results)"
    )]
    struct ArrayCoor {
        memref: Operand<Variable>,
        shape: Option<Operand<AnyBounds>>,
        slice: Option<Operand<Section>>,
        indices: Vec<Operand<Coordinate>>,
        typeparams: Vec<Operand<Integer>>,
        result: Def<Reference>,
    }

    #[op(traits(NoEffect), parse = parse_member, print = print_member)]
    struct MemberIndex {
        field_id: Prop<StringAttr>,
        on_type: Prop<TypeAttr>,
        typeparams: Vec<Operand<Integer>>,
        result: Def<AnyType>,
    }

    /// A field of a derived type, as a coordinate.
    ///
    ///     %f = fir.field_index y, !fir.type<point{x:f32,y:f32}>
    #[op("fir.field_index")]
    struct FieldIndex(MemberIndex);

    /// A LEN parameter of a derived type, as a coordinate into the addendum of a descriptor.
    ///
    ///     %l = fir.len_param_index n, !fir.type<text(n:i32){kept:i1}>
    #[op("fir.len_param_index")]
    struct LenParamIndex(MemberIndex);
}

/// Stands for an operand among the field indices.
const OPERAND: i64 = i32::MIN as i64;

/// One step of a path into a variable.
#[derive(Clone, Copy)]
pub enum Step {
    Field(i64),
    Value(Value),
}

impl Step {
    /// The member of a derived type or a tuple that this step picks, if that is constant.
    pub fn member(self, ir: &Body, of: Type) -> Option<usize> {
        let index = match self {
            Step::Field(index) => index,
            Step::Value(value) => match ir.producer::<FieldIndex>(value) {
                Some(field) => types::as_record(of)?.fields.position(field.field_id)? as i64,
                None => super::constant_through_conversions(ir, value)?,
            },
        };
        usize::try_from(index).ok().filter(|&index| types::members(of).is_some_and(|members| index < members.len()))
    }
}

impl CoordinateOf {
    pub fn steps(&self) -> SmallVec<[Step; 4]> {
        let mut values = self.coordinates.iter().map(|&value| Step::Value(value));
        let Some(fields) = self.field_indices else { return values.collect() };
        fields
            .iter()
            .filter_map(|&index| if index == OPERAND { values.next() } else { Some(Step::Field(index)) })
            .collect()
    }
}

/// The address of the part of `base` at `coordinates`, which has type `part`.
pub fn address_of_part(b: &mut Builder<'_>, base: Value, coordinates: &[Value], part: Type) -> Value {
    let ty = b.ty(base);
    coordinate_of(b, base, coordinates, ty, None, types::reference(part))
}

/// Follows a path through types, one step at a time. An array takes a step for each dimension.
pub(super) struct PathWalk {
    pub ty: Type,
    dimension: usize,
}

impl PathWalk {
    pub fn new(ty: Type) -> PathWalk {
        PathWalk { ty, dimension: 0 }
    }

    /// `member` is needed only in a derived type or a tuple.
    pub fn step(&mut self, member: Option<usize>) -> Option<()> {
        if let Some(array) = types::as_array(self.ty) {
            self.dimension += 1;
            if self.dimension >= array.shape.len() {
                *self = PathWalk::new(array.element);
            }
        } else {
            self.ty = self.ty.as_complex().or_else(|| types::members(self.ty)?.get(member?).copied())?;
        }
        Some(())
    }
}

fn parse_coordinate(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    draft.add_operand(CoordinateOf::BASE, p.operand()?);
    let mut names = SmallVec::<[Option<Name>; 4]>::new();
    while p.eat(",") {
        names.push((!p.at_operand()).then(|| p.loose_name()).transpose()?);
        if names.last() == Some(&None) {
            draft.add_operand(CoordinateOf::COORDINATES, p.operand()?);
        }
    }
    p.attr_dict(draft)?;
    p.expect(":")?;
    let (inputs, results) = p.functional_type()?;
    let Some((&base, coordinates)) = inputs.split_first() else { bail!("needs the type of its base") };
    draft.add_type(CoordinateOf::BASE, base);
    draft.add_types(CoordinateOf::COORDINATES, coordinates);
    draft.add_types(CoordinateOf::RESULT, &results);
    draft.set(CoordinateOf::BASE_TYPE, base);
    if names.iter().any(Option::is_some) {
        let (mut walk, mut indices) = (PathWalk::new(types::referent(base)), SmallVec::<[i64; 4]>::new());
        for name in names {
            let member = name.and_then(|name| types::as_record(walk.ty)?.fields.position(name));
            if let (Some(name), None) = (name, member) {
                bail!("finds no field '{name}' in '{}'", walk.ty);
            }
            indices.push(member.map_or(OPERAND, |index| index as i64));
            walk.step(member);
        }
        draft.set(CoordinateOf::FIELD_INDICES, &indices);
    }
    Ok(())
}

fn print_coordinate(op: CoordinateOf, p: &mut Printer<'_>) {
    emit!(p, " ", op.base);
    let mut walk = PathWalk::new(types::referent(op.base_type));
    for step in op.steps() {
        match step {
            Step::Value(value) => emit!(p, ", ", value),
            Step::Field(index) => match types::as_record(walk.ty).and_then(|it| it.fields.name(index as usize)) {
                Some(name) => emit!(p, ", ", name.as_str()),
                None => emit!(p, ", ", index),
            },
        }
        walk.step(step.member(p.ir, walk.ty));
    }
    p.attr_dict(op.id, &[CoordinateOf::BASE_TYPE.into(), CoordinateOf::FIELD_INDICES.into()]);
    p.put(" : ");
    p.functional_type(p.ir.operands(op.id), &[op.result]);
}

fn verify_coordinate(op: CoordinateOf, v: &Verifier<'_>) -> Result {
    let operands = op.field_indices.map(|indices| indices.iter().filter(|&&index| index == OPERAND).count());
    ensure!(operands.is_none_or(|count| count == op.coordinates.len()), "has other operands than 'field_indices' says");
    let (base, steps) = (v.ty(op.base), op.steps());
    let mut walk = PathWalk::new(types::referent(base));
    if !types::is_box(base) {
        ensure!(types::rank(base).is_some(), "cannot find a coordinate in an array of unknown shape");
        let has_parts = walk.ty.is(&types::ARRAY) || types::members(walk.ty).is_some() || types::is_complex(walk.ty);
        let is_string = types::as_char(walk.ty).is_some_and(|char| char.len != Some(1));
        ensure!(has_parts || is_string, "cannot go into '{}', which has no parts", walk.ty);
    }
    for (position, &step) in steps.iter().enumerate() {
        if let Step::Value(value) = step
            && let Some(len) = v.producer::<LenParamIndex>(value)
        {
            ensure!(len.on_type == walk.ty, "has a LEN parameter of another type than '{}'", walk.ty);
            ensure!(steps.len() == 1, "takes no other coordinate along with a LEN parameter");
            ensure!(types::is_box(base), "can find a LEN parameter only in a descriptor");
            return Ok(());
        }
        if let Some(char) = types::as_char(walk.ty) {
            ensure!(char.len != Some(1) && position + 1 == steps.len(), "cannot go into a single character");
            let found = types::as_char(types::referent(v.ty(op.result)));
            ensure!(found.is_none_or(|found| found.kind == char.kind), "cannot change the kind of a character");
            return Ok(());
        }
        ensure!(!walk.ty.is(&types::ARRAY) || types::rank(walk.ty).is_some(), "cannot index an array of unknown shape");
        let member = step.member(v, walk.ty);
        if types::members(walk.ty).is_some() && member.is_none() {
            ensure!(matches!(step, Step::Value(_)), "has a field index that is outside '{}'", walk.ty);
            return Ok(());
        }
        ensure!(walk.step(member).is_some(), "has more coordinates than its type has levels");
    }
    Ok(())
}

/// Checks the shape and the slice with which an op reads the array `memref`, and returns its rank if that is known.
pub(super) fn check_array_bounds(
    memref: Value,
    shape: Option<Value>,
    slice: Option<Value>,
    v: &Verifier<'_>,
) -> Result<Option<usize>> {
    let ty = v.ty(memref);
    ensure!(types::referent(ty).is(&types::ARRAY), "takes the address or the descriptor of an array");
    let rank = types::rank(ty);
    for bounds in shape.into_iter().chain(slice).map(|bounds| v.ty(bounds)) {
        ensure!(rank.is_none() || types::bounds_rank(bounds) == rank, "has a '{bounds}' for an array of another rank");
        ensure!(!bounds.is(&types::SHIFT) || types::is_box(ty), "needs the extents of an array that has no descriptor");
    }
    check_no_substring(slice, v).map(|()| rank)
}

pub(super) fn check_no_substring(slice: Option<Value>, v: &Verifier<'_>) -> Result {
    let slice = slice.and_then(|slice| v.producer::<Slice>(slice));
    ensure!(slice.is_none_or(|slice| slice.substr.is_empty()), "cannot take a slice with a substring");
    Ok(())
}

fn verify_array_coor(op: ArrayCoor, v: &Verifier<'_>) -> Result {
    check_array_bounds(op.memref, op.shape, op.slice, v)?;
    let rank = op.shape.and_then(|shape| types::bounds_rank(v.ty(shape))).unwrap_or(op.indices.len());
    ensure!(op.indices.len() == rank, "has {} indices for {rank} dimensions", op.indices.len());
    Ok(())
}

/// `name, type`, and then any lengths as `(%a : i32)`. They print as `(%a) : i32`, which upstream cannot read back.
fn parse_member(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    draft.set(MemberIndex::FIELD_ID, p.loose_name()?);
    p.expect(",")?;
    let ty = p.ty()?;
    ensure!(ty.is(&types::RECORD), "takes a derived type, not '{ty}'");
    draft.set(MemberIndex::ON_TYPE, ty);
    if p.eat("(") {
        draft.add_operands(MemberIndex::TYPEPARAMS, p.operands()?);
        let is_closed = p.eat(")");
        p.expect(":")?;
        draft.add_types(MemberIndex::TYPEPARAMS, &p.types()?);
        if !is_closed {
            p.expect(")")?;
        }
    }
    let is_field = draft.kind == <FieldIndex as terrace_ir::View>::KIND;
    draft.add_type(MemberIndex::RESULT, if is_field { types::field_type() } else { types::len_type() });
    Ok(())
}

fn print_member(op: MemberIndex, p: &mut Printer<'_>) {
    emit!(p, " ", op.field_id.as_str(), ", ", op.on_type);
    if !op.typeparams.is_empty() {
        emit!(p, "(", op.typeparams, ") : ", p.ir.types(&op.typeparams));
    }
}
