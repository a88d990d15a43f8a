//! Takes the place of `devices.rs` without the feature `sycl`. No module can then have device code.

use std::path::Path;

use terrace_exec::DeviceCode;
use terrace_ir::{Body, Context, Result, bail, ensure};

const ABSENT: &str = "this terrace was built without the feature 'sycl', which device code needs";

#[derive(Clone, Copy)]
pub enum Device {}

impl Device {
    pub fn named(triple: Option<&str>) -> Result<Option<Device>> {
        ensure!(!triple.is_some_and(|triple| triple.starts_with("spir") || triple.starts_with("nvptx")), "{ABSENT}");
        Ok(None)
    }

    pub fn for_module(triple: Option<&str>, _: &Body) -> Result<Option<Device>> {
        Device::named(triple)
    }

    pub fn for_form(_: Option<&str>, _: DeviceCode) -> Result<Device> {
        bail!("{ABSENT}")
    }

    pub fn lower(self, _: &Context, _: &mut Body, _: u8) -> Result {
        match self {}
    }

    pub fn export(self, _: &Context, _: &Body) -> Result<terrace_ll::Module> {
        match self {}
    }
}

pub fn embed_kernels(_: &Context, _: &mut [Body], _: u8, _: &Path) -> Result<Option<Body>> {
    Ok(None)
}
