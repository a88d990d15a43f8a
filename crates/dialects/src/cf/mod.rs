//! The `cf` dialect: branches between blocks.

mod canonicalize;
mod switch;

use terrace_ir::class::{AnyInt, AnyType, DenseI32Array, IntElements, StringAttr};
use terrace_ir::{Dialect, Result, Type, Verifier, ensure, ops};
use terrace_rewrite::{Canonicalize, Inlining};

pub use switch::{Case, switch_on};
use switch::{SWITCH_CASES, verify_switch};

pub static DIALECT: Dialect = Dialect {
    ops: &[OPS],
    interfaces: &[&Canonicalize(&[canonicalize::PATTERNS]), &Inlining::OPS],
    ..Dialect::named("cf")
};

ops! {
    /// Stops the program with a message unless the condition holds.
    ///
    ///     cf.assert %ok, "the sizes differ"
    #[op("cf.assert")]
    #[format("$condition `,` $message attr-dict")]
    struct Assert {
        #[write]
        condition: Operand<{ Type::I1 }>,
        #[name("msg")]
        message: Prop<StringAttr>,
    }

    /// Goes to a block.
    ///
    ///     func.func @jump(%x: i32) {
    ///       cf.br ^next(%x : i32)
    ///     ^next(%y: i32):
    ///       return
    ///     }
    #[op("cf.br", traits(Pure, Terminator))]
    #[format("$dest (`(` $arguments^ `:` type($arguments) `)`)? attr-dict")]
    struct Br {
        #[passes(arguments)]
        dest: Successor,
        arguments: Vec<Operand<AnyType>>,
    }

    /// Goes to one of two blocks.
    ///
    ///     func.func @choose(%c: i1, %x: i32) {
    ///       cf.cond_br %c weights([9, 1]), ^yes(%x : i32), ^no
    ///     ^yes(%y: i32):
    ///       return
    ///     ^no:
    ///       return
    ///     }
    #[op("cf.cond_br", traits(Pure, Terminator), verify = verify_weights)]
    #[format(
        "$condition (`weights` `(` $branch_weights^ `)`)? `,`",
        "$true_dest (`(` $true_arguments^ `:` type($true_arguments) `)`)? `,`",
        "$false_dest (`(` $false_arguments^ `:` type($false_arguments) `)`)? attr-dict"
    )]
    struct CondBr {
        condition: Operand<{ Type::I1 }>,
        #[passes(true_arguments)]
        true_dest: Successor,
        true_arguments: Vec<Operand<AnyType>>,
        #[passes(false_arguments)]
        false_dest: Successor,
        false_arguments: Vec<Operand<AnyType>>,
        branch_weights: Option<Prop<DenseI32Array>>,
    }

    /// Goes to the block for an integer's value. [`switch_on`] builds one.
    ///
    ///     func.func @dispatch(%n: i32) {
    ///       cf.switch %n : i32, [
    ///         default: ^other,
    ///         42: ^answer(%n : i32)
    ///       ]
    ///     ^answer(%m: i32):
    ///       return
    ///     ^other:
    ///       return
    ///     }
    #[op("cf.switch", traits(Pure, Terminator), verify = verify_switch)]
    #[format(
        "$flag `:` type($flag) `,` `[` `\n`",
        "custom<SwitchCases>($default, $default_arguments, $case_values, $case_dests, $case_arguments) `]` attr-dict"
    )]
    struct Switch {
        flag: Operand<AnyInt>,
        #[passes(default_arguments)]
        default: Successor,
        default_arguments: Vec<Operand<AnyType>>,
        #[build]
        case_values: Option<Prop<IntElements>>,
        #[passes(case_arguments, case_operand_segments)]
        case_dests: Vec<Successor>,
        case_arguments: Vec<Operand<AnyType>>,
        case_operand_segments: Prop<DenseI32Array>,
    }
}

fn verify_weights(op: CondBr, _: &Verifier<'_>) -> Result {
    let Some(weights) = op.branch_weights.filter(|weights| !weights.is_empty()) else { return Ok(()) };
    ensure!(weights.len() == 2, "expects a branch weight for each of its 2 successors, but has {}", weights.len());
    ensure!(weights != [0, 0], "branch weights cannot all be zero");
    Ok(())
}
