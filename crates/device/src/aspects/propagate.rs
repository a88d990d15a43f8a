//! `sycl-propagate-aspects-usage`.

use terrace_ir::{Diagnostic, Result, Severity, bail, ensure};
use terrace_ll::{Function, Module};

use super::graph::{self, Graph, shown_name};
use super::lists::{self, Aspects, DECLARED, TABLE, TYPES, Table, USED};
use super::uses::{Builtin, Uses};

#[derive(Default)]
pub struct Options<'a> {
    /// The aspects whose uses are not recorded.
    pub excluded: &'a [String],
    pub fixed_targets: &'a [String],
    /// Whether `half` and 64-bit atomics count as uses. A C++ front end marks those itself.
    pub is_unannotated: bool,
}

/// Attaches to each function the aspects that it needs. Returns a warning for each that it does not declare.
pub fn propagate(module: &mut Module, options: &Options) -> Result<Vec<Diagnostic>> {
    let table = Table::read(module)?;
    if table.is_empty() {
        ensure!(lists::named(module, TYPES).is_empty(), "'!{TYPES}' needs the names of aspects in '!{TABLE}'");
        return Ok(Vec::new());
    }
    let required = |name: &str| {
        table.number(name).ok_or_else(|| Diagnostic::unplaced(format!("'!{TABLE}' has no aspect named '{name}'")))
    };
    let excluded = options.excluded.iter().filter(|name| !name.is_empty()).map(|name| required(name));
    let excluded: Aspects = excluded.collect::<Result<_>>()?;
    let [fp16, atomic64] = ["fp16", "atomic64"].map(|name| table.number(name).filter(|_| options.is_unannotated));
    let mut uses = Uses::new(module, Builtin { fp64: required("fp64")?, fp16, atomic64 })?;
    let own = module.functions.iter().map(|function| uses.of_function(function)).collect::<Result<Vec<_>>>()?;

    let (graph, mut used) = (Graph::new(module), own.clone());
    let virtual_callees = graph.virtual_callees(module);
    let virtual_roots = virtual_callees.iter().flat_map(|(_, callees)| callees);
    graph.spread(graph.entry_points.iter().chain(virtual_roots).copied(), &mut used);
    for (entry, callees) in &virtual_callees {
        let inherited: Vec<i32> = callees.iter().flat_map(|&callee| used[callee].iter()).collect();
        used[*entry].extend(inherited);
    }
    let warnings = Check { module, table: &table, graph: &graph, own: &own, used: &used }.warnings()?;

    let mut declared = declared(module)?;
    graph.spread(graph.entry_points.iter().copied(), &mut declared);
    for (index, (used, declared)) in used.iter().zip(&declared).enumerate() {
        let mut needed: Aspects =
            used.iter().filter(|&aspect| !excluded.contains(aspect)).chain(declared.iter()).collect();
        if needed.len() > 0 {
            let old = lists::listed(module, &module.functions[index].symbol.attachments, USED)?;
            needed.extend(old.iter().flat_map(Aspects::iter));
            lists::attach(module, index, USED, needed.iter().map(lists::item).collect());
        }
    }
    let targets: Vec<_> = options.fixed_targets.iter().filter_map(|name| table.number(name)).map(lists::item).collect();
    graph.entry_points.iter().for_each(|&entry| lists::attach(module, entry, "sycl_fixed_targets", targets.clone()));
    Ok(warnings)
}

/// What each function's `[[sycl::device_has]]` lists.
pub(super) fn declared(module: &Module) -> Result<Vec<Aspects>> {
    let of =
        |function: &Function| Ok(lists::listed(module, &function.symbol.attachments, DECLARED)?.unwrap_or_default());
    module.functions.iter().map(of).collect()
}

struct Check<'a> {
    module: &'a Module,
    table: &'a Table,
    graph: &'a Graph,
    own: &'a [Aspects],
    used: &'a [Aspects],
}

impl Check<'_> {
    /// The only aspects that `function` may use, if it says, and where it says so.
    fn allowed(&self, function: &Function) -> Result<Option<(Aspects, &'static str)>> {
        if let Some(declared) = lists::listed(self.module, &function.symbol.attachments, DECLARED)? {
            // An entry point has this from the kernel that it calls, which is checked itself.
            return Ok((!graph::is_entry_point(function)).then_some((declared, "'sycl::device_has' attribute")));
        }
        let Some(text) = graph::attribute(function, "sycl-device-has") else { return Ok(None) };
        match text.split(',').filter(|number| !number.is_empty()).map(str::parse).collect() {
            Ok(aspects) => Ok(Some((aspects, "'device_has' property"))),
            Err(_) => bail!("\"sycl-device-has\" on '{}' must list numbers, not '{text}'", shown_name(function)),
        }
    }

    fn warnings(&self) -> Result<Vec<Diagnostic>> {
        let (mut warnings, name) = (Vec::new(), |index: usize| shown_name(&self.module.functions[index]));
        for (index, function) in self.module.functions.iter().enumerate() {
            let Some((allowed, place)) = self.allowed(function)? else { continue };
            for aspect in self.used[index].iter().filter(|&aspect| !allowed.contains(aspect)) {
                let Some(aspect_name) = self.table.name(aspect) else {
                    bail!("'{}' uses aspect {aspect}, which '!{TABLE}' does not name", name(index))
                };
                let chain = self.graph.chain(index, aspect, self.own, self.used);
                // An entry point only wraps the function that the user wrote.
                let (user, chain) = match chain.split_first() {
                    Some((&first, rest)) if graph::is_entry_point(function) => (first, rest),
                    _ => (index, &chain[..]),
                };
                let message =
                    format!("function '{}' uses aspect '{aspect_name}' not listed in its {place}", name(user));
                let mut warning = Diagnostic::new(Severity::Warning, None, message);
                warning.related.extend(chain.iter().map(|&callee| {
                    *Diagnostic::new(
                        Severity::Note,
                        None,
                        format!("propagated from call to function '{}'", name(callee)),
                    )
                }));
                warnings.push(*warning);
            }
        }
        Ok(warnings)
    }
}
