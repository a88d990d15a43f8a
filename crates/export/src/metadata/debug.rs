//! Debug information. Each `#llvm.di_*` attribute becomes a node with much the same fields.

use terrace_dialects::llvm::{self, Record};
use terrace_ir::{Attr, AttrKind, Body, Op};
use terrace_ll::{self as ll, Metadata, Node, NodeId};

use super::{MetadataBuilder, attach, string};

pub(super) fn word(text: impl ToString) -> Metadata {
    Metadata::Word(text.to_string().into())
}

/// LLVM's label for a field, unless it has none.
fn field_label(kind: &str, field: &'static str) -> Option<&'static str> {
    Some(match (kind, field) {
        (_, "id" | "recId" | "isRecSelf") => return None,
        ("DIFile", "name") => "filename",
        (_, "sizeInBits") => "size",
        (_, "alignInBits") => "align",
        (_, "offsetInBits") => "offset",
        (_, "sourceLanguage") => "language",
        (_, "callingConvention") => "cc",
        (_, "compileUnit") => "unit",
        (_, "subprogramFlags") => "spFlags",
        (_, "isLocalToUnit") => "isLocal",
        (_, "isDefined") => "isDefinition",
        (_, "decl") => "declaration",
        (_, "stringLengthExp") => "stringLengthExpression",
        (_, "stringLocationExp") => "stringLocationExpression",
        _ => field,
    })
}

/// Fields that LLVM's reader requires, or for which it has another default, with the dialect's defaults.
fn defaults(kind: &str) -> &'static [(&'static str, &'static str)] {
    match kind {
        "DIBasicType" | "DICompositeType" | "DIImportedEntity" | "DIStringType" => &[("tag", "0")],
        "DIDerivedType" => &[("tag", "0"), ("baseType", "null")],
        "DIFile" => &[("filename", "\"\""), ("directory", "\"\"")],
        "DIGlobalVariable" => &[("isDefinition", "false")],
        "DIGlobalVariableExpression" => &[("expr", "!DIExpression()")],
        "DILabel" => &[("name", "\"\""), ("file", "null"), ("line", "0")],
        "DIModule" => &[("scope", "null"), ("name", "\"\"")],
        "DINamespace" => &[("scope", "null")],
        "DISubprogram" => &[("spFlags", "0")],
        "DISubroutineType" => &[("types", "!{}")],
        _ => &[],
    }
}

/// Whether the node is an entity of its own, rather than equal to any with the same fields.
fn is_distinct(kind: &str, record: Record) -> bool {
    match kind {
        "DICompileUnit" | "DIGlobalVariable" | "DILexicalBlock" | "DILexicalBlockFile" => true,
        "DISubprogram" => record.int("subprogramFlags").is_some_and(|flags| flags & llvm::IS_DEFINITION != 0),
        "DICompositeType" => record.text("tag").is_some_and(|tag| {
            matches!(
                tag.as_str(),
                "DW_TAG_class_type" | "DW_TAG_enumeration_type" | "DW_TAG_structure_type" | "DW_TAG_union_type"
            )
        }),
        _ => false,
    }
}

fn expression(record: Record) -> Metadata {
    let words = record.list("operations").iter().flat_map(|operation| operation.as_array().unwrap_or_default());
    let fields = words.filter_map(|text| Some((ll::Name::default(), word(text.as_string()?)))).collect();
    Metadata::Inline(Box::new(Node::Specialized { distinct: false, kind: "DIExpression".into(), fields }))
}

/// The compile unit that lists a global variable with this scope.
fn unit_of(scope: Attr) -> Option<Attr> {
    let record = Record::of(scope)?;
    match record.def.mnemonic {
        "di_compile_unit" => Some(scope),
        "di_subprogram" => record.get("compileUnit"),
        "di_module" | "di_common_block" => unit_of(record.get("scope")?),
        _ => None,
    }
}

impl MetadataBuilder<'_> {
    pub(super) fn debug_node(&mut self, attr: Attr) -> Option<NodeId> {
        let record = Record::of(attr).filter(|record| record.def != &llvm::DI_NULL_TYPE)?;
        if record.flag("isRecSelf").is_some() {
            return self.nodes.get(&record.get("recId")?).copied();
        }
        if record.def == &llvm::DI_ANNOTATION {
            return Some(self.tuple(record.fields().filter_map(|(_, text)| text.as_string()).map(string)));
        }
        let words = record.def.mnemonic.strip_prefix("di_")?.split('_');
        Some(self.cached(record.get("id").unwrap_or(attr), |builder, own| {
            let kind: String =
                ["DI".to_owned()].into_iter().chain(words.map(|word| word[..1].to_uppercase() + &word[1..])).collect();
            builder.nodes.extend(record.get("recId").map(|id| (id, own)));
            if record.def == &llvm::DI_COMPILE_UNIT {
                builder.module.add_named_metadata("llvm.dbg.cu", own);
            }
            let present = record.fields().filter(|(_, value)| value.as_string().is_none_or(|text| text != ""));
            let mut fields: Vec<_> = present
                .filter_map(|(field, value)| Some((field_label(&kind, field)?, builder.debug_field(field, value))))
                .collect();
            for &(label, text) in defaults(&kind) {
                if fields.iter().all(|field| field.0 != label) {
                    fields.push((label, word(text)));
                }
            }
            let fields = fields.into_iter().map(|(label, value)| (label.into(), value)).collect();
            Node::Specialized { distinct: is_distinct(&kind, record), kind: kind.into(), fields }
        }))
    }

    fn debug_field(&mut self, field: &str, value: Attr) -> Metadata {
        match (field, *value.kind()) {
            ("emissionKind", AttrKind::String { value, .. }) => match value.as_str() {
                "None" => word("NoDebug"),
                "Full" => word("FullDebug"),
                kind => word(kind),
            },
            (
                "tag" | "encoding" | "sourceLanguage" | "callingConvention" | "nameTableKind",
                AttrKind::String { value, .. },
            ) => word(value),
            (_, AttrKind::String { value, .. }) => string(value),
            ("count" | "lowerBound" | "upperBound" | "stride", AttrKind::Integer(_))
                if let Some(number) = value.as_i64() =>
            {
                word(number)
            }
            (_, AttrKind::Integer(_)) if let Some(number) = value.as_i64() => {
                value.as_bool().map_or_else(|| word(number as u64), word)
            }
            (_, AttrKind::Array(items)) => {
                let items: Vec<_> = items.iter().map(|&item| self.debug_field("", item)).collect();
                self.inner_tuple(items)
            }
            _ => match Record::of(value).filter(|record| record.def == &llvm::DI_EXPRESSION) {
                Some(record) => expression(record),
                None => self.debug_node(value).map_or(Metadata::Null, Metadata::Node),
            },
        }
    }

    /// Attaches the descriptions of the module's variables, and lists them in their compile units.
    pub(super) fn describe_globals(&mut self, globals: impl Iterator<Item = llvm::Global>) {
        let mut units: Vec<(NodeId, Vec<Metadata>)> = Vec::new();
        for (index, global) in globals.enumerate() {
            for &description in global.dbg_exprs.unwrap_or_default() {
                let Some(node) = self.debug_node(description) else { continue };
                self.module.variables[index].symbol.attachments.push(attach("dbg", node));
                let unit = Record::of(description)
                    .and_then(|record| self.debug_node(unit_of(record.record("var")?.get("scope")?)?));
                match units.iter_mut().find(|known| Some(known.0) == unit) {
                    Some(known) => known.1.push(Metadata::Node(node)),
                    None => units.extend(unit.map(|unit| (unit, vec![Metadata::Node(node)]))),
                }
            }
        }
        for (unit, variables) in units {
            let list = self.inner_tuple(variables);
            if let Node::Specialized { fields, .. } = &mut self.module.nodes[unit.0 as usize] {
                fields.push(("globals".into(), list));
            }
        }
    }

    /// What a debug record has besides its value.
    pub(super) fn record_items(&mut self, ir: &Body, op: Op, location: NodeId) -> Vec<Metadata> {
        let described = ["varInfo", "locationExpr", "label"]
            .into_iter()
            .filter_map(|name| ir.prop(op, ir.kind(op).prop_named(name)?));
        described.map(|attr| self.debug_field("", attr)).chain([Metadata::Node(location)]).collect()
    }
}
