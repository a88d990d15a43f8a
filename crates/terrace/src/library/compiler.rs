//! Choosing dialects and passes, and reading text with them.

use std::ffi::OsString;
use std::fmt;
use std::process::ExitCode;
use std::sync::Arc;

use terrace_ir::{Body, Context, Dialect, Source};
use terrace_rewrite::PassInfo;

use super::error::step;
use super::{Error, ErrorKind, Module};
use crate::registry::Extensions;

/// The dialects, passes and settings with which modules are made. It is cheap to make and to clone.
#[derive(Clone, Default)]
#[must_use]
pub struct Compiler {
    extensions: Extensions,
    edition: Edition,
    is_sequential: bool,
    allows_unregistered: bool,
}

/// The release of MLIR that a text is written for. An old text is upgraded as it is read.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Default, Debug)]
#[non_exhaustive]
pub enum Edition {
    /// The newest that reads the whole text. If that is an old one, a [warning](Module::take_warnings) says so.
    #[default]
    Auto,
    /// LLVM 22.
    Mlir22,
    /// The MLIR and FIR of November 2021.
    #[cfg(feature = "legacy")]
    Mlir14,
    /// The MLIR of January 2020.
    #[cfg(feature = "legacy")]
    Mlir10,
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
        let is_taken = name == "builtin" || self.extensions.all_dialects().any(|other| other.name == name);
        assert!(!is_taken, "there is already a dialect called '{name}'");
        let ops = dialect.all_ops().map(|kind| kind.name.split_once('.').unwrap_or_default());
        let types = dialect.types.iter().map(|def| (def.dialect, def.mnemonic));
        for (prefix, rest) in ops.chain(types).chain(dialect.attrs.iter().map(|def| (def.dialect, def.mnemonic))) {
            assert!(prefix == name, "the dialect '{name}' lists '{prefix}.{rest}', which is of another");
        }
        self.extensions.dialects.push(dialect);
        self
    }

    /// Adds a pass, for [`Module::run_passes`] and as a flag of `opt`.
    ///
    /// # Panics
    ///
    /// If its name is taken.
    #[track_caller]
    pub fn with_pass(mut self, pass: &'static PassInfo) -> Compiler {
        let is_taken = self.extensions.all_passes().iter().any(|other| other.name == pass.name);
        assert!(!is_taken, "there is already a pass called '{}'", pass.name);
        self.extensions.passes.push(pass);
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
        let ir = step(ErrorKind::Parse, &context, || self.read(&context, &source))?;
        step(ErrorKind::Verify, &context, || terrace_ir::verify(&context, &ir))?;
        Ok(Module::new(context, self.extensions.clone(), ir))
    }

    /// A module with nothing in it, to [build](Module::build) in.
    pub fn empty_module(&self) -> Module {
        let context = self.context();
        let ir = terrace_ir::parse(&context, &Source::new("<module>", "")).expect("no text is a module");
        Module::new(context, self.extensions.clone(), ir)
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
    ///
    /// # Panics
    ///
    /// If it is called a second time.
    pub fn main(self) -> ExitCode {
        assert!(self.extensions.install(), "a process has only one command line");
        let arguments: Vec<OsString> = std::env::args_os().collect();
        terrace_ir::with_deep_stack(|| crate::commands::dispatch(&arguments))
    }

    fn context(&self) -> Context {
        let mut context = self.extensions.context();
        (context.parallel, context.allow_unregistered) = (!self.is_sequential, self.allows_unregistered);
        context
    }

    #[cfg(not(feature = "legacy"))]
    fn read(&self, context: &Context, source: &Arc<Source>) -> terrace_ir::Result<Body> {
        terrace_ir::parse(context, source)
    }

    #[cfg(feature = "legacy")]
    fn read(&self, context: &Context, source: &Arc<Source>) -> terrace_ir::Result<Body> {
        use terrace_ir::{Diagnostic, Severity};
        use terrace_legacy::{Edition as Old, Input};

        let input = Input { source, range: 0..source.text().len(), new_context: &|| self.context() };
        let read_as = |edition| context.load(source).and_then(|_| input.read_as(edition)?.upgrade(context));
        match self.edition {
            Edition::Mlir22 => terrace_ir::parse(context, source),
            Edition::Mlir14 => read_as(Old::Fourteen),
            Edition::Mlir10 => read_as(Old::Ten),
            Edition::Auto => terrace_ir::parse(context, source).or_else(|error| {
                let old = input.read_instead(&Old::ALL, context, error)?;
                let note = format!("reading '{}' as {}", source.name(), old.edition);
                context.report(*Diagnostic::new(Severity::Note, None, note));
                old.upgrade(context)
            }),
        }
    }
}

impl fmt::Debug for Compiler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let added: Vec<_> = self.extensions.dialects.iter().map(|dialect| dialect.name).collect();
        f.debug_struct("Compiler").field("dialects", &added).field("edition", &self.edition).finish_non_exhaustive()
    }
}
