//! `--one-shot-bufferize`, which frees nothing, and can follow buffers from one function into another.

mod calls;

use std::sync::Mutex;

use foldhash::{HashMap, HashSet};
use terrace_dialects::bufferization::{ACCESS, ACCESSES, ToTensor};
use terrace_dialects::func::Func;
use terrace_dialects::{arith, memref, scf};
use terrace_ir::function::{ARG_ATTRS, attr_list, attrs_at};
use terrace_ir::{Attr, Body, Builder, Context, Diagnostic, Name, Op, Result, Scope, Traits, Use, bail};
use terrace_rewrite::Structure;
use terrace_rewrite::analysis::flow;
use terrace_rewrite::{Pass, PassInfo, PassOption, PassOptions, erase_unreachable_blocks};

use super::access::{ArgumentUse, Summary};
use super::analysis::Analysis;
use super::buffers::Buffers;
use super::rewrite::{build_global, global_stem, rewrite};
use super::settings::{Boundaries, Layout, Order, Settings, Space, memref_for};
use super::{builder, copies, expand, has_tensors};
use calls::{callees_first, returns, sharpen_results, summarize, worst_summary};

pub static PASS: PassInfo = PassInfo {
    options: &[
        PassOption::new("allow-return-allocs-from-loops", "false", "Let a loop yield another buffer than it was given"),
        PassOption::new("allow-unknown-ops", "false", "Leave tensors on the ops that cannot be bufferized"),
        PassOption::new("analysis-heuristic", "bottom-up", "Which ops choose their buffer first"),
        PassOption::new("buffer-alignment", "64", "The alignment of new buffers, or 0 for none"),
        PassOption::new("bufferize-function-boundaries", "false", "Convert signatures and calls too"),
        PassOption::new("check-parallel-regions", "true", "Give each thread its own copy of a tensor that it writes"),
        PassOption::new("copy-before-write", "false", "Skip the analysis, and copy before every write"),
        PassOption::new("dialect-filter", "", "Bufferize only the ops of these dialects"),
        PassOption::new("function-boundary-type-conversion", "infer-layout-map", "The layout of memrefs in signatures"),
        PassOption::new("must-infer-memory-space", "false", "Fail rather than assume the default memory space"),
        PassOption::new("no-analysis-func-filter", "", "The functions in which to copy before every write"),
        PassOption::new("test-analysis-only", "false", "Only mark each operand with whether it is in place"),
        PassOption::new("unknown-type-conversion", "fully-dynamic-layout-map", "The layout for tensors that stay"),
        PassOption::new("use-encoding-for-memory-space", "false", "Take a tensor's encoding as its memory space"),
    ],
    ..PassInfo::new("one-shot-bufferize", "Turn tensors into memrefs, in place where that is safe", create)
};

const LAYOUTS: [(&str, Option<Layout>); 3] = [
    ("identity-layout-map", Some(Layout::Identity)),
    ("fully-dynamic-layout-map", Some(Layout::Dynamic)),
    ("infer-layout-map", None),
];

const ORDERS: [(&str, Order); 3] = [
    ("bottom-up", Order::BottomUp),
    ("top-down", Order::TopDown),
    ("bottom-up-from-terminators", Order::FromTerminators),
];

struct OneShot {
    base: Settings<'static>,
    dialects: Vec<String>,
    unanalyzed: Vec<Name>,
    converts_signatures: bool,
    /// The layout in signatures. With `None`, arguments take any layout, and results have that of what is returned.
    signature_layout: Option<Layout>,
    allows_new_buffers_in_loops: bool,
    allows_unknown_ops: bool,
    only_annotates: bool,
}

fn create(options: &PassOptions, _: &Context) -> Result<Pass> {
    let space = match (options.flag("must-infer-memory-space")?, options.flag("use-encoding-for-memory-space")?) {
        (false, false) => Space::Default,
        (false, true) => Space::Encoding,
        (true, false) => Space::Unknown,
        (true, true) => bail!("'must-infer-memory-space' and 'use-encoding-for-memory-space' exclude each other"),
    };
    let alignment = options.number::<u32>("buffer-alignment")?;
    if alignment.count_ones() > 1 {
        bail!("'buffer-alignment' must be a power of two, or 0");
    }
    let pass = OneShot {
        base: Settings {
            boundaries: Boundaries::Kept,
            unknown_layout: options.choice("unknown-type-conversion", &LAYOUTS[..2])?.unwrap_or(Layout::Dynamic),
            space,
            alignment: (alignment > 0).then_some(alignment.into()),
            copy_before_write: options.flag("copy-before-write")?,
            order: options.choice("analysis-heuristic", &ORDERS)?,
            privatize: options.flag("check-parallel-regions")?,
            ..Settings::SELF_CONTAINED
        },
        dialects: options.list("dialect-filter").into_iter().map(str::to_owned).collect(),
        unanalyzed: options.list("no-analysis-func-filter").into_iter().map(Name::new).collect(),
        converts_signatures: options.flag("bufferize-function-boundaries")?,
        signature_layout: options.choice("function-boundary-type-conversion", &LAYOUTS)?,
        allows_new_buffers_in_loops: options.flag("allow-return-allocs-from-loops")?,
        allows_unknown_ops: options.flag("allow-unknown-ops")?,
        only_annotates: options.flag("test-analysis-only")?,
    };
    Ok(Pass::new(move |ir, scope| pass.run(ir, scope)))
}

impl OneShot {
    fn run(&self, ir: &mut Body, scope: Scope<'_>) -> Result {
        let mut settings = Settings { dialects: &self.dialects, ..self.base };
        let (waves, recursive) =
            if self.converts_signatures { callees_first(ir) } else { (vec![ir.stubs()], Vec::new()) };
        let is_table = ir.kind(ir.root()).has(Traits::SymbolTable);
        let order: Vec<Op> = waves.iter().flatten().chain(&recursive).copied().collect();
        let globals = if is_table && !self.only_annotates {
            Some(add_globals(&mut builder(ir, scope), &order, &settings))
        } else {
            None
        };
        settings.globals = globals.as_ref();
        let (layout, mut summaries) = (self.signature_layout.unwrap_or(Layout::Dynamic), HashMap::default());
        let has_constants = globals.as_ref().is_some_and(|globals| !globals.is_empty());
        let is_unanalyzed = |&&stub: &&Op| ir.symbol_name(stub).is_some_and(|name| self.unanalyzed.contains(&name));
        for &stub in recursive.iter().chain(order.iter().filter(is_unanalyzed)) {
            if let Some(function) = ir.view::<Func>(stub) {
                summaries.insert(function.sym_name, worst_summary(&function, has_constants));
            }
        }
        let last = waves.len();
        for (number, wave) in waves.iter().chain([&recursive]).enumerate() {
            let (found, mut settings) = (Mutex::new(Vec::new()), settings);
            if self.converts_signatures {
                settings.boundaries = Boundaries::Analyzed { layout, summaries: &summaries };
            }
            ir.edit_bodies(scope, wave, |inner, scope| {
                if inner.kind(inner.root()).has(Traits::SymbolTable) {
                    return self.run(inner, scope);
                }
                let summary = self.body(&mut builder(inner, scope), settings, number < last)?;
                found.lock().expect("no thread panics").extend(inner.symbol_name(inner.root()).zip(summary));
                Ok(())
            })?;
            summaries.extend(found.into_inner().expect("no thread panics"));
        }
        self.body(&mut builder(ir, scope), settings, false).map(drop)
    }

    /// Bufferizes one body. With `precedes_callers`, no call of it is bufferized yet, so its result types may change.
    fn body(&self, b: &mut Builder<'_>, mut settings: Settings<'_>, precedes_callers: bool) -> Result<Option<Summary>> {
        if !has_tensors(b) {
            return Ok(None);
        }
        let root = b.root();
        settings.copy_before_write |= b.symbol_name(root).is_some_and(|name| self.unanalyzed.contains(&name));
        erase_unreachable_blocks(b, root);
        expand::expand(b, &settings);
        if !settings.copy_before_write {
            check_restrict(b)?;
        }
        if !self.allows_unknown_ops && !self.only_annotates {
            settings.check_all_are_handled(b)?;
        }
        let analysis = Analysis::of(b, &settings)?;
        let function = b.view::<Func>(root).filter(|_| self.converts_signatures && !settings.copy_before_write);
        let mut summary = function.as_ref().map(|function| summarize(b, function, &analysis));
        let (copies, decisions) = (analysis.copies(), Vec::from_iter(analysis.decisions()));
        if self.only_annotates {
            annotate(b, &decisions, summary.as_ref());
            return Ok(summary);
        }
        let originals = copies::insert(b, &copies);
        let buffers = Buffers::infer(b, &settings, &originals)?;
        if !self.allows_new_buffers_in_loops && !settings.copy_before_write {
            check_loops_keep_buffers(b, &buffers)?;
        }
        if let Some((function, summary)) = function.zip(summary.as_mut()) {
            let ends = returns(b);
            for (argument, &value) in summary.arguments.iter_mut().zip(b.entry_args(function.body)) {
                let is_returned =
                    |&result: &usize| ends.iter().all(|&end| buffers.are_same(b.operands(end)[result], value));
                argument.is_returned = argument.results.iter().all(is_returned);
            }
        }
        let returned = rewrite(b, &settings, &buffers)?.returned;
        if precedes_callers && self.signature_layout.is_none() {
            sharpen_results(b, &returned);
        }
        Ok(summary)
    }
}

/// Gives the module one global for each tensor constant in `functions` or in itself.
fn add_globals(b: &mut Builder<'_>, functions: &[Op], settings: &Settings<'_>) -> HashMap<Attr, Name> {
    let block = scf::block(b, b.regions(b.root())[0]);
    let mut taken: HashSet<Name> = b.ops(block).filter_map(|op| b.symbol_name(op)).collect();
    let reusable = b.ops(block).filter_map(|op| b.view::<memref::Global>(op));
    let reusable = reusable.filter(|global| global.constant && global.alignment == settings.alignment);
    let mut globals: HashMap<Attr, Name> =
        reusable.filter_map(|global| Some((global.initial_value?, global.sym_name))).collect();
    let bodies =
        functions.iter().filter(|&&stub| !b.kind(stub).has(Traits::SymbolTable)).filter_map(|&stub| b.inner(stub));
    let mut constants = Vec::new();
    for ir in bodies.chain([&**b]).filter(|ir| has_tensors(ir)) {
        let found = ir.walk(ir.root()).filter_map(|op| ir.view::<arith::Constant>(op));
        let found = found.filter(|op| ir.ty(op.result).is_tensor() && settings.handles(ir, op.id));
        constants.extend(found.map(|op| (op.value, ir.ty(op.result), ir.loc(op.id))));
    }
    // As upstream, all names share one sequence of suffixes.
    let mut suffix = 0_u32;
    for (elements, tensor, loc) in constants {
        let ty = settings.default_space(tensor).and_then(|space| memref_for(tensor, Layout::Identity, space));
        let (Ok(ty), false) = (ty, globals.contains_key(&elements)) else { continue };
        let stem = global_stem(ty);
        let mut name = Name::new(&stem);
        while !taken.insert(name) {
            name = Name::new(format!("{stem}_{suffix}"));
            suffix += 1;
        }
        (b.point, b.loc) = (b.start_of(block), loc);
        build_global(b, name, ty, elements, settings.alignment);
        globals.insert(elements, name);
    }
    globals
}

fn check_restrict(ir: &Body) -> Result {
    for op in ir.walk(ir.root()).filter_map(|op| ir.view::<ToTensor>(op)) {
        if !op.restrict && ir.is_used(op.result) {
            return Err(Diagnostic::error(ir.loc(op.id), "the analysis needs 'to_tensor' to be marked 'restrict'"));
        }
    }
    Ok(())
}

fn check_loops_keep_buffers(ir: &Body, buffers: &Buffers) -> Result {
    for &op in &buffers.ops {
        let (Some((_, Structure::For | Structure::While)), Some(block)) = (flow::yields_to(ir, op), ir.block_of(op))
        else {
            continue;
        };
        for (index, &value) in ir.operands(op).iter().enumerate().filter(|&(_, &value)| ir.ty(value).is_tensor()) {
            let given = ir.args(block).iter().nth_back(ir.operands(op).len() - 1 - index);
            if !given.is_some_and(|&given| buffers.are_same(given, value)) {
                let message = format!(
                    "operand #{index} is not in the buffer that this iteration was given; \
                     'allow-return-allocs-from-loops' permits that"
                );
                return Err(Diagnostic::error(ir.loc(op), message));
            }
        }
    }
    Ok(())
}

/// Writes the findings of the analysis on the ops, and on the function's arguments.
fn annotate(ir: &mut Body, decisions: &[(Use, bool)], summary: Option<&Summary>) {
    for decisions in decisions.chunk_by(|a, b| a.0.op == b.0.op) {
        let op = decisions[0].0.op;
        let mut marks = vec![Attr::string("none"); ir.operands(op).len()];
        for &(site, in_place) in decisions {
            marks[site.index] = Attr::string(if in_place { "true" } else { "false" });
        }
        ir.set_attr(op, "__inplace_operands_attr__", Some(Attr::array(&marks)));
    }
    let Some((function, summary)) = ir.view::<Func>(ir.root()).zip(summary) else { return };
    let old = ir.attr(function.id, ARG_ATTRS);
    let mark = |(index, argument): (usize, &ArgumentUse)| {
        let access = Attr::string(ACCESSES[usize::from(argument.writes)][usize::from(argument.reads)]);
        attrs_at(old, index).with(ACCESS, function.function_type.inputs[index].is_tensor().then_some(access))
    };
    ir.set_attr(function.id, ARG_ATTRS, attr_list(summary.arguments.iter().enumerate().map(mark)));
}
