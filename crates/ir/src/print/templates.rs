//! The text of ops that were printed lately, with holes for their operands.
//!
//! Generated code has the same few ops again and again. Two with the same kind, attributes and types differ only
//! in the names of their values, unless hand-written syntax looks beyond its op.

use std::ops::Range;

use crate::decl::{Element, Step, Syntax};
use crate::{Attr, Body, Dictionary, Op, OpKind, Printer, Type, Value};

const SLOT_BITS: u32 = 10;

/// When the texts take this much room, all are dropped. It keeps them in the cache.
const MOST_BYTES: usize = 1 << 16;

/// A piece of up to this length is copied in one step, with whatever follows it.
const STRIDE: usize = 64;

/// A printer makes no templates before this many ops: a short file would not use them again.
const OPS_BEFORE_TEMPLATES: u32 = if cfg!(debug_assertions) { 0 } else { 32 };

/// Offered by a dialect whose hand-written syntax, of ops without regions or successors, reads only the op's own
/// attributes and types, and does not ask whether two operands are the same. Debug builds check it.
pub struct PrintsLocally;

struct Template {
    kind: OpKind,
    /// Whether the op's name is without its dialect.
    is_short: bool,
    attrs: Dictionary,
    results: u32,
    operands: u32,
    /// Where its properties, its types and its pieces start in their lists.
    props: u32,
    types: u32,
    pieces: Range<u32>,
}

/// Text, and the position of the operand that follows it, if one does.
#[derive(Clone, Copy)]
struct Piece {
    start: u32,
    length: u32,
    operand: u32,
}

const NO_OPERAND: u32 = u32::MAX;

#[derive(Default)]
pub(super) struct Templates {
    /// For each hash, a position in `templates`. Empty until there is one.
    slots: Vec<u16>,
    templates: Vec<Template>,
    props: Vec<Option<Attr>>,
    types: Vec<Type>,
    pieces: Vec<Piece>,
    /// It ends with [`STRIDE`] bytes of padding.
    text: Vec<u8>,
    ops_seen: u32,
    /// The values written so far of the op that is becoming a template, and where in the output.
    pub holes: Option<Vec<(Value, Range<usize>)>>,
    spare_holes: Vec<(Value, Range<usize>)>,
}

#[inline(always)]
fn slot_of(ir: &Body, op: Op) -> usize {
    let mix = |hash: u64, id: u32| hash.rotate_left(11) ^ u64::from(id);
    let mut hash = std::ptr::from_ref(ir.kind(op).0).addr() as u64;
    hash = ir.props(op).iter().fold(hash, |hash, prop| mix(hash, prop.map_or(0, Attr::id)));
    hash = mix(hash, ir.result_types(op).first().map_or(0, |ty| ty.id()));
    hash = ir.operands(op).iter().take(2).fold(hash, |hash, &operand| mix(hash, ir.ty(operand).id()));
    (hash.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - SLOT_BITS)) as usize
}

fn has_hooks(steps: &[Step]) -> bool {
    steps.iter().any(|step| match step.element {
        Element::Custom(..) => true,
        Element::Optional { then, otherwise, .. } => has_hooks(then) || has_hooks(otherwise),
        _ => false,
    })
}

fn prints_locally(kind: OpKind) -> bool {
    kind.dialect().interface::<PrintsLocally>().is_some()
        || match kind.syntax {
            Syntax::Generic => true,
            Syntax::Format(steps) => !has_hooks(steps),
            Syntax::Handwritten { .. } => false,
        }
}

impl Templates {
    #[inline(always)]
    fn find(&self, ir: &Body, op: Op, slot: usize, is_short: bool) -> Option<&[Piece]> {
        let template = self.templates.get(usize::from(*self.slots.get(slot)?))?;
        let (operands, results) = (ir.operands(op), ir.result_types(op));
        let (result_types, operand_types) =
            self.types.get(template.types as usize..)?.split_at_checked(results.len())?;
        let is_alike = (template.kind, template.is_short, template.attrs) == (ir.kind(op), is_short, ir.attrs(op))
            && (template.results as usize, template.operands as usize) == (results.len(), operands.len())
            && ir.props(op).iter().zip(self.props.get(template.props as usize..)?).all(|(a, b)| a == b)
            && results.iter().zip(result_types).all(|(a, b)| a == b)
            && operands.iter().zip(operand_types).all(|(&operand, &ty)| ir.ty(operand) == ty);
        self.pieces.get(template.pieces.start as usize..template.pieces.end as usize).filter(|_| is_alike)
    }

    /// Keeps the text of `op`, which is at `line` in `out`, with `holes`.
    fn add(
        &mut self,
        ir: &Body,
        op: Op,
        is_short: bool,
        out: &[u8],
        line: usize,
        holes: &[(Value, Range<usize>)],
    ) -> Option<()> {
        // With an operand that repeats, a hole could stand for either.
        let position = |value| {
            let first = ir.operands(op).iter().position(|&operand| operand == value)?;
            (!ir.operands(op)[first + 1..].contains(&value)).then_some(first as u32)
        };
        if self.text.len() > MOST_BYTES || self.slots.is_empty() {
            self.clear();
        }
        let (first_piece, mut from) = (self.pieces.len(), line);
        let base = self.text.len() - STRIDE;
        let mut piece = |to: usize, next: usize, operand| {
            let from = std::mem::replace(&mut from, next);
            Piece { start: (base + from - line) as u32, length: (to - from) as u32, operand }
        };
        for (value, at) in holes {
            let Some(operand) = position(*value) else {
                self.pieces.truncate(first_piece);
                return None;
            };
            self.pieces.push(piece(at.start, at.end, operand));
        }
        self.pieces.extend(Some(piece(out.len(), 0, NO_OPERAND)).filter(|last| last.length > 0));
        self.text.truncate(base);
        self.text.extend_from_slice(&out[line..]);
        self.text.extend_from_slice(&[0; STRIDE]);
        self.slots[slot_of(ir, op)] = self.templates.len() as u16;
        self.templates.push(Template {
            kind: ir.kind(op),
            is_short,
            attrs: ir.attrs(op),
            results: ir.results(op).len() as u32,
            operands: ir.operands(op).len() as u32,
            props: self.props.len() as u32,
            types: self.types.len() as u32,
            pieces: first_piece as u32..self.pieces.len() as u32,
        });
        self.props.extend_from_slice(ir.props(op));
        self.types.extend_from_slice(ir.result_types(op));
        self.types.extend(ir.operands(op).iter().map(|&operand| ir.ty(operand)));
        Some(())
    }

    /// A slot that is left over does no harm, since a template is always compared with the op.
    fn clear(&mut self) {
        self.slots.resize(1 << SLOT_BITS, 0);
        self.templates.clear();
        self.props.clear();
        self.types.clear();
        self.pieces.clear();
        self.text.clear();
        self.text.resize(STRIDE, 0);
    }
}

impl Printer<'_> {
    /// As [`Printer::spell_op`], for an op with no regions or successors.
    #[inline(always)]
    pub(super) fn op_by_template(&mut self, ir: &Body, op: Op, name: &'static str) {
        let is_short = name.len() != ir.kind(op).name.len();
        let Some(pieces) = self.templates.find(ir, op, slot_of(ir, op), is_short) else {
            return self.new_template(op, name, is_short);
        };
        let (line, operands) = (self.out.len(), ir.operands(op));
        for piece in pieces {
            let (text, end) = (&self.templates.text[piece.start as usize..], self.out.len() + piece.length as usize);
            match text.first_chunk::<STRIDE>().filter(|_| piece.length as usize <= STRIDE) {
                Some(padded) => self.out.extend_from_slice(padded),
                None => self.out.extend_from_slice(&text[..piece.length as usize]),
            }
            self.out.truncate(end);
            if let Some(&operand) = operands.get(piece.operand as usize) {
                self.names.of(operand).write(&mut self.out);
            }
        }
        if cfg!(debug_assertions) {
            let from_template = self.out.split_off(line);
            self.spell_op(op, name);
            assert!(from_template == self.out[line..], "the syntax of {} is not local", ir.kind(op));
        }
    }

    #[inline(never)]
    fn new_template(&mut self, op: Op, name: &'static str, is_short: bool) {
        const MOST_OPERANDS: usize = 32;
        let (ir, line) = (self.ir, self.out.len());
        self.templates.ops_seen = self.templates.ops_seen.saturating_add(1);
        let is_worth_it = self.templates.ops_seen > OPS_BEFORE_TEMPLATES && ir.operands(op).len() <= MOST_OPERANDS;
        if !is_worth_it || !prints_locally(ir.kind(op)) {
            return self.spell_op(op, name);
        }
        self.templates.holes = Some(std::mem::take(&mut self.templates.spare_holes));
        self.spell_op(op, name);
        let mut holes = self.templates.holes.take().unwrap_or_default();
        // A new line would be indented as this op is.
        if self.out.len() - line < MOST_BYTES / 16 && memchr::memchr(b'\n', &self.out[line..]).is_none() {
            self.templates.add(ir, op, is_short, &self.out, line, &holes);
        }
        holes.clear();
        self.templates.spare_holes = holes;
    }
}
