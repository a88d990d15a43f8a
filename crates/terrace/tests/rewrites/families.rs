//! The chains that are checked.

use crate::chains::Family;

macro_rules! arith {
    ($($name:ident)*) => { concat!($("arith.", stringify!($name), " "),*) };
}

const INTS: &str = concat!(
    arith!(addi subi muli shli shrsi shrui divsi divui ceildivsi ceildivui floordivsi remsi remui andi ori xori),
    arith!(maxsi maxui minsi minui addui_extended mulsi_extended mului_extended cmpi select),
    "math.absi math.ctlz math.cttz math.ctpop math.ipowi",
);
const FLOATS: &str = concat!(
    arith!(addf subf mulf divf remf negf maximumf minimumf maxnumf minnumf cmpf select),
    "math.absf math.copysign math.ceil math.floor math.trunc math.round math.roundeven math.sqrt ",
    "math.isnan math.isinf math.isfinite math.isnormal",
);
const INDEX: &str = "index.add index.sub index.mul index.divs index.divu index.ceildivs index.ceildivu index.floordivs \
    index.rems index.remu index.maxs index.maxu index.mins index.minu index.shl index.shrs index.shru index.and \
    index.or index.xor index.cmp index.casts index.castu";
const INT_CASTS: &str = arith!(extsi extui trunci index_cast index_castui);
const FLOAT_CASTS: &str = arith!(extf truncf sitofp uitofp fptosi fptoui bitcast);
const EXACT_COMPLEX: &str = "complex.add complex.sub complex.mul complex.neg complex.conj complex.re complex.im complex.create complex.eq complex.neq";
const COMPLEX: &str = "complex.add complex.sub complex.mul complex.div complex.exp complex.log";

/// A family, and the pipelines that expand its ops. All go through `canonicalize` and `cse` too.
pub type Checked = (Family, &'static [&'static str]);

fn family(types: &'static str, places: &[&'static str]) -> Checked {
    (Family { types, places: places.to_vec(), has_only_constants: false }, &[])
}

pub fn with_constants(types: &'static str, places: &[&'static str]) -> Checked {
    (Family { has_only_constants: true, ..family(types, places).0 }, &[])
}

/// The chains of one, two and three of `ops`. An expansion sees one op at a time.
fn up_to_three(types: &'static str, ops: &'static str, expansions: &'static [&'static str]) -> [Checked; 3] {
    [(family(types, &[ops]).0, expansions), family(types, &[ops; 2]), family(types, &[ops; 3])]
}

pub fn integers() -> Vec<Checked> {
    let mut all = Vec::new();
    for types in ["i1", "i3", "i8 i64 index"] {
        all.extend(up_to_three(types, INTS, &["arith-expand"]));
    }
    let (sums, bits) = (arith!(addi subi muli), arith!(andi ori xori));
    let (extensions, choosing) = (arith!(extsi extui), arith!(cmpi select xori));
    let divisions = arith!(divsi divui ceildivsi ceildivui floordivsi remsi remui);
    all.extend([
        (family("i4 i64", &[divisions]).0, &["arith-expand", "convert-arith-to-llvm"][..]),
        family("i4", &[sums; 2]),
        family("i2", &[sums; 3]),
        family("i3", &[arith!(muli), divisions]),
        family("i2", &[bits; 3]),
        family("i1 i2", &[choosing; 3]),
        family("i1 i2 i4", &[extensions, INTS]),
        family("i2 i4", &[extensions, arith!(muli), arith!(shrsi shrui), arith!(trunci)]),
        with_constants("i3", &[arith!(addi subi); 2]),
        with_constants("i3", &[arith!(muli); 2]),
        with_constants("i2 i3", &[arith!(shrsi), arith!(trunci)]),
    ]);
    all
}

pub fn casts() -> Vec<Checked> {
    let mut all = Vec::from(up_to_three("i1 i2 i4 i32 i64 i128 index", INT_CASTS, &["convert-arith-to-llvm"]));
    all.extend(up_to_three("i1 i8 i16 i32 i64 f8E5M2 f16 bf16 f32 f64", FLOAT_CASTS, &[]));
    all.push((family("bf16 f32", &[arith!(extf truncf)]).0, &["arith-expand{include-bf16}"]));
    all.push(family("i2 i3 i4", &[arith!(trunci); 2]));
    all.push(family("i4 i128 index", &[arith!(index_cast index_castui); 2]));
    all.push(family("i32 i64 bf16 f32 f64", &[arith!(sitofp uitofp), arith!(truncf)]));
    all.push(family("i1 i4 i8 i32 i64 f16 f32 f64", &[arith!(sitofp uitofp), arith!(cmpf)]));
    all
}

pub fn floats() -> Vec<Checked> {
    let mut all = Vec::from(up_to_three("f8E5M2 f16 bf16 f32 f64", FLOATS, &["arith-expand"]));
    all.push(family("f32", &[arith!(negf), arith!(mulf divf)]));
    all
}

pub fn indices() -> Vec<Checked> {
    let mut all = Vec::from(up_to_three("index", INDEX, &["convert-index-to-llvm"]));
    all.extend(up_to_three("index i8 i32 i64 i128", "index.casts index.castu", &["convert-index-to-llvm"]));
    all.push(family("index", &["index.sub index.maxs index.maxu index.mins index.minu", "index.cmp"]));
    let associative = "index.add index.mul index.maxs index.maxu index.mins index.minu index.and index.or index.xor";
    all.extend(associative.split(' ').map(|op| family("index", &[op; 2])));
    all
}

pub fn complex() -> Vec<Checked> {
    let mut all = Vec::from(up_to_three("complex<f32> f32", EXACT_COMPLEX, &["convert-complex-to-standard"]));
    all.extend(up_to_three("complex<f64>", COMPLEX, &[]));
    all.extend(COMPLEX.split(' ').map(|op| with_constants("complex<f64>", &[op])));
    all
}
