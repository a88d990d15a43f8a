//! The sequential loops.

use terrace_ir::class::{AnyType, IntOrIndex};
use terrace_ir::{Body, Op, Read, Result, Type, Verifier, bail, ensure, ops};
use terrace_rewrite::{Bound, Comparison, LoopBounds, LoopLike, RegionBranch, Structure};

use super::syntax::{parse_for, parse_while, print_for, print_while};
use super::trip_count::is_entered;
use super::{DIALECT, Yield, check_flow, ending, terminator, yielded};

ops! {
    /// Counts from `lower` up to, but not including, `upper`. The body takes the counter and the
    /// values carried between iterations, which start as `inits` and end as the results.
    ///
    ///     %sum = scf.for %i = %lower to %upper step %step iter_args(%partial = %zero) -> (i32) : i32 {
    ///       %next = arith.addi %partial, %i : i32
    ///       scf.yield %next : i32
    ///     }
    #[op("scf.for", traits(RecursiveEffects, AllocationScope), terminator = Yield)]
    #[op(parse = parse_for, print = print_for, verify_regions = verify_for)]
    #[op(implements(FOR_LOOP, RegionBranch { structure: Structure::For, tested_operands: 2 }))]
    struct For<T: IntOrIndex> {
        lower: Operand<T>,
        upper: Operand<T>,
        step: Operand<T>,
        inits: Vec<Operand<AnyType>>,
        #[name("unsignedCmp")]
        is_unsigned: Flag,
        results: Vec<Def<AnyType>>,
        #[blocks(1)]
        body: Region,
    }

    /// Runs `before`, and then `after` and `before` again for as long as the condition holds.
    ///
    ///     %r = scf.while (%x = %start) : (i32) -> i32 {
    ///       %more = arith.cmpi slt, %x, %limit : i32
    ///       scf.condition(%more) %x : i32
    ///     } do {
    ///     ^bb0(%y: i32):
    ///       %next = arith.addi %y, %y : i32
    ///       scf.yield %next : i32
    ///     }
    #[op("scf.while", traits(RecursiveEffects, SingleBlock), parse = parse_while, print = print_while)]
    #[op(verify = verify_while_terminators, verify_regions = verify_while)]
    #[op(implements(WHILE_LOOP, RegionBranch::new(Structure::While)))]
    struct While {
        inits: Vec<Operand<AnyType>>,
        results: Vec<Def<AnyType>>,
        #[blocks(1)]
        before: Region,
        #[blocks(1)]
        after: Region,
    }

    /// Ends the first region of `scf.while`. `values` go to the second region if `condition` holds,
    /// and otherwise to the results.
    ///
    ///     scf.while : () -> () {
    ///       scf.condition(%more)
    ///     } do {
    ///       scf.yield
    ///     }
    #[op("scf.condition", traits(Pure, Terminator), parent(While))]
    #[format("`(` $condition `)` attr-dict ($values^ `:` type($values))?")]
    struct Condition {
        condition: Operand<{ Type::I1 }>,
        values: Vec<Operand<AnyType>>,
    }
}

impl While {
    /// The op that ends `before`.
    #[doc(hidden)]
    pub fn condition(&self, ir: &Body) -> Condition {
        Read::read(ir, terminator(ir, self.before))
    }
}

fn verify_for(op: For, v: &Verifier<'_>) -> Result {
    let Some((&counter, carried)) = v.entry_args(op.body).split_first() else {
        bail!("expects its body to take the induction variable")
    };
    ensure!(v.ty(counter) == v.ty(op.lower), "expects the induction variable to have the type of the bounds");
    check_flow(("initial value", &op.inits), ("result", &op.results), v)?;
    check_flow(("initial value", &op.inits), ("loop-carried argument", carried), v)?;
    check_flow(("yielded value", &yielded(v, op.body)), ("loop-carried argument", carried), v)
}

fn verify_while_terminators(op: While, v: &Verifier<'_>) -> Result {
    ending::<Condition>("the 'before' region", op.before, v)?;
    ending::<Yield>("the 'after' region", op.after, v).map(drop)
}

fn verify_while(op: While, v: &Verifier<'_>) -> Result {
    let forwarded = op.condition(v).values;
    let before = ("'before' argument", v.entry_args(op.before));
    check_flow(("initial value", &op.inits), before, v)?;
    check_flow(("forwarded value", &forwarded), ("'after' argument", v.entry_args(op.after)), v)?;
    check_flow(("forwarded value", &forwarded), ("result", &op.results), v)?;
    check_flow(("yielded value", &yielded(v, op.after)), before, v)
}

const FOR_LOOP: LoopLike = LoopLike {
    rank: |_, _| 1,
    bounds: |ir, op, _| {
        let op = For::read(ir, op);
        let [lower, upper, step] = [op.lower, op.upper, op.step].map(Bound::Value);
        let comparison = if op.is_unsigned { Comparison::Unsigned } else { Comparison::Signed };
        Some(LoopBounds { lower, upper, step, comparison })
    },
    inits: Some(For::INITS),
    is_entered: is_for_entered,
    ..LoopLike::OPAQUE
};

const WHILE_LOOP: LoopLike = LoopLike { inits: Some(While::INITS), is_entered: |_, _| true, ..LoopLike::OPAQUE };

fn is_for_entered(ir: &Body, op: Op) -> bool {
    let op = For::read(ir, op);
    is_entered(ir, [op.lower, op.upper, op.step].map(Into::into), !op.is_unsigned)
}
