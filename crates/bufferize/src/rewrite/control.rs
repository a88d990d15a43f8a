//! Control flow: what it passes on changes type, and the ops stay as they are where they can.

use terrace_dialects::{arith, memref, scf, vector};
use terrace_ir::{Op, Use, Value, Values};

use super::Rewrite;
use crate::flow;

impl Rewrite<'_, '_> {
    pub(super) fn control_flow(&mut self, op: Op) {
        if let Some(forall) = self.b.view(op) {
            return self.forall(&forall);
        }
        if let Some(mask) = self.b.parent(op).filter(|&parent| self.b.is::<vector::Mask>(parent)) {
            return self.end_mask(mask, op);
        }
        for (index, tensor) in self.tensor_operands(op) {
            let is_select = self.b.is::<arith::Select>(op);
            let joins =
                if is_select { self.b.results(op).into() } else { flow::destinations(self.b, Use { op, index }) };
            let Some(&first) = joins.first() else { continue };
            let (memref, ty) = (self.memref(tensor), self.buffer_type(first));
            let passed = memref::cast_if_needed(self.b, memref, ty);
            self.b.set_operand(op, index, passed);
            for join in joins {
                self.join(join);
            }
        }
    }

    /// Retypes a tensor at which control flow joins. Where only one buffer can arrive, code that must run uses that
    /// one directly, and so needs no check of who owns it.
    fn join(&mut self, tensor: Value) {
        let (Some(buffer), None) = (self.buffers.get(tensor), self.memrefs.get(tensor)) else { return };
        self.retype(tensor);
        if buffer.source != tensor && self.settings.is_self_contained() {
            let (source, point) = (self.memref(buffer.source), self.b.after_definition(tensor));
            let direct = self.b.at(point, |b| memref::cast_if_needed(b, source, buffer.ty));
            self.memrefs.set(tensor, Some(direct));
        }
    }

    /// Drops the outputs of an `scf.forall`, whose threads then write straight to their buffers.
    fn forall(&mut self, op: &scf::Forall) {
        let block = scf::block(self.b, op.body);
        let arguments = Values::from_slice(self.b.args(block));
        let (induction_variables, shared) = arguments.split_at(op.rank());
        for ((&output, &argument), &result) in op.outputs.iter().zip(shared).zip(&op.results) {
            let memref = self.memref(output);
            self.define(argument, memref);
            self.define(result, memref);
        }
        self.b.set_field(op.id, scf::Forall::OUTPUTS, &[]);
        self.b.set_args(block, induction_variables);
        flow::rebuild(self.b, op.id, &[]);
        self.stale.push(op.id);
    }

    /// Drops the tensor results of a `vector.mask`, as a masked write to a memref gives nothing.
    fn end_mask(&mut self, mask: Op, end: Op) {
        let passed: Vec<(Value, Value)> =
            self.b.operands(end).iter().copied().zip(self.b.results(mask).iter().copied()).collect();
        let (tensors, others): (Vec<_>, Vec<_>) =
            passed.into_iter().partition(|&(value, _)| self.buffers.get(value).is_some());
        for (value, result) in tensors {
            let memref = self.memref(value);
            self.define(result, memref);
        }
        let (values, results): (Values, Values) = others.into_iter().unzip();
        self.b.set_operands(end, &values);
        let types = self.b.types(&values);
        let new = flow::rebuild(self.b, mask, &types);
        for (index, old) in results.into_iter().enumerate() {
            let kept = self.b.results(new)[index];
            self.b.replace_all_uses(old, kept);
        }
        self.stale.push(mask);
    }
}
