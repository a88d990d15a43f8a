//! Checking an op against the fields that it declares.

use super::blame;
use crate::decl::{Arity, Constraint, Derivation, Known, Presence, ValueInfo};
use crate::{Body, Field, Op, Result, Type, Use, Value, bail, ensure};

/// Checks what a view relies on: how many parts there are, and the class of each property.
pub fn verify_structure(ir: &Body, op: Op) -> Result {
    if ir.kind(op).is_registered() { structure(ir, op).map_err(|error| blame(ir, op, error)) } else { Ok(()) }
}

#[inline]
fn props(ir: &Body, op: Op) -> Result {
    for (info, value) in ir.kind(op).props.iter().zip(ir.props(op)) {
        match *value {
            Some(attr) if !info.is_default(attr) && !(info.spec.accepts)(attr) => {
                bail!("attribute '{}' must be {}, but got {attr}", info.name, info.spec.summary)
            }
            None if matches!(info.presence, Presence::Required) => bail!("requires attribute '{}'", info.name),
            _ => {}
        }
    }
    Ok(())
}

fn structure(ir: &Body, op: Op) -> Result {
    let kind = ir.kind(op);
    props(ir, op)?;
    count("region", kind.regions.iter().map(|info| info.arity), ir.regions(op).len())?;
    count("result", kind.results.iter().map(|info| info.arity), ir.results(op).len())?;
    count("successor", kind.successors.iter().map(|info| info.arity), ir.successors(op).len())?;
    match kind.segments {
        None => count("operand", kind.operands.iter().map(|info| info.arity), ir.operands(op).len())?,
        Some(prop) => {
            segments(ir, op, prop, kind.operands.len(), ir.operands(op).len())?;
            for (info, &size) in kind.operands.iter().zip(ir.segment_sizes(op, prop)) {
                count(format_args!("'{}' operand", info.name), [info.arity].into_iter(), size as usize)?;
            }
        }
    }
    for (index, info) in (0..).zip(kind.successors) {
        if let (Some(prop), Some(operands)) = (info.segments, info.operands) {
            segments(
                ir,
                op,
                prop,
                ir.range(op, Field::Successor(index)).len(),
                ir.range(op, Field::Operand(operands)).len(),
            )?;
        }
    }
    if kind.regions.iter().all(|info| info.blocks.is_none()) || ir.is_stub(op) {
        return Ok(());
    }
    for (index, info) in (0..).zip(kind.regions) {
        let Some(allowed) = &info.blocks else { continue };
        for &region in ir.field_regions(op, Field::Region(index)) {
            let blocks = ir.blocks(region).count();
            ensure!(allowed.contains(&blocks), "region '{}' may not have {blocks} blocks", info.name);
        }
    }
    Ok(())
}

#[inline]
fn count(what: impl std::fmt::Display, arities: impl Iterator<Item = Arity>, found: usize) -> Result {
    let (least, most) = arities.fold((0, 0), |(least, most): (usize, usize), arity| match arity {
        Arity::One => (least + 1, most.saturating_add(1)),
        Arity::Optional => (least, most.saturating_add(1)),
        Arity::Many => (least, usize::MAX),
    });
    if (least..=most).contains(&found) {
        return Ok(());
    }
    let (bound, limit) = if least == most {
        ("", least)
    } else if found < least {
        ("at least ", least)
    } else {
        ("at most ", most)
    };
    bail!("requires {bound}{limit} {what}{}, but found {found}", if limit == 1 { "" } else { "s" })
}

fn segments(ir: &Body, op: Op, prop: u8, groups: usize, total: usize) -> Result {
    let (name, sizes) = (ir.kind(op).props[usize::from(prop)].name, ir.segment_sizes(op, prop));
    ensure!(sizes.len() == groups, "attribute '{name}' must have {groups} elements, but has {}", sizes.len());
    ensure!(sizes.iter().all(|&size| size >= 0), "attribute '{name}' cannot have negative elements");
    let sum: i64 = sizes.iter().sum();
    ensure!(sum as usize == total, "attribute '{name}' accounts for {sum} operands, but there are {total}");
    Ok(())
}

/// Checks each operand and result against its class, its type variable and its derivation.
#[inline(never)]
pub(super) fn verify_types(ir: &Body, op: Op) -> Result {
    let kind = ir.kind(op);
    let mut checker = TypeChecker { ir, op, bindings: [None; 4] };
    checker.fields(kind.operands, Field::Operand, ir.operands(op), kind.varying[0] == u8::MAX)?;
    checker.fields(kind.results, Field::Result, ir.results(op), kind.varying[1] == u8::MAX)?;
    if kind.successors.is_empty() { Ok(()) } else { edges(ir, op) }
}

struct TypeChecker<'a> {
    ir: &'a Body,
    op: Op,
    /// The type that each type variable has.
    bindings: [Option<Type>; 4],
}

impl TypeChecker<'_> {
    /// With `is_fixed`, each field has one of `values`.
    #[inline(always)]
    fn fields(&mut self, infos: &[ValueInfo], field: fn(u8) -> Field, values: &[Value], is_fixed: bool) -> Result {
        let (ir, op) = (self.ir, self.op);
        for (index, info) in infos.iter().enumerate() {
            let field = field(index as u8);
            for position in if is_fixed { index..index + 1 } else { ir.range(op, field) } {
                let ty = ir.ty(values[position]);
                if !self.accepts(info, ty) {
                    return self.explain(field, position, info, ty);
                }
            }
            if let Some(derivation) = &info.derivation {
                derived_type(ir, op, field, info.name, derivation)?;
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn accepts(&mut self, info: &ValueInfo, ty: Type) -> bool {
        if let Some(variable) = info.variable {
            match &mut self.bindings[usize::from(variable)] {
                Some(bound) => return *bound == ty,
                unbound => *unbound = Some(ty),
            }
        }
        match info.constraint {
            Constraint::Class(spec) => (spec.accepts)(ty),
            Constraint::Exactly(exact) => exact() == ty,
        }
    }

    #[cold]
    fn explain(&self, field: Field, position: usize, info: &ValueInfo, ty: Type) -> Result {
        let place = describe(self.ir, self.op, field, position - self.ir.range(self.op, field).start);
        match (info.constraint, info.variable.and_then(|variable| self.bindings[usize::from(variable)])) {
            (_, Some(bound)) if bound != ty => {
                bail!("requires the same type for '{}' as for the others, but got '{ty}' and '{bound}'", info.name)
            }
            (Constraint::Class(spec), _) => bail!("{place} must be {}, but got '{ty}'", spec.summary),
            (Constraint::Exactly(exact), _) => bail!("{place} must be '{}', but got '{ty}'", exact()),
        }
    }
}

#[cold]
fn describe(ir: &Body, op: Op, field: Field, offset: usize) -> String {
    let what = if matches!(field, Field::Operand(_)) { "operand" } else { "result" };
    format!("{what} #{}", ir.range(op, field).start + offset)
}

fn derived_type(ir: &Body, op: Op, field: Field, name: &str, derivation: &Derivation) -> Result {
    let values = ir.field_values(op, field);
    let known = |source| match source {
        _ if values.is_empty() => None,
        Field::Prop(_) => ir.prop(op, source).map(Known::Attr),
        _ => ir.field_values(op, source).first().map(|&value| Known::Type(ir.ty(value))),
    };
    let Some(derived) = derivation.apply(known) else { return Ok(()) };
    for (offset, &value) in values.iter().enumerate() {
        let Some(expected) = derived else {
            bail!("has operands or attributes from which no type follows for '{name}'")
        };
        ensure!(
            expected == ir.ty(value),
            "{} must be '{expected}', but got '{}'",
            describe(ir, op, field, offset),
            ir.ty(value)
        );
    }
    Ok(())
}

fn edges(ir: &Body, op: Op) -> Result {
    for (index, &block) in ir.successors(op).iter().enumerate() {
        let Some(passed) = ir.edge_operands(Use { op, index }) else { continue };
        let wanted = ir.args(block);
        ensure!(
            passed.len() == wanted.len(),
            "branch has {} operands for successor #{index}, but target block has {}",
            passed.len(),
            wanted.len()
        );
        if let Some(position) = passed.iter().zip(wanted).position(|(&a, &b)| ir.ty(a) != ir.ty(b)) {
            bail!("type mismatch for bb argument #{position} of successor #{index}");
        }
    }
    Ok(())
}
