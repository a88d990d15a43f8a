//! Fortran's sources, through Flang's front end.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use terrace_exec::{Flang, Installation, Launcher, MpiInterface, Progress, Sources, Translation};
use terrace_ir::{Architecture, Body, Diagnostic, Options, Result, Severity, ensure};

use crate::program::flag;
use crate::{Driver, Program};

pub struct Translated {
    /// The MLIR of each source.
    pub texts: Vec<Vec<u8>>,
    /// The library whose header or module they were offered.
    pub mpi: Option<Installation>,
}

/// Whether Flang's module `ir` declares a procedure of MPI. A `USE` alone may have been under a false condition.
pub fn calls_mpi(ir: &Body) -> bool {
    let names = ir.items().filter(|&op| !ir.has_contents(op)).filter_map(|op| ir.symbol_name(op));
    names.map(|name| name.as_str()).any(|name| ["_QPmpi_", "_QPpmpi_", "_QMmpi"].iter().any(|it| name.starts_with(it)))
}

impl Program {
    pub(crate) fn translate(
        &self,
        driver: &Driver<'_>,
        paths: &[&Path],
        launcher: Option<&Launcher>,
        work: &Path,
        progress: &dyn Progress,
    ) -> Result<Translated> {
        ensure!(cfg!(feature = "fir"), "this terrace was built without the feature 'fir', which Fortran needs");
        let (flang, sources) = (&Flang::find()?, &Sources::read(paths, &self.include_folders));
        let interface = self.mpi_interface(driver, flang, sources, launcher, work)?;
        let first = interface.iter().map(|interface| interface.folder.clone());
        let folders: &Vec<PathBuf> = &first.chain(self.include_folders.iter().cloned()).collect();
        let (flags, module_folder) = (&self.flang_flags(&driver.options), self.module_folder.as_deref());
        let translation = Translation { flang, sources, folders, flags, module_folder, work, progress };
        let texts = translation.run(driver.context).map_err(|mut error| {
            let lack = interface.as_ref().and_then(|interface| interface.lack.clone());
            error.related.extend(lack.map(|lack| *Diagnostic::new(Severity::Note, None, lack)));
            error
        })?;
        Ok(Translated { texts, mpi: interface.map(|interface| interface.library) })
    }

    /// MPI's header and module, if `sources` ask for them.
    pub fn mpi_interface(
        &self,
        driver: &Driver<'_>,
        flang: &Flang,
        sources: &Sources<'_>,
        launcher: Option<&Launcher>,
        work: &Path,
    ) -> Result<Option<MpiInterface>> {
        let folders: Vec<PathBuf> = self.include_folders.iter().chain(&self.module_folder).cloned().collect();
        MpiInterface::prepare(flang, sources, &folders, driver.abi(), launcher, work)
    }

    fn flang_flags(&self, options: &Options) -> Vec<OsString> {
        let mut flags: Vec<OsString> = vec![format!("-O{}", options.level).into()];
        flags.extend(options.target.triple().into_iter().flat_map(|triple| flag("-triple", triple)));
        flags.extend(self.openmp_flags());
        // Flang's own code for x86-64 never fuses a product with a sum, and results should not differ from it.
        if self.fast_math {
            flags.push("-ffast-math".into());
        } else if options.target.architecture() == Architecture::X86_64 {
            flags.push("-ffp-contract=off".into());
        }
        flags.extend(self.macros.iter().chain(&self.fortran_flags).cloned());
        flags
    }
}
