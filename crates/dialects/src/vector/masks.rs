//! Making masks, and applying one to an op.

use terrace_ir::class::{AnyType, DenseI64Array};
use terrace_ir::{
    Body, Builder, Draft, Op, Parser, Point, Printer, Result, Type, Value, Values, Verifier, bail, emit, ensure, ops,
};
use terrace_rewrite::{RegionBranch, Structure};

use super::{
    AnyMask, Contract, DIALECT, Gather, MultiReduction, OuterProduct, Reduction, TransferRead, TransferWrite,
    check_type, dims, fold, transfer_mask_type, vector_of, vector_type,
};

ops! {
    /// A mask that is true in a box at the origin. A scalable dimension is all true or all false.
    ///
    ///     %r = vector.constant_mask [3, 2] : vector<4x3xi1>
    #[op("vector.constant_mask", traits(Pure), verify = verify_constant_mask, fold = fold::fold_constant_mask)]
    #[format("$sizes attr-dict `:` type($result)")]
    struct ConstantMask {
        #[name("mask_dim_sizes")]
        sizes: Prop<DenseI64Array>,
        result: Def<AnyMask>,
    }

    /// A mask that is true in a box at the origin, whose sizes are clamped to the vector's.
    ///
    ///     %r = vector.create_mask %m, %n : vector<4x[8]xi1>
    #[op("vector.create_mask", traits(Pure), verify = |op, v| check_size_count(op.sizes.len(), v.ty(op.result)))]
    #[format("$sizes attr-dict `:` type($result)")]
    struct CreateMask {
        sizes: Vec<Operand<{ Type::INDEX }>>,
        result: Def<AnyMask>,
    }

    /// Runs the one op inside only where `mask` is true. Elsewhere the result is `passthru`.
    ///
    ///     %r = vector.mask %m { vector.reduction <add>, %v : vector<8xi32> into i32 } : vector<8xi1> -> i32
    #[op("vector.mask", traits(RecursiveEffects, NoRegionArguments), terminator = Yield, verify_regions = verify_mask)]
    #[op(fold = fold::fold_mask)]
    #[op(parse = parse_mask, print = print_mask)]
    #[op(implements(RegionBranch::new(Structure::Choice)))]
    struct Mask {
        mask: Operand<AnyMask>,
        passthru: Option<Operand<AnyType>>,
        results: Vec<Def<AnyType>>,
        #[blocks(1)]
        body: Region,
    }

    /// Gives the results of a `vector.mask`.
    ///
    ///     %r = vector.mask %m { vector.yield %v : vector<8xi32> } : vector<8xi1> -> vector<8xi32>
    #[op("vector.yield", traits(Pure, Terminator, ReturnLike))]
    #[format("attr-dict ($values^ `:` type($values))?")]
    struct Yield {
        values: Vec<Operand<AnyType>>,
    }
}

impl Mask {
    /// The op that is masked, unless the region only yields.
    pub fn masked_op(&self, ir: &Body) -> Option<Op> {
        ir.first_op(ir.entry(self.body)?).filter(|&op| !ir.is::<Yield>(op))
    }
}

/// The one value that every element of `mask` is known to have.
pub fn uniform_mask(ir: &Body, mask: Value) -> Option<bool> {
    if let Some(constant) = ir.constant_int(mask) {
        return Some(!constant.is_zero());
    }
    if let Some(op) = ir.producer::<CreateMask>(mask) {
        return op.sizes.iter().any(|&size| ir.constant_i64(size).is_some_and(|size| size <= 0)).then_some(false);
    }
    let (sizes, shape) = (ir.producer::<ConstantMask>(mask)?.sizes, vector_type(ir, mask).shape);
    if sizes.contains(&0) { Some(false) } else { (shape.is_empty() || sizes == shape).then_some(true) }
}

/// The `vector.mask` around `op`.
pub fn masking_op(ir: &Body, op: impl Into<Op>) -> Option<Mask> {
    ir.view(ir.parent(op.into())?)
}

/// Builds the one op that `build` makes, inside a `vector.mask` if there is a `mask`.
pub fn masked(b: &mut Builder<'_>, mask_value: Option<Value>, build: impl FnOnce(&mut Builder<'_>) -> Value) -> Value {
    let value = build(b);
    let (Some(mask_value), Some(inner)) = (mask_value, b.def_op(value)) else { return value };
    let ty = b.ty(value);
    let masking = mask(b, mask_value, None, &[ty]);
    b.fill(masking.body, &[], |b, _| {
        let point = b.point;
        b.insert(inner, point);
        yield_(b, &[value]);
    });
    masking.results[0]
}

/// The op to replace in order to replace `op`, and its mask if it has one.
pub fn root_and_mask(ir: &Body, op: Op) -> (Op, Option<Value>) {
    masking_op(ir, op).map_or((op, None), |masking| (masking.id, Some(masking.mask)))
}

/// The type of the mask that `op` takes, if it can be masked.
pub fn expected_mask_type(ir: &Body, op: Op) -> Option<Type> {
    let like = |value| Some(vector_of(&dims(ir.ty(value)), Type::I1));
    None.or_else(|| like(ir.view::<Reduction>(op)?.source))
        .or_else(|| like(ir.view::<MultiReduction>(op)?.source))
        .or_else(|| like(ir.view::<OuterProduct>(op)?.result))
        .or_else(|| like(ir.view::<Gather>(op)?.indices))
        .or_else(|| Some(vector_of(&ir.view::<Contract>(op)?.loop_dims(ir)?, Type::I1)))
        .or_else(|| ir.view::<TransferRead>(op).and_then(|op| transfer_mask_type(ir.ty(op.result), op.permutation_map)))
        .or_else(|| ir.view::<TransferWrite>(op).and_then(|op| transfer_mask_type(ir.ty(op.value), op.permutation_map)))
}

/// A mask of rank 0 has one size, as if it were of rank 1.
fn check_size_count(count: usize, mask: Type) -> Result {
    let expected = dims(mask).len().max(1);
    ensure!(count == expected, "has {count} sizes, but '{mask}' needs {expected}");
    Ok(())
}

fn verify_constant_mask(op: ConstantMask, v: &Verifier<'_>) -> Result {
    check_size_count(op.sizes.len(), v.ty(op.result))?;
    let ty = vector_type(v, op.result);
    for (dim, &size) in op.sizes.iter().enumerate() {
        let most = ty.shape.get(dim).copied().unwrap_or(1);
        ensure!((0..=most).contains(&size), "has the size {size} in a dimension of size {most}");
        ensure!(size == 0 || size == most || !ty.scalable[dim], "must set all of a scalable dimension, or none");
    }
    ensure!(!op.sizes.contains(&0) || op.sizes.iter().all(|&size| size == 0), "must have every size 0 if one is");
    Ok(())
}

fn verify_mask(op: Mask, v: &Verifier<'_>) -> Result {
    let inside: Vec<Op> = v.blocks(op.body).flat_map(|block| v.ops(block)).take(3).collect();
    ensure!(inside.len() <= 2, "can mask only one op");
    let Some(end) = inside.last().and_then(|&last| v.view::<Yield>(last)) else {
        bail!("must end with 'vector.yield'")
    };
    ensure!(v.types(&end.values) == v.types(&op.results), "must yield values of the types of its results");
    let Some(masked) = op.masked_op(v) else { return Ok(()) };
    let Some(expected) = expected_mask_type(v, masked) else { bail!("cannot mask '{}'", v.kind(masked)) };
    ensure!(v.results(masked) == &end.values[..], "must yield the results of the masked op");
    check_type(v, "a mask", op.mask, expected)?;
    let Some(passthru) = op.passthru else { return Ok(()) };
    // Upstream allows none for a contraction or a reduction.
    ensure!(v.is::<TransferRead>(masked) || v.is::<Gather>(masked), "cannot have a passthru for '{}'", v.kind(masked));
    check_type(v, "a passthru", passthru, v.ty(v.result(masked)))
}

fn parse_mask(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    draft.add_operand(Mask::MASK, p.operand()?);
    let passthru = if p.eat(",") { Some(p.operand()?) } else { None };
    let body = p.region(&[])?;
    let mut b = p.builder(draft.loc);
    let block = b.entry(body).unwrap_or_else(|| b.append_block(body, &[]));
    let last = b.last_op(block);
    if !last.is_some_and(|last| b.is::<Yield>(last)) {
        let values = last.map(|last| Values::from_slice(b.results(last))).unwrap_or_default();
        b.at(Point::End(block), |b| yield_(b, &values));
    }
    draft.add_region(Mask::BODY, body);
    p.attr_dict(draft)?;
    draft.add_type(Mask::MASK, p.colon_type()?);
    let types = p.optional_arrow_types()?;
    draft.add_types(Mask::RESULTS, &types);
    if let Some(passthru) = passthru {
        let message = "'vector.mask' needs a result to go with its passthru";
        let ty = types.first().ok_or_else(|| terrace_ir::Diagnostic::error(draft.loc, message))?;
        draft.add_operand(Mask::PASSTHRU, passthru);
        draft.add_type(Mask::PASSTHRU, *ty);
    }
    Ok(())
}

fn print_mask(op: Mask, p: &mut Printer<'_>) {
    emit!(p, " ", p.ir.operands(op.id), " { ");
    p.ir.entry(op.body).and_then(|block| p.ir.first_op(block)).into_iter().for_each(|inner| p.bare_op(inner));
    p.put(" }");
    p.attr_dict(op.id, &[]);
    emit!(p, " : ", p.ir.ty(op.mask));
    if !op.results.is_empty() {
        p.put(" -> ");
        p.types_of(&op.results);
    }
}
