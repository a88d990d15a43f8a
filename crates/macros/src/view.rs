//! The struct through which an op is read.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::Attribute;

use crate::declaration::{Declaration, Shape};
use crate::fields::{Arity, Field, Role};

/// The lines of a doc comment, less the space after `///`.
pub fn doc_lines(docs: &[Attribute]) -> Vec<String> {
    let text = |attribute: &Attribute| match &attribute.meta.require_name_value().ok()?.value {
        syn::Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(text), .. }) => Some(text.value()),
        _ => None,
    };
    docs.iter().filter_map(text).map(|line| line.strip_prefix(' ').unwrap_or(&line).to_owned()).collect()
}

/// The doc comment with its examples fenced, so that rustdoc does not take them for Rust.
fn rustdoc(docs: &[Attribute]) -> String {
    let lines = doc_lines(docs);
    let paragraph = |lines: &[String]| match lines.first() {
        Some(first) if first.starts_with("    ") => {
            format!(
                "```mlir\n{}\n```",
                lines.iter().map(|line| line.get(4..).unwrap_or("")).collect::<Vec<_>>().join("\n")
            )
        }
        _ => lines.join("\n"),
    };
    lines.split(String::is_empty).map(paragraph).collect::<Vec<_>>().join("\n\n")
}

/// The field's own doc comment, or else what sort of field it is.
fn field_doc(field: &Field) -> String {
    if !field.docs.is_empty() {
        return rustdoc(&field.docs);
    }
    let sort = match field.role {
        Role::Prop if field.is_flag => return format!("Whether the op has the property `{}`.", field.name),
        Role::Prop => return format!("The property `{}`.", field.name),
        Role::Operand => "operand",
        Role::Result => "result",
        Role::Region => "region",
        Role::Successor => "successor",
    };
    match field.arity {
        Arity::One => format!("One {sort}."),
        Arity::Optional => format!("An optional {sort}."),
        Arity::Many => format!("Any number of {sort}s."),
    }
}

fn field_type(ir: &TokenStream, field: &Field) -> TokenStream {
    let item = match field.role {
        Role::Operand | Role::Result => quote!(#ir::Value),
        Role::Region => quote!(#ir::Region),
        Role::Successor => quote!(#ir::Block),
        Role::Prop if field.is_flag => quote!(bool),
        Role::Prop => field.prop_type(ir, quote!('static)),
    };
    match field.arity {
        Arity::Many => quote!(#ir::SmallVec<[#item; 4]>),
        _ if field.reads_as_option() => quote!(Option<#item>),
        _ => item,
    }
}

fn read_field(ir: &TokenStream, shape: &Shape, field: &Field) -> TokenStream {
    let (index, reference) = (usize::from(field.index), field.reference(ir));
    let all = match field.role {
        Role::Operand => quote!(operands),
        Role::Result => quote!(body.results(id)),
        Role::Region => quote!(body.regions(id)),
        Role::Successor => quote!(body.successors(id)),
        Role::Prop if field.is_flag => return quote!(props[#index].is_some()),
        Role::Prop => {
            let class = field.as_attr_class(ir);
            let read = quote!(props[#index].and_then(#class::read));
            return match &field.default {
                Some(default) => quote!(match #read { Some(value) => value, None => #default }),
                None if field.reads_as_option() => read,
                None => quote!(#read.expect("a verified op has its required properties")),
            };
        }
    };
    let has_fixed_position = shape.varying(field.role).all(|other| other.index > field.index);
    let range = match (field.role, shape.segments()) {
        (Role::Operand, Some(_)) => quote!(#ir::decl::segment(segments, #index)),
        _ => quote!(body.range(id, #reference)),
    };
    match field.arity {
        Arity::One if has_fixed_position => quote!(#all[#index]),
        Arity::One => quote!(#all[#range.start]),
        Arity::Optional => quote!(#all[#range].first().copied()),
        Arity::Many => quote!(#ir::decl::short_list(&#all[#range])),
    }
}

fn field_constant(ir: &TokenStream, field: &Field) -> TokenStream {
    let name =
        format_ident!("{}", field.ident.to_string().trim_start_matches("r#").to_uppercase(), span = field.ident.span());
    let (index, reference, class) = (field.index, field.reference(ir), field.attr_class(ir));
    let doc = format!("Names the field `{}`.", field.ident);
    match field.role {
        Role::Prop => quote!(#[doc = #doc] pub const #name: #ir::PropField<#class> = #ir::PropField::new(#index);),
        _ => quote!(#[doc = #doc] pub const #name: #ir::Field = #reference;),
    }
}

/// What a shape and each op that wraps it both have.
fn shared_items(ir: &TokenStream, ident: &syn::Ident, shape: &Shape) -> TokenStream {
    let constants = shape.fields.iter().map(|field| field_constant(ir, field));
    quote! {
        #[allow(dead_code)]
        impl #ident {
            #(#constants)*
        }

        impl From<#ident> for #ir::Op {
            fn from(op: #ident) -> #ir::Op {
                op.id
            }
        }

        impl From<&#ident> for #ir::Op {
            fn from(op: &#ident) -> #ir::Op {
                op.id
            }
        }
    }
}

/// A view is `Copy` unless it has a field of many values.
fn derives(shape: &Shape) -> TokenStream {
    let has_list = shape.fields.iter().any(|field| field.arity == Arity::Many);
    if has_list { quote!(#[derive(Clone)]) } else { quote!(#[derive(Clone, Copy)]) }
}

pub fn shape_struct(ir: &TokenStream, shape: &Shape) -> TokenStream {
    let (ident, doc, derives) = (&shape.ident, rustdoc(&shape.settings.docs), derives(shape));
    let doc = if doc.is_empty() && shape.settings.name.is_none() { "The fields that several ops share." } else { &doc };
    let names: Vec<_> = shape.fields.iter().map(|field| &field.ident).collect();
    let docs = shape.fields.iter().map(field_doc);
    let types = shape.fields.iter().map(|field| field_type(ir, field));
    let reads = shape.fields.iter().map(|field| read_field(ir, shape, field));
    let segments = shape.segments().into_iter();
    let (shared, prop_count) = (shared_items(ir, ident, shape), shape.prop_names.len());
    quote! {
        #[doc = #doc]
        #derives
        #[allow(dead_code)]
        #[non_exhaustive]
        pub struct #ident {
            #(#[doc = #docs] pub #names: #types,)*
            // Last, since rustc checks the last field at each use of the struct, and would repeat its errors.
            /// The op itself.
            pub id: #ir::Op,
        }

        impl #ir::Read for #ident {
            #[inline]
            #[allow(unused_variables)]
            fn read_with(body: &#ir::Body, id: #ir::Op, operands: &[#ir::Value]) -> #ident {
                let props = &body.props(id)[..#prop_count];
                #(let segments = body.segment_sizes(id, #segments);)*
                #ident { id, #(#names: #reads,)* }
            }
        }

        #shared
    }
}

/// The wrapper for an op that shares its shape; nothing for one that has its own.
pub fn op_items(ir: &TokenStream, op: &Declaration<'_>) -> TokenStream {
    if !op.is_member() {
        return TokenStream::new();
    }
    let (ident, shape, doc, derives) = (&op.ident, &op.shape.ident, rustdoc(&op.settings.docs), derives(op.shape));
    let shared = shared_items(ir, ident, op.shape);
    quote! {
        #[doc = #doc]
        #derives
        pub struct #ident(#[doc = "Its fields."] pub #shape);

        impl std::ops::Deref for #ident {
            type Target = #shape;

            #[inline]
            fn deref(&self) -> &#shape {
                &self.0
            }
        }

        impl #ir::Read for #ident {
            #[inline]
            fn read_with(body: &#ir::Body, id: #ir::Op, operands: &[#ir::Value]) -> #ident {
                #ident(<#shape as #ir::Read>::read_with(body, id, operands))
            }
        }

        #shared
    }
}
