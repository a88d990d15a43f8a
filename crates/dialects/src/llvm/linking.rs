//! What a module tells the linker and the loader, and addresses that only they can supply.

use terrace_ir::class::{ArrayAttr, FlatSymbol, I32Attr, SymbolName, TypeAttr};
use terrace_ir::{
    Attr, AttrDef, Directive, Draft, Op, OpRef, Params, Parser, Printer, RegionStyle, Result, Verifier, bail, emit,
    ensure, ops,
};

use super::enums::{optional_case, print_word};
use super::global::{initializer_type, parse_linkage, parse_unnamed_addr, verify_in_module, verify_placement};
use super::{
    AddressOf, BlockAddressAttr, BlockTagAttr, DIALECT, Func, Global, I32Array, Linkage, ModuleFlagArray, Pointer,
    Record, Return, Selection, StringArray, SymbolArray, UnnamedAddr, Visibility, ZERO, address_space, as_func,
    is_pointer,
};

/// What `llvm.dso_local_equivalent` gives as a constant. Its attribute is the symbol.
pub static DSO_LOCAL_EQUIVALENT: AttrDef = AttrDef {
    print: |attr, p| {
        attr.params(&DSO_LOCAL_EQUIVALENT)
            .and_then(|params| params.attrs[0])
            .into_iter()
            .for_each(|symbol| emit!(p, " ", symbol))
    },
    ..AttrDef::new("llvm", "dso_local_equivalent", |p| p.symbol_name().map(equivalent_of))
};

fn equivalent_of(function: terrace_ir::Name) -> Attr {
    Attr::dialect(&DSO_LOCAL_EQUIVALENT, Params { attrs: &[Some(Attr::symbol(function))], ..Params::NONE })
}

ops! {
    /// Another name for the address that its region returns.
    ///
    ///     llvm.mlir.global external @old(0 : i32) : i32
    ///     llvm.mlir.alias external @new : i32 {
    ///       %p = llvm.mlir.addressof @old : !llvm.ptr
    ///       llvm.return %p : !llvm.ptr
    ///     }
    #[op("llvm.mlir.alias", traits(IsolatedFromAbove, Symbol), terminator = Return, parse = parse_alias, print = print_alias)]
    #[op(verify = verify_alias, verify_regions = verify_aliasee)]
    struct Alias {
        sym_name: Prop<SymbolName>,
        alias_type: Prop<TypeAttr>,
        linkage: Prop<Linkage>,
        dso_local: Flag,
        #[name("thread_local_")]
        thread_local: Flag,
        #[default(UnnamedAddr::None)]
        unnamed_addr: Option<Prop<UnnamedAddr>>,
        #[name("visibility_")]
        #[default(Visibility::Default)]
        visibility: Prop<Visibility>,
        #[blocks(1)]
        initializer: Region,
    }

    /// A function whose code `resolver` picks when the program is loaded.
    ///
    ///     llvm.func @pick() -> !llvm.ptr {
    ///       %p = llvm.mlir.zero : !llvm.ptr
    ///       llvm.return %p : !llvm.ptr
    ///     }
    ///     llvm.mlir.ifunc external @fastest : !llvm.func<void ()>, !llvm.ptr @pick
    #[op("llvm.mlir.ifunc", traits(Symbol), verify = |op, _| verify_indirect_linkage(op.linkage), verify_symbols = verify_resolver)]
    #[format(
        "custom<LinkageWord>($linkage) ($visibility^)? ($unnamed_addr^)? $sym_name",
        "`:` $i_func_type `,` $resolver_type $resolver attr-dict"
    )]
    struct IFunc {
        sym_name: Prop<SymbolName>,
        i_func_type: Prop<TypeAttr>,
        resolver: Prop<FlatSymbol>,
        resolver_type: Prop<TypeAttr>,
        linkage: Prop<Linkage>,
        dso_local: Flag,
        #[default(0)]
        address_space: Prop<I32Attr>,
        #[default(UnnamedAddr::None)]
        unnamed_addr: Prop<UnnamedAddr>,
        #[name("visibility_")]
        #[default(Visibility::Default)]
        visibility: Prop<Visibility>,
    }

    /// Holds comdat selectors, whose names may be those of globals too.
    ///
    ///     llvm.comdat @groups {
    ///       llvm.comdat_selector @inline_function any
    ///     }
    #[op("llvm.comdat", traits(Symbol, SymbolTable, NoTerminator, NoRegionArguments), verify_regions = verify_selectors)]
    #[format("$sym_name $body attr-dict")]
    struct Comdat {
        sym_name: Prop<SymbolName>,
        #[blocks(1)]
        body: Region,
    }

    /// A group of symbols of which the linker keeps one copy.
    ///
    ///     llvm.comdat @groups {
    ///       llvm.comdat_selector @table largest
    ///     }
    #[op("llvm.comdat_selector", traits(Symbol))]
    #[format("$sym_name $comdat attr-dict")]
    struct ComdatSelector {
        sym_name: Prop<SymbolName>,
        comdat: Prop<Selection>,
    }

    /// Functions to call before `main`. Each is dropped if the symbol in its `data` is.
    ///
    ///     llvm.func @hook() {
    ///       llvm.return
    ///     }
    ///     llvm.mlir.global_ctors ctors = [@hook], priorities = [0 : i32], data = [#llvm.zero]
    #[op("llvm.mlir.global_ctors", verify_symbols = |op, v| verify_hooks(op.id, op.ctors, op.priorities, op.data, v))]
    #[format("`ctors` `=` $ctors `,` `priorities` `=` $priorities `,` `data` `=` $data attr-dict")]
    struct GlobalCtors {
        ctors: Prop<SymbolArray>,
        priorities: Prop<I32Array>,
        data: Prop<ArrayAttr>,
    }

    /// Functions to call after `main`. Each is dropped if the symbol in its `data` is.
    ///
    ///     llvm.func @hook() {
    ///       llvm.return
    ///     }
    ///     llvm.mlir.global_dtors dtors = [@hook], priorities = [0 : i32], data = [#llvm.zero]
    #[op("llvm.mlir.global_dtors", verify_symbols = |op, v| verify_hooks(op.id, op.dtors, op.priorities, op.data, v))]
    #[format("`dtors` `=` $dtors `,` `priorities` `=` $priorities `,` `data` `=` $data attr-dict")]
    struct GlobalDtors {
        dtors: Prop<SymbolArray>,
        priorities: Prop<I32Array>,
        data: Prop<ArrayAttr>,
    }

    /// Flags for the linker.
    ///
    ///     llvm.linker_options ["-lm"]
    #[op("llvm.linker_options", verify = verify_in_module)]
    #[format("$options attr-dict")]
    struct LinkerOptions {
        options: Prop<StringArray>,
    }

    /// Settings of the whole module, and how the linker merges each.
    ///
    ///     llvm.module_flags [#llvm.mlir.module_flag<error, "wchar_size", 4 : i32>]
    #[op("llvm.module_flags", verify = verify_in_module)]
    #[format("$flags attr-dict")]
    struct ModuleFlags {
        flags: Prop<ModuleFlagArray>,
    }

    /// An address in this shared object through which a function can be called.
    ///
    ///     llvm.func @external()
    ///     %p = llvm.dso_local_equivalent @external : !llvm.ptr
    #[op("llvm.dso_local_equivalent", traits(Pure), constant = |op, _| equivalent_of(op.function_name), verify_symbols = verify_equivalent)]
    #[format("$function_name attr-dict `:` type($result)")]
    struct DsoLocalEquivalent {
        function_name: Prop<FlatSymbol>,
        result: Def<Pointer>,
    }

    /// Numbers its block, so that `llvm.blockaddress` can name it.
    ///
    ///     llvm.blocktag <id = 1>
    #[op("llvm.blocktag", verify = verify_tag)]
    #[format("$tag attr-dict")]
    struct BlockTag {
        tag: Prop<BlockTagAttr>,
    }

    /// The address of a tagged block.
    ///
    ///     llvm.func @f() {
    ///       %p = llvm.blockaddress <function = @f, tag = <id = 1>> : !llvm.ptr
    ///       llvm.br ^next
    ///     ^next:
    ///       llvm.blocktag <id = 1>
    ///       llvm.return
    ///     }
    #[op("llvm.blockaddress", traits(Pure), constant = |op, _| op.block_addr, verify_symbols = verify_block_address)]
    #[format("$block_addr attr-dict `:` type($result)")]
    struct BlockAddress {
        block_addr: Prop<BlockAddressAttr>,
        result: Def<Pointer>,
    }
}

const LINKAGE_WORD: Directive = Directive {
    parse: |p, draft, _| {
        draft.set(
            IFunc::LINKAGE,
            optional_case(p, &Linkage::CASES).and_then(Linkage::from_value).unwrap_or(Linkage::External),
        );
        Ok(())
    },
    print: |op, p, _| p.ir.view::<IFunc>(op).into_iter().for_each(|op| p.put(op.linkage)),
};

fn parse_alias(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    parse_linkage(p, draft);
    if p.eat("thread_local") {
        draft.set(Alias::THREAD_LOCAL, ());
    }
    parse_unnamed_addr(p, draft);
    draft.set(Alias::SYM_NAME, p.symbol_name()?);
    p.attr_dict(draft)?;
    draft.set(Alias::ALIAS_TYPE, p.colon_type()?);
    draft.add_region(Alias::INITIALIZER, p.region(&[])?);
    Ok(())
}

fn print_alias(op: Alias, p: &mut Printer<'_>) {
    print_word(p, op.linkage.keyword(), true);
    print_word(p, op.visibility.keyword(), true);
    print_word(p, "thread_local", op.thread_local);
    print_word(p, op.unnamed_addr.keyword(), true);
    p.put(" ");
    p.symbol_name(op.sym_name);
    let shown = [
        Alias::SYM_NAME.into(),
        Alias::ALIAS_TYPE.into(),
        Alias::LINKAGE.into(),
        Alias::THREAD_LOCAL.into(),
        Alias::UNNAMED_ADDR.into(),
        Alias::VISIBILITY.into(),
    ];
    p.attr_dict(op.id, &shown);
    emit!(p, " : ", op.alias_type, " ");
    p.region(op.initializer, RegionStyle::NO_ARGUMENTS);
}

/// The address space of an alias, if `symbol` is one whose region can be seen.
pub fn alias_address_space(symbol: OpRef<'_>) -> Option<u32> {
    let ir = symbol.ir;
    let last = ir.last_op(ir.entry(symbol.view::<Alias>()?.initializer)?)?;
    address_space(ir.ty(*ir.operands(last).first()?))
}

fn verify_indirect_linkage(linkage: Linkage) -> Result {
    let needs_storage = matches!(linkage, Linkage::Appending | Linkage::Common | Linkage::ExternWeak);
    ensure!(!needs_storage, "cannot have '{}' linkage", linkage.keyword());
    Ok(())
}

fn verify_alias(op: Alias, v: &Verifier<'_>) -> Result {
    verify_placement(op.id, op.alias_type, v).and(verify_indirect_linkage(op.linkage))
}

fn verify_aliasee(op: Alias, v: &Verifier<'_>) -> Result {
    ensure!(initializer_type(op.initializer, v)?.is_some_and(is_pointer), "its region must return a pointer");
    Ok(())
}

fn verify_resolver(op: IFunc, v: &Verifier<'_>) -> Result {
    let symbol = v.lookup(op.id, op.resolver);
    if symbol.is_some_and(|at| at.ir.is::<Alias>(at.op)) {
        return Ok(());
    }
    let Some((at, resolver)) = symbol.and_then(|at| Some((at, at.view::<Func>()?))) else {
        bail!("its resolver must be an LLVM function")
    };
    ensure!(
        at.ir.has_contents(at.op) && resolver.linkage != Linkage::AvailableExternally,
        "its resolver must be defined here"
    );
    ensure!(
        as_func(resolver.function_type).is_some_and(|ty| is_pointer(ty.result)),
        "its resolver must return a pointer"
    );
    ensure!(
        address_space(op.resolver_type).map(i64::from) == Some(op.address_space),
        "the type of its resolver must be a pointer into its own address space"
    );
    Ok(())
}

fn verify_selectors(op: Comdat, v: &Verifier<'_>) -> Result {
    let stray = v.blocks(op.body).flat_map(|block| v.ops(block)).find(|&inner| !v.is::<ComdatSelector>(inner));
    stray.map_or(Ok(()), |stray| Err(v.error_at(stray, "cannot be in 'llvm.comdat', which holds only selectors")))
}

fn verify_hooks(op: Op, functions: &[Attr], priorities: &[Attr], data: &[Attr], v: &Verifier<'_>) -> Result {
    ensure!(
        functions.len() == priorities.len() && functions.len() == data.len(),
        "needs a priority and data for each function"
    );
    ensure!(
        data.iter().all(|item| item.is(&ZERO) || item.as_flat_symbol().is_some()),
        "its data must be symbols or #llvm.zero"
    );
    for name in functions.iter().filter_map(|function| function.as_flat_symbol()) {
        let function = v.lookup(op, name).filter(|at| at.ir.is::<Func>(at.op));
        ensure!(function.is_some_and(|at| at.ir.has_contents(at.op)), "'{name}' is not an LLVM function with a body");
    }
    Ok(())
}

fn verify_equivalent(op: DsoLocalEquivalent, v: &Verifier<'_>) -> Result {
    let symbol = v.lookup(op.id, op.function_name).filter(|at| at.ir.is::<Func>(at.op) || at.ir.is::<Alias>(at.op));
    let Some(symbol) = symbol else { bail!("'{}' is not an LLVM function or alias", op.function_name) };
    let OpRef { ir, op: alias } = symbol.opened();
    let mut targets = ir.walk(alias).filter_map(|inner| ir.view::<AddressOf>(inner));
    let is_variable =
        |target: AddressOf| v.lookup(op.id, target.global_name).is_some_and(|at| at.ir.is::<Global>(at.op));
    ensure!(
        !(ir.is::<Alias>(alias) && targets.any(is_variable)),
        "'{}' is an alias of a variable, not of a function",
        op.function_name
    );
    ensure!(
        symbol.attr("linkage") != Some(Linkage::ExternWeak.to_attr()),
        "cannot name a function with 'extern_weak' linkage"
    );
    Ok(())
}

fn verify_tag(op: BlockTag, v: &Verifier<'_>) -> Result {
    #[derive(Default)]
    struct SeenTags(foldhash::HashSet<Attr>);
    ensure!(v.with_memo(|seen: &mut SeenTags| seen.0.insert(op.tag)), "repeats a tag of the same function");
    Ok(())
}

/// The position among the blocks of `function` of the one that has `tag`.
pub fn tagged_block(function: OpRef<'_>, tag: Attr) -> Option<usize> {
    let ir = function.ir;
    let has_tag = |op| ir.view::<BlockTag>(op).is_some_and(|op| op.tag == tag);
    ir.blocks(function.view::<Func>()?.body).position(|block| ir.ops(block).any(has_tag))
}

fn verify_block_address(op: BlockAddress, v: &Verifier<'_>) -> Result {
    let address = Record::of(op.block_addr);
    let function = address.and_then(|address| v.lookup(op.id, address.get("function")?.as_flat_symbol()?));
    let block = function
        .zip(address.and_then(|address| address.get("tag")))
        .and_then(|(function, tag)| tagged_block(function.opened(), tag));
    ensure!(block.is_some(), "must name an LLVM function, and the tag of a block in it");
    Ok(())
}
