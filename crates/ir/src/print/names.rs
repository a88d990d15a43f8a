//! The names of values and blocks.

use std::fmt::{self, Write};
use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use hashbrown::HashTable;

use super::Shared;
use crate::{Block, Body, Definition, IdMap, Loc, LocKind, Op, Print, Printer, Region, Value, emit};

/// Takes an op's suggestions for names. Upstream's rules make them legal and unique.
pub struct Namer<'a> {
    /// The body that holds the op.
    pub ir: &'a Body,
    text: String,
    suggestions: Vec<(Value, Range<usize>)>,
}

impl Namer<'_> {
    /// Suggests `name`, without the `%`, for a result of the op or an argument in its regions.
    pub fn set(&mut self, value: Value, name: impl fmt::Display) {
        let start = self.text.len();
        _ = write!(self.text, "{name}");
        self.suggestions.push((value, start..self.text.len()));
    }

    /// Suggests each text followed by its number, such as `c1_i32`. It is faster than formatting.
    #[doc(hidden)]
    pub fn set_numbered(&mut self, value: Value, parts: &[(&str, i64)]) {
        let start = self.text.len();
        parts.iter().for_each(|&(text, number)| self.text.extend([text, itoa::Buffer::new().format(number)]));
        self.suggestions.push((value, start..self.text.len()));
    }
}

#[derive(Clone, Copy, Default)]
enum Stem {
    #[default]
    Unset,
    Number(u32),
    Argument(u32),
    /// An index into `Names::texts`.
    Text(u32),
}

#[derive(Clone, Copy, Default)]
struct ValueName {
    stem: Stem,
    /// One more than the `#n` after it; zero if it stands alone.
    member: u32,
}

#[derive(Clone, Copy, Default)]
struct Counters {
    value: u32,
    argument: u32,
    conflict: u32,
}

/// Where the naming of a body starts, given the bodies around it.
#[derive(Clone, Default)]
pub(super) struct Inherited {
    counters: Counters,
    used: Option<Arc<HashSet<Vec<u8>>>>,
}

#[derive(Default)]
pub(super) struct Names {
    values: IdMap<Value, ValueName>,
    blocks: IdMap<Block, u32>,
    bytes: Vec<u8>,
    texts: Vec<Range<usize>>,
    pub stubs: HashMap<Op, Inherited>,
}

struct Naming<'a> {
    names: Names,
    namer: Namer<'a>,
    /// In generic form every number is unique, and no op suggests names.
    generic: bool,
    counters: Counters,
    /// The texts in use in this region and those around it, with the order in which they came.
    used: HashTable<u32>,
    scoped: Vec<u32>,
    outer: Option<Arc<HashSet<Vec<u8>>>>,
}

fn hash(text: &[u8]) -> u64 {
    foldhash::fast::FixedState::default().hash_one(text)
}

impl Names {
    pub fn new(ir: &Body, inherited: Inherited, shared: &Shared<'_>) -> Names {
        if shared.context.is_some_and(|context| context.keeps_names) {
            return Names::from_locations(ir);
        }
        let generic = shared.options.generic;
        let namer = Namer { ir, text: String::new(), suggestions: Vec::new() };
        let Inherited { counters, used: outer } = inherited;
        let used = HashTable::with_capacity((ir.ops_made() / 4).min(256));
        let mut names = Names { bytes: Vec::with_capacity(256), texts: Vec::with_capacity(32), ..Names::default() };
        names.values.make_room(ir.all_value_types().len());
        let mut naming = Naming { names, namer, generic, counters, used, scoped: Vec::with_capacity(32), outer };
        ir.regions(ir.root()).iter().rev().for_each(|&region| naming.region(ir.root(), region));
        naming.names
    }

    fn text(&self, index: u32) -> &[u8] {
        &self.bytes[self.texts[index as usize].clone()]
    }

    pub fn block_number(&self, block: Block) -> u32 {
        self.blocks.get(block)
    }
}

/// The names that the parser put around `loc`, without their `%`, and how many values each covers.
fn kept_names(mut loc: Loc) -> impl Iterator<Item = (&'static str, usize)> {
    std::iter::from_fn(move || {
        let LocKind::Named { name, child } = loc.kind() else { return None };
        loc = child;
        let name = name.as_str().strip_prefix('%')?;
        name.split_once(':').map_or(Some((name, 1)), |(name, count)| Some((name, count.parse().ok()?)))
    })
}

impl Names {
    /// Each value has the name in its location. Any other gets one that the body does not use.
    #[cold]
    fn from_locations(ir: &Body) -> Names {
        let (mut names, mut taken, mut unnamed) = (Names::default(), HashSet::default(), Vec::new());
        for op in ir.walk(ir.root()) {
            let mut lists = vec![(ir.results(op), ir.loc(op))];
            for (number, block) in ir.regions(op).iter().flat_map(|&region| (0..).zip(ir.blocks(region))) {
                names.blocks.set(block, number);
                lists.extend(ir.args(block).chunks(1).map(|argument| (argument, ir.value_loc(argument[0]))));
            }
            for (mut values, loc) in lists {
                for (name, count) in kept_names(loc) {
                    let Some(group) = values.split_off(..count) else { break };
                    names.give(group, name);
                    taken.insert(name.to_owned());
                }
                unnamed.extend(Some(values).filter(|values| !values.is_empty()));
            }
        }
        let (mut counts, mut namer) = (HashMap::default(), Namer { ir, text: String::new(), suggestions: Vec::new() });
        for group in unnamed {
            namer.text.clear();
            if let Some((op, suggest)) =
                ir.def_op(group[0]).and_then(|op| Some((op, ir.kind(op).constant.and(ir.kind(op).names)?)))
            {
                suggest(op, &mut namer);
            }
            let (stem, count) = (&namer.text, counts.entry(namer.text.clone()).or_insert(0));
            let mut candidates = std::iter::repeat_with(|| match next(count) {
                number if stem.is_empty() => number.to_string(),
                0 => stem.clone(),
                number => format!("{stem}_{number}"),
            });
            names.give(group, &candidates.find(|name| taken.insert(name.clone())).unwrap_or_default());
        }
        names
    }

    fn give(&mut self, group: &[Value], name: &str) {
        let stem = Stem::Text(self.texts.len() as u32);
        self.texts.push(self.bytes.len()..self.bytes.len() + name.len());
        self.bytes.extend_from_slice(name.as_bytes());
        for (member, &value) in (u32::from(group.len() > 1)..).zip(group) {
            self.values.set(value, ValueName { stem, member });
        }
    }
}

/// How many numbers the generic form of `ir` uses.
fn add_generic_counts(ir: &Body, counters: &mut Counters) {
    for op in ir.walk(ir.root()) {
        counters.value += u32::from(!ir.results(op).is_empty());
        ir.inner(op).into_iter().for_each(|inner| add_generic_counts(inner, counters));
        for block in ir.regions(op).iter().flat_map(|&region| ir.blocks(region)) {
            *if ir.is_entry(block) { &mut counters.argument } else { &mut counters.value } +=
                ir.args(block).len() as u32;
        }
    }
}

impl Naming<'_> {
    /// A region is named whole before those inside it, and they are named last to first.
    fn region(&mut self, owner: Op, region: Region) {
        let ir = self.namer.ir;
        let (counters, scoped) = (self.counters, self.scoped.len());
        self.take_suggestions(owner, |value| matches!(ir.definition(value), Definition::Argument(block, _) if ir.block_region(block) == Some(region)));
        let mut holders = Vec::new();
        for (number, block) in (0..).zip(ir.blocks(region)) {
            self.names.blocks.set(block, number);
            for &argument in ir.args(block) {
                if matches!(self.names.values.get(argument).stem, Stem::Unset) {
                    let stem = if number == 0 {
                        Stem::Argument(next(&mut self.counters.argument))
                    } else {
                        Stem::Number(next(&mut self.counters.value))
                    };
                    self.names.values.set(argument, ValueName { stem, member: 0 });
                }
            }
            for op in ir.ops(block) {
                self.results(op);
                if ir.is_stub(op) || !ir.regions(op).is_empty() {
                    holders.push(op);
                }
            }
        }
        let mut used = None;
        for op in holders.into_iter().rev() {
            let Some(inner) = ir.inner(op) else {
                ir.regions(op).iter().rev().for_each(|&region| self.region(op, region));
                continue;
            };
            let used = used.get_or_insert_with(|| self.all_used()).clone();
            self.names.stubs.insert(op, Inherited { counters: self.counters, used });
            if self.generic {
                add_generic_counts(inner, &mut self.counters);
            }
        }
        if !self.generic {
            self.counters = counters;
        }
        if owner == ir.root() {
            self.scoped.clear();
            return self.used.clear();
        }
        for index in self.scoped.drain(scoped..) {
            _ = self.used.find_entry(hash(self.names.text(index)), |&other| other == index).map(|entry| entry.remove());
        }
    }

    fn all_used(&self) -> Option<Arc<HashSet<Vec<u8>>>> {
        if self.scoped.is_empty() {
            return self.outer.clone();
        }
        let own = self.scoped.iter().map(|&index| self.names.text(index).to_vec());
        Some(Arc::new(self.outer.iter().flat_map(|outer| outer.iter().cloned()).chain(own).collect()))
    }

    #[inline]
    fn results(&mut self, op: Op) {
        let ir = self.namer.ir;
        let results = ir.results(op);
        let Some(&first) = results.first() else { return };
        self.take_suggestions(op, |value| ir.def_op(value) == Some(op));
        if matches!(self.names.values.get(first).stem, Stem::Unset) {
            self.names.values.set(first, ValueName { stem: Stem::Number(next(&mut self.counters.value)), member: 0 });
        }
        // A result with no name joins the group of the one before it.
        for pair in results.windows(2) {
            if matches!(self.names.values.get(pair[1]).stem, Stem::Unset) {
                let ValueName { stem, member } = self.names.values.get(pair[0]);
                self.names.values.set(pair[0], ValueName { stem, member: member.max(1) });
                self.names.values.set(pair[1], ValueName { stem, member: member.max(1) + 1 });
            }
        }
    }

    #[inline]
    fn take_suggestions(&mut self, op: Op, wanted: impl Fn(Value) -> bool) {
        let Some(suggest) = self.namer.ir.kind(op).names.filter(|_| !self.generic) else { return };
        self.namer.text.clear();
        self.namer.suggestions.clear();
        suggest(op, &mut self.namer);
        for position in 0..self.namer.suggestions.len() {
            let (value, range) = self.namer.suggestions[position].clone();
            if wanted(value) {
                let stem = if range.is_empty() {
                    Stem::Number(next(&mut self.counters.value))
                } else {
                    Stem::Text(self.unique(range))
                };
                self.names.values.set(value, ValueName { stem, member: 0 });
            }
        }
    }

    fn unique(&mut self, suggestion: Range<usize>) -> u32 {
        let (names, suggestion) = (&mut self.names, &self.namer.text.as_bytes()[suggestion]);
        let start = names.bytes.len();
        if suggestion[0].is_ascii_digit() {
            names.bytes.push(b'_');
        }
        let is_legal = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'$' | b'.' | b'_' | b'-');
        let (legal, rest) = suggestion.split_at(suggestion.iter().take_while(|&&byte| is_legal(byte)).count());
        names.bytes.extend_from_slice(legal);
        for &byte in rest {
            match byte {
                b' ' => names.bytes.push(b'_'),
                _ if is_legal(byte) => names.bytes.push(byte),
                _ => names.bytes.extend(format!("{byte:X}").bytes()),
            }
        }
        let stem_end = names.bytes.len();
        let own_hash = loop {
            let text = &names.bytes[start..];
            let own_hash = hash(text);
            let is_used = self.used.find(own_hash, |&index| names.text(index) == text).is_some();
            if !is_used && !self.outer.as_ref().is_some_and(|outer| outer.contains(text)) {
                break own_hash;
            }
            names.bytes.truncate(stem_end);
            names.bytes.push(b'_');
            names.bytes.extend_from_slice(itoa::Buffer::new().format(next(&mut self.counters.conflict)).as_bytes());
        };
        let index = names.texts.len() as u32;
        names.texts.push(start..names.bytes.len());
        self.used.insert_unique(own_hash, index, |&index| hash(names.text(index)));
        self.scoped.push(index);
        index
    }
}

fn next(counter: &mut u32) -> u32 {
    std::mem::replace(counter, *counter + 1)
}

/// `%0` to `%999`, each followed by padding.
static SHORT_NAMES: [[u8; 4]; 1000] = {
    let (mut names, mut number) = ([[0; 4]; 1000], 0);
    while number < names.len() {
        let [a, b, c] = [b'0' + (number / 100) as u8, b'0' + (number / 10 % 10) as u8, b'0' + (number % 10) as u8];
        names[number] = match number {
            ..10 => [b'%', c, 0, 0],
            10..100 => [b'%', b, c, 0],
            _ => [b'%', a, b, c],
        };
        number += 1;
    }
    names
};

impl Printer<'_> {
    #[inline(always)]
    fn stem(&mut self, stem: Stem) {
        match stem {
            Stem::Number(number @ ..1000) => {
                // One store of a known length, and then what is too much is cut off.
                let end = self.out.len() + 2 + usize::from(number >= 10) + usize::from(number >= 100);
                self.out.extend_from_slice(&SHORT_NAMES[number as usize]);
                self.out.truncate(end);
            }
            _ => self.rare_stem(stem),
        }
    }

    fn rare_stem(&mut self, stem: Stem) {
        match stem {
            Stem::Number(number) => emit!(self, "%", number),
            Stem::Argument(number) => emit!(self, "%arg", number),
            Stem::Text(index) => {
                self.out.push(b'%');
                self.out.extend_from_slice(self.names.text(index));
            }
            Stem::Unset => self.put("<<UNKNOWN SSA VALUE>>"),
        }
    }

    /// `%a, %b:2 = `, or nothing.
    #[inline]
    pub(super) fn result_names(&mut self, mut results: &[Value]) {
        if let [only] = *results {
            self.stem(self.names.values.get(only).stem);
            return self.put(" = ");
        }
        while let [first, rest @ ..] = results {
            let followers = rest.iter().take_while(|&&value| self.names.values.get(value).member > 1).count();
            self.stem(self.names.values.get(*first).stem);
            if followers > 0 {
                emit!(self, ":", followers + 1);
            }
            results = &rest[followers..];
            if results.is_empty() { self.put(" = ") } else { self.put(", ") }
        }
    }
}

impl Print for Value {
    #[inline]
    fn print(&self, p: &mut Printer<'_>) {
        let ValueName { stem, member } = p.names.values.get(*self);
        p.stem(stem);
        if member > 0 {
            emit!(p, "#", member - 1);
        }
    }
}

impl Print for Block {
    fn print(&self, p: &mut Printer<'_>) {
        let number = p.names.block_number(*self);
        emit!(p, "^bb", number);
    }
}
