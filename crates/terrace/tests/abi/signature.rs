//! Random signatures, with the values that are passed and returned.

use fastrand::Rng;

/// A value, as its type and its bits.
pub enum Value {
    Scalar(Scalar),
    /// As a result, it is several results.
    Struct(Vec<Scalar>),
    /// A struct that is passed `byval`.
    Copied(Vec<Scalar>),
}

pub struct Scalar {
    /// As MLIR spells it in a signature.
    pub ty: &'static str,
    /// `None` if C has no such type.
    pub c_type: Option<&'static str>,
    pub width: u32,
    /// The lowest first.
    pub words: Vec<u64>,
}

pub struct Signature {
    pub seed: u64,
    pub arguments: Vec<Value>,
    pub result: Value,
    /// Whether the caller goes through a pointer.
    pub is_indirect: bool,
}

type Kind = (&'static str, Option<&'static str>, u32);

/// The types whose signedness only a signature can hold.
const SIGNED: &[Kind] = &[
    ("ui8", Some("uint8_t"), 8),
    ("si8", Some("int8_t"), 8),
    ("ui16", Some("uint16_t"), 16),
    ("si16", Some("int16_t"), 16),
];

const INTEGERS: &[Kind] = &[
    ("i1", Some("_Bool"), 1),
    ("i8", Some("int8_t"), 8),
    ("i16", Some("int16_t"), 16),
    ("i32", Some("int32_t"), 32),
    ("i64", Some("int64_t"), 64),
    ("i128", Some("__int128"), 128),
    ("i13", None, 13),
    ("i40", None, 40),
    ("i100", None, 100),
    ("i150", None, 150),
    ("vector<1xi32>", None, 32),
    ("vector<1xi8>", None, 8),
];

const FLOATS: &[Kind] = &[("f32", Some("float"), 32), ("f64", Some("double"), 64)];

/// The other types that travel in vector registers.
const OTHERS: &[Kind] = &[
    ("f16", Some("_Float16"), 16),
    ("bf16", None, 16),
    ("f128", Some("__float128"), 128),
    ("vector<4xf32>", Some("__m128"), 128),
    ("vector<2xi64>", Some("__m128i"), 128),
    ("vector<16xi8>", None, 128),
    ("vector<2xf32>", None, 64),
    ("vector<3xf32>", None, 96),
    ("vector<3xi32>", None, 96),
    ("vector<2xi8>", None, 16),
    ("vector<4xi16>", None, 64),
    ("vector<8xf16>", None, 128),
    ("vector<2xf16>", None, 32),
    ("vector<1xf64>", None, 64),
];

impl Scalar {
    fn new(rng: &mut Rng, groups: &[&[Kind]], is_c: bool) -> Scalar {
        let group = groups[rng.usize(..groups.len())];
        let kinds: Vec<_> = group.iter().filter(|kind| kind.1.is_some() || !is_c).collect();
        let &(ty, c_type, width) = kinds[rng.usize(..kinds.len())];
        // With this bit clear, no float is a NaN, which a move through the x87 stack would change.
        let mask = if ty.contains('f') { !0x4000_4000_4000_4000 } else { u64::MAX };
        let word = |start: u32| rng.u64(..) & mask & u64::MAX >> (64 - (width - start).min(64));
        Scalar { ty, c_type, width, words: (0..width).step_by(64).map(word).collect() }
    }

    /// Whether it is printed with its sign extended.
    pub fn is_signed(&self) -> bool {
        ["i8", "i16", "si8", "si16"].contains(&self.ty)
    }
}

impl Value {
    pub fn scalars(&self) -> &[Scalar] {
        match self {
            Value::Scalar(only) => std::slice::from_ref(only),
            Value::Struct(members) | Value::Copied(members) => members,
        }
    }
}

impl Signature {
    /// With `is_c`, one that C can spell.
    pub fn new(seed: u64, is_c: bool) -> Signature {
        let rng = &mut Rng::with_seed(seed);
        let several = |rng: &mut Rng, count: usize, groups: &[&[Kind]]| -> Vec<Scalar> {
            (0..count).map(|_| Scalar::new(rng, groups, is_c)).collect()
        };
        // Some signatures run out of one kind of register long before the other.
        let mixes: [&[&[Kind]]; 3] =
            [&[SIGNED, INTEGERS, FLOATS, OTHERS], &[SIGNED, INTEGERS, INTEGERS], &[INTEGERS, FLOATS, OTHERS, OTHERS]];
        let (mix, mut arguments) = (mixes[rng.usize(..3)], Vec::new());
        for _ in 0..rng.usize(..18) {
            let count = rng.usize(1..4);
            arguments.push(match rng.u8(..10) {
                // C passes a struct in memory if it has more than 16 bytes.
                0 => Value::Copied(several(rng, count + 4, &[&INTEGERS[3..6], FLOATS])),
                1 if !is_c => Value::Struct(several(rng, count, &[INTEGERS, FLOATS, OTHERS])),
                _ => Value::Scalar(Scalar::new(rng, mix, is_c)),
            });
        }
        let count = rng.usize(2..7);
        let result = match rng.u8(..4) {
            0 | 1 if !is_c => Value::Struct(several(rng, count, &[INTEGERS, FLOATS])),
            2 if !is_c => Value::Struct(several(rng, 2, &[INTEGERS, FLOATS, OTHERS])),
            _ => Value::Scalar(Scalar::new(rng, mix, is_c)),
        };
        // `func.call_indirect` has no way to say `byval`.
        let is_indirect = rng.u8(..4) == 0 && !arguments.iter().any(|argument| matches!(argument, Value::Copied(_)));
        Signature { seed, arguments, result, is_indirect }
    }

    /// What one call prints: each word of the arguments, and then of the result.
    pub fn printed(&self) -> Vec<i64> {
        let mut printed = Vec::new();
        for scalar in self.arguments.iter().chain([&self.result]).flat_map(Value::scalars) {
            let spare = if scalar.is_signed() { 64 - scalar.width } else { 0 };
            printed.extend(scalar.words.iter().map(|&word| (word << spare) as i64 >> spare));
        }
        printed
    }
}
