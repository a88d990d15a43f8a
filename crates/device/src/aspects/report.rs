//! Why a kernel needs what it needs.

use std::fmt::Write;

use terrace_ir::Result;
use terrace_ll::{CallingConv, Module};

use super::graph::{Graph, shown_name};
use super::lists::{Aspects, Table};
use super::propagate::declared;
use super::uses::{Builtin, Uses};

/// Stands for `fp64` in a module that gives it no number.
const UNNUMBERED_FP64: i32 = i32::MAX;

/// For each kernel and external function, each aspect that it needs and the calls that bring it in. The module may be
/// from before the aspect passes or after them.
pub fn report(module: &Module) -> Result<String> {
    let mut table = Table::read(module)?;
    table.add_recorded(module);
    let fp64 = table.number("fp64").unwrap_or(UNNUMBERED_FP64);
    let mut uses = Uses::new(module, Builtin { fp64, fp16: None, atomic64: None })?;
    let (mut own, declared) = (Vec::<Aspects>::new(), declared(module)?);
    for (function, declared) in module.functions.iter().zip(&declared) {
        own.push(uses.of_function(function)?.iter().chain(declared.iter()).collect());
    }
    let (mut graph, mut all) = (Graph::new(module), own.clone());
    for (entry, callees) in graph.virtual_callees(module) {
        graph.callees[entry].extend(callees);
    }
    graph.spread(graph.entry_points.iter().copied(), &mut all);

    let mut out = String::new();
    // A kernel's symbol is that of the type name of its class.
    let name = |index: usize| shown_name(&module.functions[index]).trim_start_matches("typeinfo name for ").to_owned();
    for &entry in &graph.entry_points {
        let is_kernel =
            matches!(module.functions[entry].convention, CallingConv::SPIR_KERNEL | CallingConv::PTX_KERNEL);
        let what = if is_kernel { "kernel" } else { "function" };
        let needs = if all[entry].len() == 0 { "needs no optional feature" } else { "needs:" };
        _ = writeln!(out, "{what} '{}' {needs}", name(entry));
        for aspect in all[entry].iter() {
            let chain = graph.chain(entry, aspect, &own, &all);
            let aspect_name = match table.name(aspect) {
                _ if aspect == fp64 => "fp64".to_owned(),
                name => name.map_or_else(|| format!("aspect {aspect}"), ToString::to_string),
            };
            let origin = chain.last().copied().unwrap_or(entry);
            let how = if declared[origin].contains(aspect) { "declared by" } else { "used in" };
            _ = writeln!(out, "  {aspect_name}, {how} '{}'", name(origin));
            for &caller in [entry].iter().chain(&chain).rev().skip(1) {
                _ = writeln!(out, "    called from '{}'", name(caller));
            }
        }
    }
    Ok(if out.is_empty() { "the module has no kernel\n".to_owned() } else { out })
}
