//! From tensors to memrefs.
//!
//! A function goes through these steps, each of which takes time about linear in its length:
//!
//! 1. [`expand`] rewrites the ops that have no counterpart on memrefs.
//! 2. [`analysis`] finds the operands whose buffer must not be reused, and [`copies`] gives each a new tensor.
//! 3. [`buffers`] works out the memref type of every tensor, and [`rewrite`] replaces the ops.
//! 4. In `terrace lower`, [`ownership`] frees what was allocated.
//!
//! This crate is internal; depend on `terrace`.

#![allow(rustdoc::private_intra_doc_links, reason = "an internal crate is read with its private items")]

mod access;
mod analysis;
mod buffers;
mod copies;
mod expand;
mod memory;
mod named;
mod ownership;
mod partition;
mod pass;
mod rewrite;
mod settings;

use terrace_dialects::func::Func;
use terrace_dialects::{scf, vector};
use terrace_ir::{Body, Builder, Op, Point, Result, Scope, Type};
use terrace_rewrite::analysis::flow;
use terrace_rewrite::{Extension, Stage, Step, on_each_body};

use analysis::Analysis;
use buffers::Buffers;
use settings::Settings;

pub static EXTENSION: Extension =
    Extension { passes: &[&[&pass::PASS], named::PASSES], steps: &[STEP], ..Extension::EMPTY };

const STEP: Step = Step {
    removes: &["tensor"],
    ..Step::new(
        Stage::Bufferize,
        &Step::pass("bufferize", "Give every tensor a buffer, in place where that is safe, and free the buffers", &[]),
        |_, _| on_each_body(bufferize),
    )
};

/// Gives every tensor a buffer, in place where that is safe, and frees the buffers that it allocates.
fn bufferize(ir: &mut Body, scope: Scope<'_>) -> Result {
    let b = &mut builder(ir, scope);
    memory::lower_clones_and_deallocs(b);
    if !has_tensors(b) {
        return Ok(());
    }
    let settings = &Settings::SELF_CONTAINED;
    expand::expand(b, settings);
    settings.check_all_are_handled(b)?;
    let copies = Analysis::of(b, settings)?.copies();
    let originals = copies::insert(b, &copies);
    let buffers = Buffers::infer(b, settings, &originals)?;
    let allocations = rewrite::rewrite(b, settings, &buffers)?;
    ownership::free(b, &allocations);
    Ok(())
}

fn builder<'a>(ir: &'a mut Body, scope: Scope<'a>) -> Builder<'a> {
    let root = ir.root();
    let loc = ir.loc(root);
    Builder::new(ir, scope, Point::Before(root), loc)
}

/// Whether `ty` is a tensor, or the type of a function that takes or gives one.
fn mentions_tensor(ty: Type) -> bool {
    ty.is_tensor()
        || ty.as_function().is_some_and(|ty| ty.inputs.iter().chain(ty.results).any(|&ty| mentions_tensor(ty)))
}

fn has_tensors(ir: &Body) -> bool {
    let signature =
        ir.view::<Func>(ir.root()).and_then(|function| ir.prop(function.id, Func::FUNCTION_TYPE)?.as_type());
    signature.is_some_and(mentions_tensor) || ir.may_have_type(mentions_tensor)
}

/// Whether an operand or a result of `op` is a tensor.
fn holds_tensor(ir: &Body, op: Op) -> bool {
    ir.operands(op).iter().chain(ir.results(op)).any(|&value| ir.ty(value).is_tensor())
}

/// The op before which code for `op` goes: a `vector.mask` or an `scf.forall.in_parallel` may hold nothing else.
fn anchor(ir: &Body, op: Op) -> Op {
    ir.parent(op).filter(|&parent| ir.is::<vector::Mask>(parent) || ir.is::<scf::InParallel>(parent)).unwrap_or(op)
}
