//! Who calls whom. A function is known by its position in the module.

use foldhash::{HashMap, HashSet};
use terrace_ll::{Attribute, CallingConv, ConstantKind, Function, Ident, Module, Operation};

use super::lists::{self, Aspects};

pub(super) struct Graph {
    /// In the order of first call.
    pub callees: Vec<Vec<usize>>,
    pub entry_points: Vec<usize>,
}

/// The value of the attribute `"key"="value"`.
pub(super) fn attribute(function: &Function, key: &str) -> Option<String> {
    function.attributes.function.iter().find_map(|attribute| match attribute {
        Attribute::String(own, value) if lists::is(own, key) => Some(value.to_string()),
        _ => None,
    })
}

/// The name as C++ writes it.
pub(super) fn shown_name(function: &Function) -> String {
    let name = function.symbol.name.to_string();
    // The demangler would take a name such as `f` for a type.
    let symbol = name.starts_with("_Z").then(|| cpp_demangle::Symbol::new(name.as_bytes()).ok()).flatten();
    symbol.and_then(|symbol| symbol.demangle(&Default::default()).ok()).unwrap_or(name)
}

pub(super) fn is_entry_point(function: &Function) -> bool {
    let is_builtin = || {
        let name = function.symbol.name.to_string();
        let word = name.strip_prefix("_Z").map(|rest| rest.trim_start_matches(|c: char| c.is_ascii_digit()));
        word.is_some_and(|word| word.starts_with("__spirv_") || word.starts_with("__sycl_"))
    };
    let is_external = || attribute(function, "sycl-module-id").is_some() && !is_builtin();
    !function.blocks.is_empty() && (function.convention == CallingConv::SPIR_KERNEL || is_external())
}

impl Graph {
    pub fn new(module: &Module) -> Graph {
        let functions = &module.functions;
        let positions: HashMap<&Ident, usize> = functions.iter().map(|it| &it.symbol.name).zip(0..).collect();
        let callees_of = |function: &Function| {
            let mut seen = HashSet::default();
            let instructions = function.blocks.iter().flat_map(|block| &block.instructions);
            let callees = instructions.filter_map(|instruction| {
                let Operation::Call(call) = &instruction.operation else { return None };
                let ConstantKind::Symbol(name) = function.constant(instruction.operands[0])?.kind() else {
                    return None;
                };
                positions.get(name).copied().filter(|&callee| functions[callee].ty == call.ty)
            });
            callees.filter(|&callee| seen.insert(callee)).collect()
        };
        let entry_points = (0..functions.len()).filter(|&index| is_entry_point(&functions[index])).collect();
        Graph { callees: functions.iter().map(callees_of).collect(), entry_points }
    }

    /// The functions that each entry point may call through a table of virtual functions.
    pub fn virtual_callees(&self, module: &Module) -> Vec<(usize, Vec<usize>)> {
        let mut sets: HashMap<String, Vec<usize>> = HashMap::default();
        for (index, function) in module.functions.iter().enumerate() {
            attribute(function, "indirectly-callable")
                .into_iter()
                .for_each(|set| sets.entry(set).or_default().push(index));
        }
        let of_entry = |&entry: &usize| {
            let names = attribute(&module.functions[entry], "calls-indirectly")?;
            Some((entry, names.split(',').filter_map(|name| sets.get(name)).flatten().copied().collect()))
        };
        self.entry_points.iter().filter_map(of_entry).collect()
    }

    /// Adds the aspects of callees to those of every function that `roots` reach.
    pub fn spread(&self, roots: impl IntoIterator<Item = usize>, sets: &mut [Aspects]) {
        let inherit = |caller: usize, sets: &mut [Aspects]| {
            let inherited: Aspects = self.callees[caller].iter().flat_map(|&callee| sets[callee].iter()).collect();
            let before = sets[caller].len();
            sets[caller].extend(inherited.iter());
            sets[caller].len() > before
        };
        let (mut seen, mut callers) = (vec![false; sets.len()], vec![Vec::new(); sets.len()]);
        let mut grown = Vec::new();
        for root in roots {
            let mut stack = vec![(root, false)];
            while let Some((function, is_leaving)) = stack.pop() {
                if is_leaving {
                    grown.extend(inherit(function, sets).then_some(function));
                } else if !std::mem::replace(&mut seen[function], true) {
                    stack.push((function, true));
                    for &callee in self.callees[function].iter().rev() {
                        callers[callee].push(function);
                        stack.push((callee, false));
                    }
                }
            }
        }
        // Upstream stops here, and so can miss what reaches a kernel through recursion.
        while let Some(callee) = grown.pop() {
            let aspects = sets[callee].clone();
            for &caller in &callers[callee] {
                let before = sets[caller].len();
                sets[caller].extend(aspects.iter());
                grown.extend((sets[caller].len() > before).then_some(caller));
            }
        }
    }

    /// The first path of calls from `start` to where `aspect` comes from, without `start`. `own` is what each
    /// function has before `spread` gives `all`.
    pub fn chain(&self, start: usize, aspect: i32, own: &[Aspects], all: &[Aspects]) -> Vec<usize> {
        let (mut path, mut seen) = (vec![start], HashSet::from_iter([start]));
        while let Some(&last) = path.last() {
            match self.callees[last].iter().find(|&&callee| all[callee].contains(aspect) && seen.insert(callee)) {
                Some(&callee) => path.push(callee),
                None if own[last].contains(aspect) => return path.split_off(1),
                None => _ = path.pop(),
            }
        }
        path
    }
}
