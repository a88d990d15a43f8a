//! Choosing the kind of kernel for a nest.

use terrace_dialects::build::Flag;
use terrace_ir::{Body, Builder};

use super::contraction::{self, Blocking, Contraction};
use super::direct::{self, Plan};
use super::nest::Nest;
use super::shares::Team;
use super::{NEEDS_O3, Settings, suitability};

pub enum Method {
    Packed(Contraction, Blocking),
    Vectorized(Plan),
    /// With the reason why it has no vectors.
    Scalar(Plan, String),
}

impl Method {
    /// The error says why plain loops do as well.
    pub fn choose(ir: &Body, nest: &Nest<'_>, settings: &Settings, threads: i64) -> Result<(Method, Team), String> {
        let team = Team { threads, least_work: direct::LEAST_WORK };
        let vectorized = || {
            let machine = settings.machine.ok_or(NEEDS_O3)?;
            suitability::can_vectorize(ir, &nest.group.anchor.op)?;
            Ok(match Contraction::of(ir, nest) {
                Some(contraction) => (
                    Method::Packed(contraction, Blocking::new(&machine, nest.output().bytes)),
                    Team { least_work: contraction::LEAST_WORK, ..team },
                ),
                None => (Method::Vectorized(Plan::vectorized(ir, nest, &machine)?), team),
            })
        };
        vectorized().or_else(|reason| match Plan::scalar(nest) {
            Some(plan) if nest.group.is_fused() || team.may_share(nest) => Ok((Method::Scalar(plan, reason), team)),
            _ => Err(reason),
        })
    }

    pub fn pays(&self, b: &mut Builder<'_>, nest: &Nest<'_>) -> Flag {
        if let Method::Packed(contraction, _) = self { contraction.pays(b, nest) } else { Flag::TRUE }
    }

    pub fn build(&self, b: &mut Builder<'_>, nest: &Nest<'_>, team: Team) {
        match self {
            Method::Packed(contraction, blocking) => contraction::build(b, nest, contraction, blocking, team),
            Method::Vectorized(plan) | Method::Scalar(plan, _) => direct::build(b, nest, plan, team),
        }
    }

    pub fn describe(&self) -> String {
        match self {
            Method::Packed(_, blocking) => blocking.describe(),
            Method::Vectorized(plan) => plan.describe(),
            Method::Scalar(_, reason) => format!("not vectorised: {reason}"),
        }
    }
}
