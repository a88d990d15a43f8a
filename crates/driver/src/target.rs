//! Which machine or device a module is compiled for.

use terrace_ir::{Architecture, Body, Result, Target, ensure};

/// The target that `triple` names, which must be that of a device.
pub(super) fn device(triple: &str) -> Target {
    Target::named(triple).expect("the triple is a device's")
}

/// The target for the module `ir`: the `wanted` one or, if that names none and the module has device code, a device.
pub(super) fn target_for(ir: &Body, wanted: Target) -> Result<Target> {
    let has_device_code = cfg_select! {
        feature = "sycl" => terrace_device::code::is_used(ir),
        _ => false,
    };
    if wanted.is_device() {
        ensure!(cfg!(feature = "sycl"), "this terrace was built without the feature 'sycl', which device code needs");
    } else if has_device_code {
        ensure!(wanted.triple().is_none(), "the module has device code, so --target must be spir64 or nvptx64");
        let is_for_nvptx = Target::of_module(ir).architecture() == Architecture::Nvptx;
        return Ok(wanted.with_triple_of(device(if is_for_nvptx { "nvptx64" } else { "spir64" })));
    }
    Ok(wanted)
}
