//! The linalg dialect of edition 10.

use std::ops::Range;

use terrace_ir::class::{AffineMapAttr, AnyType, ArrayAttr, FlatSymbol, I64Attr, StridedMemRef, StringAttr};
use terrace_ir::{
    Attr, Body, DYNAMIC, Dictionary, Draft, Field, Op, Params, Parser, Printer, RegionStyle, Result, Type, TypeDef,
    Value, Verifier, bail, emit, ensure, ops, type_classes,
};

use super::DIALECT;
use super::standard::strided;
use crate::nest::{self, Nest};

pub static RANGE: TypeDef = TypeDef::new("linalg", "range", |_| Ok(range_type()));

/// `!linalg.range`: a lower bound, an upper bound and a step.
pub fn range_type() -> Type {
    Type::dialect(&RANGE, Params::NONE)
}

type_classes! {
    pub AnyRange("a range") = |ty| ty.is(&RANGE);
    pub RangeOrIndex("a range or an index") = |ty| ty.is(&RANGE) || ty == Type::INDEX;
}

ops! {
    /// Packs two bounds and a step.
    ///
    ///     %r = linalg.range %min:%max:%step : !linalg.range
    #[op("linalg.range", traits(Pure))]
    #[format("$min `` `:` `` $max `` `:` `` $step attr-dict `:` type($result)")]
    struct RangeOp {
        min: Operand<{ Type::INDEX }>,
        max: Operand<{ Type::INDEX }>,
        step: Operand<{ Type::INDEX }>,
        result: Def<AnyRange>,
    }

    /// A part of a memref. An index drops its dimension. A range keeps `max - min` elements whatever its
    /// step, with `max` cut down to the size of the source.
    ///
    ///     %row = linalg.slice %m[%i, %r] : memref<?x?xf32>, index, !linalg.range, memref<?xf32, offset: ?, strides: [1]>
    #[op("linalg.slice", traits(Pure), parse = parse_slice, print = print_slice, verify = verify_slice)]
    struct Slice {
        source: Operand<StridedMemRef>,
        indexings: Vec<Operand<RangeOrIndex>>,
        result: Def<StridedMemRef>,
    }

    /// Makes dimension `i` of the source the dimension that result `i` of the map names. The type does not show it.
    ///
    ///     %t = linalg.transpose %m (i, j) -> (j, i) : memref<?x?xf32>
    #[op("linalg.transpose", traits(Pure), parse = parse_transpose, print = print_transpose, verify = verify_transpose)]
    struct Transpose<T: StridedMemRef> {
        source: Operand<T>,
        permutation: Prop<AffineMapAttr>,
        result: Def<T>,
    }

    /// Splits or merges adjacent dimensions. Each map lists those of one group.
    ///
    ///     %r = linalg.reshape %m [affine_map<(i, j) -> (i, j)>] : memref<3x4xf32> into memref<12xf32>
    #[op("linalg.reshape", traits(Pure), verify = verify_reshape)]
    #[format("$source $reassociation attr-dict `:` type($source) `into` type($result)")]
    struct Reshape {
        source: Operand<StridedMemRef>,
        reassociation: Prop<ArrayAttr>,
        result: Def<StridedMemRef>,
    }

    /// The ops that a library could implement. [`Nest`] says what each computes.
    #[op(verify = |op, v| Nest::of(v, op.id).map(drop))]
    #[format("`(` $arguments `)` attr-dict `:` type($arguments)")]
    struct Named {
        arguments: Vec<Operand<AnyType>>,
    }

    /// Adds the inner product of two vectors to a scalar.
    ///
    ///     linalg.dot(%a, %b, %c) : memref<?xf32>, memref<?xf32>, memref<f32>
    #[op("linalg.dot")]
    struct Dot(Named);

    /// Adds the product of a matrix and a vector to a vector.
    ///
    ///     linalg.matvec(%a, %b, %c) : memref<?x?xf32>, memref<?xf32>, memref<?xf32>
    #[op("linalg.matvec")]
    struct Matvec(Named);

    /// Adds the product of two matrices to a third.
    ///
    ///     linalg.matmul(%a, %b, %c) : memref<?x?xf32>, memref<?x?xf32>, memref<?x?xf32>
    #[op("linalg.matmul")]
    struct Matmul(Named);

    /// Adds the convolution of a filter and an input to an output.
    ///
    ///     linalg.conv(%f, %in, %out) {strides = [2]} : memref<?x?x?xf32>, memref<?x?x?xf32>, memref<?x?x?xf32>
    #[op("linalg.conv")]
    struct Conv(Named);

    /// Sets every element.
    ///
    ///     linalg.fill(%m, %x) : memref<?xf32>, f32
    #[op("linalg.fill")]
    struct Fill(Named);

    /// Copies elements, each side indexed through its `inputPermutation` or `outputPermutation`.
    ///
    ///     linalg.copy(%from, %to) : memref<?xf32>, memref<?xf32>
    #[op("linalg.copy")]
    struct CopyOp(Named);

    /// A loop nest whose body is a region or the function `fun`.
    #[op(parse = parse_generic, print = print_generic)]
    #[op(verify_regions = |op, v| Nest::of(v, op.id).map(drop), verify_symbols = nest::verify_function)]
    struct AnyGeneric {
        views: Vec<Operand<StridedMemRef>>,
        args_in: Prop<I64Attr>,
        args_out: Prop<I64Attr>,
        indexing_maps: Prop<ArrayAttr>,
        iterator_types: Prop<ArrayAttr>,
        doc: Option<Prop<StringAttr>>,
        fun: Option<Prop<FlatSymbol>>,
        library_call: Option<Prop<StringAttr>>,
        #[blocks(..=1)]
        body: Region,
    }

    /// Its body takes an element of each operand.
    ///
    ///     linalg.generic #trait %a, %b : memref<?xf32>, memref<?xf32>
    #[op("linalg.generic")]
    struct Generic(AnyGeneric);

    /// Its body takes the loop counters first.
    ///
    ///     linalg.indexed_generic #trait %a, %b : memref<?xf32>, memref<?xf32>
    #[op("linalg.indexed_generic")]
    struct IndexedGeneric(AnyGeneric);

    /// Gives an element of each output.
    ///
    ///     linalg.yield %x : f32
    #[op("linalg.yield", traits(Pure, Terminator), parent(Generic, IndexedGeneric))]
    #[format("attr-dict ($values^ `:` type($values))?")]
    struct Yield {
        values: Vec<Operand<AnyType>>,
    }
}

fn parse_slice(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    draft.add_operand(Slice::SOURCE, p.operand()?);
    draft.add_operands(Slice::INDEXINGS, p.between("[", "]", Parser::operands)?);
    p.attr_dict(draft)?;
    p.expect(":")?;
    let [source, ref indexings @ .., result] = p.types()?[..] else {
        bail!("needs the types of its source and result")
    };
    draft.add_type(Slice::SOURCE, source);
    draft.add_types(Slice::INDEXINGS, indexings);
    draft.add_type(Slice::RESULT, result);
    Ok(())
}

fn print_slice(op: Slice, p: &mut Printer<'_>) {
    emit!(p, " ", op.source, "[", op.indexings, "]");
    p.attr_dict(op.id, &[]);
    emit!(p, " : ", p.ir.operand_types(op.id), ", ", p.ir.ty(op.result));
}

fn verify_slice(op: Slice, v: &Verifier<'_>) -> Result {
    let (source, result) = (strided(v, op.source).0, strided(v, op.result).0);
    let ranges = op.indexings.iter().filter(|&&indexing| v.ty(indexing).is(&RANGE)).count();
    ensure!(
        op.indexings.len() == source.rank(),
        "needs {} ranges or indices, but has {}",
        source.rank(),
        op.indexings.len()
    );
    ensure!(result.rank() == ranges, "has {ranges} ranges, but a result of rank {}", result.rank());
    ensure!(
        result.element == source.element && result.space == source.space,
        "must keep the element type and memory space"
    );
    Ok(())
}

fn parse_transpose(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    draft.add_operand(Transpose::SOURCE, p.operand()?);
    draft.set(Transpose::PERMUTATION, p.affine_map()?);
    p.attr_dict(draft)?;
    draft.add_type(Transpose::SOURCE, p.colon_type()?);
    Ok(())
}

fn print_transpose(op: Transpose, p: &mut Printer<'_>) {
    emit!(p, " ", op.source, " ", op.permutation);
    p.attr_dict(op.id, &[Transpose::PERMUTATION.into()]);
    emit!(p, " : ", p.ir.ty(op.source));
}

fn verify_transpose(op: Transpose, v: &Verifier<'_>) -> Result {
    let rank = strided(v, op.source).0.rank();
    ensure!(
        op.permutation.as_permutation().is_some_and(|it| it.len() == rank),
        "needs a permutation of {rank} dimensions"
    );
    Ok(())
}

impl Reshape {
    /// The dimensions of the side with more that make up each one of the other, if the maps are well formed.
    pub fn groups(&self) -> Option<Vec<Range<usize>>> {
        let mut end = 0;
        let group = |map: &Attr| {
            let (start, dims) = (end, map.as_affine_map()?.as_projected_permutation()?);
            end += dims.len();
            (end > start && dims.into_iter().eq(start..end)).then_some(start..end)
        };
        self.reassociation.iter().map(group).collect()
    }

    pub fn expands(&self, ir: &Body) -> bool {
        ir.ty(self.result).rank() > ir.ty(self.source).rank()
    }
}

fn verify_reshape(op: Reshape, v: &Verifier<'_>) -> Result {
    let (source, result) = (strided(v, op.source).0, strided(v, op.result).0);
    ensure!(
        source.rank() != result.rank() && source.element == result.element,
        "must change the rank and keep the element type"
    );
    let (wide, narrow) = if op.expands(v) { (result.shape, source.shape) } else { (source.shape, result.shape) };
    let Some(groups) = op
        .groups()
        .filter(|groups| groups.len() == narrow.len() && groups.last().is_some_and(|last| last.end == wide.len()))
    else {
        bail!("needs {} maps that list {} dimensions in order", narrow.len(), wide.len())
    };
    for (group, &size) in groups.into_iter().zip(narrow) {
        let product = wide[group].iter().copied().fold(1, terrace_ir::dynamic_mul);
        ensure!(
            product == size,
            "has a group of dimensions that does not make up {}",
            if size == DYNAMIC { "?".into() } else { size.to_string() }
        );
    }
    Ok(())
}

fn parse_generic(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    let Some(traits) = Dictionary::from_attr(p.attr()?) else { bail!("starts with a dictionary of its traits") };
    traits.entries().iter().for_each(|&(name, value)| draft.set_attr(name.as_str(), value));
    draft.add_operands(AnyGeneric::VIEWS, p.operands()?);
    if draft.prop(AnyGeneric::FUN).is_none() {
        draft.add_region(AnyGeneric::BODY, p.region(&[])?);
    }
    p.attr_dict(draft)?;
    p.expect(":")?;
    draft.add_types(AnyGeneric::VIEWS, &p.types()?);
    Ok(())
}

fn print_generic(op: Op, p: &mut Printer<'_>) {
    let (ir, views): (_, &[Value]) = (p.ir, p.ir.field_values(op, Field::Operand(0)));
    let traits =
        p.all_attrs(op).entries().iter().copied().filter(|(name, _)| ir.kind(op).prop_named(name.as_str()).is_some());
    p.optional_dictionary(traits.collect());
    emit!(p, " ", views);
    if ir.has_contents(op) {
        p.put(" ");
        p.region(ir.regions(op)[0], RegionStyle::WHOLE);
    }
    p.optional_dictionary(ir.attrs(op));
    emit!(p, ": ", ir.types(views));
}
