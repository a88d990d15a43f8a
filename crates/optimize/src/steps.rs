//! The steps of `-O2`, `-O3`, `--threads` and `--blas`.

use terrace_ir::{Body, Context, Options, Result, Scope, Traits};
use terrace_lower::llvm::LlvmTypes;
use terrace_rewrite::{
    Extension, Pass, PassInfo, PassOption, PassOptions, Stage, Step, on_each_body, on_each_body_with,
};

use crate::kernels::{forward_fills, generate, report_at_exit};
use crate::parallel::outline_parallel_loops;
use crate::settings::optimizes;
use crate::{Settings, blas, graph, inlining, loops, math, memory_plan, outlining};

pub static EXTENSION: Extension = Extension { passes: &[loops::PASSES], steps: STEPS, ..Extension::EMPTY };

const STEPS: &[Step] = &[
    Step {
        when: |options| options.level == 3,
        ..Step::new(
            Stage::Source,
            &Step::pass("inline-graphs", "Inline the straight-line functions on tensors", &[]),
            |_, _| Pass::new(inlining::inline_graphs),
        )
    },
    // BLAS is called for named ops, which the graph would make generic.
    Step { when: |options| options.level == 3 && !options.blas, ..Step::new(Stage::Tensors, &GRAPH, optimize_graphs) },
    Step { when: optimizes, ..Step::new(Stage::Tensors, &FORWARD, forward) },
    Step {
        when: |options| options.blas,
        ..Step::new(
            Stage::Buffers,
            &Step::pass("call-blas", "Call CBLAS for the linalg ops that it has", &[]),
            |_, _| {
                on_each_body(|ir, scope| {
                    blas::insert_calls(ir, scope);
                    Ok(())
                })
            },
        )
    },
    Step {
        when: loops::are_optimized,
        only_if: &["affine", "scf"],
        ..Step::new(Stage::Buffers, &LOOPS, |options, _| optimize_loops(Settings::of(options)))
    },
    Step {
        when: |options| optimizes(options) || options.threads > 1 || options.remarks || options.profile,
        ..Step::new(Stage::Buffers, &GENERATE, generate_kernels)
    },
    Step {
        when: |options| options.profile,
        ..Step::new(
            Stage::Buffers,
            &Step::pass("report-profile", "Have the program print its kernels' times at its end", &[]),
            |_, _| {
                Pass::new(|ir, scope| {
                    report_at_exit(ir, scope);
                    Ok(())
                })
            },
        )
    },
    math::STEP,
    Step {
        when: |options| options.level == 3,
        only_if: &["memref"],
        ..Step::new(
            Stage::Buffers,
            &Step::pass("plan-memory", "Have the temporaries of a block share one arena, by their lifetimes", &[]),
            |_, _| {
                on_each_body(|ir, scope| {
                    memory_plan::plan_memory(ir, scope);
                    Ok(())
                })
            },
        )
    },
    Step { when: |options| options.threads > 1, ..Step::new(Stage::Outline, &OUTLINE, outline) },
];

static GRAPH: PassInfo = PassInfo {
    options: &[Step::REMARKS],
    ..PassInfo::new(
        "optimize-graphs",
        "Fold views and constants, fuse, and choose layouts, for ops on tensors of static size",
        |given, context| Ok(optimize_graphs(&at_level(3, given)?, context)),
    )
};

static FORWARD: PassInfo = PassInfo {
    options: &[Step::REMARKS],
    ..PassInfo::new(
        "forward-fills",
        "Take fills, broadcasts and splats to the linalg ops that use them",
        |given, context| Ok(forward(&at_level(3, given)?, context)),
    )
};

static LOOPS: PassInfo = PassInfo {
    options: loops::OPTIONS,
    ..PassInfo::new(
        "optimize-loops",
        "Distribute and interchange nests of affine.for and scf.for, and raise them to linalg",
        |given, _| Ok(optimize_loops(loops::settings(given)?)),
    )
};

static GENERATE: PassInfo = PassInfo {
    options: &[Step::TUNE, Step::THREADS, Step::REMARKS],
    ..PassInfo::new("generate-kernels", "Tile, pack, fuse and vectorise linalg ops on memrefs", |given, context| {
        Ok(generate_kernels(&at_level(3, given)?, context))
    })
};

static OUTLINE: PassInfo = PassInfo {
    options: &[Step::THREADS, PassOption::new("reorder", "false", "Also those that reduce floats"), Step::REMARKS],
    ..PassInfo::new("outline-parallel-loops", "Run outermost parallel loops on threads", |given, context| {
        Ok(outline(&at_level(if given.flag("reorder")? { 3 } else { 0 }, given)?, context))
    })
};

fn at_level(level: u8, given: &PassOptions) -> Result<Options> {
    Ok(Options { level, ..Step::options(given)? })
}

fn with_settings(options: &Options, edit: fn(&mut Body, Scope<'_>, &Settings)) -> Pass {
    let settings = Settings::of(options);
    on_each_body(move |ir, scope| {
        edit(ir, scope, &settings);
        Ok(())
    })
}

fn forward(options: &Options, _: &Context) -> Pass {
    with_settings(options, forward_fills)
}

fn optimize_loops(settings: Settings) -> Pass {
    on_each_body(move |ir, scope| {
        loops::optimize(ir, scope, &settings);
        Ok(())
    })
}

fn optimize_graphs(options: &Options, _: &Context) -> Pass {
    with_settings(options, graph::optimize)
}

/// A sweep of its own, since kernels read the module's constants, and are functions that the next sweep must see.
fn generate_kernels(options: &Options, _: &Context) -> Pass {
    let settings = Settings::of(options);
    Pass::new(move |ir, scope| {
        ir.edit_each_body(scope, &|ir, scope| {
            generate(ir, scope, &settings);
            if ir.kind(ir.root()).has(Traits::SymbolTable) { outlining::merge_kernels(ir, scope) } else { Ok(()) }
        })
    })
}

fn outline(options: &Options, _: &Context) -> Pass {
    let settings = Settings::of(options);
    on_each_body_with(
        |ir, scope| LlvmTypes::default().with_layout(scope, ir),
        move |ir, scope, types| {
            outline_parallel_loops(ir, scope, types, &settings);
            Ok(())
        },
    )
}
