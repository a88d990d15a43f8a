//! Functions that stand in for the intrinsics that an older LLVM lacks, or takes with other arguments.

use foldhash::HashSet;
use terrace_ll::{
    Attribute, BinaryOp, Block, Call, CastOp, Constant, ConstantKind, Flags, FloatKind, FloatPredicate, Function,
    Ident, Instruction, Linkage, Operation, Symbol, Type, TypeKind, Value,
};

/// Intrinsics that are functions of libm, each with the first version that has it.
const LIBM: [(&str, u32); 10] = [
    ("acos", 19),
    ("asin", 19),
    ("atan", 19),
    ("atan2", 20),
    ("cosh", 19),
    ("exp10", 18),
    ("ldexp", 17),
    ("sinh", 19),
    ("tan", 19),
    ("tanh", 19),
];

pub struct StandIns {
    pub version: u32,
    /// The functions that the module or `added` has.
    pub declared: HashSet<Ident>,
    /// The stand-ins, and declarations of what they call.
    pub added: Vec<Function>,
}

/// One stand-in, while it is built.
struct Builder<'a> {
    stand_ins: &'a mut StandIns,
    function: Function,
    instructions: Vec<Instruction>,
}

impl StandIns {
    /// Adds a stand-in for `intrinsic` if it needs one, and returns its name.
    pub fn define(&mut self, intrinsic: &Function) -> Option<Ident> {
        let (Ident::Named(name), TypeKind::Function { result, params, .. }) =
            (&intrinsic.symbol.name, intrinsic.ty.kind())
        else {
            return None;
        };
        let name = str::from_utf8(name.as_bytes()).ok()?.strip_prefix("llvm.")?;
        let own_name = Ident::from(format!("terrace.llvm.{name}"));
        let mut function =
            Function::new(Symbol { linkage: Linkage::Internal, ..Symbol::new(own_name.clone()) }, intrinsic.ty);
        function.attributes.function.push(Attribute::Flag("alwaysinline".into()));
        let arguments: Vec<Value> = params.iter().map(|&ty| function.add_local(ty)).collect();
        function.params.clone_from(&arguments);
        let label = function.add_local(Type::new(TypeKind::Label));

        let mut b = Builder { stand_ins: self, function, instructions: Vec::new() };
        let returned = b.compute(name, *result, &arguments)?;
        b.push(None, Operation::Ret, returned.as_slice());
        let Builder { mut function, instructions, .. } = b;
        function.blocks.push(Block { label, instructions });
        self.added.push(function);
        Some(own_name)
    }
}

fn int(width: u32) -> Type {
    Type::new(TypeKind::Int(width))
}

fn element_or_self(ty: Type) -> Type {
    ty.sequence().map_or(ty, |(_, element)| element)
}

impl Builder<'_> {
    fn push(&mut self, result: Option<Value>, operation: Operation, operands: &[Value]) {
        let (flags, attachments) = (Flags::NONE, Box::default());
        self.instructions.push(Instruction { result, operation, flags, operands: operands.into(), attachments });
    }

    fn emit(&mut self, ty: Type, operation: Operation, operands: &[Value]) -> Value {
        let result = self.function.add_local(ty);
        self.push(Some(result), operation, operands);
        result
    }

    fn number(&mut self, width: u32, value: u64) -> Value {
        self.function.add_constant(Constant::int(int(width), value as i64))
    }

    fn poison(&mut self, ty: Type) -> Value {
        self.function.add_constant(Constant::new(ty, ConstantKind::Poison))
    }

    /// `None` if `result` is void.
    fn call(&mut self, name: &str, result: Type, arguments: &[Value]) -> Option<Value> {
        let params = arguments.iter().map(|&argument| self.function.type_of(argument)).collect();
        let ty = Type::new(TypeKind::Function { result, params, variadic: false });
        if self.stand_ins.declared.insert(name.into()) {
            self.stand_ins.added.push(Function::new(Symbol::new(name.into()), ty));
        }
        let callee = Constant::new(Type::new(TypeKind::Pointer(0)), ConstantKind::Symbol(name.into()));
        let callee = self.function.add_constant(callee);
        let value = (*result.kind() != TypeKind::Void).then(|| self.function.add_local(result));
        self.push(value, Operation::Call(Box::new(Call::new(ty))), &[&[callee], arguments].concat());
        value
    }

    fn lane(&mut self, vector: Value, lane: u64) -> Value {
        let (element, lane) = (element_or_self(self.function.type_of(vector)), self.number(64, lane));
        self.emit(element, Operation::ExtractElement, &[vector, lane])
    }

    fn cast(&mut self, operation: CastOp, value: Value, ty: Type) -> Value {
        self.emit(ty, Operation::Cast(operation), &[value])
    }

    /// What the intrinsic `llvm.NAME` returns, if anything; `None` if this version has the intrinsic as it is.
    fn compute(&mut self, name: &str, result: Type, arguments: &[Value]) -> Option<Option<Value>> {
        let version = self.stand_ins.version;
        let is = |stem: &str| name.strip_prefix(stem).is_some_and(|rest| rest.starts_with('.'));
        let before =
            |first: u32, stems: &[&'static str]| stems.iter().copied().find(|stem| version < first && is(stem));
        if before(22, &["masked.load", "masked.gather", "masked.store", "masked.scatter"]).is_some() {
            // The alignment was an argument, after the address.
            let mut arguments = arguments.to_vec();
            arguments.insert(if *result.kind() == TypeKind::Void { 2 } else { 1 }, self.number(32, 1));
            let old = format!("llvm.{name}");
            self.stand_ins.declared.remove(&old.as_str().into());
            return Some(self.call(&old, result, &arguments));
        }
        if before(22, &["lifetime.start", "lifetime.end"]).is_some() {
            return Some(None);
        }
        if let Some(stem) = before(18, &["stacksave", "stackrestore"]) {
            return Some(self.call(&format!("llvm.{stem}"), result, arguments));
        }
        let moved = before(20, &["stepvector"]).or(before(19, &["vector.reverse", "vector.splice"]));
        if moved.is_some() {
            return Some(self.call(&format!("llvm.experimental.{name}"), result, arguments));
        }
        if let Some(stem) = before(17, &["maximum", "minimum"]) {
            return Some(Some(self.extreme(stem == "maximum", arguments[0], arguments[1])));
        }
        if let Some(stem) = before(17, &["vector.reduce.fmaximum", "vector.reduce.fminimum"]) {
            let mut total = self.lane(arguments[0], 0);
            for lane in 1..self.function.type_of(arguments[0]).sequence()?.0 {
                let next = self.lane(arguments[0], lane);
                total = self.extreme(stem.ends_with("maximum"), total, next);
            }
            return Some(Some(total));
        }
        if before(20, &["sincos"]).is_some() {
            let (mut both, ty) = (self.poison(result), self.function.type_of(arguments[0]));
            for (position, stem) in [(0, "sin"), (1, "cos")] {
                let part = self.call(&format!("llvm.{stem}{}", &name["sincos".len()..]), ty, arguments)?;
                both = self.emit(result, Operation::InsertValue([position][..].into()), &[both, part]);
            }
            return Some(Some(both));
        }
        let function = LIBM.into_iter().find_map(|(function, first)| before(first, &[function]))?;
        Some(self.libm(function, result, arguments))
    }

    /// LLVM 16 has `llvm.maximum`, but no x86 code for it.
    fn extreme(&mut self, is_maximum: bool, a: Value, b: Value) -> Value {
        use FloatPredicate::{Oeq, Ogt, Olt, Uno};
        let ty = self.function.type_of(a);
        let shaped = |width| match *ty.kind() {
            TypeKind::Vector { len, scalable, .. } => {
                Type::new(TypeKind::Vector { len, scalable, element: int(width) })
            }
            _ => int(width),
        };
        let (truth, bits) = (shaped(1), shaped(element_or_self(ty).bit_width().unwrap_or(1)));
        // Of two zeros, the maximum has a sign only if both have, and the minimum if either has.
        let (order, merge) = if is_maximum { (Ogt, BinaryOp::And) } else { (Olt, BinaryOp::Or) };
        let both = [a, b].map(|value| self.cast(CastOp::Bitcast, value, bits));
        let tie = self.emit(bits, Operation::Binary(merge), &both);
        let tie = self.cast(CastOp::Bitcast, tie, ty);
        let nan = self.emit(ty, Operation::Binary(BinaryOp::FAdd), &[a, b]);
        let mut chosen = b;
        for (predicate, value) in [(order, a), (Oeq, tie), (Uno, nan)] {
            let holds = self.emit(truth, Operation::FCmp(predicate), &[a, b]);
            chosen = self.emit(ty, Operation::Select, &[holds, value, chosen]);
        }
        chosen
    }

    fn libm(&mut self, function: &str, result: Type, arguments: &[Value]) -> Option<Value> {
        if let Some((len, element)) = result.sequence() {
            let mut vector = self.poison(result);
            for lane in 0..len {
                let scalars: Vec<Value> = arguments.iter().map(|&argument| self.lane(argument, lane)).collect();
                let (scalar, lane) = (self.libm(function, element, &scalars)?, self.number(64, lane));
                vector = self.emit(result, Operation::InsertElement, &[vector, scalar, lane]);
            }
            return Some(vector);
        }
        let suffix = match result.bit_width() {
            Some(32) => "f",
            Some(64) => "",
            Some(80) => "l",
            Some(128) => "f128",
            _ => {
                let (single, mut wide) = (Type::new(TypeKind::Float(FloatKind::Float)), arguments.to_vec());
                for argument in &mut wide {
                    if self.function.type_of(*argument) == result {
                        *argument = self.cast(CastOp::FPExt, *argument, single);
                    }
                }
                let wide = self.libm(function, single, &wide)?;
                return Some(self.cast(CastOp::FPTrunc, wide, result));
            }
        };
        self.call(&format!("{function}{suffix}"), result, arguments)
    }
}
