//! The host's side. A program carries its kernels as SPIR-V and as PTX, and the run-time library launches them.

mod lower;
pub(crate) mod ops;

use foldhash::HashSet;
use terrace_dialects::arith;
use terrace_dialects::llvm::{self, Linkage};
use terrace_ir::{Attr, Body, Builder, Context, Dialect, Name, Options, Point, Result, Scope, Source, Type, Values};
use terrace_lower::llvm::ToLlvm;

use crate::{DeviceKind, code, gpu, sycl};

pub(crate) static DIALECT: Dialect =
    Dialect { ops: &[ops::OPS], interfaces: &[&ToLlvm(lower::TO_LLVM)], ..Dialect::named("device") };

/// For each kind of device, the global that holds its code, and the one that holds the error if there is no code.
const IMAGES: [(DeviceKind, [&str; 2]); 2] = [
    (DeviceKind::Spir, ["terrace.device.spirv", "terrace.device.no_spirv"]),
    (DeviceKind::Nvptx, ["terrace.device.ptx", "terrace.device.no_ptx"]),
];
/// The global that holds the driver's handle of the code, once that is built.
const PROGRAM: &str = "terrace.device.program";
/// The global whose value the run-time library chooses a driver by.
const SETTINGS: &str = "terrace.device.settings";

/// The kernels that have left one module of the host.
pub struct Kernels(Body);

impl Kernels {
    pub fn new(context: &Context) -> Result<Kernels> {
        terrace_ir::parse(context, &Source::new("<kernels>", "module {}")).map(Kernels)
    }

    pub fn into_module(self) -> Body {
        self.0
    }

    /// Takes the kernels that the module `ir` launches, and erases the rest of its device code.
    pub fn take_from(&mut self, scope: Scope<'_>, ir: &mut Body) -> Result {
        let taken: HashSet<Name> = self.0.items().filter_map(|op| self.0.symbol_name(op)).collect();
        gpu::to_sycl(ir, scope, taken)?;
        ir.edit_each_body(scope, &|ir, scope| {
            unify_launches(ir, scope);
            Ok(())
        })?;
        code::take_launched_code(ir, &mut self.0)
    }

    /// Adds to the module `ir` what `compile` makes of the kernels, for the device that `options` name or else for each.
    /// If the kernels suit only one, the error for the other is kept for a run that needs it.
    pub fn embed(
        self,
        context: &Context,
        options: &Options,
        ir: &mut Body,
        compile: impl Fn(&mut Body, DeviceKind) -> Result<Vec<u8>>,
    ) -> Result {
        let (kernels, wanted) = (self.0, options.device.and_then(DeviceKind::of));
        let mut images = Vec::new();
        for (kind, _) in IMAGES {
            let is_needed = wanted.is_none_or(|wanted| wanted == kind) && kernels.items().next().is_some();
            images.push(is_needed.then(|| compile(&mut kernels.extract(kernels.root()), kind)));
        }
        if !images.iter().flatten().any(Result::is_ok)
            && let Some(Err(error)) = images.iter_mut().find_map(Option::take)
        {
            return Err(error);
        }
        let prefers_cuda = wanted.map_or(!matches!(images[1], Some(Err(_))), |kind| kind == DeviceKind::Nvptx);
        let settings = i64::from(prefers_cuda) | i64::from(wanted.is_some()) << 1 | i64::from(options.profile) << 2;

        let (end, loc) = (code::end_of(ir), ir.loc(ir.root()));
        let b = &mut Builder::new(ir, Scope::new(context), end, loc);
        for ((kind, [code, refusal]), image) in IMAGES.into_iter().zip(images) {
            let (name, mut bytes) = match image {
                Some(Ok(bytes)) => (code, bytes),
                Some(Err(error)) => (refusal, context.render(&error).into_bytes()),
                None => (refusal, b"error: this part of the program was built for another --device\n".to_vec()),
            };
            if kind == DeviceKind::Nvptx || name == refusal {
                bytes.push(0);
            }
            let global = llvm::global_string(b, name, Linkage::Private, &bytes);
            b.set(global, llvm::Global::ALIGNMENT, 4);
        }
        llvm::global(b, PROGRAM, Type::I64, Linkage::Private, Some(Attr::int(Type::I64, 0)));
        llvm::global(b, SETTINGS, Type::I64, Linkage::Private, Some(Attr::int(Type::I64, settings)));
        Ok(())
    }
}

/// Turns each `sycl.launch` into a `device.launch`.
fn unify_launches(ir: &mut Body, scope: Scope<'_>) {
    for op in ir.unordered_ops().filter_map(|op| ir.view(op)).collect::<Vec<sycl::ops::Launch>>() {
        let loc = ir.loc(op.id);
        let b = &mut Builder::new(ir, scope, Point::Before(op.id), loc);
        let (mut global, mut local) = (Values::from_slice(&op.global), Values::from_slice(&op.local));
        global.resize(3, arith::index(b, 1));
        local.resize(3, arith::index(b, (!op.local.is_empty()).into()));
        ops::Launch::build(b, op.kernel, &global, &local, None, &op.arguments, None);
        b.erase_op(op.id);
    }
}
