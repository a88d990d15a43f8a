//! Structured control flow: loops and conditionals.

use terrace_dialects::llvm::LoopAnnotation;
use terrace_ir::class::{AnyType, ArrayAttr, DenseI32Array};
use terrace_ir::{
    Argument, Body, Draft, Field, Op, Parser, Printer, Read, Region, RegionStyle, Result, Type, Types, Unresolved,
    Value, Verifier, emit, ensure, ops,
};
use terrace_rewrite::{Bound, Comparison, LoopBounds, LoopLike, RegionBranch, Structure};

use super::DIALECT;
use crate::attrs::Reduction;

ops! {
    /// A counted loop, which includes its upper bound. With an extra `index` result, it also gives the final count.
    ///
    ///     %sum = fir.do_loop %i = %first to %last step %step iter_args(%partial = %zero) -> (index) {
    ///       %next = arith.addi %partial, %i : index
    ///       fir.result %next : index
    ///     }
    #[op("fir.do_loop", traits(RecursiveEffects), terminator = BlockResult)]
    #[op(parse = parse_do_loop, print = print_do_loop, verify = verify_do_loop)]
    #[op(implements(DO_LOOP, RegionBranch::new(Structure::For)))]
    struct DoLoop {
        first: Operand<{ Type::INDEX }>,
        last: Operand<{ Type::INDEX }>,
        step: Operand<{ Type::INDEX }>,
        reduced: Vec<Operand<AnyType>>,
        initial: Vec<Operand<AnyType>>,
        /// The iterations may run in any order.
        unordered: Flag,
        #[name("finalValue")]
        final_value: Flag,
        #[name("reduceAttrs")]
        reductions: Option<Prop<ArrayAttr>>,
        #[name("loopAnnotation")]
        annotation: Option<Prop<LoopAnnotation>>,
        results: Vec<Def<AnyType>>,
        #[blocks(1)]
        body: Region,
    }

    /// A counted loop that also stops once its condition is false. The condition is among its results.
    ///
    ///     %ok = fir.iterate_while (%i = %first to %last step %step) and (%going = %start) {
    ///       fir.result %going : i1
    ///     }
    #[op("fir.iterate_while", traits(RecursiveEffects), terminator = BlockResult)]
    #[op(parse = parse_iterate_while, print = print_iterate_while, verify = verify_iterate_while)]
    #[op(implements(ITERATE_WHILE, RegionBranch::new(Structure::For)))]
    struct IterateWhile {
        first: Operand<{ Type::INDEX }>,
        last: Operand<{ Type::INDEX }>,
        step: Operand<{ Type::INDEX }>,
        condition: Operand<{ Type::I1 }>,
        initial: Vec<Operand<AnyType>>,
        #[name("finalValue")]
        final_value: Flag,
        results: Vec<Def<AnyType>>,
        #[blocks(1)]
        body: Region,
    }

    /// Runs one of two regions.
    ///
    ///     %r = fir.if %c -> (f32) {
    ///       fir.result %a : f32
    ///     } else {
    ///       fir.result %b : f32
    ///     }
    #[op("fir.if", traits(RecursiveEffects, NoRegionArguments), terminator = BlockResult)]
    #[op(parse = parse_if, print = print_if, verify = verify_if)]
    #[op(implements(RegionBranch::CONDITIONAL))]
    struct If {
        condition: Operand<{ Type::I1 }>,
        region_weights: Option<Prop<DenseI32Array>>,
        results: Vec<Def<AnyType>>,
        #[blocks(1)]
        then_region: Region,
        #[blocks(..=1)]
        else_region: Region,
    }

    /// Gives the results of a conditional, or the values for a loop's next iteration.
    ///
    ///     fir.if %c {
    ///       fir.result
    ///     }
    #[op("fir.result", traits(Pure, Terminator, ReturnLike), parent(If, DoLoop, IterateWhile), verify = verify_result)]
    #[format("($values^ `:` type($values))? attr-dict")]
    struct BlockResult {
        values: Vec<Operand<AnyType>>,
    }

    /// Ends a block that the program never leaves, as after `STOP`.
    ///
    ///     func.func @never() {
    ///       fir.unreachable
    ///     }
    #[op("fir.unreachable", traits(Terminator))]
    #[format("attr-dict")]
    struct Unreachable {}
}

const DO_LOOP: LoopLike = LoopLike {
    rank: |_, _| 1,
    bounds: |ir, op, _| Some(bounds(ir, op)),
    inits: Some(DoLoop::INITIAL),
    is_parallel: |ir, op| DoLoop::read(ir, op).unordered,
    is_entered: |ir, op| bounds(ir, op).is_known_nonempty(ir),
};

/// It gives no bounds, as its condition may end it anywhere between them.
const ITERATE_WHILE: LoopLike = LoopLike { rank: |_, _| 1, inits: Some(IterateWhile::INITIAL), ..LoopLike::OPAQUE };

fn bounds(ir: &Body, op: Op) -> LoopBounds {
    let op = DoLoop::read(ir, op);
    let [lower, upper, step] = [op.first, op.last, op.step].map(Bound::Value);
    LoopBounds { lower, upper, step, comparison: Comparison::Inclusive }
}

/// `%i = %first to %last step %step`. Both loops have those three operands first.
fn parse_range(p: &mut Parser<'_>, draft: &mut Draft) -> Result<Argument> {
    let counter = Argument::new(p.argument_name()?, Type::INDEX);
    for (word, field) in [("=", DoLoop::FIRST), ("to", DoLoop::LAST), ("step", DoLoop::STEP)] {
        p.expect(word)?;
        draft.add_operand(field, p.operand()?);
    }
    Ok(counter)
}

fn print_range(p: &mut Printer<'_>, op: Op, body: Region) {
    let bounds = p.ir.operands(op);
    emit!(p, p.ir.entry_args(body)[0], " = ", bounds[0], " to ", bounds[1], " step ", bounds[2]);
}

fn parse_assignment(p: &mut Parser<'_>) -> Result<(Unresolved, Unresolved)> {
    Ok((p.argument_name()?, p.expect("=").and_then(|()| p.operand())?))
}

/// `iter_args(%a = %b, ...) -> (types)`, where either part may be missing. The last of the types are those of the
/// values in `field`. Returns the types before them.
fn parse_carried(p: &mut Parser<'_>, draft: &mut Draft, field: Field, arguments: &mut Vec<Argument>) -> Result<Types> {
    let carried = if p.eat("iter_args") { p.list("(", ")", parse_assignment)? } else { Vec::new() };
    let mut types = p.optional_arrow_types()?;
    ensure!(types.len() >= carried.len(), "carries {} values, but has {} types", carried.len(), types.len());
    for ((name, initial), ty) in carried.iter().zip(types.drain(types.len() - carried.len()..)) {
        arguments.push(Argument::new(*name, ty));
        draft.add_operand(field, *initial);
        draft.add_type(field, ty);
    }
    Ok(types)
}

fn print_carried(p: &mut Printer<'_>, arguments: &[Value], initial: &[Value]) {
    p.put(" iter_args(");
    p.separated(arguments.iter().zip(initial), |p, (argument, initial)| emit!(p, argument, " = ", initial));
    p.put(")");
}

fn parse_body(p: &mut Parser<'_>, draft: &mut Draft, field: Field, arguments: &[Argument]) -> Result {
    let region = p.region(arguments)?;
    p.complete_region(region, draft.kind, draft.loc);
    draft.add_region(field, region);
    Ok(())
}

fn parse_do_loop(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    let mut arguments = vec![parse_range(p, draft)?];
    if p.eat("unordered") {
        draft.set(DoLoop::UNORDERED, ());
    }
    if p.eat("reduce") {
        let reductions = p.list("(", ")", |p| {
            let reduction = p.stripped_attr(Reduction::DEF)?;
            draft.add_operand(DoLoop::REDUCED, p.expect("->").and_then(|()| p.operand())?);
            draft.add_type(DoLoop::REDUCED, p.colon_type()?);
            Ok(reduction)
        })?;
        draft.set(DoLoop::REDUCTIONS, &reductions);
    }
    let mut results = parse_carried(p, draft, DoLoop::INITIAL, &mut arguments)?;
    ensure!(results.len() <= 1, "has more results than the final count and the values that it carries");
    if !results.is_empty() {
        draft.set(DoLoop::FINAL_VALUE, ());
    }
    results.extend(draft.types(DoLoop::INITIAL));
    draft.add_types(DoLoop::RESULTS, &results);
    p.attr_dict_with_keyword(draft)?;
    parse_body(p, draft, DoLoop::BODY, &arguments)
}

fn print_do_loop(op: DoLoop, p: &mut Printer<'_>) {
    p.put(" ");
    print_range(p, op.id, op.body);
    p.put(if op.unordered { " unordered" } else { "" });
    if !op.reduced.is_empty() {
        p.put(" reduce(");
        p.separated(op.reductions.unwrap_or_default().iter().zip(&op.reduced), |p, (reduction, &variable)| {
            emit!(p, reduction, " -> ", variable, " : ", p.ir.ty(variable))
        });
        p.put(")");
    }
    if !op.initial.is_empty() {
        print_carried(p, &p.ir.entry_args(op.body)[1..], &op.initial);
        emit!(p, " -> (", p.ir.result_types(op.id), ")");
    } else if op.final_value {
        emit!(p, " -> ", p.ir.result_types(op.id));
    }
    p.attr_dict_with_keyword(op.id, &[DoLoop::UNORDERED.into(), DoLoop::FINAL_VALUE.into(), DoLoop::REDUCTIONS.into()]);
    p.put(" ");
    let shows_terminator = op.final_value || !op.initial.is_empty() || !op.reduced.is_empty();
    p.region(op.body, RegionStyle::NO_ARGUMENTS.with_terminator(shows_terminator));
}

/// Checks that a loop's region takes the counter and then `carried`, and that the loop gives those.
fn check_carried(op: Op, body: Region, carried: &[Value], final_value: bool, v: &Verifier<'_>) -> Result {
    let expected: Types = [Type::INDEX].into_iter().chain(v.types(carried)).collect();
    ensure!(
        v.types(v.entry_args(body)) == expected,
        "its region must take an index and then the values that it carries"
    );
    let results = &expected[usize::from(!final_value)..];
    ensure!(v.result_types(op) == results, "must give {results:?}, to match the values that it carries");
    Ok(())
}

fn verify_do_loop(op: DoLoop, v: &Verifier<'_>) -> Result {
    ensure!(!(op.unordered && op.final_value), "is unordered, so it has no final count");
    ensure!(op.reduced.len() == op.reductions.map_or(0, <[_]>::len), "needs an operator for each reduced variable");
    check_carried(op.id, op.body, &op.initial, op.final_value, v)
}

fn parse_iterate_while(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    let counter = p.between("(", ")", |p| parse_range(p, draft))?;
    p.expect("and")?;
    let (going, condition) = p.between("(", ")", parse_assignment)?;
    draft.add_operand(IterateWhile::CONDITION, condition);
    let mut arguments = vec![counter, Argument::new(going, Type::I1)];
    let mut results = parse_carried(p, draft, IterateWhile::INITIAL, &mut arguments)?;
    match results.len() {
        0 => results.push(Type::I1),
        _ => draft.set(IterateWhile::FINAL_VALUE, ()),
    }
    results.extend(draft.types(IterateWhile::INITIAL));
    draft.add_types(IterateWhile::RESULTS, &results);
    p.attr_dict_with_keyword(draft)?;
    parse_body(p, draft, IterateWhile::BODY, &arguments)
}

fn print_iterate_while(op: IterateWhile, p: &mut Printer<'_>) {
    let (arguments, results) = (p.ir.entry_args(op.body), p.ir.result_types(op.id));
    p.put(" (");
    print_range(p, op.id, op.body);
    emit!(p, ") and (", arguments[1], " = ", op.condition, ")");
    if !op.initial.is_empty() {
        print_carried(p, &arguments[2..], &op.initial);
    }
    if results.len() > 1 {
        emit!(p, " -> (", results[usize::from(!op.final_value)..], ")");
    }
    p.attr_dict_with_keyword(op.id, &[IterateWhile::FINAL_VALUE.into()]);
    p.put(" ");
    p.region(op.body, RegionStyle::NO_ARGUMENTS);
}

fn verify_iterate_while(op: IterateWhile, v: &Verifier<'_>) -> Result {
    check_carried(op.id, op.body, &v.operands(op.id)[3..], op.final_value, v)
}

fn parse_if(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    draft.add_operand(If::CONDITION, p.operand()?);
    if p.eat("weights") {
        draft.set_prop(If::REGION_WEIGHTS, p.between("(", ")", |p| p.stripped_dense_array(Type::I32))?);
    }
    draft.add_types(If::RESULTS, &p.optional_arrow_types()?);
    parse_body(p, draft, If::THEN_REGION, &[])?;
    if p.eat("else") {
        parse_body(p, draft, If::ELSE_REGION, &[])?;
    }
    p.attr_dict(draft)
}

fn print_if(op: If, p: &mut Printer<'_>) {
    emit!(p, " ", op.condition);
    op.region_weights.into_iter().for_each(|weights| emit!(p, " weights([", weights, "])"));
    if !op.results.is_empty() {
        emit!(p, " -> (", p.ir.result_types(op.id), ")");
    }
    let style = RegionStyle::NO_ARGUMENTS.with_terminator(!op.results.is_empty());
    p.put(" ");
    p.region(op.then_region, style);
    if p.ir.entry(op.else_region).is_some() {
        p.put(" else ");
        p.region(op.else_region, style);
    }
    p.attr_dict(op.id, &[If::REGION_WEIGHTS.into()]);
}

fn verify_if(op: If, v: &Verifier<'_>) -> Result {
    ensure!(op.results.is_empty() || v.entry(op.else_region).is_some(), "has results, so it needs an 'else' region");
    let weights = op.region_weights.unwrap_or_default();
    ensure!(matches!(weights.len(), 0 | 2), "has {} weights for its 2 regions", weights.len());
    ensure!(weights != [0, 0], "cannot give both regions a weight of zero");
    Ok(())
}

fn verify_result(op: BlockResult, v: &Verifier<'_>) -> Result {
    let (given, wanted) = (v.types(&op.values), v.parent(op.id).map_or(&[][..], |parent| v.result_types(parent)));
    ensure!(given[..] == *wanted, "gives {given:?}, but its parent has the results {wanted:?}");
    Ok(())
}
