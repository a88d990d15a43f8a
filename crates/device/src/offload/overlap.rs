//! The test that threads do what the loops would: no element is written by one and used by another.

use terrace_dialects::build::{Arithmetic, Flag, Formula};
use terrace_dialects::memref::{self, ExtractStridedMetadata, descriptor};
use terrace_dialects::mixed::Mixed;
use terrace_ir::{AffineMap, Builder, Value};
use terrace_rewrite::analysis::views;

use super::nest::Nest;

/// The layout of a strided memref.
struct Array {
    memref: Value,
    offset: Mixed,
    /// The size and the stride of each dimension.
    dimensions: Vec<(Mixed, Mixed)>,
    bytes: i64,
}

impl Array {
    fn read(b: &mut Builder<'_>, memref: Value) -> Array {
        let (ty, parts) = (memref::ranked_type(b, memref), ExtractStridedMetadata::of(b, memref));
        let layout = ty.strided().expect("only strided memrefs are offloaded");
        let sizes = ty.shape.iter().zip(parts.sizes()).map(|(&size, &value)| Mixed::static_or(size, value));
        let strides =
            layout.strides.iter().zip(parts.strides()).map(|(&stride, &value)| Mixed::static_or(stride, value));
        Array {
            memref,
            offset: Mixed::static_or(layout.offset, parts.offset),
            dimensions: sizes.zip(strides).collect(),
            bytes: descriptor::element_bytes(ty.element).expect("only numbers are offloaded"),
        }
    }

    /// The address of the first element. Views of one memref need only their offsets.
    fn start(&self, b: &mut Builder<'_>, is_relative: bool) -> Mixed {
        let base =
            if is_relative { Mixed::ZERO } else { memref::extract_aligned_pointer_as_index(b, self.memref).into() };
        (base + self.offset * self.bytes).build(b)
    }

    /// The lowest address of an array that is not empty, and the one after its highest.
    fn range(&self, b: &mut Builder<'_>, start: Mixed) -> [Mixed; 2] {
        let reaches: Vec<Mixed> =
            self.dimensions.iter().map(|&(size, stride)| ((size - 1) * stride).build(b)).collect();
        let low = start + Formula::sum(reaches.iter().map(|&reach| Arithmetic::min(reach, 0))) * self.bytes;
        let high = start + (Formula::sum(reaches.iter().map(|&reach| Arithmetic::max(reach, 0))) + 1) * self.bytes;
        [low.build(b), high.build(b)]
    }

    /// Whether each stride exceeds what the dimensions with shorter ones cover.
    fn has_distinct_elements(&self, b: &mut Builder<'_>) -> Flag {
        let all: Vec<(Mixed, Mixed)> =
            self.dimensions.iter().map(|&(size, stride)| (size, stride.abs().build(b))).collect();
        Flag::all(b, all.iter().enumerate(), |b, (position, &(size, stride))| {
            let others = all.iter().enumerate().filter(|&(other, _)| other != position);
            let reaches =
                others.map(|(_, &(count, other))| Flag::at_most(b, other, stride).choose(b, other * (count - 1), 0));
            let covered = Formula::sum(reaches);
            let is_single = Flag::equal(b, size, 1);
            Flag::less(b, covered, stride).or(b, is_single)
        })
    }
}

/// Whether the iterations of `nest` may be reordered. The answer holds only if it has any.
pub(super) fn is_safe(b: &mut Builder<'_>, nest: &Nest) -> Flag {
    let mut is_safe = Flag::TRUE;
    // What the body loads by itself may be any element.
    let loaded = terrace_gpu::captured(b, nest.op.body).into_iter().map(|value| (value, None));
    let mut used: Vec<(Value, Option<AffineMap>)> = loaded.collect();
    used.extend(nest.inputs().filter(|&at| nest.op.reads(b, at)).map(|at| (nest.operand(at), Some(nest.op.maps[at]))));
    used.retain(|&(value, _)| b.ty(value).is_memref());
    for position in nest.outputs() {
        let (output, map) = (nest.operand(position), nest.op.maps[position]);
        if memref::ranked_type(b, output).layout.is_some() {
            is_safe = Array::read(b, output).has_distinct_elements(b).and(b, is_safe);
        }
        for &(other, other_map) in &used {
            // An elementwise op may work in place: each thread reads its element before it writes it.
            let may_coincide = nest.reduced.is_empty() && other_map == Some(map);
            is_safe = are_independent(b, output, other, may_coincide).and(b, is_safe);
        }
        used.push((output, None));
    }
    is_safe
}

fn are_independent(b: &mut Builder<'_>, written: Value, other: Value, may_coincide: bool) -> Flag {
    if written == other {
        return Flag::Known(may_coincide);
    }
    if !views::may_alias(b, written, other) {
        return Flag::TRUE;
    }
    let whole = |mut view| {
        while let Some(subview) = b.producer::<memref::SubView>(view) {
            view = subview.source;
        }
        view
    };
    let is_relative = whole(written) == whole(other);
    let (written, other) = (Array::read(b, written), Array::read(b, other));
    let starts = [written.start(b, is_relative), other.start(b, is_relative)];
    let ([low, high], [other_low, other_high]) = (written.range(b, starts[0]), other.range(b, starts[1]));
    let is_above = Flag::at_most(b, high, other_low);
    let are_apart = Flag::at_most(b, other_high, low).or(b, is_above);
    if !may_coincide || written.bytes != other.bytes {
        return are_apart;
    }
    let strides = written.dimensions.iter().zip(&other.dimensions).map(|(own, other)| (own.1, other.1));
    Flag::all(b, strides.chain([(starts[0], starts[1])]), |b, (x, y)| Flag::equal(b, x, y)).or(b, are_apart)
}
