use std::fmt;
use std::num::NonZeroU32;

use crate::Printer;
use crate::intern::{Extent, Interner};

/// An interned expression over dimensions and symbols. Its operators simplify as upstream's do.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct AffineExpr(NonZeroU32);

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum AffineOp {
    Add,
    Mul,
    Mod,
    FloorDiv,
    CeilDiv,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum AffineKind {
    Dim(usize),
    Symbol(usize),
    Constant(i64),
    Binary(AffineOp, AffineExpr, AffineExpr),
}

#[derive(Clone, Copy)]
struct Entry {
    kind: AffineKind,
    extent: Extent,
    symbolic: bool,
    divisor: i64,
}

/// A leaf whose number fits below this bit is held in its id, and is not interned. The bits above say its sort.
const SORT_SHIFT: u32 = 30;
const NUMBER_MASK: u32 = (1 << SORT_SHIFT) - 1;
const DIM: u32 = 1;
const SYMBOL: u32 = 2;
const CONSTANT: u32 = 3;

static EXPRS: Interner<Entry> = Interner::new();

pub(super) fn gcd(a: i64, b: i64) -> i64 {
    if b == 0 { a } else { gcd(b, a % b) }
}

impl AffineOp {
    /// `None` on overflow, on division by zero, or for a modulus below one.
    pub fn apply(self, a: i64, b: i64) -> Option<i64> {
        let inexact = || a % b != 0;
        match self {
            AffineOp::Add => a.checked_add(b),
            AffineOp::Mul => a.checked_mul(b),
            AffineOp::Mod => (b >= 1).then(|| a.rem_euclid(b)),
            AffineOp::FloorDiv => Some(a.checked_div(b)? - i64::from(inexact() && (a < 0) != (b < 0))),
            AffineOp::CeilDiv => Some(a.checked_div(b)? + i64::from(inexact() && (a < 0) == (b < 0))),
        }
    }
}

impl AffineKind {
    fn entry(self) -> Entry {
        let mut extent = Extent::LEAF;
        let (symbolic, divisor) = match self {
            AffineKind::Dim(_) => (false, 1),
            AffineKind::Symbol(_) => (true, 1),
            AffineKind::Constant(value) => (true, value.checked_abs().unwrap_or(1)),
            AffineKind::Binary(op, lhs, rhs) => {
                extent.add_child(lhs.extent());
                extent.add_child(rhs.extent());
                let (a, b) = (lhs.largest_known_divisor(), rhs.largest_known_divisor());
                let divisor = match op {
                    AffineOp::Mul => a.checked_mul(b).unwrap_or(1),
                    AffineOp::Add | AffineOp::Mod => gcd(a, b),
                    _ if rhs.as_constant().is_some() && b != 0 && a % b == 0 => a / b,
                    _ => 1,
                };
                (lhs.is_symbolic() && rhs.is_symbolic(), divisor)
            }
        };
        Entry { kind: self, extent, symbolic, divisor }
    }
}

impl AffineExpr {
    /// The expression for `kind`, not simplified.
    #[inline]
    pub(super) fn new(kind: AffineKind) -> AffineExpr {
        const HALF: i64 = 1 << (SORT_SHIFT - 1);
        let (sort, number) = match kind {
            AffineKind::Dim(position) if position <= NUMBER_MASK as usize => (DIM, position as u32),
            AffineKind::Symbol(position) if position <= NUMBER_MASK as usize => (SYMBOL, position as u32),
            AffineKind::Constant(value) if (-HALF..HALF).contains(&value) => (CONSTANT, value as u32 & NUMBER_MASK),
            _ => return AffineExpr::interned(kind),
        };
        AffineExpr(NonZeroU32::new(sort << SORT_SHIFT | number).expect("no sort is zero"))
    }

    fn interned(kind: AffineKind) -> AffineExpr {
        AffineExpr(EXPRS.intern(&kind, |entry| entry.kind == kind, || kind.entry()))
    }

    #[inline]
    fn entry(self) -> Entry {
        if self.0.get() <= NUMBER_MASK { *EXPRS.get(self.0) } else { self.kind().entry() }
    }

    pub fn dim(position: usize) -> AffineExpr {
        AffineExpr::new(AffineKind::Dim(position))
    }

    pub fn symbol(position: usize) -> AffineExpr {
        AffineExpr::new(AffineKind::Symbol(position))
    }

    pub fn constant(value: i64) -> AffineExpr {
        AffineExpr::new(AffineKind::Constant(value))
    }

    #[inline]
    pub fn kind(self) -> AffineKind {
        let id = self.0.get();
        match id >> SORT_SHIFT {
            DIM => AffineKind::Dim((id & NUMBER_MASK) as usize),
            SYMBOL => AffineKind::Symbol((id & NUMBER_MASK) as usize),
            CONSTANT => AffineKind::Constant(((id << (32 - SORT_SHIFT)) as i32 >> (32 - SORT_SHIFT)).into()),
            _ => EXPRS.get(self.0).kind,
        }
    }

    pub(crate) fn extent(self) -> Extent {
        self.entry().extent
    }

    /// Whether it uses no dimension.
    pub fn is_symbolic(self) -> bool {
        self.entry().symbolic
    }

    pub fn largest_known_divisor(self) -> i64 {
        self.entry().divisor
    }

    pub fn as_constant(self) -> Option<i64> {
        if let AffineKind::Constant(value) = self.kind() { Some(value) } else { None }
    }

    pub fn as_dim(self) -> Option<usize> {
        if let AffineKind::Dim(position) = self.kind() { Some(position) } else { None }
    }

    pub fn as_symbol(self) -> Option<usize> {
        if let AffineKind::Symbol(position) = self.kind() { Some(position) } else { None }
    }

    /// The two sides, if `op` joins them.
    pub fn as_binary(self, op: AffineOp) -> Option<(AffineExpr, AffineExpr)> {
        match self.kind() {
            AffineKind::Binary(own, lhs, rhs) if own == op => Some((lhs, rhs)),
            _ => None,
        }
    }

    /// The left side and the constant on the right, if `op` joins such.
    pub fn with_constant(self, op: AffineOp) -> Option<(AffineExpr, i64)> {
        self.as_binary(op).and_then(|(lhs, rhs)| Some((lhs, rhs.as_constant()?)))
    }

    /// Whether `test` holds for this expression or any inside it.
    pub fn any(self, test: &mut impl FnMut(AffineExpr) -> bool) -> bool {
        test(self) || matches!(self.kind(), AffineKind::Binary(_, lhs, rhs) if lhs.any(test) || rhs.any(test))
    }

    /// Puts `dims[i]` for dimension `i`, and likewise for symbols. Those past the end stay.
    #[must_use]
    pub fn substitute(self, dims: &[AffineExpr], symbols: &[AffineExpr]) -> AffineExpr {
        match self.kind() {
            AffineKind::Dim(position) => dims.get(position).copied().unwrap_or(self),
            AffineKind::Symbol(position) => symbols.get(position).copied().unwrap_or(self),
            AffineKind::Constant(_) => self,
            AffineKind::Binary(op, lhs, rhs) => {
                let sides = (lhs.substitute(dims, symbols), rhs.substitute(dims, symbols));
                if sides == (lhs, rhs) { self } else { AffineExpr::binary(op, sides.0, sides.1) }
            }
        }
    }
}

impl From<i64> for AffineExpr {
    fn from(value: i64) -> AffineExpr {
        AffineExpr::constant(value)
    }
}

impl fmt::Debug for AffineExpr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Printer::text_of(self))
    }
}
