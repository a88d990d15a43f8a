//! The callee's side: putting arguments back together, and handing over the result.

use terrace_dialects::func::{Func, Return};
use terrace_ir::function::{attr_list, attrs_at};
use terrace_ir::{Attr, Block, Builder, Dictionary, Point, Result, Type, Value, Values};

use super::memory::{c_address_field, load_as, pack, unpack};
use super::{Conventions, Passing, Plan, Returning, are_members, is_bind_c, with_extension};
use crate::{ops as fir, types};

pub(super) fn rewrite(b: &mut Builder<'_>, function: Func, conventions: Conventions) -> Result {
    let (old, listed) = (function.function_type, b.prop(function.id, Func::ARG_ATTRS));
    let is_c = ["fir.bindc_name", "fir.runtime"].iter().any(|name| b.attr(function.id, name).is_some());
    let extended = |ty: Type, attrs: Dictionary| match attrs.get("fir.host_assoc") {
        _ if conventions.machine.is_none() => attrs,
        Some(_) => attrs.with("llvm.nest", Some(Attr::unit())),
        None if is_c => with_extension(ty, attrs),
        None => attrs,
    };
    let own_attrs = |index: usize| extended(old.inputs[index], attrs_at(listed, index));
    let plan = conventions.plan(old.inputs, old.results, is_bind_c(b, function.id))?;

    let result_attrs = match (old.results, plan.as_ref().map(|plan| plan.result)) {
        (&[ty], None | Some(Returning::Direct)) => {
            attr_list([extended(ty, attrs_at(b.prop(function.id, Func::RES_ATTRS), 0))])
        }
        (&[_], _) => None,
        _ => b.prop(function.id, Func::RES_ATTRS),
    };
    b.set_prop(function.id, Func::RES_ATTRS, result_attrs);
    let Some(plan) = plan else {
        b.set_prop(function.id, Func::ARG_ATTRS, attr_list((0..old.inputs.len()).map(own_attrs)));
        return Ok(());
    };
    let parameters = plan.parameters(own_attrs)?;
    b.set_prop(function.id, Func::ARG_ATTRS, attr_list(parameters.iter().map(|parameter| parameter.1)));
    b.set_prop(function.id, Func::FUNCTION_TYPE, Some(Attr::of_type(plan.function_type(&parameters))));

    let Some(entry) = b.entry(function.body) else { return Ok(()) };
    let (originals, loc) = (Values::from_slice(b.args(entry)), b.loc);
    let arguments: Values = parameters.iter().map(|parameter| b.add_arg(entry, parameter.0, loc)).collect();
    receive(b, entry, &plan, &originals, &arguments);
    b.set_args(entry, &arguments);

    let exits: Vec<Return> = b.blocks(function.body).filter_map(|block| b.view(b.last_op(block)?)).collect();
    let mut has_storage = false;
    for exit in exits {
        b.go_before(exit.id);
        match (plan.result, &exit.values[..]) {
            (Returning::As(ty), &[value]) => {
                let value = pack(b, value, ty);
                b.set_operands(exit.id, &[value]);
            }
            (Returning::AsAddress, &[value]) => {
                let number = match b.producer::<fir::Load>(value).filter(|load| b.next_op(load.id) == Some(exit.id)) {
                    Some(load) => {
                        let field = c_address_field(b, load.address);
                        fir::load(b, field)
                    }
                    None => fir::extract_member(b, value, 0, Type::INDEX),
                };
                let address = fir::convert(b, number, types::reference(Type::NONE));
                b.set_operands(exit.id, &[address]);
            }
            (Returning::InMemory { sret }, &[value]) => {
                b.set_operands(exit.id, &[]);
                if sret {
                    let ty = types::reference(b.ty(value));
                    let buffer = fir::convert(b, arguments[0], ty);
                    fir::store(b, value, buffer);
                } else {
                    hand_over(b, value, arguments[0], &mut has_storage);
                }
            }
            _ => {}
        }
    }
    Ok(())
}

/// Has values made from the new `arguments` stand for the `originals`. As upstream, the last is made first.
fn receive(b: &mut Builder<'_>, entry: Block, plan: &Plan, originals: &[Value], arguments: &[Value]) {
    let lengths = plan.arguments.iter().filter(|&passing| *passing == Passing::WithLength).count();
    let (leading, lengths) = arguments.split_at(arguments.len() - lengths);
    let mut leading = leading.iter().copied().skip(matches!(plan.result, Returning::InMemory { .. }).into());
    let mut lengths = lengths.iter().copied();
    for (&original, passing) in originals.iter().zip(&plan.arguments) {
        b.point = b.start_of(entry);
        let count = if let Passing::Parts(parts) = passing { parts.len() } else { 1 };
        let (mut given, ty): (Values, _) = (leading.by_ref().take(count).collect(), b.ty(original));
        given.extend((*passing == Passing::WithLength).then(|| lengths.next()).flatten());
        let value = match passing {
            Passing::Direct => given[0],
            Passing::OnStack | Passing::ByAddress => load_as(b, given[0], ty),
            Passing::WithLength if ty.is(&types::BOX_CHAR) => fir::emboxchar(b, given[0], given[1], ty),
            Passing::WithLength => fir::from_members(b, ty, &given, Type::INDEX),
            Passing::Parts(parts) if are_members(parts, ty) => fir::from_members(b, ty, &given, Type::I32),
            Passing::Parts(parts) if parts.len() == 1 => unpack(b, given[0], ty),
            Passing::Parts(parts) => {
                let whole = fir::from_members(b, types::tuple(parts), &given, Type::I32);
                unpack(b, whole, ty)
            }
        };
        b.replace_all_uses(original, value);
    }
}

/// Puts the result `value` in the caller's `buffer`. Where it is read from a local variable, the buffer takes that
/// variable's place, unless it `has_storage` of another already.
fn hand_over(b: &mut Builder<'_>, value: Value, buffer: Value, has_storage: &mut bool) {
    let Some(load) = b.producer::<fir::Load>(value) else {
        fir::store(b, value, buffer);
        return;
    };
    let is_view = |&op: &_| b.is::<fir::Declare>(op) || b.is::<fir::VolatileCast>(op) || b.is::<fir::Convert>(op);
    let views = std::iter::successors(Some(load.address), |&view| Some(b.operands(b.def_op(view).filter(is_view)?)[0]));
    let storage = views.take(16).last().unwrap_or(load.address);
    let is_dynamic = types::has_dynamic_size(b.ty(value));
    let local = b.producer::<fir::Alloca>(storage).filter(|local| is_dynamic || local.in_type == b.ty(value));
    if let Some(local) = local.filter(|_| !*has_storage) {
        let ty = b.ty(storage);
        let replacement = b.at(Point::Before(local.id), |b| fir::cast(b, buffer, ty));
        b.replace_op(local.id, &[replacement]);
        *has_storage = true;
    } else if storage != buffer {
        fir::store(b, value, buffer);
    }
}
