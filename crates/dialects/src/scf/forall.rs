//! Parallel loops over threads, which may fill shared tensors.

use terrace_ir::class::{AnyType, DenseI64Array, RankedTensor, array_of};
use terrace_ir::{
    Attr, Body, Builder, Field, Op, Read, Result, Type, Value, Verifier, attr_classes, bail, ensure, ops,
};
use terrace_rewrite::{Bound, Comparison, LoopBounds, LoopLike, RegionBranch, Structure};

use super::syntax::{parse_forall, parse_in_parallel, print_forall, print_in_parallel};
use super::{DIALECT, block, check_flow, terminator};
use crate::mixed::{self, Mixed, MixedList};

/// Offered by an attribute that may stand in the `mapping` of `scf.forall`.
#[derive(PartialEq, Eq)]
pub enum DeviceMapping {
    /// Names the processors that one dimension is spread over.
    Dimension,
    /// Picks the processors that take part.
    Mask,
}

/// Offered by an op that may stand in `scf.forall.in_parallel`.
pub struct ParallelUpdate {
    /// The operand that is the shared tensor.
    pub destination: Field,
    /// Builds the same update of the given tensor for a single thread, and returns the new tensor.
    pub sequential: fn(Op, Value, &mut Builder<'_>) -> Value,
}

attr_classes! {
    pub DeviceMappings("an array of device mappings") -> &'a [Attr] {
        read: |attr| array_of(attr, |item| device_mapping(item).is_some()),
        make: Attr::array,
    }
}

ops! {
    /// Runs its body once for each point of a grid, each on a thread of its own. The body takes the
    /// point and the shared `outputs`, and the results are those tensors after all updates.
    ///
    ///     scf.forall (%i, %j) = (0, %lower) to (%upper, 16) step (1, 4) {
    ///     }
    #[op("scf.forall", traits(RecursiveEffects, AllocationScope), terminator = InParallel)]
    #[op(parse = parse_forall, print = print_forall, verify = verify_forall)]
    #[op(implements(FORALL_LOOP, RegionBranch::new(Structure::Forall)))]
    struct Forall {
        dynamic_lower: Vec<Operand<{ Type::INDEX }>>,
        dynamic_upper: Vec<Operand<{ Type::INDEX }>>,
        dynamic_steps: Vec<Operand<{ Type::INDEX }>>,
        #[name("staticLowerBound")]
        static_lower: Prop<DenseI64Array>,
        #[name("staticUpperBound")]
        static_upper: Prop<DenseI64Array>,
        #[name("staticStep")]
        static_steps: Prop<DenseI64Array>,
        outputs: Vec<Operand<RankedTensor>>,
        mapping: Option<Prop<DeviceMappings>>,
        results: Vec<Def<AnyType>>,
        #[blocks(1)]
        body: Region,
    }

    /// Ends the body of `scf.forall`, and holds the updates that a thread makes to the shared tensors.
    ///
    ///     %r = scf.forall (%i) in (8) shared_outs(%shared = %tensor) -> (tensor<8xf32>) {
    ///       scf.forall.in_parallel {
    ///       }
    ///     }
    #[op("scf.forall.in_parallel", traits(Pure, Terminator, NoTerminator, SingleBlock, GraphRegions), parent(Forall))]
    #[op(parse = parse_in_parallel, print = print_in_parallel, verify = verify_in_parallel)]
    struct InParallel {
        #[blocks(1)]
        body: Region,
    }
}

impl Forall {
    pub fn rank(&self) -> usize {
        self.static_lower.len()
    }

    /// The lower bounds, the upper bounds and the steps.
    pub fn grid(&self) -> [MixedList; 3] {
        self.lists().map(|(fixed, dynamic)| mixed::join(fixed, dynamic))
    }

    fn lists(&self) -> [(&'static [i64], &[Value]); 3] {
        [
            (self.static_lower, &self.dynamic_lower),
            (self.static_upper, &self.dynamic_upper),
            (self.static_steps, &self.dynamic_steps),
        ]
    }

    pub(super) fn updates(&self, ir: &Body) -> impl Iterator<Item = Update> {
        let shared = &ir.entry_args(self.body)[self.rank()..];
        ir.ops(block(ir, ir.regions(terminator(ir, self.body))[0])).filter_map(move |op| {
            let how = ir.kind(op).interface::<ParallelUpdate>()?;
            let output = shared.iter().position(|tensor| ir.field_values(op, how.destination).contains(tensor))?;
            Some(Update { op, how, output })
        })
    }
}

/// An op in `scf.forall.in_parallel`.
pub(super) struct Update {
    pub op: Op,
    pub how: &'static ParallelUpdate,
    /// Which of the loop's outputs it updates.
    pub output: usize,
}

fn device_mapping(attr: Attr) -> Option<&'static DeviceMapping> {
    attr.def()?.interface()
}

fn verify_forall(op: Forall, v: &Verifier<'_>) -> Result {
    let rank = op.rank();
    for (what, (fixed, dynamic)) in ["lower bound", "upper bound", "step"].into_iter().zip(op.lists()) {
        mixed::verify(what, rank, fixed, dynamic)?;
    }
    check_flow(("output", &op.outputs), ("result", &op.results), v)?;
    let Some((counters, shared)) = v.entry_args(op.body).split_at_checked(rank) else {
        bail!("expects its body to take {rank} induction variables")
    };
    ensure!(counters.iter().all(|&counter| v.ty(counter) == Type::INDEX), "induction variables must be indices");
    check_flow(("output", &op.outputs), ("shared argument", shared), v)?;
    let mapping = op.mapping.unwrap_or_default();
    let masks = mapping.iter().filter(|&&item| device_mapping(item) == Some(&DeviceMapping::Mask)).count();
    ensure!(mapping.is_empty() || mapping.len() - masks == rank, "needs a mapping for each of its {rank} dimensions");
    ensure!(masks <= 1, "may have only one mask in its mapping");
    Ok(())
}

fn verify_in_parallel(op: InParallel, v: &Verifier<'_>) -> Result {
    let Some(forall) = v.parent(op.id).and_then(|parent| v.view::<Forall>(parent)) else { return Ok(()) };
    let shared = &v.entry_args(forall.body)[forall.rank()..];
    for inner in v.ops(block(v, op.body)) {
        let Some(update) = v.kind(inner).interface::<ParallelUpdate>() else {
            bail!("may hold only updates of shared tensors, not '{}'", v.kind(inner))
        };
        if !v.field_values(inner, update.destination).iter().all(|destination| shared.contains(destination)) {
            return Err(v.error_at(inner, "may update only a shared output of its loop"));
        }
    }
    Ok(())
}

const FORALL_LOOP: LoopLike = LoopLike {
    rank: |ir, op| Forall::read(ir, op).rank(),
    bounds: |ir, op, dim| {
        let [lower, upper, step] = Forall::read(ir, op).grid().map(|list| match list[dim] {
            Mixed::Static(number) => Bound::Constant(number),
            Mixed::Dynamic(value) => Bound::Value(value),
        });
        Some(LoopBounds { lower, upper, step, comparison: Comparison::Signed })
    },
    inits: Some(Forall::OUTPUTS),
    is_parallel: |_, _| true,
    is_entered: is_forall_entered,
};

fn is_forall_entered(ir: &Body, op: Op) -> bool {
    let [lower, upper, steps] = Forall::read(ir, op).grid();
    (0..steps.len()).all(|dim| super::trip_count::is_entered(ir, [lower[dim], upper[dim], steps[dim]], true))
}
