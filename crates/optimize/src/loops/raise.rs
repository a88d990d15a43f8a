//! Building a statement and its loops as a `linalg.generic`.

use terrace_dialects::build::{Arithmetic, Flag, Formula, Span, for_each, for_each_block};
use terrace_dialects::linalg::{self, Generic, IteratorType};
use terrace_dialects::mixed::Mixed;
use terrace_dialects::{arith, math};
use terrace_ir::{AffineExpr, AffineMap, Attr, Builder, Mapping, Type, Types, Value, Values};

use super::emit::{Emitter, resize, strided_view};
use super::nest::{Access, Statement};
use super::schedule::Raised;
use crate::settings::{IN_ORDER, INDEPENDENT, LIKELY_LARGE, ORIGIN, source_name};

impl Emitter<'_> {
    pub fn raise(&mut self, b: &mut Builder<'_>, raised: &Raised) {
        match raised.triangle {
            Some(triangle) => self.triangle(b, raised, triangle),
            None => {
                let spans: Vec<Span> = raised.loops.iter().map(|&id| self.span(b, id)).collect();
                self.rectangle(b, raised, &spans);
            }
        }
    }

    /// Covers a triangle with rectangles. The loop `outer` is halved again and again, and each block of it takes the
    /// iterations of `inner` that all its own have, and that its parent block has not taken.
    fn triangle(&mut self, b: &mut Builder<'_>, raised: &Raised, [outer, inner]: [usize; 2]) {
        let (bounds, rows) = (&self.nest.loops[inner], self.span(b, outer));
        let is_upper = bounds.upper.factor(outer) != 0;
        let (moving, fixed) = if is_upper { (&bounds.upper, &bounds.lower) } else { (&bounds.lower, &bounds.upper) };
        let narrows = (moving.factor(outer) < 0) == is_upper;
        // Each sum must get its terms in order.
        let is_outer_sum = !self.nest.statements[raised.statement].target.moves_with(outer);
        let starts_large = if is_outer_sum { narrows } else { is_upper };

        let last = (rows.length() - 1).max(0).to_value(b);
        let last = resize(b, last, Type::I64);
        let zeros = math::ctlz(b, last);
        let top = (Mixed::Static(64) - Mixed::Dynamic(resize(b, zeros, Type::INDEX))).build(b);
        let (levels, fixed) = (Span::up_to((top + 1).build(b)), self.formula(fixed).build(b));
        for_each(b, levels, 1, |b, turn| {
            let level = if starts_large { (top - turn).build(b) } else { turn };
            let [one, shift] = [Mixed::ONE, level].map(|number| number.to_value(b));
            let size = Mixed::Dynamic(arith::shli(b, one, shift));
            for_each_block(b, rows, size, |b, block| {
                let mut common = |b: &mut Builder<'_>, block: Span| {
                    self.ivs[outer] = if narrows { (block.end - 1).build(b) } else { block.start };
                    let edge = self.formula(moving);
                    if is_upper { edge.max(fixed) } else { edge.min(fixed) }.build(b)
                };
                let start = (block.start - (block.start - rows.start) % (size * 2)).build(b);
                let parent = Span { start, end: (start + size * 2).min(rows.end).build(b) };
                let (own, taken) = (common(b, block), common(b, parent));
                let taken = Flag::equal(b, level, top).choose(b, fixed, taken);
                let columns = if is_upper { Span { start: taken, end: own } } else { Span { start: own, end: taken } };
                let span = |&id: &usize| match id {
                    _ if id == outer => block,
                    _ if id == inner => columns,
                    _ => self.span(b, id),
                };
                let spans: Vec<Span> = raised.loops.iter().map(span).collect();
                self.rectangle(b, raised, &spans);
            });
        });
    }

    fn rectangle(&mut self, b: &mut Builder<'_>, raised: &Raised, spans: &[Span]) {
        let mut extents = Vec::new();
        for (&id, span) in raised.loops.iter().zip(spans) {
            self.ivs[id] = span.start;
            let length = self.nest.loops[id].upper.clone() - &self.nest.loops[id].lower;
            let known = length.as_constant().filter(|_| raised.triangle.is_none_or(|pair| !pair.contains(&id)));
            extents.push(known.map_or_else(|| span.length().build(b), Mixed::Static));
        }
        Flag::all(b, &extents, |b, &extent| Flag::less(b, 0, extent)).branch(b, |b, has_iterations| {
            if has_iterations {
                self.generic(b, raised, &extents);
            }
        });
    }

    /// A view with a dimension for each of `loops` that moves `access`, from the longest stride to the shortest.
    fn view(&self, b: &mut Builder<'_>, access: &Access, loops: &[usize], extents: &[Mixed]) -> (Value, AffineMap) {
        let memory = self.memory(access);
        let terms = || access.subscripts.iter().zip(&memory.strides);
        let offset =
            (memory.offset + Formula::sum(terms().map(|(index, &stride)| self.formula(index) * stride))).build(b);
        let mut dims: Vec<usize> = (0..loops.len()).filter(|&dim| access.moves_with(loops[dim])).collect();
        dims.sort_by_key(|&dim| access.subscripts.iter().position(|index| index.factor(loops[dim]) != 0));
        let stride =
            |&dim: &usize| Formula::sum(terms().map(|(index, &stride)| stride * index.factor(loops[dim]))).build(b);
        let mut strides: Vec<Mixed> = dims.iter().map(stride).collect();
        let mut sizes: Vec<Mixed> = dims.iter().map(|&dim| extents[dim]).collect();
        let mut results: Vec<AffineExpr> = dims.into_iter().map(AffineExpr::dim).collect();
        // A kernel takes a last stride that is dynamic to be 1, which that of a column is not.
        if strides.last().is_some_and(|last| last.as_static().is_none()) {
            strides.push(Mixed::ONE);
            sizes.push(Mixed::ONE);
            results.push(AffineExpr::constant(0));
        }
        (strided_view(b, memory.memref, offset, &sizes, &strides), AffineMap::new(loops.len(), 0, &results))
    }

    fn generic(&self, b: &mut Builder<'_>, raised: &Raised, extents: &[Mixed]) {
        let (statement, loops) = (&self.nest.statements[raised.statement], &raised.loops);
        let mut accesses: Vec<&Access> = Vec::new();
        for (_, access) in &statement.reads {
            if *access != statement.target && !accesses.contains(&access) {
                accesses.push(access);
            }
        }
        let inputs = accesses.len();
        accesses.push(&statement.target);
        let (views, maps): (Values, Vec<AffineMap>) =
            accesses.iter().map(|access| self.view(b, access, loops, extents)).unzip();
        let kind = |&id: &usize| {
            if statement.target.moves_with(id) { IteratorType::Parallel } else { IteratorType::Reduction }
        };
        let iterators: Vec<IteratorType> = loops.iter().map(kind).collect();
        let outer_loc = b.loc;
        b.loc = b.loc(statement.origin);
        let generic = Generic::with_maps(b, &views[..inputs], &views[inputs..], &maps, &iterators);
        let name = Attr::string(source_name(b, self.nest.loops[loops[0]].op));
        b.set_attr(generic.id, ORIGIN, Some(name));
        b.set_attr(generic.id, INDEPENDENT, Some(Attr::unit()));
        b.set_attr(generic.id, LIKELY_LARGE, raised.triangle.is_none().then(Attr::unit));
        b.set_attr(generic.id, IN_ORDER, raised.keeps_order.then(Attr::unit));
        let types: Types = accesses.iter().map(|access| self.nest.arrays[access.array].element).collect();
        b.fill(generic.body, &types, |b, elements| {
            let (mut mapping, mut inside) = (Mapping::default(), self.clone());
            for (value, access) in &statement.reads {
                let position = accesses.iter().position(|known| *known == access).expect("each access has a view");
                mapping.map(*value, elements[position]);
            }
            for (dim, &id) in loops.iter().enumerate() {
                if statement.indices.iter().any(|index| index.1.factor(id) != 0) {
                    inside.ivs[id] = (self.ivs[id] + Mixed::Dynamic(linalg::index(b, dim as i64))).build(b);
                }
            }
            inside.map_indices(b, statement, &mut mapping);
            let value = compute(b, statement, &mut mapping, elements[inputs]);
            linalg::yield_(b, &[value]);
        });
        b.loc = outer_loc;
    }
}

/// Copies the ops of `statement`. `old - x * y` becomes `old + -x * y`, which has the same bits and is a product's form.
fn compute(b: &mut Builder<'_>, statement: &Statement, mapping: &mut Mapping, old: Value) -> Value {
    for &op in &statement.ops {
        b.copy(op, mapping);
    }
    let value = mapping.value(statement.value);
    if let Some(arith::SubF(difference)) = b.producer(value)
        && let Some(arith::MulF(product)) = b.producer(difference.rhs)
        && difference.lhs == old
        && b.block_of(product.id) == Some(b.block())
        && b.has_one_use(product.result)
    {
        let negated = arith::negf(b, product.lhs);
        let term = arith::mulf(b, negated, product.rhs);
        b.erase_op(difference.id);
        b.erase_op(product.id);
        return arith::addf(b, old, term);
    }
    value
}
