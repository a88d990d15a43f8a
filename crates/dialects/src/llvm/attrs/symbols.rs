//! Facts about functions, modules and their target.

use terrace_ir::{Attr, Result, ensure};

use super::record::Kind::{self, *};
use super::record::Presence::*;
use super::record::{Record, Schema, Style, make, records};
use super::{INTEGER, STRING};

const ACCESS: Kind = Choice(&["none", "read", "write", "readwrite"]);
const SYMBOL: Kind = Full(|attr| attr.as_flat_symbol().is_some());
const TYPE: Kind = Full(|attr| attr.as_type().is_some());

/// How the linker merges a module flag. LLVM numbers them from 1.
pub const FLAG_BEHAVIORS: &[&str] =
    &["error", "warning", "require", "override", "append", "append_unique", "max", "min"];

records! {
    /// What a function may do to each sort of memory.
    MEMORY_EFFECTS("memory_effects") {
        other: Required(ACCESS),
        argMem: Required(ACCESS),
        inaccessibleMem: Required(ACCESS),
        errnoMem: Required(ACCESS),
        targetMem0: Required(ACCESS),
        targetMem1: Required(ACCESS),
    }

    VSCALE_RANGE("vscale_range") {
        minRange: Required(INTEGER),
        maxRange: Required(INTEGER),
    }

    VEC_TYPE_HINT("vec_type_hint") {
        hint: Required(TYPE),
        is_signed: Optional(Bool),
    }

    TARGET_FEATURES("target_features", style = Style::Positional(""), verify = verify_features) {
        features: Required(List(&STRING, "[", "]")),
    }

    TARGET_MACHINE("target") {
        triple: Required(STRING),
        chip: Required(STRING),
        features: Optional(Nested(&TARGET_FEATURES)),
    }

    ADDRESS_SPACE("address_space", style = Style::Positional("")) {
        addressSpace: Required(Unsigned),
    }

    WORKGROUP_ATTRIBUTION("mlir.workgroup_attribution", style = Style::Positional(", ")) {
        num_elements: Required(INTEGER),
        element_type: Required(TYPE),
    }

    BLOCK_TAG("blocktag") {
        id: Required(Unsigned),
    }

    BLOCK_ADDRESS("blockaddress") {
        function: Required(SYMBOL),
        tag: Required(Nested(&BLOCK_TAG)),
    }

    DEPENDENT_LIBRARIES("dependent_libraries", style = Style::Positional("")) {
        libs: Optional(List(&STRING, "", "")),
    }

    MODULE_FLAG("mlir.module_flag", style = Style::Positional(", "), verify = verify_flag) {
        behavior: Required(Choice(FLAG_BEHAVIORS)),
        key: Required(STRING),
        value: Required(Full(|_| true)),
    }

    CALL_COUNT("cgprofile_entry") {
        from: Optional(SYMBOL),
        to: Optional(SYMBOL),
        count: Required(Unsigned),
    }

    PROFILE_CUTOFF("profile_summary_detailed") {
        cut_off: Required(Unsigned),
        min_count: Required(Unsigned),
        num_counts: Required(Unsigned),
    }

    PROFILE_SUMMARY("profile_summary") {
        format: Required(Choice(&["SampleProfile", "InstrProf", "CSInstrProf"])),
        total_count: Required(Unsigned),
        max_count: Required(Unsigned),
        max_internal_count: Required(Unsigned),
        max_function_count: Required(Unsigned),
        num_counts: Required(Unsigned),
        num_functions: Required(Unsigned),
        is_partial_profile: Optional(ExplicitUnsigned),
        partial_profile_ratio: Optional(Full(|attr| attr.as_float().is_some())),
        detailed_summary: Required(List(&Nested(&PROFILE_CUTOFF), "", "")),
    }
}

/// The `memory_effects` of a function that touches no memory.
pub fn no_memory_effects() -> Attr {
    make(&MEMORY_EFFECTS, [Attr::string("none"); 6])
}

pub(in crate::llvm) fn vscale_range(least: Attr, most: Attr) -> Attr {
    make(&VSCALE_RANGE, [least, most])
}

fn verify_features(record: Record) -> Result {
    for feature in record.list("features").iter().filter_map(|feature| feature.as_string()) {
        let text = feature.as_str();
        ensure!(
            text.starts_with(['+', '-']) && !text.contains(','),
            "the feature '{text}' must start with '+' or '-' and have no comma"
        );
    }
    Ok(())
}

fn verify_flag(flag: Record) -> Result {
    let (Some(key), Some(value)) = (flag.text("key"), flag.get("value")) else { return Ok(()) };
    let (fits, wanted) = match key.as_str() {
        "CG Profile" => (
            value.as_array().is_some_and(|items| items.iter().all(|item| item.is(&CALL_COUNT))),
            "an array of #llvm.cgprofile_entry",
        ),
        "ProfileSummary" => (value.is(&PROFILE_SUMMARY), "a #llvm.profile_summary"),
        _ => (value.as_int().is_some() || value.as_string().is_some(), "an integer or a string"),
    };
    ensure!(fits, "the module flag '{key}' must be {wanted}");
    Ok(())
}
