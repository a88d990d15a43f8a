//! The `bufferization` dialect: the ops that stand between tensors and memrefs, and say who frees a buffer.

mod buffers;
mod canonicalize;
mod interface;
mod tensors;

use terrace_ir::{Attr, AttrKind, Dialect, Effects, Name, Op, Result, SignatureAttr, Verifier, bail, ensure};
use terrace_rewrite::{Canonicalize, Inlining};

pub use buffers::*;
pub use interface::{BufferRewrite, Bufferize, Relation, TensorAccess};
pub use tensors::*;

pub static DIALECT: Dialect = Dialect {
    ops: &[tensors::OPS, buffers::OPS],
    verify_attr,
    verify_signature_attr,
    interfaces: &[&Canonicalize(canonicalize::PATTERNS), &Inlining::OPS],
    ..Dialect::named("bufferization")
};

/// On a tensor argument: whether the function may overwrite its buffer.
pub const WRITABLE: &str = "bufferization.writable";
/// On a tensor argument: what the function does to its buffer. One of [`ACCESSES`].
pub const ACCESS: &str = "bufferization.access";
/// On a tensor argument: the layout of its buffer.
pub const BUFFER_LAYOUT: &str = "bufferization.buffer_layout";
/// On an op that allocates or frees: the program manages that buffer itself.
const MANUAL_DEALLOCATION: &str = "bufferization.manual_deallocation";

/// The values of [`ACCESS`], by whether the buffer is written and then by whether it is read.
pub const ACCESSES: [[&str; 2]; 2] = [["none", "read"], ["write", "read-write"]];

fn verify_attr(op: Op, name: Name, _: Attr, v: &Verifier<'_>) -> Result {
    ensure!(name.as_str() == MANUAL_DEALLOCATION, "cannot have the attribute '{name}'");
    let effects = v.own_effects(op);
    ensure!(
        !effects.contains(Effects::UNKNOWN) && effects.intersects(Effects::ALLOCATE | Effects::FREE),
        "neither allocates nor frees, and so cannot have the attribute '{name}'"
    );
    Ok(())
}

fn verify_signature_attr(SignatureAttr { name, value, on_result, has_body, .. }: SignatureAttr) -> Result {
    match name.as_str() {
        _ if on_result => {}
        WRITABLE => {
            ensure!(value.as_bool().is_some(), "needs true or false for '{name}'");
            ensure!(has_body, "has no body, and so cannot have '{name}' on an argument");
        }
        ACCESS => {
            ensure!(
                value.as_string().is_some_and(|access| ACCESSES.as_flattened().contains(&access.as_str())),
                "needs \"none\", \"read\", \"write\" or \"read-write\" for '{name}'"
            );
        }
        BUFFER_LAYOUT => {
            ensure!(
                matches!(value.kind(), AttrKind::AffineMap(_) | AttrKind::Strided { .. }),
                "needs a memref layout for '{name}'"
            );
        }
        _ => bail!("cannot have the attribute '{name}' on an argument"),
    }
    Ok(())
}
