//! Having each `llvm.alloca` that is marked as [`Reusable`] take its memory from a few slots.
//!
//! It gets one slot more than it has holders, so one is always free. A slot of constant size is in the frame. Any other
//! keeps its address and its capacity, and takes new stack only to grow, at least twofold.

use std::iter::successors;

use foldhash::{HashMap, HashSet};
use terrace_dialects::llvm::{self, Alloca, InsertValue, IntPredicate, StackRestore};
use terrace_dialects::memref::descriptor::{Field, UnrankedField};
use terrace_ir::{Block, Body, Builder, Op, Point, Read, Scope, Type, Value, Values};

use super::loops::Loops;
use super::{DIALECT, Reusable, frame_of};

/// Reuses the stack in the lowered function `ir`, and erases the marks. With `fills_frame`, a slot of constant size
/// moves to the frame even if it is in no loop.
pub fn reuse_slots(ir: &mut Body, scope: Scope<'_>, fills_frame: bool) {
    if !ir.may_use(DIALECT.name) {
        return;
    }
    let marks: Vec<Reusable> = ir.walk(ir.root()).filter_map(|op| ir.view(op)).collect();
    if !marks.is_empty() {
        let (loops, restores) = (Loops::of(ir), restores_by_alloca(ir));
        let find = |mark: &Reusable| {
            let alloca = alloca_behind(ir, mark.memory)?;
            Some((mark.id, loops.repeat(ir, alloca.id), alloca.id))
        };
        for (mark, repeats, alloca) in marks.iter().filter_map(find).collect::<Vec<_>>() {
            // An alloca is marked again if a later op folded to the one that made it.
            if ir.is_erased(alloca) {
                continue;
            }
            let Some((body, entry)) = ir.block_of(alloca).and_then(|block| frame_of(ir, block)) else { continue };
            if ir.block_of(alloca) == Some(entry) || !(repeats || fills_frame) {
                continue;
            }
            let (mark, alloca, loc) = (Reusable::read(ir, mark), Alloca::read(ir, alloca), ir.loc(alloca));
            let is_fixed = ir.constant_i64(alloca.count).is_some();
            let may_branch = ir.region_of(alloca.id) == Some(body);
            if !(is_fixed || repeats && may_branch) {
                continue;
            }
            let b = &mut Builder::new(ir, scope, Point::Before(alloca.id), loc);
            let holders = if repeats { &mark.holders[..] } else { &[] };
            let in_use: Values = holders.iter().map(|&holder| held_address(b, holder, mark.memory)).collect();
            if is_fixed {
                use_fixed_slots(b, entry, &alloca, &in_use);
            } else {
                use_growing_slots(b, entry, &alloca, &in_use, restores.get(&alloca.id).map_or(&[], Vec::as_slice));
            }
        }
    }
    for mark in marks {
        ir.erase_op(mark.id);
    }
}

/// For each `llvm.alloca`, the `llvm.intr.stackrestore`s that may free its memory.
fn restores_by_alloca(ir: &Body) -> HashMap<Op, Vec<Op>> {
    let mut restores = HashMap::<Op, Vec<Op>>::default();
    for restore in ir.walk(ir.root()).filter(|&op| ir.is::<StackRestore>(op)) {
        let save = ir.def_op(ir.operands(restore)[0]).filter(|&op| ir.is::<llvm::StackSave>(op));
        let (mut pending, mut seen) = (vec![restore], HashSet::default());
        while let Some(op) = pending.pop() {
            if Some(op) == save || !seen.insert(op) {
                continue;
            }
            if ir.is::<Alloca>(op) {
                restores.entry(op).or_default().push(restore);
            }
            match (ir.prev_op(op), ir.block_of(op)) {
                (Some(previous), _) => pending.push(previous),
                (None, Some(block)) => pending.extend(ir.predecessors(block).filter_map(|from| ir.last_op(from))),
                (None, None) => {}
            }
        }
    }
    restores
}

/// Whether `value` stands for an unranked memref: its rank, and the address of its descriptor.
fn is_unranked(ir: &Body, value: Value) -> bool {
    llvm::as_struct(ir.ty(value)).is_some_and(|ty| ty.fields.len() == UnrankedField::ALL.len())
}

/// The position in `memref` of the address of its stack slot: of its descriptor if it is unranked, or else its elements.
fn slot_field(ir: &Body, memref: Value) -> i64 {
    if is_unranked(ir, memref) { UnrankedField::Descriptor.position() } else { Field::Allocated.position() }.into()
}

/// The op that gives `memory`, or the descriptor of the unranked memref or the elements of the ranked one that it is.
fn alloca_behind(ir: &Body, memory: Value) -> Option<Alloca> {
    let field = [slot_field(ir, memory)];
    let mut insertions = successors(ir.producer::<InsertValue>(memory), |later| ir.producer(later.container));
    ir.producer(insertions.find(|insertion| insertion.position == field).map_or(memory, |insertion| insertion.value))
}

/// The address that `holder` has in the place where `memory` has that of its slot.
fn held_address(b: &mut Builder<'_>, holder: Value, memory: Value) -> Value {
    let field = slot_field(b, holder);
    let mut address = llvm::extractvalue(b, holder, &[field]);
    if is_unranked(b, holder) && !is_unranked(b, memory) {
        address = llvm::load(b, address, llvm::ptr());
    }
    let address = llvm::freeze(b, address);
    llvm::ptrtoint(b, address, Type::I64)
}

/// Whether `address` is none of those `in_use`.
fn is_free(b: &mut Builder<'_>, address: Value, in_use: &[Value]) -> Value {
    let (address, mut is_free) = (llvm::ptrtoint(b, address, Type::I64), llvm::int(b, Type::I1, 1));
    for &used in in_use {
        let differs = llvm::icmp(b, IntPredicate::Ne, address, used);
        is_free = llvm::and(b, is_free, differs);
    }
    is_free
}

/// Builds an `llvm.alloca` of `count` of the elements of `like`.
fn reserve(b: &mut Builder<'_>, like: &Alloca, count: Value) -> Value {
    let pointer = b.ty(like.result);
    Alloca::build(b, count, like.elem_type, like.alignment, false, pointer).result
}

fn use_fixed_slots(b: &mut Builder<'_>, entry: Block, alloca: &Alloca, in_use: &[Value]) {
    let count = b.constant_i64(alloca.count).expect("the size is constant");
    let new_slot = |b: &mut Builder<'_>| {
        b.at(b.start_of(entry), |b| {
            let count = llvm::int(b, Type::I64, count);
            reserve(b, alloca, count)
        })
    };
    let mut chosen = new_slot(b);
    for _ in in_use {
        let slot = new_slot(b);
        let is_free = is_free(b, slot, in_use);
        chosen = llvm::select(b, is_free, slot, chosen);
    }
    b.replace_op(alloca.id, &[chosen]);
}

fn use_growing_slots(b: &mut Builder<'_>, entry: Block, alloca: &Alloca, in_use: &[Value], restores: &[Op]) {
    let (pointer, count_type) = (b.ty(alloca.result), b.ty(alloca.count));
    // A record holds the address of a slot, which is null until it has one, and its capacity.
    let record_type = llvm::struct_type(&[pointer, count_type]);
    let clear = |b: &mut Builder<'_>, record| {
        let empty = llvm::mlir_zero(b, record_type);
        llvm::store(b, empty, record);
    };
    let new_record = |b: &mut Builder<'_>| {
        let record = b.at(b.start_of(entry), |b| {
            let one = llvm::int(b, Type::I64, 1);
            let record = llvm::alloca(b, one, record_type, llvm::ptr());
            clear(b, record);
            record
        });
        for &restore in restores {
            b.at(Point::Before(restore), |b| clear(b, record));
        }
        record
    };
    let null = llvm::mlir_zero(b, pointer);
    let mut chosen = new_record(b);
    for _ in in_use {
        let record = new_record(b);
        let address = llvm::load(b, record, pointer);
        let (is_empty, is_unused) = (llvm::icmp(b, IntPredicate::Eq, address, null), is_free(b, address, in_use));
        let is_free = llvm::or(b, is_empty, is_unused);
        chosen = llvm::select(b, is_free, record, chosen);
    }
    let capacity_address = llvm::gep(b, record_type, chosen, &[0.into(), 1.into()]);
    let (address, capacity) = (llvm::load(b, chosen, pointer), llvm::load(b, capacity_address, count_type));
    // An empty slot gets an element too, so that its address is its own.
    let one = llvm::int(b, count_type, 1);
    let needed = llvm::intr_smax(b, alloca.count, one);
    let fits = llvm::icmp(b, IntPredicate::Sle, needed, capacity);

    let (head, rest) = (b.block(), b.split_block(Point::Before(alloca.id)));
    let (grow, loc) = (b.block_before(rest, &[]), b.loc);
    let slot = b.add_arg(rest, pointer, loc);
    b.point = Point::End(head);
    llvm::cond_br(b, fits, rest, &[address], grow, &[]);
    b.point = Point::End(grow);
    let doubled = llvm::add(b, capacity, capacity);
    let capacity = llvm::intr_smax(b, needed, doubled);
    let address = reserve(b, alloca, capacity);
    llvm::store(b, address, chosen);
    llvm::store(b, capacity, capacity_address);
    llvm::br(b, rest, &[address]);
    b.replace_op(alloca.id, &[slot]);
}
