//! Reading the bits of a complex number as a scalar, and back.

use terrace_ir::class::AnyType;
use terrace_ir::{Body, Op, Result, Type, bail, ensure, ops};
use terrace_rewrite::{Rewriter, Rewritten};

use super::DIALECT;
use crate::arith;

ops! {
    /// Converts between a complex number and an integer or float with the same bits.
    ///
    ///     %r = complex.bitcast %a : complex<f32> to i64
    #[op("complex.bitcast", traits(Pure, Cast), verify = |op, v| check_types(v.ty(op.input), v.ty(op.result)))]
    #[format("$input attr-dict `:` type($input) `to` type($result)")]
    struct Bitcast {
        input: Operand<AnyType>,
        result: Def<AnyType>,
    }
}

fn check_types(from: Type, to: Type) -> Result {
    let (part, scalar) = match (from.as_complex(), to.as_complex()) {
        _ if from == to => return Ok(()),
        (Some(part), None) => (part, to),
        (None, Some(part)) => (part, from),
        _ => bail!("exactly one of the operand and the result must be a complex number"),
    };
    ensure!(scalar.is_int() || scalar.is_float(), "'{scalar}' is not an integer, a float or a complex number");
    ensure!(part.bit_width().map(|width| 2 * width) == scalar.bit_width(), "'{from}' and '{to}' differ in width");
    Ok(())
}

/// Two bitcasts in a row become one, unless both are `arith`'s or no one op can do it.
pub(super) fn merge_bitcasts(outer: Op, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let is_ours = |ir: &Body, op| ir.is::<Bitcast>(op);
    let inner = rw.def_op(rw.operands(outer)[0]).filter(|&inner| inner != outer)?;
    if !(is_ours(rw, inner) || is_ours(rw, outer) && rw.is::<arith::Bitcast>(inner)) {
        return None;
    }
    let source = rw.operands(inner)[0];
    let (from, to) = (rw.ty(source), rw.result_types(outer)[0]);
    let merged = if check_types(from, to).is_ok() {
        bitcast(rw, source, to)
    } else if [from, to].iter().all(|ty| ty.is_signless_int() || ty.is_float()) {
        arith::bitcast(rw, source, to)
    } else {
        return None;
    };
    Some(rw.replace(outer, merged))
}
