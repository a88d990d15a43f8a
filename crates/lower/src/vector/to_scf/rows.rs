//! One step along the leading dimension of a transfer.

use terrace_dialects::affine::{self, Application};
use terrace_dialects::arith::{self, IntPredicate};
use terrace_dialects::vector::{self, Transfer, TransferRead, extract_mixed, masking_op, part_type, vector_type};
use terrace_dialects::{memref, scf, tensor};
use terrace_ir::{AffineExpr, AffineMap, Attr, Body, Builder, Op, Type, Value, Values};

use super::Selection;
use crate::vector::signs::may_be_negative;

/// Marks a transfer that one step made and that the next takes up.
pub(super) const IN_PROGRESS: &str = "__vector_to_scf_lowering__";

pub(super) struct Rows {
    pub op: Transfer,
    /// The padding of a read, or `None` for a write.
    pub padding: Option<Value>,
    /// The dimension of the base along which the rows follow each other; `None` if they are all the same.
    pub along: Option<usize>,
}

impl Rows {
    /// Any transfer that has a dimension, works on scalars and that no op masks.
    pub fn of(ir: &Body, op: Op) -> Option<Rows> {
        let transfer = Transfer::of(ir, op).filter(|_| masking_op(ir, op).is_none())?;
        let (along, padding) =
            (transfer.map.results().first()?.as_dim(), ir.view::<TransferRead>(op).map(|op| op.padding));
        (ir.ty(transfer.base).element() == ir.ty(transfer.vector).element()).then_some(Rows {
            op: transfer,
            padding,
            along,
        })
    }

    /// The rows of the transfer `op`, if its rank is too high for `selection` and their number is fixed.
    pub fn above(ir: &Body, op: Op, selection: Selection) -> Option<Rows> {
        let rows = Self::of(ir, op)?;
        let ty = vector_type(ir, rows.op.vector);
        (ty.rank() > selection.rank && !ty.scalable[0] && (selection.tensors || ir.ty(rows.op.base).is_memref()))
            .then_some(rows)
    }

    /// The tensor that a write updates.
    pub fn tensor(&self, ir: &Body) -> Option<Value> {
        (self.padding.is_none() && ir.ty(self.op.base).is_tensor()).then_some(self.op.base)
    }

    /// Whether the mask has one bit for each row, rather than a part.
    pub fn masks_whole_rows(&self, ir: &Body) -> bool {
        self.along.is_some() && self.op.mask.is_some_and(|mask| ir.ty(mask).rank() == Some(1))
    }

    /// The indices at which `row` starts.
    pub fn indices(&self, b: &mut Builder<'_>, row: Value) -> Values {
        let mut indices = self.op.indices.clone();
        if let Some(dim) = self.along {
            let sum = AffineMap::new(2, 0, &[AffineExpr::dim(0) + AffineExpr::dim(1)]);
            let Application { map, operands } = Application::new(sum, &[indices[dim], row]).composed(b);
            indices[dim] = affine::apply(b, map, &operands);
        }
        indices
    }

    /// Whether a row is in bounds and not masked off, unless that is certain.
    fn condition(&self, b: &mut Builder<'_>, row: Value) -> Option<Value> {
        let base = self.op.base;
        let in_bounds = self.along.filter(|_| !self.op.in_bounds[0]).map(|dim| {
            let position = arith::index(b, dim as i64);
            let size =
                if b.ty(base).is_tensor() { tensor::dim(b, base, position) } else { memref::dim(b, base, position) };
            let (size, start) = (b.folded(size), self.indices(b, row)[dim]);
            // Upstream always compares with a sign, and so takes a negative index to be in bounds.
            let predicate =
                if may_be_negative(b, self.op.indices[dim]) { IntPredicate::Ugt } else { IntPredicate::Sgt };
            arith::cmpi(b, predicate, size, start)
        });
        let bit = self.op.mask.filter(|_| self.masks_whole_rows(b)).map(|mask| extract_mixed(b, mask, &[row.into()]));
        in_bounds.into_iter().chain(bit).reduce(|both, bit| arith::andi(b, both, bit))
    }

    /// Runs `inside` if the row is transferred, and otherwise `outside`. Both give a `ty`, if there is one.
    pub fn guarded(
        &self,
        b: &mut Builder<'_>,
        row: Value,
        ty: Option<Type>,
        inside: impl FnOnce(&mut Builder<'_>) -> Option<Value>,
        outside: impl FnOnce(&mut Builder<'_>) -> Option<Value>,
    ) -> Option<Value> {
        let Some(condition) = self.condition(b, row) else { return inside(b) };
        scf::build_if_else(b, condition, ty.as_slice(), inside, outside).results.first().copied()
    }

    fn row_settings(&self) -> (AffineMap, Vec<Attr>) {
        let in_bounds = self.op.in_bounds[1..].iter().map(|&flag| Attr::bool(flag)).collect();
        (self.op.map.with_results(&self.op.map.results()[1..]), in_bounds)
    }

    /// A vector of rank 0 for a transfer of rank 1.
    pub fn row_type(&self, ir: &Body) -> Type {
        let ty = ir.ty(self.op.vector);
        if ty.rank() == Some(1) { Type::vector(&[], ty.element_or_self()) } else { part_type(ty, 1) }
    }

    pub fn read(&self, b: &mut Builder<'_>, indices: &[Value], padding: Value, mask: Option<Value>) -> Value {
        let ((map, in_bounds), ty) = (self.row_settings(), self.row_type(b));
        vector::transfer_read(b, self.op.base, indices, map, padding, mask, &in_bounds, ty)
    }

    /// `tensor` is what the rows before have made of the base, if that is one.
    pub fn write(
        &self,
        b: &mut Builder<'_>,
        row: Value,
        tensor: Option<Value>,
        indices: &[Value],
        mask: Option<Value>,
    ) -> Op {
        let ((map, in_bounds), ty) = (self.row_settings(), tensor.map(|tensor| b.ty(tensor)));
        vector::transfer_write(b, row, tensor.unwrap_or(self.op.base), indices, map, mask, &in_bounds, ty).id
    }
}
