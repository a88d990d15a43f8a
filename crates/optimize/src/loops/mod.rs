//! Plain loops: dependence analysis, distribution, interchange, and raising to linalg.
//!
//! 1. [`read`] turns loops on memrefs into a [`nest`] of statements, whose bounds and subscripts are [`linear`].
//! 2. [`dependence`] finds the iterations that must keep their order, with the [`solver`].
//! 3. [`schedule`] chooses a new order, with [`locality`] and [`panels`], and the [`forms`] that become linalg ops.
//! 4. [`emit`] and [`raise`] build that under a [`guard`]. The old loops stay for when it fails.
//!
//! A front end with loops and arrays of its own makes a copy on memrefs, and calls [`Optimized::of`] for that.

mod affine;
mod dependence;
mod emit;
mod forms;
mod guard;
mod integers;
mod linear;
mod locality;
mod nest;
mod panels;
mod raise;
mod read;
mod rows;
mod schedule;
mod solver;

use terrace_dialects::build::Flag;
use terrace_dialects::scf;
use terrace_ir::{Body, Builder, Op, Options, Point, Scope, Types, Values, bail};
use terrace_rewrite::{PassOption, PassOptions, Step};

use crate::settings::Transformation;
use crate::{Settings, parallel};
pub(crate) use affine::PASSES;
use dependence::Dependence;
use emit::Emitter;
pub use emit::{resize, strided_view};
pub use integers::{drop_promises, is_total};
use nest::{Array, Nest, Storage};
use schedule::{FEWEST_ITERATIONS, Node, Scheduler};

/// A loop that holds more ops is not looked at as a whole.
const MOST_OPS: usize = 4000;

/// Whose rules the loops follow.
#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    Mlir,
    /// A sum keeps its order unless its op says otherwise, and a subscript may run past its extent.
    Fortran,
}

/// Why a nest stays as it is.
pub enum Refusal {
    /// The loops inside it may still gain. This is the reason why it cannot be analysed, if it cannot.
    TryInner(Option<String>),
    /// With the reason.
    NoGain(String),
}

/// A nest with a better schedule.
pub struct Optimized {
    nest: Nest,
    nodes: Vec<Node>,
    language: Language,
}

/// Whether `options` ask for loops to be optimised. Checks must see each access as it was written.
pub fn are_optimized(options: &Options) -> bool {
    options.level >= 2 && !options.target.is_device() && !options.checks
}

/// The options of the passes that optimise loops.
pub const OPTIONS: &[PassOption] = &[
    PassOption::new("only", "", "Only these of raise, interchange, tile, jam, fuse, panels and version"),
    Step::LEVEL,
    Step::THREADS,
    Step::REMARKS,
];

/// The settings for a pass that has the [`OPTIONS`].
pub fn settings(given: &PassOptions) -> terrace_ir::Result<Settings> {
    let mut settings = Settings::of(&Step::options(given)?);
    let names = given.list("only");
    if !names.is_empty() {
        settings.transformations = 0;
    }
    for name in names {
        let Some(position) = Transformation::NAMES.iter().position(|known| *known == name) else {
            bail!("the option 'only' takes {}, but not '{name}'", Transformation::NAMES.join(", "))
        };
        settings.transformations |= 1 << position;
    }
    Ok(settings)
}

impl Optimized {
    /// The better schedule for the loop `root`, if there is one.
    pub fn of(ir: &Builder<'_>, root: Op, settings: &Settings, language: Language) -> Result<Optimized, Refusal> {
        let mut nest = read::read(ir, root).map_err(|reason| Refusal::TryInner(Some(reason)))?;
        if nest.statements.iter().all(|statement| nest.likely_iterations(&statement.loops) < FEWEST_ITERATIONS) {
            return Err(Refusal::NoGain("it has too few iterations to gain".to_owned()));
        }
        let too_large = || Refusal::TryInner(Some("it has too many accesses".to_owned()));
        let dependences = &dependence::dependences(&nest).ok_or_else(too_large)?;
        let may_share = settings.threads > 1 && !parallel::is_in_parallel_loop(ir, root);
        let schedule = |nest: &Nest, dependences: &[Dependence]| {
            let all: Vec<usize> = (0..nest.statements.len()).collect();
            Scheduler { ir, nest, dependences, settings, language }.schedule(&all, 0, may_share)
        };
        let mut nodes = schedule(&nest, dependences);
        let has_product = |nodes: &[Node]| nodes.iter().any(|it| matches!(it, Node::Raised(it) if it.loops.len() == 3));
        if settings.allows(Transformation::Panels)
            && !has_product(&nodes)
            && let Some(block) = panels::split(&nest)
            && let Some(body) =
                dependence::dependences(&block).map(|it| schedule(&block, &it)).filter(|it| has_product(it))
        {
            nest.assumptions.extend(block.assumptions.iter().cloned());
            nodes = vec![Node::Panels { block: Box::new(block), body }];
        }
        let needs_version = settings.allows(Transformation::Version) && has_dynamic_stride(ir, &nest);
        if !nodes.iter().any(Node::gains) && !needs_version {
            return Err(Refusal::NoGain(why_kept(ir, &nest, dependences)));
        }
        // Where the outermost loop only repeats others, those that do not gain need not be copied.
        if let [Node::Loop { id: 0, is_shared: false, body }] = &nodes[..]
            && body.iter().any(|node| !node.gains() && !node.body().is_empty())
            && nest.loops.iter().filter(|inner| ir.parent(inner.op) == Some(root)).count() > 1
        {
            return Err(Refusal::TryInner(None));
        }
        Ok(Optimized { nest, nodes, language })
    }

    /// What was done, in words for a remark.
    pub fn describe(&self) -> String {
        let (mut deeds, mut pending): (Vec<String>, Vec<&Node>) = (Vec::new(), self.nodes.iter().rev().collect());
        while let Some(node) = pending.pop() {
            pending.extend(node.body().iter().rev());
            let deed = match node {
                Node::Raised(raised) if raised.triangle.is_some() => {
                    format!("raised to {} in triangular blocks", raised.form)
                }
                Node::Raised(raised) => format!("raised to {}", raised.form),
                Node::Jammed { .. } => "unrolled and jammed".to_owned(),
                Node::Tiled { .. } => "tiled".to_owned(),
                Node::Fused { .. } => "fused by rows".to_owned(),
                Node::Panels { .. } => "split into panels".to_owned(),
                Node::Sunk { .. } => "interchanged".to_owned(),
                Node::Loop { is_shared: true, .. } => "made parallel".to_owned(),
                _ => continue,
            };
            if !deeds.contains(&deed) {
                deeds.push(deed);
            }
        }
        if deeds.is_empty() {
            "has a version for strides of 1".to_owned()
        } else {
            format!("is {}", deeds.join(", and "))
        }
    }

    /// Puts the new loops in the place of `old`, which runs if `may_run` or the guard does not hold. `finish` gets the
    /// results of the new loops, and returns those for `old`.
    pub fn replace(
        &self,
        b: &mut Builder<'_>,
        old: Op,
        may_run: Flag,
        finish: impl FnOnce(&mut Builder<'_>, Values) -> Values,
    ) {
        b.go_before(old);
        let emitter = Emitter::new(b, &self.nest);
        let is_safe = emitter.is_safe(b, self.language).and(b, may_run);
        let least =
            if self.nodes.iter().any(Node::gains) && self.nest.loops.len() > 1 { FEWEST_ITERATIONS } else { 16 };
        let is_taken = Flag::at_most(b, least, emitter.work(0..self.nest.statements.len(), 0)).and(b, is_safe);
        let new = |b: &mut Builder<'_>| {
            let results = emitter.build(b, &self.nodes);
            finish(b, results)
        };
        match is_taken {
            Flag::FALSE => {}
            Flag::TRUE => {
                let results = new(b);
                b.replace_op(old, &results);
            }
            Flag::Dynamic(is_taken) => {
                let (results, types) = (Values::from_slice(b.results(old)), Types::from_slice(b.result_types(old)));
                let choice = scf::build_if_else(b, is_taken, &types, new, |_| results.clone());
                let end = scf::terminator(b, choice.else_region);
                for (&inner, &outer) in results.iter().zip(&choice.results) {
                    b.replace_uses_if(inner, outer, |_, used| used.op != end);
                }
                b.insert(old, Point::Before(end));
            }
        }
    }
}

/// Whether an innermost loop goes along a row whose stride is not known to be 1, and so would get no vectors.
fn has_dynamic_stride(ir: &Body, nest: &Nest) -> bool {
    nest.statements.iter().any(|statement| {
        // LLVM also makes vectors of a reduction on integers.
        let is_exact = !nest.arrays[statement.target.array].element.is_float();
        let Some(&innermost) = statement.loops.last().filter(|&&id| is_exact || statement.target.moves_with(id)) else {
            return false;
        };
        statement.accesses().all(|access| !access.is_strided(innermost))
            && statement.accesses().filter(|access| access.moves_with(innermost)).any(|access| {
                let Storage::MemRef(memref) = nest.arrays[access.array].storage else { return false };
                ir.ty(memref).as_memref().and_then(|ty| ty.strided()).is_some_and(|it| it.strides.last() != Some(&1))
            })
    })
}

fn why_kept(ir: &Builder<'_>, nest: &Nest, dependences: &[Dependence]) -> String {
    // The last value of a counter keeps no other statement in its place.
    let is_counter = |position: usize| {
        let is_carried = |array: &Array| matches!(array.storage, Storage::Carried(_)) && !array.element.is_float();
        nest.statements[position].accesses().all(|access| is_carried(&nest.arrays[access.array]))
    };
    let carried = dependences.iter().filter(|it| it.is_carried && !(is_counter(it.from) && is_counter(it.to)));
    let Some(dependence) = carried.max_by_key(|dependence| (!dependence.is_update, dependence.level)) else {
        return "no other order would gain".to_owned();
    };
    let line = |op| {
        ir.scope
            .context
            .file_position(ir.loc(op))
            .map_or("an unknown line".to_owned(), |at| format!("line {}", at.start.0))
    };
    let [from, to] = [dependence.from, dependence.to].map(|position| &nest.statements[position]);
    let carrier = nest.loops[from.loops[dependence.level]].op;
    format!("the loop at {} carries a dependence from {} to {}", line(carrier), line(from.origin), line(to.origin))
}

/// Gives each outermost loop for which `is_loop` holds to `improve`, and then the loops in those that it asks that for.
pub fn for_each_nest(
    ir: &mut Body,
    scope: Scope<'_>,
    settings: &Settings,
    is_loop: fn(&Body, Op) -> bool,
    mut improve: impl FnMut(&mut Builder<'_>, Op) -> Result<(), Refusal>,
) {
    let loops: Vec<Op> = ir.walk(ir.root()).filter(|&op| is_loop(ir, op)).collect();
    let mut settled: Option<Op> = None;
    for root in loops {
        if ir.is_erased(root) || settled.is_some_and(|outer| !ir.is_erased(outer) && ir.contains(outer, root)) {
            continue;
        }
        let loc = ir.loc(root);
        let b = &mut Builder::new(ir, scope, Point::Before(root), loc);
        let is_large = b.walk(root).nth(MOST_OPS).is_some();
        let outcome =
            if is_large { Err(Refusal::TryInner(Some("it is too large".to_owned()))) } else { improve(b, root) };
        if let Err(Refusal::NoGain(reason) | Refusal::TryInner(Some(reason))) = &outcome {
            settings.remark(b, root, || format!("stays as written: {reason}"));
        }
        if !matches!(outcome, Err(Refusal::TryInner(_))) {
            settled = Some(root);
        }
    }
}

/// Optimises the nests of `affine.for` and `scf.for` in `ir`.
pub fn optimize(ir: &mut Body, scope: Scope<'_>, settings: &Settings) {
    // Those in Fortran's functions are this optimiser's own work, under Fortran's rules.
    if ir.may_use("fir") {
        return;
    }
    for_each_nest(ir, scope, settings, read::is_counted_loop, |b, root| {
        let optimized = Optimized::of(b, root, settings, Language::Mlir)?;
        settings.remark(b, root, || optimized.describe());
        optimized.replace(b, root, Flag::TRUE, |_, results| results);
        Ok(())
    });
}
