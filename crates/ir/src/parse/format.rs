//! Reading an op by its declarative format.

use crate::decl::{Arity, Constraint, Element, Step};
use crate::{Attr, Diagnostic, Draft, Field, Parser, Result, TypeDef};

#[inline(always)]
fn arity(draft: &Draft, field: Field) -> Arity {
    match field {
        Field::Operand(index) => draft.kind.operands[usize::from(index)].arity,
        Field::Result(index) => draft.kind.results[usize::from(index)].arity,
        Field::Region(index) => draft.kind.regions[usize::from(index)].arity,
        Field::Successor(index) => draft.kind.successors[usize::from(index)].arity,
        Field::Prop(_) => Arity::One,
        Field::AllOperands | Field::AllResults => Arity::Many,
    }
}

/// The definition whose `!dialect.mnemonic` a format leaves out for this field.
#[inline]
pub(crate) fn stripped_def(kind: crate::OpKind, field: Field) -> Option<&'static TypeDef> {
    match kind.value_info(field).filter(|info| info.arity != Arity::Many)?.constraint {
        Constraint::Class(spec) => spec.def,
        Constraint::Exactly(_) => None,
    }
}

impl Parser<'_> {
    pub(super) fn format(&mut self, steps: &[Step], draft: &mut Draft) -> Result {
        for step in steps {
            match step.element {
                Element::Mark(mark) if self.at_mark(mark) => _ = self.advance(),
                Element::Mark(mark) => return Err(self.expected_token(&char::from(mark).to_string())),
                Element::Literal(text) => self.expect(text)?,
                Element::Operand(index) => draft.add_operand(Field::Operand(index), self.operand()?),
                Element::Nothing | Element::Newline => {}
                Element::AttrDict { keyword: false, .. } => self.attr_dict(draft)?,
                Element::AttrDict { keyword: true, .. } => self.attr_dict_with_keyword(draft)?,
                Element::Field(Field::Prop(index)) => {
                    self.prop(draft, index, draft.kind.props[usize::from(index)].spec.syntax.parse)?
                }
                Element::Field(field) => self.field_items(draft, field)?,
                Element::QualifiedProp(index) => self.prop(draft, index, |p| p.attr())?,
                Element::Types { of, qualified } => self.field_types(draft, of, qualified)?,
                Element::FunctionalType(inputs, results) => self.functional_types(draft, inputs, results)?,
                Element::SetFlag(index) => draft.set_prop(Field::Prop(index), Attr::unit()),
                Element::Custom(directive, fields) => (directive.parse)(self, draft, fields)?,
                Element::Optional { then, otherwise: [], .. } if self.lacks_opening(then) => {}
                Element::Optional { then, otherwise, .. } => self.optional_group(then, otherwise, draft)?,
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn functional_types(&mut self, draft: &mut Draft, inputs: Field, results: Field) -> Result {
        let types = self.functional_type()?;
        draft.add_types(inputs, &types.0);
        draft.add_types(results, &types.1);
        Ok(())
    }

    /// Whether `group` starts with a literal that is not next, which is how most optional groups are absent.
    #[inline]
    fn lacks_opening(&self, group: &[Step]) -> bool {
        match group.first().map(|step| &step.element) {
            Some(&Element::Literal(text)) => self.token.text != text.as_bytes(),
            Some(&Element::Mark(mark)) => !self.at_mark(mark),
            _ => false,
        }
    }

    #[inline(never)]
    fn optional_group(&mut self, then: &[Step], otherwise: &[Step], draft: &mut Draft) -> Result {
        let first =
            then.iter().position(|step| !matches!(step.element, Element::Nothing | Element::Newline)).unwrap_or(0);
        let present = match then[first].element {
            Element::Literal(text) => self.at(text),
            Element::Mark(mark) => self.at_mark(mark),
            Element::Operand(_) => self.at_operand(),
            Element::Field(field) => self.starts_field(draft, field),
            Element::Types { .. } => self.at_type(),
            // A directive that opens a group reads nothing if the group is absent.
            Element::Custom(directive, fields) => {
                let start = self.token.start;
                (directive.parse)(self, draft, fields)?;
                return self.format(if self.token.start == start { otherwise } else { &then[first + 1..] }, draft);
            }
            _ => self.at_attr(),
        };
        self.format(if present { then } else { otherwise }, draft)
    }

    fn starts_field(&self, draft: &Draft, field: Field) -> bool {
        match field {
            Field::Prop(index) => (draft.kind.props[usize::from(index)].spec.syntax.starts)(self),
            Field::Region(_) => self.at("{"),
            Field::Successor(_) => self.at_successor(),
            _ => self.at_operand(),
        }
    }

    /// The values, regions or successors of a field.
    #[inline(never)]
    fn field_items(&mut self, draft: &mut Draft, field: Field) -> Result {
        let arity = arity(draft, field);
        let mut more = arity == Arity::One || self.starts_field(draft, field);
        while more {
            match field {
                Field::Successor(_) => draft.add_successor(field, self.successor()?),
                Field::Region(_) => {
                    let region = self.region(&[])?;
                    self.complete_region(region, draft.kind, draft.loc);
                    draft.add_region(field, region);
                }
                _ => draft.add_operand(field, self.operand()?),
            }
            more = arity == Arity::Many && self.eat(",");
        }
        Ok(())
    }

    #[inline(never)]
    fn prop(&mut self, draft: &mut Draft, index: u8, parse: fn(&mut Parser<'_>) -> Result<Attr>) -> Result {
        let (loc, attr) = (self.loc(), parse(self)?);
        let info = &draft.kind.props[usize::from(index)];
        if !(info.spec.accepts)(attr) {
            return Err(Diagnostic::error(
                loc,
                format!("'{}' expects {} for '{}', but got {attr}", draft.kind, info.spec.summary, info.name),
            ));
        }
        draft.set_checked_prop(index, attr);
        Ok(())
    }

    #[inline(always)]
    fn field_types(&mut self, draft: &mut Draft, field: Field, qualified: bool) -> Result {
        match (arity(draft, field), stripped_def(draft.kind, field).filter(|_| !qualified)) {
            (Arity::One, None) => self.ty().map(|ty| draft.add_type(field, ty)),
            (arity, stripped) => self.other_field_types(draft, field, arity, stripped),
        }
    }

    #[inline(never)]
    fn other_field_types(
        &mut self,
        draft: &mut Draft,
        field: Field,
        arity: Arity,
        stripped: Option<&TypeDef>,
    ) -> Result {
        match (arity, stripped) {
            (Arity::One, Some(def)) => draft.add_type(field, self.stripped_type(def)?),
            (Arity::Optional, Some(def)) if self.at("<") => draft.add_type(field, self.stripped_type(def)?),
            (Arity::Optional, _) if self.at_type() => draft.add_type(field, self.ty()?),
            (Arity::Many, _) if self.at_type() => draft.add_types(field, &self.types()?),
            _ => {}
        }
        Ok(())
    }
}
