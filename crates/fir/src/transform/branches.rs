//! From branches with many ways to those of the `cf` dialect.

use foldhash::HashSet;
use terrace_dialects::arith::{self, IntPredicate};
use terrace_dialects::cf::{self, Case};
use terrace_ir::{Block, Builder, Point, Result, Type, Value, bail};

use crate::attrs::{LOWER, POINT, UPPER};
use crate::codegen::layout_of;
use crate::ops::{self as fir, Multiway, Way};
use crate::types;

/// The signless integer that holds a selector of type `ty`.
fn signless(ty: Type) -> Result<Type> {
    if ty.is(&types::CHARACTER) {
        bail!("selecting on a string is not supported; Flang compares strings before it branches")
    }
    Ok(Type::int(ty.int_width().map_or_else(|| layout_of(ty).map(|layout| 8 * layout.store_size as u32), Ok)?))
}

/// Adds an empty block after the builder's.
fn next_block(b: &mut Builder<'_>) -> Block {
    let point = Point::End(b.block());
    b.split_block(point)
}

pub fn expand_select(b: &mut Builder<'_>, op: Multiway) -> Result {
    let (ways, ty) = (op.ways(b), signless(b.ty(op.selector))?);
    let (selector, width) = (fir::cast(b, op.selector, ty), ty.int_width().unwrap_or_default());
    let mut seen = HashSet::default();
    let case = |way: &Way<'_>| {
        Some(Case { value: way.tag.as_int()?.resize(width, true), dest: way.target, arguments: way.passed.into() })
    };
    let cases: Vec<_> = ways.iter().filter_map(case).filter(|case| seen.insert(case.value.to_decimal(false))).collect();
    let (default, passed) =
        ways.iter().find(|way| way.is_default()).map(|way| (way.target, way.passed)).unwrap_or_else(|| {
            let nowhere = next_block(b);
            b.at(Point::End(nowhere), fir::unreachable);
            (nowhere, &[])
        });
    cf::switch_on(b, selector, default, passed, &cases);
    b.erase_op(op.id);
    Ok(())
}

/// Replaces `op` with a test for each of its `ways` in turn, and then the default.
pub fn ladder(
    b: &mut Builder<'_>,
    op: &Multiway,
    ways: &[Way<'_>],
    mut test: impl FnMut(&mut Builder<'_>, &Way<'_>) -> Value,
) {
    for way in ways.iter().filter(|way| !way.is_default()) {
        let (holds, next) = (test(b, way), next_block(b));
        cf::cond_br(b, holds, way.target, way.passed, next, &[]);
        b.point = Point::End(next);
    }
    match ways.iter().find(|way| way.is_default()) {
        Some(default) => _ = cf::br(b, default.target, default.passed),
        None => _ = fir::unreachable(b),
    }
    b.erase_op(op.id);
}

pub fn expand_select_case(b: &mut Builder<'_>, op: Multiway) -> Result {
    let (ways, ty) = (op.ways(b), signless(b.ty(op.selector))?);
    let at_most = if types::is_unsigned(b.ty(op.selector)) { IntPredicate::Ule } else { IntPredicate::Sle };
    let selector = fir::cast(b, op.selector, ty);
    ladder(b, &op, &ways, |b, way| {
        let [first, last] = [0, way.compared.len() - 1].map(|index| fir::cast(b, way.compared[index], ty));
        match way.tag {
            tag if tag.is(&POINT) => arith::cmpi(b, IntPredicate::Eq, selector, first),
            tag if tag.is(&LOWER) => arith::cmpi(b, at_most, first, selector),
            tag if tag.is(&UPPER) => arith::cmpi(b, at_most, selector, last),
            _ => {
                let (above, below) =
                    (arith::cmpi(b, at_most, first, selector), arith::cmpi(b, at_most, selector, last));
                arith::andi(b, above, below)
            }
        }
    });
    Ok(())
}
