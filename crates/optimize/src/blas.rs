//! Sending products and copies to CBLAS. The run-time library looks at the strides, and if it declines, the op runs.

use terrace_dialects::linalg::{CopyOp, Structured};
use terrace_dialects::memref::descriptor::element_bytes;
use terrace_dialects::memref::{self, ExtractStridedMetadata};
use terrace_dialects::{arith, scf, vector};
use terrace_ir::{Body, Builder, Op, Point, Scope, Type, Value};
use terrace_lower::support;

const PRODUCTS: [&str; 5] = ["linalg.contract", "linalg.dot", "linalg.matmul", "linalg.matvec", "linalg.vecmat"];

/// A memref as a matrix.
#[derive(Clone, Copy)]
struct Matrix {
    memref: Value,
    /// The dimensions of the memref that are the rows and the columns. `None` stands for a single row or column.
    dims: [Option<usize>; 2],
    /// Whether each row runs through all the dimensions, which have no gaps.
    is_flat: bool,
}

/// A call of the run-time library.
struct Call {
    routine: String,
    element_bytes: i64,
    matrices: Vec<Matrix>,
}

/// Puts a call before each op of `ir` that CBLAS has, and runs the op only if the call declines.
pub fn insert_calls(ir: &mut Body, scope: Scope<'_>) {
    for op in ir.pre_order(ir.root()) {
        let Some(Call { routine, element_bytes, matrices }) = plan(ir, op) else { continue };
        let loc = ir.loc(op);
        let b = &mut Builder::new(ir, scope, Point::Before(op), loc);
        let arguments: Vec<Value> = matrices.iter().map(|matrix| matrix.describe(b, element_bytes)).collect();
        let done = support::call(b, routine.as_str().into(), &arguments, Type::I1);
        let yes = arith::number(b, Type::I1, 1);
        let declined = arith::xori(b, done, yes);
        scf::build_if(b, declined, |b| {
            let point = b.point;
            b.insert(op, point);
        });
    }
}

/// The call that can do `op`.
fn plan(ir: &Body, op: Op) -> Option<Call> {
    let is_copy = ir.is::<CopyOp>(op);
    if !is_copy && !PRODUCTS.contains(&ir.kind(op).name) {
        return None;
    }
    let op = Structured::of(ir, op)?;
    let element = ir.ty(*op.outputs.first()?).element()?;
    let letter = match element {
        Type::F32 => 's',
        Type::F64 => 'd',
        _ => return None,
    };
    for operand in op.operands() {
        let ty = ir.ty(operand).as_memref()?;
        if ty.element != element || ty.space.is_some() || ty.strided().is_none() {
            return None;
        }
    }
    let (routine, matrices) = if is_copy { ("copy", copy(ir, &op)?) } else { product(&op)? };
    Some(Call { routine: format!("terrace_{letter}{routine}"), element_bytes: element_bytes(element)?, matrices })
}

/// The operands of a copy as matrices.
fn copy(ir: &Body, op: &Structured) -> Option<Vec<Matrix>> {
    let rank = op.iterators.len();
    let is_flat = op.operands().all(|operand| memref::ranked_type(ir, operand).is_contiguous());
    let dims = match rank {
        _ if is_flat => [None; 2],
        1 => [None, Some(0)],
        2 => [Some(0), Some(1)],
        _ => return None,
    };
    Some(op.operands().map(|memref| Matrix { memref, dims, is_flat }).collect())
}

/// Reads the maps as `C[m, n] += A[m, k] * B[k, n]`, where `m` and `n` may be absent.
fn product(op: &Structured) -> Option<(&'static str, Vec<Matrix>)> {
    let loops = op.maps.iter().map(|map| map.as_projected_permutation()).collect::<Option<Vec<_>>>()?;
    let [a, b, c] = &loops[..] else { return None };
    let shared = |x: &[usize], y: &[usize]| x.iter().copied().find(|along| y.contains(along));
    let (m, n, k) = (shared(a, c), shared(b, c), Some(shared(a, b).filter(|k| !c.contains(k))?));
    let operands: Vec<Value> = op.operands().collect();
    let matrix = |operand: usize, wanted: [Option<usize>; 2]| {
        let dims = wanted.map(|wanted| loops[operand].iter().position(|&along| Some(along) == wanted));
        let is_whole = dims.iter().flatten().count() == loops[operand].len() && wanted[0] != wanted[1];
        (is_whole || loops[operand].is_empty()).then_some(Matrix { memref: operands[operand], dims, is_flat: false })
    };
    let (routine, matrices) = match (m, n) {
        (None, None) => ("dot", [matrix(0, [m, k]), matrix(1, [k, n]), matrix(2, [m, n])]),
        (Some(_), None) => ("gemv", [matrix(0, [m, k]), matrix(1, [k, n]), matrix(2, [m, n])]),
        (None, Some(_)) => ("gemv", [matrix(1, [n, k]), matrix(0, [k, m]), matrix(2, [n, m])]),
        (Some(_), Some(_)) => ("gemm", [matrix(0, [m, k]), matrix(1, [k, n]), matrix(2, [m, n])]),
    };
    Some((routine, matrices.into_iter().collect::<Option<_>>()?))
}

impl Matrix {
    /// The matrix as the run-time library takes it: a vector of its address, rows, columns, row stride and column stride.
    fn describe(&self, b: &mut Builder<'_>, element_bytes: i64) -> Value {
        let (layout, one) = (ExtractStridedMetadata::of(b, self.memref), arith::index(b, 1));
        let (base, bytes) = (memref::extract_aligned_pointer_as_index(b, self.memref), arith::index(b, element_bytes));
        let shift = arith::muli(b, layout.offset, bytes);
        let [rows, mut columns] = self.dims.map(|dim| dim.map_or(one, |dim| layout.sizes()[dim]));
        let [row_stride, column_stride] = self.dims.map(|dim| dim.map_or(one, |dim| layout.strides()[dim]));
        if self.is_flat {
            columns = layout.sizes().iter().fold(one, |count, &size| arith::muli(b, count, size));
        }
        let numbers = [arith::addi(b, base, shift), rows, columns, row_stride, column_stride];
        vector::from_elements(b, &numbers, Type::vector(&[numbers.len() as i64], Type::INDEX))
    }
}
