//! Shortening chains of casts, and moving ops across them.

use terrace_ir::{NewOp, Op, Value};
use terrace_rewrite::{Pattern, Rewriter, Rewritten, patterns};

use crate::arith::{self, *};

pub(super) const PATTERNS: &[Pattern] = patterns![
    bitwise_of_extensions => [AndI, OrI, XOrI],
    index_cast_round_trip => [IndexCast, IndexCastUI],
    index_cast_of_extension => [IndexCast, IndexCastUI],
    bitcast_twice,
    sign_extension_of_zero_extension,
    truncation_of_extension,
    high_half_of_product,
    truncation_of_signed_shift,
    truncation_of_int_to_float,
];

/// The extension that made `value`, and its input.
pub(super) fn extension(rw: &Rewriter<'_>, value: Value) -> Option<(Op, Value)> {
    rw.def_op(value).filter(|&op| rw.is::<ExtSI>(op) || rw.is::<ExtUI>(op)).map(|op| (op, rw.operands(op)[0]))
}

/// If both values are extended in one way from one type: an extension, and the two inputs.
pub(super) fn common_extension(rw: &Rewriter<'_>, a: Value, b: Value) -> Option<(Op, [Value; 2])> {
    let ((first, a), (second, b)) = (extension(rw, a)?, extension(rw, b)?);
    (rw.kind(first) == rw.kind(second) && rw.ty(a) == rw.ty(b)).then_some((first, [a, b]))
}

/// An op of the same kind as `model`, on other operands, with a result of the type of `like`.
fn rebuild(rw: &mut Rewriter<'_>, model: Op, operands: &[Value], like: Value) -> Value {
    let new = NewOp { operands, result_types: &[rw.ty(like)], ..NewOp::of(rw.kind(model)) };
    let op = rw.create(&new);
    rw.result(op)
}

fn width(rw: &Rewriter<'_>, value: Value) -> u32 {
    rw.ty(value).element_or_self().storage_width().unwrap_or(0)
}

/// `ext a & ext b` becomes `ext (a & b)`.
fn bitwise_of_extensions(op: IntBinary, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let (extension, inputs) = common_extension(rw, op.lhs, op.rhs)?;
    let narrow = rebuild(rw, op.id, &inputs, inputs[0]);
    let wide = rebuild(rw, extension, &[narrow], op.result);
    Some(rw.replace(op, wide))
}

/// A cast to or from `index` and back is no cast, unless the first drops bits.
fn index_cast_round_trip(op: IndexConversion, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let inner = rw.def_op(op.input).filter(|&inner| rw.kind(inner) == rw.kind(op.id))?;
    let source = Some(rw.operands(inner)[0]).filter(|&source| rw.ty(source) == rw.ty(op.result))?;
    if width(rw, op.input) < width(rw, source) {
        return None;
    }
    Some(rw.replace(op, source))
}

/// An index cast extends by itself.
fn index_cast_of_extension(op: IndexConversion, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let (_, source) =
        extension(rw, op.input).filter(|&(inner, _)| rw.is::<ExtSI>(inner) == rw.is::<IndexCast>(op.id))?;
    rw.set_operand(op.id, 0, source);
    Some(rw.edited())
}

fn bitcast_twice(op: Bitcast, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let source = rw.producer::<Bitcast>(op.input)?.input;
    rw.set_operand(op.id, 0, source);
    Some(rw.edited())
}

/// What was extended with zeros has no sign to copy.
fn sign_extension_of_zero_extension(op: ExtSI, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let inner = rw.producer::<ExtUI>(op.input)?;
    let wide = rebuild(rw, inner.id, &[inner.input], op.result);
    Some(rw.replace(op, wide))
}

/// Extending far and truncating a little is extending less far.
fn truncation_of_extension(op: TruncI, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let (inner, source) = extension(rw, op.input).filter(|&(_, source)| width(rw, source) < width(rw, op.result))?;
    let wide = rebuild(rw, inner, &[source], op.result);
    Some(rw.replace(op, wide))
}

/// Whether shifting by `amount` brings exactly the top bits of the input of `op` into its result.
fn takes_top_bits(rw: &Rewriter<'_>, op: TruncI, amount: Value) -> bool {
    is_int(rw, amount, (width(rw, op.input) - width(rw, op.result)).into())
}

/// `trunc ((ext a * ext b) >> n)` is the high half of an extended multiplication.
fn high_half_of_product(op: TruncI, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let shift = rw.producer::<ShRUI>(op.input).filter(|shift| takes_top_bits(rw, op, shift.rhs))?;
    let product = rw.producer::<MulI>(shift.lhs).filter(|_| width(rw, op.input) == 2 * width(rw, op.result))?;
    let (extension, [a, b]) =
        common_extension(rw, product.lhs, product.rhs).filter(|&(_, [a, _])| rw.ty(a) == rw.ty(op.result))?;
    let high = if rw.is::<ExtSI>(extension) {
        arith::mulsi_extended(rw, a, b).high
    } else {
        arith::mului_extended(rw, a, b).high
    };
    Some(rw.replace(op, high))
}

/// Sign bits that are truncated away need not be shifted in.
fn truncation_of_signed_shift(op: TruncI, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let shift = rw.producer::<ShRSI>(op.input).filter(|shift| takes_top_bits(rw, op, shift.rhs))?;
    let unsigned = ShRUI::build(rw, shift.lhs, shift.rhs, shift.exact).result;
    let ty = rw.ty(op.result);
    // The bits that go are now zeros, and no longer copies of the sign.
    let narrow = TruncI::build(rw, unsigned, op.overflow & Overflow::NUW, ty);
    Some(rw.replace(op, narrow.result))
}

/// An integer converts straight to the narrower float, if the wider one holds it exactly: to round twice is not
/// to round once.
fn truncation_of_int_to_float(op: TruncF, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let inner = rw
        .def_op(op.input)
        .filter(|&inner| (rw.is::<SIToFP>(inner) || rw.is::<UIToFP>(inner)) && op.rounding.is_none())?;
    let source = rw.operands(inner)[0];
    let wide = rw.ty(op.input).element_or_self().as_float()?;
    let magnitude_bits = width(rw, source) - u32::from(rw.is::<SIToFP>(inner));
    if magnitude_bits > wide.precision() {
        return None;
    }
    let narrow = rebuild(rw, inner, &[source], op.result);
    Some(rw.replace(op, narrow))
}
