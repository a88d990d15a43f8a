//! Which structured ops a kernel can stand for. An error is the reason for a remark.

use terrace_dialects::linalg::{Generic, Index, Structured};
use terrace_dialects::memref::descriptor::element_bytes;
use terrace_dialects::{arith, math};
use terrace_ir::{AffineMap, Body, DYNAMIC, MemRefType, Op, Strided, Traits, Type};

/// Choosing among the loops takes time quadratic in their number.
const MOST_LOOPS: usize = 16;

/// LLVM unrolls a nest with fewer iterations, which then costs less than a test for overlap.
const FEWEST_ITERATIONS: i64 = 32;

/// Success, or the reason for a remark.
pub type Verdict = Result<(), String>;

fn require(holds: bool, reason: &str) -> Verdict {
    if holds { Ok(()) } else { Err(reason.to_owned()) }
}

/// The addresses of an operand's elements, as a linear function of the induction variables.
pub struct Addressing {
    pub layout: Strided,
    pub element_bytes: i64,
    /// For each dimension of the memref, the factor of each induction variable and then the constant.
    pub coefficients: Vec<Vec<i64>>,
}

impl Addressing {
    /// The addressing of a memref of type `ty` that `map` indexes. The error says why a kernel cannot address it.
    pub fn of(ty: MemRefType<'_>, map: AffineMap) -> Result<Addressing, String> {
        let layout = ty.strided().ok_or("the layout of an operand is not strided")?;
        require(ty.space.is_none(), "an operand is in another memory space")?;
        let element_bytes =
            element_bytes(ty.element).ok_or_else(|| format!("an operand has elements of '{}'", ty.element))?;
        let coefficients: Option<_> = map.results().iter().map(|result| result.coefficients(map.dims(), 0)).collect();
        Ok(Addressing { layout, element_bytes, coefficients: coefficients.ok_or("an indexing map is not linear")? })
    }
}

/// The ops in the body of `op`, without its terminator.
pub fn body_ops(ir: &Body, op: &Structured) -> impl Iterator<Item = Op> {
    ir.ops(op.block(ir)).filter(|&inner| ir.next_op(inner).is_some())
}

/// Whether `op` is a `linalg.generic` that names a function to call.
pub fn is_library_call(ir: &Body, op: Op) -> bool {
    ir.view::<Generic>(op).is_some_and(|op| op.library_call.is_some())
}

/// Whether the iterations that write different elements of `op` may run in any order, if no operands overlap.
pub fn can_reorder(ir: &Body, op: &Structured) -> Verdict {
    require(!is_library_call(ir, op.id), "it is a library call")?;
    require(op.iterators.len() <= MOST_LOOPS, "it has too many loops")?;
    let extents = op.static_extents(ir);
    let iterations = extents
        .iter()
        .fold(1_i64, |count, &extent| count.saturating_mul(if extent == DYNAMIC { FEWEST_ITERATIONS } else { extent }));
    require(iterations >= FEWEST_ITERATIONS, "it has too few iterations to gain")?;
    for (operand, &map) in op.operands().zip(&op.maps) {
        if let Some(ty) = ir.ty(operand).as_memref() {
            Addressing::of(ty, map)?;
        }
    }
    let loops_of = |map: &AffineMap| map.as_projected_permutation().map(|_| map.used_inputs());
    let written: Option<Vec<_>> = op.maps[op.inputs.len()..].iter().map(loops_of).collect();
    let written = written.ok_or("an output is not indexed by plain induction variables")?;
    require(!written.is_empty() && op.outputs.iter().all(|&output| ir.ty(output).is_memref()), "it writes no memref")?;
    require(written.iter().all(|loops| *loops == written[0]), "its outputs are indexed by different loops")?;
    match body_ops(ir, op).find(|&inner| !ir.is_effect_free(inner)) {
        Some(inner) => Err(format!("'{}' in its body may touch memory", ir.kind(inner))),
        None => Ok(()),
    }
}

/// Whether memory holds elements of `ty` just as a vector does.
fn fills_lanes(ty: Type) -> bool {
    [Type::F16, Type::BF16, Type::F32, Type::F64, Type::INDEX].contains(&ty)
        || ty.is_signless_int() && matches!(ty.int_width(), Some(8 | 16 | 32 | 64))
}

/// Whether the body of `op` can work on vectors.
pub fn can_vectorize(ir: &Body, op: &Structured) -> Verdict {
    for (operand, &element) in op.operands().zip(ir.entry_args(op.body)) {
        let is_scalar_mask = ir.ty(operand) == Type::I1;
        if !is_scalar_mask && !fills_lanes(ir.ty(element)) {
            return Err(format!("it works on '{}'", ir.ty(element)));
        }
    }
    for inner in body_ops(ir, op) {
        let kind = ir.kind(inner);
        let is_arithmetic = *kind.dialect() == arith::DIALECT || *kind.dialect() == math::DIALECT;
        let is_elementwise = is_arithmetic && kind.has(Traits::Elementwise);
        if !is_elementwise && !ir.is::<arith::Constant>(inner) && !ir.is::<Index>(inner) {
            return Err(format!("'{kind}' in its body has no form for vectors"));
        }
        let mut types = ir.operands(inner).iter().chain(ir.results(inner)).map(|&value| ir.ty(value));
        if let Some(ty) = types.find(|&ty| !fills_lanes(ty) && ty != Type::I1) {
            return Err(format!("it works on '{ty}'"));
        }
    }
    Ok(())
}
