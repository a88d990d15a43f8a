//! The `dual` dialect. A dual number carries a value and its slope, so any computation on them gives a derivative too.

mod lower;
mod ops;
mod record;
mod repeat;
mod simplify;

use terrace::Compiler;
use terrace::declare::Dialect;
use terrace::interfaces::Inlining;
use terrace::rewrite::Canonicalize;

/// The dialect.
pub static DIALECT: Dialect = Dialect {
    ops: &[ops::OPS, record::OPS, repeat::OPS],
    types: &[&ops::NUMBER],
    interfaces: &[&Canonicalize(&[simplify::PATTERNS]), &lower::TO_STANDARD, &Inlining::OPS_AND_REGIONS],
    ..Dialect::named("dual")
};

/// Terrace, with the dialect and its pass.
pub fn compiler() -> Compiler {
    Compiler::new().with_dialect(&DIALECT).with_pass(&lower::PASS)
}
