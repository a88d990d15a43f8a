//! Affine expressions and index arithmetic. Overflow gives poison, and a divisor below 1 is undefined.

use terrace_ir::{AffineExpr, AffineKind, AffineMap, AffineOp, DYNAMIC};

use super::{Undefined, Val};

/// An index, or poison.
pub type Index = Option<i64>;

pub fn index(value: Val) -> Index {
    value.map(|bits| bits as i64)
}

pub fn value(index: Index) -> Val {
    index.map(|index| u128::from(index as u64))
}

fn evaluate(expr: AffineExpr, dims: &[Val], symbols: &[Val]) -> Result<Index, Undefined> {
    let (op, lhs, rhs) = match expr.kind() {
        AffineKind::Dim(position) => return Ok(index(dims[position])),
        AffineKind::Symbol(position) => return Ok(index(symbols[position])),
        AffineKind::Constant(number) => return Ok(Some(number)),
        AffineKind::Binary(op, lhs, rhs) => (op, evaluate(lhs, dims, symbols)?, evaluate(rhs, dims, symbols)?),
    };
    if !matches!(op, AffineOp::Add | AffineOp::Mul) && rhs < Some(1) {
        return Err(Undefined("an affine divisor below 1"));
    }
    Ok(lhs.zip(rhs).and_then(|(a, b)| match op {
        AffineOp::Add => a.checked_add(b),
        AffineOp::Mul => a.checked_mul(b),
        AffineOp::Mod => Some(a.rem_euclid(b)),
        AffineOp::FloorDiv => Some(a.div_euclid(b)),
        AffineOp::CeilDiv => Some(a.div_euclid(b) + i64::from(a.rem_euclid(b) != 0)),
    }))
}

/// All the results of `map`, unless one is poison.
pub fn apply(map: AffineMap, inputs: &[Val]) -> Result<Option<Vec<i64>>, Undefined> {
    let (dims, symbols) = inputs.split_at(map.dims());
    let results: Result<Vec<Index>, _> = map.results().iter().map(|&expr| evaluate(expr, dims, symbols)).collect();
    Ok(results?.into_iter().collect())
}

/// The size for each of `count` indices. The first may have none.
fn sizes(statics: &[i64], mut dynamics: &[Val], count: usize) -> Option<Vec<Option<i64>>> {
    let mut sizes = vec![None; count - statics.len()];
    for &size in statics {
        sizes.push(Some(if size == DYNAMIC { index(*dynamics.split_off_first()?)? } else { size }));
    }
    Some(sizes)
}

pub fn delinearize(operands: &[Val], statics: &[i64], count: usize) -> Result<Vec<Val>, Undefined> {
    let sizes = sizes(statics, &operands[1..], count).filter(|sizes| sizes.iter().flatten().all(|&size| size > 0));
    let sizes = sizes.ok_or(Undefined("a basis below 1"))?;
    let Some(mut rest) = index(operands[0]) else { return Ok(vec![None; count]) };
    let mut indices = vec![0; count];
    for dim in (1..count).rev() {
        let size = sizes[dim].expect("only the first is missing");
        (indices[dim], rest) = (rest.rem_euclid(size), rest.div_euclid(size));
    }
    indices[0] = rest;
    let is_within = sizes[0].is_none_or(|size| (0..size).contains(&rest));
    Ok(indices.into_iter().map(|index| value(is_within.then_some(index))).collect())
}

pub fn linearize(operands: &[Val], statics: &[i64], is_disjoint: bool) -> Index {
    let (indices, dynamics) = operands.split_at(operands.len() - statics.iter().filter(|&&it| it == DYNAMIC).count());
    let mut linear = 0_i64;
    for (&position, size) in indices.iter().zip(sizes(statics, dynamics, indices.len())?) {
        let position = index(position)?;
        if is_disjoint && size.is_some_and(|size| !(0..size).contains(&position)) {
            return None;
        }
        linear = linear.checked_mul(size.unwrap_or(0))?.checked_add(position)?;
    }
    Some(linear)
}
