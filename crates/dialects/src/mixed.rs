//! Lists in which each index is a number or a value, such as `[%i, 4]`.
//!
//! An op stores one as an array with [`DYNAMIC`] in the place of each value, and the values as operands.

use terrace_ir::{
    Attr, Body, Builder, DYNAMIC, Directive, Draft, Field, Parser, Print, Printer, Result, SmallVec, Type, Value,
    Values, emit, ensure,
};

use crate::arith;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Mixed {
    Static(i64),
    Dynamic(Value),
}

pub type MixedList = SmallVec<[Mixed; 4]>;

impl Mixed {
    pub const ZERO: Mixed = Mixed::Static(0);
    pub const ONE: Mixed = Mixed::Static(1);

    /// The `number` that a type gives or, where that is [`DYNAMIC`], `value`.
    pub fn static_or(number: i64, value: Value) -> Mixed {
        if number == DYNAMIC { Mixed::Dynamic(value) } else { Mixed::Static(number) }
    }

    /// The number, if it is static.
    pub fn as_static(self) -> Option<i64> {
        if let Mixed::Static(number) = self { Some(number) } else { None }
    }

    /// Whether the index is dynamic, or else at least `least`.
    pub fn may_reach(self, least: i64) -> bool {
        self.as_static().is_none_or(|number| number >= least)
    }

    /// The number, also if it is a constant value.
    pub fn constant(self, ir: &Body) -> Option<i64> {
        match self {
            Mixed::Static(number) => Some(number),
            Mixed::Dynamic(value) => ir.constant_i64(value),
        }
    }

    /// With a constant value made static.
    #[must_use]
    pub fn folded(self, ir: &Body) -> Mixed {
        self.constant(ir).filter(|&number| number != DYNAMIC).map_or(self, Mixed::Static)
    }

    /// The number, or [`DYNAMIC`].
    pub fn to_static(self) -> i64 {
        if let Mixed::Static(number) = self { number } else { DYNAMIC }
    }

    /// The value, or a new `index` constant.
    pub fn to_value(self, b: &mut Builder<'_>) -> Value {
        match self {
            Mixed::Static(number) => arith::index(b, number),
            Mixed::Dynamic(value) => value,
        }
    }
}

impl From<i64> for Mixed {
    fn from(number: i64) -> Mixed {
        Mixed::Static(number)
    }
}

impl From<Value> for Mixed {
    fn from(value: Value) -> Mixed {
        Mixed::Dynamic(value)
    }
}

impl Print for Mixed {
    fn print(&self, p: &mut Printer<'_>) {
        match *self {
            Mixed::Static(number) => p.put(number),
            Mixed::Dynamic(value) => p.put(value),
        }
    }
}

/// The list that an op stores as `statics` and `values`, which [`verify`] has found to agree.
pub fn join(statics: &[i64], values: &[Value]) -> MixedList {
    let mut values = values.iter().copied().map(Mixed::Dynamic);
    let mut item = |number| if number == DYNAMIC { values.next() } else { Some(Mixed::Static(number)) };
    let mut list = MixedList::new();
    statics.iter().filter_map(|&number| item(number)).for_each(|item| list.push(item));
    list
}

/// A list as an op stores it.
pub fn split(list: &[Mixed]) -> (SmallVec<[i64; 4]>, Values) {
    let values = list.iter().filter_map(|item| if let Mixed::Dynamic(value) = *item { Some(value) } else { None });
    (list.iter().map(|item| item.to_static()).collect(), values.collect())
}

/// Checks that the list of `what` has `length` items, and a value for each that is dynamic.
pub fn verify(what: &str, length: usize, statics: &[i64], values: &[Value]) -> Result {
    ensure!(statics.len() == length, "expected {length} {what} values, got {}", statics.len());
    let dynamic = statics.iter().filter(|&&number| number == DYNAMIC).count();
    ensure!(values.len() == dynamic, "expected {dynamic} dynamic {what} values, got {}", values.len());
    Ok(())
}

/// Reads a list into an operand field and a dense `i64` array property. Returns its length.
pub fn parse(
    p: &mut Parser<'_>,
    draft: &mut Draft,
    brackets: [&str; 2],
    values: Field,
    statics: impl Into<Field>,
) -> Result<usize> {
    let numbers = p.list(brackets[0], brackets[1], |p| {
        if !p.at_operand() {
            return p.integer();
        }
        draft.add_operand(values, p.operand()?);
        Ok(DYNAMIC)
    })?;
    draft.set_prop(statics, Attr::dense_array(Type::I64, &numbers));
    Ok(numbers.len())
}

/// `custom<DynamicIndexList>($values, $statics)`: the list in square brackets.
pub const DYNAMIC_INDEX_LIST: Directive = Directive {
    parse: |p, draft, fields| parse(p, draft, ["[", "]"], fields[0], fields[1]).map(drop),
    print: |op, p, fields| {
        let statics =
            p.ir.prop(op, fields[1]).and_then(|statics| statics.as_dense_array(Type::I64)).unwrap_or_default();
        emit!(p, "[", join(statics, p.ir.field_values(op, fields[0])), "]");
    },
};
