//! Development tasks, run as `cargo xtask TASK`.

mod agreement;
mod api;
mod bench;
mod conformance;
mod dist;
mod filecheck_parity;
mod generated;
mod reference;
mod upstream;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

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
    /// Build the documentation with no warnings, and list what the library exports in crates/terrace/api.txt
    Api(generated::Flags),
    /// Time Terrace beside LLVM 22's tools, on inputs for which both give the same output
    Bench(bench::Flags),
    /// Score Terrace against LLVM 22's tools on a checkout of LLVM's tests
    Conformance(conformance::Flags),
    /// Pack the binary, its completions, the licence and the manual into an archive
    Dist(dist::Flags),
    /// Compare the verdicts of `terrace filecheck` and FileCheck-22 on MLIR tests and on damaged output
    FilecheckParity(filecheck_parity::Flags),
    /// Write docs/reference from the declarations of ops and passes
    Reference(generated::Flags),
}

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is in the workspace")
}

fn target_folder() -> PathBuf {
    root().join(std::env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
}

/// What `program` writes, if it succeeds.
fn output_of(program: &Path, arguments: &[&str]) -> Result<String> {
    let output = Command::new(program).args(arguments).stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "`{} {}` failed", program.display(), arguments.join(" "));
    Ok(String::from_utf8(output.stdout)?)
}

/// Builds the binary, and returns its path.
fn build_terrace(is_release: bool) -> Result<PathBuf> {
    let mut build = Command::new(env!("CARGO"));
    build.args(["build", "--package", "terrace"]).args(is_release.then_some("--release"));
    ensure!(build.arg("--target-dir").arg(target_folder()).current_dir(root()).status()?.success(), "the build failed");
    Ok(target_folder().join(if is_release { "release/terrace" } else { "debug/terrace" }))
}

fn main() -> Result<()> {
    let Flags { task, terrace } = Flags::parse();
    let binary = |is_release| terrace.map_or_else(|| build_terrace(is_release), |path| Ok(path.canonicalize()?));
    match task {
        Task::Agreement(flags) => agreement::run(&flags, &binary(true)?),
        Task::Api(flags) => api::run(&flags),
        Task::Bench(flags) => bench::run(&flags, &binary(true)?),
        Task::Conformance(flags) => conformance::run(&flags, &binary(true)?),
        Task::Dist(flags) => dist::run(&flags, &binary(true)?),
        Task::FilecheckParity(flags) => filecheck_parity::run(&flags, &binary(true)?),
        Task::Reference(flags) => reference::run(&flags, &binary(false)?),
    }
}
