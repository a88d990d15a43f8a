//! From elementwise ops on tensors to `linalg.generic`.

use std::sync::LazyLock;

use terrace_dialects::linalg::{Generic, IteratorType, operand_shape, size_of};
use terrace_dialects::{arith, math, tensor};
use terrace_ir::{AffineMap, Body, Builder, DYNAMIC, Mapping, Op, Traits, Type, Types, Value, Values};
use terrace_rewrite::{Conversion, ConversionSet, KeepTypes, Legality, PassInfo, convert, on_each_body};

pub(super) static PASS: PassInfo =
    PassInfo::new("convert-elementwise-to-linalg", "Turn elementwise ops on tensors into linalg.generic", |_, _| {
        let conversions = ConversionSet::new([&CONVERSIONS[..]]);
        let legality = |ir: &Body, op| if is_on_tensors(ir, op) { Legality::Illegal } else { Legality::Legal };
        Ok(on_each_body(move |ir, scope| convert(ir, scope, &KeepTypes, &conversions, &legality)))
    });

static CONVERSIONS: LazyLock<Vec<Conversion<KeepTypes>>> = LazyLock::new(|| {
    let conversion = |kind| Conversion {
        kind,
        apply: |op, operands, cx| {
            let results = map_over(cx, op, operands);
            Ok(cx.replace(op, results))
        },
    };
    arith::DIALECT.all_ops().chain(math::DIALECT.all_ops()).map(conversion).collect()
});

#[inline]
pub(super) fn is_on_tensors(ir: &Body, op: Op) -> bool {
    let is_ranked_or_scalar = |ty: &Type| !ty.is_shaped() || ty.is_tensor() && ty.rank().is_some();
    ir.kind(op).has(Traits::Elementwise)
        && ir.result_types(op).first().is_some_and(|ty| ty.is_tensor())
        && ir.operand_types(op).iter().chain(ir.result_types(op)).all(is_ranked_or_scalar)
        && ir.operand_types(op).iter().any(|ty| ty.is_tensor())
}

pub(super) fn to_generic(b: &mut Builder<'_>, op: Op) -> Values {
    let operands = Values::from_slice(b.operands(op));
    map_over(b, op, &operands)
}

/// A tensor of type `ty` for a result to update: an operand if one fits.
fn output(b: &mut Builder<'_>, operands: &[Value], ty: Type) -> Value {
    operands.iter().copied().find(|&operand| b.ty(operand) == ty).unwrap_or_else(|| {
        let like = *operands.iter().find(|&&operand| b.ty(operand).is_tensor()).expect("an operand is a tensor");
        let dynamic = operand_shape(ty).iter().enumerate().filter(|&(_, &size)| size == DYNAMIC);
        let sizes: Values = dynamic.map(|(dim, _)| size_of(b, like, dim).to_value(b)).collect();
        tensor::empty(b, &sizes, ty)
    })
}

fn map_over(b: &mut Builder<'_>, op: Op, operands: &[Value]) -> Values {
    let types = Types::from_slice(b.result_types(op));
    let (rank, outputs): (_, Values) =
        (operand_shape(types[0]).len(), types.iter().map(|&ty| output(b, operands, ty)).collect());
    let map = |&operand: &Value| AffineMap::projection(rank, 0..operand_shape(b.ty(operand)).len());
    let maps: Vec<AffineMap> = operands.iter().chain(&outputs).map(map).collect();
    let generic = Generic::with_maps(b, operands, &outputs, &maps, &vec![IteratorType::Parallel; rank]);
    generic.fill_body(b, |b, elements| {
        let scalar = b.copy(op, &mut Mapping::default());
        b.set_operands(scalar, &elements[..operands.len()]);
        let results = Values::from_slice(b.results(scalar));
        for (&result, ty) in results.iter().zip(&types) {
            b.set_type(result, ty.element_or_self());
        }
        results
    });
    Values::from_slice(&generic.results)
}
