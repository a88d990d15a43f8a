//! Folding: replacing an op with existing values or constants, without making ops.

use smallvec::SmallVec;

use crate::{Attr, Body, Builder, Float, Int, Op, Traits, Type, Value, Values};

const FOLDING_TRAITS: Traits =
    Traits::Commutative.union(Traits::Idempotent).union(Traits::Involution).union(Traits::Cast);

/// What a fold works on. It may change its own op, and must make or erase none.
pub type Folder<'a> = Body;

/// A value or a constant, where either will do.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Operand {
    Value(Value),
    Constant(Attr),
}

/// What a fold found. Make one with `into()` from a [`Value`] or a constant [`Attr`], or collect one for each result.
///
/// For a constant to become an op, the dialect needs a `materialize`.
#[derive(Clone, Debug)]
pub enum Folded {
    /// The fold changed the op, which stays.
    InPlace,
    /// One for each result.
    #[doc(hidden)]
    To(SmallVec<[Operand; 2]>),
}

impl From<Value> for Operand {
    fn from(value: Value) -> Operand {
        Operand::Value(value)
    }
}

impl From<Attr> for Operand {
    fn from(attr: Attr) -> Operand {
        Operand::Constant(attr)
    }
}

impl<T: Into<Operand>> From<T> for Folded {
    fn from(result: T) -> Folded {
        Folded::from_iter([result])
    }
}

impl<T: Into<Operand>> FromIterator<T> for Folded {
    fn from_iter<I: IntoIterator<Item = T>>(results: I) -> Folded {
        Folded::To(results.into_iter().map(Into::into).collect())
    }
}

impl Body {
    /// What a constant op gives for `value`.
    #[inline]
    pub fn constant(&self, value: Value) -> Option<Attr> {
        let op = self.def_op(value)?;
        self.kind(op).constant.map(|constant| constant(op, self))
    }

    /// A constant integer, or the one in a splat.
    #[inline]
    pub fn constant_int(&self, value: Value) -> Option<Int> {
        self.constant(value)?.as_uniform_int()
    }

    /// A constant scalar integer, sign-extended.
    pub fn constant_i64(&self, value: Value) -> Option<i64> {
        self.constant(value)?.as_i64()
    }

    /// A constant float, or the one in a splat.
    #[inline]
    pub fn constant_float(&self, value: Value) -> Option<Float> {
        self.constant(value)?.as_uniform_float()
    }

    /// Tries the op's own fold, and then those that its traits imply.
    #[doc(hidden)]
    #[inline]
    pub fn fold(&mut self, op: Op) -> Option<Folded> {
        let kind = self.kind(op);
        if kind.fold.is_none() && !kind.traits.intersects(FOLDING_TRAITS) { None } else { self.try_folds(op) }
    }

    fn try_folds(&mut self, op: Op) -> Option<Folded> {
        let kind = self.kind(op);
        let made = self.ops_made();
        let own = kind.fold.and_then(|fold| fold(op, self));
        debug_assert_eq!(made, self.ops_made(), "the fold of {kind} made an op");
        match own {
            // In a graph region or dead code, an op may fold to its own result.
            Some(Folded::To(results))
                if results.iter().any(|&result| matches!(result, Operand::Value(v) if self.def_op(v) == Some(op))) =>
            {
                None
            }
            Some(Folded::To(results)) => Some(Folded::To(results)),
            in_place if !kind.traits.intersects(FOLDING_TRAITS) => in_place,
            in_place => self.fold_by_traits(op, kind.traits).or(in_place),
        }
    }

    fn fold_by_traits(&mut self, op: Op, traits: Traits) -> Option<Folded> {
        let operands = self.operands(op);
        if traits.contains(Traits::Commutative) {
            let is_constant = |&value: &Value| self.def_op(value).is_some_and(|op| self.kind(op).constant.is_some());
            if !operands.is_sorted_by_key(is_constant) {
                let mut sorted = Values::from_slice(operands);
                sorted.sort_by_key(is_constant);
                self.set_operands(op, &sorted);
                return Some(Folded::InPlace);
            }
        }
        let same_kind = |value| self.def_op(value).filter(|&inner| inner != op && self.kind(inner) == self.kind(op));
        match *operands {
            [a, b] if traits.contains(Traits::Idempotent) && a == b => Some(a.into()),
            [a] if traits.contains(Traits::Idempotent) => same_kind(a).map(|_| a.into()),
            [a] if traits.contains(Traits::Involution) => same_kind(a).map(|inner| self.operands(inner)[0].into()),
            [_, ..] if traits.contains(Traits::Cast) && self.operand_types(op)[..] == *self.result_types(op) => {
                Some(operands.iter().copied().collect())
            }
            _ => None,
        }
    }
}

#[doc(hidden)]
impl Builder<'_> {
    /// Values for what `op` folded to, with constants built here by its dialect.
    pub fn materialize(&mut self, op: Op, results: &[Operand]) -> Option<Values> {
        let mark = self.ops_made();
        let (materialize, types): (_, SmallVec<[Type; 2]>) =
            (self.kind(op).dialect().materialize, self.result_types(op).into());
        let value = |(&result, ty)| match result {
            Operand::Value(value) => Some(value),
            Operand::Constant(attr) => materialize(self, attr, ty),
        };
        let values: Option<Values> = results.iter().zip(types).map(value).collect();
        if values.is_none() {
            self.erase_made_since(mark);
        }
        values
    }

    /// Erases the ops made after [`Body::ops_made`] gave `mark`.
    pub fn erase_made_since(&mut self, mark: usize) {
        for op in self.ops_made_since(mark).rev().collect::<Vec<_>>() {
            if !self.is_erased(op) {
                self.erase_op(op);
            }
        }
    }

    /// Folds the op just built for `value`, and returns what stands for it. Upstream's `createOrFold`.
    pub fn folded(&mut self, value: Value) -> Value {
        let crate::Definition::Result(op, index) = self.definition(value) else { return value };
        // A fold that looks through an operand would go round a cycle of values for ever.
        for _ in 0..self.ops_made() + 8 {
            match self.fold(op) {
                Some(Folded::InPlace) => {}
                Some(Folded::To(results)) => {
                    let Some(values) = self.materialize(op, &results) else { return value };
                    self.replace_op(op, &values);
                    return values[index];
                }
                None => break,
            }
        }
        value
    }
}
