//! The rules for regions on a device, and for their maps.

use terrace_ir::{Attr, Op, Result, Verifier, bail, ensure};

use super::{children, clauses, host_values, resolve};
use crate::MapFlags;
use crate::fields::values;
use crate::ops::{
    DeclareMapper, DeclareMapperInfo, Distribute, Loop, LoopNest, MapBounds, MapInfo, Parallel, Target, TargetData,
    TargetEnterData, TargetExitData, TargetUpdate, Teams,
};

pub fn map_bounds(op: MapBounds, _: &Verifier<'_>) -> Result {
    ensure!(op.extent.or(op.upper_bound).is_some(), "needs an extent or an upper bound");
    Ok(())
}

pub fn map_info(op: MapInfo, v: &Verifier<'_>) -> Result {
    ensure!(
        op.members.iter().all(|&member| v.producer::<MapInfo>(member).is_some()),
        "each member must come from an 'omp.map.info'"
    );
    op.mapper_id.map_or(Ok(()), |name| resolve::<DeclareMapper>(op.id, Attr::symbol(name), v).map(drop))
}

/// For each op that has maps.
pub fn data_motion(op: Op, v: &Verifier<'_>) -> Result {
    clauses(op, v)?;
    if let Some(data) = v.view::<TargetData>(op) {
        let count = data.maps.len() + data.use_device_addr_vars.len() + data.use_device_ptr_vars.len();
        ensure!(count > 0, "needs 'map_entries', 'use_device_addr' or 'use_device_ptr'");
    }
    let excluded = if v.is::<TargetEnterData>(op) {
        MapFlags::FROM | MapFlags::DELETE
    } else if v.is::<TargetExitData>(op) {
        MapFlags::TO
    } else if v.is::<TargetUpdate>(op) {
        MapFlags::DELETE | MapFlags::ALWAYS | MapFlags::CLOSE | MapFlags::IMPLICIT
    } else {
        MapFlags::DELETE
    };
    let mut updates = foldhash::HashMap::default();
    for &map in values(v, op, "maps").iter().chain(values(v, op, "map_vars")) {
        let Some(map) = v.producer::<MapInfo>(map) else { bail!("each map must come from an 'omp.map.info'") };
        let wrong = map.map_type & excluded;
        ensure!(wrong == MapFlags::NONE, "cannot have a map with {}", wrong.to_attr());
        if v.is::<TargetUpdate>(op) {
            let direction = map.map_type & (MapFlags::TO | MapFlags::FROM);
            let is_one_way = [MapFlags::TO, MapFlags::FROM].contains(&direction);
            ensure!(
                is_one_way && *updates.entry(map.var_ptr).or_insert(direction) == direction,
                "each variable must go either 'to' or 'from' the device"
            );
        }
    }
    Ok(())
}

pub fn target(op: Target, v: &Verifier<'_>) -> Result {
    let leagues = children(v, op.id).into_iter().filter(|&inner| v.is::<Teams>(inner)).count();
    ensure!(leagues <= 1, "cannot hold more than one 'omp.teams'");
    for value in host_values(v, op.id) {
        for user in v.users(value) {
            let sizes = ["num_teams_lower", "num_teams_upper", "thread_limit", "num_threads"];
            let is_size = (v.is::<Teams>(user) || v.is::<Parallel>(user))
                && sizes.iter().any(|name| values(v, user, name) == [value]);
            let is_distributed = |outer| v.is::<Distribute>(outer) || v.is::<Loop>(outer);
            let is_range = v.is::<LoopNest>(user) && v.ancestors(user).any(is_distributed);
            ensure!(
                is_size || is_range,
                "a 'host_eval' value can only be a number of teams or threads, or the range of a loop that teams share"
            );
        }
    }
    Ok(())
}

pub fn declare_mapper(op: DeclareMapper, v: &Verifier<'_>) -> Result {
    ensure!(
        children(v, op.id).last().is_some_and(|&end| v.is::<DeclareMapperInfo>(end)),
        "must end with an 'omp.declare_mapper.info'"
    );
    Ok(())
}
