//! FIR's loops and conditionals.

use terrace_dialects::arith;
use terrace_dialects::build::Flag;
use terrace_dialects::mixed::{Mixed, MixedList};
use terrace_fir::ops as fir;
use terrace_ir::{Body, Builder, Type, Types, Value, Values};

/// The indices of a loop, with both ends included.
#[derive(Clone, Copy)]
pub struct Range {
    pub first: Mixed,
    pub last: Mixed,
    pub step: Mixed,
}

impl Range {
    /// From 1 to `extent`. The loop optimiser needs a linear bound, so one that is clamped to zero is not.
    pub fn up_to(ir: &Body, extent: Mixed) -> Range {
        let unclamped = if let Mixed::Dynamic(extent) = extent { clamped(ir, extent) } else { None };
        Range::between(Mixed::ONE, unclamped.map_or(extent, Mixed::Dynamic))
    }

    pub fn between(first: Mixed, last: Mixed) -> Range {
        Range { first, last, step: Mixed::ONE }
    }

    pub fn all(ir: &Body, extents: &[Mixed]) -> Vec<Range> {
        extents.iter().map(|&extent| Range::up_to(ir, extent)).collect()
    }

    pub fn reversed(self) -> Range {
        Range { first: self.last, last: self.first, step: Mixed::Static(-1) }
    }
}

/// The `x` of which `extent` is `max(x, 0)`, as Flang writes that.
pub fn clamped(ir: &Body, extent: Value) -> Option<Value> {
    let select = ir.producer::<arith::Select>(extent)?;
    let test = ir.producer::<arith::CmpI>(select.condition)?;
    let is_maximum = test.predicate == arith::IntPredicate::Sgt && test.lhs == select.on_true;
    (is_maximum && arith::is_int(ir, test.rhs, 0) && arith::is_int(ir, select.on_false, 0)).then_some(test.lhs)
}

/// Builds a loop that carries values, and returns their last ones.
pub fn carrying(
    b: &mut Builder<'_>,
    range: Range,
    initial: &[Value],
    body: impl FnOnce(&mut Builder<'_>, Mixed, &[Value]) -> Values,
) -> Values {
    let [first, last, step] = [range.first, range.last, range.step].map(|bound| bound.to_value(b));
    let carried = b.types(initial);
    let op = fir::do_loop(b, first, last, step, &[], initial, &carried);
    let arguments: Types = [Type::INDEX].into_iter().chain(carried).collect();
    b.fill(op.body, &arguments, |b, arguments| {
        let next = body(b, Mixed::Dynamic(arguments[0]), &arguments[1..]);
        fir::result(b, &next);
    });
    op.results
}

pub fn each(b: &mut Builder<'_>, range: Range, body: impl FnOnce(&mut Builder<'_>, Mixed)) {
    carrying(b, range, &[], |b, index, _| {
        body(b, index);
        Values::new()
    });
}

/// Builds one iteration from its indices and the carried values, and gives the next of those.
type Iteration<'a> = &'a mut dyn FnMut(&mut Builder<'_>, &[Mixed], &[Value]) -> Values;

/// Builds loops that carry values, with the first of `ranges` innermost, as Fortran stores arrays.
pub fn nest_carrying(b: &mut Builder<'_>, ranges: &[Range], initial: &[Value], body: Iteration<'_>) -> Values {
    let Some((&outermost, inner)) = ranges.split_last() else { return body(b, &[], initial) };
    carrying(b, outermost, initial, |b, last, carried| {
        nest_carrying(b, inner, carried, &mut |b, indices, carried| {
            let indices: MixedList = indices.iter().copied().chain([last]).collect();
            body(b, &indices, carried)
        })
    })
}

pub fn nest(b: &mut Builder<'_>, ranges: &[Range], mut body: impl FnMut(&mut Builder<'_>, &[Mixed])) {
    nest_carrying(b, ranges, &[], &mut |b, indices, _| {
        body(b, indices);
        Values::new()
    });
}

/// Builds a loop for each of `extents`, from 1.
pub fn each_index(b: &mut Builder<'_>, extents: &[Mixed], body: impl FnMut(&mut Builder<'_>, &[Mixed])) {
    let ranges = Range::all(b, extents);
    nest(b, &ranges, body);
}

/// The flag for an `i1`, which is known if that is a constant.
pub fn flag(ir: &Body, condition: Value) -> Flag {
    ir.constant_i64(condition).map_or(Flag::Dynamic(condition), |number| Flag::Known(number != 0))
}

pub fn when(b: &mut Builder<'_>, condition: Flag, body: impl FnOnce(&mut Builder<'_>)) {
    match condition {
        Flag::FALSE => {}
        Flag::TRUE => body(b),
        Flag::Dynamic(condition) => {
            let op = fir::if_(b, condition, &[]);
            b.fill(op.then_region, &[], |b, _| {
                body(b);
                fir::result(b, &[]);
            });
        }
    }
}

/// Builds `arm` for both outcomes of `condition`. It gives a value if there is a type `ty`.
pub fn either(
    b: &mut Builder<'_>,
    condition: Flag,
    ty: Option<Type>,
    mut arm: impl FnMut(&mut Builder<'_>, bool) -> Option<Value>,
) -> Option<Value> {
    let condition = match condition {
        Flag::Known(holds) => return arm(b, holds),
        Flag::Dynamic(condition) => condition,
    };
    let op = fir::if_(b, condition, ty.as_slice());
    for (region, holds) in [(op.then_region, true), (op.else_region, false)] {
        b.fill(region, &[], |b, _| {
            let value = arm(b, holds);
            fir::result(b, value.as_slice());
        });
    }
    op.results.first().copied()
}

pub fn choose(
    b: &mut Builder<'_>,
    condition: Flag,
    ty: Type,
    mut arm: impl FnMut(&mut Builder<'_>, bool) -> Value,
) -> Value {
    either(b, condition, Some(ty), |b, holds| Some(arm(b, holds))).expect("each arm gives a value")
}
