//! Global variables and their addresses.

use terrace_ir::class::{
    AnyAttr, ArrayAttr, FlatSymbol, I32Attr, I64Attr, StringAttr, SymbolName, SymbolRef, TypeAttr,
};
use terrace_ir::{
    Attr, Builder, Dictionary, Draft, Name, Op, OpRef, Parser, Printer, Region, RegionStyle, Result, Traits, Type,
    Verifier, bail, emit, ensure, ops,
};

use super::enums::{optional_case, print_word};
use super::{
    Alias, ComdatSelector, DIALECT, DebugGlobals, Func, IFunc, LABEL, Linkage, METADATA, Pointer, Return, TARGET,
    TOKEN, UnnamedAddr, VOID, Visibility, address_space, array_type, as_array,
};

ops! {
    /// A global variable. Its first value is in `value` or comes from its region; with neither it is declared.
    ///
    ///     llvm.mlir.global private constant @greeting("hello\00")
    ///     llvm.mlir.global internal @head() : !llvm.ptr {
    ///       %null = llvm.mlir.zero : !llvm.ptr
    ///       llvm.return %null : !llvm.ptr
    ///     }
    #[op("llvm.mlir.global", traits(IsolatedFromAbove, Symbol, SingleBlock), terminator = Return)]
    #[op(parse = parse_global, print = print_global, verify = verify_global, verify_regions = verify_initializer)]
    #[op(verify_symbols = |op, v| verify_comdat(op.id, op.comdat, v))]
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
        dbg_exprs: Option<Prop<DebugGlobals>>,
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
        draft.set(Global::GLOBAL_TYPE, array_type(text.read().len() as u64, Type::I8));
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

/// Checks that a symbol is in a module, and that memory can hold its type.
pub(super) fn verify_placement(op: Op, ty: Type, v: &Verifier<'_>) -> Result {
    let is_valid = super::types::is_outwardly_compatible(ty)
        && ![&VOID, &TOKEN, &LABEL, &METADATA].into_iter().any(|def| ty.is(def));
    ensure!(is_valid, "a global cannot have the type '{ty}'");
    verify_in_module(op, v)
}

pub(super) fn verify_in_module(op: Op, v: &Verifier<'_>) -> Result {
    let parent = v.scope.parent(v.ir, op).map(|parent| parent.ir.kind(parent.op));
    ensure!(
        parent.is_none_or(|kind| kind.has(Traits::SymbolTable | Traits::IsolatedFromAbove)),
        "must be directly in a module"
    );
    Ok(())
}

fn is_zero(value: Attr) -> bool {
    match (value.as_bit_pattern(), value.as_dense(), value.as_array()) {
        (Some(bits), ..) => bits.is_zero(),
        (_, Some(dense), _) => dense.bytes().iter().all(|&byte| byte == 0),
        (.., items) => items.is_some_and(|items| items.iter().copied().all(is_zero)),
    }
}

fn verify_global(op: Global, v: &Verifier<'_>) -> Result {
    let ty = op.global_type;
    verify_placement(op.id, ty, v)?;
    ensure!(op.addr_space >= 0, "its address space cannot be negative");
    if let Some(len) = op.value.and_then(Attr::as_string).map(|text| text.read().len() as u64) {
        ensure!(
            ty == array_type(len, Type::I8),
            "holds a string of {len} bytes, so its type must be an array of that many i8"
        );
    }
    if ty.is(&TARGET) {
        ensure!(
            super::types::target_name(ty).is_some_and(|name| name.starts_with("spirv.")),
            "a global cannot have the type '{ty}'"
        );
        ensure!(op.value.is_none(), "a global of a target's type can only start as zero, from its region");
    }
    ensure!(
        op.linkage != Linkage::Common || op.value.is_none_or(is_zero),
        "has 'common' linkage, so its value must be zero"
    );
    ensure!(
        op.linkage != Linkage::Appending || as_array(ty).is_some(),
        "has 'appending' linkage, so it must be an array"
    );
    ensure!(op.alignment.is_none_or(|align| align.count_ones() == 1), "its alignment must be a power of two");
    Ok(())
}

/// The type that the region of a global or an alias returns, after checking that it only computes.
pub(super) fn initializer_type(region: Region, v: &Verifier<'_>) -> Result<Option<Type>> {
    let Some(block) = v.entry(region) else { return Ok(None) };
    let returned = v.last_op(block).and_then(|last| v.view::<Return>(last)?.value);
    ensure!(returned.is_some(), "its region must return a value");
    match v.ops(block).find(|&inner| !v.is_effect_free(inner)) {
        Some(inner) => Err(v.error_at(inner, "has side effects, so it cannot be in an initializer")),
        None => Ok(returned.map(|value| v.ty(value))),
    }
}

fn verify_initializer(op: Global, v: &Verifier<'_>) -> Result {
    let Some(ty) = initializer_type(op.initializer, v)? else { return Ok(()) };
    ensure!(ty == op.global_type, "has the type '{}', but its region returns '{ty}'", op.global_type);
    ensure!(op.value.is_none(), "cannot have both a value and a region");
    Ok(())
}

pub(super) fn verify_comdat(op: Op, comdat: Option<Attr>, v: &Verifier<'_>) -> Result {
    let Some(comdat) = comdat else { return Ok(()) };
    let selector = v.scope.resolve(v.ir, op, comdat);
    ensure!(selector.is_some_and(|at| at.ir.is::<ComdatSelector>(at.op)), "{comdat} is not a comdat selector");
    Ok(())
}

fn verify_address_of(op: AddressOf, v: &Verifier<'_>) -> Result {
    let symbol = v.lookup(op.id, op.global_name).filter(|&OpRef { ir, op }| {
        ir.is::<Global>(op) || ir.is::<Func>(op) || ir.is::<Alias>(op) || ir.is::<IFunc>(op)
    });
    let Some(symbol) = symbol else { bail!("'{}' is not an LLVM global, function, alias or ifunc", op.global_name) };
    let space = symbol
        .view::<Global>()
        .map(|global| global.addr_space as u32)
        .or_else(|| super::alias_address_space(symbol.opened()));
    if let Some(space) = space {
        ensure!(
            address_space(v.ty(op.result)) == Some(space),
            "must give a pointer into address space {space}, where the symbol is"
        );
    }
    Ok(())
}
