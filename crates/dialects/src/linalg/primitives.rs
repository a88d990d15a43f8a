//! `map`, `reduce`, `transpose` and `broadcast`, whose results follow from their outputs.

use terrace_ir::class::{AnyTensor, DenseI64Array};
use terrace_ir::decl::{Arity, Presence};
use terrace_ir::{
    Attr, Body, Builder, Dictionary, Draft, Field, Folded, Folder, Namer, NewOp, Op, OpKind, Parser, Printer,
    RegionStyle, Result, Type, Value, Values, Verifier, View, bail, emit, ensure, ops,
};

use super::generic::{name_elements, verify_structured};
use super::indexing::Indexing;
use super::scalar::Recipe;
use super::structured::{BUFFERIZE, OUTPUTS, Structure, effects, verify_arguments};
use super::syntax::{Signature, imply_body, parse_operands, print_operands};
use super::{DIALECT, TensorOrMemRef, Yield, operand_shape};
use crate::arith::FastMath;
use crate::shaping::Sizes;

const fn primitive(indexing: Indexing) -> Structure {
    Structure { indexing, recipe: Recipe::Written }
}

ops! {
    /// Computes each element from those at the same position. A body of one op may be given by its name.
    ///
    ///     %r = linalg.map { arith.addf } ins(%a, %b : tensor<8xf32>, tensor<8xf32>) outs(%c : tensor<8xf32>)
    #[op("linalg.map", traits(RecursiveEffects, SingleBlock), terminator = Yield, effects = effects)]
    #[op(implements(OUTPUTS, BUFFERIZE, primitive(Indexing::Identity)), parse = parse_with_body, print = print_with_body)]
    #[op(verify = verify_map, verify_regions = verify_structured, names = |op, namer| name(op.id, namer, "mapped"))]
    struct Map {
        #[read]
        inputs: Vec<Operand<TensorOrMemRef>>,
        #[read]
        #[write]
        init: Operand<TensorOrMemRef>,
        results: Vec<Def<AnyTensor>>,
        #[blocks(1)]
        body: Region,
    }

    /// Combines the elements along some dimensions of each input into the output that goes with it.
    ///
    ///     %r = linalg.reduce { arith.addf } ins(%a : tensor<4x8xf32>) outs(%b : tensor<4xf32>) dimensions = [1]
    #[op("linalg.reduce", traits(RecursiveEffects, SingleBlock), terminator = Yield, effects = effects)]
    #[op(implements(OUTPUTS, BUFFERIZE, primitive(Indexing::Reduction)), parse = parse_with_body, print = print_with_body)]
    #[op(verify = verify_reduce, verify_regions = verify_structured)]
    #[op(names = |op, namer| name(op.id, namer, "reduced"))]
    struct Reduce {
        /// The inputs, and as many outputs.
        arrays: Vec<Operand<TensorOrMemRef>>,
        dimensions: Prop<DenseI64Array>,
        results: Vec<Def<AnyTensor>>,
        #[blocks(1)]
        body: Region,
    }

    /// Copies the input so that dimension `i` of the output is its dimension `permutation[i]`.
    ///
    ///     %r = linalg.transpose ins(%a : tensor<4x8xf32>) outs(%b : tensor<8x4xf32>) permutation = [1, 0]
    #[op("linalg.transpose", traits(RecursiveEffects, SingleBlock), terminator = Yield, effects = effects)]
    #[op(implements(OUTPUTS, BUFFERIZE, primitive(Indexing::Transposition)), parse = parse_copying, print = print_parts)]
    #[op(verify = verify_transpose, verify_regions = verify_structured, fold = fold_transpose)]
    #[op(names = |op, namer| name(op.id, namer, "transposed"))]
    struct Transpose {
        #[read]
        input: Operand<TensorOrMemRef>,
        #[read]
        #[write]
        init: Operand<TensorOrMemRef>,
        permutation: Prop<DenseI64Array>,
        results: Vec<Def<AnyTensor>>,
        #[blocks(1)]
        body: Region,
    }

    /// Repeats the input along the `dimensions` of the output that it lacks.
    ///
    ///     %r = linalg.broadcast ins(%a : tensor<4xf32>) outs(%b : tensor<4x8xf32>) dimensions = [1]
    #[op("linalg.broadcast", traits(RecursiveEffects, SingleBlock), terminator = Yield, effects = effects)]
    #[op(implements(OUTPUTS, BUFFERIZE, primitive(Indexing::Broadcast)), parse = parse_copying, print = print_parts)]
    #[op(verify = verify_broadcast, verify_regions = verify_structured)]
    #[op(names = |op, namer| name(op.id, namer, "broadcasted"))]
    struct Broadcast {
        #[read]
        input: Operand<TensorOrMemRef>,
        #[read]
        #[write]
        init: Operand<TensorOrMemRef>,
        dimensions: Prop<DenseI64Array>,
        results: Vec<Def<AnyTensor>>,
        #[blocks(1)]
        body: Region,
    }
}

fn name(op: Op, namer: &mut Namer<'_>, result: &str) {
    namer.ir.results(op).first().into_iter().for_each(|&first| namer.set(first, result));
    name_elements(op, namer, "init");
}

/// The operands, the op's one property if it has one, and other attributes.
fn parse_parts(p: &mut Parser<'_>, draft: &mut Draft) -> Result<Signature> {
    let signature = parse_operands(p, draft)?;
    ensure!(!signature.types.is_empty(), "needs operands");
    let tensors = signature.types[signature.inputs..].iter().filter(|ty| ty.is_tensor());
    tensors.for_each(|&ty| draft.add_type(Field::Result(0), ty));
    if let Some(info) = draft.kind.props.first() {
        p.expect_all(&[info.name, "="])?;
        draft.set_prop(Field::Prop(0), p.stripped_dense_array(Type::I64)?);
    }
    p.attr_dict(draft)?;
    Ok(signature)
}

fn print_parts(op: Op, p: &mut Printer<'_>) {
    print_operands(op, p);
    if let (Some(info), Some(&Some(dims))) = (p.ir.kind(op).props.first(), p.ir.props(op).first()) {
        emit!(p, " ", info.name, " = [", dims.as_dense_array(Type::I64).unwrap_or_default(), "] ");
    }
    p.optional_dictionary(p.ir.attrs(op));
}

fn parse_copying(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    let elements = parse_parts(p, draft)?.elements();
    imply_body(p, draft, &elements, |_, elements| Ok(elements[0]))
}

/// What the op of a short form takes: a reduction starts with its output, and a map leaves that out.
fn payload_operands(kind: OpKind, elements: &[Value]) -> Values {
    let Some((output, inputs)) = elements.split_last() else { return Values::new() };
    let is_reduction = kind == Reduce::KIND;
    is_reduction.then_some(output).into_iter().chain(inputs).copied().collect()
}

/// Builds the op that a short form names, if it can have these parts.
fn build_payload(b: &mut Builder<'_>, name: &str, attrs: Dictionary, operands: &[Value], ty: Type) -> Result<Value> {
    let Some(kind) = b.scope.context.op(name) else { bail!("has the unknown op '{name}' as its body") };
    let fixed = kind.operands.iter().filter(|info| info.arity == Arity::One).count();
    let varies = kind.operands.iter().any(|info| info.arity == Arity::Many);
    let is_simple = kind.regions.is_empty() && kind.successors.is_empty() && kind.segments.is_none();
    ensure!(
        is_simple && kind.results.len() == 1 && (operands.len() == fixed || varies && operands.len() > fixed),
        "cannot apply '{kind}' to {} elements",
        operands.len()
    );
    let props: Vec<Option<Attr>> = kind.props.iter().map(|info| attrs.get(info.name)).collect();
    for (info, value) in kind.props.iter().zip(&props) {
        let is_valid = value.map_or(!matches!(info.presence, Presence::Required), info.spec.accepts);
        ensure!(is_valid, "needs '{}' of '{kind}' to be {}", info.name, info.spec.summary);
    }
    let attrs = attrs.entries().iter().copied().filter(|(name, _)| kind.prop_named(name.as_str()).is_none()).collect();
    let op = b.create(&NewOp { operands, result_types: &[ty], props: &props, attrs, ..NewOp::of(kind) });
    Ok(b.result(op))
}

fn parse_with_body(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    let short_form = |p: &mut Parser<'_>| Ok((p.keyword_or_string()?, p.optional_dictionary()?));
    let payload = p.at("{").then(|| p.between("{", "}", short_form)).transpose()?;
    let (elements, kind) = (parse_parts(p, draft)?.elements(), draft.kind);
    let Some((name, attrs)) = payload else {
        let arguments = if p.at("(") { p.list("(", ")", Parser::argument)? } else { Vec::new() };
        draft.add_region(Field::Region(0), p.region(&arguments)?);
        return Ok(());
    };
    imply_body(p, draft, &elements, |b, arguments| {
        build_payload(b, name.as_str(), attrs, &payload_operands(kind, arguments), elements[elements.len() - 1])
    })
}

/// The one op of a body that has a short form.
fn payload(ir: &Body, op: Op) -> Option<Op> {
    let block = ir.entry(ir.regions(op)[0])?;
    let (first, end) = (ir.first_op(block)?, ir.last_op(block)?);
    let is_short = ir.next_op(first) == Some(end)
        && ir.results(first).len() == 1
        && ir.operands(end) == ir.results(first)
        && ir.regions(first).is_empty()
        && !ir.operands(first).is_empty()
        && ir.operands(first) == &payload_operands(ir.kind(op), ir.args(block))[..];
    is_short.then_some(first)
}

fn print_with_body(op: Op, p: &mut Printer<'_>) {
    let (ir, body) = (p.ir, p.ir.regions(op)[0]);
    if let Some(payload) = payload(ir, op) {
        emit!(p, " { ", ir.kind(payload).name);
        let entries = p.all_attrs(payload).entries().iter().copied();
        p.optional_dictionary(entries.filter(|&(_, value)| value != FastMath::NONE.to_attr()).collect());
        p.put(" }");
        return print_parts(op, p);
    }
    print_parts(op, p);
    p.indented(|p| {
        p.newline();
        p.put("(");
        p.separated(ir.entry_args(body), |p, &argument| p.argument(argument, Dictionary::EMPTY));
        p.put(") ");
        p.region(body, RegionStyle::NO_ARGUMENTS);
    });
}

fn shape(ir: &Body, array: Value) -> &'static [i64] {
    operand_shape(ir.ty(array))
}

fn check_same_shape(ir: &Body, arrays: &[Value]) -> Result {
    match arrays.iter().find(|&&array| shape(ir, array) != shape(ir, arrays[0])) {
        Some(&other) => bail!("has different shapes in '{}' and '{}'", ir.ty(arrays[0]), ir.ty(other)),
        None => Ok(()),
    }
}

/// Checks that `narrow` is `wide` less `dimensions`.
fn check_dropped(ir: &Body, wide: Value, narrow: Value, dimensions: &[i64]) -> Result {
    let (sizes, ty) = (shape(ir, wide), ir.ty(wide));
    if let Some(dim) = dimensions.iter().find(|dim| !(0..sizes.len() as i64).contains(dim)) {
        bail!("names dimension {dim}, which '{ty}' lacks");
    }
    let kept: Sizes = (0..).zip(sizes).filter(|(dim, _)| !dimensions.contains(dim)).map(|(_, &size)| size).collect();
    ensure!(
        kept[..] == *shape(ir, narrow) && kept.len() + dimensions.len() == sizes.len(),
        "needs '{}' to have the shape of '{ty}' without the dimensions {dimensions:?}",
        ir.ty(narrow)
    );
    Ok(())
}

fn verify_map(op: Map, v: &Verifier<'_>) -> Result {
    verify_arguments(v, op.id)?;
    check_same_shape(v, v.operands(op.id))
}

fn verify_reduce(op: Reduce, v: &Verifier<'_>) -> Result {
    let (inputs, inits) = op.arrays.split_at(op.arrays.len() / 2);
    ensure!(!inputs.is_empty() && inputs.len() == inits.len(), "needs one or more inputs, and as many outputs");
    ensure!(op.dimensions.is_sorted_by(|a, b| a < b), "needs its dimensions in increasing order");
    check_same_shape(v, inputs)?;
    check_same_shape(v, inits)?;
    check_dropped(v, inputs[0], inits[0], op.dimensions)?;
    verify_arguments(v, op.id)
}

fn verify_broadcast(op: Broadcast, v: &Verifier<'_>) -> Result {
    check_dropped(v, op.init, op.input, op.dimensions)
}

/// Whether `dims` are distinct dimensions of an array of this rank.
pub(super) fn are_distinct_dims(dims: &[i64], rank: usize) -> bool {
    let mut seen = vec![false; rank];
    dims.iter().all(|&dim| seen.get_mut(dim as usize).is_some_and(|seen| !std::mem::replace(seen, true)))
}

fn verify_transpose(op: Transpose, v: &Verifier<'_>) -> Result {
    let (input, order) = (shape(v, op.input), op.permutation);
    ensure!(
        order.len() == input.len() && are_distinct_dims(order, input.len()),
        "needs a permutation of {} dimensions, but has {order:?}",
        input.len()
    );
    ensure!(
        order.iter().map(|&dim| &input[dim as usize]).eq(shape(v, op.init)),
        "cannot turn '{}' into '{}' by the permutation {order:?}",
        v.ty(op.input),
        v.ty(op.init)
    );
    Ok(())
}

fn fold_transpose(op: Transpose, f: &mut Folder) -> Option<Folded> {
    (op.permutation.is_sorted() && f.ty(*op.results.first()?) == f.ty(op.input)).then(|| op.input.into())
}
