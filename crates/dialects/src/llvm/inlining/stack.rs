//! Stack slots in inlined code, and arguments that are passed by value.

use terrace_ir::{Attr, Body, Builder, Definition, Diagnostic, Op, OpRef, Point, Result, Traits, Type, Value};
use terrace_rewrite::Inlined;

use super::parameter_attr;
use crate::dlti;
use crate::llvm::{self, AddressOf, Alloca, Bitcast, DataLayout, Func, Global, LifetimeEnd, LifetimeStart, Record};

/// Gives each `byval` parameter a copy of what its argument points to, unless the callee could not tell.
pub(super) fn copy_byval_arguments(b: &mut Builder<'_>, inlined: &mut Inlined<'_>) -> Result {
    let callee = inlined.callee;
    let access = callee.attr("memory_effects").and_then(Record::of).map(|effects| effects.text("argMem"));
    let only_reads = access.is_some_and(|access| access.is_none_or(|word| !word.as_str().contains("write")));
    for (index, argument) in inlined.arguments.iter_mut().enumerate() {
        let Some(ty) = parameter_attr(callee, index, "llvm.byval").and_then(Attr::as_type) else { continue };
        let module = b.scope.parent(b, b.root()).map(|module| llvm::module_layout(module.ir, module.op));
        let layout = DataLayout::parse(&module.transpose()?.unwrap_or_default())?.of(ty);
        let layout = layout.ok_or_else(|| Diagnostic::error(b.loc, format!("'{ty}' has no size to pass by value")))?;
        let wanted = parameter_attr(callee, index, "llvm.align").and_then(Attr::as_i64).unwrap_or(1);
        if only_reads && (wanted <= layout.align as i64 || raise_alignment(b, *argument, wanted) >= wanted) {
            continue;
        }
        let entry = b.def_block(*argument).and_then(|block| b.entry(b.block_region(block)?));
        let (start, pointer) = (b.start_of(entry.expect("the argument is in a function")), b.ty(*argument));
        let argument_loc = b.value_loc(*argument);
        let call_loc = std::mem::replace(&mut b.loc, argument_loc);
        let copy = b.at(start, |b| {
            let one = llvm::int(b, Type::I64, 1);
            llvm::alloca(b, one, ty, pointer)
        });
        let slot = b.def_op(copy).expect("the slot is a result");
        b.set(slot, Alloca::ALIGNMENT, wanted.max(layout.align as i64));
        let size = llvm::int(b, Type::I64, layout.store_size as i64);
        llvm::intr_memcpy(b, copy, *argument, size, false);
        (*argument, b.loc) = (copy, call_loc);
    }
    Ok(())
}

/// The alignment that `pointer` is known to have, after raising a slot's to `wanted` where that is free.
fn raise_alignment(b: &mut Builder<'_>, pointer: Value, wanted: i64) -> i64 {
    if let Some(slot) = b.producer::<Alloca>(pointer) {
        let current = slot.alignment.unwrap_or(1);
        let stack_bits = dlti::query(b.scope, b, slot.id, Attr::string("dlti.stack_alignment")).and_then(Attr::as_i64);
        // Past the stack's own alignment, a function has to align its frame at run time.
        if wanted <= current || stack_bits.is_some_and(|bits| (current..wanted).contains(&(bits / 8))) {
            return current;
        }
        b.set(slot.id, Alloca::ALIGNMENT, wanted);
        return wanted;
    }
    let stated = match b.definition(pointer) {
        Definition::Result(op, _) => (b.view::<AddressOf>(op))
            .and_then(|address| b.scope.lookup(b, op, address.global_name)?.view::<Global>()?.alignment),
        Definition::Argument(block, index) => {
            (b.block_owner(block).filter(|&op| b.is::<Func>(op) && b.is_entry(block)))
                .and_then(|op| parameter_attr(OpRef { ir: b, op }, index, "llvm.align")?.as_i64())
        }
    };
    stated.unwrap_or(1)
}

/// Moves the callee's slots of fixed size to the caller's entry, and frees the others at each return.
/// Otherwise a call in a loop would grow the stack.
pub(super) fn hoist_slots(b: &mut Builder<'_>, inlined: &Inlined<'_>) {
    let is_frame =
        |op| [Traits::IsolatedFromAbove, Traits::AllocationScope].map(|it| b.kind(op).might_have(it)).contains(&true);
    let outermost = b.ancestors(inlined.call).find(|&op| b.parent(op).is_some_and(is_frame));
    let Some(frame) = outermost.and_then(|op| b.entry(b.region_of(op)?)) else { return };
    let slots = |block| b.ops(block).filter_map(|op| b.view::<Alloca>(op));
    let count = |slot: &Alloca| b.constant(slot.count).filter(|count| count.as_int().is_some());
    let fixed: Vec<(Alloca, Attr)> =
        slots(inlined.blocks[0]).filter_map(|slot| count(&slot).map(|it| (slot, it))).collect();
    let has_dynamic = inlined.blocks.iter().flat_map(|&block| slots(block)).any(|slot| count(&slot).is_none());
    let start = b.start_of(inlined.blocks[0]);
    let saved = has_dynamic.then(|| b.at(start, |b| llvm::intr_stacksave(b, llvm::ptr())));

    let (call_loc, hoisted) = (b.loc, b.start_of(frame));
    let mut marked = Vec::new();
    for (slot, count) in fixed {
        b.loc = b.loc(slot.id);
        if count.as_i64() != Some(0) && !has_lifetime_markers(b, slot.result) {
            b.at(Point::Before(slot.id), |b| llvm::intr_lifetime_start(b, slot.result));
            marked.push(slot.result);
        }
        let ty = b.ty(slot.count);
        let count = b.at(hoisted, |b| llvm::mlir_constant(b, count, ty));
        b.insert(slot.id, hoisted);
        b.set_operand(slot.id, 0, count);
    }
    let exits = inlined.blocks.iter().filter_map(|&block| b.last_op(block));
    for exit in exits.filter(|&op| b.kind(op).has(Traits::ReturnLike)).collect::<Vec<Op>>() {
        b.at(Point::Before(exit), |b| {
            b.loc = call_loc;
            saved.into_iter().for_each(|saved| _ = llvm::intr_stackrestore(b, saved));
            for &slot in &marked {
                b.loc = b.value_loc(slot);
                llvm::intr_lifetime_end(b, slot);
            }
        });
    }
    b.loc = call_loc;
}

fn has_lifetime_markers(ir: &Body, slot: Value) -> bool {
    let mut users: Vec<Op> = ir.users(slot).collect();
    while let Some(user) = users.pop() {
        if ir.is::<LifetimeStart>(user) || ir.is::<LifetimeEnd>(user) {
            return true;
        }
        users.extend(ir.is::<Bitcast>(user).then(|| ir.users(ir.result(user))).into_iter().flatten());
    }
    false
}
