//! The old syntax of ops that still exist, outside the llvm dialect.

use terrace_dialects::arith::{CmpF, CmpI};
use terrace_dialects::bufferization::{ToBuffer, ToTensor};
use terrace_dialects::func::Func;
use terrace_dialects::linalg::{self, Fill};
use terrace_dialects::mixed;
use terrace_dialects::tensor::Empty;
use terrace_dialects::vector::{CombiningKind, Extract, Reduction};
use terrace_ir::decl::Syntax;
use terrace_ir::function::Signature;
use terrace_ir::{
    Attr, DYNAMIC, Draft, Field, FunctionType, Name, Op, Parser, Printer, Read, RegionStyle, Result, Type, TypeKind,
    View, bail, emit, ensure,
};

pub const FUNC: Syntax = Syntax::Handwritten { parse: parse_func, print: print_func };
pub const COMPARE: Syntax = Syntax::Handwritten { parse: parse_compare, print: print_compare };
pub const EXTRACT: Syntax = Syntax::Handwritten { parse: parse_extract, print: print_extract };
pub const REDUCTION: Syntax = Syntax::Handwritten { parse: parse_reduction, print: print_reduction };
pub const FILL: Syntax = Syntax::Handwritten { parse: parse_fill, print: print_fill };
pub const INIT_TENSOR: Syntax = Syntax::Handwritten { parse: parse_init_tensor, print: print_init_tensor };
pub const EXPAND: Syntax = Syntax::Handwritten { parse: parse_expand, print: print_expand };
pub const TO_MEMREF: Syntax = Syntax::Handwritten { parse: parse_counterpart, print: print_counterpart };
pub const TO_TENSOR: Syntax = TO_MEMREF;

/// Symbols had no visibility. A declaration now has to be private.
fn parse_func(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    draft.set(Func::SYM_NAME, p.symbol_name()?);
    let signature = Signature::parse(p, draft, false)?;
    draft.set(Func::FUNCTION_TYPE, FunctionType { inputs: &signature.inputs, results: &signature.results });
    p.attr_dict_with_keyword(draft)?;
    if p.at("{") {
        draft.add_region(Func::BODY, p.region(&signature.arguments)?);
    } else {
        draft.set(Func::SYM_VISIBILITY, Name::new("private"));
    }
    Ok(())
}

fn print_func(op: Op, p: &mut Printer<'_>) {
    let function = Func::read(p.ir, op);
    p.put(" ");
    p.symbol_name(function.sym_name);
    Signature::print(op, p, function.function_type, false);
    p.attr_dict_with_keyword(op, &(0..Func::KIND.props.len() as u8).map(Field::Prop).collect::<Vec<_>>());
    if p.ir.entry(function.body).is_some() {
        p.put(" ");
        p.region(function.body, RegionStyle::NO_ARGUMENTS);
    }
}

const INT_PREDICATES: &[&str] = &["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"];
const FLOAT_PREDICATES: &[&str] = &[
    "false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "ueq", "ugt", "uge", "ult", "ule", "une", "uno", "true",
];

/// `"slt", %a, %b : i32`.
fn parse_compare(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    let (name, is_float) = (p.string()?, draft.kind == CmpF::KIND);
    let names = if is_float { FLOAT_PREDICATES } else { INT_PREDICATES };
    let Some(number) = names.iter().position(|&known| name == known) else { bail!("has no predicate \"{name}\"") };
    draft.set_attr("predicate", Attr::int(Type::I64, number as i64));
    for field in [CmpI::LHS, CmpI::RHS] {
        p.expect(",")?;
        draft.add_operand(field, p.operand()?);
    }
    p.attr_dict(draft)?;
    draft.add_type(CmpI::LHS, p.colon_type()?);
    Ok(())
}

fn print_compare(op: Op, p: &mut Printer<'_>) {
    let ir = p.ir;
    let names = if ir.is::<CmpF>(op) { FLOAT_PREDICATES } else { INT_PREDICATES };
    let number = ir.attr(op, "predicate").and_then(Attr::as_i64).unwrap_or_default();
    emit!(p, " \"", names[number as usize], "\", ", ir.operands(op));
    p.attr_dict(op, ir.kind(op).prop_named("predicate").as_slice());
    emit!(p, " : ", ir.ty(ir.operands(op)[0]));
}

/// `[0, 1]`, where each number may have a type.
pub fn positions(p: &mut Parser<'_>) -> Result<Vec<i64>> {
    p.list("[", "]", |p| p.attr()?.as_i64().ok_or_else(|| p.error("expected a list of integers")))
}

/// `%v[0, 1] : vector<2x3x4xf32>`.
fn parse_extract(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    draft.add_operand(Extract::SOURCE, p.operand()?);
    let position = positions(p)?;
    draft.set(Extract::STATIC_POSITION, &position);
    p.attr_dict(draft)?;
    let ty = p.colon_type()?;
    let Some(vector) = ty.as_vector().filter(|vector| position.len() <= vector.rank()) else {
        bail!("cannot go that deep into '{ty}'")
    };
    draft.add_type(Extract::SOURCE, ty);
    draft.add_type(
        Extract::RESULT,
        if position.len() == vector.rank() { vector.element } else { vector.drop_front(position.len()).to_type() },
    );
    Ok(())
}

fn print_extract(op: Op, p: &mut Printer<'_>) {
    let extract = Extract::read(p.ir, op);
    emit!(p, " ", extract.source, "[", extract.static_position, "]");
    p.attr_dict(op, &[Extract::STATIC_POSITION.into()]);
    emit!(p, " : ", p.ir.ty(extract.source));
}

const COMBINERS: [(&str, CombiningKind); 11] = [
    ("add", CombiningKind::Add),
    ("mul", CombiningKind::Mul),
    ("minui", CombiningKind::MinUI),
    ("minsi", CombiningKind::MinSI),
    ("minf", CombiningKind::MinimumF),
    ("maxui", CombiningKind::MaxUI),
    ("maxsi", CombiningKind::MaxSI),
    ("maxf", CombiningKind::MaximumF),
    ("and", CombiningKind::And),
    ("or", CombiningKind::Or),
    ("xor", CombiningKind::Xor),
];

/// `"add", %v, %acc : vector<4xf32> into f32`.
fn parse_reduction(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    let name = p.string()?;
    let Some(&(_, combiner)) = COMBINERS.iter().find(|known| name == known.0) else { bail!("has no kind \"{name}\"") };
    draft.set(Reduction::COMBINER, combiner);
    p.expect(",")?;
    draft.add_operand(Reduction::SOURCE, p.operand()?);
    if p.eat(",") {
        draft.add_operand(Reduction::ACC, p.operand()?);
    }
    p.attr_dict(draft)?;
    draft.add_type(Reduction::SOURCE, p.colon_type()?);
    p.expect("into")?;
    draft.add_type(Reduction::RESULT, p.ty()?);
    Ok(())
}

fn print_reduction(op: Op, p: &mut Printer<'_>) {
    let (ir, reduction) = (p.ir, Reduction::read(p.ir, op));
    let name = COMBINERS.iter().find(|known| known.1 == reduction.combiner).map_or("", |known| known.0);
    emit!(p, " \"", name, "\", ", ir.operands(op));
    p.attr_dict(op, &[Reduction::COMBINER.into()]);
    emit!(p, " : ", ir.ty(reduction.source), " into ", ir.ty(reduction.result));
}

/// `(%x, %t) : f32, tensor<4xf32> -> tensor<4xf32>`.
fn parse_fill(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    let operands = p.between("(", ")", Parser::operands)?;
    p.attr_dict(draft)?;
    p.expect(":")?;
    let (&[value, output], &[element, ty]) = (&operands[..], &p.types()?[..]) else {
        bail!("takes a value and an output")
    };
    draft.add_operand(Fill::INPUTS, value);
    draft.add_type(Fill::INPUTS, element);
    draft.add_operand(Fill::OUTPUTS, output);
    draft.add_type(Fill::OUTPUTS, ty);
    draft.add_types(Fill::RESULTS, &p.optional_arrow_types()?);
    let body = p.empty_region();
    p.builder(draft.loc).fill(body, &[element; 2], |b, elements| linalg::yield_(b, &elements[..1]));
    draft.add_region(Fill::BODY, body);
    Ok(())
}

fn print_fill(op: Op, p: &mut Printer<'_>) {
    let ir = p.ir;
    emit!(p, "(", ir.operands(op), ")");
    p.attr_dict(op, &[]);
    emit!(p, " : ", ir.operand_types(op));
    p.optional_arrow_types(ir.result_types(op));
}

/// `[4, %n] : tensor<4x?xf32>`.
fn parse_init_tensor(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    let shape = p.list("[", "]", |p| {
        if p.at_operand() {
            p.operand().map(|size| draft.add_operand(Empty::SIZES, size)).map(|()| DYNAMIC)
        } else {
            p.integer()
        }
    })?;
    p.attr_dict(draft)?;
    let ty = p.colon_type()?;
    ensure!(ty.shape() == Some(&shape), "has other sizes than '{ty}'");
    draft.add_type(Empty::RESULT, ty);
    Ok(())
}

fn print_init_tensor(op: Op, p: &mut Printer<'_>) {
    let (ir, ty) = (p.ir, p.ir.result_types(op)[0]);
    emit!(p, " [", mixed::join(ty.shape().unwrap_or_default(), ir.operands(op)), "]");
    p.attr_dict(op, &[]);
    emit!(p, " : ", ty);
}

/// `%m [[0, 1]] : memref<6xf32> into memref<2x3xf32>`.
fn parse_expand(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    draft.add_operand(Field::Operand(0), p.operand()?);
    draft.set_attr("reassociation", p.attr()?);
    p.attr_dict(draft)?;
    draft.add_type(Field::Operand(0), p.colon_type()?);
    p.expect("into")?;
    let ty = p.ty()?;
    let Some(shape) = ty.shape().filter(|_| ty.has_static_shape()) else {
        bail!("is read only with a result of static shape")
    };
    draft.set_attr("static_output_shape", Attr::dense_array(Type::I64, shape));
    draft.add_type(Field::Result(0), ty);
    Ok(())
}

fn print_expand(op: Op, p: &mut Printer<'_>) {
    let ir = p.ir;
    emit!(p, " ", ir.operands(op)[0], " ", ir.attr(op, "reassociation").as_slice());
    p.optional_dictionary(ir.attrs(op));
    emit!(p, " : ", ir.operand_types(op)[0], " into ", ir.result_types(op));
}

/// `%x : memref<4xf32>`, for either direction between a memref and the tensor like it.
fn parse_counterpart(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    draft.add_operand(Field::Operand(0), p.operand()?);
    p.attr_dict(draft)?;
    let memref = p.colon_type()?;
    let element = memref.element_or_self();
    let tensor = memref
        .shape()
        .map_or_else(|| Type::new(TypeKind::UnrankedTensor(element)), |shape| Type::tensor(shape, element));
    let (from, to) = if draft.kind == ToBuffer::KIND { (tensor, memref) } else { (memref, tensor) };
    draft.add_type(Field::Operand(0), from);
    draft.add_type(Field::Result(0), to);
    Ok(())
}

fn print_counterpart(op: Op, p: &mut Printer<'_>) {
    let ir = p.ir;
    emit!(p, " ", ir.operands(op));
    p.attr_dict(op, &[]);
    emit!(p, " : ", if ir.is::<ToTensor>(op) { ir.operand_types(op)[0] } else { ir.result_types(op)[0] });
}
