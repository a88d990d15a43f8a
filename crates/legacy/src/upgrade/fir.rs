//! FIR. A component that `fir.len_param_index` names becomes a LEN parameter of its type.

use foldhash::HashSet;
use terrace_dialects::arith;
use terrace_fir::ops::{CoordinateOf, ExtractValue, FieldIndex, InsertValue, LenParamIndex};
use terrace_fir::types::{self as fir, Members};
use terrace_ir::{Body, Builder, Name, Op, Printer, Result, Type, emit, ensure};

use crate::lower::member_position;

/// The components that become LEN parameters: each a derived type and a position in it.
#[derive(Default)]
pub struct LenParams {
    components: HashSet<(Type, usize)>,
    records: HashSet<Type>,
}

impl LenParams {
    pub fn of(ir: &Body) -> LenParams {
        let (mut found, mut pending) = (LenParams::default(), vec![ir]);
        while let Some(ir) = pending.pop() {
            for op in ir.walk(ir.root()) {
                pending.extend(ir.inner(op));
                if let Some(LenParamIndex(index)) = ir.view(op)
                    && let Some(position) =
                        fir::as_record(index.on_type).and_then(|record| record.fields.position(index.field_id))
                {
                    found.components.insert((index.on_type, position));
                    found.records.insert(index.on_type);
                }
            }
        }
        found
    }

    /// Keeps `op` at the same fields, now that some before them are gone.
    pub fn renumber(&self, b: &mut Builder<'_>, op: Op) -> Result {
        if self.records.is_empty() {
            return Ok(());
        }
        if b.is::<ExtractValue>(op) || b.is::<InsertValue>(op) {
            let ty = fir::scalar(b.operand_types(op)[0]);
            ensure!(!self.is_within(ty), "a type with LEN parameters cannot be a value");
        }
        let Some(coordinate) = b.view::<CoordinateOf>(op) else { return Ok(()) };
        let (mut ty, mut next) = (fir::referent(coordinate.base_type), 0);
        while let Some(&value) = coordinate.coordinates.get(next) {
            if let Some(array) = fir::as_array(ty) {
                (ty, next) = (array.element, next + array.shape.len().max(1));
                continue;
            }
            let Some((position, &member)) =
                member_position(b, value).and_then(|position| Some((position, fir::members(ty)?.get(position)?)))
            else {
                break;
            };
            ensure!(!self.components.contains(&(ty, position)), "the component is also named as a LEN parameter");
            let gone = (0..position).filter(|&earlier| self.components.contains(&(ty, earlier))).count();
            if gone > 0 && b.producer::<FieldIndex>(value).is_none() {
                let index = arith::number(b, Type::I32, (position - gone) as i64);
                b.set_operand(op, 1 + next, index);
            }
            (ty, next) = (member, next + 1);
        }
        Ok(())
    }

    /// Whether a `ty` holds one of the types that change.
    fn is_within(&self, ty: Type) -> bool {
        let (mut pending, mut seen) = (vec![ty], HashSet::default());
        while let Some(ty) = pending.pop() {
            if seen.insert(ty) {
                pending.extend(fir::members(ty).unwrap_or_default().iter().map(|&member| fir::scalar(member)));
            }
        }
        !seen.is_disjoint(&self.records)
    }

    /// Prints `ty` with its new LEN parameters, if it has any.
    pub fn print_record(&self, ty: Type, p: &mut Printer<'_>) -> bool {
        let Some(record) = fir::as_record(ty).filter(|_| self.records.contains(&ty) && !p.is_inside(ty)) else {
            return false;
        };
        let named = |members: Members| {
            (0..).zip(members.types).filter_map(move |(index, &ty)| Some((index, members.name(index)?, ty)))
        };
        let (moved, fields): (Vec<_>, Vec<_>) =
            named(record.fields).partition(|&(index, ..)| self.components.contains(&(ty, index)));
        let list = |p: &mut Printer<'_>, members: Vec<(usize, Name, Type)>, open, close| {
            if !members.is_empty() {
                p.put(open);
                p.separated(members, |p, (_, name, ty)| emit!(p, name.as_str(), ":", ty));
                p.put(close);
            }
        };
        emit!(p, "!fir.type<", record.name.as_str());
        p.inside(ty, |p| {
            list(p, named(record.len_params).chain(moved).collect(), "(", ")");
            list(p, fields, "{", "}");
        });
        p.put(">");
        true
    }
}
