//! SSA names: defining them, and finding them before or after their definition.

use std::hash::{BuildHasher, Hasher};

use foldhash::HashMap;
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

use super::lexer::TokenKind;
use crate::builtin::UnrealizedCast;
use crate::{Block, Diagnostic, Loc, NewOp, Parser, Result, Type, Value, Values, View};

/// A use of a value, such as `%x#1`, that is not looked up until its type is known.
#[derive(Clone, Copy, Debug)]
pub struct Unresolved {
    start: u32,
    end: u32,
    number: u32,
}

/// A block argument that an op's syntax declares ahead of its region.
#[derive(Clone, Copy, Debug)]
pub struct Argument {
    /// Its name.
    pub name: Unresolved,
    /// Its type.
    pub ty: Type,
    #[doc(hidden)]
    pub loc: Option<Loc>,
}

impl Argument {
    /// The argument `name`, of type `ty`.
    pub fn new(name: Unresolved, ty: Type) -> Argument {
        Argument { name, ty, loc: None }
    }
}

/// A name in the text, and the block argument or the run of results that it stands for.
#[derive(Clone, Copy)]
struct Defined {
    key: Key,
    first: Value,
    count: u32,
}

/// A name with its hash, which spares growing the table a trip to the text for every entry.
#[derive(Clone, Copy)]
pub(super) struct Key {
    hash: u32,
    start: u32,
    end: u32,
}

impl Key {
    #[inline]
    fn new(text: &[u8], name: Unresolved) -> Key {
        let mut hasher = foldhash::fast::FixedState::default().build_hasher();
        hasher.write(&text[name.start as usize..name.end as usize]);
        Key { hash: hasher.finish() as u32, start: name.start, end: name.end }
    }

    #[inline]
    fn table_hash(self) -> u64 {
        u64::from(self.hash) << 32 | u64::from(self.hash)
    }

    #[inline]
    fn is(self, other: Key, text: &[u8]) -> bool {
        let spelling = |key: Key| &text[key.start as usize..key.end as usize];
        self.hash == other.hash && spelling(self) == spelling(other)
    }
}

pub(super) struct BlockName {
    pub block: Block,
    /// Where it was first used, until it is defined.
    pub awaited: Option<Loc>,
}

/// The names in sight in one body.
#[derive(Default)]
pub(super) struct Names<'a> {
    values: HashTable<Defined>,
    /// In order of definition, so that a region's can be forgotten when it ends.
    pub defined: Vec<Key>,
    /// Stand-ins for values that are used but not yet defined, by name and result number.
    awaited: HashMap<(&'a [u8], u32), (Value, Unresolved)>,
    /// The blocks of the innermost region.
    pub blocks: HashMap<&'a [u8], BlockName>,
}

impl Names<'_> {
    #[inline]
    fn find(&self, text: &[u8], name: Unresolved) -> Option<Defined> {
        let key = Key::new(text, name);
        self.values.find(key.table_hash(), |defined| defined.key.is(key, text)).copied()
    }

    pub fn forget_values_after(&mut self, count: usize) {
        if count == 0 {
            self.values.clear();
            self.defined.clear();
        }
        for key in self.defined.drain(count..) {
            _ = self
                .values
                .find_entry(key.table_hash(), |defined| defined.key.start == key.start)
                .map(|entry| entry.remove());
        }
    }
}

impl<'a> Parser<'a> {
    /// Whether the next token names a value.
    pub fn at_operand(&self) -> bool {
        self.token.kind == TokenKind::Percent
    }

    /// The `%name` of a block argument.
    #[inline]
    pub fn argument_name(&mut self) -> Result<Unresolved> {
        let token = self.expect_kind(TokenKind::Percent, "an SSA operand")?;
        Ok(Unresolved { start: token.start as u32, end: token.end() as u32, number: 0 })
    }

    /// `%name: type`, and its location if it has one.
    pub fn argument(&mut self) -> Result<Argument> {
        Ok(Argument { name: self.argument_name()?, ty: self.colon_type()?, loc: self.optional_location()? })
    }

    /// `%name`.
    #[inline]
    pub fn operand(&mut self) -> Result<Unresolved> {
        let mut operand = self.argument_name()?;
        if self.token.kind == TokenKind::Hash {
            operand.number =
                self.token.as_str()[1..].parse().map_err(|_| self.error("invalid SSA value result number"))?;
            self.advance();
        }
        Ok(operand)
    }

    /// Any number of operands with commas between them.
    pub fn operands(&mut self) -> Result<Vec<Unresolved>> {
        if self.at_operand() { self.separated(Parser::operand) } else { Ok(Vec::new()) }
    }

    #[inline]
    pub(super) fn spelling(&self, name: Unresolved) -> &'a [u8] {
        &self.text[name.start as usize..name.end as usize]
    }

    /// Whether two operands name the same value.
    #[doc(hidden)]
    pub fn same_value(&self, a: Unresolved, b: Unresolved) -> bool {
        self.spelling(a) == self.spelling(b) && a.number == b.number
    }

    #[doc(hidden)]
    pub fn loc_of(&self, name: Unresolved) -> Loc {
        self.loc_at(name.start as usize)
    }

    #[cold]
    fn name_error(&self, name: Unresolved, message: impl FnOnce(&str) -> String) -> crate::Error {
        Diagnostic::error(self.loc_of(name), message(&String::from_utf8_lossy(self.spelling(name))))
    }

    #[inline]
    pub(super) fn resolve(&mut self, name: Unresolved, ty: Type) -> Result<Value> {
        let value = match self.names.find(self.text, name) {
            Some(defined) if name.number == 0 => defined.first,
            Some(defined) if name.number < defined.count => self.nth_result(defined.first, name.number),
            Some(_) => {
                return Err(self.name_error(name, |name| format!("reference to invalid result number of '{name}'")));
            }
            None => self.await_value(name, ty),
        };
        let found = self.ir.ty(value);
        if found != ty {
            let error = self.name_error(name, |name| {
                format!("use of value '{name}' expects different type than prior uses: '{ty}' vs '{found}'")
            });
            return Err(error.with_note(self.ir.value_loc(value), "prior use here"));
        }
        Ok(value)
    }

    fn nth_result(&self, first: Value, number: u32) -> Value {
        match self.ir.definition(first) {
            crate::Definition::Result(op, index) => self.ir.results(op)[index + number as usize],
            crate::Definition::Argument(..) => first,
        }
    }

    #[cold]
    fn await_value(&mut self, name: Unresolved, ty: Type) -> Value {
        let (key, loc) = ((self.spelling(name), name.number), self.loc_of(name));
        let stand_in = || {
            let op = self.ir.create_op(&NewOp { result_types: &[ty], ..NewOp::of(UnrealizedCast::KIND) }, loc);
            (self.ir.result(op), name)
        };
        self.names.awaited.entry(key).or_insert_with(stand_in).0
    }

    /// Gives `name` to `count` values from `first` on.
    #[inline]
    pub(super) fn define(&mut self, name: Unresolved, first: Value, count: u32) -> Result {
        let (spelling, key) = (self.spelling(name), Key::new(self.text, name));
        match self.names.values.entry(
            key.table_hash(),
            |defined| defined.key.is(key, self.text),
            |defined| defined.key.table_hash(),
        ) {
            Entry::Vacant(place) => _ = place.insert(Defined { key, first, count }),
            Entry::Occupied(previous) => {
                let previous = self.ir.value_loc(previous.get().first);
                let error = self.name_error(name, |name| format!("redefinition of SSA value '{name}'"));
                return Err(error.with_note(previous, "previously defined here"));
            }
        }
        self.names.defined.push(key);
        if self.names.awaited.is_empty() {
            return Ok(());
        }
        let values: Values = (0..count).map(|number| self.nth_result(first, number)).collect();
        for (number, value) in (0..).zip(values) {
            let Some((stand_in, used)) = self.names.awaited.remove(&(spelling, number)) else { continue };
            let (ty, expected) = (self.ir.ty(value), self.ir.ty(stand_in));
            if ty != expected {
                let error =
                    self.name_error(name, |name| format!("definition of SSA value '{name}#{number}' has type '{ty}'"));
                return Err(error.with_note(self.loc_of(used), format!("previously used here with type '{expected}'")));
            }
            self.ir.def_op(stand_in).into_iter().for_each(|op| self.ir.replace_op(op, &[value]));
        }
        Ok(())
    }

    /// Fails if the body that just ended used a name that it never defined.
    pub(super) fn check_all_defined(&self) -> Result {
        let Some(&(_, name)) = self.names.awaited.values().min_by_key(|(_, name)| name.start) else { return Ok(()) };
        let is_outside = self.outer_names.iter().any(|names| names.find(self.text, name).is_some());
        Err(self.name_error(name, |name| match is_outside {
            true => format!("using value '{name}' defined outside the region, which is isolated from above"),
            false => format!("use of undeclared SSA value name '{name}'"),
        }))
    }
}
