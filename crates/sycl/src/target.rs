//! The kinds of device, and how a module names one.

use terrace_ir::{Attr, Body, Op, Scope};

const TRIPLE: &str = "llvm.target_triple";

/// A kind of device.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub enum Target {
    #[default]
    Spir,
    Nvptx,
}

impl Target {
    /// `None` for the triple of a host.
    pub fn of_triple(triple: &str) -> Option<Target> {
        match triple.split('-').next()? {
            "spir64" | "spirv64" => Some(Target::Spir),
            "nvptx64" => Some(Target::Nvptx),
            _ => None,
        }
    }

    /// The one that the module `ir` names.
    pub fn of_module(ir: &Body) -> Option<Target> {
        Target::of_triple(ir.attr(ir.root(), TRIPLE)?.as_string()?.as_str())
    }

    pub(crate) fn around(scope: Scope<'_>, ir: &Body, op: Op) -> Target {
        let triple = scope.ancestors(ir, op).find_map(|outer| outer.attr(TRIPLE)?.as_string());
        triple.and_then(|triple| Target::of_triple(triple.as_str())).unwrap_or_default()
    }

    /// Has the module `ir` name this target, as DPC++ does.
    pub(crate) fn record(self, ir: &mut Body) {
        let (triple, layout) = match self {
            Target::Spir => (
                "spir64-unknown-unknown",
                "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-n8:16:32:64-G1",
            ),
            Target::Nvptx => ("nvptx64-nvidia-cuda", "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"),
        };
        ir.set_attr(ir.root(), TRIPLE, Some(Attr::string(triple)));
        ir.set_attr(ir.root(), "llvm.data_layout", Some(Attr::string(layout)));
    }
}
