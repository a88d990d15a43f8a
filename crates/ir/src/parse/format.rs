//! Reading an op by its declarative format.

use crate::decl::{Arity, Constraint, Element};
use crate::{Attr, Diagnostic, Draft, Field, Parser, Result, TypeDef};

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
pub(crate) fn stripped_def(kind: crate::OpKind, field: Field) -> Option<&'static TypeDef> {
    match kind.value_info(field).filter(|info| info.arity != Arity::Many)?.constraint {
        Constraint::Class(spec) => spec.def,
        Constraint::Exactly(_) => None,
    }
}

impl Parser<'_> {
    pub(super) fn format(&mut self, elements: &[Element], draft: &mut Draft) -> Result {
        for element in elements {
            match *element {
                Element::Literal(text) => self.expect(text.strip_prefix(' ').unwrap_or(text))?,
                Element::Space | Element::Newline => {}
                Element::AttrDict { keyword: false, .. } => self.attr_dict(draft)?,
                Element::AttrDict { keyword: true, .. } => self.attr_dict_with_keyword(draft)?,
                Element::Field(field) => self.field_items(draft, field)?,
                Element::QualifiedProp(index) => self.prop(draft, index, Parser::attr)?,
                Element::Types { of, qualified } => self.field_types(draft, of, qualified)?,
                Element::FunctionalType(inputs, results) => {
                    let types = self.functional_type()?;
                    draft.add_types(inputs, &types.0);
                    draft.add_types(results, &types.1);
                }
                Element::SetFlag(index) => draft.set_prop(Field::Prop(index), Attr::unit()),
                Element::Custom(directive, fields) => (directive.parse)(self, draft, fields)?,
                Element::Optional { then, otherwise, .. } => self.optional_group(then, otherwise, draft)?,
            }
        }
        Ok(())
    }

    fn optional_group(&mut self, then: &[Element], otherwise: &[Element], draft: &mut Draft) -> Result {
        let first = then.iter().position(|element| !matches!(element, Element::Space | Element::Newline)).unwrap_or(0);
        let present = match then[first] {
            Element::Literal(text) => self.at(text.trim_ascii_start()),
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

    #[inline]
    fn field_items(&mut self, draft: &mut Draft, field: Field) -> Result {
        let arity = arity(draft, field);
        let mut more = arity == Arity::One || self.starts_field(draft, field);
        while more {
            match field {
                Field::Prop(index) => {
                    self.prop(draft, index, draft.kind.props[usize::from(index)].spec.syntax.parse)?
                }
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

    fn prop(&mut self, draft: &mut Draft, index: u8, parse: impl FnOnce(&mut Self) -> Result<Attr>) -> Result {
        let (loc, attr) = (self.loc(), parse(self)?);
        let info = &draft.kind.props[usize::from(index)];
        if !(info.spec.accepts)(attr) {
            return Err(Diagnostic::error(
                loc,
                format!("'{}' expects {} for '{}', but got {attr}", draft.kind, info.spec.summary, info.name),
            ));
        }
        draft.set_prop(Field::Prop(index), attr);
        Ok(())
    }

    #[inline]
    fn field_types(&mut self, draft: &mut Draft, field: Field, qualified: bool) -> Result {
        match (arity(draft, field), stripped_def(draft.kind, field).filter(|_| !qualified)) {
            (Arity::One, None) => draft.add_type(field, self.ty()?),
            (Arity::One, Some(def)) => draft.add_type(field, self.stripped_type(def)?),
            (Arity::Optional, Some(def)) if self.at("<") => draft.add_type(field, self.stripped_type(def)?),
            (Arity::Optional, _) if self.at_type() => draft.add_type(field, self.ty()?),
            (Arity::Many, _) if self.at_type() => draft.add_types(field, &self.types()?),
            _ => {}
        }
        Ok(())
    }
}
