//! From `DO CONCURRENT` to a nest of plain loops. Reductions then work on the variables themselves.

use terrace_dialects::scf;
use terrace_ir::{Attr, Body, Builder, Mapping, Op, Point, Read, Region, Result, Type, Value, Values, bail, ensure};

use crate::ops::{self as fir, BlockResult, ConcurrentLoop, DoConcurrent, DoLoop, Local, Yield};

/// Builds a copy of a region of the recipe in `source`, and returns what it yields, if the region is there.
fn apply(b: &mut Builder<'_>, source: &Body, region: Region, arguments: &[Value]) -> Result<Option<Value>> {
    let parameters = source.types(source.entry_args(region));
    if parameters.is_empty() {
        return Ok(None);
    }
    ensure!(parameters == b.types(arguments), "a recipe takes another type than its variable has");
    let results: &[Type] = if arguments.len() == 2 { &parameters[..1] } else { &[] };
    let holder = scf::execute_region(b, results);
    b.clone_region_from(source, region, holder.body, None, &mut Mapping::default());
    let entry = b.entry(holder.body).expect("the region has a block");
    for (parameter, &argument) in Values::from_slice(b.args(entry)).into_iter().zip(arguments) {
        b.replace_all_uses(parameter, argument);
    }
    b.set_args(entry, &[]);
    let exits: Vec<Yield> = b.blocks(holder.body).filter_map(|block| b.view(b.last_op(block)?)).collect();
    if let ([only], true) = (&exits[..], b.has_one_block(holder.body)) {
        b.erase_op(only.id);
        b.inline_block(entry, Point::Before(holder.id), &[]);
        b.replace_op(holder.id, &only.values);
        return Ok(only.values.first().copied());
    }
    for exit in exits {
        b.at(Point::Before(exit.id), |b| scf::yield_(b, &exit.values));
        b.erase_op(exit.id);
    }
    Ok(holder.results.first().copied())
}

pub fn expand(b: &mut Builder<'_>, wrapper: Op) -> Result {
    let outer = b.entry(DoConcurrent::read(b, wrapper).body).expect("the region has a block");
    let op = ConcurrentLoop::read(b, b.last_op(outer).expect("the block ends with a loop"));
    b.inline_block(outer, Point::Before(wrapper), &[]);
    b.erase_op(wrapper);
    b.go_before(op.id);

    let mut arguments = Values::new();
    for ((&first, &last), &step) in op.firsts.iter().zip(&op.lasts).zip(&op.steps) {
        let nest = fir::do_loop(b, first, last, step, &[], &[], &[]);
        b.set(nest.id, DoLoop::UNORDERED, ());
        b.set_prop(nest.id, DoLoop::ANNOTATION, op.annotation);
        let (index, end) = b.fill(nest.body, &[Type::INDEX], |b, index| (index[0], BlockResult::build(b, &[]).id));
        arguments.push(index);
        b.point = Point::Before(end);
    }

    let mut recipes = Vec::new();
    for (&original, &symbol) in op.locals.iter().zip(op.local_syms.unwrap_or_default()) {
        let found = Attr::as_flat_symbol(symbol).and_then(|name| b.scope.lookup(b, op.id, name));
        let Some(source) = found.filter(|it| it.ir.is::<Local>(it.op)).map(|it| it.ir.extract(it.op)) else {
            bail!("{symbol} is not a 'fir.local'")
        };
        let recipe = Local::read(&source, source.root());
        ensure!(
            !recipe.ty.is(&crate::types::REFERENCE),
            "{symbol} must name the type of a variable, not of its address"
        );
        let own = fir::alloca(b, recipe.ty, &[], &[]);
        let ty = b.ty(original);
        let mut own = fir::cast(b, own, ty);
        for region in [recipe.init, recipe.copy] {
            own = apply(b, &source, region, &[original, own])?.unwrap_or(own);
        }
        arguments.push(own);
        recipes.push((source, recipe.dealloc, own));
    }
    arguments.extend(op.reduced);
    let (body, point) = (b.entry(op.body).expect("the region has a block"), b.point);
    b.inline_block(body, point, &arguments);
    for (source, dealloc, own) in recipes {
        apply(b, &source, dealloc, &[own])?;
    }
    b.erase_op(op.id);
    Ok(())
}
