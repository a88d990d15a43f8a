//! The `tensor` ops that view or update an existing buffer.

use terrace_dialects::memref::{self, SubView};
use terrace_dialects::mixed::{Mixed, MixedList};
use terrace_dialects::shaping::Window;
use terrace_dialects::tensor;
use terrace_ir::{DYNAMIC, Op, Result, Value};
use terrace_rewrite::analysis::views;

use super::Rewrite;
use crate::buffers::slice_type;

impl Rewrite<'_, '_> {
    pub(super) fn tensor_op(&mut self, op: Op) -> Result {
        if let Some(insert) = self.b.view::<tensor::InsertSlice>(op) {
            let dest = self.memref(insert.dest);
            self.copy_into(insert.source, dest, &insert.window())?;
            self.define(insert.result, dest);
        } else if let Some(insert) = self.b.view::<tensor::ParallelInsertSlice>(op) {
            let dest = self.memref(insert.dest);
            self.copy_into(insert.source, dest, &insert.window())?;
        } else if let Some(view) = self.view(op) {
            self.define(self.b.result(op), view);
        } else {
            self.creation(op)?;
        }
        Ok(())
    }

    /// The buffer of the result, if `op` only views its first operand.
    fn view(&mut self, op: Op) -> Option<Value> {
        let (&tensor, ty) = (self.b.operands(op).first()?, self.buffer_type(self.b.result(op)));
        Some(if self.b.is::<tensor::Cast>(op) {
            let source = self.memref(tensor);
            memref::cast_if_needed(self.b, source, ty)
        } else if let Some(slice) = self.b.view::<tensor::ExtractSlice>(op) {
            let source = self.memref(tensor);
            SubView::with_window(self.b, source, &slice.window(), ty)
        } else if let Some(expand) = self.b.view::<tensor::ExpandShape>(op) {
            let source = self.memref(tensor);
            let size = |(given, &typed): (Mixed, &i64)| if typed == DYNAMIC { given } else { typed.into() };
            let sizes: MixedList = expand.output_shape().into_iter().zip(ty.shape()?).map(size).collect();
            memref::ExpandShape::with_sizes(self.b, source, expand.reassociation, &sizes, ty)
        } else if let Some(collapse) = self.b.view::<tensor::CollapseShape>(op) {
            let source = self.memref_for_op(op, tensor);
            memref::collapse_shape(self.b, source, collapse.reassociation, ty)
        } else {
            let reshape = self.b.view::<tensor::Reshape>(op)?;
            let (source, shape) = (self.memref_for_op(op, tensor), self.memref(reshape.shape));
            memref::reshape(self.b, source, shape, ty)
        })
    }

    /// Copies the elements of `tensor` to a window of `dest`. Upstream does so even if they are there already.
    pub(super) fn copy_into(&mut self, tensor: Value, dest: Value, window: &Window) -> Result {
        let source = self.memref(tensor);
        let is_there = self.b.producer::<SubView>(self.behind_casts(source)).is_some_and(|view| {
            self.behind_casts(view.source) == self.behind_casts(dest) && view.window().is_same_as(self.b, window)
        });
        if !is_there || !self.settings.is_self_contained() {
            let ty = slice_type(self.b.ty(dest), window, self.b.ty(source))?;
            let target = SubView::with_window(self.b, dest, window, ty);
            memref::copy(self.b, source, target);
        }
        Ok(())
    }

    pub(super) fn behind_casts(&self, memref: Value) -> Value {
        let mut chain = views::chain(self.b, memref);
        chain.find(|&view| self.b.producer::<memref::Cast>(view).is_none()).unwrap_or(memref)
    }
}
