//! The macro behind `ops!`. This crate is internal; depend on `terrace`.

mod builders;
mod declaration;
mod fields;
mod format;
mod table;
mod view;

use proc_macro2::{Group, TokenStream, TokenTree};
use quote::quote;
use syn::parse::{Parse, ParseStream};
use syn::spanned::Spanned;

use declaration::{Declaration, Shape, shape_of};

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
    let Input { ir, items } = syn::parse_macro_input!(input);
    let mut block = Block { ir: quote!(#ir), shapes: Vec::new(), ops: Vec::new(), output: TokenStream::new() };
    for item in &items {
        // The other declarations go on, so that one mistake does not look like many.
        if let Err(error) = block.add(item, &items) {
            block.output.extend(error.into_compile_error());
        }
    }
    let (output, kinds) = (block.output, block.ops.iter().map(|(ident, _)| ident));
    quote! {
        #output

        /// The ops declared in this module, for the dialect's list.
        pub(crate) const OPS: &[#ir::OpKind] = &[#(<#kinds as #ir::View>::KIND),*];
    }
    .into()
}

/// What the declarations so far have given.
struct Block {
    ir: TokenStream,
    shapes: Vec<Shape>,
    /// The struct and the name of each op.
    ops: Vec<(syn::Ident, String)>,
    output: TokenStream,
}

impl Block {
    fn add(&mut self, item: &syn::ItemStruct, all: &[syn::ItemStruct]) -> syn::Result<()> {
        let ir = &self.ir;
        if matches!(item.fields, syn::Fields::Named(_)) {
            let shape = Shape::parse(item)?;
            self.output.extend(view::shape_struct(ir, &shape));
            self.shapes.push(shape);
        }
        let Some(op) = Declaration::parse(item, &self.shapes)? else {
            let is_shared = all.iter().any(|other| shape_of(other) == Some(&item.ident));
            let message = "expected #[op(\"dialect.name\")] on this struct, since no op has it as its shape";
            return if is_shared { Ok(()) } else { Err(syn::Error::new_spanned(&item.ident, message)) };
        };
        if let Some((first, name)) = self.ops.iter().find(|(_, name)| *name == op.name.value()) {
            return Err(syn::Error::new_spanned(&op.name, format!("`{first}` already declares \"{name}\"")));
        }
        self.output.extend([view::op_items(ir, &op), table::op_info(ir, &op), builders::builders(ir, &op)]);
        self.ops.push((op.ident, op.name.value()));
        Ok(())
    }
}

/// `code`, with its errors reported where `cause` is written. Its names resolve as before.
fn blamed_on(cause: &impl Spanned, code: TokenStream) -> TokenStream {
    let relocate = |mut token: TokenTree| {
        let span = token.span().located_at(cause.span());
        if let TokenTree::Group(group) = &token {
            token = Group::new(group.delimiter(), blamed_on(cause, group.stream())).into();
        }
        token.set_span(span);
        token
    };
    code.into_iter().map(relocate).collect()
}

/// `; did you mean ...?` for the candidate nearest to a misspelt word, or else all the candidates.
fn suggestion<T: AsRef<str>>(word: &str, candidates: impl IntoIterator<Item = T>) -> String {
    let names: Vec<String> = candidates.into_iter().map(|name| name.as_ref().to_owned()).collect();
    match names.iter().map(|name| (strsim::osa_distance(word, name), name)).min() {
        Some((distance, nearest)) if distance <= (word.len() / 3).max(1) => format!("; did you mean `{nearest}`?"),
        Some(_) => format!("; expected one of `{}`", names.join("`, `")),
        None => String::new(),
    }
}
