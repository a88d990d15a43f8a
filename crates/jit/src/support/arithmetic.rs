//! The arithmetic that has no instructions: on very wide integers, on `f128`, and conversions among rare types.

use std::cmp::Ordering;

use terrace_ir::{Float, FloatKind, Int, Rounding, Type};

const FLOATS: [FloatKind; 5] = [FloatKind::F16, FloatKind::BF16, FloatKind::F32, FloatKind::F64, FloatKind::F128];

/// The bits of the operands, and the types of those and of the result.
struct Inputs {
    a: Int,
    b: Int,
    from: Type,
    to: Type,
}

impl Inputs {
    fn floats(&self) -> [Float; 2] {
        let kind = self.from.as_float().unwrap_or(FloatKind::F128);
        [&self.a, &self.b].map(|bits| Float::from_bits(kind, bits.to_u128().unwrap_or(0)))
    }

    fn on_floats(&self, apply: fn(Float, Float) -> Float) -> Option<Int> {
        Some(apply(self.floats()[0], self.floats()[1]).to_bit_pattern())
    }

    fn round(&self, rounding: Rounding) -> Option<Int> {
        Some(self.floats()[0].convert(self.to.as_float()?, rounding).0.to_bit_pattern())
    }

    fn count(&self, count: u32) -> Option<Int> {
        Some(Int::new(self.a.width(), count.into()))
    }

    /// `a` with its groups of `size` bits in the opposite order.
    fn reversed(&self, size: u32) -> Option<Int> {
        let (last, mut bytes) = (self.a.width() - size, vec![0; self.a.width().div_ceil(8) as usize]);
        for place in (0..self.a.width()).filter(|&bit| self.a.bit(bit)).map(|bit| last - bit / size * size + bit % size)
        {
            bytes[place as usize / 8] |= 1 << (place % 8);
        }
        Some(Int::from_le_bytes(self.a.width(), &bytes))
    }
}

/// 0 for less, 1 for equal, 2 for greater and 3 for unordered.
fn outcome(order: Option<Ordering>) -> Option<Int> {
    Some(Int::new(8, order.map_or(3, |order| order as i64 + 1)))
}

/// It gives `None` where LLVM gives poison.
type Operation = fn(&Inputs) -> Option<Int>;

const OPERATIONS: &[(&str, Operation)] = &[
    ("add", |x| Some(x.a.add(&x.b))),
    ("sub", |x| Some(x.a.sub(&x.b))),
    ("mul", |x| Some(x.a.mul(&x.b))),
    ("sdiv", |x| x.a.div(&x.b, true)),
    ("udiv", |x| x.a.div(&x.b, false)),
    ("srem", |x| x.a.rem(&x.b, true)),
    ("urem", |x| x.a.rem(&x.b, false)),
    ("shl", |x| Some(x.a.shl(x.b.shift_amount()?))),
    ("ashr", |x| Some(x.a.shr(x.b.shift_amount()?, true))),
    ("lshr", |x| Some(x.a.shr(x.b.shift_amount()?, false))),
    ("scmp", |x| outcome(Some(x.a.compare(&x.b, true)))),
    ("ucmp", |x| outcome(Some(x.a.compare(&x.b, false)))),
    ("sext", |x| Some(x.a.resize(x.to.int_width()?, true))),
    ("ctpop", |x| x.count(x.a.count_ones())),
    ("ctlz", |x| x.count(x.a.leading_zeros())),
    ("cttz", |x| x.count(x.a.trailing_zeros())),
    ("bitreverse", |x| x.reversed(1)),
    ("bswap", |x| x.reversed(8)),
    ("fadd", |x| x.on_floats(Float::plus)),
    ("fsub", |x| x.on_floats(Float::minus)),
    ("fmul", |x| x.on_floats(Float::times)),
    ("fdiv", |x| x.on_floats(Float::divided_by)),
    ("frem", |x| x.on_floats(Float::modulo)),
    ("fcmp", |x| outcome(x.floats()[0].compare(x.floats()[1]))),
    ("fptosi", |x| x.floats()[0].to_int(x.to.int_width()?, true)),
    ("fptoui", |x| x.floats()[0].to_int(x.to.int_width()?, false)),
    ("sitofp", |x| Some(Float::from_int(x.to.as_float()?, &x.a, true).to_bit_pattern())),
    ("uitofp", |x| Some(Float::from_int(x.to.as_float()?, &x.a, false).to_bit_pattern())),
    ("tonearest", |x| x.round(Rounding::NearestEven)),
    ("tonearestaway", |x| x.round(Rounding::NearestAway)),
    ("towardzero", |x| x.round(Rounding::TowardZero)),
    ("upward", |x| x.round(Rounding::Upward)),
    ("downward", |x| x.round(Rounding::Downward)),
];

/// The number by which [`compute`] knows an operation.
pub fn operation(name: &str) -> i64 {
    OPERATIONS
        .iter()
        .position(|operation| operation.0 == name)
        .unwrap_or_else(|| panic!("'{name}' is not an operation")) as i64
}

/// The number by which it knows a type: an integer's width, or less than zero for a float.
pub fn format(ty: Type) -> i64 {
    let float = FLOATS.iter().position(|&kind| ty.as_float() == Some(kind));
    float.map_or_else(|| ty.int_width().unwrap_or(64).into(), |index| !(index as i64))
}

/// Applies an operation to the one or two values, `size` bytes apart, at `slot`. The result replaces the first.
pub unsafe extern "C" fn compute(slot: *mut u8, operation: usize, from: i64, to: i64, size: usize) {
    let [from, to] = [from, to]
        .map(|format| u32::try_from(format).map_or_else(|_| Type::float(FLOATS[!format as usize]), Type::int));
    // SAFETY: legalisation gives a slot of this size.
    let (slot, bits) = (unsafe { std::slice::from_raw_parts_mut(slot, 2 * size) }, from.bit_width().unwrap_or(0));
    let [a, b] = [0, size].map(|start| Int::from_le_bytes(bits, &slot[start..][..bits.div_ceil(8) as usize]));
    let mut bytes = Vec::new();
    OPERATIONS[operation].1(&Inputs { a, b, from, to }).inspect(|result| result.write_le_bytes(&mut bytes));
    slot[..bytes.len()].copy_from_slice(&bytes);
}
