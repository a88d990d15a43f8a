//! The clauses that name arguments of the region: `private(@recipe %outer -> %inner : type)` and the like.

use terrace_ir::{Argument, Attr, AttrClass, Draft, Field, Op, Parser, Printer, Result, Type, emit, ensure};

use crate::attrs::{ReductionModifier, ReductionModifierAttr};
use crate::fields::{self, ARGUMENT_CLAUSES, field};

/// What stands for "no map" in `private_maps`.
const UNMAPPED: i64 = -1;

pub fn parse(p: &mut Parser<'_>, draft: &mut Draft) -> Result<Vec<Argument>> {
    let mut arguments = Vec::new();
    for (word, name) in ARGUMENT_CLAUSES {
        if p.eat(word) {
            let Some(operands) = field(draft.kind, name) else { terrace_ir::bail!("takes no clause '{word}'") };
            p.between("(", ")", |p| parse_variables(p, draft, word, operands, &mut arguments))?;
            if let Some(barrier) = field(draft.kind, "private_needs_barrier")
                && word == "private"
                && p.eat("private_barrier")
            {
                draft.set_prop(barrier, Attr::unit());
            }
        }
    }
    Ok(arguments)
}

fn parse_variables(
    p: &mut Parser<'_>,
    draft: &mut Draft,
    word: &str,
    operands: Field,
    arguments: &mut Vec<Argument>,
) -> Result {
    let [modifier, by_reference, symbols, maps] =
        ["mod", "byref", "syms", "maps"].map(|it| field(draft.kind, &format!("{word}_{it}")));
    if let Some(modifier) = modifier.filter(|_| p.eat("mod")) {
        p.expect(":")?;
        draft.set_prop(modifier, ReductionModifierAttr::make(ReductionModifier::parse(p)?));
        p.expect(",")?;
    }
    let (mut flags, mut recipes, mut indices) = (Vec::new(), Vec::new(), Vec::new());
    let names = p.separated(|p| {
        flags.push(-i64::from(by_reference.is_some() && p.eat("byref")));
        if symbols.is_some() {
            recipes.push(p.attr()?);
        }
        draft.add_operand(operands, p.operand()?);
        p.expect("->")?;
        let name = p.argument_name()?;
        let index = |p: &mut Parser<'_>| p.expect_all(&["map_idx", "="]).and_then(|()| p.integer());
        indices.push(if maps.is_some() && p.at("[") { p.between("[", "]", index)? } else { UNMAPPED });
        Ok(name)
    })?;
    p.expect(":")?;
    let types = p.types()?;
    ensure!(types.len() == names.len(), "has {} variables in '{word}', but {} types", names.len(), types.len());
    draft.add_types(operands, &types);
    arguments.extend(names.into_iter().zip(types).map(|(name, ty)| Argument::new(name, ty)));
    if let Some(symbols) = symbols {
        draft.set_prop(symbols, Attr::array(&recipes));
    }
    if let Some(by_reference) = by_reference {
        draft.set_prop(by_reference, Attr::dense_array(Type::I1, &flags));
    }
    if let Some(maps) = maps {
        draft.set_prop(maps, Attr::dense_array(Type::I64, &indices));
    }
    Ok(())
}

/// Adds the properties that it stands for to `shown`. Returns whether the op can have any such clause.
pub fn print(op: Op, p: &mut Printer<'_>, shown: &mut Vec<Field>) -> bool {
    let (ir, mut has_any) = (p.ir, false);
    for (word, name) in ARGUMENT_CLAUSES {
        if field(ir.kind(op), name).is_none() {
            continue;
        }
        has_any = true;
        let props =
            ["mod", "byref", "syms", "maps", "needs_barrier"].map(|it| field(ir.kind(op), &format!("{word}_{it}")));
        shown.extend(props.into_iter().flatten());
        let [modifier, _, symbols, maps, barrier] = props.map(|field| ir.prop(op, field?));
        let (outer, inner) = (fields::values(ir, op, name), fields::arguments(ir, op, name));
        if inner.is_empty() {
            continue;
        }
        emit!(p, " ", word, "(");
        if let Some(modifier) = modifier.and_then(ReductionModifierAttr::read) {
            emit!(p, "mod: ", modifier, ", ");
        }
        p.separated(0..inner.len(), |p, index| {
            p.put(if fields::is_by_reference(ir, op, word, index) { "byref " } else { "" });
            if let Some(symbol) = symbols.and_then(|symbols| symbols.as_array()?.get(index)) {
                emit!(p, symbol, " ");
            }
            emit!(p, outer[index], " -> ", inner[index]);
            if let Some(map) =
                maps.and_then(|maps| maps.as_dense_array(Type::I64)?.get(index)).filter(|&&it| it != UNMAPPED)
            {
                emit!(p, " [map_idx=", map, "]");
            }
        });
        emit!(p, " : ", ir.types(outer), ")", if barrier.is_some() { " private_barrier" } else { "" });
    }
    has_any
}
