//! The `OpInfo` of an op.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Error, Expr, Result};

use crate::declaration::{Declaration, Shape};
use crate::fields::{Arity, Field, Role};
use crate::{blamed_on, format, view};

fn optional(value: Option<impl quote::ToTokens>) -> TokenStream {
    value.map_or(quote!(None), |value| quote!(Some(#value)))
}

fn arity(ir: &TokenStream, field: &Field) -> TokenStream {
    match field.arity {
        Arity::One => quote!(#ir::decl::Arity::One),
        Arity::Optional => quote!(#ir::decl::Arity::Optional),
        Arity::Many => quote!(#ir::decl::Arity::Many),
    }
}

fn effects<'a>(ir: &TokenStream, fields: impl IntoIterator<Item = &'a Field>) -> TokenStream {
    let names = fields.into_iter().flat_map(|field| &field.effects);
    quote!(#ir::Effects::empty() #(.union(#ir::Effects::#names))*)
}

fn value_info(ir: &TokenStream, shape: &Shape, field: &Field) -> TokenStream {
    let (name, class, arity, effects, variable) =
        (&field.name, &field.class, arity(ir, field), effects(ir, [field]), optional(field.variable));
    let constraint = match &field.exact {
        Some(ty) => quote!(#ir::decl::Constraint::Exactly(|| -> #ir::Type { #ty })),
        None => quote!(#ir::decl::Constraint::Class(<#class as #ir::TypeClass>::SPEC)),
    };
    let derivation = optional(field.derivation.as_ref().map(|(function, sources)| {
        let references = sources.iter().map(|source| shape.known(source).reference(ir));
        let arguments = sources.iter().map(|source| shape.known(source)).enumerate().map(|(position, source)| {
            let class = source.as_attr_class(ir);
            if source.role == Role::Prop {
                quote!(#class::read(known[#position].attr()?)?)
            } else {
                quote!(known[#position].ty()?)
            }
        });
        quote!(#ir::decl::Derivation { sources: &[#(#references),*], derive: |known| #function(#(#arguments),*) })
    }));
    quote!(#ir::decl::ValueInfo { name: #name, arity: #arity, constraint: #constraint, variable: #variable, derivation: #derivation, effects: #effects })
}

fn prop_info(ir: &TokenStream, shape: &Shape, name: &str) -> TokenStream {
    let field = shape.with_role(Role::Prop).find(|field| field.name == name);
    let class = field.map_or(quote!(<#ir::class::DenseI32Array as #ir::AttrClass>), |field| field.as_attr_class(ir));
    let presence = match field {
        Some(field @ Field { default: Some(default), .. }) => {
            let variant = if field.arity == Arity::One { quote!(Filled) } else { quote!(Assumed) };
            quote!(#variant(|| {
                static DEFAULT: std::sync::OnceLock<#ir::Attr> = std::sync::OnceLock::new();
                *DEFAULT.get_or_init(|| #class::make(#default))
            }))
        }
        Some(field) if !field.is_required_prop() => quote!(Optional),
        _ => quote!(Required),
    };
    quote!(#ir::decl::PropInfo { name: #name, spec: #class::SPEC, presence: #ir::decl::Presence::#presence })
}

/// A bit for each property whose field passes `test`. The sizes of segments have no field.
fn prop_mask(shape: &Shape, test: impl Fn(Option<&Field>) -> bool) -> u64 {
    let field = |name: &String| shape.with_role(Role::Prop).find(|field| field.name == *name);
    shape.prop_names.iter().enumerate().filter(|(_, name)| test(field(name))).map(|(index, _)| 1 << index).sum()
}

fn region_info(ir: &TokenStream, field: &Field) -> TokenStream {
    let (name, arity) = (&field.name, arity(ir, field));
    let blocks = optional(field.blocks.as_ref().map(|blocks| match blocks {
        Expr::Range(syn::ExprRange { start, end, limits, .. }) => {
            let start = start.as_ref().map_or(quote!(0), |start| quote!(#start));
            let past = usize::from(matches!(limits, syn::RangeLimits::Closed(_)));
            let end = end.as_ref().map_or(quote!(usize::MAX), |end| quote!(usize::saturating_add(#end, #past)));
            quote!(#start..#end)
        }
        count => quote!(#count..usize::saturating_add(#count, 1)),
    }));
    quote!(#ir::decl::RegionInfo { name: #name, arity: #arity, blocks: #blocks })
}

fn successor_info(ir: &TokenStream, shape: &Shape, field: &Field) -> TokenStream {
    let (name, arity) = (&field.name, arity(ir, field));
    let [operands, segments] =
        [0, 1].map(|position| optional(field.passes.get(position).map(|passed| shape.known(passed).index)));
    quote!(#ir::decl::SuccessorInfo { name: #name, arity: #arity, operands: #operands, segments: #segments })
}

/// A closure that reads the op from `body`, and calls the hook `key` with it and a `second` argument.
///
/// A function may take the op's struct, its shape or a plain `Op`; a closure takes the struct. The signature is spelt
/// out, so that a hook with another is reported at its name.
fn hook(
    ir: &TokenStream,
    op: &Declaration<'_>,
    key: &str,
    body: &TokenStream,
    second: TokenStream,
    result: TokenStream,
) -> Option<TokenStream> {
    let (hook, ident) = (op.settings.get(key)?, &op.ident);
    let first = if matches!(hook, Expr::Closure(_)) { quote!(#ident) } else { quote!(_) };
    let op = blamed_on(hook, quote!(#ir::Read::read(#body, id)));
    Some(quote!(|id, second| {
        let hook: fn(#first, #second) -> #result = #hook;
        hook(#op, second)
    }))
}

fn ssa_names(ir: &TokenStream, shape: &Shape) -> Option<TokenStream> {
    let named: Vec<_> =
        shape.fields.iter().filter_map(|field| Some((field.reference(ir), field.ssa_name.as_ref()?))).collect();
    let (fields, names) = (named.iter().map(|pair| &pair.0), named.iter().map(|pair| pair.1));
    (!named.is_empty()).then(|| {
        quote!(|id, namer| {
            #(if let Some(&first) = namer.ir.field_values(id, #fields).first() {
                namer.set_text(first, #names);
            })*
        })
    })
}

fn syntax(ir: &TokenStream, op: &Declaration<'_>) -> Result<TokenStream> {
    let print = hook(ir, op, "print", &quote!(second.ir), quote!(&mut #ir::Printer<'_>), quote!(()));
    Ok(match (op.settings.get("parse"), print) {
        (Some(parse), Some(print)) => quote!(Handwritten { parse: #parse, print: #print }),
        (None, None) if op.settings.format.is_empty() => quote!(Generic),
        (None, None) => {
            let elements = format::compile(ir, op.shape, &op.settings.format)?;
            quote!(Format(#elements))
        }
        _ => return Err(Error::new_spanned(&op.name, "hand-written syntax needs both `parse` and `print`")),
    })
}

/// An op whose syntax has a mistake still gets its table, so that the code which uses it adds no errors.
pub fn op_info(ir: &TokenStream, op: &Declaration<'_>) -> TokenStream {
    let Declaration { ident, name, shape, settings } = op;
    let (direct, through_ir) = (quote!(second), quote!(second.ir));
    let verifier = |key| optional(hook(ir, op, key, &through_ir, quote!(&#ir::Verifier<'_>), quote!(#ir::Result)));
    let (verify, verify_regions, verify_symbols) =
        (verifier("verify"), verifier("verify_regions"), verifier("verify_symbols"));
    let reader = |key, result| optional(hook(ir, op, key, &direct, quote!(&#ir::Body), result));
    let (constant, dynamic_effects) = (reader("constant", quote!(#ir::Attr)), reader("effects", quote!(#ir::Effects)));
    let fold = optional(hook(ir, op, "fold", &direct, quote!(&mut #ir::Body), quote!(Option<#ir::Folded>)));
    let names = hook(ir, op, "names", &through_ir, quote!(&mut #ir::Namer<'_>), quote!(()));
    let names = optional(names.or_else(|| ssa_names(ir, shape)));
    let (syntax, mistake) = syntax(ir, op)
        .map_or_else(|error| (quote!(Generic), Some(error.into_compile_error())), |syntax| (syntax, None));
    let doc = view::doc_lines(&settings.docs).join("\n");
    let (traits, parents, interfaces) = (&settings.traits, &settings.parents, &settings.interfaces);
    let operands = shape.with_role(Role::Operand).map(|field| value_info(ir, shape, field));
    let results = shape.with_role(Role::Result).map(|field| value_info(ir, shape, field));
    let props = shape.prop_names.iter().map(|name| prop_info(ir, shape, name));
    let required_props = prop_mask(shape, |field| field.is_none_or(|it| it.default.is_none() && it.is_required_prop()));
    let filled_props = prop_mask(shape, |field| field.is_some_and(|it| it.default.is_some() && it.arity == Arity::One));
    let regions = shape.with_role(Role::Region).map(|field| region_info(ir, field));
    let successors = shape.with_role(Role::Successor).map(|field| successor_info(ir, shape, field));
    let (segments, field_effects) = (optional(shape.segments()), effects(ir, &shape.fields));
    let mut sources = shape.fields.iter().flat_map(|field| &field.derivation).flat_map(|(_, sources)| sources);
    let derives_from_props = sources.any(|source| shape.known(source).role == Role::Prop);
    let terminator = optional(settings.get("terminator").map(|terminator| quote!(|| <#terminator as #ir::View>::KIND)));
    let default_dialect = settings.get("default_dialect").map_or(quote!(""), |dialect| quote!(#dialect));
    let roles = [Role::Operand, Role::Result, Role::Region, Role::Successor];
    let varying = roles.map(|role| shape.varying(role).next().map_or(u8::MAX, |field| field.index));
    // `DIALECT` is the caller's: the span of the name makes it resolve there.
    let dialect = syn::Ident::new("DIALECT", name.span());
    quote! {
        #mistake

        impl #ir::View for #ident {
            const KIND: #ir::OpKind = {
                #[allow(clippy::redundant_closure)]
                static INFO: #ir::decl::OpInfo = #ir::decl::OpInfo {
                    name: #name,
                    doc: #doc,
                    dialect: || &#dialect,
                    dialect_bit: #ir::decl::dialect_bit(#name),
                    traits: #ir::Traits::empty() #(.union(#ir::Traits::#traits))*,
                    operands: &[#(#operands),*],
                    results: &[#(#results),*],
                    props: &[#(#props),*],
                    required_props: #required_props,
                    filled_props: #filled_props,
                    regions: &[#(#regions),*],
                    successors: &[#(#successors),*],
                    varying: [#(#varying),*],
                    segments: #segments,
                    derives_from_props: #derives_from_props,
                    field_effects: #field_effects,
                    syntax: #ir::decl::Syntax::#syntax,
                    parents: &[#(|| <#parents as #ir::View>::KIND),*],
                    terminator: #terminator,
                    default_dialect: #default_dialect,
                    constant: #constant,
                    fold: #fold,
                    effects: #dynamic_effects,
                    verify: #verify,
                    verify_regions: #verify_regions,
                    verify_symbols: #verify_symbols,
                    names: #names,
                    interfaces: &[#(&#interfaces),*],
                };
                #ir::OpKind(&INFO)
            };
        }
    }
}
