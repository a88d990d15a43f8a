//! How a dialect takes part in the lowering to the llvm dialect, and which ops that lowering leaves.

use terrace_dialects::llvm;
use terrace_ir::builtin::{Module, UnrealizedCast};
use terrace_ir::{Body, Context, Dialect, Op, Type};
use terrace_rewrite::{Conversion, Legality};

use super::LlvmTypes;

pub(crate) type Conversions = &'static [Conversion<LlvmTypes>];

/// Offered by a dialect, or attached to it: its part in `--convert-to-llvm` and `terrace lower`.
pub struct ToLlvm(pub Conversions);

/// Offered by a dialect whose ops get llvm types in that lowering, and are replaced by a later step: whether an op has them.
pub struct LoweredLater(pub fn(&Body, Op) -> bool);

/// Offered by a dialect's type: the llvm type that it becomes.
pub struct TypeToLlvm(pub fn(Type, &LlvmTypes) -> Option<Type>);

/// The conversions of each dialect that has any, by its name.
pub fn dialect_conversions(context: &Context) -> Vec<(&'static str, Conversions)> {
    let offers = |dialect: &&'static Dialect| Some((dialect.name, context.interfaces::<ToLlvm>(dialect).next()?.0));
    context.dialects().iter().filter_map(offers).collect()
}

/// Ops of the llvm dialect and casts are left alone; any other is converted if it can be.
#[inline]
pub fn legality(ir: &Body, op: Op) -> Legality {
    if *ir.kind(op).dialect() == llvm::DIALECT || ir.is::<UnrealizedCast>(op) {
        Legality::Legal
    } else {
        Legality::Unknown
    }
}

/// Only ops of the llvm dialect may stay. Casts are dealt with afterwards.
#[inline]
pub fn must_be_llvm(ir: &Body, op: Op) -> Legality {
    if legality(ir, op) == Legality::Legal || ir.is::<Module>(op) { Legality::Legal } else { Legality::Illegal }
}
