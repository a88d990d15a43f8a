//! The pieces of syntax that several ops share.

use terrace_ir::{
    Argument, Attr, Dictionary, Directive, Draft, Field, Op, Parser, Printer, Result, Value, emit, function,
};

use crate::attrs::Reduction;
use crate::types::token;

/// `async [%a, %b]`, in which each part is optional. It takes the token and the dependencies.
pub(crate) const ASYNC: Directive = Directive {
    parse: |p, draft, fields| {
        if p.eat("async") {
            draft.add_type(fields[0], token());
        }
        parse_dependencies(p, draft, fields[1])
    },
    print: |op, p, fields| print_async(p, !p.ir.range(op, fields[0]).is_empty(), p.ir.field_values(op, fields[1])),
};

pub(crate) fn parse_dependencies(p: &mut Parser<'_>, draft: &mut Draft, field: Field) -> Result {
    if p.at("[") {
        draft.add_operands(field, p.list("[", "]", Parser::operand)?);
    }
    Ok(())
}

pub(crate) fn print_async(p: &mut Printer<'_>, has_token: bool, dependencies: &[Value]) {
    if has_token {
        p.put("async");
    }
    if !dependencies.is_empty() {
        emit!(p, if has_token { " [" } else { "[" }, dependencies, "]");
    }
}

/// The keyword of an enumeration, after the extra space that upstream prints.
pub(crate) const SPACED: Directive = Directive {
    parse: |p, draft, fields| {
        let Field::Prop(index) = fields[0] else { unreachable!("the directive takes a property") };
        let keyword = (draft.kind.props[usize::from(index)].spec.syntax.parse)(p)?;
        draft.set_prop(fields[0], keyword);
        Ok(())
    },
    print: print_spaced,
};

/// As [`SPACED`], for a reduction that may be absent.
pub(crate) const REDUCTION: Directive = Directive {
    parse: |p, draft, fields| {
        if p.at_keyword() {
            draft.set_prop(fields[0], Reduction::parse(p)?.to_attr());
        }
        Ok(())
    },
    print: print_spaced,
};

fn print_spaced(op: Op, p: &mut Printer<'_>, fields: &[Field]) {
    if let Some(keyword) = p.ir.prop(op, fields[0]) {
        p.stripped_attr(keyword);
    }
}

/// `keyword(%a : type {attrs}, ...)` or nothing. Adds to `arguments`, and returns the list of their attributes.
pub(crate) fn parse_attributions(
    p: &mut Parser<'_>,
    keyword: &str,
    arguments: &mut Vec<Argument>,
    has_attrs: bool,
) -> Result<Option<Attr>> {
    if !p.eat(keyword) {
        return Ok(None);
    }
    let attrs = p.list("(", ")", |p| {
        let (name, ty) = (p.argument_name()?, p.colon_type()?);
        let attrs = if has_attrs { p.optional_dictionary()? } else { Dictionary::EMPTY };
        arguments.push(Argument { name, ty, loc: p.optional_location()? });
        Ok(attrs)
    })?;
    Ok(function::attr_list(attrs.iter().copied()))
}

pub(crate) fn print_attributions(p: &mut Printer<'_>, keyword: &str, values: &[Value], attrs: Option<&[Attr]>) {
    if values.is_empty() {
        return;
    }
    emit!(p, " ", keyword, "(");
    p.separated(values.iter().enumerate(), |p, (index, &value)| {
        emit!(p, value, " : ", p.ir.ty(value));
        p.optional_dictionary(function::attrs_at(attrs.map(Attr::array), index));
    });
    p.put(")");
}

/// The attributes of `op` that are not among `shown`, which need not be properties.
pub(crate) fn other_attrs(p: &Printer<'_>, op: Op, shown: &[&str]) -> Dictionary {
    shown.iter().fold(p.all_attrs(op), |attrs, name| attrs.with(name, None))
}
