//! The type and the ops.

use terrace::declare::class::AnyFloat;
use terrace::declare::{Params, TypeDef, ops, type_classes};
use terrace::ir::{Diagnostic, Type};
use terrace::syntax::emit;

use crate::DIALECT;
use crate::simplify::{fold_slope, fold_value};

/// `!dual.number<f64>`.
pub static NUMBER: TypeDef = TypeDef {
    print: |ty, p| emit!(p, "<", part_type(ty).unwrap(), ">"),
    ..TypeDef::new("dual", "number", |p| {
        let (loc, part) = (p.loc(), p.angled(|p| p.ty())?);
        number_of(part)
            .ok_or_else(|| Diagnostic::error(loc, format!("a dual number is made of floats, not of '{part}'")))
    })
};

/// The type of the value and of the slope, if `ty` is that of a dual number.
pub fn part_type(ty: Type) -> Option<Type> {
    Some(ty.params(&NUMBER)?.types[0])
}

fn number_of(part: Type) -> Option<Type> {
    part.is_float().then(|| Type::dialect(&NUMBER, Params { types: &[part], ..Params::NONE }))
}

type_classes! {
    pub Number("a dual number") = |ty| ty.is(&NUMBER);
}

ops! {
    /// A number with the given slope: 1 for the variable, and 0 for a constant.
    ///
    ///     %x = dual.make %value, %slope : f64
    #[op("dual.make", traits(Pure))]
    #[format("$value `,` $slope attr-dict `:` type($value)")]
    struct Make<T: AnyFloat> {
        value: Operand<T>,
        slope: Operand<T>,
        #[ty(number_of(value))]
        result: Def<Number>,
    }

    #[op(traits(Pure))]
    #[format("$number attr-dict `:` type($number)")]
    struct Part {
        number: Operand<Number>,
        #[ty(part_type(number))]
        result: Def<AnyFloat>,
    }

    /// The value of a number.
    #[op("dual.value", fold = fold_value)]
    struct ValueOf(Part);

    /// The slope of a number.
    #[op("dual.slope", fold = fold_slope)]
    struct SlopeOf(Part);

    #[op(traits(Pure, Commutative))]
    #[format("$lhs `,` $rhs attr-dict `:` type($result)")]
    struct Binary<T: Number> {
        lhs: Operand<T>,
        rhs: Operand<T>,
        result: Def<T>,
    }

    /// The sum of two numbers.
    #[op("dual.add")]
    struct Add(Binary);

    /// The product of two numbers.
    #[op("dual.mul")]
    struct Mul(Binary);
}
