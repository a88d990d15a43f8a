//! The definition and the text of each type.

use foldhash::HashSet;
use terrace_ir::{Attr, Params, Parser, Printer, Result, Type, TypeDef, emit, ensure};

use super::*;

macro_rules! type_defs {
    ($($(#[$doc:meta])* $def:ident($mnemonic:literal) = $parse:expr, $print:expr;)*) => {
        $($(#[$doc])* pub static $def: TypeDef = TypeDef {
            print: $print,
            interfaces: &[&crate::codegen::TYPE_TO_LLVM, &crate::codegen::MEMBER_TO_LLVM],
            ..TypeDef::new("fir", $mnemonic, $parse)
        };)*
        pub const DEFS: &[&TypeDef] = &[$(&$def),*];
    };
}

type_defs! {
    /// The address of a variable.
    REFERENCE("ref") = |p| parse_qualified(p, &REFERENCE, can_be_referred_to), print_wrapper;
    /// A derived type, known by its name. Its body holds the LEN parameters and then the fields.
    RECORD("type") = parse_record, print_record;
    /// A descriptor, laid out as in `ISO_Fortran_binding.h`.
    BOX("box") = |p| parse_qualified(p, &BOX, |ty| !is_box(ty)), print_wrapper;
    /// An array in column-major order.
    ARRAY("array") = parse_array, print_array;
    /// A string of a kind and a length.
    CHARACTER("char") = parse_char, print_char;
    /// The address in a POINTER.
    POINTER("ptr") = |p| parse_wrapper(p, &POINTER), print_wrapper;
    /// The address in an ALLOCATABLE, or of other memory on the heap.
    HEAP("heap") = |p| parse_wrapper(p, &HEAP), print_wrapper;
    /// The descriptor of a polymorphic entity.
    CLASS("class") = |p| parse_qualified(p, &CLASS, can_be_polymorphic), print_wrapper;
    SHAPE("shape") = |p| parse_number(p, &SHAPE), print_number;
    SHAPE_SHIFT("shapeshift") = |p| parse_number(p, &SHAPE_SHIFT), print_number;
    SHIFT("shift") = |p| parse_number(p, &SHIFT), print_number;
    SLICE("slice") = |p| parse_number(p, &SLICE), print_number;
    LOGICAL("logical") = |p| parse_number(p, &LOGICAL), print_number;
    INTEGER("int") = |p| parse_number(p, &INTEGER), print_number;
    UNSIGNED("unsigned") = |p| parse_number(p, &UNSIGNED), print_number;
    /// The address and the length of a string.
    BOX_CHAR("boxchar") = |p| parse_number(p, &BOX_CHAR), print_number;
    /// A procedure, with the variables of its host if it is internal.
    BOX_PROC("boxproc") = |p| parse_wrapper(p, &BOX_PROC), print_wrapper;
    /// An address that may hold any type, another address included.
    LLVM_POINTER("llvm_ptr") = |p| parse_wrapper(p, &LLVM_POINTER), print_wrapper;
    /// The run-time description of a type.
    TYPE_DESC("tdesc") = |p| parse_wrapper(p, &TYPE_DESC), print_wrapper;
    VECTOR("vector") = parse_vector, print_vector;
    /// A field of a derived type.
    FIELD("field") = |_| Ok(plain(&FIELD)), |_, _| {};
    /// A LEN parameter of a derived type.
    LEN("len") = |_| Ok(plain(&LEN)), |_, _| {};
    /// One call of a procedure, within which its dummy arguments do not alias.
    DUMMY_SCOPE("dscope") = |_| Ok(plain(&DUMMY_SCOPE)), |_, _| {};
    VOID("void") = |_| Ok(plain(&VOID)), |_, _| {};
}

fn is_among(ty: Type, defs: &[&TypeDef]) -> bool {
    ty.def().is_some_and(|def| defs.contains(&def))
}

fn can_be_referred_to(ty: Type) -> bool {
    !is_among(ty, &[&SHAPE, &SHAPE_SHIFT, &SLICE, &FIELD, &LEN, &REFERENCE, &TYPE_DESC])
}

fn can_be_polymorphic(ty: Type) -> bool {
    is_among(ty, &[&RECORD, &ARRAY, &HEAP, &POINTER, &CHARACTER, &LOGICAL, &UNSIGNED, &VECTOR])
        || ty == Type::NONE
        || ty.bit_width().is_some()
        || ty.as_complex().is_some()
}

fn parse_number(p: &mut Parser<'_>, def: &'static TypeDef) -> Result<Type> {
    Ok(with_number(def, p.angled(Parser::integer::<u32>)?.into()))
}

fn print_number(ty: Type, p: &mut Printer<'_>) {
    emit!(p, "<", params(ty).ints, ">");
}

fn params(ty: Type) -> Params<'static> {
    ty.def().and_then(|def| ty.params(def)).unwrap_or_default()
}

fn parse_wrapper(p: &mut Parser<'_>, def: &'static TypeDef) -> Result<Type> {
    Ok(wrap(def, p.angled(Parser::ty)?))
}

/// `<type>` or `<type, volatile>`.
fn parse_qualified(p: &mut Parser<'_>, def: &'static TypeDef, accepts: fn(Type) -> bool) -> Result<Type> {
    p.angled(|p| {
        let (inner, volatile) = (p.ty()?, p.eat(","));
        if volatile {
            p.expect("volatile")?;
        }
        ensure!(accepts(inner), "'!fir.{}' cannot hold '{inner}'", def.mnemonic);
        Ok(wrap_volatile(def, inner, volatile))
    })
}

fn print_wrapper(ty: Type, p: &mut Printer<'_>) {
    emit!(p, "<", params(ty).types, if is_volatile(ty) { ", volatile>" } else { ">" });
}

fn parse_char(p: &mut Parser<'_>) -> Result<Type> {
    p.angled(|p| {
        let kind = p.integer::<u32>()?.into();
        let len = if p.eat(",") { (!p.eat("?")).then(|| p.integer()).transpose()? } else { Some(1) };
        Ok(character(CharType { kind, len }))
    })
}

fn print_char(ty: Type, p: &mut Printer<'_>) {
    let ints = params(ty).ints;
    emit!(p, "<", ints[0]);
    if ints[1] != 1 {
        p.put(",");
        p.size(ints[1]);
    }
    p.put(">");
}

fn parse_array(p: &mut Parser<'_>) -> Result<Type> {
    p.angled(|p| {
        let shape = if p.eat("*") { p.expect(":").map(|()| Vec::new())? } else { p.dimensions()? };
        let element = p.ty()?;
        let layout = p.eat(",").then(|| p.attr()).transpose()?;
        ensure!(layout.is_none_or(|map| map.as_affine_map().is_some()), "an array's layout must be an affine map");
        Ok(Type::dialect(&ARRAY, Params { types: &[element], attrs: &[layout], ints: &shape }))
    })
}

fn print_array(ty: Type, p: &mut Printer<'_>) {
    let Params { types, attrs, ints: shape } = params(ty);
    p.put(if shape.is_empty() { "<*:" } else { "<" });
    p.dimensions(shape);
    p.put(types);
    attrs[0].into_iter().for_each(|layout| emit!(p, ", ", Printer::text_of(layout)));
    p.put(">");
}

fn parse_vector(p: &mut Parser<'_>) -> Result<Type> {
    p.angled(|p| {
        let len = p.integer::<u32>()?.into();
        Ok(vector(len, p.colon_type()?))
    })
}

fn print_vector(ty: Type, p: &mut Printer<'_>) {
    emit!(p, "<", params(ty).ints, ":", params(ty).types, ">");
}

/// Flang writes names that upstream cannot read back, such as `_QFT/pair/` for a DEC `STRUCTURE`.
fn parse_record(p: &mut Parser<'_>) -> Result<Type> {
    p.expect("<")?;
    let ty = p.loose_name().and_then(|name| p.named_type(&RECORD, name))?;
    if !p.eat(">") {
        p.unless_read(ty, |p| parse_record_body(p, ty))?;
    }
    Ok(ty)
}

/// `(len:type,...){field:type,...}>`. The braces of a packed type are in `<>`.
fn parse_record_body(p: &mut Parser<'_>, ty: Type) -> Result {
    let members = |p: &mut Parser<'_>, open, close| match p.at(open) {
        true => p.between(open, close, |p| p.separated(|p| Ok((Attr::string(p.loose_name()?), p.colon_type()?)))),
        false => Ok(Vec::new()),
    };
    let len_params = members(p, "(", ")")?;
    let packed = p.eat("<");
    let fields = members(p, "{", "}")?;
    p.expect_all(&[">", ">"][..1 + usize::from(packed)])?;

    let mut seen = HashSet::default();
    for &(name, ty) in &len_params {
        ensure!(is_integer(ty) && ty != Type::INDEX, "the LEN parameter {name} must be an integer, not '{ty}'");
        ensure!(seen.insert(name), "the name {name} occurs twice in a derived type");
    }
    for &(name, ty) in &fields {
        ensure!(can_be_referred_to(ty) && !is_among(ty, &[&BOX_CHAR, &SHIFT]), "a field cannot have the type '{ty}'");
        ensure!(seen.insert(name), "the name {name} occurs twice in a derived type");
    }
    let (names, types): (Vec<_>, Vec<_>) = len_params.iter().chain(&fields).map(|&(name, ty)| (Some(name), ty)).unzip();
    let body = Params { types: &types, attrs: &names, ints: &[len_params.len() as i64, packed.into()] };
    ensure!(types.is_empty() || ty.define(body), "this derived type already has other members");
    Ok(())
}

fn print_record(ty: Type, p: &mut Printer<'_>) {
    let Some(record) = as_record(ty) else { return };
    let list = |p: &mut Printer<'_>, members: Members, open, close| {
        for (index, member) in members.types.iter().enumerate() {
            emit!(p, if index == 0 { open } else { "," }, members.name(index).map_or("", Name::as_str), ":", member);
        }
        p.put(if members.types.is_empty() { "" } else { close });
    };
    emit!(p, "<", record.name.as_str());
    if !p.is_inside(ty) {
        p.inside(ty, |p| {
            list(p, record.len_params, "(", ")");
            if record.packed { list(p, record.fields, "<{", "}>") } else { list(p, record.fields, "{", "}") }
        });
    }
    p.put(">");
}
