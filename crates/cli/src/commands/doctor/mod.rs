//! `terrace doctor`: which outside tools are found, and what each makes possible.

#[cfg(feature = "sycl")]
mod cuda;
#[cfg(feature = "sycl")]
mod opencl;

use std::ffi::OsString;

use clap::CommandFactory;
use terrace_exec::{Clang, Installation};
use terrace_ir::Result;

use super::say;
use crate::colour::Style;
use crate::{Outcome, args};
use terrace_driver::Registry;

const FEATURES: [(&str, bool); 4] = [
    ("jit", cfg!(feature = "jit")),
    ("fir", cfg!(feature = "fir")),
    ("sycl", cfg!(feature = "sycl")),
    ("legacy", cfg!(feature = "legacy")),
];

/// Looks for outside tools as the other commands do. A missing one is not a failure
#[derive(clap::Parser)]
#[command(name = "terrace doctor", version)]
pub(super) struct Flags {}

pub fn run(_: &Registry, arguments: &[OsString]) -> Outcome {
    let Flags {} = args::parse(Flags::command(), arguments, |_, _| false)?;
    let features: Vec<_> = FEATURES.iter().filter(|feature| feature.1).map(|feature| feature.0).collect();
    let features = if features.is_empty() { "none".to_owned() } else { features.join(", ") };
    say(&format!("terrace {}, with the features: {features}", env!("CARGO_PKG_VERSION")))?;
    let alone = if cfg!(feature = "jit") {
        "opt, lower, test, and run on the embedded back end"
    } else {
        "opt, lower and test"
    };
    say(&format!("With no other tool: {alone}."))?;

    show(
        "clang",
        "build, run on LLVM (the default from -O2), and inputs in C",
        Clang::find().map(|it| it.to_string()),
    )?;
    #[cfg(feature = "fir")]
    show("flang", "inputs in Fortran, with clang", terrace_exec::Flang::find().map(|it| it.to_string()))?;
    let libomp = terrace_exec::find_libomp().map(|path| path.display().to_string());
    show("libomp", "-fopenmp, and MLIR with omp ops", libomp)?;
    for abi in terrace_mpi::ABIS {
        let uses = format!("run -n and build, with --mpi={}", abi.flag);
        show(&format!("MPI ({})", abi.flag), &uses, Installation::find(Some(abi), None).map(|it| it.to_string()))?;
    }
    #[cfg(feature = "sycl")]
    {
        let llc = terrace_exec::find_llc().map(|path| path.display().to_string());
        show("llc", "build --emit=spirv and --emit=ptx, and programs with kernels", llc)?;
        show("OpenCL", "launching kernels, and --device=opencl, with llc", opencl::find_devices())?;
        show("CUDA", "launching kernels, and --device=cuda, with llc", cuda::find_devices())?;
    }
    Ok(())
}

fn show(tool: &str, uses: &str, found: Result<String>) -> Outcome {
    let stream = std::io::stdout();
    let (verdict, detail, verb) = match found {
        Ok(detail) => (Style::Green.paint("found", &stream), detail, "Gives"),
        Err(error) => (Style::Red.paint("missing", &stream), error.message, "Would give"),
    };
    say(&format!("\n{}: {verdict}\n  {detail}\n  {verb}: {uses}", Style::Bold.paint(tool, &stream)))
}
