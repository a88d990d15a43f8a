//! Whether two places share memory, and in which iterations.

use terrace_fir::types as fir_types;
use terrace_ir::{Body, Op, SmallVec};

use super::Analysis;
use super::linear::Linear;
use super::place::{Memory, Place, Position, Root, Step, Variable};
use crate::ops::Declare;

/// How a place that loops write meets another that they access.
pub enum Overlap {
    None,
    /// For each loop, by how many indices the write follows the other access of the same memory, if that is known.
    At(SmallVec<[Option<i64>; 4]>),
}

impl Overlap {
    /// Whether the two meet only within one iteration of each of the first `loops` loops.
    pub fn stays_within(&self, loops: usize) -> bool {
        match self {
            Overlap::None => true,
            Overlap::At(distances) => (0..loops).all(|id| distances.get(id) == Some(&Some(0))),
        }
    }
}

enum Kinship {
    Apart,
    Same,
    Unknown,
}

/// The bytes of its COMMON block or its EQUIVALENCE group that `declaration` names.
fn bytes_in_storage(ir: &Body, declaration: Op) -> Option<[u64; 2]> {
    let op = ir.view::<Declare>(declaration).filter(|op| op.storage.is_some())?;
    let data = Some(fir_types::referent(ir.ty(op.base))).filter(|&data| !fir_types::has_dynamic_size(data))?;
    Some([
        op.storage_offset as u64,
        (op.storage_offset as u64).saturating_add(terrace_fir::layout_of(data).ok()?.size()),
    ])
}

impl Analysis<'_> {
    fn kinship_of_variables(&self, x: Variable, y: Variable) -> Kinship {
        if x.memory == y.memory {
            let bytes = |variable: Variable| bytes_in_storage(self.ir, variable.declaration?);
            return match (bytes(x), bytes(y)) {
                _ if x.declaration == y.declaration => Kinship::Same,
                (Some(x), Some(y)) if x[1] <= y[0] || y[1] <= x[0] => Kinship::Apart,
                _ => Kinship::Unknown,
            };
        }
        match (x.memory, y.memory) {
            (Memory::Local(_), _) | (_, Memory::Local(_)) | (Memory::Global(_), Memory::Global(_)) => Kinship::Apart,
            _ if self.rules.is_strict && !(x.is_target && y.is_target) => Kinship::Apart,
            _ => Kinship::Unknown,
        }
    }

    fn kinship(&self, x: Root, y: Root) -> Kinship {
        let is_lax = !self.rules.is_strict;
        let may_meet = match (x, y) {
            (Root::Variable(x), Root::Variable(y)) => return self.kinship_of_variables(x, y),
            (Root::Object(x), Root::Object(y)) => return if x == y { Kinship::Same } else { Kinship::Apart },
            (Root::Object(object), other) | (other, Root::Object(object)) => match other {
                Root::Variable(variable) => variable.memory == Memory::Local(object),
                _ => matches!(other, Root::Unknown) && !self.ir.ty(object).is(&crate::types::EXPR),
            },
            (Root::Variable(variable), other) | (other, Root::Variable(variable)) => match (other, variable.memory) {
                (Root::Outside, Memory::Local(_) | Memory::Dummy(_)) => {
                    variable.is_target || variable.is_captured || is_lax
                }
                (Root::Pointee(_), _) => variable.is_target || is_lax,
                _ => true,
            },
            _ => true,
        };
        if may_meet { Kinship::Unknown } else { Kinship::Apart }
    }

    /// Whether the places may share memory, whatever their subscripts are.
    pub fn may_overlap(&self, x: &Place, y: &Place) -> bool {
        match self.kinship(x.root, y.root) {
            Kinship::Apart => false,
            Kinship::Unknown => true,
            Kinship::Same => !compare_steps(x, y, |_, _| false),
        }
    }

    pub fn overlap(&self, written: &Place, other: &Place) -> Overlap {
        let kinship = match (written.root, other.root) {
            (Root::Pointee(x), Root::Pointee(y)) if self.is_invariant(x) && self.are_equal(x, y) => Kinship::Same,
            (x, y) => self.kinship(x, y),
        };
        let mut distances = SmallVec::new();
        let are_apart = match kinship {
            Kinship::Apart => true,
            Kinship::Unknown => false,
            Kinship::Same => compare_steps(written, other, |x, y| self.compare_positions(x, y, &mut distances)),
        };
        if are_apart { Overlap::None } else { Overlap::At(distances) }
    }

    /// Whether two positions in one dimension differ in all iterations. If they tell the distance in a loop, notes that.
    fn compare_positions(
        &self,
        written: &Position,
        other: &Position,
        distances: &mut SmallVec<[Option<i64>; 4]>,
    ) -> bool {
        let is_fixed = |linear: &Linear| self.loops_in(linear).is_some_and(|loops| loops.is_empty());
        let bounds = |position: &'_ Position| {
            let single = (position.step.is_none() && position.frames.is_empty())
                .then(|| [position.at.clone(), position.at.clone()]);
            single.into_iter().chain(position.range.clone()).find(|bounds| bounds.iter().all(is_fixed))
        };
        if let (Some(x), Some(y)) = (bounds(written), bounds(other)) {
            let is_below = |high, low| self.difference(low, high).is_some_and(|gap| gap > 0);
            if is_below(&x[1], &y[0]) || is_below(&y[1], &x[0]) {
                return true;
            }
        }
        // A position within a frame is scaled by each step before it, which only a single frame makes plain.
        let is_same_frame = match (&written.frames[..], &other.frames[..]) {
            ([], []) => true,
            ([(start, step)], [(others_start, others_step)]) => {
                is_fixed(start)
                    && self.is_invariant(*step)
                    && self.difference(start, others_start) == Some(0)
                    && self.are_equal(*step, *others_step)
            }
            _ => false,
        };
        if is_same_frame
            && written.step.or(other.step).is_none()
            && let Some(&[(id, factor)]) = self.loops_in(&written.at).as_deref()
            && self.loops_in(&other.at).is_some()
            && let Some(gap) = self.difference(&other.at, &written.at)
        {
            if gap.wrapping_rem(factor) != 0 {
                return true;
            }
            distances.resize(distances.len().max(id + 1), None);
            distances[id] = Some(gap.wrapping_div(factor));
        }
        false
    }
}

/// Whether two places with one root are apart. `are_apart` compares them in one dimension of one array.
fn compare_steps(x: &Place, y: &Place, mut are_apart: impl FnMut(&Position, &Position) -> bool) -> bool {
    for pair in x.steps.iter().zip(&y.steps) {
        match pair {
            (Step::Field(ty, name), Step::Field(other_ty, other)) if ty == other_ty => {
                if name != other {
                    return true;
                }
            }
            (Step::Subscripts(own), Step::Subscripts(others)) if own.len() == others.len() => {
                if own.iter().zip(others).any(|(x, y)| are_apart(x, y)) {
                    return true;
                }
            }
            (Step::Allocation, Step::Allocation) => {}
            (Step::View(own), Step::View(other)) if own == other => {}
            (Step::Bytes, Step::Allocation) | (Step::Allocation, Step::Bytes) => return true,
            _ => break,
        }
    }
    false
}
