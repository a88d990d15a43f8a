//! Where Flang reads and writes module files.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::tool;

/// Flang reads the current folder's module files first, and those that it wrote last.
pub struct Modules<'a> {
    /// Gets the files that Flang writes.
    written: &'a Path,
    folders: &'a [PathBuf],
    /// The names of the files that it has written, and that it would also find elsewhere.
    stale: BTreeSet<OsString>,
}

/// The names of the module files in `folder`.
fn module_files(folder: &Path) -> Vec<OsString> {
    let names = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.file_name());
    names.filter(|name| Path::new(name).extension().is_some_and(|suffix| suffix == "mod")).collect()
}

impl<'a> Modules<'a> {
    pub fn new(written: &'a Path, folders: &'a [PathBuf]) -> Modules<'a> {
        Modules { written, folders, stale: BTreeSet::new() }
    }

    /// Has links to the module files of the current folder, once Flang runs elsewhere.
    fn links(&self) -> PathBuf {
        self.written.join("current")
    }

    /// Adds the search folders and `sources` to `command`. With stale files about, it runs where it writes, to read there first.
    pub fn direct<'s>(&self, command: &mut Command, sources: impl Iterator<Item = &'s Path>) {
        let mut base = PathBuf::new();
        if !self.stale.is_empty() {
            base = std::env::current_dir().unwrap_or_default();
            command.current_dir(self.written).arg("-I").arg(self.links());
        }
        for folder in self.folders {
            command.arg("-I").arg(base.join(folder));
        }
        command.arg("-module-dir").arg(self.written).args(sources.map(|source| tool::as_operand(&base.join(source))));
    }

    /// Looks for more stale files. If there are any, it prepares for compiling all sources again, and returns true.
    pub fn hide_stale(&mut self) -> std::io::Result<bool> {
        let (written, known) = (module_files(self.written), self.stale.len());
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
            std::fs::write(self.written.join(name), "")?;
        }
        Ok(true)
    }
}
