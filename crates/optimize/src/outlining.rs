//! Kernels as functions of their own. LLVM takes far less time over many small functions than over one large one, and
//! equal kernels, as a network's layers have, are compiled once.

use foldhash::{HashMap, HashSet};
use terrace_dialects::func::{self, Call};
use terrace_dialects::llvm::Linkage;
use terrace_dialects::memref::Global;
use terrace_dialects::{arith, cf};
use terrace_ir::{
    Attr, Body, Builder, Dictionary, FunctionType, Loc, Mapping, Name, Op, OpKind, Placement, Result, Scope, Type,
    Value, Values, Visibility,
};
use terrace_rewrite::eliminate_common_subexpressions;

/// The attribute that marks a function as a kernel.
pub const KERNEL: &str = "terrace.kernel";

/// The values from outside that `op` and the ops in it use, in the order of first use.
pub fn captured(ir: &Body, op: Op) -> Vec<Value> {
    let mut seen = HashSet::default();
    let operands = ir.walk(op).flat_map(|inner| ir.operands(inner)).copied();
    operands.filter(|&value| seen.insert(value) && ir.is_defined_outside(value, op)).collect()
}

/// Makes `function` use no value from outside. It gets copies of the constants, at the builder's point, and `receive`
/// gives it the others. Returns those others.
pub fn isolate(
    b: &mut Builder<'_>,
    function: Op,
    receive: impl FnOnce(&mut Builder<'_>, &[Value]) -> Values,
) -> Vec<Value> {
    let (mut mapping, mut passed) = (Mapping::default(), Vec::new());
    for value in captured(b, function) {
        match b.producer::<arith::Constant>(value) {
            Some(constant) => _ = b.copy(constant.id, &mut mapping),
            None => passed.push(value),
        }
    }
    let received = receive(b, &passed);
    mapping.map_all(&passed, &received);
    for op in b.pre_order(function) {
        let operands: Values = b.operands(op).iter().map(|&operand| mapping.value(operand)).collect();
        b.set_operands(op, &operands);
    }
    passed
}

/// Builds a function that no other module sees.
pub fn private_function(b: &mut Builder<'_>, name: Name, inputs: &[Type]) -> func::Func {
    let function = func::func(b, name, FunctionType { inputs, results: &[] });
    b.set_attr(function.id, "sym_visibility", Some(Attr::string("private")));
    b.set_attr(function.id, "llvm.linkage", Some(Linkage::Internal.to_attr()));
    function
}

/// Calls a new function that holds what `body` builds. With `stays_apart`, LLVM does not inline it.
pub fn call_kernel(b: &mut Builder<'_>, stays_apart: bool, body: impl FnOnce(&mut Builder<'_>)) -> Op {
    let mut passed = Vec::new();
    let name = b.request_new_symbol("kernel", Placement::Back, |b, name| {
        let function = private_function(b, name, &[]);
        b.set_attr(function.id, KERNEL, Some(Attr::unit()));
        b.set_prop(function.id, func::Func::NO_INLINE, stays_apart.then(Attr::unit));
        b.fill(function.body, &[], |b, _| {
            body(b);
            func::return_(b, &[]);
            for op in b.pre_order(function.id).into_iter().skip(1).rev() {
                if !b.is_erased(op) && b.is_dead(op) {
                    b.erase_op(op);
                }
            }
            let (entry, loc) = (b.block(), b.loc);
            b.point = b.start_of(entry);
            passed = isolate(b, function.id, |b, passed| {
                b.types(passed).into_iter().map(|ty| b.add_arg(entry, ty, loc)).collect()
            });
        });
        let ty = Type::function(&b.types(&passed), &[]);
        b.set_prop(function.id, func::Func::FUNCTION_TYPE, Some(Attr::of_type(ty)));
    });
    func::call(b, name, &passed, &[]).id
}

/// One part of a function's structure.
#[derive(PartialEq, Eq, Hash)]
enum Token {
    /// With the number of its ancestors.
    Op(OpKind, Dictionary, usize),
    Prop(Option<Attr>),
    Defines(Type),
    Uses(usize),
    Region,
    /// Messages name the place of an op that stops the program.
    Place(Loc),
}

/// A key that two kernels share only if they do the same. `None` for code with branches, which no kernel has.
fn structure(ir: &Body) -> Option<Vec<Token>> {
    let (mut tokens, mut numbers) = (Vec::new(), HashMap::default());
    for op in ir.walk(ir.root()) {
        tokens.push(Token::Op(ir.kind(op), ir.attrs(op), ir.ancestors(op).count()));
        if op != ir.root() {
            tokens.extend(ir.props(op).iter().copied().map(Token::Prop));
        }
        if ir.is::<cf::Assert>(op) {
            tokens.push(Token::Place(ir.loc(op)));
        }
        if !ir.successors(op).is_empty() {
            return None;
        }
        for operand in ir.operands(op) {
            tokens.push(Token::Uses(*numbers.get(operand)?));
        }
        let arguments = ir.regions(op).iter().map(|&region| ir.entry_args(region));
        for values in [ir.results(op)].into_iter().chain(arguments) {
            tokens.push(Token::Region);
            for &value in values {
                numbers.insert(value, numbers.len());
                tokens.push(Token::Defines(ir.ty(value)));
            }
        }
    }
    Some(tokens)
}

/// Keeps one of each set of equal kernels in the module `ir`, and erases the private constants that nothing uses any more.
pub fn merge_kernels(ir: &mut Body, scope: Scope<'_>) -> Result {
    let (mut first, mut renamed, mut kernels) = (HashMap::default(), HashMap::default(), ir.stubs());
    kernels.retain(|&stub| ir.attr(stub, KERNEL).is_some() && ir.visibility(stub) == Visibility::Private);
    if kernels.is_empty() {
        return Ok(());
    }
    ir.edit_bodies(scope, &kernels, |body, _| {
        eliminate_common_subexpressions(body);
        Ok(())
    })?;
    for stub in kernels {
        let (Some(key), Some(name)) = (ir.inner(stub).and_then(structure), ir.symbol_name(stub)) else { continue };
        let kept = *first.entry(key).or_insert(name);
        if kept != name {
            renamed.insert(name, kept);
            ir.erase_op(stub);
        }
    }
    ir.edit_bodies(scope, &ir.stubs(), |body, _| {
        for op in body.pre_order(body.root()) {
            if let Some(&kept) = body.view::<Call>(op).and_then(|call| renamed.get(&call.callee)) {
                body.set_prop(op, Call::CALLEE, Some(Attr::symbol(kept)));
            }
        }
        Ok(())
    })?;
    let mut used = HashSet::default();
    collect_references(ir, &mut used);
    for op in ir.items().collect::<Vec<_>>() {
        let is_unused = |global: Global| global.constant && !used.contains(&global.sym_name);
        if ir.visibility(op) == Visibility::Private && ir.view(op).is_some_and(is_unused) {
            ir.erase_op(op);
        }
    }
    Ok(())
}

fn collect_references(ir: &Body, names: &mut HashSet<Name>) {
    for op in ir.walk(ir.root()) {
        names.extend(ir.props(op).iter().flatten().filter_map(|prop| prop.as_flat_symbol()));
        if let Some(inner) = ir.inner(op) {
            collect_references(inner, names);
        }
    }
}
