//! Structured ops: a named one where today has its like, and otherwise `linalg.generic`.

use terrace_dialects::linalg::{self, Fill, Generic};
use terrace_ir::{Attr, Builder, NewOp, Op, Result, Type, Values};

use crate::nest::{Nest, Recipe};
use crate::ops::linalg::Conv;

pub fn rewrite(b: &mut Builder<'_>, op: Op) -> Result {
    let nest = Nest::of(b, op)?;
    let (inputs, outputs) = nest.views.split_at(nest.inputs);
    let elements = nest.elements(b);
    let is_plain = match nest.recipe {
        Recipe::Copy => nest.maps.iter().all(|map| map.is_identity()),
        Recipe::MultiplyAdd => !b.is::<Conv>(op) && elements[0] != Type::I1,
        _ => false,
    };
    let made = match (nest.recipe, b.scope.context.op(b.kind(op).name)) {
        (Recipe::Fill(value), _) if elements[0].is_scalar() => {
            Fill::of(b, value, outputs[0]);
            b.prev_op(op).expect("it was just made")
        }
        (_, Some(kind)) if is_plain && elements[0].is_scalar() => {
            let body = b.create_region();
            let made = b.create(&NewOp { operands: &nest.views, regions: &[body], ..NewOp::of(kind) });
            b.set_attr(made, "operandSegmentSizes", Some(Attr::dense_array(Type::I32, &[inputs.len() as i64, 1])));
            b.fill(body, &elements, |b, elements| {
                let values = nest.compute(b, &[], elements);
                linalg::yield_(b, &values);
            });
            made
        }
        _ => generic(b, op, &nest),
    };
    let is_consumed = |name: &str| ["dilations", "inputPermutation", "outputPermutation", "strides"].contains(&name);
    let attrs = b.attrs(op).entries().iter().copied().filter(|(name, _)| !is_consumed(name.as_str())).collect();
    b.set_attrs(made, attrs);
    Ok(())
}

fn generic(b: &mut Builder<'_>, op: Op, nest: &Nest) -> Op {
    let (inputs, outputs) = nest.views.split_at(nest.inputs);
    let generic = Generic::with_maps(b, inputs, outputs, &nest.maps, &nest.iterators);
    let counted = if nest.is_indexed { nest.iterators.len() } else { 0 };
    // The old arguments' locations hold their names.
    let locs: Vec<_> =
        b.regions(op).iter().flat_map(|&body| b.entry_args(body)).map(|&argument| b.value_loc(argument)).collect();
    generic.fill_body(b, |b, elements| {
        let counter = |dim: usize| {
            b.loc = locs.get(dim).copied().unwrap_or(b.loc);
            linalg::index(b, dim as i64)
        };
        let counters: Values = (0..counted).map(counter).collect();
        b.loc = super::unnamed(b.loc);
        elements.iter().zip(locs.iter().skip(counted)).for_each(|(&element, &loc)| b.set_argument_loc(element, loc));
        nest.compute(b, &counters, elements)
    });
    // The function of an indexed op took counters, which today's call would not pass.
    for name in ["doc", "library_call"].into_iter().take(if nest.is_indexed { 1 } else { 2 }) {
        let value = b.attr(op, name);
        b.set_attr(generic.id, name, value);
    }
    generic.id
}
