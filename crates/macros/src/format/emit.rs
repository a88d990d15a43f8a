//! From the nodes of a format to a table, with the spacing worked out.

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::Ident;

use super::{Node, Target};
use crate::fields::{Arity, Field, Role};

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
        let steps = nodes.iter().enumerate().filter_map(|(position, node)| {
            let (space_before, element) = self.step(node, anchor == Some(position) && position > 0)?;
            Some(quote!(#ir::decl::Step { space_before: #space_before, element: #ir::decl::Element::#element }))
        });
        quote!(&[#(#steps),*])
    }

    fn literal(&mut self, text: &str) -> Option<(bool, TokenStream)> {
        match text {
            "\\n" | "\n" => return Some((false, quote!(Newline))),
            "" | " " => {
                (self.wants_space, self.after_punctuation) = (false, text.is_empty());
                return (text == " ").then(|| (true, quote!(Nothing)));
            }
            _ => {}
        }
        let hugging = if self.after_punctuation { ">)}]," } else { "<>(){}[]," };
        let space_before = self.wants_space && !(text.len() == 1 && hugging.contains(text));
        self.wants_space = !(text.len() == 1 && "<({[".contains(text));
        self.after_punctuation = !text.starts_with(|c: char| c == '_' || c.is_alphabetic());
        Some((space_before, if let [mark] = text.as_bytes() { quote!(Mark(#mark)) } else { quote!(Literal(#text)) }))
    }

    /// Whether a space goes first, and the element. `is_later_anchor`: it decides its group, which something else opens.
    fn step(&mut self, node: &Node<'_>, is_later_anchor: bool) -> Option<(bool, TokenStream)> {
        let entry = match *node {
            Node::Literal(ref text) => return self.literal(text),
            Node::AttrDict { keyword } => {
                let elided = self.elided;
                self.after_punctuation = false;
                return Some((false, quote!(AttrDict { keyword: #keyword, elided: #elided })));
            }
            Node::Optional { anchor, ref then, ref otherwise } => {
                let anchors: Vec<_> = match &then[anchor] {
                    Node::Variable { target, .. } | Node::Types { target, .. } => vec![self.field(*target)],
                    Node::Custom(_, targets) => targets.iter().map(|&target| self.field(target)).collect(),
                    _ => Vec::new(),
                };
                let (then, otherwise) = (self.table(then, Some(anchor)), self.table(otherwise, None));
                return Some((
                    false,
                    quote!(Optional { anchors: &[#(#anchors),*], then: #then, otherwise: #otherwise }),
                ));
            }
            Node::Variable { target: Target::Field(&Field { is_flag: true, index, .. }), .. } if is_later_anchor => {
                return Some((false, quote!(SetFlag(#index))));
            }
            Node::Variable { target: Target::Field(&Field { role: Role::Prop, index, .. }), qualified: true } => {
                quote!(QualifiedProp(#index))
            }
            Node::Variable {
                target: Target::Field(&Field { role: Role::Operand, arity: Arity::One, index, .. }),
                ..
            } => {
                quote!(Operand(#index))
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
        let space_before = self.wants_space || !self.after_punctuation;
        (self.wants_space, self.after_punctuation) = (true, false);
        Some((space_before, entry))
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
