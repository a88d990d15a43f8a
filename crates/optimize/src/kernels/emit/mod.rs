//! Index arithmetic, conditions and loops that fold as they are built, so one generator serves static and dynamic sizes.

mod flag;
mod loops;
mod number;

pub use flag::Flag;
pub use loops::{Span, carry, each, each_block, strips};
pub use number::{Arithmetic, Formula, Number};
