//! The steps that take a module out of MLIR.

use std::fmt;

use terrace_ir::{Diagnostic, Machine, Options, Target};
use terrace_rewrite::Instruments;

use super::error::step;
use super::{Error, ErrorKind, Module};
use terrace_driver::Driver;

/// The choices of `terrace lower`. The default is its default too.
///
/// ```
/// let options = terrace::LowerOptions::new().level(2).target("aarch64-unknown-linux-gnu");
/// let llvm_ir = terrace::Compiler::new().empty_module().lower(&options)?.into_llvm_ir()?;
/// assert!(llvm_ir.contains("target triple = \"aarch64-unknown-linux-gnu\""));
/// # Ok::<(), terrace::Error>(())
/// ```
#[derive(Clone, Default, Debug)]
#[must_use]
pub struct LowerOptions {
    level: u8,
    target: Option<String>,
    cpu: Option<String>,
    tune: Option<String>,
    mpi: Option<MpiAbi>,
    checks: bool,
    blas: bool,
    threads: Option<u16>,
    remarks: bool,
    profile: bool,
    external_names: bool,
    debug_info: bool,
    verify_each: bool,
    print_ir_after_all: bool,
    print_ir_after: Vec<String>,
    timing: bool,
}

/// The binary interface of an MPI library.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[non_exhaustive]
pub enum MpiAbi {
    /// That of MPICH, and of the libraries that keep to it.
    Mpich,
    /// That of Open MPI.
    OpenMpi,
    /// The standard one of MPI 5.
    Standard,
}

impl LowerOptions {
    /// The default.
    pub fn new() -> LowerOptions {
        LowerOptions::default()
    }

    /// Sets how hard to optimise, from 0 to 3, as `-O` does. Level 3 may reorder floating-point reductions, and unless
    /// there is a [target](LowerOptions::target) suits its vectors to this machine.
    pub fn level(self, level: u8) -> LowerOptions {
        LowerOptions { level, ..self }
    }

    /// Sets the 64-bit machine that the code is for, or the device: `spir64` or `nvptx64`.
    pub fn target(self, triple: impl Into<String>) -> LowerOptions {
        LowerOptions { target: Some(triple.into()), ..self }
    }

    /// Sets the processor whose instructions the code may use, as clang calls it: `x86-64-v3`, say.
    pub fn cpu(self, name: impl Into<String>) -> LowerOptions {
        LowerOptions { cpu: Some(name.into()), ..self }
    }

    /// Sets what the tiles and vectors of level 3 suit: `native`, `sse2`, `avx2`, `avx512` or `neon`.
    pub fn tune(self, machine: impl Into<String>) -> LowerOptions {
        LowerOptions { tune: Some(machine.into()), ..self }
    }

    /// Sets the MPI library that the code is for. Otherwise the module decides, or else the library that is installed.
    pub fn mpi(self, abi: MpiAbi) -> LowerOptions {
        LowerOptions { mpi: Some(abi), ..self }
    }

    /// Sets whether indices and dynamic shapes are checked at run time. A check that fails ends the process.
    pub fn checks(self, checks: bool) -> LowerOptions {
        LowerOptions { checks, ..self }
    }

    /// Sets whether CBLAS is called for the linalg ops that it has.
    pub fn blas(self, blas: bool) -> LowerOptions {
        LowerOptions { blas, ..self }
    }

    /// Sets how many threads share linalg ops and parallel loops. With more than one, [compiled](Module::compile) code
    /// stays in memory until the process ends, since the threads wait in it.
    pub fn threads(self, count: u16) -> LowerOptions {
        LowerOptions { threads: Some(count), ..self }
    }

    /// Sets whether the [warnings](Lowered::take_warnings) say what was tiled, fused, vectorised or shared, and why not.
    pub fn remarks(self, remarks: bool) -> LowerOptions {
        LowerOptions { remarks, ..self }
    }

    /// Sets whether the code prints the time of each kernel to standard error, when its program ends.
    pub fn profile(self, profile: bool) -> LowerOptions {
        LowerOptions { profile, ..self }
    }

    /// Sets whether Fortran's external procedures get the names that `terrace build` gives them: `solve_` for `_QPsolve`.
    pub fn external_names(self, external_names: bool) -> LowerOptions {
        LowerOptions { external_names, ..self }
    }

    /// Sets whether the LLVM IR describes lines, and Fortran's variables, for a debugger.
    pub fn debug_info(self, debug_info: bool) -> LowerOptions {
        LowerOptions { debug_info, ..self }
    }

    /// Sets whether the IR is verified after each step, and not only after the last.
    pub fn verify_each(self, verify_each: bool) -> LowerOptions {
        LowerOptions { verify_each, ..self }
    }

    /// Sets whether the IR is printed to standard error after each step.
    pub fn print_ir_after_all(self, print_ir_after_all: bool) -> LowerOptions {
        LowerOptions { print_ir_after_all, ..self }
    }

    /// Adds a step after which the IR is printed to standard error, if it runs.
    pub fn print_ir_after(mut self, step: impl Into<String>) -> LowerOptions {
        self.print_ir_after.push(step.into());
        self
    }

    /// Sets whether the time of each step is reported on standard error.
    pub fn timing(self, timing: bool) -> LowerOptions {
        LowerOptions { timing, ..self }
    }

    fn options(&self) -> terrace_ir::Result<Options> {
        let refused =
            |what: &str, name: &str, why: String| Diagnostic::unplaced(format!("the {what} is '{name}'; {why}"));
        let mut target = Target::HOST;
        if let Some(triple) = &self.target {
            target = Target::named(triple).map_err(|why| refused("target", triple, why))?;
        }
        if let Some(name) = &self.cpu {
            target = target.with_cpu(name).map_err(|why| refused("processor", name, why))?;
        }
        if let Some(name) = &self.tune {
            target = target.tuned_for(Machine::named(name).map_err(|why| refused("tuning", name, why))?);
        }
        let mpi = self.mpi.map(|abi| match abi {
            MpiAbi::Mpich => terrace_mpi::MPICH.flag,
            MpiAbi::OpenMpi => terrace_mpi::OPEN_MPI.flag,
            MpiAbi::Standard => terrace_mpi::STANDARD.flag,
        });
        let &LowerOptions { level, checks, blas, remarks, profile, external_names, debug_info, .. } = self;
        let threads = self.threads.unwrap_or(1);
        Ok(Options {
            level,
            target,
            mpi,
            checks,
            blas,
            threads,
            remarks,
            profile,
            external_names,
            debug_info,
            ..Options::default()
        })
    }

    fn instruments(&self) -> Instruments {
        let mut instruments = Instruments::default();
        (instruments.verify_each, instruments.is_timing) = (self.verify_each, self.timing);
        (instruments.print_after_all, instruments.print_after) = (self.print_ir_after_all, self.print_ir_after.clone());
        instruments
    }
}

/// A module in the llvm dialect. It displays as `terrace lower --emit=mlir` writes it.
pub struct Lowered {
    module: Module,
    options: Options,
    instruments: Instruments,
}

impl Module {
    /// Takes the module to the llvm dialect as `terrace lower` does, with no pass list.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Lower`], at the op that stops it; [`ErrorKind::Options`] or [`ErrorKind::Verify`] before it starts.
    pub fn lower(mut self, options: &LowerOptions) -> Result<Lowered, Error> {
        let (context, instruments) = (&self.context, options.instruments());
        let mut driver = step(ErrorKind::Options, context, || Driver::new(context, options.options()?, &instruments))?;
        self.verify()?;
        step(ErrorKind::Lower, context, || driver.lower(&mut self.ir).and_then(|()| driver.verify(&self.ir)))?;
        instruments.report_times();
        let options = driver.options;
        Ok(Lowered { module: self, options, instruments })
    }

    /// Lowers the module and compiles it for this machine, on the embedded back end.
    ///
    /// A function that the module only declares must be in this process already, as those of the C library are.
    ///
    /// ```
    /// use terrace::{Compiler, LowerOptions, jit::Number};
    ///
    /// let text = "func.func @root(%x: f64) -> f64 { %r = math.sqrt %x : f64  return %r : f64 }";
    /// let compiled = Compiler::new().parse("root.mlir", text)?.compile(&LowerOptions::new().level(1))?;
    /// // SAFETY: the function touches no memory.
    /// assert_eq!(unsafe { compiled.call("root", &[9.0f64.into()]) }?, [Number::F64(3.0)]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`Module::lower`]. A [target](LowerOptions::target) or a [processor](LowerOptions::cpu) is refused.
    #[cfg(feature = "jit")]
    pub fn compile(self, options: &LowerOptions) -> Result<crate::jit::Compiled, Error> {
        use terrace_driver::{Guest, GuestFunction, thread_pool};
        use terrace_jit::{Offer, Offers};

        let (context, instruments) = (&self.context, options.instruments());
        let driver = step(ErrorKind::Options, context, || {
            let options = options.options()?;
            terrace_ir::ensure!(options.target.is_host(), "the embedded back end cannot take a target");
            terrace_ir::ensure!(!options.profile, "a profile is printed when a program ends, so it needs `lower`");
            terrace_ir::ensure!(!options.debug_info, "debug information is part of LLVM IR, so it needs `lower`");
            Driver::new(context, options, &instruments)
        })?;
        self.verify()?;
        let mut ir = self.ir;
        let compiled = step(ErrorKind::Lower, context, || {
            let Guest { functions, keeps_addresses, is_hosted, .. } = driver.lower_guest(&mut ir, true)?;
            let offer = |it: GuestFunction| Some(Offer { name: it.name, signature: it.bufferized, caller: it.caller? });
            let functions = functions.into_iter().filter_map(offer).collect();
            let offers = Offers { functions, keeps_addresses, is_hosted, pool: thread_pool };
            crate::jit::Compiled::new(context, ir, &driver.options, offers)
        });
        instruments.report_times();
        compiled
    }
}

impl Lowered {
    /// The text of LLVM IR for release 22, with the run-time support that the module needs.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Lower`], at an op that LLVM IR cannot express.
    pub fn into_llvm_ir(mut self) -> Result<String, Error> {
        let (context, ir) = (&self.module.context, &mut self.module.ir);
        step(ErrorKind::Lower, context, || {
            let driver = Driver { context, options: self.options, instruments: &self.instruments };
            driver.link(std::slice::from_mut(ir), false)?;
            let module = driver.export(ir)?;
            let mut text = Vec::new();
            module.write(&mut text).expect("a vector takes any bytes");
            Ok(String::from_utf8(text).expect("LLVM IR escapes what is not ASCII"))
        })
    }

    /// As [`Module::take_warnings`], with those of the lowering.
    pub fn take_warnings(&mut self) -> Vec<String> {
        self.module.take_warnings()
    }
}

impl fmt::Display for Lowered {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.module, f)
    }
}

impl fmt::Debug for Lowered {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
