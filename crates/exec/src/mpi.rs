//! Finding an installed MPI library, and launching programs on it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use terrace_ir::{Diagnostic, Result};
use terrace_mpi::{Abi, MPICH, OPEN_MPI, STANDARD};

use crate::tool;

/// The compiler wrappers that are looked for in each folder, in order. Debian gives its own a suffix.
const WRAPPERS: [&str; 4] = ["mpicc.mpich", "mpicc.openmpi", "mpicc", "mpicc_abi"];

pub struct Installation {
    pub abi: &'static Abi,
    wrapper: PathBuf,
    /// What the wrapper adds to a compiler's command line.
    words: Vec<String>,
}

/// A command that starts ranks, given `-n RANKS` and the program.
#[derive(Clone)]
pub struct Launcher(Vec<OsString>);

impl Installation {
    /// The first library on `PATH` that has the ABI `wanted`, or any. That of `launcher` comes before all others.
    pub fn find(wanted: Option<&'static Abi>, launcher: Option<&Launcher>) -> Result<Installation> {
        let path = std::env::var_os("PATH").unwrap_or_default();
        let own = launcher.and_then(Launcher::wrapper);
        let folders = own.iter().filter_map(|own| Some(own.parent()?.to_owned())).chain(std::env::split_paths(&path));
        let wrappers = own.clone().into_iter().chain(folders.flat_map(|folder| WRAPPERS.map(|name| folder.join(name))));
        let mut found = wrappers.filter(|wrapper| wrapper.is_file()).filter_map(Installation::examine);
        found.find(|found| wanted.is_none_or(|wanted| wanted.name == found.abi.name)).ok_or_else(|| {
            Diagnostic::unplaced(match wanted {
                Some(abi) if abi.name == STANDARD.name => {
                    "cannot find mpicc_abi on PATH; the standard ABI needs a library for MPI 5, such as MPICH 5".into()
                }
                Some(abi) => {
                    format!("cannot find the mpicc of {} on PATH; install it, or choose another with --mpi", abi.name)
                }
                None => "cannot find mpicc on PATH; install MPICH or Open MPI".into(),
            })
        })
    }

    fn examine(wrapper: PathBuf) -> Option<Installation> {
        let command = shlex::split(&tool::ask(&wrapper, "-show").ok()?)?;
        let words: Vec<String> = command.into_iter().skip_while(|word| !word.starts_with('-')).collect();
        let links = |library: &str| words.iter().any(|word| word.strip_prefix("-l") == Some(library));
        let is_open_mpi = || tool::ask(&wrapper, "--showme:version").is_ok_and(|version| version.contains("Open MPI"));
        let abi = match () {
            () if links("mpi_abi") => &STANDARD,
            () if !links("mpich") && is_open_mpi() => &OPEN_MPI,
            () => &MPICH,
        };
        Some(Installation { abi, wrapper, words })
    }

    /// The flags with which clang compiles for the library and links it, so that the program finds it again.
    pub fn flags(&self) -> Vec<OsString> {
        let folders = self.words.iter().filter_map(|word| word.strip_prefix("-L"));
        let run_paths = folders.flat_map(|folder| ["-Xlinker", "-rpath", "-Xlinker", folder]);
        self.words.iter().map(String::as_str).chain(run_paths).map(OsString::from).collect()
    }

    /// The library's own `mpiexec`.
    pub fn launcher(&self) -> Launcher {
        let name = self.wrapper.file_name().unwrap_or_default().to_string_lossy();
        let program = self.wrapper.with_file_name(name.replace("_abi", "").replace("mpicc", "mpiexec"));
        // Open MPI otherwise refuses more ranks than there are cores, which MPICH allows.
        let more = (self.abi.name == OPEN_MPI.name).then(|| "--oversubscribe".into());
        Launcher([program.into()].into_iter().chain(more).collect())
    }
}

impl Launcher {
    /// Splits `command` into words as a shell does, expanding nothing.
    pub fn parse(command: &str) -> Result<Launcher, &'static str> {
        let words = shlex::split(command).ok_or("a quote is not closed")?;
        let words = Some(words).filter(|words| !words.is_empty()).ok_or("expected a command")?;
        Ok(Launcher(words.into_iter().map(OsString::from).collect()))
    }

    /// The compiler wrapper beside the `mpiexec` or `mpirun` that this command names.
    fn wrapper(&self) -> Option<PathBuf> {
        self.0.iter().find_map(|word| {
            let name = Path::new(word).file_name()?.to_str()?;
            let suffix = name.strip_prefix("mpiexec").or_else(|| name.strip_prefix("mpirun"))?;
            Some(which::which(word).ok()?.with_file_name(format!("mpicc{suffix}")))
        })
    }

    pub fn command(&self, ranks: u32, program: &Path) -> Command {
        let mut command = Command::new(&self.0[0]);
        command.args(&self.0[1..]).args(["-n", &ranks.to_string()]).arg(program);
        command
    }
}
