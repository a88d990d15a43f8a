//! Products of vectors.

use terrace_ir::class::AnyType;
use terrace_ir::{
    AffineMap, Attr, Body, Diagnostic, Dictionary, Draft, Parser, Printer, Result, Type, Verifier, bail, emit, ensure,
    ops,
};

use super::{
    CombiningKind, DIALECT, Dims, FloatVector, IteratorArray, IteratorType, MapArray, RankedVector, check_same_element,
    check_type, dims, vector_of, vector_or_scalar, vector_type,
};

ops! {
    /// `lhs * rhs + acc`, which may be rounded only once.
    ///
    ///     %r = vector.fma %a, %b, %c : vector<8x16xf32>
    #[op("vector.fma", traits(Pure, Elementwise))]
    #[format("$lhs `,` $rhs `,` $acc attr-dict `:` type($lhs)")]
    struct Fma<T: FloatVector> {
        lhs: Operand<T>,
        rhs: Operand<T>,
        acc: Operand<T>,
        result: Def<T>,
    }

    /// Each element of `lhs` times `rhs`, a vector or a scalar, combined with `acc` if there is one.
    ///
    ///     %r = vector.outerproduct %a, %b, %c {kind = #vector.kind<add>} : vector<4xf32>, vector<8xf32>
    #[op("vector.outerproduct", traits(Pure), verify = verify_outer_product)]
    #[op(parse = parse_outer_product, print = print_outer_product)]
    struct OuterProduct<T: RankedVector> {
        lhs: Operand<RankedVector>,
        rhs: Operand<AnyType>,
        acc: Option<Operand<T>>,
        #[default(CombiningKind::Add)]
        #[build]
        #[name("kind")]
        combiner: Prop<CombiningKind>,
        #[ty(outer_product_type(lhs, rhs))]
        result: Def<T>,
    }

    /// A nest of loops that combines products with `acc`. The maps say which loops index each operand.
    ///
    ///     %r = vector.contract {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>, affine_map<(i) -> ()>],
    ///                           iterator_types = ["reduction"]} %a, %b, %c : vector<8xf32>, vector<8xf32> into f32
    #[op("vector.contract", traits(Pure), verify = verify_contract, parse = parse_contract, print = print_contract)]
    struct Contract<T: AnyType> {
        lhs: Operand<RankedVector>,
        rhs: Operand<RankedVector>,
        acc: Operand<T>,
        indexing_maps: Prop<MapArray>,
        iterator_types: Prop<IteratorArray>,
        #[default(CombiningKind::Add)]
        #[build]
        #[name("kind")]
        combiner: Prop<CombiningKind>,
        result: Def<T>,
    }
}

impl Contract {
    /// For `lhs`, `rhs` and `acc`, the loop that runs along each dimension.
    pub fn loops(&self) -> Option<[Vec<usize>; 3]> {
        let loops = |map: &Attr| {
            map.as_affine_map()
                .filter(|map| map.dims() == self.iterator_types.len())
                .and_then(AffineMap::as_projected_permutation)
        };
        self.indexing_maps.iter().map(loops).collect::<Option<Vec<_>>>()?.try_into().ok()
    }

    pub fn is_reduction(&self, position: usize) -> bool {
        IteratorType::from_attr(self.iterator_types[position]) == Some(IteratorType::Reduction)
    }

    /// The extent of each loop.
    pub fn loop_dims(&self, ir: &Body) -> Option<Dims> {
        let ([lhs, rhs, _], mut found) = (self.loops()?, vec![None; self.iterator_types.len()]);
        for (position, dim) in
            rhs.into_iter().zip(dims(ir.ty(self.rhs))).chain(lhs.into_iter().zip(dims(ir.ty(self.lhs))))
        {
            found[position] = Some(dim);
        }
        found.into_iter().collect()
    }
}

fn outer_product_type(lhs: Type, rhs: Type) -> Option<Type> {
    Some(vector_of(&[dims(lhs), dims(rhs)].concat(), lhs.as_vector()?.element))
}

fn verify_outer_product(op: OuterProduct, v: &Verifier<'_>) -> Result {
    let (lhs, rhs) = (vector_type(v, op.lhs), v.ty(op.rhs));
    ensure!(lhs.rank() == 1 && rhs.rank().is_none_or(|rank| rank == 1), "needs vectors of rank 1");
    ensure!(rhs.as_vector().map_or(rhs, |rhs| rhs.element) == lhs.element, "needs one element type in both operands");
    let is_supported = !lhs.is_scalable() || rhs.as_vector().is_none_or(|rhs| rhs.is_scalable());
    ensure!(is_supported, "needs a scalable second operand if the first is scalable");
    op.combiner.check(lhs.element)
}

fn parse_outer_product(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    let operands = p.operands()?;
    p.attr_dict(draft)?;
    draft.add_type(OuterProduct::LHS, p.colon_type()?);
    p.expect(",")?;
    draft.add_type(OuterProduct::RHS, p.ty()?);
    ensure!(matches!(operands.len(), 2 | 3), "needs 2 or 3 operands, but has {}", operands.len());
    let fields = [OuterProduct::LHS, OuterProduct::RHS, OuterProduct::ACC];
    fields.into_iter().zip(operands).for_each(|(field, operand)| draft.add_operand(field, operand));
    Ok(())
}

fn print_outer_product(op: OuterProduct, p: &mut Printer<'_>) {
    emit!(p, " ", p.ir.operands(op.id));
    // Upstream prints no attribute at all without an accumulator.
    if op.acc.is_some() {
        p.optional_dictionary(p.all_attrs(op.id));
    }
    emit!(p, " : ", p.ir.ty(op.lhs), ", ", p.ir.ty(op.rhs));
}

fn verify_contract(op: Contract, v: &Verifier<'_>) -> Result {
    check_same_element(v, op.lhs, op.rhs)?;
    let element = vector_type(v, op.lhs).element;
    ensure!(!element.is_int() || element.is_signless_int(), "needs signless integers, but has '{element}'");
    let Some(loops) = op.loops() else {
        bail!("needs three maps, each of which picks distinct loops from all of them")
    };
    for (loops, operand) in loops.iter().zip([op.lhs, op.rhs, op.acc]) {
        let ty = v.ty(operand);
        ensure!(loops.len() == dims(ty).len(), "has a map with {} results for '{ty}'", loops.len());
    }
    let Some(extents) = op.loop_dims(v) else { bail!("has a loop that neither of the first two operands uses") };
    let [lhs, rhs, acc] = &loops;
    ensure!(lhs.iter().any(|&one| op.is_reduction(one) && rhs.contains(&one)), "needs a reduction over both operands");
    let agree = rhs.iter().zip(vector_type(v, op.rhs).shape).all(|(&position, &size)| extents[position].size == size);
    ensure!(agree, "has operands that disagree on the extent of a loop");
    let is_contracted = |position| op.is_reduction(position) && lhs.contains(&position) && rhs.contains(&position);
    ensure!(!acc.is_empty() || (0..extents.len()).all(is_contracted), "needs a vector to accumulate in");
    let (kept, element): (Dims, _) =
        (acc.iter().map(|&position| extents[position]).collect(), v.ty(op.acc).element_or_self());
    let expected = vector_or_scalar(&kept, element);
    // Upstream does not compare which dimensions are scalable.
    if expected.shape() != v.ty(op.acc).shape() {
        check_type(v, "an accumulator", op.acc, expected)?;
    }
    op.combiner.check(element)
}

/// Iterator types are written as strings.
fn iterator_attrs(written: Attr) -> Option<Attr> {
    let iterator = |item: &Attr| {
        let name = item.as_string()?;
        [IteratorType::Parallel, IteratorType::Reduction]
            .into_iter()
            .find(|ty| name == ty.keyword())
            .map(IteratorType::to_attr)
    };
    Some(Attr::array(&written.as_array()?.iter().map(iterator).collect::<Option<Vec<_>>>()?))
}

fn parse_contract(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    let loc = p.loc();
    let traits = Dictionary::from_attr(p.attr()?).ok_or_else(|| Diagnostic::error(loc, "expected a dictionary"))?;
    traits.entries().iter().for_each(|&(name, value)| draft.set_attr(name.as_str(), value));
    let iterators = draft.prop(Contract::ITERATOR_TYPES).and_then(iterator_attrs);
    let message = r#"expected 'iterator_types', an array of "parallel" and "reduction""#;
    draft.set_prop(Contract::ITERATOR_TYPES, iterators.ok_or_else(|| Diagnostic::error(loc, message))?);
    for field in [Contract::LHS, Contract::RHS] {
        draft.add_operand(field, p.operand()?);
        p.expect(",")?;
    }
    draft.add_operand(Contract::ACC, p.operand()?);
    p.attr_dict(draft)?;
    draft.add_type(Contract::LHS, p.colon_type()?);
    p.expect(",")?;
    draft.add_type(Contract::RHS, p.ty()?);
    p.expect("into")?;
    draft.add_type(Contract::RESULT, p.ty()?);
    Ok(())
}

fn print_contract(op: Contract, p: &mut Printer<'_>) {
    let iterators = op.iterator_types.iter().filter_map(|&item| IteratorType::from_attr(item));
    let names: Vec<Attr> = iterators.map(|ty| Attr::string(ty.keyword())).collect();
    emit!(p, " {indexing_maps = ", Attr::array(op.indexing_maps), ", iterator_types = ", Attr::array(&names));
    emit!(p, ", kind = ", op.combiner.to_attr(), "} ", p.ir.operands(op.id));
    p.attr_dict(op.id, &[Contract::INDEXING_MAPS.into(), Contract::ITERATOR_TYPES.into(), Contract::COMBINER.into()]);
    emit!(p, " : ", p.ir.ty(op.lhs), ", ", p.ir.ty(op.rhs), " into ", p.ir.ty(op.result));
}
