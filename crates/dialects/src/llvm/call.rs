//! Calls.

use terrace_ir::class::{ArrayAttr, DenseI32Array, DictionaryArray, FlatSymbol};
use terrace_ir::function::{ARG_ATTRS, RES_ATTRS, attr_list, attrs_at};
use terrace_ir::{
    Attr, Body, Builder, Directive, Draft, Field, Loc, Name, Op, Parser, Printer, Result, Type, Value, Values,
    Verifier, bail, emit, ensure, ops,
};

use super::enums::{optional_case, print_word};
use super::{
    AccessGroups, Alias, AliasScopes, AnyLlvm, CConv, DIALECT, FastMath, Func, FuncType, FuncTypeAttr, IFunc,
    MemoryEffects, TailCall, TbaaTags, as_func, is_pointer, subprogram, void,
};

ops! {
    /// Calls the function `callee`, or else the pointer that is the first operand.
    ///
    ///     llvm.func @printf(!llvm.ptr, ...) -> i32
    ///     %n = llvm.call @printf(%s, %x) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, f64) -> i32
    ///     llvm.call %f(%n) : !llvm.ptr, (i32) -> ()
    #[op("llvm.call", parse = parse_call, print = print_call, verify = verify_call, verify_symbols = verify_call_target)]
    struct Call {
        #[build]
        callee: Option<Prop<FlatSymbol>>,
        callee_operands: Vec<Operand<AnyLlvm>>,
        /// The callee's type, if it is variadic.
        #[build]
        var_callee_type: Option<Prop<FuncTypeAttr>>,
        bundle_operands: Vec<Operand<AnyLlvm>>,
        op_bundle_sizes: Prop<DenseI32Array>,
        op_bundle_tags: Option<Prop<ArrayAttr>>,
        #[name("fastmathFlags")]
        #[default(FastMath::NONE)]
        fastmath: Prop<FastMath>,
        #[name("CConv")]
        #[default(CConv::C)]
        cconv: Prop<CConv>,
        #[name("TailCallKind")]
        #[default(TailCall::None)]
        tail_call: Prop<TailCall>,
        memory_effects: Option<Prop<MemoryEffects>>,
        convergent: Flag,
        no_unwind: Flag,
        will_return: Flag,
        no_inline: Flag,
        always_inline: Flag,
        inline_hint: Flag,
        arg_attrs: Option<Prop<DictionaryArray>>,
        res_attrs: Option<Prop<DictionaryArray>>,
        access_groups: Option<Prop<AccessGroups>>,
        alias_scopes: Option<Prop<AliasScopes>>,
        noalias_scopes: Option<Prop<AliasScopes>>,
        tbaa: Option<Prop<TbaaTags>>,
        result: Option<Def<AnyLlvm>>,
    }
}

impl Call {
    /// The operands, less the pointer of an indirect call.
    pub fn arguments(&self) -> &[Value] {
        arguments_of(self.callee, &self.callee_operands)
    }
}

pub(super) fn arguments_of(callee: Option<Name>, operands: &[Value]) -> &[Value] {
    operands.get(usize::from(callee.is_none())..).unwrap_or_default()
}

fn call_typed(b: &mut Builder<'_>, callee: Option<Name>, ty: Type, operands: &[Value]) -> Call {
    let signature = as_func(ty).expect("a callee has an LLVM function type");
    call(b, callee, operands, signature.variadic.then_some(ty), &[], &[], signature.returned())
}

/// Calls the function `name`, whose `!llvm.func` type is `ty`. It may be variadic.
pub fn call_direct(b: &mut Builder<'_>, name: impl Into<Name>, ty: Type, arguments: &[Value]) -> Call {
    call_typed(b, Some(name.into()), ty, arguments)
}

/// Calls through `pointer` a function whose `!llvm.func` type is `ty`.
pub fn call_indirect(b: &mut Builder<'_>, pointer: Value, ty: Type, arguments: &[Value]) -> Call {
    call_typed(b, None, ty, &[pointer].iter().chain(arguments).copied().collect::<Values>())
}

/// `["tag"(%a : i32), ...]`, or nothing. Its fields are the operands, their counts and the tags.
pub(super) const BUNDLES: Directive = Directive {
    parse: |p, draft, fields| {
        let (mut sizes, mut tags) = (Vec::new(), Vec::new());
        if p.at("[") {
            p.list("[", "]", |p| {
                tags.push(Attr::string(p.string()?));
                p.between("(", ")", |p| {
                    let operands = p.operands()?;
                    sizes.push(operands.len() as i64);
                    if !operands.is_empty() {
                        p.expect(":")?;
                        let types = p.types()?;
                        ensure!(
                            types.len() == operands.len(),
                            "has a bundle of {} operands, with {} types",
                            operands.len(),
                            types.len()
                        );
                        draft.add_types(fields[0], &types);
                    }
                    draft.add_operands(fields[0], operands);
                    Ok(())
                })
            })?;
        }
        draft.set_prop(fields[1], Attr::dense_array(Type::I32, &sizes));
        if !tags.is_empty() {
            draft.set_prop(fields[2], Attr::array(&tags));
        }
        Ok(())
    },
    print: |op, p, fields| {
        let bundles = bundles(p.ir, op, fields[0]);
        if !bundles.is_empty() {
            p.put(" [");
            p.separated(bundles, |p, (tag, operands)| {
                p.string(tag.as_bytes());
                emit!(p, "(", operands, if operands.is_empty() { "" } else { " : " });
                p.types_of(operands);
                p.put(")");
            });
            p.put("]");
        }
    },
};

fn bundle_props(ir: &Body, op: Op) -> (&'static [i64], &'static [Attr]) {
    let sizes = ir.attr(op, "op_bundle_sizes").and_then(|sizes| sizes.as_dense_array(Type::I32));
    (sizes.unwrap_or_default(), ir.attr(op, "op_bundle_tags").and_then(Attr::as_array).unwrap_or_default())
}

/// The tag and operands of each operand bundle in `field`.
pub fn bundles(ir: &Body, op: Op, field: Field) -> Vec<(Name, &[Value])> {
    let Some(tags) = ir.attr(op, "op_bundle_tags").and_then(Attr::as_array) else { return Vec::new() };
    let (sizes, mut rest) = (bundle_props(ir, op).0, ir.field_values(op, field));
    tags.iter()
        .zip(sizes)
        .filter_map(|(tag, &size)| Some((tag.as_string()?, rest.split_off(..size as usize)?)))
        .collect()
}

pub(super) fn verify_bundles(op: Op, operands: &[Value], v: &Verifier<'_>) -> Result {
    let (sizes, tags) = bundle_props(v, op);
    ensure!(
        sizes.iter().all(|&size| size >= 0) && sizes.iter().sum::<i64>() == operands.len() as i64,
        "'op_bundle_sizes' does not add up to the {} bundle operands",
        operands.len()
    );
    ensure!(tags.iter().all(|tag| tag.as_string().is_some()), "the tag of an operand bundle must be a string");
    ensure!(sizes.len() == tags.len(), "has {} operand bundles, but {} tags", sizes.len(), tags.len());
    Ok(())
}

/// `@callee(arguments)` or `%pointer(arguments)`.
pub(super) fn parse_callee(p: &mut Parser<'_>, draft: &mut Draft, callee: Field, operands: Field) -> Result {
    if p.at_operand() {
        draft.add_operand(operands, p.operand()?);
    } else {
        draft.set_prop(callee, Attr::symbol(p.symbol_name()?));
    }
    draft.add_operands(operands, p.between("(", ")", Parser::operands)?);
    Ok(())
}

pub(super) fn print_callee(p: &mut Printer<'_>, callee: Option<Name>, operands: &[Value]) {
    p.put(" ");
    match callee {
        Some(name) => p.symbol_name(name),
        None => p.put(operands[0]),
    }
    emit!(p, "(", arguments_of(callee, operands), ")");
}

/// `vararg(type)`, or nothing.
pub(super) fn parse_vararg(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    if p.eat("vararg") {
        draft.set_attr("var_callee_type", Attr::of_type(p.between("(", ")", Parser::ty)?));
    }
    Ok(())
}

/// `: (inputs) -> result` with their attributes, after the type of the pointer if the call is `indirect`.
pub(super) fn parse_call_types(
    p: &mut Parser<'_>,
    draft: &mut Draft,
    indirect: bool,
    operands: Field,
    result: Field,
) -> Result {
    let typed = |p: &mut Parser<'_>| Ok((p.ty()?, p.optional_dictionary()?));
    p.expect(":")?;
    if indirect {
        draft.add_type(operands, p.ty()?);
        p.expect(",")?;
    }
    let inputs = p.list("(", ")", typed)?;
    p.expect("->")?;
    let results = if p.at("(") { p.list("(", ")", typed)? } else { vec![(p.ty()?, Default::default())] };
    ensure!(results.len() <= 1, "expected at most one result");
    ensure!(results.iter().all(|result| result.0 != void()), "expected '()' rather than a void result");
    for (field, list, items) in [(operands, ARG_ATTRS, inputs), (result, RES_ATTRS, results)] {
        items.iter().for_each(|item| draft.add_type(field, item.0));
        attr_list(items.iter().map(|item| item.1)).into_iter().for_each(|attrs| draft.set_attr(list, attrs));
    }
    Ok(())
}

pub(super) fn print_call_types(p: &mut Printer<'_>, op: Op, indirect: bool, operands: &[Value]) {
    let ir = p.ir;
    let (pointer, arguments) = operands.split_at(indirect.into());
    let (arg_attrs, res_attrs) = (ir.attr(op, ARG_ATTRS), attrs_at(ir.attr(op, RES_ATTRS), 0));
    p.put(" : ");
    pointer.iter().for_each(|&pointer| emit!(p, ir.ty(pointer), ", "));
    p.put("(");
    p.separated(arguments.iter().enumerate(), |p, (index, &argument)| {
        p.put(ir.ty(argument));
        p.optional_dictionary(attrs_at(arg_attrs, index));
    });
    p.put(")");
    match *ir.result_types(op) {
        [result] if !res_attrs.is_empty() => {
            emit!(p, " -> (", result);
            p.optional_dictionary(res_attrs);
            p.put(")");
        }
        ref results => p.arrow_types(results),
    }
}

fn call_bundle_fields() -> [Field; 3] {
    [Call::BUNDLE_OPERANDS, Call::OP_BUNDLE_SIZES.into(), Call::OP_BUNDLE_TAGS.into()]
}

fn parse_call(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    if p.at_keyword() {
        draft.set(Call::CCONV, optional_case(p, &CConv::CASES).and_then(CConv::from_value).unwrap_or(CConv::C));
        let tail_call = optional_case(p, &TailCall::CASES).and_then(TailCall::from_value);
        draft.set(Call::TAIL_CALL, tail_call.unwrap_or(TailCall::None));
    }
    let indirect = p.at_operand();
    parse_callee(p, draft, Call::CALLEE.into(), Call::CALLEE_OPERANDS)?;
    parse_vararg(p, draft)?;
    (BUNDLES.parse)(p, draft, &call_bundle_fields())?;
    p.attr_dict(draft)?;
    parse_call_types(p, draft, indirect, Call::CALLEE_OPERANDS, Call::RESULT)
}

fn print_call(op: Call, p: &mut Printer<'_>) {
    print_word(p, op.cconv.keyword(), op.cconv != CConv::C);
    print_word(p, op.tail_call.keyword(), op.tail_call != TailCall::None);
    print_callee(p, op.callee, &op.callee_operands);
    op.var_callee_type.into_iter().for_each(|ty| emit!(p, " vararg(", ty, ")"));
    if op.op_bundle_tags.is_some() {
        (BUNDLES.print)(op.id, p, &call_bundle_fields());
    }
    let shown = [
        Call::CALLEE.into(),
        Call::CCONV.into(),
        Call::TAIL_CALL.into(),
        Call::VAR_CALLEE_TYPE.into(),
        Call::OP_BUNDLE_SIZES.into(),
        Call::OP_BUNDLE_TAGS.into(),
        Call::ARG_ATTRS.into(),
        Call::RES_ATTRS.into(),
    ];
    p.attr_dict(op.id, &shown);
    print_call_types(p, op.id, op.callee.is_none(), &op.callee_operands);
}

/// Checks the arguments and result of `op` against the type of what it calls.
fn check_signature(op: Op, arguments: &[Value], ty: FuncType, v: &Verifier<'_>) -> Result {
    let (given, wanted) = (arguments.len(), ty.params.len());
    ensure!(
        given == wanted || (ty.variadic && given > wanted),
        "passes {given} arguments to a function of {wanted} parameters"
    );
    for (index, (&argument, &expected)) in arguments.iter().zip(ty.params).enumerate() {
        let found = v.ty(argument);
        ensure!(found == expected, "argument #{index} has type '{found}', but the function takes '{expected}'");
    }
    let result = v.result_types(op).first().copied();
    ensure!(result == ty.returned(), "gives '{}', but the function returns '{}'", result.unwrap_or(void()), ty.result);
    Ok(())
}

/// What calls and invokes check without looking at the callee.
pub(super) fn verify_call_site(
    op: Op,
    callee: Option<Name>,
    operands: &[Value],
    variadic: Option<Type>,
    v: &Verifier<'_>,
) -> Result {
    ensure!(
        callee.is_some() || operands.first().is_some_and(|&pointer| is_pointer(v.ty(pointer))),
        "needs a 'callee', or a pointer as its first operand"
    );
    let Some(ty) = variadic.and_then(as_func) else { return Ok(()) };
    ensure!(ty.variadic, "'var_callee_type' must be variadic");
    check_signature(op, arguments_of(callee, operands), ty, v)
}

/// Neither verifier takes a view, which for a call costs more than the checks.
fn verify_call(op: Op, v: &Verifier<'_>) -> Result {
    let (operands, bundled) = v.operands(op).split_at(v.range(op, Call::CALLEE_OPERANDS).end);
    let has_sizes = v.get(op, Call::OP_BUNDLE_SIZES).is_some_and(|sizes| !sizes.is_empty());
    if !bundled.is_empty() || has_sizes || v.prop(op, Call::OP_BUNDLE_TAGS).is_some() {
        verify_bundles(op, bundled, v)?;
    }
    verify_call_site(op, v.get(op, Call::CALLEE), operands, v.get(op, Call::VAR_CALLEE_TYPE), v)
}

fn verify_call_target(op: Op, v: &Verifier<'_>) -> Result {
    let Some(name) = v.get(op, Call::CALLEE) else { return Ok(()) };
    let Some(symbol) = v.lookup(op, name) else { bail!("'{name}' does not reference a symbol in the current scope") };
    // Not a whole view of the function, which has over 50 properties.
    let ty = (symbol.ir.is::<Func>(symbol.op).then(|| symbol.ir.get(symbol.op, Func::FUNCTION_TYPE)).flatten())
        .or_else(|| symbol.view::<IFunc>().map(|ifunc| ifunc.i_func_type))
        .or_else(|| symbol.view::<Alias>().map(|alias| alias.alias_type));
    let Some(ty) = ty.and_then(as_func) else { bail!("'{name}' does not reference an LLVM function") };
    ensure!(
        !ty.variadic || v.prop(op, Call::VAR_CALLEE_TYPE).is_some(),
        "calls a variadic function, so it needs 'vararg(...)'"
    );
    if v.loc(op) == Loc::UNKNOWN && symbol.ir.has_contents(symbol.op) {
        let caller = v.ancestors(op).find(|&outer| v.is::<Func>(outer));
        let both_described =
            subprogram(symbol.ir.loc(symbol.op)).and(caller.and_then(|caller| subprogram(v.loc(caller)))).is_some();
        ensure!(!both_described, "could be inlined into a function with debug information, so it needs a location");
    }
    check_signature(op, v.field_values(op, Call::CALLEE_OPERANDS), ty, v)
}
