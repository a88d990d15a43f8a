//! Making the op that a draft describes: its values are looked up, and the types that were not written worked out.

use smallvec::SmallVec;

use super::draft::{ByField, Rank, rank};
use crate::decl::{Arity, Constraint, Known, ValueInfo, bits};
use crate::{Attr, Draft, Error, Field, NewOp, Op, Parser, Result, Type, Value, bail, ensure};

/// Room for the lists of the op that is being made, which later ops use again.
#[derive(Default)]
pub(super) struct Gathered {
    operands: Vec<Value>,
    sizes: Vec<i64>,
    result_types: Vec<Type>,
}

/// Splits the items of one field off the front of `items`.
#[inline(always)]
fn take_field<'i, T>(items: &mut &'i [(Rank, T)], field: Field) -> &'i [(Rank, T)] {
    let (own, rest) = items.split_at(items.iter().take_while(|item| item.0 == rank(field)).count());
    *items = rest;
    own
}

impl<T: Copy> ByField<T> {
    #[inline]
    fn has_whole(&self) -> bool {
        self.0.last().is_some_and(|last| last.0 >= rank(Field::AllOperands))
    }

    /// Deals what was given for `whole` out to the fields, and leaves the items out of order.
    fn deal(&mut self, whole: Field, infos: &[ValueInfo], field: fn(u8) -> Field) -> Result {
        let given = self.of(whole).count();
        if given == 0 {
            return Ok(());
        }
        let fixed = infos.iter().filter(|info| info.arity == Arity::One).count();
        let Some(mut spare) = given.checked_sub(fixed) else {
            bail!("expected at least {fixed} operands or types, but found {given}")
        };
        let mut items = self.0.iter_mut().filter(|item| item.0 == rank(whole));
        for (index, info) in (0..).zip(infos) {
            let count = if info.arity == Arity::One { 1 } else { std::mem::take(&mut spare) };
            items.by_ref().take(count).for_each(|item| item.0 = rank(field(index)));
        }
        ensure!(spare == 0, "expected {fixed} operands or types, but found {given}");
        Ok(())
    }
}

impl Draft {
    /// Gives each operand and type that was read for `operands` or `type(results)` as a whole to its field.
    #[inline(never)]
    fn deal_wholes(&mut self) -> Result {
        let kind = self.kind;
        self.operands.deal(Field::AllOperands, kind.operands, Field::Operand)?;
        self.operands.0.sort_by_key(|item| item.0);
        let given = self.types(Field::AllOperands).count();
        if kind.segments.is_some() && given > 0 {
            // Several fields vary, so the operands say how the types divide.
            ensure!(
                given == self.operands.0.len(),
                "has {} operands, but {given} types for them",
                self.operands.0.len()
            );
            let types = self.types.0.iter_mut().filter(|item| item.0 == rank(Field::AllOperands));
            types.zip(&self.operands.0).for_each(|(ty, operand)| ty.0 = operand.0);
        }
        self.types.deal(Field::AllOperands, kind.operands, Field::Operand)?;
        self.types.deal(Field::AllResults, kind.results, Field::Result)?;
        self.types.0.sort_by_key(|item| item.0);
        Ok(())
    }

    /// The first type that was written for a field with the type variable `variable`.
    #[inline]
    fn bound_type(&self, variable: u8) -> Option<Type> {
        let info =
            |rank: Rank| if rank >> 8 == 0 { self.kind.operands } else { self.kind.results }.get(rank as usize % 256);
        self.types
            .0
            .iter()
            .find(|item| info(item.0).is_some_and(|info| info.variable == Some(variable)))
            .map(|item| item.1)
    }

    /// The type of a field for which none was written. `fuel` bounds chains of derivations.
    #[inline]
    fn implied_type(&self, info: &ValueInfo, fuel: u32) -> Option<Type> {
        match (info.constraint, info.variable) {
            (Constraint::Exactly(ty), _) => Some(ty()),
            (_, None) => self.derived_type(info, fuel),
            (_, Some(variable)) => self.bound_type(variable).or_else(|| self.type_derived_for(variable, fuel)),
        }
    }

    #[inline(never)]
    fn type_derived_for(&self, variable: u8, fuel: u32) -> Option<Type> {
        let infos = self.kind.operands.iter().chain(self.kind.results);
        infos.filter(|info| info.variable == Some(variable)).find_map(|info| self.derived_type(info, fuel))
    }

    #[inline(never)]
    fn derived_type(&self, info: &ValueInfo, fuel: u32) -> Option<Type> {
        let derivation = info.derivation.as_ref()?;
        let known = |source: Field| match self.kind.value_info(source) {
            Some(info) => {
                self.types(source).next().or_else(|| self.implied_type(info, fuel.checked_sub(1)?)).map(Known::Type)
            }
            None => self.prop(source).map(Known::Attr),
        };
        derivation.apply(known)?
    }

    /// The type of a field that has one value, or the one that all its values share.
    #[inline(always)]
    fn single_type(&self, written: &[(Rank, Type)], info: &ValueInfo) -> Result<Type> {
        #[cold]
        fn no_type(info: &ValueInfo) -> Error {
            crate::Diagnostic::unplaced(format!("has no type for '{}': none follows from the types given", info.name))
        }
        written.first().map(|item| item.1).or_else(|| self.implied_type(info, 3)).ok_or_else(|| no_type(info))
    }

    /// Whether it has the properties that are required, and each that it has is of its class.
    #[inline]
    fn has_sound_props(&self) -> bool {
        let is_sound = |index: usize| self.props[index].is_some_and(self.kind.props[index].spec.accepts);
        self.kind.required_props & !self.given_props == 0 && bits(self.unchecked_props).all(is_sound)
    }
}

impl Parser<'_> {
    /// Also returns whether the op is known to have the parts that it declares.
    #[inline]
    pub(super) fn finish_draft(&mut self, draft: &mut Draft) -> Result<(Op, bool)> {
        if draft.operands.has_whole() || draft.types.has_whole() {
            draft.deal_wholes()?;
        }
        let is_counted = self.gather_values(draft)?;
        let kind = draft.kind;
        if let Some(prop) = kind.segments {
            draft.set_checked_prop(prop, Attr::dense_array(Type::I32, &draft.gathered.sizes));
        }
        if !kind.regions.is_empty() || !kind.successors.is_empty() {
            return Ok((self.create_with_blocks(draft), false));
        }
        let attrs = draft.take_attrs();
        let Gathered { operands, result_types, .. } = &draft.gathered;
        let new = NewOp { operands, result_types, props: draft.all_props(), attrs, ..NewOp::of(kind) };
        Ok((self.ir.create_op_at(&new, draft.loc, self.point), is_counted && draft.has_sound_props()))
    }

    /// Lists the operands and the types of the results. Returns whether each field has as many as it may.
    #[inline(always)]
    fn gather_values(&mut self, draft: &mut Draft) -> Result<bool> {
        let (mut names, mut types, mut is_counted) = (&draft.operands.0[..], &draft.types.0[..], true);
        draft.gathered.operands.clear();
        draft.gathered.sizes.clear();
        draft.gathered.result_types.clear();
        for (index, info) in draft.kind.operands.iter().enumerate() {
            let field = Field::Operand(index as u8);
            let (names, written) = (take_field(&mut names, field), take_field(&mut types, field));
            if let (Arity::One, &[(_, name)]) = (info.arity, names) {
                let operand = self.resolve(name, draft.single_type(written, info)?)?;
                draft.gathered.operands.push(operand);
            } else if !names.is_empty() || !written.is_empty() || info.arity == Arity::One {
                let shared =
                    (written.is_empty() && !names.is_empty()).then(|| draft.single_type(&[], info)).transpose()?;
                self.resolve_list(names, written, shared, info, &mut draft.gathered.operands)?;
                is_counted &= info.arity.allows(names.len());
            }
            if draft.kind.segments.is_some() {
                draft.gathered.sizes.push(names.len() as i64);
            }
        }
        for (index, info) in draft.kind.results.iter().enumerate() {
            let written = take_field(&mut types, Field::Result(index as u8));
            if info.arity == Arity::One {
                let ty = draft.single_type(written, info)?;
                draft.gathered.result_types.push(ty);
            } else {
                draft.gathered.result_types.extend(written.iter().map(|item| item.1));
                is_counted &= info.arity.allows(written.len());
            }
        }
        Ok(is_counted)
    }

    /// Looks up the values of a field, which have either the `written` types or one that is `shared`.
    #[inline(never)]
    fn resolve_list(
        &mut self,
        names: &[(Rank, crate::Unresolved)],
        written: &[(Rank, Type)],
        shared: Option<Type>,
        info: &ValueInfo,
        out: &mut Vec<Value>,
    ) -> Result {
        let (count, types) = (names.len(), written.len());
        ensure!(
            shared.is_some() || types == count,
            "has {count} values in '{}', but {types} types for them",
            info.name
        );
        for (position, &(_, name)) in names.iter().enumerate() {
            out.push(self.resolve(name, shared.unwrap_or_else(|| written[position].1))?);
        }
        Ok(())
    }

    #[inline(never)]
    fn create_with_blocks(&mut self, draft: &mut Draft) -> Op {
        let (mut regions, mut given) = (SmallVec::<[_; 2]>::new(), &draft.regions.0[..]);
        for (field, info) in (0..).map(Field::Region).zip(draft.kind.regions) {
            match take_field(&mut given, field) {
                [] if info.arity == Arity::One => regions.push(self.ir.create_region()),
                own => own.iter().for_each(|item| regions.push(item.1)),
            }
        }
        let successors: SmallVec<[_; 2]> = draft.successors.0.iter().map(|item| item.1).collect();
        let attrs = draft.take_attrs();
        let Gathered { operands, result_types, .. } = &draft.gathered;
        let (kind, props) = (draft.kind, draft.all_props());
        let new = NewOp { kind, operands, result_types, props, attrs, successors: &successors, regions: &regions };
        self.ir.create_op_at(&new, draft.loc, self.point)
    }
}
