//! `--affine-loop-tile`.

use terrace_dialects::{affine, scf};
use terrace_ir::{AffineExpr, AffineMap, Body, Builder, Diagnostic, Op, Point, Type, Value, Values};
use terrace_rewrite::{PassInfo, PassOption, on_each_body};

use super::accesses::Accesses;

/// The size for a loop that `tile-sizes` does not reach.
const USUAL_SIZE: i64 = 4;

pub static PASS: PassInfo = PassInfo {
    options: &[
        PassOption::new("cache-size", "512", "The KiB that a tile may use, if no size is given"),
        PassOption::new("tile-size", "0", "The iterations of each loop in a tile"),
        PassOption::new("tile-sizes", "", "Those of each loop of a nest, outermost first"),
    ],
    ..PassInfo::new("affine-loop-tile", "Tile the outermost perfect nests of affine.for", |given, _| {
        let (cache, size): (u32, u32) = (given.number("cache-size")?, given.number("tile-size")?);
        let parse = |text: &str| text.parse::<u32>().ok().filter(|&size| size > 0).map(i64::from);
        let sizes: Option<Vec<i64>> = given.list("tile-sizes").into_iter().map(parse).collect();
        let sizes = sizes.ok_or_else(|| Diagnostic::unplaced("the option 'tile-sizes' takes positive numbers"))?;
        Ok(on_each_body(move |ir, scope| {
            let is_outermost = |&op: &Op| ir.parent(op) == Some(ir.root());
            let roots: Vec<affine::For> =
                ir.walk(ir.root()).filter(is_outermost).filter_map(|op| ir.view(op)).collect();
            for root in roots {
                let band = perfect_nest(ir, root);
                let Some(accesses) = Accesses::of(ir, &[band[0].id]).filter(|it| can_tile(ir, &band, it)) else {
                    continue;
                };
                let size_at = |depth: usize| match size {
                    0 if sizes.is_empty() => fitting_size(ir, &accesses, band.len(), cache),
                    0 => sizes.get(depth).copied().unwrap_or(USUAL_SIZE),
                    _ => size.into(),
                };
                let (sizes, loc): (Vec<i64>, _) = ((0..band.len()).map(size_at).collect(), ir.loc(band[0].id));
                if band.iter().zip(&sizes).all(|(op, &size)| op.step.checked_mul(size).is_some()) {
                    tile(&mut Builder::new(ir, scope, Point::Before(band[0].id), loc), &band, &sizes);
                }
            }
            Ok(())
        }))
    })
};

fn perfect_nest(ir: &Body, root: affine::For) -> Vec<affine::For> {
    let only_child = |outer: &affine::For| {
        let first = ir.first_op(scf::block(ir, outer.body))?;
        ir.view(first).filter(|_| ir.next_op(first) == Some(scf::terminator(ir, outer.body)))
    };
    std::iter::successors(Some(root), only_child).collect()
}

/// Whether `band` is rectangular, and no dependence goes back in any of its loops.
fn can_tile(ir: &Body, band: &[affine::For], accesses: &Accesses) -> bool {
    let is_plain = |op: &affine::For| {
        op.inits.is_empty() && ir.operands(op.id).iter().all(|&input| ir.is_defined_outside(input, band[0].id))
    };
    let goes_both_ways = |pairs: &crate::loops::dependence::Pairs| {
        let mut forward = (0..band.len()).filter_map(|id| pairs.moved(id, 1));
        forward.any(|pairs| (0..band.len()).any(|id| pairs.moved(id, -1).is_some()))
    };
    band.iter().all(is_plain) && !accesses.conflicts(ir).any(|(_, pairs)| goes_both_ways(&pairs))
}

/// The largest power of 2 for which a tile of each array, of 8-byte elements, fits in `cache` KiB.
fn fitting_size(ir: &Body, accesses: &Accesses, depth: usize, cache: u32) -> i64 {
    let memrefs: foldhash::HashSet<Value> = accesses.touches.iter().map(|touch| touch.memref).collect();
    let bytes = |size: i64| {
        let tile = |&memref: &Value| size.saturating_pow(ir.ty(memref).rank().unwrap_or(0).min(depth) as u32);
        memrefs.iter().map(tile).fold(0, i64::saturating_add).saturating_mul(8)
    };
    (0..=10).map(|power| 1 << power).rfind(|&size| bytes(size) <= i64::from(cache) << 10).unwrap_or(1)
}

/// The upper bound of the loop within a tile of `op` that starts at `start`, and its inputs.
fn tile_end(op: &affine::For, size: i64, start: Value) -> (AffineMap, Values) {
    let trips = op.trip_count().and_then(|trips| i64::try_from(trips).ok());
    let divisor = match (op.lower_map.as_constant(), op.upper_map.results()) {
        (Some(0), &[end]) if op.step == 1 => end.largest_known_divisor(),
        _ => 1,
    };
    if trips.unwrap_or(divisor) % size == 0 || trips.is_some_and(|trips| trips < size) {
        let length = trips.map_or(size, |trips| trips.min(size)) * op.step;
        return (AffineMap::new(1, 0, &[AffineExpr::dim(0) + AffineExpr::constant(length)]), [start][..].into());
    }
    let (map, mut inputs) = (op.upper_map, Values::from_slice(&op.upper_inputs));
    inputs.insert(map.dims(), start);
    let ends = [&[AffineExpr::dim(map.dims()) + AffineExpr::constant(size * op.step)], map.results()].concat();
    (AffineMap::new(map.dims() + 1, map.symbols(), &ends), inputs)
}

/// Builds an empty loop, and moves the builder into it. Returns its induction variable.
fn open(b: &mut Builder<'_>, maps: [AffineMap; 2], inputs: [&[Value]; 2], step: i64) -> Value {
    let op = affine::for_(b, inputs[0], inputs[1], &[], maps[0], maps[1], step, &[]);
    let (iv, end) = b.fill(op.body, &[Type::INDEX], |b, iv| (iv[0], affine::yield_(b, &[]).id));
    b.point = Point::Before(end);
    iv
}

fn tile(b: &mut Builder<'_>, band: &[affine::For], sizes: &[i64]) {
    let mut starts = Vec::new();
    for (op, size) in band.iter().zip(sizes) {
        starts.push(open(b, [op.lower_map, op.upper_map], [&op.lower_inputs, &op.upper_inputs], op.step * size));
    }
    for ((op, &size), start) in band.iter().zip(sizes).zip(starts) {
        let (end, inputs) = tile_end(op, size, start);
        let (new, old) =
            (open(b, [AffineMap::identity(1), end], [&[start], &inputs], op.step), b.entry_args(op.body)[0]);
        b.replace_all_uses(old, new);
    }
    let (innermost, point) = (band[band.len() - 1].body, b.point);
    let ops: Vec<Op> = b.ops(scf::block(b, innermost)).collect();
    for &op in &ops[..ops.len() - 1] {
        b.insert(op, point);
    }
    b.erase_op(band[0].id);
}
