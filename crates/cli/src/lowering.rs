//! The flags that `lower`, `build` and `run` share.

use std::ffi::OsString;
use std::path::PathBuf;

use terrace_ir::{Machine, Options, Target};
use terrace_mpi::ABIS;

use super::editions::Editions;
use super::watching::{Timing, Watching};
use super::{Outcome, Stop};
use terrace_driver::{Program, check_options};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Switch {
    On,
    Off,
}

#[derive(clap::Args)]
pub struct Lowering {
    /// How hard to optimise, from 0 to 3. 2 tiles and vectorises, and 3 may also reorder floating-point reductions
    #[arg(short = 'O', default_value_t = 0, value_parser = clap::value_parser!(u8).range(..=3), value_name = "LEVEL")]
    pub level: u8,
    /// The machine that the code is for, such as aarch64-unknown-linux-gnu, or the device: spir64 or nvptx64
    #[arg(long, value_name = "TRIPLE", value_parser = Target::named)]
    target: Option<Target>,
    /// The processor whose instructions the code may use, such as x86-64-v3 [default: this one, or the target's baseline]
    #[arg(long, value_name = "NAME")]
    cpu: Option<String>,
    /// Run linalg ops and parallel loops on this device: cuda or opencl
    #[arg(long, value_name = "DRIVER", value_parser = device)]
    device: Option<Target>,
    /// The MPI library that the code is for: mpich, openmpi or standard
    #[arg(long, value_name = "LIBRARY", value_parser = mpi_abi)]
    mpi: Option<&'static str>,
    /// Check indices and dynamic shapes at run time [default: on for `run -O0`, otherwise off]
    #[arg(long, value_name = "on|off", hide_possible_values = true)]
    pub checks: Option<Switch>,
    /// Call CBLAS for dot, matvec, matmul and copy where the strides allow
    #[arg(long)]
    blas: bool,
    /// Share linalg ops and independent loops among this many threads [default: 1]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=i64::from(Options::MOST_THREADS)))]
    threads: Option<u16>,
    /// What the tiles and vectors of -O2 and -O3 suit: native, sse2, avx2, avx512 or neon [default: the processor]
    #[arg(long, value_name = "MACHINE", value_parser = Machine::named)]
    tune: Option<Machine>,
    /// Say what was tiled, fused, vectorised or shared among threads, and why not
    #[arg(long)]
    remarks: bool,
    /// Have the program print the time and the rate of each kernel when it ends
    #[arg(long)]
    profile: bool,
    /// Describe lines, and Fortran's variables, for a debugger
    #[arg(short = 'g')]
    debug_info: bool,
}

fn device(driver: &str) -> Result<Target, String> {
    match driver {
        "cuda" => Target::named("nvptx64"),
        "opencl" => Target::named("spir64"),
        _ => Err("expected cuda or opencl".to_owned()),
    }
}

pub fn mpi_abi(flag: &str) -> Result<&'static str, String> {
    let known = ABIS.map(|abi| abi.flag);
    known.into_iter().find(|&known| known == flag).ok_or_else(|| format!("expected {}", known.join(" or ")))
}

impl Lowering {
    pub fn options(&self) -> Outcome<Options> {
        let mut target = self.target.unwrap_or_default();
        if let Some(cpu) = &self.cpu {
            target = target
                .with_cpu(cpu)
                .map_err(|why| Stop::Message(format!("invalid value '{cpu}' for '--cpu': {why}")))?;
        }
        if let Some(machine) = self.tune {
            target = target.tuned_for(machine);
        }
        let options = Options {
            level: self.level,
            target,
            device: self.device,
            mpi: self.mpi,
            checks: self.checks == Some(Switch::On),
            blas: self.blas,
            threads: self.threads.unwrap_or(1),
            remarks: self.remarks,
            profile: self.profile,
            debug_info: self.debug_info,
            ..Options::default()
        };
        check_options(&options)?;
        Ok(options)
    }
}

/// The flags of `build` and `run`.
#[derive(clap::Args)]
pub struct Building {
    /// MLIR, FIR, Fortran, LLVM IR, C, objects and libraries; `-` is standard input
    #[arg(default_value = "-", value_name = "FILE")]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    pub lowering: Lowering,
    #[command(flatten)]
    pub editions: Editions,
    /// The function to start from [default: main]
    #[arg(short, value_name = "NAME")]
    entry: Option<String>,
    /// Link with this library
    #[arg(short = 'l', value_name = "NAME")]
    libraries: Vec<OsString>,
    /// Look for libraries in this folder too
    #[arg(short = 'L', value_name = "DIR")]
    library_folders: Vec<PathBuf>,
    /// Look for C headers and Fortran modules in this folder too
    #[arg(short = 'I', value_name = "DIR")]
    include_folders: Vec<PathBuf>,
    /// Define a macro in C and in all Fortran sources
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    macros: Vec<OsString>,
    /// -ffast-math lets Fortran's loops reorder their sums, and has the meaning that Flang gives it
    #[arg(short = 'f', value_name = "FEATURE", value_parser = ["fast-math"], hide_possible_values = true)]
    features: Vec<String>,
    /// Link with these shared libraries
    #[arg(long, value_name = "FILE,...", value_delimiter = ',')]
    shared_libs: Vec<PathBuf>,
    /// Heed OpenMP's directives in Fortran and C, and link with libomp
    #[arg(long = "fopenmp")]
    openmp: bool,
    /// The version of OpenMP that the sources follow, such as 45 or 52 [default: the front end's]
    #[arg(long = "fopenmp-version", value_name = "N", requires = "openmp")]
    openmp_version: Option<u32>,
    #[command(flatten)]
    pub watching: Watching,
    #[command(flatten)]
    pub timing: Timing,
}

impl Building {
    pub fn options(&self) -> Outcome<Options> {
        Ok(Options { external_names: true, ..self.lowering.options()? })
    }

    pub fn program(&self) -> Program {
        Program {
            inputs: self.inputs.clone(),
            entry: self.entry.clone(),
            libraries: self.libraries.clone(),
            library_folders: self.library_folders.clone(),
            include_folders: self.include_folders.clone(),
            fast_math: self.features.iter().any(|feature| feature == "fast-math"),
            shared_libs: self.shared_libs.clone(),
            openmp: self.openmp,
            openmp_version: self.openmp_version,
            macros: self.macros.iter().flat_map(|definition| ["-D".into(), definition.clone()]).collect(),
            // Unasked, Flang heeds `-D` only for a suffix in capitals.
            fortran_flags: (!self.macros.is_empty()).then(|| "-cpp".into()).into_iter().collect(),
            ..Program::default()
        }
    }
}
