//! Development tasks, run as `cargo xtask TASK`.

mod agreement;
mod bench;
mod filecheck_parity;
mod upstream;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use clap::Parser;

#[derive(Parser)]
struct Flags {
    #[command(subcommand)]
    task: Task,
    /// Use this binary, rather than build one
    #[arg(long, global = true)]
    terrace: Option<PathBuf>,
}

#[derive(clap::Subcommand)]
enum Task {
    /// Compare both back ends, the constant folder and mlir-runner-22 on random programs
    Agreement(agreement::Flags),
    /// Time Terrace beside LLVM 22's tools, on inputs for which both give the same output
    Bench(bench::Flags),
    /// Compare the verdicts of `terrace filecheck` and FileCheck-22 on MLIR tests and on damaged output
    FilecheckParity(filecheck_parity::Flags),
}

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is in the workspace")
}

/// Builds the release binary, and returns its path.
fn build_terrace() -> Result<PathBuf> {
    let target = std::env::var_os("CARGO_TARGET_DIR").map_or_else(|| root().join("target"), PathBuf::from);
    let mut build = Command::new(env!("CARGO"));
    build.args(["build", "--release", "--package", "terrace", "--target-dir"]).arg(&target).current_dir(root());
    ensure!(build.status()?.success(), "the release build failed");
    Ok(root().join(target).join("release/terrace"))
}

fn main() -> Result<()> {
    let Flags { task, terrace } = Flags::parse();
    let terrace = terrace.map_or_else(build_terrace, |path| Ok(path.canonicalize()?))?;
    match task {
        Task::Agreement(flags) => agreement::run(&flags, &terrace),
        Task::Bench(flags) => bench::run(&flags, &terrace),
        Task::FilecheckParity(flags) => filecheck_parity::run(&flags, &terrace),
    }
}
