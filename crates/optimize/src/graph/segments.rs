//! Which ops go into a graph.
//!
//! A segment is a run of such ops in one block. It ends at an op that has effects or may update a tensor, since a read
//! that moved past that would force a copy.

use foldhash::HashSet;
use terrace_dialects::linalg::{Index, Structured};
use terrace_dialects::shaping::Window;
use terrace_dialects::tensor::{self, CollapseShape, Concat, ExpandShape, ExtractSlice, InsertSlice, Pad};
use terrace_dialects::{arith, cf, linalg, scf};
use terrace_ir::{Attr, Block, Body, Op, Type, Value};

use super::linear::Linear;
use crate::kernels::is_library_call;

/// Products of sizes stay far from overflow below this.
const MOST_ELEMENTS: i64 = 1 << 40;

/// The work on a node is quadratic in these.
const MOST_LOOPS: usize = 12;
const MOST_BODY_OPS: usize = 1024;
const MOST_CONCATENATED: usize = 256;

pub struct Segment {
    pub ops: Vec<Op>,
    /// The ops that the graph replaces. The others are views that ops outside it use.
    replaced: HashSet<Op>,
}

impl Segment {
    fn new(ir: &Body, ops: Vec<Op>) -> Segment {
        let mut segment = Segment { replaced: ops.iter().copied().collect(), ops };
        for &op in segment.ops.iter().rev() {
            let is_view = ir.is::<ExtractSlice>(op) || ir.is::<ExpandShape>(op) || ir.is::<CollapseShape>(op);
            if is_view && segment.escapes(ir, ir.result(op)) {
                segment.replaced.remove(&op);
            }
        }
        segment
    }

    pub fn replaces(&self, op: Op) -> bool {
        self.replaced.contains(&op)
    }

    /// Whether `tensor` must exist as it is, for an op that stays or for a gather.
    pub fn escapes(&self, ir: &Body, tensor: Value) -> bool {
        ir.users(tensor).any(|user| !self.replaces(user))
    }
}

pub fn of_block(ir: &Body, block: Block) -> Vec<Segment> {
    let (mut segments, mut ops) = (Vec::new(), Vec::new());
    for op in ir.ops(block) {
        if is_supported(ir, op) {
            ops.push(op);
        } else if is_barrier(ir, op) && !ops.is_empty() {
            segments.push(Segment::new(ir, std::mem::take(&mut ops)));
        }
    }
    if !ops.is_empty() {
        segments.push(Segment::new(ir, ops));
    }
    segments
}

fn is_barrier(ir: &Body, op: Op) -> bool {
    let has_tensor = |values: &[Value]| values.iter().any(|&value| ir.ty(value).is_tensor());
    !ir.is_effect_free(op) || has_tensor(ir.results(op)) && (has_tensor(ir.operands(op)) || !ir.regions(op).is_empty())
}

fn is_number(ty: Type) -> bool {
    ty.is_scalar() || ty.as_complex().is_some()
}

fn is_static_tensor(ty: Type) -> bool {
    ty.is_tensor()
        && ty.encoding().is_none()
        && is_number(ty.element_or_self())
        && ty.rank().is_some_and(|rank| rank <= MOST_LOOPS)
        && ty.element_count().is_some_and(|count| (1..=MOST_ELEMENTS).contains(&count))
}

fn is_supported(ir: &Body, op: Op) -> bool {
    let fits = |&value: &Value| is_static_tensor(ir.ty(value)) || is_number(ir.ty(value));
    let has_tensor_results = !ir.results(op).is_empty() && ir.result_types(op).iter().all(|&ty| is_static_tensor(ty));
    if !has_tensor_results || !ir.operands(op).iter().all(fits) {
        return false;
    }
    if let Some(nest) = Structured::of(ir, op) {
        !is_library_call(ir, op) && index_rows(ir, &nest).is_some() && has_plain_body(ir, &nest)
    } else if let Some(slice) = ir.view::<ExtractSlice>(op) {
        slice_rows(&slice.window(), tensor::shape_of(ir, slice.source)).is_some()
    } else if let Some(concat) = ir.view::<Concat>(op) {
        concat.inputs.len() <= MOST_CONCATENATED
    } else {
        ir.is::<ExpandShape>(op) || ir.is::<CollapseShape>(op) || Padding::of(ir, op).is_some()
    }
}

fn is_within(index: &Linear, extents: &[i64], length: i64) -> bool {
    index.range(extents).is_some_and(|[least, greatest]| least >= 0 && greatest < length)
}

/// For each operand of `op`, its indices. `None` unless they are linear and in bounds, and each output is written whole
/// by the same loops.
pub fn index_rows(ir: &Body, op: &Structured) -> Option<Vec<Vec<Linear>>> {
    let extents = op.static_extents(ir);
    let iterations = extents.iter().try_fold(1_i64, |count, &extent| count.checked_mul(extent))?;
    if extents.len() > MOST_LOOPS || iterations > MOST_ELEMENTS * MOST_ELEMENTS.isqrt() {
        return None;
    }
    let (mut rows, mut written) = (Vec::new(), None);
    for (position, (operand, map)) in op.operands().zip(&op.maps).enumerate() {
        let shape = linalg::operand_shape(ir.ty(operand));
        let row =
            |result: &terrace_ir::AffineExpr| Some(Linear::from_coefficients(&result.coefficients(map.dims(), 0)?));
        let indices: Vec<Linear> = map.results().iter().map(row).collect::<Option<_>>()?;
        if !indices.iter().zip(shape).all(|(index, &length)| is_within(index, &extents, length)) {
            return None;
        }
        if position >= op.inputs.len() {
            let long = indices.iter().zip(shape).filter(|&(_, &length)| length > 1);
            let whole_loop = |(index, &length): (&Linear, &i64)| index.as_loop().filter(|&dim| extents[dim] == length);
            let mut loops: Vec<usize> = long.map(whole_loop).collect::<Option<_>>()?;
            loops.sort_unstable();
            if loops.windows(2).any(|pair| pair[0] == pair[1]) || *written.get_or_insert_with(|| loops.clone()) != loops
            {
                return None;
            }
        }
        rows.push(indices);
    }
    Some(rows)
}

fn has_plain_body(ir: &Body, op: &Structured) -> bool {
    let is_plain = |inner: Op| {
        if let Some(gather) = ir.view::<tensor::Extract>(inner) {
            return is_static_tensor(ir.ty(gather.tensor)) && ir.is_defined_outside(gather.tensor, op.id);
        }
        let is_pure = ir.is_effect_free(inner) && ir.results(inner).len() == 1 && ir.kind(inner).segments.is_none();
        let mut values = ir.operands(inner).iter().chain(ir.results(inner));
        (is_pure || ir.is::<cf::Assert>(inner) || ir.is::<linalg::Yield>(inner) || ir.is::<Index>(inner))
            && ir.regions(inner).is_empty()
            && values.all(|&value| is_number(ir.ty(value)))
    };
    ir.ops(op.block(ir)).nth(MOST_BODY_OPS).is_none() && ir.ops(op.block(ir)).all(is_plain)
}

/// The sizes of a static `window` on a tensor of `shape`, and the index that each of its loops gives.
pub fn slice_rows(window: &Window, shape: &[i64]) -> Option<(Vec<i64>, Vec<Linear>)> {
    let sizes: Vec<i64> = window.sizes.iter().map(|size| size.as_static()).collect::<Option<_>>()?;
    let row = |dim: usize| {
        let index = Linear::of_loop(dim) * window.strides[dim].as_static()? + window.offsets[dim].as_static()?;
        is_within(&index, &sizes, shape[dim]).then_some(index)
    };
    let rows = (0..sizes.len()).map(row).collect::<Option<_>>()?;
    Some((sizes, rows))
}

/// The one element that a tensor repeats.
#[derive(Clone, Copy)]
pub enum Repeated {
    Constant(Attr),
    Value(Value),
}

impl Repeated {
    pub fn of(ir: &Body, tensor: Value) -> Option<Repeated> {
        let element = ir.ty(tensor).element_or_self();
        if let Some(splat) = ir.producer::<tensor::Splat>(tensor) {
            return Some(Repeated::Value(splat.element));
        }
        if let Some(fill) = ir.producer::<linalg::Fill>(tensor) {
            return fill.inputs.first().filter(|&&value| ir.ty(value) == element).map(|&value| Repeated::Value(value));
        }
        let splat = ir.producer::<arith::Constant>(tensor)?.value.as_splat()?;
        (element.is_float() || element.is_signless_int_or_index()).then_some(Repeated::Constant(splat))
    }
}

/// A tensor inside a border of one element: a `tensor.pad`, or a `tensor.insert_slice` into a fill.
pub struct Padding {
    pub source: Value,
    /// The length of the border before each dimension.
    pub low: Vec<i64>,
    pub border: Repeated,
}

impl Padding {
    pub fn of(ir: &Body, op: Op) -> Option<Padding> {
        let (source, low, border) = if let Some(pad) = ir.view::<Pad>(op) {
            let [value] = scf::yielded(ir, pad.body)[..] else { return None };
            let border = match ir.producer::<arith::Constant>(value) {
                Some(constant) => Repeated::Constant(constant.value),
                None if ir.is_defined_outside(value, op) => Repeated::Value(value),
                None => return None,
            };
            if !pad.high.is_empty() || !ir.is_effect_free(op) {
                return None;
            }
            (pad.source, pad.static_low, border)
        } else {
            let insert = ir.view::<InsertSlice>(op)?;
            let is_dense = insert.static_strides.iter().all(|&stride| stride == 1);
            if !is_dense || insert.static_sizes != tensor::shape_of(ir, insert.source) {
                return None;
            }
            (insert.source, insert.static_offsets, Repeated::of(ir, insert.dest)?)
        };
        let (inner, outer) = (tensor::shape_of(ir, source), tensor::shape_of(ir, ir.result(op)));
        let fits = |dim: usize| low[dim] >= 0 && low[dim] <= outer[dim] - inner[dim];
        (0..low.len()).all(fits).then(|| Padding { source, low: low.to_vec(), border })
    }
}
