//! The `dlti` dialect: facts about the target, as attributes that map keys to values.

mod verify;

use terrace_ir::{
    Attr, AttrDef, Body, Diagnostic, Dialect, Op, Params, Parser, Printer, Result, Scope, Type, emit, ensure,
};

pub static DIALECT: Dialect = Dialect {
    attrs: &[&ENTRY, &LAYOUT, &MAP, &DEVICE, &SYSTEM, &FUNCTION_POINTER_ALIGNMENT],
    verify_attr: verify::attribute,
    ..Dialect::named("dlti")
};

static ENTRY: AttrDef = AttrDef {
    print: |attr, p| pairs(attr).for_each(|(key, value)| emit!(p, "<", key, ", ", value, ">")),
    ..AttrDef::new("dlti", "dl_entry", |p| {
        let (key, value) = p.angled(|p| parse_pair(p, ","))?;
        Ok(from_pairs(&ENTRY, &[(key, value)]))
    })
};

const fn table(mnemonic: &'static str, parse: fn(&mut Parser<'_>) -> Result<Attr>) -> AttrDef {
    AttrDef { print: print_table, ..AttrDef::new("dlti", mnemonic, parse) }
}

/// `#dlti.dl_spec<...>`: the data layout.
pub static LAYOUT: AttrDef = table("dl_spec", |p| parse_table(p, &LAYOUT));
/// `#dlti.map<...>`: any facts.
pub static MAP: AttrDef = table("map", |p| parse_table(p, &MAP));
static DEVICE: AttrDef = table("target_device_spec", |p| parse_table(p, &DEVICE));
static SYSTEM: AttrDef = table("target_system_spec", |p| parse_table(p, &SYSTEM));

/// Its integers are the alignment, and whether it depends on the function's own.
pub static FUNCTION_POINTER_ALIGNMENT: AttrDef = AttrDef {
    print: |attr, p| {
        let ints = attr.params(&FUNCTION_POINTER_ALIGNMENT).unwrap_or_default().ints;
        emit!(p, "<", ints[0], ", function_dependent = ", ints[1] != 0, ">");
    },
    ..AttrDef::new("dlti", "function_pointer_alignment", |p| {
        p.angled(|p| {
            let alignment: u32 = p.integer()?;
            p.expect_all(&[",", "function_dependent", "="])?;
            let is_dependent = p.eat("true") || p.expect("false").map(|()| false)?;
            Ok(Attr::dialect(
                &FUNCTION_POINTER_ALIGNMENT,
                Params { ints: &[alignment.into(), is_dependent.into()], ..Params::NONE },
            ))
        })
    })
};

/// A table of `def`. Each key is a string or a type attribute.
pub fn from_pairs(def: &'static AttrDef, pairs: &[(Attr, Attr)]) -> Attr {
    let attrs: Vec<_> = pairs.iter().flat_map(|&(key, value)| [Some(key), Some(value)]).collect();
    Attr::dialect(def, Params { attrs: &attrs, ..Params::NONE })
}

/// The keys and values of a table of this dialect; none for any other attribute.
pub fn pairs(table: Attr) -> impl Iterator<Item = (Attr, Attr)> {
    let attrs =
        table.def().filter(|def| def.dialect == "dlti").and_then(|def| table.params(def)).unwrap_or_default().attrs;
    attrs.chunks_exact(2).filter_map(|pair| pair[0].zip(pair[1]))
}

/// The value of `key` in the nearest table on `op`, or on an op around it, that has one.
pub fn query(scope: Scope<'_>, ir: &Body, op: Op, key: Attr) -> Option<Attr> {
    let in_table = |&(_, table): &(_, Attr)| pairs(table).find(|pair| pair.0 == key).map(|pair| pair.1);
    scope.ancestors(ir, op).find_map(|at| at.ir.attrs(at.op).entries().iter().find_map(in_table))
}

/// The width of `index` that the data layout around `op` gives, if it gives one.
pub fn index_width(scope: Scope<'_>, ir: &Body, op: Op) -> Option<u32> {
    query(scope, ir, op, Attr::of_type(Type::INDEX))?
        .as_i64()?
        .try_into()
        .ok()
        .filter(|width| (1..=terrace_ir::limits::INTEGER_WIDTH).contains(width))
}

fn parse_pair(p: &mut Parser<'_>, separator: &str) -> Result<(Attr, Attr)> {
    let key = match p.at_string() {
        true => Attr::string(p.string()?),
        false if p.at_type() => Attr::of_type(p.ty()?),
        false => return Err(p.error("expected a type or a quoted string")),
    };
    p.expect(separator)?;
    Ok((key, p.attr()?))
}

fn parse_table(p: &mut Parser<'_>, def: &'static AttrDef) -> Result<Attr> {
    let entries = p.list("<", ">", |p| {
        if p.at_string() || p.at_type() {
            return parse_pair(p, "=");
        }
        let (loc, entry) = (p.loc(), p.attr()?);
        pairs(entry)
            .next()
            .filter(|_| entry.is(&ENTRY))
            .ok_or_else(|| Diagnostic::error(loc, "expected `key = value` or a #dlti.dl_entry"))
    })?;
    let mut seen = foldhash::HashSet::default();
    for &(key, value) in &entries {
        ensure!(key != Attr::string(""), "empty string as DLTI key is not allowed");
        ensure!(seen.insert(key), "repeated DLTI key: {key}");
        ensure!(
            key.as_type().is_none() || (*def != DEVICE && *def != SYSTEM),
            "#dlti.{} does not allow a type as a key: {key}",
            def.mnemonic
        );
        ensure!(*def != SYSTEM || value.is(&DEVICE), "the value for {key} must be a #dlti.target_device_spec");
    }
    Ok(from_pairs(def, &entries))
}

fn print_table(table: Attr, p: &mut Printer<'_>) {
    p.put("<");
    p.separated(pairs(table), |p, (key, value)| emit!(p, key, " = ", value));
    p.put(">");
}
