//! The ops in which every process of a communicator moves data.

use terrace_dialects::llvm::{self, IntPredicate};
use terrace_ir::{Diagnostic, Op, Result, Type, Value};
use terrace_lower::llvm::{Cx, abort_unless, choose};
use terrace_rewrite::Rewritten;

use super::buffer::{Buffer, bytes_in, datatype_of, located, with_array};
use super::finish;
use super::library::{Library, call, query, slot, special_address};
use super::overlap::{Span, with_separate_source};
use super::own_op::user_function;
use crate::abi::Predefined;
use crate::{AllGather, AllReduce, Bcast, Reduce, Reduction};

pub(super) fn lower_bcast(op: Bcast, new: Bcast, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let library = Library::of(cx, op.id)?;
    let buffer = Buffer::new(cx, op.buffer, new.buffer)?;
    // Open MPI cuts a long broadcast into segments by its datatype, so every process must use the same one.
    let message =
        if buffer.is_contiguous() { buffer.message(cx, library)? } else { buffer.packed_message(cx, library)? };
    let comm = library.narrow(cx, new.comm);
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
    let combine = |cx: &mut Cx<'_>, source: Value, target: Value| {
        let handle_type = library.handle_type();
        let datatype_handle = library.predefined(cx, Predefined::Datatype(datatype), handle_type);
        let own_op = user_function(cx, datatype, reduction, input.element)
            .map(|function| create_op(cx, library, function))
            .transpose()?;
        let op_handle = match own_op {
            Some(slot) => llvm::load(cx, slot, handle_type),
            None => library.predefined(cx, Predefined::Reduction(reduction), handle_type),
        };
        let (comm, name) = (library.narrow(cx, comm), if root.is_some() { "MPI_Reduce" } else { "MPI_Allreduce" });
        let code =
            call(cx, name, &[&[source, target, count, datatype_handle, op_handle], root.as_slice(), &[comm]].concat())?;
        if let Some(slot) = own_op {
            call(cx, "MPI_Op_free", &[slot])?;
        }
        Ok(code)
    };
    // MPICH 4.0 crashes on `MPI_IN_PLACE` at a root other than 0, so only a reduction with no root passes that.
    let code = if !(input.is_contiguous() && output.is_contiguous()) {
        // MPI's reductions are defined on predefined datatypes only, so strided data is packed.
        with_array(cx, input.element, count, |cx, packed| {
            input.copy(cx, packed, true)?;
            with_array(cx, input.element, count, |cx, result| {
                let code = combine(cx, packed, result)?;
                let unpack = |cx: &mut Cx<'_>, has_result| {
                    if has_result { output.copy(cx, result, false).map(|()| code) } else { Ok(code) }
                };
                let Some(root) = root else { return unpack(cx, true) };
                let comm = library.narrow(cx, comm);
                let [_, rank] = query(cx, "MPI_Comm_rank", comm)?;
                let is_root = llvm::icmp(cx, IntPredicate::Eq, rank, root);
                choose(cx, is_root, unpack)
            })
        })?
    } else if old_input == old_output && root.is_none() {
        let in_place = special_address(cx, library.0.in_place);
        combine(cx, in_place, target)?
    } else {
        let span = |address, count| Span { address, count, element: input.element };
        with_separate_source(cx, span(source, count), span(target, output_count), |cx, source| {
            combine(cx, source, target)
        })?
    };
    Ok(finish(cx, op, code, None))
}

/// A slot with a new commutative `MPI_Op` that calls `function`.
fn create_op(cx: &mut Cx<'_>, library: Library, function: Value) -> Result<Value> {
    let (commutes, op) = (llvm::int(cx, Type::I32, 1), slot(cx, library.handle_type()));
    call(cx, "MPI_Op_create", &[function, commutes, op]).map(|_| op)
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
