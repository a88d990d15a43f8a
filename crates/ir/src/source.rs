//! Input text, and the way from locations to its lines.

use std::fmt::Write;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use crate::{Blob, Context, Diagnostic, FileRange, Loc, LocKind, Name};

/// A named piece of input. Parts of a split file share it, and so keep their line numbers.
pub struct Source {
    name: Name,
    text: Arc<Vec<u8>>,
    line_starts: OnceLock<Vec<usize>>,
}

const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

/// How much of a long line a diagnostic shows on each side of the caret.
const SHOWN_COLUMNS: usize = 200;

impl Source {
    /// How a file of MLIR bytecode starts.
    pub const BYTECODE_MAGIC: &[u8] = b"ML\xEFR";

    pub fn new(name: impl AsRef<[u8]>, text: impl Into<Vec<u8>>) -> Arc<Source> {
        let mut text = text.into();
        if text.starts_with(BYTE_ORDER_MARK) {
            text.drain(..BYTE_ORDER_MARK.len());
        }
        Arc::new(Source { name: Name::new(name), text: Arc::new(text), line_starts: OnceLock::new() })
    }

    pub fn name(&self) -> Name {
        self.name
    }

    pub fn text(&self) -> &[u8] {
        &self.text
    }

    pub fn is_bytecode(&self) -> bool {
        self.text.starts_with(Source::BYTECODE_MAGIC)
    }

    /// The bytes in `range`, with no copy. They keep the whole source alive.
    pub fn share(&self, range: Range<usize>) -> Arc<Blob> {
        Arc::new(Blob::within(&self.text, range))
    }

    fn line_starts(&self) -> &[usize] {
        let after_newlines = memchr::memchr_iter(b'\n', &self.text).map(|at| at + 1);
        self.line_starts.get_or_init(|| [0].into_iter().chain(after_newlines).collect())
    }

    /// The line and column of a byte.
    pub fn position(&self, offset: usize) -> FileRange {
        let line = self.line_starts().partition_point(|&start| start <= offset);
        let point = (line as u32, (offset - self.line_starts()[line - 1] + 1) as u32);
        FileRange { file: self.name, start: point, end: point }
    }

    fn line(&self, number: u32) -> Option<&[u8]> {
        if self.is_bytecode() {
            return None;
        }
        let start = *self.line_starts().get((number as usize).checked_sub(1)?)?;
        let end = self.line_starts().get(number as usize).copied().unwrap_or(self.text.len());
        Some(self.text[start..end].trim_ascii_end())
    }
}

/// A source as a context holds it: its bytes have the locations in `offsets`.
pub(crate) struct Loaded {
    pub offsets: Range<u32>,
    pub source: Arc<Source>,
}

/// The places that a file of bytecode lists. They have the locations from `first` on.
pub(crate) struct Places {
    pub first: u32,
    pub ranges: Vec<FileRange>,
}

#[doc(hidden)]
impl Context {
    /// The location of a byte of a text that is not MLIR, for a diagnostic that shows its line.
    pub fn location_in(&self, source: &Arc<Source>, offset: usize) -> Loc {
        // A text that is too long to load still has lines and columns.
        _ = self.load(source);
        Loc::new(LocKind::File(source.position(offset)))
    }

    /// What `loc` is, with a line and column in place of an offset.
    pub fn resolve(&self, loc: Loc) -> LocKind<'static> {
        let LocKind::Offset(offset) = loc.kind() else { return loc.kind() };
        if let Some(held) = self.sources().find(|loaded| loaded.offsets.contains(&offset)) {
            return LocKind::File(held.source.position((offset - held.offsets.start) as usize));
        }
        let listed = |(_, places): (_, &Places)| places.ranges.get(offset.checked_sub(places.first)? as usize).copied();
        self.places.iter().find_map(listed).map_or(LocKind::Unknown, LocKind::File)
    }

    /// The first place in a file that `loc` names.
    pub fn file_position(&self, loc: Loc) -> Option<FileRange> {
        let mut seen = foldhash::HashSet::default();
        let mut pending = vec![loc];
        while let Some(loc) = pending.pop() {
            match self.resolve(loc) {
                LocKind::File(range) => return Some(range),
                kind => pending.extend(kind.children().into_iter().rev().filter(|&child| seen.insert(child))),
            }
        }
        None
    }

    /// `file:line:col: ` to start a message of the running program, or nothing if `loc` is in no file.
    pub fn place(&self, loc: Loc) -> String {
        self.file_position(loc).map(|at| format!("{}:{}:{}: ", at.file, at.start.0, at.start.1)).unwrap_or_default()
    }

    /// `file:line:col: error: message`, the source line and a caret; then the same for each note.
    pub fn render(&self, diagnostic: &Diagnostic) -> String {
        let Diagnostic { severity, loc, message, related } = diagnostic;
        let mut out = String::new();
        match loc.map(|loc| self.file_position(loc)) {
            None => _ = writeln!(out, "{severity}: {message}"),
            Some(None) => _ = writeln!(out, "<unknown>:0: {severity}: {message}"),
            Some(Some(FileRange { file, start: (line, column), .. })) => {
                _ = writeln!(out, "{file}:{line}:{column}: {severity}: {message}");
                let source = self.sources().find(|loaded| loaded.source.name == file);
                if let Some(text) = source.and_then(|loaded| loaded.source.line(line)) {
                    show_line(text, column.saturating_sub(1) as usize, &mut out);
                }
            }
        }
        out.extend(related.iter().map(|related| self.render(related)));
        out
    }
}

fn show_line(line: &[u8], column: usize, out: &mut String) {
    let (before, after) = line.split_at(column.min(line.len()));
    let printable = |bytes| String::from_utf8_lossy(bytes).replace(|c: char| c.is_control() && c != '\t', "\u{FFFD}");
    let before = printable(&before[before.len().saturating_sub(SHOWN_COLUMNS)..]);
    let after = printable(&after[..after.len().min(SHOWN_COLUMNS)]);
    let indent: String = before.chars().map(|c| if c == '\t' { c } else { ' ' }).collect();
    _ = writeln!(out, "{before}{after}\n{indent}^");
}
