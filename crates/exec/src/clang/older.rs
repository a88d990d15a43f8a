//! Making LLVM 22's IR acceptable to an older LLVM, with the same meaning.
//!
//! Promises that it cannot read are dropped, and newer intrinsics get stand-ins.

use foldhash::HashMap;
use terrace_ll::{
    Attribute, Attributes, BinaryOp, Constant, ConstantKind, Flags, Function, Ident, Module, Operation, TypeKind,
    ValueKind,
};

use super::stand_ins::StandIns;

const OWN_VERSION: u32 = 22;

/// Attributes that only inform the optimiser, and that LLVM 16 lacks or spells otherwise.
const NEWER_HINTS: [&str; 9] = [
    "captures",
    "dead_on_return",
    "dead_on_unwind",
    "initializes",
    "memory",
    "nofpclass",
    "range",
    "writable",
    "nocreateundeforpoison",
];

/// Changes `module` for LLVM `version`.
pub fn adapt(module: &mut Module, version: u32) {
    if version >= OWN_VERSION {
        return;
    }
    let declared = module.functions.iter().map(|function| function.symbol.name.clone()).collect();
    let mut stand_ins = StandIns { version, declared, added: Vec::new() };
    let mut renames = HashMap::default();
    module.functions.retain(|function| {
        let Some(name) = stand_ins.define(function) else { return true };
        renames.insert(function.symbol.name.clone(), name);
        false
    });
    for variable in &mut module.variables {
        variable.initializer.iter_mut().for_each(|constant| adapt_constant(constant, &renames));
    }
    module.functions.iter_mut().for_each(|function| adapt_function(function, &renames));
    module.functions.append(&mut stand_ins.added);
}

fn older_flags(operation: &Operation, flags: Flags) -> Flags {
    match operation {
        Operation::GetElementPtr(_) => Flags::INBOUNDS.when(flags.contains(Flags::INBOUNDS)),
        Operation::Binary(BinaryOp::Or) | Operation::ICmp(_) | Operation::Cast(_) => Flags::NONE,
        _ => flags,
    }
}

fn drop_newer_hints(attributes: &mut Attributes) {
    let is_known = |attribute: &Attribute| match attribute {
        Attribute::Flag(name) | Attribute::Int(name, _) | Attribute::Arguments(name, _) => {
            NEWER_HINTS.iter().all(|hint| hint.as_bytes() != name.as_bytes())
        }
        Attribute::Type(..) | Attribute::String(..) => true,
    };
    let lists = attributes.params.iter_mut().chain([&mut attributes.function, &mut attributes.result]);
    lists.for_each(|list| list.retain(is_known));
}

fn adapt_function(function: &mut Function, renames: &HashMap<Ident, Ident>) {
    drop_newer_hints(&mut function.attributes);
    let mut operands = Vec::new();
    for block in &mut function.blocks {
        block.instructions.retain(|instruction| !matches!(instruction.operation, Operation::Debug(..)));
        for instruction in &mut block.instructions {
            instruction.flags = older_flags(&instruction.operation, instruction.flags);
            if let Operation::Call(call) | Operation::Invoke(call) = &mut instruction.operation {
                call.attributes.iter_mut().for_each(|attributes| drop_newer_hints(attributes));
            }
            operands.extend_from_slice(&instruction.operands);
        }
    }
    for operand in operands {
        if let ValueKind::Constant(constant) = function.kind_mut(operand) {
            adapt_constant(constant, renames);
        }
    }
}

fn adapt_constant(constant: &mut Constant, renames: &HashMap<Ident, Ident>) {
    let ty = constant.ty();
    let kind = constant.kind_mut();
    match kind {
        ConstantKind::Symbol(name) => renames.get(name).into_iter().for_each(|new| *name = new.clone()),
        ConstantKind::Splat(element) => {
            adapt_constant(element, renames);
            if let TypeKind::Vector { len, scalable: false, .. } = *ty.kind() {
                *kind = ConstantKind::Aggregate(vec![element.clone(); len as usize]);
            }
        }
        ConstantKind::Aggregate(members) => members.iter_mut().for_each(|member| adapt_constant(member, renames)),
        ConstantKind::Expression(operation, flags, operands) => {
            *flags = older_flags(operation, *flags);
            operands.iter_mut().for_each(|operand| adapt_constant(operand, renames));
        }
        _ => {}
    }
}
