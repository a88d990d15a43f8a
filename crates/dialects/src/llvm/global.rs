//! Global variables and their addresses.

use terrace_ir::class::{
    AnyAttr, ArrayAttr, FlatSymbol, I32Attr, I64Attr, StringAttr, SymbolName, SymbolRef, TypeAttr,
};
use terrace_ir::{
    Attr, Builder, Dictionary, Draft, Name, Parser, Printer, RegionStyle, Result, Type, Verifier, bail, emit, ensure,
    ops,
};

use super::enums::{optional_case, print_word};
use super::{DIALECT, Func, Linkage, Pointer, Return, UnnamedAddr, Visibility, address_space, array_type};

ops! {
    /// A global variable. Its first value is in `value` or comes from its region; with neither it is declared.
    ///
    ///     llvm.mlir.global private constant @greeting("hello\00")
    ///     llvm.mlir.global internal @head() : !llvm.ptr {
    ///       %null = llvm.mlir.zero : !llvm.ptr
    ///       llvm.return %null : !llvm.ptr
    ///     }
    #[op("llvm.mlir.global", traits(IsolatedFromAbove, Symbol, SingleBlock), terminator = Return)]
    #[op(parse = parse_global, print = print_global)]
    struct Global {
        sym_name: Prop<SymbolName>,
        global_type: Prop<TypeAttr>,
        linkage: Prop<Linkage>,
        #[build]
        constant: Flag,
        #[build]
        value: Option<Prop<AnyAttr>>,
        alignment: Option<Prop<I64Attr>>,
        #[default(0)]
        addr_space: Prop<I32Attr>,
        dso_local: Flag,
        #[name("thread_local_")]
        thread_local: Flag,
        externally_initialized: Flag,
        #[default(UnnamedAddr::None)]
        unnamed_addr: Option<Prop<UnnamedAddr>>,
        #[name("visibility_")]
        #[default(Visibility::Default)]
        visibility: Prop<Visibility>,
        section: Option<Prop<StringAttr>>,
        comdat: Option<Prop<SymbolRef>>,
        dbg_exprs: Option<Prop<ArrayAttr>>,
        target_specific_attrs: Option<Prop<ArrayAttr>>,
        initializer: Region,
    }

    /// The address of a global or a function.
    ///
    ///     llvm.mlir.global external @counter(0 : i32) : i32
    ///     %p = llvm.mlir.addressof @counter : !llvm.ptr
    #[op("llvm.mlir.addressof", traits(Pure), constant = |op, _| Attr::symbol(op.global_name))]
    #[op(verify_symbols = verify_address_of)]
    #[format("$global_name attr-dict `:` type($result)")]
    struct AddressOf {
        global_name: Prop<FlatSymbol>,
        result: Def<Pointer>,
    }
}

/// A variable with an optional first value. Set anything else on the result, such as [`Global::ALIGNMENT`].
pub fn global(b: &mut Builder<'_>, name: impl Into<Name>, ty: Type, linkage: Linkage, value: Option<Attr>) -> Global {
    mlir_global(b, name.into(), ty, linkage, false, value)
}

/// A constant that holds exactly `bytes`: add the terminating zero yourself.
pub fn global_string(b: &mut Builder<'_>, name: impl Into<Name>, linkage: Linkage, bytes: &[u8]) -> Global {
    let ty = array_type(bytes.len() as u64, Type::I8);
    mlir_global(b, name.into(), ty, linkage, true, Some(Attr::string(Name::new(bytes))))
}

/// The linkage and visibility that open a symbol's syntax.
pub(super) fn parse_linkage(p: &mut Parser<'_>, draft: &mut Draft) {
    let linkage = optional_case(p, &Linkage::CASES).and_then(Linkage::from_value);
    draft.set_attr("linkage", linkage.unwrap_or(Linkage::External).to_attr());
    draft.set_attr("visibility_", Attr::int(Type::I64, optional_case(p, &Visibility::CASES).unwrap_or(0)));
}

pub(super) fn parse_unnamed_addr(p: &mut Parser<'_>, draft: &mut Draft) {
    draft.set_attr("unnamed_addr", Attr::int(Type::I64, optional_case(p, &UnnamedAddr::CASES).unwrap_or(0)));
}

pub(super) fn parse_comdat(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    if p.eat("comdat") {
        draft.set_attr("comdat", p.between("(", ")", Parser::attr)?);
    }
    Ok(())
}

fn parse_global(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    parse_linkage(p, draft);
    if p.eat("thread_local") {
        draft.set(Global::THREAD_LOCAL, ());
    }
    parse_unnamed_addr(p, draft);
    if p.eat("constant") {
        draft.set(Global::CONSTANT, ());
    }
    draft.set(Global::SYM_NAME, p.symbol_name()?);
    let value = p.between("(", ")", |p| (!p.at(")")).then(|| p.attr()).transpose())?;
    value.into_iter().for_each(|value| draft.set(Global::VALUE, value));
    parse_comdat(p, draft)?;
    p.attr_dict(draft)?;
    if !p.at(":") {
        let Some(text) = value.and_then(Attr::as_string) else { bail!("only a string may leave out its type") };
        draft.set(Global::GLOBAL_TYPE, array_type(text.as_bytes().len() as u64, Type::I8));
        return Ok(());
    }
    draft.set(Global::GLOBAL_TYPE, p.colon_type()?);
    if p.at("{") {
        draft.add_region(Global::INITIALIZER, p.region(&[])?);
    }
    Ok(())
}

fn print_global(op: Global, p: &mut Printer<'_>) {
    const SHOWN: [&str; 9] = [
        "sym_name",
        "global_type",
        "linkage",
        "constant",
        "value",
        "thread_local_",
        "unnamed_addr",
        "visibility_",
        "comdat",
    ];
    print_word(p, op.linkage.keyword(), true);
    print_word(p, op.visibility.keyword(), true);
    print_word(p, "thread_local", op.thread_local);
    print_word(p, op.unnamed_addr.keyword(), true);
    p.put(if op.constant { " constant " } else { " " });
    p.symbol_name(op.sym_name);
    emit!(p, "(", op.value.as_slice(), ")");
    op.comdat.into_iter().for_each(|comdat| emit!(p, " comdat(", comdat, ")"));
    // Unlike other defaults, that of `addr_space` is printed.
    let others = p.all_attrs(op.id).entries().iter().filter(|(name, _)| !SHOWN.contains(&name.as_str()));
    p.optional_dictionary(others.copied().collect::<Dictionary>());
    if op.value.and_then(Attr::as_string).is_none() {
        emit!(p, " : ", op.global_type);
        if p.ir.entry(op.initializer).is_some() {
            p.put(" ");
            p.region(op.initializer, RegionStyle::NO_ARGUMENTS);
        }
    }
}

fn verify_address_of(op: AddressOf, v: &Verifier<'_>) -> Result {
    let symbol = v.lookup(op.id, op.global_name).filter(|at| at.ir.is::<Global>(at.op) || at.ir.is::<Func>(at.op));
    let Some(symbol) = symbol else { bail!("'{}' is not an LLVM global or function", op.global_name) };
    if let Some(global) = symbol.view::<Global>() {
        ensure!(
            address_space(v.ty(op.result)).map(i64::from) == Some(global.addr_space),
            "must give a pointer into address space {}, where the global is",
            global.addr_space
        );
    }
    Ok(())
}
