//! The shared libraries in which a program's external symbols are found.

#![expect(unsafe_code, reason = "loading a library runs its code")]

use std::ffi::OsStr;
use std::path::PathBuf;

use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_LAZY};
use terrace_ir::{Diagnostic, Result};

/// They stay loaded, since they may have left threads or exit handlers behind.
pub struct Libraries {
    named: Vec<&'static Library>,
    /// libm, and through it libc. Where there is no such file, the process has both.
    system: Option<&'static Library>,
    /// All that this process has, in the loader's order: `LD_PRELOAD`, then the system's libraries, then `named`.
    process: &'static Library,
}

/// Loads a library by its path or its file name. Others can use its symbols too, which Open MPI's plugins need.
pub fn load(library: impl AsRef<OsStr>) -> Result<&'static Library> {
    // SAFETY: the user asked for this library's code to run.
    let loaded = unsafe { Library::open(Some(library), RTLD_LAZY | RTLD_GLOBAL) };
    let loaded = loaded.map_err(|error| Diagnostic::unplaced(format!("cannot load a library: {error}")))?;
    Ok(Box::leak(Box::new(loaded)))
}

fn find(library: &Library, name: &[u8]) -> Option<usize> {
    // SAFETY: only the address is taken.
    unsafe { library.get::<*const ()>(name) }.ok().map(|symbol| symbol.into_raw() as usize)
}

impl Libraries {
    /// Those that every program has.
    pub fn system() -> Libraries {
        Libraries { named: Vec::new(), system: load("libm.so.6").ok(), process: Box::leak(Box::new(Library::this())) }
    }

    pub fn add(&mut self, paths: &[PathBuf]) -> Result {
        for path in paths {
            self.named.push(load(path)?);
        }
        Ok(())
    }

    pub fn is_in_system(&self, name: &[u8]) -> bool {
        self.system.is_some_and(|system| find(system, name).is_some())
    }

    /// The definition that a linked program would get: from `LD_PRELOAD`, else from the first named library that
    /// has one, else from the system's.
    pub fn address(&self, name: &[u8]) -> Option<usize> {
        let (first, system) = (find(self.process, name), self.system.and_then(|system| find(system, name)));
        if first != system {
            return first;
        }
        // A search of a library goes on through what it depends on, and so finds the system's definition too.
        let mut found = self.named.iter().filter_map(|library| find(library, name));
        found.find(|&address| Some(address) != system).or(system)
    }
}
