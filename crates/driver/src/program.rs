//! From the files that `build` and `run` are given to an executable, a library or an object.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};

use terrace_exec::entry::{self, Entry};
use terrace_exec::inputs::{Runtimes, goes_to_clang, is_shared_library};
use terrace_exec::{
    Clang, DeviceCode, Flang, Installation, Job, Launcher, Product, Progress, Unwatched, exports, find_libomp, header,
};
use terrace_ir::{Architecture, Body, Diagnostic, Options, Result, Source, System, Target, ensure};

use super::{Driver, Reader, read_bytes, refuse_empty};

/// The files of a program, and how they are linked.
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
    uses_fir: bool,
    has_trampolines: bool,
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

fn require_file(file: &Path) -> Result<PathBuf> {
    file.canonicalize().map_err(|error| Diagnostic::unplaced(format!("cannot read '{}': {error}", file.display())))
}

/// Whether `file` has nothing but white space. A pipe is not looked into, since it can be read only once.
fn is_blank(file: &Path) -> bool {
    let is_space = |byte: std::io::Result<u8>| byte.is_ok_and(|byte| byte.is_ascii_whitespace());
    file.is_file() && File::open(file).is_ok_and(|file| BufReader::new(file).bytes().all(is_space))
}

fn flag(name: &str, value: impl AsRef<OsStr>) -> [OsString; 2] {
    [name.into(), value.as_ref().into()]
}

/// Has the program look for shared libraries in `folder`.
fn run_path(folder: &Path) -> impl Iterator<Item = OsString> + use<> {
    let folder = std::path::absolute(folder).unwrap_or_else(|_| folder.to_owned());
    [flag("-Xlinker", "-rpath"), flag("-Xlinker", folder)].into_iter().flatten()
}

fn libomp_flags(target: Target) -> Result<Vec<OsString>> {
    if target.triple().is_some() {
        return Ok(vec!["-lomp".into()]);
    }
    let library = find_libomp()?;
    Ok(library.parent().into_iter().flat_map(run_path).chain(flag("-Xlinker", &library)).collect())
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
        let mut folders = self.include_folders.clone();
        if (purpose.is_launched || driver.abi().is_some()) && self.inputs.iter().any(|file| Flang::reads(file)) {
            folders.extend(
                Installation::find(driver.abi(), purpose.launcher).iter().flat_map(Installation::include_folders),
            );
        }
        let mut modules = self.read(driver, reader, &folders, work, purpose.progress, purpose.adapt)?;
        purpose.progress.show("Optimising and lowering");
        let is_alone = self.inputs.len() == 1 && self.libraries.is_empty() && self.shared_libs.is_empty();
        if let ([ir], Product::Executable, true) = (&mut modules[..], purpose.product, is_alone) {
            terrace_runtime::hide_c_library_names(ir);
        }
        #[cfg(feature = "sycl")]
        let opencl = driver.embed_kernels(&mut modules, work)?;
        let (uses_fir, has_trampolines) = needs_of_fortran(&modules);
        let mpi = Program::choose_mpi(driver, &mut modules, purpose)?;
        let is_fortran = |ir: &Body| needs_of_fortran(std::slice::from_ref(ir)).0;
        let header = (purpose.product == Product::Shared).then(|| header::write(context, &mut modules, is_fortran));
        let uses_openmp = self.openmp || modules.iter().any(terrace_omp::is_used);
        driver.lower_together(&mut modules, uses_openmp)?;
        if purpose.product == Product::Shared {
            modules.iter_mut().for_each(exports::bind_functions);
        }
        #[cfg(feature = "sycl")]
        modules.extend(opencl);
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
        driver.build_device_code(
            &mut self.read(driver, reader, &self.include_folders, work, &Unwatched, None)?[0],
            form,
            work,
        )
    }

    /// Has clang make the product in the folder `work`, and returns its path.
    pub fn build(
        &self,
        driver: &Driver<'_>,
        lowered: &Lowered,
        clang: &Clang,
        purpose: &Purpose<'_>,
        work: &Path,
    ) -> Result<PathBuf> {
        let &Purpose { product, progress, .. } = purpose;
        let Options { level, target, threads, .. } = driver.options;
        let absolute = |file: &PathBuf| if is_shared_library(file) { require_file(file) } else { Ok(file.clone()) };
        let files = self.files().map(absolute).collect::<Result<Vec<_>>>()?;
        let mut flags: Vec<OsString> = self.include_flags().collect();
        if !files.is_empty() {
            flags.extend(self.openmp_flags());
        }
        if product == Product::Object {
            flags.extend(lowered.mpi.iter().flat_map(Installation::compile_flags));
        } else {
            if lowered.modules.iter().any(terrace_mpi::calls_fortran_bindings) {
                flags.extend(lowered.mpi.iter().map(|mpi| mpi.fortran_library().into()));
            }
            flags.extend(lowered.mpi.iter().flat_map(Installation::flags));
            flags.extend(self.link_flags(&files, &driver.options));
            let runtimes = Runtimes::of(&files);
            if runtimes.cxx {
                // clang reads this as the target's own C++ library.
                flags.push("-lstdc++".into());
            }
            // FIR that was written by hand may need no run-time library.
            if let Some(Ok(flang)) = (lowered.uses_fir || runtimes.fortran).then(Flang::find) {
                flags.extend(flang.link_flags()?);
            }
            if lowered.uses_openmp || runtimes.openmp {
                flags.extend(libomp_flags(target)?);
            }
            if threads > 1 {
                flags.push("-pthread".into());
                // The workers outlive `dlclose`, so their code must too.
                if target.system() == System::Linux && product == Product::Shared {
                    flags.push("-Wl,-z,nodelete".into());
                }
            }
            if lowered.has_trampolines && target.system() == System::Linux {
                // Unasked, GNU ld warns and lld makes a program that crashes.
                flags.push("-Wl,-z,execstack".into());
            }
        }
        let job = Job { product, modules: &lowered.modules, files: &files, flags: &flags, level, target, progress };
        driver.instruments.time("clang", || clang.build(driver.context, &job, work))
    }

    /// What to load to run it in this process. The error says why only clang can link it.
    pub fn shared_objects(&self, options: &Options, lowered: &Lowered) -> Result<Vec<PathBuf>> {
        ensure!(options.target.triple().is_none(), "the embedded back end cannot take --target");
        ensure!(options.target.cpu().is_none(), "the embedded back end cannot take --cpu");
        for file in &self.inputs {
            ensure!(
                !Flang::reads(file),
                "the embedded back end cannot load Fortran's run-time library, which is static"
            );
            ensure!(
                is_shared_library(file) || !goes_to_clang(file),
                "the embedded back end cannot read '{}'",
                file.display()
            );
        }
        let mut objects = self.files().map(|file| require_file(file)).collect::<Result<Vec<_>>>()?;
        objects.extend(
            self.library_names(options).filter_map(|name| terrace_exec::shared_object(name, &self.library_folders)),
        );
        objects.extend(lowered.mpi.iter().flat_map(Installation::libraries));
        if lowered.uses_openmp {
            objects.push(find_libomp()?);
        }
        Ok(objects)
    }

    /// Every file that the command line has the build read, with those that `-l` may find through `-L`.
    pub fn all_inputs(&self) -> Vec<PathBuf> {
        let mut inputs = [&self.inputs[..], &self.shared_libs].concat();
        for name in &self.libraries {
            let library = terrace_exec::shared_object(name, &self.library_folders).filter(|path| path.is_absolute());
            let archive = format!("lib{}.a", name.display());
            inputs.extend(library.into_iter().chain(self.library_folders.iter().map(|folder| folder.join(&archive))));
        }
        inputs
    }

    /// The inputs that are not ours to read.
    fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.inputs.iter().filter(|file| goes_to_clang(file)).chain(&self.shared_libs)
    }

    /// The imported module of each input that is MLIR or Fortran. Flang searches `folders`.
    fn read(
        &self,
        driver: &Driver<'_>,
        reader: &Reader<'_>,
        folders: &[PathBuf],
        work: &Path,
        progress: &dyn Progress,
        adapt: Option<Adapt<'_>>,
    ) -> Result<Vec<Body>> {
        let (context, Options { level, target, .. }) = (driver.context, driver.options);
        for file in self.inputs.iter().filter(|file| goes_to_clang(file) || Flang::reads(file)) {
            if is_blank(file) {
                refuse_empty(context, &Source::new(file.display().to_string(), ""))?;
            }
        }
        let own = self.inputs.iter().map(PathBuf::as_path).filter(|file| !goes_to_clang(file));
        let (fortran, mlir): (Vec<&Path>, Vec<&Path>) = own.partition(|file| Flang::reads(file));
        let mut texts =
            mlir.into_iter().map(read_bytes).collect::<Result<Vec<_>, _>>().map_err(Diagnostic::unplaced)?;
        if !fortran.is_empty() {
            ensure!(cfg!(feature = "fir"), "this terrace was built without the feature 'fir', which Fortran needs");
            fortran.iter().try_for_each(|file| require_file(file).map(drop))?;
            let mut flags: Vec<OsString> = vec![format!("-O{level}").into()];
            flags.extend(target.triple().into_iter().flat_map(|triple| flag("-triple", triple)));
            flags.extend(self.openmp_flags());
            // Flang's own code for x86-64 never fuses a product with a sum, and results should not differ from it.
            if self.fast_math {
                flags.push("-ffast-math".into());
            } else if target.architecture() == Architecture::X86_64 {
                flags.push("-ffp-contract=off".into());
            }
            let names = fortran.iter().map(|file| format!("<FIR of {}>", file.display()));
            let translate = || Flang::find()?.translate(&fortran, folders, &flags, work, progress);
            texts.extend(names.zip(driver.instruments.time("Flang", translate)?));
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
        modules.iter_mut().try_for_each(|ir| driver.import(ir))?;
        Ok(modules)
    }

    /// The library that the program needs, if it needs one. All of `modules` then name its ABI.
    fn choose_mpi(driver: &Driver<'_>, modules: &mut [Body], purpose: &Purpose<'_>) -> Result<Option<Installation>> {
        let (context, mut wanted) = (driver.context, driver.abi());
        for ir in modules.iter() {
            let own = terrace_mpi::agree_on_abi(context, ir, driver.abi())?;
            if let Some((own, earlier)) = own.zip(wanted).filter(|(own, earlier)| own.name != earlier.name) {
                let message = format!("the module is for {}, but an earlier one is for {}", own.name, earlier.name);
                return Err(Diagnostic::error(ir.loc(ir.root()), message));
            }
            wanted = wanted.or(own);
        }
        let is_needed = purpose.is_launched || driver.abi().is_some() || modules.iter().any(terrace_mpi::is_used);
        let library = match is_needed.then(|| Installation::find(wanted, purpose.launcher)) {
            // An object can be linked elsewhere.
            Some(Err(_)) if purpose.product == Product::Object => None,
            found => found.transpose()?,
        };
        let abi = library.as_ref().map(|library| library.abi).or(wanted);
        modules.iter_mut().try_for_each(|ir| terrace_mpi::choose_abi(context, ir, abi)).map(|()| library)
    }

    fn openmp_flags(&self) -> Vec<OsString> {
        let version = self.openmp_version.map(|version| format!("-fopenmp-version={version}").into());
        if self.openmp { ["-fopenmp".into()].into_iter().chain(version).collect() } else { Vec::new() }
    }

    fn include_flags(&self) -> impl Iterator<Item = OsString> {
        self.include_folders.iter().flat_map(|folder| flag("-I", folder))
    }

    /// Those of `-l`, and OpenBLAS for `--blas` unless one of those may be another CBLAS.
    fn library_names(&self, options: &Options) -> impl Iterator<Item = &OsStr> {
        let is_blas =
            |name: &OsString| ["blas", "blis", "mkl"].iter().any(|part| name.to_string_lossy().contains(part));
        let blas = (options.blas && !self.libraries.iter().any(is_blas)).then(|| "openblas".as_ref());
        self.libraries.iter().map(OsString::as_os_str).chain(blas)
    }

    fn link_flags(&self, files: &[PathBuf], options: &Options) -> Vec<OsString> {
        let beside = files.iter().filter(|file| is_shared_library(file)).filter_map(|file| file.parent());
        let folders = || self.library_folders.iter().map(PathBuf::as_path);
        let search = folders().flat_map(|folder| flag("-L", folder)).chain(folders().chain(beside).flat_map(run_path));
        search.chain(self.library_names(options).flat_map(|name| flag("-l", name))).collect()
    }
}
