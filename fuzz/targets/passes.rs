//! The passes, `lower` and `upgrade` on mutants that still verify: each ends with a result or an error.
#![no_main]

use std::sync::LazyLock;

use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use terrace_fuzz::{context, mutate, passes, read};
use terrace_ir::{Body, Context, PrintOptions, Result, print_to_string, verify, with_deep_stack};
use terrace_legacy::{Edition, Old};
use terrace_lower::Settings;
use terrace_lower::kernels::{self, Machine};
use terrace_rewrite::{Instruments, PassInfo, Pipeline};

/// Each pass in a pipeline of its own.
fn pipelines(passes: Vec<&'static PassInfo>) -> Vec<Pipeline> {
    let context = context();
    let alone = |pass| {
        let mut pipeline = Pipeline::default();
        pipeline.add(&context, pass, "").map(|()| pipeline).ok()
    };
    passes.into_iter().filter_map(alone).collect()
}

static TODAY: LazyLock<Vec<Pipeline>> = LazyLock::new(|| pipelines(passes()));
static OLD: LazyLock<[Vec<Pipeline>; 2]> = LazyLock::new(|| Edition::ALL.map(|edition| pipelines(edition.passes())));

fn run_each(pipelines: &[Pipeline], context: &Context, ir: &Body) {
    let mut copy = ir.extract(ir.root());
    for pipeline in pipelines {
        let changes = copy.changes();
        let result = pipeline.run(context, &mut copy, &Instruments::default());
        if result.is_ok() && copy.changes() == changes {
            continue;
        }
        _ = result.map(|()| print_to_string(context, &copy, PrintOptions::default()));
        copy = ir.extract(ir.root());
    }
}

/// As `terrace lower` does.
fn lower(context: &Context, mut ir: Body, level: u8) -> Result {
    let (ir, optimize) = (&mut ir, level > 0);
    let module = if terrace_sycl::device::is_used(ir) {
        let target = terrace_sycl::Target::of_module(ir).unwrap_or_default();
        terrace_sycl::device::lower(context, ir, target, level)?;
        verify(context, ir)?;
        terrace_sycl::device::export(context, ir, target)?
    } else {
        terrace_mpi::choose_abi(context, ir, None)?;
        if terrace_fir::is_used(ir) {
            terrace_fir::prepare(context, ir, terrace_fir::Settings { optimize, external_names: optimize })?;
        }
        let machine = Machine::named("avx2").ok().filter(|_| level == 3);
        let kernels = kernels::Settings { machine, threads: if level < 2 { 1 } else { 4 }, remarks: true };
        terrace_lower::lower(context, ir, Settings { optimize, checks: !optimize, blas: level == 1, kernels })?;
        verify(context, ir)?;
        terrace_lower::export::to_llvm_ir(context, ir)?
    };
    module.write(&mut std::io::sink()).expect("a sink takes anything");
    Ok(())
}

fn check(text: &[u8]) {
    // The length picks the level, so that any test is a seed.
    let level = (text.len() % 4) as u8;
    if let Ok((context, ir)) = read(text, None) {
        run_each(&TODAY, &context, &ir);
        _ = terrace_lower::export::to_llvm_ir(&context, &ir);
        _ = lower(&context, ir, level);
        return;
    }
    for (edition, pipelines) in Edition::ALL.into_iter().zip(&*OLD) {
        let Ok((old_context, ir)) = read(text, Some(edition)) else { continue };
        run_each(pipelines, &old_context, &ir);
        let today = context();
        _ = Old { edition, context: old_context, ir }.upgrade(&today).and_then(|ir| lower(&today, ir, level));
    }
}

fuzz_target!(|text: &[u8]| with_deep_stack(|| check(text)));
fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| { mutate(data, size, max_size, seed, 3) });
