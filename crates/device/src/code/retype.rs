//! Replacing some types with others of the same size, all through a module of LLVM IR.

use terrace_ll::{Attribute, Attributes, CastOp, Constant, ConstantKind, Module, Operation, Type, TypeKind, ValueKind};

/// Replaces each type that has no parts with what `replace` gives.
pub(super) struct Retype<F> {
    replace: F,
    known: foldhash::HashMap<Type, Type>,
}

impl<F: Fn(Type) -> Type> Retype<F> {
    pub fn new(replace: F) -> Retype<F> {
        Retype { replace, known: Default::default() }
    }

    pub fn ty(&mut self, ty: &mut Type) {
        if let Some(&known) = self.known.get(ty) {
            return *ty = known;
        }
        let mut kind = ty.kind().clone();
        match &mut kind {
            TypeKind::Vector { element, .. } | TypeKind::Array { element, .. } => self.ty(element),
            TypeKind::Struct { fields, .. } => fields.iter_mut().for_each(|field| self.ty(field)),
            TypeKind::Function { result, params, .. } => {
                params.iter_mut().chain([result]).for_each(|part| self.ty(part))
            }
            _ => {}
        }
        let new = (self.replace)(Type::new(kind));
        self.known.insert(std::mem::replace(ty, new), new);
    }

    fn constant(&mut self, constant: &mut Constant) {
        let (mut ty, mut kind) = (constant.ty(), constant.kind().clone());
        self.ty(&mut ty);
        match &mut kind {
            ConstantKind::Splat(part) | ConstantKind::InRange(_, part) => self.constant(part),
            ConstantKind::Aggregate(parts) => parts.iter_mut().for_each(|part| self.constant(part)),
            ConstantKind::Expression(operation, _, parts) => {
                parts.iter_mut().for_each(|part| self.constant(part));
                self.operation(operation, parts[0].ty() == ty);
            }
            _ => {}
        }
        *constant = Constant::new(ty, kind);
    }

    fn attributes(&mut self, attributes: &mut Attributes) {
        for attribute in attributes.params.iter_mut().flatten() {
            if let Attribute::Type(_, ty) = attribute {
                self.ty(ty);
            }
        }
    }

    fn operation(&mut self, operation: &mut Operation, keeps_type: bool) {
        match operation {
            Operation::Alloca { element, .. } | Operation::GetElementPtr(element) => self.ty(element),
            Operation::Cast(cast) if keeps_type => *cast = CastOp::Bitcast,
            Operation::Call(call) => {
                self.ty(&mut call.ty);
                call.attributes.iter_mut().for_each(|attributes| self.attributes(attributes));
            }
            _ => {}
        }
    }

    pub fn module(&mut self, module: &mut Module) {
        module.structs.iter_mut().filter_map(|def| def.body.as_mut()).for_each(|body| self.ty(body));
        for variable in &mut module.variables {
            self.ty(&mut variable.ty);
            variable.initializer.iter_mut().for_each(|initializer| self.constant(initializer));
        }
        for function in &mut module.functions {
            self.ty(&mut function.ty);
            self.attributes(&mut function.attributes);
            for (ty, kind) in function.values_mut() {
                self.ty(ty);
                if let ValueKind::Constant(constant) = kind {
                    self.constant(constant);
                }
            }
            let mut blocks = std::mem::take(&mut function.blocks);
            for instruction in blocks.iter_mut().flat_map(|block| &mut block.instructions) {
                let ends = instruction.result.zip(instruction.operands.first().copied());
                let keeps_type =
                    ends.is_some_and(|(result, first)| function.type_of(result) == function.type_of(first));
                self.operation(&mut instruction.operation, keeps_type);
            }
            function.blocks = blocks;
        }
    }
}

/// Programs number memory as SPIR does. NVIDIA agrees on global and local memory, but not on constant and generic.
pub(super) fn use_nvptx_address_spaces(module: &mut Module) {
    let renumbered = |space: u32| match space {
        2 => 4,
        4 => 0,
        same => same,
    };
    for variable in &mut module.variables {
        variable.symbol.address_space = renumbered(variable.symbol.address_space);
    }
    let replace = |ty: Type| match *ty.kind() {
        TypeKind::Pointer(space) => Type::new(TypeKind::Pointer(renumbered(space))),
        _ => ty,
    };
    Retype::new(replace).module(module);
}
