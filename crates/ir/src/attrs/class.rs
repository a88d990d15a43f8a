//! Sets of attributes, by which an op declares what a property may be and how it reads in Rust.

use crate::{AffineMap, Attr, AttrKind, Dictionary, IntegerSet, Name, Parser, Printer, Result, Type};

/// A set of attributes, and the Rust type that stands for one of them.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an attribute class",
    note = "a Prop takes an attribute class such as `I64Attr`, or a type from `enums!` or `flags!`"
)]
pub trait AttrClass {
    /// How a property of this class reads in Rust.
    type Value<'a>: Copy;
    #[doc(hidden)]
    const SPEC: &'static AttrSpec;

    /// `None` if `attr` is not in the set.
    fn read(attr: Attr) -> Option<Self::Value<'static>>;
    /// The attribute for `value`.
    fn make(value: Self::Value<'_>) -> Attr;
}

pub struct AttrSpec {
    /// Completes "attribute 'x' must be ...".
    pub summary: &'static str,
    pub accepts: fn(Attr) -> bool,
    pub syntax: AttrSyntax,
}

/// How a property reads and prints where a format names it.
pub struct AttrSyntax {
    /// Whether the next token begins one, for a property that opens an optional group.
    pub starts: fn(&Parser<'_>) -> bool,
    pub parse: fn(&mut Parser<'_>) -> Result<Attr>,
    pub print: fn(Attr, &mut Printer<'_>),
}

impl AttrSyntax {
    /// As in an attribute dictionary.
    pub const FULL: AttrSyntax =
        AttrSyntax { starts: |p| p.at_attr(), parse: |p| p.attr(), print: |attr, p| p.put(attr) };

    /// As in a dictionary, less the `: type`; `parse` supplies it.
    pub const fn untyped(parse: fn(&mut Parser<'_>) -> Result<Attr>) -> AttrSyntax {
        AttrSyntax { parse, print: |attr, p| p.attr_without_type(attr), ..AttrSyntax::FULL }
    }

    /// A dialect's attribute less its `#dialect.mnemonic`; `parse` calls [`Parser::stripped_attr`].
    pub const fn stripped(parse: fn(&mut Parser<'_>) -> Result<Attr>) -> AttrSyntax {
        AttrSyntax { starts: |p| p.at("<") || p.at_attr(), parse, print: |attr, p| p.stripped_attr(attr) }
    }

    /// `[1, 2, 3]` for a dense array; `parse` calls [`Parser::stripped_dense_array`].
    const fn bracketed(parse: fn(&mut Parser<'_>) -> Result<Attr>) -> AttrSyntax {
        AttrSyntax { parse, print: |attr, p| p.stripped_attr(attr), ..AttrSyntax::FULL }
    }
}

/// Declares attribute classes, each as
/// `pub Name("what it is") -> RustType { read: |attr| ..., make: |value| ... }`.
///
/// `read` gives `None` for an attribute that is not in the class. The Rust type may borrow for `'a`.
// Inside the tree, `syntax: ...` may follow. It defaults to `AttrSyntax::FULL`.
#[macro_export]
macro_rules! attr_classes {
    ($($(#[$doc:meta])* $vis:vis $name:ident($summary:literal) -> $value:ty {
        read: $read:expr, make: $make:expr $(, syntax: $syntax:expr)? $(,)?
    })*) => {$(
        #[doc = concat!("Accepts ", $summary, ".")]
        $(#[$doc])*
        $vis struct $name;

        impl $crate::AttrClass for $name {
            type Value<'a> = $value;
            const SPEC: &'static $crate::AttrSpec = &$crate::AttrSpec {
                summary: $summary,
                accepts: |attr| <$name as $crate::AttrClass>::read(attr).is_some(),
                syntax: ($($syntax,)? $crate::AttrSyntax::FULL,).0,
            };

            #[inline]
            fn read(attr: $crate::Attr) -> Option<Self::Value<'static>> {
                let read: fn($crate::Attr) -> Option<Self::Value<'static>> = $read;
                read(attr)
            }

            #[inline]
            fn make<'a>(value: Self::Value<'a>) -> $crate::Attr {
                let make: fn(Self::Value<'a>) -> $crate::Attr = $make;
                make(value)
            }
        }
    )*};
}

#[inline]
fn int_of_type(attr: Attr, ty: Type) -> Option<i64> {
    attr.as_typed_i64().filter(|parts| parts.0 == ty).map(|parts| parts.1)
}

/// The items of an array attribute, if `accepts` holds for each.
pub fn array_of(attr: Attr, accepts: impl Fn(Attr) -> bool) -> Option<&'static [Attr]> {
    attr.as_array().filter(|items| items.iter().all(|&item| accepts(item)))
}

attr_classes! {
    pub AnyAttr("any attribute") -> Attr { read: Some, make: |attr| attr }
    pub TypedAttr("a typed attribute") -> Attr { read: |attr| attr.ty().map(|_| attr), make: |attr| attr }
    pub UnitAttr("a unit attribute") -> () { read: |attr| (*attr.kind() == AttrKind::Unit).then_some(()), make: |()| Attr::unit() }
    pub BoolAttr("true or false") -> bool { read: Attr::as_bool, make: Attr::bool }
    pub I32Attr("a 32-bit signless integer") -> i64 {
        read: |attr| int_of_type(attr, Type::I32),
        make: |value| Attr::int(Type::I32, value),
        syntax: AttrSyntax::untyped(|p| p.attr_of_type(Type::I32)),
    }
    pub I64Attr("a 64-bit signless integer") -> i64 {
        read: |attr| int_of_type(attr, Type::I64),
        make: |value| Attr::int(Type::I64, value),
        syntax: AttrSyntax::untyped(|p| p.attr_of_type(Type::I64)),
    }
    pub IndexAttr("an index") -> i64 {
        read: |attr| int_of_type(attr, Type::INDEX),
        make: Attr::index,
        syntax: AttrSyntax::untyped(|p| p.attr_of_type(Type::INDEX)),
    }
    pub StringAttr("a string") -> Name {
        read: Attr::as_string,
        make: Attr::string,
        syntax: AttrSyntax { starts: |p| p.at_string(), ..AttrSyntax::untyped(|p| p.attr_of_type(Type::NONE)) },
    }
    /// It is written `@name`.
    pub SymbolName("a string") -> Name {
        read: Attr::as_string,
        make: Attr::string,
        syntax: AttrSyntax {
            starts: |p| p.at_symbol(),
            parse: |p| p.symbol_name().map(Attr::string),
            print: |attr, p| attr.as_string().into_iter().for_each(|name| p.symbol_name(name)),
        },
    }
    pub FlatSymbol("a flat symbol reference") -> Name {
        read: Attr::as_flat_symbol,
        make: Attr::symbol,
        syntax: AttrSyntax { starts: |p| p.at_symbol(), ..AttrSyntax::FULL },
    }
    pub SymbolRef("a symbol reference") -> Attr {
        read: |attr| matches!(attr.kind(), AttrKind::Symbol { .. }).then_some(attr),
        make: |attr| attr,
        syntax: AttrSyntax { starts: |p| p.at_symbol(), ..AttrSyntax::FULL },
    }
    pub TypeAttr("a type") -> Type { read: Attr::as_type, make: Attr::of_type }
    pub FunctionTypeAttr("a function type") -> crate::FunctionType<'a> {
        read: |attr| attr.as_type()?.as_function(),
        make: |ty| Attr::of_type(Type::function(ty.inputs, ty.results)),
    }
    pub ArrayAttr("an array") -> &'a [Attr] { read: Attr::as_array, make: Attr::array }
    pub DictionaryAttr("a dictionary") -> Dictionary { read: Dictionary::from_attr, make: Dictionary::to_attr }
    pub DictionaryArray("an array of dictionaries") -> &'a [Attr] {
        read: |attr| array_of(attr, |item| Dictionary::from_attr(item).is_some()),
        make: Attr::array,
    }
    /// It is an ordinary array, `[1, 2]`, rather than a dense one.
    pub I64Array("an array of 64-bit integers") -> &'a [Attr] {
        read: |attr| array_of(attr, |item| int_of_type(item, Type::I64).is_some()),
        make: Attr::array,
    }
    /// True is -1.
    pub DenseBoolArray("a dense array of i1") -> &'a [i64] {
        read: |attr| attr.as_dense_array(Type::I1),
        make: |values| Attr::dense_array(Type::I1, values),
        syntax: AttrSyntax::bracketed(|p| p.stripped_dense_array(Type::I1)),
    }
    pub DenseI32Array("a dense array of i32") -> &'a [i64] {
        read: |attr| attr.as_dense_array(Type::I32),
        make: |values| Attr::dense_array(Type::I32, values),
        syntax: AttrSyntax::bracketed(|p| p.stripped_dense_array(Type::I32)),
    }
    pub DenseI64Array("a dense array of i64") -> &'a [i64] {
        read: |attr| attr.as_dense_array(Type::I64),
        make: |values| Attr::dense_array(Type::I64, values),
        syntax: AttrSyntax::bracketed(|p| p.stripped_dense_array(Type::I64)),
    }
    pub IntElements("dense integer elements") -> Attr {
        read: |attr| attr.as_dense()?.ty().element()?.is_int_or_index().then_some(attr),
        make: |attr| attr,
    }
    pub AffineMapAttr("an affine map") -> AffineMap { read: Attr::as_affine_map, make: Attr::affine_map }
    pub IntegerSetAttr("an integer set") -> IntegerSet {
        read: Attr::as_integer_set,
        make: |set| Attr::new(AttrKind::IntegerSet(set)),
    }
}
