//! The upstream tools that this binary stands in for.

use std::ffi::OsString;
use std::path::Path;

/// Each tool's name, and the command that it means.
pub const STAND_INS: [(&str, &str); 8] = [
    ("FileCheck", "filecheck"),
    ("fir-opt", "opt"),
    ("mlir-opt", "opt"),
    ("mlir-runner", "run"),
    ("mlir-translate", "translate"),
    ("not", "not"),
    ("opt", "llvm-opt"),
    ("tco", "lower"),
];

/// What `terrace`, and with `stand_ins` each upstream tool, means in a `RUN:` line.
pub fn command_lines(terrace: &Path, stand_ins: bool) -> Vec<(String, Vec<OsString>)> {
    let stand_ins = STAND_INS
        .iter()
        .filter(|_| stand_ins)
        .map(|&(tool, command)| (tool.to_owned(), vec![terrace.into(), command.into()]));
    stand_ins.chain([("terrace".to_owned(), vec![terrace.into()])]).collect()
}
