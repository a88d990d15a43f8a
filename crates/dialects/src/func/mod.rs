//! The `func` dialect: functions and calls.

mod syntax;

use terrace_ir::class::{AnyFunction, AnyType, DictionaryArray, FlatSymbol, FunctionTypeAttr, StringAttr, SymbolName};
use terrace_ir::{Attr, Builder, Dialect, FunctionType, Name, Op, Result, Type, Value, Verifier, bail, ensure, ops};
use terrace_rewrite::{Calls, Canonicalize, Inlining, Rewriter, Rewritten, patterns};

use syntax::{CALLEE_TYPE, parse_func, print_func};

pub static DIALECT: Dialect = Dialect {
    ops: &[OPS],
    materialize,
    interfaces: &[&Canonicalize(&[patterns![call_known_function]]), &INLINING, &crate::ABSENT],
    ..Dialect::named("func")
};

const INLINING: Inlining = Inlining {
    calls: Some(Calls {
        callee: |ir, op| Some(ir.view::<Call>(op)?.callee),
        allows: |call, callee| call.attr("no_inline").or(callee.attr("no_inline")).is_none(),
        branch: |b, dest, values| _ = crate::cf::br(b, dest, values),
        adapt: |_, _| Ok(()),
    }),
    ..Inlining::OPS_AND_REGIONS
};

ops! {
    /// A function. One with no body is a declaration, and must not be public.
    ///
    ///     func.func private @abort()
    ///     func.func @identity(%x: i64 {my.attr}) -> i64 {
    ///       return %x : i64
    ///     }
    #[op("func.func", traits(IsolatedFromAbove, Symbol, Function, AffineScope, AllocationScope))]
    #[op(default_dialect = "func", parse = parse_func, print = print_func)]
    #[op(verify = |op, v| v.declaration_is_not_public(op.id))]
    struct Func {
        sym_name: Prop<SymbolName>,
        function_type: Prop<FunctionTypeAttr>,
        sym_visibility: Option<Prop<StringAttr>>,
        arg_attrs: Option<Prop<DictionaryArray>>,
        res_attrs: Option<Prop<DictionaryArray>>,
        no_inline: Flag,
        body: Region,
    }

    /// Leaves the function.
    ///
    ///     func.func @pair(%a: i32, %b: f32) -> (i32, f32) {
    ///       return %a, %b : i32, f32
    ///     }
    #[op("func.return", traits(Pure, Terminator, ReturnLike), parent(Func), verify = verify_return)]
    #[format("attr-dict ($values^ `:` type($values))?")]
    struct Return {
        values: Vec<Operand<AnyType>>,
    }

    /// Calls a function by name.
    ///
    ///     func.func private @add(f32, f32) -> f32
    ///     %r = func.call @add(%a, %b) : (f32, f32) -> f32
    #[op("func.call", verify_symbols = verify_call)]
    #[format("$callee `(` $arguments `)` attr-dict `:` functional-type($arguments, $results)")]
    struct Call {
        callee: Prop<FlatSymbol>,
        arguments: Vec<Operand<AnyType>>,
        arg_attrs: Option<Prop<DictionaryArray>>,
        res_attrs: Option<Prop<DictionaryArray>>,
        no_inline: Flag,
        results: Vec<Def<AnyType>>,
    }

    /// Calls a function value.
    ///
    ///     %r = func.call_indirect %f(%a) : (f32) -> f32
    #[op("func.call_indirect", verify = verify_call_indirect)]
    #[format("$callee `(` $arguments `)` attr-dict `:` custom<CalleeType>(type($callee))")]
    struct CallIndirect {
        callee: Operand<AnyFunction>,
        arguments: Vec<Operand<AnyType>>,
        arg_attrs: Option<Prop<DictionaryArray>>,
        res_attrs: Option<Prop<DictionaryArray>>,
        results: Vec<Def<AnyType>>,
    }

    /// A function as a value.
    ///
    ///     func.func private @add(f32, f32) -> f32
    ///     %f = func.constant @add : (f32, f32) -> f32
    #[op("func.constant", traits(Pure), constant = |op, _| Attr::symbol(op.value), verify_symbols = verify_constant)]
    #[format("attr-dict $value `:` type($result)")]
    struct Constant {
        value: Prop<FlatSymbol>,
        #[ssa("f")]
        result: Def<AnyType>,
    }
}

fn materialize(b: &mut Builder<'_>, attr: Attr, ty: Type) -> Option<Value> {
    Some(constant(b, attr.as_flat_symbol().filter(|_| ty.as_function().is_some())?, ty))
}

fn check_types(what: &str, values: &[Value], expected: &[Type], v: &Verifier<'_>) -> Result {
    ensure!(
        values.len() == expected.len(),
        "has {} {what}s, but the function's type has {}",
        values.len(),
        expected.len()
    );
    for (index, (found, expected)) in v.types(values).iter().zip(expected).enumerate() {
        ensure!(found == expected, "{what} #{index} has type '{found}', but the function's type says '{expected}'");
    }
    Ok(())
}

fn verify_return(op: Return, v: &Verifier<'_>) -> Result {
    let function = v.parent(op.id).and_then(|parent| v.view::<Func>(parent));
    function.map_or(Ok(()), |function| check_types("operand", &op.values, function.function_type.results, v))
}

fn type_of_function(from: Op, name: Name, v: &Verifier<'_>) -> Result<FunctionType<'static>> {
    let Some(function) = v.lookup(from, name).and_then(|symbol| symbol.view::<Func>()) else {
        bail!("'{name}' does not reference a valid function")
    };
    Ok(function.function_type)
}

fn check_call(arguments: &[Value], results: &[Value], ty: FunctionType<'_>, v: &Verifier<'_>) -> Result {
    check_types("operand", arguments, ty.inputs, v)?;
    check_types("result", results, ty.results, v)
}

fn verify_call(op: Call, v: &Verifier<'_>) -> Result {
    check_call(&op.arguments, &op.results, type_of_function(op.id, op.callee, v)?, v)
}

fn verify_call_indirect(op: CallIndirect, v: &Verifier<'_>) -> Result {
    v.ty(op.callee).as_function().map_or(Ok(()), |ty| check_call(&op.arguments, &op.results, ty, v))
}

fn verify_constant(op: Constant, v: &Verifier<'_>) -> Result {
    let ty = type_of_function(op.id, op.value, v)?;
    ensure!(v.ty(op.result).as_function() == Some(ty), "refers to a function of another type");
    Ok(())
}

/// An indirect call of a constant becomes a direct one.
fn call_known_function(op: CallIndirect, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let callee = rw.constant(op.callee)?.as_flat_symbol()?;
    let types = rw.types(&op.results);
    let direct = call(rw, callee, &op.arguments, &types);
    Some(rw.replace(op, direct.results))
}
