//! The reductions as loops.

use terrace_dialects::arith::{self, FastMath, FloatPredicate, IntPredicate};
use terrace_dialects::build::{Arithmetic as _, Flag};
use terrace_dialects::mixed::{Mixed, MixedList};
use terrace_fir::ops as fir;
use terrace_fir::types as fir_types;
use terrace_ir::{Attr, Body, Builder, Op, Type, Value, Values, smallvec};

use super::{Arithmetic, constant_dim, is_native};
use crate::lower::build::control::{self, Range};
use crate::lower::build::entity;
use crate::lower::build::temporary::Layout;
use crate::ops::*;
use crate::types;

/// How many elements `ANY` and `ALL` read before they look whether they are done.
const STRIP: i64 = 256;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    All,
    Any,
    Count,
    Sum,
    Product,
    Maxval,
    Minval,
    Maxloc,
    Minloc,
}

impl Kind {
    /// As in the library.
    pub fn name(self) -> &'static str {
        ["All", "Any", "Count", "Sum", "Product", "Maxval", "Minval", "Maxloc", "Minloc"][self as usize]
    }

    fn is_location(self) -> bool {
        matches!(self, Kind::Maxloc | Kind::Minloc)
    }
}

/// Any op that reduces an array.
pub struct Reduction {
    pub kind: Kind,
    pub array: Value,
    pub dim: Option<Value>,
    pub mask: Option<Value>,
    pub back: Option<Value>,
    flags: FastMath,
    ty: Type,
}

impl Reduction {
    pub fn of(ir: &Body, op: Op) -> Option<Reduction> {
        let ty = *ir.result_types(op).first()?;
        let plain =
            |kind, array, dim| Reduction { kind, array, dim, mask: None, back: None, flags: FastMath::NONE, ty };
        let of_truths = |kind, op: OfTruths| plain(kind, op.array, op.dim);
        let of_values =
            |kind, op: OfValues| Reduction { mask: op.mask, flags: op.fastmath, ..plain(kind, op.array, op.dim) };
        let of_places =
            |kind, op: OfPlaces| Reduction { mask: op.mask, back: op.back, ..plain(kind, op.array, op.dim) };
        macro_rules! first_of {
            ($($kind:ident => $read:ident),*) => {$(
                if let Some($kind(op)) = ir.view(op) {
                    return Some($read(Kind::$kind, op));
                }
            )*};
        }
        first_of!(All => of_truths, Any => of_truths, Count => of_truths, Maxloc => of_places, Minloc => of_places);
        first_of!(Sum => of_values, Product => of_values, Maxval => of_values, Minval => of_values);
        None
    }

    fn can_inline(&self, b: &Builder<'_>, arithmetic: Arithmetic) -> bool {
        let (element, result) = (arithmetic.ty, types::element(self.ty));
        let has_plain_mask =
            self.mask.is_none_or(|mask| types::is_array(b.ty(mask)) && !entity::may_be_absent(b, mask));
        let is_exact = element.is_int() || arithmetic.reorders();
        let suits = match self.kind {
            Kind::All | Kind::Any => types::is_logical(result),
            Kind::Count => is_native(result),
            Kind::Sum => result == element && (is_exact || element.is_float()),
            Kind::Product => result == element && is_exact,
            Kind::Maxval | Kind::Minval => result == element && !fir_types::is_complex(element),
            Kind::Maxloc | Kind::Minloc => !fir_types::is_complex(element) && self.back.is_none(),
        };
        suits && has_plain_mask && (is_native(element) || matches!(self.kind, Kind::All | Kind::Any | Kind::Count))
    }

    /// Builds the result, unless the library should.
    pub fn inline(&self, b: &mut Builder<'_>) -> Option<Value> {
        let arithmetic = Arithmetic::new(b, types::element(b.ty(self.array)), self.flags);
        let rank = entity::rank(b, self.array);
        let dim = match self.dim {
            Some(dim) if rank > 1 => Some(constant_dim(b, self.array, dim)?),
            _ => None,
        };
        let gives_array = dim.is_some() || self.kind.is_location() && self.dim.is_none();
        if !self.can_inline(b, arithmetic) || gives_array != types::is_array(self.ty) {
            return None;
        }
        let (array, mask) = (entity::dereference(b, self.array), self.mask.map(|mask| entity::dereference(b, mask)));
        let (reducer, extents) = (Reducer { kind: self.kind, arithmetic, array, mask }, entity::extents(b, array));
        if let Some(dim) = dim {
            let result = along(b, self.ty, &extents, dim, |b, extent, place| reducer.reduce(b, extent, place)[0]);
            return Some(result);
        }
        let results = reducer.reduce(b, &extents, &|indices| indices.into());
        if !gives_array {
            return Some(fir::cast(b, results[0], self.ty));
        }
        let list = Layout::plain(types::element(self.ty), &[Mixed::Static(rank as i64)]).allocate(b);
        for (position, index) in (1..).zip(results) {
            entity::store_element(b, index, list.variable, &[Mixed::Static(position)]);
        }
        Some(list.into_expr(b, self.ty))
    }
}

/// Gives the indices in an array for those of the loops that reduce it.
pub type Placing<'a> = &'a dyn Fn(&[Mixed]) -> MixedList;

/// An elemental of type `ty`, each element of which is what `reduce` makes of a row of an array, along `dim`.
pub fn along(
    b: &mut Builder<'_>,
    ty: Type,
    extents: &[Mixed],
    dim: usize,
    reduce: impl FnOnce(&mut Builder<'_>, &[Mixed], Placing<'_>) -> Value,
) -> Value {
    let others = [&extents[..dim], &extents[dim + 1..]].concat();
    let element = |b: &mut Builder<'_>, outer: &[Mixed]| {
        reduce(b, &extents[dim..=dim], &|own| [&outer[..dim], own, &outer[dim..]].concat().into())
    };
    entity::elemental(b, ty, &others, element).result
}

struct Reducer {
    kind: Kind,
    arithmetic: Arithmetic,
    array: Value,
    mask: Option<Value>,
}

/// One element, and whether the mask lets it count.
struct Term {
    value: Value,
    counts: Flag,
}

/// `yes` if `condition` holds, and otherwise `no`.
fn select(b: &mut Builder<'_>, condition: Flag, yes: Value, no: Value) -> Value {
    match condition {
        Flag::Known(holds) => {
            if holds {
                yes
            } else {
                no
            }
        }
        Flag::Dynamic(condition) => arith::select(b, condition, yes, no),
    }
}

impl Reducer {
    fn term(&self, b: &mut Builder<'_>, indices: &[Mixed]) -> Term {
        let counts = self.mask.map_or(Flag::TRUE, |mask| {
            let element = entity::element(b, mask, indices);
            Flag::Dynamic(entity::truth(b, element))
        });
        Term { value: entity::load_element(b, self.array, indices), counts }
    }

    /// Builds loops over `extents`, in which `next` updates the carried values with each term.
    fn fold(
        &self,
        b: &mut Builder<'_>,
        (extents, place): (&[Mixed], Placing<'_>),
        initial: &[Value],
        mut next: impl FnMut(&mut Builder<'_>, Term, &[Mixed], &[Value]) -> Values,
    ) -> Values {
        let ranges = Range::all(b, extents);
        control::nest_carrying(b, &ranges, initial, &mut |b, indices, carried| {
            let term = self.term(b, &place(indices));
            next(b, term, indices, carried)
        })
    }

    /// The result, or for a location its indices.
    fn reduce(&self, b: &mut Builder<'_>, extents: &[Mixed], place: Placing<'_>) -> Values {
        let (arithmetic, space) = (self.arithmetic, (extents, place));
        match self.kind {
            Kind::All | Kind::Any => smallvec![self.search(b, extents, place)],
            Kind::Count => {
                let zero = arith::number(b, Type::I64, 0);
                self.fold(b, space, &[zero], |b, term, _, count| {
                    let holds = entity::truth(b, term.value);
                    let one = arith::extui(b, holds, Type::I64);
                    smallvec![arith::addi(b, count[0], one)]
                })
            }
            Kind::Sum if arithmetic.ty.is_float() && !arithmetic.reorders() => self.compensated_sum(b, space),
            Kind::Sum | Kind::Product => {
                let neutral = arithmetic.number(b, (self.kind == Kind::Product).into());
                self.fold(b, space, &[neutral], |b, term, _, total| {
                    let value = select(b, term.counts, term.value, neutral);
                    smallvec![if self.kind == Kind::Sum {
                        arithmetic.add(b, total[0], value)
                    } else {
                        arithmetic.multiply(b, total[0], value)
                    }]
                })
            }
            Kind::Maxval | Kind::Minval => smallvec![self.extreme(b, space)],
            Kind::Maxloc | Kind::Minloc => self.location(b, space),
        }
    }

    /// Kahan's sum, which is the library's.
    fn compensated_sum(&self, b: &mut Builder<'_>, space: (&[Mixed], Placing<'_>)) -> Values {
        let zero = self.arithmetic.number(b, 0);
        let results = self.fold(b, space, &[zero, zero], |b, term, _, carried| {
            let corrected = arith::subf(b, term.value, carried[1]);
            let sum = arith::addf(b, carried[0], corrected);
            let added = arith::subf(b, sum, carried[0]);
            let error = arith::subf(b, added, corrected);
            smallvec![select(b, term.counts, sum, carried[0]), select(b, term.counts, error, carried[1])]
        });
        // The correction is no number after an infinite term. The library then goes on without it.
        let is_lost = arith::cmpf(b, FloatPredicate::Uno, results[0], results[0]);
        let total = control::choose(b, Flag::Dynamic(is_lost), self.arithmetic.ty, |b, is_lost| {
            if !is_lost {
                return results[0];
            }
            let (mark, zero) = (b.ops_made(), self.arithmetic.number(b, 0));
            let plain = self.fold(b, space, &[zero], |b, term, _, total| {
                let value = select(b, term.counts, term.value, zero);
                smallvec![arith::addf(b, total[0], value)]
            });
            mark_rare(b, mark);
            plain[0]
        });
        smallvec![total]
    }

    fn is_maximum(&self) -> bool {
        matches!(self.kind, Kind::Maxval | Kind::Maxloc)
    }

    /// Whether `value` beats `best`. Any number beats a NaN.
    fn is_better(&self, b: &mut Builder<'_>, value: Value, best: Value) -> Flag {
        if self.arithmetic.ty.is_int() {
            return Flag::Dynamic(arith::cmpi(
                b,
                if self.is_maximum() { IntPredicate::Sgt } else { IntPredicate::Slt },
                value,
                best,
            ));
        }
        let beats =
            arith::cmpf(b, if self.is_maximum() { FloatPredicate::Ugt } else { FloatPredicate::Ult }, value, best);
        let is_number = arith::cmpf(b, FloatPredicate::Ord, value, value);
        Flag::Dynamic(arith::andi(b, beats, is_number))
    }

    fn extreme(&self, b: &mut Builder<'_>, space: (&[Mixed], Placing<'_>)) -> Value {
        let (Arithmetic { ty, flags }, is_maximum) = (self.arithmetic, self.is_maximum());
        if let Some(width) = ty.int_width() {
            let least = i64::MIN >> (64 - width);
            let neutral = arith::number(b, ty, if is_maximum { least } else { !least });
            return self.fold(b, space, &[neutral], |b, term, _, best| {
                let value = select(b, term.counts, term.value, neutral);
                smallvec![if is_maximum { arith::maxsi(b, best[0], value) } else { arith::minsi(b, best[0], value) }]
            })[0];
        }
        // The result is a NaN only if all terms are. One that the mask leaves out counts as the empty result.
        let huge = if ty == Type::F32 { f32::MAX.into() } else { f64::MAX };
        let [nan, empty] =
            [f64::NAN, if is_maximum { -huge } else { huge }].map(|number| arith::constant(b, Attr::float(ty, number)));
        let mut initial = Values::from_slice(&[nan]);
        initial.extend(self.mask.map(|_| Flag::FALSE.to_value(b)));
        let results = self.fold(b, space, &initial, |b, term, _, carried| {
            let value = select(b, term.counts, term.value, nan);
            let best = match () {
                () if !self.arithmetic.reorders() => {
                    let is_better = self.is_better(b, value, carried[0]);
                    select(b, is_better, value, carried[0])
                }
                () if is_maximum => arith::MaxNumF::build(b, carried[0], value, flags).result,
                () => arith::MinNumF::build(b, carried[0], value, flags).result,
            };
            let has_term = carried.get(1).map(|&had| term.counts.or(b, Flag::Dynamic(had)).to_value(b));
            [best].into_iter().chain(has_term).collect()
        });
        let has_term = match results.get(1) {
            Some(&has_term) => Flag::Dynamic(has_term),
            None => Flag::all(b, space.0, |b, &extent| Flag::less(b, 0, extent)),
        };
        select(b, has_term, results[0], empty)
    }

    fn location(&self, b: &mut Builder<'_>, space: (&[Mixed], Placing<'_>)) -> Values {
        let (zero, rank) = (arith::index(b, 0), space.0.len());
        let mut initial: Values = std::iter::repeat_n(zero, rank).collect();
        initial.push(self.arithmetic.number(b, 0));
        let mut results = self.fold(b, space, &initial, |b, term, indices, carried| {
            let is_first = Flag::equal(b, Mixed::Dynamic(carried[0]), 0);
            let is_taken = self.is_better(b, term.value, carried[rank]).or(b, is_first).and(b, term.counts);
            let own = entity::values(b, indices).into_iter().chain([term.value]);
            own.zip(carried).map(|(own, &old)| select(b, is_taken, own, old)).collect()
        });
        results.pop();
        results
    }

    /// `ANY` or `ALL`. It stops after the first strip, or the first part of the last dimension, that decides.
    fn search(&self, b: &mut Builder<'_>, extents: &[Mixed], place: Placing<'_>) -> Value {
        let (last, is_any) = (extents.len() - 1, self.kind == Kind::Any);
        let width = if last == 0 { STRIP } else { 1 };
        let [first, end, step] = [Mixed::ONE, extents[last], Mixed::Static(width)].map(|bound| bound.to_value(b));
        let start = Flag::TRUE.to_value(b);
        let op = fir::iterate_while(b, first, end, step, start, &[], &[Type::I1]);
        b.fill(op.body, &[Type::INDEX, Type::I1], |b, arguments| {
            let (from, mut ranges) = (Mixed::Dynamic(arguments[0]), Range::all(b, &extents[..last]));
            ranges.extend((last == 0).then(|| Range::between(from, (from + (width - 1)).min(extents[last]).build(b))));
            // The loop optimiser takes no loop that carries an `i1`.
            let zero = arith::number(b, Type::I64, 0);
            let found = control::nest_carrying(b, &ranges, &[zero], &mut |b, indices, found| {
                let indices: MixedList = indices.iter().copied().chain((last > 0).then_some(from)).collect();
                let value = self.term(b, &place(&indices)).value;
                let holds = Flag::Dynamic(entity::truth(b, value));
                let decides = if is_any { holds } else { holds.negated(b) }.to_value(b);
                let bit = arith::extui(b, decides, Type::I64);
                smallvec![arith::ori(b, found[0], bit)]
            });
            let is_open = arith::cmpi(b, IntPredicate::Eq, found[0], zero);
            fir::result(b, &[is_open]);
        });
        let is_open = Flag::Dynamic(op.results[0]);
        if is_any { is_open.negated(b) } else { is_open }.to_value(b)
    }
}

/// Says that the elements that the ops made since `mark` take are seldom needed.
pub fn mark_rare(b: &mut Builder<'_>, mark: usize) {
    for op in b.ops_made_since(mark).collect::<Vec<_>>() {
        if !b.is_erased(op) && b.is::<Apply>(op) {
            b.set_attr(op, crate::lower::fusion::RARE, Some(Attr::unit()));
        }
    }
}
