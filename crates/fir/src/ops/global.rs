//! Global variables, and what a module says about derived types.

use terrace_ir::class::{
    AnyAttr, AnyType, DenseI64Array, FlatSymbol, I64Attr, StringAttr, SymbolName, SymbolRef, TypeAttr,
};
use terrace_ir::{Attr, Draft, Name, Parser, Printer, RegionStyle, Result, Verifier, bail, emit, ensure, ops};

use super::DIALECT;
use crate::attrs::IntegerAttr;
use crate::types::{self, SymbolAddress};

ops! {
    /// A global variable. Its first value is in parentheses or comes from its region; with neither it is declared.
    ///
    ///     fir.global @_QMdataEn(3 : i32) constant : i32
    ///     fir.global internal @_QFEp : !fir.ptr<f32> {
    ///       %null = fir.zero_bits !fir.ptr<f32>
    ///       fir.has_value %null : !fir.ptr<f32>
    ///     }
    #[op("fir.global", traits(IsolatedFromAbove, Symbol), parse = parse_global, print = print_global)]
    struct Global {
        sym_name: Prop<SymbolName>,
        symref: Prop<SymbolRef>,
        #[name("type")]
        ty: Prop<TypeAttr>,
        #[name("initVal")]
        value: Option<Prop<AnyAttr>>,
        constant: Flag,
        target: Flag,
        #[name("linkName")]
        linkage: Option<Prop<StringAttr>>,
        data_attr: Option<Prop<AnyAttr>>,
        alignment: Option<Prop<I64Attr>>,
        #[blocks(..=1)]
        body: Region,
    }

    /// Gives a global its first value.
    ///
    ///     fir.global @_QMdataEx : f32 {
    ///       %x = arith.constant 1.5 : f32
    ///       fir.has_value %x : f32
    ///     }
    #[op("fir.has_value", traits(Terminator), parent(Global))]
    #[format("$value attr-dict `:` type($value)")]
    struct HasValue {
        value: Operand<AnyType>,
    }

    /// Gives a LEN parameter of a global.
    ///
    ///     fir.global_len "n", 8 : i32
    #[op("fir.global_len", parse = parse_global_len, print = print_global_len)]
    struct GlobalLen {
        lenparam: Prop<StringAttr>,
        intval: Prop<IntegerAttr>,
    }

    /// The address of a global or a function.
    ///
    ///     %p = fir.address_of(@_QMdataEx) : !fir.ref<f32>
    #[op("fir.address_of", traits(NoEffect))]
    #[format("`(` $symbol `)` attr-dict `:` type($result)")]
    struct AddressOf {
        symbol: Prop<SymbolRef>,
        result: Def<SymbolAddress>,
    }

    /// The run-time description of a type.
    ///
    ///     %t = fir.type_desc !fir.type<point{x:f32}>
    #[op("fir.type_desc", traits(NoEffect), verify = verify_type_desc)]
    #[format("$in_type attr-dict")]
    struct TypeDesc {
        in_type: Prop<TypeAttr>,
        #[ty(description_of(in_type))]
        result: Def<AnyType>,
    }

    /// The parent, the bindings and the components of the derived type that has the same name.
    ///
    ///     fir.type_info @circle noinit extends !fir.type<shape> : !fir.type<circle{r:f32}> dispatch_table {
    ///       fir.dt_entry "area", @circle_area
    ///     }
    #[op("fir.type_info", traits(IsolatedFromAbove, Symbol), terminator = End, verify = verify_type_info)]
    #[format(
        "$sym_name (`abstract` $is_abstract^)? (`noinit` $no_init^)? (`nodestroy` $no_destroy^)?",
        "(`nofinal` $no_final^)? (`extends` $parent_type^)? attr-dict `:` $ty (`dispatch_table` $dispatch_table^)?",
        "(`component_info` $component_info^)?"
    )]
    struct TypeInfo {
        sym_name: Prop<SymbolName>,
        #[name("type")]
        ty: Prop<TypeAttr>,
        parent_type: Option<Prop<TypeAttr>>,
        #[name("abstract")]
        is_abstract: Flag,
        no_init: Flag,
        no_destroy: Flag,
        no_final: Flag,
        dispatch_table: Region,
        component_info: Region,
    }

    /// A type-bound procedure. Its position is that in the run-time table of bindings.
    ///
    ///     fir.type_info @shape abstract : !fir.type<shape> dispatch_table {
    ///       fir.dt_entry "area", @area_interface deferred
    ///     }
    #[op("fir.dt_entry", parent(TypeInfo), parse = parse_entry, print = print_entry)]
    struct DtEntry {
        method: Prop<StringAttr>,
        proc: Prop<SymbolRef>,
        deferred: Flag,
    }

    /// The lower bounds and the first value of a component.
    ///
    ///     fir.type_info @row : !fir.type<row{xs:!fir.array<3xf32>}> component_info {
    ///       fir.dt_component "xs" lbs [0] init @row_xs
    ///     }
    #[op("fir.dt_component", parent(TypeInfo))]
    #[format("$name (`lbs` $lower_bounds^)? (`init` $init_val^)? attr-dict")]
    struct DtComponent {
        name: Prop<StringAttr>,
        lower_bounds: Option<Prop<DenseI64Array>>,
        init_val: Option<Prop<FlatSymbol>>,
    }

    /// Ends a region that gives nothing. Custom syntax leaves it out.
    ///
    ///     fir.type_info @shape : !fir.type<shape> dispatch_table {
    ///       "fir.end"() : () -> ()
    ///     }
    #[op("fir.end", traits(Terminator, NoEffect))]
    struct End {}
}

const LINKAGES: [&str; 6] = ["common", "external", "internal", "linkonce", "linkonce_odr", "weak"];

fn parse_global(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    if let Some(linkage) = LINKAGES.into_iter().find(|word| p.eat(word)) {
        draft.set(Global::LINKAGE, Name::new(linkage));
    }
    let name = p.symbol_name()?;
    draft.set(Global::SYM_NAME, name);
    draft.set(Global::SYMREF, Attr::symbol(name));
    if p.at("(") {
        draft.set(Global::VALUE, p.between("(", ")", Parser::attr)?);
    }
    p.attr_dict(draft)?;
    for (word, flag) in [("constant", Global::CONSTANT), ("target", Global::TARGET)] {
        if p.eat(word) {
            draft.set(flag, ());
        }
    }
    draft.set(Global::TY, p.colon_type()?);
    if p.at("{") {
        draft.add_region(Global::BODY, p.region(&[])?);
    }
    Ok(())
}

impl Global {
    /// Whether its region computes a value.
    pub fn has_initializer(&self, ir: &terrace_ir::Body) -> bool {
        ir.entry(self.body).and_then(|block| ir.first_op(block)).is_some_and(|first| !ir.is::<End>(first))
    }
}

fn print_global(op: Global, p: &mut Printer<'_>) {
    op.linkage.into_iter().for_each(|linkage| emit!(p, " ", linkage.as_str()));
    emit!(p, " ", op.symref);
    op.value.into_iter().for_each(|value| emit!(p, "(", value, ")"));
    let shown = [
        Global::SYM_NAME.into(),
        Global::SYMREF.into(),
        Global::TY.into(),
        Global::VALUE.into(),
        Global::CONSTANT.into(),
        Global::TARGET.into(),
        Global::LINKAGE.into(),
    ];
    p.attr_dict(op.id, &shown);
    emit!(p, if op.constant { " constant" } else { "" }, if op.target { " target : " } else { " : " }, op.ty);
    if op.has_initializer(p.ir) {
        p.put(" ");
        p.region(op.body, RegionStyle::NO_ARGUMENTS);
    }
}

fn parse_global_len(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    draft.set(GlobalLen::LENPARAM, p.keyword_or_string()?);
    p.expect(",")?;
    draft.set_prop(GlobalLen::INTVAL, p.attr()?);
    Ok(())
}

fn print_global_len(op: GlobalLen, p: &mut Printer<'_>) {
    emit!(p, " ", Attr::string(op.lenparam), ", ", op.intval);
}

fn parse_entry(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    draft.set(DtEntry::METHOD, p.keyword_or_string()?);
    p.expect(",")?;
    draft.set_prop(DtEntry::PROC, p.attr()?);
    if p.eat("deferred") {
        draft.set(DtEntry::DEFERRED, ());
    }
    Ok(())
}

fn print_entry(op: DtEntry, p: &mut Printer<'_>) {
    emit!(p, " ", Attr::string(op.method), ", ", op.proc, if op.deferred { " deferred" } else { "" });
}

fn description_of(ty: terrace_ir::Type) -> Option<terrace_ir::Type> {
    Some(types::wrap(&types::TYPE_DESC, ty))
}

fn verify_type_desc(op: TypeDesc, _: &Verifier<'_>) -> Result {
    let ty = op.in_type;
    let defs = [&types::RECORD, &types::CHARACTER, &types::LOGICAL, &types::INTEGER, &types::UNSIGNED];
    let is_fortran = defs.into_iter().any(|def| ty.is(def)) || ty.is_float() || ty.as_complex().is_some();
    ensure!(is_fortran, "takes a type of Fortran's, not '{ty}'");
    Ok(())
}

fn verify_type_info(op: TypeInfo, v: &Verifier<'_>) -> Result {
    let mut entries = v.blocks(op.dispatch_table).flat_map(|block| v.ops(block));
    if let Some(other) = entries.find(|&entry| !v.is::<DtEntry>(entry) && !v.is::<End>(entry)) {
        return Err(v.error_at(other, "cannot be in a dispatch table"));
    }
    if let Some(other) = [op.ty].into_iter().chain(op.parent_type).find(|ty| !ty.is(&types::RECORD)) {
        bail!("takes a derived type, not '{other}'");
    }
    Ok(())
}
