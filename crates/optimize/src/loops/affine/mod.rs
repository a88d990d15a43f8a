//! Upstream's passes on `affine.for`, which change loops in place and test nothing at run time.

mod accesses;
mod fusion;
mod parallelize;
mod tile;

use terrace_rewrite::PassInfo;

pub const PASSES: &[&PassInfo] = &[&fusion::PASS, &parallelize::PASS, &tile::PASS];
