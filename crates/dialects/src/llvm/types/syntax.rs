//! The text of the dialect's types. Inside one another they leave out `!llvm.`.

use terrace_ir::{Attr, Params, Parser, Printer, Result, Type, TypeDef, emit, ensure};

use super::*;

pub const DEFS: &[&TypeDef] =
    &[&POINTER, &STRUCT, &ARRAY, &FUNCTION, &VOID, &TOKEN, &LABEL, &METADATA, &X86_AMX, &PPC_FP128, &TARGET];

fn parse_inner(p: &mut Parser<'_>) -> Result<Type> {
    let loc = p.loc();
    match DEFS.iter().find(|def| p.eat(def.mnemonic)) {
        Some(def) => p.nested(def.parse).map_err(|error| error.or_at(loc)),
        None => p.ty(),
    }
}

/// As upstream, a type keeps its prefix if it holds one that LLVM does not have.
fn print_inner(p: &mut Printer<'_>, ty: Type) {
    if is_pointer(ty) && p.respelled(ty) {
        return;
    }
    match ty.def().filter(|_| is_compatible(ty)) {
        Some(def) => {
            p.put(def.mnemonic);
            (def.print)(ty, p);
        }
        None => p.put(ty),
    }
}

/// Reads a type that is none of `banned`.
fn parse_part(p: &mut Parser<'_>, what: &str, banned: &[&TypeDef]) -> Result<Type> {
    let ty = parse_inner(p)?;
    ensure!(!banned.iter().any(|def| ty.is(def)), "invalid {what} type: '{ty}'");
    Ok(ty)
}

const UNSIZED: &[&TypeDef] = &[&VOID, &LABEL, &METADATA, &FUNCTION, &TOKEN];

pub(super) fn parse_pointer(p: &mut Parser<'_>) -> Result<Type> {
    if !p.at("<") {
        return Ok(ptr());
    }
    p.angled(|p| {
        if p.context.notation.is_none() || p.at_number() {
            return p.integer().map(ptr_type);
        }
        let pointee = parse_part(p, "pointee", &[&VOID, &LABEL, &METADATA, &TOKEN])?;
        Ok(typed_pointer(pointee, if p.eat(",") { p.integer()? } else { 0 }))
    })
}

pub(super) fn print_pointer(ty: Type, p: &mut Printer<'_>) {
    if let Some(pointee) = pointee(ty) {
        p.put("<");
        print_inner(p, pointee);
        address_space(ty).into_iter().filter(|&space| space != 0).for_each(|space| emit!(p, ", ", space));
        p.put(">");
    } else if let Some(space @ 1..) = address_space(ty) {
        emit!(p, "<", space, ">");
    }
}

pub(super) fn parse_array(p: &mut Parser<'_>) -> Result<Type> {
    p.angled(|p| {
        let len = p.integer()?;
        p.expect("x")?;
        Ok(array_type(len, parse_part(p, "array element", UNSIZED)?))
    })
}

pub(super) fn print_array(ty: Type, p: &mut Printer<'_>) {
    let Some(array) = as_array(ty) else { return };
    emit!(p, "<", array.len, " x ");
    print_inner(p, array.element);
    p.put(">");
}

fn parse_struct_body(p: &mut Parser<'_>) -> Result<(Vec<Type>, bool)> {
    let packed = p.eat("packed");
    Ok((p.list("(", ")", |p| parse_part(p, "struct element", UNSIZED))?, packed))
}

pub(super) fn parse_struct(p: &mut Parser<'_>) -> Result<Type> {
    p.angled(|p| {
        if !p.at_string() {
            ensure!(!p.at("opaque"), "only a struct with a name can be opaque");
            return parse_struct_body(p).map(|(fields, packed)| literal_struct(&fields, packed));
        }
        let name = p.string()?;
        let ty = p.named_type(&STRUCT, name)?;
        if p.at(">") {
            ensure!(p.is_inside(ty), "struct '{name}' may leave out its body only inside itself");
            return Ok(ty);
        }
        ensure!(!p.is_inside(ty), "the name '{name}' is already that of an enclosing struct");
        p.expect(",")?;
        let agrees = if p.eat("opaque") {
            ty.define(Params::NONE)
        } else {
            let (fields, packed) = p.inside(ty, parse_struct_body)?;
            named_struct(p.context, name, &fields, packed).is_some()
        };
        ensure!(agrees, "struct '{name}' is already used with a different body");
        Ok(ty)
    })
}

pub(super) fn print_struct(ty: Type, p: &mut Printer<'_>) {
    let Some(parts) = as_struct(ty) else { return };
    let body = |p: &mut Printer<'_>| {
        p.put(if parts.packed { "packed (" } else { "(" });
        p.separated(parts.fields, |p, &field| print_inner(p, field));
        p.put(")");
    };
    p.put("<");
    match parts.name {
        None => body(p),
        Some(name) => {
            p.string(name.as_bytes());
            if parts.opaque {
                p.put(", opaque");
            } else if !p.is_inside(ty) {
                p.put(", ");
                p.inside(ty, body);
            }
        }
    }
    p.put(">");
}

pub(super) fn parse_function(p: &mut Parser<'_>) -> Result<Type> {
    p.angled(|p| {
        let result = parse_part(p, "function result", &[&FUNCTION, &METADATA, &LABEL])?;
        let (mut params, mut variadic) = (Vec::new(), false);
        p.list("(", ")", |p| {
            if variadic {
                return Err(p.error("nothing may follow '...'"));
            }
            variadic = p.eat("...");
            if !variadic {
                params.push(parse_part(p, "function argument", &[&VOID, &FUNCTION])?);
            }
            Ok(())
        })?;
        Ok(func_type(result, &params, variadic))
    })
}

pub(super) fn print_function(ty: Type, p: &mut Printer<'_>) {
    let Some(ty) = as_func(ty) else { return };
    p.put("<");
    print_inner(p, ty.result);
    p.put(" (");
    p.separated(ty.params, |p, &param| print_inner(p, param));
    if ty.variadic {
        p.put(if ty.params.is_empty() { "..." } else { ", ..." });
    }
    p.put(")>");
}

pub(super) fn parse_target(p: &mut Parser<'_>) -> Result<Type> {
    p.angled(|p| {
        let (name, mut types, mut ints) = (p.string()?, Vec::new(), Vec::new());
        while p.eat(",") {
            if p.at_number() || !ints.is_empty() {
                ints.push(p.integer::<u32>()?.into());
            } else {
                types.push(parse_inner(p)?);
            }
        }
        Ok(Type::dialect(&TARGET, Params { types: &types, attrs: &[Some(Attr::string(name))], ints: &ints }))
    })
}

pub(super) fn print_target(ty: Type, p: &mut Printer<'_>) {
    let Some(Params { types, attrs: &[Some(name)], ints }) = ty.params(&TARGET) else { return };
    emit!(p, "<", name);
    types.iter().for_each(|ty| emit!(p, ", ", ty));
    ints.iter().for_each(|int| emit!(p, ", ", int));
    p.put(">");
}
