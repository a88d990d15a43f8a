//! Regions and blocks.

use super::lexer::TokenKind;
use super::values::BlockName;
use crate::{Argument, Block, Builder, Diagnostic, Loc, NewOp, OpKind, Parser, Point, Region, Result, Scope, Traits};

impl Parser<'_> {
    /// `{ ... }`. `arguments` are those of the entry block, if the op's syntax has declared them.
    pub fn region(&mut self, arguments: &[Argument]) -> Result<Region> {
        self.expect("{")?;
        let region = self.ir.create_region();
        if !self.at("}") || !arguments.is_empty() {
            let outer = (self.point, self.names.values.count(), std::mem::take(&mut self.names.blocks));
            self.nested(|p| p.blocks(region, arguments))?;
            self.check_blocks_defined()?;
            self.point = outer.0;
            self.names.values.truncate(outer.1);
            self.names.blocks = outer.2;
        }
        self.expect("}").map(|()| region)
    }

    /// An empty region, for syntax that leaves one out.
    #[doc(hidden)]
    pub fn empty_region(&mut self) -> Region {
        self.ir.create_region()
    }

    /// A builder, for syntax that stands for ops which it does not spell out.
    #[doc(hidden)]
    pub fn builder(&mut self, loc: Loc) -> Builder<'_> {
        Builder::new(&mut self.ir, Scope::new(self.context), self.point, loc)
    }

    /// Adds the block and the terminator that the custom syntax of `owner` may leave out.
    pub fn complete_region(&mut self, region: Region, owner: OpKind, loc: Loc) {
        if owner.terminator.is_none() && !owner.has(Traits::SingleBlock) {
            return;
        }
        let mut b = self.builder(loc);
        let block = b.last_block(region).unwrap_or_else(|| b.append_block(region, &[]));
        let is_ended = b.last_op(block).is_some_and(|last| b.kind(last).has(Traits::Terminator));
        if let Some(kind) = owner.terminator().filter(|_| !is_ended) {
            let regions: Vec<_> = kind
                .regions
                .iter()
                .filter(|info| info.arity == crate::decl::Arity::One)
                .map(|_| b.create_region())
                .collect();
            regions.iter().for_each(|&region| _ = b.append_block(region, &[]));
            b.at(Point::End(block), |b| b.create(&NewOp { regions: &regions, ..NewOp::of(kind) }));
        }
    }

    fn blocks(&mut self, region: Region, arguments: &[Argument]) -> Result {
        let labelled = self.token.kind == TokenKind::Caret;
        if labelled && !arguments.is_empty() {
            return Err(self.error("invalid block name in region with named arguments"));
        }
        let mut block = if labelled { self.block_header()? } else { self.ir.create_block() };
        arguments.iter().try_for_each(|&argument| self.add_argument(block, argument))?;
        loop {
            self.ir.insert_block(block, region, None);
            self.point = Point::End(block);
            while self.token.kind != TokenKind::Caret && !self.at("}") {
                self.op()?;
            }
            if self.at("}") {
                return Ok(());
            }
            block = self.block_header()?;
        }
    }

    fn add_argument(&mut self, block: Block, argument: Argument) -> Result {
        let loc = argument.loc.unwrap_or(self.loc_of(argument.name));
        let loc = if self.context.keeps_names { self.named_loc(argument.name, 1, loc) } else { loc };
        let value = self.ir.add_arg(block, argument.ty, loc);
        self.define(argument.name, value, 1)
    }

    /// `^name(%a: i32):`.
    fn block_header(&mut self) -> Result<Block> {
        let (loc, name) = (self.loc(), self.token);
        let block = self.successor()?;
        if self.names.blocks.get_mut(name.text).and_then(|entry| entry.awaited.take()).is_none() {
            return Err(Diagnostic::error(loc, format!("redefinition of block '{}'", name.as_str())));
        }
        if self.at("(") {
            self.list("(", ")", |p| p.argument().and_then(|argument| p.add_argument(block, argument)))?;
        }
        self.expect(":").map(|()| block)
    }

    #[doc(hidden)]
    pub fn at_successor(&self) -> bool {
        self.token.kind == TokenKind::Caret
    }

    /// `^name`.
    pub fn successor(&mut self) -> Result<Block> {
        let (loc, name) = (self.loc(), self.expect_kind(TokenKind::Caret, "a block name")?);
        Ok(self
            .names
            .blocks
            .entry(name.text)
            .or_insert_with(|| BlockName { block: self.ir.create_block(), awaited: Some(loc) })
            .block)
    }

    pub(super) fn check_blocks_defined(&self) -> Result {
        let offset = |loc: &Loc| if let crate::LocKind::Offset(offset) = loc.kind() { offset } else { 0 };
        let first = self.names.blocks.values().filter_map(|name| name.awaited).min_by_key(offset);
        first.map_or(Ok(()), |loc| Err(Diagnostic::error(loc, "reference to an undefined block")))
    }
}
