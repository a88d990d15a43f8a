//! The text of the ops. Most are a list of clauses in any order, and then a region.

mod arguments;
mod clauses;
mod loops;
mod maps;
mod names;

use terrace_ir::{Draft, Field, Op, Parser, Printer, RegionStyle, Result, emit};

use crate::ops::{AllocateDir, AtomicRead, AtomicUpdate, AtomicWrite, CriticalDeclare};
pub use loops::*;
pub use maps::*;
pub use names::*;

/// Clauses, the region if the op has one, and attributes.
pub fn parse_construct(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    clauses::parse(p, draft)?;
    if !draft.kind.regions.is_empty() {
        let arguments = arguments::parse(p, draft)?;
        let region = p.region(&arguments)?;
        p.complete_region(region, draft.kind, draft.loc);
        draft.add_region(Field::Region(0), region);
    }
    p.attr_dict(draft)
}

pub fn print_construct(op: Op, p: &mut Printer<'_>) {
    print_construct_without(op, p, &[]);
}

/// The syntax before the clauses has shown the properties `shown`.
fn print_construct_without(op: Op, p: &mut Printer<'_>, shown: &[Field]) {
    let mut shown = [shown, &clauses::print(op, p)].concat();
    if let Some(&region) = p.ir.regions(op).first() {
        let has_listed = arguments::print(op, p, &mut shown);
        let end = p.ir.entry(region).and_then(|block| p.ir.last_op(block));
        let is_implied =
            end.is_some_and(|end| Some(p.ir.kind(end)) == p.ir.kind(op).terminator() && p.ir.attrs(end).is_empty());
        p.put(" ");
        p.region(region, RegionStyle { arguments: !has_listed, terminator: !is_implied, empty_block: false });
    }
    p.attr_dict(op, &shown);
}

/// `%a, %b : type, type`.
fn parse_typed(p: &mut Parser<'_>, draft: &mut Draft, field: Field) -> Result {
    draft.add_operands(field, p.operands()?);
    p.expect(":")?;
    draft.add_types(field, &p.types()?);
    Ok(())
}

pub fn parse_critical_declare(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    draft.set(CriticalDeclare::SYM_NAME, p.symbol_name()?);
    parse_construct(p, draft)
}

pub fn print_critical_declare(op: CriticalDeclare, p: &mut Printer<'_>) {
    p.put(" ");
    p.symbol_name(op.sym_name);
    print_construct_without(op.id, p, &[CriticalDeclare::SYM_NAME.into()]);
}

pub fn parse_allocate_dir(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    p.between("(", ")", |p| parse_typed(p, draft, AllocateDir::VARIABLES))?;
    parse_construct(p, draft)
}

pub fn print_allocate_dir(op: AllocateDir, p: &mut Printer<'_>) {
    emit!(p, "(", op.variables, " : ", p.ir.types(&op.variables), ")");
    print_construct(op.id, p);
}

/// `%left = %right clauses : type, type`.
fn parse_assignment(p: &mut Parser<'_>, draft: &mut Draft, left: Field, right: Field) -> Result {
    draft.add_operand(left, p.operand()?);
    p.expect("=")?;
    draft.add_operand(right, p.operand()?);
    clauses::parse(p, draft)?;
    draft.add_type(left, p.colon_type()?);
    p.expect(",")?;
    draft.add_type(right, p.ty()?);
    Ok(())
}

pub fn parse_atomic_read(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    parse_assignment(p, draft, AtomicRead::V, AtomicRead::X)?;
    p.expect(",")?;
    draft.set(AtomicRead::ELEMENT_TYPE, p.ty()?);
    p.attr_dict(draft)
}

pub fn print_atomic_read(op: AtomicRead, p: &mut Printer<'_>) {
    emit!(p, " ", op.v, " = ", op.x);
    let mut shown = clauses::print(op.id, p);
    shown.push(AtomicRead::ELEMENT_TYPE.into());
    emit!(p, " : ", p.ir.ty(op.v), ", ", p.ir.ty(op.x), ", ", op.element_type);
    p.attr_dict(op.id, &shown);
}

pub fn parse_atomic_write(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    parse_assignment(p, draft, AtomicWrite::X, AtomicWrite::VALUE)?;
    p.attr_dict(draft)
}

pub fn print_atomic_write(op: AtomicWrite, p: &mut Printer<'_>) {
    emit!(p, " ", op.x, " = ", op.value);
    let shown = clauses::print(op.id, p);
    emit!(p, " : ", p.ir.ty(op.x), ", ", p.ir.ty(op.value));
    p.attr_dict(op.id, &shown);
}

pub fn parse_atomic_update(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    clauses::parse(p, draft)?;
    draft.add_operand(AtomicUpdate::X, p.operand()?);
    draft.add_type(AtomicUpdate::X, p.colon_type()?);
    let region = p.region(&[])?;
    p.complete_region(region, draft.kind, draft.loc);
    draft.add_region(AtomicUpdate::BODY, region);
    p.attr_dict(draft)
}

pub fn print_atomic_update(op: AtomicUpdate, p: &mut Printer<'_>) {
    let shown = clauses::print(op.id, p);
    emit!(p, " ", op.x, " : ", p.ir.ty(op.x), " ");
    p.region(op.body, RegionStyle::WHOLE);
    p.attr_dict(op.id, &shown);
}
