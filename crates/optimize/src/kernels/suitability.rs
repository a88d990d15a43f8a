//! Which structured ops a kernel can stand for. An error is the reason for a remark.

use terrace_dialects::linalg::{Generic, Index, Structured};
use terrace_dialects::{arith, math};
use terrace_ir::{AffineMap, Body, DYNAMIC, Op, Traits, Type};

/// Choosing among the loops takes time quadratic in their number.
const MOST_LOOPS: usize = 16;

/// LLVM unrolls a nest with fewer iterations, which then costs less than a test for overlap.
const FEWEST_ITERATIONS: i64 = 32;

pub type Verdict = Result<(), String>;

pub fn require(holds: bool, reason: &str) -> Verdict {
    if holds { Ok(()) } else { Err(reason.to_owned()) }
}

/// The distance between elements of `ty` in memory, where all targets agree on it.
pub fn bytes_of(ty: Type) -> Option<i64> {
    if let Some(part) = ty.as_complex() {
        return Some(2 * bytes_of(part)?);
    }
    let bits = if ty == Type::INDEX { Some(64) } else { ty.bit_width().filter(|_| ty.is_scalar()) };
    bits.filter(|bits| (1..=128).contains(bits)).map(|bits| bits.div_ceil(8).next_power_of_two().into())
}

/// For each result of `map`, the factor of each counter and then the constant.
pub fn coefficients(map: AffineMap) -> Option<Vec<Vec<i64>>> {
    map.results().iter().map(|result| result.coefficients(map.dims(), 0)).collect()
}

/// The ops in the body of `op`, less the one that ends it.
pub fn body_ops(ir: &Body, op: &Structured) -> impl Iterator<Item = Op> {
    ir.ops(op.block(ir)).filter(|&inner| ir.next_op(inner).is_some())
}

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
        let Some(ty) = ir.ty(operand).as_memref() else { continue };
        require(ty.strided().is_some(), "the layout of an operand is not strided")?;
        require(ty.space.is_none(), "an operand is in another memory space")?;
        bytes_of(ty.element).ok_or_else(|| format!("an operand has elements of '{}'", ty.element))?;
        require(coefficients(map).is_some(), "an indexing map is not linear")?;
    }
    let loops_of = |map: &AffineMap| map.as_projected_permutation().map(|_| map.used_inputs());
    let written: Option<Vec<_>> = op.maps[op.inputs.len()..].iter().map(loops_of).collect();
    let written = written.ok_or("an output is not indexed by plain counters")?;
    require(!written.is_empty() && op.outputs.iter().all(|&output| ir.ty(output).is_memref()), "it writes no memref")?;
    require(written.iter().all(|loops| *loops == written[0]), "its outputs are indexed by different loops")?;
    let touching = body_ops(ir, op).find(|&inner| !ir.is_effect_free(inner));
    touching.map_or(Ok(()), |inner| Err(format!("'{}' in its body may touch memory", ir.kind(inner))))
}

/// Whether memory holds elements of `ty` just as a vector does.
fn fills_lanes(ty: Type) -> bool {
    [Type::F16, Type::BF16, Type::F32, Type::F64, Type::INDEX].contains(&ty)
        || ty.is_signless_int() && matches!(ty.int_width(), Some(8 | 16 | 32 | 64))
}

/// Whether the body of `op` can work on vectors.
pub fn can_vectorize(ir: &Body, op: &Structured) -> Verdict {
    let refuse = |ty: Option<Type>| ty.map_or(Ok(()), |ty| Err(format!("it works on '{ty}'")));
    let is_scalar_mask = |operand| ir.ty(operand) == Type::I1;
    let elements = op.operands().zip(ir.entry_args(op.body)).filter(|&(operand, _)| !is_scalar_mask(operand));
    refuse(elements.map(|(_, &element)| ir.ty(element)).find(|&ty| !fills_lanes(ty)))?;
    body_ops(ir, op).try_for_each(|inner| {
        let kind = ir.kind(inner);
        let is_arithmetic = *kind.dialect() == arith::DIALECT || *kind.dialect() == math::DIALECT;
        if !(is_arithmetic && kind.has(Traits::Elementwise) || ir.is::<arith::Constant>(inner) || ir.is::<Index>(inner))
        {
            return Err(format!("'{kind}' in its body has no form for vectors"));
        }
        let mut types = ir.operands(inner).iter().chain(ir.results(inner)).map(|&value| ir.ty(value));
        refuse(types.find(|&ty| !fills_lanes(ty) && ty != Type::I1))
    })
}
