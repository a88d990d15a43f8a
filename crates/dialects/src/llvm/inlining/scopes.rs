//! Alias scopes in inlined code.

use foldhash::{HashMap, HashSet};
use terrace_ir::{Attr, Body, Builder, Definition, Op, Value};
use terrace_rewrite::Inlined;

use super::{append, parameter_attr};
use crate::llvm::{
    self, AddrSpaceCast, Alloca, AtomicRmw, Call, CmpXchg, Gep, NoAliasScopeDecl, Record, Select, Store, is_pointer,
};

/// A scope holds for one run of its function, so each copy of the function needs scopes of its own.
pub(super) fn renew(ir: &mut Body, ops: &[Op]) {
    let mut copies = HashMap::default();
    for &op in ops {
        for list in ["alias_scopes", "noalias_scopes"] {
            let Some(scopes) = ir.attr(op, list).and_then(Attr::as_array) else { continue };
            let renewed: Vec<Attr> = scopes.iter().map(|&scope| copy_of(scope, &mut copies)).collect();
            ir.set_attr(op, list, Some(Attr::array(&renewed)));
        }
        if let Some(declaration) = ir.view::<NoAliasScopeDecl>(op) {
            ir.set(op, NoAliasScopeDecl::SCOPE, copy_of(declaration.scope, &mut copies));
        }
    }
}

/// The copy of a scope or of a domain.
fn copy_of(attr: Attr, copies: &mut HashMap<Attr, Attr>) -> Attr {
    let Some(record) = Record::of(attr).filter(|_| !copies.contains_key(&attr)) else {
        return copies.get(&attr).copied().unwrap_or(attr);
    };
    let moved = record.with("domain", record.get("domain").map(|domain| copy_of(domain, copies)));
    *copies.entry(attr).or_insert(with_field(moved, "id", Some(Attr::distinct(Attr::unit()))))
}

fn with_field(attr: Attr, name: &str, value: Option<Attr>) -> Attr {
    Record::of(attr).map_or(attr, |record| record.with(name, value))
}

/// Says with scopes what the callee's `noalias` parameters said.
pub(super) fn add_for_noalias(b: &mut Builder<'_>, inlined: &Inlined<'_>, ops: &[Op]) {
    let parameters = b.args(inlined.blocks[0]).to_vec();
    let has = |index, name| parameter_attr(inlined.callee, index, name).is_some();
    let marked: Vec<usize> =
        (0..parameters.len()).filter(|&at| has(at, "llvm.noalias") && !has(at, "llvm.byval")).collect();
    let Some(name) = inlined.callee.ir.symbol_name(inlined.callee.op).filter(|_| !marked.is_empty()) else { return };
    let domain = llvm::alias_domain(name.as_str());
    let new_scope = || with_field(llvm::alias_scope(domain, ""), "description", None);
    let scopes: Vec<(Value, Attr)> = marked.into_iter().map(|index| (parameters[index], new_scope())).collect();
    scopes.iter().for_each(|&(_, scope)| _ = llvm::intr_experimental_noalias_scope_decl(b, scope));

    for &op in ops {
        let objects = b.kind(op).prop_named("alias_scopes").and_then(|_| objects(b, op, &parameters));
        let Some(objects) = objects else { continue };
        let scopes_where = |is_based| -> Vec<Attr> {
            scopes.iter().filter(|it| objects.contains(&it.0) == is_based).map(|it| it.1).collect()
        };
        let (own, others) = (scopes_where(true), scopes_where(false));
        append(b, op, "noalias_scopes", &others);
        // A call may reach memory other than through its arguments.
        if own.len() == objects.len() && !b.is::<Call>(op) {
            append(b, op, "alias_scopes", &own);
        }
    }
}

/// The parameters and stack slots that the addresses of `op` may point into, if all are known.
fn objects(ir: &Body, op: Op, parameters: &[Value]) -> Option<HashSet<Value>> {
    let address = (ir.view::<Store>(op).map(|it| it.address))
        .or_else(|| Some(ir.view::<AtomicRmw>(op)?.address))
        .or_else(|| Some(ir.view::<CmpXchg>(op)?.address));
    let pointers = || ir.operands(op).iter().copied().filter(|&operand| is_pointer(ir.ty(operand))).collect();
    let mut pending: Vec<Value> = address.map_or_else(pointers, |address| vec![address]);
    let (mut seen, mut objects) = (HashSet::default(), HashSet::default());
    while let Some(value) = pending.pop() {
        match ir.definition(value) {
            _ if !seen.insert(value) || ir.constant(value).is_some() => {}
            Definition::Argument(_, index) if parameters.get(index) == Some(&value) => _ = objects.insert(value),
            Definition::Argument(block, index) if !ir.is_entry(block) => {
                for edge in ir.edges_into(block) {
                    pending.push(ir.edge_operands(edge)?[index]);
                }
            }
            Definition::Result(op, _) if ir.is::<Alloca>(op) => _ = objects.insert(value),
            Definition::Result(op, _) if ir.is::<Gep>(op) || ir.is::<AddrSpaceCast>(op) => {
                pending.push(ir.operands(op)[0])
            }
            Definition::Result(op, _) if ir.is::<Select>(op) => pending.extend(&ir.operands(op)[1..]),
            _ => return None,
        }
    }
    Some(objects)
}
