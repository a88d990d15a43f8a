//! Sets of aspects, and the metadata that holds them.

use terrace_ir::{Diagnostic, Result, SmallVec};
use terrace_ll::{Attachment, Constant, ConstantKind, Metadata, Module, Name, Node, NodeId, Type};

pub(super) const TABLE: &str = "sycl_aspects";
pub(super) const TYPES: &str = "sycl_types_that_use_aspects";
pub(super) const USED: &str = "sycl_used_aspects";
pub(super) const DECLARED: &str = "sycl_declared_aspects";

/// In the order that upstream's set has: as inserted up to four members, and ascending from the fifth on.
#[derive(Clone, Default)]
pub(super) struct Aspects(SmallVec<[i32; 4]>);

impl Aspects {
    pub fn iter(&self) -> impl Iterator<Item = i32> {
        self.0.iter().copied()
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn contains(&self, aspect: i32) -> bool {
        if self.len() > 4 { self.0.binary_search(&aspect).is_ok() } else { self.0.contains(&aspect) }
    }
}

impl Extend<i32> for Aspects {
    fn extend<T: IntoIterator<Item = i32>>(&mut self, aspects: T) {
        for aspect in aspects {
            if self.contains(aspect) {
                continue;
            }
            if self.len() == 4 {
                self.0.sort_unstable();
            }
            let place = if self.len() < 4 { self.len() } else { self.0.partition_point(|&other| other < aspect) };
            self.0.insert(place, aspect);
        }
    }
}

impl FromIterator<i32> for Aspects {
    fn from_iter<T: IntoIterator<Item = i32>>(aspects: T) -> Aspects {
        let mut set = Aspects::default();
        set.extend(aspects);
        set
    }
}

pub(super) fn is(name: &Name, text: &str) -> bool {
    name.as_bytes() == text.as_bytes()
}

pub(super) fn items(module: &Module, node: NodeId) -> &[Metadata] {
    match &module.nodes[node.0 as usize] {
        Node::Tuple { items, .. } => items,
        Node::Specialized { .. } => &[],
    }
}

pub(super) fn named<'a>(module: &'a Module, name: &str) -> &'a [NodeId] {
    module.named_metadata.iter().find(|list| is(&list.0, name)).map_or(&[], |list| &list.1)
}

pub(super) fn attached<'a>(module: &'a Module, attachments: &[Attachment], kind: &str) -> Option<&'a [Metadata]> {
    attachments.iter().find(|attachment| is(&attachment.kind, kind)).map(|attachment| items(module, attachment.node))
}

pub(super) fn number(item: &Metadata) -> Option<i32> {
    let Metadata::Constant(constant) = item else { return None };
    match constant.kind() {
        ConstantKind::Number(bits) if constant.ty() == Type::i32() => bits[..].try_into().ok().map(i32::from_le_bytes),
        _ => None,
    }
}

fn pair(module: &Module, node: NodeId) -> Option<(&Name, i32)> {
    let [Metadata::String(name), value] = items(module, node) else { return None };
    Some((name, number(value)?))
}

/// The aspects in the list that `kind` attaches, as numbers or as pairs.
pub(super) fn listed(module: &Module, attachments: &[Attachment], kind: &str) -> Result<Option<Aspects>> {
    let aspect = |item: &Metadata| {
        let found = if let Metadata::Node(node) = item { pair(module, *node).map(|pair| pair.1) } else { number(item) };
        found
            .ok_or_else(|| Diagnostic::unplaced(format!("each item of '!{kind}' must be an i32, or a name and an i32")))
    };
    attached(module, attachments, kind).map(|items| items.iter().map(aspect).collect()).transpose()
}

pub(super) fn item(aspect: i32) -> Metadata {
    Metadata::Constant(Constant::int(Type::i32(), aspect.into()))
}

pub(super) fn tuple(module: &mut Module, items: Vec<Metadata>) -> NodeId {
    module.add_node(Node::Tuple { distinct: false, items })
}

/// The old list is left as it is, since others may share it.
pub(super) fn attach(module: &mut Module, function: usize, kind: &str, items: Vec<Metadata>) {
    let node = tuple(module, items);
    let attachments = &mut module.functions[function].symbol.attachments;
    match attachments.iter_mut().find(|attachment| is(&attachment.kind, kind)) {
        Some(attachment) => attachment.node = node,
        None => attachments.push(Attachment { kind: kind.into(), node }),
    }
}

/// The names of aspects. Where two entries clash, the later wins.
#[derive(Default)]
pub(super) struct Table {
    numbers: foldhash::HashMap<Name, i32>,
    entries: foldhash::HashMap<i32, (Name, NodeId)>,
}

impl Table {
    pub fn read(module: &Module) -> Result<Table> {
        let mut table = Table::default();
        for (position, &node) in named(module, TABLE).iter().enumerate() {
            table.add(module, node).ok_or_else(|| {
                Diagnostic::unplaced(format!("entry {position} of '!{TABLE}' must be a name and an i32"))
            })?;
        }
        Ok(table)
    }

    fn add(&mut self, module: &Module, node: NodeId) -> Option<()> {
        let (name, number) = pair(module, node)?;
        self.numbers.insert(name.clone(), number);
        self.entries.insert(number, (name.clone(), node));
        Some(())
    }

    /// Adds the names that functions' lists hold, which outlive the table.
    pub fn add_recorded(&mut self, module: &Module) {
        for function in &module.functions {
            let lists = [USED, DECLARED].map(|kind| attached(module, &function.symbol.attachments, kind));
            for item in lists.into_iter().flatten().flatten() {
                if let Metadata::Node(node) = item {
                    self.add(module, *node);
                }
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn number(&self, name: &str) -> Option<i32> {
        self.numbers.get(&name.into()).copied()
    }

    pub fn name(&self, number: i32) -> Option<&Name> {
        self.entries.get(&number).map(|entry| &entry.0)
    }

    pub fn node(&self, number: i32) -> Option<NodeId> {
        self.entries.get(&number).map(|entry| entry.1)
    }
}
