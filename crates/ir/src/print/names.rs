//! The names of values and blocks.

use std::fmt::{self, Write};
use std::ops::Range;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::Shared;
use super::value_name::ValueName;
use crate::{Block, Body, Definition, IdMap, Loc, LocKind, Op, Print, Printer, Region, Value, emit};

/// Takes an op's suggestions for names. Upstream's rules make them legal and unique.
pub struct Namer<'a> {
    /// The body that holds the op.
    pub ir: &'a Body,
    text: String,
    /// No name asks for a number.
    suggestions: Vec<(Value, Option<ValueName>)>,
}

fn is_legal(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'$' | b'.' | b'_' | b'-')
}

/// `%` and `text`, with what a name may not have replaced.
#[cold]
fn legalized(text: &[u8]) -> ValueName {
    let mut name = if text.first().is_some_and(u8::is_ascii_digit) { b"%_".to_vec() } else { b"%".to_vec() };
    for &byte in text {
        match byte {
            b' ' => name.push(b'_'),
            _ if is_legal(byte) => name.push(byte),
            _ => name.extend(format!("{byte:X}").bytes()),
        }
    }
    ValueName::new(&name)
}

impl Namer<'_> {
    fn new(ir: &Body) -> Namer<'_> {
        Namer { ir, text: String::from("%"), suggestions: Vec::new() }
    }

    /// Suggests `name`, without the `%`, for a result of the op or an argument in its regions.
    pub fn set(&mut self, value: Value, name: impl fmt::Display) {
        _ = write!(self.text, "{name}");
        self.suggest_text(value);
    }

    /// As [`Namer::set`], without the cost of formatting.
    #[doc(hidden)]
    pub fn set_text(&mut self, value: Value, name: &str) {
        self.text.push_str(name);
        self.suggest_text(value);
    }

    fn suggest_text(&mut self, value: Value) {
        let name = match self.text.as_bytes() {
            [_] => None,
            all @ [_, first, ..] if !first.is_ascii_digit() && all[1..].iter().all(|&byte| is_legal(byte)) => {
                Some(ValueName::new(all))
            }
            all => Some(legalized(&all[1..])),
        };
        self.suggestions.push((value, name));
        self.text.truncate(1);
    }

    /// Suggests `c1_i32`, or with no width `c1`.
    #[doc(hidden)]
    pub fn set_integer(&mut self, value: Value, number: i64, width: Option<u32>) {
        let name = match u32::try_from(number) {
            Ok(number) => ValueName::CONSTANT.followed_by(b"", number),
            Err(_) => ValueName::new(format!("%c{number}").as_bytes()),
        };
        self.suggestions.push((value, Some(width.map_or(name, |width| name.followed_by(b"_i", width)))));
    }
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
    used: Option<Arc<HashSet<ValueName>>>,
}

#[derive(Default)]
pub(super) struct Names {
    values: IdMap<Value, ValueName>,
    blocks: IdMap<Block, u32>,
    pub stubs: HashMap<Op, Inherited>,
    /// While naming: the suggested names in use in this region and those around it, and the order in which they came.
    used: HashSet<ValueName>,
    scoped: Vec<ValueName>,
}

struct Naming<'a> {
    names: &'a mut Names,
    namer: Namer<'a>,
    /// In generic form every number is unique, and no op suggests names.
    generic: bool,
    counters: Counters,
    outer: Option<Arc<HashSet<ValueName>>>,
}

impl Names {
    /// Names all in `ir`, in place of what was named before.
    pub fn assign(&mut self, ir: &Body, inherited: Inherited, shared: &Shared<'_>) {
        self.values.clear();
        self.values.make_room(ir.values_made());
        self.blocks.clear();
        self.stubs.clear();
        if shared.context.is_some_and(|context| context.keeps_names) {
            return self.take_from_locations(ir);
        }
        let (Inherited { counters, used: outer }, generic) = (inherited, shared.options.generic);
        let mut naming = Naming { names: self, namer: Namer::new(ir), generic, counters, outer };
        ir.regions(ir.root()).iter().rev().for_each(|&region| naming.region(ir.root(), region));
    }

    #[inline(always)]
    pub fn of(&self, value: Value) -> ValueName {
        self.values.get(value)
    }

    pub fn block_number(&self, block: Block) -> u32 {
        self.blocks.get(block)
    }

    /// Gives `group` one name, with a `#n` for each if there are several.
    fn give(&mut self, group: &[Value], name: ValueName) {
        for (member, &value) in (0..).zip(group) {
            self.values.set(value, if group.len() > 1 { name.followed_by(b"#", member) } else { name });
        }
    }
}

/// The names that the parser put around `loc`, and how many values each covers.
fn kept_names(mut loc: Loc) -> impl Iterator<Item = (&'static str, usize)> {
    std::iter::from_fn(move || {
        let LocKind::Named { name, child } = loc.kind() else { return None };
        loc = child;
        let name = Some(name.as_str()).filter(|name| name.starts_with('%'))?;
        name.split_once(':').map_or(Some((name, 1)), |(name, count)| Some((name, count.parse().ok()?)))
    })
}

impl Names {
    /// Each value has the name in its location. Any other gets one that the body does not use.
    #[cold]
    fn take_from_locations(&mut self, ir: &Body) {
        let (mut taken, mut unnamed) = (HashSet::default(), Vec::new());
        for op in ir.walk(ir.root()) {
            let mut lists = vec![(ir.results(op), ir.loc(op))];
            for (number, block) in ir.regions(op).iter().flat_map(|&region| (0..).zip(ir.blocks(region))) {
                self.blocks.set(block, number);
                lists.extend(ir.args(block).chunks(1).map(|argument| (argument, ir.value_loc(argument[0]))));
            }
            for (mut values, loc) in lists {
                for (name, count) in kept_names(loc) {
                    let Some(group) = values.split_off(..count) else { break };
                    self.give(group, ValueName::new(name.as_bytes()));
                    taken.insert(ValueName::new(name.as_bytes()));
                }
                unnamed.extend(Some(values).filter(|values| !values.is_empty()));
            }
        }
        let (mut counts, mut namer) = (HashMap::default(), Namer::new(ir));
        for group in unnamed {
            if let Some((op, suggest)) =
                ir.def_op(group[0]).and_then(|op| Some((op, ir.kind(op).constant.and(ir.kind(op).names)?)))
            {
                suggest(op, &mut namer);
            }
            let stem = namer.suggestions.drain(..).find_map(|suggestion| suggestion.1);
            let count = counts.entry(stem).or_insert(0);
            let mut candidates = std::iter::repeat_with(|| match (stem, next(count)) {
                (None, number) => ValueName::number(number),
                (Some(stem), 0) => stem,
                (Some(stem), number) => stem.followed_by(b"_", number),
            });
            self.give(group, candidates.find(|&name| taken.insert(name)).unwrap_or_default());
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
        let (counters, scoped) = (self.counters, self.names.scoped.len());
        self.take_suggestions(owner, |value| matches!(ir.definition(value), Definition::Argument(block, _) if ir.block_region(block) == Some(region)));
        let mut holders = Vec::new();
        for (number, block) in (0..).zip(ir.blocks(region)) {
            self.names.blocks.set(block, number);
            for &argument in ir.args(block) {
                if !self.names.of(argument).is_set() {
                    let name = if number == 0 {
                        ValueName::argument(next(&mut self.counters.argument))
                    } else {
                        self.number()
                    };
                    self.names.values.set(argument, name);
                }
            }
            for op in ir.ops(block) {
                self.results(op);
                if !ir.is_simple(op) && (ir.is_stub(op) || !ir.regions(op).is_empty()) {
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
        let Names { used, scoped: order, .. } = self.names;
        if scoped == 0 && used.capacity() <= 64 * order.len() {
            order.clear();
            return used.clear();
        }
        order.drain(scoped..).for_each(|name| _ = used.remove(&name));
    }

    fn all_used(&self) -> Option<Arc<HashSet<ValueName>>> {
        if self.names.scoped.is_empty() {
            return self.outer.clone();
        }
        Some(Arc::new(self.outer.iter().flat_map(|outer| outer.iter()).chain(&self.names.scoped).copied().collect()))
    }

    #[inline]
    fn number(&mut self) -> ValueName {
        ValueName::number(next(&mut self.counters.value))
    }

    #[inline]
    fn results(&mut self, op: Op) {
        let ir = self.namer.ir;
        match *ir.results(op) {
            [] => {}
            [only] if ir.kind(op).names.is_none() => {
                let name = self.number();
                self.names.values.set(only, name);
            }
            ref results => self.any_results(op, results),
        }
    }

    #[inline(never)]
    fn any_results(&mut self, op: Op, mut results: &[Value]) {
        let ir = self.namer.ir;
        self.take_suggestions(op, |value| ir.def_op(value) == Some(op));
        if !self.names.of(results[0]).is_set() {
            let name = self.number();
            self.names.values.set(results[0], name);
        }
        // A result with no name joins the group of the one before it.
        while let [first, rest @ ..] = results
            && !rest.is_empty()
        {
            let group;
            (group, results) = results.split_at(1 + rest.iter().take_while(|&&it| !self.names.of(it).is_set()).count());
            self.names.give(group, self.names.of(*first));
        }
    }

    #[inline]
    fn take_suggestions(&mut self, op: Op, wanted: impl Fn(Value) -> bool) {
        let Some(suggest) = self.namer.ir.kind(op).names.filter(|_| !self.generic) else { return };
        self.namer.suggestions.clear();
        suggest(op, &mut self.namer);
        for position in 0..self.namer.suggestions.len() {
            let (value, stem) = self.namer.suggestions[position];
            if wanted(value) {
                let name = if let Some(stem) = stem { self.unique(stem) } else { self.number() };
                self.names.values.set(value, name);
            }
        }
    }

    fn unique(&mut self, stem: ValueName) -> ValueName {
        let mut name = stem;
        while self.outer.as_ref().is_some_and(|outer| outer.contains(&name)) || !self.names.used.insert(name) {
            name = stem.followed_by(b"_", next(&mut self.counters.conflict));
        }
        self.names.scoped.push(name);
        name
    }
}

fn next(counter: &mut u32) -> u32 {
    std::mem::replace(counter, *counter + 1)
}

/// Where the `#n` is in the text of a name that has one.
fn member_suffix(text: &[u8]) -> Option<Range<usize>> {
    Some(text.iter().position(|&byte| byte == b'#')?..text.len())
}

impl Printer<'_> {
    /// `%a, %b:2 = `, or nothing.
    #[inline(always)]
    pub(super) fn result_names(&mut self, results: &[Value]) {
        match *results {
            [] => {}
            [only] => {
                self.names.of(only).write(&mut self.out);
                self.put(" = ");
            }
            _ => self.result_groups(results),
        }
    }

    #[inline(never)]
    fn result_groups(&mut self, mut results: &[Value]) {
        while let [first, rest @ ..] = results {
            let is_follower = |text: &[u8]| member_suffix(text).is_some_and(|suffix| text[suffix] != *b"#0");
            let followers = rest.iter().take_while(|&&value| self.names.of(value).with_text(is_follower)).count();
            self.names
                .of(*first)
                .with_text(|text| self.bytes(&text[..member_suffix(text).map_or(text.len(), |it| it.start)]));
            if followers > 0 {
                emit!(self, ":", followers + 1);
            }
            results = &rest[followers..];
            if results.is_empty() { self.put(" = ") } else { self.put(", ") }
        }
    }
}

impl Print for Value {
    fn print(&self, p: &mut Printer<'_>) {
        let start = p.out.len();
        p.names.of(*self).write(&mut p.out);
        if let Some(holes) = &mut p.templates.holes {
            holes.push((*self, start..p.out.len()));
        }
    }
}

impl Print for Block {
    fn print(&self, p: &mut Printer<'_>) {
        let number = p.names.block_number(*self);
        emit!(p, "^bb", number);
    }
}
