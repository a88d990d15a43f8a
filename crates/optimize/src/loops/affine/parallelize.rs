//! `--affine-parallelize`.

use terrace_dialects::arith::AtomicKind;
use terrace_dialects::{affine, scf};
use terrace_ir::{Attr, AttrClass, Body, Builder, Op, Point, Read, Type, Types, Value, Values};
use terrace_rewrite::{PassInfo, PassOption, on_each_body};

use super::accesses::Accesses;

pub static PASS: PassInfo = PassInfo {
    options: &[
        PassOption::new("max-nested", "4294967295", "The most parallel loops in one another"),
        PassOption::new("parallel-reductions", "false", "Also those that carry reductions, which are then reordered"),
    ],
    ..PassInfo::new("affine-parallelize", "Make an affine.parallel of each independent affine.for", |given, _| {
        let (most, reduces): (usize, bool) = (given.number("max-nested")?, given.flag("parallel-reductions")?);
        Ok(on_each_body(move |ir, scope| {
            let loops = ir.walk(ir.root()).filter_map(|op| ir.view::<affine::For>(op));
            let chosen: Vec<Op> = loops
                .filter(|op| (reduces || op.inits.is_empty()) && is_independent(ir, op.id))
                .map(|op| op.id)
                .collect();
            for op in chosen {
                let (op, loc) = (affine::For::read(ir, op), ir.loc(op));
                if ir.ancestors(op.id).filter(|&outer| ir.is::<affine::Parallel>(outer)).count() < most
                    && let Some(reductions) = reductions(ir, &op)
                {
                    parallelize(&mut Builder::new(ir, scope, Point::Before(op.id), loc), &op, &reductions);
                }
            }
            Ok(())
        }))
    })
};

fn is_independent(ir: &Body, op: Op) -> bool {
    Accesses::of(ir, &[op]).is_some_and(|all| all.conflicts(ir).all(|(_, pairs)| pairs.moved(0, 1).is_none()))
}

struct Reduction {
    kind: AtomicKind,
    combiner: Op,
    term: Value,
}

/// How each carried value of `op` is updated, if all are reductions.
fn reductions(ir: &Body, op: &affine::For) -> Option<Vec<Reduction>> {
    let reduction = |(&old, &new): (&Value, &Value)| {
        let combiner =
            ir.def_op(new).filter(|&it| ir.has_one_use(old) && ir.has_one_use(new) && ir.parent(it) == Some(op.id))?;
        let kind = match ir.kind(combiner).name.strip_prefix("arith.")? {
            "addf" => AtomicKind::AddF,
            "mulf" => AtomicKind::MulF,
            "addi" => AtomicKind::AddI,
            "muli" => AtomicKind::MulI,
            "andi" => AtomicKind::AndI,
            "ori" => AtomicKind::OrI,
            "xori" => AtomicKind::XOrI,
            "minimumf" => AtomicKind::MinimumF,
            "maximumf" => AtomicKind::MaximumF,
            "minnumf" => AtomicKind::MinNumF,
            "maxnumf" => AtomicKind::MaxNumF,
            "minsi" => AtomicKind::MinS,
            "maxsi" => AtomicKind::MaxS,
            "minui" => AtomicKind::MinU,
            "maxui" => AtomicKind::MaxU,
            _ => return None,
        };
        match *ir.operands(combiner) {
            [own, term] | [term, own] if own == old && (ir.ty(old).is_float() || ir.ty(old).is_int()) => {
                Some(Reduction { kind, combiner, term })
            }
            _ => None,
        }
    };
    ir.entry_args(op.body)[1..].iter().zip(ir.operands(scf::terminator(ir, op.body))).map(reduction).collect()
}

fn parallelize(b: &mut Builder<'_>, op: &affine::For, reductions: &[Reduction]) {
    let kinds: Vec<Attr> = reductions.iter().map(|reduction| AtomicKind::make(reduction.kind)).collect();
    let [lower_groups, upper_groups] = [op.lower_map, op.upper_map]
        .map(|map| Attr::splat(Type::tensor(&[1], Type::I32), Attr::number(Type::I32, map.results().len() as i64)));
    let (inputs, steps) = ([&op.lower_inputs[..], &op.upper_inputs].concat(), [Attr::number(Type::I64, op.step)]);
    let types = Types::from_slice(b.result_types(op.id));
    let new = affine::Parallel::build(
        b,
        &kinds,
        op.lower_map,
        lower_groups,
        op.upper_map,
        upper_groups,
        &steps,
        &inputs,
        &types,
    );
    b.move_blocks(op.body, new.body, None);
    let (block, end) = (scf::block(b, new.body), scf::terminator(b, new.body));
    let terms: Values = reductions.iter().map(|reduction| reduction.term).collect();
    b.set_operands(end, &terms);
    let mut results = Values::new();
    for ((reduction, &init), &total) in reductions.iter().zip(&op.inits).zip(&new.results) {
        b.insert(reduction.combiner, Point::Before(op.id));
        b.set_operands(reduction.combiner, &[init, total]);
        results.push(b.result(reduction.combiner));
    }
    let iv = b.args(block)[0];
    b.set_args(block, &[iv]);
    b.replace_op(op.id, &results);
}
