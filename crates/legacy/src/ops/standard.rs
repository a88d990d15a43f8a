//! Ops of the standard and vector dialects that took other operands than their successors do.

use terrace_ir::class::{AnyShaped, AnyType, AnyVector, I64Attr, IntOrIndex, StridedMemRef};
use terrace_ir::{
    Body, DYNAMIC, Draft, MemRefType, Parser, Printer, Result, Strided, Type, Value, Verifier, emit, ensure, ops,
};

use super::DIALECT;

ops! {
    /// The size of one dimension.
    ///
    ///     %n = dim %m, 1 : memref<4x?xf32>
    #[op("std.dim", traits(Pure), verify = verify_dim)]
    #[format("$source `,` $index attr-dict `:` type($source)")]
    struct Dim {
        source: Operand<AnyShaped>,
        index: Prop<I64Attr>,
        result: Def<{ Type::INDEX }>,
    }

    /// A vector or tensor with one value throughout.
    ///
    ///     %v = splat %x : vector<4xf32>
    #[op("std.splat", traits(Pure), verify = verify_splat)]
    #[format("$element attr-dict `:` type($result)")]
    struct Splat {
        #[ty(Type::element(result))]
        element: Operand<AnyType>,
        result: Def<AnyShaped>,
    }

    /// Bytes as a memref. The operands are what its type leaves open: an offset in elements, then sizes.
    ///
    ///     %v = view %bytes[%offset][%n] : memref<?xi8> to memref<?xf32, offset: ?, strides: [1]>
    #[op("std.view", traits(Pure), parse = parse_view, print = print_view, verify = verify_view)]
    struct ViewOp {
        source: Operand<StridedMemRef>,
        numbers: Vec<Operand<{ Type::INDEX }>>,
        result: Def<StridedMemRef>,
    }

    /// A part of a memref. Where a list is empty, the result's type has the numbers.
    ///
    ///     %s = subview %m[%i][][%k] : memref<64xf32> to memref<4xf32, offset: ?, strides: [?]>
    #[op("std.subview", traits(Pure), verify = verify_subview)]
    #[format("$source `[` $offsets `]` `` `[` $sizes `]` `` `[` $steps `]` attr-dict `:` type($source) `to` type($result)")]
    struct SubView {
        source: Operand<StridedMemRef>,
        offsets: Vec<Operand<{ Type::INDEX }>>,
        sizes: Vec<Operand<{ Type::INDEX }>>,
        steps: Vec<Operand<{ Type::INDEX }>>,
        result: Def<StridedMemRef>,
    }

    /// Reads an element of a vector of rank 1.
    ///
    ///     %x = vector.extractelement %v[%i : i32] : vector<4xf32>
    #[op("vector.extractelement", traits(Pure), verify = |op, v| check_flat(op.vector, v))]
    #[format("$vector `[` $position `:` type($position) `]` attr-dict `:` type($vector)")]
    struct ExtractElement {
        vector: Operand<AnyVector>,
        position: Operand<IntOrIndex>,
        #[ty(Type::element(vector))]
        result: Def<AnyType>,
    }

    /// Replaces an element of a vector of rank 1.
    ///
    ///     %w = vector.insertelement %x, %v[%i : i32] : vector<4xf32>
    #[op("vector.insertelement", traits(Pure), verify = |op, v| check_flat(op.vector, v))]
    #[format("$element `,` $vector `[` $position `:` type($position) `]` attr-dict `:` type($vector)")]
    struct InsertElement<T: AnyVector> {
        #[ty(Type::element(vector))]
        element: Operand<AnyType>,
        vector: Operand<T>,
        position: Operand<IntOrIndex>,
        result: Def<T>,
    }
}

/// The type and layout of a value that is known to be a strided memref.
pub fn strided(ir: &Body, value: Value) -> (MemRefType<'static>, Strided) {
    let ty = ir.ty(value).as_memref().expect("the op is verified");
    (ty, ty.strided().expect("the op is verified"))
}

fn check_flat(vector: Value, v: &Verifier<'_>) -> Result {
    ensure!(v.ty(vector).rank() == Some(1), "needs a vector of rank 1");
    Ok(())
}

fn verify_dim(op: Dim, v: &Verifier<'_>) -> Result {
    let rank = v.ty(op.source).rank().map_or(i64::MAX, |rank| rank as i64);
    ensure!((0..rank).contains(&op.index) && !v.ty(op.source).is_vector(), "has no dimension {} to measure", op.index);
    Ok(())
}

fn verify_splat(op: Splat, v: &Verifier<'_>) -> Result {
    let ty = v.ty(op.result);
    ensure!(ty.has_static_shape() && !ty.is_memref(), "gives a vector, or a tensor of static shape");
    Ok(())
}

impl ViewOp {
    /// The offset, if it is dynamic, and the dynamic sizes.
    pub fn offset_and_sizes(&self, ir: &Body) -> (Option<Value>, &[Value]) {
        let has_offset =
            ir.ty(self.result).as_memref().and_then(MemRefType::strided).is_some_and(|it| it.offset == DYNAMIC);
        let (offset, sizes) = self.numbers.split_at(usize::from(has_offset).min(self.numbers.len()));
        (offset.first().copied(), sizes)
    }
}

fn parse_view(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    draft.add_operand(ViewOp::SOURCE, p.operand()?);
    for _ in 0..2 {
        draft.add_operands(ViewOp::NUMBERS, p.between("[", "]", Parser::operands)?);
    }
    p.attr_dict(draft)?;
    draft.add_type(ViewOp::SOURCE, p.colon_type()?);
    p.expect("to")?;
    draft.add_type(ViewOp::RESULT, p.ty()?);
    Ok(())
}

fn print_view(op: ViewOp, p: &mut Printer<'_>) {
    let (offset, sizes) = op.offset_and_sizes(p.ir);
    emit!(p, " ", op.source, "[", offset.as_slice(), "][", sizes, "]");
    p.attr_dict(op.id, &[]);
    emit!(p, " : ", p.ir.ty(op.source), " to ", p.ir.ty(op.result));
}

fn verify_view(op: ViewOp, v: &Verifier<'_>) -> Result {
    let (source, (_, layout)) = (strided(v, op.source).0, strided(v, op.result));
    ensure!(
        source.element == Type::I8 && source.rank() == 1 && source.layout.is_none(),
        "needs a plain memref of bytes"
    );
    let wanted = v.ty(op.result).dynamic_dims() + usize::from(layout.offset == DYNAMIC);
    ensure!(
        op.numbers.len() == wanted,
        "needs {wanted} operands for its offset and sizes, but has {}",
        op.numbers.len()
    );
    Ok(())
}

fn verify_subview(op: SubView, v: &Verifier<'_>) -> Result {
    let (source, (result, layout)) = (strided(v, op.source).0, strided(v, op.result));
    ensure!(source.rank() == result.rank() && source.element == result.element, "must keep the rank and element type");
    for (what, given, known) in [
        ("offsets", &op.offsets, &[layout.offset][..]),
        ("sizes", &op.sizes, result.shape),
        ("strides", &op.steps, &layout.strides),
    ] {
        let is_implied = given.is_empty() && !known.contains(&DYNAMIC);
        ensure!(given.len() == source.rank() || is_implied, "needs {} {what}, but has {}", source.rank(), given.len());
    }
    Ok(())
}
