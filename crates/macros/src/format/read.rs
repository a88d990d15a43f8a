//! From the text of a format to its nodes.

use std::fmt::Display;

use syn::{Error, LitStr, Result};

use super::{Node, Shown, Target};
use crate::declaration::Shape;
use crate::fields::{Arity, Field, Role};
use crate::suggestion;

const DIRECTIVES: [&str; 9] = [
    "attr-dict",
    "attr-dict-with-keyword",
    "custom",
    "functional-type",
    "operands",
    "qualified",
    "ref",
    "results",
    "type",
];

struct Token<'a> {
    text: String,
    piece: &'a LitStr,
    /// Where it starts in the value of `piece`.
    offset: usize,
}

fn tokenize(piece: &LitStr) -> Vec<Token<'_>> {
    let (whole, mut tokens) = (piece.value(), Vec::new());
    let mut text = whole.trim_start();
    while let Some(first) = text.chars().next() {
        let length = match first {
            '`' => text[1..].find('`').map_or(text.len(), |end| end + 2),
            '$' | 'a'..='z' | 'A'..='Z' => {
                1 + text[1..].find(|c: char| !c.is_alphanumeric() && c != '_' && c != '-').unwrap_or(text.len() - 1)
            }
            _ => first.len_utf8(),
        };
        tokens.push(Token { text: text[..length].to_owned(), piece, offset: whole.len() - text.len() });
        text = text[length..].trim_start();
    }
    tokens
}

/// The nodes of the format that `pieces` make up, and what they show.
pub(super) fn read<'a>(shape: &'a Shape, pieces: &[LitStr]) -> Result<(Vec<Node<'a>>, Shown<'a>)> {
    let tokens: Vec<Token<'_>> = pieces.iter().flat_map(tokenize).collect();
    let mut reader = Reader { shape, tokens: &tokens, next: 0, shown: Shown::default() };
    match reader.sequence()? {
        _ if reader.next < tokens.len() => reader.error(reader.next, "this closes nothing"),
        (_, Some((_, mark))) => reader.error(mark, "`^` goes only in an optional group, `( ... )?`"),
        (nodes, None) => Ok((nodes, reader.shown)),
    }
}

struct Reader<'a, 't> {
    shape: &'a Shape,
    tokens: &'t [Token<'t>],
    next: usize,
    shown: Shown<'a>,
}

/// The position of the node that is marked `^`, and that of the mark among the tokens.
type Anchor = (usize, usize);

impl<'a, 't> Reader<'a, 't> {
    /// An error at the token with this position, or else the last. Only a nightly rustc can point into a string, so
    /// the message does.
    fn error<T>(&self, position: usize, message: impl Display) -> Result<T> {
        let Token { text, piece, offset } = &self.tokens[position.min(self.tokens.len() - 1)];
        let line = piece.value().replace('\n', " ");
        let (indent, marks) = (" ".repeat(line[..*offset].chars().count()), "^".repeat(text.chars().count()));
        let shape = &self.shape.ident;
        Err(Error::new(piece.span(), format!("in the format of `{shape}`: {message}\n{line}\n{indent}{marks}")))
    }

    fn peek(&self) -> Option<&'t str> {
        self.tokens.get(self.next).map(|token| token.text.as_str())
    }

    fn take(&mut self) -> Result<&'t str> {
        let Some(token) = self.peek() else { return self.error(self.next, "it ends too soon") };
        self.next += 1;
        Ok(token)
    }

    fn eat(&mut self, token: &str) -> bool {
        let is_next = self.peek() == Some(token);
        self.next += usize::from(is_next);
        is_next
    }

    fn expect(&mut self, token: &str) -> Result<()> {
        match self.peek() {
            _ if self.eat(token) => Ok(()),
            Some(_) => self.error(self.next, format!("expected `{token}`")),
            None => self.error(self.next, format!("expected `{token}` after this")),
        }
    }

    /// Nodes up to a closing parenthesis or the end.
    fn sequence(&mut self) -> Result<(Vec<Node<'a>>, Option<Anchor>)> {
        let (mut nodes, mut anchor) = (Vec::new(), None);
        while self.peek().is_some_and(|next| next != ")") {
            nodes.push(self.node()?);
            anchor = self.eat("^").then_some((nodes.len() - 1, self.next - 1)).or(anchor);
        }
        Ok((nodes, anchor))
    }

    fn arguments(&mut self) -> Result<Vec<Node<'a>>> {
        self.expect("(")?;
        let mut nodes = Vec::new();
        while !self.eat(")") {
            let start = self.next;
            match self.node()? {
                node @ (Node::Variable { .. } | Node::Types { .. }) => nodes.push(node),
                _ => return self.error(start, "expected a field or `)`"),
            }
            self.eat(",");
        }
        Ok(nodes)
    }

    /// Arguments whose types the text then shows.
    fn targets(&mut self) -> Result<Vec<Target<'a>>> {
        let target = |node| {
            if let Node::Variable { target, .. } | Node::Types { target, .. } = node { Some(target) } else { None }
        };
        let targets: Vec<_> = self.arguments()?.into_iter().filter_map(target).collect();
        self.shown.types.extend(&targets);
        Ok(targets)
    }

    fn variable(&mut self, target: Target<'a>) -> Node<'a> {
        self.shown.values.push(target);
        Node::Variable { target, qualified: false }
    }

    fn node(&mut self) -> Result<Node<'a>> {
        let (start, token) = (self.next, self.take()?);
        Ok(match token {
            "(" => self.optional_group(start)?,
            "attr-dict" | "attr-dict-with-keyword" if self.shown.attr_dicts > 0 => {
                return self.error(start, "`attr-dict` may come only once");
            }
            "attr-dict" | "attr-dict-with-keyword" => {
                self.shown.attr_dicts += 1;
                Node::AttrDict { keyword: token != "attr-dict" }
            }
            "operands" => self.variable(Target::Operands),
            "results" => self.variable(Target::Results),
            "type" | "functional-type" => self.types(token, start)?,
            "qualified" | "ref" => match self.arguments()?[..] {
                [Node::Variable { target, .. }] => Node::Variable { target, qualified: true },
                [Node::Types { target, .. }] => Node::Types { target, qualified: true },
                _ => return self.error(start, format!("`{token}` takes one field or its type")),
            },
            "custom" => {
                self.expect("<")?;
                let name = self.take()?;
                if syn::parse_str::<syn::Ident>(name).is_err() {
                    return self.error(self.next - 1, "expected the name of a directive");
                }
                self.expect(">")?;
                // A directive may set any type.
                self.shown.types.extend([Target::Operands, Target::Results]);
                Node::Custom(name.to_owned(), self.targets()?)
            }
            _ if token.starts_with('$') => {
                let field = self.shape.field(&token[1..]).or_else(|message| self.error(start, message))?;
                self.variable(Target::Field(field))
            }
            _ if token.starts_with('`') => match token[1..].strip_suffix('`') {
                Some(text) => Node::Literal(text.to_owned()),
                None => return self.error(start, "this backquote is not closed"),
            },
            _ if self.shape.field(token).is_ok() => return self.error(start, format!("a field is written `${token}`")),
            _ => {
                let hint = Some(suggestion(token, DIRECTIVES)).filter(|hint| token.len() > 3 && hint.ends_with('?'));
                let hint = hint.unwrap_or("; keywords and punctuation go in backquotes".into());
                return self.error(start, format!("`{token}` is not a directive{hint}"));
            }
        })
    }

    /// The rest of `type(...)` or `functional-type(...)`.
    fn types(&mut self, directive: &str, start: usize) -> Result<Node<'a>> {
        let values = self.shown.values.len();
        let targets = self.targets()?;
        self.shown.values.truncate(values);
        for &target in &targets {
            if let Target::Field(field @ Field { role: Role::Prop | Role::Region | Role::Successor, .. }) = target {
                return self.error(start, format!("`{}` has no type, as it is no operand or result", field.ident));
            }
        }
        match targets[..] {
            [target] if directive == "type" => Ok(Node::Types { target, qualified: false }),
            [inputs, results] if directive != "type" => Ok(Node::FunctionalType(inputs, results)),
            _ => self.error(start, format!("`{directive}` has the wrong number of arguments")),
        }
    }

    fn optional_group(&mut self, start: usize) -> Result<Node<'a>> {
        let (then, anchor) = self.sequence()?;
        self.expect(")")?;
        let mut otherwise = Vec::new();
        if self.eat(":") {
            self.expect("(")?;
            otherwise = self.sequence()?.0;
            self.expect(")")?;
        }
        self.expect("?")?;
        let Some((anchor, mark)) = anchor else {
            return self.error(start, "an optional group needs a field marked `^`, whose presence decides it");
        };
        match then[anchor] {
            Node::Variable { target: Target::Field(field), .. }
                if field.role == Role::Operand && field.arity == Arity::One =>
            {
                self.error(mark, format!("`{}` is always there; make it an Option or a Vec", field.ident))
            }
            Node::Variable { .. } | Node::Types { .. } | Node::Custom(..) => {
                Ok(Node::Optional { anchor, then, otherwise })
            }
            _ => self.error(mark, "`^` goes after a field"),
        }
    }
}
