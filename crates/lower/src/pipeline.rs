//! From any supported input to the llvm dialect, with no pass list.

use terrace_dialects::func;
use terrace_ir::builtin::Module;
use terrace_ir::{Body, Context, Diagnostic, Op, Result, Scope, with_deep_stack};
use terrace_rewrite::{
    ConversionSet, Greedy, KeepTypes, Legality, PatternSet, convert, eliminate_common_subexpressions,
    erase_unreachable_blocks, reconcile_casts,
};

use crate::llvm::{LlvmTypes, dialect_conversions, must_be_llvm};
use crate::{
    affine, arith, blas, bufferization, c_names, checks, complex, kernels, linalg, math, memref, runtime, scf, stack,
    vector,
};

#[derive(Clone, Copy, Default)]
pub struct Settings {
    /// Simplify the input first.
    pub optimize: bool,
    /// Check indices and dynamic shapes at run time.
    pub checks: bool,
    /// Call CBLAS for the linalg ops that it has.
    pub blas: bool,
    /// Compute on `complex<f32>` without `f64`, which a device may lack.
    pub avoids_f64: bool,
    pub kernels: kernels::Settings,
}

/// Affine ops and complex arithmetic must go. Unlike `--lower-affine`, this does not stop to fold other ops.
fn must_be_expanded(ir: &Body, op: Op) -> Legality {
    if affine::legality(ir, op) == Legality::Illegal { Legality::Illegal } else { complex::legality(ir, op) }
}

/// Nothing would run an op that is directly in a module, and its values may form a cycle there.
fn refuse_loose_code(ir: &Body) -> Result {
    for op in runtime::items(ir) {
        if !ir.operands(op).is_empty() || !ir.results(op).is_empty() {
            return Err(Diagnostic::error(ir.loc(op), format!("'{}' must be inside a function", ir.kind(op))));
        }
        if let Some(module) = ir.inner(op).filter(|_| ir.is::<Module>(op)) {
            refuse_loose_code(module)?;
        }
    }
    Ok(())
}

/// Lowers all of the module `ir`, or fails at the op that stops it.
///
/// Each function goes through every step before the next is started, while it is in the cache.
pub fn lower(context: &Context, ir: &mut Body, settings: Settings) -> Result {
    refuse_loose_code(ir)?;
    let simplifications = settings.optimize.then(|| PatternSet::canonical(context));
    let complex_functions = if settings.avoids_f64 { complex::ACCURATE_IN_F32 } else { complex::ACCURATE };
    let expansions = ConversionSet::new([affine::TO_STANDARD, complex_functions, complex::TO_STANDARD]);
    let unrolling = vector::Unrolling::default();
    let to_branches = ConversionSet::new([scf::TO_CF]);
    let preferred = [
        complex::REMAINING_TO_LLVM,
        math::REMAINING_TO_LLVM,
        memref::SELF_CONTAINED,
        memref::VIEWS_TO_LLVM,
        runtime::TO_LLVM,
        stack::TO_LLVM,
    ];
    let to_llvm =
        ConversionSet::new(preferred.into_iter().chain(dialect_conversions(context).into_iter().map(|(_, list)| list)));
    let types = LlvmTypes {
        flushes_on_abort: true,
        extends_short_integers: true,
        tuples: true,
        in_place: true,
        self_contained: true,
        reuses_slots: true,
        checks: settings.checks,
        ..LlvmTypes::default()
    }
    .with_layout(Scope::new(context), ir);
    let to_loops = |ir: &mut Body, scope: Scope<'_>| {
        if let Some(patterns) = &simplifications {
            Greedy { top_down: true, ..Greedy::default() }.apply(ir, scope, patterns);
            eliminate_common_subexpressions(ir);
        }
        // Conversions do not visit such blocks.
        erase_unreachable_blocks(ir, ir.root());
        linalg::decompose(ir, scope)?;
        kernels::forward_fills(ir, scope, &settings.kernels);
        bufferization::bufferize(ir, scope)?;
        if settings.checks {
            checks::insert(ir, scope)?;
        }
        if settings.blas {
            blas::insert_calls(ir, scope);
        }
        kernels::generate(ir, scope, &settings.kernels);
        linalg::to_loops(ir, scope)?;
        if ir.may_use("affine") || ir.may_use("complex") {
            convert(ir, scope, &KeepTypes, &expansions, &must_be_expanded)?;
        }
        unrolling.apply(ir, scope);
        arith::expand_remaining(ir, scope)?;
        affine::normalize_layouts(ir, scope)?;
        kernels::outline_parallel_loops(ir, scope, &types, &settings.kernels);
        Result::<()>::Ok(())
    };
    let to_llvm_dialect = |ir: &mut Body, scope: Scope<'_>| {
        stack::hoist_or_mark_slots(ir, scope);
        if ir.may_use("scf") {
            convert(ir, scope, &KeepTypes, &to_branches, &scf::legality)?;
        }
        erase_unreachable_blocks(ir, ir.root());
        convert(ir, scope, &types, &to_llvm, &|ir, op| stack::legality(ir, op, must_be_llvm))?;
        if let Some(cast) = reconcile_casts(ir) {
            let message =
                format!("no conversion is known from {:?} to {:?}", ir.operand_types(cast), ir.result_types(cast));
            return Err(Diagnostic::error(
                ir.loc(cast),
                format!("failed to legalize operation '{}': {message}", ir.kind(cast)),
            ));
        }
        stack::reuse_slots(ir, scope, true);
        Ok(())
    };
    let lower_with_requests = |ir: &mut Body, scope: Scope<'_>| {
        // A `library_call` or a parallel loop gets its function only once the bodies in this one are lowered.
        let declared: Vec<Op> = ir.stubs().into_iter().filter(|&stub| ir.is::<func::Func>(stub)).collect();
        if !declared.is_empty() {
            ir.edit_bodies(scope, &declared, to_llvm_dialect)?;
        }
        to_loops(ir, scope)?;
        to_llvm_dialect(ir, scope)
    };
    with_deep_stack(|| ir.edit_each_body(Scope::new(context), &lower_with_requests))?;
    c_names::rename_private_definitions(ir, Scope::new(context))
}
