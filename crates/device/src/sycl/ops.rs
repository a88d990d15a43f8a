//! The ops of the `sycl` dialect.

use terrace_ir::class::{AnyType, FlatSymbol};
use terrace_ir::{Type, enums, ops};

use super::{DIALECT, verify};

enums! {
    /// Neighbours in `x` are neighbours in a sub-group.
    pub enum Dimension: int(Type::I32) {
        X = (0, "x"),
        Y = (1, "y"),
        Z = (2, "z"),
    }

    pub enum Combiner: int(Type::I32) {
        Add = (0, "add"),
        Mul = (1, "mul"),
        MinSI = (2, "minsi"),
        MinUI = (3, "minui"),
        MinNumF = (4, "minnumf"),
        MaxSI = (5, "maxsi"),
        MaxUI = (6, "maxui"),
        MaxNumF = (7, "maxnumf"),
        And = (8, "and"),
        Or = (9, "or"),
        Xor = (10, "xor"),
    }

    pub enum Group: int(Type::I32) {
        WorkGroup = (2, "work_group"),
        SubGroup = (3, "sub_group"),
    }
}

// The ops in which work-items meet are not pure, so that nothing moves them across a branch or merges them.
ops! {
    #[op(traits(Pure))]
    #[format("$dimension attr-dict")]
    struct WorkItemQuery {
        dimension: Prop<Dimension>,
        result: Def<{ Type::INDEX }>,
    }

    #[op(traits(Pure))]
    #[format("attr-dict")]
    struct SubGroupQuery {
        result: Def<{ Type::I32 }>,
    }

    #[op(verify = verify::shuffle)]
    #[format("$value `,` $lane attr-dict `:` type($value)")]
    struct Shuffle<T: AnyType> {
        value: Operand<T>,
        /// A lane, a distance or a mask.
        lane: Operand<{ Type::I32 }>,
        result: Def<T>,
    }

    #[op(verify = verify::collective)]
    #[format("$combiner `,` $value attr-dict `:` type($value)")]
    struct Collective<T: AnyType> {
        combiner: Prop<Combiner>,
        value: Operand<T>,
        result: Def<T>,
    }

    #[format("$condition attr-dict")]
    struct Vote {
        condition: Operand<{ Type::I1 }>,
        result: Def<{ Type::I1 }>,
    }

    /// This work-item's position among all that were launched.
    ///
    ///     %r = sycl.global_id x
    #[op("sycl.global_id")]
    struct GlobalId(WorkItemQuery);

    /// How many work-items were launched.
    ///
    ///     %r = sycl.global_range x
    #[op("sycl.global_range")]
    struct GlobalRange(WorkItemQuery);

    /// This work-item's position in its work-group.
    ///
    ///     %r = sycl.local_id x
    #[op("sycl.local_id")]
    struct LocalId(WorkItemQuery);

    /// How many work-items a work-group has.
    ///
    ///     %r = sycl.local_range x
    #[op("sycl.local_range")]
    struct LocalRange(WorkItemQuery);

    /// This work-group's position.
    ///
    ///     %r = sycl.group_id x
    #[op("sycl.group_id")]
    struct GroupId(WorkItemQuery);

    /// How many work-groups there are.
    ///
    ///     %r = sycl.group_range x
    #[op("sycl.group_range")]
    struct GroupRange(WorkItemQuery);

    /// This work-item's lane: its position in its sub-group.
    ///
    ///     %r = sycl.sub_group.local_id
    #[op("sycl.sub_group.local_id")]
    struct Lane(SubGroupQuery);

    /// How many work-items this sub-group has. The last of a work-group may have fewer than the others.
    ///
    ///     %r = sycl.sub_group.local_range
    #[op("sycl.sub_group.local_range")]
    struct LaneCount(SubGroupQuery);

    /// How many work-items a full sub-group has.
    ///
    ///     %r = sycl.sub_group.max_local_range
    #[op("sycl.sub_group.max_local_range")]
    struct MaxLaneCount(SubGroupQuery);

    /// This sub-group's position in its work-group.
    ///
    ///     %r = sycl.sub_group.group_id
    #[op("sycl.sub_group.group_id")]
    struct SubGroupId(SubGroupQuery);

    /// How many sub-groups a work-group has.
    ///
    ///     %r = sycl.sub_group.group_range
    #[op("sycl.sub_group.group_range")]
    struct SubGroupCount(SubGroupQuery);

    /// The value that another lane has. Each work-item names its own source.
    ///
    ///     %r = sycl.select_from_group %x, %lane : vector<4xbf16>
    #[op("sycl.select_from_group")]
    struct SelectFromGroup(Shuffle);

    /// The value of the lane that is a distance above this one; unspecified if there is none.
    ///
    ///     %r = sycl.shift_group_left %x, %distance : f32
    #[op("sycl.shift_group_left")]
    struct ShiftGroupLeft(Shuffle);

    /// The value of the lane that is a distance below this one; unspecified if there is none.
    ///
    ///     %r = sycl.shift_group_right %x, %distance : !llvm.array<5 x bf16>
    #[op("sycl.shift_group_right")]
    struct ShiftGroupRight(Shuffle);

    /// The value of the lane whose number differs from this one's in the bits of a mask.
    ///
    ///     %r = sycl.permute_group_by_xor %x, %mask : !llvm.struct<(i32, f64)>
    #[op("sycl.permute_group_by_xor")]
    struct PermuteGroupByXor(Shuffle);

    /// The value of one lane, which all must name.
    ///
    ///     %r = sycl.group_broadcast %x, %lane : i64
    #[op("sycl.group_broadcast")]
    struct GroupBroadcast(Shuffle);

    /// The values of all lanes, combined.
    ///
    ///     %r = sycl.reduce_over_group add, %x : f32
    #[op("sycl.reduce_over_group")]
    struct ReduceOverGroup(Collective);

    /// The values of the lanes up to and including this one, combined.
    ///
    ///     %r = sycl.inclusive_scan_over_group maxsi, %x : i16
    #[op("sycl.inclusive_scan_over_group")]
    struct InclusiveScan(Collective);

    /// The values of the lanes before this one, combined. Lane 0 gets the combiner's identity.
    ///
    ///     %r = sycl.exclusive_scan_over_group add, %x : vector<4xi32>
    #[op("sycl.exclusive_scan_over_group")]
    struct ExclusiveScan(Collective);

    /// Whether a condition holds in any lane.
    ///
    ///     %r = sycl.any_of_group %condition
    #[op("sycl.any_of_group")]
    struct AnyOfGroup(Vote);

    /// Whether a condition holds in every lane.
    ///
    ///     %r = sycl.all_of_group %condition
    #[op("sycl.all_of_group")]
    struct AllOfGroup(Vote);

    /// Whether a condition holds in no lane.
    ///
    ///     %r = sycl.none_of_group %condition
    #[op("sycl.none_of_group")]
    struct NoneOfGroup(Vote);

    /// Waits for the rest of the group, and makes what each wrote visible to all.
    ///
    ///     sycl.group_barrier sub_group
    #[op("sycl.group_barrier")]
    #[format("$group attr-dict")]
    struct GroupBarrier {
        group: Prop<Group>,
    }

    /// Runs a kernel on a device, and waits for it. Its buffers are copied there, and what it changes is copied back.
    ///
    ///     func.func private @fill(memref<?xf32, 1>, f32) attributes {sycl.kernel}
    ///     sycl.launch @fill global(%n) local(%m) args(%buffer, %x : memref<?xf32>, f32)
    #[op("sycl.launch", verify = verify::ranges, verify_symbols = verify::launch)]
    #[format(
        "$kernel `global` `(` $global `)` (`local` `(` $local^ `)`)?",
        "(`args` `(` $arguments^ `:` type($arguments) `)`)? attr-dict"
    )]
    struct Launch {
        kernel: Prop<FlatSymbol>,
        global: Vec<Operand<{ Type::INDEX }>>,
        local: Vec<Operand<{ Type::INDEX }>>,
        arguments: Vec<Operand<AnyType>>,
    }
}
