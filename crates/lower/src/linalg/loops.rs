//! From structured ops on memrefs to loops.

use terrace_dialects::affine::{self, Application};
use terrace_dialects::linalg::{Index, IteratorType, Structured, size_of};
use terrace_dialects::mixed::{Mixed, MixedList};
use terrace_dialects::{arith, memref, scf, tensor};
use terrace_ir::{
    AffineExpr, AffineMap, Builder, Context, Op, Point, Read, Result, SmallVec, Type, Value, Values, View,
};
use terrace_rewrite::{Greedy, Pass, PassInfo, PatternSet, Rewriter, Rewritten, on_each_body};

pub(super) static SEQUENTIAL_PASS: PassInfo =
    PassInfo::new("convert-linalg-to-loops", "Turn linalg ops on memrefs into scf.for", |_, context| {
        create(context, |op, rw| rewrite(op, rw, Style::Sequential))
    });

pub(super) static PARALLEL_PASS: PassInfo = PassInfo::new(
    "convert-linalg-to-parallel-loops",
    "Turn linalg ops on memrefs into scf.parallel and scf.for",
    |_, context| create(context, |op, rw| rewrite(op, rw, Style::Parallel)),
);

pub(super) static AFFINE_PASS: PassInfo =
    PassInfo::new("convert-linalg-to-affine-loops", "Turn linalg ops on memrefs into affine.for", |_, context| {
        create(context, |op, rw| rewrite(op, rw, Style::Affine))
    });

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Style {
    Sequential,
    /// Adjacent parallel loops share an `scf.parallel`.
    Parallel,
    Affine,
}

fn create(context: &Context, apply: fn(Op, &mut Rewriter<'_>) -> Option<Rewritten>) -> Result<Pass> {
    let mut patterns = PatternSet::canonical(context);
    patterns.retain(|pattern| [memref::Dim::KIND, tensor::Dim::KIND, affine::Apply::KIND].contains(&pattern.kind));
    super::add_for_structured(&mut patterns, "to_loops", apply);
    Ok(on_each_body(move |ir, scope| {
        Greedy::AS_UPSTREAM.apply(ir, scope, &patterns);
        Ok(())
    })
    .keeping_symbols())
}

fn rewrite(op: Op, rw: &mut Rewriter<'_>, style: Style) -> Option<Rewritten> {
    let nest = Some(Structured::read(rw, op)).filter(|nest| nest.is_on_memrefs(rw))?;
    build(rw, &nest, style);
    Some(rw.erase(op))
}

/// Builds the loops of `nest`, and moves its body into them.
pub(super) fn build(b: &mut Builder<'_>, nest: &Structured, style: Style) {
    let (extents, outside) = (extents(b, nest), b.point);
    let ivs = if style == Style::Affine { enter_affine(b, &extents) } else { enter_scf(b, nest, &extents, style) };
    build_iteration(b, nest, &ivs, style);
    b.point = outside;
}

/// The sizes are read in the order of the operands.
fn extents(b: &mut Builder<'_>, nest: &Structured) -> MixedList {
    let mut extents = SmallVec::<[Option<Mixed>; 8]>::from_elem(None, nest.iterators.len());
    for (operand, map) in nest.operands().zip(&nest.maps) {
        for (position, dim) in map.results().iter().enumerate().filter_map(|(at, expr)| Some((at, expr.as_dim()?))) {
            extents[dim].get_or_insert_with(|| size_of(b, operand, position));
        }
    }
    extents.into_iter().flatten().collect()
}

/// Opens the loops, and leaves the builder in the innermost.
fn enter_scf(b: &mut Builder<'_>, nest: &Structured, extents: &[Mixed], style: Style) -> Values {
    let (mut zero, mut one, mut ivs) = (None, None, Values::new());
    let bounds_of = |extent: &Mixed| {
        [
            *zero.get_or_insert_with(|| arith::index(b, 0)),
            extent.to_value(b),
            *one.get_or_insert_with(|| arith::index(b, 1)),
        ]
    };
    let bounds: SmallVec<[scf::Bounds; 8]> = extents.iter().map(bounds_of).collect();
    while let rest @ [first, ..] = &bounds[ivs.len()..] {
        let is_parallel = |&&iterator: &&IteratorType| style == Style::Parallel && iterator == IteratorType::Parallel;
        let body = match nest.iterators[ivs.len()..].iter().take_while(is_parallel).count() {
            0 => scf::build_for(b, *first, &[], |_, _, _| []).body,
            count => scf::build_parallel(b, &rest[..count], |_, _| {}).body,
        };
        ivs.extend_from_slice(b.entry_args(body));
        b.point = Point::Before(scf::terminator(b, body));
    }
    ivs
}

fn enter_affine(b: &mut Builder<'_>, extents: &[Mixed]) -> Values {
    let enter = |extent: &Mixed| {
        let upper = match extent.folded(b) {
            Mixed::Static(size) => Application::new(AffineMap::constant(size), &[]),
            Mixed::Dynamic(size) => Application::new(AffineMap::identity(1), &[size]),
        };
        let op = affine::for_(b, &[], &upper.operands, &[], AffineMap::constant(0), upper.map, 1, &[]);
        let (iv, end) = b.fill(op.body, &[Type::INDEX], |b, ivs| (ivs[0], affine::yield_(b, &[]).id));
        b.point = Point::Before(end);
        iv
    };
    extents.iter().map(enter).collect()
}

fn indices(b: &mut Builder<'_>, map: AffineMap, ivs: &[Value]) -> Values {
    let index = |&expr: &AffineExpr| match expr.as_dim() {
        Some(dim) => ivs[dim],
        None => {
            let Application { map, operands } = Application::new(map.with_results(&[expr]), ivs).canonical(b);
            affine::apply(b, map, &operands)
        }
    };
    map.results().iter().map(index).collect()
}

fn build_iteration(b: &mut Builder<'_>, nest: &Structured, ivs: &[Value], style: Style) {
    let load = |(position, (operand, &map)): (usize, (Value, &AffineMap))| {
        // An element that nothing uses needs no value of its type.
        if !b.ty(operand).is_memref() || !nest.reads(b, position) {
            return operand;
        }
        let indices = indices(b, map, ivs);
        match style {
            Style::Affine => affine::load(b, operand, &indices, AffineMap::identity(indices.len())),
            _ => memref::load(b, operand, &indices),
        }
    };
    let elements: Values = nest.operands().zip(&nest.maps).enumerate().map(load).collect();
    let targets: SmallVec<[Values; 2]> =
        nest.maps[nest.inputs.len()..].iter().map(|&map| indices(b, map, ivs)).collect();
    let (block, point, end) = (nest.block(b), b.point, scf::terminator(b, nest.body));
    for index in b.ops(block).filter_map(|op| b.view::<Index>(op)).collect::<SmallVec<[Index; 4]>>() {
        b.replace_op(index.id, &[ivs[index.dim as usize]]);
    }
    b.inline_block(block, point, &elements);
    for (position, (&output, indices)) in nest.outputs.iter().zip(&targets).enumerate() {
        let value = b.operands(end)[position];
        match style {
            Style::Affine => _ = affine::store(b, value, output, indices, AffineMap::identity(indices.len())),
            _ => _ = memref::store(b, value, output, indices),
        }
    }
    b.erase_op(end);
}
