//! Checking `llvm.*` attributes on ops, arguments and results.

use terrace_ir::{Attr, AttrKind, Name, Op, Result, SignatureAttr, Type, Verifier, ensure};

use super::CONSTANT_RANGE;
use crate::llvm::{DataLayout, is_compatible, is_pointer, void};

pub fn verify_attr(_: Op, name: Name, value: Attr, _: &Verifier<'_>) -> Result {
    if name == "llvm.data_layout" {
        ensure!(value.as_string().is_some(), "'{name}' must be a string");
        value.as_string().map(|text| DataLayout::parse(text.as_str())).transpose()?;
    }
    Ok(())
}

#[derive(Clone, Copy)]
enum Holds {
    Nothing,
    Integer,
    Type,
    Range,
}

type Applies = Option<(&'static str, fn(Type) -> bool)>;

const TO_POINTERS: Applies = Some(("a pointer", is_pointer));
const TO_INTEGERS: Applies = Some(("an integer", Type::is_int));

/// What a parameter attribute holds, which types may have it, and whether a result may.
fn rule(keyword: &str) -> Option<(Holds, Applies, bool)> {
    Some(match keyword {
        "noalias" | "nonnull" => (Holds::Nothing, TO_POINTERS, true),
        "readonly" | "readnone" | "writeonly" | "nest" | "nocapture" | "nofree" => (Holds::Nothing, TO_POINTERS, false),
        "sret" | "byval" | "byref" | "elementtype" | "inalloca" | "preallocated" => (Holds::Type, TO_POINTERS, false),
        "signext" | "zeroext" => (Holds::Nothing, TO_INTEGERS, true),
        "align" | "dereferenceable" | "dereferenceable_or_null" => (Holds::Integer, TO_POINTERS, true),
        "alignstack" => (Holds::Integer, None, false),
        "noundef" | "inreg" => (Holds::Nothing, None, true),
        "returned" | "allocalign" | "allocptr" => (Holds::Nothing, None, false),
        "range" => (Holds::Range, None, true),
        _ => return None,
    })
}

pub fn verify_signature_attr(SignatureAttr { on_result, ty, name, value, .. }: SignatureAttr) -> Result {
    ensure!(!on_result || ty != void(), "a void result cannot have attributes");
    let Some((holds, applies, may_be_on_result)) = name.as_str().strip_prefix("llvm.").and_then(rule) else {
        return Ok(());
    };
    ensure!(may_be_on_result || !on_result, "'{name}' cannot be on a result");
    let (fits, wanted) = match holds {
        Holds::Nothing => (*value.kind() == AttrKind::Unit, "a unit attribute"),
        Holds::Integer => (value.as_int().is_some(), "an integer"),
        Holds::Type => (value.as_type().is_some(), "a type"),
        Holds::Range => (value.is(&CONSTANT_RANGE), "a #llvm.constant_range"),
    };
    ensure!(fits, "'{name}' must be {wanted}");
    // Another dialect's type may yet become a suitable one.
    if let Some((what, accepts)) = applies.filter(|_| is_compatible(ty)) {
        ensure!(accepts(ty), "'{name}' must be on {what}, not on '{ty}'");
    }
    Ok(())
}
