//! Folding a batch norm into the product or convolution before it.
//!
//! If the epilogue starts with an affine function `f` of each channel's sum, then `f(start + Σ x·w)` is
//! `f(start) + Σ x·(a·w)`, where `a` is the slope of `f`. Both `f(start)` and `a·w` are constants.

use terrace_dialects::arith;
use terrace_ir::{Loc, OpKind, Type, View};

use super::arrays::Access;
use super::evaluate;
use super::formula::{Scalar, ScalarId};
use super::linear::Linear;
use super::nodes::{Graph, Node};
use crate::constants::Elements;

/// One op of the affine function, with the operand that is not the running value.
#[derive(Clone, Copy)]
struct Link {
    id: ScalarId,
    kind: OpKind,
    constant: ScalarId,
}

impl Link {
    fn scales(self) -> bool {
        self.kind == arith::MulF::KIND || self.kind == arith::DivF::KIND
    }
}

pub fn fold_into_weights(graph: &mut Graph, position: usize) {
    let Some(node) = graph.get(position).cloned() else { return };
    let Some(folded) = folded(graph, &node) else { return };
    graph.set(position, folded);
    evaluate::release_unread(graph, &node);
}

fn folded(graph: &mut Graph, node: &Node) -> Option<Node> {
    let factors = node.factors().filter(|factors| node.sums_products(factors))?;
    let side = (0..2).rfind(|&side| graph.arrays[factors.accesses[side].array].elements.is_some())?;
    let (weights, accumulator) = (factors.accesses[side], node.accumulators[0]);
    let channels: Vec<usize> = node.loops(false).filter(|&position| weights.uses(position)).collect();
    let is_per_channel = per_channel(graph, node, &channels);
    let total = node.formula.scalars.iter().position(|scalar| *scalar == Scalar::Total(0))?;
    let links = affine_chain(node, total, &is_per_channel);
    let is_plain = [Type::F32, Type::F64].contains(&accumulator.element)
        && !weights.has_window(&node.reduces)
        && node.loops(true).any(|position| weights.uses(position));
    if !is_plain || !is_per_channel[accumulator.initial] || !links.iter().any(|link| link.scales()) {
        return None;
    }

    let last = links[links.len() - 1];
    let mut loops: Vec<usize> = (0..node.extents.len()).filter(|&position| weights.uses(position)).collect();
    let memory = graph.arrays[weights.array].position(&weights.indices);
    loops.sort_by_key(|&position| std::cmp::Reverse(memory.factor(position).abs()));
    let scales: Vec<Link> = links.iter().copied().filter(|link| link.scales()).collect();
    let scaled = constant(graph, node, &loops, factors.ids[side], &scales)?;
    let start = constant(graph, node, &channels, accumulator.initial, &links)?;
    let addend = constant(graph, node, &channels, last.constant, &[])?;
    let original = constant(graph, node, &loops, factors.ids[side], &[])?;

    // A sum that ends by adding anything but -0 is never -0, so zeros keep their signs. A weight that became 0 or
    // infinite would make new NaNs.
    let numbers = |access: &Access| floats(graph.arrays[access.array].elements.clone(), accumulator.element);
    let is_safe = |number: f64| number.is_finite() && number.to_bits() != (-0.0_f64).to_bits();
    let least = if accumulator.element == Type::F32 { f32::MIN_POSITIVE.into() } else { f64::MIN_POSITIVE };
    let keeps_class = |(new, old): (f64, f64)| new.is_finite() && (new.abs() >= least || new == 0.0 && old == 0.0);
    let is_sound = numbers(&start).chain(numbers(&addend)).all(is_safe)
        && numbers(&scaled).zip(numbers(&original)).all(keeps_class);
    for spare in [&addend, &original].into_iter().chain([&scaled, &start].into_iter().filter(|_| !is_sound)) {
        graph.arrays[spare.array].elements = None;
    }
    if !is_sound {
        return None;
    }

    let mut folded = node.clone();
    folded.formula.scalars[factors.ids[side]] = Scalar::Load(scaled);
    folded.formula.scalars[last.id] = Scalar::Total(0);
    folded.accumulators[0].initial = folded.formula.push(Scalar::Load(start), Loc::UNKNOWN);
    Some(folded.rebuilt(&folded.identity(), |_, _| None))
}

fn floats(elements: Option<Elements>, ty: Type) -> impl Iterator<Item = f64> {
    let (elements, size) = (elements.expect("the array was evaluated"), if ty == Type::F32 { 4 } else { 8 });
    (0..elements.len() / size).map(move |index| match elements[index * size..][..size] {
        [a, b, c, d] => f32::from_le_bytes([a, b, c, d]).into(),
        ref wide => f64::from_le_bytes(wide.try_into().expect("a double has eight bytes")),
    })
}

/// For each scalar, whether it is known at compile time, and varies with no loop but `channels`.
fn per_channel(graph: &Graph, node: &Node, channels: &[usize]) -> Vec<bool> {
    let mut is_known: Vec<bool> = Vec::new();
    for scalar in &node.formula.scalars {
        is_known.push(match scalar {
            Scalar::Constant(_) => true,
            Scalar::Load(load) => {
                let mut terms = load.indices.iter().flat_map(Linear::terms);
                graph.arrays[load.array].elements.is_some() && terms.all(|term| channels.contains(&term.0))
            }
            Scalar::Apply(_, operands) => operands.iter().all(|&id| is_known[id]),
            _ => false,
        });
    }
    is_known
}

/// The longest chain of ops with constants that starts at `total`, has no other use on the way, and ends with a sum.
fn affine_chain(node: &Node, total: ScalarId, is_constant: &[bool]) -> Vec<Link> {
    let (mut links, mut value) = (Vec::new(), total);
    while node.stores.iter().all(|store| store.1 != value) {
        let mut users = node.formula.scalars.iter().enumerate().filter(|(_, user)| user.operands().contains(&value));
        let (Some((id, Scalar::Apply(operator, operands))), None) = (users.next(), users.next()) else { break };
        let commutes = operator.kind == arith::AddF::KIND || operator.kind == arith::MulF::KIND;
        let is_affine = commutes || operator.kind == arith::SubF::KIND || operator.kind == arith::DivF::KIND;
        let constant = match operands[..] {
            [own, other] if is_affine && own == value && is_constant[other] => other,
            [other, own] if commutes && own == value && is_constant[other] => other,
            _ => break,
        };
        links.push(Link { id, kind: operator.kind, constant });
        value = id;
    }
    let length = links.iter().rposition(|link| link.kind == arith::AddF::KIND).map_or(0, |last| last + 1);
    links.truncate(length);
    links
}

/// A new constant with an axis for each of `loops`, which holds the scalar `first` of `node` after the ops of `links`.
fn constant(graph: &mut Graph, node: &Node, loops: &[usize], first: ScalarId, links: &[Link]) -> Option<Access> {
    let (mut extended, mut value) = (node.clone(), first);
    for link in links {
        let Scalar::Apply(operator, _) = &node.formula.scalars[link.id] else { return None };
        value = extended
            .formula
            .push(Scalar::Apply(operator.clone(), [value, link.constant].into_iter().collect()), Loc::UNKNOWN);
    }
    evaluate::tabulate(graph, &extended, loops, value, node.accumulators[0].element)
}
