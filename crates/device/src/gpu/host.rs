//! The host's ops. All work runs in the order of the program, so a token holds nothing.

use foldhash::HashMap;
use terrace_dialects::{arith, memref};
use terrace_gpu::{self as gpu, AddressSpace};
use terrace_ir::{Attr, Body, Builder, Diagnostic, Op, Point, Result, Scope, Type, Value, Values, bail, ensure};
use terrace_optimize::ORIGIN;

use super::kernels::Kernel;
use super::{is_gpu, spaces, threads};
use crate::code::build_copy;
use crate::host::ops::{self, Action, can_pass};
use crate::offload::{self, ACCESS};
use crate::space;

/// Whether the function `ir` has an op that only the host can run.
pub(super) fn drives_device(ir: &Body) -> bool {
    ir.unordered_ops().any(|op| is_gpu(ir, op) && !threads::is_for_threads(ir, op))
}

fn is_dense(ir: &Body, memref: Value) -> bool {
    ir.ty(memref).as_memref().is_some_and(|ty| ty.layout.is_none() || ty.is_contiguous())
}

/// Gives each launch its constants, and makes launches of the fills and of the copies that no driver has.
pub(super) fn prepare_launches(ir: &mut Body, scope: Scope<'_>) -> Result {
    if !ir.may_use(gpu::DIALECT.name) {
        return Ok(());
    }
    for op in ir.pre_order(ir.root()) {
        let loc = ir.loc(op);
        let b = &mut Builder::new(ir, scope, Point::Before(op), loc);
        let (source, target) = match (b.view::<gpu::Memset>(op), b.view::<gpu::Memcpy>(op)) {
            (Some(fill), _) => (fill.value, fill.dest),
            (_, Some(copy)) if !is_dense(b, copy.source) || !is_dense(b, copy.dest) => (copy.source, copy.dest),
            _ => {
                if let Some(launch) = b.view::<gpu::Launch>(op) {
                    gpu::sink_operands(b, &launch, offload::is_constant);
                }
                continue;
            }
        };
        let element = b.ty(target).element_or_self();
        if !b.ty(source).is_memref() && b.ty(source) != element {
            return Err(Diagnostic::error(loc, format!("'{}' needs a value of type '{element}'", b.kind(op))));
        }
        let copy = build_copy(b, source, target);
        offload::launch_copy(b, copy.id);
        let has_token = !b.results(op).is_empty();
        let token = gpu::wait(b, &[], has_token.then(gpu::token)).token;
        b.replace_op(op, token.as_slice());
    }
    Ok(())
}

pub(super) fn convert(ir: &mut Body, scope: Scope<'_>, kernels: &HashMap<Attr, Kernel>) -> Result {
    for op in ir.pre_order(ir.root()).into_iter().filter(|&op| is_gpu(ir, op)).collect::<Vec<_>>() {
        let loc = ir.loc(op);
        let b = &mut Builder::new(ir, scope, Point::Before(op), loc);
        let mut results = convert_op(b, op, kernels).map_err(|error| error.or_at(loc))?;
        if results.len() < b.results(op).len() {
            results.push(arith::number(b, Type::I1, 1));
        }
        b.replace_op(op, &results);
    }
    spaces::replace_types(ir, &|ty| match ty.memory_space().and_then(AddressSpace::from_attr) {
        Some(_) => spaces::in_space(ty, space::PRIVATE),
        None if ty == gpu::token() => Type::I1,
        None => ty,
    });
    Ok(())
}

/// Builds what `op` does, and returns its results but for its token.
fn convert_op(b: &mut Builder<'_>, op: Op, kernels: &HashMap<Attr, Kernel>) -> Result<Values> {
    if let Some(launch) = b.view::<gpu::LaunchFunc>(op) {
        convert_launch(b, &launch, kernels)?;
    } else if let Some(alloc) = b.view::<gpu::Alloc>(op) {
        // Its addresses on the host name the memory, so views work as usual. The pages there are never touched.
        let ty = b.ty(alloc.memref);
        let memory = memref::alloc(b, &alloc.sizes, &alloc.symbols, Some(256), ty);
        if !alloc.is_shared {
            ops::call(b, Action::Pin, &[memory]);
        }
        return Ok(Values::from_slice(&[memory]));
    } else if let Some(free) = b.view::<gpu::Dealloc>(op) {
        ops::call(b, Action::Forget, &[free.memref]);
        memref::dealloc(b, free.memref);
    } else if let Some(copy) = b.view::<gpu::Memcpy>(op) {
        ops::call(b, Action::Copy, &[copy.dest, copy.source]);
    } else if let Some(choice) = b.view::<gpu::SetDefaultDevice>(op) {
        ops::call(b, Action::Choose, &[choice.position]);
    } else if let Some(wait) = b.view::<gpu::Wait>(op) {
        if wait.token.is_none() {
            ops::call(b, Action::Wait, &[]);
        }
    } else {
        // A launch takes any memory of the host, registered or not.
        let is_registration = b.is::<gpu::HostRegister>(op) || b.is::<gpu::HostUnregister>(op);
        ensure!(is_registration, "'{}' is in host code; only a kernel, and what that calls, may use it", b.kind(op));
    }
    Ok(Values::new())
}

fn convert_launch(b: &mut Builder<'_>, op: &gpu::LaunchFunc, kernels: &HashMap<Attr, Kernel>) -> Result {
    let Some(kernel) = kernels.get(&op.kernel) else {
        bail!("'{}' is not a 'gpu.func' that is marked as a kernel", op.kernel)
    };
    for ty in b.types(&op.arguments) {
        let is_global = ty.memory_space().is_none_or(|given| spaces::number(given) == Some(space::GLOBAL));
        ensure!(can_pass(ty) && is_global, "a launch cannot pass '{ty}' to a device");
    }
    let as_index = |b: &mut Builder<'_>, size| {
        if b.ty(size) == Type::INDEX { size } else { arith::index_cast(b, size, Type::INDEX) }
    };
    let (grid, block) = (op.grid().map(|size| as_index(b, size)), op.block().map(|size| as_index(b, size)));
    let global: Values = grid.into_iter().zip(block).map(|(blocks, threads)| arith::muli(b, blocks, threads)).collect();
    let shared_bytes =
        kernel.has_dynamic_shared.then(|| op.shared_bytes.unwrap_or_else(|| arith::number(b, Type::I32, 0)));
    let access = b.attr(op.id, ACCESS).and_then(|access| access.as_dense_array(Type::I32));
    let launch = ops::Launch::build(b, kernel.name, &global, &block, shared_bytes, &op.arguments, access);
    let origin = b.attr(op.id, ORIGIN);
    b.set_attr(launch.id, ORIGIN, origin);
    Ok(())
}
