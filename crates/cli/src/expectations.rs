//! `--verify-diagnostics`: comparing diagnostics with `// expected-error {{...}}` comments.

use std::ops::Range;

use regex::Regex;
use terrace_ir::{Context, Diagnostic, FileRange, Loc, LocKind, Severity, Source};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Strictness {
    /// Every diagnostic must be expected
    All,
    /// Other diagnostics are ignored
    OnlyExpected,
}

struct Expectation {
    severity: Severity,
    /// `None` for a diagnostic with no place.
    line: Option<u32>,
    text: String,
    pattern: Result<Regex, regex::Error>,
    written_at: Loc,
    is_met: bool,
}

/// The text as a regex. With `-re`, what it has in `{{ }}` is one already.
fn pattern(text: &str, has_regexes: bool) -> Result<Regex, regex::Error> {
    let (mut pattern, mut rest) = (String::new(), text);
    while let Some((literal, (inner, after))) = rest
        .split_once("{{")
        .and_then(|(literal, rest)| Some((literal, rest.split_once("}}")?)))
        .filter(|_| has_regexes)
    {
        pattern += &format!("{}(?:{inner})", regex::escape(literal));
        rest = after;
    }
    Regex::new(&(pattern + &regex::escape(rest)))
}

fn expectations(source: &Source, part: Range<usize>) -> Vec<Expectation> {
    let comment = Regex::new(
        r"expected-(error|note|remark|warning)(-re)? *(?:@([+-][0-9]+|above|below|unknown))? *\{\{(.*)\}\}\s*$",
    )
    .expect("a valid regex");
    let first_line = source.position(part.start).start.0;
    let text = String::from_utf8_lossy(&source.text()[part]);
    let lines: Vec<_> = text.lines().map(|line| comment.captures(line)).collect();
    let expectation = |(index, captures): (usize, &Option<regex::Captures<'_>>)| {
        let captures = captures.as_ref()?;
        let is_code = |&other: &usize| lines[other].is_none();
        let target = match captures.get(3).map(|designator| designator.as_str()) {
            None => Some(index),
            Some("unknown") => None,
            Some("above") => (0..index).rev().find(is_code),
            Some("below") => (index..lines.len()).find(is_code),
            Some(offset) => offset.parse().ok().and_then(|offset| index.checked_add_signed(offset)),
        };
        let at = (first_line + index as u32, captures.get_match().start() as u32 + 1);
        Some(Expectation {
            severity: [Severity::Error, Severity::Note, Severity::Remark, Severity::Warning]
                .into_iter()
                .find(|severity| severity.to_string() == captures[1])?,
            line: target.map(|target| first_line.saturating_add(target as u32)),
            text: captures[4].to_owned(),
            pattern: pattern(&captures[4], captures.get(2).is_some()),
            written_at: Loc::new(LocKind::File(FileRange { file: source.name(), start: at, end: at })),
            is_met: false,
        })
    };
    lines.iter().enumerate().filter_map(expectation).collect()
}

/// An error for each diagnostic that `part` does not expect, and for each expectation left unmet.
pub fn check(
    context: &Context,
    source: &Source,
    part: Range<usize>,
    diagnostics: &[Diagnostic],
    strictness: Strictness,
) -> Vec<Diagnostic> {
    let mut expected = expectations(source, part);
    let mut errors = Vec::new();
    for diagnostic in diagnostics.iter().flat_map(|diagnostic| [diagnostic].into_iter().chain(&diagnostic.related)) {
        let Diagnostic { severity, loc, message, .. } = diagnostic;
        let line = loc.and_then(|loc| context.file_position(loc)).map(|position| position.start.0);
        let fits = |expectation: &&mut Expectation| {
            (expectation.line, expectation.severity) == (line, *severity)
                && expectation.pattern.as_ref().is_ok_and(|pattern| pattern.is_match(message))
        };
        match expected.iter_mut().filter(fits).min_by_key(|expectation| expectation.is_met) {
            Some(expectation) => expectation.is_met = true,
            None if strictness == Strictness::All => {
                errors.push(*Diagnostic::new(Severity::Error, *loc, format!("unexpected {severity}: {message}")))
            }
            None => {}
        }
    }
    for Expectation { severity, text, pattern, written_at, .. } in
        expected.iter().filter(|expectation| !expectation.is_met)
    {
        let message = match pattern {
            Ok(_) => format!("expected {severity} \"{text}\" was not produced"),
            Err(error) => format!("invalid regex: {error}"),
        };
        errors.push(*Diagnostic::error(*written_at, message));
    }
    errors
}
