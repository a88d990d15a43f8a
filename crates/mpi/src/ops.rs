use std::sync::LazyLock;

use terrace_ir::class::RankedMemRef;
use terrace_ir::{Params, Result, Type, TypeDef, Value, Verifier, ensure, ops};
use terrace_lower::llvm::TypeToLlvm;

use crate::{DIALECT, ErrorClass, Reduction};

/// Declares types with no parameters, each with the integer type that holds it when lowered.
macro_rules! plain_types {
    ($($(#[$doc:meta])* $function:ident, $def:ident($mnemonic:literal) => $lowered:expr;)*) => {$(
        pub(crate) static $def: TypeDef =
            TypeDef { interfaces: &[&TypeToLlvm(|_, _| $lowered)], ..TypeDef::new("mpi", $mnemonic, |_| Ok($function())) };

        $(#[$doc])*
        pub fn $function() -> Type {
            static TYPE: LazyLock<Type> = LazyLock::new(|| Type::dialect(&$def, Params::NONE));
            *TYPE
        }
    )*};
}

plain_types! {
    /// An error code.
    retval_type, RETVAL("retval") => Some(Type::I32);
    /// A communicator. 64 bits hold the handle of any library.
    comm_type, COMM("comm") => Some(Type::I64);
    /// A transfer in progress.
    request_type, REQUEST("request") => Some(Type::I64);
    /// No op makes or takes one.
    status_type, STATUS("status") => None;
}

ops! {
    #[format("attr-dict (`:` type($retval)^)?")]
    struct Lifecycle {
        retval: Option<Def<{ retval_type() }>>,
    }

    #[op(traits(Pure))]
    #[format("`(` $comm `)` attr-dict `:` type(results)")]
    struct Query {
        comm: Operand<{ comm_type() }>,
        retval: Option<Def<{ retval_type() }>>,
        answer: Def<{ Type::I32 }>,
    }

    #[format(
        "`(` $buffer `,` $tag `,` $peer `,` $comm `)` attr-dict",
        "`:` type($buffer) `,` type($tag) `,` type($peer) (`->` type($retval)^)?"
    )]
    struct Transfer {
        buffer: Operand<RankedMemRef>,
        tag: Operand<{ Type::I32 }>,
        peer: Operand<{ Type::I32 }>,
        comm: Operand<{ comm_type() }>,
        retval: Option<Def<{ retval_type() }>>,
    }

    #[op(names = |op, namer| name_results(namer, op.retval, op.request, "req"))]
    #[format(
        "`(` $buffer `,` $tag `,` $peer `,` $comm `)` attr-dict",
        "`:` type($buffer) `,` type($tag) `,` type($peer) `->` type(results)"
    )]
    struct StartedTransfer {
        buffer: Operand<RankedMemRef>,
        tag: Operand<{ Type::I32 }>,
        peer: Operand<{ Type::I32 }>,
        comm: Operand<{ comm_type() }>,
        retval: Option<Def<{ retval_type() }>>,
        request: Def<{ request_type() }>,
    }

    #[op(traits(Pure))]
    #[format("attr-dict `:` type($value)")]
    struct Wildcard {
        value: Def<{ Type::I32 }>,
    }

    /// Starts MPI.
    ///
    ///     %status = mpi.init : !mpi.retval
    #[op("mpi.init")]
    struct Init(Lifecycle);

    /// Shuts MPI down.
    ///
    ///     mpi.finalize
    #[op("mpi.finalize")]
    struct Finalize(Lifecycle);

    /// The communicator of all processes.
    ///
    ///     %world = mpi.comm_world : !mpi.comm
    #[op("mpi.comm_world", traits(Pure))]
    #[format("attr-dict `:` type(results)")]
    struct CommWorld {
        comm: Def<{ comm_type() }>,
    }

    /// This process's number in a communicator.
    ///
    ///     %status, %rank = mpi.comm_rank(%comm) : !mpi.retval, i32
    #[op("mpi.comm_rank", names = |op, namer| name_results(namer, op.retval, op.answer, "rank"))]
    struct CommRank(Query);

    /// How many processes a communicator has.
    ///
    ///     %size = mpi.comm_size(%comm) : i32
    #[op("mpi.comm_size", names = |op, namer| name_results(namer, op.retval, op.answer, "size"))]
    struct CommSize(Query);

    /// A new communicator for each colour, ordered by key. Every process must take part, so it is
    /// never removed or merged, as it is upstream.
    ///
    ///     %part = mpi.comm_split(%comm, %color, %key) : !mpi.comm
    #[op("mpi.comm_split", names = |op, namer| name_results(namer, op.retval, op.part, "newcomm"))]
    #[format("`(` $comm `,` $color `,` $key `)` attr-dict `:` type(results)")]
    struct CommSplit {
        comm: Operand<{ comm_type() }>,
        color: Operand<{ Type::I32 }>,
        key: Operand<{ Type::I32 }>,
        retval: Option<Def<{ retval_type() }>>,
        part: Def<{ comm_type() }>,
    }

    /// Frees a communicator that `mpi.comm_split` made. Every process in it must take part.
    ///
    ///     mpi.comm_free(%comm)
    #[op("mpi.comm_free")]
    #[format("`(` $comm `)` attr-dict (`->` type($retval)^)?")]
    struct CommFree {
        comm: Operand<{ comm_type() }>,
        retval: Option<Def<{ retval_type() }>>,
    }

    /// The source that matches any process.
    ///
    ///     %source = mpi.any_source : i32
    #[op("mpi.any_source")]
    struct AnySource(Wildcard);

    /// The tag that matches any message.
    ///
    ///     %tag = mpi.any_tag : i32
    #[op("mpi.any_tag")]
    struct AnyTag(Wildcard);

    /// The source or destination with which a transfer does nothing.
    ///
    ///     %nobody = mpi.proc_null : i32
    #[op("mpi.proc_null")]
    struct ProcNull(Wildcard);

    /// The seconds since some fixed time.
    ///
    ///     %now = mpi.wtime : f64
    #[op("mpi.wtime")]
    #[format("attr-dict `:` type($seconds)")]
    struct WTime {
        seconds: Def<{ Type::F64 }>,
    }

    /// Sends a buffer of any rank and strides.
    ///
    ///     mpi.send(%buffer, %tag, %destination, %comm) : memref<100xf32>, i32, i32
    #[op("mpi.send")]
    struct Send(Transfer);

    /// Receives into a buffer of any rank and strides.
    ///
    ///     %status = mpi.recv(%buffer, %tag, %source, %comm) : memref<?x4xf64>, i32, i32 -> !mpi.retval
    #[op("mpi.recv")]
    struct Recv(Transfer);

    /// Sends one buffer while it receives another, with no risk of deadlock. The two may be the same memref.
    ///
    ///     mpi.sendrecv(%out, %out_tag, %destination, %in, %in_tag, %source, %comm)
    ///       : memref<8xf64>, i32, i32, memref<8xf64, strided<[10]>>, i32, i32
    #[op("mpi.sendrecv")]
    #[format(
        "`(` $input `,` $input_tag `,` $destination `,` $output `,` $output_tag `,` $source `,` $comm `)` attr-dict",
        "`:` type($input) `,` type($input_tag) `,` type($destination) `,`",
        "type($output) `,` type($output_tag) `,` type($source) (`->` type($retval)^)?"
    )]
    struct SendRecv {
        input: Operand<RankedMemRef>,
        input_tag: Operand<{ Type::I32 }>,
        destination: Operand<{ Type::I32 }>,
        output: Operand<RankedMemRef>,
        output_tag: Operand<{ Type::I32 }>,
        source: Operand<{ Type::I32 }>,
        comm: Operand<{ comm_type() }>,
        retval: Option<Def<{ retval_type() }>>,
    }

    /// Starts to send. The buffer must not change until `mpi.wait`.
    ///
    ///     %request = mpi.isend(%buffer, %tag, %destination, %comm) : memref<8xi32>, i32, i32 -> !mpi.request
    #[op("mpi.isend")]
    struct ISend(StartedTransfer);

    /// Starts to receive. The buffer must not be used until `mpi.wait`.
    ///
    ///     %request = mpi.irecv(%buffer, %tag, %source, %comm) : memref<8xi32>, i32, i32 -> !mpi.request
    #[op("mpi.irecv")]
    struct IRecv(StartedTransfer);

    /// Waits for a transfer to end.
    ///
    ///     mpi.wait(%request) : !mpi.request
    #[op("mpi.wait")]
    #[format("`(` $request `)` attr-dict `:` type($request) (`->` type($retval)^)?")]
    struct Wait {
        request: Operand<{ request_type() }>,
        retval: Option<Def<{ retval_type() }>>,
    }

    /// Combines the buffers of all processes, element by element. The two may be the same memory.
    /// Signless integers compare as signed.
    ///
    ///     mpi.allreduce(%own, %total, MPI_SUM, %comm) : memref<4xf64>, memref<4xf64>
    #[op("mpi.allreduce", verify = |op, v| verify_reduction(v, op.input, op.output))]
    #[format(
        "`(` $input `,` $output `,` $reduction `,` $comm `)` attr-dict",
        "`:` type($input) `,` type($output) (`->` type($retval)^)?"
    )]
    struct AllReduce {
        input: Operand<RankedMemRef>,
        output: Operand<RankedMemRef>,
        #[name("op")]
        reduction: Prop<Reduction>,
        comm: Operand<{ comm_type() }>,
        retval: Option<Def<{ retval_type() }>>,
    }

    /// As `mpi.allreduce`, but only the process `root` gets the result.
    ///
    ///     mpi.reduce(%own, %total, MPI_MAX, %root, %comm) : memref<4xf64>, memref<4xf64>, i32
    #[op("mpi.reduce", verify = |op, v| verify_reduction(v, op.input, op.output))]
    #[format(
        "`(` $input `,` $output `,` $reduction `,` $root `,` $comm `)` attr-dict",
        "`:` type($input) `,` type($output) `,` type($root) (`->` type($retval)^)?"
    )]
    struct Reduce {
        input: Operand<RankedMemRef>,
        output: Operand<RankedMemRef>,
        #[name("op")]
        reduction: Prop<Reduction>,
        root: Operand<{ Type::I32 }>,
        comm: Operand<{ comm_type() }>,
        retval: Option<Def<{ retval_type() }>>,
    }

    /// Copies the buffer of the process `root` to that of every other.
    ///
    ///     mpi.bcast(%buffer, %root, %comm) : memref<?xf32>, i32
    #[op("mpi.bcast")]
    #[format(
        "`(` $buffer `,` $root `,` $comm `)` attr-dict `:` type($buffer) `,` type($root) (`->` type($retval)^)?"
    )]
    struct Bcast {
        buffer: Operand<RankedMemRef>,
        root: Operand<{ Type::I32 }>,
        comm: Operand<{ comm_type() }>,
        retval: Option<Def<{ retval_type() }>>,
    }

    /// Fills the second buffer of every process with the first buffers of all, in their order. The first may
    /// be part of the second.
    ///
    ///     mpi.allgather(%own, %all, %comm) : memref<4xf64>, memref<?x4xf64>
    #[op("mpi.allgather", verify = verify_allgather)]
    #[format(
        "`(` $input `,` $output `,` $comm `)` attr-dict `:` type($input) `,` type($output) (`->` type($retval)^)?"
    )]
    struct AllGather {
        input: Operand<RankedMemRef>,
        output: Operand<RankedMemRef>,
        comm: Operand<{ comm_type() }>,
        retval: Option<Def<{ retval_type() }>>,
    }

    /// Waits until every process is here.
    ///
    ///     mpi.barrier(%comm)
    #[op("mpi.barrier")]
    #[format("`(` $comm `)` attr-dict (`->` type($retval)^)?")]
    struct Barrier {
        comm: Operand<{ comm_type() }>,
        retval: Option<Def<{ retval_type() }>>,
    }

    /// Whether a code is that of an error class.
    ///
    ///     %ok = mpi.retval_check %status = <MPI_SUCCESS> : i1
    #[op("mpi.retval_check")]
    #[format("$code `=` $class attr-dict `:` type($result)")]
    struct RetvalCheck {
        code: Operand<{ retval_type() }>,
        #[name("errclass")]
        class: Prop<ErrorClass>,
        result: Def<{ Type::I1 }>,
    }

    /// The class of an error code.
    ///
    ///     %class = mpi.error_class %status : !mpi.retval
    #[op("mpi.error_class")]
    #[format("$code attr-dict `:` type($code)")]
    struct ErrorClassOf {
        code: Operand<{ retval_type() }>,
        class: Def<{ retval_type() }>,
    }
}

fn name_results(namer: &mut terrace_ir::Namer<'_>, retval: Option<Value>, result: Value, name: &str) {
    retval.into_iter().for_each(|retval| namer.set(retval, "retval"));
    namer.set(result, name);
}

/// Checks that two buffers have one element type. Returns their numbers of elements if both are static.
fn compare_buffers(v: &Verifier<'_>, input: Value, output: Value) -> Result<Option<(i64, i64)>> {
    let (input, output) = (v.ty(input), v.ty(output));
    ensure!(input.element() == output.element(), "needs buffers of one element type, but got '{input}' and '{output}'");
    Ok(input.element_count().zip(output.element_count()))
}

fn verify_reduction(v: &Verifier<'_>, input: Value, output: Value) -> Result {
    let (counts, input, output) = (compare_buffers(v, input, output)?, v.ty(input), v.ty(output));
    let agree = counts.is_none_or(|(a, b)| a == b);
    ensure!(agree, "needs buffers with the same number of elements, but got '{input}' and '{output}'");
    Ok(())
}

fn verify_allgather(op: AllGather, v: &Verifier<'_>) -> Result {
    let (counts, input, output) = (compare_buffers(v, op.input, op.output)?, v.ty(op.input), v.ty(op.output));
    let divides =
        counts.is_none_or(|(part, all)| all >= part && all.unsigned_abs().is_multiple_of(part.unsigned_abs()));
    ensure!(divides, "cannot fill '{output}' with one '{input}' from each process");
    Ok(())
}
