//! The rules that come with traits.

use foldhash::HashMap;

use crate::{
    Diagnostic, Op, OpKind, Result, Traits, Type, TypeKind, Value, Verifier, Visibility, bail, ensure, function,
    shapes_compatible,
};

#[inline]
pub(super) fn verify_shapes(op: Op, v: &Verifier<'_>) -> Result {
    let kind = v.kind(op);
    let is_shaped = |&value: &Value| v.ty(value).is_shaped();
    if kind.traits.intersects(Traits::Elementwise | Traits::SameOperandsAndResultShape)
        && (v.operands(op).iter().any(is_shaped) || v.results(op).iter().any(is_shaped))
    {
        shapes(op, v)?;
    }
    Ok(())
}

#[inline]
pub(super) fn verify_placement(kind: OpKind, op: Op, v: &Verifier<'_>) -> Result {
    let is_structural = kind.traits.intersects(Traits::Terminator | Traits::Symbol)
        || !kind.parents.is_empty()
        || !kind.regions.is_empty();
    if is_structural { structural(op, v) } else { Ok(()) }
}

#[inline(never)]
fn structural(op: Op, v: &Verifier<'_>) -> Result {
    let kind = v.kind(op);
    if kind.has(Traits::Terminator) {
        ensure!(v.next_op(op).is_none(), "must be the last operation in the parent block");
    }
    if !kind.parents.is_empty() {
        let allowed = v
            .scope
            .parent(v.ir, op)
            .is_some_and(|parent| kind.parents.iter().any(|allowed| allowed() == parent.ir.kind(parent.op)));
        let names = || kind.parents.iter().map(|parent| parent().name).collect::<Vec<_>>().join("' or '");
        ensure!(allowed, "expects parent op '{}'", names());
    }
    for (index, &region) in v.regions(op).iter().enumerate() {
        let single = kind.has(Traits::SingleBlock) || kind.terminator.is_some();
        ensure!(!single || v.entry(region) == v.last_block(region), "expects region #{index} to have 0 or 1 blocks");
        ensure!(
            !kind.has(Traits::NoRegionArguments) || v.entry_args(region).is_empty(),
            "region #{index} should have no arguments"
        );
    }
    if kind.has(Traits::Symbol) {
        symbol(op, v)?;
    }
    if kind.has(Traits::Function) { function::verify(op, v) } else { Ok(()) }
}

fn shapes(op: Op, v: &Verifier<'_>) -> Result {
    let types = || v.operands(op).iter().chain(v.results(op)).map(|&value| v.ty(value));
    let Some(first) = types().find(|ty| ty.is_shaped()) else { return Ok(()) };
    let scalable = |ty: Type| ty.as_vector().map(|vector| vector.scalable);
    let ranked = types().find_map(Type::shape);
    let compatible = |ty: Type| {
        scalable(ty) == scalable(first) && ty.shape().zip(ranked).is_none_or(|(a, b)| shapes_compatible(a, b))
    };
    if v.kind(op).has(Traits::SameOperandsAndResultShape) {
        ensure!(
            types().all(|ty| ty.is_shaped() && compatible(ty)),
            "requires the same shape for all operands and results"
        );
    }
    let mappable = |ty: Type| ty.is_vector() || ty.is_tensor();
    if v.kind(op).has(Traits::Elementwise) && types().any(mappable) {
        ensure!(
            v.operand_types(op).into_iter().any(mappable),
            "if a result is non-scalar, then at least one operand must be non-scalar"
        );
        ensure!(
            v.result_types(op).iter().copied().all(mappable),
            "if an operand is non-scalar, then all results must be non-scalar"
        );
        let container = |ty: Type| std::mem::discriminant::<TypeKind<'_>>(ty.kind());
        let alike = types().filter(|&ty| mappable(ty)).all(|ty| container(ty) == container(first) && compatible(ty));
        ensure!(alike, "all non-scalar operands and results must have the same shape and base type");
    }
    Ok(())
}

fn symbol(op: Op, v: &Verifier<'_>) -> Result {
    if v.symbol_name(op).is_none() {
        return Ok(());
    }
    if let Some(visibility) = v.attr(op, "sym_visibility") {
        let known = visibility.as_string().is_some_and(|name| matches!(name.as_str(), "public" | "private" | "nested"));
        ensure!(known, "visibility expected to be one of [\"public\", \"private\", \"nested\"], but got {visibility}");
    }
    if let Some(parent) = v.scope.parent(v.ir, op) {
        ensure!(
            parent.ir.kind(parent.op).might_have(Traits::SymbolTable),
            "symbol's parent must have the SymbolTable trait"
        );
    }
    Ok(())
}

impl Verifier<'_> {
    /// For symbols that mean nothing outside the module unless they are defined in it.
    #[doc(hidden)]
    pub fn declaration_is_not_public(&self, op: Op) -> Result {
        ensure!(
            self.has_contents(op) || self.visibility(op) != Visibility::Public,
            "symbol declaration cannot have public visibility"
        );
        Ok(())
    }
}

pub(super) fn verify_region_traits(op: Op, v: &Verifier<'_>) -> Result {
    let kind = v.kind(op);
    let blocks = || v.regions(op).iter().flat_map(|&region| v.blocks(region));
    if let Some(expected) = kind.terminator()
        && let Some(found) =
            blocks().filter_map(|block| v.last_op(block)).map(|last| v.kind(last)).find(|&found| found != expected)
    {
        bail!("expects regions to end with '{expected}', found '{found}'");
    }
    if kind.has(Traits::SymbolTable) {
        let mut defined = HashMap::default();
        for (symbol, name) in
            blocks().flat_map(|block| v.ops(block)).filter_map(|inner| Some((inner, v.symbol_name(inner)?)))
        {
            if let Some(first) = defined.insert(name, symbol) {
                let error = Diagnostic::error(v.loc(symbol), format!("redefinition of symbol named '{name}'"));
                return Err(error.with_note(v.loc(first), "see existing symbol definition here"));
            }
        }
    }
    // A root has nothing outside it to use.
    if kind.has(Traits::IsolatedFromAbove) && op != v.root() {
        let uses_outside = |&inner: &Op| v.operands(inner).iter().any(|&operand| v.is_defined_outside(operand, op));
        if let Some(inner) = v.walk(op).skip(1).find(uses_outside) {
            return Err(v.error_at(inner, "using value defined outside the region"));
        }
    }
    Ok(())
}
