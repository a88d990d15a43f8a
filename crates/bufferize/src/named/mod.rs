//! Upstream's passes around `one-shot-bufferize`. `terrace lower` has [its own way](crate::ownership) to free buffers.

mod aliases;
mod deallocation;
mod empty_tensors;
mod hoisting;
mod liveness;
mod lowering;
mod results;
mod simplification;

use terrace_ir::{Body, Context, Result, Scope};
use terrace_rewrite::{
    Greedy, Pass, PassInfo, PassOption, PassOptions, PatternSet, eliminate_common_subexpressions, on_each_body,
};

const DYNAMIC_OWNERSHIP: PassOption = PassOption::new(
    "private-function-dynamic-ownership",
    "false",
    "Have private functions tell their callers which results to free",
);

fn each_body(edit: fn(&mut Body, Scope<'_>)) -> Result<Pass> {
    Ok(on_each_body(move |ir, scope| {
        edit(ir, scope);
        Ok(())
    }))
}

pub const PASSES: &[&PassInfo] = &[
    &PassInfo::new("empty-tensor-to-alloc-tensor", "Turn tensor.empty into bufferization.alloc_tensor", |_, _| {
        each_body(empty_tensors::to_allocations)
    }),
    &PassInfo::new("eliminate-empty-tensors", "Compute a tensor in the place that it is inserted into", |_, _| {
        each_body(empty_tensors::eliminate)
    }),
    &PassInfo::new("buffer-hoisting", "Move allocations up to a block that dominates their aliases", |_, _| {
        each_body(|ir, _| hoisting::hoist(ir, hoisting::Goal::Dominator))
    }),
    &PassInfo::new("buffer-loop-hoisting", "Move allocations out of sequential loops", |_, _| {
        each_body(|ir, _| hoisting::hoist(ir, hoisting::Goal::OutOfLoops))
    }),
    &PassInfo::new("optimize-allocation-liveness", "Move each deallocation up to its buffer's last use", |_, _| {
        each_body(|ir, _| hoisting::free_early(ir))
    }),
    &PassInfo {
        options: &[PassOption::new("emit-deallocs", "true", "Free the old buffer")],
        ..PassInfo::new("expand-realloc", "Turn memref.realloc into an allocation and a copy", |options, _| {
            let frees = options.flag("emit-deallocs")?;
            Ok(on_each_body(move |ir, scope| lowering::expand_reallocs(ir, scope, frees)))
        })
    },
    &PassInfo {
        options: &[DYNAMIC_OWNERSHIP],
        ..PassInfo::new(
            "ownership-based-buffer-deallocation",
            "Free each buffer in the block that owns it",
            |options, _| {
                let is_dynamic = options.flag(DYNAMIC_OWNERSHIP.name)?;
                Ok(Pass::new(move |ir, scope| deallocation::insert_all(ir, scope, is_dynamic)))
            },
        )
    },
    &PassInfo::new("buffer-deallocation-simplification", "Simplify bufferization.dealloc by what may alias", |_, _| {
        each_body(simplification::simplify)
    }),
    &PassInfo::new("bufferization-lower-deallocations", "Turn bufferization.dealloc into memref.dealloc", |_, _| {
        Ok(on_each_body(|ir, scope| lowering::lower(ir, scope, false)))
    }),
    &PassInfo::new("convert-bufferization-to-memref", "Lower bufferization.dealloc and bufferization.clone", |_, _| {
        Ok(on_each_body(|ir, scope| lowering::lower(ir, scope, true)))
    }),
    &PassInfo {
        options: &[DYNAMIC_OWNERSHIP],
        ..PassInfo::new("buffer-deallocation-pipeline", "Free every buffer, with the passes for ownership", pipeline)
    },
    &results::DROP_EQUIVALENT,
    &results::TO_OUT_PARAMS,
];

fn pipeline(options: &PassOptions, context: &Context) -> Result<Pass> {
    let (is_dynamic, patterns) = (options.flag(DYNAMIC_OWNERSHIP.name)?, PatternSet::canonical(context));
    Ok(Pass::new(move |ir, scope| {
        let canonicalize = |ir: &mut Body, scope: Scope<'_>| {
            _ = Greedy { top_down: true, ..Greedy::default() }.apply(ir, scope, &patterns)
        };
        ir.edit_each_body(scope, &|ir, scope| {
            lowering::expand_reallocs(ir, scope, false).map(|()| canonicalize(ir, scope))
        })?;
        deallocation::insert_all(ir, scope, is_dynamic)?;
        ir.edit_each_body(scope, &|ir, scope| {
            canonicalize(ir, scope);
            simplification::simplify(ir, scope);
            lowering::lower(ir, scope, false)
        })?;
        ir.edit_each_body(scope, &|ir, scope| {
            eliminate_common_subexpressions(ir);
            canonicalize(ir, scope);
            Ok(())
        })
    }))
}
