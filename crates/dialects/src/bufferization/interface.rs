//! What bufferization asks of an op on tensors.

use terrace_ir::{Body, Builder, Op, Result, SmallVec, Value, Values};

use crate::shaping::DestinationStyle;

/// Offered by an op on tensors that can work on their buffers instead. Write
/// `Bufferize { ..., ..Bufferize::DEFAULT }`.
///
/// An op that only passes tensors to and from its regions offers `RegionBranch` instead.
pub struct Bufferize {
    /// Corrects the accesses of the op, one for each tensor operand. At first each operand is read, and an init of a
    /// [`DestinationStyle`] op is also written and becomes the buffer of its result.
    pub describe: fn(&Body, Op, &mut [TensorAccess]),
    /// Builds the op's counterpart on memrefs. With `None`, the op itself takes memrefs in place of its tensors, and
    /// loses its results, each of which must be an operand that it updates.
    pub rewrite: Option<BufferRewrite>,
}

/// Gets an op, and its operands with a memref of any strided layout for each tensor. Returns a value for each result.
///
/// The memref for a tensor result is the operand that it [aliases](TensorAccess::alias), or a view of that. If it
/// aliases none, it is a new `memref.alloc` with the identity layout. By now every operand may be used in place.
pub type BufferRewrite = fn(&mut Builder<'_>, Op, &[Value]) -> Result<Values>;

/// What an op does to the buffer of one tensor operand, if it works in place.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct TensorAccess {
    /// The position of the operand.
    pub operand: usize,
    /// Whether the op needs the elements, if only to keep those that it does not write.
    pub reads: bool,
    /// Whether the op changes any element.
    pub writes: bool,
    /// The result that shares the operand's buffer, and how it does.
    pub alias: Option<(Value, Relation)>,
    /// Whether the op finishes with each element before it goes to the next, in step with its other such operands.
    pub is_elementwise: bool,
    /// Whether the operand must keep its buffer, because there is no way to give it a copy.
    pub is_pinned: bool,
}

/// How the buffer of a result relates to that of the operand which it aliases.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Relation {
    /// The same elements, in the same shape.
    Same,
    /// The same elements, in another shape.
    Reshaped,
    /// Some of the same elements, or possibly another buffer.
    Overlapping,
}

impl Bufferize {
    /// For an op that reads its tensors, updates any [inits](DestinationStyle), and accepts memrefs too.
    pub const DEFAULT: Bufferize = Bufferize { describe: |_, _, _| {}, rewrite: None };

    /// As [`Bufferize::DEFAULT`], for an op that writes every element of its inits and reads none.
    pub const OVERWRITES: Bufferize = Bufferize {
        describe: |_, _, accesses| {
            for access in accesses {
                access.reads = !access.writes;
            }
        },
        rewrite: None,
    };

    /// For an op that needs the buffer of its tensor or its shape, but no element.
    pub(crate) const IGNORES_ELEMENTS: Bufferize =
        Bufferize { describe: |_, _, accesses| accesses[0].reads = false, rewrite: None };

    /// What `op` offers.
    pub fn of(ir: &Body, op: Op) -> Option<&'static Bufferize> {
        ir.kind(op).interface()
    }

    /// The access of `op` to each of its tensor operands.
    #[doc(hidden)]
    pub fn accesses(&self, ir: &Body, op: Op) -> SmallVec<[TensorAccess; 3]> {
        let mut accesses = SmallVec::new();
        for (operand, &value) in ir.operands(op).iter().enumerate() {
            if ir.ty(value).is_tensor() {
                let alias = DestinationStyle::tied_result(ir, op, operand).map(|result| (result, Relation::Same));
                let writes = alias.is_some();
                accesses.push(TensorAccess {
                    operand,
                    reads: true,
                    writes,
                    alias,
                    is_elementwise: false,
                    is_pinned: false,
                });
            }
        }
        if !accesses.is_empty() {
            (self.describe)(ir, op, &mut accesses);
        }
        accesses
    }
}

impl TensorAccess {
    /// Says that the op touches no element, and gives `result` as a view of the operand.
    pub fn view(&mut self, result: Value, relation: Relation) {
        (self.reads, self.writes, self.alias) = (false, false, Some((result, relation)));
    }
}
