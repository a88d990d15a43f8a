//! Finding LLVM's OpenMP library.

use std::env::consts::{ARCH, DLL_SUFFIX};
use std::path::PathBuf;

use terrace_ir::{Result, bail, ensure};

const VARIABLE: &str = "TERRACE_LIBOMP";

/// The file that `TERRACE_LIBOMP` names, or else the library that goes with Flang or clang, or else the system's.
pub fn find_libomp() -> Result<PathBuf> {
    if let Some(named) = std::env::var_os(VARIABLE).filter(|name| !name.is_empty()).map(PathBuf::from) {
        ensure!(named.is_file(), "{VARIABLE} names '{}', which is not a file", named.display());
        return Ok(std::path::absolute(&named).unwrap_or(named));
    }
    let beside = |tool| Some(which::which(tool).ok()?.canonicalize().ok()?.parent()?.parent()?.join("lib"));
    let of_tools = ["flang-22", "flang", "clang-22", "clang"].into_iter().filter_map(beside);
    let of_system =
        [&format!("/usr/lib/{ARCH}-linux-gnu"), "/usr/lib64", "/usr/lib", "/usr/local/lib"].map(PathBuf::from);
    let names = [format!("libomp{DLL_SUFFIX}"), "libomp.so.5".to_owned()];
    let mut candidates = of_tools.chain(of_system).flat_map(|folder| names.each_ref().map(|name| folder.join(name)));
    match candidates.find(|file| file.is_file()) {
        Some(file) => Ok(file),
        None => bail!(
            "cannot find libomp, which OpenMP needs; install it (libomp-22-dev on Debian), or name it in {VARIABLE}"
        ),
    }
}
