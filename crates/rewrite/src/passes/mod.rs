//! The passes that work on any dialect.

mod canonicalize;
mod cse;
mod symbol_dce;

use terrace_ir::builtin::UnrealizedCast;

use crate::conversion::reconcile;
use crate::{PassInfo, on_each_body};

pub const PASSES: &[&PassInfo] = &[&canonicalize::PASS, &cse::PASS, &RECONCILE_CASTS, &symbol_dce::PASS];

static RECONCILE_CASTS: PassInfo =
    PassInfo::new("reconcile-unrealized-casts", "Remove unrealized conversion casts that cancel out", |_, _| {
        Ok(on_each_body(|ir, _| {
            let casts: Vec<_> = ir.walk(ir.root()).filter(|&op| ir.is::<UnrealizedCast>(op)).collect();
            reconcile(ir, &casts);
            Ok(())
        }))
    });
