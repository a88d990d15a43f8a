//! Errors that stand on their own, apart from the module that they are about.

use std::fmt;

use terrace_ir::{Context, Diagnostic};

/// Why a step failed. It displays as the `terrace` command would report it, with the source line and any notes.
///
/// ```
/// use terrace::{Compiler, ErrorKind};
///
/// let error = Compiler::new().parse("bad.mlir", "\n  arith.addj").unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::Parse);
/// assert_eq!(error.position().unwrap().to_string(), "bad.mlir:2:3");
/// assert!(error.message().contains("'arith.addj'"));
/// ```
#[derive(Clone, Debug)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    position: Option<Position>,
    report: String,
}

/// The step that failed.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The text is not MLIR that Terrace reads.
    Parse,
    /// An op breaks a rule of its dialect.
    Verify,
    /// An option or a pipeline is wrong.
    Options,
    /// A pass, or a closure that was building or editing, gave an error.
    Transform,
    /// An op cannot be lowered, exported or compiled.
    Lower,
}

/// A place in a source.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
#[non_exhaustive]
pub struct Position {
    /// The name that the source was given, or the file that a `loc(...)` names.
    pub file: String,
    /// Counted from 1.
    pub line: u32,
    /// In bytes, counted from 1.
    pub column: u32,
}

impl Error {
    pub(super) fn new(kind: ErrorKind, context: &Context, diagnostic: &Diagnostic) -> Error {
        let place = diagnostic.loc.and_then(|loc| context.file_position(loc));
        Error {
            kind,
            message: diagnostic.message.clone(),
            position: place.map(|at| Position { file: at.file.to_string(), line: at.start.0, column: at.start.1 }),
            report: context.render(diagnostic),
        }
    }

    /// The step that failed.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// What is wrong, with no place and no notes. The wording may change between releases.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// Where it is wrong, unless that is in no source.
    pub fn position(&self) -> Option<&Position> {
        self.position.as_ref()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.report.trim_end())
    }
}

impl std::error::Error for Error {}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

/// Runs a step of the inner crates, on a stack that no input can overflow. `context` owns the large constants that
/// the step makes.
pub(super) fn step<T>(
    kind: ErrorKind,
    context: &Context,
    work: impl FnOnce() -> terrace_ir::Result<T>,
) -> Result<T, Error> {
    context
        .own_constants(|| terrace_ir::with_deep_stack(work))
        .map_err(|diagnostic| Error::new(kind, context, &diagnostic))
}
