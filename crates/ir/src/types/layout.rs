//! Memref layouts as strides and an offset.

use smallvec::{SmallVec, smallvec};

use crate::{AffineExpr, AffineKind, AffineMap, AffineOp, Attr, AttrKind, DYNAMIC, MemRefType};

/// Element `(i, j, ...)` lies at `offset + i * strides[0] + j * strides[1] + ...`.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Strided {
    pub strides: SmallVec<[i64; 4]>,
    pub offset: i64,
}

/// A sum that is [`DYNAMIC`] if a term is, or if it overflows.
pub fn dynamic_add(a: i64, b: i64) -> i64 {
    if a == DYNAMIC || b == DYNAMIC { DYNAMIC } else { a.checked_add(b).unwrap_or(DYNAMIC) }
}

/// A product that is zero if a factor is, and otherwise as [`dynamic_add`].
pub fn dynamic_mul(a: i64, b: i64) -> i64 {
    if a != 0 && b != 0 && (a == DYNAMIC || b == DYNAMIC) { DYNAMIC } else { a.checked_mul(b).unwrap_or(DYNAMIC) }
}

/// The strides of the identity layout. As upstream, those outside an empty dimension are dynamic.
pub fn row_major_strides(shape: &[i64]) -> SmallVec<[i64; 4]> {
    let mut strides: SmallVec<[i64; 4]> = smallvec![1; shape.len()];
    for inner in (1..shape.len()).rev() {
        strides[inner - 1] = if shape[inner] > 0 { dynamic_mul(strides[inner], shape[inner]) } else { DYNAMIC };
    }
    strides
}

impl Strided {
    pub fn to_attr(&self) -> Attr {
        Attr::new(AttrKind::Strided { strides: &self.strides, offset: self.offset })
    }

    /// The layout as a map, with a symbol for a dynamic offset and then for each dynamic stride.
    pub fn to_map(&self) -> AffineMap {
        let mut symbols = 0;
        let mut term = |value: i64| {
            if value != DYNAMIC {
                return AffineExpr::constant(value);
            }
            symbols += 1;
            AffineExpr::symbol(symbols - 1)
        };
        let offset = term(self.offset);
        let address = self
            .strides
            .iter()
            .enumerate()
            .fold(offset, |sum, (dim, &stride)| sum + AffineExpr::dim(dim) * term(stride));
        AffineMap::new(self.strides.len(), symbols, &[address])
    }

    /// Adds `expr * factor`. `None` if it is not linear in the dimensions.
    fn accumulate(&mut self, expr: AffineExpr, factor: i64) -> Option<()> {
        let value = |expr: AffineExpr| expr.as_constant().unwrap_or(DYNAMIC);
        match expr.kind() {
            AffineKind::Dim(dim) => self.strides[dim] = dynamic_add(self.strides[dim], factor),
            _ if expr.is_symbolic() => self.offset = dynamic_add(self.offset, dynamic_mul(value(expr), factor)),
            AffineKind::Binary(AffineOp::Add, lhs, rhs) => {
                self.accumulate(lhs, factor)?;
                self.accumulate(rhs, factor)?;
            }
            AffineKind::Binary(AffineOp::Mul, lhs, rhs) if rhs.is_symbolic() => {
                self.accumulate(lhs, dynamic_mul(factor, value(rhs)))?
            }
            _ => return None,
        }
        Some(())
    }
}

impl MemRefType<'_> {
    /// The strides and offset, unless the layout is a map that has none.
    pub fn strided(self) -> Option<Strided> {
        match self.layout.map(Attr::kind) {
            None => Some(Strided { strides: row_major_strides(self.shape), offset: 0 }),
            Some(&AttrKind::Strided { strides, offset }) => Some(Strided { strides: strides.into(), offset }),
            Some(AttrKind::AffineMap(map)) if map.is_identity() => MemRefType { layout: None, ..self }.strided(),
            Some(AttrKind::AffineMap(map)) => {
                let &[address] = map.results() else { return None };
                let mut strided = Strided { strides: smallvec![0; self.rank()], offset: 0 };
                strided.accumulate(address, 1).map(|()| strided)
            }
            Some(_) => None,
        }
    }

    /// The layout as a map from indices to an address, or to other indices.
    pub fn layout_map(self) -> AffineMap {
        match self.layout.map(Attr::kind) {
            Some(&AttrKind::AffineMap(map)) => map,
            Some(&AttrKind::Strided { strides, offset }) => Strided { strides: strides.into(), offset }.to_map(),
            _ => AffineMap::identity(self.rank()),
        }
    }

    /// Whether the elements are known to follow each other in row-major order, with no gaps.
    pub fn is_contiguous(self) -> bool {
        if self.layout.is_none() {
            return true;
        }
        let dense = row_major_strides(self.shape);
        let agrees = |strided: Strided| {
            (0..self.rank())
                .all(|dim| self.shape[dim] == 1 || (dense[dim] != DYNAMIC && dense[dim] == strided.strides[dim]))
        };
        self.strided().is_some_and(agrees)
    }
}
