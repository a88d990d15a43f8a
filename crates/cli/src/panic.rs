//! What the user sees if Terrace itself has a bug.

use std::backtrace::{Backtrace, BacktraceStatus};
use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Once, OnceLock};

use terrace_ir::Source;

static STANDARD_INPUT: OnceLock<Arc<Source>> = OnceLock::new();

/// Keeps what was read from standard input, which the user could not otherwise give again.
pub fn remember_standard_input(source: &Arc<Source>) {
    _ = STANDARD_INPUT.set(Arc::clone(source));
}

/// Has the first panic reported as a bug. Unwinding goes on as usual, and so removes unfinished files.
pub fn install_hook(arguments: &[OsString]) {
    static REPORTED: Once = Once::new();
    let arguments = arguments.to_vec();
    std::panic::set_hook(Box::new(move |info| {
        let cause = info.payload_as_str().unwrap_or("no cause was given");
        // `println!` panics if its reader has gone, which is no bug.
        if cause.starts_with("failed printing to std") {
            return;
        }
        // The embedded back end turns it into an error, upon which LLVM compiles the program.
        #[cfg(feature = "jit")]
        if terrace_jit::is_catching_panics() && !cfg!(debug_assertions) {
            return;
        }
        REPORTED.call_once(|| {
            let place = info.location().map(|at| format!(" at {}:{}", at.file(), at.line())).unwrap_or_default();
            let mut text = report(&place, cause, &arguments, save_standard_input().as_deref());
            let backtrace = Backtrace::capture();
            text.extend((backtrace.status() == BacktraceStatus::Captured).then(|| backtrace.to_string()));
            _ = std::io::stderr().write_all(text.as_bytes());
        });
    }));
}

fn save_standard_input() -> Option<PathBuf> {
    let source = STANDARD_INPUT.get()?;
    let mut file = tempfile::Builder::new().prefix("terrace-input-").tempfile().ok()?;
    file.write_all(source.text()).ok()?;
    file.keep().ok().map(|(_, path)| path)
}

fn quoted(word: &str) -> String {
    let is_plain = !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_=./,:+".contains(c));
    if is_plain { word.to_owned() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}

fn report(place: &str, cause: &str, arguments: &[OsString], input: Option<&Path>) -> String {
    let words = arguments.iter().map(|word| quoted(&word.to_string_lossy()));
    let redirection = input.map(|path| format!("< {}", quoted(&path.to_string_lossy())));
    format!(
        "terrace: internal error{place}: {cause}\n\
         This is a bug in Terrace {}. Please report it with the input and this command, which reproduces it:\n  \
         RUST_BACKTRACE=1 {}\n",
        env!("CARGO_PKG_VERSION"),
        words.chain(redirection).collect::<Vec<_>>().join(" ")
    )
}

#[test]
fn the_report_has_a_command_to_paste() {
    let arguments = ["terrace", "opt", "--canonicalize=top-down max-iterations=1", "it's"].map(OsString::from);
    let text = report(" at a.rs:1", "oops", &arguments, Some(Path::new("saved")));
    assert!(text.starts_with("terrace: internal error at a.rs:1: oops\n"), "{text}");
    assert!(text.ends_with("terrace opt '--canonicalize=top-down max-iterations=1' 'it'\\''s' < saved\n"), "{text}");
}
