//! The syntax that a format cannot describe.

use terrace_ir::{
    Argument, Attr, AttrDef, DYNAMIC, Diagnostic, Directive, Draft, EnumSpec, Field, Op, Params, Parser, Printer,
    Region, RegionStyle, Result, Severity, Type, Unresolved, Value, bail, emit, ensure,
};

use crate::attrs::{BlockSize, NanMode, ResizeMode, RoundingMode};
use crate::ops::{CondIf, Variable, WhileLoop, sizes_attr, sizes_in};

/// The properties whose values are bare keywords in the dictionary.
const KEYWORDS: [(&str, &AttrDef, EnumSpec); 4] = [
    ("block_size", BlockSize::DEF, BlockSize::CASES),
    ("mode", ResizeMode::DEF, ResizeMode::CASES),
    ("nan_mode", NanMode::DEF, NanMode::CASES),
    ("rounding_mode", RoundingMode::DEF, RoundingMode::CASES),
];

fn parse_entry(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    let (loc, name) = (p.loc(), p.keyword_or_string()?);
    p.expect("=")?;
    let keywords = KEYWORDS.iter().find(|it| name == it.0 && draft.kind.prop_named(it.0).is_some());
    let attr = match keywords {
        Some((_, def, cases)) if p.at_keyword() => {
            Attr::dialect(def, Params { ints: &[cases.parse(p)?], ..Params::NONE })
        }
        _ => p.attr()?,
    };
    if keywords.is_some() && attr.as_string().is_some() {
        // LLVM 21 wrote these as strings. LLVM 22 drops one without a word.
        let message = format!("'{name}' is ignored, since its value is a string; leave out the quotes");
        p.context.report(*Diagnostic::new(Severity::Warning, Some(loc), message));
        draft.kind.prop_named(name.as_str()).into_iter().for_each(|field| draft.omit(field));
        return Ok(());
    }
    ensure!(draft.take_attr(name.as_str()).is_none(), "has the attribute '{name}' twice");
    draft.set_attr(name.as_str(), attr);
    Ok(())
}

pub fn parse_with_keywords(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    draft.add_operands(Field::AllOperands, p.operands()?);
    if p.at("{") {
        p.list("{", "}", |p| parse_entry(p, draft))?;
    }
    p.expect(":")?;
    let (inputs, results) = p.functional_type()?;
    draft.add_types(Field::AllOperands, &inputs);
    draft.add_types(Field::AllResults, &results);
    Ok(())
}

pub fn print_with_keywords(op: Op, p: &mut Printer<'_>) {
    let ir = p.ir;
    emit!(p, " ", ir.operands(op));
    let mut entries = p.all_attrs(op).entries().to_vec();
    entries.retain(|entry| *entry != ("nan_mode".into(), NanMode::Propagate.to_attr()));
    if !entries.is_empty() {
        p.put(" {");
        p.separated(entries, |p, (name, attr)| {
            p.keyword_or_string(name.as_bytes());
            p.put(" = ");
            let own = KEYWORDS.iter().filter(|it| name == it.0 && ir.kind(op).prop_named(it.0).is_some());
            match own.filter_map(|it| Some((&it.2, attr.params(it.1)?))).next() {
                Some((cases, params)) => cases.print(params.ints[0], p),
                None => p.put(attr),
            }
        });
        p.put("}");
    }
    p.put(" : ");
    p.functional_type(ir.operands(op), ir.results(op));
}

/// `(%name = %value, ...)`, or nothing.
fn parse_assignments(p: &mut Parser<'_>) -> Result<Vec<(Unresolved, Unresolved)>> {
    if !p.at("(") {
        return Ok(Vec::new());
    }
    p.list("(", ")", |p| Ok((p.argument_name()?, p.expect("=").and_then(|()| p.operand())?)))
}

fn print_assignments(p: &mut Printer<'_>, region: Region, values: &[Value]) {
    if !values.is_empty() {
        p.put(" (");
        p.separated(p.ir.entry_args(region).iter().zip(values), |p, (&name, &value)| emit!(p, name, " = ", value));
        p.put(")");
    }
}

pub fn parse_if(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    draft.add_operand(CondIf::CONDITION, p.operand()?);
    let (has_inputs, inputs) = (p.at("("), parse_assignments(p)?);
    draft.add_type(CondIf::CONDITION, p.colon_type()?);
    let (types, results) =
        if has_inputs { p.functional_type()? } else { (Default::default(), p.optional_arrow_types()?) };
    ensure!(types.len() == inputs.len(), "has {} inputs, but {} types for them", inputs.len(), types.len());
    draft.add_operands(CondIf::INPUTS, inputs.iter().map(|input| input.1));
    draft.add_types(CondIf::INPUTS, &types);
    draft.add_types(CondIf::RESULTS, &results);
    draft.add_region(CondIf::THEN_GRAPH, p.region(&[])?);
    if p.eat("else") {
        draft.add_region(CondIf::ELSE_GRAPH, p.region(&[])?);
    }
    p.attr_dict(draft)
}

pub fn print_if(op: CondIf, p: &mut Printer<'_>) {
    emit!(p, " ", op.condition);
    print_assignments(p, op.then_graph, &op.inputs);
    emit!(p, " : ", p.ir.ty(op.condition));
    if !op.inputs.is_empty() {
        p.put(" (");
        p.types_of(&op.inputs);
        p.put(")");
    }
    p.arrow_types(p.ir.result_types(op.id));
    p.put(" ");
    p.region(op.then_graph, RegionStyle::WHOLE);
    p.put(" else ");
    p.region(op.else_graph, RegionStyle::WHOLE);
    p.attr_dict(op.id, &[]);
}

pub fn parse_while(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    let inputs = parse_assignments(p)?;
    p.expect(":")?;
    let (types, results) = p.functional_type()?;
    ensure!(types.len() == inputs.len(), "has {} inputs, but {} types for them", inputs.len(), types.len());
    draft.add_operands(WhileLoop::INPUTS, inputs.iter().map(|input| input.1));
    draft.add_types(WhileLoop::INPUTS, &types);
    draft.add_types(WhileLoop::RESULTS, &results);
    let arguments: Vec<Argument> = inputs.iter().zip(types).map(|(input, ty)| Argument::new(input.0, ty)).collect();
    draft.add_region(WhileLoop::COND_GRAPH, p.region(&arguments)?);
    p.expect("do")?;
    draft.add_region(WhileLoop::BODY_GRAPH, p.region(&[])?);
    p.attr_dict_with_keyword(draft)
}

pub fn print_while(op: WhileLoop, p: &mut Printer<'_>) {
    print_assignments(p, op.cond_graph, &op.inputs);
    p.put(" : ");
    p.functional_type(&op.inputs, &op.results);
    p.put(" ");
    p.region(op.cond_graph, RegionStyle::NO_ARGUMENTS);
    p.put(" do ");
    p.region(op.body_graph, RegionStyle::WHOLE);
    p.attr_dict_with_keyword(op.id, &[]);
}

impl Variable {
    /// `None` if its shape or its element type is invalid.
    pub(crate) fn tensor_type(&self) -> Option<Type> {
        let sizes = sizes_in(self.var_shape).filter(|sizes| sizes.iter().all(|&size| size >= -1))?;
        let shape: Vec<i64> = sizes.into_iter().map(|size| if size == -1 { DYNAMIC } else { size }).collect();
        self.element.is_tensor_element().then(|| Type::tensor(&shape, self.element))
    }
}

/// `= value` or `: type`.
pub const VARIABLE_CONTENTS: Directive = Directive {
    parse: |p, draft, _| {
        let ty = if p.eat("=") {
            let value = p.attr()?;
            draft.set_prop(Variable::INITIAL_VALUE, value);
            value.ty()
        } else {
            Some(p.colon_type()?)
        };
        let Some((shape, element)) = ty.and_then(|ty| ty.shape().zip(ty.element())) else {
            bail!("needs a ranked type, or a value that has one")
        };
        let sizes: Vec<i64> = shape.iter().map(|&size| if size == DYNAMIC { -1 } else { size }).collect();
        draft.set(Variable::VAR_SHAPE, sizes_attr(&sizes));
        draft.set(Variable::ELEMENT, element);
        Ok(())
    },
    print: |op, p, _| {
        let Some(variable) = p.ir.view::<Variable>(op) else { return };
        let ty = variable.tensor_type().unwrap_or(Type::NONE);
        match variable.initial_value {
            Some(value) => emit!(p, "= ", value),
            None => emit!(p, ": ", ty),
        }
    },
};
