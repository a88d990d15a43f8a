//! The intrinsics on whole vectors, lane by lane.

use terrace_dialects::llvm::{self, IntPredicate};
use terrace_ir::{Builder, Op, Result, Type, Value, Values};

use super::layout::Layout;
use super::scalars::{Scalars, only_if, places};

type Combine = fn(&mut Builder<'_>, Value, Value) -> Value;

/// The scalars of the result of `op`, built before it, if it is such an intrinsic.
pub(super) fn rewrite(b: &mut Builder<'_>, op: Op, scalars: &Scalars) -> Result<Option<Vec<Value>>> {
    let Some(name) = b.kind(op).name.strip_prefix("llvm.intr.") else { return Ok(None) };
    let (values, ty) = (Values::from_slice(b.operands(op)), b.result_types(op).first().copied());
    let operands: Vec<Vec<Value>> = values.iter().map(|&operand| scalars.of(operand)).collect();
    if let Some(combine) = name.strip_prefix("vector.reduce.").and_then(combiner) {
        return Ok(operands
            .concat()
            .into_iter()
            .reduce(|total, lane| combine(b, total, lane))
            .map(|total| vec![total]));
    }
    if let Some(combine) = name.strip_prefix("vp.reduce.").and_then(combiner) {
        let mut total = values[0];
        for (index, (&lane, &is_on)) in (0..).zip(operands[1].iter().zip(&operands[2])) {
            let index = llvm::int(b, Type::I32, index);
            let is_within = llvm::icmp(b, IntPredicate::Ult, index, values[3]);
            let (counts, combined) = (llvm::and(b, is_on, is_within), combine(b, total, lane));
            total = llvm::select(b, counts, combined, total);
        }
        return Ok(Some(vec![total]));
    }
    let (lanes, element) = (ty.and_then(Type::element_count).unwrap_or(0), ty.map(Type::element_or_self));
    let position = b.attr(op, "pos").and_then(|position| position.as_i64()).unwrap_or(0) as usize;
    let addresses =
        |b: &mut Builder<'_>, address, ty| Ok(places(b, op, address, ty)?.into_iter().map(|it| it.0).collect());
    Ok(Some(match (name, ty.zip(element)) {
        ("stepvector", Some((_, element))) => (0..lanes).map(|lane| llvm::int(b, element, lane)).collect(),
        ("vector.extract", _) => operands[0][position..][..lanes as usize].to_vec(),
        ("vector.insert", _) => {
            let mut all = operands[0].clone();
            all[position..][..operands[1].len()].copy_from_slice(&operands[1]);
            all
        }
        ("vector.interleave2", _) => {
            operands[0].iter().zip(&operands[1]).flat_map(|(&even, &odd)| [even, odd]).collect()
        }
        ("vector.deinterleave2", _) => {
            [0, 1].iter().flat_map(|&first| operands[0][first..].iter().step_by(2)).copied().collect()
        }
        ("masked.load", Some((ty, element))) => {
            let addresses: Result<Vec<Value>> = addresses(b, values[0], ty);
            load_lanes(b, op, element, &addresses?, &operands[1], operands.get(2))
        }
        ("masked.gather", Some((_, element))) => {
            load_lanes(b, op, element, &operands[0], &operands[1], operands.get(2))
        }
        ("masked.expandload", Some((_, element))) => {
            let addresses = packed_addresses(b, values[0], element, &operands[1]);
            load_lanes(b, op, element, &addresses, &operands[1], operands.get(2))
        }
        ("masked.store", _) => {
            let addresses: Result<Vec<Value>> = addresses(b, values[1], b.ty(values[0]));
            store_lanes(b, op, &operands[0], &addresses?, &operands[2])
        }
        ("masked.scatter", _) => store_lanes(b, op, &operands[0], &operands[1], &operands[2]),
        ("masked.compressstore", _) => {
            let addresses = packed_addresses(b, values[1], b.ty(operands[0][0]), &operands[2]);
            store_lanes(b, op, &operands[0], &addresses, &operands[2])
        }
        _ => return Ok(None),
    }))
}

fn combiner(name: &str) -> Option<Combine> {
    Some(match name {
        "add" => llvm::add,
        "mul" => llvm::mul,
        "and" => llvm::and,
        "or" => llvm::or,
        "xor" => llvm::xor,
        "smax" => llvm::intr_smax,
        "smin" => llvm::intr_smin,
        "umax" => llvm::intr_umax,
        "umin" => llvm::intr_umin,
        "fadd" => llvm::fadd,
        "fmul" => llvm::fmul,
        "fmax" => llvm::intr_maxnum,
        "fmin" => llvm::intr_minnum,
        "fmaximum" => llvm::intr_maximum,
        "fminimum" => llvm::intr_minimum,
        _ => return None,
    })
}

/// For each lane, the address after those of the earlier lanes that are on.
fn packed_addresses(b: &mut Builder<'_>, first: Value, element: Type, mask: &[Value]) -> Vec<Value> {
    let (size, mut offset) = (llvm::int(b, Type::I64, Layout::of(element).size), llvm::int(b, Type::I64, 0));
    let mut addresses = Vec::new();
    for &is_on in mask {
        addresses.push(llvm::gep(b, Type::I8, first, &[offset.into()]));
        let next = llvm::add(b, offset, size);
        offset = llvm::select(b, is_on, next, offset);
    }
    addresses
}

fn load_lanes(
    b: &mut Builder<'_>,
    op: Op,
    element: Type,
    addresses: &[Value],
    mask: &[Value],
    others: Option<&Vec<Value>>,
) -> Vec<Value> {
    let mut lanes = Vec::new();
    for (lane, (&address, &is_on)) in addresses.iter().zip(mask).enumerate() {
        let other = others.map_or_else(|| llvm::mlir_zero(b, element), |others| others[lane]);
        lanes.extend(only_if(b, op, is_on, Some(other), |b| Some(llvm::load(b, address, element))));
    }
    lanes
}

fn store_lanes(b: &mut Builder<'_>, op: Op, lanes: &[Value], addresses: &[Value], mask: &[Value]) -> Vec<Value> {
    for ((&lane, &address), &is_on) in lanes.iter().zip(addresses).zip(mask) {
        only_if(b, op, is_on, None, |b| {
            llvm::store(b, lane, address);
            None
        });
    }
    Vec::new()
}
