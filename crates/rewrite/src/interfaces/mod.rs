//! What a transformation may ask an op. An op offers each answer with `implements(...)`.

mod loop_like;
mod region_branch;
mod view_like;

pub use loop_like::{Bound, Comparison, LoopBounds, LoopLike};
pub use region_branch::{RegionBranch, Structure};
pub use view_like::{GlobalAddress, ViewLike};
