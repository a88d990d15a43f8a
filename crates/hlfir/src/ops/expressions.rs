//! Making, reading and ending expressions.

use terrace_fir::attrs::VariableAttrs;
use terrace_fir::ops::End;
use terrace_fir::types::{self as fir, AnyBounds, AnyShape, Extents, Integer};
use terrace_ir::class::{AnyType, IndexAttr, StringAttr};
use terrace_ir::{Body, Read, Result, Type, Verifier, ensure, ops};

use super::{DIALECT, check_lengths};
use crate::types::{self, Entity, Expr, FortranValue, Polymorphic, Storage, Variable};

ops! {
    /// An array whose region computes each element from its indices, which start at 1.
    ///
    ///     %squares = hlfir.elemental %shape unordered : (!fir.shape<1>) -> !hlfir.expr<?xindex> {
    ///     ^bb0(%i: index):
    ///       %square = arith.muli %i, %i : index
    ///       hlfir.yield_element %square : index
    ///     }
    #[op("hlfir.elemental", verify = verify_elemental)]
    #[format(
        "$shape (`mold` $mold^)? (`typeparams` $typeparams^)? (`unordered` $unordered^)?",
        "attr-dict `:` functional-type(operands, results) $body"
    )]
    struct Elemental {
        shape: Operand<AnyShape>,
        /// It gives the dynamic type.
        mold: Option<Operand<Polymorphic>>,
        typeparams: Vec<Operand<Integer>>,
        /// The region has no side effect.
        unordered: Flag,
        result: Def<Expr>,
        #[blocks(1)]
        body: Region,
    }

    /// Gives an element. If that is an expression, this is its last use.
    ///
    ///     %ones = hlfir.elemental %shape : (!fir.shape<1>) -> !hlfir.expr<?xf32> {
    ///     ^bb0(%i: index):
    ///       hlfir.yield_element %one : f32
    ///     }
    #[op("hlfir.yield_element", traits(Pure, Terminator), parent(Elemental))]
    #[format("$value attr-dict `:` type($value)")]
    struct YieldElement {
        value: Operand<AnyType>,
    }

    /// An element of an expression. Indices start at 1.
    ///
    ///     %x = hlfir.apply %e, %i : (!hlfir.expr<?xf32>, index) -> f32
    #[op("hlfir.apply", traits(NoEffect))]
    #[format("$expr `,` $indices (`typeparams` $typeparams^)? attr-dict `:` functional-type(operands, results)")]
    struct Apply {
        expr: Operand<Expr>,
        indices: Vec<Operand<{ Type::INDEX }>>,
        typeparams: Vec<Operand<Integer>>,
        result: Def<FortranValue>,
    }

    /// An expression that its region computes in the memory that it is given.
    ///
    ///     %e = hlfir.eval_in_mem shape %shape : (!fir.shape<1>) -> !hlfir.expr<4xf32> {
    ///     ^bb0(%memory: !fir.ref<!fir.array<4xf32>>):
    ///       fir.call @fill(%memory) : (!fir.ref<!fir.array<4xf32>>) -> ()
    ///     }
    #[op("hlfir.eval_in_mem", terminator = End, verify = verify_in_memory)]
    #[format(
        "(`shape` $shape^)? (`typeparams` $typeparams^)? attr-dict `:` functional-type(operands, results) $body"
    )]
    struct EvaluateInMemory {
        shape: Option<Operand<Extents>>,
        typeparams: Vec<Operand<Integer>>,
        result: Def<Expr>,
        #[blocks(1)]
        body: Region,
    }

    /// The value that a variable has now. With `move` it takes over the memory, which it frees if `must_free` holds.
    ///
    ///     %e = hlfir.as_expr %p : (!fir.ref<!fir.array<4xf32>>) -> !hlfir.expr<4xf32>
    #[op("hlfir.as_expr")]
    #[format("$var (`move` $must_free^)? attr-dict `:` functional-type(operands, results)")]
    struct AsExpr {
        var: Operand<Variable>,
        must_free: Option<Operand<{ Type::I1 }>>,
        result: Def<Expr>,
    }

    /// A variable that holds a value. The results are as those of `hlfir.declare`, and a flag for `hlfir.end_associate`.
    ///
    ///     %v:3 = hlfir.associate %n {uniq_name = "n"} : (i32) -> (!fir.ref<i32>, !fir.ref<i32>, i1)
    #[op("hlfir.associate")]
    #[format("$source (`(` $shape^ `)`)? (`typeparams` $typeparams^)? attr-dict `:` functional-type(operands, results)")]
    struct Associate {
        source: Operand<FortranValue>,
        shape: Option<Operand<AnyBounds>>,
        typeparams: Vec<Operand<Integer>>,
        uniq_name: Option<Prop<StringAttr>>,
        fortran_attrs: Option<Prop<VariableAttrs>>,
        variable: Def<Variable>,
        base: Def<Storage>,
        must_free: Def<{ Type::I1 }>,
    }

    /// Ends the life of a variable from `hlfir.associate`.
    ///
    ///     hlfir.end_associate %v, %must_free : !fir.ref<i32>, i1
    #[op("hlfir.end_associate", verify = verify_end_associate)]
    #[format("$var `,` $must_free attr-dict `:` type(operands)")]
    struct EndAssociate {
        var: Operand<Storage>,
        must_free: Operand<{ Type::I1 }>,
    }

    /// Ends the life of an expression.
    ///
    ///     hlfir.destroy %e : !hlfir.expr<?xf32>
    #[op("hlfir.destroy", verify = verify_destroy)]
    #[format("$expr (`finalize` $finalize^)? attr-dict `:` type($expr)")]
    struct Destroy {
        expr: Operand<Expr>,
        finalize: Flag,
    }

    /// Parentheses, across which arithmetic must not be regrouped.
    ///
    ///     %r = hlfir.no_reassoc %x : f32
    #[op("hlfir.no_reassoc", traits(NoEffect))]
    #[format("$value attr-dict `:` type($value)")]
    struct NoReassoc<T: Entity> {
        value: Operand<T>,
        result: Def<T>,
    }

    /// The extents of an expression.
    ///
    ///     %shape = hlfir.shape_of %e : (!hlfir.expr<?x4xf32>) -> !fir.shape<2>
    #[op("hlfir.shape_of", traits(Pure), verify = verify_shape_of)]
    #[format("$expr attr-dict `:` functional-type(operands, results)")]
    struct ShapeOf {
        expr: Operand<Expr>,
        result: Def<Extents>,
    }

    /// One extent of a shape. Dimensions count from zero.
    ///
    ///     %n = hlfir.get_extent %shape {dim = 1 : index} : (!fir.shape<2>) -> index
    #[op("hlfir.get_extent", traits(Pure), verify = verify_get_extent)]
    #[format("$shape attr-dict `:` functional-type(operands, results)")]
    struct GetExtent {
        shape: Operand<Extents>,
        dim: Prop<IndexAttr>,
        result: Def<{ Type::INDEX }>,
    }
}

impl Elemental {
    pub fn end(&self, ir: &Body) -> YieldElement {
        YieldElement::read(ir, ir.entry(self.body).and_then(|block| ir.last_op(block)).expect("the op is verified"))
    }
}

fn verify_elemental(op: Elemental, v: &Verifier<'_>) -> Result {
    let is_polymorphic = types::is_polymorphic(v.ty(op.result));
    ensure!(op.mold.is_some() == is_polymorphic, "needs a mold if it is polymorphic, and not otherwise");
    let last = v.entry(op.body).and_then(|block| v.last_op(block));
    ensure!(last.is_some_and(|last| v.is::<YieldElement>(last)), "must end with an 'hlfir.yield_element'");
    Ok(())
}

fn verify_in_memory(op: EvaluateInMemory, v: &Verifier<'_>) -> Result {
    let ty = v.ty(op.result);
    let rank = op.shape.and_then(|shape| fir::bounds_rank(v.ty(shape))).unwrap_or(0);
    ensure!(rank == types::shape(ty).len(), "needs a shape for an array, of the same rank, and for nothing else");
    check_lengths(types::element(ty), op.typeparams.len())
}

fn verify_end_associate(op: EndAssociate, v: &Verifier<'_>) -> Result {
    let ty = v.ty(op.var);
    ensure!(
        types::is_variable(ty) || !types::may_have_allocatable_component(ty),
        "needs the extents of a variable whose components it deallocates"
    );
    Ok(())
}

fn verify_destroy(op: Destroy, v: &Verifier<'_>) -> Result {
    ensure!(!op.finalize || types::element(v.ty(op.expr)).is(&fir::RECORD), "can finalise only a derived type");
    Ok(())
}

fn verify_shape_of(op: ShapeOf, v: &Verifier<'_>) -> Result {
    let rank = types::shape(v.ty(op.expr)).len();
    ensure!(rank > 0, "cannot give the shape of a scalar");
    ensure!(fir::bounds_rank(v.ty(op.result)) == Some(rank), "gives a shape of rank {rank}");
    Ok(())
}

fn verify_get_extent(op: GetExtent, v: &Verifier<'_>) -> Result {
    let rank = fir::bounds_rank(v.ty(op.shape)).unwrap_or(0);
    ensure!((0..rank as i64).contains(&op.dim), "asks for dimension {} of a shape of rank {rank}", op.dim);
    Ok(())
}
