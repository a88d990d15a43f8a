//! Telling the user how far a build is.

use std::io::Write;

pub trait Progress: Sync {
    /// Says what the build does from now on.
    fn show(&self, activity: &str);

    /// Passes on what a tool wrote to standard error.
    fn relay(&self, messages: &[u8]);
}

/// Shows no progress.
pub struct Unwatched;

impl Progress for Unwatched {
    fn show(&self, _: &str) {}

    fn relay(&self, messages: &[u8]) {
        _ = std::io::stderr().write_all(messages);
    }
}
