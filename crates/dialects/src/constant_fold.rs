//! Computing an elementwise op on constants: scalars, splats, dense elements and poison alike.

use terrace_ir::{Attr, Body, Float, Folded, Int, Type, Value, limits};

use crate::ub;

/// An element, as the functions given to [`elementwise`] see it.
pub trait Element: Sized {
    /// `None` if the elements of `ty` are not of this sort.
    fn from_bits(ty: Type, bits: Int) -> Option<Self>;
    fn into_bits(self) -> Int;
}

impl Element for Int {
    fn from_bits(ty: Type, bits: Int) -> Option<Int> {
        ty.is_int_or_index().then_some(bits)
    }

    fn into_bits(self) -> Int {
        self
    }
}

impl Element for Float {
    fn from_bits(ty: Type, bits: Int) -> Option<Float> {
        Some(Float::from_bits(ty.as_float()?, bits.to_u128()?))
    }

    fn into_bits(self) -> Int {
        self.to_bit_pattern()
    }
}

impl Element for bool {
    fn from_bits(ty: Type, bits: Int) -> Option<bool> {
        (ty == Type::I1).then(|| bits.is_one())
    }

    fn into_bits(self) -> Int {
        Int::from_bool(self)
    }
}

/// The constant for `result`, if all `operands` are constant and `compute` succeeds on each element.
///
/// Poison in any operand gives poison.
pub fn elementwise<const N: usize, A: Element, R: Element>(
    ir: &Body,
    operands: [Value; N],
    result: Value,
    compute: impl Fn([A; N]) -> Option<R>,
) -> Option<Folded> {
    let constants = operands.map(|operand| ir.constant(operand));
    if let Some(poison) = constants.into_iter().flatten().find(|&attr| ub::is_poison(attr)) {
        return Some(poison.into());
    }
    on_attrs(all(constants)?, ir.ty(result), compute).map(Folded::from)
}

/// As [`elementwise`], on attributes, giving one of type `ty`.
pub fn on_attrs<const N: usize, A: Element, R: Element>(
    inputs: [Attr; N],
    ty: Type,
    compute: impl Fn([A; N]) -> Option<R>,
) -> Option<Attr> {
    let is_foldable =
        |ty: Type| ty.element_or_self().storage_width().is_some_and(|width| width <= limits::FOLDED_INTEGER_WIDTH);
    let types = all(inputs.map(|input| input.ty().filter(|&ty| is_foldable(ty)).map(Type::element_or_self)))
        .filter(|_| is_foldable(ty))?;
    let dense = inputs.map(Attr::as_dense);
    let at = |index: usize| {
        let bits = |position: usize| match &dense[position] {
            Some(dense) => Some(dense.bit_pattern(index, 0)),
            None => inputs[position].as_bit_pattern(),
        };
        compute(all(std::array::from_fn(|position| A::from_bits(types[position], bits(position)?)))?).map(R::into_bits)
    };
    if !ty.is_shaped() {
        return Some(Attr::from_bit_pattern(ty, &at(0)?));
    }
    let dense = all(dense.each_ref().map(Option::as_ref)).filter(|_| ty.has_static_shape())?;
    let count = dense.iter().find(|dense| !dense.is_splat()).map_or(1, |dense| dense.len());
    Some(Attr::dense_from_bit_patterns(ty, (0..count).map(at).collect::<Option<Vec<_>>>()?))
}

#[inline]
fn all<T, const N: usize>(items: [Option<T>; N]) -> Option<[T; N]> {
    items.iter().all(Option::is_some).then(|| items.map(|item| item.expect("all are present")))
}
