//! Memrefs, as descriptors of two pointers, an offset, sizes and strides.

use terrace_dialects::llvm;
use terrace_dialects::memref::{Alloc, Cast, Dealloc, Load, Prefetch, Store};
use terrace_dialects::vector::TypeCast;
use terrace_ir::{Attr, DYNAMIC, MemRefType, Op, Result, Strided, Type, Value, Values, bail, ensure};

use super::types::pointer;
use super::{Cx, function, one};
use crate::ops::llvm::{bitcast, intr_prefetch};
use crate::ops::standard::{Dim, SubView, ViewOp};

pub const ALLOCATED: i64 = 0;
pub const ALIGNED: i64 = 1;
pub const OFFSET: i64 = 2;
pub const SIZES: i64 = 3;
pub const STRIDES: i64 = 4;

/// A descriptor that is being filled in.
pub struct Descriptor(pub Value);

impl Descriptor {
    /// An empty one, of the type of `result`.
    pub fn like(cx: &mut Cx<'_>, result: Value) -> Descriptor {
        let ty = cx.ty(result);
        Descriptor(llvm::mlir_undef(cx, ty))
    }

    pub fn set(&mut self, cx: &mut Cx<'_>, position: &[i64], value: Value) {
        self.0 = llvm::insertvalue(cx, self.0, value, position);
    }

    pub fn set_number(&mut self, cx: &mut Cx<'_>, position: &[i64], number: i64) {
        let value = cx.index(number);
        self.set(cx, position, value);
    }

    /// Takes `fields` from another.
    pub fn copy(&mut self, cx: &mut Cx<'_>, source: Value, fields: &[i64]) {
        for &field in fields {
            let value = llvm::extractvalue(cx, source, &[field]);
            self.set(cx, &[field], value);
        }
    }

    /// Takes the pointers of one with another element type.
    fn reinterpret(&mut self, cx: &mut Cx<'_>, source: Value) {
        for field in [ALLOCATED, ALIGNED] {
            let (address, ty) = (llvm::extractvalue(cx, source, &[field]), data_type(cx, self.0));
            let address = bitcast(cx, address, ty);
            self.set(cx, &[field], address);
        }
    }
}

fn data_type(cx: &Cx<'_>, descriptor: Value) -> Type {
    llvm::member_type(cx.ty(descriptor), ALIGNED).expect("it is a descriptor")
}

/// The type and layout that a ranked memref had.
pub fn layout(cx: &Cx<'_>, memref: Value) -> (MemRefType<'static>, Strided) {
    let ty = cx.old(memref).as_memref().expect("the op is verified");
    (ty, ty.strided().expect("it has a descriptor"))
}

/// A number from the type if that has it, and otherwise from the descriptor.
fn number(cx: &mut Cx<'_>, known: i64, memref: Value, position: &[i64]) -> Value {
    if known == DYNAMIC { llvm::extractvalue(cx, memref, position) } else { cx.index(known) }
}

pub fn lower(cx: &mut Cx<'_>, op: Op) -> Result<Option<Values>> {
    let value = if let Some(Alloc(op)) = cx.view(op) {
        ensure!(layout(cx, op.result).1.offset != DYNAMIC, "its offset is dynamic");
        Some(allocate(cx, op.result, &op.sizes, op.alignment)?)
    } else if let Some(op) = cx.view::<Dealloc>(op).filter(|op| cx.old(op.memref).rank().is_some()) {
        let allocated = llvm::extractvalue(cx, op.memref, &[ALLOCATED]);
        let bytes = bitcast(cx, allocated, pointer(Type::I8));
        cx.call_library("free", &[bytes], llvm::void())
    } else if let Some(op) = cx.view::<Load>(op) {
        let address = address(cx, op.memref, &op.indices);
        Some(cx.load(address))
    } else if let Some(op) = cx.view::<Store>(op) {
        let address = address(cx, op.memref, &op.indices);
        llvm::store(cx, op.value, address);
        None
    } else if let Some(prefetch) = cx.view::<Prefetch>(op) {
        let address = address(cx, prefetch.memref, &prefetch.indices);
        let [rw, hint, cache] = ["isWrite", "localityHint", "isDataCache"].map(|name| {
            let number = cx.attr(op, name).and_then(|attr| attr.as_bool().map(i64::from).or(attr.as_i64()));
            llvm::int(cx, Type::I32, number.unwrap_or_default())
        });
        intr_prefetch(cx, address, rw, hint, cache);
        None
    } else if let Some((op, shape)) = cx.view::<Dim>(op).and_then(|op| Some((op, cx.old(op.source).as_memref()?.shape)))
    {
        Some(number(cx, shape[op.index as usize], op.source, &[SIZES, op.index]))
    } else if let Some(Cast(op)) = cx.view(op) {
        Some(cast(cx, op.source, op.result))
    } else if let Some(op) = cx.view(op) {
        Some(view(cx, &op))
    } else if let Some(op) = cx.view(op) {
        Some(subview(cx, &op))
    } else if cx.is::<TypeCast>(op) && cx.old(cx.result(op)).rank() == Some(0) {
        let (source, result) = (cx.operands(op)[0], cx.result(op));
        let mut descriptor = Descriptor::like(cx, result);
        descriptor.reinterpret(cx, source);
        descriptor.set_number(cx, &[OFFSET], 0);
        Some(descriptor.0)
    } else {
        return Ok(None);
    };
    Ok(Some(value.map(one).unwrap_or_default()))
}

fn address(cx: &mut Cx<'_>, memref: Value, indices: &[Value]) -> Value {
    let (_, Strided { strides, offset }) = layout(cx, memref);
    let base = llvm::extractvalue(cx, memref, &[ALIGNED]);
    let mut offset = number(cx, offset, memref, &[OFFSET]);
    for (dim, (&index, stride)) in (0..).zip(indices.iter().zip(strides)) {
        let stride = number(cx, stride, memref, &[STRIDES, dim]);
        let step = llvm::mul(cx, index, stride);
        offset = llvm::add(cx, offset, step);
    }
    let ty = cx.ty(base);
    cx.gep(base, &[offset], ty)
}

fn allocate(cx: &mut Cx<'_>, result: Value, dynamic: &[Value], alignment: Option<i64>) -> Result<Value> {
    let ((ty, Strided { strides, offset }), data, mut dynamic) =
        (layout(cx, result), data_type(cx, result), dynamic.iter().copied());
    let is_dense = offset == 0 && strides == terrace_ir::row_major_strides(ty.shape);
    if !is_dense {
        bail!("its layout has gaps");
    }
    let sizes: Values = ty
        .shape
        .iter()
        .filter_map(|&size| if size == DYNAMIC { dynamic.next() } else { Some(cx.index(size)) })
        .collect();
    let count = sizes.iter().copied().reduce(|count, size| llvm::mul(cx, count, size)).unwrap_or_else(|| cx.index(1));
    let null = llvm::mlir_zero(cx, data);
    let one = cx.index(1);
    let second = cx.gep(null, &[one], data);
    let element_size = llvm::ptrtoint(cx, second, Type::I64);
    let mut bytes = llvm::mul(cx, count, element_size);
    // `malloc` knows nothing of the alignment that a load of a long vector assumes.
    let row_bytes = ty
        .element
        .as_vector()
        .and_then(|vector| vector.shape.last()?.checked_mul(vector.element.bit_width()?.div_ceil(8).into()));
    let natural =
        row_bytes.filter(|&bytes| bytes > 16).and_then(|bytes| i64::try_from((bytes as u64).next_power_of_two()).ok());
    let alignment = alignment.max(natural).map(|alignment| cx.index(alignment));
    if let Some(alignment) = alignment {
        let padded = llvm::add(cx, bytes, alignment);
        bytes = llvm::sub(cx, padded, one);
    }
    let raw = cx.call_library("malloc", &[bytes], pointer(Type::I8)).expect("it has a result");
    let allocated = bitcast(cx, raw, data);
    let mut descriptor = Descriptor::like(cx, result);
    descriptor.set(cx, &[ALLOCATED], allocated);
    let aligned = alignment.map_or(allocated, |alignment| {
        let start = llvm::ptrtoint(cx, raw, Type::I64);
        let excess = llvm::urem(cx, start, alignment);
        let rest = llvm::sub(cx, alignment, excess);
        let padding = llvm::urem(cx, rest, alignment);
        let aligned = cx.gep(raw, &[padding], pointer(Type::I8));
        bitcast(cx, aligned, data)
    });
    descriptor.set(cx, &[ALIGNED], aligned);
    descriptor.set_number(cx, &[OFFSET], 0);
    let mut values = Values::new();
    for dim in (0..ty.rank()).rev() {
        values.push(match values.last() {
            Some(&inner) => llvm::mul(cx, inner, sizes[dim + 1]),
            None => cx.index(1),
        });
    }
    for (dim, (&size, &stride)) in (0..).zip(sizes.iter().zip(values.iter().rev())) {
        descriptor.set(cx, &[SIZES, dim], size);
        descriptor.set(cx, &[STRIDES, dim], stride);
    }
    Ok(descriptor.0)
}

/// An unranked memref is a rank and the address of a descriptor.
fn cast(cx: &mut Cx<'_>, source: Value, result: Value) -> Value {
    let ty = cx.ty(result);
    match (cx.old(source).rank(), cx.old(result).rank()) {
        (Some(rank), None) => {
            let slot = cx.spill(source);
            let address = bitcast(cx, slot, pointer(Type::I8));
            let rank = cx.constant(Attr::int(Type::I64, rank as i64), Type::I64);
            function::pack(cx, &[rank, address])
        }
        (None, Some(_)) => {
            let address = llvm::extractvalue(cx, source, &[1]);
            let address = bitcast(cx, address, pointer(ty));
            cx.load(address)
        }
        _ => bitcast(cx, source, ty),
    }
}

fn view(cx: &mut Cx<'_>, op: &ViewOp) -> Value {
    let ((ty, Strided { strides, offset }), mut numbers) = (layout(cx, op.result), op.numbers.iter().copied());
    let mut descriptor = Descriptor::like(cx, op.result);
    descriptor.reinterpret(cx, op.source);
    let given = if offset == DYNAMIC { numbers.next() } else { None };
    let offset = given.unwrap_or_else(|| cx.index(offset));
    descriptor.set(cx, &[OFFSET], offset);
    let mut inner = None;
    for (dim, (&size, stride)) in ty.shape.iter().zip(strides).enumerate().rev() {
        let given = if size == DYNAMIC { numbers.next_back() } else { None };
        let size = given.unwrap_or_else(|| cx.index(size));
        descriptor.set(cx, &[SIZES, dim as i64], size);
        let stride = match inner {
            _ if stride != DYNAMIC => cx.index(stride),
            Some((stride, size)) => llvm::mul(cx, stride, size),
            None => cx.index(1),
        };
        descriptor.set(cx, &[STRIDES, dim as i64], stride);
        inner = Some((stride, size));
    }
    descriptor.0
}

fn subview(cx: &mut Cx<'_>, op: &SubView) -> Value {
    let (ty, known) = layout(cx, op.result);
    let mut descriptor = Descriptor::like(cx, op.result);
    descriptor.reinterpret(cx, op.source);
    let strides: Values = (0..ty.rank() as i64).map(|dim| llvm::extractvalue(cx, op.source, &[STRIDES, dim])).collect();
    let mut offset = number(cx, if op.offsets.is_empty() { known.offset } else { DYNAMIC }, op.source, &[OFFSET]);
    for (&index, &stride) in op.offsets.iter().zip(&strides) {
        let step = llvm::mul(cx, index, stride);
        offset = llvm::add(cx, offset, step);
    }
    descriptor.set(cx, &[OFFSET], offset);
    for dim in (0..ty.rank()).rev() {
        let size = op.sizes.get(dim).copied().unwrap_or_else(|| cx.index(ty.shape[dim]));
        descriptor.set(cx, &[SIZES, dim as i64], size);
        let stride = match op.steps.get(dim) {
            Some(&step) => llvm::mul(cx, step, strides[dim]),
            None => cx.index(known.strides[dim]),
        };
        descriptor.set(cx, &[STRIDES, dim as i64], stride);
    }
    descriptor.0
}
