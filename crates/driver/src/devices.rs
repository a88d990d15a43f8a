//! Dividing a module between the host and a device, and building device code with llc.

use std::path::Path;

use terrace_exec::DeviceCode;
use terrace_ir::{Body, Result, ensure};
use terrace_rewrite::Stage;
#[cfg(feature = "sycl")]
use {
    terrace_device::{DeviceKind, code, gpu, host},
    terrace_ir::{Options, Scope},
};

use super::Driver;
use super::target::{device, target_for};

/// The kernels that have left each module of a program, and a folder for llc. A module with no device code has `None`.
#[derive(Default)]
pub(super) struct Kernels<'a> {
    #[cfg(feature = "sycl")]
    taken: Vec<Option<host::Kernels>>,
    #[cfg_attr(not(feature = "sycl"), expect(dead_code))]
    work: Option<&'a Path>,
}

impl Driver<'_> {
    /// Lowers the device code in the imported module `ir`, and has llc compile it in the folder `work`.
    pub(super) fn build_device_code(&self, ir: &mut Body, form: DeviceCode, work: &Path) -> Result<Vec<u8>> {
        let (name, flag) = if form == DeviceCode::Spirv { ("spir64", "opencl") } else { ("nvptx64", "cuda") };
        let (wanted, architecture) = (self.options.target, device(name).architecture());
        ensure!(
            wanted.triple().is_none() || wanted.architecture() == architecture,
            "this --emit needs --target={name}"
        );
        ensure!(
            self.options.device.is_none_or(|it| it.architecture() == architecture),
            "this --emit needs --device={flag}"
        );
        let mut driver = *self;
        driver.keep_offloaded_code(ir)?;
        driver.options.target = target_for(ir, wanted.with_triple_of(device(name)))?;
        driver.compile_kernels(ir, form, false, work)
    }

    #[cfg_attr(not(feature = "sycl"), expect(unused_variables))]
    fn compile_kernels(&self, ir: &mut Body, form: DeviceCode, is_embedded: bool, work: &Path) -> Result<Vec<u8>> {
        self.lower_device_code(ir)?;
        #[cfg(feature = "sycl")]
        code::prepare_for_llc(self.context, ir, is_embedded)?;
        self.verify(ir)?;
        let module = self.export(ir)?;
        self.instruments.time("llc", || form.compile(&module, self.options.level, work))
    }

    /// The driver for the kernels of a program. The other options are for the host's code.
    #[cfg(feature = "sycl")]
    fn for_kernels(&self, target: terrace_ir::Target) -> Self {
        Driver { options: Options { level: self.options.level, target, ..Options::default() }, ..*self }
    }

    /// Prepares the imported module `ir` for a command that writes only device code. Under `--device`, its kernels take
    /// its place, and the target becomes that device.
    #[cfg_attr(not(feature = "sycl"), expect(unused_variables))]
    pub(super) fn keep_offloaded_code(&mut self, ir: &mut Body) -> Result {
        #[cfg(feature = "sycl")]
        match self.options.device {
            Some(device) => {
                let mut kernels = self.take_written_kernels(ir)?;
                self.offload(ir, &mut kernels)?;
                let kernels = kernels.into_module();
                ensure!(kernels.items().next().is_some(), "nothing runs on the device; --remarks says why");
                (*ir, *self) = (kernels, self.for_kernels(device));
            }
            None => gpu::to_sycl(ir, Scope::new(self.context), Default::default())?,
        }
        Ok(())
    }

    #[cfg(feature = "sycl")]
    fn take_written_kernels(&self, ir: &mut Body) -> Result<host::Kernels> {
        let mut kernels = host::Kernels::new(self.context)?;
        if code::is_used(ir) {
            kernels.take_from(Scope::new(self.context), ir)?;
        }
        Ok(kernels)
    }

    /// Takes the imported module `ir` through the stage `Offload`, and adds the kernels that this makes to `kernels`.
    #[cfg(feature = "sycl")]
    fn offload(&self, ir: &mut Body, kernels: &mut host::Kernels) -> Result {
        self.run(ir, Stage::Source..=Stage::Offload)?;
        kernels.take_from(Scope::new(self.context), ir)
    }

    /// Leaves only the host's code in the imported `modules` of a program.
    #[cfg_attr(not(feature = "sycl"), expect(unused_variables))]
    pub(super) fn take_kernels<'a>(&self, modules: &mut [Body], work: &'a Path) -> Result<Kernels<'a>> {
        #[cfg(feature = "sycl")]
        let take = |ir: &mut Body| {
            let has_kernels = self.options.device.is_some() || code::is_used(ir);
            has_kernels.then(|| self.take_written_kernels(ir)).transpose()
        };
        Ok(Kernels {
            #[cfg(feature = "sycl")]
            taken: modules.iter_mut().map(take).collect::<Result<_>>()?,
            work: Some(work),
        })
    }

    /// Has the module `ir`, which is at `index` in its program, carry its compiled kernels. Under `--device`, that first
    /// lowers it far enough to make those. Returns the stage that it goes on from.
    #[cfg_attr(not(feature = "sycl"), expect(unused_variables))]
    pub(super) fn embed_kernels(&self, ir: &mut Body, index: usize, all: &mut Kernels<'_>) -> Result<Stage> {
        #[cfg(feature = "sycl")]
        if let Some((mut kernels, work)) = all.taken.get_mut(index).and_then(Option::take).zip(all.work) {
            let is_offloading = self.options.device.is_some();
            if is_offloading {
                self.offload(ir, &mut kernels)?;
            }
            kernels.embed(self.context, &self.options, ir, |kernels, kind| {
                let (form, name) = match kind {
                    DeviceKind::Spir => (DeviceCode::Spirv, "spir64"),
                    DeviceKind::Nvptx => (DeviceCode::Ptx, "nvptx64"),
                };
                self.for_kernels(device(name)).compile_kernels(kernels, form, true, work)
            })?;
            if is_offloading {
                return Ok(Stage::Buffers);
            }
        }
        Ok(Stage::Source)
    }
}
