//! Gives new tensors to the operands that cannot work in place. After that, every op can.

use foldhash::HashMap;
use terrace_dialects::bufferization::AllocTensor;
use terrace_dialects::{arith, func, tensor};
use terrace_ir::{Body, Builder, DYNAMIC, Use, Value, Values};

use super::access::Access;
use super::anchor;

pub struct Copy {
    site: Use,
    /// The view that the op gives, if that is copied instead: it may be smaller.
    view: Option<Value>,
    keeps_elements: bool,
}

/// For each new tensor with undefined elements, the one in whose memory space it belongs.
pub type Blanks = HashMap<Value, Value>;

impl Copy {
    pub fn for_access(ir: &Body, access: &Access, keeps_elements: bool) -> Copy {
        let op = access.site.op;
        let is_call = ir.is::<func::Call>(op) && access.aliases.len() == 1;
        let only_views = !access.writes && (is_call || *ir.kind(op).dialect() == tensor::DIALECT);
        let view = access.aliases.first().copied().filter(|&view| only_views && ir.ty(view).rank().is_some());
        Copy { site: access.site, view, keeps_elements }
    }
}

pub fn insert(b: &mut Builder<'_>, copies: &[Copy]) -> Blanks {
    let mut blanks = Blanks::default();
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
            let blank = AllocTensor::build(b, &sizes, None, None, None, ty).result;
            blanks.insert(blank, original);
            blank
        };
        match view {
            Some(view) => b.replace_uses_if(view, copy, |ir, user| {
                Some(user.op) != ir.def_op(copy) && !ir.is::<tensor::Dim>(user.op)
            }),
            None => b.set_operand(site.op, site.index, copy),
        }
    }
    blanks
}

pub fn copy_of(b: &mut Builder<'_>, original: Value) -> Value {
    let ty = b.ty(original);
    AllocTensor::build(b, &[], Some(original), None, None, ty).result
}

/// The size for each `?` in the type of a ranked tensor.
pub fn dynamic_sizes(b: &mut Builder<'_>, tensor: Value) -> Values {
    let given = None
        .or_else(|| Some(b.producer::<tensor::Empty>(tensor)?.sizes))
        .or_else(|| Some(b.producer::<AllocTensor>(tensor).filter(|op| op.copy.is_none())?.sizes))
        .or_else(|| Some(b.producer::<tensor::Generate>(tensor)?.sizes))
        .or_else(|| Some(b.producer::<tensor::Splat>(tensor)?.sizes))
        .or_else(|| Some(b.producer::<tensor::ExtractSlice>(tensor)?.sizes));
    given.unwrap_or_else(|| {
        let dims = (0..).zip(tensor::shape_of(b, tensor)).filter(|&(_, &size)| size == DYNAMIC);
        dims.map(|(dim, _)| size_in(b, tensor, dim)).collect()
    })
}

pub fn size_in(b: &mut Builder<'_>, tensor: Value, dim: i64) -> Value {
    let index = arith::index(b, dim);
    tensor::dim(b, tensor, index)
}
