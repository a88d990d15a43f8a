//! `buffer-deallocation-simplification`: what is known of aliases saves tests at run time.

use std::sync::Arc;

use terrace_dialects::arith;
use terrace_dialects::bufferization::{self, Dealloc};
use terrace_ir::{Body, Scope, Type, Value, Values, View};
use terrace_rewrite::{Canonicalize, Greedy, PatternSet, Rewriter, Rewritten};

use super::aliases::Aliases;

type Simplify = fn(&Dealloc, &Aliases, &mut Rewriter<'_>) -> Option<Rewritten>;

const PATTERNS: [Simplify; 4] = [drop_retained_memrefs, drop_unrelated_retained, split_unrelated, drop_surely_owned];

pub fn simplify(ir: &mut Body, scope: Scope<'_>) {
    let (aliases, mut patterns) = (Arc::new(Aliases::of(ir)), PatternSet::default());
    for pattern in PATTERNS {
        let aliases = Arc::clone(&aliases);
        patterns.add_closure("by aliases", Dealloc::KIND, move |op, rw| pattern(&rw.view(op)?, &aliases, rw));
    }
    let canonical = bufferization::DIALECT.interface::<Canonicalize>().into_iter().flat_map(|lists| lists.0);
    for pattern in canonical.copied().flatten().filter(|pattern| pattern.kind == Dealloc::KIND) {
        patterns.add_closure(pattern.name, pattern.kind, pattern.apply);
    }
    Greedy::default().apply(ir, scope, &patterns);
}

fn may_alias_any(ir: &Body, aliases: &Aliases, memref: Value, others: impl IntoIterator<Item = Value>) -> bool {
    others.into_iter().any(|other| aliases.are_same(ir, memref, other) != Some(false))
}

/// Leaves `op` with the memrefs at the positions that `is_kept` holds for.
fn keep(op: &Dealloc, rw: &mut Rewriter<'_>, is_kept: impl Fn(usize) -> bool) -> Rewritten {
    let kept = |list: &[Value]| (0..list.len()).filter(|&at| is_kept(at)).map(|at| list[at]).collect::<Values>();
    rw.set_field(op.id, Dealloc::MEMREFS, &kept(&op.memrefs));
    rw.set_field(op.id, Dealloc::CONDITIONS, &kept(&op.conditions));
    rw.edited()
}

/// A memref that is surely retained is not freed, and only hands its ownership on.
fn drop_retained_memrefs(op: &Dealloc, aliases: &Aliases, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let mut dropped = Vec::new();
    for (position, (&memref, &condition)) in op.memrefs.iter().zip(&op.conditions).enumerate() {
        let same: Option<Vec<bool>> = op.retained.iter().map(|&it| aliases.are_same(rw, it, memref)).collect();
        let Some(same) = same.filter(|same| same.contains(&true)) else { continue };
        rw.point = rw.after(op.id);
        for (&result, _) in op.results.iter().zip(same).filter(|pair| pair.1) {
            let either = arith::ori(rw, result, condition);
            let own = rw.def_op(either);
            rw.replace_uses_if(result, either, |_, site| Some(site.op) != own);
        }
        dropped.push(position);
    }
    (!dropped.is_empty()).then(|| keep(op, rw, |position| !dropped.contains(&position)))
}

fn drop_unrelated_retained(op: &Dealloc, aliases: &Aliases, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let is_related: Vec<bool> =
        op.retained.iter().map(|&it| may_alias_any(rw, aliases, it, op.memrefs.clone())).collect();
    is_related.contains(&false).then_some(())?;
    let unowned: Vec<Option<Value>> =
        is_related.iter().map(|&it| (!it).then(|| arith::number(rw, Type::I1, 0))).collect();
    let retained: Values = op.retained.iter().zip(&is_related).filter(|pair| *pair.1).map(|pair| *pair.0).collect();
    let mut owned = Dealloc::of(rw, &op.memrefs, &op.conditions, &retained).results.into_iter();
    let results: Values = unowned.into_iter().filter_map(|it| it.or_else(|| owned.next())).collect();
    Some(rw.replace(op.id, results))
}

/// A memref that aliases no other is freed on its own.
fn split_unrelated(op: &Dealloc, aliases: &Aliases, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let count = Some(op.memrefs.len()).filter(|&count| count > 1)?;
    let others = |position| (0..count).filter(move |&other| other != position).map(|other| op.memrefs[other]);
    let (rest, alone): (Vec<usize>, Vec<usize>) =
        (0..count).partition(|&at| may_alias_any(rw, aliases, op.memrefs[at], others(at)));
    alone.first()?;
    let parts: Vec<Dealloc> =
        alone.iter().map(|&at| Dealloc::of(rw, &[op.memrefs[at]], &[op.conditions[at]], &op.retained)).collect();
    let (memrefs, conditions): (Values, Values) = rest.iter().map(|&at| (op.memrefs[at], op.conditions[at])).unzip();
    let mut results = Dealloc::of(rw, &memrefs, &conditions, &op.retained).results;
    for part in parts {
        for (result, more) in results.iter_mut().zip(part.results) {
            *result = arith::ori(rw, *result, more);
        }
    }
    Some(rw.replace(op.id, results))
}

/// If each retained memref is one that is surely owned, the results are true and those memrefs are not freed.
fn drop_surely_owned(op: &Dealloc, aliases: &Aliases, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let owns = |at: usize, retained: Value| {
        rw.constant_i64(op.conditions[at]) == Some(-1) && aliases.are_same(rw, retained, op.memrefs[at]) == Some(true)
    };
    let positions = || 0..op.memrefs.len();
    let owners: Vec<usize> =
        op.retained.iter().map(|&it| positions().find(|&at| owns(at, it))).collect::<Option<_>>()?;
    let dropped: Vec<usize> = positions().filter(|&at| op.retained.iter().any(|&it| owns(at, it))).collect();
    dropped.first()?;
    op.results.iter().zip(owners).for_each(|(&result, at)| rw.replace_all_uses(result, op.conditions[at]));
    Some(keep(op, rw, |position| !dropped.contains(&position)))
}
