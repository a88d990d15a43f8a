//! LLVM's attributes of functions, calls and parameters.

use terrace_dialects::llvm::{self, Record, UnwindTable};
use terrace_ir::function::{ARG_ATTRS, RES_ATTRS};
use terrace_ir::{Attr, AttrKind, Body, Dictionary, Name, Op, Result, bail, ensure};
use terrace_ll::{Attribute, Attributes};

use super::{Shared, name};

/// The attributes that LLVM knows as plain keywords. Any other name is a string attribute.
const KEYWORDS: &str = "allocalign allocptr alwaysinline builtin cold convergent coro_elide_safe \
    coro_only_destroy_when_complete dead_on_return dead_on_unwind disable_sanitizer_instrumentation fn_ret_thunk_extern hot \
    hybrid_patchable immarg inlinehint inreg jumptable minsize mustprogress naked nest noalias nobuiltin nocallback \
    nocf_check nocreateundeforpoison nodivergencesource noduplicate noext nofree noimplicitfloat noinline nomerge nonlazybind nonnull \
    noprofile norecurse noredzone noreturn nosanitize_bounds nosanitize_coverage nosync noundef nounwind \
    null_pointer_is_valid optdebug optforfuzzing optnone optsize presplitcoroutine readnone readonly returned \
    returns_twice safestack sanitize_address sanitize_alloc_token sanitize_hwaddress sanitize_memory sanitize_memtag \
    sanitize_numerical_stability sanitize_realtime sanitize_realtime_blocking sanitize_thread sanitize_type \
    shadowcallstack signext skipprofile speculatable speculative_load_hardening ssp sspreq sspstrong strictfp \
    swiftasync swifterror swiftself willreturn writable writeonly zeroext";

/// The attributes that take a number.
const NUMBERED: &str = "align alignstack dereferenceable dereferenceable_or_null";

fn is_among(words: &str, name: Name) -> bool {
    words.split(' ').any(|word| name == word)
}

fn flag(keyword: &str) -> Attribute {
    Attribute::Flag(keyword.into())
}

fn string(key: &str, value: &str) -> Attribute {
    Attribute::String(key.into(), value.into())
}

/// A list of names, and of pairs of a name and a value.
pub fn passthrough(items: Option<&[Attr]>) -> Result<Vec<Attribute>> {
    let one = |item: &Attr| {
        let (key, value) = match (item.as_string(), item.as_array()) {
            (Some(key), _) => (key, Name::new("")),
            (_, Some([key, value])) if let Some(pair) = key.as_string().zip(value.as_string()) => pair,
            _ => bail!("an attribute must be a string or a pair of strings, but got {item}"),
        };
        if let Some(packed) = value.as_str().parse::<u64>().ok().filter(|_| key == "allocsize") {
            // The high half is the argument that gives a size, and the low half any that gives a count.
            let count = if packed as u32 == u32::MAX { String::new() } else { format!(",{}", packed as u32) };
            return Ok(Attribute::Arguments(name(key), format!("{}{count}", packed >> 32).into()));
        }
        if is_among(NUMBERED, key) {
            let Ok(number) = value.as_str().parse() else { bail!("the attribute '{key}' needs a number") };
            return Ok(Attribute::Int(name(key), number));
        }
        if is_among(KEYWORDS, key) {
            ensure!(value == "", "the attribute '{key}' takes no value, but got '{value}'");
            return Ok(Attribute::Flag(name(key)));
        }
        Ok(Attribute::String(name(key), name(value)))
    };
    items.unwrap_or_default().iter().map(one).collect()
}

fn set_flags<const N: usize>(flags: [(bool, &'static str); N]) -> impl Iterator<Item = &'static str> {
    flags.into_iter().filter(|flag| flag.0).map(|flag| flag.1)
}

fn memory(effects: Attr) -> Option<Attribute> {
    const PLACES: [(&str, &str); 5] = [
        ("argMem", "argmem"),
        ("inaccessibleMem", "inaccessiblemem"),
        ("errnoMem", "errnomem"),
        ("targetMem0", "target_mem0"),
        ("targetMem1", "target_mem1"),
    ];
    let effects = Record::of(effects)?;
    let usual = effects.text("other")?;
    let exceptions = PLACES
        .iter()
        .filter_map(|(field, place)| Some(format!(", {place}: {}", effects.text(field).filter(|&own| own != usual)?)));
    Some(Attribute::Arguments("memory".into(), format!("{usual}{}", exceptions.collect::<String>()).into()))
}

pub fn of_function(op: &llvm::Func) -> Result<Vec<Attribute>> {
    let keywords = [
        (op.always_inline, "alwaysinline"),
        (op.convergent, "convergent"),
        (op.inline_hint, "inlinehint"),
        (op.no_inline, "noinline"),
        (op.no_unwind, "nounwind"),
        (op.optimize_none, "optnone"),
        (op.will_return, "willreturn"),
        (op.uwtable_kind == Some(UnwindTable::Async), "uwtable"),
    ];
    let mut attributes: Vec<_> = set_flags(keywords).map(flag).collect();
    if op.uwtable_kind == Some(UnwindTable::Sync) {
        attributes.push(Attribute::Arguments("uwtable".into(), "sync".into()));
    }
    let streaming = [
        (op.arm_streaming, "aarch64_pstate_sm_enabled"),
        (op.arm_locally_streaming, "aarch64_pstate_sm_body"),
        (op.arm_streaming_compatible, "aarch64_pstate_sm_compatible"),
    ];
    let za_state = [
        (op.arm_new_za, "aarch64_new_za"),
        (op.arm_in_za, "aarch64_in_za"),
        (op.arm_out_za, "aarch64_out_za"),
        (op.arm_inout_za, "aarch64_inout_za"),
        (op.arm_preserves_za, "aarch64_preserves_za"),
    ];
    attributes.extend(set_flags(streaming).take(1).chain(set_flags(za_state).take(1)).map(|key| string(key, "")));
    let truth = |value: Option<bool>| value.map(|value| Name::new(if value { "true" } else { "false" }));
    let strings = [
        ("denormal-fp-math", op.denormal_fp_math),
        ("denormal-fp-math-f32", op.denormal_fp_math_f32),
        ("fp-contract", op.fp_contract),
        ("frame-pointer", op.frame_pointer.map(|kind| Name::new(kind.keyword()))),
        ("instrument-function-entry", op.instrument_function_entry),
        ("instrument-function-exit", op.instrument_function_exit),
        ("no-infs-fp-math", truth(op.no_infs_fp_math)),
        ("no-nans-fp-math", truth(op.no_nans_fp_math)),
        ("no-signed-zeros-fp-math", truth(op.no_signed_zeros_fp_math)),
        ("prefer-vector-width", op.prefer_vector_width),
        ("reciprocal-estimates", op.reciprocal_estimates),
        ("target-cpu", op.target_cpu),
        ("tune-cpu", op.tune_cpu),
    ];
    attributes.extend(strings.into_iter().filter_map(|(key, value)| Some(Attribute::String(key.into(), name(value?)))));
    attributes.extend(op.memory_effects.and_then(memory));
    if let Some(range) = op.vscale_range.and_then(Record::of) {
        let [least, most] = ["minRange", "maxRange"].map(|bound| range.int(bound).unwrap_or(0));
        attributes.push(Attribute::Arguments("vscale_range".into(), format!("{least},{most}").into()));
    }
    if let Some(features) = op.target_features.and_then(Record::of) {
        let features: Vec<_> =
            features.list("features").iter().filter_map(|feature| Some(feature.as_string()?.as_str())).collect();
        attributes.push(string("target-features", &features.join(",")));
    }
    attributes.extend(passthrough(op.passthrough)?);
    Ok(attributes)
}

pub fn of_call(op: &llvm::Call) -> Vec<Attribute> {
    let keywords = [
        (op.always_inline, "alwaysinline"),
        (op.convergent, "convergent"),
        (op.inline_hint, "inlinehint"),
        (op.no_inline, "noinline"),
        (op.no_unwind, "nounwind"),
        (op.will_return, "willreturn"),
    ];
    set_flags(keywords).map(flag).chain(op.memory_effects.and_then(memory)).collect()
}

/// The `arg_attrs` and `res_attrs` of a function or a call.
pub fn of_signature(ir: &Body, op: Op, shared: &Shared<'_>) -> Result<Attributes> {
    let list = |key| {
        let entries = ir.attr(op, key).and_then(Attr::as_array).unwrap_or_default();
        entries
            .iter()
            .map(|&entry| of_parameter(Dictionary::from_attr(entry).unwrap_or_default(), shared))
            .collect::<Result<Vec<_>>>()
    };
    Ok(Attributes {
        function: Vec::new(),
        result: list(RES_ATTRS)?.pop().unwrap_or_default(),
        params: list(ARG_ATTRS)?,
    })
}

fn of_parameter(attrs: Dictionary, shared: &Shared<'_>) -> Result<Vec<Attribute>> {
    let mut attributes = Vec::new();
    for &(key, value) in attrs.entries() {
        let Some(keyword) = key.as_str().strip_prefix("llvm.").map(Name::new) else { continue };
        attributes.push(match *value.kind() {
            AttrKind::Unit if keyword == "nocapture" => Attribute::Arguments("captures".into(), "none".into()),
            AttrKind::Unit if is_among(KEYWORDS, keyword) => Attribute::Flag(name(keyword)),
            AttrKind::Integer(_)
                if let Some(number) = value.as_i64()
                    && is_among(NUMBERED, keyword) =>
            {
                Attribute::Int(name(keyword), number as u64)
            }
            AttrKind::Type(ty) if is_among("byval byref sret inalloca preallocated elementtype", keyword) => {
                Attribute::Type(name(keyword), shared.types.get(ty)?)
            }
            AttrKind::Dialect(def, params) if keyword == "range" && def == &llvm::CONSTANT_RANGE => {
                let bounds: Vec<_> = params.attrs.iter().filter_map(|bound| bound.and_then(Attr::as_int)).collect();
                let [lower, upper] = &bounds[..] else { continue };
                Attribute::Arguments(
                    name(keyword),
                    format!("i{} {}, {}", lower.width(), lower.to_decimal(true), upper.to_decimal(true)).into(),
                )
            }
            _ => continue,
        });
    }
    Ok(attributes)
}
