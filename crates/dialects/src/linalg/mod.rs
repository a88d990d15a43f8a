//! The `linalg` dialect.

use terrace_ir::Dialect;

pub static DIALECT: Dialect = Dialect::named("linalg");
