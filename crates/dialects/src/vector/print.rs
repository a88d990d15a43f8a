//! Writing values to standard output.

use terrace_ir::class::StringAttr;
use terrace_ir::{Attr, Draft, Effects, Parser, Printer, Result, Verifier, emit, ensure, ops, type_classes};

use super::{DIALECT, Punctuation};

type_classes! {
    pub Printable("a vector, an integer, an index or a float") = |ty| ty.is_vector() || ty.is_scalar();
}

ops! {
    /// Prints a value and then `punctuation`, or else a string.
    ///
    ///     vector.print %v : vector<4xf32>
    ///     vector.print %x : f32 punctuation <comma>
    ///     vector.print str "done\0A"
    #[op("vector.print", effects = |_, _| Effects::WRITE, verify = verify_print, parse = parse_print, print = print_print)]
    struct PrintOp {
        source: Option<Operand<Printable>>,
        #[default(Punctuation::NewLine)]
        #[build]
        punctuation: Prop<Punctuation>,
        #[name("stringLiteral")]
        text: Option<Prop<StringAttr>>,
    }
}

fn verify_print(op: PrintOp, _: &Verifier<'_>) -> Result {
    let is_alone = op.source.is_none() && op.punctuation == Punctuation::NewLine;
    ensure!(op.text.is_none() || is_alone, "cannot print a value or punctuation along with a string");
    Ok(())
}

fn parse_print(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    if p.at_operand() {
        draft.add_operand(PrintOp::SOURCE, p.operand()?);
        draft.add_type(PrintOp::SOURCE, p.colon_type()?);
    }
    loop {
        if draft.prop(PrintOp::TEXT).is_none() && p.eat("str") {
            draft.set(PrintOp::TEXT, p.string()?);
        } else if draft.prop(PrintOp::PUNCTUATION).is_none() && p.eat("punctuation") {
            draft.set_prop(PrintOp::PUNCTUATION, p.stripped_attr(Punctuation::DEF)?);
        } else {
            return p.attr_dict(draft);
        }
    }
}

fn print_print(op: PrintOp, p: &mut Printer<'_>) {
    op.source.into_iter().for_each(|source| emit!(p, " ", source, " : ", p.ir.ty(source)));
    op.text.into_iter().for_each(|text| emit!(p, " str ", Attr::string(text)));
    if op.punctuation != Punctuation::NewLine {
        emit!(p, " punctuation <", op.punctuation, ">");
    }
    p.attr_dict(op.id, &[PrintOp::TEXT.into(), PrintOp::PUNCTUATION.into()]);
}
