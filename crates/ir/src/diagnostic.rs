//! Errors, warnings and notes, and where they point.

use std::fmt;

use crate::Loc;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Severity {
    Error,
    Warning,
    Note,
    Remark,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Note => "note",
            Severity::Remark => "remark",
        })
    }
}

/// A message about the input, at a [`Loc`]. The step that it ends gives it a file and a line.
#[derive(Clone, Debug)]
pub struct Diagnostic {
    #[doc(hidden)]
    pub severity: Severity,
    /// `None` until a caller that knows the op at fault fills it in.
    #[doc(hidden)]
    pub loc: Option<Loc>,
    #[doc(hidden)]
    pub message: String,
    /// Notes, and further errors found in the same step.
    #[doc(hidden)]
    pub related: Vec<Diagnostic>,
}

/// Boxed, so that a `Result` stays small on the path that succeeds.
pub type Error = Box<Diagnostic>;
/// The result of a verifier, a parser, a pass or a conversion. [`bail!`](crate::bail) makes its error.
pub type Result<T = (), E = Error> = std::result::Result<T, E>;

impl Diagnostic {
    #[doc(hidden)]
    #[cold]
    pub fn new(severity: Severity, loc: Option<Loc>, message: impl Into<String>) -> Error {
        Box::new(Diagnostic { severity, loc, message: message.into(), related: Vec::new() })
    }

    /// An error at `loc`.
    pub fn error(loc: Loc, message: impl Into<String>) -> Error {
        Diagnostic::new(Severity::Error, Some(loc), message)
    }

    /// An error that the verifier or a driver will place at the op being handled.
    #[doc(hidden)]
    pub fn unplaced(message: impl Into<String>) -> Error {
        Diagnostic::new(Severity::Error, None, message)
    }

    /// Adds a note at `loc`.
    pub fn with_note(mut self: Box<Self>, loc: Loc, message: impl Into<String>) -> Error {
        self.related.push(*Diagnostic::new(Severity::Note, Some(loc), message));
        self
    }

    /// Places the error at `loc`, unless it has a place already.
    pub fn or_at(mut self: Box<Self>, loc: Loc) -> Error {
        self.loc.get_or_insert(loc);
        self
    }
}

/// Returns an error about the op being handled, formatted as by `format!`.
#[macro_export]
macro_rules! bail {
    ($($message:tt)+) => {
        return Err($crate::Diagnostic::unplaced(format!($($message)+)).into())
    };
}

/// Returns an error about the op being handled unless the condition holds.
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            $crate::bail!($($message)+);
        }
    };
}

/// `; did you mean 'x'?` for the candidate nearest to a misspelt word, or nothing.
pub fn suggestion<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    let most = (word.len() / 4).clamp(1, 3);
    let close = candidates.into_iter().filter(|candidate| candidate.len().abs_diff(word.len()) <= most);
    match close.map(|candidate| (strsim::osa_distance(word, candidate), candidate)).min() {
        Some((distance, nearest)) if distance <= most => format!("; did you mean '{nearest}'?"),
        _ => String::new(),
    }
}
