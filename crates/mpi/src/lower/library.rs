//! Calling an MPI library, in the terms of its ABI.

use terrace_dialects::llvm::{self, Linkage};
use terrace_ir::{Attr, Name, Op, Placement, Result, Type, Value};
use terrace_lower::llvm::{Cx, call_extern, in_entry_block};

use crate::abi::{Handle, Predefined};
use crate::{ABIS, Abi};

#[derive(Clone, Copy)]
pub(super) struct Library(pub &'static Abi);

/// Calls an MPI function, and returns its error code.
pub(super) fn call(cx: &mut Cx<'_>, name: &str, arguments: &[Value]) -> Result<Value> {
    Ok(call_extern(cx, name, arguments, Type::I32)?.expect("the function returns an int"))
}

/// Stack space for a `ty`, made once however often the op runs.
pub(super) fn slot(cx: &mut Cx<'_>, ty: Type) -> Value {
    in_entry_block(cx, |cx| {
        let one = llvm::int(cx, Type::I32, 1);
        llvm::alloca(cx, one, ty, llvm::ptr())
    })
}

/// A pointer with a fixed value, such as `MPI_IN_PLACE`.
pub(super) fn special_address(cx: &mut Cx<'_>, address: i64) -> Value {
    let address = llvm::int(cx, Type::I64, address);
    llvm::inttoptr(cx, address, llvm::ptr())
}

/// The number that `function`, such as `MPI_Comm_rank`, finds for `comm`, after its error code.
pub(super) fn query(cx: &mut Cx<'_>, function: &str, comm: Value) -> Result<[Value; 2]> {
    let answer = slot(cx, Type::I32);
    Ok([call(cx, function, &[comm, answer])?, llvm::load(cx, answer, Type::I32)])
}

impl Library {
    pub fn of(cx: &Cx<'_>, op: Op) -> Result<Library> {
        Ok(Library(Abi::named_around(cx.scope, cx, op)?.unwrap_or(ABIS[0])))
    }

    /// The C type of a communicator, datatype, reduction or request.
    pub fn handle_type(self) -> Type {
        if self.0.has_pointer_handles() { llvm::ptr() } else { Type::I32 }
    }

    /// A handle as the library takes it, from the 64 bits in which the program holds it.
    pub fn narrow(self, cx: &mut Cx<'_>, held: Value) -> Value {
        if self.0.has_pointer_handles() {
            llvm::inttoptr(cx, held, llvm::ptr())
        } else {
            llvm::trunc(cx, held, Type::I32)
        }
    }

    /// A slot that holds the handle, for a function that may change it.
    pub fn spill(self, cx: &mut Cx<'_>, held: Value) -> Value {
        let (handle, slot) = (self.narrow(cx, held), slot(cx, self.handle_type()));
        llvm::store(cx, handle, slot);
        slot
    }

    /// The handle that the library put in `slot`, in 64 bits.
    pub fn load_handle(self, cx: &mut Cx<'_>, slot: Value) -> Value {
        let handle = llvm::load(cx, slot, self.handle_type());
        if self.0.has_pointer_handles() {
            llvm::ptrtoint(cx, handle, Type::I64)
        } else {
            llvm::sext(cx, handle, Type::I64)
        }
    }

    /// The handle of `object`, as a `ty`: either [`Library::handle_type`] or `i64`.
    pub fn predefined(self, cx: &mut Cx<'_>, object: Predefined, ty: Type) -> Value {
        let (symbol, link_name, tag) = match self.0.handle(object) {
            Handle::Number(value) if llvm::is_pointer(ty) => return special_address(cx, value),
            Handle::Number(value) => return llvm::int(cx, ty, value),
            Handle::Global { symbol, link_name, tag } => (Name::new(symbol), link_name, tag),
        };
        cx.request_symbol(symbol, Placement::Front, |b| {
            let ty = llvm::opaque_struct(b.scope.context, tag);
            let global = llvm::global(b, symbol, ty, Linkage::External, None);
            b.set_attr(
                global.id,
                "terrace.link_name",
                (symbol != link_name.as_str()).then(|| Attr::string(link_name.as_str())),
            );
        });
        let address = llvm::mlir_addressof(cx, symbol, llvm::ptr());
        if ty == Type::I64 { llvm::ptrtoint(cx, address, ty) } else { address }
    }
}
