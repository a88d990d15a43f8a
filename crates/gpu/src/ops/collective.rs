//! The ops in which threads meet.

use terrace_ir::class::{AnyType, I32Attr, I64Attr};
use terrace_ir::{
    Attr, Body, Draft, Field, Folded, Folder, Op, Parser, Printer, RegionStyle, Result, Type, Value, Verifier, bail,
    emit, ensure, ops,
};

use super::Launch;
use crate::DIALECT;
use crate::attrs::{BroadcastKind, Reduction, ShuffleMode};
use crate::syntax::{REDUCTION, SPACED};
use crate::types::{Number, Numbers};

ops! {
    /// Waits for the rest of the block, and makes what each thread wrote visible to all.
    ///
    ///     gpu.barrier
    #[op("gpu.barrier")]
    #[format("attr-dict")]
    struct Barrier {}

    /// The values of all threads of the block, combined by an operator or by the region.
    ///
    ///     %sum = gpu.all_reduce add %x {} : (f32) -> f32
    #[op("gpu.all_reduce", traits(IsolatedFromAbove), verify_regions = verify_all_reduce)]
    #[op(fold = |op, f| mark_uniform(f, op.id, AllReduce::UNIFORM.into()))]
    #[format("custom<Reduction>($op) $value (`uniform` $uniform^)? $body attr-dict `:` functional-type($value, $result)")]
    struct AllReduce<T: Number> {
        value: Operand<T>,
        op: Option<Prop<Reduction>>,
        uniform: Flag,
        result: Def<T>,
        body: Region,
    }

    /// The values of the lanes of a sub-group, or of a cluster of them, combined.
    ///
    ///     %sum = gpu.subgroup_reduce add %x cluster(size = 4) : (f32) -> f32
    #[op("gpu.subgroup_reduce", verify = verify_subgroup_reduce, fold = fold_subgroup_reduce)]
    #[format(
        "custom<Reduction>($op) $value (`uniform` $uniform^)?",
        "(`cluster` `(` `size` `=` $cluster_size^ (`,` `stride` `=` $cluster_stride^)? `)`)?",
        "attr-dict `:` functional-type($value, $result)"
    )]
    struct SubgroupReduce<T: Numbers> {
        value: Operand<T>,
        op: Prop<Reduction>,
        uniform: Flag,
        cluster_size: Option<Prop<I32Attr>>,
        #[default(1)]
        cluster_stride: Prop<I32Attr>,
        result: Def<T>,
    }

    /// The value of another lane, and whether that is among the first `width`.
    ///
    ///     %other, %valid = gpu.shuffle xor %x, %offset, %width : f32
    #[op("gpu.shuffle", traits(Pure))]
    #[format("custom<Spaced>($mode) $value `,` $offset `,` $width attr-dict `:` type($value)")]
    struct Shuffle<T: Numbers> {
        value: Operand<T>,
        offset: Operand<{ Type::I32 }>,
        width: Operand<{ Type::I32 }>,
        mode: Prop<ShuffleMode>,
        #[ssa("shuffleResult")]
        result: Def<T>,
        #[ssa("valid")]
        valid: Def<{ Type::I1 }>,
    }

    /// The value of the lane `offset` above this one, in a ring of the first `width`.
    ///
    ///     %other, %valid = gpu.rotate %x, 1, 16 : f32
    #[op("gpu.rotate", traits(Pure), verify = verify_rotate)]
    #[format("$value `,` $offset `,` $width attr-dict `:` type($value)")]
    struct Rotate<T: Numbers> {
        value: Operand<T>,
        offset: Prop<I32Attr>,
        width: Prop<I32Attr>,
        #[ssa("rotateResult")]
        result: Def<T>,
        #[ssa("valid")]
        valid: Def<{ Type::I1 }>,
    }

    /// The value of one lane.
    ///
    ///     %r = gpu.subgroup_broadcast %x, specific_lane %lane : f32
    #[op("gpu.subgroup_broadcast", traits(NoEffect), verify = verify_broadcast, fold = fold_broadcast)]
    #[format("$value `,` custom<Spaced>($broadcast_type) ($lane^)? attr-dict `:` type($result)")]
    struct SubgroupBroadcast<T: AnyType> {
        value: Operand<T>,
        lane: Option<Operand<{ Type::I32 }>>,
        broadcast_type: Prop<BroadcastKind>,
        result: Def<T>,
    }

    /// Runs its region on lane 0 alone. Outside it, each lane holds a share of each vector.
    ///
    ///     %share = gpu.warp_execute_on_lane_0(%lane)[32] -> (vector<1xf32>) {
    ///       gpu.yield %whole : vector<32xf32>
    ///     }
    #[op("gpu.warp_execute_on_lane_0", traits(RecursiveEffects), terminator = Yield)]
    #[op(parse = parse_on_first_lane, print = print_on_first_lane, verify = verify_on_first_lane)]
    struct OnFirstLane {
        lane: Operand<{ Type::INDEX }>,
        warp_size: Prop<I64Attr>,
        arguments: Vec<Operand<AnyType>>,
        results: Vec<Def<AnyType>>,
        #[blocks(1)]
        body: Region,
    }

    /// Ends a region with its values.
    ///
    ///     %r = gpu.all_reduce %x {
    ///     ^bb0(%a: f32, %b: f32):
    ///       gpu.yield %a : f32
    ///     } : (f32) -> f32
    #[op("gpu.yield", traits(Pure, ReturnLike, Terminator))]
    #[format("attr-dict ($values^ `:` type($values))?")]
    struct Yield {
        values: Vec<Operand<AnyType>>,
    }
}

/// Every thread reaches an op in the entry block of a launch.
fn mark_uniform(ir: &mut Body, op: Op, uniform: Field) -> Option<Folded> {
    let block = ir.block_of(op)?;
    if ir.prop(op, uniform).is_some() || !ir.is_entry(block) || !ir.is::<Launch>(ir.parent(op)?) {
        return None;
    }
    ir.set_prop(op, uniform, Some(Attr::unit()));
    Some(Folded::InPlace)
}

fn fold_subgroup_reduce(op: SubgroupReduce, f: &mut Folder<'_>) -> Option<Folded> {
    if op.cluster_size == Some(1) {
        return Some(op.value.into());
    }
    mark_uniform(f, op.id, SubgroupReduce::UNIFORM.into())
}

fn fold_broadcast(op: SubgroupBroadcast, f: &mut Folder<'_>) -> Option<Folded> {
    f.producer::<SubgroupBroadcast>(op.value).map(|_| op.value.into())
}

fn verify_all_reduce(op: AllReduce, v: &Verifier<'_>) -> Result {
    let ty = v.ty(op.value);
    ensure!(op.op.is_some() == v.entry(op.body).is_none(), "needs either an operator or a body");
    if let Some(reduction) = op.op {
        return reduction.check(ty);
    }
    ensure!(v.types(v.entry_args(op.body))[..] == [ty, ty], "needs a body that takes two values of '{ty}'");
    let exits: Vec<Yield> = v.blocks(op.body).filter_map(|block| v.view(v.last_op(block)?)).collect();
    ensure!(exits.iter().all(|exit| v.types(&exit.values)[..] == [ty]), "needs a body that yields one '{ty}'");
    ensure!(!exits.is_empty(), "needs a 'gpu.yield' in its body");
    Ok(())
}

fn is_power_of_two(number: i64) -> bool {
    (number as u32).is_power_of_two()
}

fn verify_subgroup_reduce(op: SubgroupReduce, v: &Verifier<'_>) -> Result {
    op.op.check(v.ty(op.value).element_or_self())?;
    ensure!(op.cluster_size.is_none_or(is_power_of_two), "needs a cluster whose size is a power of two");
    ensure!(op.cluster_stride == 1 || op.cluster_size.is_some(), "has a stride, but no cluster");
    ensure!(is_power_of_two(op.cluster_stride), "needs a cluster whose stride is a power of two");
    Ok(())
}

fn verify_rotate(op: Rotate, _: &Verifier<'_>) -> Result {
    ensure!(is_power_of_two(op.width), "needs a width that is a power of two");
    ensure!((0..op.width).contains(&op.offset), "needs an offset from 0 to {}", op.width - 1);
    Ok(())
}

fn verify_broadcast(op: SubgroupBroadcast, _: &Verifier<'_>) -> Result {
    let needs_lane = op.broadcast_type == BroadcastKind::SpecificLane;
    ensure!(op.lane.is_some() == needs_lane, "must have a lane with 'specific_lane', and only then");
    Ok(())
}

fn parse_on_first_lane(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    draft.add_operand(OnFirstLane::LANE, p.between("(", ")", Parser::operand)?);
    draft.set(OnFirstLane::WARP_SIZE, p.between("[", "]", |p| p.integer())?);
    if p.eat("args") {
        draft.add_operands(OnFirstLane::ARGUMENTS, p.between("(", ":", Parser::operands)?);
        draft.add_types(OnFirstLane::ARGUMENTS, &p.types()?);
        p.expect(")")?;
    }
    draft.add_types(OnFirstLane::RESULTS, &p.optional_arrow_types()?);
    let body = p.region(&[])?;
    p.complete_region(body, draft.kind, draft.loc);
    draft.add_region(OnFirstLane::BODY, body);
    p.attr_dict(draft)
}

fn print_on_first_lane(op: OnFirstLane, p: &mut Printer<'_>) {
    emit!(p, "(", op.lane, ")[", op.warp_size, "]");
    if !op.arguments.is_empty() {
        emit!(p, " args(", op.arguments, " : ", p.ir.types(&op.arguments), ")");
    }
    if !op.results.is_empty() {
        emit!(p, " -> (", p.ir.types(&op.results), ")");
    }
    p.put(" ");
    p.region(op.body, RegionStyle::WHOLE.with_terminator(!op.results.is_empty()));
    p.attr_dict(op.id, &[OnFirstLane::WARP_SIZE.into()]);
}

/// Checks that `lanes` lanes can each hold a `share` of `whole`.
fn check_share(whole: Type, share: Type, lanes: i64) -> Result {
    if whole == share {
        return Ok(());
    }
    let (Some(all), Some(part)) = (whole.as_vector(), share.as_vector()) else {
        bail!("can share only vectors among lanes, not '{whole}' as '{share}'")
    };
    ensure!(
        all.rank() == part.rank() && all.element == part.element,
        "needs shares of the rank and element of '{whole}'"
    );
    let sizes = || all.shape.iter().zip(part.shape);
    let divides = sizes().all(|(all, &part)| all.checked_rem(part) == Some(0));
    let count = || sizes().fold(1_i64, |count, (all, part)| count.saturating_mul(all / part));
    ensure!(divides && count() == lanes, "cannot divide '{whole}' into {lanes} of '{share}'");
    Ok(())
}

fn verify_on_first_lane(op: OnFirstLane, v: &Verifier<'_>) -> Result {
    let Some(exit) = v.entry(op.body).and_then(|block| v.view::<Yield>(v.last_op(block)?)) else {
        bail!("needs a body that ends with 'gpu.yield'")
    };
    let inside: &[Value] = v.entry_args(op.body);
    ensure!(
        inside.len() == op.arguments.len(),
        "has {} arguments, but its body takes {}",
        op.arguments.len(),
        inside.len()
    );
    ensure!(
        exit.values.len() == op.results.len(),
        "has {} results, but yields {}",
        op.results.len(),
        exit.values.len()
    );
    for (&whole, &share) in inside.iter().zip(&op.arguments).chain(exit.values.iter().zip(&op.results)) {
        check_share(v.ty(whole), v.ty(share), op.warp_size)?;
    }
    Ok(())
}
