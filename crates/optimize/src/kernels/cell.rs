//! Running the bodies of a group's ops for one iteration, or for a vector of them.

use foldhash::HashSet;
use terrace_dialects::build::Flag;
use terrace_dialects::linalg::Index;
use terrace_dialects::{arith, vector};
use terrace_ir::{Body, Builder, Mapping, Op, Type, Types, Value, Values};

use super::array::{Pace, lanes_of};
use super::group::{Access, Stage};
use super::nest::{Counters, Nest};
use super::suitability::body_ops;

/// The iteration at `counters` and the next ones of the loop `along`, `lanes` in all.
#[derive(Clone)]
pub struct Place {
    pub counters: Counters,
    pub along: usize,
    pub lanes: i64,
}

/// The elements of each array at a place. One that is the same in all lanes stays a scalar.
pub struct Cell<'a> {
    nest: &'a Nest<'a>,
    place: &'a Place,
    elements: Vec<Option<Value>>,
    is_changed: Vec<bool>,
}

/// The ops of the body of `stage` that `wanted` depend on, and all the values that they and `wanted` use.
pub fn slice(ir: &Body, stage: &Stage, wanted: &[Value]) -> (Vec<Op>, HashSet<Value>) {
    let (mut ops, mut used): (Vec<Op>, HashSet<Value>) = (Vec::new(), wanted.iter().copied().collect());
    for op in body_ops(ir, &stage.op).collect::<Vec<_>>().into_iter().rev() {
        if ir.results(op).iter().any(|result| used.contains(result)) {
            used.extend(ir.walk(op).flat_map(|inner| ir.operands(inner)));
            ops.push(op);
        }
    }
    ops.reverse();
    (ops, used)
}

impl<'a> Cell<'a> {
    pub fn new(nest: &'a Nest<'a>, place: &'a Place) -> Cell<'a> {
        Cell { nest, place, elements: vec![None; nest.arrays.len()], is_changed: vec![false; nest.arrays.len()] }
    }

    /// `value` with one element for each lane.
    pub fn spread(&self, b: &mut Builder<'_>, value: Value) -> Value {
        match b.ty(value) {
            ty if ty.is_vector() || self.place.lanes == 1 => value,
            ty => vector::broadcast(b, value, lanes_of(ty, self.place.lanes)),
        }
    }

    fn get(&mut self, b: &mut Builder<'_>, access: Access) -> Value {
        let (position, Place { counters, along, lanes }) = (self.nest.position_of(access), self.place);
        let array = &self.nest.arrays[position];
        *self.elements[position].get_or_insert_with(|| match array.pace(*along) {
            Pace::Strided if *lanes > 1 => array.gather(b, counters, *along, *lanes),
            Pace::Dense => array.load(b, counters, *lanes),
            _ => array.load(b, counters, 1),
        })
    }

    /// Has `value` stand for what is in memory.
    pub fn assume(&mut self, access: Access, value: Value) {
        self.elements[self.nest.position_of(access)] = Some(value);
    }

    fn set(&mut self, access: Access, value: Value) {
        self.assume(access, value);
        self.is_changed[self.nest.position_of(access)] = true;
    }

    fn store(&self, b: &mut Builder<'_>, access: Access, value: Value) {
        let (array, Place { counters, along, lanes }) = (self.nest.array(access), self.place);
        let value = self.spread(b, value);
        if *lanes == 1 || array.pace(*along) == Pace::Dense {
            array.store(b, counters, value);
        } else {
            array.scatter(b, counters, *along, *lanes, value);
        }
    }

    /// Stores what has changed and is needed later.
    fn flush(self, b: &mut Builder<'_>) {
        for ((array, element), &is_changed) in self.nest.arrays.iter().zip(&self.elements).zip(&self.is_changed) {
            if let Some(value) = element.filter(|_| is_changed && !array.is_temporary) {
                self.store(b, array.access, value);
            }
        }
    }

    fn counter(&self, b: &mut Builder<'_>, along: usize) -> Value {
        let first = self.place.counters[along].to_value(b);
        if along != self.place.along || self.place.lanes == 1 {
            return first;
        }
        let (first, lanes) = (self.spread(b, first), vector::step(b, lanes_of(Type::INDEX, self.place.lanes)));
        arith::addi(b, first, lanes)
    }

    /// What the values `wanted` of the body of `stage` are here.
    pub fn compute(&mut self, b: &mut Builder<'_>, stage: &Stage, wanted: &[Value]) -> Values {
        let ((ops, used), mut mapping) = (slice(b, stage, wanted), Mapping::default());
        let arguments = Values::from_slice(b.entry_args(stage.op.body));
        for ((argument, operand), access) in arguments.into_iter().zip(stage.op.operands()).zip(&stage.accesses) {
            if used.contains(&argument) {
                mapping.map(argument, access.map_or(operand, |access| self.get(b, access)));
            }
        }
        for op in ops {
            if let Some(index) = b.view::<Index>(op) {
                mapping.map(index.result, self.counter(b, stage.loops[index.dim as usize]));
            } else if let Some(terms) = self.multiply_add(b, stage, op) {
                let [x, y, sum] = terms.map(|term| self.spread(b, mapping.value(term)));
                mapping.map(b.result(op), vector::fma(b, x, y, sum));
            } else {
                self.copy(b, op, &mut mapping);
            }
        }
        wanted.iter().map(|&value| mapping.value(value)).collect()
    }

    /// The factors and the sum, if `op` adds a product to a vector of a reduction's sums.
    fn multiply_add(&self, ir: &Body, stage: &Stage, op: Op) -> Option<[Value; 3]> {
        let is_summing =
            self.place.lanes > 1 && self.nest.is_reduction() && stage.op.id == self.nest.group.anchor.op.id;
        let add = ir.view::<arith::AddF>(op).filter(|_| is_summing)?.0;
        let sums = &ir.entry_args(stage.op.body)[stage.op.inputs.len()..];
        [(add.lhs, add.rhs), (add.rhs, add.lhs)].into_iter().find_map(|(sum, product)| {
            let product = ir.producer::<arith::MulF>(product).filter(|_| sums.contains(&sum))?.0;
            Some([product.lhs, product.rhs, sum])
        })
    }

    /// Copies `op`, on vectors if any operand is one.
    fn copy(&self, b: &mut Builder<'_>, op: Op, mapping: &mut Mapping) {
        let mut operands: Values = b.operands(op).iter().map(|&operand| mapping.value(operand)).collect();
        if self.place.lanes == 1 || !operands.iter().any(|&operand| b.ty(operand).is_vector()) {
            b.copy(op, mapping);
            return;
        }
        operands.iter_mut().for_each(|operand| *operand = self.spread(b, *operand));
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
            stage.outputs().zip(values).for_each(|(output, value)| self.set(output, value));
        }
    }

    /// Does all of a group that has no reduction.
    pub fn run_elementwise(mut self, b: &mut Builder<'_>) {
        self.run(b, self.nest.group.stages());
        self.flush(b);
    }
}

/// Some of the terms of a reduction. Between chunks the sums are in the outputs.
#[derive(Clone, Copy)]
pub struct Chunk {
    pub is_first: Flag,
    pub is_last: Flag,
}

impl Chunk {
    pub const WHOLE: Chunk = Chunk { is_first: Flag::TRUE, is_last: Flag::TRUE };
}

/// The steps of a reduction. It has a "sum" for each place and each output of the anchor, however it combines terms.
impl Nest<'_> {
    pub fn sums_per_place(&self) -> usize {
        self.group.anchor.op.outputs.len()
    }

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
                let mut cell = Cell::new(self, place);
                cell.run(b, self.group.setup.iter().filter(|_| needs_setup));
                for output in outputs() {
                    let sum = cell.get(b, output);
                    sums.push(cell.spread(b, sum));
                }
            }
            sums
        })
    }

    /// Takes in the term at each place.
    pub fn advance(&self, b: &mut Builder<'_>, places: &[Place], sums: &[Value]) -> Values {
        let mut next = Values::new();
        for (place, sums) in places.iter().zip(sums.chunks(self.sums_per_place())) {
            let mut cell = Cell::new(self, place);
            cell.run(b, &self.group.producers);
            self.group.anchor.outputs().zip(sums).for_each(|(output, &sum)| cell.assume(output, sum));
            for sum in cell.yielded(b, &self.group.anchor) {
                next.push(cell.spread(b, sum));
            }
            cell.flush(b);
        }
        next
    }

    pub fn end(&self, b: &mut Builder<'_>, places: &[Place], sums: &[Value], chunk: Chunk) {
        let needs_finish = if self.group.finish.is_empty() { Flag::FALSE } else { chunk.is_last };
        needs_finish.branch(b, |b, needs_finish| {
            for (place, sums) in places.iter().zip(sums.chunks(self.sums_per_place())) {
                let (mut cell, outputs) = (Cell::new(self, place), self.group.anchor.outputs().zip(sums));
                if needs_finish {
                    outputs.for_each(|(output, &sum)| cell.set(output, sum));
                    cell.run(b, &self.group.finish);
                    cell.flush(b);
                } else {
                    outputs.for_each(|(output, &sum)| cell.store(b, output, sum));
                }
            }
        });
    }
}
