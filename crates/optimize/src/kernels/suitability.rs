//! Which structured ops a kernel can stand for. An error is the reason for a remark.

use terrace_dialects::cf::Assert;
use terrace_dialects::linalg::{Generic, Index, Structured};
use terrace_dialects::memref::Load;
use terrace_dialects::memref::descriptor::element_bytes;
use terrace_dialects::{arith, math};
use terrace_ir::{AffineMap, Body, DYNAMIC, MemRefType, Op, Strided, Traits, Type, View};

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

/// Whether `op` has enough iterations for a kernel, by its static sizes.
pub fn is_large_enough(ir: &Body, op: &Structured) -> Verdict {
    let likely = |&extent: &i64| if extent == DYNAMIC { FEWEST_ITERATIONS } else { extent };
    let iterations = op.static_extents(ir).iter().map(likely).fold(1, i64::saturating_mul);
    require(iterations >= FEWEST_ITERATIONS, "it has too few iterations to gain")
}

/// Whether the iterations that write different elements of `op` may run in any order, if no operands overlap.
pub fn can_reorder(ir: &Body, op: &Structured) -> Verdict {
    require(!is_library_call(ir, op.id), "it is a library call")?;
    require(op.iterators.len() <= MOST_LOOPS, "it has too many loops")?;
    for (operand, &map) in op.operands().zip(&op.maps) {
        if let Some(ty) = ir.ty(operand).as_memref() {
            Addressing::of(ty, map)?;
        }
    }
    let written: Vec<_> = op.maps[op.inputs.len()..].iter().map(|map| map.used_inputs()).collect();
    require(!written.is_empty() && op.outputs.iter().all(|&output| ir.ty(output).is_memref()), "it writes no memref")?;
    require(written.iter().all(|loops| *loops == written[0]), "its outputs are indexed by different loops")?;
    let is_gather = |inner| ir.view::<Load>(inner).is_some_and(|load| ir.is_defined_outside(load.memref, op.id));
    match body_ops(ir, op).find(|&inner| !ir.is_effect_free(inner) && !is_gather(inner) && !ir.is::<Assert>(inner)) {
        Some(inner) => Err(format!("'{}' in its body may touch memory", ir.kind(inner))),
        None => Ok(()),
    }
}

/// Whether the body of `op` has an assertion.
pub fn asserts(ir: &Body, op: &Structured) -> bool {
    body_ops(ir, op).any(|inner| ir.is::<Assert>(inner))
}

/// Whether the lanes of a vector can hold numbers of type `ty`.
fn fills_lanes(ty: Type) -> bool {
    [Type::F16, Type::BF16, Type::F32, Type::F64, Type::INDEX].contains(&ty)
        || ty.is_signless_int() && matches!(ty.int_width(), Some(1 | 8 | 16 | 32 | 64))
}

/// Whether the body of `op` can work on vectors.
pub fn can_vectorize(ir: &Body, op: &Structured) -> Verdict {
    if let Some(&element) = ir.entry_args(op.body).iter().find(|&&element| !fills_lanes(ir.ty(element))) {
        return Err(format!("it works on '{}'", ir.ty(element)));
    }
    for inner in body_ops(ir, op) {
        let kind = ir.kind(inner);
        let is_arithmetic = *kind.dialect() == arith::DIALECT || *kind.dialect() == math::DIALECT;
        let is_elementwise = is_arithmetic && kind.has(Traits::Elementwise);
        if !is_elementwise && ![arith::Constant::KIND, Index::KIND, Load::KIND, Assert::KIND].contains(&kind) {
            return Err(format!("'{kind}' in its body has no form for vectors"));
        }
        let mut types = ir.operands(inner).iter().chain(ir.results(inner)).map(|&value| ir.ty(value));
        if let Some(ty) = types.find(|&ty| !fills_lanes(ty) && !ty.is_memref()) {
            return Err(format!("it works on '{ty}'"));
        }
    }
    Ok(())
}
