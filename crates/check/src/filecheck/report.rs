//! Explaining failures: the directive, its variables, the closest line and the input around.

use std::collections::BTreeMap;
use std::fmt::Write;

use super::directives::Directive;
use super::matching::{Failure, Outcome};
use super::text::shortened;
use super::{Checks, Text};

/// When the input is shown.
#[derive(Clone, Copy, Default, PartialEq, Eq, Debug)]
pub enum Dump {
    /// All of it.
    Always,
    /// The lines around each failure.
    #[default]
    Fail,
    Never,
}

/// How many lines are searched for the closest one.
const LINES_COMPARED: usize = 2000;

pub(super) fn describe(checks: &Checks, input: &Text, outcome: &Outcome<'_>) -> String {
    let (mut out, mut marks) = (String::new(), Vec::new());
    for failure in &outcome.failures {
        let Failure { directive, message, searched, found, variables } = failure;
        let headline = format!("{}: {message}", directive.name);
        out += &directive
            .offset
            .map_or_else(|| format!("error: {headline}\n"), |offset| checks.file.point_at(offset, "error", &headline));
        for (name, value) in directive.pattern.substitutions(variables) {
            _ = writeln!(out, "note: with \"{name}\" equal to {value:?}");
        }
        let start =
            searched.start + input.bytes[searched.clone()].iter().take_while(|byte| byte.is_ascii_whitespace()).count();
        let notes = [
            Some((start, "scanning from here")),
            found.as_ref().map(|found| (found.start, "found here")),
            closest(input, failure),
        ];
        for (offset, note) in notes.into_iter().flatten() {
            out += &input.point_at(offset, "note", note);
            marks.push((offset, format!("{}: {note}", label(checks, directive))));
        }
    }
    if checks.options.dump == Dump::Always || (checks.options.dump == Dump::Fail && !marks.is_empty()) {
        dump(checks, input, outcome, marks, &mut out);
    }
    out
}

fn label(checks: &Checks, directive: &Directive) -> String {
    directive.offset.map_or_else(
        || directive.name.clone(),
        |offset| format!("{} on line {}", directive.name, checks.file.line_number(offset)),
    )
}

/// The searched line that shares the most with the pattern, if that is at least half.
fn closest(input: &Text, failure: &Failure<'_>) -> Option<(usize, &'static str)> {
    let wanted = Some(failure.directive.pattern.outline(&failure.variables))
        .filter(|wanted| wanted.len() > 1 && failure.found.is_none())?;
    let pairs: foldhash::HashSet<&[u8]> = wanted.windows(2).collect();
    let mut offset = failure.searched.start;
    let lines = input.bytes[failure.searched.clone()].split_inclusive(|&byte| byte == b'\n').take(LINES_COMPARED);
    let scored = lines.map(|line| {
        let shared: foldhash::HashSet<&[u8]> = line.windows(2).filter(|pair| pairs.contains(pair)).collect();
        offset += line.len();
        (std::cmp::Reverse(shared.len()), offset - line.trim_ascii_start().len())
    });
    scored
        .min()
        .filter(|(shared, _)| 2 * shared.0 >= pairs.len())
        .map(|(_, offset)| (offset, "possible intended match here"))
}

fn dump(checks: &Checks, input: &Text, outcome: &Outcome<'_>, marks: Vec<(usize, String)>, out: &mut String) {
    let starts: Vec<usize> = [0].into_iter().chain(memchr::memchr_iter(b'\n', &input.bytes).map(|at| at + 1)).collect();
    let line_of = |offset: usize| starts.partition_point(|&start| start <= offset) - 1;
    let marked: Vec<usize> = marks.iter().map(|mark| line_of(mark.0)).collect();
    let is_shown = |line: usize| {
        checks.options.dump == Dump::Always
            || marked.iter().any(|mark| mark.abs_diff(line) <= checks.options.context_lines)
    };
    let matched = outcome
        .matches
        .iter()
        .filter(|found| is_shown(line_of(found.1)))
        .map(|&(directive, at)| (at, format!("{}: matched", label(checks, directive))));
    let mut notes: BTreeMap<usize, Vec<(usize, String)>> = BTreeMap::new();
    matched.chain(marks).for_each(|note| notes.entry(line_of(note.0)).or_default().push(note));
    _ = writeln!(out, "\nInput was:\n<<<<<<");
    for (index, line) in input.bytes.split(|&byte| byte == b'\n').enumerate() {
        if is_shown(index) {
            _ = writeln!(out, "{:>6}: {}", index + 1, shortened(line));
        } else if index == 0 || is_shown(index - 1) {
            _ = writeln!(out, "     ...");
        }
        for (offset, note) in notes.get(&index).into_iter().flatten() {
            _ = writeln!(out, "{:width$}^ {note}", "", width = 8 + (offset - starts[index]).min(200));
        }
    }
    _ = writeln!(out, ">>>>>>");
}
