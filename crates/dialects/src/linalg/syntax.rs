//! The syntax that structured ops share.

use terrace_ir::class::array_of;
use terrace_ir::{
    Attr, Builder, Diagnostic, Dictionary, Draft, Field, Op, Parser, Printer, Result, Type, Types, Value, bail, emit,
    ensure,
};

use super::indexing::{Indexing, MEMOIZED_MAPS, maps_attr};
use super::scalar::Recipe;
use super::structured::{Structure, operand_element};
use super::{Elementwise, ElementwiseKind, TypeFn};
use crate::linalg;
use crate::shaping::DestinationStyle;

/// The types of the operands that were read.
pub(super) struct Signature {
    pub types: Types,
    pub inputs: usize,
}

impl Signature {
    pub fn elements(&self) -> Types {
        self.types.iter().map(|&ty| operand_element(ty)).collect()
    }
}

/// Gives the op each entry of a dictionary.
pub(super) fn set_all(draft: &mut Draft, attr: Attr) -> Result {
    let Some(dictionary) = Dictionary::from_attr(attr) else { bail!("expects a dictionary, but got {attr}") };
    dictionary.entries().iter().for_each(|&(name, value)| draft.set_attr(name.as_str(), value));
    Ok(())
}

/// `<{...}> {...} ins(%a : T) outs(%b : T)`, each part optional.
pub(super) fn parse_operands(p: &mut Parser<'_>, draft: &mut Draft) -> Result<Signature> {
    if p.at("<") {
        set_all(draft, p.angled(Parser::attr)?)?;
    }
    p.attr_dict(draft)?;
    let mut signature = Signature { types: Types::new(), inputs: 0 };
    for (index, keyword) in (0..).zip(["ins", "outs"]) {
        signature.inputs = signature.types.len();
        if !p.eat(keyword) {
            continue;
        }
        let field = if draft.kind.segments.is_some() { Field::Operand(index) } else { Field::AllOperands };
        p.expect("(")?;
        let operands = p.operands()?;
        p.expect(":")?;
        let types = p.types()?;
        ensure!(
            operands.len() == types.len(),
            "has {} operands in '{keyword}', but {} types",
            operands.len(),
            types.len()
        );
        p.expect(")")?;
        draft.add_operands(field, operands);
        draft.add_types(field, &types);
        signature.types.extend(types);
    }
    Ok(signature)
}

pub(super) fn print_operands(op: Op, p: &mut Printer<'_>) {
    let (inputs, outputs) = p.ir.operands(op).split_at(DestinationStyle::inits(p.ir, op).unwrap_or_default().start);
    for (opening, values) in [(" ins(", inputs), (" outs(", outputs)] {
        if !values.is_empty() {
            emit!(p, opening, values, " : ");
            p.types_of(values);
            p.put(")");
        }
    }
}

/// Gives the op a body that yields what `compute` makes of its arguments.
pub(super) fn imply_body(
    p: &mut Parser<'_>,
    draft: &mut Draft,
    elements: &[Type],
    compute: impl FnOnce(&mut Builder<'_>, &[Value]) -> Result<Value>,
) -> Result {
    let body = p.empty_region();
    draft.add_region(Field::Region(0), body);
    p.builder(draft.loc).fill(body, elements, |b, arguments| {
        let element = compute(b, arguments)?;
        linalg::yield_(b, &[element]);
        Ok(())
    })
}

/// All that follows the properties of a named op.
pub(super) fn parse_named(p: &mut Parser<'_>, draft: &mut Draft) -> Result<Signature> {
    let (kind, start) = (draft.kind, p.loc());
    let signature = parse_operands(p, draft)?;
    p.attr_dict(draft)?;
    let results = p.optional_arrow_types()?;
    draft.add_types(Field::Result(0), &results);

    let structure = draft.kind.interface::<Structure>().expect("the op is structured");
    let prop = |name| draft.prop(draft.kind.prop_named(name)?);
    let function = prop("kind").and_then(ElementwiseKind::from_attr);
    let recipe = function.map_or(structure.recipe, Recipe::Apply);
    let unsigned = prop("cast").and_then(TypeFn::from_attr) == Some(TypeFn::CastUnsigned);
    let (strides, dilations) = (prop("strides"), prop("dilations"));
    let (inputs, found) = (recipe.input_count().unwrap_or_default(), signature.types.len());
    if found != inputs + 1 {
        return Err(p.error(format!("'{kind}' takes {} operands, but has {found}", inputs + 1)));
    }
    imply_body(p, draft, &signature.elements(), |b, elements| recipe.build(b, elements, unsigned))
        .map_err(|error| Diagnostic::error(start, format!("'{kind}' {}", error.message)))?;
    if let (Indexing::Einsum(einsum), None) = (structure.indexing, kind.prop_named("indexing_maps")) {
        draft.take_attr(MEMOIZED_MAPS);
        draft.set_attr(MEMOIZED_MAPS, maps_attr(&einsum.maps(inputs, strides, dilations)));
    }
    Ok(signature)
}

pub(super) fn print_named(op: Op, p: &mut Printer<'_>) {
    let (ir, kind) = (p.ir, p.ir.kind(op));
    let function = ir.is::<Elementwise>(op).then_some("kind");
    let is_hidden =
        |name: &str| [MEMOIZED_MAPS, "operandSegmentSizes", "indexing_maps"].contains(&name) || function == Some(name);
    let props = kind.props.iter().zip(ir.props(op)).filter(|(_, value)| value.is_some()).map(|(info, _)| info.name);
    if !props.chain(ir.attrs(op).entries().iter().map(|(name, _)| name.as_str())).all(is_hidden) {
        let entries = p.all_attrs(op).entries().iter().copied();
        p.optional_dictionary(entries.filter(|(name, _)| !is_hidden(name.as_str())).collect());
    }
    print_operands(op, p);
    p.optional_arrow_types(ir.result_types(op));
}

/// `indexing_maps = [...]`, or nothing.
pub(super) fn parse_maps(p: &mut Parser<'_>) -> Result<Option<Attr>> {
    if !p.eat("indexing_maps") {
        return Ok(None);
    }
    p.expect("=")?;
    let maps = p.attr()?;
    let is_valid = array_of(maps, |item| item.as_affine_map().is_some()).is_some();
    if is_valid { Ok(Some(maps)) } else { Err(p.error("expected 'indexing_maps' to be an array of affine maps")) }
}

/// ` indexing_maps = [...]`, unless they are `usual`.
pub(super) fn print_maps(maps: Option<Attr>, usual: Option<Attr>, p: &mut Printer<'_>) {
    if let Some(maps) = maps.filter(|_| maps != usual) {
        emit!(p, " indexing_maps = ", maps);
    }
}
