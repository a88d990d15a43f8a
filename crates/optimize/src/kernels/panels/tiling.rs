//! The tile of sums that stays in registers, and the loops over its rows and terms.

use terrace_dialects::build::{Arithmetic, Span, for_carrying, for_each};
use terrace_dialects::mixed::Mixed;
use terrace_ir::{Builder, Machine, Value, Values};

use crate::partition::Piece;

/// Each row takes an integer register for its address.
const MOST_ROWS: i64 = 8;
const MOST_VECTORS: i64 = 8;

/// The rows that are assumed where their number is dynamic.
const LIKELY_ROWS: i64 = 120;

/// An innermost loop of at most this many terms is unrolled whole.
const MOST_UNROLLED: i64 = 3;

#[derive(Clone, Copy)]
pub struct Tiling {
    pub rows: i64,
    pub vectors: i64,
    pub lanes: i64,
}

fn ceil_div(x: i64, y: i64) -> i64 {
    (x + y - 1) / y
}

/// The hundredths of a cycle that a term of a tile takes on a core that does two multiplications and two loads in each,
/// with a latency of four, and that streams a vector of weights in a cycle and a half.
fn term_cost(rows: i64, vectors: i64) -> i64 {
    (50 * rows * vectors).max(50 * (rows + vectors)).max(400).max(150 * vectors) + 10 + 5 * vectors
}

impl Tiling {
    /// The fastest tile for `rows` by `columns` sums of `bytes` each.
    pub fn choose(machine: &Machine, bytes: i64, rows: Option<i64>, columns: i64) -> Tiling {
        let (lanes, rows) = ((machine.vector_bytes / bytes).max(2), rows.unwrap_or(LIKELY_ROWS));
        let candidate = |vectors| {
            let most = if rows == 1 { 1 } else { machine.tile_rows(vectors).min(MOST_ROWS) };
            (most > 0).then(|| Tiling { rows: ceil_div(rows, ceil_div(rows, most)), vectors, lanes })
        };
        let candidates = (1..=MOST_VECTORS.min(ceil_div(columns, lanes))).filter_map(candidate);
        candidates.min_by_key(|tiling| tiling.cost(rows, columns)).expect("one vector always fits")
    }

    /// The hundredths of a cycle that one term of `rows` by `columns` sums takes.
    pub fn cost(&self, rows: i64, columns: i64) -> i64 {
        let (strips, tall) = (self.strips(rows), self.tall_strips(rows));
        let height = ceil_div(rows, strips);
        let panel = |vectors| tall * term_cost(height, vectors) + (strips - tall) * term_cost(height - 1, vectors);
        let rest = ceil_div(columns % self.width(), self.lanes);
        (columns / self.width()).saturating_mul(panel(self.vectors)).saturating_add(if rest > 0 {
            panel(rest)
        } else {
            0
        })
    }

    /// The columns of a tile.
    pub fn width(&self) -> i64 {
        self.vectors * self.lanes
    }

    pub fn strips(&self, rows: i64) -> i64 {
        ceil_div(rows, self.rows)
    }

    /// The strips that are one row taller than the others.
    fn tall_strips(&self, rows: i64) -> i64 {
        (rows - 1) % self.strips(rows) + 1
    }

    /// Loops over a piece of the strips that cover `rows`. Their heights differ by at most 1, so none is too short to keep
    /// the core busy. `body` gets the number, the first row and the height of each.
    pub fn for_each_strip(
        &self,
        b: &mut Builder<'_>,
        rows: i64,
        piece: Piece,
        body: impl Fn(&mut Builder<'_>, Mixed, Mixed, i64),
    ) {
        let (strips, tall) = (self.strips(rows), self.tall_strips(rows));
        let (height, own) = (ceil_div(rows, strips), piece.of(b, Mixed::Static(strips), 1));
        let mut run = |span: Span, height: i64, offset: i64| {
            let span = Span { start: own.start.max(span.start).build(b), end: own.end.min(span.end).build(b) };
            for_each(b, span, 1, |b, strip| {
                let first = (strip * height + offset).build(b);
                body(b, strip, first, height);
            });
        };
        run(Span::up_to(Mixed::Static(tall)), height, 0);
        if tall < strips {
            run(Span { start: Mixed::Static(tall), end: Mixed::Static(strips) }, height - 1, tall);
        }
    }
}

/// A loop of a reduction, and its stride in the factor that is not packed.
#[derive(Clone, Copy)]
pub struct TermLoop {
    pub extent: i64,
    pub stride: Mixed,
}

type TermBody<'a> = dyn Fn(&mut Builder<'_>, Mixed, Mixed, &[Value]) -> Values + 'a;

/// Builds `loops`, which carry `sums`. `body` gets each term's offset in the factor that is not packed, and its number.
pub fn for_each_term(b: &mut Builder<'_>, loops: &[TermLoop], sums: &[Value], body: &TermBody<'_>) -> Values {
    nest(b, loops, [Mixed::ZERO; 2], sums, body)
}

fn nest(
    b: &mut Builder<'_>,
    loops: &[TermLoop],
    [offset, term]: [Mixed; 2],
    sums: &[Value],
    body: &TermBody<'_>,
) -> Values {
    let [TermLoop { extent, stride }, inner @ ..] = loops else { return body(b, offset, term, sums) };
    let unrolled = match *extent {
        _ if !inner.is_empty() => 1,
        extent if extent <= MOST_UNROLLED => extent,
        extent => 2 - extent % 2,
    };
    let terms_inside: i64 = inner.iter().map(|each| each.extent).product();
    for_carrying(b, Span::up_to(Mixed::Static(*extent)), unrolled, sums, |b, first, sums| {
        let start = [offset + first * *stride, term + first * terms_inside].map(|position| position.build(b));
        let mut sums = Values::from_slice(sums);
        for step in 0..unrolled {
            let positions = [start[0] + *stride * step, start[1] + step].map(|position| position.build(b));
            sums = nest(b, inner, positions, &sums, body);
        }
        sums
    })
}
