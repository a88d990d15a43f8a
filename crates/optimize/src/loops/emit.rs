//! Building the loops of a schedule.

use foldhash::HashSet;
use terrace_dialects::build::{Arithmetic, Flag, Formula, Span, for_each, for_each_block, strip_mine};
use terrace_dialects::memref::{self, Alloc, Alloca, ExtractStridedMetadata};
use terrace_dialects::mixed::{self, Mixed};
use terrace_dialects::{arith, scf};
use terrace_ir::{Builder, DYNAMIC, Mapping, Op, Strided, Type, Value, Values};

use super::integers::drop_promises;
use super::linear::{Linear, Variable};
use super::nest::{Access, Nest, Statement, Storage, Symbol};
use super::panels;
use super::schedule::Node;

/// Fewer iterations than this are done before another thread could start on them.
const LEAST_SHARED_WORK: i64 = 1 << 16;

/// The iterations of an outer loop that run side by side.
const JAMMED_ROWS: i64 = 4;

/// The cache lines of a column that a tile keeps in the first cache.
const TILE_COLUMNS: i64 = 64;

/// Where the elements of an array are.
#[derive(Clone)]
pub struct Memory {
    pub memref: Value,
    pub offset: Mixed,
    pub sizes: Vec<Mixed>,
    pub strides: Vec<Mixed>,
}

impl Memory {
    pub fn of(b: &mut Builder<'_>, memref: Value) -> Memory {
        let ty = memref::ranked_type(b, memref);
        let (layout, metadata) =
            (ty.strided().expect("the reader checked the layout"), ExtractStridedMetadata::of(b, memref));
        let mixed =
            |known: &[i64], values: &[Value]| known.iter().zip(values).map(|(&x, &y)| Mixed::static_or(x, y)).collect();
        let (sizes, strides) = (mixed(ty.shape, metadata.sizes()), mixed(&layout.strides, metadata.strides()));
        Memory { memref, offset: Mixed::static_or(layout.offset, metadata.offset), sizes, strides }
    }
}

/// Builds a view of the allocation of `source`.
pub fn strided_view(b: &mut Builder<'_>, source: Value, offset: Mixed, sizes: &[Mixed], strides: &[Mixed]) -> Value {
    let [(start, starts), (shape, sizes), (steps, strides)] = [&[offset][..], sizes, strides].map(mixed::split);
    let layout = Some(Strided { offset: start[0], strides: steps.iter().copied().collect() }.to_attr());
    let ty = terrace_ir::MemRefType { shape: &shape, layout, ..memref::ranked_type(b, source) }.to_type();
    memref::reinterpret_cast(b, source, &starts, &sizes, &strides, &start, &shape, &steps, ty)
}

/// `value` as an integer of type `ty`: truncated, or extended with its sign.
pub fn resize(b: &mut Builder<'_>, value: Value, ty: Type) -> Value {
    match (b.ty(value).int_width(), ty.int_width()) {
        _ if b.ty(value) == ty => value,
        _ if [b.ty(value), ty].contains(&Type::INDEX) => arith::index_cast(b, value, ty),
        (from, to) if from < to => arith::extsi(b, value, ty),
        _ => arith::trunci(b, value, ty),
    }
}

#[derive(Clone)]
pub struct Emitter<'a> {
    pub nest: &'a Nest,
    pub symbols: Vec<Mixed>,
    /// The induction variable of each loop that is open.
    pub ivs: Vec<Mixed>,
    /// `None` for an array that is not allocated yet.
    pub memories: Vec<Option<Memory>>,
}

/// Copies the ops in `root` that compute `value`.
fn hoist(b: &mut Builder<'_>, root: Op, value: Value, mapping: &mut Mapping) -> Value {
    if let Some(op) = b.def_op(value).filter(|_| !b.is_defined_outside(value, root) && mapping.value(value) == value) {
        for operand in Values::from_slice(b.operands(op)) {
            hoist(b, root, operand, mapping);
        }
        let copy = b.copy(op, mapping);
        drop_promises(b, copy);
    }
    mapping.value(value)
}

impl<'a> Emitter<'a> {
    /// Builds the symbols of `nest`, and reads the layouts of its memrefs.
    pub fn new(b: &mut Builder<'_>, nest: &'a Nest) -> Emitter<'a> {
        let mut emitter =
            Emitter { nest, symbols: Vec::new(), ivs: vec![Mixed::ZERO; nest.loops.len()], memories: Vec::new() };
        let mut mapping = Mapping::default();
        for symbol in &nest.symbols {
            let value = match symbol {
                Symbol::Value(value) => {
                    let value = hoist(b, nest.loops[0].op, *value, &mut mapping);
                    Mixed::Dynamic(resize(b, value, Type::INDEX))
                }
                Symbol::Trips(length, step) => emitter.formula(length).max(0).ceil_div(*step).build(b),
                Symbol::Free(_) => unreachable!("the reader makes no free symbol"),
            };
            emitter.symbols.push(value);
        }
        for array in &nest.arrays {
            let mut memory =
                if let Storage::MemRef(memref) = array.storage { Some(Memory::of(b, memref)) } else { None };
            if let (Some(memory), Some(length)) = (&mut memory, &array.row_length) {
                // Nothing reads the number of rows.
                let length = emitter.formula(length).build(b);
                (memory.sizes, memory.strides) = (vec![memory.sizes[0], length], vec![length, Mixed::ONE]);
                memory.memref = strided_view(b, memory.memref, memory.offset, &memory.sizes, &memory.strides);
            }
            emitter.memories.push(memory);
        }
        emitter
    }

    pub fn formula(&self, linear: &Linear) -> Formula {
        let term = |&(variable, factor): &(Variable, i64)| match variable {
            Variable::Loop(id) => self.ivs[id] * factor,
            Variable::Symbol(id) => self.symbols[id] * factor,
        };
        Formula::sum(linear.terms.iter().map(term)) + linear.constant
    }

    pub fn memory(&self, access: &Access) -> &Memory {
        self.memories[access.array].as_ref().expect("each array is allocated before the loops are built")
    }

    pub fn span(&self, b: &mut Builder<'_>, id: usize) -> Span {
        let bounds = &self.nest.loops[id];
        Span { start: self.formula(&bounds.lower).build(b), end: self.formula(&bounds.upper).build(b) }
    }

    /// Builds the whole nest, once the guard has held. Returns the values for the results of its outermost loop.
    pub fn build(mut self, b: &mut Builder<'_>, nodes: &[Node]) -> Values {
        let (nest, mut allocated) = (self.nest, Vec::new());
        for (position, array) in nest.arrays.iter().enumerate() {
            let memory = match (&array.storage, self.memories[position].take()) {
                (Storage::Carried(loops), _) if !loops.is_empty() => {
                    let extent = |own: Linear| self.formula(&(nest.most(&own) - nest.least(&own) + 1)).max(0);
                    let sizes: Values = loops.iter().map(|&id| extent(Variable::Loop(id).into()).to_value(b)).collect();
                    let ty = Type::memref(&vec![DYNAMIC; loops.len()], array.element);
                    allocated.push(Alloc::build(b, &sizes, &[], None, ty).result);
                    Memory::of(b, allocated[allocated.len() - 1])
                }
                (_, None) => {
                    let slot = Alloca::build(b, &[], &[], None, Type::memref(&[], array.element)).result;
                    Memory::of(b, slot)
                }
                (_, Some(mut memory)) => {
                    if let Some(last) = memory.strides.last_mut().filter(|last| **last != Mixed::ONE) {
                        *last = Mixed::ONE;
                        memory.memref = strided_view(b, memory.memref, memory.offset, &memory.sizes, &memory.strides);
                    }
                    memory
                }
            };
            self.memories[position] = Some(memory);
        }
        self.nodes(b, nodes);
        for memref in allocated {
            memref::dealloc(b, memref);
        }
        let (root, mut results) = (nest.loops[0].op, Values::new());
        let inits = Values::from_slice(&b.operands(root)[b.operands(root).len() - nest.results.len()..]);
        for (array, init) in nest.results.iter().zip(inits) {
            let slot = array.map(|array| self.memory(&Access { array, subscripts: Vec::new() }).memref);
            results.push(slot.map_or(init, |slot| memref::load(b, slot, &[])));
        }
        results
    }

    fn nodes(&mut self, b: &mut Builder<'_>, nodes: &[Node]) {
        // The statements of one iteration share the values that they shared in the source.
        let (mut mapping, mut built) = (Mapping::default(), HashSet::default());
        for node in nodes {
            match node {
                Node::Statement(position) => {
                    self.statement(b, &self.nest.statements[*position], &mut mapping, &mut built)
                }
                Node::Raised(raised) => self.raise(b, raised),
                Node::Jammed { loops, body } => self.jam(b, *loops, body),
                Node::Tiled { loops: [outer, inner], body } => {
                    let (rows, columns) = (self.span(b, *outer), self.span(b, *inner));
                    for_each_block(b, columns, Mixed::Static(TILE_COLUMNS), |b, columns| {
                        for_each(b, rows, 1, |b, row| {
                            self.ivs[*outer] = row;
                            self.run(b, *inner, columns, body);
                        });
                    });
                }
                Node::Fused { parts, lags } => self.fuse(b, parts, lags),
                Node::Panels { block, body } => {
                    let all = self.span(b, 0);
                    for_each_block(b, all, Mixed::Static(panels::WIDTH), |b, span| {
                        let (symbols, ivs) = (
                            [&self.symbols[..], &[span.start, span.end]].concat(),
                            vec![Mixed::ZERO; block.loops.len()],
                        );
                        Emitter { nest: block, symbols, ivs, memories: self.memories.clone() }.nodes(b, body);
                    });
                }
                Node::Loop { id, is_shared: true, body } => self.share(b, *id, body),
                Node::Loop { id, body, .. } | Node::Sunk { id, body } => {
                    let span = self.span(b, *id);
                    self.run(b, *id, span, body);
                }
            }
        }
    }

    fn run(&mut self, b: &mut Builder<'_>, id: usize, span: Span, body: &[Node]) {
        for_each(b, span, 1, |b, iv| {
            self.ivs[id] = iv;
            self.nodes(b, body);
        });
    }

    fn jam(&self, b: &mut Builder<'_>, [outer, inner]: [usize; 2], body: &[Node]) {
        let (rows, columns) = (self.span(b, outer), self.span(b, inner));
        strip_mine(b, rows, &[JAMMED_ROWS], Flag::TRUE, &[], |b, first, count, _| {
            let mut emitter = self.clone();
            for_each(b, columns, 1, |b, column| {
                for row in 0..count {
                    (emitter.ivs[outer], emitter.ivs[inner]) = ((first + row).build(b), column);
                    emitter.nodes(b, body);
                }
            });
            Values::new()
        });
    }

    fn fuse(&mut self, b: &mut Builder<'_>, parts: &[Node], lags: &[i64]) {
        let mut loops = Vec::new();
        for (part, &lag) in parts.iter().zip(lags) {
            let Node::Loop { id, body, .. } = part else { unreachable!("only loops are fused") };
            loops.push((*id, self.span(b, *id), lag, body));
        }
        let start = loops.iter().map(|it| it.1.start + it.2).fold(loops[0].1.start.into(), Formula::min).build(b);
        let end = loops.iter().map(|it| it.1.end + it.2).fold(loops[0].1.end.into(), Formula::max).build(b);
        for_each(b, Span { start, end }, 1, |b, turn| {
            for &(id, span, lag, body) in &loops {
                let iv = (turn - lag).build(b);
                let has_started = Flag::at_most(b, span.start, iv);
                let is_running = Flag::less(b, iv, span.end).and(b, has_started).to_value(b);
                self.ivs[id] = iv;
                scf::build_if(b, is_running, |b| self.nodes(b, body));
            }
        });
    }

    /// A bound on the iterations of that of `statements` which has the most, in its loops from `first` on.
    pub fn work(&self, statements: impl IntoIterator<Item = usize>, first: usize) -> Formula {
        // The limit keeps a product of trip counts from overflowing.
        let times = |work: Formula, &id: &usize| {
            (work * self.formula(&self.nest.most_trips(id)).max(0).min(1 << 30)).min(1 << 30)
        };
        let mut nests: Vec<&[usize]> = statements
            .into_iter()
            .map(|it| &self.nest.statements[it].loops)
            .map(|loops| &loops[loops.partition_point(|&id| id < first)..])
            .collect();
        nests.dedup();
        nests.iter().map(|loops| loops.iter().fold(1.into(), times)).fold(0.into(), Formula::max)
    }

    /// Builds the loop `id` as an `scf.parallel` over parts, of which a loop with little work has one.
    fn share(&mut self, b: &mut Builder<'_>, id: usize, body: &[Node]) {
        let span = self.span(b, id);
        let is_large = Flag::at_most(b, LEAST_SHARED_WORK, self.work(body.iter().flat_map(Node::statements), id));
        let size = is_large.choose(b, span.length() / 256, span.length()).max(1).build(b);
        let bounds = [span.start, span.end, size].map(|bound| bound.to_value(b));
        scf::build_parallel(b, &[bounds], |b, first| {
            let start = Mixed::Dynamic(first[0]);
            let end = (start + size).min(span.end).build(b);
            self.run(b, id, Span { start, end }, body);
        });
    }

    fn subscripts(&self, b: &mut Builder<'_>, access: &Access) -> Values {
        access.subscripts.iter().map(|subscript| self.formula(subscript).to_value(b)).collect()
    }

    /// Maps the counters that `statement` computes with.
    pub fn map_indices(&self, b: &mut Builder<'_>, statement: &Statement, mapping: &mut Mapping) {
        for (value, linear) in &statement.indices {
            let (index, ty) = (self.formula(linear).to_value(b), b.ty(*value));
            mapping.map(*value, resize(b, index, ty));
        }
    }

    fn statement(&self, b: &mut Builder<'_>, statement: &Statement, mapping: &mut Mapping, built: &mut HashSet<Value>) {
        for (value, access) in &statement.reads {
            if built.insert(*value) {
                let subscripts = self.subscripts(b, access);
                mapping.map(*value, memref::load(b, self.memory(access).memref, &subscripts));
            }
        }
        self.map_indices(b, statement, mapping);
        for &op in &statement.ops {
            if built.insert(b.result(op)) {
                b.copy(op, mapping);
            }
        }
        let subscripts = self.subscripts(b, &statement.target);
        memref::store(b, mapping.value(statement.value), self.memory(&statement.target).memref, &subscripts);
    }
}
