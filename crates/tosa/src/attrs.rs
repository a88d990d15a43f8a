//! Enumerations, the description of a target, and the classes of properties.

use terrace_ir::{
    Attr, AttrDef, EnumSpec, Name, Params, Parser, Printer, Result, Type, attr_classes, emit, ensure, enums,
};

enums! {
    /// Whether a NaN wins a comparison, or is passed over.
    pub enum NanMode: attr("tosa", "nan_mode") { Propagate = (1, "PROPAGATE"), Ignore = (2, "IGNORE") }

    /// How images are sampled.
    pub enum ResizeMode: attr("tosa", "resize_mode") { Nearest = (1, "NEAREST_NEIGHBOR"), Bilinear = (2, "BILINEAR") }

    /// How a scaled integer is rounded.
    pub enum RoundingMode: attr("tosa", "rounding_mode") {
        Single = (1, "SINGLE_ROUND"),
        Inexact = (2, "INEXACT_ROUND"),
        Double = (3, "DOUBLE_ROUND"),
    }

    /// How many elements share a scale.
    pub enum BlockSize: attr("tosa", "block_size") { Of32 = (32, "BLOCK_SIZE_32") }

    /// A set of ops and types that a target has.
    pub enum Profile: attr("tosa", "prof") { None = (0, "none"), Integer = (1, "pro_int"), Float = (2, "pro_fp") }

    /// What a target has beyond its profiles.
    pub enum TargetExtension: attr("tosa", "ext") {
        None = (0, "none"), Int16 = (1, "int16"), Int4 = (2, "int4"), Bf16 = (3, "bf16"), Fp8E4M3 = (4, "fp8e4m3"),
        Fp8E5M2 = (5, "fp8e5m2"), Fft = (6, "fft"), Variable = (7, "variable"), ControlFlow = (8, "controlflow"),
        DoubleRound = (9, "doubleround"), InexactRound = (10, "inexactround"), Dynamic = (11, "dynamic"),
        Mxfp = (12, "mxfp"), Int64 = (13, "int64"), Shape = (14, "shape"),
    }
}

const VERSIONS: EnumSpec = EnumSpec { cases: &[("1.0", 0), ("1.1.draft", 1)], separator: None };
const LEVELS: EnumSpec = EnumSpec { cases: &[("none", 0), ("8k", 1)], separator: None };

/// `#tosa.target_env`: a version, a level, and then profiles and extensions.
static TARGET_ENV: AttrDef = AttrDef { print: print_target, ..AttrDef::new("tosa", "target_env", parse_target) };

fn parse_target(p: &mut Parser<'_>) -> Result<Attr> {
    p.expect_all(&["<", "specification_version", "="])?;
    let version = VERSIONS.parse(p)?;
    p.expect_all(&[",", "level", "="])?;
    let (level, mut attrs) = (LEVELS.parse(p)?, Vec::new());
    for (name, cases) in [("profiles", Profile::CASES), ("extensions", TargetExtension::CASES)] {
        p.expect_all(&[",", name, "="])?;
        attrs.push(Some(Attr::dense_array(Type::I64, &p.list("[", "]", |p| cases.parse(p))?)));
    }
    p.expect(">").map(|()| Attr::dialect(&TARGET_ENV, Params { ints: &[version, level], attrs: &attrs, types: &[] }))
}

fn print_target(attr: Attr, p: &mut Printer<'_>) {
    let Some(Params { ints, attrs, .. }) = attr.params(&TARGET_ENV) else { return };
    p.put("<specification_version = ");
    VERSIONS.print(ints[0], p);
    p.put(", level = ");
    LEVELS.print(ints[1], p);
    for ((name, cases), list) in
        [("profiles", Profile::CASES), ("extensions", TargetExtension::CASES)].iter().zip(attrs)
    {
        emit!(p, ", ", name, " = [");
        p.separated(list.and_then(|it| it.as_dense_array(Type::I64)).unwrap_or_default(), |p, &it| cases.print(it, p));
        p.put("]");
    }
    p.put(">");
}

/// Declares the attributes that hold zero points by name.
macro_rules! zero_points {
    ($($def:ident($mnemonic:literal) = $names:expr;)*) => {$(
        static $def: AttrDef = AttrDef {
            print: |attr, p| print_zero_points(attr, &$def, &$names, p),
            ..AttrDef::new("tosa", $mnemonic, |p| parse_zero_points(p, &$def, &$names))
        };
    )*};
}

zero_points! {
    UNARY_QUANT("unary_quant") = ["input_zp", "output_zp"];
    CONV_QUANT("conv_quant") = ["input_zp", "weight_zp"];
    MATMUL_QUANT("matmul_quant") = ["a_zp", "b_zp"];
    PAD_QUANT("pad_quant") = ["input_zp"];
}

fn parse_zero_points(p: &mut Parser<'_>, def: &'static AttrDef, names: &[&str]) -> Result<Attr> {
    let given =
        p.list("<", ">", |p| Ok((Name::new(p.keyword()?), p.expect("=").and_then(|()| p.integer::<i64>())?)))?;
    let ints: Vec<i64> = names.iter().filter_map(|&name| Some(given.iter().find(|it| it.0 == name)?.1)).collect();
    ensure!(ints.len() == names.len() && given.len() == names.len(), "expected the fields {}", names.join(", "));
    Ok(Attr::dialect(def, Params { ints: &ints, ..Params::NONE }))
}

fn print_zero_points(attr: Attr, def: &AttrDef, names: &[&str], p: &mut Printer<'_>) {
    p.put("<");
    let values = attr.params(def).map_or(&[][..], |params| params.ints);
    p.separated(names.iter().zip(values), |p, (name, &value)| emit!(p, name, " = ", value));
    p.put(">");
}

pub(crate) const DEFS: &[&AttrDef] = &[
    NanMode::DEF,
    ResizeMode::DEF,
    RoundingMode::DEF,
    BlockSize::DEF,
    Profile::DEF,
    TargetExtension::DEF,
    &TARGET_ENV,
    &UNARY_QUANT,
    &CONV_QUANT,
    &MATMUL_QUANT,
    &PAD_QUANT,
];

attr_classes! {
    pub Number("an integer or a float") -> Attr { read: |attr| attr.as_bit_pattern().map(|_| attr), make: |attr| attr }
    pub Elements("the elements of a tensor") -> Attr { read: |attr| attr.is_elements().then_some(attr), make: |attr| attr }
    pub Sizes("dense elements of type index") -> Attr {
        read: |attr| (attr.as_dense()?.ty().element()? == Type::INDEX).then_some(attr),
        make: |attr| attr,
    }
    pub Accumulator("i32, i48, f16 or f32") -> Type {
        read: |attr| attr.as_type().filter(|ty| [Type::I32, Type::int(48), Type::F16, Type::F32].contains(ty)),
        make: Attr::of_type,
    }
}
