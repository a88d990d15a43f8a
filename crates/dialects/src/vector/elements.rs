//! Taking vectors apart and putting them together by position.

use terrace_ir::class::{AnyType, AnyVector, DenseI64Array};
use terrace_ir::{Body, Builder, DYNAMIC, Directive, Result, Type, Value, Verifier, ensure, limits, ops};

use super::{
    DIALECT, Dim, FixedVector, RankedVector, check_same_element, check_type, dims, fold, vector_of, vector_or_scalar,
    vector_type,
};
use crate::mixed::{self, DYNAMIC_INDEX_LIST, Mixed, MixedList};

/// In a position or a shuffle's mask, it makes the result poison.
pub const POISON_INDEX: i64 = -1;

ops! {
    /// The element or the smaller vector at a position in the leading dimensions.
    ///
    ///     %r = vector.extract %v[3, %i] : vector<16xf32> from vector<4x8x16xf32>
    #[op("vector.extract", traits(Pure), verify = verify_extract, fold = fold::fold_extract)]
    #[format("$source `` custom<DynamicIndexList>($dynamic_position, $static_position) attr-dict `:` type($result) `from` type($source)")]
    struct Extract {
        source: Operand<AnyVector>,
        dynamic_position: Vec<Operand<{ Type::INDEX }>>,
        static_position: Prop<DenseI64Array>,
        result: Def<AnyType>,
    }

    /// `dest` with the element or the smaller vector at a position replaced.
    ///
    ///     %r = vector.insert %x, %v [3, %i] : f32 into vector<4x8xf32>
    #[op("vector.insert", traits(Pure), verify = verify_insert, fold = fold::fold_insert)]
    #[format("$value `,` $dest custom<DynamicIndexList>($dynamic_position, $static_position) attr-dict `:` type($value) `into` type($dest)")]
    struct Insert<T: AnyVector> {
        value: Operand<AnyType>,
        dest: Operand<T>,
        dynamic_position: Vec<Operand<{ Type::INDEX }>>,
        static_position: Prop<DenseI64Array>,
        result: Def<T>,
    }

    /// A vector of the given elements, in row-major order.
    ///
    ///     %r = vector.from_elements %a, %b, %b, %a : vector<2x2xf32>
    #[op("vector.from_elements", traits(Pure), verify = |op, v| check_count(v, op.result, &op.elements))]
    #[op(fold = fold::fold_from_elements)]
    #[format("$elements attr-dict `:` type($result)")]
    struct FromElements {
        #[ty(Type::element(result))]
        elements: Vec<Operand<AnyType>>,
        result: Def<FixedVector>,
    }

    /// Every element of a vector, in row-major order.
    ///
    ///     %r:4 = vector.to_elements %v : vector<2x2xf32>
    #[op("vector.to_elements", traits(Pure), verify = |op, v| check_count(v, op.source, &op.elements))]
    #[op(fold = fold::fold_to_elements)]
    #[format("$source attr-dict `:` custom<ElementTypes>(type($source), type($elements))")]
    struct ToElements {
        source: Operand<AnyVector>,
        #[ty(Type::element(source))]
        elements: Vec<Def<AnyType>>,
    }

    /// The rows that `mask` picks from two vectors laid end to end. -1 picks poison.
    ///
    ///     %r = vector.shuffle %a, %b [0, 4, -1] : vector<2x8xf32>, vector<3x8xf32>
    #[op("vector.shuffle", traits(Pure), verify = verify_shuffle, fold = fold::fold_shuffle)]
    #[format("operands $mask attr-dict `:` type(operands)")]
    struct Shuffle {
        first: Operand<FixedVector>,
        second: Operand<FixedVector>,
        mask: Prop<DenseI64Array>,
        #[ty(shuffled(first, mask))]
        result: Def<RankedVector>,
    }

    /// Alternates the elements of two vectors along the last dimension.
    ///
    ///     %r = vector.interleave %a, %b : vector<2x[4]xi8> -> vector<2x[8]xi8>
    #[op("vector.interleave", traits(Pure))]
    #[format("$lhs `,` $rhs attr-dict `:` type($lhs) `->` type($result)")]
    struct Interleave<T: AnyVector> {
        lhs: Operand<T>,
        rhs: Operand<T>,
        #[ty(doubled(lhs))]
        result: Def<RankedVector>,
    }

    /// The elements at even and at odd places in the last dimension.
    ///
    ///     %even, %odd = vector.deinterleave %v : vector<2x8xi8> -> vector<2x4xi8>
    #[op("vector.deinterleave", traits(Pure), names = |op, namer| {
        namer.set(op.even, "res1");
        namer.set(op.odd, "res2");
    })]
    #[format("$source attr-dict `:` type($source) `->` type($even)")]
    struct Deinterleave<T: RankedVector> {
        source: Operand<RankedVector>,
        #[ty(halved(source))]
        even: Def<T>,
        #[ty(halved(source))]
        odd: Def<T>,
    }
}

/// A vector type, which stands for the types of all its elements too.
const ELEMENT_TYPES: Directive = Directive {
    parse: |p, draft, fields| {
        let ty = p.ty()?;
        let count = ty.element_count().filter(|&count| count <= limits::EXPANDED_SIZE.into());
        let count =
            count.ok_or_else(|| p.error(format!("expected a vector of at most {} elements", limits::EXPANDED_SIZE)))?;
        draft.add_type(fields[0], ty);
        draft.add_types(fields[1], &vec![ty.element_or_self(); count as usize]);
        Ok(())
    },
    print: |op, p, fields| p.types_of(p.ir.field_values(op, fields[0])),
};

impl Extract {
    #[doc(hidden)]
    pub fn position(&self) -> MixedList {
        mixed::join(self.static_position, &self.dynamic_position)
    }
}

impl Insert {
    #[doc(hidden)]
    pub fn position(&self) -> MixedList {
        mixed::join(self.static_position, &self.dynamic_position)
    }
}

/// What a position of `length` indices picks from the vector `ty`.
pub fn part_type(ty: Type, length: usize) -> Type {
    vector_or_scalar(&dims(ty)[length..], ty.element_or_self())
}

pub fn extract_at(b: &mut Builder<'_>, source: Value, position: &[i64]) -> Value {
    let ty = part_type(b.ty(source), position.len());
    extract(b, source, &[], position, ty)
}

pub fn extract_mixed(b: &mut Builder<'_>, source: Value, position: &[Mixed]) -> Value {
    let (ty, (statics, values)) = (part_type(b.ty(source), position.len()), mixed::split(position));
    extract(b, source, &values, &statics, ty)
}

pub fn insert_at(b: &mut Builder<'_>, value: Value, dest: Value, position: &[i64]) -> Value {
    insert(b, value, dest, &[], position)
}

fn shuffled(first: Type, mask: &[i64]) -> Option<Type> {
    let dims: Vec<Dim> = [Dim::fixed(mask.len() as i64)].into_iter().chain(dims(first).into_iter().skip(1)).collect();
    Some(vector_of(&dims, first.as_vector().filter(|_| !mask.is_empty())?.element))
}

fn with_last_size(ty: Type, resize: impl FnOnce(i64) -> Option<i64>) -> Option<Type> {
    let mut dims = dims(ty);
    let last = dims.pop().unwrap_or(Dim::UNIT);
    dims.push(Dim { size: resize(last.size)?, ..last });
    Some(vector_of(&dims, ty.as_vector()?.element))
}

fn doubled(ty: Type) -> Option<Type> {
    with_last_size(ty, |size| size.checked_mul(2))
}

fn halved(ty: Type) -> Option<Type> {
    with_last_size(ty, |size| (size % 2 == 0).then_some(size / 2))
}

fn check_position(ir: &Body, vector: Value, statics: &[i64], values: &[Value]) -> Result {
    let shape = vector_type(ir, vector).shape;
    mixed::verify("position", statics.len(), statics, values)?;
    ensure!(statics.len() <= shape.len(), "has {} indices for a vector of rank {}", statics.len(), shape.len());
    for (&index, &size) in statics.iter().zip(shape) {
        ensure!(
            index == DYNAMIC || (POISON_INDEX..size).contains(&index),
            "has the index {index} in a dimension of size {size}"
        );
    }
    Ok(())
}

fn verify_extract(op: Extract, v: &Verifier<'_>) -> Result {
    check_position(v, op.source, op.static_position, &op.dynamic_position)?;
    let expected = part_type(v.ty(op.source), op.static_position.len());
    // A vector of one element may stand for that element.
    let is_wrapped = !expected.is_vector() && v.ty(op.result) == Type::vector(&[1], expected);
    if is_wrapped { Ok(()) } else { check_type(v, "a result", op.result, expected) }
}

fn verify_insert(op: Insert, v: &Verifier<'_>) -> Result {
    check_position(v, op.dest, op.static_position, &op.dynamic_position)?;
    check_type(v, "a value", op.value, part_type(v.ty(op.dest), op.static_position.len()))
}

fn check_count(ir: &Body, vector: Value, elements: &[Value]) -> Result {
    let ty = ir.ty(vector);
    ensure!(ty.element_count() == Some(elements.len() as i64), "has {} elements for '{ty}'", elements.len());
    Ok(())
}

fn verify_shuffle(op: Shuffle, v: &Verifier<'_>) -> Result {
    check_same_element(v, op.first, op.second)?;
    let (first, second) = (vector_type(v, op.first).shape, vector_type(v, op.second).shape);
    ensure!(first.get(1..) == second.get(1..), "needs operands that differ only in their first size");
    let rows = first.first().unwrap_or(&1).saturating_add(*second.first().unwrap_or(&1));
    for index in op.mask {
        ensure!((POISON_INDEX..rows).contains(index), "picks row {index}, but its operands have {rows}");
    }
    Ok(())
}
