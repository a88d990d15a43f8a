//! The named ops that work element by element. The table has those with nothing of their own.

use terrace_ir::class::{AnyShaped, AnyType, RankedTensor};
use terrace_ir::{
    AffineMap, Attr, Builder, Draft, NewOp, Op, Parser, Printer, Result, Type, Types, Value, Verifier, bail, emit,
    ensure, ops,
};

use super::generic::verify_structured;
use super::indexing::{Indexing, MEMOIZED_MAPS, maps_attr};
use super::scalar::Recipe;
use super::structured::{BUFFERIZE, OUTPUTS, Structure, effects, operand_element, operand_shape};
use super::syntax::{parse_maps, parse_named, print_maps, print_named};
use super::{DIALECT, ElementwiseKind, TypeFn, Yield};
use crate::memref::fold_operand_casts;
use crate::vector::MapArray;

const CONVERSION: Structure = Structure { indexing: Indexing::Identity, recipe: Recipe::Convert };

ops! {
    /// Sets every element of the output to a scalar.
    ///
    ///     linalg.fill ins(%x : f32) outs(%m : memref<?x8xf32>)
    #[op("linalg.fill", traits(RecursiveEffects, SingleBlock), terminator = Yield, effects = effects)]
    #[op(implements(OUTPUTS, BUFFERIZE, CONVERSION), parse = |p, draft| parse_named(p, draft).map(drop), print = print_named)]
    #[op(verify = verify_fill, verify_regions = verify_structured, fold = fold_operand_casts)]
    struct Fill {
        #[read]
        inputs: Vec<Operand<AnyType>>,
        #[read]
        #[write]
        outputs: Vec<Operand<AnyShaped>>,
        results: Vec<Def<RankedTensor>>,
        body: Region,
    }

    /// Copies the input, converted to the element type of the output.
    ///
    ///     linalg.copy ins(%a : memref<?xi8>) outs(%b : memref<?xf32>)
    #[op("linalg.copy", traits(RecursiveEffects, SingleBlock), terminator = Yield, effects = effects)]
    #[op(implements(OUTPUTS, BUFFERIZE, CONVERSION), parse = |p, draft| parse_named(p, draft).map(drop), print = print_named)]
    #[op(verify = verify_named, verify_regions = verify_structured, fold = fold_operand_casts)]
    struct CopyOp {
        #[read]
        inputs: Vec<Operand<AnyType>>,
        #[read]
        #[write]
        outputs: Vec<Operand<AnyShaped>>,
        cast: Option<Prop<TypeFn>>,
        results: Vec<Def<RankedTensor>>,
        body: Region,
    }

    /// Applies a function to each element. The maps may transpose and broadcast the inputs.
    ///
    ///     linalg.elementwise kind=#linalg.elementwise_kind<exp> ins(%a : memref<8xf32>) outs(%b : memref<8xf32>)
    #[op("linalg.elementwise", traits(RecursiveEffects, SingleBlock), terminator = Yield, effects = effects)]
    #[op(implements(OUTPUTS, BUFFERIZE, Structure { indexing: Indexing::Identity, recipe: Recipe::Written }))]
    #[op(parse = parse_elementwise, print = print_elementwise)]
    #[op(verify = verify_named, verify_regions = verify_structured, fold = fold_operand_casts)]
    struct Elementwise {
        #[read]
        inputs: Vec<Operand<AnyType>>,
        #[read]
        #[write]
        outputs: Vec<Operand<AnyShaped>>,
        kind: Prop<ElementwiseKind>,
        indexing_maps: Option<Prop<MapArray>>,
        results: Vec<Def<RankedTensor>>,
        body: Region,
    }
}

impl Fill {
    /// Builds the op with its body. Returns the filled tensor, or the memref.
    pub fn of(b: &mut Builder<'_>, value: Value, output: Value) -> Value {
        let (element, ty) = (b.ty(value), b.ty(output));
        let op = fill(b, &[value], &[output], ty.is_tensor().then_some(ty).as_slice());
        b.fill(op.body, &[element; 2], |b, elements| super::yield_(b, &elements[..1]));
        op.results.first().copied().unwrap_or(output)
    }
}

/// Checks what the maps of a named op take for granted.
/// Builds the named op `name` on tensors, with these properties and the body that it implies. Returns its result.
pub fn build_named(
    b: &mut Builder<'_>,
    name: &str,
    inputs: &[Value],
    output: Value,
    attrs: &[(&str, Attr)],
) -> Result<Value> {
    let kind = b.scope.context.op(name).expect("linalg has the op");
    let structure = kind.interface::<Structure>().expect("the op is structured");
    let (operands, body) = ([inputs, &[output]].concat(), b.create_region());
    let op =
        b.create(&NewOp { operands: &operands, result_types: &[b.ty(output)], regions: &[body], ..NewOp::of(kind) });
    b.set_attr(op, "operandSegmentSizes", Some(Attr::dense_array(Type::I32, &[inputs.len() as i64, 1])));
    attrs.iter().for_each(|&(name, attr)| b.set_attr(op, name, Some(attr)));
    let elements: Types = operands.iter().map(|&operand| operand_element(b.ty(operand))).collect();
    b.fill(body, &elements, |b, elements| {
        structure.recipe.build(b, elements, false).map(|element| _ = super::yield_(b, &[element]))
    })?;
    if let Indexing::Einsum(_) = structure.indexing {
        let name = if kind.prop_named("indexing_maps").is_some() { "indexing_maps" } else { MEMOIZED_MAPS };
        let maps = maps_attr(&structure.indexing.maps(b, op));
        b.set_attr(op, name, Some(maps));
    }
    Ok(b.result(op))
}

pub(super) fn verify_named(op: Op, v: &Verifier<'_>) -> Result {
    let structure = v.kind(op).interface::<Structure>().expect("the op is structured");
    let outputs = OUTPUTS.0(v, op);
    ensure!(outputs.len() == 1, "needs one output, but has {}", outputs.len());
    let inputs = structure.recipe.input_count().unwrap_or(outputs.start);
    ensure!(outputs.start == inputs, "needs {inputs} inputs, but has {}", outputs.start);
    if let Indexing::Einsum(einsum) = structure.indexing { einsum.verify_steps(v, op) } else { Ok(()) }
}

fn verify_fill(op: Fill, v: &Verifier<'_>) -> Result {
    verify_named(op.id, v)?;
    let (value, element) = (v.ty(op.inputs[0]), operand_element(v.ty(op.outputs[0])));
    ensure!(value == element, "needs a scalar of type '{element}', but has '{value}'");
    Ok(())
}

fn identity_maps(operands: &[Type]) -> Attr {
    let rank = operands.last().map_or(0, |&output| operand_shape(output).len());
    maps_attr(&vec![AffineMap::identity(rank); operands.len()])
}

fn parse_elementwise(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    p.expect_all(&["kind", "="])?;
    let kind = p.attr()?;
    if !kind.is(ElementwiseKind::DEF) {
        bail!("expects a '#linalg.elementwise_kind', but got {kind}");
    }
    draft.set_prop(Elementwise::KIND, kind);
    let maps = parse_maps(p)?;
    let signature = parse_named(p, draft)?;
    let maps = maps.or(draft.prop(Elementwise::INDEXING_MAPS));
    draft.set_prop(Elementwise::INDEXING_MAPS, maps.unwrap_or_else(|| identity_maps(&signature.types)));
    Ok(())
}

fn print_elementwise(op: Elementwise, p: &mut Printer<'_>) {
    emit!(p, " kind=", op.kind.to_attr());
    print_maps(p.ir.prop(op.id, Elementwise::INDEXING_MAPS), Some(identity_maps(&p.ir.operand_types(op.id))), p);
    print_named(op.id, p);
}
