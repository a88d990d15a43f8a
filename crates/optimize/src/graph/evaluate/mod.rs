//! Running at compile time the nodes that depend only on constants.
//!
//! The interpreter takes each op over a run of iterations at once, so it costs a few nanoseconds for an element. Where
//! an assertion fails or a value is undefined it gives up, and the node runs with the program.

mod operators;

use terrace_ir::{Attr, Int, Type};

use super::arrays::{Access, Array};
use super::formula::{Scalar, ScalarId};
use super::linear::Linear;
use super::nodes::{Graph, Node};
use super::{Fate, Fates, fusion};
use crate::constants::{Elements, Loop, element_size, for_each_run, read_words, write_words};
use operators::Lanes;

/// How many iterations are interpreted together.
const RUN: i64 = 512;

/// A result may always be this large. Beyond it, it must not be much larger than the constants that it is made from.
const SMALL_BYTES: i64 = 1 << 16;
const MOST_GROWTH: i64 = 4;

/// A reduction with more terms than this in all takes too long to interpret.
const MOST_TERMS: i64 = 1 << 22;

/// The bytes of a word that holds an `element`, if one does.
fn word_size(element: Type) -> Option<usize> {
    let is_plain = element.is_float() || element.is_signless_int_or_index();
    element_size(element).filter(|size| is_plain && size.is_power_of_two() && *size <= 8)
}

fn is_constant(graph: &Graph, node: &Node) -> bool {
    node.formula.scalars.iter().all(|scalar| match scalar.array() {
        Some(array) => graph.arrays[array].elements.is_some(),
        None => !matches!(scalar, Scalar::Outer(_)),
    })
}

/// Replaces the arrays that the node at `position` completes by constants, if it can and that pays.
pub fn fold(graph: &mut Graph, position: usize, is_exact: bool, fates: &mut Fates) -> bool {
    let node = graph.node(position);
    let arrays: Vec<usize> = node.stores.iter().map(|store| store.0.array).collect();
    let writers = graph.arrays[arrays[0]].writers.clone();
    if writers.last() != Some(&position) || !writers.iter().all(|&writer| is_constant(graph, graph.node(writer))) {
        return false;
    }
    let nodes: Vec<&Node> = writers.iter().map(|&writer| graph.node(writer)).collect();
    let bytes = |array: usize| graph.arrays[array].len() * word_size(graph.arrays[array].element).unwrap_or(0) as i64;
    let read: i64 = nodes.iter().flat_map(|node| &node.formula.scalars).filter_map(Scalar::array).map(bytes).sum();
    let is_fill = read == 0 && nodes.iter().all(|node| fusion::is_view(node));
    let is_large = arrays.iter().any(|&array| bytes(array) > SMALL_BYTES.max(MOST_GROWTH * read));
    if is_fill || is_large || node.is_reduction() && node.iterations(true) > MOST_TERMS {
        return false;
    }
    let Some(results) = run(graph, &nodes, is_exact) else { return false };
    for writer in writers {
        if let Some(node) = graph.remove(writer) {
            fates.note(node.origin, Fate::Evaluated);
            release_unread(graph, &node);
        }
    }
    for (array, elements) in arrays.into_iter().zip(results) {
        graph.arrays[array].elements = Some(elements);
    }
    true
}

/// Frees the computed constants that only the removed `node` read.
pub fn release_unread(graph: &mut Graph, node: &Node) {
    for array in node.formula.scalars.iter().filter_map(Scalar::array) {
        let array = &mut graph.arrays[array];
        if array.readers.is_empty() && array.output.is_none() {
            array.elements = None;
        }
    }
}

/// `node` with a scalar constant for each load that always reads the same element of a constant.
pub fn with_known_loads(graph: &Graph, node: &Node) -> Option<Node> {
    let known = |scalar: &Scalar| {
        let Scalar::Load(load) = scalar else { return None };
        let array = &graph.arrays[load.array];
        let (elements, size, position) =
            (array.elements.as_ref()?, word_size(array.element)?, array.position(&load.indices));
        let bytes = position.terms().is_empty().then(|| &elements[position.constant as usize * size..][..size])?;
        let bits = Int::from_le_bytes(array.element.storage_width()?, bytes);
        Some(Scalar::Constant(Attr::from_bit_pattern(array.element, &bits)))
    };
    node.formula.scalars.iter().find_map(known)?;
    Some(node.rebuilt(&node.identity(), |formula, scalar| Some(formula.push(known(scalar)?, terrace_ir::Loc::UNKNOWN))))
}

/// A new constant with an axis for each of `loops`, which holds the scalar `id` of `node`. That must depend only on
/// constants and on those loops.
pub fn tabulate(graph: &mut Graph, node: &Node, loops: &[usize], id: ScalarId, element: Type) -> Option<Access> {
    let shape: Vec<i64> = loops.iter().map(|&position| node.extents[position]).collect();
    let renamed = |position| loops.iter().position(|&own| own == position).map(Linear::of_loop).unwrap_or_default();
    let renaming: Vec<Linear> = (0..node.extents.len()).map(renamed).collect();
    let mut maker = Node::empty(shape.clone(), node.origin, node.place);
    let value = maker.formula.copy_from(&node.formula, [id], &renaming, |_, _| None)[id];
    let array = graph.add_array(Array::temporary(&shape, element));
    maker.stores.push((Access { array, indices: maker.identity() }, value));
    graph.arrays[array].elements = run(graph, &[&maker], false)?.pop();
    Some(Access { array, indices: loops.iter().copied().map(Linear::of_loop).collect() })
}

/// The elements of each array that `nodes` write. All of them store to the same arrays, and read only constants. With
/// `is_exact`, functions whose last bit depends on the C library are not evaluated.
fn run(graph: &Graph, nodes: &[&Node], is_exact: bool) -> Option<Vec<Elements>> {
    let blank =
        |array: usize| Some(vec![0; graph.arrays[array].len() as usize * word_size(graph.arrays[array].element)?]);
    let mut results: Vec<Vec<u8>> = nodes[0].stores.iter().map(|store| blank(store.0.array)).collect::<Option<_>>()?;
    for node in nodes {
        Interpreter::new(graph, node, is_exact)?.run(&mut results)?;
    }
    Some(results.into_iter().map(Elements::from).collect())
}

struct Interpreter<'a> {
    graph: &'a Graph,
    node: &'a Node,
    is_exact: bool,
    types: Vec<Option<Type>>,
    /// The position in memory of each load and then each store, or the value of each `Index`.
    cursors: Vec<Linear>,
    /// For each scalar, and then each accumulator, a word for each iteration of the run.
    words: Vec<Vec<u64>>,
}

impl<'a> Interpreter<'a> {
    fn new(graph: &'a Graph, node: &'a Node, is_exact: bool) -> Option<Interpreter<'a>> {
        let (mut types, mut cursors) = (Vec::new(), Vec::new());
        for scalar in &node.formula.scalars {
            types.push(match scalar {
                Scalar::Constant(attr) => attr.ty(),
                Scalar::Outer(_) => return None,
                Scalar::Index(_) => Some(Type::INDEX),
                Scalar::Load(_) | Scalar::Gather(..) => scalar.array().map(|array| graph.arrays[array].element),
                &Scalar::Partial(index) | &Scalar::Total(index) => Some(node.accumulators[index].element),
                Scalar::Apply(operator, _) => operator.result,
            });
            cursors.push(match scalar {
                Scalar::Index(index) => index.clone(),
                Scalar::Load(load) => graph.arrays[load.array].position(&load.indices),
                _ => Linear::default(),
            });
        }
        if types.iter().flatten().any(|&ty| word_size(ty).is_none()) {
            return None;
        }
        cursors.extend(node.stores.iter().map(|(store, _)| graph.arrays[store.array].position(&store.indices)));
        let words = vec![Vec::new(); types.len() + node.accumulators.len()];
        Some(Interpreter { graph, node, is_exact, types, cursors, words })
    }

    fn loops(&self, reduces: bool) -> Vec<Loop> {
        let steps = |position| self.cursors.iter().map(|cursor| cursor.factor(position)).collect();
        self.node
            .loops(reduces)
            .map(|position| Loop { extent: self.node.extents[position], steps: steps(position) })
            .collect()
    }

    fn run(&mut self, results: &mut [Vec<u8>]) -> Option<()> {
        let node = self.node;
        let (formula, count) = (&node.formula, node.formula.scalars.len());
        let (initials, nexts): (Vec<_>, Vec<_>) =
            node.accumulators.iter().map(|each| (each.initial, each.next)).unzip();
        let (starting, innermost) = (formula.needed_by(initials.clone()), node.innermost());
        let finishing = formula.needed_by(node.stores.iter().map(|store| store.1));
        let starts: Vec<i64> = self.cursors.iter().map(|cursor| cursor.constant).collect();
        let (parallel, terms) = (self.loops(false), self.loops(true));
        for_each_run(&parallel, &starts, RUN, |cursors, steps, lanes| {
            if node.is_reduction() {
                self.compute(&starting, cursors, steps, lanes)?;
                self.accumulate(&initials);
                for_each_run(&terms, cursors, 1, |cursors, _, _| {
                    self.compute(&innermost, cursors, steps, lanes)?;
                    self.accumulate(&nexts);
                    Some(())
                })?;
            }
            self.compute(if node.is_reduction() { &finishing } else { &innermost }, cursors, steps, lanes)?;
            for (index, ((_, id), bytes)) in node.stores.iter().zip(&mut *results).enumerate() {
                let size = word_size(self.types[*id]?)?;
                write_words(bytes, size, cursors[count + index], steps[count + index], &self.words[*id]);
            }
            Some(())
        })
    }

    fn accumulate(&mut self, values: &[ScalarId]) {
        let (scalars, accumulators) = self.words.split_at_mut(self.types.len());
        for (accumulator, &id) in accumulators.iter_mut().zip(values) {
            accumulator.clone_from(&scalars[id]);
        }
    }

    /// Computes the scalars that `is_needed` marks, for one run.
    fn compute(&mut self, is_needed: &[bool], cursors: &[i64], steps: &[i64], lanes: usize) -> Option<()> {
        for (id, scalar) in self.node.formula.scalars.iter().enumerate().filter(|&(id, _)| is_needed[id]) {
            let mut words = std::mem::take(&mut self.words[id]);
            words.resize(lanes, 0);
            match scalar {
                Scalar::Constant(attr) => words.fill(attr.as_bit_pattern()?.to_u64()?),
                Scalar::Outer(_) => return None,
                Scalar::Index(_) => {
                    for (lane, word) in (0_i64..).zip(&mut words) {
                        *word = cursors[id].wrapping_add(lane.wrapping_mul(steps[id])) as u64;
                    }
                }
                Scalar::Load(load) => self.load(load.array, cursors[id], steps[id], &mut words)?,
                Scalar::Gather(array, indices) => {
                    for (lane, word) in words.iter_mut().enumerate() {
                        let mut axes = indices.iter().zip(&self.graph.arrays[*array].shape);
                        let position = axes.try_fold(0, |outer, (&index, &length)| {
                            let index = self.words[index][lane] as i64;
                            (0..length).contains(&index).then(|| outer * length + index)
                        })?;
                        self.load(*array, position, 0, std::slice::from_mut(word))?;
                    }
                }
                &Scalar::Partial(index) | &Scalar::Total(index) => {
                    words.clone_from(&self.words[self.types.len() + index])
                }
                Scalar::Apply(operator, operands) => {
                    let lanes =
                        |&operand: &ScalarId| Some(Lanes { ty: self.types[operand]?, words: &self.words[operand] });
                    let operands: terrace_ir::SmallVec<[Lanes<'_>; 3]> =
                        operands.iter().map(lanes).collect::<Option<_>>()?;
                    operators::apply(operator, &operands, self.is_exact, &mut words)?;
                }
            }
            self.words[id] = words;
        }
        Some(())
    }

    fn load(&self, array: usize, start: i64, step: i64, words: &mut [u64]) -> Option<()> {
        let array = &self.graph.arrays[array];
        read_words(array.elements.as_ref()?, word_size(array.element)?, start, step, words);
        // A resource may have stray bits above a narrow integer.
        let mask = operators::mask(array.element);
        for word in words {
            *word &= mask;
        }
        Some(())
    }
}
