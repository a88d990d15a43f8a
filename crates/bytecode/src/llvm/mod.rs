//! The attributes of the llvm dialect that have a binary form: debug information, and annotations of loops.

mod dwarf;

use terrace_dialects::llvm::{self, Record};
use terrace_ir::{Attr, AttrDef, Name, Result, Type};

use crate::read::Fields;
use crate::write::{Buffer, Tables};
use Form::*;
use dwarf::{CONVENTIONS, ENCODINGS, Keywords, LANGUAGES, OPERATIONS, TAGS};

/// How a field is stored. One that is absent is stored as zero.
#[derive(Clone, Copy)]
enum Form {
    Number,
    /// A number for which zero differs from absent.
    OptionalNumber,
    Bool,
    Text,
    Required,
    Optional,
    List,
    Dwarf(Keywords),
    /// The position of a keyword among these.
    Choice(&'static [&'static str]),
    /// The operations of an expression, each of which is an entry of its own.
    Operations,
}

/// The code of one operation of an expression, which is an array of strings in Terrace.
const OPERATION: u64 = 4;

type Layout = (u64, &'static AttrDef, &'static [(&'static str, Form)]);

/// Each attribute's code, and its fields in the order of the file.
#[rustfmt::skip]
static LAYOUTS: [Layout; 18] = [
    (0, &llvm::DI_BASIC_TYPE, &[("tag", Dwarf(TAGS)), ("name", Text), ("sizeInBits", Number), ("encoding", Dwarf(ENCODINGS))]),
    (1, &llvm::DI_COMPILE_UNIT, &[
        ("id", Required), ("sourceLanguage", Dwarf(LANGUAGES)), ("file", Required), ("producer", Optional), ("isOptimized", Bool),
        ("emissionKind", Choice(&["None", "Full", "LineTablesOnly", "DebugDirectivesOnly"])),
        ("nameTableKind", Choice(&["Default", "GNU", "None", "Apple"])),
    ]),
    (2, &llvm::DI_COMPOSITE_TYPE, &[
        ("recId", Optional), ("isRecSelf", Bool), ("tag", Dwarf(TAGS)), ("name", Optional), ("file", Optional), ("line", Number),
        ("scope", Optional), ("baseType", Optional), ("flags", Number), ("sizeInBits", Number), ("alignInBits", Number),
        ("dataLocation", Optional), ("rank", Optional), ("allocated", Optional), ("associated", Optional), ("elements", List),
    ]),
    (3, &llvm::DI_DERIVED_TYPE, &[
        ("tag", Dwarf(TAGS)), ("name", Optional), ("baseType", Optional), ("sizeInBits", Number), ("alignInBits", Number),
        ("offsetInBits", Number), ("dwarfAddressSpace", OptionalNumber), ("extraData", Optional),
    ]),
    (5, &llvm::DI_EXPRESSION, &[("operations", Operations)]),
    (6, &llvm::DI_FILE, &[("name", Text), ("directory", Text)]),
    (7, &llvm::DI_GLOBAL_VARIABLE, &[
        ("scope", Optional), ("name", Optional), ("linkageName", Optional), ("file", Required), ("line", Number),
        ("type", Required), ("isLocalToUnit", Bool), ("isDefined", Bool), ("alignInBits", Number),
    ]),
    (8, &llvm::DI_GLOBAL_VARIABLE_EXPRESSION, &[("var", Required), ("expr", Optional)]),
    (9, &llvm::DI_IMPORTED_ENTITY, &[
        ("tag", Dwarf(TAGS)), ("scope", Required), ("entity", Required), ("file", Optional), ("line", Number),
        ("name", Optional), ("elements", List),
    ]),
    (10, &llvm::DI_LABEL, &[("scope", Required), ("name", Optional), ("file", Optional), ("line", Number)]),
    (11, &llvm::DI_LEXICAL_BLOCK, &[("scope", Required), ("file", Optional), ("line", Number), ("column", Number)]),
    (12, &llvm::DI_LEXICAL_BLOCK_FILE, &[("scope", Required), ("file", Optional), ("discriminator", Number)]),
    (13, &llvm::DI_LOCAL_VARIABLE, &[
        ("scope", Required), ("name", Optional), ("file", Optional), ("line", Number), ("arg", Number),
        ("alignInBits", Number), ("type", Optional), ("flags", Number),
    ]),
    (14, &llvm::DI_NAMESPACE, &[("name", Optional), ("scope", Optional), ("exportSymbols", Bool)]),
    (15, &llvm::DI_SUBPROGRAM, &[
        ("recId", Optional), ("isRecSelf", Bool), ("id", Optional), ("compileUnit", Optional), ("scope", Optional),
        ("name", Optional), ("linkageName", Optional), ("file", Optional), ("line", Number), ("scopeLine", Number),
        ("subprogramFlags", Number), ("type", Optional), ("retainedNodes", List), ("annotations", List),
    ]),
    (16, &llvm::DI_SUBRANGE, &[("count", Optional), ("lowerBound", Optional), ("upperBound", Optional), ("stride", Optional)]),
    (17, &llvm::DI_SUBROUTINE_TYPE, &[("callingConvention", Dwarf(CONVENTIONS)), ("types", List)]),
    (18, &llvm::LOOP_ANNOTATION, &[
        ("disableNonforced", Optional), ("vectorize", Optional), ("interleave", Optional), ("unroll", Optional),
        ("unrollAndJam", Optional), ("licm", Optional), ("distribute", Optional), ("pipeline", Optional), ("peeled", Optional),
        ("unswitch", Optional), ("mustProgress", Optional), ("isVectorized", Optional), ("startLoc", Optional),
        ("endLoc", Optional), ("parallelAccesses", List),
    ]),
];

fn keyword(keywords: Keywords, number: u64, fields: &Fields<'_, '_>) -> Result<Attr> {
    let word = keywords.keyword(number).map(|word| Attr::string(word.as_str()));
    word.ok_or_else(|| fields.cursor.error(format_args!("the DWARF constant {number} is unknown")))
}

fn read_operation(fields: &mut Fields<'_, '_>) -> Result<Attr> {
    let mut words = vec![keyword(OPERATIONS, fields.cursor.number()?, fields)?];
    if fields.cursor.bool()? {
        for number in fields.list(|fields| fields.cursor.number())? {
            // The second argument of a conversion is an encoding.
            let is_encoding = words.len() == 2 && words[0] == Attr::string("DW_OP_LLVM_convert");
            let word = ENCODINGS.keyword(number).filter(|_| is_encoding).unwrap_or_else(|| number.to_string());
            words.push(Attr::string(word.as_str()));
        }
    }
    Ok(Attr::array(&words))
}

fn read_field(form: Form, fields: &mut Fields<'_, '_>) -> Result<Option<Attr>> {
    let int = |number: u64| Attr::int(Type::I64, number as i64);
    Ok(match form {
        Number => Some(int(fields.cursor.number()?)),
        OptionalNumber => fields.cursor.flagged().map(|(number, is_present)| is_present.then(|| int(number)))?,
        Bool => Some(Attr::bool(fields.cursor.bool()?)),
        Text => Some(Attr::string(fields.string()?)),
        Required => Some(fields.attr()?),
        Optional => fields.optional_attr()?,
        List | Operations if fields.cursor.bool()? => {
            Some(Attr::array(&fields.list(Fields::optional_attr)?.into_iter().flatten().collect::<Vec<_>>()))
        }
        List | Operations => None,
        Dwarf(keywords) => match fields.cursor.number()? {
            0 => None,
            number => Some(keyword(keywords, number, fields)?),
        },
        Choice(words) => Some(Attr::string(*fields.cursor.item(words)?)),
    })
}

pub fn read(code: u64, fields: &mut Fields<'_, '_>) -> Result<Attr> {
    if code == OPERATION {
        return read_operation(fields);
    }
    let layout = LAYOUTS.iter().find(|layout| layout.0 == code);
    let &(_, def, forms) = layout.ok_or_else(|| fields.unknown_code("attribute", b"llvm", code))?;
    let mut values = Vec::new();
    for &(name, form) in forms {
        let Some(value) = read_field(form, fields)? else { continue };
        if let (Operations, Some(operations)) = (form, value.as_array()) {
            let are_valid = operations.iter().all(|&operation| operation_numbers(operation).is_some());
            fields.cursor.require(are_valid, "an expression has something other than operations")?;
        }
        values.push((name, value));
    }
    Record::checked(def, &values)
}

/// The code of an operation, and its arguments.
fn operation_numbers(operation: Attr) -> Option<(u64, Vec<u64>)> {
    let (code, arguments) = operation.as_array()?.split_first()?;
    let word = |attr: &Attr| attr.as_string().map(Name::as_str);
    let argument = |attr| word(attr).and_then(|word| word.parse().ok().or_else(|| ENCODINGS.number(word)));
    Some((OPERATIONS.number(word(code)?)?, arguments.iter().map(argument).collect::<Option<_>>()?))
}

fn write_field(form: Form, value: Option<Attr>, tables: &mut Tables<'_>, out: &mut Buffer) -> Option<()> {
    let number = value.and_then(Attr::as_i64).unwrap_or(0) as u64;
    let (word, items) = (value.and_then(Attr::as_string), value.and_then(Attr::as_array).unwrap_or_default());
    match form {
        Number => out.number(number),
        OptionalNumber => out.flagged(number, value.is_some()),
        Bool => out.byte((number != 0).into()),
        Text => out.number(tables.string(word?.as_bytes())),
        Required => out.number(tables.attr(value?)),
        Optional => tables.optional_attr(value, out),
        List | Operations if items.is_empty() => out.byte(0),
        List => {
            out.byte(1);
            out.list(items, |out, &item| tables.optional_attr(Some(item), out));
        }
        Operations => {
            let operations = items.iter().map(|&item| operation_numbers(item)).collect::<Option<Vec<_>>>()?;
            out.byte(1);
            out.list(&operations, |out, (code, arguments)| {
                out.flagged(write_operation(*code, arguments, tables), true)
            });
        }
        Dwarf(keywords) => out.number(word.map_or(Some(0), |word| keywords.number(word.as_str()))?),
        Choice(words) => out.number(word.map_or(Some(0), |word| words.iter().position(|&it| word == it))? as u64),
    }
    Some(())
}

/// Adds an entry for an operation, and returns its index.
fn write_operation(code: u64, arguments: &[u64], tables: &mut Tables<'_>) -> u64 {
    let mut out = Buffer::default();
    out.number(OPERATION);
    out.number(code);
    out.byte((!arguments.is_empty()).into());
    if !arguments.is_empty() {
        out.list(arguments, |out, &argument| out.number(argument));
    }
    tables.add_attr(Some("llvm"), &out)
}

/// The binary form of `attr`, if it has one that holds all of it.
pub fn write(attr: Attr, tables: &mut Tables<'_>) -> Option<Buffer> {
    let record = Record::of(attr)?;
    let &(code, _, forms) = LAYOUTS.iter().find(|layout| layout.1 == record.def)?;
    if record.fields().any(|field| forms.iter().all(|form| form.0 != field.0)) {
        return None;
    }
    let mut out = Buffer::default();
    out.number(code);
    for &(name, form) in forms {
        write_field(form, record.get(name), tables, &mut out)?;
    }
    Some(out)
}
