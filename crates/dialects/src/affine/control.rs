//! Sequential loops and conditionals.

use terrace_ir::class::{AffineMapAttr, AnyType, IndexAttr, IntegerSetAttr};
use terrace_ir::{
    AffineExpr, AffineMap, Argument, Attr, AttrClass, Body, Diagnostic, Draft, Field, Folded, Folder, IntegerSet,
    Parser, Printer, PropField, Read, Result, Type, Value, Verifier, bail, emit, ensure, ops,
};
use terrace_rewrite::{Bound, Comparison, LoopBounds, LoopLike, RegionBranch, Structure};

use super::roles::check_operands;
use super::syntax::{
    parse_attr, parse_body, parse_counter, parse_inputs_of, print_body, print_inputs, print_result_types,
};
use super::{Application, DIALECT, Extremum, Parallel};
use crate::scf;

ops! {
    /// Counts from the greatest result of one map up to, but not including, the least of another.
    /// The body takes the counter and the values carried between iterations.
    ///
    ///     %sum = affine.for %i = 0 to min affine_map<()[s0] -> (s0, 64)>()[%n] step 2 iter_args(%partial = %zero) -> (index) {
    ///       %next = arith.addi %partial, %i : index
    ///       affine.yield %next : index
    ///     }
    #[op("affine.for", traits(RecursiveEffects, AllocationScope), terminator = Yield)]
    #[op(parse = parse_for, print = print_for, verify_regions = verify_for, fold = fold_for)]
    #[op(implements(FOR_LOOP, RegionBranch::new(Structure::For)))]
    struct For {
        lower_inputs: Vec<Operand<{ Type::INDEX }>>,
        upper_inputs: Vec<Operand<{ Type::INDEX }>>,
        inits: Vec<Operand<AnyType>>,
        #[name("lowerBoundMap")]
        lower_map: Prop<AffineMapAttr>,
        #[name("upperBoundMap")]
        upper_map: Prop<AffineMapAttr>,
        step: Prop<IndexAttr>,
        results: Vec<Def<AnyType>>,
        #[blocks(1)]
        body: Region,
    }

    /// Runs the first region if `inputs` are a point of the set, and otherwise the second.
    ///
    ///     %r = affine.if affine_set<(d0)[s0] : (s0 - d0 >= 0)>(%i)[%n] -> index {
    ///       affine.yield %i : index
    ///     } else {
    ///       affine.yield %n : index
    ///     }
    #[op("affine.if", traits(RecursiveEffects, NoRegionArguments), terminator = Yield)]
    #[op(parse = parse_if, print = print_if, verify = verify_if, fold = fold_if)]
    #[op(implements(RegionBranch::new(Structure::Choice)))]
    struct If {
        inputs: Vec<Operand<{ Type::INDEX }>>,
        condition: Prop<IntegerSetAttr>,
        results: Vec<Def<AnyType>>,
        #[blocks(1)]
        then_region: Region,
        else_region: Region,
    }

    /// Ends a region, and hands values to the next iteration or to the results of the op around it.
    ///
    ///     affine.for %i = 0 to 8 {
    ///       affine.yield
    ///     }
    #[op("affine.yield", traits(Pure, Terminator, ReturnLike), parent(For, If, Parallel), verify = verify_yield)]
    #[format("attr-dict ($values^ `:` type($values))?")]
    struct Yield {
        values: Vec<Operand<AnyType>>,
    }
}

const FOR_LOOP: LoopLike = LoopLike {
    rank: |_, _| 1,
    bounds: |ir, op, _| {
        let op = For::read(ir, op);
        let [lower, upper] = [op.lower(), op.upper()].map(|bound| Bound::Map(bound.map, bound.operands));
        Some(LoopBounds { lower, upper, step: Bound::Constant(op.step), comparison: Comparison::Signed })
    },
    inits: Some(For::INITS),
    is_entered: |ir, op| For::read(ir, op).trip_count() > Some(0),
    ..LoopLike::OPAQUE
};

/// The fields that hold one bound of a loop, and which of its results counts.
type BoundFields = (PropField<AffineMapAttr>, Field, Extremum);

const LOWER: BoundFields = (For::LOWER_MAP, For::LOWER_INPUTS, Extremum::Max);
const UPPER: BoundFields = (For::UPPER_MAP, For::UPPER_INPUTS, Extremum::Min);

impl For {
    pub fn lower(&self) -> Application {
        Application::new(self.lower_map, &self.lower_inputs)
    }

    pub fn upper(&self) -> Application {
        Application::new(self.upper_map, &self.upper_inputs)
    }

    /// How often the body runs, if both bounds are constants.
    pub fn trip_count(&self) -> Option<u64> {
        let (lower, upper) = (self.lower_map.as_constant()?, self.upper_map.as_constant()?);
        (self.step > 0).then(|| upper.max(lower).abs_diff(lower).div_ceil(self.step.unsigned_abs()))
    }
}

impl If {
    /// The expressions that must be zero, or at least zero.
    pub fn constraints(&self) -> Application {
        Application::new(self.condition.constraints(), &self.inputs)
    }
}

fn verify_for(op: For, v: &Verifier<'_>) -> Result {
    let arguments = v.types(v.entry_args(op.body));
    let [Type::INDEX, carried @ ..] = &arguments[..] else {
        bail!("expects its body to take an 'index' as the induction variable")
    };
    for (map, inputs) in [(op.lower_map, &op.lower_inputs), (op.upper_map, &op.upper_inputs)] {
        check_operands(v, map, inputs)?;
        ensure!(!map.results().is_empty(), "needs at least one result in each bound");
    }
    let results = v.result_types(op.id);
    ensure!(v.types(&op.inits)[..] == *results, "needs an initial value for each result, of the same type");
    ensure!(carried == results, "needs a loop-carried argument for each result, of the same type");
    Ok(())
}

fn verify_if(op: If, v: &Verifier<'_>) -> Result {
    ensure!(op.results.is_empty() || v.entry(op.else_region).is_some(), "has results, and so needs an else region");
    check_operands(v, op.condition.constraints(), &op.inputs)
}

fn verify_yield(op: Yield, v: &Verifier<'_>) -> Result {
    let expected = v.parent(op.id).map_or(&[][..], |parent| v.result_types(parent));
    ensure!(op.values.len() == expected.len(), "has {} values for {} results", op.values.len(), expected.len());
    match v.types(&op.values).into_iter().zip(expected).find(|(found, expected)| found != *expected) {
        Some((found, expected)) => bail!("yields '{found}' for a result of type '{expected}'"),
        None => Ok(()),
    }
}

fn fold_for(op: For, f: &mut Folder) -> Option<Folded> {
    let mut changed = false;
    for (bound, (map, inputs, extremum)) in [(op.lower(), LOWER), (op.upper(), UPPER)] {
        let simpler = simplify_bound(bound.clone(), extremum, f);
        if simpler.map != bound.map {
            f.set(op.id, map, simpler.map);
            f.set_field(op.id, inputs, &simpler.operands);
            changed = true;
        }
    }
    let op = f.view::<For>(op.id)?;
    let results = if op.results.is_empty() { None } else { known_results(&op, f) };
    results.map(Folded::from_iter).or(changed.then_some(Folded::InPlace))
}

fn simplify_bound(bound: Application, extremum: Extremum, ir: &Body) -> Application {
    if let Some(number) = bound.numbers(ir).and_then(|numbers| extremum.of(numbers)) {
        return Application::new(AffineMap::constant(number), &[]);
    }
    let tidied = |bound: Application| bound.composed(ir).canonical(ir);
    // Upstream looks at the ranges after it composes a lower bound, but before it composes an upper one.
    let Application { map, operands } = match extremum {
        Extremum::Max => tidied(bound).without_losers(ir, extremum),
        Extremum::Min => tidied(bound.without_losers(ir, extremum)),
    };
    let mut results = map.results().to_vec();
    results.dedup();
    Application { map: map.with_results(&results), operands }
}

/// The results of a loop that never runs, or that only yields.
fn known_results(op: &For, ir: &Body) -> Option<Vec<Value>> {
    let trips = op.trip_count();
    if trips == Some(0) {
        return Some(op.inits.to_vec());
    }
    let (&counter, carried) = ir.entry_args(op.body).split_first()?;
    let only_op = ir.first_op(ir.entry(op.body)?).filter(|&first| ir.is::<Yield>(first))?;
    let result = |(index, &value): (usize, &Value)| match carried.iter().position(|&argument| argument == value) {
        Some(source) => (source == index || trips == Some(1)).then(|| op.inits[source]),
        None => (value != counter && trips.is_some()).then_some(value),
    };
    ir.operands(only_op).iter().enumerate().map(result).collect()
}

fn fold_if(op: If, f: &mut Folder) -> Option<Folded> {
    let old = op.constraints();
    let new = if old.uses_apply(f) { old.clone().composed(f) } else { old.clone() }.canonical(f);
    (new != old).then(|| {
        f.set(op.id, If::CONDITION, IntegerSet::new(new.map, op.condition.equalities()));
        f.set_operands(op.id, &new.operands);
        Folded::InPlace
    })
}

/// A number, a symbol, or a map with its operands.
fn parse_bound(p: &mut Parser<'_>, draft: &mut Draft, (prop, inputs, extremum): BoundFields) -> Result {
    let has_keyword = p.eat(extremum.keyword());
    let loc = p.loc();
    if p.at_operand() {
        draft.add_operand(inputs, p.operand()?);
        draft.set(prop, AffineMap::new(0, 1, &[AffineExpr::symbol(0)]));
        return Ok(());
    }
    let attr = p.attr_of_type(Type::INDEX)?;
    let Some(map) = attr.as_affine_map() else {
        let Some(number) = attr.as_i64() else { bail!("needs a number, a value or an affine map as each bound") };
        draft.set(prop, AffineMap::constant(number));
        return Ok(());
    };
    parse_inputs_of(p, draft, inputs, map)?;
    if map.results().len() > 1 && !has_keyword {
        return Err(Diagnostic::error(
            loc,
            format!("expected '{}' before a bound with several results", extremum.keyword()),
        ));
    }
    draft.set(prop, map);
    Ok(())
}

fn print_bound(p: &mut Printer<'_>, map: AffineMap, inputs: &[Value], extremum: Extremum) {
    match (map.results(), inputs) {
        ([result], []) if result.as_constant().is_some() => p.put(result),
        ([result], [symbol]) if result.as_symbol().is_some() => p.put(symbol),
        (results, _) => {
            if results.len() != 1 {
                emit!(p, extremum.keyword(), " ");
            }
            p.put(Attr::affine_map(map));
            print_inputs(p, map, inputs);
        }
    }
}

fn parse_for(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    let mut arguments = vec![parse_counter(p)?];
    for (word, bound) in [("=", LOWER), ("to", UPPER)] {
        p.expect(word)?;
        parse_bound(p, draft, bound)?;
    }
    let (has_step, loc) = (p.eat("step"), p.loc());
    let step = if has_step { p.attr_of_type(Type::INDEX)? } else { Attr::index(1) };
    if step.as_i64().is_none_or(|step| step < 0) {
        return Err(Diagnostic::error(loc, "expected a step that is a positive integer"));
    }
    draft.set_prop(For::STEP, step);
    if p.eat("iter_args") {
        let names = p.list("(", ")", |p| {
            let name = p.argument_name()?;
            p.expect("=")?;
            draft.add_operand(For::INITS, p.operand()?);
            Ok(name)
        })?;
        p.expect("->")?;
        let types = p.result_types()?;
        ensure!(names.len() == types.len(), "has {} loop-carried values for {} results", names.len(), types.len());
        [For::INITS, For::RESULTS].into_iter().for_each(|field| draft.add_types(field, &types));
        arguments.extend(names.into_iter().zip(types).map(|(name, ty)| Argument::new(name, ty)));
    }
    parse_body(p, draft, For::BODY, &arguments)?;
    p.attr_dict(draft)
}

fn print_for(op: For, p: &mut Printer<'_>) {
    let arguments = p.ir.args(scf::block(p.ir, op.body));
    emit!(p, " ", arguments[0], " = ");
    print_bound(p, op.lower_map, &op.lower_inputs, Extremum::Max);
    p.put(" to ");
    print_bound(p, op.upper_map, &op.upper_inputs, Extremum::Min);
    if op.step != 1 {
        emit!(p, " step ", op.step);
    }
    if !op.inits.is_empty() {
        p.put(" iter_args(");
        p.separated(arguments[1..].iter().zip(&op.inits), |p, (argument, init)| emit!(p, argument, " = ", init));
        p.put(")");
        print_result_types(p, &op.results);
    }
    print_body(p, op.id, op.body);
    p.attr_dict(op.id, &[For::LOWER_MAP.into(), For::UPPER_MAP.into(), For::STEP.into()]);
}

fn parse_if(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    let condition = parse_attr::<IntegerSetAttr>(p)?;
    draft.set(If::CONDITION, condition);
    parse_inputs_of(p, draft, If::INPUTS, condition.constraints())?;
    draft.add_types(If::RESULTS, &p.optional_arrow_types()?);
    parse_body(p, draft, If::THEN_REGION, &[])?;
    if p.eat("else") {
        parse_body(p, draft, If::ELSE_REGION, &[])?;
    }
    p.attr_dict(draft)
}

fn print_if(op: If, p: &mut Printer<'_>) {
    emit!(p, " ", IntegerSetAttr::make(op.condition));
    print_inputs(p, op.condition.constraints(), &op.inputs);
    p.optional_arrow_types(p.ir.result_types(op.id));
    print_body(p, op.id, op.then_region);
    if p.ir.entry(op.else_region).is_some() {
        p.put(" else");
        print_body(p, op.id, op.else_region);
    }
    p.attr_dict(op.id, &[If::CONDITION.into()]);
}
