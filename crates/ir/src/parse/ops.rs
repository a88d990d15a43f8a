//! Ops, in custom and in generic form.

use smallvec::SmallVec;

use super::lexer::TokenKind;
use crate::decl::Syntax;
use crate::verify::{verify_props, verify_structure};
use crate::{
    Body, Diagnostic, Dictionary, Draft, Field, Loc, LocKind, Name, NewOp, Op, OpKind, Parser, Point, Result,
    Unresolved, Values, bail, ensure, suggestion,
};

/// Past this size, a function says little about the next.
const MOST_OPS_RESERVED: usize = 1024;

type ResultNames = SmallVec<[(Unresolved, u32); 2]>;

/// Offered by a dialect: others that its inputs may use but Terrace lacks, each with what to tell the user.
pub struct AbsentDialects(pub &'static [(&'static str, &'static str)]);

impl Parser<'_> {
    pub(super) fn op(&mut self) -> Result {
        let start = self.loc();
        let mut names = ResultNames::new();
        if self.at_operand() {
            self.result_names(&mut names)?;
        }
        let (loc, is_generic) = (self.loc(), self.at_string());
        let kind =
            if is_generic { self.generic_name() } else { self.custom_name() }.map_err(|error| error.or_at(loc))?;
        let op = if kind.owns_arena() {
            self.op_in_own_body(kind, loc, is_generic)?
        } else {
            self.op_body(kind, loc, is_generic)?
        };
        if names.is_empty() {
            return Ok(());
        }
        let (defined, named) =
            (self.ir.results(op).len(), names.iter().map(|&(_, count)| count as usize).sum::<usize>());
        if defined != named {
            return Err(Diagnostic::error(
                start,
                format!("operation defines {defined} results but was provided {named} to bind"),
            ));
        }
        if self.context.keeps_names {
            let loc = names.iter().rfold(self.ir.loc(op), |loc, &(name, count)| self.named_loc(name, count, loc));
            self.ir.set_loc(op, loc);
        }
        let mut position = 0;
        for &(name, count) in &names[..] {
            self.define(name, self.ir.results(op)[position], count)?;
            position += count as usize;
        }
        Ok(())
    }

    /// `loc` with the name of `count` values around it, as `%a` or `%b:2`.
    #[cold]
    pub(super) fn named_loc(&self, name: Unresolved, count: u32, loc: Loc) -> Loc {
        let suffix = if count > 1 { format!(":{count}") } else { String::new() };
        Loc::new(LocKind::Named { name: Name::new([self.spelling(name), suffix.as_bytes()].concat()), child: loc })
    }

    /// `%a, %b:2 =`.
    #[inline]
    fn result_names(&mut self, names: &mut ResultNames) -> Result {
        loop {
            let (name, count) = (self.argument_name()?, if self.eat(":") { self.integer::<u32>()? } else { 1 });
            names.push((name, count));
            if count == 0 {
                return Err(self.error("expected named operation to have at least 1 result"));
            }
            if !self.eat(",") {
                return self.expect("=");
            }
        }
    }

    fn custom_name(&mut self) -> Result<OpKind> {
        let token = self.expect_kind(TokenKind::Word, "an operation name")?;
        if let Some(notation) = &self.context.notation
            && let Some(kind) = notation.op_named(token.as_str(), self)?
        {
            return Ok(kind);
        }
        if let Some(kind) = self.context.op(token.text) {
            return Ok(kind);
        }
        let in_default: SmallVec<[u8; 64]> =
            [self.default_dialect.as_bytes(), b".", token.text].into_iter().flatten().copied().collect();
        let kind = self.context.op(in_default).filter(|_| !token.text.contains(&b'.'));
        kind.ok_or_else(|| {
            Diagnostic::unplaced(format!("custom op '{}' is unknown{}", token.as_str(), self.op_hint(token.as_str())))
        })
    }

    /// Why the dialect of the op, type or attribute `name` is missing, if that is on purpose.
    fn absence(&self, name: &str) -> Option<String> {
        let prefix = name.split('.').next()?;
        let lists = self.context.dialects().iter().filter_map(|dialect| dialect.interface::<AbsentDialects>());
        lists.flat_map(|list| list.0).find(|absent| absent.0 == prefix).map(|absent| format!("; {}", absent.1))
    }

    pub(super) fn dialect_hint(&self, name: &str) -> String {
        const PERMIT: &str = "pass --allow-unregistered-dialect";
        let known = self.context.dialects().iter().map(|dialect| dialect.name);
        match (self.absence(name), suggestion(name.split('.').next().unwrap_or(name), known)) {
            (Some(absence), _) => format!("{absence}; {PERMIT} to read it as opaque"),
            (_, hint) if hint.is_empty() => format!("; {PERMIT} if that is intended"),
            (_, hint) => hint,
        }
    }

    fn op_hint(&self, name: &str) -> String {
        let known = || self.context.dialects().iter().flat_map(|dialect| dialect.all_ops()).map(|kind| kind.name);
        match name.split_once('.') {
            None => known()
                .find(|full| full.split_once('.').is_some_and(|(_, short)| short == name))
                .map(|full| format!("; did you mean '{full}'?")),
            Some(_) => self.absence(name).or_else(|| Some(suggestion(name, known()))),
        }
        .unwrap_or_default()
    }

    fn generic_name(&mut self) -> Result<OpKind> {
        let name = self.advance().unescaped();
        if let Some(notation) = &self.context.notation
            && let Some(kind) = notation.op_named(&String::from_utf8_lossy(&name), self)?
        {
            return Ok(kind);
        }
        if let Some(kind) = self.context.op(&name) {
            return Ok(kind);
        }
        let name = Name::new(name);
        ensure!(name != "", "empty operation name is invalid");
        ensure!(!name.as_bytes().contains(&0), "null character not allowed in operation name");
        match self.context.dialect(name.as_str().split('.').next().unwrap_or_default()) {
            Some(dialect) if dialect.allows_unknown_ops => {}
            Some(dialect) => bail!(
                "unregistered operation '{name}' found in dialect '{}'{}",
                dialect.name,
                self.op_hint(name.as_str())
            ),
            None if self.context.allow_unregistered => {}
            None => bail!("operation '{name}' is of an unregistered dialect{}", self.dialect_hint(name.as_str())),
        }
        Ok(OpKind::unregistered(name))
    }

    fn op_in_own_body(&mut self, kind: OpKind, loc: Loc, is_generic: bool) -> Result<Op> {
        // Functions tend to be alike in size, and growing an arena from nothing costs a tenth of parsing.
        let inner = Body::with_room_for(self.usual_ops);
        let point = std::mem::replace(&mut self.point, Point::End(inner.top()));
        let outer = std::mem::replace(&mut self.ir, inner);
        self.outer_names.push(std::mem::replace(&mut self.names, std::mem::take(&mut self.spare_names)));
        self.op_body(kind, loc, is_generic)?;
        self.check_all_defined()?;
        let names = std::mem::replace(&mut self.names, self.outer_names.pop().unwrap_or_default());
        self.usual_ops = (2 * self.ir.ops_made()).min(MOST_OPS_RESERVED);
        if self.usual_ops < MOST_OPS_RESERVED {
            self.spare_names = names;
        }
        self.point = point;
        let inner = std::mem::replace(&mut self.ir, outer);
        Ok(self.ir.insert_body(inner, point))
    }

    #[inline]
    fn op_body(&mut self, kind: OpKind, loc: Loc, is_generic: bool) -> Result<Op> {
        let mut draft = Draft::new(kind, loc);
        let parsed = if is_generic { self.generic_form(&mut draft) } else { self.custom_form(&mut draft) };
        let op = parsed.map_err(|mut error| {
            if error.loc.is_none() {
                error.message = format!("'{kind}' {}", error.message);
            }
            error.or_at(loc)
        })?;
        if let Some(loc) = self.optional_location()? {
            self.ir.set_loc(op, loc);
        }
        if self.malformed.is_none() {
            let is_counted = !is_generic
                && matches!(kind.syntax, Syntax::Format(_))
                && kind.regions.is_empty()
                && kind.successors.is_empty()
                && kind.varying == [u8::MAX; 4]
                && self.context.notation.is_none();
            self.malformed = if is_counted { verify_props(&self.ir, op) } else { verify_structure(&self.ir, op) }.err();
        }
        Ok(op)
    }

    #[inline]
    fn custom_form(&mut self, draft: &mut Draft) -> Result<Op> {
        let outer_dialect = std::mem::replace(&mut self.default_dialect, draft.kind.default_dialect);
        let notation = self.context.notation.as_deref();
        match notation.map_or(draft.kind.syntax, |notation| notation.spelling(draft.kind).syntax) {
            Syntax::Format(elements) => self.format(elements, draft)?,
            Syntax::Handwritten { parse, .. } => parse(self, draft)?,
            Syntax::Generic => bail!("has no custom assembly form"),
        }
        self.default_dialect = outer_dialect;
        notation.into_iter().for_each(|notation| notation.complete(draft));
        self.finish_draft(draft)
    }

    fn generic_form(&mut self, draft: &mut Draft) -> Result<Op> {
        let kind = draft.kind;
        let names = self.between("(", ")", Parser::operands)?;
        let successors =
            if self.at("[") { self.between("[", "]", |p| p.separated(Parser::successor))? } else { Vec::new() };
        let properties = self.at("<").then(|| self.angled(Parser::attr)).transpose()?;
        let regions =
            if self.at("(") { self.between("(", ")", |p| p.separated(|p| p.region(&[])))? } else { Vec::new() };
        self.attr_dict(draft)?;
        match properties {
            Some(properties) if !kind.is_registered() => draft.set_prop(Field::Prop(0), properties),
            Some(properties) => {
                let Some(dictionary) = Dictionary::from_attr(properties) else {
                    bail!("expects a dictionary of properties, but got {properties}")
                };
                for &(name, attr) in dictionary.entries() {
                    // Upstream drops a property that the op does not have, without a word.
                    kind.prop_named(name.as_str()).into_iter().for_each(|field| draft.set_prop(field, attr));
                }
            }
            None => {}
        }
        self.context.notation.iter().for_each(|notation| notation.complete(draft));
        self.expect(":")?;
        let (loc, (inputs, results)) = (self.loc(), self.functional_type()?);
        if inputs.len() != names.len() {
            return Err(Diagnostic::error(
                loc,
                format!("expected {} operand types but had {}", names.len(), inputs.len()),
            ));
        }
        let operands =
            names.into_iter().zip(inputs).map(|(name, ty)| self.resolve(name, ty)).collect::<Result<Values>>()?;
        Ok(self.create_from(
            draft,
            NewOp {
                operands: &operands,
                result_types: &results,
                successors: &successors,
                regions: &regions,
                ..NewOp::of(kind)
            },
        ))
    }
}
