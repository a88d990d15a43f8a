//! Putting the outer loops of a kernel in an `scf.parallel`.

use terrace_dialects::build::{Flag, Formula};
use terrace_dialects::mixed::Mixed;
use terrace_dialects::scf;
use terrace_ir::{Builder, Values};

use super::nest::{Nest, loop_nest};
use crate::partition::{PARTS_PER_THREAD, Partition, Piece};

/// How a kernel may use threads.
#[derive(Clone, Copy)]
pub struct Threading {
    pub threads: i64,
    /// Fewer iterations than this are done before another thread could start on them.
    pub least_work: i64,
}

impl Threading {
    /// Whether `nest` has a parallel loop, and may have enough iterations for threads to pay.
    pub fn may_share(self, nest: &Nest<'_>) -> bool {
        let work = nest.extents.iter().try_fold(1_i64, |work, extent| work.checked_mul(extent.as_static()?));
        self.threads > 1 && !nest.parallel_loops().is_empty() && work.is_none_or(|work| work >= self.least_work)
    }

    /// Builds the `outer` loops of `nest`, in an `scf.parallel` if that may pay. `body` does a piece of the other loops.
    pub fn share(
        self,
        b: &mut Builder<'_>,
        nest: &Nest<'_>,
        outer: &[usize],
        body: impl Fn(&mut Builder<'_>, &[Mixed], Piece),
    ) {
        let mut ivs = vec![Mixed::ZERO; nest.extents.len()];
        let iteration = |b: &mut Builder<'_>, ivs: &[Mixed], piece| {
            body(b, ivs, piece);
            Values::new()
        };
        if !self.may_share(nest) {
            let loops = nest.whole(outer.iter().copied());
            loop_nest(b, &ivs, &loops, &[], &|b, ivs, _| iteration(b, ivs, Piece::WHOLE));
            return;
        }
        let is_large = Flag::at_most(b, self.least_work, Formula::product(nest.extents.iter().copied()));
        let most_parts = is_large.choose(b, self.threads * PARTS_PER_THREAD, 1);
        let extents = outer.iter().map(|&along| nest.extents[along]).collect();
        let partition = Partition::new(b, extents, Mixed::Static(self.threads), most_parts);
        let bounds = [Mixed::ZERO, partition.parts, Mixed::ONE].map(|bound| bound.to_value(b));
        scf::build_parallel(b, &[bounds], |b, part| {
            partition.for_part(b, Mixed::Dynamic(part[0]), &[], |b, own, piece, _| {
                for (&along, &iv) in outer.iter().zip(own) {
                    ivs[along] = iv;
                }
                iteration(b, &ivs, piece)
            });
        });
    }
}
