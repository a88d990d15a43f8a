//! Dividing a nest of parallel loops into parts for threads.

use terrace_dialects::build::{Arithmetic, Flag, Formula, Span, for_carrying};
use terrace_dialects::mixed::Mixed;
use terrace_dialects::scf;
use terrace_ir::{Builder, Value, Values};

use super::nest::{Nest, nested};

/// Spare parts let a thread that is done early take work from one that is late.
pub const PARTS_PER_THREAD: i64 = 4;

/// One of `count` shares of the inner loops.
#[derive(Clone, Copy)]
pub struct Piece {
    pub index: Mixed,
    pub count: Mixed,
}

impl Piece {
    const WHOLE: Piece = Piece { index: Mixed::ZERO, count: Mixed::ONE };

    /// Its share of `extent` turns, cut at multiples of `granule`.
    pub fn of(self, b: &mut Builder<'_>, extent: Mixed, granule: i64) -> Span {
        if self.count == Mixed::ONE {
            return Span::up_to(extent);
        }
        let cut = |index: Formula| (extent.ceil_div(granule) * index / self.count * granule).min(extent);
        Span { start: cut(self.index.into()).build(b), end: cut(self.index + 1).build(b) }
    }
}

/// The turns of some outer loops, each cut into pieces if they are too few, dealt out in order into parts.
pub struct Shares {
    outer: Vec<Mixed>,
    pieces: Mixed,
    items: Mixed,
    /// None of them is empty.
    pub parts: Mixed,
}

impl Shares {
    /// With no more than `most_parts` parts, and `most_pieces` pieces, where 0 means that there is nothing to do.
    pub fn new(b: &mut Builder<'_>, outer: Vec<Mixed>, most_pieces: Mixed, most_parts: Mixed) -> Shares {
        let turns = Formula::product(outer.iter().copied()).build(b);
        let pieces = Flag::less(b, turns, most_parts).choose(b, most_pieces, most_pieces.min(1));
        let items = (turns * pieces).build(b);
        Shares { outer, pieces, items, parts: items.min(most_parts).build(b) }
    }

    /// A loop over one part. `body` gets the counters of the outer loops.
    pub fn carry(
        &self,
        b: &mut Builder<'_>,
        part: Mixed,
        initial: &[Value],
        body: impl FnOnce(&mut Builder<'_>, &[Mixed], Piece, &[Value]) -> Values,
    ) -> Values {
        let items = Piece { index: part, count: self.parts }.of(b, self.items, 1);
        for_carrying(b, items, 1, initial, |b, item, carried| {
            let piece = Piece { index: (item % self.pieces).build(b), count: self.pieces };
            let (mut rest, mut counters) = ((item / self.pieces).build(b), self.outer.clone());
            for counter in counters.iter_mut().rev() {
                (*counter, rest) = ((rest % *counter).build(b), (rest / *counter).build(b));
            }
            body(b, &counters, piece, carried)
        })
    }
}

/// How a kernel may use threads.
#[derive(Clone, Copy)]
pub struct Team {
    pub threads: i64,
    /// Fewer iterations than this are done before another thread could start on them.
    pub least_work: i64,
}

impl Team {
    pub fn may_share(self, nest: &Nest<'_>) -> bool {
        let work = nest.extents.iter().try_fold(1_i64, |work, extent| work.checked_mul(extent.as_static()?));
        self.threads > 1 && !nest.parallel_loops().is_empty() && work.is_none_or(|work| work >= self.least_work)
    }

    /// The `outer` loops of `nest`, in an `scf.parallel` if that may pay. `body` does a piece of the other loops.
    pub fn share(
        self,
        b: &mut Builder<'_>,
        nest: &Nest<'_>,
        outer: &[usize],
        body: impl Fn(&mut Builder<'_>, &[Mixed], Piece),
    ) {
        let mut counters = vec![Mixed::ZERO; nest.extents.len()];
        let turn = |b: &mut Builder<'_>, counters: &[Mixed], piece| {
            body(b, counters, piece);
            Values::new()
        };
        if !self.may_share(nest) {
            let loops = nest.whole(outer.iter().copied());
            nested(b, &counters, &loops, &[], &|b, counters, _| turn(b, counters, Piece::WHOLE));
            return;
        }
        let is_large = Flag::at_most(b, self.least_work, Formula::product(nest.extents.iter().copied()));
        let most_parts = is_large.choose(b, self.threads * PARTS_PER_THREAD, 1);
        let extents = outer.iter().map(|&along| nest.extents[along]).collect();
        let shares = Shares::new(b, extents, Mixed::Static(self.threads), most_parts);
        let bounds = [Mixed::ZERO, shares.parts, Mixed::ONE].map(|bound| bound.to_value(b));
        scf::build_parallel(b, &[bounds], |b, part| {
            shares.carry(b, Mixed::Dynamic(part[0]), &[], |b, own, piece, _| {
                outer.iter().zip(own).for_each(|(&along, &counter)| counters[along] = counter);
                turn(b, &counters, piece)
            });
        });
    }
}
