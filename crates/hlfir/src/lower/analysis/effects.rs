//! The places that ops read and write, and whether an op may move past others.

use terrace_dialects::llvm;
use terrace_fir::attrs::ProcedureFlags;
use terrace_fir::ops as fir;
use terrace_fir::types as fir_types;
use terrace_ir::{Attr, Body, Op, Value};
use terrace_lower::support::Require;

use super::Analysis;
use super::place::{Place, Root, Step};
use crate::ops::{self as hlfir, Assign, CopyIn, CopyOut, Destroy, EndAssociate, RegionAssign};
use crate::types;

/// How many ops are searched for a write between two others.
const MOST_DISTANCE: usize = 4000;

pub struct Access {
    pub place: Place,
    pub op: Op,
}

fn is_call(ir: &Body, op: Op) -> bool {
    ir.is::<fir::Call>(op) || ir.is::<fir::Dispatch>(op)
}

fn procedure_flags(ir: &Body, call: Op) -> Option<ProcedureFlags> {
    ir.attr(call, "procedure_attrs").and_then(ProcedureFlags::from_attr)
}

/// Whether `call` is of a library that Flang uses, and not of a procedure of the program.
fn calls_library(ir: &Body, call: Op) -> bool {
    let callee = ir.attr(call, "callee").and_then(Attr::as_flat_symbol);
    procedure_flags(ir, call).is_none() && callee.is_some_and(|name| !name.as_str().starts_with("_Q"))
}

fn is_impure_call(ir: &Body, op: Op) -> bool {
    is_call(ir, op)
        && !calls_library(ir, op)
        && !procedure_flags(ir, op).is_some_and(|flags| flags.contains(ProcedureFlags::PURE))
}

/// Whether `op` is or holds a call that may have side effects.
pub fn has_impure_call(ir: &Body, op: Op) -> bool {
    ir.walk(op).any(|inner| is_impure_call(ir, inner))
}

fn leads_to_memory(ir: &Body, value: Value) -> bool {
    let ty = ir.ty(value);
    ty.is(&types::EXPR) || fir_types::pointee(ty).is_some() || fir_types::is_box(ty) || ty.is(&fir_types::BOX_CHAR)
}

impl Analysis<'_> {
    /// What `outer` and the ops in it read.
    pub fn reads(&self, outer: Op) -> Vec<Access> {
        self.accesses(outer, false)
    }

    /// What `outer` and the ops in it write or free.
    pub fn writes(&self, outer: Op) -> Vec<Access> {
        self.accesses(outer, true)
    }

    fn accesses(&self, outer: Op, is_write: bool) -> Vec<Access> {
        let mut found = Vec::new();
        for op in self.ir.walk(outer) {
            let places = if is_write { self.written_by(op, outer) } else { self.read_by(op) };
            found.extend(places.into_iter().map(|place| Access { place, op }));
        }
        found
    }

    fn operand_places(&self, op: Op) -> Vec<Place> {
        // With an explicit interface, an element that starts a sequence has been converted to an array.
        let may_be_sequence = is_impure_call(self.ir, op);
        let operands = self.ir.operands(op).iter().filter(|&&operand| leads_to_memory(self.ir, operand));
        operands
            .map(|&operand| self.place(operand))
            .map(|place| if may_be_sequence { place.widened() } else { place })
            .collect()
    }

    fn read_by(&self, op: Op) -> Vec<Place> {
        let ir = self.ir;
        if let Some(load) = ir.view::<fir::Load>(op) {
            return vec![self.place(load.address).then(Step::Bytes)];
        }
        if let Some(store) = ir.view::<fir::Store>(op) {
            // What is stored may be read through later.
            return leads_to_memory(ir, store.value).then(|| self.place(store.value)).into_iter().collect();
        }
        let reads_operand = ir.is::<hlfir::Apply>(op) || ir.is::<hlfir::YieldElement>(op);
        let is_silent = ir.is::<hlfir::Declare>(op) || ir.is::<hlfir::Yield>(op) || ir.is::<Destroy>(op);
        if !reads_operand && (is_silent || ir.regions(op).is_empty() && ir.is_effect_free(op)) {
            return Vec::new();
        }
        let mut places = self.operand_places(op);
        if is_call(ir, op) && !calls_library(ir, op) {
            places.push(Place::outside());
        }
        places
    }

    /// What `op` itself writes, as seen from outside `outer`.
    fn written_by(&self, op: Op, outer: Op) -> Vec<Place> {
        let ir = self.ir;
        let operand = |index: usize| vec![self.place(ir.operands(op)[index])];
        if let Some(store) = ir.view::<fir::Store>(op) {
            return vec![self.place(store.address).then(Step::Bytes)];
        }
        if let Some(assign) = ir.view::<Assign>(op) {
            let may_call = !types::has_trivial_elements(ir.ty(assign.lhs)) && !types::is_string(ir.ty(assign.lhs));
            return [self.place(assign.lhs)].into_iter().chain(may_call.then(Place::outside)).collect();
        }
        if ir.is::<fir::SaveResult>(op) || ir.is::<CopyIn>(op) {
            return operand(1);
        }
        if ir.is::<Destroy>(op) || ir.is::<EndAssociate>(op) || ir.is::<fir::FreeMem>(op) {
            return operand(0);
        }
        if is_call(ir, op) {
            let is_pure_function = !calls_library(ir, op) && !is_impure_call(ir, op) && !ir.results(op).is_empty();
            let mut places = if is_pure_function { Vec::new() } else { self.operand_places(op) };
            places.extend(is_impure_call(ir, op).then(Place::outside));
            return places;
        }
        let restores_own_stack =
            ir.is::<llvm::StackRestore>(op) && op != outer && !ir.is_defined_outside(ir.operands(op)[0], outer);
        let is_harmless = restores_own_stack
            || *ir.kind(op).dialect() == hlfir::DIALECT && !ir.is::<CopyOut>(op) && !ir.is::<RegionAssign>(op)
            || ir.is::<fir::Load>(op)
            || ir.is::<fir::Alloca>(op)
            || ir.is::<fir::AllocMem>(op)
            || ir.is::<fir::DoLoop>(op)
            || ir.is::<fir::IterateWhile>(op)
            || ir.is::<fir::If>(op)
            || ir.is::<llvm::StackSave>(op)
            || ir.is::<Require>(op)
            || ir.regions(op).is_empty() && ir.is_effect_free(op);
        if is_harmless { Vec::new() } else { vec![Root::Unknown.into()] }
    }

    /// The writes of the ops from `first` up to `end`, in one block, that may touch what `places` gives. `None` if
    /// those are too many to tell.
    pub fn interference(&self, first: Op, end: Option<Op>, places: impl FnOnce() -> Vec<Place>) -> Option<Vec<Access>> {
        let mut writes = Vec::new();
        let between = std::iter::successors(Some(first), |&op| self.ir.next_op(op)).take_while(|&op| Some(op) != end);
        let mut budget = MOST_DISTANCE;
        for op in between {
            budget = budget.checked_sub(self.ir.walk(op).take(MOST_DISTANCE + 1).count())?;
            writes.extend(self.writes(op));
        }
        let places = if writes.is_empty() { Vec::new() } else { places() };
        writes.retain(|write| places.iter().any(|place| self.may_overlap(&write.place, place)));
        Some(writes)
    }

    /// The writes that keep `op` from being done just before `end`, a later op of its block, or else at the block's end.
    pub fn obstacles(&self, op: Op, end: Option<Op>) -> Option<Vec<Access>> {
        let reads = || self.reads(op).into_iter().map(|read| read.place).collect();
        self.interference(self.ir.next_op(op)?, end, reads)
    }

    /// Whether two loads from one address give the same. Within the loops, the caller looks for writes of it.
    pub(super) fn loads_agree(&self, x: Op, y: Op) -> bool {
        let ir = self.ir;
        if fir_types::is_volatile(ir.ty(ir.operands(x)[0])) {
            return false;
        }
        if self.is_inside(ir.result(x)) && self.is_inside(ir.result(y)) {
            return true;
        }
        let around = |op| ir.ancestors(op);
        let siblings = around(x).find_map(|x| Some((x, around(y).find(|&y| ir.block_of(y) == ir.block_of(x))?)));
        let Some((own, other)) = siblings.filter(|pair| pair.0 != ir.root()) else { return false };
        let (first, last) = if own == other || ir.comes_before(own, other) { (own, other) } else { (other, own) };
        self.interference(first, ir.next_op(last), || self.read_by(x)).is_some_and(|writes| writes.is_empty())
    }
}
