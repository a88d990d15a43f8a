//! What depends on a dynamic type: type-bound calls, and `SELECT TYPE`.

use std::cmp::Reverse;

use terrace_dialects::arith::{self, IntPredicate};
use terrace_ir::{Builder, DYNAMIC, OpRef, Result, Type, Values, bail, limits};

use super::branches::ladder;
use super::call_library;
use crate::attrs::{CLASS_IS, guarded_type};
use crate::codegen::type_code;
use crate::ops::{self as fir, Dispatch, DtEntry, Multiway, TypeInfo};
use crate::types;

/// The 64-bit words in one entry of a table of bindings: the procedure's address, and the descriptor of its name.
const BINDING_WORDS: i64 = 4;

fn type_info<'a>(b: &'a Builder<'_>, ty: Type) -> Option<(OpRef<'a>, TypeInfo)> {
    let symbol = b.scope.lookup(b, b.root(), types::as_record(ty)?.name)?.opened();
    Some((symbol, symbol.view()?))
}

pub fn expand_dispatch(b: &mut Builder<'_>, op: Dispatch) -> Result {
    let declared = types::element_behind(b.ty(op.object));
    let position = type_info(b, declared).and_then(|(OpRef { ir, .. }, info)| {
        let mut entries = ir.ops(ir.entry(info.dispatch_table)?);
        entries.position(|entry| ir.view::<DtEntry>(entry).is_some_and(|entry| entry.method == op.method))
    });
    let Some(position) = position else { bail!("no 'fir.type_info' binds '{}' for its object's type", op.method) };

    // A description starts with the descriptor of its bindings, and that with their address.
    let description = fir::box_tdesc(b, op.object, types::wrap(&types::TYPE_DESC, Type::NONE));
    let table = types::reference(types::array(&[DYNAMIC], Type::I64));
    let table = fir::cast(b, description, types::reference(table));
    let (table, word) = (fir::load(b, table), arith::index(b, BINDING_WORDS * position as i64));
    let binding = fir::address_of_part(b, table, &[word], Type::I64);
    let (address, results) = (fir::load(b, binding), b.types(&op.results));
    let ty = Type::function(&b.types(&op.arguments), &results);
    let operands: Values = [fir::cast(b, address, ty)].into_iter().chain(op.arguments).collect();
    let call = fir::call(b, None, &operands, &results);
    for name in ["arg_attrs", "res_attrs", "procedure_attrs"] {
        let value = b.attr(op.id, name);
        b.set_attr(call.id, name, value);
    }
    b.replace_op(op.id, &call.results);
    Ok(())
}

pub fn expand_select_type(b: &mut Builder<'_>, op: Multiway) -> Result {
    let mut ways = op.ways(b);
    let ancestors =
        |ty| std::iter::successors(ty, |&ty| type_info(b, ty)?.1.parent_type).take(limits::NESTING as usize);
    ways.sort_by_cached_key(|way| way.tag.is(&CLASS_IS).then(|| Reverse(ancestors(guarded_type(way.tag)).count())));
    ladder(b, &op, &ways, |b, way| {
        let ty = guarded_type(way.tag).unwrap_or(Type::NONE);
        if !ty.is(&types::RECORD) {
            let (found, wanted) =
                (fir::box_typecode(b, op.selector, Type::I8), arith::number(b, Type::I8, type_code(ty)));
            return arith::cmpi(b, IntPredicate::Eq, found, wanted);
        }
        let wanted = fir::type_desc(b, ty);
        if way.tag.is(&CLASS_IS) {
            return call_library(b, "_FortranAClassIs", &[op.selector, wanted], Some(Type::I1))
                .expect("it has a result");
        }
        let found = fir::box_tdesc(b, op.selector, types::wrap(&types::TYPE_DESC, Type::NONE));
        let [found, wanted] = [found, wanted].map(|description| fir::cast(b, description, Type::INDEX));
        arith::cmpi(b, IntPredicate::Eq, found, wanted)
    });
    Ok(())
}
