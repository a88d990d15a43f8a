//! Aspects are the optional features of a device, such as `fp64`. These passes work out which ones each function of
//! a module of LLVM IR needs, and record that in the metadata that DPC++ reads.

mod graph;
mod lists;
mod propagate;
mod report;
mod uses;

use terrace_ir::Result;
use terrace_ll::{Metadata, Module};

use lists::{DECLARED, TABLE, TYPES, Table, USED};
pub use propagate::{Options, propagate};
pub use report::report;

/// Replaces each number in a function's lists with the node that also has its name.
pub fn record_names(module: &mut Module) -> Result {
    let table = Table::read(module)?;
    for function in 0..module.functions.len() {
        for kind in [USED, DECLARED] {
            let Some(items) = lists::attached(module, &module.functions[function].symbol.attachments, kind) else {
                continue;
            };
            let named = |item: &Metadata| Some(Metadata::Node(table.node(lists::number(item)?)?));
            let items = items.iter().map(|item| named(item).unwrap_or_else(|| item.clone())).collect();
            lists::attach(module, function, kind, items);
        }
    }
    Ok(())
}

/// Deletes what only the other two passes read.
pub fn clean_up(module: &mut Module) {
    module.named_metadata.retain(|(name, _)| !lists::is(name, TABLE) && !lists::is(name, TYPES));
    for function in &mut module.functions {
        function.symbol.attachments.retain(|attachment| !lists::is(&attachment.kind, "srcloc"));
    }
}

/// All three passes, for a module that no C++ front end has annotated.
pub fn annotate(module: &mut Module) -> Result {
    // The numbers are those of `sycl::aspect`.
    for (name, number) in [("fp16", 5), ("fp64", 6), ("atomic64", 28)] {
        let pair = lists::tuple(module, vec![Metadata::String(name.into()), lists::item(number)]);
        module.add_named_metadata(TABLE, pair);
    }
    propagate(module, &Options { is_unannotated: true, ..Options::default() })?;
    record_names(module)?;
    clean_up(module);
    Ok(())
}
