//! The two builders of an op: `Op::build`, which takes every field, and a short function.

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::Ident;

use crate::declaration::{Declaration, Shape};
use crate::fields::{Arity, Field, Role};

/// An op with more properties than this gets a builder that returns no view.
const MOST_CHEAP_PROPS: usize = 16;

/// An expression for the type of a result, if the other arguments decide it.
fn implied_type(ir: &TokenStream, shape: &Shape, field: &Field, builder: &Ident) -> Option<TokenStream> {
    if field.arity != Arity::One {
        return None;
    }
    if let Some(exact) = &field.exact {
        return Some(quote!(#exact));
    }
    let type_of = |source: &Field| {
        let name = &source.ident;
        match (source.role, source.arity) {
            (Role::Operand, Arity::One) => Some(quote!(#builder.ty(#name))),
            _ => source.is_required_prop().then(|| quote!(#name)),
        }
    };
    let same = shape
        .with_role(Role::Operand)
        .filter(|other| field.variable.is_some() && other.variable == field.variable)
        .find_map(type_of);
    same.or_else(|| {
        let (function, sources) = field.derivation.as_ref()?;
        let arguments = sources.iter().map(|source| type_of(shape.known(source))).collect::<Option<Vec<_>>>()?;
        Some(quote!(Option::<#ir::Type>::expect(#function(#(#arguments),*), "the operands imply a result type")))
    })
}

/// The parameter's type, if the field needs one.
fn parameter(ir: &TokenStream, shape: &Shape, field: &Field, builder: &Ident) -> Option<TokenStream> {
    let item = match field.role {
        Role::Operand => quote!(#ir::Value),
        Role::Successor => quote!(#ir::Block),
        Role::Result if implied_type(ir, shape, field, builder).is_none() => quote!(#ir::Type),
        Role::Region if field.arity == Arity::Many => return Some(quote!(usize)),
        Role::Result | Role::Region => return None,
        Role::Prop if field.is_flag => quote!(bool),
        Role::Prop => field.prop_type(ir, quote!('_)),
    };
    Some(match field.arity {
        Arity::Many => quote!(&[#item]),
        Arity::Optional => quote!(Option<#item>),
        Arity::One => item,
    })
}

/// A slice of all the items in the fields of one role.
fn joined(ir: &TokenStream, shape: &Shape, role: Role, item: impl Fn(&Field) -> TokenStream) -> TokenStream {
    let items: Vec<_> = shape.with_role(role).map(&item).collect();
    let slices = shape.with_role(role).zip(&items).map(|(field, item)| match field.arity {
        Arity::One => quote!(&[#item][..]),
        Arity::Optional => quote!(#item.as_slice()),
        Arity::Many => quote!(#item),
    });
    match (shape.varying(role).count(), items.len()) {
        (0, _) => quote!(&[#(#items),*]),
        (_, 1) => quote!(#(#slices)*),
        _ => quote!(&#ir::decl::joined(&[#(#slices),*])),
    }
}

fn prop_value(ir: &TokenStream, shape: &Shape, name: &str, is_given: &impl Fn(&Field) -> bool) -> TokenStream {
    let Some(field) = shape.with_role(Role::Prop).find(|field| field.name == name) else {
        let sizes = shape.with_role(Role::Operand).map(|field| {
            let name = &field.ident;
            if field.arity == Arity::One { quote!(1) } else { quote!(#name.iter().count() as i64) }
        });
        return quote!(Some(#ir::Attr::dense_array(#ir::Type::I32, &[#(#sizes),*])));
    };
    let (name, class) = (&field.ident, field.as_attr_class(ir));
    match field.arity {
        _ if !is_given(field) => quote!(None),
        _ if field.is_flag => quote!(#name.then(#ir::Attr::unit)),
        Arity::One => quote!(Some(#class::make(#name))),
        _ => quote!(#name.map(#class::make)),
    }
}

/// The parameter list of a builder, and an expression that makes the op.
fn builder(
    ir: &TokenStream,
    op: &Declaration<'_>,
    b: &Ident,
    is_given: impl Fn(&Field) -> bool,
) -> (TokenStream, TokenStream) {
    let (ident, shape) = (&op.ident, op.shape);
    let parameters = shape.fields.iter().filter(|field| is_given(field)).filter_map(|field| {
        let (name, ty) = (&field.ident, parameter(ir, shape, field, b)?);
        Some(quote!(#name: #ty))
    });
    let by_name = |field: &Field| quote::ToTokens::to_token_stream(&field.ident);
    let (operands, successors) =
        (joined(ir, shape, Role::Operand, by_name), joined(ir, shape, Role::Successor, by_name));
    let result_types =
        joined(ir, shape, Role::Result, |field| implied_type(ir, shape, field, b).unwrap_or_else(|| by_name(field)));
    let props = shape.prop_names.iter().map(|name| prop_value(ir, shape, name, &is_given));
    let single_regions = shape.with_role(Role::Region).filter(|field| field.arity == Arity::One).count();
    let regions = match shape.varying(Role::Region).next().map(by_name) {
        Some(count) => {
            quote!(&(0..#count.saturating_add(#single_regions)).map(|_| #b.create_region()).collect::<Vec<_>>())
        }
        None => {
            let each = std::iter::repeat_n(quote!(#b.create_region()), single_regions);
            quote!(&[#(#each),*])
        }
    };
    let new = Ident::new("new", Span::mixed_site());
    let make = quote!({
        let #new = #ir::NewOp {
            kind: <#ident as #ir::View>::KIND,
            operands: #operands,
            result_types: #result_types,
            props: &[#(#props),*],
            attrs: #ir::Dictionary::EMPTY,
            successors: #successors,
            regions: #regions,
        };
        #b.create(&#new)
    });
    (quote!(#b: &mut #ir::Builder<'_>, #(#parameters),*), make)
}

/// `llvm.intr.fabs` gives `intr_fabs`, and `scf.for` gives `for_`.
fn function_name(op: &Declaration<'_>) -> Ident {
    let name = op.name.value().split_once('.').map_or(String::new(), |(_, name)| name.replace('.', "_"));
    let is_keyword = syn::parse_str::<Ident>(&name).is_err();
    Ident::new(&if is_keyword { name + "_" } else { name }, op.name.span())
}

pub fn builders(ir: &TokenStream, op: &Declaration<'_>) -> TokenStream {
    let (ident, function) = (&op.ident, function_name(op));
    let (b, id) = (Ident::new("b", Span::mixed_site()), Ident::new("id", Span::mixed_site()));
    let (all_parameters, make_full) = builder(ir, op, &b, |_| true);
    let (parameters, make) =
        builder(ir, op, &b, |field| field.role != Role::Prop || field.is_required_prop() || field.in_builder);
    let outputs: Vec<_> = op.shape.with_role(Role::Result).chain(op.shape.with_role(Role::Region)).collect();
    let (returned, finish) = match outputs[..] {
        [Field { role: Role::Result, arity: Arity::One, .. }] => (quote!(#ir::Value), quote!(#b.result(#id))),
        _ => (quote!(#ident), quote!(#ir::Read::read(#b, #id))),
    };
    // Some views are large, and most callers want none.
    let create = (op.shape.prop_names.len() > MOST_CHEAP_PROPS).then(|| {
        quote! {
            #[doc(hidden)]
            #[inline]
            #[allow(dead_code, clippy::too_many_arguments, clippy::iter_count)]
            pub fn create(#parameters) -> #ir::Op {
                #make
            }
        }
    });
    let doc =
        format!("Builds [`{}`]({ident}), leaving out what is optional. Its regions start empty.", op.name.value());
    quote! {
        impl #ident {
            /// Builds the op from all its fields. Its regions start empty.
            #[inline]
            #[allow(dead_code, clippy::too_many_arguments, clippy::iter_count)]
            pub fn build(#all_parameters) -> #ident {
                let #id = #make_full;
                #ir::Read::read(#b, #id)
            }

            #create
        }

        #[doc = #doc]
        #[inline]
        #[allow(dead_code, clippy::too_many_arguments, clippy::iter_count)]
        pub fn #function(#parameters) -> #returned {
            let #id = #make;
            #finish
        }
    }
}
