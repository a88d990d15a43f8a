//! What the loop optimiser needs to know about variables that live in memory.

use foldhash::{HashMap, HashSet};
use terrace_ir::{Body, Op, Traits, Value};
use terrace_lower::stack::{OwnCopy, own_copy};

use crate::attrs::VariableFlags;
use crate::ops::{self as fir, Step};
use crate::types;

/// How many ops are searched for the store that a load reads.
const MOST_DISTANCE: usize = 2000;

/// Whether `value`, an address or a descriptor, may be read even where the program would not have read it.
pub fn is_present(ir: &Body, mut value: Value) -> bool {
    for _ in 0..16 {
        let Some(op) = ir.def_op(value) else { return false };
        if let Some(declare) = ir.view::<fir::Declare>(op) {
            let doubtful = VariableFlags::OPTIONAL | VariableFlags::VOLATILE | VariableFlags::ASYNCHRONOUS;
            return declare.fortran_attrs.unwrap_or_default() & doubtful == VariableFlags::NONE;
        }
        // A scalar that is polymorphic has a descriptor, but no pointer in it that could be null.
        if let Some(address) = ir.view::<fir::BoxAddr>(op)
            && types::box_contents(ir.ty(address.source)).is_some_and(|contents| contents.is(&types::RECORD))
            && ir.producer::<fir::Declare>(address.source).is_some()
        {
            value = address.source;
            continue;
        }
        match ir.view::<fir::CoordinateOf>(op) {
            Some(path)
                if !types::is_box(ir.ty(path.base)) && path.steps().iter().all(|it| matches!(it, Step::Field(_))) =>
            {
                value = path.base;
            }
            _ if types::is_box(ir.ty(value)) => {
                return ir.is::<fir::Load>(op) || ir.is::<fir::Embox>(op) || ir.is::<fir::Rebox>(op);
            }
            _ => return ir.is::<fir::Alloca>(op) || ir.is::<fir::AddressOf>(op),
        }
    }
    false
}

/// The answers of [`Liveness::outlives_loops`], which stay true while loops are replaced.
#[derive(Default)]
pub struct Liveness(HashMap<Value, bool>);

impl Liveness {
    /// Whether a value of `variable` may be read that has left a loop, or has passed into one that writes the variable.
    pub fn outlives_loops(&mut self, ir: &Body, variable: Value) -> bool {
        *self.0.entry(variable).or_insert_with(|| !is_set_before_each_use(ir, variable))
    }
}

/// Whether the region of `op` runs on other threads, or later.
fn runs_apart(ir: &Body, op: Op) -> bool {
    op != ir.root() && ir.kind(op).has(Traits::AllocationScope) && ir.kind(op).dialect().name == "omp"
}

fn is_set_before_each_use(ir: &Body, variable: Value) -> bool {
    let declare = ir.producer::<fir::Declare>(variable);
    let memory = declare.as_ref().map_or(variable, |declare| declare.memref);
    let is_plain =
        declare.is_none_or(|it| it.fortran_attrs.unwrap_or_default() == VariableFlags::NONE && ir.has_one_use(memory));
    let construct = own_copy(ir, memory).filter(|copy| copy.1 == OwnCopy::Private).map(|copy| copy.0);
    if !is_plain || (ir.producer::<fir::Alloca>(memory).is_none() && construct.is_none()) {
        return false;
    }
    // Threads and tasks that share the variable need not run in the order of the text.
    let is_shared =
        |user| ir.ancestors(user).any(|outer| runs_apart(ir, outer) && ir.is_defined_outside(variable, outer));
    if ir.may_use("omp") && ir.users(variable).any(is_shared) {
        return false;
    }
    let store_of = |op| ir.view::<fir::Store>(op).filter(|store| store.address == variable && store.value != variable);
    let (stores, readers): (Vec<Op>, Vec<Op>) = ir.users(variable).partition(|&user| store_of(user).is_some());
    let writers: HashSet<Op> = stores.iter().flat_map(|&store| ir.ancestors(store)).collect();
    let is_set = |mut op: Op| {
        for _ in 0..MOST_DISTANCE {
            if let Some(earlier) = ir.prev_op(op) {
                if writers.contains(&earlier) {
                    return store_of(earlier).is_some_and(|store| ir.producer::<fir::DoLoop>(store.value).is_none());
                }
                op = earlier;
                continue;
            }
            let is_entry = ir.block_of(op).is_some_and(|block| ir.is_entry(block));
            match ir.parent(op).filter(|_| is_entry) {
                Some(parent) if parent == ir.root() => return construct.is_none(),
                Some(parent) if ir.is::<fir::If>(parent) || !writers.contains(&parent) => op = parent,
                _ => return false,
            }
        }
        false
    };
    // A procedure may read a variable that is no TARGET only while it runs.
    readers.into_iter().all(|reader| (ir.is::<fir::Load>(reader) || ir.is::<fir::Call>(reader)) && is_set(reader))
}
