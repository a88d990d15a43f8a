//! From valid modules to the llvm dialect, and on to LLVM IR.

use std::ops::RangeInclusive;

use terrace_exec::Installation;
use terrace_ir::{Body, Context, Options, Result, bail, ensure, suggestion};
use terrace_mpi::{ABIS, Abi, Threading};
use terrace_rewrite::{Extension, Instruments, Stage, run_stages};

use super::devices::Kernels;
use super::target::target_for;

/// One compilation.
#[derive(Clone, Copy)]
pub struct Driver<'a> {
    pub context: &'a Context,
    pub options: Options,
    pub instruments: &'a Instruments,
}

/// Fails on an option that is out of range, or that cannot apply beside the others.
pub fn check_options(options: &Options) -> Result {
    let &Options { level, target, threads, .. } = options;
    ensure!(level <= 3, "the level is {level}, but must be from 0 to 3");
    ensure!((1..=Options::MOST_THREADS).contains(&threads), "the threads must be from 1 to {}", Options::MOST_THREADS);
    if target.is_device() {
        let for_hosts = [
            ("--checks=on", options.checks),
            ("--device", options.device.is_some()),
            ("--blas", options.blas),
            ("--threads", threads > 1),
            ("--remarks", options.remarks),
            ("--profile", options.profile),
            ("-g", options.debug_info),
            ("--mpi", options.mpi.is_some()),
            ("--cpu", target.cpu().is_some()),
            ("--tune", target.is_tuned()),
        ];
        if let Some((flag, _)) = for_hosts.into_iter().find(|&(_, is_given)| is_given) {
            bail!("{flag} cannot apply to device code");
        }
    }
    let has_devices = cfg!(feature = "sycl");
    ensure!(
        has_devices || options.device.is_none(),
        "this terrace was built without the feature 'sycl', which --device needs"
    );
    ensure!(level >= 2 || !target.is_tuned(), "--tune needs -O2 or -O3, the levels that tile and vectorise");
    Ok(())
}

impl<'a> Driver<'a> {
    pub fn new(context: &'a Context, options: Options, instruments: &'a Instruments) -> Result<Driver<'a>> {
        check_options(&options)?;
        let steps = || Extension::all_in(context).flat_map(|extension| extension.steps).map(|step| step.pass.name);
        if let Some(name) = instruments.print_after.iter().find(|name| steps().all(|known| known != *name)) {
            bail!("there is no step '{name}'{}", suggestion(name, steps()));
        }
        Ok(Driver { context, options, instruments })
    }

    pub(super) fn run(&self, ir: &mut Body, stages: RangeInclusive<Stage>) -> Result {
        run_stages(self.context, ir, &self.options, stages, self.instruments)
    }

    /// Takes a module that stands alone to the llvm dialect. If it has device code, the target becomes that device.
    pub fn lower(&mut self, ir: &mut Body) -> Result {
        self.import(ir)?;
        self.lower_imported(ir)
    }

    pub(super) fn lower_imported(&mut self, ir: &mut Body) -> Result {
        self.keep_offloaded_code(ir)?;
        self.options.target = target_for(ir, self.options.target)?;
        if self.options.target.is_device() {
            return self.lower_device_code(ir);
        }
        Installation::choose_abi(self.context, ir, self.abi())?;
        let uses_openmp = terrace_omp::is_used(ir);
        self.lower_together(std::slice::from_mut(ir), uses_openmp, false, Kernels::default())
    }

    /// Lowers the dialects that are not Terrace's own.
    pub(super) fn import(&self, ir: &mut Body) -> Result {
        self.run(ir, Stage::Import..=Stage::Import)
    }

    pub(super) fn lower_device_code(&self, ir: &mut Body) -> Result {
        check_options(&self.options)?;
        // Kernels for linalg ops suit a CPU.
        let options = Options { level: self.options.level.min(2), ..self.options };
        Driver { options, ..*self }.run(ir, Stage::Source..=Stage::Finish)
    }

    /// Takes the imported modules of one program for a host to the llvm dialect. Each names its MPI library.
    /// The asserts of a guest become checks, whose failures can go to its host.
    pub(super) fn lower_together(
        &self,
        modules: &mut [Body],
        uses_openmp: bool,
        is_guest: bool,
        mut kernels: Kernels<'_>,
    ) -> Result {
        let threading = Threading::before_lowering(self.context, modules, self.options.is_threaded() || uses_openmp);
        for (index, ir) in modules.iter_mut().enumerate() {
            let first = self.embed_kernels(ir, index, &mut kernels)?;
            if is_guest {
                self.run(ir, first..=Stage::Buffers)?;
                self.finish_guest(ir)?;
            } else {
                self.run(ir, first..=Stage::Finish)?;
            }
            if uses_openmp {
                terrace_omp::yield_pool_to_regions(self.context, ir)?;
            }
        }
        threading.apply(self.context, modules)
    }

    /// Adds run-time support to lowered `modules`. `is_under_mpi` says that they run as ranks even if none calls MPI.
    pub fn link(&self, modules: &mut [Body], is_under_mpi: bool) -> Result {
        if self.options.target.is_device() {
            return Ok(());
        }
        terrace_mpi::print_whole_lines(self.context, modules, is_under_mpi)?;
        modules.iter_mut().try_for_each(|ir| self.run(ir, Stage::Link..=Stage::Link))
    }

    /// Checks the result of the last step, which a back end trusts.
    pub fn verify(&self, ir: &Body) -> Result {
        self.instruments.time("Verifier", || terrace_ir::verify(self.context, ir))
    }

    /// The lowered, linked and verified module `ir` as LLVM IR.
    pub fn export(&self, ir: &Body) -> Result<terrace_ll::Module> {
        self.instruments.time("Export", || {
            #[cfg(feature = "sycl")]
            if self.options.target.is_device() {
                return terrace_device::code::export(self.context, ir);
            }
            terrace_export::to_sealed_llvm_ir(self.context, ir)
        })
    }

    /// The MPI library that the options name.
    pub fn abi(&self) -> Option<&'static Abi> {
        ABIS.into_iter().find(|abi| Some(abi.flag) == self.options.mpi)
    }
}
