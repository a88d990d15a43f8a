//! Attributes that are lists of named fields. One table gives each its parser, printer and accessors.

use terrace_ir::{
    Attr, AttrDef, Diagnostic, EnumSpec, Name, Params, Parser, Printer, Result, Type, emit, ensure, suggestion,
};

/// How the value of a field is written and held.
#[derive(Clone, Copy)]
pub(super) enum Kind {
    /// Any attribute that passes the test.
    Full(fn(Attr) -> bool),
    /// An attribute of this definition, which may leave out its `#llvm.mnemonic`.
    Nested(&'static AttrDef),
    /// Held as the bits of an `i64`.
    Unsigned,
    /// As `Unsigned`, where zero differs from absent.
    ExplicitUnsigned,
    Signed,
    Bool,
    /// A string that cannot be followed by a type.
    Text,
    /// One of these keywords, held as a string. The first is the default.
    Choice(&'static [&'static str]),
    /// A DWARF keyword with this prefix, held as a string.
    Dwarf(&'static str),
    /// Keywords joined by `|`, held as an integer.
    Flags(&'static EnumSpec),
    /// A DWARF operation and its arguments, held as an array of strings.
    Operation,
    /// Items with commas between them, inside these brackets, if any. Held as an array.
    List(&'static Kind, &'static str, &'static str),
}

#[derive(Clone, Copy)]
pub(super) enum Presence {
    Required(Kind),
    /// It is absent when it has its default: zero, false or nothing.
    Optional(Kind),
}

impl Presence {
    fn kind(self) -> Kind {
        let (Presence::Required(kind) | Presence::Optional(kind)) = self;
        kind
    }

    fn is_required(self) -> bool {
        matches!(self, Presence::Required(_))
    }
}

type Field = (&'static str, Presence);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Style {
    /// `<name = value, ...>`, in any order.
    Named,
    /// The same, or nothing if no field is present.
    NamedOrBare,
    /// `<value SEPARATOR value>`.
    Positional(&'static str),
}

pub(super) struct Schema {
    pub style: Style,
    pub fields: &'static [Field],
    /// Whether it prints through an alias named after its mnemonic.
    pub aliased: bool,
    pub verify: fn(Record) -> Result,
}

impl Schema {
    pub const PLAIN: Schema = Schema { style: Style::Named, fields: &[], aliased: false, verify: |_| Ok(()) };
}

/// Declares records, each as `STATIC("mnemonic", setting = value) { field: Required(kind), other: Optional(kind) }`.
macro_rules! records {
    ($($(#[$doc:meta])* $def:ident($mnemonic:literal $(, $key:ident = $setting:expr)*) {
        $($field:ident: $kind:expr),* $(,)?
    })*) => {
        $(
            $(#[$doc])*
            pub static $def: terrace_ir::AttrDef = {
                const SETTINGS: Schema = Schema { $($key: $setting,)* ..Schema::PLAIN };
                static SCHEMA: Schema = Schema { fields: &[$((stringify!($field), $kind)),*], ..SETTINGS };
                terrace_ir::AttrDef {
                    print: super::record::print,
                    alias: if SETTINGS.aliased { Some($mnemonic) } else { None },
                    interfaces: &[&SCHEMA],
                    ..terrace_ir::AttrDef::new("llvm", $mnemonic, |p| super::record::parse(p, &$def))
                }
            };
        )*

        pub(in crate::llvm) const DEFS: &[&terrace_ir::AttrDef] = &[$(&$def),*];
    };
}

pub(super) use records;

/// An attribute of this dialect that has named fields. They have the names that the text shows.
#[derive(Clone, Copy)]
pub struct Record {
    pub def: &'static AttrDef,
    schema: &'static Schema,
    values: &'static [Option<Attr>],
}

impl Record {
    /// The attribute of `def` that has these fields.
    pub fn build(def: &'static AttrDef, fields: &[(&str, Attr)]) -> Attr {
        let schema: &Schema = def.interface().expect("a record has a schema");
        debug_assert!(fields.iter().all(|given| schema.fields.iter().any(|field| field.0 == given.0)));
        let value = |&(name, presence): &Field| {
            let given = fields.iter().find(|given| given.0 == name)?.1;
            (presence.is_required() || !presence.kind().is_default(given)).then_some(given)
        };
        let values: Vec<_> = schema.fields.iter().map(value).collect();
        Attr::dialect(def, Params { attrs: &values, ..Params::NONE })
    }

    pub fn of(attr: Attr) -> Option<Record> {
        let def = attr.def()?;
        Some(Record { def, schema: def.interface()?, values: attr.params(def)?.attrs })
    }

    /// The attribute of `def`, which must be a record, with these fields. Each is checked as text would have it.
    pub fn checked(def: &'static AttrDef, fields: &[(&str, Attr)]) -> Result<Attr> {
        let schema: &Schema = def.interface().expect("the attribute is a record");
        let mut values = Vec::new();
        for &(name, presence) in schema.fields {
            let value = fields.iter().find(|field| field.0 == name).map(|field| field.1);
            let is_right = value.is_none_or(|value| presence.kind().may_hold(value));
            ensure!(is_right, "the field '{name}' of #llvm.{} has the wrong kind of attribute", def.mnemonic);
            values.push(value);
        }
        finish(def, schema, values)
    }

    /// The fields that are present, in the order of the text.
    pub fn fields(self) -> impl Iterator<Item = (&'static str, Attr)> {
        self.schema.fields.iter().zip(self.values).filter_map(|(field, &value)| Some((field.0, value?)))
    }

    pub fn get(self, name: &str) -> Option<Attr> {
        self.fields().find(|field| field.0 == name).map(|field| field.1)
    }

    /// The attribute with another value in the field `name`.
    pub fn with(self, name: &str, value: Option<Attr>) -> Attr {
        let fields = self.schema.fields.iter().zip(self.values);
        let values: Vec<_> = fields.map(|(field, &old)| if field.0 == name { value } else { old }).collect();
        Attr::dialect(self.def, Params { attrs: &values, ..Params::NONE })
    }

    pub fn int(self, name: &str) -> Option<i64> {
        self.get(name)?.as_i64()
    }

    pub fn flag(self, name: &str) -> Option<bool> {
        self.get(name)?.as_bool()
    }

    /// A string or a keyword.
    pub fn text(self, name: &str) -> Option<Name> {
        self.get(name)?.as_string()
    }

    pub fn record(self, name: &str) -> Option<Record> {
        Record::of(self.get(name)?)
    }

    pub fn list(self, name: &str) -> &'static [Attr] {
        self.get(name).and_then(Attr::as_array).unwrap_or_default()
    }
}

/// A record whose fields all have a value, given in order.
pub(super) fn make<const N: usize>(def: &'static AttrDef, values: [Attr; N]) -> Attr {
    Attr::dialect(def, Params { attrs: &values.map(Some), ..Params::NONE })
}

/// A record in which only the field `name` is present.
pub(super) fn with_only(def: &'static AttrDef, name: &str, value: Attr) -> Attr {
    let schema: &Schema = def.interface().expect("a record has a schema");
    let values: Vec<_> = schema.fields.iter().map(|field| (field.0 == name).then_some(value)).collect();
    Attr::dialect(def, Params { attrs: &values, ..Params::NONE })
}

fn int(value: i64) -> Attr {
    Attr::int(Type::I64, value)
}

fn dwarf_keyword(p: &mut Parser<'_>, prefix: &str) -> Result<Attr> {
    let word = p.keyword()?;
    let is_valid = word.starts_with(prefix) && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    ensure!(is_valid, "expected a keyword that starts with '{prefix}', but got '{word}'");
    Ok(Attr::string(word))
}

impl Kind {
    fn is_default(self, value: Attr) -> bool {
        match self {
            Kind::Unsigned | Kind::Signed | Kind::Bool | Kind::Flags(_) => value.as_i64() == Some(0),
            Kind::Choice(words) => value.as_string().is_some_and(|word| word == words[0]),
            Kind::List(..) => value.as_array().is_some_and(<[_]>::is_empty),
            _ => false,
        }
    }

    /// Whether `value` is allowed, where the field refers to other attributes.
    fn may_hold(self, value: Attr) -> bool {
        match self {
            Kind::Full(accepts) => accepts(value),
            Kind::Nested(def) => value.is(def),
            Kind::List(kind, ..) => value.as_array().is_some_and(|items| items.iter().all(|&item| kind.may_hold(item))),
            _ => true,
        }
    }

    /// Sets `took_comma` if a list with no brackets ends at a comma that comes before the next field.
    fn parse(self, p: &mut Parser<'_>, took_comma: &mut bool) -> Result<Attr> {
        let loc = p.loc();
        let checked = |attr: Attr, holds: bool| {
            if holds {
                Ok(attr)
            } else {
                Err(Diagnostic::error(loc, format!("{attr} is the wrong kind of attribute for this field")))
            }
        };
        match self {
            Kind::Full(accepts) => p.attr().and_then(|attr| checked(attr, accepts(attr))),
            Kind::Nested(def) => p.stripped_attr(def).and_then(|attr| checked(attr, attr.is(def))),
            Kind::Unsigned | Kind::ExplicitUnsigned => Ok(int(p.wrapping_int(64)?.to_i64().unwrap_or_default())),
            Kind::Text => p.string().map(Attr::string),
            Kind::Signed => p.integer().map(int),
            Kind::Bool if p.at_number() => Ok(Attr::bool(p.integer::<u8>()? != 0)),
            Kind::Bool => p.attr().and_then(|attr| checked(attr, attr.as_bool().is_some())),
            Kind::Choice(words) => {
                let word = p.keyword_or_string()?;
                let message = || format!("expected one of [{}], but got '{word}'", words.join(", "));
                if words.contains(&word.as_str()) {
                    Ok(Attr::string(word))
                } else {
                    Err(Diagnostic::error(loc, message()))
                }
            }
            Kind::Dwarf(prefix) => dwarf_keyword(p, prefix).map_err(|error| error.or_at(loc)),
            Kind::Flags(spec) => {
                let words = if p.at_string() { p.string()?.as_str().split('|').collect() } else { piped_keywords(p)? };
                let bits = |word: &str| spec.cases.iter().find(|case| case.0 == word.trim()).map(|case| case.1);
                let value = words.iter().try_fold(0, |all, word| Some(all | bits(word)?));
                value
                    .map(int)
                    .ok_or_else(|| Diagnostic::error(loc, format!("'{}' has an unknown flag", words.join("|"))))
            }
            Kind::Operation => {
                let mut words = vec![dwarf_keyword(p, "DW_OP_")?];
                let argument = |p: &mut Parser<'_>| {
                    if p.at_keyword() {
                        dwarf_keyword(p, "DW_ATE_")
                    } else {
                        Ok(Attr::string(Name::new(p.wrapping_int(64)?.to_decimal(false))))
                    }
                };
                if p.at("(") {
                    words.extend(p.list("(", ")", argument)?);
                }
                Ok(Attr::array(&words))
            }
            Kind::List(item, "", _) => {
                let mut items = Vec::new();
                while !p.at(">") && !*took_comma {
                    items.push(item.parse(p, took_comma)?);
                    if !p.eat(",") {
                        break;
                    }
                    *took_comma = p.at_keyword();
                }
                Ok(Attr::array(&items))
            }
            Kind::List(item, open, close) => Ok(Attr::array(&p.list(open, close, |p| item.parse(p, took_comma))?)),
        }
    }

    fn print(self, value: Attr, p: &mut Printer<'_>) {
        let word = |attr: Attr| attr.as_string().map_or("", Name::as_str);
        let (number, items) = (value.as_i64().unwrap_or_default(), value.as_array().unwrap_or_default());
        match self {
            Kind::Full(_) | Kind::Bool | Kind::Text => p.put(value),
            Kind::Nested(_) => p.stripped_attr(value),
            Kind::Unsigned | Kind::ExplicitUnsigned => p.put(number as u64),
            Kind::Signed => p.put(number),
            Kind::Choice(_) | Kind::Dwarf(_) => p.put(word(value)),
            Kind::Flags(spec) => {
                // Cases of several bits come first, and hide their members. Cases that share one bit all show.
                let (mut rest, mut words) = (number, Vec::new());
                for &(name, bits) in spec.cases {
                    if bits != 0 && rest & bits == bits {
                        words.push(name);
                        rest &= if bits.count_ones() > 1 { !bits } else { !0 };
                    }
                }
                p.keyword_or_string(words.join("|").as_bytes());
            }
            Kind::Operation => {
                let Some((&operation, arguments)) = items.split_first() else { return };
                p.put(word(operation));
                if !arguments.is_empty() {
                    emit!(p, "(", arguments.iter().copied().map(word).collect::<Vec<_>>(), ")");
                }
            }
            Kind::List(item, open, close) => {
                p.put(open);
                p.separated(items, |p, &value| item.print(value, p));
                p.put(close);
            }
        }
    }
}

fn piped_keywords<'a>(p: &mut Parser<'a>) -> Result<Vec<&'a str>> {
    let mut words = vec![p.keyword()?];
    while p.eat("|") {
        words.push(p.keyword()?);
    }
    Ok(words)
}

fn parse_named(p: &mut Parser<'_>, fields: &[Field], values: &mut [Option<Attr>]) -> Result {
    let mut more = !p.at(">");
    while more {
        let (loc, name) = (p.loc(), p.keyword()?);
        let Some(index) = fields.iter().position(|field| field.0 == name).filter(|&index| values[index].is_none())
        else {
            let hint = suggestion(name, fields.iter().map(|field| field.0).filter(|&other| other != name));
            return Err(Diagnostic::error(loc, format!("the field '{name}' is unknown or repeated{hint}")));
        };
        p.expect("=")?;
        let mut took_comma = false;
        values[index] = Some(fields[index].1.kind().parse(p, &mut took_comma)?);
        more = took_comma || p.eat(",");
    }
    Ok(())
}

pub(super) fn parse(p: &mut Parser<'_>, def: &'static AttrDef) -> Result<Attr> {
    let schema: &Schema = def.interface().expect("the attribute is a record");
    let mut values = vec![None; schema.fields.len()];
    match schema.style {
        Style::NamedOrBare if !p.at("<") => {}
        Style::Named | Style::NamedOrBare => p.angled(|p| parse_named(p, schema.fields, &mut values))?,
        Style::Positional(separator) => p.angled(|p| {
            for (index, field) in schema.fields.iter().enumerate() {
                if index > 0 {
                    p.expect(separator.trim())?;
                }
                if field.1.is_required() || !p.at(">") {
                    values[index] = Some(field.1.kind().parse(p, &mut false)?);
                }
            }
            Ok(())
        })?,
    }
    finish(def, schema, values)
}

fn finish(def: &'static AttrDef, schema: &Schema, mut values: Vec<Option<Attr>>) -> Result<Attr> {
    for (field, value) in schema.fields.iter().zip(&mut values) {
        ensure!(value.is_some() || !field.1.is_required(), "#llvm.{} needs the field '{}'", def.mnemonic, field.0);
        *value = value.filter(|&value| field.1.is_required() || !field.1.kind().is_default(value));
    }
    let attr = Attr::dialect(def, Params { attrs: &values, ..Params::NONE });
    Record::of(attr).map_or(Ok(()), schema.verify).map(|()| attr)
}

pub(super) fn print(attr: Attr, p: &mut Printer<'_>) {
    let Some(Record { schema, values, .. }) = Record::of(attr) else { return };
    if schema.style == Style::NamedOrBare && values.iter().all(Option::is_none) {
        return;
    }
    p.put("<");
    for (index, (field, value)) in
        schema.fields.iter().zip(values).filter_map(|(field, &value)| Some((field, value?))).enumerate()
    {
        match schema.style {
            Style::Positional(separator) => p.put(if index == 0 { "" } else { separator }),
            _ => emit!(p, if index == 0 { "" } else { ", " }, field.0, " = "),
        }
        field.1.kind().print(value, p);
    }
    p.put(">");
}
