//! Compiling device code, with llc.

use std::path::{Path, PathBuf};
use std::process::Command;

use terrace_ir::{Diagnostic, Result, ensure};

use crate::tool;

const SPIRV_EXTENSIONS: &str = "--spirv-ext=+SPV_INTEL_subgroups,+SPV_EXT_relaxed_printf_string_address_space";

#[derive(Clone, Copy, PartialEq)]
pub enum DeviceCode {
    Spirv,
    Ptx,
}

/// `TERRACE_LLC`, or else LLVM 22's.
pub fn find_llc() -> Result<PathBuf> {
    let found = tool::named_by("TERRACE_LLC")?.or_else(|| which::which("llc-22").or_else(|_| which::which("llc")).ok());
    found.ok_or_else(|| Diagnostic::unplaced("cannot find llc on PATH; install LLVM 22's, or name it in TERRACE_LLC"))
}

impl DeviceCode {
    /// Compiles `module` in the folder `work`.
    pub fn compile(self, module: &terrace_ll::Module, level: u8, work: &Path) -> Result<Vec<u8>> {
        let (llc, path) = (find_llc()?, work.join("device.ll"));
        std::fs::File::create(&path)
            .and_then(|mut file| module.write(&mut file))
            .map_err(|error| Diagnostic::unplaced(format!("cannot write '{}': {error}", path.display())))?;
        let flags: &[&str] = match self {
            // llc has no `spir64` target, and the driver that reads SPIR-V optimises it.
            DeviceCode::Spirv => &["-mtriple=spirv64-unknown-unknown", SPIRV_EXTENSIONS, "-filetype=obj", "-O0"],
            DeviceCode::Ptx => &["-mcpu=sm_75", ["-O0", "-O1", "-O2", "-O3"][usize::from(level.min(3))]],
        };
        let output = tool::capture(Command::new(&llc).args(flags).arg(tool::as_operand(&path)).args(["-o", "-"]))?;
        let messages = String::from_utf8_lossy(&output.stderr);
        let reason = messages.lines().next().unwrap_or_default();
        ensure!(output.status.success(), "'{}' cannot compile the device code: {reason}", llc.display());
        Ok(if self == DeviceCode::Spirv { without_printf_extension(output.stdout) } else { output.stdout })
    }
}

/// Our formats are all in constant memory, but llc 22 may ask for the extension in a module with several functions.
fn without_printf_extension(mut spirv: Vec<u8>) -> Vec<u8> {
    // An `OpExtension` of twelve words.
    const DECLARATION: &[u8] = b"\x0a\0\x0c\0SPV_EXT_relaxed_printf_string_address_space\0";
    if let Some(start) = spirv.windows(DECLARATION.len()).position(|bytes| bytes == DECLARATION) {
        spirv.drain(start..start + DECLARATION.len());
    }
    spirv
}
