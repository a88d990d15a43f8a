//! Patterns: functions that replace one op with something simpler.

use std::ops::{Deref, DerefMut};

use foldhash::HashMap;
use terrace_ir::{Builder, Context, Op, OpKind, Value, Values, View};

/// Shows that a pattern or conversion dealt with its op. Only the methods that do so make one.
#[derive(Debug)]
pub struct Rewritten(pub(crate) ());

/// What stands for an op's results.
pub trait IntoValues {
    /// The values, in order.
    fn into_values(self) -> Values;
}

impl IntoValues for Value {
    fn into_values(self) -> Values {
        Values::from_slice(&[self])
    }
}

impl IntoValues for Values {
    fn into_values(self) -> Values {
        self
    }
}

impl IntoValues for Option<Value> {
    fn into_values(self) -> Values {
        self.into_iter().collect()
    }
}

impl IntoValues for Vec<Value> {
    fn into_values(self) -> Values {
        self.into()
    }
}

impl<const N: usize> IntoValues for [Value; N] {
    fn into_values(self) -> Values {
        Values::from_slice(&self)
    }
}

impl<T: AsRef<[Value]> + ?Sized> IntoValues for &T {
    fn into_values(self) -> Values {
        Values::from_slice(self.as_ref())
    }
}

/// A [`Builder`] that stands before the matched op, with its location.
pub struct Rewriter<'a>(pub(crate) Builder<'a>);

impl Rewriter<'_> {
    /// Gives the uses of the op's results to `values`, and erases it.
    pub fn replace(&mut self, op: impl Into<Op>, values: impl IntoValues) -> Rewritten {
        self.replace_op(op.into(), &values.into_values());
        Rewritten(())
    }

    /// Erases an op whose results are unused.
    pub fn erase(&mut self, op: impl Into<Op>) -> Rewritten {
        let op = op.into();
        debug_assert!(self.is_unused(op), "{} is still used", self.kind(op));
        self.erase_op(op);
        Rewritten(())
    }

    /// For a pattern that edited IR in place.
    pub fn edited(&mut self) -> Rewritten {
        Rewritten(())
    }
}

impl<'a> Deref for Rewriter<'a> {
    type Target = Builder<'a>;

    #[inline]
    fn deref(&self) -> &Builder<'a> {
        &self.0
    }
}

impl DerefMut for Rewriter<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

/// A function `fn(op: SomeOp, rw: &mut Rewriter) -> Option<Rewritten>`, as [`patterns!`](crate::patterns) lists it.
///
/// It must not change anything unless it returns `Some`. The driver checks that.
#[derive(Clone, Copy)]
pub struct Pattern {
    #[doc(hidden)]
    pub name: &'static str,
    #[doc(hidden)]
    pub kind: OpKind,
    #[doc(hidden)]
    pub apply: fn(Op, &mut Rewriter<'_>) -> Option<Rewritten>,
}

impl Pattern {
    #[doc(hidden)]
    pub const fn kind_of<V: View>(_: fn(V, &mut Rewriter<'_>) -> Option<Rewritten>) -> OpKind {
        V::KIND
    }
}

/// Lists patterns. Those for one op are tried in this order.
///
/// `f => [A, B]` applies `f`, which takes a shape or a plain `Op`, to several ops.
#[macro_export]
macro_rules! patterns {
    ($($items:tt)*) => {
        $crate::function_table!(Pattern, [] $($items)*)
    };
}

/// The table behind `patterns!` and `conversions!`: an entry for each function and op.
#[doc(hidden)]
#[macro_export]
macro_rules! function_table {
    ($entry:ident, [$($done:expr,)*]) => {
        &[$($done),*]
    };
    ($entry:ident, [$($done:expr,)*] $function:path => [$($op:ty),* $(,)?] $(, $($rest:tt)*)?) => {
        $crate::function_table!($entry,
            [$($done,)* $($crate::table_entry!($entry, $function, <$op as $crate::ir::View>::KIND),)*] $($($rest)*)?)
    };
    ($entry:ident, [$($done:expr,)*] $function:path $(, $($rest:tt)*)?) => {
        $crate::function_table!($entry,
            [$($done,)* $crate::table_entry!($entry, $function, $crate::$entry::kind_of($function)),] $($($rest)*)?)
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! table_entry {
    (Pattern, $function:path, $kind:expr) => {
        $crate::Pattern {
            name: stringify!($function),
            kind: $kind,
            apply: |op, rw| $function($crate::ir::Read::read(rw, op), rw),
        }
    };
    (Conversion, $function:path, $kind:expr) => {
        $crate::Conversion {
            kind: $kind,
            apply: |op, operands, cx| {
                $function($crate::ir::Read::read(cx, op), $crate::ir::Read::read_with(cx, op, operands), cx)
            },
        }
    };
}

/// Offered by a dialect: the patterns that `canonicalize` applies, as lists from [`patterns!`].
pub struct Canonicalize(pub &'static [&'static [Pattern]]);

/// Patterns, found by the op that they match.
#[derive(Default)]
pub struct PatternSet {
    by_kind: HashMap<OpKind, Vec<Pattern>>,
    closures: HashMap<OpKind, Vec<(&'static str, Box<Apply>)>>,
}

type Apply = dyn Fn(Op, &mut Rewriter<'_>) -> Option<Rewritten> + Send + Sync;

impl PatternSet {
    pub fn new(lists: &[&[Pattern]]) -> PatternSet {
        let mut set = PatternSet::default();
        lists.iter().for_each(|list| set.add(list));
        set
    }

    /// The canonicalization patterns of every dialect.
    pub fn canonical(context: &Context) -> PatternSet {
        let lists = context.dialects().iter().filter_map(|dialect| dialect.interface::<Canonicalize>());
        PatternSet::new(&lists.flat_map(|lists| lists.0).copied().collect::<Vec<_>>())
    }

    pub fn add(&mut self, patterns: &[Pattern]) {
        patterns.iter().for_each(|pattern| self.by_kind.entry(pattern.kind).or_default().push(*pattern));
    }

    pub fn retain(&mut self, keep: impl Fn(&Pattern) -> bool) {
        self.by_kind.values_mut().for_each(|patterns| patterns.retain(&keep));
        self.by_kind.retain(|_, patterns| !patterns.is_empty());
    }

    /// Adds a pattern that depends on the options of a pass. It is tried after the others.
    pub fn add_closure(
        &mut self,
        name: &'static str,
        kind: OpKind,
        apply: impl Fn(Op, &mut Rewriter<'_>) -> Option<Rewritten> + Send + Sync + 'static,
    ) {
        self.closures.entry(kind).or_default().push((name, Box::new(apply)));
    }

    #[inline]
    pub(crate) fn handles(&self, kind: OpKind) -> bool {
        self.by_kind.contains_key(&kind) || self.closures.contains_key(&kind)
    }

    /// Tries the patterns for `op` until one applies.
    pub(crate) fn apply(&self, op: Op, rw: &mut Rewriter<'_>) -> bool {
        let kind = rw.kind(op);
        let mut attempt = |name: &str, apply: &Apply| {
            let changes = rw.changes();
            rw.go_before(op);
            let applied = apply(op, rw).is_some();
            assert_eq!(
                applied,
                rw.changes() != changes,
                "the pattern {name} must change the IR exactly when it succeeds"
            );
            applied
        };
        self.by_kind.get(&kind).is_some_and(|list| list.iter().any(|pattern| attempt(pattern.name, &pattern.apply)))
            || self.closures.get(&kind).is_some_and(|list| list.iter().any(|(name, apply)| attempt(name, apply)))
    }
}
