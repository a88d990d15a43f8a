//! `--convert-scf-to-openmp`: each `scf.parallel` becomes a parallel region with one shared loop.

use terrace_dialects::llvm::{self, AtomicBinOp, AtomicOrdering};
use terrace_dialects::{arith, memref, scf};
use terrace_ir::builtin::Module;
use terrace_ir::{
    Attr, Body, Builder, Diagnostic, Mapping, Name, Op, Point, Region, Result, Scope, Type, Value, Values,
};
use terrace_rewrite::{Pass, PassInfo, PassOption};

use crate::ops::{self, LoopNest, Wsloop};

pub static PASS: PassInfo = PassInfo {
    options: &[PassOption::new("num-threads", "0", "How many threads each region asks for; 0 leaves it open")],
    ..PassInfo::new("convert-scf-to-openmp", "Turn scf.parallel into OpenMP's parallel loops", |options, _| {
        let threads: u32 = options.number("num-threads")?;
        Ok(Pass::new(move |ir, scope| convert_module(ir, scope, threads)))
    })
};

/// A reduction that is known to be associative: its identity, and the instruction that does it atomically.
struct Operator {
    identity: Attr,
    atomic: Option<AtomicBinOp>,
}

/// The number of `ty` whose bits are all `low`, but for the highest, which is `high`.
fn integer_with(ty: Type, high: bool, low: bool) -> Option<Attr> {
    let rest = u64::MAX.checked_shr(65_u32.checked_sub(ty.int_width()?)?).unwrap_or(0) as i64;
    Some(Attr::int(ty, if high { !rest } else { 0 } | if low { rest } else { 0 }))
}

/// The name of `op` with no dialect, if it is from arith or llvm.
fn short_name(ir: &Body, op: Op) -> &'static str {
    let name = ir.kind(op).name();
    name.strip_prefix("arith.").or_else(|| name.strip_prefix("llvm.")).unwrap_or("")
}

fn operator_of(ir: &Body, region: Region) -> Option<Operator> {
    let (&[a, b], ops) = (ir.entry_args(region), ir.walk_region(region).collect::<Vec<_>>()) else { return None };
    let (ty, takes_both) = (ir.ty(a), |values: &[Value]| values == [a, b] || values == [b, a]);
    let (identity, atomic) = match ops[..] {
        [op, end] if takes_both(ir.operands(op)) && ir.operands(end) == ir.results(op) && ty.is_scalar() => {
            match short_name(ir, op) {
                "addf" | "fadd" => (Attr::float(ty, 0.0), Some(AtomicBinOp::FAdd)),
                "mulf" | "fmul" => (Attr::float(ty, 1.0), None),
                "addi" | "add" => (integer_with(ty, false, false)?, Some(AtomicBinOp::Add)),
                "ori" | "or" => (integer_with(ty, false, false)?, Some(AtomicBinOp::Or)),
                "xori" | "xor" => (integer_with(ty, false, false)?, Some(AtomicBinOp::Xor)),
                "andi" | "and" => (integer_with(ty, true, true)?, Some(AtomicBinOp::And)),
                "muli" | "mul" if ty.is_int() => (Attr::int(ty, 1), None),
                _ => return None,
            }
        }
        [compare, select, end] if short_name(ir, select) == "select" && ir.operands(end) == ir.results(select) => {
            let (compared, (&condition, chosen)) = (ir.operands(compare), ir.operands(select).split_first()?);
            if !takes_both(compared) || !takes_both(chosen) || ir.results(compare) != [condition] {
                return None;
            }
            return extremum(ir, compare, compared == chosen);
        }
        _ => return None,
    };
    Some(Operator { identity, atomic })
}

/// For a selection by `compare`, of its first operand if it holds and `keeps_order`.
fn extremum(ir: &Body, compare: Op, keeps_order: bool) -> Option<Operator> {
    let (ty, number) = (ir.ty(ir.operands(compare)[0]), ir.attr(compare, "predicate")?.as_i64()?);
    let predicate = match ir.kind(compare).name() {
        "arith.cmpf" => arith::FloatPredicate::from_value(number)?.keyword(),
        "arith.cmpi" => arith::IntPredicate::from_value(number)?.keyword(),
        "llvm.fcmp" => llvm::FloatPredicate::from_value(number)?.keyword(),
        "llvm.icmp" => llvm::IntPredicate::from_value(number)?.keyword(),
        _ => return None,
    };
    let (family, relation) = predicate.split_at(1);
    let is_minimum = match relation {
        "lt" | "le" => keeps_order,
        "gt" | "ge" => !keeps_order,
        _ => return None,
    };
    let (identity, atomic) = match family {
        "o" => (Attr::from_float(terrace_ir::Float::largest(ty.as_float()?, !is_minimum)), None),
        "s" => (
            integer_with(ty, !is_minimum, is_minimum)?,
            Some(if is_minimum { AtomicBinOp::Min } else { AtomicBinOp::Max }),
        ),
        _ => (
            integer_with(ty, is_minimum, is_minimum)?,
            Some(if is_minimum { AtomicBinOp::UMin } else { AtomicBinOp::UMax }),
        ),
    };
    Some(Operator { identity, atomic })
}

/// Builds the recipe for the `region` of an `scf.reduce` in `function`, and returns a reference to it.
fn declare(b: &mut Builder<'_>, function: &Body, region: Region, operator: &Operator) -> Attr {
    let stems =
        ["__scf_reduction".to_owned()].into_iter().chain((0..).map(|number| format!("__scf_reduction_{number}")));
    let is_free = |&name: &Name| b.items().all(|item| b.symbol_name(item) != Some(name));
    let (name, ty) =
        (stems.map(Name::new).find(is_free).expect("numbers do not end"), function.ty(function.entry_args(region)[0]));
    let recipe = ops::declare_reduction(b, name, ty);
    b.fill(recipe.init, &[ty], |b, _| {
        let identity = llvm::constant(b, operator.identity);
        ops::yield_(b, &[identity]);
    });
    b.clone_region_from(function, region, recipe.combiner, None, &mut Mapping::default());
    let end = b.entry(recipe.combiner).and_then(|block| b.last_op(block)).expect("the region has a terminator");
    let combined = Values::from_slice(b.operands(end));
    b.at(Point::Before(end), |b| ops::yield_(b, &combined));
    b.erase_op(end);
    if let Some(instruction) = operator.atomic {
        b.fill(recipe.atomic, &[llvm::ptr(); 2], |b, addresses| {
            let part = llvm::load(b, addresses[1], ty);
            llvm::atomicrmw(b, instruction, addresses[0], part, AtomicOrdering::Monotonic);
            ops::yield_(b, &[]);
        });
    }
    b.outline(recipe.id);
    Attr::symbol(name)
}

fn reduce_of(ir: &Body, op: &scf::Parallel) -> scf::Reduce {
    ir.entry(op.body).and_then(|block| ir.view(ir.last_op(block)?)).expect("the loop ends with a reduction")
}

fn convert_module(ir: &mut Body, scope: Scope<'_>, threads: u32) -> Result {
    let (modules, functions): (Vec<Op>, Vec<Op>) = ir.stubs().into_iter().partition(|&stub| ir.is::<Module>(stub));
    ir.edit_bodies(scope, &modules, |ir, scope| convert_module(ir, scope, threads))?;
    for stub in functions {
        let has_loop = |function: &Body| function.unordered_ops().any(|op| function.is::<scf::Parallel>(op));
        if !ir.inner(stub).is_some_and(has_loop) {
            continue;
        }
        let mut function = ir.take_inner(stub);
        let outcome = convert_function(ir, scope, stub, &mut function, threads);
        ir.insert_body(function, Point::Before(stub));
        ir.erase_op(stub);
        outcome?;
    }
    Ok(())
}

/// Converts the loops of `function`, and puts their recipes before its `stub` in `module`.
fn convert_function(module: &mut Body, scope: Scope<'_>, stub: Op, function: &mut Body, threads: u32) -> Result {
    for op in function.pre_order(function.root()) {
        let Some(op) = Some(op).filter(|&op| !function.is_erased(op)).and_then(|op| function.view::<scf::Parallel>(op))
        else {
            continue;
        };
        let (loc, mut recipes) = (function.loc(op.id), Vec::new());
        for region in reduce_of(function, &op).reductions {
            let Some(operator) = operator_of(function, region) else {
                let reason = "a reduction is no sum, product, bitwise operation, minimum or maximum";
                return Err(Diagnostic::error(loc, format!("failed to legalize operation 'scf.parallel': {reason}")));
            };
            recipes.push(declare(
                &mut Builder::new(module, scope, Point::Before(stub), loc),
                function,
                region,
                &operator,
            ));
        }
        convert_loop(&mut Builder::new(function, scope, Point::Before(op.id), loc), &op, &recipes, threads);
    }
    Ok(())
}

fn convert_loop(b: &mut Builder<'_>, op: &scf::Parallel, recipes: &[Attr], threads: u32) {
    let (one, mut totals) = (llvm::int(b, Type::I64, 1), Values::new());
    for &init in &op.inits {
        let ty = b.ty(init);
        let total = llvm::alloca(b, one, ty, llvm::ptr());
        llvm::store(b, init, total);
        totals.push(total);
    }
    let threads = (threads > 0).then(|| llvm::int(b, Type::I32, threads.into()));
    let parallel = ops::parallel(b, &[], &[], None, threads, &[], &[]);
    b.fill(parallel.body, &[], |b, _| {
        let shared = ops::wsloop(b, &[], &[], &[], &[], &[], &totals, None);
        if !recipes.is_empty() {
            b.set(shared.id, Wsloop::REDUCTION_SYMS, recipes);
            b.set(shared.id, Wsloop::REDUCTION_BYREF, &vec![0; recipes.len()]);
        }
        b.fill(shared.body, &vec![llvm::ptr(); totals.len()], |b, partial| {
            let nest = ops::loop_nest(b, &[&op.lower[..], &op.upper, &op.steps].concat());
            b.set(nest.id, LoopNest::COLLAPSE_NUM_LOOPS, op.lower.len() as i64);
            b.fill(nest.body, &vec![Type::INDEX; op.lower.len()], |b, variables| {
                let scope = memref::alloca_scope(b, &[]);
                let end = b.fill(scope.body, &[], |b, _| memref::alloca_scope_return(b, &[]).id);
                accumulate(b, op, partial);
                let body = b.entry(op.body).expect("a loop has a body");
                b.inline_block(body, Point::Before(end), variables);
                ops::yield_(b, &[]);
            });
        });
        ops::terminator(b);
    });
    let types = b.types(&op.results);
    let results: Values = totals.iter().zip(types).map(|(&total, ty)| llvm::load(b, total, ty)).collect();
    b.replace_op(op.id, &results);
}

/// Replaces the terminator of `op` with updates of the `partial` results.
fn accumulate(b: &mut Builder<'_>, op: &scf::Parallel, partial: &[Value]) {
    let reduce = reduce_of(b, op);
    b.at(Point::Before(reduce.id), |b| {
        for ((&region, &value), &address) in reduce.reductions.iter().zip(&reduce.values).zip(partial) {
            let (ty, block) = (b.ty(value), b.entry(region).expect("the region has a block"));
            let (so_far, end) = (llvm::load(b, address, ty), b.last_op(block).expect("the block has a terminator"));
            b.inline_block(block, Point::Before(reduce.id), &[so_far, value]);
            let combined = b.operands(end)[0];
            b.erase_op(end);
            llvm::store(b, combined, address);
        }
    });
    b.erase_op(reduce.id);
}
