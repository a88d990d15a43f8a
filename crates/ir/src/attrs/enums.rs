//! Enumerations and flag sets as attributes.

use std::sync::atomic::{AtomicU32, Ordering};

use crate::{Attr, Parser, Printer, Result, suggestion};

/// The spellings of an enumeration or a set of flags.
pub struct EnumSpec {
    pub cases: &'static [(&'static str, i64)],
    /// What is printed between flags; `None` for an enumeration.
    pub separator: Option<&'static str>,
}

impl EnumSpec {
    fn value_of(&self, word: &[u8]) -> Option<i64> {
        self.cases.iter().find(|(name, _)| name.as_bytes() == word).map(|&(_, value)| value)
    }

    pub fn starts(&self, p: &Parser<'_>) -> bool {
        let text = p.token_text();
        self.value_of(text.strip_prefix(b"\"").and_then(|text| text.strip_suffix(b"\"")).unwrap_or(text)).is_some()
    }

    pub fn parse(&self, p: &mut Parser<'_>) -> Result<i64> {
        let mut value = 0;
        loop {
            let loc = p.loc();
            let word = p.keyword_or_string_bytes()?;
            value |= self.value_of(&word).ok_or_else(|| {
                let word = String::from_utf8_lossy(&word);
                let names = || self.cases.iter().map(|&(name, _)| name);
                let (all, hint) = (names().collect::<Vec<_>>().join(", "), suggestion(&word, names()));
                crate::Diagnostic::error(loc, format!("expected one of [{all}], but got '{word}'{hint}"))
            })?;
            if !self.separator.is_some_and(|separator| p.eat(separator.trim())) {
                return Ok(value);
            }
        }
    }

    /// Cases that stand for several flags are preferred to their members.
    pub fn print(&self, value: i64, p: &mut Printer<'_>) {
        if let Some(&(name, _)) = self.cases.iter().find(|case| case.1 == value) {
            return p.keyword_or_string(name.as_bytes());
        }
        let groups = self.cases.iter().filter(|case| case.1.count_ones() > 1);
        let mut rest = value;
        for &(name, bits) in groups.chain(self.cases.iter().filter(|case| case.1.count_ones() == 1)) {
            if rest & bits == bits {
                p.put(if rest == value { "" } else { self.separator.unwrap_or(",") });
                p.put(name);
                rest &= !bits;
            }
        }
    }
}

/// How an enumeration or a set of flags is held in attributes.
pub struct EnumStorage {
    read: fn(Attr) -> Option<i64>,
    make: fn(i64) -> Attr,
    /// The id of the attribute for zero, once it is made. Most ops have that one.
    zero: AtomicU32,
}

impl EnumStorage {
    pub const fn new(read: fn(Attr) -> Option<i64>, make: fn(i64) -> Attr) -> EnumStorage {
        EnumStorage { read, make, zero: AtomicU32::new(0) }
    }

    #[inline]
    pub fn value_of(&self, attr: Attr) -> Option<i64> {
        if attr.id() == self.zero.load(Ordering::Relaxed) { Some(0) } else { (self.read)(attr) }
    }

    #[inline]
    pub fn attr_of(&self, value: i64) -> Attr {
        Attr::from_id(self.zero.load(Ordering::Acquire)).filter(|_| value == 0).unwrap_or_else(|| self.made(value))
    }

    fn made(&self, value: i64) -> Attr {
        let attr = (self.make)(value);
        if value == 0 {
            self.zero.store(attr.id(), Ordering::Release);
        }
        attr
    }
}

/// Declares enumerations that are attribute classes, each as `pub enum Name: STORAGE { A = (0, "a"), ... }`.
///
/// `STORAGE` is one of:
/// - `int(Type::I64)`: an integer attribute; formats show the keyword.
/// - `attr("dialect", "mnemonic")`: `#dialect.mnemonic<a>`; formats show `<a>`.
/// - `keyword_attr("dialect", "mnemonic")`: the same attribute, but formats show `a`.
/// - `bare_attr("dialect", "mnemonic")`: `#dialect<mnemonic a>`; formats show `a`.
///
/// For the last three, list `Name::DEF` among the dialect's attributes.
#[macro_export]
macro_rules! enums {
    ($($(#[$doc:meta])* $vis:vis enum $name:ident: $storage:ident $args:tt {
        $($(#[$case_doc:meta])* $case:ident = ($value:literal, $text:literal)),* $(,)?
    })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
        $vis enum $name {
            $(#[doc = concat!("`", $text, "`.")] $(#[$case_doc])* $case = $value),*
        }

        impl $name {
            #[doc(hidden)]
            pub const CASES: $crate::EnumSpec = $crate::EnumSpec { cases: &[$(($text, $value)),*], separator: None };

            /// `None` if `value` has no meaning.
            pub fn from_value(value: i64) -> Option<$name> {
                match value {
                    $($value => Some($name::$case),)*
                    _ => None,
                }
            }

            /// The number that stands for it.
            pub fn value(self) -> i64 {
                self as i64
            }

            /// How it is written.
            pub fn keyword(self) -> &'static str {
                match self {
                    $($name::$case => $text),*
                }
            }
        }

        $crate::enum_storage!($name, $storage $args);
    )*};
}

/// Declares flag sets that are attribute classes, each as
/// `pub struct Name(", "): STORAGE { NONE = (0, "none"), A = (1, "a"), ... }`.
///
/// The string is printed between flags. `STORAGE` is as for [`enums!`].
#[macro_export]
macro_rules! flags {
    ($($(#[$doc:meta])* $vis:vis struct $name:ident($separator:literal): $storage:ident $args:tt {
        $($(#[$case_doc:meta])* $case:ident = ($value:literal, $text:literal)),* $(,)?
    })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Default, Debug)]
        $vis struct $name(i64);

        impl $name {
            $(#[doc = concat!("`", $text, "`.")] $(#[$case_doc])* pub const $case: $name = $name($value);)*
            #[doc(hidden)]
            pub const CASES: $crate::EnumSpec = $crate::EnumSpec { cases: &[$(($text, $value)),*], separator: Some($separator) };

            /// `None` if `value` has no meaning.
            pub fn from_value(value: i64) -> Option<$name> {
                let known = [$($value),*].into_iter().fold(0, |all, bits: i64| all | bits);
                (value & !known == 0).then_some($name(value))
            }

            /// The number that stands for it.
            pub fn value(self) -> i64 {
                self.0
            }

            /// Whether it has every flag of `other`.
            pub fn contains(self, other: $name) -> bool {
                self.0 & other.0 == other.0
            }
        }

        impl std::ops::BitOr for $name {
            type Output = $name;

            fn bitor(self, other: $name) -> $name {
                $name(self.0 | other.0)
            }
        }

        impl std::ops::BitAnd for $name {
            type Output = $name;

            fn bitand(self, other: $name) -> $name {
                $name(self.0 & other.0)
            }
        }

        $crate::enum_storage!($name, $storage $args);
    )*};
}

#[doc(hidden)]
#[macro_export]
macro_rules! enum_storage {
    ($name:ident, int($ty:expr)) => {
        $crate::enum_storage!(@class $name, $crate::enum_storage!(@keyword $name),
            |attr| attr.as_i64().filter(|_| attr.ty() == Some($ty)), |value| $crate::Attr::int($ty, value));
    };
    ($name:ident, attr $args:tt) => {
        $crate::enum_storage!(@def $name, $args, true, $crate::AttrSyntax::stripped(|p| p.stripped_attr($name::DEF)));
    };
    ($name:ident, keyword_attr $args:tt) => {
        $crate::enum_storage!(@def $name, $args, true, $crate::enum_storage!(@keyword $name));
    };
    ($name:ident, bare_attr $args:tt) => {
        $crate::enum_storage!(@def $name, $args, false, $crate::enum_storage!(@keyword $name));
    };
    (@keyword $name:ident) => {
        $crate::AttrSyntax {
            starts: |p| $name::CASES.starts(p),
            parse: |p| $name::parse(p).map($name::to_attr),
            print: |attr, p| $name::from_attr(attr).into_iter().for_each(|value| p.put(value)),
        }
    };
    (@def $name:ident, ($dialect:literal, $mnemonic:literal), $angled:literal, $syntax:expr) => {
        impl $name {
            /// The attribute, for the dialect's list.
            pub const DEF: &'static $crate::AttrDef = {
                static DEF: $crate::AttrDef = $crate::AttrDef {
                    print: |attr, p| {
                        let (open, close) = if $angled { ("<", ">") } else { (" ", "") };
                        $name::from_attr(attr).into_iter().for_each(|value| $crate::emit!(p, open, value, close));
                    },
                    ..$crate::AttrDef::new($dialect, $mnemonic, |p| {
                        if $angled { p.angled($name::parse) } else { $name::parse(p) }.map($name::to_attr)
                    })
                };
                &DEF
            };
        }

        $crate::enum_storage!(@class $name, $syntax, |attr| Some(attr.params($name::DEF)?.ints[0]),
            |value| $crate::Attr::dialect($name::DEF, $crate::Params { ints: &[value], ..$crate::Params::NONE }));
    };
    (@class $name:ident, $syntax:expr, $read:expr, $make:expr) => {
        impl $name {
            #[inline]
            fn storage() -> &'static $crate::EnumStorage {
                static STORAGE: $crate::EnumStorage = $crate::EnumStorage::new($read, $make);
                &STORAGE
            }

            /// `None` if `attr` is not one of these.
            #[inline]
            pub fn from_attr(attr: $crate::Attr) -> Option<$name> {
                $name::from_value($name::storage().value_of(attr)?)
            }

            /// The attribute that holds it.
            #[inline]
            pub fn to_attr(self) -> $crate::Attr {
                $name::storage().attr_of(self.value())
            }

            /// Reads the bare keywords.
            pub fn parse(p: &mut $crate::Parser<'_>) -> $crate::Result<$name> {
                Ok($name::from_value($name::CASES.parse(p)?).expect("the parser accepts only declared cases"))
            }
        }

        impl $crate::Print for $name {
            fn print(&self, p: &mut $crate::Printer<'_>) {
                $name::CASES.print(self.value(), p);
            }
        }

        impl $crate::AttrClass for $name {
            type Value<'a> = $name;
            const SPEC: &'static $crate::AttrSpec = &$crate::AttrSpec {
                summary: concat!("a valid ", stringify!($name)),
                accepts: |attr| $name::from_attr(attr).is_some(),
                syntax: $syntax,
            };

            #[inline]
            fn read(attr: $crate::Attr) -> Option<$name> {
                $name::from_attr(attr)
            }

            #[inline]
            fn make(value: $name) -> $crate::Attr {
                value.to_attr()
            }
        }
    };
}
