//! The ops, one file for each subject. `crate::fields` relies on the names of their fields.

mod atomic;
mod loops;
mod recipes;
mod regions;
mod target;
mod tasks;

use terrace_ir::OpKind;

pub use atomic::*;
pub use loops::*;
pub use recipes::*;
pub use regions::*;
pub use target::*;
pub use tasks::*;

pub const ALL: &[&[OpKind]] = &[atomic::OPS, loops::OPS, recipes::OPS, regions::OPS, target::OPS, tasks::OPS];
