//! The text of the old editions.

mod forms;
mod llvm_forms;
mod llvm_text;
mod names;
mod types;

use std::sync::LazyLock;

use foldhash::HashMap;
use terrace_dialects::func;
use terrace_ir::decl::Syntax;
use terrace_ir::{Attr, AttrKind, Draft, Notation, OpKind, Parser, Printer, Result, Spelling, Type, View, bail};

use crate::Edition;
use names::Row;

pub struct OldSyntax {
    edition: Edition,
    /// Whether complex numbers are written as FIR's own type.
    has_fir_complex: bool,
}

/// An edition's rows, by old name and by the name of the op that they are read into.
struct Vocabulary {
    by_old_name: HashMap<&'static str, Row>,
    by_name: HashMap<&'static str, Row>,
}

fn vocabulary(edition: Edition) -> &'static Vocabulary {
    fn index(edition: Edition) -> Vocabulary {
        let rows = names::rows(edition);
        // Of several rows for one op, the first is the one that prints.
        Vocabulary {
            by_old_name: rows.iter().rev().flat_map(|&row| [(row.old, row), (row.short_name(), row)]).collect(),
            by_name: rows.iter().rev().map(|&row| (row.now, row)).collect(),
        }
    }
    static TEN: LazyLock<Vocabulary> = LazyLock::new(|| index(Edition::Ten));
    static FOURTEEN: LazyLock<Vocabulary> = LazyLock::new(|| index(Edition::Fourteen));
    if edition == Edition::Ten { &TEN } else { &FOURTEEN }
}

impl OldSyntax {
    pub fn new(edition: Edition, text: &[u8]) -> OldSyntax {
        const FIR_COMPLEX: &[u8] = b"!fir.complex<";
        let has_fir_complex =
            edition == Edition::Fourteen && text.windows(FIR_COMPLEX.len()).any(|part| part == FIR_COMPLEX);
        OldSyntax { edition, has_fir_complex }
    }
}

impl Notation for OldSyntax {
    fn op_named(&self, name: &str, p: &Parser<'_>) -> Result<Option<OpKind>> {
        let (edition, vocabulary) = (self.edition, vocabulary(self.edition));
        if matches!(name, "constant" | "std.constant") && p.at_symbol() {
            return Ok(Some(func::Constant::KIND));
        }
        if let Some(row) = vocabulary.by_old_name.get(name) {
            let is_number = edition == Edition::Fourteen && row.now == func::Constant::KIND.name && !p.at("(");
            terrace_ir::ensure!(!is_number, "'{name}' takes only a function");
            return Ok(row.own.or_else(|| p.context.op(row.now)));
        }
        let dialect = name.split_once('.').map(|(dialect, _)| dialect);
        if vocabulary.by_name.contains_key(name)
            || dialect.is_none_or(|dialect| names::later_dialects(edition).contains(&dialect))
        {
            let is_later = edition == Edition::Ten && p.context.op(name).is_some();
            let hint = "; it came later, and text of releases 11 to 13 fits no edition: write the standard ops as 'arith.addi', 'memref.load' and so on";
            bail!("there is no op '{name}'{}", if is_later { hint } else { "" });
        }
        Ok(None)
    }

    fn spelling(&self, kind: OpKind) -> Spelling {
        let mut spelling = Spelling::usual(kind);
        if let Some(row) = vocabulary(self.edition).by_name.get(kind.name) {
            (spelling.name, spelling.generic_name) = (row.short_name(), row.old);
            spelling.syntax = row.syntax.filter(|_| row.own.is_none()).unwrap_or(kind.syntax);
        }
        if kind.name.starts_with("llvm.intr.") {
            spelling.syntax = Syntax::Generic;
        }
        if self.edition == Edition::Ten && kind.name.starts_with("llvm.") {
            spelling.types = Some(&llvm_text::WrappedTypes);
        }
        spelling
    }

    fn complete(&self, draft: &mut Draft) {
        if draft.kind.prop_named("function_type").is_some()
            && let Some(ty) = draft.take_attr("type")
        {
            draft.set_attr("function_type", ty);
        }
        if draft.kind.segments.is_some()
            && let Some(sizes) = draft.take_attr("operand_segment_sizes").and_then(Attr::as_dense)
        {
            let sizes: Vec<i64> = sizes.iter().take(draft.kind.operands.len() + 1).filter_map(Attr::as_i64).collect();
            draft.set_attr("operandSegmentSizes", Attr::dense_array(Type::I32, &sizes));
        }
    }

    fn parse_type(&self, p: &mut Parser<'_>) -> Option<Result<Type>> {
        types::parse(self.edition, p)
    }

    /// Until a month before edition 10, maps and sets had no keyword.
    fn parse_attr(&self, p: &mut Parser<'_>) -> Option<Result<Attr>> {
        let (before, ahead) = p.text_around();
        if self.edition != Edition::Ten || !p.at("(") || before.trim_ascii_end().ends_with(b"type =") {
            return None;
        }
        Some(match ahead.iter().find(|byte| b":-".contains(byte)) {
            Some(b':') => p.integer_set().map(|set| Attr::new(AttrKind::IntegerSet(set))),
            _ => p.affine_map().map(Attr::affine_map),
        })
    }

    fn print_type(&self, ty: Type, p: &mut Printer<'_>) -> bool {
        let is_llvm = ty.def().is_some_and(|def| def.dialect == "llvm");
        (self.edition == Edition::Ten && is_llvm && llvm_text::WrappedTypes.print_type(ty, p))
            || (self.has_fir_complex && types::print_fir_complex(ty, p))
            || types::print_strided(ty, p)
    }
}

/// The full name of an op in `edition`.
pub fn old_name(edition: Edition, kind: OpKind) -> &'static str {
    vocabulary(edition).by_name.get(kind.name).map_or(kind.name, |row| row.old)
}
