//! What each structured op of edition 10 computes, as a loop nest. Both its loops and its upgrade follow from that.

use terrace_dialects::linalg::IteratorType::{self, Parallel, Reduction};
use terrace_dialects::{arith, func};
use terrace_ir::{
    AffineExpr, AffineMap, Attr, Block, Body, Builder, FunctionType, MemRefType, Name, Op, Read, Result, Type, Types,
    Value, Values, Verifier, View, bail, ensure,
};

use crate::ops::linalg::{AnyGeneric, Conv, CopyOp, Dot, Fill, Generic, IndexedGeneric, Matmul, Matvec, Yield};

pub struct Nest {
    /// The memrefs: first those that are only read.
    pub views: Values,
    pub inputs: usize,
    pub maps: Vec<AffineMap>,
    pub iterators: Vec<IteratorType>,
    /// Whether the body takes the loop counters ahead of the elements.
    pub is_indexed: bool,
    pub recipe: Recipe,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Recipe {
    Copy,
    Fill(Value),
    MultiplyAdd,
    Call(Name),
    Block(Block),
}

pub fn is_structured(ir: &Body, op: Op) -> bool {
    [Dot::KIND, Matvec::KIND, Matmul::KIND, Conv::KIND, Fill::KIND, CopyOp::KIND, Generic::KIND, IndexedGeneric::KIND]
        .contains(&ir.kind(op))
}

/// The map of `linalg.copy` with this name, or the identity.
pub fn permutation(ir: &Body, op: Op, name: &str, rank: usize) -> Result<AffineMap> {
    let map = ir.attr(op, name).map_or(Some(AffineMap::identity(rank)), Attr::as_affine_map);
    let Some(map) = map.filter(|map| map.as_permutation().is_some_and(|dims| dims.len() == rank)) else {
        bail!("needs '{name}' to be a permutation of {rank} dimensions")
    };
    Ok(map)
}

fn iterators(parallel: usize, reduction: usize) -> Vec<IteratorType> {
    [vec![Parallel; parallel], vec![Reduction; reduction]].concat()
}

/// The loops are over the batch, the output's positions, its channels, the input's channels and the window.
fn convolution(ir: &Body, op: Op, rank: usize) -> Result<(Vec<AffineMap>, Vec<IteratorType>)> {
    ensure!(rank > 2, "needs operands of rank 3 or more");
    let spatial = rank - 2;
    let steps = |name: &str| -> Result<Vec<i64>> {
        let given = ir
            .attr(op, name)
            .map_or(Some(vec![1; spatial]), |list| list.as_array()?.iter().map(|step| step.as_i64()).collect());
        let Some(steps) = given.filter(|steps| steps.len() == spatial) else {
            bail!("needs {spatial} integers in '{name}'")
        };
        Ok(steps)
    };
    let (strides, dilations) = (steps("strides")?, steps("dilations")?);
    let (output_channel, input_channel, window, loops) = (spatial + 1, spatial + 2, spatial + 3, 2 * spatial + 3);
    let scaled = |dim, factor| AffineExpr::dim(dim) * AffineExpr::constant(factor);
    let mut input = vec![AffineExpr::dim(0)];
    input.extend((0..spatial).map(|dim| scaled(1 + dim, strides[dim]) + scaled(window + dim, dilations[dim])));
    input.push(AffineExpr::dim(input_channel));
    let filter = AffineMap::projection(loops, (window..loops).chain([input_channel, output_channel]));
    Ok((
        vec![filter, AffineMap::new(loops, 0, &input), AffineMap::projection(loops, 0..rank)],
        iterators(rank, spatial + 1),
    ))
}

impl Nest {
    /// Reads a structured op. The error says what is wrong with it.
    pub fn of(ir: &Body, op: Op) -> Result<Nest> {
        let is_generic = ir.is::<Generic>(op) || ir.is::<IndexedGeneric>(op);
        let nest = if is_generic { Nest::generic(ir, op)? } else { Nest::named(ir, op)? };
        let (views, loops) = (nest.views.len(), nest.iterators.len());
        ensure!(nest.maps.len() == views, "needs {} memrefs, but has {views}", nest.maps.len());
        for (position, (&view, map)) in nest.views.iter().zip(&nest.maps).enumerate() {
            let (ty, rank) = (ir.ty(view).as_memref().filter(|ty| ty.strided().is_some()), map.results().len());
            ensure!(
                ty.map(MemRefType::rank) == Some(rank),
                "needs operand #{position} to be a strided memref of rank {rank}"
            );
            ensure!(
                map.dims() == loops && map.symbols() == 0,
                "needs map #{position} to take {loops} dimensions and no symbols"
            );
        }
        ensure!((0..loops).all(|dim| nest.extent_source(dim).is_some()), "has a loop whose extent no operand gives");
        let (arguments, results) = nest.signature(ir);
        match nest.recipe {
            Recipe::Call(_) => {}
            Recipe::Block(block) => {
                ensure!(ir.types(ir.args(block)) == arguments, "needs a body that takes {arguments:?}");
                let end = ir.last_op(block).filter(|&end| ir.is::<Yield>(end));
                ensure!(
                    end.is_some_and(|end| ir.operand_types(end) == results),
                    "needs a body that yields {results:?}"
                );
            }
            Recipe::Fill(value) => {
                ensure!(ir.ty(value) == results[0], "needs a value of type '{}'", results[0]);
            }
            Recipe::Copy | Recipe::MultiplyAdd => {
                ensure!(arguments.iter().all(|&ty| ty == results[0]), "needs one element type throughout");
            }
        }
        Ok(nest)
    }

    fn named(ir: &Body, op: Op) -> Result<Nest> {
        let mut views = Values::from_slice(ir.operands(op));
        let rank = views.first().and_then(|&view| ir.ty(view).rank()).unwrap_or(0);
        let product = |parallel: usize, dims: [&[usize]; 3]| {
            (
                dims.map(|dims| AffineMap::projection(parallel + 1, dims.iter().copied())).to_vec(),
                iterators(parallel, 1),
            )
        };
        let ((maps, iterators), recipe) = match ir.kind(op) {
            kind if kind == Dot::KIND => (product(0, [&[0], &[0], &[]]), Recipe::MultiplyAdd),
            kind if kind == Matvec::KIND => (product(1, [&[0, 1], &[1], &[0]]), Recipe::MultiplyAdd),
            kind if kind == Matmul::KIND => (product(2, [&[0, 2], &[2, 1], &[0, 1]]), Recipe::MultiplyAdd),
            kind if kind == Conv::KIND => (convolution(ir, op, rank)?, Recipe::MultiplyAdd),
            kind if kind == Fill::KIND => {
                ensure!(views.len() == 2, "takes a memref and a value");
                ((vec![AffineMap::identity(rank)], iterators(rank, 0)), Recipe::Fill(views.remove(1)))
            }
            _ => {
                let maps = vec![
                    permutation(ir, op, "inputPermutation", rank)?,
                    permutation(ir, op, "outputPermutation", rank)?,
                ];
                ((maps, iterators(rank, 0)), Recipe::Copy)
            }
        };
        Ok(Nest { views, inputs: maps.len() - 1, maps, iterators, is_indexed: false, recipe })
    }

    fn generic(ir: &Body, id: Op) -> Result<Nest> {
        let op = AnyGeneric::read(ir, id);
        let counted =
            op.args_in >= 0 && op.args_out > 0 && op.args_in.checked_add(op.args_out) == Some(op.views.len() as i64);
        ensure!(counted, "has {} operands, which 'args_in' and 'args_out' do not add up to", op.views.len());
        let Some(maps) = op.indexing_maps.iter().map(|map| map.as_affine_map()).collect() else {
            bail!("needs affine maps in 'indexing_maps'")
        };
        let iterator = |name: &Attr| match name.as_string()?.as_str() {
            "parallel" => Some(Parallel),
            "reduction" | "window" => Some(Reduction),
            _ => None,
        };
        let Some(iterators) = op.iterator_types.iter().map(iterator).collect() else {
            bail!("has an unknown iterator type")
        };
        let recipe = match (op.fun, ir.entry(op.body)) {
            (Some(name), None) => Recipe::Call(name),
            (None, Some(block)) => Recipe::Block(block),
            _ => bail!("needs either a region or 'fun'"),
        };
        Ok(Nest {
            views: op.views,
            inputs: op.args_in as usize,
            maps,
            iterators,
            is_indexed: ir.is::<IndexedGeneric>(id),
            recipe,
        })
    }

    /// The first operand with a dimension that the loop indexes by itself, and that dimension.
    pub fn extent_source(&self, dim: usize) -> Option<(Value, usize)> {
        let position = |map: &AffineMap| map.results().iter().position(|expr| expr.as_dim() == Some(dim));
        self.views.iter().zip(&self.maps).find_map(|(&view, map)| Some((view, position(map)?)))
    }

    pub fn elements(&self, ir: &Body) -> Types {
        self.views.iter().map(|&view| ir.ty(view).element_or_self()).collect()
    }

    /// What the body takes and gives.
    fn signature(&self, ir: &Body) -> (Types, Types) {
        let (elements, counters) = (self.elements(ir), if self.is_indexed { self.iterators.len() } else { 0 });
        (
            std::iter::repeat_n(Type::INDEX, counters).chain(elements.iter().copied()).collect(),
            elements[self.inputs..].into(),
        )
    }

    /// How many of the operands the body reads.
    pub fn reads(&self) -> usize {
        if matches!(self.recipe, Recipe::Copy | Recipe::Fill(_)) { self.inputs } else { self.views.len() }
    }

    /// Builds the body, moving it out of the op if it is a region. Returns an element of each output.
    pub fn compute(&self, b: &mut Builder<'_>, counters: &[Value], elements: &[Value]) -> Values {
        let arguments = [if self.is_indexed { counters } else { &[] }, elements].concat();
        let value = match self.recipe {
            Recipe::Copy => elements[0],
            Recipe::Fill(value) => value,
            Recipe::MultiplyAdd if b.ty(elements[0]).element_or_self().is_float() => {
                let product = arith::mulf(b, elements[0], elements[1]);
                arith::addf(b, elements[2], product)
            }
            Recipe::MultiplyAdd => {
                let product = arith::muli(b, elements[0], elements[1]);
                arith::addi(b, elements[2], product)
            }
            Recipe::Call(name) => {
                let (_, results) = self.signature(b);
                return func::call(b, name, &arguments, &results).results;
            }
            Recipe::Block(block) => {
                let (end, point) = (b.last_op(block).expect("the op is verified"), b.point);
                b.inline_block(block, point, &arguments);
                let values = Values::from_slice(b.operands(end));
                b.erase_op(end);
                return values;
            }
        };
        Values::from_slice(&[value])
    }
}

pub fn verify_function(op: Op, v: &Verifier<'_>) -> Result {
    let nest = Nest::of(v, op)?;
    let Recipe::Call(name) = nest.recipe else { return Ok(()) };
    let (inputs, results) = nest.signature(v);
    let found =
        v.lookup(op, name).and_then(|symbol| symbol.view::<func::Func>()).map(|function| function.function_type);
    let wanted = FunctionType { inputs: &inputs, results: &results };
    ensure!(found == Some(wanted), "needs '@{name}' to be a function of type '{}'", Type::function(&inputs, &results));
    Ok(())
}
