//! Export of the `llvm` dialect to LLVM IR.
//!
//! Symbols are listed first. Function bodies are then built in parallel, and never touch the module: each
//! reports the intrinsics that it calls and the instructions that need metadata, which are added in source order.

mod attributes;
mod body;
mod calls;
mod constants;
mod fold;
mod instructions;
mod intrinsics;
mod symbols;
mod target;
mod types;

use foldhash::HashSet;
use terrace_dialects::llvm;
use terrace_ir::{Body, Context, Diagnostic, Error, Name, Op, OpRef, Result, Traits, with_deep_stack};
use terrace_ll as ll;

use body::Exported;
use symbols::Symbols;
use target::Target;
use types::Types;

/// A string attribute on a global or a function: the name under which it is exported.
pub const LINK_NAME: &str = "terrace.link_name";

/// What all the functions of a module read while they are exported.
struct Shared<'a> {
    context: &'a Context,
    target: Target,
    types: Types,
    symbols: Symbols,
}

/// Translates a verified module of `llvm` ops.
pub fn to_llvm_ir(context: &Context, ir: &Body) -> Result<ll::Module> {
    with_deep_stack(|| export_module(context, ir))
}

fn export_module(context: &Context, ir: &Body) -> Result<ll::Module> {
    let root = ir.root();
    let blocks = ir.regions(root).iter().flat_map(|&region| ir.blocks(region));
    let items: Vec<_> = blocks.flat_map(|block| ir.ops(block)).map(|op| OpRef { ir, op }.opened()).collect();
    let mut module = ll::Module { source_filename: Some("LLVMDialectModule".into()), ..ll::Module::default() };
    let target = Target::of(ir, root, &mut module).map_err(|error| error.or_at(ir.loc(root)))?;
    let types = Types::default();
    let symbols = Symbols::list(&items, &types, &target)?;
    let shared = Shared { context, target, types, symbols };

    let mut functions = Vec::new();
    for item in items.into_iter().filter(|item| !shared.symbols.is_shadowed(*item)) {
        if item.ir.is::<llvm::Func>(item.op) {
            functions.push(item);
        } else {
            export_item(item, &shared, &mut module).map_err(|error| blame(item.ir, item.op, error))?;
        }
    }
    let export = |item: OpRef<'_>| symbols::function(item, &shared).map_err(|error| blame(item.ir, item.op, error));
    let mut intrinsics = Vec::new();
    for exported in context.parallel_map(functions, ir.total_ops(), export) {
        let Exported { function, called } = exported?;
        module.functions.push(function);
        intrinsics.extend(called);
    }
    let mut declared: HashSet<_> = module.functions.iter().map(|function| function.symbol.name.clone()).collect();
    for (name, ty) in intrinsics.into_iter().filter(|(name, _)| declared.insert(name.clone())) {
        module.functions.push(ll::Function::new(ll::Symbol::new(name), ty));
    }
    let int = |value| ll::Metadata::Constant(ll::Constant::int(ll::Type::i32(), value));
    let items = vec![int(2), ll::Metadata::String("Debug Info Version".into()), int(3)];
    let flag = module.add_node(ll::Node::Tuple { distinct: false, items });
    module.add_named_metadata("llvm.module.flags", flag);
    module.structs = shared.types.into_structs();
    Ok(module)
}

/// Exports an op of the module that is not a function.
fn export_item(item: OpRef<'_>, shared: &Shared<'_>, module: &mut ll::Module) -> Result {
    if let Some(global) = item.view::<llvm::Global>() {
        module.variables.push(symbols::variable(global, item.ir, shared)?);
    } else if !item.ir.kind(item.op).has(Traits::Terminator) {
        return Err(unsupported(item.ir, item.op));
    }
    Ok(())
}

fn unsupported(ir: &Body, op: Op) -> Error {
    let reason = match ir.kind(op).name.split_once('.') {
        Some(("llvm", _)) => "has no meaning here in LLVM IR",
        _ if ir.kind(op).name == "builtin.unrealized_conversion_cast" => {
            "is left over from a conversion that did not finish"
        }
        _ => "must be converted to the llvm dialect first",
    };
    Diagnostic::error(ir.loc(op), format!("cannot translate '{}' to LLVM IR: it {reason}", ir.kind(op)))
}

/// Puts an error that has no place at `op`.
fn blame(ir: &Body, op: Op, mut error: Error) -> Error {
    if error.loc.is_none() {
        error.message = format!("cannot translate '{}' to LLVM IR: {}", ir.kind(op), error.message);
    }
    error.or_at(ir.loc(op))
}

fn name(text: Name) -> ll::Name {
    text.as_bytes().into()
}
