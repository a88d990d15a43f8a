//! Functions.

use terrace_ir::class::{
    ArrayAttr, BoolAttr, DenseI32Array, DictionaryArray, FlatSymbol, I32Attr, I64Attr, StringAttr, SymbolName,
    SymbolRef,
};
use terrace_ir::function::Signature;
use terrace_ir::{
    Attr, Builder, Draft, Name, Op, Parser, Printer, RegionStyle, Result, Type, Verifier, emit, ensure, ops,
};

use super::attrs::vscale_range;
use super::enums::{optional_case, print_word};
use super::exceptions::verify_exception_types;
use super::global::{parse_comdat, parse_linkage, parse_unnamed_addr, verify_comdat};
use super::{
    CConv, DIALECT, FramePointer, FuncTypeAttr, Linkage, MemoryEffects, Record, TargetFeatures, UnnamedAddr,
    UnwindTable, VScaleRange, VecTypeHint, Visibility, as_func, func_type, is_compatible, void,
};

ops! {
    /// A function, or the declaration of one. It has at most one result.
    ///
    ///     llvm.func @printf(!llvm.ptr, ...) -> i32
    ///     llvm.func internal fastcc @identity(%x: i64 {llvm.noundef}) -> i64 attributes {no_inline} {
    ///       llvm.return %x : i64
    ///     }
    #[op("llvm.func", traits(IsolatedFromAbove, Symbol, Function, AffineScope, AllocationScope))]
    #[op(parse = parse_func, print = print_func, verify = verify_func)]
    #[op(verify_regions = verify_exception_types, verify_symbols = verify_own_comdat)]
    struct Func {
        sym_name: Prop<SymbolName>,
        function_type: Prop<FuncTypeAttr>,
        sym_visibility: Option<Prop<StringAttr>>,
        #[default(Linkage::External)]
        linkage: Prop<Linkage>,
        #[name("CConv")]
        #[default(CConv::C)]
        cconv: Prop<CConv>,
        #[name("visibility_")]
        #[default(Visibility::Default)]
        visibility: Prop<Visibility>,
        #[default(UnnamedAddr::None)]
        unnamed_addr: Option<Prop<UnnamedAddr>>,
        comdat: Option<Prop<SymbolRef>>,
        personality: Option<Prop<FlatSymbol>>,
        #[name("garbageCollector")]
        garbage_collector: Option<Prop<StringAttr>>,
        /// LLVM attributes, each a name or a pair of a name and a value.
        passthrough: Option<Prop<ArrayAttr>>,
        arg_attrs: Option<Prop<DictionaryArray>>,
        res_attrs: Option<Prop<DictionaryArray>>,
        dso_local: Flag,
        convergent: Flag,
        no_inline: Flag,
        always_inline: Flag,
        inline_hint: Flag,
        no_unwind: Flag,
        will_return: Flag,
        optimize_none: Flag,
        arm_streaming: Flag,
        arm_locally_streaming: Flag,
        arm_streaming_compatible: Flag,
        arm_new_za: Flag,
        arm_in_za: Flag,
        arm_out_za: Flag,
        arm_inout_za: Flag,
        arm_preserves_za: Flag,
        section: Option<Prop<StringAttr>>,
        target_cpu: Option<Prop<StringAttr>>,
        tune_cpu: Option<Prop<StringAttr>>,
        reciprocal_estimates: Option<Prop<StringAttr>>,
        prefer_vector_width: Option<Prop<StringAttr>>,
        denormal_fp_math: Option<Prop<StringAttr>>,
        denormal_fp_math_f32: Option<Prop<StringAttr>>,
        fp_contract: Option<Prop<StringAttr>>,
        instrument_function_entry: Option<Prop<StringAttr>>,
        instrument_function_exit: Option<Prop<StringAttr>>,
        no_infs_fp_math: Option<Prop<BoolAttr>>,
        no_nans_fp_math: Option<Prop<BoolAttr>>,
        no_signed_zeros_fp_math: Option<Prop<BoolAttr>>,
        alignment: Option<Prop<I64Attr>>,
        function_entry_count: Option<Prop<I64Attr>>,
        memory_effects: Option<Prop<MemoryEffects>>,
        vscale_range: Option<Prop<VScaleRange>>,
        target_features: Option<Prop<TargetFeatures>>,
        vec_type_hint: Option<Prop<VecTypeHint>>,
        work_group_size_hint: Option<Prop<DenseI32Array>>,
        reqd_work_group_size: Option<Prop<DenseI32Array>>,
        intel_reqd_sub_group_size: Option<Prop<I32Attr>>,
        frame_pointer: Option<Prop<FramePointer>>,
        uwtable_kind: Option<Prop<UnwindTable>>,
        body: Region,
    }
}

/// Declares the external function `name`, whose `!llvm.func` type is `ty`, at the builder's place.
///
/// From inside a function, call it in `request_symbol`.
pub fn declare(b: &mut Builder<'_>, name: impl Into<Name>, ty: Type) -> Func {
    func(b, name.into(), ty)
}

fn parse_func(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    parse_linkage(p, draft);
    parse_unnamed_addr(p, draft);
    draft.set(Func::CCONV, optional_case(p, &CConv::CASES).and_then(CConv::from_value).unwrap_or(CConv::C));
    draft.set(Func::SYM_NAME, p.symbol_name()?);
    let signature = Signature::parse(p, draft, true)?;
    ensure!(signature.results.len() <= 1, "expected at most one result");
    for ty in signature.inputs.iter().chain(&signature.results) {
        ensure!(is_compatible(*ty), "expected LLVM types in the signature, but got '{ty}'");
    }
    let result = signature.results.first().copied().unwrap_or(void());
    draft.set(Func::FUNCTION_TYPE, func_type(result, &signature.inputs, signature.variadic));
    if p.eat("vscale_range") {
        let bound = |p: &mut Parser<'_>| p.integer::<i64>().map(|bound| Attr::int(Type::I32, bound));
        let range = p.between("(", ")", |p| Ok(vscale_range(bound(p)?, p.expect(",").and_then(|()| bound(p))?)))?;
        draft.set(Func::VSCALE_RANGE, range);
    }
    parse_comdat(p, draft)?;
    p.attr_dict_with_keyword(draft)?;
    if p.at("{") {
        draft.add_region(Func::BODY, p.region(&signature.arguments)?);
    }
    Ok(())
}

fn print_func(op: Func, p: &mut Printer<'_>) {
    let Some(ty) = as_func(op.function_type) else { return };
    print_word(p, op.linkage.keyword(), op.linkage != Linkage::External);
    print_word(p, op.visibility.keyword(), true);
    print_word(p, op.unnamed_addr.keyword(), true);
    print_word(p, op.cconv.keyword(), op.cconv != CConv::C);
    p.put(" ");
    p.symbol_name(op.sym_name);
    Signature::print(op.id, p, ty.signature(), ty.variadic);
    if let Some(range) = op.vscale_range.and_then(Record::of) {
        let bounds: Vec<_> = range.fields().filter_map(|(_, bound)| bound.as_i64()).collect();
        emit!(p, " vscale_range(", bounds, ")");
    }
    op.comdat.into_iter().for_each(|comdat| emit!(p, " comdat(", comdat, ")"));
    let shown = [
        Func::SYM_NAME.into(),
        Func::FUNCTION_TYPE.into(),
        Func::LINKAGE.into(),
        Func::VISIBILITY.into(),
        Func::UNNAMED_ADDR.into(),
        Func::CCONV.into(),
        Func::COMDAT.into(),
        Func::VSCALE_RANGE.into(),
        Func::ARG_ATTRS.into(),
        Func::RES_ATTRS.into(),
    ];
    p.attr_dict_with_keyword(op.id, &shown);
    if p.ir.entry(op.body).is_some() {
        p.put(" ");
        p.region(op.body, RegionStyle::NO_ARGUMENTS);
    }
}

fn verify_own_comdat(op: Op, v: &Verifier<'_>) -> Result {
    verify_comdat(op, v.get(op, Func::COMDAT), v)
}

fn verify_func(op: Func, v: &Verifier<'_>) -> Result {
    ensure!(op.linkage != Linkage::Common, "a function cannot have 'common' linkage");
    if v.entry(op.body).is_none() {
        ensure!(
            matches!(op.linkage, Linkage::External | Linkage::ExternWeak),
            "a function with no body must have 'external' or 'extern_weak' linkage"
        );
        return Ok(());
    }
    ensure!(!(op.no_inline && op.always_inline), "cannot be both 'no_inline' and 'always_inline'");
    ensure!(op.no_inline || !op.optimize_none, "is 'optimize_none', so it must be 'no_inline' too");
    for (index, ty) in v.types(v.entry_args(op.body)).into_iter().enumerate() {
        ensure!(is_compatible(ty), "argument #{index} has type '{ty}', which LLVM does not have");
    }
    Ok(())
}
