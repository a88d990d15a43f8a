//! What the options mean for the optimiser.

use terrace_ir::{Body, Builder, Diagnostic, Machine, Op, Options, Severity};

/// The attribute in which a `linalg.generic` names the op that it was made from.
pub const ORIGIN: &str = "terrace.origin";

/// Marks a `linalg.generic` whose operands are proved to overlap in no way that matters, and which has iterations.
pub const INDEPENDENT: &str = "terrace.independent";

/// Marks a `linalg.generic` whose sums keep their order and their rounding at every level.
pub const IN_ORDER: &str = "terrace.in_order";

/// Marks a `linalg.generic` that may run as loops where its dynamic sizes turn out small, which saves compiling kernels.
pub const LIKELY_LARGE: &str = "terrace.likely_large";

/// Whether `options` ask for the transformations that keep every bit.
pub fn optimizes(options: &Options) -> bool {
    options.level == 3 || options.level == 2 && !options.target.is_device()
}

/// What the loop optimiser can do to a nest.
#[derive(Clone, Copy)]
pub enum Transformation {
    Raise,
    Interchange,
    Tile,
    Jam,
    Fuse,
    Panels,
    Version,
}

impl Transformation {
    /// In the order of the variants.
    pub const NAMES: [&str; 7] = ["raise", "interchange", "tile", "jam", "fuse", "panels", "version"];
}

/// The options that the optimiser's steps read.
#[derive(Clone, Copy)]
pub struct Settings {
    /// The machine to tile, fuse and vectorise for, from `-O2` on.
    pub machine: Option<Machine>,
    /// Whether floating-point sums may be reordered, products fused with them, and constants folded through them.
    pub reorders: bool,
    pub threads: u16,
    /// Whether to report what is done to each op, and why no more is.
    pub remarks: bool,
    /// Whether the program times each kernel.
    pub profiles: bool,
    /// A bit for each of the [`Transformation`]s that loops may get.
    pub transformations: u8,
}

/// The name under which the user knows `op`.
pub fn source_name(ir: &Body, op: Op) -> &'static str {
    ir.attr(op, ORIGIN).and_then(|origin| origin.as_string()).map_or(ir.kind(op).name, |name| name.as_str())
}

impl Settings {
    pub fn of(options: &Options) -> Settings {
        let machine = optimizes(options).then(|| options.target.machine());
        Settings {
            machine,
            reorders: options.level == 3,
            threads: options.threads,
            remarks: options.remarks,
            profiles: options.profile,
            transformations: u8::MAX,
        }
    }

    pub fn allows(&self, transformation: Transformation) -> bool {
        self.transformations >> transformation as u8 & 1 != 0
    }

    /// Reports the name of `op` and then `message`, if remarks are on.
    pub fn remark(&self, b: &Builder<'_>, op: Op, message: impl FnOnce() -> String) {
        if self.remarks {
            let message = format!("'{}' {}", source_name(b, op), message());
            b.scope.context.report(*Diagnostic::new(Severity::Remark, Some(b.loc(op)), message));
        }
    }
}
