//! What becomes of `tensor.empty`.

use terrace_dialects::bufferization::{AllocTensor, MaterializeInDestination, ToTensor};
use terrace_dialects::linalg::CopyOp;
use terrace_dialects::shaping::{DestinationStyle, Window};
use terrace_dialects::tensor::{self, Cast, Empty, ExtractSlice, InsertSlice, ParallelInsertSlice};
use terrace_ir::{Body, Builder, Definition, Dominance, Op, Point, Scope, Use, Value, Values};
use terrace_rewrite::analysis::flow;
use terrace_rewrite::{Greedy, PatternSet, Rewriter, Rewritten, Structure, patterns};

pub fn to_allocations(ir: &mut Body, scope: Scope<'_>) {
    fn allocate(op: Empty, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
        let ty = rw.ty(op.result);
        let allocation = AllocTensor::build(rw, &op.sizes, None, None, None, ty);
        Some(rw.replace(op, allocation.result))
    }
    Greedy::AS_UPSTREAM.apply(ir, scope, &PatternSet::new(&[patterns![allocate]]));
}

/// An op that writes its first operand into all of its second, or into a window of it.
struct Insertion {
    op: Op,
    window: Option<Window>,
}

impl Insertion {
    fn of(ir: &Body, op: Op) -> Option<Insertion> {
        let window = ir
            .view::<InsertSlice>(op)
            .map(|it| it.window())
            .or_else(|| Some(ir.view::<ParallelInsertSlice>(op)?.window()));
        // The memory of a memref may be read as a tensor only if nothing else reaches it.
        let materializes =
            ir.view::<MaterializeInDestination>(op).is_some_and(|it| it.restrict || ir.ty(it.dest).is_tensor());
        let copies = ir.is::<CopyOp>(op) && ir.operands(op).iter().all(|&operand| ir.ty(operand).is_tensor());
        (window.is_some() || materializes || copies).then_some(Insertion { op, window })
    }

    /// Builds the part of the destination that the op writes.
    fn place(&self, b: &mut Builder<'_>) -> Value {
        let (ty, dest) = (b.ty(b.operands(self.op)[0]), b.operands(self.op)[1]);
        if let Some(window) = &self.window {
            return ExtractSlice::with_window(b, dest, window, ty).result;
        }
        if b.ty(dest).is_tensor() {
            return dest;
        }
        // Only one tensor may be made of the memref.
        b.set_prop(self.op, MaterializeInDestination::RESTRICT, None);
        let ty = terrace_ir::Type::tensor(b.ty(dest).shape().unwrap_or_default(), ty.element_or_self());
        ToTensor::build(b, dest, true, true, ty).result
    }
}

/// The uses of empty tensors that the source of `op` is computed in place from.
fn empty_uses(ir: &Body, op: Op) -> Vec<Use> {
    let (mut pending, mut found, mut seen) =
        (vec![(Use { op, index: 0 }, ir.root())], Vec::new(), foldhash::HashSet::default());
    // Each use comes with the innermost choice that it was reached through.
    while let Some((site, choice)) = pending.pop() {
        let value = ir.operands(site.op)[site.index];
        let Definition::Result(producer, position) = ir.definition(value) else { continue };
        if !seen.insert(value) {
            continue;
        }
        if ir.is::<Empty>(producer) {
            let is_sure = [value, ir.operands(op)[0]].iter().all(|&it| ir.ty(it).has_static_shape());
            // What is computed before a choice may have another dynamic size than the arm that is taken.
            found.extend(Some(site).filter(|_| choice == ir.root() || is_sure || ir.contains(choice, site.op)));
        } else if ir.is::<Cast>(producer) {
            pending.push((Use { op: producer, index: 0 }, choice));
        } else if let Some(inits) =
            DestinationStyle::inits(ir, producer).filter(|it| it.len() == ir.results(producer).len())
        {
            pending.push((Use { op: producer, index: inits.start + position }, choice));
        } else if flow::structure(ir, producer) == Some(Structure::Choice) {
            let yields = ir.regions(producer).iter().filter_map(|&region| ir.terminator(ir.last_block(region)?));
            pending.extend(
                yields
                    .filter(|&op| flow::yields_to(ir, op).is_some())
                    .map(|op| (Use { op, index: position }, producer)),
            );
        }
    }
    found
}

/// An op before which all of `needed` are defined, and that is `user` or comes before it.
fn meeting_point(ir: &Body, dominance: &mut Dominance, empty: Op, user: Op, needed: &[Value]) -> Option<Op> {
    let after =
        |&value: &Value| ir.def_op(value).map_or_else(|| ir.first_op(ir.def_block(value)?), |op| ir.next_op(op));
    [empty].into_iter().chain(needed.iter().filter_map(after)).find(|&candidate| {
        let precedes = ir.contains(candidate, user) || candidate == user || dominance.op_dominates(ir, candidate, user);
        precedes && needed.iter().all(|&value| dominance.value_dominates(ir, value, candidate))
    })
}

/// Moves the definitions of `needed` before `user`, if they are plain ops of its block that do not depend on it.
fn define_before(ir: &mut Body, dominance: &mut Dominance, user: Op, needed: &[Value]) -> Option<Op> {
    let (mut pending, mut moved) = (needed.to_vec(), Vec::new());
    while let Some(value) = pending.pop() {
        if !dominance.value_dominates(ir, value, user) && ir.def_op(value).is_none_or(|op| !moved.contains(&op)) {
            let op = ir.def_op(value)?;
            let is_closed =
                ir.walk(op).skip(1).flat_map(|it| ir.operands(it)).all(|&it| !ir.is_defined_outside(it, op));
            (op != user && ir.block_of(op) == ir.block_of(user) && is_closed && ir.is_effect_free(op)).then_some(())?;
            moved.push(op);
            pending.extend(ir.operands(op));
        }
    }
    moved.sort_by(|&a, &b| ir.comes_before(b, a).cmp(&ir.comes_before(a, b)));
    moved.into_iter().for_each(|op| ir.insert(op, Point::Before(user)));
    Some(user)
}

pub fn eliminate(ir: &mut Body, scope: Scope<'_>) {
    let (b, mut dominance) = (&mut crate::builder(ir, scope), Dominance::default());
    for op in b.post_order(b.root()) {
        for site in Insertion::of(b, op).map_or(Vec::new(), |_| empty_uses(b, op)) {
            let (empty, needed) = (b.operands(site.op)[site.index], Values::from_slice(&b.operands(op)[1..]));
            let (ty, Some(insertion)) = (b.ty(empty), Insertion::of(b, op)) else { break };
            let shapes = [b.operands(op)[0], needed[0]].map(|it| b.ty(it).shape());
            let fits =
                |shape: Option<&[i64]>| shape.zip(ty.shape()).is_some_and(|(a, b)| terrace_ir::shapes_compatible(a, b));
            if !fits(shapes[usize::from(insertion.window.is_none())])
                || b.ty(needed[0]).element() != ty.element()
                || needed[0] == empty
            {
                continue;
            }
            let point = b.def_op(empty).and_then(|it| meeting_point(b, &mut dominance, it, site.op, &needed));
            let Some(point) = point.or_else(|| define_before(b, &mut dominance, site.op, &needed)) else { continue };
            b.go_before(point);
            b.loc = b.value_loc(empty);
            let place = insertion.place(b);
            let place = tensor::cast_if_needed(b, place, ty);
            b.set_operand(site.op, site.index, place);
        }
    }
}
