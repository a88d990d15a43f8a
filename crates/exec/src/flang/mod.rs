//! Flang, as the front end for Fortran and the source of its run-time library.

mod modules;
mod mpi;
mod outline;
mod schedule;
mod translate;

use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;

use terrace_ir::{Result, bail, ensure};

use crate::tool;
pub use mpi::MpiInterface;
pub(crate) use mpi::is_flang_module;
pub use outline::Sources;
pub use translate::Translation;

/// FIR changes with each release.
const VERSION: u32 = 22;

const FIXED_FORM: [&str; 5] = ["f", "f77", "for", "fpp", "ftn"];
const FREE_FORM: [&str; 6] = ["f90", "f95", "f03", "f08", "f18", "f23"];

pub struct Flang(PathBuf);

impl fmt::Display for Flang {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, version {VERSION}", self.0.display())
    }
}

fn has_suffix(file: &Path, suffixes: &[&str]) -> bool {
    file.extension().is_some_and(|own| suffixes.iter().any(|suffix| own.eq_ignore_ascii_case(suffix)))
}

impl Flang {
    pub fn reads(file: &Path) -> bool {
        has_suffix(file, &FIXED_FORM) || has_suffix(file, &FREE_FORM)
    }

    /// `TERRACE_FLANG`, or else the one on `PATH`.
    pub fn find() -> Result<Flang> {
        let path = match (tool::named_by("TERRACE_FLANG")?, which::which(format!("flang-{VERSION}"))) {
            (Some(path), _) => path,
            (None, Ok(numbered)) => return Ok(Flang(numbered)),
            (None, Err(_)) => match which::which("flang") {
                Ok(path) => path,
                Err(_) => bail!("cannot find flang on PATH; install Flang {VERSION}, or name it in TERRACE_FLANG"),
            },
        };
        let version = tool::version_of(&path)?;
        ensure!(version == VERSION, "'{}' is Flang {version}, but {VERSION} is needed", path.display());
        Ok(Flang(path))
    }

    /// Starts its driver, from any folder. That links Fortran's programs, since it knows their run-time library.
    pub fn command(&self) -> Command {
        Command::new(std::path::absolute(&self.0).unwrap_or_else(|_| self.0.clone()))
    }
}
