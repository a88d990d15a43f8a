//! Choosing dialects and passes, and reading text with them.

use std::fmt;

use terrace_ir::{Context, Diagnostic, Dialect, Severity, Source};
use terrace_rewrite::{Instruments, PassInfo};

use super::error::step;
use super::{Error, ErrorKind, Module};
use terrace_driver::{Edition, Needs, Reader, Registry};

/// The dialects, passes and settings with which modules are made. It is cheap to make and to clone.
#[derive(Clone, Default)]
#[must_use]
pub struct Compiler {
    registry: Registry,
    edition: Edition,
    is_sequential: bool,
    allows_unregistered: bool,
}

impl Compiler {
    /// A compiler with all of Terrace's own dialects and passes.
    pub fn new() -> Compiler {
        Compiler::default()
    }

    /// Adds a dialect. [`declare`](crate::declare) shows how to write one.
    ///
    /// # Panics
    ///
    /// If its name is taken, or if it lists an op, type or attribute that does not have that name in front.
    #[track_caller]
    pub fn with_dialect(mut self, dialect: &'static Dialect) -> Compiler {
        let name = dialect.name;
        let is_taken = name == "builtin" || self.registry.dialects().any(|other| other.name == name);
        assert!(!is_taken, "there is already a dialect called '{name}'");
        let ops = dialect.all_ops().map(|kind| kind.name.split_once('.').unwrap_or_default());
        let types = dialect.types.iter().map(|def| (def.dialect, def.mnemonic));
        for (prefix, rest) in ops.chain(types).chain(dialect.attrs.iter().map(|def| (def.dialect, def.mnemonic))) {
            assert!(prefix == name, "the dialect '{name}' lists '{prefix}.{rest}', which is of another");
        }
        self.registry.added_dialects.push(dialect);
        self
    }

    /// Adds a pass, for [`Module::run_passes`] and as a flag of `opt`.
    ///
    /// # Panics
    ///
    /// If its name is taken.
    #[track_caller]
    pub fn with_pass(mut self, pass: &'static PassInfo) -> Compiler {
        let is_taken = self.registry.passes().iter().any(|other| other.name == pass.name);
        assert!(!is_taken, "there is already a pass called '{}'", pass.name);
        self.registry.added_passes.push(pass);
        self
    }

    /// Sets the edition that [`Compiler::parse`] reads.
    pub fn with_edition(self, edition: Edition) -> Compiler {
        Compiler { edition, ..self }
    }

    /// Sets whether the functions of a large module are handled on several threads, as they are by default. The
    /// result is the same either way.
    pub fn with_threading(self, is_on: bool) -> Compiler {
        Compiler { is_sequential: !is_on, ..self }
    }

    /// Sets whether ops, types and attributes of unknown dialects are accepted. By default they are not.
    pub fn with_unregistered_dialects(self, allows_unregistered: bool) -> Compiler {
        Compiler { allows_unregistered, ..self }
    }

    /// Reads and verifies a module. `name` is what errors call the source.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Parse`] or [`ErrorKind::Verify`], at the first fault.
    pub fn parse(&self, name: &str, text: impl AsRef<[u8]>) -> Result<Module, Error> {
        let (context, source) = (self.context(), Source::new(name, text.as_ref()));
        let note = |source: &Source, _: usize, edition: &str| {
            context.report(*Diagnostic::new(Severity::Note, None, format!("reading '{}' as {edition}", source.name())));
        };
        let (registry, instruments) = (&self.registry, &Instruments::default());
        let reader = Reader { registry, edition: self.edition, instruments, on_old_edition: &note };
        let parse = || reader.parse(&context, &source, 0..source.text().len(), Needs::NONE)?.upgraded(&context);
        let ir = step(ErrorKind::Parse, &context, parse)?;
        step(ErrorKind::Verify, &context, || terrace_ir::verify(&context, &ir))?;
        Ok(Module::new(context, self.registry.clone(), ir))
    }

    /// A module with nothing in it, to [build](Module::build) in.
    pub fn empty_module(&self) -> Module {
        let context = self.context();
        let ir = terrace_ir::parse(&context, &Source::new("<module>", "")).expect("no text is a module");
        Module::new(context, self.registry.clone(), ir)
    }

    /// Acts as the `terrace` command, with this compiler's dialects and passes too: `opt`, `lower`, `run`, `test`
    /// and the rest. The process's arguments decide every other setting.
    ///
    /// It owns the process: it may end it, and leaves memory for the system to free.
    ///
    /// ```no_run
    /// # use terrace::declare::Dialect;
    /// # static DIALECT: Dialect = Dialect::named("mine");
    /// fn main() -> std::process::ExitCode {
    ///     terrace::Compiler::new().with_dialect(&DIALECT).main()
    /// }
    /// ```
    #[cfg(feature = "cli")]
    pub fn main(self) -> std::process::ExitCode {
        let arguments: Vec<_> = std::env::args_os().collect();
        terrace_ir::with_deep_stack(|| terrace_cli::dispatch(&self.registry, &arguments))
    }

    fn context(&self) -> Context {
        let mut context = self.registry.context();
        (context.parallel, context.allow_unregistered) = (!self.is_sequential, self.allows_unregistered);
        context
    }
}

impl fmt::Debug for Compiler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let added: Vec<_> = self.registry.added_dialects.iter().map(|dialect| dialect.name).collect();
        f.debug_struct("Compiler").field("dialects", &added).field("edition", &self.edition).finish_non_exhaustive()
    }
}
