//! The passes, `lower` and `upgrade` on mutants that still verify: each ends with a result or an error.
#![no_main]

use std::sync::LazyLock;

use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use terrace_driver::{Driver, Registry};
use terrace_fuzz::{context, mutate, read};
use terrace_ir::{Body, Context, Options, PrintOptions, Result, print_to_string, with_deep_stack};
use terrace_legacy::{Edition, Old};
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

static TODAY: LazyLock<Vec<Pipeline>> = LazyLock::new(|| pipelines(Registry::default().passes()));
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

fn lower(context: &Context, mut ir: Body, level: u8) -> Result {
    let mut options = Options { level, external_names: level > 0, ..Options::default() };
    if !terrace_device::code::is_used(&ir) {
        (options.checks, options.blas, options.remarks) = (level == 0, level == 1, true);
        options.threads = if level < 2 { 1 } else { 4 };
    }
    let instruments = Instruments::default();
    let mut driver = Driver::new(context, options, &instruments)?;
    driver.lower(&mut ir)?;
    driver.link(std::slice::from_mut(&mut ir), false)?;
    driver.verify(&ir)?;
    driver.export(&ir)?.write(&mut std::io::sink()).expect("a sink takes anything");
    Ok(())
}

fn check(text: &[u8]) {
    // The length picks the level, so that any test is a seed.
    let level = (text.len() % 4) as u8;
    if let Ok((context, ir)) = read(text, None) {
        run_each(&TODAY, &context, &ir);
        _ = terrace_export::to_llvm_ir(&context, &ir);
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
