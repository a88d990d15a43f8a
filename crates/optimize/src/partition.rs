//! Dividing the iterations of a nest of parallel loops into parts for threads.

use terrace_dialects::build::{Arithmetic, Flag, Formula, Span, for_carrying};
use terrace_dialects::mixed::Mixed;
use terrace_ir::{Builder, Value, Values};

/// Spare parts let a thread that is done early take work from one that is late.
pub const PARTS_PER_THREAD: i64 = 4;

/// One of `count` equal shares of the iterations of the inner loops.
#[derive(Clone, Copy)]
pub struct Piece {
    pub index: Mixed,
    pub count: Mixed,
}

impl Piece {
    pub const WHOLE: Piece = Piece { index: Mixed::ZERO, count: Mixed::ONE };

    /// The piece's share of `extent` iterations, cut at multiples of `granule`.
    pub fn of(self, b: &mut Builder<'_>, extent: Mixed, granule: i64) -> Span {
        if self.count == Mixed::ONE {
            return Span::up_to(extent);
        }
        let cut = |index: Formula| (extent.ceil_div(granule) * index / self.count * granule).min(extent);
        Span { start: cut(self.index.into()).build(b), end: cut(self.index + 1).build(b) }
    }
}

/// The iterations of some outer loops, divided in order into parts. If they are too few, each is cut into [`Piece`]s.
pub struct Partition {
    /// The trip count of each outer loop.
    outer: Vec<Mixed>,
    /// The number of pieces of each iteration.
    pieces: Mixed,
    /// The number of pieces in all.
    items: Mixed,
    /// The number of parts, none of which is empty.
    pub parts: Mixed,
}

impl Partition {
    /// Makes at most `most_parts` parts, and `most_pieces` pieces of an iteration. With 0 pieces there is nothing to do.
    pub fn new(b: &mut Builder<'_>, outer: Vec<Mixed>, most_pieces: Mixed, most_parts: Mixed) -> Partition {
        let iterations = Formula::product(outer.iter().copied()).build(b);
        let pieces = Flag::less(b, iterations, most_parts).choose(b, most_pieces, most_pieces.min(1));
        let items = (iterations * pieces).build(b);
        Partition { outer, pieces, items, parts: items.min(most_parts).build(b) }
    }

    /// Builds a loop over the pieces of `part`. `body` gets the induction variables of the outer loops.
    pub fn for_part(
        &self,
        b: &mut Builder<'_>,
        part: Mixed,
        initial: &[Value],
        body: impl FnOnce(&mut Builder<'_>, &[Mixed], Piece, &[Value]) -> Values,
    ) -> Values {
        let items = Piece { index: part, count: self.parts }.of(b, self.items, 1);
        for_carrying(b, items, 1, initial, |b, item, carried| {
            let piece = Piece { index: (item % self.pieces).build(b), count: self.pieces };
            let (mut rest, mut ivs) = ((item / self.pieces).build(b), self.outer.clone());
            for iv in ivs.iter_mut().rev() {
                (*iv, rest) = ((rest % *iv).build(b), (rest / *iv).build(b));
            }
            body(b, &ivs, piece, carried)
        })
    }
}
