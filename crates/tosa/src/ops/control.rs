//! Constants, variables and control flow.

use terrace_ir::class::{AnyAttr, StringAttr, SymbolName, TypeAttr};
use terrace_ir::ops;

use crate::DIALECT;
use crate::attrs::*;
use crate::syntax::*;
use crate::types::*;
use crate::verify::control as verify;

ops! {
    /// A constant.
    ///
    ///     %r = "tosa.const"() <{values = dense<[1, 2]> : tensor<2xi32>}> : () -> tensor<2xi32>
    #[op("tosa.const", traits(Pure), verify = verify::constant, constant = |op, _| op.values)]
    struct Const {
        values: Prop<Elements>,
        result: Def<Tensor>,
    }

    /// An op that only its `domain_name` knows. It cannot be lowered.
    ///
    ///     %r = tosa.custom %a {operator_name = "f", domain_name = "d", implementation_attrs = ""}
    ///       : (tensor<4xf32>) -> tensor<4xf32>
    #[op("tosa.custom")]
    #[format("operands attr-dict `:` functional-type(operands, results)")]
    struct Custom {
        operator_name: Prop<StringAttr>,
        domain_name: Prop<StringAttr>,
        implementation_attrs: Prop<StringAttr>,
        inputs: Vec<Operand<Tensor>>,
        results: Vec<Def<Tensor>>,
    }

    /// Runs one of two regions on the inputs.
    ///
    ///     %r = tosa.cond_if %c : tensor<i1> -> tensor<4xf32> {
    ///       %s = tosa.abs %a : (tensor<4xf32>) -> tensor<4xf32>
    ///       tosa.yield %s : tensor<4xf32>
    ///     } else {
    ///       tosa.yield %a : tensor<4xf32>
    ///     }
    #[op("tosa.cond_if", traits(RecursiveEffects, SingleBlock), terminator = Yield, verify = verify::cond_if)]
    #[op(parse = parse_if, print = print_if)]
    struct CondIf {
        condition: Operand<BoolTensor>,
        inputs: Vec<Operand<Tensor>>,
        results: Vec<Def<Tensor>>,
        #[blocks(1)]
        then_graph: Region,
        #[blocks(1)]
        else_graph: Region,
    }

    /// Runs the second region for as long as the first yields true.
    ///
    ///     %r = tosa.while_loop (%x = %a) : (tensor<i1>) -> tensor<i1> {
    ///       tosa.yield %x : tensor<i1>
    ///     } do {
    ///     ^body(%x: tensor<i1>):
    ///       %y = tosa.logical_not %x : (tensor<i1>) -> tensor<i1>
    ///       tosa.yield %y : tensor<i1>
    ///     }
    #[op("tosa.while_loop", traits(RecursiveEffects, SingleBlock), terminator = Yield, verify = verify::while_loop)]
    #[op(parse = parse_while, print = print_while)]
    struct WhileLoop {
        inputs: Vec<Operand<Tensor>>,
        results: Vec<Def<Tensor>>,
        #[blocks(1)]
        cond_graph: Region,
        #[blocks(1)]
        body_graph: Region,
    }

    /// Ends a region.
    ///
    ///     %r = tosa.cond_if %c : tensor<i1> -> tensor<f32> {
    ///       tosa.yield %a : tensor<f32>
    ///     } else {
    ///       tosa.yield %b : tensor<f32>
    ///     }
    #[op("tosa.yield", traits(Pure, Terminator))]
    #[format("$values attr-dict `:` type($values)")]
    struct Yield {
        values: Vec<Operand<Tensor>>,
    }

    /// A tensor that lasts from call to call.
    ///
    ///     tosa.variable @v = dense<0> : tensor<4xi32>
    #[op("tosa.variable", traits(Symbol))]
    #[format("$sym_name attr-dict custom<VariableContents>($var_shape, $element, $initial_value)")]
    struct Variable {
        sym_name: Prop<SymbolName>,
        var_shape: Prop<Sizes>,
        #[name("type")]
        element: Prop<TypeAttr>,
        initial_value: Option<Prop<AnyAttr>>,
    }

    /// The value that a variable has now.
    ///
    ///     tosa.variable @v = dense<0> : tensor<4xi32>
    ///     %r = tosa.variable_read @v : tensor<4xi32>
    #[op("tosa.variable_read", verify_symbols = verify::variable_read)]
    #[format("$name attr-dict `:` type($result)")]
    struct VariableRead {
        name: Prop<SymbolName>,
        result: Def<Tensor>,
    }

    /// Sets a variable.
    ///
    ///     tosa.variable @v = dense<0> : tensor<4xi32>
    ///     tosa.variable_write @v, %a : tensor<4xi32>
    #[op("tosa.variable_write", verify_symbols = verify::variable_write)]
    #[format("$name attr-dict `,` $value `:` type($value)")]
    struct VariableWrite {
        name: Prop<SymbolName>,
        value: Operand<Tensor>,
    }
}
