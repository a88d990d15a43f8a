use std::ops::{Deref, DerefMut};

use foldhash::HashMap;
use terrace_ir::builtin::unrealized_conversion_cast;
use terrace_ir::{
    Attr, Block, Body, Builder, Diagnostic, Error, IdMap, Loc, Op, OpKind, Point, Result, Scope, Type, Types, Value,
    Values,
};

use super::casts::reconcile;
use crate::{IntoValues, Rewritten, TypeConverter};

const RECENT_TYPES: usize = 32;

#[derive(Clone, Copy, Default, PartialEq)]
enum Role {
    #[default]
    Ordinary,
    /// It, or an op around it, was replaced, and goes at the end.
    Replaced,
    /// It changes its kind at the end.
    Renamed,
    /// A cast that the conversion made.
    Cast,
}

/// A [`Builder`] that stands before the op being converted, and knows what replaces each value.
pub struct Lowering<'a, C> {
    builder: Builder<'a>,
    #[doc(hidden)]
    pub converter: &'a C,
    types: HashMap<Type, Option<Type>>,
    recent_types: [Option<(Type, Type)>; RECENT_TYPES],
    replacements: IdMap<Value, Option<Value>>,
    /// The parts of each argument that was split.
    parts: HashMap<Value, Values>,
    /// The cast of a value to a type. For a split argument, the cast that joins its parts.
    casts: HashMap<(Value, Type), Op>,
    /// Each cast in order of making, with the type of the argument that it joins, if it does.
    made_casts: Vec<(Op, Option<Type>)>,
    roles: IdMap<Op, Role>,
    replaced_values: Vec<Value>,
    replaced_ops: Vec<Op>,
    renamed_ops: Vec<(Op, OpKind, Option<Attr>)>,
    /// Only graph regions can, since no unreachable block is converted.
    may_have_cycles: bool,
}

impl<'a, C: TypeConverter> Lowering<'a, C> {
    pub(super) fn new(ir: &'a mut Body, scope: Scope<'a>, converter: &'a C) -> Self {
        let (point, mut replacements, mut roles) = (Point::End(ir.top()), IdMap::default(), IdMap::default());
        replacements.make_room(ir.values_made());
        roles.make_room(ir.ops_made());
        let (room, may_have_cycles) = (ir.ops_made().min(1024), ir.graph_regions(ir.root()).next().is_some());
        Lowering {
            builder: Builder::new(ir, scope, point, Loc::UNKNOWN),
            converter,
            types: HashMap::with_capacity_and_hasher(14, Default::default()),
            recent_types: [None; _],
            replacements,
            parts: HashMap::default(),
            casts: HashMap::default(),
            made_casts: Vec::new(),
            roles,
            replaced_values: Vec::with_capacity(room),
            replaced_ops: Vec::with_capacity(room),
            renamed_ops: Vec::new(),
            may_have_cycles,
        }
    }

    /// An error that declines to convert the op; `what` completes "... is not supported".
    #[cold]
    pub fn unsupported(&self, what: impl std::fmt::Display) -> Error {
        Diagnostic::unplaced(format!("{what} is not supported"))
    }

    /// The counterpart of `ty`. The error declines.
    #[inline]
    pub fn convert_type(&mut self, ty: Type) -> Result<Type> {
        match self.recent_types[ty.slot(RECENT_TYPES)] {
            Some((old, new)) if old == ty => Ok(new),
            _ => self.convert_other_type(ty),
        }
    }

    #[inline(never)]
    fn convert_other_type(&mut self, ty: Type) -> Result<Type> {
        let new = *self.types.entry(ty).or_insert_with(|| self.converter.convert(ty));
        self.recent_types[ty.slot(RECENT_TYPES)] = new.map(|new| (ty, new));
        new.ok_or_else(|| self.unsupported(format_args!("the type '{ty}'")))
    }

    /// The counterpart of the type of `value`.
    pub fn converted_type(&mut self, value: Value) -> Result<Type> {
        self.convert_type(self.ty(value))
    }

    #[doc(hidden)]
    pub fn converted_types(&mut self, values: &[Value]) -> Result<Types> {
        values.iter().map(|&value| self.converted_type(value)).collect()
    }

    /// What stands for `value`, in the counterpart of its type.
    #[inline]
    pub fn converted(&mut self, value: Value) -> Result<Value> {
        let ty = self.converted_type(value)?;
        Ok(self.as_type(value, ty))
    }

    /// Runs `build` at `point`, then comes back.
    pub fn at<T>(&mut self, point: Point, build: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.point, point);
        let result = build(self);
        self.point = outer;
        result
    }

    /// Has `values` stand for the op's results. The op stays in place until the conversion ends.
    pub fn replace(&mut self, op: impl Into<Op>, values: impl IntoValues) -> Rewritten {
        let (op, values) = (op.into(), values.into_values());
        assert_eq!(values.len(), self.results(op).len(), "one value for each result of {}", self.kind(op));
        for (index, new) in values.into_iter().enumerate() {
            self.replace_value(self.results(op)[index], new);
        }
        self.erase(op)
    }

    /// Marks an op, with all inside it, for removal. Only other such ops may use its results.
    pub fn erase(&mut self, op: impl Into<Op>) -> Rewritten {
        let op = op.into();
        if self.regions(op).is_empty() {
            self.roles.set(op, Role::Replaced);
        } else {
            self.builder.walk(op).for_each(|inner| _ = self.roles.set(inner, Role::Replaced));
        }
        self.replaced_ops.push(op);
        Rewritten(())
    }

    /// Has `op` itself become a legal op of `kind` when the conversion ends, if that is all that replacing it with one
    /// of these `operands` would do. `prop` is the only property. The order of uses is then not upstream's.
    #[doc(hidden)]
    pub fn rename(&mut self, op: Op, kind: OpKind, operands: &[Value], prop: Option<Attr>) -> Option<Rewritten> {
        let stands_for = |(&old, &new)| self.ty(old) == self.ty(new) && self.latest(old) == new;
        let (old, &[ty]) = (self.operands(op), self.result_types(op)) else { return None };
        let keeps_operands = old.len() == operands.len() && old.iter().zip(operands).all(stands_for);
        if !keeps_operands || kind.props.len() > 1 || self.convert_type(ty).ok()? != ty {
            return None;
        }
        self.roles.set(op, Role::Renamed);
        self.renamed_ops.push((op, kind, prop));
        Some(Rewritten(()))
    }

    /// For a conversion that changed its op in place, or erased it at once.
    #[doc(hidden)]
    pub fn edited(&mut self) -> Rewritten {
        Rewritten(())
    }

    /// Has `new` stand for `old`, which may have another type.
    #[doc(hidden)]
    pub fn replace_value(&mut self, old: Value, new: Value) {
        if old != new {
            self.replacements.set(old, Some(new));
            self.replaced_values.push(old);
        }
    }

    /// Has several values stand for the block argument `old`. [`TypeConverter::join`] puts them
    /// together if its converted value is needed.
    #[doc(hidden)]
    pub fn split_argument(&mut self, old: Value, parts: &[Value]) {
        self.parts.insert(old, parts.into());
        self.replaced_values.push(old);
    }

    /// Gives the block's arguments their converted types.
    #[doc(hidden)]
    pub fn convert_block(&mut self, block: Block) -> Result {
        let mut arguments = Values::from_slice(self.args(block));
        let types = self.converted_types(&arguments)?;
        if types == self.types(&arguments) {
            return Ok(());
        }
        for (argument, ty) in arguments.iter_mut().zip(types) {
            if ty != self.ty(*argument) {
                let loc = self.value_loc(*argument);
                let new = self.add_arg(block, ty, loc);
                self.replace_value(std::mem::replace(argument, new), new);
            }
        }
        self.set_args(block, &arguments);
        Ok(())
    }

    #[inline]
    pub(super) fn is_gone(&self, op: Op) -> bool {
        self.is_erased(op) || matches!(self.roles.get(op), Role::Replaced | Role::Renamed)
    }

    pub(super) fn is_own_cast(&self, op: Op) -> bool {
        self.roles.get(op) == Role::Cast
    }

    /// The end of the chain of replacements from `value`.
    #[inline]
    fn latest(&self, mut value: Value) -> Value {
        while let Some(next) = self.replacements.get(value) {
            value = next;
        }
        value
    }

    /// Whether a result of `op` stands for one of `values`, as in a cycle in a graph region. Replacing that result with
    /// the value would close the chain of replacements.
    #[inline]
    pub(super) fn leads_back_to(&self, op: Op, values: &[Value]) -> bool {
        self.may_have_cycles && values.iter().any(|&value| self.def_op(self.latest(value)) == Some(op))
    }

    /// That, cast to `ty` if need be.
    #[inline]
    fn as_type(&mut self, value: Value, ty: Type) -> Value {
        let value = self.latest(value);
        let may_be_split = !self.parts.is_empty() && self.def_op(value).is_none();
        if self.ty(value) == ty && !may_be_split { value } else { self.joined_or_cast(value, ty) }
    }

    #[inline(never)]
    fn joined_or_cast(&mut self, mut value: Value, ty: Type) -> Value {
        if let Some(parts) = (!self.parts.is_empty()).then(|| self.parts.get(&value)).flatten() {
            let (parts, original) = (parts.clone(), self.ty(value));
            let joined = self.convert_type(original).unwrap_or(original);
            value = self.cast(value, &parts, joined, Some(original));
        }
        if self.ty(value) == ty { value } else { self.cast(value, &[value], ty, None) }
    }

    /// A cast of `inputs`, right after their definition, remembered under `key`.
    fn cast(&mut self, key: Value, inputs: &[Value], ty: Type, joins: Option<Type>) -> Value {
        if let Some(&cast) = self.casts.get(&(key, ty)).filter(|&&cast| !self.is_erased(cast)) {
            return self.result(cast);
        }
        let (point, loc) = (self.after_definition(inputs.last().copied().unwrap_or(key)), self.value_loc(key));
        let cast = self.builder.at(point, |b| {
            b.loc = loc;
            unrealized_conversion_cast(b, inputs, &[ty]).id
        });
        self.casts.insert((key, ty), cast);
        self.made_casts.push((cast, joins));
        self.roles.set(cast, Role::Cast);
        self.result(cast)
    }

    /// Carries out the replacements, with casts back for users that were not converted.
    pub(super) fn commit(mut self) {
        self.point = Point::End(self.top());
        for (op, kind, prop) in std::mem::take(&mut self.renamed_ops) {
            if !self.is_erased(op) {
                self.set_kind(op, kind, prop);
            }
        }
        for old in std::mem::take(&mut self.replaced_values) {
            if self.users(old).any(|user| self.roles.get(user) != Role::Replaced) {
                let new = self.as_type(old, self.ty(old));
                self.replace_all_uses(old, new);
            }
        }
        for op in std::mem::take(&mut self.replaced_ops).into_iter().rev() {
            if !self.is_erased(op) {
                self.erase_op(op);
            }
        }
        let casts: Vec<Op> =
            self.made_casts.iter().map(|&(cast, _)| cast).filter(|&cast| !self.is_erased(cast)).collect();
        reconcile(&mut self.builder, &casts);
        for (cast, joins) in std::mem::take(&mut self.made_casts) {
            let Some(original) = joins.filter(|_| !self.is_erased(cast)) else { continue };
            let parts = Values::from_slice(self.operands(cast));
            self.go_before(cast);
            if let Some(joined) = self.converter.join(&mut self.builder, &parts, original) {
                self.replace_op(cast, &[joined]);
            }
        }
    }
}

impl<'a, C> Deref for Lowering<'a, C> {
    type Target = Builder<'a>;

    #[inline]
    fn deref(&self) -> &Builder<'a> {
        &self.builder
    }
}

impl<C> DerefMut for Lowering<'_, C> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.builder
    }
}
