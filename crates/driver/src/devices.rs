//! Building device code with llc.

use std::path::Path;

use terrace_exec::DeviceCode;
use terrace_ir::{Body, Options, Result, ensure};

use super::Driver;
use super::target::{device, target_for};

impl Driver<'_> {
    /// Lowers the device code in the imported module `ir`, and has llc compile it in the folder `work`.
    pub(super) fn build_device_code(&self, ir: &mut Body, form: DeviceCode, work: &Path) -> Result<Vec<u8>> {
        let name = if form == DeviceCode::Spirv { "spir64" } else { "nvptx64" };
        let wanted = self.options.target;
        let agrees = wanted.triple().is_none() || wanted.architecture() == device(name).architecture();
        ensure!(agrees, "this --emit needs --target={name}");
        let target = target_for(ir, wanted.with_triple_of(device(name)))?;
        let driver = Driver { options: Options { target, ..self.options }, ..*self };
        driver.lower_device_code(ir)?;
        driver.verify(ir)?;
        let module = driver.export(ir)?;
        self.instruments.time("llc", || form.compile(&module, self.options.level, work))
    }

    /// Replaces the device code in `modules` with SPIR-V. Returns the module that launches kernels, if any is launched.
    #[cfg(feature = "sycl")]
    pub(super) fn embed_kernels(&self, modules: &mut [Body], work: &Path) -> Result<Option<Body>> {
        use terrace_device::{device, host};

        // The other options are for the host's code.
        let driver = Driver { options: Options { level: self.options.level, ..Options::default() }, ..*self };
        let mut has_launches = false;
        for ir in modules.iter_mut().filter(|ir| device::is_used(ir)) {
            has_launches |= host::embed_kernels(self.context, ir, |kernels| {
                driver.build_device_code(kernels, DeviceCode::Spirv, work)
            })?;
        }
        has_launches.then(|| host::library(self.context)).transpose()
    }
}
