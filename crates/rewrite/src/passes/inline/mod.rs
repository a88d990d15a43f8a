//! Replacing calls with the bodies of their callees, in upstream's order: callees first.

mod graph;
mod splice;

use std::sync::Mutex;

use terrace_ir::{
    Block, Body, Builder, Context, Diagnostic, Name, Op, OpKind, OpRef, Point, Result, Scope, Traits, Value, limits,
};

use crate::{Pass, PassInfo, PassOption, PassOptions, Pipeline};
use graph::{CallGraph, Node};

pub(super) static PASS: PassInfo = PassInfo {
    options: &[
        PassOption::new("default-pipeline", "canonicalize", "Passes to run on each function between rounds"),
        PassOption::new("op-pipelines", "", "Other passes for some kinds of function, as in func.func(cse)"),
        PassOption::new("max-iterations", "4", "Most rounds over one cycle of calls"),
        PassOption::new("inlining-threshold", "4294967295", "Largest size of a callee, in percent of its caller's"),
    ],
    ..PassInfo::new("inline", "Replace calls with the bodies of their callees", create)
};

/// Offered by a dialect whose ops may be inlined. Write a constant below, or `Inlining { ..., ..Inlining::OPS }`.
pub struct Inlining {
    /// Whether the op may be copied to the place of a call that is directly in an op of the given kind.
    pub can_copy: fn(OpRef<'_>, OpKind) -> bool,
    /// Whether the callee may be inlined at a call that is directly in one of this dialect's ops.
    pub can_host: fn(OpRef<'_>, OpRef<'_>) -> bool,
    #[doc(hidden)]
    pub calls: Option<Calls>,
}

impl Inlining {
    /// The dialect's ops may go anywhere, and nothing goes into them.
    pub const OPS: Inlining = Inlining { can_copy: |_, _| true, can_host: |_, _| false, calls: None };
    /// The dialect's ops may go anywhere, and anything may go into them.
    pub const OPS_AND_REGIONS: Inlining = Inlining { can_host: |_, _| true, ..Inlining::OPS };
}

/// What a dialect with functions says of them.
pub struct Calls {
    /// The function that the op calls, if it is a direct call.
    pub callee: fn(&Body, Op) -> Option<Name>,
    /// Whether the call and the callee agree to it.
    pub allows: fn(OpRef<'_>, OpRef<'_>) -> bool,
    /// Builds what takes the place of one of this dialect's returns.
    pub branch: fn(&mut Builder<'_>, Block, &[Value]),
    /// Adapts a copy of the callee to its new place. The builder stands at the call.
    pub adapt: fn(&mut Builder<'_>, &mut Inlined<'_>) -> Result,
}

/// A copy of a callee's blocks, which still has its parameters and its returns.
pub struct Inlined<'a> {
    pub call: Op,
    pub callee: OpRef<'a>,
    pub blocks: Vec<Block>,
    /// What will replace the parameters.
    pub arguments: Vec<Value>,
}

fn inlining(kind: OpKind) -> Option<&'static Inlining> {
    kind.dialect().interface()
}

fn calls(kind: OpKind) -> Option<&'static Calls> {
    inlining(kind)?.calls.as_ref()
}

struct Inliner {
    default_pipeline: Pipeline,
    op_pipelines: Vec<Pipeline>,
    max_iterations: u32,
    threshold: u32,
    /// Chooses the only functions that may be inlined or erased.
    selection: Option<fn(&Body) -> bool>,
}

/// A caller takes in no more selected functions once it has this many ops, so that a tree of calls cannot explode.
const MOST_SELECTED_OPS: usize = 200_000;

/// Inlines the calls of those functions in the module `ir` that `is_selected` accepts, and erases the private ones among
/// them that are left unused.
pub fn inline_selected(ir: &mut Body, scope: Scope<'_>, is_selected: fn(&Body) -> bool) -> Result {
    let inliner = Inliner {
        default_pipeline: Pipeline::parse(scope.context, super::PASSES, "any()")?,
        op_pipelines: Vec::new(),
        max_iterations: 1,
        threshold: u32::MAX,
        selection: Some(is_selected),
    };
    inliner.run(ir, scope)
}

fn create(options: &PassOptions, context: &Context) -> Result<Pass> {
    let parse = |text: &str| Pipeline::parse(context, super::PASSES, text);
    let inliner = Inliner {
        default_pipeline: parse(&format!("any({})", options.text("default-pipeline")))?,
        op_pipelines: options.list("op-pipelines").into_iter().map(parse).collect::<Result<_>>()?,
        max_iterations: options.number("max-iterations")?,
        threshold: options.number("inlining-threshold")?,
        selection: None,
    };
    Ok(Pass::new(move |ir, scope| {
        let kind = ir.kind(ir.root());
        terrace_ir::ensure!(kind.has(Traits::SymbolTable), "inline runs on a symbol table, which '{kind}' is not");
        inliner.run(ir, scope)
    }))
}

/// A call that may be inlined.
#[derive(Clone, Copy)]
struct Site {
    call: Op,
    caller: Node,
    callee: Node,
    /// The site whose inlining made this one.
    origin: Option<usize>,
}

/// One pass over the calls in a cycle of functions, and over the calls that inlining brings in.
struct Round<'a> {
    graph: &'a mut CallGraph,
    sites: Vec<Site>,
    next: usize,
    has_inlined: bool,
}

impl Inliner {
    fn run(&self, ir: &mut Body, scope: Scope<'_>) -> Result {
        let tables: Vec<Op> = ir.stubs().into_iter().filter(|&op| ir.kind(op).has(Traits::SymbolTable)).collect();
        ir.edit_bodies(scope, &tables, |inner, scope| self.run(inner, scope))?;
        let mut graph = CallGraph::of(ir, scope.parent(ir, ir.root()).is_none());
        for mut cycle in graph.cycles() {
            for _ in 0..self.max_iterations.max(1) {
                cycle.retain(|&node| !graph.is_removed(node));
                self.simplify(ir, scope, &mut graph, &cycle)?;
                if !self.inline_calls(ir, scope, &mut graph, &cycle)? {
                    break;
                }
            }
        }
        graph.erase_removed(ir);
        Ok(())
    }

    fn simplify(&self, ir: &mut Body, scope: Scope<'_>, graph: &mut CallGraph, cycle: &[Node]) -> Result {
        let stubs: Vec<Op> = cycle.iter().filter_map(|&node| graph.stub(ir, node)).collect();
        ir.edit_bodies(scope, &stubs, |body, scope| {
            let own = self.op_pipelines.iter().find(|pipeline| pipeline.anchor() == body.kind(body.root()).name);
            own.unwrap_or(&self.default_pipeline).run_unverified(body, scope)
        })?;
        cycle.iter().for_each(|&node| graph.count_uses_again(ir, node));
        Ok(())
    }

    /// Returns whether any call was inlined.
    fn inline_calls(&self, ir: &mut Body, scope: Scope<'_>, graph: &mut CallGraph, cycle: &[Node]) -> Result<bool> {
        let mut round = Round { graph, sites: Vec::new(), next: 0, has_inlined: false };
        for &caller in cycle {
            let body = round.graph.stub(ir, caller).and_then(|stub| ir.inner(stub));
            if round.graph.is_unused(caller) && self.selection.is_none_or(|selects| body.is_some_and(selects)) {
                round.graph.remove(caller);
            } else if let Some(body) = body {
                let blocks = body.regions(body.root()).iter().flat_map(|&region| body.blocks(region));
                round.add_sites(body, splice::direct_calls(body, blocks.collect()), caller, None);
            }
        }
        while let Some(&Site { caller, .. }) = round.sites.get(round.next) {
            let Some(stub) = round.graph.stub(ir, caller).filter(|_| !round.graph.is_removed(caller)) else {
                round.next += 1;
                continue;
            };
            let shared = Mutex::new(&mut round);
            ir.edit_bodies(scope, &[stub], |body, scope| {
                self.inline_into(body, scope, caller, &mut shared.lock().expect("there is one body"))
            })?;
        }
        Ok(round.has_inlined)
    }

    /// Takes sites for as long as they are in `caller`, whose body is `ir`.
    fn inline_into(&self, ir: &mut Body, scope: Scope<'_>, caller: Node, round: &mut Round<'_>) -> Result {
        while let Some(&site) = round.sites.get(round.next).filter(|site| site.caller == caller) {
            round.next += 1;
            let callee = scope.beside(round.graph.name(site.callee)).filter(|_| !round.would_recurse(site));
            let Some(callee) = callee.map(OpRef::opened) else { continue };
            if !self.is_worthwhile(ir, callee.ir) || !splice::is_legal(ir, site.call, callee) {
                continue;
            }
            if ir.total_ops() + callee.ir.total_ops() > limits::INLINED_OPS {
                let message = format!("inlining takes this function past the limit of {} ops", limits::INLINED_OPS);
                return Err(Diagnostic::error(ir.loc(ir.root()), message));
            }
            round.graph.note_inlining(caller, site.callee, OpRef { ir, op: site.call });
            let loc = ir.loc(site.call);
            let new_calls =
                splice::inline(&mut Builder::new(ir, scope, Point::Before(site.call), loc), site.call, callee)?;
            round.add_sites(ir, new_calls, caller, Some(round.next - 1));
            round.has_inlined = true;
        }
        Ok(())
    }

    fn is_worthwhile(&self, caller: &Body, callee: &Body) -> bool {
        if let Some(selects) = self.selection {
            return caller.total_ops() + callee.total_ops() <= MOST_SELECTED_OPS && selects(callee);
        }
        let size = |function: &Body| function.total_ops() as u64 - 1;
        self.threshold != 0 && size(callee) * 100 / size(caller) <= self.threshold.into()
    }
}

impl Round<'_> {
    fn add_sites(&mut self, ir: &Body, calls: Vec<Op>, caller: Node, origin: Option<usize>) {
        let site = |call| Some(Site { call, caller, callee: self.graph.callee(ir, call)?, origin });
        self.sites.extend(calls.into_iter().filter_map(site));
    }

    fn would_recurse(&self, site: Site) -> bool {
        let Site { caller, callee, .. } = site;
        let mut origins = std::iter::successors(site.origin, |&index| self.sites[index].origin);
        callee == caller
            || self.graph.calls(callee, callee)
            || self.graph.calls(callee, caller)
            || origins.any(|index| self.sites[index].callee == callee)
    }
}
