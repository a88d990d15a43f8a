//! From HLFIR to FIR, one function at a time.
//!
//! 1. [`checks`] go in while each op is still one that the source wrote.
//! 2. [`ordered`] makes loops of `FORALL`, `WHERE` and the like.
//! 3. From `-O2` on, the [`intrinsics`] become elementals and loops.
//! 4. [`fusion`] computes elementals where their elements are used.
//! 5. [`buffers`] gives memory to the expressions that are left, unless [`assign`] can compute them in place.
//! 6. [`variables`] become addresses and descriptors, and [`workshare`] is divided among threads.
//!
//! The loops are `fir.do_loop`s, which the loop optimiser then tiles, vectorises and raises to kernels.

mod analysis;
mod assign;
mod buffers;
mod build;
mod checks;
mod elements;
mod fusion;
mod intrinsics;
mod ordered;
mod strings;
mod tidy;
mod validity;
mod variables;
mod workshare;

use foldhash::HashSet;
use terrace_fir::attrs::VariableFlags;
use terrace_fir::ops::TypeInfo;
use terrace_ir::{Body, Builder, Name, Point, Result, Scope, Traits, Type};
use terrace_rewrite::analysis::views;
use terrace_rewrite::erase_unreachable_blocks;

use crate::ops::{DIALECT, Declare};
use analysis::Rules;

/// What functions need to know of their module.
pub struct Module {
    /// The derived types that have no final procedure.
    unfinalized: HashSet<Type>,
    hosts_overlay: bool,
    has_threads: bool,
    /// Programs often leave `ASYNCHRONOUS` off the buffer of a pending receive.
    calls_mpi: bool,
    /// It reads the flags of floating-point exceptions, or has them trap.
    watches_exceptions: bool,
}

pub struct Function<'a> {
    module: &'a Module,
    rules: Rules,
}

fn declarations(ir: &Body) -> impl Iterator<Item = Declare> {
    ir.unordered_ops().filter_map(|op| ir.view(op))
}

fn has(declare: &Declare, flag: VariableFlags) -> bool {
    declare.fortran_attrs.unwrap_or_default().contains(flag)
}

/// Whether an internal procedure of the function `ir` may see some memory under two names.
fn overlays_captured_variables(ir: &Body) -> bool {
    let (mut memories, mut is_host, mut overlays) = (HashSet::default(), false, false);
    for declare in declarations(ir) {
        let is_captured = has(&declare, VariableFlags::INTERNAL_ASSOC);
        let memory = views::base(ir, declare.memref);
        is_host |= is_captured;
        overlays |= has(&declare, VariableFlags::CRAY_POINTEE)
            || is_captured
                && (declare.storage.is_some() || !memories.insert(memory) || ir.producer::<Declare>(memory).is_some());
    }
    is_host && overlays
}

impl Module {
    pub fn read(ir: &Body) -> Module {
        let stubs = ir.stubs();
        let types = stubs.iter().filter_map(|&stub| ir.view::<TypeInfo>(stub));
        Module {
            unfinalized: types.filter(|info| info.no_final).map(|info| info.ty).collect(),
            hosts_overlay: stubs.iter().filter_map(|&stub| ir.inner(stub)).any(overlays_captured_variables),
            has_threads: ir.attr(ir.root(), "omp.version").is_some(),
            calls_mpi: stubs.iter().filter_map(|&stub| ir.symbol_name(stub)).any(|name| name.as_str().contains("mpi_")),
            watches_exceptions: ["fetestexcept", "feenableexcept", "_FortranAfetestexcept", "_FortranAfeenableexcept"]
                .into_iter()
                .any(|name| ir.symbol_in(ir.root(), Name::new(name)).is_some()),
        }
    }
}

pub fn lower(ir: &mut Body, scope: Scope<'_>, module: &Module) -> Result {
    if !ir.may_use(DIALECT.name) {
        return Ok(());
    }
    let (root, options) = (ir.root(), scope.options);
    erase_unreachable_blocks(ir, root);
    validity::check_all(ir)?;
    // Without optimisation, a program may alias what it should not. A Cray pointer may point to anything.
    let is_strict = options.level > 0 && !declarations(ir).any(|declare| has(&declare, VariableFlags::CRAY_POINTEE));
    let function = &Function { module, rules: Rules { is_strict, hosts_overlay: module.hosts_overlay } };
    let loc = ir.loc(root);
    let b = &mut Builder::new(ir, scope, Point::Before(root), loc);
    tidy::simplify(b);
    tidy::erase_unused(b);
    if options.checks && b.kind(root).has(Traits::Function) {
        checks::insert_all(b);
    }
    ordered::lower_all(b, function);
    if options.level >= 2 {
        tidy::fold_extents(b, function.rules);
        intrinsics::inline_all(b, function);
    }
    fusion::fuse_all(b, function.rules);
    buffers::lower_regions(b, function, root)?;
    variables::lower_all(b)?;
    tidy::simplify(b);
    tidy::erase_unused(b);
    if b.may_use("omp") {
        workshare::lower_all(b);
    }
    Ok(())
}
