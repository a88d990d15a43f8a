//! A word of a `RUN:` line: lit's path substitutions in it, and its wildcards.
//!
//! Paths are filled in after a line is split into words, so that a path stays one word.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

/// What substitutions stand for in one test. Each path is absolute.
pub(super) struct Paths<'a> {
    pub test: &'a Path,
    pub scratch: &'a Path,
    pub current: &'a Path,
}

/// What is made of a path.
#[derive(Clone, Copy)]
enum Form {
    Whole,
    /// With its links resolved.
    Real,
    /// Less its leading `/`.
    Relative,
    /// Escaped for the right-hand side of `s@a@b@` in sed.
    Replacement,
    Name,
}

#[derive(Clone)]
enum Piece {
    Text {
        text: String,
        is_quoted: bool,
    },
    /// By its letter, as in `%s`.
    Path(char, Form),
    /// `%{readfile:NAME}`.
    Contents(Vec<Piece>),
}

#[derive(Clone, Default)]
pub(super) struct Word {
    /// As it is written, less its quotes.
    pub text: String,
    pieces: Vec<Piece>,
}

fn text(text: &str, is_quoted: bool) -> Piece {
    Piece::Text { text: text.to_owned(), is_quoted }
}

/// The letter of a path, if `name` is one. A `/` before it asks for forward slashes, which all paths have.
fn path_letter(name: &str) -> Option<char> {
    name.strip_prefix('/').unwrap_or(name).parse().ok().filter(|&letter| "sSptT".contains(letter))
}

/// What `%{name}` stands for.
fn braced(name: &str) -> Result<Piece, String> {
    if let Some(file) = name.strip_prefix("readfile:").filter(|file| !file.contains("readfile:")) {
        return pieces(file, true).map(Piece::Contents);
    }
    let path = |letter, form| path_letter(letter).map(|letter| Piece::Path(letter, form));
    let piece = match (name, name.split_once(':')) {
        ("pathsep", _) => Some(text(":", true)),
        ("fs-sep" | "fs-src-root" | "fs-tmp-root", _) => Some(text("/", true)),
        ("s:basename" | "t:stem", _) => path("s", Form::Name),
        (_, Some((letter, "real"))) => path(letter, Form::Real),
        (_, Some((letter, "regex_replacement"))) => path(letter, Form::Replacement),
        _ => None,
    };
    piece.ok_or_else(|| format!("the substitution '%{{{name}}}' is not defined"))
}

/// The substitution that `rest` starts, after a `%`, and its length.
fn substitution(rest: &str, is_quoted: bool) -> Result<(Piece, usize), String> {
    if rest.starts_with('%') {
        return Ok((text("%", true), 1));
    }
    if let Some(inside) = rest.strip_prefix('{') {
        let mut depth = 0;
        for (at, next) in inside.char_indices() {
            match next {
                '{' => depth += 1,
                '}' if depth == 0 => return Ok((braced(&inside[..at])?, at + 2)),
                '}' => depth -= 1,
                _ => {}
            }
        }
        return Err("a '%{' is not closed".into());
    }
    if rest.starts_with("basename_t") {
        return Ok((Piece::Path('s', Form::Name), "basename_t".len()));
    }
    let start = usize::from(rest.starts_with(['/', ':']));
    let end =
        rest[start..].find(|c: char| !c.is_ascii_alphanumeric() && c != '_').map_or(rest.len(), |end| start + end);
    let name = &rest[start..end];
    let letter = name.get(..1).and_then(path_letter);
    match letter {
        // Tests name their files `%tout` or `%s2`, but `%shlibext` is a name of its own.
        Some(letter) if letter == 't' || !name[1..].starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') => {
            Ok((Piece::Path(letter, if rest.starts_with(':') { Form::Relative } else { Form::Whole }), start + 1))
        }
        // In quotes it is text for the command, such as a value's name or a format.
        None if is_quoted => Ok((text("%", true), 0)),
        None if !name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') && !rest.starts_with(['(', '}']) => {
            Ok((text("%", true), 0))
        }
        _ => {
            let shown = if name.is_empty() { rest } else { &rest[..end] };
            Err(format!("the substitution '%{shown}' is not defined; write '%%' for a '%'"))
        }
    }
}

fn pieces(mut rest: &str, is_quoted: bool) -> Result<Vec<Piece>, String> {
    let mut pieces = Vec::new();
    while let Some((before, after)) = rest.split_once('%') {
        let (piece, length) = substitution(after, is_quoted)?;
        pieces.extend([text(before, is_quoted), piece]);
        rest = &after[length..];
    }
    pieces.push(text(rest, is_quoted));
    Ok(pieces)
}

impl Paths<'_> {
    fn get(&self, letter: char, form: Form) -> OsString {
        let name = self.test.file_name().unwrap_or_default();
        let path = match letter {
            's' => self.test.to_owned(),
            't' => self.scratch.join(name).with_added_extension("tmp"),
            'T' => self.scratch.to_owned(),
            _ => self.test.parent().unwrap_or(self.test).to_owned(),
        };
        // `%t` need not exist yet.
        let in_real_folder = |_| {
            Ok::<_, std::io::Error>(
                path.parent().unwrap_or(&path).canonicalize()?.join(path.file_name().unwrap_or_default()),
            )
        };
        match form {
            Form::Whole => path.into(),
            Form::Real => path.canonicalize().or_else(in_real_folder).unwrap_or_else(|_| path.clone()).into(),
            Form::Relative => path.strip_prefix("/").unwrap_or(&path).into(),
            Form::Replacement => path.to_string_lossy().replace('@', r"\@").replace('&', r"\&").into(),
            Form::Name => name.into(),
        }
    }

    fn fill(&self, piece: &Piece) -> Result<OsString, String> {
        match *piece {
            Piece::Text { ref text, .. } => Ok(text.into()),
            Piece::Path(letter, form) => Ok(self.get(letter, form)),
            Piece::Contents(ref name) => Ok(OsString::from_vec(super::read(&self.current.join(self.fill_all(name)?))?)),
        }
    }

    fn fill_all(&self, pieces: &[Piece]) -> Result<OsString, String> {
        pieces.iter().map(|piece| self.fill(piece)).collect()
    }
}

impl Word {
    /// Adds a stretch that is all inside quotes, or all outside.
    pub fn push(&mut self, stretch: &str, is_quoted: bool) -> Result<(), String> {
        self.text += stretch;
        self.pieces.extend(pieces(stretch, is_quoted)?);
        Ok(())
    }

    /// The files that it matches, in order. With no wildcard or no match, it stands for itself.
    pub fn expand(&self, paths: &Paths<'_>) -> Result<Vec<OsString>, String> {
        let literal = paths.fill_all(&self.pieces)?;
        let is_wild =
            |piece: &Piece| matches!(piece, Piece::Text { text, is_quoted: false } if text.contains(['*', '?', '[']));
        if !self.pieces.iter().any(is_wild) {
            return Ok(vec![literal]);
        }
        let base = if Path::new(&literal).is_absolute() { PathBuf::new() } else { paths.current.join("") };
        let mut pattern = glob::Pattern::escape(&base.to_string_lossy());
        for piece in &self.pieces {
            let text = paths.fill(piece)?.to_string_lossy().into_owned();
            pattern += &if is_wild(piece) { text } else { glob::Pattern::escape(&text) };
        }
        // To the crate, but not to a shell, `**` crosses folders.
        while pattern.contains("**") {
            pattern = pattern.replace("**", "*");
        }
        let options = glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
        let found = glob::glob_with(&pattern, options).into_iter().flatten().flatten();
        let files: Vec<OsString> = found.map(|file| file.strip_prefix(&base).unwrap_or(&file).into()).collect();
        Ok(if files.is_empty() { vec![literal] } else { files })
    }
}
