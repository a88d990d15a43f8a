//! The `tm_tensor` dialect: what torch-mlir cannot say in linalg.

use terrace_dialects::tensor::shape_of;
use terrace_ir::class::{AnyType, BoolAttr, DenseI64Array, I64Attr, RankedTensor};
use terrace_ir::{
    Body, DYNAMIC, Dialect, Draft, Field, Op, Parser, Printer, Region, RegionStyle, Result, Type, Types, Value,
    Verifier, bail, ensure, ops, shapes_compatible,
};

use crate::stablehlo::verify::{check_dims, check_region};

pub static DIALECT: Dialect = Dialect { ops: &[OPS], ..Dialect::named("tm_tensor") };

ops! {
    /// Running totals along a dimension, and the last of them. An exclusive scan starts from its second output.
    ///
    ///     %r:2 = tm_tensor.scan dimension(0) inclusive(true)
    ///       ins(%a : tensor<4xi64>) outs(%b, %c : tensor<4xi64>, tensor<i64>) {
    ///     ^bb0(%total: i64, %x: i64):
    ///       %s = arith.addi %total, %x : i64
    ///       tm_tensor.yield %s : i64
    ///     } -> tensor<4xi64>, tensor<i64>
    #[op("tm_tensor.scan", traits(RecursiveEffects), parse = parse, print = print, verify_regions = verify_scan)]
    struct Scan {
        inputs: Vec<Operand<RankedTensor>>,
        outputs: Vec<Operand<RankedTensor>>,
        dimension: Prop<I64Attr>,
        inclusive: Prop<BoolAttr>,
        results: Vec<Def<RankedTensor>>,
        #[blocks(1)]
        body: Region,
    }

    /// Combines each row of the updates with the output, at the place that the same row of the indices gives.
    ///
    ///     %r = tm_tensor.scatter {dimension_map = array<i64: 0>} unique_indices(true)
    ///       ins(%a, %i : tensor<2xf32>, tensor<2x1xi64>) outs(%b : tensor<9xf32>) {
    ///     ^bb0(%update: f32, %old: f32):
    ///       tm_tensor.yield %update : f32
    ///     } -> tensor<9xf32>
    #[op("tm_tensor.scatter", traits(RecursiveEffects), parse = parse, print = print, verify_regions = verify_scatter)]
    struct Scatter {
        inputs: Vec<Operand<RankedTensor>>,
        outputs: Vec<Operand<RankedTensor>>,
        dimension_map: Prop<DenseI64Array>,
        unique_indices: Option<Prop<BoolAttr>>,
        results: Vec<Def<RankedTensor>>,
        #[blocks(1)]
        body: Region,
    }

    /// Sorts its outputs together. The region says whether two elements are in order.
    ///
    ///     %r = tm_tensor.sort dimension(0) outs(%a : tensor<4xf32>) {
    ///     ^bb0(%x: f32, %y: f32):
    ///       %s = arith.cmpf ole, %x, %y : f32
    ///       tm_tensor.yield %s : i1
    ///     } -> tensor<4xf32>
    #[op("tm_tensor.sort", traits(RecursiveEffects), parse = parse, print = print, verify_regions = verify_sort)]
    struct Sort {
        inputs: Vec<Operand<RankedTensor>>,
        outputs: Vec<Operand<RankedTensor>>,
        dimension: Prop<I64Attr>,
        results: Vec<Def<RankedTensor>>,
        #[blocks(1)]
        body: Region,
    }

    /// The best of the input and of the first output, and their indices. The region says whether its first argument is
    /// better.
    ///
    ///     %r:2 = tm_tensor.topk dimension(0) ins(%a : tensor<9xf32>) outs(%b, %c : tensor<2xf32>, tensor<2xi32>) {
    ///     ^bb0(%x: f32, %y: f32):
    ///       %s = arith.cmpf ogt, %x, %y : f32
    ///       tm_tensor.yield %s : i1
    ///     } -> tensor<2xf32>, tensor<2xi32>
    #[op("tm_tensor.topk", traits(RecursiveEffects), parse = parse, print = print, verify_regions = verify_topk)]
    struct TopK {
        inputs: Vec<Operand<RankedTensor>>,
        outputs: Vec<Operand<RankedTensor>>,
        dimension: Prop<I64Attr>,
        results: Vec<Def<RankedTensor>>,
        #[blocks(1)]
        body: Region,
    }

    /// `softmax(query * transpose(key) / sqrt(depth) + mask) * value`. A mask of `i1` says which keys count.
    ///
    ///     %r = tm_tensor.attention ins(%q, %k, %v : tensor<1x4x8xf32>, tensor<1x6x8xf32>, tensor<1x6x2xf32>)
    ///       outs(%o : tensor<1x4x2xf32>) -> tensor<1x4x2xf32>
    #[op("tm_tensor.attention", traits(Pure), parse = parse, print = print, verify = verify_attention)]
    struct Attention {
        inputs: Vec<Operand<RankedTensor>>,
        outputs: Vec<Operand<RankedTensor>>,
        results: Vec<Def<RankedTensor>>,
    }

    /// Ends a region.
    ///
    ///     %r = tm_tensor.sort dimension(0) outs(%a : tensor<4xi1>) {
    ///     ^bb0(%x: i1, %y: i1):
    ///       tm_tensor.yield %y : i1
    ///     } -> tensor<4xi1>
    #[op("tm_tensor.yield", traits(Pure, Terminator), parent(Scan, Scatter, Sort, TopK))]
    #[format("attr-dict ($values^ `:` type($values))?")]
    struct Yield {
        values: Vec<Operand<AnyType>>,
    }
}

/// The properties that are written as `name(value)`.
const CLAUSES: [&str; 3] = ["dimension", "inclusive", "unique_indices"];

const OPERAND_LISTS: [(&str, Field); 2] = [("ins", Field::Operand(0)), ("outs", Field::Operand(1))];

fn parse(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    p.attr_dict(draft)?;
    for name in CLAUSES {
        if draft.kind.prop_named(name).is_some() && p.eat(name) {
            draft.set_attr(name, p.between("(", ")", Parser::attr)?);
        }
    }
    p.attr_dict(draft)?;
    for (word, field) in OPERAND_LISTS {
        if p.eat(word) {
            p.expect("(")?;
            draft.add_operands(field, p.operands()?);
            p.expect(":")?;
            draft.add_types(field, &p.types()?);
            p.expect(")")?;
        }
    }
    if !draft.kind.regions.is_empty() {
        draft.add_region(Field::Region(0), p.region(&[])?);
    }
    if p.eat("->") {
        draft.add_types(Field::Result(0), &p.types()?);
    }
    Ok(())
}

fn print(op: Op, p: &mut Printer<'_>) {
    let (ir, kind) = (p.ir, p.ir.kind(op));
    let clauses = CLAUSES.into_iter().filter_map(|name| Some((name, kind.prop_named(name)?)));
    let shown: Vec<Field> = clauses.clone().map(|clause| clause.1).chain(kind.segments.map(Field::Prop)).collect();
    p.attr_dict(op, &shown);
    for (name, field) in clauses {
        if let Some(value) = ir.prop(op, field) {
            p.put(format!(" {name}("));
            p.attr_without_type(value);
            p.put(")");
        }
    }
    for (word, field) in OPERAND_LISTS {
        let values = ir.field_values(op, field);
        if !values.is_empty() {
            p.put(format!(" {word}("));
            p.put(values);
            p.put(" : ");
            p.types_of(values);
            p.put(")");
        }
    }
    for &region in ir.regions(op) {
        p.put(" ");
        p.region(region, RegionStyle::WHOLE);
    }
    p.put(" -> ");
    p.types_of(ir.results(op));
}

fn element(ir: &Body, tensor: Value) -> Type {
    ir.ty(tensor).element_or_self()
}

fn check_results(ir: &Body, outputs: &[Value], results: &[Value]) -> Result {
    ensure!(!outputs.is_empty() && ir.types(outputs) == ir.types(results), "must have a result like each output");
    Ok(())
}

fn check_shape(ir: &Body, what: &str, tensor: Value, shape: &[i64]) -> Result {
    ensure!(shapes_compatible(shape_of(ir, tensor), shape), "has the wrong shape for its {what}: '{}'", ir.ty(tensor));
    Ok(())
}

fn check_body(ir: &Body, body: Region, arguments: &[Type], result: Type) -> Result {
    check_region::<Yield>(ir, body, arguments, &[result])
}

fn verify_scan(op: Scan, v: &Verifier<'_>) -> Result {
    let (&[input], &[output, total]) = (&op.inputs[..], &op.outputs[..]) else {
        bail!("must have one input and two outputs")
    };
    check_results(v, &op.outputs, &op.results)?;
    let (mut shape, ty) = (shape_of(v, input).to_vec(), element(v, input));
    check_dims("dimension", &[op.dimension], shape.len())?;
    check_shape(v, "output", output, &shape)?;
    shape.remove(op.dimension as usize);
    check_shape(v, "accumulator", total, &shape)?;
    ensure!(element(v, output) == ty && element(v, total) == ty, "must have one type of element");
    check_body(v, op.body, &[ty, ty], ty)
}

fn verify_scatter(op: Scatter, v: &Verifier<'_>) -> Result {
    let (&[updates, indices], &[output]) = (&op.inputs[..], &op.outputs[..]) else {
        bail!("must have two inputs and one output")
    };
    check_results(v, &op.outputs, &op.results)?;
    let (shape, ty) = (shape_of(v, output), element(v, output));
    check_dims("dimension_map", op.dimension_map, shape.len())?;
    let Some((&count, window)) = shape_of(v, updates).split_first() else { bail!("must have rows of updates") };
    check_shape(v, "indices", indices, &[count, op.dimension_map.len() as i64])?;
    ensure!(element(v, indices).is_signless_int_or_index(), "must have integers as indices");
    let fits = |(&part, &whole): (&i64, &i64)| whole == DYNAMIC || part <= whole;
    let is_inside = window.len() <= shape.len() && window.iter().rev().zip(shape.iter().rev()).all(fits);
    ensure!(is_inside && element(v, updates) == ty, "has updates that do not fit its output");
    check_body(v, op.body, &[ty, ty], ty)
}

fn verify_sort(op: Sort, v: &Verifier<'_>) -> Result {
    ensure!(op.inputs.is_empty(), "must have only outputs");
    check_results(v, &op.outputs, &op.results)?;
    let shape = shape_of(v, op.outputs[0]);
    check_dims("dimension", &[op.dimension], shape.len())?;
    op.outputs.iter().try_for_each(|&output| check_shape(v, "output", output, shape))?;
    let arguments: Types = op.outputs.iter().flat_map(|&output| [element(v, output); 2]).collect();
    check_body(v, op.body, &arguments, Type::I1)
}

fn verify_topk(op: TopK, v: &Verifier<'_>) -> Result {
    let (&[input] | &[input, _], &[values, indices]) = (&op.inputs[..], &op.outputs[..]) else {
        bail!("must have one or two inputs, and two outputs")
    };
    check_results(v, &op.outputs, &op.results)?;
    let (mut shape, ty) = (shape_of(v, input).to_vec(), element(v, input));
    check_dims("dimension", &[op.dimension], shape.len())?;
    ensure!(element(v, values) == ty && element(v, indices).is_signless_int(), "must give its elements and integers");
    if let Some(&given) = op.inputs.get(1) {
        check_shape(v, "indices", given, &shape)?;
        ensure!(element(v, given) == element(v, indices), "must have one type of index");
    }
    shape[op.dimension as usize] = DYNAMIC;
    check_shape(v, "output", values, &shape)?;
    check_shape(v, "indices", indices, shape_of(v, values))?;
    check_body(v, op.body, &[ty, ty], Type::I1)
}

fn verify_attention(op: Attention, v: &Verifier<'_>) -> Result {
    let (&[query, key, value] | &[query, key, value, _], &[output]) = (&op.inputs[..], &op.outputs[..]) else {
        bail!("must have three or four inputs, and one output")
    };
    check_results(v, &op.outputs, &op.results)?;
    let (&[ref batch @ .., rows, depth], &[.., keys, width]) = (shape_of(v, query), shape_of(v, value)) else {
        bail!("must have operands of rank 2 or more")
    };
    let floats = [query, key, value, output];
    ensure!(floats.iter().all(|&tensor| element(v, tensor).is_float()), "must have floats");
    check_shape(v, "keys", key, &[batch, &[keys, depth]].concat())?;
    check_shape(v, "values", value, &[batch, &[keys, width]].concat())?;
    check_shape(v, "output", output, &[batch, &[rows, width]].concat())?;
    if let Some(&mask) = op.inputs.get(3) {
        ensure!(element(v, mask).is_float() || element(v, mask) == Type::I1, "must have a mask of floats or of i1");
        let repeated: Vec<i64> = shape_of(v, mask).iter().map(|&size| if size == 1 { DYNAMIC } else { size }).collect();
        ensure!(shapes_compatible(&repeated, &[batch, &[rows, keys]].concat()), "has the wrong shape for its mask");
    }
    Ok(())
}
