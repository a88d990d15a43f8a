//! Choosing the kind of kernel for a nest.

use terrace_dialects::build::Flag;
use terrace_ir::{Body, Builder};

use super::contraction::{self, Blocking, Contraction};
use super::direct::{self, Plan};
use super::nest::Nest;
use super::threading::Threading;
use super::{NEEDS_O3, suitability};
use crate::Settings;

/// A kind of kernel, with its sizes.
pub enum Method {
    /// A product of matrices, whose factors are packed.
    Packed(Contraction, Blocking),
    /// A direct kernel on vectors.
    Vectorized(Plan),
    /// A direct kernel on scalars, and the reason why it has no vectors.
    Scalar(Plan, String),
}

impl Method {
    /// Chooses the kernel for `nest`, and how it uses `threads`. The error says why plain loops do as well.
    pub fn choose(
        ir: &Body,
        nest: &Nest<'_>,
        settings: &Settings,
        threads: i64,
    ) -> Result<(Method, Threading), String> {
        let threading = Threading { threads, least_work: direct::LEAST_WORK };
        let reason = match Method::vectorized(ir, nest, settings) {
            Ok(method @ Method::Packed(..)) => {
                return Ok((method, Threading { least_work: contraction::LEAST_WORK, ..threading }));
            }
            Ok(method) => return Ok((method, threading)),
            Err(reason) => reason,
        };
        match Plan::scalar(nest) {
            Some(plan) if nest.group.is_fused() || threading.may_share(nest) => {
                Ok((Method::Scalar(plan, reason), threading))
            }
            _ => Err(reason),
        }
    }

    /// A kernel on vectors for `nest`. The error says why there is none.
    fn vectorized(ir: &Body, nest: &Nest<'_>, settings: &Settings) -> Result<Method, String> {
        let machine = settings.machine.ok_or(NEEDS_O3)?;
        suitability::can_vectorize(ir, &nest.group.anchor.op)?;
        Ok(match Contraction::of(ir, nest) {
            Some(contraction) => Method::Packed(contraction, Blocking::new(&machine, nest.output().bytes)),
            None => Method::Vectorized(Plan::vectorized(ir, nest, &machine)?),
        })
    }

    /// Whether the kernel is faster than plain loops, for the sizes at run time.
    pub fn pays(&self, b: &mut Builder<'_>, nest: &Nest<'_>) -> Flag {
        if let Method::Packed(contraction, _) = self { contraction.pays(b, nest) } else { Flag::TRUE }
    }

    pub fn build(&self, b: &mut Builder<'_>, nest: &Nest<'_>, threading: Threading) {
        match self {
            Method::Packed(contraction, blocking) => contraction::build(b, nest, contraction, blocking, threading),
            Method::Vectorized(plan) | Method::Scalar(plan, _) => direct::build(b, nest, plan, threading),
        }
    }

    /// The kernel, in words for a remark.
    pub fn describe(&self) -> String {
        match self {
            Method::Packed(_, blocking) => blocking.describe(),
            Method::Vectorized(plan) => plan.describe(),
            Method::Scalar(_, reason) => format!("not vectorised: {reason}"),
        }
    }
}
