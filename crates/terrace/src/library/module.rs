//! A module, and the steps that keep it in MLIR.

use std::fmt;

use terrace_ir::{Body, Builder, Context, Loc, Name, OpRef, Point, Scope};
use terrace_rewrite::{Greedy, Instruments, Pattern, PatternSet, Pipeline};

use super::error::step;
use super::{Error, ErrorKind};
use crate::ir;
use terrace_driver::Registry;

/// A `builtin.module` with all that is in it, and the sources that it came from.
///
/// Each step that changes it verifies it afterwards. One that fails leaves what it did so far: the module can then be
/// printed, walked and edited, but other steps refuse it until it is valid again.
pub struct Module {
    pub(super) context: Context,
    pub(super) ir: Body,
    registry: Registry,
    is_verified: bool,
}

/// How [`Module::print`] writes. The default is what `mlir-opt` writes.
#[derive(Clone, Copy, Default, Debug)]
#[must_use]
pub struct PrintOptions {
    generic: bool,
    locations: bool,
}

impl PrintOptions {
    /// The default.
    pub fn new() -> PrintOptions {
        PrintOptions::default()
    }

    /// Sets whether every op is in generic form.
    pub fn generic(self, generic: bool) -> PrintOptions {
        PrintOptions { generic, ..self }
    }

    /// Sets whether locations are shown.
    pub fn locations(self, locations: bool) -> PrintOptions {
        PrintOptions { locations, ..self }
    }
}

impl Module {
    /// `ir` has been verified.
    pub(super) fn new(context: Context, registry: Registry, ir: Body) -> Module {
        Module { context, ir, registry, is_verified: true }
    }

    /// The body whose root is the module op. Each function in it has a [body of its own](Body::inner).
    pub fn body(&self) -> &Body {
        &self.ir
    }

    /// The function, global or other symbol with this name, directly in the module.
    pub fn symbol(&self, name: &str) -> Option<OpRef<'_>> {
        self.ir.symbol_in(self.ir.root(), Name::new(name)).map(OpRef::opened)
    }

    /// Every op in the order of the text, with the body that holds it.
    ///
    /// ```
    /// # use terrace::Compiler;
    /// let module = Compiler::new().parse("f.mlir", "func.func @f() { return }")?;
    /// let names: Vec<_> = module.walk().map(|at| at.ir.kind(at.op).name()).collect();
    /// assert_eq!(names, ["builtin.module", "func.func", "func.return"]);
    /// # Ok::<(), terrace::Error>(())
    /// ```
    pub fn walk(&self) -> impl Iterator<Item = OpRef<'_>> {
        fn ops_of(ir: &Body) -> impl Iterator<Item = OpRef<'_>> {
            ir.walk(ir.root()).map(move |op| OpRef { ir, op })
        }
        let mut open = vec![ops_of(&self.ir)];
        std::iter::from_fn(move || {
            loop {
                match open.last_mut()?.next() {
                    Some(next) => match next.ir.inner(next.op) {
                        Some(inner) => open.push(ops_of(inner)),
                        None => return Some(next),
                    },
                    None => drop(open.pop()),
                }
            }
        })
    }

    /// Runs `build` with a builder at the end of the module. The module [`ir`] has an example.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Transform`] if `build` fails, and [`ErrorKind::Verify`] if what it built is not valid.
    pub fn build(&mut self, build: impl FnOnce(&mut Builder<'_>) -> ir::Result) -> Result<(), Error> {
        self.change(|ir, scope| {
            let Some(block) = ir.entry(ir.regions(ir.root())[0]) else { ir::bail!("the module has no block") };
            build(&mut Builder::new(ir, scope, Point::End(block), Loc::UNKNOWN))?;
            ir.grant_own_requests(scope.context);
            Ok(())
        })
    }

    /// Runs `edit` on the body of each function, perhaps in parallel, and then on that of the module.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Transform`] if `edit` fails, and [`ErrorKind::Verify`] if the result is not valid.
    pub fn edit(&mut self, edit: impl Fn(&mut Body, Scope<'_>) -> ir::Result + Sync) -> Result<(), Error> {
        self.change(|ir, scope| ir.edit_each_body(scope, &edit))
    }

    /// Applies `patterns`, folds ops and removes dead ones, until nothing changes or for ten sweeps. The module
    /// [`rewrite`](crate::rewrite) has an example.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Verify`] if the module is not valid, before or after.
    pub fn rewrite(&mut self, patterns: &[Pattern]) -> Result<(), Error> {
        self.verify()?;
        let patterns = PatternSet::new(&[patterns]);
        self.edit(|ir, scope| {
            Greedy { top_down: true, ..Greedy::default() }.apply(ir, scope, &patterns);
            Ok(())
        })
    }

    /// Runs passes, written as for `--pass-pipeline`. The `builtin.module(...)` around them may be left out.
    ///
    /// ```
    /// # let mut module = terrace::Compiler::new().empty_module();
    /// module.run_passes("func.func(canonicalize{top-down=false}, cse), symbol-dce")?;
    /// # Ok::<(), terrace::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Options`] if `pipeline` is wrong, [`ErrorKind::Verify`] if the module is not valid to begin with,
    /// and [`ErrorKind::Transform`] if a pass fails or leaves it invalid.
    pub fn run_passes(&mut self, pipeline: &str) -> Result<(), Error> {
        let is_wrapped = pipeline.trim_start().starts_with("builtin.module(");
        let text = if is_wrapped { pipeline.to_owned() } else { format!("builtin.module({pipeline})") };
        let parse = || Pipeline::parse(&self.context, &self.registry.passes(), &text);
        let pipeline = step(ErrorKind::Options, &self.context, parse)?;
        self.verify()?;
        self.is_verified = false;
        let run = || pipeline.run(&self.context, &mut self.ir, &Instruments::default());
        step(ErrorKind::Transform, &self.context, run).map(|()| self.is_verified = true)
    }

    /// Checks every op. It costs nothing unless the last step failed.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Verify`], at the first fault.
    pub fn verify(&self) -> Result<(), Error> {
        if self.is_verified {
            return Ok(());
        }
        step(ErrorKind::Verify, &self.context, || terrace_ir::verify(&self.context, &self.ir))
    }

    /// The module as text, which [`Display`](fmt::Display) gives too. One that is not valid is in generic form.
    pub fn print(&self, options: PrintOptions) -> String {
        let generic = options.generic || self.verify().is_err();
        let options = terrace_ir::PrintOptions { generic, debug_info: options.locations, ..Default::default() };
        terrace_ir::with_deep_stack(|| terrace_ir::print_to_string(&self.context, &self.ir, options))
    }

    /// The warnings and notes since the last call, each as the `terrace` command would show it.
    pub fn take_warnings(&mut self) -> Vec<String> {
        self.context.take_reports().iter().map(|report| self.context.render(report).trim_end().to_owned()).collect()
    }

    fn change(&mut self, change: impl FnOnce(&mut Body, Scope<'_>) -> ir::Result) -> Result<(), Error> {
        self.is_verified = false;
        step(ErrorKind::Transform, &self.context, || {
            let outcome = change(&mut self.ir, Scope::new(&self.context));
            outline_functions(&mut self.ir);
            outcome
        })?;
        self.verify().map(|()| self.is_verified = true)
    }
}

/// Gives each function that was built in place a body of its own, as the parser does.
fn outline_functions(ir: &mut Body) {
    for op in ir.post_order(ir.root()) {
        if op != ir.root() && ir.kind(op).owns_arena() && ir.walk(op).all(|inner| uses_only_own_values(ir, inner, op)) {
            ir.outline(op);
        }
    }
}

/// A function that breaks this rule cannot leave the body, and is left there for the verifier to report.
fn uses_only_own_values(ir: &Body, op: ir::Op, function: ir::Op) -> bool {
    ir.operands(op).iter().all(|&value| !ir.is_defined_outside(value, function))
}

impl fmt::Display for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.print(PrintOptions::default()))
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
