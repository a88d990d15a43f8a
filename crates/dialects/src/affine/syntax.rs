//! The pieces of syntax that several ops share.

use terrace_ir::{
    AffineMap, Argument, AttrClass, Diagnostic, Draft, Field, Op, Parser, Printer, Region, RegionStyle, Result, Type,
    Value, emit, ensure,
};

/// An attribute of the class `C`.
pub(super) fn parse_attr<C: AttrClass>(p: &mut Parser<'_>) -> Result<C::Value<'static>> {
    let loc = p.loc();
    C::read(p.attr()?).ok_or_else(|| Diagnostic::error(loc, format!("expected {}", C::SPEC.summary)))
}

/// `(%dims)[%symbols]`, where the second list may be left out. Returns the length of each.
pub(super) fn parse_inputs(p: &mut Parser<'_>, draft: &mut Draft, field: Field) -> Result<(usize, usize)> {
    let dims = p.between("(", ")", Parser::operands)?;
    let symbols = if p.at("[") { p.between("[", "]", Parser::operands)? } else { Vec::new() };
    let counts = (dims.len(), symbols.len());
    draft.add_operands(field, dims.into_iter().chain(symbols));
    Ok(counts)
}

/// As [`parse_inputs`], with as many of each as `map` has.
pub(super) fn parse_inputs_of(p: &mut Parser<'_>, draft: &mut Draft, field: Field, map: AffineMap) -> Result {
    let (dims, symbols) = parse_inputs(p, draft, field)?;
    ensure!(dims == map.dims(), "has {dims} operands for {} dimensions", map.dims());
    ensure!(symbols == map.symbols(), "has {symbols} operands for {} symbols", map.symbols());
    Ok(())
}

pub(super) fn print_inputs(p: &mut Printer<'_>, map: AffineMap, operands: &[Value]) {
    let (dims, symbols) = operands.split_at(map.dims());
    emit!(p, "(", dims, ")");
    if !symbols.is_empty() {
        emit!(p, "[", symbols, "]");
    }
}

/// `%memref[%i + 1, symbol(%n)]`.
pub(super) fn parse_element(p: &mut Parser<'_>, draft: &mut Draft, memref: Field, inputs: Field) -> Result<AffineMap> {
    draft.add_operand(memref, p.operand()?);
    let (map, operands) = p.affine_map_of_values("[", "]")?;
    draft.add_operands(inputs, operands);
    Ok(map)
}

pub(super) fn print_element(p: &mut Printer<'_>, memref: Value, map: AffineMap, inputs: &[Value]) {
    emit!(p, " ", memref, "[");
    p.affine_map_of_values(map, inputs);
    p.put("]");
}

pub(super) fn parse_counter(p: &mut Parser<'_>) -> Result<Argument> {
    Ok(Argument::new(p.argument_name()?, Type::INDEX))
}

/// A region whose `affine.yield` may be left out.
pub(super) fn parse_body(p: &mut Parser<'_>, draft: &mut Draft, field: Field, arguments: &[Argument]) -> Result {
    let region = p.region(arguments)?;
    p.complete_region(region, draft.kind, draft.loc);
    draft.add_region(field, region);
    Ok(())
}

/// The terminator shows only if the op has results.
pub(super) fn print_body(p: &mut Printer<'_>, op: Op, region: Region) {
    p.put(" ");
    p.region(region, RegionStyle::NO_ARGUMENTS.with_terminator(!p.ir.results(op).is_empty()));
}

/// ` -> (types)`.
pub(super) fn print_result_types(p: &mut Printer<'_>, results: &[Value]) {
    p.put(" -> (");
    p.types_of(results);
    p.put(")");
}
