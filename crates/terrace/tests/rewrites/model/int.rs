//! Integers of at most 128 bits, as `arith`, `index`, `math` and `llvm` define them.

use super::{Flags, Scalar, Undefined, strict};

pub fn mask(width: u32) -> u128 {
    u128::MAX >> (128 - width)
}

pub fn signed(bits: u128, width: u32) -> i128 {
    ((bits << (128 - width)) as i128) >> (128 - width)
}

/// The name that `arith` has for an op of `index` or `llvm`.
pub fn arith_name(name: &'static str) -> &'static str {
    match name {
        "add" => "addi",
        "sub" => "subi",
        "mul" => "muli",
        "shl" => "shli",
        "and" => "andi",
        "or" => "ori",
        "xor" => "xori",
        "divs" | "sdiv" => "divsi",
        "divu" | "udiv" => "divui",
        "rems" | "srem" => "remsi",
        "remu" | "urem" => "remui",
        "shrs" | "ashr" => "shrsi",
        "shru" | "lshr" => "shrui",
        "ceildivs" => "ceildivsi",
        "ceildivu" => "ceildivui",
        "floordivs" => "floordivsi",
        "maxs" | "intr.smax" => "maxsi",
        "maxu" | "intr.umax" => "maxui",
        "mins" | "intr.smin" => "minsi",
        "minu" | "intr.umin" => "minui",
        "cmp" | "icmp" => "cmpi",
        "casts" | "index_cast" | "sext" => "extsi",
        "castu" | "index_castui" | "zext" => "extui",
        "trunc" => "trunci",
        _ => name,
    }
}

/// The meaning of an op on integers of `width` bits, whose first result has `to` bits.
pub fn meaning(name: &'static str, width: u32, to: u32, flags: Flags) -> Scalar {
    let s = move |bits| signed(bits, width);
    let all = mask(to);
    // `wrapped` is poison if a flag promises that it equals the exact result, and it does not.
    let wrapping = move |wrapped: u128, if_signed: Option<i128>, if_unsigned: Option<u128>| {
        let wrapped = wrapped & all;
        let is_broken =
            flags.nsw && if_signed != Some(signed(wrapped, to)) || flags.nuw && if_unsigned != Some(wrapped);
        (!is_broken).then_some(wrapped)
    };
    let shift = move |amount: u128| (amount < width.into()).then_some(amount as u32);
    match name {
        "addi" => strict(move |[a, b], _| wrapping(a.wrapping_add(b), s(a).checked_add(s(b)), a.checked_add(b))),
        "subi" => strict(move |[a, b], _| wrapping(a.wrapping_sub(b), s(a).checked_sub(s(b)), a.checked_sub(b))),
        "muli" => strict(move |[a, b], _| wrapping(a.wrapping_mul(b), s(a).checked_mul(s(b)), a.checked_mul(b))),
        "trunci" => strict(move |[a, _], _| wrapping(a, Some(s(a)), Some(a))),
        "shli" => strict(move |[a, b], _| {
            let (by, result) = (shift(b)?, a << shift(b)? & all);
            (!(flags.nsw && s(result) >> by != s(a) || flags.nuw && result >> by != a)).then_some(result)
        }),
        "shrsi" | "shrui" => strict(move |[a, b], _| {
            let by = shift(b)?;
            let result = if name == "shrsi" { (s(a) >> by) as u128 & all } else { a >> by };
            (!flags.exact || a >> by << by == a).then_some(result)
        }),
        "andi" => strict(|[a, b], _| Some(a & b)),
        "ori" => strict(|[a, b], _| Some(a | b)),
        "xori" => strict(|[a, b], _| Some(a ^ b)),
        "maxsi" => strict(move |[a, b], _| Some(if s(a) > s(b) { a } else { b })),
        "minsi" => strict(move |[a, b], _| Some(if s(a) < s(b) { a } else { b })),
        "maxui" => strict(|[a, b], _| Some(a.max(b))),
        "minui" => strict(|[a, b], _| Some(a.min(b))),
        "extsi" => strict(move |[a, _], _| Some(s(a) as u128 & all)),
        "extui" => strict(move |[a, _], _| Some(a & all)),
        "absi" => strict(move |[a, _], _| Some(s(a).unsigned_abs() & all)),
        "ctpop" => strict(|[a, _], _| Some(a.count_ones().into())),
        "ctlz" => strict(move |[a, _], _| Some((a.leading_zeros() - (128 - width)).into())),
        "cttz" => strict(move |[a, _], _| Some(a.trailing_zeros().min(width).into())),
        "cmpi" => strict(move |[a, b], _| {
            let (x, y) = (s(a), s(b));
            let outcomes = [a == b, a != b, x < y, x <= y, x > y, x >= y, a < b, a <= b, a > b, a >= b];
            Some(outcomes[flags.predicate as usize].into())
        }),
        "addui_extended" | "mului_extended" | "mulsi_extended" => Box::new(move |operands, _| {
            let (Some(a), Some(b)) = (operands[0], operands[1]) else { return Ok([None; 2]) };
            let wide = match name {
                "addui_extended" => a + b,
                "mului_extended" => a * b,
                _ => (s(a) * s(b)) as u128,
            };
            Ok([Some(wide & all), Some(wide >> width & all)])
        }),
        "ipowi" => Box::new(move |operands, _| {
            // Poison may stand for any value, and so for one that divides by zero.
            power(operands[0].map_or(0, s), operands[1].map_or(-1, s))?;
            let (Some(base), Some(exponent)) = (operands[0], operands[1]) else { return Ok([None; 2]) };
            Ok([Some(power(s(base), s(exponent))? as u128 & all), None])
        }),
        _ => division(name, width, flags),
    }
}

fn power(base: i128, exponent: i128) -> Result<i128, Undefined> {
    Ok(match base {
        _ if exponent == 0 => 1,
        _ if exponent > 0 => {
            let half = power(base, exponent / 2)?;
            half.wrapping_mul(half).wrapping_mul(if exponent % 2 == 0 { 1 } else { base })
        }
        0 => return Err(Undefined("zero to a negative power")),
        -1 if exponent % 2 != 0 => -1,
        _ => (base.abs() == 1).into(),
    })
}

fn division(name: &'static str, width: u32, flags: Flags) -> Scalar {
    let divide: fn(i128, i128) -> i128 = match name {
        "divsi" | "divui" => |a, b| a / b,
        "remsi" | "remui" => |a, b| a % b,
        "floordivsi" => |a, b| (a * b.signum()).div_euclid(b.abs()),
        "ceildivsi" | "ceildivui" => |a, b| -(-a * b.signum()).div_euclid(b.abs()),
        _ => panic!("the model lacks {name}"),
    };
    let is_signed = name.ends_with("si");
    let number = move |bits| if is_signed { signed(bits, width) } else { bits as i128 };
    Box::new(move |operands, _| {
        let Some(b) = operands[1].map(number).filter(|&b| b != 0) else { return Err(Undefined("division by zero")) };
        let a = operands[0].map(number);
        if b == -1 && a.is_none_or(|a| a == -1 << (width - 1)) {
            return Err(Undefined("the quotient overflows"));
        }
        Ok([a.filter(|a| !flags.exact || a % b == 0).map(|a| divide(a, b) as u128 & mask(width)), None])
    })
}
