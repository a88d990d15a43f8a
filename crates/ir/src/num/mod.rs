//! Integers of any width and floats of every format, with exact arithmetic.

mod decimal;
mod float;
mod float_format;
mod int;

pub use float::{Float, Rounding};
pub use float_format::FloatKind;
pub use int::Int;
