//! What is declared about a kind of op, and about each of its fields.

use std::any::Any;
use std::fmt;
use std::ops::{Deref, Range};
use std::sync::{LazyLock, Mutex, PoisonError};

use crate::decl::Syntax;
use crate::dialect::find_interface;
use crate::{
    Attr, AttrSpec, Body, Dialect, Effects, Field, Folded, Folder, Interfaces, Name, Namer, Op, Result, Traits, Type,
    TypeSpec, Verifier,
};

/// Which op an op is, such as `arith.addi`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct OpKind(#[doc(hidden)] pub &'static OpInfo);

/// All that is declared about a kind of op.
pub struct OpInfo {
    pub name: &'static str,
    /// The doc comment. Its indented blocks are examples.
    pub doc: &'static str,
    /// This, `parents` and `terminator` are functions because constants may not form cycles.
    pub dialect: fn() -> &'static Dialect,
    /// The [`dialect_bit`] of its name.
    pub dialect_bit: u64,
    pub traits: Traits,
    pub operands: &'static [ValueInfo],
    pub results: &'static [ValueInfo],
    /// Sorted by name, the order in which they print.
    pub props: &'static [PropInfo],
    /// A bit for each property that is [`Presence::Required`].
    pub required_props: u64,
    /// A bit for each that is [`Presence::Filled`].
    pub filled_props: u64,
    pub regions: &'static [RegionInfo],
    pub successors: &'static [SuccessorInfo],
    /// For operands, results, regions and successors: the first field that varies in length, or 255.
    pub varying: [u8; 4],
    /// The property that holds the size of each operand field, if several vary.
    pub segments: Option<u8>,
    /// Whether the type of a field follows from a property.
    pub derives_from_props: bool,
    /// What its fields say it does to memory.
    pub field_effects: Effects,
    pub syntax: Syntax,
    /// The ops that may hold it; any, if empty.
    pub parents: &'static [fn() -> OpKind],
    /// The op that ends each of its blocks, and that custom syntax may leave out.
    pub terminator: Option<fn() -> OpKind>,
    /// The dialect whose prefix is left out of ops directly inside it.
    pub default_dialect: &'static str,
    pub constant: Option<fn(Op, &Body) -> Attr>,
    pub fold: Option<fn(Op, &mut Folder<'_>) -> Option<Folded>>,
    pub effects: Option<fn(Op, &Body) -> Effects>,
    /// Runs before the ops inside it are verified.
    pub verify: Option<fn(Op, &Verifier<'_>) -> Result>,
    /// Runs after them.
    pub verify_regions: Option<fn(Op, &Verifier<'_>) -> Result>,
    /// Runs once every op in the module is verified, and so may look at symbols.
    pub verify_symbols: Option<fn(Op, &Verifier<'_>) -> Result>,
    /// Suggests names for its results and for the arguments of its regions.
    pub names: Option<fn(Op, &mut Namer<'_>)>,
    pub interfaces: Interfaces,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Arity {
    One,
    Optional,
    Many,
}

impl Arity {
    #[inline]
    pub(crate) fn allows(self, count: usize) -> bool {
        count == 1 || self == Arity::Many || (count == 0 && self == Arity::Optional)
    }
}

/// An operand or result field.
pub struct ValueInfo {
    pub name: &'static str,
    pub arity: Arity,
    pub constraint: Constraint,
    /// Fields with the same type variable have the same type.
    pub variable: Option<u8>,
    pub derivation: Option<Derivation>,
    pub effects: Effects,
}

#[derive(Clone, Copy)]
pub enum Constraint {
    Class(&'static TypeSpec),
    Exactly(fn() -> Type),
}

/// How a field's type follows from other fields.
pub struct Derivation {
    pub sources: &'static [Field],
    pub derive: fn(&[Known]) -> Option<Type>,
}

impl Derivation {
    /// What follows from the sources, if all of them are `known`.
    #[inline]
    pub(crate) fn apply(&self, known: impl Fn(Field) -> Option<Known>) -> Option<Option<Type>> {
        Some(match *self.sources {
            [only] => (self.derive)(&[known(only)?]),
            _ => {
                let mut sources = crate::SmallVec::<[Known; 4]>::new();
                for &source in self.sources {
                    sources.push(known(source)?);
                }
                (self.derive)(&sources)
            }
        })
    }
}

/// A source of a [`Derivation`]: the type of an operand or result, or a property.
#[derive(Clone, Copy)]
pub enum Known {
    Type(Type),
    Attr(Attr),
}

impl Known {
    pub fn ty(self) -> Option<Type> {
        if let Known::Type(ty) = self { Some(ty) } else { None }
    }

    pub fn attr(self) -> Option<Attr> {
        if let Known::Attr(attr) = self { Some(attr) } else { None }
    }
}

pub struct PropInfo {
    pub name: &'static str,
    pub spec: &'static AttrSpec,
    pub presence: Presence,
}

#[derive(Clone, Copy)]
pub enum Presence {
    Required,
    Optional,
    /// Filled in when the op is made, so the generic form shows it.
    Filled(fn() -> Attr),
    /// Assumed when absent.
    Assumed(fn() -> Attr),
}

impl PropInfo {
    #[inline]
    pub fn is_default(&self, attr: Attr) -> bool {
        matches!(self.presence, Presence::Filled(default) | Presence::Assumed(default) if default() == attr)
    }
}

pub struct RegionInfo {
    pub name: &'static str,
    pub arity: Arity,
    /// How many blocks it may have, where that is restricted.
    pub blocks: Option<Range<usize>>,
}

pub struct SuccessorInfo {
    pub name: &'static str,
    pub arity: Arity,
    /// The operand field that holds the values for the block's arguments.
    pub operands: Option<u8>,
    /// With many successors, the property that says how many of those each one gets.
    pub segments: Option<u8>,
}

/// One bit, chosen by what comes before the first dot of `name`. Dialects may share it.
#[inline]
pub const fn dialect_bit(name: &str) -> u64 {
    let (name, mut hash, mut index) = (name.as_bytes(), 0_u32, 0);
    while index < name.len() && name[index] != b'.' {
        (hash, index) = (hash.wrapping_mul(67).wrapping_add(name[index] as u32), index + 1);
    }
    1 << (hash % 61)
}

impl OpInfo {
    pub const fn new(name: &'static str, dialect: fn() -> &'static Dialect) -> OpInfo {
        OpInfo {
            name,
            doc: "",
            dialect,
            dialect_bit: dialect_bit(name),
            traits: Traits::empty(),
            operands: &[],
            results: &[],
            props: &[],
            required_props: 0,
            filled_props: 0,
            regions: &[],
            successors: &[],
            varying: [u8::MAX; 4],
            segments: None,
            derives_from_props: false,
            field_effects: Effects::empty(),
            syntax: Syntax::Generic,
            parents: &[],
            terminator: None,
            default_dialect: "",
            constant: None,
            fold: None,
            effects: None,
            verify: None,
            verify_regions: None,
            verify_symbols: None,
            names: None,
            interfaces: &[],
        }
    }

    pub fn terminator(&self) -> Option<OpKind> {
        self.terminator.map(|kind| kind())
    }

    #[inline]
    pub fn has(&self, traits: Traits) -> bool {
        self.traits.contains(traits)
    }

    #[inline]
    pub fn is_registered(&self) -> bool {
        !self.has(Traits::Unregistered)
    }

    /// Whether it has the traits or, being unregistered, could.
    #[inline]
    pub fn might_have(&self, traits: Traits) -> bool {
        self.has(traits) || !self.is_registered()
    }

    /// Whether an op of this kind keeps its regions in an arena of its own.
    #[inline]
    pub fn owns_arena(&self) -> bool {
        self.has(Traits::IsolatedFromAbove)
            && self.operands.is_empty()
            && self.results.is_empty()
            && self.successors.is_empty()
    }

    #[inline]
    pub fn prop_named(&self, name: &str) -> Option<Field> {
        // Most names are told apart by their length, so this beats a binary search.
        self.props.iter().position(|prop| prop.name == name).map(|index| Field::Prop(index as u8))
    }

    /// The declaration of an operand or result field.
    #[inline]
    pub(crate) fn value_info(&self, field: Field) -> Option<&'static ValueInfo> {
        match field {
            Field::Operand(index) => Some(&self.operands[usize::from(index)]),
            Field::Result(index) => Some(&self.results[usize::from(index)]),
            _ => None,
        }
    }
}

impl OpKind {
    /// The full name, with the dialect's in front.
    #[inline]
    pub fn name(self) -> &'static str {
        self.0.name
    }

    /// The dialect that declares it.
    #[inline]
    pub fn dialect(self) -> &'static Dialect {
        (self.0.dialect)()
    }

    /// Whether it has all of `traits`.
    #[inline]
    pub fn has(self, traits: Traits) -> bool {
        self.0.has(traits)
    }

    /// The `T` that its declaration gives in `implements(...)`.
    pub fn interface<T: Any>(self) -> Option<&'static T> {
        find_interface(self.interfaces)
    }

    /// The kind for a name that no dialect declares. Its one property holds all that `<...>` gave.
    #[doc(hidden)]
    pub fn unregistered(name: Name) -> OpKind {
        static NO_DIALECT: Dialect = Dialect::named("");
        static KINDS: LazyLock<Mutex<foldhash::HashMap<Name, OpKind>>> = LazyLock::new(Mutex::default);
        const PROPS: &[PropInfo] = &[PropInfo {
            name: "",
            spec: <crate::class::AnyAttr as crate::AttrClass>::SPEC,
            presence: Presence::Optional,
        }];
        let info =
            || OpInfo { traits: Traits::Unregistered, props: PROPS, ..OpInfo::new(name.as_str(), || &NO_DIALECT) };
        *KINDS
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(name)
            .or_insert_with(|| OpKind(Box::leak(Box::new(info()))))
    }
}

#[doc(hidden)]
impl Deref for OpKind {
    type Target = &'static OpInfo;

    #[inline]
    fn deref(&self) -> &&'static OpInfo {
        &self.0
    }
}

impl fmt::Display for OpKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

impl fmt::Debug for OpKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}
