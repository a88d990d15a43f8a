//! The `ub` dialect: poison and unreachable code.

use terrace_ir::class::AnyType;
use terrace_ir::{Attr, AttrDef, AttrSyntax, Builder, Dialect, Params, Type, Value, attr_classes, ops};
use terrace_rewrite::Inlining;

pub static DIALECT: Dialect =
    Dialect { ops: &[OPS], attrs: &[&POISON], materialize, interfaces: &[&Inlining::OPS], ..Dialect::named("ub") };

static POISON: AttrDef = AttrDef::new("ub", "poison", |_| Ok(poison_attr()));

/// `#ub.poison`.
pub fn poison_attr() -> Attr {
    Attr::dialect(&POISON, Params::NONE)
}

pub fn is_poison(attr: Attr) -> bool {
    attr.is(&POISON)
}

attr_classes! {
    pub PoisonAttr("a poison attribute") -> Attr {
        read: |attr| is_poison(attr).then_some(attr),
        make: |attr| attr,
        syntax: AttrSyntax::FULL,
    }
}

ops! {
    /// A value that makes whatever depends on it poison too.
    ///
    ///     %r = ub.poison : vector<4xi32>
    #[op("ub.poison", traits(Pure), constant = |op, _| op.value)]
    #[format("attr-dict (`<` $value^ `>`)? `:` type($result)")]
    struct Poison {
        #[default(poison_attr())]
        value: Prop<PoisonAttr>,
        result: Def<AnyType>,
    }

    /// Ends a block that the program never reaches.
    ///
    ///     func.func @never() {
    ///       ub.unreachable
    ///     }
    #[op("ub.unreachable", traits(Terminator))]
    #[format("attr-dict")]
    struct Unreachable {}
}

/// Builds `ub.poison` if `attr` is poison.
pub fn materialize(b: &mut Builder<'_>, attr: Attr, ty: Type) -> Option<Value> {
    is_poison(attr).then(|| poison(b, ty))
}
