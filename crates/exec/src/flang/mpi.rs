//! MPI's header and module, in a form that Flang reads.
//!
//! Distributions build MPI's modules for gfortran, whose format is its own. The procedures of `mpif.h` take only
//! addresses, so they serve any compiler, and the module `mpi` can be made from the library's headers.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use terrace_ir::{Diagnostic, Result, bail, ensure};
use terrace_mpi::{ABIS, Abi};

use super::outline::{MPI_HEADER, Outline};
use super::{Flang, Sources};
use crate::{Installation, Launcher, tool};

/// Open MPI's has a specific procedure for `REAL128`, which Flang may lack. This reads the size from the descriptor.
const SIZEOF: &str = "      interface mpi_sizeof
        subroutine terrace_mpi_sizeof(x, size, ierror) bind(c)
          type(*), dimension(..), intent(in) :: x
          integer(4), intent(out) :: size, ierror
        end subroutine
      end interface
";

/// The library that a program's sources ask for.
pub struct MpiInterface {
    pub library: Installation,
    /// To be searched before all others.
    pub folder: PathBuf,
    /// Why `use mpi_f08` cannot work, if a source may have it.
    pub lack: Option<String>,
}

/// Whether the file `path` exists, and is a module in Flang's format.
pub fn is_flang_module(path: &Path) -> bool {
    std::fs::read(path)
        .is_ok_and(|text| text.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(&text).starts_with(b"!mod$"))
}

fn find(name: &str, folders: &[PathBuf]) -> Option<PathBuf> {
    folders.iter().map(|folder| folder.join(name)).find(|path| path.is_file())
}

fn read_text(path: &Path) -> String {
    String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default()).into_owned()
}

/// The modules that `sources` use and do not define, with those that the module files in `folders` use in turn.
fn outside_modules(sources: &Sources<'_>, folders: &[PathBuf]) -> BTreeSet<String> {
    let defined: BTreeSet<&String> = sources.outlines.iter().flat_map(|outline| &outline.defines).collect();
    let mut pending: Vec<String> = sources.outlines.iter().flat_map(|outline| outline.uses.clone()).collect();
    let mut found = BTreeSet::new();
    while let Some(name) = pending.pop() {
        if !defined.contains(&name) && found.insert(name.clone()) {
            let file = find(&format!("{name}.mod"), folders);
            pending.extend(file.iter().flat_map(|file| Outline::of(file, &[]).uses));
        }
    }
    found
}

/// The installed library to which `folder` belongs.
fn owner(folder: &Path, launcher: Option<&Launcher>) -> Option<Installation> {
    let folder = folder.canonicalize().ok()?;
    let is_same = |own: &PathBuf| own.canonicalize().is_ok_and(|own| own == folder);
    let mut libraries = ABIS.into_iter().filter_map(|abi| Installation::find(Some(abi), launcher).ok());
    libraries.find(|library| library.fortran_folders().iter().any(is_same))
}

impl MpiInterface {
    /// Writes what `sources` need into `work`. `None` if they do not ask for MPI, bring their own, or none is installed.
    ///
    /// Flang searches `folders`. If one of those is a library's, that is taken, unless another is `wanted`.
    pub fn prepare(
        flang: &Flang,
        sources: &Sources<'_>,
        folders: &[PathBuf],
        wanted: Option<&'static Abi>,
        launcher: Option<&Launcher>,
        work: &Path,
    ) -> Result<Option<MpiInterface>> {
        let beside = sources.paths.iter().filter_map(|path| path.parent().map(Path::to_owned));
        let mut folders: Vec<PathBuf> = [".".into()].into_iter().chain(folders.iter().cloned()).chain(beside).collect();
        folders.dedup();
        let used = outside_modules(sources, &folders);
        let (wants_module, wants_f08) = (used.contains("mpi"), used.contains("mpi_f08"));
        let wants_header = sources.outlines.iter().any(|outline| outline.includes_mpi_header);
        let files = [(wants_module, "mpi.mod"), (wants_f08, "mpi_f08.mod"), (wants_header, MPI_HEADER)];
        if files.iter().all(|file| !file.0) {
            return Ok(None);
        }
        let given = files.iter().filter(|file| file.0).find_map(|file| find(file.1, &folders));
        let library = match given.as_ref().map(|file| (file, file.parent().and_then(|it| owner(it, launcher)))) {
            Some((_, Some(library))) if wanted.is_none() => library,
            Some((file, None)) if file.ends_with(MPI_HEADER) || is_flang_module(file) => return Ok(None),
            Some((file, None)) if wanted.is_none() => bail!(
                "'{}' is not in Flang's format, nor part of an MPI library on PATH; name the library with --mpi",
                file.display()
            ),
            // Flang reports what is missing, if the lines that ask for it count.
            _ => match Installation::find(wanted, launcher) {
                Ok(library) => library,
                Err(_) => return Ok(None),
            },
        };
        let own = library.fortran_folders();
        let readable = |name| find(name, &own).filter(|file| is_flang_module(file));
        let lack = (wants_f08 && readable("mpi_f08.mod").is_none()).then(|| {
            format!(
                "'use mpi_f08' needs an MPI library that was built with Flang, and this {} was not; 'use mpi' works with any",
                library.abi.name
            )
        });
        let interface = MpiInterface { library, folder: work.join("mpi"), lack };
        let must_make_module = wants_module && readable("mpi.mod").is_none();
        interface.write(&own).map_err(|error| {
            Diagnostic::unplaced(format!("cannot write to '{}': {error}", interface.folder.display()))
        })?;
        if must_make_module {
            interface.make_module(flang, &own)?;
        }
        Ok(Some(interface))
    }

    /// Links to the library's headers and readable modules, and writes the source of our module.
    fn write(&self, own: &[PathBuf]) -> std::io::Result<()> {
        std::fs::create_dir(&self.folder)?;
        std::fs::write(self.folder.join("mpif-sizeof.h"), SIZEOF)?;
        let mut header = String::new();
        for entry in own.iter().flat_map(|folder| folder.read_dir().into_iter().flatten().flatten()) {
            let (name, path) = (entry.file_name().to_string_lossy().into_owned(), entry.path());
            let is_header = name.starts_with("mpif") && name.ends_with(".h");
            let is_module = name.ends_with(".mod") && is_flang_module(&path);
            let link = self.folder.join(&name);
            if (is_header || is_module) && !link.exists() {
                std::os::unix::fs::symlink(std::path::absolute(&path)?, link)?;
                if is_header {
                    header += &read_text(&path);
                }
            }
        }
        let prototypes = ["mpi.h", "mpi_proto.h"].iter().filter_map(|name| find(name, own));
        let prototypes: String = prototypes.map(|path| read_text(&path)).collect();
        std::fs::write(self.folder.join("mpi.f90"), module_source(&header, &prototypes))
    }

    fn make_module(&self, flang: &Flang, own: &[PathBuf]) -> Result {
        let name = self.library.abi.name;
        ensure!(find(MPI_HEADER, own).is_some(), "this {name} has no '{MPI_HEADER}', so it was built without Fortran");
        let output =
            tool::capture(flang.command().current_dir(&self.folder).args(["-fc1", "-fsyntax-only", "mpi.f90"]))?;
        ensure!(
            output.status.success(),
            "Flang cannot read the '{MPI_HEADER}' of {name}:\n{}",
            String::from_utf8_lossy(&output.stderr)
        );
        Ok(())
    }
}

/// The module `mpi`: all of Fortran's `header`, and each other procedure that has one of C's `prototypes`.
fn module_source(header: &str, prototypes: &str) -> String {
    let is_separator = |letter: char| !letter.is_ascii_alphanumeric() && letter != '_';
    let header = header.to_ascii_lowercase();
    let code = header.lines().filter_map(|line| line.split('!').next());
    let declared: BTreeSet<&str> = code.flat_map(|line| line.split(is_separator)).collect();
    let words: Vec<&str> = prototypes.split_whitespace().collect();
    let returning_int = words.windows(2).filter(|pair| pair[0] == "int").filter_map(|pair| pair[1].split_once('('));
    let names = returning_int.map(|(name, _)| name.to_ascii_lowercase());
    let is_missing = |name: &String| name.trim_start_matches('p').starts_with("mpi_") && !declared.contains(&**name);
    let mut source = format!("module mpi\n  include '{MPI_HEADER}'\n");
    for name in names.filter(is_missing).collect::<BTreeSet<String>>() {
        source += &format!("  external {name}\n");
    }
    for name in ["mpi_aint_add", "mpi_aint_diff"].into_iter().filter(|name| !declared.contains(name)) {
        source += &format!("  integer(mpi_address_kind), external :: {name}\n");
    }
    if !declared.contains("mpi_f_sync_reg") {
        source += "  external mpi_f_sync_reg\n";
    }
    if !header.contains("mpif-sizeof.h") {
        source += "  include 'mpif-sizeof.h'\n";
    }
    source + "end module\n"
}
