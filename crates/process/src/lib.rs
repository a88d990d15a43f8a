//! Child processes and temporary files that a signal does not leave behind.
//!
//! This crate is internal; depend on `terrace`.

mod children;
mod files;
mod signals;
mod tree;

pub use children::{Forward, output, run_in_foreground, spawn};
pub use files::{Replacement, WorkFolder};
pub use signals::{clean_up_on_signals, restore_signals, wait_if_signalled};
pub use tree::{stop_children, stop_tree};
