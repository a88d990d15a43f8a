//! From `math` ops to calls of the C library, in the `func` dialect.

use terrace_dialects::vector::{extract_at, insert_at, positions};
use terrace_dialects::{arith, func, math, vector};
use terrace_ir::{
    Attr, Body, FunctionType, NewOp, Op, Placement, Result, Type, Value, Values, ensure, function, limits,
};
use terrace_rewrite::{
    Conversion, ConversionSet, KeepTypes, Legality, Lowering, PassInfo, Rewritten, conversions, convert, on_each_body,
};

use crate::arith::formula::evaluate;
use crate::arith::rounding;
use crate::c_names::{c_symbol, link_to_c};

type Cx<'a> = Lowering<'a, KeepTypes>;

pub(super) static PASS: PassInfo =
    PassInfo::new("convert-math-to-libm", "Turn math ops into calls of the C library", |_, _| {
        let conversions = ConversionSet::new([CONVERSIONS]);
        Ok(on_each_body(move |ir, scope| convert(ir, scope, &KeepTypes, &conversions, &legality)))
    });

const CONVERSIONS: &[Conversion<KeepTypes>] = conversions![
    lower => [
        math::AbsF, math::Acos, math::Acosh, math::Asin, math::Asinh, math::Atan, math::Atan2, math::Atanh, math::Cbrt,
        math::Ceil, math::Cos, math::Cosh, math::Erf, math::Erfc, math::Exp, math::Exp2, math::ExpM1, math::Floor,
        math::Fma, math::Log, math::Log10, math::Log1p, math::Log2, math::PowF, math::Round, math::RoundEven,
        math::Rsqrt, math::Sin, math::Sinh, math::Sqrt, math::Tan, math::Tanh, math::Trunc,
    ]
];

fn legality(ir: &Body, op: Op) -> Legality {
    let is_emitted = [&arith::DIALECT, &func::DIALECT, &vector::DIALECT].contains(&ir.kind(op).dialect());
    if is_emitted { Legality::Legal } else { Legality::Unknown }
}

/// Vectors go by elements, and 16-bit floats by way of `f32`. Each step makes ops that are converted in turn.
fn lower(op: Op, operands: Values, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let ty = cx.result_types(op)[0];
    let result = if let Some(vector) = ty.as_vector() {
        let is_small = ty.element_count().is_some_and(|count| count <= limits::UNROLLED_VECTOR_ROWS);
        ensure!(is_small && !vector.is_scalable(), "the vector is too long to unroll");
        let empty = arith::number(cx, ty, 0);
        positions(vector.shape).fold(empty, |whole, position| {
            let scalars: Values = operands.iter().map(|&operand| extract_at(cx, operand, &position)).collect();
            let scalar = same_op(cx, op, &scalars);
            insert_at(cx, scalar, whole, &position)
        })
    } else if [Type::F16, Type::BF16].contains(&ty) && cx.is::<math::Fma>(op) {
        // Upstream calls `fmaf`, and so rounds twice.
        evaluate(cx, [operands[0], operands[1], operands[2]], rounding::fma)
    } else if [Type::F16, Type::BF16].contains(&ty) {
        let singles: Values = operands.iter().map(|&operand| arith::extf(cx, operand, Type::F32)).collect();
        let single = same_op(cx, op, &singles);
        arith::truncf(cx, single, ty)
    } else {
        call(cx, op, &operands, ty)?
    };
    Ok(cx.replace(op, result))
}

fn same_op(cx: &mut Cx<'_>, op: Op, operands: &[Value]) -> Value {
    let (result_types, kind) = (&[cx.ty(operands[0])], cx.kind(op));
    let new = cx.create(&NewOp { operands, result_types, ..NewOp::of(kind) });
    cx.result(new)
}

fn call(cx: &mut Cx<'_>, op: Op, operands: &[Value], ty: Type) -> Result<Value> {
    ensure!([Type::F32, Type::F64].contains(&ty), "the C library has no function for '{ty}'");
    let stem = match &cx.kind(op).name["math.".len()..] {
        "absf" => "fabs",
        "powf" => "pow",
        stem => stem,
    };
    let (name, inputs) =
        (c_symbol(cx, &format!("{stem}{}", if ty == Type::F32 { "f" } else { "" })), cx.types(operands));
    let signature = FunctionType { inputs: &inputs, results: &[ty] };
    let declared = cx.scope.lookup(cx, op, name).map(|callee| function::signature(callee.ir, callee.op));
    ensure!(declared.is_none_or(|declared| declared == Some(signature)), "'@{name}' has another type");
    cx.request_symbol(name, Placement::Front, |b| {
        let callee = func::func(b, name, signature).id;
        b.set_attr(callee, "sym_visibility", Some(Attr::string("private")));
        link_to_c(b, callee, name);
        b.set_attr(callee, "llvm.readnone", Some(Attr::unit()));
    });
    Ok(func::call(cx, name, operands, &[ty]).results[0])
}
