//! What a dialect registers: ops, types, attributes and hooks.

use std::any::Any;
use std::hash::{Hash, Hasher};

use crate::intern::{Extent, keep, same_items};
use crate::{Attr, Builder, Name, Op, OpKind, Parser, Printer, Result, Type, Value, Verifier};

/// Values that an op or dialect offers to other code, which finds them by their types.
pub type Interfaces = &'static [&'static (dyn Any + Sync)];

pub(crate) fn find_interface<T: Any>(interfaces: Interfaces) -> Option<&'static T> {
    interfaces.iter().find_map(|&interface| (interface as &dyn Any).downcast_ref())
}

/// A dialect. Write `Dialect { ops: ..., ..Dialect::named("x") }` in a static called `DIALECT`.
pub struct Dialect {
    /// What comes before the dot in the names of its ops, types and attributes.
    pub name: &'static str,
    /// The `OPS` of each `ops!` block.
    pub ops: &'static [&'static [OpKind]],
    /// Its types.
    pub types: &'static [&'static TypeDef],
    /// Its attributes.
    pub attrs: &'static [&'static AttrDef],
    /// Builds the op for a constant that one of this dialect's ops folded to.
    pub materialize: fn(&mut Builder<'_>, Attr, Type) -> Option<Value>,
    /// Checks an attribute named `dialect.something` on any op.
    pub verify_attr: fn(Op, Name, Attr, &Verifier<'_>) -> Result,
    /// Checks such an attribute on a function's argument or result of the given type.
    #[doc(hidden)]
    pub verify_signature_attr: fn(SignatureAttr) -> Result,
    /// Whether ops that the dialect does not declare are accepted.
    #[doc(hidden)]
    pub allows_unknown_ops: bool,
    /// What it offers to passes and commands, such as its patterns and its lowering.
    pub interfaces: Interfaces,
}

/// An attribute on an argument or result of a function.
#[derive(Clone, Copy)]
pub struct SignatureAttr {
    pub function: OpKind,
    /// Whether the function is a definition.
    pub has_body: bool,
    pub on_result: bool,
    pub ty: Type,
    pub name: Name,
    pub value: Attr,
}

impl Dialect {
    /// A dialect with nothing in it yet.
    pub const fn named(name: &'static str) -> Dialect {
        Dialect {
            name,
            ops: &[],
            types: &[],
            attrs: &[],
            materialize: |_, _, _| None,
            verify_attr: |_, _, _, _| Ok(()),
            verify_signature_attr: |_| Ok(()),
            allows_unknown_ops: false,
            interfaces: &[],
        }
    }

    #[doc(hidden)]
    pub fn all_ops(&self) -> impl Iterator<Item = OpKind> + use<> {
        self.ops.iter().flat_map(|group| group.iter().copied())
    }

    #[doc(hidden)]
    pub fn interface<T: Any>(&self) -> Option<&'static T> {
        find_interface(self.interfaces)
    }
}

/// The contents of a dialect's type or attribute. Its definition gives them meaning.
#[derive(Clone, Copy, Eq, Hash, Default, Debug)]
pub struct Params<'a> {
    /// Any types.
    pub types: &'a [Type],
    /// Any attributes.
    pub attrs: &'a [Option<Attr>],
    /// Any numbers.
    pub ints: &'a [i64],
}

impl PartialEq for Params<'_> {
    fn eq(&self, other: &Self) -> bool {
        same_items(self.types, other.types) && same_items(self.attrs, other.attrs) && same_items(self.ints, other.ints)
    }
}

impl Params<'_> {
    /// No parameters.
    pub const NONE: Params<'static> = Params { types: &[], attrs: &[], ints: &[] };

    pub(crate) fn keep(self) -> Params<'static> {
        Params { types: keep(self.types), attrs: keep(self.attrs), ints: keep(self.ints) }
    }

    pub(crate) fn extent(self) -> Extent {
        let mut extent = Extent::LEAF;
        self.types.iter().for_each(|ty| extent.add_child(ty.extent()));
        self.attrs.iter().flatten().for_each(|attr| extent.add_child(attr.extent()));
        extent
    }
}

/// A dialect's type, such as `!llvm.array<...>`. Declare it as a `static`: its address identifies it.
pub struct TypeDef {
    /// The name of its dialect.
    pub dialect: &'static str,
    /// What comes after the dot.
    pub mnemonic: &'static str,
    /// Reads what follows the mnemonic.
    pub parse: fn(&mut Parser<'_>) -> Result<Type>,
    /// Writes what follows the mnemonic.
    pub print: fn(Type, &mut Printer<'_>),
    /// Whether builtin vectors and memrefs may hold it.
    pub is_element: bool,
    #[doc(hidden)]
    pub interfaces: Interfaces,
}

impl TypeDef {
    /// A type that prints nothing after its mnemonic; override `print` for one with parameters.
    pub const fn new(
        dialect: &'static str,
        mnemonic: &'static str,
        parse: fn(&mut Parser<'_>) -> Result<Type>,
    ) -> TypeDef {
        TypeDef { dialect, mnemonic, parse, print: |_, _| {}, is_element: false, interfaces: &[] }
    }

    #[doc(hidden)]
    pub fn interface<T: Any>(&self) -> Option<&'static T> {
        find_interface(self.interfaces)
    }
}

/// A dialect's attribute, such as `#dlti.map<...>`. Declare it as a `static`: its address identifies it.
pub struct AttrDef {
    /// The name of its dialect.
    pub dialect: &'static str,
    /// What comes after the dot.
    pub mnemonic: &'static str,
    /// Reads what follows the mnemonic.
    pub parse: fn(&mut Parser<'_>) -> Result<Attr>,
    /// Writes what follows the mnemonic.
    pub print: fn(Attr, &mut Printer<'_>),
    /// If set, it prints as `#alias` with a definition at the top of the file.
    pub alias: Option<&'static str>,
    /// Whether its first type, if it has one, is its own, and so is printed after it.
    #[doc(hidden)]
    pub is_typed: bool,
    #[doc(hidden)]
    pub interfaces: Interfaces,
}

impl AttrDef {
    /// An attribute that prints nothing after its mnemonic; override `print` for one with parameters.
    pub const fn new(
        dialect: &'static str,
        mnemonic: &'static str,
        parse: fn(&mut Parser<'_>) -> Result<Attr>,
    ) -> AttrDef {
        AttrDef { dialect, mnemonic, parse, print: |_, _| {}, alias: None, is_typed: false, interfaces: &[] }
    }

    #[doc(hidden)]
    pub fn interface<T: Any>(&self) -> Option<&'static T> {
        find_interface(self.interfaces)
    }
}

macro_rules! identified_by_address {
    ($($def:ty),*) => {$(
        impl PartialEq for $def {
            fn eq(&self, other: &Self) -> bool {
                std::ptr::eq(self, other)
            }
        }

        impl Eq for $def {}

        impl Hash for $def {
            fn hash<H: Hasher>(&self, state: &mut H) {
                std::ptr::hash(self, state);
            }
        }
    )*};
}

identified_by_address!(Dialect, TypeDef, AttrDef, crate::decl::OpInfo);
