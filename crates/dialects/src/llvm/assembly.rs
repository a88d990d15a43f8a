//! Code that only the target understands: inline assembly, and intrinsics by name.

use terrace_ir::class::{ArrayAttr, DenseI32Array, DictionaryArray, StringAttr};
use terrace_ir::{Draft, Effects, Field, Parser, Printer, Result, Verifier, emit, ensure, ops};

use super::call::{BUNDLES, parse_call_types, print_call_types, verify_bundles};
use super::{AnyLlvm, AsmDialect, DIALECT, FastMath, TailCall};

ops! {
    /// Assembly text, with LLVM's constraints on its operands.
    ///
    ///     %r = llvm.inline_asm "bswap $0", "=r,0" %a : (i32) -> i32
    #[op("llvm.inline_asm", verify = verify_asm)]
    #[op(effects = |op, _| if op.has_side_effects { Effects::READ | Effects::WRITE } else { Effects::empty() })]
    #[format(
        "(`has_side_effects` $has_side_effects^)? (`is_align_stack` $is_align_stack^)?",
        "(`tail_call_kind` `=` $tail_call_kind^)? (`asm_dialect` `=` $asm_dialect^)? (`operand_attrs` `=` $operand_attrs^)?",
        "attr-dict $asm_string `,` $constraints $arguments `:` functional-type($arguments, $result)"
    )]
    struct InlineAsm {
        arguments: Vec<Operand<AnyLlvm>>,
        asm_string: Prop<StringAttr>,
        constraints: Prop<StringAttr>,
        has_side_effects: Flag,
        is_align_stack: Flag,
        #[default(TailCall::None)]
        tail_call_kind: Prop<TailCall>,
        asm_dialect: Option<Prop<AsmDialect>>,
        operand_attrs: Option<Prop<ArrayAttr>>,
        result: Option<Def<AnyLlvm>>,
    }

    /// Calls any of LLVM's intrinsics.
    ///
    ///     %r = llvm.call_intrinsic "llvm.canonicalize.f32"(%a) : (f32) -> f32
    #[op("llvm.call_intrinsic", parse = parse_intrinsic, print = print_intrinsic, verify = verify_intrinsic)]
    struct CallIntrinsic {
        intrin: Prop<StringAttr>,
        arguments: Vec<Operand<AnyLlvm>>,
        bundle_operands: Vec<Operand<AnyLlvm>>,
        op_bundle_sizes: Prop<DenseI32Array>,
        op_bundle_tags: Option<Prop<ArrayAttr>>,
        #[name("fastmathFlags")]
        #[default(FastMath::NONE)]
        fastmath: Prop<FastMath>,
        arg_attrs: Option<Prop<DictionaryArray>>,
        res_attrs: Option<Prop<DictionaryArray>>,
        result: Option<Def<AnyLlvm>>,
    }
}

fn verify_asm(op: InlineAsm, _: &Verifier<'_>) -> Result {
    ensure!(op.tail_call_kind != TailCall::MustTail, "cannot be 'musttail'");
    Ok(())
}

fn bundle_fields() -> [Field; 3] {
    [CallIntrinsic::BUNDLE_OPERANDS, CallIntrinsic::OP_BUNDLE_SIZES.into(), CallIntrinsic::OP_BUNDLE_TAGS.into()]
}

fn parse_intrinsic(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    draft.set(CallIntrinsic::INTRIN, p.string()?);
    draft.add_operands(CallIntrinsic::ARGUMENTS, p.between("(", ")", Parser::operands)?);
    (BUNDLES.parse)(p, draft, &bundle_fields())?;
    p.attr_dict(draft)?;
    parse_call_types(p, draft, false, CallIntrinsic::ARGUMENTS, CallIntrinsic::RESULT)
}

fn print_intrinsic(op: CallIntrinsic, p: &mut Printer<'_>) {
    p.put(" ");
    p.string(op.intrin.as_bytes());
    emit!(p, "(", op.arguments, ")");
    let [operands, sizes, tags] = bundle_fields();
    (BUNDLES.print)(op.id, p, &[operands]);
    p.attr_dict(
        op.id,
        &[CallIntrinsic::INTRIN.into(), sizes, tags, CallIntrinsic::ARG_ATTRS.into(), CallIntrinsic::RES_ATTRS.into()],
    );
    print_call_types(p, op.id, false, &op.arguments);
}

fn verify_intrinsic(op: CallIntrinsic, v: &Verifier<'_>) -> Result {
    ensure!(op.intrin.as_str().starts_with("llvm."), "the name of an intrinsic must start with 'llvm.'");
    verify_bundles(op.id, &op.bundle_operands, v)
}
