//! The test that a kernel does what its ops would: no element is written through one operand and used through another.

use terrace_dialects::build::{Arithmetic, Flag, Formula};
use terrace_dialects::memref;
use terrace_dialects::mixed::Mixed;
use terrace_ir::{Body, Builder};
use terrace_rewrite::analysis::views;

use super::array::Array;
use super::nest::Nest;

/// Whether the kernel may run: it has iterations, and they may be reordered.
pub fn is_safe(b: &mut Builder<'_>, nest: &Nest<'_>) -> Flag {
    let mut is_safe = Flag::all(b, &nest.extents, |b, &extent| Flag::less(b, 0, extent));
    for (position, written) in nest.arrays.iter().enumerate().filter(|(_, array)| array.is_written) {
        is_safe = has_distinct_elements(b, nest, written).and(b, is_safe);
        let others = nest.arrays.iter().enumerate().filter(|&(other, array)| other > position || !array.is_written);
        is_safe = Flag::all(b, others, |b, (_, other)| are_independent(b, nest, written, other)).and(b, is_safe);
    }
    is_safe
}

fn has_own_layout(ir: &Body, array: &Array) -> bool {
    memref::ranked_type(ir, array.access.memref).layout.is_some()
}

/// Whether no two iterations write one element of `array`: each loop's stride exceeds what those with shorter ones cover.
fn has_distinct_elements(b: &mut Builder<'_>, nest: &Nest<'_>, array: &Array) -> Flag {
    if !has_own_layout(b, array) && array.access.map.as_projected_permutation().is_some() {
        return Flag::TRUE;
    }
    let is_indexed = array.access.map.used_inputs();
    let loops = nest.loops().filter(|&along| is_indexed[along]);
    let loops: Vec<_> = loops.map(|along| (array.strides[along].abs().build(b), nest.extents[along])).collect();
    Flag::all(b, loops.iter().enumerate(), |b, (position, &(stride, extent))| {
        let others = loops.iter().enumerate().filter(|&(other, _)| other != position);
        let reaches = others
            .map(|(_, &(other, trip_count))| Flag::at_most(b, other, stride).choose(b, other * (trip_count - 1), 0));
        let covered = Formula::sum(reaches);
        let is_single = Flag::equal(b, extent, 1);
        Flag::less(b, covered, stride).or(b, is_single)
    })
}

/// The address of the lowest element of `array`.
fn start(b: &mut Builder<'_>, array: &Array) -> Mixed {
    let base = Mixed::Dynamic(memref::extract_aligned_pointer_as_index(b, array.access.memref));
    (base + array.offset * array.bytes).build(b)
}

/// Whether no iteration uses an element of `other` that another iteration writes through `written`.
fn are_independent(b: &mut Builder<'_>, nest: &Nest<'_>, written: &Array, other: &Array) -> Flag {
    if !views::may_alias(b, written.access.memref, other.access.memref) {
        return Flag::TRUE;
    }
    let (written_start, other_start) = (start(b, written), start(b, other));
    let distance = (other_start - written_start).build(b);
    let is_above = Flag::at_most(b, written.length * written.bytes, distance);
    let mut are_independent = Flag::at_most(b, distance + other.length * other.bytes, 0).or(b, is_above);
    // One elementwise op may work in place: each iteration reads its element before it writes it.
    if !nest.is_reduction() && !nest.group.is_fused() && !other.is_written && written.bytes == other.bytes {
        let pairs =
            nest.loops().map(|along| (written.strides[along], other.strides[along])).chain([(distance, Mixed::ZERO)]);
        are_independent = Flag::all(b, pairs, |b, (x, y)| Flag::equal(b, x, y)).or(b, are_independent);
    }
    match nest.parallel_loops()[..] {
        [.., rows, _] if has_own_layout(b, written) && has_own_layout(b, other) => {
            are_independent.or_else(b, |b| are_side_by_side(b, nest, [written, other], rows, distance))
        }
        _ => are_independent,
    }
}

/// Whether `arrays` lie in different columns of one matrix, whose rows the loop `rows` steps over in the first array.
/// The second array starts `distance` bytes after the first.
fn are_side_by_side(b: &mut Builder<'_>, nest: &Nest<'_>, arrays: [&Array; 2], rows: usize, distance: Mixed) -> Flag {
    let row_bytes = (arrays[0].strides[rows].abs().max(1) * arrays[0].bytes).build(b);
    let [first_width, second_width] = arrays.map(|array| {
        let reaches = nest.loops().map(|along| {
            let stride = (array.strides[along].abs() * array.bytes).build(b);
            Flag::equal(b, stride % row_bytes, 0).choose(b, 0, stride * (nest.extents[along] - 1))
        });
        Formula::sum(reaches) + array.bytes
    });
    let column = ((distance % row_bytes + row_bytes) % row_bytes).build(b);
    let starts_after = Flag::at_most(b, first_width, column);
    Flag::at_most(b, column + second_width, row_bytes).and(b, starts_after)
}
