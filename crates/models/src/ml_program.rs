//! The globals of the `ml_program` dialect, in which torch-mlir keeps its random seed.

use terrace_ir::class::{AnyType, FlatSymbol, StringAttr, SymbolName, TypeAttr, TypedAttr};
use terrace_ir::{Dialect, Draft, Name, Op, Parser, Printer, Result, Value, Verifier, bail, ensure, ops};

pub static DIALECT: Dialect = Dialect { ops: &[OPS], ..Dialect::named("ml_program") };

ops! {
    /// A variable that lasts from call to call, or a constant.
    ///
    ///     ml_program.global private mutable @seed(dense<0> : tensor<i64>) : tensor<i64>
    #[op("ml_program.global", traits(Symbol), parse = parse_global, print = print_global, verify = verify_global)]
    struct Global {
        sym_name: Prop<SymbolName>,
        #[name("type")]
        ty: Prop<TypeAttr>,
        is_mutable: Flag,
        value: Option<Prop<TypedAttr>>,
        sym_visibility: Option<Prop<StringAttr>>,
    }

    /// The value that a global has now.
    ///
    ///     ml_program.global private mutable @seed : tensor<i64>
    ///     %r = ml_program.global_load @seed : tensor<i64>
    #[op("ml_program.global_load", verify_symbols = verify_load)]
    #[format("$global `:` type($result) attr-dict")]
    struct GlobalLoad {
        global: Prop<FlatSymbol>,
        result: Def<AnyType>,
    }

    /// The value of a global that is not mutable.
    ///
    ///     ml_program.global private @bias(dense<1.0> : tensor<4xf32>) : tensor<4xf32>
    ///     %r = ml_program.global_load_const @bias : tensor<4xf32>
    #[op("ml_program.global_load_const", traits(Pure), verify_symbols = verify_load_const)]
    #[format("$global `:` type($result) attr-dict")]
    struct GlobalLoadConst {
        global: Prop<FlatSymbol>,
        result: Def<AnyType>,
    }

    /// Sets a mutable global.
    ///
    ///     ml_program.global private mutable @seed : tensor<i64>
    ///     ml_program.global_store @seed = %a : tensor<i64>
    #[op("ml_program.global_store", verify_symbols = verify_store)]
    #[format("$global `=` $value `:` type($value) attr-dict")]
    struct GlobalStore {
        global: Prop<FlatSymbol>,
        value: Operand<AnyType>,
    }
}

fn parse_global(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    let Some(visibility) = ["public", "private", "nested"].into_iter().find(|word| p.eat(word)) else {
        return Err(p.expected("'public', 'private' or 'nested'"));
    };
    draft.set(Global::SYM_VISIBILITY, Name::new(visibility));
    if p.eat("mutable") {
        draft.set(Global::IS_MUTABLE, ());
    }
    draft.set(Global::SYM_NAME, p.symbol_name()?);
    if p.at("(") {
        draft.set_attr("value", p.between("(", ")", Parser::attr)?);
    }
    draft.set(Global::TY, p.colon_type()?);
    p.attr_dict(draft)
}

fn print_global(op: Global, p: &mut Printer<'_>) {
    p.put(" ");
    p.put(op.sym_visibility.map_or("public", |visibility| visibility.as_str()));
    p.put(if op.is_mutable { " mutable " } else { " " });
    p.symbol_name(op.sym_name);
    if let Some(value) = op.value {
        p.put("(");
        p.put(value);
        p.put(")");
    }
    p.put(" : ");
    p.put(op.ty);
    let shown: Vec<_> = (0..p.ir.kind(op.id).props.len() as u8).map(terrace_ir::Field::Prop).collect();
    p.attr_dict(op.id, &shown);
}

fn verify_global(op: Global, _: &Verifier<'_>) -> Result {
    ensure!(op.is_mutable || op.value.is_some(), "must have a value, since it is not mutable");
    Ok(())
}

/// The global called `name`, if it has the type of `value`.
fn accessed(op: Op, name: Name, value: Value, v: &Verifier<'_>) -> Result<Global> {
    let Some(global) = v.lookup(op, name).and_then(|found| found.view::<Global>()) else {
        bail!("names '{name}', which is not a global")
    };
    ensure!(global.ty == v.ty(value), "has the type '{}', but the global has '{}'", v.ty(value), global.ty);
    Ok(global)
}

fn verify_load(op: GlobalLoad, v: &Verifier<'_>) -> Result {
    accessed(op.id, op.global, op.result, v).map(drop)
}

fn verify_load_const(op: GlobalLoadConst, v: &Verifier<'_>) -> Result {
    ensure!(!accessed(op.id, op.global, op.result, v)?.is_mutable, "cannot read the mutable global '{}'", op.global);
    Ok(())
}

fn verify_store(op: GlobalStore, v: &Verifier<'_>) -> Result {
    ensure!(accessed(op.id, op.global, op.value, v)?.is_mutable, "cannot set '{}', which is not mutable", op.global);
    Ok(())
}
