//! The blocks of a function, and the names of its values.

use foldhash::HashMap;

use super::lexer::{Kind, Spelling, Token};
use super::names::{Binding, Numbered, redefined, refuse_undefined, take_number};
use super::{Reader, Result, error};
use crate::{Block, Ident, InlineAsm, Instruction, Type, Value, ValueKind};

#[derive(Default)]
pub(super) struct Locals {
    /// Counts functions, and the gaps between them.
    serial: u32,
    numbered: Numbered<Binding>,
    next_number: u32,
    /// The offset of the first use of each value that is not yet defined.
    undefined: HashMap<Value, usize>,
    /// The block being read, kept for its capacity.
    instructions: Vec<Instruction>,
}

#[derive(Default)]
pub(super) struct BlockAddresses<'a> {
    /// The function and the block of each `blockaddress` whose position is not known.
    pub wanted: Vec<(Ident, Ident, Token<'a>)>,
    /// By function and label. Empty on the first reading.
    pub positions: HashMap<(Ident, Ident), u32>,
    /// The numbers of the blocks that have no name, in the order of the text.
    numbers: Vec<u32>,
}

impl<'a> Reader<'a> {
    pub(super) fn begin_function(&mut self) {
        self.locals.serial += 1;
        self.locals.next_number = 0;
    }

    pub(super) fn end_function(&mut self) -> Result {
        self.locals.serial += 1;
        if self.locals.undefined.is_empty() {
            return Ok(());
        }
        let first = self.locals.undefined.values().min().map(|&offset| super::lexer::token_at(self.text, offset));
        refuse_undefined(first.iter())
    }

    /// The value with this name, and whether it had to be made.
    #[inline]
    fn bind(&mut self, spelling: Spelling<'a>, ty: Type) -> (Value, bool) {
        let (binding, name) = match spelling {
            Spelling::Numbered(number) => (self.locals.numbered.entry(number), None),
            Spelling::Named(text) => {
                let entry = self.names.entry(text);
                (&mut entry.local, Some(&entry.name))
            }
        };
        match *binding {
            Some((serial, value)) if serial == self.locals.serial => (value, false),
            _ => {
                let value = self.function.add_value(ty, ValueKind::Local(name.cloned()));
                *binding = Some((self.locals.serial, value));
                (value, true)
            }
        }
    }

    /// A parameter, a result or a block. With no `name` it takes the next number.
    pub(super) fn define_local(&mut self, name: Option<Token<'a>>, ty: Type) -> Result<Value> {
        let (token, next) = (name.unwrap_or(self.token), &mut self.locals.next_number);
        let spelling = match name.map(|name| name.spelling()) {
            Some(Spelling::Named(text)) if !text.is_empty() => Spelling::Named(text),
            Some(Spelling::Numbered(number)) => Spelling::Numbered(take_number(next, Some(number), token.offset)?),
            _ => Spelling::Numbered(take_number(next, None, token.offset)?),
        };
        let (value, is_new) = self.bind(spelling, ty);
        if !is_new {
            let first_use = self.locals.undefined.remove(&value).ok_or_else(|| redefined(token))?;
            super::check_type(first_use, ty, self.function.type_of(value))?;
        }
        Ok(value)
    }

    pub(super) fn value(&mut self, ty: Type) -> Result<Value> {
        let token = self.token;
        let kind = match token.kind {
            _ if ty == Type::metadata() => ValueKind::Metadata(Box::new(self.local_metadata()?)),
            // The serial number is odd inside a function.
            Kind::Local if self.locals.serial % 2 == 1 => {
                let (value, is_new) = self.bind(token.spelling(), ty);
                if is_new {
                    self.locals.undefined.insert(value, token.offset);
                }
                super::check_type(token.offset, self.function.type_of(value), ty)?;
                self.advance();
                return Ok(value);
            }
            _ if self.eat_word("asm") => ValueKind::InlineAsm(Box::new(self.inline_asm()?)),
            _ => ValueKind::Constant(self.constant(ty)?),
        };
        Ok(self.function.add_value(ty, kind))
    }

    #[inline]
    pub(super) fn typed_value(&mut self) -> Result<Value> {
        let ty = self.ty()?;
        self.value(ty)
    }

    /// `label %name`.
    pub(super) fn block_use(&mut self) -> Result<Value> {
        self.expect_word("label")?;
        self.value(Type::label())
    }

    fn inline_asm(&mut self) -> Result<InlineAsm> {
        let [side_effects, align_stack, intel_dialect, unwinds] =
            ["sideeffect", "alignstack", "inteldialect", "unwind"].map(|word| self.eat_word(word));
        let text = self.string()?;
        self.expect(b',')?;
        Ok(InlineAsm { text, constraints: self.string()?, side_effects, align_stack, intel_dialect, unwinds })
    }

    pub(super) fn body(&mut self) -> Result {
        self.expect(b'{')?;
        loop {
            self.block()?;
            if self.at(b'}') || self.at_word("uselistorder") {
                break;
            }
        }
        while self.at_word("uselistorder") {
            self.use_list_order()?;
        }
        self.expect(b'}')
    }

    fn block(&mut self) -> Result {
        let name = (self.token.kind == Kind::Label).then(|| self.advance());
        let label = self.define_local(name, Type::label())?;
        if matches!(self.function.kind(label), ValueKind::Local(None)) {
            self.blocks.numbers.push(self.locals.next_number - 1);
        }
        loop {
            let instruction = self.instruction()?;
            let is_last = instruction.operation.is_terminator();
            self.locals.instructions.push(instruction);
            if is_last {
                self.function.blocks.push(Block { label, instructions: self.locals.instructions.drain(..).collect() });
                return Ok(());
            }
        }
    }

    /// Reads the label in a `blockaddress`.
    pub(super) fn block_position(&mut self, function: &Ident) -> Result<u32> {
        let token = self.take(Kind::Local, "a block")?;
        let key = (function.clone(), self.ident(token));
        Ok(self.blocks.positions.get(&key).copied().unwrap_or_else(|| {
            self.blocks.wanted.push((key.0, key.1, token));
            0
        }))
    }

    /// The position of every block in the module, which has been read.
    pub(super) fn block_positions(&self) -> Result<HashMap<(Ident, Ident), u32>> {
        let (mut positions, mut numbers) = (HashMap::default(), self.blocks.numbers.iter().copied());
        for function in &self.module.functions {
            for (position, block) in (0..).zip(&function.blocks) {
                let label = match function.kind(block.label) {
                    ValueKind::Local(Some(name)) => Some(Ident::Named(name.clone())),
                    _ => numbers.next().map(Ident::Numbered),
                };
                positions.extend(label.map(|label| ((function.symbol.name.clone(), label), position)));
            }
        }
        for (function, label, token) in &self.blocks.wanted {
            if !positions.contains_key(&(function.clone(), label.clone())) {
                return Err(error(token.offset, format!("that function has no block '{}'", token.shown())));
            }
        }
        Ok(positions)
    }
}
