//! From the front ends' dialects to linalg on tensors.
//!
//! Integers lose their signedness first, so each conversion also gets the element types that its op had. The ops in
//! a region go before its owner, which then copies standard ops. A tensor of rank 0 is computed as a scalar, and
//! wrapped only for the ops that need a tensor.

mod arrays;
mod control;
mod elementwise;
mod fft;
mod globals;
mod indexing;
mod movement;
mod number;
mod ordering;
mod products;
mod random;
mod special;
mod torch;
mod windows;

use foldhash::HashMap;
use terrace_dialects::{arith, linalg, tensor};
use terrace_ir::{
    Attr, Body, Builder, Diagnostic, Field, Op, Point, Result, Scope, Traits, Type, Types, Value, Values, bail, ensure,
    verify,
};
use terrace_rewrite::erase_unreachable_blocks;

use crate::stablehlo::types::TOKEN;
use crate::{DIALECT_NAMES, ml_program, sdy, stablehlo, tm_tensor};

pub use movement::elements_as;

fn uses(ir: &Body, dialects: &[&str]) -> bool {
    let is_theirs = |op| dialects.iter().any(|name| ir.kind(op).dialect().name == *name);
    dialects.iter().any(|dialect| ir.may_use(dialect)) && ir.unordered_ops().any(is_theirs)
}

/// Whether `ir`, or a body in it, has an op of one of `dialects`.
pub fn uses_anywhere(ir: &Body, dialects: &[&str]) -> bool {
    uses(ir, dialects)
        || ir.stubs().into_iter().filter_map(|stub| ir.inner(stub)).any(|inner| uses_anywhere(inner, dialects))
}

pub fn lower_module(ir: &mut Body, scope: Scope<'_>) -> Result {
    if !uses_anywhere(ir, DIALECT_NAMES) {
        return Ok(());
    }
    // A function that only passes tensors along must change its signature with the others.
    let drops_signs = uses_anywhere(ir, &["stablehlo", "chlo"]);
    ir.edit_each_body(scope, &|ir, scope| lower_body(ir, scope, drops_signs))?;
    verify(scope.context, ir)
}

fn lower_body(ir: &mut Body, scope: Scope<'_>, drops_signs: bool) -> Result {
    let root = ir.root();
    erase_unreachable_blocks(ir, root);
    let is_terminator = |op| ir.is::<stablehlo::Return>(op) || ir.is::<tm_tensor::Yield>(op);
    let is_lowered = |&op: &Op| DIALECT_NAMES.contains(&ir.kind(op).dialect().name) && !is_terminator(op);
    let elements = |op| ir.operands(op).iter().chain(ir.results(op)).map(|&it| ir.ty(it).element_or_self()).collect();
    let work: Vec<(Op, Types)> =
        ir.post_order(root).into_iter().filter(is_lowered).map(|op| (op, elements(op))).collect();
    if drops_signs {
        retype(ir, standard);
    }
    for (op, elements) in &work {
        let (kind, loc) = (ir.kind(*op), ir.loc(*op));
        let b = &mut Builder::new(ir, scope, Point::Before(*op), loc);
        let located = |error: terrace_ir::Error| Diagnostic::error(loc, format!("'{kind}' op {}", error.message));
        let values = lower_op(b, *op, elements).map_err(located)?;
        b.replace_op(*op, &values);
    }
    if !work.is_empty() {
        unwrap_scalars(ir);
    }
    Ok(())
}

/// The standard counterpart of `ty`. A token carries nothing, since no effect that it could order is lowered.
fn standard(ty: Type) -> Type {
    if let Some(element) = ty.element() {
        ty.with_element(standard(element))
    } else if ty.is(&TOKEN) {
        Type::I1
    } else {
        ty.int_width().map_or(ty, Type::int)
    }
}

/// Gives every value and signature in `ir` the types that `convert` makes of its own.
pub fn retype(ir: &mut Body, convert: fn(Type) -> Type) {
    let all = |types: &[Type]| types.iter().copied().map(convert).collect::<Types>();
    let standard =
        |ty: Type| ty.as_function().map_or_else(|| convert(ty), |it| Type::function(&all(it.inputs), &all(it.results)));
    let mut known = HashMap::default();
    let mut changed = |old| Some(*known.entry(old).or_insert_with(|| standard(old))).filter(|&new| new != old);
    for op in ir.post_order(ir.root()) {
        if ir.is_stub(op) {
            continue;
        }
        let blocks = ir.regions(op).iter().flat_map(|&region| ir.blocks(region));
        let values: Vec<Value> = blocks.flat_map(|block| ir.args(block)).chain(ir.results(op)).copied().collect();
        for value in values {
            if let Some(new) = changed(ir.ty(value)) {
                ir.set_type(value, new);
            }
        }
        for index in 0..ir.props(op).len() {
            if let Some(new) = ir.props(op)[index].and_then(Attr::as_type).and_then(&mut changed) {
                ir.set_prop(op, Field::Prop(index as u8), Some(Attr::of_type(new)));
            }
        }
    }
}

/// Returns what the first of the functions that takes an op of this kind makes of it.
macro_rules! try_each {
    ($b:ident, $op:ident, $arguments:tt: $($function:path),* $(,)?) => {$(
        if let Some(op) = $b.view($op) {
            return Lowered::values(try_each!(@call $function, $b, op, $arguments));
        }
    )*};
    (@call $function:path, $b:ident, $op:ident, ($($argument:ident)?)) => { $function($b, $op $(, $argument)?) };
}

/// What a conversion may return.
trait Lowered {
    fn values(self) -> Result<Values>;
}

impl Lowered for Value {
    fn values(self) -> Result<Values> {
        Ok(Values::from_slice(&[self]))
    }
}

impl Lowered for Values {
    fn values(self) -> Result<Values> {
        Ok(self)
    }
}

impl<T: Lowered> Lowered for Result<T> {
    fn values(self) -> Result<Values> {
        self?.values()
    }
}

/// The values that replace the results of `op`. `elements` are the element types that its operands and results had.
fn lower_op(b: &mut Builder<'_>, op: Op, elements: &[Type]) -> Result<Values> {
    if b.is::<sdy::Mesh>(op) {
        return Ok(Values::new());
    }
    if let Some(global) = b.view::<ml_program::Global>(op) {
        return globals::global(b, global);
    }
    if ml_program::is_program_structure(b.kind(op)) {
        bail!("cannot be lowered; of 'ml_program', only the globals and their plain loads and stores can");
    }
    if let Some(call) = b.view::<stablehlo::CustomCall>(op) {
        bail!("calls '{}', a routine that Terrace does not have", call.call_target_name);
    }
    ensure!(b.kind(b.root()).traits.contains(Traits::Function), "must be in a function to be lowered");
    let types = Types::from_slice(b.result_types(op));
    let is_empty = |ty: &Type| ty.is_tensor() && ty.element_count() == Some(0);
    if !types.is_empty() && types.iter().all(is_empty) && b.is_effect_free(op) {
        return Ok(types.iter().map(|&ty| tensor::empty(b, &[], ty)).collect());
    }
    try_each! { b, op, ():
        movement::constant, movement::broadcast_in_dim, movement::reshape, movement::transpose, movement::reverse,
        movement::slice, movement::concatenate, movement::pad, elementwise::bitcast_convert,
        windows::reduce, windows::reduce_window, windows::select_and_scatter, ordering::sort, fft::fft,
        random::rng_bit_generator, control::while_, control::if_, control::case, control::composite,
        control::all_reduce, products::triangular_solve,
        torch::scan, torch::scatter, torch::sort, torch::topk, torch::attention,
        globals::load, globals::load_const, globals::store,
    }
    try_each! { b, op, (elements):
        movement::iota, products::dot_general, products::convolution, indexing::dynamic_slice,
        indexing::dynamic_update_slice, indexing::gather, indexing::scatter, ordering::top_k, random::rng,
    }
    if b.is::<stablehlo::OptimizationBarrier>(op) || b.is::<sdy::ShardingConstraint>(op) {
        Ok(Values::from_slice(b.operands(op)))
    } else if b.is::<stablehlo::CreateToken>(op) || b.is::<stablehlo::AfterAll>(op) {
        arith::number(b, Type::I1, 0).values()
    } else if b.is::<stablehlo::ReplicaId>(op) || b.is::<stablehlo::PartitionId>(op) {
        arith::number(b, types[0], 0).values()
    } else {
        elementwise::lower(b, op, elements).values()
    }
}

/// Takes each scalar that was wrapped in a tensor straight to its readers, and erases what nothing needs then.
fn unwrap_scalars(ir: &mut Body) {
    for op in ir.post_order(ir.root()) {
        if let Some(read) = ir.view::<tensor::Extract>(op).filter(|read| read.indices.is_empty())
            && let Some(wrapped) = ir.producer::<tensor::FromElements>(read.tensor)
        {
            ir.replace_op(op, &wrapped.elements);
        }
    }
    for op in ir.post_order(ir.root()).into_iter().rev() {
        let is_source = |ir: &Body| {
            let is_tensor = ir.is::<linalg::Fill>(op) && !ir.results(op).is_empty();
            is_tensor || ir.is::<tensor::FromElements>(op) || ir.is::<tensor::Empty>(op) || ir.is::<arith::Constant>(op)
        };
        if !ir.is_erased(op) && is_source(ir) && ir.is_unused(op) {
            ir.erase_op(op);
        }
    }
}
