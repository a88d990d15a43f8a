//! Which iterations of a nest touch one element, and so must keep their order.

use super::linear::{Linear, Variable};
use super::nest::{Access, Nest, Statement};
use super::solver::{Row, System};

/// A nest with more pairs of accesses to compare takes too long.
const MOST_PAIRS: usize = 1500;

/// An iteration of the statement `from` touches an element that a later one of `to` does, and one of them writes it.
pub struct Dependence {
    pub from: usize,
    pub to: usize,
    /// The depth of the outermost loop in which the iterations differ, or else the number of loops around both.
    pub level: usize,
    /// Whether a loop carries it.
    pub is_carried: bool,
    /// Whether both accesses are the target of one statement, as those of a sum are.
    pub is_update: bool,
    /// Whether the later iteration reads what the earlier wrote.
    pub is_flow: bool,
    /// The iterations for which it holds.
    pub pairs: Pairs,
}

/// Constraints on two iterations. The unknowns are the loops of the first, those of the second, and the symbols.
#[derive(Clone)]
pub struct Pairs {
    system: System,
    loops: usize,
    symbols: usize,
}

impl Pairs {
    /// `first` in the first iteration, less `second` in the second.
    fn difference(&self, first: &Linear, second: &Linear) -> Row {
        let mut row = vec![0; 2 * self.loops + self.symbols + 1];
        for (linear, start, sign) in [(first, 0, 1), (second, self.loops, -1)] {
            for &(variable, factor) in &linear.terms {
                match variable {
                    Variable::Loop(id) => row[start + id] += sign * factor,
                    Variable::Symbol(id) => row[2 * self.loops + id] += sign * factor,
                }
            }
            row[2 * self.loops + self.symbols] += sign * linear.constant;
        }
        row
    }

    /// The iterations of two lists of loops in which two accesses meet.
    pub fn meeting(nest: &Nest, loops: [&[usize]; 2], accesses: [&Access; 2]) -> Pairs {
        let mut pairs = Pairs { system: System::default(), loops: nest.loops.len(), symbols: nest.symbols.len() };
        for (first, second) in accesses[0].subscripts.iter().zip(&accesses[1].subscripts) {
            pairs.system.equalities.push(pairs.difference(first, second));
        }
        for (is_second, id) in loops[0].iter().map(|&id| (false, id)).chain(loops[1].iter().map(|&id| (true, id))) {
            let (own, bounds, zero) = (Linear::from(Variable::Loop(id)), &nest.loops[id], Linear::default());
            for slack in [own.clone() - &bounds.lower, bounds.upper.clone() - own - 1] {
                let row =
                    if is_second { pairs.difference(&zero, &(slack * -1)) } else { pairs.difference(&slack, &zero) };
                pairs.system.inequalities.push(row);
            }
        }
        pairs
    }

    fn keep_same(&mut self, id: usize) {
        let own = Variable::Loop(id).into();
        self.system.equalities.push(self.difference(&own, &own));
    }

    /// The pairs in which the loop `id` has gone forward if `sign` is 1, or back if it is -1, unless there are none.
    pub fn moved(&self, id: usize, sign: i64) -> Option<Pairs> {
        let (own, mut pairs) = (Linear::from(Variable::Loop(id)) * -sign, self.clone());
        pairs.system.inequalities.push(self.difference(&(own.clone() - 1), &own));
        pairs.may_exist().then_some(pairs)
    }

    /// Whether the loop `first` of the earlier iteration may be more than `lead` ahead of the loop `second` of the later.
    pub fn may_lead(&self, [first, second]: [usize; 2], lead: i64) -> bool {
        let (mut pairs, ahead) = (self.clone(), Linear::from(Variable::Loop(first)) - lead - 1);
        pairs.system.inequalities.push(self.difference(&ahead, &Variable::Loop(second).into()));
        pairs.may_exist()
    }

    /// Whether both iterations may be in the same one of the loop `id`.
    pub fn may_share(&self, id: usize) -> bool {
        let mut pairs = self.clone();
        pairs.keep_same(id);
        pairs.may_exist()
    }

    fn may_exist(&self) -> bool {
        self.system.clone().may_hold()
    }
}

impl Dependence {
    /// Whether the dependence would be reversed if the loop that carries it ran inside the loops `inner`.
    pub fn forbids_sinking(&self, inner: &[usize]) -> bool {
        let mut pairs = self.pairs.clone();
        for &id in inner {
            if pairs.moved(id, -1).is_some() {
                return true;
            }
            pairs.keep_same(id);
        }
        false
    }
}

/// Whether `writer` may write the element of `access`, within one iteration of the loops that the subscripts use.
pub fn may_overwrite(nest: &Nest, writer: &Statement, access: &Access) -> bool {
    if writer.target.array != access.array {
        return false;
    }
    let mut pairs = Pairs::meeting(nest, [&writer.loops, &[]], [&writer.target, access]);
    for &id in writer.loops.iter().filter(|&&id| access.moves_with(id)) {
        pairs.keep_same(id);
    }
    pairs.may_exist()
}

/// All the dependences of `nest`, unless it is too large.
pub fn dependences(nest: &Nest) -> Option<Vec<Dependence>> {
    let (mut found, mut compared) = (Vec::new(), 0);
    for (from, first) in nest.statements.iter().enumerate() {
        for (to, second) in nest.statements.iter().enumerate() {
            let common = first.loops.iter().zip(&second.loops).take_while(|(x, y)| x == y).count();
            let mut meetings: Vec<[&Access; 2]> = Vec::new();
            let written = second.accesses().map(|access| [&first.target, access]);
            for pair in written.chain(first.accesses().map(|access| [access, &second.target])) {
                if pair[0].array == pair[1].array && !meetings.contains(&pair) {
                    meetings.push(pair);
                }
            }
            compared += meetings.len();
            if compared > MOST_PAIRS {
                return None;
            }
            for accesses in meetings {
                let is_update = from == to && accesses[0] == accesses[1];
                let is_flow = *accesses[0] == first.target && second.reads.iter().any(|read| read.1 == *accesses[1]);
                let mut pairs = Pairs::meeting(nest, [&first.loops, &second.loops], accesses);
                for (level, &id) in first.loops[..common].iter().enumerate() {
                    if let Some(pairs) = pairs.moved(id, 1) {
                        found.push(Dependence { from, to, level, is_carried: true, is_update, is_flow, pairs });
                    }
                    pairs.keep_same(id);
                }
                if from < to && pairs.may_exist() {
                    found.push(Dependence { from, to, level: common, is_carried: false, is_update, is_flow, pairs });
                }
            }
        }
    }
    Some(found)
}
