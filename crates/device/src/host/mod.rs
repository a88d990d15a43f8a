//! The host's side of a launch. The program carries its kernels as SPIR-V, and opens OpenCL when it first needs it.

mod library;

use terrace_dialects::llvm::{self, IntPredicate, Linkage};
use terrace_dialects::memref::descriptor::Scalars;
use terrace_ir::{Attr, Body, Builder, Context, Name, Placement, Result, Scope, Source, Type, Value, bail};
use terrace_lower::llvm::{Cx, Descriptor, call_extern, in_entry_block};
use terrace_rewrite::Rewritten;

use crate::device;
use crate::ops::Launch;
pub use library::library;

/// The global that holds a module's SPIR-V.
const IMAGE: &str = "terrace.sycl.image";
/// The global that holds its `cl_program`, once that is built.
const PROGRAM: &str = "terrace.sycl.program";

/// Replaces the device code in the module `ir` with the SPIR-V that `compile` makes of it. Returns whether any kernel
/// is launched, in which case the program needs [`library`].
pub fn embed_kernels(
    context: &Context,
    ir: &mut Body,
    compile: impl FnOnce(&mut Body) -> Result<Vec<u8>>,
) -> Result<bool> {
    let mut kernels = terrace_ir::parse(context, &Source::new("<kernels>", "module {}"))?;
    device::take_launched_code(ir, &mut kernels)?;
    if !device::is_used(&kernels) {
        return Ok(false);
    }
    let image = compile(&mut kernels)?;
    let (end, loc) = (device::end_of(ir), ir.loc(ir.root()));
    let b = &mut Builder::new(ir, Scope::new(context), end, loc);
    let words = llvm::global_string(b, IMAGE, Linkage::Private, &image);
    b.set_prop(words.id, llvm::Global::ALIGNMENT, Some(Attr::int(Type::I64, 4)));
    llvm::global(b, PROGRAM, Type::I64, Linkage::Private, Some(Attr::int(Type::I64, 0)));
    Ok(true)
}

fn text(cx: &mut Cx<'_>, text: &str) -> Value {
    let bytes = [text.as_bytes(), &[0]].concat();
    let name = cx.request_new_symbol("sycl_text", Placement::Front, |b, name| {
        llvm::global_string(b, name, Linkage::Private, &bytes);
    });
    llvm::mlir_addressof(cx, name, llvm::ptr())
}

/// The address of a copy of `values`, which are all of one type.
fn spill(cx: &mut Cx<'_>, values: &[Value]) -> Value {
    let Some(ty) = values.first().map(|&first| cx.ty(first)) else { return llvm::mlir_zero(cx, llvm::ptr()) };
    let slot = in_entry_block(cx, |cx| {
        let count = llvm::int(cx, Type::I32, values.len() as i64);
        llvm::alloca(cx, count, ty, llvm::ptr())
    });
    for (index, &value) in (0..).zip(values) {
        let address = llvm::gep(cx, ty, slot, &[index.into()]);
        llvm::store(cx, value, address);
    }
    slot
}

/// One row of the table that the library takes: an address, a size, whether it is a buffer, and room for a handle.
fn row(cx: &mut Cx<'_>, address: Value, bytes: Value, is_buffer: bool) -> [Value; 4] {
    let address = llvm::ptrtoint(cx, address, Type::I64);
    [address, bytes, llvm::int(cx, Type::I64, is_buffer.into()), llvm::int(cx, Type::I64, 0)]
}

fn scalar_row(cx: &mut Cx<'_>, value: Value) -> [Value; 4] {
    let (bits, address) = (cx.ty(value).bit_width().unwrap_or(64), spill(cx, &[value]));
    let bytes = llvm::int(cx, Type::I64, i64::from(bits / 8));
    row(cx, address, bytes, false)
}

/// From a buffer's aligned pointer to the end of its last element.
fn buffer_row(cx: &mut Cx<'_>, memref: Descriptor, element: Type) -> [Value; 4] {
    let (offset, [zero, one]) = (memref.offset(cx), [0, 1].map(|number| llvm::int(cx, Type::I64, number)));
    let (mut end, mut is_empty) = (llvm::add(cx, offset, one), llvm::int(cx, Type::I1, 0));
    for dimension in 0..memref.rank(cx) {
        let (size, stride) = (memref.size(cx, dimension), memref.stride(cx, dimension));
        let (last, is_zero) = (llvm::sub(cx, size, one), llvm::icmp(cx, IntPredicate::Eq, size, zero));
        let reach = llvm::mul(cx, last, stride);
        let forward = llvm::intr_smax(cx, reach, zero);
        (end, is_empty) = (llvm::add(cx, end, forward), llvm::or(cx, is_empty, is_zero));
    }
    let (count, null) = (llvm::select(cx, is_empty, zero, end), llvm::mlir_zero(cx, llvm::ptr()));
    let past = llvm::gep(cx, element, null, &[count.into()]);
    let (bytes, aligned) = (llvm::ptrtoint(cx, past, Type::I64), memref.aligned(cx));
    row(cx, aligned, bytes, true)
}

pub(crate) fn lower_launch(op: Launch, new: Launch, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let image = cx.scope.lookup(cx, op.id, Name::new(IMAGE)).and_then(|image| image.attr("global_type")?.as_type());
    let Some(image) = image.and_then(llvm::as_array) else {
        bail!("it needs its kernel compiled, which only 'terrace run' and 'terrace build' do")
    };
    let mut table = Vec::new();
    for (ty, &value) in cx.types(&op.arguments).into_iter().zip(&new.arguments) {
        let Some(memref) = ty.as_memref() else {
            table.extend(scalar_row(cx, value));
            continue;
        };
        // The kernel takes the scalars of the descriptor, and gets the buffer for both of its pointers.
        let (descriptor, element) = (Descriptor::new(value), cx.convert_type(memref.element)?);
        table.extend(buffer_row(cx, descriptor, element).repeat(2));
        for number in Scalars::of_arguments(&descriptor.unpack(cx)).numbers() {
            table.extend(scalar_row(cx, number));
        }
    }
    let place = cx.scope.context.place(cx.loc(op.id));
    let arguments = [
        text(cx, &place),
        llvm::mlir_addressof(cx, Name::new(IMAGE), llvm::ptr()),
        llvm::int(cx, Type::I64, image.len as i64),
        llvm::mlir_addressof(cx, Name::new(PROGRAM), llvm::ptr()),
        text(cx, op.kernel.as_str()),
        llvm::int(cx, Type::I32, new.global.len() as i64),
        spill(cx, &new.global),
        spill(cx, &new.local),
        spill(cx, &table),
        llvm::int(cx, Type::I64, table.len() as i64 / 4),
    ];
    call_extern(cx, library::LAUNCH, &arguments, llvm::void())?;
    Ok(cx.erase(op))
}
