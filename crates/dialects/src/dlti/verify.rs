//! Checking `dlti.*` attributes on ops.

use terrace_ir::builtin::Module;
use terrace_ir::{Attr, Name, Op, Result, Type, Verifier, bail, ensure};

use super::{LAYOUT, MAP, SYSTEM, pairs};

const LAYOUT_KEYS: [&str; 8] = [
    "alloca_memory_space",
    "default_memory_space",
    "function_pointer_alignment",
    "global_memory_space",
    "legal_int_widths",
    "mangling_mode",
    "program_memory_space",
    "stack_alignment",
];

pub(super) fn attribute(op: Op, name: Name, value: Attr, v: &Verifier<'_>) -> Result {
    let Some(def) =
        [&LAYOUT, &MAP, &SYSTEM].into_iter().find(|def| name.as_str().strip_prefix("dlti.") == Some(def.mnemonic))
    else {
        bail!("has the attribute '{name}', which the dlti dialect does not define")
    };
    ensure!(value.is(def), "'{name}' is expected to be a #{name} attribute");
    if *def != LAYOUT || !v.is::<Module>(op) {
        return Ok(());
    }
    let outer = v.scope.ancestors(v.ir, op).skip(1).filter_map(|at| at.attr("dlti.dl_spec"));
    for (key, entry) in pairs(value) {
        key.as_type().map_or_else(|| named_entry(key, entry), |ty| type_entry(ty, entry))?;
    }
    for (key, entry) in outer.flat_map(pairs) {
        // A dialect's own types have their own rules for combining.
        let conflicts =
            |own: (Attr, Attr)| own.0 == key && own.1 != entry && key.as_type().is_none_or(|ty| ty.def().is_none());
        ensure!(
            !pairs(value).any(conflicts),
            "data layout does not combine with layouts of enclosing ops: they differ in {key}"
        );
    }
    Ok(())
}

fn named_entry(key: Attr, value: Attr) -> Result {
    match key.as_string().and_then(|key| key.as_str().strip_prefix("dlti.")) {
        Some("endianness") => {
            ensure!(
                [Attr::string("big"), Attr::string("little")].contains(&value),
                "'dlti.endianness' must be either 'big' or 'little'"
            );
        }
        Some(name) => {
            ensure!(LAYOUT_KEYS.contains(&name), "unknown data layout entry name: dlti.{name}");
        }
        None => {}
    }
    Ok(())
}

fn type_entry(ty: Type, value: Attr) -> Result {
    if ty == Type::INDEX {
        ensure!(value.as_i64().is_some(), "expected an integer in the data layout entry for index");
    } else if ty.is_scalar() {
        let alignments =
            value.as_dense().filter(|dense| dense.ty().element() == Some(Type::I64) && matches!(dense.len(), 1 | 2));
        let Some(alignments) = alignments else {
            bail!("expected 1 or 2 dense i64 elements in the data layout entry for '{ty}'")
        };
        ensure!(
            alignments.bit_patterns().is_sorted_by_key(|bits| bits.to_u64()),
            "the preferred alignment of '{ty}' is less than its ABI alignment"
        );
    } else {
        ensure!(ty.def().is_some(), "unexpected data layout for the built-in type '{ty}'");
        crate::llvm::verify_layout_entry(ty, value)?;
    }
    Ok(())
}
