use smallvec::SmallVec;

use super::constant::{address_type, vector_operation, vector_result};
use super::lexer::{Kind, Token, token_at};
use super::types::{pointer, shaped_like};
use super::{Reader, Result, check_type, error};
use crate::{
    Access, AtomicOp, BinaryOp, CastOp, DebugRecord, Flags, FloatPredicate, Instruction, IntPredicate, Operands,
    Operation, Ordering, TailCall, Type, TypeKind,
};

impl Operation {
    /// The flags that may follow the opcode of an arithmetic operation.
    pub(super) fn allowed_flags(&self) -> Flags {
        use {BinaryOp::*, CastOp::*, Operation::*};
        match self {
            Binary(Add | Sub | Mul | Shl) | Cast(Trunc) => Flags::NUW | Flags::NSW,
            Binary(UDiv | SDiv | LShr | AShr) => Flags::EXACT,
            Binary(Or) => Flags::DISJOINT,
            Cast(ZExt | UIToFP) => Flags::NNEG,
            Binary(FAdd | FSub | FMul | FDiv | FRem) | Cast(FPTrunc | FPExt) | FNeg | Select | Phi => Flags::FAST,
            _ => Flags::NONE,
        }
    }
}

impl<'a> Reader<'a> {
    pub(super) fn instruction(&mut self) -> Result<Instruction> {
        let mut new = Instruction {
            result: None,
            operation: Operation::Unreachable,
            flags: Flags::NONE,
            operands: Operands::new(),
            attachments: Box::default(),
        };
        if self.token.kind == Kind::Hash {
            new.operation = self.debug_record()?;
            return Ok(new);
        }
        let name = (self.token.kind == Kind::Local).then(|| self.advance());
        if name.is_some() {
            self.expect(b'=')?;
        }
        let opcode = self.take(Kind::Word, "an instruction")?;
        let ty = self.operation(opcode, &mut new)?;
        while self.eat(b',') {
            self.attachment()?;
        }
        new.attachments = self.take_attachments().into();
        match (ty.kind(), name) {
            (TypeKind::Void, Some(name)) => return Err(error(name.offset, "this instruction has no result to name")),
            (TypeKind::Void, None) => {}
            _ => new.result = Some(self.define_local(name, ty)?),
        }
        Ok(new)
    }

    fn debug_record(&mut self) -> Result<Operation> {
        let (offset, record) = (self.token.offset, self.expect_keyword(DebugRecord::from_bytes, "an instruction")?);
        let count = match record {
            DebugRecord::Label => 2,
            DebugRecord::Assign => 7,
            _ => 4,
        };
        let mut items = Vec::with_capacity(count);
        self.expect(b'(')?;
        self.list(b')', |r| r.local_metadata().map(|item| items.push(item)))?;
        match items.len() == count {
            true => Ok(Operation::Debug(record, items.into())),
            false => Err(error(offset, format!("'{}' takes {count} operands", record.keyword()))),
        }
    }

    /// Fills in `new`, and returns the type of its result.
    fn operation(&mut self, opcode: Token<'a>, new: &mut Instruction) -> Result<Type> {
        let (operands, void) = (&mut new.operands, Type::void());
        let ty;
        (new.operation, ty) = match opcode.text {
            b"call" | b"invoke" | b"callbr" => return self.call(opcode.text, None, new),
            b"tail" | b"musttail" | b"notail" => {
                self.expect_word("call")?;
                return self.call(b"call", TailCall::from_bytes(opcode.text), new);
            }
            b"load" | b"store" | b"atomicrmw" | b"cmpxchg" | b"fence" => return self.memory_access(opcode.text, new),
            b"landingpad" => return self.landing_pad(new),
            b"catchswitch" | b"catchpad" | b"cleanuppad" | b"catchret" | b"cleanupret" => {
                return self.funclet_instruction(opcode.text, new);
            }
            b"alloca" => return self.alloca(new),
            b"getelementptr" => {
                new.flags = self.flags(Flags::INBOUNDS | Flags::NUW);
                let element = self.ty()?;
                self.expect(b',')?;
                let base = self.operand(operands)?;
                while self.eat_comma_in_operands() {
                    self.operand(operands)?;
                }
                let indices = operands[1..].iter().map(|&index| self.function.type_of(index));
                (Operation::GetElementPtr(element), address_type(base, indices))
            }
            b"icmp" => {
                new.flags = self.flags(Flags::SAMESIGN);
                let predicate = self.expect_keyword(IntPredicate::from_bytes, "a predicate such as 'eq'")?;
                (Operation::ICmp(predicate), shaped_like(self.pair(operands)?, Type::i1()))
            }
            b"fcmp" => {
                new.flags = self.flags(Flags::FAST);
                let predicate = self.expect_keyword(FloatPredicate::from_bytes, "a predicate such as 'oeq'")?;
                (Operation::FCmp(predicate), shaped_like(self.pair(operands)?, Type::i1()))
            }
            b"br" => (self.branch(operands)?, void),
            b"switch" => (self.switch(operands)?, void),
            b"indirectbr" => {
                self.operand(operands)?;
                self.expect(b',')?;
                self.block_list(operands)?;
                (Operation::IndirectBr, void)
            }
            b"ret" => (self.ret(operands)?, void),
            b"resume" => (Operation::Resume, self.operand(operands).map(|_| void)?),
            b"unreachable" => (Operation::Unreachable, void),
            b"freeze" => (Operation::Freeze, self.operand(operands)?),
            b"va_arg" => {
                self.operand(operands)?;
                self.expect(b',')?;
                (Operation::VaArg, self.ty()?)
            }
            b"extractvalue" => {
                let whole = self.operand(operands)?;
                self.position(whole).map(|(position, member)| (Operation::ExtractValue(position), member))?
            }
            b"insertvalue" => {
                let [whole, inserted] = self.operands(operands)?;
                let (position, member) = self.position(whole)?;
                check_type(opcode.offset, inserted, member)?;
                (Operation::InsertValue(position), whole)
            }
            _ => return self.arithmetic(opcode, new),
        };
        Ok(ty)
    }

    fn arithmetic(&mut self, opcode: Token, new: &mut Instruction) -> Result<Type> {
        let operation = match opcode.text {
            b"phi" => Some(Operation::Phi),
            b"select" => Some(Operation::Select),
            b"fneg" => Some(Operation::FNeg),
            word => (BinaryOp::from_bytes(word).map(Operation::Binary))
                .or_else(|| CastOp::from_bytes(word).map(Operation::Cast))
                .or_else(|| vector_operation(word).map(|(operation, _)| operation)),
        };
        new.operation =
            operation.ok_or_else(|| error(opcode.offset, format!("'{}' is not an instruction", opcode.shown())))?;
        new.flags = self.flags(new.operation.allowed_flags());
        let operands = &mut new.operands;
        match &new.operation {
            Operation::Binary(_) => self.pair(operands),
            Operation::FNeg => self.operand(operands),
            Operation::Phi => self.phi(operands),
            Operation::Cast(_) => {
                self.operand(operands)?;
                self.expect_word("to")?;
                self.ty()
            }
            Operation::Select => {
                let [_, on_true, on_false] = self.operands(operands)?;
                check_type(opcode.offset, on_false, on_true).map(|()| on_true)
            }
            operation @ Operation::ExtractElement => {
                let [vector, index] = self.operands(operands)?;
                vector_result(operation, vector, index, opcode.offset)
            }
            operation => {
                let [vector, _, last] = self.operands(operands)?;
                vector_result(operation, vector, last, opcode.offset)
            }
        }
    }

    #[inline]
    pub(super) fn flags(&mut self, allowed: Flags) -> Flags {
        let mut flags = Flags::NONE;
        let meaning = |word: &[u8]| {
            Flags::KEYWORDS.iter().find(|(flag, keyword)| allowed.contains(*flag) && keyword.as_bytes() == word)
        };
        while let Some(&(flag, _)) = self.keyword(meaning) {
            flags = flags | flag;
        }
        flags
    }

    /// Takes a comma, unless it starts the attachments.
    #[inline]
    fn eat_comma_in_operands(&mut self) -> bool {
        let is_attachment = |comma: usize| match self.text[comma + 1..] {
            [b' ', b'!', ..] => true,
            [b' ', b'a'..=b'z' | b'[', ..] => false,
            _ => token_at(self.text, comma + 1).kind == Kind::MetadataName,
        };
        self.advance_if(self.at(b',') && !is_attachment(self.token.offset))
    }

    /// Adds a value that is written with its type, and returns the type.
    #[inline]
    fn operand(&mut self, operands: &mut Operands) -> Result<Type> {
        let ty = self.ty()?;
        operands.push(self.value(ty)?);
        Ok(ty)
    }

    fn operands<const N: usize>(&mut self, operands: &mut Operands) -> Result<[Type; N]> {
        let mut types = [self.operand(operands)?; N];
        for ty in &mut types[1..] {
            self.expect(b',')?;
            *ty = self.operand(operands)?;
        }
        Ok(types)
    }

    /// Two values of one type, which is written once.
    fn pair(&mut self, operands: &mut Operands) -> Result<Type> {
        let ty = self.operand(operands)?;
        self.expect(b',')?;
        operands.push(self.value(ty)?);
        Ok(ty)
    }

    fn phi(&mut self, operands: &mut Operands) -> Result<Type> {
        let ty = self.ty()?;
        let mut more = self.at(b'[');
        while more {
            self.expect(b'[')?;
            operands.push(self.value(ty)?);
            self.expect(b',')?;
            operands.push(self.value(Type::label())?);
            self.expect(b']')?;
            more = self.eat_comma_in_operands();
        }
        Ok(ty)
    }

    /// The indices of a member of `whole`, and its type.
    fn position(&mut self, whole: Type) -> Result<(SmallVec<[u32; 2]>, Type)> {
        let (mut position, mut ty) = (SmallVec::new(), whole);
        self.expect(b',')?;
        loop {
            let (offset, index) = (self.token.offset, self.unsigned::<u32>()?);
            let member = match self.body_of(ty).kind() {
                TypeKind::Struct { fields, .. } => fields.get(index as usize),
                TypeKind::Array { len, element } => Some(element).filter(|_| u64::from(index) < *len),
                _ => None,
            };
            ty = *member.ok_or_else(|| error(offset, format!("{ty} has no member {index}")))?;
            position.push(index);
            if !self.eat_comma_in_operands() {
                return Ok((position, ty));
            }
        }
    }

    fn branch(&mut self, operands: &mut Operands) -> Result<Operation> {
        if !self.at_word("label") {
            check_type(self.token.offset, self.operand(operands)?, Type::i1())?;
            self.expect(b',')?;
            operands.push(self.block_use()?);
            self.expect(b',')?;
        }
        operands.push(self.block_use()?);
        Ok(Operation::Br)
    }

    fn switch(&mut self, operands: &mut Operands) -> Result<Operation> {
        let ty = self.operand(operands)?;
        self.expect(b',')?;
        operands.push(self.block_use()?);
        self.expect(b'[')?;
        while !self.eat(b']') {
            let (offset, case) = (self.token.offset, self.typed_constant()?);
            check_type(offset, case.ty(), ty)?;
            self.expect(b',')?;
            operands.extend([self.function.add_constant(case), self.block_use()?]);
        }
        Ok(Operation::Switch)
    }

    fn ret(&mut self, operands: &mut Operands) -> Result<Operation> {
        let (offset, ty) = (self.token.offset, self.any_type()?);
        if let TypeKind::Function { result, .. } = *self.function.ty.kind() {
            check_type(offset, ty, result)?;
        }
        if ty != Type::void() {
            operands.push(self.value(ty)?);
        }
        Ok(Operation::Ret)
    }

    fn alloca(&mut self, new: &mut Instruction) -> Result<Type> {
        new.flags = self.flags(Flags::INALLOCA | Flags::SWIFTERROR);
        let (element, mut align, mut space) = (self.ty()?, None, None);
        while space.is_none() && self.eat_comma_in_operands() {
            if self.eat_word("align") {
                align = Some(self.alignment()?);
            } else if self.at_word("addrspace") {
                space = self.address_space()?;
            } else if align.is_none() && new.operands.is_empty() {
                self.operand(&mut new.operands)?;
            } else {
                return Err(self.expected("'align' or 'addrspace'"));
            }
        }
        new.operation = Operation::Alloca { element, align };
        Ok(pointer(space.unwrap_or(0)))
    }

    fn memory_access(&mut self, opcode: &[u8], new: &mut Instruction) -> Result<Type> {
        let is_atomic = !matches!(opcode, b"load" | b"store") || self.eat_word("atomic");
        new.flags = self.flags(Flags::VOLATILE.when(opcode != b"fence") | Flags::WEAK.when(opcode == b"cmpxchg"));
        let operands = &mut new.operands;
        let ty;
        (ty, new.operation) = match opcode {
            b"load" => {
                let loaded = self.ty()?;
                self.expect(b',')?;
                self.operand(operands)?;
                (loaded, Operation::Load(self.access(is_atomic, None)?))
            }
            b"store" => {
                self.operands::<2>(operands)?;
                (Type::void(), Operation::Store(self.access(is_atomic, None)?))
            }
            b"atomicrmw" => {
                let op = self.expect_keyword(AtomicOp::from_bytes, "an operation such as 'add'")?;
                (self.operands::<2>(operands)?[1], Operation::AtomicRmw(op, self.access(true, None)?))
            }
            b"cmpxchg" => {
                let (fields, mut on_failure) = (vec![self.operands::<3>(operands)?[1], Type::i1()], Ordering::SeqCst);
                let access = self.access(true, Some(&mut on_failure))?;
                (Type::new(TypeKind::Struct { fields, packed: false }), Operation::CmpXchg(access, on_failure))
            }
            _ => (Type::void(), Operation::Fence(self.access(true, None)?)),
        };
        Ok(ty)
    }

    fn access(&mut self, is_atomic: bool, on_failure: Option<&mut Ordering>) -> Result<Access> {
        let ordering = |r: &mut Self| r.expect_keyword(Ordering::from_bytes, "an ordering such as 'seq_cst'");
        let mut access = Access::default();
        if is_atomic {
            access.scope = self.eat_word("syncscope").then(|| self.parenthesized(Self::string)).transpose()?;
            access.ordering = Some(ordering(self)?);
        }
        if let Some(on_failure) = on_failure {
            *on_failure = ordering(self)?;
        }
        if self.eat_comma_in_operands() {
            self.expect_word("align")?;
            access.log2_align = Some(self.alignment()?.ilog2() as u8);
        }
        Ok(access)
    }
}
