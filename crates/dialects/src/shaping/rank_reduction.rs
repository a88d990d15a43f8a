use terrace_ir::SmallVec;

/// For each dimension of a slice's result, the dimension of its source.
pub type KeptDims = SmallVec<[usize; 4]>;

/// The dimensions of `full` that remain when some of size 1 are dropped to leave `rank` of them.
///
/// `agree(full_dim, reduced_dim)` tells whether one may stand for the other. Given a choice, the
/// outer dimensions are dropped.
pub fn kept_dims(full: &[i64], rank: usize, agree: impl Fn(usize, usize) -> bool) -> Option<KeptDims> {
    let mut kept = KeptDims::new();
    for dim in (0..full.len()).rev() {
        if kept.len() < rank && agree(dim, rank - 1 - kept.len()) {
            kept.push(dim);
        } else if full[dim] != 1 {
            return None;
        }
    }
    kept.reverse();
    (kept.len() == rank).then_some(kept)
}
