//! The passes that take memrefs out of the results of functions, and change their calls to match.

use foldhash::HashMap;
use terrace_dialects::func::{self, Call, Func, Return};
use terrace_dialects::memref::{self, Alloc};
use terrace_ir::{
    Attr, Body, Builder, DYNAMIC, Diagnostic, FunctionType, MemRefType, Name, Op, Result, Scope, Type, Types, Value,
    Values, Visibility, ensure, function,
};
use terrace_rewrite::{Pass, PassInfo, PassOption};

pub static DROP_EQUIVALENT: PassInfo = PassInfo {
    anchor: Some("builtin.module"),
    ..PassInfo::new(
        "drop-equivalent-buffer-results",
        "Drop the results of private functions that are their arguments",
        |_, _| Ok(Pass::new(drop_equivalent)),
    )
};

pub static TO_OUT_PARAMS: PassInfo = PassInfo {
    anchor: Some("builtin.module"),
    options: &[
        PassOption::new("add-result-attr", "false", "Mark the new arguments with bufferize.result"),
        PassOption::new(
            "hoist-static-allocs",
            "false",
            "Use the new argument in place of an allocation that is returned",
        ),
        PassOption::new("hoist-dynamic-allocs", "false", "Not supported"),
        PassOption::new("modify-public-functions", "false", "Change public functions too"),
    ],
    ..PassInfo::new("buffer-results-to-out-params", "Have callers pass the memory for memref results", |options, _| {
        ensure!(!options.flag("hoist-dynamic-allocs")?, "the option 'hoist-dynamic-allocs' is not supported");
        let settings = OutParams {
            marks: options.flag("add-result-attr")?,
            hoists: options.flag("hoist-static-allocs")?,
            takes_public: options.flag("modify-public-functions")?,
        };
        Ok(Pass::new(move |ir, scope| to_out_params(ir, scope, settings)))
    })
};

#[derive(Clone, Copy)]
struct OutParams {
    marks: bool,
    hoists: bool,
    takes_public: bool,
}

/// The functions of the module that are only ever called, each with its body.
fn functions(ir: &Body) -> impl Iterator<Item = (Func, &Body)> {
    let bodies = || ir.stubs().into_iter().filter_map(|stub| ir.inner(stub));
    let constants = |body: &'_ Body| {
        body.walk(body.root()).filter_map(|op| body.view::<func::Constant>(op)).map(|it| it.value).collect::<Vec<_>>()
    };
    let taken: Vec<Name> = bodies().flat_map(constants).collect();
    bodies()
        .filter_map(|body| Some((body.view::<Func>(body.root())?, body)))
        .filter(move |it| !taken.contains(&it.0.sym_name))
}

fn returns(ir: &Body) -> Vec<Return> {
    ir.walk(ir.root()).filter_map(|op| ir.view::<Return>(op)).collect()
}

/// The items at the positions for which `dropped` has nothing.
fn kept<T: Copy, D>(items: &[T], dropped: &[Option<D>]) -> Vec<T> {
    items.iter().zip(dropped).filter(|pair| pair.1.is_none()).map(|pair| *pair.0).collect()
}

/// Takes results out of the signature of the root and of its returns.
fn drop_results<D>(ir: &mut Body, func: &Func, inputs: &[Type], dropped: &[Option<D>]) {
    let (results, attrs) = (kept(func.function_type.results, dropped), ir.prop(func.id, Func::RES_ATTRS));
    let attrs: Vec<_> = (0..dropped.len()).map(|position| function::attrs_at(attrs, position)).collect();
    ir.set(func.id, Func::FUNCTION_TYPE, FunctionType { inputs, results: &results });
    ir.set_prop(func.id, Func::RES_ATTRS, function::attr_list(kept(&attrs, dropped)));
    for op in returns(ir) {
        ir.set_operands(op.id, &kept(&op.values, dropped));
    }
}

/// Replaces `call` with one that has `arguments`, and lacks the results for which `given` has a value.
fn replace_call(b: &mut Builder<'_>, call: &Call, arguments: &[Value], given: &[Option<Value>]) {
    let types = kept(&b.types(&call.results), given);
    let mut new = func::call(b, call.callee, arguments, &types).results.into_iter();
    let mut results = Values::new();
    for (&old, &given) in call.results.iter().zip(given) {
        let ty = b.ty(old);
        results.extend(given.map(|value| memref::cast_if_needed(b, value, ty)).or_else(|| new.next()));
    }
    b.replace_op(call.id, &results);
}

/// Runs `callee` on each function that `plans` has, and `caller` on each call of one.
fn apply<P: Sync>(
    ir: &mut Body,
    scope: Scope<'_>,
    plans: &HashMap<Name, P>,
    callee: impl Fn(&mut Builder<'_>, &Func, &P) + Sync,
    caller: impl Fn(&mut Builder<'_>, &Call, &P) -> Result + Sync,
) -> Result {
    let stubs: Vec<Op> = ir.stubs().into_iter().filter(|&stub| ir.is::<Func>(stub)).collect();
    ir.edit_bodies(scope, &stubs, |ir, scope| {
        let b = &mut crate::builder(ir, scope);
        if let Some((func, plan)) = b.view::<Func>(b.root()).and_then(|it| Some((it, plans.get(&it.sym_name)?))) {
            callee(b, &func, plan);
        }
        for op in b.post_order(b.root()) {
            if let Some((call, plan)) = b.view::<Call>(op).and_then(|it| Some((it.clone(), plans.get(&it.callee)?))) {
                b.go_before(op);
                caller(b, &call, plan)?;
            }
        }
        Ok(())
    })
}

fn drop_equivalent(ir: &mut Body, scope: Scope<'_>) -> Result {
    // For each result, the argument that every return gives for it.
    let plan = |(func, body): (Func, &Body)| {
        let (returns, arguments) = (returns(body), body.entry_args(func.body));
        let uncast = |value| {
            std::iter::successors(Some(value), |&it| memref::source_of_cast(body, it)).take(body.ops_made() + 1).last()
        };
        let source = |position: usize| {
            let first = uncast(returns.first()?.values[position]);
            let is_shared = returns.iter().all(|op| uncast(op.values[position]) == first);
            arguments.iter().position(|&argument| Some(argument) == first && is_shared)
        };
        let sources: Vec<Option<usize>> = (0..func.function_type.results.len()).map(source).collect();
        (body.visibility(func.id) != Visibility::Public && sources.iter().any(Option::is_some))
            .then_some((func.sym_name, sources))
    };
    let plans: HashMap<Name, Vec<Option<usize>>> = functions(ir).filter_map(plan).collect();
    let callee = |b: &mut Builder<'_>, func: &Func, sources: &Vec<Option<usize>>| {
        drop_results(b, func, func.function_type.inputs, sources)
    };
    apply(ir, scope, &plans, callee, |b, call, sources| {
        let given: Vec<_> = sources.iter().map(|source| source.map(|position| call.arguments[position])).collect();
        replace_call(b, call, &call.arguments, &given);
        Ok(())
    })
}

/// Whether a caller can allocate a memref, and cast it to `ty`.
fn has_plain_layout(ty: MemRefType<'_>) -> bool {
    let is_dynamic =
        ty.strided().is_some_and(|it| it.offset == DYNAMIC && it.strides.iter().all(|&stride| stride == DYNAMIC));
    ty.layout.is_none() || is_dynamic
}

fn to_out_params(ir: &mut Body, scope: Scope<'_>, settings: OutParams) -> Result {
    let mut plans = HashMap::default();
    for (func, body) in functions(ir) {
        let outs: Vec<Option<Type>> = func.function_type.results.iter().map(|&ty| ty.as_memref().map(|_| ty)).collect();
        let is_public = body.visibility(func.id) == Visibility::Public;
        if (is_public && !settings.takes_public) || !body.has_contents(func.id) || outs.iter().all(Option::is_none) {
            continue;
        }
        if !outs.iter().flatten().filter_map(|ty| ty.as_memref()).all(has_plain_layout) {
            return Err(Diagnostic::error(body.loc(func.id), "a result has a layout that its callers cannot allocate"));
        }
        plans.insert(func.sym_name, outs);
    }
    apply(
        ir,
        scope,
        &plans,
        |b, func, outs| take_out_params(b, func, outs, settings),
        |b, call, outs| {
            let mut given = Vec::new();
            for ty in outs {
                let Some(ranked) = ty.and_then(Type::as_memref) else {
                    given.push(None);
                    continue;
                };
                if ranked.shape.contains(&DYNAMIC) {
                    return Err(Diagnostic::error(
                        b.loc,
                        "a result of dynamic size cannot be allocated before the call",
                    ));
                }
                let memory = memref::alloc(b, &[], &[], None, MemRefType { layout: None, ..ranked }.to_type());
                given.push(ty.map(|ty| memref::cast_if_needed(b, memory, ty)));
            }
            let arguments: Values = call.arguments.iter().chain(given.iter().flatten()).copied().collect();
            replace_call(b, call, &arguments, &given);
            Ok(())
        },
    )
}

fn take_out_params(b: &mut Builder<'_>, func: &Func, outs: &[Option<Type>], settings: OutParams) {
    let (entry, loc) = (b.entry(func.body).expect("the function has a body"), b.loc(func.id));
    let (mut inputs, [old_inputs, old_results]) = (
        Types::from_slice(func.function_type.inputs),
        [Func::ARG_ATTRS, Func::RES_ATTRS].map(|it| b.prop(func.id, it)),
    );
    let mut attrs: Vec<_> = (0..inputs.len()).map(|position| function::attrs_at(old_inputs, position)).collect();
    let mut arguments = Vec::new();
    for (position, ty) in outs.iter().enumerate().filter_map(|(position, ty)| Some((position, (*ty)?))) {
        let own = function::attrs_at(old_results, position);
        attrs.push(if settings.marks { own.with("bufferize.result", Some(Attr::unit())) } else { own });
        inputs.push(ty);
        arguments.push((position, b.add_arg(entry, ty, loc)));
    }
    let exits = returns(b);
    for exit in &exits {
        for &(position, argument) in &arguments {
            let value = b.operands(exit.id)[position];
            // With several exits, another may want the same argument for another buffer while this one is alive.
            let allocation =
                b.producer::<Alloc>(value).filter(|it| settings.hoists && it.sizes.is_empty() && exits.len() == 1);
            match allocation {
                Some(allocation) => b.replace_op(allocation.id, &[argument]),
                None => {
                    b.go_before(exit.id);
                    memref::copy(b, value, argument);
                }
            }
        }
    }
    drop_results(b, func, &inputs, outs);
    b.set_prop(func.id, Func::ARG_ATTRS, function::attr_list(attrs));
}
