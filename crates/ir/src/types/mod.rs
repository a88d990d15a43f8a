//! Types: interned, compared by id, and inspected through [`TypeKind`].

pub mod class;
mod layout;
mod shaped;

use std::fmt;
use std::num::NonZeroU32;
use std::sync::OnceLock;

use crate::intern::{CONTEXTUAL, Extent, Interner, keep};
use crate::{Attr, Context, FloatKind, Name, Params, Printer, TypeDef};

pub use layout::{Strided, dynamic_add, dynamic_mul, row_major_strides};
pub use shaped::{DYNAMIC, MemRefType, VectorType, shapes_compatible};

/// A type, such as `f32` or `memref<?xi8>`. Equal types are the same handle, and it displays as its text.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Type(NonZeroU32);

/// A list of types, which needs no allocation while it is short.
pub type Types = smallvec::SmallVec<[Type; 4]>;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Signedness {
    Signless,
    Signed,
    Unsigned,
}

/// The type of a function.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct FunctionType<'a> {
    /// The types of the arguments.
    pub inputs: &'a [Type],
    /// The types of the results.
    pub results: &'a [Type],
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum TypeKind<'a> {
    Integer {
        width: u32,
        signedness: Signedness,
    },
    Index,
    Float(FloatKind),
    None,
    Complex(Type),
    Function(FunctionType<'a>),
    Tuple(&'a [Type]),
    Vector(VectorType<'a>),
    Tensor {
        shape: &'a [i64],
        element: Type,
        encoding: Option<Attr>,
    },
    UnrankedTensor(Type),
    MemRef(MemRefType<'a>),
    UnrankedMemRef {
        element: Type,
        space: Option<Attr>,
    },
    /// A type of a dialect that is not registered.
    Opaque {
        dialect: Name,
        text: Name,
    },
    Dialect(&'static TypeDef, Params<'a>),
}

struct Entry {
    kind: TypeKind<'static>,
    extent: Extent,
    /// The set-once body of a named type.
    definition: OnceLock<Box<(Params<'static>, Extent)>>,
    text: OnceLock<Box<[u8]>>,
}

const SEEDED_WIDTHS: [u32; 6] = [1, 8, 16, 32, 64, 128];
const FIRST_FLOAT: u32 = 9;

/// Tuples longer than this print through an alias.
pub(crate) const LONGEST_INLINE_TUPLE: usize = 16;

/// The common types, in the order of their ids.
const SEEDED: [TypeKind<'static>; FIRST_FLOAT as usize - 1 + FloatKind::ALL.len()] = {
    let mut kinds = [TypeKind::None; _];
    let mut index = 0;
    while index < FloatKind::ALL.len() {
        if index < SEEDED_WIDTHS.len() {
            kinds[index] = TypeKind::Integer { width: SEEDED_WIDTHS[index], signedness: Signedness::Signless };
        }
        kinds[FIRST_FLOAT as usize - 1 + index] = TypeKind::Float(FloatKind::ALL[index]);
        index += 1;
    }
    kinds[SEEDED_WIDTHS.len()] = TypeKind::Index;
    kinds
};

static SEEDED_ENTRIES: [Entry; SEEDED.len()] = {
    let mut entries = [const { Entry::new(TypeKind::None, Extent::LEAF) }; _];
    let mut index = 0;
    while index < SEEDED.len() {
        entries[index].kind = SEEDED[index];
        index += 1;
    }
    entries
};

/// The other types. Their ids follow those of the common ones.
static TYPES: Interner<Entry, { SEEDED.len() as u32 + 1 }> = Interner::new();

impl Entry {
    const fn new(kind: TypeKind<'static>, extent: Extent) -> Entry {
        Entry { kind, extent, definition: OnceLock::new(), text: OnceLock::new() }
    }
}

impl TypeKind<'_> {
    fn keep(self) -> TypeKind<'static> {
        use TypeKind::*;
        match self {
            Integer { width, signedness } => Integer { width, signedness },
            Index => Index,
            Float(kind) => Float(kind),
            None => None,
            Complex(element) => Complex(element),
            Function(ty) => Function(FunctionType { inputs: keep(ty.inputs), results: keep(ty.results) }),
            Tuple(types) => Tuple(keep(types)),
            Vector(ty) => {
                Vector(VectorType { shape: keep(ty.shape), scalable: keep(ty.scalable), element: ty.element })
            }
            Tensor { shape, element, encoding } => Tensor { shape: keep(shape), element, encoding },
            UnrankedTensor(element) => UnrankedTensor(element),
            MemRef(MemRefType { shape, element, layout, space }) => {
                MemRef(MemRefType { shape: keep(shape), element, layout, space })
            }
            UnrankedMemRef { element, space } => UnrankedMemRef { element, space },
            Opaque { dialect, text } => Opaque { dialect, text },
            Dialect(def, params) => Dialect(def, params.keep()),
        }
    }

    fn extent(self) -> Extent {
        let of = |types: &[Type], attrs: &[Option<Attr>]| Params { types, attrs, ints: &[] }.extent();
        match self {
            TypeKind::Complex(element)
            | TypeKind::UnrankedTensor(element)
            | TypeKind::Vector(VectorType { element, .. }) => of(&[element], &[]),
            TypeKind::Function(ty) => of(&[ty.inputs, ty.results].concat(), &[]),
            TypeKind::Tuple(types) => {
                let extent = of(types, &[]);
                Extent { contextual: extent.contextual || types.len() > LONGEST_INLINE_TUPLE, ..extent }
            }
            TypeKind::Tensor { element, encoding: attr, .. } | TypeKind::UnrankedMemRef { element, space: attr } => {
                of(&[element], &[attr])
            }
            TypeKind::MemRef(ty) => of(&[ty.element], &[ty.layout, ty.space]),
            TypeKind::Dialect(_, params) => params.extent(),
            TypeKind::Integer { .. }
            | TypeKind::Index
            | TypeKind::Float(_)
            | TypeKind::None
            | TypeKind::Opaque { .. } => Extent::LEAF,
        }
    }
}

impl Type {
    /// `i1`.
    pub const I1: Type = Type::seeded(1);
    /// `i8`.
    pub const I8: Type = Type::seeded(2);
    /// `i16`.
    pub const I16: Type = Type::seeded(3);
    /// `i32`.
    pub const I32: Type = Type::seeded(4);
    /// `i64`.
    pub const I64: Type = Type::seeded(5);
    #[doc(hidden)]
    pub const I128: Type = Type::seeded(6);
    /// `index`.
    pub const INDEX: Type = Type::seeded(7);
    #[doc(hidden)]
    pub const NONE: Type = Type::seeded(8);
    /// `f16`.
    pub const F16: Type = Type::float(FloatKind::F16);
    /// `bf16`.
    pub const BF16: Type = Type::float(FloatKind::BF16);
    /// `f32`.
    pub const F32: Type = Type::float(FloatKind::F32);
    /// `f64`.
    pub const F64: Type = Type::float(FloatKind::F64);
    #[doc(hidden)]
    pub const F80: Type = Type::float(FloatKind::F80);
    #[doc(hidden)]
    pub const F128: Type = Type::float(FloatKind::F128);

    const fn seeded(id: u32) -> Type {
        Type(NonZeroU32::new(id).expect("ids start at 1"))
    }

    #[inline]
    pub(crate) fn id(self) -> u32 {
        self.0.get()
    }

    #[inline]
    pub(crate) fn from_id(id: u32) -> Option<Type> {
        NonZeroU32::new(id).map(Type)
    }

    /// Its place in a cache that has `slots`. Nothing that is output may depend on it.
    #[doc(hidden)]
    #[inline]
    pub fn slot(self, slots: usize) -> usize {
        self.id() as usize % slots
    }

    /// Whether it is one of the common scalars, which is known without a look-up.
    #[inline]
    fn is_seeded(self) -> bool {
        self.0.get() as usize <= SEEDED.len()
    }

    /// The type for `kind`, as given. Prefer the named constructors, which normalise.
    #[doc(hidden)]
    pub fn new(kind: TypeKind<'_>) -> Type {
        let may_be_seeded =
            matches!(kind, TypeKind::Integer { .. } | TypeKind::Index | TypeKind::Float(_) | TypeKind::None);
        if may_be_seeded && let Some(index) = SEEDED_ENTRIES.iter().position(|entry| entry.kind == kind) {
            return Type::seeded(index as u32 + 1);
        }
        let id = TYPES.intern(&kind, |entry| entry.kind == kind, || Entry::new(kind.keep(), kind.extent()));
        Type(TYPES.get(id).extent.tag(id))
    }

    #[inline]
    fn entry(self) -> &'static Entry {
        SEEDED_ENTRIES.get(self.0.get() as usize - 1).unwrap_or_else(|| TYPES.get(self.0))
    }

    #[doc(hidden)]
    #[inline]
    pub fn kind(self) -> &'static TypeKind<'static> {
        &self.entry().kind
    }

    pub(crate) fn extent(self) -> Extent {
        let entry = self.entry();
        entry.definition.get().map_or(entry.extent, |definition| definition.1)
    }

    /// Where the printer keeps this type's text, unless that depends on the module.
    #[inline]
    pub(crate) fn text_cache(self) -> Option<&'static OnceLock<Box<[u8]>>> {
        (!self.is_contextual()).then(|| &self.entry().text)
    }

    #[inline]
    pub(crate) fn is_contextual(self) -> bool {
        self.0.get() & CONTEXTUAL != 0
    }

    /// A signless integer type.
    pub fn int(width: u32) -> Type {
        match SEEDED_WIDTHS.iter().position(|&seeded| seeded == width) {
            Some(index) => Type::seeded(index as u32 + 1),
            None => Type::new(TypeKind::Integer { width, signedness: Signedness::Signless }),
        }
    }

    #[doc(hidden)]
    pub const fn float(kind: FloatKind) -> Type {
        Type::seeded(FIRST_FLOAT + kind as u32)
    }

    /// `complex<element>`.
    pub fn complex(element: Type) -> Type {
        Type::new(TypeKind::Complex(element))
    }

    /// `(inputs) -> results`.
    pub fn function(inputs: &[Type], results: &[Type]) -> Type {
        Type::new(TypeKind::Function(FunctionType { inputs, results }))
    }

    /// The type of `def` with these parameters.
    pub fn dialect(def: &'static TypeDef, params: Params<'_>) -> Type {
        Type::new(TypeKind::Dialect(def, params))
    }

    /// A type known by its name alone within `context`, whose body may refer back to it.
    ///
    /// Its first attribute parameter is the name. [`Type::define`] gives it a body.
    #[doc(hidden)]
    pub fn named(context: &Context, def: &'static TypeDef, name: Name) -> Type {
        Type::dialect(def, Params { types: &[], attrs: &[Some(Attr::string(name))], ints: &[context.id().into()] })
    }

    /// For a named type, the type of `def` that has the same name in the same context.
    #[doc(hidden)]
    pub fn namesake(self, def: &'static TypeDef) -> Option<Type> {
        Some(Type::dialect(def, self.params(self.def()?)?))
    }

    /// Gives a named type its body. False if it already has another.
    #[doc(hidden)]
    pub fn define(self, body: Params<'_>) -> bool {
        self.entry().definition.get_or_init(|| Box::new((body.keep(), body.extent()))).0 == body
    }

    /// The body that [`Type::define`] gave.
    #[doc(hidden)]
    pub fn definition(self) -> Option<Params<'static>> {
        self.entry().definition.get().map(|definition| definition.0)
    }

    /// The parameters, if `def` defines this type.
    #[inline]
    pub fn params(self, def: &TypeDef) -> Option<Params<'static>> {
        match *self.kind() {
            TypeKind::Dialect(own, params) if own == def => Some(params),
            _ => None,
        }
    }

    #[doc(hidden)]
    pub fn def(self) -> Option<&'static TypeDef> {
        if let TypeKind::Dialect(def, _) = self.kind() { Some(def) } else { None }
    }

    /// Whether `def` defines this type.
    pub fn is(self, def: &TypeDef) -> bool {
        self.params(def).is_some()
    }

    /// The width of an integer type of any signedness; not of `index`.
    #[inline]
    pub fn int_width(self) -> Option<u32> {
        if let TypeKind::Integer { width, .. } = *self.kind() { Some(width) } else { None }
    }

    /// The width of an integer or float type.
    #[inline]
    pub fn bit_width(self) -> Option<u32> {
        match *self.kind() {
            TypeKind::Integer { width, .. } => Some(width),
            TypeKind::Float(kind) => Some(kind.width()),
            _ => None,
        }
    }

    /// The width of a constant of this type: as [`Type::bit_width`], and 64 for `index`.
    #[doc(hidden)]
    #[inline]
    pub fn storage_width(self) -> Option<u32> {
        if self == Type::INDEX { Some(64) } else { self.bit_width() }
    }

    #[doc(hidden)]
    #[inline]
    pub fn signedness(self) -> Option<Signedness> {
        if let TypeKind::Integer { signedness, .. } = *self.kind() { Some(signedness) } else { None }
    }

    /// Whether it is an integer of any signedness. `index` is not.
    #[inline]
    pub fn is_int(self) -> bool {
        self.int_width().is_some()
    }

    #[doc(hidden)]
    #[inline]
    pub fn is_signless_int(self) -> bool {
        self.signedness() == Some(Signedness::Signless)
    }

    #[doc(hidden)]
    pub fn is_unsigned(self) -> bool {
        self.signedness() == Some(Signedness::Unsigned)
    }

    #[doc(hidden)]
    #[inline]
    pub fn is_int_or_index(self) -> bool {
        self == Type::INDEX || self.is_int()
    }

    #[doc(hidden)]
    #[inline]
    pub fn is_signless_int_or_index(self) -> bool {
        self == Type::INDEX || self.is_signless_int()
    }

    /// Whether it is an integer, `index` or a float.
    #[inline]
    pub fn is_scalar(self) -> bool {
        matches!(self.kind(), TypeKind::Integer { .. } | TypeKind::Index | TypeKind::Float(_))
    }

    #[doc(hidden)]
    #[inline]
    pub fn as_float(self) -> Option<FloatKind> {
        if let TypeKind::Float(kind) = *self.kind() { Some(kind) } else { None }
    }

    /// Whether it is a float of any format.
    #[inline]
    pub fn is_float(self) -> bool {
        self.as_float().is_some()
    }

    /// The type of each part of a complex type.
    #[inline]
    pub fn as_complex(self) -> Option<Type> {
        if let TypeKind::Complex(part) = *self.kind() { Some(part) } else { None }
    }

    /// The inputs and results of a function type.
    pub fn as_function(self) -> Option<FunctionType<'static>> {
        if let TypeKind::Function(ty) = *self.kind() { Some(ty) } else { None }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Printer::text_of(self))
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
