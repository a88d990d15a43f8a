//! The flags and steps that `lower`, `build` and `run` share.

use terrace_ir::{Attr, Body, Context, Result};
use terrace_lower::Settings;
use terrace_lower::kernels::{self, MOST_THREADS, Machine};
use terrace_mpi::{ABIS, Abi, Threading};

use super::fortran;

pub use terrace_exec::check_triple as target;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Switch {
    On,
    Off,
}

#[derive(clap::Args, Default)]
pub struct Lowering {
    /// How hard to optimise, from 0 to 3. Only 3 tiles and vectorises linalg, and may reorder floating-point reductions
    #[arg(short = 'O', default_value_t = 0, value_parser = clap::value_parser!(u8).range(..=3), value_name = "LEVEL")]
    pub level: u8,
    /// The machine that the code is for, such as aarch64-unknown-linux-gnu, or the device: spir64 or nvptx64
    #[arg(long, value_name = "TRIPLE", value_parser = target)]
    pub target: Option<String>,
    /// The MPI library that the code is for: mpich, openmpi or standard
    #[arg(long, value_name = "LIBRARY", value_parser = mpi_abi)]
    pub mpi: Option<&'static Abi>,
    /// Check indices and dynamic shapes at run time [default: on for `run -O0`, otherwise off]
    #[arg(long, value_name = "on|off", hide_possible_values = true)]
    pub checks: Option<Switch>,
    /// Call CBLAS for dot, matvec, matmul and copy where the strides allow
    #[arg(long)]
    pub blas: bool,
    /// Share linalg ops, scf.parallel and scf.forall among this many threads [default: 1]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=i64::from(MOST_THREADS)))]
    pub threads: Option<u16>,
    /// What the tiles and vectors of -O3 suit: native, sse2, avx2, avx512 or neon [default: the target]
    #[arg(long, value_name = "MACHINE", value_parser = Machine::named)]
    pub tune: Option<Machine>,
    /// Say what was tiled, fused, vectorised or shared among threads, and why not
    #[arg(long)]
    pub remarks: bool,
}

fn mpi_abi(flag: &str) -> Result<&'static Abi, String> {
    ABIS.into_iter()
        .find(|abi| abi.flag == flag)
        .ok_or_else(|| format!("expected {}", ABIS.map(|abi| abi.flag).join(" or ")))
}

impl Lowering {
    /// Takes the module `ir` to the llvm dialect. If it `is_for_linker`, Fortran's procedures get their external names.
    pub fn apply(&self, context: &Context, ir: &mut Body, is_for_linker: bool) -> Result {
        self.apply_to_all(context, std::slice::from_mut(ir), is_for_linker)
    }

    /// As [`Lowering::apply`], for the modules of one program.
    pub fn apply_to_all(&self, context: &Context, modules: &mut [Body], is_for_linker: bool) -> Result {
        let threading = Threading::before_lowering(context, modules, self.is_threaded());
        for ir in modules.iter_mut() {
            self.lower(context, ir, is_for_linker)?;
        }
        threading.apply(context, modules)
    }

    /// Whether the program gets threads, from Terrace or from BLAS.
    pub fn is_threaded(&self) -> bool {
        self.blas || self.threads.is_some_and(|threads| threads > 1)
    }

    fn lower(&self, context: &Context, ir: &mut Body, is_for_linker: bool) -> Result {
        if let Some(triple) = &self.target {
            ir.set_attr(ir.root(), "llvm.target_triple", Some(Attr::string(triple.as_str())));
        }
        let optimize = self.level > 0;
        fortran::prepare(context, ir, optimize, is_for_linker)?;
        let checks = self.checks == Some(Switch::On);
        terrace_lower::lower(
            context,
            ir,
            Settings { optimize, checks, blas: self.blas, avoids_f64: false, kernels: self.kernels() },
        )
    }

    fn kernels(&self) -> kernels::Settings {
        let target = || self.target.as_deref().map_or_else(Machine::host, Machine::of_triple);
        kernels::Settings {
            machine: (self.level == 3).then(|| self.tune.unwrap_or_else(target)),
            threads: self.threads.unwrap_or(1),
            remarks: self.remarks,
        }
    }
}
