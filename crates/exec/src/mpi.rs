//! Finding an installed MPI library, and launching programs on it.

use std::ffi::OsString;
use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;

use terrace_ir::{Body, Context, Diagnostic, Result};
use terrace_mpi::{Abi, MPICH, OPEN_MPI, STANDARD};

use crate::flang::is_flang_module;
use crate::{shared_object, tool};

/// The compiler wrappers that are looked for in each folder, in order. Debian gives its own a suffix.
const WRAPPERS: [&str; 4] = ["mpicc.mpich", "mpicc.openmpi", "mpicc", "mpicc_abi"];

/// The variables that set how Open MPI 4 and 5 bind ranks to cores.
const BINDING_POLICIES: [&str; 2] = ["OMPI_MCA_hwloc_base_binding_policy", "PRTE_MCA_hwloc_default_binding_policy"];

/// Parts of the names of the flags and variables with which a user places ranks.
const PLACEMENT_SETTINGS: [&str; 8] =
    ["bind", "map-by", "mapping_policy", "rankfile", "cpu-set", "cpu-list", "cpus-per", "slot-list"];

/// Parts of the names of the flags and variables that have a launcher label or redirect what the ranks print.
const OUTPUT_SETTINGS: [&str; 8] = ["output", "prepend", "outfile", "errfile", "label", "stderr", "xml", "xterm"];

pub struct Installation {
    pub abi: &'static Abi,
    mpiexec: PathBuf,
    /// What its wrapper adds to a compiler's command line.
    words: Vec<String>,
}

/// A command that starts ranks, given `-n RANKS` and the program.
#[derive(Clone)]
pub struct Launcher(Vec<OsString>);

impl fmt::Display for Installation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let libraries: Vec<String> = self.libraries().iter().map(|path| path.display().to_string()).collect();
        write!(f, "{}, with {}", self.mpiexec.display(), libraries.join(" and "))
    }
}

/// What a compiler's `wrapper` adds to its command line.
fn words_of(wrapper: &Path) -> Option<Vec<String>> {
    let command = shlex::split(&tool::ask(wrapper, "-show").ok()?)?;
    Some(command.into_iter().skip_while(|word| !word.starts_with('-')).collect())
}

fn include_folders(words: &[String]) -> impl Iterator<Item = PathBuf> {
    words.iter().filter_map(|word| word.strip_prefix("-I")).map(PathBuf::from)
}

/// Those of a wrapper's `words` that are for the linker, and run paths so that the program finds the libraries again.
fn link_flags(words: &[String]) -> Vec<OsString> {
    let mut flags = Vec::new();
    for (at, word) in words.iter().enumerate() {
        let is_for_linker = ["-L", "-l", "-Wl,", "-Xlinker", "-pthread", "/"].iter().any(|it| word.starts_with(it));
        if is_for_linker || (at > 0 && words[at - 1] == "-Xlinker") {
            flags.push(word.into());
        }
        if let Some(folder) = word.strip_prefix("-L") {
            flags.extend(["-Xlinker", "-rpath", "-Xlinker", folder].map(OsString::from));
        }
    }
    flags
}

impl Installation {
    /// The first library on `PATH` that has the ABI `wanted`, or any. That of `launcher` comes before all others.
    pub fn find(wanted: Option<&'static Abi>, launcher: Option<&Launcher>) -> Result<Installation> {
        let path = std::env::var_os("PATH").unwrap_or_default();
        let own = launcher.and_then(Launcher::wrapper);
        let folders = own.iter().filter_map(|own| Some(own.parent()?.to_owned())).chain(std::env::split_paths(&path));
        let wrappers = own.clone().into_iter().chain(folders.flat_map(|folder| WRAPPERS.map(|name| folder.join(name))));
        let complete = wrappers.filter(|wrapper| wrapper.is_file()).filter_map(Installation::examine);
        let mut found =
            complete.chain(std::iter::once_with(|| Installation::without_wrapper(wanted, launcher)).flatten());
        found.find(|found| wanted.is_none_or(|wanted| wanted.name == found.abi.name)).ok_or_else(|| {
            Diagnostic::unplaced(match wanted {
                Some(abi) if abi.name == STANDARD.name => {
                    "cannot find mpicc_abi on PATH; the standard ABI needs a library for MPI 5, such as MPICH 5".into()
                }
                Some(abi) => {
                    format!("cannot find {}; install it, or choose another with --mpi", abi.name)
                }
                None => "cannot find mpicc or mpiexec on PATH; install MPICH or Open MPI".into(),
            })
        })
    }

    fn examine(wrapper: PathBuf) -> Option<Installation> {
        let words = words_of(&wrapper)?;
        let links = |library: &str| words.iter().any(|word| word.strip_prefix("-l") == Some(library));
        let is_open_mpi = || tool::ask(&wrapper, "--showme:version").is_ok_and(|version| version.contains("Open MPI"));
        let abi = match () {
            () if links("mpi_abi") => &STANDARD,
            () if !links("mpich") && is_open_mpi() => &OPEN_MPI,
            () => &MPICH,
        };
        let name = wrapper.file_name()?.to_string_lossy().replace("_abi", "").replace("mpicc", "mpiexec");
        Some(Installation { abi, mpiexec: wrapper.with_file_name(name), words })
    }

    /// A library that has only what programs need to run: a launcher, and a shared object under its usual name.
    fn without_wrapper(wanted: Option<&'static Abi>, launcher: Option<&Launcher>) -> Option<Installation> {
        let own = launcher.and_then(Launcher::mpiexec).map(|(path, _)| path);
        let on_path = WRAPPERS.iter().filter_map(|wrapper| which::which(wrapper.replace("mpicc", "mpiexec")).ok());
        let identify = |mpiexec: PathBuf| {
            let version = tool::ask(&mpiexec, "--version").ok()?;
            let own = if version.contains("Open") { &OPEN_MPI } else { &MPICH };
            Some((wanted.filter(|wanted| wanted.name == STANDARD.name).unwrap_or(own), mpiexec))
        };
        let mut found =
            own.into_iter().chain(on_path).filter_map(identify).chain(wanted.map(|abi| (abi, "mpiexec".into())));
        let (abi, mpiexec) = found.find(|(abi, _)| wanted.is_none_or(|wanted| wanted.name == abi.name))?;
        let prefix = mpiexec.canonicalize().ok().and_then(|path| Some(path.parent()?.parent()?.to_owned()));
        let folders = ["lib".into(), "lib64".into(), format!("lib/{}-linux-gnu", std::env::consts::ARCH)];
        let folders = prefix
            .into_iter()
            .chain(["/usr".into()])
            .flat_map(|prefix| folders.clone().map(|folder| prefix.join(folder)));
        let (folder, name) = folders
            .flat_map(|folder| abi.shared_objects.iter().map(move |name| (folder.clone(), name)))
            .find(|(folder, name)| folder.join(name).is_file())?;
        Some(Installation { abi, mpiexec, words: vec![format!("-L{}", folder.display()), format!("-l:{name}")] })
    }

    /// As [`terrace_mpi::choose_abi`]. If neither the module `ir` nor `wanted` names an ABI, the installed library does.
    pub fn choose_abi(context: &Context, ir: &mut Body, mut wanted: Option<&'static Abi>) -> Result {
        if terrace_mpi::agree_on_abi(context, ir, wanted)?.is_none() && terrace_mpi::is_used(ir) {
            wanted = Installation::find(None, None).ok().map(|library| library.abi);
        }
        terrace_mpi::choose_abi(context, ir, wanted)
    }

    /// The shared objects that a program needs.
    pub fn libraries(&self) -> Vec<PathBuf> {
        let values = |flag| self.words.iter().filter_map(move |word| word.strip_prefix(flag));
        let folders: Vec<PathBuf> = values("-L").map(PathBuf::from).collect();
        values("-l").filter_map(|name| shared_object(name.as_ref(), &folders)).collect()
    }

    /// The flags with which clang compiles for the library, and links nothing of it.
    pub fn compile_flags(&self) -> Vec<OsString> {
        let is_for_compiler = |word: &&String| word.starts_with("-I") || word.starts_with("-D");
        self.words.iter().filter(is_for_compiler).map(OsString::from).collect()
    }

    /// What its wrapper for Fortran adds to a command line.
    fn fortran_words(&self) -> Vec<String> {
        let name = self.mpiexec.file_name().unwrap_or_default().to_string_lossy().replace("mpiexec", "mpif90");
        words_of(&self.mpiexec.with_file_name(name)).unwrap_or_default()
    }

    /// Where its headers and Fortran modules may be.
    pub(crate) fn fortran_folders(&self) -> Vec<PathBuf> {
        include_folders(&self.words).chain(include_folders(&self.fortran_words())).collect()
    }

    /// The flag that links the procedures of `mpif.h`.
    fn fortran_library(&self) -> &'static str {
        match self.abi.name {
            name if name == OPEN_MPI.name => "-lmpi_mpifh",
            _ if self.words.iter().any(|word| word.starts_with("-lmpich") || word.starts_with("-l:libmpich")) => {
                "-lmpichfort"
            }
            _ => "-lmpifort",
        }
    }

    /// The flags that link the library and, if `for_fortran`, its bindings for that.
    pub fn link_flags(&self, for_fortran: bool) -> Vec<OsString> {
        let mut flags = Vec::new();
        if for_fortran {
            let words = self.fortran_words();
            let was_built_with_flang = include_folders(&words).any(|folder| is_flang_module(&folder.join("mpi.mod")));
            flags = if was_built_with_flang { link_flags(&words) } else { vec![self.fortran_library().into()] };
        }
        flags.extend(link_flags(&self.words));
        flags
    }

    /// The library's own `mpiexec`.
    pub fn launcher(&self) -> Launcher {
        // Open MPI otherwise refuses more ranks than there are cores, which MPICH allows.
        let more = (self.abi.name == OPEN_MPI.name).then(|| "--oversubscribe".into());
        Launcher([self.mpiexec.clone().into()].into_iter().chain(more).collect())
    }
}

impl Launcher {
    /// Splits `command` into words as a shell does, expanding nothing.
    pub fn parse(command: &str) -> Result<Launcher, &'static str> {
        let words = shlex::split(command).ok_or("a quote is not closed")?;
        let words = Some(words).filter(|words| !words.is_empty()).ok_or("expected a command")?;
        Ok(Launcher(words.into_iter().map(OsString::from).collect()))
    }

    /// The `mpiexec` or `mpirun` that this command names, and what follows that in its name.
    fn mpiexec(&self) -> Option<(PathBuf, &str)> {
        self.0.iter().find_map(|word| {
            let name = Path::new(word).file_name()?.to_str()?;
            let suffix = name.strip_prefix("mpiexec").or_else(|| name.strip_prefix("mpirun"))?;
            Some((which::which(word).ok()?, suffix))
        })
    }

    /// The compiler wrapper beside that.
    fn wrapper(&self) -> Option<PathBuf> {
        self.mpiexec().map(|(path, suffix)| path.with_file_name(format!("mpicc{suffix}")))
    }

    /// Whether one of its flags, or a variable that launchers read, has one of `parts` in its name.
    fn has_setting(&self, parts: &[&str]) -> bool {
        let flags = self.0.iter().map(|word| word.to_string_lossy().into_owned()).filter(|word| !word.contains('/'));
        let variables = std::env::vars_os().map(|(name, _)| name.to_string_lossy().to_lowercase());
        let is_for_launcher =
            |name: &String| ["ompi_mca", "prte_mca", "hydra_", "mpiexec_"].iter().any(|start| name.starts_with(start));
        flags.chain(variables.filter(is_for_launcher)).any(|name| parts.iter().any(|part| name.contains(part)))
    }

    /// Whether it is an `mpiexec` that passes on what the ranks print unchanged.
    pub(crate) fn has_plain_output(&self) -> bool {
        self.mpiexec().is_some() && !self.has_setting(&OUTPUT_SETTINGS) && !self.0.iter().any(|word| word == "-l")
    }

    /// The command that starts `ranks` ranks, less the program.
    pub(crate) fn command(&self, ranks: u32, is_threaded: bool) -> Command {
        let mut command = Command::new(&self.0[0]);
        command.args(&self.0[1..]).arg("-n").arg(ranks.to_string());
        // Unasked, Open MPI binds a rank to one core, which all its threads then share.
        if is_threaded && !self.has_setting(&PLACEMENT_SETTINGS) {
            command.envs(BINDING_POLICIES.map(|name| (name, "none")));
        }
        command
    }
}
