//! Reading and writing the elements that a map picks.

use terrace_ir::class::{AffineMapAttr, AnyType, BoolAttr, RankedMemRef};
use terrace_ir::{
    AffineMap, Attr, Body, Draft, Field, Op, Parser, Printer, PropField, Result, Scope, Type, Value, Verifier, emit,
    ensure, ops, type_classes,
};

use super::roles::{check_count, check_dims, check_operands};
use super::syntax::{parse_element, print_element};
use super::{Application, DIALECT};
use crate::memref::{
    ACCESSES, CACHES, GetGlobal, Global, Locality, fold_operand_casts, fold_target_cast, parse_choice, ranked_type,
};

type_classes! {
    pub VectorWithDims("a vector whose rank is not 0") = |ty| ty.is_vector() && ty.rank() != Some(0);
}

ops! {
    /// Reads an element.
    ///
    ///     %x = affine.load %m[%i + 1, symbol(%n) - 1] : memref<8x?xf32>
    #[op("affine.load", verify = |op, v| check_access(v, op.memref, op.map, &op.inputs), fold = fold_operand_casts)]
    #[op(parse = parse_load, print = |op, p| print_access(p, op.id, None, &[op.memref], Load::MAP))]
    struct Load {
        #[read]
        memref: Operand<RankedMemRef>,
        inputs: Vec<Operand<{ Type::INDEX }>>,
        map: Prop<AffineMapAttr>,
        #[ty(Type::element(memref))]
        result: Def<AnyType>,
    }

    /// Writes an element.
    ///
    ///     affine.store %x, %m[%i floordiv 2, 3] : memref<8x?xf32>
    #[op("affine.store", verify = |op, v| check_access(v, op.memref, op.map, &op.inputs), fold = fold_target_cast)]
    #[op(parse = parse_store, print = |op, p| print_access(p, op.id, Some(op.value), &[op.memref], Store::MAP))]
    struct Store {
        #[ty(Type::element(memref))]
        value: Operand<AnyType>,
        #[write]
        memref: Operand<RankedMemRef>,
        inputs: Vec<Operand<{ Type::INDEX }>>,
        map: Prop<AffineMapAttr>,
    }

    /// Reads the elements that start at one, as a vector.
    ///
    ///     %v = affine.vector_load %m[%i * 8] : memref<64xf32>, vector<8xf32>
    #[op("affine.vector_load", verify = |op, v| check_vector_access(v, op.result, op.memref, op.map, &op.inputs))]
    #[op(parse = parse_vector_load)]
    #[op(print = |op, p| print_access(p, op.id, None, &[op.memref, op.result], VectorLoad::MAP))]
    struct VectorLoad {
        #[read]
        memref: Operand<RankedMemRef>,
        inputs: Vec<Operand<{ Type::INDEX }>>,
        map: Prop<AffineMapAttr>,
        result: Def<VectorWithDims>,
    }

    /// Writes a vector to the elements that start at one.
    ///
    ///     affine.vector_store %v, %m[%i * 8] : memref<64xf32>, vector<8xf32>
    #[op("affine.vector_store", verify = |op, v| check_vector_access(v, op.value, op.memref, op.map, &op.inputs))]
    #[op(parse = parse_vector_store)]
    #[op(print = |op, p| print_access(p, op.id, Some(op.value), &[op.memref, op.value], VectorStore::MAP))]
    struct VectorStore {
        value: Operand<VectorWithDims>,
        #[write]
        memref: Operand<RankedMemRef>,
        inputs: Vec<Operand<{ Type::INDEX }>>,
        map: Prop<AffineMapAttr>,
    }

    /// Asks for an element to be cached. The locality runs from 0, used once, to 3, used often.
    ///
    ///     affine.prefetch %m[%i + 16], read, locality<3>, data : memref<400xi32>
    #[op("affine.prefetch", parse = parse_prefetch, print = print_prefetch, fold = fold_operand_casts)]
    #[op(verify = |op, v| check_loose_access(v, op.memref, op.map, &op.inputs))]
    struct Prefetch {
        memref: Operand<RankedMemRef>,
        inputs: Vec<Operand<{ Type::INDEX }>>,
        #[name("isWrite")]
        is_write: Prop<BoolAttr>,
        #[name("localityHint")]
        locality: Prop<Locality>,
        #[name("isDataCache")]
        is_data: Prop<BoolAttr>,
        map: Prop<AffineMapAttr>,
    }
}

impl Load {
    /// What it reads, if that is a known element of a constant global. A fold cannot see globals.
    pub fn constant_element(&self, ir: &Body, scope: Scope<'_>) -> Option<Attr> {
        let name = ir.producer::<GetGlobal>(self.memref)?.name;
        let global = scope.lookup(ir, self.id, name)?.view::<Global>().filter(|global| global.constant)?;
        let elements = global.initial_value?;
        elements.as_splat().or_else(|| {
            let offset = self.map.results().iter().zip(global.ty.shape()?).try_fold(0, |offset, (index, &size)| {
                index.as_constant().filter(|index| (0..size).contains(index))?.checked_add(size.checked_mul(offset)?)
            })?;
            Some(elements.as_dense()?.get(offset as usize))
        })
    }
}

fn check_rank(ir: &Body, memref: Value, map: AffineMap) -> Result {
    let (found, rank) = (map.results().len(), ranked_type(ir, memref).rank());
    ensure!(found == rank, "has {found} indices for a memref of rank {rank}");
    Ok(())
}

fn check_access(v: &Verifier<'_>, memref: Value, map: AffineMap, inputs: &[Value]) -> Result {
    check_rank(v, memref, map)?;
    check_operands(v, map, inputs)
}

/// As [`check_access`], for the ops that upstream lets use a dimension as a symbol.
fn check_loose_access(v: &Verifier<'_>, memref: Value, map: AffineMap, inputs: &[Value]) -> Result {
    check_rank(v, memref, map)?;
    check_count(map, inputs)?;
    check_dims(v, inputs)
}

fn check_vector_access(v: &Verifier<'_>, vector: Value, memref: Value, map: AffineMap, inputs: &[Value]) -> Result {
    check_access(v, memref, map, inputs)?;
    let (vector, buffer) = (v.ty(vector), v.ty(memref));
    ensure!(vector.element() == buffer.element(), "has different element types in '{buffer}' and '{vector}'");
    Ok(())
}

/// `%value, %memref[%i] : memref<...>, vector<...>`. `typed` are the memref and any vector.
fn parse_access(
    p: &mut Parser<'_>,
    draft: &mut Draft,
    value: Option<Field>,
    typed: &[Field],
    (map, inputs): (PropField<AffineMapAttr>, Field),
) -> Result {
    if let Some(value) = value {
        draft.add_operand(value, p.operand()?);
        p.expect(",")?;
    }
    let indices = parse_element(p, draft, typed[0], inputs)?;
    draft.set(map, indices);
    p.attr_dict(draft)?;
    for (&field, separator) in typed.iter().zip([":", ","]) {
        p.expect(separator)?;
        draft.add_type(field, p.ty()?);
    }
    Ok(())
}

fn print_access(p: &mut Printer<'_>, op: Op, value: Option<Value>, typed: &[Value], map: PropField<AffineMapAttr>) {
    let indices = Application::of(p.ir, op);
    value.into_iter().for_each(|value| emit!(p, " ", value, ","));
    print_element(p, typed[0], indices.map, &indices.operands);
    p.attr_dict(op, &[map.into()]);
    p.put(" : ");
    p.types_of(typed);
}

fn parse_load(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    parse_access(p, draft, None, &[Load::MEMREF], (Load::MAP, Load::INPUTS))
}

fn parse_store(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    parse_access(p, draft, Some(Store::VALUE), &[Store::MEMREF], (Store::MAP, Store::INPUTS))
}

fn parse_vector_load(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    parse_access(p, draft, None, &[VectorLoad::MEMREF, VectorLoad::RESULT], (VectorLoad::MAP, VectorLoad::INPUTS))
}

fn parse_vector_store(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    let typed = [VectorStore::MEMREF, VectorStore::VALUE];
    parse_access(p, draft, Some(VectorStore::VALUE), &typed, (VectorStore::MAP, VectorStore::INPUTS))
}

fn parse_prefetch(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    let map = parse_element(p, draft, Prefetch::MEMREF, Prefetch::INPUTS)?;
    draft.set(Prefetch::MAP, map);
    draft.set(Prefetch::IS_WRITE, parse_choice(p, ACCESSES)?);
    p.expect_all(&[",", "locality"])?;
    draft.set_prop(Prefetch::LOCALITY, p.angled(|p| p.attr_of_type(Type::I32))?);
    draft.set(Prefetch::IS_DATA, parse_choice(p, CACHES)?);
    p.attr_dict(draft)?;
    draft.add_type(Prefetch::MEMREF, p.colon_type()?);
    Ok(())
}

fn print_prefetch(op: Prefetch, p: &mut Printer<'_>) {
    print_element(p, op.memref, op.map, &op.inputs);
    emit!(
        p,
        ", ",
        ACCESSES[usize::from(op.is_write)],
        ", locality<",
        op.locality,
        ">, ",
        CACHES[usize::from(op.is_data)]
    );
    let shown = [Prefetch::MAP.into(), Prefetch::IS_WRITE.into(), Prefetch::LOCALITY.into(), Prefetch::IS_DATA.into()];
    p.attr_dict(op.id, &shown);
    emit!(p, " : ", p.ir.ty(op.memref));
}
