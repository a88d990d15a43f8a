//! Surrounding a tensor with more elements.

use terrace_ir::class::{DenseI64Array, RankedTensor};
use terrace_ir::{Body, DYNAMIC, Folded, Folder, Result, Type, Verifier, bail, ensure, ops};

use super::{DIALECT, Yield, check_element_region, check_same_element, shape_of, total_size, with_shape};
use crate::bufferization::Bufferize;
use crate::mixed::{self, DYNAMIC_INDEX_LIST, MixedList};
use crate::shaping::Sizes;

ops! {
    /// Adds `low` elements before and `high` after each dimension. The body computes them from
    /// their position. With `nofold`, the op stays even if it adds none.
    ///
    ///     %r = tensor.pad %t low[1] high[%n] {
    ///     ^bb0(%i: index):
    ///       tensor.yield %zero : f32
    ///     } : tensor<8xf32> to tensor<?xf32>
    #[op("tensor.pad", traits(Pure), terminator = Yield, verify = verify_pad, fold = fold_pad)]
    #[op(verify_regions = |op, v| check_element_region(op.body, op.result, v))]
    #[op(implements(Bufferize::DEFAULT))]
    #[format("$source (`nofold` $nofold^)? `low` `` custom<DynamicIndexList>($low, $static_low) \
              `high` `` custom<DynamicIndexList>($high, $static_high) $body attr-dict `:` type($source) `to` type($result)")]
    struct Pad {
        source: Operand<RankedTensor>,
        low: Vec<Operand<{ Type::INDEX }>>,
        high: Vec<Operand<{ Type::INDEX }>>,
        static_low: Prop<DenseI64Array>,
        static_high: Prop<DenseI64Array>,
        nofold: Flag,
        #[ssa("padded")]
        result: Def<RankedTensor>,
        #[blocks(1)]
        body: Region,
    }
}

impl Pad {
    /// How many elements come before and after each dimension.
    pub fn margins(&self) -> [MixedList; 2] {
        [mixed::join(self.static_low, &self.low), mixed::join(self.static_high, &self.high)]
    }

    /// Whether every margin is known to be 0.
    pub fn adds_nothing(&self, ir: &Body) -> bool {
        self.margins().iter().flatten().all(|margin| margin.constant(ir) == Some(0))
    }
}

/// The shape of `source` once padded, with sizes from `declared` where it does not follow. `None` if they conflict.
pub(super) fn padded_shape(source: &[i64], low: &[i64], high: &[i64], declared: &[i64]) -> Option<Sizes> {
    let size_in = |dim: usize| match total_size([source[dim], low[dim], high[dim]].into_iter())? {
        DYNAMIC => Some(declared[dim]),
        size => [DYNAMIC, size].contains(&declared[dim]).then_some(size),
    };
    (0..source.len()).map(size_in).collect()
}

fn verify_pad(op: Pad, v: &Verifier<'_>) -> Result {
    let (source, result) = (shape_of(v, op.source), shape_of(v, op.result));
    mixed::verify("low padding", source.len(), op.static_low, &op.low)?;
    mixed::verify("high padding", source.len(), op.static_high, &op.high)?;
    let Some(inferred) = padded_shape(source, op.static_low, op.static_high, &vec![DYNAMIC; source.len()]) else {
        bail!("pads to a size that is negative or too large")
    };
    ensure!(
        result.len() == source.len()
            && inferred.iter().zip(result).all(|(&size, &given)| size == DYNAMIC || size == given),
        "needs the result type '{}', or one with more static sizes",
        with_shape(v.ty(op.source), &inferred)
    );
    check_same_element(v.ty(op.source), v.ty(op.result))
}

fn fold_pad(op: Pad, f: &mut Folder) -> Option<Folded> {
    let ty = f.ty(op.result);
    // Upstream looks only at the types, and so drops a negative margin that cancels a positive one.
    let shifts = op.margins().iter().flatten().any(|margin| margin.constant(f).is_some_and(|margin| margin < 0));
    (!op.nofold && !shifts && ty == f.ty(op.source) && ty.has_static_shape()).then(|| op.source.into())
}
