//! Upstream's transformations that `terrace lower` has no use for, and that pipelines name.
//!
//! This crate is internal; depend on `terrace`.

mod aliases;
mod fusion;
mod mem2reg;
mod padding;
mod sccp;

use terrace_dialects::{cf, llvm, memref, scf};
use terrace_ir::{Attr, Loc};
use terrace_rewrite::{Extension, Pass, PassInfo};

pub static EXTENSION: Extension = Extension {
    passes: &[&[&aliases::PASS, &fusion::PASS, &mem2reg::PASS, &padding::PASS, &sccp::PASS, &C_WRAPPERS, &STRIP]],
    attached: &[
        (&cf::DIALECT, &sccp::branches::CF),
        (&llvm::DIALECT, &sccp::branches::LLVM),
        (&scf::DIALECT, &sccp::branches::SCF),
        (&llvm::DIALECT, &mem2reg::llvm::PROMOTION),
        (&memref::DIALECT, &mem2reg::memref::PROMOTION),
    ],
    ..Extension::EMPTY
};

static C_WRAPPERS: PassInfo = PassInfo {
    anchor: Some("func.func"),
    ..PassInfo::new("llvm-request-c-wrappers", "Mark each function with llvm.emit_c_interface", |_, _| {
        Ok(Pass::new(|ir, _| {
            ir.set_attr(ir.root(), "llvm.emit_c_interface", Some(Attr::unit()));
            Ok(())
        }))
    })
};

static STRIP: PassInfo = PassInfo::new("strip-debuginfo", "Make every location unknown", |_, _| {
    Ok(Pass::new(|ir, _| {
        ir.map_locs(&|_| Loc::UNKNOWN);
        // A location alone is not counted as a change, and the stub in the module around must follow.
        ir.set_attrs(ir.root(), ir.attrs(ir.root()));
        Ok(())
    }))
});
