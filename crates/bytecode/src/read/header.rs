//! An op's name, location, attributes and properties.

use terrace_ir::decl::short_list;
use terrace_ir::{Attr, Dictionary, Field, Loc, OpKind, Result, SmallVec, Type, bail, ensure};

use super::{Cursor, Fields, OpName};
use crate::format::has;
use crate::properties::{Form, Slot};

/// What comes before an op's values.
pub(super) struct Header {
    pub kind: OpKind,
    pub parts: u8,
    pub loc: Loc,
    pub attrs: Dictionary,
    pub props: Props,
}

pub(super) type Props = SmallVec<[Option<Attr>; 4]>;

impl Header {
    #[inline(always)]
    pub fn read(fields: &mut Fields<'_, '_>) -> Result<Header> {
        let name = fields.cursor.item(&fields.file.op_names)?;
        let (kind, parts, loc) = (name.kind, fields.cursor.byte()?, fields.loc()?);
        let mut header = Header { kind, parts, loc, attrs: Dictionary::EMPTY, props: Props::new() };
        match parts & (has::ATTRS | has::PROPERTIES) {
            0 => {}
            has::PROPERTIES => {
                let index = fields.cursor.number()?;
                match name.first_props.get() {
                    Some((first, props)) if *first == index => header.props = short_list(props),
                    _ => {
                        header.read_props_at(index, name, fields)?;
                        name.first_props.get_or_init(|| (index, header.props.clone()));
                    }
                }
            }
            _ => header.read_attrs_and_props(name, fields)?,
        }
        Ok(header)
    }

    #[inline(never)]
    fn read_attrs_and_props(&mut self, name: &OpName, fields: &mut Fields<'_, '_>) -> Result {
        self.props.resize(self.kind.props.len(), None);
        self.attrs = fields.attr_as("a dictionary", Dictionary::from_attr)?;
        // Before version 5, and from a producer that did not know the op, properties are among the attributes.
        if self.kind.is_registered() {
            self.attrs = self.take_props(self.attrs);
        }
        if self.parts & has::PROPERTIES == 0 {
            return Ok(());
        }
        let index = fields.cursor.number()?;
        self.read_props_at(index, name, fields)
    }

    #[inline(never)]
    fn read_props_at(&mut self, index: u64, name: &OpName, fields: &Fields<'_, '_>) -> Result {
        while self.props.len() < self.kind.props.len() {
            self.props.push(None);
        }
        let data = *fields.cursor.item_at(&fields.file.properties, index)?;
        self.read_props(name, fields.file.fields(data)).map_err(|mut error| {
            error.message = format!("in the properties of '{}', {}", self.kind, error.message);
            error
        })
    }

    /// Sets the properties that `attrs` names, and returns the other attributes.
    fn take_props(&mut self, attrs: Dictionary) -> Dictionary {
        let mut others = attrs;
        for &(name, attr) in attrs.entries() {
            if let Some(Field::Prop(index)) = self.kind.prop_named(name.as_str()) {
                self.props[usize::from(index)] = Some(attr);
                others = others.with(name.as_str(), None);
            }
        }
        others
    }

    fn read_props(&mut self, name: &OpName, mut fields: Fields<'_, '_>) -> Result {
        let Some(layout) = &name.layout else { bail!("only the op's dialect knows the form") };
        if name.was_unregistered && self.kind.is_registered() {
            self.take_props(fields.attr_as("a dictionary", Dictionary::from_attr)?);
            return fields.cursor.finish();
        }
        let Some(newer) = name.newer.filter(|_| is_longer(layout, fields.cursor)) else {
            return self.read_slots(layout, &mut fields).and_then(|()| fields.cursor.finish());
        };
        let (before, after) = layout.split_at(newer.position);
        self.read_slots(before, &mut fields)?;
        let is_set = fields.optional_attr()?.is_some_and(|attr| attr != Attr::bool(false));
        ensure!(!is_set || newer.is_hint, "'{}' is newer than LLVM 22, and is not supported", newer.name);
        self.read_slots(after, &mut fields)?;
        fields.cursor.finish()
    }

    fn read_slots(&mut self, slots: &[Slot], fields: &mut Fields<'_, '_>) -> Result {
        for &(index, form) in slots {
            self.props[index] = match form {
                Form::Attr => Some(fields.attr()?),
                Form::OptionalAttr => fields.optional_attr()?,
                Form::Number => Some(Attr::int(Type::I32, fields.cursor.number()? as i64)),
                Form::Flag => Some(if fields.cursor.bool()? { Attr::unit() } else { Attr::bool(false) }),
                Form::Segments(count) => Some(segments(&mut fields.cursor, count)?),
            };
        }
        Ok(())
    }
}

/// Whether `data` has more in it than `layout` describes.
fn is_longer(layout: &[Slot], mut data: Cursor<'_>) -> bool {
    let mut skip = |slot: &Slot| match slot.1 {
        Form::Segments(count) => segments(&mut data, count).is_ok(),
        Form::Flag => data.byte().is_ok(),
        _ => data.number().is_ok(),
    };
    !layout.iter().all(&mut skip) || !data.is_empty()
}

/// `count` sizes: a plain list, or only those that are not zero, each with its position in its low bits.
fn segments(cursor: &mut Cursor<'_>, count: usize) -> Result<Attr> {
    let mut sizes: SmallVec<[i64; 8]> = SmallVec::from_elem(0, count);
    let (stored, is_sparse) = cursor.flagged()?;
    let bits = if is_sparse && stored > 0 { cursor.number()? } else { 0 };
    cursor.require(bits <= 8, "the sizes of segments are invalid")?;
    for index in 0..stored {
        let number = cursor.number()?;
        let position = if is_sparse { number & ((1 << bits) - 1) } else { index };
        cursor.require(position < count as u64, "there are too many segments")?;
        sizes[position as usize] = (number >> bits) as i32 as i64;
    }
    Ok(Attr::dense_array(Type::I32, &sizes))
}
