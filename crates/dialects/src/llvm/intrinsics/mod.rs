//! LLVM's intrinsic functions. `llvm.intr.x` stands for a call of `llvm.x`.

pub(super) mod coroutine;
pub(super) mod debug;
pub(super) mod float;
pub(super) mod integer;
pub(super) mod predicated;
pub(super) mod system;
pub(super) mod vector;

pub use coroutine::*;
pub use debug::*;
pub use float::*;
pub use integer::*;
pub use predicated::*;
pub use system::*;
pub use vector::*;
