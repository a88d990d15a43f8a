//! NVIDIA's intrinsics. A sub-group is a warp.

use terrace_dialects::llvm::{self, IntPredicate};
use terrace_ir::{Name, Placement, Type, Value};
use terrace_lower::llvm::Cx;

use super::collective::Builtin;
use super::{Device, Operand, Route, SubGroup, WorkItem, words};
use crate::WARP_SIZE;
use crate::sycl::ops::{Combiner, Dimension, Group};

const DIMENSIONS: [Dimension; 3] = [Dimension::X, Dimension::Y, Dimension::Z];

pub(super) struct Nvptx;

fn call(cx: &mut Cx<'_>, name: &str, arguments: &[Value], result: Type) -> Option<Value> {
    let (symbol, ty) = (Name::new(format!("llvm.nvvm.{name}")), llvm::func_type(result, &cx.types(arguments), false));
    if cx.scope.lookup(cx, cx.root(), symbol).is_none() {
        cx.request_symbol(symbol, Placement::Front, |b| _ = llvm::declare(b, symbol, ty));
    }
    llvm::call_direct(cx, symbol, ty, arguments).result
}

fn call_for(cx: &mut Cx<'_>, name: &str, arguments: &[Value], result: Type) -> Value {
    call(cx, name, arguments, result).expect("the intrinsic has a result")
}

fn register(cx: &mut Cx<'_>, name: &str, dimension: Dimension) -> Value {
    call_for(cx, &format!("read.ptx.sreg.{name}.{}", ["x", "y", "z"][dimension.value() as usize]), &[], Type::I32)
}

/// Every lane takes part. Those that a short warp lacks count as having exited.
fn all_lanes(cx: &mut Cx<'_>) -> Value {
    llvm::int(cx, Type::I32, -1)
}

/// The first `width` lanes, or the others for a lane that is not among them.
fn members_of_own_side(cx: &mut Cx<'_>, width: Value) -> Value {
    let all = all_lanes(cx);
    if cx.constant_i64(width) >= Some(WARP_SIZE) {
        return all;
    }
    let (lane, size) = (Nvptx.sub_group(cx, SubGroup::Lane), llvm::int(cx, Type::I32, WARP_SIZE));
    let others = llvm::shl(cx, all, width);
    let first = llvm::xor(cx, others, all);
    let is_among_first = llvm::icmp(cx, IntPredicate::Ult, lane, width);
    let own = llvm::select(cx, is_among_first, first, others);
    let is_whole = llvm::icmp(cx, IntPredicate::Uge, width, size);
    llvm::select(cx, is_whole, all, own)
}

fn work_group_size(cx: &mut Cx<'_>) -> Value {
    let [x, y, z] = DIMENSIONS.map(|dimension| register(cx, "ntid", dimension));
    let plane = llvm::mul(cx, x, y);
    llvm::mul(cx, plane, z)
}

fn warp_id(cx: &mut Cx<'_>, size: Value) -> Value {
    let mut linear = register(cx, "tid", Dimension::Z);
    for dimension in [Dimension::Y, Dimension::X] {
        let (extent, position) = (register(cx, "ntid", dimension), register(cx, "tid", dimension));
        let scaled = llvm::mul(cx, linear, extent);
        linear = llvm::add(cx, scaled, position);
    }
    llvm::udiv(cx, linear, size)
}

impl Device for Nvptx {
    fn work_item(&self, cx: &mut Cx<'_>, what: WorkItem, dimension: Dimension) -> Value {
        let name = match what {
            WorkItem::LocalId => "tid",
            WorkItem::LocalRange => "ntid",
            WorkItem::GroupId => "ctaid",
            WorkItem::GroupRange => "nctaid",
            WorkItem::GlobalRange => {
                let [groups, size] =
                    [WorkItem::GroupRange, WorkItem::LocalRange].map(|it| self.work_item(cx, it, dimension));
                return llvm::mul(cx, groups, size);
            }
            WorkItem::GlobalId => {
                let parts = [WorkItem::GroupId, WorkItem::LocalRange, WorkItem::LocalId];
                let [group, size, local] = parts.map(|it| self.work_item(cx, it, dimension));
                let start = llvm::mul(cx, group, size);
                return llvm::add(cx, start, local);
            }
        };
        let narrow = register(cx, name, dimension);
        llvm::zext(cx, narrow, Type::I64)
    }

    fn sub_group(&self, cx: &mut Cx<'_>, what: SubGroup) -> Value {
        if what == SubGroup::Lane {
            return call_for(cx, "read.ptx.sreg.laneid", &[], Type::I32);
        }
        let size = llvm::int(cx, Type::I32, WARP_SIZE);
        match what {
            SubGroup::Id => warp_id(cx, size),
            SubGroup::Count => {
                let (all, slack) = (work_group_size(cx), llvm::int(cx, Type::I32, WARP_SIZE - 1));
                let rounded = llvm::add(cx, all, slack);
                llvm::udiv(cx, rounded, size)
            }
            SubGroup::LaneCount => {
                let (all, id) = (work_group_size(cx), warp_id(cx, size));
                let before = llvm::mul(cx, id, size);
                let left = llvm::sub(cx, all, before);
                let is_short = llvm::icmp(cx, IntPredicate::Ult, left, size);
                llvm::select(cx, is_short, left, size)
            }
            _ => size,
        }
    }

    fn fixed_size(&self) -> Option<i64> {
        Some(WARP_SIZE)
    }

    fn shuffle(&self, cx: &mut Cx<'_>, route: Route, x: Operand, lane: Value) -> Value {
        // The last operand is the furthest lane that may be read, in the direction of the shuffle.
        let (name, limit) = match route {
            Route::Select | Route::Broadcast => ("shfl.sync.idx.i32", WARP_SIZE - 1),
            Route::Left => ("shfl.sync.down.i32", WARP_SIZE - 1),
            Route::Right => ("shfl.sync.up.i32", 0),
            Route::Xor => ("shfl.sync.bfly.i32", WARP_SIZE - 1),
        };
        let (members, limit) = (all_lanes(cx), llvm::int(cx, Type::I32, limit));
        words::map_words(cx, x.value, 32, |cx, word| call_for(cx, name, &[members, word, lane, limit], Type::I32))
    }

    fn shuffle_among(&self, cx: &mut Cx<'_>, x: Operand, lane: Value, width: Value) -> Value {
        let members = members_of_own_side(cx, width);
        let limit = llvm::int(cx, Type::I32, WARP_SIZE - 1);
        words::map_words(cx, x.value, 32, |cx, word| {
            call_for(cx, "shfl.sync.idx.i32", &[members, word, lane, limit], Type::I32)
        })
    }

    fn collective(&self, _: Combiner, _: Type) -> Option<Builtin> {
        None
    }

    fn vote(&self, cx: &mut Cx<'_>, needs_all: bool, condition: Value) -> Value {
        let members = all_lanes(cx);
        call_for(cx, if needs_all { "vote.all.sync" } else { "vote.any.sync" }, &[members, condition], Type::I1)
    }

    fn barrier(&self, cx: &mut Cx<'_>, group: Group) {
        let (name, operand) = match group {
            Group::SubGroup => ("bar.warp.sync", all_lanes(cx)),
            Group::WorkGroup => ("barrier.cta.sync.aligned.all", llvm::int(cx, Type::I32, 0)),
        };
        call(cx, name, &[operand], llvm::void());
    }
}
