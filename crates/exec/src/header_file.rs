//! Where the header of a shared library goes, and telling one that Terrace wrote from a user's.

use std::path::{Path, PathBuf};

/// Starts every header.
const SIGNATURE: &str = "/* Written by Terrace.";

const CHECKSUM_START: &str = "/* Terrace replaces this file only while its text has the checksum ";

/// `libx.h` for `libx.so`, and never the library's own name.
pub fn path(library: &Path) -> PathBuf {
    match library.extension().is_some_and(|extension| extension == "h") {
        true => library.with_added_extension("h"),
        false => library.with_extension("h"),
    }
}

/// `header`, and a last line by which an edit shows.
pub fn with_checksum(header: &str) -> String {
    // FNV-1a, which unlike the standard library's hash is the same in every release.
    let sum = header.bytes().fold(0x811c_9dc5, |sum: u32, byte| (sum ^ u32::from(byte)).wrapping_mul(0x0100_0193));
    format!("{header}{CHECKSUM_START}{sum:08x}. */\n")
}

/// Whether `path` is free, or has a header that Terrace wrote and nobody has edited.
pub fn may_replace(path: &Path) -> bool {
    if !path.is_file() {
        return path.symlink_metadata().is_err();
    }
    let Ok(text) = std::fs::read_to_string(path) else { return false };
    match text.split_once(CHECKSUM_START) {
        Some((header, _)) => text == with_checksum(header),
        // The headers of release 0.1 have no checksum.
        None => text.starts_with(SIGNATURE) && text.ends_with("}\n#endif\n"),
    }
}
