//! Scans and sorts, whose steps depend on one another.

use terrace_dialects::mixed::Mixed;
use terrace_dialects::tensor::shape_of;
use terrace_dialects::{arith, math, scf};
use terrace_ir::{Builder, Region, Type, Value, Values};

use super::arrays::{self, apply, corner, element, empty, loops, read_all, sizes, tabulate, write_all};
use super::number::{compute, compute_as};
use crate::chlo::TopK;
use crate::stablehlo::Sort;

/// Replaces each element of `tensors` by what `combiner` makes of it and of all that come before it along `dim`.
pub fn scan(b: &mut Builder<'_>, tensors: &[Value], dim: usize, is_reversed: bool, combiner: Region) -> Values {
    let mut extents = sizes(b, tensors[0]);
    let length = extents[dim].to_value(b);
    let last = compute(b, [length], |[length]| length - 1);
    extents[dim] = last.into();
    loops(b, &extents, tensors, |b, indices, tensors| {
        let [mut first, mut second] = [indices; 2].map(Values::from_slice);
        if is_reversed {
            first[dim] = compute(b, [last, indices[dim]], |[last, step]| last - step - 1);
        }
        second[dim] = compute(b, [first[dim]], |[first]| first + 1);
        let operands = [read_all(b, tensors, &first), read_all(b, tensors, &second)].concat();
        let totals = apply(b, combiner, &operands);
        write_all(b, &totals, tensors, if is_reversed { &first } else { &second })
    })
}

/// Given an element of each tensor at an earlier place and at a later one, whether the later must come first.
pub type Swaps<'a> = &'a dyn Fn(&mut Builder<'_>, &[Value], &[Value]) -> Value;

/// The arguments of a comparator.
pub fn interleaved(lhs: &[Value], rhs: &[Value]) -> Values {
    lhs.iter().zip(rhs).flat_map(|(&lhs, &rhs)| [lhs, rhs]).collect()
}

/// A stable merge sort along `dim`. Each line goes back and forth between the two rows of a scratch tensor.
pub fn sorted(b: &mut Builder<'_>, tensors: &[Value], dim: usize, swaps: Swaps<'_>) -> Values {
    let mut extents = sizes(b, tensors[0]);
    let line = [extents.remove(dim)];
    let (length, zero) = (line[0].to_value(b), arith::index(b, 0));
    let passes = compute(b, [length], |[length]| {
        (-(length.max(1) - 1).convert(Type::I64).apply(math::ctlz) + 64).convert(Type::INDEX)
    });
    let scratch: Values = tensors.iter().map(|&it| empty(b, &[Mixed::Static(2), line[0]], element(b, it))).collect();
    let mut results = loops(b, &extents, &[tensors, &scratch].concat(), |b, outer, carried| {
        let (tensors, scratch) = carried.split_at(tensors.len());
        let place = |index: &[Value]| [&outer[..dim], index, &outer[dim..]].concat();
        let scratch = loops(b, &line, scratch, |b, index, scratch| {
            let scalars = read_all(b, tensors, &place(index));
            write_all(b, &scalars, scratch, &[zero, index[0]])
        });
        let scratch =
            loops(b, &[passes.into()], &scratch, |b, pass, scratch| merge_runs(b, scratch, length, pass[0], swaps));
        let row = compute(b, [passes], |[passes]| passes & 1);
        let mut tensors = loops(b, &line, tensors, |b, index, tensors| {
            let scalars = read_all(b, &scratch, &[row, index[0]]);
            write_all(b, &scalars, tensors, &place(index))
        });
        tensors.extend(scratch);
        tensors
    });
    results.truncate(tensors.len());
    results
}

/// Merges each two neighbouring runs of `2^pass` elements into the other row.
fn merge_runs(b: &mut Builder<'_>, scratch: &[Value], length: Value, pass: Value, swaps: Swaps<'_>) -> Values {
    let [zero, one] = [0, 1].map(|number| arith::index(b, number));
    let from = compute(b, [pass], |[pass]| pass & 1);
    let to = compute(b, [from], |[from]| from ^ 1);
    let run = arith::shli(b, one, pass);
    let pair = arith::addi(b, run, run);
    scf::build_loop_nest(b, &[[zero, length, pair]], scratch, |b, start, scratch| {
        let [middle, end] =
            [run, pair].map(|step| compute(b, [start[0], step, length], |[at, step, n]| (at + step).min(n)));
        let initial = [&[start[0], middle], scratch].concat();
        let merged = scf::build_loop_nest(b, &[[start[0], end, one]], &initial, |b, target, carried| {
            let (left, right, scratch) = (carried[0], carried[1], &carried[2..]);
            let [earlier, later] = [left, right].map(|index| {
                let index = compute(b, [index, end], |[index, end]| index.min(end - 1));
                read_all(b, scratch, &[from, index])
            });
            let is_swapped = swaps(b, &earlier, &later);
            let takes_right =
                compute(b, [left, middle, right, end, is_swapped], |[left, middle, right, end, is_swapped]| {
                    right.lt(end) & (left.ge(middle) | is_swapped)
                });
            let taken: Values = later.iter().zip(earlier).map(|(&x, y)| arith::select(b, takes_right, x, y)).collect();
            let left = compute(b, [left, takes_right], |[left, takes_right]| takes_right.select(left, left + 1));
            let right = compute(b, [right, takes_right], |[right, takes_right]| takes_right.select(right + 1, right));
            [left, right].into_iter().chain(write_all(b, &taken, scratch, &[to, target[0]])).collect::<Values>()
        });
        Values::from_slice(&merged[2..])
    })
}

pub fn sort(b: &mut Builder<'_>, op: Sort) -> Values {
    let dim = op.dim(b) as usize;
    sorted(b, &op.inputs, dim, &|b, earlier, later| apply(b, op.body, &interleaved(later, earlier))[0])
}

pub fn top_k(b: &mut Builder<'_>, op: TopK, elements: &[Type]) -> Values {
    let (shape, ty) = (shape_of(b, op.operand), elements[0]);
    let indices = tabulate(b, shape, Type::I32, &[], |b, _| {
        let index = arrays::index(b, shape.len() - 1);
        arith::index_cast(b, index, Type::I32)
    });
    let all = sorted(b, &[op.operand, indices], shape.len() - 1, &|b, earlier, later| {
        compute_as(b, &[earlier[0], later[0]], &[ty, ty], |x| x[0].total_order().lt(x[1].total_order()).value)
    });
    all.into_iter().map(|tensor| corner(b, tensor, shape_of(b, op.values))).collect()
}
