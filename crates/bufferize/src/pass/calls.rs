//! Following buffers across calls.

use foldhash::{HashMap, HashSet};
use terrace_dialects::func::{Call, Func, Return};
use terrace_dialects::memref;
use terrace_ir::function::ARG_ATTRS;
use terrace_ir::{Attr, Body, Op, SmallVec, Type, Use, Value};

use crate::access::{ArgumentUse, Summary, declared_access};
use crate::analysis::Analysis;
use crate::holds_tensor;

/// The bodies in `ir` in waves that call only into earlier ones, and then those that reach a recursive call.
pub fn callees_first(ir: &Body) -> (Vec<Vec<Op>>, Vec<Op>) {
    let stubs = ir.stubs();
    let (mut callers, mut waiting) = (HashMap::<Op, Vec<Op>>::default(), HashMap::default());
    for &stub in &stubs {
        let Some((inner, table)) = ir.inner(stub).zip(ir.parent(stub)) else { continue };
        let calls =
            inner.walk(inner.root()).filter(|&op| holds_tensor(inner, op)).filter_map(|op| inner.view::<Call>(op));
        let callees: HashSet<Op> = calls.filter_map(|call| Some(ir.symbol_in(table, call.callee)?.op)).collect();
        for &callee in &callees {
            callers.entry(callee).or_default().push(stub);
        }
        waiting.insert(stub, callees.len());
    }
    let (mut waves, mut ready) =
        (Vec::new(), Vec::from_iter(stubs.iter().copied().filter(|stub| waiting.get(stub) == Some(&0))));
    while !ready.is_empty() {
        let mut next = Vec::new();
        for &caller in ready.iter().filter_map(|callee| callers.get(callee)).flatten() {
            let count = waiting.entry(caller).or_default();
            *count -= 1;
            if *count == 0 {
                next.push(caller);
            }
        }
        waves.push(std::mem::replace(&mut ready, next));
    }
    (waves, stubs.into_iter().filter(|stub| waiting.get(stub) != Some(&0)).collect())
}

/// The `func.return` ops of the function at the root.
pub fn returns(ir: &Body) -> Vec<Op> {
    let blocks = ir.regions(ir.root()).iter().flat_map(|&region| ir.blocks(region));
    blocks.filter_map(|block| ir.last_op(block)).filter(|&op| ir.is::<Return>(op)).collect()
}

pub fn summarize(ir: &Body, function: &Func, analysis: &Analysis<'_>) -> Summary {
    let (ty, ends, parameters) = (function.function_type, returns(ir), ir.entry_args(function.body));
    let tensor_results = || (0..ty.results.len()).filter(|&result| ty.results[result].is_tensor());
    let returned = |result: usize| ends.iter().map(move |&end| ir.operands(end)[result]);
    let mut results_in: HashMap<Value, Vec<usize>> = HashMap::default();
    for result in tensor_results() {
        for value in returned(result) {
            let sharing = results_in.entry(analysis.alias_set(value)).or_default();
            if sharing.last() != Some(&result) {
                sharing.push(result);
            }
        }
    }
    let argument = |index: usize| {
        let parameter = parameters.get(index).copied();
        let found = parameter.map_or((true, true), |value| (analysis.is_read(value), analysis.is_written(value)));
        let (reads, writes) = declared_access(ir.attr(function.id, ARG_ATTRS), index).unwrap_or(found);
        let results = match parameter {
            Some(value) => results_in.get(&analysis.alias_set(value)).into_iter().flatten().copied().collect(),
            None => tensor_results().collect(),
        };
        ArgumentUse { reads, writes, results, is_returned: false }
    };
    // The caller sees for itself which results share the buffer of an argument.
    let lent: HashSet<Value> = parameters.iter().map(|&value| analysis.alias_set(value)).collect();
    let is_read_only = |value: Value| {
        let set = analysis.alias_set(value);
        ir.ty(value).is_tensor()
            && (analysis.may_be_constant(value) || (!lent.contains(&set) && results_in[&set].len() > 1))
    };
    Summary {
        arguments: (0..ty.inputs.len()).map(argument).collect(),
        read_only: (0..ty.results.len()).map(|result| returned(result).any(is_read_only)).collect(),
    }
}

/// The summary of a function that is called before it is analysed, or never is. With `has_constants`, the module has
/// some that it might return.
pub fn worst_summary(function: &Func, has_constants: bool) -> Summary {
    let ty = function.function_type;
    let results: SmallVec<[usize; 2]> = (0..ty.results.len()).filter(|&at| ty.results[at].is_tensor()).collect();
    // With no tensor argument, nothing else tells the caller that the results may share a buffer.
    let may_share = results.len() > 1 && !ty.inputs.iter().any(|ty| ty.is_tensor());
    Summary {
        arguments: vec![ArgumentUse { reads: true, writes: true, results, is_returned: false }; ty.inputs.len()],
        read_only: vec![has_constants || may_share; ty.results.len()],
    }
}

/// Gives each result the type that its buffers have before they are cast, if they agree. The casts stay, as upstream.
pub fn sharpen_results(ir: &mut Body, returned: &HashSet<Use>) {
    let Some(function) = ir.view::<Func>(ir.root()) else { return };
    if returned.is_empty() {
        return;
    }
    let (ends, mut types) = (returns(ir), function.function_type.results.to_vec());
    for (index, ty) in types.iter_mut().enumerate() {
        if !returned.contains(&Use { op: ends[0], index }) {
            continue;
        }
        let uncast = |&end: &Op| {
            ir.producer::<memref::Cast>(ir.operands(end)[index]).map_or(ir.operands(end)[index], |cast| cast.source)
        };
        let sources: Vec<Value> = ends.iter().map(uncast).collect();
        if ir.ty(sources[0]).shape() == ty.shape() && sources.iter().all(|&source| ir.ty(source) == ir.ty(sources[0])) {
            *ty = ir.ty(sources[0]);
            for (&end, source) in ends.iter().zip(sources) {
                ir.set_operand(end, index, source);
            }
        }
    }
    let ty = Type::function(function.function_type.inputs, &types);
    ir.set_prop(function.id, Func::FUNCTION_TYPE, Some(Attr::of_type(ty)));
}
