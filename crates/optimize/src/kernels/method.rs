//! Choosing the kind of kernel for a nest.

use terrace_dialects::build::Flag;
use terrace_ir::{Body, Builder, Machine, Value};

use super::contraction::{self, Blocking, Contraction, Rival};
use super::direct::{self, Plan};
use super::nest::Nest;
use super::panels::{Panels, Product};
use super::threading::Threading;
use super::weights::Packed;
use super::winograd::Winograd;
use super::{NEEDS_O2, suitability};
use crate::Settings;
use crate::settings::LIKELY_LARGE;

/// A kind of kernel, with its sizes.
pub enum Method {
    Winograd(Winograd),
    /// A product or a convolution, of which one factor is packed.
    Panels(Panels),
    /// A product of matrices, of which both are packed, and the direct kernels for dynamic sizes that turn out small.
    Packed(Contraction, Blocking, Vec<(Rival, Plan)>),
    /// A direct kernel on vectors.
    Vectorized(Plan),
    /// A direct kernel on scalars, and the reason why it has no vectors.
    Scalar(Plan, String),
}

impl Method {
    /// Chooses the kernel for `nest`, whose loops it may merge. The error says why plain loops do as well.
    pub fn choose(
        b: &mut Builder<'_>,
        nest: &mut Nest<'_>,
        settings: &Settings,
        threads: i64,
    ) -> Result<Method, String> {
        let machine = settings.machine.ok_or(NEEDS_O2.to_owned());
        let machine =
            machine.and_then(|machine| suitability::can_vectorize(b, &nest.group.anchor.op).map(|()| machine));
        if let Ok(machine) = &machine
            && nest.reorders
            && let Some(winograd) = Product::of(b, nest).and_then(|product| Winograd::choose(b, nest, product, machine))
        {
            nest.tests_strides = true;
            return Ok(Method::Winograd(winograd));
        }
        nest.merge_loops(b);
        let reason = match machine.and_then(|machine| Method::vectorized(b, nest, &machine)) {
            Ok(method) => {
                nest.tests_strides = matches!(method, Method::Panels(_));
                return Ok(method);
            }
            Err(reason) => reason,
        };
        let threading = direct::threading(nest, threads);
        match Plan::scalar(nest) {
            Some(plan) if nest.group.is_fused() || threading.may_share(nest) => Ok(Method::Scalar(plan, reason)),
            _ => Err(reason),
        }
    }

    /// A kernel on vectors for `nest`. The error says why there is none.
    fn vectorized(b: &Builder<'_>, nest: &Nest<'_>, machine: &Machine) -> Result<Method, String> {
        if let Some(panels) = Product::of(b, nest).and_then(|product| Panels::choose(nest, product, machine)) {
            return Ok(Method::Panels(panels));
        }
        let Some(contraction) = Contraction::of(b, nest) else {
            return Plan::vectorized(b, nest, machine, None).map(Method::Vectorized);
        };
        let plan = |(along, rival)| Some((rival, Plan::vectorized(b, nest, machine, Some(along)).ok()?));
        let rivals = if is_likely_large(b, nest) { Vec::new() } else { contraction.rivals(nest) };
        let rivals = rivals.into_iter().filter_map(plan).collect();
        Ok(Method::Packed(contraction, Blocking::new(machine, nest.output().bytes), rivals))
    }

    /// Whether the kernel is faster than plain loops, for the sizes at run time.
    pub fn pays(&self, b: &mut Builder<'_>, nest: &Nest<'_>) -> Flag {
        match self {
            Method::Packed(contraction, ..) if is_likely_large(b, nest) => contraction.fills_a_tile(b, nest),
            Method::Packed(contraction, ..) => contraction.pays(b, nest),
            _ => Flag::TRUE,
        }
    }

    /// The memrefs in which the kernel finds its constant weights.
    pub fn pack_constants(&self, b: &mut Builder<'_>, nest: &Nest<'_>, packed: &mut Packed) -> Vec<Value> {
        match self {
            Method::Winograd(winograd) => winograd.pack_constants(b, nest, packed).into_iter().flatten().collect(),
            Method::Panels(panels) => panels.pack_constant(b, nest, packed).into_iter().collect(),
            _ => Vec::new(),
        }
    }

    /// `constants` are what [`Method::pack_constants`] gave.
    pub fn build(&self, b: &mut Builder<'_>, nest: &Nest<'_>, constants: &[Value], threads: i64) {
        let (direct, product) =
            (direct::threading(nest, threads), Threading { threads, least_work: contraction::LEAST_WORK });
        match self {
            Method::Winograd(winograd) => winograd.build(b, nest, [constants[0], constants[1]], threads),
            Method::Panels(panels) => panels.build(b, nest, constants.first().copied(), threads),
            Method::Packed(contraction, blocking, rivals) => {
                let packed = |b: &mut Builder<'_>| contraction::build(b, nest, contraction, blocking, product);
                build_rivals(b, nest, contraction, rivals, direct, &packed);
            }
            Method::Vectorized(plan) | Method::Scalar(plan, _) => direct::build(b, nest, plan, direct),
        }
    }

    /// The kernel, in words for a remark.
    pub fn describe(&self, nest: &Nest<'_>) -> String {
        match self {
            Method::Winograd(winograd) => winograd.describe(),
            Method::Panels(panels) => panels.describe(nest),
            Method::Packed(_, blocking, _) => blocking.describe(),
            Method::Vectorized(plan) => plan.describe(),
            Method::Scalar(_, reason) => format!("not vectorised: {reason}"),
        }
    }
}

fn is_likely_large(ir: &Body, nest: &Nest<'_>) -> bool {
    ir.attr(nest.group.anchor.op.id, LIKELY_LARGE).is_some()
}

/// Builds the first of `rivals` that suits the sizes at run time, or else `packed`.
fn build_rivals(
    b: &mut Builder<'_>,
    nest: &Nest<'_>,
    contraction: &Contraction,
    rivals: &[(Rival, Plan)],
    threading: Threading,
    packed: &dyn Fn(&mut Builder<'_>),
) {
    let [(rival, plan), others @ ..] = rivals else { return packed(b) };
    let is_contiguous = plan.is_contiguous(b, nest);
    contraction.suits(b, nest, *rival).and(b, is_contiguous).branch(b, |b, suits| {
        if suits {
            direct::build(b, nest, plan, threading);
        } else {
            build_rivals(b, nest, contraction, others, threading, packed);
        }
    });
}
