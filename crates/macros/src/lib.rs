//! The macro behind `terrace_ir::ops!`. This crate is internal; depend on `terrace`.

mod builders;
mod declaration;
mod fields;
mod format;
mod table;
mod view;

use proc_macro2::{TokenStream, TokenTree};
use quote::quote;
use syn::parse::{Parse, ParseStream};

use declaration::{Declaration, Shape};

/// The path of the `ir` crate, a semicolon, and then the declarations.
struct Input {
    ir: TokenTree,
    items: Vec<syn::ItemStruct>,
}

impl Parse for Input {
    fn parse(input: ParseStream<'_>) -> syn::Result<Input> {
        let (ir, _, mut items) = (input.parse()?, input.parse::<syn::Token![;]>()?, Vec::new());
        while !input.is_empty() {
            items.push(input.parse()?);
        }
        Ok(Input { ir, items })
    }
}

#[proc_macro]
pub fn declare_ops(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    syn::parse(input).and_then(expand).unwrap_or_else(syn::Error::into_compile_error).into()
}

fn expand(Input { ir, items }: Input) -> syn::Result<TokenStream> {
    let ir = quote!(#ir);
    let (mut shapes, mut kinds, mut output) = (Vec::<Shape>::new(), Vec::new(), TokenStream::new());
    for item in &items {
        if matches!(item.fields, syn::Fields::Named(_)) {
            let shape = Shape::parse(item)?;
            output.extend(view::shape_struct(&ir, &shape));
            shapes.push(shape);
        }
        if let Some(op) = Declaration::parse(item, &shapes)? {
            output.extend([view::op_items(&ir, &op), table::op_info(&ir, &op)?, builders::builders(&ir, &op)]);
            kinds.push(op.ident);
        }
    }
    Ok(quote! {
        #output

        /// The ops declared in this module, for the dialect's list.
        pub(crate) const OPS: &[#ir::OpKind] = &[#(<#kinds as #ir::View>::KIND),*];
    })
}
