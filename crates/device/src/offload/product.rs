//! Products of two arrays, tiled through work-group memory and registers. Convolutions are products too.
//!
//! A block has a square tile of the output, and each of its 16 by 16 threads has some groups of 4 by 4 elements. The
//! factors pass through work-group memory in slices. Each element gets its terms in the order of the source.

use terrace_dialects::build::{Arithmetic, Flag, Span, for_carrying};
use terrace_dialects::mixed::Mixed;
use terrace_dialects::{memref, scf, vector};
use terrace_gpu as gpu;
use terrace_ir::{Attr, Builder, Type, Value, Values};

use super::nest::{Nest, Point};
use super::{Launcher, THREADS, Thread};
use crate::DeviceKind;

/// The threads along each side of a tile.
const SIDE: i64 = 16;
/// The neighbouring elements of a thread, which it reads in one load.
const LANES: i64 = 4;
/// The terms in a slice.
const DEPTH: i64 = 8;
/// With more, one of NVIDIA's multiprocessors holds only one block, and idles at each barrier.
const REGISTERS: i64 = 128;
/// A side of the output that is shorter gains nothing from tiles.
const LEAST_SIDE: i64 = 8;
/// From this many elements, the larger tiles are enough to fill a GPU.
const LEAST_FOR_LARGE_TILES: i64 = 1 << 20;

pub(super) struct Product<'a> {
    nest: &'a Nest,
    /// The loops that index both factors and the output.
    batch: Vec<usize>,
    /// For the rows and then the columns: the factor's position, and the loops that index only it and the output.
    sides: [(usize, Vec<usize>); 2],
    /// How many groups a thread has along each side.
    groups: i64,
}

/// One factor, as a thread of the kernel sees it.
struct Factor {
    position: usize,
    /// Two slices, of which one is filled while the other is read.
    slices: Value,
    /// For each element of a slice that this thread fetches: its point but for the reduced loops, its term, and its index.
    fetches: Vec<(Point, Mixed, Mixed)>,
    /// The first of this thread's elements along the side of the tile.
    own: Mixed,
}

impl<'a> Product<'a> {
    pub fn of(b: &Builder<'_>, nest: &'a Nest) -> Option<Product<'a>> {
        let is_array = |operand| b.ty(operand).as_memref().is_some_and(|ty| ty.element.bit_width() >= Some(8));
        if nest.op.inputs.len() != 2 || nest.op.outputs.len() != 1 || !nest.op.operands().all(is_array) {
            return None;
        }
        if nest.reduced.is_empty() || nest.reads_indices(b) || !b.ops(nest.op.block(b)).all(|op| b.is_effect_free(op)) {
            return None;
        }
        let used = [0, 1].map(|position| nest.op.maps[position].used_inputs());
        let loops_in = |wanted: [bool; 2]| -> Vec<usize> {
            nest.parallel.iter().copied().filter(|&along| [used[0][along], used[1][along]] == wanted).collect()
        };
        let mut sides = [(0, loops_in([true, false])), (1, loops_in([false, true]))];
        let counts = [0, 1].map(|side| nest.static_count(&sides[side].1));
        if !loops_in([false, false]).is_empty() || counts.iter().flatten().any(|&count| count < LEAST_SIDE) {
            return None;
        }
        if nest.is_innermost(2, &sides[0].1) {
            sides.reverse();
        }
        let is_large = match counts {
            [Some(rows), Some(columns)] => {
                rows.saturating_mul(columns) >= LEAST_FOR_LARGE_TILES && rows.min(columns) >= 128
            }
            _ => b.scope.options.device.and_then(DeviceKind::of) == Some(DeviceKind::Nvptx),
        };
        let is_narrow = nest.op.operands().all(|operand| b.ty(operand).element_or_self().bit_width() <= Some(32));
        Some(Product { nest, batch: loops_in([true, true]), sides, groups: if is_large && is_narrow { 2 } else { 1 } })
    }

    fn tile(&self) -> i64 {
        self.groups * SIDE * LANES
    }

    /// The distance between terms in a slice. The padding spreads the stores of one row over the banks.
    fn pitch(&self) -> i64 {
        self.tile() + LANES
    }

    /// The distance from a thread's first element along a side to each of its others.
    fn own_offsets(&self) -> Vec<i64> {
        (0..self.groups).flat_map(|group| (0..LANES).map(move |lane| group * SIDE * LANES + lane)).collect()
    }

    /// Builds the launch, and says how it works.
    pub fn launch(&self, b: &mut Builder<'_>, launcher: &Launcher) -> String {
        let (nest, tile) = (self.nest, self.tile());
        let lengths = [0, 1].map(|side| nest.count(b, &self.sides[side].1));
        let tiles = lengths.map(|length| length.ceil_div(tile).build(b));
        let (batches, terms) = (nest.count(b, &self.batch), nest.count(b, &nest.reduced));
        launcher.launch(b, batches * tiles[0] * tiles[1], THREADS, &[], |b, thread| {
            b.set_attr(thread.launch.id, gpu::MOST_REGISTERS, Some(Attr::int(Type::I32, REGISTERS)));
            let place = super::split_position(b, thread.block, &[batches, tiles[0], tiles[1]]);
            let base = nest.moved(b, &nest.origin(), &self.batch, place[0]);
            let corner = [1, 2].map(|side| (place[side] * tile).build(b));
            let factors = [0, 1].map(|side| self.factor(b, thread, side, &base, [corner[side], lengths[side]]));

            // Elements past an edge repeat the last, and are not stored.
            let mut elements = Vec::new();
            let [rows, columns] = [0, 1].map(|side| {
                let clamp = |offset| {
                    let position = (corner[side] + factors[side].own + offset).build(b);
                    let is_even = lengths[side].as_static().is_some_and(|length| length % tile == 0);
                    let is_inside = if is_even { Flag::TRUE } else { Flag::less(b, position, lengths[side]) };
                    (is_inside.choose(b, position, lengths[side] - 1), is_inside)
                };
                self.own_offsets().into_iter().map(clamp).collect::<Vec<_>>()
            });
            for &(row, has_row) in &rows {
                let point = nest.moved(b, &base, &self.sides[0].1, row);
                for &(column, has_column) in &columns {
                    elements.push((nest.moved(b, &point, &self.sides[1].1, column), [has_row, has_column]));
                }
            }
            let initial: Values = elements.iter().map(|(point, _)| nest.load(b, 2, point)).collect();
            let totals = self.accumulate(b, &factors, terms, &initial);
            for ((point, [has_row, has_column]), total) in elements.into_iter().zip(totals) {
                match has_row.and(b, has_column) {
                    Flag::Dynamic(is_inside) => {
                        _ = scf::build_if(b, is_inside, |b| nest.store_outputs(b, &[total], &point))
                    }
                    Flag::Known(_) => nest.store_outputs(b, &[total], &point),
                }
            }
        });
        let own = self.groups * LANES;
        format!("in tiles of {tile}x{tile} through work-group memory, with {own}x{own} elements for each thread")
    }

    /// `start` is where the tile begins along this side, which has `length` elements.
    fn factor(
        &self,
        b: &mut Builder<'_>,
        thread: &Thread,
        side: usize,
        base: &[Mixed],
        [start, length]: [Mixed; 2],
    ) -> Factor {
        let (nest, tile, (position, loops)) = (self.nest, self.tile(), &self.sides[side]);
        let element = b.ty(nest.operand(*position)).element_or_self();
        let mut fetches = Vec::new();
        for step in 0..tile * DEPTH / THREADS {
            // Neighbouring threads fetch neighbours in memory.
            let (along, term) = match nest.is_innermost(*position, &nest.reduced) {
                true => (thread.position / DEPTH + step * (THREADS / DEPTH), thread.position % DEPTH),
                false => (thread.position % tile, thread.position / tile + step * (THREADS / tile)),
            };
            let (along, term) = (along.build(b), term.build(b));
            let clamped = (start + along).min(length - 1).build(b);
            fetches.push((nest.moved(b, base, loops, clamped), term, (term * self.pitch() + along).build(b)));
        }
        let own = if side == 0 { thread.position / SIDE } else { thread.position % SIDE };
        let slices = thread.shared(b, 2 * DEPTH * self.pitch(), element);
        Factor { position: *position, slices, fetches, own: (own * LANES).build(b) }
    }

    /// This thread's part of the slice that starts at the term `first`. Terms past the end repeat the last.
    fn fetch(&self, b: &mut Builder<'_>, factors: &[Factor; 2], first: Mixed, terms: Mixed) -> Values {
        let mut values = Values::new();
        for factor in factors {
            for &(ref point, term, _) in &factor.fetches {
                let term = (first + term).min(terms - 1).build(b);
                let point = self.nest.moved(b, point, &self.nest.reduced, term);
                values.push(self.nest.load(b, factor.position, &point));
            }
        }
        values
    }

    /// Stores what was fetched in the slice at `offset`, and waits for the other threads to do so.
    fn publish(&self, b: &mut Builder<'_>, factors: &[Factor; 2], offset: Mixed, values: &[Value]) {
        let places = factors.iter().flat_map(|factor| factor.fetches.iter().map(|fetch| (factor.slices, fetch.2)));
        for ((slices, index), &value) in places.zip(values) {
            let index = (offset + index).to_value(b);
            memref::store(b, value, slices, &[index]);
        }
        gpu::barrier(b);
    }

    /// Adds all the terms to `initial`. The next slice is on its way from memory while this one is used.
    fn accumulate(&self, b: &mut Builder<'_>, factors: &[Factor; 2], terms: Mixed, initial: &[Value]) -> Values {
        let (slice_size, whole) = (DEPTH * self.pitch(), (terms / DEPTH).build(b));
        let first = self.fetch(b, factors, Mixed::ZERO, terms);
        self.publish(b, factors, Mixed::ZERO, &first);
        let totals = for_carrying(b, Span::up_to(whole), 1, initial, |b, slice, totals| {
            let (following, offset) = (((slice + 1) * DEPTH).build(b), (slice % 2 * slice_size).build(b));
            let (next, mut totals) = (self.fetch(b, factors, following, terms), Values::from_slice(totals));
            let starts = [0, 1].map(|side| (offset + factors[side].own).build(b));
            for term in 0..DEPTH {
                totals = self.add_term(b, factors, starts, Mixed::Static(term), &totals);
            }
            let other = (Mixed::Static(slice_size) - offset).build(b);
            self.publish(b, factors, other, &next);
            totals
        });
        let (rest, offset) = ((terms % DEPTH).build(b), (whole % 2 * slice_size).build(b));
        let starts = [0, 1].map(|side| (offset + factors[side].own).build(b));
        for_carrying(b, Span::up_to(rest), 1, &totals, |b, term, totals| {
            self.add_term(b, factors, starts, term, totals)
        })
    }

    /// `starts` are the indices of this thread's first elements in the current slices.
    fn add_term(
        &self,
        b: &mut Builder<'_>,
        factors: &[Factor; 2],
        starts: [Mixed; 2],
        term: Mixed,
        totals: &[Value],
    ) -> Values {
        let [rows, columns] = [0, 1].map(|side| {
            let (slices, mut values) = (factors[side].slices, Values::new());
            let element = b.ty(slices).element_or_self();
            let alignment = (LANES * i64::from(element.bit_width().unwrap_or(8)) / 8).min(16);
            for group in 0..self.groups {
                let index = (starts[side] + (term * self.pitch() + group * SIDE * LANES)).to_value(b);
                let lanes = vector::load(b, slices, &[index], Type::vector(&[LANES], element));
                let load = b.def_op(lanes).expect("the load was just built");
                b.set_attr(load, "alignment", Some(Attr::int(Type::I64, alignment)));
                values.extend((0..LANES).map(|lane| vector::extract_at(b, lanes, &[lane])));
            }
            values
        });
        let pairs = rows.iter().flat_map(|&row| columns.iter().map(move |&column| (row, column)));
        let mut updated = Values::new();
        for ((row, column), &total) in pairs.zip(totals) {
            let elements = if factors[0].position == 0 { [row, column, total] } else { [column, row, total] };
            updated.extend(self.nest.run(b, &elements, &[]));
        }
        updated
    }
}
