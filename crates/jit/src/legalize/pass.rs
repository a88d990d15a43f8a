//! Legalisation as a pass, which shows what the embedded back end compiles.

use terrace_dialects::llvm;
use terrace_ir::{Body, Builder, OpRef, Point, Result, Scope};
use terrace_rewrite::{Pass, PassInfo};

pub static PASS: PassInfo = PassInfo {
    anchor: Some("builtin.module"),
    ..PassInfo::new("legalize-for-jit", "Rewrite llvm functions in the types and ops that Cranelift has", |_, _| {
        Ok(Pass::new(run))
    })
};

fn run(ir: &mut Body, scope: Scope<'_>) -> Result {
    let (layout, mut needs) = (crate::data::host_layout(), Vec::new());
    let neighbours = super::Neighbours::new(ir, false);
    for op in ir.items().filter(|&op| ir.is::<llvm::Func>(op)).collect::<Vec<_>>() {
        let legal = super::legalize(scope, &layout, &neighbours, OpRef { ir, op }.opened())?;
        needs.extend(legal.needs);
        ir.insert_body(legal.ir, Point::Before(op));
        ir.erase_op(op);
    }
    let (point, loc) = (Point::End(ir.top()), ir.loc(ir.root()));
    let mut b = Builder::new(ir, scope, point, loc);
    for (name, ty) in needs {
        b.request_symbol(name, terrace_ir::Placement::Back, |b| _ = llvm::declare(b, name, ty));
    }
    ir.grant_own_requests(scope.context);
    Ok(())
}
