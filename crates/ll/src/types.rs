//! Types: interned for the life of the process, and compared by address.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::{LazyLock, Mutex, PoisonError};

use crate::{FloatKind, Ident, Name};

#[derive(Clone, Copy)]
pub struct Type(&'static Interned);

const SHORT_TEXT: usize = 16;

struct Interned {
    kind: TypeKind,
    text: Box<[u8]>,
    /// The text and then padding, if it fits.
    short_text: Option<[u8; SHORT_TEXT]>,
}

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum TypeKind {
    Void,
    Label,
    Metadata,
    Token,
    X86Amx,
    Int(u32),
    Float(FloatKind),
    /// Holds the address space.
    Pointer(u32),
    Vector {
        len: u64,
        scalable: bool,
        element: Type,
    },
    Array {
        len: u64,
        element: Type,
    },
    Struct {
        fields: Vec<Type>,
        packed: bool,
    },
    /// A struct whose body is in [`Module::structs`](crate::Module::structs).
    Named(Ident),
    Function {
        result: Type,
        params: Vec<Type>,
        variadic: bool,
    },
    Target {
        name: Name,
        types: Vec<Type>,
        ints: Vec<u32>,
    },
}

static TYPES: LazyLock<Mutex<foldhash::HashMap<&'static TypeKind, Type>>> = LazyLock::new(Mutex::default);

macro_rules! common_types {
    ($($name:ident = $kind:expr;)*) => {$(
        #[inline]
        pub fn $name() -> Type {
            static CACHED: LazyLock<Type> = LazyLock::new(|| Type::new($kind));
            *CACHED
        }
    )*};
}

impl Type {
    /// This takes a lock, so keep the types that are needed often.
    pub fn new(kind: TypeKind) -> Type {
        let mut types = TYPES.lock().unwrap_or_else(PoisonError::into_inner);
        types.get(&kind).copied().unwrap_or_else(|| {
            let text: Box<[u8]> = crate::write::type_text(&kind).into();
            let short_text = (text.len() <= SHORT_TEXT).then(|| std::array::from_fn(|at| *text.get(at).unwrap_or(&0)));
            let interned = Box::leak(Box::new(Interned { kind, text, short_text }));
            types.insert(&interned.kind, Type(interned));
            Type(interned)
        })
    }

    common_types! {
        void = TypeKind::Void;
        label = TypeKind::Label;
        metadata = TypeKind::Metadata;
        ptr = TypeKind::Pointer(0);
        i1 = TypeKind::Int(1);
        i8 = TypeKind::Int(8);
        i32 = TypeKind::Int(32);
        i64 = TypeKind::Int(64);
    }

    #[inline]
    pub fn kind(self) -> &'static TypeKind {
        &self.0.kind
    }

    #[inline]
    pub fn text(self) -> &'static [u8] {
        &self.0.text
    }

    #[inline]
    pub(crate) fn short_text(self) -> Option<&'static [u8; SHORT_TEXT]> {
        self.0.short_text.as_ref()
    }

    /// The length and element of an array or a vector. That of a scalable vector is its least.
    pub fn sequence(self) -> Option<(u64, Type)> {
        match *self.kind() {
            TypeKind::Vector { len, element, .. } | TypeKind::Array { len, element } => Some((len, element)),
            _ => None,
        }
    }

    /// The width of an integer or a float.
    pub fn bit_width(self) -> Option<u32> {
        Some(match *self.kind() {
            TypeKind::Int(width) => width,
            TypeKind::Float(FloatKind::Half | FloatKind::BFloat) => 16,
            TypeKind::Float(FloatKind::Float) => 32,
            TypeKind::Float(FloatKind::Double) => 64,
            TypeKind::Float(FloatKind::X86Fp80) => 80,
            TypeKind::Float(FloatKind::Fp128 | FloatKind::PpcFp128) => 128,
            _ => return None,
        })
    }
}

impl PartialEq for Type {
    fn eq(&self, other: &Type) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Type {}

impl Hash for Type {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.0, state);
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&String::from_utf8_lossy(self.text()))
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
