//! For `--device`: `DO CONCURRENT` as an `scf.parallel` on memrefs, which a later step makes a kernel.
//!
//! The old loops stay, for arrays that are empty, are not allocated or have an unknown size.

use foldhash::HashSet;
use terrace_dialects::build::{Arithmetic, Flag};
use terrace_dialects::mixed::Mixed;
use terrace_dialects::{arith, memref, scf};
use terrace_ir::{Attr, Body, Builder, Diagnostic, Op, Point, Region, Scope, Severity, Value, Values};
use terrace_lower::support::Require;
use terrace_optimize::ORIGIN;

use super::{Copier, Copying, Liveness, is_number};
use crate::ops::{self as fir, DoLoop};
use crate::types;

const NAME: &str = "do concurrent";

/// Rewrites the outermost unordered loops of the function `ir`.
pub fn to_parallel_loops(ir: &mut Body, scope: Scope<'_>) {
    let is_unordered = |op| ir.view::<DoLoop>(op).is_some_and(|op| op.unordered);
    let roots: Vec<Op> =
        ir.walk(ir.root()).filter(|&op| is_unordered(op) && !ir.ancestors(op).skip(1).any(is_unordered)).collect();
    let mut liveness = Liveness::default();
    for root in roots {
        let (loc, before) = (ir.loc(root), ir.prev_op(root));
        let b = &mut Builder::new(ir, scope, Point::Before(root), loc);
        if let Err(reason) = replace(b, root, &mut liveness) {
            while let Some(op) = b.prev_op(root).filter(|&op| Some(op) != before) {
                b.erase_op(op);
            }
            if scope.options.remarks {
                let message = format!("'{NAME}' stays on the host: {reason}");
                scope.context.report(*Diagnostic::new(Severity::Remark, Some(loc), message));
            }
        }
    }
}

/// The scalars that `root` writes, if each iteration can have its own.
fn private_scalars(ir: &Body, root: Op, liveness: &mut Liveness) -> Copying<Vec<Value>> {
    let mut variables = Vec::new();
    for store in ir.walk(root).filter_map(|op| ir.view::<fir::Store>(op)) {
        let (address, ty) = (store.address, ir.ty(store.address));
        if types::is_volatile(ty) || !types::pointee(ty).is_some_and(is_number) {
            return Err(format!("it writes a '{ty}'"));
        }
        if ir.producer::<fir::ArrayCoor>(address).is_some() || variables.contains(&address) {
            continue;
        }
        let declare = ir.producer::<fir::Declare>(address).filter(|declare| ir.has_one_use(declare.memref));
        let is_local = ir.producer::<fir::Alloca>(declare.map_or(address, |declare| declare.memref)).is_some();
        let is_own = is_local && ir.users(address).all(|user| ir.contains(root, user));
        if !is_own && liveness.outlives_loops(ir, address) {
            return Err("it writes a scalar that is used outside it".to_owned());
        }
        variables.push(address);
    }
    Ok(variables)
}

/// `root`, and the unordered loops that are all that the one around them holds.
fn perfect_nest(ir: &Body, root: Op) -> Vec<DoLoop> {
    let inner = |outer: &DoLoop| {
        let block = scf::block(ir, outer.body);
        let inner: DoLoop = ir.view(ir.first_op(block)?).filter(|_| ir.ops(block).count() == 2)?;
        let is_invariant = ir.operands(inner.id).iter().all(|&bound| ir.is_defined_outside(bound, root));
        (inner.unordered && is_invariant && inner.results.is_empty()).then_some(inner)
    };
    std::iter::successors(ir.view(root), inner).collect()
}

fn trip_count(b: &mut Builder<'_>, [first, last, step]: [Mixed; 3]) -> Value {
    ((last - first + step) / step).to_value(b)
}

fn replace(b: &mut Builder<'_>, root: Op, liveness: &mut Liveness) -> Copying<()> {
    let (variables, nest) = (private_scalars(b, root, liveness)?, perfect_nest(b, root));
    if !b.results(root).is_empty() || nest.iter().any(|op| !op.reduced.is_empty()) {
        return Err("it has a reduction".to_owned());
    }
    let mark = arith::index(b, 0);
    let mark = b.def_op(mark).expect("the constant was just built");
    let mut copier = Copier { mark, variables, ..Copier::new(root) };
    let (zero, one) = (arith::index(b, 0), arith::index(b, 1));
    let ranges: Vec<[Mixed; 3]> =
        nest.iter().map(|op| [op.first, op.last, op.step].map(|bound| Mixed::Dynamic(bound).folded(b))).collect();
    let bounds: Vec<scf::Bounds> = ranges.iter().map(|&range| [zero, trip_count(b, range), one]).collect();
    let mut outcome = Ok(());
    let parallel = scf::build_parallel(b, &bounds, |b, positions| {
        for ((op, &[first, _, step]), &position) in nest.iter().zip(&ranges).zip(positions) {
            let index = (first + step * Mixed::Dynamic(position)).to_value(b);
            copier.varying.insert(index);
            copier.copies.insert(b.entry_args(op.body)[0], index);
        }
        outcome = copier.copy_block(b, nest[nest.len() - 1].body).map(drop);
    });
    outcome?;
    b.set_attr(parallel.id, ORIGIN, Some(Attr::string(NAME)));
    put_fastest_last(b, &parallel);

    let mut may_run = copier.is_aligned;
    let mut arrays = Vec::new();
    for &operand in b.walk(parallel.id).flat_map(|op| b.operands(op)) {
        if b.ty(operand).is_memref() && !arrays.contains(&operand) {
            arrays.push(operand);
        }
    }
    for array in arrays {
        let address = Mixed::Dynamic(memref::extract_aligned_pointer_as_index(b, array));
        let is_null = Flag::equal(b, address, 0);
        may_run = may_run.and_not(b, is_null);
        for dimension in 0..b.ty(array).rank().unwrap_or(0) {
            let size = memref::size_of(b, array, dimension);
            may_run = Flag::less(b, 0, size).and(b, may_run);
        }
    }
    let may_run = may_run.to_value(b);
    let choice = scf::build_if_else(b, may_run, &[], |_| [], |_| []);
    for (op, region) in [(parallel.id, choice.then_region), (root, choice.else_region)] {
        let end = scf::terminator(b, region);
        b.insert(op, Point::Before(end));
    }
    Ok(())
}

/// Neighbouring threads should store neighbouring elements, so the loop that gives the first subscript goes last.
fn put_fastest_last(ir: &mut Body, op: &scf::Parallel) {
    let mut positions = Values::from_slice(ir.entry_args(op.body));
    let store = ir.walk(op.id).find_map(|inner| ir.view::<memref::Store>(inner));
    let mut pending: Vec<Value> = store.and_then(|store| store.indices.last().copied()).into_iter().collect();
    for _ in 0..64 {
        let Some(value) = pending.pop() else { return };
        if let Some(fastest) = positions.iter().position(|&position| position == value) {
            let mut counts = Values::from_slice(&op.upper);
            positions[fastest..].rotate_left(1);
            counts[fastest..].rotate_left(1);
            ir.set_args(scf::block(ir, op.body), &positions);
            return ir.set_field(op.id, scf::Parallel::UPPER, &counts);
        }
        pending.extend(
            ir.def_op(value).filter(|&source| ir.contains(op.id, source)).map_or(&[][..], |source| ir.operands(source)),
        );
    }
}

/// The checks in `ops`, which a kernel goes without, and what only they need.
fn checks_in(ir: &Body, ops: &[Op]) -> HashSet<Op> {
    let mut checks = HashSet::default();
    for op in ops.iter().flat_map(|&op| ir.pre_order(op)).rev() {
        let is_unused = ir.results(op).iter().all(|&result| ir.users(result).all(|user| checks.contains(&user)));
        if ir.is::<Require>(op) || is_unused && ir.is_removable(op) {
            checks.insert(op);
        }
    }
    checks
}

impl Copier {
    /// Copies the ops of `region`, and returns the copies of what it gives.
    fn copy_block(&mut self, b: &mut Builder<'_>, region: Region) -> Copying<Values> {
        let ops: Vec<Op> = b.entry(region).into_iter().flat_map(|block| b.ops(block)).collect();
        let Some((&end, ops)) = ops.split_last() else { return Ok(Values::new()) };
        let checks = checks_in(b, ops);
        for &op in ops.iter().filter(|op| !checks.contains(op)) {
            b.loc = b.loc(op);
            let is_variable =
                |value| self.variables.contains(&value) || b.users(value).any(|it| b.is::<fir::Declare>(it));
            if let Some(choice) = b.view::<fir::If>(op) {
                self.copy_if(b, &choice)?;
            } else if let Some(inner) = b.view::<DoLoop>(op) {
                self.copy_sequential(b, &inner)?;
            } else if (b.is::<fir::Alloca>(op) || b.is::<fir::Declare>(op)) && is_variable(b.result(op)) {
                self.varying.insert(b.result(op));
            } else if b
                .view::<fir::Load>(op)
                .is_some_and(|it| self.variables.contains(&it.address) && !self.contents.contains_key(&it.address))
            {
                return Err("a scalar passes from one iteration to the next".to_owned());
            } else if b.regions(op).is_empty() {
                self.copy_op(b, op)?;
            } else {
                return Err(format!("it holds '{}'", b.kind(op)));
            }
        }
        Ok(Values::from_slice(b.operands(end)).into_iter().map(|value| self.value(b, value, 0)).collect())
    }

    fn written_in(&self, ir: &Body, op: Op) -> Vec<Value> {
        let is_written =
            |&variable: &Value| ir.users(variable).any(|user| ir.is::<fir::Store>(user) && ir.contains(op, user));
        self.variables.iter().copied().filter(is_written).collect()
    }

    /// Takes `copies` for the results of `op`, and then for the contents of `kept`. The other variables that `op`
    /// writes may hold nothing.
    fn leave(&mut self, ir: &Body, op: Op, kept: &[Value], copies: &[Value]) {
        let (results, contents) = copies.split_at(ir.results(op).len());
        self.varying.extend(copies);
        self.copies.extend(ir.results(op).iter().copied().zip(results.iter().copied()));
        for variable in self.written_in(ir, op) {
            self.contents.remove(&variable);
        }
        self.contents.extend(kept.iter().copied().zip(contents.iter().copied()));
    }

    fn copy_if(&mut self, b: &mut Builder<'_>, op: &fir::If) -> Copying<()> {
        let (condition, before) = (self.value(b, op.condition, 0), self.contents.clone());
        // The types of the results are known only once both branches are.
        let draft = scf::if_(b, condition, &[]);
        let mut ends = Vec::new();
        for (old, new) in [(op.then_region, draft.then_region), (op.else_region, draft.else_region)] {
            self.contents = before.clone();
            let values = b.fill(new, &[], |b, _| self.copy_block(b, old))?;
            ends.push((values, std::mem::take(&mut self.contents)));
        }
        let mut kept = self.written_in(b, op.id);
        kept.retain(|variable| ends.iter().all(|(_, contents)| contents.contains_key(variable)));
        let mut types = Vec::new();
        for ((mut values, contents), region) in ends.into_iter().zip([draft.then_region, draft.else_region]) {
            values.extend(kept.iter().map(|variable| contents[variable]));
            types = b.types(&values).to_vec();
            let block = scf::block(b, region);
            b.at(Point::End(block), |b| scf::yield_(b, &values));
        }
        let copy = scf::if_(b, condition, &types);
        b.move_blocks(draft.then_region, copy.then_region, None);
        b.move_blocks(draft.else_region, copy.else_region, None);
        b.erase_op(draft.id);
        self.contents = before;
        self.leave(b, op.id, &kept, &copy.results);
        Ok(())
    }

    fn copy_sequential(&mut self, b: &mut Builder<'_>, op: &DoLoop) -> Copying<()> {
        if op.final_value || !op.reduced.is_empty() {
            return Err("an inner loop has a reduction, or gives its index".to_owned());
        }
        let range = [op.first, op.last, op.step].map(|bound| Mixed::Dynamic(self.value(b, bound, 0)).folded(b));
        let bounds = [arith::index(b, 0), trip_count(b, range), arith::index(b, 1)];
        let mut carried = self.written_in(b, op.id);
        carried.retain(|variable| self.contents.contains_key(variable));
        let mut inits: Values = op.initial.iter().map(|&init| self.value(b, init, 0)).collect();
        inits.extend(carried.iter().map(|variable| self.contents[variable]));
        let (arguments, mut outcome) = (Values::from_slice(b.entry_args(op.body)), Ok(()));
        let copy = scf::build_for(b, bounds, &inits, |b, position, values| {
            let index = (range[0] + range[2] * Mixed::Dynamic(position)).to_value(b);
            self.varying.extend(values.iter().chain([&index]));
            self.copies.extend(arguments.iter().copied().zip([index].into_iter().chain(values.iter().copied())));
            self.contents.extend(carried.iter().copied().zip(values[op.initial.len()..].iter().copied()));
            match self.copy_block(b, op.body) {
                Ok(mut next) => {
                    next.extend(carried.iter().map(|variable| self.contents[variable]));
                    next
                }
                Err(reason) => {
                    outcome = Err(reason);
                    values.into()
                }
            }
        });
        self.leave(b, op.id, &carried, &copy.results);
        outcome
    }
}
