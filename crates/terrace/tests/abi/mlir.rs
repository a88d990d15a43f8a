//! The program, and the library in MLIR. Each defines a function of every signature, and one that calls the other's.

use std::fmt::{Display, Write};

use crate::signature::{Scalar, Signature, Value};

fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

fn struct_type(members: &[Scalar]) -> String {
    format!("!llvm.struct<({})>", list(members.iter().map(|member| member.ty)))
}

fn type_of(argument: &Value) -> String {
    match argument {
        Value::Scalar(only) => only.ty.to_owned(),
        Value::Struct(members) => struct_type(members),
        Value::Copied(_) => "!llvm.ptr".to_owned(),
    }
}

fn param(argument: &Value) -> String {
    match argument {
        Value::Copied(members) => format!("!llvm.ptr {{llvm.byval = {}}}", struct_type(members)),
        _ => type_of(argument),
    }
}

fn result_types(signature: &Signature) -> String {
    list(signature.result.scalars().iter().map(|scalar| scalar.ty))
}

pub fn declaration(signature: &Signature, side: &str) -> String {
    let params = list(signature.arguments.iter().map(param));
    format!("func.func private @{side}{}({params}) -> ({})\n", signature.seed, result_types(signature))
}

#[derive(Default)]
struct Writer {
    text: String,
    values: usize,
}

impl Writer {
    fn line(&mut self, line: impl Display) {
        _ = writeln!(self.text, "{line}");
    }

    fn emit(&mut self, op: impl Display) -> String {
        self.values += 1;
        _ = writeln!(self.text, "%{} = {op}", self.values);
        format!("%{}", self.values)
    }

    fn cast(&mut self, value: &str, from: &str, to: &str) -> String {
        let has_sign = [from, to].iter().any(|ty| ty.starts_with(['s', 'u']));
        let op = if has_sign { "builtin.unrealized_conversion_cast" } else { "llvm.bitcast" };
        if from == to { value.to_owned() } else { self.emit(format_args!("{op} {value} : {from} to {to}")) }
    }

    fn make_scalar(&mut self, scalar: &Scalar) -> String {
        let digits: String = scalar.words.iter().rev().map(|word| format!("{word:016X}")).collect();
        let bits = self.emit(format_args!("arith.constant 0x{digits} : i{}", scalar.width));
        self.cast(&bits, &format!("i{}", scalar.width), scalar.ty)
    }

    fn make(&mut self, argument: &Value) -> String {
        if let Value::Scalar(only) = argument {
            return self.make_scalar(only);
        }
        let ty = struct_type(argument.scalars());
        let mut whole = self.emit(format_args!("llvm.mlir.poison : {ty}"));
        for (index, member) in argument.scalars().iter().enumerate() {
            let member = self.make_scalar(member);
            whole = self.emit(format_args!("llvm.insertvalue {member}, {whole}[{index}] : {ty}"));
        }
        if let Value::Struct(_) = argument {
            return whole;
        }
        let one = self.emit("arith.constant 1 : i32");
        let slot = self.emit(format_args!("llvm.alloca {one} x {ty} : (i32) -> !llvm.ptr"));
        self.line(format_args!("llvm.store {whole}, {slot} : {ty}, !llvm.ptr"));
        slot
    }

    fn show_scalar(&mut self, scalar: &Scalar, value: &str) {
        let bits = self.cast(value, scalar.ty, &format!("i{}", scalar.width));
        let extension = if scalar.is_signed() { "extsi" } else { "extui" };
        let wide = self.emit(format_args!("arith.{extension} {bits} : i{} to i192", scalar.width));
        for start in (0..scalar.width).step_by(64) {
            let words = self.cast(&wide, "i192", "vector<3xi64>");
            let word = self.emit(format_args!("vector.extract {words}[{}] : i64 from vector<3xi64>", start / 64));
            self.line(format_args!("vector.print {word} : i64"));
        }
    }

    fn show(&mut self, argument: &Value, value: &str) {
        let ty = struct_type(argument.scalars());
        let whole = match argument {
            Value::Scalar(only) => return self.show_scalar(only, value),
            Value::Struct(_) => value.to_owned(),
            Value::Copied(_) => self.emit(format_args!("llvm.load {value} : !llvm.ptr -> {ty}")),
        };
        for (index, member) in argument.scalars().iter().enumerate() {
            let value = self.emit(format_args!("llvm.extractvalue {whole}[{index}] : {ty}"));
            self.show_scalar(member, &value);
        }
    }

    fn callee(&mut self, signature: &Signature, own: &str) {
        let numbered = || signature.arguments.iter().enumerate();
        let params = list(numbered().map(|(index, argument)| format!("%a{index}: {}", param(argument))));
        self.line(format_args!("func.func @{own}{}({params}) -> ({}) {{", signature.seed, result_types(signature)));
        for (index, argument) in numbered() {
            self.show(argument, &format!("%a{index}"));
        }
        let results = list(signature.result.scalars().iter().map(|scalar| self.make_scalar(scalar)));
        self.line(format_args!("return {results} : {}\n}}", result_types(signature)));
    }

    fn caller(&mut self, signature: &Signature, other: &str) {
        let (callee, results) = (format!("{other}{}", signature.seed), signature.result.scalars());
        self.line(format_args!("{}func.func @call_{callee}() {{", declaration(signature, other)));
        let ty = format!("({}) -> ({})", list(signature.arguments.iter().map(type_of)), result_types(signature));
        let arguments = list(signature.arguments.iter().map(|argument| self.make(argument)));
        let call = if signature.is_indirect {
            format!("call_indirect {}", self.emit(format_args!("func.constant @{callee} : {ty}")))
        } else {
            format!("call @{callee}")
        };
        self.line(format_args!("%r:{} = {call}({arguments}) : {ty}", results.len()));
        for (index, result) in results.iter().enumerate() {
            self.show_scalar(result, &format!("%r#{index}"));
        }
        self.line("return\n}");
    }
}

fn side(signatures: &[Signature], own: &str, other: &str) -> String {
    let mut writer = Writer::default();
    for signature in signatures {
        writer.callee(signature, own);
        writer.caller(signature, other);
    }
    writer.text
}

pub fn library(signatures: &[Signature]) -> String {
    side(signatures, "library", "program")
}

pub fn program(signatures: &[Signature]) -> String {
    let (mut text, mut calls) = (side(signatures, "program", "library"), String::new());
    for Signature { seed, .. } in signatures {
        _ = writeln!(text, "func.func private @call_program{seed}()");
        _ = writeln!(calls, "call @call_library{seed}() : () -> ()\ncall @call_program{seed}() : () -> ()");
    }
    format!("{text}func.func @main() {{\n{calls}return\n}}\n")
}
