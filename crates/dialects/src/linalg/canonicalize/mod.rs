//! The canonicalization patterns of the `linalg` dialect.

mod fills;
mod packing;
mod primitives;
mod shapes;

use terrace_ir::{Builder, Mapping, Op, Type, Value, Values};
use terrace_rewrite::{Pattern, Rewriter, Rewritten};

use super::Structured;
use crate::mixed::{self, Mixed};
use crate::shaping::DestinationStyle;
use crate::tensor::{self, cast_if_needed};

pub(super) const PATTERNS: &[&[Pattern]] = &[
    &for_structured("erase_empty_nest", primitives::erase_empty_nest),
    &for_structured("infer_static_sizes", shapes::infer_static_sizes),
    &for_structured("absorb_operand_casts", shapes::absorb_operand_casts),
    shapes::PATTERNS,
    packing::PATTERNS,
    primitives::PATTERNS,
    fills::PATTERNS,
];

/// One pattern, for every structured op.
const fn for_structured(
    name: &'static str,
    apply: fn(Op, &mut Rewriter<'_>) -> Option<Rewritten>,
) -> [Pattern; Structured::KINDS.len()] {
    let (mut patterns, mut index) = ([Pattern { name, kind: Structured::KINDS[0], apply }; _], 0);
    while index < patterns.len() {
        patterns[index].kind = Structured::KINDS[index];
        index += 1;
    }
    patterns
}

/// Copies an op in destination style with other operands. Its results take the types of the new inits.
fn copy_with(b: &mut Builder<'_>, op: Op, operands: &[Value]) -> Op {
    let copy = b.copy(op, &mut Mapping::default());
    b.set_operands(copy, operands);
    for result in Values::from_slice(b.results(copy)) {
        let ty = b.ty(DestinationStyle::tied_init(b, result).unwrap_or(result));
        b.set_type(result, ty);
    }
    copy
}

/// Replaces `op` with the results of `new`, cast back to the types that their users expect.
fn replace_with_casts(rw: &mut Rewriter<'_>, op: Op, new: Op) -> Rewritten {
    let count = rw.results(op).len();
    let cast_back = |index| {
        let (result, ty) = (rw.results(new)[index], rw.result_types(op)[index]);
        cast_if_needed(rw, result, ty)
    };
    let results: Values = (0..count).map(cast_back).collect();
    rw.replace(op, results)
}

fn empty(b: &mut Builder<'_>, sizes: &[Mixed], element: Type) -> Value {
    let (shape, values) = mixed::split(sizes);
    tensor::empty(b, &values, Type::tensor(&shape, element))
}
