//! The shared libraries in which a program's external symbols are found.

#![expect(unsafe_code, reason = "loading a library runs its code")]

use std::ffi::OsStr;

use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_LAZY};
use terrace_ir::{Diagnostic, Result};

/// They stay loaded, since they may have left threads or exit handlers behind.
#[derive(Default)]
pub struct Libraries(Vec<&'static Library>);

impl Libraries {
    /// Adds a library by its path or its file name. Others can use its symbols too, which Open MPI's plugins need.
    pub fn load(&mut self, library: impl AsRef<OsStr>) -> Result {
        // SAFETY: the user asked for this library's code to run.
        let loaded = unsafe { Library::open(Some(library), RTLD_LAZY | RTLD_GLOBAL) };
        let loaded = loaded.map_err(|error| Diagnostic::unplaced(format!("cannot load a library: {error}")))?;
        self.0.push(Box::leak(Box::new(loaded)));
        Ok(())
    }

    /// Adds libm, and all that this process has, to be searched last.
    pub(crate) fn add_system(&mut self) {
        // Where libm is part of libc there is no such file, and none is needed.
        _ = self.load("libm.so.6");
        self.0.push(Box::leak(Box::new(Library::this())));
    }

    pub(crate) fn address(&self, name: &[u8]) -> Option<usize> {
        // SAFETY: only the address is taken.
        self.0
            .iter()
            .find_map(|library| unsafe { library.get::<*const ()>(name) }.ok())
            .map(|symbol| symbol.into_raw() as usize)
    }
}
