//! Integers in the llvm dialect: changing their width, and index arithmetic that folds constants.

use std::cmp::Ordering;

use terrace_dialects::build::{IndexOps, Operator};
use terrace_dialects::llvm::{self, Overflow};
use terrace_ir::{Builder, Type, Value};

/// `value`, an integer or a vector of them, extended or truncated to `ty`.
pub fn resize(b: &mut Builder<'_>, value: Value, ty: Type, signed: bool) -> Value {
    match ty.element_or_self().int_width().cmp(&b.ty(value).element_or_self().int_width()) {
        Ordering::Equal => value,
        Ordering::Less => llvm::trunc(b, value, ty),
        Ordering::Greater if signed => llvm::sext(b, value, ty),
        Ordering::Greater => llvm::zext(b, value, ty),
    }
}

/// Index arithmetic with ops of the llvm dialect.
#[derive(Clone, Copy)]
pub enum LlvmOps {
    /// On the integer type that stands for `index`. Results wrap.
    Index(Type),
    /// On `i64`. Sums, differences and products promise these flags.
    I64(Overflow),
}

impl IndexOps for LlvmOps {
    fn constant(self, b: &mut Builder<'_>, number: i64) -> Value {
        match self {
            LlvmOps::Index(ty) => llvm::index(b, ty, number),
            LlvmOps::I64(_) => llvm::int(b, Type::I64, number),
        }
    }

    fn emit(self, b: &mut Builder<'_>, operator: Operator, x: Value, y: Value) -> Value {
        let overflow = if let LlvmOps::I64(overflow) = self { overflow } else { Overflow::NONE };
        match operator {
            Operator::Add => llvm::Add::build(b, x, y, overflow).result,
            Operator::Sub => llvm::Sub::build(b, x, y, overflow).result,
            Operator::Mul => llvm::Mul::build(b, x, y, overflow).result,
            Operator::Div => llvm::sdiv(b, x, y),
            Operator::Rem => llvm::srem(b, x, y),
            Operator::Min => llvm::intr_smin(b, x, y),
            Operator::Max => llvm::intr_smax(b, x, y),
        }
    }
}
