//! What the ops that slice, reshape and fill memrefs have in common with those for tensors.

mod checks;
mod destination;
mod rank_reduction;
mod reassociation;
mod sizes;
mod window;

pub(crate) use checks::{check_dynamic_sizes, check_indices, check_same_element};
pub use destination::DestinationStyle;
pub use rank_reduction::{KeptDims, kept_dims};
pub use reassociation::{Groups, Reassociation, ReassociationAttr, Regrouping};
pub(crate) use sizes::{absorb_constants, has_dimension, is_static, is_within, only_forgets_sizes, product};
pub use window::Window;
pub(crate) use window::holds_window;

/// The sizes or strides of a shaped type.
pub type Sizes = terrace_ir::SmallVec<[i64; 4]>;
