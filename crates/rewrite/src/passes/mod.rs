//! The passes that work on any dialect.

mod canonicalize;
mod cse;
mod hoist;
mod inline;
mod symbol_dce;

use crate::{PassInfo, on_each_body, reconcile_casts};

pub use cse::eliminate_common_subexpressions;
pub use hoist::Loop;
pub use inline::{Calls, Inlined, Inlining};

pub const PASSES: &[&PassInfo] =
    &[&canonicalize::PASS, &cse::PASS, &hoist::PASS, &inline::PASS, &RECONCILE_CASTS, &symbol_dce::PASS];

static RECONCILE_CASTS: PassInfo =
    PassInfo::new("reconcile-unrealized-casts", "Remove unrealized conversion casts that cancel out", |_, _| {
        Ok(on_each_body(|ir, _| {
            reconcile_casts(ir);
            Ok(())
        })
        .keeping_symbols())
    });
