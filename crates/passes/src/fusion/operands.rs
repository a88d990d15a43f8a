//! Operands that an op can do without.

use terrace_dialects::linalg::{self, Generic, Structured};
use terrace_dialects::mixed::{self, MixedList};
use terrace_dialects::tensor;
use terrace_ir::{Mapping, Type, Values};
use terrace_rewrite::{Rewriter, Rewritten};

use super::{Port, build, copy_body, gives_all_sizes, on_tensors, ports};

/// An output that is wholly overwritten and never read may as well be empty, which frees its producer to be fused.
pub fn forget_unread_outputs(op: Generic, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let (old, mut has_changed) = (Structured::of(rw, op.id)?, false);
    for (index, port) in ports(rw, &old).1.into_iter().enumerate() {
        let (ty, position) = (rw.ty(port.value), old.inputs.len() + index);
        let is_read = rw.is_used(port.argument) || linalg::needs_old_elements(rw, &old, position);
        if is_read || !ty.is_tensor() || ty.encoding().is_some() || rw.producer::<tensor::Empty>(port.value).is_some() {
            continue;
        }
        let sizes: MixedList = (0..port.map.results().len()).map(|dim| linalg::size_of(rw, port.value, dim)).collect();
        let (shape, dynamic) = mixed::split(&sizes);
        let empty = tensor::empty(rw, &dynamic, Type::tensor(&shape, ty.element_or_self()));
        rw.set_operand(op.id, position, empty);
        has_changed = true;
    }
    has_changed.then(|| rw.edited())
}

/// Drops inputs that are unused or repeated, and outputs whose results are unused.
pub fn drop_needless(op: Generic, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let old = Structured::of(rw, op.id)?;
    let (mut inputs, mut outputs) = ports(rw, &old);
    let has_sizes = |lists: [&[Port]; 2], without: &Port| {
        let others = lists.into_iter().flatten().filter(|port| port.argument != without.argument);
        gives_all_sizes(others.map(|port| port.map), old.iterators.len())
    };
    let (mut repeats, mut kept) = (Vec::new(), Vec::new());
    for port in inputs.clone() {
        let first = inputs.iter().find(|it| it.value == port.value && it.map == port.map).map(|it| it.argument);
        let first = first.filter(|&first| first != port.argument);
        if first.is_some() || (!rw.is_used(port.argument) && has_sizes([&inputs, &outputs], &port)) {
            repeats.extend(first.map(|first| (port.argument, first)));
            inputs.retain(|it| it.argument != port.argument);
        }
    }
    let is_on_tensors = on_tensors(rw, op.id).is_some();
    for (index, port) in outputs.clone().into_iter().enumerate() {
        let is_dead = is_on_tensors && !rw.is_used(op.results[index]) && !rw.is_used(port.argument);
        if is_dead && outputs.len() > 1 && has_sizes([&inputs, &outputs], &port) {
            outputs.retain(|it| it.argument != port.argument);
        } else {
            kept.push(index);
        }
    }
    if inputs.len() + outputs.len() == old.maps.len() {
        return None;
    }
    let new = build(rw, &old, &inputs, &outputs, |b, mapping: &mut Mapping| {
        repeats.iter().for_each(|&(repeat, first)| mapping.map(repeat, mapping.value(first)));
        let yielded = copy_body(b, &old, mapping, |_, _| false);
        kept.iter().map(|&index| yielded[index]).collect::<Values>()
    });
    let attrs = rw.attrs(op.id);
    rw.set_attrs(new.id, attrs);
    for name in ["doc", "library_call"] {
        let value = rw.attr(op.id, name);
        rw.set_attr(new.id, name, value);
    }
    // The results of a mixed op are those of its tensors only, and none was dropped.
    let pairs = new.results.iter().enumerate().map(|(at, &value)| (if is_on_tensors { kept[at] } else { at }, value));
    pairs.for_each(|(index, value)| rw.replace_all_uses(op.results[index], value));
    Some(rw.erase(op.id))
}
