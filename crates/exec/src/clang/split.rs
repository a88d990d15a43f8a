//! Dividing a large module into parts that clang compiles at once.
//!
//! A reference is cut only where LLVM would not look through it: at a function that it may not inline, and at a variable
//! that leads nowhere. The parts depend on the module alone, so the product is the same on every machine.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};
use terrace_ll::{
    Attribute, Constant, ConstantKind, Function, Ident, Linkage, Metadata, Module, Node, Operation, Symbol, Variable,
};

use super::is_local;

/// The fewest instructions in a part. Starting clang takes about a tenth of the time that optimising them does.
const PART_SIZE: usize = 5000;

/// How many times faster clang is at `-O0`.
const UNOPTIMISED_SPEED: usize = 10;

const MOST_PARTS: usize = 8;

/// A local function of at most this many instructions is copied into each part that calls it.
const LARGEST_COPY: usize = 250;

/// How a symbol relates to the code that refers to it.
#[derive(Clone, Copy, PartialEq)]
enum Tie {
    /// It is defined outside the module.
    Declared,
    /// It must be in the same part.
    Joined,
    /// Each part has its own.
    Copied,
    /// It may be in any part.
    Loose,
}

/// A variable or a function. They are numbered in that order.
struct Item<'a> {
    symbol: &'a Symbol,
    tie: Tie,
    instructions: usize,
    references: Vec<usize>,
}

/// The items that one part defines, and those that it refers to.
#[derive(Default)]
struct Part {
    defined: HashSet<usize>,
    used: HashSet<usize>,
}

pub struct Split {
    parts: Vec<Part>,
}

impl Split {
    /// `None` if `module` is better compiled whole.
    pub fn plan(module: &Module, level: u8) -> Option<Split> {
        let part_size = if level == 0 { PART_SIZE * UNOPTIMISED_SPEED } else { PART_SIZE };
        if module.functions.iter().map(size).sum::<usize>() < 2 * part_size || !is_divisible(module) {
            return None;
        }
        let items = list_items(module)?;
        let size_of = |group: &[usize]| group.iter().map(|&item| items[item].instructions).sum::<usize>();
        let mut groups = groups(&items);
        groups.sort_by_cached_key(|group| Reverse(size_of(group)));
        let (total, largest) = (groups.iter().map(|group| size_of(group)).sum::<usize>(), size_of(groups.first()?));
        let count = MOST_PARTS.min(total / part_size).min(1 + (total - largest) / part_size).min(groups.len());
        if count < 2 {
            return None;
        }
        let mut parts: Vec<Part> = (0..count).map(|_| Part::default()).collect();
        let mut sizes = vec![0; count];
        for group in &groups {
            // Data goes to a part that uses it, where it may stay local.
            let is_user = |part: &Part| size_of(group) == 0 && group.iter().any(|item| part.used.contains(item));
            let chosen = parts.iter().position(is_user).or((0..count).min_by_key(|&part| sizes[part]))?;
            sizes[chosen] += size_of(group);
            parts[chosen].defined.extend(group);
            parts[chosen].used.extend(group.iter().flat_map(|&item| &items[item].references));
        }
        Some(Split { parts })
    }

    /// Calls `visit` with each symbol that a part uses and does not define, in the order of the module.
    pub fn for_each_shared(&self, module: &mut Module, mut visit: impl FnMut(usize, &mut Symbol)) {
        let variables = module.variables.iter_mut().map(|variable| &mut variable.symbol);
        let symbols = variables.chain(module.functions.iter_mut().map(|function| &mut function.symbol));
        for (item, symbol) in symbols.enumerate() {
            if self.parts.iter().any(|part| part.used.contains(&item) && !part.defined.contains(&item)) {
                visit(item, symbol);
            }
        }
    }

    /// The parts of `module`, none of whose shared symbols may be local. The first gets its assembly.
    pub fn apply(&self, mut module: Module) -> Vec<Module> {
        let (variables, functions) = (std::mem::take(&mut module.variables), std::mem::take(&mut module.functions));
        let mut asm = std::mem::take(&mut module.asm);
        let mut modules = Vec::new();
        for part in &self.parts {
            let mut own = Module { asm: std::mem::take(&mut asm), ..module.clone() };
            for (item, variable) in variables.iter().enumerate() {
                if part.defined.contains(&item) {
                    own.variables.push(variable.clone());
                } else if part.used.contains(&item) {
                    own.variables.push(declare_variable(variable));
                }
            }
            for (item, function) in (variables.len()..).zip(&functions) {
                if part.defined.contains(&item) {
                    own.functions.push(function.clone());
                } else if part.used.contains(&item) {
                    own.functions.push(declare_function(function));
                }
            }
            modules.push(own);
        }
        modules
    }
}

fn size(function: &Function) -> usize {
    function.blocks.iter().map(|block| block.instructions.len()).sum()
}

/// Whether symbols are referred to only by instructions and initializers, and may be defined apart from each other.
fn is_divisible(module: &Module) -> bool {
    let is_plain = |node: &Node| match node {
        Node::Tuple { items, .. } => items.iter().all(|item| !matches!(item, Metadata::Constant(it) if has_symbol(it))),
        // Debug information describes a module as a whole.
        Node::Specialized { .. } => false,
    };
    let keeps_symbols = |variable: &Variable| variable.symbol.name.to_string().ends_with(".used");
    module.asm.is_empty()
        && module.aliases.is_empty()
        && module.ifuncs.is_empty()
        && module.comdats.is_empty()
        && module.nodes.iter().all(is_plain)
        && !module.variables.iter().any(keeps_symbols)
}

fn has_symbol(constant: &Constant) -> bool {
    let mut found = false;
    constant.for_each_symbol(&mut |_| found = true);
    found
}

fn has_block_address(constant: &Constant) -> bool {
    match constant.kind() {
        ConstantKind::BlockAddress(..) => true,
        ConstantKind::Splat(part) | ConstantKind::InRange(_, part) => has_block_address(part),
        ConstantKind::Aggregate(parts) | ConstantKind::Expression(_, _, parts) => parts.iter().any(has_block_address),
        _ => false,
    }
}

/// Whether LLVM emits `symbol` even if its own part does not use it, once it is not local.
fn is_always_emitted(symbol: &Symbol) -> bool {
    is_local(symbol) || matches!(symbol.linkage, Linkage::External | Linkage::Weak | Linkage::WeakOdr)
}

fn tie_of_variable(variable: &Variable) -> Tie {
    match &variable.initializer {
        None => Tie::Declared,
        // A call through a constant table may be inlined.
        Some(initializer) if variable.constant && has_symbol(initializer) => Tie::Joined,
        Some(_) if is_always_emitted(&variable.symbol) => Tie::Loose,
        Some(_) => Tie::Joined,
    }
}

fn tie_of_function(function: &Function) -> Tie {
    let is_noinline = function.attributes.function.contains(&Attribute::Flag("noinline".into()));
    if function.blocks.is_empty() {
        Tie::Declared
    } else if (is_noinline && is_always_emitted(&function.symbol)) || function.symbol.linkage == Linkage::Weak {
        Tie::Loose
    } else if is_local(&function.symbol) && size(function) <= LARGEST_COPY {
        Tie::Copied
    } else {
        Tie::Joined
    }
}

/// `None` if the address of a block is taken, which only the part that has the block could do.
fn list_items(module: &Module) -> Option<Vec<Item<'_>>> {
    let item = |symbol, tie, instructions| Item { symbol, tie, instructions, references: Vec::new() };
    let variables = module.variables.iter().map(|variable| item(&variable.symbol, tie_of_variable(variable), 0));
    let functions = module.functions.iter().map(|it| item(&it.symbol, tie_of_function(it), size(it)));
    let mut items: Vec<Item<'_>> = variables.chain(functions).collect();
    let numbers: HashMap<&Ident, usize> = items.iter().map(|item| &item.symbol.name).zip(0..).collect();
    let mut is_divisible = true;
    let mut refer = |from: usize, constant: &Constant, is_callee: bool| {
        is_divisible &= !has_block_address(constant);
        constant.for_each_symbol(&mut |name| {
            let Some(&to) = numbers.get(name) else { return };
            items[from].references.push(to);
            // Two copies would have different addresses.
            if !is_callee && items[to].tie == Tie::Copied {
                items[to].tie = Tie::Joined;
            }
        });
    };
    for (from, variable) in module.variables.iter().enumerate() {
        variable.initializer.iter().for_each(|initializer| refer(from, initializer, false));
    }
    for (from, function) in (module.variables.len()..).zip(&module.functions) {
        for constant in [&function.prefix, &function.prologue, &function.personality].into_iter().flatten() {
            refer(from, constant, false);
        }
        for instruction in function.blocks.iter().flat_map(|block| &block.instructions) {
            let is_call = matches!(instruction.operation, Operation::Call(_));
            for (position, &operand) in instruction.operands.iter().enumerate() {
                if let Some(constant) = function.constant(operand) {
                    refer(from, constant, is_call && position == 0);
                }
            }
        }
    }
    is_divisible.then_some(items)
}

/// Which items can be reached from outside the module. LLVM would drop the others.
fn live_items(items: &[Item<'_>]) -> Vec<bool> {
    let mut is_live: Vec<bool> = items.iter().map(|item| !is_local(item.symbol)).collect();
    let mut pending: Vec<usize> = (0..items.len()).filter(|&item| is_live[item]).collect();
    while let Some(item) = pending.pop() {
        for &next in &items[item].references {
            if !std::mem::replace(&mut is_live[next], true) {
                pending.push(next);
            }
        }
    }
    is_live
}

/// The live definitions, in the smallest groups that can be compiled apart. A copied function may be in several.
fn groups(items: &[Item<'_>]) -> Vec<Vec<usize>> {
    let is_live = live_items(items);
    let has_one_place = |item: usize| is_live[item] && matches!(items[item].tie, Tie::Joined | Tie::Loose);
    let (mut neighbours, mut copies) = (vec![Vec::new(); items.len()], vec![Vec::new(); items.len()]);
    let mut last_seen_from = vec![usize::MAX; items.len()];
    for from in (0..items.len()).filter(|&item| has_one_place(item)) {
        let mut pending = items[from].references.clone();
        while let Some(to) = pending.pop() {
            if std::mem::replace(&mut last_seen_from[to], from) == from {
                continue;
            }
            if items[to].tie == Tie::Joined {
                neighbours[from].push(to);
                neighbours[to].push(from);
            } else if items[to].tie == Tie::Copied {
                copies[from].push(to);
                pending.extend(&items[to].references);
            }
        }
    }
    let (mut groups, mut is_placed) = (Vec::new(), vec![false; items.len()]);
    for first in (0..items.len()).filter(|&item| has_one_place(item)) {
        let (mut group, mut pending) = (Vec::new(), vec![first]);
        while let Some(item) = pending.pop() {
            if !std::mem::replace(&mut is_placed[item], true) {
                group.push(item);
                group.extend(&copies[item]);
                pending.extend(&neighbours[item]);
            }
        }
        group.sort_unstable();
        group.dedup();
        groups.push(group);
    }
    groups.retain(|group| !group.is_empty());
    groups
}

/// How another part names `symbol`.
fn declare(symbol: &Symbol) -> Symbol {
    let linkage = if symbol.linkage == Linkage::ExternWeak { Linkage::ExternWeak } else { Linkage::External };
    Symbol { linkage, attachments: Vec::new(), ..symbol.clone() }
}

/// A constant keeps its value, so that loads from it are still folded.
fn declare_variable(variable: &Variable) -> Variable {
    let mut declaration = Variable { symbol: declare(&variable.symbol), ..variable.clone() };
    if variable.constant && variable.initializer.is_some() && variable.symbol.linkage != Linkage::Weak {
        declaration.symbol.linkage = Linkage::AvailableExternally;
    } else {
        declaration.initializer = None;
    }
    declaration
}

fn declare_function(function: &Function) -> Function {
    let mut declaration = Function::new(declare(&function.symbol), function.ty);
    declaration.convention = function.convention;
    declaration.attributes = function.attributes.clone();
    declaration
}
