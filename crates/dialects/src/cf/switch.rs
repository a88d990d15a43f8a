//! The cases of `cf.switch`.

use terrace_ir::{
    Attr, Block, Builder, Directive, Draft, Int, Parser, Printer, Read, Result, Type, Value, Values, Verifier, emit,
    ensure,
};

use super::Switch;

#[derive(Clone, PartialEq)]
pub struct Case {
    pub value: Int,
    pub dest: Block,
    pub arguments: Values,
}

impl Switch {
    pub fn cases(&self) -> Vec<Case> {
        let values = self.case_values.and_then(Attr::as_dense).into_iter().flat_map(|values| values.bit_patterns());
        let mut arguments = self.case_arguments.iter().copied();
        let case = |((value, &dest), &count): ((Int, &Block), &i64)| Case {
            value,
            dest,
            arguments: arguments.by_ref().take(count as usize).collect(),
        };
        values.zip(&self.case_dests).zip(self.case_operand_segments).map(case).collect()
    }
}

fn values_attr(ty: Type, values: Vec<Int>) -> Option<Attr> {
    (!values.is_empty()).then(|| Attr::dense_from_bit_patterns(Type::vector(&[values.len() as i64], ty), values))
}

/// Builds a `cf.switch`.
pub fn switch_on(
    b: &mut Builder<'_>,
    flag: Value,
    default: Block,
    default_arguments: &[Value],
    cases: &[Case],
) -> Switch {
    let values = values_attr(b.ty(flag), cases.iter().map(|case| case.value.clone()).collect());
    let dests: Vec<Block> = cases.iter().map(|case| case.dest).collect();
    let arguments: Values = cases.iter().flat_map(|case| case.arguments.iter().copied()).collect();
    let segments: Vec<i64> = cases.iter().map(|case| case.arguments.len() as i64).collect();
    super::switch(b, flag, default, default_arguments, values, &dests, &arguments, &segments)
}

pub(super) fn verify_switch(op: Switch, v: &Verifier<'_>) -> Result {
    let values = op.case_values.and_then(Attr::as_dense);
    if let Some(element) = values.as_ref().map(|values| values.ty().element_or_self()) {
        ensure!(
            element == v.ty(op.flag),
            "'flag' type ('{}') should match case value type ('{element}')",
            v.ty(op.flag)
        );
    }
    let count = values.map_or(0, |values| values.len());
    ensure!(
        count == op.case_dests.len(),
        "number of case values ({count}) should match number of case destinations ({})",
        op.case_dests.len()
    );
    Ok(())
}

pub(super) const SWITCH_CASES: Directive =
    Directive { parse: |p, draft, _| parse_cases(p, draft), print: |op, p, _| print_cases(Switch::read(p.ir, op), p) };

fn parse_cases(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    let flag = draft.types(Switch::FLAG).next().and_then(|ty| Some((ty, ty.int_width()?)));
    let Some((ty, width)) = flag else { terrace_ir::bail!("needs an integer to switch on") };
    p.expect_all(&["default", ":"])?;
    p.successor_with_operands(draft, Switch::DEFAULT, Switch::DEFAULT_ARGUMENTS)?;
    let (mut values, mut segments) = (Vec::new(), Vec::new());
    while p.eat(",") {
        values.push(p.wrapping_int(width)?);
        p.expect(":")?;
        segments.push(p.successor_with_operands(draft, Switch::CASE_DESTS, Switch::CASE_ARGUMENTS)? as i64);
    }
    values_attr(ty, values).into_iter().for_each(|values| draft.set(Switch::CASE_VALUES, values));
    draft.set(Switch::CASE_OPERAND_SEGMENTS, &segments);
    Ok(())
}

fn print_cases(op: Switch, p: &mut Printer<'_>) {
    p.put("  default: ");
    p.successor_with_operands(op.default, &op.default_arguments);
    for case in op.cases() {
        p.put(",");
        p.newline();
        emit!(p, "  ", case.value.to_decimal(false), ": ");
        p.successor_with_operands(case.dest, &case.arguments);
    }
    if op.case_values.is_some() {
        p.newline();
    }
}
