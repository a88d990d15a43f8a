//! What a crate adds to the compiler.

use terrace_ir::{Attached, Body, Context, Dialect, builtin};

use crate::{PassInfo, Step};

/// A crate's dialects, passes and steps. Write `Extension { dialects: ..., ..Extension::EMPTY }` in a static.
pub struct Extension {
    pub dialects: &'static [&'static Dialect],
    /// Its passes, less those that only stand for a step.
    pub passes: &'static [&'static [&'static PassInfo]],
    /// Within a stage, steps run in the order in which they are registered.
    pub steps: &'static [Step],
    /// Interfaces for the dialects of crates below it.
    pub attached: &'static [Attached],
    /// Whether its steps have work in a module. It is asked once, after the stage `Import`.
    pub is_needed: fn(&Body) -> bool,
}

impl Extension {
    pub const EMPTY: Extension =
        Extension { dialects: &[], passes: &[], steps: &[], attached: &[], is_needed: |_| true };

    /// A context that knows `extensions`, and then `dialects`.
    pub fn context(extensions: &[&'static Extension], dialects: &[&'static Dialect]) -> Context {
        let mut context = Context::new(extensions.iter().flat_map(|it| it.dialects).chain(dialects).copied());
        for &extension in extensions {
            context.attach((&builtin::DIALECT, extension));
            for &interface in extension.attached {
                context.attach(interface);
            }
        }
        context
    }

    /// The extensions that `context` was made with.
    pub fn all_in(context: &Context) -> impl Iterator<Item = &'static Extension> {
        context.interfaces(&builtin::DIALECT)
    }

    /// Its passes, and the pass of each step. One may come twice.
    pub fn all_passes(&self) -> impl Iterator<Item = &'static PassInfo> + use<> {
        self.passes.iter().copied().flatten().copied().chain(self.steps.iter().map(|step| step.pass))
    }
}
