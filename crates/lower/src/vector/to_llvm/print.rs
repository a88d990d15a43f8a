//! Printing, through the functions of MLIR's run-time library.

use terrace_dialects::arith;
use terrace_dialects::llvm::{self, Linkage};
use terrace_dialects::vector::{PrintOp, Punctuation};
use terrace_ir::{Attr, Name, Placement, Result, Type, Value};
use terrace_rewrite::Rewritten;

use crate::llvm::{Cx, call_extern};

fn call(cx: &mut Cx<'_>, name: &str, arguments: &[Value]) -> Result {
    call_extern(cx, name, arguments, llvm::void()).map(drop)
}

pub fn lower_print(op: PrintOp, new: PrintOp, cx: &mut Cx<'_>) -> Result<Rewritten> {
    if let Some((old, new)) = op.source.zip(new.source) {
        let ty = cx.ty(old);
        print_scalar(cx, ty, new)?;
    }
    match (op.text, op.punctuation) {
        (Some(text), _) => print_string(cx, text)?,
        (None, Punctuation::None) => {}
        (None, Punctuation::NewLine) => call(cx, "printNewline", &[])?,
        (None, Punctuation::Comma) => call(cx, "printComma", &[])?,
        (None, Punctuation::Open) => call(cx, "printOpen", &[])?,
        (None, Punctuation::Close) => call(cx, "printClose", &[])?,
    }
    Ok(cx.erase(op))
}

fn print_scalar(cx: &mut Cx<'_>, ty: Type, value: Value) -> Result {
    let is_unsigned = ty.is_unsigned() || ty == Type::INDEX;
    let (name, argument) = match (ty, cx.ty(value).int_width().filter(|_| !ty.is_float())) {
        (Type::F32, _) => ("printF32", value),
        (Type::F64, _) => ("printF64", value),
        (Type::F16, _) => ("printF16", llvm::bitcast(cx, value, Type::I16)),
        (Type::BF16, _) => ("printBF16", llvm::bitcast(cx, value, Type::I16)),
        (_, Some(width @ ..=64)) => {
            let wide = match width {
                64 => value,
                _ if is_unsigned || width == 1 => arith::extui(cx, value, Type::I64),
                _ => arith::extsi(cx, value, Type::I64),
            };
            (if is_unsigned { "printU64" } else { "printI64" }, wide)
        }
        _ => return Err(cx.unsupported(format_args!("printing '{ty}'"))),
    };
    call(cx, name, &[argument])
}

fn print_string(cx: &mut Cx<'_>, text: Name) -> Result {
    let bytes = [text.as_bytes(), &[0]].concat();
    let array = llvm::array_type(bytes.len() as u64, Type::I8);
    let name = cx.request_new_symbol("vector_print_str", Placement::Front, |b, name| {
        let contents = Attr::dense_from_bytes(Type::tensor(&[bytes.len() as i64], Type::I8), &bytes);
        let global = llvm::global(b, name, array, Linkage::Private, Some(contents));
        b.set(global, llvm::Global::CONSTANT, ());
    });
    let global = llvm::mlir_addressof(cx, name, llvm::ptr());
    let start = llvm::gep(cx, array, global, &[0.into()]);
    call(cx, "printString", &[start])
}
