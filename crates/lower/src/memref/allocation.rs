//! The heap, the stack and globals.

use terrace_dialects::llvm::{self, GepIndex, Linkage};
use terrace_dialects::memref::{
    Alloc, Alloca, AllocaScope, AllocaScopeReturn, Dealloc, GetGlobal, Global, has_identity_layout, ranked_type,
};
use terrace_ir::{Attr, DYNAMIC, Point, Result, Type, TypeKind, Value, Values, Visibility, dynamic_mul, ensure};
use terrace_rewrite::Rewritten;

use super::support::{byte_size, element_type, index, pointer_as, pointer_type};
use super::unranked::{POINTER_BYTES, Stored, index_bytes};
use crate::llvm::{Cx, Descriptor, call_extern};
use crate::support::require_allocated;

/// The least alignment that `aligned_alloc` is asked for, unless the op gives one.
const LEAST_ALIGNMENT: u64 = 16;

/// Stands for the allocated pointer of a global, so that freeing one fails visibly.
const NOT_ALLOCATED: i64 = 0xdead_beef;

/// The sizes and strides of a new memref with the identity layout.
pub struct RowMajor {
    sizes: Values,
    strides: Values,
    /// The number of elements.
    pub count: Value,
}

impl RowMajor {
    pub fn build(cx: &mut Cx<'_>, memref: Value, dynamic_sizes: &[Value]) -> Result<RowMajor> {
        let ty = ranked_type(cx, memref);
        ensure!(has_identity_layout(ty), "the memref does not have the identity layout");
        let mut given = dynamic_sizes.iter().copied();
        let size = |&size: &i64| if size == DYNAMIC { given.next() } else { Some(index(cx, size)) };
        let sizes: Values = ty.shape.iter().filter_map(size).collect();
        let (mut strides, mut count, mut known) = (Values::new(), index(cx, 1), 1);
        for (&size, &static_size) in sizes.iter().zip(ty.shape).rev() {
            strides.push(count);
            let was_one = known == 1;
            known = if known == DYNAMIC || static_size == DYNAMIC { DYNAMIC } else { dynamic_mul(known, static_size) };
            count = match known {
                _ if was_one => size,
                DYNAMIC => llvm::mul(cx, count, size),
                _ => index(cx, known),
            };
        }
        strides.reverse();
        Ok(RowMajor { sizes, strides, count })
    }

    /// The descriptor for `memref`, given its allocated and aligned pointers.
    pub fn describe(&self, cx: &mut Cx<'_>, memref: Value, [allocated, aligned]: [Value; 2]) -> Result<Value> {
        let ty = cx.converted_type(memref)?;
        let mut descriptor = Descriptor::poison(cx, ty);
        descriptor.set_allocated(cx, allocated);
        descriptor.set_aligned(cx, aligned);
        let zero = index(cx, 0);
        descriptor.set_offset(cx, zero);
        for (dim, &size) in self.sizes.iter().enumerate() {
            descriptor.set_size(cx, dim, size);
        }
        for (dim, &stride) in self.strides.iter().enumerate() {
            descriptor.set_stride(cx, dim, stride);
        }
        Ok(descriptor.value)
    }
}

/// The last of `arguments` is the size in bytes.
fn call_allocator(cx: &mut Cx<'_>, names: [&str; 2], arguments: &[Value], pointer: Type) -> Result<Value> {
    let name = names[usize::from(cx.converter.generic_functions)];
    let memory = call_extern(cx, name, arguments, llvm::ptr())?.expect("the call has a result");
    require_allocated(cx, memory, arguments[arguments.len() - 1])?;
    Ok(pointer_as(cx, memory, pointer))
}

fn round_up(cx: &mut Cx<'_>, value: Value, multiple: Value) -> Value {
    let one = index(cx, 1);
    let slack = llvm::sub(cx, multiple, one);
    let bumped = llvm::add(cx, value, slack);
    let excess = llvm::urem(cx, bumped, multiple);
    llvm::sub(cx, bumped, excess)
}

/// The bytes that upstream's default data layout gives an element, which may be fewer than the target's.
fn nominal_size(cx: &Cx<'_>, element: Type) -> i64 {
    let round = |size: i64| size.unsigned_abs().next_power_of_two() as i64;
    match *element.kind() {
        TypeKind::MemRef(ty) => 2 * POINTER_BYTES + (1 + 2 * ty.rank() as i64) * index_bytes(cx),
        TypeKind::UnrankedMemRef { .. } => index_bytes(cx) + POINTER_BYTES,
        TypeKind::Complex(part) => round(nominal_size(cx, part)) + nominal_size(cx, part),
        TypeKind::Vector(ty) => {
            let mut sizes = ty.shape.iter().rev().copied();
            let row = sizes.next().map_or(1, round);
            sizes.fold(row, i64::saturating_mul).saturating_mul(nominal_size(cx, ty.element))
        }
        _ => element.storage_width().map_or(POINTER_BYTES, |width| width.div_ceil(8).into()),
    }
}

/// Allocates `count` elements of `memref` on the heap. Gives the allocated and the aligned pointer.
pub fn allocate(cx: &mut Cx<'_>, memref: Value, count: Value, alignment: Option<i64>) -> Result<[Value; 2]> {
    let (ty, element, pointer) = (ranked_type(cx, memref), element_type(cx, memref)?, pointer_type(cx, memref)?);
    let bytes = byte_size(cx, element, count);
    if cx.converter.aligned_alloc {
        let size = nominal_size(cx, ty.element);
        let natural = size.unsigned_abs().next_power_of_two().clamp(LEAST_ALIGNMENT, 1 << 62) as i64;
        let alignment = alignment.unwrap_or(natural);
        let multiple = index(cx, alignment);
        // `aligned_alloc` wants a size that is a multiple of the alignment.
        let factor = ty.shape.iter().copied().filter(|&size| size != DYNAMIC).fold(size, i64::wrapping_mul);
        let is_multiple = has_identity_layout(ty) && factor % alignment == 0;
        let bytes = if is_multiple { bytes } else { round_up(cx, bytes, multiple) };
        let names = ["aligned_alloc", "_mlir_memref_to_llvm_aligned_alloc"];
        return Ok([call_allocator(cx, names, &[multiple, bytes], pointer)?; 2]);
    }
    let alignment = match alignment {
        Some(alignment) => Some(index(cx, alignment)),
        None if ty.element.is_signless_int_or_index() || ty.element.is_float() => None,
        // `malloc` aligns only for scalars.
        None => Some(byte_size(cx, element, 1)),
    };
    let bytes = alignment.map_or(bytes, |alignment| llvm::add(cx, bytes, alignment));
    let allocated = call_allocator(cx, ["malloc", "_mlir_memref_to_llvm_alloc"], &[bytes], pointer)?;
    let Some(alignment) = alignment else { return Ok([allocated; 2]) };
    let index_type = cx.converter.index;
    let address = llvm::ptrtoint(cx, allocated, index_type);
    let address = round_up(cx, address, alignment);
    Ok([allocated, llvm::inttoptr(cx, address, pointer)])
}

/// Allocates `count` elements of `memref` on the stack.
pub fn allocate_on_stack(cx: &mut Cx<'_>, memref: Value, count: Value, alignment: Option<i64>) -> Result<[Value; 2]> {
    let (element, pointer) = (element_type(cx, memref)?, pointer_type(cx, memref)?);
    Ok([llvm::Alloca::build(cx, count, element, alignment, false, pointer).result; 2])
}

pub fn free(cx: &mut Cx<'_>, allocated: Value) -> Result {
    // Upstream leaves out this cast, and so makes an invalid call for other address spaces.
    let allocated = pointer_as(cx, allocated, llvm::ptr());
    let name = if cx.converter.generic_functions { "_mlir_memref_to_llvm_free" } else { "free" };
    call_extern(cx, name, &[allocated], llvm::void()).map(drop)
}

pub fn lower_alloc(op: Alloc, new: Alloc, cx: &mut Cx<'_>) -> Result<Rewritten> {
    cx.converted_type(op.result)?;
    let layout = RowMajor::build(cx, op.result, &new.sizes)?;
    let pointers = allocate(cx, op.result, layout.count, op.alignment)?;
    let descriptor = layout.describe(cx, op.result, pointers)?;
    Ok(cx.replace(op, descriptor))
}

pub fn lower_alloca(op: Alloca, new: Alloca, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let layout = RowMajor::build(cx, op.result, &new.sizes)?;
    let pointers = allocate_on_stack(cx, op.result, layout.count, op.alignment)?;
    let descriptor = layout.describe(cx, op.result, pointers)?;
    Ok(cx.replace(op, descriptor))
}

pub fn lower_dealloc(op: Dealloc, new: Dealloc, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let pointer = pointer_type(cx, op.memref)?;
    let allocated = match cx.ty(op.memref).rank() {
        Some(_) => Descriptor::new(new.memref).allocated(cx),
        None => Stored::of(cx, new.memref, pointer).allocated(cx),
    };
    free(cx, allocated)?;
    Ok(cx.erase(op))
}

/// The body may have many blocks by now, if control flow inside it was lowered first.
pub fn lower_alloca_scope(op: AllocaScope, _: AllocaScope, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let types = cx.converted_types(&op.results)?;
    let (Some(entry), Some(region)) = (cx.entry(op.body), cx.region_of(op.id)) else {
        return Err(cx.unsupported("a scope with no body"));
    };
    let exits: Vec<AllocaScopeReturn> = cx.blocks(op.body).filter_map(|block| cx.view(cx.last_op(block)?)).collect();
    let (before, after) = (cx.block(), cx.split_block(Point::Before(op.id)));
    let join = if types.is_empty() { after } else { cx.block_before(after, &types) };
    if join != after {
        cx.at(Point::End(join), |cx| llvm::br(cx, after, &[]));
    }
    cx.move_blocks(op.body, region, Some(join));
    cx.point = Point::End(before);
    let stack = llvm::intr_stacksave(cx, llvm::ptr());
    llvm::br(cx, entry, &[]);
    for exit in exits {
        let values = exit.values.iter().map(|&value| cx.converted(value)).collect::<Result<Values>>()?;
        cx.point = Point::Before(exit.id);
        llvm::intr_stackrestore(cx, stack);
        llvm::br(cx, join, &values);
        cx.erase_op(exit.id);
    }
    let results = Values::from_slice(cx.args(join));
    Ok(cx.replace(op, results))
}

/// The nested arrays that hold a memref of static shape.
fn array_type(cx: &mut Cx<'_>, ty: Type) -> Result<Type> {
    let element = cx.convert_type(ty.element_or_self())?;
    let sizes = ty.shape().unwrap_or_default().iter().rev();
    Ok(sizes.fold(element, |inner, &size| llvm::array_type(size.unsigned_abs(), inner)))
}

pub fn lower_global(op: Global, _: Global, cx: &mut Cx<'_>) -> Result<Rewritten> {
    ensure!(op.ty.as_memref().is_some_and(has_identity_layout), "the memref does not have the identity layout");
    let ty = array_type(cx, op.ty)?;
    let space = cx
        .converter
        .pointer_into(op.ty)
        .and_then(llvm::address_space)
        .ok_or_else(|| cx.unsupported("this memory space"))?;
    let linkage = if cx.visibility(op.id) == Visibility::Public { Linkage::External } else { Linkage::Private };
    let elements = op.initial_value.filter(|value| value.is_elements());
    let scalar = elements.filter(|_| op.ty.rank() == Some(0)).and_then(Attr::as_dense).map(|dense| dense.get(0));
    let global = llvm::global(cx, op.sym_name, ty, linkage, scalar.or(elements));
    cx.set(global, llvm::Global::ADDR_SPACE, space.into());
    cx.set_prop(global.id, llvm::Global::CONSTANT, op.constant.then(Attr::unit));
    if let Some(alignment) = op.alignment {
        cx.set(global, llvm::Global::ALIGNMENT, alignment);
    }
    if op.initial_value == Some(Attr::unit()) {
        cx.fill(global.initializer, &[], |b, _| {
            let undefined = llvm::mlir_undef(b, ty);
            llvm::return_(b, Some(undefined));
        });
    }
    Ok(cx.erase(op))
}

pub fn lower_get_global(op: GetGlobal, _: GetGlobal, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let (ty, element, pointer) = (cx.ty(op.result), element_type(cx, op.result)?, pointer_type(cx, op.result)?);
    let layout = RowMajor::build(cx, op.result, &[])?;
    // Upstream works out the size in bytes, and does not use it.
    byte_size(cx, element, layout.count);
    let array = array_type(cx, ty)?;
    let global = llvm::mlir_addressof(cx, op.name, pointer);
    let first = llvm::gep(cx, array, global, &vec![GepIndex::Constant(0); layout.sizes.len() + 1]);
    let marker = llvm::index(cx, Type::I64, NOT_ALLOCATED);
    let allocated = llvm::inttoptr(cx, marker, pointer);
    let descriptor = layout.describe(cx, op.result, [allocated, first])?;
    Ok(cx.replace(op, descriptor))
}
