//! Integers of up to 64 bits. Most are held in the handle itself, so making or reading one touches no memory.

use std::num::NonZeroU32;

use super::{Attr, AttrKind};
use crate::Type;
use crate::intern::INLINE;

/// Below [`INLINE`], a handle has the id of one of the first types, and then this many bits of value.
const VALUE_BITS: u32 = 26;
const TYPE_MASK: u32 = (INLINE >> VALUE_BITS) - 1;

/// What [`Attr::kind`] shows of an integer. Read it with [`Attr::as_typed_i64`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Integer(pub(super) Option<(Type, i64)>);

pub(super) static INLINE_KIND: AttrKind<'static> = AttrKind::Integer(Integer(None));

#[inline]
fn sign_extended(bits: u32) -> i64 {
    ((bits << (32 - VALUE_BITS)) as i32 >> (32 - VALUE_BITS)).into()
}

impl Attr {
    /// `value` is sign-extended from the width of `ty`, which is at most 64.
    #[inline]
    pub(crate) fn integer(ty: Type, value: i64) -> Attr {
        let bits = value as u32 & ((1 << VALUE_BITS) - 1);
        let fits = ty.id() <= TYPE_MASK && sign_extended(bits) == value;
        match NonZeroU32::new(INLINE | ty.id() << VALUE_BITS | bits).filter(|_| fits) {
            Some(id) => Attr(id),
            None => Attr::new(AttrKind::Integer(Integer(Some((ty, value))))),
        }
    }

    #[inline]
    pub(super) fn is_inline(self) -> bool {
        self.id() & INLINE != 0
    }

    /// The type and the sign-extended value of an integer or index of at most 64 bits.
    #[doc(hidden)]
    #[inline]
    pub fn as_typed_i64(self) -> Option<(Type, i64)> {
        if self.is_inline() {
            return Some((Type::from_id(self.id() >> VALUE_BITS & TYPE_MASK)?, sign_extended(self.id())));
        }
        if let AttrKind::Integer(Integer(parts)) = *self.kind() { parts } else { None }
    }
}

#[cfg(test)]
mod tests {
    use super::VALUE_BITS;
    use crate::{Attr, Int, Type};

    #[test]
    fn an_integer_is_one_handle_on_either_side_of_the_inline_range() {
        let edge = 1 << (VALUE_BITS - 1);
        for ty in [Type::I32, Type::I64, Type::INDEX, Type::int(40)] {
            for value in [0, -1, edge - 1, edge, -edge, -edge - 1, i32::MAX.into(), i32::MIN.into()] {
                let attr = Attr::int(ty, value);
                assert_eq!((attr.ty(), attr.as_i64()), (Some(ty), Some(value)));
                assert_eq!(attr, Attr::from_int(ty, &Int::new(ty.storage_width().unwrap(), value)));
                assert_eq!(attr.to_string(), format!("{value} : {ty}"));
            }
        }
    }
}
