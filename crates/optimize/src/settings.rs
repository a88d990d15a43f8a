//! What the options mean for the optimiser.

use terrace_ir::{Builder, Diagnostic, Machine, Op, Options, Severity};

/// The options that the optimiser's steps read.
#[derive(Clone, Copy)]
pub struct Settings {
    /// The machine to tile, fuse and vectorise for, at `-O3`. If there is one, floating-point reductions may be reordered.
    pub machine: Option<Machine>,
    pub threads: u16,
    /// Whether to report what is done to each op, and why no more is.
    pub remarks: bool,
}

impl Settings {
    pub fn of(options: &Options) -> Settings {
        let machine = (options.level == 3).then(|| options.target.machine());
        Settings { machine, threads: options.threads, remarks: options.remarks }
    }

    /// Reports the name of `op` and then `message`, if remarks are on.
    pub fn remark(&self, b: &Builder<'_>, op: Op, message: impl FnOnce() -> String) {
        if self.remarks {
            let message = format!("'{}' {}", b.kind(op), message());
            b.scope.context.report(*Diagnostic::new(Severity::Remark, Some(b.loc(op)), message));
        }
    }
}
