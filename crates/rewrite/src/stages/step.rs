//! The steps of `terrace lower`, each of which is a pass too.

use terrace_ir::{Context, Diagnostic, Machine, Options, Result, Target, ensure};

use crate::{Extension, Pass, PassInfo, PassOption, PassOptions};

/// A stretch of the way to the llvm dialect. Each says what holds once it has ended.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Stage {
    /// Only Terrace's own dialects are left.
    Import,
    /// The module names its target, and what is particular to a source language is spelt out.
    Source,
    /// The code on tensors is as simple as it will get.
    Tensors,
    /// No tensor is left, and each buffer is freed.
    Bufferize,
    /// What a device is to run is in `gpu` modules, which the driver then takes from the host's.
    Offload,
    /// Checks, calls of BLAS and kernels are in place.
    Buffers,
    /// No `linalg` or `affine` op is left, and each scalar and vector op has a counterpart in LLVM.
    Loops,
    /// Each loop that threads share is a function. No later step may request one that is not in the llvm dialect.
    Outline,
    /// No `scf` op is left.
    Branches,
    /// Only the llvm dialect is left.
    Llvm,
    /// Symbols have their final names and conventions.
    Finish,
    /// The module defines the run-time support that it calls.
    Link,
}

/// One step. Write `Step::new(...)`, or `Step { when: ..., ..Step::new(...) }`.
#[derive(Clone, Copy)]
pub struct Step {
    /// The pass with which `opt` runs it alone.
    pub pass: &'static PassInfo,
    pub stage: Stage,
    /// Whether the options call for it.
    pub when: fn(&Options) -> bool,
    /// If any dialects are listed, it skips each function that has never held one of them.
    pub only_if: &'static [&'static str],
    /// The dialects of which it leaves no op.
    pub removes: &'static [&'static str],
    /// A pass that works [on each body](crate::on_each_body) shares one sweep with its neighbours that do.
    pub create: fn(&Options, &Context) -> Pass,
}

impl Step {
    pub const fn new(stage: Stage, pass: &'static PassInfo, create: fn(&Options, &Context) -> Pass) -> Step {
        Step { pass, stage, when: |_| true, only_if: &[], removes: &[], create }
    }

    /// The pass for a step that has none of its own. Its `options` come from the constants of [`Step`].
    pub const fn pass(name: &'static str, summary: &'static str, options: &'static [PassOption]) -> PassInfo {
        PassInfo { options, ..PassInfo::new(name, summary, create_alone) }
    }

    pub const LEVEL: PassOption = PassOption::new("level", "0", "How hard to optimise, from 0 to 3");
    pub const TARGET: PassOption = PassOption::new("target", "", "The triple of the machine or the device");
    pub const CPU: PassOption = PassOption::new("cpu", "", "The processor whose instructions the code may use");
    pub const TUNE: PassOption =
        PassOption::new("tune", "native", "What sizes suit: native, sse2, avx2, avx512 or neon");
    pub const CHECKS: PassOption = PassOption::new("checks", "false", "Stop the program if an allocation fails");
    pub const THREADS: PassOption = PassOption::new("threads", "1", "How many threads share the work");
    pub const REMARKS: PassOption =
        PassOption::new("remarks", "false", "Say what is done to each op, and why no more is");
    pub const EXTERNAL_NAMES: PassOption = PassOption::new("external-names", "false", "Link `_QPsolve` as `solve_`");

    /// The defaults of `terrace lower`, changed by those of the options above that the pass declares.
    pub fn options(given: &PassOptions) -> Result<Options> {
        let text =
            |option: PassOption| Some(option.name).filter(|name| given.declares(name)).map(|name| given.text(name));
        let flag = |option: PassOption| if given.declares(option.name) { given.flag(option.name) } else { Ok(false) };
        let refused =
            |name: &'static str| move |why| Diagnostic::unplaced(format!("the option '{name}' is not known: {why}"));
        let mut options = Options {
            checks: flag(Step::CHECKS)?,
            remarks: flag(Step::REMARKS)?,
            external_names: flag(Step::EXTERNAL_NAMES)?,
            ..Options::default()
        };
        if given.declares(Step::LEVEL.name) {
            options.level = given.choice(Step::LEVEL.name, &[("0", 0), ("1", 1), ("2", 2), ("3", 3)])?;
        }
        if given.declares(Step::THREADS.name) {
            options.threads = given.number(Step::THREADS.name)?;
            let most = Options::MOST_THREADS;
            ensure!((1..=most).contains(&options.threads), "the option 'threads' must be from 1 to {most}");
        }
        if let Some(triple) = text(Step::TARGET).filter(|triple| !triple.is_empty()) {
            options.target = Target::named(triple).map_err(refused("target"))?;
        }
        if let Some(cpu) = text(Step::CPU).filter(|cpu| !cpu.is_empty()) {
            options.target = options.target.with_cpu(cpu).map_err(refused("cpu"))?;
        }
        if let Some(name) = text(Step::TUNE) {
            options.target = options.target.tuned_for(Machine::named(name).map_err(refused("tune"))?);
        }
        Ok(options)
    }
}

fn create_alone(given: &PassOptions, context: &Context) -> Result<Pass> {
    let mut steps = Extension::all_in(context).flat_map(|extension| extension.steps);
    let step = steps.find(|step| step.pass.name == given.pass_name()).expect("the pass was found through its step");
    let options = Step::options(given)?;
    Ok((step.create)(&options, context).under(options))
}
