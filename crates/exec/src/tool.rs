//! Finding and calling the tools that are not ours.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use terrace_ir::{Diagnostic, Error, Result, ensure};

/// The program that the environment variable `name` asks for, if it is set.
pub fn named_by(name: &str) -> Result<Option<PathBuf>> {
    let find = |wanted: std::ffi::OsString| {
        which::which(&wanted)
            .map_err(|_| Diagnostic::unplaced(format!("{name} is '{}', which is not a program", wanted.display())))
    };
    std::env::var_os(name).filter(|wanted| !wanted.is_empty()).map(find).transpose()
}

pub fn cannot_start(command: &Command, error: &std::io::Error) -> Error {
    Diagnostic::unplaced(format!("cannot run '{}': {error}", command.get_program().display()))
}

/// Runs `command` to its end. Its messages are in English, since some of them are read.
pub fn capture(command: &mut Command) -> Result<Output> {
    terrace_process::output(command.env("LC_ALL", "C")).map_err(|error| cannot_start(command, &error))
}

/// What `program` prints when it is given just `flag`.
pub fn ask(program: &Path, flag: &str) -> Result<String> {
    let output = capture(Command::new(program).arg(flag))?;
    ensure!(output.status.success(), "'{} {flag}' failed", program.display());
    Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

/// The major version of an LLVM driver.
pub fn version_of(program: &Path) -> Result<u32> {
    let answer = ask(program, "-dumpversion")?;
    let major = answer.split('.').next().and_then(|major| major.parse().ok());
    major.ok_or_else(|| Diagnostic::unplaced(format!("'{}' gives '{answer}' as its version", program.display())))
}

/// `path` in a form that no tool takes for a flag or a response file.
pub fn as_operand(path: &Path) -> PathBuf {
    let is_ambiguous = matches!(path.as_os_str().as_encoded_bytes(), [b'-' | b'@', ..]);
    if is_ambiguous { Path::new(".").join(path) } else { path.to_owned() }
}

/// What to load for the flag `-lNAME`: a file in one of `folders`, or a name for the system to look for.
/// `None` for the parts of the C library, which every process has.
pub fn shared_object(name: &OsStr, folders: &[PathBuf]) -> Option<PathBuf> {
    let file = match name.to_string_lossy().strip_prefix(':') {
        Some(exact) => PathBuf::from(exact),
        None if ["c", "dl", "m", "pthread", "rt"].iter().any(|part| name == *part) => return None,
        None => [DLL_PREFIX.as_ref(), name, DLL_SUFFIX.as_ref()].join(OsStr::new("")).into(),
    };
    Some(folders.iter().filter_map(|folder| folder.join(&file).canonicalize().ok()).next().unwrap_or(file))
}
