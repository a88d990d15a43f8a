//! Choosing the loop that vectors run along, and the size of a tile.

use terrace_dialects::build::Flag;
use terrace_dialects::mixed::Mixed;
use terrace_ir::{Body, Builder, Machine};

use crate::kernels::array::{AccessPattern, Array};
use crate::kernels::combiner::Combiner;
use crate::kernels::nest::{HEAVY_COST, Nest};

/// A square of more lanes than this does not stay in the registers while it is transposed.
const MOST_TRANSPOSED_LANES: i64 = 8;

/// Independent sums that keep the arithmetic units busy, where each term needs a load of its own.
const SUMS_IN_FLIGHT: i64 = 8;

/// The registers of a vector in a heavy body.
const INTERLEAVED: i64 = 4;

/// What the lanes of a direct kernel hold.
pub(super) enum Shape {
    Elementwise,
    /// Elementwise, with an input that is contiguous across the rows, and so is loaded in squares.
    Transposing,
    /// The vectors run along a parallel loop.
    SumsInLanes,
    /// As [`Shape::SumsInLanes`], where the given loop walks down a large matrix, and so takes a few rows at a time.
    SumsDownColumns(usize),
    /// The vectors run along a reduction, whose terms are thus reordered.
    TermsInLanes(Vec<Combiner>),
}

/// The shape and the tile of a direct kernel.
pub struct Plan {
    pub(super) shape: Shape,
    /// The loop that the vectors run along.
    pub(super) along: usize,
    pub(super) lanes: i64,
    /// The number of vectors in a row of a tile.
    pub(super) vectors: i64,
    /// The parallel loop that gives a tile its rows.
    pub(super) across: Option<usize>,
    pub(super) rows: i64,
}

/// Whether `array` is an input that is strided `along` the vectors and contiguous `across` them.
pub(super) fn is_crosswise(array: &Array, along: usize, across: usize) -> bool {
    !array.is_written
        && array.pattern(along) == AccessPattern::Strided
        && array.pattern(across) == AccessPattern::Contiguous
}

/// Whether the iterations of the loop `across` use the same vectors of some array, if those run `along` another.
fn shares_vectors(nest: &Nest<'_>, along: usize, across: usize) -> bool {
    nest.innermost_arrays().any(|array| {
        array.pattern(along) != AccessPattern::Invariant && array.pattern(across) == AccessPattern::Invariant
    })
}

fn power_of_two_within(number: i64) -> i64 {
    1 << number.max(1).ilog2()
}

/// The loads and stores for some iterations, if vectors of `lanes` run `along` a loop.
fn cost(nest: &Nest<'_>, along: usize, lanes: i64) -> i64 {
    const ITERATIONS: i64 = 64;
    let of_array = |array: &Array| match array.pattern(along) {
        AccessPattern::Strided if array.is_written => 2 * ITERATIONS,
        AccessPattern::Strided => ITERATIONS,
        AccessPattern::Invariant | AccessPattern::Contiguous => ITERATIONS / lanes,
    };
    nest.innermost_arrays().map(of_array).sum()
}

impl Plan {
    /// The plan that runs one iteration at a time, if `nest` has a parallel loop.
    pub fn scalar(nest: &Nest<'_>) -> Option<Plan> {
        let mut loops = nest.parallel_loops();
        let shape = if nest.is_reduction() { Shape::SumsInLanes } else { Shape::Elementwise };
        Some(Plan { shape, along: loops.pop()?, lanes: 1, vectors: 1, across: loops.pop(), rows: 1 })
    }

    /// The plan for a nest whose bodies can work on vectors, which run along the loop `only` if that is given. The error
    /// says why vectors would not gain.
    pub fn vectorized(ir: &Body, nest: &Nest<'_>, machine: &Machine, only: Option<usize>) -> Result<Plan, String> {
        let full = |along| {
            let in_lanes =
                nest.arrays.iter().filter(|array| array.is_written || array.pattern(along) != AccessPattern::Invariant);
            machine.vector_bytes / in_lanes.map(|array| array.bytes).max().unwrap_or(1)
        };
        let lanes_along = |along| full(along).min(power_of_two_within(nest.likely_extent(along)));
        let is_contiguous =
            |along: &usize| nest.innermost_arrays().any(|array| array.pattern(*along) == AccessPattern::Contiguous);
        // A convolution with strides gathers its input, but then uses it for several filters.
        let gathers_once = |along: &usize| {
            let is_shared = nest.parallel_loops().into_iter().any(|across| shares_vectors(nest, *along, across));
            nest.is_reduction() && nest.output().pattern(*along) == AccessPattern::Contiguous && is_shared
        };
        let candidates: Vec<usize> = nest.loops().filter(|along| is_contiguous(along) || gathers_once(along)).collect();
        let is_exact = nest.group.anchor.outputs().all(|output| nest.array(output).element.is_int_or_index());
        let combiners = Combiner::all_of(ir, &nest.group.anchor.op).filter(|_| is_exact || nest.reorders);
        let suits = |&along: &usize| {
            let can_reduce = combiners.is_some() && lanes_along(along) == full(along);
            only.is_none_or(|only| only == along) && (!nest.reduces[along] || can_reduce)
        };
        let rank = |&along: &usize| (cost(nest, along, lanes_along(along)), nest.reduces[along]);
        let Some(along) = candidates.iter().copied().filter(suits).min_by_key(rank) else {
            // Sums that must keep their order still gain by running side by side, each in a lane.
            if let Some(&along) = nest.parallel_loops().last().filter(|_| only.is_none() && nest.keeps_order())
                && nest.reduction_loops().iter().any(|&terms| nest.likely_extent(terms) >= SUMS_IN_FLIGHT)
                && nest.likely_extent(along) >= full(along)
                && nest.output().pattern(along) == AccessPattern::Contiguous
            {
                let mut others = nest.parallel_loops();
                others.pop();
                let (lanes, across) = (full(along), others.pop());
                let plan = Plan { shape: Shape::SumsInLanes, along, lanes, vectors: 1, across, rows: 1 };
                return Ok(plan.sized(nest, 1, SUMS_IN_FLIGHT / lanes));
            }
            return Err(String::from(match (&candidates[..], combiners) {
                ([], _) => "no loop walks an operand element by element",
                (_, None) => "its terms cannot be reordered",
                (_, Some(_)) => "its innermost loop is shorter than a vector",
            }));
        };
        let mut others = nest.parallel_loops();
        others.retain(|&other| other != along);
        let (lanes, across) = (lanes_along(along), others.last().copied());
        let plan = Plan { shape: Shape::Elementwise, along, lanes, vectors: 1, across, rows: 1 };
        Ok(match combiners {
            Some(combiners) if nest.reduces[along] => plan.for_terms(nest, &others, combiners),
            _ if nest.is_reduction() => plan.for_sums(nest, &others, machine),
            _ => plan.for_elements(nest, &others),
        })
    }

    fn for_elements(self, nest: &Nest<'_>, others: &[usize]) -> Plan {
        let lanes = self.lanes.min(MOST_TRANSPOSED_LANES);
        let crosses = |&across: &usize| {
            nest.extents[across].may_reach(lanes)
                && nest.innermost_arrays().any(|array| is_crosswise(array, self.along, across))
        };
        match others.iter().copied().find(crosses) {
            Some(across) => Plan { shape: Shape::Transposing, lanes, across: Some(across), rows: lanes, ..self },
            None if nest.cost >= HEAVY_COST => self.widened(nest, INTERLEAVED),
            None => self,
        }
    }

    /// The plan with vectors of up to `registers` registers each.
    fn widened(self, nest: &Nest<'_>, registers: i64) -> Plan {
        Plan { lanes: (self.lanes * registers).min(power_of_two_within(nest.likely_extent(self.along))), ..self }
    }

    fn sharing_loop(&self, nest: &Nest<'_>, others: &[usize]) -> Option<usize> {
        others.iter().copied().rfind(|&across| shares_vectors(nest, self.along, across))
    }

    fn for_sums(self, nest: &Nest<'_>, others: &[usize], machine: &Machine) -> Plan {
        if let Some(across) = self.sharing_loop(nest, others) {
            let (rows, vectors) = machine.register_tile();
            return Plan { shape: Shape::SumsInLanes, across: Some(across), ..self }.sized(nest, rows, vectors);
        }
        let is_wide = nest.extents[self.along].may_reach(2 * SUMS_IN_FLIGHT * self.lanes);
        match nest.reduction_loops()[..] {
            [down] if is_wide && nest.extents[down].may_reach(2 * super::STREAMS) => {
                Plan { shape: Shape::SumsDownColumns(down), ..self }.sized(nest, 1, SUMS_IN_FLIGHT / 2)
            }
            _ => Plan { shape: Shape::SumsInLanes, ..self }.sized(nest, 2, SUMS_IN_FLIGHT / 2),
        }
    }

    fn for_terms(self, nest: &Nest<'_>, others: &[usize], combiners: Vec<Combiner>) -> Plan {
        let across = self.sharing_loop(nest, others).or(self.across);
        if nest.cost >= HEAVY_COST {
            // The terms that do not fill a vector are taken one by one.
            let extent = nest.extents[self.along].as_static().unwrap_or(0);
            let registers = [INTERLEAVED, 2].into_iter().find(|&count| extent % (count * self.lanes) < self.lanes);
            let plan = Plan { shape: Shape::TermsInLanes(combiners), across, ..self };
            return match registers.filter(|_| extent > 0) {
                Some(registers) => plan.widened(nest, registers).sized(nest, 1, 1),
                None => plan.sized(nest, 1, 2),
            };
        }
        let rows = if across.is_some() { 4 } else { 1 };
        Plan { shape: Shape::TermsInLanes(combiners), across, ..self }.sized(nest, rows, SUMS_IN_FLIGHT / rows)
    }

    /// The plan with a tile of at most `rows` by `vectors`, and no larger than the loops.
    /// Each output needs registers of its own.
    fn sized(self, nest: &Nest<'_>, rows: i64, vectors: i64) -> Plan {
        let vectors = (vectors / nest.sums_per_place() as i64).min(nest.likely_extent(self.along) / self.lanes).max(1);
        Plan { rows: self.across.map_or(1, |across| rows.min(nest.likely_extent(across))), vectors, ..self }
    }

    /// Whether the strides at run time let the kernel use vectors.
    pub fn is_contiguous(&self, b: &mut Builder<'_>, nest: &Nest<'_>) -> Flag {
        nest.has_unit_strides(b, self.along)
    }

    /// The columns of a tile.
    pub(super) fn width(&self) -> i64 {
        self.lanes * self.vectors
    }

    /// The columns of a whole tile, and of the narrower tiles that end a row. A static row ends with one short vector.
    pub(super) fn widths(&self, nest: &Nest<'_>) -> [i64; 3] {
        let narrowest = match (&self.shape, nest.extents[self.along]) {
            (Shape::TermsInLanes(_), _) => self.lanes,
            (_, Mixed::Static(extent)) => extent % self.lanes,
            (Shape::SumsInLanes, _) => self.lanes / 2,
            (Shape::Elementwise, _) if nest.cost >= HEAVY_COST => self.lanes / INTERLEAVED,
            _ => self.lanes,
        };
        [self.width(), self.lanes, narrowest]
    }

    /// The plan, in words for a remark.
    pub fn describe(&self) -> String {
        let manner = match self.shape {
            Shape::Transposing => ", transposed in registers",
            Shape::TermsInLanes(_) => ", with its terms reordered",
            _ => "",
        };
        format!("vectorised along loop {} in tiles of {}x{}{manner}", self.along, self.rows, self.width())
    }
}
