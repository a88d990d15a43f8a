//! A C header for the entry points of a shared library.

use std::fmt::Write;

use foldhash::HashMap;
use terrace_dialects::bufferization::{ACCESS, ACCESSES, BUFFER_LAYOUT, WRITABLE};
use terrace_dialects::memref::descriptor::{Field, UnrankedField};
use terrace_dialects::{func, llvm};
use terrace_ir::function::attrs_at;
use terrace_ir::{Attr, Body, Context, Diagnostic, Name, Severity, Type, TypeKind, Types};

use crate::attempts;
use crate::exports::{self, C_INTERFACE};

const PREFACE: &str = "\
/* Written by Terrace. Element (i, j) of a memref is aligned[offset + i * strides[0] + j * strides[1]].

   A tensor is passed as a memref. An argument stays the caller's, and no pointer to it is kept. Its `allocated` is not
   used. A result is contiguous and row-major, and shares its memory with no argument and no other result.

   A check or an assert that fails ends the process. Each `terrace_try_NAME` instead returns its message, and otherwise
   NULL. The message lasts until the thread's next such call, and after a failure there are no results to free. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
";

/// A type in C, and a word for it in the names of other types.
struct CType {
    spelling: String,
    word: String,
}

#[derive(Default)]
struct Header {
    /// The name and the members of each struct, after those that it uses.
    structs: Vec<(String, String)>,
    prototypes: String,
    /// Whether each function also gets an entry point that returns its failure.
    has_attempts: bool,
}

/// The type of each function of a module as the user wrote it. Importing StableHLO or TOSA drops the signs of integers.
pub struct Signatures(HashMap<Name, Type>);

impl Signatures {
    pub fn of(ir: &Body) -> Signatures {
        let signature = |op| Some((ir.symbol_name(op)?, ir.prop(op, func::Func::FUNCTION_TYPE)?.as_type()?));
        Signatures(ir.items().filter(|&op| ir.is::<func::Func>(op)).filter_map(signature).collect())
    }

    /// Gives the tensors of the view `function` the unsigned elements that they were written with.
    fn restore(&self, function: &mut func::Func) {
        let (now, written) = (function.function_type, self.0.get(&function.sym_name).and_then(|ty| ty.as_function()));
        let written = written.unwrap_or(now);
        let restore = |now: &[Type], written: &[Type]| -> Types {
            let lost_sign = |now: Type, written: Type| {
                let width = written.element().filter(|element| element.is_unsigned()).and_then(Type::int_width);
                width.is_some_and(|width| written.with_element(Type::int(width)) == now)
            };
            let choose = |(index, &ty)| written.get(index).copied().filter(|&it| lost_sign(ty, it)).unwrap_or(ty);
            now.iter().enumerate().map(choose).collect()
        };
        let ty = Type::function(&restore(now.inputs, written.inputs), &restore(now.results, written.results));
        function.function_type = ty.as_function().unwrap_or(now);
    }
}

/// The header for `modules`, which are not yet lowered, and the functions in it. A function that C cannot call gets a warning.
///
/// If a module marks no function for a C entry point, this marks its public ones, unless it `has_own_convention`.
pub fn write(
    context: &Context,
    modules: &mut [Body],
    written: &[Signatures],
    has_own_convention: fn(&Body) -> bool,
    has_attempts: bool,
) -> (String, Vec<Name>) {
    let (mut header, mut declared) = (Header { has_attempts, ..Header::default() }, Vec::new());
    for (ir, written) in modules.iter_mut().zip(written) {
        let mut entries: Vec<_> = ir.items().filter(|&op| exports::is_marked(ir, op)).collect();
        if !has_own_convention(ir) {
            entries.extend(exports::unmarked_entries(ir));
        }
        for op in entries {
            let Some(mut function) = ir.view::<func::Func>(op) else { continue };
            written.restore(&mut function);
            match header.declare(&function) {
                Ok(()) => {
                    ir.set_attr(op, C_INTERFACE, Some(Attr::unit()));
                    declared.push(function.sym_name);
                }
                Err(cause) => {
                    let message = format!("'{}' is left out of the header: C has no {cause}", function.sym_name);
                    context.report(*Diagnostic::new(Severity::Warning, Some(ir.loc(op)), message));
                }
            }
        }
    }
    let mut text = String::from(PREFACE);
    for (name, members) in &header.structs {
        // The headers of two libraries may share a type.
        let guard = format!("TERRACE_{}", name.to_uppercase());
        _ = write!(text, "\n#ifndef {guard}\n#define {guard}\ntypedef struct {{\n{members}}} {name};\n#endif\n");
    }
    let prototypes = header.prototypes;
    text += &format!("\n#ifdef __cplusplus\nextern \"C\" {{\n#endif\n{prototypes}\n#ifdef __cplusplus\n}}\n#endif\n");
    (text, declared)
}

/// A line for each tensor argument of `function`, and for each tensor or memref result, on what may be done with it.
fn ownership(function: &func::Func) -> Vec<String> {
    let mut lines = Vec::new();
    for (index, _) in function.function_type.inputs.iter().enumerate().filter(|(_, ty)| ty.is_tensor()) {
        let attrs = attrs_at(function.arg_attrs.map(Attr::array), index);
        let access = attrs.get(ACCESS).and_then(Attr::as_string);
        let is_written = access.is_some_and(|access| ACCESSES[1].contains(&access.as_str()));
        let usage = match attrs.get(WRITABLE).and_then(Attr::as_bool).unwrap_or(is_written) {
            true => "may be overwritten, so it must overlap neither itself nor another argument",
            false => "is only read",
        };
        lines.push(match attrs.get(BUFFER_LAYOUT) {
            Some(layout) => format!("arg{index} {usage}. It must have the layout {layout}."),
            None => format!("arg{index} {usage}. It may have any strides."),
        });
    }
    let results = function.function_type.results;
    for (index, &ty) in results.iter().enumerate() {
        let result = if results.len() == 1 { "result->".into() } else { format!("results->result{index}.") };
        let memory = match ty.shape() {
            Some(_) => format!("{result}allocated"),
            None => format!("the `allocated` in {result}descriptor"),
        };
        if ty.is_tensor() {
            lines.push(format!("The caller must free() {memory}."));
        } else if ty.is_memref() {
            lines.push(format!("The caller may free() {memory} only if the function hands over a memref.alloc."));
        }
        if (ty.is_tensor() || ty.is_memref()) && ty.shape().is_none() {
            lines.push(format!("The caller must then free() {result}descriptor."));
        }
    }
    lines
}

impl Header {
    /// The error names what C lacks.
    fn declare(&mut self, function: &func::Func) -> Result<(), String> {
        let name = function.sym_name.as_str();
        if name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
            return Err("such name".into());
        }
        let is_struct = |ty: Type| ty.is_memref() || ty.is_tensor() || ty.as_complex().is_some();
        let (mut returned, mut parameters) = ("void".to_owned(), Vec::new());
        match *function.function_type.results {
            [] => {}
            // LLVM leaves all but the lowest bit of an `i1` undefined, which C does not allow for a `bool`.
            [Type::I1] => return Err("way to receive an 'i1'; return an 'i8'".into()),
            [ty] if !is_struct(ty) => returned = self.c_type(ty)?.spelling,
            [ty] => parameters.push(format!("{} *result", self.c_type(ty)?.spelling)),
            ref several => {
                let member = |(index, &ty)| Ok(format!("{} result{index}", self.c_type(ty)?.spelling));
                let members = several.iter().enumerate().map(member).collect::<Result<Vec<_>, String>>()?;
                parameters.push(format!("{} *results", self.define(format!("{name}_results"), &members).spelling));
            }
        }
        for (index, &ty) in function.function_type.inputs.iter().enumerate() {
            let spelling = self.c_type(ty)?.spelling;
            parameters.push(match ty.as_complex() {
                // C packs a struct of two floats into one register, and LLVM gives each its own.
                Some(part) => format!("{0} arg{index}_real, {0} arg{index}_imaginary", self.c_type(part)?.spelling),
                None if is_struct(ty) => format!("const {spelling} *arg{index}"),
                None => format!("{spelling} arg{index}"),
            });
        }
        let list = |parameters: &[String]| if parameters.is_empty() { "void".into() } else { parameters.join(", ") };
        let mut lines = vec![Type::new(TypeKind::Function(function.function_type)).to_string()];
        lines.extend(ownership(function));
        let comment = lines.join("\n   ").replace("*/", "* /");
        _ = write!(self.prototypes, "\n/* {comment} */\n{returned} _mlir_ciface_{name}({});\n", list(&parameters));
        if self.has_attempts {
            if returned != "void" {
                parameters.insert(0, format!("{returned} *result"));
            }
            _ = writeln!(self.prototypes, "const char *{}{name}({});", attempts::PREFIX, list(&parameters));
        }
        Ok(())
    }

    fn define(&mut self, name: String, members: &[String]) -> CType {
        if self.structs.iter().all(|known| known.0 != name) {
            self.structs.push((name.clone(), members.iter().map(|member| format!("    {member};\n")).collect()));
        }
        CType { spelling: name.clone(), word: name }
    }

    fn c_type(&mut self, ty: Type) -> Result<CType, String> {
        let spelling = match (ty, ty.kind()) {
            (Type::I1, _) => "bool".into(),
            (Type::INDEX, _) => "int64_t".into(),
            (Type::F16, _) => "_Float16".into(),
            (Type::BF16, _) => "__bf16".into(),
            (Type::F32, _) => "float".into(),
            (Type::F64, _) => "double".into(),
            (_, TypeKind::Integer { width: width @ (8 | 16 | 32 | 64), .. }) => {
                format!("{}int{width}_t", if ty.is_unsigned() { "u" } else { "" })
            }
            (_, &TypeKind::Complex(part)) => {
                let part = self.c_type(part)?;
                return Ok(
                    self.define(format!("complex_{}", part.word), &[format!("{} real, imaginary", part.spelling)])
                );
            }
            _ if (ty.is_memref() || ty.is_tensor())
                && let Some(shape) = ty.shape() =>
            {
                let opaque = || CType { spelling: "void".into(), word: "opaque".into() };
                let (element, rank) = (self.c_type(ty.element_or_self()).unwrap_or_else(|_| opaque()), shape.len());
                let member = |field: &Field| match field {
                    Field::Allocated | Field::Aligned => format!("{} *{}", element.spelling, field.name()),
                    Field::Offset => format!("int64_t {}", field.name()),
                    Field::Sizes | Field::Strides => format!("int64_t {}[{rank}]", field.name()),
                };
                let members: Vec<String> = Field::all(rank).iter().map(member).collect();
                return Ok(self.define(format!("memref_{rank}d_{}", element.word), &members));
            }
            _ if ty.is_memref() || ty.is_tensor() => {
                let members = UnrankedField::ALL.map(|field| match field {
                    UnrankedField::Rank => "int64_t rank".into(),
                    UnrankedField::Descriptor => "void *descriptor".into(),
                });
                return Ok(self.define("memref_unranked".into(), &members));
            }
            _ if llvm::is_pointer(ty) => return Ok(CType { spelling: "void *".into(), word: "ptr".into() }),
            _ => return Err(format!("type that is passed as '{ty}' is")),
        };
        Ok(CType { spelling, word: ty.to_string() })
    }
}
