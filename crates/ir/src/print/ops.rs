//! Ops, blocks and regions.

use smallvec::SmallVec;

use crate::decl::Syntax;
use crate::{Attr, Block, Dictionary, Field, Op, Printer, Region, Traits, Value, emit};

/// What custom syntax shows of a region.
#[derive(Clone, Copy)]
pub struct RegionStyle {
    /// The label and arguments of the entry block, if it has arguments.
    #[doc(hidden)]
    pub arguments: bool,
    /// The terminator of the entry block.
    #[doc(hidden)]
    pub terminator: bool,
    /// The label of an entry block that has no ops.
    #[doc(hidden)]
    pub empty_block: bool,
}

impl RegionStyle {
    /// All that the region holds.
    pub const WHOLE: RegionStyle = RegionStyle { arguments: true, terminator: true, empty_block: false };
    /// For syntax that has declared the arguments already.
    pub const NO_ARGUMENTS: RegionStyle = RegionStyle { arguments: false, ..RegionStyle::WHOLE };

    /// Sets whether the terminator of the entry block is shown.
    #[must_use]
    pub const fn with_terminator(self, terminator: bool) -> RegionStyle {
        RegionStyle { terminator, ..self }
    }
}

type Entries = SmallVec<[(&'static [u8], Attr); 8]>;

impl Printer<'_> {
    pub(super) fn op(&mut self, op: Op) {
        let ir = self.ir;
        if let Some(collector) = self.collector.as_mut().filter(|_| self.shared.options.debug_info) {
            collector.deferring = true;
            self.location(ir.loc(op));
            self.collector.iter_mut().for_each(|collector| collector.deferring = false);
        }
        self.result_names(ir.results(op));
        self.bare_op(op);
        if self.collector.is_none() && self.shared.options.debug_info {
            self.trailing_location(ir.loc(op), true);
        }
    }

    /// `op` less the names of its results and its location.
    #[doc(hidden)]
    #[inline]
    pub fn bare_op(&mut self, op: Op) {
        if self.notation.is_some() {
            return self.op_in_notation(op);
        }
        let kind = self.ir.kind(op);
        let outer_dialect = std::mem::replace(&mut self.default_dialect, kind.default_dialect);
        let in_default = (!outer_dialect.is_empty() && kind.name.as_bytes().get(outer_dialect.len()) == Some(&b'.'))
            .then(|| kind.name.strip_prefix(outer_dialect));
        let name =
            in_default.flatten().map(|rest| &rest[1..]).filter(|short| !short.contains('.')).unwrap_or(kind.name);
        match kind.syntax {
            Syntax::Format(elements) if !self.shared.options.generic => {
                self.put(name);
                self.format(elements, op);
            }
            Syntax::Handwritten { print, .. } if !self.shared.options.generic => {
                self.put(name);
                print(op, self);
            }
            _ if self.collector.is_some() => self.collect_generic(op),
            _ => self.generic_form(op, kind.name),
        }
        self.default_dialect = outer_dialect;
    }

    #[cold]
    fn op_in_notation(&mut self, op: Op) {
        let Some(notation) = self.shared.notation() else { return };
        let spelling = notation.spelling(self.ir.kind(op));
        let outer = self.notation.replace(spelling.types.unwrap_or(notation));
        match spelling.syntax {
            Syntax::Format(elements) if !self.shared.options.generic => {
                self.put(spelling.name);
                self.format(elements, op);
            }
            Syntax::Handwritten { print, .. } if !self.shared.options.generic => {
                self.put(spelling.name);
                print(op, self);
            }
            _ if self.collector.is_some() => self.collect_generic(op),
            _ => self.generic_form(op, spelling.generic_name),
        }
        self.notation = outer;
    }

    fn generic_form(&mut self, op: Op, name: &str) {
        let (ir, kind) = (self.ir, self.ir.kind(op));
        let merges_props = self.notation.is_some() && kind.is_registered();
        self.string(name.as_bytes());
        emit!(self, "(", ir.operands(op), ")");
        if !ir.successors(op).is_empty() {
            emit!(self, "[", ir.successors(op), "]");
        }
        let props: Entries = kind
            .props
            .iter()
            .zip(ir.props(op))
            .filter_map(|(info, &value)| Some((info.name.as_bytes(), value?)))
            .collect();
        match props[..] {
            _ if merges_props => {}
            [] => {}
            [(_, all)] if !kind.is_registered() => emit!(self, " <", all, ">"),
            _ => {
                self.put(" <");
                self.entries(props);
                self.put(">");
            }
        }
        if !ir.regions(op).is_empty() {
            self.put(" (");
            self.separated(ir.regions(op), |p, &region| {
                p.region(region, RegionStyle { empty_block: true, ..RegionStyle::WHOLE })
            });
            self.put(")");
        }
        if merges_props {
            self.masked_attr_dict(op, " ", 0, false)
        } else {
            self.optional_dictionary(ir.attrs(op))
        }
        self.put(" : ");
        self.functional_type(ir.operands(op), ir.results(op));
    }

    /// Upstream looks for aliases in this order, which is not that of printing.
    fn collect_generic(&mut self, op: Op) {
        let ir = self.ir;
        ir.regions(op).iter().for_each(|&region| self.region(region, RegionStyle::WHOLE));
        self.functional_type(ir.operands(op), ir.results(op));
        self.attr_entries(op, 0, true).into_iter().for_each(|(_, value)| self.put(value));
    }

    /// The properties whose bit is not in `elided` and the other attributes, sorted by name.
    fn attr_entries(&self, op: Op, elided: u64, with_defaults: bool) -> Entries {
        let (ir, mut entries) = (self.ir, Entries::new());
        for (index, (info, &value)) in ir.kind(op).props.iter().zip(ir.props(op)).enumerate() {
            if let Some(value) =
                value.filter(|&value| elided >> index & 1 == 0 && (with_defaults || !info.is_default(value)))
            {
                entries.push((info.name.as_bytes(), value));
            }
        }
        if !ir.attrs(op).is_empty() {
            entries.extend(ir.attrs(op).entries().iter().map(|&(name, value)| (name.as_bytes(), value)));
            entries.sort_by_key(|&(name, _)| name);
        }
        entries
    }

    #[inline]
    pub(super) fn masked_attr_dict(&mut self, op: Op, opening: &str, elided: u64, with_defaults: bool) {
        let all_elided = elided.trailing_ones() as usize >= self.ir.kind(op).props.len();
        if all_elided && self.ir.attrs(op).is_empty() {
            return;
        }
        let entries = self.attr_entries(op, elided, with_defaults);
        if !entries.is_empty() {
            self.put(opening);
            self.entries(entries);
        }
    }

    fn mask(&self, op: Op, elided: &[Field]) -> u64 {
        let indices =
            elided.iter().filter_map(|field| if let Field::Prop(index) = *field { Some(index) } else { None });
        indices.chain(self.ir.kind(op).segments).fold(0, |mask, index| mask | 1 << index)
    }

    /// ` {name = value, ...}` for the op's properties and other attributes, less those in `elided`; or nothing.
    pub fn attr_dict(&mut self, op: Op, elided: &[Field]) {
        self.masked_attr_dict(op, " ", self.mask(op, elided), false);
    }

    /// As [`Printer::attr_dict`], after ` attributes`.
    pub fn attr_dict_with_keyword(&mut self, op: Op, elided: &[Field]) {
        self.masked_attr_dict(op, " attributes ", self.mask(op, elided), false);
    }

    /// Every property and other attribute, for syntax that chooses among them by rules of its own.
    #[doc(hidden)]
    pub fn all_attrs(&self, op: Op) -> Dictionary {
        self.attr_entries(op, 0, true).into_iter().map(|(name, value)| (crate::Name::new(name), value)).collect()
    }

    /// `%name: type {attrs}`, and its location if those are wanted.
    pub fn argument(&mut self, argument: Value, attrs: Dictionary) {
        let ir = self.ir;
        emit!(self, argument, ": ", ir.ty(argument));
        // Upstream gives no alias to what only an argument's attributes use.
        if self.collector.is_none() || self.shared.options.local_scope {
            self.optional_dictionary(attrs);
        }
        self.trailing_location(ir.value_loc(argument), false);
    }

    /// `^block(%a, %b : i32, i32)`.
    #[doc(hidden)]
    pub fn successor_with_operands(&mut self, block: Block, operands: &[Value]) {
        self.put(block);
        if !operands.is_empty() {
            emit!(self, "(", operands, " : ");
            self.types_of(operands);
            self.put(")");
        }
    }

    /// `{ ... }`.
    pub fn region(&mut self, region: Region, style: RegionStyle) {
        let ir = self.ir;
        self.put("{");
        for block in ir.blocks(region) {
            let is_entry = ir.is_entry(block);
            if !is_entry
                || (style.arguments && !ir.args(block).is_empty())
                || (style.empty_block && ir.first_op(block).is_none())
            {
                self.block_header(block);
            }
            let hidden = ir
                .last_op(block)
                .filter(|&last| is_entry && !style.terminator && ir.kind(last).has(Traits::Terminator));
            self.indented(|p| {
                let mut cursor = ir.first_op(block);
                while let Some(op) = cursor.filter(|_| cursor != hidden) {
                    cursor = if ir.is_stub(op) {
                        p.stubs_from(op)
                    } else if p.collector.is_some() && !p.shared.options.debug_info && ir.has_plain_text(op) {
                        ir.next_op(op)
                    } else {
                        p.newline();
                        p.op(op);
                        ir.next_op(op)
                    };
                    p.flush_if_full();
                }
            });
        }
        self.newline();
        self.put("}");
    }

    fn block_header(&mut self, block: Block) {
        let ir = self.ir;
        self.newline();
        self.put(block);
        if !ir.args(block).is_empty() {
            self.put("(");
            self.separated(ir.args(block), |p, &argument| p.argument(argument, Dictionary::EMPTY));
            self.put(")");
        }
        self.put(":");
        let mut predecessors: SmallVec<[Block; 4]> = ir.predecessors(block).collect();
        predecessors.sort_by_key(|&block| self.names.block_number(block));
        match predecessors[..] {
            [] if ir.is_entry(block) => {}
            [] => self.put("  // no predecessors"),
            [only] => emit!(self, "  // pred: ", only),
            _ => emit!(self, "  // ", predecessors.len(), " preds: ", predecessors),
        }
    }
}
