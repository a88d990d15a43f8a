//! Which memory an op touches, and in which iterations two accesses may meet.
//!
//! An address is read as a [`Place`]: a root, and the components and subscripts that follow. Subscripts are [`linear`]
//! in the indices of the loops in question.

mod effects;
mod linear;
mod overlap;
mod place;

use foldhash::HashMap;
use terrace_ir::{Body, Op, Value};

pub use effects::{Access, has_impure_call};
pub use overlap::Overlap;
pub use place::{Memory, Place, Root};

/// How far Fortran's promises about aliasing are relied on in a function.
#[derive(Clone, Copy)]
pub struct Rules {
    /// A dummy argument that is written has no other name, and pointers point only to targets.
    pub is_strict: bool,
    /// Variables of a host may share memory, by EQUIVALENCE, ENTRY or a Cray pointer.
    pub hosts_overlay: bool,
}

pub struct Analysis<'a> {
    ir: &'a Body,
    rules: Rules,
    /// The op that stands for the loops.
    scope: Option<Op>,
    /// The number of the loop whose index each value is.
    indices: HashMap<Value, usize>,
}

impl<'a> Analysis<'a> {
    pub fn new(ir: &'a Body, rules: Rules) -> Analysis<'a> {
        Analysis { ir, rules, scope: None, indices: HashMap::default() }
    }

    /// An analysis of the loops that `scope` stands for.
    pub fn within(ir: &'a Body, rules: Rules, scope: Op) -> Analysis<'a> {
        Analysis { scope: Some(scope), ..Analysis::new(ir, rules) }
    }

    /// Takes `indices` for those of the loops from number `first` on.
    pub fn add_indices(&mut self, indices: &[Value], first: usize) {
        self.indices.extend(indices.iter().copied().zip(first..));
    }

    fn is_inside(&self, value: Value) -> bool {
        self.scope.is_some_and(|scope| !self.ir.is_defined_outside(value, scope))
    }
}
