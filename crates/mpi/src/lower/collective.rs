//! The ops in which every process of a communicator moves data.

use terrace_dialects::llvm::{self, IntPredicate};
use terrace_ir::{Diagnostic, Op, Result, Type, Value};
use terrace_lower::llvm::{Cx, abort_unless, choose};
use terrace_rewrite::Rewritten;

use super::buffer::{Buffer, bytes_in, datatype_of, located, with_array};
use super::finish;
use super::library::{Library, call, query, special_address};
use crate::abi::Predefined;
use crate::{AllGather, AllReduce, Bcast, Reduce, Reduction};

pub(super) fn lower_bcast(op: Bcast, new: Bcast, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let library = Library::of(cx, op.id)?;
    let (message, comm) =
        (Buffer::new(cx, op.buffer, new.buffer)?.blocking_message(cx, library)?, library.narrow(cx, new.comm));
    let code = call(cx, "MPI_Bcast", &[&message.arguments[..], &[new.root, comm]].concat())?;
    // The root's buffer may be a constant.
    let is_root = |cx: &mut Cx<'_>| {
        query(cx, "MPI_Comm_rank", comm).map(|[_, rank]| llvm::icmp(cx, IntPredicate::Eq, rank, new.root))
    };
    let code = match message.is_packed().then(|| is_root(cx)).transpose()? {
        Some(is_root) => choose(cx, is_root, |cx, is_root| message.release(cx, !is_root).map(|()| code))?,
        None => message.release(cx, true).map(|()| code)?,
    };
    Ok(finish(cx, op.id, code, None))
}

pub(super) fn lower_allreduce(op: AllReduce, new: AllReduce, cx: &mut Cx<'_>) -> Result<Rewritten> {
    reduce(cx, op.id, op.reduction, [new.input, new.output, new.comm], None)
}

pub(super) fn lower_reduce(op: Reduce, new: Reduce, cx: &mut Cx<'_>) -> Result<Rewritten> {
    reduce(cx, op.id, op.reduction, [new.input, new.output, new.comm], Some(new.root))
}

/// Has the program stop unless two counts are equal.
fn require_equal(cx: &mut Cx<'_>, found: Value, expected: Value, message: &str) -> Result {
    let (agree, message) = (llvm::icmp(cx, IntPredicate::Eq, found, expected), located(cx, message));
    abort_unless(cx, agree, message.as_bytes())
}

/// The result goes to `root`, or with none to every process.
fn reduce(
    cx: &mut Cx<'_>,
    op: Op,
    reduction: Reduction,
    operands: [Value; 3],
    root: Option<Value>,
) -> Result<Rewritten> {
    let ([old_input, old_output], [input, output, comm]) = ([0, 1].map(|index| cx.operands(op)[index]), operands);
    let (library, element) = (Library::of(cx, op)?, cx.ty(old_input).element_or_self());
    let Some((datatype, _)) =
        datatype_of(element, cx.converter.index).filter(|(_, defined)| defined.contains(&reduction))
    else {
        return Err(Diagnostic::error(cx.loc, format!("MPI does not define {} on '{element}'", reduction.keyword())));
    };
    let (input, output) = (Buffer::new(cx, old_input, input)?, Buffer::new(cx, old_output, output)?);
    let (source, count) = (input.address(cx), input.count(cx)?);
    let (target, output_count) = (output.address(cx), output.count(cx)?);
    if old_input != old_output && !(input.is_static() && output.is_static()) {
        require_equal(cx, count, output_count, &format!("the buffers of {} differ in size", cx.kind(op)))?;
    }
    let is_root = |root| {
        let comm = library.narrow(cx, comm);
        query(cx, "MPI_Comm_rank", comm).map(|[_, rank]| llvm::icmp(cx, IntPredicate::Eq, rank, root))
    };
    let is_root = root.map(is_root).transpose()?;
    let special = special_address(cx, library.0.in_place);
    // Only a process that gets the result may say that it is in place.
    let in_place =
        |cx: &mut Cx<'_>, source| is_root.map_or(special, |is_root| llvm::select(cx, is_root, special, source));
    let combine = |cx: &mut Cx<'_>, source: Value, target: Value| {
        let objects = [Predefined::Datatype(datatype), Predefined::Reduction(reduction)];
        let [datatype, reduction] = objects.map(|object| library.predefined(cx, object, library.handle_type()));
        let (comm, name) = (library.narrow(cx, comm), if root.is_some() { "MPI_Reduce" } else { "MPI_Allreduce" });
        call(cx, name, &[&[source, target, count, datatype, reduction], root.as_slice(), &[comm]].concat())
    };
    let code = if !(input.is_contiguous() && output.is_contiguous()) {
        // MPI's reductions are defined on predefined datatypes only, so strided data is packed.
        with_array(cx, input.element, count, |cx, packed| {
            input.copy(cx, packed, true)?;
            let source = in_place(cx, packed);
            let code = combine(cx, source, packed)?;
            let unpack = |cx: &mut Cx<'_>, has_result| {
                if has_result { output.copy(cx, packed, false).map(|()| code) } else { Ok(code) }
            };
            match is_root {
                Some(is_root) => choose(cx, is_root, unpack),
                None => unpack(cx, true),
            }
        })?
    } else if old_input == old_output {
        let source = in_place(cx, source);
        combine(cx, source, target)?
    } else {
        // MPI forbids passing one buffer twice, and two memrefs may turn out to be one.
        let (is_same, in_place) = (llvm::icmp(cx, IntPredicate::Eq, source, target), in_place(cx, source));
        let source = llvm::select(cx, is_same, in_place, source);
        combine(cx, source, target)?
    };
    Ok(finish(cx, op, code, None))
}

/// Each process puts its own part in its place first, so the two buffers may overlap in any way.
pub(super) fn lower_allgather(op: AllGather, new: AllGather, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let library = Library::of(cx, op.id)?;
    let (input, output) = (Buffer::new(cx, op.input, new.input)?, Buffer::new(cx, op.output, new.output)?);
    let (count, total, comm) = (input.count(cx)?, output.count(cx)?, library.narrow(cx, new.comm));
    let ([_, rank], [_, size]) = (query(cx, "MPI_Comm_rank", comm)?, query(cx, "MPI_Comm_size", comm)?);
    let [part, whole, rank, size] = [count, total, rank, size].map(|number| llvm::zext(cx, number, Type::I64));
    let (needed, start) = (llvm::mul(cx, part, size), llvm::mul(cx, part, rank));
    require_equal(cx, whole, needed, "the output of mpi.allgather must hold exactly one input from each process")?;
    let own_place = |cx: &mut Cx<'_>, all| llvm::gep(cx, input.element, all, &[start.into()]);
    let gather = |cx: &mut Cx<'_>, all: Value| {
        let (message, in_place) =
            (output.array_message(cx, library, all, count)?, special_address(cx, library.0.in_place));
        let arguments = [&[in_place], &message.arguments[1..], &message.arguments[..], &[comm]].concat();
        let code = call(cx, "MPI_Allgather", &arguments)?;
        message.release(cx, true).map(|()| code)
    };
    let code = if input.is_contiguous() && output.is_contiguous() {
        let (source, all, bytes) = (input.address(cx), output.address(cx), bytes_in(cx, input.element, part));
        let place = own_place(cx, all);
        llvm::intr_memmove(cx, place, source, bytes, false);
        gather(cx, all)?
    } else {
        with_array(cx, input.element, total, |cx, packed| {
            let place = own_place(cx, packed);
            input.copy(cx, place, true)?;
            let code = gather(cx, packed)?;
            output.copy(cx, packed, false).map(|()| code)
        })?
    };
    Ok(finish(cx, op.id, code, None))
}
