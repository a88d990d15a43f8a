//! Running the bodies of a group's ops for one iteration, or for a vector of them.

use foldhash::HashSet;
use terrace_dialects::build::Flag;
use terrace_dialects::linalg::Index;
use terrace_dialects::vector::{self, CombiningKind};
use terrace_dialects::{arith, cf, memref};
use terrace_ir::{Body, Builder, Mapping, Op, Type, Types, Value, Values, smallvec};

use super::array::{AccessPattern, Array, lanes_of};
use super::group::{Access, Stage};
use super::nest::{HEAVY_COST, Ivs, Nest, cost_of};
use super::suitability::body_ops;

/// The iterations that one vector covers: `lanes` of the loop `along`, from the one at `ivs` on.
#[derive(Clone)]
pub struct Place {
    pub ivs: Ivs,
    pub along: usize,
    pub lanes: i64,
}

/// Builds the bodies of a group's ops at one [`Place`]. A value that is the same in all lanes stays a scalar.
pub struct Evaluator<'a> {
    nest: &'a Nest<'a>,
    place: &'a Place,
    /// The current value of each array of the nest, once it is loaded or computed.
    elements: Vec<Option<Value>>,
    /// For each array, whether its value differs from memory.
    is_changed: Vec<bool>,
}

/// The ops of the body of `stage` that `wanted` depend on, with its assertions, and all the values that they and `wanted` use.
pub fn backward_slice(ir: &Body, stage: &Stage, wanted: &[Value]) -> (Vec<Op>, HashSet<Value>) {
    let (mut ops, mut used): (Vec<Op>, HashSet<Value>) = (Vec::new(), wanted.iter().copied().collect());
    for op in body_ops(ir, &stage.op).collect::<Vec<_>>().into_iter().rev() {
        if ir.results(op).is_empty() || ir.results(op).iter().any(|result| used.contains(result)) {
            used.extend(ir.walk(op).flat_map(|inner| ir.operands(inner)));
            ops.push(op);
        }
    }
    ops.reverse();
    (ops, used)
}

/// Whether each lane of the vector `index` is one more than the last.
fn is_consecutive(ir: &Body, mut index: Value) -> bool {
    let is_uniform = |value| ir.producer::<vector::Broadcast>(value).is_some();
    while let Some(arith::AddI(sum)) = ir.producer(index) {
        match (is_uniform(sum.lhs), is_uniform(sum.rhs)) {
            (true, _) => index = sum.rhs,
            (_, true) => index = sum.lhs,
            _ => return false,
        }
    }
    ir.producer::<vector::Step>(index).is_some()
}

impl<'a> Evaluator<'a> {
    pub fn new(nest: &'a Nest<'a>, place: &'a Place) -> Evaluator<'a> {
        Evaluator { nest, place, elements: vec![None; nest.arrays.len()], is_changed: vec![false; nest.arrays.len()] }
    }

    /// `value` with one element for each lane.
    pub fn broadcast(&self, b: &mut Builder<'_>, value: Value) -> Value {
        match b.ty(value) {
            ty if ty.is_vector() || self.place.lanes == 1 => value,
            ty => vector::broadcast(b, value, lanes_of(ty, self.place.lanes)),
        }
    }

    fn get(&mut self, b: &mut Builder<'_>, access: Access) -> Value {
        let (position, Place { ivs, along, lanes }) = (self.nest.position_of(access), self.place);
        if let Some(value) = self.elements[position] {
            return value;
        }
        let array = &self.nest.arrays[position];
        let value = if *lanes == 1 || array.pattern(*along) == AccessPattern::Invariant {
            array.load(b, ivs, 1)
        } else {
            self.is_contiguous(b, array).select(b, &[lanes_of(array.element, *lanes)], |b, is_contiguous| {
                smallvec![if is_contiguous { array.load(b, ivs, *lanes) } else { array.gather(b, ivs, *along, *lanes) }]
            })[0]
        };
        *self.elements[position].insert(value)
    }

    /// Whether the lanes lie side by side in `array`.
    fn is_contiguous(&self, b: &mut Builder<'_>, array: &Array) -> Flag {
        match array.pattern(self.place.along) {
            AccessPattern::Contiguous if self.nest.tests_strides => array.has_unit_stride(b, self.place.along),
            pattern => Flag::Known(pattern == AccessPattern::Contiguous),
        }
    }

    /// Takes `value` for the elements of `access`, in place of loading them.
    pub fn assume(&mut self, access: Access, value: Value) {
        self.elements[self.nest.position_of(access)] = Some(value);
    }

    fn set(&mut self, access: Access, value: Value) {
        self.assume(access, value);
        self.is_changed[self.nest.position_of(access)] = true;
    }

    fn store(&self, b: &mut Builder<'_>, access: Access, value: Value) {
        let (array, Place { ivs, along, lanes }) = (self.nest.array(access), self.place);
        let value = self.broadcast(b, value);
        let is_contiguous = if *lanes == 1 { Flag::TRUE } else { self.is_contiguous(b, array) };
        is_contiguous.branch(b, |b, is_contiguous| {
            if is_contiguous { array.store(b, ivs, value) } else { array.scatter(b, ivs, *along, *lanes, value) }
        });
    }

    /// Stores the arrays that have changed, except temporary ones.
    fn flush(self, b: &mut Builder<'_>) {
        for ((array, element), &is_changed) in self.nest.arrays.iter().zip(&self.elements).zip(&self.is_changed) {
            if let Some(value) = *element
                && is_changed
                && !array.is_temporary
            {
                self.store(b, array.access, value);
            }
        }
    }

    /// The induction variable of the loop `along`, for each lane.
    fn iv(&self, b: &mut Builder<'_>, along: usize) -> Value {
        let first = self.place.ivs[along].to_value(b);
        if along != self.place.along || self.place.lanes == 1 {
            return first;
        }
        let (first, lanes) = (self.broadcast(b, first), vector::step(b, lanes_of(Type::INDEX, self.place.lanes)));
        arith::addi(b, first, lanes)
    }

    /// Builds the part of the body of `stage` that computes `wanted`, and returns their values.
    pub fn compute(&mut self, b: &mut Builder<'_>, stage: &Stage, wanted: &[Value]) -> Values {
        let ((ops, used), mut mapping) = (backward_slice(b, stage, wanted), Mapping::default());
        let arguments = Values::from_slice(b.entry_args(stage.op.body));
        for ((argument, operand), access) in arguments.into_iter().zip(stage.op.operands()).zip(&stage.accesses) {
            if used.contains(&argument) {
                mapping.map(argument, access.map_or(operand, |access| self.get(b, access)));
            }
        }
        for op in ops {
            if let Some(index) = b.view::<Index>(op) {
                mapping.map(index.result, self.iv(b, stage.loops[index.dim as usize]));
            } else if let Some(load) = b.view::<memref::Load>(op) {
                let value = self.gather(b, &load, &mapping);
                mapping.map(load.result, value);
            } else if let Some(assert) = b.view::<cf::Assert>(op) {
                let holds = mapping.value(assert.condition);
                let all =
                    if b.ty(holds).is_vector() { vector::reduction(b, CombiningKind::And, holds, None) } else { holds };
                let copy = b.copy(op, &mut mapping);
                b.set_operands(copy, &[all]);
            } else if let Some(terms) = self.multiply_add(b, stage, op) {
                let [x, y, sum] = terms.map(|term| self.broadcast(b, mapping.value(term)));
                mapping.map(b.result(op), vector::fma(b, x, y, sum));
            } else {
                self.copy(b, op, &mut mapping);
            }
        }
        wanted.iter().map(|&value| mapping.value(value)).collect()
    }

    /// The elements that `load` reads in each lane: with one instruction if they are known to be side by side.
    fn gather(&self, b: &mut Builder<'_>, load: &memref::Load, mapping: &Mapping) -> Value {
        let (table, lanes) = (mapping.value(load.memref), self.place.lanes);
        let indices: Values = load.indices.iter().map(|&index| mapping.value(index)).collect();
        let Some(varying) = indices.iter().position(|&index| b.ty(index).is_vector()) else {
            return memref::load(b, table, &indices);
        };
        let in_lane = |b: &mut Builder<'_>, lane| -> Values {
            indices
                .iter()
                .map(|&index| if b.ty(index).is_vector() { vector::extract_at(b, index, &[lane]) } else { index })
                .collect()
        };
        let ty = lanes_of(b.ty(load.result), lanes);
        let has_unit_stride =
            memref::ranked_type(b, table).strided().is_some_and(|layout| layout.strides.last() == Some(&1));
        if varying == indices.len() - 1 && has_unit_stride && is_consecutive(b, indices[varying]) {
            let first = in_lane(b, 0);
            return vector::load(b, table, &first, ty);
        }
        let mut elements = Values::new();
        for lane in 0..lanes {
            let indices = in_lane(b, lane);
            elements.push(memref::load(b, table, &indices));
        }
        vector::from_elements(b, &elements, ty)
    }

    /// The factors and the sum, if `op` adds a product to a vector of a reduction's sums.
    fn multiply_add(&self, ir: &Body, stage: &Stage, op: Op) -> Option<[Value; 3]> {
        let is_summing =
            self.place.lanes > 1 && self.nest.is_reduction() && stage.op.id == self.nest.group.anchor.op.id;
        if !is_summing || !self.nest.reorders {
            return None;
        }
        let add = ir.view::<arith::AddF>(op)?.0;
        let sums = &ir.entry_args(stage.op.body)[stage.op.inputs.len()..];
        for (sum, product) in [(add.lhs, add.rhs), (add.rhs, add.lhs)] {
            if sums.contains(&sum)
                && let Some(arith::MulF(product)) = ir.producer(product)
            {
                return Some([product.lhs, product.rhs, sum]);
            }
        }
        None
    }

    /// Copies `op`, on vectors if any operand is one.
    fn copy(&self, b: &mut Builder<'_>, op: Op, mapping: &mut Mapping) {
        let mut operands: Values = b.operands(op).iter().map(|&operand| mapping.value(operand)).collect();
        if self.place.lanes == 1 || !operands.iter().any(|&operand| b.ty(operand).is_vector()) {
            b.copy(op, mapping);
            return;
        }
        for operand in &mut operands {
            *operand = self.broadcast(b, *operand);
        }
        let copy = b.copy(op, mapping);
        b.set_operands(copy, &operands);
        for result in Values::from_slice(b.results(copy)) {
            let ty = lanes_of(b.ty(result), self.place.lanes);
            b.set_type(result, ty);
        }
    }

    fn yielded(&mut self, b: &mut Builder<'_>, stage: &Stage) -> Values {
        let wanted = Values::from_slice(stage.op.yielded(b));
        self.compute(b, stage, &wanted)
    }

    fn run<'s>(&mut self, b: &mut Builder<'_>, stages: impl IntoIterator<Item = &'s Stage>) {
        for stage in stages {
            let values = self.yielded(b, stage);
            for (output, value) in stage.outputs().zip(values) {
                self.set(output, value);
            }
        }
    }

    /// Builds all the stages of a group that has no reduction, and stores the results.
    pub fn run_elementwise(mut self, b: &mut Builder<'_>) {
        self.run(b, self.nest.group.stages());
        self.flush(b);
    }
}

/// A range of a reduction's terms. Between chunks, the sums are stored in the outputs.
#[derive(Clone, Copy)]
pub struct Chunk {
    pub is_first: Flag,
    pub is_last: Flag,
}

impl Chunk {
    pub const WHOLE: Chunk = Chunk { is_first: Flag::TRUE, is_last: Flag::TRUE };
}

/// The steps of a reduction, which has a "sum" for each place and each output of the anchor, however it combines terms.
impl Nest<'_> {
    pub fn sums_per_place(&self) -> usize {
        self.group.anchor.op.outputs.len()
    }

    /// The sums at the start of `chunk`: what the setup stages give for the first, and otherwise what is in memory.
    pub fn begin(&self, b: &mut Builder<'_>, places: &[Place], chunk: Chunk) -> Values {
        let outputs = || self.group.anchor.outputs();
        let types = |place: &Place| {
            let lanes = place.lanes;
            outputs().map(move |output| lanes_of(self.array(output).element, lanes))
        };
        let needs_setup = if self.group.setup.is_empty() { Flag::FALSE } else { chunk.is_first };
        needs_setup.select(b, &places.iter().flat_map(types).collect::<Types>(), |b, needs_setup| {
            let mut sums = Values::new();
            for place in places {
                let mut evaluator = Evaluator::new(self, place);
                if needs_setup {
                    evaluator.run(b, &self.group.setup);
                }
                for output in outputs() {
                    let sum = evaluator.get(b, output);
                    sums.push(evaluator.broadcast(b, sum));
                }
            }
            sums
        })
    }

    /// Adds the term at each of `places` to `sums`, and returns the new sums.
    pub fn advance(&self, b: &mut Builder<'_>, places: &[Place], sums: &[Value]) -> Values {
        let mut next = Values::new();
        for (place, sums) in places.iter().zip(sums.chunks(self.sums_per_place())) {
            let mut evaluator = Evaluator::new(self, place);
            evaluator.run(b, &self.group.producers);
            for (output, &sum) in self.group.anchor.outputs().zip(sums) {
                evaluator.assume(output, sum);
            }
            for sum in evaluator.yielded(b, &self.group.anchor) {
                next.push(evaluator.broadcast(b, sum));
            }
            evaluator.flush(b);
        }
        next
    }

    /// The one sum of the anchor after a term, given the elements of its `factors`.
    pub fn add_term(&self, b: &mut Builder<'_>, place: &Place, factors: [(Access, Value); 2], sum: Value) -> Value {
        let mut evaluator = Evaluator::new(self, place);
        for (access, value) in factors.into_iter().chain([(self.output().access, sum)]) {
            evaluator.assume(access, value);
        }
        evaluator.yielded(b, &self.group.anchor)[0]
    }

    /// As [`Nest::end`], for a tile that has `per_row` neighbouring places in each row. A heavy epilogue takes several at once.
    pub fn end_tile(&self, b: &mut Builder<'_>, places: &[Place], per_row: usize, sums: &[Value], chunk: Chunk) {
        if self.sums_per_place() > 1 || cost_of(b, self.group.finish.iter()) < HEAVY_COST {
            return self.end(b, places, sums, chunk);
        }
        let (mut wide_places, mut wide_sums) = (Vec::new(), Values::new());
        let pairs = places.chunks(per_row).flat_map(|row| row.chunks(2));
        for (places, sums) in pairs.zip(sums.chunks(per_row).flat_map(|row| row.chunks(2))) {
            if let ([first, second], &[x, y]) = (places, sums)
                && second.lanes > 1
            {
                let lanes = first.lanes + second.lanes;
                wide_places.push(Place { lanes, ..first.clone() });
                wide_sums.push(vector::shuffle(b, x, y, &(0..lanes).collect::<Vec<_>>()));
            } else {
                wide_places.extend_from_slice(places);
                wide_sums.extend_from_slice(sums);
            }
        }
        self.end(b, &wide_places, &wide_sums, chunk);
    }

    /// Stores `sums` at the end of `chunk`. After the last chunk, the finishing stages run on them first.
    pub fn end(&self, b: &mut Builder<'_>, places: &[Place], sums: &[Value], chunk: Chunk) {
        let needs_finish = if self.group.finish.is_empty() { Flag::FALSE } else { chunk.is_last };
        needs_finish.branch(b, |b, needs_finish| {
            for (place, sums) in places.iter().zip(sums.chunks(self.sums_per_place())) {
                let (mut evaluator, outputs) = (Evaluator::new(self, place), self.group.anchor.outputs().zip(sums));
                if needs_finish {
                    for (output, &sum) in outputs {
                        evaluator.set(output, sum);
                    }
                    evaluator.run(b, &self.group.finish);
                    evaluator.flush(b);
                } else {
                    for (output, &sum) in outputs {
                        evaluator.store(b, output, sum);
                    }
                }
            }
        });
    }
}
