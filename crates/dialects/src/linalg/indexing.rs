//! How each kind of structured op comes by its indexing maps and iterator types.

use terrace_ir::{AffineExpr, AffineMap, Attr, Body, Op, Read, Result, SmallVec, Type, ensure};

use super::{Broadcast, Generic, IteratorType, Iterators, Maps, Reduce, Transpose, operand_shape};

/// Upstream caches the maps of some named ops in this attribute, which the generic form shows.
pub(super) const MEMOIZED_MAPS: &str = "linalg.memoized_indexing_maps";

#[derive(Clone, Copy)]
pub(super) enum Indexing {
    /// Both are properties.
    Written,
    /// A parallel loop for each dimension of the output. Operands of rank 0 are broadcast.
    /// An `indexing_maps` property overrides the maps.
    Identity,
    /// An `indexing_maps` property overrides the maps.
    Einsum(Einsum),
    /// The maps are a property, and the loops that the output lacks are reductions.
    Contraction,
    Reduction,
    Transposition,
    Broadcast,
}

/// Maps in index notation, such as `mk,kn->mn`. Each letter is a loop, and those that the output lacks are
/// reductions. `(hy)` is a window, at `h * stride + y * dilation`. Inputs beyond those listed are scalars.
#[derive(Clone, Copy)]
pub(super) struct Einsum {
    /// Outermost first.
    pub loops: &'static str,
    pub accesses: &'static str,
}

pub(super) const fn einsum(loops: &'static str, accesses: &'static str) -> Indexing {
    Indexing::Einsum(Einsum { loops, accesses })
}

impl Einsum {
    /// The subscripts of the inputs, and of the output.
    fn sides(self) -> (&'static str, &'static str) {
        let arrow = self.accesses.bytes().position(|byte| byte == b'-').expect("the notation has an arrow");
        (&self.accesses[..arrow], &self.accesses[arrow + 2..])
    }

    fn map(self, subscripts: &str, strides: Option<Attr>, dilations: Option<Attr>) -> AffineMap {
        let counter = |letter: Option<u8>| {
            AffineExpr::dim(self.loops.bytes().position(|name| Some(name) == letter).expect("the letter is a loop"))
        };
        let (mut letters, mut results, mut window) = (subscripts.bytes(), SmallVec::<[AffineExpr; 8]>::new(), 0);
        while let Some(letter) = letters.next() {
            if letter != b'(' {
                results.push(counter(Some(letter)));
                continue;
            }
            let step = |steps: Option<Attr>| {
                let steps = steps.and_then(Attr::as_dense).filter(|steps| window < steps.len());
                steps.and_then(|steps| steps.get(window).as_i64()).unwrap_or(1)
            };
            results.push(counter(letters.next()) * step(strides) + counter(letters.next()) * step(dilations));
            letters.next();
            window += 1;
        }
        AffineMap::new(self.loops.len(), 0, &results)
    }

    pub fn maps(self, inputs: usize, strides: Option<Attr>, dilations: Option<Attr>) -> Maps {
        let (reads, write) = self.sides();
        let subscripts = reads.split(',').chain(std::iter::repeat("")).take(inputs).chain([write]);
        subscripts.map(|subscripts| self.map(subscripts, strides, dilations)).collect()
    }

    /// Checks that strides and dilations, where given, have a number for each window.
    pub fn verify_steps(self, ir: &Body, op: Op) -> Result {
        for name in ["strides", "dilations"] {
            let Some(steps) = prop(ir, op, name) else { continue };
            let expected = Type::tensor(&[self.accesses.matches('(').count() as i64], Type::I64);
            let fits = steps.ty().is_some_and(|ty| ty.shape() == expected.shape() && ty.element() == Some(Type::I64));
            ensure!(fits, "needs '{name}' to be of type '{expected}'");
        }
        Ok(())
    }
}

fn prop(ir: &Body, op: Op, name: &str) -> Option<Attr> {
    ir.prop(op, ir.kind(op).prop_named(name)?)
}

pub(super) fn maps_attr(maps: &[AffineMap]) -> Attr {
    Attr::array(&maps.iter().map(|&map| Attr::affine_map(map)).collect::<SmallVec<[Attr; 4]>>())
}

pub(super) fn maps_in(items: &[Attr]) -> Maps {
    items.iter().filter_map(|item| item.as_affine_map()).collect()
}

fn rank_of(ir: &Body, op: Op, position: usize) -> usize {
    ir.operands(op).get(position).map_or(0, |&operand| operand_shape(ir.ty(operand)).len())
}

fn output_rank(ir: &Body, op: Op) -> usize {
    rank_of(ir, op, ir.operands(op).len().saturating_sub(1))
}

/// The map from `rank` loops to those not among `dropped`.
fn without(rank: usize, dropped: &[i64]) -> AffineMap {
    AffineMap::projection(rank, (0..rank).filter(|&dim| !dropped.contains(&(dim as i64))))
}

impl Indexing {
    pub fn maps(self, ir: &Body, op: Op) -> Maps {
        if let Some(written) = prop(ir, op, "indexing_maps").and_then(Attr::as_array) {
            return maps_in(written);
        }
        let (count, rank) = (ir.operands(op).len(), output_rank(ir, op));
        match self {
            Self::Written | Self::Contraction | Self::Identity => {
                let loops_used = |position| if rank_of(ir, op, position) == 0 { 0 } else { rank };
                (0..count).map(|position| AffineMap::projection(rank, 0..loops_used(position))).collect()
            }
            Self::Einsum(einsum) => einsum.maps(count - 1, prop(ir, op, "strides"), prop(ir, op, "dilations")),
            Self::Reduction => {
                let rank = rank_of(ir, op, 0);
                let maps = [AffineMap::identity(rank), without(rank, Reduce::read(ir, op).dimensions)];
                maps.into_iter().flat_map(|map| std::iter::repeat_n(map, count / 2)).collect()
            }
            Self::Transposition => {
                let permutation = Transpose::read(ir, op).permutation;
                let inverse = (0..rank as i64).filter_map(|dim| permutation.iter().position(|&from| from == dim));
                Maps::from_slice(&[AffineMap::projection(rank, inverse), AffineMap::identity(rank)])
            }
            Self::Broadcast => {
                Maps::from_slice(&[without(rank, Broadcast::read(ir, op).dimensions), AffineMap::identity(rank)])
            }
        }
    }

    pub fn iterators(self, ir: &Body, op: Op) -> Iterators {
        let kept = |is_kept: bool| if is_kept { IteratorType::Parallel } else { IteratorType::Reduction };
        match self {
            Self::Written => {
                let written = ir.prop(op, Generic::ITERATOR_TYPES).and_then(Attr::as_array).unwrap_or_default();
                written.iter().filter_map(|&item| IteratorType::from_attr(item)).collect()
            }
            Self::Einsum(einsum) => {
                let write = einsum.sides().1.as_bytes();
                einsum.loops.bytes().map(|letter| kept(write.contains(&letter))).collect()
            }
            Self::Contraction | Self::Reduction => {
                self.maps(ir, op).last().into_iter().flat_map(|map| map.used_inputs()).map(kept).collect()
            }
            Self::Identity | Self::Transposition | Self::Broadcast => {
                Iterators::from_elem(IteratorType::Parallel, output_rank(ir, op))
            }
        }
    }
}
