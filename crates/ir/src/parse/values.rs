//! SSA names: defining them, and finding them before or after their definition.

use std::ops::Range;

use foldhash::HashMap;

use super::lexer::TokenKind;
use super::names::ValueNames;
use crate::builtin::UnrealizedCast;
use crate::{Block, Diagnostic, Loc, NewOp, Parser, Result, Type, Value, Values, View};

/// A use of a value, such as `%x#1`, that is not looked up until its type is known.
#[derive(Clone, Copy, Debug)]
pub struct Unresolved {
    start: u32,
    end: u32,
    number: u32,
}

impl Unresolved {
    /// Where the name is in the text, with its `%` and without its number.
    #[inline]
    pub(super) fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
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

pub(super) struct BlockName {
    pub block: Block,
    /// Where it was first used, until it is defined.
    pub awaited: Option<Loc>,
}

/// The names in sight in one body.
#[derive(Default)]
pub(super) struct Names<'a> {
    pub values: ValueNames,
    /// Stand-ins for values that are used but not yet defined, by name and result number.
    awaited: HashMap<(&'a [u8], u32), (Value, Unresolved)>,
    /// The blocks of the innermost region.
    pub blocks: HashMap<&'a [u8], BlockName>,
}

impl<'a> Parser<'a> {
    /// Whether the next token names a value.
    pub fn at_operand(&self) -> bool {
        self.token.kind == TokenKind::Percent
    }

    /// The `%name` of a block argument.
    #[inline(always)]
    pub fn argument_name(&mut self) -> Result<Unresolved> {
        let token = self.expect_kind(TokenKind::Percent, "an SSA operand")?;
        Ok(Unresolved { start: token.start as u32, end: token.end() as u32, number: 0 })
    }

    /// `%name: type`, and its location if it has one.
    pub fn argument(&mut self) -> Result<Argument> {
        Ok(Argument { name: self.argument_name()?, ty: self.colon_type()?, loc: self.optional_location()? })
    }

    /// `%name`.
    #[inline(always)]
    pub fn operand(&mut self) -> Result<Unresolved> {
        let name = self.argument_name()?;
        Ok(if self.token.kind == TokenKind::Hash { Unresolved { number: self.result_number()?, ..name } } else { name })
    }

    /// `#1`.
    #[inline(never)]
    fn result_number(&mut self) -> Result<u32> {
        let number = self.token.as_str()[1..].parse().map_err(|_| self.error("invalid SSA value result number"))?;
        self.advance();
        Ok(number)
    }

    /// Any number of operands with commas between them.
    pub fn operands(&mut self) -> Result<Vec<Unresolved>> {
        if self.at_operand() { self.separated(Parser::operand) } else { Ok(Vec::new()) }
    }

    #[inline]
    pub(super) fn spelling(&self, name: Unresolved) -> &'a [u8] {
        &self.text[name.range()]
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

    #[inline(always)]
    pub(super) fn resolve(&mut self, name: Unresolved, ty: Type) -> Result<Value> {
        match self.names.values.find(self.text, name) {
            Some(defined) if name.number == 0 && self.ir.ty(defined.first) == ty => Ok(defined.first),
            _ => self.resolve_any(name, ty),
        }
    }

    #[inline(never)]
    fn resolve_any(&mut self, name: Unresolved, ty: Type) -> Result<Value> {
        let value = match self.names.values.find(self.text, name) {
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
        if let Err(previous) = self.names.values.add(self.text, name, first, count) {
            return Err(self.redefinition(name, previous));
        }
        if self.names.awaited.is_empty() { Ok(()) } else { self.replace_stand_ins(name, first, count) }
    }

    #[cold]
    fn redefinition(&self, name: Unresolved, previous: Value) -> crate::Error {
        let error = self.name_error(name, |name| format!("redefinition of SSA value '{name}'"));
        error.with_note(self.ir.value_loc(previous), "previously defined here")
    }

    #[inline(never)]
    fn replace_stand_ins(&mut self, name: Unresolved, first: Value, count: u32) -> Result {
        let spelling = self.spelling(name);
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
        let is_outside = self.outer_names.iter().any(|names| names.values.find(self.text, name).is_some());
        Err(self.name_error(name, |name| match is_outside {
            true => format!("using value '{name}' defined outside the region, which is isolated from above"),
            false => format!("use of undeclared SSA value name '{name}'"),
        }))
    }
}
