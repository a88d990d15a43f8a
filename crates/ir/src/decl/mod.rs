//! The tables that [`ops!`](crate::ops) emits, and that the parser, printer and verifier interpret.

mod format;
mod info;
mod traits;

use std::marker::PhantomData;

use crate::{Body, Op, Value, Values};

pub use format::{Directive, Element, Step, Syntax};
pub use info::{
    Arity, Constraint, Derivation, Known, OpInfo, OpKind, Presence, PropInfo, RegionInfo, SuccessorInfo, ValueInfo,
    dialect_bit,
};
pub use traits::Traits;

/// A part of an op, such as `AddI::LHS`. Each op's struct has a constant for each of its fields.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Field {
    // Each number is a position among the fields of that sort.
    #[doc(hidden)]
    Operand(u8),
    #[doc(hidden)]
    Result(u8),
    #[doc(hidden)]
    Prop(u8),
    #[doc(hidden)]
    Region(u8),
    #[doc(hidden)]
    Successor(u8),
    #[doc(hidden)]
    AllOperands,
    #[doc(hidden)]
    AllResults,
}

/// A property of class `C`, such as `Load::ALIGNMENT`.
pub struct PropField<C>(pub(crate) u8, PhantomData<C>);

impl<C> PropField<C> {
    #[doc(hidden)]
    pub const fn new(index: u8) -> Self {
        PropField(index, PhantomData)
    }

    /// The property as a field of any sort.
    pub const fn field(self) -> Field {
        Field::Prop(self.0)
    }
}

impl<C> Clone for PropField<C> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<C> Copy for PropField<C> {}

impl<C> From<PropField<C>> for Field {
    fn from(prop: PropField<C>) -> Field {
        prop.field()
    }
}

/// A copy of an op's parts in named fields. It does not follow later changes to the op.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not the struct of an op",
    note = "a hook, a pattern or a conversion takes the op's struct, its shape or a plain `Op`, by value"
)]
pub trait Read: Sized {
    /// Reads `op` as if it had these operands.
    #[doc(hidden)]
    fn read_with(ir: &Body, op: Op, operands: &[Value]) -> Self;

    /// Reads `op`, which must be of this kind or shape. [`Body::view`] checks that first.
    #[inline]
    fn read(ir: &Body, op: Op) -> Self {
        Self::read_with(ir, op, ir.operands(op))
    }
}

/// The struct declared for one op.
#[diagnostic::on_unimplemented(message = "`{Self}` is not the struct of one op")]
pub trait View: Read {
    /// Which op that is.
    const KIND: OpKind;
}

/// Just the operands.
impl Read for Values {
    fn read_with(_: &Body, _: Op, operands: &[Value]) -> Values {
        short_list(operands)
    }
}

/// For hooks that serve ops of several shapes.
impl Read for Op {
    fn read_with(_: &Body, op: Op, _: &[Value]) -> Op {
        op
    }
}

/// The positions of group `index` among groups of these `sizes`.
#[inline]
pub fn segment(sizes: &[i64], index: usize) -> std::ops::Range<usize> {
    let start = sizes[..index].iter().sum::<i64>() as usize;
    start..start + sizes[index] as usize
}

/// The positions of the bits that are set in `mask`, lowest first.
#[inline]
pub(crate) fn bits(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = std::num::NonZeroU64::new(mask)?.trailing_zeros();
        mask &= mask - 1;
        Some(lowest as usize)
    })
}

/// The items of all `lists`.
#[inline]
pub fn joined<T: Copy>(lists: &[&[T]]) -> crate::SmallVec<[T; 12]> {
    let mut all = crate::SmallVec::new();
    for list in lists {
        all.extend(list.iter().copied());
    }
    all
}

/// A copy of `items`, which for the usual few takes no call of `memcpy`.
#[inline]
pub fn short_list<T: Copy>(items: &[T]) -> crate::SmallVec<[T; 4]> {
    match *items {
        [] => crate::SmallVec::new(),
        [a] => crate::SmallVec::from_buf_and_len([a; 4], 1),
        [a, b] => crate::SmallVec::from_buf_and_len([a, b, b, b], 2),
        [a, b, c] => crate::SmallVec::from_buf_and_len([a, b, c, c], 3),
        [a, b, c, d] => crate::SmallVec::from_buf([a, b, c, d]),
        _ => crate::SmallVec::from_slice(items),
    }
}
