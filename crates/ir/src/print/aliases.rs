//! `#map`, `#loc` and the like: found by a dry run of the printer, and numbered as upstream does.

use foldhash::HashMap;

use super::attrs::Elide;
use crate::types::LONGEST_INLINE_TUPLE;
use crate::{Attr, Printer, Type, TypeKind, emit};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Item {
    Type(Type),
    Attr(Attr),
}

impl Item {
    fn stem(self) -> Option<&'static str> {
        match self {
            Item::Type(ty) => {
                matches!(ty.kind(), TypeKind::Tuple(types) if types.len() > LONGEST_INLINE_TUPLE).then_some("tuple")
            }
            Item::Attr(attr) => attr.kind().alias(),
        }
    }
}

struct Found {
    item: Item,
    /// How many levels lie between it and the deepest alias inside, that one included.
    depth: u32,
    /// Only ops' locations use it, so it may be defined at the end of the file.
    deferred: bool,
    children: Vec<usize>,
}

#[derive(Default)]
pub(super) struct Collector {
    found: Vec<Found>,
    positions: HashMap<Item, usize>,
    /// The items being printed, outermost first.
    open: Vec<usize>,
    pub deferring: bool,
    /// Something was seen whose text depends on what printed before it.
    pub is_order_dependent: bool,
}

impl Collector {
    /// Returns the item's position, and whether it is new.
    fn enter(&mut self, item: Item) -> (usize, bool) {
        let position = *self.positions.entry(item).or_insert(self.found.len());
        let is_new = position == self.found.len();
        if is_new {
            self.found.push(Found {
                item,
                depth: item.stem().is_some().into(),
                deferred: self.deferring,
                children: Vec::new(),
            });
        }
        let mut pending = vec![position];
        while let Some(position) = pending.pop().filter(|_| !self.deferring) {
            if std::mem::take(&mut self.found[position].deferred) {
                pending.extend(&self.found[position].children);
            }
        }
        self.open.push(position);
        (position, is_new)
    }

    fn leave(&mut self, position: usize) {
        self.open.pop();
        let depth = self.found[position].depth;
        if let Some(parent) = self.open.last().map(|&parent| &mut self.found[parent]) {
            parent.children.push(position);
            parent.depth = parent.depth.max(if depth > 0 { depth + 1 } else { 0 });
        }
    }

    pub fn into_aliases(self, local_scope: bool) -> Aliases {
        let mut named: Vec<_> = self
            .found
            .into_iter()
            .filter_map(|found| Some((found.item.stem().filter(|_| !local_scope)?, found)))
            .collect();
        named.sort_by_key(|(stem, found)| (found.depth, matches!(found.item, Item::Attr(_)), *stem));
        let mut aliases = Aliases { is_order_dependent: self.is_order_dependent, ..Aliases::default() };
        let mut counts: HashMap<&str, usize> = HashMap::default();
        for (stem, found) in named {
            let count = counts.entry(stem).or_default();
            let sigil = if matches!(found.item, Item::Type(_)) { '!' } else { '#' };
            let separator = if stem.ends_with(|c: char| c.is_ascii_digit()) { "_" } else { "" };
            aliases.names.insert(
                found.item,
                if *count == 0 { format!("{sigil}{stem}") } else { format!("{sigil}{stem}{separator}{count}") },
            );
            aliases.definitions.push((found.item, found.deferred));
            *count += 1;
        }
        aliases
    }
}

#[derive(Default)]
pub(super) struct Aliases {
    names: HashMap<Item, String>,
    definitions: Vec<(Item, bool)>,
    pub is_order_dependent: bool,
}

impl Printer<'_> {
    /// The alias of `item` if it has one, and otherwise what `spell` writes.
    pub(super) fn aliased(&mut self, item: Item, spell: impl FnOnce(&mut Self)) {
        let Some(collector) = &mut self.collector else {
            return match self.shared.aliases.names.get(&item) {
                Some(name) => self.put(name),
                None => spell(self),
            };
        };
        let (position, is_new) = collector.enter(item);
        if is_new {
            spell(self);
        }
        // Stripped printing looks at whether anything was written.
        self.put("#");
        self.collector.iter_mut().for_each(|collector| collector.leave(position));
    }

    pub(super) fn alias_definitions(&mut self, deferred: bool) {
        let aliases = &self.shared.aliases;
        for &(item, _) in aliases.definitions.iter().filter(|definition| definition.1 == deferred) {
            emit!(self, aliases.names[&item], " = ");
            match item {
                Item::Type(ty) => self.spell_type(ty),
                Item::Attr(attr) => self.spell_attr(attr, Elide::Never),
            }
            self.put("\n");
            self.flush_if_full();
        }
    }
}
