//! From `mpi` ops to calls.

mod buffer;
mod library;
mod reduce;

use terrace_dialects::llvm::{self, IntPredicate};
use terrace_ir::{Op, Result, Type, Value, Values};
use terrace_lower::llvm::{Cx, LlvmTypes};
use terrace_rewrite::{Conversion, Rewritten, conversions};

use crate::abi::Predefined;
use crate::ops::*;
use buffer::Buffer;
use library::{Library, call, slot, special_address};

pub(crate) const TO_LLVM: &[Conversion<LlvmTypes>] = conversions![
    lower_init,
    lower_finalize,
    lower_comm_world,
    lower_query => [CommRank, CommSize],
    lower_comm_split,
    lower_transfer => [Send, Recv],
    lower_started_transfer => [ISend, IRecv],
    lower_wait,
    reduce::lower_allreduce,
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
    let (answer, name) =
        (slot(cx, Type::I32), if cx.is::<CommRank>(op.id) { "MPI_Comm_rank" } else { "MPI_Comm_size" });
    let code = call(cx, name, &[comm, answer])?;
    let answer = llvm::load(cx, answer, Type::I32);
    Ok(finish(cx, op.id, code, Some(answer)))
}

fn lower_comm_split(op: CommSplit, new: CommSplit, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let library = Library::of(cx, op.id)?;
    let (comm, part) = (library.narrow(cx, new.comm), slot(cx, library.handle_type()));
    let code = call(cx, "MPI_Comm_split", &[comm, new.color, new.key, part])?;
    if library.handle_type() != Type::I32 {
        // Upstream reads only this half of a pointer. CHECK lines expect the load, so it stays, unused.
        llvm::load(cx, part, Type::I32);
    }
    let part = library.load_handle(cx, part);
    Ok(finish(cx, op.id, code, Some(part)))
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
    let message = Buffer::new(cx, cx.operands(op)[0], buffer)?.message(cx, library)?;
    let comm = library.narrow(cx, comm);
    let arguments: terrace_ir::SmallVec<[Value; 7]> =
        message.arguments.into_iter().chain([peer, tag, comm]).chain(last(cx, library)).collect();
    let code = call(cx, name, &arguments)?;
    message.release(cx).map(|()| code)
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

fn lower_wait(op: Wait, new: Wait, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let library = Library::of(cx, op.id)?;
    let (handle, request) = (library.narrow(cx, new.request), slot(cx, library.handle_type()));
    llvm::store(cx, handle, request);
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
