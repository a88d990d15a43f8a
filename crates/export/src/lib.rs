//! Export of the `llvm` dialect to LLVM IR.
//!
//! Symbols are listed first. Function bodies are then built in parallel, and never touch the module: each
//! reports the intrinsics that it calls and the instructions that need metadata, which are added in source order.
//!
//! This crate is internal; depend on `terrace`.

mod attributes;
mod blobs;
mod body;
mod calls;
mod constants;
mod enums;
mod fold;
mod instructions;
mod intrinsics;
mod layouts;
mod metadata;
mod symbols;
mod types;

use terrace_dialects::llvm;
use terrace_ir::{Body, Context, Diagnostic, Error, Name, Op, OpRef, Result, Traits, View, with_deep_stack};
use terrace_ll as ll;

pub use blobs::Blob;
use blobs::Blobs;
pub use constants::as_dense;
use layouts::Layouts;
use symbols::Symbols;
use types::Types;

/// What all the functions of a module read while they are exported.
struct Shared<'a> {
    context: &'a Context,
    module: &'a Body,
    target: Layouts,
    types: Types,
    symbols: Symbols,
}

/// Translates a verified module of `llvm` ops.
pub fn to_llvm_ir(context: &Context, ir: &Body) -> Result<ll::Module> {
    with_deep_stack(|| export_module(context, ir, false, None))
}

/// As [`to_llvm_ir`], for a module that will only be written. Most of its functions are [sealed](ll::Function::seal).
pub fn to_sealed_llvm_ir(context: &Context, ir: &Body) -> Result<ll::Module> {
    with_deep_stack(|| export_module(context, ir, true, None))
}

/// As [`to_llvm_ir`], but a large initializer whose symbol `is_wanted` becomes a [`Blob`], and its variable has none.
/// Each blob comes with the position of that variable.
pub fn to_llvm_ir_and_blobs(
    context: &Context,
    ir: &Body,
    is_wanted: &(dyn Fn(&ll::Symbol) -> bool + Sync),
) -> Result<(ll::Module, Vec<(usize, Blob)>)> {
    let mut blobs = Blobs { is_wanted, found: Vec::new() };
    let module = with_deep_stack(|| export_module(context, ir, false, Some(&mut blobs)))?;
    Ok((module, blobs.found))
}

fn export_module(context: &Context, ir: &Body, seals: bool, mut blobs: Option<&mut Blobs<'_>>) -> Result<ll::Module> {
    let root = ir.root();
    let blocks = ir.regions(root).iter().flat_map(|&region| ir.blocks(region));
    let mut items: Vec<_> = blocks.flat_map(|block| ir.ops(block)).map(|op| OpRef { ir, op }.opened()).collect();
    let mut module = ll::Module { source_filename: Some("LLVMDialectModule".into()), ..ll::Module::default() };
    let target = Layouts::of(ir, root, &mut module).map_err(|error| error.or_at(ir.loc(root)))?;
    let types = Types::default();
    let symbols = Symbols::list(&items, &types, &target)?;
    items.retain(|&item| !symbols.is_shadowed(item));
    let shared = Shared { context, module: ir, target, types, symbols };
    let (functions, others): (Vec<_>, Vec<_>) = items.into_iter().partition(|item| item.ir.is::<llvm::Func>(item.op));

    // An alias must lead to a definition.
    if others.iter().any(|item| item.ir.is::<llvm::Alias>(item.op)) {
        blobs = None;
    }
    for &item in &others {
        export_item(item, &shared, &mut module, blobs.as_deref_mut())
            .map_err(|error| blame(item.ir, item.op, error))?;
    }
    symbols::add_hooks(&others, &shared, &mut module)?;
    let address_space = module.program_address_space;
    let export = |item: OpRef<'_>| {
        let mut exported = symbols::function(item, &shared).map_err(|error| blame(item.ir, item.op, error))?;
        if seals && exported.annotated.is_empty() && !exported.has_tagged_blocks {
            exported.function.seal(address_space);
        }
        exported.function.shrink_to_fit();
        Result::<_>::Ok(exported)
    };
    let (mut intrinsics, mut annotated) = (Vec::new(), Vec::new());
    for exported in context.parallel_map(functions.clone(), ir.total_ops(), export) {
        let exported = exported?;
        module.functions.push(exported.function);
        intrinsics.extend(exported.called);
        annotated.push(exported.annotated);
    }
    metadata::add(&functions, annotated, &others, &shared, &mut module)?;
    intrinsics::declare(intrinsics, &mut module);
    module.structs = shared.types.into_structs();
    Ok(module)
}

/// Exports an op of the module that is not a function, apart from its metadata.
fn export_item(item: OpRef<'_>, shared: &Shared<'_>, module: &mut ll::Module, blobs: Option<&mut Blobs<'_>>) -> Result {
    let OpRef { ir, op } = item;
    if let Some(global) = item.view::<llvm::Global>() {
        let mut variable = symbols::declaration(&global, ir, shared)?;
        // Debug information gives the address of a definition only.
        if let Some(blobs) = blobs
            && global.dbg_exprs.is_none_or(<[_]>::is_empty)
            && (blobs.is_wanted)(&variable.symbol)
            && let Some(blob) = Blob::of(shared.context, &global)?
        {
            blobs.found.push((module.variables.len(), blob));
        } else {
            variable.initializer = symbols::initializer(&global, ir, shared)?;
        }
        module.variables.push(variable);
    } else if let Some(alias) = item.view::<llvm::Alias>() {
        module.aliases.push(symbols::alias(alias, ir, shared)?);
    } else if let Some(ifunc) = item.view::<llvm::IFunc>() {
        module.ifuncs.push(symbols::ifunc(ifunc, ir, shared)?);
    } else if let Some(comdat) = item.view::<llvm::Comdat>() {
        module.comdats.extend(symbols::comdats(comdat, ir));
    } else {
        let comes_later =
            [llvm::GlobalCtors::KIND, llvm::GlobalDtors::KIND, llvm::LinkerOptions::KIND, llvm::ModuleFlags::KIND];
        if !comes_later.contains(&ir.kind(op)) && !ir.kind(op).has(Traits::Terminator) {
            return Err(unsupported(ir, op));
        }
    }
    Ok(())
}

fn unsupported(ir: &Body, op: Op) -> Error {
    let reason = match ir.kind(op).name.split_once('.') {
        Some(("llvm", _)) => "has no meaning here in LLVM IR",
        Some(("builtin", "module")) => "is inside another module, and LLVM's modules do not nest",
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
