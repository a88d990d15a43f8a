//! Parallel loops with reductions.

use terrace_ir::class::AnyType;
use terrace_ir::{Body, Builder, Op, Point, Read, Region, Result, Type, Value, Values, Verifier, ensure, ops};
use terrace_rewrite::{Bound, Comparison, LoopBounds, LoopLike};

use super::syntax::{parse_parallel, print_parallel};
use super::{Bounds, DIALECT, block, build_loop_nest, check_flow, ending, take_yielded, terminator};

ops! {
    /// Runs its body once for each point of a grid, in any order. Each result combines one of `inits`
    /// with a value from every iteration.
    ///
    ///     scf.parallel (%i, %j) = (%lower, %lower) to (%rows, %columns) step (%step, %step) {
    ///       scf.reduce
    ///     }
    #[op("scf.parallel", traits(RecursiveEffects, AllocationScope), terminator = Reduce)]
    #[op(parse = parse_parallel, print = print_parallel, verify = verify_parallel)]
    #[op(implements(PARALLEL_LOOP))]
    struct Parallel {
        lower: Vec<Operand<{ Type::INDEX }>>,
        upper: Vec<Operand<{ Type::INDEX }>>,
        steps: Vec<Operand<{ Type::INDEX }>>,
        inits: Vec<Operand<AnyType>>,
        results: Vec<Def<AnyType>>,
        #[blocks(1)]
        body: Region,
    }

    /// Ends the body of `scf.parallel`. Each value has a region that combines two of its type.
    ///
    ///     %sum = scf.parallel (%i) = (%lower) to (%upper) step (%step) init (%zero) -> index {
    ///       scf.reduce(%i : index) {
    ///       ^bb0(%a: index, %b: index):
    ///         %c = arith.addi %a, %b : index
    ///         scf.reduce.return %c : index
    ///       }
    ///     }
    #[op("scf.reduce", traits(Terminator, RecursiveEffects), parent(Parallel), verify_regions = verify_reduce)]
    #[format("(`(` $values^ `:` type($values) `)`)? $reductions attr-dict")]
    struct Reduce {
        values: Vec<Operand<AnyType>>,
        #[blocks(1)]
        reductions: Vec<Region>,
    }

    /// Ends a region of `scf.reduce` with the combined value.
    ///
    ///     %any = scf.parallel (%i) = (%lower) to (%upper) step (%step) init (%first) -> index {
    ///       scf.reduce(%i : index) {
    ///       ^bb0(%a: index, %b: index):
    ///         scf.reduce.return %a : index
    ///       }
    ///     }
    #[op("scf.reduce.return", traits(Pure, Terminator), parent(Reduce), verify = verify_reduce_return)]
    #[format("$value attr-dict `:` type($value)")]
    struct ReduceReturn {
        value: Operand<AnyType>,
    }
}

impl Parallel {
    /// Moves the body into a new nest of `scf.for`, and returns the values that stand for the results.
    pub fn build_in_sequence(&self, b: &mut Builder<'_>) -> Values {
        let bounds: Vec<Bounds> =
            (0..self.steps.len()).map(|i| [self.lower[i], self.upper[i], self.steps[i]]).collect();
        build_loop_nest(b, &bounds, &self.inits, |b, counters, partial| {
            let point = b.point;
            inline_iteration(b, self.body, point, counters, partial)
        })
    }
}

/// Moves the body of an `scf.parallel` to `point` as one iteration, with `counters` for its induction
/// variables. Returns `partial` combined with the values that the iteration reduces.
pub fn inline_iteration(ir: &mut Body, body: Region, point: Point, counters: &[Value], partial: &[Value]) -> Values {
    let reduce = terminator(ir, body);
    ir.inline_block(block(ir, body), point, counters);
    let combine = |(index, &partial): (usize, &Value)| {
        let (reduction, value) = (ir.regions(reduce)[index], ir.operands(reduce)[index]);
        let arguments = Values::from_slice(ir.entry_args(reduction));
        ir.replace_all_uses(arguments[0], partial);
        ir.replace_all_uses(arguments[1], value);
        let combined = take_yielded(ir, reduction)[0];
        ir.inline_block(block(ir, reduction), Point::Before(reduce), &arguments);
        combined
    };
    let combined = partial.iter().enumerate().map(combine).collect();
    ir.erase_op(reduce);
    combined
}

fn verify_parallel(op: Parallel, v: &Verifier<'_>) -> Result {
    let (rank, counters) = (op.steps.len(), v.entry_args(op.body));
    ensure!(op.lower.len() == rank && op.upper.len() == rank, "needs as many lower and upper bounds as steps");
    ensure!(rank > 0, "needs at least one dimension");
    ensure!(op.steps.iter().filter_map(|&step| v.constant_i64(step)).all(|step| step > 0), "steps must be positive");
    check_flow(("step", &op.steps), ("induction variable", counters), v)?;
    let reduce = ending::<Reduce>("its body", op.body, v)?;
    let (results, reductions) = (op.results.len(), reduce.reductions.len());
    ensure!(results == reductions, "has {results} results for {reductions} reductions");
    check_flow(("initial value", &op.inits), ("result", &op.results), v)?;
    check_flow(("operand", &reduce.values), ("loop result", &op.results), v)
        .map_err(|error| v.error_at(reduce.id, error.message))
}

fn verify_reduce(op: Reduce, v: &Verifier<'_>) -> Result {
    for (index, (&region, ty)) in op.reductions.iter().zip(v.types(&op.values)).enumerate() {
        ensure!(v.types(v.entry_args(region))[..] == [ty, ty], "region #{index} must take two arguments of '{ty}'");
        ending::<ReduceReturn>("each region", region, v)?;
    }
    Ok(())
}

fn verify_reduce_return(op: ReduceReturn, v: &Verifier<'_>) -> Result {
    let Some(&input) = v.region_of(op.id).and_then(|region| v.entry_args(region).first()) else { return Ok(()) };
    ensure!(v.ty(op.value) == v.ty(input), "must return '{}', the type that is reduced", v.ty(input));
    Ok(())
}

const PARALLEL_LOOP: LoopLike = LoopLike {
    rank: |ir, op| ir.field_values(op, Parallel::STEPS).len(),
    bounds: |ir, op, dim| {
        let op = Parallel::read(ir, op);
        let [lower, upper, step] = [op.lower[dim], op.upper[dim], op.steps[dim]].map(Bound::Value);
        Some(LoopBounds { lower, upper, step, comparison: Comparison::Signed })
    },
    inits: Some(Parallel::INITS),
    is_parallel: |_, _| true,
    is_entered: is_parallel_entered,
};

fn is_parallel_entered(ir: &Body, op: Op) -> bool {
    let op = Parallel::read(ir, op);
    (0..op.steps.len()).all(|dim| {
        super::trip_count::is_entered(ir, [op.lower[dim], op.upper[dim], op.steps[dim]].map(Into::into), true)
    })
}
