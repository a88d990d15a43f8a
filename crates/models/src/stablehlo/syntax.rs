//! Custom syntax. Most ops share one: operands, clauses such as `dims = [1]`, attributes and types.

use terrace_ir::{
    Argument, Attr, AttrDef, Draft, Field, Name, NewOp, Op, Parser, Printer, RegionStyle, Result, Traits, Type, Types,
    Value, bail, ensure,
};

use super::attrs::{self, lists, parse_list, text};
use super::{Compare, Composite, Convolution, CustomCall, DotGeneral, Reduce, Slice, While};

enum Clause {
    Number,
    List,
    Word(&'static AttrDef),
}

/// The properties that are written as `keyword = value`, in order.
static CLAUSES: &[(&str, &str, Clause)] = &[
    ("dims", "broadcast_dimensions", Clause::List),
    ("dims", "permutation", Clause::List),
    ("dims", "dimensions", Clause::List),
    ("dim", "dimension", Clause::Number),
    ("dim", "iota_dimension", Clause::Number),
    ("sizes", "slice_sizes", Clause::List),
    ("low", "edge_padding_low", Clause::List),
    ("high", "edge_padding_high", Clause::List),
    ("interior", "interior_padding", Clause::List),
    ("type", "fft_type", Clause::Word(&attrs::FFT_TYPE)),
    ("length", "fft_length", Clause::List),
    ("algorithm", "rng_algorithm", Clause::Word(&attrs::RNG_ALGORITHM)),
    ("distribution", "rng_distribution", Clause::Word(&attrs::DISTRIBUTION)),
];

fn parse_array(p: &mut Parser<'_>) -> Result<Attr> {
    Ok(Attr::dense_array(Type::I64, &parse_list(p)?))
}

pub fn parse(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    let (kind, mut count) = (draft.kind, 0);
    while p.at_operand() {
        draft.add_operand(Field::AllOperands, p.operand()?);
        count += 1;
        if !p.eat(",") {
            break;
        }
    }
    for (keyword, name, clause) in CLAUSES.iter().filter(|clause| kind.prop_named(clause.1).is_some()) {
        p.expect_all(&[keyword, "="])?;
        let value = match clause {
            Clause::Number => Attr::int(Type::I64, p.integer()?),
            Clause::List => parse_array(p)?,
            Clause::Word(def) => (def.parse)(p)?,
        };
        draft.set_attr(name, value);
        p.eat(",");
    }
    if kind.prop_named("exponent_bits").is_some() {
        p.expect_all(&["format", "="])?;
        let format = p.keyword()?.strip_prefix('e').and_then(|rest| rest.split_once('m'));
        let bits = format.and_then(|(exponent, mantissa)| exponent.parse::<i32>().ok().zip(mantissa.parse().ok()));
        let Some((exponent, mantissa)): Option<(i32, i32)> = bits else { bail!("expected a format such as 'e5m10'") };
        draft.set_attr("exponent_bits", Attr::int(Type::I32, exponent.into()));
        draft.set_attr("mantissa_bits", Attr::int(Type::I32, mantissa.into()));
    }
    p.attr_dict(draft)?;
    p.expect(":")?;
    if p.at("(") {
        return parse_function_type(p, draft);
    }
    let mut inputs = p.types()?;
    let mut result = inputs[inputs.len() - 1];
    if p.eat("->") {
        result = p.ty()?;
    } else if kind.name == "stablehlo.complex" {
        inputs = [super::types::part_like(result).unwrap_or(result); 2].into_iter().collect();
    } else {
        // The last type stands for the other operands too.
        ensure!(inputs.len() <= count.max(1), "has {count} operands, but {} types", inputs.len());
        inputs.resize(count, result);
    }
    draft.add_types(Field::AllOperands, &inputs);
    draft.add_type(Field::AllResults, result);
    Ok(())
}

fn parse_function_type(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    let (inputs, results) = p.functional_type()?;
    draft.add_types(Field::AllOperands, &inputs);
    draft.add_types(Field::AllResults, &results);
    Ok(())
}

/// The attributes, and then a function type.
fn parse_end(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    p.attr_dict(draft)?;
    p.expect(":")?;
    parse_function_type(p, draft)
}

/// The attributes, less the properties that were `shown`, and the colon.
fn print_attrs(op: Op, p: &mut Printer<'_>, shown: &[&str]) {
    let fields: Vec<Field> = shown.iter().filter_map(|name| p.ir.kind(op).prop_named(name)).collect();
    p.attr_dict(op, &fields);
    p.put(" : ");
}

fn print_end(op: Op, p: &mut Printer<'_>, shown: &[&str]) {
    print_attrs(op, p, shown);
    p.functional_type(p.ir.operands(op), p.ir.results(op));
}

fn print_operands(op: Op, p: &mut Printer<'_>) {
    if !p.ir.operands(op).is_empty() {
        p.put(" ");
        p.put(p.ir.operands(op));
    }
}

/// All that comes before the types.
fn print_start(op: Op, p: &mut Printer<'_>) {
    let ir = p.ir;
    let prop = |name| ir.prop(op, ir.kind(op).prop_named(name)?);
    let mut shown = vec!["exponent_bits", "mantissa_bits"];
    print_operands(op, p);
    for (keyword, name, clause) in CLAUSES {
        let Some(value) = prop(name) else { continue };
        let value = match clause {
            Clause::Number => value.as_i64().unwrap_or(0).to_string(),
            Clause::List => format!("{:?}", value.as_dense_array(Type::I64).unwrap_or(&[])),
            Clause::Word(_) => text(value).to_owned(),
        };
        p.put(format!("{} {keyword} = {value}", if ir.operands(op).is_empty() { "" } else { "," }));
        shown.push(name);
    }
    if let [Some(exponent), Some(mantissa)] = [shown[0], shown[1]].map(|name| prop(name)?.as_i64()) {
        p.put(format!(", format = e{exponent}m{mantissa}"));
    }
    print_attrs(op, p, &shown);
}

pub fn print_functional(op: Op, p: &mut Printer<'_>) {
    if p.ir.operands(op).is_empty() {
        return print_short(op, p);
    }
    print_start(op, p);
    p.functional_type(p.ir.operands(op), p.ir.results(op));
}

/// One type if all are the same.
pub fn print_short(op: Op, p: &mut Printer<'_>) {
    let (operands, results) = (p.ir.operands(op), p.ir.results(op));
    let skipped = usize::from(p.ir.is::<super::Select>(op));
    print_start(op, p);
    if operands[skipped..].iter().all(|&operand| p.ir.ty(operand) == p.ir.ty(results[0])) {
        p.types_of(&[&operands[..skipped], results].concat());
    } else {
        p.functional_type(operands, results);
    }
}

pub fn print_arrow(op: Op, p: &mut Printer<'_>) {
    print_start(op, p);
    p.types_of(p.ir.operands(op));
    p.put(" -> ");
    p.types_of(p.ir.results(op));
}

fn parse_pair(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    draft.add_operand(Field::AllOperands, p.operand()?);
    p.expect(",")?;
    draft.add_operand(Field::AllOperands, p.operand()?);
    Ok(())
}

pub fn parse_compare(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    draft.set_attr("comparison_direction", (attrs::DIRECTION.parse)(p)?);
    p.expect(",")?;
    parse_pair(p, draft)?;
    if p.eat(",") {
        draft.set_attr("compare_type", (attrs::ORDERING.parse)(p)?);
    }
    parse_end(p, draft)
}

pub fn print_compare(op: Compare, p: &mut Printer<'_>) {
    p.put(format!(" {},", text(op.comparison_direction)));
    print_operands(op.id, p);
    if let Some(ordering) = op.compare_type {
        p.put(format!(", {}", text(ordering)));
    }
    print_end(op.id, p, &["comparison_direction", "compare_type"]);
}

const SLICE_LISTS: [&str; 3] = ["start_indices", "limit_indices", "strides"];

pub fn parse_slice(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    draft.add_operand(Field::AllOperands, p.operand()?);
    let ranges: Vec<[i64; 3]> = p.list("[", "]", |p| {
        let start = p.integer()?;
        p.expect(":")?;
        Ok([start, p.integer()?, if p.eat(":") { p.integer()? } else { 1 }])
    })?;
    for (part, name) in SLICE_LISTS.into_iter().enumerate() {
        let list: Vec<i64> = ranges.iter().map(|range| range[part]).collect();
        draft.set_attr(name, Attr::dense_array(Type::I64, &list));
    }
    parse_end(p, draft)
}

pub fn print_slice(op: Slice, p: &mut Printer<'_>) {
    print_operands(op.id, p);
    p.put(" [");
    p.separated(op.start_indices.iter().zip(op.limit_indices).zip(op.strides), |p, ((start, limit), &stride)| {
        p.put(if stride == 1 { format!("{start}:{limit}") } else { format!("{start}:{limit}:{stride}") });
    });
    p.put("]");
    print_end(op.id, p, &SLICE_LISTS);
}

pub fn parse_dot(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    parse_pair(p, draft)?;
    let mut dims = vec![Vec::new(); 4];
    while p.eat(",") {
        let keyword = p.keyword()?;
        p.expect("=")?;
        match keyword {
            "batching_dims" | "contracting_dims" => {
                let first = if keyword == "batching_dims" { 0 } else { 2 };
                dims[first] = parse_list(p)?;
                p.expect("x")?;
                dims[first + 1] = parse_list(p)?;
            }
            "precision" => draft.set_attr("precision_config", Attr::array(&p.list("[", "]", attrs::PRECISION.parse)?)),
            "algorithm" => draft.set_attr("algorithm", (attrs::ALGORITHM.parse)(p)?),
            _ => bail!("has no clause '{keyword}'"),
        }
    }
    draft.set_attr("dot_dimension_numbers", attrs::from_lists(&attrs::DOT, &dims));
    parse_end(p, draft)
}

pub fn print_dot(op: DotGeneral, p: &mut Printer<'_>) {
    let [lhs_batch, rhs_batch, lhs_summed, rhs_summed] = lists(op.dot_dimension_numbers);
    print_operands(op.id, p);
    if !lhs_batch.is_empty() {
        p.put(format!(", batching_dims = {lhs_batch:?} x {rhs_batch:?}"));
    }
    p.put(format!(", contracting_dims = {lhs_summed:?} x {rhs_summed:?}"));
    if let Some(precisions) = op.precision_config {
        p.put(", precision = [");
        p.separated(precisions, |p, &precision| p.put(text(precision)));
        p.put("]");
    }
    if let Some(algorithm) = op.algorithm {
        p.put(format!(", algorithm = {}", text(algorithm)));
    }
    print_end(op.id, p, &["dot_dimension_numbers", "precision_config", "algorithm"]);
}

const WINDOW: [(&str, &str); 5] = [
    ("stride", "window_strides"),
    ("pad", "padding"),
    ("lhs_dilate", "lhs_dilation"),
    ("rhs_dilate", "rhs_dilation"),
    ("reverse", "window_reversal"),
];

pub fn parse_convolution(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    p.between("(", ")", |p| parse_pair(p, draft))?;
    p.expect_all(&["dim_numbers", "="])?;
    draft.set_attr("dimension_numbers", attrs::parse_layouts(p)?);
    p.expect_all(&[",", "window", "="])?;
    p.list("{", "}", |p| {
        let Some((keyword, name)) = WINDOW.into_iter().find(|entry| p.eat(entry.0)) else {
            return Err(p.expected("'stride', 'pad', 'lhs_dilate', 'rhs_dilate' or 'reverse'"));
        };
        p.expect("=")?;
        let value = match keyword {
            "pad" => {
                let pairs = p.list("[", "]", parse_list)?;
                ensure!(pairs.iter().all(|pair| pair.len() == 2), "must have two lengths in each padding");
                let lengths: Vec<Attr> = pairs.iter().flatten().map(|&length| Attr::int(Type::I64, length)).collect();
                Attr::dense(Type::tensor(&[pairs.len() as i64, 2], Type::I64), &lengths)
            }
            "reverse" => p.stripped_dense_array(Type::I1)?,
            _ => parse_array(p)?,
        };
        draft.set_attr(name, value);
        Ok(())
    })?;
    parse_end(p, draft)
}

pub fn print_convolution(op: Convolution, p: &mut Printer<'_>) {
    p.put("(");
    p.put(p.ir.operands(op.id));
    p.put(format!(") dim_numbers = {}, window = {{", attrs::layouts_text(op.dimension_numbers)));
    let list = |list: &[i64]| format!("{list:?}");
    let values = [
        op.window_strides.map(list),
        op.padding.map(|padding| format!("{:?}", super::geometry::numbers(padding).chunks(2).collect::<Vec<_>>())),
        op.lhs_dilation.map(list),
        op.rhs_dilation.map(list),
        op.window_reversal.map(|flags| format!("{:?}", flags.iter().map(|&flag| flag != 0).collect::<Vec<_>>())),
    ];
    let given = WINDOW.iter().zip(values).filter_map(|((keyword, _), value)| Some(format!("{keyword} = {}", value?)));
    p.separated(given, |p, entry| p.put(entry));
    p.put("}");
    print_end(op.id, p, &[&WINDOW.map(|entry| entry.1)[..], &["dimension_numbers"]].concat());
}

pub fn parse_reduce(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    let pairs = p.separated(|p| {
        p.between("(", ")", |p| {
            let input = p.operand()?;
            p.expect_all(&["init", ":"])?;
            Ok([input, p.operand()?])
        })
    })?;
    for part in 0..2 {
        draft.add_operands(Field::AllOperands, pairs.iter().map(|pair| pair[part]));
    }
    let applied = if p.eat("applies") { Some(p.keyword()?) } else { None };
    p.expect_all(&["across", "dimensions", "="])?;
    draft.set_attr("dimensions", parse_array(p)?);
    parse_end(p, draft)?;
    let region = if let Some(name) = applied {
        let is_binary = |kind: &terrace_ir::OpKind| {
            kind.operands.len() == 2 && kind.results.len() == 1 && kind.props.is_empty() && kind.regions.is_empty()
        };
        let kind = p.context.op(name).filter(|kind| is_binary(kind) && kind.traits.contains(Traits::Pure));
        let Some((kind, ty)) = kind.zip(draft.types(Field::AllOperands).nth(1)) else { bail!("cannot apply '{name}'") };
        let region = p.empty_region();
        p.builder(draft.loc).fill(region, &[ty, ty], |b, operands| {
            let combined = b.create(&NewOp { operands, result_types: &[ty], ..NewOp::of(kind) });
            let result = b.result(combined);
            super::return_(b, &[result]);
        });
        region
    } else {
        p.expect("reducer")?;
        let (mut totals, mut elements) = (Vec::new(), Vec::new());
        while p.eat("(") {
            totals.push(p.argument()?);
            p.expect(",")?;
            elements.push(p.argument()?);
            p.expect(")")?;
        }
        totals.append(&mut elements);
        p.region(&totals)?
    };
    draft.add_region(Field::Region(0), region);
    Ok(())
}

pub fn print_reduce(op: Reduce, p: &mut Printer<'_>) {
    let ir = p.ir;
    let halves = |values: &[Value]| {
        let (first, second) = values.split_at(values.len() / 2);
        first.iter().copied().zip(second.iter().copied()).collect::<Vec<_>>()
    };
    p.separated(halves(&op.operands), |p, (input, init)| {
        p.put("(");
        p.put(input);
        p.put(" init: ");
        p.put(init);
        p.put(")");
    });
    p.put(format!(" across dimensions = {:?}", op.dimensions));
    print_end(op.id, p, &["dimensions"]);
    p.newline();
    p.put(" reducer");
    for (total, element) in halves(ir.entry_args(op.body)) {
        p.put("(");
        p.separated([total, element], |p, argument| p.argument(argument, terrace_ir::Dictionary::EMPTY));
        p.put(") ");
    }
    p.region(op.body, RegionStyle::NO_ARGUMENTS);
}

pub fn parse_while(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    let names = p.list("(", ")", |p| {
        let name = p.argument_name()?;
        p.expect("=")?;
        draft.add_operand(Field::AllOperands, p.operand()?);
        Ok(name)
    })?;
    let types = if p.eat(":") { p.types()? } else { Types::new() };
    ensure!(types.len() == names.len(), "has {} operands, but {} types", names.len(), types.len());
    draft.add_types(Field::AllOperands, &types);
    draft.add_types(Field::AllResults, &types);
    p.attr_dict_with_keyword(draft)?;
    let arguments: Vec<Argument> = names.into_iter().zip(types).map(|(name, ty)| Argument::new(name, ty)).collect();
    for (index, keyword) in (0..).zip(["cond", "do"]) {
        p.expect(keyword)?;
        draft.add_region(Field::Region(index), p.region(&arguments)?);
    }
    Ok(())
}

/// The regions' arguments get the same names, since each region's count starts from the op's.
pub fn print_while(op: While, p: &mut Printer<'_>) {
    p.put("(");
    p.separated(p.ir.entry_args(op.body).iter().zip(&op.operands), |p, (&argument, &operand)| {
        p.put(argument);
        p.put(" = ");
        p.put(operand);
    });
    p.put(if op.operands.is_empty() { ")" } else { ") : " });
    p.types_of(&op.operands);
    p.attr_dict_with_keyword(op.id, &[]);
    p.newline();
    p.put("cond ");
    p.region(op.cond, RegionStyle::NO_ARGUMENTS);
    p.put(" do ");
    p.region(op.body, RegionStyle::NO_ARGUMENTS);
}

pub fn parse_barrier(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    p.attr_dict(draft)?;
    if p.eat("(") {
        return p.expect(")");
    }
    draft.add_operands(Field::AllOperands, p.operands()?);
    p.expect(":")?;
    let types = p.types()?;
    draft.add_types(Field::AllOperands, &types);
    draft.add_types(Field::AllResults, &types);
    Ok(())
}

pub fn print_barrier(op: Op, p: &mut Printer<'_>) {
    p.attr_dict(op, &[]);
    print_operands(op, p);
    p.put(if p.ir.operands(op).is_empty() { "()" } else { " : " });
    p.types_of(p.ir.operands(op));
}

pub fn parse_composite(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    draft.set_attr("name", Attr::string(p.string()?));
    draft.add_operands(Field::AllOperands, p.operands()?);
    parse_end(p, draft)
}

pub fn print_composite(op: Composite, p: &mut Printer<'_>) {
    p.put(" ");
    p.put(Attr::string(op.name));
    print_operands(op.id, p);
    print_end(op.id, p, &["name"]);
}

pub fn parse_custom_call(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    let target: Name = p.symbol_name()?;
    draft.set_attr("call_target_name", Attr::string(target));
    draft.add_operands(Field::AllOperands, p.between("(", ")", Parser::operands)?);
    parse_end(p, draft)
}

pub fn print_custom_call(op: CustomCall, p: &mut Printer<'_>) {
    p.put(" ");
    p.symbol_name(op.call_target_name);
    p.put("(");
    p.put(p.ir.operands(op.id));
    p.put(")");
    print_end(op.id, p, &["call_target_name"]);
}
