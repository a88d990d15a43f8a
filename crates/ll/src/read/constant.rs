use super::lexer::{Kind, Token};
use super::types::shaped_like;
use super::{Reader, Result, check_type, error, number};
use crate::{BinaryOp, CastOp, Constant, ConstantKind, Flags, Ident, Operation, Type, TypeKind};

/// The type of what `getelementptr` gives: a vector of pointers if any operand is a vector.
pub(super) fn address_type(base: Type, mut indices: impl Iterator<Item = Type>) -> Type {
    let is_vector = |ty: &Type| matches!(ty.kind(), TypeKind::Vector { .. });
    indices.find(is_vector).filter(|_| !is_vector(&base)).map_or(base, |shape| shaped_like(shape, base))
}

/// The type of what an operation on the elements of `first` gives. `last` is the type of its last operand.
pub(super) fn vector_result(operation: &Operation, first: Type, last: Type, offset: usize) -> Result<Type> {
    let TypeKind::Vector { element, .. } = *first.kind() else {
        return Err(error(offset, format!("'{}' needs a vector, not {first}", operation.opcode())));
    };
    Ok(match operation {
        Operation::ExtractElement => element,
        Operation::ShuffleVector => shaped_like(last, element),
        _ => first,
    })
}

/// The operations on the elements of a vector, with how many operands each has.
pub(super) fn vector_operation(word: &[u8]) -> Option<(Operation, usize)> {
    match word {
        b"extractelement" => Some((Operation::ExtractElement, 2)),
        b"insertelement" => Some((Operation::InsertElement, 3)),
        b"shufflevector" => Some((Operation::ShuffleVector, 3)),
        _ => None,
    }
}

impl<'a> Reader<'a> {
    pub(super) fn typed_constant(&mut self) -> Result<Constant> {
        let ty = self.ty()?;
        self.constant(ty)
    }

    pub(super) fn constant(&mut self, ty: Type) -> Result<Constant> {
        let token = self.token;
        if let Some(known) = self.constants.get(&(ty, token.text)).cloned() {
            self.advance();
            return Ok(known);
        }
        let Some(kind) = self.simple_constant(token, ty)? else { return self.nested(|r| r.compound_constant(ty)) };
        let constant = Constant::new(ty, kind);
        self.constants.insert((ty, token.text), constant.clone());
        self.advance();
        Ok(constant)
    }

    /// `None` unless the constant is `token` alone.
    fn simple_constant(&mut self, token: Token<'a>, ty: Type) -> Result<Option<ConstantKind>> {
        let kind = match (token.kind, token.text, ty.kind()) {
            (_, _, TypeKind::Label | TypeKind::Metadata) => return Err(self.expected(&format!("a value of type {ty}"))),
            (Kind::Int, text, &TypeKind::Int(width)) => number::integer(text, width).map(ConstantKind::Number),
            (Kind::Float, text, &TypeKind::Float(kind)) => number::float(text, kind).map(ConstantKind::Number),
            (Kind::Global, _, TypeKind::Pointer(_)) => Some(ConstantKind::Symbol(self.mention_symbol(token))),
            (_, b"true", TypeKind::Int(1)) => number::integer(b"1", 1).map(ConstantKind::Number),
            (_, b"false", &TypeKind::Int(width @ 1)) | (_, b"zeroinitializer", &TypeKind::Int(width)) => {
                number::integer(b"0", width).map(ConstantKind::Number)
            }
            (_, b"null", TypeKind::Pointer(_)) | (_, b"none", TypeKind::Token) | (_, b"zeroinitializer", _) => {
                Some(ConstantKind::Zero)
            }
            (_, b"undef", _) => Some(ConstantKind::Undef),
            (_, b"poison", _) => Some(ConstantKind::Poison),
            (Kind::Int | Kind::Float | Kind::Global, ..) | (_, b"true" | b"false" | b"null" | b"none", _) => None,
            _ => return Ok(None),
        };
        kind.map(Some).ok_or_else(|| error(token.offset, format!("'{}' is not a value of type {ty}", token.shown())))
    }

    fn mention_symbol(&mut self, token: Token<'a>) -> Ident {
        let name = self.ident(token);
        self.symbols.mention(&name, token);
        name
    }

    fn symbol_use(&mut self) -> Result<Ident> {
        self.take(Kind::Global, "a symbol").map(|token| self.mention_symbol(token))
    }

    fn compound_constant(&mut self, ty: Type) -> Result<Constant> {
        let offset = self.token.offset;
        let kind = if matches!(self.token.kind, Kind::Punct(b'[' | b'<' | b'{')) {
            self.aggregate(ty)?
        } else if self.eat_word("c") {
            let bytes = self.string_bytes()?;
            check_type(offset, Type::new(TypeKind::Array { len: bytes.len() as u64, element: Type::i8() }), ty)?;
            ConstantKind::Data(bytes.into())
        } else if self.eat_word("splat") {
            let element = self.parenthesized(Self::typed_constant)?;
            check_type(
                offset,
                element.ty(),
                vector_result(&Operation::ExtractElement, ty, ty, offset)
                    .map_err(|_| error(offset, format!("a splat is a vector, but {ty} is needed")))?,
            )?;
            ConstantKind::Splat(element)
        } else if self.eat_word("blockaddress") {
            self.parenthesized(|r| {
                let function = r.symbol_use()?;
                r.expect(b',')?;
                let block = r.block_position(&function)?;
                Ok(ConstantKind::BlockAddress(function, block))
            })?
        } else if self.eat_word("dso_local_equivalent") {
            ConstantKind::DsoLocalEquivalent(self.symbol_use()?)
        } else if self.eat_word("no_cfi") {
            ConstantKind::NoCfi(self.symbol_use()?)
        } else if self.eat_word("ptrauth") {
            self.expect(b'(')?;
            ConstantKind::PtrAuth(self.constant_list(b')')?)
        } else {
            let expression = self.expression()?;
            return check_type(offset, expression.ty(), ty).map(|()| expression);
        };
        Ok(Constant::new(ty, kind))
    }

    fn constant_list(&mut self, closing: u8) -> Result<Vec<Constant>> {
        let mut constants = Vec::new();
        self.list(closing, |r| r.typed_constant().map(|constant| constants.push(constant)))?;
        Ok(constants)
    }

    fn aggregate(&mut self, ty: Type) -> Result<ConstantKind> {
        let opening = self.advance();
        let is_packed = opening.text == b"<" && self.eat(b'{');
        let (closing, len, fields) = match (opening.text, self.body_of(ty).kind()) {
            (b"[", TypeKind::Array { len, element }) => (b']', *len, std::slice::from_ref(element)),
            (b"<", TypeKind::Vector { len, element, scalable: false }) if !is_packed => {
                (b'>', *len, std::slice::from_ref(element))
            }
            (text, TypeKind::Struct { fields, packed }) if *packed == is_packed && (is_packed || text == b"{") => {
                (b'}', fields.len() as u64, &fields[..])
            }
            _ => return Err(error(opening.offset, format!("this is not a value of type {ty}"))),
        };
        let members = self.constant_list(closing)?;
        if is_packed {
            self.expect(b'>')?;
        }
        if members.len() as u64 != len {
            return Err(error(opening.offset, format!("{ty} has {len} members, but this has {}", members.len())));
        }
        for (index, (member, &field)) in members.iter().zip(fields.iter().cycle()).enumerate() {
            if member.ty() != field {
                let message = format!("member {index} has type {}, but {field} is needed", member.ty());
                return Err(error(opening.offset, message));
            }
        }
        // LLVM reads `[]` as poison.
        Ok(if len == 0 && closing == b']' { ConstantKind::Poison } else { ConstantKind::Aggregate(members) })
    }

    /// An operation on constants, which says its own type.
    pub(super) fn expression(&mut self) -> Result<Constant> {
        let offset = self.token.offset;
        if self.eat_word("getelementptr") {
            return self.address_expression(offset);
        }
        if let Some(cast) = self.keyword(CastOp::from_bytes) {
            return self.parenthesized(|r| {
                let operand = r.typed_constant()?;
                r.expect_word("to")?;
                Ok(Constant::new(r.ty()?, ConstantKind::Expression(Operation::Cast(cast), Flags::NONE, vec![operand])))
            });
        }
        let binary = |word: &[u8]| {
            let op =
                BinaryOp::from_bytes(word).filter(|op| matches!(op, BinaryOp::Add | BinaryOp::Sub | BinaryOp::Xor));
            op.map(|op| (Operation::Binary(op), 2))
        };
        let (operation, count) =
            self.expect_keyword(|word| binary(word).or_else(|| vector_operation(word)), "a value")?;
        let flags = self.flags(operation.allowed_flags());
        self.expect(b'(')?;
        let operands = self.constant_list(b')')?;
        if operands.len() != count {
            return Err(error(offset, format!("'{}' takes {count} operands", operation.opcode())));
        }
        let (first, last) = (operands[0].ty(), operands[count - 1].ty());
        let ty = match operation {
            Operation::Binary(_) => check_type(offset, last, first).map(|()| first)?,
            _ => vector_result(&operation, first, last, offset)?,
        };
        Ok(Constant::new(ty, ConstantKind::Expression(operation, flags, operands)))
    }

    fn address_expression(&mut self, offset: usize) -> Result<Constant> {
        let flags = self.flags(Flags::INBOUNDS | Flags::NUW);
        let bound = |r: &mut Self| r.expect_keyword(|text| str::from_utf8(text).ok()?.parse::<i64>().ok(), "an offset");
        let range = match self.eat_word("inrange") {
            true => Some(self.parenthesized(|r| Ok(bound(r)?..r.expect(b',').and_then(|()| bound(r))?))?),
            false => None,
        };
        self.expect(b'(')?;
        let element = self.ty()?;
        self.expect(b',')?;
        let operands = self.constant_list(b')')?;
        let (base, indices) = operands.split_first().ok_or_else(|| error(offset, "'getelementptr' needs a pointer"))?;
        let ty = address_type(base.ty(), indices.iter().map(Constant::ty));
        let address = Constant::new(ty, ConstantKind::Expression(Operation::GetElementPtr(element), flags, operands));
        Ok(match range {
            Some(range) => Constant::new(ty, ConstantKind::InRange(range, address)),
            None => address,
        })
    }
}
