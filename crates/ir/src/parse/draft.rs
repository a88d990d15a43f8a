//! An op whose custom syntax is being read: parts are gathered by field, in any order.

use smallvec::SmallVec;

use crate::decl::{Arity, Constraint, Known, ValueInfo};
use crate::{
    Attr, AttrClass, Block, Diagnostic, Field, Loc, Name, NewOp, Op, OpKind, Parser, PropField, Region, Result, Type,
    Types, Unresolved, Values, bail, ensure,
};

/// The parts read so far. Types that follow from the declaration need not be given, regions that
/// are not given are empty, and segment sizes are worked out.
pub struct Draft {
    #[doc(hidden)]
    pub kind: OpKind,
    /// Where the op's name is.
    pub loc: Loc,
    operands: SmallVec<[(Field, Unresolved); 4]>,
    types: SmallVec<[(Field, Type); 4]>,
    props: SmallVec<[Option<Attr>; 8]>,
    attrs: Vec<(Name, Attr)>,
    regions: SmallVec<[(Field, Region); 2]>,
    successors: SmallVec<[(Field, Block); 2]>,
}

fn of_field<T: Copy>(items: &[(Field, T)], field: Field) -> impl Iterator<Item = T> {
    items.iter().filter(move |item| item.0 == field).map(|item| item.1)
}

impl Draft {
    #[inline]
    pub(super) fn new(kind: OpKind, loc: Loc) -> Draft {
        Draft {
            kind,
            loc,
            operands: SmallVec::new(),
            types: SmallVec::new(),
            props: SmallVec::from_slice(&[None; 64][..kind.props.len()]),
            attrs: Vec::new(),
            regions: SmallVec::new(),
            successors: SmallVec::new(),
        }
    }

    /// Appends a value to an operand field.
    #[inline]
    pub fn add_operand(&mut self, field: Field, operand: Unresolved) {
        self.operands.push((field, operand));
    }

    /// Appends several values to an operand field.
    pub fn add_operands(&mut self, field: Field, operands: impl IntoIterator<Item = Unresolved>) {
        self.operands.extend(operands.into_iter().map(|operand| (field, operand)));
    }

    /// Gives the type of the next value in an operand or result field.
    #[inline]
    pub fn add_type(&mut self, field: Field, ty: Type) {
        self.types.push((field, ty));
    }

    /// As [`Draft::add_type`], for several values.
    pub fn add_types(&mut self, field: Field, types: &[Type]) {
        self.types.extend(types.iter().map(|&ty| (field, ty)));
    }

    /// Appends a region to a region field.
    pub fn add_region(&mut self, field: Field, region: Region) {
        self.regions.push((field, region));
    }

    /// Appends a block to a successor field.
    pub fn add_successor(&mut self, field: Field, block: Block) {
        self.successors.push((field, block));
    }

    /// Sets a property from its Rust value.
    pub fn set<C: AttrClass>(&mut self, prop: PropField<C>, value: C::Value<'_>) {
        self.set_prop(prop, C::make(value));
    }

    #[doc(hidden)]
    #[inline]
    pub fn set_prop(&mut self, field: impl Into<Field>, attr: Attr) {
        let Field::Prop(index) = field.into() else { panic!("the field is not a property") };
        self.props[usize::from(index)] = Some(attr);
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
        of_field(&self.operands, field)
    }

    #[doc(hidden)]
    pub fn types(&self, field: Field) -> impl Iterator<Item = Type> {
        of_field(&self.types, field)
    }

    pub(super) fn add_entries(&mut self, entries: Vec<(Name, Attr)>) -> Result {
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

    /// Deals what was given for `operands` or `type(results)` as a whole out to the fields.
    fn deal<T>(items: &mut [(Field, T)], whole: Field, infos: &[ValueInfo], field: fn(u8) -> Field) -> Result {
        let mut given: SmallVec<[_; 8]> = items.iter_mut().filter(|item| item.0 == whole).collect();
        if given.is_empty() {
            return Ok(());
        }
        let fixed = infos.iter().filter(|info| info.arity == Arity::One).count();
        let Some(mut spare) = given.len().checked_sub(fixed) else {
            bail!("expected at least {fixed} operands or types, but found {}", given.len())
        };
        let mut given = given.iter_mut();
        for (index, info) in (0..).zip(infos) {
            let count = if info.arity == Arity::One { 1 } else { std::mem::take(&mut spare) };
            given.by_ref().take(count).for_each(|item| item.0 = field(index));
        }
        ensure!(spare == 0, "expected {fixed} operands or types, but found {}", fixed + spare);
        Ok(())
    }

    /// The type of a field for which none was written. `fuel` bounds chains of derivations.
    fn implied_type(&self, info: &ValueInfo, fuel: u32) -> Option<Type> {
        if let Constraint::Exactly(ty) = info.constraint {
            return Some(ty());
        }
        let shares = |other: &ValueInfo| info.variable.is_some() && other.variable == info.variable;
        let written = self.types.iter().find(|&&(field, _)| self.kind.value_info(field).is_some_and(shares));
        written.map(|&(_, ty)| ty).or_else(|| {
            let mut candidates = self
                .kind
                .value_fields()
                .map(|(_, other)| other)
                .filter(|&other| std::ptr::eq(other, info) || shares(other));
            candidates.find_map(|other| {
                let derivation = other.derivation.as_ref()?;
                let known = |&source: &Field| match self.kind.value_info(source) {
                    Some(info) => self
                        .types(source)
                        .next()
                        .or_else(|| self.implied_type(info, fuel.checked_sub(1)?))
                        .map(Known::Type),
                    None => self.prop(source).map(Known::Attr),
                };
                (derivation.derive)(&derivation.sources.iter().map(known).collect::<Option<SmallVec<[Known; 3]>>>()?)
            })
        })
    }

    /// The type of a field that has one value, or the one that all its values share.
    #[inline]
    fn single_type(&self, field: Field, info: &ValueInfo) -> Result<Type> {
        let Some(ty) = self.types(field).next().or_else(|| self.implied_type(info, 3)) else {
            bail!("has no type for '{}': none follows from the types given", info.name)
        };
        Ok(ty)
    }

    /// The types of the `count` values in a field.
    fn field_types(&self, field: Field, info: &ValueInfo, count: usize, out: &mut Types) -> Result {
        out.extend(self.types(field));
        if out.is_empty() && count > 0 {
            out.resize(count, self.single_type(field, info)?);
        }
        ensure!(out.len() == count, "has {count} values in '{}', but {} types for them", info.name, out.len());
        Ok(())
    }
}

impl Parser<'_> {
    /// `{name = value, ...}` or nothing, for properties and other attributes alike.
    #[inline]
    pub fn attr_dict(&mut self, draft: &mut Draft) -> Result {
        if self.at("{") { draft.add_entries(self.dictionary_entries()?) } else { Ok(()) }
    }

    /// `attributes {...}` or nothing.
    pub fn attr_dict_with_keyword(&mut self, draft: &mut Draft) -> Result {
        if self.eat("attributes") { draft.add_entries(self.dictionary_entries()?) } else { Ok(()) }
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

    fn deal_wholes(draft: &mut Draft) -> Result {
        let kind = draft.kind;
        Draft::deal(&mut draft.operands, Field::AllOperands, kind.operands, Field::Operand)?;
        if kind.segments.is_some() && draft.types(Field::AllOperands).next().is_some() {
            // Several fields vary, so the operands say how the types divide.
            let fields: Vec<Field> = (0..kind.operands.len() as u8)
                .map(Field::Operand)
                .flat_map(|field| draft.operands(field).map(move |_| field))
                .collect();
            let given = draft.types(Field::AllOperands).count();
            ensure!(given == fields.len(), "has {} operands, but {given} types for them", fields.len());
            draft
                .types
                .iter_mut()
                .filter(|item| item.0 == Field::AllOperands)
                .zip(fields)
                .for_each(|(item, field)| item.0 = field);
        }
        Draft::deal(&mut draft.types, Field::AllOperands, kind.operands, Field::Operand)?;
        Draft::deal(&mut draft.types, Field::AllResults, kind.results, Field::Result)?;
        Ok(())
    }

    #[inline]
    pub(super) fn finish_draft(&mut self, draft: &mut Draft) -> Result<Op> {
        let (kind, given) = (draft.kind, &draft.operands[..]);
        let is_plain = kind.varying == [u8::MAX; 4]
            && kind.regions.is_empty()
            && kind.successors.is_empty()
            && kind.results.len() == 1
            && given.len() == kind.operands.len()
            && given.iter().zip(0..).all(|(item, index)| item.0 == Field::Operand(index))
            && draft.types.iter().all(|item| matches!(item.0, Field::Operand(_) | Field::Result(_)));
        if !is_plain {
            return self.finish_any_draft(draft);
        }
        // Most ops have one result, and one operand in each field, written in order.
        let mut operands = Values::new();
        for (&(field, operand), info) in given.iter().zip(kind.operands) {
            operands.push(self.resolve(operand, draft.single_type(field, info)?)?);
        }
        let result_types = &[draft.single_type(Field::Result(0), &kind.results[0])?];
        Ok(self.create_from(draft, NewOp { operands: &operands, result_types, ..NewOp::of(kind) }))
    }

    #[inline(never)]
    fn finish_any_draft(&mut self, draft: &mut Draft) -> Result<Op> {
        let (kind, is_whole) = (draft.kind, |field| matches!(field, Field::AllOperands | Field::AllResults));
        if draft.operands.iter().any(|item| is_whole(item.0)) || draft.types.iter().any(|item| is_whole(item.0)) {
            Parser::deal_wholes(draft)?;
        }
        let (mut operands, mut types, mut sizes) = (Values::new(), Types::new(), SmallVec::<[i64; 8]>::new());
        for (field, info) in (0..).map(Field::Operand).zip(kind.operands) {
            if let (Arity::One, Some(operand), None) =
                (info.arity, draft.operands(field).next(), draft.operands(field).nth(1))
            {
                operands.push(self.resolve(operand, draft.single_type(field, info)?)?);
                sizes.push(1);
                continue;
            }
            types.clear();
            draft.field_types(field, info, draft.operands(field).count(), &mut types)?;
            for (operand, &ty) in draft.operands(field).zip(&types) {
                operands.push(self.resolve(operand, ty)?);
            }
            sizes.push(types.len() as i64);
        }
        types.clear();
        for (field, info) in (0..).map(Field::Result).zip(kind.results) {
            if info.arity == Arity::One {
                types.push(draft.single_type(field, info)?);
            } else {
                types.extend(draft.types(field));
            }
        }
        if let Some(prop) = kind.segments {
            draft.set_prop(Field::Prop(prop), Attr::dense_array(Type::I32, &sizes));
        }
        let mut regions = SmallVec::<[Region; 2]>::new();
        for (field, info) in (0..).map(Field::Region).zip(kind.regions) {
            let count = regions.len();
            regions.extend(of_field(&draft.regions, field));
            if regions.len() == count && info.arity == Arity::One {
                regions.push(self.ir.create_region());
            }
        }
        let mut successors = SmallVec::<[Block; 2]>::new();
        (0..kind.successors.len() as u8)
            .for_each(|index| successors.extend(of_field(&draft.successors, Field::Successor(index))));
        Ok(self.create_from(
            draft,
            NewOp {
                operands: &operands,
                result_types: &types,
                successors: &successors,
                regions: &regions,
                ..NewOp::of(kind)
            },
        ))
    }

    /// Makes an op from `parts` and the attributes of `draft`.
    #[inline]
    pub(super) fn create_from(&mut self, draft: &mut Draft, parts: NewOp<'_>) -> Op {
        let attrs = if draft.attrs.is_empty() { parts.attrs } else { draft.attrs.drain(..).collect() };
        let op = self.ir.create_op(&NewOp { props: &draft.props, attrs, ..parts }, draft.loc);
        self.ir.insert_new(op, self.point);
        op
    }
}
