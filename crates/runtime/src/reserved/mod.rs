//! Keeping the program's own symbols apart from the C functions that generated code calls.
//!
//! Lowering, LLVM's code generator and the run-time libraries all call functions by name: `malloc`, `memcpy`, `log`. A
//! private definition of such a name would get those calls, so it is renamed.

use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};
use terrace_dialects::llvm::{self, LINK_NAME, Linkage};
use terrace_dialects::{func, memref};
use terrace_ir::{Attr, Body, Field, Name, OpRef, Result, Scope};

use terrace_lower::c_names::{is_private_definition, linkage};

fn words(text: &'static str) -> HashSet<&'static str> {
    text.lines().filter(|line| !line.starts_with('#')).flat_map(str::split_whitespace).collect()
}

/// Whether libc or libm has `name`.
fn is_in_c_library(name: &str) -> bool {
    static LIBC: LazyLock<HashSet<&str>> = LazyLock::new(|| words(include_str!("libc.txt")));
    static STEMS: LazyLock<HashSet<&str>> = LazyLock::new(|| words(include_str!("libm.txt")));
    let has_suffix = |suffix| name.strip_suffix(suffix).is_some_and(|stem| STEMS.contains(stem));
    LIBC.contains(name) || ["", "f", "l", "f16", "f128"].into_iter().any(has_suffix)
}

/// Whether generated code, or a library that is linked with it, may use `name`.
fn is_reserved(name: &str) -> bool {
    const PREFIXES: [&str; 9] =
        ["_Fortran", "_mlir_memref_", "cblas_", "CFI_", "MPI_", "ompi_", "pthread_", "sched_", "terrace_"];
    // The compiler's own support functions start with two underscores, and so do the globals of tensor constants.
    let is_builtin = name.starts_with("__") && !name.starts_with("__constant_");
    is_builtin
        || is_in_c_library(name)
        || PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        || crate::standard::STANDARD.find(name).is_some()
}

/// Makes private each function and memref of the module `ir` that is named like one of the C library, as `@exp`
/// around a `math.exp` is. No other code may call into the module.
pub fn hide_c_library_names(ir: &mut Body) {
    for op in ir.items().collect::<Vec<_>>() {
        let is_function = (ir.is::<func::Func>(op) || ir.is::<llvm::Func>(op)) && ir.has_contents(op);
        let is_memref = ir.view::<memref::Global>(op).is_some_and(|global| global.initial_value.is_some());
        if (is_function || is_memref) && ir.symbol_name(op).is_some_and(|name| is_in_c_library(name.as_str())) {
            ir.set_attr(op, "sym_visibility", Some(Attr::string("private")));
        }
    }
}

const PRIVATE_PREFIX: &str = "terrace.private.";

/// The name that the lowered `symbol` has in the program's text.
pub fn source_name(symbol: Name) -> &'static str {
    symbol.as_str().strip_prefix(PRIVATE_PREFIX).unwrap_or(symbol.as_str())
}

/// Renames each private definition in the lowered module `ir` whose name is reserved.
pub(super) fn rename_private_definitions(ir: &mut Body, scope: Scope<'_>) -> Result {
    let mut renames = HashMap::default();
    for op in ir.items().collect::<Vec<_>>() {
        let Some(old) = ir.symbol_name(op).filter(|name| is_reserved(name.as_str())) else { continue };
        if !is_private_definition(OpRef { ir, op }) || ir.attr(op, LINK_NAME).is_some() {
            continue;
        }
        let new = Name::new(format!("{PRIVATE_PREFIX}{old}"));
        renames.insert(Attr::symbol(old), Attr::symbol(new));
        ir.set_attr(op, "sym_name", Some(Attr::string(new)));
        if linkage(OpRef { ir, op }) == Some(Linkage::External) {
            ir.set_attr(op, "linkage", Some(Linkage::Internal.to_attr()));
        }
    }
    if renames.is_empty() {
        return Ok(());
    }
    let renamed = |attr: &Attr| renames.get(attr).copied().unwrap_or(*attr);
    ir.edit_each_body(scope, &|ir, _| {
        for op in ir.unordered_ops().collect::<Vec<_>>() {
            for index in 0..ir.props(op).len() {
                let Some(old) = ir.props(op)[index] else { continue };
                // Constructors and destructors come in lists.
                let new = match old.as_array() {
                    Some(list) => Attr::array(&list.iter().map(renamed).collect::<Vec<_>>()),
                    None => renamed(&old),
                };
                if new != old {
                    ir.set_prop(op, Field::Prop(index as u8), Some(new));
                }
            }
        }
        Ok(())
    })
}
