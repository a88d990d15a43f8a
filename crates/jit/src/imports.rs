//! The table through which code reaches the symbols of libraries.
//!
//! A library may refer to the program's symbols, so it is loaded after the program is compiled. Until then a symbol
//! has only a slot, as in a linker's global offset table.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use foldhash::HashMap;
use terrace_ir::Name;

use crate::libraries::Libraries;

#[derive(Default)]
pub struct Imports(Mutex<HashMap<Name, Box<AtomicUsize>>>);

impl Imports {
    fn slots(&self) -> MutexGuard<'_, HashMap<Name, Box<AtomicUsize>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The address of the word that will hold the address of `name`.
    pub fn slot(&self, name: Name) -> usize {
        self.slots().entry(name).or_default().as_ptr().expose_provenance()
    }

    /// Fills every slot. That of a symbol which no library has is null.
    pub fn fill(&self, libraries: &Libraries) {
        for (name, slot) in self.slots().iter() {
            slot.store(libraries.address(name.as_bytes()).unwrap_or(0), Ordering::Relaxed);
        }
    }

    pub fn address(&self, name: Name) -> usize {
        self.slots().get(&name).map_or(0, |slot| slot.load(Ordering::Relaxed))
    }
}
