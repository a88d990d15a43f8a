//! One arena for the temporaries of a block, which share it by their lifetimes.
//!
//! The arena is allocated on each pass through the block, so calls stay re-entrant. An allocator keeps one block of the
//! same size from call to call, where it would return many smaller ones to the system and fault their pages in again.

use std::collections::BTreeMap;

use foldhash::HashMap;
use terrace_dialects::linalg::Structured;
use terrace_dialects::memref::{self, Alloc, Dealloc, descriptor};
use terrace_dialects::{arith, func};
use terrace_ir::{Block, Body, Builder, Op, Point, Scope, System, Type, Value};
use terrace_lower::support;
use terrace_rewrite::analysis::views;

use crate::kernels::CACHE_LINE;

/// The most bytes of one temporary, which keeps sums of sizes far from overflow.
const MOST_BYTES: i64 = 1 << 40;

/// Two huge pages, of which one is sure to lie inside an allocation of this size.
const LEAST_HUGE: i64 = 4 << 20;

/// An allocation that is freed in its own block.
#[derive(Clone, Copy)]
struct Temporary {
    memref: Value,
    free: Op,
    bytes: i64,
}

pub fn plan_memory(ir: &mut Body, scope: Scope<'_>) {
    let root = ir.root();
    let mut temporaries: HashMap<Op, Temporary> = HashMap::default();
    let mut blocks: Vec<Block> = Vec::new();
    for op in ir.pre_order(root) {
        let Some(temporary) = (!ir.is_erased(op)).then(|| Temporary::of(ir, op)).flatten() else { continue };
        if ir.has_one_use(temporary.memref) {
            ir.erase_op(temporary.free);
            ir.erase_op(op);
        } else if feeds_kernel(ir, temporary.memref) {
            temporaries.insert(op, temporary);
            blocks.extend(ir.block_of(op).filter(|block| blocks.last() != Some(block)));
        }
    }
    let loc = ir.loc(root);
    let b = &mut Builder::new(ir, scope, Point::Before(root), loc);
    for block in blocks {
        let own: Vec<(Op, Temporary)> = b.ops(block).filter_map(|op| Some((op, temporaries.remove(&op)?))).collect();
        if own.len() > 1 {
            share_arena(b, block, &own);
        }
    }
    if scope.options.target.system() == System::Linux {
        for op in b.pre_order(root) {
            prefer_huge_pages(b, op);
        }
    }
}

/// If `op` is a large allocation for kernels, asks for huge pages, as NumPy does. An allocator may give such a block back to
/// the system after each call, and faulting it in again by small pages can take longer than the kernels do.
fn prefer_huge_pages(b: &mut Builder<'_>, op: Op) {
    let Some(memref) = b.view::<Alloc>(op).map(|alloc| alloc.result) else { return };
    if let Some(bytes) = static_bytes(b.ty(memref)).filter(|&bytes| bytes >= LEAST_HUGE && feeds_kernel(b, memref)) {
        (b.point, b.loc) = (b.after(op), b.loc(op));
        let arguments = [memref::extract_aligned_pointer_as_index(b, memref), arith::index(b, bytes)];
        let arguments = arguments.map(|index| arith::index_cast(b, index, Type::I64));
        support::call(b, "terrace_prefer_huge_pages".into(), &arguments, Type::I32);
    }
}

/// The size of a memref of type `ty`, if that is static, and it is in plain memory with no gaps.
fn static_bytes(ty: Type) -> Option<i64> {
    let memref = ty.as_memref().filter(|ty| ty.layout.is_none() && ty.space.is_none())?;
    ty.element_count()?.checked_mul(descriptor::element_bytes(memref.element)?)
}

impl Temporary {
    fn of(ir: &Body, op: Op) -> Option<Temporary> {
        let alloc = ir.view::<Alloc>(op).filter(|alloc| alloc.alignment.is_none_or(|bytes| bytes <= CACHE_LINE))?;
        let bytes = static_bytes(ir.ty(alloc.result))?;
        let mut frees = ir.users(alloc.result).filter(|&user| ir.is::<Dealloc>(user));
        let (Some(free), None) = (frees.next(), frees.next()) else { return None };
        (ir.block_of(free) == ir.block_of(op) && bytes <= MOST_BYTES).then_some(Temporary {
            memref: alloc.result,
            free,
            bytes,
        })
    }
}

/// Whether a kernel or a linalg op uses `memref`. Plain loops are better off with allocations that LLVM can tell apart.
fn feeds_kernel(ir: &Body, memref: Value) -> bool {
    let mut pending = vec![memref];
    while let Some(view) = pending.pop() {
        for user in ir.users(view) {
            if ir.is::<func::Call>(user) || Structured::is(ir, user) {
                return true;
            }
            pending.extend(ir.results(user).iter().filter(|&&result| views::viewed(ir, result) == Some(view)));
        }
    }
    false
}

/// The free ranges of an arena that grows as needed.
#[derive(Default)]
struct Arena {
    /// The length of each gap, by its start.
    gaps: BTreeMap<i64, i64>,
    size: i64,
}

impl Arena {
    /// The start of the lowest gap that fits, which is the likeliest to be in the cache.
    fn take(&mut self, bytes: i64) -> i64 {
        let fits = |&(&start, &length): &(&i64, &i64)| length >= bytes || start + length == self.size;
        let (start, length) = self.gaps.iter().find(fits).map_or((self.size, 0), |(&start, &length)| (start, length));
        self.gaps.remove(&start);
        if length > bytes {
            self.gaps.insert(start + bytes, length - bytes);
        }
        self.size = self.size.max(start + bytes);
        start
    }

    fn release(&mut self, start: i64, bytes: i64) {
        let end = start + bytes + self.gaps.remove(&(start + bytes)).unwrap_or(0);
        let before = self.gaps.range(..start).next_back().filter(|&(earlier, length)| earlier + length == start);
        let start = before.map_or(start, |(&earlier, _)| earlier);
        self.gaps.insert(start, end - start);
    }
}

fn share_arena(b: &mut Builder<'_>, block: Block, temporaries: &[(Op, Temporary)]) {
    let numbers: HashMap<Op, usize> =
        temporaries.iter().enumerate().flat_map(|(number, (op, own))| [(*op, number), (own.free, number)]).collect();
    let (mut arena, mut starts, mut last) = (Arena::default(), vec![0; temporaries.len()], temporaries[0].0);
    for op in b.ops(block) {
        let Some(&number) = numbers.get(&op) else { continue };
        // A line to spare keeps arrays whose sizes are powers of two out of each other's sets of the cache.
        let bytes = (temporaries[number].1.bytes / CACHE_LINE + 1) * CACHE_LINE;
        if b.is::<Alloc>(op) {
            starts[number] = arena.take(bytes);
        } else {
            arena.release(starts[number], bytes);
        }
        last = op;
    }
    b.go_before(temporaries[0].0);
    let memory = Alloc::build(b, &[], &[], Some(CACHE_LINE), Type::memref(&[arena.size], Type::I8)).result;
    b.go_before(last);
    memref::dealloc(b, memory);
    for (&(op, temporary), start) in temporaries.iter().zip(starts) {
        b.go_before(op);
        let (start, ty) = (arith::index(b, start), b.ty(temporary.memref));
        let view = memref::ViewOp::build(b, memory, start, &[], ty).result;
        b.erase_op(temporary.free);
        b.replace_op(op, &[view]);
    }
}

#[cfg(test)]
mod tests {
    use super::Arena;

    #[test]
    fn live_ranges_never_overlap_and_gaps_are_reused() {
        for seed in 0..200 {
            let (mut random, mut arena, mut live) = (fastrand::Rng::with_seed(seed), Arena::default(), Vec::new());
            for _ in 0..60 {
                if live.is_empty() || random.bool() {
                    let bytes = random.i64(1..20);
                    let start = arena.take(bytes);
                    assert!(start >= 0 && start + bytes <= arena.size);
                    assert!(live.iter().all(|&(other, length)| start + bytes <= other || other + length <= start));
                    live.push((start, bytes));
                } else {
                    let (start, bytes) = live.swap_remove(random.usize(..live.len()));
                    arena.release(start, bytes);
                }
            }
            for (start, bytes) in live {
                arena.release(start, bytes);
            }
            assert_eq!(arena.gaps.into_iter().collect::<Vec<_>>(), [(0, arena.size)]);
        }
    }
}
