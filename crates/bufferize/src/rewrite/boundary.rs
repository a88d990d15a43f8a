//! Where tensors meet other code: the `bufferization` ops, and calls.

use terrace_dialects::bufferization::{
    AllocTensor, BUFFER_LAYOUT, DeallocTensor, MaterializeInDestination, ToBuffer, ToTensor, WRITABLE,
};
use terrace_dialects::func::{CallIndirect, Func};
use terrace_dialects::memref;
use terrace_ir::builtin::UnrealizedCast;
use terrace_ir::function::{ARG_ATTRS, attr_list, attrs_at};
use terrace_ir::{Attr, Body, Effects, FunctionType, Op, Result, Traits, Use, Value, Values};
use terrace_rewrite::ViewLike;

use super::Rewrite;
use crate::buffers::parts;
use crate::{memory, mentions_tensor};

impl Rewrite<'_, '_> {
    pub(super) fn boundary_op(&mut self, op: Op) -> Result {
        let is_self_contained = self.settings.is_self_contained();
        if let Some(alloc) = self.b.view::<AllocTensor>(op).filter(|alloc| self.b.is_used(alloc.result)) {
            self.alloc_tensor(&alloc);
        } else if let Some(dealloc) = self.b.view::<DeallocTensor>(op) {
            let memref = self.memref(dealloc.tensor);
            if !is_self_contained || self.is_users(memref) {
                memref::dealloc(self.b, memref);
            }
        } else if let Some(materialize) = self.b.view::<MaterializeInDestination>(op) {
            let dest = if materialize.result.is_some() { self.memref(materialize.dest) } else { materialize.dest };
            let source = self.memref(materialize.source);
            if !is_self_contained || self.behind_casts(source) != self.behind_casts(dest) {
                memref::copy(self.b, source, dest);
            }
            if let Some(result) = materialize.result {
                self.define(result, dest);
            }
        } else if let Some(made) = self.b.view::<ToTensor>(op) {
            self.memrefs.set(made.result, Some(made.buffer));
            let memory = self.bases.of(self.b, made.buffer);
            if !self.lent.contains(&memory) {
                self.users_memory.insert(memory);
            }
        } else if let Some(exposed) = self.b.view::<ToBuffer>(op) {
            if self.memrefs.get(exposed.tensor).is_none() {
                return Ok(());
            }
            let memref = self.expose(&exposed)?;
            self.b.replace_all_uses(exposed.buffer, memref);
        }
        self.stale.push(op);
        Ok(())
    }

    /// Whether `memref` views memory that came in through `to_tensor`.
    fn is_users(&mut self, memref: Value) -> bool {
        self.users_memory.contains(&self.bases.of(self.b, memref))
    }

    fn alloc_tensor(&mut self, op: &AllocTensor) {
        let Some(original) = op.copy else {
            self.allocate(op.result, &op.sizes);
            return;
        };
        let source = self.memref(original);
        let copy = self.duplicate(source, self.buffer_type(op.result));
        self.define(op.result, copy);
    }

    /// The memref for a `to_buffer`. A buffer that bufferization frees is only lent: code that frees it too, or may
    /// keep it, gets a copy to own.
    fn expose(&mut self, op: &ToBuffer) -> Result<Value> {
        let ty = self.b.ty(op.buffer);
        let owned_before = self.allocations.owned.len();
        let memref = self.memref_as(op.tensor, ty)?;
        if !self.settings.is_self_contained() || self.is_users(memref) {
            return Ok(memref);
        }
        if !escapes(self.b, op.buffer) {
            self.lent.insert(self.bases.of(self.b, memref));
            return Ok(memref);
        }
        if self.allocations.owned.len() > owned_before {
            self.allocations.owned.pop();
            return Ok(memref);
        }
        Ok(memory::clone_as(self.b, memref, ty))
    }

    /// Converts the signature of the function at the root, and the types of function values.
    pub(super) fn signatures(&mut self) -> Result {
        let root = self.b.root();
        if self.settings.is_self_contained() {
            let blocks = |op| self.b.regions(op).iter().flat_map(|&region| self.b.blocks(region));
            let defined = |op| blocks(op).flat_map(|block| self.b.args(block)).chain(self.b.results(op)).copied();
            let is_function = |&value: &Value| !self.b.ty(value).is_tensor() && mentions_tensor(self.b.ty(value));
            for value in self.b.walk(root).flat_map(defined).filter(is_function).collect::<Vec<_>>() {
                let ty = self.settings.function_type(self.b.ty(value), None)?;
                self.b.set_type(value, ty);
            }
        }
        let Some(function) = self.b.view::<Func>(root) else { return Ok(()) };
        if !self.settings.handles(self.b, root) {
            return Ok(());
        }
        let ty = self.settings.signature(&function)?;
        self.b.set_prop(root, Func::FUNCTION_TYPE, Some(Attr::of_type(ty)));
        for parameter in Values::from_slice(self.b.entry_args(function.body)) {
            if self.b.ty(parameter).is_tensor() {
                self.retype(parameter);
            }
        }
        let arg_attrs = self.b.attr(root, ARG_ATTRS);
        let kept = |index| attrs_at(arg_attrs, index).with(WRITABLE, None).with(BUFFER_LAYOUT, None);
        self.b.set_attr(root, ARG_ATTRS, attr_list((0..parts(ty).inputs.len()).map(kept)));
        Ok(())
    }

    pub(super) fn call(&mut self, op: Op, callee: FunctionType<'_>) -> Result {
        let first = usize::from(self.b.is::<CallIndirect>(op));
        for (index, tensor) in self.tensor_operands(op) {
            let memref = self.memref_as(tensor, callee.inputs[index - first])?;
            self.b.set_operand(op, index, memref);
        }
        for result in Values::from_slice(self.b.results(op)) {
            if self.b.ty(result).is_tensor() {
                self.retype(result);
                self.allocations.owned.push(result);
            }
        }
        Ok(())
    }

    pub(super) fn return_(&mut self, op: Op) -> Result {
        let function = self.b.parent(op).and_then(|parent| self.b.view::<Func>(parent));
        let types = function.map_or(&[][..], |function| function.function_type.results);
        for (index, tensor) in self.tensor_operands(op) {
            let memref = self.memref_as(tensor, types[index])?;
            self.b.set_operand(op, index, memref);
            self.allocations.returned.insert(Use { op, index });
        }
        Ok(())
    }
}

/// Whether the memory of `buffer` may be freed, or be reached other than through views of it.
fn escapes(ir: &Body, buffer: Value) -> bool {
    let mut pending = vec![buffer];
    while let Some(view) = pending.pop() {
        for op in ir.users(view) {
            if ViewLike::source_of(ir, op) == Some(view) {
                pending.push(ir.result(op));
                continue;
            }
            let effects = ir.own_effects(op);
            if is_stored(ir, view, op)
                || (effects.contains(Effects::FREE) && !effects.contains(Effects::UNKNOWN))
                || ir.kind(op).has(Traits::Terminator)
                || ir.result_types(op).iter().any(|ty| ty.is_memref())
                || ir.is::<memref::ExtractAlignedPointerAsIndex>(op)
                || ir.is::<UnrealizedCast>(op)
            {
                return true;
            }
        }
    }
    false
}

/// Whether `user` writes `view` itself to memory, rather than touch the memory that `view` points to.
fn is_stored(ir: &Body, view: Value, user: Op) -> bool {
    let holds_views = |memory: Value| !ir.ty(memory).is_memref() || ir.ty(memory).element() == Some(ir.ty(view));
    ir.effects_on(user)
        .any(|(memory, effects)| memory != view && effects.contains(Effects::WRITE) && holds_views(memory))
        && ir.effects_on(user).all(|(memory, _)| memory != view)
}
