//! Constants: trees whose parts are shared, and belong to no function.

use std::sync::Arc;

use crate::{Flags, Ident, Operation, Type, TypeKind};

/// The bits of a number, in whole little-endian bytes.
pub type Bits = smallvec::SmallVec<[u8; 16]>;

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Constant(Arc<(Type, ConstantKind)>);

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum ConstantKind {
    Undef,
    Poison,
    /// Zero in every member; `null` for a pointer and `none` for a token.
    Zero,
    /// An integer or a float.
    Number(Bits),
    /// The numbers in nested arrays and vectors, one after another, each as in [`ConstantKind::Number`].
    Data(Arc<[u8]>),
    /// An array or a vector whose elements are all the same.
    Splat(Constant),
    /// The members of a struct, an array or a vector.
    Aggregate(Vec<Constant>),
    /// The address of a symbol.
    Symbol(Ident),
    /// The address of a block, by its function and its position there.
    BlockAddress(Ident, u32),
    DsoLocalEquivalent(Ident),
    NoCfi(Ident),
    PtrAuth(Vec<Constant>),
    Expression(Operation, Flags, Vec<Constant>),
    /// A `getelementptr` expression, and the offsets from it that may be reached.
    InRange(std::ops::Range<i64>, Constant),
}

impl Constant {
    pub fn new(ty: Type, kind: ConstantKind) -> Constant {
        Constant(Arc::new((ty, kind)))
    }

    /// `value`, truncated or sign-extended to the integer type `ty`.
    pub fn int(ty: Type, value: i64) -> Constant {
        let TypeKind::Int(width) = *ty.kind() else { panic!("{ty} is not an integer type") };
        let mut bits = Bits::from_buf(i128::from(value).to_le_bytes());
        bits.resize(width.div_ceil(8) as usize, if value < 0 { u8::MAX } else { 0 });
        if let Some(last) = bits.last_mut().filter(|_| width % 8 != 0) {
            *last &= (1 << (width % 8)) - 1;
        }
        Constant::new(ty, ConstantKind::Number(bits))
    }

    #[inline]
    pub fn ty(&self) -> Type {
        self.0.0
    }

    #[inline]
    pub fn kind(&self) -> &ConstantKind {
        &self.0.1
    }

    /// Calls `visit` with each symbol that it names.
    pub fn for_each_symbol<'a>(&'a self, visit: &mut dyn FnMut(&'a Ident)) {
        use ConstantKind::*;
        match self.kind() {
            Undef | Poison | Zero | Number(_) | Data(_) => {}
            Symbol(name) | BlockAddress(name, _) | DsoLocalEquivalent(name) | NoCfi(name) => visit(name),
            Splat(part) | InRange(_, part) => part.for_each_symbol(visit),
            Aggregate(parts) | PtrAuth(parts) | Expression(_, _, parts) => {
                parts.iter().for_each(|part| part.for_each_symbol(visit));
            }
        }
    }

    /// For changing this constant alone: it is copied first if it is shared.
    pub fn kind_mut(&mut self) -> &mut ConstantKind {
        &mut Arc::make_mut(&mut self.0).1
    }
}
