//! Compiling MLIR's declarative format language to a table, with the spacing worked out.

use std::collections::VecDeque;

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::{Error, Ident, Result};

use crate::declaration::Shape;
use crate::fields::{Field, Role};

/// What a variable or directive refers to.
#[derive(Clone, Copy)]
enum Target<'a> {
    Field(&'a Field),
    Operands,
    Results,
}

enum Node<'a> {
    /// The text between backquotes.
    Literal(&'a str),
    AttrDict {
        keyword: bool,
    },
    Variable {
        target: Target<'a>,
        qualified: bool,
    },
    Types {
        target: Target<'a>,
        qualified: bool,
    },
    FunctionalType(Target<'a>, Target<'a>),
    Custom(&'a str, Vec<Target<'a>>),
    Optional {
        anchor: usize,
        then: Vec<Node<'a>>,
        otherwise: Vec<Node<'a>>,
    },
}

fn tokenize(mut text: &str) -> VecDeque<&str> {
    let mut tokens = VecDeque::new();
    while let Some(first) = text.trim_start().chars().next() {
        text = text.trim_start();
        let length = match first {
            '`' => text[1..].find('`').map_or(text.len(), |end| end + 2),
            '$' | 'a'..='z' | 'A'..='Z' => {
                1 + text[1..].find(|c: char| !c.is_alphanumeric() && c != '_' && c != '-').unwrap_or(text.len() - 1)
            }
            _ => first.len_utf8(),
        };
        tokens.push_back(&text[..length]);
        text = &text[length..];
    }
    tokens
}

struct Reader<'a> {
    shape: &'a Shape,
    span: Span,
    tokens: VecDeque<&'a str>,
    mentioned: Vec<&'a Field>,
    /// `operands` stands for all of them.
    has_all_operands: bool,
    attr_dicts: usize,
}

impl<'a> Reader<'a> {
    fn error<T>(&self, message: impl std::fmt::Display) -> Result<T> {
        Err(Error::new(self.span, format!("in the format of `{}`: {message}", self.shape.ident)))
    }

    fn eat(&mut self, token: &str) -> bool {
        self.tokens.pop_front_if(|next| *next == token).is_some()
    }

    fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) {
            Ok(())
        } else {
            self.error(format!("expected `{token}`, but found `{}`", self.tokens.front().unwrap_or(&"the end")))
        }
    }

    /// Nodes up to a closing parenthesis or the end, and the position of the one marked `^`.
    fn sequence(&mut self) -> Result<(Vec<Node<'a>>, Option<usize>)> {
        let (mut nodes, mut anchor) = (Vec::new(), None);
        while self.tokens.front().is_some_and(|&next| next != ")") {
            nodes.push(self.node()?);
            anchor = self.eat("^").then_some(nodes.len() - 1).or(anchor);
        }
        Ok((nodes, anchor))
    }

    fn arguments(&mut self) -> Result<Vec<Node<'a>>> {
        self.expect("(")?;
        let mut nodes = Vec::new();
        while !self.eat(")") {
            nodes.push(self.node()?);
            self.eat(",");
        }
        Ok(nodes)
    }

    fn targets(&mut self) -> Result<Vec<Target<'a>>> {
        let target = |node| {
            if let Node::Variable { target, .. } | Node::Types { target, .. } = node { Some(target) } else { None }
        };
        self.arguments()?
            .into_iter()
            .map(target)
            .collect::<Option<_>>()
            .map_or_else(|| self.error("expected fields as arguments"), Ok)
    }

    fn node(&mut self) -> Result<Node<'a>> {
        let Some(token) = self.tokens.pop_front() else { return self.error("it ends too soon") };
        let variable = |target| Node::Variable { target, qualified: false };
        Ok(match token {
            "(" => return self.optional_group(),
            "attr-dict" | "attr-dict-with-keyword" => {
                self.attr_dicts += 1;
                Node::AttrDict { keyword: token != "attr-dict" }
            }
            "operands" => {
                self.has_all_operands = true;
                variable(Target::Operands)
            }
            "results" => variable(Target::Results),
            "type" | "functional-type" => {
                let (mentioned, has_all_operands) = (self.mentioned.len(), self.has_all_operands);
                let targets = self.targets()?;
                self.mentioned.truncate(mentioned);
                self.has_all_operands = has_all_operands;
                match targets[..] {
                    [target] if token == "type" => Node::Types { target, qualified: false },
                    [inputs, results] if token != "type" => Node::FunctionalType(inputs, results),
                    _ => return self.error(format!("`{token}` has the wrong number of arguments")),
                }
            }
            "qualified" | "ref" => match self.arguments()?.pop() {
                Some(Node::Variable { target, .. }) => Node::Variable { target, qualified: true },
                Some(Node::Types { target, .. }) => Node::Types { target, qualified: true },
                _ => return self.error(format!("`{token}` takes a field or its type")),
            },
            "custom" => {
                self.expect("<")?;
                let name = self.tokens.pop_front().unwrap_or_default();
                self.expect(">")?;
                Node::Custom(name, self.targets()?)
            }
            _ => match (token.strip_prefix('$'), token.strip_prefix('`').and_then(|rest| rest.strip_suffix('`'))) {
                (Some(name), _) => {
                    let field = self.shape.field(name, self.span)?;
                    self.mentioned.push(field);
                    variable(Target::Field(field))
                }
                (_, Some(text)) => Node::Literal(text),
                _ => return self.error(format!("`{token}` is not a directive; a keyword goes in backquotes")),
            },
        })
    }

    fn optional_group(&mut self) -> Result<Node<'a>> {
        let (then, anchor) = self.sequence()?;
        self.expect(")")?;
        let mut otherwise = Vec::new();
        if self.eat(":") {
            self.expect("(")?;
            otherwise = self.sequence()?.0;
            self.expect(")")?;
        }
        self.expect("?")?;
        let anchor = anchor
            .filter(|&anchor| matches!(then[anchor], Node::Variable { .. } | Node::Types { .. } | Node::Custom(..)));
        anchor.map_or_else(
            || self.error("an optional group needs a field marked `^`"),
            |anchor| Ok(Node::Optional { anchor, then, otherwise }),
        )
    }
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
            Node::Literal(text) => return self.literal(text).into_iter().collect(),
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
            Node::Custom(name, ref targets) => {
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

pub fn compile(ir: &TokenStream, shape: &Shape, text: &str, span: Span) -> Result<TokenStream> {
    let mut reader =
        Reader { shape, span, tokens: tokenize(text), mentioned: Vec::new(), has_all_operands: false, attr_dicts: 0 };
    let (nodes, _) = reader.sequence()?;
    if !reader.tokens.is_empty() || reader.attr_dicts != 1 {
        return reader.error(if reader.tokens.is_empty() {
            "it needs `attr-dict`, once"
        } else {
            "a `)` closes nothing"
        });
    }
    let must_appear = |field: &&Field| {
        matches!(field.role, Role::Region | Role::Successor)
            || (field.role == Role::Operand && !reader.has_all_operands)
    };
    if let Some(missing) = shape
        .fields
        .iter()
        .filter(must_appear)
        .find(|field| !reader.mentioned.iter().any(|seen| seen.ident == field.ident))
    {
        return reader.error(format!("`${}` does not appear", missing.ident));
    }
    let shown = reader.mentioned.iter().filter(|field| field.role == Role::Prop).map(|field| field.index);
    let edge_segments = shape.fields.iter().filter_map(|field| field.passes.get(1)).map(|name| shape.known(name).index);
    let elided = shown.chain(edge_segments).chain(shape.segments()).fold(0, |mask, index| mask | 1 << index);
    Ok(Emitter { ir, span, elided, wants_space: true, after_punctuation: false }.table(&nodes, None))
}
