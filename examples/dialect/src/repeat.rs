//! A loop.

use terrace::declare::class::AnyType;
use terrace::declare::{Verifier, ops};
use terrace::interfaces::{LoopLike, RegionBranch, Structure};
use terrace::ir::{Result, Type, ensure};

use crate::DIALECT;

ops! {
    /// Runs its body `count` times. The body takes the number of the iteration, and then the carried values.
    #[op("dual.repeat", traits(RecursiveEffects), verify_regions = verify_repeat)]
    #[op(implements(LOOP, RegionBranch::new(Structure::For)))]
    #[format("$count `(` $inits `)` attr-dict `:` functional-type($inits, $results) $body")]
    struct Repeat {
        count: Operand<{ Type::INDEX }>,
        inits: Vec<Operand<AnyType>>,
        results: Vec<Def<AnyType>>,
        #[blocks(1)]
        body: Region,
    }

    /// Ends an iteration, with the values for the next.
    #[op("dual.next", traits(Pure, Terminator, ReturnLike), parent(Repeat))]
    #[format("attr-dict ($values^ `:` type($values))?")]
    struct Next {
        values: Vec<Operand<AnyType>>,
    }
}

const LOOP: LoopLike = LoopLike {
    rank: |_, _| 1,
    inits: Some(Repeat::INITS),
    is_entered: |ir, op| ir.constant_i64(ir.operands(op)[0]) > Some(0),
    ..LoopLike::OPAQUE
};

fn verify_repeat(op: Repeat, v: &Verifier<'_>) -> Result {
    let (carried, arguments) = (v.types(&op.inits), v.types(v.entry_args(op.body)));
    ensure!(v.types(&op.results) == carried, "must give the types that it carries");
    ensure!(
        arguments[..] == [&[Type::INDEX], &carried[..]].concat(),
        "must pass its body an index and what it carries"
    );
    let end = v.entry(op.body).and_then(|block| v.last_op(block)).and_then(|last| v.view::<Next>(last));
    ensure!(end.is_some_and(|end| v.types(&end.values) == carried), "must end with a 'dual.next' of what it carries");
    Ok(())
}
