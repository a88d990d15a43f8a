//! One view of `linalg.generic` and all the named ops.

use terrace_ir::TypeClass;
use terrace_ir::{
    AffineMap, Block, Body, Builder, DYNAMIC, Effects, Field, Op, OpKind, Read, Region, Result, SmallVec, Type, Value,
    Values, View, bail, ensure,
};

use super::indexing::{Indexing, MEMOIZED_MAPS, maps_in};
use super::scalar::Recipe;
use super::{
    BatchMatmul, BatchReduceMatmul, Broadcast, Contract, CopyOp, Elementwise, Fill, Generic, IteratorType, Map, Matmul,
    Reduce, TensorOrMemRef, Transpose, table,
};
use crate::bufferization::Bufferize;
use crate::mixed::Mixed;
use crate::shaping::{DestinationStyle, Sizes};
use crate::{arith, complex, memref, tensor};

pub type Maps = SmallVec<[AffineMap; 4]>;
pub type Iterators = SmallVec<[IteratorType; 8]>;

/// Each loop becomes a level of nesting, and checking a nest takes time quadratic in their number.
const MOST_LOOPS: usize = 256;

/// Offered by each structured op.
pub(super) struct Structure {
    pub indexing: Indexing,
    pub recipe: Recipe,
}

pub(super) const OUTPUTS: DestinationStyle = DestinationStyle(|ir, op| input_count(ir, op)..ir.operands(op).len());

fn input_count(ir: &Body, op: Op) -> usize {
    match ir.operands(op).len() {
        _ if ir.kind(op).segments.is_some() => ir.range(op, Field::Operand(0)).len(),
        count if ir.is::<Reduce>(op) => count / 2,
        count => count - 1,
    }
}

/// The shape that the loops index. A vector is one element, and so has none.
pub fn operand_shape(ty: Type) -> &'static [i64] {
    ty.shape().filter(|_| !ty.is_vector()).unwrap_or_default()
}

/// The size of a dimension of a tensor or memref.
pub fn size_of(b: &mut Builder<'_>, array: Value, dim: usize) -> Mixed {
    match operand_shape(b.ty(array))[dim] {
        DYNAMIC if b.ty(array).is_tensor() => {
            let index = arith::index(b, dim as i64);
            let size = tensor::dim(b, array, index);
            b.folded(size).into()
        }
        DYNAMIC => memref::size_of(b, array, dim),
        size => size.into(),
    }
}

/// The type in which the body sees an operand.
pub(super) fn operand_element(ty: Type) -> Type {
    if (TensorOrMemRef::SPEC.accepts)(ty) { ty.element_or_self() } else { ty }
}

/// A perfect loop nest. Each iteration reads one element of every operand, runs the body on those, and
/// writes what the body yields to the outputs.
#[derive(Clone)]
pub struct Structured {
    pub id: Op,
    /// Tensors, memrefs or scalars.
    pub inputs: Values,
    /// Memrefs, or the tensors that the results are updated copies of.
    pub outputs: Values,
    /// For each input and then each output: from the loop counters to the position of the element.
    pub maps: Maps,
    /// One for each loop, outermost first.
    pub iterators: Iterators,
    /// One block, with an argument for each operand, that ends in `linalg.yield`.
    pub body: Region,
}

impl Read for Structured {
    fn read_with(ir: &Body, id: Op, operands: &[Value]) -> Structured {
        let indexing = ir.kind(id).interface::<Structure>().expect("the op is structured").indexing;
        let (inputs, outputs) = operands.split_at(input_count(ir, id));
        Structured {
            id,
            inputs: inputs.into(),
            outputs: outputs.into(),
            maps: indexing.maps(ir, id),
            iterators: indexing.iterators(ir, id),
            body: ir.regions(id)[0],
        }
    }
}

impl Structured {
    #[inline]
    pub fn is(ir: &Body, op: Op) -> bool {
        ir.kind(op).interface::<Structure>().is_some()
    }

    /// Every kind of structured op.
    pub const KINDS: [OpKind; 12 + table::OPS.len()] = {
        let declared = [
            Generic::KIND,
            Fill::KIND,
            CopyOp::KIND,
            <Elementwise as View>::KIND,
            Matmul::KIND,
            BatchMatmul::KIND,
            BatchReduceMatmul::KIND,
            Contract::KIND,
            Map::KIND,
            Reduce::KIND,
            Transpose::KIND,
            Broadcast::KIND,
        ];
        let (mut kinds, mut index) = ([Generic::KIND; _], 0);
        while index < kinds.len() {
            kinds[index] = if index < declared.len() { declared[index] } else { table::OPS[index - declared.len()] };
            index += 1;
        }
        kinds
    };

    /// `op` as a loop nest, if it is one.
    pub fn of(ir: &Body, op: Op) -> Option<Structured> {
        Self::is(ir, op).then(|| Self::read(ir, op))
    }

    /// The inputs and then the outputs.
    pub fn operands(&self) -> impl Iterator<Item = Value> + Clone {
        self.inputs.iter().chain(&self.outputs).copied()
    }

    pub fn block(&self, ir: &Body) -> Block {
        ir.entry(self.body).expect("a verified op has a body")
    }

    /// What the body gives for each output.
    pub fn yielded<'a>(&self, ir: &'a Body) -> &'a [Value] {
        ir.last_op(self.block(ir)).map_or(&[], |end| ir.operands(end))
    }

    /// Whether the body uses the element of the operand at `position`.
    pub fn reads(&self, ir: &Body, position: usize) -> bool {
        ir.is_used(ir.entry_args(self.body)[position])
    }

    /// Whether it has a tensor operand, and so no memref.
    pub fn is_on_tensors(&self, ir: &Body) -> bool {
        self.operands().any(|operand| ir.ty(operand).is_tensor())
    }

    /// Whether it has a memref operand, and so no tensor.
    pub fn is_on_memrefs(&self, ir: &Body) -> bool {
        self.operands().any(|operand| ir.ty(operand).is_memref())
    }

    /// The first operand, and its dimension, that the counter of a loop indexes alone. That is the loop's extent.
    pub fn extent_source(&self, dim: usize) -> Option<(Value, usize)> {
        self.operands().zip(&self.maps).find_map(|(operand, map)| {
            Some((operand, map.results().iter().position(|result| result.as_dim() == Some(dim))?))
        })
    }

    /// The number of iterations of each loop, or [`DYNAMIC`].
    pub fn static_extents(&self, ir: &Body) -> Sizes {
        let extent = |dim| {
            let (operand, position) = self.extent_source(dim)?;
            operand_shape(ir.ty(operand)).get(position).copied()
        };
        (0..self.iterators.len()).map(|dim| extent(dim).unwrap_or(DYNAMIC)).collect()
    }

    fn verify_maps(&self, ir: &Body) -> Result {
        let (loops, count) = (self.iterators.len(), ir.operands(self.id).len());
        ensure!(loops <= MOST_LOOPS, "has {loops} loops, but the limit is {MOST_LOOPS}");
        ensure!(self.maps.len() == count, "has {} indexing maps for {count} operands", self.maps.len());
        for (index, (operand, map)) in self.operands().zip(&self.maps).enumerate() {
            let (rank, results) = (operand_shape(ir.ty(operand)).len(), map.results().len());
            ensure!(map.symbols() == 0, "has symbols in indexing map #{index}");
            ensure!(map.dims() == loops, "has {loops} loops, but indexing map #{index} takes {}", map.dims());
            ensure!(rank == results, "has {results} results in indexing map #{index}, for an operand of rank {rank}");
        }
        match (0..loops).find(|&dim| self.extent_source(dim).is_none()) {
            Some(dim) => bail!("has no extent for loop {dim}: no operand is indexed by 'd{dim}' alone"),
            None => Ok(()),
        }
    }

    /// Where all extents are known, the first and last iterations must be in bounds.
    fn verify_bounds(&self, ir: &Body) -> Result {
        let extents = self.static_extents(ir);
        if extents.contains(&DYNAMIC) {
            return Ok(());
        }
        let first: SmallVec<[_; 8]> = extents.iter().map(|_| Some(0)).collect();
        let last: SmallVec<[_; 8]> = extents.iter().map(|extent| Some(extent - 1)).collect();
        for (index, (operand, map)) in self.operands().zip(&self.maps).enumerate() {
            for (dim, (&size, expr)) in operand_shape(ir.ty(operand)).iter().zip(map.results()).enumerate() {
                let ends = expr.evaluate(&first, &[]).zip(expr.evaluate(&last, &[]));
                let Some((start, end)) = ends.filter(|_| size > 0) else { continue };
                ensure!(start.min(end) >= 0, "indexes dimension {dim} of operand #{index} below 0");
                let needed = start.max(end).saturating_add(1);
                ensure!(
                    if expr.as_dim().is_some() { needed == size } else { needed <= size },
                    "runs over {needed} elements in dimension {dim} of operand #{index}, which has {size}"
                );
            }
        }
        Ok(())
    }

    pub(super) fn verify(&self, ir: &Body) -> Result {
        DestinationStyle::verify(ir, self.id, &self.outputs)?;
        ensure!(
            self.is_on_tensors(ir) != self.is_on_memrefs(ir) || self.operands().next().is_none(),
            "needs to work on either tensors or memrefs, and not on both"
        );
        ensure!(
            self.operands().all(|operand| !ir.ty(operand).is_shaped() || ir.ty(operand).rank().is_some()),
            "needs operands of known rank"
        );
        self.verify_maps(ir)?;
        let cached = ir.attrs(self.id).get(MEMOIZED_MAPS).map(|maps| maps_in(maps.as_array().unwrap_or_default()));
        ensure!(cached.is_none_or(|maps| maps == self.maps), "has other maps than its own in '{MEMOIZED_MAPS}'");
        self.verify_bounds(ir)?;
        ensure!(ir.has_one_block(self.body), "needs a body of one block");
        verify_arguments(ir, self.id)?;
        let is_product =
            ir.kind(self.id).interface::<Structure>().is_some_and(|op| matches!(op.recipe, Recipe::MultiplyAdd));
        ensure!(!is_product || self.adds_product(ir), "needs a body that adds a product to the output");
        Ok(())
    }

    fn adds_product(&self, ir: &Body) -> bool {
        let made_by = |value, kinds: [OpKind; 4]| ir.def_op(value).filter(|&op| kinds.contains(&ir.kind(op)));
        let sums = [arith::AddF::KIND, arith::AddI::KIND, arith::OrI::KIND, complex::Add::KIND];
        let products = [arith::MulF::KIND, arith::MulI::KIND, arith::AndI::KIND, complex::Mul::KIND];
        let terms =
            self.yielded(ir).first().and_then(|&sum| made_by(sum, sums)).map_or(&[][..], |sum| ir.operands(sum));
        terms.contains(&ir.entry_args(self.body)[2]) && terms.iter().any(|&term| made_by(term, products).is_some())
    }
}

/// Checks that the body takes an element of each operand.
pub(super) fn verify_arguments(ir: &Body, op: Op) -> Result {
    let (operands, arguments) = (ir.operands(op), ir.entry_args(ir.regions(op)[0]));
    ensure!(
        arguments.len() == operands.len(),
        "has {} operands, but its body takes {}",
        operands.len(),
        arguments.len()
    );
    for (index, (&operand, &argument)) in operands.iter().zip(arguments).enumerate() {
        let (element, taken) = (operand_element(ir.ty(operand)), ir.ty(argument));
        ensure!(element == taken, "has elements of '{element}' in operand #{index}, but its body takes '{taken}'");
    }
    Ok(())
}

pub(super) const BUFFERIZE: Bufferize = Bufferize {
    describe: |ir, op, accesses| {
        let op = Structured::of(ir, op).expect("only structured ops offer this");
        let is_parallel = op.iterators.iter().all(|&kind| kind == IteratorType::Parallel);
        for access in accesses {
            let position = access.operand;
            access.reads = if access.writes { needs_old_elements(ir, &op, position) } else { op.reads(ir, position) };
            access.is_elementwise = is_parallel && op.maps[position].is_identity();
        }
    },
    ..Bufferize::DEFAULT
};

/// An op on memrefs reads and writes them; one on tensors touches no memory.
pub(super) fn effects(op: Op, ir: &Body) -> Effects {
    let is_memref = |&operand: &Value| ir.ty(operand).is_memref();
    let operands = ir.operands(op);
    match DestinationStyle::inits(ir, op) {
        Some(inits) if operands[inits.clone()].iter().any(is_memref) => Effects::READ | Effects::WRITE,
        _ if operands.iter().any(is_memref) => Effects::READ,
        _ => Effects::empty(),
    }
}

/// Whether the result of `op` depends on the old elements of the output at `position`: the body reads them, or some
/// are never written. Upstream takes any output that the body ignores to be overwritten, even if only its diagonal is.
pub fn needs_old_elements(ir: &Body, op: &Structured, position: usize) -> bool {
    let map = op.maps[position];
    let has_iterations = || op.static_extents(ir).iter().all(|&extent| extent > 0);
    let writes_all = map.as_projected_permutation().is_some_and(|dims| dims.len() == map.dims() || has_iterations());
    op.reads(ir, position) || !writes_all
}
