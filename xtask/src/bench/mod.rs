//! The benchmark: each job is run by Terrace and by its peer in turn, and reported as a ratio.
//!
//! A child's peak memory starts from its parent's, so this process never holds a workload itself.

mod bytecode;
mod chart;
mod kernels;
mod measure;
mod programs;
mod tools;

use std::cell::RefCell;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use measure::Cost;

/// Jobs that take milliseconds are run this many times more often.
const SHORT_JOB_FACTOR: usize = 20;

const DEFAULT_SIZE: &str = "10M";

#[derive(clap::Args)]
pub struct Flags {
    /// The size of each workload
    #[arg(long, default_value = DEFAULT_SIZE)]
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
    /// Write the tables to this file. A run of every job at the default size, without threads, writes docs/benchmark.md
    #[arg(long, value_name = "FILE")]
    tables: Option<PathBuf>,
    /// Draw the compiler's ratios to this SVG file
    #[arg(long, value_name = "FILE")]
    compiler_chart: Option<PathBuf>,
    /// Draw the generated kernels' ratios to this SVG file
    #[arg(long, value_name = "FILE")]
    kernel_chart: Option<PathBuf>,
}

/// What is done to both outputs before they are compared.
#[derive(Clone, Copy)]
enum Comparison {
    Bytes,
    /// Ours must be MLIR that `mlir-opt` accepts, but need not be the same.
    ValidMlir,
    /// After `opt -S`.
    LlvmIr,
    /// Both must be LLVM IR that `opt` accepts, but need not be the same.
    ValidLlvmIr,
    /// The two sides have different inputs.
    None,
}

type Words = Vec<OsString>;

struct Job {
    name: String,
    /// Pairs of Terrace's command and its peer's. The times of several pairs add up.
    commands: Vec<[Words; 2]>,
    comparison: Comparison,
    is_short: bool,
}

impl Job {
    fn new(name: impl Into<String>, ours: Words, peer: Words) -> Job {
        Job { name: name.into(), commands: vec![[ours, peer]], comparison: Comparison::Bytes, is_short: false }
    }
}

struct Bench<'a> {
    flags: &'a Flags,
    terrace: &'a Path,
    folder: &'a Path,
    /// The name of each job so far, and its ratio of CPU times.
    ratios: RefCell<Vec<(String, f64)>>,
    /// The Markdown that was printed so far.
    tables: RefCell<String>,
}

fn words<const N: usize>(words: [&dyn AsRef<OsStr>; N]) -> Words {
    words.iter().map(|word| word.as_ref().to_owned()).collect()
}

fn split(line: &str) -> Words {
    line.split_whitespace().map(OsString::from).collect()
}

pub fn run(flags: &Flags, terrace: &Path) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let bench = Bench { flags, terrace, folder: folder.path(), ratios: RefCell::default(), tables: RefCell::default() };
    bench.print("| Job | CPU ms | Peer | Ratio | Wall ms | Peer | Ratio | Peak MB | Peer | Share |");
    bench.print(&format!("| --- |{}", " ---: |".repeat(9)));
    bench.tools()?;
    bench.programs()?;
    bench.bytecode()?;
    bench.kernels()?;
    bench.write_tables()
}

impl Bench<'_> {
    /// Shows a line of the tables at once, since a run takes minutes, and keeps it for the file.
    fn print(&self, line: &str) {
        println!("{line}");
        self.tables.borrow_mut().extend([line, "\n"]);
    }

    fn write_tables(&self) -> Result<()> {
        let Flags { size, runs, filter, threads, .. } = self.flags;
        let is_as_documented = filter.as_str().is_empty() && size == DEFAULT_SIZE && !threads;
        let path = match &self.flags.tables {
            Some(path) => path.clone(),
            None if is_as_documented => crate::root().join("docs/benchmark.md"),
            None => return Ok(()),
        };
        let page = format!(
            "# Benchmark results\n\n\
             `cargo xtask bench --runs {runs}` writes this page. [Performance](performance.md) has the machine and the method.\n\
             A ratio is the peer's time over Terrace's. Share is Terrace's peak memory over the peer's.\n\n{}",
            self.tables.borrow()
        );
        std::fs::write(&path, page).with_context(|| format!("cannot write {}", path.display()))
    }

    fn wants(&self, name: &str) -> bool {
        self.flags.filter.is_match(name)
    }

    /// Runs a command that only prepares a job.
    fn prepare(&self, command: &[OsString]) -> Result<()> {
        Cost::of(command, &self.folder.join("ignored")).map(drop)
    }

    fn report(&self, job: &Job) -> Result<()> {
        if !self.wants(&job.name) {
            return Ok(());
        }
        let costs = job.commands.iter().map(|commands| self.measure(job, commands)).collect::<Result<Vec<_>>>()?;
        let [ours, peer] = [0, 1].map(|side| Cost::total(costs.iter().map(|costs| costs[side])));
        let time = |ours: f64, peer: f64| {
            let digits = if peer / ours < 2.0 { 2 } else { 1 };
            format!("{:.1} | {:.1} | {:.digits$}x", ours * 1e3, peer * 1e3, peer / ours)
        };
        self.ratios.borrow_mut().push((job.name.clone(), peer.cpu / ours.cpu));
        let memory = format!("{:.0} | {:.0} | {:.2}", ours.memory, peer.memory, ours.memory / peer.memory);
        let (cpu, wall) = (time(ours.cpu, peer.cpu), time(ours.wall, peer.wall));
        self.print(&format!("| {} | {cpu} | {wall} | {memory} |", job.name));
        Ok(())
    }

    fn measure(&self, job: &Job, commands: &[Words; 2]) -> Result<[Cost; 2]> {
        let (outputs, mut costs) = (["ours", "peer"].map(|side| self.folder.join(side)), [Vec::new(), Vec::new()]);
        for _ in 0..usize::from(self.flags.runs) * if job.is_short { SHORT_JOB_FACTOR } else { 1 } {
            for side in 0..2 {
                costs[side].push(Cost::of(&commands[side], &outputs[side])?);
            }
        }
        let [ours, peer] = outputs;
        let [ours, peer] = match job.comparison {
            Comparison::Bytes | Comparison::None => [ours, peer],
            Comparison::ValidMlir => {
                Cost::of(&words([&"mlir-opt-22", &ours]), &ours.with_extension("reprinted"))?;
                [ours, peer]
            }
            Comparison::LlvmIr | Comparison::ValidLlvmIr => [canonical_llvm_ir(&ours)?, canonical_llvm_ir(&peer)?],
        };
        let agree = matches!(job.comparison, Comparison::ValidMlir | Comparison::ValidLlvmIr | Comparison::None)
            || Command::new("cmp").args([ours, peer]).status()?.success();
        ensure!(agree, "{}: the outputs differ for {:?}", job.name, commands[0]);
        Ok(costs.map(|costs| Cost::median(&costs)))
    }
}

/// Through standard input, so that both modules get the same name.
fn canonical_llvm_ir(path: &Path) -> Result<PathBuf> {
    let canonical = path.with_extension("ll");
    let status =
        Command::new("opt-22").arg("-S").stdin(File::open(path)?).stdout(File::create(&canonical)?).status()?;
    ensure!(status.success(), "opt-22 rejected {}", path.display());
    Ok(canonical)
}
