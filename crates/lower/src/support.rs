//! The `terrace` dialect: what one step of `terrace lower` leaves for a later one, such as a call into the run-time library.

use terrace_dialects::llvm::{self, IntPredicate, Linkage};
use terrace_ir::class::{AnyType, StringAttr};
use terrace_ir::{Dialect, Name, Placement, Result, Type, Value, Values, Verifier, ensure, ops};
use terrace_rewrite::{Conversion, Rewritten, conversions};

use crate::llvm::{Cx, LlvmTypes, call_extern, fail_unless, resize};

pub static DIALECT: Dialect = Dialect { ops: &[OPS, crate::stack::OPS], ..Dialect::named("terrace") };

/// How many numbers `terrace_check_failed` takes.
const SHOWN_VALUES: usize = 4;

ops! {
    /// Stops the program with its location and `message` unless `condition` holds. Each `{}` shows one of `values`.
    ///
    ///     terrace.require %fits, "index {} is out of bounds"(%i)
    #[op("terrace.require", verify = verify_require)]
    #[format("$condition `,` $message `(` $values `)` attr-dict")]
    struct Require {
        condition: Operand<{ Type::I1 }>,
        message: Prop<StringAttr>,
        values: Vec<Operand<{ Type::INDEX }>>,
    }

    /// Calls a function of the library that takes no memref.
    ///
    ///     %limit = terrace.call "terrace_stack_limit"() : () -> index
    #[op("terrace.call")]
    #[format("$callee `(` $arguments `)` attr-dict `:` functional-type($arguments, $result)")]
    struct Call {
        callee: Prop<StringAttr>,
        arguments: Vec<Operand<AnyType>>,
        result: Def<AnyType>,
    }
}

fn verify_require(op: Require, _: &Verifier<'_>) -> Result {
    let (places, count) = (op.message.as_str().matches("{}").count(), op.values.len());
    ensure!(count <= SHOWN_VALUES, "has {count} values, but can show only {SHOWN_VALUES}");
    ensure!(places <= count, "has {count} values for the {places} places in its message");
    Ok(())
}

pub const TO_LLVM: &[Conversion<LlvmTypes>] = conversions![lower_require, lower_call];

fn lower_require(op: Require, new: Require, cx: &mut Cx<'_>) -> Result<Rewritten> {
    stop_unless(cx, new.condition, op.message.as_str(), &new.values)?;
    Ok(cx.erase(op))
}

/// Builds what a [`Require`] with these operands becomes.
fn stop_unless(cx: &mut Cx<'_>, condition: Value, message: &str, values: &[Value]) -> Result {
    let place = cx.scope.context.place(cx.loc).replace('%', "%%");
    let format = format!("{place}error: {}\n\0", message.replace('%', "%%").replace("{}", "%ld"));
    fail_unless(cx, condition, |cx| {
        let name = cx.request_new_symbol("check_message", Placement::Front, |b, name: Name| {
            llvm::global_string(b, name, Linkage::Private, format.as_bytes());
        });
        let mut arguments = Values::from_slice(&[llvm::mlir_addressof(cx, name, llvm::ptr())]);
        arguments.extend(values.iter().map(|&value| resize(cx, value, Type::I64, true)));
        arguments.resize(1 + SHOWN_VALUES, llvm::int(cx, Type::I64, 0));
        call_extern(cx, "terrace_check_failed", &arguments, llvm::void()).map(drop)
    })
}

/// If checks are on, stops the program where an allocator that was asked for `bytes` gave a null `memory`.
pub fn require_allocated(cx: &mut Cx<'_>, memory: Value, bytes: Value) -> Result {
    if !cx.scope.options.checks {
        return Ok(());
    }
    let (pointer, index) = (cx.ty(memory), cx.ty(bytes));
    let (null, zero) = (llvm::mlir_zero(cx, pointer), llvm::int(cx, index, 0));
    let has_memory = llvm::icmp(cx, IntPredicate::Ne, memory, null);
    let needs_none = llvm::icmp(cx, IntPredicate::Eq, bytes, zero);
    let succeeded = llvm::or(cx, has_memory, needs_none);
    stop_unless(cx, succeeded, "out of memory: cannot allocate {} bytes", &[bytes])
}

fn lower_call(op: Call, new: Call, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let ty = cx.converted_type(op.result)?;
    let result = call_extern(cx, op.callee.as_str(), &new.arguments, ty)?;
    Ok(cx.replace(op, result))
}
