//! The products whose indexing maps may be given.

use terrace_ir::class::{AnyShaped, AnyType, RankedTensor};
use terrace_ir::{Attr, Draft, OpKind, Parser, Printer, Read, Result, Verifier, bail, ensure, ops};

use super::generic::verify_structured;
use super::indexing::{Indexing, einsum, maps_attr};
use super::named::verify_named;
use super::scalar::Recipe;
use super::structured::{BUFFERIZE, OUTPUTS, Structure, effects};
use super::syntax::{parse_maps, parse_named, print_maps, print_named};
use super::{DIALECT, Maps, Structured, TypeFn, Yield};
use crate::memref::fold_operand_casts;
use crate::vector::MapArray;

const fn product(indexing: Indexing) -> Structure {
    Structure { indexing, recipe: Recipe::MultiplyAdd }
}

ops! {
    #[op(traits(RecursiveEffects, SingleBlock), terminator = Yield, effects = effects, implements(OUTPUTS, BUFFERIZE))]
    #[op(parse = parse_product, print = print_product)]
    #[op(verify = verify_product, verify_regions = verify_structured, fold = fold_operand_casts)]
    struct Product {
        #[read]
        inputs: Vec<Operand<AnyType>>,
        #[read]
        #[write]
        outputs: Vec<Operand<AnyShaped>>,
        indexing_maps: Option<Prop<MapArray>>,
        cast: Option<Prop<TypeFn>>,
        results: Vec<Def<RankedTensor>>,
        body: Region,
    }

    /// Adds the product of two matrices to a third. Maps may transpose or broadcast the inputs.
    ///
    ///     linalg.matmul ins(%a, %b : memref<2x3xf32>, memref<3x4xf32>) outs(%c : memref<2x4xf32>)
    #[op("linalg.matmul", implements(product(einsum("mnk", "mk,kn->mn"))))]
    struct Matmul(Product);

    /// A `linalg.matmul` for each position in the first dimension.
    ///
    ///     linalg.batch_matmul ins(%a, %b : memref<8x2x3xf32>, memref<8x3x4xf32>) outs(%c : memref<8x2x4xf32>)
    #[op("linalg.batch_matmul", implements(product(einsum("bmnk", "bmk,bkn->bmn"))))]
    struct BatchMatmul(Product);

    /// Adds all the products of a batch to one matrix.
    ///
    ///     linalg.batch_reduce_matmul ins(%a, %b : memref<8x2x3xf32>, memref<8x3x4xf32>) outs(%c : memref<2x4xf32>)
    #[op("linalg.batch_reduce_matmul", implements(product(einsum("bmnk", "bmk,bkn->mn"))))]
    struct BatchReduceMatmul(Product);

    /// Any product of two inputs, summed over the loops that the output lacks.
    ///
    ///     linalg.contract indexing_maps = [affine_map<(k) -> (k)>, affine_map<(k) -> (k)>, affine_map<(k) -> ()>]
    ///         ins(%a, %b : memref<8xf32>, memref<8xf32>) outs(%c : memref<f32>)
    #[op("linalg.contract", implements(product(Indexing::Contraction)))]
    struct Contract(Product);
}

/// The maps of an op that gives none.
fn usual_maps(kind: OpKind) -> Option<Maps> {
    let Indexing::Einsum(einsum) = kind.interface::<Structure>()?.indexing else { return None };
    Some(einsum.maps(2, None, None))
}

fn usual_attr(kind: OpKind) -> Option<Attr> {
    usual_maps(kind).map(|maps| maps_attr(&maps))
}

fn parse_product(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    let Some(maps) = parse_maps(p)?.or_else(|| usual_attr(draft.kind)) else {
        return Err(p.error("expected 'indexing_maps'"));
    };
    draft.set_prop(Product::INDEXING_MAPS, maps);
    parse_named(p, draft).map(drop)
}

fn print_product(op: Product, p: &mut Printer<'_>) {
    print_maps(p.ir.prop(op.id, Product::INDEXING_MAPS), usual_attr(p.ir.kind(op.id)), p);
    print_named(op.id, p);
}

fn verify_product(op: Product, v: &Verifier<'_>) -> Result {
    verify_named(op.id, v)?;
    let (maps, usual) = (Structured::read(v, op.id).maps, usual_maps(v.kind(op.id)));
    if usual.as_ref() == Some(&maps) {
        return Ok(());
    }
    ensure!(usual.is_some() || op.indexing_maps.is_some(), "needs 'indexing_maps'");
    let dims: Option<Vec<_>> = maps.iter().map(|map| map.as_projected_permutation()).collect();
    let Some([lhs, rhs, output]) = dims.as_deref() else {
        bail!("needs three indexing maps, each of which picks distinct loops")
    };
    match usual {
        None => verify_contract([lhs, rhs, output], maps[0].dims()),
        Some(_) if v.is::<Matmul>(op.id) => {
            ensure!(matches!(lhs[..], [0, 2] | [2, 0] | [2]), "must index its first input by m and k, or by k");
            ensure!(matches!(rhs[..], [2, 1] | [1, 2] | [2]), "must index its second input by k and n, or by k");
            Ok(())
        }
        Some(usual) => {
            let is_valid = matches!(lhs[..], [0, 1, 3] | [0, 3, 1] | [0 | 1, 3] | [3]);
            ensure!(is_valid, "must index its first input by the batch and then m and k, or broadcast it along k");
            let is_valid = matches!(rhs[..], [0, 3, 2] | [0, 2, 3] | [0, 3] | [3, 2] | [3]);
            ensure!(is_valid, "must index its second input by the batch and then k and n, or broadcast it along k");
            ensure!(maps[2].results() == usual[2].results(), "cannot transpose or broadcast its output");
            Ok(())
        }
    }
}

fn verify_contract([lhs, rhs, output]: [&Vec<usize>; 3], loops: usize) -> Result {
    for dim in (0..loops).filter(|dim| !output.contains(dim)) {
        ensure!(lhs.contains(&dim) && rhs.contains(&dim), "sums over loop {dim}, which must index both inputs");
    }
    ensure!(output.len() < loops, "needs a loop to sum over");
    Ok(())
}
