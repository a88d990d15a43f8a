//! Copying and freeing memrefs.

use terrace_ir::class::AnyMemRef;
use terrace_ir::{
    Builder, DYNAMIC, Draft, Effects, Field, Parser, Printer, Result, Type, Value, Values, Verifier, emit, ensure, ops,
};

use super::DIALECT;
use crate::{arith, memref};

ops! {
    /// A new buffer with the same elements. Writing to either one afterwards is undefined.
    ///
    ///     %r = bufferization.clone %m : memref<?xf32> to memref<?xf32>
    #[op("bufferization.clone", fold = memref::fold_operand_casts)]
    #[op(effects = |_, _| Effects::READ | Effects::WRITE | Effects::ALLOCATE)]
    #[format("$input attr-dict `:` type($input) `to` type($output)")]
    struct CloneOp {
        input: Operand<AnyMemRef>,
        output: Def<AnyMemRef>,
    }

    /// Frees, once, the buffer of each memref whose condition holds, unless a retained memref is a view of it.
    /// Each result tells whether its retained memref kept a buffer from being freed.
    ///
    ///     %owned = bufferization.dealloc (%a, %b : memref<2xf32>, memref<?xi8>) if (%c, %d) retain (%r : memref<?xf32>)
    #[op("bufferization.dealloc", verify = verify_dealloc, parse = parse_dealloc, print = print_dealloc)]
    struct Dealloc {
        memrefs: Vec<Operand<AnyMemRef>>,
        conditions: Vec<Operand<{ Type::I1 }>>,
        retained: Vec<Operand<AnyMemRef>>,
        results: Vec<Def<{ Type::I1 }>>,
    }
}

impl Dealloc {
    pub fn of(b: &mut Builder<'_>, memrefs: &[Value], conditions: &[Value], retained: &[Value]) -> Dealloc {
        dealloc(b, memrefs, conditions, retained, &vec![Type::I1; retained.len()])
    }
}

fn verify_dealloc(op: Dealloc, _: &Verifier<'_>) -> Result {
    ensure!(op.memrefs.len() == op.conditions.len(), "needs one condition for each memref to free");
    ensure!(op.retained.len() == op.results.len(), "needs one result for each retained memref");
    Ok(())
}

/// `(%a, %b : type, type)`. Returns how many there are.
fn parse_memrefs(p: &mut Parser<'_>, draft: &mut Draft, field: Field) -> Result<usize> {
    p.between("(", ")", |p| {
        let operands = p.operands()?;
        draft.add_operands(field, operands.iter().copied());
        p.expect(":")?;
        draft.add_types(field, &p.types()?);
        Ok(operands.len())
    })
}

fn parse_dealloc(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    if p.at("(") {
        parse_memrefs(p, draft, Dealloc::MEMREFS)?;
        p.expect("if")?;
        draft.add_operands(Dealloc::CONDITIONS, p.between("(", ")", Parser::operands)?);
    }
    if p.eat("retain") {
        let count = parse_memrefs(p, draft, Dealloc::RETAINED)?;
        draft.add_types(Dealloc::RESULTS, &vec![Type::I1; count]);
    }
    p.attr_dict(draft)
}

fn print_dealloc(op: Dealloc, p: &mut Printer<'_>) {
    if !op.memrefs.is_empty() {
        emit!(p, " (", op.memrefs, " : ");
        p.types_of(&op.memrefs);
        emit!(p, ") if (", op.conditions, ")");
    }
    if !op.retained.is_empty() {
        emit!(p, " retain (", op.retained, " : ");
        p.types_of(&op.retained);
        p.put(")");
    }
    p.attr_dict(op.id, &[]);
}

/// A `memref.dim` of `buffer` for each `?` in the shape of `ty`.
pub fn dynamic_sizes(b: &mut Builder<'_>, buffer: Value, ty: Type) -> Values {
    let dims = (0..).zip(ty.shape().unwrap_or_default()).filter(|&(_, &size)| size == DYNAMIC);
    dims.map(|(dim, _)| {
        let index = arith::index(b, dim);
        memref::dim(b, buffer, index)
    })
    .collect()
}

/// Whether every memref of type `from` that has the shape of `to` also has its layout.
pub fn always_casts(from: Type, to: Type) -> bool {
    let numbers = |ty: Type| ty.as_memref()?.strided().map(|layout| [&layout.strides[..], &[layout.offset]].concat());
    let asserts_nothing =
        |(from, to): (Vec<i64>, Vec<i64>)| from.iter().zip(to).all(|(&a, b)| a != DYNAMIC || b == DYNAMIC);
    // The identity layout promises more than its strides show, if some sizes are dynamic.
    let is_dense = |ty: Type| ty.as_memref().is_some_and(|ty| ty.is_contiguous());
    let keeps_gaps = to.as_memref().is_none_or(|to| to.layout.is_some()) || is_dense(from);
    memref::can_cast(from, to)
        && keeps_gaps
        && (to.rank().is_none() || numbers(from).zip(numbers(to)).is_some_and(asserts_nothing))
}

/// Whether [`cast_or_copy`] applies.
pub fn can_cast_or_copy(from: Type, to: Type) -> bool {
    let can_allocate = to.as_memref().is_some_and(|to| to.layout_map().symbols() == 0 || to.layout.is_none());
    let agree = (from.element(), from.rank(), from.memory_space()) == (to.element(), to.rank(), to.memory_space());
    from == to || always_casts(from, to) || (agree && can_allocate)
}

/// `buffer` as a memref of type `ty`: itself, a cast that cannot fail, or else a copy in a new allocation.
pub fn cast_or_copy(b: &mut Builder<'_>, buffer: Value, ty: Type, alignment: Option<i64>) -> Value {
    if b.ty(buffer) == ty || always_casts(b.ty(buffer), ty) {
        return memref::cast_if_needed(b, buffer, ty);
    }
    let sizes = dynamic_sizes(b, buffer, ty);
    let copy = memref::alloc(b, &sizes, &[], alignment, ty);
    memref::copy(b, buffer, copy);
    copy
}
