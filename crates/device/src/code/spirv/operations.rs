//! The ops on scalars that SPIR-V lacks, or that mean something else there.

use terrace_dialects::llvm::{self, AtomicBinOp, AtomicOrdering, FloatPredicate, IntPredicate};
use terrace_ir::{Attr, Builder, NewOp, Op, Point, Result, Type, Value, Values};
use terrace_lower::arith::formula::Exponent;

use crate::code::refusal;
use crate::space;
use crate::sycl::words::{from_bits, to_bits};

/// The ops that would do arithmetic on `i1`, each with whether it takes its operands as signed.
const ARITHMETIC: [(&str, bool); 21] = [
    ("add", false),
    ("sub", false),
    ("mul", false),
    ("udiv", false),
    ("urem", false),
    ("shl", false),
    ("lshr", false),
    ("uitofp", false),
    ("fptoui", false),
    ("intr.umax", false),
    ("intr.umin", false),
    ("intr.ctpop", false),
    ("sdiv", true),
    ("srem", true),
    ("ashr", true),
    ("sitofp", true),
    ("fptosi", true),
    ("icmp", true),
    ("intr.smax", true),
    ("intr.smin", true),
    ("intr.abs", true),
];

pub(super) fn legalize(b: &mut Builder<'_>) -> Result {
    let mut pending: Vec<Op> = b.walk(b.root()).skip(1).collect();
    while let Some(op) = pending.pop() {
        let mark = b.ops_made();
        b.go_before(op);
        if let Some(results) = rewrite(b, op)? {
            b.replace_op(op, &results);
            pending.extend(b.ops_made_since(mark).filter(|&new| !b.is_erased(new)));
        }
    }
    // llc 22 merges a truncation with an extension to a third width into an op whose types do not agree.
    for op in b.walk(b.root()).filter(|&op| b.is::<llvm::Trunc>(op)).collect::<Vec<_>>() {
        let (narrow, after) = (b.result(op), b.after(op));
        let opaque = b.at(after, |b| llvm::freeze(b, narrow));
        b.replace_uses_if(narrow, opaque, |ir, used| Some(used.op) != ir.def_op(opaque));
    }
    Ok(())
}

/// Builds the results of `op` in other ops, unless it can stay.
fn rewrite(b: &mut Builder<'_>, op: Op) -> Result<Option<Values>> {
    let name = b.kind(op).name.trim_start_matches("llvm.");
    let (operands, ty) =
        (Values::from_slice(b.operands(op)), b.result_types(op).first().copied().unwrap_or(Type::NONE));
    let is_on_bits =
        operands.first().is_some_and(|&first| b.ty(first) == Type::I1) || name.starts_with("fpto") && ty == Type::I1;
    if let Some(&(_, is_signed)) = ARITHMETIC.iter().find(|row| is_on_bits && row.0 == name) {
        return Ok(Some(Values::from_slice(&[in_bytes(b, op, is_signed)])));
    }
    let result = match name {
        "intr.assume" | "intr.prefetch" | "intr.lifetime.start" | "intr.lifetime.end" => {
            return Ok(Some(Values::new()));
        }
        "store" if is_on_bits => {
            let byte = llvm::zext(b, operands[0], Type::I8);
            llvm::store(b, byte, operands[1]);
            return Ok(Some(Values::new()));
        }
        "load" if ty == Type::I1 => {
            let byte = llvm::load(b, operands[0], Type::I8);
            llvm::trunc(b, byte, ty)
        }
        // PoCL would move such a load past a barrier.
        "load" if llvm::address_space(b.ty(operands[0])) == Some(space::LOCAL) => {
            b.set(op, llvm::Load::VOLATILE, ());
            return Ok(None);
        }
        "trunc" if ty == Type::I1 => {
            let wide = b.ty(operands[0]);
            let one = llvm::int(b, wide, 1);
            let bit = llvm::and(b, operands[0], one);
            llvm::icmp(b, IntPredicate::Eq, bit, one)
        }
        "freeze" => operands[0],
        "intr.ctlz" | "intr.cttz" if is_on_bits => {
            let one = llvm::int(b, ty, 1);
            llvm::xor(b, operands[0], one)
        }
        "intr.maximum" | "intr.minimum" => extremum(b, [operands[0], operands[1]], name == "intr.maximum"),
        "intr.is.fpclass" => is_in_class(b, b.view(op).expect("the name is that op's")),
        "intr.copysign" if ty.bit_width() == Some(16) => copy_sign(b, operands[0], operands[1]),
        // Few runtimes have OpenCL's functions for `half`.
        "intr.fma" | "intr.fmuladd" if ty == Type::F16 => in_wider_float(b, op, Type::F64),
        "intr.fabs" | "intr.ceil" | "intr.floor" | "intr.trunc" | "intr.round" | "intr.roundeven" | "intr.sqrt"
        | "intr.minnum" | "intr.maxnum"
            if ty == Type::F16 =>
        {
            in_wider_float(b, op, Type::F32)
        }
        "extractvalue" => match b.def_op(operands[0]).filter(|&source| b.is::<llvm::UAddWithOverflow>(source)) {
            Some(source) => sum_or_carry(
                b,
                source,
                ty == Type::I1 && b.attr(op, "position") != Some(Attr::dense_array(Type::I64, &[0])),
            ),
            None => return Ok(None),
        },
        "cmpxchg" | "atomicrmw" => return atomic(b, op),
        _ => return Ok(None),
    };
    Ok(Some(Values::from_slice(&[result])))
}

/// `op`, with a byte for each of its `i1`. A comparison of signed bytes keeps the order of unsigned bits too.
fn in_bytes(b: &mut Builder<'_>, op: Op, is_signed: bool) -> Value {
    let widen = |b: &mut Builder<'_>, value| match b.ty(value) {
        Type::I1 => terrace_lower::llvm::resize(b, value, Type::I8, is_signed),
        _ => value,
    };
    let operands: &Values = &Values::from_slice(b.operands(op)).into_iter().map(|operand| widen(b, operand)).collect();
    let (ty, props) = (b.result_types(op)[0], &b.props(op).to_vec());
    let is_widened = ty == Type::I1 && !b.is::<llvm::ICmp>(op);
    let result_types = &[if is_widened { Type::I8 } else { ty }];
    let wide = b.create(&NewOp { operands, result_types, props, ..NewOp::of(b.kind(op)) });
    let result = b.result(wide);
    if is_widened { llvm::trunc(b, result, ty) } else { result }
}

fn in_wider_float(b: &mut Builder<'_>, op: Op, wide: Type) -> Value {
    let operands: &Values =
        &Values::from_slice(b.operands(op)).into_iter().map(|it| llvm::fpext(b, it, wide)).collect();
    let (ty, props) = (b.result_types(op)[0], &b.props(op).to_vec());
    let computed = b.create(&NewOp { operands, result_types: &[wide], props, ..NewOp::of(b.kind(op)) });
    let result = b.result(computed);
    llvm::fptrunc(b, result, ty)
}

/// OpenCL's `fmax` and `fmin` drop a NaN, and may take either zero.
fn extremum(b: &mut Builder<'_>, [x, y]: [Value; 2], is_maximum: bool) -> Value {
    let (ty, x_bits, y_bits) = (b.ty(x), to_bits(b, x), to_bits(b, y));
    let of_equals = if is_maximum { llvm::and(b, x_bits, y_bits) } else { llvm::or(b, x_bits, y_bits) };
    let of_equals = from_bits(b, of_equals, ty);
    let wins = llvm::fcmp(b, if is_maximum { FloatPredicate::Ogt } else { FloatPredicate::Olt }, x, y);
    let is_nan = llvm::fcmp(b, FloatPredicate::Uno, x, x);
    let is_first = llvm::or(b, wins, is_nan);
    let chosen = llvm::select(b, is_first, x, y);
    let are_equal = llvm::fcmp(b, FloatPredicate::Oeq, x, y);
    llvm::select(b, are_equal, of_equals, chosen)
}

/// The bits of a float without its sign.
fn magnitude(b: &mut Builder<'_>, bits: Value) -> Value {
    let ty = b.ty(bits);
    let mask = llvm::int(b, ty, i64::MAX >> (64 - ty.int_width().unwrap_or(64)));
    llvm::and(b, bits, mask)
}

fn copy_sign(b: &mut Builder<'_>, x: Value, sign: Value) -> Value {
    let (ty, bits, sign) = (b.ty(x), to_bits(b, x), to_bits(b, sign));
    let difference = llvm::xor(b, bits, sign);
    let low_difference = magnitude(b, difference);
    let result = llvm::xor(b, sign, low_difference);
    from_bits(b, result, ty)
}

fn is_in_class(b: &mut Builder<'_>, op: llvm::IsFpClass) -> Value {
    let Exponent { shift, bias } = Exponent::of(b.ty(op.operand).as_float().expect("the operand is a float"));
    let (normal, infinity) = (1_i64 << shift, (2 * bias + 1) << shift);
    let (quiet, greatest) = (infinity + normal / 2, infinity + (normal - 1));
    // The magnitudes of each class, and its bit in the mask for a positive and for a negative number.
    let classes = [
        (0, 0, 6, 5),
        (1, normal - 1, 7, 4),
        (normal, infinity - 1, 8, 3),
        (infinity, infinity, 9, 2),
        (infinity + 1, quiet - 1, 0, 0),
        (quiet, greatest, 1, 1),
    ];
    let bits = to_bits(b, op.operand);
    let (ty, size) = (b.ty(bits), magnitude(b, bits));
    let (is_positive, mut found) = (llvm::icmp(b, IntPredicate::Eq, bits, size), llvm::int(b, Type::I1, 0));
    for (least, most, positive, negative) in classes {
        let signs = [positive, negative].map(|bit| op.bit >> bit & 1);
        if signs != [0, 0] {
            let [least, span] = [least, most - least].map(|number| llvm::int(b, ty, number));
            let above = llvm::sub(b, size, least);
            let is_within = llvm::icmp(b, IntPredicate::Ule, above, span);
            let [if_positive, if_negative] = signs.map(|is_wanted| llvm::int(b, Type::I1, is_wanted));
            let has_sign = llvm::select(b, is_positive, if_positive, if_negative);
            let is_member = llvm::and(b, is_within, has_sign);
            found = llvm::or(b, found, is_member);
        }
    }
    found
}

fn sum_or_carry(b: &mut Builder<'_>, addition: Op, is_carry: bool) -> Value {
    let (x, y) = (b.operands(addition)[0], b.operands(addition)[1]);
    let sum = llvm::add(b, x, y);
    if is_carry { llvm::icmp(b, IntPredicate::Ult, sum, x) } else { sum }
}

/// OpenCL has atomics only on words, and only those of integers without an extension.
fn atomic(b: &mut Builder<'_>, op: Op) -> Result<Option<Values>> {
    let (address, ty) = (b.operands(op)[0], b.ty(b.operands(op)[1]));
    let width = ty.bit_width().unwrap_or(64);
    if width < 32 {
        return Err(refusal(b, op, format_args!("OpenCL has no atomics on '{ty}'")));
    }
    let Some(update) = b.view::<llvm::AtomicRmw>(op).filter(|_| ty.is_float()) else { return Ok(None) };
    let combine: fn(&mut Builder<'_>, Value, Value) -> Value = match update.bin_op {
        AtomicBinOp::FAdd => llvm::fadd,
        AtomicBinOp::FSub => llvm::fsub,
        AtomicBinOp::FMax => llvm::intr_maxnum,
        AtomicBinOp::FMin => llvm::intr_minnum,
        AtomicBinOp::FMaximum => llvm::intr_maximum,
        AtomicBinOp::FMinimum => llvm::intr_minimum,
        _ => |_, _, new| new,
    };
    let initial = llvm::load(b, address, Type::int(width));
    let (before, after) = (b.block(), b.split_block(Point::Before(op)));
    let attempt = b.block_before(after, &[Type::int(width)]);
    b.at(Point::End(before), |b| llvm::br(b, attempt, &[initial]));
    let old = b.at(Point::End(attempt), |b| {
        let expected = b.args(attempt)[0];
        let old = from_bits(b, expected, ty);
        let new = combine(b, old, update.value);
        let new = to_bits(b, new);
        let outcome = llvm::cmpxchg(b, address, expected, new, update.ordering, AtomicOrdering::Monotonic);
        let found = llvm::extractvalue(b, outcome, &[0]);
        let succeeded = llvm::icmp(b, IntPredicate::Eq, found, expected);
        llvm::cond_br(b, succeeded, after, &[], attempt, &[found]);
        old
    });
    Ok(Some(Values::from_slice(&[old])))
}
