//! What differs between `terrace lower` and the uses of `--one-shot-bufferize`.

use foldhash::HashMap;
use terrace_dialects::arith;
use terrace_dialects::bufferization::{self, BUFFER_LAYOUT, Bufferize};
use terrace_dialects::func::{self, Func};
use terrace_ir::function::attrs_at;
use terrace_ir::{
    Attr, Body, DYNAMIC, Diagnostic, MemRefType, Name, Op, Result, Strided, Traits, Type, Types, bail, ensure, smallvec,
};

use super::access::Summary;
use super::{flow, holds_tensor};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    Identity,
    /// Any strides and offset.
    Dynamic,
}

/// What happens to the tensors that functions take and give.
#[derive(Clone, Copy)]
pub enum Boundaries<'a> {
    /// Arguments and results stay tensors.
    Kept,
    /// Callees go first, and tell their callers what they do with each buffer.
    Analyzed { layout: Layout, summaries: &'a HashMap<Name, Summary> },
    /// Arguments are lent, and results belong to the caller. A function needs only the signatures of others.
    Owned,
}

/// Which ops have the first choice of a buffer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Order {
    BottomUp,
    TopDown,
    /// Bottom-up, but first the ops whose buffer a terminator passes on.
    FromTerminators,
}

/// The memory space of a buffer that no op or operand places.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Space {
    Default,
    Encoding,
    /// No space is assumed: such a buffer is an error.
    Unknown,
}

#[derive(Clone, Copy)]
pub struct Settings<'a> {
    pub boundaries: Boundaries<'a>,
    /// The layout of the buffer of a tensor that comes from an op which is not bufferized.
    pub unknown_layout: Layout,
    pub space: Space,
    pub alignment: Option<i64>,
    /// The dialects whose ops are bufferized; all, if empty.
    pub dialects: &'a [String],
    pub copy_before_write: bool,
    pub order: Order,
    /// Whether a write in a parallel loop to a tensor from outside gets a buffer of its own.
    pub privatize: bool,
    /// The globals that the module already has for constants.
    pub globals: Option<&'a HashMap<Attr, Name>>,
}

impl Settings<'_> {
    pub const SELF_CONTAINED: Settings<'static> = Settings {
        boundaries: Boundaries::Owned,
        unknown_layout: Layout::Dynamic,
        space: Space::Default,
        alignment: Some(64),
        dialects: &[],
        copy_before_write: false,
        order: Order::BottomUp,
        privatize: true,
        globals: None,
    };

    /// Whether the output must run as it is, and need not look like upstream's.
    pub fn is_self_contained(&self) -> bool {
        matches!(self.boundaries, Boundaries::Owned)
    }

    /// Whether the user wants `op` to be bufferized.
    fn wants(&self, ir: &Body, op: Op) -> bool {
        let dialect = ir.kind(op).dialect();
        let is_listed = self.dialects.is_empty() || self.dialects.iter().any(|name| name == dialect.name);
        let is_kept = *dialect == func::DIALECT && matches!(self.boundaries, Boundaries::Kept);
        (is_listed || *dialect == bufferization::DIALECT) && !is_kept
    }

    /// Whether `op` is bufferized. Other ops keep their tensors.
    pub fn handles(&self, ir: &Body, op: Op) -> bool {
        let kind = ir.kind(op);
        if kind.has(Traits::Terminator) {
            let leaves = ir.is::<func::Return>(op) || flow::passes_operands_on(ir, op);
            return leaves && ir.parent(op).is_some_and(|parent| self.handles(ir, parent));
        }
        let is_known = Bufferize::of(ir, op).is_some()
            || flow::structure(ir, op).is_some()
            || ir.view::<arith::Select>(op).is_some_and(|select| ir.ty(select.condition) == Type::I1)
            || ir.is::<Func>(op)
            || ir.is::<func::Call>(op)
            || (ir.is::<func::CallIndirect>(op) && self.is_self_contained());
        is_known && self.wants(ir, op)
    }

    /// Fails at the first op that should lose its tensors, and cannot.
    pub fn check_all_are_handled(&self, ir: &Body) -> Result {
        let is_stuck = |&op: &Op| holds_tensor(ir, op) && self.wants(ir, op) && !self.handles(ir, op);
        if let Some(op) = ir.walk(ir.root()).find(is_stuck) {
            let message = format!("'{}' op holds a tensor, and cannot be bufferized", ir.kind(op));
            return Err(Diagnostic::error(ir.loc(op), message));
        }
        Ok(())
    }

    pub fn default_space(&self, tensor: Type) -> Result<Option<Attr>> {
        match self.space {
            Space::Default => Ok(None),
            Space::Encoding => Ok(tensor.encoding()),
            Space::Unknown => bail!("nothing tells the memory space of '{tensor}'"),
        }
    }

    /// The type on memrefs of a function whose arguments have `arg_attrs`. Other types stay as they are.
    pub fn function_type(&self, ty: Type, arg_attrs: Option<Attr>) -> Result<Type> {
        let Some(function) = ty.as_function() else { return Ok(ty) };
        let (taken, given) = match self.boundaries {
            Boundaries::Analyzed { layout, .. } => (layout, layout),
            _ => (Layout::Dynamic, Layout::Identity),
        };
        let convert = |ty: Type, layout| match ty.is_tensor() {
            true => memref_for(ty, layout, self.default_space(ty).unwrap_or_default()),
            false if self.is_self_contained() => self.function_type(ty, None),
            false => Ok(ty),
        };
        let input = |(index, &ty): (usize, &Type)| {
            let converted = convert(ty, taken)?;
            let layout = attrs_at(arg_attrs, index).get(BUFFER_LAYOUT).filter(|_| ty.is_tensor());
            let Some((memref, layout)) = converted.as_memref().zip(layout) else { return Ok(converted) };
            let chosen = MemRefType { layout: Some(layout), ..memref };
            ensure!(chosen.layout_map().dims() == memref.rank(), "the layout {layout} does not fit '{ty}'");
            Ok(chosen.to_type())
        };
        let inputs: Types = function.inputs.iter().enumerate().map(input).collect::<Result<_>>()?;
        let results: Types = function.results.iter().map(|&ty| convert(ty, given)).collect::<Result<_>>()?;
        Ok(Type::function(&inputs, &results))
    }

    /// The type that `function` has once it is bufferized.
    pub fn signature(&self, function: &Func) -> Result<Type> {
        let ty = Type::function(function.function_type.inputs, function.function_type.results);
        self.function_type(ty, function.arg_attrs.map(Attr::array))
    }
}

/// A memref with the shape and the elements of `like`.
pub fn memref_for(like: Type, layout: Layout, space: Option<Attr>) -> Result<Type> {
    let element = like.element_or_self();
    ensure!(element.is_memref_element(), "no memref can hold the elements of '{like}'");
    let Some(shape) = like.shape() else { return Ok(Type::unranked_memref(element, space)) };
    let any = || Strided { strides: smallvec![DYNAMIC; shape.len()], offset: DYNAMIC }.to_attr();
    Ok(MemRefType { shape, element, layout: (layout == Layout::Dynamic).then(any), space }.to_type())
}
