//! From a module with kernels to LLVM IR for a device.

mod bfloat;
mod retype;
mod split;

use foldhash::HashSet;
use terrace_dialects::llvm::{self, CConv};
use terrace_ir::{Attr, Body, Context, Diagnostic, Name, Op, Result, Scope, Traits, Type};
use terrace_ll as ll;
use terrace_rewrite::{Greedy, Pass, PatternSet, Stage, Step};

use crate::{DeviceKind, EXTERNAL, KERNEL, OWN, SUB_GROUP_SIZE, aspects};
pub use split::is_used;
pub(crate) use split::{end_of, keep_device_code, symbols, take_launched_code};

pub(crate) const WARP_SIZE: i64 = 32;

pub(crate) const STEPS: &[Step] = &[
    Step {
        when: |options| options.target.is_device(),
        ..Step::new(
            Stage::Source,
            &Step::pass(
                "sycl-keep-device-code",
                "Drop the host's code, and have the module name the device",
                &[Step::TARGET],
            ),
            |_, _| Pass::new(start),
        )
    },
    Step {
        when: |options| options.target.is_device(),
        ..Step::new(
            Stage::Finish,
            &Step::pass(
                "sycl-finish-device-code",
                "Give lowered functions a device's conventions, and refuse calls of C",
                &[],
            ),
            |_, _| Pass::new(finish),
        )
    },
];

fn start(ir: &mut Body, scope: Scope<'_>) -> Result {
    keep_device_code(ir)?;
    DeviceKind::of(scope.options.target).or(DeviceKind::of_module(ir)).unwrap_or_default().record(ir);
    for op in ir.items().filter(|&op| ir.kind(op).has(Traits::Function)).collect::<Vec<_>>() {
        ir.set_attr(op, OWN, Some(Attr::unit()));
        // The host finds a kernel by its name, which a private function may lose.
        if ir.attr(op, KERNEL).is_some() {
            ir.set_attr(op, "sym_visibility", None);
        }
    }
    Ok(())
}

fn finish(ir: &mut Body, scope: Scope<'_>) -> Result {
    let mut own = HashSet::default();
    for op in ir.items().filter(|&op| ir.attr(op, OWN).is_some()).collect::<Vec<_>>() {
        own.extend(ir.symbol_name(op));
        ir.set_attr(op, OWN, None);
    }
    // This dissolves memref descriptors: SPIR-V's types are too strict for structs of untyped pointers.
    let patterns = PatternSet::canonical(scope.context);
    ir.edit_each_body(scope, &|ir, scope| {
        Greedy { top_down: true, ..Greedy::default() }.apply(ir, scope, &patterns);
        refuse_library_calls(ir, &own)
    })?;
    let kind = DeviceKind::of_module(ir).unwrap_or_default();
    set_conventions(ir, scope, kind, &own)
}

/// Lowering calls the C library for some ops, and a device has none.
fn refuse_library_calls(ir: &Body, own: &HashSet<Name>) -> Result {
    for call in ir.walk(ir.root()).filter_map(|op| ir.view::<llvm::Call>(op)) {
        let is_builtin = |name: Name| name.as_str().starts_with("llvm.") || name.as_str().contains("__spirv_");
        if let Some(name) = call.callee.filter(|&name| !own.contains(&name) && !is_builtin(name)) {
            let message = format!("this op cannot run on a device, since it needs the host's function '{name}'");
            return Err(Diagnostic::error(ir.loc(call.id), message));
        }
    }
    Ok(())
}

/// Gives the lowered functions among `symbols`, and the calls of them, what a device's code has.
pub(crate) fn set_conventions(ir: &mut Body, scope: Scope<'_>, target: DeviceKind, symbols: &HashSet<Name>) -> Result {
    let [kernel, ordinary] = match target {
        DeviceKind::Spir => [CConv::SpirKernel, CConv::SpirFunc],
        DeviceKind::Nvptx => [CConv::PtxKernel, CConv::C],
    };
    let is_ours = |name: Name| symbols.contains(&name) && !name.as_str().starts_with("llvm.");
    let kernels: HashSet<Name> =
        ir.items().filter(|&op| ir.attr(op, KERNEL).is_some()).filter_map(|op| ir.symbol_name(op)).collect();
    ir.edit_each_body(scope, &|ir, _| {
        for op in ir.walk(ir.root()).filter(|&op| !ir.is_stub(op)).collect::<Vec<Op>>() {
            if let Some(function) = ir.view::<llvm::Func>(op).filter(|function| is_ours(function.sym_name)) {
                ir.set(op, llvm::Func::CCONV, if kernels.contains(&function.sym_name) { kernel } else { ordinary });
                mark_function(ir, function, target)?;
            } else if let Some(callee) =
                ir.view::<llvm::Call>(op).and_then(|call| call.callee).filter(|&it| is_ours(it))
            {
                if kernels.contains(&callee) {
                    return Err(Diagnostic::error(
                        ir.loc(op),
                        format!("the kernel '@{callee}' can be launched, but not called"),
                    ));
                }
                ir.set(op, llvm::Call::CCONV, ordinary);
            }
        }
        Ok(())
    })
}

fn mark_function(ir: &mut Body, function: llvm::Func, target: DeviceKind) -> Result {
    let op = function.id;
    ir.set(op, llvm::Func::CONVERGENT, ());
    ir.set(op, llvm::Func::NO_UNWIND, ());
    match (ir.attr(op, SUB_GROUP_SIZE).and_then(Attr::as_i64), target) {
        (None, _) | (Some(WARP_SIZE), DeviceKind::Nvptx) => {}
        (Some(size), DeviceKind::Spir) => {
            ir.set_prop(op, llvm::Func::INTEL_REQD_SUB_GROUP_SIZE, Some(Attr::int(Type::I32, size)))
        }
        (Some(size), DeviceKind::Nvptx) => {
            let message = format!("the kernel asks for sub-groups of {size}, but those of nvptx64 have {WARP_SIZE}");
            return Err(Diagnostic::error(ir.loc(op), message));
        }
    }
    if split::is_entry_point(ir, op) && ir.has_contents(op) {
        // This is how the aspect passes, and DPC++'s linker, know an entry point.
        let mark = Attr::array(&[Attr::string("sycl-module-id"), Attr::string("terrace")]);
        let passthrough = [function.passthrough.unwrap_or_default(), &[mark]].concat();
        ir.set_prop(op, llvm::Func::PASSTHROUGH, Some(Attr::array(&passthrough)));
    }
    [KERNEL, EXTERNAL, SUB_GROUP_SIZE].into_iter().for_each(|name| ir.set_attr(op, name, None));
    Ok(())
}

/// The lowered device code `ir`, as LLVM IR that says which aspects each function needs.
pub fn export(context: &Context, ir: &Body) -> Result<ll::Module> {
    let mut module = terrace_export::to_llvm_ir(context, ir)?;
    match DeviceKind::of_module(ir).unwrap_or_default() {
        DeviceKind::Spir => bfloat::replace_with_bits(&mut module),
        DeviceKind::Nvptx => retype::use_nvptx_address_spaces(&mut module),
    }
    aspects::annotate(&mut module)?;
    module.renumber_metadata();
    Ok(module)
}
