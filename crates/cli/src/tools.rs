//! The upstream tools that this binary stands in for.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

/// Each tool's name, and the command that it means.
pub const STAND_INS: [(&str, &str); 9] = [
    ("FileCheck", "filecheck"),
    ("fir-opt", "opt"),
    ("mlir-opt", "opt"),
    ("mlir-runner", "run"),
    ("mlir-translate", "translate"),
    ("not", "not"),
    ("opt", "llvm-opt"),
    ("tco", "lower"),
    ("terrace-fc", "fc"),
];

static OWN_PATH: OnceLock<PathBuf> = OnceLock::new();

/// Says which file starts this command, where that is a script and the process is its interpreter.
pub fn set_own_path(script: PathBuf) {
    OWN_PATH.get_or_init(|| script);
}

pub(crate) fn own_path() -> std::io::Result<PathBuf> {
    OWN_PATH.get().cloned().map_or_else(std::env::current_exe, Ok)
}

/// The name of this binary, which is another than `terrace` if it was made with the library.
pub fn program_name() -> String {
    let path = own_path().unwrap_or_default();
    path.file_name().map_or("terrace".into(), |name| name.to_string_lossy().into_owned())
}

/// What `terrace`, the binary's own name, and with `stand_ins` each upstream tool, means in a `RUN:` line.
pub fn command_lines(terrace: &Path, stand_ins: bool) -> Vec<(String, Vec<OsString>)> {
    let stand_ins = STAND_INS
        .iter()
        .filter(|_| stand_ins)
        .map(|&(tool, command)| (tool.to_owned(), vec![terrace.into(), command.into()]));
    let own = terrace.file_name().and_then(|name| name.to_str()).filter(|&name| name != "terrace");
    stand_ins.chain(own.into_iter().chain(["terrace"]).map(|name| (name.to_owned(), vec![terrace.into()]))).collect()
}
