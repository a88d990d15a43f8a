//! The steps that take a module out of MLIR.

use std::fmt;

use terrace_ir::{bail, ensure};

use super::error::step;
use super::{Error, ErrorKind, Module};
use crate::cli::devices::Device;
use crate::cli::lowering::{self, Lowering, Switch};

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
    mpi: Option<MpiAbi>,
    checks: bool,
    blas: bool,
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

    /// Sets the MPI library that the code is for. Otherwise the module decides.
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

    /// The same choices as the command line holds them.
    fn as_flags(&self) -> terrace_ir::Result<Lowering> {
        ensure!(self.level <= 3, "the level is {}, but must be from 0 to 3", self.level);
        if let Some(triple) = &self.target
            && let Err(fault) = lowering::target(triple)
        {
            bail!("the target is '{triple}'; {fault}");
        }
        let mut flags = Lowering::default();
        (flags.level, flags.target, flags.blas) = (self.level, self.target.clone(), self.blas);
        flags.checks = self.checks.then_some(Switch::On);
        flags.mpi = self.mpi.map(|abi| match abi {
            MpiAbi::Mpich => &terrace_mpi::MPICH,
            MpiAbi::OpenMpi => &terrace_mpi::OPEN_MPI,
            MpiAbi::Standard => &terrace_mpi::STANDARD,
        });
        Ok(flags)
    }
}

/// A module in the llvm dialect. It displays as `terrace lower --emit=mlir` writes it.
pub struct Lowered {
    module: Module,
    device: Option<Device>,
}

impl Module {
    /// Takes the module to the llvm dialect as `terrace lower` does, with no pass list.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Lower`], at the op that stops it; [`ErrorKind::Options`] or [`ErrorKind::Verify`] before it starts.
    pub fn lower(mut self, options: &LowerOptions) -> Result<Lowered, Error> {
        let flags = self.prepare(options)?;
        let (context, ir) = (&self.context, &mut self.ir);
        let device = step(ErrorKind::Lower, context, || {
            let device = Device::for_module(flags.target.as_deref(), ir)?;
            match device {
                Some(device) => device.lower(context, ir, flags.level)?,
                None => {
                    terrace_exec::Installation::choose_abi(context, ir, flags.mpi)?;
                    flags.apply(context, ir, false)?;
                }
            }
            terrace_ir::verify(context, ir).map(|()| device)
        })?;
        Ok(Lowered { module: self, device })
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
    /// As [`Module::lower`]. A [target](LowerOptions::target) is refused.
    #[cfg(feature = "jit")]
    pub fn compile(mut self, options: &LowerOptions) -> Result<crate::jit::Compiled, Error> {
        step(ErrorKind::Options, &self.context, || {
            ensure!(options.target.is_none(), "the embedded back end cannot take a target");
            Ok(())
        })?;
        let flags = self.prepare(options)?;
        let context = &self.context;
        step(ErrorKind::Lower, context, || {
            crate::jit::Compiled::new(context, self.ir, flags.level > 0, |ir| {
                terrace_exec::Installation::choose_abi(context, ir, flags.mpi)?;
                flags.apply(context, ir, false)
            })
        })
    }

    /// Checks the options and the module, and lowers the dialects that are not Terrace's own.
    fn prepare(&mut self, options: &LowerOptions) -> Result<Lowering, Error> {
        let flags = step(ErrorKind::Options, &self.context, || options.as_flags())?;
        self.verify()?;
        let lower = || terrace_rewrite::lower_to_standard(&self.context, &mut self.ir, flags.level > 0);
        step(ErrorKind::Lower, &self.context, lower).map(|()| flags)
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
            let module = match self.device {
                Some(device) => device.export(context, ir)?,
                None => {
                    terrace_mpi::print_whole_lines(context, std::slice::from_mut(ir), false)?;
                    terrace_lower::runtime::link(context, ir)?;
                    terrace_lower::export::to_sealed_llvm_ir(context, ir)?
                }
            };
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
