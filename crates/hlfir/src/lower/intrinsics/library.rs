//! The intrinsics as calls of Flang's run-time library.

use terrace_dialects::build::Flag;
use terrace_dialects::mixed::Mixed;
use terrace_fir::ops as fir;
use terrace_fir::types as fir_types;
use terrace_ir::{Builder, DYNAMIC, Op, Result, Type, Value};

use super::reductions::{Kind, Reduction};
use crate::lower::buffers::{Buffer, bind};
use crate::lower::build::entity;
use crate::lower::build::runtime::{self, Argument, described, type_name};
use crate::lower::build::temporary::{self, Temporary};
use crate::ops::*;
use crate::types;

use Argument::{Described, Int, Long, Plain, Source};

/// Lowers `op`, if it is an intrinsic. Returns whether it was.
pub fn call_library(b: &mut Builder<'_>, op: Op) -> Result<bool> {
    if let Some(reduction) = Reduction::of(b, op) {
        reduce(b, op, &reduction)?;
    } else if let Some(DotProduct(factors)) = b.view(op) {
        let ty = b.ty(factors.result);
        let name = if types::is_logical(ty) { "Logical".to_owned() } else { type_name(ty) };
        call_for_scalar(b, op, &format!("DotProduct{name}"), &[described(factors.lhs), described(factors.rhs), Source]);
    } else if let Some(factors) = b.view::<Matmul>(op).map(|op| op.0).or(b.view::<MatmulTranspose>(op).map(|op| op.0)) {
        let [lhs, rhs] = [factors.lhs, factors.rhs].map(|factor| type_name(types::element(b.ty(factor))));
        let name = format!("Matmul{}{lhs}{rhs}", if b.is::<Matmul>(op) { "" } else { "Transpose" });
        call_for_array(b, op, &name, &[described(factors.lhs), described(factors.rhs), Source])?;
    } else if let Some(transpose) = b.view::<Transpose>(op) {
        call_for_array(b, op, "Transpose", &[described(transpose.array), Source])?;
    } else if let Some(it) = b.view::<CShift>(op) {
        shift(b, op, "Cshift", [it.array, it.shift], &[], it.dim)?;
    } else if let Some(it) = b.view::<EOShift>(op) {
        shift(b, op, "Eoshift", [it.array, it.shift], &[Described(it.boundary)], it.dim)?;
    } else if let Some(it) = b.view::<Reshape>(op) {
        let arguments = [described(it.array), described(it.shape), Described(it.pad), Described(it.order), Source];
        call_for_array(b, op, "Reshape", &arguments)?;
    } else {
        return Ok(false);
    }
    Ok(true)
}

/// Replaces `op` with a call that gives a number or a logical. A complex number comes back through memory.
fn call_for_scalar(b: &mut Builder<'_>, op: Op, name: &str, arguments: &[Argument]) {
    let ty = b.result_types(op)[0];
    let value = if fir_types::is_complex(ty) {
        let slot = temporary::slot(b, ty);
        runtime::call(b, &format!("Cpp{name}"), &[&[Plain(slot)], arguments].concat());
        fir::load(b, slot)
    } else {
        let returned = match name {
            _ if types::is_logical(ty) => Type::I1,
            "Count" => Type::I64,
            _ => ty.int_width().map_or(ty, Type::int),
        };
        runtime::call_for(b, name, arguments, returned)
    };
    let value = fir::cast(b, value, ty);
    b.replace_op(op, &[value]);
}

/// Replaces `op` with a call that allocates its result, whose descriptor is the first argument.
fn call_for_array(b: &mut Builder<'_>, op: Op, name: &str, arguments: &[Argument]) -> Result {
    let ty = b.result_types(op)[0];
    let heap = fir_types::wrap(
        &fir_types::HEAP,
        types::array_or_scalar(&vec![DYNAMIC; types::shape(ty).len()], types::element(ty)),
    );
    let described = fir_types::wrap(if types::is_polymorphic(ty) { &fir_types::CLASS } else { &fir_types::BOX }, heap);
    let (null, shape) = (fir::zero_bits(b, heap), entity::shape(b, &vec![Mixed::ZERO; types::shape(ty).len()]));
    let is_open = fir_types::as_char(types::element(ty)).is_some_and(|char| char.len.is_none());
    let length = is_open.then(|| Mixed::ZERO.to_value(b));
    let empty = fir::embox(b, null, shape, None, length.as_slice(), None, described);
    let holder = temporary::spill(b, empty);
    runtime::call(b, name, &[&[Plain(holder)], arguments].concat());
    let result = Temporary::adopt(b, holder, Flag::TRUE);
    if ty.is(&types::EXPR) {
        return bind(b, op, Buffer::Own(result));
    }
    let value = entity::load(b, result.variable);
    result.free(b);
    b.replace_op(op, &[value]);
    Ok(())
}

fn shift(
    b: &mut Builder<'_>,
    op: Op,
    name: &str,
    [array, count]: [Value; 2],
    fill: &[Argument],
    dim: Option<Value>,
) -> Result {
    if entity::rank(b, array) == 1 {
        let count = entity::load(b, count);
        let count = Long(entity::number(b, count));
        return call_for_array(
            b,
            op,
            &format!("{name}Vector"),
            &[&[described(array), count], fill, &[Source]].concat(),
        );
    }
    let dim = Int(dim.map_or(Mixed::ONE, |dim| entity::number(b, dim)));
    call_for_array(b, op, name, &[&[described(array), described(count)], fill, &[dim, Source]].concat())
}

fn reduce(b: &mut Builder<'_>, op: Op, reduction: &Reduction) -> Result {
    let (ty, element) = (b.result_types(op)[0], types::element(b.ty(reduction.array)));
    let (array, mask) = (described(reduction.array), Described(reduction.mask));
    let dim = Int(reduction.dim.map_or(Mixed::ZERO, |dim| entity::number(b, dim)));
    let (name, is_whole) = (reduction.kind.name(), !types::is_array(ty));
    let (along, kind) = (format!("{name}Dim"), Int(Mixed::Static(runtime::kind(types::element(ty)))));
    let is_string = element.is(&fir_types::CHARACTER);
    let typed = format!("{name}{}", if is_string { "Character".to_owned() } else { type_name(element) });
    match reduction.kind {
        Kind::Maxloc | Kind::Minloc => {
            let back = runtime::boolean(b, reduction.back);
            match reduction.dim {
                Some(_) => call_for_array(b, op, &along, &[array, kind, dim, Source, mask, back])?,
                None => call_for_array(b, op, &typed, &[array, kind, Source, mask, back])?,
            }
        }
        Kind::All | Kind::Any | Kind::Count if is_whole => call_for_scalar(b, op, name, &[array, Source, dim]),
        Kind::All | Kind::Any => call_for_array(b, op, &along, &[array, dim, Source])?,
        Kind::Count => call_for_array(b, op, &along, &[array, dim, kind, Source])?,
        _ if !is_whole => call_for_array(b, op, &along, &[array, dim, Source, mask])?,
        _ if is_string => call_for_array(b, op, &typed, &[array, Source, mask])?,
        _ => call_for_scalar(b, op, &typed, &[array, Source, dim, mask]),
    }
    Ok(())
}
