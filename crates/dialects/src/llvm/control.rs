//! Terminators that branch or return.

use terrace_ir::class::{AnyType, DenseI32Array, IntElements, SignlessInt};
use terrace_ir::{Attr, Block, Builder, Directive, Int, Op, Read, Result, Type, Value, Verifier, emit, ensure, ops};

use super::{AnyLlvm, DIALECT, Func, LoopAnnotation, Pointer, as_func, void};

ops! {
    /// Goes to a block.
    ///
    ///     llvm.func @spin(%a: i32) {
    ///       llvm.br ^loop(%a : i32)
    ///     ^loop(%i: i32):
    ///       llvm.br ^loop(%i : i32)
    ///     }
    #[op("llvm.br", traits(Pure, Terminator))]
    #[format("$dest (`(` $arguments^ `:` type($arguments) `)`)? attr-dict")]
    struct Br {
        #[passes(arguments)]
        dest: Successor,
        arguments: Vec<Operand<AnyLlvm>>,
        loop_annotation: Option<Prop<LoopAnnotation>>,
    }

    /// Goes to one of two blocks.
    ///
    ///     llvm.func @pick(%c: i1, %a: i32, %b: i32) -> i32 {
    ///       llvm.cond_br %c weights([9, 1]), ^done(%a : i32), ^done(%b : i32)
    ///     ^done(%r: i32):
    ///       llvm.return %r : i32
    ///     }
    #[op("llvm.cond_br", traits(Pure, Terminator), verify = |op, v| verify_weights(op.id, op.branch_weights, v))]
    #[format(
        "$condition (`weights` `(` $branch_weights^ `)`)? `,`",
        "$true_dest (`(` $true_arguments^ `:` type($true_arguments) `)`)? `,`",
        "$false_dest (`(` $false_arguments^ `:` type($false_arguments) `)`)? attr-dict"
    )]
    struct CondBr {
        condition: Operand<{ Type::I1 }>,
        #[passes(true_arguments)]
        true_dest: Successor,
        true_arguments: Vec<Operand<AnyLlvm>>,
        #[passes(false_arguments)]
        false_dest: Successor,
        false_arguments: Vec<Operand<AnyLlvm>>,
        branch_weights: Option<Prop<DenseI32Array>>,
        loop_annotation: Option<Prop<LoopAnnotation>>,
    }

    /// Goes to the block whose case equals `value`, or else to the default.
    ///
    ///     llvm.func @classify(%n: i32) -> i32 {
    ///       llvm.switch %n : i32, ^other [
    ///         0: ^done(%n : i32)
    ///       ]
    ///     ^other:
    ///       llvm.unreachable
    ///     ^done(%r: i32):
    ///       llvm.return %r : i32
    ///     }
    #[op("llvm.switch", traits(Pure, Terminator), verify = verify_switch)]
    #[format(
        "$value `:` type($value) `,` $default_dest (`(` $default_arguments^ `:` type($default_arguments) `)`)?",
        "custom<Cases>($case_values, $case_dests, $case_arguments) attr-dict"
    )]
    struct Switch {
        value: Operand<SignlessInt>,
        #[passes(default_arguments)]
        default_dest: Successor,
        default_arguments: Vec<Operand<AnyType>>,
        #[build]
        case_values: Option<Prop<IntElements>>,
        #[passes(case_arguments, case_operand_segments)]
        case_dests: Vec<Successor>,
        case_arguments: Vec<Operand<AnyType>>,
        case_operand_segments: Prop<DenseI32Array>,
        branch_weights: Option<Prop<DenseI32Array>>,
    }

    /// Goes to the block whose address is the operand, which must be among those listed.
    ///
    ///     llvm.func @jump(%target: !llvm.ptr) {
    ///       llvm.indirectbr %target : !llvm.ptr, [^done]
    ///     ^done:
    ///       llvm.return
    ///     }
    #[op("llvm.indirectbr", traits(Pure, Terminator))]
    #[format("$address `:` type($address) `,` custom<Destinations>($dests, $arguments) attr-dict")]
    struct IndirectBr {
        address: Operand<Pointer>,
        #[passes(arguments, indbr_operand_segments)]
        dests: Vec<Successor>,
        arguments: Vec<Operand<AnyType>>,
        indbr_operand_segments: Prop<DenseI32Array>,
    }

    /// Leaves the function, or gives a global its value.
    ///
    ///     llvm.func @identity(%a: i32) -> i32 {
    ///       llvm.return %a : i32
    ///     }
    #[op("llvm.return", traits(Pure, Terminator, ReturnLike), verify = verify_return)]
    #[format("attr-dict ($value^ `:` type($value))?")]
    struct Return {
        value: Option<Operand<AnyLlvm>>,
    }

    /// Ends a block that the program never reaches.
    ///
    ///     llvm.func @never() {
    ///       llvm.unreachable
    ///     }
    #[op("llvm.unreachable", traits(Terminator))]
    #[format("attr-dict")]
    struct Unreachable {}
}

/// `llvm.switch` from a default edge and the value, block and arguments of each case.
pub fn switch_cases(
    b: &mut Builder<'_>,
    value: Value,
    default: (Block, &[Value]),
    cases: &[(Int, Block, &[Value])],
) -> Switch {
    let values = case_values(b.ty(value), cases.iter().map(|case| case.0.clone()).collect());
    let dests: Vec<_> = cases.iter().map(|case| case.1).collect();
    let arguments: Vec<_> = cases.iter().flat_map(|case| case.2).copied().collect();
    let sizes: Vec<_> = cases.iter().map(|case| case.2.len() as i64).collect();
    switch(b, value, default.0, default.1, values, &dests, &arguments, &sizes)
}

fn case_values(ty: Type, values: Vec<Int>) -> Option<Attr> {
    (!values.is_empty()).then(|| Attr::dense_from_bit_patterns(Type::vector(&[values.len() as i64], ty), values))
}

const CASES: Directive = Directive {
    parse: |p, draft, _| {
        let ty = draft.types(Switch::VALUE).next().filter(|ty| ty.is_int());
        let Some((ty, width)) = ty.zip(ty.and_then(Type::int_width)) else {
            return Err(p.error("can only switch on an integer"));
        };
        let cases = p.list("[", "]", |p| {
            let value = p.wrapping_int(width)?;
            p.expect(":")?;
            Ok((value, p.successor_with_operands(draft, Switch::CASE_DESTS, Switch::CASE_ARGUMENTS)? as i64))
        })?;
        let (values, sizes): (Vec<_>, Vec<_>) = cases.into_iter().unzip();
        case_values(ty, values).into_iter().for_each(|values| draft.set(Switch::CASE_VALUES, values));
        draft.set(Switch::CASE_OPERAND_SEGMENTS, &sizes);
        Ok(())
    },
    print: |op, p, _| {
        let op = Switch::read(p.ir, op);
        let values = op.case_values.and_then(Attr::as_dense).into_iter().flat_map(|values| values.bit_patterns());
        let mut arguments = &op.case_arguments[..];
        p.put("[");
        p.indented(|p| {
            for (index, ((value, &dest), &size)) in values.zip(&op.case_dests).zip(op.case_operand_segments).enumerate()
            {
                p.put(if index == 0 { "" } else { "," });
                p.newline();
                emit!(p, value.to_decimal(true), ": ");
                p.successor_with_operands(dest, arguments.split_off(..size as usize).unwrap_or_default());
            }
        });
        p.newline();
        p.put("]");
    },
};

const DESTINATIONS: Directive = Directive {
    parse: |p, draft, _| {
        let sizes = p.list("[", "]", |p| {
            Ok(p.successor_with_operands(draft, IndirectBr::DESTS, IndirectBr::ARGUMENTS)? as i64)
        })?;
        draft.set(IndirectBr::INDBR_OPERAND_SEGMENTS, &sizes);
        Ok(())
    },
    print: |op, p, _| {
        let op = IndirectBr::read(p.ir, op);
        let mut arguments = &op.arguments[..];
        p.put("[");
        for (index, (&dest, &size)) in op.dests.iter().zip(op.indbr_operand_segments).enumerate() {
            p.put(if index == 0 { "" } else { "," });
            p.newline();
            p.successor_with_operands(dest, arguments.split_off(..size as usize).unwrap_or_default());
        }
        if !op.dests.is_empty() {
            p.newline();
        }
        p.put("]");
    },
};

pub(super) fn verify_weights(op: Op, weights: Option<&[i64]>, v: &Verifier<'_>) -> Result {
    let (weights, successors) = (weights.unwrap_or_default(), v.successors(op).len());
    ensure!(
        weights.is_empty() || weights.len() == successors,
        "has {} branch weights for {successors} successors",
        weights.len()
    );
    Ok(())
}

fn verify_switch(op: Switch, v: &Verifier<'_>) -> Result {
    let values = op.case_values.and_then(Attr::as_dense);
    let count = values.as_ref().map_or(0, |values| values.len());
    ensure!(count == op.case_dests.len(), "has {count} case values for {} case destinations", op.case_dests.len());
    ensure!(
        values.is_none_or(|values| values.ty().element() == Some(v.ty(op.value))),
        "the case values must have the type of the operand"
    );
    verify_weights(op.id, op.branch_weights, v)
}

fn verify_return(op: Return, v: &Verifier<'_>) -> Result {
    let function =
        v.ancestors(op.id).find(|&outer| v.is::<Func>(outer)).and_then(|outer| v.prop(outer, Func::FUNCTION_TYPE));
    let Some(ty) = function.and_then(Attr::as_type).and_then(as_func) else { return Ok(()) };
    let given = op.value.map(|value| v.ty(value));
    ensure!(given == ty.returned(), "gives '{}', but the function returns '{}'", given.unwrap_or(void()), ty.result);
    Ok(())
}
