//! What the ops of the dialect do to the buffers of their tensors.
//!
//! Only the simplest have their rewrite here. The others depend on layouts, which bufferization works out.

use terrace_ir::{Read, smallvec};

use super::{InsertSlice, shape_of};
use crate::bufferization::{Bufferize, Relation};
use crate::memref;

pub(super) const DIM: Bufferize = Bufferize {
    rewrite: Some(|b, _, operands| Ok(smallvec![memref::dim(b, operands[0], operands[1])])),
    ..Bufferize::IGNORES_ELEMENTS
};

pub(super) const RANK: Bufferize = Bufferize {
    rewrite: Some(|b, _, operands| Ok(smallvec![memref::rank(b, operands[0])])),
    ..Bufferize::IGNORES_ELEMENTS
};

pub(super) const EXTRACT: Bufferize = Bufferize {
    rewrite: Some(|b, _, operands| Ok(smallvec![memref::load(b, operands[0], &operands[1..])])),
    ..Bufferize::DEFAULT
};

pub(super) const INSERT: Bufferize = Bufferize {
    rewrite: Some(|b, _, operands| {
        memref::store(b, operands[0], operands[1], &operands[2..]);
        Ok(smallvec![operands[1]])
    }),
    ..Bufferize::DEFAULT
};

pub(super) const INSERT_SLICE: Bufferize = Bufferize {
    describe: |ir, op, accesses| {
        let insert = InsertSlice::read(ir, op);
        accesses[1].reads = !insert.window().is_whole(ir, shape_of(ir, insert.dest));
    },
    ..Bufferize::DEFAULT
};

pub(super) const PARALLEL_INSERT_SLICE: Bufferize = Bufferize {
    describe: |_, _, accesses| (accesses[1].writes, accesses[1].is_pinned) = (true, true),
    ..Bufferize::DEFAULT
};

pub(super) const CAST: Bufferize =
    Bufferize { describe: |ir, op, accesses| accesses[0].view(ir.result(op), Relation::Same), ..Bufferize::DEFAULT };

pub(super) const EXTRACT_SLICE: Bufferize = Bufferize {
    describe: |ir, op, accesses| accesses[0].view(ir.result(op), Relation::Overlapping),
    ..Bufferize::DEFAULT
};

pub(super) const EXPAND_SHAPE: Bufferize = Bufferize {
    describe: |ir, op, accesses| accesses[0].view(ir.result(op), Relation::Reshaped),
    ..Bufferize::DEFAULT
};

/// The source counts as read, because some layouts need a copy.
pub(super) const RESHAPE: Bufferize = Bufferize {
    describe: |ir, op, accesses| accesses[0].alias = Some((ir.result(op), Relation::Reshaped)),
    ..Bufferize::DEFAULT
};
