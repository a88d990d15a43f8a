//! The text of loops, and of the ops that transform them.

use terrace_ir::{Argument, Draft, Parser, Printer, RegionStyle, Result, emit, ensure};

use super::{parse_construct, print_construct};
use crate::ops::{CanonicalLoop, LoopNest, Tile, UnrollHeuristic};

pub fn parse_loop_nest(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    let (names, ty) = (p.list("(", ")", Parser::argument_name)?, p.colon_type()?);
    for word in ["=", "to", "step"] {
        if word == "step" && p.eat("inclusive") {
            draft.set(LoopNest::LOOP_INCLUSIVE, ());
        }
        p.expect(word)?;
        let values = p.list("(", ")", Parser::operand)?;
        ensure!(values.len() == names.len(), "has {} values for {} loops", values.len(), names.len());
        draft.add_types(LoopNest::RANGES, &vec![ty; values.len()]);
        draft.add_operands(LoopNest::RANGES, values);
    }
    if p.eat("collapse") {
        let count = p.between("(", ")", Parser::integer)?;
        if count > 1 {
            draft.set(LoopNest::COLLAPSE_NUM_LOOPS, count);
        }
    }
    if p.eat("tiles") {
        draft.set(LoopNest::TILE_SIZES, &p.list("(", ")", Parser::integer)?);
    }
    let arguments: Vec<Argument> = names.into_iter().map(|name| Argument::new(name, ty)).collect();
    draft.add_region(LoopNest::BODY, p.region(&arguments)?);
    p.attr_dict(draft)
}

pub fn print_loop_nest(op: LoopNest, p: &mut Printer<'_>) {
    let (variables, [lower, upper, steps]) = (p.ir.entry_args(op.body), op.parts());
    emit!(p, " (", variables, ") : ", p.ir.ty(variables[0]), " = (", lower, ") to (", upper, ") ");
    emit!(p, if op.loop_inclusive { "inclusive " } else { "" }, "step (", steps, ") ");
    if op.collapse_num_loops > 1 {
        emit!(p, "collapse(", op.collapse_num_loops, ") ");
    }
    if let Some(sizes) = op.tile_sizes {
        emit!(p, "tiles(", sizes, ") ");
    }
    p.region(op.body, RegionStyle::NO_ARGUMENTS);
}

pub fn parse_canonical_loop(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    if p.at("(") {
        draft.add_operand(CanonicalLoop::HANDLE, p.between("(", ")", Parser::operand)?);
    }
    let variable = Argument::new(p.argument_name()?, p.colon_type()?);
    p.expect_all(&["in", "range"])?;
    draft.add_operand(CanonicalLoop::TRIP_COUNT, p.between("(", ")", Parser::operand)?);
    draft.add_type(CanonicalLoop::TRIP_COUNT, variable.ty);
    draft.add_region(CanonicalLoop::BODY, p.region(&[variable])?);
    p.attr_dict(draft)
}

pub fn print_canonical_loop(op: CanonicalLoop, p: &mut Printer<'_>) {
    if let Some(handle) = op.handle {
        emit!(p, "(", handle, ")");
    }
    emit!(p, " ", p.ir.entry_args(op.body), " : ", p.ir.ty(op.trip_count), " in range(", op.trip_count, ") ");
    p.region(op.body, RegionStyle::NO_ARGUMENTS);
    p.attr_dict(op.id, &[]);
}

pub fn parse_unroll(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    draft.add_operand(UnrollHeuristic::HANDLE, p.between("(", ")", Parser::operand)?);
    if p.eat("->") {
        p.expect_all(&["(", ")"])?;
    }
    p.attr_dict(draft)
}

pub fn print_unroll(op: UnrollHeuristic, p: &mut Printer<'_>) {
    emit!(p, "(", op.handle, ")");
    p.attr_dict(op.id, &[]);
}

pub fn parse_tile(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    if p.at("(") {
        draft.add_operands(Tile::GENERATED, p.list("(", ")", Parser::operand)?);
    }
    p.expect_all(&["<", "-"])?;
    draft.add_operands(Tile::TRANSFORMED, p.list("(", ")", Parser::operand)?);
    parse_construct(p, draft)
}

pub fn print_tile(op: Tile, p: &mut Printer<'_>) {
    p.put(" ");
    if !op.generated.is_empty() {
        emit!(p, "(", op.generated, ")");
    }
    emit!(p, " <- (", op.transformed, ")");
    print_construct(op.id, p);
}
