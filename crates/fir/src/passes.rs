//! The passes that `fir-opt` knows by these names.

use terrace_dialects::llvm;
use terrace_ir::{Attr, Body, Context, Options, Params, Result, Scope, Target, ensure};
use terrace_lower::llvm::{LlvmTypes, dialect_conversions, must_be_llvm};
use terrace_lower::{complex, math};
use terrace_rewrite::{
    ConversionSet, KeepTypes, Pass, PassInfo, PassOption, PassOptions, convert, erase_unreachable_blocks, on_each_body,
    reconcile_casts,
};

use crate::abi::{Conventions, Family};
use crate::steps::{edit_code, settle_target};
use crate::transform::{self, cfg, flatten, symbols};
use crate::types;

pub const PASSES: &[&PassInfo] =
    &[&ABSTRACT_RESULT, &CFG_CONVERSION, &CG_REWRITE, &EXTERNAL_NAMES, &TARGET_REWRITE, &TO_LLVM];

static ABSTRACT_RESULT: PassInfo = PassInfo::new(
    "abstract-result",
    "Have callers pass the address for a result that is an array, a descriptor or a derived type",
    |_, _| Ok(on_each_body(|ir, scope| Conventions { abstract_results: true, ..Conventions::NONE }.apply(ir, scope))),
);

static CFG_CONVERSION: PassInfo = PassInfo {
    options: &[
        PassOption::new("always-execute-loop-body", "false", "Run each fir.do_loop at least once"),
        PassOption::new("set-nsw", "true", "Promise that a loop's counter does not overflow"),
    ],
    ..PassInfo::new("cfg-conversion", "Convert FIR's loops and conditionals to branches", |options, _| {
        let settings = cfg::Settings {
            one_trip: options.flag("always-execute-loop-body")?,
            no_overflow: options.flag("set-nsw")?,
        };
        Ok(on_each_body(move |ir, scope| cfg::to_branches(ir, scope, settings)))
    })
};

static CG_REWRITE: PassInfo = PassInfo {
    options: &[PassOption::new("preserve-declare", "false", "Keep each fir.declare, as fircg.ext_declare")],
    ..PassInfo::new(
        "cg-rewrite",
        "Spell out FIR's shapes and slices as integers, in the fircg dialect",
        |options, _| {
            let settings =
                flatten::Settings { keep_declarations: options.flag("preserve-declare")?, keep_scalar_boxes: true };
            Ok(on_each_body(move |ir, scope| {
                flatten::flatten(ir, scope, settings)?;
                flatten::erase_unused(ir, Body::is_removable);
                Ok(())
            }))
        },
    )
};

static EXTERNAL_NAMES: PassInfo = PassInfo {
    anchor: Some("builtin.module"),
    options: &[PassOption::new("append-underscore", "true", "End each name with an underscore")],
    ..PassInfo::new(
        "external-name-interop",
        "Give external procedures and COMMON blocks their linker names",
        |options, _| {
            let underscore = options.flag("append-underscore")?;
            Ok(Pass::new(move |ir, scope| symbols::rename_externals(ir, scope, underscore)))
        },
    )
};

const TARGET: PassOption = PassOption::new("target", "", "The triple of the machine, in place of the module's");
const TARGET_CPU: PassOption = PassOption::new("target-cpu", "", "The processor that the code needs");
const TUNE_CPU: PassOption = PassOption::new("tune-cpu", "", "The processor that the code should suit best");
const TARGET_FEATURES: PassOption = PassOption::new("target-features", "", "Features, such as +avx2,-fma");

/// The attributes that the options give the module.
fn module_attrs(options: &PassOptions) -> Result<Vec<(&'static str, Attr)>> {
    let triple = options.text(TARGET.name);
    let is_known = ["", "native"].contains(&triple) || Target::named(triple).is_ok();
    ensure!(is_known, "the option 'target' must be the triple of a 64-bit machine, not '{triple}'");
    let text = |option: &PassOption| Some(options.text(option.name)).filter(|text| !text.is_empty()).map(Attr::string);
    let features: Vec<Attr> = options.list(TARGET_FEATURES.name).into_iter().map(Attr::string).collect();
    let features = text(&TARGET_FEATURES).map(|_| {
        Attr::dialect(&llvm::TARGET_FEATURES, Params { attrs: &[Some(Attr::array(&features))], ..Params::NONE })
    });
    let attrs = [
        (Target::TRIPLE, text(&TARGET)),
        ("fir.target_cpu", text(&TARGET_CPU)),
        ("fir.tune_cpu", text(&TUNE_CPU)),
        ("fir.target_features", features),
    ];
    Ok(attrs.into_iter().filter_map(|(name, value)| Some((name, value?))).collect())
}

fn set_module_attrs(ir: &mut Body, attrs: &[(&str, Attr)]) {
    attrs.iter().for_each(|&(name, value)| ir.set_attr(ir.root(), name, Some(value)));
    symbols::copy_processor_to_functions(ir);
}

static TARGET_REWRITE: PassInfo = PassInfo {
    anchor: Some("builtin.module"),
    options: &[
        TARGET,
        TARGET_CPU,
        TUNE_CPU,
        TARGET_FEATURES,
        PassOption::new("no-character-conversion", "false", "Leave strings as they are"),
        PassOption::new("no-complex-conversion", "false", "Leave complex numbers as they are"),
        PassOption::new("no-struct-conversion", "false", "Leave derived types as they are"),
    ],
    ..PassInfo::new(
        "target-rewrite",
        "Pass strings, complex numbers and derived types as the target does",
        |options, _| {
            let (attrs, converts) =
                (module_attrs(options)?, |what| options.flag(&format!("no-{what}-conversion")).map(|no| !no));
            let (strings, complex_numbers, structs) =
                (converts("character")?, converts("complex")?, converts("struct")?);
            Ok(Pass::new(move |ir, scope| {
                set_module_attrs(ir, &attrs);
                settle_target(ir)?;
                let conventions = Conventions {
                    abstract_results: false,
                    machine: Some(Family::of(ir)),
                    strings,
                    complex_numbers,
                    structs,
                    restores_stack: true,
                };
                ir.edit_each_body(scope, &|ir, scope| conventions.apply(ir, scope))
            }))
        },
    )
};

static TO_LLVM: PassInfo = PassInfo {
    anchor: Some("builtin.module"),
    options: &[
        TARGET,
        TARGET_CPU,
        TUNE_CPU,
        TARGET_FEATURES,
        PassOption::new("datalayout", "", "The data layout, in place of the module's"),
        PassOption::new("apply-tbaa", "false", "Mark accesses to descriptors"),
        PassOption::new("type-descriptors-renamed-for-assembly", "false", "Has no effect: either name is found"),
    ],
    ..PassInfo::new(
        "fir-to-llvm-ir",
        "Convert FIR, and the dialects that it mixes with, to the llvm dialect",
        create_to_llvm,
    )
};

fn create_to_llvm(options: &PassOptions, context: &Context) -> Result<Pass> {
    let mut attrs = module_attrs(options)?;
    let layout = Some(options.text("datalayout")).filter(|layout| !layout.is_empty());
    attrs.extend(layout.map(|layout| ("llvm.data_layout", Attr::string(layout))));
    let level = options.flag("apply-tbaa")?.into();
    let expansions = ConversionSet::new([complex::TO_STANDARD]);
    let lists = dialect_conversions(context).into_iter().map(|(_, list)| list);
    let conversions = ConversionSet::new([math::REMAINING_TO_LLVM].into_iter().chain(lists));
    let types = LlvmTypes { tuples: true, ..LlvmTypes::default() };
    Ok(Pass::new(move |ir, scope| {
        set_module_attrs(ir, &attrs);
        settle_target(ir)?;
        edit_code(ir, scope, &prepare_alone)?;
        symbols::erase_recipes(ir);
        ir.edit_each_body(scope, &|ir, scope| {
            convert(ir, scope, &KeepTypes, &expansions, &complex::legality)?;
            convert(ir, scope, &types, &conversions, &must_be_llvm)?;
            reconcile_casts(ir);
            Ok(())
        })
    })
    .under(Options { level, ..Options::AS_UPSTREAM }))
}

/// The rewrites that `--fir-to-llvm-ir` cannot do without, and that change no signature.
fn prepare_alone(ir: &mut Body, scope: Scope<'_>) -> Result {
    erase_unreachable_blocks(ir, ir.root());
    transform::expand(ir, scope)?;
    flatten::flatten(ir, scope, flatten::Settings::default())?;
    let has_no_value = |ty: &terrace_ir::Type| types::bounds_rank(*ty).is_some() || ty.is(&types::DUMMY_SCOPE);
    flatten::erase_unused(ir, |ir, op| ir.is_removable(op) && ir.result_types(op).iter().all(has_no_value));
    cfg::to_branches(ir, scope, cfg::Settings { one_trip: false, no_overflow: true })
}
