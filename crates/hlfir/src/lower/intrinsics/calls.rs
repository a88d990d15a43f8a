//! `SPREAD`, `PACK` and `NORM2`, which Flang writes as calls of its library.

use terrace_dialects::arith::{self, FastMath, FloatPredicate};
use terrace_dialects::build::{Arithmetic as _, Flag, Formula};
use terrace_dialects::math;
use terrace_dialects::mixed::{Mixed, MixedList};
use terrace_fir::ops as fir;
use terrace_ir::{Attr, Body, Builder, Op, Type, Value, smallvec};

use super::reductions::{Placing, along, mark_rare};
use super::{Arithmetic, constant_dim, is_readable};
use crate::lower::build::control::{self, Range};
use crate::lower::build::temporary::Layout;
use crate::lower::build::{entity, runtime};
use crate::lower::tidy;
use crate::ops::{AsExpr, Associate, Declare, EndAssociate};
use crate::types;

/// The ops with which Flang makes an expression of the result that the library has allocated.
struct Allocated {
    descriptor: Value,
    declare: Declare,
    expr: AsExpr,
}

fn only_user(ir: &Body, value: Value, wanted: impl Fn(&Op) -> bool) -> Option<Op> {
    let mut users = ir.users(value).filter(wanted);
    users.next().filter(|_| users.next().is_none())
}

impl Allocated {
    fn of(ir: &Body, call: &fir::Call) -> Option<Allocated> {
        let holder = ir.producer::<fir::Convert>(call.arguments()[0])?.value;
        let load = only_user(ir, holder, |&user| ir.is::<fir::Load>(user))
            .filter(|&load| ir.prev_op(load) == Some(call.id))?;
        let descriptor = ir.result(load);
        let is_extent = |user| {
            ir.view::<fir::BoxDims>(user)
                .is_some_and(|dims| !ir.is_used(dims.stride) && ir.constant_i64(dims.dim).is_some())
        };
        let address = ir.view::<fir::BoxAddr>(only_user(ir, descriptor, |&user| !is_extent(user))?)?.result;
        let declare =
            ir.view::<Declare>(only_user(ir, address, |_| true)?).filter(|declare| !ir.is_used(declare.base))?;
        let expr =
            ir.view::<AsExpr>(only_user(ir, declare.variable, |_| true)?).filter(|expr| expr.must_free.is_some())?;
        types::is_array(ir.ty(expr.result)).then_some(Allocated { descriptor, declare, expr })
    }

    fn replace(&self, b: &mut Builder<'_>, elemental: Value) {
        let extents = entity::extents(b, elemental);
        b.replace_op(self.expr.id, &[elemental]);
        b.erase_op(self.declare.id);
        for user in b.users(self.descriptor).collect::<Vec<_>>() {
            if let Some(dims) = b.view::<fir::BoxDims>(user) {
                let extent = b.constant_i64(dims.dim).and_then(|dim| extents.get(dim as usize).copied());
                let values = entity::values(b, &[Mixed::ONE, extent.unwrap_or(Mixed::ZERO), Mixed::ZERO]);
                b.replace_op(user, &values);
            }
        }
    }
}

/// The entity that Flang made the descriptor `argument` for, and the op that put it in memory if it is a value.
fn source_of(ir: &Body, argument: Value) -> Option<(Value, Option<Associate>)> {
    let mut source = ir.producer::<fir::Convert>(argument)?.value;
    if let Some(embox) = ir.producer::<fir::Embox>(source).filter(|embox| embox.slice.is_none()) {
        let is_whole =
            entity::declared(ir, embox.memref).is_some() && entity::rank(ir, embox.memref) == entity::rank(ir, source);
        source = if is_whole { embox.memref } else { source };
    }
    let found = match (ir.producer::<Declare>(source), ir.producer::<Associate>(source)) {
        (Some(declare), _) => (declare.variable, None),
        (_, Some(associate)) => (associate.source, Some(associate)),
        _ => (source, None),
    };
    is_readable(ir, found.0).then_some(found)
}

pub fn inline(b: &mut Builder<'_>, op: Op) -> Option<()> {
    let call = b.view::<fir::Call>(op)?;
    let name = call.callee?.as_flat_symbol()?.as_str().strip_prefix(runtime::PREFIX)?;
    let (arguments, reorders) = (call.arguments(), b.scope.options.level == 3);
    let (position, allocated) = match (name, arguments.len()) {
        ("Norm2_4" | "Norm2_8", 4) if reorders && call.results.len() == 1 => (0, None),
        ("Norm2Dim", 5) if reorders => (1, Some(Allocated::of(b, &call)?)),
        ("Pack", 6) if !b.scope.options.checks => return pack(b, &call),
        ("Spread", 6) => (1, Some(Allocated::of(b, &call)?)),
        _ => return None,
    };
    let (source, association) = source_of(b, arguments[position])?;
    let source = entity::dereference(b, source);
    let (extents, element) = (entity::extents(b, source), types::element(b.ty(source)));
    if name != "Spread" && ![Type::F32, Type::F64].contains(&element) {
        return None;
    }
    if let Some(allocated) = allocated {
        let ty = b.ty(allocated.expr.result);
        let result = if name == "Spread" {
            let dim = constant_dim(b, allocated.expr.result, arguments[2])
                .filter(|_| types::shape(ty).len() == extents.len() + 1)?;
            spread(b, source, ty, dim, arguments[3])
        } else {
            let dim = constant_dim(b, source, arguments[2]).filter(|_| types::shape(ty).len() + 1 == extents.len())?;
            along(b, ty, &extents, dim, |b, extent, place| norm(b, source, extent, place))
        };
        allocated.replace(b, result);
        b.erase_op(op);
    } else {
        let result = norm(b, source, &extents, &|indices| indices.into());
        b.replace_op(op, &[result]);
    }
    tidy::erase_unused_chain(b, arguments[position]);
    dissolve(b, &association?)
}

/// Erases an association whose variable is no longer used.
fn dissolve(b: &mut Builder<'_>, op: &Associate) -> Option<()> {
    let end = only_user(b, op.must_free, |_| true).filter(|&end| b.is::<EndAssociate>(end))?;
    if [op.variable, op.base].iter().all(|&result| b.users(result).all(|user| user == end)) {
        // An expression that the variable took over may have no end of its own.
        if b.ty(op.source).is(&types::EXPR) && !b.users(op.source).any(|user| b.is::<crate::ops::Destroy>(user)) {
            b.go_before(end);
            crate::ops::destroy(b, op.source);
        }
        b.erase_op(end);
        b.erase_op(op.id);
    }
    Some(())
}

/// `PACK` with no `VECTOR`, in one pass. Its result has room for the whole array.
fn pack(b: &mut Builder<'_>, call: &fir::Call) -> Option<()> {
    let converted = |position: usize| b.producer::<fir::Convert>(call.arguments()[position]).map(|op| op.value);
    let (holder, vector) = (converted(0)?, converted(3).unwrap_or(call.arguments()[3]));
    let ty = types::stored_box(b.ty(holder)).filter(|_| b.producer::<fir::Absent>(vector).is_some())?;
    let [(array, own), (mask, masks)] = [source_of(b, call.arguments()[1])?, source_of(b, call.arguments()[2])?];
    if entity::rank(b, mask) != entity::rank(b, array) || types::element(ty) != types::element(b.ty(array)) {
        return None;
    }
    let [array, mask] = [array, mask].map(|source| entity::dereference(b, source));
    let extents = entity::extents(b, array);
    let room = Formula::product(extents.iter().copied()).build(b);
    let memory = Layout::plain(types::element(ty), &[room]).allocate_on_heap(b).variable;
    let (zero, ranges) = (arith::index(b, 0), Range::all(b, &extents));
    // Each element is stored, and the next overwrites it unless the mask holds. That takes no branch.
    let count = control::nest_carrying(b, &ranges, &[zero], &mut |b, indices, count| {
        let (value, position) = (entity::load_element(b, array, indices), (Mixed::Dynamic(count[0]) + 1).build(b));
        entity::store_element(b, value, memory, &[position]);
        let element = entity::element(b, mask, indices);
        let holds = Flag::Dynamic(entity::truth(b, element));
        smallvec![holds.choose(b, position, Mixed::Dynamic(count[0])).to_value(b)]
    });
    let (address, shape) = (entity::address(b, memory), entity::shape(b, &[Mixed::Dynamic(count[0])]));
    let address = fir::cast(b, address, terrace_fir::types::box_contents(ty)?);
    let result = fir::embox(b, address, shape, None, &[], None, ty);
    fir::store(b, result, holder);
    b.erase_op(call.id);
    for (&argument, association) in call.arguments()[1..].iter().zip([own, masks]) {
        tidy::erase_unused_chain(b, argument);
        if let Some(association) = association {
            dissolve(b, &association);
        }
    }
    Some(())
}

fn spread(b: &mut Builder<'_>, source: Value, ty: Type, dim: usize, copies: Value) -> Value {
    let (source, mut extents) = (entity::load(b, source), entity::extents(b, source));
    extents.insert(dim, entity::number(b, copies).max(0).build(b));
    let element = |b: &mut Builder<'_>, indices: &[Mixed]| {
        let mut indices = MixedList::from_slice(indices);
        indices.remove(dim);
        entity::load_element(b, source, &indices)
    };
    entity::elemental(b, ty, &extents, element).result
}

/// The root of the sum of squares, in double precision. Where that sum leaves the range, it is made again, scaled.
fn norm(b: &mut Builder<'_>, array: Value, extents: &[Mixed], place: Placing<'_>) -> Value {
    let (ty, arithmetic) = (types::element(b.ty(array)), Arithmetic::new(b, Type::F64, FastMath::NONE));
    let fold = |b: &mut Builder<'_>, next: &dyn Fn(&mut Builder<'_>, Value, Value) -> Value| {
        let (zero, ranges) = (arithmetic.number(b, 0), Range::all(b, extents));
        control::nest_carrying(b, &ranges, &[zero], &mut |b, indices, total| {
            let value = entity::load_element(b, array, &place(indices));
            let value = fir::cast(b, value, Type::F64);
            smallvec![next(b, total[0], value)]
        })[0]
    };
    let add_square = |b: &mut Builder<'_>, sum, value| {
        let square = arithmetic.multiply(b, value, value);
        arithmetic.add(b, sum, square)
    };
    let sum = fold(b, &add_square);
    let is_within = |b: &mut Builder<'_>, value, least: f64| {
        let [least, most] = [least, f64::MAX].map(|bound| arith::constant(b, Attr::float(Type::F64, bound)));
        let (is_large, is_finite) =
            (arith::cmpf(b, FloatPredicate::Oge, value, least), arith::cmpf(b, FloatPredicate::Ole, value, most));
        arith::andi(b, is_large, is_finite)
    };
    // Squares that underflow are then too small to count.
    let is_accurate = if ty == Type::F32 { Flag::TRUE } else { Flag::Dynamic(is_within(b, sum, 1e-270)) };
    let root = control::choose(b, is_accurate, Type::F64, |b, is_accurate| {
        if is_accurate {
            return math::sqrt(b, sum);
        }
        let mark = b.ops_made();
        let largest = fold(b, &|b, largest, value| {
            let size = math::absf(b, value);
            arith::maxnumf(b, largest, size)
        });
        let (can_scale, one) = (is_within(b, largest, f64::from_bits(1)), arithmetic.number(b, 1));
        let scale = arith::select(b, can_scale, largest, one);
        let scaled = fold(b, &|b, sum, value| {
            let value = arith::divf(b, value, scale);
            let square = arith::mulf(b, value, value);
            arith::addf(b, sum, square)
        });
        mark_rare(b, mark);
        let root = math::sqrt(b, scaled);
        arith::mulf(b, scale, root)
    });
    fir::cast(b, root, ty)
}
