//! The benchmark: each job is run by Terrace and by its peer in turn, and reported as a ratio.
//!
//! A child's peak memory starts from its parent's, so this process never holds a workload itself.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{BufReader, BufWriter};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

use crate::measure::Cost;
use crate::mpi_corrections;

const KINDS: [&str; 4] = ["scalar", "onefunc", "mpi", "constants"];
const LOWERING: [&str; 3] = ["--convert-scf-to-cf", "--convert-to-llvm", "--reconcile-unrealized-casts"];

/// Jobs that take milliseconds are run this many times more often.
const SHORT_JOB_FACTOR: usize = 20;

#[derive(clap::Args)]
pub struct Flags {
    /// The size of each workload
    #[arg(long, default_value = "10M")]
    size: String,
    /// How often to run each job; the median is reported
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u16).range(1..))]
    runs: u16,
    /// Run only the jobs whose name matches
    #[arg(long, default_value = "")]
    filter: regex::Regex,
    /// Let both sides use threads
    #[arg(long)]
    threads: bool,
}

/// What is done to both outputs before they are compared.
#[derive(Clone, Copy)]
enum Comparison {
    Bytes,
    WithoutMpiCorrections,
    /// After `opt -S`.
    LlvmIr,
}

struct Job {
    name: String,
    /// Terrace's command, and the tool that it stands in for.
    tools: (&'static str, &'static str),
    arguments: Vec<OsString>,
    comparison: Comparison,
    is_short: bool,
}

struct Bench<'a> {
    flags: &'a Flags,
    terrace: &'a Path,
    folder: &'a Path,
}

fn words<const N: usize>(words: [&dyn AsRef<OsStr>; N]) -> Vec<OsString> {
    words.iter().map(|word| word.as_ref().to_owned()).collect()
}

pub fn run(flags: &Flags, terrace: &Path) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let bench = Bench { flags, terrace, folder: folder.path() };
    println!("| Job | CPU ms | Peer | Ratio | Wall ms | Peer | Ratio | Peak MB | Peer | Share |");
    println!("| --- |{}", " ---: |".repeat(9));
    KINDS.into_iter().try_for_each(|kind| bench.workload(kind))?;
    bench.empty_module()?;
    bench.filecheck("a small test", 10)?;
    bench.filecheck("2,000 capturing checks", 2000)
}

impl Bench<'_> {
    fn opt_job(&self, name: String, input: &Path, passes: &[&str], comparison: Comparison) -> Job {
        let threading = (!self.flags.threads).then_some("--mlir-disable-threading");
        let arguments = passes.iter().copied().chain(threading).map(OsString::from).chain([input.into()]).collect();
        Job { name, tools: ("opt", "mlir-opt-22"), arguments, comparison, is_short: false }
    }

    fn workload(&self, kind: &str) -> Result<()> {
        let (input, lowered) = (self.folder.join("input.mlir"), self.folder.join("lowered.mlir"));
        let lowering = if kind == "mpi" { Comparison::WithoutMpiCorrections } else { Comparison::Bytes };
        let mut jobs = vec![self.opt_job(format!("{kind}: round trip"), &input, &[], Comparison::Bytes)];
        if kind != "constants" {
            jobs.push(self.opt_job(format!("{kind}: lowering"), &input, &LOWERING, lowering));
            let export = self.opt_job(format!("{kind}: export"), &lowered, &["--mlir-to-llvmir"], Comparison::LlvmIr);
            jobs.push(Job { tools: ("translate", "mlir-translate-22"), ..export });
        }
        jobs.retain(|job| self.flags.filter.is_match(&job.name));
        if !jobs.is_empty() {
            Cost::of(&words([&"python3", &crate::root().join("xtask/workloads.py"), &kind, &self.flags.size]), &input)?;
        }
        if jobs.iter().any(|job| job.tools.0 == "translate") {
            Cost::of(
                &[words([&self.terrace, &"opt", &input]), LOWERING.map(OsString::from).into()].concat(),
                &lowered,
            )?;
        }
        jobs.iter().try_for_each(|job| self.report(job))
    }

    fn empty_module(&self) -> Result<()> {
        let input = self.folder.join("empty.mlir");
        fs::write(&input, "module {}\n")?;
        self.report(&Job { is_short: true, ..self.opt_job("an empty module".into(), &input, &[], Comparison::Bytes) })
    }

    /// A chain of `count` additions, each check capturing one value and using the one before.
    fn filecheck(&self, name: &str, count: usize) -> Result<()> {
        let (input, checks) = (self.folder.join("checked.mlir"), self.folder.join("checks.mlir"));
        let lines = |line: fn(usize) -> String| (1..=count).map(line).collect::<String>();
        fs::write(
            &input,
            "func.func @f(%0: i32) {\n".to_owned() + &lines(|i| format!("  %{i} = arith.addi %{}, %0 : i32\n", i - 1)),
        )?;
        let chain = lines(|i| format!("// CHECK: %[[V{i}:.*]] = arith.addi %[[V{}]], %{{{{[0-9]+}}}} : i32\n", i - 1));
        fs::write(&checks, format!("// CHECK-LABEL: func @f(\n// CHECK-SAME: %[[V0:.*]]: i32\n{chain}"))?;
        let (name, arguments) = (format!("FileCheck: {name}"), words([&checks, &"--input-file", &input]));
        self.report(&Job {
            name,
            tools: ("filecheck", "FileCheck-22"),
            arguments,
            comparison: Comparison::Bytes,
            is_short: true,
        })
    }

    fn report(&self, job: &Job) -> Result<()> {
        if !self.flags.filter.is_match(&job.name) {
            return Ok(());
        }
        let commands = [words([&self.terrace, &job.tools.0]), words([&job.tools.1])]
            .map(|tool| [&tool[..], &job.arguments].concat());
        let (outputs, mut costs) = (["ours", "peer"].map(|side| self.folder.join(side)), [Vec::new(), Vec::new()]);
        for _ in 0..usize::from(self.flags.runs) * if job.is_short { SHORT_JOB_FACTOR } else { 1 } {
            for side in 0..2 {
                costs[side].push(Cost::of(&commands[side], &outputs[side])?);
            }
        }
        let [ours, peer] = outputs;
        let [ours, peer] = match job.comparison {
            Comparison::Bytes => [ours, peer],
            Comparison::WithoutMpiCorrections => [without_mpi_corrections(&ours)?, peer],
            Comparison::LlvmIr => [canonical_llvm_ir(&ours)?, canonical_llvm_ir(&peer)?],
        };
        ensure!(Command::new("cmp").args([ours, peer]).status()?.success(), "{}: the outputs differ", job.name);
        let [ours, peer] = costs.map(|costs| Cost::median(&costs));
        let time = |ours: f64, peer: f64| format!("{:.1} | {:.1} | {:.1}x", ours * 1e3, peer * 1e3, peer / ours);
        let memory = format!("{:.0} | {:.0} | {:.2}", ours.memory, peer.memory, ours.memory / peer.memory);
        println!("| {} | {} | {} | {memory} |", job.name, time(ours.cpu, peer.cpu), time(ours.wall, peer.wall));
        Ok(())
    }
}

fn without_mpi_corrections(path: &Path) -> Result<PathBuf> {
    let (stripped, renumbered) = (path.with_extension("stripped"), path.with_extension("renumbered"));
    mpi_corrections::remove(BufReader::new(File::open(path)?), BufWriter::new(File::create(&stripped)?))?;
    Cost::of(&words([&"mlir-opt-22", &stripped]), &renumbered).map(|_| renumbered)
}

/// Through standard input, so that both modules get the same name.
fn canonical_llvm_ir(path: &Path) -> Result<PathBuf> {
    let canonical = path.with_extension("ll");
    let status =
        Command::new("opt-22").arg("-S").stdin(File::open(path)?).stdout(File::create(&canonical)?).status()?;
    ensure!(status.success(), "opt-22 rejected {}", path.display());
    Ok(canonical)
}
