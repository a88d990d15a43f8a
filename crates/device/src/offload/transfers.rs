//! Keeping buffers on the device. The run-time library knows which side has the newer copy of each range of addresses,
//! and the host tells it before each access. So aliases need no analysis, and a buffer moves only when it must.
//!
//! Only the functions that launch, or call one that does, take part. Before any other code runs, the library gives up
//! all that such code could reach.

use foldhash::{HashMap, HashSet};
use terrace_dialects::llvm::{self, LINK_NAME};
use terrace_dialects::{func, memref, vector};
use terrace_gpu as gpu;
use terrace_ir::{Block, Body, Builder, Effects, Name, Op, Point, Region, Result, Scope, Traits, Value};
use terrace_lower::llvm::LlvmTypes;
use terrace_lower::support;
use terrace_rewrite::analysis::views;
use terrace_rewrite::{RegionBranch, TypeConverter};

use super::accesses::{self, effects_on, extent};
use super::suitability::{is_in_sequence, is_sequential};
use super::{ACCESS, FALLBACK, remark};
use crate::host::ops::{self, Action, is_strided};

fn is_offloaded(ir: &Body, op: Op) -> bool {
    ir.is::<gpu::Launch>(op) && ir.attr(op, ACCESS).is_some()
}

/// The callees of the calls in the function `ir` that no parallel region holds.
fn callees(ir: &Body) -> impl Iterator<Item = Name> {
    ir.unordered_ops()
        .filter_map(|op| ir.view::<func::Call>(op))
        .filter(|call| is_in_sequence(ir, call.id))
        .map(|call| call.callee)
}

pub(super) fn place(ir: &mut Body, scope: Scope<'_>) -> Result {
    let functions: Vec<(Op, Name)> =
        ir.items().filter(|&op| ir.is::<func::Func>(op)).filter_map(|op| Some((op, ir.symbol_name(op)?))).collect();
    let mut callers: HashMap<Name, Vec<Name>> = HashMap::default();
    let mut pending = Vec::new();
    for &(op, name) in &functions {
        let Some(body) = ir.inner(op) else { continue };
        for callee in callees(body) {
            callers.entry(callee).or_default().push(name);
        }
        if body.unordered_ops().any(|op| is_offloaded(body, op)) {
            pending.push(name);
        }
    }
    let mut launching = HashSet::default();
    while let Some(name) = pending.pop() {
        if launching.insert(name) {
            pending.extend(callers.get(&name).into_iter().flatten());
        }
    }

    // Other code may call a function too, so it gives everything up when it returns. A copy serves the callers that ask.
    let (mut copies, mut edited) = (HashMap::default(), Vec::new());
    for &(op, name) in functions.iter().filter(|(_, name)| launching.contains(name)) {
        edited.push(op);
        if callers.contains_key(&name) {
            let (mut copy, own) = (ir.extract(op), Name::new(format!("{name}.resident")));
            let root = copy.root();
            copy.set(root, func::Func::SYM_NAME, own);
            copy.set(root, func::Func::SYM_VISIBILITY, Name::new("private"));
            for attr in [LINK_NAME, "llvm.emit_c_interface", "llvm.linkage"] {
                copy.set_attr(root, attr, None);
            }
            edited.push(ir.insert_body(copy, ir.after(op)));
            copies.insert(name, own);
        }
    }
    ir.edit_bodies(scope, &edited, |ir, scope| {
        let (root, loc) = (ir.root(), ir.loc(ir.root()));
        let is_copy = ir.symbol_name(root).is_some_and(|name| !launching.contains(&name));
        Placer::new(ir, &copies, is_copy).place_in_function(&mut Builder::new(ir, scope, Point::Before(root), loc));
        Ok(())
    })
}

/// What the library must be told before an op.
type Request = (Action, Option<Value>);

struct Placer {
    is_copy: bool,
    /// The launches, the calls that lead to one, and the ops around those.
    active: HashSet<Op>,
    /// The allocations that no kernel can get.
    on_host: HashSet<Value>,
    /// The addresses that are only compared.
    compared: HashSet<Op>,
}

impl Placer {
    /// Redirects the calls of `ir` to `copies`.
    fn new(ir: &mut Body, copies: &HashMap<Name, Name>, is_copy: bool) -> Placer {
        let mut active = HashSet::default();
        for op in ir.pre_order(ir.root()) {
            let copy =
                ir.view::<func::Call>(op).and_then(|call| copies.get(&call.callee)).filter(|_| is_in_sequence(ir, op));
            if let Some(&copy) = copy {
                ir.set(op, func::Call::CALLEE, copy);
            }
            if copy.is_some() || is_offloaded(ir, op) {
                active.extend(ir.ancestors(op));
            }
        }
        let is_in_kernel = |op| ir.ancestors(op).any(|outer| ir.is::<gpu::Launch>(outer));
        let allocations = ir
            .unordered_ops()
            .filter_map(|op| ir.results(op).first().copied())
            .filter(|&it| views::is_allocation(ir, it));
        let on_host = allocations.filter(|&memory| accesses::is_only_accessed(ir, memory, is_in_kernel)).collect();
        let is_compared = |&op: &Op| {
            ir.is::<memref::ExtractAlignedPointerAsIndex>(op) && accesses::is_only_compared(ir, ir.result(op))
        };
        Placer { is_copy, active, on_host, compared: ir.unordered_ops().filter(is_compared).collect() }
    }

    fn place_in_function(&self, b: &mut Builder<'_>) {
        let root = b.root();
        let body = b.regions(root)[0];
        self.place_in_region(b, body);
        let entry = b.entry(body).expect("the function is defined");
        let slots: Vec<Value> =
            b.ops(entry).filter(|&op| self.is_mirrored_slot(b, op)).map(|op| b.result(op)).collect();
        let has_other_slots = b
            .walk(root)
            .any(|op| self.is_mirrored_slot(b, op) && b.block_of(op) != Some(entry) && scope_of(b, op) == root);
        // Another dialect's allocation may be on the stack too.
        let is_foreign = |&memory: &Value| {
            views::is_allocation(b, memory) && !b.ty(memory).is_memref() && !self.on_host.contains(&memory)
        };
        let has_foreign_slots = b.walk(root).any(|op| b.results(op).iter().any(is_foreign));
        // Nothing reads memory after `main`, unless it gives some to its caller.
        let takes_memory = b.entry_args(body).iter().any(|&argument| !b.ty(argument).is_scalar());
        for exit in b.blocks(body).filter_map(|block| b.view(b.last_op(block)?)).collect::<Vec<func::Return>>() {
            b.go_before(exit.id);
            for &slot in &slots {
                ops::call(b, Action::Forget, &[slot]);
            }
            let is_last = b.symbol_name(root).is_some_and(|name| name == "main")
                && !takes_memory
                && b.types(&exit.values).iter().all(|ty| ty.is_scalar());
            if self.is_copy && has_foreign_slots {
                ops::call(b, Action::ReleaseShared, &[]);
            }
            if has_other_slots || !self.is_copy {
                ops::call(b, if is_last && !has_other_slots { Action::Wait } else { Action::ReleaseAll }, &[]);
            }
        }
    }

    /// Whether `op` makes a stack slot that a kernel may get. Its mirror must go before the stack is used again.
    fn is_mirrored_slot(&self, ir: &Body, op: Op) -> bool {
        let is_in_open =
            || ir.parent(op).is_some_and(|parent| self.active.contains(&parent) && !ir.is::<gpu::Launch>(parent));
        ir.is::<memref::Alloca>(op) && !self.on_host.contains(&ir.result(op)) && is_in_open()
    }

    fn place_in_region(&self, b: &mut Builder<'_>, region: Region) {
        let released = self.release_before_idle_loops(b, region);
        for block in b.blocks(region).collect::<Vec<_>>() {
            let mut done: HashSet<Request> = HashSet::default();
            if released.contains(&block) {
                done.insert((Action::ReleaseShared, None));
            }
            for op in b.ops(block).collect::<Vec<_>>() {
                if self.active.contains(&op) {
                    done.clear();
                    self.place_in_active(b, op);
                } else {
                    self.place_around(b, op, &mut done);
                }
            }
        }
    }

    fn place_in_active(&self, b: &mut Builder<'_>, op: Op) {
        if b.is::<gpu::Launch>(op) {
            return;
        }
        let has_slots = b.walk(op).any(|inner| self.is_mirrored_slot(b, inner) && scope_of(b, inner) == op);
        for region in b.regions(op).to_vec() {
            self.place_in_region(b, region);
            let exits = b
                .blocks(region)
                .filter_map(|block| b.last_op(block))
                .filter(|&last| has_slots && b.successors(last).is_empty());
            for exit in exits.collect::<Vec<_>>() {
                b.go_before(exit);
                ops::call(b, Action::ReleaseAll, &[]);
            }
        }
    }

    /// `op` runs on the host from start to end, so all that it needs is asked for before it. `done` has what has been
    /// asked for since the last launch.
    fn place_around(&self, b: &mut Builder<'_>, op: Op, done: &mut HashSet<Request>) {
        b.go_before(op);
        let mut may_copy = false;
        for request in self.requests(b, op) {
            let is_implied = request.0 == Action::Read && done.contains(&(Action::Write, request.1))
                || is_for_shared(b, request) && done.contains(&(Action::ReleaseShared, None));
            if !is_implied && done.insert(request) {
                ops::call(b, request.0, request.1.as_slice());
                may_copy |= request.0 != Action::Forget && !is_for_shared(b, request);
            }
        }
        if may_copy && !self.is_copy && b.attr(op, FALLBACK).is_none() {
            remark(b, op, "needs memory on the host, which is copied back if a kernel has written it");
        }
        let is_new = b.is::<memref::Alloc>(op) || b.is::<memref::Alloca>(op);
        if is_new && !self.on_host.contains(&b.result(op)) && is_strided(b.result_types(op)[0]) {
            let (memory, after) = (b.result(op), b.after(op));
            b.at(after, |b| ops::call(b, Action::Announce, &[memory]));
        }
    }

    fn requests(&self, ir: &Body, op: Op) -> Vec<Request> {
        let mut requests = Vec::new();
        for inner in ir.walk(op) {
            let is_harmless = ir.is::<ops::Call>(inner)
                || ir.is::<vector::PrintOp>(inner)
                || ir.is::<support::Require>(inner)
                || ir.is::<terrace_dialects::cf::Assert>(inner)
                || ir.kind(inner).has(Traits::Terminator) && ir.regions(inner).is_empty();
            if is_harmless {
                continue;
            }
            let is_unknown = !ir.unplaced_effects(inner).difference(Effects::ALLOCATE).is_empty()
                && !terrace_dialects::linalg::Structured::is(ir, inner);
            if is_unknown {
                requests.push((Action::ReleaseShared, None));
            }
            for &operand in ir.operands(inner) {
                let effects = effects_on(ir, inner, operand);
                if self.on_host.contains(&views::base(ir, operand)) {
                    continue;
                }
                if !ir.ty(operand).is_memref() {
                    if ir.effects_on(inner).any(|(value, _)| value == operand) {
                        requests.push(request_for_pointer(ir, op, inner, operand));
                    }
                    continue;
                }
                let action = match effects {
                    Effects::FREE if inner == op => Action::Forget,
                    Effects::READ => Action::Read,
                    _ if effects.contains(Effects::WRITE) && !effects.contains(Effects::FREE) => Action::Write,
                    _ if effects.is_empty() && self.only_forwards(ir, inner) => continue,
                    _ => Action::Release,
                };
                requests.extend(request_before(ir, op, action, operand));
            }
        }
        requests
    }

    /// Whether `op` neither uses the memory of its memrefs nor lets code that does not ask reach it.
    fn only_forwards(&self, ir: &Body, op: Op) -> bool {
        let gives_only_memrefs = ir.is_effect_free(op) && ir.result_types(op).iter().all(|ty| ty.is_memref());
        gives_only_memrefs
            || accesses::is_inquiry(ir, op)
            || ir.is::<memref::ExtractStridedMetadata>(op)
            || self.compared.contains(&op)
            || ir.kind(op).interface::<RegionBranch>().is_some() && is_sequential(ir, op)
    }

    /// Where blocks with no launch form a loop that needs all shared memory, that is released once, on the way in.
    /// Returns those blocks.
    fn release_before_idle_loops(&self, b: &mut Builder<'_>, region: Region) -> HashSet<Block> {
        let is_idle = |block| !b.ops(block).any(|op| self.active.contains(&op));
        let idle: HashSet<Block> =
            b.blocks(region).filter(|&block| !b.has_one_block(region) && is_idle(block)).collect();
        let order = b.reverse_post_order(region);
        let rank: HashMap<Block, usize> = order.iter().copied().zip(0..).collect();
        let mut released = HashSet::default();
        for (index, &header) in order.iter().enumerate() {
            if released.contains(&header) || !idle.contains(&header) {
                continue;
            }
            // The loop has the later blocks that lead back to its header.
            let is_later = |block: &Block| rank.get(block).is_some_and(|&own| own >= index);
            let mut pending: Vec<Block> = b.predecessors(header).filter(is_later).collect();
            let mut members: HashSet<Block> = pending.first().map(|_| header).into_iter().collect();
            while let Some(block) = pending.pop() {
                if members.insert(block) {
                    pending.extend(b.predecessors(block).filter(is_later));
                }
            }
            let needs_all =
                |&block: &Block| b.ops(block).any(|op| self.requests(b, op).into_iter().any(|it| is_for_shared(b, it)));
            if !members.is_subset(&idle) || !members.iter().any(needs_all) {
                continue;
            }
            let enters = |&block: &Block| {
                !members.contains(&block) && b.block_successors(block).iter().any(|it| members.contains(it))
            };
            let ways_in: Vec<Block> = order.iter().copied().filter(enters).collect();
            for block in ways_in {
                b.go_before(b.last_op(block).expect("the block has a terminator"));
                ops::call(b, Action::ReleaseShared, &[]);
            }
            released.extend(members);
        }
        released
    }
}

/// The op whose end frees the stack slot `op`.
fn scope_of(ir: &Body, op: Op) -> Op {
    ir.ancestors(op).skip(1).find(|&outer| ir.kind(outer).has(Traits::AllocationScope)).unwrap_or(ir.root())
}

/// The request before `op` for what `user` does through `pointer`, which is no memref. Such a pointer can reach only
/// memory that was never announced, or has been released.
fn request_for_pointer(ir: &Body, op: Op, user: Op, pointer: Value) -> Request {
    let converted = |&value: &Value| LlvmTypes::default().convert(ir.ty(value));
    let mut values = ir.operands(user).iter().chain(ir.results(user));
    let has_only_scalars =
        values.all(|value| converted(value).is_some_and(|ty| !ty.is_vector() && !llvm::is_aggregate(ty)));
    let is_simple =
        has_only_scalars && ir.effects_on(user).count() == 1 && converted(&pointer).is_some_and(llvm::is_pointer);
    match effects_on(ir, user, pointer) {
        _ if !is_simple || !ir.is_defined_outside(pointer, op) => (Action::ReleaseShared, None),
        Effects::READ if !ir.results(user).is_empty() => (Action::Read, Some(pointer)),
        Effects::WRITE if ir.operands(user).len() == 2 => (Action::Write, Some(pointer)),
        _ => (Action::ReleaseShared, None),
    }
}

/// Whether `request` is met once all shared memory has been released.
fn is_for_shared(ir: &Body, (action, memory): Request) -> bool {
    action == Action::ReleaseShared || memory.is_some_and(|memory| !ir.ty(memory).is_memref())
}

/// The request for `action` on `memref`, in terms of what is defined before `op`.
fn request_before(ir: &Body, op: Op, action: Action, memref: Value) -> Option<Request> {
    let whole = extent(ir, memref);
    if is_strided(ir.ty(whole)) && ir.is_defined_outside(whole, op) {
        return Some((action, Some(whole)));
    }
    let base = views::base(ir, memref);
    if views::is_allocation(ir, base) && !ir.is_defined_outside(base, op) {
        return None;
    }
    // A global is never announced.
    let is_global = ir.producer::<memref::GetGlobal>(base).is_some();
    Some((if is_global { Action::ReleaseShared } else { Action::ReleaseAll }, None))
}
