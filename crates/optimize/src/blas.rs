//! Sending products and copies to CBLAS. The run-time library looks at the strides, and if it declines, the op runs.

use terrace_dialects::linalg::{CopyOp, Structured};
use terrace_dialects::memref::{self, ExtractStridedMetadata};
use terrace_dialects::{arith, scf, vector};
use terrace_ir::{Body, Builder, Op, Point, Scope, Type, Value};

use terrace_lower::support;

const PRODUCTS: [&str; 5] = ["linalg.contract", "linalg.dot", "linalg.matmul", "linalg.matvec", "linalg.vecmat"];

/// A memref as a matrix.
#[derive(Clone, Copy)]
struct Matrix {
    memref: Value,
    /// The dimensions that count its rows and its columns; `None` for just one.
    dims: [Option<usize>; 2],
    /// Whether each row runs through all the dimensions, which have no gaps.
    is_flat: bool,
}

pub fn insert_calls(ir: &mut Body, scope: Scope<'_>) {
    for op in ir.pre_order(ir.root()) {
        let Some((routine, matrices)) = plan(ir, op) else { continue };
        let loc = ir.loc(op);
        let b = &mut Builder::new(ir, scope, Point::Before(op), loc);
        let arguments: Vec<Value> = matrices.iter().map(|matrix| matrix.describe(b)).collect();
        let done = support::call(b, routine.as_str().into(), &arguments, Type::I1);
        let yes = arith::number(b, Type::I1, 1);
        let declined = arith::xori(b, done, yes);
        scf::build_if(b, declined, |b| {
            let point = b.point;
            b.insert(op, point);
        });
    }
}

/// The function of the run-time library that can do `op`, and its operands.
fn plan(ir: &Body, op: Op) -> Option<(String, Vec<Matrix>)> {
    let is_copy = ir.is::<CopyOp>(op);
    let op = (is_copy || PRODUCTS.contains(&ir.kind(op).name)).then(|| Structured::of(ir, op))??;
    let element = ir.ty(*op.outputs.first()?).element()?;
    let letter = [(Type::F32, 's'), (Type::F64, 'd')].into_iter().find(|&(ty, _)| ty == element)?.1;
    let suits = |operand| {
        ir.ty(operand)
            .as_memref()
            .is_some_and(|ty| ty.element == element && ty.space.is_none() && ty.strided().is_some())
    };
    op.operands().all(suits).then_some(())?;
    let (routine, matrices) = if is_copy { ("copy", copy(ir, &op)?) } else { product(&op)? };
    Some((format!("terrace_{letter}{routine}"), matrices))
}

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
    let counters = op.maps.iter().map(|map| map.as_projected_permutation()).collect::<Option<Vec<_>>>()?;
    let [a, b, c] = &counters[..] else { return None };
    let shared = |x: &[usize], y: &[usize]| x.iter().copied().find(|counter| y.contains(counter));
    let (m, n, k) = (shared(a, c), shared(b, c), Some(shared(a, b).filter(|k| !c.contains(k))?));
    let operands: Vec<Value> = op.operands().collect();
    let matrix = |operand: usize, wanted: [Option<usize>; 2]| {
        let dims = wanted.map(|wanted| counters[operand].iter().position(|&counter| Some(counter) == wanted));
        let is_whole = dims.iter().flatten().count() == counters[operand].len() && wanted[0] != wanted[1];
        (is_whole || counters[operand].is_empty()).then_some(Matrix { memref: operands[operand], dims, is_flat: false })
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
    /// Its address, rows, columns, row stride and column stride, in one vector.
    fn describe(&self, b: &mut Builder<'_>) -> Value {
        let (layout, one) = (ExtractStridedMetadata::of(b, self.memref), arith::index(b, 1));
        let bytes = b.ty(self.memref).element_or_self().bit_width().unwrap_or(8) / 8;
        let (base, bytes) = (memref::extract_aligned_pointer_as_index(b, self.memref), arith::index(b, bytes.into()));
        let shift = arith::muli(b, layout.offset, bytes);
        let [rows, mut columns] = self.dims.map(|dim| dim.map_or(one, |dim| layout.sizes()[dim]));
        let [down, across] = self.dims.map(|dim| dim.map_or(one, |dim| layout.strides()[dim]));
        if self.is_flat {
            columns = layout.sizes().iter().fold(one, |count, &size| arith::muli(b, count, size));
        }
        let numbers = [arith::addi(b, base, shift), rows, columns, down, across];
        vector::from_elements(b, &numbers, Type::vector(&[5], Type::INDEX))
    }
}
