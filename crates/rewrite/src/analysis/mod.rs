//! Questions about a function that need only the interfaces of its ops.

pub mod flow;
pub mod views;
