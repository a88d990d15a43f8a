//! Constants as the bytes that they are in memory.

use terrace_dialects::llvm::{self, DataLayout};
use terrace_ir::{Attr, AttrKind, Context, Dense, Int, Result, Type, bail, ensure};

/// That of x86-64 and AArch64, as far as it is not LLVM's default.
pub fn host_layout() -> DataLayout {
    DataLayout::parse(terrace_ir::Target::USUAL_LAYOUT).expect("the layout is well formed")
}

/// Writes `attr`, as a `ty`, over the zeros at the start of `out`.
pub fn encode(context: &Context, layout: &DataLayout, attr: Attr, ty: Type, out: &mut [u8]) -> Result {
    let attr = terrace_export::as_dense(context, attr)?.unwrap_or(attr);
    match *attr.kind() {
        AttrKind::String { value, .. }
            if let bytes = value.read()
                && bytes.len() <= out.len() =>
        {
            out[..bytes.len()].copy_from_slice(&bytes);
        }
        AttrKind::Array(members) => {
            for (index, &member) in (0..).zip(members) {
                let Some((member_type, start)) = llvm::member_type(ty, index).zip(layout.offset_of(ty, index)) else {
                    bail!("{attr} has too many members for '{ty}'")
                };
                encode(context, layout, member, member_type, &mut out[start as usize..])?;
            }
        }
        AttrKind::Dense(stored) => {
            let dense = &stored.read();
            let (leaf, count) = llvm::leaves(ty);
            ensure!(count == dense.len() as u64 || dense.is_splat(), "{attr} does not fill '{ty}'");
            let has_no_gaps = layout.of(ty).is_some_and(|layout| layout.store_size == dense.bytes().len() as u64);
            if has_no_gaps && is_stored_as(dense.ty().element_or_self(), leaf) {
                out[..dense.bytes().len()].copy_from_slice(dense.bytes());
            } else if dense.bytes().iter().any(|&byte| byte != 0) {
                elements(context, layout, dense, &mut 0, ty, out)?;
            }
        }
        _ if [&llvm::ZERO, &llvm::UNDEF, &llvm::POISON].into_iter().any(|def| attr.is(def)) => {}
        _ => write_bits(&bits_of(attr, ty)?, 0, out),
    }
    Ok(())
}

/// Whether a `leaf` in memory has the bytes that a dense attribute holds for an `element`.
fn is_stored_as(element: Type, leaf: Type) -> bool {
    let is_whole_bytes = |ty: Type| ty.bit_width().is_some_and(|bits| bits % 8 == 0);
    match element.as_complex() {
        Some(part) => is_whole_bytes(part) && leaf == llvm::struct_type(&[part; 2]),
        None => is_whole_bytes(leaf) && (leaf == element || (element, leaf) == (Type::INDEX, Type::I64)),
    }
}

fn bits_of(attr: Attr, ty: Type) -> Result<Int> {
    let bits = match *attr.kind() {
        AttrKind::Float(value) => Some(value.to_bit_pattern()),
        _ => ty.int_width().and_then(|width| llvm::int_bits(attr, width)),
    };
    let Some(bits) = bits.filter(|bits| Some(bits.width()) == ty.bit_width()) else {
        bail!("{attr} is no constant of '{ty}'")
    };
    Ok(bits)
}

fn write_bits(bits: &Int, start: usize, out: &mut [u8]) {
    if start.is_multiple_of(8) && bits.width().is_multiple_of(8) {
        let mut bytes = Vec::new();
        bits.write_le_bytes(&mut bytes);
        return out[start / 8..][..bytes.len()].copy_from_slice(&bytes);
    }
    for place in (0..bits.width()).filter(|&bit| bits.bit(bit)).map(|bit| start + bit as usize) {
        out[place / 8] |= 1 << (place % 8);
    }
}

/// Writes the elements of `dense` from `next` on, as many as `ty` has. The lanes of a vector have no padding.
fn elements(
    context: &Context,
    layout: &DataLayout,
    dense: &Dense,
    next: &mut usize,
    ty: Type,
    out: &mut [u8],
) -> Result {
    let Some((len, element)) = llvm::as_sequence(ty) else {
        *next += 1;
        return encode(context, layout, dense.get(if dense.is_splat() { 0 } else { *next - 1 }), ty, out);
    };
    let step = layout.of(element).map_or(0, |layout| layout.size() as usize);
    for index in 0..len as usize {
        if ty.is_vector() {
            let bits = bits_of(dense.get(if dense.is_splat() { 0 } else { *next }), element)?;
            write_bits(&bits, index * bits.width() as usize, out);
            *next += 1;
        } else {
            elements(context, layout, dense, next, element, &mut out[index * step..])?;
        }
    }
    Ok(())
}
