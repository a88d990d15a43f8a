//! Giving a loop the static sizes of the tensors that it starts from.

use terrace_ir::{Body, Op, Point, Type, Value, Values};
use terrace_rewrite::{Pattern, Rewriter, Rewritten, patterns};

use super::rebuild;
use crate::scf::{For, Forall, block, terminator};
use crate::shaping::DestinationStyle;
use crate::tensor::{self, cast_if_needed, source_of_lossy_cast};

pub(super) const PATTERNS: &[Pattern] = patterns![carry_precise_tensor, share_precise_tensors];

/// Whether `value` is `original` after updates that keep its sizes.
fn has_sizes_of(ir: &Body, value: Value, original: Value) -> bool {
    let before = |&value: &Value| {
        DestinationStyle::tied_init(ir, value).or_else(|| Some(ir.producer::<tensor::Cast>(value)?.source))
    };
    std::iter::successors(Some(value), before).take(64).any(|earlier| earlier == original)
}

/// Gives `argument` the type `precise`, and its users a cast back.
fn refine_argument(rw: &mut Rewriter<'_>, argument: Value, precise: Type) {
    let (vague, start) = (rw.ty(argument), rw.after_definition(argument));
    rw.set_type(argument, precise);
    let cast = rw.at(start, |b| tensor::cast(b, argument, vague));
    rw.replace_uses_if(argument, cast, |ir, site| Some(site.op) != ir.def_op(cast));
}

/// Replaces the loop `op` with one whose results have the types of `inits`, and casts them back.
fn refine_results(rw: &mut Rewriter<'_>, op: Op, inits: &[Value]) -> Rewritten {
    let (vague, precise, attrs) = (rw.result_types(op).to_vec(), rw.types(inits), rw.attrs(op));
    let new = rebuild(op, &precise, attrs, rw);
    let results = Values::from_slice(rw.results(new));
    let casts: Values = results.into_iter().zip(vague).map(|(result, ty)| cast_if_needed(rw, result, ty)).collect();
    rw.replace(op, casts)
}

/// Upstream does this whatever the body does to the sizes.
fn carry_precise_tensor(mut op: For, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let end = terminator(rw, op.body);
    let (index, source, carried) = (0..op.inits.len()).find_map(|index| {
        let source = source_of_lossy_cast(rw, op.inits[index]).filter(|&it| rw.ty(it) != rw.ty(op.inits[index]))?;
        let carried = rw.entry_args(op.body)[index + 1];
        (rw.has_one_use(op.results[index]) && has_sizes_of(rw, rw.operands(end)[index], carried))
            .then_some((index, source, carried))
    })?;
    let precise = rw.ty(source);
    refine_argument(rw, carried, precise);
    let yielded = rw.operands(end)[index];
    let yielded = rw.at(Point::Before(end), |b| tensor::cast(b, yielded, precise));
    rw.set_operand(end, index, yielded);
    op.inits[index] = source;
    rw.set_field(op.id, For::INITS, &op.inits);
    Some(refine_results(rw, op.id, &op.inits))
}

fn share_precise_tensors(op: Forall, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let outputs: Values = op.outputs.iter().map(|&it| source_of_lossy_cast(rw, it).unwrap_or(it)).collect();
    (rw.types(&outputs) != rw.types(&op.outputs)).then_some(())?;
    let shared = Values::from_slice(&rw.args(block(rw, op.body))[op.rank()..]);
    let updates: Vec<_> = op.updates(rw).collect();
    for (&argument, precise) in shared.iter().zip(rw.types(&outputs)).rev() {
        if rw.ty(argument) != precise {
            refine_argument(rw, argument, precise);
        }
    }
    updates.into_iter().for_each(|update| rw.set_field(update.op, update.how.destination, &[shared[update.output]]));
    rw.set_field(op.id, Forall::OUTPUTS, &outputs);
    Some(refine_results(rw, op.id, &outputs))
}
