//! Running an automaton in all its states at once, in time linear in the text.

use std::ops::Range;

use super::State;

/// A state that is waiting for a byte, and where its match began.
type Thread = (usize, usize);

pub(super) struct Simulation<'a> {
    program: &'a [State],
    text: &'a [u8],
    position: usize,
    /// In order of origin, so that the leftmost claims each state.
    threads: Vec<Thread>,
    spare: Vec<Thread>,
    /// One more than the last position at which each state was entered.
    entered: Vec<usize>,
    pending: Vec<usize>,
    /// The origin of a match that ends here.
    accepted: Option<usize>,
}

impl<'a> Simulation<'a> {
    pub fn new(program: &'a [State], text: &'a [u8], position: usize) -> Simulation<'a> {
        let entered = vec![0; program.len() + 1];
        Simulation {
            program,
            text,
            position,
            threads: Vec::new(),
            spare: Vec::new(),
            entered,
            pending: Vec::new(),
            accepted: None,
        }
    }

    #[inline]
    fn enter(&mut self, mut state: usize, origin: usize) {
        let (before, after) =
            (self.position.checked_sub(1).map(|at| self.text[at]), self.text.get(self.position).copied());
        let is_word = |byte: Option<u8>| byte.is_some_and(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        loop {
            let is_new = std::mem::replace(&mut self.entered[state], self.position + 1) != self.position + 1;
            let next = match self.program.get(state) {
                _ if !is_new => None,
                None => {
                    self.accepted = Some(origin);
                    None
                }
                Some(State::Byte(..) | State::Set(_)) => {
                    self.threads.push((state, origin));
                    None
                }
                Some(&State::Fork(offset)) => {
                    self.pending.push(state.wrapping_add_signed(offset));
                    Some(state + 1)
                }
                Some(&State::Jump(offset)) => Some(state.wrapping_add_signed(offset)),
                Some(State::LineStart) => before.is_none_or(|byte| byte == b'\n').then_some(state + 1),
                Some(State::LineEnd) => after.is_none_or(|byte| byte == b'\n').then_some(state + 1),
                Some(State::WordStart) => (!is_word(before) && is_word(after)).then_some(state + 1),
                Some(State::WordEnd) => (is_word(before) && !is_word(after)).then_some(state + 1),
            };
            let Some(next) = next.or_else(|| self.pending.pop()) else { return };
            state = next;
        }
    }

    /// Consumes a byte, dropping threads that began after `last_origin`. False at the end of the text.
    #[inline]
    fn step(&mut self, last_origin: usize) -> bool {
        let Some(&byte) = self.text.get(self.position) else { return false };
        let mut waiting = std::mem::replace(&mut self.threads, std::mem::take(&mut self.spare));
        (self.position, self.accepted) = (self.position + 1, None);
        for (state, origin) in waiting.drain(..).take_while(|thread| thread.1 <= last_origin) {
            let accepts = match &self.program[state] {
                State::Byte(a, b) => *a == byte || *b == byte,
                State::Set(set) => set.contains(byte),
                _ => false,
            };
            if accepts {
                self.enter(state + 1, origin);
            }
        }
        self.spare = waiting;
        true
    }

    /// The leftmost match, at its longest. `candidate` gives the first position, at or after its
    /// argument, where one could start.
    pub fn search(mut self, mut candidate: impl FnMut(usize) -> Option<usize>) -> Option<Range<usize>> {
        let mut best: Option<Range<usize>> = None;
        loop {
            if best.is_none() && self.accepted.is_none() {
                if self.threads.is_empty() {
                    self.position = candidate(self.position)?;
                }
                self.enter(0, self.position);
            }
            if let Some(origin) = self.accepted.filter(|&origin| best.as_ref().is_none_or(|best| origin <= best.start))
            {
                best = Some(origin..self.position);
            }
            if (best.is_some() && self.threads.is_empty())
                || !self.step(best.as_ref().map_or(usize::MAX, |best| best.start))
            {
                return best;
            }
        }
    }

    /// The end of each match that starts here and ends by `limit`, in rising order.
    pub fn ends(mut self, limit: usize) -> Vec<usize> {
        let mut ends = Vec::new();
        self.enter(0, self.position);
        loop {
            ends.extend(self.accepted.map(|_| self.position));
            if self.threads.is_empty() || self.position == limit || !self.step(usize::MAX) {
                return ends;
            }
        }
    }
}
