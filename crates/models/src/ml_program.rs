//! The `ml_program` dialect, in whose globals torch-mlir keeps its random seed, and TOSA its variables.

use terrace_ir::class::{
    AnyAttr, AnyType, DictionaryArray, FlatSymbol, FunctionTypeAttr, StringAttr, SymbolName, TypeAttr,
};
use terrace_ir::function::{Signature, signature};
use terrace_ir::{
    Attr, AttrDef, Dialect, Directive, Draft, Field, FunctionType, Name, Namer, Op, OpKind, Params, Parser, Printer,
    RegionStyle, Result, Type, TypeDef, Value, Verifier, View, bail, emit, ensure, ops, type_classes,
};
use terrace_rewrite::Inlining;

pub static DIALECT: Dialect = Dialect {
    ops: &[OPS],
    types: &[&TOKEN],
    attrs: &[&EXTERN],
    interfaces: &[&Inlining::OPS],
    ..Dialect::named("ml_program")
};

/// `!ml_program.token`, which orders the ops of a graph.
pub static TOKEN: TypeDef = TypeDef::new("ml_program", "token", |_| Ok(Type::dialect(&TOKEN, Params::NONE)));

/// `#ml_program.extern : type`, the value of a global that is defined elsewhere.
static EXTERN: AttrDef = AttrDef {
    alias: Some("extern"),
    is_typed: true,
    ..AttrDef::new("ml_program", "extern", |p| {
        // Upstream skips what follows in brackets.
        if p.at("<") {
            p.angled(Parser::ty)?;
        }
        let ty = p.at(":").then(|| p.colon_type()).transpose()?;
        Ok(Attr::dialect(&EXTERN, Params { types: ty.as_slice(), ..Params::NONE }))
    })
};

type_classes! {
    pub Token("a token") = |ty| ty.is(&TOKEN);
}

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
        value: Option<Prop<AnyAttr>>,
        sym_visibility: Option<Prop<StringAttr>>,
    }

    /// The value that a global has now.
    ///
    ///     ml_program.global private mutable @seed : tensor<i64>
    ///     %r = ml_program.global_load @seed : tensor<i64>
    #[op("ml_program.global_load", verify_symbols = verify_load, names = name_after_global)]
    #[format("$global `:` type($result) attr-dict")]
    struct GlobalLoad {
        global: Prop<FlatSymbol>,
        result: Def<AnyType>,
    }

    /// The value of a global that is not mutable.
    ///
    ///     ml_program.global private @bias(dense<1.0> : tensor<4xf32>) : tensor<4xf32>
    ///     %r = ml_program.global_load_const @bias : tensor<4xf32>
    #[op("ml_program.global_load_const", traits(Pure), verify_symbols = verify_load_const, names = name_after_global)]
    #[format("$global `:` type($result) attr-dict")]
    struct GlobalLoadConst {
        global: Prop<FlatSymbol>,
        result: Def<AnyType>,
    }

    /// Sets a mutable global.
    ///
    ///     ml_program.global private mutable @seed : tensor<i64>
    ///     ml_program.global_store @seed = %a : tensor<i64>
    #[op("ml_program.global_store", verify_symbols = |op, v| verify_mutable(op.id, op.global, op.value, v))]
    #[format("$global `=` $value `:` type($value) attr-dict")]
    struct GlobalStore {
        global: Prop<FlatSymbol>,
        value: Operand<AnyType>,
    }

    /// As `global_load`, after the ops that made its tokens.
    ///
    ///     ml_program.global private mutable @seed : tensor<i64>
    ///     %r, %t = ml_program.global_load_graph @seed ordering(() -> !ml_program.token) : tensor<i64>
    #[op("ml_program.global_load_graph", verify_symbols = |op, v| accessed(op.id, op.global, op.result, v).map(drop))]
    #[op(names = |op, n| [(op.result, "result"), (op.token, "produceToken")].into_iter().for_each(|it| n.set(it.0, it.1)))]
    #[format("$global `` custom<Ordering>($after, type($token)) `:` type($result) attr-dict")]
    struct GlobalLoadGraph {
        global: Prop<FlatSymbol>,
        after: Vec<Operand<Token>>,
        result: Def<AnyType>,
        token: Def<Token>,
    }

    /// As `global_store`, after the ops that made its tokens.
    ///
    ///     ml_program.global private mutable @seed : tensor<i64>
    ///     %t = ml_program.global_store_graph @seed = %a ordering(() -> !ml_program.token) : tensor<i64>
    #[op("ml_program.global_store_graph", verify_symbols = |op, v| verify_mutable(op.id, op.global, op.value, v))]
    #[format("$global `=` $value `` custom<Ordering>($after, type($token)) `:` type($value) attr-dict")]
    struct GlobalStoreGraph {
        global: Prop<FlatSymbol>,
        value: Operand<AnyType>,
        after: Vec<Operand<Token>>,
        token: Def<Token>,
    }

    /// A token that comes after nothing.
    ///
    ///     %t = ml_program.token
    #[op("ml_program.token", traits(Pure))]
    #[format("attr-dict")]
    struct NewToken {
        token: Def<{ Type::dialect(&TOKEN, Params::NONE) }>,
    }

    #[op(traits(IsolatedFromAbove, Symbol, Function), parse = parse_function, print = print_function)]
    #[op(verify = |op, v| v.declaration_is_not_public(op.id))]
    struct Function {
        sym_name: Prop<SymbolName>,
        function_type: Prop<FunctionTypeAttr>,
        arg_attrs: Option<Prop<DictionaryArray>>,
        res_attrs: Option<Prop<DictionaryArray>>,
        sym_visibility: Option<Prop<StringAttr>>,
        body: Region,
    }

    /// A function.
    ///
    ///     ml_program.func private @f(i32) -> i32
    #[op("ml_program.func")]
    struct Func(Function);

    /// A function whose ops run in any order that their operands allow.
    ///
    ///     ml_program.subgraph private @f(i32) -> i32
    #[op("ml_program.subgraph", traits(GraphRegions, SingleBlock))]
    struct Subgraph(Function);

    #[op(traits(Pure, Terminator, ReturnLike), verify = verify_exit)]
    #[format("attr-dict ($values^ `:` type($values))?")]
    struct Exit {
        values: Vec<Operand<AnyType>>,
    }

    /// Leaves a function.
    ///
    ///     ml_program.func @f(%x: i32) -> i32 {
    ///       ml_program.return %x : i32
    ///     }
    #[op("ml_program.return", parent(Func))]
    struct Return(Exit);

    /// Names the results of a subgraph.
    ///
    ///     ml_program.subgraph @f(%x: i32) -> i32 {
    ///       ml_program.output %x : i32
    ///     }
    #[op("ml_program.output", parent(Subgraph))]
    struct Output(Exit);
}

/// Whether an op is one of the functions, graphs and tokens, which are not lowered.
pub(crate) fn is_program_structure(kind: OpKind) -> bool {
    kind.dialect() == &DIALECT && ![GlobalLoad::KIND, GlobalLoadConst::KIND, GlobalStore::KIND].contains(&kind)
}

fn name_after_global(op: Op, n: &mut Namer<'_>) {
    if let Some(name) = n.ir.attr(op, "global").and_then(Attr::as_flat_symbol) {
        n.set_text(n.ir.result(op), name.as_str());
    }
}

/// ` ordering(%tokens -> type)`.
const ORDERING: Directive = Directive {
    parse: |p, draft, fields| {
        p.expect_all(&["ordering", "("])?;
        let tokens = if p.eat("(") { p.expect(")").map(|()| Vec::new())? } else { p.operands()? };
        draft.add_types(fields[0], &vec![Type::dialect(&TOKEN, Params::NONE); tokens.len()]);
        draft.add_operands(fields[0], tokens);
        p.expect("->")?;
        draft.add_type(fields[1], p.ty()?);
        p.expect(")")
    },
    print: |op, p, fields| {
        let tokens = p.ir.field_values(op, fields[0]);
        emit!(p, " ordering(", tokens, if tokens.is_empty() { "() -> " } else { " -> " });
        p.types_of(p.ir.field_values(op, fields[1]));
        p.put(")");
    },
};

fn parse_visibility(p: &mut Parser<'_>) -> Option<Name> {
    ["public", "private", "nested"].into_iter().find(|word| p.eat(word)).map(Name::new)
}

fn all_props(op: Op, p: &Printer<'_>) -> Vec<Field> {
    (0..p.ir.kind(op).props.len() as u8).map(Field::Prop).collect()
}

fn parse_function(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    if let Some(visibility) = parse_visibility(p) {
        draft.set(Function::SYM_VISIBILITY, visibility);
    }
    draft.set(Function::SYM_NAME, p.symbol_name()?);
    let signature = Signature::parse(p, draft, false)?;
    draft.set(Function::FUNCTION_TYPE, FunctionType { inputs: &signature.inputs, results: &signature.results });
    p.attr_dict_with_keyword(draft)?;
    if p.at("{") {
        draft.add_region(Function::BODY, p.region(&signature.arguments)?);
    }
    Ok(())
}

fn print_function(op: Function, p: &mut Printer<'_>) {
    op.sym_visibility.into_iter().for_each(|visibility| emit!(p, " ", visibility.as_str()));
    p.put(" ");
    p.symbol_name(op.sym_name);
    Signature::print(op.id, p, op.function_type, false);
    p.attr_dict_with_keyword(op.id, &all_props(op.id, p));
    if p.ir.entry(op.body).is_some() {
        p.put(" ");
        p.region(op.body, RegionStyle::NO_ARGUMENTS);
    }
}

fn verify_exit(op: Exit, v: &Verifier<'_>) -> Result {
    let expected = v.parent(op.id).and_then(|function| signature(v, function)).map_or(&[][..], |ty| ty.results);
    ensure!(v.types(&op.values)[..] == *expected, "must have the types of its function's results");
    Ok(())
}

fn parse_global(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    let Some(visibility) = parse_visibility(p) else {
        return Err(p.expected("'public', 'private' or 'nested'"));
    };
    draft.set(Global::SYM_VISIBILITY, visibility);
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
    p.attr_dict(op.id, &all_props(op.id, p));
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

fn verify_mutable(op: Op, name: Name, value: Value, v: &Verifier<'_>) -> Result {
    ensure!(accessed(op, name, value, v)?.is_mutable, "cannot set '{name}', which is not mutable");
    Ok(())
}
