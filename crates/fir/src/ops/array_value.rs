//! Arrays as values: an assignment loads its arrays, updates one element by element, and stores it back.

use terrace_ir::class::AnyType;
use terrace_ir::{Result, Type, Value, Verifier, bail, ensure, ops};

use super::coordinate::{PathWalk, check_array_bounds, check_no_substring};
use super::{DIALECT, Slice, Step};
use crate::types::{self, AnyBounds, Array, Coordinate, Integer, Reference, Section, Variable};

ops! {
    /// The value that an array or a section has now.
    ///
    ///     %v = fir.array_load %p(%shape) : (!fir.ref<!fir.array<?xf32>>, !fir.shape<1>) -> !fir.array<?xf32>
    #[op("fir.array_load", verify = |op, v| check_array_bounds(op.memref, op.shape, op.slice, v).map(drop))]
    #[format(
        "$memref (`(` $shape^ `)`)? (`[` $slice^ `]`)? (`typeparams` $typeparams^)? attr-dict",
        "`:` functional-type(operands, results)"
    )]
    struct ArrayLoad {
        #[read]
        memref: Operand<Variable>,
        shape: Option<Operand<AnyBounds>>,
        slice: Option<Operand<Section>>,
        typeparams: Vec<Operand<Integer>>,
        result: Def<Array>,
    }

    /// An element, or a part of one. Indices count from zero.
    ///
    ///     %v = fir.array_load %b : (!fir.box<!fir.array<?xf32>>) -> !fir.array<?xf32>
    ///     %x = fir.array_fetch %v, %i : (!fir.array<?xf32>, index) -> f32
    #[op("fir.array_fetch", traits(NoEffect), verify = verify_fetch)]
    #[format("$array `,` $indices (`typeparams` $typeparams^)? attr-dict `:` functional-type(operands, results)")]
    struct ArrayFetch {
        array: Operand<Array>,
        indices: Vec<Operand<Coordinate>>,
        typeparams: Vec<Operand<Integer>>,
        result: Def<AnyType>,
    }

    /// The array with one element replaced.
    ///
    ///     %w = fir.array_update %v, %x, %i : (!fir.array<?xf32>, f32, index) -> !fir.array<?xf32>
    #[op("fir.array_update", traits(NoEffect), verify = verify_update)]
    #[format(
        "$array `,` $value `,` $indices (`typeparams` $typeparams^)? attr-dict `:` functional-type(operands, results)"
    )]
    struct ArrayUpdate {
        array: Operand<Array>,
        value: Operand<AnyType>,
        indices: Vec<Operand<Coordinate>>,
        typeparams: Vec<Operand<Integer>>,
        result: Def<Array>,
    }

    /// The address of an element, and the array as it is once that has been written.
    ///
    ///     %p, %w = fir.array_modify %v, %i : (!fir.array<?xf32>, index) -> (!fir.ref<f32>, !fir.array<?xf32>)
    #[op("fir.array_modify", traits(NoEffect), verify = |op, v| part_at(op.array, &op.indices, v).map(drop))]
    #[format("$array `,` $indices (`typeparams` $typeparams^)? attr-dict `:` functional-type(operands, results)")]
    struct ArrayModify {
        array: Operand<Array>,
        indices: Vec<Operand<Coordinate>>,
        typeparams: Vec<Operand<Integer>>,
        address: Def<Reference>,
        result: Def<Array>,
    }

    /// The address of an element.
    ///
    ///     %p = fir.array_access %v, %i : (!fir.array<?xf32>, index) -> !fir.ref<f32>
    #[op("fir.array_access", traits(NoEffect), verify = verify_access)]
    #[format("$array `,` $indices (`typeparams` $typeparams^)? attr-dict `:` functional-type(operands, results)")]
    struct ArrayAccess {
        array: Operand<Array>,
        indices: Vec<Operand<Coordinate>>,
        typeparams: Vec<Operand<Integer>>,
        result: Def<Reference>,
    }

    /// The array after a write to an address from `fir.array_access`.
    ///
    ///     %w = fir.array_amend %v, %p : (!fir.array<?xf32>, !fir.ref<f32>) -> !fir.array<?xf32>
    #[op("fir.array_amend", traits(NoEffect))]
    #[format("$array `,` $address attr-dict `:` functional-type(operands, results)")]
    struct ArrayAmend {
        array: Operand<Array>,
        address: Operand<Reference>,
        result: Def<Array>,
    }

    /// Writes the updates that lead from `original` to `updated` back to memory.
    ///
    ///     %v = fir.array_load %p : (!fir.ref<!fir.array<4xf32>>) -> !fir.array<4xf32>
    ///     fir.array_merge_store %v, %w to %p : !fir.array<4xf32>, !fir.array<4xf32>, !fir.ref<!fir.array<4xf32>>
    #[op("fir.array_merge_store", verify = verify_merge_store)]
    #[format(
        "$original `,` $updated `to` $memref (`[` $slice^ `]`)? (`typeparams` $typeparams^)?",
        "attr-dict `:` type(operands)"
    )]
    struct ArrayMergeStore {
        original: Operand<Array>,
        updated: Operand<Array>,
        #[write]
        memref: Operand<Variable>,
        slice: Option<Operand<Section>>,
        typeparams: Vec<Operand<Integer>>,
    }
}

/// The type of the part of `array` at `indices`.
fn part_at(array: Value, indices: &[Value], v: &Verifier<'_>) -> Result<Type> {
    let mut walk = PathWalk::new(v.ty(array));
    let rank = types::rank(walk.ty).unwrap_or(1);
    ensure!(indices.len() >= rank, "has {} indices for {rank} dimensions", indices.len());
    for &index in indices {
        if walk.step(Step::Value(index).member(v, walk.ty)).is_none() {
            bail!("has an index that leads nowhere in '{}'", walk.ty);
        }
    }
    Ok(walk.ty)
}

/// Strings, arrays and derived types are handled by address.
fn check_part(ty: Type, array: Value, indices: &[Value], v: &Verifier<'_>) -> Result {
    let part = part_at(array, indices, v)?;
    ensure!(types::pointee(ty).unwrap_or(ty) == part || ty == part, "has '{ty}' for an element of type '{part}'");
    Ok(())
}

fn verify_fetch(op: ArrayFetch, v: &Verifier<'_>) -> Result {
    check_part(v.ty(op.result), op.array, &op.indices, v)?;
    ensure!(v.producer::<ArrayLoad>(op.array).is_some(), "must read the result of a 'fir.array_load'");
    Ok(())
}

fn verify_update(op: ArrayUpdate, v: &Verifier<'_>) -> Result {
    ensure!(types::pointee(v.ty(op.value)).is_none(), "takes a value, not an address");
    check_part(v.ty(op.value), op.array, &op.indices, v)
}

fn verify_access(op: ArrayAccess, v: &Verifier<'_>) -> Result {
    check_part(v.ty(op.result), op.array, &op.indices, v)
}

fn verify_merge_store(op: ArrayMergeStore, v: &Verifier<'_>) -> Result {
    ensure!(v.producer::<ArrayLoad>(op.original).is_some(), "must start from the result of a 'fir.array_load'");
    check_no_substring(op.slice, v)?;
    ensure!(v.ty(op.original) == v.ty(op.updated), "takes two arrays of one type");
    let has_path = op.slice.and_then(|slice| v.producer::<Slice>(slice)).is_some_and(|slice| !slice.fields.is_empty());
    let stored = types::element_behind(v.ty(op.memref));
    ensure!(has_path || stored == types::scalar(v.ty(op.original)), "stores to an array of another type");
    Ok(())
}
