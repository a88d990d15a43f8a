//! Hand-written syntax.

use terrace_ir::{
    Argument, Diagnostic, Directive, Draft, Field, Op, Parser, Printer, Region, RegionStyle, Result, Type, Unresolved,
    Value, emit,
};

use super::{ExecuteRegion, For, Forall, If, InParallel, IndexSwitch, Parallel, While};
use crate::mixed;

/// A region argument, and the operand that it starts as.
type Assignment = (Unresolved, Unresolved);

/// `(%a = %x, %b = %y)`.
fn parse_assignments(p: &mut Parser<'_>) -> Result<Vec<Assignment>> {
    p.list("(", ")", |p| {
        let name = p.argument_name()?;
        p.expect("=")?;
        Ok((name, p.operand()?))
    })
}

fn print_assignments(p: &mut Printer<'_>, prefix: &str, arguments: &[Value], operands: &[Value]) {
    if !operands.is_empty() {
        emit!(p, prefix, "(");
        p.separated(arguments.iter().zip(operands), |p, (argument, operand)| emit!(p, argument, " = ", operand));
        p.put(")");
    }
}

/// Puts the assigned operands in `field`, and returns the region arguments.
fn assign(draft: &mut Draft, field: Field, assignments: &[Assignment], types: &[Type]) -> Result<Vec<Argument>> {
    if assignments.len() != types.len() {
        let message = format!("expected {} types, one for each initial value, not {}", assignments.len(), types.len());
        return Err(Diagnostic::error(draft.loc, message));
    }
    draft.add_operands(field, assignments.iter().map(|assignment| assignment.1));
    draft.add_types(field, types);
    Ok(assignments.iter().zip(types).map(|(assignment, &ty)| Argument::new(assignment.0, ty)).collect())
}

/// `keyword(%a = %x) -> (type)` or nothing, for operands whose types the results have too.
fn parse_carried(p: &mut Parser<'_>, draft: &mut Draft, keyword: &str, fields: [Field; 2]) -> Result<Vec<Argument>> {
    if !p.eat(keyword) {
        return Ok(Vec::new());
    }
    let assignments = parse_assignments(p)?;
    p.expect("->")?;
    let types = p.result_types()?;
    draft.add_types(fields[1], &types);
    assign(draft, fields[0], &assignments, &types)
}

/// ` -> (types)`, or nothing for no results.
fn print_result_types(p: &mut Printer<'_>, results: &[Value]) {
    if !results.is_empty() {
        p.put(" -> (");
        p.types_of(results);
        p.put(")");
    }
}

/// A region whose terminator may be left out.
fn parse_body(p: &mut Parser<'_>, draft: &mut Draft, field: Field, arguments: &[Argument]) -> Result {
    let region = p.region(arguments)?;
    p.complete_region(region, draft.kind, draft.loc);
    draft.add_region(field, region);
    Ok(())
}

/// The terminator shows only if the op has results.
fn print_body(p: &mut Printer<'_>, op: Op, region: Region) {
    p.put(" ");
    p.region(region, RegionStyle::NO_ARGUMENTS.with_terminator(!p.ir.results(op).is_empty()));
}

/// `(%i, %j)`.
fn parse_counters(p: &mut Parser<'_>) -> Result<Vec<Argument>> {
    p.list("(", ")", |p| Ok(Argument::new(p.argument_name()?, Type::INDEX)))
}

pub(super) fn parse_for(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    if p.eat("unsigned") {
        draft.set(For::IS_UNSIGNED, ());
    }
    let counter = p.argument_name()?;
    for (word, field) in [("=", For::LOWER), ("to", For::UPPER), ("step", For::STEP)] {
        p.expect(word)?;
        draft.add_operand(field, p.operand()?);
    }
    let mut arguments = parse_carried(p, draft, "iter_args", [For::INITS, For::RESULTS])?;
    let ty = if p.eat(":") { p.ty()? } else { Type::INDEX };
    [For::LOWER, For::UPPER, For::STEP].into_iter().for_each(|field| draft.add_type(field, ty));
    arguments.insert(0, Argument::new(counter, ty));
    parse_body(p, draft, For::BODY, &arguments)?;
    p.attr_dict(draft)
}

pub(super) fn print_for(op: For, p: &mut Printer<'_>) {
    let (arguments, ty) = (p.ir.entry_args(op.body), p.ir.ty(op.lower));
    p.put(if op.is_unsigned { " unsigned " } else { " " });
    emit!(p, arguments[0], " = ", op.lower, " to ", op.upper, " step ", op.step);
    print_assignments(p, " iter_args", &arguments[1..], &op.inits);
    print_result_types(p, &op.results);
    if ty != Type::INDEX {
        // Upstream has two spaces here.
        emit!(p, "  : ", ty);
    }
    print_body(p, op.id, op.body);
    p.attr_dict(op.id, &[For::IS_UNSIGNED.into()]);
}

pub(super) fn parse_while(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    let assignments = if p.at("(") { parse_assignments(p)? } else { Vec::new() };
    p.expect(":")?;
    let (inputs, results) = p.functional_type()?;
    draft.add_types(While::RESULTS, &results);
    let arguments = assign(draft, While::INITS, &assignments, &inputs)?;
    draft.add_region(While::BEFORE, p.region(&arguments)?);
    p.expect("do")?;
    draft.add_region(While::AFTER, p.region(&[])?);
    p.attr_dict_with_keyword(draft)
}

pub(super) fn print_while(op: While, p: &mut Printer<'_>) {
    print_assignments(p, " ", p.ir.entry_args(op.before), &op.inits);
    p.put(" : ");
    p.functional_type(&op.inits, &op.results);
    p.put(" ");
    p.region(op.before, RegionStyle::NO_ARGUMENTS);
    p.put(" do ");
    p.region(op.after, RegionStyle::WHOLE);
    p.attr_dict_with_keyword(op.id, &[]);
}

pub(super) fn parse_if(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    draft.add_operand(If::CONDITION, p.operand()?);
    draft.add_types(If::RESULTS, &p.optional_arrow_types()?);
    parse_body(p, draft, If::THEN_REGION, &[])?;
    if p.eat("else") {
        parse_body(p, draft, If::ELSE_REGION, &[])?;
    }
    p.attr_dict(draft)
}

pub(super) fn print_if(op: If, p: &mut Printer<'_>) {
    emit!(p, " ", op.condition);
    print_result_types(p, &op.results);
    print_body(p, op.id, op.then_region);
    if p.ir.entry(op.else_region).is_some() {
        p.put(" else");
        print_body(p, op.id, op.else_region);
    }
    p.attr_dict(op.id, &[]);
}

/// `case 1 { ... }` for each case, on a line of its own.
pub(super) const CASES: Directive = Directive {
    parse: |p, draft, _| {
        let mut cases = Vec::new();
        while p.eat("case") {
            cases.push(p.integer()?);
            draft.add_region(IndexSwitch::CASE_REGIONS, p.region(&[])?);
        }
        draft.set(IndexSwitch::CASES, &cases);
        Ok(())
    },
    print: |op, p, _| {
        let Some(op) = p.ir.view::<IndexSwitch>(op) else { return };
        for (case, region) in op.cases.iter().zip(op.case_regions) {
            p.newline();
            emit!(p, "case ", case, " ");
            p.region(region, RegionStyle::NO_ARGUMENTS);
        }
    },
};

pub(super) fn parse_execute_region(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    draft.add_types(ExecuteRegion::RESULTS, &p.optional_arrow_types()?);
    if p.eat("no_inline") {
        draft.set(ExecuteRegion::NO_INLINE, ());
    }
    draft.add_region(ExecuteRegion::BODY, p.region(&[])?);
    p.attr_dict(draft)
}

pub(super) fn print_execute_region(op: ExecuteRegion, p: &mut Printer<'_>) {
    p.optional_arrow_types(p.ir.result_types(op.id));
    p.put(if op.no_inline { " no_inline " } else { " " });
    p.region(op.body, RegionStyle::NO_ARGUMENTS);
    p.attr_dict(op.id, &[ExecuteRegion::NO_INLINE.into()]);
}

pub(super) fn parse_parallel(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    let counters = parse_counters(p)?;
    for (word, field) in [("=", Parallel::LOWER), ("to", Parallel::UPPER), ("step", Parallel::STEPS)] {
        p.expect(word)?;
        let (loc, operands) = (p.loc(), p.list("(", ")", Parser::operand)?);
        if operands.len() != counters.len() {
            return Err(Diagnostic::error(loc, "expected one operand for each induction variable"));
        }
        draft.add_operands(field, operands);
    }
    if p.eat("init") {
        draft.add_operands(Parallel::INITS, p.list("(", ")", Parser::operand)?);
    }
    let types = p.optional_arrow_types()?;
    draft.add_types(Parallel::INITS, &types);
    draft.add_types(Parallel::RESULTS, &types);
    parse_body(p, draft, Parallel::BODY, &counters)?;
    p.attr_dict(draft)
}

pub(super) fn print_parallel(op: Parallel, p: &mut Printer<'_>) {
    emit!(p, " (", p.ir.entry_args(op.body), ") = (", op.lower, ") to (", op.upper, ") step (", op.steps, ")");
    if !op.inits.is_empty() {
        emit!(p, " init (", op.inits, ")");
    }
    p.optional_arrow_types(p.ir.result_types(op.id));
    p.put(" ");
    p.region(op.body, RegionStyle::NO_ARGUMENTS);
    p.attr_dict(op.id, &[]);
}

pub(super) fn parse_forall(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    let mut arguments = parse_counters(p)?;
    let upper = (Forall::DYNAMIC_UPPER, Forall::STATIC_UPPER);
    let lists: &[_] = if p.at("in") {
        draft.set(Forall::STATIC_LOWER, &vec![0; arguments.len()]);
        draft.set(Forall::STATIC_STEPS, &vec![1; arguments.len()]);
        &[("in", upper)]
    } else {
        &[
            ("=", (Forall::DYNAMIC_LOWER, Forall::STATIC_LOWER)),
            ("to", upper),
            ("step", (Forall::DYNAMIC_STEPS, Forall::STATIC_STEPS)),
        ]
    };
    for &(word, (dynamic, fixed)) in lists {
        p.expect(word)?;
        mixed::parse(p, draft, ["(", ")"], dynamic, fixed)?;
    }
    arguments.extend(parse_carried(p, draft, "shared_outs", [Forall::OUTPUTS, Forall::RESULTS])?);
    parse_body(p, draft, Forall::BODY, &arguments)?;
    p.attr_dict(draft)
}

pub(super) fn print_forall(op: Forall, p: &mut Printer<'_>) {
    let (counters, shared) = p.ir.entry_args(op.body).split_at(op.rank());
    let [lower, upper, steps] = op.grid();
    let all_are = |list: &[mixed::Mixed], number| list.iter().all(|entry| entry.constant(p.ir) == Some(number));
    if all_are(&lower, 0) && all_are(&steps, 1) {
        emit!(p, " (", counters, ") in (", upper, ")");
    } else {
        emit!(p, " (", counters, ") = (", lower, ") to (", upper, ") step (", steps, ")");
    }
    print_assignments(p, " shared_outs", shared, &op.outputs);
    print_result_types(p, &op.results);
    print_body(p, op.id, op.body);
    p.attr_dict(op.id, &[Forall::STATIC_LOWER.into(), Forall::STATIC_UPPER.into(), Forall::STATIC_STEPS.into()]);
}

pub(super) fn parse_in_parallel(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    parse_body(p, draft, InParallel::BODY, &[])?;
    p.attr_dict(draft)
}

pub(super) fn print_in_parallel(op: InParallel, p: &mut Printer<'_>) {
    print_body(p, op.id, op.body);
    p.attr_dict(op.id, &[]);
}
