//! Running the directives over the input.

use std::ops::Range;

use super::Checks;
use super::directives::{Directive, Kind, Step};
use super::variables::Variables;

pub(super) struct Failure<'a> {
    pub directive: &'a Directive,
    pub message: String,
    /// The input that was searched.
    pub searched: Range<usize>,
    /// A match that was unwanted, or in the wrong place.
    pub found: Option<Range<usize>>,
    /// The variables as they were.
    pub variables: Variables,
}

#[derive(Default)]
pub(super) struct Outcome<'a> {
    /// Each directive that matched, and where.
    pub matches: Vec<(&'a Directive, usize)>,
    pub failures: Vec<Failure<'a>>,
}

struct Run<'a, 'i> {
    checks: &'a Checks,
    input: &'i [u8],
    variables: Variables,
    outcome: Outcome<'a>,
}

/// Labels divide the input first. A failure then ends only its own part.
pub(super) fn run<'a>(checks: &'a Checks, input: &[u8]) -> Outcome<'a> {
    let mut run = Run { checks, input, variables: checks.variables.clone(), outcome: Outcome::default() };
    let label_of = |step: &'a Step| step.anchor.as_ref().filter(|anchor| anchor.kind == Kind::Label);
    let mut start = 0;
    for (index, steps) in checks
        .steps
        .split_inclusive(|step| step.anchor.as_ref().is_some_and(|anchor| anchor.kind == Kind::Label))
        .enumerate()
    {
        let end = match steps.last().and_then(label_of).map(|label| run.expect(label, start..input.len())) {
            Some(None) => break,
            Some(Some(found)) => found.end,
            None => input.len(),
        };
        if index > 0 && checks.options.enable_var_scope {
            run.variables.clear_locals();
        }
        steps.iter().try_fold(start, |position, step| run.step(step, position..end));
        start = end;
    }
    run.outcome
}

/// CR and LF each end a line, and so does either followed by the other.
fn line_breaks(text: &[u8]) -> usize {
    let (mut count, mut pairs_with) = (0, None);
    for at in memchr::memchr2_iter(b'\n', b'\r', text) {
        let is_second = pairs_with.take() == Some((at, text[at]));
        if !is_second {
            (count, pairs_with) = (count + 1, Some((at + 1, text[at] ^ b'\n' ^ b'\r')));
        }
    }
    count
}

impl<'a> Run<'a, '_> {
    fn fail<T>(
        &mut self,
        directive: &'a Directive,
        message: String,
        searched: Range<usize>,
        found: Option<Range<usize>>,
    ) -> Option<T> {
        self.outcome.failures.push(Failure { directive, message, searched, found, variables: self.variables.clone() });
        None
    }

    /// `None` if the pattern cannot be looked for, which is a failure.
    fn find(&mut self, directive: &'a Directive, within: Range<usize>) -> Option<Option<Range<usize>>> {
        match directive.pattern.find(&self.input[within.clone()], &mut self.variables) {
            Ok(found) => Some(found.map(|found| within.start + found.start..within.start + found.end)),
            Err(message) => self.fail(directive, message, within, None),
        }
    }

    fn expect(&mut self, directive: &'a Directive, within: Range<usize>) -> Option<Range<usize>> {
        self.find(directive, within.clone())?
            .or_else(|| self.fail(directive, "expected string not found in input".into(), within, None))
    }

    fn exclude(&mut self, directives: &[&'a Directive], within: Range<usize>) -> Option<()> {
        let failures = self.outcome.failures.len();
        for &directive in directives {
            if let Some(found @ Some(_)) = self.find(directive, within.clone()) {
                self.fail::<()>(directive, "excluded string found in input".into(), within.clone(), found);
            }
        }
        (self.outcome.failures.len() == failures).then_some(())
    }

    /// Returns where the next step starts.
    fn step(&mut self, step: &'a Step, Range { mut start, end }: Range<usize>) -> Option<usize> {
        let mut excluded: Vec<&Directive> = self.checks.implicit_nots.iter().collect();
        for group in step.before.chunk_by(|a, b| a.kind == b.kind) {
            if group[0].kind == Kind::Not {
                excluded.extend(group);
                continue;
            }
            let matched = self.unordered(group, start..end)?;
            self.exclude(&std::mem::take(&mut excluded), start..matched.start)?;
            start = matched.end;
        }
        let matched = step.anchor.as_ref().map_or(Some(end..end), |anchor| self.anchor(anchor, start..end))?;
        self.exclude(&excluded, start..matched.start).map(|()| matched.end)
    }

    fn anchor(&mut self, directive: &'a Directive, within: Range<usize>) -> Option<Range<usize>> {
        let mut matched = self.expect(directive, within.clone())?;
        // The pattern for an empty line takes the newline before it too.
        matched.start += usize::from(directive.kind == Kind::Empty);
        let complaint = match directive.kind {
            Kind::Plain(count) => {
                for _ in 1..count {
                    matched.end = self.expect(directive, matched.end..within.end)?.end;
                }
                None
            }
            Kind::Label | Kind::Not | Kind::Dag => None,
            kind => match (kind, line_breaks(&self.input[within.start..matched.start])) {
                (Kind::Same, 0) | (Kind::Next | Kind::Empty, 1) => None,
                (Kind::Same, _) => Some("is not on the same line as the previous match"),
                (_, 0) => Some("is on the same line as the previous match"),
                _ => Some("is not on the line after the previous match"),
            },
        };
        if let Some(complaint) = complaint {
            return self.fail(directive, complaint.into(), within, Some(matched));
        }
        self.outcome.matches.push((directive, matched.start));
        Some(matched)
    }

    /// Matches a group of `-DAG` directives with no overlaps. Returns the span of them all.
    fn unordered(&mut self, group: &'a [Directive], within: Range<usize>) -> Option<Range<usize>> {
        let mut taken: Vec<Range<usize>> = Vec::new();
        for directive in group {
            let mut from = within.start;
            loop {
                let found = self.expect(directive, from..within.end)?;
                let place = taken.partition_point(|other| other.end <= found.start);
                match taken.get(place).filter(|other| other.start < found.end && !self.checks.options.allow_dag_overlap)
                {
                    Some(other) => from = other.end,
                    None => {
                        self.outcome.matches.push((directive, found.start));
                        break taken.insert(place, found);
                    }
                }
            }
        }
        taken.into_iter().reduce(|all, one| all.start.min(one.start)..all.end.max(one.end))
    }
}
