//! The dialect's enumerations, and the classes of its array properties.

use terrace_ir::class::array_of;
use terrace_ir::{Attr, Result, SmallVec, Type, attr_classes, ensure, enums};

enums! {
    /// How a reduction or a contraction combines two values.
    pub enum CombiningKind: attr("vector", "kind") {
        Add = (0, "add"),
        Mul = (1, "mul"),
        MinUI = (2, "minui"),
        MinSI = (3, "minsi"),
        MinNumF = (4, "minnumf"),
        MaxUI = (5, "maxui"),
        MaxSI = (6, "maxsi"),
        MaxNumF = (7, "maxnumf"),
        And = (8, "and"),
        Or = (9, "or"),
        Xor = (10, "xor"),
        MinimumF = (11, "minimumf"),
        MaximumF = (12, "maximumf"),
    }

    /// Whether a loop of a contraction is kept in the result or summed over.
    pub enum IteratorType: attr("vector", "iterator_type") {
        Parallel = (0, "parallel"),
        Reduction = (1, "reduction"),
    }

    /// What `vector.print` writes after its operand.
    pub enum Punctuation: attr("vector", "punctuation") {
        None = (0, "no_punctuation"),
        NewLine = (1, "newline"),
        Comma = (2, "comma"),
        Open = (3, "open"),
        Close = (4, "close"),
    }
}

impl CombiningKind {
    pub(super) fn check(self, element: Type) -> Result {
        let applies = match self {
            Self::Add | Self::Mul => element.is_scalar(),
            Self::MinNumF | Self::MaxNumF | Self::MinimumF | Self::MaximumF => element.is_float(),
            _ => element.is_int_or_index(),
        };
        ensure!(applies, "cannot combine values of '{element}' by '{}'", self.keyword());
        Ok(())
    }
}

attr_classes! {
    pub BoolArray("an array of booleans") -> &'a [Attr] {
        read: |attr| array_of(attr, |item| item.as_bool().is_some()),
        make: Attr::array,
    }
    pub MapArray("an array of affine maps") -> &'a [Attr] {
        read: |attr| array_of(attr, |item| item.as_affine_map().is_some()),
        make: Attr::array,
    }
    pub IteratorArray("an array of iterator types") -> &'a [Attr] {
        read: |attr| array_of(attr, |item| item.is(IteratorType::DEF)),
        make: Attr::array,
    }
}

pub type Numbers = SmallVec<[i64; 4]>;

/// The numbers in a property such as `offsets`.
pub fn numbers(items: &[Attr]) -> Numbers {
    items.iter().filter_map(|item| item.as_i64()).collect()
}

/// The inverse of [`numbers`].
pub fn number_attrs(numbers: &[i64]) -> SmallVec<[Attr; 4]> {
    numbers.iter().map(|&number| Attr::int(Type::I64, number)).collect()
}
