//! Sets of tensors that may share a buffer, each with the times at which it is written and must be left alone.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use super::timeline::Time;

/// An index into the analysis's accesses.
pub type WriteId = u32;
/// An index into the analysis's claims.
pub type ClaimId = u32;

/// Intervals, found by a time that they contain.
///
/// Each is filed under the smallest aligned power-of-two range that holds it, whose middle it therefore spans.
/// So of those in a range, the ones that contain a time are a prefix by start or a suffix by end.
#[derive(Default)]
struct IntervalTree {
    by_start: BTreeSet<(Node, Time, Time, ClaimId)>,
    by_end: BTreeSet<(Node, Time, ClaimId)>,
    /// A bit for each level that is in use.
    levels: u64,
}

/// The logarithm of a range's length, and its number among the ranges of that length.
type Node = (u32, u64);

fn node(level: u32, time: Time) -> Node {
    (level, u64::from(time) >> level)
}

impl IntervalTree {
    fn insert(&mut self, start: Time, end: Time, claim: ClaimId) {
        let level = Time::BITS - (start ^ end).leading_zeros();
        self.levels |= 1 << level;
        self.by_start.insert((node(level, start), start, end, claim));
        self.by_end.insert((node(level, start), end, claim));
    }

    fn any_at(&self, time: Time, test: &mut impl FnMut(ClaimId) -> bool) -> bool {
        (0..=Time::BITS).filter(|level| self.levels >> level & 1 != 0).any(|level| {
            let node = node(level, time);
            if level > 0 && time >> (level - 1) & 1 != 0 {
                self.by_end.range((node, time, 0)..=(node, Time::MAX, ClaimId::MAX)).any(|entry| test(entry.2))
            } else {
                self.by_start.range((node, 0, 0, 0)..=(node, time, Time::MAX, ClaimId::MAX)).any(|entry| test(entry.3))
            }
        })
    }
}

/// What holds for an alias set as a whole.
#[derive(Clone, Copy, Default)]
pub struct Facts {
    pub is_read_only: bool,
    /// Whether the set is read-only for another reason than that it holds an argument.
    pub is_constant: bool,
    pub is_read: bool,
    pub is_written: bool,
    /// Whether several threads write to the set.
    pub is_raced: bool,
    /// The earliest time at which a buffer of the set may have been allocated.
    pub since: Time,
}

impl Facts {
    #[must_use]
    pub fn join(self, other: Facts) -> Facts {
        Facts {
            is_read_only: self.is_read_only || other.is_read_only,
            is_constant: self.is_constant || other.is_constant,
            is_read: self.is_read || other.is_read,
            is_written: self.is_written || other.is_written,
            is_raced: self.is_raced || other.is_raced,
            since: self.since.min(other.since),
        }
    }
}

/// The writes and claims of tensors that may share a buffer.
#[derive(Default)]
pub struct AliasSet {
    pub facts: Facts,
    writes: BTreeSet<(Time, WriteId)>,
    claims: IntervalTree,
}

impl AliasSet {
    pub fn new(facts: Facts) -> AliasSet {
        AliasSet { facts, ..AliasSet::default() }
    }

    pub fn add_write(&mut self, time: Time, write: WriteId) {
        self.facts.is_written = true;
        self.writes.insert((time, write));
    }

    pub fn add_claim(&mut self, interval: RangeInclusive<Time>, claim: ClaimId) {
        self.claims.insert(*interval.start(), *interval.end(), claim);
    }

    fn len(&self) -> usize {
        self.writes.len() + self.claims.by_start.len()
    }

    /// Whether a write in one set falls in a claim of the other, and `conflicts` holds for the two.
    /// The work is in proportion to the smaller set.
    pub fn clashes_with(&self, other: &AliasSet, conflicts: impl Fn(ClaimId, WriteId) -> bool) -> bool {
        let (small, large) = if self.len() < other.len() { (self, other) } else { (other, self) };
        small.writes.iter().any(|&(time, write)| large.claims.any_at(time, &mut |claim| conflicts(claim, write)))
            || small.claims.by_start.iter().any(|&(_, start, end, claim)| {
                large.writes.range((start, 0)..=(end, WriteId::MAX)).any(|&(_, write)| conflicts(claim, write))
            })
    }

    pub fn absorb(&mut self, mut other: AliasSet) {
        if self.len() < other.len() {
            std::mem::swap(self, &mut other);
        }
        self.facts = self.facts.join(other.facts);
        self.writes.extend(other.writes);
        for (_, start, end, claim) in other.claims.by_start {
            self.claims.insert(start, end, claim);
        }
    }
}
