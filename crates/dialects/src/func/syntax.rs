use terrace_ir::function::Signature;
use terrace_ir::{Diagnostic, Directive, Draft, FunctionType, Name, Parser, Printer, RegionStyle, Result, emit};

use super::{CallIndirect, Func};

pub(super) fn parse_func(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    if let Some(visibility) = ["public", "private", "nested"].into_iter().find(|word| p.eat(word)) {
        draft.set(Func::SYM_VISIBILITY, Name::new(visibility));
    }
    draft.set(Func::SYM_NAME, p.symbol_name()?);
    let signature = Signature::parse(p, draft, false)?;
    draft.set(Func::FUNCTION_TYPE, FunctionType { inputs: &signature.inputs, results: &signature.results });
    p.attr_dict_with_keyword(draft)?;
    if p.at("{") {
        let (loc, body) = (p.loc(), p.region(&signature.arguments)?);
        if p.builder(loc).entry(body).is_none() {
            return Err(Diagnostic::error(loc, "expected non-empty function body"));
        }
        draft.add_region(Func::BODY, body);
    }
    Ok(())
}

pub(super) fn print_func(op: Func, p: &mut Printer<'_>) {
    op.sym_visibility.into_iter().for_each(|visibility| emit!(p, " ", visibility.as_str()));
    p.put(" ");
    p.symbol_name(op.sym_name);
    Signature::print(op.id, p, op.function_type, false);
    let shown = [
        Func::SYM_NAME.into(),
        Func::SYM_VISIBILITY.into(),
        Func::FUNCTION_TYPE.into(),
        Func::ARG_ATTRS.into(),
        Func::RES_ATTRS.into(),
    ];
    p.attr_dict_with_keyword(op.id, &shown);
    if p.ir.entry(op.body).is_some() {
        p.put(" ");
        p.region(op.body, RegionStyle::NO_ARGUMENTS);
    }
}

/// The callee's type, which also gives those of the arguments and results.
pub(super) const CALLEE_TYPE: Directive = Directive {
    parse: |p, draft, _| {
        let (inputs, results) = p.functional_type()?;
        draft.add_type(CallIndirect::CALLEE, terrace_ir::Type::function(&inputs, &results));
        draft.add_types(CallIndirect::ARGUMENTS, &inputs);
        draft.add_types(CallIndirect::RESULTS, &results);
        Ok(())
    },
    print: |op, p, fields| p.types_of(p.ir.field_values(op, fields[0])),
};
