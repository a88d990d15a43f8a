//! The affine loads and stores in some loops. What is not linear is taken to be anything.

use foldhash::HashMap;
use terrace_dialects::{affine, memref};
use terrace_ir::{AffineMap, Body, Op, Value};
use terrace_rewrite::analysis::views;

use crate::loops::dependence::Pairs;
use crate::loops::integers::Integers;
use crate::loops::linear::{Linear, Variable};
use crate::loops::nest::{Access, Loop, Nest, Symbol};

/// Comparing more accesses, or those of more loops, takes too long.
const MOST_ACCESSES: usize = 256;
const MOST_LOOPS: usize = 64;

pub struct Touch {
    pub memref: Value,
    pub is_write: bool,
    /// The loops around it, outermost first.
    pub loops: Vec<usize>,
    subscripts: Vec<Option<Linear>>,
}

#[derive(Default)]
pub struct Accesses {
    nest: Nest,
    pub touches: Vec<Touch>,
}

impl Accesses {
    /// The accesses in `roots`, unless another op in them has an effect.
    pub fn of(ir: &Body, roots: &[Op]) -> Option<Accesses> {
        let mut accesses = Accesses::default();
        for &root in roots {
            accesses.read(&mut Integers { ir, root, known: HashMap::default() }, root, &[])?;
        }
        Some(accesses)
    }

    fn read(&mut self, integers: &mut Integers<'_>, op: Op, path: &[usize]) -> Option<()> {
        let (ir, mut path) = (integers.ir, path.to_vec());
        let load = ir.view::<affine::Load>(op).map(|op| (op.memref, op.map, op.inputs, false));
        if let Some((memref, map, inputs, is_write)) =
            load.or(ir.view::<affine::Store>(op).map(|op| (op.memref, op.map, op.inputs, true)))
        {
            let subscripts =
                map.results().iter().map(|&it| integers.applied(&mut self.nest, map, it, &inputs, 0)).collect();
            let base = views::base(ir, memref);
            // Each iteration has what it allocates to itself.
            if ir.is_defined_outside(base, integers.root) || !views::is_allocation(ir, base) {
                let subscripts = if ir.is_defined_outside(memref, integers.root) { subscripts } else { Vec::new() };
                self.touches.push(Touch { memref, is_write, loops: path, subscripts });
            }
            return (self.touches.len() <= MOST_ACCESSES).then_some(());
        }
        if let Some(it) = ir.view::<affine::For>(op).filter(|_| self.nest.loops.len() < MOST_LOOPS) {
            path.push(self.add_loop(integers, &it));
        } else if !ir.is::<affine::If>(op) {
            let is_local = ir.view::<memref::Dealloc>(op).is_some_and(|it| {
                views::is_allocation(ir, it.memref) && !ir.is_defined_outside(it.memref, integers.root)
            });
            return (ir.is_effect_free(op) || is_local || ir.is::<memref::Alloc>(op) || ir.is::<memref::Alloca>(op))
                .then_some(());
        }
        let blocks = ir.regions(op).iter().flat_map(|&region| ir.blocks(region));
        blocks.flat_map(|block| ir.ops(block)).try_for_each(|inner| self.read(integers, inner, &path))
    }

    /// Adds a loop that has at least the iterations of `op`.
    fn add_loop(&mut self, integers: &mut Integers<'_>, op: &affine::For) -> usize {
        let (id, nest) = (self.nest.loops.len(), &mut self.nest);
        let mut bound = |map: AffineMap, inputs: &[Value]| {
            let known = map.results().iter().find_map(|&it| integers.applied(nest, map, it, inputs, 0));
            (
                known.is_some() && map.results().len() == 1,
                known.unwrap_or_else(|| nest.symbol(Symbol::Free(nest.symbols.len()))),
            )
        };
        let ((is_exact, lower), (_, upper)) =
            (bound(op.lower_map, &op.lower_inputs), bound(op.upper_map, &op.upper_inputs));
        let mut iv = Linear::from(Variable::Loop(id));
        if op.step > 1 && is_exact {
            iv = iv * op.step + &lower;
            nest.loops.push(Loop { op: op.id, lower: 0.into(), upper: upper - lower });
        } else {
            nest.loops.push(Loop { op: op.id, lower, upper });
        }
        integers.known.insert(integers.ir.entry_args(op.body)[0], Some(iv).filter(Linear::is_small));
        id
    }

    /// For each two accesses of which one writes, in both orders, the iterations in which they may meet.
    pub fn conflicts<'a>(&'a self, ir: &'a Body) -> impl Iterator<Item = ([&'a Touch; 2], Pairs)> {
        let all = self.touches.iter().flat_map(|first| self.touches.iter().map(move |second| [first, second]));
        all.filter(|[x, y]| (x.is_write || y.is_write) && may_overlap(ir, x.memref, y.memref)).map(|[x, y]| {
            let is_plain = x.memref == y.memref && has_distinct_elements(ir, x.memref);
            let known = x.subscripts.iter().zip(&y.subscripts).filter_map(|(x, y)| x.clone().zip(y.clone()));
            let subscripts: (Vec<Linear>, Vec<Linear>) = known.filter(|_| is_plain).unzip();
            let [first, second] = [subscripts.0, subscripts.1].map(|subscripts| Access { array: 0, subscripts });
            ([x, y], Pairs::meeting(&self.nest, [&x.loops, &y.loops], [&first, &second]))
        })
    }
}

/// False if the static strides of `memref` show that two of its elements may be one.
fn has_distinct_elements(ir: &Body, memref: Value) -> bool {
    let ty = memref::ranked_type(ir, memref);
    let Some(layout) = ty.layout.and(ty.strided()) else { return true };
    let mut dims: Vec<(u64, i64)> =
        layout.strides.iter().map(|it| it.unsigned_abs()).zip(ty.shape.iter().copied()).collect();
    dims.sort_unstable();
    dims.first().is_none_or(|dim| dim.0 != 0)
        && dims.windows(2).all(|pair| {
            pair[0].1 < 0 || pair[0].0 > i64::MAX as u64 || pair[0].0.saturating_mul(pair[0].1 as u64) <= pair[1].0
        })
}

/// As upstream, these passes take an argument of the function to overlap nothing but its own views.
fn may_overlap(ir: &Body, x: Value, y: Value) -> bool {
    let bases = [x, y].map(|memref| views::base(ir, memref));
    let entry = ir.regions(ir.root()).first().and_then(|&body| ir.entry(body));
    let is_argument = |base| ir.def_op(base).is_none() && ir.def_block(base) == entry;
    let is_chosen = |base| {
        !is_argument(base)
            && ir
                .def_op(base)
                .is_none_or(|op| ir.operands(op).iter().any(|&it| ir.ty(it).is_memref()) || !ir.regions(op).is_empty())
    };
    bases[0] == bases[1]
        || views::may_alias(ir, x, y) && (bases.into_iter().any(is_chosen) || !bases.into_iter().any(is_argument))
}
