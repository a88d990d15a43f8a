//! Running an MLIR program with LLVM 22's own tools.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

/// Lowers all the programs that it is used on. `--arith-expand` would lose the sign of a zero in `maximumf`.
const PASSES: &str = "--convert-elementwise-to-linalg --one-shot-bufferize=bufferize-function-boundaries \
    --convert-linalg-to-loops --lower-vector-mask --lower-vector-multi-reduction --convert-vector-to-scf \
    --expand-strided-metadata --lower-affine --convert-complex-to-standard --convert-scf-to-cf \
    --convert-vector-to-llvm --convert-to-llvm --reconcile-unrealized-casts";

/// A shell command that pipes `program` through `mlir-opt` into `mlir-runner`, which gets `flags`.
pub fn run_command(program: &Path, flags: &str) -> Result<Vec<OsString>> {
    let folder = Command::new("llvm-config-22").arg("--libdir").output().context("cannot run llvm-config-22")?.stdout;
    let libraries = ["runner", "c_runner"]
        .map(|name| format!("{}/libmlir_{name}_utils.so", String::from_utf8_lossy(&folder).trim()));
    let script =
        format!(r#"mlir-opt-22 {PASSES} "$0" | mlir-runner-22 {flags} --entry-point-result=void --shared-libs="$1""#);
    Ok(vec!["sh".into(), "-c".into(), script.into(), program.into(), libraries.join(",").into()])
}
