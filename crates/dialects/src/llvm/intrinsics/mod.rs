//! LLVM's intrinsic functions. `llvm.intr.x` stands for a call of `llvm.x`.

pub(super) mod float;
pub(super) mod integer;
pub(super) mod system;

pub use float::*;
pub use integer::*;
pub use system::*;
