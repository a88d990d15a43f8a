use terrace::declare::class::{AnyType, I64Attr};
use terrace::declare::{Dialect, Folder, Verifier, ops};
use terrace::ir::{Result, Value};

static DIALECT: Dialect = Dialect { ops: &[OPS], ..Dialect::named("x") };

ops! {
    #[op("x.class")]
    struct Class {
        input: Operand<I64Attr>, //~ `I64Attr` is not a type class
    }

    #[op("x.trait")]
    #[op(traits(Pur))] //~ `Pur`
    struct Trait {}

    #[op("x.fold")]
    #[op(fold = gives_a_value)] //~ mismatched types
    struct Fold {}

    #[op("x.verify")]
    #[op(verify = takes_a_value)] //~ is not the struct of an op
    struct Verify {}

    #[op("x.property")]
    struct Property {
        size: Prop<AnyType>, //~ `AnyType` is not an attribute class
    }
}

fn gives_a_value(_: Fold, _: &mut Folder<'_>) -> Option<Value> {
    None
}

fn takes_a_value(_: Value, _: &Verifier<'_>) -> Result {
    Ok(())
}
