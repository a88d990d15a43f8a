//! Carrying the comments of an old text over to its upgrade.
//!
//! Each op of the upgrade has the location of the op that it came from. A comment goes with the op that it stood
//! before, beside or inside, and the comments keep their order, on which `CHECK` lines depend.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;

use terrace_ir::{Body, Context, Loc, PrintOptions, Result, Source, print_to_string};

/// A line and a column in the old text, each from 1.
type Position = (u32, u32);

/// The innermost bracket that is open at a place, if any.
type Nest = Option<Position>;

struct Comment<'a> {
    text: &'a [u8],
    position: Position,
    nest: Nest,
    /// The code before it on its line.
    code: &'a [u8],
    /// The next line with code.
    next_code: &'a [u8],
    precedes_blank_line: bool,
}

/// The comments of an old text, and its brackets.
#[derive(Default)]
struct Outline<'a> {
    comments: Vec<Comment<'a>>,
    /// The nest that starts at each bracket.
    nests: BTreeMap<Position, Nest>,
}

impl<'a> Outline<'a> {
    /// `text` starts at `start` in its file.
    fn of(text: &'a [u8], start: Position) -> Outline<'a> {
        let (mut outline, mut open, mut since_code) = (Outline::default(), Vec::new(), 0);
        for (number, line) in (start.0..).zip(text.split(|&byte| byte == b'\n')) {
            let position = |at: usize| (number, at as u32 + if number == start.0 { start.1 } else { 1 });
            let (mut at, mut is_quoted) = (0, false);
            while at < line.len() && (is_quoted || !line[at..].starts_with(b"//")) {
                match line[at] {
                    b'"' => is_quoted = !is_quoted,
                    b'\\' if is_quoted => at += 1,
                    b'(' | b'[' | b'{' if !is_quoted => {
                        open.push(position(at));
                        outline.nests.insert(position(at), open.last().copied());
                    }
                    b')' | b']' | b'}' if !is_quoted => {
                        open.pop();
                        outline.nests.insert(position(at), open.last().copied());
                    }
                    _ => {}
                }
                at += 1;
            }
            let (code, text) = line.split_at(at.min(line.len()));
            let code = code.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(code).trim_ascii();
            if !code.is_empty() {
                for comment in &mut outline.comments[since_code..] {
                    comment.next_code = code;
                }
                since_code = outline.comments.len();
            }
            if !text.is_empty() {
                let (text, nest) = (text.strip_suffix(b"\r").unwrap_or(text), open.last().copied());
                let position = position(at);
                outline.comments.push(Comment {
                    text,
                    position,
                    nest,
                    code,
                    next_code: b"",
                    precedes_blank_line: false,
                });
            } else if code.is_empty()
                && let Some(last) = outline.comments.last_mut()
            {
                last.precedes_blank_line |= last.position.0 + 1 == number;
            }
        }
        outline
    }

    fn nest_at(&self, position: Position) -> Nest {
        *self.nests.range(..position).next_back()?.1
    }
}

/// Where a comment goes in the new text.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    line: usize,
    /// Whether it ends that line. Otherwise it has a line of its own before it.
    is_trailing: bool,
}

impl Place {
    fn before(line: usize) -> Place {
        Place { line, is_trailing: false }
    }

    fn after_code(line: usize) -> Place {
        Place { line, is_trailing: true }
    }
}

/// The new text, and where each old op went in it.
struct Layout<'a> {
    lines: Vec<&'a str>,
    /// By the nest and position of an old op, the lines on which the first and the last op that came of it start.
    ops: BTreeMap<(Nest, Position), (usize, usize)>,
}

fn indentation(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

fn is_label(line: &str) -> bool {
    line.trim_start().starts_with('^')
}

/// The location of each op in `ir`, in the order of the text.
fn locations(ir: &Body, all: &mut Vec<Loc>) {
    for op in ir.walk(ir.root()) {
        match ir.inner(op) {
            Some(inner) => locations(inner, all),
            None => all.push(ir.loc(op)),
        }
    }
}

impl Layout<'_> {
    /// The last line of the op that starts on line `first`.
    fn end_of(&self, first: usize) -> usize {
        let depth = indentation(self.lines[first]);
        let mut last = first;
        while self.lines[last].ends_with('{') {
            let closes = |line: &&str| indentation(line) == depth && line.trim_start().starts_with('}');
            let Some(distance) = self.lines[last + 1..].iter().position(closes) else { break };
            last += 1 + distance;
        }
        last
    }

    /// `line`, or the line before it if that is a label and the comment belongs to one.
    fn label_or(&self, line: usize, is_for_label: bool) -> usize {
        if is_for_label && line > 0 && is_label(self.lines[line - 1]) { line - 1 } else { line }
    }

    fn place(&self, comment: &Comment<'_>, outline: &Outline<'_>) -> Place {
        let in_nest = |nest: Nest, range: Range<Position>| self.ops.range((nest, range.start)..(nest, range.end));
        let previous = in_nest(comment.nest, (0, 0)..comment.position).next_back();
        let next = in_nest(comment.nest, comment.position..(u32::MAX, 0)).next().map(|(_, lines)| lines.0);
        let (is_trailing, is_on_label) = (!comment.code.is_empty(), comment.code.starts_with(b"^"));
        // The op that opens the bracket around the comment.
        let owner = || {
            let mut bracket = comment.nest?;
            loop {
                let outer = outline.nest_at(bracket);
                if let Some((_, lines)) = in_nest(outer, (0, 0)..bracket).next_back() {
                    return Some(lines.1);
                }
                bracket = outer?;
            }
        };
        match (previous, next) {
            (_, Some(next)) if is_on_label => Place::after_code(self.label_or(next, true)),
            (Some((&(_, (line, _)), &(_, last))), _) if is_trailing && line == comment.position.0 => {
                Place::after_code(last)
            }
            // The line has an op of its own, which the upgrade removed.
            (_, Some(next))
                if comment.code.starts_with(b"%") && comment.code.contains(&b'=') && !comment.code.ends_with(b"{") =>
            {
                Place::before(next)
            }
            (Some((_, &(_, last))), _) if is_trailing => Place::after_code(self.end_of(last)),
            (None, next) if is_trailing && comment.nest.is_some() => match next {
                Some(next) if self.lines[next.saturating_sub(1)].ends_with('{') => Place::after_code(next - 1),
                _ => owner().map_or(Place::before(0), Place::after_code),
            },
            (_, Some(next)) => Place::before(self.label_or(next, comment.next_code.starts_with(b"^"))),
            (Some(_), None) if comment.nest.is_none() => Place::before(self.lines.len()),
            (Some((_, &(_, last))), None) => Place::before(self.end_of(last) + 1),
            (None, None) => match owner() {
                Some(line) if comment.nest.is_some() && self.end_of(line) == line + 1 => Place::before(line + 1),
                line => Place::before(line.unwrap_or(0)),
            },
        }
    }

    /// The text, with each of `comments` at its place. The places must be in order.
    fn write(&self, comments: &[(Place, &Comment<'_>)]) -> Vec<u8> {
        let (mut out, mut comments) = (Vec::new(), comments.iter().peekable());
        for number in 0..=self.lines.len() {
            let line = self.lines.get(number).copied().unwrap_or_default();
            let depth = indentation(line) + if line.trim_start().starts_with('}') { 2 } else { 0 };
            while let Some((_, comment)) = comments.next_if(|(place, _)| *place == Place::before(number)) {
                out.extend([" ".repeat(depth).as_bytes(), comment.text, b"\n"].concat());
                if comment.precedes_blank_line && (number < self.lines.len() || comments.peek().is_some()) {
                    out.push(b'\n');
                }
            }
            if let Some((_, comment)) = comments.next_if(|(place, _)| *place == Place::after_code(number)) {
                // The printer's own comment, on a block's predecessors, makes way.
                let code = line.rsplit_once("  // ").filter(|_| is_label(line)).map_or(line, |(code, _)| code);
                out.extend([code.as_bytes(), b"  ", comment.text, b"\n"].concat());
            } else if number < self.lines.len() {
                out.extend([line.as_bytes(), b"\n"].concat());
            }
        }
        out
    }
}

/// How many of the first `comments` stay at the top of the file: those before the `first_op`, less a later paragraph
/// that touches it.
fn count_heading(comments: &[Comment<'_>], first_op: Position) -> usize {
    let leading = comments.iter().take_while(|comment| comment.position < first_op).count();
    let is_alias = |code: &[u8]| matches!(code, [b'#' | b'!', ..]);
    let ends_heading =
        |comment: &Comment<'_>| comment.precedes_blank_line || is_alias(comment.next_code) || is_alias(comment.code);
    comments[..leading].iter().rposition(ends_heading).map_or(leading, |last| last + 1)
}

/// The text of `ir`, which is the upgrade of `range` in `source`, with the comments that were there.
///
/// `context` keeps names, and `scratch` is a new one with the same dialects.
pub fn print_with_comments(
    context: &Context,
    scratch: &Context,
    ir: &Body,
    source: &Arc<Source>,
    range: Range<usize>,
) -> Result<Vec<u8>> {
    let (old, start) = (&source.text()[range.clone()], source.position(range.start).start);
    let (outline, new) = (Outline::of(old, start), print_to_string(context, ir, PrintOptions::default()));
    if outline.comments.is_empty() {
        return Ok(new.into_bytes());
    }
    // Reading the new text tells on which line each op is.
    let (mut origins, mut places) = (Vec::new(), Vec::new());
    locations(ir, &mut origins);
    locations(&terrace_ir::parse(scratch, &Source::new("<upgraded>", new.clone()))?, &mut places);
    let mut layout = Layout { lines: new.lines().collect(), ops: BTreeMap::new() };
    let mut seen = BTreeSet::new();
    for (&origin, &place) in origins.iter().zip(&places) {
        let (Some(origin), Some(place)) = (context.file_position(origin), scratch.file_position(place)) else {
            continue;
        };
        // An implicit module is on line 0, and an implicit terminator is where its parent is.
        if origin.start.0 == 0 || place.start.0 == 0 || !seen.insert(place.start) {
            continue;
        }
        let line = place.start.0 as usize - 1;
        let lines = layout.ops.entry((outline.nest_at(origin.start), origin.start)).or_insert((line, line));
        // The ops inside one that came of the same old op do not count.
        if indentation(layout.lines[line]) == indentation(layout.lines[lines.0]) {
            lines.1 = line;
        }
    }
    let first_op = layout.ops.keys().map(|&(_, position)| position).min().unwrap_or((u32::MAX, 0));
    let heading = count_heading(&outline.comments, first_op);
    let (mut placed, mut earliest) = (Vec::new(), Place::before(0));
    for (index, comment) in outline.comments.iter().enumerate() {
        let place = if index < heading { earliest } else { layout.place(comment, &outline).max(earliest) };
        earliest = if place.is_trailing { Place::before(place.line + 1) } else { place };
        placed.push((place, comment));
    }
    Ok(layout.write(&placed))
}
