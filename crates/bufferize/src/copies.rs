//! Gives new tensors to the operands that cannot work in place. After that, every op can.

use foldhash::HashMap;
use terrace_dialects::bufferization::AllocTensor;
use terrace_dialects::{arith, func, tensor};
use terrace_ir::{Body, Builder, DYNAMIC, Use, Value, Values};

use super::access::Access;
use super::anchor;

/// A new tensor that one operand needs.
pub struct Copy {
    site: Use,
    /// The view that the op gives, if that is copied instead: it may be smaller.
    view: Option<Value>,
    keeps_elements: bool,
}

/// For each new tensor with undefined elements, the tensor that it stands in for, and whose memory space it takes.
pub type Originals = HashMap<Value, Value>;

impl Copy {
    pub fn for_access(ir: &Body, access: &Access, keeps_elements: bool) -> Copy {
        let op = access.site.op;
        let is_call = ir.is::<func::Call>(op) && access.aliases.len() == 1;
        let only_views = !access.writes && (is_call || *ir.kind(op).dialect() == tensor::DIALECT);
        let view = access.aliases.first().copied().filter(|&view| only_views && ir.ty(view).rank().is_some());
        Copy { site: access.site, view, keeps_elements }
    }
}

/// Builds the tensor for each of `copies`.
pub fn insert(b: &mut Builder<'_>, copies: &[Copy]) -> Originals {
    let mut originals = Originals::default();
    for &Copy { site, view, keeps_elements } in copies {
        let original = view.unwrap_or(b.operands(site.op)[site.index]);
        b.go_before(anchor(b, site.op));
        if view.is_some() {
            b.point = b.after(site.op);
        }
        let ty = b.ty(original);
        let copy = if keeps_elements || ty.rank().is_none() {
            copy_of(b, original)
        } else {
            let sizes = dynamic_sizes(b, original);
            let empty = AllocTensor::build(b, &sizes, None, None, None, ty).result;
            originals.insert(empty, original);
            empty
        };
        match view {
            Some(view) => b.replace_uses_if(view, copy, |ir, user| {
                Some(user.op) != ir.def_op(copy) && !ir.is::<tensor::Dim>(user.op)
            }),
            None => b.set_operand(site.op, site.index, copy),
        }
    }
    originals
}

pub fn copy_of(b: &mut Builder<'_>, original: Value) -> Value {
    let ty = b.ty(original);
    AllocTensor::build(b, &[], Some(original), None, None, ty).result
}

/// The size for each `?` in the type of a ranked tensor.
pub fn dynamic_sizes(b: &mut Builder<'_>, tensor: Value) -> Values {
    if let Some(sizes) = given_sizes(b, tensor) {
        return sizes;
    }
    let mut sizes = Values::new();
    for (dim, &size) in (0..).zip(tensor::shape_of(b, tensor)) {
        if size == DYNAMIC {
            sizes.push(size_in(b, tensor, dim));
        }
    }
    sizes
}

/// The dynamic sizes of `tensor`, if they are operands of the op that defines it.
fn given_sizes(ir: &Body, tensor: Value) -> Option<Values> {
    let op = ir.def_op(tensor)?;
    if let Some(empty) = ir.view::<tensor::Empty>(op) {
        Some(empty.sizes)
    } else if let Some(alloc) = ir.view::<AllocTensor>(op)
        && alloc.copy.is_none()
    {
        Some(alloc.sizes)
    } else if let Some(generate) = ir.view::<tensor::Generate>(op) {
        Some(generate.sizes)
    } else if let Some(splat) = ir.view::<tensor::Splat>(op) {
        Some(splat.sizes)
    } else {
        Some(ir.view::<tensor::ExtractSlice>(op)?.sizes)
    }
}

pub fn size_in(b: &mut Builder<'_>, tensor: Value, dim: i64) -> Value {
    let index = arith::index(b, dim);
    tensor::dim(b, tensor, index)
}
