//! Taking fills, broadcasts and splat constants to the ops on tensors that use them.
//!
//! Such a tensor is often made once for several ops. Each would then read a buffer of it, or start from a copy of one.

use terrace_dialects::linalg::{Broadcast, Fill, Generic, Structured, needs_old_elements};
use terrace_dialects::{arith, tensor};
use terrace_ir::{AffineMap, Body, Builder, Mapping, Op, Point, Scope, Value, Values};

use super::group::is_reduction;
use super::suitability::is_library_call;
use crate::Settings;

/// Forwards fills, broadcasts and splats to each structured op on tensors in `ir`, at `-O3`.
pub fn forward_fills(ir: &mut Body, scope: Scope<'_>, settings: &Settings) {
    if settings.machine.is_none() {
        return;
    }
    let is_on_tensors = |&op: &Op| Structured::is(ir, op) && !ir.results(op).is_empty() && !is_library_call(ir, op);
    for op in ir.walk(ir.root()).filter(is_on_tensors).collect::<Vec<_>>() {
        if ir.is_erased(op) {
            continue;
        }
        let Some(user) = Structured::of(ir, op) else { continue };
        let loc = ir.loc(op);
        let b = &mut Builder::new(ir, scope, Point::Before(op), loc);
        let producers: Vec<Op> = user.operands().filter_map(|operand| b.def_op(operand)).collect();
        copy_output_fills(b, &user);
        read_sources(b, op, settings);
        for producer in producers {
            if !b.is_erased(producer) && b.is_dead(producer) {
                b.erase_op(producer);
            }
        }
    }
}

/// The fill or broadcast that produces `tensor`, unless it converts its input.
fn fill_or_broadcast(ir: &Body, tensor: Value) -> Option<Structured> {
    let producer = ir.def_op(tensor).filter(|&op| ir.is::<Fill>(op) || ir.is::<Broadcast>(op))?;
    Structured::of(ir, producer).filter(|producer| producer.yielded(ir) == &ir.entry_args(producer.body)[..1])
}

/// Copies the fill or broadcast that initialises each output of `user` to just before it, where the two can be fused.
fn copy_output_fills(b: &mut Builder<'_>, user: &Structured) {
    for (position, &output) in (user.inputs.len()..).zip(&user.outputs) {
        let Some(producer) = fill_or_broadcast(b, output) else { continue };
        let Some(empty) = b.producer::<tensor::Empty>(producer.outputs[0]) else { continue };
        let mapping = &mut Mapping::default();
        let mut own = b.copy(empty.id, mapping);
        if needs_old_elements(b, user, position) {
            own = b.copy(producer.id, mapping);
        }
        let own = b.result(own);
        b.set_operand(user.id, position, own);
    }
}

/// Replaces each input of the elementwise `op` that is a fill, a broadcast or a splat with its source.
fn read_sources(b: &mut Builder<'_>, op: Op, settings: &Settings) {
    let is_elementwise =
        |user: &Structured| !is_reduction(user) && user.maps[user.inputs.len()].as_permutation().is_some();
    let Some(user) = Structured::of(b, op).filter(is_elementwise) else { return };
    let (mut inputs, mut maps) = (user.inputs.clone(), user.maps.clone());
    for (input, map) in inputs.iter_mut().zip(&mut maps) {
        if !b.ty(*input).is_tensor() {
            continue;
        }
        let splat = b.producer::<arith::Constant>(*input).and_then(|constant| constant.value.as_splat());
        let element = b.ty(*input).element_or_self();
        if let Some(producer) = fill_or_broadcast(b, *input) {
            settings.remark(b, producer.id, || format!("is fused into '{}'", b.kind(op)));
            (*input, *map) = (producer.inputs[0], producer.maps[0].compose(*map));
        } else if let Some(scalar) = splat.and_then(|splat| arith::materialize(b, splat, element)) {
            (*input, *map) = (scalar, AffineMap::new(map.dims(), 0, &[]));
        }
    }
    if inputs != user.inputs {
        let generic = Generic::with_maps(b, &inputs, &user.outputs, &maps, &user.iterators);
        b.move_blocks(user.body, generic.body, None);
        b.replace_op(op, &Values::from_slice(&generic.results));
    }
}
