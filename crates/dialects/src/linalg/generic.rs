//! `linalg.generic`, and the ops that belong in the body of a structured op.

use terrace_ir::class::{AnyShaped, AnyType, I64Attr, RankedTensor, StringAttr};
use terrace_ir::{
    AffineMap, Attr, Body, Builder, Dictionary, Draft, Folded, Folder, Name, Namer, Op, Parser, Printer, Read,
    RegionStyle, Result, SmallVec, Type, Types, Value, Values, Verifier, bail, emit, ensure, ops,
};

use super::indexing::Indexing;
use super::scalar::Recipe;
use super::structured::{BUFFERIZE, OUTPUTS, Structure, effects, operand_element};
use super::syntax::{parse_operands, print_operands, set_all};
use super::{DIALECT, IteratorArray, IteratorType, Structured};
use crate::memref::fold_operand_casts;
use crate::shaping::DestinationStyle;
use crate::vector::MapArray;

ops! {
    /// A loop nest with the given indexing maps, iterator types and body. `library_call` names a
    /// function that does the same.
    ///
    ///     linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>],
    ///                     iterator_types = ["parallel", "reduction"]}
    ///         ins(%matrix : memref<?x?xf32>) outs(%sums : memref<?xf32>) {
    ///     ^bb0(%x: f32, %sum: f32):
    ///       %next = arith.addf %sum, %x : f32
    ///       linalg.yield %next : f32
    ///     }
    #[op("linalg.generic", traits(RecursiveEffects, SingleBlock), terminator = Yield, effects = effects)]
    #[op(implements(OUTPUTS, BUFFERIZE, Structure { indexing: Indexing::Written, recipe: Recipe::Written }))]
    #[op(parse = parse_generic, print = print_generic, verify_regions = verify_structured, fold = fold_operand_casts)]
    #[op(names = |op, namer| name_elements(op.id, namer, "out"))]
    struct Generic {
        #[read]
        inputs: Vec<Operand<AnyType>>,
        #[read]
        #[write]
        outputs: Vec<Operand<AnyShaped>>,
        indexing_maps: Prop<MapArray>,
        iterator_types: Prop<IteratorArray>,
        doc: Option<Prop<StringAttr>>,
        library_call: Option<Prop<StringAttr>>,
        results: Vec<Def<RankedTensor>>,
        body: Region,
    }

    /// Ends the body of a structured op with an element for each output.
    ///
    ///     linalg.map outs(%m : memref<4xf32>) (%old: f32) {
    ///       linalg.yield %x : f32
    ///     }
    #[op("linalg.yield", traits(Pure, Terminator, ReturnLike), verify = verify_yield)]
    #[format("($values^)? attr-dict (`:` type($values)^)?")]
    struct Yield {
        values: Vec<Operand<AnyType>>,
    }

    /// The counter of one loop of the structured op around it.
    ///
    ///     linalg.map outs(%m : memref<4xindex>) (%old: index) {
    ///       %i = linalg.index 0 : index
    ///       linalg.yield %i : index
    ///     }
    #[op("linalg.index", traits(Pure), verify = verify_index, fold = fold_index)]
    #[format("$dim attr-dict `:` type($result)")]
    struct Index {
        dim: Prop<I64Attr>,
        result: Def<{ Type::INDEX }>,
    }
}

impl Generic {
    /// Builds the op with a result for each output tensor. Its body starts empty.
    pub fn with_maps(
        b: &mut Builder<'_>,
        inputs: &[Value],
        outputs: &[Value],
        maps: &[AffineMap],
        iterators: &[IteratorType],
    ) -> Generic {
        let maps: SmallVec<[Attr; 4]> = maps.iter().map(|&map| Attr::affine_map(map)).collect();
        let iterators: SmallVec<[Attr; 8]> = iterators.iter().map(|iterator| iterator.to_attr()).collect();
        let mut results = b.types(outputs);
        results.retain(|ty| ty.is_tensor());
        generic(b, inputs, outputs, &maps, &iterators, &results)
    }

    /// Gives the op a body that yields what `compute` makes of the elements of its operands.
    pub fn fill_body(&self, b: &mut Builder<'_>, compute: impl FnOnce(&mut Builder<'_>, &[Value]) -> Values) {
        let types: Types = b.operand_types(self.id).into_iter().map(operand_element).collect();
        b.fill(self.body, &types, |b, elements| {
            let values = compute(b, elements);
            yield_(b, &values);
        });
    }
}

pub(super) fn verify_structured(op: Structured, v: &Verifier<'_>) -> Result {
    op.verify(v)
}

pub(super) fn name_elements(op: Op, namer: &mut Namer<'_>, output: &str) {
    let ir = namer.ir;
    let inputs = DestinationStyle::inits(ir, op).unwrap_or_default().start;
    for (position, &element) in ir.entry_args(ir.regions(op)[0]).iter().enumerate() {
        namer.set_text(element, if position < inputs { "in" } else { output });
    }
}

fn parse_generic(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    set_all(draft, p.attr()?)?;
    let Some(names) = draft.prop(Generic::ITERATOR_TYPES).and_then(Attr::as_array) else {
        bail!("needs an array of 'iterator_types'")
    };
    let iterator = |&name: &Attr| {
        let mut known = [IteratorType::Parallel, IteratorType::Reduction].into_iter();
        let found = known.find(|ty| name.as_string().is_some_and(|name| name == ty.keyword()));
        found.map(IteratorType::to_attr).ok_or_else(|| p.error(format!("{name} is not an iterator type")))
    };
    draft.set(Generic::ITERATOR_TYPES, &names.iter().map(iterator).collect::<Result<SmallVec<[Attr; 8]>>>()?);
    parse_operands(p, draft)?;
    if p.eat("attrs") {
        p.expect("=")?;
        p.attr_dict(draft)?;
    }
    draft.add_region(Generic::BODY, p.region(&[])?);
    draft.add_types(Generic::RESULTS, &p.optional_arrow_types()?);
    Ok(())
}

fn print_generic(op: Generic, p: &mut Printer<'_>) {
    let ir = p.ir;
    p.put(" {");
    op.doc.into_iter().for_each(|doc: Name| emit!(p, "doc = ", Attr::string(doc), ", "));
    emit!(p, "indexing_maps = [", op.indexing_maps, "], iterator_types = [");
    p.separated(op.iterator_types.iter().filter_map(|&item| IteratorType::from_attr(item)), |p, iterator| {
        emit!(p, "\"", iterator, "\"");
    });
    p.put("]");
    op.library_call.into_iter().for_each(|name| emit!(p, ", library_call = ", Attr::string(name)));
    p.put("}");
    print_operands(op.id, p);
    if ir.attrs(op.id) != Dictionary::EMPTY {
        p.put(" attrs = ");
        p.optional_dictionary(ir.attrs(op.id));
    }
    p.put(" ");
    p.region(op.body, RegionStyle::WHOLE);
    p.optional_arrow_types(ir.result_types(op.id));
}

fn structured_parent(ir: &Body, op: Op) -> Result<Op> {
    let Some(parent) = ir.parent(op).filter(|&parent| Structured::is(ir, parent)) else {
        bail!("must be directly in the body of a structured op")
    };
    Ok(parent)
}

fn verify_yield(op: Yield, v: &Verifier<'_>) -> Result {
    let parent = structured_parent(v, op.id)?;
    let outputs = &v.operands(parent)[OUTPUTS.0(v, parent)];
    ensure!(op.values.len() == outputs.len(), "has {} values for {} outputs", op.values.len(), outputs.len());
    for (&value, &output) in op.values.iter().zip(outputs) {
        let (ty, element) = (v.ty(value), operand_element(v.ty(output)));
        ensure!(ty == element, "gives '{ty}' for an output with elements of '{element}'");
    }
    Ok(())
}

fn verify_index(op: Index, v: &Verifier<'_>) -> Result {
    let loops = Structured::read(v, structured_parent(v, op.id)?).iterators.len();
    ensure!((0..loops as i64).contains(&op.dim), "asks for loop {} of an op with {loops} loops", op.dim);
    Ok(())
}

fn fold_index(op: Index, f: &mut Folder) -> Option<Folded> {
    let extents = Structured::of(f, f.parent(op.id)?)?.static_extents(f);
    (extents.get(op.dim as usize) == Some(&1)).then(|| Attr::index(0).into())
}
