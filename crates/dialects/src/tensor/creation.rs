//! Making tensors.

use terrace_ir::class::{AnyType, I64Attr, RankedTensor};
use terrace_ir::{
    Attr, Body, DYNAMIC, Dense, Folded, Folder, Result, Type, Value, Verifier, bail, ensure, ops, shapes_compatible,
    type_classes,
};

use super::{DIALECT, Pad, check_element_region, check_same_element, shape_of, total_size};
use crate::bufferization::Bufferize;
use crate::shaping::{Sizes, check_dynamic_sizes};

type_classes! {
    pub StaticTensor("a tensor of static shape") = |ty| ty.is_tensor() && ty.has_static_shape();
}

ops! {
    /// A tensor of which only the shape is known.
    ///
    ///     %r = tensor.empty(%n) : tensor<?x8xf32>
    #[op("tensor.empty", traits(Pure), verify = |op, v| check_dynamic_sizes(v.ty(op.result), &op.sizes))]
    #[op(implements(Bufferize::DEFAULT))]
    #[format("`(` $sizes `)` attr-dict `:` type($result)")]
    struct Empty {
        sizes: Vec<Operand<{ Type::INDEX }>>,
        result: Def<RankedTensor>,
    }

    /// A tensor with one value in every element.
    ///
    ///     %r = tensor.splat %x[%n] : tensor<?x8xf32>
    #[op("tensor.splat", traits(Pure), verify = |op, v| check_dynamic_sizes(v.ty(op.result), &op.sizes))]
    #[op(fold = |op, f| fold_elements(f, &[op.element], op.result))]
    #[op(implements(Bufferize::DEFAULT))]
    #[format("$element (`[` $sizes^ `]`)? attr-dict `:` type($result)")]
    struct Splat {
        #[ty(Type::element(result))]
        element: Operand<AnyType>,
        sizes: Vec<Operand<{ Type::INDEX }>>,
        #[ssa("splat")]
        result: Def<RankedTensor>,
    }

    /// A tensor of the given elements, in row-major order.
    ///
    ///     %r = tensor.from_elements %a, %b, %b, %a : tensor<2x2xf32>
    #[op("tensor.from_elements", traits(Pure), verify = verify_from_elements)]
    #[op(fold = |op, f| fold_elements(f, &op.elements, op.result))]
    #[op(implements(Bufferize::DEFAULT))]
    #[format("$elements attr-dict `:` type($result)")]
    struct FromElements {
        #[ty(Type::element(result))]
        elements: Vec<Operand<AnyType>>,
        #[ssa("from_elements")]
        result: Def<StaticTensor>,
    }

    /// A tensor whose body computes each element from its position.
    ///
    ///     %r = tensor.generate %n {
    ///     ^bb0(%i: index):
    ///       tensor.yield %i : index
    ///     } : tensor<?xindex>
    #[op("tensor.generate", traits(RecursiveEffects), terminator = Yield)]
    #[op(verify = |op, v| check_dynamic_sizes(v.ty(op.result), &op.sizes))]
    #[op(verify_regions = |op, v| check_element_region(op.body, op.result, v))]
    #[op(implements(Bufferize::DEFAULT))]
    #[format("$sizes $body attr-dict `:` type($result)")]
    struct Generate {
        sizes: Vec<Operand<{ Type::INDEX }>>,
        #[ssa("generated")]
        result: Def<RankedTensor>,
        #[blocks(1)]
        body: Region,
    }

    /// Ends the body of `tensor.generate` or `tensor.pad` with the element.
    ///
    ///     %r = tensor.generate {
    ///     ^bb0(%i: index):
    ///       tensor.yield %i : index
    ///     } : tensor<4xindex>
    #[op("tensor.yield", traits(Pure, Terminator, ReturnLike), parent(Generate, Pad))]
    #[format("$value attr-dict `:` type($value)")]
    struct Yield {
        value: Operand<AnyType>,
    }

    /// Joins tensors along one dimension. They must agree in the others.
    ///
    ///     %r = tensor.concat dim(0) %a, %b : (tensor<3x8xf32>, tensor<?x8xf32>) -> tensor<?x8xf32>
    #[op("tensor.concat", traits(Pure), verify = verify_concat, fold = fold_concat)]
    #[op(implements(Bufferize::DEFAULT))]
    #[format("`dim` `(` $dim `)` $inputs attr-dict `:` functional-type(operands, results)")]
    struct Concat {
        dim: Prop<I64Attr>,
        inputs: Vec<Operand<RankedTensor>>,
        #[ssa("concat")]
        result: Def<RankedTensor>,
    }
}

fn verify_from_elements(op: FromElements, v: &Verifier<'_>) -> Result {
    let (found, ty) = (op.elements.len(), v.ty(op.result));
    ensure!(ty.element_count() == Some(found as i64), "has {found} operands, not one for each element of '{ty}'");
    Ok(())
}

/// The constant that `tensor` is, given all its elements or the one that it repeats.
fn fold_elements(ir: &Body, elements: &[Value], tensor: Value) -> Option<Folded> {
    let ty = Some(ir.ty(tensor)).filter(|&ty| ty.has_static_shape() && Dense::element_size(ty).is_some())?;
    let is_number = |attr: &Attr| attr.as_bit_pattern().is_some() || attr.as_array().is_some();
    let numbers: Option<Vec<_>> = elements.iter().map(|&element| ir.constant(element).filter(is_number)).collect();
    Some(Attr::dense(ty, &numbers?).into())
}

impl Concat {
    /// All that the inputs tell of the result's shape. It is an error if they disagree.
    pub fn inferred_shape(&self, ir: &Body) -> Result<Sizes> {
        let size_in = |dim: usize| {
            let sizes = self.inputs.iter().map(|&input| shape_of(ir, input)[dim]);
            if dim as i64 == self.dim {
                let Some(total) = total_size(sizes) else { bail!("has too many elements in dimension {dim}") };
                return Ok(total);
            }
            let mut known = sizes.filter(|&size| size != DYNAMIC);
            let first = known.next().unwrap_or(DYNAMIC);
            ensure!(known.all(|size| size == first), "has inputs that differ in dimension {dim}");
            Ok(first)
        };
        (0..shape_of(ir, self.result).len()).map(size_in).collect()
    }
}

fn verify_concat(op: Concat, v: &Verifier<'_>) -> Result {
    let (result, shape) = (v.ty(op.result), shape_of(v, op.result));
    ensure!(!op.inputs.is_empty(), "needs at least one input");
    for &input in &op.inputs {
        ensure!(v.ty(input).rank() == result.rank(), "has different ranks in '{}' and '{result}'", v.ty(input));
        check_same_element(v.ty(input), result)?;
    }
    ensure!((0..shape.len() as i64).contains(&op.dim), "joins along dimension {}, which '{result}' lacks", op.dim);
    let inferred = op.inferred_shape(v)?;
    ensure!(
        shapes_compatible(&inferred, shape),
        "needs a result type that agrees with '{}'",
        super::with_shape(result, &inferred)
    );
    Ok(())
}

fn fold_concat(op: Concat, f: &mut Folder) -> Option<Folded> {
    let [only] = op.inputs[..] else { return None };
    (f.ty(only) == f.ty(op.result)).then(|| only.into())
}
