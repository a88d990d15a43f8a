//! From `mpi` ops to calls.

mod buffer;
mod collective;
mod library;
mod overlap;
mod own_op;

use terrace_dialects::llvm::{self, IntPredicate};
use terrace_ir::{Op, Result, Type, Value, Values, View};
use terrace_lower::llvm::{Cx, LlvmTypes, call_extern, choose};
use terrace_rewrite::{Conversion, Rewritten, conversions};

use crate::abi::Predefined;
use crate::ops::*;
use buffer::Buffer;
use library::{Library, call, query, slot, special_address};
use overlap::{Span, with_separate_source};

pub(crate) const TO_LLVM: &[Conversion<LlvmTypes>] = conversions![
    lower_init,
    lower_finalize,
    lower_comm_world,
    lower_query => [CommRank, CommSize],
    lower_comm_split,
    lower_transfer => [Send, Recv],
    lower_started_transfer => [ISend, IRecv],
    lower_wait,
    lower_sendrecv,
    collective::lower_allgather,
    collective::lower_allreduce,
    collective::lower_bcast,
    collective::lower_reduce,
    lower_comm_free,
    lower_wildcard => [AnySource, AnyTag, ProcNull],
    lower_wtime,
    lower_barrier,
    lower_retval_check,
    lower_error_class,
];

/// Replaces `op`, whose results are the error code, if it asks for that, and then `result`.
fn finish(cx: &mut Cx<'_>, op: Op, code: Value, result: Option<Value>) -> Rewritten {
    let all: Values = [code].into_iter().chain(result).collect();
    let unwanted = all.len() - cx.results(op).len();
    cx.replace(op, &all[unwanted..])
}

fn lower_init(op: Init, _: Init, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let null = llvm::mlir_zero(cx, llvm::ptr());
    let code = call(cx, "MPI_Init", &[null, null])?;
    Ok(finish(cx, op.id, code, None))
}

fn lower_finalize(op: Finalize, _: Finalize, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let code = call(cx, "MPI_Finalize", &[])?;
    Ok(finish(cx, op.id, code, None))
}

fn lower_comm_world(op: CommWorld, _: CommWorld, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let world = Library::of(cx, op.id)?.predefined(cx, Predefined::World, Type::I64);
    Ok(cx.replace(op, world))
}

fn lower_query(op: Query, new: Query, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let comm = Library::of(cx, op.id)?.narrow(cx, new.comm);
    let [code, answer] = query(cx, if cx.is::<CommRank>(op.id) { "MPI_Comm_rank" } else { "MPI_Comm_size" }, comm)?;
    Ok(finish(cx, op.id, code, Some(answer)))
}

fn lower_comm_split(op: CommSplit, new: CommSplit, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let library = Library::of(cx, op.id)?;
    let (comm, part) = (library.narrow(cx, new.comm), slot(cx, library.handle_type()));
    let code = call(cx, "MPI_Comm_split", &[comm, new.color, new.key, part])?;
    if cx.scope.options.follows_upstream && library.handle_type() != Type::I32 {
        // Upstream reads only this half of a pointer. Its pass keeps that op, unused, to stay close to its text.
        llvm::load(cx, part, Type::I32);
    }
    let part = library.load_handle(cx, part);
    Ok(finish(cx, op.id, code, Some(part)))
}

fn lower_comm_free(op: CommFree, new: CommFree, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let comm = Library::of(cx, op.id)?.spill(cx, new.comm);
    let code = call(cx, "MPI_Comm_free", &[comm])?;
    Ok(finish(cx, op.id, code, None))
}

fn lower_wildcard(op: Wildcard, _: Wildcard, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let abi = Library::of(cx, op.id)?.0;
    let number = match cx.kind(op.id) {
        kind if kind == AnySource::KIND => abi.any_source,
        kind if kind == AnyTag::KIND => abi.any_tag,
        _ => abi.proc_null,
    };
    let number = llvm::int(cx, Type::I32, number);
    Ok(cx.replace(op, number))
}

fn lower_wtime(op: WTime, _: WTime, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let seconds = call_extern(cx, "MPI_Wtime", &[], Type::F64)?;
    Ok(cx.replace(op, seconds))
}

/// Calls `name` with the arguments that all transfers take, and then with what `last` gives.
fn transfer(
    cx: &mut Cx<'_>,
    op: Op,
    name: &str,
    operands: [Value; 4],
    last: impl FnOnce(&mut Cx<'_>, Library) -> Option<Value>,
) -> Result<Value> {
    let ([buffer, tag, peer, comm], library) = (operands, Library::of(cx, op)?);
    let (buffer, blocks) = (Buffer::new(cx, cx.operands(op)[0], buffer)?, cx.is::<Send>(op) || cx.is::<Recv>(op));
    let message = if blocks { buffer.blocking_message(cx, library)? } else { buffer.message(cx, library)? };
    let comm = library.narrow(cx, comm);
    let arguments: terrace_ir::SmallVec<[Value; 7]> =
        message.arguments.into_iter().chain([peer, tag, comm]).chain(last(cx, library)).collect();
    let code = call(cx, name, &arguments)?;
    message.release(cx, cx.is::<Recv>(op)).map(|()| code)
}

fn lower_transfer(op: Transfer, new: Transfer, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let (receives, operands) = (cx.is::<Recv>(op.id), [new.buffer, new.tag, new.peer, new.comm]);
    let status = |cx: &mut Cx<'_>, library: Library| receives.then(|| special_address(cx, library.0.status_ignore));
    let code = transfer(cx, op.id, if receives { "MPI_Recv" } else { "MPI_Send" }, operands, status)?;
    Ok(finish(cx, op.id, code, None))
}

fn lower_started_transfer(op: StartedTransfer, new: StartedTransfer, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let (library, name) = (Library::of(cx, op.id)?, if cx.is::<IRecv>(op.id) { "MPI_Irecv" } else { "MPI_Isend" });
    let request = slot(cx, library.handle_type());
    let code = transfer(cx, op.id, name, [new.buffer, new.tag, new.peer, new.comm], |_, _| Some(request))?;
    let request = library.load_handle(cx, request);
    Ok(finish(cx, op.id, code, Some(request)))
}

fn lower_sendrecv(op: SendRecv, new: SendRecv, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let library = Library::of(cx, op.id)?;
    let (input, output) = (Buffer::new(cx, op.input, new.input)?, Buffer::new(cx, op.output, new.output)?);
    let (sent, received) = (input.blocking_message(cx, library)?, output.blocking_message(cx, library)?);
    let (comm, status) = (library.narrow(cx, new.comm), special_address(cx, library.0.status_ignore));
    let exchange = |cx: &mut Cx<'_>, source: Value, in_place: bool| {
        let (name, target) =
            if in_place { ("MPI_Sendrecv_replace", &[][..]) } else { ("MPI_Sendrecv", &received.arguments[..]) };
        let (to, from) = ([new.destination, new.input_tag], [new.source, new.output_tag, comm, status]);
        call(cx, name, &[&[source], &sent.arguments[1..], &to, target, &from].concat())
    };
    let ([source, sent_count, _], [target, received_count, _]) = (sent.arguments, received.arguments);
    let code = if input.is_contiguous() && output.is_contiguous() {
        let room = Span { address: target, count: received_count, element: output.element };
        with_separate_source(
            cx,
            Span { address: source, count: sent_count, element: input.element },
            room,
            |cx, source| exchange(cx, source, false),
        )?
    } else if cx.ty(op.input) == cx.ty(op.output) && !sent.is_packed() {
        let is_same = input.is_same_as(cx, output);
        choose(cx, is_same, |cx, is_same| exchange(cx, source, is_same))?
    } else {
        exchange(cx, source, false)?
    };
    sent.release(cx, false).and_then(|()| received.release(cx, true))?;
    Ok(finish(cx, op.id, code, None))
}

fn lower_wait(op: Wait, new: Wait, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let library = Library::of(cx, op.id)?;
    let request = library.spill(cx, new.request);
    let status = special_address(cx, library.0.status_ignore);
    let code = call(cx, "MPI_Wait", &[request, status])?;
    Ok(finish(cx, op.id, code, None))
}

fn lower_barrier(op: Barrier, new: Barrier, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let comm = Library::of(cx, op.id)?.narrow(cx, new.comm);
    let code = call(cx, "MPI_Barrier", &[comm])?;
    Ok(finish(cx, op.id, code, None))
}

fn lower_retval_check(op: RetvalCheck, new: RetvalCheck, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let result = match Library::of(cx, op.id)?.0.error_class(op.class) {
        Some(class) => {
            let class = llvm::int(cx, Type::I32, class);
            llvm::icmp(cx, IntPredicate::Eq, new.code, class)
        }
        None => llvm::int(cx, Type::I1, 0),
    };
    Ok(cx.replace(op, result))
}

fn lower_error_class(op: ErrorClassOf, new: ErrorClassOf, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let class = slot(cx, Type::I32);
    call(cx, "MPI_Error_class", &[new.code, class])?;
    let class = llvm::load(cx, class, Type::I32);
    Ok(cx.replace(op, class))
}
