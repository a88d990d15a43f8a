//! The MLIR of January 2020, and the MLIR and FIR of November 2021: editions 10 and 14.
//!
//! An old op that still exists is read into today's op, whatever it was called. Only those whose operands
//! or meaning changed are declared here, and an upgrade rewrites only those.
//!
//! This crate is internal; depend on `terrace`, which alone uses it.

mod hints;
mod lower;
mod nest;
mod ops;
mod read;
mod syntax;
mod upgrade;

use std::fmt;

pub use hints::add_hint;
pub use read::{Input, Old};
pub use upgrade::print_with_comments;

/// An old language.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Edition {
    Ten,
    Fourteen,
}

impl Edition {
    /// In the order in which they are tried.
    pub const ALL: [Edition; 2] = [Edition::Fourteen, Edition::Ten];
}

impl fmt::Display for Edition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Edition::Ten => "edition 10",
            Edition::Fourteen => "edition 14",
        })
    }
}
