//! The steps from FIR as Flang writes it to ops that each have a conversion to the llvm dialect.
//!
//! Ops of other dialects stay as they are, but every function follows the calling conventions of the module's target.

use terrace_dialects::func::Func;
use terrace_ir::{Attr, Body, Diagnostic, Name, Op, Result, Scope, Target, Type, function};
use terrace_optimize::{Settings, loops};
use terrace_rewrite::{Pass, PassInfo, Stage, Step, erase_unreachable_blocks, on_each_body, on_each_body_with};

use crate::abi::{Conventions, Family};
use crate::transform::{self, alias, cfg, flatten, nests, symbols};
use crate::{cg, ops};

pub const STEPS: &[Step] = &[
    Step::new(
        Stage::Source,
        &Step::pass("fir-expand", "Rewrite FIR's ops of a higher level, such as do concurrent, as simpler ones", &[]),
        |_, _| Pass::new(expand),
    ),
    Step {
        when: |options| options.device.is_some(),
        ..Step::new(
            Stage::Source,
            &Step::pass(
                "fir-parallelize-concurrent",
                "Rewrite do concurrent as scf.parallel on memrefs",
                &[Step::REMARKS],
            ),
            |_, _| {
                on_each_body(|ir, scope| {
                    nests::concurrent::to_parallel_loops(ir, scope);
                    Ok(())
                })
            },
        )
    },
    Step {
        when: loops::are_optimized,
        ..Step::new(Stage::Source, &OPTIMIZE_LOOPS, |options, _| optimize_loops(Settings::of(options)))
    },
    Step {
        when: |options| options.level > 0,
        ..Step::new(
            Stage::Source,
            &Step::pass("fir-mark-accesses", "Tell LLVM which accesses Fortran promises not to overlap", &[]),
            |_, _| {
                on_each_body_with(
                    |ir, _| alias::overlaid_host_variables(ir),
                    |ir, scope, overlaid| {
                        alias::mark_accesses(ir, scope, overlaid);
                        Ok(())
                    },
                )
            },
        )
    },
    Step::new(
        Stage::Source,
        &Step::pass("fir-apply-conventions", "Pass arguments and results as the module's target does", &[]),
        |_, _| on_each_body_with(|ir, _| Conventions::all(Family::of(ir)), |ir, scope, it| it.apply(ir, scope)),
    ),
    Step {
        when: |options| options.level > 0,
        ..Step::new(
            Stage::Source,
            &Step::pass("fir-mark-arguments", "Tell LLVM which arguments Fortran promises not to overlap", &[]),
            |_, _| {
                on_each_body_with(
                    |ir, _| ir.attr(ir.root(), "omp.version").is_some(),
                    |ir, _, &has_openmp| {
                        alias::mark_arguments(ir, has_openmp);
                        Ok(())
                    },
                )
            },
        )
    },
    Step {
        when: |options| options.debug_info,
        ..Step::new(
            Stage::Source,
            &Step::pass("fir-describe-variables", "Describe Fortran's procedures and variables for a debugger", &[]),
            |_, _| Pass::new(crate::debug::describe),
        )
    },
    Step::new(
        Stage::Source,
        &Step::pass(
            "fir-flatten",
            "Spell out shapes and slices as integers, and drop the declarations of variables",
            &[],
        ),
        |_, _| {
            on_each_body(|ir, scope| {
                flatten::flatten(ir, scope, flatten::Settings::default())?;
                flatten::erase_unused(ir, |ir, op| *ir.kind(op).dialect() == cg::DIALECT || ir.is_removable(op));
                Ok(())
            })
        },
    ),
    Step::new(
        Stage::Source,
        &Step::pass("fir-lower-control-flow", "Turn FIR's loops and conditionals into branches", &[]),
        |_, _| {
            on_each_body(|ir, scope| {
                cfg::reclaim_stack(ir, scope)?;
                cfg::to_branches(ir, scope, cfg::Settings { one_trip: false, no_overflow: true })?;
                cfg::prune_branches(ir, scope)
            })
        },
    ),
    Step::new(
        Stage::Source,
        &Step::pass(
            "fir-set-link-names",
            "Give Fortran's symbols the names that the linker sees",
            &[Step::EXTERNAL_NAMES],
        ),
        |_, _| {
            Pass::new(|ir, scope| {
                symbols::copy_processor_to_functions(ir);
                symbols::set_link_names(ir, scope.options);
                Ok(())
            })
        },
    ),
];

static OPTIMIZE_LOOPS: PassInfo = PassInfo {
    options: loops::OPTIONS,
    ..PassInfo::new("fir-optimize-loops", "As optimize-loops, for nests of fir.do_loop", |given, _| {
        Ok(optimize_loops(loops::settings(given)?))
    })
};

fn optimize_loops(settings: Settings) -> Pass {
    on_each_body_with(
        |ir, _| alias::overlaid_host_variables(ir),
        move |ir, scope, overlaid| {
            nests::optimize(ir, scope, overlaid, &settings);
            Ok(())
        },
    )
}

fn is_fir_op(ir: &Body, op: Op) -> bool {
    [&ops::DIALECT, &cg::DIALECT].contains(&ir.kind(op).dialect()) || ir.kind(op).dialect().name == "hlfir"
}

/// Whether the module `ir` comes from Flang, has a FIR op, or has a function that takes or gives a FIR type.
pub fn is_used(ir: &Body) -> bool {
    let is_fir_type = |ty: &Type| ty.def().is_some_and(|def| def.dialect == ops::DIALECT.name);
    let root = ir.root();
    let signature = ir.is::<Func>(root).then(|| function::signature(ir, root)).flatten();
    let may_have_op = [ops::DIALECT.name, cg::DIALECT.name, "hlfir"].iter().any(|dialect| ir.may_use(dialect));
    ir.attrs(root).get("fir.defaultkind").is_some()
        || signature.is_some_and(|ty| ty.inputs.iter().chain(ty.results).any(is_fir_type))
        || may_have_op && ir.unordered_ops().any(|op| is_fir_op(ir, op))
        || ir.stubs().into_iter().filter_map(|stub| ir.inner(stub)).any(is_used)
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
    if matches!(text(Target::TRIPLE), "native" | "default") {
        ir.set_attr(root, Target::TRIPLE, None);
    }
    Ok(())
}

fn expand(ir: &mut Body, scope: Scope<'_>) -> Result {
    settle_target(ir)?;
    edit_code(ir, scope, &|ir, scope| {
        erase_unreachable_blocks(ir, ir.root());
        transform::expand(ir, scope)
    })?;
    crate::debug::remember_bounds(ir, scope);
    symbols::erase_recipes(ir);
    Ok(())
}
