//! Reading and replacing the parts of structs, arrays and vectors.

use terrace_ir::class::{DenseI32Array, DenseI64Array, SignlessInt};
use terrace_ir::{Attr, Diagnostic, Directive, Folded, Folder, Result, Type, VectorType, Verifier, ensure, ops};

use super::{Aggregate, AnyLlvm, DIALECT, POISON, Primitive, UNDEF, Vector, ZERO, type_at, vector_element};

ops! {
    /// A member of nested structs and arrays.
    ///
    ///     %r = llvm.extractvalue %s[1, 0] : !llvm.struct<(ptr, array<2 x i64>)>
    #[op("llvm.extractvalue", traits(Pure), fold = fold_extract_value)]
    #[format("$container `` $position attr-dict `:` type($container) custom<CheckPosition>(ref($container), ref($position))")]
    struct ExtractValue {
        container: Operand<Aggregate>,
        position: Prop<DenseI64Array>,
        #[ty(type_at(container, position))]
        result: Def<AnyLlvm>,
    }

    /// `container` with one member replaced.
    ///
    ///     %r = llvm.insertvalue %n, %s[1, 0] : !llvm.struct<(ptr, array<2 x i64>)>
    #[op("llvm.insertvalue", traits(Pure))]
    #[format("$value `,` $container `` $position attr-dict `:` type($container) custom<CheckPosition>(ref($container), ref($position))")]
    struct InsertValue<T: Aggregate> {
        container: Operand<T>,
        #[ty(type_at(container, position))]
        value: Operand<Primitive>,
        position: Prop<DenseI64Array>,
        result: Def<T>,
    }

    /// An element of a vector.
    ///
    ///     %r = llvm.extractelement %v[%i : i32] : vector<4xf32>
    #[op("llvm.extractelement", traits(Pure))]
    #[format("$vector `[` $position `:` type($position) `]` attr-dict `:` type($vector)")]
    struct ExtractElement {
        vector: Operand<Vector>,
        position: Operand<SignlessInt>,
        #[ty(vector_element(vector))]
        result: Def<AnyLlvm>,
    }

    /// `vector` with one element replaced.
    ///
    ///     %r = llvm.insertelement %x, %v[%i : i32] : vector<4xf32>
    #[op("llvm.insertelement", traits(Pure))]
    #[format("$value `,` $vector `[` $position `:` type($position) `]` attr-dict `:` type($vector)")]
    struct InsertElement<T: Vector> {
        vector: Operand<T>,
        #[ty(vector_element(vector))]
        value: Operand<Primitive>,
        position: Operand<SignlessInt>,
        result: Def<T>,
    }

    /// The elements that `mask` picks from two vectors laid end to end. -1 picks poison.
    ///
    ///     %r = llvm.shufflevector %a, %b [0, 4, -1] : vector<4xf32>
    #[op("llvm.shufflevector", traits(Pure), verify = verify_shuffle, fold = fold_shuffle)]
    #[format("$first `,` $second $mask attr-dict `:` type($first) ` `")]
    struct ShuffleVector<T: Vector> {
        first: Operand<T>,
        second: Operand<T>,
        mask: Prop<DenseI32Array>,
        #[ty(shuffled(first, mask))]
        result: Def<Vector>,
    }
}

/// Reads nothing. It reports a bad position where upstream does: after the type.
const CHECK_POSITION: Directive = Directive {
    parse: |p, draft, fields| {
        let position =
            draft.prop(fields[1]).and_then(|position| position.as_dense_array(Type::I64)).unwrap_or_default();
        match draft.types(fields[0]).next().filter(|&ty| type_at(ty, position).is_none()) {
            Some(ty) => Err(Diagnostic::error(p.loc(), format!("'{ty}' has no member at {position:?}"))),
            None => Ok(()),
        }
    },
    print: |_, _, _| {},
};

fn shuffled(source: Type, mask: &[i64]) -> Option<Type> {
    let vector = source.as_vector().filter(|vector| vector.rank() == 1 && !mask.is_empty())?;
    Some(VectorType { shape: &[mask.len() as i64], ..vector }.to_type())
}

fn verify_shuffle(op: ShuffleVector, v: &Verifier<'_>) -> Result {
    let is_scalable = v.ty(op.first).as_vector().is_some_and(|vector| vector.is_scalable());
    ensure!(!is_scalable || op.mask.iter().all(|&index| index == 0), "can only splat a scalable vector");
    Ok(())
}

fn fold_shuffle(op: ShuffleVector, ir: &mut Folder<'_>) -> Option<Folded> {
    let vector = ir.ty(op.first).as_vector()?;
    (op.mask == [0] && vector.shape == [1] && !vector.is_scalable()).then(|| op.first.into())
}

fn constant_member(container: Attr, index: i64) -> Option<Attr> {
    if [&ZERO, &UNDEF, &POISON].into_iter().any(|def| container.is(def)) {
        return Some(container);
    }
    let index = index as usize;
    match container.as_dense() {
        Some(dense) => {
            let is_list = dense.ty().rank() == Some(1) && dense.ty().element().is_some_and(Type::is_scalar);
            (is_list && index < dense.len()).then(|| dense.get(index))
        }
        None => container.as_array()?.get(index).copied(),
    }
}

/// How many insertions one fold looks through. It keeps the work per op bounded, even on a cycle in dead code.
const LONGEST_CHAIN: usize = 1024;

fn fold_extract_value(op: ExtractValue, ir: &mut Folder<'_>) -> Option<Folded> {
    let read_from = |ir: &mut Folder<'_>, container, position: &[i64]| {
        ir.set_operand(op.id, 0, container);
        ir.set(op.id, ExtractValue::POSITION, position);
        Folded::InPlace
    };
    if let Some(outer) = ir.producer::<ExtractValue>(op.container).filter(|outer| !outer.position.is_empty()) {
        return Some(read_from(ir, outer.container, &[outer.position, op.position].concat()));
    }
    if let Some(constant) = ir.constant(op.container) {
        return op.position.iter().try_fold(constant, |attr, &index| constant_member(attr, index)).map(Folded::from);
    }
    // As upstream, the op moves past insertions elsewhere in its own container, but never into an inserted value.
    let (mut container, mut position, mut source) = (op.container, op.position, op.container);
    for _ in 0..LONGEST_CHAIN {
        let insert = ir.producer::<InsertValue>(container);
        let Some(insert) =
            insert.filter(|insert| insert.position == position || !insert.position.starts_with(position))
        else {
            return (source != op.container).then(|| read_from(ir, source, op.position));
        };
        (container, position) = match position.strip_prefix(insert.position) {
            Some([]) => return Some(insert.value.into()),
            Some(rest) => (insert.value, rest),
            None => (insert.container, position),
        };
        if position.len() == op.position.len() {
            source = container;
        }
    }
    None
}
