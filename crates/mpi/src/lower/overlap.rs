//! Buffers that overlap, which MPI forbids. The test and the copy are functions, so that an op stays short and needs no
//! branch: it may be inside a region that must stay one block.

use terrace_dialects::llvm::{self, IntPredicate, Linkage};
use terrace_ir::{Builder, Name, Placement, Point, Result, Type, Value};
use terrace_lower::llvm::{Cx, declare_extern};

use super::buffer::bytes_in;

/// Elements that lie side by side.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub address: Value,
    /// An `i32`.
    pub count: Value,
    pub element: Type,
}

/// Runs `work` with the address of `source`, or with that of a copy if it overlaps `target`.
pub(super) fn with_separate_source(
    cx: &mut Cx<'_>,
    source: Span,
    target: Span,
    work: impl FnOnce(&mut Cx<'_>, Value) -> Result<Value>,
) -> Result<Value> {
    let (separate, release) = (request_separate(cx, [source.element, target.element])?, request_release(cx)?);
    let arguments = [source.address, source.count, target.address, target.count];
    let call = llvm::Call::create(cx, Some(separate), &arguments, None, &[], &[], Some(llvm::ptr()));
    let address = cx.result(call);
    let result = work(cx, address)?;
    llvm::Call::create(cx, Some(release), &[address, source.address], None, &[], &[], None);
    Ok(result)
}

fn request_separate(cx: &mut Cx<'_>, elements: [Type; 2]) -> Result<Name> {
    let name = Name::new(match elements {
        [source, target] if source == target => format!("terrace.mpi.separate.{source}"),
        [source, target] => format!("terrace.mpi.separate.{source}.{target}"),
    });
    if cx.requested_function_type(name).is_none() {
        let malloc = declare_extern(cx, "malloc", llvm::func_type(llvm::ptr(), &[Type::I64], false))?;
        let ty = llvm::func_type(llvm::ptr(), &[llvm::ptr(), Type::I32, llvm::ptr(), Type::I32], false);
        cx.request_declaration(name, ty, Placement::Back, move |b, name, ty| {
            define_separate(b, name, ty, elements, malloc);
        });
    }
    Ok(name)
}

fn request_release(cx: &mut Cx<'_>) -> Result<Name> {
    let name = Name::new("terrace.mpi.release");
    if cx.requested_function_type(name).is_none() {
        let free = declare_extern(cx, "free", llvm::func_type(llvm::void(), &[llvm::ptr()], false))?;
        let ty = llvm::func_type(llvm::void(), &[llvm::ptr(); 2], false);
        cx.request_declaration(name, ty, Placement::Back, move |b, name, ty| define_release(b, name, ty, free));
    }
    Ok(name)
}

fn define_separate(b: &mut Builder<'_>, name: Name, ty: Type, elements: [Type; 2], malloc: Name) {
    let parameters = [llvm::ptr(), Type::I32, llvm::ptr(), Type::I32];
    let function = llvm::declare(b, name, ty);
    b.set(function.id, llvm::Func::LINKAGE, Linkage::Internal);
    b.fill(function.body, &parameters, |b, arguments| {
        let (copy, keep) = (b.append_block(function.body, &[]), b.append_block(function.body, &[]));
        let (source, target) = (arguments[0], arguments[2]);
        let (source_bytes, target_bytes) =
            (bytes_in(b, elements[0], arguments[1]), bytes_in(b, elements[1], arguments[3]));
        let [from, to] = [source, target].map(|address| llvm::ptrtoint(b, address, Type::I64));
        let (ahead, behind) = (llvm::sub(b, to, from), llvm::sub(b, from, to));
        let target_is_inside = llvm::icmp(b, IntPredicate::Ult, ahead, source_bytes);
        let source_is_inside = llvm::icmp(b, IntPredicate::Ult, behind, target_bytes);
        // Libraries refuse one address twice even for empty buffers.
        let is_same = llvm::icmp(b, IntPredicate::Eq, from, to);
        let is_inside = llvm::or(b, target_is_inside, source_is_inside);
        let overlaps = llvm::or(b, is_inside, is_same);
        llvm::cond_br(b, overlaps, copy, &[], keep, &[]);

        b.point = Point::End(copy);
        let ty = llvm::func_type(llvm::ptr(), &[Type::I64], false);
        let memory = llvm::call_direct(b, malloc, ty, &[source_bytes]).result.expect("it returns an address");
        llvm::intr_memmove(b, memory, source, source_bytes, false);
        llvm::return_(b, Some(memory));

        b.point = Point::End(keep);
        llvm::return_(b, Some(source));
    });
}

/// Builds what frees its first argument, unless that is its second.
fn define_release(b: &mut Builder<'_>, name: Name, ty: Type, free: Name) {
    let parameters = [llvm::ptr(); 2];
    let function = llvm::declare(b, name, ty);
    b.set(function.id, llvm::Func::LINKAGE, Linkage::Internal);
    b.fill(function.body, &parameters, |b, arguments| {
        let (is_same, null) =
            (llvm::icmp(b, IntPredicate::Eq, arguments[0], arguments[1]), llvm::mlir_zero(b, llvm::ptr()));
        let copy = llvm::select(b, is_same, null, arguments[0]);
        llvm::call_direct(b, free, llvm::func_type(llvm::void(), &[llvm::ptr()], false), &[copy]);
        llvm::return_(b, None);
    });
}
