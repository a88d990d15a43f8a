//! Ops, in custom and in generic form.

use smallvec::SmallVec;

use super::lexer::TokenKind;
use crate::decl::{Syntax, bits};
use crate::verify::verify_structure;
use crate::{
    Attr, Body, Context, Diagnostic, Dictionary, Draft, Error, Field, Loc, LocKind, Name, NewOp, Op, OpKind, Parser,
    Point, Result, Type, Unresolved, Values, bail, ensure, suggestion,
};

/// Past this size, a function says little about the next.
const MOST_OPS_RESERVED: usize = 1024;

type ResultNames = SmallVec<[(Unresolved, u32); 2]>;

/// Offered by a dialect: others that its inputs may use but Terrace lacks, each with what to tell the user.
pub struct AbsentDialects(pub &'static [(&'static str, &'static str)]);

impl Parser<'_> {
    pub(super) fn op(&mut self) -> Result {
        if !self.at_operand() {
            return self.bare_op().map(drop);
        }
        let name = self.argument_name()?;
        if !self.at("=") || self.context.keeps_names {
            return self.op_with_names(name);
        }
        self.advance();
        let op = self.bare_op()?;
        match *self.ir.results(op) {
            [only] => self.define(name, only, 1),
            _ => self.name_results(op, &[(name, 1)]),
        }
    }

    /// The rest of `%a, %b:2 = op`, whose `first` name was just read.
    #[inline(never)]
    fn op_with_names(&mut self, first: Unresolved) -> Result {
        let (mut names, mut name) = (ResultNames::new(), first);
        loop {
            let count = if self.eat(":") { self.integer::<u32>()? } else { 1 };
            names.push((name, count));
            if count == 0 {
                return Err(self.error("expected named operation to have at least 1 result"));
            }
            if !self.eat(",") {
                break;
            }
            name = self.argument_name()?;
        }
        self.expect("=")?;
        let op = self.bare_op()?;
        self.name_results(op, &names)
    }

    #[inline(never)]
    fn name_results(&mut self, op: Op, names: &[(Unresolved, u32)]) -> Result {
        let (defined, named) =
            (self.ir.results(op).len(), names.iter().map(|&(_, count)| count as usize).sum::<usize>());
        if defined != named {
            return Err(Diagnostic::error(
                self.loc_of(names[0].0),
                format!("operation defines {defined} results but was provided {named} to bind"),
            ));
        }
        if self.context.keeps_names {
            let loc = names.iter().rfold(self.ir.loc(op), |loc, &(name, count)| self.named_loc(name, count, loc));
            self.ir.set_loc(op, loc);
        }
        let mut position = 0;
        for &(name, count) in names {
            self.define(name, self.ir.results(op)[position], count)?;
            position += count as usize;
        }
        Ok(())
    }

    /// An op from its name on.
    #[inline(always)]
    fn bare_op(&mut self) -> Result<Op> {
        let (start, is_generic) = (self.token.start, self.at_string());
        let loc = self.loc();
        let kind = self.op_name(is_generic).map_err(|error| error.or_at(loc))?;
        if kind.owns_arena() { self.stub(kind, start, is_generic) } else { self.op_body(kind, loc, is_generic) }
    }

    #[inline(always)]
    pub(super) fn op_name(&mut self, is_generic: bool) -> Result<OpKind> {
        match self.context.op(self.token.text).filter(|_| self.context.notation.is_none()) {
            Some(kind) => {
                self.advance();
                Ok(kind)
            }
            None if is_generic => self.generic_name(),
            None => self.custom_name(),
        }
    }

    /// `loc` with the name of `count` values around it, as `%a` or `%b:2`.
    #[cold]
    pub(super) fn named_loc(&self, name: Unresolved, count: u32, loc: Loc) -> Loc {
        let suffix = if count > 1 { format!(":{count}") } else { String::new() };
        Loc::new(LocKind::Named { name: Name::new([self.spelling(name), suffix.as_bytes()].concat()), child: loc })
    }

    #[inline(never)]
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
        let in_default = [self.default_dialect.as_bytes(), b".", token.text].concat();
        let kind = self.context.op(in_default).filter(|_| !token.text.contains(&b'.'));
        kind.ok_or_else(|| {
            Diagnostic::unplaced(format!(
                "custom op '{}' is unknown{}",
                token.as_str(),
                self.context.op_hint(token.as_str())
            ))
        })
    }

    #[inline(never)]
    fn generic_name(&mut self) -> Result<OpKind> {
        let name = self.advance().unescaped();
        if let Some(notation) = &self.context.notation
            && let Some(kind) = notation.op_named(&String::from_utf8_lossy(&name), self)?
        {
            return Ok(kind);
        }
        self.context.op_or_unregistered(&name)
    }

    /// The rest of an op that has a body of its own, and whose name is at `start`.
    #[inline(never)]
    fn stub(&mut self, kind: OpKind, start: usize, is_generic: bool) -> Result<Op> {
        if let Some(stub) = self.function_from_ahead(kind, start) {
            return Ok(stub);
        }
        let inner = self.own_body(kind, self.loc_at(start), is_generic)?;
        Ok(self.ir.insert_trimmed(inner, self.point))
    }

    pub(super) fn own_body(&mut self, kind: OpKind, loc: Loc, is_generic: bool) -> Result<Box<Body>> {
        // Functions tend to be alike in size, and growing an arena from nothing costs a tenth of parsing.
        let inner = Body::with_room_for(self.usual_ops);
        let point = std::mem::replace(&mut self.point, Point::End(inner.top()));
        let outer = std::mem::replace(&mut self.ir, inner);
        self.outer_names.push(std::mem::replace(&mut self.names, std::mem::take(&mut self.spare_names)));
        self.op_body(kind, loc, is_generic)?;
        self.check_all_defined()?;
        let names = std::mem::replace(&mut self.names, self.outer_names.pop().unwrap_or_default());
        self.usual_ops = (2 * self.ir.ops_made()).max(self.usual_ops - self.usual_ops / 8).min(MOST_OPS_RESERVED);
        if self.ir.ops_made() < MOST_OPS_RESERVED {
            self.spare_names = names;
        }
        self.point = point;
        Ok(std::mem::replace(&mut self.ir, outer).trimmed())
    }

    /// An op from after its name.
    fn op_body(&mut self, kind: OpKind, loc: Loc, is_generic: bool) -> Result<Op> {
        let mut draft = self.spare_drafts.pop().unwrap_or_else(|| Draft::boxed(kind));
        draft.reuse(kind, loc);
        let parsed =
            if is_generic { self.generic_form(&mut draft).map(|op| (op, false)) } else { self.custom_form(&mut draft) };
        let (op, is_sound) = parsed.map_err(|error| in_op(error, kind, loc))?;
        for index in bits(std::mem::take(&mut draft.omitted_props)) {
            self.ir.set_prop(op, Field::Prop(index as u8), None);
        }
        self.spare_drafts.push(draft);
        // An upgrade drops the locations of an old text, and needs the place of each op in it.
        let is_upgrading = |context: &Context| context.keeps_names && context.notation.is_some();
        if let Some(loc) = self.optional_location()?.filter(|_| !is_upgrading(self.context)) {
            self.ir.set_loc(op, loc);
        }
        if !is_sound && self.malformed.is_none() {
            self.malformed = verify_structure(&self.ir, op).err();
        }
        Ok(op)
    }

    /// Also returns whether the op is known to have the parts that it declares.
    #[inline]
    fn custom_form(&mut self, draft: &mut Draft) -> Result<(Op, bool)> {
        let outer_dialect = std::mem::replace(&mut self.default_dialect, draft.kind.default_dialect);
        let notation = self.context.notation.as_deref();
        match notation.map_or(draft.kind.syntax, |notation| notation.spelling(draft.kind).syntax) {
            Syntax::Format(steps) => self.format(steps, draft)?,
            Syntax::Handwritten { parse, .. } => parse(self, draft)?,
            Syntax::Generic => bail!("has no custom assembly form"),
        }
        self.default_dialect = outer_dialect;
        notation.into_iter().for_each(|notation| notation.complete(draft));
        self.finish_draft(draft)
    }

    #[inline(never)]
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
        // Upstream's sizes start as zeros, so an op with no operands may leave them out.
        if let Some(sizes) = kind.segments.map(Field::Prop).filter(|&it| names.is_empty() && draft.prop(it).is_none()) {
            draft.set_prop(sizes, Attr::dense_array(Type::I32, &vec![0; kind.operands.len()]));
        }
        let operands =
            names.into_iter().zip(inputs).map(|(name, ty)| self.resolve(name, ty)).collect::<Result<Values>>()?;
        let (attrs, props) = (draft.take_attrs(), draft.all_props());
        let (operands, result_types, successors, regions) = (&operands, &results, &successors, &regions);
        let new = NewOp { kind, operands, result_types, props, attrs, successors, regions };
        Ok(self.ir.create_op_at(&new, draft.loc, self.point))
    }
}

impl Context {
    /// Why the dialect of the op, type or attribute `name` is missing, if that is on purpose.
    fn absence(&self, name: &str) -> Option<String> {
        let prefix = name.split('.').next()?;
        let lists = self.dialects().iter().filter_map(|dialect| dialect.interface::<AbsentDialects>());
        lists.flat_map(|list| list.0).find(|absent| absent.0 == prefix).map(|absent| format!("; {}", absent.1))
    }

    pub(super) fn dialect_hint(&self, name: &str) -> String {
        const PERMIT: &str = "pass --allow-unregistered-dialect";
        let known = self.dialects().iter().map(|dialect| dialect.name);
        match (self.absence(name), suggestion(name.split('.').next().unwrap_or(name), known)) {
            (Some(absence), _) => format!("{absence}; {PERMIT} to read it as opaque"),
            (_, hint) if hint.is_empty() => format!("; {PERMIT} if that is intended"),
            (_, hint) => hint,
        }
    }

    fn op_hint(&self, name: &str) -> String {
        let known = || self.dialects().iter().flat_map(|dialect| dialect.all_ops()).map(|kind| kind.name);
        match name.split_once('.') {
            None => known()
                .find(|full| full.split_once('.').is_some_and(|(_, short)| short == name))
                .map(|full| format!("; did you mean '{full}'?")),
            Some(_) => self.absence(name).or_else(|| Some(suggestion(name, known()))),
        }
        .unwrap_or_default()
    }

    /// The kind of op that generic form, or bytecode, means by `name`.
    #[doc(hidden)]
    pub fn op_or_unregistered(&self, name: &[u8]) -> Result<OpKind> {
        if let Some(kind) = self.op(name) {
            return Ok(kind);
        }
        let name = Name::new(name);
        ensure!(name != "", "empty operation name is invalid");
        ensure!(!name.as_bytes().contains(&0), "null character not allowed in operation name");
        match self.dialect(name.as_str().split('.').next().unwrap_or_default()) {
            Some(dialect) if dialect.allows_unknown_ops => {}
            Some(dialect) => bail!(
                "unregistered operation '{name}' found in dialect '{}'{}",
                dialect.name,
                self.op_hint(name.as_str())
            ),
            None if self.allow_unregistered => {}
            None => bail!("operation '{name}' is of an unregistered dialect{}", self.dialect_hint(name.as_str())),
        }
        Ok(OpKind::unregistered(name))
    }
}

/// Puts an error that has no place at the op that is being read.
#[cold]
fn in_op(mut error: Error, kind: OpKind, loc: Loc) -> Error {
    if error.loc.is_none() {
        error.message = format!("'{kind}' {}", error.message);
    }
    error.or_at(loc)
}
