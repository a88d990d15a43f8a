use std::borrow::Cow;

use foldhash::HashMap;

use super::lexer::{Kind, Token, decimal, unescape};
use super::names::{Numbered, redefined};
use super::{Reader, Result, error};
use crate::schema::{Field, Schema};
use crate::{Attachment, Metadata, Name, Node, NodeId, Type};

/// LLVM orders attachments by kind: these first, and then others as they first appear.
const FIXED_KINDS: &str = "dbg tbaa prof fpmath range tbaa.struct invariant.load alias.scope noalias nontemporal \
    llvm.mem.parallel_loop_access nonnull dereferenceable dereferenceable_or_null make.implicit unpredictable \
    invariant.group align llvm.loop type section_prefix absolute_symbol associated callees irr_loop llvm.access.group \
    callback llvm.preserve.access.index vcall_visibility noundef annotation nosanitize func_sanitize exclude memprof \
    callsite kcfi_type pcsections DIAssignID coro.outside.frame mmra noalias.addrspace callee_type nofree captures \
    alloc_token implicit.ref";

pub(super) struct Nodes<'a> {
    by_number: Numbered<Option<NodeId>>,
    /// The first use of each node that is not yet defined.
    pub undefined: HashMap<NodeId, Token<'a>>,
    /// Each kind of attachment, with its place in their order.
    kinds: HashMap<Cow<'a, [u8]>, (usize, Name)>,
    /// Those read since they were last taken.
    attachments: Vec<(usize, Attachment)>,
    /// The position of each named list in the module.
    lists: HashMap<Name, usize>,
}

impl Default for Nodes<'_> {
    fn default() -> Self {
        let kinds =
            FIXED_KINDS.split(' ').enumerate().map(|(rank, kind)| (kind.as_bytes().into(), (rank, kind.into())));
        Nodes {
            by_number: Numbered::default(),
            undefined: HashMap::default(),
            kinds: kinds.collect(),
            attachments: Vec::new(),
            lists: HashMap::default(),
        }
    }
}

impl<'a> Reader<'a> {
    /// Reads `!7`. Also says whether this is its first mention.
    #[inline]
    fn numbered_node(&mut self) -> Result<(NodeId, bool)> {
        let number = match self.eat(b'!') {
            true => self.unsigned()?,
            false => self.expect_keyword(|text| decimal(&text[1..])?.try_into().ok(), "the number of a node")?,
        };
        let slot = self.nodes.by_number.entry(number);
        let is_new = slot.is_none();
        Ok((*slot.get_or_insert_with(|| self.module.add_node(Node::EMPTY)), is_new))
    }

    pub(super) fn node_definition(&mut self) -> Result {
        let token = self.token;
        let (id, is_new) = self.numbered_node()?;
        if !is_new && self.nodes.undefined.remove(&id).is_none() {
            return Err(redefined(token));
        }
        self.expect(b'=')?;
        let distinct = self.eat_word("distinct");
        self.module.nodes[id.0 as usize] = self.node(distinct)?;
        Ok(())
    }

    pub(super) fn named_metadata(&mut self) -> Result {
        let name = Name::from(&*unescape(&self.advance().text[1..]));
        [b'=', b'!', b'{'].into_iter().try_for_each(|punct| self.expect(punct))?;
        let mut nodes = Vec::new();
        self.list(b'}', |r| r.node_use().map(|node| nodes.push(node)))?;
        let lists = &mut self.module.named_metadata;
        let position = *self.nodes.lists.entry(name).or_insert_with_key(|name| {
            lists.push((name.clone(), Vec::new()));
            lists.len() - 1
        });
        lists[position].1.extend(nodes);
        Ok(())
    }

    /// Reads `!kind !node`, and keeps it for [`Reader::take_attachments`].
    pub(super) fn attachment(&mut self) -> Result {
        let text = self.take(Kind::MetadataName, "an attachment such as '!dbg !0'")?.text;
        let next = self.nodes.kinds.len();
        let kinds = self.nodes.kinds.entry(unescape(&text[1..]));
        let (rank, kind) = kinds.or_insert_with_key(|kind| (next, Name::from(&**kind))).clone();
        let node = self.node_use()?;
        self.nodes.attachments.push((rank, Attachment { kind, node }));
        Ok(())
    }

    #[inline]
    pub(super) fn take_attachments(&mut self) -> Vec<Attachment> {
        self.nodes.attachments.sort_by_key(|attachment| attachment.0);
        let mut attachments = Vec::with_capacity(self.nodes.attachments.len());
        attachments.extend(self.nodes.attachments.drain(..).map(|attachment| attachment.1));
        attachments
    }

    /// The token after a lone `!`.
    fn after_bang(&self) -> Option<Kind> {
        self.at(b'!').then(|| super::lexer::token_at(self.text, self.token.offset + 1).kind)
    }

    /// A node, by its number or written in place.
    fn node_use(&mut self) -> Result<NodeId> {
        let token = self.token;
        if token.kind != Kind::NodeNumber && self.after_bang() != Some(Kind::Int) {
            return self.node(false).map(|node| self.module.add_node(node));
        }
        let (id, is_new) = self.numbered_node()?;
        if is_new {
            self.nodes.undefined.insert(id, token);
        }
        Ok(id)
    }

    /// An operand of a node.
    fn metadata(&mut self) -> Result<Metadata> {
        match self.token.kind {
            Kind::MetadataName if self.at_word("!DIExpression") => Ok(Metadata::Inline(Box::new(self.node(false)?))),
            Kind::Punct(b'!') if self.after_bang() == Some(Kind::String) => {
                self.advance();
                self.string().map(Metadata::String)
            }
            Kind::NodeNumber | Kind::MetadataName | Kind::Punct(b'!') => self.node_use().map(Metadata::Node),
            _ if self.at_type() => self.typed_constant().map(Metadata::Constant),
            _ => Err(self.expected("metadata")),
        }
    }

    /// An operand of an instruction, which may name the function's values.
    pub(super) fn local_metadata(&mut self) -> Result<Metadata> {
        if !self.at_word("!DIArgList") {
            return if self.at_type() { self.wrapped_value() } else { self.metadata() };
        }
        self.unlabelled(Self::wrapped_value).map(|node| Metadata::Inline(Box::new(node)))
    }

    fn wrapped_value(&mut self) -> Result<Metadata> {
        let ty = self.ty()?;
        match self.token.kind {
            Kind::Local if ty != Type::metadata() => self.value(ty).map(Metadata::Value),
            _ => self.constant(ty).map(Metadata::Constant),
        }
    }

    fn node(&mut self, distinct: bool) -> Result<Node> {
        self.nested(|r| match r.token.kind {
            Kind::MetadataName if r.at_word("!DIExpression") => r.unlabelled(|r| r.word().map(Metadata::Word)),
            Kind::MetadataName => r.specialized(distinct),
            Kind::Punct(b'!') => r.expect(b'!').and_then(|()| r.tuple(distinct)),
            _ => Err(r.expected("a metadata node")),
        })
    }

    fn tuple(&mut self, distinct: bool) -> Result<Node> {
        let mut items = Vec::new();
        self.expect(b'{')?;
        self.list(b'}', |r| {
            items.push(if r.eat_word("null") { Metadata::Null } else { r.metadata()? });
            Ok(())
        })?;
        Ok(Node::Tuple { distinct, items })
    }

    fn unlabelled(&mut self, item: fn(&mut Self) -> Result<Metadata>) -> Result<Node> {
        let kind = self.advance().text;
        let (kind, mut fields) = (self.names.get(&kind[1..]), Vec::new());
        self.expect(b'(')?;
        self.list(b')', |r| item(r).map(|item| fields.push((r.names.get(&b""[..]), item))))?;
        Ok(Node::Specialized { distinct: false, kind, fields })
    }

    /// Fields are put in LLVM's order, and those that say nothing are dropped, so that equal nodes look alike.
    fn specialized(&mut self, distinct: bool) -> Result<Node> {
        let token = self.token;
        let schema = self.expect_keyword(|text| Schema::named(&text[1..]), "a kind of node such as '!DIFile'")?;
        let mut fields = smallvec::SmallVec::<[(usize, Metadata); 16]>::new();
        let (mut seen, mut next) = (0u64, 0);
        self.expect(b'(')?;
        self.list(b')', |r| {
            let label = r.take(Kind::Label, "the name of a field")?;
            let position = schema.position(&label.text[..label.text.len() - 1], next).ok_or_else(|| {
                error(
                    label.offset,
                    format!("'{}' has no field '{}'", token.shown(), label.shown().trim_end_matches(':')),
                )
            })?;
            if seen >> position & 1 == 1 {
                return Err(redefined(label));
            }
            (seen, next) = (seen | 1 << position, position + 1);
            let field = &schema.fields[position];
            let says_nothing = field.is_implied(r.token.text);
            match r.field(field)? {
                Metadata::Word(word) if word.as_bytes().contains(&b'|') => {
                    fields.push((position, Metadata::Word(word)))
                }
                _ if says_nothing => {}
                value => fields.push((position, value)),
            }
            Ok(())
        })?;
        if let Some(missing) = schema.first_missing(seen) {
            return Err(error(token.offset, format!("'{}' needs the field '{missing}'", token.shown())));
        }
        fields.sort_by_key(|field| field.0);
        let fields = fields.into_iter().map(|(position, value)| (schema.fields[position].label.clone(), value));
        Ok(Node::Specialized { distinct, kind: schema.kind.clone(), fields: fields.collect() })
    }

    fn field(&mut self, field: &Field) -> Result<Metadata> {
        let start = self.token.offset;
        Ok(match self.token.kind {
            Kind::String => Metadata::String(self.string()?),
            Kind::Word if self.at_word("null") => self.expect_word("null").map(|()| Metadata::Null)?,
            Kind::Punct(b'{') if field.label.as_bytes() == b"operands" => {
                Metadata::Inline(Box::new(self.tuple(false)?))
            }
            Kind::Word | Kind::Int if !self.at_type() => Metadata::Word(self.word()?),
            _ => match self.metadata()? {
                // In a field, `!"text"` is not the same as `"text"`.
                Metadata::String(_) => Metadata::Word(self.text[start..self.previous_end].into()),
                other => other,
            },
        })
    }

    /// A number, a keyword, or several joined by `|`.
    fn word(&mut self) -> Result<Name> {
        let one = |r: &mut Self| match r.token.kind {
            Kind::Word | Kind::Int => Ok(r.advance().text),
            _ => Err(r.expected("a number or a keyword")),
        };
        let mut text = Cow::Borrowed(one(self)?);
        while self.eat(b'|') {
            text.to_mut().extend(b" | ".iter().chain(one(self)?));
        }
        Ok(self.names.get(text))
    }
}
