//! `sccp`: sparse conditional constant propagation, within functions and through the calls of private ones.

pub mod branches;
mod solver;

use foldhash::{HashMap, HashSet};
use terrace_ir::{
    Attr, AttrKind, Block, Body, Builder, IdMap, Loc, Name, Op, Result, Scope, Traits, Value, Values, Visibility,
    function,
};
use terrace_rewrite::{Pass, PassInfo};

use solver::{Event, Lattice, Solver, callee};

pub static PASS: PassInfo = PassInfo::new("sccp", "Propagate constants through branches and calls", |_, _| {
    Ok(Pass::new(|ir, scope| propagate(ir, scope, true)))
});

/// The root, or a function directly in it.
struct Unit<'a> {
    ir: &'a Body,
    solver: Solver,
    /// What it has returned so far.
    results: Vec<Lattice>,
    /// The live calls of it, each with its unit.
    callers: HashSet<(usize, Op)>,
}

/// Adds the symbols that `ir` names other than by calling them. With `counts_calls`, it adds those too.
fn collect_taken(ir: &Body, counts_calls: bool, taken: &mut HashSet<Name>, seen: &mut HashSet<Attr>) {
    for op in ir.walk(ir.root()) {
        let called = callee(ir, op).filter(|_| !counts_calls).map(Attr::symbol);
        let mut pending: Vec<Attr> = ir.props(op).iter().flatten().copied().filter(|&it| Some(it) != called).collect();
        pending.extend(ir.attrs(op).entries().iter().map(|entry| entry.1));
        while let Some(attr) = pending.pop() {
            if let AttrKind::Symbol { root, .. } = *attr.kind() {
                taken.insert(root);
            }
            attr.kind().for_each_child(|child| pending.extend(Some(child).filter(|&child| seen.insert(child))));
        }
        if let Some(inner) = ir.inner(op).filter(|inner| !inner.kind(inner.root()).has(Traits::SymbolTable)) {
            collect_taken(inner, counts_calls || !ir.kind(op).has(Traits::Function), taken, seen);
        }
    }
}

/// Whether every call of a function is in the module, and passes its arguments as they are.
fn is_closed(function: &Body, hides_nested: bool) -> bool {
    let (root, visibility) = (function.root(), function.visibility(function.root()));
    let attrs = function.attr(root, function::ARG_ATTRS).and_then(Attr::as_array).unwrap_or_default();
    let copies =
        attrs.iter().filter_map(|&it| terrace_ir::Dictionary::from_attr(it)).any(|it| it.get("llvm.byval").is_some());
    !copies && (visibility == Visibility::Private || (visibility == Visibility::Nested && hides_nested))
}

/// What is known of the values of `ir`, and then of each of `functions`.
fn solve(ir: &Body, scope: Scope<'_>, functions: &[Op], hides_nested: bool) -> Vec<IdMap<Value, Lattice>> {
    let mut taken = HashSet::default();
    collect_taken(ir, false, &mut taken, &mut HashSet::default());
    let bodies = [ir].into_iter().chain(functions.iter().filter_map(|&stub| ir.inner(stub)));
    let mut units: Vec<Unit<'_>> = bodies
        .map(|ir| Unit { ir, solver: Solver::default(), results: Vec::new(), callers: HashSet::default() })
        .collect();
    let mut by_name = HashMap::default();
    for (index, unit) in units.iter_mut().enumerate() {
        let root = unit.ir.root();
        let name = unit.ir.symbol_name(root).filter(|_| index > 0);
        // The linker may replace a function of the llvm dialect that is not private.
        let is_replaceable = unit.ir.attr(root, "linkage").is_some() && unit.ir.visibility(root) == Visibility::Public;
        by_name.extend(name.filter(|_| unit.ir.has_contents(root) && !is_replaceable).map(|name| (name, index)));
        if name.is_none_or(|name| taken.contains(&name) || !is_closed(unit.ir, hides_nested)) {
            unit.solver.enter_all(unit.ir, root);
        }
    }
    let mut pending: Vec<usize> = (0..units.len()).rev().collect();
    while let Some(index) = pending.pop() {
        let Unit { ir: body, solver, .. } = &mut units[index];
        solver.run(body, scope);
        for event in std::mem::take(&mut solver.events) {
            match event {
                Event::Call(op, name, arguments) => {
                    call(&mut units, (index, op), by_name.get(&name).copied(), &arguments, &mut pending)
                }
                Event::Return(values) => give_back(&mut units, index, &values, &mut pending),
            }
        }
    }
    units.into_iter().map(|unit| unit.solver.values).collect()
}

/// Lets `lattices` reach `values`, which vary if the two do not pair up.
fn deliver(unit: &mut Unit<'_>, values: &[Value], lattices: &[Lattice]) {
    if values.len() != lattices.len() {
        return unit.solver.vary(unit.ir, values);
    }
    values.iter().zip(lattices).for_each(|(&value, &lattice)| unit.solver.join(unit.ir, value, lattice));
}

fn call(
    units: &mut [Unit<'_>],
    site: (usize, Op),
    target: Option<usize>,
    arguments: &[Lattice],
    pending: &mut Vec<usize>,
) {
    let results = units[site.0].ir.results(site.1);
    pending.push(site.0);
    let Some(target) = target else { return deliver(&mut units[site.0], results, &[]) };
    let unit = &mut units[target];
    if let Some(entry) = unit.ir.entry(unit.ir.regions(unit.ir.root())[0]) {
        deliver(unit, unit.ir.args(entry), arguments);
        unit.solver.reach(unit.ir, entry);
    }
    unit.callers.insert(site);
    pending.push(target);
    let returned = unit.results.clone();
    if !returned.is_empty() {
        deliver(&mut units[site.0], results, &returned);
    }
}

fn give_back(units: &mut [Unit<'_>], index: usize, values: &[Lattice], pending: &mut Vec<usize>) {
    let unit = &mut units[index];
    let count = function::signature(unit.ir, unit.ir.root()).map_or(0, |ty| ty.results.len());
    unit.results.resize(count, Lattice::Unreached);
    let mut has_changed = false;
    for (position, result) in unit.results.iter_mut().enumerate() {
        has_changed |= result.join(if values.len() == count { values[position] } else { Lattice::Varying });
    }
    if !has_changed {
        return;
    }
    // Sorted, since the first to reach a value gives it its dialect.
    let (returned, mut callers) = (unit.results.clone(), Vec::from_iter(unit.callers.iter().copied()));
    callers.sort_by_key(|site| site.0);
    for (caller, op) in callers {
        let results = units[caller].ir.results(op);
        deliver(&mut units[caller], results, &returned);
        pending.push(caller);
    }
}

fn propagate(ir: &mut Body, scope: Scope<'_>, is_top: bool) -> Result {
    let root = ir.root();
    let is_own_function = |&stub: &Op| {
        ir.kind(stub).has(Traits::Function) && ir.parent(stub) == Some(root) && ir.kind(root).has(Traits::SymbolTable)
    };
    let (functions, others): (Vec<Op>, Vec<Op>) = ir.stubs().into_iter().partition(is_own_function);
    let hides_nested = is_top && scope.parent(ir, root).is_none();
    let mut solved = solve(ir, scope, &functions, hides_nested).into_iter();
    let own = solved.next().unwrap_or_default();
    let by_name: HashMap<Option<Name>, _> = functions.iter().map(|&stub| ir.symbol_name(stub)).zip(solved).collect();
    ir.edit_bodies(scope, &functions, |inner, scope| {
        rewrite(inner, scope, &by_name[&inner.symbol_name(inner.root())]);
        inner.edit_bodies(scope, &inner.stubs(), |nested, scope| propagate(nested, scope, false))
    })?;
    ir.edit_bodies(scope, &others, |nested, scope| propagate(nested, scope, false))?;
    rewrite(ir, scope, &own);
    Ok(())
}

/// Replaces each constant value with an op at the start of its isolated region, in upstream's order.
fn rewrite(ir: &mut Body, scope: Scope<'_>, values: &IdMap<Value, Lattice>) {
    let blocks_in = |ir: &Body, op: Op, home: Option<Block>| -> Vec<(Block, Block)> {
        let home = home.filter(|_| !ir.kind(op).might_have(Traits::IsolatedFromAbove));
        let mut blocks = Vec::new();
        for &region in ir.regions(op) {
            let start = blocks.len();
            blocks.extend(ir.blocks(region).filter_map(|block| Some((block, home.or(ir.entry(region))?))));
            blocks[start..].reverse();
        }
        blocks
    };
    let (mut pending, mut built) = (blocks_in(ir, ir.root(), None), HashMap::default());
    let mut replace = |ir: &mut Body, home: Block, value: Value| {
        let Lattice::Constant(attr, dialect) = values.get(value) else { return false };
        let (ty, start) = (ir.ty(value), ir.start_of(home));
        let build = || (dialect.materialize)(&mut Builder::new(ir, scope, start, Loc::UNKNOWN), attr, ty);
        let Some(constant) = *built.entry((home, dialect.name, attr, ty)).or_insert_with(build) else { return false };
        ir.replace_all_uses(value, constant);
        true
    };
    while let Some((block, home)) = pending.pop() {
        for op in ir.ops(block).collect::<Vec<_>>() {
            let results = Values::from_slice(ir.results(op));
            let replaced = results.iter().filter(|&&result| replace(ir, home, result)).count();
            if !results.is_empty() && replaced == results.len() && ir.is_dead(op) {
                ir.erase_op(op);
            } else {
                pending.extend(blocks_in(ir, op, Some(home)));
            }
        }
        Values::from_slice(ir.args(block)).into_iter().for_each(|argument| _ = replace(ir, home, argument));
    }
}
