//! Which ops a device can run.

use foldhash::HashSet;
use terrace_dialects::linalg::{self, Structured};
use terrace_dialects::{arith, func, memref, scf, vector};
use terrace_ir::{Body, Builder, Effects, Name, Op, Traits, Type, Value};
use terrace_rewrite::analysis::views;
use terrace_rewrite::{LoopLike, RegionBranch};

use super::accesses;
use crate::host::ops::{can_pass, is_strided};

/// The error is the reason for a remark.
pub(super) type Verdict = Result<(), String>;

const DIALECTS: [&str; 11] =
    ["affine", "arith", "cf", "complex", "index", "linalg", "math", "memref", "scf", "ub", "vector"];

/// The most elements of a temporary that each thread keeps on its stack.
const MOST_PRIVATE_ELEMENTS: i64 = 4096;

pub(super) fn is_candidate(ir: &Body, op: Op) -> bool {
    Structured::is(ir, op) || ir.is::<memref::CopyOp>(op) || ir.is::<scf::Parallel>(op) || ir.is::<scf::Forall>(op)
}

/// Whether one thread runs the regions of `op`, in a way that is known.
pub(super) fn is_sequential(ir: &Body, op: Op) -> bool {
    let is_known = ir.kind(op).interface::<RegionBranch>().is_some() || LoopLike::of(ir, op).is_some();
    is_known && !LoopLike::is_parallel_loop(ir, op) && !ir.is::<vector::Mask>(op)
}

/// Whether only sequential control flow lies between `op` and its function.
pub(super) fn is_in_sequence(ir: &Body, op: Op) -> bool {
    ir.ancestors(op).skip(1).all(|outer| outer == ir.root() || is_sequential(ir, outer))
}

/// The functions of the module `ir` that a kernel may call. None is recursive, has a launch of its own, or uses a global.
pub(super) fn callable_functions(ir: &Body) -> HashSet<Name> {
    let mut callable = HashSet::default();
    let mut pending: Vec<(Name, &Body)> = ir
        .items()
        .filter(|&op| ir.is::<func::Func>(op) && ir.has_contents(op))
        .filter_map(|op| ir.symbol_name(op).zip(ir.inner(op)))
        .filter(|(_, body)| !body.unordered_ops().any(|op| is_candidate(body, op) || needs_adapting(body, op)))
        .collect();
    loop {
        let count = pending.len();
        pending.retain(|&(name, body)| {
            let is_callable = body.walk(body.root()).skip(1).all(|op| check_op(body, op, &callable).is_ok())
                && body.entry_args(body.regions(body.root())[0]).iter().all(|&it| has_type(body.ty(it)));
            !(is_callable && callable.insert(name))
        });
        if pending.len() == count {
            return callable;
        }
    }
}

fn needs_adapting(ir: &Body, op: Op) -> bool {
    ir.is::<memref::GetGlobal>(op) || ir.is::<memref::Alloc>(op) || ir.is::<memref::Dealloc>(op)
}

/// Whether both kinds of device compute with a `ty`.
fn has_type(ty: Type) -> bool {
    let value = if ty.is_memref() { ty.element_or_self() } else { ty };
    let number = value.element_or_self().as_complex().unwrap_or(value.element_or_self());
    let numbers =
        [Type::INDEX, Type::I1, Type::I8, Type::I16, Type::I32, Type::I64, Type::F16, Type::BF16, Type::F32, Type::F64];
    let is_plain_memory = !ty.is_memref() || is_strided(ty) && ty.memory_space().is_none() && !value.is_vector();
    numbers.contains(&number)
        && can_pass(ty)
        && is_plain_memory
        && value.element_count().is_none_or(|lanes| lanes <= 1024)
}

fn check_op(ir: &Body, op: Op, callable: &HashSet<Name>) -> Verdict {
    let kind = ir.kind(op);
    let arguments = ir.regions(op).iter().flat_map(|&region| ir.entry_args(region));
    let mut types = ir.operands(op).iter().chain(ir.results(op)).chain(arguments).map(|&value| ir.ty(value));
    if let Some(ty) = types.find(|&ty| !has_type(ty)) {
        return Err(format!("it has a value of type '{ty}'"));
    }
    let is_allowed = if let Some(call) = ir.view::<func::Call>(op) {
        callable.contains(&call.callee)
            && !ir.result_types(op).iter().any(|ty| ty.is_vector() || ty.is_memref())
            && !ir.operand_types(op).iter().any(|ty| ty.is_vector())
    } else if ir.is::<memref::Alloc>(op) || ir.is::<memref::Alloca>(op) {
        let ty = ir.result_types(op)[0];
        let is_small = ty.element_count().is_some_and(|count| count <= MOST_PRIVATE_ELEMENTS);
        is_small
            && ty.as_memref().is_some_and(|ty| ty.layout.is_none())
            && accesses::is_only_accessed(ir, ir.result(op), |_| false)
    } else if ir.is::<memref::AtomicRmw>(op) || ir.is::<memref::GenericAtomicRmw>(op) {
        ir.result_types(op)[0].storage_width() >= Some(32)
    } else {
        let is_on_bits = kind.dialect().name == "vector"
            && ir.operand_types(op).iter().any(|ty| ty.is_memref() && ty.element() == Some(Type::I1));
        let is_special = ir.is::<vector::PrintOp>(op)
            || ir.is::<memref::ExtractAlignedPointerAsIndex>(op)
            || ir.is::<memref::Realloc>(op)
            || ir.view::<arith::TruncF>(op).is_some_and(|_| ir.attr(op, "roundingmode").is_some())
            || ir.view::<linalg::Generic>(op).is_some_and(|generic| generic.library_call.is_some());
        let is_declared = ir.unplaced_effects(op).is_empty() || kind.has(Traits::Terminator) || Structured::is(ir, op);
        ir.is::<func::Return>(op)
            || DIALECTS.contains(&kind.dialect().name) && is_declared && !is_special && !is_on_bits
    };
    if is_allowed { Ok(()) } else { Err(format!("it holds '{kind}'")) }
}

pub(super) fn check(b: &Builder<'_>, op: Op, callable: &HashSet<Name>) -> Verdict {
    if !is_in_sequence(b, op) {
        return Err("it is in a parallel region there".to_owned());
    }
    for inner in b.walk(op) {
        check_op(b, inner, callable)?;
        let frees_other = |memref: Value| {
            b.is_defined_outside(views::base(b, memref), op) || !views::is_allocation(b, views::base(b, memref))
        };
        if b.view::<memref::Dealloc>(inner).is_some_and(|free| frees_other(free.memref)) {
            return Err("it frees memory".to_owned());
        }
    }
    if let Some(nest) = Structured::of(b, op) {
        return check_nest(b, &nest);
    }
    let types = b.result_types(op);
    if !types.iter().all(|&ty| ty.is_scalar()) {
        return Err("it reduces something other than numbers".to_owned());
    }
    if types.iter().any(|ty| ty.is_float()) && b.scope.options.level < 3 {
        return Err("only -O3 reorders a floating-point reduction".to_owned());
    }
    Ok(())
}

fn check_nest(ir: &Body, op: &Structured) -> Verdict {
    let only_reads = |inner| {
        ir.has_only_effects(inner, Effects::READ)
            || ir.is::<func::Call>(inner) && !ir.operand_types(inner).iter().any(|ty| ty.is_memref())
    };
    if !ir.ops(op.block(ir)).all(|inner| only_reads(inner) && !ir.walk(inner).any(|it| ir.is::<memref::GetGlobal>(it)))
    {
        return Err("its body writes memory, or finds a global".to_owned());
    }
    let loops_of = |map: &terrace_ir::AffineMap| {
        let mut loops: Vec<usize> = Vec::new();
        for result in map.results().iter().filter(|result| result.as_constant().is_none()) {
            loops.push(result.as_dim()?);
        }
        loops.sort_unstable();
        loops.dedup();
        Some(loops)
    };
    let mut outputs = op.maps[op.inputs.len()..].iter().map(loops_of);
    match outputs.next() {
        Some(first @ Some(_))
            if outputs.all(|other| other == first) && op.outputs.iter().all(|&it| ir.ty(it).is_memref()) =>
        {
            Ok(())
        }
        _ => Err("its outputs are not all indexed by the same loops".to_owned()),
    }
}
