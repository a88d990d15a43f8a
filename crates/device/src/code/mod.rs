//! From a module with kernels to LLVM IR for a device.

mod bfloat;
mod calls;
mod math;
mod parameters;
mod retype;
mod spirv;
mod split;

use foldhash::HashSet;
use terrace_dialects::llvm::{self, CConv};
use terrace_gpu::MOST_REGISTERS;
use terrace_ir::{Attr, Body, Builder, Context, Diagnostic, Name, Op, Options, Result, Scope, Traits, Type};
use terrace_ll as ll;
use terrace_rewrite::{Greedy, Pass, PatternSet, Stage, Step, on_each_body};

use crate::sycl::words;
use crate::{DeviceKind, EXTERNAL, KERNEL, OWN, SUB_GROUP_SIZE, WARP_SIZE, aspects};
pub(crate) use calls::build_copy;
pub(crate) use parameters::DYNAMIC_SHARED;
pub use split::is_used;
pub(crate) use split::{end_of, keep_device_code, symbols, take_launched_code};

const fn for_devices(step: Step) -> Step {
    Step { when: |options| options.target.is_device(), ..step }
}

fn kind_in(options: &Options) -> DeviceKind {
    DeviceKind::of(options.target).unwrap_or_default()
}

pub(crate) const KEEP: Step = for_devices(Step::new(
    Stage::Source,
    &Step::pass("sycl-keep-device-code", "Drop the host's code, and have the module name the device", &[Step::TARGET]),
    |_, _| Pass::new(start),
));

pub(crate) const REPLACE_LIBRARY_CALLS: Step = for_devices(Step::new(
    Stage::Buffers,
    &Step::pass("device-replace-library-calls", "Copy, print and assert as a device can", &[Step::TARGET]),
    |_, _| on_each_body(|ir, scope| calls::replace(ir, scope, kind_in(scope.options))),
));

pub(crate) const EXPAND_MATH: Step = for_devices(Step::new(
    Stage::Loops,
    &Step::pass("device-expand-math", "Rewrite the arithmetic that a device has no instruction for", &[Step::TARGET]),
    |_, _| on_each_body(|ir, scope| math::expand(ir, scope, kind_in(scope.options))),
));

pub(crate) const FINISH: Step = for_devices(Step::new(
    Stage::Finish,
    &Step::pass("sycl-finish-device-code", "Give lowered functions a device's conventions, and refuse calls of C", &[]),
    |_, _| Pass::new(finish),
));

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
        let is_builtin = |name: Name| {
            let name = name.as_str();
            name.starts_with("llvm.") || name.contains("__spirv_") || calls::BUILTINS.contains(&name)
        };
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
        let mut passthrough = [function.passthrough.unwrap_or_default(), &[mark]].concat();
        if let (Some(most), DeviceKind::Nvptx) = (ir.attr(op, MOST_REGISTERS).and_then(Attr::as_i64), target) {
            passthrough.push(Attr::array(&[Attr::string("nvvm.maxnreg"), Attr::string(Name::new(most.to_string()))]));
        }
        ir.set_prop(op, llvm::Func::PASSTHROUGH, Some(Attr::array(&passthrough)));
    }
    [KERNEL, EXTERNAL, SUB_GROUP_SIZE, MOST_REGISTERS].into_iter().for_each(|name| ir.set_attr(op, name, None));
    Ok(())
}

/// Rewrites or refuses what `llc` would get wrong in the lowered device code `ir`. With `is_embedded`, kernels take their
/// arguments as the run-time library passes them.
pub fn prepare_for_llc(context: &Context, ir: &mut Body, is_embedded: bool) -> Result {
    let (kind, scope) = (DeviceKind::of_module(ir).unwrap_or_default(), Scope::new(context));
    let functions: Vec<Op> =
        ir.stubs().into_iter().filter(|&op| ir.is::<llvm::Func>(op) && ir.has_contents(op)).collect();
    ir.edit_bodies(scope, &functions, |ir, scope| {
        let (root, loc) = (ir.root(), ir.loc(ir.root()));
        let b = &mut Builder::new(ir, scope, terrace_ir::Point::Before(root), loc);
        refuse_unusual_ops(b)?;
        settle_stack(b)?;
        if is_embedded {
            parameters::take_words(b);
        }
        if kind == DeviceKind::Spir {
            parameters::take_dynamic_shared(b);
            spirv::legalize(b)?;
        }
        Ok(())
    })?;
    if kind == DeviceKind::Spir { spirv::legalize_globals(ir, scope) } else { Ok(()) }
}

fn refusal(ir: &Body, op: Op, reason: impl std::fmt::Display) -> terrace_ir::Error {
    Diagnostic::error(ir.loc(op), format!("this op cannot run on a device, since {reason}"))
}

/// Refuses the types and the ops that neither kind of device has.
fn refuse_unusual_ops(ir: &Body) -> Result {
    let is_unusual = |ty: Type| ty.is_float() && ty.bit_width() > Some(64);
    for op in ir.walk(ir.root()) {
        for ty in ir.operand_types(op).into_iter().chain(ir.result_types(op).iter().copied()) {
            let (innermost, _) = llvm::leaves(ty);
            let is_scalable = innermost.as_vector().is_some_and(|vector| vector.is_scalable());
            let members =
                llvm::as_struct(innermost).map_or(vec![innermost.element_or_self()], |_| words::leaf_types(innermost));
            if is_scalable || members.into_iter().any(is_unusual) {
                return Err(refusal(ir, op, format_args!("it has no type '{ty}'")));
            }
        }
        if ir.is::<llvm::ConstrainedFPTrunc>(op) {
            return Err(refusal(ir, op, "it rounds only to the nearest"));
        }
        if ir.is::<llvm::VScale>(op) {
            return Err(refusal(ir, op, "it has no scalable vectors"));
        }
    }
    Ok(())
}

/// A device's stack does not grow, so each slot goes to the entry block.
fn settle_stack(b: &mut Builder<'_>) -> Result {
    let entry = b.entry(b.regions(b.root())[0]).expect("the function is defined");
    let has_scopes = b.unordered_ops().any(|op| b.is::<llvm::StackRestore>(op));
    for op in b.pre_order(b.root()).into_iter().rev() {
        if b.is::<llvm::StackRestore>(op) || b.is::<llvm::StackSave>(op) && b.is_unused(op) {
            b.erase_op(op);
        } else if let Some(slot) = b.view::<llvm::Alloca>(op) {
            // What is still in a loop is in use after its iteration, unless a scope ends it.
            let is_repeated = !has_scopes && b.block_of(op).is_some_and(|block| is_in_cycle(b, block));
            let Some(count) = constant_count(b, slot.count).filter(|_| !is_repeated) else {
                return Err(refusal(b, op, "the size of its stack must be constant"));
            };
            (b.point, b.loc) = (b.start_of(entry), b.loc(op));
            let (one, ty) = (llvm::int(b, Type::I32, 1), b.ty(slot.result));
            let element =
                if count == 1 { slot.elem_type } else { llvm::array_type(count.max(1) as u64, slot.elem_type) };
            let hoisted = llvm::Alloca::build(b, one, element, slot.alignment, false, ty).result;
            b.replace_op(op, &[hoisted]);
        }
    }
    Ok(())
}

fn is_in_cycle(ir: &Body, block: terrace_ir::Block) -> bool {
    let (mut pending, mut seen): (Vec<_>, _) = (ir.predecessors(block).collect(), HashSet::default());
    while let Some(earlier) = pending.pop() {
        if seen.insert(earlier) {
            pending.extend(ir.predecessors(earlier));
        }
    }
    seen.contains(&block)
}

/// The value of a product of constants.
fn constant_count(ir: &Body, count: terrace_ir::Value) -> Option<i64> {
    let (mut product, mut pending) = (1_i64, vec![count]);
    for _ in 0..256 {
        let Some(factor) = pending.pop() else { return Some(product) };
        match ir.producer::<llvm::Mul>(factor) {
            Some(multiplication) => pending.extend(ir.operands(multiplication.id)),
            None => product = product.checked_mul(ir.constant_i64(factor)?)?,
        }
    }
    None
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
