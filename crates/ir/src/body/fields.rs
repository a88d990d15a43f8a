//! An op's parts by declared field.

use std::ops::Range;

use crate::decl::segment;
use crate::{Attr, AttrClass, Block, Body, Field, Op, PropField, Region, Type, Use, Value, Values};

impl Body {
    /// The positions that a field has among the op's operands, results, regions or successors.
    #[doc(hidden)]
    #[inline]
    pub fn range(&self, op: Op, field: Field) -> Range<usize> {
        match field {
            Field::Operand(index) if index < self.kind(op).varying[0] => index.into()..usize::from(index) + 1,
            Field::Result(index) if index < self.kind(op).varying[1] => index.into()..usize::from(index) + 1,
            _ => self.varying_range(op, field),
        }
    }

    fn varying_range(&self, op: Op, field: Field) -> Range<usize> {
        let kind = self.kind(op);
        let (index, sort, fields, total) = match (field, kind.segments) {
            (Field::Operand(index), Some(prop)) => return segment(self.segment_sizes(op, prop), index.into()),
            (Field::Operand(index), None) => (index, 0, kind.operands.len(), self.operands(op).len()),
            (Field::Result(index), _) => (index, 1, kind.results.len(), self.results(op).len()),
            (Field::Region(index), _) => (index, 2, kind.regions.len(), self.regions(op).len()),
            (Field::Successor(index), _) => (index, 3, kind.successors.len(), self.successors(op).len()),
            (Field::AllOperands, _) => return 0..self.operands(op).len(),
            (Field::AllResults, _) => return 0..self.results(op).len(),
            (Field::Prop(_), _) => panic!("a property has no positions"),
        };
        // The one field that varies takes what the others leave.
        let start_of =
            |index: u8| if index <= kind.varying[sort] { index.into() } else { total + usize::from(index) - fields };
        start_of(index)..start_of(index + 1)
    }

    #[doc(hidden)]
    #[inline(always)]
    pub fn segment_sizes(&self, op: Op, prop: u8) -> &'static [i64] {
        self.props(op)[usize::from(prop)].and_then(|sizes| sizes.as_dense_array(Type::I32)).unwrap_or_default()
    }

    /// The values in an operand or result field.
    #[inline(always)]
    pub fn field_values(&self, op: Op, field: Field) -> &[Value] {
        let varying = self.kind(op).varying;
        match field {
            Field::Operand(index) if index < varying[0] => std::slice::from_ref(&self.operands(op)[usize::from(index)]),
            Field::Result(index) if index < varying[1] => std::slice::from_ref(&self.results(op)[usize::from(index)]),
            Field::Result(_) | Field::AllResults => &self.results(op)[self.varying_range(op, field)],
            _ => &self.operands(op)[self.varying_range(op, field)],
        }
    }

    #[doc(hidden)]
    pub fn field_regions(&self, op: Op, field: Field) -> &[Region] {
        &self.regions(op)[self.range(op, field)]
    }

    #[doc(hidden)]
    pub fn field_successors(&self, op: Op, field: Field) -> &[Block] {
        &self.successors(op)[self.range(op, field)]
    }

    #[doc(hidden)]
    #[inline]
    pub fn prop(&self, op: Op, field: impl Into<Field>) -> Option<Attr> {
        let Field::Prop(index) = field.into() else { panic!("the field is not a property") };
        self.props(op)[usize::from(index)]
    }

    /// One property, where a whole view would cost too much. It is `None` if it is absent, even with a default.
    #[doc(hidden)]
    #[inline]
    pub fn get<C: AttrClass>(&self, op: Op, prop: PropField<C>) -> Option<C::Value<'static>> {
        C::read(self.prop(op, prop)?)
    }

    /// Sets a property from its Rust value.
    pub fn set<C: AttrClass>(&mut self, op: impl Into<Op>, prop: PropField<C>, value: C::Value<'_>) {
        self.set_prop(op.into(), prop, Some(C::make(value)));
    }

    /// Puts `values`, however many, in an operand field, such as `Call::ARGUMENTS`.
    pub fn set_field(&mut self, op: Op, field: Field, values: &[Value]) {
        let Field::Operand(index) = field else { panic!("the field is not an operand") };
        self.splice_operands(op, self.range(op, field), values, index);
    }

    fn splice_operands(&mut self, op: Op, range: Range<usize>, values: &[Value], field: u8) {
        let growth = values.len() as i64 - range.len() as i64;
        let old = self.operands(op);
        let operands: Values = old[..range.start].iter().chain(values).chain(&old[range.end..]).copied().collect();
        self.set_operands(op, &operands);
        self.grow_segment(op, self.kind(op).segments, field.into(), growth);
    }

    fn grow_segment(&mut self, op: Op, prop: Option<u8>, index: usize, growth: i64) {
        if let Some(prop) = prop.filter(|_| growth != 0) {
            let mut sizes = self.segment_sizes(op, prop).to_vec();
            sizes[index] += growth;
            self.set_prop(op, Field::Prop(prop), Some(Attr::dense_array(Type::I32, &sizes)));
        }
    }

    /// The declaration of an edge, and its position within that field.
    #[inline]
    fn edge_field(&self, edge: Use) -> Option<(&'static crate::decl::SuccessorInfo, usize)> {
        let kind = self.kind(edge.op);
        if edge.index < usize::from(kind.varying[3]) {
            return Some((kind.successors.get(edge.index)?, 0));
        }
        (0..).zip(kind.successors).find_map(|(index, info)| {
            let range = self.range(edge.op, Field::Successor(index));
            range.contains(&edge.index).then(|| (info, edge.index - range.start))
        })
    }

    /// The positions of the operands that an edge passes, if its op declares them.
    #[doc(hidden)]
    pub fn edge_range(&self, edge: Use) -> Option<Range<usize>> {
        let (info, position) = self.edge_field(edge)?;
        let all = self.range(edge.op, Field::Operand(info.operands?));
        let own = info.segments.map_or(0..all.len(), |prop| segment(self.segment_sizes(edge.op, prop), position));
        Some(all.start + own.start..all.start + own.end)
    }

    /// The values that an edge passes to its block, if its op declares them.
    #[doc(hidden)]
    pub fn edge_operands(&self, edge: Use) -> Option<&[Value]> {
        Some(&self.operands(edge.op)[self.edge_range(edge)?])
    }

    #[doc(hidden)]
    pub fn set_edge_operands(&mut self, edge: Use, values: &[Value]) {
        let declared = self
            .edge_field(edge)
            .and_then(|(info, position)| Some((info, position, info.operands?, self.edge_range(edge)?)));
        let (info, position, field, range) = declared.expect("the op declares what its edges pass");
        self.grow_segment(edge.op, info.segments, position, values.len() as i64 - range.len() as i64);
        self.splice_operands(edge.op, range, values, field);
    }
}
