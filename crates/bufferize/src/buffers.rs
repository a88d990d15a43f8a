//! The type of each tensor's buffer, and which tensors have the very same buffer.
//!
//! Where control flow joins, the first value to arrive is assumed to be like all the others. One that is not makes
//! the join general for good, and the function is gone through again.

use foldhash::{HashMap, HashSet};
use terrace_dialects::bufferization::{AllocTensor, Bufferize, Relation, ToTensor};
use terrace_dialects::func::{Call, CallIndirect, Func};
use terrace_dialects::memref::{self, SubView, has_identity_layout};
use terrace_dialects::shaping::{Reassociation, Window};
use terrace_dialects::{arith, tensor, vector};
use terrace_ir::{
    Body, Builder, DYNAMIC, Definition, FunctionType, MemRefType, Op, Result, SmallVec, Type, Value, bail, dynamic_mul,
    ensure,
};
use terrace_rewrite::Structure;
use terrace_rewrite::analysis::flow;

use super::access::{Access, accesses};
use super::copies::Originals;
use super::holds_tensor;
use super::settings::{Layout, Settings, memref_for};

/// The buffer of one tensor.
#[derive(Clone, Copy)]
pub struct Buffer {
    pub ty: Type,
    /// The first tensor that is certain to have this buffer.
    pub source: Value,
}

/// The buffers of all the tensors in a function.
pub struct Buffers {
    /// The ops to bufferize, in program order.
    pub ops: Vec<Op>,
    known: HashMap<Value, Buffer>,
}

impl Buffers {
    pub fn infer(b: &Builder<'_>, settings: &Settings<'_>, originals: &Originals) -> Result<Buffers> {
        let mut ops = flow::program_order(b);
        ops.retain(|&op| holds_tensor(b, op) && settings.handles(b, op));
        let accesses: Vec<_> = ops.iter().map(|&op| accesses(b, op, settings)).collect();
        let mut inference = Inference { b, settings, originals, known: HashMap::default(), joins: Joins::default() };
        loop {
            let before = inference.joins.len();
            inference.known.clear();
            inference.add_parameters().map_err(|error| error.or_at(b.loc(b.root())))?;
            for (&op, accesses) in ops.iter().zip(&accesses) {
                inference.add(op, accesses).map_err(|error| error.or_at(b.loc(op)))?;
            }
            if inference.joins.len() == before {
                return Ok(Buffers { ops, known: inference.known });
            }
        }
    }

    /// The buffer of `value`. There is none unless it is a tensor that a bufferized op defines or uses.
    pub fn get(&self, value: Value) -> Option<Buffer> {
        self.known.get(&value).copied()
    }

    pub fn are_same(&self, a: Value, b: Value) -> bool {
        self.get(a).zip(self.get(b)).is_some_and(|(a, b)| a.source == b.source)
    }
}

/// The joins at which buffers of several types arrive, and those at which several buffers do.
#[derive(Default)]
struct Joins {
    of_types: HashSet<Value>,
    of_sources: HashSet<Value>,
}

impl Joins {
    fn len(&self) -> usize {
        self.of_types.len() + self.of_sources.len()
    }
}

struct Inference<'a> {
    b: &'a Builder<'a>,
    settings: &'a Settings<'a>,
    originals: &'a Originals,
    known: HashMap<Value, Buffer>,
    joins: Joins,
}

impl Inference<'_> {
    fn add_new(&mut self, values: &[Value], types: &[Type]) {
        let tensors = values.iter().zip(types).filter(|&(&value, _)| self.b.ty(value).is_tensor());
        self.known.extend(tensors.map(|(&value, &ty)| (value, Buffer { ty, source: value })));
    }

    fn add_parameters(&mut self) -> Result {
        let b = self.b;
        if let Some(function) = b.view::<Func>(b.root()).filter(|function| self.settings.handles(b, function.id)) {
            self.add_new(b.entry_args(function.body), parts(self.settings.signature(&function)?).inputs);
        }
        Ok(())
    }

    /// The buffer of `value`. A tensor that is not known by now comes from an op that keeps its tensors.
    fn buffer(&mut self, value: Value) -> Result<Buffer> {
        if !self.known.contains_key(&value) {
            let ty = self.b.ty(value);
            self.add_new(&[value], &[memref_for(ty, self.settings.unknown_layout, self.settings.default_space(ty)?)?]);
        }
        Ok(self.known[&value])
    }

    fn add(&mut self, op: Op, accesses: &[Access]) -> Result {
        let b = self.b;
        if let Some(ty) = callee_type(b, op, self.settings)? {
            self.add_new(b.results(op), ty.results);
        }
        for access in accesses {
            let buffer = self.buffer(access.value)?;
            let joins =
                if b.is::<arith::Select>(op) { access.aliases[..].into() } else { flow::destinations(b, access.site) };
            if !self.settings.is_self_contained() && is_opaque_upstream(b, op, buffer.source) {
                self.joins.of_types.extend(joins.iter().copied());
            }
            if !joins.is_empty() {
                for &join in &joins {
                    self.join(join, buffer)?;
                }
                continue;
            }
            for &alias in &access.aliases {
                let is_copied = needs_contiguous_copy(b, op, buffer.ty, self.settings);
                let is_same = match access.relation {
                    Relation::Same => !is_copied,
                    Relation::Reshaped => !self.settings.is_self_contained(),
                    Relation::Overlapping => false,
                };
                let viewed = if is_copied { contiguous(buffer.ty)? } else { buffer.ty };
                let ty = if b.is::<Call>(op) {
                    self.known[&alias].ty
                } else if access.relation != Relation::Same
                    && Bufferize::of(b, op).is_some_and(|it| it.rewrite.is_some())
                {
                    // Only the op's own rewrite knows the layout of its view.
                    memref_for(b.ty(alias), Layout::Dynamic, viewed.memory_space())?
                } else {
                    view_type(b, op, viewed, b.ty(alias))?
                };
                self.known.insert(alias, Buffer { ty, source: if is_same { buffer.source } else { alias } });
            }
        }
        if flow::structure(b, op).is_none() {
            for &result in b.results(op) {
                if b.ty(result).is_tensor() && !self.known.contains_key(&result) {
                    let ty = self.new_type(op, result)?;
                    self.add_new(&[result], &[ty]);
                }
            }
        }
        Ok(())
    }

    /// The type of the buffer for a result that shares no operand's buffer.
    fn new_type(&mut self, op: Op, result: Value) -> Result<Type> {
        let (b, ty) = (self.b, self.b.ty(result));
        if let Some(made) = b.view::<ToTensor>(op) {
            return Ok(b.ty(made.buffer));
        }
        let like =
            b.operands(op).iter().chain(self.originals.get(&result)).copied().find(|&like| b.ty(like).is_tensor());
        let space = match (b.view::<AllocTensor>(op).and_then(|op| op.memory_space), like) {
            (Some(space), _) => Some(space),
            (None, Some(like)) => self.buffer(like)?.ty.memory_space(),
            (None, None) => self.settings.default_space(ty)?,
        };
        memref_for(ty, Layout::Identity, space)
    }

    fn join(&mut self, join: Value, arriving: Buffer) -> Result {
        let (b, earlier) = (self.b, self.known.get(&join).copied().unwrap_or(arriving));
        let space = arriving.ty.memory_space();
        ensure!(earlier.ty.memory_space() == space, "joins buffers that are in different memory spaces");
        if earlier.ty != arriving.ty {
            self.joins.of_types.insert(join);
        }
        let owner = match b.definition(join) {
            Definition::Result(op, _) => Some(op),
            Definition::Argument(block, _) if b.is_entry(block) => b.block_owner(block),
            Definition::Argument(..) => None,
        };
        if earlier.source != arriving.source || owner.is_some_and(|owner| !b.is_defined_outside(arriving.source, owner))
        {
            self.joins.of_sources.insert(join);
        }
        let ty = if self.joins.of_types.contains(&join) {
            memref_for(arriving.ty, Layout::Dynamic, space)?
        } else {
            arriving.ty
        };
        let source = if self.joins.of_sources.contains(&join) { join } else { arriving.source };
        self.known.insert(join, Buffer { ty, source });
        Ok(())
    }
}

/// Whether `op` yields, from an `else` or a case, a buffer whose layout upstream does not know when it types the result.
fn is_opaque_upstream(ir: &Body, op: Op, source: Value) -> bool {
    let Some(((parent, Structure::Choice), maker)) = flow::yields_to(ir, op).zip(ir.def_op(source)) else {
        return false;
    };
    let is_opaque = ir.is::<tensor::Empty>(maker)
        || ir.is::<tensor::Splat>(maker)
        || ir.is::<tensor::Generate>(maker)
        || ir.is::<tensor::FromElements>(maker)
        || ir.is::<tensor::Concat>(maker)
        || ir.is::<arith::Constant>(maker);
    is_opaque && ir.region_of(op) != Some(ir.regions(parent)[0]) && ir.contains(parent, maker)
}

pub fn parts(function: Type) -> FunctionType<'static> {
    function.as_function().expect("the type is that of a function")
}

/// The type, once it is bufferized, of the function that `op` calls.
pub fn callee_type(b: &Builder<'_>, op: Op, settings: &Settings<'_>) -> Result<Option<FunctionType<'static>>> {
    let ty = if let Some(call) = b.view::<Call>(op) {
        let Some(callee) = b.scope.lookup(b, op, call.callee).and_then(|callee| callee.view::<Func>()) else {
            bail!("'{}' is not a function", call.callee)
        };
        settings.signature(&callee)?
    } else if let Some(call) = b.view::<CallIndirect>(op) {
        settings.function_type(b.ty(call.callee), None)?
    } else {
        return Ok(None);
    };
    Ok(Some(parts(ty)))
}

fn contiguous(ty: Type) -> Result<Type> {
    memref_for(ty, Layout::Identity, ty.memory_space())
}

/// Whether `op` cannot work on a buffer of type `ty` as its first operand, because of the layout.
pub fn needs_contiguous_copy(ir: &Body, op: Op, ty: Type, settings: &Settings<'_>) -> bool {
    let is_strict = !settings.is_self_contained();
    let counts_elements =
        ir.is::<tensor::Reshape>(op) || (!is_strict && (ir.is::<vector::Gather>(op) || ir.is::<vector::Scatter>(op)));
    match ty.as_memref() {
        None => counts_elements && !is_strict,
        Some(ty) if has_identity_layout(ty) => false,
        Some(ty) => {
            counts_elements
                || ir.view::<tensor::CollapseShape>(op).is_some_and(|op| !can_collapse(ty, op.reassociation, is_strict))
        }
    }
}

/// Whether the elements of each group are known to be evenly spaced. As upstream, a strict answer needs to know the
/// strides of dimensions of size 1 too.
fn can_collapse(ty: MemRefType<'_>, reassociation: Reassociation, is_strict: bool) -> bool {
    let Some(layout) = ty.strided() else { return false };
    reassociation.groups().into_iter().all(|group| {
        let is_known = group.len() == 1 || !layout.strides[group.clone()].contains(&DYNAMIC);
        let dims: SmallVec<[usize; 4]> = group.filter(|&dim| ty.shape[dim] != 1).collect();
        let adjoin = |pair: &[usize]| {
            let span = dynamic_mul(layout.strides[pair[1]], ty.shape[pair[1]]);
            span != DYNAMIC && span == layout.strides[pair[0]]
        };
        (is_known || !is_strict) && dims.windows(2).all(adjoin)
    })
}

pub fn strided(ty: Type) -> Result<MemRefType<'static>> {
    let Some(memref) = ty.as_memref().filter(|ty| ty.strided().is_some()) else {
        bail!("needs strides, which '{ty}' lacks")
    };
    Ok(memref)
}

/// The type of a window on `whole` that has the shape of `slice`. Given a choice, the outer dimensions are kept.
pub fn slice_type(whole: Type, window: &Window, slice: Type) -> Result<Type> {
    let full = SubView::full_type(strided(whole)?, window);
    let mut wanted = slice.shape().unwrap_or_default().iter().peekable();
    let kept: SmallVec<[usize; 4]> =
        (0..full.rank()).filter(|&dim| wanted.next_if_eq(&&full.shape[dim]).is_some()).collect();
    Ok(memref::select_dims(full, &kept))
}

/// The buffer for a result of type `result` that `op` makes of a buffer of type `source`.
fn view_type(ir: &Body, op: Op, source: Type, result: Type) -> Result<Type> {
    let space = source.memory_space();
    if let Some(slice) = ir.view::<tensor::ExtractSlice>(op) {
        slice_type(source, &slice.window(), result)
    } else if let Some(expand) = ir.view::<tensor::ExpandShape>(op) {
        Ok(memref::ExpandShape::result_type(
            strided(source)?,
            expand.reassociation,
            tensor::shape_of(ir, expand.result),
        ))
    } else if let Some(collapse) = ir.view::<tensor::CollapseShape>(op) {
        let Some(ty) = memref::CollapseShape::result_type(strided(source)?, collapse.reassociation) else {
            bail!("cannot collapse '{source}'")
        };
        Ok(ty)
    } else if ir.is::<tensor::Reshape>(op) {
        memref_for(result, Layout::Identity, space)
    } else if let Some((source, shape)) = source.as_memref().zip(result.shape()) {
        Ok(MemRefType { shape, ..source }.to_type())
    } else {
        memref_for(result, Layout::Dynamic, space)
    }
}
