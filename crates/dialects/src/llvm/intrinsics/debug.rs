//! Intrinsics that tell a debugger where the program's variables are.

use terrace_ir::{Attr, Params, ops};

use crate::llvm::{AnyLlvm, DI_EXPRESSION, DIALECT, DebugExpression, DebugLabel, DebugVariable};

ops! {
    #[format("qualified($variable) (qualified($expression)^)? `=` $value `:` type($value) attr-dict")]
    struct Described {
        value: Operand<AnyLlvm>,
        #[name("varInfo")]
        variable: Prop<DebugVariable>,
        #[name("locationExpr")]
        #[default(empty_expression())]
        expression: Prop<DebugExpression>,
    }

    /// Gives the address of a variable.
    ///
    ///     llvm.intr.dbg.declare #llvm.di_local_variable<scope = #llvm.di_subprogram<name = "f">, name = "x"> = %p : !llvm.ptr
    #[op("llvm.intr.dbg.declare")]
    struct DbgDeclare(Described);

    /// Gives the value that a variable has from here on.
    ///
    ///     llvm.intr.dbg.value #llvm.di_local_variable<scope = #llvm.di_subprogram<name = "f">, name = "x"> = %a : i32
    #[op("llvm.intr.dbg.value")]
    struct DbgValue(Described);

    /// Marks a label of the source.
    ///
    ///     llvm.intr.dbg.label #llvm.di_label<scope = #llvm.di_subprogram<name = "f">, name = "done">
    #[op("llvm.intr.dbg.label")]
    #[format("$label attr-dict")]
    struct DbgLabel {
        label: Prop<DebugLabel>,
    }
}

fn empty_expression() -> Attr {
    Attr::dialect(&DI_EXPRESSION, Params { attrs: &[None], ..Params::NONE })
}
