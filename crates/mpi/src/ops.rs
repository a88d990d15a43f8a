use std::sync::LazyLock;

use terrace_ir::class::RankedMemRef;
use terrace_ir::{Params, Result, Type, TypeDef, Verifier, ensure, ops};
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
    #[op("mpi.allreduce", verify = verify_allreduce)]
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

fn name_results(
    namer: &mut terrace_ir::Namer<'_>,
    retval: Option<terrace_ir::Value>,
    result: terrace_ir::Value,
    name: &str,
) {
    retval.into_iter().for_each(|retval| namer.set(retval, "retval"));
    namer.set(result, name);
}

fn verify_allreduce(op: AllReduce, v: &Verifier<'_>) -> Result {
    let (input, output) = (v.ty(op.input), v.ty(op.output));
    ensure!(input.element() == output.element(), "needs buffers of one element type, but got '{input}' and '{output}'");
    let agree = input.element_count().zip(output.element_count()).is_none_or(|(a, b)| a == b);
    ensure!(agree, "needs buffers with the same number of elements, but got '{input}' and '{output}'");
    Ok(())
}
