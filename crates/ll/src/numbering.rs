//! Uniquing and numbering metadata nodes as LLVM does.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use smallvec::SmallVec;

use crate::schema::Schema;
use crate::{Attachment, Metadata, Module, Node, NodeId, Operation, ValueKind};

impl Module {
    /// Merges equal nodes that are not `distinct`, drops those that nothing refers to, and orders the rest by first
    /// use. Every [`NodeId`] kept outside the module goes stale.
    pub fn renumber_metadata(&mut self) {
        let mut nodes = std::mem::take(&mut self.nodes);
        let mut numbering =
            Numbering { merged: merge_equal(&mut nodes), numbers: vec![None; nodes.len()], nodes, order: Vec::new() };
        self.visit_roots(&mut numbering);
        let order = std::mem::take(&mut numbering.order);
        self.nodes.reserve_exact(order.len());
        for old in order {
            let mut node = std::mem::replace(&mut numbering.nodes[old], Node::EMPTY);
            node.operands_mut().for_each(|operand| numbering.renumber(operand));
            self.nodes.push(node);
        }
    }

    fn visit_roots(&mut self, numbering: &mut Numbering) {
        self.variables.iter_mut().for_each(|variable| numbering.attachments(&mut variable.symbol.attachments));
        let aliases = self.aliases.iter_mut().chain(&mut self.ifuncs);
        aliases.for_each(|alias| numbering.attachments(&mut alias.symbol.attachments));
        self.named_metadata.iter_mut().flat_map(|list| &mut list.1).for_each(|id| *id = numbering.number(*id));
        for function in &mut self.functions {
            numbering.attachments(&mut function.symbol.attachments);
            let mut blocks = std::mem::take(&mut function.blocks);
            // Instructions may share an operand, which must be renumbered only once.
            let mut done = foldhash::HashSet::default();
            for instruction in blocks.iter_mut().flat_map(|block| &mut block.instructions) {
                if let Operation::Debug(_, items) = &mut instruction.operation {
                    items.iter_mut().for_each(|item| numbering.renumber(item));
                }
                for &operand in &instruction.operands {
                    if let ValueKind::Metadata(metadata) = function.kind_mut(operand)
                        && done.insert(operand)
                    {
                        numbering.renumber(metadata);
                    }
                }
                numbering.attachments(&mut instruction.attachments);
            }
            function.blocks = blocks;
        }
    }
}

/// Calls `visit` with each node that `metadata` names.
pub(crate) fn each_id(metadata: &mut Metadata, visit: &mut impl FnMut(&mut NodeId)) {
    match metadata {
        Metadata::Node(id) => visit(id),
        Metadata::Inline(node) => node.operands_mut().for_each(|operand| each_id(operand, visit)),
        _ => {}
    }
}

fn is_expression(node: &Node) -> bool {
    matches!(node, Node::Specialized { kind, .. } if kind.as_bytes() == b"DIExpression")
}

/// The node that stands for each node. Operands are merged before their users, and a cycle is cut where it closes.
fn merge_equal(nodes: &mut [Node]) -> Vec<NodeId> {
    let mut merged: Vec<NodeId> = (0..nodes.len() as u32).map(NodeId).collect();
    let mut entered: Vec<bool> = nodes.iter_mut().map(|node| *node.distinct_mut()).collect();
    let (hasher, mut table) = (foldhash::fast::RandomState::default(), HashTable::with_capacity(nodes.len()));
    let mut stack = Vec::new();
    for first in 0..nodes.len() {
        stack.push((first, false));
        while let Some((index, is_leaving)) = stack.pop() {
            let node = &mut nodes[index];
            if !is_leaving {
                if !std::mem::replace(&mut entered[index], true) {
                    stack.push((index, true));
                    let mut enter = |id: &mut NodeId| stack.push((id.0 as usize, false));
                    node.operands_mut().for_each(|operand| each_id(operand, &mut enter));
                }
                continue;
            }
            let mut names_itself = false;
            let mut update = |id: &mut NodeId| {
                names_itself |= id.0 as usize == index;
                *id = merged[id.0 as usize];
            };
            node.operands_mut().for_each(|operand| each_id(operand, &mut update));
            if names_itself {
                *node.distinct_mut() = true;
                continue;
            }
            let hash = hasher.hash_one(&*node);
            let is_same = |&(other_hash, other): &(u64, usize)| other_hash == hash && nodes[other] == nodes[index];
            let entry = table.entry(hash, is_same, |entry| entry.0).or_insert((hash, index));
            merged[index] = NodeId(entry.get().1 as u32);
        }
    }
    merged
}

struct Numbering {
    nodes: Vec<Node>,
    merged: Vec<NodeId>,
    /// The new number of each old node.
    numbers: Vec<Option<NodeId>>,
    /// The old node for each new number.
    order: Vec<usize>,
}

impl Numbering {
    fn attachments(&mut self, attachments: &mut [Attachment]) {
        attachments.iter_mut().for_each(|attachment| attachment.node = self.number(attachment.node));
    }

    /// An expression has no number, but is written in place.
    fn renumber(&mut self, metadata: &mut Metadata) {
        match metadata {
            Metadata::Node(id) if is_expression(&self.nodes[id.0 as usize]) => {
                *metadata = Metadata::Inline(Box::new(self.nodes[id.0 as usize].clone()));
            }
            _ => each_id(metadata, &mut |id| *id = self.number(*id)),
        }
    }

    /// Numbers `root`, and then what it refers to, depth first.
    fn number(&mut self, root: NodeId) -> NodeId {
        let root = self.merged[root.0 as usize].0 as usize;
        if let Some(number) = self.numbers[root] {
            return number;
        }
        let number = NodeId(self.order.len() as u32);
        let mut stack = SmallVec::<[usize; 16]>::from_slice(&[root]);
        while let Some(index) = stack.pop() {
            if self.numbers[index].is_none() {
                self.numbers[index] = Some(NodeId(self.order.len() as u32));
                self.order.push(index);
                stack.extend(self.unnumbered_operands(index).into_iter().rev().map(|operand| operand.1));
            }
        }
        number
    }

    /// Each after its position in the node, in the order of LLVM's operands.
    fn unnumbered_operands(&mut self, index: usize) -> SmallVec<[(usize, usize); 8]> {
        let mut found = SmallVec::<[(usize, usize); 8]>::new();
        for (position, operand) in self.nodes[index].operands_mut().enumerate() {
            each_id(operand, &mut |id| found.push((position, self.merged[id.0 as usize].0 as usize)));
        }
        found.retain(|&mut (_, operand)| self.numbers[operand].is_none() && !is_expression(&self.nodes[operand]));
        if let (2.., Node::Specialized { kind, fields, .. }) = (found.len(), &self.nodes[index])
            && let Some(schema) = Schema::named(kind.as_bytes())
        {
            found.sort_by_key(|operand| schema.operand_position(&fields[operand.0].0));
        }
        found
    }
}
