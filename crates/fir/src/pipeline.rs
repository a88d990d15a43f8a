//! From FIR as Flang writes it to ops that `terrace_lower::lower` can finish.

use terrace_dialects::func::Func;
use terrace_ir::{Attr, Body, Context, Diagnostic, Name, Op, Result, Scope, Type, function, with_deep_stack};
use terrace_rewrite::erase_unreachable_blocks;

use crate::abi::{Conventions, Machine};
use crate::codegen::APPLY_TBAA;
use crate::transform::{self, alias, cfg, flatten, symbols};
use crate::{cg, ops};

#[derive(Clone, Copy, Default)]
pub struct Settings {
    /// Tell LLVM what Fortran promises about aliasing.
    pub optimize: bool,
    /// Export external procedures and COMMON blocks as Flang does: `solve_` for `_QPsolve`.
    pub external_names: bool,
}

fn is_fir_op(ir: &Body, op: Op) -> bool {
    [&ops::DIALECT, &cg::DIALECT].contains(&ir.kind(op).dialect())
}

/// Whether the module `ir` comes from Flang, has a FIR op, or has a function that takes or gives a FIR type.
pub fn is_used(ir: &Body) -> bool {
    let is_fir_type = |ty: &Type| ty.def().is_some_and(|def| def.dialect == ops::DIALECT.name);
    let root = ir.root();
    let signature = ir.is::<Func>(root).then(|| function::signature(ir, root)).flatten();
    let uses_fir = |op| is_fir_op(ir, op) || ir.inner(op).is_some_and(is_used);
    ir.attrs(root).get("fir.defaultkind").is_some()
        || signature.is_some_and(|ty| ty.inputs.iter().chain(ty.results).any(is_fir_type))
        || ir.unordered_ops().any(uses_fir)
}

/// Whether the module `ir` makes an internal procedure a value, which takes a trampoline on the stack.
pub fn needs_executable_stack(ir: &Body) -> bool {
    let has_host = |op| ir.view::<ops::EmboxProc>(op).is_some_and(|op| op.host.is_some());
    ir.walk(ir.root()).any(|op| has_host(op) || ir.inner(op).is_some_and(needs_executable_stack))
}

/// Runs `edit` on the module `ir` and on each function and global in it. Recipes can be read meanwhile.
pub(crate) fn edit_code(
    ir: &mut Body,
    scope: Scope<'_>,
    edit: &(impl Fn(&mut Body, Scope<'_>) -> Result + Sync),
) -> Result {
    let stubs: Vec<Op> = ir.stubs().into_iter().filter(|&stub| !symbols::is_recipe(ir, stub)).collect();
    ir.edit_bodies(scope, &stubs, |ir, scope| edit_code(ir, scope, edit))?;
    edit(ir, scope)
}

/// Checks what the module says about kinds, and drops a triple that only means this machine.
pub(crate) fn settle_target(ir: &mut Body) -> Result {
    let root = ir.root();
    let text = |name| ir.attr(root, name).and_then(Attr::as_string).map_or("", Name::as_str);
    if !text("fir.kindmap").is_empty() {
        let message = "a 'fir.kindmap' is not supported: each kind must be a size in bytes";
        return Err(Diagnostic::error(ir.loc(root), message));
    }
    if matches!(text("llvm.target_triple"), "native" | "default") {
        ir.set_attr(root, "llvm.target_triple", None);
    }
    Ok(())
}

/// Rewrites the module `ir` so that each FIR op that is left has a conversion to the llvm dialect.
///
/// Ops of other dialects stay as they are, but every function follows the calling conventions of the module's target.
pub fn prepare(context: &Context, ir: &mut Body, settings: Settings) -> Result {
    settle_target(ir)?;
    let conventions = Conventions::all(Machine::of(ir));
    let overlaid = if settings.optimize { alias::overlaid_host_variables(ir) } else { Default::default() };
    let prepare_body = |ir: &mut Body, scope: Scope<'_>| {
        erase_unreachable_blocks(ir, ir.root());
        transform::expand(ir, scope)?;
        if settings.optimize {
            alias::mark_accesses(ir, scope, &overlaid);
        }
        conventions.apply(ir, scope)?;
        if settings.optimize {
            alias::mark_arguments(ir);
        }
        flatten::flatten(ir, scope, flatten::Settings::default())?;
        flatten::erase_unused(ir, |ir, op| *ir.kind(op).dialect() == cg::DIALECT || ir.is_removable(op));
        cfg::reclaim_stack(ir, scope)?;
        cfg::to_branches(ir, scope, cfg::Settings { one_trip: false, no_overflow: true })?;
        cfg::prune_branches(ir, scope)
    };
    with_deep_stack(|| edit_code(ir, Scope::new(context), &prepare_body))?;
    symbols::erase_recipes(ir);
    symbols::copy_processor_to_functions(ir);
    symbols::set_link_names(ir, settings.external_names);
    if settings.optimize {
        ir.set_attr(ir.root(), APPLY_TBAA, Some(Attr::unit()));
    }
    Ok(())
}
