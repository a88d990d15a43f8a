//! Matching a row of literals, regexes and back-references, and finding what each part matched.

use std::borrow::Cow;
use std::ops::Range;

use foldhash::HashSet;
use memchr::memmem::Finder;

use super::simulate::Simulation;
use super::{Program, State, byte_state};
use crate::filecheck::text::line_around;

pub enum Part<'a> {
    Literal(Cow<'a, [u8]>),
    Regex(&'a [State]),
    /// The text that an earlier part matched.
    Repeat(usize),
}

pub struct Sequence<'a> {
    pub parts: Vec<Part<'a>>,
    pub ignore_case: bool,
}

impl Sequence<'_> {
    /// Appends the states of a part. A back-reference is taken to match all that its source could.
    fn emit(&self, part: &Part<'_>, program: &mut Program) {
        match part {
            Part::Literal(bytes) => program.extend(bytes.iter().map(|&byte| byte_state(byte, self.ignore_case))),
            Part::Regex(states) => program.extend_from_slice(states),
            Part::Repeat(source) => {
                let start = program.len();
                self.emit(&self.parts[*source], program);
                let anchors = program[start..].iter_mut().filter(|state| {
                    matches!(state, State::LineStart | State::LineEnd | State::WordStart | State::WordEnd)
                });
                anchors.for_each(|anchor| *anchor = State::Jump(1));
            }
        }
    }

    /// The leftmost-longest match. With `wants_bounds`, also where each part starts, and the last ends.
    pub fn find(&self, text: &[u8], wants_bounds: bool) -> Option<(Range<usize>, Vec<usize>)> {
        if let ([Part::Literal(literal)], false) = (&self.parts[..], self.ignore_case) {
            return memchr::memmem::find(text, literal)
                .map(|at| (at..at + literal.len(), vec![at, at + literal.len()]));
        }
        let mut program = Program::new();
        self.parts.iter().for_each(|part| self.emit(part, &mut program));
        let mut candidates = self.candidates(&program, text);
        let has_repeats = self.parts.iter().any(|part| matches!(part, Part::Repeat(_)));
        let mut from = 0;
        while from <= text.len() {
            let found = Simulation::new(&program, text, from).search(&mut candidates)?;
            if !wants_bounds && !has_repeats {
                return Some((found, Vec::new()));
            }
            let ends = if has_repeats {
                Simulation::new(&program, text, found.start).ends(found.end)
            } else {
                vec![found.end]
            };
            for end in ends.into_iter().rev() {
                if let Some(bounds) = self.divide(text, found.start..end) {
                    return Some((found.start..end, bounds));
                }
            }
            from = found.start + 1;
        }
        None
    }

    /// Skips text in which no match can start, by looking for a literal that each must hold.
    fn candidates<'t>(&'t self, program: &[State], text: &'t [u8]) -> impl FnMut(usize) -> Option<usize> + use<'t> {
        let literal = |part: &'t Part<'_>| {
            if let Part::Literal(bytes) = part { Some(&**bytes).filter(|_| !self.ignore_case) } else { None }
        };
        let spans_lines = program.iter().any(|state| match state {
            State::Byte(byte, _) => *byte == b'\n',
            State::Set(set) => set.contains(b'\n'),
            _ => false,
        });
        let leading = self.parts.first().and_then(literal).map(Finder::new);
        let longest = self
            .parts
            .iter()
            .filter_map(literal)
            .max_by_key(|bytes| bytes.len())
            .filter(|_| !spans_lines)
            .map(Finder::new);
        let mut promising_until = None;
        move |mut position| {
            if let Some(finder) = longest.as_ref().filter(|_| promising_until.is_none_or(|end| position > end)) {
                let line = line_around(&text[position..], finder.find(&text[position..])?);
                (position, promising_until) = (position + line.start, Some(position + line.end));
            }
            leading.as_ref().map_or(Some(position), |finder| Some(position + finder.find(&text[position..])?))
        }
    }

    /// The places at which part `index` could end, given where those up to it start.
    fn ends(&self, text: &[u8], bounds: &[usize], limit: usize) -> Vec<usize> {
        let start = bounds[bounds.len() - 1];
        let (expected, ignore_case) = match &self.parts[bounds.len() - 1] {
            Part::Regex(states) => return Simulation::new(states, text, start).ends(limit),
            Part::Literal(bytes) => (&**bytes, self.ignore_case),
            Part::Repeat(source) => (&text[bounds[*source]..bounds[source + 1]], false),
        };
        let found = text[..limit].get(start..start + expected.len());
        found
            .filter(|&found| found == expected || (ignore_case && found.eq_ignore_ascii_case(expected)))
            .map(|_| start + expected.len())
            .into_iter()
            .collect()
    }

    /// Shares `whole` out among the parts, each in turn taking as much as leaves a match for the rest.
    fn divide(&self, text: &[u8], whole: Range<usize>) -> Option<Vec<usize>> {
        // A dead end is one for good only where no later part depends on an earlier one.
        let is_independent = |index: usize| {
            !self.parts[index..].iter().any(|part| matches!(part, Part::Repeat(source) if *source < index))
        };
        let mut dead_ends = HashSet::default();
        let (mut bounds, mut untried) = (vec![whole.start], Vec::<Vec<usize>>::new());
        loop {
            let (index, position) = (bounds.len() - 1, bounds[bounds.len() - 1]);
            if index == self.parts.len() && position == whole.end {
                return Some(bounds);
            }
            if untried.len() == index {
                let is_open = index < self.parts.len() && !dead_ends.contains(&(index, position));
                untried.push(if is_open { self.ends(text, &bounds, whole.end) } else { Vec::new() });
            }
            match untried[index].pop() {
                Some(end) => bounds.push(end),
                None if index == 0 => return None,
                None => {
                    if is_independent(index) {
                        dead_ends.insert((index, position));
                    }
                    bounds.pop();
                    untried.pop();
                }
            }
        }
    }
}
