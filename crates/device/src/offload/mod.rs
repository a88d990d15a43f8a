//! `--device`: linalg ops and parallel loops become launches of the `gpu` dialect.
//!
//! 1. [`suitability`] picks the ops.
//! 2. A linalg op is read as a [`nest`], and becomes a [`product`], a [`reduction`] or a [`map`]. Parallel [`loops`] use
//!    the last two.
//! 3. The launch goes under a test for [`overlap`], and the op stays for when that fails.
//! 4. [`transfers`] has the host tell the run-time library what it reads and writes, so that buffers move only then.

mod accesses;
mod loops;
mod map;
mod nest;
mod overlap;
mod product;
mod reduction;
mod suitability;
mod transfers;

use foldhash::HashSet;
use terrace_dialects::build::{Arithmetic, Flag, Formula};
use terrace_dialects::linalg::Structured;
use terrace_dialects::mixed::Mixed;
use terrace_dialects::{arith, func, memref, scf};
use terrace_gpu as gpu;
use terrace_ir::{Attr, Body, Builder, Diagnostic, Name, Op, Point, Result, Scope, Severity, Type, Value, Values};
use terrace_optimize::ORIGIN;
use terrace_rewrite::{LoopLike, Pass, Stage, Step};

use crate::code::build_copy;
use crate::host::ops::{self, Action, access};
use nest::Nest;

/// On a launch whose buffers stay on the device: how it uses each argument.
pub(crate) const ACCESS: &str = "terrace.access";

/// On a linalg op: it runs only if its operands turn out to overlap.
const FALLBACK: &str = "terrace.fallback";

/// The threads of a block.
const THREADS: i64 = 256;

pub(crate) const OFFLOAD: Step = Step {
    when: |options| options.device.is_some(),
    ..Step::new(
        Stage::Offload,
        &Step::pass(
            "device-offload",
            "Turn linalg ops and parallel loops into gpu.launch",
            &[Step::LEVEL, Step::REMARKS],
        ),
        |_, _| Pass::new(offload),
    )
};

pub(crate) const PLACE_TRANSFERS: Step = Step {
    when: |options| options.device.is_some(),
    ..Step::new(
        Stage::Offload,
        &Step::pass(
            "device-place-transfers",
            "Have the host ask for each buffer that kernels may hold",
            &[Step::REMARKS],
        ),
        |_, _| Pass::new(transfers::place),
    )
};

fn offload(ir: &mut Body, scope: Scope<'_>) -> Result {
    let callable = suitability::callable_functions(ir);
    let functions: Vec<Op> = ir.items().filter(|&op| ir.is::<func::Func>(op) && ir.has_contents(op)).collect();
    ir.edit_bodies(scope, &functions, |ir, scope| {
        for op in ir.pre_order(ir.root()) {
            if !ir.is_erased(op) && suitability::is_candidate(ir, op) {
                let loc = ir.loc(op);
                offload_op(&mut Builder::new(ir, scope, Point::Before(op), loc), op, &callable)?;
            }
        }
        Ok(())
    })
}

/// The name under which the user knows `op`.
fn source_name(ir: &Body, op: Op) -> Name {
    ir.attr(op, ORIGIN).and_then(Attr::as_string).unwrap_or_else(|| Name::new(ir.kind(op).name))
}

fn remark(b: &Builder<'_>, op: Op, message: &str) {
    if b.scope.options.remarks {
        let message = format!("'{}' {message}", source_name(b, op));
        b.scope.context.report(*Diagnostic::new(Severity::Remark, Some(b.loc(op)), message));
    }
}

fn offload_op(b: &mut Builder<'_>, mut op: Op, callable: &HashSet<Name>) -> Result {
    if let Err(reason) = suitability::check(b, op, callable) {
        remark(b, op, &format!("stays on the host: {reason}"));
        return Ok(());
    }
    let origin = source_name(b, op);
    if let Some(copy) = b.view::<memref::CopyOp>(op) {
        op = build_copy(b, copy.source, copy.target).id;
        b.set_attr(op, ORIGIN, Some(Attr::string(origin)));
        b.erase_op(copy.id);
        b.go_before(op);
    }
    let launcher = &Launcher { origin };
    match Structured::of(b, op) {
        Some(structured) => offload_nest(b, launcher, structured)?,
        None => offload_loop(b, launcher, op),
    }
    Ok(())
}

fn offload_nest(b: &mut Builder<'_>, launcher: &Launcher, op: Structured) -> Result {
    let nest = &Nest::read(b, op);
    let (op, is_safe) = (nest.op.id, overlap::is_safe(b, nest));
    let has_iterations = Flag::all(b, &nest.extents, |b, &extent| Flag::less(b, 0, extent));
    if has_iterations == Flag::FALSE || is_safe == Flag::FALSE {
        let reason =
            if has_iterations == Flag::FALSE { "it has no iterations" } else { "an output overlaps another operand" };
        remark(b, op, &format!("stays on the host: {reason}"));
        return Ok(());
    }
    if b.scope.options.checks {
        terrace_lower::checks::check_linalg(b, op)?;
    }
    replace_if(b, op, is_safe, |b| {
        has_iterations.branch(b, |b, has_iterations| {
            if has_iterations {
                let method = launch_nest(b, launcher, nest);
                let proviso = if is_safe == Flag::TRUE { "" } else { ", unless its operands overlap" };
                remark(b, op, &format!("runs on the device, {method}{proviso}"));
            }
        });
    });
    Ok(())
}

fn offload_loop(b: &mut Builder<'_>, launcher: &Launcher, op: Op) {
    let grid = loops::Grid::read(b, op);
    let (types, inits) = (b.result_types(op).to_vec(), Values::from_slice(LoopLike::inits_of(b, op)));
    let results = grid.has_iterations(b).select(b, &types, |b, has_iterations| {
        if !has_iterations {
            return inits.clone();
        }
        let (results, method) = grid.launch(b, launcher);
        remark(b, op, &format!("runs on the device, {method}"));
        results
    });
    b.replace_op(op, &results);
}

/// Runs what `build` makes in place of `op` if `condition` holds.
fn replace_if(b: &mut Builder<'_>, op: Op, condition: Flag, build: impl FnOnce(&mut Builder<'_>)) {
    let Flag::Dynamic(condition) = condition else {
        build(b);
        return b.erase_op(op);
    };
    let then = |b: &mut Builder<'_>| {
        build(b);
        []
    };
    let choice = scf::build_if_else(b, condition, &[], then, |_| []);
    let end = scf::terminator(b, choice.else_region);
    b.insert(op, Point::Before(end));
    b.set_attr(op, FALLBACK, Some(Attr::unit()));
}

/// Builds the launches for `nest`, and says how they work.
fn launch_nest(b: &mut Builder<'_>, launcher: &Launcher, nest: &Nest) -> String {
    if let Some(product) = product::Product::of(b, nest) {
        if b.scope.options.profile {
            let flops = (Formula::product(nest.extents.iter().copied()) * 2).to_value(b);
            ops::call(b, Action::ExpectFlops, &[flops]);
        }
        return product.launch(b, launcher);
    }
    if let Some(combiners) = reduction::combiners(b, nest) {
        return reduction::launch_nest(b, launcher, nest, &combiners);
    }
    map::launch(b, launcher, nest)
}

/// Replaces `copy`, a `linalg.generic` with no reduction, with a launch that waits and copies back.
pub(crate) fn launch_copy(b: &mut Builder<'_>, copy: Op) {
    let (nest, mark) = (Structured::of(b, copy).expect("the copy is structured"), b.ops_made());
    let nest = Nest::read(b, nest);
    map::launch(b, &Launcher { origin: Name::new("copy") }, &nest);
    for op in b.ops_made_since(mark).filter(|&op| !b.is_erased(op)).collect::<Vec<_>>() {
        if b.is::<ops::Call>(op) {
            b.erase_op(op);
        } else if b.is::<gpu::Launch>(op) {
            b.set_attr(op, ACCESS, None);
        }
    }
    b.erase_op(copy);
}

pub(crate) fn is_constant(ir: &Body, op: Op) -> bool {
    matches!(ir.results(op), &[result] if ir.constant(result).is_some())
}

/// Builds the launches for one op of the source.
struct Launcher {
    origin: Name,
}

/// What the body of a kernel is given.
struct Thread {
    launch: gpu::Launch,
    block: Mixed,
    /// Its position in the block.
    position: Mixed,
}

impl Thread {
    /// A buffer of the block.
    fn shared(&self, b: &mut Builder<'_>, length: i64, element: Type) -> Value {
        let ty = Type::memref(&[length], element).as_memref().expect("the type is a memref");
        self.launch.add_shared(
            b,
            terrace_ir::MemRefType { space: Some(gpu::AddressSpace::Workgroup.to_attr()), ..ty }.to_type(),
        )
    }
}

impl Launcher {
    /// Launches `body` on `blocks` of `threads`. It must write each element of the memrefs that are `overwritten`.
    fn launch(
        &self,
        b: &mut Builder<'_>,
        blocks: impl Arithmetic,
        threads: i64,
        overwritten: &[Value],
        body: impl FnOnce(&mut Builder<'_>, &Thread),
    ) {
        let (blocks, threads, one) = (blocks.to_value(b), arith::index(b, threads), arith::index(b, 1));
        let launch = gpu::Launch::empty(b, [blocks, one, one], [threads, one, one]);
        let entry = b.entry(launch.body).expect("the launch has a body");
        let [block, position] = [0, 3].map(|index| Mixed::Dynamic(b.args(entry)[index]));
        b.at(Point::End(entry), |b| {
            body(b, &Thread { launch: launch.clone(), block, position });
            gpu::terminator(b);
        });
        for op in b.pre_order(launch.id).into_iter().skip(1).rev() {
            if !b.is_erased(op) && b.is_dead(op) {
                b.erase_op(op);
            }
        }
        adapt_memory(b, launch.id);
        gpu::sink_operands(b, &launch, is_constant);

        let mut uses = Vec::new();
        for value in gpu::captured(b, launch.body) {
            let mut used = if b.ty(value).is_memref() { accesses::of_kernel(b, launch.id, value) } else { 0 };
            if overwritten.contains(&value) && b.ty(value).as_memref().is_some_and(|ty| ty.layout.is_none()) {
                used |= access::WRITES_ALL;
            }
            uses.push(used);
            // Otherwise each new view of one allocation would need a larger buffer.
            let whole = accesses::extent(b, value);
            if whole != value {
                b.at(Point::Before(launch.id), |b| ops::call(b, Action::Cover, &[whole]));
            }
        }
        b.set_attr(launch.id, ACCESS, Some(Attr::dense_array(Type::I32, &uses)));
        b.set_attr(launch.id, ORIGIN, Some(Attr::string(self.origin)));
    }
}

/// Has the kernel `launch` take the host's globals as arguments, and keep its temporaries on its stack.
fn adapt_memory(b: &mut Builder<'_>, launch: Op) {
    for op in b.pre_order(launch) {
        if b.is::<memref::GetGlobal>(op) {
            b.insert(op, Point::Before(launch));
        } else if b.is::<memref::Dealloc>(op) {
            b.erase_op(op);
        } else if let Some(heap) = b.view::<memref::Alloc>(op) {
            let ty = b.ty(heap.result);
            let slot = b.at(Point::Before(op), |b| memref::alloca(b, &[], &[], None, ty));
            b.replace_op(op, &[slot]);
        }
    }
}

/// The position in each of `extents` of the iteration `linear`, where the last varies fastest.
fn split_position(b: &mut Builder<'_>, mut linear: Mixed, extents: &[Mixed]) -> Vec<Mixed> {
    let mut positions = vec![Mixed::ZERO; extents.len()];
    for (index, &extent) in extents.iter().enumerate().rev() {
        if index == 0 {
            positions[0] = linear;
        } else {
            let outer = (linear / extent).build(b);
            positions[index] = if extent == Mixed::ONE { Mixed::ZERO } else { (linear - outer * extent).build(b) };
            linear = outer;
        }
    }
    positions
}
