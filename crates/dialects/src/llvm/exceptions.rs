//! Calls that may unwind, and where they land.

use terrace_ir::class::{ArrayAttr, DenseI32Array, DictionaryArray, FlatSymbol};
use terrace_ir::{Draft, Field, Op, Parser, Printer, Result, Value, Verifier, emit, ensure, ops};

use super::call::{
    BUNDLES, parse_call_types, parse_callee, parse_vararg, print_call_types, print_callee, verify_bundles,
    verify_call_site,
};
use super::control::verify_weights;
use super::enums::{optional_case, print_word};
use super::{AddressOf, AnyLlvm, Bitcast, CConv, DIALECT, Func, FuncTypeAttr, Zero, as_array};

ops! {
    /// A call that goes to one block if it returns, and to another if it unwinds.
    ///
    ///     llvm.func @personality(...) -> i32
    ///     llvm.func @guarded(%f: !llvm.ptr) attributes {personality = @personality} {
    ///       llvm.invoke %f() to ^done unwind ^failed : !llvm.ptr, () -> ()
    ///     ^done:
    ///       llvm.return
    ///     ^failed:
    ///       %e = llvm.landingpad cleanup : !llvm.struct<(ptr, i32)>
    ///       llvm.resume %e : !llvm.struct<(ptr, i32)>
    ///     }
    #[op("llvm.invoke", traits(Terminator), parse = parse_invoke, print = print_invoke, verify = verify_invoke)]
    struct Invoke {
        #[build]
        callee: Option<Prop<FlatSymbol>>,
        callee_operands: Vec<Operand<AnyLlvm>>,
        var_callee_type: Option<Prop<FuncTypeAttr>>,
        #[passes(normal_arguments)]
        normal_dest: Successor,
        normal_arguments: Vec<Operand<AnyLlvm>>,
        #[passes(unwind_arguments)]
        unwind_dest: Successor,
        unwind_arguments: Vec<Operand<AnyLlvm>>,
        bundle_operands: Vec<Operand<AnyLlvm>>,
        op_bundle_sizes: Prop<DenseI32Array>,
        op_bundle_tags: Option<Prop<ArrayAttr>>,
        branch_weights: Option<Prop<DenseI32Array>>,
        #[name("CConv")]
        #[default(CConv::C)]
        cconv: Prop<CConv>,
        arg_attrs: Option<Prop<DictionaryArray>>,
        res_attrs: Option<Prop<DictionaryArray>>,
        result: Option<Def<AnyLlvm>>,
    }

    /// Receives an exception. A clause that is an array filters, and any other catches.
    ///
    ///     %null = llvm.mlir.zero : !llvm.ptr
    ///     %e = llvm.landingpad (catch %null : !llvm.ptr) : !llvm.struct<(ptr, i32)>
    #[op("llvm.landingpad", parse = parse_landing_pad, print = print_landing_pad, verify = verify_landing_pad)]
    struct LandingPad {
        cleanup: Flag,
        clauses: Vec<Operand<AnyLlvm>>,
        result: Def<AnyLlvm>,
    }

    /// Goes on unwinding.
    ///
    ///     llvm.func @rethrow(%e: !llvm.struct<(ptr, i32)>) {
    ///       llvm.resume %e : !llvm.struct<(ptr, i32)>
    ///     }
    #[op("llvm.resume", traits(Terminator))]
    #[format("$exception attr-dict `:` type($exception)")]
    struct Resume {
        exception: Operand<AnyLlvm>,
    }
}

fn bundle_fields() -> [Field; 3] {
    [Invoke::BUNDLE_OPERANDS, Invoke::OP_BUNDLE_SIZES.into(), Invoke::OP_BUNDLE_TAGS.into()]
}

fn parse_invoke(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    draft.set(Invoke::CCONV, optional_case(p, &CConv::CASES).and_then(CConv::from_value).unwrap_or(CConv::C));
    let indirect = p.at_operand();
    parse_callee(p, draft, Invoke::CALLEE.into(), Invoke::CALLEE_OPERANDS)?;
    p.expect("to")?;
    p.successor_with_operands(draft, Invoke::NORMAL_DEST, Invoke::NORMAL_ARGUMENTS)?;
    p.expect("unwind")?;
    p.successor_with_operands(draft, Invoke::UNWIND_DEST, Invoke::UNWIND_ARGUMENTS)?;
    parse_vararg(p, draft)?;
    (BUNDLES.parse)(p, draft, &bundle_fields())?;
    p.attr_dict(draft)?;
    parse_call_types(p, draft, indirect, Invoke::CALLEE_OPERANDS, Invoke::RESULT)
}

fn print_invoke(op: Invoke, p: &mut Printer<'_>) {
    print_word(p, op.cconv.keyword(), op.cconv != CConv::C);
    print_callee(p, op.callee, &op.callee_operands);
    p.put(" to ");
    p.successor_with_operands(op.normal_dest, &op.normal_arguments);
    p.put(" unwind ");
    p.successor_with_operands(op.unwind_dest, &op.unwind_arguments);
    op.var_callee_type.into_iter().for_each(|ty| emit!(p, " vararg(", ty, ")"));
    let [operands, sizes, tags] = bundle_fields();
    (BUNDLES.print)(op.id, p, &[operands]);
    let shown = [
        Invoke::CALLEE.into(),
        Invoke::CCONV.into(),
        Invoke::VAR_CALLEE_TYPE.into(),
        sizes,
        tags,
        Invoke::ARG_ATTRS.into(),
        Invoke::RES_ATTRS.into(),
    ];
    p.attr_dict(op.id, &shown);
    print_call_types(p, op.id, op.callee.is_none(), &op.callee_operands);
}

fn verify_invoke(op: Invoke, v: &Verifier<'_>) -> Result {
    verify_call_site(op.id, op.callee, &op.callee_operands, op.var_callee_type, v)?;
    ensure!(
        v.first_op(op.unwind_dest).is_some_and(|first| v.is::<LandingPad>(first)),
        "must unwind to a block that starts with 'llvm.landingpad'"
    );
    verify_bundles(op.id, &op.bundle_operands, v)?;
    verify_weights(op.id, op.branch_weights, v)
}

fn parse_landing_pad(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    if p.eat("cleanup") {
        draft.set(LandingPad::CLEANUP, ());
    }
    while p.eat("(") {
        if !p.eat("filter") {
            p.expect("catch")?;
        }
        draft.add_operand(LandingPad::CLAUSES, p.operand()?);
        draft.add_type(LandingPad::CLAUSES, p.colon_type()?);
        p.expect(")")?;
    }
    p.attr_dict(draft)?;
    draft.add_type(LandingPad::RESULT, p.colon_type()?);
    Ok(())
}

fn print_landing_pad(op: LandingPad, p: &mut Printer<'_>) {
    print_word(p, "cleanup", op.cleanup);
    for &clause in &op.clauses {
        let ty = p.ir.ty(clause);
        emit!(p, if as_array(ty).is_some() { " (filter " } else { " (catch " }, clause, " : ", ty, ")");
    }
    p.attr_dict(op.id, &[LandingPad::CLEANUP.into()]);
    emit!(p, " : ", p.ir.ty(op.result));
}

fn verify_landing_pad(op: LandingPad, v: &Verifier<'_>) -> Result {
    let function = v.ancestors(op.id).find_map(|outer| v.view::<Func>(outer));
    ensure!(
        function.is_none_or(|function| function.personality.is_some()),
        "must be in a function that has a personality"
    );
    ensure!(op.cleanup || !op.clauses.is_empty(), "needs a clause or 'cleanup'");
    let is_address = |value: Value| v.producer::<AddressOf>(value).is_some();
    for (index, &clause) in op.clauses.iter().enumerate().filter(|&(_, &clause)| as_array(v.ty(clause)).is_none()) {
        let is_known = v.producer::<Zero>(clause).is_some()
            || is_address(v.producer::<Bitcast>(clause).map_or(clause, |cast| cast.operand));
        ensure!(is_known, "clause #{index} must be null or the address of a global");
    }
    Ok(())
}

/// All the exceptions in one function have one type.
pub(super) fn verify_exception_types(function: Op, v: &Verifier<'_>) -> Result {
    if v.prop(function, Func::PERSONALITY).is_none() {
        return Ok(());
    }
    let exception =
        |op| v.view::<LandingPad>(op).map(|pad| pad.result).or_else(|| Some(v.view::<Resume>(op)?.exception));
    let mut types = v.walk(function).filter_map(exception).map(|value| v.ty(value));
    let first = types.next();
    ensure!(types.all(|ty| Some(ty) == first), "its 'llvm.landingpad' and 'llvm.resume' ops must all have one type");
    Ok(())
}
