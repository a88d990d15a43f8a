//! Contractions and outer products, as multiplications and reductions of rows.

use terrace_dialects::vector::{
    self, CombiningKind, Contract, Dim, Dims, OuterProduct, combine, dims, extract_at, has_arithmetic, insert_at,
    masked, part_type, root_and_mask, transposed, vector_or_scalar, vector_type,
};
use terrace_dialects::{arith, llvm};
use terrace_ir::{AffineMap, Attr, Body, Builder, Point, Type, Value, Values};
use terrace_rewrite::{Pattern, Rewriter, Rewritten, patterns};

use super::transposes::flattened;
use super::{is_unrollable, leading_size, zeros};

/// The patterns that lower any contraction and outer product.
pub const PATTERNS: &[Pattern] = patterns![outer_product, peel_loop];

/// Put before [`PATTERNS`], each of these handles the product of a matrix with a matrix or a vector.
pub const TO_DOT_PRODUCTS: &[Pattern] = patterns![to_dot_products];
pub const TO_OUTER_PRODUCTS: &[Pattern] = patterns![to_outer_products];
/// LLVM must be told to take the matrices as row-major.
pub const TO_INTRINSIC: &[Pattern] = patterns![to_intrinsic];

/// Put before [`PATTERNS`], it handles a contraction whose reductions have one step.
pub const TO_ELEMENTWISE: &[Pattern] = patterns![to_elementwise];

fn multiply(b: &mut Builder<'_>, lhs: Value, rhs: Value) -> Value {
    combine(b, CombiningKind::Mul, lhs, rhs, None)
}

fn accumulate(
    b: &mut Builder<'_>,
    kind: CombiningKind,
    [lhs, rhs]: [Value; 2],
    acc: Option<Value>,
    mask: Option<Value>,
) -> Value {
    if let Some(acc) = acc
        && kind == CombiningKind::Add
        && b.ty(lhs).as_vector().is_some_and(|ty| ty.element.is_float())
    {
        let sum = vector::fma(b, lhs, rhs, acc);
        return mask.map_or(sum, |mask| arith::select(b, mask, sum, acc));
    }
    let product = multiply(b, lhs, rhs);
    acc.map_or(product, |acc| combine(b, kind, product, acc, mask))
}

fn outer_product(op: OuterProduct, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let (ty, (root, mask)) = (Some(rw.ty(op.result)).filter(|&ty| has_arithmetic(ty))?, root_and_mask(rw, op.id));
    rw.point = Point::Before(root);
    if !rw.ty(op.rhs).is_vector() {
        let factor = vector::broadcast(rw, op.rhs, ty);
        let whole = accumulate(rw, op.combiner, [op.lhs, factor], op.acc, mask);
        return Some(rw.replace(root, whole));
    }
    let (count, empty) = (leading_size(ty)?, zeros(rw, ty));
    let whole = (0..count).fold(empty, |whole, index| {
        let factor = extract_at(rw, op.lhs, &[index]);
        let factor = vector::broadcast(rw, factor, part_type(ty, 1));
        let [acc, mask] = [op.acc, mask].map(|whole| Some(extract_at(rw, whole?, &[index])));
        let row = accumulate(rw, op.combiner, [factor, op.rhs], acc, mask);
        insert_at(rw, row, whole, &[index])
    });
    Some(rw.replace(root, whole))
}

/// Whether arith can compute the contraction in the type of its operands.
fn is_uniform(ir: &Body, op: &Contract) -> bool {
    let element = vector_type(ir, op.lhs).element;
    ir.ty(op.acc).element_or_self() == element && has_arithmetic(element)
}

/// A factor of a matrix product, and the place of the summed loop among its dimensions.
type Factor = (Value, usize);

/// For a matrix times a matrix or a vector: the summed loop, the factor that gives the result's rows, and the other.
fn factors(ir: &Body, op: &Contract) -> Option<(usize, [Factor; 2])> {
    let ([lhs, rhs, acc], count) = (op.loops()?, op.iterator_types.len());
    let summed = (0..count).find(|position| op.is_reduction(*position) && !acc.contains(position))?;
    let is_product = matches!(count, 2 | 3) && acc.len() + 1 == count && lhs.len() + rhs.len() == count + 1;
    let factor = |value, loops: &[usize]| Some((value, loops.iter().position(|&position| position == summed)?));
    let (first, second) = (factor(op.lhs, &lhs)?, factor(op.rhs, &rhs)?);
    (is_product && lhs.len().max(rhs.len()) == 2 && is_uniform(ir, op))
        .then(|| (summed, if lhs.contains(&acc[0]) { [first, second] } else { [second, first] }))
}

/// A factor with the summed loop at `place`, if it is a matrix.
fn oriented(b: &mut Builder<'_>, (value, summed): Factor, place: usize) -> Value {
    if vector_type(b, value).rank() == 2 && summed != place { transposed(b, value, &[1, 0]) } else { value }
}

fn to_dot_products(op: Contract, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let ((summed, factors), ty) = (factors(rw, &op)?, rw.ty(op.result));
    let result = ty.as_vector().filter(|result| !result.is_scalable() && is_unrollable(result.shape))?;
    if summed != result.rank() || op.combiner != CombiningKind::Add || root_and_mask(rw, op.id).1.is_some() {
        return None;
    }
    let [rows, columns] = factors.map(|factor| oriented(rw, factor, 1));
    let (mut whole, mut extracted) = (zeros(rw, ty), Values::new());
    for row_index in 0..result.shape[0] {
        let row = extract_at(rw, rows, &[row_index]);
        for column in 0..result.shape.get(1).copied().unwrap_or(1) {
            if row_index == 0 {
                extracted.push(if result.rank() == 1 { columns } else { extract_at(rw, columns, &[column]) });
            }
            let products = multiply(rw, row, extracted[column as usize]);
            let sum = vector::reduction(rw, CombiningKind::Add, products, None);
            whole = insert_at(rw, sum, whole, &[row_index, column][..result.rank()]);
        }
    }
    let whole = combine(rw, CombiningKind::Add, whole, op.acc, None);
    Some(rw.replace(op, whole))
}

fn to_outer_products(op: Contract, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let ((summed, factors), (root, mask)) = (factors(rw, &op)?, root_and_mask(rw, op.id));
    let count = Some(op.loop_dims(rw)?[summed]).filter(|dim| !dim.scalable && is_unrollable(&[dim.size]))?.size;
    let order: Vec<i64> = [summed].iter().chain(&op.loops()?[2]).map(|&position| position as i64).collect();
    rw.point = Point::Before(root);
    let factors = factors.map(|factor| oriented(rw, factor, 0));
    let mask = mask.map(|mask| transposed(rw, mask, &order));
    let whole = (0..count).fold(op.acc, |acc, index| {
        let [lhs, rhs] = factors.map(|factor| extract_at(rw, factor, &[index]));
        let mask = mask.map(|mask| extract_at(rw, mask, &[index]));
        masked(rw, mask, |b| vector::outerproduct(b, lhs, rhs, Some(acc), op.combiner))
    });
    Some(rw.replace(root, whole))
}

fn to_intrinsic(op: Contract, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    if !is_uniform(rw, &op) {
        return None;
    }
    let ([lhs, rhs, acc], extents) = (op.loops()?, op.loop_dims(rw)?);
    let [m, n, k] = extents[..] else { return None };
    let is_product = matches!((&lhs[..], &rhs[..], &acc[..]), ([0, 2] | [2, 0], [2, 1] | [1, 2], [0, 1] | [1, 0]));
    let is_fixed = !extents.iter().any(|dim| dim.scalable) && is_unrollable(&[m.size, n.size, k.size]);
    let element = vector_type(rw, op.lhs).element;
    if !is_product
        || !is_fixed
        || element == Type::INDEX
        || op.combiner != CombiningKind::Add
        || root_and_mask(rw, op.id).1.is_some()
    {
        return None;
    }
    let factors =
        [oriented(rw, (op.lhs, usize::from(lhs[1] == 2)), 1), oriented(rw, (op.rhs, usize::from(rhs[1] == 2)), 0)];
    let [lhs, rhs] = factors.map(|factor| flattened(rw, factor));
    let flat =
        llvm::intr_matrix_multiply(rw, lhs, rhs, m.size, k.size, n.size, Type::vector(&[m.size * n.size], element));
    let product = vector::shape_cast(rw, flat, Type::vector(&[m.size, n.size], element));
    let product = oriented(rw, (product, acc[0]), 0);
    let sum = combine(rw, CombiningKind::Add, op.acc, product, None);
    Some(rw.replace(op, sum))
}

fn to_elementwise(op: Contract, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    if !is_uniform(rw, &op) {
        return None;
    }
    let ([lhs, rhs, acc], extents) = (op.loops()?, op.loop_dims(rw)?);
    let summed = |loops: &[usize]| (0..loops.len()).filter(|&place| !acc.contains(&loops[place])).collect::<Vec<_>>();
    let is_single = (0..extents.len()).all(|position| acc.contains(&position) || extents[position] == Dim::UNIT);
    if !is_single || root_and_mask(rw, op.id).1.is_some() {
        return None;
    }
    // Each factor gains the loops that it lacks in front. Then its reductions go first, and the rest as in the result.
    let factors = [(op.lhs, &lhs), (op.rhs, &rhs)];
    let missing =
        |loops: &[usize]| acc.iter().copied().filter(|position| !loops.contains(position)).collect::<Vec<_>>();
    let widened = factors.map(|(factor, loops)| {
        let all = [&missing(loops)[..], loops].concat();
        let ty = vector_or_scalar(
            &all.iter().map(|&position| extents[position]).collect::<Dims>(),
            rw.ty(factor).element_or_self(),
        );
        (vector::broadcast(rw, factor, ty), all)
    });
    let ordered = widened.map(|(factor, all)| {
        let kept = acc.iter().filter_map(|position| all.iter().position(|other| other == position));
        let order: Vec<i64> = summed(&all).into_iter().chain(kept).map(|place| place as i64).collect();
        (transposed(rw, factor, &order), all.len() - acc.len())
    });
    let factors = ordered.map(|(factor, count)| extract_at(rw, factor, &vec![0; count]));
    let result = accumulate(rw, op.combiner, factors, Some(op.acc), None);
    Some(rw.replace(op, result))
}

/// The part of `whole` at `index` in the dimension `dim`; all of it if there is no such dimension.
fn take(b: &mut Builder<'_>, whole: Value, dim: Option<usize>, index: i64) -> Value {
    let Some(dim) = dim else { return whole };
    if dim == 0 {
        return extract_at(b, whole, &[index]);
    }
    let (ty, mut rest): (_, Dims) = (b.ty(whole), dims(b.ty(whole)));
    rest.remove(dim);
    let empty = zeros(b, vector_or_scalar(&rest, ty.element_or_self()));
    (0..rest[0].size).fold(empty, |taken, row| {
        let part = extract_at(b, whole, &[row]);
        let part = take(b, part, Some(dim - 1), index);
        insert_at(b, part, taken, &[row])
    })
}

/// The inverse of [`take`].
fn put(b: &mut Builder<'_>, part: Value, whole: Value, dim: usize, index: i64) -> Value {
    if dim == 0 {
        return insert_at(b, part, whole, &[index]);
    }
    (0..vector_type(b, whole).shape[0]).fold(whole, |whole, row| {
        let old = extract_at(b, whole, &[row]);
        let new = extract_at(b, part, &[row]);
        let new = put(b, new, old, dim - 1, index);
        insert_at(b, new, whole, &[row])
    })
}

/// Unrolls one loop: a batch, or else one that only one factor has, or else a reduction.
fn peel_loop(op: Contract, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    if !is_uniform(rw, &op) {
        return None;
    }
    let (loops, extents, (root, mask)) = (op.loops()?, op.loop_dims(rw)?, root_and_mask(rw, op.id));
    rw.point = Point::Before(root);
    if extents.len() == 1 && loops[2].is_empty() {
        let products = multiply(rw, op.lhs, op.rhs);
        let total = masked(rw, mask, |b| vector::reduction(b, op.combiner, products, Some(op.acc)));
        return Some(rw.replace(root, total));
    }
    let is_shared = |position: &usize| loops[0].contains(position) && loops[1].contains(position);
    let batch = (0..extents.len()).find(|position| !op.is_reduction(*position) && is_shared(position));
    let peeled = batch.or_else(|| loops[..2].concat().into_iter().find(|position| !is_shared(position))).unwrap_or(0);
    let places = loops.each_ref().map(|loops| loops.iter().position(|&position| position == peeled));
    let unrolled = loops.iter().zip(places).flat_map(|(loops, place)| &loops[..place.map_or(0, |place| place + 1)]);
    let is_fixed =
        unrolled.copied().chain(mask.map_or(0..0, |_| 0..peeled)).all(|position| !extents[position].scalable);
    let has_reduction_left =
        (0..extents.len()).any(|other| other != peeled && op.is_reduction(other) && is_shared(&other));
    let sizes: Vec<i64> = extents.iter().map(|dim| dim.size).collect();
    if !is_fixed || !has_reduction_left || !is_unrollable(&sizes[..sizes.len() - 1]) || !is_unrollable(&[sizes[peeled]])
    {
        return None;
    }
    let maps = loops.map(|loops| {
        let rest = loops.into_iter().filter(|&position| position != peeled);
        Attr::affine_map(AffineMap::projection(
            extents.len() - 1,
            rest.map(|position| position - usize::from(position > peeled)),
        ))
    });
    let iterators = [&op.iterator_types[..peeled], &op.iterator_types[peeled + 1..]].concat();
    let ty = rw.ty(op.result);
    let start = if places[2].is_some() { zeros(rw, ty) } else { op.acc };
    let whole = (0..sizes[peeled]).fold(start, |whole, index| {
        let lhs = take(rw, op.lhs, places[0], index);
        let rhs = take(rw, op.rhs, places[1], index);
        let acc = if places[2].is_some() { take(rw, op.acc, places[2], index) } else { whole };
        let mask = mask.map(|mask| take(rw, mask, Some(peeled), index));
        let part = masked(rw, mask, |b| vector::contract(b, lhs, rhs, acc, &maps, &iterators, op.combiner));
        places[2].map_or(part, |dim| put(rw, part, whole, dim, index))
    });
    Some(rw.replace(root, whole))
}
