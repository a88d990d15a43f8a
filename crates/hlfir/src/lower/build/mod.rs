//! What every part of the lowering builds with.

pub mod control;
pub mod entity;
pub mod runtime;
pub mod temporary;
