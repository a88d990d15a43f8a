//! The scalar code of a node: a list of values in SSA order, with equal ones merged.

use foldhash::HashMap;
use terrace_ir::{Attr, Loc, OpKind, SmallVec, Type, Value};

use super::arrays::Access;
use super::linear::Linear;

/// The position of a scalar in its formula.
pub type ScalarId = usize;
pub type Operands = SmallVec<[ScalarId; 3]>;

/// An op without its operands. Only an assertion has no result.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Operator {
    pub kind: OpKind,
    pub props: SmallVec<[Option<Attr>; 2]>,
    pub result: Option<Type>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Scalar {
    Constant(Attr),
    /// A value from outside the graph.
    Outer(Value),
    Index(Linear),
    Load(Access),
    /// The element of an array at computed indices.
    Gather(usize, Operands),
    /// An accumulator before the current term.
    Partial(usize),
    /// An accumulator after the last term.
    Total(usize),
    Apply(Operator, Operands),
}

impl Scalar {
    pub fn operands(&self) -> &[ScalarId] {
        match self {
            Scalar::Gather(_, operands) | Scalar::Apply(_, operands) => operands,
            _ => &[],
        }
    }

    /// The array that the scalar is read from.
    pub fn array(&self) -> Option<usize> {
        match *self {
            Scalar::Load(Access { array, .. }) | Scalar::Gather(array, _) => Some(array),
            _ => None,
        }
    }

    /// The same scalar in another formula, where `ids` are its operands and `loops` its loops.
    pub fn translated(&self, ids: &[ScalarId], loops: &[Linear]) -> Scalar {
        let operands = || self.operands().iter().map(|&id| ids[id]).collect();
        match self {
            Scalar::Index(index) => Scalar::Index(index.substitute(loops)),
            Scalar::Load(access) => Scalar::Load(access.substitute(loops)),
            Scalar::Gather(array, _) => Scalar::Gather(*array, operands()),
            Scalar::Apply(operator, _) => Scalar::Apply(operator.clone(), operands()),
            _ => self.clone(),
        }
    }
}

#[derive(Clone, Default)]
pub struct Formula {
    pub scalars: Vec<Scalar>,
    pub locs: Vec<Loc>,
    known: HashMap<Scalar, ScalarId>,
}

impl Formula {
    pub fn push(&mut self, scalar: Scalar, loc: Loc) -> ScalarId {
        *self.known.entry(scalar).or_insert_with_key(|scalar| {
            self.scalars.push(scalar.clone());
            self.locs.push(loc);
            self.scalars.len() - 1
        })
    }

    /// For each scalar, whether one of `roots` depends on it.
    pub fn needed_by(&self, roots: impl IntoIterator<Item = ScalarId>) -> Vec<bool> {
        let mut is_needed = vec![false; self.scalars.len()];
        for root in roots {
            is_needed[root] = true;
        }
        for (id, scalar) in self.scalars.iter().enumerate().rev() {
            if is_needed[id] {
                for &operand in scalar.operands() {
                    is_needed[operand] = true;
                }
            }
        }
        is_needed
    }

    /// Copies what `roots` of `source` depend on, in order, with `loops` in the place of its loops. `replace` may give
    /// another value for a translated scalar. Returns the new id of each scalar that was copied.
    pub fn copy_from(
        &mut self,
        source: &Formula,
        roots: impl IntoIterator<Item = ScalarId>,
        loops: &[Linear],
        mut replace: impl FnMut(&mut Formula, &Scalar) -> Option<ScalarId>,
    ) -> Vec<ScalarId> {
        let mut ids = vec![ScalarId::MAX; source.scalars.len()];
        for (id, is_needed) in source.needed_by(roots).into_iter().enumerate() {
            if is_needed {
                let scalar = source.scalars[id].translated(&ids, loops);
                ids[id] = replace(self, &scalar).unwrap_or_else(|| self.push(scalar, source.locs[id]));
            }
        }
        ids
    }

    pub fn loads(&self) -> impl Iterator<Item = (ScalarId, &Access)> {
        let scalars = self.scalars.iter().enumerate();
        scalars.filter_map(|(id, scalar)| if let Scalar::Load(access) = scalar { Some((id, access)) } else { None })
    }

    /// The operands of the scalar `id`, if it is an op of `kind`.
    pub fn operands_of(&self, id: ScalarId, kind: OpKind) -> Option<&[ScalarId]> {
        match &self.scalars[id] {
            Scalar::Apply(operator, operands) if operator.kind == kind => Some(operands),
            _ => None,
        }
    }
}
