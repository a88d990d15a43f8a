//! Checks on the ops that read, write, make and view memrefs.

use terrace_dialects::affine::{self, Application};
use terrace_dialects::arith;
use terrace_dialects::build::IndexOps;
use terrace_dialects::memref::{
    Alloc, Alloca, AtomicRmw, Cast, CopyOp, Dim, ExpandShape, ExtractStridedMetadata, GenericAtomicRmw, Load, Realloc,
    Reshape, Store, SubView, ViewOp, load, rank,
};
use terrace_dialects::mixed::{self, Mixed};
use terrace_ir::{Builder, DYNAMIC, MemRefType, Op, Result, Strided, Type, Value, smallvec};

use super::sizes::{allocation, require_product, require_shape, require_size};
use super::{Claim, Indices, require, require_index, require_range, size_of, sizes_of};
use crate::affine::expand;

pub(super) fn check(b: &mut Builder<'_>, op: Op) -> Result {
    macro_rules! on {
        ($($kind:ty => |$op:ident| $check:expr),* $(,)?) => {$(
            if let Some($op) = b.view::<$kind>(op) {
                $check;
                return Ok(());
            }
        )*};
    }
    on! {
        Load => |op| element(b, op.memref, &op.indices),
        Store => |op| element(b, op.memref, &op.indices),
        AtomicRmw => |op| element(b, op.memref, &op.indices),
        GenericAtomicRmw => |op| element(b, op.memref, &op.indices),
        affine::Load => |op| affine_element(b, op.memref, &Application::new(op.map, &op.inputs))?,
        affine::Store => |op| affine_element(b, op.memref, &Application::new(op.map, &op.inputs))?,
        Alloc => |op| allocation(b, op.id, &op.sizes),
        Alloca => |op| allocation(b, op.id, &op.sizes),
        Realloc => |op| allocation(b, op.id, op.size.as_slice()),
        Cast => |op| cast(b, &op),
        CopyOp => |op| copy(b, &op),
        Dim => |op| dim(b, &op),
        ExpandShape => |op| expand_shape(b, &op),
        Reshape => |op| reshape(b, &op),
        SubView => |op| subview(b, &op),
        ViewOp => |op| view(b, &op),
    }
    Ok(())
}

fn element(b: &mut Builder<'_>, memref: Value, indices: &[Value]) {
    for (dim, &index) in indices.iter().enumerate() {
        require_index(b, memref, dim, index);
    }
}

fn affine_element(b: &mut Builder<'_>, memref: Value, indices: &Application) -> Result {
    expand(b, indices).map(|indices| element(b, memref, &indices))
}

fn rank_of(b: &mut Builder<'_>, memref: Value) -> Mixed {
    b.ty(memref).rank().map_or_else(|| rank(b, memref).into(), |rank| (rank as i64).into())
}

fn dim(b: &mut Builder<'_>, op: &Dim) {
    let (index, rank) = (op.index.into(), rank_of(b, op.source));
    require(b, Claim::Below(index, rank), "there is no dimension {} in a value of rank {}", &[index, rank]);
}

fn cast(b: &mut Builder<'_>, op: &Cast) {
    let Some(target) = b.ty(op.result).as_memref() else { return };
    let claim = |b: &mut Builder<'_>, what: String, found: Mixed, expected: i64| {
        if expected != DYNAMIC {
            let message = format!("the cast expects {what} to be {expected}, but it is {{}}");
            require(b, Claim::Equal(found, expected.into()), &message, &[found]);
        }
    };
    let (mut source, found) = (op.source, rank_of(b, op.source));
    claim(b, "the rank".into(), found, target.rank() as i64);
    if b.ty(source).rank().is_none() {
        let layout = Strided { strides: smallvec![DYNAMIC; target.rank()], offset: DYNAMIC }.to_attr();
        let vague = MemRefType { shape: &vec![DYNAMIC; target.rank()], layout: Some(layout), ..target }.to_type();
        source = terrace_dialects::memref::cast(b, source, vague);
    }
    for (dim, &expected) in target.shape.iter().enumerate().filter(|&(_, &size)| size != DYNAMIC) {
        let found = size_of(b, source, dim);
        claim(b, format!("the size of dimension {dim}"), found, expected);
    }
    let layouts = b.ty(source).as_memref().and_then(MemRefType::strided).zip(target.strided());
    let Some((known, expected)) = layouts.filter(|(known, expected)| known != expected) else { return };
    let found = ExtractStridedMetadata::of(b, source);
    if known.offset == DYNAMIC {
        claim(b, "the offset".into(), found.offset.into(), expected.offset);
    }
    // No step is ever taken along a dimension of one element.
    for dim in (0..target.rank()).filter(|&dim| known.strides[dim] == DYNAMIC && target.shape[dim] != 1) {
        claim(b, format!("the stride of dimension {dim}"), found.strides()[dim].into(), expected.strides[dim]);
    }
}

fn copy(b: &mut Builder<'_>, op: &CopyOp) {
    let (from, to) = (rank_of(b, op.source), rank_of(b, op.target));
    require(b, Claim::Equal(from, to), "the copy is from rank {} to rank {}", &[from, to]);
    for (dim, (from, to)) in sizes_of(b, op.source).into_iter().zip(sizes_of(b, op.target)).enumerate() {
        let message = format!("the copy is from size {{}} to size {{}} in dimension {dim}");
        require(b, Claim::Equal(from, to), &message, &[from, to]);
    }
}

fn expand_shape(b: &mut Builder<'_>, op: &ExpandShape) {
    let sizes = mixed::join(op.static_sizes, &op.sizes);
    for &size in &op.sizes {
        require_size(b, size.into());
    }
    require_product(b, &sizes, "the new shape");
    for (dim, group) in op.reassociation.groups().into_iter().enumerate() {
        let (size, parts) = (size_of(b, op.source, dim), Indices.product(b, &sizes[group]));
        let message = format!("dimension {dim} has size {{}}, but is expanded to {{}} elements");
        require(b, Claim::Equal(size, parts), &message, &[size, parts]);
    }
}

fn reshape(b: &mut Builder<'_>, op: &Reshape) {
    let Some((rank, _)) = b.ty(op.result).rank().zip(b.ty(op.source).rank()) else { return };
    let size = |dim| {
        let index = arith::index(b, dim as i64);
        let size = load(b, op.shape, &[index]);
        Mixed::from(if b.ty(size) == Type::INDEX { size } else { arith::index_cast(b, size, Type::INDEX) })
    };
    let (new, old) = ((0..rank).map(size).collect::<Vec<_>>(), sizes_of(b, op.source));
    for &size in &new {
        require_size(b, size);
    }
    require_product(b, &new, "the new shape");
    let (new, old) = (Indices.product(b, &new), Indices.product(b, &old));
    require(b, Claim::AtMost(new, old), "the new shape has {} elements, but the source has {}", &[new, old]);
}

fn subview(b: &mut Builder<'_>, op: &SubView) {
    let window = op.window();
    for (dim, &size) in window.sizes.iter().enumerate() {
        require_size(b, size);
        require_range(b, op.source, dim, [window.offsets[dim], size, window.strides[dim]]);
    }
}

fn view(b: &mut Builder<'_>, op: &ViewOp) {
    require_shape(b, op.result, &op.sizes);
    let ty = b.ty(op.result);
    let Some(bits) = ty.element_or_self().storage_width() else { return };
    let count = Indices.product(b, &mixed::join(ty.shape().unwrap_or_default(), &op.sizes));
    let (start, bytes) = (op.byte_shift.into(), Indices.mul(b, count, i64::from(bits.div_ceil(8)).into()));
    let (end, size) = (Indices.add(b, start, bytes), size_of(b, op.source, 0));
    require(b, Claim::AtMost(start, size), "the view starts at byte {} of a buffer of {}", &[start, size]);
    require(b, Claim::AtMost(end, size), "the view ends at byte {} of a buffer of {}", &[end, size]);
}
