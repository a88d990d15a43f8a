//! The old syntax of ops of the llvm dialect that still exist.

use terrace_dialects::llvm::{self, Call, ExtractValue, InsertValue, Load, ShuffleVector, Store};
use terrace_ir::decl::Syntax;
use terrace_ir::{Attr, Draft, Field, Op, Parser, Printer, Read, Result, Type, bail, emit, ensure};

use super::forms::positions;

pub const CALL: Syntax = Syntax::Handwritten { parse: parse_call, print: print_call };
pub const LOAD: Syntax = Syntax::Handwritten { parse: parse_load, print: print_access };
pub const STORE: Syntax = Syntax::Handwritten { parse: parse_store, print: print_access };
pub const EXTRACT_VALUE: Syntax =
    Syntax::Handwritten { parse: |p, draft| parse_member(p, draft, &[ExtractValue::CONTAINER]), print: print_member };
pub const INSERT_VALUE: Syntax = Syntax::Handwritten {
    parse: |p, draft| parse_member(p, draft, &[InsertValue::VALUE, InsertValue::CONTAINER]),
    print: print_member,
};
pub const SHUFFLE: Syntax = Syntax::Handwritten { parse: parse_shuffle, print: print_shuffle };

fn operands(p: &mut Parser<'_>, draft: &mut Draft, fields: &[Field]) -> Result {
    for (position, &field) in fields.iter().enumerate() {
        if position > 0 {
            p.expect(",")?;
        }
        draft.add_operand(field, p.operand()?);
    }
    Ok(())
}

/// `@f(%a) : (i32) -> i32`. The type of a callee that is a value is left out.
fn parse_call(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    let is_indirect = p.at_operand();
    if is_indirect {
        draft.add_operand(Call::CALLEE_OPERANDS, p.operand()?)
    } else {
        draft.set(Call::CALLEE, p.symbol_name()?)
    }
    draft.add_operands(Call::CALLEE_OPERANDS, p.between("(", ")", Parser::operands)?);
    p.attr_dict(draft)?;
    p.expect(":")?;
    let (inputs, mut results) = p.functional_type()?;
    results.retain(|ty| *ty != llvm::void());
    if is_indirect {
        let callee = llvm::func_type(results.first().copied().unwrap_or_else(llvm::void), &inputs, false);
        draft.add_type(Call::CALLEE_OPERANDS, llvm::typed_pointer(callee, 0));
    }
    draft.add_types(Call::CALLEE_OPERANDS, &inputs);
    draft.add_types(Call::RESULT, &results);
    draft.set(Call::OP_BUNDLE_SIZES, &[]);
    Ok(())
}

fn print_call(op: Op, p: &mut Printer<'_>) {
    let call = Call::read(p.ir, op);
    p.put(" ");
    match call.callee {
        Some(name) => p.symbol_name(name),
        None => p.put(call.callee_operands[0]),
    }
    emit!(p, "(", call.arguments(), ")");
    p.attr_dict(op, &[Call::CALLEE.into(), Call::VAR_CALLEE_TYPE.into(), Call::OP_BUNDLE_SIZES.into()]);
    p.put(" : ");
    p.functional_type(call.arguments(), call.result.as_slice());
}

/// `volatile %p : !llvm.ptr<f32>`, with `fields` as the operands. Returns the pointee.
fn parse_access(p: &mut Parser<'_>, draft: &mut Draft, fields: &[Field]) -> Result<Type> {
    if p.eat("volatile") {
        draft.set_attr("volatile_", Attr::unit());
    }
    operands(p, draft, fields)?;
    p.attr_dict(draft)?;
    let pointer = p.colon_type()?;
    let Some(pointee) = llvm::pointee(pointer) else { bail!("needs a pointer with a pointee type, not '{pointer}'") };
    draft.add_type(fields[fields.len() - 1], pointer);
    Ok(pointee)
}

fn parse_load(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    parse_access(p, draft, &[Load::ADDRESS]).map(|pointee| draft.add_type(Load::RESULT, pointee))
}

fn parse_store(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    parse_access(p, draft, &[Store::VALUE, Store::ADDRESS]).map(|pointee| draft.add_type(Store::VALUE, pointee))
}

fn print_access(op: Op, p: &mut Printer<'_>) {
    let (ir, operands) = (p.ir, p.ir.operands(op));
    emit!(p, if ir.attr(op, "volatile_").is_some() { " volatile " } else { " " }, operands);
    p.attr_dict(op, ir.kind(op).prop_named("volatile_").as_slice());
    emit!(p, " : ", ir.ty(operands[operands.len() - 1]));
}

/// `%x, %s[0 : i32] : type`.
fn parse_member(p: &mut Parser<'_>, draft: &mut Draft, fields: &[Field]) -> Result {
    operands(p, draft, fields)?;
    let position = positions(p)?;
    draft.set_attr("position", Attr::dense_array(Type::I64, &position));
    p.attr_dict(draft)?;
    let ty = p.colon_type()?;
    ensure!(llvm::type_at(ty, &position).is_some(), "has a position that is outside '{ty}'");
    draft.add_type(fields[fields.len() - 1], ty);
    Ok(())
}

fn print_member(op: Op, p: &mut Printer<'_>) {
    let (ir, operands) = (p.ir, p.ir.operands(op));
    p.put(" ");
    p.separated(operands.iter().rev(), |p, value| p.put(value));
    emit!(
        p,
        "[",
        ir.attr(op, "position").and_then(|position| position.as_dense_array(Type::I64)).unwrap_or_default(),
        "]"
    );
    p.optional_dictionary(ir.attrs(op));
    emit!(p, " : ", ir.ty(operands[0]));
}

/// `%a, %b [0 : i32, 1 : i32] : type, type`.
fn parse_shuffle(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    operands(p, draft, &[ShuffleVector::FIRST, ShuffleVector::SECOND])?;
    draft.set(ShuffleVector::MASK, &positions(p)?);
    p.attr_dict(draft)?;
    draft.add_type(ShuffleVector::FIRST, p.colon_type()?);
    p.expect(",")?;
    draft.add_type(ShuffleVector::SECOND, p.ty()?);
    Ok(())
}

fn print_shuffle(op: Op, p: &mut Printer<'_>) {
    let ir = p.ir;
    emit!(p, " ", ir.operands(op), " [");
    p.separated(ShuffleVector::read(ir, op).mask, |p, lane| emit!(p, lane, " : i32"));
    p.put("]");
    p.optional_dictionary(ir.attrs(op));
    emit!(p, " : ", ir.operand_types(op));
}
