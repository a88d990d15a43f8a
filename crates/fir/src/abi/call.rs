//! The caller's side: taking arguments apart, and collecting the result.

use terrace_dialects::{func, llvm};
use terrace_ir::function::{ARG_ATTRS, RES_ATTRS, attr_list, attrs_at};
use terrace_ir::{Attr, Body, Builder, Dictionary, NewOp, Op, Point, Result, Type, Types, Value, Values, ensure};

use super::memory::{c_address_field, load_as, pack, unpack};
use super::{
    Conventions, Passing, Plan, Returning, address_and_length, are_members, in_memory, is_bind_c, with_extension,
};
use crate::{ops as fir, types};

pub(super) fn is_call(ir: &Body, op: Op) -> bool {
    ir.is::<fir::Call>(op) || ir.is::<fir::Dispatch>(op) || ir.is::<func::Call>(op) || ir.is::<func::CallIndirect>(op)
}

/// The symbol of the function whose address `op` gives.
pub(super) fn named_function(ir: &Body, op: Op) -> Option<Attr> {
    let names_symbol = ir.is::<fir::AddressOf>(op) || ir.is::<func::Constant>(op);
    (names_symbol && ir.result_types(op)[0].as_function().is_some()).then(|| ir.props(op)[0])?
}

fn names_bind_c(b: &Builder<'_>, from: Op, symbol: Option<Attr>) -> bool {
    symbol
        .and_then(|symbol| b.scope.resolve(b, from, symbol))
        .is_some_and(|function| is_bind_c(function.ir, function.op))
}

/// Gives the address of a function the type that the function now has. Its users keep the old one.
pub(super) fn retype_function_value(b: &mut Builder<'_>, op: Op, conventions: Conventions) -> Result {
    let (value, old) = (b.result(op), b.result_types(op)[0]);
    let Some(ty) = old.as_function() else { return Ok(()) };
    let Some(plan) = conventions.plan(ty.inputs, ty.results, names_bind_c(b, op, named_function(b, op)))? else {
        return Ok(());
    };
    b.set_type(value, plan.function_type(&plan.parameters(|_| Dictionary::EMPTY)?));
    b.point = b.after(op);
    let as_before = fir::convert(b, value, old);
    b.replace_uses_if(value, as_before, |ir, site| ir.def_op(as_before) != Some(site.op));
    Ok(())
}

/// The `fir.save_result` that is the only use of the result of `call`, if its address exists by the time of the call.
fn saved_result(ir: &Body, call: Op) -> Option<fir::SaveResult> {
    let result = Some(ir.result(call)).filter(|&result| ir.has_one_use(result))?;
    let save = ir.view::<fir::SaveResult>(ir.users(result).next()?)?;
    let is_near = |&op: &Op| ir.block_of(op) == ir.block_of(call);
    let comes_later = ir.def_op(save.memref).filter(is_near).is_some_and(|def| ir.comes_before(call, def));
    (is_near(&save.id) && !comes_later).then_some(save)
}

/// The arguments that pass `value`. A length goes to `lengths`.
fn pass(b: &mut Builder<'_>, value: Value, passing: &Passing, lengths: &mut Values) -> Values {
    let ty = b.ty(value);
    let members = |b: &mut Builder<'_>, whole, count| {
        (0..count).map(|index| fir::extract_member(b, whole, index, Type::I32)).collect()
    };
    let only = match (passing, address_and_length(ty)) {
        (Passing::WithLength, Some([address, length])) if ty.is(&types::BOX_CHAR) => {
            let parts = fir::unboxchar(b, value, address, length);
            lengths.push(parts.len);
            parts.address
        }
        (Passing::WithLength, _) => {
            let function = fir::extract_member(b, value, 0, Type::INDEX);
            lengths.push(fir::extract_member(b, value, 1, Type::INDEX));
            function
        }
        (Passing::Parts(parts), _) if are_members(parts, ty) => return members(b, value, 2),
        (Passing::Parts(parts), _) if parts.len() == 1 => pack(b, value, parts[0]),
        (Passing::Parts(parts), _) => {
            let whole = pack(b, value, types::tuple(parts));
            return members(b, whole, parts.len());
        }
        (Passing::OnStack | Passing::ByAddress, _) => {
            let copy = fir::alloca(b, ty, &[], &[]);
            fir::store(b, value, copy);
            fir::cast(b, copy, types::reference(in_memory(ty)))
        }
        (Passing::Direct, _) => value,
    };
    Values::from_slice(&[only])
}

pub(super) fn rewrite(b: &mut Builder<'_>, op: Op, conventions: Conventions) -> Result {
    let callee = b.attr(op, "callee");
    // The function of an indirect call, or the object of a dispatch, comes before the arguments.
    let inputs = b.types(&b.operands(op)[usize::from(callee.is_none())..]);
    let results = Types::from_slice(b.result_types(op));
    let bind_c =
        is_bind_c(b, op) || (matches!(results[..], [ty] if ty.is(&types::RECORD)) && names_bind_c(b, op, callee));
    let listed = b.attr(op, ARG_ATTRS);
    // LLVM takes the extensions for a direct call from its callee.
    let is_extended = conventions.machine.is_some() && bind_c && callee.is_none();
    let own_attrs = |index: usize| match attrs_at(listed, index) {
        attrs if is_extended => with_extension(inputs[index], attrs),
        attrs => attrs,
    };
    let Some(plan) = conventions.plan(&inputs, &results, bind_c)? else {
        if is_extended {
            b.set_attr(op, ARG_ATTRS, attr_list((0..inputs.len()).map(own_attrs)));
        }
        return Ok(());
    };
    let mark = b.ops_made();
    replace_call(b, op, &plan, &plan.parameters(own_attrs)?)?;
    let first_slot = b.ops_made_since(mark).find(|&made| b.is::<fir::Alloca>(made));
    if let Some(first_slot) = first_slot.filter(|_| conventions.restores_stack) {
        let top = b.at(Point::Before(first_slot), |b| llvm::intr_stacksave(b, llvm::ptr()));
        llvm::intr_stackrestore(b, top);
    }
    Ok(())
}

/// The function value `function` as one of type `ty`. With `in_place`, a conversion that nothing else uses gives that.
fn retyped(b: &mut Builder<'_>, function: Value, ty: Type, in_place: bool) -> Value {
    if in_place && b.producer::<fir::Convert>(function).is_some() && b.has_one_use(function) {
        b.set_type(function, ty);
    }
    fir::cast(b, function, ty)
}

fn replace_call(b: &mut Builder<'_>, op: Op, plan: &Plan, parameters: &super::Parameters) -> Result {
    let old = Values::from_slice(b.operands(op));
    let (before, arguments) = old.split_at(old.len() - plan.arguments.len());
    let (mut operands, mut lengths) = (Values::from_slice(before), Values::new());
    let is_abstract = matches!(plan.result, Returning::InMemory { sret: false } | Returning::AsAddress);
    if let Some(function) = operands.first_mut().filter(|_| !b.is::<fir::Dispatch>(op)) {
        *function = retyped(b, *function, plan.function_type(parameters), !is_abstract);
    }
    let (saved, mut buffer) = (is_abstract.then(|| saved_result(b, op)).flatten(), None);
    if let (Returning::InMemory { .. }, &[ty]) = (plan.result, plan.ty.results) {
        ensure!(saved.is_some() || !types::has_dynamic_size(ty), "a result of dynamic size needs a 'fir.save_result'");
        buffer = Some(match &saved {
            Some(save) => fir::cast(b, save.memref, types::reference(ty)),
            None => fir::alloca(b, in_memory(ty), &[], &[]),
        });
        operands.extend(buffer);
    }
    let (passed_object, mut moved_object) = (b.attr(op, "pass_arg_pos").and_then(Attr::as_i64), None);
    for (index, (&argument, passing)) in (0..).zip(arguments.iter().zip(&plan.arguments)) {
        if passed_object == Some(index) {
            moved_object = Some(Attr::int(Type::I32, (operands.len() - before.len()) as i64));
        }
        operands.extend(pass(b, argument, passing, &mut lengths));
    }
    operands.extend(lengths);

    let (props, result_types, attrs) = (b.props(op).to_vec(), plan.results(), b.attrs(op));
    let call = b.create(&NewOp {
        operands: &operands,
        result_types: &result_types,
        props: &props,
        attrs,
        ..NewOp::of(b.kind(op))
    });
    b.set_attr(call, ARG_ATTRS, attr_list(parameters.iter().map(|parameter| parameter.1)));
    moved_object.into_iter().for_each(|position| b.set_attr(call, "pass_arg_pos", Some(position)));
    if plan.result != Returning::Direct {
        b.set_attr(call, RES_ATTRS, None);
    }
    let mut results = Values::from_slice(b.results(call));
    match (saved, buffer, plan.result) {
        (Some(save), ..) => {
            if let [address] = results[..] {
                let (field, number) = (c_address_field(b, save.memref), fir::convert(b, address, Type::I64));
                fir::store(b, number, field);
            }
            b.erase_op(save.id);
            b.erase_op(op);
            return Ok(());
        }
        (_, Some(buffer), _) => results.push(load_as(b, buffer, plan.ty.results[0])),
        (_, _, Returning::Direct) => {}
        (_, _, Returning::AsAddress) => {
            let number = fir::convert(b, results[0], Type::I64);
            results[0] = fir::from_members(b, plan.ty.results[0], &[number], Type::INDEX);
        }
        _ => results[0] = unpack(b, results[0], plan.ty.results[0]),
    }
    b.replace_op(op, &results);
    Ok(())
}
