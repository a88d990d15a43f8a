//! `--convert-gpu-to-sycl`: the `gpu` dialect in terms of `sycl` and `device`, so that both share one back end.

mod host;
mod kernels;
mod spaces;
pub(crate) mod threads;

use foldhash::{HashMap, HashSet};
use terrace_gpu as gpu;
use terrace_ir::{Attr, Body, Diagnostic, Name, Op, Result, Scope};
use terrace_rewrite::{Pass, PassInfo};

pub(crate) static PASS: PassInfo = PassInfo::new(
    "convert-gpu-to-sycl",
    "Outline kernels, and rewrite the gpu dialect as sycl functions and device ops",
    |_, _| Ok(Pass::new(|ir, scope| to_sycl(ir, scope, HashSet::default()))),
);

fn is_gpu(ir: &Body, op: Op) -> bool {
    *ir.kind(op).dialect() == gpu::DIALECT
}

/// Whether the module `ir` has an op of the `gpu` dialect.
pub fn is_used(ir: &Body) -> bool {
    let has_own = |ir: &Body| ir.may_use(gpu::DIALECT.name) && ir.unordered_ops().any(|op| is_gpu(ir, op));
    has_own(ir) || ir.items().any(|op| ir.inner(op).is_some_and(has_own))
}

/// Rewrites the module `ir`. The symbols of its `gpu.module`s move into it, under names that are not `taken`.
pub fn to_sycl(ir: &mut Body, scope: Scope<'_>, mut taken: HashSet<Name>) -> Result {
    if !is_used(ir) {
        return Ok(());
    }
    ir.edit_each_body(scope, &|ir, scope| {
        refuse_unsupported(ir)?;
        host::prepare_launches(ir, scope)
    })?;
    gpu::outline_kernels(ir, scope, None)?;
    let modules: Vec<Op> = ir.items().filter(|&op| ir.is::<gpu::Module>(op)).collect();
    let modules: Vec<Body> = modules.into_iter().map(|stub| take_module(ir, stub)).collect();
    erase_helpers_of_kernels(ir);
    taken.extend(ir.items().filter_map(|op| ir.symbol_name(op)));
    let (mut launched, mut items): (HashMap<Attr, kernels::Kernel>, _) = (HashMap::default(), Vec::new());
    for mut module in modules {
        launched.extend(kernels::convert(&mut module, scope, &mut taken)?);
        items.push(module);
    }
    ir.edit_each_body(scope, &|ir, scope| host::convert(ir, scope, &launched))?;
    let end = crate::code::end_of(ir);
    for module in items {
        for op in module.items() {
            if module.symbol_name(op).is_none_or(|name| ir.symbol_in(ir.root(), name).is_none()) {
                ir.adopt(&module, op, end);
            }
        }
    }
    ir.set_attr(ir.root(), gpu::CONTAINER, None);
    Ok(())
}

fn take_module(ir: &mut Body, stub: Op) -> Body {
    let module = ir.take_inner(stub);
    ir.erase_op(stub);
    module
}

fn refuse_unsupported(ir: &Body) -> Result {
    for op in ir.walk(ir.root()).filter(|&op| is_gpu(ir, op)) {
        let kind = ir.kind(op);
        let has_cluster = ir.view::<gpu::Launch>(op).is_some_and(|launch| launch.cluster_x.is_some())
            || ir.view::<gpu::LaunchFunc>(op).is_some_and(|launch| launch.cluster_x.is_some());
        let reason = if gpu::needs_library(kind) {
            "Terrace lowers neither the matrix ops nor those of the sparse library"
        } else if has_cluster || kind.name.starts_with("gpu.cluster_") {
            "Terrace does not launch clusters"
        } else if ir.is::<gpu::OnFirstLane>(op) {
            "it must be distributed over the lanes first"
        } else if ir.is::<gpu::Binary>(op) {
            "Terrace compiles kernels itself, from a 'gpu.module'"
        } else if ir.view::<gpu::LaunchFunc>(op).is_some_and(|launch| launch.stream.is_some()) {
            "a launch cannot name a stream"
        } else {
            continue;
        };
        return Err(Diagnostic::error(ir.loc(op), format!("'{kind}' is not supported: {reason}")));
    }
    Ok(())
}

/// Outlining copies the functions that a launch calls. Those that only a device can run leave the host, once it has no
/// use for them.
fn erase_helpers_of_kernels(ir: &mut Body) {
    let uses = |op: Op| ir.inner(op).map(gpu::symbols_used).unwrap_or_default().into_iter().map(|(name, _)| name);
    let uses: Vec<(Op, HashSet<Name>)> = ir.items().map(|op| (op, uses(op).collect())).collect();
    let needs_device =
        |op: &Op| ir.inner(*op).is_some_and(|body| body.unordered_ops().any(|op| threads::is_for_threads(body, op)));
    let mut helpers: HashSet<Op> = ir.items().filter(needs_device).collect();
    let mut pending: Vec<Op> = helpers.iter().copied().collect();
    while let Some(helper) = pending.pop() {
        let Some(name) = ir.symbol_name(helper) else { continue };
        pending.extend(uses.iter().filter(|(user, used)| used.contains(&name) && helpers.insert(*user)).map(|it| it.0));
    }
    // If the host's own code is among them, they all stay, and the op is reported where it is.
    let is_hosts =
        |op: &Op| ir.inner(*op).is_some_and(host::drives_device) || ir.symbol_name(*op).is_some_and(|it| it == "main");
    if !helpers.iter().any(is_hosts) {
        for (op, _) in uses.into_iter().filter(|(op, _)| helpers.contains(op)) {
            ir.erase_op(op);
        }
    }
}
