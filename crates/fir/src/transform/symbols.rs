//! The symbols of a module: their names, and those that only steer the lowering.

use foldhash::HashMap;
use terrace_dialects::func::Func;
use terrace_dialects::llvm::LINK_NAME;
use terrace_ir::{Attr, Body, Field, Name, Op, Options, Result, Scope};

use crate::names;
use crate::ops::{DeclareReduction, Global, Local, TypeInfo};

/// Whether `op` says how to lower other ops, and has no code or data of its own.
pub fn is_recipe(ir: &Body, op: Op) -> bool {
    ir.is::<TypeInfo>(op) || ir.is::<Local>(op) || ir.is::<DeclareReduction>(op)
}

pub fn erase_recipes(ir: &mut Body) {
    for stub in ir.stubs() {
        if is_recipe(ir, stub) {
            ir.erase_op(stub);
        }
    }
}

fn linked_symbols(ir: &Body) -> Vec<(Op, Name)> {
    let linked = ir.stubs().into_iter().filter(|&op| ir.is::<Func>(op) || ir.is::<Global>(op));
    linked.filter_map(|op| Some((op, ir.symbol_name(op)?))).collect()
}

/// Gives each symbol the name under which it is exported. Uses stay as they are, and two symbols may share a name.
pub fn set_link_names(ir: &mut Body, options: &Options) {
    for (op, name) in linked_symbols(ir) {
        if let Some(linked) = names::external(name, options.underscoring)
            .filter(|_| options.external_names)
            .or_else(|| names::for_assembly(name))
        {
            ir.set_attr(op, LINK_NAME, Some(Attr::string(linked)));
        }
    }
}

/// Renames external procedures and COMMON blocks, and their uses.
pub fn rename_externals(ir: &mut Body, scope: Scope<'_>, underscore: bool) -> Result {
    let mut renames = HashMap::default();
    for (op, old) in linked_symbols(ir) {
        let Some(new) = names::external(old, underscore) else { continue };
        renames.insert(Attr::symbol(old), Attr::symbol(new));
        ir.set_attr(op, "sym_name", Some(Attr::string(new)));
        if ir.is::<Func>(op) {
            ir.set_attr(op, "fir.internal_name", Some(Attr::string(old)));
        }
    }
    ir.edit_each_body(scope, &|ir, _| {
        for op in ir.pre_order(ir.root()) {
            for index in 0..ir.props(op).len() {
                if let Some(&renamed) = ir.props(op)[index].and_then(|symbol| renames.get(&symbol)) {
                    ir.set_prop(op, Field::Prop(index as u8), Some(renamed));
                }
            }
        }
        Ok(())
    })
}

/// Gives each function the processor and the features that its module names.
pub fn copy_processor_to_functions(ir: &mut Body) {
    for name in ["target_cpu", "tune_cpu", "target_features"] {
        let Some(value) = ir.attr(ir.root(), &format!("fir.{name}")) else { continue };
        for (op, _) in linked_symbols(ir) {
            if ir.is::<Func>(op) {
                ir.set_attr(op, name, Some(value));
            }
        }
    }
}
