//! Views of one array as a descriptor and as a memref. Dimensions keep their order, and memrefs count from zero.

use terrace_dialects::llvm::{self, IntPredicate};
use terrace_dialects::mixed::Mixed::{self, Dynamic, Static};
use terrace_ir::{DYNAMIC, Result, Type, Value, bail, ensure};
use terrace_lower::llvm::{Cx, Descriptor as MemRef, abort_unless};

use super::convert::converted;
use super::descriptor::{Bound, Descriptor, Dimension, NewDescriptor};
use super::embox::static_element;
use super::layout::{size_of, stored};
use super::number::Number;
use crate::types;

const MISFIT: &[u8] = b"fir.convert: the array's extents or strides do not fit the memref type";

/// The memref of type `ty` for `old`, a descriptor or an address, which `new` stands for.
pub fn view(cx: &mut Cx<'_>, old: Value, new: Value, ty: Type) -> Result<Value> {
    let Some((memref, layout)) = ty.as_memref().and_then(|memref| Some((memref, memref.strided()?))) else {
        bail!("'{ty}' is not strided")
    };
    if !types::is_box(cx.ty(old)) {
        let is_static = ty.has_static_shape() && layout.offset != DYNAMIC && !layout.strides.contains(&DYNAMIC);
        ensure!(is_static, "an address alone cannot give '{ty}' its sizes and strides; convert a descriptor");
        let address = match cx.ty(old) {
            from if from.is_memref() => MemRef::new(new).start(cx, from)?,
            from => converted(cx, new, from, llvm::ptr())?,
        };
        let (start, types) =
            (Static(layout.offset.wrapping_neg()).past(cx, address, stored(memref.element)?), cx.converter);
        let whole = MemRef::of_static(cx, types, ty, start, start);
        return whole.map(|whole| whole.value).ok_or_else(|| cx.unsupported(format_args!("'{ty}'")));
    }

    let (source, element_size) = (Descriptor::of(cx, old, new), Static(size_of(memref.element)?));
    let offset = if layout.offset == DYNAMIC { 0 } else { layout.offset };
    let (mut sizes, mut strides) = (Vec::new(), Vec::new());
    let (mut has_sizes, mut has_strides) = (llvm::int(cx, Type::I1, 1), llvm::int(cx, Type::I1, 1));
    let mut count = Mixed::ONE;
    for dimension in (0..memref.rank()).rev() {
        let size = source.bound(cx, Static(dimension as i64), Bound::Extent)?;
        let bytes = source.bound(cx, Static(dimension as i64), Bound::Stride)?;
        let stride = match layout.strides[dimension] {
            DYNAMIC if memref.layout.is_none() => count,
            DYNAMIC => bytes.over(cx, element_size),
            stride => Static(stride),
        };
        let is_exact = stride.wrapping_times(cx, element_size).compare(cx, IntPredicate::Eq, bytes);
        let is_single = size.compare(cx, IntPredicate::Eq, Mixed::ONE);
        let fits = llvm::or(cx, is_exact, is_single);
        has_strides = llvm::and(cx, has_strides, fits);
        if memref.shape[dimension] != DYNAMIC {
            let fits = size.compare(cx, IntPredicate::Eq, Static(memref.shape[dimension]));
            has_sizes = llvm::and(cx, has_sizes, fits);
        }
        count = count.wrapping_times(cx, size);
        sizes.insert(0, size.value(cx));
        strides.insert(0, stride.value(cx));
    }
    let is_empty = count.compare(cx, IntPredicate::Eq, Mixed::ZERO);
    let has_strides = llvm::or(cx, has_strides, is_empty);
    let fits = llvm::and(cx, has_sizes, has_strides);
    let address = source.base(cx)?;
    let start = Static(offset.wrapping_neg()).past(cx, address, stored(memref.element)?);
    let (parts, whole) =
        ([&[start, start, Static(offset).value(cx)], &sizes[..], &strides].concat(), cx.convert_type(ty)?);
    let whole = MemRef::pack(cx, whole, &parts).value;
    abort_unless(cx, fits, MISFIT).map(|()| whole)
}

/// The descriptor or the address of type `ty` for `value`, which stands for a memref of type `from`.
pub fn unview(cx: &mut Cx<'_>, from: Type, value: Value, ty: Type) -> Result<Value> {
    let memref = MemRef::new(value);
    let base = memref.start(cx, from)?;
    if !types::is_box(ty) {
        return converted(cx, base, cx.ty(base), ty);
    }
    let size = Static(size_of(from.element_or_self())?);
    let dimension = |dimension| {
        let (extent, stride) = (Dynamic(memref.size(cx, dimension)), Dynamic(memref.stride(cx, dimension)));
        Dimension { lower: Mixed::ONE, extent, stride: stride.times(cx, size) }
    };
    let dimensions = (0..from.rank().unwrap_or(0)).map(dimension).collect();
    let element = static_element(cx, from.element_or_self(), size, ty);
    Ok(NewDescriptor { ty, base, element, dimensions, lengths: Default::default(), allocator: 0 }.build(cx))
}
