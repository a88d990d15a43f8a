//! Steps that need the whole program, in the llvm dialect: its thread level, and its output.

mod lines;
mod threading;

use foldhash::HashMap;
use terrace_dialects::llvm;
use terrace_dialects::llvm::LINK_NAME;
use terrace_dialects::llvm::link_name;
use terrace_ir::{Attr, Body, Builder, Context, Name, Op, Placement, Point, Result, Scope, Traits, Type, Value};

pub use lines::print_whole_lines;
pub use threading::Threading;

/// The name by which the linker knows each symbol of a module.
struct LinkNames(HashMap<Name, &'static str>);

impl LinkNames {
    fn of(ir: &Body) -> LinkNames {
        LinkNames(ir.items().filter_map(|op| Some((ir.symbol_name(op)?, link_name(ir, op)?.as_str()))).collect())
    }

    fn get(&self, symbol: Name) -> &'static str {
        self.0.get(&symbol).copied().unwrap_or(symbol.as_str())
    }

    /// The function that `op` calls by name.
    fn callee(&self, ir: &Body, op: Op) -> Option<&'static str> {
        Some(self.get(ir.view::<llvm::Call>(op)?.callee?))
    }
}

/// Whether the module `ir` declares a function of MPI's C interface.
fn calls_mpi(ir: &Body) -> bool {
    ir.items().any(|op| link_name(ir, op).is_some_and(|name| name.as_str().starts_with("MPI_")) && !ir.has_contents(op))
}

/// Whether the lowered module `ir` declares a procedure of `mpif.h`.
pub fn calls_fortran_bindings(ir: &Body) -> bool {
    let is_binding = |name: Name| name.as_str().starts_with("mpi_") && name.as_str().ends_with('_');
    ir.items().any(|op| {
        link_name(ir, op).is_some_and(is_binding) && ir.kind(op).has(Traits::Function) && !ir.has_contents(op)
    })
}

/// Gives `edit` each direct call in the module `ir` of a function that `is_wanted`, with a builder just before it and
/// the function's link name.
fn edit_calls(
    context: &Context,
    ir: &mut Body,
    is_wanted: impl Fn(&str) -> bool,
    edit: impl Fn(&mut Builder<'_>, Op, &str) + Sync,
) -> Result {
    let (LinkNames(mut names), functions) = (LinkNames::of(ir), ir.stubs());
    names.retain(|_, name| is_wanted(name));
    if names.is_empty() {
        return Ok(());
    }
    ir.edit_bodies(Scope::new(context), &functions, |body, scope| {
        let calls = body.walk(body.root()).filter(|&op| body.is::<llvm::Call>(op));
        let calls: Vec<_> =
            calls.filter_map(|op| Some((op, *names.get(&body.get(op, llvm::Call::CALLEE)?)?))).collect();
        for (call, callee) in calls {
            let loc = body.loc(call);
            edit(&mut Builder::new(body, scope, Point::Before(call), loc), call, callee);
        }
        Ok(())
    })
}

/// A name for the external symbol `name` that cannot be the program's.
fn own_name(name: &str) -> Name {
    Name::new(format!("terrace.mpi.{name}"))
}

/// Calls what the linker knows as `name`. `result` may be `llvm::void()`.
fn call(b: &mut Builder<'_>, name: &str, arguments: &[Value], result: Type) -> Option<Value> {
    let (symbol, ty) = (own_name(name), llvm::func_type(result, &b.types(arguments), false));
    b.request_symbol(symbol, Placement::Front, |b| {
        let declaration = llvm::declare(b, symbol, ty);
        b.set_attr(declaration.id, LINK_NAME, Some(Attr::string(name)));
    });
    llvm::call_direct(b, symbol, ty, arguments).result
}
