//! Where a thread is, and how many there are.

use terrace_ir::class::IndexAttr;
use terrace_ir::{Namer, Type, ops};

use crate::DIALECT;
use crate::attrs::Dimension;
use crate::syntax::SPACED;

ops! {
    #[op(traits(Pure), names = name_position)]
    #[format("custom<Spaced>($dimension) (`upper_bound` $upper_bound^)? attr-dict")]
    struct GridQuery {
        dimension: Prop<Dimension>,
        upper_bound: Option<Prop<IndexAttr>>,
        result: Def<{ Type::INDEX }>,
    }

    #[op(traits(Pure))]
    #[format("(`upper_bound` $upper_bound^)? attr-dict `:` type($result)")]
    struct SubgroupQuery {
        upper_bound: Option<Prop<IndexAttr>>,
        result: Def<{ Type::INDEX }>,
    }

    /// This thread's position in its block.
    ///
    ///     %r = gpu.thread_id x
    #[op("gpu.thread_id")]
    struct ThreadId(GridQuery);

    /// How many threads a block has.
    ///
    ///     %r = gpu.block_dim x
    #[op("gpu.block_dim")]
    struct BlockDim(GridQuery);

    /// This block's position in the grid.
    ///
    ///     %r = gpu.block_id x
    #[op("gpu.block_id")]
    struct BlockId(GridQuery);

    /// How many blocks the grid has.
    ///
    ///     %r = gpu.grid_dim x
    #[op("gpu.grid_dim")]
    struct GridDim(GridQuery);

    /// This thread's position among all that were launched.
    ///
    ///     %r = gpu.global_id x
    #[op("gpu.global_id")]
    struct GlobalId(GridQuery);

    /// This cluster's position in the grid.
    ///
    ///     %r = gpu.cluster_id x
    #[op("gpu.cluster_id")]
    struct ClusterId(GridQuery);

    /// How many clusters the grid has.
    ///
    ///     %r = gpu.cluster_dim x
    #[op("gpu.cluster_dim")]
    struct ClusterDim(GridQuery);

    /// This block's position in its cluster.
    ///
    ///     %r = gpu.cluster_block_id x
    #[op("gpu.cluster_block_id")]
    struct ClusterBlockId(GridQuery);

    /// How many blocks a cluster has.
    ///
    ///     %r = gpu.cluster_dim_blocks x
    #[op("gpu.cluster_dim_blocks")]
    struct ClusterDimBlocks(GridQuery);

    /// This sub-group's position in its block.
    ///
    ///     %r = gpu.subgroup_id : index
    #[op("gpu.subgroup_id")]
    struct SubgroupId(SubgroupQuery);

    /// How many sub-groups a block has.
    ///
    ///     %r = gpu.num_subgroups : index
    #[op("gpu.num_subgroups")]
    struct NumSubgroups(SubgroupQuery);

    /// How many lanes a full sub-group has.
    ///
    ///     %r = gpu.subgroup_size : index
    #[op("gpu.subgroup_size")]
    struct SubgroupSize(SubgroupQuery);

    /// This thread's position in its sub-group.
    ///
    ///     %r = gpu.lane_id
    #[op("gpu.lane_id", traits(Pure))]
    #[format("(`upper_bound` $upper_bound^)? attr-dict")]
    struct LaneId {
        upper_bound: Option<Prop<IndexAttr>>,
        result: Def<{ Type::INDEX }>,
    }
}

fn name_position(op: GridQuery, namer: &mut Namer<'_>) {
    let name = &namer.ir.kind(op.id).name["gpu.".len()..];
    namer.set(op.result, format_args!("{name}_{}", op.dimension.keyword()));
}
