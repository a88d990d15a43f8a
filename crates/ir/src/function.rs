//! What function-like ops share: signatures, and attributes on their arguments and results.

use crate::{
    Argument, Attr, Body, Dictionary, Draft, FunctionType, Op, Parser, Printer, Result, SignatureAttr, Type, TypeDef,
    Verifier, emit, ensure,
};

pub const ARG_ATTRS: &str = "arg_attrs";
pub const RES_ATTRS: &str = "res_attrs";

/// Offered by a dialect's own function type, so that ops with it can have the `Function` trait.
pub struct SignatureType(pub fn(Type) -> FunctionType<'static>);

/// Offered by a function whose entry block has arguments after those of its signature.
pub struct ExtraArguments;

/// The inputs and results in the `function_type` of `op`.
pub fn signature(ir: &Body, op: Op) -> Option<FunctionType<'static>> {
    let ty = ir.attr(op, "function_type")?.as_type()?;
    ty.as_function().or_else(|| Some(ty.def().and_then(TypeDef::interface::<SignatureType>)?.0(ty)))
}

/// Entry `index` of a list such as `arg_attrs`.
pub fn attrs_at(list: Option<Attr>, index: usize) -> Dictionary {
    list.and_then(|list| Dictionary::from_attr(*list.as_array()?.get(index)?)).unwrap_or_default()
}

/// A list such as `arg_attrs`; `None` if it would say nothing.
pub fn attr_list(entries: impl IntoIterator<Item = Dictionary> + Clone) -> Option<Attr> {
    let any = entries.clone().into_iter().any(|entry| !entry.is_empty());
    any.then(|| Attr::array(&entries.into_iter().map(Dictionary::to_attr).collect::<Vec<_>>()))
}

/// A signature as written: `(%a: i32 {attrs}, ...) -> (f32 {attrs})`.
#[derive(Default)]
pub struct Signature {
    /// Empty for a declaration, whose inputs have no names.
    pub arguments: Vec<Argument>,
    pub inputs: Vec<Type>,
    pub results: Vec<Type>,
    pub variadic: bool,
}

impl Signature {
    /// Reads a signature, and sets `arg_attrs` and `res_attrs` on the draft.
    pub fn parse(p: &mut Parser<'_>, draft: &mut Draft, allow_variadic: bool) -> Result<Signature> {
        let mut signature = Signature::default();
        let mut input_attrs = Vec::new();
        p.list("(", ")", |p| {
            if signature.variadic {
                return Err(p.error("variadic arguments must be at the end of the argument list"));
            }
            if allow_variadic && p.eat("...") {
                signature.variadic = true;
                return Ok(());
            }
            let named = if signature.inputs.is_empty() { p.at_operand() } else { !signature.arguments.is_empty() };
            let name = named.then(|| p.argument_name().and_then(|name| p.expect(":").map(|()| name))).transpose()?;
            let ty = p.ty()?;
            signature.inputs.push(ty);
            input_attrs.push(p.optional_dictionary()?);
            let loc = p.optional_location()?;
            signature.arguments.extend(name.map(|name| Argument { name, ty, loc }));
            Ok(())
        })?;
        let mut result_attrs = Vec::new();
        if p.eat("->") {
            if p.at("(") {
                (signature.results, result_attrs) =
                    p.list("(", ")", |p| Ok((p.ty()?, p.optional_dictionary()?)))?.into_iter().unzip();
            } else {
                signature.results.push(p.ty()?);
            }
        }
        for (name, list) in [(ARG_ATTRS, input_attrs), (RES_ATTRS, result_attrs)] {
            attr_list(list.iter().copied()).into_iter().for_each(|list| draft.set_attr(name, list));
        }
        Ok(signature)
    }

    /// Prints the signature of `op`, with the names of its arguments if it has a body.
    pub fn print(op: Op, p: &mut Printer<'_>, ty: FunctionType<'_>, variadic: bool) {
        let ir = p.ir;
        let arguments = ir.regions(op).first().map_or(&[][..], |&body| ir.entry_args(body));
        let (arg_attrs, res_attrs) = (ir.attr(op, ARG_ATTRS), ir.attr(op, RES_ATTRS));
        let typed = |p: &mut Printer<'_>, ty: Type, attrs: Dictionary| {
            p.put(ty);
            p.optional_dictionary(attrs);
        };
        p.put("(");
        p.separated(ty.inputs.iter().enumerate(), |p, (index, &ty)| match arguments.get(index) {
            Some(&argument) => p.argument(argument, attrs_at(arg_attrs, index)),
            None => typed(p, ty, attrs_at(arg_attrs, index)),
        });
        p.put(match (variadic, ty.inputs) {
            (false, _) => ")",
            (true, []) => "...)",
            (true, _) => ", ...)",
        });
        match *ty.results {
            [] => {}
            [result] if result.as_function().is_none() && attrs_at(res_attrs, 0).is_empty() => emit!(p, " -> ", result),
            _ => {
                p.put(" -> (");
                p.separated(ty.results.iter().enumerate(), |p, (index, &ty)| typed(p, ty, attrs_at(res_attrs, index)));
                p.put(")");
            }
        }
    }
}

pub(crate) fn verify(op: Op, v: &Verifier<'_>) -> Result {
    let Some(ty) = signature(v, op) else { crate::bail!("requires a function type") };
    for (list, types, on_result) in [(ARG_ATTRS, ty.inputs, false), (RES_ATTRS, ty.results, true)] {
        let Some(entries) = v.attr(op, list).and_then(Attr::as_array) else { continue };
        ensure!(
            entries.len() == types.len(),
            "expects '{list}' to have {} elements, but got {}",
            types.len(),
            entries.len()
        );
        for (&entry, &ty) in entries.iter().zip(types) {
            for &(name, value) in Dictionary::from_attr(entry).unwrap_or_default().entries() {
                let Some((prefix, _)) = name.as_str().split_once('.') else {
                    crate::bail!("{} may only have dialect attributes", if on_result { "results" } else { "arguments" })
                };
                if let Some(dialect) = v.scope.context.dialect(prefix) {
                    (dialect.verify_signature_attr)(SignatureAttr {
                        function: v.kind(op),
                        has_body: v.has_contents(op),
                        on_result,
                        ty,
                        name,
                        value,
                    })?;
                }
            }
        }
    }
    let Some(entry) = v.regions(op).first().and_then(|&body| v.entry(body)) else { return Ok(()) };
    let arguments = v.types(v.args(entry));
    let may_have_more = || v.kind(op).interface::<ExtraArguments>().is_some();
    ensure!(
        arguments.len() == ty.inputs.len() || arguments.len() > ty.inputs.len() && may_have_more(),
        "entry block must have {} arguments to match function signature",
        ty.inputs.len()
    );
    for (index, (found, expected)) in arguments.iter().zip(ty.inputs).enumerate() {
        ensure!(
            found == expected,
            "entry block argument #{index} has type '{found}', but the function signature says '{expected}'"
        );
    }
    Ok(())
}
