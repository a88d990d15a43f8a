use terrace_ir::class::{AnyShaped, I64Attr, RankedTensor};
use terrace_ir::{Result, Verifier, bail, ensure, ops, shapes_compatible};

use super::DIALECT;
use super::structured::effects;
use crate::bufferization::Bufferize;
use crate::memref::fold_operand_casts;
use crate::shaping::DestinationStyle;

ops! {
    /// The exponential of each element, divided by the sum of those along `dimension`.
    ///
    ///     %r = linalg.softmax dimension(1) ins(%a : tensor<4x8xf32>) outs(%b : tensor<4x8xf32>) -> tensor<4x8xf32>
    #[op("linalg.softmax", implements(DestinationStyle::SECOND), effects = effects)]
    #[op(verify = verify_softmax, fold = fold_operand_casts)]
    #[op(implements(Bufferize::OVERWRITES))]
    #[format("attr-dict `dimension` `(` $dimension `)` `ins` `(` $input `:` type($input) `)` \
              `outs` `(` $output `:` type($output) `)` (`->` type($results)^)?")]
    struct Softmax {
        #[read]
        input: Operand<AnyShaped>,
        #[read]
        #[write]
        output: Operand<AnyShaped>,
        dimension: Prop<I64Attr>,
        results: Vec<Def<RankedTensor>>,
    }
}

fn verify_softmax(op: Softmax, v: &Verifier<'_>) -> Result {
    let (input, output) = (v.ty(op.input), v.ty(op.output));
    let Some((from, to)) = input.shape().zip(output.shape()) else { bail!("needs operands of known rank") };
    ensure!(input.element() == output.element(), "has different element types in '{input}' and '{output}'");
    ensure!(shapes_compatible(from, to), "has different shapes in '{input}' and '{output}'");
    ensure!((0..from.len() as i64).contains(&op.dimension), "names dimension {}, which '{input}' lacks", op.dimension);
    DestinationStyle::verify(v, op.id, &[op.output])
}
