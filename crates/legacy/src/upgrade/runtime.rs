//! The functions of the runner's support library, which have new names.

use foldhash::HashMap;
use terrace_dialects::{func, llvm};
use terrace_ir::{Attr, Body, Name, Op, Result, Scope};

use crate::Edition;

const RENAMED: &[(&str, &str)] = &[
    ("print_f32", "printF32"),
    ("print_f64", "printF64"),
    ("print_i64", "printI64"),
    ("print_open", "printOpen"),
    ("print_close", "printClose"),
    ("print_comma", "printComma"),
    ("print_newline", "printNewline"),
    ("print_flops", "printFlops"),
    ("print_memref_i8", "printMemrefI8"),
    ("print_memref_i32", "printMemrefI32"),
    ("print_memref_i64", "printMemrefI64"),
    ("print_memref_f32", "printMemrefF32"),
    ("print_memref_f64", "printMemrefF64"),
];

/// The new name of what `op` declares, if it is one of those functions and the name is free.
fn new_name(edition: Edition, ir: &Body, op: Op) -> Option<(Name, Name)> {
    let name =
        ir.symbol_name(op).filter(|_| !ir.has_contents(op) && (ir.is::<func::Func>(op) || ir.is::<llvm::Func>(op)))?;
    let &(_, new) = RENAMED.iter().find(|known| name == known.0)?;
    // Edition 10 passed descriptors by pointer, as only the C interface still does.
    let is_by_pointer = edition == Edition::Ten && ir.is::<llvm::Func>(op) && new.starts_with("printMemref");
    let new = Name::new(format!("{}{new}", if is_by_pointer { "_mlir_ciface_" } else { "" }));
    ir.symbol_in(ir.root(), new).is_none().then_some((name, new))
}

pub fn rename(edition: Edition, ir: &mut Body, scope: Scope<'_>) -> Result {
    let names: HashMap<Name, Name> = ir.stubs().into_iter().filter_map(|stub| new_name(edition, ir, stub)).collect();
    if names.is_empty() {
        return Ok(());
    }
    ir.edit_each_body(scope, &|ir, _| {
        for op in ir.pre_order(ir.root()) {
            if let Some(&new) = ir.symbol_name(op).and_then(|name| names.get(&name)) {
                ir.set_attr(op, "sym_name", Some(Attr::string(new)));
            }
            for prop in ir.kind(op).props {
                if let Some(&new) =
                    ir.attr(op, prop.name).and_then(Attr::as_flat_symbol).and_then(|name| names.get(&name))
                {
                    ir.set_attr(op, prop.name, Some(Attr::symbol(new)));
                }
            }
        }
        Ok(())
    })
}
