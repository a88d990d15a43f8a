use terrace::declare::class::{AnyType, I64Attr};
use terrace::declare::{Dialect, ops};

static DIALECT: Dialect = Dialect { ops: &[OPS], ..Dialect::named("x") };

ops! {
    #[op("x.field")]
    #[format("$inptu attr-dict `:` type($input)")] //~ has no field `inptu`; did you mean `input`?
    struct Field { input: Operand<AnyType> }

    #[op("x.piece")]
    #[format(
        "$input attr-dict",
        ": type($input)" //~ `:` is not a directive; keywords and punctuation go in backquotes
    )]
    struct Piece { input: Operand<AnyType> }

    #[op("x.directive")]
    #[format("attr_dict")] //~ did you mean `attr-dict`?
    struct Misspelt {}

    #[op("x.dollar")]
    #[format("input attr-dict")] //~ a field is written `$input`
    struct Dollar { input: Operand<AnyType> }

    #[op("x.attrs")]
    #[format("`now`")] //~ it needs `attr-dict`
    struct NoAttrs {}

    #[op("x.operand")]
    #[format("attr-dict `:` type($input)")] //~ it needs `$input`
    struct NoOperand { input: Operand<AnyType> }

    #[op("x.untyped")]
    #[format("$input attr-dict `:` type($input)")] //~ it needs `type($result)`
    struct NoType { input: Operand<AnyType>, result: Def<AnyType> }

    #[op("x.anchor")]
    #[format("(`with` $size)? attr-dict")] //~ needs a field marked `^`
    struct NoAnchor { size: Option<Prop<I64Attr>> }

    #[op("x.always")]
    #[format("($input^ `:` type($input))? attr-dict")] //~ `input` is always there
    struct Always { input: Operand<AnyType> }

    #[op("x.open")]
    #[format("attr-dict `(")] //~ this backquote is not closed
    struct Open {}

    #[op("x.setting", verfy = check)] //~ did you mean `verify`?
    struct Setting {}

    #[op("x.sort")]
    struct Sort {
        input: Value, //~ expected Operand<_>, Def<_>, Prop<_>
    }

    #[op("x.misplaced")]
    struct Misplaced {
        #[default(1)] //~ `#[default]` goes only on a Prop
        input: Operand<AnyType>,
    }

    #[op("x.source")]
    struct Source {
        #[ty(Some(other))] //~ has no field `other`; expected one of `result`
        result: Def<AnyType>,
    }

    #[op("x.variable")]
    struct Variable<T> { input: Operand<T> } //~ `T` needs one type class

    #[op("x.with-dash")] //~ expected a name of the form "dialect.op"
    struct Dash {}

    #[op("x.field")] //~ `Field` already declares "x.field"
    struct Again {}

    #[op("x.half", parse = parse_half)] //~ needs both `parse` and `print`
    struct Half {}

    struct Nameless {} //~ expected #[op("dialect.name")]
}

// An op whose format is wrong can still be used.
fn uses(op: Field) -> terrace::ir::Value {
    op.input
}
