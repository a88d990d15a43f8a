//! Following reshapes by splitting loops.
//!
//! A dimension that merges several axes has an index whose digits, in mixed radix, index those axes. A loop over it is
//! split into one loop for each digit, which keeps every access linear.

use super::linear::Linear;

/// The axes that make up one dimension of a tensor, outermost first, each with its length.
pub type Digits = Vec<(usize, i64)>;

/// The weight of each of `lengths` as a digit: the product of those after it.
pub fn weights(lengths: impl DoubleEndedIterator<Item = i64>) -> Vec<i64> {
    let mut weights: Vec<i64> =
        lengths.rev().scan(1, |weight, length| Some(std::mem::replace(weight, *weight * length))).collect();
    weights.reverse();
    weights
}

/// How the loops of an op are split. A loop of one iteration becomes none.
#[derive(Clone)]
pub struct Splits {
    extents: Vec<i64>,
    /// For each loop, the weights of its digits, ascending from 1. Each divides the next, and the extent.
    weights: Vec<Vec<i64>>,
}

impl Splits {
    pub fn new(extents: &[i64]) -> Splits {
        let weights = extents.iter().map(|&extent| if extent > 1 { vec![1] } else { Vec::new() }).collect();
        Splits { extents: extents.to_vec(), weights }
    }

    /// Gives the loop `position` a digit of `weight`, unless its other digits rule that out.
    pub fn cut(&mut self, position: usize, weight: i64) -> bool {
        let (extent, weights) = (self.extents[position], &mut self.weights[position]);
        if extent % weight != 0 || weights.iter().any(|&other| other % weight != 0 && weight % other != 0) {
            return false;
        }
        if let Err(place) = weights.binary_search(&weight)
            && weight < extent
        {
            weights.insert(place, weight);
        }
        true
    }

    /// `index` without the loops of one iteration.
    fn moving(&self, index: &Linear) -> Vec<(usize, i64)> {
        index.terms().iter().copied().filter(|term| self.extents[term.0] > 1).collect()
    }

    /// Splits what must be split for `index` to have linear `digits`. Returns whether that can be done.
    pub fn follow(&mut self, index: &Linear, digits: &Digits) -> bool {
        let weights = weights(digits.iter().map(|digit| digit.1));
        match (&weights[..], &self.moving(index)[..]) {
            ([] | [_], _) | (_, []) => true,
            (&[top, ..], &[(position, 1)]) if index.constant % top == 0 => {
                weights.iter().all(|&weight| self.cut(position, weight))
            }
            _ => false,
        }
    }

    /// The new loops that the loop `position` becomes, outermost first: the position, weight and extent of each.
    pub fn parts(&self, position: usize) -> Vec<(usize, i64, i64)> {
        let first: usize = self.weights[..position].iter().map(Vec::len).sum();
        let mut above = self.extents[position];
        let part =
            |(offset, &weight): (usize, &i64)| (first + offset, weight, std::mem::replace(&mut above, weight) / weight);
        self.weights[position].iter().rev().enumerate().map(part).collect()
    }

    /// The extent of each new loop.
    pub fn new_extents(&self) -> Vec<i64> {
        (0..self.extents.len()).flat_map(|position| self.parts(position)).map(|part| part.2).collect()
    }

    /// The digits of the loop `position` with weights from `least` up to `limit`, as a number over the new loops.
    pub fn field(&self, position: usize, least: i64, limit: i64) -> Linear {
        let parts = self.parts(position).into_iter().filter(|part| (least..limit).contains(&part.1));
        Linear::sum(parts.map(|(new, weight, _)| Linear::of_loop(new) * (weight / least)))
    }

    /// Each old loop, over the new ones.
    pub fn old_loops(&self) -> Vec<Linear> {
        (0..self.extents.len()).map(|position| self.field(position, 1, i64::MAX)).collect()
    }

    /// The index of each of `digits` over the new loops, once [`Splits::follow`] has agreed.
    pub fn digit_indices(&self, index: &Linear, digits: &Digits) -> Vec<Linear> {
        if digits.len() == 1 {
            return vec![index.substitute(&self.old_loops())];
        }
        let moving = self.moving(index);
        let digit = |(&(_, length), weight): (&(usize, i64), i64)| {
            let field = moving.first().map(|term| self.field(term.0, weight, weight * length));
            field.unwrap_or_default() + index.constant / weight % length
        };
        digits.iter().zip(weights(digits.iter().map(|digit| digit.1))).map(digit).collect()
    }
}
