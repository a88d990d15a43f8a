//! Running a function: blocks, branches and loops.

use super::read::{Action, Block, Function, Node};
use super::{Run, Undefined, Val, affine, int};
use crate::choices::Choices;

/// Why a run ends before its function returns.
enum Stop {
    Undefined(Undefined),
    FailedAssert,
}

impl From<Undefined> for Stop {
    fn from(reason: Undefined) -> Stop {
        Stop::Undefined(reason)
    }
}

/// What is observed when an assertion fails.
const FAILED_ASSERT: Val = Some(u128::MAX);

fn tested<T>(value: Option<T>) -> Result<T, Undefined> {
    value.ok_or(Undefined("a branch on poison"))
}

impl Function {
    /// Runs at most `fuel` blocks.
    pub fn run(&self, arguments: &[Val], choices: Choices, fuel: usize) -> (Run, Option<Undefined>) {
        let mut run = Run { slots: vec![None; self.slots], fuel, choices, observed: Vec::new(), read_nan_bits: false };
        match run.region(&self.body, arguments) {
            Ok(_) => {}
            Err(Stop::FailedAssert) => run.observed.push(FAILED_ASSERT),
            Err(Stop::Undefined(reason)) => return (run, Some(reason)),
        }
        (run, None)
    }
}

impl Run {
    fn values(&self, slots: &[usize]) -> Vec<Val> {
        slots.iter().map(|&slot| self.slots[slot]).collect()
    }

    fn assign(&mut self, slots: &[usize], values: &[Val]) {
        for (&slot, &value) in slots.iter().zip(values) {
            self.slots[slot] = value;
        }
    }

    /// The operands of the terminator that leaves the region.
    fn region(&mut self, blocks: &[Block], arguments: &[Val]) -> Result<Vec<Val>, Stop> {
        let Some(mut block) = blocks.first() else { return Ok(Vec::new()) };
        self.assign(&block.arguments, arguments);
        loop {
            self.fuel = self.fuel.checked_sub(1).ok_or(Undefined("it runs too long"))?;
            let (terminator, nodes) = block.nodes.split_last().expect("a block has a terminator");
            for node in nodes {
                let operands = self.values(&node.operands);
                if let Action::Scalar(meaning) = &node.action {
                    let results = meaning(&operands, self)?;
                    self.assign(&node.results, &results);
                } else {
                    let results = self.structured(node, &operands)?;
                    self.assign(&node.results, &results);
                }
            }
            let operands = self.values(&terminator.operands);
            let (target, passed) = match &terminator.action {
                Action::Branch(_, edges) if terminator.operands.len() == edges[0].1.len() && edges.len() == 1 => {
                    &edges[0]
                }
                Action::Branch(cases, edges) => {
                    let selector = tested(operands[0])?;
                    &edges[cases.iter().position(|&case| case == selector).unwrap_or(cases.len())]
                }
                Action::Return(types) => {
                    self.observed
                        .extend(operands.iter().zip(types).map(|(value, ty)| value.map(|it| ty.canonical(it))));
                    return Ok(operands);
                }
                _ => return Ok(operands),
            };
            block = &blocks[*target];
            self.assign(&block.arguments, &self.values(passed));
        }
    }

    fn structured(&mut self, node: &Node, operands: &[Val]) -> Result<Vec<Val>, Stop> {
        let regions = &node.regions;
        match node.action {
            Action::Print(ty) => {
                self.observed.push(operands[0].map(|bits| ty.canonical(bits)));
                Ok(Vec::new())
            }
            Action::Assert if tested(operands[0])? == 0 => Err(Stop::FailedAssert),
            Action::Assert => Ok(Vec::new()),
            Action::Execute => self.region(&regions[0], &[]),
            Action::If => self.region(&regions[1 - tested(operands[0])? as usize], &[]),
            Action::IndexSwitch(cases) => {
                let selector = tested(affine::index(operands[0]))?;
                self.region(&regions[cases.iter().position(|&case| case == selector).map_or(0, |at| at + 1)], &[])
            }
            Action::For { width, is_unsigned } => {
                let number =
                    |value| tested(value).map(|it| if is_unsigned { it as i128 } else { int::signed(it, width) });
                let range = [number(operands[0])?, number(operands[1])?, number(operands[2]).unwrap_or(0)];
                self.count(range, width, &regions[0], &operands[3..])
            }
            Action::While => {
                let mut carried = operands.to_vec();
                loop {
                    let mut forwarded = self.region(&regions[0], &carried)?;
                    if tested(forwarded.remove(0))? == 0 {
                        return Ok(forwarded);
                    }
                    carried = self.region(&regions[1], &forwarded)?;
                }
            }
            Action::Extremum { map, is_max } => {
                let pick = if is_max { i64::max } else { i64::min };
                Ok(vec![affine::value(affine::apply(map, operands)?.and_then(|all| all.into_iter().reduce(pick)))])
            }
            Action::AffineIf(set) => {
                let sums = tested(affine::apply(set.constraints(), operands)?)?;
                let holds = |(&sum, &is_equality): (&i64, &bool)| sum == 0 || sum > 0 && !is_equality;
                self.region(&regions[usize::from(!sums.iter().zip(set.equalities()).all(holds))], &[])
            }
            Action::AffineFor { lower, upper, step } => {
                let (lower_inputs, rest) = operands.split_at(lower.inputs());
                let (upper_inputs, inits) = rest.split_at(upper.inputs());
                let first = tested(affine::apply(lower, lower_inputs)?)?.into_iter().fold(i64::MIN, i64::max);
                let end = tested(affine::apply(upper, upper_inputs)?)?.into_iter().fold(i64::MAX, i64::min);
                self.count([first, end, step].map(i128::from), 64, &regions[0], inits)
            }
            Action::Delinearize(basis) => Ok(affine::delinearize(operands, basis, node.results.len())?),
            Action::Linearize { basis, is_disjoint } => {
                Ok(vec![affine::value(affine::linearize(operands, basis, is_disjoint))])
            }
            Action::Scalar(_) | Action::Return(_) | Action::Yield | Action::Branch(..) => unreachable!(),
        }
    }

    /// The induction variable is a true integer, and never wraps.
    fn count(&mut self, range: [i128; 3], width: u32, body: &[Block], inits: &[Val]) -> Result<Vec<Val>, Stop> {
        let ([mut induction, end, step], mut carried) = (range, inits.to_vec());
        if step <= 0 {
            return Err(Undefined("a step below 1").into());
        }
        while induction < end {
            carried.insert(0, Some(induction as u128 & int::mask(width)));
            carried = self.region(body, &carried)?;
            induction += step;
        }
        Ok(carried)
    }
}
