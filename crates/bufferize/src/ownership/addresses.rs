//! Keeps a buffer alive while a view of it that is no memref, such as a FIR reference, is in use.
//!
//! Ownership follows only memrefs. So each use of such an address gets a marker after it, which uses the memref.

use terrace_ir::builtin::UnrealizedCast;
use terrace_ir::{Builder, Op, Value};
use terrace_rewrite::ViewLike;

use crate::anchor;

/// Marks the uses of each address, which comes with the memref that it views. Returns the markers, to be erased.
pub fn mark_uses(b: &mut Builder<'_>, addresses: &[(Value, Value)]) -> Vec<Op> {
    let (mut markers, mut pending) = (Vec::new(), addresses.to_vec());
    while let Some((address, memref)) = pending.pop() {
        for user in b.users(address).collect::<Vec<_>>() {
            if ViewLike::source_of(b, user) == Some(address) {
                pending.push((b.result(user), memref));
            } else {
                // The user is no terminator: a buffer whose view reaches one has escaped, and is not ours.
                b.point = b.after(anchor(b, user));
                markers.push(UnrealizedCast::build(b, &[memref], &[]).id);
            }
        }
    }
    markers
}
