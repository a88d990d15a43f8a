//! Calls, and the instructions that handle exceptions.

use super::lexer::Kind;
use super::types::pointer;
use super::{Reader, Result, check_type, error};
use crate::{Attributes, Call, Flags, Instruction, Operands, Operation, TailCall, Type, TypeKind};

fn token_type() -> Type {
    Type::new(TypeKind::Token)
}

impl Reader<'_> {
    /// All that follows `call`, `invoke` or `callbr`. Returns the type of the result.
    pub(super) fn call(&mut self, opcode: &[u8], tail: Option<TailCall>, new: &mut Instruction) -> Result<Type> {
        new.flags = self.flags(Flags::FAST.when(opcode == b"call"));
        let convention = self.convention()?;
        let mut attributes = Attributes { result: self.attributes()?, ..Attributes::default() };
        let space = self.address_space()?.unwrap_or(self.module.program_address_space);
        let (written, offset) = (self.any_type()?, self.token.offset);
        let operands = &mut new.operands;
        operands.push(self.value(pointer(space))?);
        let forwards = self.parameters(|r| {
            let (ty, own) = (r.ty()?, r.attributes()?);
            if !own.is_empty() {
                attributes.params.resize_with(operands.len() - 1, Vec::new);
                attributes.params.push(own);
            }
            r.value(ty).map(|argument| operands.push(argument))
        })?;
        if forwards && tail != Some(TailCall::MustTail) {
            return Err(error(offset, "only a 'musttail' call may pass on '...'"));
        }
        let mut given = operands[1..].iter().map(|&argument| self.function.type_of(argument));
        let (ty, result) = match written.kind() {
            TypeKind::Function { result, params, variadic } => {
                if given.len() < params.len() || given.len() > params.len() && !variadic {
                    return Err(error(offset, format!("{written} does not take {} arguments", given.len())));
                }
                params.iter().zip(&mut given).try_for_each(|(&param, given)| check_type(offset, given, param))?;
                (written, *result)
            }
            _ => (Type::new(TypeKind::Function { result: written, params: given.collect(), variadic: false }), written),
        };
        attributes.function = self.attributes_and_groups()?;
        let bundles = self.bundles(operands)?;
        let attributes = (attributes != Attributes::default()).then(|| Box::new(attributes));
        let call = Box::new(Call { ty, convention, tail, attributes, bundles });
        if opcode != b"call" {
            self.expect_word("to")?;
            operands.push(self.block_use()?);
        }
        new.operation = match opcode {
            b"invoke" => {
                self.expect_word("unwind")?;
                operands.push(self.block_use()?);
                Operation::Invoke(call)
            }
            b"callbr" => Operation::CallBr(call, self.block_list(operands)?),
            _ => Operation::Call(call),
        };
        Ok(result)
    }

    fn bundles(&mut self, operands: &mut Operands) -> Result<Box<[(crate::Name, u32)]>> {
        let mut bundles = Vec::new();
        if self.eat(b'[') {
            self.list(b']', |r| {
                let (tag, before) = (r.string()?, operands.len());
                r.expect(b'(')?;
                r.list(b')', |r| r.typed_value().map(|value| operands.push(value)))?;
                bundles.push((tag, (operands.len() - before) as u32));
                Ok(())
            })?;
        }
        Ok(bundles.into())
    }

    /// Blocks in square brackets. Returns how many.
    pub(super) fn block_list(&mut self, operands: &mut Operands) -> Result<u32> {
        let before = operands.len();
        self.expect(b'[')?;
        self.list(b']', |r| r.block_use().map(|block| operands.push(block)))?;
        Ok((operands.len() - before) as u32)
    }

    pub(super) fn landing_pad(&mut self, new: &mut Instruction) -> Result<Type> {
        let ty = self.ty()?;
        (new.operation, new.flags) = (Operation::LandingPad, self.flags(Flags::CLEANUP));
        while self.at_word("catch") || self.at_word("filter") {
            let (keyword, clause) = (self.advance(), self.typed_constant()?);
            if matches!(clause.ty().kind(), TypeKind::Array { .. }) != (keyword.text == b"filter") {
                return Err(error(keyword.offset, "'filter' takes an array, and 'catch' anything else"));
            }
            new.operands.push(self.function.add_constant(clause));
        }
        Ok(ty)
    }

    /// `catchswitch`, `catchpad`, `cleanuppad`, `catchret` or `cleanupret`.
    pub(super) fn funclet_instruction(&mut self, opcode: &[u8], new: &mut Instruction) -> Result<Type> {
        let (operands, returns) = (&mut new.operands, opcode.ends_with(b"ret"));
        self.expect_word(if returns { "from" } else { "within" })?;
        if self.token.kind != Kind::Local && !self.at_word("none") && !returns {
            return Err(self.expected("a pad or 'none'"));
        }
        operands.push(self.value(token_type())?);
        new.operation = match opcode {
            b"catchswitch" => {
                self.block_list(operands)?;
                Operation::CatchSwitch { unwinds_to_caller: self.unwind(operands)? }
            }
            b"cleanupret" => self.unwind(operands).map(|_| Operation::CleanupRet)?,
            b"catchret" => {
                self.expect_word("to")?;
                operands.push(self.block_use()?);
                Operation::CatchRet
            }
            _ => {
                self.expect(b'[')?;
                self.list(b']', |r| r.typed_value().map(|value| operands.push(value)))?;
                if opcode == b"catchpad" { Operation::CatchPad } else { Operation::CleanupPad }
            }
        };
        Ok(if returns { Type::void() } else { token_type() })
    }

    /// Returns whether it is to the caller.
    fn unwind(&mut self, operands: &mut Operands) -> Result<bool> {
        self.expect_word("unwind")?;
        if self.eat_word("to") {
            return self.expect_word("caller").map(|()| true);
        }
        operands.push(self.block_use()?);
        Ok(false)
    }
}
