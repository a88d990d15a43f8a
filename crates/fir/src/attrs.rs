//! The dialect's attributes.

use terrace_ir::class::array_of;
use terrace_ir::{
    Attr, AttrDef, AttrKind, AttrSyntax, Float, FloatKind, Params, Parser, Printer, Result, Signedness, Type, TypeKind,
    attr_classes, bail, emit, enums, flags,
};
use terrace_ir::{Body, Op};

flags! {
    /// What a Fortran variable was declared with.
    pub struct VariableFlags(", "): int(Type::I32) {
        NONE = (0, "None"),
        ALLOCATABLE = (0x1, "allocatable"),
        ASYNCHRONOUS = (0x2, "asynchronous"),
        BIND_C = (0x4, "bind_c"),
        CONTIGUOUS = (0x8, "contiguous"),
        INTENT_IN = (0x10, "intent_in"),
        INTENT_INOUT = (0x20, "intent_inout"),
        INTENT_OUT = (0x40, "intent_out"),
        OPTIONAL = (0x80, "optional"),
        PARAMETER = (0x100, "parameter"),
        POINTER = (0x200, "pointer"),
        TARGET = (0x400, "target"),
        VALUE = (0x800, "value"),
        VOLATILE = (0x1000, "volatile"),
        HOST_ASSOC = (0x2000, "host_assoc"),
        INTERNAL_ASSOC = (0x4000, "internal_assoc"),
        CRAY_POINTER = (0x8000, "cray_pointer"),
        CRAY_POINTEE = (0x10000, "cray_pointee"),
    }

    /// What a Fortran procedure was declared with.
    pub struct ProcedureFlags(", "): attr("fir", "proc_attrs") {
        NONE = (0, "none"),
        ELEMENTAL = (1, "elemental"),
        PURE = (2, "pure"),
        NON_RECURSIVE = (4, "non_recursive"),
        SIMPLE = (8, "simple"),
        BIND_C = (16, "bind_c"),
    }

    pub struct InlineFlags(", "): attr("fir", "inline_attrs") {
        NONE = (0, "none"),
        NEVER = (1, "no_inline"),
        ALWAYS = (2, "always_inline"),
        HINT = (4, "inline_hint"),
    }

    /// The operator of a `REDUCE` clause.
    pub struct Reduction(", "): attr("fir", "reduce_attr") {
        ADD = (0x1, "add"),
        MULTIPLY = (0x2, "multiply"),
        AND = (0x4, "and"),
        OR = (0x8, "or"),
        EQV = (0x10, "eqv"),
        NEQV = (0x20, "neqv"),
        MAX = (0x40, "max"),
        MIN = (0x80, "min"),
        IAND = (0x100, "iand"),
        IOR = (0x200, "ior"),
        IEOR = (0x400, "ieor"),
    }

    pub struct PackHeuristics(", "): attr("fir", "pack_array_heuristics") {
        NONE = (0, "none"),
        LOOP_ONLY = (1, "loop_only"),
    }
}

enums! {
    pub enum BoxField: int(Type::I32) {
        BaseAddr = (0, "base_addr"),
        DerivedType = (1, "derived_type"),
    }

    /// What becomes of lower bounds. The run-time library numbers these alike.
    pub enum LowerBounds: int(Type::I32) {
        Preserve = (0, "preserve"),
        Ones = (1, "ones"),
        Zeroes = (2, "zeroes"),
    }

    pub enum LocationKind: bare_attr("fir", "loc_kind") {
        Base = (0, "base"),
        Inclusion = (1, "inclusion"),
    }

    pub enum Locality: int(Type::I32) {
        Local = (0, "local"),
        LocalInit = (1, "local_init"),
    }
}

fn with_ints(def: &'static AttrDef, ints: &[i64]) -> Attr {
    Attr::dialect(def, Params { ints, ..Params::NONE })
}

fn params(attr: Attr) -> Params<'static> {
    attr.def().and_then(|def| attr.params(def)).unwrap_or_default()
}

macro_rules! attr_defs {
    ($($(#[$doc:meta])* $def:ident($mnemonic:literal) = $parse:expr, $print:expr;)*) => {
        $($(#[$doc])* pub static $def: AttrDef = AttrDef { print: $print, ..AttrDef::new("fir", $mnemonic, $parse) };)*
        pub const DEFS: &[&AttrDef] = &[
            $(&$def,)* ProcedureFlags::DEF, InlineFlags::DEF, Reduction::DEF, PackHeuristics::DEF, LocationKind::DEF,
        ];
    };
}

attr_defs! {
    VARIABLE_FLAGS("var_attrs") = parse_variable_flags, |attr, p| emit!(p, "<", VariableAttrs::flags(attr), ">");
    /// `TYPE IS`, in `fir.select_type`.
    TYPE_IS("type_is") = |p| parse_type_guard(p, &TYPE_IS), |attr, p| emit!(p, "<", params(attr).types, ">");
    /// `CLASS IS`.
    CLASS_IS("class_is") = |p| parse_type_guard(p, &CLASS_IS), |attr, p| emit!(p, "<", params(attr).types, ">");
    /// `CASE (a)`, in `fir.select_case`.
    POINT("point") = |_| Ok(with_ints(&POINT, &[])), |_, _| {};
    /// `CASE (a:b)`.
    INTERVAL("interval") = |_| Ok(with_ints(&INTERVAL, &[])), |_, _| {};
    /// `CASE (a:)`.
    LOWER("lower") = |_| Ok(with_ints(&LOWER, &[])), |_, _| {};
    /// `CASE (:b)`.
    UPPER("upper") = |_| Ok(with_ints(&UPPER, &[])), |_, _| {};
    /// A number with its Fortran kind.
    REAL("real") = parse_real, print_real;
    /// `local => symbol`, in a `USE` statement.
    USE_RENAME("use_rename") = parse_rename, print_rename;
    LOCATION_KINDS("loc_kind_array") = parse_location_kinds, print_location_kinds;
    LOCALITY("locality_specifier_type") = parse_locality, print_locality;
    ACC_SAFE_COPY("acc_safe_temp_array_copy") = |_| Ok(with_ints(&ACC_SAFE_COPY, &[])), |_, _| {};
    OMP_SAFE_COPY("omp_safe_temp_array_copy") = |_| Ok(with_ints(&OMP_SAFE_COPY, &[])), |_, _| {};
}

fn parse_variable_flags(p: &mut Parser<'_>) -> Result<Attr> {
    let flags = p.angled(|p| if p.at(">") { Ok(VariableFlags::NONE) } else { VariableFlags::parse(p) })?;
    Ok(with_ints(&VARIABLE_FLAGS, &[flags.value()]))
}

fn parse_type_guard(p: &mut Parser<'_>, def: &'static AttrDef) -> Result<Attr> {
    Ok(Attr::dialect(def, Params { types: &[p.angled(Parser::ty)?], ..Params::NONE }))
}

/// The type in a `#fir.type_is` or `#fir.class_is`.
pub fn guarded_type(tag: Attr) -> Option<Type> {
    Some(tag.params(&TYPE_IS).or(tag.params(&CLASS_IS))?.types[0])
}

/// `<kind, 1.5>`, or the bits as `<kind, i x3FC00000>`.
fn parse_real(p: &mut Parser<'_>) -> Result<Attr> {
    p.angled(|p| {
        let kind = p.integer()?;
        let format = match kind {
            2 => FloatKind::F16,
            3 => FloatKind::BF16,
            4 => FloatKind::F32,
            8 => FloatKind::F64,
            10 => FloatKind::F80,
            16 => FloatKind::F128,
            _ => bail!("there is no REAL of kind {kind}"),
        };
        p.expect(",")?;
        let value = if p.eat("i") {
            let bits = p.keyword()?.strip_prefix('x').and_then(|digits| u128::from_str_radix(digits, 16).ok());
            let Some(bits) = bits.filter(|bits| 128 - bits.leading_zeros() <= format.width()) else {
                bail!("expected 'x' and the bits of the number in hexadecimal")
            };
            Attr::from_float(Float::from_bits(format, bits))
        } else {
            p.attr_of_type(Type::float(format))?
        };
        Ok(Attr::dialect(&REAL, Params { types: &[], attrs: &[Some(value)], ints: &[kind] }))
    })
}

fn print_real(attr: Attr, p: &mut Printer<'_>) {
    let Params { attrs, ints, .. } = params(attr);
    let bits = attrs[0].and_then(Attr::as_bit_pattern).and_then(|bits| bits.to_u128()).unwrap_or_default();
    emit!(p, "<", ints, format!(", i x{bits:X}>"));
}

fn parse_rename(p: &mut Parser<'_>) -> Result<Attr> {
    p.angled(|p| {
        let local = Attr::string(p.string()?);
        p.expect(",")?;
        let attrs = &[Some(local), Some(Attr::symbol(p.symbol_name()?))];
        Ok(Attr::dialect(&USE_RENAME, Params { attrs, ..Params::NONE }))
    })
}

fn print_rename(attr: Attr, p: &mut Printer<'_>) {
    emit!(p, "<", params(attr).attrs.iter().flatten().collect::<Vec<_>>(), ">");
}

fn parse_location_kinds(p: &mut Parser<'_>) -> Result<Attr> {
    Ok(with_ints(&LOCATION_KINDS, &p.list("[", "]", |p| LocationKind::CASES.parse(p))?))
}

fn print_location_kinds(attr: Attr, p: &mut Printer<'_>) {
    p.put("[");
    p.separated(params(attr).ints, |p, &kind| {
        p.put(" ");
        LocationKind::CASES.print(kind, p);
    });
    p.put("]");
}

fn parse_locality(p: &mut Parser<'_>) -> Result<Attr> {
    p.expect_all(&["{", "type", "="])?;
    let locality = Locality::parse(p)?;
    p.expect("}").map(|()| with_ints(&LOCALITY, &[locality.value()]))
}

fn print_locality(attr: Attr, p: &mut Printer<'_>) {
    p.put("{type = ");
    Locality::CASES.print(params(attr).ints[0], p);
    p.put("}");
}

fn unsigned(width: u32) -> Type {
    Type::new(TypeKind::Integer { width, signedness: Signedness::Unsigned })
}

impl VariableAttrs {
    fn flags(attr: Attr) -> VariableFlags {
        VariableFlags::from_value(params(attr).ints[0]).unwrap_or_default()
    }
}

attr_classes! {
    pub VariableAttrs("a #fir.var_attrs") -> VariableFlags {
        read: |attr| attr.is(&VARIABLE_FLAGS).then(|| VariableAttrs::flags(attr)),
        make: |flags| with_ints(&VARIABLE_FLAGS, &[flags.value()]),
    }
    pub LocalityAttr("a locality") -> Locality {
        read: |attr| Locality::from_value(attr.params(&LOCALITY)?.ints[0]),
        make: |locality| with_ints(&LOCALITY, &[locality.value()]),
        syntax: AttrSyntax::stripped(|p| p.stripped_attr(&LOCALITY)),
    }
    pub U32Attr("a 32-bit unsigned integer") -> i64 {
        read: |attr| attr.as_i64().filter(|_| attr.ty() == Some(unsigned(32))),
        make: |value| Attr::int(unsigned(32), value),
        syntax: AttrSyntax::untyped(|p| p.attr_of_type(unsigned(32))),
    }
    pub U64Attr("a 64-bit unsigned integer") -> i64 {
        read: |attr| attr.as_i64().filter(|_| attr.ty() == Some(unsigned(64))),
        make: |value| Attr::int(unsigned(64), value),
        syntax: AttrSyntax::untyped(|p| p.attr_of_type(unsigned(64))),
    }
    pub IntegerAttr("an integer") -> Attr { read: |attr| attr.as_int().map(|_| attr), make: |attr| attr }
    pub IndexElements("dense indices") -> Attr {
        read: |attr| (attr.as_dense()?.ty().element()? == Type::INDEX).then_some(attr),
        make: |attr| attr,
    }
    pub SymbolArray("an array of symbol references") -> &'a [Attr] {
        read: |attr| array_of(attr, |item| matches!(item.kind(), AttrKind::Symbol { .. })),
        make: Attr::array,
    }
    pub SafeCopies("an array of at least one safe_temp_array_copy") -> &'a [Attr] {
        read: |attr| {
            array_of(attr, |item| item.is(&ACC_SAFE_COPY) || item.is(&OMP_SAFE_COPY)).filter(|items| !items.is_empty())
        },
        make: Attr::array,
    }
}

/// Whether a function or a call follows C's conventions for a result of derived type.
pub(crate) fn is_bind_c(ir: &Body, op: Op) -> bool {
    let flags =
        ir.attr(op, "procedure_attrs").or_else(|| ir.attr(op, "fir.proc_attrs")).and_then(ProcedureFlags::from_attr);
    flags.is_some_and(|flags| flags.contains(ProcedureFlags::BIND_C))
}
