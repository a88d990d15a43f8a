//! The run-time support that goes into a program: printing, clocks, failed checks, threads and the ways into BLAS.
//!
//! It is written in MLIR, so that it needs no C compiler and serves every target and back end.
//!
//! This crate is internal; depend on `terrace`.

mod reserved;
mod source;

use foldhash::HashSet;
use terrace_dialects::llvm::{self, LINK_NAME, Linkage, link_name};
use terrace_ir::{Attr, Body, Context, Diagnostic, Name, Op, OpRef, Options, Point, Result, Severity, Source, Type};
use terrace_rewrite::{Extension, Instruments, Pass, Stage, Step, run_stages};

pub use reserved::{hide_c_library_names, source_name};
use source::PREFIX;

pub static EXTENSION: Extension = Extension { steps: STEPS, ..Extension::EMPTY };

const STEPS: &[Step] = &[
    Step::new(
        Stage::Finish,
        &Step::pass(
            "rename-reserved-symbols",
            "Rename each private definition that would capture calls meant for C",
            &[],
        ),
        |_, _| Pass::new(reserved::rename_private_definitions),
    ),
    Step::new(
        Stage::Link,
        &Step::pass("link-runtime", "Add the functions of the run-time library that the module calls", &[]),
        |_, _| Pass::new(|ir, scope| link(scope.context, ir)),
    ),
];

/// A module in the llvm dialect that defines `names`, under [`PREFIX`].
fn compile(context: &Context, names: &[&str]) -> Result<Body> {
    let mut library = terrace_ir::parse(context, &Source::new("<run-time library>", source::assemble(names)))?;
    if cfg!(debug_assertions) {
        terrace_ir::verify(context, &library)?;
    }
    run_stages(context, &mut library, &Options::default(), Stage::Source..=Stage::Finish, &Instruments::default())?;
    Ok(library)
}

/// Whether LLVM may call a function to round the result of an op in `ir`.
fn makes_bfloats(ir: &Body) -> bool {
    let holds_bfloats = |types: &[Type]| types.iter().any(|ty| ty.element_or_self() == Type::BF16);
    holds_bfloats(ir.all_value_types()) && ir.unordered_ops().any(|op| holds_bfloats(ir.result_types(op)))
}

/// Adds to the lowered module `ir` the functions of the library that it declares and does not define.
///
/// They are weak, so a definition in another object wins.
fn link(context: &Context, ir: &mut Body) -> Result {
    let (defined, declared): (Vec<Op>, Vec<Op>) = ir.items().partition(|&op| ir.has_contents(op));
    let offered =
        |op| Some((link_name(ir, op).filter(|name| source::offers(name.as_str()))?, Some(ir.view::<llvm::Func>(op)?)));
    let mut wanted: Vec<(Name, Option<llvm::Func>)> = declared.into_iter().filter_map(offered).collect();
    if defined.iter().filter_map(|&op| ir.inner(op)).any(makes_bfloats) {
        wanted.extend(["__truncsfbf2", "__truncdfbf2"].map(|name| (Name::new(name), None)));
    }
    if wanted.is_empty() {
        return Ok(());
    }
    let mut taken: HashSet<Name> = defined.into_iter().filter_map(|op| link_name(ir, op)).collect();
    wanted.retain(|&(name, _)| taken.insert(name));
    let library = compile(context, &wanted.iter().map(|(name, _)| name.as_str()).collect::<Vec<_>>())?;
    let end = Point::End(ir.entry(ir.regions(ir.root())[0]).expect("the module has declarations"));
    for op in library.items() {
        let item = OpRef { ir: &library, op }.opened();
        let added = ir.adopt(item.ir, item.op, end);
        let Some(function) = item.view::<llvm::Func>() else { continue };
        let name = function.sym_name.as_str().strip_prefix(PREFIX).expect("the library calls only its own symbols");
        let (exported, linkage) = match (name.strip_prefix("c."), wanted.iter().find(|wanted| wanted.0 == name)) {
            (Some(external), _) => (Some(external), Linkage::External),
            (_, Some((_, Some(declared)))) if declared.function_type != function.function_type => {
                let message = format!("the run-time library has '{name}', but with type '{}'", function.function_type);
                context.report(*Diagnostic::new(Severity::Warning, Some(ir.loc(declared.id)), message));
                (None, Linkage::Internal)
            }
            (None, Some(_)) => (Some(name), Linkage::Weak),
            (None, None) => (None, Linkage::Internal),
        };
        ir.set(added, llvm::Func::LINKAGE, linkage);
        ir.set_attr(added, LINK_NAME, exported.map(Attr::string));
    }
    Ok(())
}
