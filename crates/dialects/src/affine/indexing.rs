//! Converting between one index into a row-major array and an index for each of its dimensions.
//!
//! The *basis* is the array's sizes. The first does not affect the result, and may be left out.

use terrace_ir::class::DenseI64Array;
use terrace_ir::{
    Attr, Builder, DYNAMIC, Directive, Draft, Field, Folded, Folder, Op, Parser, Printer, PropField, Result, Type,
    Value, Values, Verifier, attr_classes, emit, ensure, ops,
};

use super::DIALECT;
use crate::mixed::{self, Mixed, MixedList};

attr_classes! {
    /// Unlike a flag, it shows in generic form when it is not set.
    pub UnitOrFalse("a unit attribute, true or false") -> bool {
        read: |attr| if attr == Attr::unit() { Some(true) } else { attr.as_bool() },
        make: |is_set| if is_set { Attr::unit() } else { Attr::bool(false) },
    }
}

ops! {
    /// Splits an index into one for each dimension.
    ///
    ///     %row, %column = affine.delinearize_index %i into (%rows, 16) : index, index
    #[op("affine.delinearize_index", traits(Pure), verify = verify_delinearize, fold = fold_delinearize)]
    #[format("$linear `into` custom<Basis>($dynamic_basis, $static_basis) attr-dict `:` type($indices)")]
    struct DelinearizeIndex {
        linear: Operand<{ Type::INDEX }>,
        dynamic_basis: Vec<Operand<{ Type::INDEX }>>,
        static_basis: Prop<DenseI64Array>,
        indices: Vec<Def<{ Type::INDEX }>>,
    }

    /// Joins an index for each dimension into one. `disjoint` promises that each is within its size.
    ///
    ///     %i = affine.linearize_index disjoint [%row, %column] by (%rows, 16) : index
    #[op("affine.linearize_index", traits(Pure), verify = verify_linearize, fold = fold_linearize)]
    #[op(parse = parse_linearize, print = print_linearize)]
    struct LinearizeIndex {
        indices: Vec<Operand<{ Type::INDEX }>>,
        dynamic_basis: Vec<Operand<{ Type::INDEX }>>,
        static_basis: Prop<DenseI64Array>,
        #[default(false)]
        disjoint: Prop<UnitOrFalse>,
        linear: Def<{ Type::INDEX }>,
    }
}

const BASIS: Directive = Directive {
    parse: |p, draft, fields| mixed::parse(p, draft, ["(", ")"], fields[0], fields[1]).map(drop),
    print: |op, p, fields| {
        let statics = p.ir.prop(op, fields[1]).and_then(|statics| statics.as_dense_array(Type::I64));
        emit!(p, "(", mixed::join(statics.unwrap_or_default(), p.ir.field_values(op, fields[0])), ")");
    },
};

fn parse_linearize(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    draft.set(LinearizeIndex::DISJOINT, p.eat("disjoint"));
    draft.add_operands(LinearizeIndex::INDICES, p.between("[", "]", Parser::operands)?);
    p.expect("by")?;
    mixed::parse(p, draft, ["(", ")"], LinearizeIndex::DYNAMIC_BASIS, LinearizeIndex::STATIC_BASIS)?;
    p.attr_dict(draft)?;
    draft.add_type(LinearizeIndex::LINEAR, p.colon_type()?);
    Ok(())
}

fn print_linearize(op: LinearizeIndex, p: &mut Printer<'_>) {
    emit!(p, if op.disjoint { " disjoint [" } else { " [" }, op.indices, "] by (", unpad(&op.sizes()), ")");
    p.attr_dict(op.id, &[LinearizeIndex::DISJOINT.into(), LinearizeIndex::STATIC_BASIS.into()]);
    p.put(" : index");
}

/// The size for each index. Only the first may be missing.
pub type IndexSizes = Vec<Option<Mixed>>;

fn pad(basis: MixedList, indices: usize) -> IndexSizes {
    (basis.len() < indices).then_some(None).into_iter().chain(basis.into_iter().map(Some)).collect()
}

fn unpad(sizes: &[Option<Mixed>]) -> MixedList {
    sizes.iter().flatten().copied().collect()
}

impl DelinearizeIndex {
    /// Builds the op with a result for each of `sizes`.
    pub fn with_sizes(b: &mut Builder<'_>, linear: Value, sizes: &[Option<Mixed>]) -> Values {
        let (statics, values) = mixed::split(&unpad(sizes));
        let op = delinearize_index(b, linear, &values, &statics, &vec![Type::INDEX; sizes.len()]);
        op.indices[..].into()
    }

    pub fn sizes(&self) -> IndexSizes {
        pad(mixed::join(self.static_basis, &self.dynamic_basis), self.indices.len())
    }
}

impl LinearizeIndex {
    pub fn with_sizes(b: &mut Builder<'_>, indices: &[Value], sizes: &[Option<Mixed>], disjoint: bool) -> Value {
        let (statics, values) = mixed::split(&unpad(sizes));
        LinearizeIndex::build(b, indices, &values, &statics, disjoint).linear
    }

    pub fn sizes(&self) -> IndexSizes {
        pad(mixed::join(self.static_basis, &self.dynamic_basis), self.indices.len())
    }
}

fn check_basis(indices: usize, statics: &[i64], values: &[Value]) -> Result {
    let sizes = statics.len();
    ensure!(indices == sizes || indices == sizes + 1, "has {indices} indices, but a basis of {sizes} sizes");
    mixed::verify("basis", sizes, statics, values)
}

fn verify_delinearize(op: DelinearizeIndex, _: &Verifier<'_>) -> Result {
    ensure!(op.static_basis.iter().all(|&size| size > 0 || size == DYNAMIC), "needs a basis of positive sizes");
    check_basis(op.indices.len(), op.static_basis, &op.dynamic_basis)
}

fn verify_linearize(op: LinearizeIndex, _: &Verifier<'_>) -> Result {
    check_basis(op.indices.len(), op.static_basis, &op.dynamic_basis)
}

/// Makes static the constant sizes that are at least `least`.
fn fold_basis(
    f: &mut Folder,
    op: Op,
    (statics, values): (PropField<DenseI64Array>, Field),
    sizes: &[Option<Mixed>],
    least: i64,
) -> Option<Folded> {
    let old = unpad(sizes);
    let fold = |&size: &Mixed| size.constant(f).filter(|&number| number >= least).map_or(size, Mixed::Static);
    let new = mixed::split(&Some(old.iter().map(fold).collect::<MixedList>()).filter(|new| *new != old)?);
    f.set(op, statics, &new.0);
    f.set_field(op, values, &new.1);
    Some(Folded::InPlace)
}

fn fold_delinearize(op: DelinearizeIndex, f: &mut Folder) -> Option<Folded> {
    let (sizes, fields) = (op.sizes(), (DelinearizeIndex::STATIC_BASIS, DelinearizeIndex::DYNAMIC_BASIS));
    fold_basis(f, op.id, fields, &sizes, 1).or_else(|| {
        let (_, inner) = sizes.split_first()?;
        if inner.is_empty() {
            return Some(op.linear.into());
        }
        let mut rest = f.constant_i64(op.linear).filter(|_| op.dynamic_basis.is_empty())?;
        let mut indices = Vec::new();
        for size in inner.iter().rev().flatten().map(|size| size.to_static()) {
            indices.push(rest.rem_euclid(size));
            rest = rest.div_euclid(size);
        }
        Some(indices.into_iter().chain([rest]).rev().map(Attr::index).collect())
    })
}

fn fold_linearize(op: LinearizeIndex, f: &mut Folder) -> Option<Folded> {
    let (sizes, fields) = (op.sizes(), (LinearizeIndex::STATIC_BASIS, LinearizeIndex::DYNAMIC_BASIS));
    fold_basis(f, op.id, fields, &sizes, DYNAMIC + 1).or_else(|| match op.indices[..] {
        [index] => Some(index.into()),
        _ if !op.dynamic_basis.is_empty() => None,
        _ => {
            let join = |outer: i64, (&index, size): (&Value, &Option<Mixed>)| {
                Some(outer.wrapping_mul(size.map_or(0, Mixed::to_static)).wrapping_add(f.constant_i64(index)?))
            };
            Some(Attr::index(op.indices.iter().zip(&sizes).try_fold(0, join)?).into())
        }
    })
}
