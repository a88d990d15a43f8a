//! The step that adds the standard library's functions to a lowered module.

use foldhash::HashSet;
use terrace_dialects::llvm::{self, LINK_NAME, Linkage, link_name};
use terrace_ir::{Body, Context, Diagnostic, Name, Op, Point, Result, Severity, Type};

use crate::standard::STANDARD;

/// Whether LLVM may call a function to round the result of an op in `ir`.
fn makes_bfloats(ir: &Body) -> bool {
    let holds_bfloats = |ty: Type| ty.element_or_self() == Type::BF16;
    ir.may_have_type(holds_bfloats)
        && ir.unordered_ops().any(|op| ir.result_types(op).iter().copied().any(holds_bfloats))
}

/// Adds to the lowered module `ir` the functions of the library that it declares and does not define.
pub fn link(context: &Context, ir: &mut Body) -> Result {
    let (defined, declared): (Vec<Op>, Vec<Op>) = ir.items().partition(|&op| ir.has_contents(op));
    let mut wanted: Vec<(Name, Option<llvm::Func>)> = Vec::new();
    for op in declared {
        if let Some(declaration) = ir.view::<llvm::Func>(op)
            && let Some(name) = link_name(ir, op)
            && STANDARD.find(name.as_str()).is_some()
        {
            wanted.push((name, Some(declaration)));
        }
    }
    if defined.iter().filter_map(|&op| ir.inner(op)).any(makes_bfloats) {
        wanted.extend(["__truncsfbf2", "__truncdfbf2"].map(|name| (Name::new(name), None)));
    }
    if wanted.is_empty() {
        return Ok(());
    }
    let mut taken: HashSet<Name> = defined.into_iter().filter_map(|op| link_name(ir, op)).collect();
    wanted.retain(|&(name, _)| taken.insert(name));
    let mut library = STANDARD.compile(context, &wanted.iter().map(|&(name, _)| name).collect::<Vec<_>>())?;
    let end = Point::End(ir.entry(ir.regions(ir.root())[0]).expect("the module has declarations"));
    for op in library.items().collect::<Vec<_>>() {
        let added =
            if library.is_stub(op) { ir.insert_body(library.take_inner(op), end) } else { ir.adopt(&library, op, end) };
        let exported = link_name(ir, added);
        if let Some((name, Some(declared))) = wanted.iter().find(|&&(name, _)| Some(name) == exported)
            && let Some(function) = ir.view::<llvm::Func>(added)
            && function.function_type != declared.function_type
        {
            let message = format!("the run-time library has '{name}', but with type '{}'", function.function_type);
            context.report(*Diagnostic::new(Severity::Warning, Some(ir.loc(declared.id)), message));
            ir.set(added, llvm::Func::LINKAGE, Linkage::Internal);
            ir.set_attr(added, LINK_NAME, None);
        }
    }
    Ok(())
}
