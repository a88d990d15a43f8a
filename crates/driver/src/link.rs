//! From a lowered program to machine code, and the libraries that it needs.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use terrace_exec::inputs::{Runtimes, goes_to_clang, is_shared_library};
use terrace_exec::{Clang, Flang, Installation, Job, Product, find_libomp};
use terrace_ir::{Options, Result, System, Target, ensure};
use terrace_mpi::Abi;

use crate::program::{flag, require_file};
use crate::{Driver, Lowered, Program, Purpose};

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

impl Lowered {
    /// What the linker must be told about its code, apart from libraries.
    pub fn code_link_flags(&self, options: &Options, product: Product) -> Vec<OsString> {
        let (is_linux, has_threads) = (options.target.system() == System::Linux, options.threads > 1);
        let flags = [
            (has_threads, "-pthread"),
            // The workers outlive `dlclose`, so their code must too.
            (has_threads && is_linux && product == Product::Shared, "-Wl,-z,nodelete"),
            // Unasked, GNU ld warns and lld makes a program that crashes.
            (self.has_trampolines && is_linux, "-Wl,-z,execstack"),
        ];
        flags.into_iter().filter(|flag| flag.0).map(|flag| flag.1.into()).collect()
    }
}

impl Program {
    /// Has clang make the product in the folder `work`, and returns its path.
    pub fn build(
        &self,
        driver: &Driver<'_>,
        lowered: &Lowered,
        clang: &Clang,
        purpose: &Purpose<'_>,
        work: &Path,
    ) -> Result<PathBuf> {
        self.with_job(driver, lowered, purpose, |job| {
            let objects = clang.compile(driver.context, job, work)?;
            if job.product == Product::Object {
                return clang.link(job, &objects, &[], None, work);
            }
            let runtimes = Runtimes::of(job.files);
            // FIR that was written by hand may need no run-time library.
            let flang = (lowered.uses_fir || runtimes.fortran).then(Flang::find).and_then(Result::ok);
            clang.link(job, &objects, &self.link_flags(&driver.options, lowered, job, runtimes)?, flang.as_ref(), work)
        })
    }

    /// As [`Program::build`], but leaves the objects for the caller to link.
    pub fn compile(
        &self,
        driver: &Driver<'_>,
        lowered: &Lowered,
        clang: &Clang,
        purpose: &Purpose<'_>,
        work: &Path,
    ) -> Result<Vec<PathBuf>> {
        self.with_job(driver, lowered, purpose, |job| clang.compile(driver.context, job, work))
    }

    fn with_job<T>(
        &self,
        driver: &Driver<'_>,
        lowered: &Lowered,
        purpose: &Purpose<'_>,
        act: impl FnOnce(&Job<'_>) -> Result<T>,
    ) -> Result<T> {
        let Options { level, target, debug_info, .. } = driver.options;
        let absolute = |file: &PathBuf| if is_shared_library(file) { require_file(file) } else { Ok(file.clone()) };
        let files = &self.files().map(absolute).collect::<Result<Vec<_>>>()?;
        let mut flags: Vec<OsString> = self.include_folders.iter().flat_map(|folder| flag("-I", folder)).collect();
        flags.extend(self.macros.iter().cloned().chain(self.openmp_flags()).chain(debug_info.then(|| "-g".into())));
        flags.extend(lowered.mpi.iter().flat_map(Installation::compile_flags));
        let (&Purpose { product, progress, .. }, modules) = (purpose, &lowered.modules);
        let job = Job {
            product,
            modules,
            files,
            source_flags: &flags,
            code_flags: &self.code_flags,
            level,
            target,
            progress,
        };
        driver.instruments.time("clang", || act(&job))
    }

    fn link_flags(
        &self,
        options: &Options,
        lowered: &Lowered,
        job: &Job<'_>,
        runtimes: Runtimes,
    ) -> Result<Vec<OsString>> {
        let for_fortran = lowered.mpi.is_some()
            && (lowered.modules.iter().any(terrace_mpi::calls_fortran_bindings) || self.calls_mpi_from_objects());
        let beside = job.files.iter().filter(|file| is_shared_library(file)).filter_map(|file| file.parent());
        let folders = || self.library_folders.iter().map(PathBuf::as_path);
        let mut flags: Vec<OsString> = folders().flat_map(|folder| flag("-L", folder)).collect();
        flags.extend(folders().chain(beside).flat_map(run_path));
        flags.extend(self.library_names(options).flat_map(|name| flag("-l", name)));
        flags.extend(lowered.mpi.iter().flat_map(|mpi| mpi.link_flags(for_fortran)));
        if runtimes.cxx {
            // LLVM's drivers read this as the target's own C++ library.
            flags.push("-lstdc++".into());
        }
        if lowered.uses_openmp || runtimes.openmp {
            flags.extend(libomp_flags(options.target)?);
        }
        flags.extend(lowered.code_link_flags(options, job.product));
        Ok(flags)
    }

    fn calls_mpi_from_objects(&self) -> bool {
        Runtimes::of(&self.all_inputs()).fortran_mpi
    }

    /// Whether the command line links a library that may be MPI, or stand in for it.
    pub fn names_mpi(&self) -> bool {
        let files = self.files().filter_map(|file| file.file_name()?.to_str()?.strip_prefix("lib"));
        self.libraries.iter().filter_map(|name| name.to_str()).chain(files).any(|name| name.starts_with("mpi"))
    }

    /// The installed library, if Fortran that is compiled already calls MPI. Its ABI is the one `wanted`.
    pub fn mpi_of_objects(&self, wanted: Option<&'static Abi>, product: Product) -> Option<Installation> {
        let is_needed = product != Product::Object && !self.names_mpi() && self.calls_mpi_from_objects();
        is_needed.then(|| Installation::find(wanted, None).ok()).flatten()
    }

    /// What to load to run it in this process. The error says why only clang can link it.
    pub fn shared_objects(&self, options: &Options, lowered: &Lowered) -> Result<Vec<PathBuf>> {
        ensure!(options.target.triple().is_none(), "the embedded back end cannot take --target");
        ensure!(options.target.cpu().is_none(), "the embedded back end cannot take --cpu");
        ensure!(!options.debug_info, "the embedded back end cannot take -g");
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

    /// Those of `-l`, and OpenBLAS for `--blas` unless one of those may be another CBLAS.
    fn library_names(&self, options: &Options) -> impl Iterator<Item = &OsStr> {
        let is_blas =
            |name: &OsString| ["blas", "blis", "mkl"].iter().any(|part| name.to_string_lossy().contains(part));
        let blas = (options.blas && !self.libraries.iter().any(is_blas)).then(|| "openblas".as_ref());
        self.libraries.iter().map(OsString::as_os_str).chain(blas)
    }
}
