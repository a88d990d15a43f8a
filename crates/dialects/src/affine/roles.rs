//! Which values may be the dimensions and symbols of a map.

use std::collections::hash_map::Entry;

use foldhash::HashMap;
use terrace_ir::{
    AffineMap, Attr, Body, DYNAMIC, Definition, Effects, OpRef, Result, SmallVec, Traits, Type, Value, Values,
    Verifier, ensure, smallvec,
};
use terrace_rewrite::is_pure;

use super::{Apply, DIALECT, DelinearizeIndex, For, LinearizeIndex, Parallel};
use crate::memref;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Role {
    Neither,
    /// An affine function of induction variables and symbols.
    Dim,
    /// The same throughout the function. It may serve as a dimension too.
    Symbol,
}

/// The roles found so far, which hold until the IR changes.
#[derive(Default)]
pub(super) struct Roles(HashMap<Value, Role>);

/// A value has the least role of its `sources`. A dimension among them counts only if its op `is_affine`.
struct Rule {
    sources: Values,
    is_affine: bool,
}

/// How many values a rewrite looks at to learn one role. Past that it leaves the operand as it is.
const REWRITE_BUDGET: usize = 64;

impl Roles {
    /// The role of `value` as far as a search of bounded length tells.
    pub(super) fn estimate(&mut self, ir: &Body, value: Value) -> Role {
        classify(ir, value).ok().or_else(|| self.search(ir, value, REWRITE_BUDGET)).unwrap_or_else(|| {
            self.0.clear();
            Role::Neither
        })
    }

    fn search(&mut self, ir: &Body, value: Value, mut budget: usize) -> Option<Role> {
        let mut pending: SmallVec<[_; 4]> = smallvec![(value, None)];
        while let Some((value, waiting)) = pending.pop() {
            if let Some(Rule { sources, is_affine }) = waiting {
                let least = sources.iter().map(|source| self.0[source]).min().unwrap_or(Role::Symbol);
                self.0.insert(value, if is_affine || least == Role::Symbol { least } else { Role::Neither });
            } else if let Entry::Vacant(entry) = self.0.entry(value) {
                budget = budget.checked_sub(1)?;
                // A value that is met again while it waits for its sources depends on itself.
                let verdict = classify(ir, value);
                entry.insert(*verdict.as_ref().unwrap_or(&Role::Neither));
                if let Err(rule) = verdict {
                    let sources = rule.sources.clone();
                    pending.push((value, Some(rule)));
                    pending.extend(sources.into_iter().map(|source| (source, None)));
                }
            }
        }
        Some(self.0[&value])
    }
}

/// The role of `value`, or else the rule by which it follows from other values.
fn classify(ir: &Body, value: Value) -> Result<Role, Rule> {
    let needs = |sources: &[Value], is_affine| Err(Rule { sources: sources.into(), is_affine });
    if ir.ty(value) != Type::INDEX {
        return Ok(Role::Neither);
    }
    if is_top_level(ir, value) {
        return Ok(Role::Symbol);
    }
    let Some(op) = ir.def_op(value) else {
        let owner = ir.def_block(value).and_then(|block| ir.block_owner(block));
        let is_counter = loop_counted_by(ir, value).is_some() || owner.is_some_and(|owner| ir.is::<Parallel>(owner));
        return Ok(if is_counter { Role::Dim } else { Role::Neither });
    };
    match *ir.operands(op) {
        _ if ir.kind(op).constant.is_some() => Ok(Role::Symbol),
        [shaped, dim] if matches!(ir.kind(op).name, "memref.dim" | "tensor.dim") => match size_operand(ir, shaped, dim)
        {
            _ if is_top_level(ir, shaped) => Ok(Role::Symbol),
            Some(size) => needs(size.as_slice(), false),
            None => Ok(Role::Neither),
        },
        ref operands if is_pure(ir, op) => {
            needs(operands, ir.is::<Apply>(op) || ir.is::<LinearizeIndex>(op) || ir.is::<DelinearizeIndex>(op))
        }
        _ => Ok(Role::Neither),
    }
}

fn is_top_level(ir: &Body, value: Value) -> bool {
    let owner = ir.def_block(value).and_then(|block| ir.block_owner(block));
    owner.is_some_and(|owner| ir.kind(owner).has(Traits::AffineScope))
}

/// The `affine.for` whose induction variable `value` is.
pub(super) fn loop_counted_by(ir: &Body, value: Value) -> Option<For> {
    let block = ir.def_block(value).filter(|&block| ir.args(block).first() == Some(&value))?;
    ir.view(ir.block_owner(block)?)
}

/// For a memref that was allocated or viewed with known sizes, the operand that gave one of them,
/// or `Some(None)` if that size is static.
fn size_operand(ir: &Body, mut shaped: Value, dim: Value) -> Option<Option<Value>> {
    let dim = usize::try_from(ir.constant_i64(dim)?).ok()?;
    for _ in 0..REWRITE_BUDGET {
        let Some(cast) = ir.producer::<memref::Cast>(shaped) else { break };
        shaped = Some(cast.source).filter(|&source| ir.ty(source).rank().is_some())?;
    }
    let sizes = None
        .or_else(|| Some(ir.producer::<memref::Alloc>(shaped)?.0.sizes))
        .or_else(|| Some(ir.producer::<memref::ViewOp>(shaped)?.sizes))
        .or_else(|| Some(ir.producer::<memref::SubView>(shaped)?.sizes))?;
    let shape = ir.ty(shaped).shape()?;
    if *shape.get(dim)? != DYNAMIC {
        return Some(None);
    }
    sizes.get(shape[..dim].iter().filter(|&&size| size == DYNAMIC).count()).copied().map(Some)
}

/// Whether the affine ops of `callee` keep valid operands in the place of `call`, which is inside an affine op.
///
/// As upstream, it allows no effects but those of affine loads and stores.
pub(super) fn survive_inlining(call: OpRef<'_>, callee: OpRef<'_>) -> bool {
    let ir = callee.ir;
    let new_role = |value: Value| match ir.definition(value) {
        Definition::Argument(_, index) => Roles::default().estimate(call.ir, call.ir.operands(call.op)[index]),
        Definition::Result(op, _) if ir.kind(op).constant.is_some() => Role::Symbol,
        Definition::Result(..) => Role::Neither,
    };
    ir.regions(callee.op).iter().flat_map(|&body| ir.blocks(body)).flat_map(|block| ir.ops(block)).all(|op| {
        let map = ir.attr(op, "map").and_then(Attr::as_affine_map).filter(|_| *ir.kind(op).dialect() == DIALECT);
        let Some(map) = map.filter(|_| !ir.own_effects(op).contains(Effects::UNKNOWN)) else {
            return ir.regions(op).is_empty() && ir.is_effect_free(op);
        };
        let (dims, symbols) = ir.operands(op)[ir.operands(op).len() - map.inputs()..].split_at(map.dims());
        let is_checked = ir.is::<Apply>(op) || !ir.is_effect_free(op);
        !is_checked
            || dims.iter().all(|&dim| new_role(dim) >= Role::Dim)
                && symbols.iter().all(|&symbol| new_role(symbol) == Role::Symbol)
    })
}

pub(super) fn role(v: &Verifier<'_>, value: Value) -> Role {
    v.with_memo(|roles: &mut Roles| roles.search(v, value, usize::MAX)).unwrap_or(Role::Neither)
}

pub(super) fn check_count(map: AffineMap, operands: &[Value]) -> Result {
    let (found, expected) = (operands.len(), map.inputs());
    ensure!(found == expected, "has {found} operands for {expected} dimensions and symbols");
    Ok(())
}

/// Checks that `operands` can be the dimensions and symbols of `map`.
pub(super) fn check_operands(v: &Verifier<'_>, map: AffineMap, operands: &[Value]) -> Result {
    check_count(map, operands)?;
    let (dims, symbols) = operands.split_at(map.dims());
    check_dims(v, dims)?;
    ensure!(
        symbols.iter().all(|&symbol| role(v, symbol) == Role::Symbol),
        "has a symbol that is not the same throughout the function"
    );
    Ok(())
}

pub(super) fn check_dims(v: &Verifier<'_>, dims: &[Value]) -> Result {
    ensure!(
        dims.iter().all(|&dim| role(v, dim) >= Role::Dim),
        "has an index that is not an affine function of induction variables and symbols"
    );
    Ok(())
}
