//! `--convert-vector-to-scf`: transfers and prints as loops over the leading dimensions of their vectors.

mod buffered;
mod elements;
mod permutations;
mod print;
mod rows;
mod unrolled;

use terrace_dialects::vector::{TransferRead, TransferWrite};
use terrace_ir::{Body, Context, IdMap, Result, View};
use terrace_rewrite::{Greedy, Pass, PassInfo, PassOption, PassOptions, PatternSet, on_each_body};

const UNROLL: PassOption = PassOption::new("full-unroll", "false", "Unroll the loops over transfers");
const RANK: PassOption = PassOption::new("target-rank", "1", "The rank of the transfers that are left");
const TENSORS: PassOption = PassOption::new("lower-tensors", "false", "Also lower transfers on tensors");
const SCALABLE: PassOption =
    PassOption::new("lower-scalable", "false", "Also lower writes of transposed scalable vectors");

pub(super) static PASS: PassInfo = PassInfo {
    options: &[UNROLL, RANK, TENSORS, SCALABLE],
    ..PassInfo::new("convert-vector-to-scf", "Turn transfers and prints of vectors into loops", create)
};

/// The limit on sweeps of the greedy driver. Each dimension of a vector takes one.
const MOST_SWEEPS: usize = 64;

/// Which transfers to take apart.
#[derive(Clone, Copy)]
struct Selection {
    rank: usize,
    tensors: bool,
}

fn create(options: &PassOptions, _: &Context) -> Result<Pass> {
    let selection = Selection { rank: options.number(RANK.name)?, tensors: options.flag(TENSORS.name)? };
    let (unrolls, is_scalable) = (options.flag(UNROLL.name)?, options.flag(SCALABLE.name)?);
    let preparations = PatternSet::new(&[permutations::PATTERNS]);
    let mut patterns = PatternSet::new(&[print::PATTERNS]);
    for kind in [TransferRead::KIND, TransferWrite::KIND] {
        patterns.add_closure("transfer_to_scf", kind, move |op, rw| {
            let mark = rw.ops_made();
            let mut done =
                if unrolls { unrolled::unroll(op, rw, selection) } else { buffered::rewrite(op, rw, selection) };
            if done.is_none()
                && is_scalable
                && let Some(write) = rw.view(op)
            {
                done = elements::write_transposed(write, rw, selection);
            }
            if done.is_none() && selection.rank == 1 {
                done = elements::by_elements(op, rw);
            }
            if done.is_some() {
                postpone_nested(rw, mark);
            }
            done
        });
    }
    Ok(on_each_body(move |ir, scope| {
        Greedy::AS_UPSTREAM.apply(ir, scope, &preparations);
        Greedy { max_iterations: MOST_SWEEPS, ..Greedy::AS_UPSTREAM }.apply(ir, scope, &patterns);
        Ok(())
    }))
}

/// Leaves what is inside the ops made since `mark` to the next sweep. Upstream does not notice those
/// ops until then, and that decides the order of the constants.
fn postpone_nested(ir: &mut Body, mark: usize) {
    let (mut is_new, mut touched) = (IdMap::default(), Vec::new());
    for op in ir.ops_made_since(mark) {
        is_new.set(op, true);
    }
    ir.drain_journal(&mut touched);
    touched.retain(|&op| !ir.is_erased(op) && !ir.parent(op).is_some_and(|parent| is_new.get(parent)));
    // Setting its attributes puts an op back in the journal.
    for op in touched {
        ir.set_attrs(op, ir.attrs(op));
    }
}
