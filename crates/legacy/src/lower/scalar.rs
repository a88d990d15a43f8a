//! Arithmetic, on numbers and on vectors.

use std::cmp::Ordering;

use terrace_dialects::{arith, llvm, math};
use terrace_ir::{Op, Result, Type, Value, Values, bail, ensure};

use super::{Cx, one};

/// The ops that have a twin, by today's names.
const TWINS: &[(&str, &str)] = &[
    ("arith.addf", "llvm.fadd"),
    ("arith.subf", "llvm.fsub"),
    ("arith.mulf", "llvm.fmul"),
    ("arith.divf", "llvm.fdiv"),
    ("arith.remf", "llvm.frem"),
    ("arith.negf", "llvm.fneg"),
    ("arith.addi", "llvm.add"),
    ("arith.subi", "llvm.sub"),
    ("arith.muli", "llvm.mul"),
    ("arith.divsi", "llvm.sdiv"),
    ("arith.divui", "llvm.udiv"),
    ("arith.remsi", "llvm.srem"),
    ("arith.remui", "llvm.urem"),
    ("arith.andi", "llvm.and"),
    ("arith.ori", "llvm.or"),
    ("arith.xori", "llvm.xor"),
    ("arith.shli", "llvm.shl"),
    ("arith.shrsi", "llvm.ashr"),
    ("arith.shrui", "llvm.lshr"),
    ("arith.cmpf", "llvm.fcmp"),
    ("arith.cmpi", "llvm.icmp"),
    ("arith.select", "llvm.select"),
    ("arith.extf", "llvm.fpext"),
    ("arith.extsi", "llvm.sext"),
    ("arith.extui", "llvm.zext"),
    ("arith.fptosi", "llvm.fptosi"),
    ("arith.fptoui", "llvm.fptoui"),
    ("arith.sitofp", "llvm.sitofp"),
    ("arith.uitofp", "llvm.uitofp"),
    ("arith.truncf", "llvm.fptrunc"),
    ("arith.trunci", "llvm.trunc"),
    ("math.absf", "llvm.intr.fabs"),
    ("math.ceil", "llvm.intr.ceil"),
    ("math.copysign", "llvm.intr.copysign"),
    ("math.cos", "llvm.intr.cos"),
    ("math.exp", "llvm.intr.exp"),
    ("math.log", "llvm.intr.log"),
    ("math.log10", "llvm.intr.log10"),
    ("math.log2", "llvm.intr.log2"),
    ("math.sqrt", "llvm.intr.sqrt"),
];

pub fn lower(cx: &mut Cx<'_>, op: Op) -> Result<Option<Values>> {
    let &[ty] = cx.result_types(op) else { return Ok(None) };
    let operands = Values::from_slice(cx.operands(op));
    let value = if let Some(constant) = cx.view::<arith::Constant>(op) {
        cx.constant(constant.value, ty)
    } else if cx.is::<math::Tanh>(op) {
        let name = match ty {
            Type::F32 => "tanhf",
            Type::F64 => "tanh",
            _ => bail!("only that of f32 or f64 is in the C library"),
        };
        return Ok(cx.call_library(name, &operands, ty).map(one));
    } else if cx.is::<arith::IndexCast>(op) {
        let width = |ty: Type| llvm::leaves(ty).0.int_width();
        ensure!(width(ty).is_some(), "it is not on integers");
        match width(ty).cmp(&width(cx.ty(operands[0]))) {
            Ordering::Equal => operands[0],
            Ordering::Less => by_rows(cx, op, "llvm.trunc", &operands, ty),
            Ordering::Greater => by_rows(cx, op, "llvm.sext", &operands, ty),
        }
    } else if let Some(&(_, twin)) = TWINS.iter().find(|pair| pair.0 == cx.kind(op).name) {
        by_rows(cx, op, twin, &operands, ty)
    } else {
        return Ok(None);
    };
    Ok(Some(one(value)))
}

/// The position of each vector in the nested arrays `ty`, and the type of those vectors.
pub fn rows(mut ty: Type) -> (Vec<Vec<i64>>, Type) {
    let mut positions = vec![Vec::new()];
    while let Some(array) = llvm::as_array(ty) {
        positions = positions
            .iter()
            .flat_map(|outer| (0..array.len as i64).map(move |index| [outer, &[index][..]].concat()))
            .collect();
        ty = array.element;
    }
    (positions, ty)
}

fn by_rows(cx: &mut Cx<'_>, op: Op, twin: &str, operands: &[Value], ty: Type) -> Value {
    let apply = |cx: &mut Cx<'_>, operands: &[Value], ty| {
        let value = cx.make(twin, operands, ty);
        // Both dialects number their predicates alike.
        if let Some((made, predicate)) = cx.def_op(value).zip(cx.attr(op, "predicate")) {
            cx.set_attr(made, "predicate", Some(predicate));
        }
        value
    };
    if !ty.is(&llvm::ARRAY) {
        return apply(cx, operands, ty);
    }
    let ((positions, row), empty) = (rows(ty), llvm::mlir_undef(cx, ty));
    positions.iter().fold(empty, |whole, position| {
        let part = |&operand: &Value| {
            if cx.ty(operand).is(&llvm::ARRAY) { llvm::extractvalue(cx, operand, position) } else { operand }
        };
        let parts: Values = operands.iter().map(part).collect();
        let value = apply(cx, &parts, row);
        llvm::insertvalue(cx, whole, value, position)
    })
}
