//! The `__spirv_` builtins that DPC++ calls.

use std::fmt::Write;

use terrace_dialects::llvm::{self, CConv, Linkage};
use terrace_ir::function::attr_list;
use terrace_ir::{Attr, Dictionary, Name, Placement, Type, Value, Values};
use terrace_lower::llvm::Cx;

use super::collective::{self, Builtin, Span};
use super::{Device, Operand, Route, SubGroup, WorkItem, words};
use crate::sycl::ops::{Combiner, Dimension, Group};

/// Sequentially consistent, over sub-group, work-group and global memory.
const BARRIER_SEMANTICS: i64 = 0x10 | 0x80 | 0x100 | 0x200;

pub(super) struct Spir {
    /// Whether to move words where that takes fewer calls than DPC++ makes.
    pub packs: bool,
}

fn signed(value: Value) -> Operand {
    Operand { value, is_unsigned: false }
}

fn unsigned(value: Value) -> Operand {
    Operand { value, is_unsigned: true }
}

fn int(cx: &mut Cx<'_>, number: i64) -> Operand {
    signed(llvm::int(cx, Type::I32, number))
}

/// The Itanium name of the function `__spirv_{name}` that takes `arguments`.
fn mangle(cx: &Cx<'_>, name: &str, arguments: &[Operand]) -> String {
    let (mut symbol, mut has_vector) = (format!("_Z{}__spirv_{name}", "__spirv_".len() + name.len()), false);
    for argument in arguments {
        let ty = cx.ty(argument.value);
        if let Some(vector) = ty.as_vector() {
            // No builtin takes vectors of two types, so a second is the first substitution.
            if std::mem::replace(&mut has_vector, true) {
                symbol.push_str("S_");
                continue;
            }
            _ = write!(symbol, "Dv{}_", vector.shape[0]);
        }
        let codes = match ty.element_or_self() {
            Type::I1 => ["b"; 2],
            Type::I8 => ["a", "h"],
            Type::I16 => ["s", "t"],
            Type::I32 => ["i", "j"],
            Type::I64 => ["l", "m"],
            Type::F16 => ["DF16_"; 2],
            Type::F32 => ["f"; 2],
            _ => ["d"; 2],
        };
        symbol.push_str(codes[usize::from(argument.is_unsigned)]);
    }
    symbol
}

fn attributes(cx: &Cx<'_>, operand: Operand) -> Dictionary {
    let is_narrow = cx.ty(operand.value).int_width().is_some_and(|width| width < 32);
    let extension = if operand.is_unsigned { "llvm.zeroext" } else { "llvm.signext" };
    Dictionary::EMPTY.with("llvm.noundef", Some(Attr::unit())).with(extension, is_narrow.then(Attr::unit))
}

/// Calls a builtin whose result, if it has one, is of the same C++ type as `like`.
fn call(cx: &mut Cx<'_>, name: &str, arguments: &[Operand], like: Option<Operand>) -> Option<Value> {
    let symbol = Name::new(mangle(cx, name, arguments));
    let values: Values = arguments.iter().map(|argument| argument.value).collect();
    let ty = llvm::func_type(like.map_or(llvm::void(), |like| cx.ty(like.value)), &cx.types(&values), false);
    let on_arguments = attr_list(arguments.iter().map(|&argument| attributes(cx, argument)));
    let on_result = attr_list(like.map(|like| attributes(cx, like)));
    if cx.scope.lookup(cx, cx.root(), symbol).is_none() {
        cx.request_symbol(symbol, Placement::Front, |b| {
            let function = llvm::declare(b, symbol, ty);
            b.set(function, llvm::Func::CCONV, CConv::SpirFunc);
            b.set(function, llvm::Func::CONVERGENT, ());
            b.set(function, llvm::Func::NO_UNWIND, ());
            b.set_prop(function.id, llvm::Func::ARG_ATTRS, on_arguments);
            b.set_prop(function.id, llvm::Func::RES_ATTRS, on_result);
        });
    }
    let call = llvm::call_direct(cx, symbol, ty, &values);
    cx.set(call.id, llvm::Call::CCONV, CConv::SpirFunc);
    cx.set(call.id, llvm::Call::CONVERGENT, ());
    cx.set(call.id, llvm::Call::NO_UNWIND, ());
    cx.set_prop(call.id, llvm::Call::ARG_ATTRS, on_arguments);
    cx.set_prop(call.id, llvm::Call::RES_ATTRS, on_result);
    call.result
}

fn call_for(cx: &mut Cx<'_>, name: &str, arguments: &[Operand], like: Operand) -> Value {
    call(cx, name, arguments, Some(like)).expect("the builtin has a result")
}

fn load_builtin(cx: &mut Cx<'_>, name: &str, ty: Type) -> Value {
    let symbol = Name::new(format!("__spirv_BuiltIn{name}"));
    if cx.scope.lookup(cx, cx.root(), symbol).is_none() {
        cx.request_symbol(symbol, Placement::Front, |b| {
            let global = llvm::global(b, symbol, ty, Linkage::External, None);
            b.set(global, llvm::Global::CONSTANT, ());
            b.set(global, llvm::Global::ADDR_SPACE, 1);
        });
    }
    let address = llvm::mlir_addressof(cx, symbol, llvm::ptr_type(1));
    llvm::load(cx, address, ty)
}

/// Applies `change` to `x`, an integer being extended to at least `least` bits and to a power of two.
fn widened(cx: &mut Cx<'_>, x: Operand, least: u32, change: impl FnOnce(&mut Cx<'_>, Operand) -> Value) -> Value {
    let ty = cx.ty(x.value);
    let wide = ty.int_width().map_or(ty, |width| Type::int(width.next_power_of_two().max(least)));
    if wide == ty {
        return change(cx, x);
    }
    let value = if x.is_unsigned { llvm::zext(cx, x.value, wide) } else { llvm::sext(cx, x.value, wide) };
    let changed = change(cx, Operand { value, ..x });
    llvm::trunc(cx, changed, ty)
}

/// Whether this vector moves in one call. DPC++ also moves vectors of `short` so, but PoCL cannot.
fn moves_whole(ty: Type) -> bool {
    ty.as_vector().is_some_and(|vector| {
        [2, 3, 4, 8, 16].contains(&vector.shape[0]) && [Type::I32, Type::F32].contains(&vector.element)
    })
}

/// How many calls DPC++ makes to shuffle a `ty`.
fn call_count(ty: Type) -> usize {
    match words::member_types(ty).filter(|_| !moves_whole(ty)) {
        Some(_) if llvm::as_struct(ty).is_some() => words::count(ty, 64),
        Some(members) => members.into_iter().map(call_count).sum(),
        None => 1,
    }
}

/// One call, for a scalar or a vector that moves whole.
fn shuffle_once(cx: &mut Cx<'_>, route: Route, x: Operand, lane: Value) -> Value {
    let ty = cx.ty(x.value);
    if ty == Type::BF16 || llvm::is_pointer(ty) || (ty == Type::F16 && route == Route::Broadcast) {
        return words::as_bits(cx, x.value, |cx, bits| shuffle_once(cx, route, unsigned(bits), lane));
    }
    let (x, lane) = (if ty == Type::I1 { unsigned(x.value) } else { x }, unsigned(lane));
    widened(cx, x, if route == Route::Broadcast { 32 } else { 8 }, |cx, x| match route {
        Route::Select => call_for(cx, "SubgroupShuffleINTEL", &[x, lane], x),
        Route::Left => call_for(cx, "SubgroupShuffleDownINTEL", &[x, x, lane], x),
        Route::Right => call_for(cx, "SubgroupShuffleUpINTEL", &[x, x, lane], x),
        Route::Xor => call_for(cx, "SubgroupShuffleXorINTEL", &[x, lane], x),
        Route::Broadcast => {
            let scope = int(cx, Group::SubGroup.value());
            call_for(cx, "GroupBroadcast", &[scope, x, lane], x)
        }
    })
}

fn builtin_collective(cx: &mut Cx<'_>, span: Span, combiner: Combiner, x: Operand) -> Value {
    let ty = cx.ty(x.value);
    let (name, is_unsigned) = match combiner {
        Combiner::MinSI => ("GroupSMin", false),
        Combiner::MinUI => ("GroupUMin", true),
        Combiner::MinNumF => ("GroupFMin", false),
        Combiner::MaxSI => ("GroupSMax", false),
        Combiner::MaxUI => ("GroupUMax", true),
        Combiner::MaxNumF => ("GroupFMax", false),
        _ => (if ty.is_float() { "GroupFAdd" } else { "GroupIAdd" }, x.is_unsigned),
    };
    widened(cx, Operand { is_unsigned, ..x }, 32, |cx, x| {
        let arguments = [int(cx, Group::SubGroup.value()), int(cx, span as i64), x];
        let (combined, wide) = (call_for(cx, name, &arguments, x), cx.ty(x.value));
        if wide == ty || span != Span::Exclusive || !matches!(combiner, Combiner::MinSI | Combiner::MaxSI) {
            return combined;
        }
        // Lane 0 has the identity of the wide type, which does not truncate to that of the narrow one.
        let identity = collective::identity(cx, combiner, ty);
        let identity = llvm::sext(cx, identity, wide);
        collective::combine(cx, combiner, combined, identity)
    })
}

impl Device for Spir {
    fn work_item(&self, cx: &mut Cx<'_>, what: WorkItem, dimension: Dimension) -> Value {
        let name = match what {
            WorkItem::GlobalId => "GlobalInvocationId",
            WorkItem::GlobalRange => "GlobalSize",
            WorkItem::LocalId => "LocalInvocationId",
            WorkItem::LocalRange => "WorkgroupSize",
            WorkItem::GroupId => "WorkgroupId",
            WorkItem::GroupRange => "NumWorkgroups",
        };
        let all = load_builtin(cx, name, Type::vector(&[3], Type::I64));
        let position = llvm::int(cx, Type::I32, dimension.value());
        llvm::extractelement(cx, all, position)
    }

    fn sub_group(&self, cx: &mut Cx<'_>, what: SubGroup) -> Value {
        let name = match what {
            SubGroup::Lane => "SubgroupLocalInvocationId",
            SubGroup::LaneCount => "SubgroupSize",
            SubGroup::MaxLaneCount => "SubgroupMaxSize",
            SubGroup::Id => "SubgroupId",
            SubGroup::Count => "NumSubgroups",
        };
        load_builtin(cx, name, Type::I32)
    }

    fn fixed_size(&self) -> Option<i64> {
        None
    }

    fn shuffle(&self, cx: &mut Cx<'_>, route: Route, x: Operand, lane: Value) -> Value {
        let ty = cx.ty(x.value);
        if words::member_types(ty).is_none() || (moves_whole(ty) && route != Route::Broadcast) {
            return shuffle_once(cx, route, x, lane);
        }
        let saves_calls = self.packs && words::count(ty, 64) < call_count(ty);
        if saves_calls || route == Route::Broadcast || llvm::as_struct(ty).is_some() {
            return words::map_words(cx, x.value, 64, |cx, word| shuffle_once(cx, route, unsigned(word), lane));
        }
        words::map_members(cx, x.value, |cx, value| self.shuffle(cx, route, Operand { value, ..x }, lane))
    }

    /// The other combiners need an extension that few runtimes have.
    fn collective(&self, combiner: Combiner, ty: Type) -> Option<Builtin> {
        let is_missing =
            matches!(combiner, Combiner::Mul | Combiner::And | Combiner::Or | Combiner::Xor) || ty == Type::BF16;
        (!is_missing).then_some(builtin_collective)
    }

    fn vote(&self, cx: &mut Cx<'_>, needs_all: bool, condition: Value) -> Value {
        let arguments = [int(cx, Group::SubGroup.value()), unsigned(condition)];
        call_for(cx, if needs_all { "GroupAll" } else { "GroupAny" }, &arguments, unsigned(condition))
    }

    fn barrier(&self, cx: &mut Cx<'_>, group: Group) {
        let (scope, semantics) = (int(cx, group.value()), int(cx, BARRIER_SEMANTICS));
        call(cx, "ControlBarrier", &[scope, scope, semantics], None);
    }
}
