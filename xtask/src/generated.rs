//! Files that are generated, and committed.

use std::path::PathBuf;

use anyhow::{Result, ensure};

#[derive(clap::Args)]
pub struct Flags {
    /// Write nothing, and fail if a file is not current
    #[arg(long)]
    pub check: bool,
}

/// Writes or checks each of `files`, whose paths start at the root. `task` is the one that makes them.
pub fn settle(flags: &Flags, task: &str, files: &[(PathBuf, String)]) -> Result<()> {
    for (name, text) in files {
        let path = crate::root().join(name);
        let old = std::fs::read_to_string(&path).unwrap_or_default();
        if old != *text {
            let line = old.lines().zip(text.lines()).take_while(|(old, new)| old == new).count() + 1;
            ensure!(!flags.check, "{}:{line} is not current; run `cargo xtask {task}`", name.display());
            std::fs::write(path, text)?;
        }
    }
    Ok(())
}
