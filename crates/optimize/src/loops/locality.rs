//! Tiling, unroll-and-jam and fusion, for the loops that stay loops.

use super::dependence::Dependence;
use super::nest::Access;
use super::schedule::{FEWEST_TRIPS, Node, Scheduler};
use crate::settings::Transformation;

/// A longer body has enough independent work of its own.
const MOST_JAMMED_OPS: usize = 32;

/// The data of fewer iterations are in the caches anyway.
const FEWEST_UNCACHED_ITERATIONS: i64 = 1 << 16;

/// By how many iterations a fused loop may lag behind the one before.
const MOST_LAG: i64 = 3;

const MOST_FUSED_LOOPS: usize = 6;

impl Scheduler<'_> {
    /// The two innermost `loops` of `statements`, jammed or tiled if that gains. They must be right in either order.
    /// `carried` are the dependences within one iteration of the outer.
    pub fn blocked<'d>(
        &self,
        statements: &[usize],
        loops: [usize; 2],
        mut carried: impl Iterator<Item = &'d Dependence>,
    ) -> Option<Node> {
        let (nest, [outer, inner]) = (self.nest, loops);
        let all = || statements.iter().map(|&statement| &nest.statements[statement]);
        let body = statements.iter().copied().map(Node::Statement).collect();
        if loops.iter().any(|&id| nest.likely_trips(id) < 2 * FEWEST_TRIPS) {
            return None;
        }
        let is_recurrence = |it: &Dependence| {
            let target = &nest.statements[it.from].target;
            it.is_flow && it.to <= it.from && target.moves_with(outer) && nest.arrays[target.array].element.is_float()
        };
        if self.settings.allows(Transformation::Jam)
            && carried.any(is_recurrence)
            && all().map(|it| it.ops.len() + 1).sum::<usize>() <= MOST_JAMMED_OPS
        {
            return Some(Node::Jammed { loops, body });
        }
        let is_crosswise =
            |access: &Access| access.is_strided(inner) && access.moves_with(outer) && !access.is_strided(outer);
        let is_large = nest.likely_iterations(&loops) >= FEWEST_UNCACHED_ITERATIONS;
        (self.settings.allows(Transformation::Tile) && is_large && all().flat_map(|it| it.accesses()).any(is_crosswise))
            .then_some(Node::Tiled { loops, body })
    }

    /// The arrays of which each iteration of the loop `node` uses whole rows, if it is large enough to leave the caches.
    fn rows(&self, node: &Node, level: usize) -> Option<(usize, Vec<usize>)> {
        let &Node::Loop { id, is_shared: false, .. } = node else { return None };
        let all: Vec<_> = node.statements().into_iter().map(|statement| &self.nest.statements[statement]).collect();
        let large =
            all.iter().filter(|it| self.nest.likely_iterations(&it.loops[level..]) >= FEWEST_UNCACHED_ITERATIONS);
        let is_by_rows = |access: &&Access| access.subscripts.len() > 1 && access.subscripts[0].factor(id) == 1;
        let nested = large.filter(|it| it.loops.len() > level + 1).flat_map(|it| it.accesses());
        Some((id, nested.filter(is_by_rows).map(|access| access.array).collect()))
    }

    /// The least lag with which `next` can join `parts`, if it uses their rows.
    fn lag(&self, parts: &[Node], lags: &[i64], next: &Node, level: usize) -> Option<i64> {
        let ((id, arrays), own) = (self.rows(next, level)?, next.statements());
        let (mut least, mut gains) = (0, false);
        for (part, &lag) in parts.iter().zip(lags) {
            let (other, others_arrays) = self.rows(part, level).filter(|rows| rows.0 != id)?;
            let [x, y] = [id, other].map(|id| &self.nest.loops[id]);
            (x.lower.clone() - &y.lower).as_constant().filter(|apart| apart.abs() <= MOST_LAG)?;
            gains |= arrays.iter().any(|array| others_arrays.contains(array));
            let earlier = part.statements();
            for it in self
                .dependences
                .iter()
                .filter(|it| it.level >= level && earlier.contains(&it.from) && own.contains(&it.to))
            {
                least = least.max(lag + (0..=MOST_LAG).find(|&lead| !it.pairs.may_lead([other, id], lead))?);
            }
        }
        (gains && parts.len() < MOST_FUSED_LOOPS && self.settings.allows(Transformation::Fuse)).then_some(least)
    }

    /// `nodes`, with neighbouring loops over the same rows as one, so that each row is used while it is in the cache.
    pub fn fused(&self, nodes: Vec<Node>, level: usize) -> Vec<Node> {
        let mut groups: Vec<(Vec<Node>, Vec<i64>)> = Vec::new();
        for node in nodes {
            if let Some((parts, lags)) = groups.last_mut()
                && let Some(lag) = self.lag(parts, lags, &node, level)
            {
                parts.push(node);
                lags.push(lag);
            } else {
                groups.push((vec![node], vec![0]));
            }
        }
        let node = |(mut parts, lags): (Vec<Node>, _)| {
            if parts.len() == 1 { parts.remove(0) } else { Node::Fused { parts, lags } }
        };
        groups.into_iter().map(node).collect()
    }
}
