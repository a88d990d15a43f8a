//! The parameters of kernels, as drivers can pass them.

use terrace_dialects::llvm::{self, CConv};
use terrace_ir::{Builder, Op, Type, Value, Values};
use terrace_lower::llvm::resize;

use crate::space;
use crate::sycl::words;

/// The external global that stands for the work-group memory whose size the launch gives.
pub(crate) const DYNAMIC_SHARED: &str = "terrace_dynamic_shared";

fn kernel(b: &Builder<'_>) -> Option<llvm::Func> {
    b.view::<llvm::Func>(b.root()).filter(|function| matches!(function.cconv, CConv::SpirKernel | CConv::PtxKernel))
}

fn set_parameters(b: &mut Builder<'_>, kernel: &llvm::Func, parameters: &[Value]) {
    let entry = b.entry(kernel.body).expect("the kernel is defined");
    b.set_args(entry, parameters);
    let ty = llvm::func_type(llvm::void(), &b.types(parameters), false);
    b.set(kernel.id, llvm::Func::FUNCTION_TYPE, ty);
    b.set_prop(kernel.id, llvm::Func::ARG_ATTRS, None);
}

/// Has a kernel take one word for each scalar. OpenCL passes only the start of a buffer, so the two pointers of a
/// memref become an offset in bytes and that start.
pub(super) fn take_words(b: &mut Builder<'_>) {
    let Some(kernel) = kernel(b) else { return };
    let (entry, loc) = (b.entry(kernel.body).expect("the kernel is defined"), b.loc);
    b.point = b.start_of(entry);
    let (mut old, mut new) = (Values::from_slice(b.args(entry)).into_iter(), Vec::new());
    while let Some(parameter) = old.next() {
        let ty = b.ty(parameter);
        if llvm::is_pointer(ty) {
            let [offset, start] = [Type::I64, ty].map(|ty| b.add_arg(entry, ty, loc));
            new.extend([offset, start]);
            let pointer = llvm::gep(b, Type::I8, start, &[offset.into()]);
            for replaced in [parameter].into_iter().chain(old.next()) {
                b.replace_all_uses(replaced, pointer);
            }
            continue;
        }
        let mut leaves = Vec::new();
        for leaf in words::leaf_types(ty) {
            let word = b.add_arg(entry, Type::I64, loc);
            new.push(word);
            let bits = resize(b, word, Type::int(leaf.bit_width().unwrap_or(64)), false);
            leaves.push(words::from_bits(b, bits, leaf));
        }
        let whole = words::from_leaves(b, ty, &mut leaves.into_iter());
        b.replace_all_uses(parameter, whole);
    }
    set_parameters(b, &kernel, &new);
}

/// In OpenCL, the work-group memory whose size the launch gives is a last parameter.
pub(super) fn take_dynamic_shared(b: &mut Builder<'_>) {
    let is_use = |&op: &Op| b.view::<llvm::AddressOf>(op).is_some_and(|it| it.global_name == DYNAMIC_SHARED);
    let uses: Vec<Op> = b.walk(b.root()).filter(is_use).collect();
    let Some(kernel) = kernel(b).filter(|_| !uses.is_empty() || b.attr(b.root(), DYNAMIC_SHARED).is_some()) else {
        return;
    };
    let (entry, loc) = (b.entry(kernel.body).expect("the kernel is defined"), b.loc);
    let memory = b.add_arg(entry, llvm::ptr_type(space::LOCAL), loc);
    for op in uses {
        b.replace_op(op, &[memory]);
    }
    let parameters = Values::from_slice(b.args(entry));
    set_parameters(b, &kernel, &parameters);
}
