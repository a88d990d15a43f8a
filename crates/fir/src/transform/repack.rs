//! Contiguous copies of arrays, on the heap.

use terrace_dialects::arith::{self, IntPredicate};
use terrace_ir::{Builder, DYNAMIC, Result, Type, Value, Values};

use super::call_library;
use crate::ops::{self as fir, PackArray, UnpackArray};
use crate::types;

fn bytes_on_heap() -> Type {
    types::wrap(&types::HEAP, types::array(&[DYNAMIC], Type::I8))
}

fn address_as_number(b: &mut Builder<'_>, array: Value) -> Value {
    let address = fir::box_addr(b, array, bytes_on_heap());
    fir::cast(b, address, Type::INDEX)
}

/// The descriptor of new memory for an array like `model`, whose rank must be known.
pub fn allocate_like(b: &mut Builder<'_>, model: Value) -> Value {
    let ty = b.ty(model);
    let (rank, element) = (types::rank(ty).unwrap_or(0), types::element_behind(ty));
    let mut pairs = Values::new();
    for dimension in 0..rank as i64 {
        let dimension = arith::index(b, dimension);
        let bounds = fir::box_dims(b, model, dimension);
        pairs.extend([bounds.lower_bound, bounds.extent]);
    }
    let shape = fir::shape_shift(b, &pairs, types::with_number(&types::SHAPE_SHIFT, rank as i64));
    let (size, count) = (fir::box_elesize(b, model, Type::INDEX), fir::box_total_elements(b, model, Type::INDEX));
    let bytes = arith::muli(b, size, count);
    let memory = fir::allocmem(b, types::referent(bytes_on_heap()), &[], &[bytes]);
    let memory = fir::cast(b, memory, types::wrap(&types::HEAP, types::referent(ty)));
    let length = types::as_char(element).filter(|char| char.len.is_none()).map(|char| {
        let kind = arith::index(b, char.kind);
        arith::divsi(b, size, kind)
    });
    fir::embox(b, memory, Some(shape), None, length.as_slice(), types::is_polymorphic(ty).then_some(model), ty)
}

/// Copies the bits of each element.
pub fn copy_elements(b: &mut Builder<'_>, to: Value, from: Value) {
    let (file, line) = (fir::zero_bits(b, types::reference(Type::I8)), arith::number(b, Type::I32, 0));
    call_library(b, "_FortranAShallowCopyDirect", &[to, from, file, line], None);
}

pub fn free_elements(b: &mut Builder<'_>, array: Value) {
    let memory = fir::box_addr(b, array, bytes_on_heap());
    fir::freemem(b, memory);
}

/// What `build` gives where `condition` holds, and `otherwise` elsewhere. There may be no value.
fn only_if(
    b: &mut Builder<'_>,
    condition: Value,
    otherwise: Option<Value>,
    build: impl FnOnce(&mut Builder<'_>) -> Option<Value>,
) -> Option<Value> {
    let types = b.types(otherwise.as_slice());
    let branch = fir::if_(b, condition, &types);
    b.fill(branch.then_region, &[], |b, _| {
        let value = build(b);
        fir::result(b, value.as_slice())
    });
    b.fill(branch.else_region, &[], |b, _| fir::result(b, otherwise.as_slice()));
    branch.results.first().copied()
}

/// Packing only saves time, so an array of unknown rank can stay as it is.
pub fn expand_pack(b: &mut Builder<'_>, op: PackArray) -> Result {
    let mut packed = Some(op.array);
    if types::rank(b.ty(op.array)).is_some() {
        let is_present = fir::is_present(b, op.array, Type::I1);
        packed = only_if(b, is_present, packed, |b| {
            let is_contiguous = fir::IsContiguousBox::build(b, op.array, op.innermost).result;
            let (address, null) = (address_as_number(b, op.array), arith::index(b, 0));
            let has_data = arith::cmpi(b, IntPredicate::Ne, address, null);
            let has_gaps = arith::cmpi(b, IntPredicate::Ugt, has_data, is_contiguous);
            only_if(b, has_gaps, packed, |b| {
                let copy = allocate_like(b, op.array);
                if !op.no_copy {
                    copy_elements(b, copy, op.array);
                }
                Some(copy)
            })
        });
    }
    b.replace_op(op.id, packed.as_slice());
    Ok(())
}

pub fn expand_unpack(b: &mut Builder<'_>, op: UnpackArray) -> Result {
    let is_present = fir::is_present(b, op.original, Type::I1);
    only_if(b, is_present, None, |b| {
        let [temp, original] = [op.temp, op.original].map(|array| address_as_number(b, array));
        let is_copy = arith::cmpi(b, IntPredicate::Ne, temp, original);
        only_if(b, is_copy, None, |b| {
            if !op.no_copy {
                copy_elements(b, op.original, op.temp);
            }
            free_elements(b, op.temp);
            None
        })
    });
    b.erase_op(op.id);
    Ok(())
}
