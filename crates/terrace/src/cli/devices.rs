//! The steps for SYCL's device code. `no_devices.rs` takes its place without the feature `sycl`.

use std::path::Path;

use terrace_exec::DeviceCode;
use terrace_ir::{Body, Context, Result, ensure};
use terrace_sycl::{Target, device, host};

/// What device code is lowered for.
#[derive(Clone, Copy)]
pub struct Device(Target);

impl Device {
    /// The device that `triple` names, or `None` for a host.
    pub fn named(triple: Option<&str>) -> Result<Option<Device>> {
        Ok(triple.and_then(Target::of_triple).map(Device))
    }

    /// The device to lower the module `ir` for, if `triple` names one or the module has device code.
    pub fn for_module(triple: Option<&str>, ir: &Body) -> Result<Option<Device>> {
        let named = Device::named(triple)?;
        if named.is_some() || !device::is_used(ir) {
            return Ok(named);
        }
        ensure!(triple.is_none(), "the module has device code, so --target must be spir64 or nvptx64");
        Ok(Some(Device(Target::of_module(ir).unwrap_or_default())))
    }

    /// The device that takes `form`, with which `triple` must agree.
    pub fn for_form(triple: Option<&str>, form: DeviceCode) -> Result<Device> {
        let (target, name) = match form {
            DeviceCode::Spirv => (Target::Spir, "spir64"),
            DeviceCode::Ptx => (Target::Nvptx, "nvptx64"),
        };
        ensure!(
            triple.is_none_or(|triple| Target::of_triple(triple) == Some(target)),
            "this --emit needs --target={name}"
        );
        Ok(Device(target))
    }

    pub fn lower(self, context: &Context, ir: &mut Body, level: u8) -> Result {
        device::lower(context, ir, self.0, level)
    }

    pub fn export(self, context: &Context, ir: &Body) -> Result<terrace_ll::Module> {
        device::export(context, ir, self.0)
    }
}

/// Replaces the device code in `modules` with SPIR-V. Returns the module that launches kernels, if any is launched.
pub fn embed_kernels(context: &Context, modules: &mut [Body], level: u8, work: &Path) -> Result<Option<Body>> {
    let mut has_launches = false;
    for ir in modules.iter_mut().filter(|ir| device::is_used(ir)) {
        has_launches |=
            host::embed_kernels(context, ir, level, |kernels| DeviceCode::Spirv.compile(kernels, level, work))?;
    }
    has_launches.then(|| host::library(context)).transpose()
}
