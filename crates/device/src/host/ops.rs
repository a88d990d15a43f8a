//! The `device` dialect: what the host asks of the run-time library, whichever dialect it came from.

use terrace_ir::class::{AnyType, DenseI32Array, FlatSymbol};
use terrace_ir::{Result, Type, Verifier, ensure, enums, ops};

use super::DIALECT;

enums! {
    /// The numbers are those of `terrace_device` in the run-time library.
    pub enum Action: int(Type::I32) {
        /// The memref is a new allocation, which only code that asks first will use.
        Announce = (1, "announce"),
        /// Kernels will use parts of the memref, so it is to be one buffer on the device.
        Cover = (2, "cover"),
        /// The host is about to read the memref, or the number that a pointer points to.
        Read = (3, "read"),
        /// The host is about to write it.
        Write = (4, "write"),
        /// Code that does not ask may use the memref from now on.
        Release = (5, "release"),
        /// The memref's allocation is about to be freed.
        Forget = (6, "forget"),
        /// Code that does not ask is about to run. It can reach any memory that was not announced.
        ReleaseShared = (7, "release_shared"),
        /// As `release`, for all memory.
        ReleaseAll = (8, "release_all"),
        /// Waits for the kernels that have been launched.
        Wait = (9, "wait"),
        /// The memref is a new allocation that lives on the device.
        Pin = (10, "pin"),
        /// Copies the second memref to the first. Both are dense.
        Copy = (11, "copy"),
        /// Chooses a device by its position.
        Choose = (12, "choose"),
        /// Gives the FLOPs of the next launch, for `--profile`.
        ExpectFlops = (13, "expect_flops"),
    }
}

/// How a kernel uses an argument, as bits. The numbers are those of the run-time library.
pub mod access {
    pub const BUFFER: i64 = 1;
    pub const READS: i64 = 2;
    pub const WRITES: i64 = 4;
    /// It writes each byte from the first element to the last.
    pub const WRITES_ALL: i64 = 8;
}

ops! {
    /// Launches a kernel that has left the module. Without `access`, it waits and copies back what the kernel changed.
    /// With it, buffers stay on the device. A local range of 0 leaves that to the driver.
    ///
    ///     device.launch @fill global(%n, %one, %one) local(%m, %one, %one) args(%buffer : memref<?xf32>)
    #[op("device.launch", verify = verify_launch)]
    #[format(
        "$kernel `global` `(` $global `)` `local` `(` $local `)` (`shared` $shared_bytes^)?",
        "(`args` `(` $arguments^ `:` type($arguments) `)`)? attr-dict"
    )]
    struct Launch {
        kernel: Prop<FlatSymbol>,
        global: Vec<Operand<{ Type::INDEX }>>,
        local: Vec<Operand<{ Type::INDEX }>>,
        shared_bytes: Option<Operand<{ Type::I32 }>>,
        arguments: Vec<Operand<AnyType>>,
        /// How the kernel uses each argument.
        access: Option<Prop<DenseI32Array>>,
    }

    /// Tells the run-time library what the host is about to do with memory, or asks something of the device.
    ///
    ///     device.call read(%buffer : memref<?xf32>)
    #[op("device.call", verify = verify_call)]
    #[format("$action (`(` $arguments^ `:` type($arguments) `)`)? attr-dict")]
    struct Call {
        action: Prop<Action>,
        arguments: Vec<Operand<AnyType>>,
    }
}

pub fn is_strided(ty: Type) -> bool {
    ty.as_memref().is_some_and(|memref| memref.strided().is_some())
}

/// Whether a kernel can take a `ty`: numbers, vectors and complex numbers, and strided memrefs of those.
pub fn can_pass(ty: Type) -> bool {
    let value = if is_strided(ty) { ty.element_or_self() } else { ty };
    let lane = value.as_vector().filter(|vector| !vector.is_scalable()).map_or(value, |vector| vector.element);
    let number = lane.as_complex().unwrap_or(lane);
    number == Type::INDEX || number.bit_width().is_some_and(|width| (1..=64).contains(&width) || ty.is_memref())
}

fn verify_launch(op: Launch, v: &Verifier<'_>) -> Result {
    ensure!(op.global.len() == 3 && op.local.len() == 3, "needs ranges of three dimensions");
    ensure!(op.access.is_none_or(|access| access.len() == op.arguments.len()), "needs an access for each argument");
    for ty in v.types(&op.arguments) {
        ensure!(can_pass(ty), "cannot pass '{ty}' to a device");
    }
    Ok(())
}

fn verify_call(op: Call, v: &Verifier<'_>) -> Result {
    let types = v.types(&op.arguments);
    let is_valid = match op.action {
        Action::ReleaseShared | Action::ReleaseAll | Action::Wait => types.is_empty(),
        Action::Choose | Action::ExpectFlops => matches!(types[..], [Type::I32 | Type::INDEX]),
        Action::Read | Action::Write => types.len() == 1,
        action => {
            types.len() == 1 + usize::from(action == Action::Copy) && types.iter().all(|ty| ty.as_memref().is_some())
        }
    };
    ensure!(is_valid, "has the wrong arguments for '{}'", op.action.keyword());
    Ok(())
}
