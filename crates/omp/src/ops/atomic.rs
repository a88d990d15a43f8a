//! Atomic accesses.

use terrace_ir::class::{AnyType, I64Attr, TypeAttr};
use terrace_ir::ops;
use terrace_rewrite::{Pattern, Rewriter, Rewritten, patterns};

use super::{Terminator, Yield};
use crate::attrs::*;
use crate::syntax::*;
use crate::{DIALECT, verify};

ops! {
    /// Reads `x` atomically, and stores the value to `v`.
    ///
    ///     omp.atomic.read %v = %x : !llvm.ptr, !llvm.ptr, i32
    #[op("omp.atomic.read", parse = parse_atomic_read, print = print_atomic_read, verify = verify::atomic_read)]
    struct AtomicRead {
        x: Operand<PointerLike>,
        v: Operand<PointerLike>,
        element_type: Prop<TypeAttr>,
        #[default(0)]
        hint: Option<Prop<I64Attr>>,
        memory_order: Option<Prop<MemoryOrder>>,
    }

    /// Writes `x` atomically.
    ///
    ///     omp.atomic.write %x = %value memory_order(release) : !llvm.ptr, i32
    #[op("omp.atomic.write", parse = parse_atomic_write, print = print_atomic_write, verify = verify::atomic_write)]
    struct AtomicWrite {
        x: Operand<PointerLike>,
        value: Operand<AnyType>,
        #[default(0)]
        hint: Option<Prop<I64Attr>>,
        memory_order: Option<Prop<MemoryOrder>>,
    }

    /// Replaces `x` atomically with what its region makes of it.
    ///
    ///     omp.atomic.update %x : !llvm.ptr {
    ///     ^bb0(%old: i32):
    ///       %new = arith.addi %old, %amount : i32
    ///       omp.yield(%new : i32)
    ///     }
    #[op("omp.atomic.update", traits(RecursiveEffects, SingleBlock), terminator = Yield)]
    #[op(parse = parse_atomic_update, print = print_atomic_update)]
    #[op(verify = verify::atomic_update, verify_regions = verify::updated_value)]
    struct AtomicUpdate {
        #[read]
        #[write]
        x: Operand<PointerLike>,
        atomic_control: Option<Prop<AtomicControl>>,
        #[default(0)]
        hint: Option<Prop<I64Attr>>,
        memory_order: Option<Prop<MemoryOrder>>,
        #[blocks(1)]
        body: Region,
    }

    /// Does a read, and an update or a write, as one atomic access.
    ///
    ///     omp.atomic.capture {
    ///       omp.atomic.read %v = %x : !llvm.ptr, !llvm.ptr, i32
    ///       omp.atomic.write %x = %value : !llvm.ptr, i32
    ///     }
    #[op("omp.atomic.capture", traits(RecursiveEffects, SingleBlock), terminator = Terminator)]
    #[op(parse = parse_construct, print = print_construct, verify = verify::clauses, verify_regions = verify::atomic_capture)]
    struct AtomicCapture {
        #[default(0)]
        hint: Option<Prop<I64Attr>>,
        memory_order: Option<Prop<MemoryOrder>>,
        #[blocks(1)]
        body: Region,
    }
}

pub const PATTERNS: &[Pattern] = patterns![simplify_update];

/// An update that only yields does nothing, or is a write. A capture needs its two ops as they are.
fn simplify_update(op: AtomicUpdate, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    rw.parent(op.id).filter(|&parent| !rw.is::<AtomicCapture>(parent))?;
    let value = *rw.view::<Yield>(rw.first_op(rw.entry(op.body)?)?)?.values.first()?;
    if !rw.entry_args(op.body).contains(&value) {
        let write = atomic_write(rw, op.x, value).id;
        for (to, from) in [
            (AtomicWrite::HINT.field(), AtomicUpdate::HINT.field()),
            (AtomicWrite::MEMORY_ORDER.field(), AtomicUpdate::MEMORY_ORDER.field()),
        ] {
            let kept = rw.prop(op.id, from);
            rw.set_prop(write, to, kept);
        }
    }
    Some(rw.erase(op))
}
