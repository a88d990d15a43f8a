//! The ops that tie a tensor to a buffer.

use terrace_ir::class::{AnyAttr, AnyMemRef, AnyShaped, AnyTensor};
use terrace_ir::{
    Body, Effects, Folded, Folder, Read, Result, Traits, Type, Use, Value, Values, Verifier, ensure, ops,
    shapes_compatible,
};
use terrace_rewrite::ViewLike;

use super::{Bufferize, DIALECT};
use crate::shaping::{DestinationStyle, check_dynamic_sizes, check_same_element};
use crate::{func, memref};

ops! {
    /// A tensor that gets a new buffer. It has the elements of `copy`, or else undefined ones.
    ///
    ///     %a = bufferization.alloc_tensor(%n) : tensor<?x8xf32>
    ///     %b = bufferization.alloc_tensor() copy(%a) {memory_space = 1 : i64} : tensor<?x8xf32>
    #[op("bufferization.alloc_tensor", verify = verify_alloc_tensor)]
    #[op(implements(Bufferize::DEFAULT))]
    #[format("`(` $sizes `)` (`copy` `(` $copy^ `)`)? (`size_hint` `` `=` `` $size_hint^)? attr-dict `:` type($result)")]
    struct AllocTensor<T: AnyTensor> {
        sizes: Vec<Operand<{ Type::INDEX }>>,
        copy: Option<Operand<T>>,
        size_hint: Option<Operand<{ Type::INDEX }>>,
        memory_space: Option<Prop<AnyAttr>>,
        result: Def<T>,
    }

    /// Frees the buffer of a tensor.
    ///
    ///     bufferization.dealloc_tensor %t : tensor<8xf32>
    #[op("bufferization.dealloc_tensor")]
    #[op(implements(Bufferize::IGNORES_ELEMENTS))]
    #[format("$tensor attr-dict `:` type($tensor)")]
    struct DeallocTensor {
        tensor: Operand<AnyTensor>,
    }

    /// Puts the elements of `source` in the memref `dest`, or in the buffer of the tensor `dest`.
    ///
    ///     %r = bufferization.materialize_in_destination %t in %u : (tensor<8xf32>, tensor<8xf32>) -> tensor<8xf32>
    ///     bufferization.materialize_in_destination %t in restrict writable %m : (tensor<8xf32>, memref<8xf32>) -> ()
    #[op("bufferization.materialize_in_destination", verify = verify_materialize, implements(DestinationStyle::SECOND))]
    #[op(effects = |op, ir| if ir.ty(op.dest).is_memref() { Effects::WRITE } else { Effects::empty() })]
    #[op(implements(MATERIALIZE))]
    #[format("$source `in` (`restrict` $restrict^)? (`writable` $writable^)? $dest attr-dict \
              `:` functional-type(operands, results)")]
    struct MaterializeInDestination {
        source: Operand<AnyTensor>,
        #[write]
        dest: Operand<AnyShaped>,
        restrict: Flag,
        writable: Flag,
        result: Option<Def<AnyTensor>>,
    }

    /// The buffer of a tensor. `read_only` promises that nothing writes through it.
    /// A buffer that is written counts as a new one, so that two of them are not merged as they are upstream.
    ///
    ///     %m = bufferization.to_buffer %t read_only : tensor<4x?xf32> to memref<4x?xf32>
    #[op("bufferization.to_buffer", traits(Speculatable), fold = fold_to_buffer)]
    #[op(effects = |op, ir| if op.may_be_written(ir) { Effects::ALLOCATE } else { Effects::empty() })]
    #[op(verify = |op, v| check_counterparts(v, op.tensor, op.buffer))]
    #[op(implements(TO_BUFFER))]
    #[format("$tensor (`read_only` $read_only^)? attr-dict `:` type($tensor) `to` type($buffer)")]
    struct ToBuffer {
        tensor: Operand<AnyTensor>,
        read_only: Flag,
        buffer: Def<AnyMemRef>,
    }

    /// The elements of a buffer. `restrict` promises that no other tensor is made of that memory,
    /// and `writable` lets updates of the tensor overwrite it.
    ///
    ///     %t = bufferization.to_tensor %m restrict writable : memref<4x?xf32> to tensor<4x?xf32>
    #[op("bufferization.to_tensor", fold = fold_to_tensor)]
    #[op(verify = |op, v| check_counterparts(v, op.result, op.buffer))]
    #[op(implements(Bufferize::DEFAULT))]
    #[format("$buffer (`restrict` $restrict^)? (`writable` $writable^)? attr-dict `:` type($buffer) `to` type($result)")]
    struct ToTensor {
        #[read]
        buffer: Operand<AnyMemRef>,
        restrict: Flag,
        writable: Flag,
        result: Def<AnyTensor>,
    }
}

const MATERIALIZE: Bufferize = Bufferize {
    describe: |_, _, accesses| {
        for access in accesses {
            (access.reads, access.is_elementwise) = (!access.writes, true);
        }
    },
    ..Bufferize::DEFAULT
};

const TO_BUFFER: Bufferize = Bufferize {
    describe: |ir, op, accesses| accesses[0].writes = !ToBuffer::read(ir, op).read_only,
    ..Bufferize::DEFAULT
};

impl ToBuffer {
    /// Whether an op may write to the buffer, or to a view of it.
    pub fn may_be_written(&self, ir: &Body) -> bool {
        let mut pending = Values::from_iter((!self.read_only).then_some(self.buffer));
        while let Some(view) = pending.pop() {
            for Use { op, index } in ir.uses(view) {
                let is_input = DestinationStyle::inits(ir, op).is_some_and(|inits| !inits.contains(&index))
                    || (ir.is::<memref::CopyOp>(op) && index == 0);
                let passes_on = ir.result_types(op).iter().any(|ty| ty.is_memref());
                if passes_on && ViewLike::source_of(ir, op) == Some(view) {
                    pending.push(ir.result(op));
                } else if passes_on
                    || (ir.kind(op).has(Traits::Terminator) && !ir.is::<func::Return>(op))
                    || !(is_input || Effects::READ.contains(ir.own_effects(op)))
                {
                    return true;
                }
            }
        }
        false
    }
}

fn verify_alloc_tensor(op: AllocTensor, v: &Verifier<'_>) -> Result {
    if op.copy.is_some() {
        ensure!(op.sizes.is_empty(), "takes its sizes from the tensor that it copies, and so needs no others");
        return Ok(());
    }
    ensure!(v.ty(op.result).rank().is_some(), "needs a ranked type, or a tensor to copy");
    check_dynamic_sizes(v.ty(op.result), &op.sizes)
}

fn verify_materialize(op: MaterializeInDestination, v: &Verifier<'_>) -> Result {
    let (source, dest) = (v.ty(op.source), v.ty(op.dest));
    check_same_element(source, dest)?;
    ensure!(!dest.is_vector(), "needs a tensor or a memref as its destination");
    if dest.is_tensor() {
        ensure!(op.result.map(|result| v.ty(result)) == Some(dest), "needs a result of its destination's type");
        ensure!(!op.restrict && !op.writable, "can be 'restrict' or 'writable' only for a memref");
    } else {
        ensure!(op.result.is_none(), "writes to a memref, and so has no result");
        ensure!(op.writable, "writes to a memref, which must be marked 'writable'");
    }
    let agree = match (source.shape(), dest.shape()) {
        (Some(source), Some(dest)) => shapes_compatible(source, dest),
        (source, dest) => source == dest,
    };
    ensure!(agree, "has different shapes in '{source}' and '{dest}'");
    Ok(())
}

fn check_counterparts(ir: &Body, tensor: Value, buffer: Value) -> Result {
    let (tensor, buffer) = (ir.ty(tensor), ir.ty(buffer));
    ensure!(tensor.shape() == buffer.shape(), "has different shapes in '{tensor}' and '{buffer}'");
    check_same_element(tensor, buffer)
}

fn fold_to_buffer(op: ToBuffer, f: &mut Folder) -> Option<Folded> {
    let original = f.producer::<ToTensor>(op.tensor)?.buffer;
    (f.ty(original) == f.ty(op.buffer)).then(|| original.into())
}

/// Only if the ops are neighbours: anything between them might write to the buffer.
fn fold_to_tensor(op: ToTensor, f: &mut Folder) -> Option<Folded> {
    let earlier = f.producer::<ToBuffer>(op.buffer)?;
    (f.next_op(earlier.id) == Some(op.id) && f.ty(earlier.tensor) == f.ty(op.result)).then(|| earlier.tensor.into())
}
