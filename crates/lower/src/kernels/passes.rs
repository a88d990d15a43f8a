//! The steps of `-O3` and `--threads`, as passes.

use terrace_ir::{Diagnostic, Result, ensure};
use terrace_rewrite::{Options, PassInfo, PassOption, on_each_body};

use super::{MOST_THREADS, Machine, Settings, forward_fills, generate, outline_parallel_loops};
use crate::llvm::LlvmTypes;

pub const PASSES: &[&PassInfo] = &[&FORWARD, &GENERATE, &OUTLINE];

const THREADS: PassOption = PassOption::new("threads", "1", "How many threads share the work");
const REMARKS: PassOption = PassOption::new("remarks", "false", "Say what is done to each op, and why no more is");

static FORWARD: PassInfo = PassInfo {
    options: &[REMARKS],
    ..PassInfo::new(
        "forward-fills",
        "Take fills, broadcasts and splats to the linalg ops that use them",
        |options, _| {
            let settings = Settings { machine: Some(Machine::host()), threads: 1, remarks: options.flag("remarks")? };
            Ok(on_each_body(move |ir, scope| {
                forward_fills(ir, scope, &settings);
                Ok(())
            }))
        },
    )
};

static GENERATE: PassInfo = PassInfo {
    options: &[
        PassOption::new("tune", "native", "What sizes suit: native, sse2, avx2, avx512 or neon"),
        THREADS,
        REMARKS,
    ],
    ..PassInfo::new("generate-kernels", "Tile, pack, fuse and vectorise linalg ops on memrefs", |options, _| {
        let machine = Machine::named(options.text("tune"))
            .map_err(|expected| Diagnostic::unplaced(format!("the option 'tune' is not known: {expected}")))?;
        let settings = settings(options, Some(machine))?;
        Ok(on_each_body(move |ir, scope| {
            generate(ir, scope, &settings);
            Ok(())
        }))
    })
};

static OUTLINE: PassInfo = PassInfo {
    options: &[THREADS, PassOption::new("reorder", "false", "Also those that reduce floats"), REMARKS],
    ..PassInfo::new("outline-parallel-loops", "Run outermost parallel loops on threads", |options, _| {
        let settings = settings(options, options.flag("reorder")?.then(Machine::host))?;
        Ok(on_each_body(move |ir, scope| {
            outline_parallel_loops(ir, scope, &LlvmTypes::default().with_layout(scope, ir), &settings);
            Ok(())
        }))
    })
};

fn settings(options: &Options, machine: Option<Machine>) -> Result<Settings> {
    let threads = options.number("threads")?;
    ensure!((1..=MOST_THREADS).contains(&threads), "the option 'threads' must be from 1 to {MOST_THREADS}");
    Ok(Settings { machine, threads, remarks: options.flag("remarks")? })
}
