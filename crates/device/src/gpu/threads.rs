//! Positions, barriers, shuffles and reductions. A sub-group is 32 neighbouring threads on every device.

use terrace_dialects::arith::{self, IntPredicate};
use terrace_dialects::build::{Arithmetic, Flag, Span, for_carrying};
use terrace_dialects::mixed::Mixed;
use terrace_dialects::vector::{self, CombiningKind};
use terrace_dialects::{memref, scf};
use terrace_gpu::{self as gpu, Reduction, ShuffleMode};
use terrace_ir::{Body, Builder, Diagnostic, Mapping, NewOp, Op, OpKind, Region, Result, Type, Value, Values, View};

use super::kernels::shared_buffer;
use crate::WARP_SIZE;
use crate::sycl::ops::{self as sycl, Dimension, Group};

/// Each query about the grid, and its counterpart.
const POSITIONS: [(OpKind, OpKind); 5] = [
    (gpu::ThreadId::KIND, sycl::LocalId::KIND),
    (gpu::BlockDim::KIND, sycl::LocalRange::KIND),
    (gpu::BlockId::KIND, sycl::GroupId::KIND),
    (gpu::GridDim::KIND, sycl::GroupRange::KIND),
    (gpu::GlobalId::KIND, sycl::GlobalId::KIND),
];

const AMONG_LANES: [OpKind; 5] = [
    gpu::Shuffle::KIND,
    gpu::Rotate::KIND,
    gpu::SubgroupBroadcast::KIND,
    gpu::SubgroupReduce::KIND,
    gpu::AllReduce::KIND,
];

const OTHERS: [OpKind; 7] = [
    gpu::LaneId::KIND,
    gpu::SubgroupId::KIND,
    gpu::NumSubgroups::KIND,
    gpu::SubgroupSize::KIND,
    gpu::Barrier::KIND,
    gpu::Printf::KIND,
    gpu::Yield::KIND,
];

/// Combines two lists of values into one.
pub(crate) type Combine<'a> = &'a dyn Fn(&mut Builder<'_>, &[Value], &[Value]) -> Values;

pub(super) fn needs_sub_groups(ir: &Body, op: Op) -> bool {
    AMONG_LANES.contains(&ir.kind(op))
}

/// Whether `op` is one that only a device's threads can run.
pub(super) fn is_for_threads(ir: &Body, op: Op) -> bool {
    let kind = ir.kind(op);
    needs_sub_groups(ir, op) || OTHERS.contains(&kind) || POSITIONS.iter().any(|pair| pair.0 == kind)
}

/// Converts the ops in `function`. What stays is `gpu.printf`, and shuffles of the mode `idx` whose lane is valid.
pub(super) fn convert(b: &mut Builder<'_>, function: Op) -> Result {
    for op in b.post_order(function) {
        if !super::is_gpu(b, op) || b.is::<gpu::Printf>(op) || b.is::<gpu::Yield>(op) {
            continue;
        }
        b.go_before(op);
        if !is_for_threads(b, op) {
            return Err(Diagnostic::error(
                b.loc,
                format!("'{}' is in device code, but only the host may use it", b.kind(op)),
            ));
        }
        let results = if needs_sub_groups(b, op) { exchange(b, op)? } else { query(b, op).into_iter().collect() };
        b.replace_op(op, &results);
    }
    Ok(())
}

/// This thread's position in its block, and how many threads that has.
fn place_in_block(b: &mut Builder<'_>) -> [Mixed; 2] {
    let (mut position, mut count) = (Mixed::ZERO, Mixed::ONE);
    for dimension in [Dimension::X, Dimension::Y, Dimension::Z] {
        let (own, size) = (sycl::local_id(b, dimension), sycl::local_range(b, dimension));
        position = (position + count * Mixed::Dynamic(own)).build(b);
        count = (count * Mixed::Dynamic(size)).build(b);
    }
    [position, count]
}

fn query(b: &mut Builder<'_>, op: Op) -> Option<Value> {
    if b.is::<gpu::Barrier>(op) {
        sycl::group_barrier(b, Group::WorkGroup);
        return None;
    }
    if let Some(&(_, kind)) = POSITIONS.iter().find(|pair| pair.0 == b.kind(op)) {
        let dimension =
            b.props(op)[0].and_then(gpu::Dimension::from_attr).and_then(|it| Dimension::from_value(it.value()));
        let new = b.create(&NewOp {
            props: &[dimension.map(Dimension::to_attr)],
            result_types: &[Type::INDEX],
            ..NewOp::of(kind)
        });
        return Some(b.result(new));
    }
    let [position, count] = place_in_block(b);
    let answer = match b.kind(op) {
        kind if kind == gpu::LaneId::KIND => position % WARP_SIZE,
        kind if kind == gpu::SubgroupId::KIND => position / WARP_SIZE,
        kind if kind == gpu::NumSubgroups::KIND => count.ceil_div(WARP_SIZE),
        _ => WARP_SIZE.into(),
    };
    Some(answer.to_value(b))
}

fn narrow(b: &mut Builder<'_>, index: impl Arithmetic) -> Value {
    let index = index.to_value(b);
    arith::index_cast(b, index, Type::I32)
}

/// The `value` that `lane` has, where the first `width` lanes take part.
fn read_lane(b: &mut Builder<'_>, value: Value, lane: Value, width: Value) -> Value {
    let ty = b.ty(value);
    // Not every device shuffles `f16`.
    let moved = match ty {
        Type::INDEX => arith::index_cast(b, value, Type::I64),
        _ if ty.element_or_self() == Type::F16 => arith::bitcast(b, value, ty.with_element(Type::I16)),
        _ => value,
    };
    let read = gpu::shuffle(b, moved, lane, width, ShuffleMode::Idx).result;
    match ty {
        _ if moved == value => read,
        Type::INDEX => arith::index_cast(b, read, ty),
        _ => arith::bitcast(b, read, ty),
    }
}

/// The `value` of `source` and true, if that and this `lane` are among the first `width`. Otherwise its own and false.
fn read_if_valid(b: &mut Builder<'_>, value: Value, [lane, source, width]: [Value; 3]) -> Values {
    let size = arith::number(b, Type::I32, WARP_SIZE);
    let (further, limit) = (arith::maxui(b, lane, source), arith::minui(b, width, size));
    let is_valid = arith::cmpi(b, IntPredicate::Ult, further, limit);
    let chosen = arith::select(b, is_valid, source, lane);
    Values::from_slice(&[read_lane(b, value, chosen, width), is_valid])
}

fn exchange(b: &mut Builder<'_>, op: Op) -> Result<Values> {
    let [position, count] = place_in_block(b);
    let (lane, all) = (narrow(b, position % WARP_SIZE), arith::number(b, Type::I32, WARP_SIZE));
    if let Some(op) = b.view::<gpu::Shuffle>(op) {
        let source = match op.mode {
            ShuffleMode::Xor => arith::xori(b, lane, op.offset),
            ShuffleMode::Down => arith::addi(b, lane, op.offset),
            ShuffleMode::Up => arith::subi(b, lane, op.offset),
            ShuffleMode::Idx => op.offset,
        };
        return Ok(read_if_valid(b, op.value, [lane, source, op.width]));
    }
    if let Some(op) = b.view::<gpu::Rotate>(op) {
        let (source, width) =
            (narrow(b, (position % WARP_SIZE + op.offset) % op.width), arith::number(b, Type::I32, op.width));
        return Ok(read_if_valid(b, op.value, [lane, source, width]));
    }
    if let Some(op) = b.view::<gpu::SubgroupBroadcast>(op) {
        let (source, ty) = (op.lane.unwrap_or_else(|| arith::number(b, Type::I32, 0)), b.ty(op.value));
        let number = ty.as_vector().filter(|it| it.scalable == [false]).map_or(ty, |it| it.element);
        if ty != Type::INDEX && !number.is_signless_int() && !number.is_float() {
            return Err(Diagnostic::error(b.loc, format!("a value of type '{ty}' cannot move between threads")));
        }
        return Ok(Values::from_slice(&[read_lane(b, op.value, source, all)]));
    }
    if let Some(op) = b.view::<gpu::SubgroupReduce>(op) {
        let (size, stride) = (op.cluster_size.unwrap_or(WARP_SIZE), op.cluster_stride);
        if !(1..=WARP_SIZE).contains(&(size * stride)) || size < 0 {
            return Err(Diagnostic::error(
                b.loc,
                format!("the cluster does not fit in a sub-group, which has {WARP_SIZE} lanes"),
            ));
        }
        let totals =
            reduce_lanes(b, &[op.value], [position, count], [size, stride], &|b, x, y| combine(b, op.op, x[0], y[0]));
        let own = (position % WARP_SIZE).build(b);
        let first = narrow(b, own - own / stride % size * stride);
        return Ok(Values::from_slice(&[read_lane(b, totals[0], first, all)]));
    }
    let op: gpu::AllReduce = b.view(op).expect("the other ops are converted above");
    let ty = b.ty(op.value);
    let partials = shared_buffer(b, Type::memref(&[WARP_SIZE], stored_type(ty)));
    Ok(reduce_block(b, &[op.value], [position, count], &[partials], &|b, x, y| match op.op {
        Some(reduction) => combine(b, reduction, x[0], y[0]),
        None => run_region(b, op.body, [x[0], y[0]]),
    }))
}

fn combine(b: &mut Builder<'_>, reduction: Reduction, x: Value, y: Value) -> Values {
    let kind = match reduction {
        Reduction::Add => CombiningKind::Add,
        Reduction::Mul => CombiningKind::Mul,
        Reduction::MinUI => CombiningKind::MinUI,
        Reduction::MinSI => CombiningKind::MinSI,
        Reduction::MinNumF => CombiningKind::MinNumF,
        Reduction::MaxUI => CombiningKind::MaxUI,
        Reduction::MaxSI => CombiningKind::MaxSI,
        Reduction::MaxNumF => CombiningKind::MaxNumF,
        Reduction::And => CombiningKind::And,
        Reduction::Or => CombiningKind::Or,
        Reduction::Xor => CombiningKind::Xor,
        Reduction::MinimumF => CombiningKind::MinimumF,
        Reduction::MaximumF => CombiningKind::MaximumF,
    };
    Values::from_slice(&[vector::combine(b, kind, x, y, None)])
}

/// Runs a copy of `region`, which may have many blocks, on `arguments`.
fn run_region(b: &mut Builder<'_>, region: Region, arguments: [Value; 2]) -> Values {
    let ty = b.ty(arguments[0]);
    let holder = scf::execute_region(b, &[ty]);
    b.clone_region(region, holder.body, None, &mut Mapping::default());
    let entry = b.entry(holder.body).expect("the region has a block");
    for (parameter, argument) in Values::from_slice(b.args(entry)).into_iter().zip(arguments) {
        b.replace_all_uses(parameter, argument);
    }
    b.set_args(entry, &[]);
    for exit in b.blocks(holder.body).filter_map(|block| b.view(b.last_op(block)?)).collect::<Vec<gpu::Yield>>() {
        b.at(terrace_ir::Point::Before(exit.id), |b| scf::yield_(b, &exit.values));
        b.erase_op(exit.id);
    }
    Values::from_slice(&holder.results)
}

/// Combines `values` over each cluster of `size` lanes that are `stride` apart, in the cluster's first lane. Only the
/// first `count` threads of the block have values, and this one is at `position`.
fn reduce_lanes(
    b: &mut Builder<'_>,
    values: &[Value],
    [position, count]: [Mixed; 2],
    [size, stride]: [i64; 2],
    combine: Combine<'_>,
) -> Values {
    let (mut totals, types) = (Values::from_slice(values), b.types(values));
    let (lane, all) = ((position % WARP_SIZE).build(b), arith::number(b, Type::I32, WARP_SIZE));
    let member = (lane / stride % size).build(b);
    for distance in (0..size.ilog2()).map(|doubling| 1 << doubling) {
        let is_in_cluster = Flag::less(b, member + distance, size);
        let has_other = Flag::less(b, position + distance * stride, count).and(b, is_in_cluster);
        let source = has_other.choose(b, lane + distance * stride, lane);
        let source = narrow(b, source);
        let others: Values = totals.iter().map(|&total| read_lane(b, total, source, all)).collect();
        totals = has_other.select(
            b,
            &types,
            |b, has_other| if has_other { combine(b, &totals, &others) } else { totals.clone() },
        );
    }
    totals
}

/// The type in which work-group memory holds a `ty`.
pub(crate) fn stored_type(ty: Type) -> Type {
    if ty == Type::I1 { Type::I8 } else { ty }
}

/// The `values` of the first `count` threads of the block, combined, for each of its threads. This one is at
/// `position`. Each of `partials` is in work-group memory, with an element for each sub-group.
pub(crate) fn reduce_block(
    b: &mut Builder<'_>,
    values: &[Value],
    [position, count]: [Mixed; 2],
    partials: &[Value],
    combine: Combine<'_>,
) -> Values {
    let (totals, types) = (reduce_lanes(b, values, [position, count], [WARP_SIZE, 1], combine), b.types(values));
    let is_first = Flag::equal(b, position % WARP_SIZE, 0).to_value(b);
    scf::build_if(b, is_first, |b| {
        let group = (position / WARP_SIZE).to_value(b);
        for (&total, &buffer) in totals.iter().zip(partials) {
            let stored = if b.ty(total) == Type::I1 { arith::extui(b, total, Type::I8) } else { total };
            memref::store(b, stored, buffer, &[group]);
        }
    });
    barrier(b);
    let load = |b: &mut Builder<'_>, group: Mixed| -> Values {
        let group = group.to_value(b);
        let each = |(&buffer, &ty): (&Value, &Type)| {
            let stored = memref::load(b, buffer, &[group]);
            if ty == Type::I1 { arith::trunci(b, stored, ty) } else { stored }
        };
        partials.iter().zip(&types).map(each).collect()
    };
    let (first, end) = (load(b, Mixed::ZERO), count.ceil_div(WARP_SIZE).build(b));
    let totals = for_carrying(b, Span { start: Mixed::ONE, end }, 1, &first, |b, group, totals| {
        let partial = load(b, group);
        combine(b, totals, &partial)
    });
    // The buffers may be used again.
    barrier(b);
    totals
}

pub(crate) fn barrier(b: &mut Builder<'_>) {
    sycl::group_barrier(b, Group::WorkGroup);
}
