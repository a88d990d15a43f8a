//! Finding the edition of a text, and reading it.

use std::ops::Range;
use std::sync::Arc;

use terrace_dialects::llvm;
use terrace_ir::{Body, Context, Diagnostic, Error, Loc, LocKind, Result, Scope, Source};
use terrace_rewrite::{Instruments, Pipeline};

use crate::Edition;
use crate::syntax::OldSyntax;

/// A text to read.
pub struct Input<'a> {
    pub source: &'a Arc<Source>,
    pub range: Range<usize>,
    /// Makes a context with today's dialects. Each attempt needs its own, as named types are defined only once.
    pub new_context: &'a dyn Fn() -> Context,
}

/// A valid module, with a context that reads and writes its edition.
pub struct Old {
    pub edition: Edition,
    pub context: Context,
    pub ir: Body,
}

impl Old {
    /// Runs passes of the module's edition. Any context that has loaded the source can show the error.
    pub fn run(&mut self, pipeline: &Pipeline, instruments: &Instruments) -> Result {
        pipeline.run(&self.context, &mut self.ir, instruments).map_err(|mut error| {
            detach(&self.context, &mut error);
            error
        })
    }
}

/// Gives `diagnostic` lines and columns, so that another context can show it.
pub(crate) fn detach(context: &Context, diagnostic: &mut Diagnostic) {
    let resolve = |loc| context.file_position(loc).map_or(Loc::UNKNOWN, |at| Loc::new(LocKind::File(at)));
    diagnostic.loc = diagnostic.loc.map(resolve);
    diagnostic.related.iter_mut().for_each(|related| detach(context, related));
}

/// How far a reading got. An error of the verifier comes after the whole text.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Progress {
    Line(u32),
    Parsed,
}

fn line_of(context: &Context, error: &Diagnostic) -> Progress {
    Progress::Line(error.loc.and_then(|loc| context.file_position(loc)).map_or(0, |at| at.start.0))
}

impl Input<'_> {
    fn attempt(&self, edition: Edition) -> Result<Old, (Progress, Error)> {
        let mut context = (self.new_context)();
        context.notation = Some(Box::new(OldSyntax::new(edition, &self.source.text()[self.range.clone()])));
        let fail = |progress, mut error: Error| {
            detach(&context, &mut error);
            (progress, error)
        };
        let mut ir = terrace_ir::parse_range(&context, self.source, self.range.clone())
            .map_err(|error| fail(line_of(&context, &error), error))?;
        ir.edit_each_body(Scope::new(&context), &mark_variadic_calls)
            .and_then(|()| terrace_ir::verify(&context, &ir))
            .map_err(|error| fail(Progress::Parsed, error))?;
        Ok(Old { edition, context, ir })
    }

    /// Reads the text as `edition`. Any context that has loaded the source can show the error.
    pub fn read_as(&self, edition: Edition) -> Result<Old> {
        self.attempt(edition).map_err(|(_, error)| error)
    }

    /// Reads a text that today's parser refused with `error`, which is of `context`, as the first of `editions`
    /// that takes it whole. If none does, the error is that of the one that got furthest.
    pub fn read_instead(&self, editions: &[Edition], context: &Context, mut error: Error) -> Result<Old> {
        let mut furthest = line_of(context, &error);
        for &edition in editions {
            match self.attempt(edition) {
                Ok(old) => return Ok(old),
                Err((progress, mut other)) if progress > furthest => {
                    other.message += &format!(" (read as {edition})");
                    (furthest, error) = (progress, other);
                }
                Err(_) => {}
            }
        }
        if furthest != Progress::Parsed {
            crate::add_hint(context, self.source, &mut error);
        }
        Err(error)
    }
}

/// A call of a variadic function did not have to repeat its type.
fn mark_variadic_calls(ir: &mut Body, scope: Scope<'_>) -> Result {
    for op in ir.pre_order(ir.root()) {
        let callee =
            ir.view::<llvm::Call>(op).and_then(|call| scope.lookup(ir, op, call.callee?)?.view::<llvm::Func>());
        if let Some(callee) = callee.filter(|callee| llvm::as_func(callee.function_type).is_some_and(|ty| ty.variadic))
        {
            ir.set(op, llvm::Call::VAR_CALLEE_TYPE, callee.function_type);
        }
    }
    Ok(())
}
