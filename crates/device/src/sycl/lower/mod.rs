//! From `sycl` ops to what each kind of device has built in.

mod collective;
mod nvptx;
mod spir;
pub(crate) mod words;

use terrace_dialects::llvm;
use terrace_ir::{Op, Options, Result, Type, Value, View, bail};
use terrace_lower::llvm::{Cx, LlvmTypes};
use terrace_lower::to_llvm::partial_pass;
use terrace_rewrite::{Conversion, Pass, PassInfo, PassOption, Rewritten, conversions};

use crate::sycl::ops::*;
use crate::{DeviceKind, code};
use collective::Span;

pub(crate) const TO_LLVM: &[Conversion<LlvmTypes>] = conversions![
    lower_work_item_query => [GlobalId, GlobalRange, LocalId, LocalRange, GroupId, GroupRange],
    lower_sub_group_query => [Lane, LaneCount, MaxLaneCount, SubGroupId, SubGroupCount],
    lower_shuffle => [SelectFromGroup, ShiftGroupLeft, ShiftGroupRight, PermuteGroupByXor, GroupBroadcast],
    lower_collective => [ReduceOverGroup, InclusiveScan, ExclusiveScan],
    lower_vote => [AnyOfGroup, AllOfGroup, NoneOfGroup],
    lower_barrier,
    lower_partial_shuffle,
    refuse_launch,
];

pub(crate) static PASS: PassInfo = PassInfo {
    options: &[
        PassOption::new("target", "", "spir64 or nvptx64; if empty, the one that the module names, or else spir64"),
        PassOption::new("pack", "false", "Move small elements several to a word"),
    ],
    ..PassInfo::new("convert-sycl-to-llvm", "Convert sycl ops, and functions, to the llvm dialect", |options, _| {
        let choices = [("", None), ("spir64", Some(DeviceKind::Spir)), ("nvptx64", Some(DeviceKind::Nvptx))];
        let (target, pack) = (options.choice("target", &choices)?, options.flag("pack")?);
        let convert = partial_pass(&[TO_LLVM, terrace_lower::func::TO_LLVM], LlvmTypes::default(), None)?;
        Ok(Pass::new(move |ir, scope| {
            let (target, symbols) = (target.or(DeviceKind::of_module(ir)).unwrap_or_default(), code::symbols(ir));
            target.record(ir);
            convert.run(ir, scope.with_options(&Options { level: if pack { 2 } else { 0 }, ..*scope.options }))?;
            code::set_conventions(ir, scope, target, &symbols)
        }))
    })
};

#[derive(Clone, Copy, PartialEq)]
enum WorkItem {
    GlobalId,
    GlobalRange,
    LocalId,
    LocalRange,
    GroupId,
    GroupRange,
}

#[derive(Clone, Copy, PartialEq)]
enum SubGroup {
    Lane,
    LaneCount,
    MaxLaneCount,
    Id,
    Count,
}

/// Which lane a value comes from.
#[derive(Clone, Copy, PartialEq)]
enum Route {
    Select,
    Left,
    Right,
    Xor,
    Broadcast,
}

/// A value in the llvm dialect, whose integers have no sign, with what the names of builtins need to know.
#[derive(Clone, Copy)]
struct Operand {
    value: Value,
    is_unsigned: bool,
}

/// What differs between kinds of device.
trait Device {
    /// An `i64`.
    fn work_item(&self, cx: &mut Cx<'_>, what: WorkItem, dimension: Dimension) -> Value;
    /// An `i32`.
    fn sub_group(&self, cx: &mut Cx<'_>, what: SubGroup) -> Value;
    /// The size of a full sub-group, if the device has only one.
    fn fixed_size(&self) -> Option<i64>;
    fn shuffle(&self, cx: &mut Cx<'_>, route: Route, x: Operand, lane: Value) -> Value;
    /// As [`Route::Select`], where only the first `width` lanes need take part.
    fn shuffle_among(&self, cx: &mut Cx<'_>, x: Operand, lane: Value, _width: Value) -> Value {
        self.shuffle(cx, Route::Select, x, lane)
    }
    /// What combines scalars of type `ty`, if the device has a builtin for that.
    fn collective(&self, combiner: Combiner, ty: Type) -> Option<collective::Builtin>;
    fn vote(&self, cx: &mut Cx<'_>, needs_all: bool, condition: Value) -> Value;
    fn barrier(&self, cx: &mut Cx<'_>, group: Group);
}

fn device_of(cx: &Cx<'_>, op: Op) -> &'static dyn Device {
    match DeviceKind::around(cx.scope, cx, op) {
        DeviceKind::Nvptx => &nvptx::Nvptx,
        DeviceKind::Spir if cx.scope.options.level >= 2 => &spir::Spir { packs: true },
        DeviceKind::Spir => &spir::Spir { packs: false },
    }
}

/// What stands beside the kind of `op` in `table`.
fn by_kind<T: Copy>(cx: &Cx<'_>, op: Op, table: &[(terrace_ir::OpKind, T)]) -> T {
    table.iter().find(|row| row.0 == cx.kind(op)).expect("the conversion is listed for these kinds").1
}

fn operand(cx: &Cx<'_>, old: Value, value: Value) -> Operand {
    let element = cx.ty(old).element_or_self();
    Operand { value, is_unsigned: element.is_unsigned() || element == Type::INDEX }
}

fn lower_work_item_query(op: WorkItemQuery, _: WorkItemQuery, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let table = [
        (GlobalId::KIND, WorkItem::GlobalId),
        (GlobalRange::KIND, WorkItem::GlobalRange),
        (LocalId::KIND, WorkItem::LocalId),
        (LocalRange::KIND, WorkItem::LocalRange),
        (GroupId::KIND, WorkItem::GroupId),
        (GroupRange::KIND, WorkItem::GroupRange),
    ];
    let (what, index) = (by_kind(cx, op.id, &table), cx.converter.index);
    let wide = device_of(cx, op.id).work_item(cx, what, op.dimension);
    let answer = terrace_lower::llvm::resize(cx, wide, index, false);
    Ok(cx.replace(op, answer))
}

fn lower_sub_group_query(op: SubGroupQuery, _: SubGroupQuery, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let table = [
        (Lane::KIND, SubGroup::Lane),
        (LaneCount::KIND, SubGroup::LaneCount),
        (MaxLaneCount::KIND, SubGroup::MaxLaneCount),
        (SubGroupId::KIND, SubGroup::Id),
        (SubGroupCount::KIND, SubGroup::Count),
    ];
    let what = by_kind(cx, op.id, &table);
    let answer = device_of(cx, op.id).sub_group(cx, what);
    Ok(cx.replace(op, answer))
}

fn lower_shuffle(op: Shuffle, new: Shuffle, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let table = [
        (SelectFromGroup::KIND, Route::Select),
        (ShiftGroupLeft::KIND, Route::Left),
        (ShiftGroupRight::KIND, Route::Right),
        (PermuteGroupByXor::KIND, Route::Xor),
        (GroupBroadcast::KIND, Route::Broadcast),
    ];
    let (route, x) = (by_kind(cx, op.id, &table), operand(cx, op.value, new.value));
    let moved = device_of(cx, op.id).shuffle(cx, route, x, new.lane);
    Ok(cx.replace(op, moved))
}

fn lower_collective(op: Collective, new: Collective, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let table = [
        (ReduceOverGroup::KIND, Span::All),
        (InclusiveScan::KIND, Span::Inclusive),
        (ExclusiveScan::KIND, Span::Exclusive),
    ];
    let (span, x) = (by_kind(cx, op.id, &table), operand(cx, op.value, new.value));
    let combined = collective::lower(cx, op.id, span, op.combiner, x)?;
    Ok(cx.replace(op, combined))
}

fn lower_vote(op: Vote, new: Vote, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let mut condition = new.condition;
    if cx.is::<NoneOfGroup>(op.id) {
        let all_ones = llvm::int(cx, Type::I1, 1);
        condition = llvm::xor(cx, condition, all_ones);
    }
    let needs_all = !cx.is::<AnyOfGroup>(op.id);
    let answer = device_of(cx, op.id).vote(cx, needs_all, condition);
    Ok(cx.replace(op, answer))
}

fn lower_barrier(op: GroupBarrier, _: GroupBarrier, cx: &mut Cx<'_>) -> Result<Rewritten> {
    device_of(cx, op.id).barrier(cx, op.group);
    Ok(cx.erase(op))
}

/// What is left of the `gpu` dialect's shuffles: each reads a lane that takes part.
fn lower_partial_shuffle(op: terrace_gpu::Shuffle, new: terrace_gpu::Shuffle, cx: &mut Cx<'_>) -> Result<Rewritten> {
    if op.mode != terrace_gpu::ShuffleMode::Idx || cx.is_used(op.valid) {
        bail!("it must go through --convert-gpu-to-sycl first");
    }
    let x = operand(cx, op.value, new.value);
    let moved = device_of(cx, op.id).shuffle_among(cx, x, new.offset, new.width);
    let valid = llvm::int(cx, Type::I1, 1);
    Ok(cx.replace(op, [moved, valid]))
}

fn refuse_launch(_: Launch, _: Launch, _: &mut Cx<'_>) -> Result<Rewritten> {
    bail!("it needs its kernel compiled, which only 'terrace run' and 'terrace build' do")
}
