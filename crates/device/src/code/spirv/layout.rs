//! Where the scalars of a type are in memory, as the host lays them out.

use terrace_dialects::llvm;
use terrace_ir::Type;

#[derive(Clone, Copy)]
pub(super) struct Layout {
    /// With the padding at its end.
    pub size: i64,
    pub alignment: i64,
}

impl Layout {
    pub fn of(ty: Type) -> Layout {
        if let Some(array) = llvm::as_array(ty) {
            let element = Layout::of(array.element);
            return Layout { size: element.size.saturating_mul(array.len as i64), ..element };
        }
        if let Some(record) = llvm::as_struct(ty) {
            let alignments = record.fields.iter().map(|&field| Layout::of(field).alignment);
            let alignment = alignments.filter(|_| !record.packed).max().unwrap_or(1);
            return Layout { size: round_up(member_offset(ty, record.fields.len()), alignment), alignment };
        }
        let bits = i64::from(ty.element_or_self().bit_width().unwrap_or(64)) * ty.element_count().unwrap_or(1);
        let size = bits.cast_unsigned().div_ceil(8).next_power_of_two().cast_signed();
        Layout { size, alignment: size }
    }
}

fn round_up(offset: i64, alignment: i64) -> i64 {
    offset.saturating_add(alignment - 1) / alignment * alignment
}

/// The offset of a field of the struct `ty`, or the end of its last.
pub(super) fn member_offset(ty: Type, index: usize) -> i64 {
    let Some(record) = llvm::as_struct(ty) else { return 0 };
    let mut offset = 0;
    for (position, &field) in record.fields.iter().enumerate().take(index + 1) {
        let layout = Layout::of(field);
        offset = round_up(offset, if record.packed { 1 } else { layout.alignment });
        if position < index {
            offset = offset.saturating_add(layout.size);
        }
    }
    offset
}

/// The offset of each scalar of `ty`. `None` if it has a vector whose lanes are not whole bytes.
pub(super) fn leaf_offsets(ty: Type) -> Option<Vec<i64>> {
    let members: Vec<(i64, Type)> = match (llvm::as_struct(ty), llvm::as_sequence(ty)) {
        (Some(record), _) => {
            (0..).zip(record.fields).map(|(index, &field)| (member_offset(ty, index), field)).collect()
        }
        (_, Some((_, element))) if ty.is_vector() && element.bit_width().is_some_and(|width| width % 8 != 0) => {
            return None;
        }
        (_, Some((len, element))) => (0..len as i64).map(|index| (index * Layout::of(element).size, element)).collect(),
        _ => return Some(vec![0]),
    };
    let mut offsets = Vec::new();
    for (start, member) in members {
        offsets.extend(leaf_offsets(member)?.into_iter().map(|offset| start + offset));
    }
    Some(offsets)
}
