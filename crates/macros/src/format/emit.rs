//! From the nodes of a format to a table, with the spacing worked out.

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::Ident;

use super::{Node, Target};
use crate::fields::{Field, Role};

/// `elided` has a bit for each property that `attr-dict` leaves out. Directives are looked for where `span` is.
pub(super) fn table(ir: &TokenStream, nodes: &[Node<'_>], elided: u64, span: Span) -> TokenStream {
    Emitter { ir, span, elided, wants_space: true, after_punctuation: false }.table(nodes, None)
}

/// Turns nodes into table entries. Where spaces go follows upstream's generated printers.
struct Emitter<'a> {
    ir: &'a TokenStream,
    span: Span,
    elided: u64,
    wants_space: bool,
    after_punctuation: bool,
}

impl Emitter<'_> {
    fn field(&self, target: Target<'_>) -> TokenStream {
        let ir = self.ir;
        match target {
            Target::Field(field) => field.reference(ir),
            Target::Operands => quote!(#ir::Field::AllOperands),
            Target::Results => quote!(#ir::Field::AllResults),
        }
    }

    fn table(&mut self, nodes: &[Node<'_>], anchor: Option<usize>) -> TokenStream {
        let ir = self.ir;
        let entries: Vec<_> = nodes
            .iter()
            .enumerate()
            .flat_map(|(position, node)| self.entries(node, anchor == Some(position) && position > 0))
            .collect();
        quote!(&[#(#ir::decl::Element::#entries),*])
    }

    fn literal(&mut self, text: &str) -> Option<TokenStream> {
        match text {
            "\\n" | "\n" => return Some(quote!(Newline)),
            "" | " " => {
                (self.wants_space, self.after_punctuation) = (false, text.is_empty());
                return (text == " ").then(|| quote!(Space));
            }
            _ => {}
        }
        let hugging = if self.after_punctuation { ">)}]," } else { "<>(){}[]," };
        let spaced = if self.wants_space && !(text.len() == 1 && hugging.contains(text)) {
            format!(" {text}")
        } else {
            text.to_owned()
        };
        self.wants_space = !(text.len() == 1 && "<({[".contains(text));
        self.after_punctuation = !text.starts_with(|c: char| c == '_' || c.is_alphabetic());
        Some(quote!(Literal(#spaced)))
    }

    /// `is_later_anchor`: it decides its group, which something else opens.
    fn entries(&mut self, node: &Node<'_>, is_later_anchor: bool) -> Vec<TokenStream> {
        let entry = match *node {
            Node::Literal(ref text) => return self.literal(text).into_iter().collect(),
            Node::AttrDict { keyword } => {
                let elided = self.elided;
                self.after_punctuation = false;
                return vec![quote!(AttrDict { keyword: #keyword, elided: #elided })];
            }
            Node::Optional { anchor, ref then, ref otherwise } => {
                let anchors: Vec<_> = match &then[anchor] {
                    Node::Variable { target, .. } | Node::Types { target, .. } => vec![self.field(*target)],
                    Node::Custom(_, targets) => targets.iter().map(|&target| self.field(target)).collect(),
                    _ => Vec::new(),
                };
                let (then, otherwise) = (self.table(then, Some(anchor)), self.table(otherwise, None));
                return vec![quote!(Optional { anchors: &[#(#anchors),*], then: #then, otherwise: #otherwise })];
            }
            Node::Variable { target: Target::Field(&Field { is_flag: true, index, .. }), .. } if is_later_anchor => {
                return vec![quote!(SetFlag(#index))];
            }
            Node::Variable { target: Target::Field(&Field { role: Role::Prop, index, .. }), qualified: true } => {
                quote!(QualifiedProp(#index))
            }
            Node::Variable { target, .. } => {
                let field = self.field(target);
                quote!(Field(#field))
            }
            Node::Types { target, qualified } => {
                let field = self.field(target);
                quote!(Types { of: #field, qualified: #qualified })
            }
            Node::FunctionalType(inputs, results) => {
                let (inputs, results) = (self.field(inputs), self.field(results));
                quote!(FunctionalType(#inputs, #results))
            }
            Node::Custom(ref name, ref targets) => {
                let (constant, fields) = (
                    Ident::new(&screaming_snake_case(name), self.span),
                    targets.iter().map(|&target| self.field(target)),
                );
                quote!(Custom(&#constant, &[#(#fields),*]))
            }
        };
        let space = (self.wants_space || !self.after_punctuation).then(|| quote!(Space));
        (self.wants_space, self.after_punctuation) = (true, false);
        space.into_iter().chain([entry]).collect()
    }
}

fn screaming_snake_case(name: &str) -> String {
    let mut constant = String::new();
    for (index, letter) in name.char_indices() {
        if letter.is_uppercase() && name[..index].ends_with(char::is_lowercase) {
            constant.push('_');
        }
        constant.push(letter.to_ascii_uppercase());
    }
    constant
}
