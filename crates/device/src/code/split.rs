//! Telling the device's part of a module from the host's.

use foldhash::{HashMap, HashSet};
use terrace_ir::{Attr, AttrKind, Body, Diagnostic, Name, Op, OpRef, Point, Result};

use crate::host::ops::Launch;
use crate::sycl::{self, DIALECT};
use crate::{EXTERNAL, KERNEL};

pub(super) fn is_entry_point(ir: &Body, op: Op) -> bool {
    ir.attr(op, KERNEL).or(ir.attr(op, EXTERNAL)).is_some()
}

/// `op`, and all that is in it.
fn contents(ir: &Body, op: Op) -> impl Iterator<Item = OpRef<'_>> {
    let OpRef { ir, op } = OpRef { ir, op }.opened();
    ir.walk(op).map(move |op| OpRef { ir, op })
}

fn is_launch(item: &OpRef<'_>) -> bool {
    item.ir.is::<Launch>(item.op) || item.ir.is::<sycl::ops::Launch>(item.op)
}

fn is_ours(item: &OpRef<'_>) -> bool {
    *item.ir.kind(item.op).dialect() == DIALECT || is_launch(item)
}

/// Whether the module `ir` has device code.
pub fn is_used(ir: &Body) -> bool {
    let has_own_op = |ir: &Body| ir.may_use(DIALECT.name) && ir.unordered_ops().any(|op| is_ours(&OpRef { ir, op }));
    has_own_op(ir)
        || crate::gpu::is_used(ir)
        || ir.items().any(|op| is_entry_point(ir, op) || ir.inner(op).is_some_and(has_own_op))
}

/// `roots`, and the symbols that they need. A launch does not need its kernel.
fn reachable(ir: &Body, roots: impl Iterator<Item = Op>) -> HashSet<Op> {
    let by_name: HashMap<Name, Op> = ir.items().filter_map(|op| Some((ir.symbol_name(op)?, op))).collect();
    let (mut pending, mut seen): (Vec<Op>, HashSet<Attr>) = (roots.collect(), HashSet::default());
    let mut found: HashSet<Op> = pending.iter().copied().collect();
    while let Some(user) = pending.pop() {
        let users = contents(ir, user).filter(|item| !is_launch(item));
        let mut attrs: Vec<Attr> = users.flat_map(|item| item.ir.props(item.op)).flatten().copied().collect();
        while let Some(attr) = attrs.pop() {
            match *attr.kind() {
                _ if !seen.insert(attr) => {}
                AttrKind::Symbol { root, .. } => pending.extend(by_name.get(&root).filter(|&&op| found.insert(op))),
                kind => kind.for_each_child(|child| attrs.push(child)),
            }
        }
    }
    found
}

/// What the entry points need. A module that marks none is a library for devices, all of it.
fn device_items(ir: &Body) -> HashSet<Op> {
    let found = reachable(ir, ir.items().filter(|&op| is_entry_point(ir, op)));
    if found.is_empty() { ir.items().collect() } else { found }
}

pub(crate) fn symbols(ir: &Body) -> HashSet<Name> {
    device_items(ir).into_iter().filter_map(|op| ir.symbol_name(op)).collect()
}

/// Fails at the first op among `part` that is for the other side.
fn check_side(ir: &Body, part: impl Fn(Op) -> bool, is_device: bool) -> Result {
    let mut ops = ir.items().filter(|&op| part(op)).flat_map(|op| contents(ir, op)).filter(is_ours);
    let Some(OpRef { ir, op }) = ops.find(|item| is_launch(item) == is_device) else { return Ok(()) };
    let message = match is_device {
        true => "a device cannot launch a kernel".to_owned(),
        false => format!(
            "'{}' is in host code; only what '{KERNEL}' and '{EXTERNAL}' functions call may use it",
            ir.kind(op)
        ),
    };
    Err(Diagnostic::error(ir.loc(op), message))
}

fn erase_unless(ir: &mut Body, keep: impl Fn(Op) -> bool) {
    ir.items().filter(|&op| !keep(op)).collect::<Vec<_>>().into_iter().for_each(|op| ir.erase_op(op));
}

pub(crate) fn keep_device_code(ir: &mut Body) -> Result {
    let device = device_items(ir);
    check_side(ir, |op| device.contains(&op), true)?;
    check_side(ir, |op| !device.contains(&op), false)?;
    erase_unless(ir, |op| device.contains(&op));
    Ok(())
}

/// Leaves the host's code in `ir`. The kernels that it launches go to the module `device`, with what they need,
/// unless they are there already. A function that both sides call is in both.
pub(crate) fn take_launched_code(ir: &mut Body, device: &mut Body) -> Result {
    let for_devices = reachable(ir, ir.items().filter(|&op| is_entry_point(ir, op)));
    let host = reachable(ir, ir.items().filter(|op| !for_devices.contains(op)));
    check_side(ir, |op| host.contains(&op), false)?;
    let mut kernels = Vec::new();
    for item in ir.items().flat_map(|op| contents(ir, op)) {
        let Some(launch) = item.view::<Launch>() else { continue };
        if device.symbol_in(device.root(), launch.kernel).is_some() {
            continue;
        }
        let kernel = ir.symbol_in(ir.root(), launch.kernel).filter(|kernel| ir.has_contents(kernel.op));
        let missing =
            || Diagnostic::error(item.ir.loc(item.op), "a kernel must be defined in the file that launches it");
        kernels.push(kernel.ok_or_else(missing)?.op);
    }
    let (needed, end) = (reachable(ir, kernels.into_iter()), end_of(device));
    ir.items().filter(|op| needed.contains(op)).for_each(|op| _ = device.adopt(ir, op, end));
    erase_unless(ir, |op| host.contains(&op));
    Ok(())
}

pub(crate) fn end_of(module: &Body) -> Point {
    Point::End(module.entry(module.regions(module.root())[0]).expect("a module has a block"))
}
