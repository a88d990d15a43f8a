//! Whether the embedded back end, LLVM, the constant folder and `mlir-runner` agree on random programs.

mod program;

use std::fs;
use std::ops::Range;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::upstream;
use program::Program;

/// How many programs share a file, so that starting the tools does not take all the time.
const BATCH: u64 = 50;

/// With these instructions, LLVM 22 flushes subnormal `bf16` results to zero, and crashes on some programs.
const RUNNER_FLAGS: &str = if cfg!(target_arch = "x86_64") { "--mattr=-avx512f,-avxneconvert" } else { "" };

#[derive(clap::Args)]
pub struct Flags {
    /// How many programs to try
    #[arg(long, default_value_t = 10_000)]
    programs: u64,
    /// The seed of the first; each next one has the next
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

/// A module whose `main` runs the programs of `seeds`, each after a line that says which.
fn module(seeds: Range<u64>, is_foldable: bool) -> String {
    let functions: String =
        seeds.clone().map(|seed| Program::new(seed).text(&format!("p{seed}"), is_foldable)).collect();
    let calls: String =
        seeds.map(|seed| format!("  vector.print str \"seed {seed}\\n\"\n  call @p{seed}() : () -> ()\n")).collect();
    format!("{functions}func.func @main() {{\n{calls}  return\n}}\n")
}

/// What each way of running the programs prints; nothing if it fails.
fn outputs(terrace: &Path, folder: &Path, seeds: Range<u64>) -> Result<Vec<(&'static str, Option<String>)>> {
    let (opaque, foldable) = (folder.join("opaque.mlir"), folder.join("foldable.mlir"));
    fs::write(&opaque, module(seeds.clone(), false))?;
    fs::write(&foldable, module(seeds, true))?;
    let ours = |flags: [&str; 2], input: &Path| {
        let mut command = Command::new(terrace);
        command.arg("run").args(flags).arg(input);
        command
    };
    let peer = upstream::run_command(&opaque, RUNNER_FLAGS)?;
    let mut runner = Command::new(&peer[0]);
    runner.args(&peer[1..]);
    let ways = [
        ("jit", ours(["--backend=jit", "-O0"], &opaque)),
        ("jit -O1", ours(["--backend=jit", "-O1"], &opaque)),
        ("folder", ours(["--backend=jit", "-O1"], &foldable)),
        ("llvm", ours(["--backend=llvm", "-O0"], &opaque)),
        ("mlir-runner", runner),
    ];
    let run = |(name, mut command): (_, Command)| {
        let output = command.output().with_context(|| format!("cannot run {name}"))?;
        Ok((name, output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into_owned())))
    };
    ways.into_iter().map(run).collect()
}

/// The seeds among `seeds` on which the ways do not all agree, each with a report.
fn disagreements(terrace: &Path, folder: &Path, seeds: Range<u64>) -> Result<Vec<(u64, String)>> {
    let outputs = outputs(terrace, folder, seeds.clone())?;
    if outputs.iter().any(|(_, output)| output.is_none()) && seeds.end - seeds.start > 1 {
        let middle = seeds.start.midpoint(seeds.end);
        return Ok([
            disagreements(terrace, folder, seeds.start..middle)?,
            disagreements(terrace, folder, middle..seeds.end)?,
        ]
        .concat());
    }
    let report = |(index, seed)| {
        let lines = |output: &'_ Option<String>| {
            Some(output.as_ref()?.split("seed ").nth(index + 1)?.lines().map(String::from).collect())
        };
        // The last way is `mlir-runner`.
        let judges = outputs.len() - usize::from(!Program::new(seed).is_right_upstream);
        let all: Vec<Vec<String>> =
            outputs[..judges].iter().map(|(_, output)| lines(output).unwrap_or_default()).collect();
        let differs = |&line: &usize| all.iter().any(|lines| lines.is_empty() || lines.get(line) != all[0].get(line));
        let line = (0..all.iter().map(Vec::len).max()?.max(1)).find(differs)?;
        let shown = outputs
            .iter()
            .zip(&all)
            .map(|((name, _), lines)| format!("  {name:12}{}\n", lines.get(line).map_or("fails", String::as_str)));
        Some((seed, format!("line {line}\n{}", shown.collect::<String>())))
    };
    Ok(seeds.enumerate().filter_map(report).collect())
}

pub fn run(flags: &Flags, terrace: &Path) -> Result<()> {
    let (folder, end, mut count) = (tempfile::tempdir()?, flags.seed + flags.programs, 0);
    for first in (flags.seed..end).step_by(BATCH as usize) {
        for (seed, report) in disagreements(terrace, folder.path(), first..end.min(first + BATCH))? {
            let kept = crate::root().join(format!("target/disagreement-{seed}.mlir"));
            fs::write(&kept, module(seed..seed + 1, false))?;
            print!("{}: {report}", kept.display());
            count += 1;
        }
    }
    println!("{count} disagreements in {} programs", flags.programs);
    ensure!(count == 0, "the back ends disagree");
    Ok(())
}
