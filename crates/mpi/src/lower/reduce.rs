//! `mpi.allreduce`.

use terrace_dialects::llvm::{self, IntPredicate};
use terrace_ir::{Diagnostic, Result, Value};
use terrace_lower::llvm::{Cx, abort_unless, call_extern};
use terrace_rewrite::Rewritten;

use super::buffer::{Buffer, bytes_in, datatype_of, located};
use super::finish;
use super::library::{Library, call, special_address};
use crate::AllReduce;
use crate::abi::Predefined;

pub(super) fn lower_allreduce(op: AllReduce, new: AllReduce, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let (library, element) = (Library::of(cx, op.id)?, cx.ty(op.input).element_or_self());
    let Some((datatype, _)) =
        datatype_of(element, cx.converter.index).filter(|(_, defined)| defined.contains(&op.reduction))
    else {
        return Err(Diagnostic::error(
            cx.loc,
            format!("MPI does not define {} on '{element}'", op.reduction.keyword()),
        ));
    };
    let (input, output) = (Buffer::new(cx, op.input, new.input)?, Buffer::new(cx, op.output, new.output)?);
    let (source, count) = (input.address(cx), input.count(cx)?);
    let (target, output_count) = (output.address(cx), output.count(cx)?);
    if op.input != op.output && !(input.is_static() && output.is_static()) {
        let (agree, message) = (
            llvm::icmp(cx, IntPredicate::Eq, count, output_count),
            located(cx, "the buffers of mpi.allreduce differ in size"),
        );
        abort_unless(cx, agree, message.as_bytes())?;
    }
    let in_place = special_address(cx, library.0.in_place);
    let reduce = |cx: &mut Cx<'_>, source: Value, target: Value| {
        let objects = [Predefined::Datatype(datatype), Predefined::Reduction(op.reduction)];
        let [datatype, reduction] = objects.map(|object| library.predefined(cx, object, library.handle_type()));
        let comm = library.narrow(cx, new.comm);
        call(cx, "MPI_Allreduce", &[source, target, count, datatype, reduction, comm])
    };
    let code = if !(input.is_contiguous() && output.is_contiguous()) {
        // MPI's reductions are defined on predefined datatypes only, so strided data is packed.
        let size = bytes_in(cx, input.element, count);
        let packed = call_extern(cx, "malloc", &[size], llvm::ptr())?.expect("malloc returns a pointer");
        input.copy(cx, packed, true)?;
        let code = reduce(cx, in_place, packed)?;
        output.copy(cx, packed, false)?;
        call_extern(cx, "free", &[packed], llvm::void())?;
        code
    } else if op.input == op.output {
        reduce(cx, in_place, target)?
    } else {
        // MPI forbids passing one buffer twice, and two memrefs may turn out to be one.
        let is_same = llvm::icmp(cx, IntPredicate::Eq, source, target);
        let source = llvm::select(cx, is_same, in_place, source);
        reduce(cx, source, target)?
    };
    Ok(finish(cx, op.id, code, None))
}
