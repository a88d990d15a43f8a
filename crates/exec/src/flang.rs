//! Flang, as the front end for Fortran and the source of its run-time library.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fmt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use terrace_ir::{Diagnostic, Result, bail, ensure};

use crate::{Progress, tool};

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

impl Flang {
    pub fn reads(file: &Path) -> bool {
        file.extension()
            .is_some_and(|own| FIXED_FORM.iter().chain(&FREE_FORM).any(|suffix| own.eq_ignore_ascii_case(suffix)))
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

    /// The FIR of each of `sources`, in their order. `folders` are searched for included files and modules.
    ///
    /// A module that one of `sources` defines is never read from a file that an earlier build left.
    pub fn translate(
        &self,
        sources: &[&Path],
        folders: &[PathBuf],
        flags: &[OsString],
        work: &Path,
        progress: &dyn Progress,
    ) -> Result<Vec<Vec<u8>>> {
        let mut modules = Modules { work, folders, stale: BTreeSet::new() };
        let outputs = loop {
            let outputs = self.compile_all(sources, &modules, flags)?;
            let has_hidden_more = sources.len() > 1
                && modules.hide_stale().map_err(|error| {
                    Diagnostic::unplaced(format!("cannot write module files to '{}': {error}", work.display()))
                })?;
            if !has_hidden_more {
                break outputs;
            }
        };
        for output in &outputs {
            progress.relay(&output.stderr);
        }
        if let Some(failed) = outputs.iter().position(|output| !output.status.success()) {
            bail!("Flang cannot compile '{}'", sources[failed].display());
        }
        Ok(outputs.into_iter().map(|output| output.stdout).collect())
    }

    /// A source that fails is tried again after the others, since it may use a module that they define.
    fn compile_all(&self, sources: &[&Path], modules: &Modules<'_>, flags: &[OsString]) -> Result<Vec<Output>> {
        let compile = |source: &Path| {
            let mut command = Command::new(std::path::absolute(&self.0).unwrap_or_else(|_| self.0.clone()));
            command.args(["-fc1", "-emit-fir", "-mmlir", "--mlir-print-debuginfo", "-o", "-"]).args(flags);
            // Flang does not know every suffix.
            command.args(["-x", "f95"]);
            if source.extension().is_some_and(|own| FIXED_FORM.iter().any(|suffix| own.eq_ignore_ascii_case(suffix))) {
                command.arg("-ffixed-form");
            }
            modules.direct(&mut command, source);
            tool::capture(&mut command)
        };
        let mut outputs = sources.iter().map(|source| compile(source)).collect::<Result<Vec<_>>>()?;
        let mut has_progressed = outputs.iter().any(|output| output.status.success());
        while std::mem::take(&mut has_progressed) {
            for (source, output) in sources.iter().zip(&mut outputs) {
                if !output.status.success() {
                    *output = compile(source)?;
                    has_progressed |= output.status.success();
                }
            }
        }
        Ok(outputs)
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

/// Where Flang reads and writes module files. It reads the current folder's first, and those that it wrote last.
struct Modules<'a> {
    /// Gets the files that Flang writes.
    work: &'a Path,
    folders: &'a [PathBuf],
    /// The names of the files that it has written, and that it would also find elsewhere.
    stale: BTreeSet<OsString>,
}

/// The names of the module files in `folder`.
fn module_files(folder: &Path) -> Vec<OsString> {
    let names = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.file_name());
    names.filter(|name| Path::new(name).extension().is_some_and(|suffix| suffix == "mod")).collect()
}

impl Modules<'_> {
    /// Has links to the module files of the current folder, once Flang runs elsewhere.
    fn links(&self) -> PathBuf {
        self.work.join("current")
    }

    /// Adds the search folders and `source` to `command`. With stale files about, it runs in `work`, to read there first.
    fn direct(&self, command: &mut Command, source: &Path) {
        let mut base = PathBuf::new();
        if !self.stale.is_empty() {
            base = std::env::current_dir().unwrap_or_default();
            command.current_dir(self.work).arg("-I").arg(self.links());
        }
        for folder in self.folders {
            command.arg("-I").arg(base.join(folder));
        }
        command.arg("-module-dir").arg(self.work).arg(tool::as_operand(&base.join(source)));
    }

    /// Looks for more stale files. If there are any, it prepares for compiling all sources again, and returns true.
    fn hide_stale(&mut self) -> std::io::Result<bool> {
        let (written, known) = (module_files(self.work), self.stale.len());
        for name in &written {
            if Path::new(name).exists() || self.folders.iter().any(|folder| folder.join(name).exists()) {
                self.stale.insert(name.clone());
            }
        }
        if self.stale.len() == known {
            return Ok(false);
        }
        if known == 0 {
            std::fs::create_dir(self.links())?;
            for name in module_files(Path::new(".")) {
                std::os::unix::fs::symlink(std::path::absolute(&name)?, self.links().join(name))?;
            }
        }
        // An empty file fails each source that uses the module, until the source that defines it has replaced the file.
        for name in written {
            std::fs::write(self.work.join(name), "")?;
        }
        Ok(true)
    }
}
