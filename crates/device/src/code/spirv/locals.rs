//! Variables in work-group memory. PoCL gives each work-group its own only if the variable is named as clang names it:
//! after its kernel and a dot. Otherwise all the work-groups that run at once share it.

use foldhash::{HashMap, HashSet};
use terrace_dialects::llvm::{self, CConv, LINK_NAME};
use terrace_ir::{Attr, Body, Name, Op, Point, Result, Scope};

use crate::space;

pub(super) fn name_after_kernels(ir: &mut Body, scope: Scope<'_>) -> Result {
    let is_local = |global: &llvm::Global| global.addr_space == i64::from(space::LOCAL);
    let variables: Vec<llvm::Global> = ir.items().filter_map(|op| ir.view(op)).filter(is_local).collect();
    if variables.is_empty() {
        return Ok(());
    }
    let used_by = |op: Op| terrace_gpu::symbols_used(ir.inner(op)?).into_iter().map(|(name, _)| Some(name)).collect();
    let uses: HashMap<Name, HashSet<Name>> = ir.items().filter_map(|op| ir.symbol_name(op).zip(used_by(op))).collect();
    let is_kernel = |function: &llvm::Func| function.cconv == CConv::SpirKernel;
    let kernels: Vec<llvm::Func> = ir.items().filter_map(|op| ir.view(op)).filter(is_kernel).collect();
    // What the functions that each kernel calls use.
    let through_calls: Vec<HashSet<Name>> =
        kernels.iter().map(|kernel| used_by_callees(&uses, kernel.sym_name)).collect();
    for variable in variables {
        let name = variable.sym_name;
        let users = kernels.iter().zip(&through_calls);
        let users: Vec<_> =
            users.filter(|(kernel, called)| uses[&kernel.sym_name].contains(&name) || called.contains(&name)).collect();
        if let [(only, _)] = users[..] {
            ir.set_attr(variable.id, LINK_NAME, Some(Attr::string(Name::new(format!("{}.{name}", only.sym_name)))));
            continue;
        }
        for (kernel, _) in users.into_iter().filter(|(_, called)| !called.contains(&name)) {
            let (own, original) = (Name::new(format!("{}.{name}", kernel.sym_name)), ir.extract(variable.id));
            let copy = ir.adopt(&original, original.root(), Point::Before(variable.id));
            ir.set(copy, llvm::Global::SYM_NAME, own);
            ir.edit_bodies(scope, &[kernel.id], |ir, _| {
                for op in ir.pre_order(ir.root()) {
                    if ir.view::<llvm::AddressOf>(op).is_some_and(|address| address.global_name == name) {
                        ir.set(op, llvm::AddressOf::GLOBAL_NAME, own);
                    }
                }
                Ok(())
            })?;
        }
    }
    Ok(())
}

fn used_by_callees(uses: &HashMap<Name, HashSet<Name>>, function: Name) -> HashSet<Name> {
    let (mut pending, mut found): (Vec<Name>, _) = (uses[&function].iter().copied().collect(), HashSet::default());
    while let Some(callee) = pending.pop() {
        pending.extend(uses.get(&callee).into_iter().flatten().copied().filter(|&name| found.insert(name)));
    }
    found
}
