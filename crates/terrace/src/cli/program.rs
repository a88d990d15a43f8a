//! From the files that `build` and `run` are given to an executable, a library or an object.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};

use terrace_exec::entry::{self, Entry};
use terrace_exec::inputs::{Runtimes, goes_to_clang, is_shared_library};
use terrace_exec::{Clang, DeviceCode, Flang, Installation, Job, Launcher, Product, header};
use terrace_ir::{Body, Context, Diagnostic, Result, Source, ensure};
use terrace_lower::runtime;

use super::devices::{self, Device};
use super::editions::Editions;
use super::fortran;
use super::frontend::{read_bytes, refuse_empty};
use super::lowering::Lowering;

#[derive(clap::Args)]
pub struct Program {
    /// MLIR, FIR, Fortran, LLVM IR, C, objects and libraries; `-` is standard input
    #[arg(default_value = "-", value_name = "FILE")]
    pub inputs: Vec<PathBuf>,
    #[command(flatten)]
    pub lowering: Lowering,
    #[command(flatten)]
    editions: Editions,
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
    /// Link with these shared libraries
    #[arg(long, value_name = "FILE,...", value_delimiter = ',')]
    shared_libs: Vec<PathBuf>,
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
}

/// A program in the llvm dialect, with its entry point and its run-time support.
pub struct Lowered {
    pub modules: Vec<Body>,
    /// For a shared library.
    pub header: Option<String>,
    pub mpi: Option<Installation>,
    uses_fir: bool,
    has_trampolines: bool,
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

impl Program {
    /// Takes it as far as both back ends have in common. `work` is a folder for Flang's files.
    pub fn lower(&self, context: &Context, purpose: &Purpose<'_>, work: &Path) -> Result<Lowered> {
        self.files().try_for_each(|file| require_file(file).map(drop))?;
        ensure!(
            Device::named(self.lowering.target.as_deref())?.is_none(),
            "--target names a device, which needs 'build --emit=spirv' or '--emit=ptx'"
        );
        let mut modules = self.read(context, work)?;
        let is_alone = self.inputs.len() == 1 && self.libraries.is_empty() && self.shared_libs.is_empty();
        if let ([ir], Product::Executable, true) = (&mut modules[..], purpose.product, is_alone) {
            terrace_lower::c_names::hide_c_library_names(ir);
        }
        let opencl = devices::embed_kernels(context, &mut modules, self.lowering.level, work)?;
        let uses_fir = modules.iter().any(fortran::is_used);
        let has_trampolines = uses_fir && modules.iter().any(fortran::needs_executable_stack);
        let mpi = self.choose_mpi(context, &mut modules, purpose)?;
        let header = (purpose.product == Product::Shared).then(|| header::write(context, &modules));
        self.lowering.apply_to_all(context, &mut modules, true)?;
        modules.extend(opencl);
        let name = self.entry.as_deref().unwrap_or("main");
        let has_other_code = self.inputs.iter().any(|file| goes_to_clang(file));
        let must_have_entry = self.entry.is_some() || (purpose.product == Product::Executable && !has_other_code);
        ensure!(purpose.product != Product::Shared || self.entry.is_none(), "a shared library has no entry function");
        if must_have_entry || (purpose.product != Product::Shared && entry::is_defined(&modules, name)) {
            let returns_status = name == "main" && !purpose.prints_result;
            Entry { name, returns_status, flushes_on_crash: purpose.is_run }.add_main(context, &mut modules)?;
        }
        terrace_mpi::print_whole_lines(context, &mut modules, mpi.is_some())?;
        for ir in &mut modules {
            runtime::link(context, ir)?;
            terrace_ir::verify(context, ir)?;
        }
        Ok(Lowered { modules, header, mpi, uses_fir, has_trampolines })
    }

    /// Has llc compile the device code of the one input.
    pub fn build_device_code(&self, context: &Context, form: DeviceCode, work: &Path) -> Result<Vec<u8>> {
        let device = Device::for_form(self.lowering.target.as_deref(), form)?;
        ensure!(self.inputs.len() == 1 && self.files().next().is_none(), "device code is built from one MLIR file");
        let ir = &mut self.read(context, work)?[0];
        device.lower(context, ir, self.lowering.level)?;
        terrace_ir::verify(context, ir)?;
        form.compile(&device.export(context, ir)?, self.lowering.level, work)
    }

    /// Has clang make `product` in the folder `work`, and returns its path.
    pub fn build(
        &self,
        context: &Context,
        lowered: &Lowered,
        clang: &Clang,
        product: Product,
        work: &Path,
    ) -> Result<PathBuf> {
        let absolute = |file: &PathBuf| if is_shared_library(file) { require_file(file) } else { Ok(file.clone()) };
        let files = self.files().map(absolute).collect::<Result<Vec<_>>>()?;
        let mut flags: Vec<OsString> = self.include_flags().collect();
        if product == Product::Object {
            flags.extend(lowered.mpi.iter().flat_map(Installation::compile_flags));
        } else {
            flags.extend(lowered.mpi.iter().flat_map(Installation::flags));
            flags.extend(self.link_flags(&files));
            let runtimes = Runtimes::of(&files);
            if runtimes.cxx {
                // clang reads this as the target's own C++ library.
                flags.push("-lstdc++".into());
            }
            // FIR that was written by hand may need no run-time library.
            if let Some(Ok(flang)) = (lowered.uses_fir || runtimes.fortran).then(Flang::find) {
                flags.extend(flang.link_flags()?);
            }
            if self.lowering.threads.is_some_and(|threads| threads > 1) {
                flags.push("-pthread".into());
                // The workers outlive `dlclose`, so their code must too.
                let is_linux = self.lowering.target.as_deref().unwrap_or(std::env::consts::OS).contains("linux");
                flags.extend((is_linux && product == Product::Shared).then(|| "-Wl,-z,nodelete".into()));
            }
            if lowered.has_trampolines && cfg!(target_os = "linux") {
                // Unasked, GNU ld warns and lld makes a program that crashes.
                flags.push("-Wl,-z,execstack".into());
            }
        }
        let (level, target) = (self.lowering.level, self.lowering.target.as_deref());
        clang.build(
            context,
            &Job { product, modules: &lowered.modules, files: &files, flags: &flags, level, target },
            work,
        )
    }

    /// What to load to run it in this process. The error says why only clang can link it.
    #[cfg(feature = "jit")]
    pub fn shared_objects(&self, lowered: &Lowered) -> Result<Vec<PathBuf>> {
        ensure!(self.lowering.target.is_none(), "the embedded back end cannot take --target");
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
        objects
            .extend(self.library_names().filter_map(|name| terrace_exec::shared_object(name, &self.library_folders)));
        objects.extend(lowered.mpi.iter().flat_map(Installation::libraries));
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

    /// The verified module of each input that is MLIR or Fortran.
    fn read(&self, context: &Context, work: &Path) -> Result<Vec<Body>> {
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
            let mut flags: Vec<OsString> = vec![format!("-O{}", self.lowering.level).into()];
            flags.extend(self.lowering.target.iter().flat_map(|triple| flag("-triple", triple)));
            // Flang's own code for x86-64 never fuses a product with a sum, and results should not differ from it.
            if self.lowering.target.is_none() && cfg!(target_arch = "x86_64") {
                flags.push("-ffp-contract=off".into());
            }
            let names = fortran.iter().map(|file| format!("<FIR of {}>", file.display()));
            texts.extend(names.zip(Flang::find()?.translate(&fortran, &self.include_folders, &flags, work)?));
        }
        let read = |(name, text)| {
            let source = Source::new(name, text);
            refuse_empty(context, &source)?;
            let mut ir = self.editions.read_upgraded(context, &source)?;
            terrace_rewrite::lower_to_standard(context, &mut ir, self.lowering.level > 0).map(|()| ir)
        };
        texts.into_iter().map(read).collect()
    }

    /// The library that the program needs, if it needs one. All of `modules` then name its ABI.
    fn choose_mpi(
        &self,
        context: &Context,
        modules: &mut [Body],
        purpose: &Purpose<'_>,
    ) -> Result<Option<Installation>> {
        let mut wanted = self.lowering.mpi;
        for ir in modules.iter() {
            let own = terrace_mpi::agree_on_abi(context, ir, self.lowering.mpi)?;
            if let Some((own, earlier)) = own.zip(wanted).filter(|(own, earlier)| own.name != earlier.name) {
                let message = format!("the module is for {}, but an earlier one is for {}", own.name, earlier.name);
                return Err(Diagnostic::error(ir.loc(ir.root()), message));
            }
            wanted = wanted.or(own);
        }
        let is_needed = purpose.is_launched || self.lowering.mpi.is_some() || modules.iter().any(terrace_mpi::is_used);
        let library = match is_needed.then(|| Installation::find(wanted, purpose.launcher)) {
            // An object can be linked elsewhere.
            Some(Err(_)) if purpose.product == Product::Object => None,
            found => found.transpose()?,
        };
        let abi = library.as_ref().map(|library| library.abi).or(wanted);
        modules.iter_mut().try_for_each(|ir| terrace_mpi::choose_abi(context, ir, abi)).map(|()| library)
    }

    fn include_flags(&self) -> impl Iterator<Item = OsString> {
        self.include_folders.iter().flat_map(|folder| flag("-I", folder))
    }

    /// Those of `-l`, and OpenBLAS for `--blas` unless one of those may be another CBLAS.
    fn library_names(&self) -> impl Iterator<Item = &OsStr> {
        let is_blas =
            |name: &OsString| ["blas", "blis", "mkl"].iter().any(|part| name.to_string_lossy().contains(part));
        let blas = (self.lowering.blas && !self.libraries.iter().any(is_blas)).then(|| "openblas".as_ref());
        self.libraries.iter().map(OsString::as_os_str).chain(blas)
    }

    fn link_flags(&self, files: &[PathBuf]) -> Vec<OsString> {
        let beside = files.iter().filter(|file| is_shared_library(file)).filter_map(|file| file.parent());
        let folders = || self.library_folders.iter().map(PathBuf::as_path);
        let search = folders().flat_map(|folder| flag("-L", folder)).chain(folders().chain(beside).flat_map(run_path));
        search.chain(self.library_names().flat_map(|name| flag("-l", name))).collect()
    }
}
