//! Ops, regions and blocks.

use foldhash::HashMap;
use terrace_ir::{Attr, Block, Body, IdMap, Loc, Op, OpKind, Region, Traits, Type, Value};

use super::{Buffer, Tables};
use crate::format::{has, section};
use crate::properties::{Form, Slot, layout};

/// Writes the ops of one arena.
struct Writer<'w, 't> {
    tables: &'w mut Tables<'t>,
    layouts: &'w mut HashMap<OpKind, Vec<Slot>>,
    ir: &'w Body,
    /// The place of each op in the text.
    ranks: IdMap<Op, u32>,
    values: IdMap<Value, u32>,
    blocks: IdMap<Block, u32>,
}

pub(super) fn write_module(tables: &mut Tables<'_>, ir: &Body) -> Buffer {
    let mut out = Buffer::default();
    // The file holds a block with one op and no arguments.
    out.flagged(1, false);
    write_body(tables, &mut HashMap::default(), ir, &mut out);
    out
}

fn write_body(tables: &mut Tables<'_>, layouts: &mut HashMap<OpKind, Vec<Slot>>, ir: &Body, out: &mut Buffer) {
    let mut ranks = IdMap::default();
    for (rank, op) in (0..).zip(ir.walk(ir.root())) {
        ranks.set(op, rank);
    }
    Writer { tables, layouts, ir, ranks, values: IdMap::default(), blocks: IdMap::default() }.op(ir.root(), 0, out);
}

impl Writer<'_, '_> {
    /// `first_number` is for the first value of each of its regions.
    fn op(&mut self, op: Op, first_number: u32, out: &mut Buffer) {
        let ir = self.ir;
        if let Some(inner) = ir.inner(op) {
            return write_body(self.tables, self.layouts, inner, out);
        }
        let (properties, use_orders) = (self.properties(op), self.use_orders(ir.results(op)));
        let parts = [
            (has::ATTRS, !ir.attrs(op).is_empty()),
            (has::RESULTS, !ir.results(op).is_empty()),
            (has::OPERANDS, !ir.operands(op).is_empty()),
            (has::SUCCESSORS, !ir.successors(op).is_empty()),
            (has::REGIONS, !ir.regions(op).is_empty()),
            (has::USE_ORDERS, use_orders.is_some()),
            (has::PROPERTIES, properties.is_some()),
        ];
        let parts: u8 = parts.iter().filter(|part| part.1).map(|part| part.0).sum();
        out.number(self.tables.op_names.number(ir.kind(op)));
        out.byte(parts);
        out.number(self.tables.loc(ir.loc(op)));
        if parts & has::ATTRS != 0 {
            out.number(self.tables.attr(ir.attrs(op).to_attr()));
        }
        if let Some(index) = properties {
            out.number(index);
        }
        if parts & has::RESULTS != 0 {
            out.list(ir.result_types(op), |out, &ty| out.number(self.tables.ty(ty)));
        }
        if parts & has::OPERANDS != 0 {
            out.list(ir.operands(op), |out, &operand| out.number(self.values.get(operand).into()));
        }
        if parts & has::SUCCESSORS != 0 {
            out.list(ir.successors(op), |out, &block| out.number(self.blocks.get(block).into()));
        }
        if let Some(use_orders) = use_orders {
            out.append(&use_orders);
        }
        if parts & has::REGIONS != 0 {
            self.regions(op, first_number, out);
        }
    }

    fn regions(&mut self, op: Op, first_number: u32, out: &mut Buffer) {
        let (regions, is_isolated) = (self.ir.regions(op), self.ir.kind(op).has(Traits::IsolatedFromAbove));
        out.flagged(regions.len() as u64, is_isolated);
        if is_isolated {
            let mut contents = Buffer::default();
            regions.iter().for_each(|&region| self.region(region, 0, &mut contents));
            out.section(section::OPS, &contents);
        } else {
            regions.iter().for_each(|&region| self.region(region, first_number, out));
        }
    }

    fn region(&mut self, region: Region, first_number: u32, out: &mut Buffer) {
        let (ir, mut next_number) = (self.ir, first_number);
        let blocks: Vec<Block> = ir.blocks(region).collect();
        for (index, &block) in (0..).zip(&blocks) {
            self.blocks.set(block, index);
            for &value in ir.args(block).iter().chain(ir.ops(block).flat_map(|op| ir.results(op))) {
                self.values.set(value, next_number);
                next_number += 1;
            }
        }
        out.count(blocks.len());
        if !blocks.is_empty() {
            out.number((next_number - first_number).into());
        }
        for block in blocks {
            out.flagged(ir.ops(block).count() as u64, !ir.args(block).is_empty());
            if !ir.args(block).is_empty() {
                self.arguments(ir.args(block), out);
            }
            ir.ops(block).for_each(|op| self.op(op, next_number, out));
        }
    }

    fn arguments(&mut self, arguments: &[Value], out: &mut Buffer) {
        out.list(arguments, |out, &argument| {
            let loc = self.ir.value_loc(argument);
            out.flagged(self.tables.ty(self.ir.ty(argument)), loc != Loc::UNKNOWN);
            if loc != Loc::UNKNOWN {
                out.number(self.tables.loc(loc));
            }
        });
        match self.use_orders(arguments) {
            Some(use_orders) => {
                out.byte(has::USE_ORDERS);
                out.append(&use_orders);
            }
            None => out.byte(0),
        }
    }

    /// The orders of those of `values` whose uses are not listed from the last in the text to the first.
    fn use_orders(&self, values: &[Value]) -> Option<Buffer> {
        let (mut orders, mut count) = (Buffer::default(), 0);
        for (position, &value) in values.iter().enumerate() {
            let keys = || self.ir.uses(value).map(|site| std::cmp::Reverse((self.ranks.get(site.op), site.index)));
            if keys().is_sorted() {
                continue;
            }
            let mut places: Vec<_> = keys().zip(0..).collect();
            places.sort_unstable();
            if values.len() > 1 {
                orders.count(position);
            }
            orders.flagged(places.len() as u64, false);
            places.iter().for_each(|place| orders.number(place.1));
            count += 1;
        }
        if count == 0 {
            return None;
        }
        let mut out = Buffer::default();
        if values.len() > 1 {
            out.count(count);
        }
        out.append(&orders);
        Some(out)
    }

    /// The index of the op's properties, if it has any.
    fn properties(&mut self, op: Op) -> Option<u64> {
        let (kind, props, mut out) = (self.ir.kind(op), self.ir.props(op), Buffer::default());
        if props.is_empty() {
            return None;
        }
        for &(index, form) in self.layouts.entry(kind).or_insert_with(|| layout(kind, true)).iter() {
            match (form, props[index]) {
                (Form::OptionalAttr, value) => self.tables.optional_attr(value, &mut out),
                (Form::Attr, value) => out.number(self.tables.attr(value?)),
                (Form::Number, value) => out.number(value.and_then(Attr::as_i64).unwrap_or(0) as u64),
                (Form::Flag, value) => out.byte(value.is_some_and(|value| value != Attr::bool(false)).into()),
                (Form::Segments(_), value) => {
                    let sizes = value?.as_dense_array(Type::I32)?;
                    out.flagged(sizes.len() as u64, false);
                    sizes.iter().for_each(|&size| out.number(size as u64));
                }
            }
        }
        Some(self.tables.properties.number(out.into_bytes()))
    }
}
