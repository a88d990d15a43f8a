//! Running `scf.parallel` and `scf.forall` on threads.
//!
//! The loop becomes a function that does one part of its iterations, given a frame with the values that it uses.
//! `terrace_parallel`, in the run-time library, calls that for each part. Each part leaves its share of a reduction in
//! an array, and the caller combines those in order, so a result does not depend on which thread did what.

use terrace_dialects::build::{Arithmetic, Flag, Span, for_carrying};
use terrace_dialects::llvm;
use terrace_dialects::mixed::Mixed;
use terrace_dialects::scf::{self, Forall, Parallel};
use terrace_dialects::{arith, func};
use terrace_ir::builtin::UnrealizedCast;
use terrace_ir::{
    Attr, Body, Builder, FunctionType, Mapping, Op, Placement, Point, Region, Scope, Traits, Type, Types, Value, Values,
};
use terrace_lower::c_names::{c_symbol, link_to_c};
use terrace_lower::llvm::LlvmTypes;
use terrace_rewrite::{LoopLike, TypeConverter};

use crate::Settings;
use crate::outlining::{captured, isolate, private_function};
use crate::partition::{PARTS_PER_THREAD, Partition};

/// Whether `op` is a loop that can be shared among threads.
fn can_outline(ir: &Body, op: Op) -> bool {
    ir.is::<Parallel>(op) || ir.is::<Forall>(op)
}

/// Whether a parallel loop encloses `op`.
pub fn is_in_parallel_loop(ir: &Body, op: Op) -> bool {
    ir.ancestors(op).skip(1).any(|outer| LoopLike::is_parallel_loop(ir, outer))
}

/// Requests a function for each outermost parallel loop of the function `ir`, and calls the run-time library instead.
pub fn outline_parallel_loops(ir: &mut Body, scope: Scope<'_>, types: &LlvmTypes, settings: &Settings) {
    let root = ir.root();
    if settings.threads == 1 || !ir.kind(root).has(Traits::Function) {
        return;
    }
    let loops: Vec<Op> = ir.walk(root).filter(|&op| can_outline(ir, op) && !is_in_parallel_loop(ir, op)).collect();
    for op in loops {
        let loc = ir.loc(op);
        let b = &mut Builder::new(ir, scope, Point::Before(op), loc);
        match obstacle(b, op, types, settings) {
            Some(reason) => settings.remark(b, op, || format!("runs on one thread: {reason}")),
            None => {
                settings.remark(b, op, || format!("runs on up to {} threads", settings.threads));
                Outliner { op, types, threads: settings.threads.into() }.replace(b);
            }
        }
    }
}

/// Why the parallel loop `op` must stay on one thread, if it must.
fn obstacle(ir: &Body, op: Op, types: &LlvmTypes, settings: &Settings) -> Option<String> {
    let passed = captured(ir, op).into_iter().chain(ir.results(op).iter().copied());
    if let Some(ty) = passed.map(|value| ir.ty(value)).find(|&ty| types.convert(ty).is_none()) {
        return Some(format!("a value of type '{ty}' cannot be passed to another"));
    }
    let is_exact = ir.result_types(op).iter().all(|ty| ty.element_or_self().is_int_or_index());
    if !is_exact && !settings.reorders {
        return Some("only -O3 reorders a floating-point reduction".to_owned());
    }
    if ir.entry_args(ir.regions(op)[0]).is_empty() {
        return Some("it has one iteration".to_owned());
    }
    None
}

fn cast(b: &mut Builder<'_>, value: Value, ty: Type) -> Value {
    if b.ty(value) == ty { value } else { UnrealizedCast::build(b, &[value], &[ty]).outputs[0] }
}

/// Copies `reduction`, a region of `scf.reduce`, to combine two values.
fn combine(b: &mut Builder<'_>, reduction: Region, pair: [Value; 2]) -> Value {
    let (mut mapping, end) = (Mapping::default(), scf::terminator(b, reduction));
    mapping.map_all(b.entry_args(reduction), &pair);
    for op in b.ops(scf::block(b, reduction)).take_while(|&op| op != end).collect::<Vec<_>>() {
        b.copy(op, &mut mapping);
    }
    mapping.value(b.operands(end)[0])
}

/// One dimension of a loop.
struct Dimension {
    lower: Mixed,
    step: Mixed,
    trip_count: Mixed,
}

/// The layout of a struct that passes values between threads.
struct Record {
    types: Types,
    /// The types as the llvm dialect stores them.
    stored: Types,
}

impl Record {
    fn new(types: Types, converter: &LlvmTypes) -> Record {
        let stored = types.iter().map(|&ty| converter.convert(ty).expect("the type can be passed")).collect();
        Record { types, stored }
    }

    /// Allocates an array of `count` records in the function's frame.
    fn allocate(&self, b: &mut Builder<'_>, count: i64) -> Value {
        let (_, entry) = terrace_lower::stack::frame_of(b, b.block()).expect("the loop is in a function");
        b.at(b.start_of(entry), |b| {
            let count = llvm::int(b, Type::I64, count);
            llvm::alloca(b, count, llvm::struct_type(&self.stored), llvm::ptr())
        })
    }

    fn address(&self, b: &mut Builder<'_>, array: Value, index: Mixed, field: usize) -> Value {
        let index = index.to_value(b);
        let index = arith::index_cast(b, index, Type::I64);
        llvm::gep(b, llvm::struct_type(&self.stored), array, &[index.into(), (field as i32).into()])
    }

    fn store(&self, b: &mut Builder<'_>, array: Value, index: Mixed, values: &[Value]) {
        for (field, &value) in values.iter().enumerate() {
            let (address, value) = (self.address(b, array, index, field), cast(b, value, self.stored[field]));
            llvm::store(b, value, address);
        }
    }

    fn load(&self, b: &mut Builder<'_>, array: Value, index: Mixed) -> Values {
        let load = |field| {
            let address = self.address(b, array, index, field);
            let value = llvm::load(b, address, self.stored[field]);
            cast(b, value, self.types[field])
        };
        (0..self.types.len()).map(load).collect()
    }
}

/// Replaces one parallel loop with a call of the run-time library.
struct Outliner<'a> {
    op: Op,
    types: &'a LlvmTypes,
    threads: i64,
}

impl Outliner<'_> {
    fn replace(&self, b: &mut Builder<'_>) {
        let (mut dimensions, most_parts) = (self.dimensions(b), self.threads * PARTS_PER_THREAD);
        let innermost = dimensions.pop().expect("the loop has a dimension");
        let most_pieces = innermost.trip_count.min(most_parts).build(b);
        let outer = dimensions.iter().map(|dimension| dimension.trip_count).collect();
        let partition = Partition::new(b, outer, most_pieces, Mixed::Static(most_parts));
        let initial = b.view::<Parallel>(self.op).map_or_else(Values::new, |op| Values::from_slice(&op.inits));
        let partial = Record::new(b.types(&initial), self.types);
        let partials = if initial.is_empty() { None } else { Some(partial.allocate(b, most_parts)) };

        self.call_on_threads(b, partition.parts, |b, part| {
            // The first iteration of a part has nothing to combine with. A flag, carried last, tells.
            let mut carried = initial.clone();
            if partials.is_some() {
                carried.push(Flag::FALSE.to_value(b));
            }
            let totals = partition.for_part(b, part, &carried, |b, outer, piece, carried| {
                let span = piece.of(b, innermost.trip_count, 1);
                for_carrying(b, span, 1, carried, |b, inner, carried| {
                    let indices = dimensions.iter().zip(outer).chain([(&innermost, &inner)]);
                    let ivs: Values = indices.map(|(own, &index)| (own.lower + index * own.step).to_value(b)).collect();
                    self.iteration(b, &ivs, carried)
                })
            });
            if let Some(partials) = partials {
                partial.store(b, partials, part, &totals[..initial.len()]);
            }
        });

        let mut results = Values::new();
        if let Some(partials) = partials {
            results = for_carrying(b, Span::up_to(partition.parts), 1, &initial, |b, part, totals| {
                let values = partial.load(b, partials, part);
                self.combine_all(b, totals, &values)
            });
        }
        b.replace_op(self.op, &results);
    }

    fn dimensions(&self, b: &mut Builder<'_>) -> Vec<Dimension> {
        let [lower, upper, steps]: [Values; 3] = match b.view::<Forall>(self.op) {
            Some(forall) => forall.grid().map(|list| list.iter().map(|entry| entry.to_value(b)).collect()),
            None => {
                let op = b.view::<Parallel>(self.op).expect("it is a parallel loop");
                [&op.lower, &op.upper, &op.steps].map(|list| Values::from_slice(list))
            }
        };
        let dimension = |position: usize| {
            let [lower, upper, step] = [&lower, &upper, &steps].map(|list| Mixed::Dynamic(list[position]).folded(b));
            Dimension { lower, step, trip_count: (upper - lower).max(0).ceil_div(step).build(b) }
        };
        (0..steps.len()).map(dimension).collect()
    }

    /// Combines each of `totals` with one of `values`, by its reduction.
    fn combine_all(&self, b: &mut Builder<'_>, totals: &[Value], values: &[Value]) -> Values {
        let reductions = b.regions(scf::terminator(b, b.regions(self.op)[0])).to_vec();
        let pairs = totals.iter().zip(values).zip(reductions);
        pairs.map(|((&total, &value), reduction)| combine(b, reduction, [total, value])).collect()
    }

    /// Builds a copy of the loop's body, and returns the next `carried` values. In a loop with reductions, those are the
    /// totals and then whether they hold a term yet.
    fn iteration(&self, b: &mut Builder<'_>, ivs: &[Value], carried: &[Value]) -> Values {
        let (body, mut mapping) = (b.regions(self.op)[0], Mapping::default());
        let end = scf::terminator(b, body);
        mapping.map_all(b.entry_args(body), ivs);
        for op in b.ops(scf::block(b, body)).take_while(|&op| op != end).collect::<Vec<_>>() {
            b.copy(op, &mut mapping);
        }
        let Some((&has_begun, totals)) = carried.split_last() else { return Values::new() };
        let values: Values = b.operands(end).iter().map(|&value| mapping.value(value)).collect();
        let types = b.types(totals);
        let mut next = Flag::Dynamic(has_begun).select(b, &types, |b, has_begun| {
            if has_begun { self.combine_all(b, totals, &values) } else { values.clone() }
        });
        next.push(Flag::TRUE.to_value(b));
        next
    }

    /// Outlines what `body` builds, and calls it for each part. `body` may use any value that exists at the builder.
    fn call_on_threads(&self, b: &mut Builder<'_>, parts: Mixed, body: impl FnOnce(&mut Builder<'_>, Mixed)) {
        let (parameters, mut passed) = ([llvm::ptr(), Type::I64], Vec::new());
        let name = b.request_new_symbol("parallel_loop", Placement::Back, |b, name| {
            let function = private_function(b, name, &parameters);
            b.fill(function.body, &parameters, |b, arguments| {
                let part = arith::index_cast(b, arguments[1], Type::INDEX);
                body(b, Mixed::Dynamic(part));
                func::return_(b, &[]);
                b.point = b.start_of(b.block());
                passed = isolate(b, function.id, |b, passed| {
                    Record::new(b.types(passed), self.types).load(b, arguments[0], Mixed::ZERO)
                });
            });
        });
        let record = Record::new(b.types(&passed), self.types);
        let frame = record.allocate(b, 1);
        record.store(b, frame, Mixed::ZERO, &passed);

        let task = func::constant(b, name, Type::function(&parameters, &[]));
        let [parts, threads] = [parts, Mixed::Static(self.threads)].map(|number| {
            let number = number.to_value(b);
            arith::index_cast(b, number, Type::I64)
        });
        let (entry, arguments) = (c_symbol(b, "terrace_parallel"), [task, frame, parts, threads]);
        let inputs = b.types(&arguments);
        b.request_symbol(entry, Placement::Front, |b| {
            let declaration = func::func(b, entry, FunctionType { inputs: &inputs, results: &[] }).id;
            link_to_c(b, declaration, entry);
            b.set_attr(declaration, "sym_visibility", Some(Attr::string("private")));
        });
        func::call(b, entry, &arguments, &[]);
    }
}
