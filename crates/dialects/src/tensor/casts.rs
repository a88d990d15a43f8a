//! Changing what a tensor's type says about it.

use terrace_ir::class::AnyTensor;
use terrace_ir::{Body, Builder, DYNAMIC, Result, Type, Value, Verifier, ensure, ops, shapes_compatible, type_classes};

use super::bufferize;
use super::{DIALECT, check_same_element};

type_classes! {
    pub BitsTensor("a tensor of integers or floats") =
        |ty| ty.is_tensor() && ty.element().is_some_and(|element| element.is_int() || element.is_float());
}

ops! {
    /// Asserts or forgets sizes, or the rank.
    ///
    ///     %r = tensor.cast %t : tensor<4x?xf32> to tensor<?x8xf32>
    #[op("tensor.cast", traits(Pure, Cast), verify = verify_cast)]
    #[op(implements(bufferize::CAST))]
    #[format("$source attr-dict `:` type($source) `to` type($result)")]
    struct Cast {
        source: Operand<AnyTensor>,
        #[ssa("cast")]
        result: Def<AnyTensor>,
    }

    /// Reads the bits of each element as another type of the same width.
    ///
    ///     %r = tensor.bitcast %t : tensor<4xui32> to tensor<4xf32>
    #[op("tensor.bitcast", traits(Pure, Cast), verify = verify_bitcast)]
    #[format("$source attr-dict `:` type($source) `to` type($result)")]
    struct Bitcast {
        source: Operand<BitsTensor>,
        result: Def<BitsTensor>,
    }
}

/// Whether one tensor could have the shapes of both types.
pub(super) fn may_share_shape(a: Type, b: Type) -> bool {
    a.shape().zip(b.shape()).is_none_or(|(a, b)| shapes_compatible(a, b))
}

fn check_shapes(source: Type, result: Type) -> Result {
    ensure!(may_share_shape(source, result), "has incompatible shapes in '{source}' and '{result}'");
    Ok(())
}

fn verify_cast(op: Cast, v: &Verifier<'_>) -> Result {
    check_same_element(v.ty(op.source), v.ty(op.result))?;
    check_shapes(v.ty(op.source), v.ty(op.result))
}

fn verify_bitcast(op: Bitcast, v: &Verifier<'_>) -> Result {
    let (source, result) = (v.ty(op.source), v.ty(op.result));
    ensure!(
        source.element_or_self().bit_width() == result.element_or_self().bit_width(),
        "has elements of different widths in '{source}' and '{result}'"
    );
    check_shapes(source, result)
}

/// Whether both are ranked tensors, and `precise` says all that `vague` does.
pub fn refines(precise: Type, vague: Type) -> bool {
    let Some((sizes, hints)) = precise.shape().zip(vague.shape()) else { return false };
    (precise.element(), precise.encoding(), sizes.len()) == (vague.element(), vague.encoding(), hints.len())
        && sizes.iter().zip(hints).all(|(&size, &hint)| hint == DYNAMIC || hint == size)
}

/// The source of the cast that gives `value`, if that cast only forgets sizes.
pub fn source_of_lossy_cast(ir: &Body, value: Value) -> Option<Value> {
    Some(ir.producer::<Cast>(value)?.source).filter(|&source| source != value && refines(ir.ty(source), ir.ty(value)))
}

/// `value` as a tensor of type `ty`, with a cast only if it has another.
pub fn cast_if_needed(b: &mut Builder<'_>, value: Value, ty: Type) -> Value {
    if b.ty(value) == ty { value } else { cast(b, value, ty) }
}
