//! An op whose custom syntax is being read: parts are gathered by field, in any order.

use super::finish::Gathered;
use crate::decl::bits;
use crate::{
    Attr, AttrClass, Block, Diagnostic, Dictionary, Field, Loc, Name, OpKind, Parser, PropField, Region, Result, Type,
    Unresolved, ensure,
};

/// The parts read so far. Types that follow from the declaration need not be given, regions that
/// are not given are empty, and segment sizes are worked out.
pub struct Draft {
    #[doc(hidden)]
    pub kind: OpKind,
    /// Where the op's name is.
    pub loc: Loc,
    pub(super) operands: ByField<Unresolved>,
    pub(super) types: ByField<Type>,
    pub(super) props: [Option<Attr>; 64],
    /// A bit for each property that is set.
    pub(super) given_props: u64,
    /// A bit for each of those that is not yet known to be of its class.
    pub(super) unchecked_props: u64,
    /// A bit for each that stays absent, though it has a default to be filled in.
    pub(super) omitted_props: u64,
    pub(super) attrs: Vec<(Name, Attr)>,
    pub(super) regions: ByField<Region>,
    pub(super) successors: ByField<Block>,
    pub(super) gathered: Gathered,
}

/// Items in the order of their fields' ranks, and within a field in the order of the text.
pub(super) struct ByField<T>(pub Vec<(Rank, T)>);

/// A field as a number: operands come before results, and the two fields that stand for all of them come last.
pub(super) type Rank = u32;

#[inline]
pub(super) const fn rank(field: Field) -> Rank {
    let (sort, index) = match field {
        Field::Operand(index) => (0, index),
        Field::Result(index) => (1, index),
        Field::Prop(index) => (2, index),
        Field::Region(index) => (3, index),
        Field::Successor(index) => (4, index),
        Field::AllOperands => (5, 0),
        Field::AllResults => (6, 0),
    };
    sort << 8 | index as Rank
}

impl<T: Copy> ByField<T> {
    #[inline]
    fn add(&mut self, field: Field, item: T) {
        if self.0.last().is_none_or(|last| last.0 <= rank(field)) {
            self.0.push((rank(field), item));
        } else {
            self.add_all(field, [item]);
        }
    }

    #[inline(never)]
    fn add_all(&mut self, field: Field, items: impl IntoIterator<Item = T>) {
        let later = self.0.iter().rev().take_while(|item| item.0 > rank(field)).count();
        let start = self.0.len() - later;
        self.0.extend(items.into_iter().map(|item| (rank(field), item)));
        if later > 0 {
            self.0[start..].rotate_left(later);
        }
    }

    pub fn of(&self, field: Field) -> impl Iterator<Item = T> {
        self.0.iter().filter(move |item| item.0 == rank(field)).map(|item| item.1)
    }
}

impl Draft {
    #[cold]
    pub(super) fn boxed(kind: OpKind) -> Box<Draft> {
        Box::new(Draft {
            kind,
            loc: Loc::UNKNOWN,
            operands: ByField(Vec::new()),
            types: ByField(Vec::new()),
            props: [None; _],
            given_props: 0,
            unchecked_props: 0,
            omitted_props: 0,
            attrs: Vec::new(),
            regions: ByField(Vec::new()),
            successors: ByField(Vec::new()),
            gathered: Gathered::default(),
        })
    }

    /// Starts on another op. The last one, if there was one, must have been made.
    #[inline]
    pub(super) fn reuse(&mut self, kind: OpKind, loc: Loc) {
        bits(self.given_props).for_each(|index| self.props[index] = None);
        (self.kind, self.loc, self.given_props, self.unchecked_props) = (kind, loc, 0, 0);
        self.operands.0.clear();
        self.types.0.clear();
        self.regions.0.clear();
        self.successors.0.clear();
    }

    /// Appends a value to an operand field.
    #[inline]
    pub fn add_operand(&mut self, field: Field, operand: Unresolved) {
        self.operands.add(field, operand);
    }

    /// Appends several values to an operand field.
    pub fn add_operands(&mut self, field: Field, operands: impl IntoIterator<Item = Unresolved>) {
        self.operands.add_all(field, operands);
    }

    /// Gives the type of the next value in an operand or result field.
    #[inline]
    pub fn add_type(&mut self, field: Field, ty: Type) {
        self.types.add(field, ty);
    }

    /// As [`Draft::add_type`], for several values.
    pub fn add_types(&mut self, field: Field, types: &[Type]) {
        self.types.add_all(field, types.iter().copied());
    }

    /// Appends a region to a region field.
    pub fn add_region(&mut self, field: Field, region: Region) {
        self.regions.add(field, region);
    }

    /// Appends a block to a successor field.
    pub fn add_successor(&mut self, field: Field, block: Block) {
        self.successors.add(field, block);
    }

    /// Sets a property from its Rust value.
    pub fn set<C: AttrClass>(&mut self, prop: PropField<C>, value: C::Value<'_>) {
        self.set_prop(prop, C::make(value));
    }

    #[doc(hidden)]
    #[inline]
    pub fn set_prop(&mut self, field: impl Into<Field>, attr: Attr) {
        let Field::Prop(index) = field.into() else { panic!("the field is not a property") };
        self.set_checked_prop(index, attr);
        self.unchecked_props |= 1 << index;
    }

    /// Sets a property to an attribute of its class.
    #[inline]
    pub(super) fn set_checked_prop(&mut self, index: u8, attr: Attr) {
        self.props[..self.kind.props.len()][usize::from(index)] = Some(attr);
        self.given_props |= 1 << index;
    }

    /// Keeps a property absent, rather than filled with its default.
    #[doc(hidden)]
    pub fn omit(&mut self, field: Field) {
        let Field::Prop(index) = field else { panic!("the field is not a property") };
        self.omitted_props |= 1 << index;
    }

    /// Sets the property with this name, or else another attribute.
    pub fn set_attr(&mut self, name: &str, attr: Attr) {
        match self.kind.prop_named(name) {
            Some(field) => self.set_prop(field, attr),
            None => self.attrs.push((Name::new(name), attr)),
        }
    }

    /// A property as read so far. It may come from an attribute dictionary, and so be of any class.
    #[doc(hidden)]
    pub fn prop(&self, field: impl Into<Field>) -> Option<Attr> {
        let Field::Prop(index) = field.into() else { panic!("the field is not a property") };
        self.props[usize::from(index)]
    }

    /// Removes and returns an attribute that is not a property.
    #[doc(hidden)]
    pub fn take_attr(&mut self, name: &str) -> Option<Attr> {
        self.attrs.iter().position(|&(key, _)| key == name).map(|index| self.attrs.remove(index).1)
    }

    #[doc(hidden)]
    pub fn operands(&self, field: Field) -> impl Iterator<Item = Unresolved> {
        self.operands.of(field)
    }

    #[doc(hidden)]
    pub fn types(&self, field: Field) -> impl Iterator<Item = Type> {
        self.types.of(field)
    }

    #[inline]
    pub(super) fn all_props(&self) -> &[Option<Attr>] {
        &self.props[..self.kind.props.len()]
    }

    /// Removes and returns the attributes that are not properties.
    #[inline]
    pub(super) fn take_attrs(&mut self) -> Dictionary {
        if self.attrs.is_empty() { Dictionary::EMPTY } else { std::mem::take(&mut self.attrs).into_iter().collect() }
    }

    fn add_entries(&mut self, entries: Vec<(Name, Attr)>) -> Result {
        for (name, attr) in entries {
            match self.kind.prop_named(name.as_str()).filter(|_| self.kind.is_registered()) {
                Some(field) => {
                    ensure!(
                        self.prop(field).is_none(),
                        "attribute '{name}' occurs more than once in the attribute list"
                    );
                    self.set_prop(field, attr);
                }
                None => self.attrs.push((name, attr)),
            }
        }
        Ok(())
    }
}

impl Parser<'_> {
    /// `{name = value, ...}` or nothing, for properties and other attributes alike.
    #[inline]
    pub fn attr_dict(&mut self, draft: &mut Draft) -> Result {
        if self.at("{") { self.attr_entries(draft) } else { Ok(()) }
    }

    #[inline(never)]
    fn attr_entries(&mut self, draft: &mut Draft) -> Result {
        draft.add_entries(self.dictionary_entries()?)
    }

    /// `attributes {...}` or nothing.
    pub fn attr_dict_with_keyword(&mut self, draft: &mut Draft) -> Result {
        if self.eat("attributes") { self.attr_entries(draft) } else { Ok(()) }
    }

    /// `^block(%a, %b : i32, i32)`. Returns how many operands there were.
    #[doc(hidden)]
    pub fn successor_with_operands(&mut self, draft: &mut Draft, successor: Field, operands: Field) -> Result<usize> {
        draft.add_successor(successor, self.successor()?);
        if !self.at("(") {
            return Ok(0);
        }
        self.between("(", ")", |p| {
            let values = p.operands()?;
            if !values.is_empty() {
                p.expect(":")?;
                let (loc, types) = (p.loc(), p.types()?);
                if types.len() != values.len() {
                    return Err(Diagnostic::error(
                        loc,
                        format!("expected {} types, but found {}", values.len(), types.len()),
                    ));
                }
                draft.add_types(operands, &types);
            }
            draft.add_operands(operands, values.iter().copied());
            Ok(values.len())
        })
    }
}
