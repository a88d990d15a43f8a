//! `scf.parallel` and `scf.forall`: a thread for each iteration.

use terrace_dialects::build::{Arithmetic, Flag, Formula};
use terrace_dialects::mixed::Mixed;
use terrace_dialects::{memref, scf};
use terrace_ir::{Body, Builder, Mapping, Op, Region, Type, Value, Values};

use super::reduction::Reduction;
use super::{Launcher, THREADS, split_position};

/// A parallel loop, with those that are nested perfectly in it.
pub(super) struct Grid {
    /// Outermost first.
    loops: Vec<Op>,
    /// The lower bound and the step of each dimension of each loop.
    dimensions: Vec<[Mixed; 2]>,
    trip_counts: Vec<Mixed>,
}

/// The lower bound, the upper bound and the step of each dimension, if `op` is a parallel loop.
fn bounds(ir: &Body, op: Op) -> Option<Vec<[Mixed; 3]>> {
    let lists = match ir.view::<scf::Parallel>(op) {
        Some(op) => {
            [&op.lower, &op.upper, &op.steps].map(|list| list.iter().map(|&value| Mixed::Dynamic(value)).collect())
        }
        None => ir.view::<scf::Forall>(op)?.grid(),
    };
    Some((0..lists[0].len()).map(|dimension| [0, 1, 2].map(|part| lists[part][dimension].folded(ir))).collect())
}

/// The loop in `outer` whose iterations can be threads too: all else is pure, and its bounds do not vary in `root`.
fn inner_loop(ir: &Body, root: Op, outer: Op) -> Option<Op> {
    let mut others = ir.ops(scf::block(ir, ir.regions(outer)[0])).filter(|&op| !ir.is_effect_free(op));
    let inner = others.next().filter(|&inner| others.next().is_none() && ir.results(inner).is_empty())?;
    let is_invariant = |bound: &Mixed| !matches!(*bound, Mixed::Dynamic(value) if !ir.is_defined_outside(value, root));
    (ir.results(outer).is_empty() && bounds(ir, inner)?.iter().flatten().all(is_invariant)).then_some(inner)
}

/// Builds the ops of `region` but for its last.
fn copy_region(b: &mut Builder<'_>, region: Region, mapping: &mut Mapping, until: Option<Op>) {
    let end = until.unwrap_or(scf::terminator(b, region));
    for op in b.ops(scf::block(b, region)).take_while(|&op| op != end).collect::<Vec<_>>() {
        b.copy(op, mapping);
    }
}

impl Grid {
    pub fn read(b: &mut Builder<'_>, root: Op) -> Grid {
        let loops: Vec<Op> = std::iter::successors(Some(root), |&outer| inner_loop(b, root, outer)).collect();
        let all: Vec<[Mixed; 3]> = loops.iter().filter_map(|&op| bounds(b, op)).flatten().collect();
        let trip_counts =
            all.iter().map(|&[lower, upper, step]| (upper - lower).max(0).ceil_div(step).build(b)).collect();
        Grid { loops, dimensions: all.into_iter().map(|[lower, _, step]| [lower, step]).collect(), trip_counts }
    }

    pub fn has_iterations(&self, b: &mut Builder<'_>) -> Flag {
        Flag::all(b, &self.trip_counts, |b, &count| Flag::less(b, 0, count))
    }

    /// Builds the iteration `linear`, and returns what it gives to each reduction.
    fn iteration(&self, b: &mut Builder<'_>, linear: Mixed) -> Values {
        let positions = split_position(b, linear, &self.trip_counts);
        let counter = |(position, &[lower, step]): (Mixed, &[Mixed; 2])| (lower + position * step).to_value(b);
        let counters: Values = positions.into_iter().zip(&self.dimensions).map(counter).collect();
        let (mut mapping, regions) =
            (Mapping::default(), self.loops.iter().map(|&op| b.regions(op)[0]).collect::<Vec<_>>());
        let variables: Values = regions.iter().flat_map(|&region| b.entry_args(region)).copied().collect();
        mapping.map_all(&variables, &counters);
        for (level, &region) in regions.iter().enumerate() {
            copy_region(b, region, &mut mapping, self.loops.get(level + 1).copied());
        }
        b.operands(scf::terminator(b, regions[0])).iter().map(|&value| mapping.value(value)).collect()
    }

    /// Builds the launches. Returns the results of the loop, and says how they work.
    pub fn launch(&self, b: &mut Builder<'_>, launcher: &Launcher) -> (Values, String) {
        let count = Formula::product(self.trip_counts.iter().copied()).build(b);
        if let Some(op) = b.view::<scf::Parallel>(self.loops[0]).filter(|op| !op.inits.is_empty()) {
            return self.reduce(b, launcher, &op, count);
        }
        launcher.launch(b, count.ceil_div(THREADS), THREADS, &[], |b, thread| {
            let linear = (thread.block * THREADS + thread.position).build(b);
            let is_inside = Flag::less(b, linear, count).to_value(b);
            scf::build_if(b, is_inside, |b| _ = self.iteration(b, linear));
        });
        (Values::new(), "with a thread for each iteration".to_owned())
    }

    fn reduce(&self, b: &mut Builder<'_>, launcher: &Launcher, op: &scf::Parallel, length: Mixed) -> (Values, String) {
        let (types, regions) = (b.types(&op.inits), b.regions(scf::terminator(b, op.body)).to_vec());
        let cells: Values = types.iter().map(|&ty| memref::alloc(b, &[], &[], None, Type::memref(&[], ty))).collect();
        let combine = |b: &mut Builder<'_>, these: &[Value], those: &[Value]| -> Values {
            let mut combined = Values::new();
            for (&region, (&x, &y)) in regions.iter().zip(these.iter().zip(those)) {
                let mut mapping = Mapping::default();
                mapping.map_all(b.entry_args(region), &[x, y]);
                copy_region(b, region, &mut mapping, None);
                combined.push(mapping.value(b.operands(scf::terminator(b, region))[0]));
            }
            combined
        };
        let finish = |b: &mut Builder<'_>, _, totals: &[Value]| {
            for (total, &cell) in combine(b, &op.inits, totals).into_iter().zip(&cells) {
                memref::store(b, total, cell, &[]);
            }
        };
        let terms = |b: &mut Builder<'_>, _, linear| self.iteration(b, linear);
        let reduction =
            Reduction { rows: Mixed::ONE, length, types: &types, terms: &terms, combine: &combine, finish: &finish };
        let method = reduction.launch(b, launcher);
        let results = cells.iter().map(|&cell| memref::load(b, cell, &[])).collect();
        for &cell in &cells {
            memref::dealloc(b, cell);
        }
        (results, method)
    }
}
