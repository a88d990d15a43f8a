//! Flang, as the front end for Fortran and the source of its run-time library.

use std::ffi::OsString;
use std::fmt;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use terrace_ir::{Result, bail, ensure};

use crate::tool;

/// FIR changes with each release.
const VERSION: u32 = 22;

pub struct Flang(PathBuf);

impl fmt::Display for Flang {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, version {VERSION}", self.0.display())
    }
}

impl Flang {
    pub fn reads(file: &Path) -> bool {
        const EXTENSIONS: [&str; 8] = ["f", "for", "f77", "f90", "f95", "f03", "f08", "f18"];
        file.extension().is_some_and(|own| EXTENSIONS.iter().any(|extension| own.eq_ignore_ascii_case(extension)))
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

    /// The FIR of each of `sources`, in their order. Module files go to the folder `work`.
    ///
    /// A source that fails is tried again after the others, since it may use a module that they define.
    pub fn translate(&self, sources: &[&Path], flags: &[OsString], work: &Path) -> Result<Vec<Vec<u8>>> {
        let mut results: Vec<Option<Vec<u8>>> = vec![None; sources.len()];
        loop {
            let (mut failures, mut progressed) = (Vec::new(), false);
            for (source, result) in sources.iter().zip(&mut results).filter(|(_, result)| result.is_none()) {
                let mut command = Command::new(&self.0);
                command
                    .args(["-fc1", "-emit-fir", "-mmlir", "--mlir-print-debuginfo", "-o", "-", "-module-dir"])
                    .arg(work);
                let output = tool::capture(command.args(flags).arg(tool::as_operand(source)))?;
                if output.status.success() {
                    _ = std::io::stderr().write_all(&output.stderr);
                    (*result, progressed) = (Some(output.stdout), true);
                } else {
                    failures.push((source, output.stderr));
                }
            }
            let Some((first, _)) = failures.first() else { return Ok(results.into_iter().flatten().collect()) };
            if !progressed {
                failures.iter().for_each(|(_, messages)| _ = std::io::stderr().write_all(messages));
                bail!("Flang cannot compile '{}'", first.display());
            }
        }
    }

    /// The flags that link its run-time library: those of the line with which it would link a program itself.
    pub fn link_flags(&self) -> Result<Vec<OsString>> {
        let plan = tool::capture(Command::new(&self.0).args(["-###", "-lm"]))?.stderr;
        let words = String::from_utf8_lossy(&plan).lines().last().and_then(shlex::split).unwrap_or_default();
        ensure!(
            words.iter().any(|word| word.starts_with("-lflang_rt")),
            "'{}' names no run-time library",
            self.0.display()
        );
        let is_wanted =
            |word: &String| word.starts_with("-L") || word.starts_with("-lflang_rt") || word == "-lquadmath";
        Ok(words.into_iter().filter(is_wanted).map(OsString::from).collect())
    }
}
