//! Attributes: interned constants, compared by id and inspected through [`AttrKind`].

pub mod class;
mod dense;
mod dictionary;
mod enums;
mod integer;

use std::cell::Cell;
use std::fmt;
use std::num::NonZeroU32;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::intern::{CONTEXTUAL, Extent, Interner, keep};
use crate::{AffineMap, AttrDef, Float, Int, IntegerSet, Loc, LocKind, Name, Params, Printer, Type};

pub use dense::{Dense, StoredDense};
pub use dictionary::Dictionary;
pub use enums::{EnumSpec, EnumStorage};
use integer::{INLINE_KIND, Integer};

/// A constant on an op, such as `1 : i32` or `"name"`. Equal ones are the same handle, and it displays as its text.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Attr(NonZeroU32);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum AttrKind<'a> {
    Unit,
    /// An integer or index of at most 64 bits.
    Integer(Integer),
    WideInteger {
        ty: Type,
        le_bytes: &'a [u8],
    },
    Float(Float),
    String {
        value: Name,
        ty: Option<Type>,
    },
    Type(Type),
    Array(&'a [Attr]),
    /// Sorted by name.
    Dictionary(&'a [(Name, Attr)]),
    Symbol {
        root: Name,
        nested: &'a [Name],
    },
    AffineMap(AffineMap),
    IntegerSet(IntegerSet),
    Strided {
        strides: &'a [i64],
        offset: i64,
    },
    /// `array<i32: ...>`. Integers are sign-extended, and floats are held as their bits.
    DenseArray {
        element: Type,
        values: &'a [i64],
    },
    Dense(StoredDense<'a>),
    /// One string stands for a splat.
    DenseStrings {
        ty: Type,
        values: &'a [Name],
    },
    DenseResource {
        ty: Type,
        key: Name,
    },
    Sparse {
        ty: Type,
        indices: Attr,
        values: Attr,
    },
    Distinct {
        id: u64,
        referenced: Attr,
    },
    Location(LocKind<'a>),
    /// An attribute of a dialect that is not registered.
    Opaque {
        dialect: Name,
        text: Name,
        ty: Option<Type>,
    },
    Dialect(&'static AttrDef, Params<'a>),
}

struct Entry {
    kind: AttrKind<'static>,
    extent: Extent,
    literal: OnceLock<Box<str>>,
}

static ATTRS: Interner<Entry> = Interner::new();

const SMALL_ARRAY_SLOT_BITS: u32 = 8;

thread_local! {
    /// Dense arrays of a few small numbers, by those numbers. Most ops with several lists of operands have one.
    static SMALL_ARRAYS: [Cell<(u64, Option<Attr>)>; 1 << SMALL_ARRAY_SLOT_BITS] =
        const { [const { Cell::new((0, None)) }; _] };
}

impl AttrKind<'_> {
    fn keep(self) -> AttrKind<'static> {
        use AttrKind::*;
        match self {
            Unit => Unit,
            Integer(integer) => Integer(integer),
            WideInteger { ty, le_bytes } => WideInteger { ty, le_bytes: keep(le_bytes) },
            Float(value) => Float(value),
            String { value, ty } => String { value, ty },
            Type(ty) => Type(ty),
            Array(items) => Array(keep(items)),
            Dictionary(entries) => Dictionary(keep(entries)),
            Symbol { root, nested } => Symbol { root, nested: keep(nested) },
            AffineMap(map) => AffineMap(map),
            IntegerSet(set) => IntegerSet(set),
            Strided { strides, offset } => Strided { strides: keep(strides), offset },
            DenseArray { element, values } => DenseArray { element, values: keep(values) },
            Dense(dense) => Dense(dense.keep()),
            DenseStrings { ty, values } => DenseStrings { ty, values: keep(values) },
            DenseResource { ty, key } => DenseResource { ty, key },
            Sparse { ty, indices, values } => Sparse { ty, indices, values },
            Distinct { id, referenced } => Distinct { id, referenced },
            Location(kind) => Location(match kind {
                LocKind::Unknown => LocKind::Unknown,
                LocKind::Offset(offset) => LocKind::Offset(offset),
                LocKind::File(range) => LocKind::File(range),
                LocKind::Named { name, child } => LocKind::Named { name, child },
                LocKind::CallSite { callee, caller } => LocKind::CallSite { callee, caller },
                LocKind::Fused { parts, metadata } => LocKind::Fused { parts: keep(parts), metadata },
            }),
            Opaque { dialect, text, ty } => Opaque { dialect, text, ty },
            Dialect(def, params) => Dialect(def, params.keep()),
        }
    }

    /// The stem of the alias through which it prints, if it does.
    pub(crate) fn alias(&self) -> Option<&'static str> {
        match self {
            AttrKind::AffineMap(_) => Some("map"),
            AttrKind::IntegerSet(_) => Some("set"),
            AttrKind::Location(_) => Some("loc"),
            AttrKind::Distinct { referenced, .. } if *referenced.kind() != AttrKind::Unit => Some("distinct"),
            AttrKind::Dialect(def, _) => def.alias,
            _ => None,
        }
    }

    /// Visits the attributes directly inside this one.
    pub fn for_each_child(&self, mut visit: impl FnMut(Attr)) {
        match *self {
            AttrKind::Array(items) => items.iter().copied().for_each(visit),
            AttrKind::Dictionary(entries) => entries.iter().for_each(|&(_, value)| visit(value)),
            AttrKind::Distinct { referenced, .. } => visit(referenced),
            AttrKind::Dialect(_, params) => params.attrs.iter().flatten().copied().for_each(visit),
            AttrKind::Location(kind) => {
                kind.children().into_iter().filter_map(Loc::stored).for_each(&mut visit);
                if let LocKind::Fused { metadata: Some(metadata), .. } = kind {
                    visit(metadata);
                }
            }
            _ => {}
        }
    }

    #[inline]
    fn ty(&self) -> Option<Type> {
        use AttrKind::*;
        match *self {
            Integer(integer) => Some(integer.0?.0),
            WideInteger { ty, .. } | DenseStrings { ty, .. } | DenseResource { ty, .. } | Sparse { ty, .. } => Some(ty),
            Float(value) => Some(crate::Type::float(value.kind())),
            Dense(dense) => Some(dense.ty),
            Dialect(def, params) if def.is_typed => params.types.first().copied(),
            String { ty, .. } | Opaque { ty, .. } => Some(ty.unwrap_or(crate::Type::NONE)),
            _ => None,
        }
    }

    fn extent(self) -> Extent {
        let mut extent = Extent::LEAF;
        match self {
            AttrKind::Dialect(_, params) => extent = params.extent(),
            AttrKind::Type(ty) => extent.add_child(ty.extent()),
            _ => {
                self.for_each_child(|child| extent.add_child(child.extent()));
                self.ty().into_iter().for_each(|ty| extent.add_child(ty.extent()));
            }
        }
        if self.alias().is_some() {
            extent.size = 1;
        }
        extent.contextual |=
            self.alias().is_some() || matches!(self, AttrKind::Distinct { .. } | AttrKind::DenseResource { .. });
        extent
    }
}

impl Attr {
    /// The attribute for `kind`, as given. Prefer the named constructors, which normalise.
    #[doc(hidden)]
    pub fn new(kind: AttrKind<'_>) -> Attr {
        let make = || Entry { kind: kind.keep(), extent: kind.extent(), literal: OnceLock::new() };
        let id = ATTRS.intern(&kind, |entry| entry.kind == kind, make);
        Attr(ATTRS.get(id).extent.tag(id))
    }

    /// Whether its text depends on the module.
    #[inline]
    pub(crate) fn is_contextual(self) -> bool {
        self.id() & CONTEXTUAL != 0
    }

    #[inline]
    pub(crate) fn id(self) -> u32 {
        self.0.get()
    }

    #[inline]
    pub(crate) fn from_id(id: u32) -> Option<Attr> {
        NonZeroU32::new(id).map(Attr)
    }

    #[doc(hidden)]
    #[inline]
    pub fn kind(self) -> &'static AttrKind<'static> {
        if self.is_inline() { &INLINE_KIND } else { &ATTRS.get(self.0).kind }
    }

    #[inline]
    pub(crate) fn extent(self) -> Extent {
        if self.is_inline() { Extent { depth: 2, size: 2, contextual: false } } else { ATTRS.get(self.0).extent }
    }

    /// The text of this attribute's float `value`, which is slow to work out.
    pub(crate) fn float_literal(self, value: Float) -> &'static str {
        ATTRS.get(self.0).literal.get_or_init(|| value.to_literal().into())
    }

    /// The attribute that says something by being there.
    pub fn unit() -> Attr {
        Attr::new(AttrKind::Unit)
    }

    /// `true` or `false`.
    pub fn bool(value: bool) -> Attr {
        Attr::int(Type::I1, value.into())
    }

    /// `value`, truncated or sign-extended to the integer or index type `ty`.
    #[inline]
    pub fn int(ty: Type, value: i64) -> Attr {
        match ty {
            Type::I64 | Type::INDEX => Attr::integer(ty, value),
            Type::I32 => Attr::integer(ty, (value as i32).into()),
            _ => Attr::int_of_any_width(ty, value),
        }
    }

    fn int_of_any_width(ty: Type, value: i64) -> Attr {
        Attr::from_int(ty, &Int::new(ty.storage_width().expect("an integer type"), value))
    }

    #[doc(hidden)]
    pub fn index(value: i64) -> Attr {
        Attr::int(Type::INDEX, value)
    }

    /// `value` as the integer or index type `ty`, which must have its width.
    pub fn from_int(ty: Type, value: &Int) -> Attr {
        debug_assert!(ty.is_int_or_index() && ty.storage_width() == Some(value.width()));
        if let Some(value) = value.to_i64().filter(|_| value.width() <= 64) {
            return Attr::integer(ty, value);
        }
        let mut le_bytes = Vec::new();
        value.write_le_bytes(&mut le_bytes);
        Attr::new(AttrKind::WideInteger { ty, le_bytes: &le_bytes })
    }

    /// `value`, rounded to the float type `ty`.
    pub fn float(ty: Type, value: f64) -> Attr {
        Attr::from_float(Float::from_f64(ty.as_float().expect("a float type"), value))
    }

    /// `value`, with the type of its format.
    pub fn from_float(value: Float) -> Attr {
        Attr::new(AttrKind::Float(value))
    }

    /// The integer or float of type `ty` that has these bits.
    #[doc(hidden)]
    pub fn from_bit_pattern(ty: Type, bits: &Int) -> Attr {
        match (ty.as_float(), bits.to_u128()) {
            (Some(kind), Some(bits)) => Attr::from_float(Float::from_bits(kind, bits)),
            _ => Attr::from_int(ty, bits),
        }
    }

    /// A string.
    pub fn string(value: impl Into<Name>) -> Attr {
        Attr::new(AttrKind::String { value: value.into(), ty: None })
    }

    /// A type as an attribute.
    pub fn of_type(ty: Type) -> Attr {
        Attr::new(AttrKind::Type(ty))
    }

    /// `[items]`.
    pub fn array(items: &[Attr]) -> Attr {
        Attr::new(AttrKind::Array(items))
    }

    /// `@name`.
    pub fn symbol(name: impl Into<Name>) -> Attr {
        Attr::new(AttrKind::Symbol { root: name.into(), nested: &[] })
    }

    #[doc(hidden)]
    pub fn affine_map(map: AffineMap) -> Attr {
        Attr::new(AttrKind::AffineMap(map))
    }

    /// `array<element: values>`.
    #[inline]
    pub fn dense_array(element: Type, values: &[i64]) -> Attr {
        let is_small = values.len() < 8 && values.iter().all(|&value| u8::try_from(value).is_ok());
        if !is_small || !matches!(element, Type::I32 | Type::I64) {
            return Attr::new(AttrKind::DenseArray { element, values });
        }
        // The type's id comes first and is not zero, so the key tells the length too.
        let key = values.iter().fold(u64::from(element.id()), |key, &value| key << 8 | value as u64);
        let slot = (key.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - SMALL_ARRAY_SLOT_BITS)) as usize;
        match SMALL_ARRAYS.with(|arrays| arrays[slot].get()) {
            (known, Some(attr)) if known == key => attr,
            _ => Attr::remembered_array(element, values, key, slot),
        }
    }

    #[cold]
    fn remembered_array(element: Type, values: &[i64], key: u64, slot: usize) -> Attr {
        let attr = Attr::new(AttrKind::DenseArray { element, values });
        SMALL_ARRAYS.with(|arrays| arrays[slot].set((key, Some(attr))));
        attr
    }

    /// An attribute equal to no other.
    #[doc(hidden)]
    pub fn distinct(referenced: Attr) -> Attr {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        Attr::new(AttrKind::Distinct { id: NEXT_ID.fetch_add(1, Ordering::Relaxed), referenced })
    }

    /// The attribute of `def` with these parameters.
    pub fn dialect(def: &'static AttrDef, params: Params<'_>) -> Attr {
        Attr::new(AttrKind::Dialect(def, params))
    }

    /// The parameters, if `def` defines this attribute.
    #[inline]
    pub fn params(self, def: &AttrDef) -> Option<Params<'static>> {
        match *self.kind() {
            AttrKind::Dialect(own, params) if own == def => Some(params),
            _ => None,
        }
    }

    #[doc(hidden)]
    pub fn def(self) -> Option<&'static AttrDef> {
        if let AttrKind::Dialect(def, _) = self.kind() { Some(def) } else { None }
    }

    /// Whether `def` defines this attribute.
    pub fn is(self, def: &AttrDef) -> bool {
        self.params(def).is_some()
    }

    /// The type of a number, a string or an elements attribute.
    #[inline(always)]
    pub fn ty(self) -> Option<Type> {
        if self.is_inline() { Some(self.as_typed_i64()?.0) } else { self.kind().ty() }
    }

    /// The value of an integer of any width.
    #[inline]
    pub fn as_int(self) -> Option<Int> {
        match *self.kind() {
            AttrKind::Integer(_) => {
                self.as_typed_i64().and_then(|(ty, value)| Some(Int::new(ty.storage_width()?, value)))
            }
            AttrKind::WideInteger { ty, le_bytes } => Some(Int::from_le_bytes(ty.storage_width()?, le_bytes)),
            _ => None,
        }
    }

    /// The value of an integer, sign-extended, if it fits. So `true` is -1.
    #[inline]
    pub fn as_i64(self) -> Option<i64> {
        if self.is_inline() { Some(self.as_typed_i64()?.1) } else { self.interned_i64() }
    }

    fn interned_i64(self) -> Option<i64> {
        match *self.kind() {
            AttrKind::Integer(integer) => Some(integer.0?.1),
            AttrKind::WideInteger { .. } => self.as_int()?.to_i64(),
            _ => None,
        }
    }

    /// The value of an `i1`.
    pub fn as_bool(self) -> Option<bool> {
        if let Some((Type::I1, value)) = self.as_typed_i64() { Some(value != 0) } else { None }
    }

    /// The value of a float.
    #[inline]
    pub fn as_float(self) -> Option<Float> {
        if let AttrKind::Float(value) = *self.kind() { Some(value) } else { None }
    }

    /// The bits of an integer or float.
    #[doc(hidden)]
    pub fn as_bit_pattern(self) -> Option<Int> {
        self.as_int().or_else(|| self.as_float().map(Float::to_bit_pattern))
    }

    /// The text of a string.
    #[inline]
    pub fn as_string(self) -> Option<Name> {
        if let AttrKind::String { value, .. } = *self.kind() { Some(value) } else { None }
    }

    /// The type that a type attribute holds.
    pub fn as_type(self) -> Option<Type> {
        if let AttrKind::Type(ty) = *self.kind() { Some(ty) } else { None }
    }

    /// The items of an array.
    pub fn as_array(self) -> Option<&'static [Attr]> {
        if let AttrKind::Array(items) = *self.kind() { Some(items) } else { None }
    }

    /// The name in a symbol reference that has no nested part.
    pub fn as_flat_symbol(self) -> Option<Name> {
        if let AttrKind::Symbol { root, nested: [] } = *self.kind() { Some(root) } else { None }
    }

    #[doc(hidden)]
    pub fn as_affine_map(self) -> Option<AffineMap> {
        if let AttrKind::AffineMap(map) = *self.kind() { Some(map) } else { None }
    }

    #[doc(hidden)]
    pub fn as_integer_set(self) -> Option<IntegerSet> {
        if let AttrKind::IntegerSet(set) = *self.kind() { Some(set) } else { None }
    }

    /// The values of `array<element: ...>`.
    #[inline]
    pub fn as_dense_array(self, element: Type) -> Option<&'static [i64]> {
        match *self.kind() {
            AttrKind::DenseArray { element: own, values } if own == element => Some(values),
            _ => None,
        }
    }

    #[doc(hidden)]
    pub fn as_loc(self) -> Option<Loc> {
        if let AttrKind::Location(kind) = *self.kind() { Some(Loc::of_attr(self, kind)) } else { None }
    }

    /// Whether it holds the elements of a shaped value: dense, sparse or in a resource.
    #[doc(hidden)]
    pub fn is_elements(self) -> bool {
        use AttrKind::*;
        matches!(self.kind(), Dense(_) | DenseStrings { .. } | DenseResource { .. } | Sparse { .. })
    }
}

impl fmt::Display for Attr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Printer::text_of(self))
    }
}

impl fmt::Debug for Attr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
