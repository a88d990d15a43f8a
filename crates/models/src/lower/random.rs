//! Random bits. The generators count, so each element is computed alone. The order of the elements is XLA's.

use std::f64::consts::TAU;

use terrace_dialects::tensor::{self, shape_of};
use terrace_dialects::{arith, memref};
use terrace_ir::{Attr, Builder, Name, Placement, Type, Value, Values};

use super::arrays::{element, indices, tabulate, unwrap};
use super::number::{Number, compute, compute_as, unsigned};
use super::{globals, standard};
use crate::stablehlo::attrs::text;
use crate::stablehlo::{Rng, RngBitGenerator};

/// The low and the high word.
fn split(number: Number<'_>) -> [Number<'_>; 2] {
    [number, number >> 32].map(|part| part.convert(unsigned(32)))
}

fn join<'a>(low: Number<'a>, high: Number<'a>) -> Number<'a> {
    low.convert(unsigned(64)) | (high.convert(unsigned(64)) << 32)
}

/// Threefry-2x32 with 20 rounds.
fn threefry<'a>(key: Number<'a>, counter: Number<'a>) -> Number<'a> {
    let ([first, second], [mut x, mut y]) = (split(key), split(counter));
    let keys = [first, second, first ^ second ^ 0x1bd1_1bda];
    (x, y) = (x + first, y + second);
    for group in 1..=5 {
        for rotation in [[17_i64, 29, 16, 24], [13, 15, 26, 6]][group % 2] {
            x = x + y;
            y = ((y << rotation) | (y >> (32 - rotation))) ^ x;
        }
        (x, y) = (x + keys[group % 3], y + keys[(group + 1) % 3] + group as i64);
    }
    join(x, y)
}

/// Philox-4x32 with 10 rounds.
fn philox<'a>(key: Number<'a>, [low, high]: [Number<'a>; 2]) -> [Number<'a>; 2] {
    let (mut keys, [mut w, mut x], [mut y, mut z]) = (split(key), split(low), split(high));
    for _ in 0..10 {
        let [first_low, first_high] = split(w.convert(unsigned(64)) * 0xd251_1f53);
        let [second_low, second_high] = split(y.convert(unsigned(64)) * 0xcd9e_8d57);
        [w, x, y, z] = [second_high ^ x ^ keys[0], second_low, first_high ^ z ^ keys[1], first_low];
        keys = [keys[0] + 0x9e37_79b9, keys[1] + 0xbb67_ae85];
    }
    [join(w, x), join(y, z)]
}

/// The counter of 128 bits, `steps` later.
fn advanced<'a>([low, high]: [Number<'a>; 2], steps: Number<'a>) -> [Number<'a>; 2] {
    let sum = low + steps;
    [sum, high + sum.lt(low).convert(high.ty)]
}

/// The position of `place` among the elements of `shape`.
fn position(b: &mut Builder<'_>, place: &[Value], shape: &[i64]) -> Value {
    let mut position = arith::index(b, 0);
    for (&index, &size) in place.iter().zip(shape) {
        position = compute(b, [position, index], |[position, index]| position * size + index);
    }
    compute(b, [position], |[position]| position.convert(Type::I64))
}

pub fn rng_bit_generator(b: &mut Builder<'_>, op: RngBitGenerator) -> Values {
    let (shape, ty, words) = (shape_of(b, op.output), element(b, op.output), shape_of(b, op.initial_state)[0]);
    let (is_threefry, is_wide) = (text(op.rng_algorithm) == "THREE_FRY", ty.bit_width() > Some(32));
    // A state of two words has its key as the upper half of the counter too.
    let state = [0, 1, 2 % words].map(|word| {
        let word = arith::index(b, word);
        tensor::extract(b, op.initial_state, &[word])
    });
    // Threefry's two words go to neighbours in the first even dimension, or else in the longest.
    let longest = (0..shape.len()).rev().max_by_key(|&dim| shape[dim]);
    let halved = shape.iter().position(|size| size % 2 == 0).or(longest).filter(|_| is_threefry && !is_wide);
    let mut counted = shape.to_vec();
    if let Some(dim) = halved {
        counted[dim] = (counted[dim] + 1) / 2;
    }
    let shift = if is_threefry { 0 } else { 2 - i64::from(is_wide) };
    let output = tabulate(b, shape, ty, &[], |b, _| {
        let (mut place, mut lane) = (indices(b, shape.len()), arith::number(b, Type::I64, 0));
        if let Some(dim) = halved {
            lane = compute(b, [place[dim]], |[index]| index.convert(Type::I64));
            place[dim] = compute(b, [place[dim]], |[index]| index >> 1);
        }
        let position = position(b, &place, &counted);
        compute_as(b, &[state[0], state[1], state[2], position, lane], &[unsigned(64); 5], |x| {
            let (key, counter, position) = (x[0], [x[1], x[2]], x[3]);
            let (bits, lane) = if is_threefry {
                (threefry(key, counter[0] + position), x[4])
            } else {
                let [first, second] = philox(key, advanced(counter, position >> shift));
                ((position & (1_i64 << (shift - 1))).eq(0).select(first, second), position)
            };
            let bits = if is_wide { bits } else { bits >> ((lane & 1) * 32) };
            bits.convert(unsigned(ty.bit_width().unwrap_or(64))).bits_as(ty).value
        })
    });
    let steps = (counted.iter().product::<i64>() + (1 << shift) - 1) >> shift;
    let [low, high] =
        compute_as(b, &state, &[unsigned(64); 3], |x| advanced([x[1], x[2]], x[0].constant(steps)).map(|x| x.value));
    let state_type = b.ty(op.initial_state);
    Values::from_slice(&[tensor::from_elements(b, &[state[0], low, high][..words as usize], state_type), output])
}

/// Each execution of any such op takes the next key from one global.
pub fn rng(b: &mut Builder<'_>, op: Rng, elements: &[Type]) -> Value {
    let (name, cell) = (Name::new("terrace.rng_key"), Type::memref(&[], Type::I64));
    b.request_symbol(name, Placement::Front, |b| {
        globals::define(
            b,
            name,
            Some(Name::new("private")),
            cell,
            Some(Attr::number(Type::tensor(&[], Type::I64), 0)),
            false,
        );
    });
    let cell = memref::get_global(b, name, cell);
    let one = arith::number(b, Type::I64, 1);
    let key = memref::atomic_rmw(b, arith::AtomicKind::AddI, one, cell, &[]);
    let (shape, ty, word) = (shape_of(b, op.result), elements[0], unsigned(64));
    let [first, second] = [op.first, op.second].map(|operand| unwrap(b, operand));
    tabulate(b, shape, standard(ty), &[], |b, _| {
        let place = indices(b, shape.len());
        let position = position(b, &place, shape);
        compute_as(b, &[key, position, first, second], &[word, word, ty, ty], |x| {
            let bits = philox(x[0], [x[1], x[1].constant(0)]);
            if ty.is_int() {
                return (bits[0] % (x[3].convert(word) - x[2].convert(word)) + x[2].convert(word)).convert(ty).value;
            }
            let [u, v] = bits.map(|bits| (bits >> 11).convert(Type::F64) * 2_f64.powi(-53));
            let [first, second] = [x[2], x[3]].map(|x| x.convert(Type::F64));
            if text(op.rng_distribution) == "NORMAL" {
                return (((-u).log1p() * -2).sqrt() * (v * TAU).cos() * second + first).convert(ty).value;
            }
            // Rounding must not reach the upper bound.
            let drawn = (u * (second - first) + first).convert(ty);
            drawn.unless(drawn.eq(x[3]), x[2]).value
        })
    })
}
