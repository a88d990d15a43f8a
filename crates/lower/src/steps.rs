//! This crate's steps of `terrace lower`.

use terrace_dialects::llvm::Func;
use terrace_ir::builtin::Module;
use terrace_ir::{Attr, Body, Context, Diagnostic, Dialect, Op, Options, Result, Scope, Target};
use terrace_rewrite::{
    ConversionSet, KeepTypes, Legality, Pass, Stage, Step, convert, erase_unreachable_blocks, on_each_body,
    on_each_body_with, reconcile_casts,
};

use crate::llvm::{LlvmTypes, LoweredLater, dialect_conversions, must_be_llvm};
use crate::{affine, arith, checks, complex, debug, linalg, math, memref, scf, stack, support, vector};

pub const STEPS: &[Step] = &[
    Step::new(
        Stage::Source,
        &Step::pass(
            "prepare-module",
            "Have the module name its target, and refuse code outside functions",
            &[Step::TARGET],
        ),
        |_, _| Pass::new(prepare_module),
    ),
    Step::new(
        Stage::Tensors,
        &Step::pass("decompose-linalg", "Rewrite ops on tensors, and linalg's special ones, as structured ops", &[]),
        |_, _| on_each_body(linalg::decompose),
    ),
    Step {
        when: |options| options.checks,
        ..Step::new(
            Stage::Buffers,
            &Step::pass("insert-checks", "Check indices and dynamic shapes at run time", &[]),
            |_, _| on_each_body(checks::insert),
        )
    },
    Step {
        removes: &["linalg"],
        ..Step::new(
            Stage::Loops,
            &Step::pass("lower-linalg", "Turn the linalg ops that remain into loops and library calls", &[]),
            |_, _| on_each_body(linalg::to_loops),
        )
    },
    Step {
        only_if: &["affine", "complex"],
        removes: &["affine"],
        ..Step::new(
            Stage::Loops,
            &Step::pass(
                "expand-affine-and-complex",
                "Rewrite affine ops and complex arithmetic as simpler ops",
                &[Step::TARGET],
            ),
            expand_affine_and_complex,
        )
    },
    Step::new(Stage::Loops, &Step::pass("unroll-vectors", "Break down the vector ops that LLVM lacks", &[]), |_, _| {
        let unrolling = vector::Unrolling::default();
        on_each_body(move |ir, scope| {
            unrolling.apply(ir, scope);
            Ok(())
        })
    }),
    Step::new(
        Stage::Loops,
        &Step::pass("legalize-arith", "Rewrite the arithmetic that LLVM lacks, or would round twice", &[]),
        |_, _| on_each_body(arith::legalize),
    ),
    Step::new(
        Stage::Loops,
        &Step::pass("normalize-layouts", "Give strides to each memref whose layout is another affine map", &[]),
        |_, _| on_each_body(affine::normalize_layouts),
    ),
    Step::new(
        Stage::Branches,
        &Step::pass("plan-stack", "Move stack slots out of loops, or mark them for reuse", &[]),
        |_, _| {
            on_each_body(|ir, scope| {
                stack::hoist_or_mark_slots(ir, scope);
                Ok(())
            })
        },
    ),
    Step {
        only_if: &["scf"],
        removes: &["scf"],
        ..Step::new(
            Stage::Branches,
            &Step::pass("lower-scf", "Turn structured control flow into branches", &[]),
            |_, _| {
                let conversions = ConversionSet::new([scf::TO_CF]);
                on_each_body(move |ir, scope| convert(ir, scope, &KeepTypes, &conversions, &scf::legality))
            },
        )
    },
    Step {
        removes: &["arith", "cf", "complex", "func", "index", "math", "memref", "ub", "vector"],
        ..Step::new(
            Stage::Llvm,
            &Step::pass("lower-to-llvm", "Convert every op to the llvm dialect, or fail", &[Step::LEVEL, Step::CHECKS]),
            lower_to_llvm,
        )
    },
    Step {
        removes: &["terrace"],
        ..Step::new(
            Stage::Llvm,
            &Step::pass("reuse-stack", "Have each marked alloca reuse a few slots", &[]),
            |_, _| {
                on_each_body(|ir, scope| {
                    stack::reuse_slots(ir, scope, true);
                    Ok(())
                })
            },
        )
    },
    Step {
        when: |options| options.debug_info,
        ..Step::new(
            Stage::Finish,
            &Step::pass("describe-lines", "Give each function what a debugger needs to show its lines", &[]),
            |_, _| Pass::new(debug::describe_lines),
        )
    },
    Step {
        when: |options| options.target.cpu().is_some(),
        ..Step::new(
            Stage::Finish,
            &Step::pass(
                "set-processor",
                "Have each function name the processor that it is for",
                &[Step::TARGET, Step::CPU],
            ),
            |_, _| Pass::new(set_processor),
        )
    },
];

fn prepare_module(ir: &mut Body, scope: Scope<'_>) -> Result {
    if let Some(triple) = scope.options.target.triple() {
        ir.set_attr(ir.root(), Target::TRIPLE, Some(Attr::string(triple)));
    }
    refuse_loose_code(ir)
}

/// Affine ops and complex arithmetic must go. Unlike `--lower-affine`, this does not stop to fold other ops.
fn must_be_expanded(ir: &Body, op: Op) -> Legality {
    if affine::legality(ir, op) == Legality::Illegal { Legality::Illegal } else { complex::legality(ir, op) }
}

/// Nothing would run an op that is directly in a module, and its values may form a cycle there.
fn refuse_loose_code(ir: &Body) -> Result {
    for op in ir.items() {
        if !ir.operands(op).is_empty() || !ir.results(op).is_empty() {
            return Err(Diagnostic::error(ir.loc(op), format!("'{}' must be inside a function", ir.kind(op))));
        }
        if let Some(module) = ir.inner(op).filter(|_| ir.is::<Module>(op)) {
            refuse_loose_code(module)?;
        }
    }
    Ok(())
}

fn expand_affine_and_complex(options: &Options, _: &Context) -> Pass {
    // A device may lack `f64`.
    let functions = if options.target.is_device() { complex::ACCURATE_IN_F32 } else { complex::ACCURATE };
    let conversions = ConversionSet::new([affine::TO_STANDARD, functions, complex::TO_STANDARD]);
    on_each_body(move |ir, scope| convert(ir, scope, &KeepTypes, &conversions, &must_be_expanded))
}

fn lower_to_llvm(_: &Options, context: &Context) -> Pass {
    let preferred = [
        complex::REMAINING_TO_LLVM,
        math::REMAINING_TO_LLVM,
        memref::SELF_CONTAINED,
        memref::VIEWS_TO_LLVM,
        support::TO_LLVM,
        stack::TO_LLVM,
    ];
    let offered = dialect_conversions(context).into_iter().map(|(_, list)| list);
    let conversions = ConversionSet::new(preferred.into_iter().chain(offered));
    let later: Vec<(&Dialect, &LoweredLater)> =
        context.dialects().iter().filter_map(|&dialect| Some((dialect, dialect.interface()?))).collect();
    let types = LlvmTypes { tuples: true, reuses_slots: true, ..LlvmTypes::default() };
    on_each_body_with(
        move |ir, scope| types.with_layout(scope, ir),
        move |ir, scope, types| {
            erase_unreachable_blocks(ir, ir.root());
            let usual = |ir: &Body, op| stack::legality(ir, op, must_be_llvm);
            let with_later = |ir: &Body, op| {
                let stays =
                    |&(dialect, later): &(&Dialect, &LoweredLater)| ir.kind(op).dialect() == dialect && later.0(ir, op);
                if later.iter().any(stays) { Legality::Legal } else { usual(ir, op) }
            };
            let has_later = later.iter().any(|(dialect, _)| ir.may_use(dialect.name));
            convert(ir, scope, types, &conversions, if has_later { &with_later } else { &usual })?;
            let Some(cast) = reconcile_casts(ir) else { return Ok(()) };
            let (from, to) = (ir.operand_types(cast), ir.result_types(cast));
            let message = format!(
                "failed to legalize operation '{}': no conversion is known from {from:?} to {to:?}",
                ir.kind(cast)
            );
            Err(Diagnostic::error(ir.loc(cast), message))
        },
    )
}

/// `--cpu` overrides what a front end wrote, which may be for the machine that it ran on.
fn set_processor(ir: &mut Body, scope: Scope<'_>) -> Result {
    let Some(cpu) = scope.options.target.cpu() else { return Ok(()) };
    for op in ir.stubs() {
        if ir.is::<Func>(op) && ir.has_contents(op) {
            ir.set_prop(op, Func::TARGET_CPU, Some(Attr::string(cpu)));
            ir.set_prop(op, Func::TARGET_FEATURES, None);
        }
    }
    Ok(())
}
