//! From the files that `build` and `run` are given to modules in the llvm dialect.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};

use terrace_exec::entry::{self, Entry};
use terrace_exec::inputs::goes_to_clang;
use terrace_exec::{
    DeviceCode, Flang, Installation, Launcher, Product, Progress, Unwatched, attempts, exports, header,
};
use terrace_ir::{Body, Diagnostic, Result, Source, ensure};

use super::{Driver, Reader, guest, read_bytes, refuse_empty};

/// The files of a program, and how they are linked.
#[derive(Clone, Default)]
pub struct Program {
    /// MLIR, FIR, Fortran, LLVM IR, C, objects and libraries. `-` is standard input.
    pub inputs: Vec<PathBuf>,
    /// The function to start from, if it is not `main`.
    pub entry: Option<String>,
    pub libraries: Vec<OsString>,
    pub library_folders: Vec<PathBuf>,
    /// For C headers and Fortran modules.
    pub include_folders: Vec<PathBuf>,
    /// Whether Flang may ignore IEEE 754's rules, and so lets sums be reordered.
    pub fast_math: bool,
    pub shared_libs: Vec<PathBuf>,
    /// Whether Fortran and C heed OpenMP's directives.
    pub openmp: bool,
    /// The version of OpenMP that they follow, such as 45, if it is not their own choice.
    pub openmp_version: Option<u32>,
    /// The flags `-D` and `-U`, for Fortran and C.
    pub macros: Vec<OsString>,
    /// More flags for Flang's front end, which override ours.
    pub fortran_flags: Vec<OsString>,
    /// Where Fortran's module files stay, if they do.
    pub module_folder: Option<PathBuf>,
    /// More flags for clang's code generator.
    pub code_flags: Vec<OsString>,
}

/// What a command wants of the program.
pub struct Purpose<'a> {
    pub product: Product,
    /// Whether it is run at once.
    pub is_run: bool,
    /// Whether the result of `main` is printed too, as any other entry's is.
    pub prints_result: bool,
    /// Whether it runs under MPI, whatever it holds.
    pub is_launched: bool,
    pub launcher: Option<&'a Launcher>,
    pub progress: &'a dyn Progress,
    pub adapt: Option<Adapt<'a>>,
}

/// Edits the modules as they were read, before any is lowered.
pub type Adapt<'a> = &'a dyn Fn(&mut [Body]) -> Result;

/// A program in the llvm dialect, with its entry point and its run-time support.
pub struct Lowered {
    pub modules: Vec<Body>,
    /// For a shared library.
    pub header: Option<String>,
    pub mpi: Option<Installation>,
    pub uses_openmp: bool,
    pub(crate) uses_fir: bool,
    pub(crate) has_trampolines: bool,
}

/// Whether any of `modules` has FIR, and whether that makes trampolines.
#[cfg_attr(not(feature = "fir"), expect(unused_variables))]
fn needs_of_fortran(modules: &[Body]) -> (bool, bool) {
    #[cfg(feature = "fir")]
    if modules.iter().any(terrace_fir::is_used) {
        return (true, modules.iter().any(terrace_fir::needs_executable_stack));
    }
    (false, false)
}

pub(crate) fn require_file(file: &Path) -> Result<PathBuf> {
    file.canonicalize().map_err(|error| Diagnostic::unplaced(format!("cannot read '{}': {error}", file.display())))
}

/// Whether `file` has nothing but white space. A pipe is not looked into, since it can be read only once.
fn is_blank(file: &Path) -> bool {
    let is_space = |byte: std::io::Result<u8>| byte.is_ok_and(|byte| byte.is_ascii_whitespace());
    file.is_file() && File::open(file).is_ok_and(|file| BufReader::new(file).bytes().all(is_space))
}

pub(crate) fn flag(name: &str, value: impl AsRef<OsStr>) -> [OsString; 2] {
    [name.into(), value.as_ref().into()]
}

impl Program {
    /// Takes it as far as both back ends have in common. `work` is a folder for Flang's files.
    pub fn lower(
        &self,
        driver: &Driver<'_>,
        reader: &Reader<'_>,
        purpose: &Purpose<'_>,
        work: &Path,
    ) -> Result<Lowered> {
        let context = driver.context;
        self.files().try_for_each(|file| require_file(file).map(drop))?;
        ensure!(
            !driver.options.target.is_device(),
            "--target names a device, which needs 'build --emit=spirv' or '--emit=ptx'"
        );
        purpose.progress.show("Reading");
        let (mut modules, interface) =
            self.read(driver, reader, purpose.launcher, work, purpose.progress, purpose.adapt)?;
        let signatures: Vec<_> = modules.iter().map(header::Signatures::of).collect();
        modules.iter_mut().try_for_each(|ir| driver.import(ir))?;
        purpose.progress.show("Optimising and lowering");
        let is_alone = self.inputs.len() == 1 && self.libraries.is_empty() && self.shared_libs.is_empty();
        if let ([ir], Product::Executable, true) = (&mut modules[..], purpose.product, is_alone) {
            terrace_runtime::hide_c_library_names(ir);
        }
        let kernels = driver.take_kernels(&mut modules, work)?;
        let (uses_fir, has_trampolines) = needs_of_fortran(&modules);
        let mpi = self.choose_mpi(driver, &mut modules, interface, purpose)?;
        let is_fortran = |ir: &Body| needs_of_fortran(std::slice::from_ref(ir)).0;
        let uses_openmp = self.openmp || modules.iter().any(terrace_omp::is_used);
        let mut header = None;
        if purpose.product == Product::Shared {
            // A failure cannot jump out of OpenMP's regions, or past the buffers that a device holds.
            let may_jump = !uses_openmp && driver.options.device.is_none();
            let (text, entries) = header::write(context, &mut modules, &signatures, is_fortran, may_jump);
            let has_attempts = may_jump && !entries.is_empty();
            let may_free = !modules.iter().any(guest::may_hand_memory_on);
            driver.lower_together(&mut modules, uses_openmp, has_attempts, kernels)?;
            if has_attempts {
                attempts::add(context, &mut modules, &entries, may_free);
            }
            modules.iter_mut().for_each(exports::bind_functions);
            header = Some(text);
        } else {
            driver.lower_together(&mut modules, uses_openmp, false, kernels)?;
        }
        let name = self.entry.as_deref().unwrap_or("main");
        let has_other_code = self.inputs.iter().any(|file| goes_to_clang(file));
        let must_have_entry = self.entry.is_some() || (purpose.product == Product::Executable && !has_other_code);
        ensure!(purpose.product != Product::Shared || self.entry.is_none(), "a shared library has no entry function");
        if must_have_entry || (purpose.product != Product::Shared && entry::is_defined(&modules, name)) {
            let returns_status = name == "main" && !purpose.prints_result;
            Entry { name, returns_status, flushes_on_crash: purpose.is_run }.add_main(context, &mut modules)?;
        }
        driver.link(&mut modules, mpi.is_some())?;
        modules.iter().try_for_each(|ir| driver.verify(ir))?;
        Ok(Lowered { modules, header, mpi, uses_openmp, uses_fir, has_trampolines })
    }

    /// Has llc compile the device code of the one input.
    pub fn build_device_code(
        &self,
        driver: &Driver<'_>,
        reader: &Reader<'_>,
        form: DeviceCode,
        work: &Path,
    ) -> Result<Vec<u8>> {
        ensure!(self.inputs.len() == 1 && self.files().next().is_none(), "device code is built from one MLIR file");
        let is_linked = self.entry.is_some() || !(self.libraries.is_empty() && self.library_folders.is_empty());
        ensure!(!is_linked, "device code is not linked, so -e, -l and -L cannot apply");
        let ir = &mut self.read(driver, reader, None, work, &Unwatched, None)?.0[0];
        driver.import(ir)?;
        driver.build_device_code(ir, form, work)
    }

    /// The inputs that are not ours to read.
    pub(crate) fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.inputs.iter().filter(|file| goes_to_clang(file)).chain(&self.shared_libs)
    }

    /// The module of each input that is MLIR or Fortran. With them comes the MPI library that Fortran calls.
    fn read(
        &self,
        driver: &Driver<'_>,
        reader: &Reader<'_>,
        launcher: Option<&Launcher>,
        work: &Path,
        progress: &dyn Progress,
        adapt: Option<Adapt<'_>>,
    ) -> Result<(Vec<Body>, Option<Installation>)> {
        let context = driver.context;
        for file in self.inputs.iter().filter(|file| goes_to_clang(file) || Flang::reads(file)) {
            if is_blank(file) {
                refuse_empty(context, &Source::new(file.display().to_string(), ""))?;
            }
        }
        let own = self.inputs.iter().map(PathBuf::as_path).filter(|file| !goes_to_clang(file));
        let (fortran, mlir): (Vec<&Path>, Vec<&Path>) = own.partition(|file| Flang::reads(file));
        let mut texts =
            mlir.into_iter().map(read_bytes).collect::<Result<Vec<_>, _>>().map_err(Diagnostic::unplaced)?;
        let mut library = None;
        if !fortran.is_empty() {
            fortran.iter().try_for_each(|file| require_file(file).map(drop))?;
            let translate = || self.translate(driver, &fortran, launcher, work, progress);
            let translated = driver.instruments.time("Flang", translate)?;
            texts.extend(fortran.iter().map(|file| format!("<FIR of {}>", file.display())).zip(translated.texts));
            library = translated.mpi;
        }
        let read = |(name, text)| {
            let source = Source::new(name, text);
            refuse_empty(context, &source)?;
            reader.read_upgraded(context, &source)
        };
        let mut modules = texts.into_iter().map(read).collect::<Result<Vec<_>>>()?;
        if let Some(adapt) = adapt {
            adapt(&mut modules)?;
        }
        let library = library.filter(|_| modules.iter().any(crate::fortran::calls_mpi));
        Ok((modules, library))
    }

    /// The library that the program needs, if it needs one. All of `modules` then name its ABI.
    fn choose_mpi(
        &self,
        driver: &Driver<'_>,
        modules: &mut [Body],
        of_fortran: Option<Installation>,
        purpose: &Purpose<'_>,
    ) -> Result<Option<Installation>> {
        let (context, mut wanted) = (driver.context, of_fortran.as_ref().map(|it| it.abi).or(driver.abi()));
        for ir in modules.iter() {
            let own = terrace_mpi::agree_on_abi(context, ir, driver.abi())?;
            if let Some((own, earlier)) = own.zip(wanted).filter(|(own, earlier)| own.name != earlier.name) {
                let message = format!("the module is for {}, but an earlier one is for {}", own.name, earlier.name);
                return Err(Diagnostic::error(ir.loc(ir.root()), message));
            }
            wanted = wanted.or(own);
        }
        let is_needed = purpose.is_launched || driver.abi().is_some() || modules.iter().any(terrace_mpi::is_used);
        let library = match (is_needed && of_fortran.is_none()).then(|| Installation::find(wanted, purpose.launcher)) {
            // An object can be linked elsewhere.
            Some(Err(_)) if purpose.product == Product::Object => None,
            found => found.transpose()?,
        };
        let library = of_fortran.or(library).or_else(|| self.mpi_of_objects(wanted, purpose.product));
        let abi = library.as_ref().map(|library| library.abi).or(wanted);
        modules.iter_mut().try_for_each(|ir| terrace_mpi::choose_abi(context, ir, abi)).map(|()| library)
    }

    pub(crate) fn openmp_flags(&self) -> Vec<OsString> {
        let version = self.openmp_version.map(|version| format!("-fopenmp-version={version}").into());
        if self.openmp { ["-fopenmp".into()].into_iter().chain(version).collect() } else { Vec::new() }
    }
}
