//! An op on tensors.

use terrace::declare::class::RankedTensor;
use terrace::declare::{Verifier, ops};
use terrace::dialects::{arith, memref};
use terrace::interfaces::{Bufferize, DestinationStyle};
use terrace::ir::{Builder, Op, Result, Type, Value, Values, ensure};

use crate::DIALECT;
use crate::ops::{self, Number, part_type};

ops! {
    /// A table like `table`, but with the value and the slope of `number` in one row.
    ///
    ///     %new = dual.record %number in %table[%row] : !dual.number<f64>, tensor<8x2xf64>
    #[op("dual.record", traits(NoEffect), verify = verify_record)]
    #[op(implements(DestinationStyle::SECOND, Bufferize { rewrite: Some(store_row), ..Bufferize::DEFAULT }))]
    #[format("$number `in` $table `[` $row `]` attr-dict `:` type($number) `,` type($table)")]
    struct Record<T: RankedTensor> {
        number: Operand<Number>,
        table: Operand<T>,
        row: Operand<{ Type::INDEX }>,
        result: Def<T>,
    }
}

fn verify_record(op: Record, v: &Verifier<'_>) -> Result {
    let table = v.ty(op.table);
    ensure!(matches!(table.shape(), Some([_, 2])), "needs a table with two columns");
    ensure!(table.element() == part_type(v.ty(op.number)), "needs a table of the floats that its number is made of");
    Ok(())
}

fn store_row(b: &mut Builder<'_>, _: Op, operands: &[Value]) -> Result<Values> {
    let (number, table, row) = (operands[0], operands[1], operands[2]);
    for (column, part) in [(0, ops::value(b, number)), (1, ops::slope(b, number))] {
        let column = arith::number(b, Type::INDEX, column);
        memref::store(b, part, table, &[row, column]);
    }
    Ok(Values::from_slice(&[table]))
}
