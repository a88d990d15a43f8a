//! From `fir` and `fircg` ops to the llvm dialect.
//!
//! A descriptor is passed about as its address, and is a struct only in memory and in the region of a global.

mod address;
mod aggregate;
mod call;
mod complex;
mod convert;
mod descriptor;
mod embox;
mod global;
mod inquiry;
mod layout;
mod memory;
mod memref;
mod number;

use terrace_ir::{Op, Result, Values};
use terrace_lower::llvm::{Cx, LlvmTypes};
use terrace_rewrite::{Conversion, Rewritten, conversions};

use crate::{cg, ops as fir};

pub use descriptor::access_tag;
pub use layout::{MEMBER_TO_LLVM, TYPE_TO_LLVM, field_offsets, layout_of, scalars_in, type_code};

pub const TO_LLVM: &[Conversion<LlvmTypes>] = conversions![
    address::lower_coordinate,
    address::lower_field_index,
    address::lower_len_param_index,
    aggregate::lower_extract,
    aggregate::lower_insert,
    aggregate::lower_insert_on_range,
    aggregate::lower_string,
    aggregate::lower_undefined,
    aggregate::lower_zero => [fir::ZeroBits, fir::Absent],
    call::lower_call,
    call::lower_emboxproc,
    call::lower_unreachable,
    complex::lower_add,
    complex::lower_compare,
    complex::lower_divide,
    complex::lower_multiply,
    complex::lower_negate,
    complex::lower_subtract,
    convert::lower_convert,
    global::lower_address_of,
    global::lower_global,
    global::lower_has_value,
    global::lower_type_desc,
    inquiry::lower_address,
    inquiry::lower_assumed_size_extent,
    inquiry::lower_attribute_test => [fir::BoxIsAlloc, fir::BoxIsPtr, fir::BoxIsArray],
    inquiry::lower_boxchar_len,
    inquiry::lower_description,
    inquiry::lower_dims,
    inquiry::lower_emboxchar,
    inquiry::lower_is_assumed_size,
    inquiry::lower_is_assumed_size_extent,
    inquiry::lower_is_contiguous,
    inquiry::lower_is_present,
    inquiry::lower_number => [fir::BoxEleSize, fir::BoxTypeCode, fir::BoxRank],
    inquiry::lower_offset,
    inquiry::lower_total_elements,
    inquiry::lower_unboxchar,
    embox::lower_rebox_assumed_rank,
    memory::lower_alloca => [fir::Alloca],
    memory::lower_allocmem => [fir::AllocMem],
    memory::lower_char_convert,
    memory::lower_copy,
    memory::lower_freemem,
    memory::lower_load,
    memory::lower_prefetch,
    memory::lower_store,
    forward => [fir::NoReassoc, fir::VolatileCast],
];

pub const CG_TO_LLVM: &[Conversion<LlvmTypes>] =
    conversions![address::lower_array_coor, embox::lower_embox, embox::lower_rebox, forward => [cg::Declare]];

/// For an op whose result is its first operand at run time.
fn forward(op: Op, operands: Values, cx: &mut Cx<'_>) -> Result<Rewritten> {
    Ok(cx.replace(op, operands[0]))
}
