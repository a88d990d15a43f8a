//! Taking fills, broadcasts and splat constants to the ops on tensors that use them.
//!
//! Such a tensor is often made once for several ops. Each would then read a buffer of it, or start from a copy of one.

use terrace_dialects::linalg::{Broadcast, Fill, Generic, Structured};
use terrace_dialects::{arith, tensor};
use terrace_ir::{AffineMap, Body, Builder, Mapping, Op, Point, Scope, Value, Values};

use super::Settings;
use super::group::is_reduction;
use super::suitability::is_library_call;
use terrace_dialects::linalg::needs_old_elements;

pub fn forward_fills(ir: &mut Body, scope: Scope<'_>, settings: &Settings) {
    if settings.machine.is_none() {
        return;
    }
    let is_on_tensors = |&op: &Op| Structured::is(ir, op) && !ir.results(op).is_empty() && !is_library_call(ir, op);
    for op in ir.walk(ir.root()).filter(is_on_tensors).collect::<Vec<_>>() {
        let Some(user) = (!ir.is_erased(op)).then(|| Structured::of(ir, op)).flatten() else { continue };
        let loc = ir.loc(op);
        let b = &mut Builder::new(ir, scope, Point::Before(op), loc);
        let makers: Vec<Op> = user.operands().filter_map(|operand| b.def_op(operand)).collect();
        remake_outputs(b, &user);
        read_sources(b, op, settings);
        for maker in makers {
            if !b.is_erased(maker) && b.is_dead(maker) {
                b.erase_op(maker);
            }
        }
    }
}

/// The op that makes `tensor` by repeating its input as it is.
fn repeater(ir: &Body, tensor: Value) -> Option<Structured> {
    let maker = ir.def_op(tensor).filter(|&op| ir.is::<Fill>(op) || ir.is::<Broadcast>(op))?;
    Structured::of(ir, maker).filter(|maker| maker.yielded(ir) == &ir.entry_args(maker.body)[..1])
}

/// Gives each output that starts as a repetition one of its own, made just before `user`, where the two can be fused.
fn remake_outputs(b: &mut Builder<'_>, user: &Structured) {
    for (position, &output) in (user.inputs.len()..).zip(&user.outputs) {
        let Some(maker) = repeater(b, output) else { continue };
        let Some(empty) = b.producer::<tensor::Empty>(maker.outputs[0]) else { continue };
        let mapping = &mut Mapping::default();
        let mut own = b.copy(empty.id, mapping);
        if needs_old_elements(b, user, position) {
            own = b.copy(maker.id, mapping);
        }
        let own = b.result(own);
        b.set_operand(user.id, position, own);
    }
}

/// Has an elementwise op read what its inputs repeat.
fn read_sources(b: &mut Builder<'_>, op: Op, settings: &Settings) {
    let is_elementwise =
        |user: &Structured| !is_reduction(user) && user.maps[user.inputs.len()].as_permutation().is_some();
    let Some(user) = Structured::of(b, op).filter(is_elementwise) else { return };
    let (mut inputs, mut maps) = (user.inputs.clone(), user.maps.clone());
    for (input, map) in
        inputs.iter_mut().zip(&mut maps).filter(|(input, _)| b.ty(**input).is_tensor()).collect::<Vec<_>>()
    {
        let splat = b.producer::<arith::Constant>(*input).and_then(|constant| constant.value.as_splat());
        let element = b.ty(*input).element_or_self();
        if let Some(maker) = repeater(b, *input) {
            settings.remark(b, maker.id, || format!("is fused into '{}'", b.kind(op)));
            (*input, *map) = (maker.inputs[0], maker.maps[0].compose(*map));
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
