//! The aspects that a function uses itself, apart from what it calls.

use std::collections::hash_map::Entry;

use foldhash::HashMap;
use terrace_ir::{Result, bail, ensure};
use terrace_ll::{
    CastOp, Constant, ConstantKind, FloatKind, Function, Ident, Instruction, Metadata, Module, Operation, Type,
    TypeKind,
};

use super::lists::{self, Aspects, TYPES, USED};

/// The aspects that LLVM's own types and instructions stand for.
pub(super) struct Builtin {
    pub fp64: i32,
    /// A C++ front end marks the uses of these two itself.
    pub fp16: Option<i32>,
    pub atomic64: Option<i32>,
}

pub(super) struct Uses<'a> {
    module: &'a Module,
    atomic64: Option<i32>,
    bodies: HashMap<&'a Ident, Option<Type>>,
    /// The type of what each symbol points to.
    value_types: HashMap<&'a Ident, Type>,
    /// What a type carries apart from its parts.
    listed: HashMap<Type, Aspects>,
    known: HashMap<Type, Aspects>,
}

/// The symbol that `constant` is the address of, seen through casts.
fn symbol_behind(constant: &Constant) -> Option<&Ident> {
    let is_zero = |index: &Constant| match index.kind() {
        ConstantKind::Number(bits) => bits.iter().all(|&byte| byte == 0),
        kind => *kind == ConstantKind::Zero,
    };
    match constant.kind() {
        ConstantKind::Symbol(name) => Some(name),
        ConstantKind::Expression(Operation::Cast(CastOp::Bitcast | CastOp::AddrSpaceCast), _, operands) => {
            symbol_behind(&operands[0])
        }
        ConstantKind::Expression(Operation::GetElementPtr(_), _, operands) if operands[1..].iter().all(is_zero) => {
            symbol_behind(&operands[0])
        }
        _ => None,
    }
}

impl<'a> Uses<'a> {
    pub fn new(module: &'a Module, builtin: Builtin) -> Result<Uses<'a>> {
        let bodies: HashMap<_, _> = module.structs.iter().map(|def| (&def.name, def.body)).collect();
        let floats = [(FloatKind::Double, Some(builtin.fp64)), (FloatKind::Half, builtin.fp16)];
        let mut listed: HashMap<Type, Aspects> = (floats.into_iter())
            .map(|(kind, aspect)| (Type::new(TypeKind::Float(kind)), aspect.into_iter().collect()))
            .collect();
        for &node in lists::named(module, TYPES) {
            let [Metadata::String(name), aspects @ ..] = lists::items(module, node) else {
                bail!("each entry of '!{TYPES}' must start with the name of a struct")
            };
            let ident = Ident::Named(name.clone());
            ensure!(bodies.contains_key(&ident), "'!{TYPES}' lists '{name}', but no struct has that name");
            let aspects = aspects.iter().map(lists::number).collect::<Option<Vec<_>>>();
            let Some(aspects) = aspects.filter(|aspects| !aspects.is_empty()) else {
                bail!("in '!{TYPES}', '{name}' must be followed by one i32 or more")
            };
            listed.entry(Type::new(TypeKind::Named(ident))).or_default().extend(aspects);
        }
        let value_types = (module.variables.iter().map(|variable| (&variable.symbol.name, variable.ty)))
            .chain(module.aliases.iter().chain(&module.ifuncs).map(|alias| (&alias.symbol.name, alias.ty)))
            .chain(module.functions.iter().map(|function| (&function.symbol.name, function.ty)))
            .collect();
        Ok(Uses { module, atomic64: builtin.atomic64, bodies, value_types, listed, known: HashMap::default() })
    }

    fn parts(&self, ty: Type) -> Vec<Type> {
        match ty.kind() {
            TypeKind::Vector { element, .. } | TypeKind::Array { element, .. } => vec![*element],
            TypeKind::Struct { fields: types, .. } | TypeKind::Target { types, .. } => types.clone(),
            TypeKind::Function { result, params, .. } => [&[*result], &params[..]].concat(),
            TypeKind::Named(name) => self.bodies.get(name).copied().flatten().into_iter().collect(),
            _ => Vec::new(),
        }
    }

    fn of_type(&mut self, ty: Type) -> &Aspects {
        // Named structs can nest to any depth.
        let mut stack = if self.known.contains_key(&ty) { Vec::new() } else { vec![(ty, false)] };
        while let Some((ty, has_parts_known)) = stack.pop() {
            if has_parts_known {
                let mut aspects = self.listed.get(&ty).cloned().unwrap_or_default();
                self.parts(ty).iter().for_each(|part| aspects.extend(self.known[part].iter()));
                self.known.insert(ty, aspects);
            } else if let Entry::Vacant(entry) = self.known.entry(ty) {
                entry.insert(Aspects::default());
                stack.push((ty, true));
                stack.extend(self.parts(ty).into_iter().map(|part| (part, false)));
            }
        }
        &self.known[&ty]
    }

    fn of_instruction(&mut self, function: &Function, instruction: &Instruction) -> Result<Aspects> {
        let mut aspects = Aspects::default();
        let made = match instruction.operation {
            Operation::Alloca { element, .. } => Some(element),
            _ => instruction.result.map(|result| function.type_of(result)),
        };
        made.into_iter().for_each(|ty| aspects.extend(self.of_type(ty).iter()));
        for &operand in &instruction.operands {
            let pointee =
                function.constant(operand).and_then(symbol_behind).and_then(|name| self.value_types.get(name));
            aspects.extend(self.of_type(pointee.copied().unwrap_or(function.type_of(operand))).iter());
        }
        match &instruction.operation {
            Operation::GetElementPtr(element) => aspects.extend(self.of_type(*element).iter()),
            Operation::Load(access)
            | Operation::Store(access)
            | Operation::AtomicRmw(_, access)
            | Operation::CmpXchg(access, _)
                if access.ordering.is_some() =>
            {
                let mut values = instruction.operands.iter().chain(&instruction.result);
                let is_wide = values.any(|&value| function.type_of(value).bit_width() == Some(64));
                aspects.extend(self.atomic64.filter(|_| is_wide));
            }
            _ => {}
        }
        aspects.extend(lists::listed(self.module, &instruction.attachments, USED)?.iter().flat_map(Aspects::iter));
        Ok(aspects)
    }

    pub fn of_function(&mut self, function: &Function) -> Result<Aspects> {
        let mut aspects = Aspects::default();
        self.parts(function.ty).into_iter().for_each(|ty| aspects.extend(self.of_type(ty).iter()));
        for instruction in function.blocks.iter().flat_map(|block| &block.instructions) {
            aspects.extend(self.of_instruction(function, instruction)?.iter());
        }
        aspects.extend(lists::listed(self.module, &function.symbol.attachments, USED)?.iter().flat_map(Aspects::iter));
        Ok(aspects)
    }
}
