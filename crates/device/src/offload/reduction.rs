//! A block for each result, whose threads combine their shares through sub-group shuffles.

use terrace_dialects::build::{Arithmetic, Flag, Span, for_carrying};
use terrace_dialects::mixed::Mixed;
use terrace_dialects::{arith, memref, scf};
use terrace_ir::{Attr, Body, Builder, DYNAMIC, Mapping, Op, Type, Types, Value, Values};
use terrace_optimize::Combiner;

use super::nest::Nest;
use super::{Launcher, THREADS};
use crate::WARP_SIZE;
use crate::gpu::threads::{Combine, reduce_block, stored_type};

/// The terms that a thread loads before it combines any.
const UNROLL: i64 = 4;
/// Enough blocks to fill a large GPU.
const WANTED_BLOCKS: i64 = 2048;
/// A row is divided among blocks only into parts at least this long.
const LEAST_PART: i64 = 8192;

/// The terms at a position of a row.
type Terms<'a> = &'a dyn Fn(&mut Builder<'_>, Mixed, Mixed) -> Values;
/// Stores the totals of a row.
type Finish<'a> = &'a dyn Fn(&mut Builder<'_>, Mixed, &[Value]);

/// `rows` reductions, each of `length` terms. Neither is 0.
#[derive(Clone, Copy)]
pub(super) struct Reduction<'a> {
    pub rows: Mixed,
    pub length: Mixed,
    pub types: &'a [Type],
    /// It runs once for each position.
    pub terms: Terms<'a>,
    pub combine: Combine<'a>,
    pub finish: Finish<'a>,
}

impl Reduction<'_> {
    /// Builds the launches, and says how they work.
    pub fn launch(self, b: &mut Builder<'_>, launcher: &Launcher) -> String {
        let most = Arithmetic::max(Mixed::Static(WANTED_BLOCKS) / self.rows, 1);
        let wanted = match self.length.as_static() {
            Some(length) if length <= LEAST_PART => Mixed::ONE,
            _ if self.rows.as_static() > Some(WANTED_BLOCKS / 2) => Mixed::ONE,
            _ => self.length.ceil_div(LEAST_PART).min(most).build(b),
        };
        if wanted == Mixed::ONE {
            self.launch_parts(b, launcher, Mixed::ONE, self.length, self.finish);
            return "with a block for each result, which reduces through shuffles".to_owned();
        }
        // Too few rows would leave most of the device idle, so each is divided, and a second kernel combines the parts.
        let part_length = self.length.ceil_div(wanted).build(b);
        let parts = self.length.ceil_div(part_length).build(b);
        let count = (self.rows * parts).to_value(b);
        let allocate = |&ty: &Type| memref::alloc(b, &[count], &[], None, Type::memref(&[DYNAMIC], ty));
        let buffers: Values = self.types.iter().map(allocate).collect();
        self.launch_parts(b, launcher, parts, part_length, &|b, block, totals| {
            let index = block.to_value(b);
            for (&total, &buffer) in totals.iter().zip(&buffers) {
                memref::store(b, total, buffer, &[index]);
            }
        });
        let terms: Terms<'_> = &|b, row, part| {
            let index = (row * parts + part).to_value(b);
            buffers.iter().map(|&buffer| memref::load(b, buffer, &[index])).collect()
        };
        Reduction { length: parts, terms, ..self }.launch_parts(b, launcher, Mixed::ONE, parts, self.finish);
        for buffer in buffers {
            memref::dealloc(b, buffer);
        }
        "in two kernels that reduce through shuffles".to_owned()
    }

    /// A block for each of the `parts` of each row. `finish` gets the block's number.
    fn launch_parts(
        self,
        b: &mut Builder<'_>,
        launcher: &Launcher,
        parts: Mixed,
        part_length: Mixed,
        finish: Finish<'_>,
    ) {
        let threads = if part_length.as_static().is_some_and(|length| length <= THREADS) { WARP_SIZE } else { THREADS };
        launcher.launch(b, self.rows * parts, threads, &[], |b, thread| {
            let (row, start) = ((thread.block / parts).build(b), (thread.block % parts * part_length).build(b));
            let end = (start + part_length).min(self.length).build(b);
            let (first, count) = ((start + thread.position).build(b), (end - start).min(threads).build(b));
            // There may be no identity, so a thread starts from its first term, and takes no part if it has none.
            let has_term = Flag::less(b, thread.position, count);
            let totals = has_term.select(b, self.types, |b, has_term| match has_term {
                true => self.own_share(b, row, Span { start: first, end }, threads),
                false => self.types.iter().map(|&ty| arith::constant(b, Attr::number(ty, 0))).collect(),
            });
            let partials: Values = self.types.iter().map(|&ty| thread.shared(b, WARP_SIZE, stored_type(ty))).collect();
            let totals = reduce_block(b, &totals, [thread.position, count], &partials, self.combine);
            let is_first = Flag::equal(b, thread.position, 0).to_value(b);
            scf::build_if(b, is_first, |b| finish(b, thread.block, &totals));
        });
    }

    /// The terms in `span` that are `stride` apart, combined.
    fn own_share(self, b: &mut Builder<'_>, row: Mixed, span: Span, stride: i64) -> Values {
        let mut totals = (self.terms)(b, row, span.start);
        let mut start = (span.start + stride).build(b);
        let is_short = self.length.as_static().is_some_and(|length| length <= (UNROLL + 1) * stride);
        for unroll in if is_short { &[1][..] } else { &[UNROLL, 1] } {
            let count = Arithmetic::max(span.end - start, 0).ceil_div(stride);
            let end = (start + count.round_down(*unroll) * stride).build(b);
            totals = for_carrying(b, Span { start, end }, unroll * stride, &totals, |b, position, totals| {
                let mut terms = Vec::new();
                for step in 0..*unroll {
                    let position = (position + step * stride).build(b);
                    terms.push((self.terms)(b, row, position));
                }
                terms.iter().fold(totals.into(), |totals, terms| (self.combine)(b, &totals, terms))
            });
            start = end;
        }
        totals
    }
}

/// The combiner of each output of `nest`, if its threads may and should share each reduction.
pub(super) fn combiners(ir: &Body, nest: &Nest) -> Option<Vec<Combiner>> {
    let is_long = nest.static_count(&nest.reduced).is_none_or(|length| length >= WARP_SIZE);
    let has_few_rows = nest.static_count(&nest.parallel).is_some_and(|rows| rows < WANTED_BLOCKS);
    let runs_along_rows = nest.inputs().any(|position| nest.is_innermost(position, &nest.reduced));
    if !is_long || !(has_few_rows || runs_along_rows) {
        return None;
    }
    let may_reorder = |combiner: &Combiner| {
        let ty = ir.ty(combiner.term);
        ty.is_scalar() && (nest.reorders || combiner.is_exact(ty))
    };
    Combiner::all_of(ir, &nest.op).filter(|combiners| combiners.iter().all(may_reorder))
}

pub(super) fn launch_nest(b: &mut Builder<'_>, launcher: &Launcher, nest: &Nest, combiners: &[Combiner]) -> String {
    let (rows, length) = (nest.count(b, &nest.parallel), nest.count(b, &nest.reduced));
    let combining: Vec<Op> = nest.op.yielded(b).iter().filter_map(|&new| b.def_op(new)).collect();
    let types: &Types = &combiners.iter().map(|combiner| b.ty(combiner.term)).collect();
    let terms: Terms<'_> = &|b, row, position| {
        let point = nest.moved(b, &nest.origin(), &nest.parallel, row);
        let point = nest.moved(b, &point, &nest.reduced, position);
        let elements = nest.load_all(b, 0..nest.op.maps.len(), &point);
        let mapping = nest.copy_body(b, &elements, &point, &combining);
        combiners.iter().map(|combiner| mapping.value(combiner.term)).collect()
    };
    let combine: Combine<'_> = &|b, these, those| {
        let mut combined = Values::new();
        for (&op, (&x, &y)) in combining.iter().zip(these.iter().zip(those)) {
            let copy = b.copy(op, &mut Mapping::default());
            b.set_operands(copy, &[x, y]);
            // What held in the order of the source need not hold in this one.
            terrace_optimize::loops::drop_promises(b, copy);
            combined.push(b.result(copy));
        }
        combined
    };
    let finish: Finish<'_> = &|b, row, totals| {
        let point = nest.moved(b, &nest.origin(), &nest.parallel, row);
        let old = nest.load_all(b, nest.outputs(), &point);
        let new = combine(b, &old, totals);
        nest.store_outputs(b, &new, &point);
    };
    Reduction { rows, length, types, terms, combine, finish }.launch(b, launcher)
}
