//! From the symbols of a `gpu.module` to plain functions and globals, with the marks and the memory spaces of `sycl`.

use foldhash::{HashMap, HashSet};
use terrace_dialects::memref::{self, Global};
use terrace_dialects::{arith, func};
use terrace_gpu as gpu;
use terrace_ir::function::signature;
use terrace_ir::{
    Attr, AttrKind, Body, Builder, Diagnostic, Field, FunctionType, Name, Op, Placement, Point, Result, Scope, Traits,
    Type, Value, Values,
};

use super::{spaces, threads};
use crate::code::DYNAMIC_SHARED;
use crate::{EXTERNAL, KERNEL, SUB_GROUP_SIZE, WARP_SIZE, space};

/// What a launch must know about its kernel.
pub(super) struct Kernel {
    pub name: Name,
    pub has_dynamic_shared: bool,
}

/// Converts the contents of `module`, whose symbols get names that are not `taken`. Returns each kernel, by the
/// reference with which a launch names it.
pub(super) fn convert(module: &mut Body, scope: Scope<'_>, taken: &mut HashSet<Name>) -> Result<Vec<(Attr, Kernel)>> {
    let has_op = |is_wanted: fn(&Body, Op) -> bool| {
        module.items().filter_map(|op| module.inner(op)).any(|ir| ir.unordered_ops().any(|op| is_wanted(ir, op)))
    };
    // A memref that names no space may point to the stack as well as to an argument.
    let has_plain_slot =
        has_op(|ir, op| ir.is::<memref::Alloca>(op) && ir.result_types(op)[0].memory_space().is_none())
            || has_op(|ir, op| ir.view::<gpu::Func>(op).is_some_and(|it| has_plain_attribution(ir, &it)))
            || has_op(|ir, op| ir.is::<memref::MemorySpaceCast>(op));
    let default = if has_plain_slot { space::GENERIC } else { space::GLOBAL };
    let has_shuffles = has_op(threads::needs_sub_groups);
    let old_kernels: Vec<Name> =
        module.items().filter(|&op| is_kernel(module, op)).filter_map(|op| module.symbol_name(op)).collect();

    for global in module.items().filter_map(|op| module.view(op)).collect::<Vec<Global>>() {
        let own = global.ty.memory_space().and_then(spaces::number).unwrap_or(space::GLOBAL);
        module.set(global, Global::TY, spaces::in_space(global.ty, own));
        if global.initial_value.is_some() {
            module.set(global, Global::SYM_VISIBILITY, Name::new("private"));
        }
    }
    let functions: Vec<Op> = module.stubs().into_iter().filter(|&op| module.kind(op).has(Traits::Function)).collect();
    module.edit_bodies(scope, &functions, |ir, scope| convert_function(ir, scope, default, has_shuffles))?;

    let names = rename_symbols(module, scope, taken)?;
    let root = module.symbol_name(module.root()).expect("a module has a name");
    let describe = |old: Name| {
        let name = names[&old];
        let has_dynamic_shared =
            module.symbol_in(module.root(), name).is_some_and(|it| it.attr(DYNAMIC_SHARED).is_some());
        (Attr::new(AttrKind::Symbol { root, nested: &[old] }), Kernel { name, has_dynamic_shared })
    };
    Ok(old_kernels.into_iter().map(describe).collect())
}

fn is_kernel(ir: &Body, op: Op) -> bool {
    ir.attr(op, gpu::KERNEL).is_some() && ir.has_contents(op) && (ir.is::<gpu::Func>(op) || ir.is::<func::Func>(op))
}

fn has_plain_attribution(ir: &Body, function: &gpu::Func) -> bool {
    let (shared, private) = function.attributions(ir);
    shared.iter().chain(private).any(|&buffer| ir.ty(buffer).memory_space().is_none())
}

/// Gives each definition a name that PTX allows and that is not `taken`, which is its own if that will do.
fn rename_symbols(module: &mut Body, scope: Scope<'_>, taken: &mut HashSet<Name>) -> Result<HashMap<Name, Name>> {
    let mut names = HashMap::default();
    for op in module.items().collect::<Vec<_>>() {
        let Some(old) = module.symbol_name(op) else { continue };
        let is_declaration = module.kind(op).has(Traits::Function) && !module.has_contents(op);
        if old == DYNAMIC_SHARED || is_declaration && !taken.contains(&old) {
            continue;
        }
        let mut stem: String =
            old.as_str().chars().map(|it| if it.is_ascii_alphanumeric() { it } else { '_' }).collect();
        if !(stem.starts_with(|first: char| first.is_ascii_alphabetic()) || stem.starts_with('_') && stem.len() > 1) {
            stem.insert_str(0, "k_");
        }
        let mut candidates =
            [stem.clone()].into_iter().chain((0..).map(|suffix| format!("{stem}_{suffix}"))).map(Name::new);
        let new = candidates.find(|&name| taken.insert(name)).expect("there is no end of names");
        module.set_attr(op, "sym_name", Some(Attr::string(new)));
        names.insert(old, new);
    }
    module.edit_each_body(scope, &|ir, _| {
        for op in ir.pre_order(ir.root()).into_iter().filter(|&op| !ir.is_stub(op)).collect::<Vec<_>>() {
            for index in 0..ir.props(op).len() {
                if let Some(&new) = ir.props(op)[index].and_then(Attr::as_flat_symbol).and_then(|old| names.get(&old)) {
                    ir.set_prop(op, Field::Prop(index as u8), Some(Attr::symbol(new)));
                }
            }
        }
        Ok(())
    })?;
    Ok(names)
}

/// The memref `value`, as one in the memory space `own`. Its users see it as before, through a cast.
fn move_to_space(b: &mut Builder<'_>, value: Value, own: u32) {
    let seen = b.ty(value);
    if seen != spaces::in_space(seen, own) {
        b.set_type(value, spaces::in_space(seen, own));
        let point = b.after_definition(value);
        let cast = b.at(point, |b| memref::memory_space_cast(b, value, seen));
        b.replace_uses_if(value, cast, |ir, used| Some(used.op) != ir.def_op(cast));
    }
}

/// A buffer of each block, of the type `ty` in work-group memory.
pub(super) fn shared_buffer(b: &mut Builder<'_>, ty: Type) -> Value {
    let own = spaces::in_space(ty, space::LOCAL);
    let name = b.request_new_symbol("shared", Placement::Front, |b, name| {
        Global::build(b, name, Some(Name::new("private")), own, Some(Attr::unit()), false, Some(16));
    });
    memref::get_global(b, name, own)
}

fn convert_function(ir: &mut Body, scope: Scope<'_>, default: u32, has_shuffles: bool) -> Result {
    let (root, loc) = (ir.root(), ir.loc(ir.root()));
    let is_kernel = is_kernel(ir, root);
    spaces::replace_types(ir, &|ty| match ty.memory_space() {
        None if ty.is_memref() => spaces::in_space(ty, default),
        given => given.and_then(spaces::number).map_or(ty, |own| spaces::in_space(ty, own)),
    });
    let b = &mut Builder::new(ir, scope, Point::Before(root), loc);
    let function = match b.view::<gpu::Func>(root) {
        Some(function) => to_plain_function(b, &function)?,
        None => root,
    };
    if !b.has_contents(function) {
        return Ok(());
    }
    for op in b.pre_order(function) {
        b.go_before(op);
        if b.is::<memref::Alloca>(op) {
            convert_slot(b, op)?;
        } else if let Some(address) = b.view::<memref::GetGlobal>(op) {
            // A global that this function has only just asked for is in its place already.
            if let Some(global) = scope.beside(address.name).and_then(|found| found.view::<Global>()) {
                move_to_space(b, address.result, global.ty.memory_space().and_then(Attr::as_i64).unwrap_or(0) as u32);
            }
        } else if b.is::<gpu::DynamicSharedMemory>(op) {
            if !is_kernel {
                return Err(Diagnostic::error(b.loc, "only a kernel itself can ask for its dynamic shared memory"));
            }
            b.set_attr(function, DYNAMIC_SHARED, Some(Attr::unit()));
            let memory = dynamic_shared_memory(b, b.result_types(op)[0]);
            b.replace_op(op, &[memory]);
        }
    }
    threads::convert(b, function)?;
    for name in [gpu::KERNEL, "gpu.known_block_size", "gpu.known_grid_size", "gpu.known_cluster_size"] {
        b.set_attr(function, name, None);
    }
    b.set_attr(function, if is_kernel { KERNEL } else { EXTERNAL }, Some(Attr::unit()));
    if is_kernel {
        b.set_attr(function, SUB_GROUP_SIZE, has_shuffles.then(|| Attr::int(Type::I32, WARP_SIZE)));
        take_global_memory(b, function);
    }
    Ok(())
}

fn convert_slot(b: &mut Builder<'_>, op: Op) -> Result {
    let (slot, ty) = (b.result(op), b.result_types(op)[0]);
    if ty != spaces::in_space(ty, space::LOCAL) {
        move_to_space(b, slot, space::PRIVATE);
        return Ok(());
    }
    if !ty.has_static_shape() {
        return Err(Diagnostic::error(b.loc, "a buffer in work-group memory needs a static shape"));
    }
    let buffer = shared_buffer(b, ty);
    b.replace_op(op, &[buffer]);
    Ok(())
}

/// A kernel's memrefs point to global memory, whatever its body takes them for.
fn take_global_memory(b: &mut Builder<'_>, kernel: Op) {
    let parameters = Values::from_slice(b.entry_args(b.regions(kernel)[0]));
    for &parameter in &parameters {
        if b.ty(parameter).is_memref() {
            move_to_space(b, parameter, space::GLOBAL);
        }
    }
    let inputs = &b.types(&parameters);
    b.set(kernel, func::Func::FUNCTION_TYPE, FunctionType { inputs, results: &[] });
}

/// As upstream's, the memref has no size. Views of it give their own.
fn dynamic_shared_memory(b: &mut Builder<'_>, ty: Type) -> Value {
    let (name, own) = (Name::new(DYNAMIC_SHARED), spaces::in_space(Type::memref(&[0], Type::I8), space::LOCAL));
    b.request_symbol(name, Placement::Front, |b| _ = Global::build(b, name, None, own, None, false, Some(16)));
    let (memory, zero) = (memref::get_global(b, name, own), arith::index(b, 0));
    memref::view(b, memory, zero, &[zero], ty)
}

/// Replaces `op` with a `func.func`, in which its attributions are buffers of their own.
fn to_plain_function(b: &mut Builder<'_>, op: &gpu::Func) -> Result<Op> {
    let name = b.symbol_name(op.id).expect("the function is verified");
    let function = func::func(b, name, signature(b, op.id).expect("the function is verified"));
    for (field, attrs) in [(func::Func::ARG_ATTRS, op.arg_attrs), (func::Func::RES_ATTRS, op.res_attrs)] {
        b.set_prop(function.id, field, attrs.map(Attr::array));
    }
    let registers = b.attr(op.id, gpu::MOST_REGISTERS);
    b.set_attr(function.id, gpu::MOST_REGISTERS, registers);
    let (shared, private) = op.attributions(b);
    let (shared, buffers) = (shared.len(), [shared, private].concat());
    b.move_blocks(op.body, function.body, None);
    let entry = b.entry(function.body).expect("the function has a body");
    b.point = b.start_of(entry);
    for (index, &buffer) in buffers.iter().enumerate() {
        let ty = b.ty(buffer);
        if !ty.has_static_shape() {
            return Err(Diagnostic::error(b.value_loc(buffer), "an attribution needs a static shape"));
        }
        let own = match index < shared {
            true => shared_buffer(b, ty),
            false => memref::alloca(b, &[], &[], None, spaces::in_space(ty, space::PRIVATE)),
        };
        let seen = if b.ty(own) == ty { own } else { memref::memory_space_cast(b, own, ty) };
        b.replace_all_uses(buffer, seen);
    }
    let parameters = Values::from_slice(&b.args(entry)[..op.function_type.inputs.len()]);
    b.set_args(entry, &parameters);
    for exit in b.blocks(function.body).filter_map(|block| b.view(b.last_op(block)?)).collect::<Vec<gpu::Return>>() {
        b.go_before(exit.id);
        func::return_(b, &exit.values);
        b.erase_op(exit.id);
    }
    b.erase_op(op.id);
    Ok(function.id)
}
