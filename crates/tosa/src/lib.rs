//! TOSA, the Tensor Operator Set Architecture, and its lowering to linalg on tensors.
//!
//! This crate is internal; depend on `terrace`.

pub mod attrs;
mod lower;
pub mod ops;
mod simplify;
mod syntax;
pub mod types;
mod verify;

use terrace_ir::{Attr, Builder, Dialect, Type, Value};
use terrace_rewrite::{Canonicalize, Extension, Inlining, Pass, Stage, Step};

pub static DIALECT: Dialect = Dialect {
    ops: ops::GROUPS,
    types: &[&types::SHAPE, &types::MXINT8],
    attrs: attrs::DEFS,
    materialize,
    interfaces: &[&Canonicalize(&[simplify::PATTERNS]), &Inlining::OPS_AND_REGIONS],
    ..Dialect::named("tosa")
};

pub static EXTENSION: Extension = Extension {
    dialects: &[&DIALECT],
    passes: &[lower::PASSES],
    steps: &[Step {
        removes: &["tosa"],
        ..Step::new(Stage::Import, &Step::pass("lower-tosa", "Lower all of TOSA to linalg on tensors", &[]), |_, _| {
            Pass::new(lower::lower_module)
        })
    }],
    ..Extension::EMPTY
};

fn materialize(b: &mut Builder<'_>, attr: Attr, ty: Type) -> Option<Value> {
    if ty.is(&types::SHAPE) {
        return Some(ops::const_shape(b, attr, ty));
    }
    (attr.is_elements() && attr.ty() == Some(ty)).then(|| ops::const_(b, attr, ty))
}
