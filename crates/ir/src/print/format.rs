//! Printing an op by its declarative format.

use crate::decl::{Element, Step};
use crate::parse::stripped_def;
use crate::{Field, Op, Printer, Region, RegionStyle};

impl Printer<'_> {
    pub(super) fn format(&mut self, steps: &[Step], op: Op) {
        let ir = self.ir;
        for step in steps {
            if step.space_before {
                self.put(" ");
            }
            match step.element {
                Element::Literal(text) => self.bytes(text.as_bytes()),
                Element::Mark(mark) => self.out.push(mark),
                Element::Nothing | Element::SetFlag(_) => {}
                Element::Newline => self.newline(),
                Element::AttrDict { keyword, elided } => {
                    self.masked_attr_dict(op, if keyword { " attributes " } else { " " }, elided, false)
                }
                Element::Operand(index) => self.put(ir.field_values(op, Field::Operand(index))[0]),
                Element::Field(Field::Prop(index)) => {
                    let print = ir.kind(op).props[usize::from(index)].spec.syntax.print;
                    ir.prop(op, Field::Prop(index)).into_iter().for_each(|attr| print(attr, self));
                }
                Element::Field(field) => self.field(op, field),
                Element::QualifiedProp(index) => {
                    ir.prop(op, Field::Prop(index)).into_iter().for_each(|attr| self.put(attr))
                }
                Element::Types { of, qualified } => match *ir.field_values(op, of) {
                    [only] if !qualified && stripped_def(ir.kind(op), of).is_some() => self.stripped_type(ir.ty(only)),
                    [only] => self.put(ir.ty(only)),
                    ref values => self.types_of(values),
                },
                Element::FunctionalType(inputs, results) => {
                    self.functional_type(ir.field_values(op, inputs), ir.field_values(op, results))
                }
                Element::Optional { anchors, then, otherwise } => {
                    self.format(
                        if anchors.iter().any(|&anchor| self.is_present(op, anchor)) { then } else { otherwise },
                        op,
                    );
                }
                Element::Custom(directive, fields) => (directive.print)(op, self, fields),
            }
        }
    }

    #[inline]
    fn is_present(&self, op: Op, field: Field) -> bool {
        let ir = self.ir;
        match field {
            Field::Prop(index) => {
                ir.prop(op, field).is_some_and(|attr| !ir.kind(op).props[usize::from(index)].is_default(attr))
            }
            Field::Region(_) => ir.field_regions(op, field).iter().any(|&region| ir.entry(region).is_some()),
            _ => !ir.range(op, field).is_empty(),
        }
    }

    #[inline(never)]
    fn field(&mut self, op: Op, field: Field) {
        let ir = self.ir;
        match field {
            Field::Region(_) => self.separated(ir.field_regions(op, field), |p, &region| {
                p.region(region, RegionStyle::WHOLE.with_terminator(!p.has_implied_terminator(op, region)));
            }),
            Field::Successor(_) => self.put(ir.field_successors(op, field)),
            _ => match ir.field_values(op, field) {
                [only] => self.put(only),
                values => self.put(values),
            },
        }
    }

    /// Whether the region ends with just what the parser would add.
    #[doc(hidden)]
    pub fn has_implied_terminator(&self, op: Op, region: Region) -> bool {
        let ir = self.ir;
        let last = ir.entry(region).and_then(|block| ir.last_op(block));
        last.is_some_and(|last| {
            Some(ir.kind(last)) == ir.kind(op).terminator() && ir.operands(last).is_empty() && ir.attrs(last).is_empty()
        })
    }
}
