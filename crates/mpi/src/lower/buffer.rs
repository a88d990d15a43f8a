//! A memref as MPI sees it: an address, a count and a datatype.

use terrace_dialects::llvm::{self, GepFlags, IntPredicate};
use terrace_dialects::memref::descriptor::Scalars;
use terrace_ir::{Builder, DYNAMIC, Diagnostic, Result, Signedness, Type, Value, Values};
use terrace_lower::llvm::{Cx, Descriptor, abort_unless, call_extern, repeat, resize};

use super::library::{Library, call, slot};
use crate::Reduction;
use crate::abi::{Datatype, Predefined};

const MAX_COUNT: i64 = i32::MAX as i64;

/// The datatype that has the meaning of `element`, and the reductions that MPI defines on it.
pub(super) fn datatype_of(element: Type, index: Type) -> Option<(Datatype, &'static [Reduction])> {
    use Reduction::*;
    const ON_INTEGERS: &[Reduction] = &[Max, Min, Sum, Prod, Land, Lor, Lxor, Band, Bor, Bxor];
    const SIGNED: [Datatype; 4] = [Datatype::Int8, Datatype::Int16, Datatype::Int32, Datatype::Int64];
    const UNSIGNED: [Datatype; 4] = [Datatype::UInt8, Datatype::UInt16, Datatype::UInt32, Datatype::UInt64];
    Some(match (if element == Type::INDEX { index } else { element }, element.as_complex()) {
        (Type::F32, _) => (Datatype::Float, &ON_INTEGERS[..4]),
        (Type::F64, _) => (Datatype::Double, &ON_INTEGERS[..4]),
        (Type::F16 | Type::BF16, _) => (Datatype::UInt16, &[]),
        (Type::I1, _) => (Datatype::Bool, &[Land, Lor, Lxor]),
        (_, Some(Type::F32)) => (Datatype::FloatComplex, &[Sum, Prod]),
        (_, Some(Type::F64)) => (Datatype::DoubleComplex, &[Sum, Prod]),
        (integer, _) => {
            let size = [8, 16, 32, 64].into_iter().position(|width| integer.int_width() == Some(width))?;
            (if integer.signedness() == Some(Signedness::Unsigned) { UNSIGNED } else { SIGNED }[size], ON_INTEGERS)
        }
    })
}

/// A memref operand.
#[derive(Clone, Copy)]
pub(super) struct Buffer {
    ty: Type,
    descriptor: Descriptor,
    /// The element's type in the llvm dialect.
    pub element: Type,
}

/// What to pass to a send or a receive.
#[derive(Clone, Copy)]
pub(super) struct Message {
    pub arguments: [Value; 3],
    /// Holds the datatype, if one was made for this message.
    made_type: Option<Value>,
    /// The buffer, if the message is a packed copy of it.
    original: Option<Buffer>,
}

impl Message {
    pub fn is_packed(&self) -> bool {
        self.original.is_some()
    }

    /// Frees what was made for it, after unpacking if it `was_received`. MPI keeps a datatype for a transfer that
    /// has not ended.
    pub fn release(self, cx: &mut Cx<'_>, was_received: bool) -> Result {
        if let Some(original) = self.original {
            was_received.then(|| original.copy(cx, self.arguments[0], false)).transpose()?;
            call_extern(cx, "free", &self.arguments[..1], llvm::void())?;
        }
        self.made_type.map_or(Ok(()), |slot| call(cx, "MPI_Type_free", &[slot]).map(drop))
    }
}

/// The size in bytes of `count` values of `ty`.
pub(super) fn bytes_in(cx: &mut Builder<'_>, ty: Type, count: Value) -> Value {
    let null = llvm::mlir_zero(cx, llvm::ptr());
    let end = llvm::gep(cx, ty, null, &[count.into()]);
    llvm::ptrtoint(cx, end, Type::I64)
}

impl Buffer {
    pub fn new(cx: &mut Cx<'_>, old: Value, new: Value) -> Result<Buffer> {
        let ty = cx.ty(old);
        Ok(Buffer { ty, descriptor: Descriptor::new(new), element: cx.convert_type(ty.element_or_self())? })
    }

    fn shape(self) -> &'static [i64] {
        self.ty.shape().unwrap_or_default()
    }

    pub fn is_contiguous(self) -> bool {
        self.ty.as_memref().is_some_and(|memref| memref.is_contiguous())
    }

    pub fn is_static(self) -> bool {
        self.ty.has_static_shape()
    }

    pub fn address(self, cx: &mut Cx<'_>) -> Value {
        let (aligned, offset) = (self.descriptor.aligned(cx), self.descriptor.offset(cx));
        llvm::gep(cx, self.element, aligned, &[offset.into()])
    }

    /// Whether `other`, of the same type, has exactly the same elements.
    pub fn is_same_as(self, cx: &mut Cx<'_>, other: Buffer) -> Value {
        let [own, other] = [self, other].map(|buffer| {
            let (arguments, address) = (buffer.descriptor.unpack(cx), buffer.address(cx));
            let Scalars { sizes, strides, .. } = Scalars::of_arguments(&arguments);
            [&[address], sizes, strides].concat()
        });
        let pairs = own.iter().zip(&other);
        let tests: Values = pairs.map(|(&own, &other)| llvm::icmp(cx, IntPredicate::Eq, own, other)).collect();
        tests.into_iter().reduce(|all, next| llvm::and(cx, all, next)).expect("there is an address")
    }

    /// The number of elements, as an `int`.
    pub fn count(self, cx: &mut Cx<'_>) -> Result<Value> {
        self.count_in(cx, 0..self.shape().len())
    }

    /// The product of the sizes of `dims`. Past what an `int` holds, the lowering or the program stops.
    fn count_in(self, cx: &mut Cx<'_>, dims: std::ops::Range<usize>) -> Result<Value> {
        let sizes = &self.shape()[dims.clone()];
        let too_many = || format!("'{}' has more than the {MAX_COUNT} elements that MPI can count", self.ty);
        let multiply = |count: Option<Value>, dim| {
            let size = self.descriptor.size(cx, dim);
            Some(count.map_or(size, |count| llvm::mul(cx, count, size)))
        };
        let Some(count) = dims.fold(None, multiply) else { return Ok(llvm::int(cx, Type::I32, 1)) };
        if sizes.contains(&DYNAMIC) {
            let (ty, message) = (cx.ty(count), located(cx, &too_many()));
            let limit = llvm::int(cx, ty, MAX_COUNT);
            let fits = llvm::icmp(cx, IntPredicate::Ule, count, limit);
            abort_unless(cx, fits, message.as_bytes())?;
        } else if sizes.iter().fold(1, |count: i64, &size| count.saturating_mul(size)) > MAX_COUNT {
            return Err(Diagnostic::error(cx.loc, too_many()));
        }
        Ok(resize(cx, count, Type::I32, false))
    }

    /// Describes the buffer. Strides, and elements that MPI has no name for, get a datatype of their own.
    pub fn message(self, cx: &mut Cx<'_>, library: Library) -> Result<Message> {
        let address = self.address(cx);
        if self.is_contiguous() {
            let count = self.count(cx)?;
            return self.array_message(cx, library, address, count);
        }
        let one = llvm::int(cx, Type::I32, 1);
        self.describe(cx, library, [address, one], self.shape().len())
    }

    /// As [`Buffer::message`], for a call that is done with it on return. Elements that lie apart one by one are
    /// packed, which is faster than making a datatype and having MPI interpret it.
    ///
    /// A buffer to receive into is packed too, since the message may be shorter, or from no process.
    pub fn blocking_message(self, cx: &mut Cx<'_>, library: Library) -> Result<Message> {
        let step = self.ty.as_memref().and_then(|memref| memref.strided()?.strides.last().copied());
        if self.is_contiguous() || step == Some(1) {
            return self.message(cx, library);
        }
        self.packed_message(cx, library)
    }

    /// Describes a packed copy of the buffer.
    pub fn packed_message(self, cx: &mut Cx<'_>, library: Library) -> Result<Message> {
        let count = self.count(cx)?;
        let packed = allocate(cx, self.element, count)?;
        self.copy(cx, packed, true)?;
        Ok(Message { original: Some(self), ..self.array_message(cx, library, packed, count)? })
    }

    /// Describes `count` of its elements that lie side by side at `address`.
    pub fn array_message(self, cx: &mut Cx<'_>, library: Library, address: Value, count: Value) -> Result<Message> {
        self.describe(cx, library, [address, count], 0)
    }

    /// The datatype covers one element, and then the first `dims` dimensions, which is none or all.
    fn describe(self, cx: &mut Cx<'_>, library: Library, [address, count]: [Value; 2], dims: usize) -> Result<Message> {
        let handle_type = library.handle_type();
        let predefined = datatype_of(self.ty.element_or_self(), cx.converter.index).map(|(datatype, _)| datatype);
        let mut datatype =
            library.predefined(cx, Predefined::Datatype(predefined.unwrap_or(Datatype::UInt8)), handle_type);
        let mut made_type = None;
        let mut derive = |cx: &mut Cx<'_>, constructor: &str, arguments: &[Value]| {
            let outer = slot(cx, handle_type);
            call(cx, constructor, &[arguments, &[datatype, outer]].concat())?;
            made_type.replace(outer).map_or(Ok(()), |inner| call(cx, "MPI_Type_free", &[inner]).map(drop))?;
            datatype = llvm::load(cx, outer, handle_type);
            Result::<()>::Ok(())
        };
        if predefined.is_none() {
            let one = llvm::int(cx, Type::I32, 1);
            let size = bytes_in(cx, self.element, one);
            let size = llvm::trunc(cx, size, Type::I32);
            derive(cx, "MPI_Type_contiguous", &[size])?;
        }
        for dim in (0..dims).rev() {
            let (size, stride) = (self.count_in(cx, dim..dim + 1)?, self.descriptor.stride(cx, dim));
            let (one, step) = (llvm::int(cx, Type::I32, 1), bytes_in(cx, self.element, stride));
            derive(cx, "MPI_Type_create_hvector", &[size, one, step])?;
        }
        if let Some(slot) = made_type {
            call(cx, "MPI_Type_commit", &[slot])?;
            datatype = llvm::load(cx, slot, handle_type);
        }
        Ok(Message { arguments: [address, count, datatype], made_type, original: None })
    }

    /// Copies the elements, in row-major order, to the array at `packed` or else from it.
    pub fn copy(self, cx: &mut Cx<'_>, packed: Value, into_packed: bool) -> Result {
        self.copy_rows(cx, &[], packed, into_packed).map(drop)
    }

    /// Copies the part at `indices`, and returns the place after it in the array.
    fn copy_rows(self, cx: &mut Cx<'_>, indices: &[Value], packed: Value, into_packed: bool) -> Result<Value> {
        if indices.len() < self.shape().len() {
            let size = self.descriptor.size(cx, indices.len());
            let row = |cx: &mut Cx<'_>, index, place: &[Value]| {
                Ok(Values::from_slice(&[self.copy_rows(cx, &[indices, &[index]].concat(), place[0], into_packed)?]))
            };
            return Ok(repeat(cx, size, &[packed], row)?[0]);
        }
        let element = self.descriptor.element_address(cx, self.ty, indices, GepFlags::NONE)?;
        let (from, to) = if into_packed { (element, packed) } else { (packed, element) };
        let value = llvm::load(cx, from, self.element);
        llvm::store(cx, value, to);
        Ok(llvm::gep(cx, self.element, packed, &[1.into()]))
    }
}

fn allocate(cx: &mut Cx<'_>, element: Type, count: Value) -> Result<Value> {
    let size = bytes_in(cx, element, count);
    Ok(call_extern(cx, "malloc", &[size], llvm::ptr())?.expect("malloc returns a pointer"))
}

/// Runs `work` with room on the heap for `count` values of `element`.
pub(super) fn with_array(
    cx: &mut Cx<'_>,
    element: Type,
    count: Value,
    work: impl FnOnce(&mut Cx<'_>, Value) -> Result<Value>,
) -> Result<Value> {
    let array = allocate(cx, element, count)?;
    let result = work(cx, array)?;
    call_extern(cx, "free", &[array], llvm::void()).map(|_| result)
}

/// `message` for the running program to print, after the place of the op.
pub(super) fn located(cx: &Cx<'_>, message: &str) -> String {
    format!("{}error: {message}", cx.scope.context.place(cx.loc))
}
