//! The dialect's folds.

mod building;
mod extract;
mod shapes;
mod transfer;

use terrace_ir::{Attr, Body, Dense, Folded, Folder, Op, Value};

pub(super) use building::*;
pub(super) use extract::*;
pub(super) use shapes::*;
pub(super) use transfer::*;

use crate::ub;

/// How many ops one fold looks through. It keeps the work per op bounded, even on a cycle in dead code.
pub(super) const LONGEST_CHAIN: usize = 1024;

pub(super) fn dense(ir: &Body, value: Value) -> Option<Dense> {
    ir.constant(value)?.as_dense()
}

pub(super) fn poison(ir: &Body, value: Value) -> Option<Attr> {
    ir.constant(value).filter(|&attr| ub::is_poison(attr))
}

/// Has `op` take `source` as its first operand, unless it already does.
fn read_from(f: &mut Folder<'_>, op: Op, source: Value) -> Option<Folded> {
    (f.operands(op)[0] != source).then(|| {
        f.set_operand(op, 0, source);
        Folded::InPlace
    })
}
