//! The kinds of device, and how a module names one.

use terrace_ir::{Architecture, Attr, Body, Op, Scope, Target};

/// A kind of device.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub enum DeviceKind {
    #[default]
    Spir,
    Nvptx,
}

impl DeviceKind {
    /// `None` for a host.
    pub fn of(target: Target) -> Option<DeviceKind> {
        match target.architecture() {
            Architecture::Spir => Some(DeviceKind::Spir),
            Architecture::Nvptx => Some(DeviceKind::Nvptx),
            _ => None,
        }
    }

    /// The one that the module `ir` names.
    pub fn of_module(ir: &Body) -> Option<DeviceKind> {
        DeviceKind::of(Target::of_module(ir))
    }

    pub(crate) fn around(scope: Scope<'_>, ir: &Body, op: Op) -> DeviceKind {
        let triple = scope.ancestors(ir, op).find_map(|outer| outer.attr(Target::TRIPLE));
        DeviceKind::of(Target::of_attr(triple)).unwrap_or_default()
    }

    /// Has the module `ir` name this target, as DPC++ does.
    pub(crate) fn record(self, ir: &mut Body) {
        let (triple, layout) = match self {
            DeviceKind::Spir => (
                "spir64-unknown-unknown",
                "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-n8:16:32:64-G1",
            ),
            DeviceKind::Nvptx => ("nvptx64-nvidia-cuda", "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"),
        };
        ir.set_attr(ir.root(), Target::TRIPLE, Some(Attr::string(triple)));
        ir.set_attr(ir.root(), "llvm.data_layout", Some(Attr::string(layout)));
    }
}
