use super::Writer;
use super::text::{MetadataName, comma, put, quoted};
use crate::{Attachment, Metadata, Node};

impl<'a> Writer<'a, '_> {
    pub(super) fn attachments(&mut self, attachments: &[Attachment], separator: &str) {
        attachments
            .iter()
            .for_each(|attachment| put!(self.out, separator, MetadataName(&attachment.kind), " !", attachment.node.0));
    }

    pub(super) fn metadata(&mut self, metadata: &'a Metadata) {
        match metadata {
            Metadata::Null => put!(self.out, "null"),
            Metadata::String(text) => put!(self.out, "!", quoted(text)),
            Metadata::Constant(constant) => self.typed_constant(constant),
            Metadata::Value(value) => self.typed_value(*value),
            Metadata::Node(node) => put!(self.out, "!", node.0),
            Metadata::Inline(node) => self.node(node),
            Metadata::Word(word) => put!(self.out, *word),
        }
    }

    pub(super) fn metadata_list(&mut self, items: &'a [Metadata]) {
        for (index, item) in items.iter().enumerate() {
            put!(self.out, comma(index));
            self.metadata(item);
        }
    }

    pub(super) fn node(&mut self, node: &'a Node) {
        match node {
            Node::Tuple { distinct, items } => {
                put!(self.out, distinct.then_some("distinct "), "!{");
                self.metadata_list(items);
                put!(self.out, "}");
            }
            Node::Specialized { distinct, kind, fields } => {
                put!(self.out, distinct.then_some("distinct "), "!", *kind, "(");
                for (index, (label, value)) in fields.iter().enumerate() {
                    put!(self.out, comma(index), *label, (!label.is_empty()).then_some(": "));
                    match value {
                        Metadata::String(text) => put!(self.out, quoted(text)),
                        Metadata::Inline(node) if let Node::Tuple { items, .. } = &**node => {
                            put!(self.out, "{");
                            self.metadata_list(items);
                            put!(self.out, "}");
                        }
                        _ => self.metadata(value),
                    }
                }
                put!(self.out, ")");
            }
        }
    }
}
