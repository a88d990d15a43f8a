//! Types whose text changed.

use terrace_ir::{Attr, AttrKind, DYNAMIC, MemRefType, Parser, Printer, Result, Strided, Type, bail, emit, ensure};

use super::llvm_text;
use crate::Edition;
use crate::ops::linalg::range_type;

/// Fortran's kinds of REAL.
const KINDS: [(u32, Type); 6] =
    [(2, Type::F16), (3, Type::BF16), (4, Type::F32), (8, Type::F64), (10, Type::F80), (16, Type::F128)];

pub fn parse(edition: Edition, p: &mut Parser<'_>) -> Option<Result<Type>> {
    Some(match edition {
        // The keyword that began the right side of an alias.
        _ if p.eat("type") => p.ty(),
        _ if p.eat("memref") => p.angled(memref),
        Edition::Fourteen if p.eat("!fir.real") => real(p),
        Edition::Fourteen if p.eat("!fir.complex") => real(p).map(Type::complex),
        Edition::Ten if p.eat("!linalg.range") => Ok(range_type()),
        Edition::Ten if p.token_text().starts_with(b"!llvm") => return llvm_text::parse(p),
        _ => return None,
    })
}

fn real(p: &mut Parser<'_>) -> Result<Type> {
    let kind: u32 = p.angled(Parser::integer)?;
    let Some(&(_, ty)) = KINDS.iter().find(|known| known.0 == kind) else { bail!("there is no REAL of kind {kind}") };
    Ok(ty)
}

pub fn print_fir_complex(ty: Type, p: &mut Printer<'_>) -> bool {
    KINDS
        .iter()
        .find(|known| Some(known.1) == ty.as_complex())
        .map(|known| emit!(p, "!fir.complex<", known.0, ">"))
        .is_some()
}

/// `offset: 0, strides: [?, 1]`, which was short for a map.
fn strides(p: &mut Parser<'_>) -> Result<Attr> {
    let number = |p: &mut Parser<'_>| if p.eat("?") { Ok(DYNAMIC) } else { p.integer() };
    p.expect_all(&["offset", ":"])?;
    let offset = number(p)?;
    p.expect_all(&[",", "strides", ":"])?;
    Ok(Attr::affine_map(Strided { strides: p.list("[", "]", number)?.into(), offset }.to_map()))
}

/// A map that says no more than strides do becomes them, as today's ops expect.
fn memref(p: &mut Parser<'_>) -> Result<Type> {
    let shape = if p.eat("*") { p.dimension_separator().map(|()| None)? } else { Some(p.dimensions()?) };
    let (element, mut map, mut space) = (p.ty()?, None, None);
    ensure!(element.is_memref_element(), "invalid memref element type '{element}'");
    while p.eat(",") {
        let attr = if p.at("offset") { strides(p)? } else { p.attr()? };
        ensure!(
            !matches!(attr.kind(), AttrKind::Strided { .. }),
            "a layout is a map, or 'offset: ..., strides: [...]'"
        );
        ensure!(space.is_none(), "expected memory space to be last in memref type");
        match attr.as_affine_map() {
            Some(layout) => {
                ensure!(map.replace(layout).is_none(), "a memref with several layout maps has no equivalent today");
            }
            None if attr.as_i64().is_some() || attr.as_string().is_some() || attr.def().is_some() => space = Some(attr),
            None => bail!("unsupported memory space {attr}"),
        }
    }
    let Some(shape) = &shape else {
        ensure!(map.is_none(), "an unranked memref cannot have a layout");
        return Ok(Type::unranked_memref(element, space));
    };
    ensure!(
        map.is_none_or(|map| map.dims() == shape.len()),
        "memref of rank {} has a layout of another rank",
        shape.len()
    );
    let map = map.filter(|map| !map.is_identity());
    let ty = MemRefType { shape, element, layout: map.map(Attr::affine_map), space };
    let same = map.and_then(|map| {
        ty.strided()
            .filter(|strided| strided.to_map() == map || (map.symbols() == 0 && !strided.to_map().is_identity()))
    });
    Ok(MemRefType { layout: same.map(|strided| strided.to_attr()).or(ty.layout), ..ty }.to_type())
}

pub fn print_strided(ty: Type, p: &mut Printer<'_>) -> bool {
    let is_strided =
        |ty: &MemRefType<'_>| ty.layout.is_some_and(|layout| matches!(layout.kind(), AttrKind::Strided { .. }));
    let as_map = |ty: MemRefType<'_>| MemRefType { layout: Some(Attr::affine_map(ty.layout_map())), ..ty }.to_type();
    ty.as_memref().filter(is_strided).map(|ty| p.put(as_map(ty))).is_some()
}
