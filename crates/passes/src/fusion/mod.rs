//! `linalg-fuse-elementwise-ops`.

mod constants;
mod operands;
mod producers;

use terrace_dialects::linalg::{self, Generic, Structured};
use terrace_dialects::{affine, tensor};
use terrace_ir::{AffineMap, Body, Builder, Mapping, Op, OpKind, Value, Values, View};
use terrace_rewrite::{Canonicalize, Greedy, PassInfo, Pattern, PatternSet, on_each_body, patterns};

pub static PASS: PassInfo = PassInfo::new(
    "linalg-fuse-elementwise-ops",
    "Fuse each linalg.generic on tensors into its only user",
    |_, context| {
        let mut patterns = PatternSet::new(&[PATTERNS]);
        let lists = context.dialects().iter().filter_map(|dialect| dialect.interface::<Canonicalize>());
        for pattern in
            lists.flat_map(|lists| lists.0).copied().flatten().filter(|pattern| is_canonicalized(pattern.kind))
        {
            patterns.add(&[*pattern]);
        }
        Ok(on_each_body(move |ir, scope| {
            Greedy { top_down: true, ..Greedy::AS_UPSTREAM }.apply(ir, scope, &patterns);
            Ok(())
        }))
    },
);

const PATTERNS: &[Pattern] = patterns![
    producers::fuse,
    constants::fill_as_scalar,
    constants::splat_as_scalar,
    operands::forget_unread_outputs,
    operands::drop_needless,
    constants::transpose_constant => [Generic, linalg::Transpose],
];

fn is_canonicalized(kind: OpKind) -> bool {
    [affine::Apply::KIND, Generic::KIND, tensor::ExpandShape::KIND, tensor::CollapseShape::KIND].contains(&kind)
}

fn on_tensors(ir: &Body, op: Op) -> Option<Structured> {
    Structured::of(ir, op).filter(|op| op.is_on_tensors(ir))
}

/// Whether each of `loops` is a whole dimension of some operand, and so has a size.
fn gives_all_sizes(maps: impl IntoIterator<Item = AffineMap>, loops: usize) -> bool {
    let sized: Vec<usize> =
        maps.into_iter().flat_map(AffineMap::results).filter_map(|result| result.as_dim()).collect();
    (0..loops).all(|dim| sized.contains(&dim))
}

/// An operand of a new op: the value, its map, and the argument that stood for it in an old body.
#[derive(Clone, Copy)]
struct Port {
    value: Value,
    map: AffineMap,
    argument: Value,
}

/// The inputs of `op`, and then its outputs.
fn ports(ir: &Body, op: &Structured) -> (Vec<Port>, Vec<Port>) {
    let all = op.operands().zip(&op.maps).zip(ir.args(op.block(ir)));
    let mut inputs: Vec<Port> = all.map(|((value, &map), &argument)| Port { value, map, argument }).collect();
    let outputs = inputs.split_off(op.inputs.len());
    (inputs, outputs)
}

/// A `linalg.generic` with the loops of `like`. `body` gets a mapping from the old arguments to the new.
fn build(
    b: &mut Builder<'_>,
    like: &Structured,
    inputs: &[Port],
    outputs: &[Port],
    body: impl FnOnce(&mut Builder<'_>, &mut Mapping) -> Values,
) -> Generic {
    let values = |ports: &[Port]| ports.iter().map(|port| port.value).collect::<Values>();
    let maps: Vec<AffineMap> = inputs.iter().chain(outputs).map(|port| port.map).collect();
    let generic = Generic::with_maps(b, &values(inputs), &values(outputs), &maps, &like.iterators);
    generic.fill_body(b, |b, arguments| {
        let mut mapping = Mapping::default();
        inputs.iter().chain(outputs).zip(arguments).for_each(|(port, &new)| mapping.map(port.argument, new));
        body(b, &mut mapping)
    });
    generic
}

/// Copies the body of `op` but for its terminator and what `is_skipped` holds for. Returns what it yields.
fn copy_body(b: &mut Builder<'_>, op: &Structured, mapping: &mut Mapping, is_skipped: fn(&Body, Op) -> bool) -> Values {
    let ops: Vec<Op> =
        b.ops(op.block(b)).filter(|&inner| b.next_op(inner).is_some() && !is_skipped(b, inner)).collect();
    ops.into_iter().for_each(|inner| _ = b.copy(inner, mapping));
    op.yielded(b).iter().map(|&value| mapping.value(value)).collect()
}
