//! Memrefs whose layout is not strided, as plain memrefs that are indexed through the layout's map.

use terrace_dialects::affine::Application;
use terrace_dialects::{arith, cf, func, memref, scf};
use terrace_ir::{
    AffineExpr, AffineKind, AffineMap, AffineOp, Attr, Body, Builder, Diagnostic, Error, Loc, MemRefType, Op, Point,
    Result, Scope, Type, Types, Value, View, bail, ensure, function,
};

use super::expand;

/// The layout of `ty`, if a descriptor cannot express it.
#[inline]
fn general_layout(ty: Type) -> Option<AffineMap> {
    let memref = ty.as_memref()?;
    memref.layout?.as_affine_map().filter(|_| memref.strided().is_none())
}

/// Bounds on `expr` over the positions in `shape`.
fn range(expr: AffineExpr, shape: &[i64]) -> Option<(i64, i64)> {
    if let AffineKind::Binary(op, lhs, rhs) = expr.kind() {
        let ((low, high), (least, most)) = (range(lhs, shape)?, range(rhs, shape)?);
        let ends = match op {
            AffineOp::Add => (low.checked_add(least)?, high.checked_add(most)?),
            _ if least != most => return None,
            AffineOp::Mod => (0, most.checked_sub(1)?),
            _ => (op.apply(low, least)?, op.apply(high, least)?),
        };
        return Some((ends.0.min(ends.1), ends.0.max(ends.1)));
    }
    let of_dim = || Some((0, shape[expr.as_dim()?].max(1) - 1));
    expr.as_constant().map(|number| (number, number)).or_else(of_dim)
}

/// The type with a dimension for each result of the layout's map.
fn plain_type(ty: Type) -> Result<Type> {
    let (Some(map), Some(memref)) = (general_layout(ty), ty.as_memref()) else { return Ok(ty) };
    let size = |&result: &AffineExpr| range(result, memref.shape).filter(|range| range.0 >= 0)?.1.checked_add(1);
    let shape: Option<Vec<i64>> = map.results().iter().map(size).collect();
    let Some(shape) = shape.filter(|_| ty.has_static_shape()) else {
        bail!("the layout of '{ty}' is not strided, and so needs a static shape, no symbols and no negative results")
    };
    Ok(MemRefType { shape: &shape, layout: None, ..memref }.to_type())
}

/// The results of `op`, and the arguments of its blocks.
fn defined(ir: &Body, op: Op) -> impl Iterator<Item = Value> {
    let arguments = ir.regions(op).iter().flat_map(|&region| ir.blocks(region)).flat_map(|block| ir.args(block));
    ir.results(op).iter().chain(arguments).copied()
}

/// Whether `op` works on the plain memref as it stands.
fn is_indifferent(ir: &Body, op: Op) -> bool {
    let kind = ir.kind(op);
    [&cf::DIALECT, &func::DIALECT, &scf::DIALECT].contains(&kind.dialect())
        || [memref::Alloc::KIND, memref::Alloca::KIND, memref::Dealloc::KIND, arith::Select::KIND].contains(&kind)
        || kind == memref::CopyOp::KIND && ir.operand_types(op)[0] == ir.operand_types(op)[1]
}

fn adapt_use(b: &mut Builder<'_>, op: Op, memref: Value) -> Result {
    let ty = b.ty(memref);
    let Some(map) = general_layout(ty) else { return Ok(()) };
    b.go_before(op);
    let dimension = b.view::<memref::Dim>(op).and_then(|dim| ty.shape()?.get(b.constant_i64(dim.index)? as usize));
    if let Some(&size) = dimension {
        let size = arith::index(b, size);
        b.replace_op(op, &[size]);
        return Ok(());
    }
    let field = match b.view::<memref::Store>(op) {
        Some(store) if store.memref == memref => memref::Store::INDICES,
        _ if b.is::<memref::Load>(op) => memref::Load::INDICES,
        _ => return check_indifferent(b, op, ty),
    };
    let position = Application::new(map, b.field_values(op, field));
    let indices = expand(b, &position)?;
    b.set_field(op, field, &indices);
    Ok(())
}

fn check_indifferent(ir: &Body, op: Op, ty: Type) -> Result {
    ensure!(is_indifferent(ir, op), "the layout of '{ty}' is not strided, which only loads, stores and calls allow");
    Ok(())
}

fn normalize_signature(ir: &mut Body, op: Op) -> Result {
    let Some(signature) = function::signature(ir, op) else { return Ok(()) };
    if signature.inputs.iter().chain(signature.results).any(|&ty| general_layout(ty).is_some()) {
        let [inputs, results] = [signature.inputs, signature.results]
            .map(|types| types.iter().map(|&ty| plain_type(ty)).collect::<Result<Types>>());
        ir.set_attr(op, "function_type", Some(Attr::of_type(Type::function(&inputs?, &results?))));
    }
    Ok(())
}

/// Gives every such memref in the body a plain type. Its accesses must be `memref.load` and `memref.store` by now.
pub fn normalize_layouts(ir: &mut Body, scope: Scope<'_>) -> Result {
    let blame = |ir: &Body, op: Op, error: Error| {
        Diagnostic::error(ir.loc(op), format!("failed to legalize operation '{}': {}", ir.kind(op), error.message))
    };
    let root = ir.root();
    normalize_signature(ir, root).map_err(|error| blame(ir, root, error))?;
    if !ir.may_have_type(|ty| general_layout(ty).is_some()) {
        return Ok(());
    }
    let found = ir.unordered_ops().flat_map(|op| defined(ir, op).map(move |value| (op, value)));
    let found: Vec<(Op, Value)> = found.filter(|&(_, value)| general_layout(ir.ty(value)).is_some()).collect();
    let mut b = Builder::new(ir, scope, Point::Before(root), Loc::UNKNOWN);
    let mut types = Types::new();
    for &(op, value) in &found {
        let ty = b.ty(value);
        types.push(check_indifferent(&b, op, ty).and_then(|()| plain_type(ty)).map_err(|error| blame(&b, op, error))?);
        for user in b.users(value).collect::<Vec<_>>() {
            adapt_use(&mut b, user, value).map_err(|error| blame(&b, user, error))?;
        }
    }
    for (&(_, value), ty) in found.iter().zip(types) {
        b.set_type(value, ty);
    }
    Ok(())
}
