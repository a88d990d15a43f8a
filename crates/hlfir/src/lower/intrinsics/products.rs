//! `DOT_PRODUCT` and `MATMUL` as loops, which the loop optimiser makes kernels of.

use terrace_dialects::arith;
use terrace_dialects::mixed::{Mixed, MixedList};
use terrace_fir::ops as fir;
use terrace_fir::types as fir_types;
use terrace_ir::{Builder, DYNAMIC, Op, Type, Value, smallvec};

use super::{Arithmetic, is_native, rearrangements};
use crate::lower::analysis::Analysis;
use crate::lower::build::control::{self, Range};
use crate::lower::build::entity;
use crate::lower::build::temporary::Layout;
use crate::lower::{Function, assign, fusion};
use crate::ops::{self as hlfir, Matmul, MatmulTranspose, OfFactors};
use crate::types;

/// A product with at most so many terms in each sum is unrolled, and needs no kernel.
const MOST_UNROLLED_TERMS: i64 = 8;

/// Such a product has no loop at all if it has at most so many rows and columns.
const MOST_UNROLLED_EXTENT: i64 = 4;

/// Adds up the products of what `factors` gives for each index up to `count`.
fn sum_of_products(
    b: &mut Builder<'_>,
    arithmetic: Arithmetic,
    count: Mixed,
    mut factors: impl FnMut(&mut Builder<'_>, Mixed) -> [Value; 2],
) -> Value {
    let (zero, range) = (arithmetic.number(b, 0), Range::up_to(b, count));
    if let Some(count) = count.as_static().filter(|&count| count <= MOST_UNROLLED_TERMS) {
        // Starting from zero changes only the sign of a zero.
        let mut sum = (!arithmetic.reorders()).then_some(zero);
        for index in 1..=count {
            let factors = factors(b, Mixed::Static(index));
            sum = Some(add_product(b, arithmetic, sum, factors));
        }
        return sum.unwrap_or(zero);
    }
    control::carrying(b, range, &[zero], |b, index, sum| {
        let factors = factors(b, index);
        smallvec![add_product(b, arithmetic, Some(sum[0]), factors)]
    })[0]
}

fn add_product(b: &mut Builder<'_>, arithmetic: Arithmetic, sum: Option<Value>, factors: [Value; 2]) -> Value {
    let [x, y] = factors.map(|factor| fir::cast(b, factor, arithmetic.ty));
    let product = arithmetic.multiply(b, x, y);
    sum.map_or(product, |sum| arithmetic.add(b, sum, product))
}

/// The arithmetic of `op`, if loops can do it.
fn arithmetic_of(b: &Builder<'_>, op: &OfFactors) -> Option<Arithmetic> {
    let [lhs, rhs, ty] = [op.lhs, op.rhs, op.result].map(|entity| types::element(b.ty(entity)));
    let is_alike = |factor| is_native(factor) && fir_types::is_complex(factor) == fir_types::is_complex(ty);
    (is_native(ty) && is_alike(lhs) && is_alike(rhs)).then(|| Arithmetic::new(b, ty, op.fastmath))
}

pub fn inline_dot_product(b: &mut Builder<'_>, op: &OfFactors) -> Option<Value> {
    let mut arithmetic = arithmetic_of(b, op)?;
    let ty = arithmetic.ty;
    if !arithmetic.reorders() && !ty.is_int() {
        // The library adds in double precision.
        arithmetic.ty = Some(Type::F64).filter(|_| ty.is_float())?;
    }
    let [lhs, rhs] = [op.lhs, op.rhs].map(|factor| entity::dereference(b, factor));
    let (own, others) = (entity::extents(b, lhs), entity::extents(b, rhs));
    let sum = sum_of_products(b, arithmetic, entity::better_known(&own, &others)[0], |b, index| {
        let [x, y] = [lhs, rhs].map(|factor| entity::load_element(b, factor, &[index]));
        [if fir_types::is_complex(ty) { conjugate(b, x) } else { x }, y]
    });
    Some(fir::cast(b, sum, ty))
}

fn conjugate(b: &mut Builder<'_>, number: Value) -> Value {
    let [real, imaginary] = [0, 1].map(|part| fir::extract_member(b, number, part, Type::INDEX));
    let (negated, ty) = (arith::negf(b, imaginary), b.ty(number));
    fir::from_members(b, ty, &[real, negated], Type::INDEX)
}

/// A product of matrices, in which a vector is a matrix that lacks a dimension.
struct Product {
    arithmetic: Arithmetic,
    lhs: Value,
    rhs: Value,
    rows: Option<Mixed>,
    columns: Option<Mixed>,
    terms: Mixed,
}

impl Product {
    /// The factors of term `k` of the element at `indices`.
    fn factors(&self, b: &mut Builder<'_>, indices: &[Mixed], k: Mixed) -> [Value; 2] {
        let (row, column) = indices.split_at(self.rows.iter().len());
        [
            entity::load_element(b, self.lhs, &[row, &[k]].concat()),
            entity::load_element(b, self.rhs, &[&[k], column].concat()),
        ]
    }

    fn element(&self, b: &mut Builder<'_>, indices: &[Mixed]) -> Value {
        sum_of_products(b, self.arithmetic, self.terms, |b, k| self.factors(b, indices, k))
    }

    /// Computes a product of static `extents` with no loop. All loads come before the stores, which could alias them.
    fn unroll(&self, b: &mut Builder<'_>, result: Value, extents: &[i64]) {
        let rows = extents[0];
        let all = (0..extents.iter().product()).map(|at: i64| [at % rows + 1, at / rows + 1].map(Mixed::Static));
        let elements: Vec<_> = all.map(|at| (at, self.element(b, &at[..extents.len()]))).collect();
        for (at, value) in elements {
            entity::store_element(b, value, result, &at[..extents.len()]);
        }
    }

    /// Computes the product in `result`, which overlaps neither factor.
    fn compute(&self, b: &mut Builder<'_>, result: Value, extents: &[Mixed], is_transposed: bool) {
        let zero = self.arithmetic.number(b, 0);
        control::each_index(b, extents, |b, indices| entity::store_element(b, zero, result, indices));
        // The innermost loop goes down the columns of the left factor, as it is in memory.
        let position = usize::from(!is_transposed);
        let loops = [&extents[..position], &[self.terms], &extents[position..]].concat();
        control::each_index(b, &loops, |b, all| {
            let indices = [&all[..position], &all[position + 1..]].concat();
            let (element, factors) = (entity::element(b, result, &indices), self.factors(b, &indices, all[position]));
            let sum = entity::load(b, element);
            let sum = add_product(b, self.arithmetic, Some(sum), factors);
            entity::store(b, sum, element);
        });
    }
}

pub fn inline_matmul(b: &mut Builder<'_>, function: &Function<'_>, op: Op) -> Option<()> {
    let factors = b.view::<Matmul>(op).map(|op| op.0).or(b.view::<MatmulTranspose>(op).map(|op| op.0))?;
    let (arithmetic, ty) = (arithmetic_of(b, &factors)?, b.ty(factors.result));
    // The library adds in double precision where a column has gaps.
    let is_exact =
        arithmetic.ty != Type::F32 || [factors.lhs, factors.rhs].iter().all(|&it| entity::is_contiguous(b, it));
    if fir_types::is_complex(arithmetic.ty) || !(is_exact || arithmetic.reorders()) {
        return None;
    }
    let [mut lhs, rhs] = [factors.lhs, factors.rhs].map(|factor| entity::dereference(b, factor));
    let transposed = b.is::<MatmulTranspose>(op).then(|| {
        let ty = types::ExprType { shape: &[DYNAMIC; 2], element: types::element(b.ty(lhs)), is_polymorphic: false };
        rearrangements::transpose(b, lhs, ty.to_type())
    });
    lhs = transposed.unwrap_or(lhs);
    let (own, others) = (entity::extents(b, lhs), entity::extents(b, rhs));
    let terms = entity::better_known(&own[own.len() - 1..], &others[..1])[0];
    let product = Product {
        arithmetic,
        lhs,
        rhs,
        rows: (own.len() == 2).then(|| own[0]),
        columns: others.get(1).copied(),
        terms,
    };
    let extents: MixedList = product.rows.into_iter().chain(product.columns).collect();

    let is_transposed = rearrangements::is_transposition(b, lhs);
    let is_unrolled = terms.as_static().is_some_and(|terms| terms <= MOST_UNROLLED_TERMS);
    let known: Option<Vec<i64>> = extents.iter().map(|extent| extent.as_static()).collect();
    let known =
        known.filter(|known| is_unrolled && known.iter().all(|extent| (1..=MOST_UNROLLED_EXTENT).contains(extent)));
    if let Some(known) = known {
        let memory = Layout::plain(arithmetic.ty, &extents).allocate(b);
        product.unroll(b, memory.variable, &known);
        let result = memory.into_expr(b, ty);
        b.replace_op(op, &[result]);
    } else if is_unrolled || product.rows.is_none() || is_transposed && product.columns.is_none() {
        let result = entity::elemental(b, ty, &extents, |b, indices| product.element(b, indices)).result;
        b.replace_op(op, &[result]);
    } else if let Some(assignment) = direct_assignment(b, function, op, &factors) {
        b.go_before(assignment.id);
        let ones = vec![Mixed::ONE; extents.len()];
        let lhs =
            if assignment.realloc { assign::reallocate(b, assignment.lhs, &ones, &extents) } else { assignment.lhs };
        let lhs = entity::dereference(b, lhs);
        product.compute(b, lhs, &extents, is_transposed);
        fusion::erase_expression(b, op);
    } else {
        b.go_before(op);
        let memory = Layout::plain(arithmetic.ty, &extents).allocate(b);
        product.compute(b, memory.variable, &extents, is_transposed);
        let result = memory.into_expr(b, ty);
        b.replace_op(op, &[result]);
    }
    Some(())
}

/// The assignment in whose left side the product `op` can be computed.
fn direct_assignment(
    b: &mut Builder<'_>,
    function: &Function<'_>,
    op: Op,
    factors: &OfFactors,
) -> Option<hlfir::Assign> {
    let assignment = assign::only_assignment(b, function, op).filter(|_| b.is::<Matmul>(op))?;
    let (analysis, ty) = (Analysis::new(b, function.rules), b.ty(assignment.lhs));
    let written = analysis.place(assignment.lhs);
    let is_apart =
        [factors.lhs, factors.rhs].iter().all(|&factor| !analysis.may_overlap(&written, &analysis.place(factor)));
    (is_apart && types::element(ty) == types::element(b.ty(factors.result)) && !fir_types::is_volatile(ty))
        .then_some(assignment)
}
