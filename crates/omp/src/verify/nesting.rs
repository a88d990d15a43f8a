//! Which constructs may be inside which.

use terrace_ir::{AttrClass, Op, Result, Traits, Verifier, bail, ensure};

use super::{check_composite, children, clauses, enclosing_construct};
use crate::fields::prop;
use crate::ops::{
    Barrier, Cancel, Distribute, LoopNest, Ordered, OrderedRegion, Parallel, Scan, Section, Sections, Simd, Target,
    Task, Taskloop, Teams, Terminator, Wsloop,
};
use crate::{Cancelled, ReductionModifier, ReductionModifierAttr, is_omp};

pub fn parallel(op: Op, v: &Verifier<'_>) -> Result {
    let inside = children(v, op);
    let Some(&shared) = inside.iter().find(|&&inner| v.is::<Distribute>(inner)) else {
        return check_composite(op, false, v);
    };
    check_composite(op, true, v)?;
    match inside
        .into_iter()
        .find(|&inner| inner != shared && is_omp(v, inner) && !v.kind(inner).has(Traits::Terminator))
    {
        Some(other) => bail!("is composite, so it cannot hold an '{}' beside its loop", v.kind(other)),
        None => Ok(()),
    }
}

pub fn teams(op: Teams, v: &Verifier<'_>) -> Result {
    let is_placed =
        enclosing_construct(v, op.id).is_none() || v.parent(op.id).is_some_and(|parent| v.is::<Target>(parent));
    ensure!(is_placed, "must be directly in an 'omp.target', or in no construct");
    if let Some(lower) = op.num_teams_lower {
        ensure!(
            op.num_teams_upper.map(|upper| v.ty(upper)) == Some(v.ty(lower)),
            "needs an upper bound of the type of its lower bound"
        );
    }
    clauses(op.id, v)
}

pub fn sections(op: Op, v: &Verifier<'_>) -> Result {
    let is_allowed = |inner| v.is::<Section>(inner) || v.is::<Terminator>(inner);
    ensure!(children(v, op).into_iter().all(is_allowed), "can hold only 'omp.section' ops");
    Ok(())
}

pub fn section(op: Section, v: &Verifier<'_>) -> Result {
    let wanted = v.region_of(op.id).map_or(0, |outer| v.entry_args(outer).len());
    ensure!(v.entry_args(op.body).len() >= wanted, "its region must take {wanted} arguments, as its parent's does");
    Ok(())
}

pub fn workdistribute(op: Op, v: &Verifier<'_>) -> Result {
    let inside = children(v, op);
    ensure!(
        inside.iter().filter(|&&inner| v.is::<Terminator>(inner)).count() == 1,
        "needs exactly one 'omp.terminator'"
    );
    let is_excluded = |inner| v.is::<Barrier>(inner) || v.is::<Parallel>(inner) || v.is::<Teams>(inner);
    ensure!(!v.walk(op).any(is_excluded), "cannot hold a barrier, a parallel region or teams");
    ensure!(v.parent(op).is_some_and(|parent| v.is::<Teams>(parent)), "must be directly in an 'omp.teams'");
    Ok(())
}

pub fn cancellation(op: Op, v: &Verifier<'_>) -> Result {
    let Some(kind) = prop(v, op, "cancel_directive").and_then(Cancelled::from_attr) else { return Ok(()) };
    let Some(nearest) = enclosing_construct(v, op) else { bail!("must be inside the construct that it cancels") };
    let outer = v.parent(nearest).unwrap_or(nearest);
    let is_placed = match kind {
        Cancelled::Parallel => v.is::<Parallel>(nearest),
        Cancelled::Loop => v.is::<Wsloop>(outer),
        Cancelled::Sections => v.is::<Sections>(outer),
        Cancelled::Taskgroup => v.is::<Task>(nearest) || v.is::<Taskloop>(outer),
    };
    ensure!(is_placed, "must be closely nested in a construct of the kind '{}'", kind.keyword());
    if v.is::<Cancel>(op) && matches!(kind, Cancelled::Loop | Cancelled::Sections) {
        for clause in ["nowait", "ordered"] {
            ensure!(prop(v, outer, clause).is_none(), "cannot cancel a construct that has '{clause}'");
        }
    }
    Ok(())
}

/// The wrapper of the nearest loop around `op`.
fn enclosing_wrapper(op: Op, v: &Verifier<'_>) -> Option<Op> {
    v.parent(v.ancestors(op).find(|&outer| v.is::<LoopNest>(outer))?)
}

pub fn ordered_region(op: OrderedRegion, v: &Verifier<'_>) -> Result {
    let Some(wrapper) = enclosing_wrapper(op.id, v).filter(|&wrapper| !v.is::<Simd>(wrapper)) else { return Ok(()) };
    let is_ordered = v.view::<Wsloop>(wrapper).is_some_and(|wrapper| wrapper.ordered == Some(0));
    ensure!(is_ordered, "its loop must be an 'omp.simd', or an 'omp.wsloop' with 'ordered(0)'");
    Ok(())
}

pub fn ordered(op: Ordered, v: &Verifier<'_>) -> Result {
    let wrapper = v.ancestors(op.id).find_map(|outer| v.view::<Wsloop>(outer));
    let Some(count) = wrapper.and_then(|wrapper| wrapper.ordered).filter(|&count| count > 0) else {
        bail!("must be in an 'omp.wsloop' whose 'ordered' gives a number of loops")
    };
    ensure!(op.doacross_num_loops == Some(count), "'doacross_num_loops' must be {count}, as in the loop's 'ordered'");
    Ok(())
}

pub fn scan(op: Scan, v: &Verifier<'_>) -> Result {
    ensure!(op.inclusive_vars.is_empty() != op.exclusive_vars.is_empty(), "needs either 'inclusive' or 'exclusive'");
    let modifier = |outer| prop(v, outer, "reduction_mod").and_then(ReductionModifierAttr::read);
    let is_scanned =
        |outer| (v.is::<Wsloop>(outer) || v.is::<Simd>(outer)) && modifier(outer) == Some(ReductionModifier::InScan);
    ensure!(v.ancestors(op.id).any(is_scanned), "must be in a loop that has an 'inscan' reduction");
    Ok(())
}
