//! OpenCL runtimes have no `bfloat`. As in DPC++, it is held as its bits and computed with as a `float`.

use terrace_ll::{
    BinaryOp, CastOp, Constant, ConstantKind, Flags, FloatKind, FloatPredicate, Function, Ident, Instruction, Module,
    Operation, Type, TypeKind, Value,
};

use super::retype::Retype;

fn is_bfloat(ty: Type) -> bool {
    *ty.kind() == TypeKind::Float(FloatKind::BFloat)
}

fn holds_bfloats(ty: Type) -> bool {
    is_bfloat(ty) || matches!(*ty.kind(), TypeKind::Vector { element, .. } if is_bfloat(element))
}

fn float() -> Type {
    Type::new(TypeKind::Float(FloatKind::Float))
}

fn i16() -> Type {
    Type::new(TypeKind::Int(16))
}

/// Whether `name` is an intrinsic that computes with `bfloat`, and does not just move it.
fn computes_bfloats(name: &Ident) -> bool {
    let name = name.to_string();
    name.starts_with("llvm.") && name.contains("bf16") && !name.starts_with("llvm.masked.")
}

pub(super) fn replace_with_bits(module: &mut Module) {
    let mut widen = Retype::new(|ty| if is_bfloat(ty) { float() } else { ty });
    for function in &mut module.functions {
        // LLVM mends the name of an intrinsic to suit its type.
        if computes_bfloats(&function.symbol.name) {
            widen.ty(&mut function.ty);
        }
        let mut blocks = std::mem::take(&mut function.blocks);
        for block in &mut blocks {
            let mut emitter = Emitter { function, out: Vec::with_capacity(block.instructions.len()) };
            for mut instruction in block.instructions.drain(..) {
                if emitter.computes(&instruction) {
                    if let Operation::Call(call) = &mut instruction.operation {
                        widen.ty(&mut call.ty);
                    }
                    emitter.compute_in_floats(instruction);
                } else {
                    // Only floats take fast-math flags.
                    if instruction.result.is_some_and(|result| holds_bfloats(emitter.function.type_of(result))) {
                        instruction.flags = instruction.flags.without(Flags::FAST);
                    }
                    emitter.out.push(instruction);
                }
            }
            block.instructions = emitter.out;
        }
        function.blocks = blocks;
    }
    Retype::new(|ty| if is_bfloat(ty) { i16() } else { ty }).module(module);
}

struct Emitter<'a> {
    function: &'a mut Function,
    out: Vec<Instruction>,
}

impl Emitter<'_> {
    fn computes(&self, instruction: &Instruction) -> bool {
        let mut values = instruction.operands.iter().chain(&instruction.result);
        values.any(|&value| holds_bfloats(self.function.type_of(value)))
            && match instruction.operation {
                Operation::Binary(_) | Operation::FNeg | Operation::FCmp(_) => true,
                Operation::Cast(cast) => cast != CastOp::Bitcast,
                Operation::Call(_) => {
                    let callee = self.function.constant(instruction.operands[0]).map(Constant::kind);
                    matches!(callee, Some(ConstantKind::Symbol(name)) if computes_bfloats(name))
                }
                _ => false,
            }
    }

    /// `element`, in a vector if `like` is one.
    fn shaped(&self, like: Value, element: Type) -> Type {
        match *self.function.type_of(like).kind() {
            TypeKind::Vector { len, scalable, .. } => Type::new(TypeKind::Vector { len, scalable, element }),
            _ => element,
        }
    }

    fn push(&mut self, result: Value, operation: Operation, operands: &[Value]) -> Value {
        let (flags, attachments) = (Flags::NONE, Box::default());
        self.out.push(Instruction { result: Some(result), operation, flags, operands: operands.into(), attachments });
        result
    }

    /// The result is of `element`, in the shape of the first operand.
    fn emit(&mut self, operation: Operation, operands: &[Value], element: Type) -> Value {
        let result = self.function.add_local(self.shaped(operands[0], element));
        self.push(result, operation, operands)
    }

    fn with_constant(&mut self, op: BinaryOp, bits: Value, number: i64) -> Value {
        let (ty, scalar) = (self.function.type_of(bits), Constant::int(Type::i32(), number));
        let constant = if ty == Type::i32() { scalar } else { Constant::new(ty, ConstantKind::Splat(scalar)) };
        let constant = self.function.add_constant(constant);
        self.emit(Operation::Binary(op), &[bits, constant], Type::i32())
    }

    fn compute_in_floats(&mut self, mut instruction: Instruction) {
        for operand in &mut instruction.operands {
            if holds_bfloats(self.function.type_of(*operand)) {
                let bits = self.emit(Operation::Cast(CastOp::ZExt), &[*operand], Type::i32());
                let high = self.with_constant(BinaryOp::Shl, bits, 16);
                *operand = self.emit(Operation::Cast(CastOp::Bitcast), &[high], float());
            }
        }
        let Some(result) = instruction.result.filter(|&result| holds_bfloats(self.function.type_of(result))) else {
            return self.out.push(instruction);
        };
        let wide = self.function.add_local(self.shaped(result, float()));
        self.out.push(Instruction { result: Some(wide), ..instruction });
        self.round(wide, result);
    }

    /// To nearest, with ties to even. A NaN becomes a quiet one.
    fn round(&mut self, wide: Value, result: Value) {
        let bits = self.emit(Operation::Cast(CastOp::Bitcast), &[wide], Type::i32());
        let high = self.with_constant(BinaryOp::LShr, bits, 16);
        let is_odd = self.with_constant(BinaryOp::And, high, 1);
        let bias = self.with_constant(BinaryOp::Add, is_odd, 0x7FFF);
        let biased = self.emit(Operation::Binary(BinaryOp::Add), &[bits, bias], Type::i32());
        let rounded = self.with_constant(BinaryOp::LShr, biased, 16);
        let quiet = self.with_constant(BinaryOp::Or, high, 0x40);
        let is_nan = self.emit(Operation::FCmp(FloatPredicate::Uno), &[wide, wide], Type::i1());
        let chosen = self.emit(Operation::Select, &[is_nan, quiet, rounded], Type::i32());
        self.push(result, Operation::Cast(CastOp::Trunc), &[chosen]);
    }
}
