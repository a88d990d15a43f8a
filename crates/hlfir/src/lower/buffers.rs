//! Giving memory to the expressions that were not fused, and lowering all ops that read or write whole entities.
//!
//! Ops are taken in order, so each finds variables where its operands were expressions.

use terrace_dialects::build::Flag;
use terrace_dialects::mixed::Mixed;
use terrace_fir::attrs::LowerBounds;
use terrace_fir::ops as fir;
use terrace_fir::types as fir_types;
use terrace_ir::{Block, Body, Builder, Diagnostic, Name, Op, Read, Result, Value, Values};

use super::analysis::Analysis;
use super::build::runtime::{self, Argument, described};
use super::build::temporary::{self, Layout, Temporary};
use super::build::{control, entity};
use super::elements::{self, Order};
use super::{Function, assign, fusion, intrinsics, strings};
use crate::ops::{self as hlfir, *};
use crate::types;

/// Where the value of an expression is.
#[derive(Clone, Copy)]
pub enum Buffer {
    /// In memory that ends with the expression.
    Own(Temporary),
    /// In a variable that nothing writes meanwhile.
    Borrowed(Value),
}

pub fn lower_regions(b: &mut Builder<'_>, function: &Function<'_>, op: Op) -> Result {
    for region in b.regions(op).to_vec() {
        let blocks = if b.has_one_block(region) { b.blocks(region).collect() } else { b.reverse_post_order(region) };
        for block in blocks {
            lower_block(b, function, block)?;
        }
    }
    Ok(())
}

fn lower_block(b: &mut Builder<'_>, function: &Function<'_>, block: Block) -> Result {
    let mut next = b.first_op(block);
    while let Some(op) = next {
        let before = b.prev_op(op);
        b.go_before(op);
        if *b.kind(op).dialect() == DIALECT && lower(b, function, op)? {
            // What took the place of the op may need lowering itself.
            next = before.map_or(b.first_op(block), |before| b.next_op(before));
        } else {
            lower_regions(b, function, op)?;
            next = b.next_op(op);
        }
    }
    Ok(())
}

/// Lowers `op`, unless it only names a variable. Returns whether it did.
fn lower(b: &mut Builder<'_>, function: &Function<'_>, op: Op) -> Result<bool> {
    if b.operands(op).iter().any(|&operand| b.ty(operand).is(&types::EXPR)) {
        let message =
            format!("'{}' takes an expression that is an argument, or the result of another dialect's op", b.kind(op));
        return Err(Diagnostic::error(b.loc(op), message));
    }
    if let Some(op) = b.view::<Assign>(op) {
        assign::lower(b, function, &op);
    } else if let Some(op) = b.view::<Elemental>(op) {
        lower_elemental(b, function, &op)?;
    } else if let Some(op) = b.view::<Associate>(op) {
        let copy = if types::is_variable(b.ty(op.source)) {
            temporary::copy_of(b, op.source)
        } else {
            let ty = types::data(b.ty(op.variable));
            let value = fir::cast(b, op.source, ty);
            Temporary { variable: temporary::spill(b, value), is_on_heap: Flag::FALSE }
        };
        associate(b, &op, copy);
    } else if let Some(op) = b.view::<EndAssociate>(op) {
        Temporary { variable: op.var, is_on_heap: control::flag(b, op.must_free) }.release(b);
        b.erase_op(op.id);
    } else if let Some(op) = b.view::<CopyIn>(op) {
        copy_in(b, &op);
    } else if let Some(op) = b.view::<CopyOut>(op) {
        copy_out(b, &op);
    } else if let Some(op) = b.view::<CmpChar>(op) {
        let holds = strings::compare(b, &op);
        b.replace_op(op.id, &[holds]);
    } else if let Some(op) = b.view::<Index>(op) {
        let position = strings::index(b, &op);
        b.replace_op(op.id, &[position]);
    } else if let Some(buffer) = buffer_for(b, function, op) {
        bind(b, op, buffer)?;
    } else {
        return intrinsics::call_library(b, op);
    }
    Ok(true)
}

fn buffer_for(b: &mut Builder<'_>, function: &Function<'_>, op: Op) -> Option<Buffer> {
    let temporary = if let Some(op) = b.view::<AsExpr>(op) {
        let Some(must_free) = op.must_free else { return Some(value_of(b, function, op.id, op.var)) };
        let is_on_heap = control::flag(b, must_free);
        Temporary::adopt(b, op.var, is_on_heap)
    } else if let Some(op) = b.view::<CharTrim>(op) {
        let part = strings::trimmed(b, op.string);
        return Some(value_of(b, function, op.id, part));
    } else if let Some(op) = b.view::<EvaluateInMemory>(op) {
        let extents = op.shape.map(|shape| entity::extents_in(b, shape));
        let memory = layout(b, op.result, &extents.unwrap_or_default(), &op.typeparams).allocate(b);
        let block = b.entry(op.body)?;
        let (address, ty, point) = (entity::address(b, memory.variable), b.ty(*b.args(block).first()?), b.point);
        let (address, end) = (fir::cast(b, address, ty), b.last_op(block)?);
        b.erase_op(end);
        b.inline_block(block, point, &[address]);
        memory
    } else if let Some(op) = b.view::<Concat>(op) {
        strings::concatenate(b, &op)
    } else if let Some(op) = b.view::<SetLength>(op) {
        strings::set_length(b, &op)
    } else {
        let op = b.view::<CharExtremum>(op)?;
        strings::extremum(b, &op)
    };
    Some(Buffer::Own(temporary))
}

/// The layout for `expr`, with what its type knows of the `extents` and `lengths` that its op gives.
fn layout(b: &mut Builder<'_>, expr: Value, extents: &[Mixed], lengths: &[Value]) -> Layout {
    let ty = b.ty(expr);
    let known = |(&known, &given): (&i64, &Mixed)| if known < 0 { given } else { Mixed::Static(known) };
    let length = entity::char_type(b, expr)
        .and_then(|char| char.len.map(Mixed::Static).or_else(|| Some(entity::number(b, *lengths.first()?))));
    Layout {
        element: types::element(ty),
        extents: types::shape(ty).iter().zip(extents).map(known).collect(),
        length,
        mold: None,
    }
}

/// The buffer for the expression of `op`, which has the value that `variable` has now.
fn value_of(b: &mut Builder<'_>, function: &Function<'_>, op: Op, variable: Value) -> Buffer {
    if can_borrow(b, function, op, variable) {
        return Buffer::Borrowed(variable);
    }
    let variable = entity::dereference(b, variable);
    // The stack is no place for a string of any length, where there is a place to free it.
    let is_destroyed = b.users(b.result(op)).any(|user| b.is::<Destroy>(user));
    let layout = Layout::of(b, variable);
    let is_unbounded = is_destroyed && layout.length.is_some_and(|length| length.as_static().is_none());
    let copy = if is_unbounded { layout.allocate_on_heap(b) } else { layout.allocate(b) };
    Buffer::Own(copy.initialize(b, variable))
}

/// Whether all readers of the string that `op` gives can read `variable` instead.
fn can_borrow(ir: &Body, function: &Function<'_>, op: Op, variable: Value) -> bool {
    let (readers, ty) = (fusion::readers(ir, ir.result(op)), ir.ty(variable));
    let is_plain = |&reader: &Op| {
        let is_assign =
            ir.view::<Assign>(reader).is_some_and(|assign| !assign.realloc && !types::is_array(ir.ty(assign.lhs)));
        let reads =
            ir.is::<Concat>(reader) || ir.is::<CmpChar>(reader) || ir.is::<Index>(reader) || ir.is::<GetLength>(reader);
        (is_assign || reads) && ir.block_of(reader) == ir.block_of(op)
    };
    if !types::data(ty).is(&fir_types::CHARACTER) || fir_types::is_volatile(ty) || !readers.iter().all(is_plain) {
        return false;
    }
    let Some(last) = readers.into_iter().reduce(|x, y| if ir.comes_before(x, y) { y } else { x }) else { return true };
    let analysis = Analysis::new(ir, function.rules);
    analysis.interference(op, Some(last), || vec![analysis.place(variable)]).is_some_and(|writes| writes.is_empty())
}

fn lower_elemental(b: &mut Builder<'_>, function: &Function<'_>, op: &Elemental) -> Result {
    fusion::resolve_inquiries(b, op);
    if fusion::is_pure(b, op)
        && let Some(assignment) = assign::only_assignment(b, function, op.id)
    {
        b.go_before(assignment.id);
        let ones = vec![Mixed::ONE; entity::rank(b, op.result)];
        assign::assign_elements(b, function, &assignment, op, &ones);
        fusion::erase_expression(b, op.id);
        return Ok(());
    }
    b.go_before(op.id);
    let extents = entity::extents_in(b, op.shape);
    let layout = Layout { mold: op.mold, ..layout(b, op.result, &extents, &op.typeparams) };
    let memory = materialize(b, op, layout);
    bind(b, op.id, Buffer::Own(memory))
}

/// A temporary with the elements of `op`.
pub fn materialize(b: &mut Builder<'_>, op: &Elemental, layout: Layout) -> Temporary {
    let (memory, is_owned) = (layout.allocate(b), fusion::owns_elements(b, op));
    let order = if fusion::is_pure(b, op) { Order::Any } else { Order::Forward };
    elements::for_each(b, op, &layout.extents, order, |b, indices, value| {
        let element = entity::element(b, memory.variable, indices);
        let taken = b
            .producer::<AsExpr>(value)
            .filter(|taken| is_owned && !b.is_used(value) && b.ty(taken.var) == b.ty(element));
        match taken.map(|taken| (taken, taken.must_free.map(|must_free| control::flag(b, must_free)))) {
            // The result of a function hands its components over.
            Some((taken, Some(is_on_heap)))
                if fir_types::pointee(b.ty(element)).is_some_and(|it| it.is(&fir_types::RECORD)) =>
            {
                fir::copy(b, taken.var, element);
                Temporary { variable: taken.var, is_on_heap }.free(b);
                b.erase_op(taken.id);
            }
            _ => {
                Assign::build(b, value, element, false, false, true);
                if is_owned {
                    hlfir::destroy(b, value);
                }
            }
        }
    });
    memory
}

/// Has the users of the expression that `op` gives use `buffer`, and erases `op`.
pub fn bind(b: &mut Builder<'_>, op: Op, buffer: Buffer) -> Result {
    let (expr, users) = (b.result(op), b.users(b.result(op)).collect::<Vec<_>>());
    let (Buffer::Own(Temporary { variable, .. }) | Buffer::Borrowed(variable)) = buffer;
    // A variable that is the only reader takes over the memory.
    let is_passive = |&user: &Op| {
        b.is::<ShapeOf>(user) || b.is::<GetLength>(user) || b.view::<Destroy>(user).is_some_and(|end| !end.finalize)
    };
    let owner = match (buffer, &users.iter().filter(|user| !is_passive(user)).collect::<Vec<_>>()[..]) {
        (Buffer::Own(memory), &[&only]) if b.block_of(only) == b.block_of(op) => {
            b.is::<Associate>(only).then_some((only, memory))
        }
        _ => None,
    };
    for user in users {
        if b.is_erased(user) {
            continue;
        }
        b.go_before(user);
        if let Some(end) = b.view::<Destroy>(user) {
            if let (Buffer::Own(memory), None) = (buffer, &owner) {
                if end.finalize {
                    memory.finalize(b);
                }
                memory.release(b);
            }
            b.erase_op(user);
        } else if b.is::<ShapeOf>(user) {
            let extents = entity::extents(b, variable);
            let shape = entity::shape(b, &extents);
            b.replace_op(user, shape.as_slice());
        } else if b.is::<GetLength>(user) {
            let length = entity::length(b, variable).map(|length| length.to_value(b));
            b.replace_op(user, length.as_slice());
        } else if let Some(apply) = b.view::<Apply>(user) {
            let (indices, ty) = (entity::numbers(b, &apply.indices), b.ty(apply.result));
            let element = entity::load_element(b, variable, &indices);
            if ty.is(&types::EXPR) {
                bind(b, user, Buffer::Borrowed(element))?;
            } else {
                let element = fir::cast(b, element, ty);
                b.replace_op(user, &[element]);
            }
        } else if *b.kind(user).dialect() != DIALECT {
            return Err(Diagnostic::error(b.loc(user), format!("'{}' cannot take an expression", b.kind(user))));
        }
    }
    if let Some((owner, memory)) = owner {
        let owner = Associate::read(b, owner);
        b.go_before(owner.id);
        associate(b, &owner, memory);
    }
    b.replace_all_uses(expr, variable);
    b.erase_op(op);
    Ok(())
}

/// Replaces `op` with `memory`.
fn associate(b: &mut Builder<'_>, op: &Associate, memory: Temporary) {
    let [ty, base_type] = [op.variable, op.base].map(|result| b.ty(result));
    let base = entity::in_form(b, memory.variable, base_type);
    let (shape, name) = (op.shape.filter(|_| !fir_types::is_box(base_type)), Name::new(".tmp"));
    let mut results = Values::from_slice(&[base, base, memory.is_on_heap.to_value(b)]);
    if op.shape.is_none() {
        results[0] = entity::in_form(b, memory.variable, ty);
    } else if ty != base_type {
        results[0] = hlfir::declare(b, base, shape, &op.typeparams, None, None, name, ty, base_type).variable;
    }
    b.replace_op(op.id, &results);
}

fn copy_in(b: &mut Builder<'_>, op: &CopyIn) {
    let ty = b.ty(op.contiguous);
    let is_present = op.is_present.map_or(Flag::TRUE, Flag::Dynamic);
    let has_gaps = control::choose(b, is_present, terrace_ir::Type::I1, |b, is_present| {
        let is_contiguous =
            if is_present { Flag::Dynamic(fir::IsContiguousBox::build(b, op.var, false).result) } else { Flag::TRUE };
        is_contiguous.negated(b).to_value(b)
    });
    let contiguous = control::choose(b, Flag::Dynamic(has_gaps), ty, |b, has_gaps| {
        if !has_gaps {
            return fir::cast(b, op.var, ty);
        }
        runtime::call(b, "CopyInAssign", &[Argument::Plain(op.temp_box), described(op.var), Argument::Source]);
        if types::has_assumed_rank(ty) {
            return fir::rebox_assumed_rank(b, op.temp_box, LowerBounds::Preserve, ty);
        }
        let copy = fir::load(b, op.temp_box);
        fir::rebox(b, copy, None, None, ty)
    });
    b.replace_op(op.id, &[contiguous, has_gaps]);
}

fn copy_out(b: &mut Builder<'_>, op: &CopyOut) {
    control::when(b, Flag::Dynamic(op.was_copied), |b| {
        let original = op.var.map_or(Argument::Described(None), |var| Argument::Plain(temporary::spill(b, var)));
        runtime::call(b, "CopyOutAssign", &[original, Argument::Plain(op.temp_box), Argument::Source]);
    });
    b.erase_op(op.id);
}
