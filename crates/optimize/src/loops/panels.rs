//! Splitting an elimination into panels, as blocked LU and Cholesky factorisations do.
//!
//! The outermost loop is cut into blocks. An inner loop that starts at its induction variable is split where the block
//! ends. The updates beyond that in every direction can often wait until the end of the block, and are then a product.

use super::linear::{Linear, Variable};
use super::nest::{Loop, Nest, Statement, Storage, Symbol};

/// The iterations of the outermost loop in a panel, and so the terms of each product.
pub const WIDTH: i64 = 32;

/// Each split doubles the statements.
const MOST_STATEMENTS: usize = 6;

/// The constant `c`, if the loop `id` runs from `k + c` to a fixed end, where `k` is the outermost induction variable.
fn offset(nest: &Nest, id: usize) -> Option<i64> {
    let Loop { lower, upper, .. } = &nest.loops[id];
    (lower.clone() - Variable::Loop(0)).as_constant().filter(|&offset| offset >= 0 && upper.loops().next().is_none())
}

/// The nest for one block. Its last two symbols are where that starts and ends, and its assumptions are new ones.
pub fn split(nest: &Nest) -> Option<Nest> {
    let is_update = |statement: &Statement| {
        statement.loops.len() == 3
            && statement.loops[1..].iter().all(|&id| offset(nest, id).is_some())
            && !statement.target.moves_with(0)
    };
    if !nest.statements.iter().any(is_update)
        || nest.statements.len() > MOST_STATEMENTS
        || nest.statements.iter().any(|statement| statement.loops.len() > 3)
        || nest.arrays.iter().any(|array| matches!(array.storage, Storage::Carried(_)))
        || nest.likely_trips(0) < 2 * WIDTH
    {
        return None;
    }
    let mut block = Nest { symbols: nest.symbols.clone(), arrays: nest.arrays.clone(), ..Nest::default() };
    let [lower, upper] = [(); 2].map(|()| block.symbol(Symbol::Free(block.symbols.len())));
    block.loops.push(Loop { op: nest.loops[0].op, lower, upper });
    copy(nest, &mut block, &nest.statements, &[(0, 0)]);
    Some(block)
}

/// Adds `statements` to `block`. `path` has the old and the new number of each loop that is open.
fn copy(nest: &Nest, block: &mut Nest, statements: &[Statement], path: &[(usize, usize)]) {
    let renamed = |linear: &Linear| {
        let new = |old| path.iter().find(|pair| pair.0 == old).map_or(old, |pair| pair.1);
        let term = |&(variable, factor): &(Variable, i64)| match variable {
            Variable::Loop(old) => Linear::from(Variable::Loop(new(old))) * factor,
            Variable::Symbol(_) => Linear::from(variable) * factor,
        };
        linear.terms.iter().map(term).fold(Linear::from(linear.constant), |sum, term| sum + term)
    };
    for run in statements.chunk_by(|x, y| x.loops.get(path.len()) == y.loops.get(path.len())) {
        let Some(&id) = run[0].loops.get(path.len()) else {
            for mut statement in run.iter().cloned() {
                statement.loops = path.iter().map(|pair| pair.1).collect();
                let accesses = statement.reads.iter_mut().map(|read| &mut read.1).chain([&mut statement.target]);
                let subscripts = accesses.flat_map(|access| &mut access.subscripts);
                for linear in subscripts.chain(statement.indices.iter_mut().map(|index| &mut index.1)) {
                    *linear = renamed(linear);
                }
                block.statements.push(statement);
            }
            continue;
        };
        let Loop { op, lower, upper } = &nest.loops[id];
        let mut edges = vec![renamed(lower), renamed(upper)];
        if let Some(beyond) = offset(nest, id).map(|offset| (offset - 1).max(0)) {
            edges.insert(1, block.loops[0].upper.clone() + beyond);
            block.assumptions.push(upper.clone() - &nest.loops[0].upper - beyond);
        }
        for bounds in edges.windows(2) {
            block.loops.push(Loop { op: *op, lower: bounds[0].clone(), upper: bounds[1].clone() });
            copy(nest, block, run, &[path, &[(id, block.loops.len() - 1)]].concat());
        }
    }
}
