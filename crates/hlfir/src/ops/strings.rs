//! Operations on scalar strings.

use terrace_dialects::arith::IntPredicate;
use terrace_fir::types::{self as fir, Integer, Logical};
use terrace_ir::{Result, Type, Value, Verifier, ensure, enums, ops};

use super::DIALECT;
use crate::types::{self, ScalarString, ScalarStringExpr, StringExpr};

enums! {
    pub enum Extreme: int(Type::I32) {
        Min = (0, "min"),
        Max = (1, "max"),
    }
}

ops! {
    /// Joins strings, whose lengths add up to `length`.
    ///
    ///     %s = hlfir.concat %a, %b len %n : (!fir.boxchar<1>, !fir.boxchar<1>, index) -> !hlfir.expr<!fir.char<1,?>>
    #[op("hlfir.concat", verify = |op, v| check_several(&op.strings, op.result, v))]
    #[format("$strings `len` $length attr-dict `:` functional-type(operands, results)")]
    struct Concat {
        strings: Vec<Operand<ScalarString>>,
        length: Operand<Integer>,
        result: Def<ScalarStringExpr>,
    }

    /// Cuts a string to a length, or pads it with blanks.
    ///
    ///     %s = hlfir.set_length %a len %n : (!fir.boxchar<1>, index) -> !hlfir.expr<!fir.char<1,?>>
    #[op("hlfir.set_length")]
    #[format("$string `len` $length attr-dict `:` functional-type(operands, results)")]
    struct SetLength {
        string: Operand<ScalarString>,
        length: Operand<Integer>,
        result: Def<ScalarStringExpr>,
    }

    /// `LEN` of an expression.
    ///
    ///     %n = hlfir.get_length %s : (!hlfir.expr<!fir.char<1,?>>) -> index
    #[op("hlfir.get_length", traits(Pure))]
    #[format("$expr attr-dict `:` functional-type(operands, results)")]
    struct GetLength {
        expr: Operand<StringExpr>,
        result: Def<{ Type::INDEX }>,
    }

    /// `TRIM`.
    ///
    ///     %s = hlfir.char_trim %a : (!fir.boxchar<1>) -> !hlfir.expr<!fir.char<1,?>>
    #[op("hlfir.char_trim")]
    #[format("$string attr-dict `:` functional-type(operands, results)")]
    struct CharTrim {
        string: Operand<ScalarString>,
        result: Def<ScalarStringExpr>,
    }

    /// Compares strings, as if the shorter were padded with blanks.
    ///
    ///     %r = hlfir.cmpchar slt %a %b : (!fir.boxchar<1>, !fir.boxchar<1>) -> i1
    #[op("hlfir.cmpchar", verify = verify_compare)]
    #[format("$predicate $lhs $rhs attr-dict `:` functional-type(operands, results)")]
    struct CmpChar {
        predicate: Prop<IntPredicate>,
        lhs: Operand<ScalarString>,
        rhs: Operand<ScalarString>,
        result: Def<{ Type::I1 }>,
    }

    /// `INDEX`.
    ///
    ///     %i = hlfir.index %part in %whole back %b : (!fir.boxchar<1>, !fir.boxchar<1>, i1) -> i32
    #[op("hlfir.index", verify = |op, v| check_kinds(&[op.part], op.string, v))]
    #[format("$part `in` $string (`back` $back^)? attr-dict `:` functional-type(operands, results)")]
    struct Index {
        part: Operand<ScalarString>,
        string: Operand<ScalarString>,
        back: Option<Operand<Logical>>,
        result: Def<Integer>,
    }

    /// `MIN` or `MAX` of strings, with the length of the longest.
    ///
    ///     %s = hlfir.char_extremum max, %a, %b : (!fir.boxchar<1>, !fir.boxchar<1>) -> !hlfir.expr<!fir.char<1,?>>
    #[op("hlfir.char_extremum", verify = |op, v| check_several(&op.strings, op.result, v))]
    #[format("$predicate `,` $strings attr-dict `:` functional-type(operands, results)")]
    struct CharExtremum {
        predicate: Prop<Extreme>,
        strings: Vec<Operand<ScalarString>>,
        result: Def<ScalarStringExpr>,
    }
}

fn check_kinds(strings: &[Value], model: Value, v: &Verifier<'_>) -> Result {
    let kind = |string| fir::as_char(types::element(v.ty(string))).map(|char| char.kind);
    ensure!(strings.iter().all(|&string| kind(string) == kind(model)), "mixes strings of different kinds");
    Ok(())
}

fn check_several(strings: &[Value], result: Value, v: &Verifier<'_>) -> Result {
    ensure!(strings.len() >= 2, "needs at least two strings");
    check_kinds(strings, result, v)
}

fn verify_compare(op: CmpChar, v: &Verifier<'_>) -> Result {
    use IntPredicate::{Uge, Ugt, Ule, Ult};
    ensure!(![Ult, Ule, Ugt, Uge].contains(&op.predicate), "takes no unsigned predicate");
    check_kinds(&[op.lhs], op.rhs, v)
}
