//! Shapes and slices: lists of integers that other ops read, and that have no value at run time.

use terrace_ir::{Body, Op, Result, Value, Values, Verifier, bail, ensure, ops};

use super::DIALECT;
use crate::types::{self, Component, Extents, Integer, Origins, OriginsAndExtents, Section};

ops! {
    /// The extents of an array whose lower bounds are all one.
    ///
    ///     %s = fir.shape %m, %n : (index, index) -> !fir.shape<2>
    #[op("fir.shape", traits(NoEffect), verify = |op, v| check_rank(op.id, op.extents.len(), 1, v))]
    #[format("$extents attr-dict `:` functional-type(operands, results)")]
    struct Shape {
        extents: Vec<Operand<Integer>>,
        result: Def<Extents>,
    }

    /// A lower bound and an extent for each dimension.
    ///
    ///     %s = fir.shape_shift %lower, %n : (index, index) -> !fir.shapeshift<1>
    #[op("fir.shape_shift", traits(NoEffect), verify = |op, v| check_rank(op.id, op.pairs.len(), 2, v))]
    #[format("$pairs attr-dict `:` functional-type(operands, results)")]
    struct ShapeShift {
        pairs: Vec<Operand<Integer>>,
        result: Def<OriginsAndExtents>,
    }

    /// The lower bounds of an array whose descriptor has its extents.
    ///
    ///     %s = fir.shift %lower : (index) -> !fir.shift<1>
    #[op("fir.shift", traits(NoEffect), verify = |op, v| check_rank(op.id, op.origins.len(), 1, v))]
    #[format("$origins attr-dict `:` functional-type(operands, results)")]
    struct Shift {
        origins: Vec<Operand<Integer>>,
        result: Def<Origins>,
    }

    /// An array section: first, last and step for each dimension, then a component, then a substring's offset and
    /// length. A dimension whose last index is `fir.undefined` has one index, and is dropped.
    ///
    ///     %s = fir.slice %first, %last, %step : (index, index, index) -> !fir.slice<1>
    #[op("fir.slice", traits(NoEffect), verify = verify_slice)]
    #[format("$triples (`path` $fields^)? (`substr` $substr^)? attr-dict `:` functional-type(operands, results)")]
    struct Slice {
        triples: Vec<Operand<Integer>>,
        fields: Vec<Operand<Component>>,
        substr: Vec<Operand<Integer>>,
        result: Def<Section>,
    }
}

fn check_rank(op: Op, operands: usize, per_dimension: usize, v: &Verifier<'_>) -> Result {
    let rank = types::bounds_rank(v.result_types(op)[0]).unwrap_or_default();
    ensure!(operands == rank * per_dimension, "has {operands} operands for {rank} dimensions");
    ensure!(per_dimension == 1 || (1..=16).contains(&rank), "must have from 1 to 16 dimensions");
    Ok(())
}

fn verify_slice(op: Slice, v: &Verifier<'_>) -> Result {
    ensure!(matches!(op.substr.len(), 0 | 2), "needs both the offset and the length of a substring");
    check_rank(op.id, op.triples.len(), 3, v)
}

/// Whether `last`, the middle of a triple, marks a dimension that has one index rather than a range.
pub fn is_single_index(ir: &Body, last: Value) -> bool {
    ir.producer::<super::Undefined>(last).is_some()
}

/// The integers behind an op's shape and slice. Each list is empty if it was not given.
#[derive(Default)]
pub struct Bounds {
    pub extents: Values,
    pub origins: Values,
    pub triples: Values,
    pub path: Values,
    pub substring: Values,
}

impl Bounds {
    pub fn of(ir: &Body, shape: Option<Value>, slice: Option<Value>) -> Result<Bounds> {
        let mut bounds = Bounds::default();
        for value in shape.into_iter().chain(slice) {
            if let Some(shape) = ir.producer::<Shape>(value) {
                bounds.extents = shape.extents;
            } else if let Some(shape) = ir.producer::<ShapeShift>(value) {
                (bounds.origins, bounds.extents) = shape.pairs.chunks(2).map(|pair| (pair[0], pair[1])).unzip();
            } else if let Some(shift) = ir.producer::<Shift>(value) {
                bounds.origins = shift.origins;
            } else if let Some(slice) = ir.producer::<Slice>(value) {
                (bounds.triples, bounds.path, bounds.substring) = (slice.triples, slice.fields, slice.substr);
            } else {
                bail!("its '{}' must come straight from the op that makes one", ir.ty(value));
            }
        }
        Ok(bounds)
    }
}
