//! Replacing each vector, array and struct with its scalars. An op that needs one whole, such as a call, gets it rebuilt.

use foldhash::HashMap;
use terrace_dialects::llvm::{self, GepIndex, IntPredicate};
use terrace_ir::{Attr, Block, Builder, NewOp, Op, Point, Result, Type, Use, Value, Values};
use terrace_lower::llvm::resize;

use super::layout::{Layout, leaf_offsets, member_offset};
use super::vectors;
use crate::code::refusal;
use crate::sycl::words::{self, leaf_types};

/// Each scalar becomes code of its own.
const MOST_SCALARS: u64 = 1 << 14;

pub(super) fn is_composite(ty: Type) -> bool {
    ty.is_vector() || llvm::is_aggregate(ty)
}

fn scalar_count(ty: Type) -> u64 {
    match (llvm::as_struct(ty), llvm::as_sequence(ty)) {
        (Some(record), _) => record.fields.iter().fold(0, |sum, &field| sum.saturating_add(scalar_count(field))),
        (_, Some((len, element))) => len.saturating_mul(scalar_count(element)),
        _ => 1,
    }
}

/// The scalars that stand for each composite value.
#[derive(Default)]
pub(super) struct Scalars(HashMap<Value, Vec<Value>>);

impl Scalars {
    pub fn of(&self, value: Value) -> Vec<Value> {
        self.0.get(&value).cloned().unwrap_or_else(|| vec![value])
    }
}

pub(super) fn scalarize(b: &mut Builder<'_>) -> Result {
    let blocks = b.reverse_post_order(b.regions(b.root())[0]);
    let ops: Vec<Op> = blocks.iter().flat_map(|&block| b.ops(block)).collect();
    if let Some(&op) = ops.iter().find(|&&op| b.result_types(op).iter().any(|&ty| scalar_count(ty) > MOST_SCALARS)) {
        return Err(refusal(b, op, format_args!("its result has more than {MOST_SCALARS} scalars")));
    }
    let (mut scalars, mut replaced) = (Scalars::default(), Vec::new());
    b.point = b.start_of(blocks[0]);
    for parameter in Values::from_slice(b.args(blocks[0])) {
        scalars.0.insert(parameter, words::leaves(b, parameter));
    }
    let arguments: Vec<Vec<Value>> = blocks[1..].iter().map(|&block| split_arguments(b, block, &mut scalars)).collect();
    for op in ops {
        b.go_before(op);
        match rewrite(b, op, &scalars)? {
            Some(values) => {
                if let Some(&result) = b.results(op).first() {
                    if is_composite(b.ty(result)) {
                        scalars.0.insert(result, values);
                    } else {
                        b.replace_all_uses(result, values[0]);
                    }
                }
                replaced.push(op);
            }
            None => keep_whole(b, op, &mut scalars),
        }
    }
    for op in replaced.into_iter().rev() {
        b.erase_op(op);
    }
    for (&block, arguments) in blocks[1..].iter().zip(arguments) {
        b.set_args(block, &arguments);
    }
    Ok(())
}

/// Adds an argument to `block` for each scalar of its composite ones. Returns the arguments that it will have.
fn split_arguments(b: &mut Builder<'_>, block: Block, scalars: &mut Scalars) -> Vec<Value> {
    let mut all = Vec::new();
    for argument in Values::from_slice(b.args(block)) {
        if is_composite(b.ty(argument)) {
            let (types, loc) = (leaf_types(b.ty(argument)), b.value_loc(argument));
            scalars.0.insert(argument, types.into_iter().map(|ty| b.add_arg(block, ty, loc)).collect());
        }
        all.extend(scalars.of(argument));
    }
    all
}

fn keep_whole(b: &mut Builder<'_>, op: Op, scalars: &mut Scalars) {
    for index in 0..b.successors(op).len() {
        let edge = Use { op, index };
        let passed: Vec<Value> =
            b.edge_operands(edge).unwrap_or_default().iter().flat_map(|&it| scalars.of(it)).collect();
        b.set_edge_operands(edge, &passed);
    }
    for (index, operand) in Values::from_slice(b.operands(op)).into_iter().enumerate() {
        let ty = b.ty(operand);
        if is_composite(ty) {
            let whole = words::from_leaves(b, ty, &mut scalars.of(operand).into_iter());
            b.set_operand(op, index, whole);
        }
    }
    if let Some(&result) = b.results(op).first().filter(|&&result| is_composite(b.ty(result))) {
        b.point = b.after(op);
        scalars.0.insert(result, words::leaves(b, result));
    }
}

/// The scalars of the result of `op`, built before it. `None` if the op stays.
fn rewrite(b: &mut Builder<'_>, op: Op, scalars: &Scalars) -> Result<Option<Vec<Value>>> {
    if let Some(gep) = b.view::<llvm::Gep>(op) {
        return Ok(offset_pointers(b, &gep, scalars));
    }
    if let Some(slot) = b.view::<llvm::Alloca>(op) {
        return Ok(Some(vec![plain_slot(b, slot)]));
    }
    let result = b.result_types(op).first().copied();
    if !b.operand_types(op).into_iter().chain(result).any(is_composite) {
        return Ok(None);
    }
    if let Some(load) = b.view::<llvm::Load>(op) {
        let source = b.producer::<llvm::AddressOf>(load.address);
        if source.is_some_and(|it| it.global_name.as_str().starts_with("__spirv_BuiltIn")) {
            return Ok(None);
        }
        let places = places(b, op, load.address, b.ty(load.result))?;
        return Ok(Some(places.into_iter().map(|(address, ty)| access(b, op, &[address], Some(ty))[0]).collect()));
    }
    if let Some(store) = b.view::<llvm::Store>(op) {
        for ((address, _), value) in
            places(b, op, store.address, b.ty(store.value))?.into_iter().zip(scalars.of(store.value))
        {
            access(b, op, &[value, address], None);
        }
        return Ok(Some(Vec::new()));
    }
    if let Some(values) = vectors::rewrite(b, op, scalars)? {
        return Ok(Some(values));
    }
    Ok(result.and_then(|ty| move_scalars(b, op, ty, scalars).or_else(|| each_lane(b, op, ty, scalars))))
}

/// The ops that only make scalars, or choose among them.
fn move_scalars(b: &mut Builder<'_>, op: Op, ty: Type, scalars: &Scalars) -> Option<Vec<Value>> {
    if let Some(constant) = b.view::<llvm::Constant>(op) {
        let values = constant_scalars(constant.value, ty)?;
        return Some(values.into_iter().map(|value| llvm::constant(b, value)).collect());
    }
    if b.is::<llvm::Poison>(op) || b.is::<llvm::Undef>(op) || b.is::<llvm::Zero>(op) {
        let zero = |b: &mut Builder<'_>, ty| match llvm::is_pointer(ty) {
            true => llvm::mlir_zero(b, ty),
            false => llvm::constant(b, Attr::number(ty, 0)),
        };
        return Some(leaf_types(ty).into_iter().map(|ty| zero(b, ty)).collect());
    }
    if let Some(op) = b.view::<llvm::ExtractValue>(op) {
        let first = first_scalar(b.ty(op.container), op.position);
        return Some(scalars.of(op.container)[first..][..scalar_count(ty) as usize].to_vec());
    }
    if let Some(op) = b.view::<llvm::InsertValue>(op) {
        let (mut all, part) = (scalars.of(op.container), scalars.of(op.value));
        all[first_scalar(ty, op.position)..][..part.len()].copy_from_slice(&part);
        return Some(all);
    }
    if let Some(op) = b.view::<llvm::ExtractElement>(op) {
        let lanes = scalars.of(op.vector);
        return Some(vec![
            (0..).zip(&lanes).fold(lanes[0], |other, (lane, &own)| if_at(b, op.position, lane, own, other)),
        ]);
    }
    if let Some(op) = b.view::<llvm::InsertElement>(op) {
        return Some(
            (0..).zip(scalars.of(op.vector)).map(|(lane, old)| if_at(b, op.position, lane, op.value, old)).collect(),
        );
    }
    if let Some(op) = b.view::<llvm::ShuffleVector>(op) {
        let lanes = [scalars.of(op.first), scalars.of(op.second)].concat();
        return Some(op.mask.iter().map(|&lane| lanes[lane.max(0) as usize]).collect());
    }
    if let Some(op) = b.view::<llvm::Select>(op).filter(|op| b.ty(op.condition) == Type::I1) {
        let pairs = scalars.of(op.on_true).into_iter().zip(scalars.of(op.on_false));
        return Some(
            pairs.map(|(yes, no)| if yes == no { yes } else { llvm::select(b, op.condition, yes, no) }).collect(),
        );
    }
    if b.is::<llvm::Bitcast>(op) {
        let from = scalars.of(b.operands(op)[0]);
        return Some(regroup(b, &from, &leaf_types(ty)));
    }
    None
}

fn constant_scalars(value: Attr, ty: Type) -> Option<Vec<Attr>> {
    let types = leaf_types(ty);
    let given: Vec<Attr> = match (value.as_dense(), value.as_array()) {
        (Some(dense), _) => (0..types.len()).map(|index| dense.get(if dense.is_splat() { 0 } else { index })).collect(),
        (_, Some(members)) if members.len() == types.len() => members.to_vec(),
        _ => return None,
    };
    let retyped = |(scalar, ty): (Attr, Type)| Some(Attr::from_bit_pattern(ty, &scalar.as_bit_pattern()?));
    given.into_iter().zip(types).map(retyped).collect()
}

/// How many scalars of a `ty` come before its member at `position`.
fn first_scalar(mut ty: Type, position: &[i64]) -> usize {
    let mut count = 0;
    for &index in position {
        count += (0..index).filter_map(|earlier| llvm::member_type(ty, earlier)).map(scalar_count).sum::<u64>();
        ty = llvm::member_type(ty, index).expect("the op is verified");
    }
    count as usize
}

/// `yes` if `position` is `lane`, and otherwise `no`.
fn if_at(b: &mut Builder<'_>, position: Value, lane: i64, yes: Value, no: Value) -> Value {
    if let Some(known) = b.constant_i64(position) {
        return if known == lane { yes } else { no };
    }
    let (wide, lane) = (resize(b, position, Type::I64, false), llvm::int(b, Type::I64, lane));
    let is_at = llvm::icmp(b, IntPredicate::Eq, wide, lane);
    llvm::select(b, is_at, yes, no)
}

/// The bits of `from`, lowest first, as scalars of `types`.
fn regroup(b: &mut Builder<'_>, from: &[Value], types: &[Type]) -> Vec<Value> {
    let width = |ty: Type| i64::from(ty.bit_width().unwrap_or(64));
    let (old, new) = (width(b.ty(from[0])), width(types[0]));
    let bits: Vec<Value> = from.iter().map(|&scalar| words::to_bits(b, scalar)).collect();
    let mut made = Vec::new();
    for (start, &ty) in (0..).step_by(new as usize).zip(types) {
        let mut whole = None;
        for index in start / old..=(start + new - 1) / old {
            let (mut part, distance) = (bits[index as usize], index * old - start);
            if distance < 0 {
                let amount = llvm::int(b, Type::int(old as u32), -distance);
                part = llvm::lshr(b, part, amount);
            }
            part = resize(b, part, Type::int(new as u32), false);
            if distance > 0 {
                let amount = llvm::int(b, Type::int(new as u32), distance);
                part = llvm::shl(b, part, amount);
            }
            whole = Some(whole.map_or(part, |low| llvm::or(b, low, part)));
        }
        made.push(words::from_bits(b, whole.expect("a scalar has bits"), ty));
    }
    made
}

/// A copy of the elementwise op `op` for each lane.
fn each_lane(b: &mut Builder<'_>, op: Op, ty: Type, scalars: &Scalars) -> Option<Vec<Value>> {
    let lanes = ty.as_vector()?.shape[0] as usize;
    let operands: Vec<Vec<Value>> = b.operands(op).iter().map(|&operand| scalars.of(operand)).collect();
    let mixes_lanes =
        [".matrix.", ".vp.", ".vector.", ".get.", ".call", ".inline_asm"].iter().any(|it| b.kind(op).name.contains(it));
    if mixes_lanes || operands.is_empty() || operands.iter().any(|it| it.len() != lanes && it.len() != 1) {
        return None;
    }
    let (props, result_types) = (&b.props(op).to_vec(), &[ty.element_or_self()]);
    let mut results = Vec::new();
    for lane in 0..lanes {
        let operands: &Values = &operands.iter().map(|scalars| scalars[lane % scalars.len()]).collect();
        let copy = b.create(&NewOp { operands, result_types, props, ..NewOp::of(b.kind(op)) });
        results.push(b.result(copy));
    }
    Some(results)
}

pub(super) fn at_offset(b: &mut Builder<'_>, address: Value, offset: i64) -> Value {
    if offset == 0 {
        return address;
    }
    let offset = llvm::int(b, Type::I64, offset);
    llvm::gep(b, Type::I8, address, &[offset.into()])
}

/// The address and the type of each scalar of a `ty` at `address`.
pub(super) fn places(b: &mut Builder<'_>, op: Op, address: Value, ty: Type) -> Result<Vec<(Value, Type)>> {
    let offsets = leaf_offsets(ty).ok_or_else(|| refusal(b, op, format_args!("SPIR-V has no memory of '{ty}'")))?;
    Ok(offsets.into_iter().map(|offset| at_offset(b, address, offset)).zip(leaf_types(ty)).collect())
}

/// A copy of the load or store `op` for one scalar, which is aligned no further than that.
fn access(b: &mut Builder<'_>, op: Op, operands: &[Value], result: Option<Type>) -> Values {
    let props = &b.props(op).to_vec();
    let copy = b.create(&NewOp { operands, result_types: result.as_slice(), props, ..NewOp::of(b.kind(op)) });
    let natural = Layout::of(result.unwrap_or(b.ty(operands[0]))).alignment;
    let alignment = b.attr(op, "alignment").and_then(Attr::as_i64).filter(|&given| given < natural);
    b.set_attr(copy, "alignment", alignment.map(|bytes| Attr::int(Type::I64, bytes)));
    b.results(copy).into()
}

/// Steps over bytes where `op` steps over anything but one kind of number.
fn offset_pointers(b: &mut Builder<'_>, op: &llvm::Gep, scalars: &Scalars) -> Option<Vec<Value>> {
    let (ty, is_number) = (b.ty(op.result), !is_composite(op.elem_type) && op.elem_type != Type::I1);
    if is_number && !ty.is_vector() {
        return None;
    }
    let mut pointers = Vec::new();
    for lane in 0..ty.element_count().unwrap_or(1) as usize {
        let of_lane = |value| {
            let lanes = scalars.of(value);
            lanes[lane % lanes.len()]
        };
        let (mut pointer, mut reached) = (of_lane(op.base), llvm::array_type(1, op.elem_type));
        for index in op.indices() {
            let element = llvm::as_sequence(reached).map(|(_, element)| element);
            match (index, element) {
                (GepIndex::Constant(index), Some(element)) => {
                    pointer = at_offset(b, pointer, i64::from(index) * Layout::of(element).size)
                }
                (GepIndex::Constant(index), None) => {
                    pointer = at_offset(b, pointer, member_offset(reached, index as usize))
                }
                (GepIndex::Value(index), _) => {
                    let size = llvm::int(b, Type::I64, Layout::of(element?).size);
                    let index = resize(b, of_lane(index), Type::I64, true);
                    let offset = llvm::mul(b, index, size);
                    pointer = llvm::gep(b, Type::I8, pointer, &[offset.into()]);
                }
            }
            reached = match index {
                GepIndex::Constant(index) if element.is_none() => llvm::member_type(reached, index.into())?,
                _ => element?,
            };
        }
        pointers.push(pointer);
    }
    Some(pointers)
}

/// A slot of the size of `op`, as an array of integers.
fn plain_slot(b: &mut Builder<'_>, op: llvm::Alloca) -> Value {
    let layout = Layout::of(op.elem_type);
    let (word, ty) = (layout.alignment.min(8), b.ty(op.result));
    let element = llvm::array_type((layout.size / word).max(1) as u64, Type::int(8 * word as u32));
    llvm::Alloca::build(b, op.count, element, Some(op.alignment.unwrap_or(1).max(word)), false, ty).result
}

/// Runs `then` only if `condition` holds. The builder, which is before `op`, stays there. Gives the value of `then`
/// if that ran, and otherwise `fallback`.
pub(super) fn only_if(
    b: &mut Builder<'_>,
    op: Op,
    condition: Value,
    fallback: Option<Value>,
    then: impl FnOnce(&mut Builder<'_>) -> Option<Value>,
) -> Option<Value> {
    let (before, after) = (b.block(), b.split_block(Point::Before(op)));
    let taken = b.block_before(after, &[]);
    b.at(Point::End(before), |b| llvm::cond_br(b, condition, taken, &[], after, fallback.as_slice()));
    b.at(Point::End(taken), |b| {
        let value = then(b);
        llvm::br(b, after, value.as_slice());
    });
    let (ty, loc) = (b.ty(fallback?), b.loc);
    Some(b.add_arg(after, ty, loc))
}
