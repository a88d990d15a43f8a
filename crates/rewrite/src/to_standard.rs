//! Lowering a dialect from outside the tree to the standard ones.

use foldhash::HashMap;
use terrace_ir::{Attr, Body, Field, Op, Result, Scope, Type, TypeKind, Types, verify};

use crate::{
    Conversion, ConversionSet, Greedy, Legality, Pass, PatternSet, TypeConverter, convert, erase_unreachable_blocks,
    on_each_body, reconcile_casts,
};

/// How a dialect becomes other dialects. List it among the dialect's `interfaces`, and `lower`, `run` and `build`
/// apply it before Terrace's own steps. From `-O1` up, they first apply the dialect's folds and patterns.
///
/// It may build ops of Terrace's dialects, and of those that were registered before its own. Other ops that merely
/// pass the dialect's types along, such as functions, calls, loops and loads, need no conversion.
#[derive(Clone, Copy)]
pub struct ToStandard {
    types: fn(Type) -> Option<Type>,
    conversions: &'static [Conversion<ToStandard>],
}

impl ToStandard {
    /// `types` gives the counterpart of each type of the dialect, and `None` for any other. `conversions` must deal with
    /// every op of the dialect.
    pub const fn new(types: fn(Type) -> Option<Type>, conversions: &'static [Conversion<ToStandard>]) -> ToStandard {
        ToStandard { types, conversions }
    }

    /// The lowering alone, as a pass for `opt`.
    pub fn pass(self) -> Pass {
        let conversions = ConversionSet::new([self.conversions]);
        let legality = move |ir: &Body, op| if self.is_for(ir, op) { Legality::Illegal } else { Legality::Legal };
        on_each_body(move |ir, scope| {
            // Conversions do not visit such blocks.
            erase_unreachable_blocks(ir, ir.root());
            convert(ir, scope, &self, &conversions, &legality)?;
            self.retype(ir);
            reconcile_casts(ir);
            Ok(())
        })
    }

    /// Whether `op` is of the dialect that this lowers.
    fn is_for(&self, ir: &Body, op: Op) -> bool {
        self.conversions.iter().any(|own| own.kind.dialect() == ir.kind(op).dialect())
    }

    fn counterpart(&self, ty: Type) -> Type {
        let all = |types: &[Type]| types.iter().map(|&ty| self.counterpart(ty)).collect::<Types>();
        (self.types)(ty).unwrap_or_else(|| match *ty.kind() {
            TypeKind::Function(function) => Type::function(&all(function.inputs), &all(function.results)),
            TypeKind::Tuple(members) => Type::new(TypeKind::Tuple(&all(members))),
            // A container that cannot hold the new element stays, and a later step refuses it.
            _ => match ty.element().map(|element| self.counterpart(element)) {
                Some(new) if ty.is_vector() && new.is_vector_element() => ty.with_element(new),
                Some(new) if ty.is_tensor() && new.is_tensor_element() => ty.with_element(new),
                Some(new) if ty.is_memref() && new.is_memref_element() => ty.with_element(new),
                _ => ty,
            },
        })
    }

    /// Gives every value and signature its new type, after which each cast that the conversion left does nothing.
    fn retype(&self, ir: &mut Body) {
        let mut known = HashMap::default();
        let mut changed =
            |old| Some(*known.entry(old).or_insert_with(|| self.counterpart(old))).filter(|&new| new != old);
        for op in ir.ops(ir.top()).flat_map(|top| ir.walk(top)).collect::<Vec<_>>() {
            let blocks = ir.regions(op).iter().flat_map(|&region| ir.blocks(region));
            for value in blocks.flat_map(|block| ir.args(block)).chain(ir.results(op)).copied().collect::<Vec<_>>() {
                changed(ir.ty(value)).into_iter().for_each(|new| ir.set_type(value, new));
            }
            for index in 0..ir.props(op).len() {
                if let Some(new) = ir.props(op)[index].and_then(Attr::as_type).and_then(&mut changed) {
                    ir.set_prop(op, Field::Prop(index as u8), Some(Attr::of_type(new)));
                }
            }
        }
    }
}

#[doc(hidden)]
impl TypeConverter for ToStandard {
    fn convert(&self, ty: Type) -> Option<Type> {
        Some(self.counterpart(ty))
    }
}

/// Applies the [`ToStandard`] of each dialect that has one to the module `ir`, the last registered first.
///
/// From `-O1` up, the bodies that use a dialect are canonicalized before it goes, as its patterns get no later chance.
pub(crate) fn lower_all(ir: &mut Body, scope: Scope<'_>) -> Result {
    let context = scope.context;
    for lowering in context.dialects().iter().rev().filter_map(|dialect| dialect.interface::<ToStandard>()) {
        let changes = ir.changes();
        if scope.options.level > 0 {
            let patterns = PatternSet::canonical(context);
            ir.edit_each_body(scope, &|ir, scope| {
                if ir.unordered_ops().any(|op| lowering.is_for(ir, op)) {
                    Greedy { top_down: true, ..Greedy::default() }.apply(ir, scope, &patterns);
                }
                Ok(())
            })?;
        }
        lowering.pass().run(ir, scope)?;
        // The steps that follow trust their input, and this lowering is not ours.
        if ir.changes() != changes {
            verify(context, ir)?;
        }
    }
    Ok(())
}
