//! The clauses that come in any order. An op takes each one for which it has the first field.

use terrace_ir::{Attr, AttrClass, Draft, Field, Op, OpKind, Parser, Printer, Result, Type, emit, ensure};

use super::parse_typed;
use crate::attrs::{Dependence, DependenceAttr, Order, OrderModifier, Schedule, ScheduleModifier};
use crate::fields::field;

/// What follows the clause's word.
#[derive(Clone, Copy)]
enum Form {
    /// Nothing.
    Flag,
    /// `(property)`.
    Prop,
    /// `(%a, %b)`.
    Untyped,
    /// `(%a, %b : type, type)`.
    Typed,
    /// `(strict, %a: type)`, with or without the modifier.
    Granularity,
    Aligned,
    Allocate,
    CopyPrivate,
    Depend,
    Hint,
    Linear,
    Members,
    NumTeams,
    Order,
    Schedule,
}

/// In the order in which they print.
const CLAUSES: &[(&str, Form, &[&str])] = &[
    ("cancellation_construct_type", Form::Prop, &["cancel_directive"]),
    ("align", Form::Prop, &["align"]),
    ("aligned", Form::Aligned, &["aligned_vars", "alignments"]),
    ("allocate", Form::Allocate, &["allocate_vars", "allocator_vars"]),
    ("allocator", Form::Untyped, &["allocator"]),
    ("ompx_bare", Form::Flag, &["bare"]),
    ("bind", Form::Prop, &["bind_kind"]),
    ("copyprivate", Form::CopyPrivate, &["copyprivate_vars", "copyprivate_syms"]),
    ("depend", Form::Depend, &["depend_vars", "depend_kinds"]),
    ("device", Form::Typed, &["device"]),
    ("dist_schedule_static", Form::Flag, &["dist_schedule_static"]),
    ("dist_schedule_chunk_size", Form::Typed, &["dist_schedule_chunk_size"]),
    ("filter", Form::Typed, &["filtered_thread_id"]),
    ("final", Form::Untyped, &["final_expr"]),
    ("grainsize", Form::Granularity, &["grainsize", "grainsize_mod"]),
    ("hint", Form::Hint, &["hint"]),
    ("if", Form::Untyped, &["if_expr"]),
    ("inclusive", Form::Typed, &["inclusive_vars"]),
    ("exclusive", Form::Typed, &["exclusive_vars"]),
    ("is_device_ptr", Form::Typed, &["is_device_ptr_vars"]),
    ("linear", Form::Linear, &["linear_vars", "linear_step_vars"]),
    ("map_entries", Form::Typed, &["maps"]),
    ("memory_order", Form::Prop, &["memory_order"]),
    ("mergeable", Form::Flag, &["mergeable"]),
    ("nogroup", Form::Flag, &["nogroup"]),
    ("nontemporal", Form::Typed, &["nontemporal_vars"]),
    ("nowait", Form::Flag, &["nowait"]),
    ("num_tasks", Form::Granularity, &["num_tasks", "num_tasks_mod"]),
    ("num_teams", Form::NumTeams, &["num_teams_upper", "num_teams_lower"]),
    ("num_threads", Form::Typed, &["num_threads"]),
    ("order", Form::Order, &["order", "order_mod"]),
    ("ordered", Form::Prop, &["ordered"]),
    ("par_level_simd", Form::Flag, &["par_level_simd"]),
    ("priority", Form::Typed, &["priority"]),
    ("proc_bind", Form::Prop, &["proc_bind_kind"]),
    ("safelen", Form::Prop, &["safelen"]),
    ("schedule", Form::Schedule, &["schedule_kind", "schedule_chunk", "schedule_mod", "schedule_simd"]),
    ("simdlen", Form::Prop, &["simdlen"]),
    ("sizes", Form::Typed, &["sizes"]),
    ("thread_limit", Form::Typed, &["thread_limit"]),
    ("untied", Form::Flag, &["untied"]),
    ("detach", Form::Typed, &["event_handle"]),
    ("lower_bound", Form::Typed, &["lower_bound"]),
    ("upper_bound", Form::Typed, &["upper_bound"]),
    ("extent", Form::Typed, &["extent"]),
    ("stride", Form::Typed, &["stride"]),
    ("start_idx", Form::Typed, &["start_idx"]),
    ("var_ptr_ptr", Form::Typed, &["var_ptr_ptr"]),
    ("mapper", Form::Prop, &["mapper_id"]),
    ("members", Form::Members, &["members", "members_index"]),
    ("bounds", Form::Untyped, &["bounds"]),
];

/// The word for each bit of a hint, from the lowest.
const HINTS: [&str; 4] = ["uncontended", "contended", "nonspeculative", "speculative"];

fn fields_of(kind: OpKind, names: &[&str]) -> Option<Vec<Field>> {
    names.iter().map(|name| field(kind, name)).collect()
}

pub fn parse(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    let mut seen = Vec::new();
    while let Some(&(word, form, names)) = CLAUSES.iter().find(|clause| p.at(clause.0)) {
        let Some(fields) = fields_of(draft.kind, names) else { break };
        ensure!(!seen.contains(&word), "has the clause '{word}' twice");
        seen.push(word);
        p.expect(word)?;
        match form {
            Form::Flag => draft.set_prop(fields[0], Attr::unit()),
            _ => p.between("(", ")", |p| parse_contents(p, draft, form, &fields))?,
        }
    }
    Ok(())
}

fn syntax_of(kind: OpKind, prop: Field) -> &'static terrace_ir::AttrSyntax {
    let Field::Prop(index) = prop else { unreachable!("the table names a property here") };
    &kind.props[usize::from(index)].spec.syntax
}

/// `%a : type`.
fn parse_one(p: &mut Parser<'_>, draft: &mut Draft, field: Field) -> Result {
    draft.add_operand(field, p.operand()?);
    draft.add_type(field, p.colon_type()?);
    Ok(())
}

fn parse_contents(p: &mut Parser<'_>, draft: &mut Draft, form: Form, fields: &[Field]) -> Result {
    let first = fields[0];
    match form {
        Form::Flag => {}
        Form::Prop => draft.set_prop(first, (syntax_of(draft.kind, first).parse)(p)?),
        Form::Untyped => draft.add_operands(first, p.separated(Parser::operand)?),
        Form::Typed => parse_typed(p, draft, first)?,
        Form::Granularity => {
            if !p.at_operand() {
                draft.set_prop(fields[1], (syntax_of(draft.kind, fields[1]).parse)(p)?);
                p.expect(",")?;
            }
            parse_one(p, draft, first)?;
        }
        Form::Aligned => {
            let alignments =
                p.separated(|p| parse_one(p, draft, first).and_then(|()| p.expect("->")).and_then(|()| p.attr()))?;
            draft.set_prop(fields[1], Attr::array(&alignments));
        }
        Form::Allocate => {
            p.separated(|p| {
                parse_one(p, draft, fields[1])?;
                p.expect("->")?;
                parse_one(p, draft, first)
            })?;
        }
        Form::CopyPrivate => {
            let functions = p.separated(|p| {
                draft.add_operand(first, p.operand()?);
                p.expect("->")?;
                let function = Attr::symbol(p.symbol_name()?);
                draft.add_type(first, p.colon_type()?);
                Ok(function)
            })?;
            draft.set_prop(fields[1], Attr::array(&functions));
        }
        Form::Depend => {
            let kinds = p.separated(|p| {
                let kind = DependenceAttr::make(Dependence::parse(p)?);
                p.expect("->")?;
                parse_one(p, draft, first).map(|()| kind)
            })?;
            draft.set_prop(fields[1], Attr::array(&kinds));
        }
        Form::Hint => {
            let bit =
                |p: &mut Parser<'_>| HINTS.iter().position(|word| p.eat(word)).ok_or_else(|| p.expected("a hint"));
            let bits = if p.eat("none") { Vec::new() } else { p.separated(bit)? };
            draft.set_prop(first, Attr::int(Type::I64, bits.into_iter().fold(0, |all, bit| all | 1 << bit)));
        }
        Form::Linear => {
            p.separated(|p| {
                draft.add_operand(first, p.operand()?);
                p.expect("=")?;
                draft.add_operand(fields[1], p.operand()?);
                p.colon_type().map(|ty| draft.add_type(first, ty))
            })?;
        }
        Form::Members => {
            draft.add_operands(first, p.operands()?);
            p.expect(":")?;
            let index = |p: &mut Parser<'_>| Ok(Attr::int(Type::I64, p.integer()?));
            let paths = p.separated(|p| Ok(Attr::array(&p.list("[", "]", index)?)))?;
            draft.set_prop(fields[1], Attr::array(&paths));
            p.expect(":")?;
            draft.add_types(first, &p.types()?);
        }
        Form::NumTeams => {
            if p.at_operand() {
                parse_one(p, draft, fields[1])?;
            }
            p.expect("to")?;
            parse_one(p, draft, first)?;
        }
        Form::Order => {
            if OrderModifier::CASES.starts(p) {
                draft.set_prop(fields[1], OrderModifier::parse(p)?.to_attr());
                p.expect(":")?;
            }
            draft.set_prop(first, Order::parse(p)?.to_attr());
        }
        Form::Schedule => parse_schedule(p, draft, fields)?,
    }
    Ok(())
}

fn parse_schedule(p: &mut Parser<'_>, draft: &mut Draft, fields: &[Field]) -> Result {
    let kind = Schedule::parse(p)?;
    draft.set_prop(fields[0], kind.to_attr());
    if matches!(kind, Schedule::Static | Schedule::Dynamic | Schedule::Guided) && p.eat("=") {
        parse_one(p, draft, fields[1])?;
    }
    let modifiers = if p.eat(",") { p.separated(ScheduleModifier::parse)? } else { Vec::new() };
    let (modifier, is_simd) = match modifiers[..] {
        [] => return Ok(()),
        [ScheduleModifier::Simd] => (ScheduleModifier::None, true),
        [only] => (only, false),
        [first, ScheduleModifier::Simd] if first != ScheduleModifier::Simd => (first, true),
        _ => terrace_ir::bail!("a schedule takes one modifier, which only 'simd' may follow"),
    };
    draft.set_prop(fields[2], modifier.to_attr());
    if is_simd {
        draft.set_prop(fields[3], Attr::unit());
    }
    Ok(())
}

/// Returns the fields that the op's clauses stand for.
pub fn print(op: Op, p: &mut Printer<'_>) -> Vec<Field> {
    let (ir, mut shown) = (p.ir, Vec::new());
    for &(word, form, names) in CLAUSES {
        let Some(fields) = fields_of(ir.kind(op), names) else { continue };
        let is_given = match fields[0] {
            Field::Prop(index) => {
                ir.prop(op, fields[0]).is_some_and(|value| !ir.kind(op).props[usize::from(index)].is_default(value))
            }
            operands => !ir.field_values(op, operands).is_empty(),
        };
        if is_given {
            emit!(p, " ", word);
            if !matches!(form, Form::Flag) {
                p.put("(");
                print_contents(op, p, form, &fields);
                p.put(")");
            }
        }
        shown.extend(fields);
    }
    shown
}

fn print_contents(op: Op, p: &mut Printer<'_>, form: Form, fields: &[Field]) {
    let ir = p.ir;
    let values = |index: usize| ir.field_values(op, fields[index]);
    let prop = |index: usize| ir.prop(op, fields[index]);
    let with_items = || values(0).iter().copied().zip(prop(1).and_then(Attr::as_array).unwrap_or_default());
    let print_prop = |p: &mut Printer<'_>, before: &str, index: usize, after: &str| {
        if let Some(value) = prop(index) {
            p.put(before);
            (syntax_of(ir.kind(op), fields[index]).print)(value, p);
            p.put(after);
        }
    };
    let print_typed = |p: &mut Printer<'_>, before: &str, index: usize| {
        if !values(index).is_empty() {
            emit!(p, before, values(index), " : ", ir.types(values(index)));
        }
    };
    match form {
        Form::Flag => {}
        Form::Prop => print_prop(p, "", 0, ""),
        Form::Untyped => p.put(values(0)),
        Form::Typed => print_typed(p, "", 0),
        Form::Granularity => {
            print_prop(p, "", 1, ", ");
            emit!(p, values(0), ": ", ir.types(values(0)));
        }
        Form::Aligned => {
            p.separated(with_items(), |p, (it, alignment)| emit!(p, it, " : ", ir.ty(it), " -> ", alignment))
        }
        Form::Allocate => p.separated(values(0).iter().zip(values(1)), |p, (&it, &allocator)| {
            emit!(p, allocator, " : ", ir.ty(allocator), " -> ", it, " : ", ir.ty(it));
        }),
        Form::CopyPrivate => {
            p.separated(with_items(), |p, (it, function)| emit!(p, it, " -> ", function, " : ", ir.ty(it)))
        }
        Form::Depend => p.separated(with_items(), |p, (it, &kind)| {
            emit!(p, DependenceAttr::read(kind).map_or("", Dependence::keyword), " -> ", it, " : ", ir.ty(it));
        }),
        Form::Hint => {
            let bits = prop(0).and_then(Attr::as_i64).unwrap_or(0);
            p.separated((0..HINTS.len()).filter(|bit| bits >> bit & 1 == 1), |p, bit| p.put(HINTS[bit]));
        }
        Form::Linear => {
            p.separated(values(0).iter().zip(values(1)), |p, (&it, &step)| emit!(p, it, " = ", step, " : ", ir.ty(it)));
        }
        Form::Members => {
            emit!(p, values(0), " : ");
            p.separated(prop(1).and_then(Attr::as_array).unwrap_or_default(), |p, path| {
                let indices: Vec<i64> = path.as_array().into_iter().flatten().filter_map(|it| it.as_i64()).collect();
                emit!(p, "[", indices, "]");
            });
            emit!(p, " : ", ir.types(values(0)));
        }
        Form::NumTeams => {
            print_typed(p, "", 1);
            print_typed(p, " to ", 0);
        }
        Form::Order => {
            print_prop(p, "", 1, ":");
            print_prop(p, "", 0, "");
        }
        Form::Schedule => {
            print_prop(p, "", 0, "");
            print_typed(p, " = ", 1);
            print_prop(p, ", ", 2, "");
            p.put(if prop(3).is_some() { ", simd" } else { "" });
        }
    }
}
