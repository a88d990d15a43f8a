//! Converting ops, and with them types, in one pass over a body.
//!
//! There is no rollback, but replacement is deferred: old ops stay until the end, so that folds
//! and patterns see the input as it was, and a value is cast to each type at most once.

mod casts;
mod lowering;

use foldhash::HashMap;
use terrace_ir::{
    Block, Body, Builder, Diagnostic, Error, Folded, IdMap, Op, OpKind, Read, Result, Scope, SmallVec, Type, Value,
    Values, View, limits,
};

use crate::Rewritten;

pub use casts::reconcile_casts;
pub use lowering::Lowering;

/// How types change in a conversion. It also carries the conversion's options.
#[doc(hidden)]
pub trait TypeConverter: Sync {
    /// `None` if the type has no counterpart.
    fn convert(&self, ty: Type) -> Option<Type>;

    /// Joins the `parts` that [`Lowering::split_argument`] made of an `original` into its converted type.
    fn join(&self, _builder: &mut Builder<'_>, _parts: &[Value], _original: Type) -> Option<Value> {
        None
    }
}

/// For conversions that change no type.
pub struct KeepTypes;

impl TypeConverter for KeepTypes {
    fn convert(&self, ty: Type) -> Option<Type> {
        Some(ty)
    }
}

/// A function `fn(op: SomeOp, new: SomeOp, cx: &mut Lowering<C>) -> Result<Rewritten>`, as
/// [`conversions!`](crate::conversions) lists it. `new` is `op` with its operands converted.
///
/// An error with no location, as from `bail!`, declines: the ops built so far are erased, and the
/// op stays. It must then have changed nothing else. An error with a location stops the pass.
pub struct Conversion<C> {
    #[doc(hidden)]
    pub kind: OpKind,
    #[doc(hidden)]
    pub apply: fn(Op, &[Value], &mut Lowering<'_, C>) -> Result<Rewritten>,
}

impl<C> Conversion<C> {
    #[doc(hidden)]
    pub const fn kind_of<V: View>(_: fn(V, V, &mut Lowering<'_, C>) -> Result<Rewritten>) -> OpKind {
        V::KIND
    }
}

/// Lists conversions, as [`patterns!`](crate::patterns) lists patterns.
#[macro_export]
macro_rules! conversions {
    ($($items:tt)*) => {
        $crate::function_table!(Conversion, [] $($items)*)
    };
}

/// Conversions, found by the op that they match.
pub struct ConversionSet<C: 'static>(HashMap<OpKind, Vec<&'static Conversion<C>>>);

impl<C> ConversionSet<C> {
    pub fn new(lists: impl IntoIterator<Item = &'static [Conversion<C>]>) -> Self {
        let mut set: HashMap<_, Vec<_>> = HashMap::default();
        lists.into_iter().flatten().for_each(|conversion| set.entry(conversion.kind).or_default().push(conversion));
        ConversionSet(set)
    }

    pub fn handles(&self, kind: OpKind) -> bool {
        self.0.contains_key(&kind)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Legality {
    /// Left alone.
    Legal,
    /// Folded or converted if it can be, and otherwise left.
    Unknown,
    /// An error if it cannot be converted.
    Illegal,
}

/// Converts the ops of `ir`, its root included, but not nested bodies.
pub fn convert<C: TypeConverter>(
    ir: &mut Body,
    scope: Scope<'_>,
    types: &C,
    conversions: &ConversionSet<C>,
    legality: &dyn Fn(&Body, Op) -> Legality,
) -> Result {
    let may_fold = !ir.is_settled(0);
    let has_work = |op| match legality(ir, op) {
        Legality::Legal => false,
        Legality::Unknown => may_fold || conversions.handles(ir.kind(op)),
        Legality::Illegal => true,
    };
    if !ir.unordered_ops().any(has_work) {
        return Ok(());
    }
    let mut ops = Vec::with_capacity(ir.ops_made());
    ops.push(ir.root());
    collect_reachable(ir, ir.root(), &mut ops, &mut IdMap::default());
    ops.retain(|&op| legality(ir, op) != Legality::Legal);
    if ops.is_empty() {
        return Ok(());
    }
    ir.reserve(ops.len() + ops.len() / 4);
    let mut driver = Driver { cx: Lowering::new(ir, scope, types), conversions, legality, most_made: 0 };
    let outcome = ops.into_iter().try_for_each(|op| {
        driver.most_made = driver.cx.ops_made() + limits::MADE_OPS;
        driver.legalize(op, 0)
    });
    driver.cx.commit();
    outcome
}

/// Lists the ops inside `op`, each after what it uses. Like upstream, it skips unreachable blocks.
fn collect_reachable(ir: &Body, op: Op, ops: &mut Vec<Op>, seen: &mut IdMap<Block, bool>) {
    for &region in ir.regions(op) {
        let mut pending: SmallVec<[Block; 4]> = ir.entry(region).into_iter().collect();
        while let Some(block) = pending.pop() {
            if ir.is_entry(block) || !seen.set(block, true) {
                for inner in ir.ops(block) {
                    ops.push(inner);
                    if !ir.regions(inner).is_empty() {
                        collect_reachable(ir, inner, ops, seen);
                    }
                }
                pending.extend(ir.block_successors(block).iter().rev().copied());
            }
        }
    }
}

/// How often an op may be converted to ops that need converting in turn.
const MAX_DEPTH: u32 = 256;

struct Driver<'a, C: 'static> {
    cx: Lowering<'a, C>,
    conversions: &'a ConversionSet<C>,
    legality: &'a dyn Fn(&Body, Op) -> Legality,
    /// The count of ops at which the conversion of the current original op is given up.
    most_made: usize,
}

impl<C: TypeConverter> Driver<'_, C> {
    #[inline(always)]
    fn legalize(&mut self, op: Op, depth: u32) -> Result {
        if self.cx.is_gone(op) {
            return Ok(());
        }
        let legality = (self.legality)(&self.cx, op);
        if legality == Legality::Legal { Ok(()) } else { self.convert(op, legality, depth) }
    }

    #[inline(never)]
    fn convert(&mut self, op: Op, legality: Legality, depth: u32) -> Result {
        if self.cx.is_stub(op) || self.cx.is_own_cast(op) {
            return Ok(());
        }
        let (kind, loc, mark) = (self.cx.kind(op), self.cx.loc(op), self.cx.ops_made());
        if mark > self.most_made {
            return Err(Diagnostic::error(
                loc,
                format!("converting this takes more than the limit of {} ops", limits::MADE_OPS),
            ));
        }
        let mut reason = None;
        if depth < MAX_DEPTH && (self.fold(op) || self.apply_conversions(op, &mut reason)?) {
            for index in mark..self.cx.ops_made() {
                self.legalize(self.cx.nth_made(index), depth + 1)?;
            }
            // An op that was changed in place must still become legal.
            return self.legalize(op, depth + 1);
        }
        if legality == Legality::Illegal {
            let reason = reason.map_or(String::new(), |declined| format!(": {}", declined.message));
            Err(Diagnostic::error(loc, format!("failed to legalize operation '{kind}'{reason}")))
        } else {
            Ok(())
        }
    }

    /// Folds `op`, unless that would make a constant that this conversion cannot handle.
    fn fold(&mut self, op: Op) -> bool {
        let results = match self.cx.kind(op).constant.is_none().then(|| self.cx.fold(op)).flatten() {
            Some(Folded::To(results)) => results,
            other => return other.is_some(),
        };
        let mark = self.cx.ops_made();
        self.cx.go_before(op);
        let Some(values) = self.cx.materialize(op, &results) else { return false };
        let is_handled =
            |new| self.conversions.handles(self.cx.kind(new)) || (self.legality)(&self.cx, new) == Legality::Legal;
        let keep = self.cx.ops_made_since(mark).all(is_handled) && !self.cx.leads_back_to(op, &values);
        if keep {
            self.cx.replace(op, values);
        } else {
            self.cx.erase_made_since(mark);
        }
        keep
    }

    fn apply_conversions(&mut self, op: Op, reason: &mut Option<Error>) -> Result<bool> {
        for conversion in self.conversions.0.get(&self.cx.kind(op)).into_iter().flatten() {
            let mark = self.cx.ops_made();
            let mut operands = Values::read(&self.cx, op);
            let converted =
                operands.iter_mut().try_for_each(|operand| self.cx.converted(*operand).map(|new| *operand = new));
            if self.cx.leads_back_to(op, &operands) {
                *reason = Some(Diagnostic::unplaced("it depends on its own result"));
                return Ok(false);
            }
            self.cx.go_before(op);
            match converted.and_then(|()| (conversion.apply)(op, &operands, &mut self.cx)) {
                Ok(_) => return Ok(true),
                Err(error) if error.loc.is_some() => return Err(error),
                Err(declined) => *reason = Some(declined),
            }
            self.cx.erase_made_since(mark);
        }
        Ok(false)
    }
}
