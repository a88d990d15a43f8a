//! Ops, blocks and regions.

use smallvec::SmallVec;

use crate::decl::{Syntax, dialect_bit};
use crate::{Attr, Block, Body, Dictionary, Field, Op, Printer, Region, Traits, Value, emit};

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
        if self.shared.options.debug_info {
            return self.op_with_location(op);
        }
        self.result_names(self.ir.results(op));
        self.bare_op(op);
    }

    #[inline(never)]
    fn op_with_location(&mut self, op: Op) {
        let ir = self.ir;
        if let Some(collector) = &mut self.collector {
            collector.deferring = true;
            self.location(ir.loc(op));
            self.collector.iter_mut().for_each(|collector| collector.deferring = false);
        }
        self.result_names(ir.results(op));
        self.bare_op(op);
        if self.collector.is_none() {
            self.trailing_location(ir.loc(op), true);
        }
    }

    /// `op` less the names of its results and its location.
    #[doc(hidden)]
    pub fn bare_op(&mut self, op: Op) {
        self.bare_op_of(self.ir, op);
    }

    /// `ir` is `self.ir`, which as a parameter need not be read again after each write.
    #[inline(always)]
    fn bare_op_of(&mut self, ir: &Body, op: Op) {
        if self.notation.is_some() {
            return self.op_in_notation(op);
        }
        let kind = ir.kind(op);
        let name = if kind.dialect_bit == self.default_dialect_bit { self.shortened(kind.name) } else { kind.name };
        // The values of constants seldom repeat.
        let may_repeat = ir.is_simple(op) && (kind.constant.is_none() || kind.props.is_empty());
        if may_repeat && self.collector.is_none() { self.op_by_template(ir, op, name) } else { self.spell_op(op, name) }
    }

    /// `name` less its dialect, if that is the default one.
    #[inline(never)]
    fn shortened(&self, name: &'static str) -> &'static str {
        let short = name.strip_prefix(self.default_dialect).and_then(|rest| rest.strip_prefix('.'));
        short.filter(|short| !short.contains('.') && !self.default_dialect.is_empty()).unwrap_or(name)
    }

    /// As [`Printer::bare_op`]. Custom syntax starts with `name`.
    pub(super) fn spell_op(&mut self, op: Op, name: &str) {
        let kind = self.ir.kind(op);
        let outer_dialect = (self.default_dialect, self.default_dialect_bit);
        (self.default_dialect, self.default_dialect_bit) = (kind.default_dialect, dialect_bit(kind.default_dialect));
        match kind.syntax {
            Syntax::Format(steps) if !self.shared.options.generic => {
                self.put(name);
                self.format(steps, op);
            }
            Syntax::Handwritten { print, .. } if !self.shared.options.generic => {
                self.put(name);
                print(op, self);
            }
            _ if self.collector.is_some() => self.collect_generic(op),
            _ => self.generic_form(op, kind.name),
        }
        (self.default_dialect, self.default_dialect_bit) = outer_dialect;
    }

    #[cold]
    fn op_in_notation(&mut self, op: Op) {
        let Some(notation) = self.shared.notation() else { return };
        let spelling = notation.spelling(self.ir.kind(op));
        let outer = self.notation.replace(spelling.types.unwrap_or(notation));
        match spelling.syntax {
            Syntax::Format(steps) if !self.shared.options.generic => {
                self.put(spelling.name);
                self.format(steps, op);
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

    #[inline(never)]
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
    #[inline(never)]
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

    #[inline(always)]
    pub(super) fn masked_attr_dict(&mut self, op: Op, opening: &str, elided: u64, with_defaults: bool) {
        let all_elided = elided.trailing_ones() as usize >= self.ir.kind(op).props.len();
        if !all_elided || !self.ir.attrs(op).is_empty() {
            self.shown_attrs(op, opening, elided, with_defaults);
        }
    }

    #[inline(never)]
    fn shown_attrs(&mut self, op: Op, opening: &str, elided: u64, with_defaults: bool) {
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
            self.indented(|p| p.ops_before(ir, block, hidden));
        }
        self.newline();
        self.put("}");
    }

    /// The ops of `block`, each on a line of its own, up to `end`.
    #[inline(never)]
    fn ops_before(&mut self, ir: &Body, block: Block, end: Option<Op>) {
        let (is_dry_run, has_locations) = (self.collector.is_some(), self.shared.options.debug_info);
        let mut cursor = ir.first_op(block);
        while let Some(op) = cursor.filter(|_| cursor != end) {
            cursor = ir.next_op(op);
            if !ir.is_simple(op) && ir.is_stub(op) {
                cursor = self.stubs_from(op);
            } else if has_locations {
                self.newline();
                self.op_with_location(op);
            } else if !is_dry_run || !ir.has_plain_text(op) {
                self.newline();
                self.result_names(ir.results(op));
                self.bare_op_of(ir, op);
            }
            self.flush_if_full();
        }
    }

    #[inline(never)]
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
