//! A linalg op as loops that threads may share and loops that they may not, and building its iterations.

use terrace_dialects::affine;
use terrace_dialects::build::{Arithmetic, Formula};
use terrace_dialects::linalg::{self, Structured, size_of};
use terrace_dialects::mixed::Mixed;
use terrace_dialects::{arith, math, memref};
use terrace_ir::{Body, Builder, Mapping, Op, Type, Value, Values};

use super::split_position;

pub(super) struct Nest {
    pub op: Structured,
    pub extents: Vec<Mixed>,
    /// The loops that index the outputs, in the order of the first output's dimensions.
    pub parallel: Vec<usize>,
    /// The others, outermost first.
    pub reduced: Vec<usize>,
    /// Whether sums of floats may be reordered, and products fused with them.
    pub reorders: bool,
}

/// A position for each loop.
pub(super) type Point = Vec<Mixed>;

impl Nest {
    pub fn read(b: &mut Builder<'_>, op: Structured) -> Nest {
        let sources = (0..op.iterators.len()).filter_map(|along| op.extent_source(along));
        let extents: Vec<Mixed> = sources.map(|(operand, dimension)| size_of(b, operand, dimension)).collect();
        let mut parallel = Vec::new();
        for along in op.maps[op.inputs.len()].results().iter().filter_map(|result| result.as_dim()) {
            if !parallel.contains(&along) {
                parallel.push(along);
            }
        }
        let reduced = (0..extents.len()).filter(|along| !parallel.contains(along)).collect();
        let reorders = b.scope.options.level == 3 && b.attr(op.id, terrace_optimize::IN_ORDER).is_none();
        Nest { op, extents, parallel, reduced, reorders }
    }

    pub fn operand(&self, position: usize) -> Value {
        self.op.operands().nth(position).expect("the op has that operand")
    }

    pub fn inputs(&self) -> std::ops::Range<usize> {
        0..self.op.inputs.len()
    }

    pub fn outputs(&self) -> std::ops::Range<usize> {
        self.op.inputs.len()..self.op.maps.len()
    }

    /// The outputs of which each element is written.
    pub fn overwritten(&self) -> Values {
        let is_whole = |&position: &usize| self.op.maps[position].as_projected_permutation().is_some();
        self.outputs().filter(is_whole).map(|position| self.operand(position)).collect()
    }

    pub fn reads_indices(&self, ir: &Body) -> bool {
        ir.walk(self.op.id).any(|op| ir.is::<linalg::Index>(op))
    }

    /// Whether the last dimension of the operand at `position` is indexed with one of `loops`.
    pub fn is_innermost(&self, position: usize, loops: &[usize]) -> bool {
        let map = self.op.maps[position];
        map.results()
            .last()
            .is_some_and(|&last| loops.iter().any(|&along| map.with_results(&[last]).used_inputs()[along]))
    }

    /// How many iterations `loops` have together.
    pub fn count(&self, b: &mut Builder<'_>, loops: &[usize]) -> Mixed {
        Formula::product(loops.iter().map(|&along| self.extents[along])).build(b)
    }

    pub fn static_count(&self, loops: &[usize]) -> Option<i64> {
        loops.iter().try_fold(1_i64, |count, &along| Some(count.saturating_mul(self.extents[along].as_static()?)))
    }

    pub fn origin(&self) -> Point {
        vec![Mixed::ZERO; self.extents.len()]
    }

    /// `point`, with `loops` at their iteration `linear`.
    pub fn moved(&self, b: &mut Builder<'_>, point: &[Mixed], loops: &[usize], linear: Mixed) -> Point {
        let (mut point, extents) = (point.to_vec(), loops.iter().map(|&along| self.extents[along]).collect::<Vec<_>>());
        for (&along, position) in loops.iter().zip(split_position(b, linear, &extents)) {
            point[along] = position;
        }
        point
    }

    fn indices(&self, b: &mut Builder<'_>, position: usize, point: &[Mixed]) -> Values {
        let (map, mut indices) = (self.op.maps[position], Values::new());
        for &result in map.results() {
            indices.push(match result.as_dim() {
                Some(along) => point[along].to_value(b),
                None => {
                    let operands: Values = point.iter().map(|position| position.to_value(b)).collect();
                    affine::apply(b, map.with_results(&[result]), &operands)
                }
            });
        }
        indices
    }

    /// The element of the operand at `position`. A load that the body does not use is erased later.
    pub fn load(&self, b: &mut Builder<'_>, position: usize, point: &[Mixed]) -> Value {
        let operand = self.operand(position);
        if !b.ty(operand).is_memref() {
            return operand;
        }
        let indices = self.indices(b, position, point);
        memref::load(b, operand, &indices)
    }

    pub fn load_all(&self, b: &mut Builder<'_>, positions: std::ops::Range<usize>, point: &[Mixed]) -> Values {
        positions.map(|position| self.load(b, position, point)).collect()
    }

    pub fn store_outputs(&self, b: &mut Builder<'_>, values: &[Value], point: &[Mixed]) {
        for (position, &value) in self.outputs().zip(values) {
            let indices = self.indices(b, position, point);
            memref::store(b, value, self.operand(position), &indices);
        }
    }

    /// Builds the body on `elements`, less the ops in `skipped`. Returns what stands for each of its values.
    pub fn copy_body(&self, b: &mut Builder<'_>, elements: &[Value], point: &[Mixed], skipped: &[Op]) -> Mapping {
        let (block, mut mapping) = (self.op.block(b), Mapping::default());
        mapping.map_all(b.args(block), elements);
        let ops: Vec<Op> = b.ops(block).filter(|op| !skipped.contains(op)).collect();
        for &op in &ops[..ops.len() - 1] {
            if let Some(index) = b.view::<linalg::Index>(op) {
                mapping.map(index.result, point[index.dim as usize].to_value(b));
            } else if let Some(operands) = self.fused_operands(b, op) {
                let [x, y, addend] = operands.map(|operand| mapping.value(operand));
                mapping.map(b.result(op), math::fma(b, x, y, addend));
            } else {
                let copy = b.copy(op, &mut mapping);
                for index in
                    b.pre_order(copy).into_iter().filter_map(|inner| b.view(inner)).collect::<Vec<linalg::Index>>()
                {
                    let position = b.at(terrace_ir::Point::Before(index.id), |b| point[index.dim as usize].to_value(b));
                    b.replace_op(index.id, &[position]);
                }
            }
        }
        mapping
    }

    /// What the body yields for `elements`.
    pub fn run(&self, b: &mut Builder<'_>, elements: &[Value], point: &[Mixed]) -> Values {
        let mapping = self.copy_body(b, elements, point, &[]);
        self.op.yielded(b).iter().map(|&value| mapping.value(value)).collect()
    }

    /// The factors and the addend, if `op` adds a product to an output and may do so with one rounding.
    fn fused_operands(&self, ir: &Body, op: Op) -> Option<[Value; 3]> {
        let sum = ir
            .view::<arith::AddF>(op)
            .filter(|sum| self.reorders && [Type::F32, Type::F64].contains(&ir.ty(sum.result)))?;
        let old = &ir.entry_args(self.op.body)[self.op.inputs.len()..];
        [(sum.lhs, sum.rhs), (sum.rhs, sum.lhs)].into_iter().find_map(|(addend, term)| {
            let product = ir.producer::<arith::MulF>(term).filter(|_| old.contains(&addend))?;
            Some([product.lhs, product.rhs, addend])
        })
    }
}
